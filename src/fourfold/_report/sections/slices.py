"""Where it fails: the slices that were asked for, and those that a search finds."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Self

from fourfold._data.candidates import (
    MOST_COLUMNS,
    MOST_VALUES,
    MOST_VALUES_ALONE,
    PAST_THE_LIMIT,
    Searched,
)
from fourfold._data.slicing import slice_name
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable, Section
from fourfold._report.slices import text as findings
from fourfold._report.slices.breakdown import Breakdown, Slice, asked_of_slices
from fourfold._report.slices.search import FEWEST_CASES, Search
from fourfold._report.slices.significance import right_answers
from fourfold._report.slices.tables import breakdown_blocks, gap_blocks, slice_blocks, slice_columns
from fourfold._support.blocks import Block, Heading, Paragraph
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import stated_percent
from fourfold._support.records import record
from fourfold._support.wording import listing, option, plural
from fourfold.errors import InputError

_FULLY_MEASURED = 50
"""With more slices than this, each gets only the metrics that need no resampling."""
_QUICK = ("accuracy", "subset_accuracy", "precision", "recall", "specificity", "npv")


@record()
class Slices(Section):
    """Every slice, by the way that it came about."""

    analysis: Analysis
    breakdowns: list[Breakdown]
    search: Search | None
    found: list[Slice]

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Evaluate each slice by itself, and test it against the rest."""
        cases = analysis.cases
        if not (cases.slicings or cases.searched):
            return None
        statistics, search = _statistics(analysis), None
        if cases.searched:
            _check_can_search(analysis, cases.searched)
            proportions = right_answers(analysis.evaluation.answers)
            search = Search.run(proportions, cases.searched, analysis.settings.level)
        found = [
            replace(Slice.of(analysis, statistics, each.key, each.rows, each.worse), is_found=True)
            for each in (search.found if search else ())
        ]
        return cls(analysis, list(Breakdown.each(analysis, statistics)), search, found)

    @property
    def slices(self) -> list[Slice]:
        """The least accurate first, then those with an order of their own, then those found."""
        plain = [
            part
            for breakdown in self.breakdowns
            if not breakdown.slicing.is_ordered
            for part in breakdown.slices
        ]
        ordered = [
            part
            for breakdown in self.breakdowns
            if breakdown.slicing.is_ordered
            for part in breakdown.slices
        ]
        return [*sorted(plain, key=lambda part: part.rank), *ordered, *self.found]

    @property
    def charts(self) -> list[tuple[Breakdown, list[Statistic]]]:
        """Each chart of a trend, by its lines."""
        asked = asked_of_slices(self.analysis)
        return [
            (breakdown, panel) for breakdown in self.breakdowns for panel in breakdown.panels(asked)
        ]

    def answer(self) -> Iterator[str]:
        """What the search found."""
        if self.search is None:
            return
        tried = plural(self.search.tried, "slice")
        if not self.found:
            yield f"A search of {tried} found none that is worse beyond noise."
            return
        first, *others = (slice_name(part.key, " and ") for part in self.found)
        more = f", and in {plural(len(others), 'more place')}" if others else ""
        yield f"A search of {tried} shows that it fails where {first}{more}."

    def findings(self) -> Findings:
        """Slices that are worse than the rest beyond noise, and what moves."""
        found = self.search.found if self.search else []
        yield from self.analysis.about_predictions(
            [*map(findings.of_found, found), *findings.of_breakdowns(self.breakdowns, found)]
        )
        if beyond := self._left_out.get(PAST_THE_LIMIT):
            yield Finding(
                "column_not_used",
                f"The search takes the first {MOST_COLUMNS} columns that suit it, and left out "
                f"{listing(beyond)}. To search those, give data with fewer columns.",
            )

    def evidence(self) -> Iterator[Block]:
        """The slices that were found, and a table for each column."""
        yield from self.found_blocks()
        for breakdown in self.breakdowns:
            yield from breakdown_blocks(self.analysis, breakdown)
            yield from gap_blocks(self.analysis, breakdown)

    def found_blocks(self) -> Iterator[Block]:
        """The table of the slices that the search found, if it found any."""
        if named := [(slice_name(part.key, " and "), part) for part in self.found]:
            yield Heading("Slices that the search found")
            yield from slice_blocks(self.analysis, named)
            yield Paragraph(
                "They were picked for looking bad, which no interval allows for.", quiet=True
            )

    def methods(self) -> Iterator[str]:
        """What was searched, and which slices a worst one is not among."""
        if self.search and (searched := self.analysis.cases.searched):
            risk = stated_percent(1 - self.analysis.settings.level)
            names = listing(searched.names, most=MOST_COLUMNS)
            yield (
                f"The search tried slices of {FEWEST_CASES} cases or more in {names}, alone and in "
                f"pairs. In pure noise, at most {risk} of searches find anything."
            )
            if varied := [column.name for column in searched.columns if not column.is_paired]:
                yield (
                    f"Of the values of {listing(varied)}, it tried the {MOST_VALUES} commonest in "
                    f"pairs, and up to {MOST_VALUES_ALONE:,} alone."
                )
        if left_out := self._left_out:
            reasons = (f"{listing(names)} ({reason})" for reason, names in left_out.items())
            yield f"Not searched: {'; '.join(reasons)}."
        for statistic in self.analysis.asked:
            if (worst := self.analysis.worst_slice(statistic)) and worst.left_out:
                yield (
                    f"{statistic.title} leaves out {plural(worst.left_out, 'slice')} whose cases "
                    "cannot give it."
                )

    def to_dict(self) -> JsonObject:
        """The keys `slices` and `search`."""
        found: JsonObject = {"slices": [part.to_dict() for part in self.slices]}
        if self.search and (searched := self.analysis.cases.searched):
            found["search"] = {
                "tried": self.search.tried,
                "columns": searched.names,
                "left_out": searched.left_out,
            }
        return found

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each slice."""
        return {"slices": lambda: slice_columns(self.slices)}

    @property
    def _left_out(self) -> dict[str, list[str]]:
        searched, by_reason = self.analysis.cases.searched, defaultdict(list)
        for name, reason in searched.left_out.items() if searched else ():
            by_reason[reason].append(name)
        return by_reason


def _statistics(analysis: Analysis) -> list[Statistic]:
    """What each slice is measured by. The first is its accuracy."""
    evaluation = analysis.evaluation
    statistics = evaluation.predictions.headline_statistics
    if sum(len(slicing.keys) for slicing in analysis.cases.slicings) > _FULLY_MEASURED:
        statistics = [s for s in statistics if s.name in _QUICK or s.metric.name == "roc_auc"]
    names = [] if evaluation.classes.is_multilabel else ["baseline_accuracy"]
    names += [] if evaluation.classes.positive is None else ["prevalence", "flag_rate"]
    return list(
        dict.fromkeys([*statistics, *map(Statistic.named, names), *asked_of_slices(analysis)])
    )


def _check_can_search(analysis: Analysis, searched: Searched) -> None:
    name, design = option("find_slices", True), analysis.design
    if not searched.columns:
        why = "".join(f" {n!r}: {reason}." for n, reason in list(searched.left_out.items())[:6])
        raise InputError(
            f"{name} has no column to search.{why} Give data with columns that describe the cases, "
            "such as their region or age."
        )
    if design.folds and design.repeats_unknown_cases:
        raise InputError(
            f"Each case is in {design.folds.repeats:,} repetitions, which {name} would take for "
            f"as many cases. Name the cases with {option('group')}."
        )
