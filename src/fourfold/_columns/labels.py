"""Columns of class labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import cached_property
from numbers import Number
from typing import Any, Self, TypeAlias

import numpy as np

from fourfold._columns.arrays import is_nested, library_of, nested_array, unwrap
from fourfold._columns.column import Column, Origin, mask_or_none
from fourfold._columns.forking import check_polars_can_run
from fourfold._columns.texts import Texts, count_distinct, in_fixed_order
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, encode_objects, two_values
from fourfold._kernels.sums import run_starts
from fourfold._support.records import record
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

Label: TypeAlias = int | str | bool
_FIRST_ROWS = 10_000


@record(kw_only=True)
class Labels(Column):
    """Integer codes in `data`, and the value that each stands for."""

    values: Sequence[Any] | None = None
    """None when the codes are the labels themselves, which spares integers a pass."""

    def decode(self, codes: Array) -> list[Any]:
        """The values of some codes."""
        plain: list[Any] = codes.tolist()
        return plain if self.values is None else [self.values[code] for code in plain]

    def value_at(self, row: int) -> Any:
        """The value in one row."""
        return self.decode(self.data[row : row + 1])[0]

    def distinct(self) -> list[Any]:
        """The values that occur."""
        if self._two_codes is not None:  # the usual case, which needs no sorting
            return list(dict.fromkeys(self.decode(np.array(self._two_codes[:2]))))
        codes = self.data if self.missing is None else self.data[~self.missing]
        return list(dict.fromkeys(self.decode(encode_numbers(codes)[1])))

    def count_distinct(self) -> int:
        """How many values occur."""
        if isinstance(self.values, Texts):
            return count_distinct(self.values.at(self.data, self.missing).drop_nulls())
        if self.values is None and self.missing is None:
            return len(run_starts(np.sort(self.data)))
        return len(self.distinct())

    def distinct_codes(self) -> tuple[Array, list[Any]]:
        """Codes from 0 up for the values that occur, and those values."""
        codes, used = encode_numbers(self.data)
        merged, values = encode_objects(self.decode(used))  # two spellings may be one value
        return merged[codes], values

    def dense_codes(self) -> Array:
        """Codes from 0 up for the values that occur."""
        is_one_to_one = self.values is None or self._has_ranked_texts
        return encode_numbers(self.data)[0] if is_one_to_one else self.distinct_codes()[0]

    def equals(self, label: Label) -> Array:
        """Which rows hold a label."""
        if self._two_codes is not None:
            low, high = (value == label for value in self.decode(np.array(self._two_codes[:2])))
            is_high = self._two_codes[2]
            return np.full(len(is_high), low) if low == high else is_high if high else ~is_high
        if self.values is not None:
            return self.where(lambda value: value == label)
        if isinstance(label, str):
            return np.zeros(len(self.data), bool)
        return self._present(self.data == int(label))

    def where(self, test: Callable[[Any], bool]) -> Array:
        """Which rows hold a value that passes a test, asking once for each distinct value."""
        coded = self.coded()
        passing = [code for code, value in enumerate(coded.values or ()) if test(value)]
        if len(passing) == 1:
            return self._present(coded.data == passing[0])
        return self._present(np.isin(coded.data, passing))

    def coded(self) -> Self:
        """The same column with a list of values."""
        if self.values is not None:
            return self
        codes, values = encode_numbers(self.data)
        return replace(self, data=codes, values=values.tolist())

    def in_fixed_order(self) -> Self:
        """The same column with codes that rank its values, whichever way they were first coded.

        Shorter text comes first, so that 2 comes before 10 both as a number and as a file's text.
        """
        if self._has_ranked_texts or (self.values is None and self.data.min() >= 0):
            return self
        codes, used = encode_numbers(self.data)
        values = self.decode(used)
        texts = list(map(str, values))
        by_text = np.array(sorted(range(len(texts)), key=texts.__getitem__))
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        order = by_text[lengths[by_text].argsort(kind="stable")].tolist()
        return replace(self, data=np.argsort(order)[codes], values=[values[i] for i in order])

    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """The same column with each value that occurs changed. Where it gives None is missing."""
        whole = self.with_missing_as_value()
        codes, used = _without_unused_codes(whole)
        values = [value if value is None else change(value) for value in whole.decode(used)]
        empty = [code for code, value in enumerate(values) if value is None]
        missing = np.isin(codes, empty) if empty else None
        return replace(self, data=codes, values=values, missing=missing)

    def as_numbers(self) -> Array:
        """Each row's value as a float, with NaN for whatever is no number."""
        coded = self.with_missing_as_value().coded()
        each = [v if isinstance(v, int | float) else math.nan for v in coded.values or ()]
        return np.asarray(np.array(each, np.float64)[coded.data])

    def with_missing_as_value(self) -> Self:
        """The same column with None as the value of its missing rows."""
        if self.missing is None:
            return self
        coded = self.coded()
        values = [*(coded.values or ()), None]
        codes = coded.data.astype(np.int32)
        codes[self.missing] = len(values) - 1
        return replace(self, data=codes, values=values, missing=None)

    @property
    def _has_ranked_texts(self) -> bool:
        return isinstance(self.values, Texts) and self.values.is_in_fixed_order

    @cached_property
    def _two_codes(self) -> tuple[Any, Any, Array] | None:
        return two_values(self.data) if self.missing is None and len(self.data) else None

    def _present(self, mask: Array) -> Array:
        return mask if self.missing is None else mask & ~self.missing


def _without_unused_codes(column: Labels) -> tuple[Array, Array]:
    """Codes from 0 up, and the old code of each. Small codes stay small if they all occur."""
    if column.values is not None:
        occurs = np.zeros(len(column.values), bool)
        for codes in (column.data[:_FIRST_ROWS], column.data):  # the first usually settle it
            occurs[codes] = True
            if occurs.all():
                return column.data, np.arange(len(occurs))
    return encode_numbers(column.data)


def read_labels(column: Any, name: str) -> Labels:
    """Any array-like as labels, flattened. `check_labels` finds the values that are none."""
    content = unwrap(column, name)
    items, values, missing = content.items, content.categories, content.missing
    if is_nested(items):
        items = nested_array(items, name)
    shape = items.shape if isinstance(items, np.ndarray) else (len(items),)
    if values is not None:
        codes = np.asarray(items)
    elif not isinstance(items, np.ndarray):
        codes, values = _encode(items)
    elif items.dtype.kind in "iu":
        codes = items.reshape(-1)
    elif items.dtype.kind == "b":
        codes, values = _as_bytes(items.reshape(-1)), [False, True]
    elif items.dtype.kind == "f":
        codes, values = _encode_floats(items.reshape(-1))
    elif items.dtype.kind == "M":
        codes, values = _encode_times(items.reshape(-1))
    else:
        codes, values = _encode(items.reshape(-1))

    if values is not None and not set(map(type, values)) <= {str, int, bool}:
        values = [plain_value(value) for value in values]
        if empty := [code for code, value in enumerate(values) if value is None]:
            missing = mask_or_none(missing, np.isin(codes, empty))
    return Labels(
        name=name,
        data=codes,
        values=values,
        missing=mask_or_none(missing),
        shape=shape,
        index=content.index,
    )


def read_ids(column: Any, name: str) -> Labels:
    """Ids as labels. Text in Polars is not coded, so each row has its own place in the values."""
    if library_of(column) != "polars" or str(getattr(column, "dtype", "")) != "String":
        return read_labels(column, name)
    check_polars_can_run()
    missing = column.is_null().to_numpy() if column.null_count() else None
    places = np.arange(len(column), dtype=np.min_scalar_type(-len(column) - 1))
    texts = Texts(column.alias("id"))
    return Labels(name=name, data=places, values=texts, missing=missing, shape=places.shape)


def read_groups(column: Any, name: str) -> Labels:
    """Groups as labels. There may be very many, so text in Polars is coded by its hashes."""
    read = read_ids(column, name)
    if not isinstance(read.values, Texts):
        return read
    codes, distinct = in_fixed_order(read.values.series)
    return replace(read, data=codes, values=distinct)


def plain_value(value: Any) -> Any:
    """A Python int, str or bool where the value is one in all but type, and None if missing."""
    if isinstance(value, Enum):
        value = value.value if isinstance(value.value, int | str) else value.name
    if value is None or type(value).__name__ in {"NAType", "NaTType", "MaskedConstant"}:
        return None
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str) or type(value).__name__ in {"UUID", "Period", "Interval"}:
        return str(value)
    if isinstance(value, Number) and not isinstance(value, bool | complex):
        number: Any = value
        if number != number:
            return None
        return int(number) if abs(number) != math.inf and number == int(number) else float(number)
    return value


def read_label(value: Any, name: str) -> Label:
    """One label given as an option."""
    label = plain_value(value)
    if not isinstance(label, int | str):
        raise InputError(
            f"{option(name)} has {quoted(value)}, which is not a label. "
            "Use whole numbers, text or booleans."
        )
    return label


def check_labels(column: Labels, origin: Origin, counted: Array | None) -> None:
    """Refuse values that cannot be classes, such as scores, in the rows that are counted."""
    if column.values is None or set(map(type, column.values)) <= {str, int, bool, type(None)}:
        return
    unfit = column.where(lambda value: not isinstance(value, int | str | None))
    if counted is not None:
        unfit &= counted
    if not unfit.any():
        return
    first, rows = origin.describe(unfit)
    value = column.value_at(first)
    if isinstance(value, float):
        raise InputError(
            f"{column.name} has fractional values, such as {value!r}, in {rows}, so it does not "
            f"hold classes. If these are scores, give them as {option('y_score')}; "
            "if they are class names, make them text."
        )
    raise InputError(
        f"{column.name} has values that are not labels, such as {quoted(value)}, in {rows}. "
        "Use whole numbers, text or booleans."
    )


def _encode(items: Sequence[Any] | Array) -> tuple[Array, list[Any]]:
    try:
        return encode_objects(items)
    except TypeError:  # something unhashable: give each row a code, and let the check name it
        return np.arange(len(items)), list(items)


def _as_bytes(flags: Array) -> Array:
    """Booleans as 0 and 1. Pillow's masks hold True as 255, so a bare view is not enough."""
    raw = flags.view(np.uint8)
    return raw if raw.max(initial=0) <= 1 else np.minimum(raw, 1)


def _encode_floats(numbers: Array) -> tuple[Array, list[Any] | None]:
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int32)
    if (whole == numbers).all():
        return whole, None
    codes, values = encode_numbers(numbers)
    return codes, values.tolist()


def _encode_times(times: Array) -> tuple[Array, list[Any]]:
    """As Python's dates or times, since nanoseconds would come out as bare numbers."""
    codes, distinct = encode_numbers(times)
    days = distinct.astype("M8[D]")
    are_days = np.array_equal(days, distinct, equal_nan=True)
    return codes, (days if are_days else distinct.astype("M8[us]")).tolist()
