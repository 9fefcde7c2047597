"""Numbers at the ends of what a float holds give a report, without an error or a warning."""

import numpy as np
import pytest

import fourfold as ff


@pytest.mark.parametrize("prevalence", [1e-17, 1e-300])
def test_a_prevalence_too_small_to_take_from_one(prevalence):
    report = ff.evaluate([0, 0, 1, 1, 1, 0], [0, 1, 1, 1, 0, 0], prevalence=prevalence)
    precision = report.metrics["precision"]  # whose likelihood ratio is (2/3) / (1/3)
    assert precision.value / prevalence == pytest.approx(2)
    assert 0 < precision.low < precision.value < precision.high
    assert report.to_dict()["classes"][0]["metrics"]["precision"]["low"] == 1


def test_more_cases_than_numpy_can_draw():
    matrix = ff.ConfusionMatrix(np.array([[5, 1], [2, 7]]) * 1e30)
    f1 = ff.evaluate(matrix).metrics["f1"]
    assert [f1.low, f1.value, f1.high] == pytest.approx([14 / 17] * 3)


def test_class_scores_whose_sums_overflow():
    scores = [[1e308, 1e307, 1e308 / 2], [-1, 0.8, 1e308], [-1e308, -1e308, 0.3]]
    assert ff.evaluate([0, 1, 2], y_score=scores).metric("accuracy") == 2 / 3
