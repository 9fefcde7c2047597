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
from fourfold._input.parsing.list_cells import SEPARATORS, are_sets, only_item, parsed
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import option, question, quoted
from fourfold.errors import InputError


def single_answers(
    columns: Sequence[Column], origin: Origin, options: Options, *, may_stop: bool
) -> tuple[list[Labels], list[Finding]]:
    """The truth and the predictions with one class in each row.

    Cells such as `a|b` stop a table's report. Bare arrays, whose maker chose them, get a finding.
    """
    found = [_with_one_class(column, origin, options) for column in columns]
    if options.labels is not None:
        return found, []
    texts = {value for column in found for value in column.values or () if isinstance(value, str)}
    whole = "".join(texts)
    for separator in f"{SEPARATORS} ":
        # Among words, only combinations count, or "good" and "very good" would pass for sets.
        cells = {text for text in texts if " " in text} if separator == " " else texts
        if separator in whole and are_sets(cells, separator):
            example = min(text for text in texts if separator in text)
            message = (
                f"Cells such as {quoted(example)} look like several labels. Use "
                f"{option('multilabel', True)} to score each label, or {option('labels', 'truth')} "
                "if each cell is one class."
            )
            if may_stop and separator != " ":
                raise question(message, {"multilabel": True})
            return found, [Finding("looks_multilabel", message)]
    return found, []


def check_not_one_hot(truth: Labels) -> None:
    """Refuse to count a one-hot truth value by value, as a mask. Its zeros would flatter."""
    if len(truth.shape) != 2 or math.prod(truth.shape) != len(truth.data):
        return
    cases, classes = truth.shape
    if cases == classes:  # as likely the diagonal of a square mask
        return
    if cases < 3 or classes < 2 or truth.decode(truth.data[:classes]).count(1) != 1:
        return
    is_hot = truth.equals(1).reshape(truth.shape)
    if (is_hot.sum(1) == 1).all() and set(truth.distinct()) == {0, 1}:
        raise InputError(
            f"Each of the {cases:,} rows of {truth.name} has a single 1, as one-hot classes do. "
            "Give argmax(1) of it and of the predictions, or use logits=True for logits. To count "
            "each value as a case, as in a mask, use labels=[0, 1]."
        )


def _with_one_class(column: Column, origin: Origin, options: Options) -> Labels:
    if not isinstance(column, Labels):
        return _of_one_hot(column, origin)
    values = column.values or ()
    check_class_count(len(values), column.name)
    first = next((value for value in values if value is not None), None)
    if not isinstance(parsed(first), list):
        return column
    lists: list[Any] = [parsed(value) for value in values if value is not None]
    if not all(isinstance(cell, list) for cell in lists):
        return column
    if not any(isinstance(only_item(cell), list) for cell in lists):
        return _of_only_items(column, origin)
    if are_indicators(lists) and all(cell.count(1) == 1 for cell in lists):
        return column.mapped(lambda cell: _place_of_one(parsed(cell)))
    if options.labels is not None:
        return column
    has_several = column.where(lambda cell: isinstance(only_item(parsed(cell)), list))
    if not has_several.any():
        return _of_only_items(column, origin)
    row, where = origin.describe(has_several)
    raise _several_labels(
        f"{column.name} has lists, such as {quoted(column.value_at(row))}, in {where}"
    )


def _of_only_items(column: Labels, origin: Origin) -> Labels:
    """Classes from lists of one."""
    items = column.mapped(lambda cell: plain_value(only_item(parsed(cell))))
    is_record = items.where(lambda item: isinstance(item, dict))
    if is_record.any():
        row, where = origin.describe(is_record)
        raise InputError(
            f"{column.name} has records, such as {quoted(column.value_at(row))}, in {where}. "
            "Give the field that holds the class, or a plain class in each row."
        )
    return items


def _place_of_one(cell: Any) -> int:
    return int(cell.index(1))


def _of_one_hot(table: Column, origin: Origin) -> Labels:
    """Classes from a column of 0 and 1 for each."""
    is_unfit = (table.data.sum(1) != 1) | (table.data.min(1) < 0)
    if (is_unfit := is_unfit if table.missing is None else is_unfit & ~table.missing).any():
        where = origin.describe(is_unfit)[1]
        raise _several_labels(f"{table.name} and those beside it have no single 1 in {where}")
    names = table.headers and without_roles(table.headers)
    labels = Labels(name=table.name, data=np.argmax(table.data, axis=1), values=names)
    return replace(labels, missing=table.missing, shape=table.shape, index=table.index)


def _several_labels(fault: str) -> InputError:
    remedy = f"If a case can have several labels, use {option('multilabel', True)}."
    return question(f"{fault}. It needs one class a case. {remedy}", {"multilabel": True})
