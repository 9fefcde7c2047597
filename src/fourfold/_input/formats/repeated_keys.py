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


def _dict_refusing_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object's keys and values as a dict. Raise `_RepeatedKeyError` if a key repeats."""
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _RepeatedKeyError
    return record


def _dict_with_earlier_values(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object as a dict, in which a repeated key has a value other than its last, if any."""
    last_values = dict(pairs)
    return last_values | {key: value for key, value in pairs if value != last_values[key]}


_STRICT_DECODER = json.JSONDecoder(object_pairs_hook=_dict_refusing_repeats)


def parse_both_readings(text: str) -> tuple[Any, Any]:
    """Parse JSON twice: with each repeated key's last value, and with an earlier one that differs.

    If no key repeats, it is parsed once, and both results are the same object.
    """
    try:
        value = _STRICT_DECODER.decode(text)
    except _RepeatedKeyError:
        return json.loads(text), json.loads(text, object_pairs_hook=_dict_with_earlier_values)
    return value, value


def may_repeat_a_key(block: bytes, batch: pl.DataFrame, openings: bytes) -> bool:
    """Whether a line in a block of JSON Lines might repeat a key that is a column of `batch`.

    `batch` is the block as Polars parsed it. `openings` is the block with nothing but its line
    ends and its opening brackets, all as "{".
    """
    names = [column.name for column in batch if not _key_count_equals_value_count(column, block)]
    if not names:
        return False
    # A pattern for any run of complete fields, so that the keys of nested records are passed over.
    fields = rf'(?:[^"{{}}]|{_STRING})*'
    for _ in range(_DEEPEST_CHECKED):
        fields = rf'(?:[^"{{}}]|{_STRING}|\{{{fields}\}})*'
    lines = pl.read_lines(block).to_series()
    if b"{" * _DEEPEST_CHECKED in openings and not lines.str.contains(f"^{fields}$").all():
        return True  # too deep for the pattern to tell
    patterns = (rf"^\s*\{{{fields}{key}{fields}{key}" for key in map(_key_pattern, names))
    return any(lines.str.contains(pattern).any() for pattern in patterns)


def _key_count_equals_value_count(column: pl.Series, block: bytes) -> bool:
    """Whether a block has a column's key only once for each value: a quick proof of no repeats."""
    key = f'"{column.name}"'
    if b"\\" in block:  # the key may also be spelled with escapes
        is_plain = json.dumps(column.name) == key and "/" not in key
        if not is_plain or _ESCAPED_ASCII.search(block):
            return False
    return block.count(key.encode()) == column.count()


def _key_pattern(name: str) -> str:
    """A regular expression for a JSON key, each of whose characters may be written as an escape."""
    characters = []
    for character in name:
        code_units = character.encode("utf-16-be").hex(" ", 2).split()
        by_number = "".join(rf"\\u(?i:{unit})" for unit in code_units)
        by_letter = pl.escape_regex(json.dumps(character, ensure_ascii=False)[1:-1])
        characters.append(rf"(?:\\?{by_letter}|{by_number})")
    return rf'"{"".join(characters)}"\s*:'
