"""The replicates of a way of training: the folds of a cross-validation, or repeated runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._data.slicing import CodedColumn, SliceKey, cross_columns
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._support.records import record
from fourfold._support.wording import option, plural
from fourfold.errors import InputError

LEAST_SHARE_OF_CASES = 0.5
"""A run must have this share of the cases. With fewer, its value is not that of the same test."""


@record()
class Replicates:
    """Parts of the rows that are each evaluated alone, so that a statistic is their mean."""

    noun: ClassVar[str]
    """What one part is called, which is also the name of the option that gives the parts."""
    of_row: Array
    """Each row's part, as an index into `keys`."""
    keys: list[SliceKey]

    @property
    def in_words(self) -> str:
        """How many parts there are, as in "5 folds"."""
        return plural(len(self.keys), self.noun)

    def take(self, rows: Array) -> Self:
        """The parts of a subset of the rows."""
        return replace(self, of_row=self.of_row[rows])

    def rows(self) -> list[Array]:
        """The rows of each part."""
        return rows_by_code(self.of_row, len(self.keys))


@record()
class Folds(Replicates):
    """The folds of a cross-validation."""

    noun: ClassVar[str] = "fold"
    repeats: int
    """How many times the cross-validation was run."""

    @classmethod
    def from_columns(cls, columns: Sequence[Labels]) -> Self:
        """The folds from one column of folds, or from a column of repetitions and then that."""
        names = ("fold",) if len(columns) == 1 else ("repeat", "fold")
        named = dict(zip(names, map(CodedColumn.from_labels, columns), strict=True))
        codes, keys = cross_columns(named, "fold", "folds", "To pool the cases, leave it out.")
        repeats = len({key.get("repeat") for key in keys})
        if len(keys) < 2 * repeats:
            raise InputError(
                f"{option('fold')} needs at least two folds in each repetition. Name the column "
                "of the folds last, or leave it out."
            )
        return cls(codes, keys, repeats)

    @property
    def in_words(self) -> str:
        """How many folds there are, as in "5 folds", times the number of any repetitions."""
        per_repetition, remainder = divmod(len(self.keys), self.repeats)
        if self.repeats > 1 and not remainder:
            return f"{self.repeats:,} × {per_repetition:,} folds"
        return super().in_words

    @property
    def test_to_train_ratio(self) -> float:
        """The ratio of a fold's size to that of its model's training set: 1 / (k - 1)."""
        return 1 / (len(self.keys) / self.repeats - 1)

    @property
    def rows_of_first_repetition(self) -> Array:
        """The rows of the first repetition that has any, in which each case is tested once."""
        repetition = self.keys[int(self.of_row.min())].get("repeat")
        is_in_it = np.array([key.get("repeat") == repetition for key in self.keys])
        return np.flatnonzero(is_in_it[self.of_row])


@record()
class Runs(Replicates):
    """Several training runs of a model, or several samples of its answers, on the same cases.

    Compared models number their cases alike, but each has its own runs, and so its own rows.
    """

    noun: ClassVar[str] = "run"
    case_of_row: Array
    """Each row's case, as a code. No run has two rows for one case, but it may have none."""

    @classmethod
    def from_column(cls, column: Labels, case_of_row: Array) -> Self:
        """The runs that a column names."""
        named = {"run": CodedColumn.from_labels(column)}
        codes, keys = cross_columns(named, "run", "runs", "Name the column that has the seeds.")
        return cls(codes, keys, case_of_row)

    @cached_property
    def row_of_each_case(self) -> Array:
        """One row for each case that occurs, from the first run that has it, in order of codes."""
        by_run = np.argsort(self.of_row, kind="stable")
        _, places = np.unique(self.case_of_row[by_run], return_index=True)
        return np.asarray(by_run[places])

    @property
    def sizes(self) -> Array:
        """How many cases each run has."""
        return np.bincount(self.of_row, minlength=len(self.keys))

    def take(self, rows: Array) -> Self:
        """The runs of a subset of the rows."""
        return replace(self, of_row=self.of_row[rows], case_of_row=self.case_of_row[rows])

    def is_same_in_every_run(self, value_of_row: Array) -> bool:
        """Whether all the rows of each case have the same value."""
        value_of_case = np.empty(int(self.case_of_row.max()) + 1, value_of_row.dtype)
        value_of_case[self.case_of_row] = value_of_row
        return np.array_equal(value_of_case[self.case_of_row], value_of_row)

    def rows_with_cases(self, cases: Array) -> Array:
        """The rows, in every run, of the cases with some codes."""
        return np.flatnonzero(np.isin(self.case_of_row, cases))

    def rows_facing(self, other: "Runs") -> Array:
        """For each row of another model's runs, a row of these runs that is the same case.

        The first run faces the first, and so on. Where these runs are fewer, they go round again.
        """
        by_case = np.lexsort((self.of_row, self.case_of_row))
        sorted_cases = self.case_of_row[by_case]
        first = sorted_cases.searchsorted(other.case_of_row)
        count = sorted_cases.searchsorted(other.case_of_row, side="right") - first
        return np.asarray(by_case[first + other.of_row % count])
