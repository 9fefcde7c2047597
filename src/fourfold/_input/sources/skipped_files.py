"""Account for the files of a folder that are not read: each stops the run, or is named."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from fourfold._input.detection.names import squashed, suggested_role, words
from fourfold._input.formats import read_table
from fourfold._input.formats.encoding import Text
from fourfold._input.formats.file_table import EmptyFileError, FileTable
from fourfold._input.sources.folders import Folder, holds_no_table
from fourfold._input.sources.paths import File, folders_in
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.json_values import START_OF_A_RESULT
from fourfold._support.wording import listing
from fourfold._tables.saving import SIGNATURE
from fourfold.errors import InputError

_SAVED_MODEL_WORDS = {"model", "checkpoint", "weights", "optimizer", "scheduler", "scaler", "args"}
_SAVED_MODEL_WORDS |= {"tokenizer", "vectorizer", "encoder", "pipeline", "classifier", "state"}
_ENDINGS_OF_MODELS = {".joblib", ".pt", ".pth", ".bin", ".h5", ".pb"}
_ENDINGS_OF_ANYTHING = {".pkl", ".pickle", ".rds", ".zip"}


def account_for_other_files(
    files: Sequence[File], tables: Sequence[FileTable], options: Options
) -> list[Finding]:
    """Refuse a folder in which cases would go unread, and name what else was passed over.

    `tables` are those of `files`, which came from the data or from the truth in `options`.
    """
    read = {file.path for file in files}
    folders = [*folders_in(options.data), *folders_in(options.truth_from)]
    names = []
    for folder in folders:
        if read.isdisjoint(folder.tables):
            continue
        others = [path for path in folder.others if path not in read and not _is_empty(path)]
        logs = [path for path in folder.logs if path not in read and _has_header(path, tables)]
        _check_hold_no_cases([*others, *logs], folder, tables)
        hidden = [path for path in folder.hidden if path not in read and not _is_empty(path)]
        names += [path.relative_to(folder.path).as_posix() for path in (*others, *hidden)]
    if not names:
        return []
    message = (
        f"These files in the folder were not read: {listing(names, most=20)}. If any holds cases, "
        "name it as well."
    )
    return [Finding("files_passed_over", message)]


def _check_hold_no_cases(paths: list[Path], folder: Folder, tables: Sequence[FileTable]) -> None:
    doubtful = [path for path in paths if _may_hold_cases(path, tables)]
    if doubtful:
        pattern = folder.path / "**" / f"*{folder.tables[0].suffix}"
        raise InputError(
            f"{listing(doubtful, spell=str)} may hold cases, which would not be counted. Name the "
            "files to read, after unpacking or converting any that need it, or leave the others "
            f"out with a pattern such as '{pattern}'."
        )


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _has_header(log: Path, tables: Sequence[FileTable]) -> bool:
    """Whether a line near the start of a log is just the header of one of the tables."""
    if not log.is_file():
        return False
    headers = {squashed(" ".join(table.names)) for table in tables if table.has_header}
    start = Text(File(log, str(log)), None).first_bytes().decode(errors="replace")
    return not headers.isdisjoint(map(squashed, start.splitlines()))


def _is_archive_without_tables(path: Path) -> bool:
    """Whether a file is a zip of only code, notes, pictures and the like."""
    try:
        with ZipFile(path) as archive:
            return all(e.is_dir() or holds_no_table(Path(e.filename)) for e in archive.infolist())
    except (BadZipFile, NotImplementedError, UnicodeError):
        return False


def _may_hold_cases(path: Path, tables: Sequence[FileTable]) -> bool:
    """Whether a file is like the folder's tables, or cannot be opened to tell."""
    if not path.is_file():  # a broken link, or a pipe
        return True
    file = File(path, str(path))
    start = Text(file, None).first_bytes()
    if start.startswith(SIGNATURE) or START_OF_A_RESULT.match(start) or _is_saved_model(path):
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
        is_note = path.suffix.lower() in (".json", ".txt", "") and b"\0" not in start
        mentioned = re.findall(r"\w+", start.decode(errors="replace"))
        return not is_note or _shares_columns(mentioned, columns)
    if _shares_columns(other.names, columns):
        return True
    roles = set(map(suggested_role, other.names)) if other.has_header else set()
    if "truth" in roles and roles & {"pred", "score"}:
        return True
    is_as_wide = len(other.names) in {len(table.names) for table in tables}
    return is_as_wide and not (other.has_header and columns)


def _is_saved_model(path: Path) -> bool:
    """Whether a file is named as a saved model is, such as `best.pt` or `label_encoder.pkl`."""
    name = set(words(path.stem))
    is_model = path.suffix.lower() in _ENDINGS_OF_MODELS
    is_model |= path.suffix.lower() in _ENDINGS_OF_ANYTHING and bool(name & _SAVED_MODEL_WORDS)
    is_predictions = any(suggested_role(word) in ("pred", "score") for word in name)
    return is_model and not is_predictions


def _shares_columns(names: Collection[str], columns: set[str]) -> bool:
    """Whether some names include two of the columns, or the only one."""
    shared = columns.intersection(map(squashed, names))
    return bool(shared) and len(shared) >= min(len(columns), 2)
