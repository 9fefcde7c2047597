"""The records of the metrics that a matrix or a sweep gives."""

import math
from collections.abc import Sequence

from fourfold._analysis.calibration import probability_estimate
from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Settings
from fourfold._analysis.matrix_intervals import MatrixIntervals
from fourfold._analysis.sweep_intervals import score_value, sweep_estimates
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.measure import Measure
from fourfold._metrics.names import find, find_scored
from fourfold._report.records import Record, as_record, undefined
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep

_SET_BY_PREVALENCE = ("prevalence", "baseline_accuracy")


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
    found = measure_records(intervals, list(measures.values()), binary=is_binary)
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
        reason = sweep._why_not_probabilities if is_probability else metric.why_undefined(totals)
        if reason:
            records[metric] = undefined(reason)
        elif settings.method == "none":
            records[metric] = {"value": score_value(sweep, metric, settings.prevalence)}
        elif isinstance(metric, ProbabilityMetric):
            records[metric] = as_record(probability_estimate(sweep, metric, settings, cases))
    rest = [metric for metric in metrics if metric not in records]
    estimates = sweep_estimates(sweep, rest, settings, cases)
    return records | {metric: as_record(estimate) for metric, estimate in estimates.items()}


def measure_records(
    intervals: MatrixIntervals, measures: list[Measure], *, binary: bool
) -> dict[Measure, Record]:
    """Measures of a matrix. Those that are resampled share their resamples."""
    settings = intervals.settings
    uncertain = [
        measure
        for measure in measures
        if settings.method != "none"
        and (measure.metric.is_ratio or measure.average)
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
