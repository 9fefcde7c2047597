"""Write files atomically, and never over an input or a file of another kind."""

import os
import signal
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from fourfold._support.wording import joined, quoted
from fourfold.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]
_BYTES_TO_RECOGNIZE = 16 << 20


class FileKind(NamedTuple):
    """A kind of file that fourfold writes, and a test that recognizes it by its first bytes."""

    title: str
    recognizes: Callable[[bytes], object]


def as_path(path: object) -> Path:
    """Convert a user's file name to a `Path`, expanding `~` and refusing what is no valid path."""
    if isinstance(path, str | os.PathLike):
        with suppress(UnicodeError):  # half a surrogate pair
            if b"\0" not in os.fsencode(path):
                return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for ~unknown)
    raise InputError(f"{quoted(path)} is not a path. Give the name of a file.")


def paths_among(*values: object) -> list[Path]:
    """The values that are file names, as paths. Other values, such as dataframes, are skipped."""
    return [as_path(value) for value in values if isinstance(value, str | os.PathLike)]


def real_path(path: Path) -> Path:
    """The path with its symbolic links resolved.

    `Path.resolve` will not do: before Python 3.13 it raises RuntimeError if the links form a loop.
    """
    return Path(os.path.realpath(path))


def let_ctrl_c_end_waiting() -> None:
    """Let Ctrl-C interrupt a wait on a pipe. Importing Polars makes such waits resume instead."""
    if hasattr(signal, "siginterrupt"):  # not on Windows
        signal.siginterrupt(signal.SIGINT, True)


def check_target(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output path that is in no folder, is a folder, is read-only, or is an input."""
    with _os_errors_as_input_errors(path):
        folder = real_path(path).parent
        if not folder.is_dir():
            raise InputError(
                f"Cannot write {path}: there is no folder {path.parent}. Create it first."
            )
        mode = _file_mode(path)
        if mode is None:
            return
        if stat.S_ISDIR(mode):
            raise InputError(f"{path} is a folder. Name a file to write.")
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name, or allow writing to it.")


def check_suffix(path: Path, suffixes: Collection[str]) -> None:
    """Refuse an output whose name ends in none of the suffixes that can be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"The name {path} does not say which format to write. "
            f"End it with {joined(suffixes, 'or')}."
        )


def check_replaceable(path: Path, kind: FileKind) -> None:
    """Refuse to replace a file, unless it is empty or of the kind that is to be written.

    This protects the inputs that are not known by name, such as those behind a sum of tables.
    """
    with _os_errors_as_input_errors(path):
        if not path.is_file():
            return
        with path.open("rb") as file:
            start = file.read(_BYTES_TO_RECOGNIZE)
    if start and not kind.recognizes(start):
        raise InputError(
            f"{path} is not {kind.title}, and would be overwritten. "
            "Choose another name, or delete that file first."
        )


def write_one(path: FilePath, content: bytes, kind: FileKind | None = None) -> None:
    """Check a path that a user named, and write one file there atomically.

    If `kind` is given, an existing file is replaced only if it is of that kind.
    """
    target = as_path(path)
    check_target(target)
    if kind is not None:
        check_replaceable(target, kind)
    write_whole({target: content})


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write several files atomically: all go to temporary files first, and are then renamed."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _os_errors_as_input_errors(path):
                mode = _file_mode(path)
                if mode is None or stat.S_ISREG(mode):
                    drafts[path] = real_path(path).with_name(f".fourfold-{os.urandom(6).hex()}.tmp")
                    _write_draft(drafts[path], content, mode)
                else:  # a pipe or device cannot be replaced
                    let_ctrl_c_end_waiting()
                    path.write_bytes(content)
        for path, draft in drafts.items():
            with _os_errors_as_input_errors(path):
                draft.replace(real_path(path))
    finally:
        for draft in drafts.values():
            with suppress(OSError):  # it was moved in, or never made
                draft.unlink()


def _write_draft(draft: Path, content: bytes, mode: int | None) -> None:
    """Write a new temporary file and flush it to disk, with the permissions `mode` if given."""
    with draft.open("xb") as file:
        if mode is not None:  # first, so that a private report is never open to others
            draft.chmod(mode & 0o777)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _file_mode(path: Path) -> int | None:
    """A file's type and permission bits, or None if it does not exist.

    Unlike `Path.exists`, this hides no other error.
    """
    try:
        return path.stat().st_mode
    except FileNotFoundError:
        return None


@contextmanager
def _os_errors_as_input_errors(path: Path) -> Iterator[None]:
    """Turn an `OSError` inside the block into an `InputError`: `path` cannot be written."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose a place that is writable and has room."
        ) from error
