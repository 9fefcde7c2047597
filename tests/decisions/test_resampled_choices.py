"""What resampling says about a choice, against every possible resample of a few cases."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from statistics import median_low

import numpy as np
import oracle
import pytest
from scipy import stats
from strategies import close_to, four

from fourfold._data.resampling import ResamplingUnits
from fourfold._decisions.stability import Chooser

from .cases import analysed, sample

MANY = 20_000


@dataclass(frozen=True)
class Problem:
    """Rows from the highest score down, so that a cut is how many of them are flagged."""

    truth: tuple
    options: dict
    objective: Callable
    """What to make as low as possible, from a cut's counts and what its misses cost."""
    requirements: tuple = ()
    counts: tuple = (1,) * 6
    miss_costs: tuple = (1,) * 6

    def analysed(self, **options):
        """The analysis of the problem's cases."""
        scores = range(len(self.truth), 0, -1)
        return analysed(self.truth, scores, count=self.counts, **self.options, **options)

    def at(self, cut, amounts):
        """The four counts and the cost of the misses, if the first `cut` rows are flagged."""
        rows = [(true, row < cut, amounts[row]) for row, true in enumerate(self.truth)]
        missed = sum(
            self.miss_costs[r] * n for r, (true, flag, n) in enumerate(rows) if true > flag
        )
        cells = (1, True), (0, True), (1, False), (0, False)
        counts = (sum(n for true, flag, n in rows if (true, flag) == cell) for cell in cells)
        return oracle.Four(*counts), missed

    def best(self, amounts):
        """The middle one of the best cuts, or None if no cut is allowed."""
        cuts = [self.at(cut, amounts) for cut in range(len(self.truth) + 1)]
        allowed = {
            cut: self.objective(*counts)
            for cut, counts in enumerate(cuts)
            if all(holds(counts[0]) for holds in self.requirements)
        }
        least = min(allowed.values(), default=None)
        ties = [cut for cut, value in allowed.items() if math.isclose(value, least)]
        return median_low(ties) if ties else None

    @cached_property
    def resamples(self):
        """Each way to draw the rows, with its chance and its best cut."""
        rows = range(len(self.truth))
        cases = sum(self.counts)
        drawn = map(Counter, combinations_with_replacement(rows, cases))
        ways = [[times[row] for row in rows] for times in drawn]
        chances = stats.multinomial.pmf(ways, cases, np.array(self.counts) / cases)
        return list(zip(ways, chances, map(self.best, ways), strict=True))

    def left_out(self, way):
        """How many of each row's cases a resample is expected to lack, scaled up to all."""
        spared = [n * (1 - 1 / n) ** draws for n, draws in zip(self.counts, way, strict=True)]
        return [each * sum(self.counts) / sum(spared) for each in spared] if any(spared) else None


def near_mean(values_and_chances):
    """What the mean of many draws equals, within five standard errors."""
    values, chances = np.array(values_and_chances).T
    mean = np.average(values, weights=chances)
    variance = np.average((values - mean) ** 2, weights=chances)
    return pytest.approx(mean, abs=5 * math.sqrt(variance / (MANY * chances.sum())) + 1e-9)


def errors(c, _):
    """The number of errors among four counts."""
    return c.fp + c.fn


def is_precise(c):
    """Whether four counts have a precision of at least 0.75."""
    return c.tp > 0 and c.tp >= 3 * c.fp


TRUTH = (1, 0, 1, 1, 0, 0)
MISS_COSTS = (4, 0, 0.5, 9, 0, 0)
PROBLEMS = {
    "costs": Problem(TRUTH, {"cost_fp": 0.2, "cost_fn": 0.3}, lambda c, _: 0.2 * c.fp + 0.3 * c.fn),
    "costs by row": Problem(
        TRUTH, {"cost_fn": MISS_COSTS}, lambda c, missed: c.fp + missed, miss_costs=MISS_COSTS
    ),
    "counted rows": Problem(
        (1, 0, 1, 0), {"cost_fn": 2}, lambda c, _: c.fp + 2 * c.fn, counts=(3, 2, 1, 2)
    ),
    "requirements": Problem(
        TRUTH,
        {"require": ["precision>=0.75", "flagged<=4"]},
        errors,
        (is_precise, lambda c: c.tp + c.fp <= 4),
    ),
}


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
class TestAgainstEveryResample:
    def test_out_of_bag_is_the_mean_objective_on_the_cases_left_out(self, problem):
        values = [
            (problem.objective(*problem.at(cut, rest)), chance)
            for way, chance, cut in problem.resamples
            if cut is not None and (rest := problem.left_out(way))
        ]
        assert problem.analysed(resamples=MANY).stability.out_of_bag == near_mean(values)

    def test_the_optimism_is_a_resamples_cost_less_that_of_all_the_cases(self, problem):
        analysis = problem.analysed(resamples=MANY)
        gaps = []
        for way, chance, cut in problem.resamples:
            cut = analysis.choice.index if cut is None else cut
            own, whole = (problem.objective(*problem.at(cut, n)) for n in (way, problem.counts))
            gaps.append((own - whole, chance))
        assert analysis.stability.cost_optimism == near_mean(gaps)

    def test_each_resample_keeps_its_counts_and_those_of_all_the_cases_at_its_cut(self, problem):
        analysis = problem.analysed()
        possible = set()
        for way, _, cut in problem.resamples:
            cut = analysis.choice.index if cut is None else cut
            possible.add((*problem.at(cut, way)[0], *problem.at(cut, problem.counts)[0]))
        stability = analysis.stability
        pairs = np.array([*four(stability.in_resample), *four(stability.in_full_sample)]).T.round(9)
        assert len(pairs) == stability.resamples == 400
        assert set(map(tuple, pairs)) <= possible

    @pytest.mark.parametrize("level", [0.55, 0.96])
    def test_the_range_runs_between_quantiles_of_the_lowest_score_flagged(self, problem, level):
        analysis = problem.analysed(resamples=MANY, level=level)
        size = len(problem.truth)
        lowest, chances = np.array(
            [(size + 1 - max(cut, 1), p) for _, p, cut in problem.resamples if cut is not None]
        ).T
        tails = [(1 - level) / 2, (1 + level) / 2]
        order = lowest.argsort()
        ends = lowest[order][(chances[order].cumsum() / chances.sum()).searchsorted(tails)]
        stability = analysis.stability
        threshold = analysis.choice.threshold
        assert (stability.low, stability.high) == (min(ends[0], threshold), max(ends[1], threshold))

    def test_resamples_in_which_no_cut_is_allowed_are_counted(self, problem):
        none = [(cut is None, chance) for _, chance, cut in problem.resamples]
        assert problem.analysed(resamples=MANY).stability.infeasible / MANY == near_mean(none)


def test_a_requirement_fails_as_often_as_one_resamples_cut_breaks_it_in_another():
    problem = PROBLEMS["requirements"]
    analysis = problem.analysed(resamples=MANY)
    chosen = Counter()
    for _, chance, cut in problem.resamples:
        chosen[analysis.choice.index if cut is None else cut] += chance
    others = [
        (problem.at(cut, way)[0], chance * share)
        for way, chance, _ in problem.resamples
        for cut, share in chosen.items()
    ]
    assert analysis.stability.failing == [
        near_mean([(not holds(c), chance) for c, chance in others])
        for holds in problem.requirements
    ]


class TestChoosingAgain:
    @staticmethod
    def chosen(analysis, *ways):
        """The counts and the cost at the choice of each resample, given as times for each row."""
        rows = np.arange(len(ways[0]))
        chooser = Chooser.from_choice(analysis.choice, analysis.evaluation)
        counts, costs = chooser.at_rechosen_threshold(ResamplingUnits(np.ones(len(rows)), rows))(
            np.array(ways).T
        )
        return list(zip(*(cell.tolist() for cell in four(counts)), strict=True)), costs

    @pytest.mark.parametrize("name", ["costs", "costs by row"])
    def test_each_resample_gets_the_middle_one_of_its_cheapest_cuts(self, name):
        problem = PROBLEMS[name]
        ways, _, cuts = zip(*problem.resamples, strict=True)
        expected = list(map(problem.at, cuts, ways))
        counts, costs = self.chosen(problem.analysed(), *ways)
        assert counts == [c for c, _ in expected]
        assert costs == close_to([problem.objective(*each) for each in expected])

    def test_a_metric_is_made_as_high_as_possible_where_it_is_defined_and_has_no_cost(self):
        analysis = analysed([0, 1, 0], [3, 2, 1], maximize="precision")
        assert self.chosen(analysis, [1, 1, 1]) == ([(1, 1, 0, 1)], None)

    @pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
    def test_rounding_breaks_no_tie_at_any_scale(self, unit):
        # Flagging none, two or four rows all cost 0.6, in sums that round differently.
        analysis = analysed([0, 1, 0, 1], [4, 3, 2, 1], cost_fp=0.1 * unit, cost_fn=0.3 * unit)
        assert self.chosen(analysis, [3, 1, 3, 1])[0] == [(1, 3, 1, 3)]

    def test_rounding_breaks_no_requirement(self):
        weights = [0.1, 0.2, 0.3]
        analysis = analysed([1, 1, 1], [3, 2, 1], sample_weight=weights, require="flagged<=0.3")
        assert self.chosen(analysis, [1, 1, 1])[1] == close_to([0.3])

    def test_a_difference_that_rounds_away_from_zero_still_meets_that_bound(self):
        rows = {"y_score": [2, 2, 2, 1, 1], "sample_weight": [0.1, 0.2, 0.3, 0.3, 0.3]}
        analysis = analysed([1, 1, 0, 1, 0], **rows, require="youden<=0")
        assert self.chosen(analysis, [1] * 5)[0] == close_to([(0.3,) * 4])

    def test_an_infinite_score_is_flagged_in_every_resample(self):
        analysis = analysed([0, 0], [math.inf, 1], cost_fp=1)
        assert self.chosen(analysis, [1, 1])[0] == [(0, 1, 0, 1)]

    def test_the_cost_is_at_the_prevalence(self):
        # At 20%, a miss counts 2/5 and a false alarm 8/5.
        analysis = analysed([1, 0, 1, 0], [4, 3, 2, 1], cost_fn=2, prevalence=0.2)
        counts, costs = self.chosen(analysis, [1, 1, 1, 1])
        assert (counts, costs) == ([(1, 0, 1, 2)], close_to([0.8]))

    def test_a_guarantee_keeps_its_margin(self):
        # Only 5 hits of 5 show a recall of a half, where 3 would meet it.
        options = {"minimize": "flagged", "require": "recall>=0.5", "guarantee": 0.95}
        analysis = analysed([1] * 5, [5, 4, 3, 2, 1], **options)
        assert self.chosen(analysis, [1] * 5)[0] == [(5, 0, 0, 0)]

    def test_among_many_scores_the_cut_that_was_chosen_can_be_chosen_again(self):
        analysis = analysed([1] * 1500, range(1500), require="flagged<=777")
        assert self.chosen(analysis, [1] * 1500)[0] == [(777, 0, 723, 0)]


class TestFewCasesOfAClass:
    """Resamples cannot show a miss below the lowest positive, so the beta-binomial does."""

    @staticmethod
    def failing(positives, negatives, rule, **options):
        """The chance that new data breaks a rule, for a perfect score with these class sizes."""
        rows = {"y_score": [1, 0], "count": [positives, negatives], "resamples": 10}
        return analysed([1, 0], require=rule, **rows | options).stability.failing

    @pytest.mark.parametrize(
        ("rule", "cases", "least"),
        [
            ("recall>=0.9", 10, 9),
            ("recall>0.9", 10, 10),
            ("fnr<=0.3", 10, 7),
            ("specificity>=0.9", 30, 27),
            ("fpr<0.1", 30, 28),
        ],
    )
    def test_a_perfect_share_may_still_fall_short_on_new_cases(self, rule, cases, least):
        expected = stats.betabinom.cdf(least - 1, cases, cases, 1)
        assert self.failing(10, 30, rule) == pytest.approx([expected])

    @pytest.mark.parametrize("rule", ["recall>=0.3", "fnr<=0.7"])
    def test_the_chance_is_of_the_share_that_the_cut_reaches(self, rule):
        rows = {"y_score": [1, 0, 0], "count": [18, 2, 50], "resamples": 10}
        chances = analysed([1, 1, 0], require=rule, **rows).stability.failing
        assert chances == pytest.approx([stats.betabinom.cdf(5, 20, 18, 3)])

    def test_a_lone_case_is_beaten_half_of_the_time(self):
        # Only the 37% of resamples that lack it would show a failure.
        assert self.failing(1, 30, "recall>=1", resamples=2000) == pytest.approx([0.5])

    def test_past_a_hundred_cases_only_a_guarantee_needs_it(self):
        chance = {n: stats.betabinom.cdf(math.ceil(0.95 * n) - 1, n, n, 1) for n in (100, 101)}
        assert self.failing(100, 50, "recall>=0.95") == pytest.approx([chance[100]])
        assert self.failing(101, 50, "recall>=0.95") == [0]
        assert self.failing(101, 50, "recall>=0.95", guarantee=0.9) == pytest.approx([chance[101]])

    @pytest.mark.parametrize("rule", ["precision>=0.9", "cost<=1"])
    def test_other_requirements_rest_on_the_resamples_alone(self, rule):
        assert self.failing(30, 30, rule) == [0]


def test_a_goal_without_costs_has_no_optimism_about_them():
    assert analysed(TRUTH, range(6), maximize="f1", resamples=10).stability.cost_optimism == 0


def test_a_lone_case_leaves_nothing_out_of_the_bag():
    assert math.isnan(analysed([1], [0.3], cost_fn=2).stability.out_of_bag)


def test_when_no_resample_has_a_choice_the_range_is_that_of_the_cases_own():
    # Only a resample that draws each row exactly as often as it occurs could meet these.
    counts = [1000, 1001, 1002]
    rules = ["flagged>=2001", "flagged<=2001", "precision>=0.49975", "precision<=0.49976"]
    stability = analysed([1, 0, 0], [9, 7, 1], count=counts, require=rules, resamples=10).stability
    assert (stability.infeasible, stability.low, stability.high) == (10, 4, 7)
    assert math.isnan(stability.out_of_bag)


@pytest.mark.parametrize(("lower", "ends"), [(False, (5, 9)), (True, (1, 5))])
def test_the_range_reaches_the_threshold_beyond_the_last_score_flagged(lower, ends):
    options = {"count": [50, 50], "cost_fn": 2, "lower_is_positive": lower}
    stability = analysed([lower, not lower], [1, 9], **options).stability
    assert (stability.low, stability.high) == ends


def test_out_of_bag_is_at_the_prevalence():
    # Everything is flagged, so the cost is the number of negatives: a tenth of the 100 cases.
    options = {"count": [50, 50], "cost_fn": 9, "prevalence": 0.9, "resamples": 10}
    assert analysed([1, 0], [1, 1], **options).stability.out_of_bag == close_to(10)


@pytest.mark.parametrize("cost_fn", [2, [2] * 1200], ids=["one cost", "costs by row"])
class TestGroups:
    def test_whole_groups_are_drawn(self, cost_fn):
        truth, scores = sample(0, 1200)
        groups = np.arange(1200) // 300
        stability = analysed(truth, scores, group=groups, cost_fn=cost_fn, resamples=10).stability
        assert stability.in_resample.tp + stability.in_resample.fn == close_to([400] * 10)

    def test_the_seed_fixes_how_very_many_are_drawn(self, cost_fn):
        options = {"group": np.arange(1200) // 2, "cost_fn": cost_fn, "resamples": 10}
        first, again = (analysed(*sample(0, 1200), **options).stability for _ in range(2))
        assert first.in_resample.tp.tolist() == again.in_resample.tp.tolist()
