"""Everything that rows give a report: the tables, and what tables cannot hold."""

from dataclasses import replace
from functools import partial

from fourfold._analysis.cases import Cases
from fourfold._analysis.goals import Goal
from fourfold._api.probabilities import confidence_in, resolve_class_scores
from fourfold._api.settle import settle
from fourfold._api.tabulate import tabulate
from fourfold._report.evaluation import Evaluation
from fourfold._sources.source import Reading, Request
from fourfold._tables.sweep import Sweep
from fourfold._wording import Finding

_CONFIDENCE_NOT_USED = Finding(
    "column_not_used",
    "The confidence was not used: it belongs to the predicted classes, and the report is at a "
    "threshold.",
)
_NOT_RESTATED = Finding(
    "confidence_not_restated",
    "The confidence's calibration and coverage are at the data's own prevalence.",
)


def evaluate_rows(
    reading: Reading,
    request: Request,
    threshold: float | None,
    goal: Goal | None,
    prevalence: float | None,
) -> Evaluation:
    """Count the rows and settle the threshold. The rows are kept only if something needs them."""
    reading, request, class_scores = resolve_class_scores(reading, request)
    rows, (matrix, sweep) = reading.rows, tabulate(reading, request)
    cases_at = partial(Cases.of, rows, lower_is_positive=request.lower_is_positive)
    has_own_costs, row_costs = bool(rows.cost_fp or rows.cost_fn), None
    if has_own_costs and sweep is not None:
        row_costs = cases_at(sweep._classes, 0).cost_by_state(sweep)
    found = settle(matrix, sweep, threshold, goal, prevalence, row_costs)
    if has_own_costs and found.set_aside is not None:
        predicted = cases_at(found.set_aside._classes, None)
        found = replace(found, set_aside_costs=predicted.cost_by_cell())

    if has_own_costs or rows.by or rows.group or rows.id or rows.confidence or class_scores:
        cases, confidence = cases_at(found.matrix._classes, found.threshold), None
        sure = confidence_in(class_scores, rows, cases.pred) if found.threshold is None else None
        if sure is not None:
            cases = replace(cases, confidence=sure)
            confidence = Sweep._against_rest("right", sure, cases.true == cases.pred, rows.mass)
        found = replace(
            found, cases=cases, ids=rows.id, class_scores=class_scores, confidence=confidence
        )

    notes = list(reading.notes)
    if rows.confidence and found.confidence is None:
        notes.append(_CONFIDENCE_NOT_USED)
    elif found.confidence is not None and prevalence is not None:
        notes.append(_NOT_RESTATED)
    return replace(found, shape=rows.truth.shape, columns=reading.names, notes=notes)
