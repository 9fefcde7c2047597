"""Class probabilities, calibration and confidence."""

import tracemalloc
from fractions import Fraction
from math import ceil, inf, isnan

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from running import as_json, codes, refusal, values, write
from sklearn import metrics

import fourfold as ff

NAMES = ["cat", "dog", "fox", "owl"]


def sample(seed, rows=300, digits=None):
    random = np.random.default_rng(seed)
    true = random.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    scores = random.dirichlet(np.ones(4), rows) + np.eye(4)[true] * random.random((rows, 1))
    if digits:
        scores = scores.round(digits) + 0.01
    return true, scores / scores.sum(axis=1, keepdims=True), random.random(rows)


def report(*columns, **options):
    return ff.evaluate(*columns, **options).to_dict()


@pytest.mark.parametrize("digits", [None, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_class_probabilities_agree_with_scikit_learn(digits, weighted):
    true, scores, weights = sample(1, digits=digits)
    given = {"sample_weight": weights if weighted else None}
    found, onehot = report(true, y_score=scores, **given), np.eye(4)[true]
    expected = {
        "accuracy": metrics.accuracy_score(true, scores.argmax(axis=1), **given),
        "log_loss": metrics.log_loss(true, scores, **given),
        "brier": metrics.brier_score_loss(true, scores, **given),
    }
    for average in ("macro", "weighted"):
        expected[f"{average}_roc_auc"] = metrics.roc_auc_score(
            onehot, scores, average=average, **given
        )
        expected[f"{average}_average_precision"] = metrics.average_precision_score(
            onehot, scores, average=average, **given
        )
    if not weighted:
        expected["ovo_roc_auc"] = metrics.roc_auc_score(true, scores, multi_class="ovo")
    if not digits:
        expected["top_2_accuracy"] = metrics.top_k_accuracy_score(true, scores, k=2, **given)
    assert {name: values(found)[name] for name in expected} == approx(expected)
    per_class = metrics.roc_auc_score(onehot, scores, average=None, **given)
    assert [values(entry)["roc_auc"] for entry in found["classes"]] == approx(per_class)
    assert all(
        found["metrics"][n]["low"] < value < found["metrics"][n]["high"]
        for n, value in expected.items()
    )


def test_intervals_are_as_wide_as_the_spread_between_samples():
    names = ["macro_roc_auc", "macro_average_precision", "ovo_roc_auc", "log_loss", "brier"]
    reports = [
        report(true, y_score=scores, resamples=10)["metrics"]
        for true, scores, _ in (sample(seed, 800) for seed in range(60))
    ]
    for name in names:
        spread = np.std([found[name]["value"] for found in reports])
        width = np.mean([found[name]["high"] - found[name]["low"] for found in reports])
        assert width / (2 * 1.96) == approx(spread, rel=0.27), (
            name
        )  # three errors of a spread of 60


def test_a_tie_goes_to_the_earlier_label():
    found = report(
        [0, 1, 2],
        y_score=[[0.4, 0.4, 0.2], [0.4, 0.4, 0.2], [0.4, 0.3, 0.3]],
        check="top_1_accuracy>0",
    )
    assert [values(found)[name] for name in ("accuracy", "top_1_accuracy", "top_2_accuracy")] == [
        1 / 3,
        1 / 3,
        2 / 3,
    ]


@pytest.mark.parametrize(
    "pattern", ["{}", "prob_{}", "proba_{}", ".pred_{}", "prediction_{}", "P({})", "{}_prob"]
)
def test_columns_are_matched_to_classes_by_name(pattern, folder):
    true, scores, _ = sample(2, 60)
    truth = np.array(NAMES)[true]
    columns = {pattern.format(NAMES[c]): scores[:, c] for c in (2, 0, 3, 1)}
    pd.DataFrame(columns | {"truth": truth}).to_csv("a.csv", index=False)
    expected = approx(metrics.log_loss(true, scores))
    assert values(as_json("report a.csv"))["log_loss"] == expected
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert values(report(truth, y_score=frame))["log_loss"] == expected


def test_a_class_that_only_has_a_column_can_be_predicted(folder):
    write("label,cat,dog,fox\ncat,0.7,0.2,0.1\ndog,0.1,0.3,0.6\n" + "cat,1,0,0\ndog,0,0,1\n")
    found = as_json("report a.csv")
    assert (found["labels"], values(found)["accuracy"]) == (["cat", "dog", "fox"], 0.5)
    assert found["classes"][2]["metrics"]["roc_auc"]["undefined"] == "it never occurs in the truth"


def test_a_plain_array_follows_the_order_of_the_labels():
    scores = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]
    assert values(report(["c", "b"], y_score=scores, labels=["c", "a", "b"]))["accuracy"] == 1
    with pytest.raises(ff.InputError, match="3 columns, but there are 2 classes"):
        ff.evaluate(["c", "b"], y_score=scores)


def test_a_mismatch_or_a_gap_is_refused(folder):
    write("label,prob_a,prob_b\na,0.5,0.5\nc,0.5,0.5\n")
    assert "none is for 'c'" in refusal("report a.csv --score prob_a --score prob_b")
    scores = [[0.8, 0.1, 0.1], [0.1, np.nan, 0.8], [0.2, 0.7, 0.1], [0, 0, 1]]
    with pytest.raises(ff.InputError, match="position 1"):
        ff.evaluate([0, 1, 1, 2], y_score=scores)
    assert report([0, 1, 1, 2], y_score=scores, missing="drop")["n"] == 3


def test_of_two_columns_the_positive_one_is_the_score():
    scores = np.array([[0.1, 0.9], [0.6, 0.4], [0.3, 0.7]])
    assert report([1, 1, 0], y_score=scores) == report([1, 1, 0], y_score=scores[:, 1])
    assert report(["b", "b", "a"], y_score=scores, pos_label="a")["counts"] == {
        "tp": 0,
        "fp": 1,
        "fn": 1,
        "tn": 1,
    }


@pytest.mark.slow
def test_many_classes_take_less_than_twice_the_input():
    random = np.random.default_rng(0)
    scores, true = random.random((20_000, 400)), np.arange(20_000) % 400
    scores /= scores.sum(axis=1, keepdims=True)
    tracemalloc.start()
    ff.evaluate(true, y_score=scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * scores.nbytes


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 100)), min_size=1, max_size=30),
    st.sampled_from(["f8", "f4"]),
)
def test_calibration_error_in_right_closed_bins(rows, dtype):
    gaps = [Fraction(0)] * 10
    for true, hundredths in rows:
        gaps[max(ceil(Fraction(hundredths, 10)), 1) - 1] += Fraction(hundredths, 100) - true
    truth, scores = zip(*rows, strict=True)
    sweep = ff.Sweep.from_scores(truth, (np.array(scores) / 100).astype(dtype))
    assert sweep.metric("ece") == approx(float(sum(map(abs, gaps)) / len(rows)), abs=1e-7)
    brier = sum((Fraction(hundredths, 100) - true) ** 2 for true, hundredths in rows) / len(rows)
    assert sweep.metric("brier") == approx(float(brier), abs=1e-7)


def test_log_loss_is_never_clipped():
    assert ff.Sweep.from_scores([1, 0], [0.5, 0.75]).metric("log_loss") == approx(np.log(8) / 2)
    assert ff.Sweep.from_scores([1, 0], [1, 0]).metric("log_loss") == 0
    assert ff.Sweep.from_scores([1, 0], [0, 0]).metric("log_loss") == inf
    assert values(report([1, 0], y_score=[0.0, 0.2]))["log_loss"] == "inf"


def test_scores_that_are_not_probabilities_say_why():
    assert isnan(ff.Sweep.from_scores([1, 0], [1.01, 0.2]).metric("brier"))
    for found, reason in (
        (report([1, 0], y_score=[3.0, -1.0]), "between 0 and 1"),
        (report([1, 0], y_score=[0.1, 0.9], lower_is_positive=True), "lower score"),
        (report([0, 1, 2], y_score=np.full((3, 3), 0.9)), "add up to 1"),
    ):
        assert all(
            reason in found["metrics"][name]["undefined"] for name in ("brier", "log_loss", "ece")
        )
        assert "calibration" not in found


def test_a_finding_when_calibration_is_clearly_off_and_only_then():
    random = np.random.default_rng(3)
    scores = random.random(2000)
    truth = random.random(2000) < scores
    assert "miscalibrated" in codes(report(truth, y_score=scores**2))
    for size in (30, 200, 2000):
        assert "miscalibrated" not in codes(report(truth[:size], y_score=scores[:size]))


def test_a_confidence_is_of_the_predicted_class(folder):
    write("id,label,pred,confidence\na,0,0,0.95\nb,1,1,0.95\nc,1,0,0.65\nd,0,0,0.55\n")
    found = as_json("report a.csv --id id")
    assert "roc_auc" not in found["metrics"]
    assert values(found)["ece"] == approx((0.05 + 0.05 + 0.65 + 0.45) / 4)
    assert [(c["coverage"], c["accuracy"]) for c in found["coverage"]] == [
        (0.5, 1),
        (0.75, 2 / 3),
        (1, 0.75),
    ]
    assert found["cases"]["mistakes"] == [{"id": "c", "true": 1, "pred": 0, "score": 0.65}]


def test_masks_of_any_shape_give_iou_and_dice():
    random = np.random.default_rng(4)
    truth, pred = random.integers(0, 3, (2, 2, 8, 8), np.uint8)
    truth[:, 0] = 255
    kept = truth != 255
    result = ff.evaluate(truth, pred, ignore=255)
    assert result.matrix.metric("macro_iou") == approx(
        metrics.jaccard_score(truth[kept], pred[kept], average="macro")
    )
    assert list(result.matrix.per_class("dice").values()) == approx(
        metrics.f1_score(truth[kept], pred[kept], average=None)
    )
    assert "Macro IoU" in str(result)
    assert "read_as_mask" in codes(report(np.eye(3, dtype=int), np.eye(3, dtype=int)))


def drawn(sweep, kind):
    from matplotlib.figure import Figure

    axes = ff.plot(sweep, kind=kind, ax=Figure().subplots())
    return axes, {line.get_label(): line.get_xydata() for line in axes.lines}


def test_the_reliability_diagram_and_its_isotonic_fit():
    sweep = ff.Sweep.from_scores([0, 1, 0, 1, 1], [0.1, 0.35, 0.4, 0.85, 0.9])
    axes, lines = drawn(sweep, "calibration")
    assert axes.collections[0].get_offsets().ravel().tolist() == approx(
        [0.1, 0, 0.375, 0.5, 0.875, 1]
    )
    assert np.interp([0.1, 0.35, 0.4, 0.85, 0.9], *lines["Isotonic fit"].T) == approx(
        [0, 0.5, 0.5, 1, 1]
    )
    with pytest.raises(ff.InputError, match="between 0 and 1"):
        drawn(ff.Sweep.from_scores([0, 1], [0, 2]), "calibration")


def test_the_decision_curve_stands_beside_treating_all_and_none():
    _, lines = drawn(
        ff.Sweep.from_scores([0, 1, 0, 1, 1], [0.1, 0.35, 0.4, 0.85, 0.9]), "decision_curve"
    )
    at_a_fifth = {
        label: np.interp(0.2, *lines[label].T)
        for label in ("By the scores", "Treat all", "Treat none")
    }
    assert at_a_fifth == approx(
        {"By the scores": (3 - 1 / 4) / 5, "Treat all": (3 - 2 / 4) / 5, "Treat none": 0}
    )


def test_numbered_columns_are_names_in_any_order():
    frame = pd.DataFrame(np.eye(3))
    assert values(report([0, 1, 2], y_score=frame[[2, 1, 0]]))["accuracy"] == 1
    assert values(report([0, 1, 2], y_score=frame, labels=[2, 0, 1]))["accuracy"] == 1
    assert values(report([0, 1, 2], y_score=pl.DataFrame(np.eye(3))))["accuracy"] == 1


@pytest.mark.parametrize("pattern", ["class_{}", "LABEL_{}", "p{}"])
def test_classes_whose_names_look_like_prefixes(pattern):
    names = [pattern.format(number) for number in range(3)]
    frame = (
        pd.DataFrame(np.eye(3) * 0.7 + 0.1, columns=names).add_prefix("prob_").assign(label=names)
    )
    assert values(report(data=frame))["log_loss"] == approx(-np.log(0.8))


def test_the_column_of_what_is_no_class_gives_invalid_predictions():
    scores = np.array([[0.1, 0.6, 0.3, 0], [0.7, 0.1, 0.2, 0], [0, 0, 0, 1], [1, 0, 0, 0]])
    frame = pd.DataFrame(scores, columns=NAMES)
    for found in (
        report([1, 2, 3, 0], y_score=scores, ignore=0),
        report([*NAMES[1:], "cat"], y_score=frame, ignore="cat"),
        report(NAMES[1:], y_score=frame[:3], labels="truth"),
    ):
        assert (len(found["labels"]), found["invalid"]) == (3, 1)
        expected = {
            "macro_f1": 2 / 3,
            "top_2_accuracy": 1,
            "macro_roc_auc": 2.5 / 3,
            "log_loss": -np.log(0.12) / 3,
        }
        assert {name: values(found)[name] for name in expected} == approx(expected)


def test_a_named_series_of_scores_names_the_positive_class():
    assert report(["a", "b"], y_score=pd.Series([0.9, 0.1], name="prob_a"))["positive"] == "a"
    assert report([0, 1], y_score=pd.DataFrame([0.1, 0.9])[0])["positive"] == 1


def test_what_is_not_used_is_pointed_out():
    uneven = [[0.5, 0.4], [0.1, 0.2], [0.7, 0.9]]
    assert "second_score_not_used" in codes(report([0, 1, 1], y_score=uneven))
    assert "column_not_used" in codes(report([0, 1], y_score=[0.1, 0.9], confidence=[1, 1]))
