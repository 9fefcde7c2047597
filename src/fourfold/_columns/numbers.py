"""Columns of numbers: scores, weights, counts and costs."""

import math
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from fourfold._columns.arrays import as_numpy, is_nested, nested_array, unwrap
from fourfold._columns.column import Column, Origin, mask_or_none
from fourfold._columns.labels import plain_value
from fourfold._kernels import Array
from fourfold._kernels.threads import parallel_map_row_ranges
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

_NUMBER_TYPES = int | float | np.integer | np.floating


def read_numbers(column: Any, name: str) -> Column:
    """Read any array-like as a flat column of numbers, which messages will call `name`.

    The numbers keep their type, since comparing them with a threshold depends on it.
    """
    content = unwrap(column, name)
    items = content.items
    if content.categories is not None:
        # Missing rows have code 0 or -1, and either finds an entry here.
        items = np.array([*content.categories, None], dtype=object)[items]
    elif is_nested(items) and all(hasattr(row, "__array__") for row in items):
        rows = [np.asarray(as_numpy(row)) for row in items]
        if len({row.shape for row in rows}) == 1:
            items = np.stack(rows)
    if is_nested(items):
        items = nested_array(items, name)
    shape = items.shape if isinstance(items, np.ndarray) else (len(items),)
    if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
        numbers = items.reshape(-1)
        is_none = None
    else:
        flat = items.reshape(-1).tolist() if isinstance(items, np.ndarray) else items
        numbers, is_none = _numbers_from_objects(flat, name)
    if numbers.dtype.kind == "b":
        numbers = numbers.astype(np.uint8)
    if numbers.itemsize > 8:
        numbers = _long_doubles_as_float64(numbers, name)
    is_nan = np.isnan(numbers) if _has_nan(numbers) else None
    missing = mask_or_none(content.missing, is_none, is_nan)
    return Column(name=name, data=numbers, missing=missing, shape=shape, index=content.index)


def read_number(value: Any, name: str) -> int | float:
    """Read the value of the option `name` as one number, refusing booleans and NaN."""
    number = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(number, bool | complex) or not isinstance(number, Number) or number != number:
        raise InputError(f"{option(name)} must be a number, not {quoted(value)}.")
    return number if isinstance(number, int) else float(number)  # type: ignore[arg-type]


def check_amounts(column: Column, origin: Origin, counted: Array | None, *, whole: bool) -> None:
    """Refuse weights, counts or costs that are negative or infinite, or with `whole`, fractional.

    `counted` is a mask of the rows to check, or None for all. `origin` locates rows in the message.
    """
    data = column.data
    needs_fraction_check = whole and data.dtype.kind == "f"
    if not needs_fraction_check and data.min() >= 0 and data.max() < math.inf:
        return
    with np.errstate(invalid="ignore"):
        faults = {"negative": data < 0}
        if data.dtype.kind == "f":
            faults["infinite"] = data == math.inf
            if whole:
                faults["fractional"] = data - np.floor(data) > 0
    for fault, mask in faults.items():
        if counted is not None:
            mask &= counted
        if column.missing is not None:
            mask &= ~column.missing  # a masked array may hide any value, such as -999
        if mask.any():
            first, rows = origin.describe(mask)
            remedy = "Correct those rows or leave them out."
            if fault == "fractional":
                remedy = f"Counts are repeated rows; for importance use {option('sample_weight')}."
            raise InputError(
                f"{column.name} has {fault} values, such as {data[first]}, in {rows}. {remedy}"
            )


def _has_nan(numbers: Array) -> bool:
    """Whether an array holds a NaN. A NaN propagates to the minimum, so no mask is needed."""
    if numbers.dtype.kind != "f":
        return False
    minima = parallel_map_row_ranges(lambda rows: numbers[rows].min(initial=0), len(numbers))
    return any(map(math.isnan, minima))


def _long_doubles_as_float64(numbers: Array, name: str) -> Array:
    """Convert long doubles to float64, the type of a threshold. Losing digits is refused."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float64)
    if not np.array_equal(narrow, numbers, equal_nan=True):
        raise InputError(f"{name} has more digits than a float. Round it with .astype(float).")
    return narrow


def _plain_scalar(value: object) -> object:
    """Convert any library's scalar to a plain Python value or a NumPy float; None if missing.

    A float32 stays a float32, since its 0.7, once widened, would miss the threshold 0.7.
    """
    number = as_numpy(value)
    if isinstance(number, np.ndarray) and not number.ndim and number is not np.ma.masked:
        number = number[()]
    return number if isinstance(number, np.floating) else plain_value(value)


def _numbers_from_objects(items: Sequence[Any], name: str) -> tuple[Array, Array | None]:
    """Convert a list of objects to an array of numbers and a mask of the missing ones, or None."""
    is_none = None
    if not all(issubclass(kind, _NUMBER_TYPES) for kind in set(map(type, items))):
        items = [
            value if isinstance(value, _NUMBER_TYPES) else _plain_scalar(value) for value in items
        ]
        is_none = np.array([value is None for value in items], bool)
        # False fits any type, where NaN would round large integers and widen float32.
        items = [False if value is None else value for value in items]
        is_invalid = np.array([not isinstance(value, _NUMBER_TYPES) for value in items], bool)
        if is_invalid.any():
            first, rows = Origin().describe(is_invalid)
            raise InputError(
                f"{name} has values that are not numbers, such as {quoted(items[first])}, "
                f"in {rows}. Convert them to numbers."
            )
    numbers = np.array(items)
    if numbers.dtype == object:
        numbers = numbers.astype(np.float64)
    return numbers, is_none
