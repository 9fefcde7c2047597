"""A confusion table of grouped cases, at each class's effective sample size.

The allowances for a small sample, such as for an unseen heavy miss or a class of one case, count
independent cases. But errors may come several at a time, as in the runs of one case or the pixels
of one image. So each class's cases are divided by their design effect: Rao and Scott (1992), "A
simple method for the analysis of clustered binary data", Biometrics.
"""

from dataclasses import replace

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.variance import cautious_design_effect
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.label_sets import SetConfusion
from fourfold._metrics.statistic import count_metric
from fourfold._tables.confusion import ConfusionTable

_ENOUGH_OF_EACH_OUTCOME = 20
"""With so many effective hits and misses in every class, the jackknife needs no allowance."""
_NOTABLE_EFFECT = 1.25


def at_effective_size(evaluation: Evaluation) -> Evaluation | None:
    """The confusion table as independent cases, with each class's divided by its design effect.

    It is None if the effects are small, or if every class keeps enough hits and misses.
    """
    table = evaluation.confusion
    largest_effect = evaluation.design.cases_in_largest_group
    if _fewest_hits_or_misses(table) >= _ENOUGH_OF_EACH_OUTCOME * largest_effect:
        return None
    effects = _design_effect_of_each_cell(evaluation)
    if effects.max() < _NOTABLE_EFFECT:
        return None
    effective = replace(table, weights=table.weights.with_fewer_cases(effects))
    if _fewest_hits_or_misses(effective) >= _ENOUGH_OF_EACH_OUTCOME:
        return None
    return evaluation.as_independent(effective)


def _fewest_hits_or_misses(table: ConfusionTable) -> float:
    """The smallest effective number of hits, or of misses, among the classes that have cases."""
    hits, misses = table.label_counts.hits_and_misses(count_metric("recall"))
    has_cases = hits.cases + misses.cases > 0
    counts = [ratio(outcome.amount, outcome.cautious_weight) for outcome in (hits, misses)]
    return float(np.nan_to_num(np.minimum(*counts))[has_cases].min(initial=np.inf))


def _design_effect_of_each_cell(evaluation: Evaluation) -> Array:
    """For each stored cell, the groups' design effect on the errors of its true class."""
    table = evaluation.confusion
    class_of_cell, errors = _classes_and_errors(table)
    cell_of_row = evaluation.answers.row_cells
    class_of_row = class_of_cell[cell_of_row]
    independent = SamplingDesign(table.weights)

    def by_class(of_cell: Array) -> Array:
        """Each class's sum of a value for each cell."""
        return np.bincount(class_of_cell, of_cell)

    def design_effect_on(of_cell: Array) -> Array:
        """Each class's variance by group over that by case, for a value that goes by the cell."""
        by_group = evaluation.design.variance_of_each_part(of_cell[cell_of_row], class_of_row)
        return ratio(by_group, independent.variance_of_each_part(of_cell, class_of_cell))

    shares = table.weights.amounts / table.total
    residuals = errors - ratio(by_class(shares * errors), by_class(shares))[class_of_cell]

    # A constant has an intraclass correlation of 1, so its design effect is the cases per group.
    constant = np.ones(table.size)
    effect_if_alike = np.fmax(design_effect_on(constant), 1)
    squared_shares = independent.variance_of_each_part(constant, class_of_cell)
    effective_groups = ratio(by_class(shares) ** 2, squared_shares) / effect_if_alike

    bessel_correction = ratio(effective_groups, effective_groups - 1)
    observed = design_effect_on(residuals) * bessel_correction
    is_estimable = (effective_groups >= 2) & ~np.isnan(observed)
    observed = np.where(is_estimable, observed, effect_if_alike)

    squares = np.square(independent.contributions(residuals))
    fourth_powers = np.square(squares) / table.weights.effective_counts
    effective_terms = np.nan_to_num(ratio(by_class(squares) ** 2, by_class(fourth_powers)))
    effects = cautious_design_effect(observed, effect_if_alike, effective_terms)
    # The last digits depend on the order of the rows, and could turn the rounding of a count.
    return np.asarray(effects.round(6)[class_of_cell])


def _classes_and_errors(table: ConfusionTable) -> tuple[Array, Array]:
    """Each stored cell's true class and number of errors. Sets of labels count as one class."""
    counts = table.counts
    if isinstance(counts, SetConfusion):
        return np.zeros(table.size, np.intp), counts.by_cell.fp + counts.by_cell.fn
    return table.true, table.true != table.pred
