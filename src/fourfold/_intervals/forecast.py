"""How wide the intervals of a sample will probably be, from simulations before it is labelled."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.label_plan import LabelPlan
from fourfold._data.predictions import PredictedClasses
from fourfold._data.slicing import SliceKey
from fourfold._data.strata import Strata
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Settings
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record

_OF_TWO_CLASSES = ("prevalence", "precision", "recall", "f1", "accuracy")
_OF_MANY_CLASSES = ("accuracy", "macro_f1")
_SIMULATIONS = 30
_SIMULATIONS_OF_MANY_CLASSES = 5
"""Their widths vary less, and take longer."""
_DRAWS = 500


@record()
class Forecast:
    """The mean width of a statistic's interval, with a planned sample and with a random one."""

    statistic: Statistic
    planned: float
    random: float


def forecast_widths(plan: LabelPlan, seed: int) -> list[Forecast]:
    """The widths to expect of a plan if its working model holds, and of as many random labels."""
    is_binary = plan.classes.positive is not None
    statistics = list(map(Statistic.named, _OF_TWO_CLASSES if is_binary else _OF_MANY_CLASSES))
    random = np.random.default_rng(seed)
    settings = Settings(seed=seed, resamples=_DRAWS)

    def widths(evaluation: Evaluation) -> Iterator[float]:
        """The width of each statistic's interval. An undefined one could be anything."""
        estimates = estimate(statistics, evaluation, settings)
        for statistic in statistics:
            width = estimates[statistic].high - estimates[statistic].low
            yield 1.0 if math.isnan(width) else width

    def mean_widths(simulate: Callable[[LabelPlan, np.random.Generator], Evaluation]) -> Array:
        """Each statistic's mean width in the samples that a function simulates."""
        count = _SIMULATIONS if is_binary else _SIMULATIONS_OF_MANY_CLASSES
        return np.asarray(np.mean([list(widths(simulate(plan, random))) for _ in range(count)], 0))

    planned = mean_widths(_planned_sample)
    # Random labels can be evaluated in two ways, and each statistic gets the better of them.
    at_random = np.minimum(mean_widths(_random_sample), mean_widths(_post_stratified_sample))
    return list(map(Forecast, statistics, planned, at_random))


def _planned_sample(plan: LabelPlan, random: np.random.Generator) -> Evaluation:
    """A simulated sample that is drawn within the plan's strata."""
    cells_by_stratum = rows_by_code(plan.stratum_of_cell, len(plan.sizes))
    drawn = np.concatenate(
        [
            _drawn_among(cells, plan, sample_size, random)
            for cells, sample_size in zip(cells_by_stratum, plan.sample_sizes, strict=True)
        ]
    )
    design = _stratified(plan.stratum_of_cell, drawn, plan)
    return _with_simulated_truth(plan, drawn, design, random)


def _random_sample(plan: LabelPlan, random: np.random.Generator) -> Evaluation:
    """A simulated sample of the plan's size, in which every case is as likely as any other."""
    drawn = _drawn_among(np.arange(len(plan.cells.cases)), plan, plan.sample_sizes.sum(), random)
    return _with_simulated_truth(plan, drawn, SamplingDesign(Weights(len(drawn))), random)


def _post_stratified_sample(plan: LabelPlan, random: np.random.Generator) -> Evaluation:
    """A simulated random sample that is weighted by its answers, as under `missing=`."""
    drawn = _drawn_among(np.arange(len(plan.cells.cases)), plan, plan.sample_sizes.sum(), random)
    design = _stratified(plan.stratifier.group_of_answer[plan.cells.answers], drawn, plan)
    return _with_simulated_truth(plan, drawn, design, random)


def _stratified(stratum_of_cell: Array, drawn: Array, plan: LabelPlan) -> SamplingDesign:
    """The design of cases from the plan's cells at `drawn`, within some strata of those cells."""
    keys: list[SliceKey] = [{}] * (int(stratum_of_cell.max()) + 1)
    of_cells = Strata.from_rows(stratum_of_cell, keys, plan.cells.cases, basis="")
    strata = of_cells.sampled_in(drawn, np.ones(len(drawn), np.int64))
    return SamplingDesign(strata.weights(None), strata=strata)


def _drawn_among(cells: Array, plan: LabelPlan, count: int, random: np.random.Generator) -> Array:
    """The cells of so many cases, which are drawn at random from some of a plan's cells."""
    cases = plan.cells.cases[cells]
    return random.choice(cells, count, p=cases / cases.sum())


def _with_simulated_truth(
    plan: LabelPlan, drawn: Array, design: SamplingDesign, random: np.random.Generator
) -> Evaluation:
    """The evaluation of cases from the plan's cells at `drawn`, of which some are made wrong.

    The true class of a wrong answer is drawn from the answers to other cases.
    """
    answers = plan.cells.answers
    class_count = len(plan.classes.labels)
    pred = answers[drawn]
    is_wrong = (random.random(len(drawn)) < plan.cells.chance_of_error[drawn]) | (
        pred >= class_count
    )
    other_class = (
        answers[_drawn_among(np.arange(len(answers)), plan, len(drawn), random)] % class_count
    )
    other_class = np.where(other_class == pred, (pred + 1) % class_count, other_class)
    simulated = Cases(
        classes=plan.classes, true=np.where(is_wrong, other_class, pred), design=design
    )
    return Evaluation(PredictedClasses(cases=simulated, pred=pred))
