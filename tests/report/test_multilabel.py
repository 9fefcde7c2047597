"""Reports on cases with several labels each, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from running import codes, values
from scipy import sparse
from sklearn import metrics

import fourfold as ff

RANDOM = np.random.default_rng(0)
NAMES = ["art", "law", "tax", "zoo"]
TRUTH = (RANDOM.random((200, 4)) < [0.5, 0.3, 0.2, 0.02]).astype(int)
TRUTH[TRUTH.sum(axis=1) == 0, 0] = 1
SCORES = (0.35 * TRUTH + 0.65 * RANDOM.random((200, 4))).round(2)
PRED = (SCORES >= 0.5).astype(int)


def report(*columns, **options):
    return ff.evaluate(*columns, multilabel=True, **options).to_dict()


def as_sets(indicators):
    return [{NAMES[place] for place in np.flatnonzero(row)} for row in indicators]


def as_frame(indicators):
    return pd.DataFrame(indicators, columns=NAMES)


FORMS = [np.array, np.ndarray.tolist, sparse.csr_array, sparse.csc_matrix, as_sets, as_frame]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("weights", [None, RANDOM.random(200)])
def test_every_form_agrees_with_scikit_learn(form, weights):
    found = report(form(TRUTH), form(PRED), sample_weight=weights)
    given = {"sample_weight": weights}
    expected = {
        "subset_accuracy": metrics.accuracy_score(TRUTH, PRED, **given),
        "hamming_loss": metrics.hamming_loss(TRUTH, PRED, **given),
    }
    for average in ("micro", "macro", "weighted", "samples"):
        for name in ("precision", "recall", "f1", "jaccard"):
            score = getattr(metrics, f"{name}_score")
            expected[f"{average}_{name}"] = score(
                TRUTH, PRED, average=average, zero_division=0, **given
            )
    assert values(found) == approx(expected)
    assert all(
        record["low"] < record["value"] < record["high"] for record in found["metrics"].values()
    )
    counts = [[entry[cell] for cell in ("tn", "fp", "fn", "tp")] for entry in found["classes"]]
    assert np.ravel(counts) == approx(
        metrics.multilabel_confusion_matrix(TRUTH, PRED, **given).ravel()
    )


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_scores_give_areas_and_the_default_threshold(form):
    found = report(TRUTH, y_score=form(SCORES))
    assert values(found)["macro_roc_auc"] == approx(metrics.roc_auc_score(TRUTH, SCORES))
    assert values(found)["micro_f1"] == approx(metrics.f1_score(TRUTH, PRED, average="micro"))


def test_named_columns_are_matched_in_any_order():
    assert report(as_frame(TRUTH), as_frame(PRED)[NAMES[::-1]]) == report(
        as_sets(TRUTH), as_sets(PRED)
    )
    scores = as_frame(SCORES)[NAMES[::-1]].add_prefix("prob_")
    assert report(as_sets(TRUTH), y_score=scores) == report(as_frame(TRUTH), y_score=SCORES)


@pytest.mark.parametrize("threshold", [[0.3, 0.5, 0.5, 0.9], {"art": 0.3, "zoo": 0.9}])
def test_one_threshold_a_label(threshold):
    found = report(TRUTH, y_score=SCORES, labels=NAMES, threshold=threshold)
    assert [entry["predicted"] for entry in found["classes"]] == (
        SCORES >= [0.3, 0.5, 0.5, 0.9]
    ).sum(0).tolist()


def test_a_label_with_too_few_positives_keeps_the_default_and_is_named():
    found = report(TRUTH, y_score=SCORES, labels=NAMES, maximize="f1")
    for place, entry in enumerate(found["classes"][:3]):
        best = max(
            metrics.f1_score(TRUTH[:, place], SCORES[:, place] >= t) for t in set(SCORES[:, place])
        )
        assert values(entry)["f1"] == approx(best)
    assert found["classes"][3]["threshold"] == 0.5
    (message,) = [f["message"] for f in found["findings"] if f["code"] == "too_few_positives"]
    assert message.endswith("'zoo'.")


def test_a_case_with_no_label_at_all_is_left_out_of_per_sample_averages():
    found = report([{"a"}, set(), {"a", "b"}], [{"a"}, set(), set()])
    assert (values(found)["samples_f1"], values(found)["subset_accuracy"]) == (0.5, 2 / 3)
    assert "cases_without_labels" in codes(found)


def test_missing_rows_are_refused_or_dropped():
    with pytest.raises(ff.InputError, match="position 1"):
        report([["a"], ["b"], ["a"]], [["a"], None, ["b"]])
    found = report([["a"], ["b"], ["a"]], [["a"], None, ["b"]], missing="drop")
    assert (found["n"], values(found)["subset_accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    ("pred", "options", "named"),
    [
        (SCORES, {}, "y_score"),
        (PRED[:, :3], {}, "3 columns"),
        (PRED[:50], {}, "200 rows"),
        ([1] * 200, {}, "a set or a list"),
        (PRED, {"threshold": 0.5}, "needs scores"),
        (PRED, {"ignore": 0}, "cannot mark the unknown"),
    ],
)
def test_refusals(pred, options, named):
    with pytest.raises(ff.InputError, match=named):
        report(TRUTH, pred, **options)


def test_it_prints_and_saves(folder):
    result = ff.evaluate(
        TRUTH, y_score=SCORES, labels=NAMES, multilabel=True, check="macro_f1>=0.99"
    )
    assert result.to_dict()["passed"] is False
    assert "Subset accuracy" in str(result)
    result.save("report.html")
    assert "Hamming loss" in (folder / "report.html").read_text("utf-8")


def test_a_given_threshold_that_misses_a_requirement_is_a_finding():
    true, score = np.tile([[1, 1], [0, 0]], (12, 1)), np.tile([[0.6, 0.6], [0.2, 0.2]], (12, 1))
    options = {"multilabel": True, "require": "recall>=0.95", "threshold": {0: 0.9}}
    found = {f.code: f.message for f in ff.evaluate(true, y_score=score, **options).findings}
    assert found["threshold_breaks_requirement"].endswith("do not meet recall>=0.95: 0.")
    assert found["threshold_from_data"].startswith(
        "For 1 of the labels, the threshold was chosen for its own fewest errors with recall>=0.95"
    )
