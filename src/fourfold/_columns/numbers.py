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
from fourfold._kernels.threads import over_stretches
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

_PLAIN = int | float | np.integer | np.floating


def read_numbers(column: Any, name: str) -> Column:
    """Any array-like as numbers, flattened. Their type is kept, since comparing depends on it."""
    content = unwrap(column, name)
    items = content.items
    if content.categories is not None:
        # Missing rows have code 0 or -1, and either finds an entry here.
        items = np.array([*content.categories, None], dtype=object)[items]
    elif is_nested(items) and all(hasattr(row, "__array__") for row in items):
        rows = [np.asarray(as_numpy(row)) for row in items]
        items = np.stack(rows) if len({row.shape for row in rows}) == 1 else items
    if is_nested(items):
        items = nested_array(items, name)
    shape = items.shape if isinstance(items, np.ndarray) else (len(items),)
    if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
        numbers, absent = items.reshape(-1), None
    else:
        flat = items.reshape(-1).tolist() if isinstance(items, np.ndarray) else items
        numbers, absent = _from_objects(flat, name)
    if numbers.dtype.kind == "b":
        numbers = numbers.astype(np.uint8)
    if numbers.itemsize > 8:
        numbers = _narrowed(numbers, name)
    # NaN spreads to the minimum, so one pass without a mask shows that there is none.
    has_nan = numbers.dtype.kind == "f" and any(
        over_stretches(lambda s: np.isnan(numbers[s].min(initial=0)), len(numbers))
    )
    missing = mask_or_none(content.missing, absent, np.isnan(numbers) if has_nan else None)
    return Column(name=name, data=numbers, missing=missing, shape=shape, index=content.index)


def read_number(value: Any, name: str) -> int | float:
    """One number given as an option."""
    number = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(number, bool | complex) or not isinstance(number, Number) or number != number:
        raise InputError(f"{option(name)} must be a number, not {quoted(value)}.")
    return number if isinstance(number, int) else float(number)  # type: ignore[arg-type]


def check_amounts(column: Column, origin: Origin, counted: Array | None, *, whole: bool) -> None:
    """Refuse weights, counts or costs that are negative or infinite, or not whole if they must."""
    data = column.data
    if (data.dtype.kind != "f" or not whole) and data.min() >= 0 and data.max() < math.inf:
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


def _narrowed(numbers: Array, name: str) -> Array:
    """Long doubles as float64, since a threshold is a Python float."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float64)
    if not np.array_equal(narrow, numbers, equal_nan=True):
        raise InputError(f"{name} has more digits than a float. Round it with .astype(float).")
    return narrow


def _as_number(value: object) -> object:
    """A float32 of any library stays one, since a wider 0.7 would miss the threshold 0.7."""
    number = as_numpy(value)
    if isinstance(number, np.ndarray) and not number.ndim and number is not np.ma.masked:
        number = number[()]
    return number if isinstance(number, np.floating) else plain_value(value)


def _from_objects(items: Sequence[Any], name: str) -> tuple[Array, Array | None]:
    """The numbers, and which are missing."""
    absent = None
    if not all(issubclass(kind, _PLAIN) for kind in set(map(type, items))):
        items = [value if isinstance(value, _PLAIN) else _as_number(value) for value in items]
        absent = np.array([value is None for value in items], bool)
        # False fits any type, where NaN would round large integers and widen float32.
        items = [False if value is None else value for value in items]
        unfit = np.array([not isinstance(value, _PLAIN) for value in items], bool)
        if unfit.any():
            first, rows = Origin().describe(unfit)
            raise InputError(
                f"{name} has values that are not numbers, such as {quoted(items[first])}, "
                f"in {rows}. Convert them to numbers."
            )
    numbers = np.array(items)
    return (numbers.astype(np.float64) if numbers.dtype == object else numbers), absent
