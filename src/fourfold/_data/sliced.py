"""An evaluation cut by one way of slicing: each slice by itself, and the rows to test it by."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import AllRows
from fourfold._data.slicing import Slicing
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record


@record()
class Sliced:
    """The slices of an evaluation.

    In a labelled sample, the labelled cases of a slice stand for the other cases of that slice, if
    those are at hand. So a slice gets the numbers of a report on its rows alone.
    """

    evaluation: Evaluation
    place: int
    """The place of the way of slicing among those of the evaluation's cases."""

    @classmethod
    def by_each_slicing(cls, evaluation: Evaluation) -> list[Self]:
        """The slices of an evaluation, once for each way of slicing its cases."""
        return [cls(evaluation, place) for place in range(len(evaluation.cases.slicings))]

    @property
    def slicing(self) -> Slicing:
        """Which slice each row is in."""
        return self.evaluation.cases.slicings[self.place]

    @cached_property
    def rows(self) -> list[Array]:
        """The positions of each slice's rows. In a labelled sample, there may be none."""
        return [rows for _, rows in self.slicing.slices()]

    @cached_property
    def parts(self) -> list[Evaluation]:
        """Each slice, evaluated by itself."""
        if self.on_all_rows is None:
            return [self.evaluation.take(rows) for rows in self.rows]
        pairs = zip(self.rows, self.on_all_rows.rows, strict=True)
        return [_post_stratified(self.evaluation, *pair) for pair in pairs]

    @cached_property
    def on_all_rows(self) -> "Sliced | None":
        """For a labelled sample beside all its unlabelled rows: the same slices of every row."""
        evaluation = self.evaluation.on_all_rows
        if evaluation is None or evaluation.design.strata is not None:
            return None
        return Sliced(evaluation, self.place)

    @cached_property
    def with_slice_weights(self) -> Evaluation:
        """All the cases, each with the weight that it has in its slice, to test slices by."""
        if self.on_all_rows is None:
            return self.evaluation
        design = self.evaluation.design
        case_weights = design.weights.amounts / design.weights.counts
        for rows, part in zip(self.tested_rows, self.parts, strict=True):
            if len(rows):
                case_weights[rows] = part.design.weights.amounts / part.design.weights.counts
        weights = Weights.of_rows(design.weights.size, design.weights.cases, case_weights)
        whole = self.evaluation.take(np.arange(weights.size))
        by_weights = replace(whole.design, weights=weights, strata=None)
        return replace(whole, predictions=whole.predictions.with_design(by_weights))

    @cached_property
    def tested_rows(self) -> list[Array]:
        """Each slice's rows, or none for a slice whose labels cannot tell its confusion matrix."""
        if self.evaluation.design.strata is None:
            return self.rows
        return [
            rows[:0] if part.why_incomplete else rows
            for rows, part in zip(self.rows, self.parts, strict=True)
        ]

    def source_of(self, statistic: Statistic) -> "Sliced":
        """The slices to test a statistic in: those of all the rows, if it needs no truth."""
        return self if statistic.needs_truth else self.on_all_rows or self


def _post_stratified(evaluation: Evaluation, rows: Array, among_all: Array) -> Evaluation:
    """A slice of a labelled sample, in which each stratum has the size that it has in the slice.

    `rows` are the slice's labelled rows, and `among_all` its rows among all that were read.
    """
    all_rows = evaluation.predictions.all_rows
    assert all_rows is not None
    assert evaluation.on_all_rows is not None
    every_case = evaluation.on_all_rows.answers.take(among_all)
    whole = all_rows.strata
    strata_of_slice = whole.from_rows(
        whole.of_row[among_all], whole.keys, every_case.cases.design.weights.counts, whole.basis
    )
    part = evaluation.take(rows)
    counts = part.design.weights.cases
    strata = replace(strata_of_slice, of_row=evaluation.strata.of_row).sampled_in(
        rows, part.design.weights.counts
    )
    design = replace(part.design, weights=strata.weights(counts), strata=strata)
    predictions = replace(
        part.predictions.with_design(design), all_rows=AllRows(every_case, strata_of_slice)
    )
    return replace(part, predictions=predictions, inherited_answers=None)
