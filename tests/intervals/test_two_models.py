"""Which test a difference gets, and each one against its published formula."""

from math import inf, isnan, sqrt

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold._intervals.estimate import Settings
from fourfold._intervals.one_sample_tests import mcnemar_p
from fourfold._intervals.paired import among_many, differences

from .compared import (
    MANY,
    Z,
    around,
    difference,
    digits,
    ends,
    models_of,
    named,
    pairs_won,
    resampled_auc,
    times_drawn,
    wilson,
)

TRUTH = digits("111111 00000000")
ANSWERS = digits("110100 10010010"), digits("111011 10000000")
SCORES = digits("865347 74221561") / 10, digits("947286 15361324") / 10
SAME_FLAGS = SCORES[0], digits("348756 74221561") / 10
"""Two rankings that flag the same cases from 0.3 up."""
GROUP = np.arange(14) // 2
CLASSES = digits("0000 1111 2222")
CHANCES = list(np.random.default_rng(0).dirichlet([2, 2, 2], (2, 12)))
LABELS = [np.column_stack([each, each[::-1]]) for each in (TRUTH, *ANSWERS)]

OF_ANSWERS = {"y_true": TRUTH, "y_pred": ANSWERS}
OF_SCORES = {"y_true": TRUTH, "y_score": SCORES}
OF_CLASSES = {"y_true": CLASSES, "y_score": CHANCES}
OF_LABELS = {"y_true": LABELS[0], "y_pred": LABELS[1:], "multilabel": True}

METHODS = [
    ("accuracy", OF_ANSWERS, "mcnemar"),
    ("accuracy", OF_SCORES, "mcnemar"),
    ("accuracy", OF_ANSWERS | {"sample_weight": 1 + GROUP}, "paired-bootstrap"),
    ("accuracy", OF_ANSWERS | {"group": GROUP}, "paired-group-bootstrap"),
    ("accuracy", OF_ANSWERS | {"prevalence": 0.1}, "paired-bootstrap"),
    ("accuracy", OF_SCORES | {"cost_fn": 3}, "paired-bootstrap"),
    ("f1", OF_ANSWERS, "paired-bootstrap"),
    ("cost", OF_ANSWERS | {"cost_fn": 3}, "paired-poisson"),
    ("cost", OF_SCORES | {"cost_fn": 3}, "paired-bootstrap"),
    ("cost", OF_SCORES | {"y_score": SAME_FLAGS, "cost_fn": 9}, "paired-bootstrap"),
    ("roc_auc", OF_SCORES, "delong"),
    ("roc_auc", OF_SCORES | {"group": GROUP}, "paired-group-bootstrap"),
    ("average_precision", OF_SCORES, "paired-bootstrap"),
    ("brier", OF_SCORES, "paired-delta"),
    ("ece", OF_SCORES, "paired-delta"),
    ("brier", OF_SCORES | {"group": GROUP}, "paired-group-delta"),
    ("macro_roc_auc", OF_CLASSES, "paired-delta"),
    ("roc_auc[1]", OF_CLASSES, "delong"),
    ("roc_auc[1]", OF_CLASSES | {"fold": np.arange(12) % 2}, "corrected-t"),
    ("recall[1]", OF_CLASSES, "paired-bootstrap"),
    ("samples_f1", OF_LABELS, "paired-delta"),
]


def numbers(found):
    return found.a, found.b, found.change.value, *ends(found.change), found.p_value


def unseen(cases):
    """The share of new cases that may differ when none of so many did."""
    return wilson(0, cases)[1]


@pytest.mark.parametrize(("name", "given", "method"), METHODS)
def test_each_statistic_gets_its_test_and_swapping_the_models_mirrors_it(name, given, method):
    models = models_of(**given)
    forth, back = (difference(name, each, resamples=50) for each in (models, models[::-1]))
    a, b, change, low, high, p_value = numbers(forth)
    assert forth.change.method == back.change.method == method
    assert change == pytest.approx(b - a)
    assert numbers(back) == pytest.approx((b, a, -change, -high, -low, p_value))


@pytest.mark.parametrize("seed", range(4))
def test_merging_equal_rows_changes_no_resample(seed):
    random = np.random.default_rng(seed)
    truth, *answers = random.integers(0, 2, (3, 12))
    count = random.integers(1, 9, 12)
    merged = models_of(truth, answers, count=count)
    apart = models_of(truth.repeat(count), [each.repeat(count) for each in answers])
    found = [numbers(difference("f1", models, resamples=20)) for models in (merged, apart)]
    assert found[0] == pytest.approx(found[1])


@pytest.mark.parametrize(
    ("name", "given"), [("worst_class_roc_auc", OF_SCORES), ("worst_class_ece", OF_CLASSES)]
)
def test_a_worst_class_of_scores_has_no_paired_test(name, given):
    with pytest.raises(ff.InputError, match=f"^{name} has no paired test"):
        difference(name, models_of(**given))


@pytest.mark.parametrize("seed", range(4))
def test_the_sign_of_a_zero_score_changes_no_resample(seed):
    scores = np.random.default_rng(seed).integers(0, 3, (2, 14)) / 2
    plain, signed = (
        difference("average_precision", models_of(TRUTH, y_score=list(each)), resamples=20)
        for each in (scores, np.where(scores, scores, -0.0))
    )
    assert plain == signed


@pytest.mark.parametrize(
    ("name", "threshold", "method"),
    [
        ("f1", 0.5, "paired-bootstrap"),
        ("f1", None, "paired-bootstrap-normal"),
        ("cost", None, "paired-bootstrap-normal"),
    ],
)
def test_choosing_thresholds_again_is_too_dear_for_the_resamples_of_a_strict_level(
    name, threshold, method
):
    models = models_of(**OF_SCORES, cost_fn=3, threshold=threshold)
    assert difference(name, models, level=0.999).change.method == method


@pytest.mark.parametrize("name", ["f1", "cost", "average_precision"])
def test_a_p_value_that_no_resample_speaks_against_is_a_bound(name):
    scores = [0.2, 0.8], [0.8, 0.2]
    models = models_of([1, 0], y_score=scores, count=[50, 50], threshold=0.5, cost_fn=3)
    found = difference(name, models, method="bootstrap", resamples=99)
    assert (found.p_value, found.is_p_bound) == (2 / 100, True)


def test_net_benefit_at_two_thresholds_is_refused():
    with pytest.raises(ff.InputError) as refusal:
        ff.compare(**OF_SCORES, threshold=(0.3, 0.4), metric="net_benefit")
    assert str(refusal.value) == (
        "net_benefit would weigh a false alarm differently for each model, since their "
        "thresholds differ. Name one risk for both, as in net_benefit_0.1."
    )


def test_a_named_risk_is_tested_with_the_cases_flagged_from_that_risk():
    found, expected = (
        numbers(difference("net_benefit_0.25", models_of(**OF_SCORES, threshold=threshold)))
        for threshold in (None, 0.25)
    )
    assert found[:2] == pytest.approx(((6 - 4 / 3) / 14, (5 - 5 / 3) / 14))
    assert found == pytest.approx(expected)


def test_one_class_is_tested_as_its_own_binary_problem():
    alone = models_of(CLASSES == 1, y_score=[each[:, 1] for each in CHANCES])
    found = difference("brier[1]", models_of(**OF_CLASSES))
    assert numbers(found) == pytest.approx(numbers(difference("brier", alone)))


def test_the_calibration_of_several_classes_is_that_of_being_right():
    """Both models give the same answers, so that being right is one truth for the two."""
    bolder = CHANCES[0] ** 2 / (CHANCES[0] ** 2).sum(1, keepdims=True)
    scores, is_right = (CHANCES[0], bolder), bolder.argmax(1) == CLASSES
    found = difference("ece", models_of(CLASSES, y_score=scores))
    expected = difference("ece", models_of(is_right, y_score=[each.max(1) for each in scores]))
    assert numbers(found) == pytest.approx(numbers(expected))


def test_an_infinite_difference_has_no_test():
    found = difference("log_loss", models_of([1, 0, 1], y_score=([0.5] * 3, [0, 0.2, 0.9])))
    assert (found.change.value, found.change.method) == (inf, "none")
    assert isnan(found.p_value)


@pytest.mark.parametrize(("fixed", "broken"), [(0, 1), (1, 1), (7, 2), (2, 7), (0, 5)])
def test_mcnemars_p_is_that_of_a_fair_coin(fixed, broken):
    assert mcnemar_p(fixed, broken) == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)


@pytest.mark.parametrize(
    ("fixed", "broken", "same"), [(7, 2, 11), (1, 6, 3), (0, 0, 9), (4, 0, 0), (0, 4, 0)]
)
def test_accuracy_has_bonett_and_prices_interval(fixed, broken, same):
    models = models_of([1, 0, 1], ([0, 0, 1], [1, 1, 1]), count=[fixed, broken, same])
    found, n = difference("accuracy", models), fixed + broken + same
    # It is Wald's interval of the mean gain, with one more case fixed and one more broken.
    gains = np.repeat([1, -1, 0], [fixed + 1, broken + 1, same])
    expected = stats.norm.interval(0.95, gains.mean(), gains.std() / sqrt(n + 2))
    assert ends(found.change) == pytest.approx(np.clip(expected, -1, 1))
    assert (found.a, found.b) == pytest.approx(((broken + same) / n, (fixed + same) / n))
    assert fixed or broken or found.p_value == 1


@pytest.mark.parametrize("rows", [slice(None), slice(4, 10)])
def test_delongs_error_is_that_of_the_pairs_that_each_case_gains(rows):
    truth, a, b = (each[rows] for each in (TRUTH, *SCORES))
    gains = pairs_won(truth, b) - pairs_won(truth, a)
    error = np.hypot(stats.sem(gains.mean(0)), stats.sem(gains.mean(1)))
    found = difference("roc_auc", models_of(truth, y_score=(a, b)))
    assert ends(found.change) == pytest.approx(
        np.clip(stats.norm.interval(0.95, gains.mean(), error), -1, 1)
    )
    assert found.p_value == pytest.approx(2 * stats.norm.sf(abs(gains.mean()) / error))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
@pytest.mark.parametrize(
    ("truth", "a", "b", "cases"),
    [
        ("111 0000", "863 7421", "974 8532", 7),  # the same ranking
        ("111 0000", "987 4321", "789 1234", 3),  # two perfect ones
        ("1 00000", "4 65321", "4 12365", 1),  # a lone positive
    ],
)
def test_areas_that_show_no_spread_may_differ_on_unseen_cases(name, truth, a, b, cases):
    found = difference(name, models_of(digits(truth), y_score=(digits(a) / 10, digits(b) / 10)))
    assert ends(found.change) == around(0, unseen(cases))
    assert found.change.method == "wilson-bound"


def test_two_positives_are_enough_to_resample_an_area():
    models = models_of(TRUTH[4:], y_score=[score[4:] for score in SCORES])
    assert difference("average_precision", models).change.method == "paired-bootstrap"


def stretched(gains, groups, level):
    """The percentiles of some resamples, widened by Student's t for so many groups."""
    tails = (1 - level) / 2, (1 + level) / 2
    stretch = stats.t.ppf(tails[1], groups - 1) / stats.norm.ppf(tails[1]) / sqrt(1 - 1 / groups)
    return gains.mean() + stretch * (np.quantile(gains, tails) - gains.mean())


def test_an_area_of_groups_is_widened_for_the_groups_of_the_rarer_class():
    random = np.random.default_rng(0)
    group = np.arange(120) // 4
    truth = (group < 4).astype(int)
    scores = random.normal(truth * [[1], [2]])
    times = times_drawn([1] * 30)[:, group]
    a, b = (resampled_auc(truth, score, times) for score in scores)
    models = models_of(truth, y_score=list(scores), group=group, threshold=0)
    found = difference("roc_auc", models, resamples=MANY // 2, level=0.8)
    assert ends(found.change) == pytest.approx(stretched(b - a, 4, level=0.8), abs=0.03)


@pytest.mark.parametrize(("with_positives", "counted_as"), [(2, 2), (4, 4)])
def test_a_recall_of_groups_is_widened_for_those_that_have_a_positive(with_positives, counted_as):
    """The models agree, so only the two imagined groups of positives can tell them apart."""
    truth = (np.arange(12) < with_positives).astype(int)
    models = models_of(truth, (truth, truth), group=np.arange(12))
    times = times_drawn([with_positives, 0.5, 0.5, 13 - with_positives])[:, :3]
    times = times[times.any(1)]
    standard_error = np.std(times @ [0, 1, -1] / times.sum(1)) / np.sqrt(1 - 1 / counted_as)
    expected = np.array(stats.t.interval(0.68, counted_as - 1, scale=standard_error))
    found = difference("recall", models, resamples=MANY, level=0.68)
    assert ends(found.change) == pytest.approx(expected.clip(-1, 1), abs=0.03)


@pytest.mark.parametrize("name", ["macro_recall", "micro_recall"])
def test_labels_on_which_models_always_agree_may_differ_on_unseen_cases(name):
    models = models_of(LABELS[0], [LABELS[1]] * 2, multilabel=True)
    assert ends(difference(name, models).change) == around(0, unseen(14))


def test_a_metric_that_is_no_share_has_no_such_bound():
    models = models_of(LABELS[0], [LABELS[1]] * 2, multilabel=True)
    assert ends(difference("micro_mcc", models).change) == (-2, 2)


def test_a_mean_over_many_classes_is_moved_against_its_bias():
    """F1 is concave, so resamples of small classes fall short of the second model's value."""
    truth = np.arange(200).repeat(10)
    a, b = (truth + 1) % 200, np.where(np.arange(2000) % 2, truth, (truth + 1) % 200)
    found = difference("macro_f1", models_of(truth, (a, b))).change
    assert found.high - found.value > 2 * (found.value - found.low)


def test_a_loss_gets_the_paired_t_test_when_every_case_moves_it_alike():
    a, b = np.array([0.5, 0.7] * 4), np.array([0.7, 0.6] * 4)
    gains = (1 - b) ** 2 - (1 - a) ** 2
    truth, scores = np.arange(8) < 4, [np.where(np.arange(8) < 4, p, 1 - p) for p in (a, b)]
    found = difference("brier", models_of(truth, y_score=scores))
    assert ends(found.change) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


@pytest.mark.parametrize("lowest", [0.01, 0.6])
def test_an_unseen_case_may_change_a_loss_by_the_most_that_one_did_or_by_one(lowest):
    truth, chance = digits("1100"), np.array([lowest, 0.9, 0.8, 0.7])
    score, losses = np.where(truth, chance, 1 - chance), -np.log(chance)
    found = difference("log_loss", models_of(truth, y_score=(score, score)))
    assert ends(found.change) == around(0, unseen(4) * max(*abs(losses - losses.mean()), 1))


@pytest.mark.parametrize("scale", [1, 0.001])
def test_the_same_gain_on_every_case_is_not_taken_as_certain(scale):
    """In floats, the gains differ in their last digits."""
    chance = np.array([0.9, 0.7, 0.6, 0.3]) * scale
    found = difference("log_loss", models_of([1] * 4, y_score=(chance, chance * 0.7)))
    assert ends(found.change) == around((unseen(4) - 1) * np.log(0.7), unseen(4))


def test_an_unseen_case_changes_a_share_by_one_at_the_most():
    """Only two cases have a label, so each moves their mean by more than its own value."""
    truth, answers = np.zeros((2, 10, 2), int)
    truth[:2, 0] = answers[0, 0] = 1
    found = difference("samples_recall", models_of(truth, [answers] * 2, multilabel=True))
    assert ends(found.change) == around(0, unseen(10))


def test_a_difference_in_cost_has_the_percentiles_of_resampled_rows():
    gains = np.where(TRUTH, 1.3, 0.7) * np.diff(np.not_equal(ANSWERS, TRUTH) * 1, axis=0)[0]
    models = models_of(**OF_ANSWERS, cost_fn=1.3, cost_fp=0.7)
    found = difference("cost", models, method="bootstrap", resamples=MANY)
    expected = times_drawn([1] * 14) @ gains
    for end, tail in zip(ends(found.change), (0.025, 0.975), strict=True):
        lowest, highest = np.quantile(expected, [tail - 0.01, tail + 0.01])
        assert lowest - 1e-9 <= end <= highest + 1e-9
    assert found.p_value == pytest.approx(2 * np.mean(expected > -1e-9), abs=0.03)


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_three_unseen_cases_may_change_the_cost_by_the_highest_price(method):
    models = models_of(TRUTH, [digits("110100 10000000")] * 2, cost_fp=0.01, cost_fn=0.05)
    found = difference("cost", models, method=method)
    assert ends(found.change) == around(0, -np.log(0.05) * 0.05)


def test_fitted_thresholds_that_miss_nothing_leave_room_for_a_costly_miss():
    truth = np.arange(200) < 20
    scores = [np.where(np.arange(200) < 20 + alarms, 0.9, 0.1) for alarms in (60, 10)]
    found = difference("cost", models_of(truth, y_score=scores, cost_fn=100))
    assert found.change.value == -50
    assert found.change.high > 200
    assert found.p_value > 0.05


def test_among_many_tests_a_counted_p_value_gives_way_to_that_of_the_interval():
    models = models_of([1, 1, 0], ([0, 1, 0], [1, 1, 0]), count=[16, 44, 40])
    asked = named("recall"), named("accuracy")
    assert differences(asked, *models, Settings())[asked[0]].is_p_bound
    recall, accuracy = among_many(asked, *models, Settings()).values()
    low, high = ends(recall.change)
    assert recall.p_value == pytest.approx(
        2 * stats.norm.sf(Z * (high + low) / (high - low)), rel=1e-3, abs=0
    )
    assert recall.is_p_bound is False
    assert accuracy.p_value == pytest.approx(2 / 2**16, rel=1e-6, abs=0)


def test_models_without_errors_say_nothing_of_what_an_error_would_cost():
    true = [1, 0] * 5
    assert not ff.compare(true, (true, true), cost_fn=100, check="cost<=0.001").passed


def test_a_constant_gain_in_log_loss_has_room_on_both_sides():
    scores = np.array([0.9, 0.7, 0.6, 0.3])
    found = ff.compare([1] * 4, y_score=(scores, scores / 3), metric="log_loss")
    change = found.to_dict()["metrics"]["log_loss"]
    assert change["low"] < change["difference"] == pytest.approx(np.log(3))
    assert change["high"] > 1.1 * change["difference"]
