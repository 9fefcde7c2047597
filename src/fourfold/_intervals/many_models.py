"""Every pair among several models, corrected so that all the verdicts hold at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._intervals.auc import class_sizes
from fourfold._intervals.delta import Influence, influence_of_every_row
from fourfold._intervals.difference import Difference
from fourfold._intervals.estimate import Settings, bounded, holm
from fourfold._intervals.model import Model
from fourfold._intervals.paired import (
    Test,
    among_many,
    differences,
    placed_rows,
    simpler_problem,
    suitable_test,
)
from fourfold._intervals.paired_bootstrap import resample_costs, resample_counts, resample_ranks
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic

_DRAWS = 20_000
_FEWEST_ERRORS = 5
"""Fewer count as this many, or t would be too wide to tell any two models apart."""


@dataclass(frozen=True)
class Pair:
    """A difference between two of several models. Its p-value is that of this pair by itself."""

    difference: Difference
    adjusted_p_value: float
    is_clear: bool
    level: float
    """The level that its interval has by itself, so that those of all pairs hold together."""


Pairs: TypeAlias = dict[tuple[int, int], Pair]
"""By the places of the two models, the earlier first."""


def every_pair(statistic: Statistic, models: Sequence[Model], settings: Settings) -> Pairs:
    """Each later model's difference from each earlier one, among three or more."""
    places = list(combinations(range(len(models)), 2))
    has_folds = suitable_test(statistic, models) is Test.FOLDS
    pairs = {} if has_folds else _by_max_t(statistic, models, settings, len(places))
    strict = replace(settings, level=1 - (1 - settings.level) / len(places))
    rest = {
        (a, b): among_many([statistic], models[a], models[b], strict)[statistic]
        for a, b in places
        if (a, b) not in pairs
    }
    own = [found.p_value for found in rest.values()]
    # Beside pairs that the largest t-statistic has judged, only Bonferroni's correction holds.
    corrected = holm(own) if has_folds else [min(p_value * len(places), 1) for p_value in own]
    for (place, found), adjusted in zip(rest.items(), corrected, strict=True):
        pairs[place] = Pair(found, adjusted, adjusted < 1 - settings.level, strict.level)
    return {place: pairs[place] for place in places}


def _by_max_t(
    statistic: Statistic, models: Sequence[Model], settings: Settings, tests: int
) -> Pairs:
    """The pairs whose difference has a spread, judged by the largest that noise gives among all."""
    from scipy.special import stdtr

    values = {
        at: v for at, model in enumerate(models) if math.isfinite(v := model.value(statistic))
    }
    if len(values) < 2:
        return {}
    covariance, freedom = _covariance(statistic, [models[at] for at in values], settings)
    own = np.diag(covariance)
    variances = own[:, None] + own - 2 * covariance
    errors = np.sqrt(np.where(variances > 1e-12 * (own[:, None] + own), variances, np.nan))
    if np.isnan(errors).all():
        return {}
    largest = _largest_by_chance(covariance, errors, freedom, settings.seed)
    critical = float(np.quantile(largest, settings.level))
    level, pairs = min(2 * NormalDist().cdf(critical) - 1, 1 - 1e-12), {}
    is_exact = suitable_test(statistic, models) is Test.MCNEMAR
    for (row, a), (column, b) in combinations(enumerate(values), 2):
        change, error = values[b] - values[a], float(errors[row, column])
        if math.isnan(error):
            continue
        p_value = 2 * float(stdtr(freedom, -abs(change) / error))
        if is_exact:
            p_value = differences([statistic], models[a], models[b], settings)[statistic].p_value
        beyond = (_DRAWS - int(largest.searchsorted(abs(change) / error)) + 1) / (_DRAWS + 1)
        adjusted = max(p_value, min(beyond, p_value * tests))
        span, reach = statistic.metric.high - statistic.metric.low, critical * error
        estimate = bounded(change, (change - reach, change + reach), (-span, span), "max-t")
        found = Difference(values[a], values[b], estimate, p_value)
        is_clear = replace(found, p_value=adjusted).is_clear(settings)
        pairs[a, b] = Pair(found, adjusted, is_clear, level)
    return pairs


def _largest_by_chance(covariance: Array, errors: Array, freedom: float, seed: int) -> Array:
    """Draws of the largest t-statistic among the pairs of equal models, in ascending order."""
    random, largest = np.random.default_rng(seed), np.zeros(_DRAWS)
    sizes, directions = np.linalg.eigh(covariance)
    # The symmetric root does not hang on the signs that the solver happens to give.
    root = directions * np.sqrt(sizes.clip(0)) @ directions.T
    noise = root @ random.standard_normal((len(root), _DRAWS))
    for own, to_others in zip(noise, errors, strict=True):
        largest = np.fmax(largest, np.fmax.reduce(np.abs(noise - own) / to_others[:, None]))
    if math.isfinite(freedom):
        largest /= np.sqrt(random.chisquare(freedom, _DRAWS) / freedom)
    return np.sort(largest)


def _covariance(
    statistic: Statistic, models: Sequence[Model], settings: Settings
) -> tuple[Array, float]:
    """How the models' values vary together from sample to sample, and its degrees of freedom."""
    statistic, models = simpler_problem(statistic, models) or (statistic, models)
    evaluations, cases = [model.evaluation for model in models], models[0].evaluation.cases
    match suitable_test(statistic, models):
        case Test.MCNEMAR:
            # One more case is imagined for each model, that only it gets wrong.
            right = np.array([each.answers.is_right for each in evaluations], np.float64)
            imagined = np.eye(len(models)) / cases.design.weights.total_cases**2
            return _of_means(right, cases.design.weights) + imagined, math.inf
        case Test.DELONG:
            placed, sides = np.array(list(map(placed_rows, evaluations))), (True, False)
            by_class = [np.flatnonzero(cases.is_positive == side) for side in sides]
            parts = [
                _of_means(placed[:, some], cases.design.weights.take(some)) for some in by_class
            ]
            return parts[0] + parts[1], math.inf
        case Test.DELTA:
            each = [influence_of_every_row(statistic, e) for e in evaluations]
            return _of_influences(each), min(influence.freedom for influence in each)
        case Test.RANKS:
            bootstrap, draws = resample_ranks(statistic, evaluations, settings)
            return _of_draws(draws), _freedom(bootstrap.count, min(class_sizes(evaluations[0])))
        case Test.COSTS:
            bootstrap, draws = resample_costs(models, settings)
            deciding = min(model.pricing.deciding_cases for model in models if model.pricing)
            deciding = max(min(bootstrap.units.group_count or math.inf, deciding), _FEWEST_ERRORS)
            return _of_draws(draws), deciding - 1
        case _:
            bootstrap, by_statistic = resample_counts([statistic], models, settings)
    errors = np.mean(
        [cases.design.weights.take(~e.answers.is_right).effective_size for e in evaluations]
    )
    deciding = min(bootstrap.units.group_count or math.inf, max(float(errors), _FEWEST_ERRORS))
    return _of_draws(by_statistic[statistic]), _freedom(bootstrap.count, deciding)


def _freedom(resamples: int, cases: float) -> float:
    """That of a resampled covariance, in which the noise of few resamples and few cases adds up."""
    return max(1 / sum(1 / max(count - 1, 1) for count in (resamples, cases)), 1)


def _of_means(values: Array, weights: Weights) -> Array:
    """The covariance of the weighted means of several rows of values."""
    cases, deviations = (
        weights.effective_size,
        values - values @ weights.amounts[:, None] / weights.total,
    )
    moves = deviations * (weights.norms / weights.total)
    return np.asarray(moves @ moves.T * (cases / (cases - 1) if cases >= 2 else math.nan))


def _of_influences(each: Sequence[Influence]) -> Array:
    moves, size = np.array([influence.moves for influence in each]), each[0].size
    return np.asarray(moves @ moves.T * (size / (size - 1) if size >= 2 else math.nan))


def _of_draws(draws: Array) -> Array:
    defined = draws[:, np.isfinite(draws).all(0)]
    return np.cov(defined) if defined.shape[1] > 1 else np.full((len(draws),) * 2, math.nan)
