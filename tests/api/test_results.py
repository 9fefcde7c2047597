"""Getting numbers out of a report, a comparison and a decision."""

import json
import math
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from running import run
from sklearn import metrics as sk

import fourfold as ff

RANDOM = np.random.default_rng(0)
NAMES = np.array(["<=50K", "mild", "severe"])
CODES = RANDOM.integers(0, 3, 120)
CHANCES = RANDOM.dirichlet([1, 1, 1], 120) * 0.75 + np.eye(3)[CODES] * 0.25
TRUTH, PRED, HALF = NAMES[CODES], NAMES[CHANCES.argmax(1)], np.arange(120) % 2
IS_ILL, SCORE = CODES == 2, CHANCES[:, 2]
RESULTS = {
    "classes": lambda: ff.evaluate(TRUTH, PRED, by=HALF, id=range(120), metric="f2[<=50K]"),
    "score": lambda: ff.evaluate(IS_ILL, y_score=SCORE, cost_fn=3, by=HALF, id=range(120)),
    "class scores": lambda: ff.evaluate(TRUTH, y_score=CHANCES, by=HALF),
    "multilabel": lambda: ff.evaluate(np.eye(3)[CODES], y_score=CHANCES, multilabel=True, by=HALF),
    "comparison": lambda: ff.compare(IS_ILL, y_score=(SCORE, 1 - CHANCES[:, 0]), by=HALF),
}


@pytest.fixture(params=RESULTS)
def result(request):
    return RESULTS[request.param]()


class TestAnyResult:
    def test_flat_numbers_are_what_a_tracker_accepts(self, result):
        flat = result.to_dict(flat=True)
        assert flat["n"] == result.n == 120
        assert all(type(value) is float and math.isfinite(value) for value in flat.values())
        assert all(re.fullmatch(r"[\w\-. /]+", key) for key in flat)
        assert flat["macro_f1_low"] < flat["macro_f1"] < flat["macro_f1_high"]

    def test_the_metrics_are_those_of_the_json(self, result):
        for name, listed in result.to_dict()["metrics"].items():
            value = listed.get("difference", listed.get("value"))
            assert (result.metric(name), result.metrics[name].value) == approx((value, value))
            assert result.metrics[name].low == approx(listed.get("low", math.nan), nan_ok=True)

    @pytest.mark.parametrize("table", ["metrics", "classes", "slices"])
    def test_both_kinds_of_frame_are_flat_and_alike(self, result, table):
        pandas, polars = result.to_pandas(table), result.to_polars(table)
        assert (list(pandas.columns), len(pandas)) == (polars.columns, polars.height)
        assert not any(kind.is_nested() or kind.is_object() for kind in polars.dtypes)

    def test_it_can_be_pickled(self, result):
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()

    def test_the_answer_comes_first_and_the_methods_last(self, result):
        lines = result.to_markdown().splitlines()
        assert lines[0].startswith("**")
        assert [line for line in lines if line.startswith("#")][-1] == "### Methods"
        sentences = [line for line in lines if line.endswith(".")]
        assert len(sentences) == len(set(sentences))


def test_a_table_that_a_result_lacks_names_what_it_needs():
    report = ff.evaluate(TRUTH, PRED)
    for table, remedy in [("slices", "by="), ("thresholds", "y_score="), ("mistakes", "id=")]:
        with pytest.raises(ff.InputError, match=remedy):
            report.to_pandas(table)
    with pytest.raises(ff.InputError, match="cannot be 'class'"):
        report.to_polars("class")


def test_the_frames_hold_the_right_numbers():
    report = RESULTS["score"]()
    rows = report.to_pandas("thresholds")[1:]
    assert list(rows["tp"]) == [np.sum(IS_ILL & (t <= SCORE)) for t in rows["threshold"]]
    flagged = report.decision.threshold <= SCORE
    assert sorted(report.to_pandas("mistakes")["id"]) == list(np.flatnonzero(flagged != IS_ILL))
    slices = report.to_pandas("slices").set_index("by")
    for half in (0, 1):
        expected = sk.roc_auc_score(IS_ILL[half == HALF], SCORE[half == HALF])
        assert slices["roc_auc"][half] == approx(expected)


class TestOneClass:
    @pytest.mark.parametrize(
        ("name", "function"),
        [("recall", sk.recall_score), ("precision", sk.precision_score), ("f1", sk.f1_score)],
    )
    def test_any_metric_is_had_for_a_class_and_for_the_worst(self, name, function):
        report, expected = ff.evaluate(TRUTH, PRED), function(TRUTH, PRED, average=None)
        assert [report.metric(f"{name}[{label}]") for label in NAMES] == approx(expected)
        assert report.metric(f"worst_class_{name}") == approx(expected.min())
        assert report.matrix.metric(f"{name}[mild]") == approx(expected[1])

    def test_the_worst_of_an_error_rate_is_the_highest(self):
        misses = 1 - sk.recall_score(TRUTH, PRED, average=None)
        assert ff.evaluate(TRUTH, PRED).metric("worst_class_fnr") == approx(misses.max())

    def test_areas_too(self):
        report = ff.evaluate(TRUTH, y_score=CHANCES)
        areas = sk.roc_auc_score(TRUTH, CHANCES, multi_class="ovr", average=None)
        assert report.metric("roc_auc[severe]") == approx(areas[2])
        assert report.metric("worst_class_roc_auc") == approx(areas.min())

    def test_a_check_takes_a_class_whose_name_holds_a_sign(self):
        recall = sk.recall_score(TRUTH, PRED, average=None)[0]
        for bound, passed in ((recall - 0.01, True), (recall + 0.01, False)):
            assert ff.evaluate(TRUTH, PRED, check=f"recall[<=50K]>={bound}").passed is passed

    def test_a_threshold_can_be_chosen_for_the_negative_class(self):
        sweep = ff.Sweep.from_scores(IS_ILL, SCORE)
        named = ff.choose_threshold(sweep, maximize="recall", require="recall[False]>=0.9")
        assert named == ff.choose_threshold(sweep, maximize="recall", require="specificity>=0.9")

    def test_a_bare_name_among_many_classes_leads_to_one_that_works(self):
        with pytest.raises(ff.InputError, match=r"'recall\[severe\]'"):
            ff.evaluate(TRUTH, PRED, check="recall>=0.5")
        with pytest.raises(ff.InputError, match="'grave' is not among the classes"):
            ff.evaluate(TRUTH, PRED).metric("recall[grave]")


def test_a_decision_does_not_hold_the_scores():
    score = RANDOM.random(100_000)
    decision = ff.evaluate(RANDOM.random(100_000) < score, y_score=score, cost_fn=3).decision
    assert len(pickle.dumps(decision)) < 10_000
    assert pickle.loads(pickle.dumps(decision)) == decision
    assert json.loads(json.dumps(decision.to_dict()))["threshold"] == decision.threshold


def test_thresholds_are_printed_no_longer_than_it_takes_to_tell_them_apart():
    score = RANDOM.random(2000)
    text = str(ff.evaluate(RANDOM.random(2000) < score, y_score=score, cost_fn=3, id=range(2000)))
    assert not re.search(r"\d\.\d{8}", text)


@pytest.mark.usefixtures("folder")
def test_the_brief_format_is_the_beginning_of_the_text():
    Path("a.csv").write_text("label,pred\n" + "1,1\n1,0\n0,0\n" * 3)
    whole, brief = (run(f"report a.csv --format {name}").out for name in ("text", "brief"))
    assert whole.startswith(brief)
    assert "Findings" in brief
    assert "Recall" in brief
    assert "Confusion matrix" not in brief


@pytest.mark.slow
def test_mypy_accepts_the_readmes_example_and_knows_its_types(tmp_path):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    code = "\n".join(re.findall(r"^(?:>>>|\.\.\.) (.*)", readme, re.MULTILINE))
    assert "ff.evaluate" in code
    (tmp_path / "example.py").write_text(
        f"{code}\nfrom typing import assert_type\n"
        "checked = ff.evaluate([1, 0], [1, 1])\n"
        "assert_type(checked.metrics['f1'].low, float)\n"
        "assert_type(checked.findings[0], ff.Finding)\n"
        "assert_type(checked.to_dict(flat=True), dict[str, float])\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "example.py"]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert found.returncode == 0, found.stdout


@pytest.mark.parametrize("scores", [SCORE, CHANCES], ids=["one score", "class scores"])
def test_a_report_does_not_change_when_its_arrays_are_reused(scores):
    def report_of(*arrays):
        options = dict(zip(("y_score", "sample_weight", "id"), arrays, strict=True))
        return ff.evaluate(IS_ILL if scores.ndim == 1 else CODES, group=HALF, **options)

    arrays = scores.copy(), np.linspace(1, 2, 120), np.arange(120)
    untouched, report = report_of(*map(np.copy, arrays)), report_of(*arrays)
    for array in arrays:
        array[:] = 0
    assert report.to_dict() == untouched.to_dict()
    assert report.metrics.get("roc_auc[1]") == untouched.metrics["roc_auc[1]"]


def test_a_stray_prediction_is_not_the_class_with_the_worst_recall():
    truth = ["a", "b"] * 100
    report = ff.evaluate(truth, [*truth[:-1], "c"])
    assert (report.metric("worst_class_recall"), report.metric("worst_class_precision")) == (
        0.99,
        0,
    )
    assert report.metrics["worst_class_recall"].low > 0.9


@pytest.mark.parametrize("options", [{}, {"labels": list("abcd")}])
def test_a_class_outside_the_truth_does_not_widen_balanced_accuracy(options):
    truth = ["a", "b"] * 5000
    assert (
        ff.evaluate(truth, [*truth[:-1], "c"], **options).metrics["balanced_accuracy"].low > 0.999
    )


def test_the_flat_keys_of_two_classes_never_collide():
    names = ["risk", "risk_low"]
    report = ff.evaluate(names * 9, ["risk"] * 18, metric=[f"recall[{name}]" for name in names])
    flat = report.to_dict(flat=True)
    assert (flat["recall/risk_low"], flat["recall_low/risk"]) == (
        0,
        approx(9 / (9 + 1.96**2), 1e-4),
    )
