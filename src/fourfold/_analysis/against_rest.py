"""The areas of many scores at once, each for its own class against the rest."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fourfold._analysis.estimate import Estimate, Settings
from fourfold._analysis.influence import Sample
from fourfold._kernels import Array
from fourfold._kernels.scores import sort_scores
from fourfold._kernels.sums import run_starts
from fourfold._metrics.multiclass import ratio
from fourfold._metrics.ranking import Steps, average_precision, roc_auc

AREAS = ("roc_auc", "average_precision")
_COLUMNS_AT_ONCE = 16


def columns_of(scores: Array) -> Iterator[Array]:
    """Each column, contiguous. Turning a few at a time keeps it quick and small."""
    for start in range(0, scores.shape[1], _COLUMNS_AT_ONCE):
        yield from np.ascontiguousarray(scores[:, start : start + _COLUMNS_AT_ONCE].T)


@dataclass(frozen=True)
class Ranked:
    """One column of scores, with the negatives between two positives pooled. No area changes."""

    step: Array
    """Each row's step."""
    positives: Array
    """The rows of the positives."""
    size: int

    @classmethod
    def of(cls, scores: Array, positives: Array) -> "Ranked":
        """Place every row among the positives' distinct scores, so that nothing else is sorted."""
        marks = sort_scores(scores[positives], in_place=True)
        marks = marks[run_starts(marks)]
        below = marks.searchsorted(scores)
        is_tied = marks.take(below, mode="clip") == scores
        return cls(2 * (len(marks) - below) - is_tied, positives, 2 * len(marks) + 1)

    def steps(self, shares: Array) -> Steps:
        """The steps, with each row counting for its share."""
        of_negatives = shares.copy()
        of_negatives[self.positives] = 0
        positives = np.bincount(self.step[self.positives], shares[self.positives], self.size)
        return Steps(np.zeros(0), positives, np.bincount(self.step, of_negatives, self.size))

    def spread(self, of_positives: Array, of_negatives: Array) -> Array:
        """For each row, the value that its class has at its step."""
        values: Array = of_negatives[self.step]
        values[self.positives] = of_positives[self.step[self.positives]]
        return values


def auc_with_influence(steps: Steps) -> tuple[float, Array, Array]:
    """ROC AUC, and how far a positive or a negative at each step moves it."""
    c, auc = steps.outcomes, float(roc_auc(steps))
    positives, negatives = c.fn[0], c.tn[0]
    wins, losses = (
        ratio(c.tn[1:] + c.tn[:-1], 2 * negatives),
        ratio(c.tp[1:] + c.tp[:-1], 2 * positives),
    )
    return auc, ratio(wins - auc, positives), ratio(losses - auc, negatives)


def precision_with_influence(steps: Steps) -> tuple[float, Array, Array]:
    """Average precision, and how far a positive or a negative at each step moves it."""
    c, area = steps.outcomes, float(average_precision(steps))
    flagged = c.tp[1:] + c.fp[1:]
    precision = np.nan_to_num(ratio(c.tp[1:], flagged))
    # A case also changes the precision at every later positive.
    later = np.nan_to_num(ratio(steps.positives / c.fn[0], flagged))[::-1]
    raised, lowered = (np.cumsum(later * share[::-1])[::-1] for share in (1 - precision, precision))
    return area, (precision - area) / c.fn[0] + raised, -lowered


@dataclass
class _Mean:
    """A weighted mean of metrics as they come, with the rows' influence on it."""

    total: float = 0
    weight: float = 0
    influence: Array | float = 0

    def add(self, weight: float, value: float, influence: Array | float) -> None:
        self.total += weight * value
        self.weight += weight
        self.influence = self.influence + weight * influence

    def estimate(self, sample: Sample, settings: Settings) -> Estimate:
        if not self.weight:
            return Estimate(math.nan, math.nan, math.nan, "delta")
        influence = np.broadcast_to(self.influence / self.weight, sample.mass.size)
        return sample.estimate(self.total / self.weight, influence, 1, settings)


@dataclass
class Areas:
    """Each class's areas, and their averages by name."""

    per_class: list[dict[str, Estimate]] = field(default_factory=list)
    averages: dict[str, Estimate] = field(default_factory=dict)


def areas_against_rest(
    columns: Iterable[tuple[Array, Array]],
    occurs: Array,
    sample: Sample,
    settings: Settings,
    true: Array | None = None,
) -> Areas:
    """The areas of each column of scores, given with the rows of its positives.

    `occurs` marks the classes that averages include. With `true`, each row's one class, the
    one-against-one AUC is added.
    """
    shares = sample.mass.amounts / sample.mass.total
    means = {f"{average}_{name}": _Mean() for average in ("macro", "weighted") for name in AREAS}
    pairs = None if true is None else _Pairs(true, shares)
    found = Areas()
    for is_included, (scores, positives) in zip(occurs, columns, strict=True):
        estimates = dict.fromkeys(AREAS, Estimate(math.nan, math.nan, math.nan, "delta"))
        support, results = float(shares[positives].sum()), {}
        if len(positives):
            ranked = Ranked.of(scores, positives)
            steps, cases = ranked.steps(shares), Sample(sample.mass.take(positives)).size
            for name, compute in zip(
                AREAS, (auc_with_influence, precision_with_influence), strict=True
            ):
                value, *by_step = compute(steps)
                if not math.isnan(value):
                    results[name] = value, ranked.spread(*by_step)
                    estimates[name] = sample.estimate(*results[name], 1, settings, cases=cases)
            if pairs is not None:
                pairs.add(ranked)
        for name in AREAS if is_included else ():
            value, influence = results.get(name, (0, 0))  # an undefined value counts as the worst
            means[f"macro_{name}"].add(1, value, influence)
            means[f"weighted_{name}"].add(support, value, influence)
        found.per_class.append(estimates)
    if pairs is not None:
        means["ovo_roc_auc"] = pairs.mean
    found.averages = {name: mean.estimate(sample, settings) for name, mean in means.items()}
    return found


class _Pairs:
    """The mean AUC over all ordered pairs of true classes (Hand and Till).

    That is a class's AUC against the rest, once every other class is given the same weight.
    """

    def __init__(self, true: Array, shares: Array) -> None:
        self.true, self.mean = true, _Mean()
        self.class_share = np.bincount(true, shares)[true]
        self.balanced = shares / self.class_share

    def add(self, ranked: Ranked) -> None:
        value, *by_step = auc_with_influence(ranked.steps(self.balanced))
        if not math.isnan(value):
            moves = ranked.spread(*by_step)
            # Each class's weight is fixed, so only differences within a class move the area.
            moves -= np.bincount(self.true, self.balanced * moves)[self.true]
            self.mean.add(1, value, moves / self.class_share)
