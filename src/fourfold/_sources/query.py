"""The group-by that any dataframe engine can run, and the rows that its small result stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import Column, Origin
from fourfold._columns.mass import Mass, as_amounts, power_of_two_near
from fourfold._columns.rows import Rows, align
from fourfold._kernels import Array
from fourfold._sources.source import Request, Roles, Source, assemble, column_title, read_column
from fourfold._sources.spelling import sampled_value
from fourfold._tables.binning import onto_grid
from fourfold.errors import InputError, option

Query: TypeAlias = nw.LazyFrame[Any]

ROW = "row"
"""A column of row numbers, which a frame has if its rows are in an order."""
MOST_SCORES = 20_000_000
"""Up to this many distinct scores are kept exactly, on one machine."""

_AMOUNTS = ("weight", "count")
_SUMS = ("cases", "weight", "squares")


def alias(role: str, place: int = 0) -> str:
    """A column's name within a query, safe from whatever users call theirs."""
    return f"{role}_{place}"


@dataclass(frozen=True)
class Plan:
    """The steps of the query, for frames whose columns carry their aliases."""

    roles: Roles
    unit: float
    """About the size of a weight. Squares are summed in it, so that they stay in range."""

    @classmethod
    def of(cls, source: Source, roles: Roles) -> "Plan":
        """The plan for some columns of a source."""
        weights = [
            sampled_value(v) for name in roles.get("weight", ()) for v in source.sample(name)
        ]
        sizes = [w for w in weights if isinstance(w, int | float) and 0 < w < np.inf]
        return cls(roles, power_of_two_near(max(sizes, default=1)))

    @property
    def aliases(self) -> dict[str, tuple[str, str]]:
        """Each alias's role and its name in the data."""
        return {
            alias(role, place): (role, name)
            for role, names in self.roles.items()
            for place, name in enumerate(names)
        }

    def with_summands(self, frame: Query) -> Query:
        """Add the columns to be summed. Not every engine takes a product inside an aggregation."""
        usable = {r: nw.when(_is_fit(r)).then(_amount(r)).otherwise(1.0) for r in _AMOUNTS}
        sums = {"cases": usable["count"]} if "count" in self.roles else {}
        if "weight" in self.roles:
            cases, relative = sums.get("cases", 1.0), usable["weight"] / self.unit
            sums |= {"weight": usable["weight"] * cases, "squares": relative * relative * cases}
        if not sums:
            return frame
        # A usable weight or count becomes 1, so that rows pool. Any other value stays as a key,
        # and so the same query counts the nulls, NaNs and negatives.
        fitness = {
            alias(role): nw.when(_is_fit(role)).then(1.0).otherwise(_amount(role))
            for role in _AMOUNTS
            if role in self.roles
        }
        return frame.with_columns(**sums).with_columns(**fitness)

    def grouped(self, frame: Query) -> Query:
        """Pool the rows that agree in every key, whether or not they were pooled before."""
        present = frame.collect_schema().names()
        totals = [nw.col("rows").sum() if "rows" in present else nw.len().alias("rows")]
        totals += [nw.col(name).sum() for name in _SUMS if name in present]
        if ROW in present:
            totals.append(nw.col(ROW).min())
        pooled = frame.group_by(list(self.aliases), drop_null_keys=False).agg(totals)
        return pooled.with_columns(nw.col("rows").cast(nw.Int64))


@dataclass(frozen=True)
class Pooled(Origin):
    """The result of a query. Each of its rows stands for some rows of the input."""

    columns: dict[str, list[Column]]
    totals: dict[str, Array]
    unit: float
    place_of: Callable[[int], str]

    @classmethod
    def of(cls, table: nw.DataFrame[Any], plan: Plan, place_of: Callable[[int], str]) -> "Pooled":
        """Take a result apart."""
        columns: dict[str, list[Column]] = {role: [] for role in plan.roles}
        for key, (role, name) in plan.aliases.items():
            columns[role].append(read_column(role, table[key].to_native(), column_title(name)))
        present = [name for name in (ROW, "rows", *_SUMS) if name in table.columns]
        return cls(columns, {name: table[name].to_numpy() for name in present}, plan.unit, place_of)

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that counts them and points at it."""
        marked = np.flatnonzero(mask)
        rows = int(self.totals["rows"][marked].sum()) if "rows" in self.totals else len(marked)
        if ROW not in self.totals:
            return int(marked[0]), self.phrase(rows, None)
        numbers = self.totals[ROW][marked]
        return int(marked[numbers.argmin()]), self.phrase(rows, self.place_of(int(numbers.min())))

    def rows(self, request: Request) -> Rows:
        """The checked rows."""
        columns = assemble(self.columns)
        mass = self._mass(len(columns.truth.data))
        return align(
            columns, missing=request.missing, ignore=request.ignore, origin=self, pooled=mass
        )

    def _mass(self, size: int) -> Mass:
        cases = self.totals.get("cases", self.totals.get("rows"))
        if cases is not None:
            if cases.sum(dtype=np.float64) >= 2**53:
                raise InputError(
                    f"The counts add up to more than {2**53:,}, past which a query cannot add "
                    "exactly. Give them as an array instead."
                )
            cases = cases.astype(np.int64, copy=False)
        if "weight" not in self.totals:
            return Mass(size, cases)
        weight = self.totals["weight"]
        if not np.isfinite(self.totals["squares"]).all():
            raise InputError(f"The values of {option('sample_weight')} are too far apart in size.")
        return Mass(size, cases, as_amounts(weight), np.sqrt(self.totals["squares"]) * self.unit)


def with_binned_scores(frame: Query, column: str, *, lower_is_positive: bool) -> Query:
    """The frame with a column of scores moved onto the grid."""
    kept = frame.collect_schema().names()
    do = _InQuery(frame, is_single=frame.collect_schema()[column] == nw.Float32)
    scores = do.keep(nw.col(column).cast(nw.Float64))
    point = onto_grid(scores, do, lower_is_positive=lower_is_positive)
    return do.frame.with_columns(point.alias(column)).select(kept)


class _InQuery:
    """The grid's arithmetic as expressions."""

    def __init__(self, frame: Query, *, is_single: bool) -> None:
        self.frame, self.is_single, self.kept = frame, is_single, 0

    def floor(self, values: nw.Expr) -> nw.Expr:
        return values.floor().cast(nw.Float64)

    def log10(self, values: nw.Expr) -> nw.Expr:
        return values.log(10)

    def where(self, condition: nw.Expr, one: Any, other: Any) -> nw.Expr:
        return nw.when(condition).then(one).otherwise(other)

    def narrow(self, values: nw.Expr) -> nw.Expr:
        return values.cast(nw.Float32).cast(nw.Float64) if self.is_single else values

    def keep(self, values: nw.Expr) -> nw.Expr:
        self.kept += 1
        self.frame = self.frame.with_columns(values.alias(f"step_{self.kept}"))
        return nw.col(f"step_{self.kept}")


def _amount(role: str) -> nw.Expr:
    """In 64 bits, since Polars wraps Int32 sums and DuckDB returns integer sums as decimals."""
    return nw.col(alias(role)).cast(nw.Float64)


def _is_fit(role: str) -> nw.Expr:
    amount = _amount(role)
    fit = (amount > 0) & (amount < float("inf"))
    return fit & (amount == amount.floor()) if role == "count" else fit
