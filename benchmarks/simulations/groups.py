"""Metrics of counts when cases come in groups: few or many, equal or not, and of two models."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import expit, ndtri
from sklearn import metrics as peer

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Setting, Verdict, intervals
from simulations.populations import QUANTILES, of_cells, shares

METRICS = ("accuracy", "recall", "precision", "f1", "mcc", "lr_positive")


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and experiments of this subject."""
    yield grouped("Groups: 60 of 10 cases", Groups(60, 10))
    yield grouped("Groups: 15 of 10 cases, each of one class", Groups(15, 10), is_pure=True)
    yield grouped("Groups: 5 of 100 cases", Groups(5, 100))
    yield grouped("Groups: 300 pairs, 3% wrong", Groups(300, 2), skill=4)
    yield grouped("Groups: 30 of 200 cases, a few of which fail", Groups(30, 200), 4, spread=1.5)
    yield grouped("Groups: 40 of very unequal size", Groups(40, 7, size_spread=1.5))
    yield grouped("Groups: 40 of very unequal size, not alike", Groups(40, 7, 1.5), spread=0)
    yield grouped("Groups: 40 of very unequal weight", Groups(40, 20, weight_spread=1.5))
    yield grouped("Groups: 40 of unequal size, adjusted to 5%", Groups(40, 10, 1), at=0.05)
    yield many_classes("Groups: 40 of unequal size, 6 equal classes", Groups(40, 10, 1), 6, 0)
    yield many_classes("Groups: 100 of 5 cases, 30 classes with a long tail", Groups(100, 5), 30, 1)
    yield difference("Groups: the difference in 20 of 50 cases", Groups(20, 50))
    yield difference("Groups: the difference in 40 of very unequal size", Groups(40, 7, 1.5))
    yield two_models("Groups: 20 of 250 cases, two models", Groups(20, 250), 0.2, 0.1)
    yield two_models("Groups: 20 of 50 cases, models that differ by group", Groups(20, 50), 1, 1)
    yield two_models("Groups: 6 of 100 cases, two models", Groups(6, 100), 0.5, 1)
    yield two_models("Groups: 40 of very unequal size, two models", Groups(40, 7, 1.5), 1, 1)
    yield two_models("Groups: 40 of very unequal weight, two models", Groups(40, 20, 0, 1.5), 1, 1)
    yield five_models("Groups: 8 of 100 cases, five models", Groups(8, 100))
    yield weak_slice("Groups: 60 of very unequal size, a weak slice of 3", Groups(60, 10, 1.5))


class Groups:
    """So many groups, whose sizes and weights are log-normal with these spreads."""

    def __init__(self, count: int, size: int, size_spread: float = 0, weight_spread: float = 0):
        self.count = count
        self.size = size
        self.size_spread = size_spread
        self.weight_spread = weight_spread

    def draw(self, random) -> tuple[np.ndarray, np.ndarray | None]:
        """Each case's group, and its weight if there are weights."""
        sizes = np.ceil(self.size * random.lognormal(0, self.size_spread, self.count))
        group = np.repeat(np.arange(self.count), sizes.astype(int))
        if not self.weight_spread:
            return group, None
        return group, random.lognormal(0, self.weight_spread, self.count)[group]


def accuracy_of(skill: float, spread: float) -> float:
    """The accuracy if a group's log odds of a right answer are normal."""
    return float(expit(skill + spread * ndtri(QUANTILES)).mean())


def are_right(random, group, skill, spread) -> np.ndarray:
    """Whether each case is answered rightly, at log odds that are normal from group to group."""
    log_odds = random.normal(skill, spread, group.max() + 1)
    return random.random(len(group)) < expit(log_odds)[group]


def grouped(title, groups, skill=1.5, *, spread=1.0, is_pure=False, at=None) -> Setting:
    """A binary problem with 40% positives. In a pure group, all cases have one class."""
    accuracy = accuracy_of(skill, spread)
    truth = of_cells(METRICS, shares(at or 0.4, accuracy, accuracy))

    def draw(random):
        group, weight = groups.draw(random)
        true = random.random(len(group)) < 0.4
        if is_pure:
            true = (random.random(groups.count) < 0.4)[group]
        flagged = true == are_right(random, group, skill, spread)
        report = ff.evaluate(
            true, flagged, group=group, sample_weight=weight, prevalence=at, metric=METRICS
        )
        return intervals(
            truth,
            report.metrics.get,
            lambda name: textbook.of_counts(name, true, flagged, weight, group, at),
        )

    return Setting(title, draw)


def many_classes(title, groups, classes, skew) -> Setting:
    """Classes whose sizes fall as rank ** -skew. Half of a group's cases share one class."""
    sizes = np.arange(1, classes + 1) ** -float(skew)
    sizes /= sizes.sum()
    accuracy = accuracy_of(1.5, 1)

    @cache
    def truth():
        cells = sizes[:, None] * (accuracy * np.eye(classes) + (1 - accuracy) * sizes)
        true, pred = np.divmod(np.arange(classes**2), classes)
        weight = cells.ravel()
        return {
            "macro_f1": peer.f1_score(true, pred, average="macro", sample_weight=weight),
            "balanced_accuracy": peer.balanced_accuracy_score(true, pred, sample_weight=weight),
            "mcc": peer.matthews_corrcoef(true, pred, sample_weight=weight),
            "baseline_accuracy": sizes[0],
        }

    def draw(random):
        group, _ = groups.draw(random)
        own, guess = random.choice(classes, (2, len(group)), p=sizes)
        shared = random.choice(classes, groups.count, p=sizes)[group]
        true = np.where(random.random(len(group)) < 0.5, own, shared)
        pred = np.where(are_right(random, group, 1.5, 1), true, guess)
        return intervals(
            truth(), ff.evaluate(true, pred, group=group, metric=list(truth())).metrics.get
        )

    return Setting(title, draw)


def answers_of_two(random, group, spread, gain) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A truth, and the answers of two models that find the same cases hard.

    Each model has its own effect of each group, and the second's log odds are higher by `gain`.
    """
    true = random.random(len(group)) < 0.4
    difficulty = random.logistic(size=len(group))
    a, b = (
        true == (difficulty < random.normal(skill, spread, group.max() + 1)[group])
        for skill in (1.5, 1.5 + gain)
    )
    return true, a, b


def difference(title, groups) -> Setting:
    """The interval of the difference between two models."""
    before, after = (
        of_cells(METRICS[:5], shares(0.4, *[accuracy_of(skill, 1)] * 2)) for skill in (1.5, 2.5)
    )

    def draw(random):
        group, weight = groups.draw(random)
        true, a, b = answers_of_two(random, group, 1, 1)
        comparison = ff.compare(true, (a, b), group=group, sample_weight=weight, resamples=400)
        by_textbook = {"accuracy": textbook.mean((b == true) * 1.0 - (a == true), weight, group)}
        truth = {name: after[name] - before[name] for name in before}
        return intervals(truth, comparison.metrics.get, by_textbook.get)

    return Setting(title, draw)


def two_models(title, groups, spread, gain) -> Experiment:
    """A winner between two models. The textbook's is a t-test of the groups' mean differences."""

    def draw(random, has_effect):
        group, weight = groups.draw(random)
        true, a, b = answers_of_two(random, group, spread, gain * has_effect)
        comparison = ff.compare(true, (a, b), group=group, sample_weight=weight, resamples=400)
        metrics = comparison.to_dict()["metrics"]
        low, high = textbook.mean((b == true) * 1.0 - (a == true), weight, group)
        half_width = (high - low) / 2 / textbook.Z * stats.t.ppf(0.975, groups.count - 1)
        by_textbook = {"accuracy": abs(low + high) / 2 > half_width}
        return {
            name: Verdict(metrics[name].get("better") is not None, by_textbook.get(name))
            for name in ("accuracy", "recall", "f1")
        }

    return Experiment(title, draw)


def five_models(title, groups) -> Experiment:
    """Five models, of which the first may be far better. A finding is any that cannot be best."""

    def draw(random, has_effect):
        group, _ = groups.draw(random)
        true = random.random(len(group)) < 0.4
        skills = [1.5 + has_effect, 1.5, 1.5, 1.5, 1.5]
        answers = [true == are_right(random, group, skill, 0.5) for skill in skills]
        ranking = ff.compare(true, answers, group=group, resamples=400).to_dict()["ranking"]
        return {"accuracy": Verdict(not all(model["could_be_best"] for model in ranking["models"]))}

    return Experiment(title, draw)


def weak_slice(title, groups) -> Experiment:
    """Three slices of whole groups. The effect is that one has far lower log odds."""

    def draw(random, has_effect):
        group, _ = groups.draw(random)
        part = group % 3
        true = random.random(len(group)) < 0.4
        skill = 2 - 2.0 * has_effect * (np.arange(groups.count) % 3 == 0)
        report = ff.evaluate(true, true == are_right(random, group, skill, 1), group=group, by=part)
        return {"worse": Verdict(any("worse" in each for each in report.to_dict()["slices"]))}

    return Experiment(title, draw)
