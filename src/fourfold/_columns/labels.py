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
from fourfold._kernels.encoding import TwoValues, encode_numbers, encode_objects, two_values
from fourfold._kernels.sums import run_starts
from fourfold._support.records import record
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

Label: TypeAlias = int | str | bool
_FIRST_ROWS = 10_000


@record(kw_only=True)
class Labels(Column):
    """A categorical column: an integer code for each row in `data`, and the codes' values."""

    values: Sequence[Any] | None = None
    """The value of each code. None for integer labels, which are their own codes to save a pass."""

    def decode(self, codes: Array) -> list[Any]:
        """The values that an array of codes stands for."""
        plain: list[Any] = codes.tolist()
        return plain if self.values is None else [self.values[code] for code in plain]

    def value_at(self, row: int) -> Any:
        """The value in one row."""
        return self.decode(self.data[row : row + 1])[0]

    def distinct(self) -> list[Any]:
        """The distinct values that occur in the column, apart from missing ones."""
        if self._binary_codes is not None:  # the usual case, which needs no sorting
            low, high, _ = self._binary_codes
            return list(dict.fromkeys(self.decode(np.array([low, high]))))
        codes = self.data if self.missing is None else self.data[~self.missing]
        used = encode_numbers(codes)[1]
        return list(dict.fromkeys(self.decode(used)))

    def count_distinct(self) -> int:
        """The number of distinct values in the column, apart from missing ones."""
        if isinstance(self.values, Texts):
            return count_distinct(self.values.at(self.data, self.missing).drop_nulls())
        if self.values is None and self.missing is None:
            return len(run_starts(np.sort(self.data)))
        return len(self.distinct())

    def distinct_codes(self) -> tuple[Array, list[Any]]:
        """Recode the rows as 0, 1, 2, ... by distinct value. Returns the codes and the values."""
        codes, used = encode_numbers(self.data)
        merged, values = encode_objects(self.decode(used))  # two spellings may be one value
        return merged[codes], values

    def dense_codes(self) -> Array:
        """A code 0, 1, 2, ... for each row, the same for equal values and with none unused."""
        is_one_to_one = self.values is None or self._has_ranked_texts
        return encode_numbers(self.data)[0] if is_one_to_one else self.distinct_codes()[0]

    def equals(self, label: Label) -> Array:
        """A mask of the rows whose value is `label`."""
        if self._binary_codes is not None:
            low, high, is_high = self._binary_codes
            low_value, high_value = self.decode(np.array([low, high]))
            low_matches = low_value == label
            high_matches = high_value == label
            if low_matches == high_matches:
                return np.full(len(is_high), low_matches)
            return is_high if high_matches else ~is_high
        if self.values is not None:
            return self.where(lambda value: value == label)
        if isinstance(label, str):
            return np.zeros(len(self.data), bool)
        return self._without_missing(self.data == int(label))

    def where(self, test: Callable[[Any], bool]) -> Array:
        """A mask of the rows whose value passes `test`, which is called once for each value."""
        coded = self.with_listed_values()
        passing = [code for code, value in enumerate(coded.values or ()) if test(value)]
        if len(passing) == 1:
            return self._without_missing(coded.data == passing[0])
        return self._without_missing(np.isin(coded.data, passing))

    def with_listed_values(self) -> Self:
        """The column with an explicit list of `values`, which integer labels otherwise lack."""
        if self.values is not None:
            return self
        codes, values = encode_numbers(self.data)
        return replace(self, data=codes, values=values.tolist())

    def in_fixed_order(self) -> Self:
        """The column recoded in a canonical order of its values, however it was first coded.

        Values are sorted as text, the shorter first, so that 2 comes before 10 both as a number and
        as text from a file.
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
        """The column with `change` applied to each distinct value. A result of None is missing."""
        if isinstance(self.values, list) and self.values == [None] and self.missing is not None:
            return self  # which is all blank
        complete = self.with_missing_as_value()
        codes, used = _without_unused_codes(complete)
        values = [value if value is None else change(value) for value in complete.decode(used)]
        missing_codes = [code for code, value in enumerate(values) if value is None]
        missing = np.isin(codes, missing_codes) if missing_codes else None
        return replace(self, data=codes, values=values, missing=missing)

    def as_numbers(self) -> Array:
        """Each row's value as a float, with NaN for a value that is missing or not a number."""
        coded = self.with_missing_as_value().with_listed_values()
        values = coded.values or ()
        numbers = [value if isinstance(value, int | float) else math.nan for value in values]
        return np.asarray(np.array(numbers, np.float64)[coded.data])

    def with_missing_as_value(self) -> Self:
        """The column with its missing rows coded as one more value, None, instead of masked."""
        if self.missing is None:
            return self
        coded = self.with_listed_values()
        values = [*(coded.values or ()), None]
        codes = coded.data.astype(np.int32)
        codes[self.missing] = len(values) - 1
        return replace(self, data=codes, values=values, missing=None)

    @property
    def _has_ranked_texts(self) -> bool:
        """Whether the values are distinct Polars texts that are already in the canonical order."""
        return isinstance(self.values, Texts) and self.values.is_in_fixed_order

    @cached_property
    def _binary_codes(self) -> TwoValues | None:
        """The column's two codes and a mask of the higher, or None if it has more or has gaps."""
        if self.missing is not None or not len(self.data):
            return None
        return two_values(self.data)

    def _without_missing(self, mask: Array) -> Array:
        """A mask of rows with the missing rows unmarked."""
        return mask if self.missing is None else mask & ~self.missing


def _without_unused_codes(column: Labels) -> tuple[Array, Array]:
    """Renumber a column's codes from 0 with none unused. Returns them, and each one's old code.

    If every code occurs, the codes are returned as they are, and so keep a narrow integer type.
    """
    if column.values is not None:
        occurs = np.zeros(len(column.values), bool)
        # The first rows usually show that every code occurs.
        for codes in (column.data[:_FIRST_ROWS], column.data):
            occurs[codes] = True
            if occurs.all():
                return column.data, np.arange(len(occurs))
    return encode_numbers(column.data)


def read_labels(column: Any, name: str) -> Labels:
    """Read any array-like as a flat column of labels, which messages will call `name`.

    Values that cannot be labels are kept, for `check_labels` to refuse.
    """
    content = unwrap(column, name)
    items = content.items
    values = content.categories
    missing = content.missing
    if is_nested(items):
        items = nested_array(items, name)
    shape = items.shape if isinstance(items, np.ndarray) else (len(items),)
    if values is not None:
        codes = np.asarray(items)
    elif not isinstance(items, np.ndarray):
        codes, values = _encode_any(items)
    elif items.dtype.kind in "iu":
        codes = items.reshape(-1)
    elif items.dtype.kind == "b":
        codes = _booleans_as_codes(items.reshape(-1))
        values = [False, True]
    elif items.dtype.kind == "f":
        codes, values = _encode_floats(items.reshape(-1))
    elif items.dtype.kind == "M":
        codes, values = _encode_times(items.reshape(-1))
    else:
        codes, values = _encode_any(items.reshape(-1))

    if values is not None and not set(map(type, values)) <= {str, int, bool}:
        values = [plain_value(value) for value in values]
        missing_codes = [code for code, value in enumerate(values) if value is None]
        if missing_codes:
            missing = mask_or_none(missing, np.isin(codes, missing_codes))
    return Labels(
        name=name,
        data=codes,
        values=values,
        missing=mask_or_none(missing),
        shape=shape,
        index=content.index,
    )


def read_ids(column: Any, name: str) -> Labels:
    """Read a column of case ids as labels.

    Polars text is not deduplicated: each row's code is its own position in the values.
    """
    if library_of(column) != "polars" or str(getattr(column, "dtype", "")) != "String":
        return read_labels(column, name)
    check_polars_can_run()
    missing = column.is_null().to_numpy() if column.null_count() else None
    codes = np.arange(len(column), dtype=np.min_scalar_type(-len(column) - 1))
    texts = Texts(column.alias("id"))
    return Labels(name=name, data=codes, values=texts, missing=missing, shape=codes.shape)


def read_groups(column: Any, name: str) -> Labels:
    """Read a column of group ids as labels.

    There may be very many groups, so Polars text is coded by its hashes.
    """
    ids = read_ids(column, name)
    if not isinstance(ids.values, Texts):
        return ids
    codes, distinct = in_fixed_order(ids.values.series)
    return replace(ids, data=codes, values=distinct)


def plain_value(value: Any) -> Any:
    """Convert a scalar of any library to a plain Python value, or to None if it is missing.

    Whole numbers become int and other numbers float. Bytes, UUIDs, periods and intervals become
    str. An enum member gives its value, or else its name.
    """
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
        if number != number:  # NaN
            return None
        is_integer = abs(number) != math.inf and number == int(number)
        return int(number) if is_integer else float(number)
    return value


def read_label(value: Any, name: str) -> Label:
    """Read the value of the option `name` as one label: a whole number, a text or a boolean."""
    label = plain_value(value)
    if not isinstance(label, int | str):
        raise InputError(
            f"{option(name)} has {quoted(value)}, which is not a label. "
            "Use whole numbers, text or booleans."
        )
    return label


def check_labels(column: Labels, origin: Origin, counted: Array | None) -> None:
    """Refuse values that cannot be classes, such as fractional scores.

    `counted` is a mask of the rows to check, or None for all. `origin` locates rows in the message.
    """
    if column.values is None or set(map(type, column.values)) <= {str, int, bool, type(None)}:
        return
    is_invalid = column.where(lambda value: not isinstance(value, int | str | None))
    if counted is not None:
        is_invalid &= counted
    if not is_invalid.any():
        return
    first, rows = origin.describe(is_invalid)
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


def _encode_any(items: Sequence[Any] | Array) -> tuple[Array, list[Any]]:
    """Encode arbitrary objects, even unhashable ones. Returns the codes and their values."""
    try:
        return encode_objects(items)
    except TypeError:  # something unhashable: give each row a code, and let the check name it
        return np.arange(len(items)), list(items)


def _booleans_as_codes(flags: Array) -> Array:
    """Booleans as the bytes 0 and 1. A view is not enough: Pillow's masks store True as 255."""
    raw = flags.view(np.uint8)
    return raw if raw.max(initial=0) <= 1 else np.minimum(raw, 1)


def _encode_floats(numbers: Array) -> tuple[Array, list[Any] | None]:
    """Encode floats as codes and their values. Whole numbers are their own codes, with None."""
    with np.errstate(invalid="ignore"):
        integers = numbers.astype(np.int32)
    if (integers == numbers).all():
        return integers, None
    codes, values = encode_numbers(numbers)
    return codes, values.tolist()


def _encode_times(times: Array) -> tuple[Array, list[Any]]:
    """Encode datetime64 values as codes and the Python dates or datetimes that they stand for.

    Nanoseconds are cut to microseconds, since NumPy would otherwise convert them to integers.
    """
    codes, distinct = encode_numbers(times)
    days = distinct.astype("M8[D]")
    are_days = np.array_equal(days, distinct, equal_nan=True)
    return codes, (days if are_days else distinct.astype("M8[us]")).tolist()
