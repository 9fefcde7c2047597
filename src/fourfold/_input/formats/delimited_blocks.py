r"""Read the rows of a delimited file, choosing a parser and a way of quoting for each block.

Polars pads short rows and can lose rows to a stray quote, both in silence. So it gets only blocks
whose shape has been checked (`FastParser`). The others go through Python's slower reader, which can
name the row (`CarefulParser`).

Both parsers know only standard quoting, in which a quote within a field is doubled. A block that
writes it as `\"`, or whose quotes are mere text, is rewritten for them here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import cached_property

import numpy as np
import polars as pl

from fourfold._input.formats.delimited_careful import CarefulParser, ParsedRows
from fourfold._input.formats.delimited_fast import IS_FILLED, FastParser
from fourfold._input.formats.dialect import (
    MOST_LINES_IN_A_ROW,
    RARELY_QUOTED_DELIMITERS,
    each_line_is_one_row,
)
from fourfold._input.formats.encoding import TextFile
from fourfold._input.formats.file_table import with_row_numbers
from fourfold._input.formats.header import Header
from fourfold._input.formats.limits import LONGEST_LINE
from fourfold._input.sources.query import ROW
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold.errors import InputError

_MASKED_QUOTE = "\x01"
"""Stands in for a quote that is to be read as text."""
_ESCAPED_QUOTE = rb"\""


@record(kw_only=True)
class BlockReader:
    """Reads the cases of a delimited file whose delimiter and header are known."""

    text: TextFile
    delimiter: str
    header: Header
    lines_above_cases: int
    keeps_empty_rows: bool
    """Whether a row of only delimiters is a case, as a multilabel case without any label is."""
    checks_quotes: bool = True
    """Whether to look for unpaired quotes in the columns that are read."""
    rows_of_regular_blocks: dict[int, range] = field(default_factory=dict)
    """The row numbers of each block that was found to hold whole rows, all of the right shape."""

    def batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Read the columns at `positions`, in batches that carry their row numbers."""
        return self.batches_with(positions, None)

    def batches_with(self, positions: Sequence[int], rows: Array | None) -> Iterator[pl.DataFrame]:
        """Read as `batches` does. Blocks that were read before give only the `rows`, if any."""
        next_row = self.header.first_case + 1
        unfinished_row = b""
        for block_index, block in enumerate(self.text.blocks()):
            if block_index == 0:
                block = block.split(b"\n", self.lines_above_cases)[-1]
            rows_of_block = self.rows_of_regular_blocks.get(block_index)
            if rows is not None and rows_of_block is not None:
                picked = self._parse_lines_of(rows, block, rows_of_block, positions)
                if picked is not None:
                    next_row = rows_of_block.stop
                    yield picked
                    continue
            batch, remainder = self._parse_start_fast(unfinished_row + block, positions)
            if batch is not None and not (unfinished_row or remainder):
                self.rows_of_regular_blocks[block_index] = range(next_row, next_row + batch.height)
            unfinished_row = b""
            if batch is not None:
                batch = with_row_numbers(batch, next_row)
                next_row += batch.height
                if IS_FILLED in batch:
                    batch = batch.filter(IS_FILLED).drop(IS_FILLED)
                yield batch
            if remainder or batch is None:
                batch, next_row, unfinished_row = self._parse_slowly(remainder, positions, next_row)
                yield batch
            if len(unfinished_row) > LONGEST_LINE:
                break
        if unfinished_row:
            raise InputError(
                f"A quote opens in row {next_row:,} of {self.text.file.title} and never closes. "
                "The file may be cut off; otherwise close or remove that quote."
            )

    def _parse_lines_of(
        self, rows: Array, block: bytes, rows_of_block: range, positions: Sequence[int]
    ) -> pl.DataFrame | None:
        """Parse only those of some rows that a block has, or give None unless each is one line."""
        line_ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
        if len(line_ends) != len(rows_of_block):
            return None
        # The first row is always among them, so that there is something to parse.
        inside = rows[(rows >= rows_of_block.start) & (rows < rows_of_block.stop)]
        numbers = np.union1d(inside, rows_of_block.start)
        line_starts = np.append(0, line_ends)
        lines = (block[line_starts[line] : line_ends[line]] for line in numbers - numbers[0])
        batch = self._parse_fast_with_any_quoting(b"".join(lines), positions)
        if batch is None or batch.height != len(numbers):
            return None
        return batch.drop(IS_FILLED, strict=False).with_columns(pl.Series(ROW, numbers))

    @cached_property
    def _fast(self) -> FastParser:
        """The parser for this file's blocks that have a regular shape."""
        return FastParser(self.delimiter, self.header, self.keeps_empty_rows)

    @cached_property
    def _careful(self) -> CarefulParser:
        """The parser for this file's blocks that have comments, blank lines or faults."""
        return CarefulParser(self.text, self.delimiter, self.header, self.keeps_empty_rows)

    def _parse_start_fast(
        self, block: bytes, positions: Sequence[int]
    ) -> tuple[pl.DataFrame | None, bytes]:
        """Parse as much of a block as Polars can take. Return the rows or None, and the remainder.

        If the block ends within a quoted field, the remainder is the start of that last row.
        """
        batch = self._parse_fast_with_any_quoting(block, positions)
        if batch is not None:
            return batch, b""
        ends_within_quotes = (
            self.delimiter not in RARELY_QUOTED_DELIMITERS
            and _ESCAPED_QUOTE not in block
            and block.count(b'"') % 2 == 1
        )
        if ends_within_quotes:
            end = _end_of_last_complete_row(block)
            batch = self._fast.parse(block[:end], positions)
            if batch is not None:
                return batch, block[end:]
        return None, block

    def _parse_fast_with_any_quoting(
        self, block: bytes, positions: Sequence[int]
    ) -> pl.DataFrame | None:
        """Parse a block by the first way of quoting that makes each row the right width, if any."""
        if b'"' not in block:
            return self._fast.parse(block, positions)
        if self.delimiter == "\t":  # most tools that write tabs never quote
            parsers = [self._parse_quotes_as_text, self._fast.parse, self._parse_escaped_quotes]
        else:
            parsers = [self._fast.parse, self._parse_escaped_quotes, self._parse_quotes_as_text]
        for parse in parsers:
            batch = parse(block, positions)
            if batch is not None:
                return batch
        return None

    def _parse_escaped_quotes(self, block: bytes, positions: Sequence[int]) -> pl.DataFrame | None:
        """Parse with Polars a block whose quotes are escaped by backslashes, or return None."""
        if _ESCAPED_QUOTE not in block:
            return None
        return self._fast.parse(_with_escaped_quotes_doubled(block), positions)

    def _parse_quotes_as_text(self, block: bytes, positions: Sequence[int]) -> pl.DataFrame | None:
        """Parse a block with Polars, taking its quotes as text. None if that reading is unsafe."""
        if _MASKED_QUOTE.encode() in block:
            return None
        batch = self._fast.parse(_with_quotes_masked(block), positions)
        if batch is None:
            return None
        return self._with_quotes_restored(batch)

    def _parse_slowly(self, block: bytes, positions: Sequence[int], first_row: int) -> ParsedRows:
        """Parse a block with Python's reader, trying each way of quoting that it may have."""
        may_have_quotes_as_text = self.delimiter in RARELY_QUOTED_DELIMITERS and b'"' in block
        if may_have_quotes_as_text and self._each_line_is_one_row(block):
            masked = self._careful.parse(_with_quotes_masked(block), positions, first_row)
            restored = self._with_quotes_restored(masked.batch)
            if restored is not None:
                return ParsedRows(restored, masked.next_row, unfinished_row=b"")
        try:
            return self._careful.parse(block, positions, first_row)
        except InputError:
            if _ESCAPED_QUOTE not in block:
                raise
            return self._careful.parse(_with_escaped_quotes_doubled(block), positions, first_row)

    def _each_line_is_one_row(self, block: bytes) -> bool:
        """Whether each line of a block is blank, a comment or a full row, if quotes are text."""
        lines = block.decode().split("\n")
        return each_line_is_one_row(lines, self.delimiter, len(self.header.names))

    def _with_quotes_restored(self, batch: pl.DataFrame) -> pl.DataFrame | None:
        """A batch with its masked quotes put back, or None if they may be meant to join cells."""
        text_columns = [
            column.str.replace_all(_MASKED_QUOTE, '"', literal=True)
            for column in batch
            if column.dtype == pl.String
        ]
        if self.checks_quotes and any(map(self._has_unpaired_quote, text_columns)):
            return None
        return batch.with_columns(map(without_outer_quotes, text_columns))

    def _has_unpaired_quote(self, cells: pl.Series) -> bool:
        """Whether a cell of a column has half a pair of quotes, and so may be part of a field.

        Where tabs or spaces delimit, only an opening quote counts, and it is refused as ambiguous
        unless it is in the last row.
        """
        is_unpaired = cells.str.count_matches('"', literal=True) % 2 == 1
        if self.delimiter not in RARELY_QUOTED_DELIMITERS:
            return is_unpaired.any()
        opens = is_unpaired & cells.str.contains('^".')  # a quote by itself is a token
        if opens.head(-1).any():  # the last row's may close in the next block
            raise InputError(
                f"In {self.text.file.title}, {quoted(cells.filter(opens)[0])} opens a quote that "
                "does not close in its row, and may or may not take in the rows below. Put the "
                'whole field in quotes, and write a quote in it as "".'
            )
        return opens.any()


def without_outer_quotes(fields: pl.Series) -> pl.Series:
    """A column of fields without the spaces and the pair of quotes around each, if it has any."""
    stripped = fields.str.strip_chars()
    inner = stripped.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inner.fill_null(stripped).alias(fields.name)


def _end_of_last_complete_row(block: bytes) -> int:
    """The offset at which the last row starts, in a block that ends within quotes. 0 if unknown."""
    end = len(block)
    quote_count = 0
    for _ in range(MOST_LINES_IN_A_ROW):
        line_start = block.rfind(b"\n", 0, end - 1) + 1
        quote_count += block.count(b'"', line_start, end)
        end = line_start
        if quote_count % 2 == 1 or end == 0:
            return end
    return 0


def _with_quotes_masked(block: bytes) -> bytes:
    """A block with each quote replaced by a character that parsers take for text."""
    return block.replace(b'"', _MASKED_QUOTE.encode())


def _with_escaped_quotes_doubled(block: bytes) -> bytes:
    """A block with each quote that a backslash escapes, as Spark writes it, doubled instead."""
    return re.sub(rb'\\([\\"])', lambda match: b'""' if match[1] == b'"' else match[1], block)
