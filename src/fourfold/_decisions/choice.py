"""Choose a threshold, and decide which one a report is at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._decisions.goals import Goal, counted
from fourfold._decisions.guarantee import Shortage, guaranteed, shortage, tightened
from fourfold._decisions.quantities import Counted, OperatingPoints
from fourfold._decisions.ties import Ties, join_ties, recommend
from fourfold._input.dataset import Dataset
from fourfold._json import JsonObject, present
from fourfold._kernels import Array
from fourfold._metrics.prevalence import check_both_classes
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options, Thresholds
from fourfold._tables.counts import Counts, arrays_of, counts_of
from fourfold._tables.scores import ScoreTable
from fourfold._wording import joined, listing, quoted
from fourfold.errors import InputError

_EVEN_ODDS = 0.5
FEWEST_POSITIVES = 10
"""With fewer, a threshold chosen for a label would fit those very cases and no others."""


class InfeasibleError(InputError):
    """No threshold meets the requirements. The message gives the closest that can be had."""


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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


def operating_points(dataset: Dataset, prevalence: float | None) -> OperatingPoints:
    """Every threshold of a dataset's score."""
    assert dataset.score_table is not None
    raw = dataset.score_table.counts.cumulative
    return OperatingPoints(raw, dataset.costs_by_threshold(), prevalence)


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
            assert isinstance(goal.objective, Counted)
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


def default_threshold(table: ScoreTable) -> tuple[float, Choice | None]:
    """0.5 for scores between 0 and 1; otherwise a threshold from the data, with its choice."""
    lowest, highest = table.score_range
    if lowest >= 0 and highest <= 1:
        return _EVEN_ODDS, None
    # Youden's J needs both classes. With one, the best is simply to make no error.
    objective = Statistic.named("youden" if all(table.halves) else "accuracy")
    choice = choose(table, Goal(counted(objective, table.classes), 1))
    return choice.threshold, choice


@dataclass(frozen=True)
class ScoreThreshold:
    """The threshold that a report of one score is at, and any that was chosen beside it."""

    value: float
    source: Literal["given", "saved", "default", "chosen", "data"]
    """`saved` is that of a decision, and `data` a default that had to be chosen from the data."""
    choice: Choice | None = None
    points: OperatingPoints | None = None
    """Every threshold as the choice saw it."""
    unmet: tuple[str, ...] = ()
    """The requirements that a given threshold does not meet."""

    @property
    def is_fitted(self) -> bool:
        """Whether it was picked on these very cases."""
        return self.source in ("chosen", "data")

    @classmethod
    def resolve(cls, dataset: Dataset, options: Options, goal: Goal | None) -> Self | None:
        """The one that is given, else chosen, else the default; or none, beside predictions."""
        table, given = dataset.score_table, options.threshold
        assert table is not None
        assert not isinstance(given, dict)
        given = given[0] if isinstance(given, tuple) else given
        if options.rule is not None and given is not None:
            return cls(given, "saved", None, operating_points(dataset, options.prevalence))
        if goal is not None:
            points = operating_points(dataset, options.prevalence)
            chosen = choose(table, goal, points)
            if given is None:
                return cls(chosen.threshold, "chosen", chosen, points)
            judged = zip(
                goal.requirements, goal.judged(points, table.index_of(given))[1], strict=True
            )
            unmet = tuple(
                str(requirement.condition) for requirement, is_met in judged if not is_met
            )
            return cls(given, "given", chosen, points, unmet)
        if given is not None or dataset.pred is not None:
            return None if given is None else cls(given, "given")
        return cls.default(table)

    @classmethod
    def default(cls, table: ScoreTable) -> Self:
        """The threshold of scores that are given no other."""
        threshold, choice = default_threshold(table)
        if choice is None:
            return cls(threshold, "default")
        return cls(threshold, "data", choice, OperatingPoints(table.counts.cumulative))


@dataclass(frozen=True)
class LabelThresholds:
    """One threshold for each label of a multilabel problem."""

    value: tuple[float, ...]
    kept_default: tuple[Label, ...]
    """The labels with too few positives to choose one for."""
    choices: tuple[Choice | None, ...]
    """How each was chosen on these cases, if it was."""

    @classmethod
    def resolve(cls, dataset: Dataset, options: Options, goal: Goal | None) -> Self | None:
        """Each as given, else chosen, else the default; or none, beside predictions."""
        if dataset.pred is not None and options.threshold is None and goal is None:
            return None
        labels = dataset.classes.labels
        given = _by_label(options.threshold, labels)
        if goal is not None and len(given) == len(labels):
            raise InputError(
                "Every label's threshold is given, so none is left to choose. Leave out one of "
                "the two."
            )
        values, kept_default = [], []
        are_shares = dataset.class_scores is not None and dataset.class_scores.are_shares
        choices: list[Choice | None] = [None] * len(labels)
        for row, label in enumerate(labels):
            if label in given:
                values.append(given[label])
                continue
            if are_shares and goal is None:
                values.append(_EVEN_ODDS)
                continue
            binary = dataset.against_rest(row, with_score=True)
            table, choice = binary.score_table, None
            assert table is not None
            if goal is not None and table.positives.weights.effective_size >= FEWEST_POSITIVES:
                choice = choose(table, goal, operating_points(binary, None))
                if not choice.is_feasible:
                    raise InfeasibleError(f"For {quoted(label)}: {choice.refusal}")
            elif goal is not None:
                kept_default.append(label)
            threshold, choice = (choice.threshold, choice) if choice else default_threshold(table)
            values.append(threshold)
            choices[row] = choice
        return cls(tuple(values), tuple(kept_default), tuple(choices))


def _by_label(given: Thresholds | None, labels: tuple[Label, ...]) -> dict[Label, float]:
    if isinstance(given, tuple):
        if len(given) != len(labels):
            raise InputError(
                f"threshold= has {len(given):,} values for {len(labels):,} labels. Give one each."
            )
        return dict(zip(labels, given, strict=True))
    if not isinstance(given, dict):
        return {} if given is None else dict.fromkeys(labels, given)
    if unknown := given.keys() - set(labels):
        raise InputError(
            f"threshold= names {listing(unknown)}, but the labels are {listing(labels)}."
        )
    return given
