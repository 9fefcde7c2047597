"""JSON and JSON Lines. A list or a record within a record is kept as its JSON text."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from fourfold._input.formats.encoding import Text
from fourfold._input.formats.file_table import (
    DEEPEST_JSON,
    LARGEST_JSON,
    EmptyFileError,
    FileTable,
    check_width,
    numbered,
)
from fourfold._input.formats.json_documents import Record, field_names, records_in
from fourfold._input.formats.repeated_keys import both_readings, may_repeat_a_key
from fourfold._input.parsing.list_cells import field_of
from fourfold._input.sources.query import ROW
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._support.wording import quoted
from fourfold.errors import InputError

_MOST_NESTED_FIELDS = 2000
_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
_NOT_OPENING = bytes(set(range(256)) - set(b"[{\n"))
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def read_json(text: Text, start: bytes, wanted: Collection[str]) -> FileTable:
    """JSON in either form, told apart by whether its first line is a record by itself."""
    title = text.file.title
    if _is_lines(start):
        return _read_lines(text)
    text.longest_line = LARGEST_JSON
    content = bytearray()
    for block in text.blocks():
        content += block
        if len(content) > LARGEST_JSON:
            raise InputError(
                f"{title} is over {LARGEST_JSON >> 30} GB, the limit for one JSON document. "
                "Save it as JSON Lines or Parquet, which have none."
            )
    if _is_lines(content):  # its first record is longer than the start
        return _read_lines(text)
    document, other_reading = _parsed(bytes(content), title, 1)
    records = records_in(document, wanted, title)
    other_records = records
    if other_reading is not document:
        other_records = records_in(other_reading, wanted, title)

    def batches(renamed: dict[str, str], _: list[str], checks_keys: bool) -> Iterator[pl.DataFrame]:
        batch = _batch(dict(enumerate(records, 1)), renamed)
        if checks_keys and other_records is not records:
            other = _batch(dict(enumerate(other_records, 1)), renamed)
            _check_readings_agree(batch, other, renamed, "record", title)
        yield batch

    return _table(text, records, batches, "record")


def _is_lines(content: bytes | bytearray) -> bool:
    """Whether the first line is a record, and what follows does not carry it on."""
    first, _, rest = content.lstrip().partition(b"\n")
    is_record = first.startswith(b"{") and first.rstrip().endswith(b"}")
    return is_record and rest.lstrip()[:1] not in (b"", b",", b"}", b"]")


def _read_lines(text: Text) -> FileTable:
    title = text.file.title
    first_lines = islice(_records(next(text.blocks()), title, 1), SAMPLE_ROWS)
    first = [record for _, record, _ in first_lines]

    def batches(
        renamed: dict[str, str], own: list[str], checks_keys: bool
    ) -> Iterator[pl.DataFrame]:
        line, is_flat = 1, renamed.keys() <= set(own)
        for block in text.blocks():
            batch = _parse_regular(block, renamed) if is_flat else None
            if batch is not None:
                yield numbered(batch, line)
                line += batch.height
            else:
                yield _parse_carefully(block, renamed, title, line, checks_keys=checks_keys)
                line += block.count(b"\n")

    return _table(text, first, batches, "line")


def _parse_regular(block: bytes, renamed: dict[str, str]) -> pl.DataFrame | None:
    """The block parsed by Polars, unless a line is blank, broken or deep, or may repeat a key."""
    openings = block.translate(None, _NOT_OPENING).replace(b"[", b"{")
    if b"{" * DEEPEST_JSON in openings:
        return None
    try:
        batch = pl.read_ndjson(block, schema=dict.fromkeys(renamed, pl.String))
    except (pl.exceptions.PolarsError, UnicodeEncodeError):  # a name may be half a surrogate pair
        return None
    if any(c.str.starts_with("[").any() or c.str.starts_with("{").any() for c in batch):
        return None  # text, or a list that Polars has turned into text
    if batch.height != openings.count(b"\n") or may_repeat_a_key(block, batch, openings):
        return None
    return pl.DataFrame({renamed[column.name]: column for column in batch})


def _parse_carefully(
    block: bytes, renamed: dict[str, str], title: str, first_line: int, *, checks_keys: bool
) -> pl.DataFrame:
    """The block parsed by Python, which can name the line of a fault."""
    records = {}
    other_readings = {}
    for number, record, other_reading in _records(block, title, first_line):
        records[number] = record
        if other_reading is not record:
            other_readings[number] = other_reading
    batch = _batch(records, renamed)
    if checks_keys and other_readings:
        other = _batch(records | other_readings, renamed)
        _check_readings_agree(batch, other, renamed, "line", title)
    return batch


def _check_readings_agree(
    batch: pl.DataFrame, other: pl.DataFrame, renamed: dict[str, str], row_word: str, title: str
) -> None:
    """Refuse columns that depend on which value of a repeated key is taken."""
    remedy = "Which is meant cannot be told. Write each key once."
    if batch.height != other.height:
        raise InputError(f"{title} repeats a key, with different lists of cases. {remedy}")
    for name, key in renamed.items():
        rows = batch[ROW].filter(batch[key].ne_missing(other[key]))
        if len(rows):
            raise InputError(
                f"{title} repeats a key, which gives {quoted(name)} two values at {row_word} "
                f"{rows[0]:,}. {remedy}"
            )


def _records(block: bytes, title: str, first_line: int) -> Iterator[tuple[int, Record, Record]]:
    """Each line's number, and its record in both readings of any repeated key."""
    for number, line in enumerate(block.split(b"\n"), first_line):
        if line.strip():
            record, other_reading = _parsed(line, title, number)
            if not isinstance(record, dict):
                raise InputError(
                    f"Line {number:,} of {title} is not a record. Write one {{…}} a line."
                )
            yield number, record, other_reading


def _parsed(content: bytes, title: str, first_line: int) -> tuple[Any, Any]:
    if content.count(b"[") + content.count(b"{") > DEEPEST_JSON and _is_too_deep(content):
        raise InputError(
            f"The JSON from line {first_line:,} of {title} is nested more than {DEEPEST_JSON} "
            "deep, which is the limit. Write flat records."
        )
    try:
        return both_readings(content.decode())
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(
            f"Line {line:,} of {title} is not valid JSON ({getattr(error, 'msg', error)}). "
            "The file may be cut off; otherwise correct that line."
        ) from None


def _is_too_deep(content: bytes) -> bool:
    brackets = np.frombuffer(_STRING.sub(b"", content).translate(None, _NOT_BRACKETS), np.uint8)
    steps = np.where(np.isin(brackets, list(b"[{")), 1, -1)
    return bool(steps.cumsum().max(initial=0) > DEEPEST_JSON)


def _table(
    text: Text, first: list[Record], batches: Callable[..., Iterator[pl.DataFrame]], row_word: str
) -> FileTable:
    """A table whose columns are the fields of some records. `batches` takes their names too."""
    own, deeper = field_names(first)
    if not own:
        raise EmptyFileError(f"{text.file.title} is empty. It needs at least one record.")
    check_width(len(own), text.file.title)
    names = [*own, *deeper[:_MOST_NESTED_FIELDS]]

    def read(places: Sequence[int], *, checks_keys: bool) -> Iterator[pl.DataFrame]:
        return batches({names[place]: str(place) for place in places}, own, checks_keys)

    return FileTable(
        title=text.file.title,
        names=names,
        head=[[*_texts(first[:SAMPLE_ROWS], name)] for name in names],
        batches=partial(read, checks_keys=True),
        peek=partial(read, checks_keys=False),
        secondary=set(deeper),
        row_word=row_word,
        notes=text.notes,
    )


def _batch(records: dict[int, Record], renamed: dict[str, str]) -> pl.DataFrame:
    columns = [
        pl.Series(key, _texts(records.values(), name), pl.String) for name, key in renamed.items()
    ]
    return pl.DataFrame([pl.Series(ROW, list(records), pl.Int64), *columns])


def _texts(records: Iterable[Record], name: str) -> list[str | None]:
    return [
        _as_text(r.get(name) if name in r or "." not in name else field_of(r, name))
        for r in records
    ]


def _as_text(value: Any) -> str | None:
    """A value as Polars would spell it, so that both routes agree."""
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
