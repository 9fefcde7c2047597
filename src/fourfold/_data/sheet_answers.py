"""The answers of all the cases in each stratum, where only a sample of the rows is at hand.

A sample may lack a stratum's rare answers. That matters where its cases are heavy: one false alarm
among them may outweigh all the flagged cases that were seen.
"""

from dataclasses import replace

import numpy as np

from fourfold._data.predictions import Answers, BinaryScore
from fourfold._data.strata import Strata, are_bands
from fourfold._data.stratified_table import HALF_A_ROW, AnswersByStratum


def estimated_answers(
    answers: Answers, strata: Strata, thresholded: BinaryScore | None, threshold: float | None
) -> AnswersByStratum:
    """The answers by stratum of a weighted sample, with room for those that it may lack.

    `thresholded` has the score, if the answers come from a `threshold` on one.
    """
    weights = answers.cases.design.weights
    seen = AnswersByStratum.from_rows(strata.of_row, answers.pred, weights)
    if thresholded is None or threshold is None or not are_bands(thresholded.score, strata.of_row):
        # Strata that never mix answers were made from those answers.
        return replace(seen, may_lack_answers=not seen.has_one_answer_a_stratum)
    distances = np.abs(thresholded.score.astype(np.float64) - threshold)
    for answer in np.unique(answers.pred):
        is_on_side = answers.pred == answer
        if is_on_side.all():
            continue
        # The band next to the threshold may reach across it, into the gap before this side's
        # nearest row. Its cases there are estimated from the adjacent stretch of equal width.
        gap = distances[is_on_side].min()
        in_next_stretch = is_on_side & (distances > gap) & (distances < 2 * gap)
        band = strata.of_row[~is_on_side][distances[~is_on_side].argmin()]
        unseen = min(weights.amounts[in_next_stretch].sum(), HALF_A_ROW * strata.case_weights[band])
        if unseen:
            seen = seen.with_missing_pairs(np.array([band]), np.array([answer]), np.array([unseen]))
    return seen
