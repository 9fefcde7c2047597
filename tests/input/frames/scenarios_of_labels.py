"""What must hold in every engine for a labelled sample, and for choosing one."""

import tempfile
from pathlib import Path
from unittest import mock

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from running import codes
from scipy import special

import fourfold as ff
from fourfold._input.sources import cluster as clusters
from fourfold._input.sources import query
from input.frames.scenarios import (
    assert_only_counts_came_back,
    assert_same,
    collected,
    frame_of,
    scenario,
)

ROWS = 15_000
CLASS_SCORES = ["p0", "p1", "p2"]


def audit():
    """Cases of two classes and of three, of which a random 1% have a truth."""
    random = np.random.default_rng(0)
    known = random.integers(0, 3, ROWS)
    scores = special.softmax(random.normal(2 * np.eye(3)[known]), axis=1)
    is_unlabelled = random.random(ROWS) > 0.01
    shift = random.normal(size=(ROWS, 1))
    return {
        "case": 2**60 + np.arange(ROWS),
        "truth": pa.array(known, mask=is_unlabelled),
        "is_first": pa.array((known == 0) * 1, mask=is_unlabelled),
        "pred": scores.argmax(1),
        "sure": scores.max(1),
        "flag": scores[:, 0] >= 0.5,
        "word": np.array(["a", "b", "c"])[scores.argmax(1)],
        "score": scores[:, 0].round(2),
        "amount": random.lognormal(size=ROWS),
        "site": random.integers(0, 2, ROWS),
        **dict(zip(CLASS_SCORES, scores.T, strict=True)),
        "chance": scores[:, 0],
        "against": scores[:, 1],
        "single": scores[:, 0].round(3).astype(np.float32),
        "log_odds": special.logit(scores[:, 0]),
        "pair": np.stack([1 - scores[:, 0], scores[:, 0]], axis=1).tolist(),
        "two_logits": (np.log([1 - scores[:, 0], scores[:, 0]]).T + shift).tolist(),
        "percentages": (100 * scores).tolist(),
        "logits": (np.log(scores) + shift).tolist(),
    }


def assert_same_report(found, expected):
    """In all but the listed cases, whose ties fall in the order that the rows came in."""
    assert_same(found, expected, *(expected.to_dict().keys() - {"cases"}))


CHOSEN = {"maximize": "recall", "require": "flagged<=4000", "guarantee": 0.9}


@scenario(
    confidence=("truth", {"y_pred": "pred", "confidence": "sure", "id": "case"}, 2300),
    class_scores=("truth", {"y_score": CLASS_SCORES, "show": "word"}, 2300),
    class_logits=("truth", {"y_score": "logits", "logits": True}, 2300),
    costs=("is_first", {"y_score": "score", "cost_fn": "amount", "by": "site"}, 1100),
    score=("is_first", {"y_score": "chance", "threshold": [0.2345, 0.7]}, 800),
    float32=("is_first", {"y_score": "single", "threshold": 0.333, "by": "site"}, 1200),
    chosen=("is_first", {"y_score": "chance", **CHOSEN}, 1600),
    lower=("is_first", {"y_score": "against", "lower_is_positive": True, **CHOSEN}, 1600),
    logit=("is_first", {"y_score": "log_odds", "logits": True, "cost_fn": 3}, 1600),
    pair=("is_first", {"y_score": "pair", "pos_label": 0, "threshold": 0.6123}, 3500),
    pair_of_logits=("is_first", {"y_score": "two_logits", "logits": True, **CHOSEN}, 6000),
)
def pushed_down_few_labels(make, truth, options, most_rows):
    columns = audit()
    frame = frame_of(make, columns, *columns)
    with collected() as heights:
        found = ff.evaluate(truth, data=frame, missing="unlabelled", **options)
    assert_only_counts_came_back(frame, heights, most_rows)
    expected = ff.evaluate(truth, data=pa.table(columns), missing="unlabelled", **options)
    assert_same_report(found, expected)


@scenario(
    two=([[-np.inf, 0], [np.inf, np.inf], [3, 3], [800, -800]],),
    three=([[-np.inf, 0, 1], [np.inf, 0, np.inf], [3, 3, 0], [800, -800, 0]],),
)
def pushed_down_extreme_logits_beside_few_labels(make, extreme):
    columns = audit()
    is_binary = len(extreme[0]) == 2
    truth = columns["is_first" if is_binary else "truth"]
    logits = np.array(columns["two_logits" if is_binary else "logits"])
    logits[np.flatnonzero(truth.is_null())[:40]] = extreme * 10
    cells = [None if row % 1000 == 999 else cell for row, cell in enumerate(logits.tolist())]
    table = pa.table({"truth": truth, "logits": cells, "site": columns["site"]})
    options = {"y_score": "logits", "logits": True, "strata": "site", "missing": "drop"}
    found = ff.evaluate("truth", data=make(table), **options)
    assert_same_report(found, ff.evaluate("truth", data=table, **options))


@scenario()
def pushed_down_percentages_still_add_up_beside_few_labels(make):
    frame = frame_of(make, audit(), "truth", "percentages")
    report = ff.evaluate("truth", y_score="percentages", data=frame, missing="unlabelled")
    assert "scores_not_normalized" not in codes(report.to_dict())


@scenario(by_cost=({"cost_fn": 3}, 3, 3500), by_flags=(CHOSEN, 0.02, 4000))
def pushed_down_two_scores_on_few_labels(make, goal, noise, most_rows):
    columns = audit()
    columns["rival"] = special.expit(columns["log_odds"] + noise * np.sin(np.arange(ROWS)))
    frame = frame_of(make, columns, "is_first", "chance", "rival")
    options = {"y_score": ["chance", "rival"], "missing": "unlabelled", **goal}
    with collected() as heights:
        found = ff.compare("is_first", data=frame, **options)
    assert_only_counts_came_back(frame, heights, most_rows)
    expected = ff.compare("is_first", data=pa.table(columns), **options)
    assert_same(found, expected, "n", "labelled", "strata", "metrics")


@scenario(
    labels=({"y_pred": "pred"}, "truth", 600),
    score=({"y_score": "chance", "by": "site", "cost_fn": 3}, "is_first", 2400),
    filtered=(
        {"y_score": "chance", "where": {"word": ["a", "b", "c"], "kept": True}},
        "is_first",
        1000,
    ),
)
def pushed_down_truth_in_a_file(make, options, truth, most_rows):
    columns = audit() | {"kept": np.arange(ROWS) % 10 > 0}
    names = "case", "pred", "chance", "site", "word", "kept"
    frame = frame_of(make, columns, *names)
    with tempfile.TemporaryDirectory() as folder:
        labels = Path(folder, "labels.csv")
        pl.from_arrow(pa.table(columns)).select("case", truth=truth).drop_nulls().write_csv(labels)
        options = options | {"truth_from": labels, "id": "case", "missing": "unlabelled"}
        with collected() as heights:
            found = ff.evaluate(data=frame, **options)
        expected = ff.evaluate(data=pa.table(columns).select(names), **options)
    assert_only_counts_came_back(frame, heights, most_rows)
    assert_same_report(found, expected)


@scenario()
def pushed_down_truth_that_lists_every_id_with_few_labels(make):
    columns = audit()
    frame = frame_of(make, columns, "case", "pred")
    options = {"truth_from": pa.table(columns).select(["case", "truth"]), "id": "case"}
    with collected() as heights:
        found = ff.evaluate(data=frame, missing="unlabelled", **options)
    assert_only_counts_came_back(frame, heights, 600)
    in_memory = pa.table(columns).select(["case", "pred"])
    assert_same_report(found, ff.evaluate(data=in_memory, missing="unlabelled", **options))


@scenario()
def pushed_down_sheet_as_the_truth(make):
    columns = audit()
    columns["case"] = [f"case {row}" for row in range(ROWS)]
    table = pa.table(columns).select(["case", "chance"])
    sheet = ff.sample(pl.from_arrow(table), n=100, y_score="chance")
    sheet = sheet.with_columns(truth=pl.col("chance") > 0.4).drop("chance")
    frame = make(table)
    with collected() as heights:
        found = ff.evaluate(data=frame, y_score="chance", truth_from=sheet, id="case")
    assert_only_counts_came_back(frame, heights, 120)
    assert_same_report(
        found, ff.evaluate(data=table, y_score="chance", truth_from=sheet, id="case")
    )


@scenario(
    id_without_a_prediction=("case", -5, "1 id without a prediction"),
    blank_score=("chance", None, "Column 'chance' has no value in 1 row"),
    stray_score=("chance", -1.0, "All scores lie between 0 and 1 except -1"),
)
def pushed_down_fault_beside_few_labels(make, name, value, message):
    table = pl.from_arrow(pa.table(audit())).select("case", "chance", truth="is_first")
    labels = table.select("case", "truth").drop_nulls()
    row = (
        table["truth"].is_null().arg_min() if name == "case" else table["truth"].is_null().arg_max()
    )
    table[row, name] = value
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(
            data=make(table.drop("truth").to_arrow()),
            y_score="chance",
            truth_from=labels,
            id="case",
            missing="unlabelled",
        )


@scenario(
    cost=("is_first", "amount", {"y_score": "chance", "cost_fn": "amount"}, "'amount'.* 1 row"),
    class_score=("truth", "p1", {"y_score": CLASS_SCORES}, "between 0 and 1 except -1"),
)
def pushed_down_negative_number_beside_few_labels(make, truth, name, options, message):
    table = pl.from_arrow(pa.table(audit()))
    table[table["truth"].is_null().arg_max(), name] = -1.0
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(truth, data=make(table.to_arrow()), missing="unlabelled", **options)


@scenario(sheet=({"stratum": "1 of 1", "stratum_size": ROWS},), labels=({},))
def pushed_down_few_labels_whose_ids_match_nothing(make, more_columns):
    frame = frame_of(make, audit(), "case", "chance")
    labels = pl.DataFrame({"case": ["a", "b"], "truth": [0, 1], **more_columns})
    with pytest.raises(ff.InputError, match="a column that both spell alike"):
        ff.evaluate(
            data=frame, y_score="chance", truth_from=labels, id="case", missing="unlabelled"
        )


@scenario()
def pushed_down_truth_of_some_ids(make):
    columns = audit()
    frame = frame_of(make, columns, "case", "pred")
    labels = pa.table(columns).select(["case", "truth"]).drop_null()
    with collected() as heights:
        found = ff.evaluate(data=frame, truth_from=make(labels), id="case", missing="unlabelled")
    assert_only_counts_came_back(frame, heights, 600)
    expected = ff.evaluate("truth", "pred", data=pa.table(columns), missing="unlabelled")
    assert_same(found, expected, "n", "labelled", "strata", "metrics")


@scenario(
    score=({"y_score": "score"}, 10**6),
    binned=({"y_score": "p0", "threshold": 0.3}, 100),
    flags=({"y_pred": "flag"}, 10**6),
    words=({"y_pred": "word"}, 10**6),
    class_scores=({"y_score": CLASS_SCORES}, 10**6),
)
def drawing_a_sample(make, options, most_scores):
    columns = audit()
    for name in ("truth", "is_first", "pair", "two_logits", "logits", "percentages"):
        del columns[name]
    frame = frame_of(make, columns, *columns)
    with (
        mock.patch.object(clusters, "MOST_SCORES", most_scores),
        mock.patch.object(query, "MOST_SCORES", most_scores),
        collected() as heights,
    ):
        sheet = nw.from_native(ff.sample(frame, n=200, **options))
    if most_scores > 100 and options.get("y_score") != CLASS_SCORES:
        assert_only_counts_came_back(frame, heights, 1500)
    rows = sheet["case"].to_numpy() - 2**60
    assert len(set(rows)) == 200
    assert sheet.columns == [*columns, "truth", "stratum", "stratum_size"]
    assert sheet["amount"].to_list() == columns["amount"][rows].tolist()
    in_memory = nw.from_native(ff.sample(columns, n=200, **options))
    plans = [sorted(each.select("stratum", "stratum_size").rows()) for each in (sheet, in_memory)]
    assert [name for name, _ in plans[0]] == [name for name, _ in plans[1]]
    assert sum(size for _, size in set(plans[0])) == ROWS
    assert plans[0] == plans[1] or most_scores == 100
