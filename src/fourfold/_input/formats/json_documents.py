"""Find the records in a JSON document, however it is laid out and however deep they lie."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from fourfold._input.detection.keywords import CLASS_NAMES
from fourfold._input.detection.names import squashed, suggested_role
from fourfold._input.parsing.list_cells import class_scores_in, only_item
from fourfold._input.sources.source import STORED_INDEX
from fourfold._support.wording import listing, option, question
from fourfold.errors import InputError

Record: TypeAlias = dict[str, Any]
_FIRST_RECORDS = 20


def records_in(document: Any, wanted: Collection[str], title: str) -> list[Record]:
    """The cases of a document. Of several lists, it is the one with the columns that are needed."""
    if _is_records(document):
        return list(document)
    if isinstance(document, list) and document:
        return [{"value": value} for value in document]
    if isinstance(document, dict) and (found := _records_in_dict(document, wanted, title)):
        return found
    raise InputError(
        f"{title} holds neither a list of records nor columns of equal length. "
        'Write it as [{"truth": …, "pred": …}, …].'
    )


def field_names(records: Iterable[Record]) -> tuple[list[str], list[str]]:
    """The names of the records' own fields, and the dotted names of those that lie deeper."""
    own: dict[str, None] = {}
    deeper: dict[str, None] = {}
    for record in records:
        own |= dict.fromkeys(record)
        for name, value in record.items():
            if isinstance(value, dict | list):
                deeper |= dict.fromkeys(_names_within(name, value))
    return list(own), [name for name in deeper if name not in own]


def _names_within(name: str, value: object) -> Iterator[str]:
    record = only_item(value)
    for key, inner in record.items() if isinstance(record, dict) else ():
        if not isinstance(only_item(inner), dict) or class_scores_in(inner):
            yield f"{name}.{key}"
        yield from _names_within(f"{name}.{key}", inner)


def _lists_in(record: Record, path: str) -> Iterator[tuple[str, list[Record]]]:
    for key, value in record.items():
        if _is_records(value):
            yield f"{path}{key}", value
        if isinstance(inner := only_item(value), dict):
            yield from _lists_in(inner, f"{path}{key}.")


def _likeliest(lists: dict[str, list[Record]], wanted: Collection[str], title: str) -> list[Record]:
    """The list that has the wanted names, or else those of the most roles. A path may name it."""

    def fit(records: list[Record]) -> tuple[int, bool, int]:
        names = [name for part in field_names(records[:_FIRST_RECORDS]) for name in part]
        roles = set(map(suggested_role, names)) & {"truth", "pred", "score"}
        return len(set(wanted) & set(names)), len(records) > 1, min(len(roles), 2)

    for path, records in lists.items():
        if any(name.startswith(f"{path}.") for name in wanted) and not fit(records)[0]:
            return [{f"{path}.{key}": value for key, value in r.items()} for r in records]
    fits = {path: fit(records) for path, records in lists.items()}
    best = [path for path in lists if fits[path] == max(fits.values())]
    longest = max(best, key=lambda path: len(lists[path]))
    if fits[longest] <= (0, True, 0):  # nothing but its length speaks for any of them
        best = [longest]
    # A list with the same fields is another batch or split, however short it is.
    fields = lists[longest][0].keys()
    best += [path for path in lists if path not in best and lists[path][0].keys() == fields]
    if len(best) > 1:
        names = list(lists[best[0]][0])
        column = next((name for name in names if suggested_role(name) == "truth"), names[0])
        raise question(
            f"{title} has several lists of records: {listing(best)}. Put the name of one before "
            f"that of a column, as in {option('y_true', f'{best[0]}.{column}')}.",
            *({"y_true": f"{path}.{column}"} for path in best),
        )
    return lists[longest]


def _records_in_dict(document: Record, wanted: Collection[str], title: str) -> list[Record] | None:
    """The records under the first layout that fits."""
    inner = [value for value in document.values() if isinstance(value, dict)]
    is_keyed = len(inner) == len(document) > 0
    lists, columns = dict(_lists_in(document, "")), _longest_lists(document)
    header, rows = document.get("columns"), document.get("data")
    if sum(_says_roles([name]) for name in columns) > 1 and not all(
        map(_is_records, columns.values())
    ):
        classes = {
            n: v for n, v in document.items() if squashed(n) in CLASS_NAMES and n not in columns
        }
        return [record | classes for record in _of_columns(columns)]
    if (
        is_keyed
        and _says_roles(inner[0])
        and len(_longest_lists(inner[0])) < len(inner[0])
        and inner[1:]
    ):
        return _of_keyed(document)
    if lists:
        return _likeliest(lists, wanted, title)
    if isinstance(header, list) and isinstance(rows, list):  # as pandas splits a frame
        is_even = all(isinstance(row, list) and len(row) == len(header) for row in rows)
        return [dict(zip(map(str, header), row, strict=True)) for row in rows] if is_even else None
    if len(nested := [d for d in inner if _says_roles(_longest_lists(d))]) == 1:
        return _records_in_dict(nested[0], wanted, title)
    if is_keyed:
        return _of_keyed(document)
    if not (inner or _says_roles(document)) and len(document) > max(
        [2, *map(len, columns.values())]
    ):
        return [{"id": key, "value": value} for key, value in document.items()]
    if len(columns) < sum(isinstance(value, list) for value in document.values()):
        return None
    return _of_columns(columns) if columns else [document] if document else None


def _longest_lists(document: Record) -> Record:
    """The lists that could be columns. Beside them may stand a shorter one, of the classes."""
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    longest = max(map(len, lists.values()), default=0)
    return {name: value for name, value in lists.items() if len(value) == longest}


def _of_columns(columns: Record) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _of_keyed(document: dict[str, Record]) -> list[Record]:
    """Records under their ids, or columns that each hold their values under the rows' ids."""
    first = next(iter(document.values()))
    if not ((_says_roles(document) and not _says_roles(first)) or all(map(str.isdigit, first))):
        return [record | {"id": record.get("id", key)} for key, record in document.items()]
    rows = dict.fromkeys(row for column in document.values() for row in column)
    records = [{name: column.get(row) for name, column in document.items()} for row in rows]
    if list(rows) == list(map(str, range(len(rows)))):
        return records
    return [record | {STORED_INDEX: row} for record, row in zip(records, rows, strict=True)]


def _says_roles(keys: Iterable[str]) -> bool:
    return any(suggested_role(key) in ("truth", "pred", "score") for key in islice(keys, 1000))


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)
