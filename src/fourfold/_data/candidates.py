"""The candidate slices of `find_slices=`, and those that a search picks among them."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from fourfold._columns.slice_conditions import SliceCondition, SliceDefinition
from fourfold._data.slicing import SliceKey
from fourfold._data.timeline import Timeline
from fourfold._kernels import Array
from fourfold._support.records import record

MOST_COLUMNS = 40
PAST_THE_LIMIT = f"past the limit of {MOST_COLUMNS} columns"
"""The reason that is given for leaving out any further column."""
MOST_VALUES = 50
"""How many of a column's commonest values are tried beside the conditions of other columns."""
MOST_VALUES_ALONE = 1000

ConditionIndexes: TypeAlias = dict[int, int]
"""A candidate slice: for the index of each of its searched columns, the index of a condition."""


@record()
class SearchedColumn:
    """A column reduced to a few codes, with conditions that each hold for a set of the codes."""

    name: str
    codes: Array
    """The code of each row. The last code is for the blanks of numbers, or for rarer categories."""
    conditions: Sequence[SliceCondition]
    holds: Array
    """Whether each condition (a row) holds for each code (a column)."""
    is_paired: bool = True
    """Whether the conditions are also tried beside those of other columns."""
    timeline: Timeline | None = None
    """Each row's day, for a column with enough dates."""

    @property
    def is_ordered(self) -> bool:
        """Whether the codes stand for ascending ranges of numbers or days."""
        return self.conditions[0].kind != "category"

    @property
    def code_count(self) -> int:
        """How many different codes a row can have."""
        return int(self.holds.shape[1])

    def codes_near(self, condition: int) -> Array:
        """A mask of the codes that a condition holds for and, if it is a range, the next ones."""
        holds = self.holds[condition]
        if not self.is_ordered:
            return np.asarray(holds)
        widened = np.convolve(holds[:-1], [1, 1, 1])[1:-1] > 0
        return np.append(widened, holds[-1])


def rows_meeting(conditions: ConditionIndexes, columns: Sequence[SearchedColumn]) -> Array:
    """A mask of the rows that meet every condition of a candidate slice."""
    mask = np.ones(len(columns[0].codes), bool)
    for index, condition in conditions.items():
        column = columns[index]
        mask &= column.holds[condition][column.codes]
    return mask


@record()
class PickedSlice:
    """A slice that a search has picked as worse than the other cases."""

    indexes: ConditionIndexes
    definition: SliceDefinition
    metric: str
    """The proportion in which the slice is most clearly worse."""
    alpha: float
    """The slice's share of the family-wise error rate, which its p-value must not exceed."""

    @property
    def key(self) -> SliceKey:
        """The value or the range that the slice has in each of its columns."""
        return {condition.column: condition.value for condition in self.definition}


@record()
class PickedSlices:
    """The slices that a search has picked, the clearest first, and how many it tried."""

    slices: list[PickedSlice]
    tried: int


@record()
class SearchSpace:
    """The columns to search, and the reason for leaving out each of the others."""

    columns: list[SearchedColumn]
    left_out: dict[str, str]
    sample_rows: int | None = None
    """If a cluster sent the columns for only a sample: how many leading rows make up the sample."""
    picks: PickedSlices | None = None
    """The slices that were picked on such a sample, once the cluster has counted them."""
    pick_bits: Array | None = None
    """For each row of those counts, a bit for each of the picked slices that the row is in."""

    @property
    def names(self) -> list[str]:
        """The names of the columns that are searched."""
        return list(dict.fromkeys(column.name for column in self.columns))

    def rows_of(self, picks: PickedSlices) -> list[Array]:
        """The positions of the rows in each picked slice."""
        if self.pick_bits is None:
            masks = [rows_meeting(pick.indexes, self.columns) for pick in picks.slices]
        else:
            masks = [self.pick_bits >> bit & 1 for bit in range(len(picks.slices))]
        return [np.flatnonzero(mask) for mask in masks]
