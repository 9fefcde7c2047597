"""The cases: their truth, how they were drawn, and all else that does not depend on a model."""

from dataclasses import field, replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label, Labels
from fourfold._columns.weights import as_amounts
from fourfold._data.candidates import SearchSpace
from fourfold._data.design import SamplingDesign
from fourfold._data.slicing import SliceKey, Slicing
from fourfold._data.variance import effective_count
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._metrics.label_sets import Indicators, entries_equal_to, has_class, has_label
from fourfold._support.records import record
from fourfold._tables.confusion import ZERO_AND_ONE


@record()
class RowCosts:
    """The costs that differ from row to row. A side that is None has one price for all rows."""

    false_alarm: Array | None = None
    miss: Array | None = None
    are_summed: bool = False
    """Whether a row's cost is the total of its cases, which a cluster has added up."""

    def take(self, rows: Array) -> Self:
        """The costs of a subset of the rows."""
        return replace(
            self,
            false_alarm=None if self.false_alarm is None else self.false_alarm[rows],
            miss=None if self.miss is None else self.miss[rows],
        )


@record(kw_only=True)
class Cases:
    """Rows of cases, of which one row may stand for many.

    Compared models share one `Cases`. A model that predicts a class or a set of labels of its own
    needs other codes, so it gets a copy that shares all but the classes and the truth.
    """

    classes: Classes
    true: Array
    """Each row's index in `classes.labels`; or in a multilabel problem, its set's code."""
    design: SamplingDesign
    label_sets: "Indicators | None" = None
    """In a multilabel problem, the sets of labels that the true and predicted codes stand for."""
    costs: RowCosts = field(default_factory=RowCosts)
    ids: Labels | None = None
    shown: dict[str, Labels] = field(default_factory=dict)
    """The columns to print beside a case that is listed."""
    slicings: tuple[Slicing, ...] = ()
    searched: SearchSpace | None = None

    @property
    def row_count(self) -> int:
        """How many rows there are."""
        return len(self.true)

    @property
    def is_positive(self) -> Array:
        """Which rows are truly of the positive class."""
        return np.asarray(self.true == self.classes.positive_index)

    @cached_property
    def groups_by_class(self) -> tuple[float, float]:
        """The effective number of groups among the positives, and that among the negatives."""
        class_of_row = self.is_positive.view(np.uint8)
        of_negatives, of_positives = self.design.weight_by_kind_and_group(class_of_row, 2)
        return effective_count(of_positives), effective_count(of_negatives)

    @cached_property
    def weighted_cost_if_wrong(self) -> Array | None:
        """Each row's weight times its cost if misclassified, or None without costs by row.

        Where an error has one price for all rows, that price is left out.
        """
        if self.costs.false_alarm is None and self.costs.miss is None:
            return None
        amounts = self.design.weights.amounts

        def weighted(costs: Array | None) -> Array:
            if costs is None:
                return amounts
            return costs.astype(np.float64) * (1 if self.costs.are_summed else amounts)

        of_misses = weighted(self.costs.miss)
        of_false_alarms = weighted(self.costs.false_alarm)
        return as_amounts(np.where(self.is_positive, of_misses, of_false_alarms))

    def rows_of_each_class(self) -> list[Array]:
        """For each class or label, the rows that truly have it."""
        if self.label_sets is None:
            return rows_by_code(self.true, len(self.classes.labels))
        return _rows_of_each_column(entries_equal_to(self.label_sets, 1)[self.true])

    def unknown_rows_of_each_label(self) -> list[Array] | None:
        """For each label, the rows in which its truth is unknown. None unless multilabel."""
        if self.label_sets is None:
            return None
        return _rows_of_each_column(entries_equal_to(self.label_sets, -1)[self.true])

    def rows_with_known_truth(self, class_index: int) -> Array | None:
        """The rows in which the truth of one label is known, or None if every truth is known."""
        if self.label_sets is None or self.label_sets.data.min(initial=0) >= 0:
            return None
        return np.flatnonzero(~has_label(self.label_sets, class_index, -1)[self.true])

    @property
    def slice_keys(self) -> list[SliceKey]:
        """The key of each slice, for each way of slicing."""
        return [key for slicing in self.slicings for key in slicing.keys]

    @property
    def can_be_listed(self) -> bool:
        """Whether a single case can be named, by its id or by the columns that are shown."""
        return self.ids is not None or bool(self.shown)

    def ids_of(self, rows: Array) -> list[int | str]:
        """The ids of some rows, as JSON can hold them."""
        assert self.ids is not None
        ids = self.ids.decode(self.ids.data[rows])
        return [name if isinstance(name, int | str) else str(name) for name in ids]

    @cached_property
    def answer_of_code(self) -> list[Label | tuple[Label, ...] | None]:
        """What each true or predicted code stands for: a class, None if invalid, or some labels."""
        labels = self.classes.labels
        if self.label_sets is None:
            return [*labels, None]
        label_places = entries_equal_to(self.label_sets, 1).tolil().rows
        return [tuple(labels[place] for place in places) for places in label_places]

    def names_of_codes(self, codes: Array) -> list[Label | None]:
        """True or predicted codes as the cells of a table. Several labels are written as a|b."""
        names = [
            ("|".join(map(str, answer)) or "(none)") if isinstance(answer, tuple) else answer
            for answer in self.answer_of_code
        ]
        return [names[code] for code in codes.tolist()]

    def shown_values(self, rows: Array) -> dict[str, list[object]]:
        """The values of each shown column in some rows, with None for a blank."""
        values = {}
        for name, column in self.shown.items():
            part = column.take(rows).with_missing_as_value()
            values[name] = part.decode(part.data)
        return values

    def take(self, rows: Array, prevalence: float | None = None) -> "Cases":
        """A subset of the rows, to be evaluated by itself: it is neither listed nor sliced."""
        return Cases(
            classes=self.classes,
            true=self.true[rows],
            design=self.design.take(rows, prevalence),
            label_sets=self.label_sets,
            costs=self.costs.take(rows),
        )

    def with_negative_class(self) -> Self:
        """The cases of a binary problem with both its classes, even if only positives occur."""
        classes = self.classes.with_negative()
        if classes is self.classes:
            return self
        return replace(self, classes=classes, true=binary_codes(classes, self.is_positive))

    def against_rest(self, class_index: int) -> "Cases":
        """The cases as a binary problem, in which the class at one index is 1."""
        return Cases(
            classes=ZERO_AND_ONE,
            true=has_class(self.true, class_index, self.label_sets).view(np.uint8),
            design=self.design.pooled(self.design.target_share(self.classes, class_index)),
            costs=self.costs,
        )


def binary_codes(classes: Classes, is_positive: Array) -> Array:
    """Each case's row in a matrix of two classes, in one byte, from whether it is positive."""
    return (is_positive if classes.positive_index else ~is_positive).view(np.uint8)


def _rows_of_each_column(indicators: "Indicators") -> list[Array]:
    """For each column of a sparse matrix, the rows in which it has an entry."""
    by_column = indicators.tocsc()
    return np.split(by_column.indices, by_column.indptr[1:-1])
