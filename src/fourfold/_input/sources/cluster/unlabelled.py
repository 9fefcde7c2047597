"""Unlabelled rows on a cluster, coarsened so that a group-by merges them into counts.

They keep their stratum, their slices and their answer. The labelled rows stay whole.
"""

import math
from collections.abc import Mapping

import narwhals.stable.v2 as nw

from fourfold._columns.roles import COSTS, SEARCHED, Role
from fourfold._input.sources.cluster import score_gaps, score_lists, top_class
from fourfold._input.sources.cluster.sampling import is_blank
from fourfold._input.sources.cluster.stand_ins import IS_LABELLED, rounded, with_stand_ins
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Plan, Query, alias
from fourfold._input.sources.source import is_names
from fourfold._options import Options


def can_merge_unlabelled(frame: Query, plan: Plan, options: Options) -> bool:
    """Whether a frame may have unlabelled rows, of which nothing needs more than the counts."""
    lists = {name for name, dtype in frame.collect_schema().items() if dtype.is_nested()}
    if score_lists.are_in_lists(frame, plan):
        lists.remove(alias(Role.SCORES))
    needs_every_row = (
        options.draws_sample
        or options.pairs_rows
        or options.expected_saving
        or Role.BY_NUMBERS in plan.roles
        or bool(lists)
    )
    has_one_truth = len(plan.aliases_of(Role.TRUTH)) <= 1
    return options.allows_unlabelled and has_one_truth and not needs_every_row


def has_truth(frame: Query, plan: Plan) -> nw.Expr:
    """Whether a row has a truth."""
    if Role.TRUTH not in plan.roles:
        return nw.lit(False)
    return ~is_blank(frame, alias(Role.TRUTH)).fill_null(True)


def with_coarsened_scores(frame: Query, plan: Plan, options: Options) -> Query | None:
    """The frame with the scores of its unlabelled rows coarsened, or None if each is needed."""
    names = plan.aliases_of(Role.SCORES)
    # A saved decision tells logits from percentages by how their distinct values are spread.
    checks_scale_of_logits = options.rule is not None and options.logits
    if not names or options.cost_matrix is not None or checks_scale_of_logits:
        return None
    if len(names) == 1 or _has_one_score_a_model(options):
        return score_gaps.with_midpoints_of_each(frame, plan, options)
    if options.compares_models:
        return None
    if len(names) == 2:
        return score_gaps.with_midpoints_of_pair(frame, names, options)
    if options.relabel:  # which may add up the scores of classes
        return None
    return top_class.with_only_the_highest(frame, names, are_logits=options.logits)


def _has_one_score_a_model(options: Options) -> bool:
    """Whether models are compared, each of which has a single column of scores."""
    columns = options.y_score
    if isinstance(columns, Mapping):
        columns = list(columns.values())
    return options.compares_models and is_names(columns)


def without_details(frame: Query, plan: Plan) -> Query:
    """The plan's columns, without the ids, costs and exact confidence of the unlabelled rows."""
    stand_ins = {}
    for name in plan.aliases_of(*COSTS):
        cost = nw.col(name).cast(nw.Float64)
        is_valid = (cost >= 0) & (cost < math.inf)  # any other stays, to be refused
        stand_ins[name] = nw.when(is_valid).then(1.0).otherwise(cost)
    for name in plan.aliases_of(Role.CONFIDENCE):
        stand_ins[name] = rounded(nw.col(name))
    frame = with_stand_ins(frame, stand_ins)
    described = plan.aliases_of(Role.ID, Role.SHOW, *SEARCHED)
    native = cluster_engine(frame).blank_unless(frame.to_native(), IS_LABELLED, described)
    blanked: Query = nw.from_native(native)
    return blanked.select(*plan.aliases)
