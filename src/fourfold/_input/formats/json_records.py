"""JSON and JSON Lines. A list or a record within a record is kept as its JSON text.

Throughout, `column_of` maps the name of each field to read to the name of its column in a batch.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fourfold._input.formats.encoding import TextFile
from fourfold._input.formats.file_table import EmptyFileError, FileTable, with_row_numbers
from fourfold._input.formats.json_documents import Record, field_names, find_records
from fourfold._input.formats.limits import DEEPEST_JSON, LARGEST_JSON, check_width
from fourfold._input.formats.repeated_keys import may_repeat_a_key, parse_both_readings
from fourfold._input.parsing.list_cells import field_of
from fourfold._input.sources.query import ROW
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._support.wording import quoted
from fourfold.errors import InputError

_MOST_NESTED_FIELDS = 2000
_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
_ALL_BUT_OPENINGS = bytes(set(range(256)) - set(b"[{\n"))
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))

_ReadFields: TypeAlias = Callable[[dict[str, str], bool, bool], Iterator[pl.DataFrame]]
"""Reads batches, given `column_of`, whether no field is nested, and whether to check the keys."""


def read_json(text: TextFile, first_text: bytes, wanted: Collection[str]) -> FileTable:
    """Open a file of JSON Lines, or of one JSON document, as a table.

    `first_text` is the start of the file, and `wanted` holds the column names that the user gave.
    """
    title = text.file.title
    if _is_json_lines(first_text):
        return _read_json_lines(text)
    text.longest_line = LARGEST_JSON
    content = bytearray()
    for block in text.blocks():
        content += block
        if len(content) > LARGEST_JSON:
            raise InputError(
                f"{title} is over {LARGEST_JSON >> 30} GB, the limit for one JSON document. "
                "Save it as JSON Lines or Parquet, which have none."
            )
    if _is_json_lines(content):  # its first record is longer than `first_text`
        return _read_json_lines(text)
    document, other_reading = _parse_json(bytes(content), title, first_line=1)
    records = find_records(document, wanted, title)
    other_records = records
    if other_reading is not document:
        other_records = find_records(other_reading, wanted, title)

    def read_fields(
        column_of: dict[str, str], _is_flat: bool, checks_keys: bool
    ) -> Iterator[pl.DataFrame]:
        """Yield the chosen fields of all the document's records, as a single batch."""
        batch = _batch_from_records(dict(enumerate(records, 1)), column_of)
        if checks_keys and other_records is not records:
            other_batch = _batch_from_records(dict(enumerate(other_records, 1)), column_of)
            _check_readings_agree(batch, other_batch, column_of, "record", title)
        yield batch

    return _table_of_fields(text, records, read_fields, "record")


def _is_json_lines(content: bytes | bytearray) -> bool:
    """Whether JSON text has a complete record on its first line, and a new value after it."""
    first_line, _, later_lines = content.lstrip().partition(b"\n")
    is_record = first_line.startswith(b"{") and first_line.rstrip().endswith(b"}")
    return is_record and later_lines.lstrip()[:1] not in (b"", b",", b"}", b"]")


def _read_json_lines(text: TextFile) -> FileTable:
    """Open a file of JSON Lines as a table, whose columns are the fields of its first records."""
    title = text.file.title
    first_lines = islice(_parse_lines(next(text.blocks()), title, first_line=1), SAMPLE_ROWS)
    first_records = [record for _, record, _ in first_lines]

    def read_fields(
        column_of: dict[str, str], is_flat: bool, checks_keys: bool
    ) -> Iterator[pl.DataFrame]:
        """Yield the chosen fields of each block of lines, parsed by Polars wherever it is safe."""
        line = 1
        for block in text.blocks():
            batch = _parse_with_polars(block, column_of) if is_flat else None
            if batch is not None:
                yield with_row_numbers(batch, line)
                line += batch.height
            else:
                yield _parse_with_python(block, column_of, title, line, checks_keys=checks_keys)
                line += block.count(b"\n")

    return _table_of_fields(text, first_records, read_fields, "line")


def _parse_with_polars(block: bytes, column_of: dict[str, str]) -> pl.DataFrame | None:
    """Parse a block of JSON Lines fast. None if a line is blank, broken, deep or repeats a key."""
    openings = block.translate(None, _ALL_BUT_OPENINGS).replace(b"[", b"{")
    if b"{" * DEEPEST_JSON in openings:
        return None
    try:
        batch = pl.read_ndjson(block, schema=dict.fromkeys(column_of, pl.String))
    except (pl.exceptions.PolarsError, UnicodeEncodeError):  # a name may be half a surrogate pair
        return None
    for column in batch:
        if column.str.starts_with("[").any() or column.str.starts_with("{").any():
            return None  # text, or a list that Polars has turned into text
    if batch.height != openings.count(b"\n") or may_repeat_a_key(block, batch, openings):
        return None
    return pl.DataFrame({column_of[column.name]: column for column in batch})


def _parse_with_python(
    block: bytes, column_of: dict[str, str], title: str, first_line: int, *, checks_keys: bool
) -> pl.DataFrame:
    """Parse a block of JSON Lines line by line, so that a fault can be named with its line.

    With `checks_keys`, a repeated key that gives a chosen field two values is such a fault.
    """
    records = {}
    other_readings = {}
    for number, record, other_reading in _parse_lines(block, title, first_line):
        records[number] = record
        if other_reading is not record:
            other_readings[number] = other_reading
    batch = _batch_from_records(records, column_of)
    if checks_keys and other_readings:
        other_batch = _batch_from_records(records | other_readings, column_of)
        _check_readings_agree(batch, other_batch, column_of, "line", title)
    return batch


def _check_readings_agree(
    batch: pl.DataFrame,
    other_batch: pl.DataFrame,
    column_of: dict[str, str],
    row_word: str,
    title: str,
) -> None:
    """Refuse a batch that differs from `other_batch`, which took repeated keys' earlier values."""
    remedy = "Which is meant cannot be told. Write each key once."
    if batch.height != other_batch.height:
        raise InputError(f"{title} repeats a key, with different lists of cases. {remedy}")
    for field, column in column_of.items():
        differing_rows = batch[ROW].filter(batch[column].ne_missing(other_batch[column]))
        if len(differing_rows):
            raise InputError(
                f"{title} repeats a key, which gives {quoted(field)} two values at {row_word} "
                f"{differing_rows[0]:,}. {remedy}"
            )


def _parse_lines(block: bytes, title: str, first_line: int) -> Iterator[tuple[int, Record, Record]]:
    """Yield each non-blank line's number, and its record in both readings of any repeated key."""
    for number, line in enumerate(block.split(b"\n"), first_line):
        if line.strip():
            record, other_reading = _parse_json(line, title, number)
            if not isinstance(record, dict):
                raise InputError(
                    f"Line {number:,} of {title} is not a record. Write one {{…}} a line."
                )
            yield number, record, other_reading


def _parse_json(content: bytes, title: str, first_line: int) -> tuple[Any, Any]:
    """Parse one JSON value, in both readings of any repeated key. Refuse it if invalid or deep."""
    opening_count = content.count(b"[") + content.count(b"{")
    if opening_count > DEEPEST_JSON and _is_too_deep(content):
        raise InputError(
            f"The JSON from line {first_line:,} of {title} is nested more than {DEEPEST_JSON} "
            "deep, which is the limit. Write flat records."
        )
    try:
        return parse_both_readings(content.decode())
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(
            f"Line {line:,} of {title} is not valid JSON ({getattr(error, 'msg', error)}). "
            "The file may be cut off; otherwise correct that line."
        ) from None


def _is_too_deep(content: bytes) -> bool:
    """Whether the brackets of JSON text, outside its strings, nest deeper than `DEEPEST_JSON`."""
    brackets = np.frombuffer(_STRING.sub(b"", content).translate(None, _ALL_BUT_BRACKETS), np.uint8)
    depth_changes = np.where(np.isin(brackets, list(b"[{")), 1, -1)
    return bool(depth_changes.cumsum().max(initial=0) > DEEPEST_JSON)


def _table_of_fields(
    text: TextFile, records: list[Record], read_fields: _ReadFields, row_word: str
) -> FileTable:
    """A table with a column for each field of `records`, whose rows come from `read_fields`."""
    top_level, nested = field_names(records)
    if not top_level:
        raise EmptyFileError(f"{text.file.title} is empty. It needs at least one record.")
    check_width(len(top_level), text.file.title)
    names = [*top_level, *nested[:_MOST_NESTED_FIELDS]]

    def batches(positions: Sequence[int], *, checks_keys: bool) -> Iterator[pl.DataFrame]:
        """Read the fields at `positions`. With `checks_keys`, refuse one that has two values."""
        column_of = {names[position]: str(position) for position in positions}
        is_flat = all(position < len(top_level) for position in positions)
        return read_fields(column_of, is_flat, checks_keys)

    return FileTable(
        title=text.file.title,
        names=names,
        head=[[*_field_as_texts(records[:SAMPLE_ROWS], name)] for name in names],
        batches=partial(batches, checks_keys=True),
        unchecked_batches=partial(batches, checks_keys=False),
        secondary=set(nested),
        row_word=row_word,
        notes=text.notes,
    )


def _batch_from_records(records: dict[int, Record], column_of: dict[str, str]) -> pl.DataFrame:
    """A batch with the chosen fields as text, from records that are keyed by their row number."""
    columns = [
        pl.Series(column, _field_as_texts(records.values(), field), pl.String)
        for field, column in column_of.items()
    ]
    return pl.DataFrame([pl.Series(ROW, list(records), pl.Int64), *columns])


def _field_as_texts(records: Iterable[Record], name: str) -> list[str | None]:
    """One field of each record as text, None where missing. A dotted name may be a nested field."""
    if "." not in name:
        return [_value_as_text(record.get(name)) for record in records]
    return [
        _value_as_text(record[name] if name in record else field_of(record, name))
        for record in records
    ]


def _value_as_text(value: Any) -> str | None:
    """A JSON value as the text that Polars gives it, so both parsers agree. None if null or NaN."""
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
