"""Pictures of scores that claim to be probabilities."""

import numpy as np
from matplotlib.axes import Axes

from fourfold._analysis.calibration import RISKS, isotonic_fit, net_benefit
from fourfold._metrics.probability import Reliability
from fourfold._render.plots import colors
from fourfold._render.plots.layer import UNIT, Layer
from fourfold._render.plots.lettering import Lettering
from fourfold._render.plots.point import Point
from fourfold._report import figures
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError


def calibration(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """A reliability diagram: ten bins, each as large as its share of cases, and an isotonic fit."""
    _check_probabilities(sweep, "calibration")
    layer, bins = Layer(ax, "calibration", sweep, lettering), Reliability.of(sweep._steps)
    filled = bins.mass > 0
    ax.scatter(
        bins.promised[filled],
        bins.observed[filled],
        s=15 + 160 * bins.mass[filled] / bins.mass.max(),
        color=layer.color,
        edgecolor=colors.background(ax),
        zorder=3,
        label=f"Ten bins, calibration error {figures.decimal(sweep.metric('ece'))}",
        gid=layer.gid("point"),
    )
    layer.line("fit", *isotonic_fit(sweep._steps), label="Isotonic fit", linewidth=1.2)
    if layer.number == 1:
        layer.guide("chance", [0, 1], [0, 1], label="Perfectly calibrated")
    ax.set(xlim=UNIT, ylim=UNIT)
    layer.finish("Calibration", "Probability given", "Share that came true")


def decision_curve(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """The net benefit of acting on the scores, beside treating all and treating none."""
    _check_probabilities(sweep, "decision_curve")
    layer, (by_scores, by_all) = Layer(ax, "decision_curve", sweep, lettering), net_benefit(sweep)
    layer.line("curve", RISKS, by_scores, label=f"By the scores{layer.for_class}")
    here = np.flatnonzero(point.threshold == RISKS)
    layer.dot("point", point.threshold, by_scores[here[0]] if len(here) else np.nan)
    if layer.number == 1:
        layer.guide("all-chance", RISKS.tolist(), by_all.tolist(), label="Treat all")
        layer.guide("chance", [0, 1], [0, 0], label="Treat none", linestyle=":")
    most = point.counts.metric("prevalence") or 1
    ax.set(xlim=UNIT, ylim=(-0.15 * most, 1.08 * most))
    layer.finish("Decision curve", "Risk at which one would treat", "Net benefit")


def coverage(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """The accuracy of answering only the surest cases, for a sweep of being right by confidence."""
    layer = Layer(ax, "coverage", sweep, lettering)
    answered, accuracy = sweep.curve("flag_rate", "precision")
    layer.line("curve", answered, accuracy)
    layer.dot(
        "point", 1, accuracy[-1], label=f"All cases: accuracy {figures.decimal(accuracy[-1])}"
    )
    ax.set(xlim=UNIT, ylim=UNIT)
    layer.finish("Accuracy against coverage", "Share of cases answered", "Accuracy")


def _check_probabilities(sweep: Sweep, kind: str) -> None:
    if reason := sweep._why_not_probabilities:
        raise InputError(f"kind={kind!r} cannot be drawn: {reason}. Use kind='roc'.")
