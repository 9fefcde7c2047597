"""Both engines count as the two independent routes do. There is no tolerance: all are integers."""

import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import settings
from strategies import four

from . import grid, routes
from .grid import CELLS, NEGATIVES, POSITIVES, SLIDER, differences
from .routes import NEGATIVE, POSITIVE, SIZES, THRESHOLDS


def test_the_exact_scores_agree_with_a_hand_calculation():
    assert routes.scores(POSITIVE, 10) == [Fraction(anchor, 100) for anchor in POSITIVE]
    assert routes.scores(POSITIVE, 1) == [Fraction("0.68")]
    assert routes.scores(NEGATIVE, 3) == [Fraction(score) for score in ("0.72", "0.335", "0.05")]
    assert routes.counts(10, 10, 50) == (8, 3, 2, 7)


def test_the_pages_scores_are_the_floats_nearest_to_the_exact_ones(simulator_tab):
    script = "JSON.stringify(Array.from({ length: 100 }, (_, n) => $anchors.madeUpScores(n, n)))"
    for size, found in zip(SIZES, json.loads(simulator_tab.evaluate(script)), strict=True):
        assert found["positives"] == [float(score) for score in routes.scores(POSITIVE, size)]
        assert found["negatives"] == [float(score) for score in routes.scores(NEGATIVE, size)]


def test_many_scores_lie_exactly_on_a_threshold():
    """Without them, the grid could not tell `>` from `>=`."""
    every = product((POSITIVE, NEGATIVE), SIZES)
    scores = [score for anchors, size in every for score in routes.scores(anchors, size)]
    thresholds = set(THRESHOLDS)
    assert (len(scores), sum(score in thresholds for score in scores)) == (9900, 1012)


@pytest.mark.parametrize("route", [routes.by_filtering, routes.by_bisection])
def test_an_engine_counts_as_a_route_does(engine, route):
    for cell, expected in grid.of_route(route).items():
        assert differences(engine[cell], expected) == [], cell


def test_the_cells_add_up_to_the_cases_and_to_each_class(engine):
    tp, fp, fn, tn = (engine[cell] for cell in CELLS)
    assert differences(tp + fp + fn + tn, POSITIVES + NEGATIVES) == []
    assert differences(tp + fn, POSITIVES) == []
    assert differences(fp + tn, NEGATIVES) == []
    assert differences(tp + fp, engine["flagged"]) == []


def test_recall_falls_from_all_to_none_and_never_rises(engine):
    recall = engine["recall"][1:]
    assert (recall[..., 0] == 1).all()
    assert (np.diff(recall) <= 0).all()
    assert (recall[..., -1] == 0).all()


def test_a_sweep_asked_at_each_threshold_counts_as_the_routes_do():
    """Every size of each class, beside two sizes of the other. The thorough profile asks all."""
    mixes = [(size, other) for size in SIZES for other in (size, 99 - size)]
    for mix in filter(any, mixes if settings().derandomize else product(SIZES, SIZES)):
        sweep = grid.sweep(*mix)
        found = [four(sweep.at(threshold)) for threshold in SLIDER.tolist()]
        assert found == [routes.counts(*mix, step) for step in range(101)], mix
