"""Slices with their figures, grouped by the column that they come from."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from itertools import islice
from typing import Self

import numpy as np

from fourfold._data.slicing import SliceKey, Slicing, slice_name
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Estimates
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import Statistic, WorstSlice
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable
from fourfold._report.estimates import estimates_json
from fourfold._report.slices.gaps import Gap, gaps, references
from fourfold._report.slices.significance import Weakness, weaknesses
from fourfold._report.slices.trends import CASE_MIX_METRICS, Move, moves
from fourfold._support.json_values import JsonObject, present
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
    counts: CountArrays | None
    cost: float | None
    estimates: Estimates
    worse: list[Weakness]
    gaps: dict[str, Gap] = field(default_factory=dict)
    is_reference: bool = False
    is_found: bool = False

    @classmethod
    def of(
        cls,
        analysis: Analysis,
        statistics: Sequence[Statistic],
        key: SliceKey,
        rows: Array,
        worse: list[Weakness],
    ) -> Self:
        """Evaluate some rows by themselves."""
        part = analysis.evaluation.take(rows)
        cost = analysis.pricing.of_part(part).value if analysis.pricing else None
        cases, counts = part.design.weights.total_cases, part.confusion.positive_counts
        return cls(key, cases, counts, cost, estimate(statistics, part, analysis.settings), worse)

    @property
    def rank(self) -> tuple[float, int]:
        """What sorts the least accurate first."""
        return next(iter(self.estimates.values())).value, -self.n

    def to_dict(self) -> JsonObject:
        """The slice as the JSON report holds it."""
        return present(
            key=self.key,
            n=self.n,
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

    slicing: Slicing
    slices: list[Slice]
    moves: list[Move]
    is_reference_named: bool

    @classmethod
    def each(cls, analysis: Analysis, statistics: Sequence[Statistic]) -> Iterator[Self]:
        """Every way of slicing. Their slices are tested together."""
        whole, settings, cases = analysis.evaluation, analysis.settings, analysis.cases
        parts = [[rows for _, rows in slicing.slices()] for slicing in cases.slicings]
        every = [rows for each in parts for rows in each]
        tested = iter(weaknesses(whole.answers, every, settings.level) if every else ())
        chosen = references(cases, analysis.options.reference)
        followed = [
            s
            for s in statistics
            if s.metric.name == "roc_auc" or s.name == "macro_f1" or s in asked_of_slices(analysis)
        ]
        of_trends = settings.among(sum(slicing.axis is not None for slicing in cases.slicings))
        for slicing, rows, (reference, is_named) in zip(cases.slicings, parts, chosen, strict=True):
            measured = zip(slicing.keys, rows, islice(tested, len(rows)), strict=True)
            along = rows[: len(slicing.axis.places)] if slicing.axis else []
            moved = moves(whole, along, followed, of_trends)
            shown = [*statistics, *(m.statistic for m in moved if m.statistic not in statistics)]
            slices = [Slice.of(analysis, shown, *each) for each in measured]
            for place, own in enumerate(gaps(whole.answers, rows, reference, settings)):
                slices[place] = replace(slices[place], gaps=own, is_reference=place == reference)
            if not slicing.is_ordered:
                slices.sort(key=lambda part: part.rank)
            yield cls(slicing, slices, moved, is_named)

    def panels(self, asked: Sequence[Statistic]) -> list[list[Statistic]]:
        """The lines of its charts, if it runs along dates or numbers. A chart has one scale."""
        if self.slicing.axis is None or not self.slicing.axis.places:
            return []
        held = self.slices[0].estimates
        usual = [[s for s in map(Statistic.named, names) if s in held] for names in _PANELS]
        usual = usual if all(usual) else [[next(iter(held))]]
        wanted = dict.fromkeys([*(move.statistic for move in self.moves), *asked])
        more = [s for s in wanted if s in held and not any(s in panel for panel in usual)]
        mix = [s for s in more if s.metric.name == "prevalence"]
        shares = [s for s in more if s.metric.range == (0, 1) and s not in mix][:_MOST_LINES]
        others = ([s] for s in more if s not in (*mix, *shares))
        return list(filter(None, [mix[:_MOST_LINES], *usual, shares, *others]))

    def lines(self, statistic: Statistic) -> list[Array]:
        """For each unbroken run, a row for each slice: its place, its value, and its two ends."""
        assert self.slicing.axis is not None
        found = (part.estimates[statistic] for part in self.slices)
        return [
            np.array([(at, e.value, e.low, e.high) for at, e in zip(run, found, strict=False)])
            for run in self.slicing.axis.runs
        ]

    @property
    def names_on_axis(self) -> list[str]:
        """What each slice on its axis is called there."""
        axis = self.slicing.axis
        assert axis is not None
        values = (str(part.key[self.slicing.name]) for part in self.slices[: len(axis.places)])
        return axis.starts if axis.is_time else list(values)

    def title(self, panel: Sequence[Statistic]) -> str:
        """That of one of its charts."""
        assert self.slicing.axis is not None
        lines = joined([panel[0].title, *(in_sentence(statistic.title) for statistic in panel[1:])])
        return f"{lines} by {self.slicing.axis.unit}"


def asked_of_slices(analysis: Analysis) -> list[Statistic]:
    """The metrics that were asked for, and those that a check wants the worst slice in."""
    checked = [s for s in analysis.asked if isinstance(s.metric, WorstSlice)]
    return list(dict.fromkeys(s.in_one_part for s in (*analysis.options.metric, *checked)))


def with_keys(keys: Sequence[SliceKey], columns: FlatTable) -> FlatTable:
    """A table of slices, led by their names and by each column that they were split by."""
    keyed = {
        f"by_{name}" if name in ("slice", *columns) else name: [key.get(name) for key in keys]
        for name in dict.fromkeys(name for key in keys for name in key)
    }
    return {"slice": list(map(slice_name, keys)), **keyed, **columns}
