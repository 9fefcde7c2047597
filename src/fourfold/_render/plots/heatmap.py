"""A matrix as a heat map."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from fourfold._render.plots import colors
from fourfold._render.plots.cells import DIGIT, Cell, Fitter
from fourfold._render.plots.lettering import Lettering, folded, width
from fourfold._render.plots.point import Point
from fourfold._render.plots.window import Window
from fourfold._report import figures

_SCALES = {
    "true": "Share of the true class",
    "pred": "Share of the predicted class",
    "all": "Share of all cases",
    None: "Count",
}
_WHY_UNDEFINED = {
    "true": "the class never occurs in the truth",
    "pred": "the class is never predicted",
    "all": "there are no cases",
    None: "",
}
_MOST_WITH_ZEROS = 12
"""Among more classes than this, zeros would bury the errors."""
_LETTER = 0.085
"""The width of a letter of a name, in inches."""


def room(ax: Axes | None) -> int:
    """How many classes can be read on these Axes, or on a figure made to measure."""
    return 30 if ax is None else min(max(int(min(_inches(ax)) / 0.22), 10), 100)


def figure_size(window: Window, lettering: Lettering) -> tuple[float, float]:
    """Inches that leave room for every count and name."""
    rows, columns = window.counts.shape
    digits = max(len(figures.amount(count)) for count in window.counts.ravel().tolist())
    cell = max(min(4.2 / rows, 1.6), 0.36, digits * DIGIT * 8 / 72 / 0.88)
    longest = _LETTER * max(map(width, [*_names(window, lettering), *window.extra_columns]))
    slanted = 0.7 * longest if longest > cell else 0
    return max(columns * cell, 3.2) + longest + 1.7, max(rows * cell, 3.2) + slanted + 1.2


def draw(ax: Axes, window: Window, lettering: Lettering, cmap: Colormap, at: Point | None) -> None:
    """Draw the cells, their numbers, the names and the scale."""
    if any(isinstance(artist, Fitter) for artist in ax.artists):
        ax.clear()  # one heat map over another could not be read
    rows, columns = window.counts.shape
    behind = colors.background(ax)
    values = np.ma.masked_invalid(window.counts if window.shares is None else window.shares)
    ax.grid(False, which="both")
    mesh = ax.pcolormesh(
        np.arange(columns + 1) - 0.5,
        np.arange(rows + 1) - 0.5,
        values,
        cmap=colors.opaque(cmap, behind),
        vmin=0,
        vmax=1 if window.normalize in ("true", "pred") else values.filled(0).max() or 1,
        edgecolors=[behind],
        linewidth=1.5 if rows <= _MOST_WITH_ZEROS else 0.75,
    )
    _name_classes(ax, window, lettering)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="equal")
    ax.spines[:].set_visible(False)
    if window.extra_columns:
        ax.axvline(rows - 0.5, color=colors.GREY, linewidth=1)

    title = window.caption or (f"Predicted at score {at.rule}" if at else "Confusion matrix")
    footnote = f"\n{figures.UNDEFINED} {_WHY_UNDEFINED[window.normalize]}"
    ax.set_title(title)
    ax.set(xlabel="Predicted class" + footnote * np.ma.is_masked(values), ylabel="True class")
    lettering.apply_to_frame(ax)
    _print_numbers(ax, window, mesh, lettering)
    _add_scale(ax, window, mesh, lettering)


def _names(window: Window, lettering: Lettering) -> list[str]:
    """Among few classes a cell is tall enough for two lines, which read better than a slant."""
    names = lettering.names(window.labels)
    return [folded(name) for name in names] if len(names) <= 3 else names


def _inches(ax: Axes) -> tuple[float, float]:
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def _name_classes(ax: Axes, window: Window, lettering: Lettering) -> None:
    names = _names(window, lettering)
    across = [*names, *window.extra_columns]
    wide, high = _inches(ax)
    cell = min(wide / len(across), high / len(names))
    size = min(10, max(cell * 72 * 0.6, 5))
    ax.minorticks_off()
    ax.tick_params(length=0, pad=5, labelsize=size)
    ax.set_yticks(range(len(names)), names)
    ax.set_xticks(range(len(across)), across)
    letter = _LETTER * size / 10
    longest = letter * max(map(width, names))
    column = min(cell, (wide - longest) / len(across))  # a layout takes the names' room from it
    for name, label in zip(across, ax.get_xticklabels(), strict=True):
        if max(longest, letter * width(name)) > column:
            label.set(rotation=45, ha="right", va="top", rotation_mode="anchor")


def _print_numbers(ax: Axes, window: Window, mesh: QuadMesh, lettering: Lettering) -> None:
    behind, few = colors.background(ax), len(window.labels) <= _MOST_WITH_ZEROS
    fills = mesh.to_rgba(np.ma.asarray(mesh.get_array())).reshape(*window.counts.shape, 4)
    cells = []
    for (row, column), count in np.ndenumerate(window.counts):
        share = None if window.shares is None else float(window.shares[row, column])
        number, fill = figures.amount(count.item()), tuple(fills[row, column, :3])
        if share is not None and math.isnan(share):
            number, fill = figures.UNDEFINED, behind
            frame = Rectangle((column - 0.45, row - 0.45), 0.9, 0.9, facecolor=behind)
            frame.set(edgecolor=colors.GREY, linestyle=":", linewidth=0.6)
            ax.add_artist(frame)
        elif not (count or few or row == column):
            continue
        text = ax.text(column, row, number, color=colors.ink(fill, quiet=not count))
        text.set(ha="center", va="center", clip_on=True, in_layout=False)
        percent = figures.percent(share, 1 if few else 0) if count and share else ""
        cells.append(Cell(text, number, percent))
    lettering.apply(cell.text for cell in cells)
    fitter = Fitter(ax, cells)
    ax.add_artist(fitter)
    fitter.fit()


def _add_scale(ax: Axes, window: Window, mesh: QuadMesh, lettering: Lettering) -> None:
    # An inset stays as tall as the cells, and takes no room from other Axes.
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.03, 1)))
    top = mesh.get_clim()[1]
    locator = MaxNLocator(
        5, steps=[1, 2, 5, 10], integer=window.counts.dtype.kind == "i" and top > 1
    )
    ticks = [float(f"{tick:.12g}") for tick in locator.tick_values(0, top) if 0 <= tick <= top]
    digits = max(0, -math.floor(math.log10(ticks[1] * 100))) if len(ticks) > 1 else 0
    counted = window.shares is None
    bar.set_ticks(
        ticks, labels=[figures.amount(t) if counted else figures.percent(t, digits) for t in ticks]
    )
    bar.set_label(_SCALES[window.normalize], fontsize=9)
    bar.ax.spines[:].set_visible(False)
    bar.ax.minorticks_off()
    bar.ax.tick_params(length=0, labelsize=9)
    lettering.apply_to_frame(bar.ax)
