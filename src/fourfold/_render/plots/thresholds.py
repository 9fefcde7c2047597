"""Metrics and cost against the threshold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from fourfold._analysis.quantities import Cost
from fourfold._analysis.thresholds import Decision
from fourfold._analysis.ties import state_at
from fourfold._kernels import Array
from fourfold._metrics.names import find_counted
from fourfold._render.plots import colors
from fourfold._render.plots.layer import UNIT, Layer
from fourfold._render.plots.lettering import Lettering
from fourfold._render.plots.point import Point
from fourfold._render.plots.thinning import joined_spans
from fourfold._report import figures
from fourfold._tables.sweep import Sweep

_METRICS = {"recall": colors.CAUGHT, "precision": colors.FALSE_ALARM, "f1": colors.GREEN}
_DASHES = ("-", "--", ":", "-.")
_FARTHEST = 1e300
"""Matplotlib's arithmetic overflows on an axis that is much longer."""


@dataclass(frozen=True)
class Stairs:
    """The states that thresholds on the axis give. State i lasts from edge i to edge i + 1."""

    edges: Array
    states: slice
    low: float
    high: float

    @classmethod
    def of(cls, sweep: Sweep, threshold: float) -> Self:
        """Stairs that reach a little past the finite scores and the marked threshold."""
        scores = sweep._steps.scores
        ends = np.array([*scores[:2], *scores[-2:], threshold], np.float64)
        finite = ends[np.isfinite(ends)].clip(-_FARTHEST, _FARTHEST).tolist() or [0.0]
        low, high = min(finite), max(finite)
        margin = max((high - low) / 25 or abs(low) / 10 or 0.5, abs(low) * 1e-12)
        low, high = low - margin, high + margin
        first, last = (low, high) if sweep._lower_is_positive else (high, low)
        # No threshold on the axis gives the state beyond an infinite score.
        start, stop = int(scores[0] == sweep._unreachable), len(scores)
        stop -= int(scores[-1] == -sweep._unreachable)
        edges = np.concatenate([[first], scores[start:stop], [last]], dtype=np.float64)
        return cls(edges.clip(low, high), slice(start, stop + 1), low, high)

    def draw(self, layer: Layer, part: str, values: Array, **style: Any) -> None:
        """Draw one value for each state."""
        layer.line(part, self.edges, np.append(values, values[-1]), drawstyle="steps-post", **style)

    def place(self, threshold: float) -> float:
        """Where a threshold lies on the axis: at the end, if it is infinite."""
        return min(max(threshold, self.low), self.high)


def metrics(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """Recall, precision and F1. Colours tell metrics apart, so dashes tell sweeps apart."""
    layer, stairs = Layer(ax, "metrics", sweep, lettering), Stairs.of(sweep, point.threshold)
    x, dashes = stairs.place(point.threshold), _DASHES[(layer.number - 1) % len(_DASHES)]
    label = f"Score {point.rule}"
    ax.axvline(x, color=colors.GREY, lw=1, ls=dashes, label=label, gid=layer.gid("point"))
    for name, color in _METRICS.items():
        metric = find_counted(name)
        label = f"{metric.title} {point.reading(name)}"
        stairs.draw(
            layer,
            name,
            metric.values(sweep._steps.outcomes[stairs.states]),
            color=color,
            linestyle=dashes,
            label=label,
        )
        layer.dot(f"{name}-dot", x, point.counts.metric(name), color=color)
    ax.set_ylim(UNIT)
    _finish(layer, stairs, "Metrics by threshold", "Value")


def cost(ax: Axes, sweep: Sweep, point: Point, lettering: Lettering) -> None:
    """The total cost and its two parts, with every cheapest range of thresholds shaded."""
    layer, stairs = Layer(ax, "cost", sweep, lettering), Stairs.of(sweep, point.threshold)
    decision = point.decision
    assert decision is not None
    prices, ledger = decision._goal.objective, decision._ledger
    assert isinstance(prices, Cost)
    stairs.draw(layer, "total", prices.values(ledger[stairs.states]), label="Total")
    if layer.number == 1:
        costs = prices.cells(ledger[stairs.states])
        for part, title, cell, color in (
            ("misses-part", "Misses", "fn", colors.MISSED),
            ("alarms-part", "False alarms", "fp", colors.FALSE_ALARM),
        ):
            each = (
                "their own cost" if cell in prices.by_row else figures.amount(getattr(prices, cell))
            )
            label = f"{title}, at {each} each"
            style = {"color": color, "linewidth": 1.1, "zorder": 1.9, "label": label}
            stairs.draw(layer, part, getattr(costs, cell), **style)
    else:
        for artist in layer.parts("-part"):
            artist.remove()  # sweeps are compared by their totals

    ties = np.array(decision.ties, np.float64).clip(stairs.low, stairs.high)
    ax.broken_barh(
        [(low, high - low) for low, high in joined_spans(ties, stairs.high - stairs.low)],
        (0, 1),
        transform=ax.get_xaxis_transform(),
        facecolor=(layer.color, 0.15),
        edgecolor=(layer.color, 0.45),  # the outline keeps the narrowest range in sight
        linewidth=0.8,
        label=f"{_what_is_shaded(decision)}: cost {figures.amount(decision.value)}",
        gid=layer.gid("cheapest"),
    )
    total = prices.value(ledger[state_at(sweep, point.threshold)])
    label = f"Score {point.rule}: cost {figures.amount(total)}"
    layer.dot("point", stairs.place(point.threshold), total, label=label)
    highest = max(np.max(line.get_ydata()) for line in ax.lines if line in layer.parts("total"))
    ax.set_ylim(-0.02 * (highest or 1), 1.04 * (highest or 1))
    _finish(layer, stairs, "Cost by threshold", "Cost")


def _what_is_shaded(decision: Decision) -> str:
    if not decision._is_feasible:
        return "Closest to the requirements"
    return "Cheapest thresholds" + " allowed" * bool(decision._goal.requirements)


def _finish(layer: Layer, stairs: Stairs, title: str, up: str) -> None:
    low, high = layer.ax.get_xlim() if layer.number > 1 else (stairs.low, stairs.high)
    layer.ax.set_xlim(min(low, stairs.low), max(high, stairs.high))
    layer.ax.locator_params(axis="x", nbins=6)
    layer.finish(title, "Threshold", up)
