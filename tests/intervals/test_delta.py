"""The delta method, against numerical derivatives of each metric's definition."""

from functools import partial
from math import inf, pi, sqrt

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom

from fourfold import Estimate
from fourfold._columns.weights import Weights
from fourfold._data.design import SamplingDesign
from fourfold._intervals.estimate import Settings
from fourfold._intervals.influence import (
    Influence,
    influence_of_every_row,
    influence_on,
    variance_of,
)
from fourfold._metrics.statistic import Statistic
from fourfold._tables import many_scores

from .asking import assert_interval, evaluated, interval, scored, scored_classes, uneven_weights
from .textbook import (
    SIDES,
    TAILS,
    Z,
    at_prevalence,
    average_precision,
    delta_reach,
    in_log_odds,
    isotonic_fit,
    kish,
    mean,
    moves,
    percentiles,
    resampled,
    roc_auc,
    standard_error,
    wilson,
)

TRUTH, SCORE = scored(24, 36)
ONES, UNEVEN, GROUP = np.ones(60), uneven_weights(60), np.arange(60) // 3
SQUARED_ERRORS, SURPRISES = (SCORE - TRUTH) ** 2, -np.log(np.where(TRUTH, SCORE, 1 - SCORE))
DESIGNS = pytest.mark.parametrize(
    "design",
    [
        {},
        {"sample_weight": UNEVEN},
        {"group": GROUP},
        {"prevalence": 0.2},
        {"sample_weight": UNEVEN, "prevalence": 0.2},
        {"sample_weight": UNEVEN, "prevalence": 0.2, "group": GROUP},
    ],
    ids=" and ".join,
)


def binary(**design):
    return evaluated(TRUTH, y_score=SCORE, **design)


def restated(w, design):
    return at_prevalence(design["prevalence"], TRUTH, w) if "prevalence" in design else w


def value_and_moves(statistic, design):
    w = design.get("sample_weight", ONES)
    return statistic(restated(w, design)), moves(lambda w: statistic(restated(w, design)), w)


def value_and_reach(statistic, design, deciding=inf):
    value, moved = value_and_moves(statistic, design)
    is_weighted = design.keys() - {"group"}
    w = restated(design.get("sample_weight", ONES), design) if is_weighted else None
    return value, delta_reach(moved, w=w, group=design.get("group"), deciding=deciding)


def named(method, design):
    return f"group-{method}" if "group" in design else method


def in_logs(value, reach):
    return value * np.exp(SIDES * reach / value)


@DESIGNS
@pytest.mark.parametrize(
    ("name", "statistic"),
    [
        ("roc_auc", partial(roc_auc, TRUTH, SCORE)),
        ("ap", partial(average_precision, TRUTH, SCORE)),
        ("brier", partial(mean, SQUARED_ERRORS)),
    ],
)
def test_each_row_or_group_moves_a_metric_by_its_derivative(name, statistic, design):
    value, moved = value_and_moves(statistic, design)
    expected = np.bincount(design.get("group", np.arange(60)), moved)
    found = influence_on(Statistic.named(name), value, binary(**design))
    assert found.design.contributions(found.of_row) == pytest.approx(expected, abs=1e-9)


@pytest.mark.usefixtures("_by_either_route")
@DESIGNS
def test_a_mean_loss_leans_away_from_the_ends_of_its_range(design):
    cases, method = binary(**design), named("delta", design)
    brier = in_log_odds(*value_and_reach(partial(mean, SQUARED_ERRORS), design))
    assert_interval(interval("brier", cases), brier, method)
    log_loss = in_logs(*value_and_reach(partial(mean, SURPRISES), design))
    assert_interval(interval("log_loss", cases), log_loss, method)


def test_many_plain_scores_need_only_the_sums_of_their_moves(monkeypatch):
    monkeypatch.setattr(many_scores, "FEWEST", 1)
    cases, gaps = binary(), SQUARED_ERRORS - SQUARED_ERRORS.mean()
    if cases.scores.fast_path is None:
        pytest.skip("the short cut needs the compiled kernels")
    found = variance_of(Statistic.named("brier"), SQUARED_ERRORS.mean(), cases)
    assert found.sum_of_squares == pytest.approx(np.sum(gaps**2) / 60**2)
    assert found.effective_terms == pytest.approx(np.sum(gaps**2) ** 2 / np.sum(gaps**4))


@pytest.mark.parametrize("group", [None, np.arange(4)])
@pytest.mark.parametrize(
    ("moved", "cases"), [([0, 0, 0, 0], 1), ([1, -1, 1, -1], 4), ([3, -1, -1, -1], 12**2 / 84)]
)
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_uneven_moves_count_as_fewer_cases_at_any_scale(moved, cases, group, scale):
    influence = Influence(scale * np.array(moved), SamplingDesign(Weights(4), group))
    assert influence.variance.effective_terms == pytest.approx(cases)


def test_moves_that_vanish_beside_the_weights_count_as_one_case():
    weights = Weights.of_rows(2, None, np.array([1e-170, 1]))
    assert Influence(np.array([1, 1e-100]), SamplingDesign(weights)).variance.effective_terms == 1


@pytest.mark.parametrize("design", [{}, {"group": GROUP, "sample_weight": UNEVEN}], ids=len)
def test_a_resampled_mean_agrees_with_resampled_rows(design):
    group, w = design.get("group"), design.get("sample_weight", ONES)
    groups = None if group is None else 20
    draws = resampled(lambda times: mean(SURPRISES, w * times), groups or 60, group=group)
    found = interval("log_loss", binary(**design), method="bootstrap", resamples=4000)
    assert_interval(found, percentiles(draws, groups), named("bootstrap", design), within=0.012)


@pytest.mark.usefixtures("_by_either_route")
def test_a_resampled_mean_leans_towards_its_few_large_losses():
    cases = evaluated(np.arange(40) < 2, y_score=np.zeros(40))
    found = interval("brier", cases, method="bootstrap", resamples=4000)
    assert_interval(found, binom.ppf(TAILS, 40, 2 / 40) / 40, "bootstrap")


def test_a_resample_of_uneven_groups_is_a_mean_of_the_cases_that_it_has():
    group = np.minimum(np.arange(60), 49)  # the last holds a sixth of the cases
    draws = resampled(partial(mean, SURPRISES), 50, 20_000, group)
    expected = percentiles(draws, kish(np.bincount(group)))
    found = interval("log_loss", binary(group=group), method="bootstrap", resamples=20_000)
    assert_interval(found, expected, "group-bootstrap", within=0.015)


def test_rows_are_drawn_together_only_if_their_moves_agree_to_two_digits():
    moved = np.array([1, 1.001, 1.02, 2, -1, 0, 1e-15, 1e-9])
    bootstrap, _ = Influence(moved, SamplingDesign(Weights(8))).resampled(Settings(resamples=2))
    unit = bootstrap.units.unit_of_row.tolist()
    assert [unit.index(each) for each in unit] == [0, 0, 2, 3, 4, 5, 5, 7]


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_an_infinite_log_loss_may_be_anything(method):
    cases = evaluated([0, 1, 1], y_score=[0.2, 0.7, 0])
    assert interval("log_loss", cases, method=method) == Estimate(inf, 0, inf, "delta")


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_a_loss_that_is_the_same_in_every_case_counts_as_a_share(method):
    found = interval("brier", evaluated(TRUTH, y_score=ONES / 2), method=method, resamples=20)
    assert_interval(found, wilson(0.25, 60), "wilson")


def test_the_brier_score_of_several_classes_runs_up_to_two():
    truth, scores = scored_classes(20, 20, 20)
    value, reach = value_and_reach(partial(mean, np.square(scores - np.eye(3)[truth]).sum(1)), {})
    found = interval("brier", evaluated(truth, y_score=scores))
    assert_interval(found, 2 * in_log_odds(value / 2, reach / 2), "delta")


def test_the_brier_score_of_two_columns_runs_up_to_one():
    cases = evaluated(np.where(TRUTH, "dog", "cat"), y_score=np.c_[1 - SCORE, SCORE])
    expected = in_log_odds(*value_and_reach(partial(mean, SQUARED_ERRORS), {}))
    assert_interval(interval("brier", cases), expected, "delta")


def test_top_k_accuracy_is_a_proportion_unless_it_is_grouped_or_resampled():
    truth, scores = scored_classes(20, 20, 20, gap=0.5)
    is_hit, cases = scores.argmin(1) != truth, evaluated(truth, y_score=scores)
    assert_interval(interval("top_2", cases), wilson(is_hit.mean(), 60), "wilson")
    assert interval("top_2", cases, method="bootstrap", resamples=20).method == "bootstrap"
    expected = in_log_odds(*value_and_reach(partial(mean, is_hit), {"group": GROUP}))
    found = interval("top_2", evaluated(truth, y_score=scores, group=GROUP))
    assert_interval(found, expected, "group-delta")


LABELS, GUESSES = np.random.default_rng(0).random((2, 60, 3)) < 0.3
HAS_LABEL = (LABELS | GUESSES).any(1)
OVERLAPS = (LABELS & GUESSES).sum(1) / np.maximum((LABELS | GUESSES).sum(1), 1)


def test_subset_accuracy_is_a_proportion_of_the_cases():
    found = interval("subset_accuracy", evaluated(LABELS, GUESSES, multilabel=True))
    assert_interval(found, wilson((LABELS == GUESSES).all(1).mean(), 60), "wilson")


@pytest.mark.parametrize(
    ("name", "statistic"),
    [
        ("samples_jaccard", lambda w: mean(OVERLAPS, w * HAS_LABEL)),
        ("hamming_loss", partial(mean, (LABELS != GUESSES).mean(1))),
    ],
)
def test_a_case_that_a_mean_leaves_out_moves_it_by_nothing(name, statistic):
    assert not HAS_LABEL.all()
    cases = evaluated(LABELS, GUESSES, multilabel=True, sample_weight=UNEVEN)
    found = influence_of_every_row(Statistic.named(name), cases)
    assert found.design.contributions(found.of_row) == pytest.approx(
        moves(statistic, UNEVEN), abs=1e-9
    )


def logistic_fit(terms, offset, w):
    """The last coefficient, by Newton's method, for each row of weights."""
    found = np.zeros((*w.shape[:-1], terms.shape[1]))
    for _ in range(8):
        p = expit(found @ terms.T + offset)
        curvature = terms.T * (w * p * (1 - p))[..., None, :] @ terms
        found += np.linalg.solve(curvature, ((w * (TRUTH - p)) @ terms)[..., None])[..., 0]
    return found[..., -1]


FITS = {
    "calibration_slope": partial(logistic_fit, np.c_[ONES, logit(SCORE)], 0),
    "calibration_intercept": partial(logistic_fit, ONES[:, None], logit(SCORE)),
}


def observed_expected(w):
    return mean(TRUTH, w) / mean(SCORE, w)


@pytest.mark.parametrize("name", FITS)
def test_a_fitted_coefficient_has_a_symmetric_interval(name):
    value, reach = value_and_reach(FITS[name], {}, deciding=24)
    assert_interval(interval(name, binary()), value + SIDES * reach, "delta")


@DESIGNS
def test_observed_over_expected_is_taken_in_logarithms(design):
    rarer = kish(design.get("sample_weight", ONES)[TRUTH])
    if "group" in design:
        by_class = (
            np.bincount(GROUP, design.get("sample_weight", ONES) * side) for side in (TRUTH, ~TRUTH)
        )
        rarer = min(map(kish, by_class))
    expected = in_logs(*value_and_reach(observed_expected, design, deciding=rarer))
    found = interval("oe_ratio", binary(**design))
    if "prevalence" in design:  # which leaves room for heavy negatives, and so for a lower ratio
        assert (found.high, found.method) == (
            pytest.approx(expected[1]),
            named("delta-unseen", design),
        )
        assert found.low < expected[0]
    else:
        assert_interval(found, expected, named("delta", design))


def test_the_bootstrap_of_a_fit_resamples_the_moves():
    cases = evaluated(np.arange(40) < 2, y_score=np.full(40, 0.1))  # which expects 4 positives
    found = interval("oe_ratio", cases, method="bootstrap", resamples=4000)
    assert_interval(found, binom.ppf(TAILS, 40, 2 / 40) / 4, "bootstrap")


def brier_part(truth, score, other):
    """What the isotonic fit gains on other scores, each case's move, and what noise would gain."""
    fitted = isotonic_fit(truth, score, np.ones(len(truth)))
    gains, steps = (other - truth) ** 2 - (fitted - truth) ** 2, np.unique(fitted)
    return gains.mean(), (gains - gains.mean()) / len(truth), 2 * steps @ (1 - steps) / len(truth)


@pytest.mark.parametrize("name", ["brier_miscalibration", "brier_discrimination"])
def test_the_lower_end_of_a_part_of_the_brier_score_allows_for_noise(name):
    score = SCORE**5
    other = score if name == "brier_miscalibration" else TRUTH.mean()
    value, moved, noise = brier_part(TRUTH, score, other)
    cases, reach = evaluated(TRUTH, y_score=score), delta_reach(moved, deciding=24)
    assert_interval(interval(name, cases), (max(value - noise - reach, 0), value + reach), "delta")
    reach = np.ptp(percentiles(resampled(lambda times: times @ moved, 60, 20_000))) / 2
    found = interval(name, cases, method="bootstrap", resamples=20_000)
    expected = max(value - noise - reach, 0), value + reach
    assert_interval(found, expected, "bootstrap", within=0.004)


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("brier_miscalibration", None),
        ("brier_miscalibration", "bootstrap"),
        ("ece", None),
    ],
)
def test_perfect_calibration_is_unsure_by_one_case(name, method):
    cases = evaluated(np.arange(64) % 2, y_score=np.full(64, 0.5))
    high = Z / 64 if name == "ece" else 1 / 64
    assert_interval(interval(name, cases, method=method, resamples=20), (0, high), "delta")


def calibration_error(score, bins, w):
    in_bin = np.ceil(score * bins)[:, None] == np.arange(1, bins + 1)
    return np.abs((w * (score - TRUTH)) @ in_bin).sum(-1) / w.sum(-1)


def missed_by_noise(score, bins, w, group=None):
    """A normal error is sqrt(2 / pi) standard deviations from 0 on average, in each bin."""
    in_bin = np.ceil(score * bins) == np.arange(1, bins + 1)[:, None]
    terms = in_bin * (w / w.sum() * (score - TRUTH))
    if group is not None:
        terms = terms @ (group[:, None] == np.unique(group))
    return np.sqrt(2 / pi * np.square(terms).sum(axis=1)).sum()


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize(
    "design", [{}, {"sample_weight": UNEVEN}, {"group": GROUP}], ids=" and ".join
)
def test_the_lower_end_of_the_calibration_error_allows_for_noise(design):
    score, w = SCORE**0.1 * 0.9, design.get("sample_weight", ONES)
    value, moved = value_and_moves(partial(calibration_error, score, 5), design)
    moved = np.bincount(design.get("group", np.arange(60)), moved)
    reach = Z * standard_error(moved, min(kish(w), len(moved)))
    if "group" in design:
        reach = delta_reach(moved)
    expected = value - missed_by_noise(score, 5, w, design.get("group")) - reach, value + reach
    found = interval("ece_5", evaluated(TRUTH, y_score=score, **design))
    assert_interval(found, expected, named("delta", design))


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize("design", [{}, {"prevalence": 0.8}], ids=" and ".join)
def test_bins_that_err_to_different_sides_move_the_calibration_error_differently(design):
    score = np.where(TRUTH, np.tile([0.05, 0.45], 30), np.tile([0.55, 0.95], 30))
    value, moved = value_and_moves(partial(calibration_error, score, 2), design)
    w = restated(ONES, design)
    found = interval("ece_2", evaluated(TRUTH, y_score=score, **design))
    assert found.high == pytest.approx(value + Z * standard_error(moved, kish(w)))


@pytest.mark.usefixtures("_by_either_route")
def test_a_resampled_calibration_error_has_the_spread_of_its_resampled_moves():
    score = SCORE**0.1 * 0.9
    value, moved = value_and_moves(partial(calibration_error, score, 5), {})
    reach = Z * sqrt(np.sum(moved**2))
    expected = value - missed_by_noise(score, 5, ONES) - reach, value + reach
    found = interval("ece_5", evaluated(TRUTH, y_score=score), method="bootstrap", resamples=4000)
    assert_interval(found, expected, "bootstrap-normal", within=0.005)


def test_a_resampled_calibration_error_has_one_name_however_few_its_resamples():
    found = interval("ece", binary(), method="bootstrap", level=1 - 1e-5)
    assert found.method == "bootstrap-normal"


def test_the_calibration_error_of_two_cases_may_be_anything():
    assert_interval(interval("ece", evaluated([0, 1], y_score=[0.8, 0.3])), (0, 1), "delta")
