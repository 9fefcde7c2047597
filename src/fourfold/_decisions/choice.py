"""Choose the best threshold for a goal, by trying every one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold._data.predictions import BinaryScore
from fourfold._decisions.guarantee import Shortage, guaranteed_thresholds, shortage, tightened
from fourfold._decisions.objectives import Goal
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints, bounds_for
from fourfold._decisions.ties import Ties, join_ties, recommended_threshold
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.prevalence import check_both_classes
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import amount
from fourfold._support.records import record
from fourfold._support.wording import joined
from fourfold._tables.counts import Counts, as_count_arrays, counts_from_weights
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError

_LEAST_WITH_EXPONENT = 9999.5
"""From here, four significant digits would be written with an exponent."""


class InfeasibleError(InputError):
    """No threshold meets the requirements. The message gives the closest that can be had."""


@record()
class Choice:
    """The best threshold for a goal or, if none meets the requirements, the one that is closest."""

    goal: Goal
    threshold: float
    index: int
    """The threshold's index in the table of scores."""
    value: float
    """The objective's value at the threshold."""
    counts: Counts
    ties: Ties
    is_feasible: bool
    required_values: tuple[float, ...]
    """For each requirement, the value at the threshold of the quantity that it bounds."""
    are_met: tuple[bool, ...]
    """For each requirement, whether the threshold meets it on these cases."""
    guarded: "GuaranteeEffect | None" = None
    shortage: Shortage | None = None
    """Why a guarantee is refused, though the threshold meets the requirements on these cases."""

    @property
    def refusal(self) -> str:
        """The error message for a choice whose requirements cannot be met or guaranteed."""
        if self.shortage:
            remedy = (
                f"Add {self.shortage.lacks}, or relax" if self.shortage.cases_needed else "Relax"
            )
            return f"{self.shortage.reason} {remedy} a requirement or the guarantee."
        conditions = [requirement.condition for requirement in self.goal.requirements]
        values = []
        for condition, value in zip(conditions, self.required_values, strict=True):
            value_text = "undefined" if np.isnan(value) else f"{value:.4g}"
            if abs(value) >= _LEAST_WITH_EXPONENT:
                value_text = amount(value)
            values.append(f"{condition.name} is {value_text}")
        return (
            f"No threshold meets {joined(map(str, conditions))}. The closest is "
            f"{self.threshold!r}, where {joined(values)}. Relax a requirement."
        )

    def requirements_json(self) -> list[JsonObject]:
        """Each requirement as JSON, with its value at the threshold and whether it is met."""
        return requirements_json(self.goal, self.required_values, self.are_met)

    def to_dict(self) -> JsonObject:
        """The choice as the JSON report holds it."""
        result: JsonObject = {
            "objective": self.goal.objective.name,
            "direction": self.goal.direction,
            **_operating_point_json(self),
            "ties": self.ties.with_open_ends(),
        }
        if self.goal.requirements:
            result |= {"feasible": self.is_feasible, "requirements": self.requirements_json()}
        return result | without_nones(
            guarantee=self.goal.guarantee,
            unguarded=_operating_point_json(self.guarded.plain) if self.guarded else None,
            cases_needed=self.shortage.cases_needed if self.shortage else None,
        )


def _operating_point_json(choice: Choice) -> JsonObject:
    """A choice's threshold, the objective's value there and the four counts, as JSON."""
    counts = as_count_arrays(choice.counts).to_dict()
    return {"threshold": choice.threshold, "value": choice.value, "counts": counts}


@record()
class GuaranteeEffect:
    """How a guarantee changed the choice of a threshold."""

    plain: Choice
    """The choice that would have been made without the guarantee."""
    covered: Array
    """A mask of the thresholds at which every requirement is guaranteed."""
    tightened: Goal
    """The goal without a guarantee, and with bounds as strict as the guarantee made them."""


def requirements_json(
    goal: Goal, values: Sequence[float], are_met: Sequence[bool]
) -> list[JsonObject]:
    """Each of a goal's requirements as JSON, with its value and whether it is met."""
    conditions = [requirement.condition for requirement in goal.requirements]
    return [
        {"rule": str(condition), "metric": condition.name, "value": value, "met": is_met}
        for condition, value, is_met in zip(conditions, values, are_met, strict=True)
    ]


def operating_points(score: BinaryScore, prevalence: float | None) -> OperatingPoints:
    """The counts, and the sums of any costs by row, at every threshold of a score."""
    counts = score.score_table.counts.cumulative
    points = OperatingPoints(counts, score.row_costs_by_threshold(), prevalence)
    if score.all_rows is None:
        return points
    points = replace(points, labelled_sample=score)
    of_all_rows = score.of_all_rows.score_table
    if of_all_rows is None or prevalence is not None:
        return points
    # Each labelled score's place among all the scores, both in the order that they are flagged.
    in_order = slice(None, None, 1 if score.lower_is_positive else -1)
    all_scores = of_all_rows.counts.scores
    places = np.arange(len(all_scores))[in_order]
    places = places[all_scores[in_order].searchsorted(score.score_table.counts.scores)]
    flags = OperatingPoints(of_all_rows.counts.cumulative)
    fewest = flags[np.append(0, places + 1)]
    most = flags[np.append(places, len(all_scores))]
    return replace(points, flag_bounds=(fewest, most))


def choose_in_labelled_sample(
    score: BinaryScore, goal: Goal, points: OperatingPoints, given: float | None
) -> tuple[Choice, OperatingPoints]:
    """A labelled sample's choice and points, with the flags counted at the thresholds in use.

    Those are the chosen threshold and any that is `given`.
    """
    choice = choose(score.score_table, goal, points)
    if not all(choice.are_met):
        choice = _choice_beyond_every_row(score, goal, points) or choice

    def counted(estimated: Choice) -> Choice:
        """A choice whose objective and requirements have the flags of all the rows."""
        goal = estimated.goal
        at_choice = counted_at(estimated.threshold, score, points)
        required_values, are_met = goal.judge_requirements(at_choice, estimated.index)
        point, *_ = bounds_for(goal.objective, at_choice[estimated.index])
        value = goal.objective.value(point)
        return replace(estimated, value=value, required_values=required_values, are_met=are_met)

    if choice.guarded:
        choice = replace(
            choice, guarded=replace(choice.guarded, plain=counted(choice.guarded.plain))
        )
    in_use = choice.threshold if given is None else given
    return counted(choice), counted_at(in_use, score, points)


def _choice_beyond_every_row(
    score: BinaryScore, goal: Goal, points: OperatingPoints
) -> Choice | None:
    """The choice to flag no row at all or every row, if that meets a labelled sample's goal.

    A limit on the flags may ask for that, though unlabelled rows lie beyond the outermost label.
    """
    of_all_rows = score.of_all_rows.score_table
    assert of_all_rows is not None
    for index in (of_all_rows.lowest_index, len(of_all_rows.counts.scores)):
        ties = join_ties(of_all_rows, np.array([index]))
        threshold = recommended_threshold(of_all_rows, ties)
        choice = choose(score.score_table, goal, counted_at(threshold, score, points))
        if all(choice.are_met):
            ties = replace(choice.ties, bounds=ties.bounds)
            return _moved_to(threshold, ties, choice)
    return None


def _moved_to(threshold: float, ties: Ties, choice: Choice) -> Choice:
    """A choice at another threshold that gives the same counts, with or without its guarantee."""
    guarded = choice.guarded
    if guarded:
        guarded = replace(guarded, plain=_moved_to(threshold, ties, guarded.plain))
    return replace(choice, threshold=threshold, ties=ties, guarded=guarded)


def counted_at(threshold: float, score: BinaryScore, points: OperatingPoints) -> OperatingPoints:
    """A labelled sample's points, with one threshold's exact flags as both of its bounds."""
    of_all_rows = score.of_all_rows.score_table
    assert of_all_rows is not None
    assert points.flag_bounds is not None
    exact = of_all_rows.counts_at(threshold)
    index = score.score_table.index_of(threshold)
    fewest, most = (_with_counts_at(index, exact, bound) for bound in points.flag_bounds)
    return replace(points, flag_bounds=(fewest, most))


def _with_counts_at(index: int, counts: CountArrays, points: OperatingPoints) -> OperatingPoints:
    """A copy of some points, with other counts at one index."""
    cells = {cell: amounts.copy() for cell, amounts in vars(points.raw).items()}
    for cell, amounts in cells.items():
        amounts[index] = getattr(counts, cell)
    return OperatingPoints(CountArrays(**cells))


def choose(table: ScoreTable, goal: Goal, points: OperatingPoints | None = None) -> Choice:
    """The best of all a table's thresholds for a goal, within any requirements and guarantee.

    `points` are needed only for a target prevalence or for costs by row.
    """
    if points is None:
        points = OperatingPoints(table.counts.cumulative)
    if points.prevalence is not None:
        check_both_classes(points.raw[0])
    is_candidate = np.arange(len(points.raw.tp)) >= table.lowest_index
    plain = _choose_among(is_candidate, table, goal, points)
    if goal.guarantee is None or not plain.is_feasible:
        return plain
    guaranteed_masks = guaranteed_thresholds(goal, points)
    is_covered = np.logical_and.reduce([is_candidate, *guaranteed_masks])
    if np.isnan(goal.objective.values(points)[is_covered]).all():
        return replace(plain, is_feasible=False, shortage=shortage(goal, points, goal.guarantee))
    effect = GuaranteeEffect(plain, is_covered, tightened(goal, points, guaranteed_masks))
    return replace(_choose_among(is_covered, table, goal, points), guarded=effect)


def _choose_among(
    is_candidate: Array, table: ScoreTable, goal: Goal, points: OperatingPoints
) -> Choice:
    """The best candidate threshold that meets the requirements, or else the one that is closest."""
    objective = goal.objective
    best_indexes = goal.best_indexes(points, is_candidate & goal.meets_requirements(points))
    is_feasible = len(best_indexes) > 0
    if not is_feasible:
        is_candidate = is_candidate & ~np.isnan(objective.values(points))
        if isinstance(objective, MetricQuantity) and not is_candidate.any():
            raise InputError(
                f"{objective.name} is undefined at every threshold: with all flagged, "
                f"{objective.why_undefined(points[-1])}. Choose by another metric or by costs."
            )
        best_indexes = goal.best_indexes(points, goal.closest(points, is_candidate))
    ties = join_ties(table, best_indexes)
    threshold = recommended_threshold(table, ties)
    index = table.index_of(threshold)
    required_values, are_met = goal.judge_requirements(points, index)
    return Choice(
        goal=goal,
        threshold=threshold,
        index=index,
        value=objective.value(points[index]),
        counts=counts_from_weights(table.weights_at(threshold)),
        ties=ties,
        is_feasible=is_feasible,
        required_values=required_values,
        are_met=are_met,
    )
