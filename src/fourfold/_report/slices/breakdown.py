"""Slices with their figures, grouped by the column that they come from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from itertools import chain, islice
from typing import Self

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.sliced import Sliced
from fourfold._data.slicing import Axis, SliceKey, Slicing, slice_name
from fourfold._intervals.estimate import Estimates
from fourfold._intervals.runs import estimate_over_runs
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import Statistic, WorstSlice
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable
from fourfold._report.estimates import estimates_json
from fourfold._report.slices.gaps import Gap, gaps, references
from fourfold._report.slices.significance import Weakness, significant_weaknesses
from fourfold._report.slices.trends import CASE_MIX_METRICS, ChangePoint, change_points
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined

AT_OWN_PREVALENCE = "Each slice is at its own prevalence, not the one that was set."
SLICES_SHOWN = 25
_PANELS = (CASE_MIX_METRICS, ("recall", "precision"))
_MOST_LINES = 3


@record()
class Slice:
    """Some of the cases, evaluated at the report's threshold."""

    key: SliceKey
    n: int
    labelled: int | None
    """How many of the cases have a truth, in a labelled sample."""
    counts: CountArrays | None
    cost: float | None
    estimates: Estimates
    worse: list[Weakness]
    gaps: dict[str, Gap] = field(default_factory=dict)
    is_reference: bool = False
    is_found: bool = False

    @classmethod
    def evaluate(
        cls,
        analysis: Analysis,
        statistics: Sequence[Statistic],
        key: SliceKey,
        part: Evaluation,
        worse: list[Weakness],
    ) -> Self:
        """The figures of a part of the cases. `worse` is what it was found to be worse in."""
        cost = analysis.pricing.for_subset(part).value if analysis.pricing else None
        labelled = None if part.design.strata is None else part.design.weights.total_cases
        counts = None if part.why_incomplete else part.confusion.positive_counts
        estimates = estimate_over_runs(statistics, part, analysis.settings)
        return cls(key, part.case_count, labelled, counts, cost, estimates, worse)

    @property
    def rank(self) -> tuple[float, int]:
        """The key that sorts the least accurate slice first, and of equal ones the largest."""
        accuracy = next(iter(self.estimates.values())).value
        return math.inf if math.isnan(accuracy) else accuracy, -self.n

    def to_dict(self) -> JsonObject:
        """The slice as the JSON report holds it."""
        return without_nones(
            key=self.key,
            n=self.n,
            labelled=self.labelled,
            counts=self.counts.to_dict() if self.counts else None,
            cost=self.cost,
            metrics=estimates_json(self.estimates),
            worse=list(map(vars, self.worse)) or None,
            gaps={name: gap.to_dict() for name, gap in self.gaps.items()} or None,
            reference=self.is_reference or None,
            found=self.is_found or None,
        )


@record()
class Breakdown:
    """The slices of one way of slicing: in their own order, or else the least accurate first."""

    sliced: Sliced
    slices: list[Slice]
    change_points: list[ChangePoint]
    is_reference_named: bool

    @classmethod
    def for_each_slicing(
        cls, analysis: Analysis, statistics: Sequence[Statistic]
    ) -> Iterator[Self]:
        """The breakdown by every way of slicing. All their slices are tested as one family."""
        settings = analysis.settings
        by_slicing = Sliced.by_each_slicing(analysis.evaluation)
        if not by_slicing:
            return
        weaknesses_of_slices = iter(significant_weaknesses(by_slicing, settings.level))
        all_cases = analysis.predictions.of_all_rows.cases
        chosen_references = references(all_cases, analysis.options.reference)
        followed = [statistic for statistic in statistics if _is_followed(statistic, analysis)]
        trend_settings = settings.among(sum(each.slicing.axis is not None for each in by_slicing))
        for sliced, (reference, is_named) in zip(by_slicing, chosen_references, strict=True):
            slicing = sliced.slicing
            trends = change_points(sliced, followed, trend_settings)
            moving = [trend.statistic for trend in trends if trend.statistic not in statistics]
            gaps_of_slices = gaps(sliced, reference, settings)
            slices = []
            for place, (key, alone) in enumerate(zip(slicing.keys, sliced.parts, strict=True)):
                worse = next(weaknesses_of_slices)
                part = Slice.evaluate(analysis, [*statistics, *moving], key, alone, worse)
                is_reference = place == reference
                slices.append(replace(part, gaps=gaps_of_slices[place], is_reference=is_reference))
            if not slicing.is_ordered:
                slices.sort(key=lambda part: part.rank)
            yield cls(sliced, slices, trends, is_named)

    @property
    def slicing(self) -> Slicing:
        """Which slice each row is in."""
        return self.sliced.slicing

    @property
    def axis(self) -> Axis:
        """Where the slices lie, for a breakdown that runs along dates or numbers."""
        if self.slicing.axis is None:
            raise TypeError(f"The slices by {self.slicing.name} have no order.")
        return self.slicing.axis

    def panels(self, asked: Sequence[Statistic]) -> list[list[Statistic]]:
        """The statistics in each chart along the slices' axis, if any. A chart has one scale."""
        if self.slicing.axis is None or not self.slicing.axis.places:
            return []
        measured = self.slices[0].estimates
        usual_panels = [
            [statistic for statistic in map(Statistic.named, names) if statistic in measured]
            for names in _PANELS
        ]
        if not all(usual_panels):
            usual_panels = [[next(iter(measured))]]
        already_drawn = list(chain.from_iterable(usual_panels))
        prevalences = []
        proportions: list[Statistic] = []
        single_panels = []
        for statistic in dict.fromkeys(
            [*(trend.statistic for trend in self.change_points), *asked]
        ):
            if statistic not in measured or statistic in already_drawn:
                continue
            if statistic.metric.name == "prevalence":
                prevalences.append(statistic)
            elif statistic.metric.range == (0, 1) and len(proportions) < _MOST_LINES:
                proportions.append(statistic)
            else:
                single_panels.append([statistic])
        panels = [prevalences[:_MOST_LINES], *usual_panels, proportions, *single_panels]
        return [panel for panel in panels if panel]

    def lines(self, statistic: Statistic) -> list[Array]:
        """A statistic's line in a chart, as an array for each unbroken run of slices.

        Each array has a row for each slice: its position, its value, and its interval's two ends.
        """
        estimates = iter(part.estimates[statistic] for part in self.slices)
        lines = []
        for run in self.axis.runs:
            points = zip(run, islice(estimates, len(run)), strict=True)
            lines.append(np.array([(x, point.value, point.low, point.high) for x, point in points]))
        return lines

    @property
    def names_on_axis(self) -> list[str]:
        """The label of each slice on a chart's axis: the start of its period, or its range."""
        if self.axis.is_time:
            return self.axis.starts
        on_axis = self.slices[: len(self.axis.places)]
        return [str(part.key[self.slicing.name]) for part in on_axis]

    def title(self, panel: Sequence[Statistic]) -> str:
        """The title of the chart whose lines are the statistics in `panel`."""
        lines = joined([panel[0].title, *(in_sentence(statistic.title) for statistic in panel[1:])])
        return f"{lines} by {self.axis.unit}"


def _is_followed(statistic: Statistic, analysis: Analysis) -> bool:
    """Whether a statistic is tested for a trend, besides the proportions that always are."""
    is_summary = statistic.metric.name == "roc_auc" or statistic.name == "macro_f1"
    return is_summary or statistic in asked_of_slices(analysis)


def asked_of_slices(analysis: Analysis) -> list[Statistic]:
    """The metrics that were asked for, and those that a check wants the worst slice in."""
    checked = [
        statistic
        for statistic in analysis.requested_statistics
        if isinstance(statistic.metric, WorstSlice)
    ]
    asked = (*analysis.options.metric, *checked)
    return list(dict.fromkeys(statistic.without_worst_slice for statistic in asked))


def with_keys(keys: Sequence[SliceKey], columns: FlatTable) -> FlatTable:
    """A table of slices, led by their names and by each column that they were split by."""
    key_columns = {}
    for name in dict.fromkeys(name for key in keys for name in key):
        heading = f"by_{name}" if name in ("slice", *columns) else name
        key_columns[heading] = [key.get(name) for key in keys]
    return {"slice": list(map(slice_name, keys)), **key_columns, **columns}
