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
"""The formats that are tried, once slashes, spaces and commas are replaced by dashes."""
_LIKE_A_DATE = re.compile(
    rf"(\d{{1,4}}|{_MONTH})[-/. ](\d{{1,2}}|{_MONTH})[-/., ]+\d{{2,4}}({TIME_OF_DAY})?"
)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_FIRST_MONDAY = 4
"""Days are counted from 1970-01-01, and this is the first Monday among them."""


def looks_like_date(value: object) -> bool:
    """Whether a cell is a date or a time, or is written as one."""
    return isinstance(value, date) or bool(_LIKE_A_DATE.fullmatch(str(value).strip()))


def read_days(column: Labels, na: tuple[str, ...] | None) -> Array:
    """Each row's date as days since 1970-01-01, or NaN where it is blank or one of `na`.

    The day is taken as written, whatever the time zone. It is an error if no one format fits every
    date, or if two formats fit and disagree.
    """
    import polars as pl

    coded = column.mapped(str)
    written = pl.Series(coded.values, dtype=pl.String).str.strip_chars()
    is_blank = written.str.to_lowercase().is_in(["", *NA_WORDS]) | written.is_in(na or ())
    written = written.set(is_blank.fill_null(False), None)
    dashed = written.str.replace(TIME_OF_DAY, "").str.replace_all(r"[/\s,]+", "-")
    distinct = dashed.drop_nulls().unique(maintain_order=True)
    readings = [distinct.str.to_date(date_format, strict=False) for date_format in _FORMATS]
    valid_masks = [(dates.dt.year() >= 1000).fill_null(False) for dates in readings]
    complete_readings = [
        dates for dates, is_valid in zip(readings, valid_masks, strict=True) if is_valid.all()
    ]

    def first_example(mask: pl.Series) -> str:
        """The first of the distinct dates that a mask selects, quoted as the user wrote it."""
        example = distinct.filter(mask)[0]
        return quoted(written.filter(dashed == example)[0])

    if not complete_readings:
        fits_best_format = max(valid_masks, key=pl.Series.sum)
        raise InputError(
            f"{column.name} has {first_example(~fits_best_format)}, which cannot be read "
            "as a date. Write all in one way, each with its year, month and day: 2026-03-04."
        )
    dates, *other_readings = complete_readings
    for other_dates in other_readings:
        differs = other_dates != dates
        if differs.any():
            raise InputError(
                f"{column.name} has {first_example(differs)}, which could be "
                f"{dates.filter(differs)[0]} or {other_dates.filter(differs)[0]}. Write its dates "
                "as year-month-day."
            )
    days = dashed.replace_strict(distinct, dates.cast(pl.Float64), default=np.nan)
    return np.asarray(days.cast(pl.Float64).to_numpy()[coded.data])


def period_numbers(days: Array, period: Period) -> Array:
    """The period of each day, numbered so that neighbours differ by 1. Weeks begin on Monday."""
    day_numbers = days.astype(np.int64)
    if period == "day":
        return day_numbers
    if period == "week":
        return (day_numbers - _FIRST_MONDAY) // 7
    months = day_numbers.astype("M8[D]").astype("M8[M]").astype(np.int64)
    return months // _MONTHS_IN[period]


def period_name(number: int, period: Period) -> str:
    """The name of a period that `period_numbers` numbered. A week is named after its Monday.

    >>> [period_name(5, period) for period in PERIODS]
    ['1970-01-06', '1970-02-09', '1970-06', '1971-Q2', '1975']
    """
    if period == "quarter":
        return f"{1970 + number // 4}-Q{number % 4 + 1}"
    if period == "year":
        return str(np.datetime64(number, "Y"))
    if period == "month":
        return str(np.datetime64(number, "M"))
    if period == "week":
        return str(np.datetime64(7 * number + _FIRST_MONDAY, "D"))
    return str(np.datetime64(number, "D"))
