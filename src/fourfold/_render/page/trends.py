"""The charts of metrics along a column of dates or numbers."""

from itertools import cycle

import numpy as np

from fourfold._metrics.statistic import Statistic
from fourfold._render.page.calibration import chart_line
from fourfold._report.estimates import interval_title
from fourfold._report.sections.slices import Slices
from fourfold._report.slices.breakdown import Breakdown
from fourfold._support.blocks import Block, Heading
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import visible

_HUES = ("first", "second", "third")


def trend_sections(found: Slices | None) -> tuple[list[Block], list[JsonObject]]:
    """A section for each chart, and the charts."""
    if found is None:
        return [], []
    bands = interval_title(found.analysis.settings)
    charts = [_chart(breakdown, panel, bands) for breakdown, panel in found.charts]
    return [Heading(breakdown.title(panel)) for breakdown, panel in found.charts], charts


def _chart(breakdown: Breakdown, panel: list[Statistic], bands: str) -> JsonObject:
    lines = [breakdown.lines(statistic) for statistic in panel]
    places = np.concatenate(lines[0])[:, 0]
    figures = np.concatenate([run[:, 1:] for runs in lines for run in runs])
    figures = figures[np.isfinite(figures)]
    low, high = (float(figures.min()), float(figures.max())) if len(figures) else (0, 1)
    margin, (least, most) = (high - low) / 20 or 0.05, panel[0].metric.range
    return {
        "name": visible(breakdown.title(panel)),
        "across": {
            "low": float(places[0]) - 0.5,
            "high": float(places[-1]) + 0.5,
            "title": visible(breakdown.slicing.name),
            "names": list(zip(places.tolist(), breakdown.names_on_axis, strict=True)),
        },
        "up": {
            "low": max(0 if 0 <= low < high / 3 else low - margin, least),
            "high": min(high + margin, most),
            "isShare": (least, most) == (0, 1),
        },
        "lines": [
            chart_line(f"main {hue}", visible(s.title), *line[np.isfinite(line[:, 1]), :2].T)
            | {"band": line[np.isfinite(line).all(1)][:, [0, 2, 3]].tolist()}
            for s, runs, hue in zip(panel, lines, cycle(_HUES))
            for line in runs
        ],
        "note": f"The bands are {bands}s." if bands else "",
    }
