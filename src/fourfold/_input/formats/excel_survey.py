"""Look through a workbook's XML for what fastexcel would misread, or could not survive."""

import io
import re
import zipfile
from collections import defaultdict
from typing import IO
from xml.etree import ElementTree

from fourfold._input.formats.limits import LARGEST_WORKBOOK, MOST_WORKBOOK_CELLS
from fourfold._input.sources.paths import File
from fourfold._support.records import record
from fourfold.errors import InputError

UNCALCULATED_CELL = "(formula not calculated)"
"""The text given to a formula that has no result, in place of the 0 that its writer left there."""

ERROR_CELL = "(error in a cell)"
"""The text given to a cell with an error such as #N/A, to tell it from an empty one."""

# The two halves of an address such as r="B2". fastexcel allocates every cell up to the farthest.
_ROW_OF_ADDRESS = re.compile(rb"""r(?<=\sr)\s*=\s*["'][A-Za-z]*0*(\d{1,20})""")
_COLUMN_OF_ADDRESS = re.compile(rb"""r(?<=\sr)\s*=\s*["']([A-Za-z]{1,20})\d""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']\+?0*(\d{1,20})""")
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>/]*><[vfi]')
_FORMULA = re.compile(
    rb'<c r="(([A-Z]+)\d+)"[^<>]*><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
"""A cell with a formula. The groups are its address, its column and its result."""
_ERROR = re.compile(rb' t="e"([^<>]*>(?:<f[^<>]*(?:/>|>[^<]*</f>))?<v>)[^<]*')
_MERGED_RANGE = re.compile(
    rb"""mergeCell\s+ref\s*=\s*["']([A-Z]{1,3})([1-9]\d{0,6}):([A-Z]{1,3})([1-9]\d{0,6})["']"""
)
_ERROR_MARK = b' t="e"'
_FORMULA_MARK = b"><f"
_MERGE_MARK = b"mergeCell"
_LARGEST_SPARSE_SPAN = 4_000_000
"""A sheet that spans up to this many cells is read, however few of them are filled."""
_MOST_CELLS_PER_FILLED = 50


@record()
class MergedRange:
    """Cells that are shown as one. Rows and columns are counted from 0."""

    rows: range
    columns: range


@record()
class SurveyedWorkbook:
    """A workbook that is safe to read, with its errors and uncalculated formulas marked."""

    content: bytes
    merged_ranges: dict[str, list[MergedRange]]
    """The merged ranges of each sheet that has any, by the sheet's name."""


def survey_workbook(file: File) -> SurveyedWorkbook:
    """Prepare a workbook for reading: mark its errors and uncalculated formulas, and find merges.

    A small file that would take more memory than there is, once read, is refused.
    """
    rewritten_sheets = {}
    merged_by_member = {}
    with zipfile.ZipFile(file.path) as archive:
        _check_unpacked_size(archive, file)
        # fastexcel refuses an encrypted member, which has the lowest flag set.
        members = [member for member in archive.infolist() if not member.flag_bits & 1]
        awaits_calculation = any(
            b'fullCalcOnLoad="1"' in archive.read(member)
            for member in members
            if member.filename == "xl/workbook.xml"
        )
        for member in members:
            member_name = member.filename.lower()
            if member_name.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    span, marks = _scan_sheet(sheet, file)
                if span > _LARGEST_SPARSE_SPAN:
                    _check_is_not_sparse(archive.read(member), file)
                if _MERGE_MARK in marks:
                    merged_by_member[member_name] = _merged_ranges(archive.read(member))
                if _ERROR_MARK in marks or _FORMULA_MARK in marks:
                    rewritten_sheets[member.filename] = _with_valueless_cells_marked(
                        archive.read(member), awaits_calculation
                    )
            elif member_name.endswith("sharedstrings.xml"):
                _check_string_count(archive, member)
        merged_ranges = {}
        if merged_by_member:
            for sheet_name, member_name in _members_of_sheets(archive).items():
                merged_ranges[sheet_name] = merged_by_member.get(member_name, [])
        if not rewritten_sheets:
            return SurveyedWorkbook(file.path.read_bytes(), merged_ranges)
        return SurveyedWorkbook(_repacked(archive, members, rewritten_sheets), merged_ranges)


def _check_unpacked_size(archive: zipfile.ZipFile, file: File) -> None:
    """Refuse a workbook that unpacks to more than `LARGEST_WORKBOOK` bytes."""
    size = sum(member.file_size for member in archive.infolist())
    if size > LARGEST_WORKBOOK:
        raise InputError(
            f"{file.title} unpacks to {size / 2**30:.1f} GB, and the limit is "
            f"{LARGEST_WORKBOOK >> 30} GB. Save the sheet as CSV."
        )


def _check_string_count(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """Raise `BadZipFile` if a workbook's shared strings claim to be more than their bytes."""
    with archive.open(member) as strings:
        claimed_counts = _STRING_COUNT.findall(strings.read(1 << 16))
    if any(int(count) > member.file_size for count in claimed_counts):
        raise zipfile.BadZipFile


def _repacked(
    archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], replacements: dict[str, bytes]
) -> bytes:
    """A new zip of an archive's `members`, with other content for those in `replacements`."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in dict.fromkeys(member.filename for member in members):
            copy.writestr(name, replacements[name] if name in replacements else archive.read(name))
    return content.getvalue()


def _merged_ranges(sheet: bytes) -> list[MergedRange]:
    """The merged ranges that a sheet's XML declares."""
    return [
        MergedRange(
            rows=range(int(top) - 1, int(bottom)),
            columns=range(_column_number(left) - 1, _column_number(right)),
        )
        for left, top, right, bottom in _MERGED_RANGE.findall(sheet)
    ]


def _members_of_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet's name, the lower-case name of the archive's member that holds it."""
    try:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    except (LookupError, ValueError, ElementTree.ParseError):
        raise zipfile.BadZipFile from None
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    members = {}
    for sheet in workbook.iterfind(".//{*}sheet"):
        link_id = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = targets.get(link_id, "").lower().removeprefix("/").removeprefix("xl/")
        members[sheet.get("name", "")] = f"xl/{target}"
    return members


def _scan_sheet(sheet: IO[bytes], file: File) -> tuple[int, set[bytes]]:
    """Count the cells that a sheet spans, and collect its marks of errors, formulas and merges.

    A sheet that spans more than `MOST_WORKBOOK_CELLS` is refused.
    """
    marks = set()
    rows = 1
    columns = 1
    block = b""
    while more := sheet.read(8 << 20):
        block = block[-64:] + more  # the last block may have ended within an address
        marks |= {mark for mark in (_ERROR_MARK, _FORMULA_MARK, _MERGE_MARK) if mark in block}
        rows = max([rows, *map(int, set(_ROW_OF_ADDRESS.findall(block)))])
        columns = max([columns, *map(_column_number, set(_COLUMN_OF_ADDRESS.findall(block)))])
    if rows * columns > MOST_WORKBOOK_CELLS:
        raise InputError(
            f"A sheet of {file.title} spans {rows:,} rows by {columns:,} columns, and the limit "
            f"is {MOST_WORKBOOK_CELLS:,} cells. Delete the stray cells, or save as CSV."
        )
    return rows * columns, marks


def _check_is_not_sparse(sheet: bytes, file: File) -> None:
    """Refuse a sheet in which a few stray cells lie far beyond the filled ones."""
    filled_count = 0
    last_row = 1
    last_column = b"A"
    for cell in _FILLED_CELL.finditer(sheet):
        filled_count += 1
        last_row = max(last_row, int(cell[2]))
        last_column = max(last_column, cell[1], key=lambda letters: (len(letters), letters))
    span = last_row * _column_number(last_column)
    if span > max(_LARGEST_SPARSE_SPAN, _MOST_CELLS_PER_FILLED * filled_count):
        raise InputError(
            f"A sheet of {file.title} reaches to {last_column.decode()}{last_row}, but only "
            f"{filled_count:,} of its cells are filled. Delete the stray cells, or save as CSV."
        )


def _with_valueless_cells_marked(sheet: bytes, awaits_calculation: bool) -> bytes:
    """A sheet's XML with `UNCALCULATED_CELL` and `ERROR_CELL` written into such cells.

    A library that writes formulas leaves a 0 as each result, and asks Excel to calculate them. If
    the workbook `awaits_calculation` so, a column whose results are all 0 counts as uncalculated.
    """
    results_by_column = defaultdict(set)
    for _, column, result in _FORMULA.findall(sheet):
        results_by_column[column].add(result)

    def mark_if_uncalculated(cell: re.Match[bytes]) -> bytes:
        """The XML of a formula's cell, replaced by `UNCALCULATED_CELL` if it has no real result."""
        address, column, result = cell.groups()
        has_no_result = not result and b' t="str"' not in cell[0]
        has_placeholder = awaits_calculation and results_by_column[column] == {b"0"}
        if has_no_result or has_placeholder:
            return b'<c r="%b" t="str"><v>%b</v></c>' % (address, UNCALCULATED_CELL.encode())
        return cell[0]

    sheet = _FORMULA.sub(mark_if_uncalculated, sheet)
    return _ERROR.sub(rb' t="str"\1' + ERROR_CELL.encode(), sheet)


def _column_number(letters: bytes) -> int:
    """The number of the column that a spreadsheet calls `letters`: 1 for A, and 27 for AA."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number
