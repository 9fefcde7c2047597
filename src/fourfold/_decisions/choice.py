"""Choose the best threshold by a goal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold._data.predictions import BinaryScore
from fourfold._decisions.guarantee import Shortage, guaranteed, shortage, tightened
from fourfold._decisions.objectives import Goal
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints
from fourfold._decisions.ties import Ties, join_ties, recommend
from fourfold._kernels import Array
from fourfold._metrics.prevalence import check_both_classes
from fourfold._support.json_values import JsonObject, present
from fourfold._support.records import record
from fourfold._support.wording import joined
from fourfold._tables.counts import Counts, arrays_of, counts_of
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError


class InfeasibleError(InputError):
    """No threshold meets the requirements. The message gives the closest that can be had."""


@record()
class Choice:
    """The best threshold by a goal or, if none meets its requirements, the closest."""

    goal: Goal
    threshold: float
    index: int
    value: float
    counts: Counts
    ties: Ties
    is_feasible: bool
    required_values: tuple[float, ...]
    are_met: tuple[bool, ...]
    """For each requirement, its value at this threshold and whether that meets it."""
    guarded: "Guarded | None" = None
    shortage: Shortage | None = None
    """Why a guarantee is refused, though this threshold meets the requirements on these cases."""

    @property
    def refusal(self) -> str:
        """What to tell a user whose requirements cannot be met."""
        if self.shortage:
            remedy = "Add cases, or relax" if self.shortage.cases_needed else "Relax"
            return f"{self.shortage.reason} {remedy} a requirement or the guarantee."
        conditions = [requirement.condition for requirement in self.goal.requirements]
        reached = joined(
            f"{condition.name} is {'undefined' if np.isnan(value) else f'{value:.4g}'}"
            for condition, value in zip(conditions, self.required_values, strict=True)
        )
        return (
            f"No threshold meets {joined(map(str, conditions))}. The closest is "
            f"{self.threshold!r}, where {reached}. Relax a requirement."
        )

    def requirements_json(self) -> list[JsonObject]:
        """Each requirement, and how this threshold does by it."""
        return requirements_json(self.goal, self.required_values, self.are_met)

    def to_dict(self) -> JsonObject:
        """The choice as the JSON report holds it."""
        found: JsonObject = {
            "objective": self.goal.objective.name,
            "direction": self.goal.direction,
        }
        found |= _place(self) | {"ties": self.ties.with_open_ends()}
        if self.goal.requirements:
            found |= {"feasible": self.is_feasible, "requirements": self.requirements_json()}
        return found | present(
            guarantee=self.goal.guarantee,
            unguarded=_place(self.guarded.plain) if self.guarded else None,
            cases_needed=self.shortage.cases_needed if self.shortage else None,
        )


def _place(choice: Choice) -> JsonObject:
    counts = arrays_of(choice.counts).to_dict()
    return {"threshold": choice.threshold, "value": choice.value, "counts": counts}


@record()
class Guarded:
    """What a guarantee did to a choice."""

    plain: Choice
    """The choice that would have been made without it."""
    covered: Array
    """Which thresholds it holds for."""
    tightened: Goal


def requirements_json(
    goal: Goal, values: Sequence[float], are_met: Sequence[bool]
) -> list[JsonObject]:
    """Each requirement of a goal, and how a threshold does by it."""
    return [
        {"rule": str(r.condition), "metric": r.condition.name, "value": value, "met": is_met}
        for r, value, is_met in zip(goal.requirements, values, are_met, strict=True)
    ]


def operating_points(score: BinaryScore, prevalence: float | None) -> OperatingPoints:
    """Every threshold of a score."""
    raw = score.score_table.counts.cumulative
    return OperatingPoints(raw, score.row_costs_by_threshold(), prevalence)


def choose(table: ScoreTable, goal: Goal, points: OperatingPoints | None = None) -> Choice:
    """Try every threshold. `points` are needed only for a prevalence or for costs by row."""
    points = points or OperatingPoints(table.counts.cumulative)
    if points.prevalence is not None:
        check_both_classes(points.raw[0])
    candidates = np.arange(len(points.raw.tp)) >= table.first_index
    plain = _best_among(candidates, table, goal, points)
    if goal.guarantee is None or not plain.is_feasible:
        return plain
    kept = guaranteed(goal, points)
    covered = np.logical_and.reduce([candidates, *kept])
    if np.isnan(goal.objective.values(points)[covered]).all():
        return replace(plain, is_feasible=False, shortage=shortage(goal, points))
    guarded = Guarded(plain, covered, tightened(goal, points, kept))
    return replace(_best_among(covered, table, goal, points), guarded=guarded)


def _best_among(
    candidates: Array, table: ScoreTable, goal: Goal, points: OperatingPoints
) -> Choice:
    best = goal.best_indexes(points, candidates & goal.allowed(points))
    if not (is_feasible := bool(len(best))):
        candidates = candidates & ~np.isnan(goal.objective.values(points))
        if not candidates.any():
            assert isinstance(goal.objective, MetricQuantity)
            raise InputError(
                f"{goal.objective.name} is undefined at every threshold: with all flagged, "
                f"{goal.objective.why_undefined(points[-1])}. Choose by another metric or by costs."
            )
        best = goal.best_indexes(points, goal.closest(points, candidates))
    ties = join_ties(table, best)
    threshold = recommend(table, ties)
    index = table.index_of(threshold)
    return Choice(
        goal,
        threshold,
        index,
        goal.objective.value(points[index]),
        counts_of(table.weights_at(threshold)),
        ties,
        is_feasible,
        *goal.judged(points, index),
    )
