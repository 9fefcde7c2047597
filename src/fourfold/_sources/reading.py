"""From whatever a user gives as data to checked rows."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fourfold._columns.arrays import library_of
from fourfold._sources.detect import detect
from fourfold._sources.memory import ARGUMENTS, Memory
from fourfold._sources.source import Reading, Request, Roles, Source
from fourfold._writing import as_path
from fourfold.errors import InputError


def read(data: Any, given: Roles, request: Request, pos_label: Any) -> Reading:
    """The rows of arrays, or of the named or detected columns of some data."""
    if data is None:
        if not given.get("truth") or not (given.get("preds") or given.get("scores")):
            raise InputError(
                "Give y_true with y_pred or y_score. A dataframe or a file goes in data=."
            )
        return Memory({}).read(given, request)
    source = _open(data)
    roles = {role: names for role, names in detect(source, given, pos_label).items() if names}
    if not isinstance(source, Memory):
        for role, columns in roles.items():
            if not all(isinstance(column, str) for column in columns):
                raise InputError(f"{ARGUMENTS.get(role, role)}= must name a column of the data.")
    names = {role: [c for c in columns if isinstance(c, str)] for role, columns in roles.items()}
    return replace(source.read(roles, request), names=names)


def _open(data: Any) -> Source:
    if isinstance(data, str | os.PathLike):
        from fourfold._sources.files import CsvFile

        return CsvFile(as_path(data))
    if isinstance(data, Mapping):
        return Memory(data)
    if library_of(data) == "pandas" and data.ndim == 2:
        return Memory(dict(data.items()))
    raise InputError(f"data= cannot be of type {type(data).__name__}. Give a dataframe or a path.")
