"""The units that a bootstrap draws with replacement. `SamplingDesign` says which they are."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, inverse_of
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.label_sets import SetConfusion
from fourfold._support.records import record

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_GROUPS = 500
_LARGEST_DENSE_TABLE = 1_000_000


@record()
class ResamplingUnits:
    """What a bootstrap draws with replacement: the cases in each cell of a table, or whole groups.

    A resample is an array `times`, with a row for each unit and a column for each resample. It
    holds the factor by which the resample multiplies the unit's weight, which is 1 on average.
    """

    sizes: Array
    """How many equal cases each unit is worth; 1 for a group."""
    unit_of_row: Array | None = None
    """Each row's unit. None when the units are a table's own cells."""
    group_count: float | None = None
    """The effective number of groups, if the units are groups. Unequal ones count as fewer."""

    @classmethod
    def from_cells(cls, weights: Weights, cell_of_row: Array | None = None) -> Self:
        """A unit for each cell of a table. A weighted cell varies as its effective size does."""
        # The last digits depend on the order of the rows, and could turn a draw at even odds.
        sizes = weights.effective_counts.astype(np.float64)
        return cls(np.where(sizes < 1, sizes, sizes.round(6)), cell_of_row)

    @classmethod
    def from_groups(cls, group: Array, seed: int, most: float = math.inf) -> Self:
        """A unit for each group, from each row's group code.

        Over `most` groups, or over 500, are dealt at random into that many units, whose sum has
        the same variance. This is the method of random groups:
        Wolter (2007), Introduction to Variance Estimation.
        """
        occurs = np.bincount(group) > 0
        group_count = int(np.count_nonzero(occurs))
        unit_of_group = np.zeros(len(occurs), np.uint16)
        unit_count = int(min(group_count, most, _MOST_GROUPS))
        if group_count > unit_count:
            shuffled = np.random.default_rng(seed).permutation(group_count)
            unit_of_group[occurs] = shuffled % unit_count
        else:
            unit_of_group[occurs] = np.arange(group_count)
        return cls(np.ones(unit_count), unit_of_group[group], group_count)

    @classmethod
    def from_random_groups(cls, rank_of_case: Array, seed: int) -> Self:
        """Independent cases, numbered from 0, dealt at random into a few hundred units."""
        return replace(cls.from_groups(rank_of_case, seed), group_count=None)

    @classmethod
    def from_independent_rows(
        cls, weights: Weights, keys: Sequence[Array], seed: int, most: float
    ) -> Self:
        """A unit for each set of rows that agree in every key, in the order of the keys.

        Past `most` such units, rows of one case each are dealt into random groups.
        """
        codes = np.zeros(weights.size, np.int64)
        for key in keys:
            key_codes, distinct = encode_numbers(key)
            codes = encode_numbers(codes.astype(np.int64) * len(distinct) + key_codes)[0]
        if codes.max(initial=0) < most or weights.cases is not None:
            return cls.from_cells(weights.by_code(codes)[1], codes)
        ranks = inverse_of(np.argsort(codes, kind="stable"))  # whatever the rows' own order
        return cls.from_random_groups(ranks, seed)

    @property
    def original_sample(self) -> Array:
        """The resample in which every unit keeps its weight."""
        return np.ones((len(self.sizes), 1))

    def table(self, cell: Array, amounts: Array, size: int) -> Callable[[Array], Array]:
        """A function from resamples to the total amount in each of `size` cells.

        `cell` and `amounts` say for each row which cell it is in, and what it adds to it.
        """
        by_unit = self._amounts_by_cell_and_unit(cell, amounts, size)
        return lambda times: by_unit @ times

    def matrix(
        self, counts: SparseConfusion, cell: Array, amounts: Array
    ) -> Callable[[Array], SparseConfusion]:
        """A function from resamples to their confusion matrices, with the cells of `counts`.

        `cell` and `amounts` say for each row which cell it is in, and what it adds to it.
        """
        by_unit = self._amounts_by_cell_and_unit(cell, amounts, len(counts.true))
        if isinstance(counts, SetConfusion):
            return counts.summed_by(by_unit).with_amounts
        return lambda times: counts.with_amounts(by_unit @ times)

    def _amounts_by_cell_and_unit(
        self, cell: Array, amounts: Array, cell_count: int
    ) -> "Array | csr_array[np.float64]":
        """The rows' amounts, summed into a row for each cell and a column for each unit."""
        if self.unit_of_row is None:
            raise TypeError("The cells of a table have no rows to sum.")
        shape = cell_count, len(self.sizes)
        if math.prod(shape) < min(len(cell), _LARGEST_DENSE_TABLE):  # which spares sorting the rows
            places = np.multiply(cell, shape[1], dtype=np.intp)
            places += self.unit_of_row
            return np.bincount(places, amounts, math.prod(shape)).reshape(shape)
        from scipy.sparse import csr_array

        return csr_array((amounts.astype(np.float64), (cell, self.unit_of_row)), shape=shape)
