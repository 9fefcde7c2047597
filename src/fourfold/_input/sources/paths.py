"""Which files a user means."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from fourfold._input.sources.folders import Folder, list_folder, natural_order, without_format
from fourfold._support.wording import quoted
from fourfold._support.writing import FilePath, as_path, let_ctrl_c_end_waiting, real_path
from fourfold.errors import InputError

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
        return without_format(self.path)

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


def folders_in(data: object) -> list[Folder]:
    """The folders that some data names, or that the data of any of several models names."""
    if isinstance(data, Mapping):
        return folders_in(list(data.values()))
    if isinstance(data, list | tuple):
        return [folder for name in data for folder in folders_in(name)]
    if not isinstance(data, str | os.PathLike):
        return []
    return [list_folder(path) for path in _matches(as_path(data)) if path.is_dir()]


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
    paths = [path for path in paths if not _is_marker(path)] or paths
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


def _is_marker(path: Path) -> bool:
    return path.name == "_SUCCESS" or path.name.startswith("~$")


def _expanded(path: Path) -> Iterator[Path]:
    if "://" in str(path) or ":/" in str(path)[2:]:
        raise InputError(f"{path} looks like an address. Download the file, and give its path.")
    matches = _matches(path)
    if not matches:
        raise InputError(f"There is no file {path}. Check its name and folder.")
    for match in matches:
        if match.is_dir():
            yield from list_folder(match).tables
        else:
            yield match


def _matches(path: Path) -> list[Path]:
    """The file or folder of this name, or else those that it matches as a pattern."""
    if str(path) == "-" or path.exists():
        return [path]
    names = glob.glob(str(path), recursive=True)  # noqa: PTH207
    matches = [Path(name) for name in sorted(names, key=natural_order)]
    if "**" not in str(path):
        return matches
    # Such a pattern may match a folder and its files too, which must not count twice.
    with_matches = {folder for match in matches for folder in match.parents}
    return [match for match in matches if match not in with_matches and not _is_empty_folder(match)]


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.glob("[!.]*"))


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
