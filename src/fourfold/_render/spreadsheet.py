"""A result's tables as Polars frames, and its main one as CSV."""

import csv
import io
import math
import re
from typing import TYPE_CHECKING

import numpy as np

from fourfold._columns.cell_text import START_OF_A_FORMULA
from fourfold._metrics.count_arrays import CELLS
from fourfold._report.document import Document, FlatTable
from fourfold._report.sections.classes import PER_CLASS
from fourfold._support.writing import FileKind

if TYPE_CHECKING:
    import polars

_LIKE_A_FORMULA = re.compile(rf"(?!-[0-9]+(\.[0-9]+)?\Z){START_OF_A_FORMULA}")
"""Text that a spreadsheet would run as a formula, except a negative number."""
_FIRST_COLUMNS = (
    rb"threshold,tp,fp,fn,tn,",
    rb"label,support,predicted,tp,fp,fn,tn,",
    rb"name,value,low,high,rank,could_be_best,",
    rb"(model,)?(id,)?change,true,old,new,",
)
"""How the header of each table that a result is saved as starts."""
_HEADERS = re.compile(rb"(\xef\xbb\xbf)?(" + b"|".join(_FIRST_COLUMNS) + rb")")

RESULT_AS_CSV = FileKind("a table that fourfold wrote", _HEADERS.match)


def as_polars(columns: FlatTable) -> "polars.DataFrame":
    """A table as a Polars frame, in which an undefined value is null."""
    import polars as pl

    series = []
    for name, values in columns.items():
        if isinstance(values, np.ndarray) and values.dtype == object:
            values = values.astype(str)  # integers that floats would round, beside an infinity
        series.append(pl.Series(name, values, strict=False))
    return pl.DataFrame(series).fill_nan(None)


def report_as_csv(document: Document) -> bytes:
    """A report as CSV, with a row for each threshold if it has a score, or else for each class."""
    tables = document.tables()
    if "thresholds" in tables:
        return as_polars(tables["thresholds"]()).write_csv().encode()
    columns = tables["classes"]()
    header = ("label", "support", "predicted", *CELLS, *PER_CLASS)
    return table_as_csv({name: columns[name] for name in header})


def table_as_csv(columns: FlatTable) -> bytes:
    """A table as CSV that a spreadsheet opens safely, with an empty field for undefined."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_csv_field, columns))
    writer.writerows(zip(*(map(_csv_field, values) for values in columns.values()), strict=True))
    content = text.getvalue()
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", "backslashreplace")


def _csv_field(value: object) -> object:
    """A value for a CSV file: nothing for NaN, and an apostrophe before text like a formula."""
    if isinstance(value, str) and _LIKE_A_FORMULA.match(value):
        return f"'{value}"
    if isinstance(value, float) and math.isnan(value):
        return None
    return value
