"""What comes back from Dask and Spark: counts, the few cases that are listed, and little else."""

from dataclasses import replace
from importlib import import_module

import narwhals.stable.v2 as nw

from fourfold._findings import Finding
from fourfold._input.clusters.ids import fault_of_ids
from fourfold._input.clusters.listing import with_listed_cases
from fourfold._input.dates import TIME_OF_DAY
from fourfold._input.query import COSTS, Aggregated, Plan, Query, run, size_of
from fourfold._input.source import Loaded
from fourfold._options import Options
from fourfold._wording import joined
from fourfold.errors import InputError

MOST_SCORES = 2_000_000
MOST_ROWS, FEW_ROWS = 10_000_000, 10_000

_SETS_ROWS_APART = {
    "group": "groups",
    "confidence": "a confidence",
    "by_numbers": "ranges of numbers",
    "searched": "a search for slices",
    "searched_numbers": "a search for slices",
}


def load_from_cluster(frame: Query, plan: Plan, options: Options) -> Loaded:
    """The counts of a frame or, with a finding, the rows that cannot be merged."""
    frame, reasons = _by_day(frame, plan), _why_rows_differ(frame, plan, options)
    lists_cases, has_costs = plan.roles.keys() & {"id", "show"}, plan.roles.keys() & COSTS
    size = size_of(frame) if reasons or lists_cases or has_costs else 0  # which spares a query
    if size > FEW_ROWS and not reasons:
        if "id" in plan.roles and (fault := fault_of_ids(frame)):
            reasons = [fault]
        else:
            plan = replace(plan, keeps_rows=False, sums_costs=bool(has_costs))
    if plan.sums_costs:  # whose sizes, with scores and slices, may still set most rows apart
        reasons = ["costs by row"]
    frame, is_binned = plan.prepared(frame, options, MOST_SCORES)
    result = frame if plan.keeps_rows else plan.without("id", "show").grouped(frame)
    if reasons and size > MOST_ROWS and size_of(result) > MOST_ROWS:
        raise InputError(
            f"With {joined(reasons)}, more than {MOST_ROWS:,} rows would come back from the "
            "cluster. Take a sample, or collect the frame yourself if this machine can hold it."
        )
    if lists_cases and not plan.keeps_rows:
        loaded = with_listed_cases(frame, plan, is_binned=is_binned)
    else:
        loaded = Aggregated.of(run(result), plan).loaded(is_binned=is_binned)
    if not reasons or loaded.size <= FEW_ROWS:
        return loaded
    message = (
        f"With {joined(reasons)}, {loaded.size:,} rows came back from the cluster, and not only "
        f"counts. More than {MOST_ROWS:,} would be refused."
    )
    return replace(loaded, notes=[Finding("rows_collected", message)])


def _why_rows_differ(frame: Query, plan: Plan, options: Options) -> list[str]:
    """Whatever keeps a query from merging most rows."""
    reasons = [words for role, words in _SETS_ROWS_APART.items() if role in plan.roles]
    if "scores" in plan.roles and not plan.lone_score(frame):
        reasons.append("several scores a row")
    if plan.roles.keys() & COSTS and (options.expected_saving or options.compares_models):
        reasons.append("each row's own cost")
    schema = frame.collect_schema()
    if any(dtype.is_nested() for dtype in schema.dtypes()):
        reasons.append("lists in cells")
    shown = {schema[key] for key in plan.aliases_of("show")}
    if "id" not in plan.roles and shown & {nw.Binary(), nw.Object(), nw.Unknown()}:
        reasons.append("bytes or objects to show but no ids")
    if options.pairs_rows:
        reasons.append("a truth or another model that the cluster does not join")
    return list(dict.fromkeys(reasons))


def _by_day(frame: Query, plan: Plan) -> Query:
    """Without the time of day in the columns that are cut into periods."""
    schema = frame.collect_schema()
    for key in plan.aliases_of("by_dates"):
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
