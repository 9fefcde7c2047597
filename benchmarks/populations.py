"""Simulated populations whose true values are known, and the intervals from one sample of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, ndtr, ndtri, softmax
from sklearn import metrics as peer

import fourfold as ff
from fourfold._input.models import load_models
from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import every_pair
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._report.analysis import Analysis

CELLS = ("tp", "fp", "fn", "tn")
QUANTILES = (np.arange(200_000) + 0.5) / 200_000


@dataclass(frozen=True)
class Setting:
    """A population. One draw says of each metric whether its interval held the true value."""

    title: str
    draw: Callable[[np.random.Generator], dict[str, bool]]


def held(estimates, truth: dict[str, float]) -> dict[str, bool]:
    """Which intervals hold their true value. An undefined metric has none, and is left out."""
    found = {name: estimates(name) for name in truth}
    return {name: e.low <= truth[name] <= e.high for name, e in found.items() if e.low == e.low}


def of_table(table, random, **options):
    """A function from a metric's name to its interval."""
    seed = int(random.integers(2**32))
    return lambda name: ff.interval(table, name, seed=seed, **options)


def shares(prevalence: float, recall: float, specificity: float) -> np.ndarray:
    """The shares of the four cells."""
    up, down = prevalence, 1 - prevalence
    return np.array([up * recall, down * (1 - specificity), up * (1 - recall), down * specificity])


def of_cells(names, cells) -> dict[str, float]:
    """The true values of some metrics, from the shares of the four cells."""
    counts = ff.Counts(**dict(zip(CELLS, cells.tolist(), strict=True)))
    return {name: counts.metric(name) for name in names}


def at_threshold(names, prevalence: float, gap: float, threshold: float = 0) -> dict[str, float]:
    """The metrics where both classes' scores are standard normal, `gap` apart and centred on 0."""
    return of_cells(names, shares(prevalence, ndtr(gap / 2 - threshold), ndtr(gap / 2 + threshold)))


def of_curve(prevalence: float, positives, negatives) -> dict[str, float]:
    """The metrics of the ROC curve between two continuous distributions."""
    alarms = negatives.sf(positives.isf(QUANTILES))
    caught = prevalence * QUANTILES
    return {
        "roc_auc": 1 - alarms.mean(),
        "average_precision": np.mean(caught / (caught + (1 - prevalence) * alarms)),
        "partial_auc_0.1": 0.5 + (np.maximum(0.1 - alarms, 0).mean() - 0.005) / 0.19,
        "recall_at_fpr_0.1": positives.sf(negatives.isf(0.1)),
    }


def gap_for(auc: float) -> float:
    """How far apart two standard normal classes lie at an ROC AUC."""
    return ndtri(auc) * 2**0.5


def of_normal_curve(names, prevalence: float, gap: float) -> dict[str, float]:
    """Some metrics of the ROC curve between two standard normal classes."""
    found = of_curve(prevalence, stats.norm(gap), stats.norm())
    return {name: found[name] for name in names}


def counted(title, names, n, rates, at=None) -> Setting:
    """Four counts, at the sample's prevalence or restated `at` another."""
    truth = of_cells(names, shares(at or rates[0], *rates[1:]))

    def draw(random):
        counts = ff.Counts(
            **dict(zip(CELLS, random.multinomial(n, shares(*rates)).tolist(), strict=True))
        )
        return held(of_table(counts, random, prevalence=at), truth)

    return Setting(title, draw)


def scored(title, n, prevalence, auc, spread=1.0, *, skewed=False) -> Setting:
    """Normal scores whose positives have `spread` times the deviation; or exponential ones."""
    positives, negatives = stats.norm(ndtri(auc) * np.hypot(1, spread), spread), stats.norm()
    if skewed:
        positives, negatives = stats.expon(scale=auc / (1 - auc)), stats.expon()
    truth = of_curve(prevalence, positives, negatives)

    def draw(random):
        true, chance = random.random(n) < prevalence, random.random(n)
        sweep = ff.Sweep.from_scores(
            true, np.where(true, positives.ppf(chance), negatives.ppf(chance))
        )
        return held(of_table(sweep, random), truth)

    return Setting(title, draw)


def graded(title, n, prevalence) -> Setting:
    """Five grades, so that most scores tie."""
    up, down = np.array([[0.04, 0.06, 0.15, 0.3, 0.45], [0.5, 0.28, 0.14, 0.06, 0.02]])
    cells = np.repeat([1, 0], 5), np.tile(range(5), 2)
    weights = np.append(prevalence * up, (1 - prevalence) * down)
    truth = {
        "roc_auc": peer.roc_auc_score(*cells, sample_weight=weights),
        "average_precision": peer.average_precision_score(*cells, sample_weight=weights),
        "partial_auc_0.1": peer.roc_auc_score(*cells, sample_weight=weights, max_fpr=0.1),
    }

    def draw(random):
        return held(
            of_table(ff.Sweep.from_scores(*cells, count=random.multinomial(n, weights)), random),
            truth,
        )

    return Setting(title, draw)


def weighted(title, n, *, thinned=False) -> Setting:
    """Log-normal weights; or one negative in 20 kept, and weighted 20."""
    gap, prevalence = gap_for(0.9), 1 / 21 if thinned else 0.5
    counts = at_threshold(("accuracy", "precision", "npv", "recall", "f1"), prevalence, gap)
    areas = of_normal_curve(("roc_auc", "average_precision"), prevalence, gap)

    def draw(random):
        true = random.random(n) < 0.5
        weight = np.where(true, 1, 20) if thinned else random.lognormal(size=n)
        sweep = ff.Sweep.from_scores(true, random.normal(gap * (true - 0.5)), sample_weight=weight)
        return held(of_table(sweep.at(0), random), counts) | held(of_table(sweep, random), areas)

    return Setting(title, draw)


def grouped(title, groups, size) -> Setting:
    """Each group has one class, and half of the scores' variance is the group's."""
    gap = gap_for(0.85)
    truth = at_threshold(("accuracy", "recall", "precision", "f1", "mcc"), 0.4, gap)
    truth |= of_normal_curve(("roc_auc", "average_precision"), 0.4, gap)

    def draw(random):
        group = np.repeat(np.arange(groups), size)
        true = (random.random(groups) < 0.4)[group]
        noise = (random.normal(size=groups)[group] + random.normal(size=len(group))) / 2**0.5
        report = ff.evaluate(true, y_score=gap * (true - 0.5) + noise, threshold=0, group=group)
        return held(report.metrics.get, truth)

    return Setting(title, draw)


def chosen(title, n, prevalence, **goal) -> Setting:
    """The true values are those at the threshold that each sample chooses."""
    names, gap = ("recall", "specificity", "precision", "f1", "balanced_accuracy", "mcc"), 1.3

    def draw(random):
        true = random.random(n) < prevalence
        report = ff.evaluate(true, y_score=random.normal(gap * (true - 0.5)), **goal)
        return held(
            report.metrics.get, at_threshold(names, prevalence, gap, report.decision.threshold)
        )

    return Setting(title, draw)


def many_classes(title, classes, n, skew=0.0, recall=(0.55, 0.95)) -> Setting:
    """Classes whose sizes fall as rank ** -skew, each mistaken for four others."""
    right = np.random.default_rng(classes).uniform(*recall, (classes, 1))
    cells = np.hstack([right, (1 - right) * [0.55, 0.25, 0.15, 0.05]])
    cells = (cells * np.arange(1, classes + 1)[:, None] ** -float(skew)).ravel()
    true = np.repeat(np.arange(classes), 5)
    pred = (true + np.tile([0, 1, -1, 2, -2], classes)) % classes
    truth = {
        "macro_f1": peer.f1_score(true, pred, average="macro", sample_weight=cells),
        "balanced_accuracy": peer.balanced_accuracy_score(true, pred, sample_weight=cells),
        "mcc": peer.matthews_corrcoef(true, pred, sample_weight=cells),
    }

    def draw(random):
        count = random.multinomial(n, cells / cells.sum())
        return held(
            of_table(ff.ConfusionMatrix.from_predictions(true, pred, count=count), random), truth
        )

    return Setting(title, draw)


def probabilities(title, n, boldness, centre=-1.0) -> Setting:
    """Normal log odds, which the model multiplies by its boldness. At 1 it is calibrated."""
    odds = centre + 1.5 * ndtri(QUANTILES)
    chance, given = expit(odds), expit(boldness * odds)
    truth = {
        "brier": np.mean(chance * (1 - given) ** 2 + (1 - chance) * given**2),
        "log_loss": -np.mean(chance * np.log(given) + (1 - chance) * np.log1p(-given)),
        "ece": np.abs(np.bincount((given * 10).astype(int), given - chance)).sum() / len(odds),
        "calibration_slope": 1 / boldness,
        "calibration_intercept": optimize.brentq(
            lambda shift: np.mean(expit(boldness * odds + shift) - chance), -20, 20
        ),
        "observed_expected": chance.mean() / given.mean(),
        "brier_miscalibration": np.mean((given - chance) ** 2),
        "brier_discrimination": chance.var(),
    }

    def draw(random):
        odds = random.normal(centre, 1.5, n)
        sweep = ff.Sweep.from_scores(random.random(n) < expit(odds), expit(boldness * odds))
        return held(of_table(sweep, random), truth)

    return Setting(title, draw)


def cases_of_four_classes(random, n: int, run: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """True classes, each half as common as the last, and their calibrated probabilities."""
    prior = 0.5 ** np.arange(4) / 1.875
    true = np.repeat(random.choice(4, n // run, p=prior), run)
    return true, softmax(1.5 * random.normal(1.5 * np.eye(4)[true]) + np.log(prior), axis=1)


def class_scores(title, n) -> Setting:
    """A score for each class. The true values are scikit-learn's on a million cases."""

    @cache
    def truth():
        population = cases_of_four_classes(np.random.default_rng(4), 1_000_000)
        return {
            "macro_roc_auc": peer.roc_auc_score(*population, multi_class="ovr"),
            "ovo_roc_auc": peer.roc_auc_score(*population, multi_class="ovo"),
            "macro_average_precision": peer.average_precision_score(*population),
            "weighted_roc_auc": peer.roc_auc_score(
                *population, multi_class="ovr", average="weighted"
            ),
            "weighted_average_precision": peer.average_precision_score(
                *population, average="weighted"
            ),
            "log_loss": peer.log_loss(*population),
        }

    def draw(random):
        true, scores = cases_of_four_classes(random, n)
        return held(
            ff.evaluate(true, y_score=scores, labels=range(4), resamples=10).metrics.get, truth()
        )

    return Setting(title, draw)


def priced(title, n, group_size=1) -> Setting:
    """The total cost of the cheapest actions. The cases of a group share their true class."""
    costs = np.array([[0, 1, 3, 9, 1], [4, 0, 3, 6, 1], [9, 5, 0, 3, 2], [99, 60, 30, 0, 5]])
    matrix = {
        c: dict(zip([*range(4), "refer"], row.tolist(), strict=True)) for c, row in enumerate(costs)
    }

    @cache
    def truth():
        true, scores = cases_of_four_classes(np.random.default_rng(4), 2_000_000)
        return {"cost": n * costs[true, (scores @ costs).argmin(1)].mean()}

    def draw(random):
        true, scores = cases_of_four_classes(random, n, group_size)
        group = np.arange(n) // group_size if group_size > 1 else None
        options = {"labels": range(4), "cost_matrix": matrix, "group": group, "resamples": 10}
        return held(ff.evaluate(true, y_score=scores, **options).metrics.get, truth())

    return Setting(title, draw)


def multilabel(title, n, prevalences) -> Setting:
    """Labels that tend to come together. The true values are scikit-learn's on a million cases."""

    def cases(random, size):
        lean = (
            random.normal(size=(size, 1)) + random.normal(size=(size, len(prevalences)))
        ) / 2**0.5
        true = lean < ndtri(prevalences)
        return true, random.normal(2.2 * true - 1.5)

    @cache
    def truth():
        true, scores = cases(np.random.default_rng(5), 1_000_000)
        return {
            "subset_accuracy": peer.accuracy_score(true, scores >= 0),
            "hamming_loss": peer.hamming_loss(true, scores >= 0),
            "micro_f1": peer.f1_score(true, scores >= 0, average="micro"),
            "macro_f1": peer.f1_score(true, scores >= 0, average="macro"),
            "macro_roc_auc": peer.roc_auc_score(true, scores),
        }

    def draw(random):
        true, scores = cases(random, n)
        return held(
            ff.evaluate(true, y_score=scores, threshold=0, multilabel=True).metrics.get, truth()
        )

    return Setting(title, draw)


def models(random, n, gaps, correlation) -> tuple[np.ndarray, list[np.ndarray]]:
    """A truth with 30% positives, and the scores of some models whose noise is correlated."""
    true, shared = random.random(n) < 0.3, random.normal(size=n) * correlation**0.5
    return true, [random.normal(g * (true - 0.5) + shared, (1 - correlation) ** 0.5) for g in gaps]


def paired(title, n, aucs, correlation) -> Setting:
    """Two models, and the interval of their difference."""
    gaps = [gap_for(auc) for auc in aucs]
    a, b = (
        at_threshold(("accuracy", "recall", "f1"), 0.3, gap)
        | of_normal_curve(("roc_auc", "average_precision"), 0.3, gap)
        for gap in gaps
    )

    def draw(random):
        true, scores = models(random, n, gaps, correlation)
        comparison = ff.compare(true, y_score=scores, threshold=0)
        return held(comparison.metrics.get, {name: b[name] - a[name] for name in a})

    return Setting(title, draw)


def equal_models(title, n, correlation) -> Setting:
    """Two equal models with a threshold fitted to each. A draw says where no winner was named."""

    def draw(random):
        true, scores = models(random, n, [1.5, 1.5], correlation)
        found = ff.compare(true, y_score=scores, resamples=400).to_dict()["metrics"]
        return {name: record.get("better") is None for name, record in found.items()}

    return Setting(title, draw)


def best_kept(title, n, count, ranked_by) -> Setting:
    """Equal models, each of which is a best one. A draw says whether none was excluded."""

    def draw(random):
        true, scores = models(random, n, [1.5] * count, 0.3)
        given = Options.read(
            {"y_true": true, "y_score": list(map(expit, scores))}, compares_models=True
        )
        predictions, settings = load_models(given).values(), Settings(resamples=200)
        kept = {}
        # The tests are called by themselves, since a whole leaderboard takes many times as long.
        for name in ranked_by:
            options = replace(given, cost_fn=5.0) if name == "cost" else given
            each = [Analysis.from_predictions(model, options).model for model in predictions]
            pairs = every_pair(Statistic.named_or_cost(name), each, settings)
            kept[name] = not any(pair.is_clear for pair in pairs.values())
        return kept

    return Setting(title, draw)
