"""Multilabel input: cells and columns become sets, and are matched to one list of labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._columns.cell_text import NA_WORDS, tidy, typed_value
from fourfold._columns.classes import Classes, read_declared
from fourfold._columns.column import Column, Origin, mask_or_none
from fourfold._columns.label_sets import (
    LabelScoreColumn,
    LabelSets,
    are_indicators,
    not_a_plain_list,
    read_label_sets,
)
from fourfold._columns.labels import Labels, plain_value
from fourfold._columns.rows import Rows
from fourfold._input.detection.names import (
    classes_named,
    columns_of_labels,
    squashed,
    without_roles,
)
from fourfold._input.parsing.labels import could_mark_unknown
from fourfold._input.parsing.list_cells import SEPARATORS, are_sets, parsed, split_at
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.label_sets import Indicators, indicators, with_unknown
from fourfold._metrics.scores import is_probability
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, plural, question, quoted
from fourfold.errors import InputError

_UNKNOWN = -1
_NO_LABEL = {*map(squashed, NA_WORDS), "nolabel", "nolabels", "nothing", "empty"}
_NO_LABEL |= {"notag", "notags", "ninguno", "ninguna", "nenhum", "keine", "aucun"}
_NO_LABEL |= {"无", "なし", "없음"}


def read_sets(
    columns: Sequence[Column], options: Options, *, is_text: bool
) -> tuple[list[LabelSets], list[Finding]]:
    """The truth and the predictions as sets, from cells such as `a|b` or from tables of 0 and 1."""
    plain = [c for c in columns if isinstance(c, Labels) and not isinstance(c, LabelSets)]
    texts = {v for c in plain for v in c.values or () if isinstance(v, str) and parsed(v) is v}
    whole = "".join(texts)
    separator = next((sign for sign in SEPARATORS if sign in whole), SEPARATORS[0])
    notes, listed = [], options.labels if isinstance(options.labels, list) else ()
    if separator not in whole and are_sets(texts, " ") and not any(" " in str(x) for x in listed):
        separator = " "
        message = (
            f"Cells such as {quoted(min(t for t in texts if ' ' in t))} were split into labels at "
            f"their spaces. If a label has a space in it, list the labels in {option('labels')}."
        )
        notes.append(Finding("split_at_spaces", message))
    unknown = typed_value(options.ignore) if is_text else plain_value(options.ignore)

    def as_sets(column: Column) -> LabelSets:
        if isinstance(column, LabelSets):
            return column
        if isinstance(column, Labels):
            return _of_cells(column, separator, unknown, is_text=is_text)
        return read_label_sets(column, column.name, _UNKNOWN)

    sets = list(map(as_sets, columns))
    if words := _words_for_no_label(sets) - set(listed):
        sets = [_without_labels(column, words) for column in sets]
        message = (
            f"{listing(sorted(words))} is in only the truth or only the predictions, and was read "
            f"as no label. If it is a label, list all the labels in {option('labels')}."
        )
        notes.append(Finding("word_for_no_label", message))
    return sets, notes


def _words_for_no_label(columns: Sequence[LabelSets]) -> set[str]:
    """Words such as "none" that one side writes where the other would leave the cell empty."""

    def words_in(column: LabelSets) -> set[str]:
        texts = (label for label in column.labels or () if isinstance(label, str))
        return {text for text in texts if squashed(text) in _NO_LABEL or text == "-"}

    truth, *preds = columns
    predicted = {word for pred in preds if not pred.is_matrix for word in words_in(pred)}
    words = predicted - words_in(truth)
    if any(column.is_matrix for column in columns) or not words_in(truth):
        return words
    has_empty_sets = any(len(np.unique(pred.rows)) < pred.size for pred in preds)
    return words | (words_in(truth) - predicted) if has_empty_sets else words


def _without_labels(column: LabelSets, unwanted: set[str]) -> LabelSets:
    rest = renamed(column, lambda label: None if label in unwanted else label, matrices=False)
    assert isinstance(rest, LabelSets)
    return rest


def check_absent_is_lowest(scores: Column, options: Options) -> None:
    """Refuse sparse scores whose absent cells, which are 0, would be flagged before stored ones."""
    if not isinstance(scores, LabelScoreColumn) or isinstance(scores.table, np.ndarray):
        return
    if scores.table.nnz == math.prod(scores.table.shape):
        return
    lowest = np.fmin.reduce(scores.table.data, initial=0)
    if options.lower_is_positive or not is_probability(lowest):
        raise InputError(
            f"{scores.name} is sparse, and the cells that it leaves out would count as 0 and be "
            f"flagged before some that it holds. For logits, use {option('logits', True)}. "
            "Otherwise give a dense array with a score in every cell."
        )


def as_indicator(column: Column, origin: Origin, options: Options) -> Column:
    """One label's column as 0 and 1, with -1 where `ignore=` marks the truth as unknown."""
    assert isinstance(column, Labels)
    mark = None if options.ignore is None else tidy(options.ignore)

    def number(value: object) -> object:
        is_marked = mark is not None and typed_value(value) == typed_value(mark)
        if is_marked and (tidy(value) == mark or typed_value(mark) is not None):
            return "unknown" if typed_value(mark) not in (0, 1) else value
        return None if tidy(value) in (options.na or ()) else typed_value(value)

    numbers = column.mapped(number)
    if (unfit := numbers.where(lambda value: value not in (0, 1, "unknown"))).any():
        row, where = origin.describe(unfit)
        raise question(
            f"{column.name} has values other than 0 and 1, such as "
            f"{quoted(numbers.value_at(row))}, in {where}. Give scores as {option('y_score')}. If "
            f"it marks an unknown truth, name it with {option('ignore')}.",
            *({"ignore": v} for v in [numbers.value_at(row)] if could_mark_unknown(v)),
        )
    table = np.array([{1: 1, "unknown": _UNKNOWN}.get(v, 0) for v in numbers.values or ()], np.int8)
    plain = Column(name=column.name, data=table[numbers.data], missing=numbers.missing)
    return replace(plain, shape=column.shape, index=column.index)


def with_bare_labels(columns: dict[str, list[Column]]) -> dict[str, list[Column]]:
    """The columns with headers such as `cat_true` and `cat_pred` both as `cat`."""
    roles = [role for role in ("truth", "preds", "scores") if role in columns]
    matrices = [c for r in roles for c in columns[r] if isinstance(c, LabelSets | LabelScoreColumn)]
    headers = [set(map(str, c.labels)) for c in matrices if c.is_matrix and c.labels]

    def bare(column: Any) -> Column:
        names = list(map(str, column.labels or range(column.width)))
        labels = dict(zip(names, without_roles(names), strict=True))
        return renamed(column, lambda name: labels[str(name)], matrices=True)

    truth = matrices[0]
    if len(headers) < 2 or not (truth.is_matrix and truth.labels) or headers[0] == headers[1]:
        return {}
    if columns_of_labels(list(headers[0])).keys() != headers[0]:
        return {}  # the truth's headers are the labels themselves
    return {role: list(map(bare, columns[role])) for role in roles}


def renamed(column: Any, rename: Callable[[Any], Any], *, matrices: bool) -> Column:
    """A column with new names for its labels. A set loses a label whose new name is None."""
    assert isinstance(column, LabelSets | LabelScoreColumn)
    if column.is_matrix and not matrices:
        return column
    old = range(column.width) if column.labels is None else column.labels
    labels = [label if label is None else rename(label) for label in old]
    if isinstance(column, LabelSets) and not column.is_matrix:
        kept = np.array([label is not None for label in labels], bool)[column.columns]
        return replace(column, labels=labels, rows=column.rows[kept], columns=column.columns[kept])
    if len(set(labels)) < len(labels):
        raise InputError(
            f"{option('relabel')} cannot merge labels that each have a column of their own. "
            "Give each its own new name."
        )
    return replace(column, labels=labels)


def has_known_label(truth: LabelSets) -> Array:
    """Which rows of a truth with unknown cells have at least one cell that is known."""
    assert truth.unknown is not None
    unknown_cells = np.bincount(truth.unknown[0], minlength=truth.size)
    return np.asarray((unknown_cells < truth.width)[truth.data])


def without_unknown_cases(rows: Rows) -> Rows:
    """The rows of which at least one label is known."""
    truth = rows.truth
    assert isinstance(truth, LabelSets)
    if truth.unknown is None:
        return rows
    is_known = has_known_label(truth)
    if not is_known.any():
        raise InputError(f"Every cell of {truth.name} is unknown. Give at least one case.")
    return replace(rows.take(np.flatnonzero(is_known)), missing=rows.missing)


def _of_cells(column: Labels, separator: str, unknown: object, *, is_text: bool) -> LabelSets:
    """Each distinct cell is read once. Among cells such as `a|b`, an empty one has no label."""
    used = column.mapped(parsed)
    cells = [cell for cell in used.values or () if cell is not None]
    if records := [cell for cell in cells if isinstance(cell, dict) and cell]:
        raise not_a_plain_list(column.name, records[0])
    has_lists = any(isinstance(cell, list) for cell in cells)
    sets: list[Any] = [
        cell if isinstance(cell, list) else split_at(tidy(cell), separator)
        for cell in used.values or ()
    ]
    filled = [
        cell for cell, value in zip(sets, used.values or (), strict=True) if value is not None
    ]
    if has_lists and are_indicators(filled, unknown):
        sets = [cell or filled[0] for cell in sets]
    else:
        sets = [
            {str(label) if is_text else label: None for label in _flat(cell, column)}.keys()
            for cell in sets
        ]
    found = read_label_sets(sets, column.name, unknown)
    missing = mask_or_none(
        used.missing if has_lists else None,
        None if found.missing is None else found.missing[used.data],
    )
    return replace(found, data=used.data, missing=missing, shape=column.shape, index=column.index)


def _flat(cell: list[Any], column: Labels) -> list[Any]:
    if any(isinstance(label, list | dict) for label in cell):
        raise not_a_plain_list(column.name, cell)
    return cell


def infer_labels(
    declared: list[object] | str | None, *columns: LabelSets | LabelScoreColumn
) -> Classes:
    """The labels: as listed, as the columns of a matrix, or as seen. The truth comes first."""
    truth, *outputs = columns
    if isinstance(declared, str):
        raise InputError("With multilabel=True, labels= is a list of all the labels.")
    if declared is not None:
        is_reordered = truth.is_matrix and truth.labels and truth.labels != declared
        if is_reordered and any(column.labels is None for column in outputs):
            raise InputError(
                "labels= has another order than the columns of y_true, so those of a plain array "
                "could follow either. Name its columns, or leave labels= out."
            )
        labels = Classes.of(read_declared(declared), declared=True).known
    elif truth.is_matrix:
        named = next((c.labels for c in columns if c.labels is not None and c.is_matrix), None)
        labels = tuple(range(truth.width) if named is None else read_declared(named))
    else:
        seen = {label for c in columns if isinstance(c, LabelSets) for label in c.labels or ()}
        if not (seen := {label for label in seen if label is not None}):
            raise InputError("No case has a label. List the labels in labels=.")
        labels = Classes.of(seen).known
    return Classes(labels, is_multilabel=True)


def as_indicators(columns: Sequence[LabelSets], classes: Classes) -> list[Indicators]:
    """The truth and the predictions of the rows that are left, with the labels in order."""

    def matrix(sets: LabelSets, cells: tuple[Array, Array] | None) -> Indicators:
        rows, places = cells or (sets.rows[:0], sets.columns[:0])
        labels = _label_of_each_column(sets, classes)[places]
        whole = indicators(rows, labels, (sets.size, len(classes.labels)))
        return whole if np.array_equal(sets.data, np.arange(sets.size)) else whole[sets.data]

    unknown = matrix(columns[0], columns[0].unknown)
    for pred in (column for column in columns[1:] if column.unknown is not None):
        if (matrix(pred, pred.unknown) > unknown).nnz:
            raise InputError(
                f"{pred.name} marks a cell as unknown whose truth is known. Give it a prediction."
            )
    return [with_unknown(matrix(sets, (sets.rows, sets.columns)), unknown) for sets in columns]


def as_class_scores(scores: LabelScoreColumn, classes: Classes) -> ScoreMatrix:
    """The scores of the rows that are left."""
    whole = ScoreMatrix(scores.table, np.argsort(_label_of_each_column(scores, classes)))
    return (
        whole
        if np.array_equal(scores.data, np.arange(scores.shape[0]))
        else whole.take(scores.data)
    )


def _label_of_each_column(column: LabelSets | LabelScoreColumn, classes: Classes) -> Array:
    """Columns are matched by name if they have names, else by position."""
    labels, names = classes.labels, column.labels
    if column.is_matrix and column.width != len(labels):
        raise InputError(
            f"{column.name} has {plural(column.width, 'column')}, but there are {len(labels):,} "
            f"labels: {listing(labels)}. Give a column for each, and list them in labels=."
        )
    if names is None:
        return np.arange(len(labels))
    matched = classes_named(list(map(str, names)), labels, str) if column.is_matrix else names
    places = classes.rows_of(matched)
    pairs = zip(names, places, strict=True)
    unknown = [name for name, place in pairs if place == len(labels) and name is not None]
    if unknown or (column.is_matrix and len(set(places)) < len(labels)):
        raise InputError(
            f"{column.name} has {listing(unknown or names)}, which does not match the labels "
            f"{listing(labels)}. List every label in labels=, spelled alike everywhere."
        )
    return places
