"""Metrics of counts under weights: inverse sampling rates, and weights with a heavy tail."""

from collections.abc import Iterator

import numpy as np
from sklearn import metrics as peer

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Setting, Verdict, intervals
from simulations.populations import of_cells, shares

PROPORTIONS = ("recall", "precision", "f1", "accuracy", "npv")
METRICS = (*PROPORTIONS, "mcc", "balanced_accuracy", "lr_positive")
USUAL = shares(0.5, 0.82, 0.82)
TRUE = np.array([1, 0, 1, 0])
FLAGGED = np.array([1, 1, 0, 0])


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and experiments of this subject."""
    by_prediction = (1, 1, 50, 50)
    for missed in (0.002, 0.005, 0.02):
        cells = (0.012, 0.008, 0.98 * missed, 0.98 * (1 - missed))
        title = f"Weights: all flagged and 2% of the rest, of which {missed:.1%} are positive"
        yield weighted(title, 400, cells, by_prediction)
    rare = (0.012, 0.008, 0.005, 0.975)
    yield weighted("Weights: by prediction, and log-normal", 400, rare, by_prediction, spread=1)
    yield weighted("Weights: by prediction, adjusted to 10%", 400, rare, by_prediction, at=0.1)
    yield weighted("Weights: by prediction, in 80 groups", 400, rare, by_prediction, groups=80)
    yield weighted("Weights: negatives weigh 20", 400, shares(1 / 21, 0.82, 0.82), (1, 20, 1, 20))
    yield weighted("Weights: log-normal, 500 cases", 500, USUAL, spread=1)
    yield weighted("Weights: heavy log-normal, 500 cases", 500, USUAL, spread=2)
    yield weighted("Weights: heavy, 9% positive", 1000, shares(0.09, 0.9, 0.98), spread=1.5)
    yield weighted("Weights: errors weigh three times as much", 500, USUAL, (1, 3, 3, 1), spread=1)
    yield weighted(
        "Weights: a dozen errors, three times as heavy", 200, USUAL, (1, 3, 3, 1), spread=1
    )
    yield weighted(
        "Weights: only errors have a heavy tail", 500, USUAL, spread=(0.5, 1.5, 1.5, 0.5)
    )
    yield classes_by_prediction("Weights: by prediction, 4 classes", 600)
    yield worst_slice("Weights: heavy, the worst of 4 slices", 800, spread=1.5)
    yield weak_slice("Weights: by prediction, a weak slice of 4", 2000)
    yield two_models("Weights: by the first model's prediction, two models", 1000, 0, 20)
    yield two_models("Weights: heavy log-normal, two models", 1000, 1.5, 1)


def sample(random, n, cells, mean_weights=1, spread=0):
    """Each case's cell (tp, fp, fn or tn) and weight. The weights restore the shares `cells`.

    The weights in a cell are log-normal, with its mean weight and its spread.
    """
    rates = np.divide(cells, mean_weights)
    cell = random.choice(len(cells), n, p=rates / rates.sum())
    spreads = np.broadcast_to(spread, len(cells))[cell]
    weight = np.broadcast_to(mean_weights, len(cells))[cell] * random.lognormal(
        -(spreads**2) / 2, spreads
    )
    return cell, weight


def weighted(title, n, cells, mean_weights=1, *, spread=0, at=None, groups=None) -> Setting:
    """A binary problem, at its own prevalence or adjusted to one. A group's cases share a cell."""
    tp, fp, fn, tn = cells
    true_cells = np.array(cells) if at is None else shares(at, tp / (tp + fn), tn / (tn + fp))
    truth = of_cells(METRICS, true_cells)
    group = None if groups is None else np.arange(n) % groups

    def draw(random):
        cell, weight = sample(random, groups or n, cells, mean_weights, spread)
        if groups:
            cell = cell[group]
            weight = weight[group]
        true = TRUE[cell]
        flagged = FLAGGED[cell]
        report = ff.evaluate(
            true, flagged, sample_weight=weight, group=group, prevalence=at, metric=METRICS
        )
        return intervals(
            truth,
            report.metrics.get,
            lambda name: textbook.of_counts(name, true, flagged, weight, group, at),
        )

    return Setting(title, draw)


def classes_by_prediction(title, n) -> Setting:
    """One common class, of whose predictions one in 30 is labelled, and three that it hides."""
    cells = np.array([[900, 4, 3, 2], [6, 30, 2, 1], [4, 2, 20, 1], [3, 1, 1, 15]]).ravel()
    true, pred = np.divmod(np.arange(16), 4)
    truth = {
        "accuracy": peer.accuracy_score(true, pred, sample_weight=cells),
        "balanced_accuracy": peer.balanced_accuracy_score(true, pred, sample_weight=cells),
        "macro_f1": peer.f1_score(true, pred, average="macro", sample_weight=cells),
        "mcc": peer.matthews_corrcoef(true, pred, sample_weight=cells),
    }

    def draw(random):
        cell, weight = sample(random, n, cells, np.where(pred == 0, 30, 1))
        report = ff.evaluate(true[cell], pred[cell], sample_weight=weight, metric=list(truth))
        by_textbook = {"accuracy": textbook.mean(true[cell] == pred[cell], weight)}
        return intervals(truth, report.metrics.get, by_textbook.get)

    return Setting(title, draw)


def worst_slice(title, n, spread) -> Setting:
    """Four slices, of which one has a recall of 0.75 and the others one of 0.82."""
    part = np.arange(n) % 4

    def draw(random):
        true = random.random(n) < 0.3
        flagged = random.random(n) < np.where(true, np.where(part == 0, 0.75, 0.82), 0.1)
        weight = random.lognormal(0, spread, n)
        report = ff.evaluate(
            true, flagged, sample_weight=weight, by=part, metric="worst_slice_recall"
        )
        return intervals({"worst_slice_recall": 0.75}, report.metrics.get)

    return Setting(title, draw)


def weak_slice(title, n) -> Experiment:
    """A sample by prediction with four slices. The effect is that one misses ten times as many."""
    usual = (0.012, 0.008, 0.002, 0.978)

    def draw(random, has_effect):
        first = (0.012, 0.008, 0.04, 0.94) if has_effect else usual
        parts = [sample(random, n // 4, cells, (1, 1, 50, 50)) for cells in (first, *[usual] * 3)]
        cell, weight = np.concatenate(parts, axis=1)
        cell = cell.astype(int)
        report = ff.evaluate(
            TRUE[cell], FLAGGED[cell], sample_weight=weight, by=np.arange(n) * 4 // n
        )
        return {"worse": Verdict(any("worse" in part for part in report.to_dict()["slices"]))}

    return Experiment(title, draw)


def two_models(title, n, spread, unflagged_weight) -> Experiment:
    """Two models, on cases of which those that the first does not flag may be thinned."""

    def draw(random, has_effect):
        size = n * unflagged_weight
        true = random.random(size) < 0.3 / unflagged_weight
        shared = random.normal(size=size)
        a, b = (
            random.normal(gap * true + 0.7 * shared, 0.7) > 1.9
            for gap in (2.6, 2.6 + 0.7 * has_effect)
        )
        weight = np.where(a, 1, unflagged_weight)
        kept = random.random(size) * weight < 1
        true, a, b = true[kept], a[kept], b[kept]
        weight = weight[kept] * random.lognormal(0, spread, kept.sum())
        metrics = ff.compare(true, (a, b), sample_weight=weight, resamples=400).to_dict()["metrics"]
        gain = b.astype(float) - a
        by_textbook = {
            "accuracy": textbook.excludes_zero(textbook.mean(np.where(true, gain, -gain), weight)),
            "recall": textbook.excludes_zero(textbook.mean(gain[true], weight[true])),
        }
        return {
            name: Verdict(metrics[name].get("better") is not None, by_textbook.get(name))
            for name in ("accuracy", "recall", "precision", "f1")
        }

    return Experiment(title, draw)
