"""How often the default 95% intervals hold the true value, as a Markdown table.

    python benchmarks/coverage.py [--effort 1] [--only groups]

Every population is simulated, so its true values are known. Each setting has its own seed, and
`--effort` multiplies the number of samples drawn from it. A sample in which a metric is undefined
has no interval and is left out for that metric.
"""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax
from sklearn import metrics as peer

import fourfold as ff

CELLS = ("tp", "fp", "fn", "tn")
Interval = tuple[float, float, str]


@dataclass(frozen=True)
class Setting:
    """A population: its true values, and the intervals from one sample of it."""

    title: str
    samples: int
    truth: dict[str, float]
    draw: Callable[[np.random.Generator], dict[str, Interval]]


def intervals(table, names, random, **options) -> dict[str, Interval]:
    """The intervals of a table."""
    seed, found = int(random.integers(2**32)), {}
    for name in names:
        average = "macro" if name.startswith("macro_") else None
        e = ff.interval(table, name.removeprefix("macro_"), average=average, seed=seed, **options)
        found[name] = e.low, e.high, e.method
    return found


def reported(result, names) -> dict[str, Interval]:
    """The intervals in a report or a comparison."""
    metrics = result.to_dict()["metrics"]
    return {
        name: (m["low"], m["high"], m["method"]) for name in names if "low" in (m := metrics[name])
    }


def shares(prevalence: float, recall: float, specificity: float) -> np.ndarray:
    """The shares of the four cells."""
    up, down = prevalence, 1 - prevalence
    return np.array([up * recall, down * (1 - specificity), up * (1 - recall), down * specificity])


def true_values(names, prevalence: float, gap: float, threshold: float = 0) -> dict[str, float]:
    """The metrics where both classes' scores are standard normal, `gap` apart and centred on 0."""
    cells = shares(prevalence, ndtr(gap / 2 - threshold), ndtr(gap / 2 + threshold))
    counts = ff.Counts(**dict(zip(CELLS, cells.tolist(), strict=True)))
    recall = (np.arange(200_000) + 0.5) / 200_000
    alarms = (1 - prevalence) * ndtr(ndtri(recall) - gap)
    areas = {
        "roc_auc": ndtr(gap / 2**0.5),
        "average_precision": np.mean(prevalence * recall / (prevalence * recall + alarms)),
    }
    return {name: areas[name] if name in areas else counts.metric(name) for name in names}


def gap_for(auc: float) -> float:
    """How far apart the classes lie at an ROC AUC."""
    return ndtri(auc) * 2**0.5


def counted(title, names, n, rates, samples=800, at=None) -> Setting:
    """Four counts, at the sample's prevalence or restated `at` another."""
    target = shares(at or rates[0], *rates[1:]).tolist()
    population = ff.Counts(**dict(zip(CELLS, target, strict=True)))

    def draw(random):
        cells = random.multinomial(n, shares(*rates)).tolist()
        counts = ff.Counts(**dict(zip(CELLS, cells, strict=True)))
        return intervals(counts, names, random, prevalence=at)

    return Setting(title, samples, {name: population.metric(name) for name in names}, draw)


def scored(title, n, prevalence, auc, samples=400) -> Setting:
    """Scores that all differ."""
    names, gap = ("roc_auc", "average_precision"), gap_for(auc)

    def draw(random):
        truth = random.random(n) < prevalence
        sweep = ff.Sweep.from_scores(truth, random.normal(gap * truth))
        return intervals(sweep, names, random)

    return Setting(title, samples, true_values(names, prevalence, gap), draw)


def weighted(title, n, *, thinned=False) -> Setting:
    """Log-normal weights; or one negative in 20 kept, and weighted 20."""
    names, gap = ("accuracy", "precision", "recall", "f1", "roc_auc"), gap_for(0.9)

    def draw(random):
        truth = random.random(n) < 0.5
        score = random.normal(gap * (truth - 0.5))
        weight = np.where(truth, 1, 20) if thinned else random.lognormal(size=n)
        sweep = ff.Sweep.from_scores(truth, score, sample_weight=weight)
        return intervals(sweep.at(0), names[:-1], random) | intervals(sweep, names[-1:], random)

    return Setting(title, 500, true_values(names, 1 / 21 if thinned else 0.5, gap), draw)


def grouped(title, groups, size) -> Setting:
    """Each group has one class, and half of the scores' variance is the group's."""
    names, gap = ("accuracy", "recall", "f1", "roc_auc"), gap_for(0.85)

    def draw(random):
        group = np.repeat(np.arange(groups), size)
        truth = (random.random(groups) < 0.4)[group]
        noise = (random.normal(size=groups)[group] + random.normal(size=len(group))) / 2**0.5
        score = np.round(gap * (truth - 0.5) + noise - 0.05, 1) + 0.05  # ties keep it quick
        report = ff.evaluate(truth, y_score=score, threshold=0, group=group)
        return reported(report, names)

    return Setting(title, 250, true_values(names, 0.4, gap), draw)


def many_classes(title, classes, n, skew=0.0, recall=(0.55, 0.95), samples=400) -> Setting:
    """Classes whose sizes fall as rank ** -skew, each mistaken for four others."""
    random = np.random.default_rng(classes)
    names = ("macro_f1", "balanced_accuracy", "mcc") if classes < 100 else ("macro_f1",)
    right = random.uniform(*recall, (classes, 1))
    cells = np.hstack([right, (1 - right) * [0.55, 0.25, 0.15, 0.05]])
    cells = (cells * np.arange(1, classes + 1)[:, None] ** -float(skew)).ravel()
    true = np.repeat(np.arange(classes), 5)
    pred = (true + np.tile([0, 1, -1, 2, -2], classes)) % classes
    population = ff.ConfusionMatrix.from_predictions(true, pred, sample_weight=cells)

    def draw(random):
        count = random.multinomial(n, cells / cells.sum())
        matrix = ff.ConfusionMatrix.from_predictions(true, pred, count=count)
        return intervals(matrix, names, random)

    return Setting(title, samples, {name: population.metric(name) for name in names}, draw)


def probabilities(title, n, boldness, centre=-1.0, samples=600) -> Setting:
    """Normal log odds, which the model multiplies by its boldness. At 1 it is calibrated."""
    odds = centre + 1.5 * ndtri((np.arange(200_000) + 0.5) / 200_000)
    chance, given = expit(odds), expit(boldness * odds)
    truth = {
        "brier": np.mean(chance * (1 - given) ** 2 + (1 - chance) * given**2),
        "log_loss": -np.mean(chance * np.log(given) + (1 - chance) * np.log1p(-given)),
        "ece": np.abs(np.bincount((given * 10).astype(int), given - chance)).sum() / len(odds),
    }

    def draw(random):
        odds = random.normal(centre, 1.5, n)
        sweep = ff.Sweep.from_scores(random.random(n) < expit(odds), expit(boldness * odds))
        return intervals(sweep, truth, random)

    return Setting(title, samples, truth, draw)


def cases_of_four_classes(random, n: int) -> tuple[np.ndarray, np.ndarray]:
    """True classes, each half as common as the last, and their calibrated probabilities."""
    prior = 0.5 ** np.arange(4) / 1.875
    truth = random.choice(4, n, p=prior)
    return truth, softmax(1.5 * random.normal(1.5 * np.eye(4)[truth]) + np.log(prior), axis=1)


def class_scores(title, n, samples=400) -> Setting:
    """A score for each class. The true values are scikit-learn's on a million cases."""
    population = cases_of_four_classes(np.random.default_rng(4), 1_000_000)
    truth = {
        "macro_roc_auc": peer.roc_auc_score(*population, multi_class="ovr"),
        "ovo_roc_auc": peer.roc_auc_score(*population, multi_class="ovo"),
        "macro_average_precision": peer.average_precision_score(*population),
        "log_loss": peer.log_loss(*population),
    }

    def draw(random):
        true, scores = cases_of_four_classes(random, n)
        return reported(ff.evaluate(true, y_score=scores, labels=range(4), resamples=10), truth)

    return Setting(title, samples, truth, draw)


def paired(title, n, aucs, correlation, samples=200) -> Setting:
    """Two models whose noise is correlated."""
    names = ("accuracy", "f1", "roc_auc", "average_precision")
    gaps = [gap_for(auc) for auc in aucs]
    a, b = (true_values(names, 0.3, gap) for gap in gaps)

    def draw(random):
        truth, shared = random.random(n) < 0.3, random.normal(size=n) * correlation**0.5
        scores = [random.normal(g * (truth - 0.5) + shared, (1 - correlation) ** 0.5) for g in gaps]
        return reported(ff.compare(truth, y_score=scores, threshold=0), names)

    return Setting(title, samples, {name: b[name] - a[name] for name in names}, draw)


def settings() -> Iterator[Setting]:
    """Every population that is measured."""
    usual, few = (0.3, 0.8, 0.9), ("recall", "lr_positive", "f1", "mcc")
    everything = ("accuracy", "precision", "lr_negative", *few, "kappa")
    yield counted("200 cases, 30% positive", everything, 200, usual)
    yield counted("40 cases, 30% positive", few, 40, usual)
    yield counted("Rare: 1,000 cases, 1% positive", few, 1000, (0.01, 0.7, 0.98))
    yield counted("Near perfect: 200 cases, 2% wrong", few, 200, (0.5, 0.98, 0.98))
    restated = ("precision", "npv", "f1")
    yield counted("Prevalence: 400 cases restated at 2%", restated, 400, (0.4, 0.9, 0.9), at=0.02)
    yield scored("Scores: 300 cases, AUC 0.85", 300, 0.3, 0.85)
    yield scored("Scores: 50 cases, AUC 0.85", 50, 0.4, 0.85)
    yield scored("Scores, rare: 500 cases, 2% positive", 500, 0.02, 0.85)
    yield scored("Scores, rare: 1,500 cases, 2% positive", 1500, 0.02, 0.85, samples=200)
    yield scored("Scores, near perfect: 100 cases, AUC 0.99", 100, 0.5, 0.99)
    yield scored("Scores, pooled: 20,000 cases, 5% positive", 20_000, 0.05, 0.9, samples=200)
    yield weighted("Weights: 500 cases, log-normal", 500)
    yield weighted("Weights: 400 cases, negatives weigh 20", 400, thinned=True)
    yield grouped("Groups: 60 of 10 cases", 60, 10)
    yield grouped("Groups: 15 of 10 cases", 15, 10)
    yield many_classes("3 classes, 300 cases, 10 in the rarest", 3, 300, 3, recall=(0.88, 0.92))
    yield many_classes("10 classes, 500 cases", 10, 500)
    yield many_classes("10 classes, 200 cases, 1.5% wrong", 10, 200, recall=(0.98, 0.99))
    yield many_classes("10 classes, 300 cases, 2 in the rarest", 10, 300, skew=2)
    yield many_classes("1,000 classes, 50,000 cases", 1000, 50_000, samples=100)
    yield many_classes("1,000 classes, 5,000 cases", 1000, 5000, samples=100)
    yield probabilities("Probabilities: 500 cases, calibrated", 500, 1)
    yield probabilities("Probabilities: 500 cases, overconfident", 500, 2)
    yield probabilities("Probabilities: 60 cases, overconfident", 60, 2)
    yield probabilities("Probabilities, rare: 1,000 cases, 2% positive", 1000, 1, centre=-5)
    yield class_scores("Probabilities of 4 classes: 500 cases", 500)
    yield class_scores("Probabilities of 4 classes: 100 cases", 100)
    yield paired("Paired: 300 cases", 300, (0.85, 0.88), 0.7)
    yield paired("Paired: 50 cases", 50, (0.85, 0.88), 0.7)
    yield paired("Paired, pooled: 5,000 cases", 5000, (0.87, 0.88), 0.95, samples=100)


def rows(setting: Setting, effort: float) -> Iterator[str]:
    """A line of the table for each metric."""
    random = np.random.default_rng(list(setting.title.encode()))
    held, methods = defaultdict(list), defaultdict(Counter)
    for _ in range(math.ceil(setting.samples * effort)):
        for name, (low, high, method) in setting.draw(random).items():
            if not math.isnan(low):
                held[name].append(low <= setting.truth[name] <= high)
                methods[name][method] += 1
    for place, name in enumerate(setting.truth):
        share, samples = np.mean(held[name]), len(held[name])
        used = ", ".join(m for m, times in methods[name].most_common() if times >= samples / 20)
        figure = f"{share:.1%}" if 0.93 <= round(share, 3) <= 0.97 else f"**{share:.1%}**"
        error = 100 * math.sqrt(0.95 * 0.05 / samples)
        yield f"| {'' if place else setting.title} | `{name}` | {used} | {figure} | {error:.1f} |"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--effort", type=float, default=1, help="a factor on the samples drawn")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the settings' titles")
    arguments = parser.parse_args()
    print("| Setting | Metric | Method | Coverage | ± |\n|---|---|---|--:|--:|")
    for setting in settings():
        if any(word.lower() in setting.title.lower() for word in arguments.only):
            print(*rows(setting, arguments.effort), sep="\n", flush=True)


if __name__ == "__main__":
    main()
