"""The proportions that slices are compared in, and tests of whether a slice is worse in one."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.predictions import Answers
from fourfold._intervals.estimate import holm
from fourfold._intervals.two_proportions import Trials, TwoProportions
from fourfold._kernels import Array
from fourfold._support.records import record


@record()
class Weakness:
    """A proportion of right answers that is lower in a slice than among the other cases."""

    metric: str
    value: float
    """The proportion in the slice."""
    others: float
    """The proportion among all the other cases."""
    p_value: float
    """The one-sided p-value, before any correction for multiple tests."""

    @classmethod
    def from_proportions(cls, metric: str, proportions: TwoProportions) -> Self:
        """Test whether a slice's proportion (the first) is below that of the other cases."""
        return cls(
            metric=metric,
            value=proportions.first.rate,
            others=proportions.second.rate,
            p_value=proportions.p_of_lower,
        )


def accuracy_name(classes: Classes) -> str:
    """The name of the metric that is the proportion of cases with a wholly right answer."""
    return "subset_accuracy" if classes.is_multilabel else "accuracy"


def tested_proportions(answers: Answers) -> dict[str, Trials]:
    """The proportions that a slice is tested in: accuracy, and any recall and specificity."""
    classes = answers.cases.classes
    metrics = [accuracy_name(classes)]
    if classes.positive is not None:
        metrics += ["recall", "specificity"]
    return {metric: trials_of(answers, metric) for metric in metrics}


def trials_of(answers: Answers, metric: str) -> Trials:
    """The rows in a proportion's denominator, and which of them are hits.

    `metric` names the accuracy, or one of the proportions of a binary problem.
    """
    cases = answers.cases
    all_rows = np.ones(cases.row_count, bool)
    if metric == accuracy_name(cases.classes):
        return Trials(cases.design, all_rows, answers.is_right)
    is_positive = cases.is_positive
    is_flagged = answers.is_flagged
    trials_and_hits = {
        "prevalence": (all_rows, is_positive),
        "flag_rate": (all_rows, is_flagged),
        "recall": (is_positive, is_flagged),
        "specificity": (~is_positive, ~is_flagged),
        "fpr": (~is_positive, is_flagged),
        "precision": (is_flagged, is_positive),
    }
    is_trial, is_hit = trials_and_hits[metric]
    return Trials(cases.design, is_trial, is_hit)


def significant_weaknesses(
    answers: Answers, slices: Sequence[Array], level: float
) -> list[list[Weakness]]:
    """For each slice, the proportions that are significantly lower than among the other cases.

    `slices` has each slice's row positions. Holm's correction over all slices and proportions keeps
    the family-wise error rate at 1 - `level`. A slice's smallest p-value comes first.
    """
    tests: list[tuple[int, Weakness]] = []
    for metric, trials in tested_proportions(answers).items():
        for slice_index, rows in enumerate(slices):
            proportions = trials.against_rest(rows)
            if proportions.are_defined:
                tests.append((slice_index, Weakness.from_proportions(metric, proportions)))
    tests.sort(key=lambda test: test[1].p_value)

    adjusted_p_values = holm([weakness.p_value for _, weakness in tests])
    significant: list[list[Weakness]] = [[] for _ in slices]
    for (slice_index, weakness), adjusted_p_value in zip(tests, adjusted_p_values, strict=True):
        if adjusted_p_value <= 1 - level:
            significant[slice_index].append(weakness)
    return significant
