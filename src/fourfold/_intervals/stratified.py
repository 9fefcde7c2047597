"""Intervals from a sample that was labelled within strata, by draws from a posterior.

In each draw, the labelled cases of a stratum get Dirichlet shares of it (Rubin 1981, "The Bayesian
bootstrap"), and the strata get Dirichlet shares of all the cases. A sample may lack a kind of case,
such as a miss among many unflagged cases. So one more case is imagined, and a fair coin says what
it is. For a single proportion, that gives the mid-P interval of Lancaster (1961), JASA, which
`_bessel_factors` widens where labels are few.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._data.strata import Strata
from fourfold._data.stratified_table import AnswersByStratum, StratifiedTable
from fourfold._intervals.auc import area_metric
from fourfold._intervals.bootstrap import Bootstrap, most_resamples
from fourfold._intervals.class_means import ClassMean
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded, widest
from fourfold._intervals.score_bins import ScoreBins
from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs
from fourfold._kernels.sums import sum_by
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.prevalence import confusion_at_prevalence, scores_at_prevalence
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record

METHOD = "stratified"
FEWEST_FOR_VARIANCE = 3
"""A stratum with fewer labelled cases than this does not show how much its cases vary."""
_FEWEST_DRAWS = 1000
_MOST_DRAWS = 4000
_MOST_DRAWN_WEIGHTS = 1_000_000
"""With many cells, as an area has, the draws are fewer."""
_DRAWS_BEYOND_EACH_END = 25
_NEGLIGIBLE_WEIGHT = 1e-30
"""Gamma draws below this become 0, so that no ratio overflows."""


@record(kw_only=True)
class _Posterior:
    """The cells of a stratified sample and of the imagined cases, whose weights can be drawn."""

    strata: Strata
    """The strata, with a row for each cell that has labelled cases."""
    cases: Array
    imagined_strata: Array
    prior_counts: Array
    """The part of an imagined case in each imagined cell, or in an unlabelled stratum its cases."""
    imagined_coins: Array
    """For each imagined cell, which of two coins says what its case is."""

    def draw(self, random: np.random.Generator, count: int) -> tuple[Array, Array, Array]:
        """The weights of the labelled cells, and of the imagined ones on heads and on tails.

        Each has a row for each cell and a column for each of `count` draws.
        """
        strata = self.strata
        stratum_count = len(strata.keys)
        # The labelled cases outside a slice take their share of each stratum too.
        outside = strata.labelled_outside(self.cases)
        stratum = np.concatenate([strata.of_row, self.imagined_strata, np.arange(stratum_count)])
        shapes = np.concatenate([self.cases, self.prior_counts, outside])
        shapes = shapes * _bessel_factors(strata.sample_sizes)[stratum]
        weights = random.standard_gamma(shapes[:, None], (len(shapes), count))
        weights[weights < _NEGLIGIBLE_WEIGHT] = 0
        # In a stratum without a label, the imagined cases stand for all the cases.
        is_unlabelled = strata.is_unlabelled[stratum]
        weights[is_unlabelled] = shapes[is_unlabelled, None]
        totals = sum_by(stratum, weights, stratum_count)
        sizes = random.standard_gamma(strata.sizes[:, None], (stratum_count, count))
        weights *= (sizes / np.where(totals > 0, totals, 1))[stratum]
        labelled, imagined, _ = np.split(
            weights, np.cumsum([len(self.cases), len(self.imagined_strata)])
        )
        is_heads = random.integers(0, 2, (2, count))[self.imagined_coins]
        return labelled, imagined * is_heads, imagined * (1 - is_heads)

    def estimates(
        self,
        values: Values,
        statistics_of: Callable[[Array], Mapping[Statistic, Array]],
        settings: Settings,
    ) -> Estimates:
        """Each statistic's percentile interval.

        `statistics_of` is given the three arrays of `draw`, one below the other.
        """
        cell_count = len(self.cases) + 2 * len(self.imagined_strata)
        needed = max(_FEWEST_DRAWS, round(_DRAWS_BEYOND_EACH_END / settings.tail))
        wanted = max(needed, min(_MOST_DRAWN_WEIGHTS // cell_count, _MOST_DRAWS))
        count = settings.resamples or min(wanted, max(most_resamples(cell_count), _FEWEST_DRAWS))
        random = np.random.default_rng(settings.seed)
        batches = Bootstrap(
            ResamplingUnits(np.ones(cell_count)), replace(settings, resamples=count)
        )
        draws = batches.in_batches(lambda size: statistics_of(np.vstack(self.draw(random, size))))
        return {
            statistic: _percentiles(statistic, value, draws[statistic], settings)
            for statistic, value in values.items()
        }


def _bessel_factors(sample_sizes: Array) -> Array:
    """For each stratum of n labelled cases, the factor on their Dirichlet parameters.

    Parameters that add up to n give a proportion the variance p (1 - p) / (n + 1). The unbiased
    one has n - 1. Over many small strata that shortfall does not fade, so they add up to n - 2.
    """
    sizes = np.maximum(sample_sizes, FEWEST_FOR_VARIANCE)
    return np.asarray((sizes - 2) / sizes)


def _percentiles(statistic: Statistic, value: float, draws: Array, settings: Settings) -> Estimate:
    """A value with the percentile interval of those of its draws that are defined."""
    defined = draws[~np.isnan(draws)]
    ends = np.full(2, np.nan)
    if len(defined):
        ends = np.quantile(defined, [settings.tail, 1 - settings.tail], method="inverted_cdf")
    return bounded(value, ends, statistic.metric.range, METHOD, len(draws) - len(defined))


def estimate_counts(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of metrics of the confusion matrix."""
    table = evaluation.stratified_table
    classes = evaluation.classes
    has_invalid_answers = (table.answers.pred >= len(classes.labels)).any()
    by_class: dict[int | None, dict[Statistic, float]] = defaultdict(dict)
    for statistic, value in values.items():
        class_index = statistic.class_index_in(classes)
        if class_index is None and not has_invalid_answers:
            class_index = classes.positive_index
        by_class[class_index][statistic] = value
    estimates: Estimates = {}
    for class_index, of_class in by_class.items():
        if class_index is None:
            estimates |= _of_whole_matrix(of_class, evaluation, settings)
        else:
            estimates |= _of_one_class(of_class, class_index, evaluation, settings)
    return estimates


def _of_one_class(
    values: Values, class_index: int, evaluation: Evaluation, settings: Settings
) -> Estimates:
    """The intervals of metrics of one class against the rest."""
    without_class = {replace(statistic, label=None): value for statistic, value in values.items()}
    binary = evaluation.stratified_table.against_rest(class_index)
    prevalence = evaluation.design.target_share(evaluation.classes, class_index)
    estimates = estimate_binary(without_class, binary, prevalence, settings)
    return {statistic: estimates[replace(statistic, label=None)] for statistic in values}


def estimate_binary(
    values: Values, table: StratifiedTable, prevalence: float | None, settings: Settings
) -> Estimates:
    """The intervals of metrics of a table of 0 and 1, at any target prevalence.

    One flagged case is imagined and one unflagged. Each is spread over the strata as such cases
    are, and is positive on heads.
    """
    answers = _with_both_sides(table.answers, table.strata)
    side_sizes = np.bincount(answers.pred, answers.amounts)
    shares = answers.amounts / side_sizes[answers.pred]
    is_unlabelled = table.strata.is_unlabelled[answers.stratum]
    posterior = _Posterior(
        strata=table.strata,
        cases=table.cases,
        imagined_strata=answers.stratum,
        prior_counts=np.where(is_unlabelled, answers.amounts, shares),
        imagined_coins=answers.pred,
    )
    cells = np.concatenate([2 * table.true + table.pred, 2 + answers.pred, answers.pred])
    true, pred = np.divmod(np.arange(4), 2)

    def statistics_of(weights: Array) -> dict[Statistic, Array]:
        """Each statistic in the matrices that some draws of the cells' weights give."""
        matrices = SparseConfusion(2, true, pred, sum_by(cells, weights, 4))
        adjusted = confusion_at_prevalence(matrices, 1, prevalence)
        return {statistic: statistic.value_for(adjusted, table.classes) for statistic in values}

    return posterior.estimates(values, statistics_of, settings)


def _with_both_sides(answers: AnswersByStratum, strata: Strata) -> AnswersByStratum:
    """Flags by stratum. If no case is flagged, or none unflagged, the lightest stratum gets one."""
    with_labels = np.flatnonzero(strata.sample_sizes)
    lightest = with_labels[strata.case_weights[with_labels].argmin()]
    lacking = np.setdiff1d([0, 1], answers.pred)
    return answers.with_missing_pairs(
        np.full(len(lacking), lightest), lacking, np.ones(len(lacking))
    )


def _of_whole_matrix(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of metrics of several classes together, such as accuracy and macro F1.

    One case is imagined, which is spread as all the cases are, and is right on heads. That shows
    too little of what a rare class may hide, so a mean over classes also covers `ClassMean`'s.
    """
    table = evaluation.stratified_table
    answers = table.answers
    class_count = len(table.classes.labels)
    is_unlabelled = table.strata.is_unlabelled[answers.stratum]
    shares = answers.amounts / answers.amounts.sum()
    posterior = _Posterior(
        strata=table.strata,
        cases=table.cases,
        imagined_strata=answers.stratum,
        prior_counts=np.where(is_unlabelled, answers.amounts, shares),
        imagined_coins=np.zeros(len(shares), np.intp),
    )
    # An imagined case must bring in no class of its own, which would move a mean over them.
    present = np.unique(np.concatenate([table.true, answers.pred]))
    present = present[present < class_count]
    other_class = present[present.searchsorted(answers.pred, "right") % len(present)]
    own_class = np.where(answers.pred < class_count, answers.pred, other_class)
    true = np.concatenate([table.true, own_class, other_class])
    pred = np.concatenate([table.pred, answers.pred, answers.pred])

    def statistics_of(weights: Array) -> dict[Statistic, Array]:
        """Each statistic in the matrices that some draws of the cells' weights give."""
        matrices = evaluation.adjust_to_prevalence(
            SparseConfusion(class_count, true, pred, weights)
        )
        return {statistic: statistic.value_for(matrices, table.classes) for statistic in values}

    estimates = posterior.estimates(values, statistics_of, settings)
    for statistic, value in values.items():
        if mean := ClassMean.from_statistic(statistic, evaluation):
            estimates[statistic] = widest(estimates[statistic], mean.estimate(value, settings))
    return estimates


def estimate_areas(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of areas under one score's curves.

    One case is imagined among the positives and one among the negatives, each spread as those are.
    On heads it is of the other class. So no threshold comes into it.
    """
    estimates: Estimates = {}
    for statistic, value in values.items():
        estimates |= _estimate_area(statistic, value, evaluation, settings)
    return estimates


def _estimate_area(
    statistic: Statistic, value: float, evaluation: Evaluation, settings: Settings
) -> Estimates:
    """The interval of one area, from draws of the cases by stratum, class and bin of the score."""
    score = evaluation.binary_score
    design = evaluation.design
    metric = area_metric(statistic)
    bins = ScoreBins.for_metric(score.score_table, metric)
    (stratum, cells), (cases, amounts) = sum_pairs(
        evaluation.strata.of_row,
        bins.cells_of(score),
        [design.weights.counts, design.weights.amounts],
    )
    cells = cells.astype(np.intp)
    class_of_cell = cells // bins.size
    posterior = _Posterior(
        strata=replace(evaluation.strata, of_row=stratum),
        cases=cases,
        imagined_strata=stratum,
        prior_counts=amounts / np.bincount(class_of_cell, amounts)[class_of_cell],
        imagined_coins=class_of_cell,
    )
    in_other_class = (cells + bins.size) % (2 * bins.size)
    drawn_cells = np.concatenate([cells, in_other_class, cells])

    def area_of(weights: Array, cell_of_weight: Array) -> Array:
        """The area at the target prevalence, for each column of some cells' weights."""
        counts = bins.counts(sum_by(cell_of_weight, weights, 2 * bins.size))
        return metric.compute(scores_at_prevalence(counts, design.prevalence))

    shift = value - area_of(amounts[:, None], cells)  # binning moves all the draws alike
    return posterior.estimates(
        {statistic: value},
        lambda weights: {statistic: area_of(weights, drawn_cells) + shift},
        settings,
    )
