"""The models in each slice: their values, where a later one got worse, and their gaps."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._data.slicing import slice_name
from fourfold._kernels import Array
from fourfold._report.comparison.breakdown import ModelBreakdown
from fourfold._report.comparison.differences import (
    change_interval,
    difference_columns,
    difference_json,
    side_of,
)
from fourfold._report.comparison.gaps import ModelGaps
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.comparison.slice_tests import (
    ComparedSlice,
    compare_given_slices,
    search_for_falls,
)
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import interval_title, signed
from fourfold._report.slices.breakdown import SLICES_SHOWN, with_keys
from fourfold._report.slices.scope import PICKED_FOR_LOOKING_BAD, SearchScope, check_can_search
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import amount
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, listing, plural

_MOST_NAMED = 2
"""How many models or metrics the verdict in one row of the table names."""


@record()
class ComparedSlices(Section):
    """The slices of `by=` and then those that a search found, with every model in each."""

    ranking: Ranking
    slices: list[ComparedSlice]
    search: SearchScope | None
    gaps: ModelGaps | None

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> Self | None:
        """Test the slices that were asked for, and search for more if that was asked for."""
        models = ranking.models
        cases = models.cases
        if not cases.slicings and cases.searched is None:
            return None
        slices = compare_given_slices(ranking)
        if not any(slicing.is_ordered for slicing in cases.slicings):
            slices.sort(key=lambda part: part.order(ranking))
        search = None
        if cases.searched is not None:
            check_can_search(cases.searched, cases.design)
            found_slices, tried = search_for_falls(ranking, cases.searched)
            slices += found_slices
            search = SearchScope(cases.searched, tried, models.settings.level)
        return cls(ranking, slices, search, ModelGaps.from_ranking(ranking))

    @cached_property
    def breakdown(self) -> ModelBreakdown:
        """Each model's value of the ranking metric in each slice."""
        values = {
            name: np.array([part.values[name] for part in self.slices])
            for name in self.ranking.names
        }
        return ModelBreakdown(self.ranking, [part.key for part in self.slices], values)

    def answer(self) -> Iterator[str]:
        """What the search found, if there was one."""
        if self.search is None:
            return
        search = f"A search of {plural(self.search.tried, 'slice')}"
        first = self.ranking.models.names[0]
        found_slices = [part for part in self.slices if part.is_found]
        if not found_slices:
            yield f"{search} found none that got worse than with {first} beyond noise."
            return
        example, *others = found_slices
        more = f", and in {plural(len(others), 'more place')}" if others else ""
        yield (
            f"{search} shows that {example.falls[0].model} is worse than {first} where "
            f"{slice_name(example.key, ' and ')}{more}."
        )

    def findings(self) -> Findings:
        """The columns that were past the search's limit. `Regressions` names what got worse."""
        if self.search is not None:
            yield from self.search.findings()

    def evidence(self) -> Iterator[Block]:
        """A table of the slices that the search found, one of the others, and the gaps."""
        title = self.ranking.statistic.title
        found_places = [place for place, part in enumerate(self.slices) if part.is_found]
        if found_places:
            yield Heading(f"{title} in the slices that the search found")
            yield self._table(found_places)
            yield Paragraph(PICKED_FOR_LOOKING_BAD, quiet=True)
        given_places = [place for place, part in enumerate(self.slices) if not part.is_found]
        if given_places:
            shown_places = self._places_to_show(given_places)
            is_ordered = any(slicing.is_ordered for slicing in self.ranking.models.cases.slicings)
            yield Heading(f"{title} by slice{'' if is_ordered else ', the least improved first'}")
            yield self._table(shown_places)
            yield Paragraph(self._note(len(given_places), len(shown_places)), quiet=True)
        if self.gaps is not None:
            yield from self.gaps.blocks()

    def methods(self) -> Iterator[str]:
        """What was searched, and what the tests in slices leave out of account."""
        if self.search is not None:
            yield from self.search.methods()
        if any(contrast.has_fitted_threshold for contrast in self.ranking.models.contrasts):
            yield "The tests in slices take each threshold as fixed."

    def to_dict(self) -> JsonObject:
        """The keys `slices` and `search`."""
        slices = [self._slice_json(part) for part in self.slices]
        return without_nones(slices=slices, search=self.search.to_dict() if self.search else None)

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `slices`, with a row for each slice."""
        return {"slices": self._columns}

    def _places_to_show(self, places: Sequence[int]) -> list[int]:
        """The indexes of a table's slices: all that got worse, and others while it has room."""
        worse = [place for place in places if self.slices[place].falls]
        others = [place for place in places if not self.slices[place].falls]
        return sorted([*worse, *others[: max(SLICES_SHOWN - len(worse), 0)]])

    def _table(self, places: Sequence[int]) -> Table:
        """The table of the slices in some places, with the leading models in the order given."""
        ranking = self.ranking
        statistic = ranking.statistic
        header = ["", "Cases", *ranking.leading]
        if contrast := ranking.models.sole_contrast:
            header += [contrast.difference_title, interval_title(contrast.settings)]
        header.append("Beyond noise")
        rows = []
        for place in places:
            part = self.slices[place]
            row = [slice_name(part.key, " and " if part.is_found else ", "), amount(part.cases)]
            row += [statistic.formatted(part.values[name]) for name in ranking.leading]
            if part.pair is not None:
                difference = part.pair.differences[statistic]
                row.append(signed(statistic, difference.change.value))
                row.append(change_interval(statistic, difference))
            rows.append([*row, self._verdict(part)])
        last = len(header) - 1
        marked = [(row, last) for row, place in enumerate(places) if self.slices[place].falls]
        return Table(header, rows, words=(0, last), errors=frozenset(marked))

    def _verdict(self, part: ComparedSlice) -> str:
        """The last cell of a slice's row: what is worse or may be, and of several, for whom."""
        if not part.falls and not part.doubts:
            return "better" if self._winner(part) == 1 else ""
        titles_by_model: dict[str, list[str]] = {}
        for fall in (*part.falls, *part.doubts):
            title = in_sentence(fall.statistic.title) + ("?" if fall in part.doubts else "")
            titles_by_model.setdefault(fall.model, []).append(title)
        verdicts = []
        for model, titles in titles_by_model.items():
            verdict = f"worse {listing(titles, most=_MOST_NAMED, spell=str)}"
            verdicts.append(verdict if self.ranking.models.sole_contrast else f"{model}: {verdict}")
        if len(verdicts) > _MOST_NAMED:
            verdicts[_MOST_NAMED:] = [f"{len(verdicts) - _MOST_NAMED:,} more"]
        return "; ".join(verdicts)

    def _winner(self, part: ComparedSlice) -> int | None:
        """The better of two models in a slice: 0 for a, 1 for b, or None.

        If b is clearly worse in any tested metric, a is the better one.
        """
        if part.falls:
            return 0
        if part.doubts or part.pair is None:
            return None
        return part.pair.winners[self.ranking.statistic]

    def _note(self, slice_count: int, shown_count: int) -> str:
        """The note under the table of slices, on what its verdicts mean and what it leaves out."""
        ranking = self.ranking
        worsens = in_sentence(ranking.statistic.title)
        if ranking.statistic.metric.better == "lower":
            worsens += " rises"
        note = (
            f"Worse means that {worsens} or a class's recall falls "
            f"from {ranking.models.names[0]}'s, allowing for {plural(slice_count, 'slice')}."
        )
        for slicing in ranking.models.cases.slicings:
            if slicing.time_columns and slicing.timeline is None:
                note += (
                    f" {slicing.time_columns[0]} has too few dates to rule out day-to-day noise."
                )
        if any(part.doubts for part in self.slices):
            note += " A question mark is for a recall that halves, though that could be noise."
        if shown_count < slice_count or len(ranking.leading) < len(ranking.names):
            note += " The JSON report has every model in every slice."
        return note

    def _slice_json(self, part: ComparedSlice) -> JsonObject:
        """One slice as the JSON report holds it."""
        entry: JsonObject = {"key": part.key, "n": part.cases, "values": part.values}
        if part.pair is not None:
            entry["fixed"] = part.pair.change.fixed
            entry["broken"] = part.pair.change.broken
            entry["metrics"] = {
                statistic.name: difference_json(difference, part.pair.winners[statistic])
                for statistic, difference in part.pair.differences.items()
            }
            entry["better"] = side_of(self._winner(part))
        entry |= without_nones(
            worse=[fall.to_dict() for fall in part.falls] or None,
            may_be_worse=[fall.to_dict() for fall in part.doubts] or None,
            found=part.is_found or None,
        )
        if self.gaps is not None and not part.is_found:
            entry |= self.gaps.slice_json(part.key)
        return entry

    def _columns(self) -> FlatTable:
        """The columns of the dataframe `slices`."""
        statistic = self.ranking.statistic
        columns: dict[str, Sequence[object] | Array] = {"n": [part.cases for part in self.slices]}
        if self.ranking.models.sole_contrast:
            pairs = [part.pair for part in self.slices if part.pair]
            columns["fixed"] = [pair.change.fixed for pair in pairs]
            columns["broken"] = [pair.change.broken for pair in pairs]
            columns |= difference_columns([pair.differences[statistic] for pair in pairs])
            columns["better"] = [side_of(self._winner(part)) for part in self.slices]
        else:
            columns |= self.breakdown.model_columns(taken=("slice", "n", "worse", "found"))
        columns["worse"] = [bool(part.falls) for part in self.slices]
        if self.search is not None:
            columns["found"] = [part.is_found for part in self.slices]
        return with_keys(self.breakdown.keys, columns)
