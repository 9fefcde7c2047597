"""The metrics of a report, each as a small record."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Estimate, Settings
from fourfold._analysis.matrix_intervals import MatrixIntervals
from fourfold._analysis.sweep_intervals import score_value, sweep_estimates
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric, MatrixMetric, ScoreMetric
from fourfold._metrics.measure import Measure
from fourfold._metrics.names import AVERAGES, find, find_counted
from fourfold._metrics.outcomes import CELLS, in_floats
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep

Record: TypeAlias = dict[str, Any]

PER_CLASS = ("precision", "recall", "specificity", "f1", "jaccard")
AVERAGED = ("precision", "recall", "f1", "jaccard")
_BINARY = (
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "npv",
    "f1",
    "mcc",
)
_MULTICLASS = ("accuracy", "balanced_accuracy", "macro_f1", "weighted_f1", "mcc", "kappa")
_OF_SCORES = ("roc_auc", "average_precision")
_SET_BY_PREVALENCE = ("prevalence", "baseline_accuracy")
_MOST_RESAMPLED_CLASSES = 100


def headline_names(*, is_binary: bool, has_scores: bool) -> list[str]:
    """The metrics that say the most."""
    return [*(_BINARY if is_binary else _MULTICLASS), *_OF_SCORES * has_scores]


def headline_metrics(model: Record) -> dict[str, Record]:
    """The metrics that a reader is shown. The JSON report has more."""
    names = headline_names(is_binary="positive" in model, has_scores=True)
    if "target_prevalence" in model:
        names += ["lr_positive", "lr_negative"]
    if model.get("ordered"):
        names.append("quadratic_kappa")
    decision = model.get("decision", {})
    conditions = [*decision.get("requirements", ()), *model.get("checks", ())]
    names += [decision.get("objective"), *(condition["metric"] for condition in conditions)]
    return {name: model["metrics"][name] for name in names if name in model["metrics"]}


def all_names(matrix: ConfusionMatrix, sweep: Sweep | None) -> list[str]:
    """Every metric that applies."""
    is_binary = matrix._classes.positive is not None
    is_ordinal = matrix._classes.ordinal and len(matrix.labels) > 2
    names = [
        metric.name
        for metric in METRICS
        if (isinstance(metric, CountMetric) and (is_binary or metric.of_matrix))
        or (isinstance(metric, MatrixMetric) and is_ordinal)
        or (isinstance(metric, ScoreMetric) and sweep is not None)
    ]
    return names + [f"{average}_{name}" for average in AVERAGES for name in AVERAGED]


def metric_records(
    names: Sequence[str],
    matrix: ConfusionMatrix,
    sweep: Sweep | None,
    settings: Settings,
    cases: Cases | None,
) -> dict[str, Record]:
    """The named metrics with their intervals, or with the reason that they are undefined."""
    scored = {
        name: sweep._score_metric(name)
        for name in names
        if sweep is not None and isinstance(find(name)[0], ScoreMetric)
    }
    measures = {name: matrix._measure(name) for name in names if name not in scored}
    intervals = MatrixIntervals(matrix, settings, cases)
    is_binary = matrix._classes.positive is not None
    found = _measured(intervals, list(measures.values()), binary=is_binary)
    records = {name: found[measure] for name, measure in measures.items()}
    if sweep is not None and scored:
        wanted = list(scored.values())
        estimates = (
            {} if settings.method == "none" else sweep_estimates(sweep, wanted, settings, cases)
        )
        for name, metric in scored.items():
            if reason := metric.why_undefined(sweep.at(0)._outcomes):
                records[name] = undefined(reason)
            elif metric in estimates:
                records[name] = as_record(estimates[metric])
            else:
                records[name] = {"value": score_value(sweep, metric, settings.prevalence)}
    return {name: records[name] for name in names}


def class_records(matrix: ConfusionMatrix, settings: Settings, cases: Cases | None) -> list[Record]:
    """Each class against the rest."""
    counts = matrix._grid.by_class.map(lambda cell: cell.tolist())
    metrics = [find_counted(name, "for each class") for name in PER_CLASS]
    intervals, rows = MatrixIntervals(matrix, settings, cases), range(len(matrix.labels))
    needs_resamples = settings.method == "bootstrap" or intervals.is_grouped
    if len(rows) == 2 or (needs_resamples and len(rows) <= _MOST_RESAMPLED_CLASSES):
        measures = [[Measure(metric, row=row) for row in rows] for metric in metrics]
        found = _measured(intervals, [m for column in measures for m in column], binary=False)
        columns = [[found[measure] for measure in column] for column in measures]
    else:
        columns = [_all_at_once(intervals, metric) for metric in metrics]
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


def as_record(estimate: Estimate) -> Record:
    """A defined estimate."""
    record = vars(estimate).copy()
    if not estimate.undefined_resamples:
        del record["undefined_resamples"]
    return record


def undefined(reason: str) -> Record:
    """The record of a metric that has no value."""
    return {"value": None, "undefined": reason}


def _measured(
    intervals: MatrixIntervals, measures: list[Measure], *, binary: bool
) -> dict[Measure, Record]:
    settings = intervals.settings
    uncertain = [
        measure
        for measure in measures
        if settings.method != "none"
        and not (settings.prevalence and measure.name in _SET_BY_PREVALENCE)
    ]
    estimates, records = intervals.of(uncertain), {}
    for measure in measures:
        estimate = estimates.get(measure)
        record = as_record(estimate) if estimate else {"value": float(measure.of(intervals.grid))}
        if math.isnan(record["value"]):
            record = undefined(measure.why_undefined(intervals.grid, binary=binary))
        records[measure] = record
    return records


def _all_at_once(intervals: MatrixIntervals, metric: CountMetric) -> list[Record]:
    by_class = intervals.grid.by_class
    values = metric.values(by_class)
    records: list[Record]
    if intervals.settings.method == "none" or intervals.is_grouped:
        records = [{"value": value} for value in values.tolist()]
    else:
        lows, highs, method = intervals.of_each_class(metric)
        ends = (
            np.minimum(lows, values).clip(0).tolist(),
            np.maximum(highs, values).clip(0, 1).tolist(),
        )
        records = [
            {"value": value, "low": low, "high": high, "method": method}
            for value, low, high in zip(values.tolist(), *ends, strict=True)
        ]
    for total in reversed(metric.needs):
        for row in np.flatnonzero(in_floats(total.formula, by_class) == 0):
            records[row] = undefined(total.if_zero_for_class or total.if_zero)
    return records
