"""Samples of normal scores, drawn in several ways from a population whose true values are known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fourfold._input.load import load_predictions
from fourfold._options import Options
from fourfold._report.analysis import Analysis
from simulations.populations import gap_for

_SHARED_IN_GROUP = 0.3
"""The share of a score's variance that the cases of one class in one group have in common."""


@dataclass(frozen=True)
class Sample:
    """Cases whose score is standard normal in the negatives, and higher in the positives."""

    true: np.ndarray
    score: np.ndarray
    weight: np.ndarray | None
    group: np.ndarray | None

    @property
    def design(self) -> dict:
        """The options that tell fourfold how the cases were drawn."""
        return {"sample_weight": self.weight, "group": self.group}

    @property
    def total_weight(self) -> float:
        """How many cases the sample stands for."""
        return len(self.true) if self.weight is None else float(self.weight.sum())


@dataclass(frozen=True)
class Population:
    """A population, and the way in which about `size` of its cases are drawn and labelled."""

    size: int
    prevalence: float
    auc: float
    groups: int = 0
    size_spread: float = 0
    """The standard deviation of the logarithm of a group's size."""
    weight_spread: float = 0
    """The same for a weight, which a whole group shares if there are groups."""
    unflagged_rate: float = 1
    """The share of the unflagged cases that are labelled."""
    negative_rate: float = 1
    """The share of the negatives that are labelled."""
    recall: float = 0.85
    """The recall of the flag."""

    @property
    def gap(self) -> float:
        """The mean score of the positives."""
        return gap_for(self.auc)

    @property
    def threshold(self) -> float:
        """The score from which a case is flagged."""
        return self.gap - ndtri(self.recall)

    def draw(self, random: np.random.Generator) -> Sample:
        """One sample."""
        group = self._draw_groups(random)
        true = random.random(len(group)) < self.prevalence
        shared = random.normal(size=(group[-1] + 1, 2))[group, true * 1]
        own = random.normal(size=len(group))
        score = (
            self.gap * true + _SHARED_IN_GROUP**0.5 * shared + (1 - _SHARED_IN_GROUP) ** 0.5 * own
        )
        rate = np.where(score >= self.threshold, 1, self.unflagged_rate)
        rate = rate * np.where(true, 1, self.negative_rate)
        weight = random.lognormal(0, self.weight_spread, group[-1] + 1)[group] / rate
        is_labelled = random.random(len(group)) < rate
        return Sample(
            true[is_labelled],
            score[is_labelled],
            weight[is_labelled] if np.ptp(weight) else None,
            group[is_labelled] if self.groups else None,
        )

    def rival_score(self, random: np.random.Generator, sample: Sample, gain: float) -> np.ndarray:
        """The score of a similar model, by which the positives lie higher by `gain`."""
        noise = 0.8 * (sample.score - self.gap * sample.true)
        noise += 0.6 * random.normal(size=len(noise))
        return noise + (self.gap + gain) * sample.true

    def _draw_groups(self, random: np.random.Generator) -> np.ndarray:
        """Each case's group. Without groups, each case is its own."""
        if not self.groups:
            return np.arange(self.size)
        relative_sizes = random.lognormal(-(self.size_spread**2) / 2, self.size_spread, self.groups)
        sizes = np.ceil(relative_sizes * self.size / self.groups).astype(int)
        return np.arange(self.groups).repeat(sizes)


def analysed(true, **given) -> Analysis:
    """The analysis behind a report, which gives single intervals faster than the whole report."""
    options = Options.read({"y_true": true, **given})
    return Analysis.from_predictions(load_predictions(options), options)
