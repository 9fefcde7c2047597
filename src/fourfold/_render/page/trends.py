"""The charts of metrics along a column of dates or numbers."""

from itertools import cycle

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._render.page.calibration import chart_line
from fourfold._report.estimates import interval_title
from fourfold._report.sections.slices import Slices
from fourfold._report.slices.breakdown import Breakdown
from fourfold._support.blocks import Block, Heading
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import printable

_HUES = ("first", "second", "third")


def trend_sections(slices: Slices | None) -> tuple[list[Block], list[JsonObject]]:
    """A heading for each of a report's trend charts, and the data to draw them from."""
    if slices is None:
        return [], []
    interval_name = interval_title(slices.analysis.settings)
    charts = [_chart_data(breakdown, panel, interval_name) for breakdown, panel in slices.charts]
    return [Heading(breakdown.title(panel)) for breakdown, panel in slices.charts], charts


def _chart_data(breakdown: Breakdown, panel: list[Statistic], interval_name: str) -> JsonObject:
    """One chart's axes and lines: each statistic in `panel`, along a breakdown's slices."""
    # A run is an unbroken stretch of a line, as rows of position, value, low and high.
    runs_by_statistic = [breakdown.lines(statistic) for statistic in panel]
    positions = np.concatenate(runs_by_statistic[0])[:, 0]
    lines = []
    for statistic, runs, hue in zip(panel, runs_by_statistic, cycle(_HUES)):
        for run in runs:
            x, y = run[np.isfinite(run[:, 1]), :2].T
            band = run[np.isfinite(run).all(1)][:, [0, 2, 3]].tolist()
            lines.append(
                chart_line(f"main {hue}", printable(statistic.title), x, y) | {"band": band}
            )
    heights = np.concatenate([run[:, 1:] for runs in runs_by_statistic for run in runs])
    return {
        "name": printable(breakdown.title(panel)),
        "across": {
            "low": float(positions[0]) - 0.5,
            "high": float(positions[-1]) + 0.5,
            "title": printable(breakdown.slicing.name),
            "names": list(zip(positions.tolist(), breakdown.names_on_axis, strict=True)),
        },
        "up": _vertical_axis(heights, panel[0].metric.range),
        "lines": lines,
        "note": f"The bands are {interval_name}s." if interval_name else "",
    }


def _vertical_axis(heights: Array, metric_range: tuple[float, float]) -> JsonObject:
    """An axis that holds the finite `heights` with a margin, and starts at 0 if they come near."""
    finite = heights[np.isfinite(heights)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
    margin = (high - low) / 20 if high > low else 0.05
    bottom = 0 if 0 <= low < high / 3 else low - margin
    minimum, maximum = metric_range
    return {
        "low": max(bottom, minimum),
        "high": min(high + margin, maximum),
        "isShare": metric_range == (0, 1),
    }
