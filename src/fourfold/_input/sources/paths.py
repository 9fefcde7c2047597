"""Which files a user means, by names, patterns, folders or a pipe."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from fourfold._input.sources.folders import (
    Folder,
    list_folder,
    natural_order,
    without_format_suffix,
)
from fourfold._support.wording import quoted
from fourfold._support.writing import FilePath, as_path, let_ctrl_c_end_waiting, real_path
from fourfold.errors import InputError

_VERSIONED_TABLES = {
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
    """What messages call the file."""

    @property
    def stem(self) -> Path:
        """The file's path without the endings that name its format, such as `.csv.gz`."""
        return without_format_suffix(self.path)

    @cached_property
    def partitions(self) -> dict[str, str | None]:
        """The value of each Hive partition, a folder such as `label=1`, that the file lies in."""
        values: dict[str, str | None] = {}
        for folder in self.path.parent.parts:
            name, equals_sign, value = unquote(folder).partition("=")
            if name and equals_sign:
                values[name] = None if value == "__HIVE_DEFAULT_PARTITION__" else value
        return values


def paths_in(data: object) -> list[Path]:
    """The files that a `data` argument names by paths, patterns or folders. [] if it is no path."""
    items = data if isinstance(data, list | tuple) else [data]
    names = [item for item in items if isinstance(item, str | os.PathLike)]
    if len(names) < len(items):
        return []
    return _find_paths(names)


def folders_in(data: object) -> list[Folder]:
    """List the folders that a `data` argument names. It may be a list, or a dict of models."""
    if isinstance(data, Mapping):
        return folders_in(list(data.values()))
    if isinstance(data, list | tuple):
        return [folder for item in data for folder in folders_in(item)]
    if not isinstance(data, str | os.PathLike):
        return []
    return [list_folder(path) for path in _matching_paths(as_path(data)) if path.is_dir()]


def readable(path: Path, cleanup: ExitStack) -> File:
    """A path as a file that can be read repeatedly: a pipe, or "-", is copied to a temporary file.

    When `cleanup` closes, the copy is removed, or a file that has changed meanwhile is refused.
    """
    if str(path) != "-" and path.is_file():
        cleanup.enter_context(_refusing_changes(path))
        return File(path, str(path))
    let_ctrl_c_end_waiting()
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return _copy_to_temporary_file(sys.stdin.buffer, "Standard input", cleanup)
    with path.open("rb") as pipe:
        return _copy_to_temporary_file(pipe, str(path), cleanup)


def _find_paths(names: Iterable[FilePath]) -> list[Path]:
    """The files behind names, patterns and folders. "-" is standard input. Refuse a repeat."""
    try:
        named_paths = list(map(as_path, names))
        paths = [path for name in named_paths for path in _files_named_by(name)]
        if len(paths) > 1 or paths != named_paths:
            _check_not_in_versioned_table(paths)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(error.filename)}: {error.strerror}.") from None
    if not paths:
        raise InputError("No file was given. Name at least one.")
    if not all(map(_is_marker_or_lock, paths)):  # a pattern finds those too
        paths = [path for path in paths if not _is_marker_or_lock(path)]
    seen = set()
    for path in paths:
        if real_path(path) in seen:
            raise InputError(f"{path} is given twice, and would count twice. Give it once.")
        seen.add(real_path(path))
    return paths


@contextmanager
def _refusing_changes(path: Path) -> Iterator[None]:
    """Refuse a file that changes within this context, since its readings would mix versions."""
    before = _file_version(path)
    changed = InputError(f"{path} changed while it was being read. Run again once it is complete.")
    try:
        yield
    except Exception:
        if _file_version(path) == before:
            raise
        raise changed from None
    if _file_version(path) != before:
        raise changed


def _file_version(path: Path) -> tuple[int, int, int] | None:
    """A file's inode, size and time of last change, or None if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _copy_to_temporary_file(pipe: BinaryIO, title: str, cleanup: ExitStack) -> File:
    """Copy all that comes through a pipe to a file, which is removed when `cleanup` closes."""
    try:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fourfold-"))
        copy = Path(folder, "input")
        with copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
    except OSError as error:
        raise InputError(
            f"{title} cannot be copied to a temporary file: {error.strerror}. "
            "Set TMPDIR to a folder that has room, or name a file."
        ) from None
    return File(copy, title)


def _is_marker_or_lock(path: Path) -> bool:
    """Whether a file is the marker of a finished Spark job, or the lock of an open workbook."""
    return path.name == "_SUCCESS" or path.name.startswith("~$")


def _files_named_by(name: Path) -> Iterator[Path]:
    """Yield the files behind one name, pattern or folder. Refuse a URL, or a name without any."""
    if "://" in str(name) or ":/" in str(name)[2:]:
        raise InputError(f"{name} looks like an address. Download the file, and give its path.")
    matches = _matching_paths(name)
    if not matches:
        raise InputError(f"There is no file {name}. Check its name and folder.")
    for match in matches:
        if match.is_dir():
            yield from list_folder(match).tables
        else:
            yield match


def _matching_paths(name: Path) -> list[Path]:
    """The file or folder of this name, or else the paths that it matches as a glob pattern."""
    if str(name) == "-" or name.exists():
        return [name]
    texts = glob.glob(str(name), recursive=True)  # noqa: PTH207
    matches = [Path(text) for text in sorted(texts, key=natural_order)]
    if "**" not in str(name):
        return matches
    # Such a pattern may match a folder and its files too, which must not count twice.
    parents = {folder for match in matches for folder in match.parents}
    return [match for match in matches if match not in parents and not _is_empty_folder(match)]


def _is_empty_folder(path: Path) -> bool:
    """Whether a path is a folder that holds nothing, or only names that start with a dot."""
    return path.is_dir() and not any(path.glob("[!.]*"))


def _check_not_in_versioned_table(paths: list[Path]) -> None:
    """Refuse files that lie within a Delta, Iceberg or Hudi table, which keeps deleted rows."""
    enclosing_folders = set()
    for parent in {path.parent for path in paths}:
        enclosing_folders.add(parent.absolute())
        enclosing_folders.update(parent.absolute().parents)
    for folder in enclosing_folders:
        for mark, (kind, reader) in _VERSIONED_TABLES.items():
            if any(folder.glob(mark)):
                raise InputError(
                    f"{folder} is {kind}, whose files also hold rows that were replaced or "
                    f"deleted. In Python, give {reader} to evaluate as data=."
                )
