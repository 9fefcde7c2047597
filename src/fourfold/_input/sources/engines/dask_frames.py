"""The steps of a query that Dask needs, or does, in a way of its own, and its order of rows."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

_FAMILIES_OF_STEPS = {"IO", "Elemwise", "CumulativeAggregations"}
"""The base classes whose steps all keep the order: sources, and work that is done row by row."""
_STEPS = {
    *("Filter", "Query", "DropnaFrame", "DropnaSeries", "SplitTake"),
    *("Head", "Tail", "Loc", "LocSlice", "LocUnknown", "Partitions", "Repartition"),
    *("Categorize", "GetDummies", "ExplodeFrame", "ExplodeSeries", "UFuncElemwise"),
    *("CombineFirst", "Diff", "Shift", "FFill", "BFill"),
    *("Count", "Len", "Max", "Mean", "Min", "Size", "Sum", "Var"),
    *("DelayedsExpr", "_DelayedExpr"),
}
"""The other steps that keep the order."""

_SAMPLING_STREAM = 1_000_003
"""Any large number. It keeps a sample independent of data that was simulated with the same seed."""


def keeps_order(frame: Any) -> bool:
    """Whether every step of a frame's plan is known to keep the order of the rows."""
    return all(map(_step_keeps_order, frame.expr.walk()))


def _step_keeps_order(step: Any) -> bool:
    """Whether one step of a plan, apart from its inputs, keeps the order of the rows."""
    kind = type(step).__name__
    families = {base.__name__ for base in type(step).__mro__}
    if kind == "Fused":
        return all(map(_step_keeps_order, step.exprs))
    if kind == "Concat":
        return not step.interleave_partitions
    if "MaybeAlignPartitions" in families:  # which shuffles unless the divisions are known
        return bool(step.known_divisions)
    return kind in _STEPS or bool(families & _FAMILIES_OF_STEPS)


def index_restarts_per_partition(index: Any, partitions: int) -> bool:
    """Whether a collected index starts anew in each partition, and so does not name its rows."""
    if index.dtype.kind != "i":
        return False
    restarts = np.count_nonzero(index[1:] <= index[:-1])
    return bool(0 < restarts < partitions)


def with_names(frame: Any, names: list[str]) -> Any:
    """The frame with its columns renamed by position."""
    return frame.rename(columns=dict(zip(frame.columns, names, strict=True)))


def groupable(frame: Any) -> Any:
    """The frame without Arrow types that Dask cannot group by: dictionaries, floats with -0.0."""
    plain = {}
    for name, dtype in frame.dtypes.items():
        arrow_type = getattr(dtype, "pyarrow_dtype", None)
        if arrow_type is None:
            continue
        if hasattr(arrow_type, "index_type"):
            plain[name] = type(dtype)(arrow_type.value_type)
        elif dtype.kind == "f":
            plain[name] = dtype.numpy_dtype
    return frame.astype(plain) if plain else frame


def with_blanks_that_may_move(frame: Any, names: Sequence[str]) -> list[str]:
    """Those of some columns whose blanks a group-by may take for another value, or fail on.

    They are pandas' nullable numbers. Before version 3, it holds a blank's place in one byte.
    """
    dtypes = frame.dtypes
    return [
        name
        for name in names
        if not isinstance(dtypes[name], np.dtype) and dtypes[name].kind in "iuf"
    ]


def row_hashes(frame: Any, modulus: int) -> Any:
    """A frame of one column, `hash`: each row's hash modulo `modulus`, with floats as float32."""
    pandas = import_module("pandas")

    def hashed(partition: Any) -> Any:
        """Hash the rows of one partition. This is sent to workers, which may lack fourfold."""
        dtypes = partition.dtypes
        floats = {name: np.float32 for name, dtype in dtypes.items() if dtype.kind == "f"}
        objects = {name: str for name, dtype in dtypes.items() if dtype == np.dtype(object)}
        with np.errstate(over="ignore"):
            plain = partition.astype(floats | objects)
        hashes = pandas.util.hash_pandas_object(plain, index=False) % modulus
        return hashes.astype(np.int64).to_frame("hash")

    return frame.map_partitions(hashed, meta={"hash": np.int64})


def truncate_to_day(frame: Any, name: str) -> Any:
    """The frame with a column of timestamps set to the start of their day, in their own zone."""
    return frame.assign(**{name: frame[name].dt.tz_localize(None).dt.floor("D")})


def with_random_numbers(frame: Any, name: str, seed: int) -> Any:
    """The frame with a new column of uniform random numbers from 0 to 1."""

    def numbered(partition: Any, partition_info: Any = None) -> Any:
        """Draw for one partition. This is sent to workers, which may not have fourfold."""
        number = abs(partition_info["number"]) if partition_info else 0
        stream = np.random.SeedSequence(seed, spawn_key=(_SAMPLING_STREAM, number))
        return partition.assign(**{name: np.random.default_rng(stream).random(len(partition))})

    return frame.map_partitions(numbered, meta=numbered(frame._meta))  # noqa: SLF001


def blank_unless(frame: Any, flag: str, names: list[str]) -> Any:
    """The frame with the columns `names` blank, except where the column `flag` is true."""

    def blanked(partition: Any) -> Any:
        """Blank one partition. This is sent to workers, as in `with_random_numbers`."""
        is_kept = partition[flag].to_numpy(bool)
        columns = {}
        for name in names:
            column = partition[name]
            if column.dtype.kind in "iub":  # NumPy's integers and booleans cannot be blank.
                column = column.convert_dtypes()
            columns[name] = column.where(is_kept).array
        return partition.assign(**columns)

    return frame.map_partitions(blanked, meta=blanked(frame._meta))  # noqa: SLF001


def with_highest(frame: Any, names: list[str], new_name: str) -> Any:
    """The frame with a new column of each row's highest value in the columns `names`.

    Narwhals' horizontal maximum would have Dask pair the rows by their index, which may repeat.
    """

    def compared(partition: Any) -> Any:
        """Compare in one partition. This is sent to workers, as in `row_hashes`."""
        values = partition[names].to_numpy(np.float64, na_value=np.nan)
        return partition.assign(**{new_name: values.max(axis=1)})

    return frame.map_partitions(compared, meta=compared(frame._meta))  # noqa: SLF001


def list_lengths(frame: Any, name: str) -> Any:
    """A frame whose one column, `length`, has the length of each list in the column `name`."""

    def measured(partition: Any) -> Any:
        """Measure one partition. This is sent to workers, as in `row_hashes`."""
        return partition[name].list.len().to_frame("length")

    return frame.map_partitions(measured, meta=measured(frame._meta))  # noqa: SLF001


def spread_lists(frame: Any, name: str, new_names: list[str]) -> Any:
    """The frame with a column of doubles for each place in the lists of the column `name`."""

    def spread(partition: Any) -> Any:
        """Spread the lists of one partition. This is sent to workers, as in `row_hashes`."""
        lists = partition[name]
        items = np.full((len(lists), len(new_names)), np.nan)
        present = lists.dropna().list.flatten().to_numpy(np.float64, na_value=np.nan)
        items[lists.notna().to_numpy()] = present.reshape(-1, len(new_names))
        return partition.drop(columns=name).assign(**dict(zip(new_names, items.T, strict=True)))

    return frame.map_partitions(spread, meta=spread(frame._meta))  # noqa: SLF001


def with_cuts_around(frame: Any, name: str, cuts: Any, below: str, above: str) -> Any:
    """The frame with the two neighbours, among ascending `cuts`, of each number in a column.

    The column `below` has the last cut that is at most the number, and `above` the next one. Where
    there is no such cut, the nearest takes its place.
    """

    def searched(partition: Any) -> Any:
        """Search for one partition. This is sent to workers, as in `row_hashes`."""
        after = cuts.searchsorted(partition[name].to_numpy(np.float64, na_value=np.nan), "right")
        neighbours = {
            below: cuts.take(after - 1, mode="clip"),
            above: cuts.take(after, mode="clip"),
        }
        return partition.assign(**neighbours)

    return frame.map_partitions(searched, meta=searched(frame._meta))  # noqa: SLF001


def extreme_rows(frame: Any, cell: list[str], score: str | None, ids: str, count: int) -> Any:
    """The `count` rows of lowest and of highest score in each group of the columns `cell`.

    Ties go to the least value in the column `ids`, which alone decides if there is no score.
    """
    keys = [ids] if score is None else [score, ids]
    directions = [[True]] if score is None else [[True, True], [False, True]]

    def extremes(partition: Any) -> Any:
        """The extreme rows of one partition. This is sent to workers, as in `row_hashes`."""
        partition = partition.drop_duplicates([*cell, *keys]).reset_index(drop=True)
        is_extreme = False
        for ascending in directions:
            ranked = partition.sort_values(keys, ascending=ascending)
            ranks = ranked.groupby(cell, dropna=False, observed=True).cumcount()
            is_extreme |= ranks.sort_index() < count
        return partition[is_extreme]

    return frame.map_partitions(extremes).repartition(npartitions=1).map_partitions(extremes)
