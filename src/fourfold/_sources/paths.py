"""Which files a user means."""

import glob
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fourfold._wording import joined, quoted
from fourfold._writing import FilePath, as_path, let_ctrl_c_end_waiting, real_path
from fourfold.errors import InputError

_SUFFIXES = (".csv", ".tsv", ".parquet", ".arrow", ".feather", ".ipc", ".jsonl", ".ndjson", ".xlsx")
_SUFFIXES_IF_ALONE = (".fourfold", ".json", ".txt")


@dataclass(frozen=True)
class File:
    """A file that can be read more than once."""

    path: Path
    title: str


def find_paths(given: Iterable[FilePath]) -> list[Path]:
    """The files behind names, patterns and folders. "-" is standard input."""
    try:
        paths = [path for name in given for path in _expanded(as_path(name))]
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
        return File(path, str(path))
    let_ctrl_c_end_waiting()
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return _copied(sys.stdin.buffer, "Standard input", cleanup)
    with path.open("rb") as pipe:
        return _copied(pipe, str(path), cleanup)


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
    elif matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        for match in map(Path, matches):
            if not match.is_dir():
                yield match
            elif "**" not in str(path):  # which has matched the folder's files already
                yield from _tables_in(match)
    else:
        raise InputError(f"There is no file {path}. Check its name and folder.")


def _check_no_copies(paths: list[Path]) -> None:
    first_called: dict[Path, Path] = {}
    for path in paths:
        stem = path.with_name(path.name.removesuffix(".gz")).with_suffix("")
        if (first := first_called.setdefault(stem, path)) != path:
            raise InputError(
                f"{first} and {path} may be one table saved twice, which would count twice. "
                "Name the files themselves."
            )


def _tables_in(folder: Path) -> list[Path]:
    """The tables in a folder and below it, without the markers and notes that tools leave there."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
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
