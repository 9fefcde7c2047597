"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace

import fastexcel
import polars as pl

from fourfold._sources.files.layout import FIRST_ROWS, Layout, find_layout, skipped_notes
from fourfold._sources.files.part import (
    LARGEST_WORKBOOK,
    MOST_WORKBOOK_CELLS,
    EmptyFileError,
    Part,
    has_content,
    in_memory,
    numbered,
)
from fourfold._sources.paths import File
from fourfold.errors import InputError, listing, option, plural, quoted


def read_workbook(file: File, sheet: str | None, wanted: Collection[str]) -> Part:
    """The named sheet, or the only one that holds a table of predictions."""
    try:
        has_errors = _survey(file)
        book = fastexcel.read_excel(file.path.read_bytes())
        names = book.sheet_names if sheet is None else [_named(book.sheet_names, sheet, file)]
        found = {name: top for name in names if (top := _first_rows(book, name, wanted))}
        best = max((layout.evidence for layout, _ in found.values()), default=0)
        likely = [name for name, (layout, _) in found.items() if layout.evidence == best]
        if not likely:
            raise EmptyFileError(f"{file.title} is empty. It needs a header and at least one row.")
        if len(likely) > 1:
            raise InputError(
                f"{file.title} has several sheets with a table: {listing(likely)}. "
                f"Name one with {option('sheet')}."
            )
        (name,) = likely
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
    table = numbered(cells, 1).slice(layout.header_row + 1).filter(has_content(cells.columns))
    if not table.height:
        raise EmptyFileError(f"{file.title} is empty below its header. It needs at least one row.")
    notes = skipped_notes(rows, layout, file.title)
    if has_errors and (empty := cells.height - layout.header_row - 1 - table.height):
        message = (
            f"{file.title} has {plural(empty, 'row')} with nothing, or nothing but errors such as "
            "#N/A. Such rows were not counted."
        )
        notes.append(("error_rows_skipped", message))
    if sheet is None and len(found) > 1:
        message = f"{file.title} has several sheets, and {quoted(name)} was read."
        notes.append(("sheet_chosen", f"{message} For another, use {option('sheet')}."))
    names = (layout.names + [""] * cells.width)[: cells.width]
    return replace(in_memory(file.title, names, table), notes=notes)


def _named(sheets: list[str], sheet: str, file: File) -> str:
    for name in sheets:
        if name.strip().casefold() == str(sheet).strip().casefold():
            return name
    raise InputError(
        f"{file.title} has no sheet {quoted(sheet)}. Give {option('sheet')} one of "
        f"{listing(sheets)}."
    )


def _first_rows(
    book: fastexcel.ExcelReader, name: str, wanted: Collection[str]
) -> tuple[Layout, list[list[str]]] | None:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=FIRST_ROWS, dtypes="string")
    rows = [[cell or "" for cell in row] for row in sheet.to_polars().rows()] if sheet.width else []
    layout = find_layout(rows, wanted)
    return None if layout is None else (layout, rows)


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text. The reader's own text has nine decimals, so numbers are read apart."""
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for place, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        was_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns[str(place)] = number.cast(pl.String).zip_with(was_rounded, text)
    return pl.DataFrame(columns)


def _survey(file: File) -> bool:
    """Refuse a small file that would unpack to a huge one, before the reader tries.

    Returns whether any cell holds an error, which the reader cannot tell from an empty cell.
    """
    has_errors = False
    with zipfile.ZipFile(file.path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > LARGEST_WORKBOOK:
            raise InputError(
                f"{file.title} unpacks to {size / 2**30:.1f} GB, and the limit is "
                f"{LARGEST_WORKBOOK >> 30} GB. Save the sheet as CSV."
            )
        for member in archive.infolist():
            if not member.filename.startswith("xl/worksheets/") or member.flag_bits & 1:
                continue
            rows, columns = 1, 26
            with archive.open(member) as sheet:
                while block := sheet.read(8 << 20):
                    has_errors = has_errors or b' t="e"' in block
                    rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,9})"', block)[-1:])])
                    for letters in set(re.findall(rb'c r="([A-Z]{2,3})\d', block)):
                        number = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                        columns = max(columns, number)
            if rows * columns > MOST_WORKBOOK_CELLS:
                raise InputError(
                    f"A sheet of {file.title} spans {rows:,} rows by {columns:,} columns, and the "
                    f"limit is {MOST_WORKBOOK_CELLS:,} cells. Delete the stray cells, or save as "
                    "CSV."
                )
    return has_errors
