"""The cheapest or best threshold and its ties, against brute force."""

import decimal
from fractions import Fraction
from functools import partial
from math import inf, isfinite, nan

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import ORDINARY_SCORES, SCALES, Problem, close_to, four, scored

import fourfold as ff

sweep_of = ff.Sweep.from_scores
COSTS = st.sampled_from(["0", "0.1", "0.2", "0.3", "1", "2", "3", "10", "1e-12", "1e12"])
RATIOS = st.sampled_from([name for name in oracle.FOUR_COUNT_METRICS if name != "flagged"])
DIRECTIONS = {"maximize": max, "minimize": min}
MORE = settings(max_examples=4 * settings().max_examples)


def priced(cost_fp, cost_fn):
    """A function from four counts to their exact cost at these prices."""
    return lambda four: Fraction(cost_fp) * four.fp + Fraction(cost_fn) * four.fn


def as_scores(ties, problem):
    """Bounds in the type of the scores, in which 0.7 stands for float32 0.7."""
    dtype = np.asarray(problem.output).dtype
    return [tuple(np.array(tie, dtype).tolist()) for tie in ties] if dtype.kind == "f" else ties


def lies_in(tie, threshold, lower_is_positive):
    """Whether a threshold lies in a tie's half-open interval."""
    low, high = tie
    if lower_is_positive:
        return low <= threshold and (threshold < high or high == inf)
    return (low < threshold or low == -inf) and threshold <= high


def check_decision(decision, problem, objective, pick):
    """Assert that a decision's value, ties and counts are those that brute force gives."""
    best, ties = oracle.best_thresholds(problem.cases, objective, pick, problem.lower_is_positive)
    assert decision.value == close_to(best)
    assert as_scores(decision.ties, problem) == ties

    typed = type(decision.threshold)(repr(decision.threshold))
    assert type(typed) in (float, int)
    assert any(lies_in(tie, typed, problem.lower_is_positive) for tie in decision.ties)
    with np.errstate(over="ignore"):
        scores = np.asarray(problem.output)
        scores = scores.astype(int) if scores.dtype == bool else scores
        flags = scores <= typed if problem.lower_is_positive else scores >= typed
    rows = zip(problem.cases, flags, strict=True)
    counts = oracle.count_four((true, flag, weight) for (true, _, weight), flag in rows)
    assert objective(counts) == best
    assert four(decision.counts) == close_to(counts)
    assert problem.sweep().at(typed) == decision.counts


class TestAgainstTheOracle:
    @MORE
    @given(scored(), st.tuples(COSTS, COSTS))
    def test_cheapest_threshold(self, problem, costs):
        if problem.weights:  # rounded weights cannot tell apart totals that differ by so little
            costs = [cost.replace("e-12", "e-3").replace("e12", "e3") for cost in costs]
        cost_fp, cost_fn = map(float, costs)
        decision = ff.choose_threshold(problem.sweep(), cost_fp=cost_fp, cost_fn=cost_fn)
        check_decision(decision, problem, priced(*costs), min)

    @MORE
    @given(scored(), st.sampled_from(oracle.FOUR_COUNT_METRICS), st.sampled_from(list(DIRECTIONS)))
    def test_best_threshold_by_any_metric(self, problem, name, direction):
        objective = partial(oracle.of_four, name)
        pick = DIRECTIONS[direction]
        if oracle.best_thresholds(problem.cases, objective, pick, problem.lower_is_positive)[1]:
            decision = ff.choose_threshold(problem.sweep(), **{direction: name})
            check_decision(decision, problem, objective, pick)
        else:
            with pytest.raises(ff.InputError, match=f"{name} is undefined at every threshold"):
                ff.choose_threshold(problem.sweep(), **{direction: name})

    @given(scored(kinds=ORDINARY_SCORES), RATIOS, SCALES)
    def test_ties_do_not_depend_on_the_scale_of_the_weights(self, problem, name, scale):
        sweep = problem.scaled(scale).sweep()
        best = partial(
            oracle.best_thresholds, problem.cases, lower_is_positive=problem.lower_is_positive
        )
        assert ff.choose_threshold(sweep, cost_fn=3).ties == best(priced(1, 3), min)[1]
        if ties := best(partial(oracle.of_four, name), max)[1]:
            assert ff.choose_threshold(sweep, maximize=name).ties == ties

    @pytest.mark.parametrize("name", ["accuracy", "f1", "mcc", "kappa", "youden", "precision"])
    @given(st.lists(st.integers(0, 2), min_size=6, max_size=6))
    @settings(max_examples=15)
    def test_one_case_in_a_quintillion_decides(self, name, extras):
        counts = [10**17 + extra for extra in extras]
        problem = Problem([1, 0, 1, 0, 1, 0], [6, 5, 4, 3, 2, 1], counts=counts)
        decision = ff.choose_threshold(problem.sweep(), maximize=name)
        check_decision(decision, problem, partial(oracle.of_four, name), max)


class TestTies:
    def test_a_cost_left_out_is_one(self):
        sweep = sweep_of([0, 1, 0, 1], [1, 2, 3, 4])
        assert ff.choose_threshold(sweep).ties == [(1, 2), (3, 4)]
        assert ff.choose_threshold(sweep, cost_fn=1.5).ties == [(1, 2)]
        assert ff.choose_threshold(sweep, cost_fp=1.5).ties == [(3, 4)]

    def test_three_tenths_tie_with_three_times_a_tenth(self):
        sweep = sweep_of([1, 0, 0, 0], [0.5] * 4)
        decision = ff.choose_threshold(sweep, cost_fp=0.1, cost_fn=0.3)
        assert (decision.value, decision.ties) == (0.3, [(-inf, inf)])

    def test_neighbours_are_joined(self):
        sweep = sweep_of([0, 0, 1, 0, 1, 1], [1, 2, 2, 3, 3, 4])
        assert ff.choose_threshold(sweep).ties == [(1, 4)]

    def test_flagging_all_and_flagging_nothing_are_candidates(self):
        assert ff.choose_threshold(sweep_of([1, 0], [0.2, 0.8])).ties == [(-inf, 0.2), (0.8, inf)]

    def test_an_infinite_score_cannot_be_cleared(self):
        decision = ff.choose_threshold(sweep_of([0, 0], [0.5, inf]))
        assert (decision.value, decision.ties) == (1, [(0.5, inf)])

    def test_an_undefined_value_never_wins(self):
        sweep = sweep_of([0, 1], [0.8, 0.2])
        assert ff.choose_threshold(sweep, maximize="precision").ties == [(-inf, 0.2)]
        assert ff.choose_threshold(sweep, minimize="precision").ties == [(0.2, 0.8)]

    @pytest.mark.parametrize("dtype", ["float16", "float32"])
    def test_narrow_floats_read_as_they_were_typed(self, dtype):
        decision = ff.choose_threshold(sweep_of([0, 1], np.array([0.1, 0.7], dtype)))
        assert (decision.threshold, decision.ties) == (0.4, [(0.1, 0.7)])

    def test_rounding_over_many_weights_breaks_no_tie(self):
        size = 100_000
        sweep = sweep_of(np.arange(size) % 2, np.arange(size), sample_weight=np.full(size, 0.1))
        assert ff.choose_threshold(sweep).ties == [(low, low + 1) for low in range(0, size, 2)]


class TestRecommendation:
    @pytest.mark.parametrize(
        ("low", "high", "expected"),
        [
            (0.1234, 0.8765, 0.5),
            (0.4312, 0.4491, 0.44),
            (-3.7, 4.1, 0),
            (112, 291, 200),
            (1.1e-9, 2.9e-9, 2e-9),
            (-1.7e308, 1.7e308, 0),
        ],
    )
    def test_it_is_a_short_decimal_near_the_middle(self, low, high, expected):
        assert ff.choose_threshold(sweep_of([0, 1], [low, high])).threshold == expected

    @given(scored(kinds=ORDINARY_SCORES))
    def test_it_is_in_the_middle_half_of_the_widest_bounded_tie(self, problem):
        decision = ff.choose_threshold(problem.sweep())
        bounded = [tie for tie in decision.ties if all(map(isfinite, tie))]
        assert isfinite(decision.threshold)
        if bounded:
            low, high = next(tie for tie in bounded if tie[0] < decision.threshold < tie[1])
            assert high - low == close_to(max(high - low for low, high in bounded))
            assert abs(decision.threshold - (low + high) / 2) <= (high - low) * 0.2501

    @pytest.mark.parametrize("lower", [False, True])
    @pytest.mark.parametrize("truth", [0, 1])
    def test_it_is_just_inside_an_open_tie(self, truth, lower):
        sweep = sweep_of([truth] * 2, [0.2137, 0.8461], lower_is_positive=lower)
        threshold = ff.choose_threshold(sweep).threshold
        assert 0.19 < threshold <= 0.2137 if truth != lower else 0.8461 <= threshold < 0.87
        assert threshold == round(threshold, 2)

    def test_it_ignores_the_callers_decimal_context(self):
        sweep = sweep_of([0, 1], [0.123451, 0.123469])
        with decimal.localcontext(prec=2, traps=[decimal.Inexact, decimal.FloatOperation]):
            assert ff.choose_threshold(sweep).threshold == 0.12346
            assert ff.choose_threshold(sweep, cost_fp=0).counts.fn == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost_fp": -1}, "cost_fp=.*not negative"),
        ({"cost_fn": inf}, "cost_fn=.*finite"),
        ({"cost_fn": nan}, "cost_fn= must be a number"),
        ({"cost_fp": "5"}, "cost_fp= must be a number"),
        ({"maximize": "f1", "minimize": "fpr"}, "maximize= or minimize=, not both"),
        ({"maximize": "f1", "cost_fn": 5}, "Costs and maximize="),
        ({"maximize": "roc_auc"}, "roc_auc.*to choose a threshold"),
        ({"maximize": "yoden"}, "Did you mean youden"),
    ],
)
def test_an_unclear_goal_is_refused(options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.choose_threshold(sweep_of([0, 1], [0.2, 0.8]), **options)


def test_only_a_sweep_has_thresholds():
    with pytest.raises(ff.InputError, match=r"Sweep\.from_scores"):
        ff.choose_threshold(ff.ConfusionMatrix([[1, 0], [0, 1]]))
