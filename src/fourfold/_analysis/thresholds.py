"""Choose a threshold."""

from dataclasses import dataclass, field

import numpy as np

from fourfold._analysis.objectives import Best, Cost, Objective, best_states, read_objective
from fourfold._analysis.ties import Ties, join_states, recommend
from fourfold._tables.counts import Counts
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError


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
    _objective: Objective = field(repr=False, compare=False)
    _ties: Ties = field(repr=False, compare=False)


def choose_threshold(
    sweep: Sweep,
    *,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
) -> Decision:
    """The threshold with the lowest total cost, or with the best value of a metric.

    Args:
        sweep: The scores, from `Sweep.from_scores`.
        cost_fp: The cost of a false alarm. A cost that is left out is 1.
        cost_fn: The cost of a miss.
        maximize: A metric to make as high as possible, instead of costs.
        minimize: A metric to make as low as possible.

    >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
    >>> choose_threshold(sweep, cost_fn=10)
    Decision(threshold=0.3, value=1.0, counts=Counts(tp=2, fp=1, fn=0, tn=1), ties=[(0.2, 0.4)])
    """
    if not isinstance(sweep, Sweep):
        raise InputError(
            f"choose_threshold takes a Sweep, not {type(sweep).__name__}. "
            "Make one with Sweep.from_scores(y_true, y_score)."
        )
    return decide(sweep, read_objective(cost_fp, cost_fn, maximize, minimize) or Cost(1, 1))


def decide(sweep: Sweep, objective: Objective) -> Decision:
    """The best threshold by an objective."""
    outcomes = sweep._steps.outcomes
    allowed = np.ones(len(outcomes.tp), bool)
    allowed[: sweep._first_state] = False
    states = best_states(objective, outcomes, allowed)
    if not len(states):
        assert isinstance(objective, Best)
        reason = objective.metric.why_undefined(outcomes[-1])
        raise InputError(
            f"{objective.name} is undefined at every threshold: with all flagged, {reason}. "
            "Choose by another metric or by costs."
        )
    ties = join_states(sweep, states)
    threshold = recommend(sweep, ties)
    counts = sweep.at(threshold)
    value = float(objective.exact(counts._outcomes))
    return Decision(threshold, value, counts, ties.bounds, objective, ties)


def default_threshold(sweep: Sweep) -> tuple[float, Decision | None]:
    """0.5 for scores between 0 and 1; otherwise a choice from the data, with its decision."""
    lowest, highest = sweep._score_range
    if lowest >= 0 and highest <= 1:
        return 0.5, None
    # Youden's J needs both classes. With one, the best is simply to make no error.
    decision = choose_threshold(sweep, maximize="youden" if all(sweep._tallies) else "accuracy")
    return decision.threshold, decision
