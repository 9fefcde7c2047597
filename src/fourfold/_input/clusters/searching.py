"""The searched columns of a frame on a cluster: their codes, and tables of the cases by them."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from importlib import import_module
from itertools import accumulate
from operator import and_
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.labels import read_labels
from fourfold._columns.rows import SEARCHED
from fourfold._input.clusters.coding import ByRange, ByValue, Coding, by_day, sql_array, with_codes
from fourfold._input.clusters.quantiles import Wanted, abridged
from fourfold._input.dataset import Dataset
from fourfold._input.dates import looks_like_date
from fourfold._input.left_on_cluster import KINDS, SearchedOnCluster, SumsOf
from fourfold._input.query import Plan, Query, alias, run
from fourfold._input.regions import ColumnPlaces, Picks, Region
from fourfold._input.searched import (
    LEEWAY,
    MOST_VALUES,
    MOST_VALUES_ALONE,
    SHARES,
    Searched,
    SearchedColumn,
    names_ids,
)
from fourfold._input.source import SourceRows
from fourfold._kernels import Array
from fourfold._options import Options

_MOST_DAYS = 100_000
_SPELLINGS_OF_BLANK = 100


class SearchedFrame(SearchedOnCluster):
    """A frame whose searched columns are coded on the cluster."""

    def __init__(
        self,
        kept: Query,
        plan: Plan,
        counts: nw.DataFrame[Any],
        dataset: Dataset,
        read: SourceRows,
        options: Options,
    ) -> None:
        """`kept` has the rows that count, and `counts` the query's row for each of the dataset."""
        self._counts, self._dataset, self._read, self._options = counts, dataset, read, options
        self._cut_to_days: list[str] = []
        coded = dict(self._coded_columns(kept, plan))
        self.searched = Searched.of_columns(list(coded), read)
        self.columns = self.searched.columns
        self._codings = {_code(place): coded[each] for place, each in enumerate(self.columns)}
        self._kept = self._with_codes(kept)

    def sums_for(self, predicted: Dataset) -> SumsOf:
        """The means to count the cases, given the predictions that are evaluated."""
        classes = {"true": self._by_value("truth", predicted.true), "pred": self._pred(predicted)}
        marks = [nw.col("true") == nw.col("pred")]
        if (positive := predicted.classes.positive_row) is not None:
            marks += [nw.col(name) == positive for name in classes]
        kind = nw.sum_horizontal(mark.cast(nw.Int32) * 2**at for at, mark in enumerate(marks))
        amount, squares = nw.col("cases"), nw.col("cases")
        if predicted.weights.weighted:
            amount = nw.col("weight") / predicted.weights.unit
            squares = amount * amount / nw.col("cases")
        frame = with_codes(self._kept, classes).select(
            *self._codings, kind=kind, amount=amount, squares=squares
        )
        return partial(self._sums, frame)

    def with_picks(self, frame: Query, picks: Picks, name: str) -> Query:
        """The frame with a column that has a bit for each of some slices that a row is in."""
        each = (_meets(p.region).cast(nw.Int32) * 2**at for at, p in enumerate(picks.slices))
        bits = sum(each, nw.lit(0, nw.Int32))
        return self._with_codes(frame).with_columns(bits.alias(name))

    def _with_codes(self, frame: Query) -> Query:
        return with_codes(by_day(frame, self._cut_to_days), self._codings)

    def _coded_columns(self, kept: Query, plan: Plan) -> Iterator[tuple[SearchedColumn, Coding]]:
        schema, numeric = kept.collect_schema(), {}
        names = {key: name for key, (role, name) in plan.aliases.items() if role in SEARCHED}
        for key, name in names.items():
            if key in plan.aliases_of("searched_numbers") or (
                schema[key].is_numeric() and not names_ids(name)
            ):
                numeric[key] = Wanted(SHARES, LEEWAY, MOST_VALUES)
        spreads = abridged(kept, numeric)
        for key in (key for role in SEARCHED for key in plan.aliases_of(role)):
            if key not in spreads:
                yield from self._coded_labels(kept, key, names[key])
                continue
            column = SearchedColumn.of_numbers(names[key], spreads[key])
            yield column, ByRange.of(key, column.edges or (), spreads[key].of_row.dtype)

    def _coded_labels(
        self, kept: Query, key: str, name: str
    ) -> list[tuple[SearchedColumn, Coding]]:
        def coded(counted: nw.DataFrame[Any]) -> list[tuple[SearchedColumn, Coding]]:
            labels, cases = read_labels(counted[key].to_native(), name), counted["cases"].to_numpy()
            columns = SearchedColumn.of_labels(name, labels, cases, self._read, self._options)
            return [(c, ByValue.of(counted[key], c.of_row, c.code_count - 1)) for c in columns]

        values = _commonest(kept, key, MOST_VALUES_ALONE + _SPELLINGS_OF_BLANK)
        if not any(map(looks_like_date, values[key].to_list())):
            return coded(values)
        days = _commonest(by_day(kept, [key]), key, _MOST_DAYS)
        as_days = coded(days)
        if values[key].dtype == nw.String and not (
            as_days[0][0].is_ordered and len(days) < _MOST_DAYS
        ):
            return coded(values)
        self._cut_to_days.append(key)
        return as_days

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
        if among.inside or among.outside:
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


def _commonest(frame: Query, key: str, most: int) -> nw.DataFrame[Any]:
    """A column's blanks, and its commonest values with ties in the order that `categories` has."""
    counted = frame.group_by(key, drop_null_keys=False).agg(nw.sum("cases"))
    text = nw.col(key).cast(nw.String).fill_null("")
    order = {
        "is_there": text.str.strip_chars() != "",
        "rarity": -nw.col("cases"),
        "length": text.str.len_chars(),
        "text": text,
    }
    return run(counted.with_columns(**order).top_k(most, by=list(order), reverse=True))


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
