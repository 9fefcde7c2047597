"""JSON records that give one key twice. Polars takes the first value, and Python the last."""

import json
import re
from typing import Any

import polars as pl

_STRING = r'"(?:[^"\\]|\\.)*"'
_DEEPEST_CHECKED = 8
_ESCAPED_ASCII = re.compile(rb"\\u00[2-7]")


class _RepeatedKeyError(Exception):
    """A record gives a key twice."""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _RepeatedKeyError
    return record


def _with_earlier_values(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    last = dict(pairs)
    return last | {key: value for key, value in pairs if value != last[key]}


_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats)


def both_readings(text: str) -> tuple[Any, Any]:
    """Some JSON with the last value of each repeated key, and with an earlier one that differs.

    If no key repeats, both are the same object.
    """
    try:
        value = _STRICT.decode(text)
    except _RepeatedKeyError:
        return json.loads(text), json.loads(text, object_pairs_hook=_with_earlier_values)
    return value, value


def may_repeat_a_key(block: bytes, batch: pl.DataFrame, openings: bytes) -> bool:
    """Whether a line might give twice a key that names a column of `batch`, the parsed block.

    `openings` is the block with nothing but its line ends and its opening brackets, all as "{".
    """
    names = [column.name for column in batch if not _key_count_equals_value_count(column, block)]
    if not names:
        return False
    # A pattern for any run of whole fields, so that the keys of nested records are passed over.
    fields = rf'(?:[^"{{}}]|{_STRING})*'
    for _ in range(_DEEPEST_CHECKED):
        fields = rf'(?:[^"{{}}]|{_STRING}|\{{{fields}\}})*'
    lines = pl.read_lines(block).to_series()
    if b"{" * _DEEPEST_CHECKED in openings and not lines.str.contains(f"^{fields}$").all():
        return True
    patterns = (rf"^\s*\{{{fields}{key}{fields}{key}" for key in map(_key_pattern, names))
    return any(lines.str.contains(pattern).any() for pattern in patterns)


def _key_count_equals_value_count(column: pl.Series, block: bytes) -> bool:
    """Whether a column's key occurs no more often than it has a value, which is quick to count."""
    key = f'"{column.name}"'
    if b"\\" in block:  # the key may also be spelled with escapes
        is_plain = json.dumps(column.name) == key and "/" not in key
        if not is_plain or _ESCAPED_ASCII.search(block):
            return False
    return block.count(key.encode()) == column.count()


def _key_pattern(name: str) -> str:
    """A pattern for a key, in which each character may be written as itself or as an escape."""
    characters = []
    for character in name:
        units = character.encode("utf-16-be").hex(" ", 2).split()
        by_number = "".join(rf"\\u(?i:{unit})" for unit in units)
        by_letter = pl.escape_regex(json.dumps(character, ensure_ascii=False)[1:-1])
        characters.append(rf"(?:\\?{by_letter}|{by_number})")
    return rf'"{"".join(characters)}"\s*:'
