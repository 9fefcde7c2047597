"""From whatever a user gives as data to checked rows, or to the table that was saved."""

import operator
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from fourfold._columns.arrays import library_of
from fourfold._sources.detect import detect, likely_ids
from fourfold._sources.memory import Memory
from fourfold._sources.paths import File, find_paths, readable
from fourfold._sources.source import ARGUMENTS, FileOptions, Reading, Request, Roles, Source
from fourfold._tables.loading import load
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.storage import SIGNATURE
from fourfold._tables.sweep import Sweep
from fourfold._wording import option
from fourfold.errors import InputError


def paths_in(data: Any) -> list[Path]:
    """The files that some data names, or none if it is something else."""
    names = data if isinstance(data, list | tuple) else [data]
    return find_paths(names) if all(isinstance(n, str | os.PathLike) for n in names) else []


def is_unordered(data: Any) -> bool:
    """Whether it is a frame whose engine may return its rows in any order."""
    return type(data).__module__.startswith(("pyspark", "duckdb", "_duckdb"))


def saved_total(paths: Sequence[Path]) -> ConfusionMatrix | Sweep | None:
    """The sum of the saved tables, if that is what the files are."""
    saved = [path for path in paths if path.is_file() and _starts_as_table(path)]
    if not saved:
        return None
    if others := [path for path in paths if path not in saved]:
        raise InputError(
            f"{saved[0]} is a saved table and {others[0]} is not. Save that as a table too."
        )
    tables = [load(path) for path in saved]
    for path, table in zip(saved, tables, strict=True):
        if type(table) is not type(tables[0]):
            raise InputError(
                f"Of {saved[0]} and {path}, one has scores and one has not, so they do not add. "
                "Report on them apart."
            )
    return reduce(operator.add, tables)


def read(
    data: Any, paths: Sequence[Path], given: Roles, request: Request, options: FileOptions
) -> Reading:
    """The rows of arrays, or of the named or detected columns of a dataframe or of files."""
    if not paths and (used := options.used()):
        raise InputError(f"{option(used[0])} is for reading files. Give a path as data=.")
    if data is None:
        if "truth" not in given or not given.keys() & {"preds", "scores"}:
            raise InputError(
                "Give y_true with y_pred or y_score, or a ConfusionMatrix or a Sweep on its own. "
                "A dataframe or a file goes in data=."
            )
        return Memory(()).read(given, request)
    with ExitStack() as cleanup:
        try:
            source = _open(data, [readable(path, cleanup) for path in paths], given, options)
            roles, notes = detect(source, given, request)
            names = {
                role: [c for c in found if isinstance(c, str)] for role, found in roles.items()
            }
            for role, columns in roles.items():
                if len(names[role]) < len(columns) and not isinstance(source, Memory):
                    raise InputError(
                        f"{ARGUMENTS.get(role, role)}= must name a column of the data."
                    )
            reading = source.read(roles, request)
            if request.pairs_by_position:
                reading = replace(reading, unused_ids=likely_ids(source))
        except OSError as error:
            if not paths:
                raise
            raise InputError(
                f"Cannot read {error.filename or paths[0]}: {error.strerror}."
            ) from None
    names = {} if source.is_counted else names
    return replace(reading, names=names, notes=[*reading.notes, *notes])


def _starts_as_table(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def _open(data: Any, files: Sequence[File], given: Roles, options: FileOptions) -> Source:
    if files:
        from fourfold._sources.files.source import Files

        wanted = [name for names in given.values() for name in names if isinstance(name, str)]
        return Files(files, options, wanted)
    if isinstance(data, Mapping) or (library_of(data) == "pandas" and data.ndim == 2):
        return Memory(data.items())
    from fourfold._sources.frames import open_frame

    return open_frame(data)
