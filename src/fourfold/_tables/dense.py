"""Read a confusion matrix that is already counted: a square array or a pandas crosstab."""

import re
from typing import Any

import numpy as np

from fourfold._columns.arrays import is_default_index, library_of
from fourfold._columns.classes import Classes, read_declared
from fourfold._columns.labels import Label
from fourfold._columns.numbers import read_numbers
from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._support.wording import listing, plural
from fourfold._tables.confusion import ConfusionTable
from fourfold.errors import InputError

_MARGIN = re.compile(r"all|support|(grand|row|col|column)?(total|sum)s?")


def read_dense(
    counts: object, declared: list[Label] | None, positive: Label | None
) -> ConfusionTable:
    """The confusion table in a square array, or in a pandas frame with labelled axes.

    Args:
        counts: The matrix, with a row for each true class.
        declared: The classes that the user listed in `labels=`, if any.
        positive: The positive class that the user named, if any.
    """
    dense = _read_cells(counts)
    axes = _axis_labels(counts)
    if axes is None:
        row_labels = column_labels = _labels_of_square(dense, declared)
    else:
        row_labels, column_labels = axes
        if _has_margins(dense, row_labels, column_labels):
            dense = dense[:-1, :-1]
            row_labels = row_labels[:-1]
            column_labels = column_labels[:-1]

    seen = dict.fromkeys([*row_labels, *column_labels])
    if declared is None:
        classes = Classes.from_labels(seen, declared=False, positive=positive)
    else:
        undeclared = seen.keys() - set(declared)
        if undeclared:
            raise InputError(
                f"counts names {listing(undeclared)}, which labels= lacks. List every class."
            )
        classes = Classes.from_labels(declared, declared=True, positive=positive)

    rows, columns = np.nonzero(dense)
    weights = Weights.from_totals(dense[rows, columns])
    true = classes.indexes_of(row_labels)[rows]
    pred = classes.indexes_of(column_labels)[columns]
    return ConfusionTable.aggregate(classes, true, pred, weights)


def _read_cells(counts: object) -> Array:
    """A user's matrix as a 2-D array. A negative, infinite or missing cell is refused."""
    numbers = read_numbers(counts, "counts")
    shape = tuple(getattr(counts, "shape", numbers.shape))  # a frame of one column is read flat
    if len(shape) != 2 or not numbers.data.size:
        raise _shape_error(shape)
    dense = numbers.data.reshape(shape)
    is_invalid = ~((dense >= 0) & (dense < np.inf))
    if numbers.missing is not None:
        is_invalid |= numbers.missing.reshape(shape)
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        raise InputError(
            f"counts has {plural(int(is_invalid.sum()), 'cell')} with a negative, infinite or "
            f"missing value, the first in row {row}, column {column}. Write 0 for an empty cell."
        )
    return dense


def _labels_of_square(dense: Array, declared: list[Label] | None) -> list[Label]:
    """The classes of an unlabelled matrix, which must be square: those declared, or 0, 1, 2..."""
    if dense.shape[0] != dense.shape[1]:
        raise _shape_error(dense.shape)
    if declared is None:
        return list(range(len(dense)))
    if len(declared) != len(dense):
        raise InputError(
            f"labels= has {plural(len(declared), 'class')} but counts has "
            f"{plural(len(dense), 'row')}. Give one label for each row."
        )
    return declared


def _axis_labels(counts: Any) -> tuple[list[Label], list[Label]] | None:
    """The row and column labels of a pandas frame. None for other input or for default axes.

    The labels matter because a crosstab's rows and columns need not hold the same classes.
    """
    if library_of(counts) != "pandas":
        return None
    if all(map(is_default_index, counts.axes)):
        return None
    return read_declared(counts.index), read_declared(counts.columns)


def is_margin(name: object) -> bool:
    """Whether a row or column has a name that totals have, such as "All" or "Grand total"."""
    return bool(_MARGIN.fullmatch(re.sub(r"[\W_]", "", str(name).casefold())))


def _has_margins(dense: Array, row_labels: list[Label], column_labels: list[Label]) -> bool:
    """Whether a crosstab's last row and column are totals, by both their names and their sums."""
    if len(row_labels) == len(column_labels) == 2:
        return False  # two classes with equal counts would look like one class and its totals
    if not (is_margin(row_labels[-1]) and is_margin(column_labels[-1])):
        return False
    return all(np.allclose(lines[:-1].sum(0), lines[-1], atol=0) for lines in (dense, dense.T))


def _shape_error(shape: tuple[int, ...]) -> InputError:
    """The error for counts that are not a square matrix."""
    return InputError(
        f"counts has shape {shape}, but a confusion matrix is square, with a row for each true "
        "class. To count labels, use ConfusionMatrix.from_predictions(y_true, y_pred)."
    )
