"""An evaluation as plain data: the JSON report, which every other format is made from."""

import math
from typing import Any

from fourfold._analysis.objectives import Best, Cost
from fourfold._analysis.thresholds import Decision, default_threshold
from fourfold._columns.mass import joint_norm
from fourfold._metrics.outcomes import Outcomes
from fourfold._report.entries import Record, class_records, metric_records
from fourfold._report.evaluation import Evaluation
from fourfold._report.findings import find_all
from fourfold._tables.binning import DIGITS
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep

SCHEMA = 1
_COLUMN_KEYS = {"preds": "pred", "scores": "score"}


def build_model(evaluation: Evaluation) -> Record:
    """The report. Infinities are still floats here; `as_json_data` spells them out."""
    matrix, sweep, outcomes = evaluation.matrix, evaluation.sweep, evaluation.outcomes
    mass, gaps = matrix._mass, matrix._gaps
    model: Record = {
        "schema": SCHEMA,
        "files": list(evaluation.files) or None,
        "columns": _columns(evaluation.columns) or None,
        "n": mass.total_cases,
        "total_weight": mass.total if mass.weighted else None,
        "effective_n": (mass.total / joint_norm(mass.norms)) ** 2 if mass.weighted else None,
        "missing": vars(gaps).copy() if gaps.dropped or gaps.counted_wrong else None,
        "invalid": matrix._grid.by_category.fp[-1].item() or None,
        "labels": list(matrix.labels),
        "ordered": True if matrix._classes.declared else None,
        "positive": matrix._classes.positive,
        "lower_is_positive": True if sweep and sweep._lower_is_positive else None,
        "binned": _binning(sweep) if sweep and sweep._binned else None,
        "predictions_set_aside": True if evaluation.set_aside else None,
        "threshold": evaluation.threshold,
        "threshold_source": evaluation.threshold_source,
        "counts": outcomes and vars(outcomes).copy(),
        "matrix": _cells(matrix),
        "metrics": metric_records(evaluation),
        "classes": class_records(matrix),
        "decision": evaluation.decision and _decision(evaluation.decision),
        "cost": evaluation.cost and _cost(evaluation, evaluation.cost),
    }
    model = {key: value for key, value in model.items() if value is not None}
    findings = [*evaluation.notes, *find_all(evaluation, model)]
    model["findings"] = [{"code": code, "message": message} for code, message in findings]
    return model


def as_json_data(node: Any) -> Any:
    """A copy in which infinities are the strings "inf" and "-inf", as strict JSON needs."""
    if type(node) is dict:
        return {key: as_json_data(value) for key, value in node.items()}
    if type(node) is list:
        return [as_json_data(value) for value in node]
    return str(node) if type(node) is float and math.isinf(node) else node


def _columns(names: dict[str, list[str]]) -> Record:
    return {_COLUMN_KEYS.get(role, role): found[0] for role, found in names.items() if found}


def _binning(sweep: Sweep) -> Record:
    """A pair within one bin counts as a tie, which is at most half a pair from the truth."""
    positives, negatives = (
        side / (side.sum() or 1) for side in (sweep._steps.positives, sweep._steps.negatives)
    )
    return {"digits": DIGITS, "roc_auc_error": float(positives @ negatives) / 2}


def _cells(matrix: ConfusionMatrix) -> list[Record]:
    grid, labels = matrix._grid, [*matrix.labels, None]
    cells = zip(grid.true.tolist(), grid.pred.tolist(), grid.amounts.tolist(), strict=True)
    return [{"true": labels[true], "pred": labels[pred], "count": n} for true, pred, n in cells]


def _decision(decision: Decision) -> Record:
    objective = decision._objective
    maximizing = isinstance(objective, Best) and objective.sign > 0
    return {
        "objective": objective.name,
        "direction": "maximize" if maximizing else "minimize",
        "threshold": decision.threshold,
        "value": decision.value,
        "counts": vars(decision.counts._outcomes).copy(),
        "ties": decision._ties.with_open_ends(),
    }


def _cost(evaluation: Evaluation, cost: Cost) -> Record:
    """The price of the report's own counts, beside what could be done without choosing."""
    c = evaluation.outcomes
    assert c is not None
    positives, negatives = c.tp + c.fn, c.fp + c.tn
    states = {
        "total": c,
        "flag_nothing": Outcomes(tp=0, fp=0, fn=positives, tn=negatives),
        "flag_all": Outcomes(tp=positives, fp=negatives, fn=0, tn=0),
    }
    record: Record = {"fp": cost.fp, "fn": cost.fn}
    if evaluation.set_aside and evaluation.set_aside._outcomes:
        states["predictions"] = evaluation.set_aside._outcomes
    if evaluation.sweep is not None:
        record["default_threshold"] = default_threshold(evaluation.sweep)[0]
        states["at_default"] = evaluation.sweep.at(record["default_threshold"])._outcomes
    return record | {name: float(cost.exact(state)) for name, state in states.items()}
