"""The `where=` option: which values of a column a condition keeps, whatever holds the column."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from fourfold._columns.cell_text import comparable
from fourfold._columns.column import column_title
from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import joined, listing, option, quoted
from fourfold.errors import InputError

Value = TypeVar("Value")


@record()
class Where:
    """For each of some columns, the values of which a row must have one."""

    wanted: Mapping[str, Sequence[object]]

    def kept(self, name: str, values: Iterable[Value]) -> list[Value]:
        """Those of a column's distinct values that are wanted: as text, or as the same number."""
        keys = {comparable(value) for value in self.wanted[name]}
        return [value for value in values if comparable(value) in keys]

    def mask(self, columns: Sequence[Labels]) -> Array:
        """Which rows are kept, given each of its columns in order."""
        masks, seen = [], {}
        for name, column in zip(self.wanted, columns, strict=True):
            whole = column.with_missing_as_value()
            seen[name] = whole.distinct()
            masks.append(whole.where(set(self.kept(name, seen[name])).__contains__))
        mask: Array = np.logical_and.reduce(masks)
        self.check(seen, any_left=bool(mask.any()))
        return mask

    def check(self, seen: Mapping[str, Iterable[object]], *, any_left: bool) -> None:
        """Refuse a value that its column never has, since that is most likely a slip."""
        for name, values in seen.items():
            present = sorted((value for value in values if value is not None), key=str)
            keys = {comparable(value) for value in values}
            if absent := [value for value in self.wanted[name] if comparable(value) not in keys]:
                raise InputError(
                    f"{column_title(name)} has no {quoted(absent[0])}. "
                    f"Give {option('where')} one of {listing(present, most=12)}."
                )
        if not any_left:
            raise InputError(
                f"No row meets the conditions on {joined(map(repr, self.wanted))} together. "
                f"Leave one of them out of {option('where')}."
            )


EVERY_ROW = Where({})
