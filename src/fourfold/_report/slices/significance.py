"""The proportions that slices are compared in, and tests of whether a slice is worse in one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Self, TypeAlias

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.predictions import Answers
from fourfold._data.sliced import Sliced
from fourfold._data.timeline import History
from fourfold._intervals.estimate import holm
from fourfold._intervals.run_slices import p_of_lower_than_rest
from fourfold._intervals.time_series import Periods, TimeSeries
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

    def allowing_for_runs(self, trials: Trials, rows: Array) -> Self:
        """The test of the slice with these rows, allowing for how its gap varies over any runs."""
        return replace(self, p_value=p_of_lower_than_rest(trials, rows, self.p_value))


@record()
class _TestedSlice:
    """A slice's rows, the proportions to test it in, and any history that it is a period of."""

    rows: Array
    proportions: dict[str, Trials]
    history: History | None


_SliceTest: TypeAlias = tuple[int, Weakness]
"""The index of a slice, with its test in one proportion."""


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


def significant_weaknesses(by_slicing: Sequence[Sliced], level: float) -> list[list[Weakness]]:
    """For each slice, the proportions that are significantly lower than among the other cases.

    The slices of every way of slicing come one after another. Holm's correction over all slices
    and proportions keeps the family-wise error rate at 1 - `level`. A slice's smallest p-value
    comes first.
    """
    proportions_in = cache(lambda evaluation: tested_proportions(evaluation.answers))
    slices = [
        _TestedSlice(
            rows, proportions_in(sliced.with_slice_weights), sliced.slicing.history_of(key)
        )
        for sliced in by_slicing
        for key, rows in zip(sliced.slicing.keys, sliced.tested_rows, strict=True)
    ]
    tests: list[_SliceTest] = []
    for metric in slices[0].proportions:
        for slice_index, tested in enumerate(slices):
            pair = tested.proportions[metric].against_rest(tested.rows)
            if pair.are_defined:
                tests.append((slice_index, Weakness.from_proportions(metric, pair)))

    @cache
    def periods_of(history: History, trials: Trials) -> Periods:
        """One proportion in the periods of a history."""
        series = TimeSeries.of_proportion(trials, history.timeline, history.rows)
        return Periods(series, history.periods)

    # Wandering can only raise a p-value, so it is measured only for those that pass without it.
    for place in _passing_holm(tests, level):
        slice_index, weakness = tests[place]
        tested = slices[slice_index]
        if tested.history is not None:
            trials = tested.proportions[weakness.metric]
            rest = trials.against_rest(tested.rows).second
            days = tested.history.timeline.days_of(tested.rows)
            periods = periods_of(tested.history, trials)
            p_value = periods.tail_against_rest(days, rest, weakness.p_value)
            tests[place] = slice_index, replace(weakness, p_value=p_value)

    # So can the spread of any runs.
    for place in _passing_holm(tests, level):
        slice_index, weakness = tests[place]
        tested = slices[slice_index]
        trials = tested.proportions[weakness.metric]
        tests[place] = slice_index, weakness.allowing_for_runs(trials, tested.rows)

    significant: list[list[Weakness]] = [[] for _ in slices]
    for place in _passing_holm(tests, level):
        slice_index, weakness = tests[place]
        significant[slice_index].append(weakness)
    return significant


def _passing_holm(tests: Sequence[_SliceTest], level: float) -> list[int]:
    """The places of the tests that pass with Holm's correction, the smallest p-value first."""
    p_values = [weakness.p_value for _, weakness in tests]
    adjusted = holm(p_values)
    order = sorted(range(len(tests)), key=p_values.__getitem__)
    return [place for place in order if adjusted[place] <= 1 - level]
