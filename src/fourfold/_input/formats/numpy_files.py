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
_UNNAMED = ""
"""The name given to the only array of an `.npy` file."""


def is_npz(file: File) -> bool:
    """Whether a zip file holds NumPy arrays."""
    with suppress(zipfile.BadZipFile, NotImplementedError), zipfile.ZipFile(file.path) as archive:
        return any(name.endswith(".npy") for name in archive.namelist())
    return False


def read_numpy(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """Read an `.npy` array with a case in each row, or an `.npz` whose arrays are the columns.

    `wanted` holds the column names that the user gave.
    """
    arrays, pickled_names = _load_arrays(file)
    names_with_rows = [name for name, array in arrays.items() if name != _UNNAMED and array.ndim]
    lone_array = arrays.get(_UNNAMED)
    if lone_array is not None and lone_array.dtype.names:  # its fields are the columns
        arrays = {name: lone_array[name] for name in lone_array.dtype.names}
    arrays = {
        name: array
        for name, array in arrays.items()
        if array.ndim in (1, 2) and array.dtype.kind in "biufUS"
    }
    if not arrays:
        raise InputError(
            f"{file.title} holds no array of numbers or text with a case in each row. It may be "
            "damaged, have more axes, or need pickle. Load it in Python and give it to evaluate."
        )
    case_count = _number_of_cases(arrays, wanted)
    columns = {name: array for name, array in arrays.items() if len(array) == case_count}
    class_lists = [name for name in arrays if squashed(name) in CLASS_NAMES and name not in columns]
    used = {*columns, *class_lists}
    unused = [name for name in (*names_with_rows, *pickled_names) if name not in used]
    if not any(columns_called(name, list(columns)) for name in wanted):
        _check_arrays_are_not_batches(list(columns), unused, options, file)
        _check_one_set_of_cases(list(columns), unused, file)
    if _UNNAMED in columns:
        array = columns[_UNNAMED]
        if array.ndim == 2 and not _has_one_column_per_class(array):
            columns = dict(zip(numbers_as_names(array.shape[1]), array.T, strict=True))
    frame = pl.DataFrame(
        [_as_series("1" if name == _UNNAMED else name, array) for name, array in columns.items()]
    )
    for name in class_lists:
        frame = frame.with_columns(pl.lit(_as_series(name, arrays[name])).implode())
    notes = []
    if unused:
        message = (
            f"These arrays of {file.title} were not read, since they do not have a plain value or "
            f"a row of them for each of its {case_count:,} cases: {listing(unused, most=20)}."
        )
        notes.append(Finding("arrays_passed_over", message))
    table = table_of_frame(file, frame.lazy())
    return replace(table, has_header=_UNNAMED not in arrays, notes=notes)


def _load_arrays(file: File) -> tuple[dict[str, Array], list[str]]:
    """A NumPy file's arrays by name, and the names of any that need pickle. Empty if damaged."""
    try:
        with file.path.open("rb") as raw:
            content = np.load(raw, allow_pickle=False)
            if not isinstance(content, np.ndarray):
                arrays = dict(_arrays_without_pickle(content))
                return arrays, [name for name in content if name not in arrays]
            has_more = bool(raw.read(1))
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError, RuntimeError):
        return {}, []
    if has_more:  # which may be further cases, or another column of the same cases
        raise appended_error(file, "arrays")
    return {_UNNAMED: content}, []


def _arrays_without_pickle(archive: np.lib.npyio.NpzFile) -> Iterator[tuple[str, Array]]:
    """Yield the name and content of each array in an `.npz` that can be loaded without pickle."""
    for name in archive:
        try:
            array = archive[name]
        except ValueError:  # it needs pickle, which matters only if it is wanted
            continue
        if isinstance(array, np.ndarray):
            yield name, array


def _number_of_cases(arrays: dict[str, Array], wanted: Collection[str]) -> int:
    """The length of the arrays that the user named, or else the arrays' commonest length.

    Other arrays, such as the names of the classes, are shorter or fewer.
    """
    names = [match for name in wanted for match in columns_called(name, list(arrays))]
    if not names:
        names = list(arrays)
    lengths = Counter(len(arrays[name]) for name in names)
    return max(lengths, key=lambda length: (lengths[length], length))


def _check_arrays_are_not_batches(
    columns: list[str], unused: list[str], options: Options, file: File
) -> None:
    """Refuse numbered arrays, such as `y_true_0` and `y_true_1`, that look like batches.

    `columns` names the arrays that have one row for each case, and `unused` the others.
    """
    names_by_stem = defaultdict(list)
    for name in (*columns, *unused):
        names_by_stem[re.sub(r"\d", "", squashed(name))].append(name)
    for stem, names in names_by_stem.items():
        is_partly_read = names[0] in columns and names[-1] in unused
        roles = set(map(suggested_role, names))
        are_truths = "truth" in roles and roles.isdisjoint({"pred", "score"})
        are_called_batches = re.search("batch|chunk|shard", stem) is not None
        are_batches = len(names) > 1 and (are_truths or are_called_batches)
        if is_partly_read or (are_batches and not options.multilabel):
            raise InputError(
                f"The arrays {listing(names)} of {file.title} look like batches, which would not "
                "all be counted. Join them with np.concatenate, and save them again. If they are "
                f"not, name the arrays to use, or use {option('multilabel', True)} if each is a "
                "label."
            )


def _check_one_set_of_cases(columns: list[str], unused: list[str], file: File) -> None:
    """Ask which cases to read, if the `unused` arrays also include a truth and predictions."""
    if not _names_with_role(unused, "truth") or not _names_with_role(unused, "pred", "score"):
        return
    truths = _names_with_role((*columns, *unused), "truth")
    raise question(
        f"{file.title} holds several sets of cases, and {quoted(truths[-1])} would not be counted. "
        f"Join them and save them again, or choose one with {option('y_true')}.",
        *({"y_true": name} for name in truths),
    )


def _names_with_role(names: Iterable[str], *roles: str) -> list[str]:
    """The names that suggest one of `roles`, as `y_true` suggests "truth"."""
    return [name for name in names if suggested_role(name) in roles]


def _has_one_column_per_class(array: Array) -> bool:
    """Whether a 2-D array holds class scores or 0/1 indicators, and not separate variables."""
    if array.dtype.kind in "US":
        return False
    if array.dtype.kind == "f" and (array != array.round()).any(axis=0).all():
        return True  # every column has fractions
    is_truth_and_prediction = array.shape[1] == 2 and (array.sum(axis=1) != 1).any()
    return bool(np.isin(array, (-1, 0, 1)).all() and not is_truth_and_prediction)


def _as_series(name: str, array: Array) -> pl.Series:
    """An array as a Polars column, in a float size and a byte order that Polars takes."""
    if array.shape[1:] == (1,):
        array = array[:, 0]
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float32 if array.itemsize < 4 else np.float64)
    if array.dtype.kind in "US":
        return pl.Series(name, array.astype(str).tolist())
    return pl.Series(name, array.astype(array.dtype.newbyteorder("=")))
