"""A confusion table of grouped cases, as the fewer and heavier independent cases that it is worth.

The allowances for a small sample, such as for an unseen heavy miss or a class of one case, count
cases. If errors come several at a time, as in the runs of one case or the pixels of one image, they
must count those bundles instead. So each class's cases are divided by their design effect: Rao and
Scott (1992), "A simple method for the analysis of clustered binary data", Biometrics.
"""

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.variance import cautious_design_effect
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.label_sets import SetConfusion
from fourfold._metrics.statistic import count_metric
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.outcome import NOTABLY_HEAVIER

_FEW_BUNDLES = 20
"""With so many hits and misses in every class, the groups' own variance needs no allowance."""


def in_bundles(evaluation: Evaluation) -> Evaluation | None:
    """Grouped answers as independent bundles of cases, or None if that would change little."""
    table = evaluation.confusion
    if _fewest_of_an_outcome(table) >= _FEW_BUNDLES * evaluation.design.cases_per_group:
        return None
    effects = _design_effect_of_each_cell(evaluation)
    if effects.max() < NOTABLY_HEAVIER:
        return None
    bundled = evaluation.with_cell_weights(table.weights.in_bundles(effects))
    return bundled if _fewest_of_an_outcome(bundled.confusion) < _FEW_BUNDLES else None


def _fewest_of_an_outcome(table: ConfusionTable) -> float:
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

    def effect_on(of_cell: Array) -> Array:
        """Each class's variance by group over that by case, for a value that goes by the cell."""
        by_group = evaluation.design.variance_of_each_part(of_cell[cell_of_row], class_of_row)
        return ratio(by_group, independent.variance_of_each_part(of_cell, class_of_cell))

    shares = table.weights.amounts / table.total
    residuals = errors - ratio(by_class(shares * errors), by_class(shares))[class_of_cell]
    ones = np.ones(table.size)
    if_alike = np.fmax(effect_on(ones), 1)
    sizes = ratio(by_class(shares) ** 2, independent.variance_of_each_part(ones, class_of_cell))
    groups = sizes / if_alike
    observed = effect_on(residuals) * ratio(groups, groups - 1)  # with Bessel's correction
    observed = np.where((groups >= 2) & ~np.isnan(observed), observed, if_alike)
    squares = np.square(independent.contributions(residuals))
    terms = ratio(by_class(squares) ** 2, by_class(squares**2 / table.weights.effective_counts))
    effects = cautious_design_effect(observed, if_alike, np.nan_to_num(terms))
    # The last digits depend on the order of the rows, and could turn the rounding of a count.
    return np.asarray(effects.round(6)[class_of_cell])


def _classes_and_errors(table: ConfusionTable) -> tuple[Array, Array]:
    """Each stored cell's true class and number of errors. Sets of labels count as one class."""
    counts = table.counts
    if isinstance(counts, SetConfusion):
        return np.zeros(table.size, np.intp), counts.by_cell.fp + counts.by_cell.fn
    return table.true, table.true != table.pred
