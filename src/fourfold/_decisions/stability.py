"""How sure the choice of a threshold is: choose again in each resample, and see what happens."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._decisions.choice import Choice
from fourfold._decisions.objectives import Goal, Requirement
from fourfold._decisions.pricing import cost_scales
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints, noise_near
from fourfold._intervals.auc import class_sizes
from fourfold._intervals.bootstrap import Bootstrap, ScoreBins, Units
from fourfold._intervals.estimate import Settings
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.exact import NOISE, TIE_TOLERANCE
from fourfold._support.records import record
from fourfold._tables.counts import arrays_of
from fourfold._tables.scores import as_typed_in

_RESAMPLES = 400
_FEW_CASES, _MOST_SUMMED = 100, 1_000_000
_SHARES_OF_A_CLASS = {"recall": 0, "fnr": 0, "specificity": 1, "fpr": 1}
"""Whether each is a share of the positives (0) or of the negatives (1)."""
_PointsOf: TypeAlias = Callable[[Array], OperatingPoints]


@dataclass(frozen=True)
class Stability:
    """What resampling says about a choice."""

    low: float
    high: float
    """The best threshold lay between these as often as the level of the intervals says."""
    out_of_bag: float
    """The objective's mean on the cases that a resample did not choose on."""
    failing: list[float]
    """For each requirement, how often the threshold chosen on one resample breaks it on another."""
    resamples: int
    infeasible: int
    """The resamples in which no threshold could be chosen."""
    in_resample: CountArrays
    in_full_sample: CountArrays
    """At each resample's own choice: the counts of that resample, and those of all the cases."""
    cost_optimism: float
    """A resample's cost at its own choice less that of all the cases there, on average."""


@record()
class Chooser:
    """Chooses a threshold again in resamples, among bins of the scores."""

    choice: Choice
    evaluation: Evaluation
    bins: ScoreBins

    @classmethod
    def of(cls, choice: Choice, evaluation: Evaluation) -> Self:
        """The bins are finest near the threshold that was chosen."""
        ranked = evaluation.ranked
        return cls(
            choice, ranked, ScoreBins.of(ranked.binary_score.score_table, around=choice.index)
        )

    @cached_property
    def keys(self) -> list[Array]:
        """Rows that agree in these can be drawn together."""
        score = self.evaluation.binary_score
        return [self.bins.cells_of(score), *cost_scales(score.cases)]

    def resampler(self, seed: int) -> tuple[Units, _PointsOf]:
        """What to draw, and a function from how often each is drawn to every threshold's counts."""
        if self.evaluation.cases.cost_if_wrong is None:
            units, amounts = self.bins.resampler(self.evaluation.binary_score, seed)
            return units, partial(self._points, amounts, None)
        units = Units.of_rows(self.evaluation.design, seed, *self.keys)
        return units, self._points_of_rows(units)

    def at_own_choice(self, units: Units) -> Callable[[Array], tuple[CountArrays, Array | None]]:
        """A function from how often some units are drawn to the counts and the cost it chooses."""
        points_of, cost = self._points_of_rows(units), self.choice.goal.cost

        def chosen(times: Array) -> tuple[CountArrays, Array | None]:
            drawn = points_of(times)
            at_best = drawn[self.best(drawn)[0], np.arange(times.shape[1])]
            return at_best.raw, cost.values(at_best) if cost else None

        return chosen

    def best(self, drawn: OperatingPoints) -> tuple[Array, Array]:
        """Each resample's choice (else the sample's), and whether it has one."""
        goal = self.choice.guarded.tightened if self.choice.guarded else self.choice.goal
        merit = goal.sign * goal.objective.values(drawn)
        allowed = np.logical_and.reduce([~np.isnan(merit), *_met(goal, drawn)])
        allowed[: self.bins.table.first_index] = False
        best, found = _middle_best(np.where(allowed, merit, -np.inf)), allowed.any(0)
        return np.where(found, best, self.bins.indexes.searchsorted(self.choice.index)), found

    def _points_of_rows(self, units: Units) -> _PointsOf:
        cases, cells, size = self.evaluation.cases, self.keys[0], 2 * self.bins.size
        costs = (
            None if cases.cost_if_wrong is None else units.table(cells, cases.cost_if_wrong, size)
        )
        return partial(self._points, units.table(cells, cases.design.weights.amounts, size), costs)

    def _points(
        self,
        amounts: Callable[[Array], Array],
        costs: Callable[[Array], Array] | None,
        times: Array,
    ) -> OperatingPoints:
        row_costs = None if costs is None else self.bins.counts(costs(times)).cumulative
        raw = self.bins.counts(amounts(times)).cumulative
        return OperatingPoints(raw, row_costs, self.evaluation.design.prevalence)


def stability(choice: Choice, evaluation: Evaluation, settings: Settings) -> Stability:
    """Resample the cases or their groups."""
    goal, chooser = choice.goal, Chooser.of(choice, evaluation)
    bins, (units, points_of) = chooser.bins, chooser.resampler(settings.seed)
    # A case is left out of a resample with this chance, for each draw from its unit.
    spared = np.maximum(1 - 1 / units.sizes, 0)[:, None]
    whole = points_of(np.ones((len(units.sizes), 1)))
    total = whole.raw[0].total

    def statistics(times: Array) -> dict[str, Array]:
        drawn, each = points_of(times), np.arange(times.shape[1])
        (best, found), met = chooser.best(drawn), _met(goal, drawn)
        left_out = points_of(spared ** np.rint(times * units.sizes[:, None]))[best, each]
        value = goal.objective.values(_scaled(left_out, total))
        # Another resample stands for new data. Its own would flatter the threshold chosen on it.
        other = np.roll(each, 1)
        broken = np.array([~is_met[best, other] for is_met in met]).reshape(len(met), len(each))
        own = drawn[best, each]
        cost = goal.cost.values(own) if goal.cost else np.zeros(len(each))
        results = {"best": best, "found": found, "value": value, "broken": broken, "cost": cost}
        return results | vars(own.counts)

    settings = replace(settings, resamples=settings.resamples or _RESAMPLES)
    draws = Bootstrap(units, settings, width=2 * bins.size).run(statistics)
    found = draws["found"]
    values = draws["value"][found & np.isfinite(draws["value"])]
    indexes = bins.indexes[draws["best"][found]] if found.any() else np.array([choice.index])
    ends = np.quantile(indexes, [settings.tail, 1 - settings.tail], method="nearest")
    thresholds = as_typed_in(bins.table.counts.scores.take(ends - 1, mode="clip"))
    in_whole = whole[draws["best"], np.zeros_like(draws["best"])]
    at_least = [_least_chance_of_failing(r, choice, evaluation) for r in goal.requirements]
    return Stability(
        low=min(*thresholds, choice.threshold),
        high=max(*thresholds, choice.threshold),
        out_of_bag=float(values.mean()) if len(values) else np.nan,
        failing=np.maximum(draws["broken"].mean(axis=1), at_least).tolist(),
        resamples=len(found),
        infeasible=int(np.count_nonzero(~found)),
        in_resample=CountArrays(**{cell: draws[cell] for cell in CELLS}),
        in_full_sample=in_whole.counts,
        cost_optimism=float(np.mean(draws["cost"] - goal.cost.values(in_whole)))
        if goal.cost
        else 0,
    )


def _met(goal: Goal, drawn: OperatingPoints) -> list[Array]:
    """For each requirement, which thresholds of which resamples meet it."""
    return [
        r.condition.is_met(r.quantity.values(drawn), noise_near(r.quantity, r.condition.bound))
        for r in goal.requirements
    ]


def _least_chance_of_failing(
    requirement: Requirement, choice: Choice, evaluation: Evaluation
) -> float:
    """The beta-binomial chance, for few cases or a guarantee, where resamples show too little.

    A cut at the k-th of m scores leaves a true share that has the distribution Beta(k, m - k + 1).
    """
    from scipy.special import betaln

    quantity, condition = requirement.quantity, requirement.condition
    if (
        not isinstance(quantity, MetricQuantity)
        or quantity.statistic.name not in _SHARES_OF_A_CLASS
    ):
        return 0
    cases = round(class_sizes(evaluation)[_SHARES_OF_A_CLASS[quantity.statistic.name]])
    if not 0 < cases <= (_MOST_SUMMED if choice.guarded else _FEW_CASES):
        return 0
    share = quantity.value(OperatingPoints(arrays_of(choice.counts)))
    good = max((share if condition.is_floor else 1 - share) * cases, 0.5)
    new, bad = np.arange(cases + 1), cases - good + 1
    chances = betaln(new + good, cases - new + bad) - betaln(good, bad)
    chances -= betaln(new + 1, cases - new + 1) + np.log(cases + 1)
    is_met = condition.is_met((new if condition.is_floor else cases - new) / cases, NOISE)
    return float(np.exp(chances[~is_met]).sum())


def _middle_best(merit: Array) -> Array:
    """In each column, the middle one of the rows that tie for the best."""
    best = merit.max(0)
    so_far = np.cumsum(merit >= best - TIE_TOLERANCE * np.abs(best), axis=0)
    return np.asarray((2 * so_far >= so_far[-1]).argmax(0))


def _scaled(points: OperatingPoints, total: float) -> OperatingPoints:
    """As if it had as many cases as the data, so that a cost or a count can be compared."""
    with np.errstate(all="ignore"):
        factor = total / points.raw.total
        row_costs = points.row_costs and points.row_costs.by_class_times(factor, factor)
        return OperatingPoints(
            points.raw.by_class_times(factor, factor), row_costs, points.prevalence
        )
