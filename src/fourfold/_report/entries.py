"""The metrics of a report, each as a small record."""

import math
from typing import Any, TypeAlias

import numpy as np

from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric, MatrixMetric, ScoreMetric
from fourfold._metrics.measure import Measure
from fourfold._metrics.names import AVERAGES, find_counted
from fourfold._metrics.outcomes import CELLS, Outcomes, in_floats
from fourfold._report.evaluation import Evaluation
from fourfold._tables.matrix import ConfusionMatrix

Record: TypeAlias = dict[str, Any]

PER_CLASS = ("precision", "recall", "specificity", "f1", "jaccard")
AVERAGED = ("precision", "recall", "f1", "jaccard")
_BINARY = ("accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "mcc")
_MULTICLASS = ("accuracy", "balanced_accuracy", "macro_f1", "weighted_f1", "mcc", "kappa")
_OF_SCORES = ("roc_auc", "average_precision")


def headline_metrics(model: Record) -> dict[str, Record]:
    """The metrics that a reader is shown. The JSON report has more."""
    names = [*(_BINARY if "positive" in model else _MULTICLASS), *_OF_SCORES]
    if model.get("ordered"):
        names.append("quadratic_kappa")
    names.append(model.get("decision", {}).get("objective"))
    return {name: model["metrics"][name] for name in names if name in model["metrics"]}


def metric_records(evaluation: Evaluation) -> dict[str, Record]:
    """Every metric that applies, by name."""
    matrix, sweep = evaluation.matrix, evaluation.sweep
    records = {}
    for measure in _measures(evaluation):
        value = float(measure.of(matrix._grid))
        if math.isnan(value):
            binary = evaluation.outcomes is not None
            records[measure.name] = _undefined(measure.why_undefined(matrix._grid, binary=binary))
        else:
            records[measure.name] = {"value": value}
    if sweep is not None:
        totals = sweep.at(0)._outcomes
        for metric in METRICS:
            if isinstance(metric, ScoreMetric):
                reason = metric.why_undefined(totals)
                value = sweep.metric(metric.name)
                records[metric.name] = _undefined(reason) if reason else {"value": value}
    return records


def class_records(matrix: ConfusionMatrix) -> list[Record]:
    """Each class against the rest."""
    by_class = matrix._grid.by_class
    counts = by_class.map(lambda cell: cell.tolist())
    metrics = [find_counted(name, "for each class") for name in PER_CLASS]
    columns = [_per_class(metric, by_class) for metric in metrics]
    return [
        {
            "label": label,
            "support": counts.tp[row] + counts.fn[row],
            "predicted": counts.tp[row] + counts.fp[row],
            **{cell: getattr(counts, cell)[row] for cell in CELLS},
            "metrics": {name: column[row] for name, column in zip(PER_CLASS, columns, strict=True)},
        }
        for row, label in enumerate(matrix.labels)
    ]


def _per_class(metric: CountMetric, by_class: Outcomes) -> list[Record]:
    records = [{"value": value} for value in metric.values(by_class).tolist()]
    for total in reversed(metric.needs):
        for row in np.flatnonzero(in_floats(total.formula, by_class) == 0):
            records[row] = _undefined(total.if_zero_for_class or total.if_zero)
    return records


def _measures(evaluation: Evaluation) -> list[Measure]:
    matrix = evaluation.matrix
    is_binary = evaluation.outcomes is not None
    is_ordinal = matrix._classes.ordinal and len(matrix.labels) > 2
    names = [
        metric.name
        for metric in METRICS
        if (isinstance(metric, CountMetric) and (is_binary or metric.of_matrix))
        or (isinstance(metric, MatrixMetric) and is_ordinal)
    ]
    names += [f"{average}_{name}" for average in AVERAGES for name in AVERAGED]
    if evaluation.decision and evaluation.decision._objective.name != "cost":
        names.append(evaluation.decision._objective.name)
    return [matrix._measure(name) for name in dict.fromkeys(names)]


def _undefined(reason: str) -> Record:
    return {"value": None, "undefined": reason}
