"""A score for each class on a cluster: out of their lists, and reduced to the highest of them."""

import math
import operator
from dataclasses import replace
from functools import reduce

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import mask_or_none
from fourfold._columns.roles import Role
from fourfold._input.labelling.evenness import CONFIDENCE_STEPS
from fourfold._input.sources.cluster.stand_ins import with_stand_ins
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Plan, Query, alias, run
from fourfold._input.sources.source_table import SourceTable

_HIGHEST = "highest_score"
_TOP = "stand_in_of_top_class"
_REST = "stand_in_of_other_classes"
_TINY = 1e-9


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


def rounded(confidence: nw.Expr) -> nw.Expr:
    """A confidence in the steps at which the labelling is tested for evenness."""
    steps = (confidence.cast(nw.Float64) * CONFIDENCE_STEPS + 0.5).floor().cast(nw.Float64)
    is_finite = confidence.abs() < math.inf  # Spark floors anything else to a whole number
    return nw.when(is_finite).then(steps / CONFIDENCE_STEPS).otherwise(confidence)


def with_only_the_highest(frame: Query, names: list[str], *, are_logits: bool) -> Query:
    """The frame, whose unlabelled rows keep only their top class and its rounded score.

    The other classes get equal shares of what is left to 1, but always less than the top class.
    """
    frame = frame.with_columns(nw.col(names).cast(nw.Float64))
    frame = nw.from_native(cluster_engine(frame).with_highest(frame.to_native(), names, _HIGHEST))
    highest = nw.col(_HIGHEST)
    top = nw.col(_TOP)
    rest = nw.col(_REST)
    frame = frame.with_columns((_highest_probability(names) if are_logits else highest).alias(_TOP))
    frame = frame.with_columns(rounded(top))
    equal_share = (1 - top) / (len(names) - 1)
    lower = nw.when(equal_share < top).then(equal_share).otherwise(top - _TINY)
    frame = frame.with_columns(lower.alias(_REST))
    if are_logits:  # Spark has no logarithm of 0.
        frame = frame.with_columns((top + 2 * _TINY).log(), (rest + 2 * _TINY).log())
    stand_ins = {}
    for name in names:
        score = nw.col(name)
        top_or_missing = nw.when(score == highest).then(top).otherwise(score)
        stand_ins[name] = nw.when(score < highest).then(rest).otherwise(top_or_missing)
    return with_stand_ins(frame, stand_ins)


def _highest_probability(names: list[str]) -> nw.Expr:
    """The highest value in the softmax of some logits, any of which may be infinite."""
    highest = nw.col(_HIGHEST)
    odds = (
        nw.when(logit == highest).then(1.0).otherwise((logit - highest).exp())
        for logit in map(nw.col, names)
    )
    return 1 / reduce(operator.add, odds)
