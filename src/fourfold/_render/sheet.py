"""A sheet to label as a file, in which a spreadsheet program takes no text for a formula."""

import io
import json
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from fourfold._render.spreadsheet import table_as_csv
from fourfold._support.wording import quoted
from fourfold.errors import InputError

if TYPE_CHECKING:
    import polars

_LONGEST_EXCEL_TEXT = 32_767
_LARGEST_EXCEL_INTEGER = 10**15
"""Excel keeps 15 digits of a number."""


def _as_csv(sheet: "polars.DataFrame") -> bytes:
    """A sheet as CSV."""
    return table_as_csv(_cells(sheet))


def _as_parquet(sheet: "polars.DataFrame") -> bytes:
    """A sheet as Parquet, with text as the type of a column that is still empty."""
    import polars as pl

    file = io.BytesIO()
    sheet.cast({pl.Null: pl.String}).write_parquet(file)
    return file.getvalue()


def _as_workbook(sheet: "polars.DataFrame") -> bytes:
    """A sheet as an Excel workbook, whose header stays in view."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        worksheet = workbook.add_worksheet()
        worksheet.freeze_panes(1, 0)
        for column, (name, cells) in enumerate(_cells(sheet).items()):
            for row, cell in enumerate([name, *cells]):
                if isinstance(cell, bool):
                    worksheet.write_boolean(row, column, cell)
                elif _is_excel_number(cell):
                    worksheet.write_number(row, column, cell)
                elif cell is not None:
                    worksheet.write_string(row, column, _excel_text(cell, name))
        worksheet.autofit(400)
    return file.getvalue()


SHEET_WRITERS: Mapping[str, Callable[["polars.DataFrame"], bytes]] = {
    ".csv": _as_csv,
    ".xlsx": _as_workbook,
    ".parquet": _as_parquet,
}


def _is_excel_number(cell: object) -> bool:
    """Whether a cell is a number that Excel can hold."""
    if isinstance(cell, int):
        return abs(cell) < _LARGEST_EXCEL_INTEGER
    return isinstance(cell, float) and math.isfinite(cell)


def _excel_text(cell: object, column: str) -> str:
    """A cell as text. One that Excel would cut short is refused."""
    text = str(cell)
    if len(text) > _LONGEST_EXCEL_TEXT:
        raise InputError(
            f"Column {quoted(column)} has a text of {len(text):,} characters, and a workbook's "
            f"cell holds {_LONGEST_EXCEL_TEXT:,}. Write a .csv or .parquet file instead."
        )
    return text


def _cells(sheet: "polars.DataFrame") -> dict[str, list[object]]:
    """A sheet's columns as numbers, booleans and text."""
    import polars as pl

    # By way of its digits, a float32 of 0.7 still reaches a threshold of 0.7.
    sheet = sheet.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
    return {column.name: list(map(_plain, column.to_list())) for column in sheet.fill_nan(None)}


def _plain(value: object) -> object:
    """A list or a record as JSON, a number or None as it is, and any other value as text."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value if value is None or isinstance(value, int | float) else str(value)
