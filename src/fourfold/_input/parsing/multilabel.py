"""Multilabel input: cells and columns become sets, and are matched to one list of labels."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._columns.cell_text import NA_WORDS, tidy_text, typed_value
from fourfold._columns.classes import Classes, read_declared
from fourfold._columns.column import Column, Origin, mask_or_none
from fourfold._columns.label_sets import (
    LabelScoreColumn,
    LabelSets,
    are_indicators,
    nested_cell_error,
    read_label_sets,
)
from fourfold._columns.labels import Labels, plain_value
from fourfold._columns.roles import OUTPUT_ROLES, Role
from fourfold._columns.rows import Rows
from fourfold._input.detection.names import classes_named, roles_and_labels, squashed, without_roles
from fourfold._input.parsing.labels import could_mark_unknown
from fourfold._input.parsing.list_cells import (
    first_separator_in,
    look_like_label_sets,
    parsed,
    split_at,
)
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.label_sets import Indicators, indicators, with_unknown
from fourfold._metrics.scores import is_probability
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, plural, question, quoted
from fourfold.errors import InputError

_UNKNOWN = -1
_WORDS_FOR_NO_LABEL = {*map(squashed, NA_WORDS), "nolabel", "nolabels", "nothing", "empty"}
_WORDS_FOR_NO_LABEL |= {"notag", "notags", "ninguno", "ninguna", "nenhum", "keine", "aucun"}
_WORDS_FOR_NO_LABEL |= {"无", "なし", "없음"}


def read_sets(
    columns: Sequence[Column], options: Options, *, is_text: bool
) -> tuple[list[LabelSets], list[Finding]]:
    """The truth and the predictions as sets of labels, and findings about how they were read.

    `columns` has the truth first. Each holds cells such as `a|b`, or is a table of 0 and 1.
    `is_text` says that the cells are a file's text.
    """
    findings = []
    declared = options.labels if isinstance(options.labels, list) else ()
    texts = _unparsed_texts(columns)
    separator = _choose_separator(texts, declared)
    if separator == " ":
        example = min(text for text in texts if " " in text)
        message = (
            f"Cells such as {quoted(example)} were split into labels at "
            f"their spaces. If a label has a space in it, list the labels in {option('labels')}."
        )
        findings.append(Finding("split_at_spaces", message))
    unknown = typed_value(options.ignore) if is_text else plain_value(options.ignore)

    def as_sets(column: Column) -> LabelSets:
        """One column of cells, or one table of 0 and 1, as sets of labels."""
        if isinstance(column, LabelSets):
            return column
        if isinstance(column, Labels):
            return _sets_from_cells(column, separator, unknown, is_text=is_text)
        return read_label_sets(column, column.name, _UNKNOWN)

    sets = list(map(as_sets, columns))
    placeholders = _words_for_no_label(sets) - set(declared)
    if placeholders:
        sets = [_without_labels(column, placeholders) for column in sets]
        message = (
            f"{listing(sorted(placeholders))} is in only the truth or only the predictions, and "
            f"was read as no label. If it is a label, list all the labels in {option('labels')}."
        )
        findings.append(Finding("word_for_no_label", message))
    return sets, findings


def _unparsed_texts(columns: Sequence[Column]) -> set[str]:
    """The distinct cells that are text such as `a|b`, and do not spell a list or a dict."""
    texts = set()
    for column in columns:
        if not isinstance(column, Labels) or isinstance(column, LabelSets):
            continue
        for cell in column.values or ():
            if isinstance(cell, str) and parsed(cell) is cell:
                texts.add(cell)
    return texts


def _choose_separator(texts: set[str], declared: Sequence[object]) -> str:
    """The character at which to split cells into labels.

    It is a space only if no usual separator occurs, and no declared label has a space in it.
    """
    all_text = "".join(texts)
    separator = first_separator_in(all_text)
    if separator in all_text or any(" " in str(label) for label in declared):
        return separator
    return " " if look_like_label_sets(texts, " ") else separator


def _words_for_no_label(columns: Sequence[LabelSets]) -> set[str]:
    """Words such as "none" that one side writes where the other would leave the cell empty."""
    truth, *preds = columns
    in_truth = _placeholder_labels(truth)
    in_predictions: set[str] = set()
    for pred in preds:
        if not pred.is_matrix:
            in_predictions |= _placeholder_labels(pred)
    words = in_predictions - in_truth
    if any(column.is_matrix for column in columns) or not in_truth:
        return words
    predicts_empty_sets = any(len(np.unique(pred.rows)) < pred.size for pred in preds)
    if predicts_empty_sets:
        words |= in_truth - in_predictions
    return words


def _placeholder_labels(column: LabelSets) -> set[str]:
    """The labels of a column, such as "none" or "-", that could mean that a case has no label."""
    texts = (label for label in column.labels or () if isinstance(label, str))
    return {text for text in texts if squashed(text) in _WORDS_FOR_NO_LABEL or text == "-"}


def _without_labels(column: LabelSets, unwanted: set[str]) -> LabelSets:
    """Sets with the unwanted labels removed. An indicator matrix is left as it is."""
    if column.is_matrix:
        return column
    return _renamed_sets(column, lambda label: None if label in unwanted else label)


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
    numbers = column.mapped(lambda cell: _indicator_value(cell, options))
    is_invalid = numbers.where(lambda value: value not in (0, 1, "unknown"))
    if is_invalid.any():
        row, where = origin.describe(is_invalid)
        example = numbers.value_at(row)
        answers = [{"ignore": example}] if could_mark_unknown(example) else []
        raise question(
            f"{column.name} has values other than 0 and 1, such as "
            f"{quoted(example)}, in {where}. Give scores as {option('y_score')}. If "
            f"it marks an unknown truth, name it with {option('ignore')}.",
            *answers,
        )
    nonzero_codes = {1: 1, "unknown": _UNKNOWN}
    codes = np.array([nonzero_codes.get(value, 0) for value in numbers.values or ()], np.int8)
    return Column(
        name=column.name,
        data=codes[numbers.data],
        missing=numbers.missing,
        shape=column.shape,
        index=column.index,
    )


def _indicator_value(cell: object, options: Options) -> object:
    """A cell of a 0/1 column as its typed value, "unknown" for `ignore=`, or None for `na=`."""
    value = typed_value(cell)
    if options.ignore is not None:
        ignored_text = tidy_text(options.ignore)
        ignored_value = typed_value(ignored_text)
        # All the words for a missing value have the typed value None, so their texts must match.
        if value == ignored_value and (
            ignored_value is not None or tidy_text(cell) == ignored_text
        ):
            return cell if ignored_value in (0, 1) else "unknown"
    return None if tidy_text(cell) in (options.na or ()) else value


def with_bare_labels(columns: dict[Role, list[Column]]) -> dict[Role, list[Column]]:
    """The truth and outputs by role, with headers such as `cat_true` and `cat_pred` cut to `cat`.

    The result is empty if the headers need no change.
    """
    roles = [role for role in (Role.TRUTH, *OUTPUT_ROLES) if role in columns]
    multilabel_columns = [
        column
        for role in roles
        for column in columns[role]
        if isinstance(column, LabelSets | LabelScoreColumn)
    ]
    headers = [
        set(map(str, column.labels))
        for column in multilabel_columns
        if column.is_matrix and column.labels
    ]
    truth = multilabel_columns[0]
    if len(headers) < 2 or not (truth.is_matrix and truth.labels) or headers[0] == headers[1]:
        return {}
    if roles_and_labels(list(headers[0])).keys() != headers[0]:
        return {}  # the truth's headers are the labels themselves
    return {role: list(map(_without_roles_in_headers, columns[role])) for role in roles}


def _without_roles_in_headers(column: Any) -> Column:
    """Label sets or scores with each header such as `cat_true` renamed to its label, `cat`."""
    names = list(map(str, column.labels or range(column.width)))
    label_by_name = dict(zip(names, without_roles(names), strict=True))
    return renamed(column, lambda name: label_by_name[str(name)], matrices=True)


def renamed(column: Any, rename: Callable[[Any], Any], *, matrices: bool) -> Column:
    """`LabelSets` or a `LabelScoreColumn` with new names for its labels.

    A set loses a label whose new name is None. A matrix is renamed only with `matrices`.
    """
    multilabel_column: LabelSets | LabelScoreColumn = column
    if not multilabel_column.is_matrix:
        return _renamed_sets(column, rename)
    if not matrices:
        return multilabel_column
    labels = _new_labels(multilabel_column, rename)
    if len(set(labels)) < len(labels):
        raise InputError(
            f"{option('relabel')} cannot merge labels that each have a column of their own. "
            "Give each its own new name."
        )
    return replace(multilabel_column, labels=labels)


def _renamed_sets(sets: LabelSets, rename: Callable[[Any], Any]) -> LabelSets:
    """Sets with new names for their labels, and without the labels whose new name is None."""
    labels = _new_labels(sets, rename)
    is_kept = np.array([label is not None for label in labels], bool)[sets.columns]
    return replace(sets, labels=labels, rows=sets.rows[is_kept], columns=sets.columns[is_kept])


def _new_labels(column: LabelSets | LabelScoreColumn, rename: Callable[[Any], Any]) -> list[Any]:
    """The new name of each label of a column. Labels without names are renamed by position."""
    old_labels = range(column.width) if column.labels is None else column.labels
    return [None if label is None else rename(label) for label in old_labels]


def has_known_label(truth: LabelSets) -> Array:
    """A mask of the rows in which the truth of at least one label is known."""
    if truth.unknown is None:
        return np.ones(len(truth.data), bool)
    unknown_rows, _ = truth.unknown
    unknown_counts = np.bincount(unknown_rows, minlength=truth.size)
    return np.asarray((unknown_counts < truth.width)[truth.data])


def without_unknown_cases(rows: Rows) -> Rows:
    """The multilabel rows in which the truth of at least one label is known."""
    truth = rows.truth
    if not isinstance(truth, LabelSets) or truth.unknown is None:
        return rows
    is_known = has_known_label(truth)
    if not is_known.any():
        raise InputError(f"Every cell of {truth.name} is unknown. Give at least one case.")
    return replace(rows.take(np.flatnonzero(is_known)), missing=rows.missing)


def _sets_from_cells(
    column: Labels, separator: str, unknown: object, *, is_text: bool
) -> LabelSets:
    """Sets of labels from cells that are lists or texts such as `a|b`, each distinct one read once.

    An empty cell has no label among texts, and is missing among lists. `unknown` marks an unknown
    truth in lists of 0 and 1.
    """
    parsed_column = column.mapped(parsed)
    cells = parsed_column.values or ()
    for cell in cells:
        if isinstance(cell, dict) and cell:
            raise nested_cell_error(column.name, cell)
    has_lists = any(isinstance(cell, list) for cell in cells)
    lists = [
        cell if isinstance(cell, list) else split_at(tidy_text(cell), separator) for cell in cells
    ]
    filled = [items for items, cell in zip(lists, cells, strict=True) if cell is not None]
    distinct: list[Any]
    if has_lists and are_indicators(filled, unknown):
        # A missing cell borrows another's indicators, so that all have one width.
        distinct = [items or filled[0] for items in lists]
    else:
        distinct = [_as_ordered_set(items, column.name, is_text=is_text) for items in lists]
    sets = read_label_sets(distinct, column.name, unknown)
    missing = mask_or_none(
        parsed_column.missing if has_lists else None,
        None if sets.missing is None else sets.missing[parsed_column.data],
    )
    return replace(
        sets, data=parsed_column.data, missing=missing, shape=column.shape, index=column.index
    )


def _as_ordered_set(labels: list[Any], column_name: str, *, is_text: bool) -> Set[Any]:
    """The distinct labels of one cell in order, as text with `is_text`. Nesting is an error."""
    if any(isinstance(label, list | dict) for label in labels):
        raise nested_cell_error(column_name, labels)
    return dict.fromkeys(map(str, labels) if is_text else labels).keys()


def infer_labels(
    declared: list[object] | str | None, *columns: LabelSets | LabelScoreColumn
) -> Classes:
    """The labels of a multilabel problem: those declared, else a matrix's columns, else all seen.

    `declared` is the `labels=` option, and `columns` has the truth first.
    """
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
        labels = Classes.from_labels(read_declared(declared), declared=True).known
    elif truth.is_matrix:
        matrices = [column for column in columns if column.is_matrix]
        headers = next((matrix.labels for matrix in matrices if matrix.labels is not None), None)
        labels = tuple(range(truth.width) if headers is None else read_declared(headers))
    else:
        sets = [column for column in columns if isinstance(column, LabelSets)]
        seen = {label for column in sets for label in column.labels or () if label is not None}
        if not seen:
            raise InputError("No case has a label. List the labels in labels=.")
        labels = Classes.from_labels(seen).known
    return Classes(labels, is_multilabel=True)


def as_indicators(columns: Sequence[LabelSets], classes: Classes) -> list[Indicators]:
    """The truth and each prediction as a sparse indicator matrix, in the order of `classes`.

    `columns` has the truth first. The cells whose truth is unknown are marked in every matrix.
    """
    truth, *preds = columns
    unknown = _indicator_matrix(truth, truth.unknown, classes)
    for pred in preds:
        if pred.unknown is None:
            continue
        if (_indicator_matrix(pred, pred.unknown, classes) > unknown).nnz:
            raise InputError(
                f"{pred.name} marks a cell as unknown whose truth is known. Give it a prediction."
            )
    return [
        with_unknown(_indicator_matrix(sets, (sets.rows, sets.columns), classes), unknown)
        for sets in columns
    ]


def _indicator_matrix(
    sets: LabelSets, cells: tuple[Array, Array] | None, classes: Classes
) -> Indicators:
    """A matrix of cases by labels with a 1 in `cells`, which are rows and columns of `sets`."""
    if cells is None:
        cells = (sets.rows[:0], sets.columns[:0])
    rows, columns = cells
    labels = _label_positions(sets, classes)[columns]
    matrix = indicators(rows, labels, (sets.size, len(classes.labels)))
    has_every_set_in_order = np.array_equal(sets.data, np.arange(sets.size))
    return matrix if has_every_set_in_order else matrix[sets.data]


def as_class_scores(scores: LabelScoreColumn, classes: Classes) -> ScoreMatrix:
    """The label scores of the rows in use, with their columns in the order of `classes`."""
    matrix = ScoreMatrix(scores.table, np.argsort(_label_positions(scores, classes)))
    has_every_row_in_order = np.array_equal(scores.data, np.arange(scores.shape[0]))
    return matrix if has_every_row_in_order else matrix.take(scores.data)


def _label_positions(column: LabelSets | LabelScoreColumn, classes: Classes) -> Array:
    """The position in `classes` of each of a column's labels: by name, or in order if unnamed."""
    labels = classes.labels
    names = column.labels
    if column.is_matrix and column.width != len(labels):
        raise InputError(
            f"{column.name} has {plural(column.width, 'column')}, but there are {len(labels):,} "
            f"labels: {listing(labels)}. Give a column for each, and list them in labels=."
        )
    if names is None:
        return np.arange(len(labels))
    matched = classes_named(list(map(str, names)), labels, str) if column.is_matrix else names
    positions = classes.indexes_of(matched)
    unmatched = [
        name
        for name, position in zip(names, positions, strict=True)
        if position == len(labels) and name is not None
    ]
    if unmatched or (column.is_matrix and len(set(positions)) < len(labels)):
        raise InputError(
            f"{column.name} has {listing(unmatched or names)}, which does not match the labels "
            f"{listing(labels)}. List every label in labels=, spelled alike everywhere."
        )
    return positions
