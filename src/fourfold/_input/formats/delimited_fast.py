"""Parse a block of a delimited file with Polars, after a check that it has a regular shape."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fourfold._input.detection.names import suggested_role
from fourfold._input.formats.file_table import has_content
from fourfold._input.formats.header import Header
from fourfold._support.records import record

IS_FILLED = "is_filled"
"""A column that marks the rows to keep. The empty ones are dropped only once they are numbered."""


@record()
class FastParser:
    """Parses with Polars the blocks in which every row is a case with one field for each column."""

    delimiter: str
    header: Header
    keeps_empty_rows: bool
    """Whether a row of only delimiters is a case, as a multilabel case without any label is."""

    def parse(self, block: bytes, positions: Sequence[int]) -> pl.DataFrame | None:
        """A block's columns at `positions`, or None if Polars cannot be trusted with the block.

        If the block may have empty rows to drop, the result has the column `IS_FILLED` too.
        """
        # Polars takes a run of spaces for many fields, and a letter would split the names below.
        if not block or self.delimiter == " " or self.delimiter.isalnum():
            return None
        if not self._has_regular_shape(block):
            return None
        every_position = range(len(self.header.names))
        header_line = self.delimiter.join(f"c{position}" for position in every_position) + "\n"
        content = header_line.encode() + block
        has_quotes = b'"' in block

        def read_columns(columns: Sequence[int]) -> pl.DataFrame:
            """The block's columns at the positions `columns`, as text, named by their position."""
            frame = pl.read_csv(
                content,
                separator=self.delimiter,
                quote_char='"' if has_quotes else None,  # which is quicker
                infer_schema=False,
                columns=list(columns),
            )
            return frame.rename(lambda name: name.removeprefix("c"))

        batch = read_columns(sorted(positions))
        first_column = batch.to_series().fill_null("")
        if has_quotes or _may_be_padded(block, self.delimiter):
            first_column = first_column.unique().str.strip_chars(" \t\xa0\ufeff")
        header_signs = self._signs_of_repeated_header(min(positions))
        suspect_values = header_signs if self.keeps_empty_rows else ["", *header_signs]
        if not first_column.is_in(suspect_values).any():
            return batch
        if first_column.is_in(header_signs).any():
            return None
        all_columns = read_columns(every_position)  # only the other columns can show an empty row
        return all_columns.select(*batch.columns, has_content(all_columns.columns).alias(IS_FILLED))

    def _signs_of_repeated_header(self, position: int) -> list[str]:
        """The values which, in the column at `position`, suggest that a row repeats the header.

        Files that were joined end to end repeat their header, perhaps in another order.
        """
        column_name = self.header.names[position]
        names = self.header.recognisable_names
        return [name for name in names if name == column_name or suggested_role(name)]

    def _has_regular_shape(self, block: bytes) -> bool:
        """Whether each row of a block has the header's number of fields, and none is a comment.

        The block is cut down to its delimiters and line ends outside quotes, which must then be
        one line's worth over and over.
        """
        delimiter = self.delimiter.encode()
        other_bytes = bytes(set(range(256)) - set(delimiter + b'"\r\n#'))
        marks = block.translate(None, other_bytes)
        if b'"' in marks:
            if not _quotes_enclose_whole_fields(block, delimiter):
                return False
            codes = np.frombuffer(marks, np.uint8)
            is_quote = codes == ord('"')
            is_quoted = np.logical_xor.accumulate(is_quote) | is_quote
            marks = codes[~is_quoted].tobytes()
        if b"#" in marks:
            if block.startswith(b"#") or b"\n#" in block:
                return False
            marks = marks.replace(b"#", b"")
        if b"\r" in marks:
            if block.count(b"\r") != block.count(b"\r\n"):
                return False
            marks = marks.replace(b"\r", b"")
        marks_of_a_row = delimiter * (len(self.header.names) - 1) + b"\n"
        return marks == marks_of_a_row * (len(marks) // len(marks_of_a_row))


def _may_be_padded(block: bytes, delimiter: str) -> bool:
    """Whether a field of a block without quotes could begin or end with any kind of space."""
    return not block.isascii() or b" " in block or (delimiter != "\t" and b"\t" in block)


def _quotes_enclose_whole_fields(block: bytes, delimiter: bytes) -> bool:
    """Whether every quote in a block opens a field, closes one, or is doubled within one."""
    codes = np.frombuffer(block, np.uint8)
    quote_offsets = np.flatnonzero(codes == ord('"'))
    is_boundary = np.zeros(256, bool)
    is_boundary[list(delimiter + b'"\r\n')] = True
    before_opening = codes[quote_offsets[::2] - 1]  # offset -1 is the block's last line feed
    after_closing = codes[quote_offsets[1::2] + 1]
    if len(before_opening) != len(after_closing):
        return False
    return bool(is_boundary[before_opening].all() and is_boundary[after_closing].all())
