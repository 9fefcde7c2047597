"""Intervals of scores leave room for heavy cases that a sample lacks, and only where it may."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import norm, t
from sklearn.metrics import average_precision_score

import fourfold as ff
from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import every_pair

from .asking import ends, evaluated, interval, scored, uneven_weights
from .compared import difference, models_of, named
from .textbook import (
    SIDES,
    average_precision,
    delta_reach,
    in_log_odds,
    mean,
    moves,
    roc_auc,
    wilson,
)

THREE = -np.log(0.05)

# All 110 flagged cases are labelled, of which 100 are positive. So is one in 50 of the rest.
TRUTH = np.r_[np.arange(110) % 11 > 0, np.zeros(200, bool)]
SCORE = np.r_[np.linspace(0.9, 0.5, 110), np.linspace(0.1, 0.01, 200)]
WEIGHTS = np.repeat([1.0, 50], [110, 200])


def with_unseen_positives(statistic):
    """A statistic with three heavy positives added, less the weight of three light ones."""
    squares = np.square(WEIGHTS * ~TRUTH)
    excess = squares.sum() / WEIGHTS[~TRUTH].sum() - 1
    added = THREE * excess * squares / squares.sum()
    return statistic(np.r_[TRUTH, np.ones(310, bool)], np.tile(SCORE, 2), np.r_[WEIGHTS, added])


def brier(truth, score, weights):
    return mean(np.square(score - truth), weights)


def test_a_mean_loss_may_rise_by_what_three_heavy_positives_would_add():
    value = brier(TRUTH, SCORE, WEIGHTS)
    moved = moves(lambda weights: brier(TRUTH, SCORE, weights), WEIGHTS)
    low, high = in_log_odds(value, delta_reach(moved, w=WEIGHTS))
    expected = low, value + np.hypot(high - value, with_unseen_positives(brier) - value)
    found = interval("brier", evaluated(TRUTH, y_score=SCORE, sample_weight=WEIGHTS))
    assert (ends(found), found.method) == (pytest.approx(expected), "delta-unseen")


@pytest.mark.parametrize(("name", "statistic"), [("roc_auc", roc_auc), ("ap", average_precision)])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_an_area_may_fall_to_what_three_heavy_positives_would_leave(name, statistic, scale):
    sweep = ff.Sweep.from_scores(TRUTH, SCORE, sample_weight=WEIGHTS * scale)
    of_seen = partial(statistic, TRUTH, SCORE)
    value = of_seen(WEIGHTS)
    low, _ = in_log_odds(value, delta_reach(moves(of_seen, WEIGHTS)))
    expected = value - np.hypot(value - low, value - with_unseen_positives(statistic))
    assert ff.interval(sweep, name).low == pytest.approx(expected, abs=0.005)


def test_thinly_sampled_scores_may_hide_negatives_just_as_well():
    found = interval("roc_auc", evaluated(~TRUTH, y_score=1 - SCORE, sample_weight=WEIGHTS))
    assert found.low == pytest.approx(with_unseen_positives(roc_auc), abs=0.02)


def test_a_sample_drawn_by_truth_hides_no_heavy_positives():
    by_truth = evaluated(TRUTH, y_score=SCORE, sample_weight=np.where(TRUTH, 1, 50))
    plain = evaluated(TRUTH, y_score=SCORE)
    for name in ("roc_auc", "recall_at_fpr_0.1"):
        assert ends(interval(name, by_truth)) == pytest.approx(ends(interval(name, plain)))


def test_weights_that_have_nothing_to_do_with_the_scores_need_no_room():
    truth, score = scored(100, 200)
    cases = evaluated(truth, y_score=score, sample_weight=uneven_weights(300))
    for name in ("roc_auc", "ap", "brier", "ece", "calibration_slope"):
        assert "unseen" not in interval(name, cases).method


def test_a_method_that_was_asked_for_is_left_as_it_is():
    sweep = ff.Sweep.from_scores(TRUTH, SCORE, sample_weight=WEIGHTS)
    assert ff.interval(sweep, "roc_auc", method="delong").low > 0.99


def test_a_bin_without_positives_may_hide_heavy_ones():
    score = np.where(WEIGHTS > 1, 0.05, SCORE)
    bins = ff.evaluate(TRUTH, y_score=score, sample_weight=WEIGHTS).to_dict()["calibration"]["bins"]
    assert bins[0]["high"] == pytest.approx(wilson(0, 200)[1])


@pytest.mark.parametrize(
    "how", [{"prevalence": 1 / 21}, {"sample_weight": np.repeat([1, 20], 200)}]
)
def test_average_precision_has_room_for_heavy_negatives_that_score_as_positives(how):
    truth, score = scored(200, 200, gap=4)
    weights = np.repeat([1.0, 20], 200)
    value = average_precision(truth, score, weights)
    added = np.full(200, THREE * 19 / 200)
    with_those = (
        np.r_[truth, np.zeros(200, bool)],
        np.r_[score, score[truth]],
        np.r_[weights, added],
    )
    found = interval("ap", evaluated(truth, y_score=score, **how))
    reach = delta_reach(moves(lambda w: average_precision(truth, score, w), weights), w=weights)
    margin = np.hypot(value - in_log_odds(value, reach)[0], value - average_precision(*with_those))
    assert (found.low, found.method) == (pytest.approx(value - margin, abs=0.003), "delta-unseen")


@pytest.mark.slow
@pytest.mark.parametrize(("gap", "mislabelled"), [(3.3, 0), (4.4, 0.004)])
def test_average_precision_at_a_low_prevalence_covers_and_is_not_needlessly_wide(gap, mislabelled):
    random = np.random.default_rng(0)
    truth = np.arange(1000) < 500
    recalls = (np.arange(10**5) + 0.5) / 10**5
    rates = (1 - mislabelled) * norm.sf(gap + norm.isf(recalls)) + mislabelled * recalls
    expected = np.mean(recalls / (recalls + 99 * rates))
    found = []
    for _ in range(400):
        score = random.normal(gap * (truth | (random.random(1000) < mislabelled)))
        found.append(ff.interval(ff.Sweep.from_scores(truth, score), "ap", prevalence=0.01))
    value, low, high = np.transpose([(each.value, *ends(each)) for each in found])
    assert np.mean((low <= expected) & (expected <= high)) >= 0.93
    assert np.median(high - low) < 2 * np.ptp(np.quantile(value, [0.025, 0.975]))


def test_many_classes_may_hide_heavy_cases_among_the_usual_answer():
    # Each rare class has 110 answers, of which 10 are wrong. The usual answer weighs 50.
    pred = np.repeat([1, 2, 0], [55, 55, 200])
    truth = np.where(TRUTH, pred, 0)
    scores = softmax(np.random.default_rng(0).normal(4 * np.eye(3)[pred], 0.3), axis=1)
    cases = evaluated(truth, y_score=scores, sample_weight=WEIGHTS, count=[2] * 310)
    unseen = THREE * 49
    loss = interval("log_loss", cases)
    added = (-np.log(scores[pred == 0, 1:]).mean() - loss.value) * unseen / (20_220 + unseen)
    assert loss.high - loss.value == pytest.approx(added, rel=0.05)
    # The unseen cases of one rare class would rank by chance.
    area = interval("ovo_roc_auc", cases)
    assert area.value - area.low == pytest.approx(unseen / (100 + unseen) / 2 / 3, rel=0.1)


def drawn_by_first(gain, seed):
    """Models on all the cases that the first one flags, and on 2% of the rest."""
    random = np.random.default_rng(seed)
    truth = random.random(10_000) < 0.02
    noise = random.normal(size=(3, 10_000))
    scores = noise + np.outer([2.5, 2.5 + gain, 2.5], truth)
    is_flagged = scores[0] > 2.2
    rows = is_flagged | ((random.random(10_000) < 0.02) & ~truth)  # no missed positive is drawn
    weights = np.where(is_flagged, 1, 50)[rows]
    return models_of(truth[rows], y_score=list(expit(scores[:, rows] - 2)), sample_weight=weights)


def test_the_model_that_chose_the_sample_does_not_win_by_that():
    first, second, third = drawn_by_first(0, seed=0)
    assert difference("roc_auc", (first, second), method="bootstrap").is_clear(Settings())
    found = difference("roc_auc", (first, second))
    assert found.change.value < 0 < found.change.high
    assert found.p_value > 0.05
    mirrored = difference("roc_auc", (second, first)).mirrored()
    assert (*ends(mirrored.change), mirrored.p_value) == pytest.approx(
        (*ends(found.change), found.p_value)
    )
    pairs = every_pair(named("roc_auc"), (first, second, third), Settings())
    assert not any(pair.is_clear for pair in pairs.values())


def test_another_model_can_still_win_on_such_a_sample():
    found = difference("ap", drawn_by_first(3, seed=0)[:2])
    assert found.change.low > 0


def test_a_difference_in_average_precision_at_a_low_prevalence_holds_the_jackknifes_interval():
    # Each case is its own group, since independent ones would be dealt into groups at random.
    truth = np.arange(120) < 60
    scores = np.random.default_rng(1).normal(2 * truth, 1, (2, 120))

    def change(rows):
        shares = np.where(truth, 0.01 / truth[rows].sum(), 0.99 / (~truth)[rows].sum())[rows]
        first, second = (
            average_precision_score(truth[rows], each[rows], sample_weight=shares)
            for each in scores
        )
        return second - first

    cases = np.arange(120)
    changes = change(cases) - np.array([change(cases != case) for case in cases])
    squares = np.square(changes) * 119 / 120
    degrees_of_freedom = max(3 * squares.sum() ** 2 / np.square(squares).sum(), 4)
    half_width = t.ppf(0.975, degrees_of_freedom) * np.sqrt(squares.sum())
    models = models_of(truth, y_score=list(expit(scores)), prevalence=0.01, group=cases)
    found = difference("average_precision", models).change
    assert ends(found) == pytest.approx((change(cases) + SIDES * half_width).clip(-1, 1))


def test_equal_weights_leave_the_pairs_in_average_precision_as_they_are_without_weights():
    truth = np.arange(120) < 60
    scores = list(expit(np.random.default_rng(1).normal(2 * truth, 1, (3, 120))))
    plain, weighted = (
        every_pair(named("ap"), models_of(truth, y_score=scores, sample_weight=weights), Settings())
        for weights in (None, np.full(120, 2.5))
    )
    for models, pair in plain.items():
        expected = ends(pair.difference.change)
        assert ends(weighted[models].difference.change) == pytest.approx(expected)


def test_scores_that_were_rounded_to_zero_do_not_make_an_imagined_loss_infinite():
    truth = np.arange(400) < 100
    score = np.r_[np.linspace(0.6, 0.99, 100), np.linspace(0.7, 0, 300).round(2)]
    weight = np.where(score >= 0.5, 1, 50)
    rounded, clipped = (
        ff.evaluate(truth, y_score=each, sample_weight=weight).metrics["log_loss"]
        for each in (score, score.clip(0.01))
    )
    assert rounded.high == pytest.approx(clipped.high, rel=0.01)
