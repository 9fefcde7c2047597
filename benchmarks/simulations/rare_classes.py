"""Averages over classes or labels of which many are rare, or are not in the sample at all."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

import fourfold as ff
from simulations.outcomes import Experiment, Setting, Verdict, intervals

METRICS = ("macro_precision", "macro_recall", "macro_f1", "weighted_f1")


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and experiments of this subject."""
    yield classes("Rare classes: 100 with a long tail, 500 cases", 100, 500, 1, (2, 0))
    yield classes("Rare classes: 100 with a long tail, 5,000 cases", 100, 5000, 1, (2, 0))
    yield classes("Rare classes: a long tail that is mostly missed", 100, 500, 1, (1, -4))
    yield classes("Rare classes: a long tail that is mostly right", 100, 500, 1, (4, 3))
    yield classes("Rare classes: 20 with a long tail, 100 cases", 20, 100, 1, (2, 0))
    yield classes("Rare classes: 100 of 5 cases each", 100, 500, 0, (1.5, 0), is_balanced=True)
    yield classes("Rare classes: 100 of 2 cases each", 100, 200, 0, (0, 0), is_balanced=True)
    yield classes("Rare classes: 100 of 15 cases each", 100, 1500, 0, (1.5, 0), is_balanced=True)
    yield classes("Rare classes: a long tail, with weights", 50, 1000, 1, (2, 0), weight_spread=1)
    yield two_models("Rare classes: 100 with a long tail, two models", 100, 500)
    yield labels("Rare labels: 30 in 300 cases", 300, np.geomspace(0.1, 0.005, 30))
    yield labels("Rare labels: 30 in 2,000 cases", 2000, np.geomspace(0.1, 0.002, 30))


def averages(tp, fp, fn) -> dict[str, float]:
    """The averages from each class's counts. Absent classes are left out, and 0 / 0 counts as 0."""
    occurs = tp + fp + fn > 0
    tp, fp, fn = tp[occurs], fp[occurs], fn[occurs]
    tiny = 1e-300
    f1 = 2 * tp / (2 * tp + fp + fn)
    return {
        "macro_precision": np.mean(tp / (tp + fp + tiny)),
        "macro_recall": np.mean(tp / (tp + fn + tiny)),
        "macro_f1": f1.mean(),
        "weighted_f1": np.average(f1, weights=tp + fn),
    }


def by_bootstrap(random, true, pred, weight) -> dict:
    """Percentile intervals from 200 resamples of the cases. The flags are by case and class."""
    n = len(weight)
    times = random.multinomial(n, np.full(n, 1 / n), 200) * weight
    tables = (times @ csr_array(table) for table in (true & pred, ~true & pred, true & ~pred))
    draws = list(map(averages, *tables))
    return {
        name: tuple(np.quantile([draw[name] for draw in draws], [0.025, 0.975])) for name in METRICS
    }


def classes(title, count, n, skew, skills, *, is_balanced=False, weight_spread=0) -> Setting:
    """Classes whose sizes fall as rank ** -skew. The model knows a case, or guesses by the sizes.

    The log odds of knowing run between the two `skills`, from the commonest class to the rarest.
    """
    sizes = np.arange(1, count + 1) ** -float(skew)
    sizes /= sizes.sum()
    known = expit(np.linspace(*skills, count))
    cells = sizes[:, None] * (np.diag(known) + np.outer(1 - known, sizes))
    hits = np.diag(cells)
    truth = averages(hits, cells.sum(0) - hits, cells.sum(1) - hits)

    def draw(random):
        true = np.arange(n) % count if is_balanced else random.choice(count, n, p=sizes)
        pred = np.where(random.random(n) < known[true], true, random.choice(count, n, p=sizes))
        weight = random.lognormal(0, weight_spread, n)
        sample_weight = weight if weight_spread else None
        report = ff.evaluate(true, pred, sample_weight=sample_weight, metric=METRICS)
        is_true, is_predicted = np.eye(count, dtype=bool)[[true, pred]]
        by_textbook = by_bootstrap(random, is_true, is_predicted, weight)
        return intervals(truth, report.metrics.get, by_textbook.get)

    return Setting(title, draw)


def two_models(title, count, n) -> Experiment:
    """Two models of a long tail, of which the second may know a tenth more of the cases."""
    sizes = 1 / np.arange(1, count + 1)
    sizes /= sizes.sum()
    known = expit(np.linspace(2, 0, count))

    def draw(random, has_effect):
        true, *guesses = random.choice(count, (3, n), p=sizes)
        a, b = (
            np.where(random.random(n) < known[true] + gain, true, guess)
            for gain, guess in zip((0, 0.1 * has_effect), guesses, strict=True)
        )
        metrics = ff.compare(true, (a, b), metric=METRICS, resamples=200).to_dict()["metrics"]
        return {name: Verdict(metrics[name].get("better") is not None) for name in METRICS}

    return Experiment(title, draw)


def labels(title, n, prevalences) -> Setting:
    """Labels that are each found 60% of the time, with a third as many false alarms."""
    false_alarm_rates = 0.2 * prevalences / (1 - prevalences)
    truth = averages(0.6 * prevalences, 0.2 * prevalences, 0.4 * prevalences)

    def draw(random):
        true = random.random((n, len(prevalences))) < prevalences
        pred = random.random(true.shape) < np.where(true, 0.6, false_alarm_rates)
        report = ff.evaluate(true, pred, multilabel=True, metric=METRICS)
        by_textbook = by_bootstrap(random, true, pred, np.ones(n))
        return intervals(truth, report.metrics.get, by_textbook.get)

    return Setting(title, draw)
