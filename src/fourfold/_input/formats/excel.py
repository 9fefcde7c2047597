"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl

from fourfold._columns.column import column_title
from fourfold._input.formats.excel_survey import ERROR, UNCALCULATED, MergedRange, survey
from fourfold._input.formats.file_table import (
    MOST_WORKBOOK_CELLS,
    EmptyFileError,
    FileTable,
    OnlyHeaderError,
    has_content,
    in_memory,
    numbered,
)
from fourfold._input.formats.header import (
    check_names_are_no_classes,
    find_header,
    layout_of_one_column,
)
from fourfold._input.formats.layout import FIRST_ROWS, Layout, find_layout
from fourfold._input.sources.paths import File
from fourfold._input.sources.query import ROW
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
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
        cells, first_column = _cells(book, name)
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
    notes = header.notes
    merged = [
        area for area in surveyed.merged.get(name, ()) if area.rows.start >= header.first_case
    ]
    if merged:
        cells = _with_merged_cells_filled(cells, merged, first_column, file)
    table = numbered(cells, 1).slice(header.first_case)
    if cells.width > 1 and not options.multilabel:  # else an empty row may be a case
        table = table.filter(has_content(cells.columns))
    table = table.with_columns(pl.col(cells.columns).replace(ERROR, None))
    if not table.height:
        raise OnlyHeaderError.of(file.title)
    check_names_are_no_classes(header, table, file.title)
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
        whole,
        batches=batches,
        peek=whole.batches,
        has_header=header.is_written,
        header_question=header.question,
        notes=notes,
    )


def _with_merged_cells_filled(
    cells: pl.DataFrame, merged: list[MergedRange], first_column: int, file: File
) -> pl.DataFrame:
    """The cells with each merged range's value, which only its first cell holds, in all of it.

    `first_column` is how many empty columns of the sheet lie to the left of `cells`.
    """
    within = range(first_column, first_column + cells.width)
    merged = [
        area for area in merged if area.rows.start < cells.height and area.columns.start in within
    ]
    height = max([cells.height, *(area.rows.stop for area in merged)])
    if height * cells.width > MOST_WORKBOOK_CELLS:
        raise InputError(f"Merged cells of {file.title} reach to row {height:,}. Unmerge them.")
    cells = pl.concat([cells, cells.clear(height - cells.height)])
    values = pl.concat(cells.get_columns())  # one column after another
    sources = np.arange(len(values)).reshape(cells.width, height)
    banners = []
    for area in merged:
        top = area.rows.start
        left = area.columns.start - first_column
        source = left * height + top
        sources[left : left + len(area.columns), top : area.rows.stop] = source
        if len(area.columns) >= cells.width > 1:
            banners.append(source)
    # A heading across the whole table would be a case that is always right.
    others = values.clone().scatter(banners, None) if banners else values
    for source in banners:
        if values[source] is not None and values[source] not in others:
            raise InputError(
                f"Row {source % height + 1:,} of {file.title}, {quoted(values[source])}, is "
                "merged across the whole table, as a heading or a note is. Remove that row or, if "
                "it is a case, unmerge it."
            )
    return pl.DataFrame({str(place): values.gather(rows) for place, rows in enumerate(sources)})


def _sheets_with_tables(
    book: fastexcel.ExcelReader, sheet: str | None, wanted: Collection[str], file: File
) -> dict[str, _Top]:
    names = book.sheet_names if sheet is None else [_sheet_called(book.sheet_names, sheet, file)]
    found, hidden = {}, []
    for name in names:
        top = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=FIRST_ROWS, dtypes="string"
        )
        rows = [list(map(_as_shown, row)) for row in top.to_polars().rows()] if top.width else []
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


def _as_shown(cell: str | None) -> str:
    return "#N/A" if cell == ERROR else cell or ""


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


def _cells(book: fastexcel.ExcelReader, name: str) -> tuple[pl.DataFrame, int]:
    """Every cell as text, and how many empty columns lie to their left.

    The reader's own text has nine decimals, so numbers are read apart.
    """
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    texts = sheet.to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for place, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        was_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns[str(place)] = number.cast(pl.String).zip_with(was_rounded, text)
    return pl.DataFrame(columns), sheet.selected_columns[0].absolute_index
