"""The curves of a sweep. To add a kind, write its function and list it in `CURVES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from fourfold._decisions.choice import Choice
from fourfold._decisions.quantities import Cost
from fourfold._intervals.auc import roc_band
from fourfold._intervals.dispatch import estimate
from fourfold._kernels import Array
from fourfold._metrics.calibration import isotonic_fit
from fourfold._metrics.statistic import Statistic, count_metric, score_metric
from fourfold._render.plots import colors
from fourfold._render.plots.layer import DASHES, UNIT, Layer, Scores, joined_spans, reading
from fourfold._report.estimates import interval_text, interval_title
from fourfold._report.sections.calibration import RISKS, net_benefit, reliability_bins
from fourfold._support import number_format
from fourfold._support.wording import option
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError

_MOST_BANDS = 2


def roc(ax: Axes, scores: Scores) -> None:
    """Recall against the false positive rate. Tied scores make a slope, as they do in the area."""
    layer = Layer(ax, "roc", scores)
    label = _area("AUC", "roc_auc", scores, layer)
    layer.line("curve", *_at_every_threshold(scores.table, "fpr", "recall"), label=label)
    _band(layer, scores)
    _mark(layer, scores, "fpr", "recall", {"recall": "recall", "fpr": "FPR"})
    if layer.number == 1:
        layer.guide("chance", [0, 1], [0, 1], label="Chance")
    ax.set(xlim=UNIT, ylim=UNIT)
    band = f", with {interval_title(scores.settings)}s" if layer.parts("band") else ""
    layer.finish(f"ROC curve{band}", "False positive rate", "Recall (true positive rate)")


def precision_recall(ax: Axes, scores: Scores) -> None:
    """Precision against recall, in steps whose area is the average precision."""
    layer = Layer(ax, "precision_recall", scores)
    recall, precision = _at_every_threshold(scores.table, "recall", "precision")
    precision[0] = precision[1]  # the left end of the first step, not a made-up precision of 1
    label = _area("Average precision", "average_precision", scores, layer)
    layer.line("curve", recall, precision, label=label, drawstyle="steps-pre")
    _mark(layer, scores, "recall", "precision", {"recall": "recall", "precision": "precision"})
    prevalence = scores.value("prevalence")
    chance = f"Chance {number_format.decimal(prevalence)}"
    if prevalence and chance not in (line.get_label() for line in layer.parts("chance")):
        color = {"color": layer.color} if layer.number > 1 else {}
        layer.guide("chance", [0, 1], [prevalence] * 2, label=chance, **color)
    ax.set(xlim=UNIT, ylim=UNIT)
    layer.finish("Precision and recall", "Recall", "Precision")


def _at_every_threshold(table: ScoreTable, *names: str) -> list[Array]:
    """Unlike `Sweep.curve`, this begins at recall 0 even if a score is infinite, as areas do."""
    return [count_metric(name).values(table.counts.cumulative) for name in names]


def _area(title: str, name: str, scores: Scores, layer: Layer) -> str:
    statistic = Statistic.named(name)
    found = estimate([statistic], scores.evaluation, scores.settings)[statistic]
    remark = found.undefined or interval_text(statistic, found)
    text = f"{title} {number_format.decimal(found.value)}{f' ({remark})' if remark else ''}"
    return layer.named(text + layer.for_class.replace(" for", "\nfor", 1))


def _band(layer: Layer, scores: Scores) -> None:
    """The interval of the recall at each false positive rate. More than two would be a blur."""
    if layer.number > _MOST_BANDS:
        for band in layer.parts("band"):
            band.remove()
    elif scores.settings.method != "none" and all(scores.table.halves):
        layer.ax.fill_between(
            *roc_band(scores.evaluation, scores.settings),
            color=layer.color,
            alpha=0.15,
            linewidth=0,
            gid=layer.gid("band"),
        )


def _mark(layer: Layer, scores: Scores, across: str, up: str, titles: dict[str, str]) -> None:
    counts = scores.predicted or scores.counts
    x, y = (count_metric(name).value(counts) for name in (across, up))
    between = ", " if np.isfinite(x + y) else "\n"
    readings = between.join(f"{title} {reading(name, counts)}" for name, title in titles.items())
    label = scores.marked_as
    label += f"\n{readings}" if scores.name is None else ""
    layer.dot("point", x, y, label=label)
    for place, cutoff in enumerate(scores.cutoffs):
        x, y = (count_metric(name).value(scores.table.counts_at(cutoff)) for name in (across, up))
        layer.dot(f"cutoff-{place}", x, y)
        offset = (7, -11) if across == "fpr" else (-7, -11)
        layer.note(number_format.exact(cutoff), (x, y), offset)


def calibration(ax: Axes, scores: Scores) -> None:
    """A reliability diagram: ten bins with their intervals and counts, and an isotonic fit."""
    _check_probabilities(scores.table, "calibration")
    layer, bins = Layer(ax, "calibration", scores), reliability_bins(scores.table, scores.settings)
    error, largest = scores.table.value(score_metric("ece")), max(each.share for each in bins)
    promised = [each.promised for each in bins]
    ax.scatter(
        promised,
        [each.observed for each in bins],
        s=[15 + 100 * each.share / largest for each in bins],
        color=layer.color,
        edgecolor=colors.background(ax),
        zorder=3,
        label=layer.named(f"Ten bins, calibration error {number_format.decimal(error)}"),
        gid=layer.gid("point"),
    )
    lows, highs = [each.observed_low for each in bins], [each.observed_high for each in bins]
    ax.vlines(promised, lows, highs, color=layer.color, lw=1, alpha=0.6, gid=layer.gid("ends"))
    for bars in layer.parts("ends") if layer.number > _MOST_BANDS else ():
        bars.remove()
    for each in bins if scores.name is None else ():
        is_high = each.observed > 0.75
        end = (
            np.fmin(each.observed_low, each.observed)
            if is_high
            else np.fmax(each.observed_high, each.observed)
        )
        layer.note(_short_count(each.cases), (each.promised, end), (0, -10 if is_high else 4))
    layer.line("fit", *isotonic_fit(scores.table.counts), label="Isotonic fit", linewidth=1.2)
    if layer.number == 1:
        layer.guide("chance", [0, 1], [0, 1], label="Perfectly calibrated")
    ax.set(xlim=UNIT, ylim=UNIT)
    title = "Calibration" + (", with the cases in each bin" if scores.name is None else "")
    layer.finish(title, "Probability given", "Share that came true")


def _short_count(cases: int) -> str:
    if cases < 10_000:
        return f"{cases:,}"
    return f"{cases / 1000:.0f}k" if cases < 1_000_000 else f"{cases / 1e6:.1f}M"


def decision_curve(ax: Axes, scores: Scores) -> None:
    """The net benefit of acting on the scores, beside treating all and treating none."""
    _check_probabilities(scores.table, "decision_curve")
    layer, (by_scores, by_all) = (
        Layer(ax, "decision_curve", scores),
        net_benefit(scores.table),
    )
    layer.line("curve", RISKS, by_scores, label=layer.named(f"By the scores{layer.for_class}"))
    here = np.flatnonzero(
        (scores.threshold.value == RISKS) & (scores.evaluation.dataset.saving is None)
    )
    layer.dot("point", scores.threshold.value, by_scores[here[0]] if len(here) else np.nan)
    if layer.number == 1:
        layer.guide("all-chance", RISKS.tolist(), by_all.tolist(), label="Treat all")
        layer.guide("chance", [0, 1], [0, 0], label="Treat none", linestyle=":")
    most = scores.value("prevalence") or 1
    ax.set(xlim=UNIT, ylim=(-0.15 * most, 1.08 * most))
    layer.finish("Decision curve", "Risk at which one would treat", "Net benefit")


def coverage(ax: Axes, scores: Scores) -> None:
    """The accuracy of answering only the surest cases, for a sweep of being right by confidence."""
    layer = Layer(ax, "coverage", scores)
    answered, accuracy = map(scores.table.curve, ("flag_rate", "precision"))
    layer.line("curve", answered, accuracy)
    label = layer.named(f"All cases: accuracy {number_format.decimal(accuracy[-1])}")
    layer.dot("point", 1, accuracy[-1], label=label)
    ax.set(xlim=UNIT, ylim=UNIT)
    layer.finish("Accuracy against coverage", "Share of cases answered", "Accuracy")


def _check_probabilities(table: ScoreTable, kind: str) -> None:
    if reason := table.why_not_probabilities:
        raise InputError(f"{option('kind', kind)} cannot be drawn: {reason}. Use kind='roc'.")


_METRICS = {"recall": colors.CAUGHT, "precision": colors.FALSE_ALARM, "f1": colors.GREEN}
_FARTHEST = 1e300
"""Matplotlib's arithmetic overflows on an axis that is much longer."""


@dataclass(frozen=True)
class Stairs:
    """The threshold indexes along the axis. The i-th lasts from edge i to edge i + 1."""

    edges: Array
    indexes: slice
    low: float
    high: float

    @classmethod
    def of(cls, table: ScoreTable, threshold: float) -> Self:
        """Stairs that reach a little past the finite scores and the marked threshold."""
        scores = table.counts.scores
        ends = np.array([*scores[:2], *scores[-2:], threshold], np.float64)
        finite = ends[np.isfinite(ends)].clip(-_FARTHEST, _FARTHEST).tolist() or [0.0]
        low, high = min(finite), max(finite)
        margin = max((high - low) / 25 or abs(low) / 10 or 0.5, abs(low) * 1e-12)
        low, high = low - margin, high + margin
        first, last = (low, high) if table.lower_is_positive else (high, low)
        # No threshold on the axis gives the counts beyond an infinite score.
        start, stop = int(scores[0] == table.unreachable), len(scores)
        stop -= int(scores[-1] == -table.unreachable)
        edges = np.concatenate([[first], scores[start:stop], [last]], dtype=np.float64)
        return cls(edges.clip(low, high), slice(start, stop + 1), low, high)

    def draw(self, layer: Layer, part: str, values: Array, **style: Any) -> None:
        """Draw one value for each threshold index."""
        layer.line(part, self.edges, np.append(values, values[-1]), drawstyle="steps-post", **style)

    def place(self, threshold: float) -> float:
        """Where a threshold lies on the axis: at the end, if it is infinite."""
        return min(max(threshold, self.low), self.high)


def metrics(ax: Axes, scores: Scores) -> None:
    """Recall, precision and F1. Colours tell metrics apart, so dashes tell sweeps apart."""
    layer, stairs = (
        Layer(ax, "metrics", scores),
        Stairs.of(scores.table, scores.threshold.value),
    )
    x, dashes = stairs.place(scores.threshold.value), DASHES[(layer.number - 1) % len(DASHES)]
    label = f"{scores.noun} {scores.rule}"
    ax.axvline(x, color=colors.GREY, lw=1, ls=dashes, label=label, gid=layer.gid("point"))
    for name, color in _METRICS.items():
        metric = count_metric(name)
        label = layer.named(f"{metric.title} {reading(name, scores.counts)}")
        stairs.draw(
            layer,
            name,
            metric.values(scores.table.counts.cumulative[stairs.indexes]),
            color=color,
            linestyle=dashes,
            label=label,
        )
        layer.dot(f"{name}-dot", x, scores.value(name), color=color)
    ax.set_ylim(UNIT)
    _finish(layer, stairs, "Metrics by threshold", "Value")


def cost(ax: Axes, scores: Scores) -> None:
    """The total cost and its two parts, with every cheapest range of thresholds shaded."""
    layer, stairs = (
        Layer(ax, "cost", scores),
        Stairs.of(scores.table, scores.threshold.value),
    )
    choice, points = scores.threshold.choice, scores.threshold.points
    assert choice is not None
    assert points is not None
    prices = choice.goal.objective
    assert isinstance(prices, Cost)
    stairs.draw(layer, "total", prices.values(points[stairs.indexes]), label=layer.named("Total"))
    if layer.number == 1:
        costs = prices.cells(points[stairs.indexes])
        for part, title, cell, color in (
            ("misses-part", "Misses", "fn", colors.MISSED),
            ("alarms-part", "False alarms", "fp", colors.FALSE_ALARM),
        ):
            each = (
                "their own cost"
                if cell in prices.by_row
                else number_format.amount(getattr(prices, cell))
            )
            label = f"{title}, at {each} each"
            style = {"color": color, "linewidth": 1.1, "zorder": 1.9, "label": label}
            stairs.draw(layer, part, getattr(costs, cell), **style)
    else:
        for artist in layer.parts("-part"):
            artist.remove()  # sweeps are compared by their totals

    ties = np.array(choice.ties.bounds, np.float64).clip(stairs.low, stairs.high)
    ax.broken_barh(
        [(low, high - low) for low, high in joined_spans(ties, stairs.high - stairs.low)],
        (0, 1),
        transform=ax.get_xaxis_transform(),
        facecolor=(layer.color, 0.15),
        edgecolor=(layer.color, 0.45),  # the outline keeps the narrowest range in sight
        linewidth=0.8,
        label=layer.named(f"{_what_is_shaded(choice)}: cost {number_format.amount(choice.value)}"),
        gid=layer.gid("cheapest"),
    )
    total = prices.value(points[scores.table.index_of(scores.threshold.value)])
    label = f"{scores.noun} {scores.rule}: cost {number_format.amount(total)}"
    layer.dot("point", stairs.place(scores.threshold.value), total, label=layer.named(label))
    highest = max(np.max(line.get_ydata()) for line in ax.lines if line in layer.parts("total"))
    ax.set_ylim(-0.02 * (highest or 1), 1.04 * (highest or 1))
    _finish(layer, stairs, "Cost by threshold", "Cost")


def _what_is_shaded(choice: Choice) -> str:
    if not choice.is_feasible:
        return "Not guaranteed" if choice.shortage else "Closest to the requirements"
    return "Cheapest thresholds allowed" if choice.goal.requirements else "Cheapest thresholds"


def _finish(layer: Layer, stairs: Stairs, title: str, up: str) -> None:
    low, high = layer.ax.get_xlim() if layer.number > 1 else (stairs.low, stairs.high)
    layer.ax.set_xlim(min(low, stairs.low), max(high, stairs.high))
    layer.ax.locator_params(axis="x", nbins=6)
    layer.finish(title, "Threshold", up)


CURVES: dict[str, Callable[[Axes, Scores], None]] = {
    "roc": roc,
    "precision_recall": precision_recall,
    "metrics": metrics,
    "cost": cost,
    "calibration": calibration,
    "decision_curve": decision_curve,
    "coverage": coverage,
}
