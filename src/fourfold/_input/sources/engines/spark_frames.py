"""The steps of a query that Spark needs, or does, in a way of its own."""

from importlib import import_module
from typing import Any

import numpy as np


def without_vectors(frame: Any) -> Any:
    """A frame with the vectors of Spark's own models as plain arrays."""
    for name, kind in frame.dtypes:
        if kind == "vector":
            vector_to_array = import_module("pyspark.ml.functions").vector_to_array
            frame = frame.withColumn(name, vector_to_array(frame[name]))
    return frame


def with_exact_text(frame: Any) -> Any:
    """A frame whose text is compared byte for byte, whatever collation its columns had."""
    exact_text = import_module("pyspark.sql.types").StringType()
    collated = [name for name, kind in frame.dtypes if " collate " in kind.partition("<")[0]]
    for name in collated:
        frame = frame.withColumn(name, frame[name].cast(exact_text))
    return frame


def row_hashes(frame: Any, modulus: int) -> Any:
    """A frame whose one column, `hash`, has a hash of each row, with its floats in 32 bits."""
    functions = import_module("pyspark.sql.functions")
    columns = [
        frame[name].cast("float") if kind == "double" else frame[name]
        for name, kind in frame.dtypes
    ]
    return frame.select((functions.xxhash64(*columns) % modulus).alias("hash"))


def truncate_to_day(frame: Any, name: str) -> Any:
    """The frame with a column of timestamps as dates: in UTC, unless their type has no zone."""
    functions = import_module("pyspark.sql.functions")
    if dict(frame.dtypes)[name] == "timestamp_ntz":
        day = f"date({name})"
    else:  # Spark hands instants over in UTC, but would find their days in the session's zone.
        day = f"date_from_unix_date(int(floor(unix_micros({name}) / 86400000000BD)))"
    return frame.withColumn(name, functions.expr(day))


def with_random_numbers(frame: Any, name: str, seed: int) -> Any:
    """The frame with a new column of uniform random numbers from 0 to 1."""
    # Spark adds a partition's number to the seed, so seeds in a row would share their streams.
    spread_seed = int(np.random.default_rng(seed).integers(2**62))
    return frame.withColumn(name, import_module("pyspark.sql.functions").rand(spread_seed))


def blank_unless(frame: Any, flag: str, names: list[str]) -> Any:
    """The frame with the columns `names` blank, except where the column `flag` is true."""
    functions = import_module("pyspark.sql.functions")
    return frame.withColumns({name: functions.when(frame[flag], frame[name]) for name in names})


def with_highest(frame: Any, names: list[str], new_name: str) -> Any:
    """The frame with a new column of each row's highest value in the columns `names`."""
    return frame.withColumn(new_name, import_module("pyspark.sql.functions").greatest(*names))


def list_lengths(frame: Any, name: str) -> Any:
    """A frame whose one column, `length`, has the length of each list in the column `name`."""
    return frame.selectExpr(f"array_size({name}) AS length")


def spread_lists(frame: Any, name: str, new_names: list[str]) -> Any:
    """The frame with a column of doubles for each place in the lists of the column `name`."""
    others = [column for column in frame.columns if column != name]
    items = [f"double(get({name}, {place})) AS {new}" for place, new in enumerate(new_names)]
    return frame.selectExpr(*others, *items)


def with_cuts_around(frame: Any, name: str, cuts: Any, below: str, above: str) -> Any:
    """The frame with the two neighbours, among ascending `cuts`, of each number in a column.

    The column `below` has the last cut that is at most the number, and `above` the next one. Where
    there is no such cut, the nearest takes its place.
    """
    expression = import_module("pyspark.sql.functions").expr
    array = f"array({', '.join(f'{cut!r}D' for cut in cuts.tolist())})"
    frame = frame.withColumn("cuts", expression(array)).withColumn("place", expression("0"))
    for power in reversed(range(len(cuts).bit_length())):  # a binary search
        further = f"place + {2**power}"
        step = f"CASE WHEN get(cuts, {further}) <= double({name}) THEN {further} ELSE place END"
        frame = frame.withColumn("place", expression(step))
    next_cut = f"get(cuts, least(place + 1, {len(cuts) - 1}))"
    frame = frame.withColumns({below: expression("get(cuts, place)"), above: expression(next_cut)})
    return frame.drop("cuts", "place")


def extreme_rows(frame: Any, cell: list[str], score: str | None, ids: str, count: int) -> Any:
    """The `count` rows of lowest and of highest score in each group of the columns `cell`.

    Ties go to the least value in the column `ids`, which alone decides if there is no score.
    """
    sql = import_module("pyspark.sql")

    def first_by(*order: object) -> Any:
        """The first rows of each group in an order."""
        rank = sql.functions.dense_rank().over(sql.Window.partitionBy(cell).orderBy(*order, ids))
        return frame.withColumn("place", rank).filter(f"place <= {count}").drop("place")

    if score is None:
        return first_by().dropDuplicates([ids])
    return first_by(score).union(first_by(sql.functions.desc(score))).dropDuplicates([ids])
