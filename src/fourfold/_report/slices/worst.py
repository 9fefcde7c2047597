"""A statistic in the slice where it is worst."""

import math
from typing import Self

from fourfold._data.evaluation import Evaluation
from fourfold._data.slicing import SliceKey, slice_name
from fourfold._intervals.dispatch import estimate, of_worst
from fourfold._intervals.estimate import Estimate, Settings, undefined_because, without_interval
from fourfold._metrics.statistic import Statistic, WorstSlice
from fourfold._support.records import record


@record()
class Worst:
    """The worst of the slices whose cases can give a statistic."""

    statistic: Statistic
    parts: list[Evaluation]
    key: SliceKey | None
    value: float
    undefined: str | None
    left_out: int
    """The slices in which not even a perfect model would have a value."""

    @classmethod
    def of(cls, metric: WorstSlice, whole: Evaluation) -> Self:
        """A slice in which the model's own answers leave it undefined is worse than any other."""
        if not whole.cases.slicings:
            raise metric.refusal()
        statistic, sign = metric.of, -1 if metric.better == "lower" else 1
        every = [(key, whole.take(rows)) for key, rows in whole.cases.slices()]
        valued = [(part.value(statistic), key, part) for key, part in every]
        kept = [
            each for each in valued if not math.isnan(each[0]) or _could_give(statistic, each[2])
        ]
        if not kept:
            return cls(statistic, [], None, math.nan, "no slice has the cases for it", len(every))
        value, key, part = min(kept, key=lambda e: -math.inf if math.isnan(e[0]) else sign * e[0])
        reason = None
        if math.isnan(value):
            reason = f"{part.why_undefined(statistic)} where {slice_name(key)}"
        return cls(
            statistic, [each[2] for each in kept], key, value, reason, len(every) - len(kept)
        )

    def estimate(self, settings: Settings) -> Estimate:
        """Its value, with an interval that allows for the picking."""
        if self.undefined:
            return undefined_because(self.undefined)
        if settings.method == "none":
            return without_interval(self.value)

        def each_at(wanted: Settings) -> list[Estimate]:
            return [estimate([self.statistic], part, wanted)[self.statistic] for part in self.parts]

        metric = self.statistic.at_risk(self.parts[0].risk).metric
        return of_worst(metric, self.value, each_at, settings)


def _could_give(statistic: Statistic, part: Evaluation) -> bool:
    return not math.isnan(part.with_perfect_answers().value(statistic))
