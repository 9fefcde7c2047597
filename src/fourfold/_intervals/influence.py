"""Each case's influence on a statistic, from which the sampling design works out its variance.

Hampel (1974), "The influence curve and its role in robust estimation", JASA.
"""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import PredictedLabels, StatisticKind
from fourfold._data.variance import Variance, cautious_design_effect
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Settings
from fourfold._intervals.spread import Spread
from fourfold._kernels import Array
from fourfold._metrics.entry import ScoreMetric
from fourfold._metrics.prevalence import class_factors, scores_at_prevalence
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record
from fourfold._tables.many_scores import WITH_INFLUENCE, ManyScores


@record()
class Influence:
    """A statistic's influence function at each row, with the design that the rows were drawn by."""

    of_row: Array
    """The statistic's derivative with respect to each row's share of the total weight."""
    design: SamplingDesign

    @classmethod
    def from_cases(cls, of_row: Array, cases: Cases) -> Self:
        """The influence of each row of some cases, adjusted to their target prevalence, if any.

        A target prevalence fixes each class's share. So the classes are reweighted, and the
        influence is centred within each class, as in post-stratification.
        """
        design = cases.design
        if design.prevalence is None:
            return cls(of_row, design)
        is_positive = cases.is_positive
        amounts = design.weights.amounts
        classes = is_positive, ~is_positive
        positives, negatives = (amounts[rows].sum() for rows in classes)
        factors = class_factors(positives, negatives, design.prevalence)
        weights = design.weights.scaled(np.where(is_positive, *factors))
        means = [np.average(of_row[rows], weights=amounts[rows]) for rows in classes]
        adjusted = replace(design, weights=weights, prevalence=None)
        return cls(of_row - np.where(is_positive, *means), adjusted)

    @cached_property
    def variance(self) -> Variance:
        """The statistic's sampling variance."""
        return self.design.variance_of(self.of_row)

    def half_width(self, settings: Settings) -> float:
        """Half the width of the statistic's symmetric interval."""
        return Spread(self.variance).half_width(settings)

    def design_effect(self, if_alike: float) -> float:
        """How many times the groups raise the variance. See `cautious_design_effect`."""
        by_case = SamplingDesign(self.design.weights).variance_of(self.of_row)
        if not by_case.sum_of_squares:
            return if_alike
        observed = self.variance.sum_of_squares / by_case.sum_of_squares
        return float(cautious_design_effect(observed, if_alike, by_case.effective_terms))

    def resampled(self, settings: Settings) -> tuple[Bootstrap, Array]:
        """A bootstrap of the mean influence: how far each resample moves the statistic."""
        # Rows are drawn together if their influence agrees to about two digits.
        mantissa, exponent = np.frexp(np.round(self.of_row, 12))
        leading_digits = np.rint(mantissa * 128).astype(np.int64)
        units = self.design.resampling_units(settings.seed, exponent, leading_digits)
        shares = self.design.weights.amounts / self.design.weights.total
        one_cell = np.zeros_like(exponent)
        total_influence = units.table(one_cell, shares * self.of_row, 1)
        total_share = units.table(one_cell, shares, 1)
        bootstrap = Bootstrap(units, settings)
        draws = bootstrap.run(
            lambda times: {"mean": (total_influence(times) / total_share(times))[0]}
        )
        return bootstrap, draws["mean"]


def influence_on(
    statistic: Statistic, value: float, evaluation: Evaluation, *, in_row_order: bool = True
) -> Influence:
    """The rows' influence on a statistic that has this value. It must not be one of counts.

    Without `in_row_order`, the sorted scores may stand for the rows, which spares ranking those.
    """
    kind = evaluation.kind_of(statistic)
    if kind in (StatisticKind.AREA, StatisticKind.CALIBRATION):
        return _influence_on_score_metric(statistic, value, evaluation, in_row_order=in_row_order)
    if kind is StatisticKind.MEAN_AREA:
        of_row = evaluation.class_areas.means[statistic.name].influence
        cases = evaluation.cases
        return Influence.from_cases(np.broadcast_to(of_row, cases.row_count), cases)
    values, cases = evaluation.case_values(statistic)
    return Influence.from_cases(values - value, cases)


def influence_of_every_row(statistic: Statistic, evaluation: Evaluation) -> Influence:
    """The influence with a 0 for each row that a statistic leaves out, so that models line up."""
    influence = influence_on(statistic, evaluation.value(statistic), evaluation)
    if statistic.average != "samples":
        return influence
    answers = evaluation.answers
    if not isinstance(answers, PredictedLabels):
        raise TypeError("Only sets of labels have a per-sample average.")
    of_row = np.zeros(evaluation.cases.row_count)
    scale = evaluation.design.weights.total / influence.design.weights.total
    of_row[answers.labelled_rows] = influence.of_row * scale
    return Influence.from_cases(of_row, evaluation.cases)


def variance_of(statistic: Statistic, value: float, evaluation: Evaluation) -> Variance:
    """The sampling variance of a statistic that has this value. It must not be one of counts.

    For many unweighted scores it comes from sums, without holding each case's influence.
    """
    many_scores = fast_path(evaluation)
    if many_scores is not None and isinstance(statistic.metric, ScoreMetric):
        moments = many_scores.influence_moments(statistic.metric, value)
        if moments is not None:
            return Variance.from_moments(*moments, many_scores.size)
    return influence_on(statistic, value, evaluation, in_row_order=False).variance


def fast_path(evaluation: Evaluation) -> ManyScores | None:
    """The fast path for many unweighted scores, if there is one and the design allows it."""
    design = evaluation.design
    if evaluation.scores is None or design.needs_rows or design.prevalence is not None:
        return None
    return evaluation.scores.fast_path


def _influence_on_score_metric(
    statistic: Statistic, value: float, evaluation: Evaluation, *, in_row_order: bool
) -> Influence:
    """The influence on a metric of one score: of the rows, or else of the table's sorted scores."""
    metric = statistic.metric
    if not isinstance(metric, ScoreMetric) or metric.influence is None:
        raise TypeError(f"{statistic.name} has no influence function.")
    score = evaluation.binary_score
    design = evaluation.design
    table = score.score_table
    can_use_table_order = not in_row_order and design.prevalence is None
    if (
        can_use_table_order
        and design.needs_rows
        and metric.name in WITH_INFLUENCE
        and table.fast_path
    ):
        return Influence(table.fast_path.influences()[metric.name], score.design_in_table_order)
    counts = scores_at_prevalence(table.counts, design.prevalence)
    of_positives, of_negatives = (side * table.total for side in metric.influence(counts, value))
    if can_use_table_order and not design.needs_rows:
        of_row = np.concatenate(
            [
                of_positives[table.distinct_score_indexes[0]],
                of_negatives[table.distinct_score_indexes[1]],
            ]
        )
        weights = Weights.stacked([half.weights for half in table.sorted_by_class])
        return Influence(of_row, SamplingDesign(weights))
    places = score.score_ranks
    of_row = np.where(score.cases.is_positive, of_positives[places], of_negatives[places])
    return Influence.from_cases(of_row, score.cases)
