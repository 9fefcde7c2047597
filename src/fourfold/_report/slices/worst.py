"""A statistic in the slice where it is worst."""

import math
from typing import Self

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.slicing import SliceKey, slice_name
from fourfold._intervals.dispatch import of_worst
from fourfold._intervals.estimate import Estimate, Settings, undefined_because, without_interval
from fourfold._intervals.model import Model
from fourfold._intervals.runs import estimate_over_runs, value_over_runs
from fourfold._metrics.statistic import Statistic, WorstSlice
from fourfold._support.records import record


@record()
class Worst:
    """The worst value of a statistic among the slices whose cases can give it."""

    statistic: Statistic
    parts: list[Evaluation]
    """The evaluation of each of those slices."""
    key: SliceKey | None
    value: float
    undefined: str | None
    left_out: int
    """The number of slices in which not even a perfect model would have a value."""

    @classmethod
    def find(cls, metric: WorstSlice, evaluation: Evaluation) -> Self:
        """Find the worst slice. One that the model's own answers leave undefined is the worst."""
        if not evaluation.cases.slicings:
            raise metric.refusal()
        statistic = metric.statistic
        keys = []
        parts = []
        values = []
        left_out = 0
        for key, model in zip(
            evaluation.cases.slice_keys, Model(evaluation).in_each_slice(), strict=True
        ):
            part = model.evaluation
            value = value_over_runs(statistic, model)
            if math.isnan(value) and math.isnan(part.with_perfect_answers().value(statistic)):
                left_out += 1
                continue
            keys.append(key)
            parts.append(part)
            values.append(value)
        if not parts:
            return cls(statistic, [], None, math.nan, "no slice has the cases for it", left_out)
        # Both of these give the place of the first NaN, if there is one.
        worst = int(np.argmax(values) if metric.better == "lower" else np.argmin(values))
        reason = None
        if math.isnan(values[worst]):
            reason = f"{parts[worst].why_undefined(statistic)} where {slice_name(keys[worst])}"
        return cls(statistic, parts, keys[worst], values[worst], reason, left_out)

    def estimate(self, settings: Settings) -> Estimate:
        """The worst value, with an interval that allows for its having been picked as the worst."""
        if self.undefined:
            return undefined_because(self.undefined)
        if settings.method == "none":
            return without_interval(self.value)

        def estimate_each_slice(wanted: Settings) -> list[Estimate]:
            """The statistic in every slice, with intervals made by the `wanted` settings."""
            return [
                estimate_over_runs([self.statistic], part, wanted)[self.statistic]
                for part in self.parts
            ]

        metric = self.statistic.at_risk(self.parts[0].risk).metric
        return of_worst(metric, self.value, estimate_each_slice, settings)
