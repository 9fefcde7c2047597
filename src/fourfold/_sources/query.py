"""Let a dataframe engine do the counting, so that only a small table comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import Column, Origin
from fourfold._columns.mass import Mass, as_amounts, as_counts
from fourfold._columns.rows import Rows, align
from fourfold._kernels import Array
from fourfold._sources.source import Request, Roles, assemble, column_title, read_column

ROW = "row"
"""A column of row numbers, which a frame has if its rows are in an order."""

_AMOUNTS = ("weight", "count")


def alias(role: str, place: int = 0) -> str:
    """A column's name within a query, safe from whatever users call theirs."""
    return f"{role}_{place}"


@dataclass(frozen=True)
class Pooled(Origin):
    """The result of a query. Each of its rows stands for some rows of the input."""

    columns: dict[str, list[Column]]
    table: nw.DataFrame[Any]
    place_of: Callable[[int], str]

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that counts them and points at it."""
        marked = np.flatnonzero(mask)
        rows = int(self._numbers("rows")[marked].sum())
        if ROW not in self.table.columns:
            return int(marked[0]), self.phrase(rows, None)
        numbers = self._numbers(ROW)[marked]
        return int(marked[numbers.argmin()]), self.phrase(rows, self.place_of(int(numbers.min())))

    def rows(self, request: Request) -> Rows:
        """The checked rows."""
        cases = self._numbers("cases" if "count" in self.columns else "rows")
        mass = Mass(len(cases), as_counts(cases))
        if "weight" in self.columns:
            weight, squares = self._numbers("weight"), self._numbers("squares")
            mass = Mass(len(cases), mass.cases, as_amounts(weight), np.sqrt(squares))
        columns = assemble(self.columns)
        return align(
            columns, missing=request.missing, ignore=request.ignore, origin=self, pooled=mass
        )

    def _numbers(self, name: str) -> Array:
        numbers: Array = self.table[name].to_numpy()
        return numbers


def pool(frame: nw.LazyFrame[Any], roles: Roles, place_of: Callable[[int], str]) -> Pooled:
    """Group a frame whose columns carry their aliases by everything but weights and counts."""
    keys = [alias(role, place) for role, names in roles.items() for place in range(len(names))]
    sums = _summands(roles)
    totals = [nw.len().alias("rows"), *(nw.col(name).sum() for name in sums)]
    if ROW in frame.collect_schema():
        totals.append(nw.col(ROW).min())
    if sums:
        fitness = {alias(role): _fitness(role) for role in _AMOUNTS if role in roles}
        frame = frame.with_columns(**sums).with_columns(**fitness)
    table = frame.group_by(keys, drop_null_keys=False).agg(totals).collect()
    columns = {
        role: [
            read_column(role, table[alias(role, place)].to_native(), column_title(name))
            for place, name in enumerate(names)
        ]
        for role, names in roles.items()
    }
    return Pooled(columns, table, place_of)


def _amount(role: str) -> nw.Expr:
    return nw.col(alias(role)).cast(nw.Float64)


def _is_fit(role: str) -> nw.Expr:
    amount = _amount(role)
    fit = (amount > 0) & (amount < float("inf"))
    return fit & (amount == amount.floor()) if role == "count" else fit


def _fitness(role: str) -> nw.Expr:
    """1 for a usable weight or count. Any other value stays, to be judged with the result."""
    return nw.when(_is_fit(role)).then(1.0).otherwise(_amount(role))


def _summands(roles: Roles) -> dict[str, nw.Expr]:
    """Products are made here since not every engine takes them inside an aggregation."""
    usable = {role: nw.when(_is_fit(role)).then(_amount(role)).otherwise(1.0) for role in _AMOUNTS}
    sums = {}
    cases: nw.Expr | float = 1.0
    if "count" in roles:
        cases = sums["cases"] = usable["count"]
    if "weight" in roles:
        sums["weight"] = usable["weight"] * cases
        sums["squares"] = usable["weight"] * usable["weight"] * cases
    return sums
