"""NumPy's `.npy` and `.npz` files. Nothing in them is unpickled."""

import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from fourfold._input.detection.keywords import CLASS_NAMES
from fourfold._input.detection.names import columns_called, squashed, suggested_role
from fourfold._input.formats.appended import appended_error
from fourfold._input.formats.arrow import table_of_frame
from fourfold._input.formats.file_table import FileTable, numbers_as_names
from fourfold._input.sources.paths import File
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

SIGNATURE = b"\x93NUMPY"


def is_archive(file: File) -> bool:
    """Whether a zip file holds NumPy's arrays."""
    with suppress(zipfile.BadZipFile, NotImplementedError), zipfile.ZipFile(file.path) as archive:
        return any(name.endswith(".npy") for name in archive.namelist())
    return False


def read_numpy(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """An array with a case in each row, or an archive of such arrays as its columns."""
    arrays, unreadable = _load(file)
    with_rows = [name for name, array in arrays.items() if name and array.ndim]
    if "" in arrays and arrays[""].dtype.names:
        arrays = {name: arrays[""][name] for name in arrays[""].dtype.names}
    arrays = {n: a for n, a in arrays.items() if a.ndim in (1, 2) and a.dtype.kind in "biufUS"}
    if not arrays:
        raise InputError(
            f"{file.title} holds no array of numbers or text with a case in each row. It may be "
            "damaged, have more axes, or need pickle. Load it in Python and give it to evaluate."
        )
    rows = _number_of_cases(arrays, wanted)
    columns = {name: array for name, array in arrays.items() if len(array) == rows}
    class_names = [name for name in arrays if squashed(name) in CLASS_NAMES and name not in columns]
    used = {*columns, *class_names}
    unused = [name for name in (*with_rows, *unreadable) if name not in used]
    if not any(columns_called(name, list(columns)) for name in wanted):
        _check_no_batches(list(columns), unused, options, file)
        _check_no_other_cases(list(columns), unused, file)
    if "" in columns and columns[""].ndim == 2 and not _is_one_column(columns[""]):
        columns = dict(zip(numbers_as_names(columns[""].shape[1]), columns[""].T, strict=True))
    frame = pl.DataFrame([_as_series(name or "1", array) for name, array in columns.items()])
    for name in class_names:
        frame = frame.with_columns(pl.lit(_as_series(name, arrays[name])).implode())
    notes = []
    if unused:
        message = (
            f"These arrays of {file.title} were not read, since they do not have a plain value or "
            f"a row of them for each of its {rows:,} cases: {listing(unused, most=20)}."
        )
        notes.append(Finding("arrays_passed_over", message))
    return replace(table_of_frame(file, frame.lazy()), has_header="" not in arrays, notes=notes)


def _load(file: File) -> tuple[dict[str, Array], list[str]]:
    """A file's arrays by name, and the names of those that need pickle. A lone one is called ""."""
    try:
        with file.path.open("rb") as raw:
            content = np.load(raw, allow_pickle=False)
            if not isinstance(content, np.ndarray):
                arrays = dict(_readable(content))
                return arrays, [name for name in content if name not in arrays]
            has_more = bool(raw.read(1))
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError, RuntimeError):
        return {}, []
    if has_more:  # which may be further cases, or another column of the same cases
        raise appended_error(file, "arrays")
    return {"": content}, []


def _readable(archive: np.lib.npyio.NpzFile) -> Iterator[tuple[str, Array]]:
    for name in archive:
        with suppress(ValueError):  # it needs pickle, which matters only if it is wanted
            if isinstance(array := archive[name], np.ndarray):
                yield name, array


def _number_of_cases(arrays: dict[str, Array], wanted: Collection[str]) -> int:
    """The length of the arrays that the user named, or else the commonest length.

    Other arrays, such as the names of the classes, are shorter or fewer.
    """
    named = [found for name in wanted for found in columns_called(name, list(arrays))]
    lengths = Counter(len(arrays[name]) for name in named or arrays)
    return max(lengths, key=lambda length: (lengths[length], length))


def _check_no_batches(columns: list[str], unused: list[str], options: Options, file: File) -> None:
    """Refuse numbered arrays, such as `y_true_0` and `y_true_1`, that look like batches."""
    families = defaultdict(list)
    for name in (*columns, *unused):
        families[re.sub(r"\d", "", squashed(name))].append(name)
    for stem, names in families.items():
        is_partly_read = names[0] in columns and names[-1] in unused
        are_truths = bool(_in_role(names, "truth")) and not _in_role(names, "pred", "score")
        are_batches = names[1:] and (are_truths or re.search("batch|chunk|shard", stem))
        if is_partly_read or (are_batches and not options.multilabel):
            raise InputError(
                f"The arrays {listing(names)} of {file.title} look like batches, which would not "
                "all be counted. Join them with np.concatenate, and save them again. If they are "
                f"not, name the arrays to use, or use {option('multilabel', True)} if each is a "
                "label."
            )


def _check_no_other_cases(columns: list[str], unused: list[str], file: File) -> None:
    """Ask which to read, if the arrays of another length also have a truth and predictions."""
    if not (_in_role(unused, "truth") and _in_role(unused, "pred", "score")):
        return
    truths = _in_role((*columns, *unused), "truth")
    raise question(
        f"{file.title} holds several sets of cases, and {quoted(truths[-1])} would not be counted. "
        f"Join them and save them again, or choose one with {option('y_true')}.",
        *({"y_true": name} for name in truths),
    )


def _in_role(names: Iterable[str], *roles: str) -> list[str]:
    return [name for name in names if suggested_role(name) in roles]


def _is_one_column(table: Array) -> bool:
    """Whether each row is one thing: a score for each class, or a 0 or 1 for each."""
    if table.dtype.kind in "US":
        return False
    if table.dtype.kind == "f" and (table != table.round()).any(0).all():
        return True
    is_pair = table.shape[1] == 2 and (table.sum(1) != 1).any()
    return bool(np.isin(table, (-1, 0, 1)).all() and not is_pair)


def _as_series(name: str, array: Array) -> pl.Series:
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float32 if array.itemsize < 4 else np.float64)
    if array.dtype.kind in "US":
        return pl.Series(name, array.astype(str).tolist())
    return pl.Series(name, array.astype(array.dtype.newbyteorder("=")))
