"""Scores that may not mean what they were taken to mean."""

from dataclasses import replace

import numpy as np

from fourfold._findings import Finding, Findings
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import has_interval
from fourfold._kernels import Array
from fourfold._kernels.sums import run_starts
from fourfold._metrics.statistic import Statistic
from fourfold._number_format import decimal, exact, percent
from fourfold._report.analysis import Analysis
from fourfold._tables.scores import as_typed_in
from fourfold._wording import joined, option, quoted

_FEWEST_SCORES = 12


def reversed_scores(analysis: Analysis) -> Findings:
    """A ranking that is worse than chance beyond noise."""
    evaluation, area = analysis.evaluation, Statistic.named("roc_auc")
    table = evaluation.scores
    if table is None or not (auc := evaluation.value(area)) < 0.5:
        return
    found = analysis.estimates([area])[area]
    if not has_interval(found):
        found = estimate([area], evaluation, replace(analysis.settings, method=None))[area]
    if found.high < 0.5:
        end, verb = ("higher", "leave out") if table.lower_is_positive else ("lower", "use")
        yield Finding(
            "scores_look_reversed",
            f"The scores look reversed: ROC AUC is {decimal(auc)}, where chance gives 0.5. "
            f"If a {end} score means {quoted(table.positive)}, {verb} "
            f"{option('lower_is_positive', True)}; if the other class is the positive one, "
            f"name it with {option('pos_label')}.",
        )


def stray_scores(analysis: Analysis) -> Findings:
    """One or two values outside 0 to 1, among many inside, may stand for a missing score."""
    if (table := analysis.evaluation.ranked.scores) is None:
        return
    lowest, highest = table.score_range
    if analysis.options.expected_saving or (lowest >= 0 and highest <= 1):
        return
    if any(_strays_in(half.scores) > 2 for half in table.halves):
        return
    counts = table.counts
    is_outside = (counts.scores < 0) | (counts.scores > 1)
    amounts = counts.positives + counts.negatives
    is_stray = 0 < np.count_nonzero(is_outside) <= 2 and len(amounts) >= _FEWEST_SCORES
    outside = counts.scores[is_outside]
    could_be_mark = (outside < 0) | (outside == outside.round()) | (amounts[is_outside] > 1)
    if is_stray and could_be_mark.all() and 2 * amounts[is_outside].sum() < amounts.sum():
        strays = list(map(exact, as_typed_in(outside)))
        remedy = "make it NaN"
        if analysis.dataset.provenance.files:
            remedy = f"use {' '.join(option('na', stray) for stray in strays)}"
        yield Finding(
            "scores_out_of_range",
            f"All scores lie between 0 and 1 except {joined(strays)}, in "
            f"{percent(amounts[is_outside].sum() / amounts.sum())} of the cases, so they are "
            f"not taken for probabilities. If that marks a missing score, {remedy} with "
            f"{option('missing', 'drop')}.",
        )


def _strays_in(ascending: Array) -> int:
    """How many distinct scores lie outside 0 to 1."""
    outside = (
        ascending[: ascending.searchsorted(0)],
        ascending[ascending.searchsorted(1, "right") :],
    )
    return sum(len(run_starts(side)) for side in outside)
