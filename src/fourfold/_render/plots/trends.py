"""Metrics along a column of dates or numbers, each with the band of its intervals."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._render.plots import colors, lettering
from fourfold._render.plots.layer import add_frame
from fourfold._report.slices.breakdown import Breakdown

_HUES = (colors.CAUGHT, colors.FALSE_ALARM, colors.GREEN, colors.OF_SWEEPS[1])
_MAX_TICKS = 10
_MAX_DOTS = 60


def draw(ax: Axes, breakdown: Breakdown, panel: Sequence[Statistic], bands: str) -> None:
    """Draw a line along the slices of a breakdown for each statistic in `panel`.

    `bands` is what the intervals are called, or empty if there are none.
    """
    for statistic, color in zip(panel, cycle(_HUES)):
        runs = breakdown.lines(statistic)
        x, values, lows, highs = _join_with_gaps(runs).T
        marker = "o" if len(x) <= _MAX_DOTS else ""
        name = statistic.name
        ax.fill_between(x, lows, highs, color=color, alpha=0.15, lw=0, gid=f"{name}-band")
        ax.plot(x, values, marker=marker, ms=4, color=color, label=statistic.title, gid=name)
    x_label = breakdown.slicing.name + (f" (the bands are {bands}s)" if bands else "")
    add_frame(ax, breakdown.title(panel), x_label, "")
    positions = np.concatenate(runs)[:, 0]
    ticks = _tick_indexes(positions)
    names = lettering.names(breakdown.names_on_axis[index] for index in ticks)
    ax.set_xticks(positions[ticks], names, rotation=30, ha="right", rotation_mode="anchor")
    if all(statistic.metric.range == (0, 1) for statistic in panel):
        low, high = ax.get_ylim()
        ax.set_ylim(-0.02 * high if low < high / 3 else low, min(high, 1.02))
    if len(panel) > 1:
        lettering.apply(ax.legend(fontsize=9, frameon=False).get_texts())
    lettering.apply_to_frame(ax)


def _join_with_gaps(runs: Sequence[Array]) -> Array:
    """Stack runs of points with a row of NaN between them, at which Matplotlib breaks a line."""
    gap = np.full((1, runs[0].shape[1]), np.nan)
    pieces = [runs[0]]
    for run in runs[1:]:
        pieces += [gap, run]
    return np.concatenate(pieces)


def _tick_indexes(positions: Array) -> list[int]:
    """The indexes of the ascending positions that get a tick, spaced so that their names fit."""
    min_distance = np.ptp(positions) / _MAX_TICKS
    ticks = [0]
    for index, position in enumerate(positions):
        if position - positions[ticks[-1]] > min_distance:
            ticks.append(index)
    return ticks
