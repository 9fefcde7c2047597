"""What comes back from Dask and Spark: counts, the few cases that are listed, and little else."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._findings import Finding
from fourfold._input.query import Aggregated, Plan, Query, alias, all_exceed, run
from fourfold._input.source import MOST_LISTED, Loaded
from fourfold._options import Options
from fourfold._wording import joined
from fourfold.errors import InputError

MOST_SCORES = 2_000_000
MOST_ROWS, FEW_ROWS = 10_000_000, 10_000

_ID = alias("id")
_SETS_ROWS_APART = {
    "group": "groups",
    "confidence": "a confidence",
    "cost_fp": "costs by row",
    "cost_fn": "costs by row",
    "by_numbers": "ranges of numbers",
    "searched": "a search for slices",
    "searched_numbers": "a search for slices",
}
_OF_A_CELL = ("truth", "preds", "weight", "count", "fold")
"""The roles that decide a row's cell, or whether it is left out."""


def load_from_cluster(frame: Query, plan: Plan, options: Options) -> Loaded:
    """The counts of a frame or, with a finding, the rows that cannot be merged."""
    reasons = _why_rows_differ(frame, plan, options)
    if not reasons and "id" in plan.roles and all_exceed(FEW_ROWS, _size(frame)):
        if not (fault := _fault_of_ids(frame)):
            return _with_listed_cases(frame, replace(plan, keeps_rows=False), options)
        reasons = [fault]
    frame, is_binned = plan.prepared(frame, options, MOST_SCORES)
    result = frame if plan.keeps_rows else plan.grouped(frame)
    if reasons and all_exceed(MOST_ROWS, _size(frame), _size(result)):
        raise InputError(
            f"With {joined(reasons)}, more than {MOST_ROWS:,} rows would come back from the "
            "cluster. Take a sample, or collect the frame yourself if this machine can hold it."
        )
    loaded = Aggregated.of(table := run(result), plan).loaded(is_binned=is_binned)
    if not reasons or len(table) <= FEW_ROWS:
        return loaded
    message = (
        f"With {joined(reasons)}, {len(table):,} rows came back from the cluster, and not only "
        f"counts. More than {MOST_ROWS:,} would be refused."
    )
    return replace(loaded, notes=[Finding("rows_collected", message)])


def joined_by_id(sides: Sequence[Query]) -> Query | None:
    """Frames side by side, if they have the same ids once each, and agree in any shared column.

    Otherwise their rows are needed, to say what differs or to leave it out.
    """
    sizes = {run(_size(side)).item() for side in sides}
    # Ids that repeat could make the join vast, so they are looked at first.
    if len(sizes) > 1 or min(sizes) <= FEW_ROWS or any(map(_fault_of_ids, sides)):
        return None
    if len({side.collect_schema()[_ID] for side in sides}) > 1:
        if not all(side.collect_schema()[_ID].is_signed_integer() for side in sides):
            return None
        sides = [side.with_columns(nw.col(_ID).cast(nw.Int64)) for side in sides]
    whole, schema, disagreements = sides[0], sides[0].collect_schema(), []
    for place, side in enumerate(sides[1:]):
        theirs = side.collect_schema()
        shared = [name for name in theirs if name in schema]
        if not all(_can_compare(schema[name], theirs[name]) for name in shared):
            return None
        copies = {name: f"{name}_of_{place}" for name in shared if name != _ID}
        whole = whole.join(side.rename(copies), on=_ID)
        disagreements += [_differ(name, copy, schema[name]) for name, copy in copies.items()]
        schema = nw.Schema({**theirs, **schema})
    if run(_size(whole)).item() not in sizes:
        return None
    if disagreements:
        differing = whole.filter(nw.any_horizontal(*disagreements, ignore_nulls=True))
        if run(_size(differing)).item():
            return None
    return whole.select(schema.names())


def _why_rows_differ(frame: Query, plan: Plan, options: Options) -> list[str]:
    """Whatever keeps a query from merging most rows."""
    reasons = [words for role, words in _SETS_ROWS_APART.items() if role in plan.roles]
    if "scores" in plan.roles and not plan.lone_score(frame):
        reasons.append("several scores a row")
    schema = frame.collect_schema()
    if any(dtype.is_nested() for dtype in schema.dtypes()):
        reasons.append("lists in cells")
    if any(role == "by" and schema[key] == nw.Datetime for key, (role, _) in plan.aliases.items()):
        reasons.append("slices of a column of times")
    if "show" in plan.roles and "id" not in plan.roles:
        reasons.append("columns to show but no ids")
    if options.pairs_rows:
        reasons.append("a truth or another model whose rows the cluster cannot match one to one")
    return list(dict.fromkeys(reasons))


def _with_listed_cases(frame: Query, plan: Plan, options: Options) -> Loaded:
    """The cases that a report can list, each by itself, and then the others merged.

    A merged row has the least of its ids and nothing to show. Coming later, it loses every tie.
    """
    frame, is_binned = plan.prepared(frame, options, MOST_SCORES)
    listed = _listed(frame, plan)
    unshown = replace(plan, roles={r: held for r, held in plan.roles.items() if r != "show"})
    others = unshown.grouped(frame.join(listed.select(_ID), on=_ID, how="anti"), least=_ID)
    first, rest = run(listed).sort(_ID), run(others).sort(_ID)
    alone = first.with_columns(rows=nw.lit(1, nw.Int64)).select(rest.columns)
    both = nw.concat([alone, rest], how="diagonal")  # since only one may allow nulls
    loaded = Aggregated.of(both, unshown).loaded(is_binned=is_binned)
    if "show" in plan.roles and not len(first):  # no row has a score, which is refused later
        loaded.columns["show"] = loaded.columns["id"] * len(plan.roles["show"])
    elif "show" in plan.roles:
        shown = Aggregated.of(first, replace(plan, roles={"show": plan.roles["show"]})).columns
        places = np.append(np.arange(len(first)), np.full(len(rest), -1))
        loaded.columns["show"] = [column.at(places) for column in shown["show"]]
    return replace(loaded, has_every_id=False)


def _listed(frame: Query, plan: Plan) -> Query:
    """Each cell's highest and lowest scored cases, which are its surest at any threshold."""
    cell = [key for key, (role, _) in plan.aliases.items() if role in _OF_A_CELL]
    order = [alias("scores")] if "scores" in plan.roles else []
    for score in order:
        frame = frame.drop_nulls(score).filter(~nw.col(score).cast(nw.Float64).is_nan())
    first_rows = _first_in_dask if frame.implementation.is_dask() else _first_in_spark
    listed: Query = nw.from_native(first_rows(frame.to_native(), cell, order))
    return listed


def _first_in_dask(frame: Any, cell: list[str], order: list[str]) -> Any:
    keys, most = [*order, _ID], MOST_LISTED

    def first(part: Any) -> Any:  # It is sent to workers that may not have fourfold.
        part, is_first = part.reset_index(drop=True), False
        for ascends in (True, False) if order else (True,):
            ranked = part.sort_values(keys, ascending=[ascends, True][: len(keys)])
            is_first |= (
                ranked.groupby(cell, dropna=False, observed=True).cumcount().sort_index() < most
            )
        return part[is_first]

    return frame.map_partitions(first).repartition(npartitions=1).map_partitions(first)


def _first_in_spark(frame: Any, cell: list[str], order: list[str]) -> Any:
    sql = import_module("pyspark.sql")

    def first(*keys: object) -> Any:
        place = sql.functions.row_number().over(sql.Window.partitionBy(cell).orderBy(*keys, _ID))
        return frame.withColumn("place", place).filter(f"place <= {MOST_LISTED}").drop("place")

    if not order:
        return first()
    return first(*order).union(first(*map(sql.functions.desc, order))).dropDuplicates([_ID])


def _size(frame: Query) -> Query:
    return frame.select(n=nw.len())


def _fault_of_ids(frame: Query) -> str | None:
    """What keeps the ids from naming one row each on a cluster, if anything does."""
    dtype, ids = frame.collect_schema()[_ID], nw.col(_ID)
    if not (dtype.is_integer() or dtype == nw.String):
        return "ids whose type is neither an integer nor a string"
    counts = frame.select(rows=nw.len(), distinct=ids.n_unique(), present=ids.count())
    return None if len(set(run(counts).row(0))) == 1 else "ids that repeat or are missing"


def _can_compare(one: nw.dtypes.DType, other: nw.dtypes.DType) -> bool:
    return (one == other and not one.is_nested()) or (one.is_integer() and other.is_integer())


def _differ(name: str, other: str, dtype: nw.dtypes.DType) -> nw.Expr:
    one, two = nw.col(name), nw.col(other)
    if dtype == nw.Categorical:  # whose codes need not agree
        one, two = one.cast(nw.String), two.cast(nw.String)
    return (one.is_null() != two.is_null()) | (~one.is_null() & (one != two))
