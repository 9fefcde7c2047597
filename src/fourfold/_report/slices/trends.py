"""Whether a share or a metric moves over time, or with a number, beyond noise."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Answers
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Settings
from fourfold._intervals.two_proportions import Trials, TwoProportions
from fourfold._kernels import Array
from fourfold._metrics.label_sets import has_label
from fourfold._metrics.statistic import Statistic
from fourfold._report.slices.significance import right_answers, trials_of

_MOST_STRETCHES = 20
"""More slices than this are pooled into as many stretches, between which a move is looked for."""
_MOST_CLASSES = 20
CASE_MIX_METRICS = ("prevalence", "flag_rate")


@dataclass(frozen=True)
class Move:
    """A statistic before a slice and from it on, or else in the other slices and in that one."""

    statistic: Statistic
    place: int
    before: float
    after: float
    is_lasting: bool = True


def moves(
    whole: Evaluation, slices: Sequence[Array], others: Sequence[Statistic], settings: Settings
) -> list[Move]:
    """The clearest move of each statistic that has one. Noise gives any in 1 - level of samples.

    Shares are tested at every split. The `others`, such as an area, are tested between the halves.
    """
    if len(slices) < 2:
        return []
    shares = dict(_shares(whole.answers))
    others = [s for s in others if s not in shares and s.metric.is_ratio]
    settings = settings.among(len(shares) + len(others))
    found = [_of_share(s, trials, slices, 1 - settings.level) for s, trials in shares.items()]
    return [*filter(None, found), *_between_halves(whole, slices, others, settings)]


def _shares(answers: Answers) -> Iterator[tuple[Statistic, Trials]]:
    classes, prevalence = answers.cases.classes, Statistic.named("prevalence").metric
    if classes.positive is not None:
        for name in (*CASE_MIX_METRICS, "precision"):
            yield Statistic.named(name), trials_of(answers, name)
    elif len(classes.labels) <= _MOST_CLASSES:
        for row, label in enumerate(classes.labels):
            yield Statistic(prevalence, label=label), _of_class(answers.cases, row)
    for name, trials in right_answers(answers).items():
        yield Statistic.named(name), trials


def _of_class(cases: Cases, row: int) -> Trials:
    """The share of one class, or of one label among the cases in which that is known."""
    if (sets := cases.label_sets) is None:
        return Trials(cases.design, np.ones(len(cases.true), bool), cases.true == row)
    return Trials(
        cases.design, ~has_label(sets, row, -1)[cases.true], has_label(sets, row)[cases.true]
    )


def _of_share(
    statistic: Statistic, trials: Trials, slices: Sequence[Array], risk: float
) -> Move | None:
    """A lasting move or, failing that, one slice whose mix of cases stands out."""
    stretches = np.array_split(np.arange(len(slices)), min(len(slices), _MOST_STRETCHES))
    shares = [trials.among(np.concatenate([slices[at] for at in each])) for each in stretches]
    splits = (
        (
            int(stretches[at][0]),
            TwoProportions(*(reduce(operator.add, s) for s in (shares[at:], shares[:at]))),
        )
        for at in range(1, len(shares))
    )
    kinds = [(splits, len(shares) - 1)]
    if statistic.metric.name in CASE_MIX_METRICS and len(slices) > 2:
        kinds.append((((at, trials.against_rest(s)) for at, s in enumerate(slices)), len(slices)))
    best = []
    for tests, count in kinds:
        tried = ((both.p_value, at, both.second.rate, both.first.rate) for at, both in tests)
        # Of equal p-values, such as those too small for a float, the largest move is the clearest.
        p_value, *move = min(tried, key=lambda each: (each[0], -abs(each[2] - each[3])))
        best.append((p_value * count * len(kinds), tests is not splits, *move))
    p_value, is_single, place, before, after = min(best)
    return Move(statistic, int(place), before, after, not is_single) if p_value <= risk else None


def _between_halves(
    whole: Evaluation, slices: Sequence[Array], statistics: Sequence[Statistic], settings: Settings
) -> Iterator[Move]:
    if not statistics:
        return
    sizes = np.cumsum([whole.design.weights.take(rows).total_cases for rows in slices])
    place = int(np.abs(sizes[:-1] - sizes[-1] / 2).argmin()) + 1
    halves = (whole.take(np.concatenate(half)) for half in (slices[:place], slices[place:]))
    settings = Settings(level=settings.level, seed=settings.seed, resamples=settings.resamples)
    before, after = (estimate(statistics, half, settings) for half in halves)
    for statistic in statistics:
        lower, higher = sorted((before[statistic], after[statistic]), key=lambda each: each.value)
        reach = math.hypot(lower.high - lower.value, higher.value - higher.low)
        if higher.value - lower.value > reach:
            yield Move(statistic, place, before[statistic].value, after[statistic].value)
