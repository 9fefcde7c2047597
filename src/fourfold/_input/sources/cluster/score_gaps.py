"""The unlabelled scores of a binary problem on a cluster, coarsened within the gaps between cuts.

A report only ever asks on which side of a cut an unlabelled score lies. The cuts are the labelled
scores, the thresholds, and a few round numbers. So a score that lies between two neighbouring cuts
can come back as their midpoint, and no figure of the report changes.
"""

import math

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.roles import Role
from fourfold._input.labelling.evenness import CONFIDENCE_STEPS, cuts_to_test
from fourfold._input.sources.cluster.sampling import is_blank
from fourfold._input.sources.cluster.stand_ins import IS_LABELLED, with_stand_ins
from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Plan, Query, run
from fourfold._kernels import Array
from fourfold._metrics.scores import are_probabilities
from fourfold._options import Options
from fourfold._support.records import record

_MOST_LABELS = 20_000
"""With more, finding each row's gap would cost more than it saves."""
_PERCENTS = np.arange(101) / 100
"""The round thresholds that a report may look at unasked, such as 0.5."""
_TENTHS = np.arange(11) / 10
"""Fewer such thresholds, for a comparison."""
_HALF_STEPS = np.arange(2 * CONFIDENCE_STEPS + 1) / (2 * CONFIDENCE_STEPS)
"""The boundaries at which the test of evenness rounds the higher of two scores."""
_SUM_TOLERANCE = 1e-6
_LOG_ODDS = "log_odds"


@record()
class _Cutting:
    """Where a column of scores is to be cut."""

    thresholds: Array
    """As probabilities, even if the scores are logits."""
    are_logits: bool
    at_every_label: bool = True
    """Whether each labelled score is a cut, and not only those that the test of evenness needs."""


def with_midpoints_of_each(frame: Query, plan: Plan, options: Options) -> Query | None:
    """The frame with each model's unlabelled scores coarsened, or None if any cannot be."""
    cutting = _Cutting(_thresholds(options, _PERCENTS), options.logits)
    if _can_cut_coarsely(plan, options):
        cutting = _Cutting(_thresholds(options, _TENTHS), options.logits, at_every_label=False)
    found = _find_midpoints(frame, plan.aliases_of(Role.SCORES), cutting)
    return None if found is None else with_stand_ins(*found)


def _can_cut_coarsely(plan: Plan, options: Options) -> bool:
    """Whether a comparison, in which the models' gaps multiply, can do with few cuts.

    No threshold may be chosen by its flags, and each labelled row must count once in the quantiles.
    """
    required = [condition.statistic for condition in options.require]
    in_goal = filter(None, (options.maximize, options.minimize, *required))
    chooses_by_flags = not all(statistic.needs_truth for statistic in in_goal)
    counts_each_once = options.missing in (None, "unlabelled") and Role.COUNT not in plan.roles
    return options.compares_models and counts_each_once and not chooses_by_flags


def with_midpoints_of_pair(frame: Query, names: list[str], options: Options) -> Query | None:
    """The frame with the unlabelled scores of two classes coarsened, or None if they cannot be.

    Either class may be the positive one. Two probabilities are left alone unless they add up to 1.
    """
    thresholds = _thresholds(options, _HALF_STEPS)
    if options.logits:
        return _with_midpoints_of_log_odds(frame, names, np.append(thresholds, 1 - thresholds))
    found = _find_midpoints(frame, names, _Cutting(thresholds, are_logits=False))
    if found is None:
        return None
    frame, midpoints = found
    first, second = map(nw.col, names)
    add_up_to_1 = (first + second - 1).abs() < _SUM_TOLERANCE
    stand_ins = {
        name: nw.when(add_up_to_1).then(midpoint).otherwise(nw.col(name))
        for name, midpoint in midpoints.items()
    }
    return with_stand_ins(frame, stand_ins)


def _with_midpoints_of_log_odds(frame: Query, names: list[str], thresholds: Array) -> Query | None:
    """The frame with the two logits of an unlabelled row as 0 and their coarsened difference."""
    first, second = map(nw.col, names)
    frame = frame.with_columns(nw.col(names).cast(nw.Float64))
    frame = frame.with_columns((second - first).alias(_LOG_ODDS))
    found = _find_midpoints(frame, [_LOG_ODDS], _Cutting(thresholds, are_logits=True))
    if found is None:
        return None
    frame, midpoints = found
    is_finite = nw.col(_LOG_ODDS).abs() < math.inf
    stand_ins = (
        nw.when(is_finite).then(0.0).otherwise(first),
        nw.when(is_finite).then(midpoints[_LOG_ODDS]).otherwise(second),
    )
    return with_stand_ins(frame, dict(zip(names, stand_ins, strict=True)))


def _thresholds(options: Options, round_numbers: Array) -> Array:
    """The thresholds that are given or were chosen, with some round numbers."""
    given = options.threshold if isinstance(options.threshold, tuple) else (options.threshold,)
    numbers = [threshold for threshold in given if isinstance(threshold, float)]
    return np.concatenate([numbers, options.chosen_thresholds, round_numbers])


def _cuts(frame: Query, name: str, cutting: _Cutting) -> Array | None:
    """The ascending cuts of a column, which include its lowest and its highest score.

    The result is None unless the scores are probabilities or logits, since the checks of any other
    scale need every distinct score. So it is if their range contradicts `cutting.are_logits`.
    """
    from scipy.special import logit

    dtype = frame.collect_schema()[name]
    if dtype not in (nw.Float32, nw.Float64):
        return None
    score = nw.col(name)
    present = frame.filter(~is_blank(frame, name))
    first_labelled = present.filter(nw.col(IS_LABELLED)).select(name).head(_MOST_LABELS + 1)
    labelled = run(first_labelled)[name].to_numpy()
    if len(labelled) > _MOST_LABELS:
        return None
    ends = np.array(run(present.select(lowest=score.min(), highest=score.max())).row(0), float)
    has_expected_range = are_probabilities(*ends) != cutting.are_logits
    if np.isnan(ends).any() or not has_expected_range:
        return None
    if len(labelled) and not cutting.at_every_label:
        labelled = cuts_to_test(labelled)
    thresholds = logit(cutting.thresholds.clip(0, 1)) if cutting.are_logits else cutting.thresholds
    cuts = np.concatenate([labelled, ends, thresholds])
    cuts = cuts[(cuts >= ends[0]) & (cuts <= ends[1]) & np.isfinite(cuts)]
    # A threshold is compared in the precision of the scores.
    cuts = np.unique(cuts.astype(np.float32 if dtype == nw.Float32 else np.float64))
    return cuts.astype(np.float64) if len(cuts) else None


def _find_midpoints(
    frame: Query, names: list[str], cutting: _Cutting
) -> tuple[Query, dict[str, nw.Expr]] | None:
    """The frame with the cuts around the scores of some columns, and each column's stand-in.

    That is the midpoint of the two cuts, or the score itself if it is a cut. The result is None
    if a column has no cuts.
    """
    cuts_by_name = {name: _cuts(frame, name, cutting) for name in names}
    native = frame.to_native()
    midpoints = {}
    for name, cuts in cuts_by_name.items():
        if cuts is None:
            return None
        below = f"cut_below_{name}"
        above = f"cut_above_{name}"
        native = cluster_engine(frame).with_cuts_around(native, name, cuts, below, above)
        score = nw.col(name).cast(nw.Float64)
        is_between = (nw.col(below) < score) & (score < nw.col(above))
        midpoint = nw.col(below) / 2 + nw.col(above) / 2
        midpoints[name] = nw.when(is_between).then(midpoint).otherwise(score)
    return nw.from_native(native), midpoints
