"""Which files a user means."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from fourfold._wording import joined, quoted
from fourfold._writing import FilePath, as_path, let_ctrl_c_end_waiting, real_path
from fourfold.errors import InputError

_SUFFIXES = (".csv", ".tsv", ".parquet", ".arrow", ".feather", ".ipc", ".jsonl", ".ndjson", ".xlsx")
_SUFFIXES_IF_ALONE = (".fourfold", ".part", ".json", ".txt", ".npz", ".npy")
_TABLE_FORMATS = {
    "_delta_log": ("a Delta table", "pl.scan_delta(folder)"),
    "metadata/*.metadata.json": ("an Iceberg table", "pl.scan_iceberg(table)"),
    ".hoodie": ("a Hudi table", "a Spark frame"),
}
"""What marks a folder whose files hold old rows beside the present ones, and what reads it."""


@dataclass(frozen=True)
class File:
    """A file that can be read more than once."""

    path: Path
    title: str

    @property
    def stem(self) -> Path:
        """Its path without the endings that name its format."""
        return _stem(self.path)

    @cached_property
    def partitions(self) -> dict[str, str | None]:
        """The columns that its folders stand for, as `label=1` does. Hive writes them so."""
        pairs = (unquote(folder).partition("=") for folder in self.path.parent.parts)
        return {
            name: None if value == "__HIVE_DEFAULT_PARTITION__" else value
            for name, sign, value in pairs
            if name and sign
        }


def paths_in(data: object) -> list[Path]:
    """The files that some data names, or none if it is something else."""
    names = data if isinstance(data, list | tuple) else [data]
    paths = [name for name in names if isinstance(name, str | os.PathLike)]
    return _find_paths(paths) if len(paths) == len(names) else []


def _find_paths(given: Iterable[FilePath]) -> list[Path]:
    """The files behind names, patterns and folders. "-" is standard input."""
    try:
        named = list(map(as_path, given))
        paths = [path for name in named for path in _expanded(name)]
        if len(paths) > 1 or paths != named:
            _check_are_loose(paths)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(error.filename)}: {error.strerror}.") from None
    # A pattern also finds the marker of a finished job, and the lock of an open workbook.
    paths = [path for path in paths if not path.name.startswith(("_SUCCESS", "~$"))] or paths
    if not paths:
        raise InputError("No file was given. Name at least one.")
    seen = set()
    for path in paths:
        if real_path(path) in seen:
            raise InputError(f"{path} is given twice, and would count twice. Give it once.")
        seen.add(real_path(path))
    return paths


def readable(path: Path, cleanup: ExitStack) -> File:
    """The file itself or, for a pipe, a temporary copy of what comes through it."""
    if str(path) != "-" and path.is_file():
        cleanup.enter_context(_unchanged(path))
        return File(path, str(path))
    let_ctrl_c_end_waiting()
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return _copied(sys.stdin.buffer, "Standard input", cleanup)
    with path.open("rb") as pipe:
        return _copied(pipe, str(path), cleanup)


@contextmanager
def _unchanged(path: Path) -> Iterator[None]:
    """Refuse a file that changes meanwhile. It is read more than once, so versions would mix."""

    def version() -> tuple[int, ...] | None:
        with suppress(OSError):
            return (status := path.stat()).st_ino, status.st_size, status.st_mtime_ns
        return None

    before = version()
    changed = InputError(f"{path} changed while it was being read. Run again once it is complete.")
    try:
        yield
    except Exception:
        if version() == before:
            raise
        raise changed from None
    if version() != before:
        raise changed


def _copied(pipe: BinaryIO, title: str, cleanup: ExitStack) -> File:
    try:
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fourfold-")), "input")
        with copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
    except OSError as error:
        raise InputError(
            f"{title} cannot be copied to a temporary file: {error.strerror}. "
            "Set TMPDIR to a folder that has room, or name a file."
        ) from None
    return File(copy, title)


def _expanded(path: Path) -> Iterator[Path]:
    if "://" in str(path) or ":/" in str(path)[2:]:
        raise InputError(f"{path} looks like an address. Download the file, and give its path.")
    if path.is_dir():
        yield from _tables_in(path)
    elif str(path) == "-" or path.exists():
        yield path
    elif matches := sorted(glob.glob(str(path), recursive=True), key=_in_order):  # noqa: PTH207
        for match in map(Path, matches):
            if not match.is_dir():
                yield match
            elif "**" not in str(path):  # which has matched the folder's files already
                yield from _tables_in(match)
    else:
        raise InputError(f"There is no file {path}. Check its name and folder.")


def _in_order(path: str | Path) -> list[str]:
    """A key that puts part 2 before part 10, as they were written."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in Path(path).parts]


def _stem(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".gz") or path.name).with_suffix("")


def _check_are_loose(paths: list[Path]) -> None:
    for folder in {
        folder
        for parent in {p.parent for p in paths}
        for folder in (parent / "_").absolute().parents
    }:
        for mark, (kind, reader) in _TABLE_FORMATS.items():
            if any(folder.glob(mark)):
                raise InputError(
                    f"{folder} is {kind}, whose files also hold rows that were replaced or "
                    f"deleted. In Python, give {reader} to evaluate as data=."
                )


def _check_no_copies(paths: list[Path]) -> None:
    first_called: dict[Path, Path] = {}
    for path in paths:
        if (first := first_called.setdefault(_stem(path), path)) != path:
            raise InputError(
                f"{first} and {path} may be one table saved twice, which would count twice. "
                "Name the files themselves."
            )


def _tables_in(folder: Path) -> list[Path]:
    """The tables in a folder and below it, without the markers and notes that tools leave there."""
    files = [
        path
        for path in sorted(folder.rglob("*"), key=_in_order)
        if path.is_file()
        and not any(
            part.startswith((".", "_", "~$")) and "=" not in part
            for part in path.relative_to(folder).parts
        )
    ]

    def ending_in(*suffixes: str) -> list[Path]:
        return [path for path in files if path.name.lower().removesuffix(".gz").endswith(suffixes)]

    groups = (ending_in(*_SUFFIXES), *map(ending_in, _SUFFIXES_IF_ALONE))
    if found := next(filter(None, groups), None):
        _check_no_copies(found)
        return found
    raise InputError(
        f"The folder {folder} holds no {joined((*_SUFFIXES, *_SUFFIXES_IF_ALONE), 'or')} file. "
        "Name the files themselves."
    )
