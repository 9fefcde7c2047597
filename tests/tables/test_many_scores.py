"""The quick way through very many scores gives what the general formulas give."""

import math

import numpy as np
import pytest
from kernels.test_loops import needs_compiled
from sklearn import metrics

import fourfold as ff
from fourfold._tables import many_scores
from fourfold._tables.table import storage_of

SHAPES = {
    "distinct": lambda score: score,
    "float32": lambda score: score.astype(np.float32),
    "on the edges of bins": lambda score: score.round(1).clip(0.1, 0.9),
    "float32 on the edges": lambda score: score.round(2).clip(0.01, 0.99).astype(np.float32),
    "with certainties": lambda score: score.round(1),
    "whole": lambda score: (score > 0.5).astype(np.int64),
    "logits": lambda score: np.where(score > 0.95, np.inf, 8 * score - 4),
    "a few above 1": lambda score: np.where(score < 0.05, 2.5 + score, score),
    "rounded past 1": lambda score: np.where(score > 0.9, 1.0000001, score),
    "constant": lambda score: np.full_like(score, 0.3),
    "only low": lambda score: score / 50,
}


def numbers(actual, path=""):
    """Every leaf of nested JSON, by its path."""
    if not isinstance(actual, dict | list):
        return {path: actual}
    items = actual.items() if isinstance(actual, dict) else enumerate(actual)
    return {k: v for key, each in items for k, v in numbers(each, f"{path}/{key}").items()}


def problem(size, prevalence, separation):
    """Seeded true outcomes, and scores that are higher for the positives."""
    random = np.random.default_rng(0)
    true = random.random(size) < prevalence
    return true, (random.random(size) + separation * true) / (1 + separation)


def assert_close(actual, expected):
    """Assert that two flattened reports are equal, allowing for rounding in floats."""
    assert actual == {
        path: pytest.approx(value, rel=1e-9, abs=1e-12) if isinstance(value, float) else value
        for path, value in expected.items()
    }


@needs_compiled
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("prevalence", "separation"), [(0.5, 0.3), (0.01, 0.9), (0.3, 2)])
def test_a_report_is_the_same_either_way(monkeypatch, shape, prevalence, separation):
    true, score = problem(900, prevalence, separation)
    actual = []
    for fewest in (0, math.inf):
        monkeypatch.setattr(many_scores, "FEWEST", fewest)
        monkeypatch.setattr(many_scores, "_BLOCK", 64)
        report = ff.evaluate(true, y_score=SHAPES[shape](score), metric="ece_20")
        assert (storage_of(report.sweep).fast_path is None) == bool(fewest)
        actual.append(numbers(report.to_dict()))
    assert_close(*actual)


@needs_compiled
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("task", ["groups", "multilabel"])
def test_each_cases_influence_is_the_same_either_way(monkeypatch, shape, task):
    true, score = problem(900, 0.3, 0.5)
    score, options, actual = SHAPES[shape](score), {"group": np.arange(900) % 70}, []
    if task == "multilabel":
        true, score, options = true.reshape(-1, 3), score.reshape(-1, 3), {"multilabel": True}
    for fewest in (0, math.inf):
        monkeypatch.setattr(many_scores, "FEWEST", fewest)
        actual.append(numbers(ff.evaluate(true, y_score=score, **options).to_dict()))
    assert_close(*actual)


def test_many_scores_have_the_values_that_scikit_learn_gives():
    true, score = problem(2 * many_scores.FEWEST + 1, 0.2, 0.3)
    actual = ff.evaluate(true, y_score=(score := score.round(4).clip(0.01, 0.99))).metrics
    for name, peer in {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": metrics.average_precision_score,
        "brier": metrics.brier_score_loss,
        "log_loss": metrics.log_loss,
    }.items():
        assert actual[name].value == pytest.approx(peer(true, score), rel=1e-12)
