"""What each lazy engine needs that the others do not. The functions take its native frames."""

from types import ModuleType
from typing import TYPE_CHECKING

from fourfold._input.sources.engines import dask_frames, spark_frames

if TYPE_CHECKING:
    from fourfold._input.sources.query import Query


def cluster_engine(frame: "Query") -> ModuleType:
    """The module for a Dask or a Spark frame.

    Both have `row_hashes`, `truncate_to_day`, `with_random_numbers`, `blank_unless`,
    `with_highest`, `list_lengths`, `spread_lists`, `with_cuts_around` and `extreme_rows`.
    """
    return dask_frames if frame.implementation.is_dask() else spark_frames
