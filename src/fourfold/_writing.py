"""Write files whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from fourfold.errors import InputError, quoted

FilePath: TypeAlias = str | os.PathLike[str]


def as_path(path: object) -> Path:
    """A path that a user gave."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"{quoted(path)} is not a path. Give the name of a file.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown ~name)


def check_target(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place that cannot or must not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not path.resolve().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name, or allow writing to it.")


def write_one(path: FilePath, content: bytes) -> None:
    """Write one file that a user named."""
    check_target(as_path(path))
    write_whole({as_path(path): content})


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write all files beside their places, and only then move them in."""
    drafts: dict[Path, Path] = {}
    path = None
    try:
        for path, content in contents.items():
            target = path.resolve()
            if target.exists() and not target.is_file():  # a pipe or device cannot be replaced
                target.write_bytes(content)
                continue
            draft = target.with_name(f".fourfold-{os.urandom(6).hex()}.tmp")
            drafts[draft] = target
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose a place that is writable and has room."
        ) from error
    finally:
        for draft in filter(os.path.lexists, drafts):
            draft.unlink()
