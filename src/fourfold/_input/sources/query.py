"""The group-by that any dataframe engine can run, and the rows that its small result stands for."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any, Self, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import Column, Origin, column_title
from fourfold._columns.roles import COSTS, Role
from fourfold._columns.weights import Weights, as_amounts
from fourfold._data.accounting import RowAccount
from fourfold._data.provenance import Provenance
from fourfold._input.parsing.list_cells import as_cells
from fourfold._input.sources.engines import dask_frames
from fourfold._input.sources.source import LIST_ROLES, Roles, read_column
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.records import record
from fourfold._tables.binning import onto_grid
from fourfold.errors import InputError

Query: TypeAlias = nw.LazyFrame[Any]

ROW = "row"
"""A column of row numbers, which a frame has if its rows are in an order."""
MOST_SCORES = 20_000_000
"""Up to this many distinct scores are kept exactly, on one machine."""

_AMOUNTS = (Role.WEIGHT, Role.COUNT)
_SQUARED_WEIGHTS = {
    "small_squares": (0.0, 2.0**-400, 2.0**-600),
    "squares": (2.0**-400, 2.0**400, 1.0),
    "large_squares": (2.0**400, np.inf, 2.0**600),
}
"""Weights from a low to a high end are squared in their own unit, so none vanishes or overflows."""
_SUMS = ("cases", "weight", *_SQUARED_WEIGHTS)
_LEAST_EXPONENT = -1075
"""Two to this power is below every positive float."""


def alias(role: Role, index: int = 0) -> str:
    """The name of a role's column within a query, safe from whatever users call theirs."""
    return f"{role}_{index}"


@record()
class Plan:
    """The steps of the query, for frames whose columns carry their aliases."""

    roles: Roles
    keeps_rows: bool
    """Whether every row comes back by itself, without a group-by."""
    sums_costs: bool = False
    """Whether rows also merge where their costs lie between the same two powers of two.

    Totals stay exact, and an interval resamples the costs of one such size together anyway.
    """

    @property
    def summed_costs(self) -> list[Role]:
        """The roles of the costs that are added up."""
        return [role for role in COSTS if role in self.roles and self.sums_costs]

    @property
    def aliases(self) -> dict[str, tuple[Role, str]]:
        """Each alias's role and its name in the data."""
        return {
            alias(role, index): (role, str(name))
            for role, names in self.roles.items()
            for index, name in enumerate(names)
        }

    def aliases_of(self, *roles: Role) -> list[str]:
        """The aliases of the columns that have any of the given roles."""
        return [key for key, (role, _) in self.aliases.items() if role in roles]

    def without(self, *roles: Role) -> Self:
        """The plan without the columns of the given roles."""
        kept = {role: columns for role, columns in self.roles.items() if role not in roles}
        return replace(self, roles=kept)

    def lone_score(self, frame: Query) -> str | None:
        """The alias of the score, if each row has just one number for it."""
        is_lone = len(self.roles.get(Role.SCORES, ())) == 1
        is_number = is_lone and frame.collect_schema()[alias(Role.SCORES)].is_numeric()
        return alias(Role.SCORES) if is_number else None

    def prepared(self, frame: Query, options: Options, most_scores: int) -> tuple[Query, bool]:
        """The frame ready to be grouped, and whether too many distinct scores had to be binned."""
        score = self.lone_score(frame)
        is_binned = False
        # Counting rows is far cheaper than counting distinct values, and usually settles it.
        if score and not self.keeps_rows and size_of(frame) > most_scores:
            is_binned = run(frame.select(n=nw.col(score).n_unique())).item() > most_scores
            if is_binned:
                lower = options.lower_is_positive
                frame = with_binned_scores(frame, score, lower_is_positive=lower)
        return self.with_summands(frame), is_binned

    def with_summands(self, frame: Query) -> Query:
        """Add the columns to be summed. Not every engine takes a product inside an aggregation."""
        if self.keeps_rows:
            return frame
        sums = {"cases": _amount_or_one(Role.COUNT)} if Role.COUNT in self.roles else {}
        if Role.WEIGHT in self.roles:
            cases = sums.get("cases", 1.0)
            weight = _amount_or_one(Role.WEIGHT)
            sums["weight"] = weight * cases
            for name, (low, high, unit) in _SQUARED_WEIGHTS.items():
                part = nw.when((weight > low) & (weight <= high)).then(weight).otherwise(0.0) / unit
                sums[name] = part * part * cases
        keys = {role: nw.lit(1.0) for role in _AMOUNTS if role in self.roles}
        for role in self.summed_costs:
            sums[role.value] = _amount_or_one(role) * sums.get("weight", sums.get("cases", 1.0))
            # The logarithm of a power of two may be rounded to just under a whole number.
            keys[role] = (_amount_or_one(role).log(2) + 1e-9).floor().cast(
                nw.Float64
            ) - _LEAST_EXPONENT
        if not sums:
            return frame
        # A valid amount gives way to a positive key that many rows share. Any other stays as it
        # is, and so the same query counts the nulls, NaNs and negatives.
        amounts_as_keys = {
            alias(role): nw.when(_is_valid_amount(role)).then(key).otherwise(_amount(role))
            for role, key in keys.items()
        }
        return frame.with_columns(**sums).with_columns(**amounts_as_keys)

    def grouped(self, frame: Query, least: str = ROW) -> Query:
        """Aggregate the rows that agree in every key, even if they were aggregated before.

        The column `least` is no key. Its least value names one of each group's rows.
        """
        present = frame.collect_schema().names()
        totals = [nw.col("rows").sum() if "rows" in present else nw.len().alias("rows")]
        totals += [nw.col(name).sum() for name in (*_SUMS, *map(str, COSTS)) if name in present]
        if least in present:
            totals.append(nw.col(least).min())
        keys = [key for key in self.aliases if key != least]
        aggregated = grouped_by(frame, keys, totals)
        if ROW in present:  # Groups come in any order, which would show in a sum's last digits.
            aggregated = aggregated.sort(ROW)
        return aggregated.with_columns(nw.col("rows").cast(nw.Int64))


@record()
class Aggregated(Origin):
    """The result of a query. Each of its rows stands for some rows of the input."""

    columns: dict[Role, list[Column]]
    totals: dict[str, Array]
    """The sums of each group, such as its rows, its cases and its weight."""
    row_numbers: "nw.Series[Any] | None"
    """Each group's first row of the input. Only an error brings them from their engine."""
    place_of: Callable[[int], str]
    """Words for where a row number is in the input, such as "position 7"."""
    plan: Plan

    @classmethod
    def from_query_result(
        cls,
        table: nw.DataFrame[Any],
        plan: Plan,
        place_of: Callable[[int], str] = "position {:,}".format,
    ) -> "Aggregated":
        """Read the result of a plan's query, as columns by role and the sums of each group."""
        for role in plan.summed_costs:
            summed = nw.col(role.value)
            total = nw.when(_is_valid_amount(role)).then(summed).otherwise(_amount(role))
            table = table.with_columns(total.alias(alias(role)))
        columns: dict[Role, list[Column]] = {role: [] for role in plan.roles}
        for key, (role, name) in plan.aliases.items():
            is_lists = role in LIST_ROLES and table[key].dtype.is_nested()
            values = as_cells(table[key].to_list()) if is_lists else table[key].to_native()
            columns[role].append(read_column(role, values, column_title(name)))
        totals = {
            name: table[name].to_numpy() for name in ("rows", *_SUMS) if name in table.columns
        }
        row_numbers = table[ROW] if ROW in table.columns else None
        return cls(columns, totals, row_numbers, place_of, plan)

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that counts them and points at it."""
        marked = np.flatnonzero(mask)
        rows = int(self.totals["rows"][marked].sum()) if "rows" in self.totals else len(marked)
        if self.row_numbers is None:
            return int(marked[0]), self.phrase(rows, None)
        numbers = self.row_numbers.to_numpy()[marked]
        return int(marked[numbers.argmin()]), self.phrase(rows, self.place_of(int(numbers.min())))

    def as_table(self, *, is_binned: bool) -> SourceTable:
        """The result's columns, with the weights of its rows if the query has summed those.

        `is_binned` is whether the scores were moved onto the grid before they were grouped.
        """
        size = len(next(column for columns in self.columns.values() for column in columns).data)
        merged_rows = self.totals.get("rows")
        provenance = Provenance(
            account=RowAccount(read=size if merged_rows is None else int(merged_rows.sum())),
            is_binned=is_binned,
            has_summed_costs=self.plan.sums_costs,
        )
        return SourceTable(
            self.columns,
            provenance,
            origin=self,
            merged_rows=merged_rows,
            weights=self._weights(size) if self.totals else None,
        )

    def _weights(self, size: int) -> Weights:
        """The cases, weight and root of summed squared weights for each of the `size` groups."""
        cases = self.totals.get("cases", self.totals.get("rows"))
        if cases is not None:
            if cases.max(initial=0) >= 2**53 or cases.sum(dtype=np.float64) >= 2**53:
                raise InputError(
                    f"The counts add up to more than {2**53:,}, past which a query cannot add "
                    "exactly. Give them as an array instead."
                )
            cases = cases.astype(np.int64, copy=False)
        if "weight" not in self.totals:
            return Weights(size, cases)
        norms = (np.sqrt(self.totals[name]) * unit for name, (*_, unit) in _SQUARED_WEIGHTS.items())
        return Weights(size, cases, as_amounts(self.totals["weight"]), reduce(np.hypot, norms))


def grouped_by(frame: Query, keys: Sequence[str], totals: Sequence[nw.Expr]) -> Query:
    """Some totals for each combination of the columns `keys`, in which a blank is a value too."""
    nullable = []
    if frame.implementation.is_dask():
        nullable = dask_frames.with_blanks_that_may_move(frame.to_native(), keys)
    if not nullable:
        return frame.group_by(keys, drop_null_keys=False).agg(totals)
    flags = {name: f"{name}_is_present" for name in nullable}
    frame = frame.with_columns((~nw.col(name).is_null()).alias(flags[name]) for name in nullable)
    frame = frame.with_columns(nw.col(nullable).fill_null(0))
    grouped = frame.group_by(*keys, *flags.values(), drop_null_keys=False).agg(totals)
    restored = (nw.when(nw.col(flags[name])).then(nw.col(name)).alias(name) for name in nullable)
    return grouped.with_columns(restored).drop(flags.values())


def run(frame: Query) -> nw.DataFrame[Any]:
    """Run a query, and bring its result into memory."""
    with explaining_row_limit():
        return frame.collect()


def size_of(frame: Query) -> int:
    """How many rows a query has."""
    return int(run(frame.select(n=nw.len())).item())


def with_binned_scores(frame: Query, column: str, *, lower_is_positive: bool) -> Query:
    """The frame with a column of scores moved onto the grid."""
    kept = frame.collect_schema().names()
    arithmetic = _QueryArithmetic(frame, is_single=frame.collect_schema()[column] == nw.Float32)
    scores = arithmetic.keep(nw.col(column).cast(nw.Float64))
    point = onto_grid(scores, arithmetic, lower_is_positive=lower_is_positive)
    return arithmetic.frame.with_columns(point.alias(column)).select(kept)


class _QueryArithmetic:
    """The operations that `onto_grid` needs, as expressions of a query instead of on arrays."""

    def __init__(self, frame: Query, *, is_single: bool) -> None:
        self.frame = frame
        self.is_single = is_single
        self._step_count = 0

    def floor(self, values: nw.Expr) -> nw.Expr:
        """The values rounded down, still as floats."""
        return values.floor().cast(nw.Float64)

    def log10(self, values: nw.Expr) -> nw.Expr:
        """The logarithm of the values to base 10."""
        return values.log(10)

    def where(self, condition: nw.Expr, one: Any, other: Any) -> nw.Expr:
        """`one` in the rows where the condition holds, and `other` elsewhere."""
        return nw.when(condition).then(one).otherwise(other)

    def narrow(self, values: nw.Expr) -> nw.Expr:
        """The values rounded to single precision, if that is the precision of the scores."""
        return values.cast(nw.Float32).cast(nw.Float64) if self.is_single else values

    def keep(self, values: nw.Expr) -> nw.Expr:
        """Store an intermediate result as a column, so that later expressions do not repeat it."""
        self._step_count += 1
        name = f"step_{self._step_count}"
        self.frame = self.frame.with_columns(values.alias(name))
        return nw.col(name)


def _amount(role: Role) -> nw.Expr:
    """A weight, count or cost as float64: Polars wraps Int32 sums, and DuckDB gives decimals."""
    return nw.col(alias(role)).cast(nw.Float64)


def _amount_or_one(role: Role) -> nw.Expr:
    """A weight, count or cost where it is valid, and otherwise 1, which no sum fails on."""
    return nw.when(_is_valid_amount(role)).then(_amount(role)).otherwise(1.0)


def _is_valid_amount(role: Role) -> nw.Expr:
    """Whether a weight, count or cost is positive and finite and, if it is a count, whole."""
    amount = _amount(role)
    is_valid = (amount > 0) & (amount < float("inf"))
    if role is Role.COUNT:
        return is_valid & (amount == amount.floor())
    return is_valid


@contextmanager
def explaining_row_limit() -> Iterator[None]:
    """Turn any of Polars' errors for running out of 32-bit row numbers into one with the remedy."""
    try:
        yield
    except Exception as error:
        if not re.search(r"rt64|to `u32`|row index .* overflows", str(error)):
            raise
        raise InputError(
            f"The data has over {2**32:,} rows, which is more than the usual build of Polars can "
            "number. Install the larger one: pip install 'polars[rt64]'."
        ) from None
