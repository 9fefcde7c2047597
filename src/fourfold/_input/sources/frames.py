"""Dataframes of any library, through Narwhals. A lazy one does its own counting."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
from narwhals.exceptions import DuplicateError

from fourfold._columns.column import column_title
from fourfold._columns.forking import check_polars_can_run
from fourfold._columns.labels import plain_value, read_labels
from fourfold._columns.roles import OUTPUT_ROLES, Role
from fourfold._data.accounting import RowAccount
from fourfold._input.parsing.list_cells import as_cells, class_scores_in, first_value
from fourfold._input.sources import cluster as clusters
from fourfold._input.sources import query
from fourfold._input.sources.candidates import Region, drawn_from
from fourfold._input.sources.cluster.fingerprint import Fingerprint
from fourfold._input.sources.cluster.ids import (
    ID,
    Side,
    fault_of_ids,
    has_id_among,
    joined_by_id,
    with_unlabelled_ids,
)
from fourfold._input.sources.engines import dask_frames, duckdb_frames, polars_frames, spark_frames
from fourfold._input.sources.memory import Memory
from fourfold._input.sources.query import (
    ROW,
    Aggregated,
    Plan,
    Query,
    alias,
    grouped_by,
    run,
    size_of,
)
from fourfold._input.sources.source import (
    LABEL_ROLES,
    LIST_ROLES,
    SAMPLE_ROWS,
    JoinedSource,
    Places,
    Roles,
    Source,
    is_on_a_cluster,
    places_of,
)
from fourfold._input.sources.source_table import SourceTable
from fourfold._input.sources.where import Where
from fourfold._options import Options
from fourfold.errors import InputError


def open_frame(data: Any, wanted: Collection[str] = ()) -> Source:
    """A dataframe as a source. `wanted` holds the column names that the user gave."""
    try:
        frame = nw.from_native(data, pass_through=True)
    except DuplicateError:
        raise InputError("The data has two columns of one name. Rename or drop one.") from None
    if isinstance(frame, nw.DataFrame):
        return Memory(((c.name, c.to_native()) for c in frame.iter_columns()), wanted)
    if isinstance(frame, nw.LazyFrame):
        return Lazy(frame, wanted)
    raise InputError(
        f"data= cannot be of type {type(data).__name__}. Give a path, a dict of columns, or a "
        "pandas, Polars, PyArrow, DuckDB, Dask or PySpark frame."
    )


class Lazy(Source):
    """A frame that is not in memory, whose engine counts the rows that agree in every column."""

    account: RowAccount | None = None
    """The rows that the frame had and that `where=` left out, or None if it was not filtered."""

    def __init__(self, frame: Query, wanted: Collection[str]) -> None:
        self._original = frame
        native = frame.to_native()
        is_polars = frame.implementation.is_polars()
        if is_polars:
            check_polars_can_run()
        self.is_on_a_cluster = is_on_a_cluster(native)
        self.names = list(map(str, native.collect_schema() if is_polars else native.columns))
        self._frame = _renamed(frame, [f"c{index}" for index in range(len(self.names))])
        for name in wanted:
            self._add_field(name)
        self._frame = _with_exact_text(self._frame)
        self._schema = self._frame.collect_schema()
        self.unreadable = {n for n in self.names if self._schema[self._key(n)].is_nested()}
        if is_polars:
            self._frame = nw.from_native(self._frame.to_native().with_row_index(ROW))

    @property
    def is_ordered(self) -> bool:
        """Whether the frame's rows are known to come in the order of the data that it reads."""
        engine = self._original.implementation
        if engine.is_polars():
            return polars_frames.keeps_order(self._original.to_native())
        if engine.is_dask():
            return dask_frames.keeps_order(self._original.to_native())
        return False

    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""
        return self._head.sample(self._key(name))

    def keep_only(self, where: Where) -> None:
        """From now on, sample and load only the rows that meet the conditions."""
        columns = {self._key(name): self._column(Role.BY, name) for name in where.wanted}
        grouped = grouped_by(self._frame.select(**columns), list(columns), [nw.len().alias("rows")])
        tally = run(grouped).filter(nw.col("rows") > 0)
        values = {name: tally[self._key(name)].to_list() for name in where.wanted}
        is_kept = where.mask([read_labels(as_cells(cells), name) for name, cells in values.items()])
        rows = tally["rows"].to_numpy()
        account = self.account or RowAccount(read=int(rows.sum()))
        self.account = account.leaving_out("where", rows[~is_kept].sum())
        for name, cells in values.items():
            kept = where.kept(name, dict.fromkeys(cells))
            tests = [self._has_value(name, value) for value in kept]
            self._frame = self._frame.filter(nw.any_horizontal(*tests, ignore_nulls=True))

    def load(self, roles: Roles, options: Options) -> SourceTable:
        """The rows of the given columns, aggregated."""
        table = _collect(self.selected(places_of(roles)), roles, options)
        return table if self.account is None else table.with_account(self.account)

    def load_only_ids(self, roles: Roles, options: Options, ids: Sequence[str]) -> SourceTable:
        """The rows whose id is in `ids` or is blank. The others are left out as unmatched."""
        frame = self.selected(places_of(roles))
        is_listed = has_id_among(frame, ids)
        if is_listed is None:
            return self.load(roles, options)
        account = self.account or RowAccount(read=size_of(frame))
        listed = frame.filter(nw.col(ID).is_null() | is_listed.fill_null(False))
        # If no id matches, any one row lets the join say so.
        table = _collect(listed if size_of(listed) else frame.head(1), roles, options)
        return table.with_account(account.leaving_out("unmatched", account.remaining - table.size))

    def load_ids_and_counts(
        self, roles: Roles, options: Options, ids: Sequence[str]
    ) -> SourceTable:
        """The rows that have one of some ids and, if possible, only the counts of the others.

        Those counts have a blank id. If there are any, the table has `merged_rows`.
        """
        frame = self.selected(places_of(roles))
        is_listed = has_id_among(frame, ids)
        table = None
        if is_listed is not None and fault_of_ids(frame) is None:
            unjoined = replace(options, truth_from=None)
            plan = Plan(roles, keeps_rows=False)
            table = clusters.load_labelled_sample(frame, plan, unjoined, is_listed)
        if table is None:
            return self.load(roles, options)
        return table if self.account is None else table.with_account(self.account)

    def selected(self, places: Places) -> Query:
        """The given columns, each under the alias of its role, and any row numbers."""
        row_numbers = [ROW] if self._frame.implementation.is_polars() else []
        return self._frame.select(*row_numbers, **self._aliased(places))

    def candidates(
        self, roles: Roles, regions: Sequence[Region], options: Options, *, is_binned: bool
    ) -> tuple[SourceTable, nw.DataFrame[Any]]:
        """The rows that some regions draw: in the columns of `roles`, and whole.

        `is_binned` is whether the regions are of scores that were moved onto the grid.
        """
        frame = self._frame.with_columns(**self._aliased(places_of(roles)))
        if is_binned:
            lower = options.lower_is_positive
            frame = query.with_binned_scores(frame, alias(Role.SCORES), lower_is_positive=lower)
        drawn = run(drawn_from(frame, regions, options.seed))
        loaded = Aggregated.from_query_result(drawn, Plan(roles, keeps_rows=True))
        whole = drawn.select(nw.col(self._key(name)).alias(name) for name in self.names)
        return loaded.as_table(is_binned=is_binned), whole

    def _aliased(self, places: Places) -> dict[str, nw.Expr]:
        """The given columns in the types that their roles need, by their aliases."""
        return {
            alias(role, index): self._column(role, str(name))
            for (role, index), name in places.items()
        }

    @cached_property
    def _head(self) -> Source:
        """The first rows of the frame, in memory."""
        if self._frame.implementation.is_dask():  # whose head would work through every partition
            first_partition = nw.from_native(self._frame.to_native().partitions[0])
            head = first_partition.head(SAMPLE_ROWS).collect()
            if len(head) == SAMPLE_ROWS:
                return open_frame(head.to_native())
        return open_frame(self._frame.head(SAMPLE_ROWS).collect().to_native())

    def _has_value(self, name: str, value: object) -> nw.Expr:
        """Whether a row has a value in a column. Null and NaN are the same blank."""
        column = nw.col(self._key(name))
        if plain_value(value) is not None:
            return column == self._literal(value)
        if self._schema[self._key(name)].is_float():
            return column.is_null() | column.is_nan()
        return column.is_null()

    def _literal(self, value: object) -> object:
        """A value as its engine compares it. Spark would give a time the driver's own zone."""
        is_bare_time = isinstance(value, datetime) and value.tzinfo is None
        if is_bare_time and self._frame.implementation.is_spark_like():
            return nw.lit(str(value)).cast(nw.Datetime())
        return value

    def _key(self, name: str) -> str:
        """The safe name that a column has inside this source, in place of the user's."""
        return f"c{self.names.index(name)}"

    def _add_field(self, name: str) -> None:
        """Make a column of a field of nested records, if a dotted name means one."""
        parents = [parent for parent in self.names if name.startswith(f"{parent}.")]
        if name in self.names or not parents:
            return
        parent = max(parents, key=len)
        key = self._key(parent)
        dtype: object = self._frame.collect_schema()[key]
        column = nw.col(key)
        for step in name[len(parent) + 1 :].split("."):
            fields = {f.name: f.dtype for f in dtype.fields} if isinstance(dtype, nw.Struct) else {}
            if step not in fields:
                return
            dtype = fields[step]
            column = column.struct.field(step)
        self.names.append(name)
        self._frame = self._frame.with_columns(column.alias(self._key(name)))

    def _column(self, role: Role, name: str) -> nw.Expr:
        """A column in the type that its role needs. One that cannot have the role is refused."""
        dtype = self._schema[self._key(name)]
        column = nw.col(self._key(name))
        if dtype.is_nested() and role not in (*LIST_ROLES, Role.SCORES):
            raise InputError(f"{column_title(name)} holds {dtype}. It needs one plain value a row.")
        if role is Role.ID and dtype in (nw.Categorical, nw.Enum) and self.is_on_a_cluster:
            is_text = isinstance(first_value(self.sample(name)), str)
            return column.cast(nw.String) if is_text else column
        if role in LABEL_ROLES or dtype.is_integer() or dtype.is_float() or dtype.is_nested():
            return column
        is_coded = dtype in (nw.Categorical, nw.Enum)
        has_numbers = is_coded and isinstance(first_value(self.sample(name)), Real)
        if dtype.is_numeric() or dtype == nw.Boolean or has_numbers:
            return column.cast(nw.Float64)
        if role is Role.SCORES and class_scores_in(first_value(self.sample(name))):
            return column
        raise InputError(f"{column_title(name)} holds {dtype}, not numbers. Cast it to a float.")


def joined_on_the_cluster(
    sources: Sequence[JoinedSource], roles: Roles, options: Options
) -> SourceTable | None:
    """Load large frames of one kind of cluster, or give None unless it can join them one to one."""
    lazy_sources = [joined.source for joined in sources if isinstance(joined.source, Lazy)]
    id_place = (Role.ID, 0)
    sides = []
    for source, joined in zip(lazy_sources, sources, strict=True):
        unfiltered = None
        if isinstance(joined.unfiltered, Lazy):
            unfiltered = joined.unfiltered.selected({id_place: joined.places[id_place]})
        sides.append(Side(source.selected(joined.places), unfiltered))
    if len({side.kept.implementation for side in sides}) > 1:
        return None
    frames = [side.kept for side in sides]
    frames += [side.unfiltered for side in sides if side.unfiltered is not None]
    fingerprints = list(map(Fingerprint.from_frame, frames))
    if all(fingerprint.rows <= clusters.FEW_ROWS for fingerprint in fingerprints):
        return None
    of_last = {role for role, _ in sources[-1].places}
    if options.allows_unlabelled and of_last.isdisjoint((*OUTPUT_ROLES, Role.STRATUM_SIZE)):
        sides[-1] = with_unlabelled_ids(sides[-1], sides[0])
    joined_frame = joined_by_id(sides)
    if joined_frame is None:
        return None
    table = _collect(joined_frame, roles, options)
    for fingerprint in fingerprints:
        fingerprint.check()
    account = lazy_sources[0].account or RowAccount(read=fingerprints[0].rows)
    if any(side.unfiltered is not None for side in sides):
        # The join is one to one, so only another frame's conditions can have left out more.
        account = account.leaving_out("where", account.remaining - table.count_rows())
    return table.with_account(account)


def _collect(frame: Query, roles: Roles, options: Options) -> SourceTable:
    """Collect a frame whose columns have their aliases: as counts, unless its rows are needed."""
    has_lists = any(dtype.is_nested() for dtype in frame.collect_schema().dtypes())
    plan = Plan(roles, options.keeps_rows or has_lists)
    if is_on_a_cluster(frame.to_native()):
        return clusters.load_from_cluster(frame, plan, options)
    frame, is_binned = plan.prepared(frame, options, query.MOST_SCORES)
    table = run(frame if plan.keeps_rows else plan.grouped(frame))
    return Aggregated.from_query_result(table, plan).as_table(is_binned=is_binned)


def _renamed(frame: Query, names: list[str]) -> Query:
    """Rename a frame's columns by position, as engines read dots, stars and `^a$` as syntax."""
    engine = frame.implementation
    native = frame.to_native()
    if engine.is_spark_like():
        native = spark_frames.without_vectors(native.toDF(*names))
    elif engine.is_duckdb():
        native = duckdb_frames.with_names(native, names)
    elif engine.is_dask():
        native = dask_frames.groupable(dask_frames.with_names(native, names))
    else:
        return frame.select(nw.nth(index).alias(name) for index, name in enumerate(names))
    renamed: Query = nw.from_native(native)
    return renamed


def _with_exact_text(frame: Query) -> Query:
    """The frame without collations, under which its engine would take "Cat" for "cat"."""
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        native = duckdb_frames.with_exact_text(native)
    elif frame.implementation.is_spark_like():
        native = spark_frames.with_exact_text(native)
    exact: Query = nw.from_native(native)
    return exact
