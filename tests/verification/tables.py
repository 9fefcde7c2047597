"""Seeded random problems of many classes, with their counts by plain loops."""

import random
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

import fourfold as ff

from .grid import CELLS, METRICS

INVALID = -1


@dataclass
class Table:
    labels: list[int]
    truth: list[int]
    pred: list[int]

    @cached_property
    def matrix(self):
        truth, pred = np.array(self.truth), np.array(self.pred)
        return ff.ConfusionMatrix.from_predictions(truth, pred, labels=self.labels)

    @cached_property
    def pairs(self):
        return Counter(zip(self.truth, self.pred, strict=True))

    def against_rest(self, label):
        sides = Counter()
        for (true, pred), cases in self.pairs.items():
            sides[true == label, pred == label] += cases
        return sides[True, True], sides[False, True], sides[True, False], sides[False, False]


@cache
def tables():
    """Lopsided, so that some classes never occur. The larger ones reach the compiled loops."""
    return [_table(random.Random(seed), has_invalid=seed % 3 == 0) for seed in range(300)]


def _table(rng, has_invalid):
    labels = rng.sample(range(40), rng.randint(3, 12))
    size = round(50_000 ** rng.random())

    def draw(values):
        return rng.choices(values, [rng.random() ** 4 for _ in values], k=size)

    truth, guesses, skill = draw(labels), draw(labels + [INVALID] * has_invalid), rng.random()
    rows = zip(truth, guesses, strict=True)
    return Table(labels, truth, [true if rng.random() < skill else guess for true, guess in rows])


def of_every_class():
    """As a grid: the counts by plain loops, and the metrics by fourfold."""
    counts = [table.against_rest(label) for table in tables() for label in table.labels]
    return dict(zip(CELLS, np.transpose(counts), strict=True)) | {
        name: np.array([v for table in tables() for v in table.matrix.per_class(name).values()])
        for name in METRICS
    }
