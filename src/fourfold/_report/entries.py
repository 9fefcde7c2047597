"""The metrics of a report, each as a small record."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fourfold._analysis.calibration import probability_estimate
from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Estimate, Settings
from fourfold._analysis.matrix_intervals import MatrixIntervals
from fourfold._analysis.sweep_intervals import score_value, sweep_estimates
from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric, MatrixMetric, ProbabilityMetric, ScoreMetric
from fourfold._metrics.measure import Measure
from fourfold._metrics.names import AVERAGES, find, find_counted, find_scored
from fourfold._metrics.outcomes import CELLS, Outcomes, in_floats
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
_OF_PROBABILITIES = ("macro_roc_auc", "macro_average_precision", "brier", "log_loss", "ece")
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
    if "shape" in model:
        names.append("jaccard" if "positive" in model else "macro_jaccard")
    defined = [name for name, record in model["metrics"].items() if record["value"] is not None]
    names += [name for name in defined if name.startswith("top_")][-1:]
    names += [name for name in _OF_PROBABILITIES if name in defined]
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
        name: find_scored(name)
        for name in names
        if sweep is not None and isinstance(find(name)[0], ScoreMetric)
    }
    measures = {name: matrix._measure(name) for name in names if name not in scored}
    intervals = MatrixIntervals(matrix, settings, cases)
    is_binary = matrix._classes.positive is not None
    found = _measured(intervals, list(measures.values()), binary=is_binary)
    records = {name: found[measure] for name, measure in measures.items()}
    if sweep is not None:
        found_scored = score_records(list(scored.values()), sweep, settings, cases)
        records |= {name: found_scored[metric] for name, metric in scored.items()}
    return {name: records[name] for name in names}


def score_records(
    metrics: Sequence[ScoreMetric], sweep: Sweep, settings: Settings, cases: Cases | None
) -> dict[ScoreMetric, Record]:
    """Metrics of the scores at all thresholds."""
    records, totals = {}, sweep.at(0)._outcomes
    for metric in metrics:
        is_probability = isinstance(metric, ProbabilityMetric)
        if (
            reason := sweep._why_not_probabilities
            if is_probability
            else metric.why_undefined(totals)
        ):
            records[metric] = undefined(reason)
        elif settings.method == "none":
            records[metric] = {"value": score_value(sweep, metric, settings.prevalence)}
        elif isinstance(metric, ProbabilityMetric):
            records[metric] = as_record(probability_estimate(sweep, metric, settings, cases))
    rest = sweep_estimates(
        sweep, [metric for metric in metrics if metric not in records], settings, cases
    )
    return records | {metric: as_record(estimate) for metric, estimate in rest.items()}


def class_records(matrix: ConfusionMatrix, settings: Settings, cases: Cases | None) -> list[Record]:
    """Each class against the rest."""
    metrics = {name: find_counted(name) for name in PER_CLASS}
    intervals, rows = MatrixIntervals(matrix, settings, cases), range(len(matrix.labels))
    needs_resamples = settings.method == "bootstrap" or intervals.is_grouped
    if len(rows) == 2 or (needs_resamples and len(rows) <= _MOST_RESAMPLED_CLASSES):
        measures = {
            name: [Measure(metric, row=row) for row in rows] for name, metric in metrics.items()
        }
        found = _measured(
            intervals, [m for column in measures.values() for m in column], binary=False
        )
        columns = {
            name: [found[measure] for measure in column] for name, column in measures.items()
        }
    else:
        has_ends = settings.method != "none" and not intervals.is_grouped
        columns = {
            name: class_column(
                metric,
                intervals.grid.by_class,
                intervals.of_each_class(metric) if has_ends else None,
            )
            for name, metric in metrics.items()
        }
    return class_entries(matrix.labels, matrix._grid.by_class, columns)


def class_entries(
    labels: Sequence[Label], by_class: Outcomes, columns: dict[str, list[Record]]
) -> list[Record]:
    """Each class's counts, with its record from each column."""
    counts = by_class.map(lambda cell: cell.tolist())
    return [
        {
            "label": label,
            "support": counts.tp[row] + counts.fn[row],
            "predicted": counts.tp[row] + counts.fp[row],
            **{cell: getattr(counts, cell)[row] for cell in CELLS},
            "metrics": {name: column[row] for name, column in columns.items()},
        }
        for row, label in enumerate(labels)
    ]


def class_column(
    metric: CountMetric, by_class: Outcomes, ends: tuple[Array, Array, str] | None
) -> list[Record]:
    """One metric's record for every class, with the low and high ends and their method if given."""
    values = metric.values(by_class)
    records: list[Record]
    if ends is None:
        records = [{"value": value} for value in values.tolist()]
    else:
        lows, highs = np.minimum(ends[0], values).clip(0), np.maximum(ends[1], values).clip(0, 1)
        records = [
            {"value": value, "low": low, "high": high, "method": ends[2]}
            for value, low, high in zip(values.tolist(), lows.tolist(), highs.tolist(), strict=True)
        ]
    for total in reversed(metric.needs):
        for row in np.flatnonzero(in_floats(total.formula, by_class) == 0):
            records[row] = undefined(total.if_zero_for_class or total.if_zero)
    return records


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
        and measure.name != "flagged"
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
