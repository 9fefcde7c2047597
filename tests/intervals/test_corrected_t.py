"""Means and differences over folds, against Nadeau and Bengio's formula and counts by hand."""

from math import inf, isnan, nan, sqrt
from statistics import mean, stdev

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold._intervals.estimate import Settings
from fourfold._intervals.folds import means_of_folds
from fourfold._intervals.many_models import every_pair
from fourfold._intervals.replicates import spread

from .compared import Z, around, difference, digits, ends, models_of, named, wilson

SIZE = 20


def right_in_each_fold(*models, repeats=1):
    """Models that get so many of each fold's cases right."""
    fold, place = np.divmod(np.arange(len(models[0]) * SIZE), SIZE)
    truth, each = place % 2, len(models[0]) // repeats
    answers = [np.where(place < np.array(right)[fold], truth, 1 - truth) for right in models]
    return models_of(truth, answers, fold=np.divmod(fold, each))


def written(truth, *answers, **options):
    """Models whose folds are set apart by spaces."""
    fold = [place for place, cases in enumerate(truth.split()) for _ in cases]
    return models_of(digits(truth), list(map(digits, answers)), fold=fold, **options)


def in_each_fold(name, truth, answers, **options):
    return written(truth, answers, truth, **options)[0].in_each_replicate(named(name)).tolist()


def mean_of_folds(statistic, model, settings):
    return means_of_folds([statistic], model, settings)[statistic]


def these(*values):
    return pytest.approx(values, nan_ok=True)


def bonett_price(fixed, broken, cases, z=Z):
    """The interval of a paired difference in accuracy, with one more case fixed and one broken."""
    up, down = (fixed + 1) / (cases + 2), (broken + 1) / (cases + 2)
    reach = z * sqrt((up + down - (up - down) ** 2) / (cases + 2))
    return up - down - reach, up - down + reach


def error_of(values, folds_in_a_repetition):
    return stdev(values) * sqrt(1 / len(values) + 1 / (folds_in_a_repetition - 1))


def p_of_pooled(gains):
    """McNemar's exact test, where each fold has only fixed cases or only broken ones."""
    changes = np.rint(gains * SIZE).astype(int)
    return stats.binomtest(changes.clip(0).sum(), np.abs(changes).sum()).pvalue


def p_of(gains, folds_in_a_repetition):
    return 2 * stats.t.sf(abs(mean(gains)) / error_of(gains, folds_in_a_repetition), len(gains) - 1)


@pytest.mark.parametrize(
    ("values", "expected"),
    [([1, nan, 2, 6], sqrt(7)), ([1, 3], sqrt(2)), ([1, nan], nan), ([1, 2, inf], nan)],
)
def test_the_spread_is_of_the_folds_that_have_a_value(values, expected):
    assert spread(np.array(values, float)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("right", "repeats"), [([10, 11], 1), ([9, 12, 11, 10], 1), ([9, 12, 11, 10, 13, 8], 2)]
)
def test_a_mean_has_the_corrected_variance(right, repeats):
    model, _ = right_in_each_fold(right, right, repeats=repeats)
    found = mean_of_folds(named("accuracy"), model, Settings(level=0.8))
    values = [each / SIZE for each in right]
    reach = stats.t.ppf(0.9, len(right) - 1) * error_of(values, len(right) // repeats)
    assert (found.value, found.method) == (pytest.approx(mean(values)), "corrected-t")
    assert ends(found) == around(mean(values), reach)


def test_equal_folds_count_as_a_share_of_the_cases_of_one_repetition():
    model, _ = right_in_each_fold([15] * 6, [15] * 6, repeats=2)
    found = mean_of_folds(named("accuracy"), model, Settings())
    assert ends(found) == pytest.approx(wilson(0.75, 3 * SIZE))


def test_folds_that_agree_by_chance_get_the_interval_of_their_cases():
    model, _ = right_in_each_fold([15] * 9 + [16], [15] * 10)
    found = mean_of_folds(named("accuracy"), model, Settings())
    assert ends(found) == pytest.approx(wilson(151 / 200, 200))


def test_folds_that_miss_none_of_a_few_positives_do_not_prove_the_recall():
    truth = np.arange(300) < 12
    model, _ = models_of(truth, [truth, truth], fold=np.arange(300) % 5)
    found = mean_of_folds(named("recall"), model, Settings())
    assert ends(found) == pytest.approx(wilson(1, 12))


@pytest.mark.parametrize("more_misses", [0, 1])
def test_the_cost_of_a_fold_is_no_surer_than_its_share_of_the_total(more_misses):
    truth, pred = np.tile([1, 1, 0, 0, 0], 40), np.tile([1, 0, 0, 0, 0], 40)
    pred[:more_misses] = 0
    model, _ = models_of(truth, [pred, pred], fold=np.arange(200) // 50, cost_fn=2)
    total = ff.evaluate(truth, pred, cost_fn=2).metrics["cost"]
    found = mean_of_folds(named("cost"), model, Settings())
    assert (found.value, *ends(found)) == these(20 + more_misses / 2, total.low / 4, total.high / 4)


def test_the_same_ids_in_every_fold_count_once():
    """Five folds that are nearly copies of 40 cases know no more than those 40."""
    truth = np.tile(np.arange(40) % 2, 5)
    is_wrong = np.tile(np.arange(40) < 10, 5)
    is_wrong[0] = False
    options = {"fold": np.arange(200) // 40, "id": np.arange(200) % 40}
    a, b = models_of(truth, [truth ^ is_wrong, truth ^ np.roll(is_wrong, 12)], **options)
    low, high = wilson(0.75, 40)
    found = mean_of_folds(named("accuracy"), a, Settings())
    assert found.high - found.low == pytest.approx(high - low, rel=0.25)
    change = difference("accuracy", (a, b)).change
    assert change.high - change.low > 2 * 1.8 * sqrt(20) / 40


def test_a_gain_on_a_few_cases_spread_evenly_over_the_folds_is_no_proof():
    """For these four cases, McNemar's test gives p = 0.125."""
    truth = "1111100000 " * 3 + "11111000000"
    a = "0111100000 " * 3 + "01111000000"
    found = difference("accuracy", written(truth, a, truth))
    assert p_of([1 / 10] * 3 + [1 / 11], 4) < 0.005
    assert found.p_value > 0.05
    assert found.change.low < 0


def test_a_mean_may_come_without_its_interval():
    model, _ = right_in_each_fold([10, 12], [10, 12])
    found = mean_of_folds(named("accuracy"), model, Settings(method="none"))
    assert (found.value, *ends(found)) == these(0.55, nan, nan)


def test_a_mean_without_a_value_says_why():
    model, _ = written("11 00", "10 01", "11 00")
    found = mean_of_folds(named("recall"), model, Settings())
    assert isnan(found.value)
    assert found.undefined == "a fold has no value for it, or no fold has two classes"


def test_one_fold_that_can_tell_leaves_everything_open():
    models = written("110 00", "100 01", "110 00")
    found = mean_of_folds(named("recall"), models[0], Settings())
    assert (found.value, *ends(found)) == (0.5, 0, 1)
    found = difference("recall", models)
    assert (found.change.value, *ends(found.change), found.p_value) == these(0.5, -1, 1, nan)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("recall", (1 / 2, nan)),
        ("accuracy", (3 / 4, 1 / 3)),
        ("error_rate", (1 / 4, 2 / 3)),
        ("cost", (5, 10)),
    ],
)
def test_a_fold_of_one_class_counts_only_in_means_over_cases(name, expected):
    assert in_each_fold(name, "1100 111", "1000 100", cost_fn=5) == these(*expected)


def test_a_fold_of_one_class_has_a_loss():
    model, _ = models_of([1, 0, 1], y_score=[[0.5, 0.1, 0.8]] * 2, fold=[0, 0, 1])
    assert model.in_each_replicate(named("brier")).tolist() == these(0.13, 0.04)


def test_a_fold_without_a_class_says_nothing_of_that_class():
    found = in_each_fold("recall[2]", "0122 012 012 011", "0120 012 010 021")
    assert found == these(1 / 2, 1, 0, nan)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("precision", (2 / 3, 0)), ("mcc", (1 / sqrt(3), 0)), ("lr_positive", (nan, nan))],
)
def test_a_model_gains_nothing_by_flagging_nothing_in_a_fold(name, expected):
    assert in_each_fold(name, "1100 1100", "1110 0000") == these(*expected)


def test_each_fold_is_restated_at_the_prevalence():
    found = in_each_fold("accuracy", "1100 1110", "1000 1111", prevalence=0.1)
    assert found == these(0.1 / 2 + 0.9, 0.1)


def test_some_rows_may_leave_a_fold_empty():
    model, _ = written("10 10 10", "11 10 10", "10 10 10")
    part = model.take(np.array([0, 1, 4, 5]))
    assert part.in_each_replicate(named("accuracy")).tolist() == these(1 / 2, nan, 1)
    assert part.value(named("accuracy")) == 3 / 4


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_difference_gets_the_corrected_t_test(repeats):
    a, b = [9, 12, 11, 10, 13, 8], [12, 13, 11, 14, 15, 9]
    gains = [(y - x) / SIZE for x, y in zip(a, b, strict=True)]
    found = difference("accuracy", right_in_each_fold(a, b, repeats=repeats))
    assert (found.a, found.b, found.p_value) == these(
        mean(a) / SIZE, mean(b) / SIZE, p_of(gains, 6 // repeats)
    )
    reach = stats.t.ppf(0.975, 5) * error_of(gains, 6 // repeats)
    assert ends(found.change) == around(mean(gains), reach)
    assert found.change.method == "corrected-t"


def test_a_difference_in_one_class_is_tested_on_the_folds_that_have_it():
    models = written("0122 0122 0122 011", "0100 0100 0120 011", "0122 0120 0122 011")
    assert difference("recall[2]", models).p_value == pytest.approx(p_of([1, 0.5, 0.5], 4))


def test_the_same_gain_in_every_fold_is_not_taken_as_certain():
    """In floats, these gains of a tenth differ in their last digits."""
    found = difference("accuracy", right_in_each_fold([4, 14], [6, 16])).change
    unseen = wilson(0, 2 * SIZE)[1]
    assert found.low < 0.1 * (1 - unseen) - unseen
    assert ends(found) == pytest.approx(bonett_price(4, 0, 2 * SIZE))
    assert found.method == "wilson-bound"


def test_the_same_saving_in_every_fold_has_no_bound():
    found = difference("cost", written("110 110", "000 000", "100 100", cost_fn=3))
    assert (found.a, found.b, *ends(found.change), found.p_value) == these(6, 3, -inf, inf, nan)


@pytest.mark.parametrize(
    "right",
    [
        ([9, 12, 11, 10], [10, 12, 13, 11], [17, 19, 19, 17]),
        ([9, 12, 11, 10], [11, 13, 13, 11], [12, 16, 13, 13]),
        ([9, 12, 11, 10], [10, 11, 11, 11], [12, 9, 10, 12]),
    ],
)
def test_pairs_are_corrected_by_holm_and_their_intervals_by_bonferroni(right):
    found = every_pair(named("accuracy"), right_in_each_fold(*right), Settings())
    gains = {(a, b): np.subtract(right[b], right[a]) / SIZE for a, b in [(0, 1), (0, 2), (1, 2)]}
    plain = {place: max(p_of(each, 4), p_of_pooled(each)) for place, each in gains.items()}
    steps = list(zip((3, 2, 1), sorted(plain.values()), strict=True))
    assert list(found) == list(gains)
    for place, pair in found.items():
        holm = min(max(factor * p for factor, p in steps if p <= plain[place]), 1)
        assert (pair.difference.p_value, pair.adjusted_p_value) == these(plain[place], holm)
        assert (pair.is_clear, pair.level) == (holm < 0.05, pytest.approx(1 - 0.05 / 3))
        reach = stats.t.isf(0.025 / 3, 3) * error_of(gains[place], 4)
        changes = np.subtract(right[place[1]], right[place[0]])
        fixed, broken = changes.clip(0).sum(), -changes.clip(None, 0).sum()
        low, high = bonett_price(fixed, broken, 4 * SIZE, stats.norm.isf(0.025 / 3))
        gain = mean(gains[place])
        assert ends(pair.difference.change) == these(
            min(gain - reach, low), max(gain + reach, high)
        )


def test_a_pair_without_a_p_value_comes_last_in_holms_order():
    truth = "111000 111000 111000"
    models = written(truth, "000000 000000 000000", "100110 100110 110110", "111100 110100 111100")
    found = every_pair(named("lr_positive"), models, Settings(level=0.5))
    expected = 3 * p_of([3 - 0.5, 2 - 0.5, 3 - 1], 3)
    assert [pair.adjusted_p_value for pair in found.values()] == these(nan, nan, expected)
    assert [pair.is_clear for pair in found.values()] == [False, False, True]


def test_folds_that_are_all_alike_show_no_winner():
    true, fold = [1, 0] * 15, [0] * 10 + [1] * 10 + [2] * 10
    a, b = ([1, 0] * 3 + [0, 1] * 2) * 3, ([1, 0] * 3 + [1, 1, 0, 1]) * 3
    change = ff.compare(true, (a, b), fold=fold).to_dict()["metrics"]["accuracy"]
    assert change["low"] < 0 < change["difference"] == pytest.approx(0.1)
    assert change["p_value"] > 0.05


def test_folds_name_no_winner_where_the_exact_test_of_the_pooled_cases_names_none():
    truth = np.arange(1000) // 5 % 2
    a = truth ^ (np.arange(1000) < 14)
    b = truth ^ (np.arange(1000) >= 995)
    found = ff.compare(truth, (a, b), fold=np.arange(1000) % 5).to_dict()["metrics"]["accuracy"]
    assert found["p_value"] == pytest.approx(stats.binomtest(14, 19).pvalue)
    assert found.get("better") is None
