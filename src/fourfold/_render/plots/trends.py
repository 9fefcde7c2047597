"""Metrics along a column of dates or numbers, each with the band of its intervals."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from fourfold._metrics.statistic import Statistic
from fourfold._render.plots import colors, lettering
from fourfold._render.plots.layer import add_frame
from fourfold._report.slices.breakdown import Breakdown

_HUES = (colors.CAUGHT, colors.FALSE_ALARM, colors.GREEN, colors.OF_SWEEPS[1])
_MOST_TICKS, _MOST_DOTS = 10, 60


def draw(ax: Axes, breakdown: Breakdown, panel: Sequence[Statistic], bands: str) -> None:
    """A line for each statistic. `bands` is what the intervals are called, if there are any."""
    for statistic, color in zip(panel, cycle(_HUES)):
        runs = breakdown.lines(statistic)
        parted = [rows for run in runs for rows in (np.full((1, 4), np.nan), run)][1:]
        across, values, lows, highs = np.concatenate(parted).T
        marker, name = "o" if len(across) <= _MOST_DOTS else "", statistic.name
        ax.fill_between(across, lows, highs, color=color, alpha=0.15, lw=0, gid=f"{name}-band")
        ax.plot(across, values, marker=marker, ms=4, color=color, label=statistic.title, gid=name)
    title = breakdown.slicing.name + (f" (the bands are {bands}s)" if bands else "")
    add_frame(ax, breakdown.title(panel), title, "")
    places = np.concatenate(runs)[:, 0]
    ticks, room = [0], np.ptp(places) / _MOST_TICKS
    for at, place in enumerate(places):
        ticks += [at] if place - places[ticks[-1]] > room else []
    names = lettering.names(breakdown.names_on_axis[at] for at in ticks)
    ax.set_xticks(places[ticks], names, rotation=30, ha="right", rotation_mode="anchor")
    if all(statistic.metric.range == (0, 1) for statistic in panel):
        low, high = ax.get_ylim()
        ax.set_ylim(-0.02 * high if low < high / 3 else low, min(high, 1.02))
    if len(panel) > 1:
        lettering.apply(ax.legend(fontsize=9, frameon=False).get_texts())
    lettering.apply_to_frame(ax)
