"""Dataframes of any library, through Narwhals. A lazy one does its own counting."""

from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
from narwhals.exceptions import DuplicateError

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
    try:
        frame = nw.from_native(data, pass_through=True)
    except DuplicateError:
        raise InputError("The data has two columns of one name. Rename or drop one.") from None
    if isinstance(frame, nw.DataFrame):
        return Memory((column.name, column.to_native()) for column in frame.iter_columns())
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
        native = frame.to_native()
        is_polars = frame.implementation.is_polars()
        self.names = list(map(str, native.collect_schema() if is_polars else native.columns))
        self._frame = _renamed(frame, [f"c{place}" for place in range(len(self.names))])
        self._schema = self._frame.collect_schema()

    def sample(self, name: str) -> list[Any]:
        """The first values of a column, None where missing."""
        return self._head.sample(self._key(name))

    def read(self, roles: Roles, request: Request) -> Reading:
        """The rows of the given columns, pooled."""
        plan = Plan(roles)
        columns = {key: self._column(role, name) for key, (role, name) in plan.aliases.items()}
        frame = self._frame.select(**columns)
        if frame.implementation.is_polars():
            frame = nw.from_native(frame.to_native().with_row_index(ROW))
        scores = [key for key, (role, _) in plan.aliases.items() if role == "scores"]
        is_binned = (
            len(scores) == 1 and not request.keeps_rows and self._has_too_many(frame, scores[0])
        )
        if is_binned:
            frame = with_binned_scores(
                frame, scores[0], lower_is_positive=request.lower_is_positive
            )
        frame = plan.with_summands(frame)
        table = (frame if request.keeps_rows else plan.grouped(frame)).collect()
        pooled = Pooled.of(table, plan, lambda row: f"position {row:,}")
        return Reading(pooled.rows(request), binned=is_binned)

    @cached_property
    def _head(self) -> Source:
        if self._frame.implementation.is_dask():  # whose head would work through every partition
            first = nw.from_native(self._frame.to_native().partitions[0])
            if len(head := first.head(SAMPLE_ROWS).collect()) == SAMPLE_ROWS:
                return open_frame(head.to_native())
        return open_frame(self._frame.head(SAMPLE_ROWS).collect().to_native())

    def _key(self, name: str) -> str:
        return self._schema.names()[self.names.index(name)]

    def _column(self, role: str, name: str) -> nw.Expr:
        dtype, column = self._schema[self._key(name)], nw.col(self._key(name))
        if dtype.is_nested():
            raise InputError(f"{column_title(name)} holds {dtype}. It needs one plain value a row.")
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


def _renamed(frame: Query, names: list[str]) -> Query:
    """Rename by place, since engines read dots, stars and `^a$` in a name as syntax."""
    engine, native = frame.implementation, frame.to_native()
    if engine.is_spark_like():
        native = native.toDF(*names)
    elif engine.is_duckdb():
        native = native.project(", ".join(f"#{i} AS {name}" for i, name in enumerate(names, 1)))
    elif engine.is_dask():
        native = _groupable(native.rename(columns=dict(zip(native.columns, names, strict=True))))
    else:
        return frame.select(nw.nth(place).alias(name) for place, name in enumerate(names))
    renamed: Query = nw.from_native(native)
    return renamed


def _groupable(dask_frame: Any) -> Any:
    """Without the Arrow types that Dask fails to group by: dictionaries, and floats with -0.0."""
    plain = {}
    for name, dtype in dask_frame.dtypes.items():
        if hasattr(arrow := getattr(dtype, "pyarrow_dtype", None), "index_type"):
            plain[name] = type(dtype)(arrow.value_type)  # type: ignore[union-attr]
        elif arrow is not None and dtype.kind == "f":
            plain[name] = dtype.numpy_dtype
    return dask_frame.astype(plain) if plain else dask_frame
