"""Where it fails: the slices that were asked for, and those that a search finds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Self

from fourfold._data.slicing import slice_name
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable, Section
from fourfold._report.slices import text
from fourfold._report.slices.breakdown import Breakdown, Slice, asked_of_slices
from fourfold._report.slices.scope import PICKED_FOR_LOOKING_BAD, SearchScope, check_can_search
from fourfold._report.slices.search import Search
from fourfold._report.slices.significance import tested_proportions
from fourfold._report.slices.tables import breakdown_blocks, gap_blocks, slice_blocks, slice_columns
from fourfold._support.blocks import Block, Heading, Paragraph
from fourfold._support.findings import Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.records import record
from fourfold._support.wording import option, plural

_MOST_FULLY_MEASURED = 50
"""With more slices than this, each gets only the metrics that need no resampling."""
_NEED_NO_RESAMPLING = ("accuracy", "subset_accuracy", "precision", "recall", "specificity", "npv")


@record()
class Slices(Section):
    """Every slice of a report: those of each column in `by=`, and those that a search found."""

    analysis: Analysis
    breakdowns: list[Breakdown]
    search: Search | None
    found_slices: list[Slice]

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Evaluate each slice by itself and test it against the other cases, if there are any."""
        cases = analysis.cases
        if not cases.slicings and cases.searched is None:
            return None
        statistics = _statistics_of_slices(analysis)
        search = None
        found_slices = []
        if cases.searched is not None:
            check_can_search(cases.searched, cases.design)
            analysis.evaluation.check_is_complete(f"{option('find_slices', True)} cannot search")
            proportions = tested_proportions(analysis.evaluation.answers)
            search = Search.run(proportions, cases.searched, analysis.settings.level)
            for result in search.weak_slices:
                alone = analysis.evaluation.take(result.rows)
                part = Slice.evaluate(analysis, statistics, result.key, alone, result.worse)
                found_slices.append(replace(part, is_found=True))
        breakdowns = list(Breakdown.for_each_slicing(analysis, statistics))
        return cls(analysis, breakdowns, search, found_slices)

    @property
    def slices(self) -> list[Slice]:
        """All slices: the least accurate first, then those with an order, then those found."""
        unordered = []
        ordered = []
        for breakdown in self.breakdowns:
            if breakdown.slicing.is_ordered:
                ordered += breakdown.slices
            else:
                unordered += breakdown.slices
        return [*sorted(unordered, key=lambda part: part.rank), *ordered, *self.found_slices]

    @property
    def charts(self) -> list[tuple[Breakdown, list[Statistic]]]:
        """Each chart of a trend, as its breakdown and the statistics that are its lines."""
        asked = asked_of_slices(self.analysis)
        return [
            (breakdown, panel) for breakdown in self.breakdowns for panel in breakdown.panels(asked)
        ]

    @property
    def _scope(self) -> SearchScope | None:
        """What the search covered, if there was one."""
        searched = self.analysis.cases.searched
        if self.search is None or searched is None:
            return None
        return SearchScope(searched, self.search.tried, self.analysis.settings.level)

    def answer(self) -> Iterator[str]:
        """What the search found, if there was one."""
        if self.search is None:
            return
        tried = plural(self.search.tried, "slice")
        if not self.found_slices:
            yield f"A search of {tried} found none that is worse beyond noise."
            return
        first, *others = (slice_name(part.key, " and ") for part in self.found_slices)
        more = f", and in {plural(len(others), 'more place')}" if others else ""
        yield f"A search of {tried} shows that it fails where {first}{more}."

    def findings(self) -> Findings:
        """The slices that are worse than the other cases beyond noise, and the trends."""
        results = self.search.weak_slices if self.search else []
        findings = [
            *map(text.of_weak_slice, results),
            *text.of_breakdowns(self.breakdowns, results),
        ]
        yield from self.analysis.about_predictions(findings)
        if self._scope is not None:
            yield from self._scope.findings()

    def evidence(self) -> Iterator[Block]:
        """The slices that were found, and the tables of each way of slicing."""
        yield from self.found_blocks()
        for breakdown in self.breakdowns:
            yield from breakdown_blocks(self.analysis, breakdown)
            yield from gap_blocks(self.analysis, breakdown)

    def found_blocks(self) -> Iterator[Block]:
        """The table of the slices that the search found, if it found any."""
        if self.found_slices:
            named = [(slice_name(part.key, " and "), part) for part in self.found_slices]
            yield Heading("Slices that the search found")
            yield from slice_blocks(self.analysis, named)
            yield Paragraph(PICKED_FOR_LOOKING_BAD, quiet=True)

    def methods(self) -> Iterator[str]:
        """What was searched, and how many slices a worst-slice metric leaves out."""
        if self._scope is not None:
            yield from self._scope.methods()
        for statistic in self.analysis.requested_statistics:
            worst = self.analysis.worst_slice(statistic)
            if worst and worst.left_out:
                yield (
                    f"{statistic.title} leaves out {plural(worst.left_out, 'slice')} whose cases "
                    "cannot give it."
                )

    def to_dict(self) -> JsonObject:
        """The keys `slices` and `search`."""
        return without_nones(
            slices=[part.to_dict() for part in self.slices],
            search=None if self._scope is None else self._scope.to_dict(),
        )

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `slices`, with a row for each slice."""
        return {"slices": lambda: slice_columns(self.slices)}


def _statistics_of_slices(analysis: Analysis) -> list[Statistic]:
    """The statistics that each slice is measured by, of which the first is its accuracy."""
    classes = analysis.evaluation.classes
    statistics = analysis.predictions.headline_statistics
    if sum(len(slicing.keys) for slicing in analysis.cases.slicings) > _MOST_FULLY_MEASURED:
        statistics = [
            statistic
            for statistic in statistics
            if statistic.name in _NEED_NO_RESAMPLING or statistic.metric.name == "roc_auc"
        ]
    if not classes.is_multilabel:
        statistics.append(Statistic.named("baseline_accuracy"))
    if classes.positive is not None:
        statistics += [Statistic.named("prevalence"), Statistic.named("flag_rate")]
    return list(dict.fromkeys([*statistics, *asked_of_slices(analysis)]))
