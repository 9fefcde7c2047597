"""Extract a column's values from any container, without importing the library that made it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Protocol, TypeAlias

import numpy as np

from fourfold._columns.forking import check_polars_can_run
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold.errors import InputError


class _HasArray(Protocol):
    """An object that NumPy can convert to an array."""

    def __array__(self) -> object: ...


Values: TypeAlias = Iterable[object] | _HasArray
"""One value for each case: a list, an array, a Series or a tensor, of any library."""


@record()
class Unwrapped:
    """A column's values, taken out of their container into an array or a list."""

    items: Array | Sequence[Any]
    missing: Array | None = None
    """A mask of the rows that the container marks as missing. NaN and None may be unmarked."""
    categories: list[Any] | None = None
    """For a categorical column, the categories. `items` are then integer codes into this list."""
    index: Any = None
    """A pandas index, kept only to check that columns are in the same order."""


def unwrap(column: Any, name: str) -> Unwrapped:
    """Extract the values of a list, array, Series, one-column frame or tensor.

    `name` is what error messages call the column.
    """
    if type(column) is np.ndarray:
        return Unwrapped(_standard_array(column, name))
    if isinstance(column, list | tuple):
        if column and library_of(column[0]) == "torch":  # tensors collected in a training loop
            column = list(map(as_numpy, column))
        return Unwrapped(column)
    if isinstance(column, np.ma.MaskedArray):
        return Unwrapped(_standard_array(np.asarray(column.data), name), np.ma.getmaskarray(column))
    if isinstance(column, range):
        return Unwrapped(np.arange(column.start, column.stop, column.step))
    if isinstance(column, str):
        raise InputError(
            f"{name} is the text {quoted(column)}, not a column of values. "
            "To name a column, call evaluate with data=."
        )
    library = library_of(column)
    if library == "pandas":
        return _unwrap_pandas(column, name)
    if library == "polars":
        return _unwrap_polars(column)
    if library == "pyarrow" and hasattr(column, "null_count"):
        return _unwrap_arrow(column)
    if library == "torch":
        return Unwrapped(_standard_array(_tensor_to_numpy(column), name))
    if hasattr(column, "__array__"):
        return Unwrapped(_standard_array(np.asarray(column), name))
    if isinstance(column, Iterable) and not isinstance(column, Mapping | Set | bytes):
        return Unwrapped(list(column))
    raise InputError(
        f"{name} is of type {type(column).__name__}, which has no rows in order. "
        "Give a list, an array or a Series with one value for each case."
    )


def as_numpy(value: object) -> object:
    """Convert any library's array or scalar to NumPy's, keeping its precision.

    A plain Python value is returned unchanged.
    """
    if library_of(value) == "torch":
        return _tensor_to_numpy(value)[()]
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__array__"):
        return value
    array = np.asarray(value)
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    return array[()]  # a 0-dimensional array becomes a scalar


def headers_of(table: Any) -> list[Any] | None:
    """The column names of a dataframe, or the name of a Series as a list of one.

    The result is None if there are no names, or only the library's defaults (0, 1 or column_0).
    """
    series_name = getattr(table, "name", None)
    if isinstance(series_name, str) and len(table.shape) == 1:
        return [series_name]
    attribute = "column_names" if library_of(table) == "pyarrow" else "columns"
    names = getattr(table, attribute, None)
    if names is None or is_default_index(names):
        return None
    default_names = [f"column_{i}" for i in range(len(names))]
    return None if list(names) == default_names else list(names)


def is_default_index(axis: Any) -> bool:
    """Whether a pandas index or set of column names is the unnamed default 0, 1, 2, ...

    Its type alone does not tell, since a reordered index can be a RangeIndex too.
    """
    is_range = type(axis).__name__ == "RangeIndex"
    return is_range and axis.start == 0 and axis.step == 1 and axis.name is None


def library_of(value: object) -> str:
    """The library that a value's type comes from: pandas, polars, pyarrow, torch, or else "".

    A subclass of one of their types counts too.
    """
    libraries = {base.__module__.partition(".")[0] for base in type(value).__mro__}
    return next(iter(libraries & {"pandas", "polars", "pyarrow", "torch"}), "")


def is_frame(value: object) -> bool:
    """Whether a value is a dataframe.

    The test is on its type, since asking a lazy frame for its columns would make it compute them.
    """
    return hasattr(type(value), "columns")


def is_nested(items: Array | Sequence[Any]) -> bool:
    """Whether `items` is a list or tuple of rows, each of them a list, a tuple or an array."""
    if isinstance(items, np.ndarray) or not items:
        return False
    return isinstance(items[0], list | tuple) or len(getattr(items[0], "shape", ())) > 0


def nested_array(items: Array | Sequence[Any], name: str) -> Array:
    """Convert a list of equally long lists to an object array, so that 1 never becomes "1"."""
    try:
        shape = np.shape(items)
    except ValueError:
        raise InputError(
            f"{name} holds lists of different lengths. Give one value for each case."
        ) from None
    return np.array(items, dtype=object).reshape(shape)


def _standard_array(array: Array, name: str) -> Array:
    """The array in native byte order, with bfloat16 widened to float32. A scalar is refused."""
    if array.ndim == 0:
        raise InputError(f"{name} is a single value. Give a list with one value for each case.")
    if not array.dtype.isnative:
        return array.astype(array.dtype.newbyteorder("="))
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    return array


def _unwrap_pandas(column: Any, name: str) -> Unwrapped:
    """Extract the values, missing mask, categories and index of a pandas Series or DataFrame."""
    index = getattr(column, "index", None)
    if column.ndim == 2:
        if column.shape[1] != 1:
            return Unwrapped(column.to_numpy(), index=index)
        column = column.iloc[:, 0]
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return Unwrapped(_standard_array(np.asarray(column), name), index=index)
    values = getattr(column, "array", column)
    if dtype.name == "category":
        if dtype.categories.dtype.kind == "f":  # as Python floats, float32 would lose its type
            return Unwrapped(np.asarray(values), index=index)
        return Unwrapped(values.codes, values.codes < 0, values.categories.tolist(), index)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        numbers = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0).item())
        return Unwrapped(numbers, np.asarray(values.isna()), index=index)
    if getattr(dtype, "storage", None) == "pyarrow" and dtype.kind in "OU":
        try:
            codes, categories = values.factorize()
        except NotImplementedError:  # lists and other nested values
            return Unwrapped(values.tolist(), index=index)
        return Unwrapped(codes, codes < 0, categories.tolist(), index)
    return Unwrapped(np.asarray(values), index=index)


def _unwrap_polars(column: Any) -> Unwrapped:
    """Extract the values of a Polars Series or DataFrame. Text becomes codes and categories."""
    import polars as pl

    if isinstance(column, pl.DataFrame):
        if column.width != 1:
            return Unwrapped(column.to_numpy())
        column = column.to_series()
    if not isinstance(column, pl.Series):
        raise InputError("A Polars query is not a column. Name its columns and pass it as data=.")
    column = column.alias("values")  # Polars would read a name such as ^a$ as a pattern
    missing = column.is_null().to_numpy() if column.null_count() else None
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        check_polars_can_run()
    if column.dtype == pl.Categorical:
        return _unwrap_polars_categorical(column, missing)
    if column.dtype in (pl.String, pl.Enum):
        categories = column.unique().drop_nulls().cast(pl.String)
        codes = column.cast(pl.Enum(categories)).to_physical().fill_null(0)
        return Unwrapped(codes.to_numpy(), missing, categories.to_list())
    fits_numpy = column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128)
    if fits_numpy or column.dtype.is_float() or column.dtype == pl.Boolean:
        filled = column if missing is None else column.fill_null(strategy="zero")
        return Unwrapped(filled.to_numpy(), missing)
    if isinstance(column.dtype, pl.Array) and column.dtype.inner.is_float():
        return Unwrapped(column.to_numpy())
    return Unwrapped(column.to_list())


def _unwrap_polars_categorical(column: Any, missing: Array | None) -> Unwrapped:
    """Unwrap a Polars Categorical, renumbering the categories that occur from 0."""
    categories = column.unique().drop_nulls()
    polars_codes = categories.to_physical().to_numpy()
    code_type = np.min_scalar_type(len(categories))
    renumbered = np.zeros(int(polars_codes.max(initial=0)) + 1, code_type)
    renumbered[polars_codes] = np.arange(len(categories))
    row_codes = column.to_physical()
    if missing is not None:
        row_codes = row_codes.fill_null(0)
    # Going chunk by chunk avoids a copy of the whole column in Polars' wider integer type.
    chunks = [renumbered.take(chunk.to_numpy()) for chunk in row_codes.get_chunks()]
    return Unwrapped(np.concatenate(chunks), missing, categories.to_list())


def _unwrap_arrow(column: Any) -> Unwrapped:
    """Extract the values of a PyArrow array. Text becomes codes and categories."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        value_type = column.type.value_type
        # Polars writes dictionaries of string views, which Arrow cannot decode.
        if pa.types.is_string_view(value_type):
            value_type = pa.large_string()
            column = column.cast(pa.dictionary(column.type.index_type, value_type))
        column = column.cast(value_type)
    dtype = column.type
    missing = np.asarray(column.is_null()) if column.null_count else None
    if pa.types.is_string(dtype) or pa.types.is_large_string(dtype):
        coded = column.dictionary_encode()
        if isinstance(coded, pa.ChunkedArray):
            coded = coded.combine_chunks()
        return Unwrapped(
            np.asarray(coded.indices.fill_null(0)), missing, coded.dictionary.to_pylist()
        )
    if pa.types.is_floating(dtype):
        # Nulls convert to NaN and are replaced here, since older Arrow cannot fill them in float16.
        numbers = np.asarray(column)
        return Unwrapped(numbers if missing is None else np.where(missing, 0, numbers), missing)
    if pa.types.is_integer(dtype) or pa.types.is_boolean(dtype):
        filled = column if missing is None else column.fill_null(pa.scalar(0).cast(dtype))
        return Unwrapped(np.asarray(filled), missing)
    return Unwrapped(column.to_pylist())


def _tensor_to_numpy(tensor: Any) -> Array:
    """Convert a PyTorch tensor, on any device and dense or sparse, to a NumPy array."""
    tensor = tensor.detach().cpu().to_dense()
    if tensor.is_floating_point() and str(tensor.dtype).startswith(("torch.bf", "torch.float8")):
        tensor = tensor.float()  # NumPy has no such type; float32 holds every value exactly
    array: Array = tensor.numpy()
    return array
