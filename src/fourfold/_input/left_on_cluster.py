"""Columns that stay on a cluster until the counts of the others have been read.

Ranges are cut among the cases that are kept, and a search needs the threshold. Both are known only
from those counts, so the cluster is asked again afterwards.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from fourfold._data.dataset import Dataset
from fourfold._data.regions import ColumnPlaces, Picks, Region
from fourfold._input.parsing.search_columns import SearchedColumn
from fourfold._input.sources.source import Loaded, SourceRows
from fourfold._kernels import Array
from fourfold._options import Options

KINDS = 8
SumsOf: TypeAlias = Callable[[Sequence[ColumnPlaces], Region], dict[ColumnPlaces, Array]]
"""For some columns in a region: the amounts and the squared weights, by kind of case and code."""


class SearchedOnCluster(ABC):
    """The searched columns of a frame that is not collected."""

    columns: list[SearchedColumn]

    @abstractmethod
    def sums_for(self, predicted: Dataset) -> SumsOf:
        """The means to count the cases, given the predictions that are evaluated."""


ClusterSearch: TypeAlias = Callable[[Dataset, SearchedOnCluster], Picks]


class Unfinished(Loaded, ABC):
    """The counts of a frame, without the columns that describe its cases."""

    @abstractmethod
    def finished(self, read: SourceRows, options: Options, search: ClusterSearch | None) -> Loaded:
        """All its columns. `read` has the checked rows of those that it has now."""


def kinds_of(rows: Dataset) -> Array:
    """Three bits for each row: whether it is right, is positive, and is predicted to be so."""
    marks = [rows.is_right]
    if rows.classes.positive is not None:
        marks += [rows.is_positive, np.asarray(rows.pred == rows.classes.positive_row)]
    return np.asarray(sum(mark.view(np.uint8) << at for at, mark in enumerate(marks)))
