"""Answers at thresholds that were chosen without the case that is answered."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._kernels import Array
from fourfold._support.records import record

if TYPE_CHECKING:
    from fourfold._data.predictions import PredictedLabels


@record()
class CrossFitted:
    """The out-of-sample answers of a model whose thresholds were chosen on these cases."""

    all_answers: "PredictedLabels"
    """A row for each of the model's rows in each fold that has some of its cases."""
    source_of_row: Array
    """The position of the model's row that each of those comes from, ascending."""
    rows: Array | None = None
    """The positions of the model's rows that are evaluated, unless all are."""

    @cached_property
    def answers(self) -> "PredictedLabels":
        """The answers to the cases that are evaluated."""
        if self.rows is None:
            return self.all_answers
        return self.all_answers.take(np.flatnonzero(np.isin(self.source_of_row, self.rows)))

    def take(self, rows: Array | slice) -> Self:
        """The answers to a subset of the rows. They are picked out only if they are needed."""
        present = np.arange(self.source_of_row[-1] + 1) if self.rows is None else self.rows
        return replace(self, rows=present[rows])


def with_share_of_cases(design: SamplingDesign, shares: Array) -> SamplingDesign:
    """The design in which each row keeps a share of its cases, and so of its effective size."""
    weights = design.weights
    norms = weights.root_sum_squares * np.sqrt(shares)
    return replace(design, weights=replace(weights, weight=weights.amounts * shares, norm=norms))
