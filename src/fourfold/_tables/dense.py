"""Read a matrix that was counted elsewhere."""

import re
from typing import Any

import numpy as np

from fourfold._columns.arrays import is_made_up, library_of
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
    """The table in a square array, or of a pandas frame with labelled axes."""
    column = read_numbers(counts, "counts")
    shape = tuple(getattr(counts, "shape", column.shape))  # a frame of one column is read flat
    if len(shape) != 2 or not column.data.size:
        raise _shape_error(shape)
    dense = column.data.reshape(shape)
    unfit = ~((dense >= 0) & (dense < np.inf))
    if column.missing is not None:
        unfit |= column.missing.reshape(shape)
    if unfit.any():
        row, place = np.argwhere(unfit)[0]
        raise InputError(
            f"counts has {plural(int(unfit.sum()), 'cell')} with a negative, infinite or missing "
            f"value, the first in row {row}, column {place}. Write 0 for an empty cell."
        )

    axes = _labelled_axes(counts)
    if axes is None:
        if dense.shape[0] != dense.shape[1]:
            raise _shape_error(dense.shape)
        names: list[Label] = list(range(len(dense))) if declared is None else declared
        if len(names) != len(dense):
            raise InputError(
                f"labels= has {plural(len(names), 'class')} but counts has "
                f"{plural(len(dense), 'row')}. Give one label for each row."
            )
        axes = names, names
    elif _has_margins(dense, *axes):
        dense, axes = dense[:-1, :-1], (axes[0][:-1], axes[1][:-1])
    seen = dict.fromkeys([*axes[0], *axes[1]])
    if declared is not None and (outside := seen.keys() - set(declared)):
        raise InputError(f"counts names {listing(outside)}, which labels= lacks. List every class.")
    classes = Classes.of(declared or seen, declared=declared is not None, positive=positive)

    true, pred = np.nonzero(dense)
    weights = Weights.of_amounts(dense[true, pred])
    true, pred = classes.rows_of(axes[0])[true], classes.rows_of(axes[1])[pred]
    return ConfusionTable.aggregate(classes, true, pred, weights)


def _labelled_axes(counts: Any) -> tuple[list[Label], list[Label]] | None:
    """A crosstab's rows and columns need not hold the same classes, so their names matter."""
    if library_of(counts) != "pandas":
        return None
    if all(map(is_made_up, counts.axes)):
        return None
    return read_declared(counts.index), read_declared(counts.columns)


def is_margin(name: object) -> bool:
    """Whether a row or a column is called as totals are."""
    return bool(_MARGIN.fullmatch(re.sub(r"[\W_]", "", str(name).casefold())))


def _has_margins(dense: Array, rows: list[Label], columns: list[Label]) -> bool:
    """Whether a crosstab ends with its totals. One of two classes could only seem to."""
    if len(rows) == len(columns) == 2 or not (is_margin(rows[-1]) and is_margin(columns[-1])):
        return False
    return all(np.allclose(lines[:-1].sum(0), lines[-1], atol=0) for lines in (dense, dense.T))


def _shape_error(shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"counts has shape {shape}, but a confusion matrix is square, with a row for each true "
        "class. To count labels, use ConfusionMatrix.from_predictions(y_true, y_pred)."
    )
