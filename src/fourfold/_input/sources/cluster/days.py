"""Drop the time of day on a cluster, so that the rows of one day can be counted together."""

from collections.abc import Sequence

import narwhals.stable.v2 as nw

from fourfold._input.parsing.dates import TIME_OF_DAY
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Query


def without_time_of_day(frame: Query, names: Sequence[str]) -> Query:
    """The frame with only the day in the named columns, which hold timestamps, dates or text."""
    schema = frame.collect_schema()
    for name in names:
        if schema[name] == nw.String:
            frame = frame.with_columns(nw.col(name).str.replace_all(TIME_OF_DAY, ""))
        elif schema[name] == nw.Datetime:
            frame = nw.from_native(cluster_engine(frame).truncate_to_day(frame.to_native(), name))
    return frame
