"""Account for the files of a folder that are not read: each stops the run, or is named."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from fourfold._columns.roles import Role
from fourfold._input.detection.names import squashed, suggested_role, words
from fourfold._input.formats import read_table
from fourfold._input.formats.encoding import TextFile
from fourfold._input.formats.file_table import EmptyFileError, FileTable
from fourfold._input.sources.folders import Folder, holds_no_table
from fourfold._input.sources.paths import File, folders_in
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.json_values import START_OF_A_RESULT
from fourfold._support.wording import listing
from fourfold._tables.saving import SIGNATURE
from fourfold.errors import InputError

_SAVED_MODEL_WORDS = {
    *("model", "checkpoint", "weights", "optimizer", "scheduler", "scaler", "args"),
    *("tokenizer", "vectorizer", "encoder", "pipeline", "classifier", "state"),
}
_ENDINGS_OF_MODELS = {".joblib", ".pt", ".pth", ".bin", ".h5", ".pb"}
_ENDINGS_OF_ANYTHING = {".pkl", ".pickle", ".rds", ".zip"}


def account_for_skipped_files(
    files: Sequence[File], tables: Sequence[FileTable], options: Options
) -> list[Finding]:
    """Refuse a folder in which cases would go unread, and return a note on other unread files.

    `files` are the files that are read, for `options.data` or `options.truth_from`, and `tables`
    are their tables.
    """
    read_paths = {file.path for file in files}
    folders = [*folders_in(options.data), *folders_in(options.truth_from)]
    skipped_names = []
    for folder in folders:
        if read_paths.isdisjoint(folder.tables):
            continue
        others = [
            path for path in folder.others if path not in read_paths and not _is_empty_file(path)
        ]
        logs = [
            path
            for path in folder.logs
            if path not in read_paths and _log_has_table_header(path, tables)
        ]
        _check_hold_no_cases([*others, *logs], folder, tables)
        hidden = [
            path for path in folder.hidden if path not in read_paths and not _is_empty_file(path)
        ]
        skipped_names += [path.relative_to(folder.path).as_posix() for path in (*others, *hidden)]
    if not skipped_names:
        return []
    message = (
        f"These files in the folder were not read: {listing(skipped_names, most=20)}. If any "
        "holds cases, name it as well."
    )
    return [Finding("files_passed_over", message)]


def _check_hold_no_cases(paths: list[Path], folder: Folder, tables: Sequence[FileTable]) -> None:
    """Refuse a folder if any of its unread files, `paths`, may hold cases as its `tables` do."""
    doubtful = [path for path in paths if _may_hold_cases(path, tables)]
    if doubtful:
        pattern = folder.path / "**" / f"*{folder.tables[0].suffix}"
        raise InputError(
            f"{listing(doubtful, spell=str)} may hold cases, which would not be counted. Name the "
            "files to read, after unpacking or converting any that need it, or leave the others "
            f"out with a pattern such as '{pattern}'."
        )


def _is_empty_file(path: Path) -> bool:
    """Whether a path is a regular file of zero bytes."""
    return path.is_file() and not path.stat().st_size


def _log_has_table_header(log: Path, tables: Sequence[FileTable]) -> bool:
    """Whether a line near the start of a log is just the header of one of the tables."""
    if not log.is_file():
        return False
    headers = {squashed(" ".join(table.names)) for table in tables if table.has_header}
    first_bytes = TextFile(File(log, str(log)), None).first_bytes().decode(errors="replace")
    return not headers.isdisjoint(map(squashed, first_bytes.splitlines()))


def _is_archive_without_tables(path: Path) -> bool:
    """Whether a file is a zip of only code, notes, pictures and the like."""
    try:
        with ZipFile(path) as archive:
            return all(
                member.is_dir() or holds_no_table(Path(member.filename))
                for member in archive.infolist()
            )
    except (BadZipFile, NotImplementedError, UnicodeError):
        return False


def _may_hold_cases(path: Path, tables: Sequence[FileTable]) -> bool:
    """Whether an unread file resembles the folder's `tables`, or cannot be opened to tell."""
    if not path.is_file():  # a broken link, or a pipe
        return True
    file = File(path, str(path))
    first_bytes = TextFile(file, None).first_bytes()
    if (
        first_bytes.startswith(SIGNATURE)
        or START_OF_A_RESULT.match(first_bytes)
        or _is_saved_model(path)
    ):
        return False
    if _is_archive_without_tables(path):
        return False
    columns = {squashed(name) for table in tables if table.has_header for name in table.names}
    columns.discard("")
    try:
        other = read_table(file, Options(), ())
    except EmptyFileError:
        return False
    except InputError:
        is_note = path.suffix.lower() in (".json", ".txt", "") and b"\0" not in first_bytes
        mentioned = re.findall(r"\w+", first_bytes.decode(errors="replace"))
        return not is_note or _shares_columns(mentioned, columns)
    if _shares_columns(other.names, columns):
        return True
    roles = set(map(suggested_role, other.names)) if other.has_header else set()
    if Role.TRUTH in roles and roles & {"pred", "score"}:
        return True
    if other.has_header and columns:  # both have names, and the names differ
        return False
    return len(other.names) in {len(table.names) for table in tables}


def _is_saved_model(path: Path) -> bool:
    """Whether a file is named as a saved model is, such as `best.pt` or `label_encoder.pkl`."""
    name_words = set(words(path.stem))
    if any(suggested_role(word) in ("pred", "score") for word in name_words):
        return False
    ending = path.suffix.lower()
    if ending in _ENDINGS_OF_MODELS:
        return True
    return ending in _ENDINGS_OF_ANYTHING and not name_words.isdisjoint(_SAVED_MODEL_WORDS)


def _shares_columns(names: Collection[str], columns: set[str]) -> bool:
    """Whether `names` include two of the normalised names `columns`, or the only one."""
    shared = columns.intersection(map(squashed, names))
    return bool(shared) and len(shared) >= min(len(columns), 2)
