"""What a search asks about the cases, answered from rows in memory or by a cluster."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce

import numpy as np

from fourfold._data.dataset import Dataset
from fourfold._data.regions import EVERYWHERE, ColumnPlaces, Conditions, Region
from fourfold._input.left_on_cluster import KINDS, SearchedOnCluster, kinds_of
from fourfold._input.parsing.search_columns import SearchedColumn, rows_in
from fourfold._intervals.two_proportions import Share, TwoShares
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._report.slices.significance import right_answers


class Cases(ABC):
    """The cases of a search. Those of one kind, such as the missed positives, count alike."""

    def __init__(
        self, rows: Dataset, columns: Sequence[SearchedColumn], kinds: Array, kind_count: int
    ) -> None:
        self.columns, self.trials = columns, right_answers(rows)
        self._of_kinds = np.zeros((2, len(self.trials), kind_count))
        for kind in range(kind_count):
            if kinds[row := (kinds == kind).argmax()] == kind:
                marks = [(each.is_trial[row], each.is_hit[row]) for each in self.trials.values()]
                is_trial, is_hit = np.array(marks).T
                self._of_kinds[..., kind] = is_trial, is_trial & ~is_hit

    def count(self, wanted: Sequence[ColumnPlaces], among: Region) -> dict[ColumnPlaces, Array]:
        """For some columns: the amounts, the errors and the squared weights, by metric and code."""
        return {
            places: np.stack(
                [*np.tensordot(self._of_kinds, sums, 1), np.tensordot(self._of_kinds[0], spread, 1)]
            )
            for places, (sums, spread) in self._sums(wanted, among).items()
        }

    @abstractmethod
    def against_rest(self, metric: str, conditions: Conditions, among: Region) -> TwoShares:
        """A share in the cases of a region that meet some conditions, and in its other cases."""

    @abstractmethod
    def _sums(self, wanted: Sequence[ColumnPlaces], among: Region) -> dict[ColumnPlaces, Array]:
        """For some columns: the amounts and the squared weights, by kind and code."""


class CasesInMemory(Cases):
    """Rows, which may come in groups."""

    def __init__(self, rows: Dataset, columns: Sequence[SearchedColumn]) -> None:
        codes, distinct = encode_numbers(kinds_of(rows))
        self._weights, self._kinds = rows.weights, codes.astype(np.uint8)
        super().__init__(rows, columns, self._kinds, len(distinct))

    def against_rest(self, metric: str, conditions: Conditions, among: Region) -> TwoShares:
        """A share in the cases of a region that meet some conditions, and in its other cases."""
        trials, inside = self.trials[metric], rows_in(among.within(conditions), self.columns)
        if among is EVERYWHERE:
            return trials.against_rest(inside)
        outside = rows_in(among.without(conditions), self.columns)
        return TwoShares(trials.among(inside), trials.among(outside))

    def _sums(self, wanted: Sequence[ColumnPlaces], among: Region) -> dict[ColumnPlaces, Array]:
        rows = slice(None) if among is EVERYWHERE else rows_in(among, self.columns)
        weights, kinds, unit = self._weights.take(rows), self._kinds[rows], self._weights.unit
        amounts = None if weights.plain else weights.amounts / unit
        squares = np.square(weights.norms / unit) if weights.weighted else None
        codes = {p: self.columns[p].of_row[rows] for p in set().union(*wanted)}
        tables = {}
        for places in wanted:
            shape = [self._of_kinds.shape[-1], *(self.columns[p].code_count for p in places)]
            cells = kinds.astype(np.uint16)
            for place, size in zip(places, shape[1:], strict=True):
                cells = cells * np.uint16(size) + codes[place]
            sums = np.bincount(cells, amounts, math.prod(shape))
            spread = sums if squares is None else np.bincount(cells, squares, sums.size)
            tables[places] = np.stack([sums, spread]).reshape(2, *shape)
        return tables


class CasesOnCluster(Cases):
    """A frame. Each table takes a query, so none is asked for twice."""

    def __init__(self, rows: Dataset, frame: SearchedOnCluster) -> None:
        super().__init__(rows, frame.columns, kinds_of(rows), KINDS)
        self._query, self._known = frame.sums_for(rows), dict[Region, dict[ColumnPlaces, Array]]()

    def against_rest(self, metric: str, conditions: Conditions, among: Region) -> TwoShares:
        """A share in the cases of a region that meet some conditions, and in its other cases."""
        places = tuple(sorted(conditions))
        amounts, errors, squares = self.count([places], among)[places]
        table = np.stack([amounts, amounts - errors, squares])[:, list(self.trials).index(metric)]
        is_in = reduce(np.logical_and.outer, (conditions[place] for place in places))
        sides = (table[:, side].sum(1, keepdims=True) for side in (is_in, ~is_in))
        return TwoShares(*(Share(sums, is_grouped=False) for sums in sides))

    def _sums(self, wanted: Sequence[ColumnPlaces], among: Region) -> dict[ColumnPlaces, Array]:
        known = self._known.setdefault(among, {})
        if unknown := [places for places in wanted if places not in known]:
            known |= self._query(unknown, among)
        return {places: known[places] for places in wanted}
