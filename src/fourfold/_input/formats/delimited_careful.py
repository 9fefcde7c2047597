"""Parse a block of a delimited file row by row, so that a fault can be named with its row."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from fourfold._columns.cell_text import tidy_text
from fourfold._input.formats.column_values import cannot_be_case, looks_like_case
from fourfold._input.formats.dialect import fills_a_row
from fourfold._input.formats.encoding import TextFile
from fourfold._input.formats.header import Header, check_repeated_header_is_not_case
from fourfold._input.formats.limits import csv
from fourfold._input.sources.query import ROW
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option, plural, quoted
from fourfold.errors import InputError

_MARKDOWN_FENCE = "```"
"""Closes a table that was copied from Markdown."""
_LINE_OR_BLANK_LINES = re.compile(r"[\r\n]*\n|[^\n]*\n")


class ParsedRows(NamedTuple):
    """The cases of a block, and where the next block carries on."""

    batch: pl.DataFrame
    next_row: int
    """The number of the first row that has not been parsed."""
    unfinished_row: bytes
    """The start of a row whose quoted field runs on into the next block."""


@record()
class CarefulParser:
    """Parses any block with Python's CSV reader, skipping comments, blanks and repeated headers."""

    text: TextFile
    delimiter: str
    header: Header
    keeps_empty_rows: bool
    """Whether a row of only delimiters is a case, as a multilabel case without any label is."""

    def parse(self, block: bytes, positions: Sequence[int], first_row: int) -> ParsedRows:
        """Parse a block's columns at `positions`, numbering its rows from `first_row`."""
        lines = _LINE_OR_BLANK_LINES.findall(block.decode())
        # Spaces after a closing quote are harmless, but a strict reader refuses them.
        padding = re.compile(f'(?<!")("(?:"")*) +(?=[{re.escape(self.delimiter)}\r\n])')
        if self.delimiter == " ":
            unpadded = (line.strip() + "\n" for line in lines)
        else:
            unpadded = (padding.sub(r"\1", line) for line in lines)
        reader = csv.reader(unpadded, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        width = len(self.header.names)
        cases = []
        row = first_row
        lines_done = 0
        try:
            for fields in reader:
                line = lines[lines_done]
                if self._is_comment(line, fields, row):
                    if reader.line_num > lines_done + 1:
                        raise csv.Error  # a quote in the comment has taken in the rows below
                elif self._is_case(fields, row):
                    fields.extend([""] * (width - len(fields)))
                    cases.append((row, *(fields[position] for position in positions)))
                row += line.count("\n")
                lines_done = reader.line_num
        except csv.Error as error:
            if "unexpected end" not in str(error):
                raise InputError(
                    f"Row {row:,} of {self.text.file.title} has a quote or a line break in the "
                    'wrong place. Put the whole field in quotes, and write a quote in it as "".'
                ) from None
        schema = {ROW: pl.Int64} | dict.fromkeys(map(str, positions), pl.String)
        unfinished_row = "".join(islice(lines, lines_done, None)).encode()
        return ParsedRows(pl.DataFrame(cases, schema, orient="row"), row, unfinished_row)

    def _is_comment(self, line: str, fields: list[str], row: int) -> bool:
        """Whether a line is a comment, and not a case that starts with a label such as `#1`."""
        if not line.startswith("#"):
            return line.strip() == _MARKDOWN_FENCE
        has_comment_mark = line.startswith("# ")
        if not fills_a_row(fields, len(self.header.names)):
            is_ragged_case = any(
                column.has(tidy_text(field))
                for field in fields[1:]
                for column in self.header.columns[1:]
            )
            return has_comment_mark or not is_ragged_case
        is_hash_token = tidy_text(fields[0]) == "#" and self.delimiter != " "
        if is_hash_token or not has_comment_mark:
            return False
        return self._is_full_width_comment(line, fields, row)

    def _is_full_width_comment(self, line: str, fields: list[str], row: int) -> bool:
        """Whether a line that starts with `# ` and fills a row is a comment. If unsure, refuse."""
        columns = self.header.columns
        without_mark = [tidy_text(field) for field in (fields[0][1:], *fields[1:])]
        if without_mark == self.header.names:  # the header, as NumPy writes it
            return True
        later_fields = ["", *fields[1:]]
        is_like_case = looks_like_case(later_fields, columns) or columns[0].has(without_mark[0])
        # CoNLL's comments read `# sent_id = 1`, and prose has a space after each comma.
        is_like_note = "=" in fields if self.delimiter == " " else f"{self.delimiter} " in line
        if (is_like_note and not is_like_case) or cannot_be_case(later_fields, columns):
            message = (
                f"Rows of {self.text.file.title} that start with '# ' and are unlike its cases "
                f"were taken for comments, such as row {row:,}: {quoted(line.strip())}."
            )
            self.text.add_note(Finding("rows_taken_for_comments", message))
            return True
        if self.delimiter == " " and (is_like_case or not self.header.is_written):
            return False  # the token "#"
        raise InputError(
            f"Row {row:,} of {self.text.file.title}, {quoted(line.strip())}, could be a case or a "
            "comment. If it is a case, put its first field in quotes. Otherwise remove it."
        )

    def _is_case(self, fields: list[str], row: int) -> bool:
        """Whether a row is a case, and not blank or a repeated header. Refuse a wrong width."""
        names = self.header.names
        if not "".join(fields).strip():
            return self.keeps_empty_rows and len(fields) == len(names)
        outer_field = fields[0] if fields[0] else fields[-1]  # an index may have no name
        may_repeat_header = tidy_text(outer_field) in self.header.recognisable_names
        if may_repeat_header and self._repeats_header(fields, row):
            return False
        if len(fields) != len(names):
            self._check_surplus_is_blank(fields, row)
        return True

    def _check_surplus_is_blank(self, fields: list[str], row: int) -> None:
        """Refuse a row with a value past the last column, or with no field for a named column."""
        names = self.header.names
        surplus = [*fields[len(names) :], *names[len(fields) :]]
        if not "".join(surplus).strip():
            return
        if len(fields) < len(names):
            remedy = "The file may be cut off; otherwise complete or remove that row"
        else:
            remedy = "Put any field with a separator in it in quotes"
        raise InputError(
            f"Row {row:,} of {self.text.file.title} has {plural(len(fields), 'field')}, but the "
            f"header has {len(names):,}. {remedy}, or check {option('sep')}."
        )

    def _repeats_header(self, fields: list[str], row: int) -> bool:
        """Whether a row repeats the header. Refuse it if it may be a case or is in other order."""
        values = [value for value in map(tidy_text, fields) if value]
        if set(values) != self.header.recognisable_names:
            return False
        check_repeated_header_is_not_case(self.header, row, self.text.file.title)
        if values != [name for name in self.header.names if name]:
            raise InputError(
                f"Row {row:,} of {self.text.file.title} repeats the header in another order. "
                "Give the files that were joined there one by one."
            )
        return True
