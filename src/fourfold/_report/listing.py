"""The entries of a list of cases: each is listed once, with the number of cases behind it."""

from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.roles import Role
from fourfold._data.cases import Cases
from fourfold._data.predictions import Predictions
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._support.records import record


@record()
class Entries:
    """The rows to list, and how many cases each stands for."""

    rows: Array
    counts: Array

    def take(self, places: Array | slice) -> Self:
        """A copy of some of the entries."""
        return type(self)(self.rows[places].copy(), self.counts[places].copy())

    def first(self, most: int | None) -> Self:
        """The first `most` entries, or all for None."""
        return self.take(slice(most))

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        """The entries of several lists, end to end."""
        rows = np.concatenate([part.rows for part in parts])
        return cls(rows, np.concatenate([part.counts for part in parts]))

    def with_counts(self, names: list[str] | list[int | str]) -> list[int | str]:
        """The entries' names, each followed by its count if that is more than one."""
        return [
            f"{name} (×{count:,})" if count > 1 else name
            for name, count in zip(names, self.counts.tolist(), strict=True)
        ]


@record()
class Listing:
    """How a model's rows are listed. Those that would read alike, as an image's do, are merged."""

    predictions: Predictions
    shows_columns: bool = True
    """Whether the list has the columns of `show=`, which then tell the rows of one id apart."""

    @property
    def cases(self) -> Cases:
        """The cases that are listed."""
        return self.predictions.cases

    @cached_property
    def rows_have_counts(self) -> bool:
        """Whether a listed row may stand for several cases."""
        provenance = self.predictions.provenance
        if Role.COUNT in provenance.columns:
            return True
        # A cluster merges the rows that it does not list, so they have counts in any case.
        weights = self.cases.design.weights
        return provenance.has_every_id and weights.total_cases > weights.size

    @cached_property
    def merges_rows(self) -> bool:
        """Whether several rows may make one entry, since they come in groups and share any ids."""
        if not (self.cases.design.is_grouped and self.predictions.provenance.has_every_id):
            return False
        return self.cases.ids is None or self.cases.ids.count_distinct() < self.cases.row_count

    @property
    def has_counts(self) -> bool:
        """Whether an entry may stand for several cases."""
        return self.rows_have_counts or self.merges_rows

    def each_row(self, rows: Array) -> Entries:
        """An entry for each of some rows."""
        if self.rows_have_counts:
            return Entries(rows, self.cases.design.weights.take(rows).counts)
        return Entries(rows, np.ones(len(rows), np.int64))

    def merged(self, entries: Entries, *answers: Array, keeps_order: bool = False) -> Entries:
        """The first of each set of entries that would read alike, with the set's total count.

        `answers` are codes by row that the list also tells apart. The largest sets come first, or
        with `keeps_order` the earliest.
        """
        if not self.merges_rows or not len(entries.rows):
            return entries
        set_of_entry = np.zeros(len(entries.rows), np.int64)
        for column in (*self._naming_codes, *answers):
            codes = column[entries.rows].astype(np.int64)
            set_of_entry, _ = encode_numbers(set_of_entry * (codes.max() + 1) + codes)
            set_of_entry = set_of_entry.astype(np.int64)
        _, firsts = np.unique(set_of_entry, return_index=True)
        totals = np.zeros(len(firsts), np.int64)
        np.add.at(totals, set_of_entry, entries.counts)
        order = np.argsort(firsts) if keeps_order else np.lexsort((firsts, -totals))
        return Entries(entries.rows[firsts[order]], totals[order])

    @cached_property
    def _naming_codes(self) -> list[Array]:
        """Each row's code in every column that names it in the list."""
        columns = [] if self.cases.ids is None else [self.cases.ids.in_fixed_order()]
        if self.shows_columns:
            columns += [column.with_missing_as_value() for column in self.cases.shown.values()]
        return [column.dense_codes() for column in columns]
