"""The confusion matrix."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fourfold._columns.align import read_rows
from fourfold._columns.classes import Classes, read_declared, read_positive
from fourfold._columns.labels import Label, read_label
from fourfold._columns.mass import Mass, check_total
from fourfold._columns.rows import Gaps, Rows
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric, MatrixMetric, RowMetric
from fourfold._metrics.measure import Measure, averaged_as_scikit_learn, check_zero_division
from fourfold._metrics.multiclass import Grid, ratio
from fourfold._metrics.names import AVERAGES, find, find_counted
from fourfold._metrics.outcomes import Outcomes
from fourfold._tables.cells import Cells, count_cells, count_integers
from fourfold._tables.dense import read_dense
from fourfold._tables.pile import piled
from fourfold._tables.storage import Stored
from fourfold._wording import check_choice, listing, option, plural, quoted
from fourfold._writing import FilePath, write_one
from fourfold.errors import InputError

_LARGEST_DENSE = 20_000
_NO_GAPS = Gaps()


class ConfusionMatrix:
    """How often each true class (a row) was given each prediction (a column).

    Only the non-zero cells are kept. Matrices add, by label, with `+` and `sum`.

    >>> cm = ConfusionMatrix([[2, 1], [0, 3]], labels=["cat", "dog"])
    >>> cm.metric("precision", label="dog")
    0.75
    >>> (cm + ConfusionMatrix([[4]], labels=["dog"])).to_numpy().tolist()
    [[2, 1], [0, 7]]
    """

    _classes: Classes
    _parts: tuple[Cells, ...]
    _gaps: Gaps
    _total: float

    def __init__(
        self,
        counts: ArrayLike,
        *,
        labels: Iterable[Label] | None = None,
        pos_label: Label | None = None,
    ) -> None:
        declared = None if labels is None else read_declared(labels)
        classes, cells = read_dense(counts, declared, read_positive(pos_label))
        self._fill(classes, (cells,), Gaps(), cells.mass.total)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        labels: Iterable[Label] | None = None,
        pos_label: Label | None = None,
        ignore: Label | None = None,
        sample_weight: Any = None,
        count: Any = None,
        missing: Literal["drop", "wrong"] | None = None,
    ) -> Self:
        """Count true and predicted labels, given as lists, arrays of any shape or Series.

        Args:
            y_true: The true class of each case.
            y_pred: The predicted class of each case.
            labels: The classes in order, or "truth" for those that occur in the truth. Any other
                prediction is invalid: it is wrong, and has one extra column.
            pos_label: The positive class of a binary problem, where that is not evident.
            ignore: A true label whose cases are left out, such as 255 in a mask.
            sample_weight: The importance of each row.
            count: How many cases each row stands for.
            missing: "drop" leaves out rows with a missing value, and "wrong" counts a missing
                prediction as invalid. Otherwise a missing value is an error.

        >>> cm = ConfusionMatrix.from_predictions(["a", "a", "b"], ["a", "b", "b"])
        >>> cm.to_numpy().tolist()
        [[1, 1], [0, 1]]
        """
        if y_pred is None:
            raise InputError("y_pred is None. Give the predicted class of each case.")
        is_bare = labels is pos_label is ignore is sample_weight is count is missing is None
        if is_bare and (counted := count_integers(y_true, y_pred)):
            return cls._of(*counted, _NO_GAPS)
        rows = read_rows(
            y_true,
            y_pred=y_pred,
            sample_weight=sample_weight,
            count=count,
            missing=missing,
            ignore=ignore,
        )
        return cls._from_rows(rows, labels=labels, pos_label=pos_label)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, in the order of the rows and columns.

        >>> ConfusionMatrix.from_predictions(["b", "a"], ["b", "c"]).labels
        ('a', 'b', 'c')
        """
        return self._classes.labels

    def to_numpy(self, *, normalize: Literal["true", "pred", "all"] | None = None) -> Array:
        """The full matrix, with a last column of invalid predictions if there are any.

        `normalize` gives shares of each row ("true"), of each column ("pred") or of all cases.
        The shares of an empty row or column are NaN.

        >>> ConfusionMatrix([[3, 1], [0, 0]]).to_numpy(normalize="true").tolist()
        [[0.75, 0.25], [nan, nan]]
        """
        check_choice("normalize", normalize, ("true", "pred", "all"))
        grid = self._grid
        if grid.size > _LARGEST_DENSE:
            raise InputError(
                f"A full matrix of {grid.size:,} classes would take {grid.size**2 * 8e-9:,.0f} GB. "
                "Use per_class(), or the non-zero cells in evaluate(cm).to_dict()['matrix']."
            )
        dense = np.zeros((grid.size, grid.size + self._has_invalid), grid.amounts.dtype)
        dense[grid.true, grid.pred] = grid.amounts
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
            name: Such as "accuracy", "f1" or "macro_f1".
            average: How to combine the classes. An undefined value counts as the worst.
            label: The one class to take against the rest. Without this or `average`, a metric
                such as F1 is that of the positive class.
            zero_division: 0, 1 or NaN gives scikit-learn's result for that setting.

        >>> cm = ConfusionMatrix([[2, 0, 0], [0, 1, 1], [0, 0, 4]])
        >>> cm.metric("accuracy"), round(cm.metric("recall", average="macro"), 3)
        (0.875, 0.833)
        """
        measure = self._measure(name, average, label)
        if zero_division is None:
            return float(measure.of(self._grid))
        check_zero_division(zero_division)
        metric, by_class = measure.metric, self._grid.by_class
        if isinstance(metric, CountMetric) and measure.row is not None:
            return metric.value(by_class[measure.row], zero_division=zero_division)
        if isinstance(metric, CountMetric) and measure.average is not None:
            known = np.array([self._classes.position[label] for label in self._classes.known])
            return averaged_as_scikit_learn(metric, by_class[known], measure.average, zero_division)
        return float(np.nan_to_num(measure.of(self._grid), nan=zero_division))

    def per_class(self, name: str, *, zero_division: float | None = None) -> dict[Label, float]:
        """A metric of each class against the rest.

        >>> ConfusionMatrix([[2, 2], [0, 3]], labels=["cat", "dog"]).per_class("recall")
        {'cat': 0.5, 'dog': 1.0}
        """
        check_zero_division(zero_division)
        metric = find_counted(name, "for each class")
        values = metric.values(self._grid.by_class, zero_division=zero_division)
        return dict(zip(self.labels, values.tolist(), strict=True))

    def save(self, path: FilePath) -> None:
        """Write the table, whole or not at all, for `fourfold.load` or `fourfold report`.

        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ConfusionMatrix([[2, 1], [0, 3]]).save(pathlib.Path(folder, "shard.fourfold"))
        """
        write_one(path, self._to_bytes())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        classes, total = self._classes | other._classes, self._total + other._total
        check_total(total, whole=isinstance(total, int))
        parts = piled(self._parts, other._parts, lambda some: Cells.merged(some, classes.labels))
        return self.__new__(type(self))._fill(classes, parts, self._gaps + other._gaps, total)

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        ours, theirs = self._grid, other._grid
        return self.labels == other.labels and all(
            np.array_equal(getattr(ours, part), getattr(theirs, part))
            for part in ("true", "pred", "amounts")
        )

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        if len(self.labels) > 6 or self._has_invalid:
            cases = plural(self._cells.mass.total_cases, "case")
            return f"<ConfusionMatrix of {cases} in {plural(len(self.labels), 'class')}>"
        return f"ConfusionMatrix({self.to_numpy().tolist()}, labels={list(self.labels)})"

    @classmethod
    def _from_rows(cls, rows: Rows, *, labels: Any, pos_label: Any) -> Self:
        return cls._of(*count_cells(rows, rows.preds[0], labels, pos_label), rows.gaps)

    @classmethod
    def _of(cls, classes: Classes, cells: Cells, gaps: Gaps) -> Self:
        matrix = cls.__new__(cls)._fill(classes, (cells,), gaps, cells.mass.total)
        matrix._cells = cells
        return matrix

    def _fill(self, classes: Classes, parts: Sequence[Cells], gaps: Gaps, total: float) -> Self:
        self._classes, self._parts, self._gaps, self._total = classes, tuple(parts), gaps, total
        return self

    def _to_bytes(self) -> bytes:
        cells = self._cells
        keys = {"true": cells.true.astype(np.int64), "pred": cells.pred.astype(np.int64)}
        groups = {"cells": (keys, cells.mass)}
        return Stored("matrix", self._classes, self._gaps, {}, groups).to_bytes()

    @cached_property
    def _cells(self) -> Cells:
        cells = Cells.merged(self._parts, self.labels)
        self._parts = (cells,)
        return cells

    @property
    def _mass(self) -> Mass:
        return self._cells.mass

    @cached_property
    def _grid(self) -> Grid:
        cells = self._cells
        return Grid(len(self.labels), cells.true, cells.pred, cells.mass.amounts)

    @property
    def _outcomes(self) -> Outcomes | None:
        """The four counts of the positive class, if there is one."""
        if (row := self._classes.positive_row) is None:
            return None
        return self._grid.by_class[row].map(lambda cell: cell.item())

    @property
    def _has_invalid(self) -> bool:
        return bool(self._grid.by_category.fp[-1])

    def _measure(self, name: str, average: str | None = None, label: Any = None) -> Measure:
        """What a call to `metric` asks for."""
        metric, prefix = find(name)
        check_choice("average", average, AVERAGES)
        if prefix and average and prefix != average:
            raise InputError(f"{name} contradicts average={average!r}. Give one of the two.")
        average = average or prefix
        if average and label is not None:
            raise InputError("Give average= for all classes or label= for one, not both.")
        if isinstance(metric, MatrixMetric):
            if average or label is not None:
                raise InputError(f"{metric.name} is of all classes. Leave out average= and label=.")
            if metric.ordinal and not self._classes.ordinal:
                raise InputError(
                    f"{metric.name} needs the classes in order, and text has none. "
                    f"List them from lowest to highest in {option('labels')}."
                )
            return Measure(metric)
        if isinstance(metric, RowMetric) or average == "samples":
            given_by = metric.given_by if isinstance(metric, RowMetric) else "multilabel=True"
            raise InputError(f"{name} needs more than a matrix. Evaluate with {given_by}.")
        if not isinstance(metric, CountMetric):
            raise InputError(
                f"{name} needs scores, and cannot be had from a matrix. Give one score with "
                f"{option('y_score')}. Of scores for each class, a report has only the macro_ and "
                "weighted_ averages of the areas."
            )
        if average or (label is None and metric.of_matrix):
            return Measure(metric, average)
        return Measure(metric, row=self._row(label, metric))

    def _row(self, label: Any, metric: CountMetric) -> int:
        label = self._classes.positive if label is None else read_label(label, "label")
        if label is None:
            raise InputError(
                f"{metric.name} of which class? None of {listing(self.labels)} is evidently the "
                f"positive one. Name a class, or ask for an average such as macro_{metric.name}."
            )
        if label not in self._classes.position:
            raise InputError(f"{quoted(label)} is not among the classes: {listing(self.labels)}.")
        return self._classes.position[label]
