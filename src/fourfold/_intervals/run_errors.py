"""How the draw of the cases moves each run's value of a statistic: together, and apart.

The runs of a model are a table with a row for each run and a column for each independent unit,
which is a case or a group of cases. An entry is what that unit adds to that run's sampling error.
"""

import math
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import StatisticKind
from fourfold._data.variance import corrected_for_leverage
from fourfold._intervals.influence import Influence, influence_on
from fourfold._intervals.jackknife import RANDOM_GROUPS, contributions_of_groups
from fourfold._intervals.model import Model
from fourfold._kernels import Array
from fourfold._metrics.entry import ScoreMetric
from fourfold._metrics.statistic import COST, Statistic
from fourfold._support.records import record

_RELATIVE_STEP = 1e-5
"""By what share of itself a cell is changed, to find the derivative of a statistic of counts."""
_CELLS_AT_ONCE = 250
_MOST_TRUE_CLASSES = 50
"""A matrix of more true classes, or sets of labels, has too many cells to change one by one."""


@record()
class CaseErrors:
    """The sampling error that the cases give to a statistic's mean over a model's runs."""

    of_mean: Array
    """What each unit adds to the error of the mean. Compared models have the same units."""
    residual_variance: float
    """The variance that the mean has because the runs disagree case by case.

    It is the residual mean square of the two-way table, and is also part of the runs' spread.
    """
    unit_count: float
    """How many equal, independent units the cases are worth."""

    @classmethod
    def from_runs(cls, errors_by_run: Iterable[Array], unit_count: float) -> "CaseErrors":
        """The summary of a table with a row for each run, which is taken a row at a time."""
        rows = iter(errors_by_run)
        total = next(rows).copy()
        sum_of_squares = float(total @ total)
        run_count = 1
        for errors in rows:
            total += errors
            sum_of_squares += float(errors @ errors)
            run_count += 1
        residual_squares = max(sum_of_squares - float(total @ total) / run_count, 0)
        residual_variance = residual_squares / (run_count * max(run_count - 1, 1))
        return cls(total / run_count, residual_variance, unit_count)


_KNOWN: WeakKeyDictionary[Model, dict[int, dict[Statistic, CaseErrors]]] = WeakKeyDictionary()
"""The errors of each living model by seed, which each pair that it is in would work out again."""


def case_errors(
    statistics: Sequence[Statistic], model: Model, seed: int
) -> dict[Statistic, CaseErrors]:
    """The errors of some statistics, each of which must have a finite mean over the runs.

    They come from each row's influence or, for a statistic without one, from the jackknife.
    """
    known = _KNOWN.setdefault(model, {}).setdefault(seed, {})
    without_influence = []
    for statistic in statistics:
        if statistic in known:
            continue
        if _has_influence(statistic, model.evaluation):
            known[statistic] = _by_influence(statistic, model)
        else:
            without_influence.append(statistic)
    if without_influence:
        known |= _by_jackknife(without_influence, model, seed)
    return {statistic: known[statistic] for statistic in statistics}


def _has_influence(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether each row's influence on a statistic can be had. All compared models agree on it."""
    if statistic == COST:
        return True
    kind = evaluation.kind_of(statistic)
    if kind is StatisticKind.COUNTS:
        return (
            statistic.label is not None
            or len(np.unique(evaluation.cases.true)) <= _MOST_TRUE_CLASSES
        )
    if kind in (StatisticKind.MEAN, StatisticKind.MEAN_AREA):
        return statistic.average != "worst_class"
    metric = statistic.metric
    return (
        isinstance(metric, ScoreMetric) and metric.influence is not None and not statistic.average
    )


def _by_influence(statistic: Statistic, model: Model) -> CaseErrors:
    """A statistic's errors by linearisation, from each row's influence on its own run."""
    whole = model.evaluation.design

    def errors_of(run: Model) -> Array:
        """What each unit adds to the error of one run."""
        influence = _influence_on_run(statistic, run)
        errors = influence.design.contributions_by_group_code(influence.of_row, whole)
        errors[~np.isfinite(errors)] = 0
        shares = influence.design.contributions_by_group_code(np.ones(1), whole)
        return np.asarray(corrected_for_leverage(errors, shares) * model.scale_from(run, statistic))

    runs = zip(model.replicate_models, model.in_each_replicate(statistic), strict=True)
    with_values = [run for run, value in runs if run is not None and not math.isnan(value)]
    return CaseErrors.from_runs(map(errors_of, with_values), whole.independent_size)


def _influence_on_run(statistic: Statistic, run: Model) -> Influence:
    """Each row's influence on a statistic of one run. It is 0 if that counts as the worst value."""
    cases = run.evaluation.cases
    value = run.pooled(statistic)
    if math.isnan(value):
        return Influence(np.zeros(cases.row_count), cases.design)
    if statistic == COST:
        assert run.pricing is not None
        total_if_all_alike = run.pricing.priced_cases.paid * cases.design.weights.total
        return Influence.from_cases(total_if_all_alike - value, cases)
    problem, simpler = run.evaluation.simplest_problem_for(statistic)
    if problem.kind_of(simpler) is StatisticKind.COUNTS:
        return _influence_on_counts(simpler, problem)
    return influence_on(simpler, value, problem)


def _influence_on_counts(statistic: Statistic, evaluation: Evaluation) -> Influence:
    """Each row's influence on a statistic of counts, from the derivative in the row's cell."""
    counts = evaluation.confusion.counts
    amounts = counts.amounts.astype(np.float64)

    def values_with(factors: Array) -> Array:
        """The statistic for each column of factors, by which the cells are multiplied."""
        changed = evaluation.adjust_to_prevalence(counts.with_amounts(amounts[:, None] * factors))
        return statistic.value_for(changed, evaluation.classes)

    changes = []
    for first in range(0, len(amounts), _CELLS_AT_ONCE):
        cells = min(_CELLS_AT_ONCE, len(amounts) - first)
        steps = _RELATIVE_STEP * np.eye(len(amounts), cells, -first)
        changes.append(values_with(1 + steps) - values_with(1 - steps))
    shares = amounts / amounts.sum()
    derivatives = np.concatenate(changes) / (2 * _RELATIVE_STEP * shares)
    of_cell = derivatives - shares @ derivatives
    return Influence(of_cell[evaluation.answers.row_cells], evaluation.design)


def _by_jackknife(
    statistics: Sequence[Statistic], model: Model, seed: int
) -> dict[Statistic, CaseErrors]:
    """Some statistics' errors by the delete-a-group jackknife. The units are random sets of cases.

    Kott (2001), "The delete-a-group jackknife", Journal of Official Statistics.
    """
    unit_of_row = model.evaluation.design.random_groups(RANDOM_GROUPS, seed)
    unit_count = int(unit_of_row.max()) + 1
    rows_of_runs = model.replicates.rows()
    values = np.full((len(statistics), len(rows_of_runs), unit_count), math.nan)
    for run, rows in enumerate(rows_of_runs):
        for unit in range(unit_count):
            rest = model.at_same_prevalence(rows[unit_of_row[rows] != unit])
            if rest is not None:
                values[:, run, unit] = [
                    rest.pooled(statistic) * model.scale_from(rest, statistic)
                    for statistic in statistics
                ]
    equal_units = min(unit_count, model.evaluation.design.independent_size)
    errors = {}
    for statistic, by_run in zip(statistics, values, strict=True):
        has_value = ~np.isnan(model.in_each_replicate(statistic))
        left_out = np.ma.masked_invalid(by_run[has_value])
        centres = left_out.mean(axis=1, keepdims=True).filled(0)
        contributions = contributions_of_groups(
            centres, np.where(left_out.mask, centres, left_out.data)
        )
        errors[statistic] = CaseErrors.from_runs(contributions, equal_units)
    return errors
