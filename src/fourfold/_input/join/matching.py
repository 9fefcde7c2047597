"""Which rows of several sources are the same case."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._input.join.ids import SharedIds, split_like
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.sums import earlier_occurrences
from fourfold._support.records import record


@record()
class Matching:
    """The case that each row of several sources belongs to. Rows of the same case match.

    Sources and cases are numbered from 0. The last case number is kept for rows without an id,
    which match nothing. A mask of cases has an entry for every case number, the last included.
    """

    case_of_row: Sequence[Array]
    """For each source, the case of each of its rows."""
    is_excused: Array
    """By source and case: whether the source had a row for the case, which was left out."""
    total_cases: int
    """How many cases there are, counting those that every source left out."""
    id_of_case: Array
    """The code of each case's id. It is empty in a matching by position."""
    id_texts: Sequence[str] = ()
    """The text of the id that each code stands for."""

    @classmethod
    def by_position(cls, positions: Sequence[Array], total_rows: int) -> Self:
        """Match rows that were at the same position before any row was left out.

        Every source had `total_rows` rows. `positions` lists, for each, the rows that it kept.
        """
        is_excused = np.broadcast_to(True, (len(positions), total_rows + 1))
        return cls(positions, is_excused, total_rows, id_of_case=np.zeros(0, np.intp))

    @classmethod
    def by_id(cls, ids: SharedIds, left_out: Mapping[int, Array] | None = None) -> Self:
        """Match rows that have the same id. `ids` has a column for each source.

        `left_out` gives, by the number of a source, the id codes of the rows that it left out.
        """
        cases = np.arange(ids.blank_code + 1)
        is_excused = np.zeros((len(ids.codes), len(cases)), bool)
        for source, codes in (left_out or {}).items():
            is_excused[source, codes] = True
        is_excused[:, ids.blank_code] = False
        is_used = np.asarray(
            is_excused.any(axis=0)
        )  # A categorical column may have ids that no row has.
        for codes in ids.codes:
            is_used[codes] = True
        total_cases = int(np.count_nonzero(is_used[: ids.blank_code]))
        return cls(ids.codes, is_excused, total_cases, cases, ids.names)

    def with_repeats_apart(self, folds: Sequence[SharedIds]) -> Self:
        """Split the cases of a matching by id, so that no source has two rows for one case.

        A case becomes an id in a fold. Rows that repeat both match in the order that they come.
        `folds` has the sources' codes for each fold column. Every row must have an id.
        """
        if not folds and not self._has_repeats():
            return self
        keys = [cases.astype(np.int64) for cases in self.case_of_row]
        for fold in folds:
            keys = [
                key * len(fold.names) + codes for key, codes in zip(keys, fold.codes, strict=True)
            ]
        occurrences = np.concatenate([earlier_occurrences(key) for key in keys])
        most_repeats = occurrences.max(initial=0) + 1
        cases, distinct = encode_numbers(np.concatenate(keys) * most_repeats + occurrences)
        id_of_case = np.full(len(distinct) + 1, len(self.id_texts))
        id_of_case[cases] = np.concatenate(self.case_of_row)
        ids_without_rows = self.total_cases - int(np.count_nonzero(self.is_present.any(axis=0)))
        return type(self)(
            split_like(cases, keys),
            self.is_excused.take(id_of_case, axis=1),
            len(distinct) + ids_without_rows,
            id_of_case,
            self.id_texts,
        )

    @property
    def _mask_length(self) -> int:
        """How many case numbers there are, with the one for rows without an id."""
        return int(self.is_excused.shape[1])

    @cached_property
    def is_present(self) -> Array:
        """By source and case: whether the source has a row for the case."""
        is_present = np.zeros(self.is_excused.shape, bool)
        for of_source, cases in zip(is_present, self.case_of_row, strict=True):
            of_source[cases] = True
        is_present[:, -1] = False
        return is_present

    @property
    def is_left_out(self) -> Array:
        """By source and case: whether the source left out a case that another source has."""
        return np.asarray(self._is_lacking & self.is_excused)

    @property
    def is_absent(self) -> Array:
        """By source and case: whether the source never had a case that another source has."""
        return np.asarray(self._is_lacking & ~self.is_excused)

    @property
    def _is_lacking(self) -> Array:
        """By source and case: whether the source has no row for a case that another has."""
        return np.asarray(self.is_present.any(axis=0) & ~self.is_present)

    def _has_repeats(self) -> bool:
        """Whether any source has more rows than it has cases."""
        return int(np.count_nonzero(self.is_present)) < sum(map(len, self.case_of_row))

    def row_counts(self, source: int) -> Array:
        """How many rows a source has for each case. Rows without an id are not counted."""
        counts = np.bincount(self.case_of_row[source], minlength=self._mask_length)
        counts[-1] = 0
        return counts

    def count_rows_without_id(self) -> int:
        """How many rows, in all the sources together, have no id."""
        blank = self._mask_length - 1
        return sum(int(np.count_nonzero(cases == blank)) for cases in self.case_of_row)

    def rows_of_cases(self, source: int, is_chosen: Array) -> Array:
        """The rows of a source, ascending, that belong to the cases in the mask `is_chosen`."""
        return np.flatnonzero(is_chosen[self.case_of_row[source]])

    def line_up(self, leader: int, is_chosen: Array) -> list[Array]:
        """For each source, its rows for the cases in the mask `is_chosen`, in one shared order.

        There is an entry for each chosen row of the source `leader`, which sets the order and may
        repeat a case. Another source's entry is its row for that case, or -1 if it has none.
        """
        leading_rows = self.rows_of_cases(leader, is_chosen)
        cases = self.case_of_row[leader][leading_rows]
        return [
            leading_rows if source == leader else self._row_of_each_case(source)[cases]
            for source in range(len(self.case_of_row))
        ]

    def rows_of_common_cases(self) -> list[Array]:
        """For each source, its rows for the cases that all have, in the first source's order.

        No source may have two rows for one case, or a row without an id.
        """
        first, *others = self.case_of_row
        if all(other is first or np.array_equal(first, other) for other in others):
            return [np.arange(len(first))] * len(self.case_of_row)
        return self.line_up(0, np.logical_and.reduce(self.is_present))

    def _row_of_each_case(self, source: int) -> Array:
        """For each case, a row of a source that belongs to it, or -1 if there is none."""
        cases = self.case_of_row[source]
        rows = np.full(self._mask_length, -1)
        rows[cases] = np.arange(len(cases))
        rows[-1] = -1
        return rows

    def ids_of_cases(self, cases: Array) -> list[str]:
        """The text of the distinct ids of the cases with the given numbers, in their order."""
        codes = dict.fromkeys(self.id_of_case[cases].tolist())
        return [self.id_texts[code] for code in codes]
