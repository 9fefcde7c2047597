"""The areas of a score for every class or label, each against the rest, and their averages."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.class_scores import ClassScores, Ranking
from fourfold._metrics.confusion import ratio
from fourfold._metrics.entry import AreaMetric
from fourfold._tables.confusion import ZERO_AND_ONE
from fourfold._tables.scores import ScoreTable, SortedScores

AREAS = {m.name: m for m in METRICS if isinstance(m, AreaMetric) and not m.on_request}
_OF_PAIRS = "ovo_roc_auc"


@dataclass
class MeanArea:
    """A weighted mean of the classes' areas as they come, with each row's influence on it."""

    total: float = 0
    share: float = 0
    moves: Array = field(default_factory=lambda: np.zeros(1))

    def add(self, share: float, area: float, influence: Array | float) -> None:
        """Take in one more class."""
        self.total, self.share = self.total + share * area, self.share + share
        self.moves = self.moves + share * influence

    @property
    def value(self) -> float:
        """The mean, or NaN if there is no class to take it over."""
        return self.total / self.share if self.share else math.nan

    @property
    def influence(self) -> Array:
        """How far each row moves the mean, for each unit of its share of the cases."""
        return self.moves / self.share


@dataclass(frozen=True)
class ClassAreas:
    """One pass over the columns gives every class's areas, and their averages."""

    scores: ClassScores
    positives: list[Array]
    """For each class, the rows that truly have it."""
    occurs: Array
    """The classes that averages include. An undefined area counts as 0, the worst."""
    weights: Weights
    true: Array | None
    """Each row's one class, if it has just one. The one-against-one AUC needs it."""
    lower_is_positive: bool
    unknown: list[Array] | None
    """For each label, the rows whose truth is not known."""

    @property
    def means(self) -> dict[str, MeanArea]:
        """The averages, by name."""
        return self._measured[0]

    @property
    def tables(self) -> list[ScoreTable | None]:
        """For each class with positives, a small table that has the areas of its scores."""
        return self._measured[1]

    def rankings(self) -> Iterator[Ranking | None]:
        """Each class's ranking of the rows, or None if it has no positives."""
        for row, scores in enumerate(self.scores.columns(len(self.occurs))):
            rows, lower = self.positives[row], self.lower_is_positive
            unknown = self.unknown[row] if self.unknown else None
            yield Ranking.of(scores, rows, unknown, lower_is_positive=lower) if len(rows) else None

    def resampled(self, amounts: Array) -> dict[str, Array]:
        """The averages in each resample, from a column of the rows' amounts for each."""
        areas: dict[str, list[tuple[Array, Array]]] = {name: [] for name in self.means}
        none, one = np.zeros(amounts.shape[1]), np.ones(amounts.shape[1])
        balanced = None if self.true is None else self._balanced(amounts)
        for occurs, ranking, table in zip(self.occurs, self.rankings(), self.tables, strict=True):
            counts = ranking and ranking.counts(amounts)
            support = counts.positives.sum(0) if counts else none
            for name, metric in AREAS.items() if occurs else ():
                is_defined = table is not None and not math.isnan(table.value(metric))
                area = metric.compute(counts) if counts and is_defined else none
                areas[f"macro_{name}"].append((area, one))
                areas[f"weighted_{name}"].append((area, support))
            if ranking and balanced is not None:
                counts = ranking.counts(balanced)
                areas[_OF_PAIRS].append((AREAS["roc_auc"].compute(counts), one))
        means = {}
        for name, pairs in areas.items():  # a class that a resample lacks is left out of it
            values, shares = (np.array(side) for side in zip(*pairs or [(none, none)], strict=True))
            means[name] = ratio(np.nansum(values * shares, 0), (shares * ~np.isnan(values)).sum(0))
        return means

    @cached_property
    def _measured(self) -> tuple[dict[str, MeanArea], list[ScoreTable | None]]:
        shares = self.weights.amounts / self.weights.total
        means = {f"{mean}_{name}": MeanArea() for mean in ("macro", "weighted") for name in AREAS}
        tables: list[ScoreTable | None] = []
        true, auc = self.true, AREAS["roc_auc"]
        if true is not None:
            means[_OF_PAIRS], balanced = MeanArea(), self._balanced(shares)
        for occurs, rows, ranking in zip(self.occurs, self.positives, self.rankings(), strict=True):
            for name, metric in AREAS.items() if occurs else ():
                found = ranking and _with_influence(metric, ranking, shares)
                means[f"macro_{name}"].add(1, *(found or (0, 0)))
                means[f"weighted_{name}"].add(float(shares[rows].sum()), *(found or (0, 0)))
            # Hand and Till's AUC is that against the rest, once every class has the same weight.
            if ranking and true is not None and (found := _with_influence(auc, ranking, balanced)):
                area, moves = found
                # Each class's weight is fixed, so only differences within it move the area.
                moves -= np.bincount(true, balanced * moves)[true]
                means[_OF_PAIRS].add(1, area, moves * balanced / shares)
            tables.append(self._table_of(ranking) if ranking else None)
        return means, tables

    def _balanced(self, amounts: Array) -> Array:
        """Each row's share of its own class."""
        assert self.true is not None
        return np.nan_to_num(
            ratio(amounts, sum_by(self.true, amounts, len(self.occurs))[self.true])
        )

    def _table_of(self, ranking: Ranking) -> ScoreTable:
        cells, weights = self.weights.by_code(ranking.cells)
        positives, negatives = (
            SortedScores(cells[side] % ranking.size, weights.take(side))
            for side in (cells // ranking.size == 0, cells // ranking.size == 1)
        )
        return ScoreTable(ZERO_AND_ONE, positives, negatives, lower_is_positive=True)


def _with_influence(
    metric: AreaMetric, ranking: Ranking, shares: Array
) -> tuple[float, Array] | None:
    """An area and each row's influence on it, unless it is undefined."""
    counts = ranking.counts(shares)
    assert metric.influence is not None
    if math.isnan(area := float(metric.compute(counts))):
        return None
    return area, np.concatenate([*metric.influence(counts, area), [0]])[ranking.cells]
