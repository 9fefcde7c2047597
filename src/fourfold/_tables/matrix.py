"""The public ConfusionMatrix."""

import math
from collections.abc import Iterable
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fourfold._columns.arrays import Values
from fourfold._columns.classes import Classes, read_declared, read_positive
from fourfold._columns.labels import Label, read_label
from fourfold._columns.rows import AllIgnoredError, read_rows
from fourfold._columns.single_values import check_zero_division
from fourfold._kernels import Array
from fourfold._metrics.averages import averaged_as_scikit_learn
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import USUAL_AVERAGES, Average, Statistic, count_metric
from fourfold._support.wording import check_choice, listing, plural, quoted
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.dense import read_dense
from fourfold._tables.table import Table, wrap_storage
from fourfold.errors import InputError

_LARGEST_DENSE = 20_000
"""The most classes for which `to_numpy` makes the full matrix."""


class ConfusionMatrix(Table[ConfusionTable]):
    """How often each true class (a row) was given each prediction (a column).

    Only the non-zero cells are kept. Matrices add, by label, with `+` and `sum`. Two are equal if
    they have the same classes, the same positive class and the same cells, weighted alike.

    Args:
        counts: A square table with a row for each true class, or a pandas crosstab.
        labels: The classes in order. They are 0, 1, 2 and so on if left out.
        pos_label: The positive class of a binary problem, where that is not evident.

    Examples:
        >>> cm = ConfusionMatrix([[2, 1], [0, 3]], labels=["cat", "dog"])
        >>> cm.metric("precision", label="dog")
        0.75
        >>> (cm + ConfusionMatrix([[4]], labels=["dog"])).to_numpy().tolist()
        [[2, 1], [0, 7]]
    """

    def __init__(
        self,
        counts: ArrayLike,
        *,
        labels: Iterable[Label] | None = None,
        pos_label: Label | None = None,
    ) -> None:
        declared = None if labels is None else read_declared(labels)
        self._set_storage(read_dense(counts, declared, read_positive(pos_label)))

    @classmethod
    def from_predictions(
        cls,
        y_true: Values,
        y_pred: Values,
        *,
        labels: Iterable[Label] | None = None,
        pos_label: Label | None = None,
        ignore: Label | None = None,
        sample_weight: Values | None = None,
        count: Values | None = None,
        missing: Literal["drop", "wrong"] | None = None,
    ) -> Self:
        """Count true and predicted labels, given as lists, arrays of any shape or Series.

        A matrix does not know the images of its pixels. For the intervals of masks, give the masks
        themselves to `evaluate`.

        Args:
            y_true: The true class of each case.
            y_pred: The predicted class of each case.
            labels: The classes in order, or "truth" for those that occur in the truth. Any other
                prediction is invalid: it is wrong, and has one extra column.
            pos_label: The positive class of a binary problem, where that is not evident.
            ignore: A true label whose cases are left out, such as 255 in a mask. A batch that has
                no others gives a matrix that adds nothing.
            sample_weight: The importance of each row.
            count: How many cases each row stands for.
            missing: "drop" leaves out rows with a missing value, and "wrong" counts a missing
                prediction as invalid. Otherwise a missing value is an error.

        Examples:
            >>> cm = ConfusionMatrix.from_predictions(["a", "a", "b"], ["a", "b", "b"])
            >>> cm.to_numpy().tolist()
            [[1, 1], [0, 1]]
        """
        if y_pred is None:
            raise InputError("y_pred is None. Give the predicted class of each case.")
        has_no_options = labels is pos_label is ignore is sample_weight is count is missing is None
        if has_no_options:
            table = ConfusionTable.from_integers(y_true, y_pred)
            if table is not None:
                return wrap_storage(cls, table)
        try:
            rows = read_rows(
                y_true,
                y_pred=y_pred,
                sample_weight=sample_weight,
                count=count,
                missing=missing,
                ignore=ignore,
            )
            return wrap_storage(cls, ConfusionTable.from_rows(rows, labels, pos_label))
        except AllIgnoredError as ignored:
            classes = _classes_without_cases(labels, pos_label, ignore)
            return wrap_storage(cls, ConfusionTable.empty(classes, ignored.missing))

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, in the order of the rows and columns.

        Examples:
            >>> ConfusionMatrix.from_predictions(["b", "a"], ["b", "c"]).labels
            ('a', 'b', 'c')
        """
        return self._classes.labels

    @property
    def positive(self) -> Label | None:
        """The positive class, if one was named or is evident.

        Examples:
            >>> ConfusionMatrix.from_predictions(["no", "yes"], ["yes", "yes"]).positive
            'yes'
        """
        return self._classes.positive

    def to_numpy(self, *, normalize: Literal["true", "pred", "all"] | None = None) -> Array:
        """The full matrix, with a last column of invalid predictions if there are any.

        Args:
            normalize: Give shares of each row ("true"), of each column ("pred") or of all cases
                ("all"). The shares of an empty row or column are NaN.

        Examples:
            >>> ConfusionMatrix([[3, 1], [0, 0]]).to_numpy(normalize="true").tolist()
            [[0.75, 0.25], [nan, nan]]
        """
        check_choice("normalize", normalize, ("true", "pred", "all"))
        counts = self._storage.counts
        size = len(self.labels)
        if size > _LARGEST_DENSE:
            raise InputError(
                f"A full matrix of {size:,} classes would take {size**2 * 8e-9:,.0f} GB. "
                "Use per_class(), or the non-zero cells in evaluate(cm).to_dict()['matrix']."
            )
        columns = size + 1 if counts.invalid else size
        dense = np.zeros((size, columns), counts.amounts.dtype)
        dense[counts.true, counts.pred] = counts.amounts
        if normalize is None:
            return dense
        axis = {"true": 1, "pred": 0, "all": None}[normalize]
        return ratio(dense, dense.sum(axis, keepdims=True))

    def metric(
        self,
        name: str,
        *,
        average: Literal["macro", "micro", "weighted"] | None = None,
        label: Label | None = None,
        zero_division: float | None = None,
    ) -> float:
        """A metric by name or alias, or NaN if it is undefined.

        Args:
            name: Such as "accuracy", "f1", "macro_f1", "recall[cat]" or "worst_class_recall".
            average: How to combine the classes. An undefined value counts as the worst.
            label: The one class to take against the rest. Without this or `average`, a metric
                such as F1 is that of the positive class.
            zero_division: 0, 1 or NaN gives scikit-learn's result for that setting.

        Examples:
            >>> cm = ConfusionMatrix([[2, 0, 0], [0, 1, 1], [0, 0, 4]])
            >>> cm.metric("accuracy"), round(cm.metric("recall", average="macro"), 3)
            (0.875, 0.833)
        """
        check_zero_division(zero_division)
        counts = self._storage.counts
        classes = self._classes
        if not classes.known:
            Statistic.named(name)  # an unknown name is refused even without cases
            return math.nan
        statistic = statistic_of_matrix(classes, name, average, label)
        if zero_division is None:
            return float(statistic.value_for(counts, classes))
        return _value_as_scikit_learn(statistic, counts, classes, zero_division)

    def per_class(self, name: str, *, zero_division: float | None = None) -> dict[Label, float]:
        """A metric of each class against the rest.

        Examples:
            >>> ConfusionMatrix([[2, 2], [0, 3]], labels=["cat", "dog"]).per_class("recall")
            {'cat': 0.5, 'dog': 1.0}
        """
        check_zero_division(zero_division)
        metric = count_metric(name, "for each class")
        values = metric.values(self._storage.counts.by_class, zero_division=zero_division)
        return dict(zip(self.labels, values.tolist(), strict=True))

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        return self._lazy_sum(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        return self._storage.equals(other._storage)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        if not 0 < len(self.labels) <= 6 or self._storage.counts.invalid:
            cases = plural(self._storage.weights.total_cases, "case")
            return f"<ConfusionMatrix of {cases} in {plural(len(self.labels), 'class')}>"
        named = self._classes.named_positive
        positive = "" if named is None else f", pos_label={named!r}"
        return f"ConfusionMatrix({self.to_numpy().tolist()}, labels={list(self.labels)}{positive})"


def statistic_of_matrix(
    classes: Classes, name: str, average: Average | None, label: Label | None
) -> Statistic:
    """The statistic that a metric's name and the options `average=` and `label=` ask for.

    It is refused if a confusion matrix of these classes is not enough to compute it.
    """
    statistic = Statistic.named(name)
    if average is not None or label is not None:
        check_choice("average", average, USUAL_AVERAGES)
        if average is None:
            average = statistic.average
        elif statistic.average not in (None, average):
            raise InputError(f"{name} contradicts average={average!r}. Give one of the two.")
        if label is None:
            label = statistic.label
        elif statistic.label is not None:
            raise InputError(f"{name} names a class already. Leave out label=.")
        elif average is not None:
            raise InputError("Give average= for all classes or label= for one, not both.")
        else:
            label = _read_class(label, classes)
        statistic = Statistic(statistic.metric, average, label).checked()
    statistic.check_matrix_suffices(classes)
    return statistic


def _read_class(label: object, classes: Classes) -> Label:
    """The class that a user gave as `label=`, which is refused unless it is among the classes."""
    value = read_label(label, "label")
    if value not in classes.index_by_label:
        raise InputError(f"{quoted(value)} is not among the classes: {listing(classes.labels)}.")
    return value


def _classes_without_cases(
    labels: Iterable[Label] | None, pos_label: Label | None, ignore: Label | None
) -> Classes:
    """The classes of a batch whose cases were all ignored: those in `labels=`, if it lists any."""
    are_from_truth = isinstance(labels, str) and labels == "truth"
    listed = []
    if labels is not None and not are_from_truth:
        listed = [label for label in read_declared(labels) if label != ignore]
    return Classes.from_labels(listed, declared=bool(listed), positive=read_positive(pos_label))


def _value_as_scikit_learn(
    statistic: Statistic, counts: SparseConfusion, classes: Classes, zero_division: float
) -> float:
    """A statistic of a confusion matrix as scikit-learn gives it with this `zero_division`."""
    metric = statistic.metric
    if isinstance(metric, CountMetric):
        class_index = statistic.class_index_in(classes)
        if class_index is not None:
            return metric.value(counts.by_class[class_index], zero_division=zero_division)
        if statistic.average:
            by_class = counts.by_class[classes.indexes_of(classes.known)]
            return averaged_as_scikit_learn(metric, by_class, statistic.average, zero_division)
    return float(np.nan_to_num(statistic.value_for(counts, classes), nan=zero_division))
