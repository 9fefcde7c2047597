"""Unwrap whatever holds a column, without importing the library that made it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Protocol, TypeAlias

import numpy as np

from fourfold._columns.forking import check_polars_can_run
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold.errors import InputError


class _HasArray(Protocol):
    def __array__(self) -> object: ...


Values: TypeAlias = Iterable[object] | _HasArray
"""One value for each case: a list, an array, a Series or a tensor, of any library."""


@record()
class Unwrapped:
    """A column's plain content."""

    items: Array | Sequence[Any]
    missing: Array | None = None
    categories: list[Any] | None = None
    """When set, `items` are codes into it."""
    index: Any = None
    """A pandas index, kept only to check that columns are in the same order."""


def unwrap(column: Any, name: str) -> Unwrapped:
    """The content of a list, array, Series, one-column frame or tensor."""
    if type(column) is np.ndarray:
        return Unwrapped(_with_rows(column, name))
    if isinstance(column, list | tuple):
        if column and library_of(column[0]) == "torch":  # as gathered in a loop
            column = list(map(as_numpy, column))
        return Unwrapped(column)
    if isinstance(column, np.ma.MaskedArray):
        return Unwrapped(_with_rows(np.asarray(column.data), name), np.ma.getmaskarray(column))
    if isinstance(column, range):
        return Unwrapped(np.arange(column.start, column.stop, column.step))
    if isinstance(column, str):
        raise InputError(
            f"{name} is the text {quoted(column)}, not a column of values. "
            "To name a column, call evaluate with data=."
        )
    library = library_of(column)
    if library == "pandas":
        return _from_pandas(column, name)
    if library == "polars":
        return _from_polars(column)
    if library == "pyarrow" and hasattr(column, "null_count"):
        return _from_arrow(column)
    if library == "torch":
        return Unwrapped(_with_rows(_from_torch(column), name))
    if hasattr(column, "__array__"):
        return Unwrapped(_with_rows(np.asarray(column), name))
    if isinstance(column, Iterable) and not isinstance(column, Mapping | Set | bytes):
        return Unwrapped(list(column))
    raise InputError(
        f"{name} is of type {type(column).__name__}, which has no rows in order. "
        "Give a list, an array or a Series with one value for each case."
    )


def as_numpy(value: object) -> object:
    """An array or a single value of any library as NumPy's, in its own precision."""
    if library_of(value) == "torch":
        return _from_torch(value)[()]
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__array__"):
        return value
    array = np.asarray(value)
    return (array.astype(np.float32) if array.dtype.name == "bfloat16" else array)[()]


def headers_of(table: Any) -> list[Any] | None:
    """The names of a dataframe's columns or of a Series, unless its library made them up."""
    if isinstance(name := getattr(table, "name", None), str) and len(table.shape) == 1:
        return [name]
    is_arrow = library_of(table) == "pyarrow"
    names = getattr(table, "column_names" if is_arrow else "columns", None)
    if names is None or is_made_up(names):
        return None
    return None if list(names) == [f"column_{i}" for i in range(len(names))] else list(names)


def is_made_up(axis: Any) -> bool:
    """Whether a pandas axis is just 0, 1, 2, ... A reordered one can be a range too."""
    is_range = type(axis).__name__ == "RangeIndex"
    return is_range and axis.start == 0 and axis.step == 1 and axis.name is None


def library_of(value: object) -> str:
    """The known library behind a value's type or one of its bases, or the empty string."""
    libraries = {base.__module__.partition(".")[0] for base in type(value).__mro__}
    return next(iter(libraries & {"pandas", "polars", "pyarrow", "torch"}), "")


def is_frame(value: object) -> bool:
    """Whether it is a dataframe. Its type is asked, since a lazy one would work out its columns."""
    return hasattr(type(value), "columns")


def is_nested(items: Array | Sequence[Any]) -> bool:
    """Whether this is a list whose items are themselves rows."""
    if isinstance(items, np.ndarray) or not items:
        return False
    return isinstance(items[0], list | tuple) or len(getattr(items[0], "shape", ())) > 0


def nested_array(items: Array | Sequence[Any], name: str) -> Array:
    """A list of lists as an array of the very objects in it, so that 1 never becomes "1"."""
    try:
        shape = np.shape(items)
    except ValueError:
        raise InputError(
            f"{name} holds lists of different lengths. Give one value for each case."
        ) from None
    return np.array(items, dtype=object).reshape(shape)


def _with_rows(array: Array, name: str) -> Array:
    if array.ndim == 0:
        raise InputError(f"{name} is a single value. Give a list with one value for each case.")
    if not array.dtype.isnative:
        return array.astype(array.dtype.newbyteorder("="))
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    return array


def _from_pandas(column: Any, name: str) -> Unwrapped:
    index = getattr(column, "index", None)
    if column.ndim == 2:
        if column.shape[1] != 1:
            return Unwrapped(column.to_numpy(), index=index)
        column = column.iloc[:, 0]
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return Unwrapped(_with_rows(np.asarray(column), name), index=index)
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


def _from_polars(column: Any) -> Unwrapped:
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
        distinct = column.unique().drop_nulls()
        own_codes = distinct.to_physical().to_numpy()
        places = np.zeros(int(own_codes.max(initial=0)) + 1, np.min_scalar_type(len(distinct)))
        places[own_codes] = np.arange(len(distinct))
        given = column.to_physical() if missing is None else column.to_physical().fill_null(0)
        # Going chunk by chunk spares a wide copy.
        each = [places.take(chunk.to_numpy()) for chunk in given.get_chunks()]
        return Unwrapped(np.concatenate(each), missing, distinct.to_list())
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


def _from_arrow(column: Any) -> Unwrapped:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        values = column.type.value_type
        if pa.types.is_string_view(values):  # which Arrow cannot look up, though Polars writes them
            values = pa.large_string()
            column = column.cast(pa.dictionary(column.type.index_type, values))
        column = column.cast(values)
    kind = column.type
    missing = np.asarray(column.is_null()) if column.null_count else None
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        coded = column.dictionary_encode()
        if isinstance(coded, pa.ChunkedArray):
            coded = coded.combine_chunks()
        return Unwrapped(
            np.asarray(coded.indices.fill_null(0)), missing, coded.dictionary.to_pylist()
        )
    if pa.types.is_floating(kind):  # gaps come as NaN; older Arrow cannot fill those of float16
        numbers = np.asarray(column)
        return Unwrapped(numbers if missing is None else np.where(missing, 0, numbers), missing)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        filled = column if missing is None else column.fill_null(pa.scalar(0).cast(kind))
        return Unwrapped(np.asarray(filled), missing)
    return Unwrapped(column.to_pylist())


def _from_torch(tensor: Any) -> Array:
    tensor = tensor.detach().cpu().to_dense()
    if tensor.is_floating_point() and str(tensor.dtype).startswith(("torch.bf", "torch.float8")):
        tensor = tensor.float()  # NumPy has no such type; float32 holds every value exactly
    array: Array = tensor.numpy()
    return array
