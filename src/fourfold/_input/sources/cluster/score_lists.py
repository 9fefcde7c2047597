"""Lists of class scores on a cluster, as columns that a query can work on, and back again."""

from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import mask_or_none
from fourfold._columns.roles import Role
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Plan, Query, alias, run
from fourfold._input.sources.source_table import SourceTable


def are_in_lists(frame: Query, plan: Plan) -> bool:
    """Whether the scores are one column, with a list of numbers in each cell."""
    if len(plan.aliases_of(Role.SCORES)) != 1:
        return False
    dtype = frame.collect_schema()[alias(Role.SCORES)]
    return isinstance(dtype, nw.List) and dtype.inner.is_float()


def spread_over_columns(frame: Query, plan: Plan) -> tuple[Query, Plan] | None:
    """A frame and its plan with a column for each score of the lists. None if those are uneven."""
    engine = cluster_engine(frame)
    lengths: Query = nw.from_native(engine.list_lengths(frame.to_native(), alias(Role.SCORES)))
    widths = run(lengths.drop_nulls().unique())["length"].to_list()
    if len(widths) != 1 or widths[0] < 2:
        return None
    names = list(plan.roles[Role.SCORES]) * int(widths[0])
    plan = replace(plan, roles=plan.roles | {Role.SCORES: names})
    native = engine.spread_lists(
        frame.to_native(), alias(Role.SCORES), plan.aliases_of(Role.SCORES)
    )
    return nw.from_native(native), plan


def gathered(table: SourceTable) -> SourceTable:
    """A table whose scores were spread over columns, with them as one column again."""
    columns = table.columns[Role.SCORES]
    scores = replace(
        columns[0],
        data=np.stack([column.data for column in columns], axis=1),
        missing=mask_or_none(*(column.missing for column in columns)),
    )
    return replace(table, columns=table.columns | {Role.SCORES: [scores]})
