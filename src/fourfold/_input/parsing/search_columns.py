"""The columns that `find_slices=` searches, and the conditions that it tries on each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import combinations
from operator import and_
from typing import Self

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.column import Column
from fourfold._columns.labels import Labels
from fourfold._data.regions import Picks, Region
from fourfold._data.slicing import Coded, SliceValue
from fourfold._input.detection.names import is_called_id
from fourfold._input.detection.searchable_columns import NESTED, are_numbers, is_nested_cell
from fourfold._input.parsing.by import categories
from fourfold._input.parsing.dates import looks_like_date, read_days
from fourfold._input.parsing.ranges import Numbers
from fourfold._input.sources.source import SAMPLE_ROWS, SourceRows
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.records import record
from fourfold.errors import InputError

MOST_VALUES, MOST_VALUES_ALONE = 50, 1000
_DECILES, _TAILS = np.arange(1, 10) / 10, (0.02, 0.05, 0.95, 0.98)
SHARES, LEEWAY = (*_DECILES, *_TAILS), 0.005
"""The shares of the cases that numbers are cut at, and by how much an edge may miss one."""


@record()
class SearchedColumn:
    """A column as a few codes, and conditions that each hold for some of them."""

    name: str
    of_row: Array
    conditions: Sequence[SliceValue]
    holds: Array
    """A row for each condition, and a column for each code."""
    edges: list[float] | None = None
    """Where its ranges begin, if it holds numbers or dates."""
    is_paired: bool = True
    """Whether its conditions are also tried beside those of other columns."""

    @property
    def is_ordered(self) -> bool:
        """Whether its codes are ranges, with the blanks last."""
        return self.edges is not None

    @property
    def code_count(self) -> int:
        """How many codes it can have."""
        return int(self.holds.shape[1])

    def around(self, condition: int) -> Array:
        """The codes that a condition holds for and, of a range, those next to them."""
        holds = self.holds[condition]
        if not self.is_ordered:
            return np.asarray(holds)
        return np.append(np.convolve(holds[:-1], [1, 1, 1])[1:-1] > 0, holds[-1])

    @classmethod
    def of_categories(cls, name: str, column: Coded, cases: Array | None) -> Iterator[Self]:
        """A condition for each of the commonest values. Those of rarer ones are tried alone."""
        times = np.bincount(column.of_row, cases, len(column.values))
        order = np.argsort(-times, kind="stable")
        rarer = order[MOST_VALUES:MOST_VALUES_ALONE]
        for kept, is_paired in ((order[:MOST_VALUES], True), (rarer, False)):
            codes = np.full(len(times), len(kept), np.uint16)
            codes[np.sort(kept)] = np.arange(len(kept))
            values = [column.values[code] for code in np.sort(kept)]
            holds = np.eye(len(kept), len(kept) + 1, dtype=bool)
            if values:
                yield cls(name, codes[column.of_row], values, holds, is_paired=is_paired)

    @classmethod
    def of_numbers(cls, name: str, numbers: Numbers) -> Self:
        """Every range between deciles, the tails, the blanks, and each of a few whole numbers."""
        deciles, tails = (numbers.edges(shares, LEEWAY) for shares in (_DECILES, _TAILS))
        edges, single = sorted({*deciles, *tails}), {}
        if len(numbers.distinct) <= MOST_VALUES and numbers.are_whole:
            edges = numbers.distinct[1:].tolist()
            single = {(code, code + 1): int(n) for code, n in enumerate(numbers.distinct)}
        last = len(edges) + 1

        def places(some: list[float]) -> list[int]:
            return list(map(int, np.searchsorted(edges, some) + 1))

        spans = set(combinations(sorted({0, *places(deciles), last}), 2)) | set(single)
        spans |= {span for at in places(tails) for span in ((0, at), (at, last))}
        ranges = sorted(spans - {(0, last)})
        conditions = [
            single[span] if span in single and not numbers.are_days else numbers.words(edges, *span)
            for span in ranges
        ]
        starts, stops = np.array([*ranges, (last, last + 1)]).T[..., None]
        holds = (starts <= np.arange(last + 1)) & (np.arange(last + 1) < stops)
        return cls(name, numbers.codes(edges), [*conditions, None], holds, edges)


@record()
class Searched:
    """The columns to search, and why each of the others is left out."""

    columns: list[SearchedColumn]
    left_out: dict[str, str]
    picks: Picks | None = None
    """What a search on a cluster settled on. The columns then have a row for each value."""
    in_picks: Array | None = None
    """For each row of the dataset, a bit for each of those that it is in."""

    @property
    def names(self) -> list[str]:
        """Those of the columns that are searched."""
        return list(dict.fromkeys(column.name for column in self.columns))

    @classmethod
    def of(cls, source: SourceRows, options: Options) -> "Searched":
        """Code the columns that `roles_to_search` chose."""
        rows, columns, cases = source.rows, list[SearchedColumn](), source.rows.weights.cases
        if rows.searched and isinstance(found := rows.searched[0], PickedOnCluster):
            return replace(found.searched, in_picks=found.data)
        left_out = dict(source.not_searched)
        for name, labels in zip(source.names.get("searched", ()), rows.searched, strict=True):
            if any(map(is_nested_cell, labels.values or ())):  # which the first rows did not show
                left_out[name] = NESTED
            elif numbers := as_days(labels, cases, options) or _as_numbers(name, labels, source):
                columns.append(SearchedColumn.of_numbers(name, numbers))
            else:
                coded = categories(labels, source, options)
                columns += SearchedColumn.of_categories(name, coded, cases)
        names = source.names.get("searched_numbers", ())
        for name, column in zip(names, rows.searched_numbers, strict=True):
            columns.append(SearchedColumn.of_numbers(name, Numbers.of(column, cases)))
        return cls.of_columns(columns, left_out)

    @classmethod
    def of_columns(cls, columns: Sequence[SearchedColumn], left_out: dict[str, str]) -> Self:
        """Without those that cannot tell any cases apart."""
        constant = {c.name: "a single value" for c in columns if not np.ptp(c.of_row)}
        left_out = left_out | constant
        return cls([column for column in columns if column.name not in left_out], left_out)

    def rows_of(self, picks: Picks) -> list[Array]:
        """The rows of each slice that its search settled on."""
        if self.in_picks is None:
            return [rows_in(pick.region, self.columns) for pick in picks.slices]
        return [np.flatnonzero(self.in_picks >> at & 1) for at in range(len(picks.slices))]


@record(kw_only=True)
class PickedOnCluster(Labels):
    """What comes back in place of the searched columns: a bit for each slice that a row is in."""

    searched: Searched


def rows_in(region: Region, columns: Sequence[SearchedColumn]) -> Array:
    """The positions of the rows in a region that has some conditions."""
    masks = region.masks(lambda place, codes: codes[columns[place].of_row])
    return np.flatnonzero(reduce(and_, masks))


def as_days(labels: Labels, cases: Array | None, options: Options) -> Numbers | None:
    """A column's days, if every value is a date that can be read in only one way."""
    if any(map(looks_like_date, _first_cells(labels))):
        with suppress(InputError):
            days = Column(name=labels.name, data=read_days(labels, options.na))
            return Numbers.of(days, cases, are_days=True)
    return None


def _as_numbers(name: str, labels: Labels, source: SourceRows) -> Numbers | None:
    """Numbers that the first rows did not show to be such, as where those are blank."""
    if is_called_id(name) or not are_numbers(_first_cells(labels), is_text=source.is_text):
        return None
    numbers = Column(name=name, data=labels.mapped(typed_value).as_numbers())
    return Numbers.of(numbers, source.rows.weights.cases)


def _first_cells(labels: Labels) -> list[object]:
    codes = labels.data if labels.missing is None else labels.data[~labels.missing]
    return labels.decode(codes[:SAMPLE_ROWS])
