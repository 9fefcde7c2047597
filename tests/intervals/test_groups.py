"""Metrics of counts in groups, against the jackknife worked out on the rows."""

import numpy as np
import pytest
from scipy.stats import t as student

import fourfold as ff
from fourfold._data.design import SamplingDesign

from .asking import THREE, TWO, assert_interval, counted, ends, evaluated, interval, rows_of, scored
from .textbook import SIDES, Z, in_log_odds, kish, mean, outer, t_value, wilson


def jackknife(statistic, group, w=1):
    """A statistic's value, and its value without each group."""
    w = np.broadcast_to(w, len(group)).astype(float)
    return statistic(w), np.array([statistic(w * (group != each)) for each in np.unique(group)])


def half_width(value, without_each, groups, if_independent):
    """The jackknife's standard error times t, for which the variance's excess counts as unsure."""
    squares = np.square(without_each - value) * (1 - 1 / len(without_each))
    known = min((np.ptp(if_independent) / (2 * Z)) ** 2 / squares.sum(), 1)
    terms = np.clip(kish(squares), 4, groups - 1)
    return t_value(1 / (known / (groups - 1) + (1 - known) / terms)) * np.sqrt(squares.sum())


@pytest.mark.parametrize(
    "sizes", [[5] * 12, [25, 12, 6, 4, 3, 3, 2, 2, 1, 1, 1], [20, 20, 20], [1] * 60]
)
def test_a_share_has_the_jackknifes_error_in_log_odds(sizes):
    truth, pred = rows_of(TWO)
    group = np.arange(len(sizes)).repeat(sizes)
    value, without_each = jackknife(lambda w: mean(truth == pred, w), group)
    alone = wilson(value, 60)
    expected = in_log_odds(value, half_width(value, without_each, kish(sizes), alone))
    found = interval("accuracy", counted(TWO, group=group))
    assert_interval(found, outer(expected, alone), "group-jackknife")


def test_a_ratio_is_taken_in_logarithms_and_rests_on_the_groups_of_the_rarer_class():
    truth, pred = rows_of(TWO)
    group = np.random.default_rng(0).integers(0, 12, 60)
    value, without_each = jackknife(
        lambda w: mean(pred, w * truth) / mean(pred, w * (1 - truth)), group
    )
    alone = ends(interval("lr_positive", counted(TWO)))
    groups = min(kish(np.bincount(group, truth == row)) for row in (0, 1))
    expected = value * np.exp(SIDES * half_width(value, without_each, groups, alone) / value)
    found = interval("lr_positive", counted(TWO, group=group))
    assert_interval(found, outer(expected, alone), "group-jackknife")


def test_a_total_is_scaled_up_for_the_group_that_is_left_out():
    _, pred = rows_of(TWO)
    group = np.arange(60) // 5
    flagged = np.bincount(group, pred)
    without_each = (flagged.sum() - flagged) * 12 / 11
    alone = ends(interval("flagged", counted(TWO)))
    groups = kish(np.bincount(group, rows_of(TWO)[0]))
    expected = 23 * np.exp(SIDES * half_width(23, without_each, groups, alone) / 23)
    assert_interval(interval("flagged", counted(TWO, group=group)), expected, "group-jackknife")


def test_a_mean_over_classes_is_moved_against_the_jackknifes_bias():
    truth, pred = rows_of(THREE)
    group = np.arange(60) // 4

    def macro_recall(w):
        return np.mean([mean(pred == row, w * (truth == row)) for row in range(3)])

    value, without_each = jackknife(macro_recall, group)
    alone = ends(interval("macro_recall", counted(THREE)))
    bias = 14 * (without_each.mean() - value)
    expected = in_log_odds(value, half_width(value, without_each, 15, alone)) - bias
    found = interval("macro_recall", counted(THREE, group=group))
    assert_interval(found, outer(expected, alone), "group-jackknife")


def test_groups_keep_the_allowance_for_unseen_heavy_misses():
    truth, pred = rows_of([[40, 20], [0, 40]])
    weights = np.where(pred, 1, 50)
    alone = interval("f1", evaluated(truth, pred, sample_weight=weights))
    grouped = interval(
        "f1", evaluated(truth, pred, sample_weight=weights, group=np.arange(100) % 47)
    )
    assert grouped.low == pytest.approx(alone.low)


def test_a_value_that_one_group_alone_defines_rests_on_one_case():
    found = interval(
        "precision", evaluated([1, 1, 0, 1, 0], [1, 1, 1, 0, 0], group=[0, 0, 0, 1, 2])
    )
    assert_interval(found, wilson(2 / 3, 1), "wilson")


def test_six_equal_classes_have_their_share_within_the_baselines_interval():
    random = np.random.default_rng(0)
    samples = (
        ff.ConfusionMatrix(np.diag(random.multinomial(600, [1 / 6] * 6))) for _ in range(400)
    )
    covered = [ff.interval(matrix, "baseline_accuracy").low <= 1 / 6 for matrix in samples]
    assert np.mean(covered) >= 0.93


def test_three_classes_that_could_be_the_commonest_share_the_whole_of_alpha():
    found = ff.interval(ff.ConfusionMatrix(np.diag([40, 30, 30])), "baseline_accuracy")
    expected = wilson(0.4, 100, level=0.975)[0], wilson(0.4, 100)[1]
    assert_interval(found, expected, "wilson-bonferroni")


def test_a_class_that_is_plainly_the_commonest_needs_no_correction():
    found = ff.interval(ff.ConfusionMatrix(np.diag([400, 100, 100])), "baseline_accuracy")
    assert_interval(found, wilson(2 / 3, 600), "wilson")


class TestTwoModels:
    @staticmethod
    def accuracy(fixed_by_group):
        """The difference if a second model fixes so many of each group's 250 cases."""
        truth = np.tile(np.arange(250) % 2, len(fixed_by_group))
        place = np.arange(len(truth)) % 250
        group = np.arange(len(truth)) // 250
        old = truth ^ (place < 100)
        new = np.where(place < np.take(fixed_by_group, group), truth, old)
        comparison = ff.compare(truth, (old, new), group=group, resamples=4000)
        return comparison.to_dict()["metrics"]["accuracy"]

    def test_a_gain_in_every_group_is_seen(self):
        assert self.accuracy([8, 12] * 10)["p_value"] < 1e-6

    def test_a_single_group_has_no_test(self):
        found = self.accuracy([100])
        assert (found["low"], found["high"], found.get("p_value")) == (-1, 1, None)

    def test_a_gain_in_one_group_is_not(self):
        assert self.accuracy([100] + [0] * 19).get("better") is None

    @pytest.mark.parametrize("fixed", [0, 3])
    def test_copies_of_a_case_in_a_group_change_as_one(self, fixed):
        truth = np.arange(60) % 2
        old = truth ^ (np.arange(60) < 12)
        new = np.where(np.arange(60) < fixed, truth, old)
        widths = []
        for copies in (1, 5):
            rows = np.arange(60).repeat(copies)
            comparison = ff.compare(truth[rows], (old[rows], new[rows]), group=rows, resamples=4000)
            widths.append(np.ptp(ends(comparison.metrics["accuracy"])))
        assert widths[1] == pytest.approx(widths[0], rel=0.05)

    def test_few_groups_get_the_p_value_of_a_t_test(self):
        fixed = np.array([40, 60, 70, 90])
        # The imagined cases have as many rows as the design effect of the second model's errors.
        imagined = fixed.var() / (250 * 0.14 * 0.86)
        standard_error = np.sqrt((4 * fixed.var() + 2 * imagined**2) * 4 / 3)
        t = student.isf(self.accuracy(fixed)["p_value"] / 2, 3)
        assert t == pytest.approx(fixed.sum() / standard_error, rel=0.15)


@pytest.mark.parametrize("largest", [550, 750, 1000])
def test_a_cost_has_no_interval_if_one_group_outweighs_the_rest(largest):
    random = np.random.default_rng(0)
    truth = random.random(1000) < 0.4
    a, b = truth ^ (random.random((2, 1000)) < 0.2)
    group = np.where(np.arange(1000) < largest, 0, 1)
    options = {"group": group, "cost_fp": 1, "cost_fn": 1}
    assert np.isnan(ends(ff.evaluate(truth, a, **options).metrics["cost"])).all()
    assert ff.compare(truth, (a, b), **options).to_dict()["metrics"]["cost"].get("better") is None


def test_a_single_group_has_no_intervals_or_tests_and_the_report_says_why():
    truth, score = scored(20, 30)
    group = np.zeros(50, int)
    report = ff.evaluate(truth, y_score=score, group=group)
    assert not any("low" in metric for metric in report.to_dict()["metrics"].values())
    assert any("there are no intervals" in finding.message for finding in report.findings)
    metrics = ff.compare(truth, y_score=(score, score**2), group=group).to_dict()["metrics"]
    assert {metric.get("p_value") for metric in metrics.values()} == {None}


@pytest.mark.parametrize(
    ("class_count", "options"),
    [
        (2, {}),
        (2, {"prevalence": 0.05}),
        (2, {"lower_is_positive": True}),
        (2, {"sample_weight": "weight"}),
        (4, {}),
        (4, {"sample_weight": "weight"}),
    ],
    ids=str,
)
def test_large_groups_get_the_same_intervals_from_their_tables_as_from_their_rows(
    class_count, options, monkeypatch
):
    random = np.random.default_rng(0)
    group = random.integers(0, 12, 3000)
    truth = random.integers(0, class_count, 3000)
    score = random.normal(truth + random.normal(0, 0.3, 12)[group])
    data = {"y": truth, "group": group, "weight": random.lognormal(size=3000)}
    if class_count == 2:
        outputs = {"y_score": score, "threshold": 0.5, "metric": "partial_auc_0.1"}
    else:
        outputs = {"y_pred": score.round().clip(0, 3).astype(int)}

    def figures():
        report = ff.evaluate(data=data, y_true="y", group="group", **outputs, **options)
        by_class = report.to_pandas("classes").select_dtypes("number").to_numpy().ravel()
        return [*by_class, *(end for each in report.metrics.values() for end in ends(each))]

    from_tables = figures()
    monkeypatch.setattr(SamplingDesign, "gains_by_merging", lambda *_: False)
    assert from_tables == pytest.approx(figures(), rel=1e-9, nan_ok=True)
