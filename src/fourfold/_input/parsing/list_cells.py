"""Cells that hold several values: a list of answers or labels, or a score for each class."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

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

ScoreCell: TypeAlias = Mapping[object, Any] | Sequence[Any]
"""One case's scores, by class or by position."""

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
    if len(text) >= _LONGEST_LITERAL:
        return cell
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(text)
        if isinstance(value, Collection) and not isinstance(value, str | bytes):
            return value if isinstance(value, dict) else list(value)
    return cell


def _is_numpy_list(text: str) -> bool:
    """Whether a text is a list as NumPy writes it: without commas, and with no record in it."""
    if not text.startswith("["):
        return False
    unquoted = _NUMPY_ITEM.sub(_blank_if_quoted, text)
    return "," not in unquoted and "{" not in unquoted


def _blank_if_quoted(item: re.Match[str]) -> str:
    """The text of a matched list item, or "" if it is a quoted string."""
    text = item[0]
    return "" if text[0] in "'\"" else text


def as_cells(values: Sequence[object]) -> Array:
    """The values as a 1-D array of objects, in which a list is one cell and not another axis."""
    return np.fromiter(values, object, len(values))


def only_item(value: object) -> object:
    """The item in a list of one, however nested. [] gives None, and any other value is kept."""
    while isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    return value


def field_of(record: object, path: str) -> object:
    """The value at a dotted path, such as `result.label`, in nested records, or None.

    A list of one record stands for that record.
    """
    if isinstance(record, np.ndarray):
        record = record.tolist()
    record = only_item(record)
    if not isinstance(record, Mapping):
        return None
    if path in record:
        return record[path]
    for dot in re.finditer(r"\.", path):
        key = path[: dot.start()]
        if key in record:
            return field_of(record[key], path[dot.end() :])
    return None


def first_separator_in(text: str) -> str:
    """The first of `SEPARATORS` that occurs in a text, or `|` if none does."""
    return next((separator for separator in SEPARATORS if separator in text), SEPARATORS[0])


def split_at(text: str, separator: str) -> list[str]:
    """The labels in a cell such as `a|b` or `[a, b]`, without brackets or surrounding spaces."""
    inner = text.strip()[1:-1] if _BRACKETED.fullmatch(text) else text
    labels = map(str.strip, inner.split(separator))
    return [label for label in labels if label]


def look_like_label_sets(texts: Collection[str], separator: str) -> bool:
    """Whether distinct texts combine the same few labels, unlike paths such as `animal|cat`."""
    if not any(separator in text for text in texts):
        return False
    cells = [split_at(text, separator) for text in texts]
    if any(len(set(cell)) < len(cell) for cell in cells):
        return False
    positions = defaultdict(list)
    for cell in cells:
        for position, label in enumerate(cell):
            positions[label].append(position)
    combined = {label for cell in cells if len(cell) > 1 for label in cell}
    any_changes_position = any(len(set(positions[label])) > 1 for label in combined)
    most_recur = 2 * sum(len(positions[label]) > 1 for label in combined) > len(combined)
    return any_changes_position and most_recur


def score_values(cell: ScoreCell) -> Collection[Any]:
    """The scores in a list or a dict of class scores, without their classes."""
    return cell.values() if isinstance(cell, Mapping) else cell


def class_scores_in(cell: object) -> ScoreCell | None:
    """The class scores in one cell, as a dict by class or a list by position, or None.

    It also reads lists of records such as `{"label": "cat", "score": 0.9}`, a language model's
    pairs of a log-likelihood and a flag, and Spark's dense and sparse vectors.
    """
    value = parsed(cell)
    while isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        value = value[0]
    if isinstance(value, Mapping) and {"size", "indices", "values"} <= value.keys():
        is_dense = value["indices"] is None  # Spark's vector, as it is saved
        value = value["values"] if is_dense else [value["size"], value["indices"], value["values"]]
    value = parsed(value)
    if not (isinstance(value, list | Mapping) and value):
        return None
    scores = _scores_in_list(value) if isinstance(value, list) else value
    if scores is None or not all(map(_could_be_score, score_values(scores))):
        return None
    return scores


def _scores_in_list(items: list[Any]) -> ScoreCell | None:
    """The scores in a list of records, of log-likelihood pairs, or that is a sparse vector.

    Any other list is returned as it is. Records that are not a class and a score give None.
    """
    if all(isinstance(item, Mapping) for item in items):
        # In each record the float, which is the score, is put last.
        pairs = [sorted(item.values(), key=lambda v: isinstance(v, float)) for item in items]
        if all(len(pair) == 2 and isinstance(pair[0], str | int) for pair in pairs):
            return dict(pairs)
        return None
    if all(_is_log_likelihood_pair(only_item(item)) for item in items):
        return [float(pair[0]) for pair in map(only_item, items) if isinstance(pair, list)]
    if _is_sparse_vector(items):
        size, positions, values = items
        value_by_position = dict(zip(positions, values, strict=True))
        return [value_by_position.get(position, 0.0) for position in range(size)]
    return items


def _could_be_score(value: object) -> bool:
    """Whether a value is a number that fits in a float, or is missing."""
    if isinstance(value, int):
        return value.bit_length() < 1000  # a float cannot hold much more
    return isinstance(value, float | np.number | None)


def _is_log_likelihood_pair(item: object) -> bool:
    """Whether an item is a number and a boolean, as language models give for each choice."""
    if not (isinstance(item, list) and len(item) == 2):
        return False
    log_likelihood, flag = item
    return str(flag) in ("True", "False") and number_in(str(log_likelihood)) is not None


def _is_sparse_vector(items: list[Any]) -> bool:
    """Whether a list is Spark's sparse vector: a size, a list of positions, and their values."""
    if len(items) != 3:
        return False
    size, positions, values = items
    return (
        isinstance(size, int)
        and 0 < size <= 100_000
        and isinstance(positions, list | np.ndarray)
        and isinstance(values, list | np.ndarray)
        and len(positions) == len(values)
        and all(isinstance(position, int | np.integer) for position in positions)
    )


def first_value(column: object) -> object:
    """The first value that is not missing in the first 10,000 rows of a 1-D column, or None."""
    if not isinstance(column, Iterable) or getattr(column, "ndim", 1) != 1:
        return None
    if iter(column) is column:  # looking would use it up
        return None
    for value in islice(column, 10_000):
        if hasattr(value, "as_py"):  # Arrow's scalars
            value = value.as_py()
        if hasattr(value, "to_list"):  # Polars' lists
            value = value.to_list()
        if plain_value(value) is not None:
            return value
    return None


def holds_score_cells(column: object) -> bool:
    """Whether a column has each row's class scores in one cell. Nested lists are arrays instead."""
    if is_frame(column):
        return False
    first = first_value(column)
    if isinstance(column, list | tuple) and isinstance(first, list | tuple | np.ndarray):
        has_records = len(first) > 0 and isinstance(first[0], Mapping)
        if not has_records:
            return False
    return class_scores_in(first) is not None


def read_score_cells(column: object, name: str) -> Column:
    """A column whose cells each hold class scores, as a table with a column for each class.

    A class that a cell leaves out has the lowest possible score. Messages call the column `name`.
    """
    content = unwrap(column, name)
    if isinstance(content.items, np.ndarray) and content.items.ndim == 2:  # Polars' arrays
        return read_numbers(content.items.copy(), name).as_table(content.items.shape[1])
    cells = list(content.items)
    if content.categories is not None:
        cells = [content.categories[code] for code in cells]
    missing = np.array([_is_blank(cell) for cell in cells])
    if content.missing is not None:
        missing = missing | content.missing
    scores_by_row = {row: class_scores_in(cells[row]) for row in np.flatnonzero(~missing).tolist()}
    _check_same_layout(scores_by_row, cells, name)
    rows: list[Any] = list(scores_by_row.values())
    headers = None
    if isinstance(rows[0], Mapping):
        headers, rows = _dicts_as_rows(rows, name)
    width = len(rows[0])
    numbers = read_numbers(np.array(rows, np.float64), name).as_table(width)
    table = np.zeros((len(cells), width))
    table[~missing] = numbers.data
    if numbers.missing is not None:
        missing[np.flatnonzero(~missing)[numbers.missing]] = True
    return Column(
        name=name,
        data=table if width > 1 else table[:, 0],
        missing=mask_or_none(missing),
        shape=(len(cells),),
        index=content.index,
        headers=headers,
    )


def in_one_order(scores: Column, classes: Labels) -> Column:
    """Reorder each row of scores so that every column is one class.

    Each row of `classes` lists the classes of that row's scores. The first list sets the order.
    """
    orders = classes.mapped(parsed)
    class_lists = [cell if isinstance(cell, list) else [] for cell in orders.values or ()]
    headers = next(filter(None, class_lists), [])
    is_permutation = [sorted(map(str, cell)) == sorted(map(str, headers)) for cell in class_lists]
    is_bad_row = ~np.array(is_permutation)[orders.data]
    if scores.missing is not None:
        is_bad_row &= ~scores.missing
    if is_bad_row.any() or scores.data.shape[1:] != (len(headers),):
        raise InputError(
            f"{classes.name} does not name the same classes in every row, one for each score. "
            "Give every case a score for each class."
        )
    positions = [
        list(map(cell.index, headers)) if is_usable else list(range(len(headers)))
        for cell, is_usable in zip(class_lists, is_permutation, strict=True)
    ]
    data = np.take_along_axis(scores.data, np.array(positions)[orders.data], axis=1)
    return replace(scores, data=data, headers=list(map(str, headers)))


def _is_blank(cell: object) -> bool:
    """Whether a cell is missing or is empty text. A list or a dict never is."""
    if isinstance(cell, Collection) and not isinstance(cell, str):
        return False
    return plain_value(cell) in (None, "")


def _check_same_layout(
    scores_by_row: dict[int, ScoreCell | None], cells: list[Any], name: str
) -> None:
    """Raise an error unless the rows' scores are all dicts, or all lists of one length."""
    layouts = {row: _layout_of(scores) for row, scores in scores_by_row.items()}
    first_layout = next(iter(layouts.values()))
    bad_rows = [row for row, layout in layouts.items() if layout is None or layout != first_layout]
    if bad_rows:
        _, where = Origin().describe(np.isin(np.arange(len(cells)), bad_rows))
        raise InputError(
            f"{name} has {quoted(cells[bad_rows[0]])} in {where}, unlike its other cells. "
            "Give every case a score for each class."
        )


def _layout_of(scores: ScoreCell | None) -> int | str | None:
    """How a cell holds its scores: "named" for a dict, the length of a list, or None for none."""
    if scores is None:
        return None
    return "named" if isinstance(scores, Mapping) else len(scores)


def _dicts_as_rows(cells: list[Mapping[object, Any]], name: str) -> tuple[list[str], list[Any]]:
    """The classes in dicts of scores, and each dict as a row with a score for every class.

    A class that a dict lacks gets 0 among probabilities, and minus infinity among other scores.
    """
    cells = [{key: score for key, score in cell.items() if score is not None} for cell in cells]
    classes = list(dict.fromkeys(key for cell in cells for key in cell))
    if len(classes) > 1 and all(len(cell) == 1 for cell in cells):
        raise InputError(
            f"{name} has the score of only the predicted class. Give that class as "
            f"{option('y_pred')} and its score as {option('confidence')}."
        )
    scores = np.array([score for cell in cells for score in cell.values()], np.float64)
    lowest = 0.0 if is_probability(scores[~np.isnan(scores)]).all() else -np.inf
    rows = [[cell.get(key, lowest if cell else None) for key in classes] for cell in cells]
    return list(map(str, classes)), rows
