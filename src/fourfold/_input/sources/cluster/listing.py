"""Pick on a cluster the few cases that a report lists, and count the others."""

from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.roles import CLASS_ROLES, COSTS, Role
from fourfold._data.provenance import MOST_LISTED
from fourfold._input.sources.cluster.fingerprint import check_unchanged
from fourfold._input.sources.cluster.ids import ID
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Aggregated, Plan, Query, run
from fourfold._input.sources.source_table import SourceTable

_CELL_ROLES = (*CLASS_ROLES, Role.WEIGHT, Role.COUNT, Role.FOLD, *COSTS)
"""The roles that decide a row's cell of the matrix, or whether the row is left out."""


def with_listed_cases(frame: Query, plan: Plan, row_count: int, *, is_binned: bool) -> SourceTable:
    """The cases that a report can list, each in a row of its own, and then the others merged.

    A merged row has the least of its ids and nothing to show. Coming later, it loses every tie.
    Together they must make up the `row_count` rows that the frame had before.
    """
    has_ids = Role.ID in plan.roles
    if not has_ids:
        frame = frame.with_columns(_shown_text(plan).alias(ID))
    listable = _listable_cases(frame, plan)
    listed_ids = listable.select(ID)
    unshown = plan.without(Role.SHOW)
    merged = run(unshown.grouped(frame.join(listed_ids, on=ID, how="anti"), least=ID)).sort(ID)
    if has_ids:
        listed = run(listable).with_columns(rows=nw.lit(1, nw.Int64)).sort(ID)
    else:  # Rows that show the same cannot be told apart, so all of them stay with their text.
        listed = run(plan.grouped(frame.join(listed_ids, on=ID, how="semi"), least=ID)).sort(ID)
    # The concatenation is diagonal because only one of the two may allow nulls.
    result = nw.concat([listed.select(merged.columns), merged], how="diagonal")
    check_unchanged(result["rows"].sum(), row_count)
    table = Aggregated.from_query_result(result, unshown).as_table(is_binned=is_binned)
    if Role.SHOW in plan.roles and not len(listed):  # no row has a score, which is refused later
        table.columns[Role.SHOW] = table.columns[Role.TRUTH][:1] * len(plan.roles[Role.SHOW])
    elif Role.SHOW in plan.roles:
        only_shown = Plan({Role.SHOW: plan.roles[Role.SHOW]}, keeps_rows=True)
        shown = Aggregated.from_query_result(listed, only_shown).columns
        positions = np.append(np.arange(len(listed)), np.full(len(merged), -1))
        table.columns[Role.SHOW] = [
            column.take_or_missing(positions) for column in shown[Role.SHOW]
        ]
    return replace(table, provenance=replace(table.provenance, has_every_id=False))


def _shown_text(plan: Plan) -> nw.Expr:
    """A row's shown columns as one text, which stands in for an id where there is none."""
    texts = [nw.col(key).cast(nw.String).fill_null("") for key in plan.aliases_of(Role.SHOW)]
    return nw.concat_str(texts, separator=" ")


def _listable_cases(frame: Query, plan: Plan) -> Query:
    """Each cell's highest and lowest scored cases: its most confident ones at any threshold."""
    cell = plan.aliases_of(*_CELL_ROLES)
    score = plan.lone_score(frame)
    if score is not None:
        frame = frame.drop_nulls(score).filter(~nw.col(score).cast(nw.Float64).is_nan())
    if Role.ID not in plan.roles:
        frame = frame.select(*cell, *plan.aliases_of(Role.SCORES), ID)
    extremes = cluster_engine(frame).extreme_rows(frame.to_native(), cell, score, ID, MOST_LISTED)
    listable: Query = nw.from_native(extremes)
    return listable
