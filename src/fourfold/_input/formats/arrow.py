"""Parquet and Arrow files, whose columns already have types."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from fourfold._columns.column import column_title
from fourfold._input.formats import appended
from fourfold._input.formats.file_table import EmptyFileError, FileTable, check_width, numbered
from fourfold._input.sources.paths import File
from fourfold._input.sources.query import explaining_row_limit
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._support.progress import watcher
from fourfold.errors import InputError


def _scan_parquet(file: File) -> pl.LazyFrame:
    appended.check_is_one_file(file, b"PAR1", "Parquet files")
    return pl.scan_parquet(file.path, glob=False, hive_partitioning=False)


def _scan_arrow_file(file: File) -> pl.LazyFrame:
    appended.check_is_one_file(file, b"ARROW1", "Arrow files")
    return pl.scan_ipc(file.path, glob=False, hive_partitioning=False)


def _scan_arrow_streams(file: File) -> pl.LazyFrame:
    streams = appended.arrow_streams(file.path.read_bytes())
    frames = [pl.read_ipc_stream(stream) for stream in streams]
    if any(frame.schema != frames[0].schema for frame in frames):
        raise appended.appended_error(file, "Arrow streams with different columns")
    return pl.concat(frames).lazy()


SCANS: dict[bytes, Callable[[File], pl.LazyFrame]] = {
    b"PAR1": _scan_parquet,
    b"ARROW1": _scan_arrow_file,
    b"\xff\xff\xff\xff": _scan_arrow_streams,
}
"""How to open a file, by what it starts with."""
_BATCH_VALUES, _BATCH_ROWS = 8_000_000, 1 << 19
_SWITCHES = ("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "POLARS_IMPORT_INTERVAL_AS_STRUCT")
_INTERVAL = ["months", "days", "nanoseconds"]


@contextmanager
def with_any_column_type() -> Iterator[None]:
    """Have Polars open files with times at +05:30 or with intervals, which it otherwise refuses."""
    unset = [name for name in _SWITCHES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    pl.Config.reload_env_vars()
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
        pl.Config.reload_env_vars()


def read_columnar(file: File, scan: Callable[[File], pl.LazyFrame]) -> FileTable:
    """A file that Polars can scan."""
    with _reporting_damage(file):
        try:
            frame = scan(file)
            frame.collect_schema()
        except pl.exceptions.ComputeError as error:
            if "LogicalType" not in str(error):
                raise
            frame = _without_new_types(file)
    return table_of_frame(file, frame)


def table_of_frame(file: File, frame: pl.LazyFrame) -> FileTable:
    """A frame's columns and the fields of its records. One that cannot be read has no sample."""
    with _reporting_damage(file):
        schema = frame.collect_schema()
        check_width(len(schema), file.title)
        own = [(name, dtype, pl.nth(place)) for place, (name, dtype) in enumerate(schema.items())]
        fields = [found for column in own for found in _fields(*column) if found[0] not in schema]
        names, dtypes, columns = map(list, zip(*own, *fields, strict=True))
        readable = [place for place, dtype in enumerate(dtypes) if _is_readable(dtype)]
        first = frame.select(columns[p].alias(str(p)) for p in readable).head(SAMPLE_ROWS).collect()
        heads = dict(zip(readable, map(_sample, first), strict=True))
        rows = frame.select(pl.len()).collect().item()
    if not rows:
        raise EmptyFileError(f"{file.title} is empty. It needs at least one row.")

    def batches(
        places: Sequence[int], spell: Callable[[pl.Series], pl.Series]
    ) -> Iterator[pl.DataFrame]:
        for place in places:
            if place not in heads or (dtypes[place] == pl.Duration and spell is _spelled):
                raise InputError(
                    f"{column_title(names[place])} holds {dtypes[place]}, which cannot be read. "
                    "It needs one plain value a row, as text or as a number."
                )
        chosen = frame.select(columns[place].alias(str(place)) for place in places)
        size = max(min(_BATCH_VALUES // len(places), _BATCH_ROWS), 1)
        for start in range(0, rows, size):
            watcher.get()(file.title, start / rows)
            with _reporting_damage(file):  # odd bytes and impossible dates come to light here
                batch = pl.DataFrame(list(map(spell, chosen.slice(start, size).collect())))
            yield numbered(batch, start + 1)

    return FileTable(
        title=file.title,
        names=names,
        head=[heads.get(place, []) for place in range(len(names))],
        batches=partial(batches, spell=_spelled),
        peek=partial(batches, spell=_spelled_if_possible),
        secondary={name for name, *_ in fields},
        unreadable={
            n for at, n in enumerate(names) if at not in heads or dtypes[at] == pl.Duration
        },
    )


def _fields(name: str, dtype: Any, column: pl.Expr) -> Iterator[tuple[str, Any, pl.Expr]]:
    """The fields of a column of records, at any depth, under dotted names."""
    if isinstance(dtype, pl.List):  # a list of one record is entered
        dtype, column = dtype.inner, pl.when(column.list.len() == 1).then(column.list.first())
    for place, field in enumerate(dtype.fields if isinstance(dtype, pl.Struct) else ()):
        inner = f"{name}.{field.name}", field.dtype, column.struct[place]
        if _is_readable(dtype):
            yield inner
            yield from _fields(*inner)


def _is_readable(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        is_interval = [field.name for field in dtype.fields] == _INTERVAL
        return not is_interval and all(_is_readable(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.List | pl.Array):
        return _is_readable(dtype.inner)
    return dtype != pl.Object and (getattr(dtype, "precision", None) or 0) <= 38


def _sample(column: pl.Series) -> list[object]:
    """NumPy spells dates, and other times stay numbers, as Python may lack their zone or year."""
    if isinstance(column.dtype, pl.Date | pl.Datetime):
        unit = getattr(column.dtype, "time_unit", "D")
        moments = column.to_physical().fill_null(0).to_numpy().astype(f"M8[{unit}]")
        return pl.Series(np.datetime_as_string(moments)).set(column.is_null(), None).to_list()
    if isinstance(column.dtype, pl.Extension):
        return _spelled(column).to_list()
    if column.dtype.is_float():
        return column.fill_nan(None).to_list()
    has_times = any(word in str(column.dtype) for word in ("Date", "Time", "Duration"))
    return (column.to_physical() if has_times else column).to_list()


def _spelled(column: pl.Series) -> pl.Series:
    """A column with the values that are neither numbers nor lists as people write them."""
    dtype = column.dtype
    if dtype.is_float():
        return column.fill_nan(None)
    if isinstance(dtype, pl.Extension):
        spell = _PANDAS_TYPES.get(dtype.ext_name())
        if spell is None:
            return _spelled(column.ext.storage())
        details = json.loads(dtype.ext_metadata() or "{}")
        return _each(column.ext.storage(), lambda value: spell(value, details))
    if dtype == pl.Binary and (column.bin.size() == 16).all():
        return _each(column, _text_or_uuid)
    if isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-")):
        hours, _, minutes = str(dtype.time_zone).partition(":")
        utc = column.to_physical().cast(pl.Datetime(dtype.time_unit))
        local = utc.dt.offset_by(f"{hours.lstrip('+')}h{int(minutes or 0)}m")
        return local.cast(pl.String) + str(dtype.time_zone)
    return column.cast(pl.String) if dtype == pl.Binary or dtype.is_temporal() else column


def _spelled_if_possible(column: pl.Series) -> pl.Series:
    try:
        return _spelled(column)
    except pl.exceptions.PolarsError:
        return column.clear(len(column)).cast(pl.Null).cast(pl.String)


def _each(column: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    return pl.Series(
        column.name, [v if v is None else spell(v) for v in column.to_list()], pl.String
    )


def _text_or_uuid(value: bytes) -> str:
    is_text = value.isascii() and value.decode().isprintable()
    return value.decode() if is_text else str(UUID(bytes=value))


def _period(ordinal: int, details: dict[str, str]) -> str:
    """Pandas counts periods from the start of 1970."""
    unit = details.get("freq", "").partition("-")[0]
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        return f"week {ordinal}"
    units = {"A": "Y", "Y": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}
    return str(np.array(ordinal).astype(f"M8[{units[unit]}]")) if unit in units else str(ordinal)


def _interval(ends: dict[str, object], details: dict[str, str]) -> str:
    left = "[" if details.get("closed") in ("left", "both") else "("
    right = "]" if details.get("closed") in ("right", "both") else ")"
    return f"{left}{ends['left']}, {ends['right']}{right}"


_PANDAS_TYPES: dict[str, Callable[[Any, dict[str, str]], str]] = {
    "pandas.period": _period,
    "pandas.interval": _interval,
}


def _without_new_types(file: File) -> pl.LazyFrame:
    """The plain columns of a Parquet file that Polars cannot open, such as one with a VARIANT."""
    if find_spec("pyarrow") is None:
        raise InputError(
            f"{file.title} has a column of a type that Polars cannot open, such as VARIANT. "
            "To read its other columns: pip install pyarrow."
        )
    with import_module("pyarrow.parquet").ParquetFile(file.path) as parquet:
        names = [f.name for f in parquet.schema_arrow if "metadata: binary" not in str(f.type)]
        return pl.DataFrame(parquet.read(names)).lazy()


@contextmanager
def _reporting_damage(file: File) -> Iterator[None]:
    try:
        with explaining_row_limit():
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{file.title} is cut off or damaged ({reason}). Copy or write it again."
        ) from None
