"""How sure a metric is."""

import math
from typing import Literal

from fourfold._analysis.calibration import probability_estimate
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.matrix_intervals import MatrixIntervals
from fourfold._analysis.prevalence import check_restatable
from fourfold._analysis.sweep_intervals import sweep_estimates
from fourfold._columns.labels import Label
from fourfold._metrics.entry import ProbabilityMetric
from fourfold._metrics.names import find_counted, find_scored
from fourfold._tables.binary import matrix_of
from fourfold._tables.counts import Counts
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import check_choice
from fourfold.errors import InputError

_METHODS = ("wilson", "exact", "delong", "newcombe", "bootstrap")


def interval(
    table: ConfusionMatrix | Sweep | Counts,
    name: str,
    *,
    level: float = 0.95,
    method: Literal["wilson", "exact", "delong", "newcombe", "bootstrap"] | None = None,
    average: Literal["macro", "micro", "weighted"] | None = None,
    label: Label | None = None,
    prevalence: float | None = None,
    seed: int = 0,
    resamples: int | None = None,
) -> Estimate:
    """A metric with its confidence interval.

    Args:
        table: A ConfusionMatrix, a Sweep or Counts.
        name: The metric, as for the table's `metric`.
        level: How often such an interval should hold the true value.
        method: By default Wilson's for a proportion, the log method for a likelihood ratio,
            DeLong's for ROC AUC, and otherwise a bootstrap of the counts. Where that has no width
            or covers too seldom, the result names another.
            "newcombe" is safer for the ROC AUC of few positives.
        average: As for `ConfusionMatrix.metric`.
        label: As for `ConfusionMatrix.metric`.
        prevalence: Restate the metric for this share of positives.
        seed: The seed of the resampling.
        resamples: How many resamples to draw. The default is 1,000, or fewer for a huge table.

    >>> estimate = interval(Counts(tp=81, fp=0, fn=182, tn=1), "recall", method="exact")
    >>> round(estimate.low, 4), round(estimate.high, 4)
    (0.2527, 0.3676)
    """
    check_choice("method", method, _METHODS)
    settings = Settings.read(method, seed, resamples, prevalence, level)
    if not isinstance(table, ConfusionMatrix | Sweep | Counts):
        raise InputError(
            f"interval takes a ConfusionMatrix, a Sweep or Counts, not {type(table).__name__}. "
            "Count the rows into one first."
        )
    if not isinstance(table, ConfusionMatrix) and (average is not None or label is not None):
        raise InputError("average= and label= are for a ConfusionMatrix. Leave them out.")
    if isinstance(table, Sweep):
        metric = find_scored(name)
        if prevalence is not None:
            check_restatable(table.at(0)._outcomes)
        if isinstance(metric, ProbabilityMetric):
            if method is not None:
                raise InputError(f"method={method!r} does not suit {name}. Leave it out.")
            return probability_estimate(table, metric, settings, None)
        _check_method(method, "delong" if metric.name == "roc_auc" else "bootstrap", name)
        return sweep_estimates(table, [metric], settings)[metric]

    if isinstance(table, Counts):
        counted = find_counted(name, "on Counts")
        if not any(vars(table._outcomes).values()):
            unknown, within = (math.nan, math.nan), (counted.low, counted.high)
            return bounded(table.metric(name), unknown, within, method or "wilson")
        table = matrix_of(table)
    if prevalence is not None:
        check_restatable(table._outcomes)
    intervals, measure = MatrixIntervals(table, settings), table._measure(name, average, label)
    _check_method(method, intervals.method_for(measure), name)
    return intervals.of([measure])[measure]


def _check_method(asked: str | None, usual: str, name: str) -> None:
    if asked not in (None, usual, "bootstrap") and (asked, usual) != ("newcombe", "delong"):
        raise InputError(
            f"method={asked!r} does not suit {name} here. Leave it out, or use 'bootstrap'."
        )
