"""Parquet and Arrow files, whose columns already have types."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import polars as pl

from fourfold._columns.column import column_title
from fourfold._input.formats import appended
from fourfold._input.formats.arrow_types import (
    is_readable_type,
    preview_values,
    with_plain_values,
    with_plain_values_or_nulls,
)
from fourfold._input.formats.file_table import EmptyFileError, FileTable, with_row_numbers
from fourfold._input.formats.limits import check_width
from fourfold._input.sources.paths import File
from fourfold._input.sources.query import ROW, explaining_row_limit
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._kernels import Array
from fourfold._support.progress import watcher
from fourfold.errors import InputError

_BATCH_VALUES = 8_000_000
_BATCH_ROWS = 1 << 19
_POLARS_SWITCHES = ("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "POLARS_IMPORT_INTERVAL_AS_STRUCT")


def _scan_parquet(file: File) -> pl.LazyFrame:
    """Open a Parquet file lazily. Refuse one to which another was appended."""
    appended.check_is_one_file(file, b"PAR1", "Parquet files")
    return pl.scan_parquet(file.path, glob=False, hive_partitioning=False)


def _scan_arrow_file(file: File) -> pl.LazyFrame:
    """Open an Arrow IPC (Feather) file lazily. Refuse one to which another was appended."""
    appended.check_is_one_file(file, b"ARROW1", "Arrow files")
    return pl.scan_ipc(file.path, glob=False, hive_partitioning=False)


def _scan_arrow_streams(file: File) -> pl.LazyFrame:
    """Read every Arrow stream of a file into one frame. Refuse streams whose columns differ."""
    streams = appended.split_arrow_streams(file.path.read_bytes())
    frames = [pl.read_ipc_stream(stream) for stream in streams]
    if any(frame.schema != frames[0].schema for frame in frames):
        raise appended.appended_error(file, "Arrow streams with different columns")
    return pl.concat(frames).lazy()


SCANNERS: dict[bytes, Callable[[File], pl.LazyFrame]] = {
    b"PAR1": _scan_parquet,
    b"ARROW1": _scan_arrow_file,
    appended.ARROW_MESSAGE_MARK: _scan_arrow_streams,
}
"""The function that opens each format, by the bytes that the format starts with."""


class _Column(NamedTuple):
    """A column of a lazy frame, or a field nested in one, with the expression that selects it."""

    name: str
    dtype: Any
    expression: pl.Expr


@contextmanager
def with_any_column_type() -> Iterator[None]:
    """Have Polars open files with times at +05:30 or with intervals, which it otherwise refuses."""
    unset = [name for name in _POLARS_SWITCHES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    pl.Config.reload_env_vars()
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
        pl.Config.reload_env_vars()


def read_columnar(file: File, scan: Callable[[File], pl.LazyFrame]) -> FileTable:
    """Open a Parquet or Arrow file as a table, with `scan`, which is one of `SCANNERS`."""
    with _reporting_damage(file):
        try:
            frame = scan(file)
            frame.collect_schema()
        except pl.exceptions.ComputeError as error:
            if "LogicalType" not in str(error):
                raise
            frame = _read_plain_columns_with_pyarrow(file)
    return table_of_frame(file, frame)


def table_of_frame(file: File, frame: pl.LazyFrame) -> FileTable:
    """Wrap a file's lazy frame as a table, with a further column for each nested field.

    A column whose type cannot be read has an empty head, and is refused only if it is used.
    """
    with _reporting_damage(file):
        schema = frame.collect_schema()
        check_width(len(schema), file.title)
        top_level = [
            _Column(name, dtype, pl.nth(position))
            for position, (name, dtype) in enumerate(schema.items())
        ]
        nested = [
            field
            for column in top_level
            for field in _nested_fields(column)
            if field.name not in schema
        ]
        columns = [*top_level, *nested]
        readable = [
            position for position, column in enumerate(columns) if is_readable_type(column.dtype)
        ]
        first_rows = _select(frame, columns, readable).head(SAMPLE_ROWS).collect()
        heads = dict(zip(readable, map(preview_values, first_rows), strict=True))
        row_count = frame.select(pl.len()).collect().item()
    if not row_count:
        raise EmptyFileError(f"{file.title} is empty. It needs at least one row.")
    unusable = {
        position
        for position, column in enumerate(columns)
        if position not in heads or column.dtype == pl.Duration
    }

    def batches(positions: Sequence[int], *, is_checked: bool) -> Iterator[pl.DataFrame]:
        """Read the columns at `positions`. Unless `is_checked`, unconvertible ones become null."""
        for position in positions:
            if position not in heads or (is_checked and position in unusable):
                column = columns[position]
                raise InputError(
                    f"{column_title(column.name)} holds {column.dtype}, which cannot be read. "
                    "It needs one plain value a row, as text or as a number."
                )
        convert = with_plain_values if is_checked else with_plain_values_or_nulls
        selected = _select(frame, columns, positions)
        batch_size = max(min(_BATCH_VALUES // len(positions), _BATCH_ROWS), 1)
        for start in range(0, row_count, batch_size):
            watcher.get()(file.title, start / row_count)
            with _reporting_damage(file):  # odd bytes and impossible dates come to light here
                batch = selected.slice(start, batch_size).collect()
                batch = pl.DataFrame(list(map(convert, batch)))
            yield with_row_numbers(batch, start + 1)

    def rows_as_stored(positions: Sequence[int], rows: Array) -> Iterator[pl.DataFrame]:
        """Read only the rows with some numbers, in the types that the file has."""
        numbered = _select(frame, columns, positions).with_row_index(ROW, 1).cast({ROW: pl.Int64})
        with _reporting_damage(file):
            yield numbered.filter(pl.col(ROW).is_in(rows.tolist())).collect(engine="streaming")

    return FileTable(
        title=file.title,
        names=[column.name for column in columns],
        head=[heads.get(position, []) for position in range(len(columns))],
        batches=partial(batches, is_checked=True),
        unchecked_batches=partial(batches, is_checked=False),
        batches_with=rows_as_stored,
        secondary={field.name for field in nested},
        unreadable={columns[position].name for position in unusable},
    )


def _select(frame: pl.LazyFrame, columns: list[_Column], positions: Sequence[int]) -> pl.LazyFrame:
    """Select from a frame the `columns` at `positions`, each named by its position."""
    return frame.select(columns[position].expression.alias(str(position)) for position in positions)


def _nested_fields(column: _Column) -> Iterator[_Column]:
    """Yield the fields of a column of records, at any depth, under dotted names."""
    dtype = column.dtype
    records = column.expression
    if isinstance(dtype, pl.List):  # a list of one record stands for that record
        dtype = dtype.inner
        records = pl.when(records.list.len() == 1).then(records.list.first())
    if not isinstance(dtype, pl.Struct) or not is_readable_type(dtype):
        return
    for position, field in enumerate(dtype.fields):
        nested = _Column(f"{column.name}.{field.name}", field.dtype, records.struct[position])
        yield nested
        yield from _nested_fields(nested)


def _read_plain_columns_with_pyarrow(file: File) -> pl.LazyFrame:
    """Read the other columns of a Parquet file with a type, such as VARIANT, that Polars lacks."""
    if find_spec("pyarrow") is None:
        raise InputError(
            f"{file.title} has a column of a type that Polars cannot open, such as VARIANT. "
            "To read its other columns: pip install pyarrow."
        )
    with import_module("pyarrow.parquet").ParquetFile(file.path) as parquet:
        fields = parquet.schema_arrow
        names = [field.name for field in fields if "metadata: binary" not in str(field.type)]
        return pl.DataFrame(parquet.read(names)).lazy()


@contextmanager
def _reporting_damage(file: File) -> Iterator[None]:
    """Turn an error of Polars or of the system into one that says that the file is damaged."""
    try:
        with explaining_row_limit():
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{file.title} is cut off or damaged ({reason}). Copy or write it again."
        ) from None
