"""Tests of whether a proportion or a metric changes over time, or along a numeric column."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Answers
from fourfold._data.sliced import Sliced
from fourfold._data.timeline import Timeline
from fourfold._intervals.difference import p_from_ends
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Settings
from fourfold._intervals.time_series import Periods, TimeSeries
from fourfold._intervals.two_proportions import Trials, TwoProportions
from fourfold._kernels import Array
from fourfold._metrics.label_sets import has_label
from fourfold._metrics.statistic import Statistic
from fourfold._report.slices.significance import tested_proportions, trials_of

_MOST_STRETCHES = 20
"""More slices than this are pooled into this many stretches before a change is looked for."""
_MOST_CLASSES_FOLLOWED = 20
"""With more classes than this, the share of each is not tested for a change."""
CASE_MIX_METRICS = ("prevalence", "flag_rate")
"""The metrics that describe which cases come in, and not how well the model does on them."""


@dataclass(frozen=True)
class ChangePoint:
    """A significant change in a statistic along ordered slices.

    A lasting change has the value `before` up to the slice at `place`, and `after` from that slice
    on. Otherwise that one slice stands out: `after` is its value, and `before` that of the others.
    """

    statistic: Statistic
    place: int
    before: float
    after: float
    is_lasting: bool = True

    @property
    def size(self) -> float:
        """The absolute difference between the two values."""
        return abs(self.after - self.before)


@dataclass(frozen=True)
class _ChangeTest:
    """The clearest change in a family of tests, with its own two-sided p-value."""

    change: ChangePoint
    p_value: float
    family_size: int

    @property
    def adjusted_p_value(self) -> float:
        """The p-value with Bonferroni's correction for the family."""
        return self.p_value * self.family_size


def change_points(
    sliced: Sliced, other_statistics: Sequence[Statistic], settings: Settings
) -> list[ChangePoint]:
    """The most significant change of each statistic that changes along some ordered slices.

    Proportions are tested at every change point, and the `other_statistics`, such as ROC AUC,
    between the two halves. By Bonferroni's correction, the chance of any false finding is at most
    1 - level. Over time, a change must also be more than the wandering from day to day explains.
    """
    axis = sliced.slicing.axis
    if axis is None or len(axis.places) < 2:
        return []
    proportions = dict(_proportions_to_follow(sliced.with_slice_weights.answers))
    other_statistics = [
        statistic
        for statistic in other_statistics
        if statistic not in proportions and statistic.metric.is_ratio
    ]
    settings = settings.among(len(proportions) + len(other_statistics))
    changes = []
    for statistic, trials in proportions.items():
        source = sliced.source_of(statistic)
        if source is not sliced:
            trials = trials_of(source.with_slice_weights.answers, statistic.name)
        find_change = partial(_change_in_proportion, statistic, trials, 1 - settings.level)
        changes += _in_filled_slices(source, len(axis.places), find_change)
    find_changes = partial(
        _changes_between_halves, sliced.with_slice_weights, other_statistics, settings
    )
    return changes + _in_filled_slices(sliced, len(axis.places), find_changes)


def _in_filled_slices(
    sliced: Sliced,
    slices_on_axis: int,
    find_changes: Callable[[Sequence[Array], Timeline | None], Iterable[ChangePoint]],
) -> list[ChangePoint]:
    """The changes along those slices that have rows to test, which an unlabelled week has not."""
    places = [place for place in range(slices_on_axis) if len(sliced.tested_rows[place])]
    if len(places) < 2:
        return []
    slices = [sliced.tested_rows[place] for place in places]
    changes = find_changes(slices, sliced.slicing.timeline)
    return [replace(change, place=places[change.place]) for change in changes]


def _proportions_to_follow(answers: Answers) -> Iterator[tuple[Statistic, Trials]]:
    """The proportions that are tested for a change: the case mix, and the rates of being right."""
    classes = answers.cases.classes
    if classes.positive is not None:
        for name in (*CASE_MIX_METRICS, "precision"):
            yield Statistic.named(name), trials_of(answers, name)
    elif len(classes.labels) <= _MOST_CLASSES_FOLLOWED:
        prevalence = Statistic.named("prevalence").metric
        for row, label in enumerate(classes.labels):
            yield Statistic(prevalence, label=label), _prevalence_trials(answers.cases, row)
    for name, trials in tested_proportions(answers).items():
        yield Statistic.named(name), trials


def _prevalence_trials(cases: Cases, row: int) -> Trials:
    """The trials behind the prevalence of the class or label at one index.

    A label's prevalence is among the cases in which its truth is known.
    """
    if cases.label_sets is None:
        return Trials(cases.design, np.ones(cases.row_count, bool), cases.true == row)
    is_known = ~has_label(cases.label_sets, row, -1)[cases.true]
    is_present = has_label(cases.label_sets, row)[cases.true]
    return Trials(cases.design, is_known, is_present)


def _change_in_proportion(
    statistic: Statistic,
    trials: Trials,
    alpha: float,
    slices: Sequence[Array],
    timeline: Timeline | None,
) -> Iterator[ChangePoint]:
    """The most significant change in one proportion, if any is significant at `alpha`.

    One family of tests looks for a lasting change. For the case mix, a second looks for one slice
    that stands out. Bonferroni's correction splits `alpha` between the families, and within each.
    """
    families = [_most_significant(statistic, _change_point_tests(trials, slices))]
    if statistic.metric.name in CASE_MIX_METRICS and len(slices) > 2:
        tests = ((place, trials.against_rest(rows)) for place, rows in enumerate(slices))
        families.append(_most_significant(statistic, tests, is_lasting=False))
    alpha /= len(families)
    passing = [test for test in families if test.adjusted_p_value <= alpha]
    if passing and timeline is not None:
        series = TimeSeries.of_proportion(trials, timeline, np.concatenate(slices))
        periods = [timeline.days_of(rows) for rows in slices]
        passing = [test for test in passing if _p_over_time(test, series, periods) <= alpha]
    if passing:
        yield min(passing, key=lambda test: test.adjusted_p_value).change


def _p_over_time(test: _ChangeTest, series: TimeSeries, periods: Sequence[Array]) -> float:
    """The adjusted p-value of a change over time, raised by how much the days differ anyway."""
    place = test.change.place
    if test.change.is_lasting:
        later = np.any(periods[place:], axis=0)
        return series.p_of_change(later, test.p_value, test.family_size)
    tail = Periods(series, periods).tail_against_rest(periods[place], None, test.p_value / 2)
    return 2 * tail * test.family_size


def _change_point_tests(
    trials: Trials, slices: Sequence[Array]
) -> Iterator[tuple[int, TwoProportions]]:
    """Each possible change point's place among the slices, and the proportion after and before."""
    stretches = np.array_split(np.arange(len(slices)), min(len(slices), _MOST_STRETCHES))
    proportions = [
        trials.among(np.concatenate([slices[place] for place in stretch])) for stretch in stretches
    ]
    for split in range(1, len(stretches)):
        before = reduce(operator.add, proportions[:split])
        after = reduce(operator.add, proportions[split:])
        yield int(stretches[split][0]), TwoProportions(after, before)


def _most_significant(
    statistic: Statistic, tests: Iterable[tuple[int, TwoProportions]], *, is_lasting: bool = True
) -> _ChangeTest:
    """The test with the smallest p-value in a family.

    Each test is a slice's place, with the proportion after the change and before it.
    """
    results = [
        (pair.p_value, ChangePoint(statistic, place, pair.second.rate, pair.first.rate, is_lasting))
        for place, pair in tests
    ]
    # Of equal p-values, such as those too small for a float, the largest change is taken.
    p_value, change = min(results, key=lambda result: (result[0], -result[1].size))
    return _ChangeTest(change, p_value, len(results))


def _changes_between_halves(
    evaluation: Evaluation,
    statistics: Sequence[Statistic],
    settings: Settings,
    slices: Sequence[Array],
    timeline: Timeline | None,
) -> Iterator[ChangePoint]:
    """The statistics that differ significantly between the earlier and the later half of the cases.

    The margin of a difference is recovered from the two intervals, by the MOVER method of Zou and
    Donner (2008), "Construction of confidence limits about effect measures: a general approach".
    """
    if not statistics:
        return
    weights = evaluation.design.weights
    cumulative_cases = np.cumsum([weights.take(rows).total_cases for rows in slices])
    middle = int(np.abs(cumulative_cases[:-1] - cumulative_cases[-1] / 2).argmin()) + 1
    # The default method is used, since the test needs intervals even if the report shows none.
    settings = Settings(level=settings.level, seed=settings.seed, resamples=settings.resamples)
    before = estimate(statistics, evaluation.take(np.concatenate(slices[:middle])), settings)
    after = estimate(statistics, evaluation.take(np.concatenate(slices[middle:])), settings)
    for statistic in statistics:
        lower, higher = sorted((before[statistic], after[statistic]), key=lambda half: half.value)
        margin = math.hypot(lower.high - lower.value, higher.value - higher.low)
        change = ChangePoint(statistic, middle, before[statistic].value, after[statistic].value)
        if not change.size > margin:
            continue
        if timeline is not None:
            # The mean of two halves has half the standard error of their difference.
            series = TimeSeries.of_statistic(
                partial(_value_in_rows, evaluation, statistic),
                standard_error=margin / settings.z / 2,
                cases=evaluation.cases,
                timeline=timeline,
                rows=np.concatenate(slices),
            )
            later = timeline.days_of(np.concatenate(slices[middle:]))
            p_value = p_from_ends(change.size - margin, change.size + margin, settings)
            if series.p_of_change(later, p_value) > 1 - settings.level:
                continue
        yield change


def _value_in_rows(evaluation: Evaluation, statistic: Statistic, rows: Array) -> float:
    """A statistic's value in the rows at some positions."""
    return evaluation.take(rows).value(statistic)
