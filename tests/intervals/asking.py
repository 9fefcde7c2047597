"""Small samples, and one interval of them at a time, which is quicker than a whole report."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit, softmax

from fourfold._input.cost_matrix import read_cost_matrix
from fourfold._input.load import load_predictions
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Settings
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._report.analysis import Analysis

TWO, THREE = [[30, 8], [7, 15]], [[14, 5, 1], [3, 12, 5], [4, 3, 13]]
"""Matrices of 60 cases, with a row for each true class."""


def evaluated(y_true, y_pred=None, **given):
    """The cases as `evaluate` reads them. Their ids keep equal rows from being merged."""
    ids = np.arange(len(y_true))
    options = Options.read({"y_true": y_true, "y_pred": y_pred, "id": ids, **given})
    predictions = load_predictions(options)
    return Analysis.from_predictions(
        predictions, options, read_cost_matrix(predictions, options)
    ).evaluation


def rows_of(matrix):
    """The truth and the prediction of each case in a matrix of counts."""
    cells = np.arange(np.size(matrix)).repeat(np.ravel(matrix))
    return np.divmod(cells, len(matrix[0]))


def counted(matrix, **given):
    return evaluated(*rows_of(matrix), **given)


def interval(name, cases, **settings):
    statistic = Statistic.named(name)
    return estimate([statistic], cases, Settings(**settings))[statistic]


def scored(positives, negatives, gap=1.2):
    """The truth, and probabilities without ties."""
    truth = np.arange(positives + negatives) < positives
    return truth, expit(np.random.default_rng(0).normal(gap * (truth - 0.5)))


def scored_classes(*sizes, gap=1.2):
    """The truth, and a probability for each class."""
    truth = np.arange(len(sizes)).repeat(sizes)
    return truth, softmax(np.random.default_rng(0).normal(gap * np.eye(len(sizes))[truth]), 1)


def uneven_weights(n):
    return np.random.default_rng(2).uniform(0.3, 3, n)


def ends(found):
    return found.low, found.high


def assert_interval(found, expected, method, within=1e-8):
    assert (ends(found), found.method) == (pytest.approx(tuple(expected), abs=within), method)


def assert_same(found, expected):
    """Every field of an estimate agrees, NaN included."""
    assert astuple(found) == pytest.approx(astuple(expected), nan_ok=True)
