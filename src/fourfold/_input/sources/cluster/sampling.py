"""Ranges and searches on a frame with more rows than may come back from its cluster.

The edges of ranges, and the slices of a search, are found on a random sample of the rows. The
cluster then marks the range and the slices that each row is in, and counts all the rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.labels import plain_value, read_labels
from fourfold._columns.roles import DESCRIBING, SEARCHED, Role
from fourfold._columns.slice_conditions import SliceCondition, SliceDefinition
from fourfold._input.parsing.by import quantile_cuts
from fourfold._input.parsing.prepare import prepare
from fourfold._input.parsing.ranges import Ranges
from fourfold._input.parsing.search_columns import cells_meeting
from fourfold._input.sources.cluster.days import without_time_of_day
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Aggregated, Plan, Query, alias, grouped_by, run
from fourfold._input.sources.source_table import SourceTable
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import joined, option

SAMPLE_SIZE = 1_000_000
"""The expected number of rows in the sample."""


@record()
class Sampler:
    """Draws a Bernoulli sample, seeded by `seed=`, from a frame that is ready to be grouped."""

    frame: Query
    plan: Plan
    options: Options
    row_count: int
    is_binned: bool

    def load(self, *roles: Role) -> SourceTable:
        """The counts of all rows, in which only the sample has values in the columns of `roles`.

        The sample's rows come first. With the other rows counted too, the classes, the threshold
        and any error are those of the whole frame. Ids and other describing columns are left out.
        """
        plan = self.plan.without(Role.ID, *set(DESCRIBING) - set(roles))
        flag = alias(Role.IN_SAMPLE)
        engine = cluster_engine(self.frame)
        numbered = engine.with_random_numbers(self.frame.to_native(), flag, self.options.seed)
        marked = nw.from_native(numbered).with_columns(nw.col(flag) < SAMPLE_SIZE / self.row_count)
        native = engine.blank_unless(marked.to_native(), flag, plan.aliases_of(*roles))
        with_flag = replace(plan, roles=plan.roles | {Role.IN_SAMPLE: [flag]})
        result = run(with_flag.grouped(nw.from_native(native))).sort(flag, descending=True)
        table = Aggregated.from_query_result(result, plan).as_table(is_binned=self.is_binned)
        return replace(table, sample_rows=int(result[flag].sum()))

    def ranges(self) -> list[Ranges]:
        """Each column of `by=` that is cut by quantile, cut among the sampled cases that count."""
        if Role.BY_NUMBERS not in self.plan.roles:
            return []
        table = self.load(Role.BY_NUMBERS)
        rows = prepare(table, self.plan.roles, self.options, has_header=True).rows
        cuts = quantile_cuts(self.plan.roles, self.options)
        return [
            Ranges.from_numbers(column, cut, rows.weights.cases)
            for column, cut in zip(rows.by_numbers, cuts, strict=True)
        ]

    def finding(self, row_limit: int) -> Finding:
        """Tell the reader what was found on the sample, and what was counted on all the rows."""
        sampled = []
        caveats = ""
        if Role.BY_NUMBERS in self.plan.roles:
            sampled.append("the edges of the ranges were found")
        if self.plan.aliases_of(*SEARCHED):
            sampled.append("the search was run")
            caveats = " A slice that is too small to stand out in the sample is missed."
        return Finding(
            "slices_from_sample",
            f"The frame has {self.row_count:,} rows, and at most {row_limit:,} may come back from "
            f"the cluster. So {joined(sampled)} on a random sample of about {SAMPLE_SIZE:,} rows, "
            f"drawn with {option('seed', self.options.seed)}. Each slice is counted and tested on "
            f"all the rows.{caveats}",
        )


def with_range_codes(frame: Query, name: str, ranges: Ranges) -> Query:
    """The frame with a column's numbers replaced by their codes, as in `Distribution.codes`."""
    number = nw.col(name).cast(nw.Float64)
    edges = ranges.distribution.typed_edges(ranges.edges).tolist()
    # Spark takes NaN to reach every edge, and Dask takes it to reach none.
    code = _as_integer(is_blank(frame, name)) * (len(edges) + 1)
    for edge in edges:
        code = code + _as_integer((number >= edge) & (number <= np.inf))
    return frame.with_columns(code.alias(name))


def with_slice_bits(
    frame: Query, plan: Plan, slices: Sequence[SliceDefinition], options: Options
) -> tuple[Query, Plan]:
    """Replace the searched columns by one column, with a bit for each slice that a row is in."""
    aliases = {plan.aliases[key][1]: key for key in plan.aliases_of(*SEARCHED)}
    conditions = [condition for definition in slices for condition in definition]
    dates = {aliases[condition.column] for condition in conditions if condition.kind == "day"}
    frame = without_time_of_day(frame, sorted(dates))
    # Narwhals' horizontal sum would have Dask pair the rows by their index, which may repeat.
    bits = nw.lit(0, nw.Int32)
    for bit, definition in enumerate(slices):
        term = nw.lit(2**bit, nw.Int32)
        for condition in definition:
            term = term * _as_integer(_meets(frame, aliases[condition.column], condition, options))
        bits = bits + term
    roles = plan.without(*SEARCHED).roles | {Role.SEARCHED: ["slices"]}
    return frame.with_columns(bits.alias(alias(Role.SEARCHED))), replace(plan, roles=roles)


def _meets(frame: Query, name: str, condition: SliceCondition, options: Options) -> nw.Expr:
    """Whether a row's value in the named column meets a condition."""
    column = nw.col(name)
    if condition.kind == "number" and frame.collect_schema()[name].is_numeric():
        if condition.bounds is None:
            return is_blank(frame, name)
        return column.cast(nw.Float64).is_between(*condition.bounds)
    # The distinct values are read here, so that dates and blanks are read as they are in memory.
    distinct = run(grouped_by(frame, [name], [nw.len().alias("rows")]))[name]
    cells = read_labels(distinct.to_native(), condition.column)
    is_met = cells_meeting(condition, cells, options)
    values = [value for value, is_kept in zip(distinct.to_list(), is_met, strict=True) if is_kept]
    is_listed = column.is_in([value for value in values if plain_value(value) is not None])
    if condition.value is None:
        return is_blank(frame, name) | is_listed
    return is_listed


def is_blank(frame: Query, name: str) -> nw.Expr:
    """Whether a row has null or NaN in the named column."""
    column = nw.col(name)
    if frame.collect_schema()[name].is_float():
        return column.is_null() | column.is_nan()
    return column.is_null()


def _as_integer(condition: nw.Expr) -> nw.Expr:
    """1 where a condition is true, and 0 where it is false or null."""
    return condition.fill_null(False).cast(nw.Int32)
