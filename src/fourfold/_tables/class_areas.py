"""ROC AUC and average precision of every class or label against the rest, and their averages."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels.scores import rows_by_class
from fourfold._kernels.sums import sum_by
from fourfold._kernels.threads import parallel_map_in_batches, threads_for
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.confusion import ratio
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.ranking import Ranking
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.records import record
from fourfold._tables import many_scores
from fourfold._tables.confusion import ZERO_AND_ONE
from fourfold._tables.scores import ScoreTable, SortedScores

AREAS = {
    metric.name: metric
    for metric in METRICS
    if isinstance(metric, AreaMetric) and not metric.on_request
}
_ONE_AGAINST_ONE = "ovo_roc_auc"
_RARE = 100
"""Where fewer than one case in this many has a label, sorting only those cases is faster."""


@record()
class _Area:
    """One class's area under a curve, with each row's influence on it."""

    value: float
    influence: Array | float


_UNDEFINED_AREA = _Area(0, 0)
"""What an undefined area adds to an average: the worst value, which no row influences."""


@record()
class _ClassResult:
    """One class's table of scores against the rest, and those of its areas that are defined."""

    table: ScoreTable | None
    """None if the class has no positives."""
    areas: dict[str, _Area]


@dataclass
class MeanArea:
    """A running weighted mean of the classes' areas, with each row's influence on that mean."""

    weighted_sum: float = 0
    total_weight: float = 0
    weighted_influence: Array = field(default_factory=lambda: np.zeros(1))

    def add(self, weight: float, area: _Area) -> None:
        """Add one class's area to the mean, with this weight."""
        self.weighted_sum += weight * area.value
        self.total_weight += weight
        influence = area.influence if weight == 1 else weight * area.influence
        if np.shape(influence) == self.weighted_influence.shape:
            self.weighted_influence += influence
        else:  # an addition in place cannot broadcast to a larger shape
            self.weighted_influence = self.weighted_influence + influence

    @property
    def value(self) -> float:
        """The mean area, or NaN if there is no class to take it over."""
        if not self.total_weight:
            return math.nan
        return self.weighted_sum / self.total_weight

    @property
    def influence(self) -> Array:
        """The derivative of the mean area with respect to each row's proportion of the cases."""
        return self.weighted_influence / self.total_weight


@record()
class ClassAreas:
    """Every class's areas against the rest and their averages, from one pass over the columns."""

    scores: ScoreMatrix
    positives: list[Array]
    """For each class, the rows that truly have it."""
    occurs: Array
    """A mask of the classes that averages include. An undefined area counts as 0, the worst."""
    weights: Weights
    true: Array | None
    """Each row's class, for the one-against-one AUC. None in a multilabel problem."""
    lower_is_positive: bool
    unknown: list[Array] | None
    """For each label of a multilabel problem, the rows whose truth is not known."""

    @property
    def means(self) -> dict[str, MeanArea]:
        """The averages of the classes' areas by name, such as "macro_roc_auc"."""
        means, _ = self._means_and_tables
        return means

    @property
    def tables(self) -> list[ScoreTable | None]:
        """For each class, a table with the same areas as its scores, or None without positives."""
        _, tables = self._means_and_tables
        return tables

    def rankings(self) -> Iterator[Ranking | None]:
        """Each class's ranking of the rows, or None for a class that has no positives."""
        return starmap(self._ranking, enumerate(self.scores.columns(len(self.occurs))))

    def resampled(self, amounts: Array) -> dict[str, Array]:
        """Each average's value in each resample. `amounts[row, resample]` is a row's weight."""
        zeros = np.zeros(amounts.shape[1])
        ones = np.ones(amounts.shape[1])
        balanced = None
        if self.true is not None:
            balanced = self._proportions_within_class(self.true, amounts)
        terms: dict[str, list[tuple[Array, Array]]] = {name: [] for name in self.means}
        for occurs, ranking, table in zip(self.occurs, self.rankings(), self.tables, strict=True):
            counts = None if ranking is None else ranking.counts(amounts)
            if occurs:
                support = zeros if counts is None else counts.positives.sum(0)
                for name, metric in AREAS.items():
                    is_defined = table is not None and not math.isnan(table.value(metric))
                    area = metric.compute(counts) if counts is not None and is_defined else zeros
                    terms[f"macro_{name}"].append((area, ones))
                    terms[f"weighted_{name}"].append((area, support))
            if ranking is not None and balanced is not None:
                counts = ranking.counts(balanced)
                terms[_ONE_AGAINST_ONE].append((AREAS["roc_auc"].compute(counts), ones))
        return {name: _mean_over_classes(pairs, len(ones)) for name, pairs in terms.items()}

    @cached_property
    def _means_and_tables(self) -> tuple[dict[str, MeanArea], list[ScoreTable | None]]:
        """The averages of the areas by name, and each class's table, computed together."""
        means = {f"{kind}_{name}": MeanArea() for kind in ("macro", "weighted") for name in AREAS}
        if self.true is not None:
            means[_ONE_AGAINST_ONE] = MeanArea()
        rows_and_areas: dict[str, list[tuple[Array, float]]] = {name: [] for name in AREAS}
        tables = []
        results = parallel_map_in_batches(
            lambda index_and_scores: self._measure_class(*index_and_scores),
            enumerate(self.scores.columns(len(self.occurs))),
            threads_for(self.weights.size),
        )
        for occurs, rows, result in zip(self.occurs, self.positives, results, strict=True):
            tables.append(result.table)
            if _ONE_AGAINST_ONE in result.areas:
                means[_ONE_AGAINST_ONE].add(1, result.areas[_ONE_AGAINST_ONE])
            if not occurs:
                continue
            prevalence = float(self._row_proportions[rows].sum())
            for name in AREAS:
                area = result.areas.get(name, _UNDEFINED_AREA)
                means[f"macro_{name}"].add(1, area)
                means[f"weighted_{name}"].add(prevalence, area)
                rows_and_areas[name].append((rows, area.value))
        # A row also adds to its own class's weight, which pulls a weighted mean towards that area.
        for name, pairs in rows_and_areas.items():
            mean = means[f"weighted_{name}"]
            mean.weighted_influence = mean.weighted_influence + np.zeros(self.weights.size)
            for rows, value in pairs:
                mean.weighted_influence[rows] += value - mean.value
        return means, tables

    def _measure_class(self, class_index: int, scores: Array) -> _ClassResult:
        """One class's table and areas against the rest, from every row's score for that class."""
        result = self._measure_by_fast_path(class_index, scores)
        if result is not None:
            return result
        ranking = self._ranking(class_index, scores)
        if ranking is None:
            return _ClassResult(None, {})
        counts = ranking.counts(self._row_proportions)
        areas = {
            name: _area_and_influence(metric, ranking, counts) for name, metric in AREAS.items()
        }
        areas[_ONE_AGAINST_ONE] = self._one_against_one_auc(ranking)
        defined = {name: area for name, area in areas.items() if area is not None}
        return _ClassResult(self._table_of_ranks(ranking), defined)

    def _one_against_one_auc(self, ranking: Ranking) -> _Area | None:
        """The mean of one class's AUCs against each other class, or None if there is no such mean.

        It equals the AUC against the rest once every class has the same total weight. Hand and Till
        (2001), "A simple generalisation of the area under the ROC curve for multiple class
        classification problems", Machine Learning.
        """
        balanced = self._balanced_proportions
        if self.true is None or balanced is None:
            return None
        area = _area_and_influence(AREAS["roc_auc"], ranking, ranking.counts(balanced))
        if area is None:
            return None
        # Each class's total weight is fixed, so only differences within a class change the area.
        influence = np.asarray(area.influence)
        influence -= np.bincount(self.true, balanced * influence)[self.true]
        return _Area(area.value, influence * balanced / self._row_proportions)

    def _measure_by_fast_path(self, label_index: int, scores: Array) -> _ClassResult | None:
        """One label's table and areas by `many_scores`, or None if that path does not apply.

        It applies to a common label of a multilabel problem with many unweighted rows, all known.
        """
        positives = self.positives[label_index]
        if self.unknown is None or len(self.unknown[label_index]):
            return None
        if _RARE * len(positives) <= len(scores):
            return None
        if not many_scores.is_applicable(
            scores,
            is_weighted=not self.weights.are_all_ones,
            lower_is_positive=self.lower_is_positive,
        ):
            return None
        is_positive = np.zeros(len(scores), bool)
        is_positive[positives] = True
        order = rows_by_class(scores, is_positive)
        positive_scores, negative_scores = np.split(scores.take(order), [len(positives)])
        table = ScoreTable(
            ZERO_AND_ONE,
            SortedScores.unweighted(positive_scores),
            SortedScores.unweighted(negative_scores),
        )
        if table.fast_path is None:
            return None
        areas = {}
        for name, sorted_influence in table.fast_path.influences().items():
            influence = np.empty(len(scores))
            influence[order] = sorted_influence
            areas[name] = _Area(table.value(AREAS[name]), influence)
        return _ClassResult(table, areas)

    def _ranking(self, class_index: int, scores: Array) -> Ranking | None:
        """The rows ranked by their scores for one class, or None if the class has no positives."""
        positives = self.positives[class_index]
        if not len(positives):
            return None
        unknown = self.unknown[class_index] if self.unknown else None
        return Ranking.from_scores(
            scores, positives, unknown, lower_is_positive=self.lower_is_positive
        )

    @cached_property
    def _row_proportions(self) -> Array:
        """Each row's proportion of the total weight."""
        return np.asarray(self.weights.amounts / self.weights.total)

    @cached_property
    def _balanced_proportions(self) -> Array | None:
        """Each row's proportion of its true class's weight, or None in a multilabel problem."""
        if self.true is None:
            return None
        return self._proportions_within_class(self.true, self._row_proportions)

    def _proportions_within_class(self, true: Array, amounts: Array) -> Array:
        """Each row's weight over the total weight of its true class, or 0 if that total is 0."""
        class_totals = sum_by(true, amounts, len(self.occurs))
        return np.nan_to_num(ratio(amounts, class_totals[true]))

    def _table_of_ranks(self, ranking: Ranking) -> ScoreTable:
        """A table whose scores are a ranking's ranks. It has the same areas as the real scores."""
        cells, weights = self.weights.by_code(ranking.cells)
        section, ranks = np.divmod(cells, ranking.size)
        is_positive = section == 0
        is_negative = section == 1
        positives = SortedScores(ranks[is_positive], weights.take(is_positive))
        negatives = SortedScores(ranks[is_negative], weights.take(is_negative))
        return ScoreTable(ZERO_AND_ONE, positives, negatives, lower_is_positive=True)


def _area_and_influence(metric: AreaMetric, ranking: Ranking, counts: ScoreCounts) -> _Area | None:
    """An area with each row's influence on it, from the counts at each rank. None if undefined."""
    area = float(metric.compute(counts))
    if math.isnan(area):
        return None
    if metric.influence is None:
        raise TypeError(f"{metric.name} has no influence function")
    # The ranking's cells are the positives' ranks, the negatives' ranks, and one for the unknown.
    influence_by_cell = np.concatenate([*metric.influence(counts, area), [0]])
    return _Area(area, influence_by_cell.take(ranking.cells))


def _mean_over_classes(areas_and_weights: list[tuple[Array, Array]], resamples: int) -> Array:
    """The weighted mean of the classes' areas in each resample, from a pair for each class.

    A class that a resample lacks has a NaN area there, and is left out of that resample's mean.
    """
    if not areas_and_weights:
        return np.full(resamples, np.nan)
    areas = np.array([area for area, _ in areas_and_weights])
    weights = np.array([weight for _, weight in areas_and_weights])
    return ratio(np.nansum(areas * weights, 0), (weights * ~np.isnan(areas)).sum(0))
