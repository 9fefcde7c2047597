"""Count the cases of a frame on a cluster by the codes of its searched columns."""

import math
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from importlib import import_module
from itertools import accumulate
from operator import and_
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._data.dataset import Dataset
from fourfold._data.regions import EVERYWHERE, ColumnPlaces, Picks, Region
from fourfold._input.left_on_cluster import KINDS, SearchedOnCluster, SumsOf
from fourfold._input.parsing.search_columns import SearchedColumn
from fourfold._input.sources.cluster.coding import ByRange, ByValue, Coding, sql_array, with_codes
from fourfold._input.sources.query import Query, alias, run
from fourfold._kernels import Array


class SearchedFrame(SearchedOnCluster):
    """A frame whose searched columns are coded on the cluster."""

    def __init__(
        self,
        kept: Query,
        codings: dict[SearchedColumn, Coding],
        counts: nw.DataFrame[Any],
        dataset: Dataset,
    ) -> None:
        """`kept` has the rows that count, and `counts` the query's row for each of the dataset."""
        self.columns, self._kept, self._counts, self._dataset = list(codings), kept, counts, dataset
        self._codings = {_code(place): coding for place, coding in enumerate(codings.values())}

    def sums_for(self, predicted: Dataset) -> SumsOf:
        """The means to count the cases, given the predictions that are evaluated."""
        classes = {"true": self._by_value("truth", predicted.true), "pred": self._pred(predicted)}
        marks = [nw.col("true") == nw.col("pred")]  # as in `kinds_of`
        if (positive := predicted.classes.positive_row) is not None:
            marks += [nw.col(name) == positive for name in classes]
        amount, squares = nw.col("cases"), nw.col("cases")
        if predicted.weights.weighted:
            amount = nw.col("weight") / predicted.weights.unit
            squares = amount * amount / nw.col("cases")
        frame = with_codes(self._kept, self._codings | classes).select(
            *self._codings, kind=_as_bits(marks), amount=amount, squares=squares
        )
        return partial(self._sums, frame)

    def with_picks(self, frame: Query, picks: Picks, name: str) -> Query:
        """The frame with a column that has a bit for each of some slices that a row is in."""
        bits = _as_bits(_meets(pick.region) for pick in picks.slices)
        return with_codes(frame, self._codings).with_columns(bits.alias(name))

    def _by_value(self, role: str, codes: Array) -> ByValue:
        key = alias(role)
        pairs = self._counts.select(key).with_columns(
            nw.new_series("code", codes.astype(np.int32), backend=self._counts.implementation)
        )
        distinct = pairs.unique(key)
        return ByValue.of(distinct[key], distinct["code"].to_numpy(), other=-1)

    def _pred(self, predicted: Dataset) -> Coding:
        """The predicted classes, or else the ranges of the score that are flagged and are not."""
        assert predicted.pred is not None
        if predicted.pred is self._dataset.pred:
            return self._by_value("preds", predicted.pred)
        scores = self._counts[alias("scores")].to_numpy()
        order = scores.argsort()
        starts = order[np.flatnonzero(np.diff(predicted.pred[order].astype(np.int32), prepend=-1))]
        return ByRange(alias("scores"), scores[starts[1:]], predicted.pred[starts], blank=-1)

    def _sums(
        self, frame: Query, wanted: Sequence[ColumnPlaces], among: Region
    ) -> dict[ColumnPlaces, Array]:
        """Several tables in one query, which numbers all their cells through."""
        sizes = {place: self.columns[place].code_count for place in set().union(*wanted)}
        shapes = [[KINDS, *(sizes[place] for place in places)] for places in wanted]
        *starts, size = accumulate(map(math.prod, shapes), initial=0)
        # A table of one column is taken for a pair, whose second column has only the code 0.
        names, widths = [*map(_code, sizes), "zero"], np.array([*sizes.values(), 1])
        pairs = np.array([[*map(list(sizes).index, places), len(sizes)][:2] for places in wanted])
        layouts = np.column_stack([starts, pairs, widths[pairs]])
        if among is not EVERYWHERE:
            frame = frame.filter(_meets(among))
        frame = frame.select("kind", "amount", "squares", *names[:-1], zero=nw.lit(0, nw.Int32))
        in_cells = _cells_in_dask if frame.implementation.is_dask() else _cells_in_spark
        cells: Query = nw.from_native(in_cells(frame.to_native(), names, layouts))
        table = run(cells.group_by("cell").agg(nw.sum("amount"), nw.sum("squares")))
        sums = np.zeros((2, size))
        sums[:, table["cell"].to_numpy()] = table["amount"].to_numpy(), table["squares"].to_numpy()
        parts = zip(wanted, np.split(sums, starts[1:], axis=1), shapes, strict=True)
        return {places: part.reshape(2, *shape) for places, part, shape in parts}


def _code(place: int) -> str:
    return alias("code", place)


def _meets(region: Region) -> nw.Expr:
    masks = region.masks(lambda at, codes: nw.col(_code(at)).is_in(np.flatnonzero(codes).tolist()))
    return reduce(and_, masks)


def _as_bits(marks: Iterable[nw.Expr]) -> nw.Expr:
    # Narwhals' horizontal sum would have Dask pair the rows by their index, which may repeat.
    each = (mark.cast(nw.Int32) * 2**at for at, mark in enumerate(marks))
    return sum(each, nw.lit(0, nw.Int32))


def _cells_in_dask(frame: Any, names: Sequence[str], layouts: Array) -> Any:
    """Each row of `layouts` has a table's first cell, its two columns' places, and their sizes."""
    pandas, types = import_module("pandas"), {"cell": np.int64, "amount": float, "squares": float}

    def summed(part: Any) -> Any:  # It is sent to workers that may not have fourfold.
        kinds, *codes = (part[name].to_numpy(np.int64) for name in ("kind", *names))
        summands, tables = [part[name].to_numpy(float) for name in ("amount", "squares")], []
        for start, first, second, height, width in layouts:
            cells = (kinds * height + codes[first]) * width + codes[second]
            amounts, squares = (np.bincount(cells, each) for each in summands)
            used = np.flatnonzero(amounts)
            tables.append((start + used, amounts[used], squares[used]))
        stacked = map(np.concatenate, zip(*tables, strict=True))
        return pandas.DataFrame(dict(zip(types, stacked, strict=True))).astype(types)

    return frame.map_partitions(summed, meta=types, clear_divisions=True)


def _cells_in_spark(frame: Any, names: Sequence[str], layouts: Array) -> Any:
    """A row for each table that a case is in. An expression for each would be too much code."""
    start, first, second, height, width = (f"{sql_array(each, 'int')}[at]" for each in layouts.T)
    cell = f"{start} + (kind * {height} + codes[{first}]) * {width} + codes[{second}] AS cell"
    return (
        frame.selectExpr("*", f"array({', '.join(names)}) AS codes")
        .selectExpr("*", f"explode(sequence(0, {len(layouts) - 1})) AS at")
        .selectExpr(cell, "amount", "squares")
    )
