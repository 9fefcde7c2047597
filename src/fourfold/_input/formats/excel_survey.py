"""Look through a workbook's XML for what its reader would misread, or could not survive."""

import io
import re
import zipfile
from collections import defaultdict
from typing import IO
from xml.etree import ElementTree

from fourfold._input.formats.file_table import LARGEST_WORKBOOK, MOST_WORKBOOK_CELLS
from fourfold._input.sources.paths import File
from fourfold._support.records import record
from fourfold.errors import InputError

UNCALCULATED = "(formula not calculated)"
"""The text that such a formula's cell is given, in place of the 0 that its writer left there."""

ERROR = "(error in a cell)"
"""The text that a cell with an error such as #N/A is given, to tell it from an empty one."""

# Of addresses such as r="B2". The reader sets aside room for every cell up to the farthest.
_ROW = re.compile(rb"""r(?<=\sr)\s*=\s*["'][A-Za-z]*0*(\d{1,20})""")
_COLUMN = re.compile(rb"""r(?<=\sr)\s*=\s*["']([A-Za-z]{1,20})\d""")
_TEXT_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']\+?0*(\d{1,20})""")
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>/]*><[vfi]')
_FORMULA = re.compile(
    rb'<c r="(([A-Z]+)\d+)"[^<>]*><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
_ERROR = re.compile(rb' t="e"([^<>]*>(?:<f[^<>]*(?:/>|>[^<]*</f>))?<v>)[^<]*')
_MERGED = re.compile(
    rb"""mergeCell\s+ref\s*=\s*["']([A-Z]{1,3})([1-9]\d{0,6}):([A-Z]{1,3})([1-9]\d{0,6})["']"""
)
_MENDED_MARKS, _MERGED_MARK = {b' t="e"', b"><f"}, b"mergeCell"
_LARGEST_SPARSE_SPAN, _MOST_EMPTY_FOR_A_FILLED = 4_000_000, 50


@record()
class MergedRange:
    """Cells that are shown as one. Rows and columns are counted from 0."""

    rows: range
    columns: range


@record()
class Survey:
    """A workbook that is fit to be read."""

    content: bytes
    merged: dict[str, list[MergedRange]]
    """The merged ranges of each sheet that has any, by its name."""


def survey(file: File) -> Survey:
    """Refuse a small file that would take more memory than there is, and mend formulas' cells."""
    mended = {}
    merged_in_part = {}
    with zipfile.ZipFile(file.path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > LARGEST_WORKBOOK:
            raise InputError(
                f"{file.title} unpacks to {size / 2**30:.1f} GB, and the limit is "
                f"{LARGEST_WORKBOOK >> 30} GB. Save the sheet as CSV."
            )
        # The reader refuses an encrypted part.
        members = [member for member in archive.infolist() if not member.flag_bits & 1]
        books = (archive.read(m) for m in members if m.filename == "xl/workbook.xml")
        awaits_calculation = any(b'fullCalcOnLoad="1"' in book for book in books)
        for member in members:
            if member.filename.lower().startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    span, marks = _scan(sheet, file)
                if span > _LARGEST_SPARSE_SPAN:
                    _check_is_filled(archive.read(member), file)
                if _MERGED_MARK in marks:
                    merged_in_part[member.filename.lower()] = _merged_ranges(archive.read(member))
                if marks & _MENDED_MARKS:
                    mended[member.filename] = _mended(archive.read(member), awaits_calculation)
            elif member.filename.lower().endswith("sharedstrings.xml"):
                with archive.open(member) as texts:
                    claimed = _TEXT_COUNT.findall(texts.read(1 << 16))
                if any(int(count) > member.file_size for count in claimed):
                    raise zipfile.BadZipFile
        parts = _parts_of_sheets(archive) if merged_in_part else {}
        merged = {name: merged_in_part.get(part, []) for name, part in parts.items()}
        if not mended:
            return Survey(file.path.read_bytes(), merged)
        with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(member.filename for member in members):
                copy.writestr(name, mended.get(name) or archive.read(name))
    return Survey(content.getvalue(), merged)


def _merged_ranges(sheet: bytes) -> list[MergedRange]:
    return [
        MergedRange(
            rows=range(int(top) - 1, int(bottom)),
            columns=range(_column_number(left) - 1, _column_number(right)),
        )
        for left, top, right, bottom in _MERGED.findall(sheet)
    ]


def _parts_of_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet's name, the lower-case name of the archive's member that holds it."""
    try:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    except (LookupError, ValueError, ElementTree.ParseError):
        raise zipfile.BadZipFile from None
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    parts = {}
    for sheet in book.iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = targets.get(link, "").lower().removeprefix("/").removeprefix("xl/")
        parts[sheet.get("name", "")] = f"xl/{target}"
    return parts


def _scan(sheet: IO[bytes], file: File) -> tuple[int, set[bytes]]:
    """How many cells a sheet spans, and which marks it has of errors, formulas and merged cells."""
    marks, rows, columns, block = set(), 1, 1, b""
    while more := sheet.read(8 << 20):
        block = block[-64:] + more  # the last may have ended within an address
        marks |= {mark for mark in (*_MENDED_MARKS, _MERGED_MARK) if mark in block}
        rows = max([rows, *map(int, set(_ROW.findall(block)))])
        columns = max([columns, *map(_column_number, set(_COLUMN.findall(block)))])
    if rows * columns > MOST_WORKBOOK_CELLS:
        raise InputError(
            f"A sheet of {file.title} spans {rows:,} rows by {columns:,} columns, and the limit "
            f"is {MOST_WORKBOOK_CELLS:,} cells. Delete the stray cells, or save as CSV."
        )
    return rows * columns, marks


def _check_is_filled(sheet: bytes, file: File) -> None:
    filled, last_row, last_column = 0, 1, b"A"
    for cell in _FILLED.finditer(sheet):
        filled, last_row = filled + 1, max(last_row, int(cell[2]))
        last_column = max(last_column, cell[1], key=lambda letters: (len(letters), letters))
    span = last_row * _column_number(last_column)
    if span > max(_LARGEST_SPARSE_SPAN, _MOST_EMPTY_FOR_A_FILLED * filled):
        raise InputError(
            f"A sheet of {file.title} reaches to {last_column.decode()}{last_row}, but only "
            f"{filled:,} of its cells are filled. Delete the stray cells, or save as CSV."
        )


def _mended(sheet: bytes, awaits_calculation: bool) -> bytes:
    """With formulas that have no result marked, and with errors marked too.

    A library that writes formulas leaves a 0 as each result, and asks Excel to calculate them.
    """
    results = defaultdict(set)
    for _, column, result in _FORMULA.findall(sheet):
        results[column].add(result)

    def marked(cell: re.Match[bytes]) -> bytes:
        is_unset = not cell[3] and b' t="str"' not in cell[0]
        if not (is_unset or (awaits_calculation and results[cell[2]] == {b"0"})):
            return cell[0]
        return b'<c r="%b" t="str"><v>%b</v></c>' % (cell[1], UNCALCULATED.encode())

    return _ERROR.sub(rb' t="str"\1' + ERROR.encode(), _FORMULA.sub(marked, sheet))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
