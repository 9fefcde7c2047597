"""Choose a threshold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fourfold._analysis.goals import Goal, read_goal
from fourfold._analysis.prevalence import check_restatable, read_prevalence
from fourfold._analysis.quantities import Cost, Counted, Ledger
from fourfold._analysis.ties import Ties, join_states, recommend, state_at
from fourfold._metrics.outcomes import Outcomes
from fourfold._tables.counts import Counts
from fourfold._tables.sweep import Sweep
from fourfold._wording import joined
from fourfold.errors import InputError


class InfeasibleError(InputError):
    """No threshold meets the requirements. The message gives the closest that can be had."""

    _report: Any = None
    """From `evaluate`, the report at that closest threshold."""


@dataclass(frozen=True)
class Decision:
    """A chosen threshold.

    Attributes:
        threshold: A short decimal that does as well as any threshold can.
        value: The total cost or the metric at that threshold.
        counts: The four counts at that threshold.
        ties: Every interval (low, high] of thresholds that does as well, in ascending order;
            [low, high) when lower scores are positive. An open end is infinite.

    >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
    >>> choose_threshold(sweep, maximize="accuracy").ties
    [(0.2, 0.4), (0.6, 0.9)]
    """

    threshold: float
    value: float
    counts: Counts
    ties: list[tuple[float, float]]
    _goal: Goal = field(repr=False, compare=False)
    _ties: Ties = field(repr=False, compare=False)
    _ledger: Ledger = field(repr=False, compare=False)
    """Every state of the sweep, as the goal saw it."""
    _state: int = field(repr=False, compare=False)
    _is_feasible: bool = field(repr=False, compare=False)
    """If not, this is the threshold that comes closest to the requirements."""

    @property
    def _required_values(self) -> list[float]:
        return [r.quantity.value(self._ledger[self._state]) for r in self._goal.requirements]

    def _refusal(self) -> str:
        requirements = self._goal.requirements
        values = zip(requirements, self._required_values, strict=True)
        reached = joined(
            f"{r.condition.name} is {v:.4g}".replace("nan", "undefined") for r, v in values
        )
        return (
            f"No threshold meets {joined(str(r.condition) for r in requirements)}. The closest is "
            f"{self.threshold!r}, where {reached}. Relax a requirement."
        )


def choose_threshold(
    sweep: Sweep,
    *,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] | None = None,
    prevalence: float | None = None,
) -> Decision:
    """The threshold with the lowest total cost, or with the best value of a metric.

    Args:
        sweep: The scores, from `Sweep.from_scores`.
        cost_fp: The cost of a false alarm. A cost that is left out is 1.
        cost_fn: The cost of a miss.
        maximize: A metric to make as high as possible, instead of costs.
        minimize: A metric to make as low as possible.
        require: Conditions that the threshold must meet, such as "recall>=0.95". If none does,
            an InputError gives the closest.
        prevalence: Restate costs and metrics for as many cases with this share of positives.

    >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
    >>> choose_threshold(sweep, cost_fn=10)
    Decision(threshold=0.3, value=1.0, counts=Counts(tp=2, fp=1, fn=0, tn=1), ties=[(0.2, 0.4)])
    """
    if not isinstance(sweep, Sweep):
        raise InputError(
            f"choose_threshold takes a Sweep, not {type(sweep).__name__}. "
            "Make one with Sweep.from_scores(y_true, y_score)."
        )
    goal = read_goal(
        cost_fp=cost_fp, cost_fn=cost_fn, maximize=maximize, minimize=minimize, require=require
    )
    decision = decide(sweep, goal or Goal(Cost(1, 1), -1), read_prevalence(prevalence))
    if not decision._is_feasible:
        raise InfeasibleError(decision._refusal())
    return decision


def decide(
    sweep: Sweep, goal: Goal, prevalence: float | None = None, row_costs: Outcomes | None = None
) -> Decision:
    """The best threshold by a goal or, if none meets its requirements, the closest."""
    ledger = Ledger(sweep._steps.outcomes, row_costs, prevalence)
    if prevalence is not None:
        check_restatable(ledger.raw[0])
    candidates = np.arange(len(ledger.raw.tp)) >= sweep._first_state
    states = goal.best_states(ledger, candidates & goal.allowed(ledger))
    is_feasible = bool(len(states))
    if not is_feasible:
        candidates &= ~np.isnan(goal.objective.values(ledger))
        if not candidates.any():
            assert isinstance(goal.objective, Counted)
            reason = goal.objective.metric.why_undefined(ledger.raw[-1])
            raise InputError(
                f"{goal.objective.name} is undefined at every threshold: with all flagged, "
                f"{reason}. Choose by another metric or by costs."
            )
        states = goal.best_states(ledger, goal.closest(ledger, candidates))
    ties = join_states(sweep, states)
    threshold = recommend(sweep, ties)
    state = state_at(sweep, threshold)
    value = goal.objective.value(ledger[state])
    return Decision(
        threshold, value, sweep.at(threshold), ties.bounds, goal, ties, ledger, state, is_feasible
    )


def default_threshold(sweep: Sweep) -> tuple[float, Decision | None]:
    """0.5 for scores between 0 and 1; otherwise a choice from the data, with its decision."""
    lowest, highest = sweep._score_range
    if lowest >= 0 and highest <= 1:
        return 0.5, None
    # Youden's J needs both classes. With one, the best is simply to make no error.
    decision = choose_threshold(sweep, maximize="youden" if all(sweep._tallies) else "accuracy")
    return decision.threshold, decision
