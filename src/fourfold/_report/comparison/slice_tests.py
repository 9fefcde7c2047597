"""Whether a later model is worse than the first in a slice, and the search for such slices.

A slice gets worse if the ranking metric falls there, or the recall of any class. Half of a slice's
share of the error rate goes to the ranking metric, and half to the classes (Bonferroni). In a
period of time, the fall must also be more than the models' difference wanders from day to day.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self, TypeAlias

from fourfold._data.candidates import SearchSpace
from fourfold._data.slicing import SliceKey
from fourfold._intervals.difference import Difference
from fourfold._intervals.model import Model
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._report.comparison.contrast import Change, ClassChange, Contrast, gain
from fourfold._report.comparison.periods import ComparedPeriods
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.slices.search import pick_slices
from fourfold._report.slices.significance import accuracy_name, tested_proportions
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record

_FurtherTest: TypeAlias = Callable[[Statistic, float], bool]
"""Whether a difference in a statistic, which is clear among a slice's cases, holds at some risk."""


@dataclass(frozen=True)
class Fall:
    """A statistic that is worse for a later model than for the first."""

    model: str
    statistic: Statistic
    before: float
    after: float

    def to_dict(self) -> JsonObject:
        """The fall as the JSON report holds it."""
        values: JsonObject = {"a": self.before, "b": self.after}
        return {"model": self.model, "metric": self.statistic.name} | values


@record()
class PairInSlice:
    """What is shown of each slice if there are only two models."""

    change: Change
    differences: dict[Statistic, Difference]
    """The differences in the ranking metric and in accuracy."""
    winners: dict[Statistic, int | None]
    """For each of those, the place of the model that is better beyond noise, if either is."""


@record()
class ComparedSlice:
    """One slice, with each model's value of the ranking metric and whatever got worse in it."""

    key: SliceKey
    cases: int
    values: dict[str, float]
    falls: list[Fall]
    """What got worse beyond noise."""
    doubts: list[Fall]
    """The recalls that were halved, for models that are not worse here beyond noise."""
    pair: PairInSlice | None
    is_found: bool = False
    """Whether a search found it, rather than `by=` naming it."""

    @classmethod
    def test(
        cls,
        ranking: Ranking,
        key: SliceKey,
        rows: Array,
        parts: Mapping[str, Model],
        alpha: float,
        periods: ComparedPeriods | None = None,
    ) -> Self:
        """Evaluate every model on some rows, and test each later one against the first.

        `parts` has each model on those rows. `alpha` is the risk, for each later model, of calling
        it worse here by chance. `periods` are those that the slice is one of, if it is one.
        """
        models = ranking.models
        statistic = ranking.statistic
        values = {name: parts[name].value(statistic) for name in ranking.names}
        falls = []
        doubts: list[Fall] = []
        pair = None
        for overall in models.contrasts:
            first, later = overall.names
            contrast = replace(overall, a=parts[first], b=parts[later])
            holds = partial(_holds_over_time, periods, rows, overall)
            difference = None
            if models.sole_contrast:
                pair = _describe_pair(contrast, statistic, alpha / 2, holds)
                difference = pair.differences[statistic]
            elif gain(statistic, values[later] - values[first]) < 0:
                difference = contrast.difference_among_many(statistic)
            if difference and _winner(contrast, statistic, difference, alpha / 2, holds) == 0:
                falls.append(Fall(later, statistic, difference.a, difference.b))
            if contrast.a.evaluation.why_incomplete:  # so the classes' recalls are unknown
                continue
            alpha_of_class = alpha / 2 / len(contrast.a.evaluation.classes.labels)
            fallen_classes = [
                fallen
                for fallen in contrast.fallen_classes(alpha / 2)
                if holds(fallen.statistic, alpha_of_class)
            ]
            falls += _as_falls(fallen_classes, contrast)
            if not any(fall.model == later for fall in falls):
                halved = [moved for moved in contrast.class_changes if moved.is_halved]
                doubts += _as_falls(halved, contrast)
        cases = parts[models.names[0]].evaluation.case_count
        return cls(key, cases, values, _one_for_each_model_and_statistic(falls), doubts, pair)

    def order(self, ranking: Ranking) -> tuple[bool, bool, float, int]:
        """A sort key: what got worse, what may have, and then the least improved first."""
        return not self.falls, not self.doubts, self._least_gain(ranking), -self.cases

    def _least_gain(self, ranking: Ranking) -> float:
        """The least that any later model gains on the first here; infinite if that is unknown."""
        first, *later = ranking.models.names
        changes = [self.values[name] - self.values[first] for name in later]
        gains = [gain(ranking.statistic, change) for change in changes if not math.isnan(change)]
        return min(gains, default=math.inf)


def compare_given_slices(ranking: Ranking) -> list[ComparedSlice]:
    """Test the slices of `by=`, with the error rate shared among all slices and later models."""
    models = ranking.models
    slice_count = sum(len(slicing.keys) for slicing in models.cases.slicings)
    alpha = (1 - models.settings.level) / max(slice_count * len(models.contrasts), 1)
    periods_of = cache(ComparedPeriods)
    in_each_slice = zip(
        *(each.model.in_each_slice() for each in models.analyses.values()), strict=True
    )
    compared = []
    for slicing in models.cases.slicings:
        for key, rows in slicing.slices():
            history = slicing.history_of(key)
            periods = periods_of(history) if history else None
            parts = dict(zip(models.names, next(in_each_slice), strict=True))
            compared.append(ComparedSlice.test(ranking, key, rows, parts, alpha, periods))
    return compared


def search_for_falls(ranking: Ranking, searched: SearchSpace) -> tuple[list[ComparedSlice], int]:
    """The slices in which a search finds a later model worse, and how many slices it tried.

    A report's search looks for where cases are wrong. Given only the cases that the first model
    gets right, it finds where a later model breaks them. That model may fix as many there, so each
    pick must then pass the paired tests, at the share of the error rate that the search gave it.
    """
    models = ranking.models
    level = models.settings.among(len(models.contrasts)).level
    slices: list[ComparedSlice] = []
    tried = 0
    for contrast in models.contrasts:
        was_right = contrast.a.evaluation.answers.is_right
        still_right = {
            name: replace(trials, is_trial=trials.is_trial & was_right)
            for name, trials in tested_proportions(contrast.facing_b.answers).items()
        }
        picks = pick_slices(still_right, searched.columns, level)
        tried = max(tried, picks.tried)
        for pick, rows in zip(picks.slices, searched.rows_of(picks), strict=True):
            if any(pick.key == known.key for known in slices):
                continue
            alpha = pick.alpha * len(still_right)  # the search split it among its proportions
            parts = {name: models.part_of(name, rows) for name in models.names}
            tested = ComparedSlice.test(ranking, pick.key, rows, parts, alpha)
            if tested.falls:
                slices.append(replace(tested, is_found=True))
    return slices, tried


def _holds_over_time(
    periods: ComparedPeriods | None,
    rows: Array,
    overall: Contrast,
    statistic: Statistic,
    alpha: float,
) -> bool:
    """Whether a difference in a slice's rows is beyond day-to-day noise, if it is a period."""
    return periods is None or periods.differ_in(rows, overall, statistic, alpha)


def _winner(
    contrast: Contrast,
    statistic: Statistic,
    difference: Difference,
    alpha: float,
    holds: _FurtherTest,
) -> int | None:
    """The place of the model that is better in a statistic at a risk of `alpha`, if either is."""
    if not (difference.p_value < alpha and holds(statistic, alpha)):
        return None
    return contrast.winner(statistic, difference)


def _describe_pair(
    contrast: Contrast, ranked_by: Statistic, alpha: float, holds: _FurtherTest
) -> PairInSlice:
    """The changes and the differences of two models within one slice."""
    accuracy = Statistic.named(accuracy_name(contrast.a.evaluation.classes))
    differences = {
        statistic: contrast.difference_among_many(statistic)
        for statistic in dict.fromkeys([accuracy, ranked_by])
    }
    winners = {
        statistic: _winner(contrast, statistic, difference, alpha, holds)
        for statistic, difference in differences.items()
    }
    return PairInSlice(contrast.change, differences, winners)


def _as_falls(classes: Sequence[ClassChange], contrast: Contrast) -> Iterator[Fall]:
    """The falls in the recall of some classes, within the slice that a contrast is of."""
    for fallen in classes:
        yield Fall(contrast.names[1], _usual_name(fallen, contrast), *fallen.recalls)


def _usual_name(fallen: ClassChange, contrast: Contrast) -> Statistic:
    """A class's recall as it is usually called: of two classes, recall and specificity."""
    classes = contrast.a.evaluation.classes
    if classes.positive is None:
        return fallen.statistic
    return Statistic.named("recall" if fallen.label == classes.positive else "specificity")


def _one_for_each_model_and_statistic(falls: Sequence[Fall]) -> list[Fall]:
    """The falls without duplicates, which arise where a class's recall is the ranking metric."""
    return list({(fall.model, fall.statistic): fall for fall in falls}.values())
