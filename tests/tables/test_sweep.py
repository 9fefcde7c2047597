"""Sweep against brute force: the counts at each threshold, the areas, curves and sums."""

from bisect import bisect_left, bisect_right
from fractions import Fraction
from math import inf, isnan, nan

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import HUNDREDTHS, SCALES, Problem, close_to, four, scored

import fourfold as ff
from fourfold._tables.counts import as_confusion_table

sweep_of = ff.Sweep.from_scores


def check_areas(sweep, problem):
    """Assert that a sweep's ROC AUC and average precision are the oracle's."""
    cases = problem.cases
    lower = problem.lower_is_positive
    assert sweep.metric("roc_auc") == close_to(oracle.roc_auc(cases, lower))
    assert sweep.metric("average_precision") == close_to(oracle.average_precision(cases, lower))


def check_counts(sweep, problem):
    """Assert that a sweep's counts are the oracle's at every threshold."""
    cases = problem.cases
    lower = problem.lower_is_positive
    for threshold in {-inf, inf, *oracle.distinct_scores(cases)}:
        assert four(sweep.at(threshold)) == close_to(oracle.at(cases, threshold, lower), floor=0)


def check_curves(sweep, problem, names):
    """Assert that a sweep's curves of the named metrics are the oracle's."""
    cases = problem.cases
    lower = problem.lower_is_positive
    fours = [oracle.at(cases, threshold, lower) for threshold in oracle.thresholds(cases, lower)]
    for name, curve in zip(names, sweep.curve(*names), strict=True):
        assert curve == close_to([oracle.of_four(name, four) for four in fours]), name


class TestAgainstTheOracle:
    @given(scored())
    def test_areas(self, problem):
        check_areas(problem.sweep(), problem)

    @given(scored())
    def test_counts_at_every_score(self, problem):
        check_counts(problem.sweep(), problem)

    @given(scored())
    def test_curves_of_every_metric(self, problem):
        check_curves(problem.sweep(), problem, oracle.FOUR_COUNT_METRICS)

    @given(scored())
    def test_each_threshold_of_a_curve_gives_its_point(self, problem):
        sweep = problem.sweep()
        thresholds, flagged = sweep.curve("threshold", "flagged")
        assert thresholds.tolist() == oracle.thresholds(problem.cases, problem.lower_is_positive)
        assert [sweep.at(threshold).metric("flagged") for threshold in thresholds] == close_to(
            flagged.tolist()
        )

    @given(scored(), HUNDREDTHS | st.floats(allow_nan=False))
    def test_any_threshold_compares_as_numpy_does(self, problem, threshold):
        with np.errstate(over="ignore"):
            scores = problem.output
            flags = scores <= threshold if problem.lower_is_positive else scores >= threshold
        rows = zip(problem.cases, flags, strict=True)
        expected = oracle.count_four((true, flag, weight) for (true, _, weight), flag in rows)
        assert four(problem.sweep().at(threshold)) == close_to(expected)

    @given(scored(), SCALES)
    def test_no_ratio_depends_on_the_scale_of_the_weights(self, problem, scale):
        sweep = problem.scaled(scale).sweep()
        check_areas(sweep, problem)
        check_curves(sweep, problem, ["precision", "f1", "mcc", "kappa", "lr_positive"])

    def test_huge_counts(self):
        counts = [10**18, 3, 10**18 + 1, 1, 2**53 + 1]
        problem = Problem([1, 0, 0, 1, 1], [0.9, 0.8, 0.5, 0.5, 0.1], counts=counts)
        check_areas(problem.sweep(), problem)
        assert four(problem.sweep().at(0.5)) == (10**18 + 1, 10**18 + 4, 2**53 + 1, 0)

    def test_a_heavy_case_does_not_swallow_light_ones(self):
        weights = [Fraction(weight) for weight in (1e20, 1e20, 0.1, 0.3, 0.2, 1e-9)]
        problem = Problem([1, 0, 1, 0, 1, 0], [6, 5, 4, 3, 2, 1], weights)
        check_curves(problem.sweep(), problem, ["npv", "lr_negative", "mcc"])

    @pytest.mark.parametrize("decimals", [1, 4, 12])
    def test_area_of_many_rows(self, decimals):
        rng = np.random.default_rng(2)
        truth = rng.random(80_000) < 0.45
        scores = (rng.normal(size=80_000) + truth).round(decimals)
        positives = scores[truth].tolist()
        negatives = sorted(scores[~truth].tolist())
        twice_won = sum(bisect_left(negatives, s) + bisect_right(negatives, s) for s in positives)
        expected = Fraction(twice_won, 2 * len(positives) * len(negatives))
        assert sweep_of(truth, scores).metric("roc_auc") == close_to(expected)
        weighted = sweep_of(truth, scores, sample_weight=np.full(80_000, 0.1))
        assert weighted.metric("roc_auc") == close_to(expected)


class TestRules:
    @pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
    @pytest.mark.parametrize("lower", [False, True])
    @pytest.mark.parametrize("score", [0.1, 0.3, 0.7, 0.9])
    def test_a_score_reaches_the_decimal_it_was_typed_as(self, dtype, lower, score):
        sweep = sweep_of([1], np.array([score], dtype), lower_is_positive=lower)
        assert sweep.at(score).tp == sweep.at(np.float64(score)).tp == 1

    def test_the_two_zeros_are_one_score(self):
        sweep = sweep_of([0, 1, 1], [-0.0, 0.0, -0.0])
        assert sweep.curve("flagged")[0].tolist() == [0, 3]

    def test_neighbouring_floats_are_two_scores(self):
        assert sweep_of([0, 1], [0.3, 0.1 + 0.2]).metric("roc_auc") == 1

    def test_reversed_scores_are_not_flipped(self):
        truth = [0, 0, 1]
        scores = [30, 20, 10]
        assert sweep_of(truth, scores).metric("roc_auc") == 0
        assert sweep_of(truth, scores, lower_is_positive=True).metric("roc_auc") == 1

    def test_an_infinitely_positive_score_is_always_flagged(self):
        assert sweep_of([1, 0], [inf, 0]).curve("flagged")[0].tolist() == [1, 2]
        assert sweep_of([1, 0], [-inf, 0]).curve("flagged")[0].tolist() == [0, 1, 2]

    def test_areas_without_positives_are_undefined(self):
        sweep = sweep_of([0, 0], [0.2, 0.6])
        assert isnan(sweep.metric("roc_auc"))
        assert isnan(sweep.metric("average_precision"))

    def test_a_perfect_ranking_scores_exactly_one_with_any_weights(self):
        scores = np.arange(1000)
        sweep = sweep_of(scores >= 300, scores, sample_weight=np.random.default_rng(0).random(1000))
        assert sweep.metric("roc_auc") == sweep.metric("average_precision") == 1

    def test_changing_a_curve_or_the_scores_leaves_the_sweep_alone(self):
        scores = np.array([0.2, 0.8])
        weights = np.array([0.5, 1.5])
        sweep = sweep_of([0, 1], scores, sample_weight=weights)
        for array in (scores, weights, *sweep.curve("threshold", "flagged")):
            array[:] = 7
        assert [curve.tolist() for curve in sweep.curve("threshold", "flagged")] == [
            [inf, 0.8, 0.2],
            [0, 1.5, 2],
        ]


class TestAdding:
    @given(scored(), st.integers(1, 5))
    def test_batches_add_up_to_the_whole(self, problem, size):
        total = sum(batch.sweep() for batch in problem.batches(size))
        check_counts(total, problem)
        check_areas(total, problem)

    @pytest.mark.parametrize("distinct", [5, 1000])
    def test_hundreds_of_batches_some_weighted(self, distinct):
        rng = np.random.default_rng(3)
        truth = rng.integers(2, size=400).tolist()
        scores = rng.integers(distinct, size=400).tolist()
        weights = [Fraction(1, 4) if row % 100 == 70 else 1 for row in range(400)]
        total = 0
        for row, (true, score, weight) in enumerate(zip(truth, scores, weights, strict=True)):
            total += sweep_of([true], [score], sample_weight=None if weight == 1 else [0.25])
            if row % 150 == 0:
                total.at(2)  # looking on the way must change nothing
        check_areas(total, Problem(truth, scores, weights))

    def test_the_parts_are_unchanged(self):
        first = sweep_of([1], [0.9])
        second = sweep_of([0], [0.7])
        assert four((first + second).at(0.5)) == (1, 1, 0, 0)
        assert four(first.at(0.5)) == (1, 0, 0, 0)
        assert four(second.at(0.5)) == (0, 1, 0, 0)

    def test_a_batch_may_lack_the_named_positive_class(self):
        batches = [(["ok"], [0.6]), (["fraud"], [0.7]), (["ok", "fraud"], [0.1, 0.2])]
        total = sum(sweep_of(truth, scores, pos_label="fraud") for truth, scores in batches)
        assert four(total.at(0.5)) == (1, 1, 1, 1)

    def test_integer_and_fractional_scores_add(self):
        total = sweep_of([0, 1], [0, 2]) + sweep_of([1, 0], [0.5, 1.5])
        assert total.curve("threshold")[0].tolist() == [inf, 2, 1.5, 0.5, 0]

    @pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
    def test_sums_of_squared_weights_are_carried(self, scale):
        batch = sweep_of([1, 1, 0], [0.9, 0.9, 0.1], sample_weight=np.array([1.5, 2, 3]) * scale)
        for counts in (sum([batch] * 100).at(0.5), sum([batch.at(0.5)] * 100)):
            assert as_confusion_table(counts).weights.root_sum_squares / scale == close_to([30, 25])

    @pytest.mark.parametrize(
        ("first", "second", "message"),
        [
            (sweep_of([1], [3]), sweep_of([1], [3], lower_is_positive=True), "same direction"),
            (sweep_of([0, 1], [3, 4]), sweep_of([0, 1], [3, 4], pos_label=0), "different problems"),
            (sweep_of([0, 1], [3, 4]), sweep_of([-1, 1], [3, 4]), "different problems"),
            (sweep_of([0], [3]), sweep_of([-1], [3]), "different problems"),
            (sweep_of([1], [3]), sweep_of(["1"], [3]), "different problems"),
        ],
    )
    def test_sweeps_of_different_problems_are_refused(self, first, second, message):
        with pytest.raises(ff.InputError, match=message):
            first + second


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("at", [nan], "threshold= must be a number"),
        ("at", ["0.5"], "threshold= must be a number"),
        ("metric", ["f1"], r"at\(0.5\).metric\('f1'\)"),
        ("curve", [], "Name the metrics"),
        ("curve", ["recall", "roc_auc"], "roc_auc.*in a curve"),
    ],
)
def test_an_unclear_request_is_refused(method, arguments, message):
    with pytest.raises(ff.InputError, match=message):
        getattr(sweep_of([0, 1], [0.2, 0.8]), method)(*arguments)
