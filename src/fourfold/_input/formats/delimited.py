"""CSV and its kin.

Polars pads short rows and can lose rows to a stray quote, both in silence. So it gets only blocks
whose shape has been checked. The rest go through Python's slower reader, which can name the row.
"""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from fourfold._columns.cell_text import tidy
from fourfold._input.detection.names import suggested_role
from fourfold._input.formats.column_values import cannot_be_case, is_text, looks_like_case
from fourfold._input.formats.encoding import Text
from fourfold._input.formats.file_table import (
    LONGEST_LINE,
    EmptyFileError,
    FileTable,
    OnlyHeaderError,
    check_width,
    csv,
    has_content,
    head_of,
    in_memory,
    numbered,
)
from fourfold._input.formats.header import (
    Header,
    check_names_are_no_classes,
    check_repeat_is_no_case,
    find_header,
    layout_of_one_column,
)
from fourfold._input.formats.layout import (
    FASTTEXT_LINE,
    FIRST_ROWS,
    UNQUOTED_SEPARATORS,
    each_line_is_one_row,
    fills_a_row,
    find_dialect,
)
from fourfold._input.sources.query import ROW
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option, plural, quoted
from fourfold.errors import InputError

_FENCE = "```"
"""Closes a table that was copied from Markdown."""
_QUOTE = "\x01"
"""Stands in for a quote that is to be read as text."""
_LINE_OR_BLANK_LINES = re.compile(r"[\r\n]*\n|[^\n]*\n")
_MOST_LINES_IN_A_ROW = 1000
_IS_FILLED = "is_filled"
"""A column that marks the rows to keep, since the empty ones must first be numbered too."""


def read_delimited(text: Text, options: Options, wanted: Collection[str]) -> FileTable:
    """A text table, with its separator and its header found."""
    title = text.file.title
    lines = io.StringIO(next(text.blocks(), b"").decode(), newline="\n").readlines()
    if not any(line.strip() for line in lines):
        raise EmptyFileError(f"{title} is empty. It needs a header and at least one row.")
    for mark in ",;\t|":  # before every cell is looked at
        check_width(min(lines[0].count(mark), lines[-1].count(mark)) + 1, title)
    dialect = find_dialect(lines, options.sep, wanted)
    if dialect is None:
        return _read_one_column(text, options, wanted)
    check_width(len(dialect.layout.names), title)
    header = find_header(dialect.rows, dialect.layout, options, wanted, title)
    above = "".join(dialect.texts[: header.first_case]).count("\n")
    reader = _Reader(text, dialect.separator, header, above, keeps_empty_rows=options.multilabel)
    peek = replace(reader, is_peeking=True).batches
    head = next((batch for batch in peek(range(len(header.names))) if batch.height), None)
    if head is None:
        raise OnlyHeaderError.of(title)
    check_names_are_no_classes(header, head, title)
    text.notes.extend(header.notes)
    return FileTable(
        title=title,
        names=header.names,
        head=head_of(head),
        batches=reader.batches,
        peek=peek,
        has_header=header.is_written,
        header_question=header.question,
        may_group_with_points=dialect.separator == ";",
        notes=text.notes,
    )


def _read_one_column(text: Text, options: Options, wanted: Collection[str]) -> FileTable:
    """One value a line. An empty line is a missing value, since rows may be joined by position."""
    content = b"".join(text.blocks()).decode()
    content = content.removesuffix("\n") if options.multilabel else content.rstrip()
    lines = _unquoted(pl.Series("0", content.split("\n")))
    if all(map(FASTTEXT_LINE.match, lines.head(FIRST_ROWS))):
        lines = lines.str.extract(r"^((?:__label__\S+ ?)*)").str.strip_chars()
    rows = [[line] for line in lines.head(FIRST_ROWS)]
    if not any(tidy(line) for (line,) in rows):  # so many answers are missing
        rows = [[line] for line in lines]
    if not any(tidy(line) for (line,) in rows):
        raise EmptyFileError(f"{text.file.title} is empty. It needs at least one row.")
    layout = layout_of_one_column(rows)
    if (lines.slice(len(rows)) == layout.names[0]).any():  # it recurs, though only later
        rows.append(layout.names)
    header = find_header(rows, layout, options, wanted, text.file.title)
    first = header.first_case if header.is_written else 0
    if first >= len(lines):
        raise OnlyHeaderError.of(text.file.title)
    table = in_memory(text.file.title, header.names, numbered(lines.to_frame(), 1).slice(first))
    return replace(
        table,
        has_header=header.is_written,
        header_question=header.question,
        notes=[*text.notes, *header.notes],
    )


@record()
class _Reader:
    text: Text
    separator: str
    header: Header
    header_lines: int
    """How many lines lie above the data."""
    keeps_empty_rows: bool
    """Whether a row of only separators is a case, as one without any label is."""
    is_peeking: bool = False

    @property
    def names(self) -> list[str]:
        return self.header.names

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        row, unfinished = self.header.first_case + 1, b""
        for number, block in enumerate(self.text.blocks()):
            if not number:
                block = block.split(b"\n", self.header_lines)[-1]
            batch, rest = self._parse_start(unfinished + block, places)
            unfinished = b""
            if batch is not None:
                batch, row = numbered(batch, row), row + batch.height
                yield batch.filter(_IS_FILLED).drop(_IS_FILLED) if _IS_FILLED in batch else batch
            if rest or batch is None:
                batch, row, unfinished = self._parse_slowly(rest, places, row)
                yield batch
            if len(unfinished) > LONGEST_LINE:
                break
        if unfinished:
            raise InputError(
                f"A quote opens in row {row:,} of {self.text.file.title} and never closes. "
                "The file may be cut off; otherwise close or remove that quote."
            )

    def _parse_start(
        self, block: bytes, places: Sequence[int]
    ) -> tuple[pl.DataFrame | None, bytes]:
        """As much of a block as Polars can take, and the rest."""
        if (batch := self._parse_quickly(block, places)) is not None:
            return batch, b""
        is_cut = self.separator not in " \t" and rb"\"" not in block and block.count(b'"') % 2
        end = _last_row_end(block) if is_cut else 0
        batch = self._parse_regular(block[:end], places)
        return batch, block if batch is None else block[end:]

    def _parse_quickly(self, block: bytes, places: Sequence[int]) -> pl.DataFrame | None:
        """The block under the first way of quoting that gives every row the right width."""
        if b'"' not in block:
            return self._parse_regular(block, places)
        ways = [self._parse_regular, self._parse_escaped]
        # Most tools that separate with tabs never quote, so a quote there is more likely text.
        ways.insert(0 if self.separator == "\t" else 2, self._parse_literally)
        return next((batch for way in ways if (batch := way(block, places)) is not None), None)

    def _parse_escaped(self, block: bytes, places: Sequence[int]) -> pl.DataFrame | None:
        return self._parse_regular(_unescaped(block), places) if rb"\"" in block else None

    def _parse_literally(self, block: bytes, places: Sequence[int]) -> pl.DataFrame | None:
        """The block with its quotes as text, unless a used column is left with half a pair."""
        if _QUOTE.encode() in block:
            return None
        batch = self._parse_regular(block.replace(b'"', _QUOTE.encode()), places)
        return None if batch is None else self._with_quotes(batch)

    def _each_line_is_one_row(self, block: bytes) -> bool:
        return each_line_is_one_row(block.decode().split("\n"), self.separator, len(self.names))

    def _with_quotes(self, batch: pl.DataFrame) -> pl.DataFrame | None:
        """A batch with its quotes put back, or None if they may have been meant to join cells."""
        texts = [
            c.str.replace_all(_QUOTE, '"', literal=True) for c in batch if c.dtype == pl.String
        ]
        if not self.is_peeking and any(map(self._has_unbalanced_quote, texts)):
            return None
        return batch.with_columns(map(_unquoted, texts))

    def _has_unbalanced_quote(self, cells: pl.Series) -> bool:
        is_odd = cells.str.count_matches('"', literal=True) % 2 == 1
        if self.separator not in UNQUOTED_SEPARATORS:
            return is_odd.any()
        opens = is_odd & cells.str.contains('^".')  # a quote by itself is a token
        if opens.head(-1).any():  # the last row's may close in the next block
            raise InputError(
                f"In {self.text.file.title}, {quoted(cells.filter(opens)[0])} opens a quote that "
                "does not close in its row, and may or may not take in the rows below. Put the "
                'whole field in quotes, and write a quote in it as "".'
            )
        return opens.any()

    def _parse_slowly(
        self, block: bytes, places: Sequence[int], row: int
    ) -> tuple[pl.DataFrame, int, bytes]:
        if (
            self.separator in UNQUOTED_SEPARATORS
            and b'"' in block
            and self._each_line_is_one_row(block)
        ):
            batch, next_row, _ = self._parse_carefully(
                block.replace(b'"', _QUOTE.encode()), places, row
            )
            if (restored := self._with_quotes(batch)) is not None:
                return restored, next_row, b""
        try:
            return self._parse_carefully(block, places, row)
        except InputError:
            if rb"\"" not in block:
                raise
            return self._parse_carefully(_unescaped(block), places, row)

    def _parse_regular(self, block: bytes, places: Sequence[int]) -> pl.DataFrame | None:
        """The block parsed by Polars, if every row has the right number of fields."""
        # Polars takes a run of spaces for many fields, and a letter would split the header below.
        if not block or self.separator == " " or self.separator.isalnum():
            return None
        if not self._is_regular(block):
            return None
        header = self.separator.join(f"c{place}" for place in range(len(self.names))) + "\n"
        content, has_quotes = header.encode() + block, b'"' in block

        def parse(columns: Sequence[int]) -> pl.DataFrame:
            frame = pl.read_csv(
                content,
                separator=self.separator,
                quote_char='"' if has_quotes else None,  # which is quicker
                infer_schema=False,
                columns=list(columns),
            )
            return frame.rename(lambda name: name[1:])

        batch = parse(sorted(places))
        first = batch.to_series().fill_null("")
        if has_quotes or _may_be_padded(block, self.separator):
            first = first.unique().str.strip_chars(" \t\xa0\ufeff")
        # Files that were joined end to end repeat their header, perhaps in another order.
        own = self.names[min(places)]
        telling = {name for name in self._header if name == own or suggested_role(name)}
        if not first.is_in([*telling] if self.keeps_empty_rows else ["", *telling]).any():
            return batch
        if first.is_in(list(telling)).any():
            return None
        whole = parse(range(len(self.names)))  # only the other columns can show an empty row
        return whole.select(*batch.columns, has_content(whole.columns).alias(_IS_FILLED))

    @cached_property
    def _header(self) -> set[str]:
        """The names that a repeated header has. None if, like 0 and 1, they could be a case."""
        names = set(self.names) - {""}
        return names if any(map(is_text, names)) else set()

    def _is_regular(self, block: bytes) -> bool:
        separator = self.separator.encode()
        marks = block.translate(None, bytes(set(range(256)) - set(separator + b'"\r\n#')))
        if b'"' in marks:
            if not _quotes_are_whole_fields(block, separator):
                return False
            codes = np.frombuffer(marks, np.uint8)
            is_quote = codes == ord('"')
            marks = codes[~(np.logical_xor.accumulate(is_quote) | is_quote)].tobytes()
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
        lines = _LINE_OR_BLANK_LINES.findall(block.decode())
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
                is_comment = self._is_comment(lines[done], fields, row)
                if is_comment and reader.line_num > done + 1:
                    raise csv.Error  # a quote in the comment has taken in the rows below
                if not is_comment and self._is_data(fields, row):
                    kept.append((row, *(fields[place] for place in places)))
                row, done = row + lines[done].count("\n"), reader.line_num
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
        """Whether a line is a comment, and not a case that starts with a label such as `#1`."""
        if not line.startswith("#"):
            return line.strip() == _FENCE
        if not fills_a_row(fields, len(self.names)):
            later_columns = self.header.columns[1:]
            is_ragged_case = any(c.has(tidy(field)) for field in fields[1:] for c in later_columns)
            return line.startswith("# ") or not is_ragged_case
        is_hash_token = tidy(fields[0]) == "#" and self.separator != " "
        if is_hash_token or not line.startswith("# "):
            return False
        return self._is_full_width_comment(line, fields, row)

    def _is_full_width_comment(self, line: str, fields: list[str], row: int) -> bool:
        """Whether a line that starts with `# ` and fills a row is a comment. If unsure, refuse."""
        columns = self.header.columns
        uncommented = [tidy(field) for field in (fields[0][1:], *fields[1:])]
        if uncommented == self.names:  # the header, as NumPy writes it
            return True
        after_first = ["", *fields[1:]]
        is_like_case = looks_like_case(after_first, columns) or columns[0].has(uncommented[0])
        # CoNLL's comments read `# sent_id = 1`, and prose has a space after each comma.
        is_worded = "=" in fields if self.separator == " " else f"{self.separator} " in line
        if (is_worded and not is_like_case) or cannot_be_case(after_first, columns):
            message = (
                f"Rows of {self.text.file.title} that start with '# ' and are unlike its cases "
                f"were taken for comments, such as row {row:,}: {quoted(line.strip())}."
            )
            self.text.note(Finding("rows_taken_for_comments", message))
            return True
        if self.separator == " " and (is_like_case or not self.header.is_written):
            return False  # the token "#"
        raise InputError(
            f"Row {row:,} of {self.text.file.title}, {quoted(line.strip())}, could be a case or a "
            "comment. If it is a case, put its first field in quotes. Otherwise remove it."
        )

    def _is_data(self, fields: list[str], row: int) -> bool:
        width, names = len(fields), self.names
        if not "".join(fields).strip():
            return self.keeps_empty_rows and width == len(names)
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
        check_repeat_is_no_case(self.header, row, self.text.file.title)
        if found != [name for name in self.names if name]:
            raise InputError(
                f"Row {row:,} of {self.text.file.title} repeats the header in another order. "
                "Give the files that were joined there one by one."
            )
        return True


def _may_be_padded(block: bytes, separator: str) -> bool:
    """Whether a field of a block without quotes could begin or end with any kind of space."""
    return not block.isascii() or b" " in block or (separator != "\t" and b"\t" in block)


def _last_row_end(block: bytes) -> int:
    """In a block that ends within quotes, where the last line outside them ends, or else 0."""
    end, quotes = len(block), 0
    for _ in range(_MOST_LINES_IN_A_ROW):
        start = block.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes + block.count(b'"', start, end), start
        if quotes % 2 or not end:
            return end
    return 0


def _unescaped(block: bytes) -> bytes:
    """The block with each quote that a backslash escapes, as Spark writes it, doubled instead."""
    return re.sub(rb'\\([\\"])', lambda found: b'""' if found[1] == b'"' else found[1], block)


def _unquoted(fields: pl.Series) -> pl.Series:
    """Fields without the quotes that stand around the whole of them."""
    bare = fields.str.strip_chars()
    inner = bare.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inner.fill_null(bare).alias(fields.name)


def _quotes_are_whole_fields(block: bytes, separator: bytes) -> bool:
    """Whether every quote opens a field, closes one, or is doubled within one."""
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_boundary = np.zeros(256, bool)
    is_boundary[list(separator + b'"\r\n')] = True
    before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]  # place -1 is a line feed
    return len(before) == len(after) and bool(is_boundary[before].all() & is_boundary[after].all())
