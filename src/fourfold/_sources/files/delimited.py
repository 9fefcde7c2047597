"""CSV and its kin.

Polars pads short rows and can lose rows to a stray quote, both in silence. So it gets only blocks
whose shape has been checked. The rest go through Python's slower reader, which can name the row.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from fourfold._sources.files.decoding import Text
from fourfold._sources.files.layout import FIRST_ROWS, Layout, find_layout, skipped_notes
from fourfold._sources.files.part import LONGEST_LINE, Part, check_width, has_content, numbered
from fourfold._sources.query import ROW
from fourfold._sources.source import SAMPLE_ROWS
from fourfold.errors import InputError, option, plural

_SEPARATORS = ("\t", ";", "|", ",")  # a comma last, since it also turns up in numbers
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def read_delimited(text: Text, sep: str | None, wanted: Collection[str]) -> Part:
    """A text table, with its separator and its header found."""
    title = text.file.title
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = io.StringIO(next(text.blocks(), b"").decode(), newline="\n").readlines()
    if not any(line.strip() for line in lines):
        raise InputError(f"{title} is empty. It needs a header and at least one row.")
    first = lines[:FIRST_ROWS]
    found = _sniff(first, _SEPARATORS if sep is None else [_read_separator(sep)], wanted)
    if sep is None and (found is None or found[1].agreeing_rows < 2):
        found = max(filter(None, [found, _sniff(first, [" "], wanted)]), key=_rank, default=None)
    if found is None:
        raise InputError(
            f"{title} has only one column, but needs a true class and a prediction or score. "
            f"If something else separates its columns, name it with {option('sep')}."
        )
    separator, layout, rows = found
    check_width(len(layout.names), title)
    reader = _Reader(text, separator, layout.names, layout.header_row)
    places = range(len(layout.names))
    head = next((batch for batch in reader.batches(places) if batch.height), None)
    if head is None:
        raise InputError(f"{title} is empty below its header. It needs at least one row.")
    text.notes.extend(skipped_notes(rows, layout, title))
    return Part(
        title=title,
        names=layout.names,
        head=[head[str(place)].head(SAMPLE_ROWS).to_list() for place in places],
        batches=reader.batches,
        may_group_with_points=separator == ";",
        notes=text.notes,
    )


_Sniffed = tuple[str, Layout, list[list[str]]]


def _sniff(lines: list[str], separators: Sequence[str], wanted: Collection[str]) -> _Sniffed | None:
    found = []
    for separator in separators:
        # Line by line, so that a stray quote in a title swallows nothing.
        rows = [_split(line, separator) for line in lines]
        if layout := find_layout(rows, wanted):
            found.append((separator, layout, rows))
    return max(found, key=_rank, default=None)


def _rank(sniffed: _Sniffed) -> tuple[int, int]:
    return sniffed[1].evidence, sniffed[1].agreeing_rows


def _split(line: str, separator: str) -> list[str]:
    line = line.strip().removeprefix("# ") if separator == " " else line
    line = line.replace("\r", "")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), None) or [""]


def _read_separator(sep: str) -> str:
    separator = _NAMED_SEPARATORS.get(sep, sep)
    if (
        not (isinstance(separator, str) and len(separator) == 1 and separator.isascii())
        or separator in '"\r\n'
    ):
        raise InputError(f"{option('sep', sep)} is no separator. Give one character, or 'tab'.")
    return separator


@dataclass(frozen=True)
class _Reader:
    text: Text
    separator: str
    names: list[str]
    header_row: int

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        row, unfinished = self.header_row + 2, b""
        for number, block in enumerate(self.text.blocks()):
            if not number:
                block = block.split(b"\n", self.header_row + 1)[-1]
            block = unfinished + block
            if (batch := self._parse_regular(block, places)) is not None:
                batch, unfinished = numbered(batch, row), b""
                row += batch.height
            else:
                batch, row, unfinished = self._parse_carefully(block, places, row)
            yield self._without_empty_rows(batch)
            if len(unfinished) > LONGEST_LINE:
                break
        if unfinished:
            raise InputError(
                f"A quote opens in row {row:,} of {self.text.file.title} and never closes. "
                "The file may be cut off; otherwise close or remove that quote."
            )

    def _parse_regular(self, block: bytes, places: Sequence[int]) -> pl.DataFrame | None:
        """The block parsed by Polars, if every row has the right number of fields."""
        if not block or self.separator == " " or not self._is_regular(block):
            return None
        header = self.separator.join(f"c{place}" for place in range(len(self.names))) + "\n"

        def parse(columns: Sequence[int]) -> pl.DataFrame:
            frame = pl.read_csv(
                content, separator=self.separator, infer_schema=False, columns=list(columns)
            )
            return frame.rename(lambda name: name[1:])

        content = header.encode() + block
        batch = parse(sorted(places))
        first = batch.to_series()
        if first.null_count():  # perhaps an empty row, which only the other columns can show
            whole = parse(range(len(self.names)))
            return whole.select(*batch.columns, content=has_content(whole.columns))
        # Files that were joined end to end repeat their header.
        return None if (first == self.names[min(places)]).any() else batch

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
        padding = re.compile(f'" +(?=[{re.escape(self.separator)}\r\n])')
        tidied = (
            line.strip() + "\n" if self.separator == " " else padding.sub('"', line)
            for line in lines
        )
        reader = csv.reader(tidied, delimiter=self.separator, skipinitialspace=True, strict=True)
        kept, done = [], 0
        try:
            for fields in reader:
                if self._is_data(fields, row):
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

    def _is_data(self, fields: list[str], row: int) -> bool:
        width, names = len(fields), self.names
        if not "".join(fields).strip() or [field.strip() for field in fields] == names:
            return False
        # "#1" can be a label, but "# " or a "#" on a row of another width starts a comment.
        if fields[0].startswith("# ") or (fields[0].startswith("#") and width != len(names)):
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

    @staticmethod
    def _without_empty_rows(batch: pl.DataFrame) -> pl.DataFrame:
        return batch.filter("content").drop("content") if "content" in batch.columns else batch


def _quotes_are_whole_fields(block: bytes, separator: bytes) -> bool:
    """Whether every quote opens a field, closes one, or is doubled within one."""
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_boundary = np.zeros(256, bool)
    is_boundary[list(separator + b'"\r\n')] = True
    before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]  # place -1 is a line feed
    return len(before) == len(after) and bool(is_boundary[before].all() & is_boundary[after].all())
