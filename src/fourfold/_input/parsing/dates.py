"""Dates, however they are written, and the periods of the calendar that they fall in."""

import re
from datetime import date
from typing import Literal, TypeAlias, get_args

import numpy as np

from fourfold._columns.cell_text import NA_WORDS
from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._support.wording import quoted
from fourfold.errors import InputError

Period: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
PERIODS: tuple[Period, ...] = get_args(Period)

TIME_OF_DAY = r"[T\s,]+\d{1,2}:\d{2}.*$"
_MONTH = "[A-Za-z]{3,9}"
_FORMATS = (
    *("%Y-%m-%d", "%Y%m%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    *("%d-%B-%Y", "%B-%d-%Y", "%d-%B-%y"),
)
"""Slashes, spaces and commas have become dashes by then."""
_LIKE_A_DATE = re.compile(
    rf"(\d{{1,4}}|{_MONTH})[-/. ](\d{{1,2}}|{_MONTH})[-/., ]+\d{{2,4}}({TIME_OF_DAY})?"
)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_MONDAY = 4
"""Days are counted from 1970-01-01, and this is the first Monday among them."""


def looks_like_date(value: object) -> bool:
    """Whether a cell is a date or a time, or is written as one."""
    return isinstance(value, date) or bool(_LIKE_A_DATE.fullmatch(str(value).strip()))


def read_days(column: Labels, absent: tuple[str, ...] | None) -> Array:
    """Each row's day as it is written, counted from 1970, or NaN. `absent` is the `na=` option."""
    import polars as pl

    coded = column.mapped(str)
    written = pl.Series(coded.values, dtype=pl.String).str.strip_chars()
    is_blank = written.str.to_lowercase().is_in(["", *NA_WORDS]) | written.is_in(absent or ())
    written = written.set(is_blank.fill_null(False), None)
    bare = written.str.replace(TIME_OF_DAY, "").str.replace_all(r"[/\s,]+", "-")
    distinct = bare.drop_nulls().unique(maintain_order=True)
    readings = [distinct.str.to_date(each, strict=False) for each in _FORMATS]
    are_read = [(days.dt.year() >= 1000).fill_null(False) for days in readings]
    whole = [days for days, is_read in zip(readings, are_read, strict=True) if is_read.all()]

    def example(is_example: pl.Series) -> str:
        return quoted(written.filter(bare == distinct.filter(is_example)[0])[0])

    if not whole:
        raise InputError(
            f"{column.name} has {example(~max(are_read, key=pl.Series.sum))}, which cannot be read "
            "as a date. Write all in one way, each with its year, month and day: 2026-03-04."
        )
    for other in whole[1:]:
        if (differs := other != whole[0]).any():
            raise InputError(
                f"{column.name} has {example(differs)}, which could be "
                f"{whole[0].filter(differs)[0]} or {other.filter(differs)[0]}. Write its dates "
                "as year-month-day."
            )
    days = bare.replace_strict(distinct, whole[0].cast(pl.Float64), default=np.nan)
    return np.asarray(days.cast(pl.Float64).to_numpy()[coded.data])


def period_numbers(days: Array, period: Period) -> Array:
    """The period of each day, numbered so that neighbours differ by 1. Weeks begin on Monday."""
    whole = days.astype(np.int64)
    if period not in _MONTHS_IN:
        return whole if period == "day" else (whole - _MONDAY) // 7
    return whole.astype("M8[D]").astype("M8[M]").astype(np.int64) // _MONTHS_IN[period]


def period_name(number: int, period: Period) -> str:
    """A period by its number. A week is named after its Monday.

    >>> [period_name(5, period) for period in PERIODS]
    ['1970-01-06', '1970-02-09', '1970-06', '1971-Q2', '1975']
    """
    if period == "quarter":
        return f"{1970 + number // 4}-Q{number % 4 + 1}"
    if period in _MONTHS_IN:
        return str(np.datetime64(number, "M" if period == "month" else "Y"))
    return str(np.datetime64(number if period == "day" else 7 * number + _MONDAY, "D"))
