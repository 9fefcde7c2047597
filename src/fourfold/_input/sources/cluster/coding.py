"""Turn columns into small whole numbers on a cluster, by rules that the driver has worked out."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, Self, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.labels import plain_value
from fourfold._input.parsing.dates import TIME_OF_DAY
from fourfold._input.sources.query import Query
from fourfold._kernels import Array
from fourfold._support.records import record


@record()
class ByRange:
    """A code for each range of a column of numbers."""

    column: str
    edges: Array
    """Where each range but the first begins."""
    codes: Array
    blank: int

    @classmethod
    def of(cls, column: str, edges: Sequence[float], dtype: np.dtype[Any]) -> Self:
        """How many edges a number of some type reaches, or one more than all if it is blank."""
        return cls(column, np.array(edges, dtype), np.arange(len(edges) + 1), len(edges) + 1)


@record()
class ByValue:
    """A code for each of some values of a column, and one for all the others."""

    column: str
    codes: dict[object, int]
    blank: int
    other: int
    is_by_day: bool = False
    """Whether the values are without the time of day that the column has."""

    @classmethod
    def of(cls, values: "nw.Series[Any]", codes: Array, other: int) -> Self:
        """From some values as their engine gave them, and the code of each."""
        pairs = dict(zip(values.to_list(), codes.tolist(), strict=True))
        blanks = [pairs.pop(value) for value in list(pairs) if plain_value(value) is None]
        return cls(values.name, pairs, next(iter(blanks), other), other)


Coding: TypeAlias = ByRange | ByValue


def with_codes(frame: Query, codings: Mapping[str, Coding]) -> Query:
    """The frame with a column of each name, which holds codes."""
    days = {c.column for c in codings.values() if isinstance(c, ByValue) and c.is_by_day}
    frame = by_day(frame, sorted(days))
    native = frame.to_native()
    if frame.implementation.is_dask():
        native = native.assign(**{name: _in_dask(native, each) for name, each in codings.items()})
    else:
        schema = frame.collect_schema()
        native = native.withColumns(
            {n: _in_spark(c, is_float=schema[c.column].is_float()) for n, c in codings.items()}
        )
    coded: Query = nw.from_native(native)
    return coded


def by_day(frame: Query, keys: Sequence[str]) -> Query:
    """The frame without the time of day in some columns."""
    schema = frame.collect_schema()
    for key in keys:
        dtype, column = schema[key], nw.col(key)
        if dtype == nw.String:
            frame = frame.with_columns(column.str.replace_all(TIME_OF_DAY, ""))
        elif isinstance(dtype, nw.Datetime) and frame.implementation.is_dask():
            frame = frame.with_columns(column.dt.replace_time_zone(None).dt.truncate("1d"))
        elif isinstance(dtype, nw.Datetime):
            # Spark hands instants over in UTC, but would find their days in the session's zone.
            in_utc = f"date_from_unix_date(int(floor(unix_micros({key}) / 86400000000BD)))"
            day = import_module("pyspark.sql.functions").expr(
                in_utc if dtype.time_zone else f"date({key})"
            )
            frame = nw.from_native(frame.to_native().withColumn(key, day))
    return frame


def _in_dask(frame: Any, coding: Coding) -> Any:
    pandas, codes_of = import_module("pandas"), _in_pandas(coding)

    def coded(part: Any) -> Any:
        return pandas.Series(codes_of(part), part.index, np.int32)

    return frame[coding.column].map_partitions(coded, meta=(None, np.int32))


def _in_pandas(coding: Coding) -> Callable[[Any], Array]:
    """A function that holds no class of fourfold, which the workers may not have."""
    if isinstance(coding, ByRange):
        edges, in_range, blank = coding.edges, coding.codes, coding.blank

        def by_range(part: Any) -> Array:
            numbers = part.to_numpy(np.float64, na_value=np.nan)
            return np.where(
                np.isnan(numbers), blank, in_range[edges.searchsorted(numbers, "right")]
            )

        return by_range
    of_value, blank, other = coding.codes, coding.blank, coding.other

    def by_value(part: Any) -> Array:
        places, values = part.factorize()
        codes = [of_value.get(v, other) if v == v else blank for v in values.tolist()]
        return np.asarray(np.array([*codes, blank])[places])

    return by_value


def _in_spark(coding: Coding, *, is_float: bool) -> Any:
    functions = import_module("pyspark.sql.functions")
    column = functions.col(coding.column)
    is_blank = column.isNull() | functions.isnan(column) if is_float else column.isNull()
    coded = functions.when(is_blank, coding.blank)
    if isinstance(coding, ByRange):
        return coded.otherwise(functions.expr(_bisection(coding)))
    # A test for each bit of a code's place is quicker than one for each of a thousand codes.
    codes = list(dict.fromkeys([coding.other, *coding.codes.values()]))
    places, place = {code: at for at, code in enumerate(codes)}, functions.lit(0)
    for bit in (1 << at for at in range((len(codes) - 1).bit_length())):
        values = [value for value, code in coding.codes.items() if places[code] & bit]
        place += column.isin(values).cast("int") * bit
    return coded.otherwise(functions.expr(sql_array(np.array(codes), "int"))[place])


def _bisection(coding: ByRange) -> str:
    """SQL that finds a number's range by halving. Its size does not grow with the edges."""
    if not len(coding.edges):
        return str(coding.codes[0])
    halves = 1 << np.arange(len(coding.edges).bit_length())[::-1]
    edge = f"get({sql_array(coding.edges, 'double')}, at + step - 1)"
    step = f"(at, step) -> if({coding.column} >= {edge}, at + step, at)"
    return f"{sql_array(coding.codes, 'int')}[aggregate({sql_array(halves, 'int')}, 0, {step})]"


def sql_array(numbers: Array, kind: str) -> str:
    """A constant array for Spark. It plans one text much faster than as many numbers.

    >>> sql_array(np.array([0.5, 2]), "double")
    "cast(split('0.5 2.0', ' ') AS array<double>)"
    """
    return f"cast(split('{' '.join(map(repr, numbers.tolist()))}', ' ') AS array<{kind}>)"
