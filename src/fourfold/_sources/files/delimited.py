"""CSV and its kin.

Polars pads short rows and can lose rows to a stray quote, both in silence. So it gets only blocks
whose shape has been checked. The rest go through Python's slower reader, which can name the row.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from fourfold._sources.files.decoding import Text
from fourfold._sources.files.dialect import find_dialect
from fourfold._sources.files.layout import notes_on_skipped_rows
from fourfold._sources.files.part import (
    LONGEST_LINE,
    EmptyFileError,
    Part,
    check_width,
    has_content,
    head_of,
    numbered,
)
from fourfold._sources.headers import suggested_role
from fourfold._sources.query import ROW
from fourfold._sources.spelling import sampled_value, tidy
from fourfold._wording import Finding, option, plural, quoted
from fourfold.errors import InputError

_FENCE = "```"
"""Closes a table that was copied from Markdown."""
_IS_FILLED = "is_filled"
"""A column that marks the rows to keep, since the empty ones must first be numbered too."""


def read_delimited(text: Text, sep: str | None, wanted: Collection[str]) -> Part:
    """A text table, with its separator and its header found."""
    title = text.file.title
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = io.StringIO(next(text.blocks(), b"").decode(), newline="\n").readlines()
    if not any(line.strip() for line in lines):
        raise EmptyFileError(f"{title} is empty. It needs a header and at least one row.")
    for mark in ",;\t|":  # before every cell is looked at
        check_width(min(lines[0].count(mark), lines[-1].count(mark)) + 1, title)
    dialect = find_dialect(lines, sep, wanted)
    if dialect is None:
        raise InputError(
            f"{title} has only one column, but needs a true class and a prediction or score. "
            f"If something else separates its columns, name it with {option('sep')}."
        )
    separator, layout = dialect.separator, dialect.layout
    check_width(len(layout.names), title)
    reader = _Reader(text, separator, layout.names, layout.header_row, dialect.header_lines)
    places = range(len(layout.names))
    head = next((batch for batch in reader.batches(places) if batch.height), None)
    if head is None:
        raise EmptyFileError(f"{title} is empty below its header. It needs at least one row.")
    text.notes.extend(notes_on_skipped_rows(dialect.rows, layout, title))
    return Part(
        title=title,
        names=layout.names,
        head=head_of(head),
        batches=reader.batches,
        may_group_with_points=separator == ";",
        notes=text.notes,
    )


@dataclass(frozen=True)
class _Reader:
    text: Text
    separator: str
    names: list[str]
    header_row: int
    header_lines: int

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        row, unfinished = self.header_row + 2, b""
        for number, block in enumerate(self.text.blocks()):
            if not number:
                block = block.split(b"\n", self.header_lines)[-1]
            block = unfinished + block
            if (batch := self._parse_regular(block, places)) is not None:
                batch, unfinished = numbered(batch, row), b""
                row += batch.height
            else:
                batch, row, unfinished = self._parse_carefully(block, places, row)
            yield batch.filter(_IS_FILLED).drop(_IS_FILLED) if _IS_FILLED in batch else batch
            if len(unfinished) > LONGEST_LINE:
                break
        if unfinished:
            raise InputError(
                f"A quote opens in row {row:,} of {self.text.file.title} and never closes. "
                "The file may be cut off; otherwise close or remove that quote."
            )

    def _parse_regular(self, block: bytes, places: Sequence[int]) -> pl.DataFrame | None:
        """The block parsed by Polars, if every row has the right number of fields."""
        # Polars takes a run of spaces for many fields, and a letter would split the header below.
        if not block or self.separator == " " or self.separator.isalnum():
            return None
        if not self._is_regular(block):
            return None
        header = self.separator.join(f"c{place}" for place in range(len(self.names))) + "\n"
        content = header.encode() + block

        def parse(columns: Sequence[int]) -> pl.DataFrame:
            frame = pl.read_csv(
                content, separator=self.separator, infer_schema=False, columns=list(columns)
            )
            return frame.rename(lambda name: name[1:])

        batch = parse(sorted(places))
        first = batch.to_series().unique().str.strip_chars(" \t\xa0\ufeff").fill_null("")
        # Files that were joined end to end repeat their header, perhaps in another order.
        telling = {n for n in self._header if n == self.names[min(places)] or suggested_role(n)}
        if not first.is_in(["", *telling]).any():
            return batch
        if first.is_in(list(telling)).any():
            return None
        whole = parse(range(len(self.names)))  # only the other columns can show an empty row
        return whole.select(*batch.columns, has_content(whole.columns).alias(_IS_FILLED))

    @cached_property
    def _header(self) -> set[str]:
        """The names that a repeated header has. None if, like 0 and 1, they could be a case."""
        names = set(self.names) - {""}
        return names if any(isinstance(sampled_value(name), str) for name in names) else set()

    def _is_regular(self, block: bytes) -> bool:
        separator = self.separator.encode()
        marks = block.translate(None, bytes(set(range(256)) - set(separator + b'"\r\n#')))
        if b'"' in marks:
            if not _quotes_are_whole_fields(block, separator):
                return False
            marks = re.sub(rb'"[^"]*"', b"", marks.replace(b'""', b""))
        if b"#" in marks:
            if block.startswith(b"#") or b"\n#" in block:
                return False
            marks = marks.replace(b"#", b"")
        if b"\r" in marks:
            if block.count(b"\r") != block.count(b"\r\n"):
                return False
            marks = marks.replace(b"\r", b"")
        line = separator * (len(self.names) - 1) + b"\n"
        return marks == line * (len(marks) // len(line))

    def _parse_carefully(
        self, block: bytes, places: Sequence[int], row: int
    ) -> tuple[pl.DataFrame, int, bytes]:
        """The block's rows, the number of the next row, and the start of a row that runs on."""
        lines = io.StringIO(block.decode(), newline="\n").readlines()
        # Spaces after a closing quote are harmless, but a strict reader refuses them.
        padding = re.compile(f'(?<!")("(?:"")*) +(?=[{re.escape(self.separator)}\r\n])')
        tidied = (
            line.strip() + "\n" if self.separator == " " else padding.sub(r"\1", line)
            for line in lines
        )
        reader = csv.reader(tidied, delimiter=self.separator, skipinitialspace=True, strict=True)
        kept, done = [], 0
        try:
            for fields in reader:
                if not self._is_comment(lines[done], fields, row) and self._is_data(fields, row):
                    kept.append((row, *(fields[place] for place in places)))
                row, done = row + 1, reader.line_num
        except csv.Error as error:
            if "unexpected end" not in str(error):
                raise InputError(
                    f"Row {row:,} of {self.text.file.title} has a quote or a line break in the "
                    'wrong place. Put the whole field in quotes, and write a quote in it as "".'
                ) from None
        schema = {ROW: pl.Int64} | dict.fromkeys(map(str, places), pl.String)
        unfinished = "".join(islice(lines, done, None)).encode()
        return pl.DataFrame(kept, schema, orient="row"), row, unfinished

    def _is_comment(self, line: str, fields: list[str], row: int) -> bool:
        """`#1` can be a label, but `# ` or a `#` on a row of another width starts a comment."""
        if not line.startswith("#") or len(fields) != len(self.names):
            return line.startswith("#") or line.strip() == _FENCE
        if line.startswith("# ") and [tidy(fields[0][2:]), *map(tidy, fields[1:])] != self.names:
            message = (
                f"Rows of {self.text.file.title} that start with '# ' were taken for comments and "
                f"not counted, such as row {row:,}: {quoted(line.strip())}. If they are cases, "
                "put their first field in quotes."
            )
            self.text.note(Finding("rows_taken_for_comments", message))
        return line.startswith("# ")

    def _is_data(self, fields: list[str], row: int) -> bool:
        width, names = len(fields), self.names
        if not "".join(fields).strip():
            return False
        if tidy(fields[0] or fields[-1]) in self._header and self._repeats_header(fields, row):
            return False
        if "".join([*fields[len(names) :], *names[width:]]).strip():
            remedy = "Put any field with a separator in it in quotes"
            if width < len(names):
                remedy = "The file may be cut off; otherwise complete or remove that row"
            raise InputError(
                f"Row {row:,} of {self.text.file.title} has {plural(width, 'field')}, but the "
                f"header has {len(names):,}. {remedy}, or check {option('sep')}."
            )
        fields.extend([""] * (len(names) - width))
        return True

    def _repeats_header(self, fields: list[str], row: int) -> bool:
        found = [name for name in map(tidy, fields) if name]
        if set(found) != self._header:
            return False
        if found != [name for name in self.names if name]:
            raise InputError(
                f"Row {row:,} of {self.text.file.title} repeats the header in another order. "
                "Give the files that were joined there one by one."
            )
        return True


def _quotes_are_whole_fields(block: bytes, separator: bytes) -> bool:
    """Whether every quote opens a field, closes one, or is doubled within one."""
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_boundary = np.zeros(256, bool)
    is_boundary[list(separator + b'"\r\n')] = True
    before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]  # place -1 is a line feed
    return len(before) == len(after) and bool(is_boundary[before].all() & is_boundary[after].all())
