"""The curves of a binary score. To add a kind, write its function and list it in `CURVES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from fourfold._decisions.choice import Choice
from fourfold._decisions.quantities import Cost
from fourfold._intervals.auc import roc_band
from fourfold._intervals.calibration import reliability_bins
from fourfold._intervals.dispatch import estimate
from fourfold._kernels import Array
from fourfold._metrics.calibration import isotonic_fit
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import Statistic, count_metric, score_metric
from fourfold._render.plots import colors
from fourfold._render.plots.layer import DASHES, RATE_LIMITS, Layer, Scores, metric_text
from fourfold._render.plots.thinning import merge_close_spans
from fourfold._report.estimates import interval_text, interval_title
from fourfold._report.sections.calibration import RISKS, net_benefit
from fourfold._support import number_format
from fourfold._support.wording import option
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError

_MAX_BANDS = 2
"""Intervals are drawn for at most this many curves on one Axes. More would be a blur."""


def draw_roc(ax: Axes, scores: Scores) -> None:
    """Draw recall against the false positive rate. Tied scores make a slope, as in the AUC."""
    layer = Layer(ax, "roc", scores)
    label = _area_label("AUC", "roc_auc", scores, layer)
    layer.line("curve", *_metrics_by_threshold(scores.table, "fpr", "recall"), label=label)
    _draw_roc_band(layer, scores)
    _mark_thresholds(layer, scores, "fpr", "recall", {"recall": "recall", "fpr": "FPR"})
    if layer.number == 1:
        layer.reference_line("chance", [0, 1], [0, 1], label="Chance")
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS)
    band = f", with {interval_title(scores.settings)}s" if layer.artists("band") else ""
    layer.finish(f"ROC curve{band}", "False positive rate", "Recall (true positive rate)")


def draw_precision_recall(ax: Axes, scores: Scores) -> None:
    """Draw precision against recall, in steps whose area is the average precision."""
    layer = Layer(ax, "precision_recall", scores)
    recall, precision = _metrics_by_threshold(scores.table, "recall", "precision")
    precision[0] = precision[1]  # the left end of the first step, not a made-up precision of 1
    label = _area_label("Average precision", "average_precision", scores, layer)
    layer.line("curve", recall, precision, label=label, drawstyle="steps-pre")
    _mark_thresholds(
        layer, scores, "recall", "precision", {"recall": "recall", "precision": "precision"}
    )
    prevalence = scores.value("prevalence")
    chance = f"Chance {number_format.decimal(prevalence)}"
    already_drawn = [line.get_label() for line in layer.artists("chance")]
    if prevalence and chance not in already_drawn:
        color = {"color": layer.color} if layer.number > 1 else {}
        layer.reference_line("chance", [0, 1], [prevalence] * 2, label=chance, **color)
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS)
    layer.finish("Precision and recall", "Recall", "Precision")


def _metrics_by_threshold(table: ScoreTable, *names: str) -> list[Array]:
    """The values of each named metric at every threshold, from flagging nothing to flagging all.

    Unlike `Sweep.curve`, these begin at recall 0 even if a score is infinite, as the areas do.
    """
    return [count_metric(name).values(table.counts.cumulative) for name in names]


def _area_label(title: str, name: str, scores: Scores, layer: Layer) -> str:
    """The legend's label for a curve: `title`, then the area metric `name` with its interval."""
    statistic = Statistic.named(name)
    area = estimate([statistic], scores.evaluation, scores.settings)[statistic]
    text = f"{title} {number_format.decimal(area.value)}"
    remark = area.undefined or interval_text(statistic, area)
    if remark:
        text += f" ({remark})"
    return layer.legend_label(text + layer.class_suffix.replace(" for", "\nfor", 1))


def _draw_roc_band(layer: Layer, scores: Scores) -> None:
    """Shade the interval of recall along a ROC curve. Past `_MAX_BANDS`, remove every band."""
    if layer.number > _MAX_BANDS:
        for band in layer.artists("band"):
            band.remove()
    elif scores.settings.method != "none" and all(scores.table.sorted_by_class):
        layer.ax.fill_between(
            *roc_band(scores.evaluation, scores.settings),
            color=layer.color,
            alpha=0.15,
            linewidth=0,
            gid=layer.gid("band"),
        )


def _mark_thresholds(
    layer: Layer, scores: Scores, x_metric: str, y_metric: str, titles: dict[str, str]
) -> None:
    """Put a dot on a curve at the report's operating point, and at each further cut-off.

    `titles` names the metrics whose values at the operating point the legend gives.
    """

    def point_at(counts: CountArrays) -> tuple[float, float]:
        """Where on the curve these four counts lie."""
        return count_metric(x_metric).value(counts), count_metric(y_metric).value(counts)

    counts = scores.counts if scores.predicted is None else scores.predicted
    x, y = point_at(counts)
    label = scores.marked_as
    if scores.name is None:
        separator = ", " if np.isfinite(x + y) else "\n"  # an undefined value has a long reason
        values = [f"{title} {metric_text(name, counts)}" for name, title in titles.items()]
        label += "\n" + separator.join(values)
    layer.dot("point", x, y, label=label)
    offset = (7, -11) if x_metric == "fpr" else (-7, -11)
    for index, cutoff in enumerate(scores.cutoffs):
        x, y = point_at(scores.table.counts_at(cutoff))
        layer.dot(f"cutoff-{index}", x, y)
        layer.annotate(number_format.all_digits(cutoff), (x, y), offset)


def draw_calibration(ax: Axes, scores: Scores) -> None:
    """Draw a reliability diagram: ten bins with their intervals and counts, and an isotonic fit."""
    _check_probabilities(scores.table, "calibration")
    layer = Layer(ax, "calibration", scores)
    bins = reliability_bins(scores.evaluation, scores.settings)
    error = scores.table.value(score_metric("ece"))
    largest_share = max(bin_.share for bin_ in bins)
    mean_probabilities = [bin_.promised for bin_ in bins]
    ax.scatter(
        mean_probabilities,
        [bin_.observed for bin_ in bins],
        s=[15 + 100 * bin_.share / largest_share for bin_ in bins],
        color=layer.color,
        edgecolor=colors.background(ax),
        zorder=3,
        label=layer.legend_label(f"Ten bins, calibration error {number_format.decimal(error)}"),
        gid=layer.gid("point"),
    )
    lows = [bin_.observed_low for bin_ in bins]
    highs = [bin_.observed_high for bin_ in bins]
    ax.vlines(
        mean_probabilities, lows, highs, color=layer.color, lw=1, alpha=0.6, gid=layer.gid("ends")
    )
    if layer.number > _MAX_BANDS:
        for bars in layer.artists("ends"):
            bars.remove()
    if scores.name is None:
        for bin_ in bins:
            # The count goes above the bin's interval, or below it near the top of the plot.
            if bin_.observed > 0.75:
                y = np.fmin(bin_.observed_low, bin_.observed)
                offset = (0, -10)
            else:
                y = np.fmax(bin_.observed_high, bin_.observed)
                offset = (0, 4)
            layer.annotate(_short_count(bin_.cases), (bin_.promised, y), offset)
    layer.line("fit", *isotonic_fit(scores.table.counts), label="Isotonic fit", linewidth=1.2)
    if layer.number == 1:
        layer.reference_line("chance", [0, 1], [0, 1], label="Perfectly calibrated")
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS)
    title = "Calibration" + (", with the cases in each bin" if scores.name is None else "")
    layer.finish(title, "Probability given", "Share that came true")


def _short_count(cases: int) -> str:
    """A number of cases in few characters, such as 9,500, 12k or 1.2M."""
    if cases < 10_000:
        return f"{cases:,}"
    return f"{cases / 1000:.0f}k" if cases < 1_000_000 else f"{cases / 1e6:.1f}M"


def draw_decision_curve(ax: Axes, scores: Scores) -> None:
    """Draw the net benefit of acting on the scores, beside treating all and treating none.

    Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating prediction
    models".
    """
    _check_probabilities(scores.table, "decision_curve")
    layer = Layer(ax, "decision_curve", scores)
    model_benefit, treat_all_benefit = net_benefit(scores.table)
    layer.line(
        "curve",
        RISKS,
        model_benefit,
        label=layer.legend_label(f"By the scores{layer.class_suffix}"),
    )
    threshold = scores.threshold.value
    marked_benefit = np.nan
    if threshold in RISKS and not scores.evaluation.predictions.is_ranked_by_saving:
        marked_benefit = model_benefit[threshold == RISKS][0]
    layer.dot("point", threshold, marked_benefit)
    if layer.number == 1:
        layer.reference_line(
            "all-chance", RISKS.tolist(), treat_all_benefit.tolist(), label="Treat all"
        )
        layer.reference_line("chance", [0, 1], [0, 0], label="Treat none", linestyle=":")
    max_benefit = scores.value("prevalence") or 1
    ax.set(xlim=RATE_LIMITS, ylim=(-0.15 * max_benefit, 1.08 * max_benefit))
    layer.finish("Decision curve", "Risk at which one would treat", "Net benefit")


def draw_coverage(ax: Axes, scores: Scores) -> None:
    """Draw the accuracy of answering only the most confident cases, against the share answered.

    In `scores`, the score is the confidence and a positive is a correct prediction.
    """
    layer = Layer(ax, "coverage", scores)
    answered = scores.table.curve("flag_rate")
    accuracy = scores.table.curve("precision")
    layer.line("curve", answered, accuracy)
    label = layer.legend_label(f"All cases: accuracy {number_format.decimal(accuracy[-1])}")
    layer.dot("point", 1, accuracy[-1], label=label)
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS)
    layer.finish("Accuracy against coverage", "Share of cases answered", "Accuracy")


def _check_probabilities(table: ScoreTable, kind: str) -> None:
    """Refuse to draw this `kind` of curve from scores that are not probabilities."""
    if reason := table.why_not_probabilities:
        raise InputError(f"{option('kind', kind)} cannot be drawn: {reason}. Use kind='roc'.")


_METRIC_COLORS = {"recall": colors.CAUGHT, "precision": colors.FALSE_ALARM, "f1": colors.GREEN}
_MAX_AXIS_LIMIT = 1e300
"""Matplotlib's arithmetic overflows on an axis that is much longer."""


@dataclass(frozen=True)
class ThresholdAxis:
    """An x axis of thresholds from `low` to `high`, along which a metric is a step function."""

    edges: Array
    """The ends of the steps. Step i runs from edge i to edge i + 1."""
    indexes: slice
    """The rows of the table's cumulative counts that the steps show, one a step."""
    low: float
    high: float

    @classmethod
    def from_table(cls, table: ScoreTable, threshold: float) -> Self:
        """An axis that runs a little past the table's finite scores and the marked threshold."""
        scores = table.counts.scores
        low, high = _padded_limits(np.array([*scores[:2], *scores[-2:], threshold], np.float64))
        first, last = (low, high) if table.lower_is_positive else (high, low)
        # No threshold on the axis gives the counts beyond an infinite score.
        start = 1 if scores[0] == table.infinite_threshold else 0
        stop = len(scores) - 1 if scores[-1] == -table.infinite_threshold else len(scores)
        edges = np.concatenate([[first], scores[start:stop], [last]], dtype=np.float64)
        return cls(edges.clip(low, high), slice(start, stop + 1), low, high)

    def draw_steps(self, layer: Layer, part: str, values: Array, **style: Any) -> None:
        """Draw a step function that has one of `values` on each step."""
        layer.line(part, self.edges, np.append(values, values[-1]), drawstyle="steps-post", **style)

    def position(self, threshold: float) -> float:
        """Where a threshold lies on the axis: at the end, if it is infinite."""
        return min(max(threshold, self.low), self.high)


def _padded_limits(values: Array) -> tuple[float, float]:
    """Axis limits that hold all the finite `values`, with a margin at each end."""
    finite = values[np.isfinite(values)].clip(-_MAX_AXIS_LIMIT, _MAX_AXIS_LIMIT).tolist()
    low = min(finite, default=0.0)
    high = max(finite, default=0.0)
    margin = (high - low) / 25
    if not margin:
        margin = abs(low) / 10
    if not margin:
        margin = 0.5
    margin = max(margin, abs(low) * 1e-12)  # so that rounding cannot swallow it
    return low - margin, high + margin


def draw_metrics(ax: Axes, scores: Scores) -> None:
    """Draw recall, precision and F1 by threshold. Colours tell metrics apart, and dashes layers."""
    layer = Layer(ax, "metrics", scores)
    axis = ThresholdAxis.from_table(scores.table, scores.threshold.value)
    x = axis.position(scores.threshold.value)
    dashes = DASHES[(layer.number - 1) % len(DASHES)]
    label = f"{scores.noun} {scores.rule}"
    ax.axvline(x, color=colors.GREY, lw=1, ls=dashes, label=label, gid=layer.gid("point"))
    for name, color in _METRIC_COLORS.items():
        metric = count_metric(name)
        label = layer.legend_label(f"{metric.title} {metric_text(name, scores.counts)}")
        axis.draw_steps(
            layer,
            name,
            metric.values(scores.table.counts.cumulative[axis.indexes]),
            color=color,
            linestyle=dashes,
            label=label,
        )
        layer.dot(f"{name}-dot", x, scores.value(name), color=color)
    ax.set_ylim(RATE_LIMITS)
    _finish_threshold_plot(layer, axis, "Metrics by threshold", "Value")


def draw_cost(ax: Axes, scores: Scores) -> None:
    """Draw the total cost and its two parts by threshold, and shade every cheapest range."""
    layer = Layer(ax, "cost", scores)
    axis = ThresholdAxis.from_table(scores.table, scores.threshold.value)
    choice = scores.threshold.choice
    points = scores.threshold.points
    if choice is None or points is None or not isinstance(choice.goal.objective, Cost):
        raise TypeError("A cost curve needs a threshold that was chosen by costs.")
    prices = choice.goal.objective
    totals = prices.values(points[axis.indexes])
    axis.draw_steps(layer, "total", totals, label=layer.legend_label("Total"))
    if layer.number == 1:
        costs = prices.cells(points[axis.indexes])
        for part, title, cell, color in (
            ("misses-part", "Misses", "fn", colors.MISSED),
            ("alarms-part", "False alarms", "fp", colors.FALSE_ALARM),
        ):
            if cell in prices.by_row:
                unit_cost = "their own cost"
            else:
                unit_cost = number_format.amount(getattr(prices, cell))
            label = f"{title}, at {unit_cost} each"
            style = {"color": color, "linewidth": 1.1, "zorder": 1.9, "label": label}
            axis.draw_steps(layer, part, getattr(costs, cell), **style)
    else:
        for artist in layer.artists("-part"):
            artist.remove()  # several layers are compared by their totals alone

    ties = np.array(choice.ties.bounds, np.float64).clip(axis.low, axis.high)
    label = f"{_shaded_range_label(choice)}: cost {number_format.amount(choice.value)}"
    ax.broken_barh(
        [(low, high - low) for low, high in merge_close_spans(ties, axis.high - axis.low)],
        (0, 1),
        transform=ax.get_xaxis_transform(),
        facecolor=(layer.color, 0.15),
        edgecolor=(layer.color, 0.45),  # the outline keeps the narrowest range in sight
        linewidth=0.8,
        label=layer.legend_label(label),
        gid=layer.gid("cheapest"),
    )
    total = prices.value(points[scores.table.index_of(scores.threshold.value)])
    label = f"{scores.noun} {scores.rule}: cost {number_format.amount(total)}"
    layer.dot(
        "point", axis.position(scores.threshold.value), total, label=layer.legend_label(label)
    )
    highest = max(np.max(line.get_ydata()) for line in ax.lines if line in layer.artists("total"))
    top = highest or 1
    ax.set_ylim(-0.02 * top, 1.04 * top)
    _finish_threshold_plot(layer, axis, "Cost by threshold", "Cost")


def _shaded_range_label(choice: Choice) -> str:
    """What the legend calls the shaded range of best thresholds on a cost curve."""
    if not choice.is_feasible:
        return "Not guaranteed" if choice.shortage else "Closest to the requirements"
    return "Cheapest thresholds allowed" if choice.goal.requirements else "Cheapest thresholds"


def _finish_threshold_plot(layer: Layer, axis: ThresholdAxis, title: str, y_label: str) -> None:
    """Widen the x axis to hold this layer's thresholds, and add the frame and the legend."""
    low, high = layer.ax.get_xlim() if layer.number > 1 else (axis.low, axis.high)
    layer.ax.set_xlim(min(low, axis.low), max(high, axis.high))
    layer.ax.locator_params(axis="x", nbins=6)
    layer.finish(title, "Threshold", y_label)


CURVES: dict[str, Callable[[Axes, Scores], None]] = {
    "roc": draw_roc,
    "precision_recall": draw_precision_recall,
    "metrics": draw_metrics,
    "cost": draw_cost,
    "calibration": draw_calibration,
    "decision_curve": draw_decision_curve,
    "coverage": draw_coverage,
}
