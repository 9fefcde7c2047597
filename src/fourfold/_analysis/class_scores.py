"""A score for every class: top-k accuracy, each class against the rest, and proper losses."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._analysis.against_rest import Areas, areas_against_rest, columns_of
from fourfold._analysis.estimate import Estimate, Settings
from fourfold._analysis.influence import Sample
from fourfold._columns.classes import Classes
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._metrics.probability import OUT_OF_RANGE, surprise
from fourfold._tables.sweep import Sweep

_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class ClassScores:
    """Rows of scores, whose columns are the classes in some order."""

    classes: Classes
    scores: Array
    class_of_column: Array
    """A column of what is no class, such as an ignored label, comes after the classes."""
    true: Array
    """Each row's true class."""
    sample: Sample

    @cached_property
    def column_of_class(self) -> Array:
        """Each class's column."""
        return np.argsort(self.class_of_column)

    @cached_property
    def pred(self) -> Array:
        """Each row's highest-scored class. A tie goes to the first in the order of the labels."""
        return np.concatenate([block.argmax(1) for _, block in self._blocks()])

    @cached_property
    def ranks(self) -> Array:
        """How many classes come before the true one, with ties in the order of the labels."""
        ranks, order = [], np.arange(self.scores.shape[1])
        for rows, block in self._blocks():
            own = self._own[rows, None]
            is_before = (block > own) | ((block == own) & (order < self.true[rows, None]))
            ranks.append(np.count_nonzero(is_before, axis=1))
        return np.concatenate(ranks)

    @cached_property
    def why_not_probabilities(self) -> str | None:
        """What keeps the scores from being probabilities, if anything does."""
        if self.scores.min() < 0 or self.scores.max() > 1:
            return OUT_OF_RANGE
        sums = self.scores.sum(1, dtype=np.float64)
        # Saved probabilities are rounded, each by up to about this much.
        if np.abs(sums - 1).max() > 0.015 + 5e-5 * self.scores.shape[1]:
            return "a row's scores do not add up to 1, so they are not probabilities"
        return None

    def of_class(self, classes: Array) -> Array:
        """Each row's score for the class given for it."""
        return np.asarray(self.scores[np.arange(len(classes)), self.column_of_class[classes]])

    def top_k(self, k: int, settings: Settings) -> Estimate:
        """How often the true class is among the first k."""
        return self.sample.mean_estimate(self.ranks < k, 1, settings)

    def log_loss(self, settings: Settings) -> Estimate:
        """The mean surprise at the true class."""
        return self.sample.mean_estimate(surprise(self._own), math.inf, settings)

    def brier(self, settings: Settings) -> Estimate:
        """The mean squared error over the classes. For two it is halved, to equal the usual one."""
        losses = []
        for rows, block in self._blocks():
            errors = block.astype(np.float64)
            errors[np.arange(len(block)), self.true[rows]] -= 1
            losses.append(np.einsum("ij,ij->i", errors, errors))
        high = 1 if self.scores.shape[1] == 2 else 2
        return self.sample.mean_estimate(np.concatenate(losses) * (high / 2), high, settings)

    def areas(self, occurs: Array, settings: Settings) -> Areas:
        """Each class against the rest, in the order of the labels."""
        size = len(occurs)
        occurs = np.pad(occurs, (0, self.scores.shape[1] - size))
        rows = rows_by_code(self.true, len(occurs))
        columns = zip(columns_of(self.scores), (rows[c] for c in self.class_of_column), strict=True)
        found = areas_against_rest(
            columns, occurs[self.class_of_column], self.sample, settings, self.true
        )
        found.per_class = [found.per_class[column] for column in self.column_of_class[:size]]
        return found

    def sweep(self, row: int) -> Sweep:
        """One class against the rest, at every threshold."""
        label = self.classes.labels[row]
        scores = np.ascontiguousarray(self.scores[:, self.column_of_class[row]])
        return Sweep._against_rest(label, scores, self.true == row, self.sample.mass)

    @cached_property
    def _own(self) -> Array:
        return self.of_class(self.true)

    def _blocks(self) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, with their columns in the order of the labels."""
        step = max(_VALUES_AT_ONCE // self.scores.shape[1], 1)
        is_in_order = (np.diff(self.class_of_column) == 1).all()
        for start in range(0, len(self.true), step):
            block = self.scores[start : start + step]
            yield (
                slice(start, start + step),
                block if is_in_order else block[:, self.column_of_class],
            )
