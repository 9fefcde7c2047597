"""NumPy's `.npy` and `.npz` files. Nothing in them is unpickled."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from fourfold._input.column_names import squashed
from fourfold._input.formats.columnar import table_of_frame
from fourfold._input.formats.file_table import FileTable, numbers_as_names
from fourfold._input.paths import File
from fourfold._input.role_words import CLASS_NAMES
from fourfold._kernels import Array
from fourfold.errors import InputError

SIGNATURE = b"\x93NUMPY"


def is_archive(file: File) -> bool:
    """Whether a zip file holds NumPy's arrays."""
    with suppress(zipfile.BadZipFile, NotImplementedError), zipfile.ZipFile(file.path) as archive:
        return any(name.endswith(".npy") for name in archive.namelist())
    return False


def read_numpy(file: File) -> FileTable:
    """An array with a case in each row, or an archive of such arrays as its columns."""
    try:
        with file.path.open("rb") as raw:
            content = np.load(raw, allow_pickle=False)
            arrays = {"": content} if isinstance(content, np.ndarray) else dict(_readable(content))
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError, RuntimeError):
        arrays = {}
    if "" in arrays and arrays[""].dtype.names:
        arrays = {name: arrays[""][name] for name in arrays[""].dtype.names}
    arrays = {n: a for n, a in arrays.items() if a.ndim in (1, 2) and a.dtype.kind in "biufUS"}
    if not arrays:
        raise InputError(
            f"{file.title} holds no array of numbers or text with a case in each row. It may be "
            "damaged, have more axes, or need pickle. Load it in Python and give it to evaluate."
        )
    # Other arrays, such as the names of the classes, are shorter or fewer.
    lengths = Counter(map(len, arrays.values()))
    rows = max(lengths, key=lambda length: (lengths[length], length))
    columns = {name: array for name, array in arrays.items() if len(array) == rows}
    if "" in columns and columns[""].ndim == 2 and not _is_one_column(columns[""]):
        columns = dict(zip(numbers_as_names(columns[""].shape[1]), columns[""].T, strict=True))
    frame = pl.DataFrame([_as_series(name or "1", array) for name, array in columns.items()])
    for name in (n for n in arrays if squashed(n) in CLASS_NAMES and n not in columns):
        frame = frame.with_columns(pl.lit(_as_series(name, arrays[name])).implode())
    return replace(table_of_frame(file, frame.lazy()), has_header="" not in arrays)


def _readable(archive: np.lib.npyio.NpzFile) -> Iterator[tuple[str, Array]]:
    for name in archive:
        with suppress(ValueError):  # it needs pickle, which matters only if it is wanted
            if isinstance(array := archive[name], np.ndarray):
                yield name, array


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
