"""Intervals for metrics of counts when the cases come in groups, by the delete-a-group jackknife.

Unlike the bootstrap, the jackknife does not understate the variance when a few groups are large.
MacKinnon, Nielsen and Webb (2023), "Fast and reliable jackknife and bootstrap methods for
cluster-robust inference", Journal of Applied Econometrics.
"""

import numpy as np

from fourfold._columns.weights import Weights, joint_norm
from fourfold._data.evaluation import Evaluation
from fourfold._data.variance import effective_terms
from fourfold._intervals.bootstrap import most_resamples
from fourfold._intervals.confusion import (
    by_jeffreys,
    informative_groups,
    is_biased,
    numbers_per_matrix,
    statistics_of,
)
from fourfold._intervals.estimate import (
    Estimate,
    Estimates,
    Settings,
    Values,
    bounded,
    implied_standard_error,
    widened_to_cover,
)
from fourfold._intervals.jackknife import contributions_of_groups, without_each_group
from fourfold._intervals.proportions import as_proportion_of, ends_within
from fourfold._intervals.spread import FEWEST_DEGREES_OF_FREEDOM
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic

METHOD = "group-jackknife"


def by_jackknife(
    if_independent: Estimates, evaluation: Evaluation, settings: Settings
) -> Estimates:
    """Each statistic's interval with groups, from that which independent cases would give it.

    The result is never the narrower of the two, so it keeps what that one allows for: empty cells,
    unseen weights and rare classes.
    """
    values = {statistic: estimate.value for statistic, estimate in if_independent.items()}
    without_each = _values_without_each_group(values, evaluation, settings.seed)
    estimates = {}
    for statistic, independent in if_independent.items():
        estimate = _from_jackknife(
            statistic, independent, without_each[statistic], evaluation, settings
        )
        if estimate is None:
            estimate = _as_if_groups_were_cases(statistic, independent.value, evaluation, settings)
        estimates[statistic] = widened_to_cover(estimate, independent)
    return estimates


def _values_without_each_group(
    values: Values, evaluation: Evaluation, seed: int
) -> dict[Statistic, Array]:
    """Each statistic's value with one group after another left out."""
    design = evaluation.design
    width = numbers_per_matrix(evaluation)
    units = design.resampling_units(seed, most=most_resamples(width))
    cells = evaluation.answers.row_cells
    matrices = units.matrix(evaluation.confusion.counts, cells, design.weights.amounts)
    return without_each_group(
        units, lambda times: statistics_of(matrices(times), values, evaluation), width, seed
    )


def _from_jackknife(
    statistic: Statistic,
    independent: Estimate,
    without_each: Array,
    evaluation: Evaluation,
    settings: Settings,
) -> Estimate | None:
    """The jackknife's interval, or None if no group moves the value or one alone defines it."""
    value = independent.value
    within = statistic.metric.range
    count = len(without_each)
    groups = informative_groups(statistic, evaluation)
    if not (np.isfinite(without_each).all() and within[0] < value < within[1] and groups >= 2):
        return None
    contributions = contributions_of_groups(value, without_each)
    if np.abs(contributions).max() <= 1e-12 * (abs(value) or 1):
        return None
    standard_error = joint_norm(np.abs(contributions))
    error_if_independent = implied_standard_error(independent, settings)
    share_known = min(error_if_independent / standard_error, 1) ** 2
    degrees_of_freedom = _degrees_of_freedom(contributions, groups, share_known)
    half_width = settings.student(degrees_of_freedom) * standard_error
    low, high = ends_within(value, half_width, within)
    bias = (count - 1) * (without_each.mean() - value) if is_biased(statistic, evaluation) else 0
    return bounded(value, (low - bias, high - bias), within, METHOD)


def _degrees_of_freedom(contributions: Array, groups: float, share_known: float) -> float:
    """The degrees of freedom of a variance that is the sum of the groups' squared contributions.

    `share_known` is the share of that variance which is expected without clustering: about one over
    the design effect. The rest is only as sure as the number of groups that make it up, which is
    small if a few are large or fail as a whole. Both parts are estimated from the same groups, so
    they are mixed in proportion to their shares, and not to the squares as independent ones are.
    """
    terms = effective_terms(contributions, Weights(len(contributions)))
    of_all_groups = groups - 1
    of_excess = min(max(terms, FEWEST_DEGREES_OF_FREEDOM), of_all_groups)
    return 1 / (share_known / of_all_groups + (1 - share_known) / of_excess)


def _as_if_groups_were_cases(
    statistic: Statistic, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """An interval for a sample that does not show how groups vary. Each counts as a single case."""
    within = statistic.metric.range
    if within == (0, 1) or evaluation.classes.is_multilabel:
        return as_proportion_of(informative_groups(statistic, evaluation), value, within, settings)
    return by_jeffreys({statistic: value}, evaluation, settings)[statistic]
