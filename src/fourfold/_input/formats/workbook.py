"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import fastexcel
import polars as pl

from fourfold._columns.column import column_title
from fourfold._findings import Finding
from fourfold._input.formats.file_table import (
    EmptyFileError,
    FileTable,
    has_content,
    in_memory,
    numbered,
)
from fourfold._input.formats.header import find_header, layout_of_one_column
from fourfold._input.formats.layout import FIRST_ROWS, Layout, find_layout
from fourfold._input.formats.workbook_survey import UNCALCULATED, survey
from fourfold._input.paths import File
from fourfold._input.query import ROW
from fourfold._options import Options
from fourfold._wording import listing, option, plural, question, quoted
from fourfold.errors import InputError

_Top = tuple[Layout, list[list[str]]]
"""A sheet's layout and its first rows."""


def read_workbook(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """The named sheet, or the only visible one that holds a table of predictions."""
    try:
        surveyed = survey(file)
        book = fastexcel.read_excel(surveyed.content)
        found = _sheets_with_tables(book, options.sheet, wanted, file)
        name = _likeliest(found, file)
        cells = _cells(book, name)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        fastexcel.FastExcelError,
    ):
        raise InputError(
            f"{file.title} is not an xlsx workbook, or is damaged. Unpack it if it is a zip "
            "archive, or save it again."
        ) from None

    layout, rows = found[name]
    header = find_header(rows, layout, options, wanted, file.title)
    table, notes = numbered(cells, 1).slice(header.first_case), header.notes
    if cells.width > 1 and not options.multilabel:  # else an empty row may be a case
        table = table.filter(has_content(cells.columns))
    if not table.height:
        raise EmptyFileError(f"{file.title} is empty below its header. It needs at least one row.")
    if surveyed.has_errors and (empty := cells.height - header.first_case - table.height):
        message = (
            f"{file.title} has {plural(empty, 'row')} with nothing, or nothing but errors such as "
            "#N/A. Such rows were not counted."
        )
        notes.append(Finding("error_rows_skipped", message))
    if options.sheet is None and sum(len(top[0].names) > 1 for top in found.values()) > 1:
        message = f"{file.title} has several sheets, and {quoted(name)} was read."
        notes.append(Finding("sheet_chosen", f"{message} For another, use {option('sheet')}."))
    names = (header.names + [""] * cells.width)[: cells.width]
    whole = in_memory(file.title, names, table)

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        for place in places:
            if len(unset := table[ROW].filter(table[str(place)] == UNCALCULATED)):
                raise InputError(
                    f"{column_title(names[place])} of {file.title} has formulas that were never "
                    f"calculated, the first in row {unset[0]:,}. Open the workbook in a "
                    "spreadsheet program and save it."
                )
        return whole.batches(places)

    return replace(
        whole, batches=batches, peek=whole.batches, has_header=header.is_written, notes=notes
    )


def _sheets_with_tables(
    book: fastexcel.ExcelReader, sheet: str | None, wanted: Collection[str], file: File
) -> dict[str, _Top]:
    names = book.sheet_names if sheet is None else [_sheet_called(book.sheet_names, sheet, file)]
    found, hidden = {}, []
    for name in names:
        top = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=FIRST_ROWS, dtypes="string"
        )
        rows = [[cell or "" for cell in row] for row in top.to_polars().rows()] if top.width else []
        if not any(cell.strip() for row in rows for cell in row):
            continue
        if sheet is None and top.visible != "visible":
            hidden.append(name)
        else:
            found[name] = find_layout(rows, wanted) or layout_of_one_column(rows), rows
    if hidden and all(len(rows) < 2 for _, rows in found.values()):
        raise question(
            f"The tables of {file.title} are in hidden sheets: {listing(hidden)}. Name one with "
            f"{option('sheet')}.",
            *({"sheet": name} for name in hidden),
        )
    return found


def _likeliest(sheets: dict[str, _Top], file: File) -> str:
    fits = {
        name: (layout.evidence, sum(map(bool, layout.names)) > 1)
        for name, (layout, _) in sheets.items()
    }
    likely = [name for name, fit in fits.items() if fit == max(fits.values())]
    if not likely:
        raise EmptyFileError(f"{file.title} is empty. It needs a header and at least one row.")
    if len(likely) > 1:
        raise question(
            f"{file.title} has several sheets with a table: {listing(likely)}. "
            f"Name one with {option('sheet')}.",
            *({"sheet": name} for name in likely),
        )
    return likely[0]


def _sheet_called(sheets: list[str], sheet: str, file: File) -> str:
    for name in sheets:
        if name.strip().casefold() == str(sheet).strip().casefold():
            return name
    raise InputError(
        f"{file.title} has no sheet {quoted(sheet)}. Give {option('sheet')} one of "
        f"{listing(sheets)}."
    )


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text. The reader's own text has nine decimals, so numbers are read apart."""
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for place, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        was_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns[str(place)] = number.cast(pl.String).zip_with(was_rounded, text)
    return pl.DataFrame(columns)
