"""Multilabel problems from files and frames, and with cells whose truth is unknown."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, codes, values
from sklearn import metrics

import fourfold as ff

from .trees import csv, json_lines

TAGS = ["cold", "rain", "wind"]
TRUE = np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0], [1, 0, 1], [0, 1, 1], [1, 0, 0], [0, 0, 1]])
PRED = np.array([[1, 1, 0], [0, 1, 1], [0, 0, 0], [1, 0, 0], [0, 1, 1], [0, 0, 0], [0, 0, 1]])
SCORES = np.round(PRED * 0.5 + np.random.default_rng(0).uniform(0, 0.49, PRED.shape), 3)
EXPECTED = {
    "subset_accuracy": pytest.approx(metrics.accuracy_score(TRUE, PRED)),
    "micro_f1": pytest.approx(metrics.f1_score(TRUE, PRED, average="micro")),
    "hamming_loss": pytest.approx(metrics.hamming_loss(TRUE, PRED)),
}


def sets(table):
    return [[tag for tag, has in zip(TAGS, row, strict=True) if has] for row in table]


def wide(pattern, table):
    return {pattern.format(tag): column for tag, column in zip(TAGS, table.T, strict=True)}


def headline(report):
    report = report if isinstance(report, dict) else report.to_dict()
    return {name: values(report)[name] for name in EXPECTED}


SPELLINGS = [
    "|".join,
    "; ".join,
    ",".join,
    " ".join,
    str,
    lambda tags: str(set(tags)),
    lambda tags: str(np.array(tags)),
    lambda tags: f"[{', '.join(tags)}]",
    lambda tags: str([int(tag in tags) for tag in TAGS]),
]


@pytest.mark.parametrize("spell", SPELLINGS)
@pytest.mark.parametrize("route", [lambda c: csv(**c), pd.DataFrame, pl.LazyFrame])
def test_labels_in_a_cell(spell, route):
    columns = {"labels": list(map(spell, sets(TRUE))), "predictions": list(map(spell, sets(PRED)))}
    assert headline(ff.evaluate(data=route(columns), multilabel=True)) == EXPECTED


@pytest.mark.parametrize(
    "route",
    [
        lambda frame: frame.write_parquet("a.parquet") or "a.parquet",
        lambda frame: json_lines(frame.to_dicts()),
        lambda frame: frame.lazy(),
        lambda frame: duckdb.from_arrow(frame.to_arrow()),
        lambda frame: frame.to_pandas(),
    ],
)
def test_lists(route):
    frame = pl.DataFrame({"labels": sets(TRUE), "predictions": sets(PRED)})
    assert headline(ff.evaluate(data=route(frame), multilabel=True)) == EXPECTED


@pytest.mark.parametrize(
    "patterns",
    [
        ("{}_true", "{}_pred", "{}_proba"),
        ("y_true_{}", "y_pred_{}", "prob_{}"),
        ("{}", "{} (pred)", "{}.score"),
    ],
)
def test_a_column_for_each_label(patterns):
    tables = (
        wide(pattern, table) for pattern, table in zip(patterns, (TRUE, PRED, SCORES), strict=True)
    )
    csv(**{name: column for table in tables for name, column in table.items()})
    report = as_json("report a.csv --multilabel")
    assert (report["labels"], headline(report)) == (TAGS, EXPECTED)
    assert values(report)["macro_roc_auc"] == pytest.approx(metrics.roc_auc_score(TRUE, SCORES))


def test_sets_beside_a_score_for_each_label():
    csv(labels=list(map("|".join, sets(TRUE))), **wide("prob_{}", SCORES))
    assert headline(as_json("report a.csv --multilabel")) == EXPECTED


def test_the_truth_in_another_file():
    (
        csv(id=range(7), **wide("{}", TRUE)),
        csv("b.csv", id=range(6, -1, -1), **wide("{}", SCORES[::-1])),
    )
    assert headline(as_json("report b.csv --truth-from a.csv --id id --multilabel")) == EXPECTED


@pytest.mark.parametrize(
    "columns",
    [
        {"labels": list(map("|".join, sets(TRUE))), "pred": list(map("|".join, sets(PRED)))},
        {"labels": sets(TRUE), "pred": sets(PRED)},
        wide("{}_true", TRUE) | wide("{}_pred", PRED),
    ],
)
def test_without_the_option_the_report_stops_and_prints_it(columns):
    assert headline(as_json(advised(f"report {csv(**columns)}")[0])) == EXPECTED


def test_paths_and_genotypes_are_classes():
    for classes in (["pet|cat", "pet|dog", "farm|cow", "pet"], ["0|0", "0|1", "1|0", "1|1"]):
        assert as_json(f"report {csv(label=classes, pred=classes)}")["labels"] == sorted(classes)


def test_bare_arrays_get_a_finding():
    cells = ["a|b", "b", "b|c", "a|c"]
    assert "looks_multilabel" in codes(ff.evaluate(cells, cells).to_dict())


def test_words_that_combine_get_a_finding_but_grades_do_not():
    cells = list(map(" ".join, sets(TRUE[[0, 1, 3, 4]])))
    assert "looks_multilabel" in codes(as_json(f"report {csv(label=cells, pred=cells)}"))
    grades = ["good", "very good", "bad", "very bad"]
    assert "looks_multilabel" not in codes(as_json(f"report {csv(label=grades, pred=grades)}"))


def test_slices_and_mistakes():
    columns = {"labels": sets(TRUE), "pred": sets(PRED), "day": [*"aaabbbb"], "n": [*"pqrstuv"]}
    report = ff.evaluate(data=csv(**columns), multilabel=True, by="day", id="n")
    assert report.to_pandas("mistakes").to_numpy().tolist() == [
        ["q", "rain", "rain|wind"],
        ["s", "cold|wind", "cold"],
        ["u", "cold", "(none)"],
    ]
    assert sorted(report.to_pandas("slices")["subset_accuracy"]) == pytest.approx([1 / 2, 2 / 3])
    assert "rain|wind" in str(report)


def test_labels_merge_and_one_can_be_ignored():
    merged = ff.evaluate(sets(TRUE), sets(PRED), multilabel=True, relabel={"wind": "cold"})
    assert merged.metric("subset_accuracy") == pytest.approx(5 / 7)
    without = ff.evaluate(sets(TRUE), sets(PRED), multilabel=True, ignore="wind")
    assert without.metric("subset_accuracy") == pytest.approx(6 / 7)


class TestUnknownCells:
    random = np.random.default_rng(1)
    true = random.integers(0, 2, (60, 3))
    scores = np.round((true + random.normal(0, 0.8, true.shape)).clip(0, 1), 2)
    known = random.random(true.shape) > 0.3
    marked = np.where(known, true, -1)

    @pytest.fixture(params=["arrays", "file"])
    def report(self, request):
        if request.param == "arrays":
            return ff.evaluate(
                self.marked,
                y_score=self.scores,
                multilabel=True,
                ignore=-1,
                relabel=dict(enumerate(TAGS)),
            )
        truth = np.where(self.known, self.true.astype(str), "?")
        csv(**wide("{}_true", truth), **wide("{}_proba", self.scores))
        return ff.evaluate(data="a.csv", multilabel=True, ignore="?")

    def test_count_for_nothing(self, report):
        true, flagged = self.true[self.known], self.scores[self.known] >= 0.5
        assert report.n == self.known.any(1).sum() < 60
        assert report.metric("micro_f1") == pytest.approx(metrics.f1_score(true, flagged))
        assert report.metric("hamming_loss") == pytest.approx((true != flagged).mean())
        assert report.metric("micro_specificity") == pytest.approx((~flagged[true == 0]).mean())

    def test_each_label_is_the_binary_problem_of_its_known_cells(self, report):
        areas = []
        for tag, true, scores, known in zip(
            TAGS, self.true.T, self.scores.T, self.known.T, strict=True
        ):
            alone = ff.evaluate(true[known], y_score=scores[known])
            areas.append(metrics.roc_auc_score(true[known], scores[known]))
            for name in ("roc_auc", "specificity", "f1"):
                ours, theirs = report.metrics[f"{name}[{tag}]"], alone.metrics[name]
                assert (ours.value, ours.low) == pytest.approx((theirs.value, theirs.low))
        assert report.metric("macro_roc_auc") == pytest.approx(np.mean(areas))

    def test_without_the_option_it_is_advised(self):
        csv(**wide("{}_true", self.marked), **wide("{}_proba", self.scores))
        assert "--ignore -1" in advised("report a.csv --multilabel")[0]
