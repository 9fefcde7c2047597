"""The paired bootstrap: several models on the same resamples of their cases."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.auc import area_metric
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.class_means import ClassMean
from fourfold._intervals.estimate import Settings
from fourfold._intervals.jackknife import contributions_of_groups, without_each_group
from fourfold._intervals.model import Model, Pricing, Refit
from fourfold._intervals.score_bins import ScoreBins
from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.prevalence import scores_at_prevalence
from fourfold._metrics.statistic import COST, Statistic

_MOST_UNITS = 4000
_QUANTILES_OF_BINS = 32
"""Many scores are binned at so many quantiles of each class, since models' bins are crossed."""
_WIDTH_OF_REFIT = 1000
"""About how many numbers it takes to choose a threshold again in one resample."""

Draws: TypeAlias = dict[Statistic, Array]
"""For each statistic, a row for each model and a column for each resample."""


def resample_costs(models: Sequence[Model], settings: Settings) -> tuple[Bootstrap, Array]:
    """Each model's total cost in each resample. A fitted threshold is chosen again in each."""
    first = models[0].evaluation
    pricings = [model.pricing for model in models if model.pricing]
    keys = [first.answers.cases.true]
    for model, pricing in zip(models, pricings, strict=True):
        keys += pricing.pooling_keys if model.refit is None else model.refit.pooling_keys
    units = _shared_units(first, settings, keys)
    totals = [
        _cost_function(pricing, model.refit, units)
        for model, pricing in zip(models, pricings, strict=True)
    ]
    width = _WIDTH_OF_REFIT if any(model.refit for model in models) else 1
    bootstrap = Bootstrap(units, settings, width)
    draws = bootstrap.run(lambda times: {COST: np.array([total(times) for total in totals])})
    return bootstrap, draws[COST]


def _cost_function(
    pricing: Pricing, refit: Refit | None, units: ResamplingUnits
) -> Callable[[Array], Array]:
    """A function from resamples of the units to one model's total cost in each."""
    if refit is None:
        return pricing.resampled(units)
    choose = refit.at_rechosen_threshold(units)

    def total_cost(times: Array) -> Array:
        """The cost of each resample at the threshold that it chooses."""
        counts, cost = choose(times)  # there is no cost if it was chosen by a metric
        return pricing.total_for_counts(counts) if cost is None else cost

    return total_cost


def resample_counts(
    statistics: Collection[Statistic], models: Sequence[Model], settings: Settings
) -> tuple[Bootstrap, Draws]:
    """Statistics of each model's confusion matrix in each resample."""
    bootstrap, _, statistics_of = _paired_counts(statistics, models, settings)
    return bootstrap, bootstrap.run(statistics_of)


def has_tiny_class(statistic: Statistic, models: Sequence[Model]) -> bool:
    """Whether a statistic is a mean over classes of which one is tiny for some model.

    Resamples understate the variance of its differences, since they often lack that class.
    """
    means = (ClassMean.from_statistic(statistic, model.evaluation) for model in models)
    return any(mean is not None and mean.has_tiny_class for mean in means)


def jackknife_counts(
    statistics: Collection[Statistic], models: Sequence[Model], settings: Settings
) -> Draws:
    """What each group of cases (a column) adds to the error of each model's (a row) statistics."""
    bootstrap, units, statistics_of = _paired_counts(statistics, models, settings)
    pseudo_cases = len(bootstrap.units.sizes) - len(units.sizes)

    def without_pseudo_cases(times: Array) -> Draws:
        """The statistics in resamples of the real cases alone."""
        return statistics_of(np.pad(times, ((0, pseudo_cases), (0, 0))))

    return _contributions(units, without_pseudo_cases, bootstrap.width, settings)


def _paired_counts(
    statistics: Collection[Statistic], models: Sequence[Model], settings: Settings
) -> tuple[Bootstrap, ResamplingUnits, Callable[[Array], Draws]]:
    """The models' bootstrap, its units of real cases, and the statistics in its resamples.

    For each model, a fraction of a pseudo-case of each class is added that only this model gets
    wrong. Without them, models that agree on a few cases would seem to agree for certain. The
    fractions add up to one case, but one class's statistic gets a half, as in a binary problem.
    """
    first = models[0].evaluation
    is_multilabel = first.classes.is_multilabel
    keys = [first.answers.cases.true]
    for model in models:
        keys += model.refit.pooling_keys if model.refit else [model.evaluation.answers.pred]
    units = _shared_units(first, settings, keys)
    # A set of labels has no one way of being wrong, so it gets no pseudo-cases.
    true_rows = [] if is_multilabel else np.unique(first.confusion.true).tolist()
    labels = [first.classes.labels[class_index] for class_index in true_rows]
    are_of_single_classes = all(statistic.label is not None for statistic in statistics)
    pseudo_size = 1 / 2 if are_of_single_classes else 1 / max(len(labels), 2)
    miss_weights = np.array([_weight_of_miss(model, labels) for model in models])
    pseudo_weights = pseudo_size * miss_weights * _cases_that_change_together(models)
    matrix_functions = [
        _matrix_function(
            models, index, units, model.evaluation.classes.indexes_of(labels), pseudo_weights
        )
        for index, model in enumerate(models)
    ]

    def statistics_of(times: Array) -> Draws:
        """Every model's statistics in a batch of resamples."""
        resampled = [
            (model.evaluation, matrices_of(times))
            for model, matrices_of in zip(models, matrix_functions, strict=True)
        ]
        draws = {}
        for statistic in statistics:
            by_model = [
                statistic.at_risk(evaluation.risk).value_for(matrices, evaluation.classes)
                for evaluation, matrices in resampled
            ]
            draws[statistic] = np.stack(by_model)
        return draws

    sizes = np.append(units.sizes, np.full(len(models) * len(labels), pseudo_size))
    width = len(first.classes.labels) if is_multilabel else first.confusion.size
    if any(model.refit for model in models):
        width = max(width, _WIDTH_OF_REFIT)
    bootstrap = Bootstrap(replace(units, sizes=sizes), settings, width)
    return bootstrap, units, statistics_of


def _weight_of_miss(model: Model, labels: Sequence[Label]) -> Array:
    """For each of some true classes, what a case should weigh if a model gets it wrong."""
    counts = model.evaluation.confusion.label_counts
    places = model.evaluation.classes.indexes_of(labels)
    if model.evaluation.design.strata is not None:
        return np.array(list(map(model.evaluation.stratified_table.weight_of_miss, places)))
    return np.asarray(np.nan_to_num(counts.outcome(["fn"]).expected_weight[places]) * counts.unit)


def _cases_that_change_together(models: Sequence[Model]) -> float:
    """How many rows a pseudo-case stands for, since the cases of a group may change as one.

    It is one effective case: as many rows as the design effect of the models' errors. But it is no
    more than the rows of a group in which the models were typically seen to differ.
    """
    design = models[0].evaluation.design
    if not design.is_grouped:
        return 1
    is_right = np.array([model.evaluation.answers.is_right for model in models])
    effects = [design.design_effect(of_model, ~of_model) for of_model in is_right]
    rows = max(effect.observed for effect in effects if effect)
    changed_rows = np.flatnonzero(is_right.any(0) & ~is_right.all(0))
    if len(changed_rows):
        rows = min(rows, design.take(changed_rows).cases_per_group)
    return max(rows, 1)


def _matrix_function(
    models: Sequence[Model],
    index: int,
    units: ResamplingUnits,
    pseudo_classes: Array,
    pseudo_weights: Array,
) -> Callable[[Array], SparseConfusion]:
    """A function from resamples to the matrices of `models[index]`, at the target prevalence.

    A resample has a row for each of the units, and then for each model a row for a pseudo-case of
    each of `pseudo_classes`. A model gets its own pseudo-cases wrong, and the others' right.
    `pseudo_weights` has their weights, by model and class.
    """
    model = models[index]
    evaluation = model.evaluation
    counts = evaluation.confusion.counts
    row_amounts = evaluation.design.weights.amounts
    if not len(pseudo_classes):
        return units.matrix(counts, evaluation.answers.row_cells, row_amounts)
    if model.refit is None:
        true = counts.true
        pred = counts.pred
        cell_amounts = units.table(evaluation.answers.row_cells, row_amounts, len(true))
    else:
        positive = evaluation.classes.positive_index or 0
        negative = 1 - positive
        true = np.array([positive, negative, positive, negative])
        pred = np.array([positive, positive, negative, negative])
        choose = model.refit.at_rechosen_threshold(units)

        def cell_amounts(times: Array) -> Array:
            """The four counts of each resample at the threshold that it chooses."""
            chosen, _ = choose(times)
            return np.stack([chosen.tp, chosen.fp, chosen.fn, chosen.tn])

    if len(pseudo_classes) > 1:
        wrong_classes = np.roll(pseudo_classes, 1)
    else:
        wrong_classes = (pseudo_classes + 1) % max(counts.size, 2)
    true = np.concatenate([true, pseudo_classes, pseudo_classes])
    pred = np.concatenate([pred, wrong_classes, pseudo_classes])
    unit_count = len(units.sizes)

    def matrices(times: Array) -> SparseConfusion:
        """The model's matrix in each resample, with the pseudo-cases."""
        pseudo_times = times[unit_count:].reshape(len(models), len(pseudo_classes), -1)
        pseudo = pseudo_weights[:, :, None] * pseudo_times
        wrong = pseudo[index]
        right = pseudo.sum(0) - wrong
        amounts = np.concatenate([cell_amounts(times[:unit_count]), wrong, right])
        return evaluation.adjust_to_prevalence(SparseConfusion(counts.size, true, pred, amounts))

    return matrices


def resample_ranks(
    statistic: Statistic, models: Sequence[Evaluation], settings: Settings
) -> tuple[Bootstrap, Array]:
    """A metric of each model's ranking in each resample, from bins of its scores."""
    bootstrap, areas = _paired_ranks(statistic, models, settings)
    draws = bootstrap.run(areas)[statistic]
    binned_values = areas(bootstrap.units.original_sample)[statistic]
    values = np.array([[model.value(statistic)] for model in models])
    return bootstrap, draws - binned_values + values  # binning moves all the resamples alike


def is_weighted_average_precision(statistic: Statistic, model: Evaluation) -> bool:
    """Whether a statistic is an average precision of weighted or reweighted cases.

    A few heavy negatives with high scores then decide it. No resample has a negative that scores
    above those that were seen, so resamples understate the variance of its differences.
    """
    return statistic.name == "average_precision" and model.design.has_unequal_weights_or_prevalence


def jackknife_ranks(
    statistic: Statistic, models: Sequence[Evaluation], settings: Settings
) -> Array:
    """What each group of cases (a column) adds to the error of each model's (a row) area."""
    bootstrap, areas = _paired_ranks(statistic, models, settings)
    return _contributions(bootstrap.units, areas, bootstrap.width, settings)[statistic]


def _contributions(
    units: ResamplingUnits,
    statistics_of: Callable[[Array], Draws],
    width: int,
    settings: Settings,
) -> Draws:
    """Each group's contribution to each statistic, or 0 if that is undefined without the group."""
    values = statistics_of(units.original_sample)
    without_each = without_each_group(units, statistics_of, width, settings.seed)
    return {
        statistic: np.nan_to_num(contributions_of_groups(value, without_each[statistic]))
        for statistic, value in values.items()
    }


def _paired_ranks(
    statistic: Statistic, models: Sequence[Evaluation], settings: Settings
) -> tuple[Bootstrap, Callable[[Array], Draws]]:
    """The models' bootstrap, and a metric of their binned scores in its resamples."""
    metric = area_metric(statistic)
    design = models[0].design
    scores = [model.binary_score for model in models]
    bins_by_model = [
        ScoreBins.for_metric(score.score_table, metric, _QUANTILES_OF_BINS) for score in scores
    ]
    cells_by_model = list(map(ScoreBins.cells_of, bins_by_model, scores))
    units = _shared_units(models[0], settings, cells_by_model)
    tables = [
        units.table(cells, design.weights.amounts, 2 * bins.size)
        for cells, bins in zip(cells_by_model, bins_by_model, strict=True)
    ]

    def areas(times: Array) -> Draws:
        """Every model's metric in a batch of resamples, at the target prevalence."""
        by_model = [
            metric.compute(scores_at_prevalence(bins.counts(table(times)), design.prevalence))
            for bins, table in zip(bins_by_model, tables, strict=True)
        ]
        return {statistic: np.stack(by_model)}

    return Bootstrap(units, settings, width=bins_by_model[0].size), areas


def _shared_units(
    evaluation: Evaluation, settings: Settings, keys: Sequence[Array]
) -> ResamplingUnits:
    """The units that all the models are resampled by. `keys` hold what any model sees of a row."""
    return evaluation.design.resampling_units(settings.seed, *keys, most=_MOST_UNITS)
