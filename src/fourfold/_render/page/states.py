"""A sweep as a page carries it: all its states or, of too many, those that matter."""

import numpy as np

from fourfold._analysis.hull import cheapest_states
from fourfold._analysis.ties import as_typed_in, state_at
from fourfold._kernels import Array
from fourfold._metrics.outcomes import Outcomes
from fourfold._render.page.axis import Axis, score_axis
from fourfold._report.figures import visible
from fourfold._report.records import Record
from fourfold._tables.sweep import Sweep

SPREAD = 700
"""The most states that are kept for each reason besides the hull and the slider."""


def holds_scores(sweep: Sweep) -> bool:
    """Whether doubles hold every score exactly."""
    scores = sweep._steps.scores
    if scores.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return scores.itemsize <= 8 or bool((scores.astype(np.float64) == scores).all())
    return max(abs(int(scores[0])), abs(int(scores[-1]))) <= 2**53


def sweep_payload(
    sweep: Sweep,
    marked: list[float],
    kept: list[Array],
    priced: Outcomes | None,
    room: int,
) -> Record:
    """The counts at all thresholds or, if there is no room for them, at those that matter."""
    steps = sweep._steps
    axis = score_axis(sweep, marked)
    if len(steps.scores) < room:
        states, all_ties = np.arange(sweep._first_state, len(steps.scores) + 1), True
    else:
        axis = axis.coarsened(room // 2)  # every step of the slider must be embedded
        states, all_ties = _states(sweep, [*axis.positions(), *marked], kept, priced, room)
    # State i holds from its own score up to, but not including, the next one.
    reached = as_typed_in(steps.scores.take(states - 1, mode="clip"))
    if states[0] == 0:
        reached[0] = sweep._unreachable
    follows = np.append(np.diff(states) == 1, True)
    until = as_typed_in(steps.scores[states[~follows]])
    negative = next((label for label in sweep._classes.labels if label != sweep._positive), "other")
    return {
        "positive": visible(sweep._positive),
        "negative": visible(negative),
        "lowerIsPositive": sweep._lower_is_positive,
        "scoreBits": min(steps.scores.itemsize * 8, 64) if steps.scores.dtype.kind == "f" else 64,
        "reached": reached,
        "gaps": [list(gap) for gap in zip(np.flatnonzero(~follows).tolist(), until, strict=True)],
        "counts": as_lists(steps.outcomes[states]),
        "priced": priced and _priced(priced, states),
        "distinct": len(steps.scores),
        "allTies": all_ties,
        "axis": {"low": axis.low, "high": axis.high, "step": axis.step, "cut": axis.is_cut},
        "histogram": _histogram(sweep, axis),
    }


def _priced(priced: Outcomes, states: Array) -> Record:
    """The rows' own costs of the errors. Those of the right answers are the rest of the totals."""
    return {
        "fp": priced.fp[states].tolist(),
        "fn": priced.fn[states].tolist(),
        "positives": priced.fn[0].item(),
        "negatives": priced.fp[-1].item(),
    }


def _states(
    sweep: Sweep, marked: list[float], kept: list[Array], priced: Outcomes | None, room: int
) -> tuple[Array, bool]:
    """The states to embed, and whether they hold every tie for the cheapest at any costs."""
    c = sweep._steps.outcomes
    on_hull, all_ties = _hull(c, sweep._first_state, room // 4)
    if priced is not None:
        on_priced_hull, all_priced_ties = _hull(priced, sweep._first_state, room // 4)
        on_hull = np.append(on_hull, on_priced_hull)
        # Rows that cost nothing make neighbouring states tie, and the hull has only one of them.
        has_free_rows = ((np.diff(priced.fp) == 0) & (np.diff(priced.fn) == 0)).any()
        all_ties = all_ties and all_priced_ties and not has_free_rows
    on_slider = [state_at(sweep, threshold) for threshold in marked]
    between = min(max(room // 8, 2), SPREAD)
    shares = np.linspace(0, 1, between)
    spread = [count.searchsorted(shares * count[-1]) for count in (c.tp, c.fp)]
    strictest = np.geomspace(1, len(c.tp) - 1, between).astype(np.intp)  # where precision moves
    states = np.unique(np.concatenate([on_hull, on_slider, *spread, strictest, *kept]))
    return states[states >= sweep._first_state], all_ties


def _hull(c: Outcomes, first: int, room: int) -> tuple[Array, bool]:
    """The states that can be the cheapest, and whether there is room for all that tie."""
    corners, on_edges = cheapest_states(c.fp[first:], c.fn[first:])
    return np.concatenate([corners, on_edges[:room]]) + first, len(on_edges) <= room


def _histogram(sweep: Sweep, axis: Axis) -> Record:
    """Each class's mass in equal bins. The outer bins hold whatever lies beyond the axis."""
    c, edges = sweep._steps.outcomes, axis.bin_edges()
    order = 1 if sweep._lower_is_positive else -1
    states = [0, *[state_at(sweep, edge) for edge in edges[1:-1]][::order], len(c.tp) - 1]
    return {
        "edges": edges,
        "positives": np.diff(c.tp[states])[::order].tolist(),
        "negatives": np.diff(c.fp[states])[::order].tolist(),
    }


def as_lists(outcomes: Outcomes) -> Record:
    """Arrays of the four counts, as JSON can hold them."""
    return vars(outcomes.map(lambda cell: cell.tolist()))
