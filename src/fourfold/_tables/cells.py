"""The non-zero cells of a confusion matrix: counting them from rows, and merging them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from fourfold._columns.align import nothing_left_error
from fourfold._columns.classes import Classes, check_class_count
from fourfold._columns.labels import Label, Labels
from fourfold._columns.mass import Mass
from fourfold._columns.rows import Rows
from fourfold._columns.settling import settle_classes
from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs


@dataclass(frozen=True)
class Cells:
    """Cells in row order. The column after the last class holds invalid predictions."""

    labels: tuple[Label, ...]
    true: Array
    pred: Array
    mass: Mass

    def __len__(self) -> int:
        return len(self.true)

    @classmethod
    def pooled(cls, labels: tuple[Label, ...], true: Array, pred: Array, mass: Mass) -> Self:
        """Cells from rows of class positions, in any order and with repeats."""
        (true, pred), mass = mass.pooled(partial(sum_pairs, true, pred))
        return cls(labels, true.astype(np.intp, copy=False), pred.astype(np.intp, copy=False), mass)

    @classmethod
    def merged(cls, parts: Sequence[Self], labels: tuple[Label, ...]) -> Self:
        """Several tables' cells under labels that include every class which occurs in them."""
        if len(parts) == 1 and parts[0].labels == labels:
            return parts[0]
        position = {label: row for row, label in enumerate(labels)}
        true, pred = [], []
        for part in parts:
            moved = positions([*part.labels, None], position)
            true.append(moved[part.true])
            pred.append(moved[part.pred])
        mass = Mass.stacked([part.mass for part in parts])
        return cls.pooled(labels, np.concatenate(true), np.concatenate(pred), mass)


def positions(values: Sequence[Any], position: Mapping[Label, int]) -> Array:
    """Each value's place among the classes, or the place after them if it is no class."""
    invalid = len(position)
    return np.array([position.get(value, invalid) for value in values], np.intp)


def count_integers(y_true: Any, y_pred: Any) -> tuple[Classes, Cells] | None:
    """The cells of two integer arrays of one shape, in which there is nothing else to check.

    It spares a training loop's small batches the cost of the general route.
    """
    if not (type(y_true) is type(y_pred) is np.ndarray and y_true.shape == y_pred.shape):
        return None
    is_integers = (
        y_true.dtype == y_pred.dtype and y_true.dtype.kind in "iu" and y_true.dtype.isnative
    )
    if not (is_integers and y_true.ndim and y_true.size):
        return None
    (true, pred), (counts,) = sum_pairs(y_true.reshape(-1), y_pred.reshape(-1), [None])
    seen = {*true.tolist(), *pred.tolist()}
    check_class_count(len(seen))
    classes = Classes(tuple(sorted(seen)))
    if len(seen) == 1:  # it may imply a class that the arrays' type cannot hold
        true = pred = positions([*seen], classes.position)
    elif true.dtype != np.intp or (classes.known[0], classes.known[-1]) != (0, len(seen) - 1):
        labels = np.array(classes.known, y_true.dtype)
        true, pred = labels.searchsorted(true), labels.searchsorted(pred)
    return classes, Cells(classes.labels, true, pred, Mass(len(counts), counts))


def count_cells(rows: Rows, pred: Labels, labels: Any, pos_label: Any) -> tuple[Classes, Cells]:
    """Count the rows once, then settle the classes on the few cells that result."""
    (true_codes, pred_codes), mass = rows.mass.pooled(
        partial(sum_pairs, rows.truth.data, pred.data)
    )
    if isinstance(rows.ignore, int) and rows.truth.values is None:
        kept = true_codes != rows.ignore
        true_codes, pred_codes, mass = true_codes[kept], pred_codes[kept], mass.take(kept)
        if not mass.size:
            raise nothing_left_error()
    true_codes, true = np.unique(true_codes, return_inverse=True)
    pred_codes, predicted = np.unique(pred_codes, return_inverse=True)
    true_values, pred_values = rows.truth.decode(true_codes), pred.decode(pred_codes)

    classes = rows.classes or settle_classes(rows, true_values, pred_values, labels, pos_label)
    true = positions(true_values, classes.position)[true]
    predicted = positions(pred_values, classes.position)[predicted]
    return classes, Cells.pooled(classes.labels, true, predicted, mass)
