"""One Arrow table as a frame of each library."""

import dask.dataframe as dd
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa


def as_dask(table):
    def kept_in_arrow(kind):  # as Python objects, Dask would turn these into text
        is_object = pa.types.is_decimal(kind) or pa.types.is_list(kind) or pa.types.is_binary(kind)
        return pd.ArrowDtype(kind) if is_object else None

    frame = table.to_pandas(types_mapper=kept_in_arrow)
    # Each partition numbers its rows from 0, as when a folder of files is read.
    parts = 7 if len(frame) > 20_000 else min(3, max(len(frame), 1))
    return dd.from_pandas(frame, npartitions=parts).reset_index(drop=True)


EAGER = {
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
    "pyarrow": lambda table: table,
}
LAZY = {
    "polars lazy": lambda table: pl.from_arrow(table).lazy(),
    "duckdb": lambda table: duckdb.connect().from_arrow(table),
    "dask": as_dask,
    "dask on arrow": lambda table: dd.from_pandas(EAGER["pandas on arrow"](table), npartitions=3),
}
