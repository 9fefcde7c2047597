"""The confidence interval of one metric of a counted table."""

import math
from dataclasses import replace
from typing import Literal

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._input.sources.saved_tables import predictions_of_table
from fourfold._intervals.dispatch import estimate, suits
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._metrics.statistic import Statistic, count_metric, score_metric
from fourfold._options import Options
from fourfold._support.wording import check_choice
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.counts import Counts, as_confusion_table
from fourfold._tables.matrix import ConfusionMatrix, statistic_of_matrix
from fourfold._tables.scores import ScoreTable
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import storage_of
from fourfold.errors import InputError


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
    """A metric with its confidence interval, the same that a report on these cases gives.

    Args:
        table: A ConfusionMatrix, a Sweep or Counts.
        name: The metric, as for the table's `metric`.
        level: How often such an interval should hold the true value.
        method: By default Wilson's for a proportion and for F1, the log method for a likelihood
            ratio, DeLong's for ROC AUC, the delta method for other metrics of scores, and otherwise
            a bootstrap of the counts. Where that has no width or covers too seldom, the result
            names another. "delong" is DeLong's symmetric interval, however few the cases.
        average: As for `ConfusionMatrix.metric`.
        label: As for `ConfusionMatrix.metric`.
        prevalence: Adjust the metric to this share of positives.
        seed: The seed of the resampling.
        resamples: How many resamples to draw. The default is 1,000, or fewer for a huge table.

    Returns:
        The value, the two ends and the name of the method.

    Examples:
        >>> recall = interval(Counts(tp=81, fp=0, fn=182, tn=1), "recall", method="exact")
        >>> round(recall.low, 4), round(recall.high, 4)
        (0.2527, 0.3676)
    """
    check_choice("method", method, ("wilson", "exact", "delong", "newcombe", "bootstrap"))
    options = Options.read(
        {"level": level, "prevalence": prevalence, "seed": seed, "resamples": resamples}
    )
    storage, statistic = _storage_and_statistic(table, name, average, label)
    predictions = predictions_of_table(storage, options)
    # A sweep's metrics do not depend on the threshold, so any will do.
    threshold = 0 if isinstance(table, Sweep) else None
    evaluation = Evaluation(predictions, threshold)
    if method is not None and not suits(method, statistic, evaluation):
        raise InputError(
            f"method={method!r} does not suit {name} here. Leave it out, or use 'bootstrap'."
        )
    settings = replace(Settings.from_options(options), method=method)
    result = estimate([statistic], evaluation, settings)[statistic]
    if math.isnan(result.low) and not result.undefined:  # without cases, any value is possible
        return bounded(result.value, statistic.metric.range, statistic.metric.range, "none")
    return result


def _storage_and_statistic(
    table: object,
    name: str,
    average: Literal["macro", "micro", "weighted"] | None,
    label: Label | None,
) -> tuple[ConfusionTable | ScoreTable, Statistic]:
    """The internal table behind a public one, and the statistic that the arguments name."""
    if isinstance(table, ConfusionMatrix):
        storage = storage_of(table)
        return storage, statistic_of_matrix(storage.classes, name, average, label)
    if not isinstance(table, Sweep | Counts):
        raise InputError(
            f"interval takes a ConfusionMatrix, a Sweep or Counts, not {type(table).__name__}. "
            "Count the rows into one first."
        )
    if average is not None or label is not None:
        raise InputError("average= and label= are for a ConfusionMatrix. Leave them out.")
    if isinstance(table, Sweep):
        return storage_of(table), Statistic(score_metric(name))
    return as_confusion_table(table), Statistic(count_metric(name, "on Counts"))
