"""Find each case's one class where it is written as a list, and notice cases that have several."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._columns.classes import check_class_count
from fourfold._columns.column import Column, Origin
from fourfold._columns.label_sets import are_indicators
from fourfold._columns.labels import Labels, plain_value
from fourfold._input.detection.names import without_roles
from fourfold._input.parsing.list_cells import SEPARATORS, look_like_label_sets, only_item, parsed
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import option, question, quoted
from fourfold.errors import InputError


def single_answers(
    columns: Sequence[Column], origin: Origin, options: Options, *, may_stop: bool
) -> tuple[list[Labels], list[Finding]]:
    """The columns of truth and predictions with one class in each row, and any finding.

    Cells such as `a|b` look multilabel. They raise a question with `may_stop`, which is for tables.
    Bare arrays, whose maker chose them, get a finding.
    """
    class_columns = [_one_class_per_row(column, origin, options) for column in columns]
    if options.labels is not None:
        return class_columns, []
    texts = {
        value for column in class_columns for value in column.values or () if isinstance(value, str)
    }
    separator = _label_set_separator(texts)
    if separator is None:
        return class_columns, []
    example = min(text for text in texts if separator in text)
    message = (
        f"Cells such as {quoted(example)} look like several labels. Use "
        f"{option('multilabel', True)} to score each label, or {option('labels', 'truth')} "
        "if each cell is one class."
    )
    if may_stop and separator != " ":
        raise question(message, {"multilabel": True})
    return class_columns, [Finding("looks_multilabel", message)]


def check_not_one_hot(truth: Labels) -> None:
    """Refuse a 2-D truth that looks one-hot. Counted value by value, its zeros would flatter."""
    if len(truth.shape) != 2 or math.prod(truth.shape) != len(truth.data):
        return
    cases, classes = truth.shape
    if cases == classes:  # as likely the diagonal of a square mask
        return
    if cases < 3 or classes < 2 or truth.decode(truth.data[:classes]).count(1) != 1:
        return
    is_one = truth.equals(1).reshape(truth.shape)
    if (is_one.sum(1) == 1).all() and set(truth.distinct()) == {0, 1}:
        raise InputError(
            f"Each of the {cases:,} rows of {truth.name} has a single 1, as one-hot classes do. "
            "Give argmax(1) of it and of the predictions, or use logits=True for logits. To count "
            "each value as a case, as in a mask, use labels=[0, 1]."
        )


def _label_set_separator(texts: set[str]) -> str | None:
    """The character that seems to separate several labels within the texts, or None."""
    all_text = "".join(texts)
    for separator in SEPARATORS:
        if separator in all_text and look_like_label_sets(texts, separator):
            return separator
    # Among words, only combinations count, or "good" and "very good" would pass for sets.
    phrases = {text for text in texts if " " in text}
    return " " if look_like_label_sets(phrases, " ") else None


def _one_class_per_row(column: Column, origin: Origin, options: Options) -> Labels:
    """A column of plain classes, from classes, lists of one, one-hot lists or one-hot columns."""
    if not isinstance(column, Labels):
        return _classes_from_one_hot(column, origin)
    values = column.values or ()
    check_class_count(len(values), column.name)
    first = next((value for value in values if value is not None), None)
    if not isinstance(parsed(first), list):
        return column
    cells: list[Any] = [parsed(value) for value in values if value is not None]
    if not all(isinstance(cell, list) for cell in cells):
        return column
    if not any(isinstance(only_item(cell), list) for cell in cells):
        return _classes_from_lists_of_one(column, origin)
    if are_indicators(cells) and all(cell.count(1) == 1 for cell in cells):
        return column.mapped(lambda cell: _position_of_one(parsed(cell)))
    if options.labels is not None:
        return column
    has_several = column.where(lambda cell: isinstance(only_item(parsed(cell)), list))
    if not has_several.any():
        return _classes_from_lists_of_one(column, origin)
    row, where = origin.describe(has_several)
    raise _several_labels_question(
        f"{column.name} has lists, such as {quoted(column.value_at(row))}, in {where}"
    )


def _classes_from_lists_of_one(column: Labels, origin: Origin) -> Labels:
    """A column with each list of one, such as `["cat"]`, replaced by its item."""
    items = column.mapped(lambda cell: plain_value(only_item(parsed(cell))))
    is_record = items.where(lambda item: isinstance(item, dict))
    if is_record.any():
        row, where = origin.describe(is_record)
        raise InputError(
            f"{column.name} has records, such as {quoted(column.value_at(row))}, in {where}. "
            "Give the field that holds the class, or a plain class in each row."
        )
    return items


def _position_of_one(one_hot: Any) -> int:
    """The position of the 1 in a one-hot list."""
    return int(one_hot.index(1))


def _classes_from_one_hot(table: Column, origin: Origin) -> Labels:
    """Each row's class, from a table with a column of 0 and 1 for each class."""
    is_bad_row = (table.data.sum(1) != 1) | (table.data.min(1) < 0)
    if table.missing is not None:
        is_bad_row &= ~table.missing
    if is_bad_row.any():
        _, where = origin.describe(is_bad_row)
        raise _several_labels_question(
            f"{table.name} and those beside it have no single 1 in {where}"
        )
    names = None if table.headers is None else without_roles(table.headers)
    labels = Labels(name=table.name, data=np.argmax(table.data, axis=1), values=names)
    return replace(labels, missing=table.missing, shape=table.shape, index=table.index)


def _several_labels_question(fault: str) -> InputError:
    """The error for rows without just one class, which opens with `fault` and offers multilabel."""
    remedy = f"If a case can have several labels, use {option('multilabel', True)}."
    return question(f"{fault}. It needs one class a case. {remedy}", {"multilabel": True})
