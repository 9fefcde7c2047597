"""Learn enough about columns of numbers on a cluster to cut them where all their rows would.

Each query counts the cases in some bins, with the least and the greatest number of each. A bin is
then split only if the numbers inside it could still move an edge.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import Column
from fourfold._input.parsing.ranges import Numbers, roundest
from fourfold._input.sources.cluster.coding import ByRange, with_codes
from fourfold._input.sources.query import Query, run
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._tables.scores import as_typed_in

_NEW_BINS = 128
"""About how many bins of a column each query counts."""
_NOT_COUNTED = -1
_LOW, _HIGH, _FRACTION, _CASES = range(4)


@record()
class Wanted:
    """What will be asked of a column."""

    shares: Sequence[float] | Array
    leeway: float
    most_listed: int = 0
    """If it has no more than this many distinct numbers, all of them are needed."""


def abridged(frame: Query, wanted: Mapping[str, Wanted]) -> dict[str, Numbers]:
    """For each column, a few of its numbers that have the same edges as all of them.

    The frame's column `cases` says how many each row stands for.
    """
    schema = frame.collect_schema()
    bins = {key: _Bins(np.empty((0, 4)), _float_type(schema[key])) for key in wanted}
    finite_apart = [np.finfo(np.float64).min, np.inf]
    codings = [ByRange.of(key, finite_apart, np.dtype(np.float64)) for key in wanted]
    while codings:
        for key, counted in _count(frame, codings).items():
            bins[key] = bins[key].with_more(counted)
        unsettled = {c.column: bins[c.column].unsettled(wanted[c.column]) for c in codings}
        codings = [bins[key].splitting(key, at) for key, at in unsettled.items() if at]
        bins |= {key: bins[key].without(at) for key, at in unsettled.items()}
    return {key: each.numbers(key) for key, each in bins.items()}


@record()
class _Bins:
    table: Array
    """For each bin: its least and greatest number, any that has a fraction, and its cases."""
    dtype: np.dtype[Any]

    def with_more(self, rows: Array) -> Self:
        """The finite bins come first, ascending."""
        table = np.concatenate([self.table, rows])
        lows = table[:, _LOW]
        return type(self)(table[np.lexsort([lows, ~np.isfinite(lows)])], self.dtype)

    def without(self, places: list[int]) -> Self:
        return type(self)(np.delete(self.table, places, axis=0), self.dtype)

    def unsettled(self, wanted: Wanted) -> list[int]:
        """The places of the bins whose insides are still needed."""
        finite = self.table[np.isfinite(self.table[:, _LOW])]
        lows, highs = (as_typed_in(finite[:, end].astype(self.dtype)) for end in (_LOW, _HIGH))
        needed, cases_up_to = set(range(len(finite))), finite[:, _CASES].cumsum()
        if len({*lows, *highs}) > wanted.most_listed:
            needed.clear()
            for share in wanted.shares:
                aim, reach = share * cases_up_to[-1], wanted.leeway * cases_up_to[-1]
                first = int(cases_up_to.searchsorted(aim - reach))
                last = int(cases_up_to.searchsorted(aim + reach, "right"))
                # The edge is the roundest number from somewhere in one to somewhere in the other.
                if first == last or not (
                    highs[first] < roundest(lows[first], highs[last]) <= lows[last]
                ):
                    needed |= {first, last}
        return sorted(place for place in needed if lows[place] < highs[place])

    def splitting(self, key: str, places: list[int]) -> ByRange:
        """Codes for the parts of some bins, and one for all else."""
        steps, edges, codes = _NEW_BINS // len(places) + 2, list[float](), [_NOT_COUNTED]
        for low, high in self.table[places, :_FRACTION].tolist():
            starts = _cuts(low, high, steps)
            edges += [*starts, math.nextafter(high, math.inf)]
            codes += [*range(len(codes), len(codes) + len(starts)), _NOT_COUNTED]
        return ByRange(key, np.array(edges), np.array(codes), _NOT_COUNTED)

    def numbers(self, name: str) -> Numbers:
        """Each bin's cases are put at its greatest number."""
        lows, highs, fractions, cases = self.table.T
        shown = np.concatenate([highs, lows, fractions[np.isfinite(fractions)]])
        column = Column(name=name, data=shown.astype(self.dtype))
        return Numbers.of(column, np.pad(cases, (0, len(shown) - len(cases))))


def _cuts(low: float, high: float, steps: int) -> list[float]:
    """Where the parts of a bin begin: at even steps, and at even steps in the floats' own order.

    The second kind narrows any bin in a few rounds, even one that spans 300 powers of ten.
    """
    shares = np.arange(1, steps) / steps
    first, last = (
        int(np.abs(end).view(np.int64)) * int(np.sign(end)) for end in np.array([low, high])
    )
    ranks = np.array([first + (last - first) * step // steps for step in range(1, steps)])
    cuts = [low * (1 - shares) + high * shares, np.sign(ranks) * np.abs(ranks).view(np.float64)]
    return sorted({low, high, *np.concatenate(cuts).clip(low, high).tolist()})


def _count(frame: Query, codings: Sequence[ByRange]) -> dict[str, Array]:
    """The bins of several columns, in one query."""
    number, parts = nw.col("number"), []
    for place, coding in enumerate(codings):
        own = with_codes(frame.select(coding.column, "cases"), {"bin": coding})
        own = own.filter(nw.col("bin") != _NOT_COUNTED)
        own = own.select("bin", "cases", number=nw.col(coding.column).cast(nw.Float64))
        own = own.with_columns(fraction=nw.when(number % 1 != 0).then(number).otherwise(-np.inf))
        counted = own.group_by("bin").agg(
            low=number.min(), high=number.max(), fraction=nw.max("fraction"), cases=nw.sum("cases")
        )
        parts.append(counted.with_columns(place=nw.lit(place)))
    table = run(nw.concat(parts))
    rows = np.column_stack(
        [table[name].to_numpy() for name in ("low", "high", "fraction", "cases")]
    )
    places = table["place"].to_numpy()
    return {coding.column: rows[places == place] for place, coding in enumerate(codings)}


def _float_type(dtype: nw.dtypes.DType) -> np.dtype[Any]:
    """Edges are short decimals in the type that the numbers have."""
    return np.dtype(str(dtype).lower() if dtype.is_float() else np.float64)
