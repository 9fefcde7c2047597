"""The data that a page carries: counts, and no rows unless ids were given."""

from decimal import Decimal

from fourfold._analysis.goals import Goal
from fourfold._analysis.prevalence import restated_grid
from fourfold._analysis.quantities import Cost, Counted
from fourfold._analysis.thresholds import default_threshold
from fourfold._metrics.entry import CountMetric
from fourfold._render.page.ids import ids_by_cell, ids_by_score
from fourfold._render.page.states import SPREAD, as_lists, holds_scores, sweep_payload
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import visible
from fourfold._report.records import Record, or_none

MOST_STATES = 10_000


def fits_a_browser(evaluation: Evaluation) -> bool:
    """Whether JavaScript's numbers, which are doubles, hold every count and score exactly."""
    if evaluation.matrix._mass.total_cases > 2**53:
        return False
    return evaluation.sweep is None or holds_scores(evaluation.sweep)


def classes_payload(evaluation: Evaluation) -> Record:
    """The non-zero cells, and each class against the rest."""
    matrix = evaluation.matrix
    grid, classes, prevalence = matrix._grid, matrix._classes, evaluation.settings.prevalence
    at_prevalence = restated_grid(grid, classes.positive_row, prevalence)
    return {
        "labels": [visible(label) for label in matrix.labels],
        "positive": classes.positive_row,
        "true": grid.true.tolist(),
        "pred": grid.pred.tolist(),
        "count": grid.amounts.tolist(),
        "byClass": as_lists(grid.by_class),
        "restated": prevalence and as_lists(at_prevalence.by_class),
        "money": _money(evaluation),
        **ids_by_cell(evaluation),
    }


def _money(evaluation: Evaluation) -> Record | None:
    """What the errors of predicted classes cost, and what the right answers saved."""
    cost = evaluation.cost
    return None if cost is None else vars(cost.cells(evaluation.ledger).map(float))


def metrics_of_goal(evaluation: Evaluation) -> list[CountMetric]:
    """The metrics that the page must know to open at the report's goal."""
    quantities = _goal(evaluation).quantities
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
        kept = [decision._ties.first_states[:SPREAD], decision._ties.last_states[:SPREAD]]
    priced = None if decision is None else decision._ledger.row_costs
    goal, share = _goal(evaluation), evaluation.settings.prevalence or 0.0
    return {
        **sweep_payload(sweep, marked, kept, priced, MOST_STATES),
        **ids_by_score(evaluation),
        "areas": {name: or_none(sweep.metric(name)) for name in ("roc_auc", "average_precision")},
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
        "holdsDecision": decision is not None and len(decision.ties) <= SPREAD,
    }
