"""Spark frames: their vectors, the collation of their text, and a hash of each row."""

from importlib import import_module
from typing import Any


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
