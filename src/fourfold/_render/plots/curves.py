"""The curves of a sweep. To add a kind, write its function and list it in `CURVES`."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from fourfold._kernels import Array
from fourfold._metrics.names import find, find_counted
from fourfold._render.plots.layer import UNIT, Layer
from fourfold._render.plots.lettering import Lettering
from fourfold._render.plots.point import Point
from fourfold._render.plots.probabilities import calibration, coverage, decision_curve
from fourfold._render.plots.thresholds import cost, metrics
from fourfold._report import figures
from fourfold._tables.sweep import Sweep


def roc(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """Recall against the false positive rate. Tied scores make a slope, as they do in the area."""
    layer = Layer(ax, "roc", sweep, lettering)
    label = _area("AUC", "roc_auc", sweep, point, layer)
    layer.line("curve", *_in_every_state(sweep, "fpr", "recall"), label=label)
    _mark(layer, point, "fpr", "recall", {"recall": "recall", "fpr": "FPR"})
    if layer.number == 1:
        layer.guide("chance", [0, 1], [0, 1], label="Chance")
    ax.set(xlim=UNIT, ylim=UNIT)
    layer.finish("ROC curve", "False positive rate", "Recall (true positive rate)")


def precision_recall(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """Precision against recall, in steps whose area is the average precision."""
    layer = Layer(ax, "precision_recall", sweep, lettering)
    recall, precision = _in_every_state(sweep, "recall", "precision")
    precision[0] = precision[1]  # the left end of the first step, not a made-up precision of 1
    label = _area("Average precision", "average_precision", sweep, point, layer)
    layer.line("curve", recall, precision, label=label, drawstyle="steps-pre")
    _mark(layer, point, "recall", "precision", {"recall": "recall", "precision": "precision"})
    prevalence = point.counts.metric("prevalence")
    chance = f"Chance {figures.decimal(prevalence)}"
    if prevalence and chance not in (line.get_label() for line in layer.parts("chance")):
        color = {"color": layer.color} if layer.number > 1 else {}
        layer.guide("chance", [0, 1], [prevalence] * 2, label=chance, **color)
    ax.set(xlim=UNIT, ylim=UNIT)
    layer.finish("Precision and recall", "Recall", "Precision")


CURVES: dict[str, Callable[[Axes, Sweep, Point, Lettering], None]] = {
    "roc": roc,
    "precision_recall": precision_recall,
    "metrics": metrics,
    "cost": cost,
    "calibration": calibration,
    "decision_curve": decision_curve,
    "coverage": coverage,
}


def _in_every_state(sweep: Sweep, *names: str) -> list[Array]:
    """Unlike `Sweep.curve`, this begins at recall 0 even if a score is infinite, as areas do."""
    return [find_counted(name).values(sweep._steps.outcomes) for name in names]


def _area(title: str, name: str, sweep: Sweep, point: Point, layer: Layer) -> str:
    area = sweep.metric(name)
    label = f"{title} {figures.decimal(area)}{layer.for_class}"
    reason = find(name)[0].why_undefined(point.counts._outcomes) if np.isnan(area) else None
    return f"{label} ({reason})" if reason else label


def _mark(layer: Layer, point: Point, across: str, up: str, titles: dict[str, str]) -> None:
    x, y = point.counts.metric(across), point.counts.metric(up)
    between = ", " if np.isfinite(x + y) else "\n"
    readings = between.join(f"{title} {point.reading(name)}" for name, title in titles.items())
    layer.dot("point", x, y, label=f"Score {point.rule}\n{readings}")
