"""A check or a requirement is judged only at a threshold that was given, asked for, or is 0.5."""

import numpy as np
import pandas as pd
import pytest
from running import advised, as_json, codes, refusal, run
from scipy.special import expit, logit
from sklearn import metrics

import fourfold as ff

pytestmark = pytest.mark.usefixtures("folder")
RANDOM = np.random.default_rng(0)
TRUTH = np.append(1, RANDOM.integers(0, 2, 399))
CHANCE = expit(RANDOM.normal(size=400) + 1.5 * TRUTH - 2)
RECALL = metrics.recall_score(TRUTH, CHANCE >= 0.5)
GATE = "--check 'recall>=0.6'"


def scored(scores, truth=TRUTH, name="a.csv"):
    """Write a CSV file of labels and scores, and return its name."""
    pd.DataFrame({"label": truth, "score": scores}).to_csv(name, index=False)
    return name


def with_first(*scores):
    """The usual probabilities, with the first few replaced by these scores."""
    return np.append(scores, CHANCE[len(scores) :])


@pytest.mark.parametrize(
    ("rounded", "meant"), [(1.0000001, 1), (float(np.float16(1.001)), 1), (-1e-7, 0)]
)
@pytest.mark.parametrize("true", [0, 1])
def test_rounding_still_counts_as_a_probability(rounded, meant, true):
    truth = np.append(true, TRUTH[1:])
    report, expected = (
        ff.evaluate(truth, y_score=with_first(first), metric="calibration_slope").to_dict()
        for first in (rounded, meant)
    )
    assert (report["threshold"], report["counts"]) == (0.5, expected["counts"])
    for name in ("log_loss", "brier", "ece", "calibration_slope"):
        wanted = expected["metrics"][name]["value"]
        assert report["metrics"][name]["value"] == pytest.approx(wanted, abs=1e-5)


def test_rounded_class_scores_are_probabilities_too():
    scores = np.array([[1.0000001, -1e-7, 0], [0.2, 0.7, 0.1], [0.1, 0.1, 0.8]])
    report = ff.evaluate([0, 1, 2], y_score=scores)
    assert report.metric("log_loss") == pytest.approx(-np.log([1, 0.7, 0.8]).mean())


@pytest.mark.parametrize(
    "strays",
    [[-1], [-999], [99], [np.inf], [-np.inf], [-1, -2, 9], [-0.02], [1.01], [3.7], [*range(2, 12)]],
)
def test_stray_scores_stop_the_run_and_the_first_command_leaves_them_out(strays):
    command, at_half = advised(f"report {scored(with_first(*strays))} {GATE}")
    report = as_json(command, status=1)
    rest = slice(len(strays), None)
    assert (report["n"], report["threshold"]) == (400 - len(strays), 0.5)
    expected = metrics.recall_score(TRUTH[rest], CHANCE[rest] >= 0.5)
    assert report["metrics"]["recall"]["value"] == pytest.approx(expected)
    assert "scores_out_of_range" in codes(as_json(at_half, status=1))


def test_a_stray_that_is_also_a_class_is_not_offered_as_missing():
    commands = advised(f"report {scored(with_first(-1), 2 * TRUTH - 1)}")
    assert commands == ["report a.csv --threshold 0.5"]


@pytest.mark.parametrize(
    "call",
    [
        lambda scores: ff.evaluate(TRUTH, y_score=scores, cost_fn=5),
        lambda scores: ff.evaluate(TRUTH, CHANCE > 0.3, y_score=scores),
        lambda scores: ff.evaluate(ff.Sweep.from_scores(TRUTH, scores)),
        lambda scores: ff.compare(TRUTH, y_score=(CHANCE, scores)),
        lambda scores: ff.evaluate(
            TRUTH.reshape(-1, 2), y_score=scores.reshape(-1, 2), multilabel=True
        ),
        lambda scores: ff.evaluate(np.arange(100) % 4, y_score=scores.reshape(-1, 4)),
    ],
    ids=["goal", "beside predictions", "table", "comparison", "multilabel", "class scores"],
)
def test_a_mark_for_no_score_stops_every_kind_of_run(call):
    call(CHANCE)
    with pytest.raises(ff.InputError, match="between 0 and 1 except -999"):
        call(with_first(-999))


@pytest.mark.parametrize(
    "scores",
    [logit(CHANCE), logit(CHANCE) / 10_000, 100 * CHANCE, with_first(1.1, 1.3, 2.07), TRUTH * 2],
)
def test_other_kinds_of_score_have_no_strays(scores):
    assert ff.evaluate(TRUTH, y_score=scores).to_dict()["threshold_source"] == "data"


def test_flags_with_a_stray_are_offered_the_threshold_between_them():
    flags = np.append(-1, (CHANCE >= 0.5)[1:])
    assert advised(f"report {scored(flags)} {GATE}")[0].endswith("--threshold 0.5")


def test_a_ranking_by_recall_needs_thresholds_where_only_one_would_be_fitted():
    for name, scores in (("chance.csv", CHANCE), ("logit.csv", logit(CHANCE))):
        pd.DataFrame({"label": TRUTH, "score": scores}).to_csv(name, index=False)
    command, fitted = advised("compare chance.csv logit.csv --rank-by recall")
    recalls = [model["value"] for model in as_json(command)["ranking"]["models"]]
    assert recalls == pytest.approx([RECALL, RECALL])
    assert as_json(fitted)["metrics"]["recall"]["difference"] == 0  # both at their own best cut


@pytest.mark.parametrize(
    "scores",
    [logit(CHANCE), 100 * CHANCE, 1.4 * CHANCE - 0.2],
    ids=["logits", "percent", "regression on 0 and 1"],
)
def test_a_check_needs_a_threshold_and_the_first_command_gives_even_odds(scores):
    first, fitted = advised(f"report {scored(scores)} {GATE}")
    assert as_json(first, status=1)["metrics"]["recall"]["value"] == pytest.approx(RECALL)
    assert as_json(fitted)["threshold_source"] == "chosen"


@pytest.mark.parametrize(
    "check", ["f1>=0", "flagged<=999", "recall[0]>=0", "worst_slice_recall>=0"]
)
def test_every_check_of_the_counts_needs_one(check):
    with pytest.raises(ff.InputError, match="depends on the threshold"):
        ff.evaluate(TRUTH, y_score=100 * CHANCE, by=np.arange(400) % 2, check=check)


@pytest.mark.parametrize("check", ["roc_auc>=0.6", "recall_at_fpr_0.5>=0.6", "prevalence>=0.4"])
def test_a_check_that_no_threshold_moves_needs_none(check):
    assert ff.evaluate(TRUTH, y_score=100 * CHANCE, check=check).passed


def test_comparisons_and_labels_need_one_too():
    scored(100 * CHANCE), scored(CHANCE, name="b.csv")
    command, _ = advised("compare a.csv b.csv --check 'recall>=-0.1'")
    assert command.endswith("--threshold 50 --threshold 0.5")
    assert as_json(command)["metrics"]["recall"]["difference"] == 0
    truth = TRUTH.reshape(-1, 2)
    scores = logit(CHANCE).reshape(-1, 2)
    with pytest.raises(ff.InputError, match="depends on the threshold"):
        ff.evaluate(truth, y_score=scores, multilabel=True, check="macro_recall>=0.6")


@pytest.mark.parametrize(("threshold", "status"), [(0.5, 1), (0.01, 0)])
def test_a_requirement_that_a_given_threshold_breaks_fails_the_report(threshold, status):
    line = f"report {scored(CHANCE)} --threshold {threshold} --require 'recall>=0.9'"
    ran = run(line)
    assert (ran.status, ran.err.count("failed:")) == (status, status)
    report = ff.evaluate("a.csv", threshold=threshold, require="recall>=0.9")
    verdicts = report.passed, report.to_dict()["passed"], report.to_dict(flat=True)["passed"]
    assert verdicts == (not status,) * 3


def test_a_label_whose_given_threshold_breaks_a_requirement_fails_the_report():
    truth = TRUTH.reshape(-1, 2)
    scores = CHANCE.reshape(-1, 2)
    options = {"y_score": scores, "multilabel": True, "require": "recall>=0.9"}
    assert ff.evaluate(truth, **options).passed
    report = ff.evaluate(truth, threshold={1: 0.5}, **options)
    assert not report.passed
    assert "do not meet recall>=0.9: 1." in " ".join(str(report).split())


class TestRowsThatShareAnId:
    ROWS = np.repeat(np.arange(400), 5)
    GOAL = "--require 'recall>=0.9' --guarantee 0.95"

    @pytest.mark.parametrize("named", ["", "--id case_id"])
    def test_get_no_guarantee(self, named):
        frame = pd.DataFrame(
            {"case_id": self.ROWS, "label": TRUTH[self.ROWS], "score": CHANCE[self.ROWS]}
        )
        frame.to_csv("a.csv", index=False)
        assert "needs independent cases" in refusal(f"report a.csv {named} {self.GOAL}")
        frame.drop_duplicates().to_csv("a.csv", index=False)
        assert as_json(f"report a.csv {named} {self.GOAL}")["decision"]["guarantee"] == 0.95

    @pytest.mark.parametrize(("name", "shares_truth"), [("patient", False), ("Kennung", True)])
    def test_get_none_under_other_names(self, name, shares_truth):
        rows = self.ROWS if shares_truth else np.arange(2000) % 400
        frame = pd.DataFrame({name: self.ROWS, "label": TRUTH[rows], "score": CHANCE[rows]})
        frame.to_csv("a.csv", index=False)
        assert "needs independent cases" in refusal(f"report a.csv {self.GOAL}")

    def test_are_not_those_that_share_a_feature_or_a_category(self):
        rows = np.arange(400)
        features = {"age": rows % 70, "subject": rows % 7, "breed": rows % 15 + 15 * TRUTH}
        pd.DataFrame({**features, "label": TRUTH, "score": CHANCE}).to_csv("a.csv", index=False)
        assert as_json(f"report a.csv {self.GOAL}")["decision"]["guarantee"] == 0.95

    def test_are_about_as_informative_as_one_row(self):
        once = ff.evaluate(TRUTH, y_score=CHANCE).metrics["recall"]
        options = {"y_true": TRUTH[self.ROWS], "y_score": CHANCE[self.ROWS]}
        metrics = ff.evaluate(**options, id=self.ROWS).metrics
        assert metrics == ff.evaluate(**options, group=self.ROWS).metrics
        assert (metrics["recall"].low, metrics["recall"].high) == pytest.approx(
            (once.low, once.high), abs=0.015
        )
