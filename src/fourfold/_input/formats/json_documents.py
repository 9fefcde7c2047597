"""Find the records in a JSON document, however it is laid out and however deep they lie."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from fourfold._input.detection.keywords import CLASS_NAMES
from fourfold._input.detection.names import squashed, suggested_role
from fourfold._input.parsing.list_cells import class_scores_in, only_item
from fourfold._input.sources.source import STORED_INDEX
from fourfold._support.wording import listing, option, question
from fourfold.errors import InputError

Record: TypeAlias = dict[str, Any]
_FIRST_RECORDS = 20
_MAIN_ROLES = ("truth", "pred", "score")


class _Fit(NamedTuple):
    """How likely a list of records is to hold the cases. A greater tuple is likelier."""

    wanted_names: int
    """How many of the column names that the user gave are among its fields."""
    has_several_records: bool
    roles: int
    """How many of truth, prediction and score its fields name, counted up to 2."""


def find_records(document: Any, wanted: Collection[str], title: str) -> list[Record]:
    """The cases of a parsed JSON document, as one dict each. Refuse a document that has none.

    `wanted` holds the column names that the user gave, which help to choose among several lists.
    """
    if _is_list_of_records(document):
        return list(document)
    if isinstance(document, list) and document:
        return [{"value": value} for value in document]
    if isinstance(document, dict):
        records = _records_in_object(document, wanted, title)
        if records:
            return records
    raise InputError(
        f"{title} holds neither a list of records nor columns of equal length. "
        'Write it as [{"truth": …, "pred": …}, …].'
    )


def field_names(records: Iterable[Record]) -> tuple[list[str], list[str]]:
    """The names of the records' top-level fields, and the dotted names of their nested fields."""
    top_level: dict[str, None] = {}
    nested: dict[str, None] = {}
    for record in records:
        top_level |= dict.fromkeys(record)
        for name, value in record.items():
            if isinstance(value, dict | list):
                nested |= dict.fromkeys(_nested_names(name, value))
    return list(top_level), [name for name in nested if name not in top_level]


def _nested_names(name: str, value: object) -> Iterator[str]:
    """Yield the dotted name of each value, at any depth, within the field `name`'s `value`."""
    record = only_item(value)
    if not isinstance(record, dict):
        return
    for key, inner in record.items():
        if not isinstance(only_item(inner), dict) or class_scores_in(inner):
            yield f"{name}.{key}"
        yield from _nested_names(f"{name}.{key}", inner)


def _records_in_object(document: Record, wanted: Collection[str], title: str) -> list[Record]:
    """The cases of a JSON object, read by the first known layout that fits it, or [] if none."""
    columns = _longest_lists(document)
    has_role_columns = sum(_has_role_name([name]) for name in columns) > 1
    if has_role_columns and not all(map(_is_list_of_records, columns.values())):
        # {"truth": [...], "pred": [...], "classes": [...]}
        class_lists = {
            name: value
            for name, value in document.items()
            if squashed(name) in CLASS_NAMES and name not in columns
        }
        return [record | class_lists for record in _records_from_columns(columns)]

    objects = [value for value in document.values() if isinstance(value, dict)]
    holds_only_objects = bool(objects) and len(objects) == len(document)
    if holds_only_objects and len(objects) > 1 and _is_one_case(objects[0]):
        return _records_from_keyed(document)  # {"id1": {"truth": 1}, "id2": {"truth": 0}}

    record_lists = dict(_lists_of_records(document, ""))
    if record_lists:  # {"results": [{...}, {...}]}
        return _likeliest_list(record_lists, wanted, title)

    header = document.get("columns")
    rows = document.get("data")
    if isinstance(header, list) and isinstance(rows, list):  # pandas' orient="split"
        if not all(isinstance(row, list) and len(row) == len(header) for row in rows):
            return []
        return [dict(zip(map(str, header), row, strict=True)) for row in rows]

    nested_tables = [inner for inner in objects if _has_role_name(_longest_lists(inner))]
    if len(nested_tables) == 1:  # {"test": {"truth": [...], "pred": [...]}}
        return _records_in_object(nested_tables[0], wanted, title)
    if holds_only_objects:
        return _records_from_keyed(document)

    has_many_keys = len(document) > max([2, *map(len, columns.values())])
    if has_many_keys and not objects and not _has_role_name(document):  # {"id1": "cat", ...}
        return [{"id": key, "value": value} for key, value in document.items()]

    list_count = sum(isinstance(value, list) for value in document.values())
    if len(columns) < list_count:  # columns of unequal length
        return []
    if columns:
        return _records_from_columns(columns)
    return [document] if document else []


def _is_one_case(record: Record) -> bool:
    """Whether an object has a key that names a role, and is not just columns of equal length."""
    return _has_role_name(record) and len(_longest_lists(record)) < len(record)


def _lists_of_records(record: Record, prefix: str) -> Iterator[tuple[str, list[Record]]]:
    """Yield each list of records within an object, at any depth, with its path after `prefix`."""
    for key, value in record.items():
        if _is_list_of_records(value):
            yield f"{prefix}{key}", value
        inner = only_item(value)
        if isinstance(inner, dict):
            yield from _lists_of_records(inner, f"{prefix}{key}.")


def _likeliest_list(
    lists: dict[str, list[Record]], wanted: Collection[str], title: str
) -> list[Record]:
    """Choose, among a document's lists of records by path, the one with the cases. Ask if unsure.

    It is the list whose path starts a `wanted` column name, or else the one whose fields have the
    most such names, or else the most roles.
    """
    for path, records in lists.items():
        is_named = any(name.startswith(f"{path}.") for name in wanted)
        if is_named and _fit_of(records, wanted).wanted_names == 0:
            return [{f"{path}.{key}": value for key, value in record.items()} for record in records]
    fits = {path: _fit_of(records, wanted) for path, records in lists.items()}
    best_fit = max(fits.values())
    candidates = [path for path in lists if fits[path] == best_fit]
    longest = max(candidates, key=lambda path: len(lists[path]))
    if best_fit <= _Fit(wanted_names=0, has_several_records=True, roles=0):
        candidates = [longest]  # nothing but its length speaks for any of them
    # A list with the same fields is another batch or split, however short it is.
    fields = lists[longest][0].keys()
    candidates += [
        path for path in lists if path not in candidates and lists[path][0].keys() == fields
    ]
    if len(candidates) > 1:
        names = list(lists[candidates[0]][0])
        column = next((name for name in names if suggested_role(name) == "truth"), names[0])
        raise question(
            f"{title} has several lists of records: {listing(candidates)}. Put the name of one "
            f"before that of a column, as in {option('y_true', f'{candidates[0]}.{column}')}.",
            *({"y_true": f"{path}.{column}"} for path in candidates),
        )
    return lists[longest]


def _fit_of(records: list[Record], wanted: Collection[str]) -> _Fit:
    """Rate how likely a list of records is to hold the cases, by the names of its fields."""
    top_level, nested = field_names(records[:_FIRST_RECORDS])
    names = {*top_level, *nested}
    roles = set(map(suggested_role, names)).intersection(_MAIN_ROLES)
    return _Fit(
        wanted_names=len(names.intersection(wanted)),
        has_several_records=len(records) > 1,
        roles=min(len(roles), 2),
    )


def _longest_lists(document: Record) -> Record:
    """An object's longest lists, by key. They may be columns, and a shorter one the classes."""
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    longest = max(map(len, lists.values()), default=0)
    return {name: value for name, value in lists.items() if len(value) == longest}


def _records_from_columns(columns: Record) -> list[Record]:
    """Turn lists of equal length, by name, into one record a row."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _records_from_keyed(document: dict[str, Record]) -> list[Record]:
    """The records of an object of objects: `{id: {column: value}}` or `{column: {id: value}}`."""
    first = next(iter(document.values()))
    only_outer_keys_name_roles = _has_role_name(document) and not _has_role_name(first)
    outer_keys_are_columns = only_outer_keys_name_roles or all(map(str.isdigit, first))
    if not outer_keys_are_columns:
        return [record | {"id": record.get("id", key)} for key, record in document.items()]
    ids = list(dict.fromkeys(key for column in document.values() for key in column))
    records = [{name: column.get(key) for name, column in document.items()} for key in ids]
    if ids == list(map(str, range(len(ids)))):  # they only count the rows
        return records
    return [record | {STORED_INDEX: key} for record, key in zip(records, ids, strict=True)]


def _has_role_name(keys: Iterable[str]) -> bool:
    """Whether one of the first thousand keys names a truth, a prediction or a score."""
    return any(suggested_role(key) in _MAIN_ROLES for key in islice(keys, 1000))


def _is_list_of_records(value: Any) -> bool:
    """Whether a JSON value is a list of objects, with at least one."""
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)
