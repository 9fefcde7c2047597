"""The areas of a score for every class or label, each against the rest, and their averages."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import TypeAlias

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels.scores import rows_by_class
from fourfold._kernels.sums import sum_by
from fourfold._kernels.threads import in_turns, threads_for
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.class_scores import Ranking, ScoreMatrix
from fourfold._metrics.confusion import ratio
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.records import record
from fourfold._tables import many_scores
from fourfold._tables.confusion import ZERO_AND_ONE
from fourfold._tables.scores import ScoreTable, SortedScores

AREAS = {m.name: m for m in METRICS if isinstance(m, AreaMetric) and not m.on_request}
_OF_PAIRS = "ovo_roc_auc"
_RARE = 100
"""Where fewer than one case in so many has a label, ranking only those is quicker."""
_Area: TypeAlias = tuple[float, Array]


@dataclass
class MeanArea:
    """A weighted mean of the classes' areas as they come, with each row's influence on it."""

    total: float = 0
    share: float = 0
    moves: Array = field(default_factory=lambda: np.zeros(1))

    def add(self, share: float, area: float, influence: Array | float) -> None:
        """Take in one more class."""
        self.total, self.share = self.total + share * area, self.share + share
        if np.shape(influence) == self.moves.shape:
            self.moves += influence if share == 1 else share * influence
        else:
            self.moves = self.moves + share * influence

    @property
    def value(self) -> float:
        """The mean, or NaN if there is no class to take it over."""
        return self.total / self.share if self.share else math.nan

    @property
    def influence(self) -> Array:
        """How far each row moves the mean, for each unit of its share of the cases."""
        return self.moves / self.share


@record()
class ClassAreas:
    """One pass over the columns gives every class's areas, and their averages."""

    scores: ScoreMatrix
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
        """For each class with positives, a table that has the areas of its scores."""
        return self._measured[1]

    def rankings(self) -> Iterator[Ranking | None]:
        """Each class's ranking of the rows, or None if it has no positives."""
        return starmap(self._ranking, enumerate(self.scores.columns(len(self.occurs))))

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
        means = {f"{mean}_{name}": MeanArea() for mean in ("macro", "weighted") for name in AREAS}
        means |= {} if self.true is None else {_OF_PAIRS: MeanArea()}
        own_areas: dict[str, list[tuple[Array, float]]] = {name: [] for name in AREAS}
        tables, columns = [], enumerate(self.scores.columns(len(self.occurs)))
        each = in_turns(lambda pair: self._of_class(*pair), columns, threads_for(self.weights.size))
        for occurs, rows, (table, areas) in zip(self.occurs, self.positives, each, strict=True):
            for name in AREAS if occurs else ():
                found = areas.get(name) or (0, 0)
                means[f"macro_{name}"].add(1, *found)
                means[f"weighted_{name}"].add(float(self._shares[rows].sum()), *found)
                own_areas[name].append((rows, found[0]))
            if of_pairs := areas.get(_OF_PAIRS):
                means[_OF_PAIRS].add(1, *of_pairs)
            tables.append(table)
        # A row also adds to its own class's share, which pulls a weighted mean towards that area.
        for name, pairs in own_areas.items():
            mean = means[f"weighted_{name}"]
            mean.moves = mean.moves + np.zeros(self.weights.size)
            for rows, area in pairs:
                mean.moves[rows] += area - mean.value
        return means, tables

    def _of_class(
        self, row: int, scores: Array
    ) -> tuple[ScoreTable | None, dict[str, _Area | None]]:
        """One class's table, and its areas with each row's influence on them."""
        if found := self._of_common_label(row, scores):
            return found
        if (ranking := self._ranking(row, scores)) is None:
            return None, {}
        counts = ranking.counts(self._shares)
        areas = {name: _with_influence(metric, ranking, counts) for name, metric in AREAS.items()}
        # Hand and Till's AUC is that against the rest, once every class has the same weight.
        if self.true is not None:
            balanced = self._balanced_shares
            if pairs := _with_influence(AREAS["roc_auc"], ranking, ranking.counts(balanced)):
                area, moves = pairs
                # Each class's weight is fixed, so only differences within it move the area.
                moves -= np.bincount(self.true, balanced * moves)[self.true]
                areas[_OF_PAIRS] = area, moves * balanced / self._shares
        return self._table_of(ranking), areas

    def _of_common_label(
        self, row: int, scores: Array
    ) -> tuple[ScoreTable, dict[str, _Area | None]] | None:
        """A label's table and areas by the quicker way through many scores, if it can take that."""
        positives, size = self.positives[row], len(scores)
        is_known = self.unknown is not None and not len(self.unknown[row])
        is_plain = many_scores.can_take(
            scores, is_weighted=not self.weights.plain, lower_is_positive=self.lower_is_positive
        )
        if not (is_known and is_plain and _RARE * len(positives) > size):
            return None
        is_positive = np.zeros(size, bool)
        is_positive[positives] = True
        rows = rows_by_class(scores, is_positive)
        up, down = (
            SortedScores(half, Weights(len(half)))
            for half in np.split(scores.take(rows), [len(positives)])
        )
        table, areas = ScoreTable(ZERO_AND_ONE, up, down), dict[str, _Area | None]()
        for name, of_score in table.many.influences().items() if table.many else ():
            of_row = np.empty(size)
            of_row[rows] = of_score
            areas[name] = table.value(AREAS[name]), of_row
        return (table, areas) if areas else None

    def _ranking(self, row: int, scores: Array) -> Ranking | None:
        rows, lower = self.positives[row], self.lower_is_positive
        unknown = self.unknown[row] if self.unknown else None
        return Ranking.of(scores, rows, unknown, lower_is_positive=lower) if len(rows) else None

    @cached_property
    def _shares(self) -> Array:
        return np.asarray(self.weights.amounts / self.weights.total)

    @cached_property
    def _balanced_shares(self) -> Array:
        return self._balanced(self._shares)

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


def _with_influence(metric: AreaMetric, ranking: Ranking, counts: ScoreCounts) -> _Area | None:
    """An area and each row's influence on it, unless it is undefined."""
    assert metric.influence is not None
    if math.isnan(area := float(metric.compute(counts))):
        return None
    return area, np.concatenate([*metric.influence(counts, area), [0]]).take(ranking.cells)
