"""A result's tables as Polars frames, and its main one as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import starmap
from typing import TYPE_CHECKING

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CELLS
from fourfold._report.document import Document, FlatTable
from fourfold._report.sections.classes import PER_CLASS
from fourfold._support.writing import FileKind

if TYPE_CHECKING:
    import polars

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_HEADERS = re.compile(rb"(\xef\xbb\xbf)?(threshold|label,support,predicted),tp,fp,fn,tn,")
"""How each table of `as_csv` starts, after any byte-order mark."""

RESULT_AS_CSV = FileKind("a table that fourfold wrote", _HEADERS.match)


def as_polars(columns: FlatTable) -> "polars.DataFrame":
    """A table in which an undefined value is null."""
    import polars as pl

    def series(name: str, values: Sequence[object] | Array) -> pl.Series:
        if isinstance(values, np.ndarray) and values.dtype == object:
            values = values.astype(str)  # integers that floats would round, beside an infinity
        return pl.Series(name, values, strict=False)

    return pl.DataFrame(list(starmap(series, columns.items()))).fill_nan(None)


def as_csv(document: Document) -> bytes:
    """A row for each threshold or else for each class, with an empty field for undefined."""
    tables = document.tables()
    if "thresholds" in tables:
        return as_polars(tables["thresholds"]()).write_csv().encode()
    columns, header = tables["classes"](), ("label", "support", "predicted", *CELLS, *PER_CLASS)
    text = io.StringIO()
    rows = zip(*(map(_field, columns[name]) for name in header), strict=True)
    csv.writer(text).writerows([header, *rows])
    content = text.getvalue()
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", "backslashreplace")


def _field(value: object) -> object:
    """An apostrophe tells a spreadsheet that what follows is text."""
    if isinstance(value, str) and value.lstrip(" \n").startswith(_STARTS_A_FORMULA):
        return f"'{value}"
    return None if value != value else value
