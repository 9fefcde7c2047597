"""Where fourfold and scikit-learn mean the same thing, they give the same number."""

from functools import partial
from math import isnan, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from strategies import ORDINARY_SCORES, close_to, predictions, scored

import fourfold as ff

# Only scikit-learn's own remarks on degenerate input are let through.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")

# scikit-learn keeps the classes of zero-weight rows, and has no invalid column.
PREDICTIONS = predictions(invalid=False, zeros=False)
SCORED = scored(kinds=ORDINARY_SCORES, zeros=False).filter(lambda p: len(set(p.truth)) == 2)
AVERAGES = st.sampled_from(["macro", "micro", "weighted"])
PEERS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "f2": partial(metrics.fbeta_score, beta=2),
    "f0.5": partial(metrics.fbeta_score, beta=0.5),
    "jaccard": metrics.jaccard_score,
}
FEWER = settings(max_examples=settings().max_examples // 2)


def ask(function, problem, **options):
    """A scikit-learn metric's value for a problem, with its weights and direction."""
    output = -problem.output if problem.lower_is_positive else problem.output
    weights = [float(weight) for _, _, weight in problem.cases]
    return function(problem.truth, output, sample_weight=weights, **options)


@given(PREDICTIONS, st.sampled_from([None, "true", "pred", "all"]))
def test_matrix(problem, normalize):
    cm = problem.matrix()
    expected = ask(metrics.confusion_matrix, problem, labels=list(cm.labels), normalize=normalize)
    # scikit-learn writes 0 for the shares of an empty row or column.
    assert np.nan_to_num(cm.to_numpy(normalize=normalize)) == close_to(expected.tolist())


@given(PREDICTIONS)
def test_metrics_of_the_whole_matrix(problem):
    cm = problem.matrix()
    assert cm.metric("accuracy") == close_to(ask(metrics.accuracy_score, problem))
    assert cm.metric("balanced_accuracy") == close_to(ask(metrics.balanced_accuracy_score, problem))
    if not isnan(cm.metric("mcc")):
        assert cm.metric("mcc") == close_to(ask(metrics.matthews_corrcoef, problem), floor=1e-11)


@given(PREDICTIONS.filter(lambda p: p.labels), st.sampled_from([None, "linear", "quadratic"]))
def test_kappa(problem, weights):
    expected = ask(metrics.cohen_kappa_score, problem, labels=problem.labels, weights=weights)
    name = f"{weights}_kappa" if weights else "kappa"
    assert problem.matrix().metric(name) == close_to(expected)


@given(PREDICTIONS, st.sampled_from(list(PEERS)), AVERAGES)
def test_default_averages_over_the_classes_that_occur(problem, name, average):
    expected = ask(PEERS[name], problem, average=average, zero_division=0)
    assert problem.matrix().metric(name, average=average) == close_to(expected)


@pytest.mark.parametrize("fill", [0, 1, nan])
@FEWER
@given(predictions(zeros=False), st.sampled_from(list(PEERS)))
def test_zero_division(fill, problem, name):
    if name == "jaccard" and isnan(fill):  # scikit-learn has no such setting
        name = "f1"
    cm = problem.matrix()
    peer = partial(ask, PEERS[name], problem, zero_division=fill)
    for average in ("macro", "micro", "weighted"):
        expected = peer(labels=problem.labels, average=average)
        assert cm.metric(name, average=average, zero_division=fill) == close_to(expected), average
    expected = close_to(peer(labels=list(cm.labels), average=None).tolist())
    assert list(cm.per_class(name, zero_division=fill).values()) == expected
    assert [cm.metric(name, label=label, zero_division=fill) for label in cm.labels] == expected


@pytest.mark.parametrize("fill", [0, 1, nan])
@pytest.mark.parametrize(("truth", "pred"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_zero_division_in_a_binary_problem_of_one_case(truth, pred, fill):
    cm = ff.ConfusionMatrix.from_predictions([truth], [pred])
    for name in ("precision", "recall", "f1"):
        expected = PEERS[name]([truth], [pred], zero_division=fill)
        assert cm.metric(name, zero_division=fill) == close_to(expected), name


@given(SCORED)
def test_areas(problem):
    sweep = problem.sweep()
    assert sweep.metric("roc_auc") == close_to(ask(metrics.roc_auc_score, problem))
    expected = ask(metrics.average_precision_score, problem)
    assert sweep.metric("average_precision") == close_to(expected)


@given(SCORED)
def test_curves(problem):
    curves = problem.sweep().curve("threshold", "fpr", "recall", "precision")
    thresholds, fpr, recall, precision = (curve.tolist() for curve in curves)
    their_fpr, their_recall, their_thresholds = ask(
        metrics.roc_curve, problem, drop_intermediate=False
    )
    assert their_fpr == close_to(fpr)
    assert their_recall == close_to(recall)
    assert (
        -their_thresholds if problem.lower_is_positive else their_thresholds
    ).tolist() == thresholds
    # scikit-learn's curve runs the other way, and ends in a made-up precision of 1.
    assert ask(metrics.precision_recall_curve, problem)[0][-2::-1] == close_to(precision[1:])
    assert isnan(precision[0])


def test_iris():
    features, species = load_iris(return_X_y=True)
    train, test, train_truth, truth = train_test_split(
        features, species, test_size=0.3, random_state=42
    )
    pred = LogisticRegression(max_iter=1000).fit(train, train_truth).predict(test)
    cm = ff.ConfusionMatrix.from_predictions(truth, pred)
    assert cm.to_numpy().tolist() == [[19, 0, 0], [0, 13, 0], [0, 0, 13]]
    assert cm.metric("accuracy") == cm.metric("macro_f1") == cm.metric("mcc") == 1
