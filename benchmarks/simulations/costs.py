"""Total costs and their differences: fixed prices, and costs by row with a heavy tail."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from fourfold._intervals.many_models import every_pair
from fourfold._intervals.paired import differences
from fourfold._metrics.statistic import COST
from simulations import textbook
from simulations.outcomes import Experiment, Interval, Setting, Verdict
from simulations.populations import QUANTILES
from simulations.scored_samples import Population, Sample, analysed


def miss_costs(random, size: int, mean: float, spread: float):
    """Log-normal costs with this mean and standard deviation of the logarithm, or one price."""
    return mean * random.lognormal(-(spread**2) / 2, spread, size) if spread else mean


def mean_cost(population: Population, threshold, miss: float, prevalence=None):
    """The true cost of a case at a threshold, when a false alarm costs 1."""
    prevalence = prevalence or population.prevalence
    misses = prevalence * ndtr(threshold - population.gap)
    return miss * misses + (1 - prevalence) * ndtr(-threshold)


def paid(sample: Sample, flagged, miss) -> np.ndarray:
    """What each case costs."""
    return np.where(sample.true, miss, 1) * (flagged != sample.true)


def textbook_total(sample: Sample, costs):
    """The normal interval of a total."""
    ends = textbook.mean(costs, sample.weight, sample.group)
    return ends and tuple(sample.total_weight * end for end in ends)


def total(title, population: Population, miss: float, spread=0.0, prevalence=None) -> Setting:
    """The total cost of the flags, at the sample's prevalence or at another."""
    truth = mean_cost(population, population.threshold, miss, prevalence)

    def draw(random):
        sample = population.draw(random)
        flagged = sample.score >= population.threshold
        cost_fn = miss_costs(random, len(flagged), miss, spread)
        options = {"cost_fp": 1, "cost_fn": cost_fn, "prevalence": prevalence, **sample.design}
        estimate = analysed(sample.true, y_pred=flagged, **options).estimates([COST])[COST]
        usual = None if prevalence else textbook_total(sample, paid(sample, flagged, cost_fn))
        return {"cost": Interval(sample.total_weight * truth, estimate, usual)}

    return Setting(title, draw)


def cheapest(title, population: Population, miss: float, spread: float) -> Setting:
    """The total cost at the threshold that is cheapest on the sample."""

    def draw(random):
        sample = population.draw(random)
        cost_fn = miss_costs(random, len(sample.true), miss, spread)
        options = {"cost_fp": 1, "cost_fn": cost_fn, "resamples": 100, **sample.design}
        analysis = analysed(sample.true, y_score=sample.score, **options)
        threshold = analysis.evaluation.threshold
        truth = sample.total_weight * mean_cost(population, threshold, miss)
        usual = textbook_total(sample, paid(sample, sample.score >= threshold, cost_fn))
        return {"cost": Interval(truth, analysis.estimates([COST])[COST], usual)}

    return Setting(title, draw)


def models_of(sample: Sample, flags, cost_fn):
    """A priced model for each set of flags."""
    options = {"cost_fp": 1, "cost_fn": cost_fn, "id": range(len(sample.true)), **sample.design}
    analyses = [analysed(sample.true, y_pred=flagged, **options) for flagged in flags]
    return [analysis.model for analysis in analyses], analyses[0].settings


def paired(sample: Sample, flags, cost_fn):
    """Fourfold's difference between two sets of flags, and the textbook's interval of it."""
    models, settings = models_of(sample, flags, cost_fn)
    first, second = (paid(sample, flagged, cost_fn) for flagged in flags)
    return differences([COST], *models, settings)[COST], textbook_total(sample, second - first)


def difference(title, population: Population, miss: float, spread=0.0) -> Setting:
    """What a lower threshold saves."""
    thresholds = population.threshold - np.array([0, 0.4])
    truth = float(np.diff(mean_cost(population, thresholds, miss))[0])

    def draw(random):
        sample = population.draw(random)
        cost_fn = miss_costs(random, len(sample.true), miss, spread)
        found, usual = paired(sample, sample.score >= thresholds[:, None], cost_fn)
        return {"cost": Interval(sample.total_weight * truth, found.change, usual)}

    return Setting(title, draw)


def winner(title, population: Population, miss: float, spread=0.0, count=2) -> Experiment:
    """Equally good models, or one that misses fewer cases."""

    def draw(random, has_effect):
        sample = population.draw(random)
        cost_fn = miss_costs(random, len(sample.true), miss, spread)
        gains = [0] * (count - 1) + [0.7 * has_effect]
        scores = np.array([population.rival_score(random, sample, gain) for gain in gains])
        flags = scores >= population.threshold
        if count > 2:
            pairs = every_pair(COST, *models_of(sample, flags, cost_fn))
            return {"cost": Verdict(any(pair.is_clear for pair in pairs.values()))}
        found, usual = paired(sample, flags, cost_fn)
        return {"cost": Verdict(found.p_value < 0.05, textbook.excludes_zero(usual))}

    return Experiment(title, draw)


def trade(title, population: Population, miss: float, spread=0.0) -> Experiment:
    """Two thresholds that cost the same, of which one has more misses; or a far too low one."""
    strict = population.threshold
    candidates = strict - 0.05 - 3 * QUANTILES
    excess = mean_cost(population, candidates, miss) - mean_cost(population, strict, miss)
    lenient = candidates[np.abs(excess).argmin()]

    def draw(random, has_effect):
        sample = population.draw(random)
        cost_fn = miss_costs(random, len(sample.true), miss, spread)
        thresholds = np.array([strict, lenient - has_effect])
        found, usual = paired(sample, sample.score >= thresholds[:, None], cost_fn)
        return {"cost": Verdict(found.p_value < 0.05, textbook.excludes_zero(usual))}

    return Experiment(title, draw)


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and the experiments."""
    rare = Population(1000, 0.05, 0.92)
    common = Population(1000, 0.4, 0.85, recall=0.7)
    few = Population(300, 0.05, 0.85, recall=0.5)
    flagged = Population(10_000, 0.02, 0.99, unflagged_rate=0.02)
    unequal = replace(common, groups=40, size_spread=1.5)
    yield total("Cost: fixed prices, 1,000 cases", rare, 10)
    yield total("Cost: fixed prices, 1.5 misses expected", replace(rare, size=200), 50)
    yield total(
        "Cost: fixed prices, 3 errors expected", Population(100, 0.3, 0.995, recall=0.95), 1
    )
    yield total("Cost by row: log-normal, 8 misses", rare, 33, 1)
    yield total("Cost by row: a heavier tail, 8 misses", rare, 150, 2)
    yield total("Cost by row: log-normal, 120 misses", common, 33, 1)
    yield total("Cost by row: a heavier tail, 120 misses", common, 150, 2)
    yield total("Cost by row: 15 positives, half missed", few, 60, 1.5)
    yield total("Cost by row: at a prevalence of 2%", replace(common, size=200), 100, 1, 0.02)
    yield total("Cost: 2% of the unflagged labelled", flagged, 10)
    yield total("Cost by row: 2% of the unflagged labelled", flagged, 33, 1)
    yield total("Cost: negatives weigh 20", Population(5000, 0.02, 0.92, negative_rate=0.05), 50)
    yield total("Cost by row: heavy weights", replace(rare, weight_spread=1.5), 33, 1)
    yield total("Cost by row: 30 groups", replace(rare, groups=30), 33, 1)
    yield total("Cost: 40 groups of unequal size", unequal, 10)
    yield total("Cost by row: 40 groups of unequal size", unequal, 33, 1)
    yield total(
        "Cost: 40 groups of unequal weight", replace(common, groups=40, weight_spread=1.5), 10
    )
    yield total("Cost: 40 groups, 2% of the unflagged labelled", replace(flagged, groups=40), 10)
    yield cheapest("Cost by row: at the cheapest threshold", rare, 33, 1)
    yield difference("Difference in cost: fixed prices", rare, 33)
    yield difference("Difference in cost: log-normal", replace(rare, size=2000), 33, 1)
    yield difference("Difference in cost: a heavier tail", replace(rare, size=2000), 150, 2)
    yield difference("Difference in cost: 2% of the unflagged labelled", flagged, 33)
    yield difference("Difference in cost: 40 groups of unequal size", unequal, 33, 1)
    half = replace(common, size=300)
    yield winner("Winner by cost: fixed prices", half, 10)
    yield winner("Winner by cost: log-normal", half, 33, 1)
    yield winner("Winner by cost: a heavier tail", common, 150, 2)
    yield winner("Winner by cost: 20 groups", replace(half, groups=20), 10)
    yield winner("Winner by cost: 4 models, log-normal", replace(half, size=500), 33, 1, count=4)
    yield trade("Winner by cost: rare misses for false alarms", replace(rare, size=300), 60)
    yield trade("Winner by cost: log-normal misses for false alarms", rare, 60, 1.5)
