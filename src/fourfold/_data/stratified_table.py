"""The confusion table of a labelled sample, stratum by stratum, and what it cannot tell."""

import re
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.weights import Weights
from fourfold._data.strata import NONE_LABELLED, Strata, cases_by_stratum
from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs
from fourfold._metrics.entry import CountMetric
from fourfold._support.records import record
from fourfold._tables.confusion import ZERO_AND_ONE

HALF_A_ROW = 0.5
"""How many rows of a stratum's sample an answer is taken to be worth if none of them has it."""
_SIDES = ((False, "unflagged", ("fn", "tn")), (True, "flagged", ("tp", "fp")))
"""Whether each side of a binary problem is flagged, its name, and its cells."""


@record()
class AnswersByStratum:
    """How the cases of each stratum, labelled or not, divide among a model's answers."""

    stratum: Array
    pred: Array
    amounts: Array
    may_lack_answers: bool = False
    """Whether these are estimates, and any stratum may have an answer that its sample lacks."""

    @classmethod
    def from_rows(cls, stratum: Array, pred: Array, weights: Weights) -> Self:
        """The total weight of the rows with each pair of a stratum and an answer."""
        (stratum, pred), summed = weights.aggregate(partial(sum_pairs, stratum, pred))
        return cls(stratum.astype(np.intp), pred.astype(np.intp), summed.amounts.astype(np.float64))

    @property
    def has_one_answer_a_stratum(self) -> bool:
        """Whether all the cases of a stratum have the same answer."""
        return len(np.unique(self.stratum)) == len(self.stratum)

    def with_missing_pairs(self, stratum: Array, pred: Array, amounts: Array) -> Self:
        """These answers, and those of the given pairs of a stratum and an answer that they lack."""
        stratum = np.append(self.stratum, stratum)
        pred = np.append(self.pred, pred)
        amounts = np.append(self.amounts, amounts)
        _, firsts = np.unique(stratum * (pred.max(initial=0) + 1) + pred, return_index=True)
        return replace(self, stratum=stratum[firsts], pred=pred[firsts], amounts=amounts[firsts])

    def against_rest(self, class_index: int, strata: Strata) -> "AnswersByStratum":
        """The answers as flags of the class at one index, with any that the sample may lack."""
        is_flagged = (self.pred == class_index).astype(np.intp)
        (stratum, side), (amounts,) = sum_pairs(self.stratum, is_flagged, [self.amounts])
        flags = AnswersByStratum(stratum.astype(np.intp), side.astype(np.intp), amounts)
        if not self.may_lack_answers:
            return flags
        with_labels = np.flatnonzero(strata.sample_sizes)
        unseen = HALF_A_ROW * strata.case_weights[with_labels]
        for flag in (0, 1):
            flags = flags.with_missing_pairs(with_labels, np.full(len(with_labels), flag), unseen)
        return flags

    def of_strata(self, is_kept: Array) -> Self:
        """The answers of the strata in a mask."""
        kept = is_kept[self.stratum]
        return replace(
            self, stratum=self.stratum[kept], pred=self.pred[kept], amounts=self.amounts[kept]
        )


@record(kw_only=True)
class StratifiedTable:
    """The labelled cases by stratum, true class and answer, and the answers of all the cases."""

    classes: Classes
    strata: Strata
    """The strata, with a row for each cell of this table."""
    true: Array
    pred: Array
    cases: Array
    """The number of labelled cases in each cell."""
    answers: AnswersByStratum

    @classmethod
    def from_rows(
        cls,
        classes: Classes,
        strata: Strata,
        true: Array,
        pred: Array,
        counts: Array,
        answers: AnswersByStratum,
    ) -> Self:
        """Count labelled rows, each of which has `counts` cases."""
        width = len(classes.labels) + 1  # with the column of invalid answers
        cell_of_row = true.astype(np.intp) * width + pred
        stratum = cell = cases = np.zeros(0, np.intp)
        if len(cell_of_row):
            (stratum, cell), (cases,) = sum_pairs(strata.of_row, cell_of_row, [counts])
        strata = _without_strata_outside(replace(strata, of_row=stratum.astype(np.intp)), cases)
        true, pred = np.divmod(cell.astype(np.intp), width)
        answers = answers.of_strata(strata.sizes > 0)
        return cls(
            classes=classes, strata=strata, true=true, pred=pred, cases=cases, answers=answers
        )

    def against_rest(self, class_index: int) -> "StratifiedTable":
        """The binary table of the class at one index (class 1) against all others (class 0)."""
        return StratifiedTable.from_rows(
            ZERO_AND_ONE,
            self.strata,
            self.true == class_index,
            self.pred == class_index,
            self.cases,
            self.answers.against_rest(class_index, self.strata),
        )

    def weight_of_miss(self, class_index: int) -> float:
        """The most that one more label could weigh, if its case is of a class and is missed."""
        answers = self.answers
        weights = np.minimum(self.strata.case_weights[answers.stratum], answers.amounts)
        return float(weights[answers.pred != class_index].max(initial=0))

    @property
    def is_subset(self) -> bool:
        """Whether the table has only some of the labelled cases of its strata."""
        return bool(self.strata.labelled_outside(self.cases).any())

    @cached_property
    def why_incomplete(self) -> str | None:
        """What keeps the labels from telling the whole confusion matrix, if anything does.

        Rare answers may go unlabelled by chance, and the intervals allow for them. But either
        class of a binary problem may hold most of the positives, however rarely it is predicted.
        """
        if not len(self.cases):
            return NONE_LABELLED
        if self.classes.positive_index is not None:
            return self.why_unknown_for_class(self.classes.positive_index, None)
        return self.strata.about_unlabelled if self.strata.has_many_unlabelled else None

    def why_unknown_for_class(self, class_index: int, metric: CountMetric | None) -> str | None:
        """What keeps the labels from telling a metric of one class, or else all its four counts."""
        if not len(self.cases):
            return self.why_incomplete
        cells_used = set(re.findall(r"\w+", metric.formula if metric else "tp fp fn tn"))
        unlabelled = self._unlabelled_answers
        is_binary = self.classes.positive_index is not None
        for is_flagged, side, cells in _SIDES:
            if cells_used.isdisjoint(cells):
                continue
            answers = unlabelled[(unlabelled == class_index) == is_flagged]
            has_valid_answer = (answers < len(self.classes.labels)).any()
            always_matter = has_valid_answer and (is_flagged or is_binary)
            if always_matter or (len(answers) and self.strata.has_many_unlabelled):
                return self.strata.about_unlabelled
            if self.is_subset and self._lacks_side(class_index, is_flagged=is_flagged):
                return f"no {side} case is labelled"
        return None

    def _lacks_side(self, class_index: int, *, is_flagged: bool) -> bool:
        """Whether the strata have flagged cases, or else unflagged ones, and the table has none."""
        in_strata = ((self.answers.pred == class_index) == is_flagged).any()
        in_table = ((self.pred == class_index) == is_flagged).any()
        return bool(in_strata and not in_table)

    @cached_property
    def _unlabelled_answers(self) -> Array:
        """The answers that occur in the strata without a label."""
        return np.unique(self.answers.of_strata(self.strata.is_unlabelled).pred)


def _without_strata_outside(strata: Strata, cases: Array) -> Strata:
    """The strata of a slice. If it consists of whole strata, the others get a size of 0.

    Any other subset may have cases in every stratum, even where its sample has none.
    """
    inside = cases_by_stratum(strata.of_row, cases, len(strata.keys))
    is_whole = inside == strata.sample_sizes
    if not (is_whole | (inside == 0)).all():
        return strata
    return replace(strata, sizes=strata.sizes * is_whole, sample_sizes=inside)
