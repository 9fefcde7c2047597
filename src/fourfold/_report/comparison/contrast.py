"""A later model against an earlier one: their differences, and the cases that changed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Answers
from fourfold._data.slicing import SliceKey
from fourfold._intervals.difference import Difference, Differences, p_from_ends, range_of_change
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.model import Model
from fourfold._intervals.one_sample_tests import changed_rows, mcnemar_p
from fourfold._intervals.paired import among_many, differences
from fourfold._intervals.runs import cases_needed_with_runs
from fourfold._intervals.sample_size import POWER, cases_needed, has_too_few_groups
from fourfold._intervals.tuned_labels import out_of_sample
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.label_sets import Indicators, entries_equal_to
from fourfold._metrics.statistic import Statistic, WorstSlice, count_metric
from fourfold._report.slices.worst import Worst
from fourfold._support.records import record

SIDES = ("a", "b")
"""What the JSON report calls the earlier and the later of two models."""
_RECALL = count_metric("recall")
_FEWEST_LOST = 3


@dataclass(frozen=True)
class Change:
    """Among `n` cases, how many only the later model gets right, and how many only the earlier."""

    n: int
    fixed: int
    broken: int


@dataclass(frozen=True)
class ClassChange:
    """A true class or label: how its cases changed, and its recall under each of two models."""

    label: Label
    change: Change
    recalls: tuple[float, float]

    @property
    def fall(self) -> float:
        """By how much the recall fell from the earlier model to the later."""
        return self.recalls[0] - self.recalls[1]

    @property
    def is_halved(self) -> bool:
        """Whether the recall fell by half or more, through more than a case or two."""
        before, after = self.recalls
        cases_lost = self.change.broken - self.change.fixed
        return after <= before / 2 and cases_lost >= _FEWEST_LOST

    @property
    def statistic(self) -> Statistic:
        """The recall of this class."""
        return Statistic(_RECALL, label=self.label)


@record()
class Contrast:
    """A later model, b, against an earlier one, a, on the same cases."""

    names: tuple[str, str]
    a: Model
    b: Model
    settings: Settings
    _differences: Differences = field(default_factory=dict, init=False)

    @property
    def difference_title(self) -> str:
        """The heading of a column of differences b - a."""
        return "b - a" if self.names == SIDES else "Change"

    @property
    def has_fitted_threshold(self) -> bool:
        """Whether either model stands at a threshold that was chosen on these cases."""
        return self.a.refit is not None or self.b.refit is not None

    def take(self, rows: Array) -> Self:
        """The two models on the cases in some of a's rows, with the answers they gave on all."""
        rows_of_b = self.b.evaluation.design.rows_of_same_cases(self.a.evaluation.design, rows)
        return replace(self, a=self.a.take(rows), b=self.b.take(rows_of_b))

    @cached_property
    def facing_b(self) -> Evaluation:
        """Model b with a row for each of a's rows. With runs, each of a's faces one of b's."""
        runs_of_a = self.a.evaluation.design.runs
        runs_of_b = self.b.evaluation.design.runs
        if runs_of_a is None or runs_of_b is None:
            return self.b.evaluation
        return self.b.evaluation.take(runs_of_b.rows_facing(runs_of_a))

    def values(self, statistic: Statistic) -> tuple[float, float]:
        """A statistic's value for a, and for b."""
        if isinstance(statistic.metric, WorstSlice):
            worst_of_a = Worst.find(statistic.metric, self.a.evaluation)
            worst_of_b = Worst.find(statistic.metric, self.b.evaluation)
            return worst_of_a.value, worst_of_b.value
        return self.a.value(statistic), self.b.value(statistic)

    def differences(self, statistics: Iterable[Statistic]) -> Differences:
        """Each statistic's difference b - a with its paired test. Each is worked out only once."""
        wanted = list(statistics)
        untested = [statistic for statistic in wanted if statistic not in self._differences]
        overall = []
        for statistic in untested:
            if isinstance(statistic.metric, WorstSlice):
                self._differences[statistic] = self._worst_slice_difference(statistic.metric)
            else:
                overall.append(statistic)
        self._differences.update(differences(overall, self.a, self.b, self.settings))
        return {statistic: self._differences[statistic] for statistic in wanted}

    def difference(self, statistic: Statistic) -> Difference:
        """One statistic's difference b - a with its paired test."""
        return self.differences([statistic])[statistic]

    def difference_among_many(self, statistic: Statistic) -> Difference:
        """A difference whose p-value is fine enough to be corrected for many tests."""
        return among_many([statistic], self.a, self.b, self.settings)[statistic]

    @cached_property
    def _slices(self) -> list[tuple[SliceKey, Self]]:
        """Each slice's key and contrast. They are kept, so that none repeats a paired test."""
        keys = self.a.evaluation.cases.slice_keys
        slices = zip(keys, self.a.in_each_slice(), self.b.in_each_slice(), strict=True)
        return [(key, replace(self, a=a, b=b)) for key, a, b in slices]

    def slice_differences(self, statistic: Statistic) -> list[tuple[SliceKey, Self, Difference]]:
        """The key, the contrast and the difference of each slice in which a statistic has one."""
        tested = []
        for key, part in self._slices:
            difference = part.difference(statistic)
            if not math.isnan(difference.change.value):
                tested.append((key, part, difference))
        return tested

    def _worst_slice_difference(self, metric: WorstSlice) -> Difference:
        """The difference between the two models' worst slices, which need not be the same slice.

        It lies between the least and the greatest difference within one slice. As in an
        intersection-union test (Berger, 1982), that needs no correction for their number. It also
        lies within what the intervals of the two worst slices allow, unless those pool replicates.
        """
        worst_of_a = Worst.find(metric, self.a.evaluation)
        worst_of_b = Worst.find(metric, self.b.evaluation)
        changes = [
            difference.change for _, _, difference in self.slice_differences(metric.statistic)
        ]
        low = min((change.low for change in changes), default=math.nan)
        high = max((change.high for change in changes), default=math.nan)
        if self.a.evaluation.design.replicates is None:
            before = worst_of_a.estimate(self.settings)
            after = worst_of_b.estimate(self.settings)
            low = float(np.fmax(low, after.low - before.high))
            high = float(np.fmin(high, after.high - before.low))
        value = worst_of_b.value - worst_of_a.value
        change = bounded(value, (low, high), range_of_change(metric.statistic), "across-slices")
        p_value = p_from_ends(change.low, change.high, self.settings)
        return Difference(worst_of_a.value, worst_of_b.value, change, p_value)

    def winner(self, statistic: Statistic, difference: Difference) -> int | None:
        """0 if a is better beyond noise, 1 if b is, and otherwise None."""
        if not statistic.metric.better or not difference.is_clear(self.settings):
            return None
        return 1 if gain(statistic, difference.change.value) > 0 else 0

    def cases_needed(self, statistic: Statistic, change: Estimate, bound: float) -> int | None:
        """About how many cases would put a difference clearly on its side of a bound."""
        if has_too_few_groups(self.a.evaluation.cases):
            return None
        if self.a.evaluation.design.runs is not None:
            return cases_needed_with_runs(
                statistic, self.a, self.b, change, bound, self.settings, power=POWER
            )
        return cases_needed(statistic, self.a, self.b, change, bound, self.settings)

    @cached_property
    def change(self) -> Change:
        """How many of all the cases were fixed, and how many were broken."""
        weights = self.a.evaluation.design.weights
        is_fixed, is_broken = changed_rows(self.a.evaluation.answers, self.facing_b.answers)
        fixed = int(weights.counts[is_fixed].sum())
        broken = int(weights.counts[is_broken].sum())
        return Change(weights.total_cases, fixed, broken)

    @cached_property
    def class_changes(self) -> list[ClassChange]:
        """The classes in which any case was fixed or broken, those that moved most first."""
        a = self.a.evaluation
        b = self.b.evaluation
        indexes_in_b = b.classes.indexes_of(a.classes.labels)
        count_changes = _changes_by_label if a.classes.is_multilabel else _changes_by_class
        cases, fixed, broken = count_changes(a.answers, self.facing_b.answers, indexes_in_b)
        recalls_of_a = _RECALL.values(a.confusion.counts.by_class)
        recalls_of_b = np.append(_RECALL.values(b.confusion.counts.by_class), np.nan)[indexes_in_b]
        order = np.lexsort((-(fixed + broken), -np.abs(fixed - broken)))
        return [
            ClassChange(
                a.classes.labels[class_index],
                Change(int(cases[class_index]), int(fixed[class_index]), int(broken[class_index])),
                (float(recalls_of_a[class_index]), float(recalls_of_b[class_index])),
            )
            for class_index in order[(fixed + broken)[order] > 0]
        ]

    def fallen_classes(self, alpha: float) -> list[ClassChange]:
        """The classes whose recall fell beyond noise, the steepest fall first.

        The error rate `alpha` is shared among the classes by Bonferroni's correction.
        """
        fallen = [each_class for each_class in self.class_changes if each_class.fall > 0]
        fallen.sort(key=lambda each_class: -each_class.fall)
        has_tuned_labels = out_of_sample(self.a.evaluation) or out_of_sample(self.b.evaluation)
        is_as_counted = not (self.has_fitted_threshold or has_tuned_labels)
        if self.a.evaluation.design.is_simple_random_sample and is_as_counted:
            changes = [each_class.change for each_class in fallen]
            p_values = [mcnemar_p(change.fixed, change.broken) for change in changes]
        else:
            recalls = [each_class.statistic for each_class in fallen]
            tested = among_many(recalls, self.a, self.b, self.settings)
            p_values = [difference.p_value for difference in tested.values()]
        class_count = len(self.a.evaluation.classes.labels)
        return [
            each_class
            for each_class, p_value in zip(fallen, p_values, strict=True)
            if p_value * class_count < alpha
        ]


def gain(statistic: Statistic, change: float) -> float:
    """A statistic's value or change, with the sign that makes higher mean better."""
    return -change if statistic.metric.better == "lower" else change


def _changes_by_class(a: Answers, b: Answers, indexes_in_b: Array) -> Array:
    """Three rows, with a column for each of a's classes: its cases, those fixed, those broken."""
    counts = a.cases.design.weights.counts
    is_fixed, is_broken = changed_rows(a, b)
    tallies = (counts, counts * is_fixed, counts * is_broken)
    return np.array([sum_by(a.cases.true, tally, len(indexes_in_b)) for tally in tallies])


def _changes_by_label(a: Answers, b: Answers, indexes_in_b: Array) -> Array:
    """Three rows, with a column for each of a's labels: its cases, those fixed, those broken."""
    counts = a.cases.design.weights.counts
    shared = np.flatnonzero(indexes_in_b < len(b.cases.classes.labels))
    truth = _indicators(a, a.cases.true)[:, shared]
    caught_by_a = truth.multiply(_indicators(a, a.pred)[:, shared])
    caught_by_b = truth.multiply(_indicators(b, b.pred)[:, indexes_in_b[shared]])
    caught_by_both = counts @ caught_by_a.multiply(caught_by_b)
    changes = np.zeros((3, len(indexes_in_b)), np.int64)
    changes[0, shared] = counts @ truth
    changes[1, shared] = counts @ caught_by_b - caught_by_both
    changes[2, shared] = counts @ caught_by_a - caught_by_both
    return changes


def _indicators(answers: Answers, codes: Array) -> "Indicators":
    """A sparse matrix that marks, for each row, the labels in the set with that row's code."""
    assert answers.cases.label_sets is not None
    return entries_equal_to(answers.cases.label_sets, 1)[codes]
