"""Sort out the arguments that may be one thing or several, a value or a column."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any, Self

from fourfold._columns.labels import Labels
from fourfold._sources.source import Reading, Roles, is_names
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep


def roles_of(**given: Any) -> Roles:
    """The roles of the columns that were given, one each."""
    return {role: [column] for role, column in given.items() if column is not None}


def as_texts(texts: str | Iterable[str] | None) -> list[str] | None:
    """An option that may be given once or several times."""
    if texts is None:
        return None
    is_several = isinstance(texts, Iterable) and not isinstance(texts, str)
    return [str(text) for text in texts] if is_several else [str(texts)]


def is_data(value: object) -> bool:
    """Whether a first argument is a whole table, a dataframe or a path, rather than the truth."""
    is_frame = hasattr(type(value), "columns")
    return is_frame or isinstance(value, str | os.PathLike | ConfusionMatrix | Sweep)


def is_column(cost: object) -> bool:
    """Whether a cost is a column, or its name, rather than one number."""
    return not (cost is None or isinstance(cost, Number) or getattr(cost, "shape", None) == ())


@dataclass(frozen=True)
class SliceBy:
    """The `by=` option."""

    columns: list[Any]
    names: list[str | None]
    """None for a column of the data, which has its own."""
    crossings: list[list[int]]
    """For each way of slicing, the places of its columns."""

    @classmethod
    def read(cls, by: Any, *, has_data: bool) -> Self:
        """An array, a dict of them, a name, a tuple of names to cross, or a list of those."""
        if by is None:
            return cls([], [], [])
        if isinstance(by, Mapping):
            return cls(list(by.values()), list(map(str, by)), [[place] for place in range(len(by))])
        listed = [by] if isinstance(by, str | tuple) else by
        if has_data and isinstance(listed, list) and all(map(_names_columns, listed)):
            crossings = [[item] if isinstance(item, str) else list(item) for item in listed]
            names = list(dict.fromkeys(name for crossing in crossings for name in crossing))
            places = dict.fromkeys(tuple(map(names.index, crossing)) for crossing in crossings)
            return cls(names, [None] * len(names), list(map(list, places)))
        name = getattr(by, "name", None)
        return cls([by], [name if isinstance(name, str) and name else "by"], [[0]])

    @property
    def roles(self) -> Roles:
        """Its columns, to be read with the others."""
        return {"by": self.columns} if self.columns else {}

    def found_in(self, reading: Reading) -> list[dict[str, Labels]]:
        """Each way of slicing, as its columns by name."""
        names = [name or reading.names["by"][place] for place, name in enumerate(self.names)]
        return [{names[p]: reading.rows.by[p] for p in places} for places in self.crossings]


def _names_columns(item: object) -> bool:
    return isinstance(item, str) or (isinstance(item, tuple) and is_names(item))
