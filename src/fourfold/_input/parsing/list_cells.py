"""Cells that hold several values: a list of answers or labels, or a score for each class."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from fourfold._columns.arrays import is_frame, unwrap
from fourfold._columns.cell_text import number_in
from fourfold._columns.column import Column, Origin, mask_or_none
from fourfold._columns.labels import Labels, plain_value
from fourfold._columns.numbers import read_numbers
from fourfold._kernels import Array
from fourfold._metrics.scores import is_probability
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

SEPARATORS = "|;,"
NEARLY_ONE = 0.02
"""How far from 1 rounded probabilities may add up, and still be recognised as such."""
_BRACKETED = re.compile(r"\s*(\[.*\]|\{.*\}|\(.*\)|set\(\))\s*", re.DOTALL)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_NUMPY_ITEM = re.compile(r"""'[^']*'|"[^"]*"|[^\s\[\]]+""")
_LONGEST_LITERAL = 100_000
"""Python's own parser may run out of memory on a longer text."""


def parsed(cell: object) -> object:
    """A list or a dict, if a cell is one or spells one as JSON, Python or NumPy; else the cell."""
    if hasattr(cell, "toArray"):  # Spark's vectors
        cell = cell.toArray()
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if isinstance(cell, tuple | Set):
        return list(cell)
    if not (isinstance(cell, str) and _BRACKETED.fullmatch(cell)):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    text = _NUMPY_SCALAR.sub(r"\1", cell.strip())
    if _is_numpy_list(text):
        text = f"[{', '.join(_NUMPY_ITEM.findall(text))}]"
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(text) if len(text) < _LONGEST_LITERAL else None
        if isinstance(value, Collection) and not isinstance(value, str | bytes):
            return value if isinstance(value, dict) else list(value)
    return cell


def _is_numpy_list(text: str) -> bool:
    """Whether a text is a list as NumPy writes it: without commas, and with no record in it."""
    if not text.startswith("["):
        return False
    unquoted = _NUMPY_ITEM.sub(_without_quoted, text)
    return "," not in unquoted and "{" not in unquoted


def _without_quoted(item: re.Match[str]) -> str:
    return "" if item[0][0] in "'\"" else item[0]


def as_cells(values: Sequence[object]) -> Array:
    """A column in which a list is one cell, not another axis."""
    return np.fromiter(values, object, len(values))


def only_item(value: object) -> object:
    """What a list of one holds, however deep. An empty list holds nothing."""
    while isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    return value


def field_of(record: object, path: str) -> object:
    """The field with a dotted name in nested records, or None. A list of one record is entered."""
    record = only_item(record.tolist() if isinstance(record, np.ndarray) else record)
    if not isinstance(record, Mapping):
        return None
    if path in record:
        return record[path]
    splits = ((path[: dot.start()], path[dot.end() :]) for dot in re.finditer(r"\.", path))
    return next((field_of(record[head], rest) for head, rest in splits if head in record), None)


def split_at(text: str, separator: str) -> list[str]:
    """The labels in a cell such as `a|b` or `[a, b]`."""
    inner = text.strip()[1:-1] if _BRACKETED.fullmatch(text) else text
    return [label for part in inner.split(separator) if (label := part.strip())]


def are_sets(texts: Collection[str], separator: str) -> bool:
    """Whether distinct texts combine the same few labels, unlike paths such as `animal|cat`."""
    if not any(separator in text for text in texts):
        return False
    cells = [split_at(text, separator) for text in texts]
    places = defaultdict(list)
    for cell in cells:
        for place, label in enumerate(cell):
            places[label].append(place)
    combined = {label for cell in cells if len(cell) > 1 for label in cell}
    return (
        all(len(set(cell)) == len(cell) for cell in cells)
        and any(len(set(places[label])) > 1 for label in combined)
        and 2 * sum(len(places[label]) > 1 for label in combined) > len(combined)
    )


def class_scores_in(cell: object) -> Mapping[object, Any] | Sequence[Any] | None:
    """A cell's scores, by class or by position, or None if it holds no such thing."""
    value = parsed(cell)
    while isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        value = value[0]
    if isinstance(value, Mapping) and {"size", "indices", "values"} <= value.keys():
        is_dense = value["indices"] is None  # Spark's vector, as it is saved
        value = value["values"] if is_dense else [value[k] for k in ("size", "indices", "values")]
    if not (isinstance(value := parsed(value), list | Mapping) and value):
        return None
    if isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
        pairs = [sorted(item.values(), key=lambda v: isinstance(v, float)) for item in value]
        value = dict(pairs) if all(len(p) == 2 and _is_plain(p[0]) for p in pairs) else [None, ""]
    elif isinstance(value, list) and all(_is_flagged_number(only_item(item)) for item in value):
        value = [float(pair[0]) for pair in map(only_item, value) if isinstance(pair, list)]
    elif isinstance(value, list) and _is_sparse_vector(value):
        at = dict(zip(value[1], value[2], strict=True))
        value = [at.get(place, 0.0) for place in range(value[0])]
    scores = value.values() if isinstance(value, Mapping) else value
    return value if all(map(_could_be_score, scores)) else None


def _could_be_score(value: object) -> bool:
    if isinstance(value, int):
        return value.bit_length() < 1000  # a float cannot hold much more
    return isinstance(value, float | np.number | None)


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int)


def _is_flagged_number(item: object) -> bool:
    """Whether it is a pair of a log-likelihood and a flag, as language models give for a choice."""
    is_pair = isinstance(item, list) and len(item) == 2 and str(item[1]) in ("True", "False")
    return is_pair and isinstance(item, list) and number_in(str(item[0])) is not None


def _is_sparse_vector(value: list[Any]) -> bool:
    return (
        len(value) == 3
        and isinstance(value[0], int)
        and 0 < value[0] <= 100_000
        and all(isinstance(part, list | np.ndarray) for part in value[1:])
        and len(value[1]) == len(value[2])
        and all(isinstance(place, int | np.integer) for place in value[1])
    )


def first_value(column: object) -> object:
    """The first value of a column that is not missing, among its first thousands."""
    if not isinstance(column, Iterable) or getattr(column, "ndim", 1) != 1:
        return None
    if iter(column) is column:  # looking would use it up
        return None
    values = (v.as_py() if hasattr(v, "as_py") else v for v in islice(column, 10_000))
    values = (value.to_list() if hasattr(value, "to_list") else value for value in values)
    return next((value for value in values if plain_value(value) is not None), None)


def holds_score_cells(column: object) -> bool:
    """Whether each row has its scores in one cell. Plain nested lists are arrays instead."""
    if is_frame(column):
        return False
    first = first_value(column)
    if isinstance(first, list | tuple | np.ndarray):
        is_plain = not (len(first) and isinstance(first[0], Mapping))
        if is_plain and isinstance(column, list | tuple):
            return False
    return class_scores_in(first) is not None


def read_score_cells(column: object, name: str) -> Column:
    """Cells of scores as a table. A class that a cell leaves out has the lowest possible score."""
    content = unwrap(column, name)
    if isinstance(content.items, np.ndarray) and content.items.ndim == 2:  # Polars' arrays
        return read_numbers(content.items.copy(), name).as_table(content.items.shape[1])
    cells = list(content.items)
    if content.categories is not None:
        cells = [content.categories[code] for code in cells]
    missing = np.array([plain_value(cell) in (None, "") for cell in map(_if_plain, cells)])
    missing = missing if content.missing is None else missing | content.missing
    found = {row: class_scores_in(cells[row]) for row in np.flatnonzero(~missing).tolist()}
    shapes = {row: _shape_of(scores) for row, scores in found.items()}
    usual = next(iter(shapes.values()))
    if unfit := [row for row, shape in shapes.items() if shape is None or shape != usual]:
        where = Origin().describe(np.isin(np.arange(len(cells)), unfit))[1]
        raise InputError(
            f"{name} has {quoted(cells[unfit[0]])} in {where}, unlike its other cells. "
            "Give every case a score for each class."
        )
    rows: list[Any] = list(found.values())
    headers = None
    if usual == "named":
        headers, rows = _in_columns(rows, name)
    numbers = read_numbers(np.array(rows, np.float64), name).as_table(len(rows[0]))
    table = np.zeros((len(cells), len(rows[0])))
    table[~missing] = numbers.data
    if numbers.missing is not None:
        missing[np.flatnonzero(~missing)[numbers.missing]] = True
    return Column(
        name=name,
        data=table if table.shape[1] > 1 else table[:, 0],
        missing=mask_or_none(missing),
        shape=(len(cells),),
        index=content.index,
        headers=headers,
    )


def in_one_order(scores: Column, classes: Labels) -> Column:
    """A table of scores with a class for each column, from rows that each list their own order."""
    orders = classes.mapped(parsed)
    lists = [cell if isinstance(cell, list) else [] for cell in orders.values or ()]
    headers = next(filter(None, lists), [])
    is_alike = [sorted(map(str, cell)) == sorted(map(str, headers)) for cell in lists]
    is_unfit = ~np.array(is_alike)[orders.data]
    is_unfit = is_unfit if scores.missing is None else is_unfit & ~scores.missing
    if is_unfit.any() or scores.data.shape[1:] != (len(headers),):
        raise InputError(
            f"{classes.name} does not name the same classes in every row, one for each score. "
            "Give every case a score for each class."
        )
    places = [
        [*map(cell.index, headers)] if alike else [*range(len(headers))]
        for cell, alike in zip(lists, is_alike, strict=True)
    ]
    data = np.take_along_axis(scores.data, np.array(places)[orders.data], axis=1)
    return replace(scores, data=data, headers=list(map(str, headers)))


def _if_plain(cell: object) -> object:
    return True if isinstance(cell, Collection) and not isinstance(cell, str) else cell


def _shape_of(scores: Mapping[object, Any] | Sequence[Any] | None) -> int | str | None:
    return None if scores is None else "named" if isinstance(scores, Mapping) else len(scores)


def _in_columns(cells: list[Mapping[object, Any]], name: str) -> tuple[list[str], list[Any]]:
    cells = [{key: s for key, s in cell.items() if s is not None} for cell in cells]
    classes = list(dict.fromkeys(key for cell in cells for key in cell))
    if len(classes) > 1 and all(len(cell) == 1 for cell in cells):
        raise InputError(
            f"{name} has the score of only the predicted class. Give that class as "
            f"{option('y_pred')} and its score as {option('confidence')}."
        )
    given = np.array([score for cell in cells for score in cell.values()], np.float64)
    lowest = 0.0 if is_probability(given[~np.isnan(given)]).all() else -np.inf
    rows = [[cell.get(key, lowest if cell else None) for key in classes] for cell in cells]
    return list(map(str, classes)), rows
