"""An evaluation as plain data: the JSON report, which every other format is made from."""

import math
from dataclasses import fields
from typing import Any

from fourfold._columns.column import squeezed
from fourfold._columns.rows import Columns
from fourfold._report.checks import checked
from fourfold._report.choice import cost_record, decision_record
from fourfold._report.classes import class_records
from fourfold._report.evaluation import Evaluation
from fourfold._report.findings import find_all, finding_records
from fourfold._report.metrics import metric_records
from fourfold._report.probabilities import (
    calibration_record,
    class_score_records,
    confidence_records,
    coverage_records,
)
from fourfold._report.records import Record, size_record
from fourfold._report.rows import case_records, slice_records
from fourfold._report.selection import all_names
from fourfold._tables.binning import DIGITS
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep

SCHEMA = 1
_COLUMN_KEYS = {"preds": "pred", "scores": "score"}


def build_model(evaluation: Evaluation) -> Record:
    """The report. Infinities are still floats here; `as_json_data` spells them out."""
    matrix, sweep, outcomes = evaluation.matrix, evaluation.sweep, evaluation.matrix._outcomes
    settings, cases, ids = evaluation.settings, evaluation.cases, evaluation.ids
    metrics, classes = _metrics(evaluation)
    gaps = matrix._gaps
    model: Record = {
        "schema": SCHEMA,
        "files": list(evaluation.files) or None,
        "columns": _columns(evaluation.columns) or None,
        **size_record(matrix._mass, cases.group if cases else None),
        "shape": list(evaluation.shape) if len(squeezed(evaluation.shape)) > 1 else None,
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
        "target_prevalence": settings.prevalence,
        "counts": outcomes and vars(outcomes).copy(),
        "matrix": _cells(matrix),
        "metrics": metrics,
        "classes": classes,
        "calibration": _calibration(evaluation),
        "coverage": evaluation.confidence and coverage_records(evaluation.confidence),
        "decision": evaluation.decision and decision_record(evaluation, evaluation.decision),
        "cost": evaluation.cost and cost_record(evaluation, evaluation.cost),
        "slices": slice_records(evaluation, cases) if cases and evaluation.by else None,
        "cases": case_records(cases, ids) if cases and ids else None,
    }
    model = {key: value for key, value in model.items() if value is not None}
    model |= checked(evaluation.checks, model)
    return model | {"findings": finding_records([*evaluation.notes, *find_all(evaluation, model)])}


def as_json_data(node: Any) -> Any:
    """A copy in which infinities are the strings "inf" and "-inf", as strict JSON needs."""
    if type(node) is dict:
        return {key: as_json_data(value) for key, value in node.items()}
    if type(node) is list:
        return [as_json_data(value) for value in node]
    return str(node) if type(node) is float and math.isinf(node) else node


def _columns(names: dict[str, list[str]]) -> Record:
    roles = [role.name for role in fields(Columns) if names.get(role.name) and role.name != "by"]
    return {
        _COLUMN_KEYS.get(role, role): names[role][0] if len(names[role]) == 1 else names[role]
        for role in roles
    }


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


def _metrics(evaluation: Evaluation) -> tuple[dict[str, Record], list[Record]]:
    """The overall metrics, and the classes with theirs."""
    matrix, sweep, asked = evaluation.matrix, evaluation.sweep, evaluation.asked
    settings, cases = evaluation.settings, evaluation.cases
    classes = class_records(matrix, settings, cases)
    extra: dict[str, Record] = {}
    if evaluation.class_scores is not None:
        extra, areas = class_score_records(evaluation.class_scores, matrix, asked, settings)
        for entry, records in zip(classes, areas, strict=True):
            entry["metrics"] |= records
    if evaluation.confidence is not None and sweep is None:
        extra |= confidence_records(evaluation.confidence, asked, settings, cases)
    names = [
        name for name in dict.fromkeys([*all_names(matrix, sweep), *asked]) if name not in extra
    ]
    return metric_records(names, matrix, sweep, settings, cases) | extra, classes


def _calibration(evaluation: Evaluation) -> Record | None:
    if evaluation.sweep is not None:
        return calibration_record(evaluation.sweep, "score", evaluation.settings.prevalence)
    if evaluation.confidence is not None:
        return calibration_record(evaluation.confidence, "confidence", None)
    return None
