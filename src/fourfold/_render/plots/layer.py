"""What all curves share: a frame, a legend, and a place among the sweeps already drawn."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from fourfold._kernels import Array
from fourfold._render.plots import colors
from fourfold._render.plots.lettering import Lettering, width
from fourfold._render.plots.thinning import thinned
from fourfold._report import figures
from fourfold._tables.sweep import Sweep

UNIT = (-0.02, 1.02)
"""Limits for a rate, which keep a line along 0 or 1 clear of the frame."""


class Layer:
    """One sweep on Axes that may hold others. Its artists have ids such as `roc-1-point`."""

    def __init__(self, ax: Axes, kind: str, sweep: Sweep, lettering: Lettering) -> None:
        self.ax, self._kind, self._lettering = ax, kind, lettering
        self.number = 1 + len({artist.get_gid() for artist in self.parts("point")})
        self.color = colors.OF_SWEEPS[(self.number - 1) % len(colors.OF_SWEEPS)]
        # A name never begins a label, since a legend drops those that begin with an underscore.
        (name,) = lettering.names([sweep._positive])
        gap = " " if width(name) <= 12 else "\n"
        self.for_class = "" if sweep._positive == 1 else f"{gap}for {name}"

    def gid(self, part: str) -> str:
        """The id of one of this layer's artists."""
        return f"{self._kind}-{self.number}-{part}"

    def parts(self, part: str = "") -> list[Artist]:
        """That artist of every layer so far."""
        ids = ((artist, artist.get_gid() or "") for artist in self.ax.get_children())
        return [a for a, gid in ids if gid.startswith(f"{self._kind}-") and gid.endswith(part)]

    def line(self, part: str, x: Array, y: Array, **style: Any) -> None:
        """Draw a curve of any length."""
        style = {"color": self.color, "linewidth": 1.8, "linestyle": "-", "marker": "", **style}
        self.ax.plot(*thinned(x, y), gid=self.gid(part), **style)

    def guide(self, part: str, x: list[float], y: list[float], **style: Any) -> None:
        """Draw a line to compare with."""
        style = {"color": colors.GREY, "linewidth": 1, "linestyle": "--", "zorder": 1.8, **style}
        self.ax.plot(x, y, gid=self.gid(part), marker="", **style)

    def dot(self, part: str, x: float, y: float, **style: Any) -> None:
        """Mark a point, unless it is undefined."""
        style = {"color": self.color, "marker": "o" if x == x and y == y else "", **style}
        style |= {"markeredgecolor": colors.background(self.ax), "markeredgewidth": 1.2}
        self.ax.plot(x, y, gid=self.gid(part), ls="", ms=8.5, zorder=3, **style)

    def finish(self, title: str, across: str, up: str) -> None:
        """Add the frame and the legend, which also lists what the user drew and labelled."""
        ax = self.ax
        ax.set(title=title, xlabel=across, ylabel=up, axisbelow=True)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set_color(colors.GREY)
        ax.tick_params(color=colors.GREY, labelsize=9)
        ax.grid(True, color=colors.GREY, alpha=0.2, linewidth=0.6)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(FuncFormatter(_tick))
        self._lettering.apply_to_frame(ax)
        self._add_legend()

    def _add_legend(self) -> None:
        behind, ours, chance = colors.background(self.ax), self.parts(), self.parts("chance")
        handles = sorted(self.ax.get_legend_handles_labels()[0], key=chance.__contains__)
        legend = self.ax.legend(
            handles=handles, loc="best", fontsize=9, labelcolor=colors.ink(behind), frameon=True
        )
        legend.set(in_layout=False, zorder=2.5)  # it must not hide the marked point
        legend.get_frame().set(facecolor=behind, edgecolor="none", alpha=0.85)
        entries = zip(handles, legend.get_texts(), strict=True)
        texts = [text for handle, text in entries if handle in ours]
        # Earlier layers' names may need fonts that this one's do not.
        self._lettering.cover("".join(text.get_text() for text in texts).replace("\n", ""))
        self._lettering.apply(texts)


def _tick(value: float, _position: int | None = None) -> str:
    value = float(f"{value:.14g}") + 0.0  # without the noise of adding up steps
    return (
        figures.amount(value) if value.is_integer() and abs(value) < 1e15 else figures.exact(value)
    )
