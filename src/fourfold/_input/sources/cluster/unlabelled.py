"""Unlabelled rows on a cluster, made so alike that they come back as counts.

They keep their stratum, their slices, their answer and a lone score. The labelled rows stay whole.
"""

import narwhals.stable.v2 as nw

from fourfold._columns.roles import COSTS, SEARCHED, Role
from fourfold._input.labelling.evenness import CONFIDENCE_STEPS
from fourfold._input.sources.cluster.sampling import is_blank
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Plan, Query, alias
from fourfold._options import Options

_IS_LABELLED = "is_labelled"
_HIGHEST = "highest_score"


def can_merge_unlabelled(frame: Query, plan: Plan, options: Options) -> bool:
    """Whether a frame may have unlabelled rows, of which nothing needs more than the counts."""
    needs_every_row = (
        options.draws_sample
        or options.pairs_rows
        or options.expected_saving
        or Role.BY_NUMBERS in plan.roles
        or any(dtype.is_nested() for dtype in frame.collect_schema().dtypes())
    )
    has_one_truth = len(plan.aliases_of(Role.TRUTH)) <= 1
    return options.allows_unlabelled and has_one_truth and not needs_every_row


def with_unlabelled_alike(frame: Query, plan: Plan, options: Options) -> Query:
    """The frame without what sets its unlabelled rows apart: ids, costs, and digits of scores."""
    is_labelled = nw.lit(False)
    if Role.TRUTH in plan.roles:
        is_labelled = ~is_blank(frame, alias(Role.TRUTH)).fill_null(True)
    frame = frame.with_columns(is_labelled.alias(_IS_LABELLED))
    stand_ins = {name: nw.lit(1.0) for name in plan.aliases_of(*COSTS)}
    stand_ins |= {name: _rounded(nw.col(name)) for name in plan.aliases_of(Role.CONFIDENCE)}
    if _only_highest_score_matters(plan, options):
        scores = plan.aliases_of(Role.SCORES)
        frame = _with_highest(frame, scores)
        stand_ins |= {name: _rounded_if_highest(nw.col(name), len(scores)) for name in scores}
    for name, stand_in in stand_ins.items():
        kept = nw.when(nw.col(_IS_LABELLED)).then(nw.col(name).cast(nw.Float64))
        frame = frame.with_columns(kept.otherwise(stand_in).alias(name))
    described = plan.aliases_of(Role.ID, Role.SHOW, *SEARCHED)
    native = cluster_engine(frame).blank_unless(frame.to_native(), _IS_LABELLED, described)
    alike: Query = nw.from_native(native)
    return alike.select(*plan.aliases)


def _only_highest_score_matters(plan: Plan, options: Options) -> bool:
    """Whether the scores are of three or more classes, and the highest alone gives the answer."""
    are_class_scores = len(plan.aliases_of(Role.SCORES)) > 2 and not options.compares_models
    return are_class_scores and not any(map(options.is_given, ("logits", "relabel", "cost_matrix")))


def _with_highest(frame: Query, names: list[str]) -> Query:
    """The frame with a column of each row's highest score.

    Narwhals' horizontal maximum would have Dask pair the rows by their index, which may repeat.
    """
    highest = nw.col(_HIGHEST)
    frame = frame.with_columns(nw.col(names[0]).alias(_HIGHEST))
    for name in names[1:]:
        higher = nw.when(nw.col(name) > highest).then(nw.col(name)).otherwise(highest)
        frame = frame.with_columns(higher.alias(_HIGHEST))
    return frame


def _rounded_if_highest(score: nw.Expr, class_count: int) -> nw.Expr:
    """A class's rounded score where it is the row's highest or missing.

    The other classes get equal shares of what is left to 1, but always less than the highest.
    """
    highest = _rounded(nw.col(_HIGHEST))
    equal_share = (1 - highest) / (class_count - 1)
    lower = nw.when(equal_share < highest).then(equal_share).otherwise(highest - 1e-9)
    return nw.when(score < nw.col(_HIGHEST)).then(lower).otherwise(_rounded(score))


def _rounded(confidence: nw.Expr) -> nw.Expr:
    """A confidence in the steps at which the labelling is tested for evenness."""
    steps = (confidence.cast(nw.Float64) * CONFIDENCE_STEPS + 0.5).floor().cast(nw.Float64)
    is_finite = confidence.abs() < float("inf")  # Spark floors anything else to a whole number
    return nw.when(is_finite).then(steps / CONFIDENCE_STEPS).otherwise(confidence)
