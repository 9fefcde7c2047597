"""The shares that slices are compared in, and whether a slice is worse in one beyond noise."""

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
    """A share of right answers that is lower in a slice than among the other cases."""

    metric: str
    value: float
    others: float
    p_value: float

    @classmethod
    def of(cls, metric: str, shares: TwoProportions) -> Self:
        """From the share in the slice and in the others."""
        return cls(metric, shares.first.rate, shares.second.rate, shares.p_of_lower)


def accuracy_name(classes: Classes) -> str:
    """What the share of right answers is called."""
    return "subset_accuracy" if classes.is_multilabel else "accuracy"


def right_answers(answers: Answers) -> dict[str, Trials]:
    """The shares that a slice may be worse in."""
    binary = () if answers.cases.classes.positive is None else ("recall", "specificity")
    return {
        name: trials_of(answers, name) for name in (accuracy_name(answers.cases.classes), *binary)
    }


def trials_of(answers: Answers, metric: str) -> Trials:
    """The cases behind the accuracy, or behind a share of a binary problem."""
    every = np.ones(answers.cases.row_count, bool)
    if metric == accuracy_name(answers.cases.classes):
        return Trials(answers.cases.design, every, answers.is_right)
    positive, flagged = answers.cases.is_positive, answers.is_flagged
    among, hits = {
        "prevalence": (every, positive),
        "flag_rate": (every, flagged),
        "recall": (positive, flagged),
        "specificity": (~positive, ~flagged),
        "fpr": (~positive, flagged),
        "precision": (flagged, positive),
    }[metric]
    return Trials(answers.cases.design, among, hits)


def weaknesses(answers: Answers, slices: Sequence[Array], level: float) -> list[list[Weakness]]:
    """For each slice, what it is worse in, after Holm's correction over all the tests."""
    tried = [
        (place, Weakness.of(name, shares))
        for name, trials in right_answers(answers).items()
        for place, shares in enumerate(map(trials.against_rest, slices))
        if shares.are_defined
    ]
    found: list[list[Weakness]] = [[] for _ in slices]
    tried.sort(key=lambda pair: pair[1].p_value)
    for (place, test), adjusted in zip(
        tried, holm([test.p_value for _, test in tried]), strict=True
    ):
        if adjusted <= 1 - level:
            found[place].append(test)
    return found
