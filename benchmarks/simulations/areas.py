"""The areas, the ROC curve and the means of probabilities, where few or unequal cases decide."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import expit, logit, ndtr, ndtri, softmax
from sklearn import metrics as peer

import fourfold as ff
from fourfold._intervals.auc import roc_band
from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import every_pair
from fourfold._intervals.paired import differences
from fourfold._metrics.statistic import Statistic
from simulations import textbook
from simulations.outcomes import Experiment, Interval, Setting, Verdict, intervals
from simulations.populations import QUANTILES, gap_for, of_curve, of_table
from simulations.scored_samples import Population, analysed

CALIBRATION = ("ece", "calibration_slope", "calibration_intercept", "observed_expected")
_BAND_POINTS = (6, 14, 20, 35, 45, 63, 141, 195)
"""Places among the band's rates, which are the squares of 0, 1 / 200 and so on."""


def estimates(analysis):
    """A function from a metric's name to its interval."""
    return lambda name: next(iter(analysis.estimates([Statistic.named(name)]).values()))


def curve(title, positives: int, negatives: int, gap=1.5, spread=1.0) -> Setting:
    """Recall and partial AUC at low rates, and the band, against standard normal negatives."""
    scores = stats.norm(gap, spread)
    alarms = ndtr(-scores.isf(QUANTILES))
    truth = {}
    for rate in (0.01, 0.03, 0.1):
        area = np.maximum(rate - alarms, 0).mean()
        truth[f"recall_at_fpr_{rate}"] = scores.sf(-ndtri(rate))
        truth[f"partial_auc_{rate}"] = 0.5 + (area - rate**2 / 2) / (2 * rate - rate**2)
    true = np.arange(positives + negatives) < positives

    def draw(random):
        score = np.r_[scores.rvs(positives, random), random.normal(size=negatives)]
        analysis = analysed(true, y_score=score, threshold=0, resamples=200)
        found = intervals(truth, estimates(analysis))
        band = np.transpose(roc_band(analysis.evaluation, analysis.settings))
        for rate, low, high in band[list(_BAND_POINTS)]:
            recall = np.mean(score[true] > np.quantile(score[~true], 1 - rate, method="higher"))
            estimate = ff.Estimate(recall, low, high, "band")
            found[f"band at {rate:.2g}"] = Interval(scores.sf(-ndtri(rate)), estimate)
        return found

    return Setting(title, draw)


def adjusted(title, population: Population, prevalence: float) -> Setting:
    """The areas at a target prevalence."""
    truth = of_curve(prevalence, stats.norm(population.gap), stats.norm())

    def draw(random):
        sample = population.draw(random)
        options = {"threshold": 0, "resamples": 200, "prevalence": prevalence}
        analysis = analysed(sample.true, y_score=sample.score, **options)
        usual = {"roc_auc": textbook.roc_auc(sample.true, sample.score)}
        return intervals(truth, estimates(analysis), usual.get)

    return Setting(title, draw)


def mislabelled(title, size: int, auc: float, share: float) -> Setting:
    """Average precision at a prevalence of 1%, if a `share` of the negatives score as positives."""
    gap = gap_for(auc)
    rates = (1 - share) * ndtr(ndtri(QUANTILES) - gap) + share * QUANTILES
    truth = {"average_precision": np.mean(QUANTILES / (QUANTILES + 99 * rates))}
    true = np.arange(size) < size / 2

    def draw(random):
        score = random.normal(gap * (true | (random.random(size) < share)))
        return intervals(
            truth, of_table(ff.Sweep.from_scores(true, score), random, prevalence=0.01)
        )

    return Setting(title, draw)


def probability(population: Population, score):
    """A somewhat overconfident probability, from a score."""
    log_odds = logit(population.prevalence) + population.gap * (score - population.gap / 2)
    return expit(1.2 * log_odds)


def of_probabilities(population: Population) -> dict[str, float]:
    """The true losses and calibration, from a fine grid of each class's scores."""
    grid = ndtri(QUANTILES)
    true = np.repeat([True, False], len(grid))
    chance = probability(population, np.r_[grid + population.gap, grid])
    weight = np.where(true, population.prevalence, 1 - population.prevalence)
    analysis = analysed(true, y_score=chance, sample_weight=weight)
    return {name: analysis.value(name) for name in CALIBRATION} | {
        "brier": peer.brier_score_loss(true, chance, sample_weight=weight),
        "log_loss": peer.log_loss(true, chance, sample_weight=weight),
    }


def drawn(title, population: Population) -> Setting:
    """The areas, the losses and the calibration of one probability."""

    @cache
    def truth():
        areas = of_curve(population.prevalence, stats.norm(population.gap), stats.norm())
        return areas | of_probabilities(population)

    def draw(random):
        sample = population.draw(random)
        chance = probability(population, sample.score)
        analysis = analysed(sample.true, y_score=chance, resamples=200, **sample.design)
        design = sample.weight, sample.group
        usual = {
            "roc_auc": textbook.roc_auc(sample.true, chance, *design),
            "brier": textbook.mean(np.square(chance - sample.true), *design),
            "log_loss": textbook.mean(-np.log(np.where(sample.true, chance, 1 - chance)), *design),
        }
        return intervals(truth(), estimates(analysis), usual.get)

    return Setting(title, draw)


def winner(title, population: Population, prevalence=None) -> Experiment:
    """A model by whose flags any sample was drawn, against an equal or a better one."""

    def draw(random, has_effect):
        sample = population.draw(random)
        scores = sample.score, population.rival_score(random, sample, 0.5 * has_effect)
        options = {"prevalence": prevalence, "id": range(len(sample.true)), **sample.design}
        chances = [probability(population, score) for score in scores]
        models = [analysed(sample.true, y_score=chance, **options).model for chance in chances]
        statistics = map(Statistic.named, ("roc_auc", "average_precision", "log_loss"))
        settings = Settings(resamples=200)
        found = differences(statistics, *models, settings)
        (first, of_first), (second, of_second) = (
            textbook.roc_auc_contributions(sample.true, score, sample.weight) for score in scores
        )
        usual = textbook.normal(second - first, of_second - of_first, sample.group)
        verdicts = {each.name: Verdict(found[each].is_clear(settings)) for each in found}
        verdicts["roc_auc"] = replace(verdicts["roc_auc"], textbook=textbook.excludes_zero(usual))
        return verdicts

    return Experiment(title, draw)


def best_of_four(title, population: Population, prevalence: float) -> Experiment:
    """Whether any of four models beats another by average precision. The effect lifts the last."""

    def draw(random, has_effect):
        sample = population.draw(random)
        gains = 0, 0, 0, 0.7 * has_effect
        scores = [population.rival_score(random, sample, gain) for gain in gains]
        options = {"prevalence": prevalence, "threshold": 0, "id": range(len(sample.true))}
        models = [analysed(sample.true, y_score=score, **options).model for score in scores]
        pairs = every_pair(Statistic.named("average_precision"), models, Settings(resamples=200))
        return {"average_precision": Verdict(any(pair.is_clear for pair in pairs.values()))}

    return Experiment(title, draw)


def of_classes(
    title, size: int, shares, gap: float, usual_rate=1.0, weight_spread=0.0, groups=0
) -> Setting:
    """Several classes. Of the cases predicted as the first, `usual_rate` are labelled.

    Any groups are of very unequal size, and the cases of one share part of their noise.
    """
    labels = range(len(shares))

    def cases(random, count, group=None):
        true = random.choice(len(shares), count, p=shares)
        noise = random.normal(size=(count, len(shares)))
        if group is not None:
            noise = 0.8 * noise + 0.6 * random.normal(size=(groups, len(shares)))[group]
        evidence = gap * np.eye(len(shares))[true] + noise
        return true, softmax(gap * evidence + np.log(shares), axis=1)

    @cache
    def truth():
        true, scores = cases(np.random.default_rng(0), 4_000_000 // len(shares))
        is_class = np.eye(len(shares))[true]
        return {
            "macro_roc_auc": peer.roc_auc_score(is_class, scores),
            "macro_average_precision": peer.average_precision_score(is_class, scores),
            "brier": np.square(scores - is_class).sum(1).mean(),
            "log_loss": peer.log_loss(true, scores),
        }

    def draw(random):
        group = None
        if groups:
            relative_sizes = random.lognormal(0, 1.5, groups)
            group = random.choice(groups, size, p=relative_sizes / relative_sizes.sum())
        true, scores = cases(random, size, group)
        rate = np.where(scores.argmax(1) == 0, usual_rate, 1)
        weight = random.lognormal(0, weight_spread, size) / rate
        rows = random.random(size) < rate
        given = {"y_score": scores[rows], "labels": labels}
        given["sample_weight"] = weight[rows] if np.ptp(weight) else None
        given["group"] = None if group is None else group[rows]
        return intervals(truth(), estimates(analysed(true[rows], **given)))

    return Setting(title, draw)


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and the experiments."""
    yield curve("Curve: 200 positives, 30 negatives", 200, 30)
    yield curve("Curve: 100 positives, 100 negatives", 100, 100)
    yield curve("Curve: 30 positives, 500 negatives", 30, 500)
    yield curve("Curve: 300 of each class, AUC 0.98", 300, 300, 2.9)
    yield curve("Curve: 100 of each class, positives half as spread", 100, 100, 1.2, 0.5)
    yield curve("Curve: 200 positives twice as spread, 30 negatives", 200, 30, 2.3, 2)
    for size, auc in ((200, 0.9), (200, 0.99), (1000, 0.99), (1000, 0.999), (10_000, 0.999)):
        title = f"At a prevalence of 1%: {size:,} balanced cases, AUC {auc}"
        yield adjusted(title, Population(size, 0.5, auc), 0.01)
    yield mislabelled("At a prevalence of 1%: 1,000 cases, 0.4% mislabelled", 1000, 0.999, 0.004)
    flagged = Population(10_000, 0.02, 0.99, unflagged_rate=0.02)
    common = Population(600, 0.3, 0.85)
    designs = {
        "2% of the unflagged labelled": flagged,
        "2% of the unflagged labelled, AUC 0.9": replace(flagged, auc=0.9, recall=0.5),
        "2% of the unflagged labelled, 40 groups": replace(flagged, groups=40),
        "2% of the unflagged labelled, uneven weights": replace(flagged, weight_spread=0.7),
        "negatives weigh 20": Population(5000, 0.02, 0.95, negative_rate=0.05),
        "heavy weights": replace(common, weight_spread=1.5),
        "8 equal groups": replace(common, groups=8),
        "40 equal groups": replace(common, groups=40),
        "40 groups of unequal size": replace(common, groups=40, size_spread=1.5),
        "40 groups of unequal weight": replace(common, groups=40, weight_spread=1.5),
    }
    for design, population in designs.items():
        yield drawn(f"Areas and losses: {design}", population)
        yield winner(f"Winner by area or loss: {design}", population)
    balanced = Population(1000, 0.5, 0.97)
    yield winner("Winner by area or loss: at a prevalence of 1%", balanced, 0.01)
    yield winner("Winner by area or loss: at 1%, AUC 0.9", replace(balanced, auc=0.9), 0.01)
    yield best_of_four("Winner by average precision: four models at 1%", balanced, 0.01)
    uneven = (0.6, 0.3, 0.07, 0.03)
    rare = (0.96, 0.02, 0.015, 0.005)
    yield of_classes("Class areas: 2% of the usual answer labelled", 10_000, rare, 2.5, 0.02)
    yield of_classes("Class areas: common classes, 2% of one", 20_000, (0.94, 0.03, 0.03), 3, 0.02)
    yield of_classes("Class areas: heavy weights", 500, uneven, 1.5, 1, 1.5)
    yield of_classes("Class areas: 40 groups of unequal size", 600, uneven, 1.5, groups=40)
    yield of_classes("Class areas: unequal groups and weights", 600, uneven, 1.5, 1, 1, groups=40)
    tail = 1 / np.arange(1, 21) / np.sum(1 / np.arange(1, 21))
    yield of_classes("Class areas: 20 classes with a long tail, weights", 300, tail, 2, 1, 0.5)
    yield of_classes("Class areas: 50 classes of 10 cases", 500, np.full(50, 0.02), 2)
    yield of_classes("Class areas: 120 classes of 4 cases", 500, np.full(120, 1 / 120), 2.5)
