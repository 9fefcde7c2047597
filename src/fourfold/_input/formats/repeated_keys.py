"""JSON records that give one key twice. Polars takes the first value, and Python the last."""

import json
from typing import Any

import polars as pl

_STRING = r'"(?:[^"\\]|\\.)*"'
_DEEPEST_CHECKED = 8
_ESCAPED_ASCII = r"\\u00[2-7]"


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


def may_repeat_a_key(block: bytes, batch: pl.DataFrame) -> bool:
    """Whether a line might give twice a key that names a column of `batch`, the parsed block."""
    text = pl.Series([block]).cast(pl.String)
    if _are_written_once_a_value(text, block, batch):
        return False
    lines = text.str.strip_suffix("\n").str.split("\n").explode()
    fields = rf'(?:[^"{{}}]|{_STRING})*'
    for _ in range(_DEEPEST_CHECKED):
        fields = rf'(?:[^"{{}}]|{_STRING}|\{{{fields}\}})*'
    is_too_deep = ~lines.str.contains(rf"^{fields}$")
    keys = map(_key_pattern, batch.columns)
    repeats = (lines.str.contains(rf"^\s*\{{{fields}{key}{fields}{key}") for key in keys)
    return is_too_deep.any() or any(found.any() for found in repeats)


def _are_written_once_a_value(text: pl.Series, block: bytes, batch: pl.DataFrame) -> bool:
    """Whether the keys occur no more often than they have values, which is quick to count."""
    keys = [f'"{name}"' for name in batch.columns]
    if b"\\" in block:  # a key may be spelled with escapes
        are_plain = all(json.dumps(key[1:-1]) == key and "/" not in key for key in keys)
        if not are_plain or text.str.contains(_ESCAPED_ASCII).item():
            return False
    written = text.str.count_matches("|".join(map(pl.escape_regex, keys))).item()
    return bool(written == sum(column.count() for column in batch))


def _key_pattern(name: str) -> str:
    """A pattern for a key, in which each character may be written as itself or as an escape."""
    characters = []
    for character in name:
        units = character.encode("utf-16-be").hex(" ", 2).split()
        by_number = "".join(rf"\\u(?i:{unit})" for unit in units)
        by_letter = pl.escape_regex(json.dumps(character, ensure_ascii=False)[1:-1])
        characters.append(rf"(?:\\?{by_letter}|{by_number})")
    return rf'"{"".join(characters)}"\s*:'
