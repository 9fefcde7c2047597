"""The stability of a chosen threshold, from a bootstrap that chooses again in each resample.

It gives the out-of-bag value and the optimism of Efron (1983), "Estimating the error rate of a
prediction rule: improvement on cross-validation", JASA.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._decisions.choice import Choice
from fourfold._decisions.objectives import Goal, Requirement
from fourfold._decisions.pricing import cost_scales
from fourfold._decisions.quantities import OperatingPoints, rounding_tolerance
from fourfold._intervals.auc import class_sizes
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Settings
from fourfold._intervals.score_bins import ScoreBins
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.exact import NOISE, TIE_TOLERANCE
from fourfold._support.records import record
from fourfold._tables.counts import as_count_arrays
from fourfold._tables.scores import shortest_equal_numbers

_RESAMPLES = 400
_MAX_SMALL_CLASS = 100
"""Up to this size of a class, the beta-binomial chance of breaking a requirement is worked out."""
_MAX_CLASS_WITH_GUARANTEE = 1_000_000
"""Under a guarantee that chance is worked out up to this size, which bounds its number of terms."""
_RATES_AMONG_POSITIVES = ("recall", "fnr")
_RATES_AMONG_NEGATIVES = ("specificity", "fpr")
_ResampledPoints: TypeAlias = Callable[[Array], OperatingPoints]
"""From draw counts, by unit and resample, to the operating points by threshold and resample."""


@dataclass(frozen=True)
class Stability:
    """The results of choosing a threshold again in each bootstrap resample."""

    low: float
    high: float
    """The percentile interval of the resamples' thresholds, extended to hold the chosen one."""
    out_of_bag: float
    """The objective's mean on the cases that a resample did not choose on."""
    failing: list[float]
    """For each requirement, how often the threshold chosen on one resample breaks it on another."""
    resamples: int
    infeasible: int
    """The number of resamples in which no threshold could be chosen."""
    in_resample: CountArrays
    in_full_sample: CountArrays
    """At each resample's own choice: the counts of that resample, and those of all the cases."""
    cost_optimism: float
    """A resample's cost at its own choice less that of all the cases there, on average."""


@record()
class Chooser:
    """Repeats the choice of a threshold in bootstrap resamples, among the edges of score bins."""

    choice: Choice
    evaluation: Evaluation
    bins: ScoreBins

    @classmethod
    def from_choice(cls, choice: Choice, evaluation: Evaluation) -> Self:
        """A chooser that repeats a choice, with bins that are finest near its threshold."""
        ranked = evaluation.with_ranking_score
        bins = ScoreBins.from_table(ranked.binary_score.score_table, around=choice.index)
        return cls(choice, ranked, bins)

    @cached_property
    def pooling_keys(self) -> list[Array]:
        """Codes for each row. The bootstrap may pool the rows that agree in all of them."""
        score = self.evaluation.binary_score
        return [self.bins.cells_of(score), *cost_scales(score.cases)]

    def resampler(self, seed: int) -> tuple[ResamplingUnits, _ResampledPoints]:
        """The units to resample, and a function from their draw counts to operating points."""
        if self.evaluation.cases.weighted_cost_if_wrong is None:
            units, sum_weights = self.bins.resampler(self.evaluation.binary_score, seed)
            return units, partial(self._operating_points, sum_weights, None)
        units = self.evaluation.design.resampling_units(seed, *self.pooling_keys)
        return units, self._points_function(units)

    def at_rechosen_threshold(
        self, units: ResamplingUnits
    ) -> Callable[[Array], tuple[CountArrays, Array | None]]:
        """A function from draw counts to each resample's counts and cost at its own threshold."""
        points_for = self._points_function(units)
        cost = self.choice.goal.cost

        def counts_and_cost(draw_counts: Array) -> tuple[CountArrays, Array | None]:
            """Each resample's four counts, and its cost if any, at the threshold chosen on it."""
            points = points_for(draw_counts)
            best_edges, _ = self.best(points)
            chosen = points[best_edges, np.arange(draw_counts.shape[1])]
            return chosen.raw, cost.values(chosen) if cost else None

        return counts_and_cost

    def flags_out_of_fold(self, fold_of_row: Array, fold_count: int) -> Array:
        """Whether each row is flagged at the threshold that the rows of the other folds choose.

        Where those can choose none, as without a positive, nothing is flagged.
        """
        folds = ResamplingUnits(np.ones(fold_count), fold_of_row)
        without_each_fold = 1 - np.eye(fold_count)
        points = self._points_function(folds)(without_each_fold)
        best_edges, is_feasible = self.best(points)
        flagged = points.raw.tp + points.raw.fp
        indexes = np.array(
            [self._middle_of_gap(flagged[:, fold], edge) for fold, edge in enumerate(best_edges)]
        )
        indexes[~is_feasible] = 0
        return np.asarray(self.evaluation.binary_score.score_ranks < indexes[fold_of_row])

    def _middle_of_gap(self, flagged: Array, edge: int) -> int:
        """The threshold index halfway between the two cases that a bin edge parts, by score.

        `flagged` is the weight of the choosing cases that each edge flags. As with a recommended
        threshold, this settles the answer to any other case whose score lies between those two.
        """
        first, last = self.bins.indexes[np.flatnonzero(flagged == flagged[edge])[[0, -1]]]
        scores = self.bins.table.counts.scores
        if first == 0:
            return int(last)
        if last == len(scores):
            return int(first)
        last_flagged, *between, first_unflagged = scores[first - 1 : last + 1].tolist()
        return int(first) + sum(
            abs(score - last_flagged) <= abs(score - first_unflagged) for score in between
        )

    def best(self, points: OperatingPoints) -> tuple[Array, Array]:
        """The index of each resample's best bin edge, and whether it has any feasible threshold.

        A resample that has none gets the edge that was chosen on the whole sample.
        """
        goal = self.choice.guarded.tightened if self.choice.guarded else self.choice.goal
        merit = goal.sign * goal.objective.values(points)
        is_allowed = np.logical_and.reduce([~np.isnan(merit), *_requirement_masks(goal, points)])
        is_allowed[: self.bins.table.lowest_index] = False
        best_edges = _middle_argmax(np.where(is_allowed, merit, -np.inf))
        is_feasible = is_allowed.any(0)
        original_edge = self.bins.indexes.searchsorted(self.choice.index)
        return np.where(is_feasible, best_edges, original_edge), is_feasible

    def _points_function(self, units: ResamplingUnits) -> _ResampledPoints:
        """A function from the draw counts of units made of rows to the operating points."""
        cases = self.evaluation.cases
        cell_of_row = self.pooling_keys[0]
        cell_count = 2 * self.bins.size
        sum_costs = None
        if cases.weighted_cost_if_wrong is not None:
            sum_costs = units.table(cell_of_row, cases.weighted_cost_if_wrong, cell_count)
        sum_weights = units.table(cell_of_row, cases.design.weights.amounts, cell_count)
        return partial(self._operating_points, sum_weights, sum_costs)

    def _operating_points(
        self,
        sum_weights: Callable[[Array], Array],
        sum_costs: Callable[[Array], Array] | None,
        draw_counts: Array,
    ) -> OperatingPoints:
        """The operating points at every bin edge of every resample.

        The two functions turn `draw_counts` into sums by class and bin: of weights, and of costs.
        """
        row_costs = None
        if sum_costs is not None:
            row_costs = self.bins.counts(sum_costs(draw_counts)).cumulative
        counts = self.bins.counts(sum_weights(draw_counts)).cumulative
        return OperatingPoints(counts, row_costs, self.evaluation.design.prevalence)


def bootstrap_stability(choice: Choice, evaluation: Evaluation, settings: Settings) -> Stability:
    """Bootstrap the choice of a threshold: resample the cases or their groups, and choose again."""
    goal = choice.goal
    chooser = Chooser.from_choice(choice, evaluation)
    bins = chooser.bins
    units, points_for = chooser.resampler(settings.seed)
    # One draw from a unit of pooled cases misses any one of those cases with this chance.
    chance_of_no_draw = np.maximum(1 - 1 / units.sizes, 0)[:, None]
    full_sample = points_for(np.ones((len(units.sizes), 1)))
    total_weight = full_sample.raw[0].total

    def choose_in_resamples(draw_counts: Array) -> dict[str, Array]:
        """Choose a threshold in each of a batch of resamples, and measure how it does."""
        points = points_for(draw_counts)
        resamples = np.arange(draw_counts.shape[1])
        best_edges, is_feasible = chooser.best(points)
        share_out_of_bag = chance_of_no_draw ** np.rint(draw_counts * units.sizes[:, None])
        out_of_bag = points_for(share_out_of_bag)[best_edges, resamples]
        # Another resample stands for new data. Its own would flatter the threshold chosen on it.
        others = np.roll(resamples, 1)
        is_broken = [~is_met[best_edges, others] for is_met in _requirement_masks(goal, points)]
        chosen = points[best_edges, resamples]
        return {
            "best_edge": best_edges,
            "is_feasible": is_feasible,
            "out_of_bag": goal.objective.values(_scaled_to_total(out_of_bag, total_weight)),
            "is_broken": np.array(is_broken).reshape(len(is_broken), len(resamples)),
            "cost": goal.cost.values(chosen) if goal.cost else np.zeros(len(resamples)),
            **vars(chosen.counts),
        }

    settings = replace(settings, resamples=settings.resamples or _RESAMPLES)
    draws = Bootstrap(units, settings, width=2 * bins.size).run(choose_in_resamples)
    best_edges = draws["best_edge"]
    is_feasible = draws["is_feasible"]

    indexes = np.array([choice.index])
    if is_feasible.any():
        indexes = bins.indexes[best_edges[is_feasible]]
    end_indexes = np.quantile(indexes, [settings.tail, 1 - settings.tail], method="nearest")
    end_thresholds = shortest_equal_numbers(
        bins.table.counts.scores.take(end_indexes - 1, mode="clip")
    )

    in_full_sample = full_sample[best_edges, np.zeros_like(best_edges)]
    cost_optimism: float = 0
    if goal.cost:
        cost_optimism = float(np.mean(draws["cost"] - goal.cost.values(in_full_sample)))

    out_of_bag_values = draws["out_of_bag"][is_feasible & np.isfinite(draws["out_of_bag"])]
    least_chances = [
        _beta_binomial_chance_of_breaking(requirement, choice, evaluation)
        for requirement in goal.requirements
    ]
    return Stability(
        low=min(*end_thresholds, choice.threshold),
        high=max(*end_thresholds, choice.threshold),
        out_of_bag=float(out_of_bag_values.mean()) if len(out_of_bag_values) else np.nan,
        failing=np.maximum(draws["is_broken"].mean(axis=1), least_chances).tolist(),
        resamples=len(is_feasible),
        infeasible=int(np.count_nonzero(~is_feasible)),
        in_resample=CountArrays(**{cell: draws[cell] for cell in CELLS}),
        in_full_sample=in_full_sample.counts,
        cost_optimism=cost_optimism,
    )


def _requirement_masks(goal: Goal, points: OperatingPoints) -> list[Array]:
    """For each requirement, a mask by threshold and resample of where it is met."""
    masks = []
    for requirement in goal.requirements:
        condition = requirement.condition
        tolerance = rounding_tolerance(requirement.quantity, condition.bound)
        masks.append(condition.is_met(requirement.quantity.values(points), tolerance))
    return masks


def _beta_binomial_chance_of_breaking(
    requirement: Requirement, choice: Choice, evaluation: Evaluation
) -> float:
    """The chance that a new sample of the same size breaks a requirement on one class's rate.

    The bootstrap understates it for a small class, or under a guarantee; elsewhere this gives 0.
    A threshold at the k-th of m scores has a true rate with the distribution Beta(k, m - k + 1)
    (Wilks 1941, "Determination of sample sizes for setting tolerance limits").
    """
    from scipy.special import betaln

    quantity = requirement.quantity
    condition = requirement.condition
    if quantity.name not in (*_RATES_AMONG_POSITIVES, *_RATES_AMONG_NEGATIVES):
        return 0
    positives, negatives = class_sizes(evaluation)
    size = round(positives if quantity.name in _RATES_AMONG_POSITIVES else negatives)
    max_size = _MAX_CLASS_WITH_GUARANTEE if choice.guarded else _MAX_SMALL_CLASS
    if not 0 < size <= max_size:
        return 0
    rate = quantity.value(OperatingPoints(as_count_arrays(choice.counts)))
    success_rate = rate if condition.is_floor else 1 - rate
    alpha = max(success_rate * size, 0.5)
    beta = size - alpha + 1
    successes = np.arange(size + 1)
    failures = size - successes
    log_chances = betaln(successes + alpha, failures + beta) - betaln(alpha, beta)
    log_chances -= betaln(successes + 1, failures + 1) + np.log(size + 1)
    new_rates = (successes if condition.is_floor else failures) / size
    is_met = condition.is_met(new_rates, NOISE)
    return float(np.exp(log_chances[~is_met]).sum())


def _middle_argmax(merit: Array) -> Array:
    """For each column, the row of its maximum; among rows that tie, the middle one."""
    best = merit.max(0)
    ties_so_far = np.cumsum(merit >= best - TIE_TOLERANCE * np.abs(best), axis=0)
    return np.asarray((2 * ties_so_far >= ties_so_far[-1]).argmax(0))


def _scaled_to_total(points: OperatingPoints, total: float) -> OperatingPoints:
    """Operating points scaled to `total` cases, so that their costs and counts can be compared."""
    with np.errstate(all="ignore"):
        factor = total / points.raw.total
        counts = points.raw.reweighted_by_class(factor, factor)
        row_costs = None
        if points.row_costs is not None:
            row_costs = points.row_costs.reweighted_by_class(factor, factor)
    return OperatingPoints(counts, row_costs, points.prevalence)
