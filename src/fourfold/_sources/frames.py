"""Dataframes of any library, through Narwhals. A lazy one does its own counting."""

from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw

from fourfold._sources import query
from fourfold._sources.memory import Memory
from fourfold._sources.query import ROW, Plan, Pooled, Query, with_binned_scores
from fourfold._sources.source import (
    LABEL_ROLES,
    SAMPLE_ROWS,
    Reading,
    Request,
    Roles,
    Source,
    column_title,
)
from fourfold.errors import InputError

MOST_SCORES_FROM_A_CLUSTER = 2_000_000


def open_frame(data: Any) -> Source:
    """A dataframe as a source."""
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return Memory((name, frame.get_column(name).to_native()) for name in frame.columns)
    if isinstance(frame, nw.LazyFrame):
        return Lazy(frame)
    raise InputError(
        f"data= cannot be of type {type(data).__name__}. Give a path, a dict of columns, or a "
        "pandas, Polars, PyArrow, DuckDB, Dask or PySpark frame."
    )


class Lazy(Source):
    """A frame that is not in memory. Only a table of counts comes back from it."""

    title = "The data"

    def __init__(self, frame: Query) -> None:
        self._frame, self._schema = frame, frame.collect_schema()
        self.names = self._schema.names()

    def sample(self, name: str) -> list[Any]:
        """The first values of a column, None where missing."""
        return self._head.sample(name)

    def read(self, roles: Roles, request: Request) -> Reading:
        """The rows of the given columns, pooled."""
        plan = Plan.of(self, roles)
        columns = {key: self._column(role, name) for key, (role, name) in plan.aliases.items()}
        frame = self._frame.select(**columns)
        if frame.implementation.is_polars():
            frame = nw.from_native(frame.to_native().with_row_index(ROW))
        scores = [key for key, (role, _) in plan.aliases.items() if role == "scores"]
        is_binned = len(scores) == 1 and self._has_too_many(frame, scores[0])
        if is_binned:
            frame = with_binned_scores(
                frame, scores[0], lower_is_positive=request.lower_is_positive
            )
        table = plan.grouped(plan.with_summands(frame)).collect()
        pooled = Pooled.of(table, plan, lambda row: f"position {row:,}")
        return Reading(pooled.rows(request), binned=is_binned)

    @cached_property
    def _head(self) -> Source:
        return open_frame(self._frame.head(SAMPLE_ROWS).collect().to_native())

    def _column(self, role: str, name: str) -> nw.Expr:
        dtype, column = self._schema[name], nw.col(name)
        if role in LABEL_ROLES or dtype.is_integer() or dtype.is_float():
            return column
        if dtype.is_numeric() or dtype == nw.Boolean:
            return column.cast(nw.Float64)
        raise InputError(f"{column_title(name)} holds {dtype}, not numbers. Cast it to a float.")

    @staticmethod
    def _has_too_many(frame: Query, column: str) -> bool:
        is_local = frame.implementation.is_polars() or frame.implementation.is_duckdb()
        most = query.MOST_SCORES if is_local else MOST_SCORES_FROM_A_CLUSTER
        # Counting rows is far cheaper than counting distinct values, and usually settles it.
        counts = (nw.len(), nw.col(column).n_unique())
        return all(frame.select(n=count).collect().item() > most for count in counts)
