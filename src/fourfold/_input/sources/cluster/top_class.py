"""The unlabelled scores of three or more classes on a cluster, coarsened to the top class."""

import operator
from functools import reduce

import narwhals.stable.v2 as nw

from fourfold._input.sources.cluster.stand_ins import rounded, with_stand_ins
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Query

_HIGHEST = "highest_score"
_TOP = "stand_in_of_top_class"
_REST = "stand_in_of_other_classes"
_CAN_BE_COARSENED = "can_be_coarsened"
_TIE_BREAK = 1e-9
_LEAST_PROBABILITY = 1e-8
"""It is added before taking a logarithm, since Spark has none of 0."""


def with_only_the_highest(frame: Query, names: list[str], *, are_logits: bool) -> Query:
    """The frame, whose unlabelled rows keep only their top class and its rounded score.

    The other classes get equal shares of what is left to 1, but always less than the top class.
    A row that has neither logits nor probabilities stays as it is, for the checks of its scale.
    """
    frame = frame.with_columns(nw.col(names).cast(nw.Float64))
    frame = nw.from_native(cluster_engine(frame).with_highest(frame.to_native(), names, _HIGHEST))
    highest = nw.col(_HIGHEST)
    top = nw.col(_TOP)
    rest = nw.col(_REST)
    frame = frame.with_columns((_highest_probability(names) if are_logits else highest).alias(_TOP))
    frame = frame.with_columns(rounded(top))
    equal_share = (1 - top) / (len(names) - 1)
    lower = nw.when(equal_share < top).then(equal_share).otherwise(top - _TIE_BREAK)
    frame = frame.with_columns(lower.alias(_REST))
    if are_logits:
        frame = frame.with_columns(
            (top + _LEAST_PROBABILITY).log(), (rest + _LEAST_PROBABILITY).log()
        )
    can_be_coarsened = nw.lit(True)
    if not are_logits:
        can_be_coarsened = reduce(
            operator.and_, (nw.col(name) >= 0 for name in names), highest <= 1
        )
    frame = frame.with_columns(can_be_coarsened.alias(_CAN_BE_COARSENED))
    stand_ins = {}
    for name in names:
        score = nw.col(name)
        top_or_missing = nw.when(score == highest).then(top).otherwise(score)
        coarsened = nw.when(score < highest).then(rest).otherwise(top_or_missing)
        stand_ins[name] = nw.when(nw.col(_CAN_BE_COARSENED)).then(coarsened).otherwise(score)
    return with_stand_ins(frame, stand_ins)


def _highest_probability(names: list[str]) -> nw.Expr:
    """The highest value in the softmax of some logits, any of which may be infinite."""
    highest = nw.col(_HIGHEST)
    odds = (
        nw.when(logit == highest).then(1.0).otherwise((logit - highest).exp())
        for logit in map(nw.col, names)
    )
    return 1 / reduce(operator.add, odds)
