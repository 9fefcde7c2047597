"""Sort out the arguments that may be one thing or several, a value or a column."""

import os
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from fourfold._sources.source import Roles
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


def read_by(by: Any, *, has_data: bool) -> tuple[list[Any], list[str | None], list[list[int]]]:
    """The columns to slice by, their names if they are arrays, and the places of those to cross."""
    if by is None:
        return [], [], []
    if isinstance(by, Mapping):
        return list(by.values()), list(map(str, by)), [[place] for place in range(len(by))]
    listed = [by] if isinstance(by, str) else by
    if (
        has_data
        and isinstance(listed, list | tuple)
        and all(isinstance(x, str | tuple) for x in listed)
    ):
        crossings = [[item] if isinstance(item, str) else list(item) for item in listed]
        names = list(dict.fromkeys(name for crossing in crossings for name in crossing))
        places = dict.fromkeys(tuple(map(names.index, crossing)) for crossing in crossings)
        return names, [None] * len(names), list(map(list, places))
    name = getattr(by, "name", None)
    return [by], [name if isinstance(name, str) and name else "by"], [[0]]
