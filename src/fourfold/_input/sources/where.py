"""The `where=` option: which values of a column a condition keeps, whatever holds the column."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from fourfold._columns.cell_text import matching_key
from fourfold._columns.column import column_title
from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import joined, listing, option, quoted
from fourfold.errors import InputError

Value = TypeVar("Value")


@record()
class Where:
    """Conditions on rows: a row is kept if it has one of the wanted values in each column."""

    wanted: Mapping[str, Sequence[object]]
    """The wanted values, by the name of their column."""

    def kept(self, name: str, values: Iterable[Value]) -> list[Value]:
        """The `values` of the column `name` that equal a wanted one, as text or as a number."""
        keys = {matching_key(value) for value in self.wanted[name]}
        return [value for value in values if matching_key(value) in keys]

    def mask(self, columns: Sequence[Labels]) -> Array:
        """A mask of the rows that meet every condition. `columns` are in the order of `wanted`."""
        masks = []
        values_seen = {}
        for name, column in zip(self.wanted, columns, strict=True):
            labels = column.with_missing_as_value()
            values_seen[name] = labels.distinct()
            kept_values = set(self.kept(name, values_seen[name]))
            masks.append(labels.where(kept_values.__contains__))
        mask: Array = np.logical_and.reduce(masks)
        self.check_matches(values_seen, any_row_kept=bool(mask.any()))
        return mask

    def check_matches(
        self, values_seen: Mapping[str, Iterable[object]], *, any_row_kept: bool
    ) -> None:
        """Refuse a wanted value that its column never has, and conditions that leave no row.

        Either is most likely a slip. `values_seen` has the distinct values of each column.
        """
        for name, values in values_seen.items():
            present = sorted((value for value in values if value is not None), key=str)
            keys = {matching_key(value) for value in values}
            absent = [value for value in self.wanted[name] if matching_key(value) not in keys]
            if absent:
                raise InputError(
                    f"{column_title(name)} has no {quoted(absent[0])}. "
                    f"Give {option('where')} one of {listing(present, most=12)}."
                )
        if not any_row_kept:
            raise InputError(
                f"No row meets the conditions on {joined(map(repr, self.wanted))} together. "
                f"Leave one of them out of {option('where')}."
            )


EVERY_ROW = Where({})
