"""The records of each class against the rest."""

from collections.abc import Sequence

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Settings
from fourfold._analysis.matrix_intervals import MatrixIntervals
from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.measure import Measure
from fourfold._metrics.names import find_counted
from fourfold._metrics.outcomes import CELLS, Outcomes, in_floats
from fourfold._report.metrics import measure_records
from fourfold._report.records import Record, undefined
from fourfold._report.selection import PER_CLASS
from fourfold._tables.matrix import ConfusionMatrix

_MOST_RESAMPLED_CLASSES = 100


def class_records(matrix: ConfusionMatrix, settings: Settings, cases: Cases | None) -> list[Record]:
    """Each class's counts and metrics."""
    metrics = [find_counted(name) for name in PER_CLASS]
    intervals, rows = MatrixIntervals(matrix, settings, cases), range(len(matrix.labels))
    needs_resamples = settings.method == "bootstrap" or intervals.is_grouped
    if len(rows) == 2 or (needs_resamples and len(rows) <= _MOST_RESAMPLED_CLASSES):
        measures = [Measure(metric, row=row) for metric in metrics for row in rows]
        found = measure_records(intervals, measures, binary=False)
        columns = {m.name: [found[Measure(m, row=row)] for row in rows] for m in metrics}
    else:
        has_ends, columns = settings.method != "none" and not intervals.is_grouped, {}
        for metric in metrics:
            ends = intervals.of_each_class(metric) if has_ends else None
            columns[metric.name] = class_column(metric, intervals.grid.by_class, ends)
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
    for row in np.flatnonzero(np.isnan(values)):  # unless an empty total explains it below
        records[row] = undefined("its weights vanish beside the largest")
    for total in reversed(metric.needs):
        for row in np.flatnonzero(in_floats(total.formula, by_class) == 0):
            records[row] = undefined(total.if_zero_for_class or total.if_zero)
    return records


def commonest_class(model: Record) -> object:
    """The class that the baseline always answers."""
    if "target_prevalence" in model:
        is_commoner = model["target_prevalence"] > 0.5
        return next(c for c in model["labels"] if (c == model["positive"]) == is_commoner)
    return max(model["classes"], key=lambda entry: entry["support"])["label"]
