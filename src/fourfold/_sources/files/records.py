"""JSON Lines, and JSON that holds a list of records or a dict of columns."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from fourfold._sources.files.decoding import Text
from fourfold._sources.files.part import (
    DEEPEST_JSON,
    LARGEST_JSON,
    EmptyFileError,
    Part,
    check_width,
    numbered,
)
from fourfold._sources.headers import suggested_role
from fourfold._sources.query import ROW
from fourfold._sources.source import SAMPLE_ROWS, column_title
from fourfold._wording import quoted
from fourfold.errors import InputError

_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
_NOT_OPENING = bytes(set(range(256)) - set(b"[{\n"))
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def read_json(text: Text, start: bytes) -> Part:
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
    records = _as_records(_parsed(bytes(content), title, 1), title)
    names = _column_names(records, title)

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield _batch(dict(enumerate(records, 1)), names, places, "record", title)

    head = _head(records, names)
    return Part(
        title=title, names=names, head=head, batches=batches, row_word="record", notes=text.notes
    )


def _is_lines(content: bytes | bytearray) -> bool:
    """Whether the first line is a record, and what follows does not carry it on."""
    first, _, rest = content.lstrip().partition(b"\n")
    is_record = first.startswith(b"{") and first.rstrip().endswith(b"}")
    return is_record and rest.lstrip()[:1] not in (b"", b",", b"}", b"]")


def _read_lines(text: Text) -> Part:
    title = text.file.title
    first = [record for _, record in islice(_records(next(text.blocks()), title, 1), SAMPLE_ROWS)]
    names = _column_names(first, title)

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        line = 1
        for block in text.blocks():
            lines = block.count(b"\n")
            batch = _parse_regular(block, {names[place]: str(place) for place in places})
            if batch is not None and batch.height == lines:
                yield numbered(batch, line)
            else:
                yield _batch(dict(_records(block, title, line)), names, places, "line", title)
            line += lines

    head = _head(first, names)
    return Part(
        title=title, names=names, head=head, batches=batches, row_word="line", notes=text.notes
    )


def _parse_regular(block: bytes, renamed: dict[str, str]) -> pl.DataFrame | None:
    """The block parsed by Polars, unless a line is broken or might be nested too deeply."""
    if b"{" * DEEPEST_JSON in block.translate(None, _NOT_OPENING).replace(b"[", b"{"):
        return None
    try:
        batch = pl.read_ndjson(block, schema=dict.fromkeys(renamed, pl.String))
    except (pl.exceptions.PolarsError, UnicodeEncodeError):  # a name may be half a surrogate pair
        return None
    if any(c.str.starts_with("[").any() or c.str.starts_with("{").any() for c in batch):
        return None  # text, or a list that Polars has turned into text
    return pl.DataFrame({renamed[column.name]: column for column in batch})


def _records(block: bytes, title: str, first_line: int) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(block.split(b"\n"), first_line):
        if line.strip():
            record = _parsed(line, title, number)
            if not isinstance(record, dict):
                raise InputError(
                    f"Line {number:,} of {title} is not a record. Write one {{…}} a line."
                )
            yield number, record


def _parsed(content: bytes, title: str, first_line: int) -> Any:
    if content.count(b"[") + content.count(b"{") > DEEPEST_JSON and _is_too_deep(content):
        raise InputError(
            f"The JSON from line {first_line:,} of {title} is nested more than {DEEPEST_JSON} "
            "deep, which is the limit. Write flat records."
        )
    try:
        return json.loads(content.decode())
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


def _as_records(document: Any, title: str) -> list[dict[str, Any]]:
    """Records from any of the layouts that pandas and hand-written scripts save."""
    if _is_records(document):
        return list(document)
    if isinstance(document, dict):
        values = list(document.values())
        if len(inner := [value for value in values if _is_records(value)]) == 1:
            return list(inner[0])
        header, rows = document.get("columns"), document.get("data")
        if isinstance(header, list) and isinstance(rows, list):
            if all(isinstance(row, list) and len(row) == len(header) for row in rows):
                return [dict(zip(map(str, header), row, strict=True)) for row in rows]
        elif values and all(isinstance(value, dict) for value in values):
            by_column = _names_a_role(document) and not _names_a_role(values[0])
            if not (by_column or all(key.isdigit() for key in values[0])):
                return values
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        elif columns := {
            name: value for name, value in document.items() if isinstance(value, list)
        }:
            if len(set(map(len, columns.values()))) == 1:
                return [
                    dict(zip(columns, row, strict=True))
                    for row in zip(*columns.values(), strict=True)
                ]
        elif document:
            return [document]
    raise InputError(
        f"{title} holds neither a list of records nor columns of equal length. "
        'Write it as [{"truth": …, "pred": …}, …].'
    )


def _names_a_role(keys: Iterable[str]) -> bool:
    return any(suggested_role(key) in ("truth", "pred", "score") for key in islice(keys, 1000))


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _column_names(records: list[dict[str, Any]], title: str) -> list[str]:
    names = list(dict.fromkeys(key for record in records for key in record))
    if not names:
        raise EmptyFileError(f"{title} is empty. It needs at least one record.")
    check_width(len(names), title)
    return names


def _head(records: list[dict[str, Any]], names: list[str]) -> list[list[object]]:
    return [[_as_text(record.get(name)) for record in records[:SAMPLE_ROWS]] for name in names]


def _batch(
    records: dict[int, dict[str, Any]],
    names: list[str],
    places: Sequence[int],
    row_word: str,
    title: str,
) -> pl.DataFrame:
    columns = [pl.Series(ROW, list(records), pl.Int64)]
    for place in places:
        values = [record.get(names[place]) for record in records.values()]
        for number, value in zip(records, values, strict=True):
            if isinstance(value, list | dict):
                raise InputError(
                    f"{column_title(names[place])} has {quoted(value)} at {row_word} {number:,} "
                    f"of {title}. It needs one plain value a {row_word}."
                )
        columns.append(pl.Series(str(place), list(map(_as_text, values)), pl.String))
    return pl.DataFrame(columns)


def _as_text(value: Any) -> str | None:
    """A value as Polars would spell it, so that both routes agree."""
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
