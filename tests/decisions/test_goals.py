"""The parts of choosing a threshold: conditions, goals, what is priced, and what is recommended."""

from fractions import Fraction
from math import inf, isnan, nan, nextafter

import numpy as np
import oracle
import pytest
from strategies import binned, close_to, four

import fourfold as ff
from fourfold._columns.classes import Classes
from fourfold._decisions import objectives as goals
from fourfold._decisions.choice import choose
from fourfold._decisions.quantities import Cost, OperatingPoints
from fourfold._decisions.thresholds import default_threshold
from fourfold._metrics.conditions import Condition
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._tables.table import storage_of

sweep_of = ff.Sweep.from_scores
SWEEP = sweep_of([1, 0, 1, 1, 0, 0, 1, 0], [8, 7, 6, 5, 4, 3, 2, 1])
BY_ROW = "a column"


def states(tp, fp, fn, tn):
    """The four counts at several thresholds, from a list for each cell."""
    return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn).map(np.array)


def read_conditions(given, name, *, of_differences=False):
    """The conditions that the option called `name` reads from some text."""
    return list(getattr(Options.read({name: given}, compares_models=of_differences), name))


def read_goal(**options):
    """The goal that these options ask for in a binary problem."""
    return goals.read_goal(Options.read(options), Classes((0, 1)))


def decide(sweep, goal, points=None):
    """The choice of a threshold for these cases."""
    return choose(sweep._storage, goal, points)


class TestConditions:
    @pytest.mark.parametrize(
        ("text", "read"),
        [
            (" Sensitivity ≥ 95 % ", "recall>=0.95"),
            ("fpr≤.07", "fpr<=0.07"),
            ("macro dice>57%", "macro_f1>0.57"),
            (" COST <1e3", "cost<1000"),
            ("mcc>=-100%", "mcc>=-1"),
            ("recall<=1", "recall<=1"),
            ("flagged<=10.05", "flagged<=10.05"),
        ],
    )
    def test_a_condition_is_read_into_one_spelling(self, text, read):
        assert list(map(str, read_conditions(text, "require"))) == [read]

    def test_none_or_several_may_be_given(self):
        assert read_conditions(None, "check") == []
        assert read_conditions(iter(["f1>0", "cost<2"]), "check") == [
            Condition(Statistic.named("f1"), ">", 0),
            Condition(None, "<", 2),
        ]

    def test_a_difference_may_be_as_large_as_the_range_either_way(self):
        conditions = read_conditions(["mcc>=-2", "f1<=1", "f1>-1"], "check", of_differences=True)
        assert [condition.bound for condition in conditions] == [-2, 1, -1]
        with pytest.raises(ff.InputError, match=r"check= has 'mcc>3'.* between -2 and 2"):
            read_conditions("mcc>3", "check", of_differences=True)
        with pytest.raises(ff.InputError, match="between 0 and 1"):
            read_conditions("f1>-1", "check")

    @pytest.mark.parametrize(
        ("operator", "expected"),
        [
            (">=", [0, 1, 1, 1, 1]),
            (">", [0, 0, 0, 0, 1]),
            ("<=", [1, 1, 1, 1, 0]),
            ("<", [1, 0, 0, 0, 0]),
        ],
    )
    def test_values_within_the_noise_equal_the_bound_and_nan_meets_nothing(
        self, operator, expected
    ):
        met = Condition(None, operator, 5).is_met([4.5, 4.75, 5, 5.25, 5.5, nan], 0.25)
        assert met.tolist() == [*expected, 0]


class TestGoals:
    def test_without_options_there_is_no_goal(self):
        assert read_goal() is None

    @pytest.mark.parametrize(
        ("options", "name", "sign", "cost"),
        [
            ({"cost_fp": 3}, "cost", -1, Cost(3, 1)),
            ({"minimize": "cost", "cost_fn": 0}, "cost", -1, Cost(1, 0)),
            ({"require": "recall>0.5"}, "cost", -1, Cost(1, 1, is_given=False)),
            ({"cost_fp": BY_ROW, "cost_fn": 2}, "cost", -1, Cost(1, 2, ("fp",))),
            ({"cost_fp": BY_ROW, "cost_fn": BY_ROW}, "cost", -1, Cost(1, 1, ("fp", "fn"))),
            ({"maximize": "macro_dice"}, "macro_f1", 1, None),
            ({"minimize": "fpr", "require": "recall>0.5"}, "fpr", -1, None),
            ({"maximize": "f1", "cost_fn": 4, "require": "cost<9"}, "f1", 1, Cost(1, 4)),
        ],
    )
    def test_a_goal_has_costs_only_if_it_uses_them(self, options, name, sign, cost):
        goal = read_goal(**options)
        assert (goal.objective.name, goal.sign, goal.cost) == (name, sign, cost)

    @pytest.mark.parametrize(
        ("rule", "expected"),
        [
            ("flagged>=4", [1, 0.5, 0, 0]),
            ("flagged<=2", [0, 0, 1, 2]),
            ("flagged<=0", [0, 2, 4, 6]),
        ],
    )
    def test_a_shortfall_is_a_share_of_the_bound(self, rule, expected):
        (requirement,) = read_goal(require=rule).requirements
        assert (
            requirement.shortfall(OperatingPoints(SWEEP._storage.counts.cumulative[:7:2])).tolist()
            == expected
        )

    def test_the_closest_has_the_least_shortfall_in_all_and_then_the_best_value(self):
        # Flagging 3 or 4 cases misses by 1/2 + 1/2 or by 1/4 + 1; flagging 1 or 2, by 3/4 + 0.
        decision = decide(SWEEP, read_goal(maximize="recall", require=["recall>=1", "flagged<=2"]))
        assert (decision.is_feasible, decision.ties.bounds) == (False, [(6, 8)])
        assert decision.required_values[0] == 1 / 4
        decision = decide(SWEEP, read_goal(maximize="precision", require="recall>1e-9"))
        assert (decision.is_feasible, decision.ties.bounds) == (True, [(7, 8)])

    def test_rounding_does_not_decide_which_is_closest(self):
        goal = read_goal(require=["recall>=1", "specificity>=1"])
        points = OperatingPoints(states([9, 7, 6], [2, 0, 0], [1, 3, 4], [8, 10, 10]))
        assert goal.closest(points, np.array([True] * 3)).tolist() == [True, True, False]
        assert goal.closest(points, np.array([False, False, True])).tolist() == [False, False, True]

    def test_the_closest_is_never_where_the_objective_or_a_requirement_is_undefined(self):
        decision = decide(SWEEP, read_goal(maximize="precision", require="flagged<0"))
        assert (decision.value, decision.ties.bounds) == (1, [(7, 8)])
        assert decide(SWEEP, read_goal(cost_fn=0, require="precision<0.1")).counts.fp > 0

    def test_the_closest_is_never_beyond_an_infinite_score(self):
        decision = decide(sweep_of([0, 1], [inf, 1]), read_goal(require="flagged<=0"))
        assert decision.ties.bounds == [(1, inf)]

    @pytest.mark.parametrize(("operator", "ties"), [(">=", [(1, 2)]), (">", [(-inf, 1)])])
    def test_one_case_in_a_quintillion_meets_a_requirement_or_not(self, operator, ties):
        sweep = sweep_of([1, 1, 1], [3, 2, 1], count=[10**17 - 1, 1, 9 * 10**17])
        decision = ff.choose_threshold(sweep, minimize="flagged", require=f"recall{operator}0.1")
        assert decision.ties == ties

    def test_one_case_in_a_quintillion_makes_a_later_threshold_cheaper(self):
        n = 10**17
        sweep = sweep_of([0, 1], [2, 1], count=[n, n + 1])
        assert ff.choose_threshold(sweep).ties == [(-inf, 1)]

    def test_rounded_weights_meet_a_bound_that_they_equal(self):
        sweep = sweep_of([1, 1, 1], [3, 2, 1], sample_weight=[0.1, 0.2, 0.3])
        assert ff.choose_threshold(sweep, require="flagged<=0.3").ties == [(1, 2)]
        assert ff.choose_threshold(sweep, require="flagged<0.3").ties == [(2, 3)]

    @pytest.mark.parametrize("unit", [1e-30, 1e30])
    def test_noise_is_a_share_of_a_cost(self, unit):
        weights = np.array([0.1, 0.2, 0.3, 0.3, 0.3 * (1 - 1e-12)]) * unit
        sweep = sweep_of([1, 1, 0, 0, 1], [4, 4, 5, 3, 2], sample_weight=weights)
        assert ff.choose_threshold(sweep).ties == [(3, 4), (5, inf)]

    def test_a_difference_keeps_its_noise_near_zero(self):
        sweep = sweep_of([1, 1, 0, 1, 0], [2, 2, 2, 1, 1], sample_weight=[0.1, 0.2, 0.3, 0.3, 0.3])
        assert ff.choose_threshold(sweep, maximize="youden").ties == [(-inf, inf)]

    def test_a_difference_that_rounds_away_from_zero_still_equals_it(self):
        sweep = sweep_of([1, 1, 0, 1, 0], [2, 2, 2, 1, 1], sample_weight=[0.1, 0.2, 0.3, 0.3, 0.3])
        assert ff.choose_threshold(sweep, require="youden<=0").ties == [(-inf, inf)]

    def test_ties_of_an_average_are_not_decided_by_the_positive_class(self):
        sweep = sweep_of([0, 1, 0, 1], [1, 2, 3, 4])
        assert ff.choose_threshold(sweep, maximize="macro_recall").ties == [(1, 2), (3, 4)]

    def test_a_goal_knows_all_that_it_is_about(self):
        goal = read_goal(maximize="f1", require=["cost<3", "tpr>0"])
        assert [quantity.name for quantity in goal.quantities] == ["f1", "cost", "recall"]

    def test_a_small_share_is_not_taken_for_noise(self):
        sweep = sweep_of([1, 1], [2, 1], sample_weight=[1e-20, 1])
        assert ff.choose_threshold(sweep, minimize="recall").ties == [(2, inf)]

    @pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
    @pytest.mark.parametrize("name", ["f1", "fpr", "precision"])
    def test_an_average_is_over_both_classes(self, name, average):
        cells = [(0, 0, 3, 5), (2, 1, 1, 4), (3, 5, 0, 0), (4, 0, 0, 0)]
        objective = read_goal(maximize=f"{average}_{name}").objective
        points = OperatingPoints(states(*zip(*cells, strict=True)))
        expected = [
            oracle.averaged(name, average, [oracle.Four(*each), oracle.Four(*each[::-1])])
            for each in cells
        ]
        assert objective.values(points) == close_to(expected)
        assert [objective.value(points[state]) for state in range(4)] == close_to(expected)

    def test_a_single_value_is_rounded_once_or_is_undefined(self):
        n = 10**17
        points = OperatingPoints(states([n + 1, 0], [n, 0], [n, 2], [n, 2]))
        assert read_goal(maximize="youden").objective.value(points[0]) == 1 / (2 * (2 * n + 1))
        assert isnan(read_goal(maximize="f1").objective.value(points[1]))

    def test_an_infinite_average_can_be_the_highest(self):
        decision = ff.choose_threshold(sweep_of([0, 1], [1, 2]), maximize="macro_lr_negative")
        assert (decision.value, decision.ties) == (inf, [(-inf, 1), (2, inf)])


class TestPrices:
    RAW = states([1], [2], [3], [4])
    OWN = states([10], [20], [30], [40])

    @pytest.mark.parametrize(
        ("row_costs", "prevalence", "cells"),
        [
            (None, None, (7, 10, 21, 20)),
            (OWN, None, (70, 100, 210, 200)),
            (OWN, 0.8, (140, Fraction(100, 3), 420, Fraction(200, 3))),
        ],
    )
    def test_each_cell_is_priced_as_its_error(self, row_costs, prevalence, cells):
        cost = Cost(5, 7)
        points = OperatingPoints(self.RAW, row_costs, prevalence)[0]
        assert four(cost.cells(points)) == close_to(cells)
        assert [cost.values(points), cost.value(points)] == close_to([cells[1] + cells[2]] * 2)

    def test_only_whole_counts_and_whole_costs_are_exact(self):
        fractions = self.OWN.map(lambda cell: cell / 3)
        pointss = [
            (self.RAW, None),
            (self.RAW, self.OWN),
            (self.RAW, fractions),
            (fractions, self.OWN),
        ]
        assert [OperatingPoints(*parts).is_whole for parts in pointss] == [True, True, False, False]

    def test_a_prevalence_moves_the_choice(self):
        # At 20%, a miss counts 2/5 and a false alarm 8/5.
        decision = ff.choose_threshold(SWEEP, prevalence=0.2)
        assert (decision.value, decision.ties, four(decision.counts)) == (
            1.2,
            [(7, 8)],
            (1, 0, 3, 4),
        )
        decision = ff.choose_threshold(SWEEP, maximize="f1", prevalence=0.9)
        assert (decision.value, decision.ties) == (close_to(72 / 75), [(1, 2)])

    def test_the_rows_own_costs_move_the_choice(self):
        sweep = sweep_of([0, 1], [2, 1])
        own = states([0, 0, 5], [0, 2, 2], [5, 5, 0], [2, 0, 0])
        decision = decide(
            sweep,
            read_goal(cost_fp=BY_ROW, cost_fn=BY_ROW),
            OperatingPoints(sweep._storage.counts.cumulative, own),
        )
        assert (decision.value, decision.ties.bounds) == (2, [(-inf, 1)])


class TestRecommendation:
    @pytest.mark.parametrize("lower", [False, True])
    @pytest.mark.parametrize(
        ("truth", "scores", "ends", "threshold"),
        [
            ([0, 1], [1, 3], [[1, 3]], 2),
            ([1, 0], [0.2137, 0.8461], [[None, 0.2137], [0.8461, None]], None),
            ([0, 1, 0, 1], [0, 1, 2, 6], [[0, 1], [2, 6]], 4),
            ([1, 0, 1], [1, 2, 4], [[None, 1], [2, 4]], 3),
            ([0, 1, 0], [1, 3, 4], [[1, 3], [4, None]], 2),
            ([0, 1], [-inf, 5], [[-inf, 5]], None),
        ],
    )
    def test_open_ends_are_told_from_scores_and_bounded_ties_are_preferred(
        self, truth, scores, ends, threshold, lower
    ):
        if lower:  # the mirror image
            scores = [-score for score in scores]
            threshold = threshold and -threshold
            ends = [[end and -end for end in reversed(tie)] for tie in reversed(ends)]
        sweep = sweep_of(truth, scores, lower_is_positive=lower)
        decision = ff.choose_threshold(sweep)
        assert choose(storage_of(sweep), goals.FEWEST_ERRORS).ties.with_open_ends() == ends
        assert threshold is None or decision.threshold == threshold

    @pytest.mark.parametrize(
        ("scores", "expected"),
        [
            ([0.1, 0.3, 0.6, 0.8], 0.2),  # in floats, the second is the wider
            ([0.1, 0.3, 0.6, 0.800001], 0.7),
            ([1, 7, 8, 9], 4),
            ([-8, -7, 2, 4], 3),
        ],
    )
    def test_the_widest_tie_wins_and_the_lowest_among_equals(self, scores, expected):
        assert ff.choose_threshold(sweep_of([0, 1, 0, 1], scores)).threshold == expected

    @pytest.mark.parametrize(
        ("low", "high", "expected"),
        [
            (0, 0.7, 0.4),
            (0, 0.5, 0.3),
            (0.6, 2.2, 1),
            (0.62, 2.2, 1.4),
            (0.9, 1.7, 1.3),
            (-0.2, 0.12, 0),
        ],
    )
    def test_it_has_the_fewest_digits_within_the_middle_half(self, low, high, expected):
        threshold = ff.choose_threshold(sweep_of([0, 1], [low, high])).threshold
        assert repr(threshold) == repr(float(expected))

    @pytest.mark.parametrize(
        ("scores", "below", "above"),
        [
            ([11.9, 108.1], 10, 110),  # within a fiftieth of the range
            ([11.95, 108.05], 11, 109),
            ([10, 110], 10, 111),  # the highest score must be stepped over
            ([-110, -10], -110, -9),
            ([101.9], 100, 102),  # a fiftieth of a lone score
            ([102.1], 102, 103),
            ([1961.1], 1960, 2000),
            ([0], 0, 1),
            ([-inf, 11.9, 50, 108.1], None, 110),
            ([11.9, 50, 108.1, inf], 10, None),
        ],
    )
    def test_beyond_all_scores_it_stays_near_them(self, scores, below, above):
        for true, expected in ((1, below), (0, above)):
            if expected is not None:
                sweep = sweep_of([true] * len(scores), scores)
                assert ff.choose_threshold(sweep).threshold == expected

    @pytest.mark.parametrize(
        ("truth", "scores", "expected"), [([0, 1], [-inf, inf], 0), ([1, 0], [7, 7], 7)]
    )
    def test_when_any_finite_threshold_serves_it_is_among_the_scores(self, truth, scores, expected):
        assert ff.choose_threshold(sweep_of(truth, scores)).threshold == expected

    def test_with_free_errors_it_is_in_the_middle_of_the_scores(self):
        sweep = sweep_of([0, 1, 0, 1, 1], [-inf, 2, 3, 8, inf])
        assert ff.choose_threshold(sweep, cost_fp=0, cost_fn=0).threshold == 5

    @pytest.mark.parametrize("lower", [False, True])
    @pytest.mark.parametrize("scores", [[0.3, nextafter(0.3, 1)], [2**60 + 1, 2**60 + 2]])
    def test_between_neighbouring_numbers_it_is_the_one_that_is_flagged(self, scores, lower):
        sweep = sweep_of([lower, not lower], scores, lower_is_positive=lower)
        assert ff.choose_threshold(sweep).threshold == scores[not lower]

    def test_it_may_take_sixteen_digits(self):
        sweep = sweep_of([0, 1], [0.1234567890123451, 0.1234567890123453])
        assert ff.choose_threshold(sweep).threshold == 0.1234567890123452

    def test_of_binned_scores_it_lies_on_the_grid(self):
        sweep = sweep_of([0, 1], [0.123456, 0.123457])
        assert ff.choose_threshold(sweep).threshold == 0.1234565
        assert ff.choose_threshold(binned(sweep)).threshold == 0.123457

    def test_a_tie_may_be_wider_than_int64_holds(self):
        assert ff.choose_threshold(sweep_of([0, 1], [-(2**63), 2**63 - 1])).threshold == 0
        largest = np.array([2**63, 2**64 - 1], np.uint64)
        assert ff.choose_threshold(sweep_of([0, 1], largest)).threshold == 1.4e19

    def test_only_an_infinite_threshold_flags_an_infinitely_low_score(self):
        decision = ff.choose_threshold(sweep_of([1, 1], [-inf, 5]))
        assert (decision.threshold, decision.ties) == (-inf, [(-inf, -inf)])

    def test_a_tie_ends_at_plain_numbers(self):
        assert repr(ff.choose_threshold(sweep_of([0, 1], [-0.0, 0.5])).ties) == "[(0.0, 0.5)]"
        assert repr(ff.choose_threshold(sweep_of([0, 1], [0, 5])).ties) == "[(0, 5)]"


class TestDefault:
    def test_it_is_a_half_for_scores_from_0_to_1(self):
        assert default_threshold(sweep_of([0, 1], [0, 1])._storage) == (0.5, None)

    @pytest.mark.parametrize("shift", [-0.5, 0.5])
    def test_otherwise_it_has_the_best_youden(self, shift):
        scores = np.array([0, 0.25, 0.75, 1]) + shift
        threshold, decision = default_threshold(
            sweep_of([0, 0, 1, 0], scores, count=[1, 1, 1, 2])._storage
        )
        assert (threshold, decision.value) == (0.5 + shift, 0.5)

    def test_with_one_class_it_makes_no_error(self):
        threshold, decision = default_threshold(sweep_of([1, 1], [5, 9])._storage)
        assert (threshold, decision.value) == (5, 1)
