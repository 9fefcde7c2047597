"""The data that a page carries: counts, and no rows unless ids were given."""

from decimal import Decimal

import numpy as np

from fourfold._analysis.goals import Goal
from fourfold._analysis.hull import cheapest_states
from fourfold._analysis.quantities import Cost, Counted, Ledger
from fourfold._analysis.thresholds import default_threshold
from fourfold._analysis.ties import as_typed_in, state_at
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.outcomes import Outcomes
from fourfold._render.page.axis import Axis, score_axis
from fourfold._render.page.ids import ids_by_cell, ids_by_score
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import visible
from fourfold._report.records import Record
from fourfold._tables.sweep import Sweep

MOST_STATES = 10_000
_SPREAD = 700


def fits_a_browser(evaluation: Evaluation) -> bool:
    """Whether JavaScript's numbers, which are doubles, hold every count and score exactly."""
    if evaluation.matrix._mass.total_cases > 2**53:
        return False
    return evaluation.sweep is None or holds_scores(evaluation.sweep)


def holds_scores(sweep: Sweep) -> bool:
    """Whether doubles hold every score exactly."""
    scores = sweep._steps.scores
    if scores.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return scores.itemsize <= 8 or bool((scores.astype(np.float64) == scores).all())
    return max(abs(int(scores[0])), abs(int(scores[-1]))) <= 2**53


def classes_payload(evaluation: Evaluation) -> Record:
    """The non-zero cells, and each class against the rest."""
    matrix = evaluation.matrix
    grid, classes = matrix._grid, matrix._classes
    return {
        "labels": [visible(label) for label in matrix.labels],
        "positive": None if classes.positive is None else classes.position[classes.positive],
        "true": grid.true.tolist(),
        "pred": grid.pred.tolist(),
        "count": grid.amounts.tolist(),
        "byClass": _lists(grid.by_class),
        "money": _money(evaluation),
        **ids_by_cell(evaluation),
    }


def _money(evaluation: Evaluation) -> Record | None:
    """What the errors of predicted classes cost, and what the right answers saved."""
    counts, cases = evaluation.matrix._outcomes, evaluation.cases
    if evaluation.cost is None or counts is None:
        return None
    row_costs = None if cases is None else cases.cost_by_cell()
    ledger = Ledger(counts, row_costs, evaluation.settings.prevalence)
    return vars(evaluation.cost.cells(ledger).map(float))


def metrics_of_goal(evaluation: Evaluation) -> list[CountMetric]:
    """The metrics that the page must know to open at the report's goal."""
    goal = _goal(evaluation)
    quantities = [goal.objective, *(r.quantity for r in goal.requirements)]
    return [quantity.metric for quantity in quantities if isinstance(quantity, Counted)]


def _goal(evaluation: Evaluation) -> Goal:
    return Goal(Cost(1, 1), -1) if evaluation.decision is None else evaluation.decision._goal


def explorer_payload(evaluation: Evaluation) -> Record:
    """A sweep with the report's own settings, at which the page opens."""
    sweep, decision, cost = evaluation.sweep, evaluation.decision, evaluation.cost or Cost(1, 1)
    assert sweep is not None
    threshold = (
        default_threshold(sweep)[0] if evaluation.threshold is None else evaluation.threshold
    )
    marked = [threshold]
    kept = []
    if decision is not None:
        marked.append(decision.threshold)
        kept = [decision._ties.first_states[:_SPREAD], decision._ties.last_states[:_SPREAD]]
    priced = None if decision is None else decision._ledger.row_costs
    goal, share = _goal(evaluation), evaluation.settings.prevalence or 0.0
    return {
        **sweep_payload(sweep, marked, kept, priced, MOST_STATES),
        **ids_by_score(evaluation),
        "areas": {name: _or_none(sweep.metric(name)) for name in ("roc_auc", "average_precision")},
        "threshold": threshold,
        "isOfReport": evaluation.threshold is not None,
        "costs": {"fp": cost.fp, "fn": cost.fn},
        "costColumns": {
            cell: visible(", ".join(evaluation.columns.get(f"cost_{cell}", ())))
            for cell in cost.by_row
        },
        "prevalence": {"share": share, "percent": float(f"{Decimal(repr(share)):f}e2")},
        "direction": "maximize" if goal.sign > 0 else "minimize",
        "objective": goal.objective.name,
        "require": ",".join(str(r.condition) for r in goal.requirements),
        "holdsDecision": decision is not None and len(decision.ties) <= _SPREAD,
    }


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
        "counts": _lists(steps.outcomes[states]),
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
    between = min(max(room // 8, 2), _SPREAD)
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


def _lists(outcomes: Outcomes) -> Record:
    return vars(outcomes.map(lambda cell: cell.tolist()))


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else value
