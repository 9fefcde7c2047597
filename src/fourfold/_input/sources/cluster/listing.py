"""Pick on a cluster the few cases that a report lists, and count the others."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._input.sources.cluster.fingerprint import check_unchanged
from fourfold._input.sources.cluster.ids import ID
from fourfold._input.sources.query import Aggregated, Plan, Query, run
from fourfold._input.sources.source import MOST_LISTED, Loaded

_OF_A_CELL = ("truth", "preds", "weight", "count", "fold", "cost_fp", "cost_fn")
"""The roles that decide a row's cell, or whether it is left out."""


def with_listed_cases(frame: Query, plan: Plan, size: int, *, is_binned: bool) -> Loaded:
    """The cases that a report can list, each by itself, and then the others merged.

    A merged row has the least of its ids and nothing to show. Coming later, it loses every tie.
    Together they must make up the `size` rows that the frame had before.
    """
    has_ids = "id" in plan.roles
    if not has_ids:
        frame = frame.with_columns(_shown_text(plan).alias(ID))
    listed = _listed(frame, plan)
    names = listed.select(ID)
    unshown = plan.without("show")
    rest = run(unshown.grouped(frame.join(names, on=ID, how="anti"), least=ID)).sort(ID)
    if has_ids:
        first = run(listed).with_columns(rows=nw.lit(1, nw.Int64)).sort(ID)
    else:  # Rows that show the same cannot be told apart, so all of them stay with their text.
        first = run(plan.grouped(frame.join(names, on=ID, how="semi"), least=ID)).sort(ID)
    both = nw.concat([first.select(rest.columns), rest], how="diagonal")  # one may allow nulls
    check_unchanged(both["rows"].sum(), size)
    loaded = Aggregated.of(both, unshown).loaded(is_binned=is_binned)
    if "show" in plan.roles and not len(first):  # no row has a score, which is refused later
        loaded.columns["show"] = loaded.columns["truth"][:1] * len(plan.roles["show"])
    elif "show" in plan.roles:
        shown = Aggregated.of(first, Plan({"show": plan.roles["show"]}, keeps_rows=True)).columns
        places = np.append(np.arange(len(first)), np.full(len(rest), -1))
        loaded.columns["show"] = [column.at(places) for column in shown["show"]]
    return replace(loaded, has_every_id=False)


def _shown_text(plan: Plan) -> nw.Expr:
    """What a case is known by, where it has no id."""
    shown = map(nw.col, plan.aliases_of("show"))
    return nw.concat_str((c.cast(nw.String).fill_null("") for c in shown), separator=" ")


def _listed(frame: Query, plan: Plan) -> Query:
    """Each cell's highest and lowest scored cases, which are its surest at any threshold."""
    cell = plan.aliases_of(*_OF_A_CELL)
    order = plan.aliases_of("scores")
    for score in order:
        frame = frame.drop_nulls(score).filter(~nw.col(score).cast(nw.Float64).is_nan())
    if "id" not in plan.roles:
        frame = frame.select(*cell, *order, ID)
    first_rows = _first_in_dask if frame.implementation.is_dask() else _first_in_spark
    listed: Query = nw.from_native(first_rows(frame.to_native(), cell, order))
    return listed


def _first_in_dask(frame: Any, cell: list[str], order: list[str]) -> Any:
    keys, most = [*order, ID], MOST_LISTED

    def first(part: Any) -> Any:  # It is sent to workers that may not have fourfold.
        part, is_first = part.drop_duplicates([*cell, *keys]).reset_index(drop=True), False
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
        place = sql.functions.dense_rank().over(sql.Window.partitionBy(cell).orderBy(*keys, ID))
        return frame.withColumn("place", place).filter(f"place <= {MOST_LISTED}").drop("place")

    ends = first(*order).union(first(*map(sql.functions.desc, order))) if order else first()
    return ends.dropDuplicates([ID])
