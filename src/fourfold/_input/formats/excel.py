"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import fastexcel
import numpy as np
import polars as pl

from fourfold._columns.column import column_title
from fourfold._input.formats.excel_survey import (
    ERROR_CELL,
    UNCALCULATED_CELL,
    MergedRange,
    survey_workbook,
)
from fourfold._input.formats.file_table import (
    EmptyFileError,
    FileTable,
    OnlyHeaderError,
    has_content,
    table_in_memory,
    with_row_numbers,
)
from fourfold._input.formats.header import check_names_are_not_classes, find_header
from fourfold._input.formats.layout import FIRST_ROWS, Layout, find_layout, layout_of_one_column
from fourfold._input.formats.limits import MOST_WORKBOOK_CELLS
from fourfold._input.sources.paths import File
from fourfold._input.sources.query import ROW
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError


class _SheetPreview(NamedTuple):
    """A sheet's first rows, and where a table starts in them."""

    layout: Layout
    rows: list[list[str]]


def read_workbook(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """Read the sheet that the user named, or else the visible one that holds the predictions.

    `wanted` holds the column names that the user gave.
    """
    try:
        workbook = survey_workbook(file)
        reader = fastexcel.read_excel(workbook.content)
        previews = _preview_sheets(reader, options.sheet, wanted, file)
        sheet_name = _likeliest_sheet(previews, file)
        cells, first_column = _read_cells(reader, sheet_name)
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

    preview = previews[sheet_name]
    header = find_header(preview.rows, preview.layout, options, wanted, file.title)
    merged_ranges = workbook.merged_ranges.get(sheet_name, [])
    merged_ranges = [area for area in merged_ranges if area.rows.start >= header.first_case]
    if merged_ranges:
        cells = _with_merged_cells_filled(cells, merged_ranges, first_column, file)
    cases = with_row_numbers(cells, 1).slice(header.first_case)
    if cells.width > 1 and not options.multilabel:  # otherwise an empty row may be a case
        cases = cases.filter(has_content(cells.columns))
    cases = cases.with_columns(pl.col(cells.columns).replace(ERROR_CELL, None))
    if not cases.height:
        raise OnlyHeaderError.for_file(file.title)
    check_names_are_not_classes(header, cases, file.title)
    notes = header.notes
    table_count = sum(len(sheet.layout.names) > 1 for sheet in previews.values())
    if options.sheet is None and table_count > 1:
        message = f"{file.title} has several sheets, and {quoted(sheet_name)} was read."
        notes.append(Finding("sheet_chosen", f"{message} For another, use {option('sheet')}."))
    names = (header.names + [""] * cells.width)[: cells.width]
    table = table_in_memory(file.title, names, cases)

    def checked_batches(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Read the columns at `positions`. Refuse one with a formula that has no result."""
        for position in positions:
            uncalculated_rows = cases[ROW].filter(cases[str(position)] == UNCALCULATED_CELL)
            if len(uncalculated_rows):
                raise InputError(
                    f"{column_title(names[position])} of {file.title} has formulas that were never "
                    f"calculated, the first in row {uncalculated_rows[0]:,}. Open the workbook in "
                    "a spreadsheet program and save it."
                )
        return table.batches(positions)

    return replace(
        table,
        batches=checked_batches,
        unchecked_batches=table.batches,
        has_header=header.is_written,
        header_question=header.question,
        notes=notes,
    )


def _with_merged_cells_filled(
    cells: pl.DataFrame, merged_ranges: list[MergedRange], first_column: int, file: File
) -> pl.DataFrame:
    """A sheet's cells, with each merged range's value copied from its first cell to all of them.

    `first_column` is how many empty columns of the sheet lie to the left of `cells`.
    """
    used_columns = range(first_column, first_column + cells.width)
    merged_ranges = [
        area
        for area in merged_ranges
        if area.rows.start < cells.height and area.columns.start in used_columns
    ]
    height = max([cells.height, *(area.rows.stop for area in merged_ranges)])
    if height * cells.width > MOST_WORKBOOK_CELLS:
        raise InputError(f"Merged cells of {file.title} reach to row {height:,}. Unmerge them.")
    cells = pl.concat([cells, cells.clear(height - cells.height)])
    values = pl.concat(cells.get_columns())  # one column after another
    value_indexes = np.arange(len(values)).reshape(cells.width, height)
    full_width_indexes = []
    for area in merged_ranges:
        top = area.rows.start
        left = area.columns.start - first_column
        first_cell = left * height + top
        value_indexes[left : left + len(area.columns), top : area.rows.stop] = first_cell
        if cells.width > 1 and len(area.columns) >= cells.width:
            full_width_indexes.append(first_cell)
    if full_width_indexes:
        _check_no_merged_heading(values, full_width_indexes, height, file)
    return pl.DataFrame(
        {str(position): values.gather(indexes) for position, indexes in enumerate(value_indexes)}
    )


def _check_no_merged_heading(
    values: pl.Series, full_width_indexes: list[int], height: int, file: File
) -> None:
    """Refuse a cell that is merged across a whole table, unless its value is in other cells too.

    Such a heading would be a case that is always right. `values` has the sheet's columns one after
    another, each `height` long, and `full_width_indexes` points at the merged cells in it.
    """
    other_values = values.clone().scatter(full_width_indexes, None)
    for index in full_width_indexes:
        if values[index] is not None and values[index] not in other_values:
            raise InputError(
                f"Row {index % height + 1:,} of {file.title}, {quoted(values[index])}, is "
                "merged across the whole table, as a heading or a note is. Remove that row or, if "
                "it is a case, unmerge it."
            )


def _preview_sheets(
    reader: fastexcel.ExcelReader, sheet_option: str | None, wanted: Collection[str], file: File
) -> dict[str, _SheetPreview]:
    """Preview the sheet that the user named, or else each visible one. Empty sheets are left out.

    If only hidden sheets have a table, ask which to read.
    """
    names = reader.sheet_names
    if sheet_option is not None:
        names = [_find_sheet(names, sheet_option, file)]
    previews = {}
    hidden = []
    for name in names:
        sheet = reader.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=FIRST_ROWS, dtypes="string"
        )
        if not sheet.width:
            continue
        rows = [list(map(_displayed_text, row)) for row in sheet.to_polars().rows()]
        if not any(cell.strip() for row in rows for cell in row):
            continue
        if sheet_option is None and sheet.visible != "visible":
            hidden.append(name)
            continue
        layout = find_layout(rows, wanted)
        if layout is None:
            layout = layout_of_one_column(rows)
        previews[name] = _SheetPreview(layout, rows)
    if hidden and all(len(preview.rows) < 2 for preview in previews.values()):
        raise question(
            f"The tables of {file.title} are in hidden sheets: {listing(hidden)}. Name one with "
            f"{option('sheet')}.",
            *({"sheet": name} for name in hidden),
        )
    return previews


def _displayed_text(cell: str | None) -> str:
    """A cell's text as a spreadsheet shows it: "" if it is empty, and "#N/A" for any error."""
    if cell is None:
        return ""
    return "#N/A" if cell == ERROR_CELL else cell


def _likeliest_sheet(previews: dict[str, _SheetPreview], file: File) -> str:
    """The name of the sheet whose header is most like that of predictions. Ask about a tie."""
    if not previews:
        raise EmptyFileError(f"{file.title} is empty. It needs a header and at least one row.")
    fits = {}
    for name, preview in previews.items():
        has_several_columns = sum(map(bool, preview.layout.names)) > 1
        fits[name] = (preview.layout.evidence, has_several_columns)
    best_fit = max(fits.values())
    likeliest = [name for name, fit in fits.items() if fit == best_fit]
    if len(likeliest) > 1:
        raise question(
            f"{file.title} has several sheets with a table: {listing(likeliest)}. "
            f"Name one with {option('sheet')}.",
            *({"sheet": name} for name in likeliest),
        )
    return likeliest[0]


def _find_sheet(sheet_names: list[str], sheet_option: str, file: File) -> str:
    """The name of the sheet that the user means, ignoring letter case and surrounding spaces."""
    for name in sheet_names:
        if name.strip().casefold() == str(sheet_option).strip().casefold():
            return name
    raise InputError(
        f"{file.title} has no sheet {quoted(sheet_option)}. Give {option('sheet')} one of "
        f"{listing(sheet_names)}."
    )


def _read_cells(reader: fastexcel.ExcelReader, name: str) -> tuple[pl.DataFrame, int]:
    """Read every cell of a sheet as text. Also return how many empty columns lie to their left.

    fastexcel rounds a number's text to nine decimals, so the numbers are read a second time.
    """
    sheet = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    texts = sheet.to_polars()
    numbers = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for position, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        was_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns[str(position)] = number.cast(pl.String).zip_with(was_rounded, text)
    return pl.DataFrame(columns), sheet.selected_columns[0].absolute_index
