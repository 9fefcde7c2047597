"""Which class is the positive one, and which column of scores belongs to which class."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._support.wording import listing, plural, quoted
from fourfold.compat._inputs import ClassColumn, read_labels_option
from fourfold.errors import InputError


def one_is_positive(classes: list[Any]) -> bool:
    """Whether the classes are among 0 and 1, or -1 and 1, so that no `pos_label` is needed."""
    return set(classes) <= {0, 1} or set(classes) <= {-1, 1}


def unnamed_positive_error(classes: list[Any]) -> InputError:
    """The error for classes whose values do not show which of them is positive."""
    return InputError(f"y_true has {listing(classes)}. Name the positive class with pos_label=.")


def check_positive(pos_label: Any, classes: list[Any]) -> None:
    """Refuse a `pos_label` that is neither of two classes. If only one occurs, any is allowed."""
    if len(classes) == 2 and pos_label not in classes:
        raise InputError(
            f"pos_label={quoted(pos_label)} is not among the classes, which are "
            f"{listing(classes)}. Name one of them."
        )


def check_one_score(scores: Array) -> None:
    """Refuse a matrix of scores for a binary problem."""
    if scores.ndim > 1:
        raise InputError(
            f"A binary problem needs one score a row, not {scores.shape[1]}. "
            "Of two class probabilities, give [:, 1]."
        )


def check_column_count(n_classes: int, n_columns: int) -> None:
    """Refuse scores that do not have one column for each class."""
    if n_classes != n_columns:
        raise InputError(
            f"The scores are for {n_columns} classes, "
            f"but the labels give {plural(n_classes, 'class')}. "
            "List the class of each column in labels=."
        )


def true_columns(truth: ClassColumn, labels: ArrayLike | None, n_columns: int) -> Array:
    """The column of the scores for each row's true class. `labels` must be sorted and distinct."""
    classes = truth.classes if labels is None else read_labels_option(labels)
    if classes != sorted(set(classes)):
        raise InputError(f"labels= has {listing(classes)}. List each class once, in sorted order.")
    check_column_count(len(classes), n_columns)
    return truth.positions(classes)


def one_hot(columns: Array, n_columns: int) -> Array:
    """A boolean matrix in which row i is True only in column `columns[i]`."""
    return np.asarray(columns[:, None] == np.arange(n_columns))
