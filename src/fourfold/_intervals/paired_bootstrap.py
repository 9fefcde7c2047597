"""Several models on the same resamples of their cases."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Settings
from fourfold._intervals.model import Model, Pricing
from fourfold._intervals.score_bins import ScoreBins
from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.prevalence import scores_at_prevalence
from fourfold._metrics.statistic import COST, Statistic

_MOST_UNITS = 4000

Draws: TypeAlias = dict[Statistic, Array]
"""For each statistic, a row for each model and a column for each resample."""


def resample_costs(models: Sequence[Model], settings: Settings) -> tuple[Bootstrap, Array]:
    """Each model's total cost, at its own cheapest threshold again if it was at that."""
    first, prices = models[0].evaluation, [m.pricing for m in models if m.pricing]
    keys = [key for m, own in zip(models, prices, strict=True) for key in (m.refit or own).keys]
    units = _units(first, settings, [first.answers.cases.true, *keys])

    def priced(model: Model, pricing: Pricing) -> Callable[[Array], Array]:
        if model.refit is None:
            return pricing.resampled(units)
        chosen = model.refit.at_own_choice(units)

        def total(times: Array) -> Array:
            counts, cost = chosen(times)  # which has no cost if it was chosen by a metric
            return pricing.of_counts(counts) if cost is None else cost

        return total

    totals = list(map(priced, models, prices))
    bootstrap = Bootstrap(units, settings, width=1000 if any(m.refit for m in models) else 1)
    draws = bootstrap.run(lambda times: {COST: np.array([total(times) for total in totals])})
    return bootstrap, draws[COST]


def resample_counts(
    statistics: Collection[Statistic], models: Sequence[Model], settings: Settings
) -> tuple[Bootstrap, Draws]:
    """Statistics of each model's matrix.

    For each model, half an imagined case of each class is one that only this model gets wrong.
    Without them, models that agree on a few cases would seem to agree for certain.
    """
    first = models[0].evaluation
    own = [m.refit.keys if m.refit else [m.evaluation.answers.pred] for m in models]
    keys = [first.answers.cases.true, *(key for keys in own for key in keys)]
    units = _units(first, settings, keys)
    # A set of labels has no one way of being wrong.
    occurring = [] if first.classes.is_multilabel else np.unique(first.confusion.true).tolist()
    labels = [first.classes.labels[row] for row in occurring]
    share = 1 / max(len(labels), 2)
    cases = units.group_count or first.design.weights.effective_size
    each = first.design.weights.total / cases * share
    matrices = [
        _matrices(
            model, units, model.evaluation.classes.rows_of(labels), each, (place, len(models))
        )
        for place, model in enumerate(models)
    ]

    def of_draws(times: Array) -> Draws:
        drawn = [
            (model.evaluation, matrix(times))
            for model, matrix in zip(models, matrices, strict=True)
        ]
        return {
            s: np.stack([s.at_risk(e.risk).of_counts(counts, e.classes) for e, counts in drawn])
            for s in statistics
        }

    sizes = np.append(units.sizes, np.full(len(models) * len(labels), share))
    cells = len(first.classes.labels) if first.classes.is_multilabel else first.confusion.size
    width = max(cells, *(1000 for model in models if model.refit), 1)
    bootstrap = Bootstrap(replace(units, sizes=sizes), settings, width=width)
    return bootstrap, bootstrap.run(of_draws)


def resample_ranks(
    statistic: Statistic, models: Sequence[Evaluation], settings: Settings
) -> tuple[Bootstrap, Array]:
    """A metric of each model's ranking, from bins of its scores."""
    metric, design = statistic.metric, models[0].design
    assert isinstance(metric, AreaMetric)
    bins = [ScoreBins.for_metric(model.scores, metric, 32) for model in models if model.scores]
    cells = [own.cells_of(model.binary_score) for own, model in zip(bins, models, strict=True)]
    units = _units(models[0], settings, cells)
    tables = [
        units.table(c, design.weights.amounts, 2 * b.size) for c, b in zip(cells, bins, strict=True)
    ]

    def of_draws(times: Array) -> Draws:
        counts = (own.counts(table(times)) for own, table in zip(bins, tables, strict=True))
        restated = (scores_at_prevalence(each, models[0].design.prevalence) for each in counts)
        return {statistic: np.stack(list(map(metric.compute, restated)))}

    bootstrap = Bootstrap(units, settings, width=bins[0].size)
    draws, undrawn = bootstrap.run(of_draws), of_draws(np.ones((len(units.sizes), 1)))
    values = np.array([[model.value(statistic)] for model in models])
    return bootstrap, draws[statistic] - undrawn[statistic] + values  # binning moves all alike


def _units(evaluation: Evaluation, settings: Settings, keys: Sequence[Array]) -> ResamplingUnits:
    return evaluation.design.resampling_units(settings.seed, *keys, most=_MOST_UNITS)


def _matrices(
    model: Model, units: ResamplingUnits, right: Array, each: float, place: tuple[int, int]
) -> Callable[[Array], SparseConfusion]:
    """A function from how often each unit is drawn to a model's matrix, at its prevalence."""
    evaluation, real = model.evaluation, len(units.sizes)
    counts, (own, models) = evaluation.confusion.counts, place
    if not len(right):
        return units.matrix(counts, evaluation.answers.row_cells, evaluation.design.weights.amounts)
    if model.refit is None:
        true, pred = counts.true, counts.pred
        amounts = units.table(
            evaluation.answers.row_cells, evaluation.design.weights.amounts, len(true)
        )
    else:
        yes = evaluation.classes.positive_row or 0
        true, pred = np.array([[yes, 1 - yes, yes, 1 - yes], [yes, yes, 1 - yes, 1 - yes]])
        chosen = model.refit.at_own_choice(units)

        def amounts(times: Array) -> Array:
            c = chosen(times)[0]
            return np.stack([c.tp, c.fp, c.fn, c.tn])

    wrong = np.roll(right, 1) if len(right) > 1 else (right + 1) % max(counts.size, 2)
    true, pred = np.concatenate([true, right, right]), np.concatenate([pred, wrong, right])

    def matrix(times: Array) -> SparseConfusion:
        imagined = each * times[real:].reshape(models, len(right), -1)
        cells = np.concatenate(
            [amounts(times[:real]), imagined[own], imagined.sum(0) - imagined[own]]
        )
        return evaluation.adjust_to_prevalence(SparseConfusion(counts.size, true, pred, cells))

    return matrix
