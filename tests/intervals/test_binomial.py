"""Intervals that follow from proportions, against their published formulas."""

from math import inf, sqrt

import numpy as np
import pytest
from scipy.special import expit, logit

import fourfold as ff
from fourfold._intervals.estimate import Settings
from fourfold._intervals.proportions import (
    as_proportion_of,
    binomial_ends,
)

from .asking import assert_interval, counted, evaluated, interval, rows_of, uneven_weights
from .textbook import SIDES, Z, clopper_pearson, typical, weighted_wilson, wilson

THREE = [[30, 6, 4], [5, 20, 5], [7, 8, 15]]
METHODS = pytest.mark.parametrize(
    ("method", "formula"), [("wilson", wilson), ("exact", clopper_pearson)]
)


@METHODS
def test_a_proportion_ends_at_0_or_1_only_if_it_is_there(method, formula):
    shares = [0, 0.25, 1]
    found = np.transpose(binomial_ends(shares, 12, Settings(method=method)))
    assert found == pytest.approx(np.array([formula(share, 12) for share in shares]))
    assert (found[0, 0], found[2, 1]) == (0, 1)


@METHODS
def test_a_value_is_a_share_of_its_range(method, formula):
    found = as_proportion_of(12, 2, (1, 5), Settings(method=method))
    assert_interval(found, 1 + 4 * formula(0.25, 12), method)


@METHODS
@pytest.mark.parametrize(
    ("name", "hits", "n"),
    [
        ("accuracy", 65, 100),
        ("error_rate", 35, 100),
        ("micro_f1", 65, 100),
        ("weighted_recall", 65, 100),
        ("recall[2]", 15, 30),
        ("precision[1]", 20, 34),
    ],
)
def test_shares_of_a_matrix_have_their_own_denominators(method, formula, name, hits, n):
    assert_interval(interval(name, counted(THREE), method=method), formula(hits / n, n), method)


def test_weighted_accuracy_expects_an_unseen_case_to_weigh_as_any_other():
    (truth, pred), w = rows_of(THREE), uneven_weights(100)
    found = interval("accuracy", evaluated(truth, pred, sample_weight=w))
    assert_interval(
        found, weighted_wilson(w[truth == pred], w[truth != pred], typical(w), typical(w)), "wilson"
    )


@METHODS
def test_f1_gets_its_interval_from_jaccards(method, formula):
    jaccard = formula(6 / 11, 11)
    found = ff.interval(ff.Counts(tp=6, fp=2, fn=3, tn=50), "f1", method=method)
    assert_interval(found, 2 * jaccard / (1 + jaccard), f"{method}-jaccard")


def test_an_invalid_answer_keeps_a_micro_average_from_being_a_share():
    cases = counted([[30, 6, 4, 5], [5, 20, 5, 0], [7, 8, 15, 0]], labels=[0, 1, 2])
    assert interval("micro_f1", cases).method == "bootstrap"
    assert_interval(interval("accuracy", cases), wilson(65 / 105, 105), "wilson")


def test_the_labels_of_one_case_are_no_independent_trials():
    truth, pred = np.random.default_rng(0).integers(0, 2, (2, 30, 3))
    assert interval("micro_f1", evaluated(truth, pred, multilabel=True)).method == "bootstrap"


@pytest.mark.parametrize("fp", [5, 1, 0.5])
def test_the_odds_ratio_has_woolfs_interval(fp):
    error = sqrt(1 / 12 + 1 / fp + 1 / 3 + 1 / 20)
    found = ff.interval(ff.Counts(tp=12, fp=fp, fn=3, tn=20), "dor")
    assert_interval(found, 12 * 20 / (fp * 3) * np.exp(SIDES * Z * error), "log")


def simel(top, positives, bottom, negatives):
    error = sqrt((1 - top / positives) / top + (1 - bottom / negatives) / bottom)
    return top / positives / (bottom / negatives) * np.exp(SIDES * Z * error)


def test_likelihood_ratios_have_simels_interval():
    counts = ff.Counts(tp=12, fp=5, fn=3, tn=20)
    assert_interval(ff.interval(counts, "lr+"), simel(12, 15, 5, 25), "log")
    assert_interval(ff.interval(counts, "lr-"), simel(3, 15, 20, 25), "log")


@pytest.mark.parametrize("empty", ["tp", "fp", "fn", "tn"])
def test_with_an_empty_cell_each_cell_gets_half_a_case(empty):
    cells = {"tp": 12, "fp": 5, "fn": 3, "tn": 20, empty: 0}
    tp, fp, fn, tn = (count + 0.5 for count in cells.values())
    name, top, bottom = ("lr+", tp, fp) if empty in ("fn", "tn") else ("lr-", fn, tn)
    expected = simel(top, tp + fn, bottom, fp + tn)
    assert_interval(ff.interval(ff.Counts(**cells), name), expected, "log")


def test_predictive_values_follow_from_the_likelihood_ratios_by_bayes_rule():
    cases = counted([[20, 5], [3, 12]], prevalence=0.1)
    flagged, cleared = (
        expit(logit(0.1) + np.log(simel(top, 15, bottom, 25))) for top, bottom in ((12, 5), (3, 20))
    )
    assert_interval(interval("precision", cases), flagged, "logit")
    assert_interval(interval("npv", cases), 1 - cleared[::-1], "logit")


def test_a_share_of_an_open_range_may_be_anything():
    assert as_proportion_of(12, 2, (0, inf), Settings()) == ff.Estimate(2, 0, inf, "none")
