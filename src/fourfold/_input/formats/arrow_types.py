"""Turn Arrow's special types, such as dates, UUIDs and pandas periods, into readable text."""

import json
from collections.abc import Callable
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

_FIELDS_OF_AN_INTERVAL = ["months", "days", "nanoseconds"]
_MOST_DECIMAL_DIGITS = 38
_NUMPY_UNITS = {"A": "Y", "Y": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}
"""NumPy's unit of time for each frequency of pandas that has one."""


def is_readable_type(dtype: Any) -> bool:
    """Whether a Polars type is free of objects, time intervals and decimals of over 38 digits."""
    if isinstance(dtype, pl.Struct):
        is_interval = [field.name for field in dtype.fields] == _FIELDS_OF_AN_INTERVAL
        return not is_interval and all(is_readable_type(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.List | pl.Array):
        return is_readable_type(dtype.inner)
    if isinstance(dtype, pl.Decimal):
        return dtype.precision is None or dtype.precision <= _MOST_DECIMAL_DIGITS
    return bool(dtype != pl.Object)


def preview_values(column: pl.Series) -> list[object]:
    """A column as a list of Python values, from which its role can be detected.

    Python may lack a time's zone or year, so NumPy writes dates, and other times stay numbers.
    """
    if isinstance(column.dtype, pl.Date | pl.Datetime):
        unit = getattr(column.dtype, "time_unit", "D")
        moments = column.to_physical().fill_null(0).to_numpy().astype(f"M8[{unit}]")
        return pl.Series(np.datetime_as_string(moments)).set(column.is_null(), None).to_list()
    if isinstance(column.dtype, pl.Extension):
        return with_plain_values(column).to_list()
    if column.dtype.is_float():
        return column.fill_nan(None).to_list()
    if any(word in str(column.dtype) for word in ("Date", "Time", "Duration")):
        return column.to_physical().to_list()
    return column.to_list()


def with_plain_values(column: pl.Series) -> pl.Series:
    """A column with times, bytes and extension types as the text people write, and NaN as null."""
    dtype = column.dtype
    if dtype.is_float():
        return column.fill_nan(None)
    if isinstance(dtype, pl.Extension):
        to_text = _PANDAS_TYPES.get(dtype.ext_name())
        if to_text is None:
            return with_plain_values(column.ext.storage())
        metadata_text = dtype.ext_metadata()
        metadata = json.loads(metadata_text) if metadata_text else {}
        return _map_to_text(column.ext.storage(), lambda value: to_text(value, metadata))
    if dtype == pl.Binary and (column.bin.size() == 16).all():
        return _map_to_text(column, _text_or_uuid)
    if isinstance(dtype, pl.Datetime) and str(dtype.time_zone).startswith(("+", "-")):
        utc_offset = str(dtype.time_zone)
        hours, _, minutes = utc_offset.partition(":")
        utc = column.to_physical().cast(pl.Datetime(dtype.time_unit))
        local = utc.dt.offset_by(f"{hours.lstrip('+')}h{int(minutes) if minutes else 0}m")
        return local.cast(pl.String) + utc_offset
    if dtype == pl.Binary or dtype.is_temporal():
        return column.cast(pl.String)
    return column


def with_plain_values_or_nulls(column: pl.Series) -> pl.Series:
    """A column with its special types as text, or a column of nulls if they cannot be converted."""
    try:
        return with_plain_values(column)
    except pl.exceptions.PolarsError:
        return column.clear(len(column)).cast(pl.Null).cast(pl.String)


def _map_to_text(column: pl.Series, to_text: Callable[[Any], str]) -> pl.Series:
    """Apply `to_text` to each value of a column that is not null."""
    texts = [None if value is None else to_text(value) for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _text_or_uuid(value: bytes) -> str:
    """Sixteen bytes as text if they are printable ASCII, and otherwise as a UUID."""
    is_text = value.isascii() and value.decode().isprintable()
    return value.decode() if is_text else str(UUID(bytes=value))


def _period_as_text(ordinal: int, metadata: dict[str, str]) -> str:
    """A pandas period as text, such as "2024Q1". `ordinal` counts periods from early 1970."""
    frequency = metadata.get("freq", "").partition("-")[0]
    if frequency == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if frequency == "W":
        return f"week {ordinal}"
    if frequency in _NUMPY_UNITS:
        return str(np.array(ordinal).astype(f"M8[{_NUMPY_UNITS[frequency]}]"))
    return str(ordinal)


def _interval_as_text(ends: dict[str, object], metadata: dict[str, str]) -> str:
    """A pandas interval as text, such as "(0, 10]"."""
    left = "[" if metadata.get("closed") in ("left", "both") else "("
    right = "]" if metadata.get("closed") in ("right", "both") else ")"
    return f"{left}{ends['left']}, {ends['right']}{right}"


_PANDAS_TYPES: dict[str, Callable[[Any, dict[str, str]], str]] = {
    "pandas.period": _period_as_text,
    "pandas.interval": _interval_as_text,
}
