"""Open CSV and its kin: find the delimiter and the header. `delimited_blocks.py` reads the rows."""

import io
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from fourfold._columns.cell_text import tidy_text
from fourfold._input.formats.delimited_blocks import BlockReader, without_outer_quotes
from fourfold._input.formats.dialect import FASTTEXT_LINE, find_dialect
from fourfold._input.formats.encoding import TextFile
from fourfold._input.formats.file_table import (
    EmptyFileError,
    FileTable,
    OnlyHeaderError,
    head_of,
    table_in_memory,
    with_row_numbers,
)
from fourfold._input.formats.header import check_names_are_not_classes, find_header
from fourfold._input.formats.layout import FIRST_ROWS, layout_of_one_column
from fourfold._input.formats.limits import check_width
from fourfold._options import Options


def read_delimited(text: TextFile, options: Options, wanted: Collection[str]) -> FileTable:
    """Open a delimited text file as a table. `wanted` holds the column names that the user gave."""
    title = text.file.title
    lines = io.StringIO(next(text.blocks(), b"").decode(), newline="\n").readlines()
    if not any(line.strip() for line in lines):
        raise EmptyFileError(f"{title} is empty. It needs a header and at least one row.")
    for delimiter in ",;\t|":  # a cheap check, before every cell is looked at
        check_width(min(lines[0].count(delimiter), lines[-1].count(delimiter)) + 1, title)
    dialect = find_dialect(lines, options.sep, wanted)
    if dialect is None:
        return _read_one_column(text, options, wanted)
    check_width(len(dialect.layout.names), title)
    header = find_header(dialect.rows, dialect.layout, options, wanted, title)
    reader = BlockReader(
        text=text,
        delimiter=dialect.delimiter,
        header=header,
        lines_above_cases="".join(dialect.row_texts[: header.first_case]).count("\n"),
        keeps_empty_rows=options.multilabel,
    )
    unchecked_reader = replace(reader, checks_quotes=False)
    every_column = range(len(header.names))
    first_batch = next(
        (batch for batch in unchecked_reader.batches(every_column) if batch.height), None
    )
    if first_batch is None:
        raise OnlyHeaderError.for_file(title)
    check_names_are_not_classes(header, first_batch, title)
    text.notes.extend(header.notes)
    return FileTable(
        title=title,
        names=header.names,
        head=head_of(first_batch),
        batches=reader.batches,
        unchecked_batches=unchecked_reader.batches,
        batches_with=unchecked_reader.batches_with,
        has_header=header.is_written,
        header_question=header.question,
        may_group_with_points=dialect.delimiter == ";",
        notes=text.notes,
    )


def _read_one_column(text: TextFile, options: Options, wanted: Collection[str]) -> FileTable:
    """Read a text file that has one value a line.

    An empty line is a missing value, since rows may be joined with another file's by position.
    """
    title = text.file.title
    content = b"".join(text.blocks()).decode()
    content = content.removesuffix("\n") if options.multilabel else content.rstrip()
    values = without_outer_quotes(pl.Series("0", content.split("\n")))
    if all(map(FASTTEXT_LINE.match, values.head(FIRST_ROWS))):
        values = values.str.extract(r"^((?:__label__\S+ ?)*)").str.strip_chars()
    rows = [[value] for value in values.head(FIRST_ROWS)]
    if not any(tidy_text(value) for (value,) in rows):  # the first values are all missing
        rows = [[value] for value in values]
    if not any(tidy_text(value) for (value,) in rows):
        raise EmptyFileError(f"{title} is empty. It needs at least one row.")
    layout = layout_of_one_column(rows)
    first_value_recurs_later = (values.slice(len(rows)) == layout.names[0]).any()
    if first_value_recurs_later:
        rows.append(layout.names)
    header = find_header(rows, layout, options, wanted, title)
    first_case = header.first_case if header.is_written else 0
    if first_case >= len(values):
        raise OnlyHeaderError.for_file(title)
    cases = with_row_numbers(values.to_frame(), 1).slice(first_case)
    return replace(
        table_in_memory(title, header.names, cases),
        has_header=header.is_written,
        header_question=header.question,
        notes=[*text.notes, *header.notes],
    )
