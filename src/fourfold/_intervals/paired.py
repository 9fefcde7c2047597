"""The tests of two models on the same cases, and which of them suits a statistic."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Answers, Kind
from fourfold._intervals import folds
from fourfold._intervals.auc import class_sizes, variance_of_mean
from fourfold._intervals.confusion import groups_behind, is_biased
from fourfold._intervals.delta import influence_of_every_row
from fourfold._intervals.difference import (
    Difference,
    from_draws,
    p_from_ends,
    range_of_change,
    symmetric,
    unknown,
    without_spread,
)
from fourfold._intervals.estimate import Settings, bounded
from fourfold._intervals.model import Model
from fourfold._intervals.paired_bootstrap import resample_costs, resample_counts, resample_ranks
from fourfold._intervals.tails import tail_of_fair_coin
from fourfold._kernels import Array
from fourfold._metrics.scores import placements
from fourfold._metrics.statistic import COST, Statistic
from fourfold.errors import InputError


class Test(Enum):
    """A way of telling a difference from noise."""

    MCNEMAR = auto()
    COUNTS = auto()
    """Resamples of the confusion matrices."""
    DELONG = auto()
    RANKS = auto()
    """Resamples of the scores."""
    DELTA = auto()
    COSTS = auto()
    """Resamples of the total costs."""
    FOLDS = auto()


Differences: TypeAlias = dict[Statistic, Difference]
_Values: TypeAlias = Mapping[Statistic, tuple[float, float]]
_Test: TypeAlias = Callable[[_Values, Model, Model, Settings], Differences]


def differences(
    statistics: Iterable[Statistic], a: Model, b: Model, settings: Settings
) -> Differences:
    """The difference in each statistic. Swapping the models mirrors every result."""
    values = {s: (a.value(s), b.value(s)) for s in statistics}
    found: Differences = {}
    batches: dict[Test, dict[Statistic, tuple[float, float]]] = defaultdict(dict)
    for statistic, pair in values.items():
        test = suitable_test(statistic, (a, b))
        if not math.isfinite(pair[1] - pair[0]):
            found[statistic] = unknown(statistic, pair)
        elif simpler := simpler_problem(statistic, (a, b)):
            bare, (first, second) = simpler
            found[statistic] = differences([bare], first, second, settings)[bare]
        else:
            batches[test][statistic] = pair
    for test, batch in batches.items():
        found |= _TESTS[test](batch, a, b, settings)
    return {statistic: found[statistic] for statistic in values}


def among_many(
    statistics: Iterable[Statistic], a: Model, b: Model, settings: Settings
) -> Differences:
    """Differences with p-values that reach lower than resamples can count, to be corrected."""

    def uncounted(found: Difference) -> Difference:
        if "bootstrap" not in found.change.method:
            return found
        p_value = p_from_ends(found.change.low, found.change.high, settings)
        return replace(found, p_value=p_value, is_p_bound=False)

    return {s: uncounted(found) for s, found in differences(statistics, a, b, settings).items()}


def changed_rows(a: Answers, b: Answers) -> tuple[Array, Array]:
    """Which rows b gets right and a wrong, and which the reverse."""
    return b.is_right & ~a.is_right, a.is_right & ~b.is_right


def simpler_problem(
    statistic: Statistic, models: Sequence[Model]
) -> tuple[Statistic, list[Model]] | None:
    """Where to test a statistic of a named risk, of one class's score or of the confidence."""
    evaluations, first = [model.evaluation for model in models], models[0].evaluation
    if statistic == COST or first.design.folds:
        return None
    moved = [evaluation.at_risk_of(statistic) for evaluation in evaluations]
    if any(map(operator.is_not, moved, evaluations)):
        return statistic, [replace(m, evaluation=e) for m, e in zip(models, moved, strict=True)]
    kind = first.kind_of(statistic)
    is_of_confidence = kind is Kind.CALIBRATION and first.scores is None and not statistic.average
    if kind is Kind.COUNTS or (statistic.label is None and not is_of_confidence):
        return None
    narrowed = [evaluation.narrowed(statistic) for evaluation in evaluations]
    return narrowed[0][1], [Model(evaluation) for evaluation, _ in narrowed]


def suitable_test(statistic: Statistic, models: Sequence[Model]) -> Test:
    """How the models' differences in a statistic are tested."""
    first, design = models[0].evaluation, models[0].evaluation.design
    if len({statistic.at_risk(model.evaluation.risk) for model in models}) > 1:
        raise InputError(
            f"{statistic.name} would weigh a false alarm differently for each model, since their "
            f"thresholds differ. Name one risk for both, as in {statistic.name}_0.1."
        )
    if design.folds or statistic == COST:
        return Test.FOLDS if design.folds else Test.COSTS
    if (kind := first.kind_of(statistic)) is Kind.COUNTS:
        is_fixed = not (first.design.prevalence or any(model.refit for model in models))
        is_exact = statistic.name == "accuracy" and not first.classes.is_multilabel and is_fixed
        return Test.MCNEMAR if is_exact and design.is_simple_random_sample else Test.COUNTS
    if kind is Kind.AREA and not statistic.average:
        has_delong = statistic.metric.name == "roc_auc" and not design.is_grouped
        return Test.DELONG if has_delong else Test.RANKS
    if kind is Kind.MEAN_AREA or statistic.average in (None, "samples"):
        return Test.DELTA
    raise InputError(f"{statistic.name} has no paired test. Check it on each model's own report.")


def mcnemar_p(fixed: int, broken: int) -> float:
    """The two-sided chance of so uneven a split, if a change is as likely to go either way."""
    return min(2 * tail_of_fair_coin(max(fixed, broken), min(fixed, broken)), 1)


def placed_rows(model: Evaluation) -> Array:
    """For each row, the share of the other class that its score puts on the right side of it."""
    score = model.binary_score
    of_positives, of_negatives = placements(score.score_table.counts)
    places = score.score_places
    return np.where(score.cases.is_positive, of_positives[places], of_negatives[places])


def _mcnemar(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The exact test, with Bonett and Price's interval, which keeps a width when few disagree."""
    weights, changed = (
        a.evaluation.design.weights,
        changed_rows(a.evaluation.answers, b.evaluation.answers),
    )
    fixed, broken = (int(weights.counts[rows].sum()) for rows in changed)
    p_value, cases = mcnemar_p(fixed, broken), weights.total_cases
    up, down = (fixed + 1) / (cases + 2), (broken + 1) / (cases + 2)
    reach = settings.z * math.sqrt((up + down - (up - down) ** 2) / (cases + 2))
    ends = up - down - reach, up - down + reach
    change = bounded((fixed - broken) / cases, ends, (-1, 1), "mcnemar")
    return {statistic: Difference(*pair, change, p_value) for statistic, pair in values.items()}


def _resample_counts(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """Both models' matrices on the same resamples."""
    ours, theirs = (_output_of(model) for model in (a, b))
    if _is_reversed(a, b, (ours, theirs)):
        return _mirrored(_resample_counts, values, a, b, settings)
    bootstrap, draws = resample_counts(values, (a, b), settings)
    found, units = {}, bootstrap.units
    for statistic, (before, after) in draws.items():
        if units.group_count:
            bootstrap.units = replace(units, group_count=groups_behind_both(statistic, a, b))
        with np.errstate(invalid="ignore"):  # two infinite ratios have no difference
            gains = after - before
        biased = is_biased(statistic, a.evaluation)
        found[statistic] = from_draws(statistic, values[statistic], bootstrap, gains, biased)
        if found[statistic].change.method == "none" and statistic.metric.range == (0, 1):
            size = a.evaluation.design.independent_size
            found[statistic] = without_spread(values[statistic], size, settings)
    return found


def groups_behind_both(statistic: Statistic, a: Model, b: Model) -> int:
    """How many groups tell of a statistic in both models."""
    return max(min(groups_behind(statistic, model.evaluation) for model in (a, b)), 2)


def _output_of(model: Model) -> Array:
    evaluation = model.evaluation
    return evaluation.binary_score.score if model.refit else evaluation.answers.pred


def _delong(values: _Values, first: Model, second: Model, settings: Settings) -> Differences:
    """DeLong's paired test of ROC AUC."""
    a, b = first.evaluation, second.evaluation
    ((statistic, pair),), is_positive = values.items(), a.cases.is_positive
    gains, weights = np.round(placed_rows(b) - placed_rows(a), 14), a.design.weights
    sides = is_positive, ~is_positive
    error = math.sqrt(sum(variance_of_mean(gains[side], weights.take(side)) for side in sides))
    if min(class_sizes(a)) < 2 or not error:
        return {statistic: without_spread(pair, _cases_that_agree(a, b), settings)}
    return {statistic: symmetric(statistic, pair, settings.z * error, "delong", settings)}


def _resample_ranks(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """Bins of both models' scores on the same resamples."""
    first, second, found = a.evaluation, b.evaluation, {}
    if _is_reversed(a, b, (first.binary_score.score, second.binary_score.score)):
        return _mirrored(_resample_ranks, values, a, b, settings)
    for statistic, pair in values.items():
        bootstrap, (before, after) = resample_ranks(statistic, (first, second), settings)
        if bootstrap.units.group_count:
            bootstrap.units = replace(bootstrap.units, group_count=round(min(class_sizes(first))))
        found[statistic] = from_draws(statistic, pair, bootstrap, after - before, biased=False)
        if found[statistic].change.method == "none" or min(class_sizes(first)) < 2:
            found[statistic] = without_spread(pair, _cases_that_agree(first, second), settings)
    return found


def _delta(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The delta method, from how far each case moves one model's value more than the other's."""
    found = {}
    for statistic, pair in values.items():
        before, after = (influence_of_every_row(statistic, model.evaluation) for model in (a, b))
        gains = replace(before, of_row=np.round(after.of_row - before.of_row, 14))
        if reach := gains.half_width(settings):
            method = f"paired-{gains.method}"
            found[statistic] = symmetric(statistic, pair, reach, method, settings)
        else:
            is_share = statistic.metric.range == (0, 1)
            largest = (
                1 if is_share else max(np.abs(before.of_row).max(), 2 * abs(pair[1] - pair[0]), 1)
            )
            found[statistic] = without_spread(pair, gains.size, settings, largest)
    return found


def _resample_costs(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """Both models' costs on the same resamples."""
    if _is_reversed(a, b, (_output_of(a), _output_of(b))):
        return _mirrored(_resample_costs, values, a, b, settings)
    bootstrap, (before, after) = resample_costs((a, b), settings)
    found = from_draws(COST, values[COST], bootstrap, after - before, biased=False)
    if found.change.method == "none" and any(values[COST]):
        # Unseen cases may differ, each by the price of an error.
        design = a.evaluation.design
        errors = max(int(design.weights.counts[~a.evaluation.answers.is_right].sum()), 1)
        costliest = max(map(abs, values[COST])) / errors * design.weights.total_cases
        found = without_spread(values[COST], design.independent_size, settings, costliest)
    return {COST: found}


def _corrected_t(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """Nadeau and Bengio's test, on the folds in which both models have a value."""
    from scipy.special import stdtr

    found = {}
    for statistic, pair in values.items():
        gains = b.in_each_fold(statistic) - a.in_each_fold(statistic)
        error, freedom = folds.corrected_error(gains, folds.folds_of(a))
        if error > 0:
            change, reach = float(np.nanmean(gains)), error * settings.student(freedom)
            ends, p_value = (
                (change - reach, change + reach),
                2 * stdtr(freedom, -abs(change) / error),
            )
            estimate = bounded(change, ends, range_of_change(statistic), folds.METHOD)
            found[statistic] = Difference(*pair, estimate, float(p_value))
        elif error == 0 and statistic.metric.is_ratio:
            found[statistic] = without_spread(pair, folds.distinct_cases(a), settings)
        else:
            found[statistic] = unknown(statistic, pair)
    return found


_TESTS: dict[Test, _Test] = {
    Test.MCNEMAR: _mcnemar,
    Test.COUNTS: _resample_counts,
    Test.DELONG: _delong,
    Test.RANKS: _resample_ranks,
    Test.DELTA: _delta,
    Test.COSTS: _resample_costs,
    Test.FOLDS: _corrected_t,
}


def _cases_that_agree(a: Evaluation, b: Evaluation) -> float:
    """How many cases show that two areas never differ: all, if the models rank every one alike."""
    is_same = np.array_equal(a.binary_score.score_places, b.binary_score.score_places)
    return a.design.independent_size if is_same else min(class_sizes(a))


def _is_reversed(a: Model, b: Model, outputs: tuple[Array, Array]) -> bool:
    """Whether to swap two models, so that a seed gives the same resamples either way round.

    It goes by a hash of each case, summed, so the order and the merging of rows change nothing.
    """
    weights = a.evaluation.design.weights
    first, second = zip(
        (a.evaluation.answers.cases.true, b.evaluation.answers.cases.true), outputs, strict=True
    )

    def hashed(*columns: Array) -> int:
        keys = np.zeros(weights.size, np.uint64)
        for column in columns:
            keys ^= (column.astype(np.float64) + 0).view(np.uint64)
            keys = (keys ^ keys >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(29)
        return int(keys @ weights.counts.astype(np.uint64))

    return hashed(*first, *second) > hashed(*second, *first)


def _mirrored(test: _Test, values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    swapped = test({statistic: (y, x) for statistic, (x, y) in values.items()}, b, a, settings)
    return {statistic: found.mirrored() for statistic, found in swapped.items()}
