"""A score for each class on a cluster: out of their lists, and reduced to the highest of them."""

import math
from dataclasses import replace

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
_TOTAL = "total_of_scores"
_TINY = 1e-9
_HUGE = 1e300
"""It stands in for an infinite logit, whose softmax would be NaN."""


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
    """The frame, whose unlabelled rows keep only their top class and its rounded score."""
    frame = frame.with_columns(nw.col(names).cast(nw.Float64))
    scores = {name: nw.col(name) for name in names}
    if are_logits:
        frame, scores = _with_softmax(frame, names)
    frame = _with_highest(frame, list(scores.values()))
    stand_ins = {name: _rounded_if_highest(score, len(names)) for name, score in scores.items()}
    if are_logits:
        stand_ins = {name: _logarithm(score) for name, score in stand_ins.items()}
    return with_stand_ins(frame, stand_ins)


def _with_highest(frame: Query, scores: list[nw.Expr]) -> Query:
    """The frame with a column of each row's highest score.

    Narwhals' horizontal maximum would have Dask pair the rows by their index, which may repeat.
    """
    highest = nw.col(_HIGHEST)
    frame = frame.with_columns(scores[0].alias(_HIGHEST))
    for score in scores[1:]:
        higher = nw.when(score > highest).then(score).otherwise(highest)
        frame = frame.with_columns(higher.alias(_HIGHEST))
    return frame


def _with_softmax(frame: Query, names: list[str]) -> tuple[Query, dict[str, nw.Expr]]:
    """The frame with the softmax of some columns of logits, and the new column for each."""
    new_names = {name: f"softmax_of_{name}" for name in names}
    columns = {name: nw.col(new_name) for name, new_name in new_names.items()}
    frame = frame.with_columns(finite(nw.col(name)).alias(new_names[name]) for name in names)
    frame = _with_highest(frame, list(columns.values()))
    frame = frame.with_columns((column - nw.col(_HIGHEST)).exp() for column in columns.values())
    frame = frame.with_columns(sum(columns.values(), nw.lit(0.0)).alias(_TOTAL))
    return frame.with_columns(column / nw.col(_TOTAL) for column in columns.values()), columns


def finite(logit: nw.Expr) -> nw.Expr:
    """A logit as float64, with a huge number for an infinite one."""
    logit = logit.cast(nw.Float64)
    not_too_high = nw.when(logit == math.inf).then(_HUGE).otherwise(logit)
    return nw.when(logit == -math.inf).then(-_HUGE).otherwise(not_too_high)


def _logarithm(probability: nw.Expr) -> nw.Expr:
    """A logit that gives this probability again. It is finite, as Spark has no logarithm of 0."""
    return (probability + 2 * _TINY).log()


def _rounded_if_highest(score: nw.Expr, class_count: int) -> nw.Expr:
    """A class's rounded score where it is the row's highest or missing.

    The other classes get equal shares of what is left to 1, but always less than the highest.
    """
    highest = rounded(nw.col(_HIGHEST))
    equal_share = (1 - highest) / (class_count - 1)
    lower = nw.when(equal_share < highest).then(equal_share).otherwise(highest - _TINY)
    return nw.when(score < nw.col(_HIGHEST)).then(lower).otherwise(rounded(score))
