"""Contingency tables of searched columns, from which a search reads every candidate's counts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from fourfold._data.candidates import SearchedColumn
from fourfold._intervals.two_proportions import Trials
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers

ColumnIndexes: TypeAlias = tuple[int, ...]
"""The indexes of one or two searched columns, ascending."""
Tables: TypeAlias = dict[ColumnIndexes, Array]
"""A table for each column or pair. Its axes are the kind of sum, the proportion, and the codes.

The three sums are the weight of the trials, the weight of the failures, and the squared weights.
"""


class TableCounter:
    """Counts the trials and the failures of several proportions by the codes of searched columns.

    A row's outcome says, for every proportion at once, whether the row is a trial and whether it
    fails. There are few outcomes, so one pass over the rows counts a table for all proportions.
    """

    def __init__(
        self, proportions: Mapping[str, Trials], columns: Sequence[SearchedColumn]
    ) -> None:
        self._columns = columns
        self._weights = next(iter(proportions.values())).design.weights
        # Each proportion has a digit in base 3: 0 for no trial, 1 for a hit, and 2 for a failure.
        patterns = np.zeros(len(columns[0].codes), np.min_scalar_type(3 ** len(proportions)))
        for trials in proportions.values():
            patterns *= 3
            patterns += trials.is_trial
            patterns += trials.is_trial & ~trials.is_hit
        outcomes, distinct = encode_numbers(patterns)
        self._outcomes = outcomes.astype(np.min_scalar_type(len(distinct)))
        place_values = 3 ** np.arange(len(proportions))[::-1]
        digits = distinct // place_values[:, None] % 3
        self._is_trial = (digits > 0).astype(np.float64)
        self._is_failure = (digits == 2).astype(np.float64)

    def count(self, wanted: Iterable[ColumnIndexes], mask: Array | None = None) -> Tables:
        """The table of each wanted column or pair, among the rows of a mask or else all rows."""
        wanted = list(wanted)
        rows = slice(None) if mask is None else np.flatnonzero(mask)
        weights = self._weights.take(rows)
        unit = self._weights.safe_scale
        amounts = None if weights.are_all_ones else weights.amounts / unit
        squares = np.square(weights.root_sum_squares / unit) if weights.weighted else None
        outcomes = self._outcomes[rows]
        codes = {index: self._columns[index].codes[rows] for index in set().union(*wanted)}
        tables = {}
        for indexes in wanted:
            code_counts = [self._columns[index].code_count for index in indexes]
            shape = [self._is_trial.shape[1], *code_counts]
            size = math.prod(shape)
            cells = outcomes.astype(np.min_scalar_type(size))
            for index, code_count in zip(indexes, code_counts, strict=True):
                cells = cells * code_count + codes[index]
            sums = np.bincount(cells, amounts, size).reshape(shape)
            square_sums = sums
            if squares is not None:
                square_sums = np.bincount(cells, squares, size).reshape(shape)
            tables[indexes] = np.stack(
                [
                    np.tensordot(self._is_trial, sums, 1),
                    np.tensordot(self._is_failure, sums, 1),
                    np.tensordot(self._is_trial, square_sums, 1),
                ]
            )
        return tables
