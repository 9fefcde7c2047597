"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import IO

import fastexcel
import polars as pl

from fourfold._sources.files.layout import FIRST_ROWS, Layout, find_layout, notes_on_skipped_rows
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
from fourfold._wording import Finding, listing, option, plural, quoted
from fourfold.errors import InputError

# Of addresses such as r="B2". The reader sets aside room for every cell up to the farthest.
_ROW = re.compile(rb"""r(?<=\sr)\s*=\s*["'][A-Za-z]*0*(\d{1,20})""")
_COLUMN = re.compile(rb"""r(?<=\sr)\s*=\s*["']([A-Za-z]{1,20})\d""")
_TEXT_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']\+?0*(\d{1,20})""")


def read_workbook(file: File, sheet: str | None, wanted: Collection[str]) -> Part:
    """The named sheet, or the only one that holds a table of predictions."""
    try:
        has_errors = _survey(file)
        book = fastexcel.read_excel(file.path.read_bytes())
        names = (
            book.sheet_names if sheet is None else [_sheet_called(book.sheet_names, sheet, file)]
        )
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
    notes = notes_on_skipped_rows(rows, layout, file.title)
    if has_errors and (empty := cells.height - layout.header_row - 1 - table.height):
        message = (
            f"{file.title} has {plural(empty, 'row')} with nothing, or nothing but errors such as "
            "#N/A. Such rows were not counted."
        )
        notes.append(Finding("error_rows_skipped", message))
    if sheet is None and len(found) > 1:
        message = f"{file.title} has several sheets, and {quoted(name)} was read."
        notes.append(Finding("sheet_chosen", f"{message} For another, use {option('sheet')}."))
    names = (layout.names + [""] * cells.width)[: cells.width]
    return replace(in_memory(file.title, names, table), notes=notes)


def _sheet_called(sheets: list[str], sheet: str, file: File) -> str:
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
    """Refuse a small file that would take more memory than there is, which aborts the reader.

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
            if member.flag_bits & 1:  # encrypted, which the reader refuses
                continue
            if member.filename.lower().startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    has_errors |= _survey_sheet(sheet, file)
            elif member.filename.lower().endswith("sharedstrings.xml"):
                with archive.open(member) as texts:
                    claimed = _TEXT_COUNT.findall(texts.read(1 << 16))
                if any(int(count) > member.file_size for count in claimed):
                    raise zipfile.BadZipFile
    return has_errors


def _survey_sheet(sheet: IO[bytes], file: File) -> bool:
    has_errors, rows, columns, block = False, 1, 1, b""
    while more := sheet.read(8 << 20):
        block = block[-64:] + more  # the last may have ended within an address
        has_errors = has_errors or b' t="e"' in block
        rows = max([rows, *map(int, set(_ROW.findall(block)))])
        columns = max([columns, *map(_column_number, set(_COLUMN.findall(block)))])
    if rows * columns > MOST_WORKBOOK_CELLS:
        raise InputError(
            f"A sheet of {file.title} spans {rows:,} rows by {columns:,} columns, and the limit "
            f"is {MOST_WORKBOOK_CELLS:,} cells. Delete the stray cells, or save as CSV."
        )
    return has_errors


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
