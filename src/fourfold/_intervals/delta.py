"""Intervals from how far each case moves a statistic, for those that are means or nearly so."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Kind, PredictedLabels, ScoresByClass
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Estimates, Settings, Values, bounded
from fourfold._intervals.proportions import as_share_of
from fourfold._intervals.spread import Moments, Spread
from fourfold._kernels import Array
from fourfold._metrics.calibration import bin_of
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.prevalence import class_factors, scores_at_prevalence
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record
from fourfold._tables.many_scores import WITH_INFLUENCE, ManyScores


@record()
class Influence(Spread):
    """How far each row moves a statistic, for each unit of its share of the cases."""

    of_row: Array
    design: SamplingDesign
    deciding: float = math.inf

    @classmethod
    def from_cases(cls, of_row: Array, cases: Cases) -> Self:
        """The influence of some rows. A set prevalence fixes the classes' shares."""
        design = cases.design
        if design.prevalence is None:
            return cls(of_row, design)
        is_positive, amounts = cases.is_positive, design.weights.amounts
        sides = is_positive, ~is_positive
        factors = class_factors(amounts[sides[0]].sum(), amounts[sides[1]].sum(), design.prevalence)
        weights = design.weights.scaled(np.where(is_positive, *factors))
        means = [np.average(of_row[side], weights=amounts[side]) for side in sides]
        adjusted = replace(design, weights=weights, prevalence=None)
        return cls(of_row - np.where(is_positive, *means), adjusted)

    @property
    def weights(self) -> Weights:
        """The rows' weights."""
        return self.design.weights

    @cached_property
    def size(self) -> float:  # type: ignore[override]
        """How many independent cases the rows are worth, at the most."""
        return self.design.independent_size

    @property
    def method(self) -> str:
        """Its name in a report."""
        return "group-delta" if self.design.is_grouped else "delta"

    @cached_property
    def moves(self) -> Array:
        """How far each case or group moves the statistic."""
        total, group = self.weights.total, self.design.group
        if group is None:
            return np.asarray(self.of_row * (self.weights.norms / total))
        if self.weights.plain:
            return np.bincount(group, self.of_row) / total
        return np.bincount(group, self.of_row * (self.weights.amounts / total))

    @cached_property
    def squared_moves(self) -> Array:
        """What each case or group adds to the statistic's variance."""
        return np.square(self.moves)

    @property
    def sum_of_squares(self) -> float:
        """That of the moves."""
        return float(self.squared_moves.sum())

    @property
    def effective_cases(self) -> float:
        """How many equal moves would make up that sum as steadily."""
        if not self.squared_moves.any():
            return 1
        if not self.design.is_grouped:
            return _effective_cases(self.of_row, self.weights)
        return _effective_cases(self.moves, Weights(len(self.moves)))

    def resampled(self, settings: Settings) -> tuple[Bootstrap, Array]:
        """How far the rows of each resample move the statistic."""
        # Rows are drawn together if their influence agrees to about two digits.
        mantissa, exponent = np.frexp(np.round(self.of_row, 12))
        keys = exponent, np.rint(mantissa * 128).astype(np.int64)
        units = self.design.resampling_units(settings.seed, *keys)
        shares, one_cell = self.weights.amounts / self.weights.total, np.zeros_like(exponent)
        moved, drawn = (units.table(one_cell, each, 1) for each in (shares * self.of_row, shares))
        bootstrap = Bootstrap(units, settings)
        return bootstrap, bootstrap.run(lambda times: {0: (moved(times) / drawn(times))[0]})[0]


def _effective_cases(of_row: Array, weights: Weights) -> float:
    """The square of the sum of squared moves, over the sum of their fourth powers.

    Merged rows keep only the number, sum and sum of squares of their weights. So that every route
    agrees, the fourth powers are always those of a gamma distribution with these three.
    """
    squares = np.square(of_row / np.abs(of_row).max())
    if weights.plain:
        return float(squares.sum() ** 2 / np.square(squares).sum())
    fourths, shares = np.square(squares), np.square(weights.norms / weights.total)
    cases, first, second = (
        float((fourths * each).sum())
        for each in (weights.counts, weights.amounts / weights.total, shares)
    )
    if not second:
        return 1
    # In a gamma distribution, the ratio of each moment to the one before grows by equal steps.
    ratio, total = second / first, float((squares * shares).sum())
    step = max(ratio - first / cases, 0)
    return total / second * (total / (ratio + step)) / (ratio + 2 * step)


def influence_on(
    statistic: Statistic, value: float, evaluation: Evaluation, *, needs_rows: bool = True
) -> Influence:
    """The rows' influence on any statistic but one of counts.

    Without `needs_rows`, the sorted scores may stand for the rows, which spares sorting those.
    """
    kind = evaluation.kind_of(statistic)
    if kind in (Kind.AREA, Kind.CALIBRATION):
        return _influence_of_scores(statistic, value, evaluation, needs_rows=needs_rows)
    if kind is Kind.MEAN_AREA:
        influence = evaluation.class_areas.means[statistic.name].influence
        cases = evaluation.cases
        return Influence.from_cases(np.broadcast_to(influence, cases.row_count), cases)
    values, cases = evaluation.case_values(statistic)
    return Influence.from_cases(values - value, cases)


def moments_of(statistic: Statistic, value: float, evaluation: Evaluation) -> Moments | None:
    """What stands for the rows' influence, if they are many and plain enough to be spared."""
    many, metric = _many_scores(evaluation), statistic.metric
    sums = many.moments(metric, value) if many and isinstance(metric, ScoreMetric) else None
    return Moments(*sums, many.size) if many and sums else None


def _many_scores(evaluation: Evaluation) -> ManyScores | None:
    is_plain = evaluation.design.group is None and evaluation.design.prevalence is None
    return evaluation.scores.many if evaluation.scores and is_plain else None


def influence_of_every_row(statistic: Statistic, evaluation: Evaluation) -> Influence:
    """The influence with a 0 for each row that a statistic leaves out, so that models line up."""
    influence = influence_on(statistic, evaluation.value(statistic), evaluation)
    if statistic.average != "samples":
        return influence
    answers = evaluation.answers
    assert isinstance(answers, PredictedLabels)
    of_row = np.zeros(evaluation.cases.row_count)
    scale = evaluation.design.weights.total / influence.weights.total
    of_row[answers.labelled_rows] = influence.of_row * scale
    return Influence.from_cases(of_row, evaluation.cases)


def _influence_of_scores(
    statistic: Statistic, value: float, evaluation: Evaluation, *, needs_rows: bool
) -> Influence:
    score, design, metric = evaluation.binary_score, evaluation.design, statistic.metric
    table = score.score_table
    assert isinstance(metric, ScoreMetric)
    assert metric.influence is not None
    is_plain = (
        evaluation.design.prevalence is None and not needs_rows and metric.name in WITH_INFLUENCE
    )
    if is_plain and design.is_grouped and table.many:
        of_score = table.many.influences()[metric.name]
        return Influence(of_score, score.design_in_table_order)
    counts = scores_at_prevalence(table.counts, evaluation.design.prevalence)
    of_positives, of_negatives = (side * table.total for side in metric.influence(counts, value))
    if not design.is_grouped and design.prevalence is None and not needs_rows:
        of_row = np.concatenate([of_positives[table.places[0]], of_negatives[table.places[1]]])
        weights = Weights.stacked([half.weights for half in table.halves])
        return Influence(of_row, SamplingDesign(weights))
    places = score.score_places
    of_row = np.where(score.cases.is_positive, of_positives[places], of_negatives[places])
    return Influence.from_cases(of_row, score.cases)


def of_fits(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The delta method for a metric of calibration. What noise alone adds widens the lower end."""
    found, table = {}, evaluation.adjusted_scores
    assert table is not None
    for statistic, value in values.items():
        metric = statistic.metric
        assert isinstance(metric, ProbabilityMetric)
        influence = influence_on(statistic, value, evaluation, needs_rows=False)
        rarer = min(half.weights.effective_size for half in table.halves)
        influence, estimate = replace(influence, deciding=max(rarer, 2)), None
        if settings.method == "bootstrap":
            bootstrap, moves = influence.resampled(settings)
            estimate = bootstrap.estimate(value, value + moves, metric.range)
        if metric.noise is None:
            found[statistic] = estimate or influence.estimate(value, metric.range, settings)
            continue
        reach = (estimate.high - estimate.low) / 2 if estimate else influence.half_width(settings)
        reach, by_noise = (
            max(reach, 1 / influence.size),
            metric.noise(table.counts) / influence.size,
        )
        method = estimate.method if estimate else influence.method
        found[statistic] = bounded(
            value, (value - by_noise - reach, value + reach), metric.range, method
        )
    return found


def of_means(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The delta method, or on request the bootstrap. A share of independent cases is binomial."""
    found = {}
    for statistic, value in values.items():
        within, design = _range_of(statistic, evaluation), evaluation.design
        is_resampled = settings.method == "bootstrap" and evaluation.kind_of(statistic) is Kind.MEAN
        is_share = statistic.name == "subset_accuracy" or statistic.name.startswith("top_")
        if math.isinf(value):
            found[statistic] = bounded(value, within, within, "delta")
        elif is_share and not design.is_grouped and not is_resampled:
            found[statistic] = as_share_of(design.independent_size, value, within, settings)
        elif not is_resampled and (moments := moments_of(statistic, value, evaluation)):
            found[statistic] = moments.estimate(value, within, settings)
        else:
            influence, estimate = influence_on(statistic, value, evaluation), None
            if is_resampled:
                bootstrap, moves = influence.resampled(settings)
                estimate = bootstrap.estimate(value, value + moves, within)
            found[statistic] = estimate or influence.estimate(value, within, settings)
    return found


def of_calibration_errors(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Noise alone makes a bin miss its promise, so the lower end allows for that much more."""
    found, many = {}, None if settings.method == "bootstrap" else _many_scores(evaluation)
    for statistic, value in values.items():
        assert isinstance(statistic.metric, ProbabilityMetric)
        bins = statistic.metric.bins
        spread, squares = (
            _gaps_of_many(many, bins, value) if many else _gaps_of_rows(evaluation, bins, value)
        )
        error, method = spread.error, spread.method
        if settings.method == "bootstrap" and isinstance(spread, Influence):
            bootstrap, moves = spread.resampled(settings)
            error, method = float(moves.std()), f"{bootstrap.method.removesuffix('-normal')}-normal"
        reach = settings.z * max(error, 1 / spread.size)
        by_noise = np.sqrt(squares * 2 / math.pi).sum()
        found[statistic] = bounded(value, (value - by_noise - reach, value + reach), (0, 1), method)
    return found


def _gaps_of_rows(evaluation: Evaluation, bins: int, value: float) -> tuple[Spread, Array]:
    """How the cases move a calibration error, and the variance of each bin's part in it."""
    cases, score = evaluation.cases, evaluation.binary_score.score
    gaps, place = score.astype(np.float64) - cases.is_positive, bin_of(score, bins)
    weights = Influence.from_cases(gaps, cases).weights
    signs = np.sign(np.bincount(place, weights.amounts / weights.total * gaps))
    squares = np.bincount(place, np.square(weights.norms / weights.total * gaps))
    return Influence.from_cases(signs[place] * gaps - value, cases), squares


def _gaps_of_many(many: ManyScores, bins: int, value: float) -> tuple[Spread, Array]:
    sums, squares = many.gaps(bins)
    second = max(float(squares[sums != 0].sum()) - many.size * value**2, 0)
    return Moments(second, 0, many.size), squares / many.size**2


def _range_of(statistic: Statistic, evaluation: Evaluation) -> tuple[float, float]:
    predictions = evaluation.predictions
    is_of_two = not isinstance(predictions, ScoresByClass) or predictions.scores.table.shape[1] == 2
    return (0, 1) if statistic.name == "brier" and is_of_two else statistic.metric.range
