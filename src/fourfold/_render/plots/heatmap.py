"""A matrix as a heat map. Only the part that is shown is ever made dense."""

import math
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from fourfold._columns.labels import Label
from fourfold._decisions.actions import MatrixPricing
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._render.plots import colors, lettering
from fourfold._render.plots.lettering import folded, width
from fourfold._report.phrases import INVALID
from fourfold._support import number_format
from fourfold._tables.confusion import ConfusionTable

Normalize: TypeAlias = Literal["true", "pred", "all"] | None

_MOST_CONFUSED = 20


@dataclass(frozen=True)
class Window:
    """Whole rows of a matrix, with the columns of the classes left out added into one."""

    labels: list[Label]
    extra_columns: list[str]
    counts: Array
    shares: Array | None
    normalize: Normalize
    caption: str
    """Which classes these are, unless they are all."""

    @classmethod
    def of(cls, matrix: ConfusionTable, normalize: Normalize, room: int) -> Self:
        """All classes if there is room for that many, else the most confused."""
        grid = matrix.counts
        shown, caption = list(range(grid.size)), ""
        if grid.size > room:
            shown, caption = _chosen(grid, min(room, _MOST_CONFUSED))
        size = len(shown)
        extra = ["(others)"] if size < grid.size else []
        extra += [INVALID] if grid.invalid else []
        width = size + len(extra)
        place = np.full(grid.size + 1, size)
        place[shown], place[-1] = range(size), width - 1
        rows, columns = place[grid.true], place[grid.pred]
        kept = rows < size
        counts = sum_by(rows[kept] * width + columns[kept], grid.amounts[kept], size * width)
        counts = counts.reshape(size, width)
        wholes = {
            "true": counts.sum(1, keepdims=True),
            "pred": sum_by(columns, grid.amounts, width),
            "all": grid.amounts.sum(),
        }
        shares = None if normalize is None else ratio(counts, wholes[normalize])
        labels = [matrix.classes.labels[row] for row in shown]
        return cls(labels, extra, counts, shares, normalize, caption)

    @classmethod
    def of_actions(cls, pricing: MatrixPricing, normalize: Normalize) -> Self:
        """Each class by the actions of a cost matrix, some of which are no class."""
        counts, matrix = pricing.amounts, pricing.matrix
        axis = {"true": 1, "pred": 0}.get(normalize or "")
        shares = None if normalize is None else ratio(counts, counts.sum(axis, keepdims=True))
        caption = f"Actions of lowest expected cost: {number_format.amount(pricing.value)} in all"
        others = lettering.names(matrix.other_actions)
        return cls(list(matrix.classes), others, counts, shares, normalize, caption)


def _chosen(grid: SparseConfusion, most: int) -> tuple[list[int], str]:
    if shown := _most_confused(grid, most):
        return shown, f"The {len(shown)} most confused of {grid.size:,} classes"
    largest = np.argsort(-grid.by_class.tp, kind="stable")[:most]
    caption = f"The {most} largest of {grid.size:,} classes; none is confused"
    return sorted(largest.tolist()), caption


def _most_confused(grid: SparseConfusion, most: int) -> list[int]:
    """The pairs with the most errors between them, in either direction, side by side."""
    wrong = grid.true != grid.pred
    true, pred = grid.true[wrong], grid.pred[wrong]
    keys = np.minimum(true, pred) * (grid.size + 1) + np.maximum(true, pred)
    pairs, pair_of = np.unique(keys, return_inverse=True)
    errors = sum_by(pair_of, grid.amounts[wrong], len(pairs))
    shown: list[int] = []
    # No more pairs than these fit among the classes shown.
    for key in pairs[np.argsort(-errors, kind="stable")[: most * most]].tolist():
        pair = [row for row in divmod(key, grid.size + 1) if row < grid.size]
        new = [row for row in pair if row not in shown]
        if len(shown) + len(new) > most:
            break
        after = next((shown.index(row) + 1 for row in pair if row in shown), len(shown))
        shown[after:after] = new
    return shown


DIGIT = 0.64
"""The width of a digit, as a share of the font size."""

_LARGEST, _SMALLEST_WITH_SHARE = 13, 7


@dataclass(frozen=True)
class Cell:
    """A text with what it may say."""

    text: Text
    count: str
    share: str


class Fitter(Artist):
    """Draws nothing, but sizes the cells' texts. Their room is known only after the layout."""

    zorder = 0  # before the texts

    def __init__(self, ax: Axes, cells: list[Cell]) -> None:
        super().__init__()
        self._ax, self._cells = ax, cells
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        """Fit the texts to the cells as they now are."""
        self.fit()

    def fit(self) -> None:
        """Give all cells one size of type, and their shares if those stay legible."""
        corners = self._ax.transData.transform([(0, 0), (1, 1)])
        wide, high = abs(corners[1] - corners[0]) * 72 / self._ax.figure.dpi
        counts = max((len(cell.count) for cell in self._cells), default=1)
        shares = max((len(cell.share) + 0.5 for cell in self._cells), default=1)  # % is wide
        size = min(0.8 * wide / (DIGIT * max(counts, shares)), high / 3.3)
        with_share = size >= _SMALLEST_WITH_SHARE
        if not with_share:
            size = min(0.88 * wide / (DIGIT * counts), high / 2)
        for cell in self._cells:
            both = with_share and cell.share
            cell.text.set_text(f"{cell.count}\n{cell.share}" if both else cell.count)
            cell.text.set_fontsize(min(max(size, 1), _LARGEST))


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


def figure_size(window: Window) -> tuple[float, float]:
    """Inches that leave room for every count and name."""
    rows, columns = window.counts.shape
    digits = max(len(number_format.amount(count)) for count in window.counts.ravel().tolist())
    cell = max(min(4.2 / rows, 1.6), 0.36, digits * DIGIT * 8 / 72 / 0.88)
    longest = _LETTER * max(map(width, [*_names(window), *window.extra_columns]))
    slanted = 0.7 * longest if longest > cell else 0
    return max(columns * cell, 3.2) + longest + 1.7, max(rows * cell, 3.2) + slanted + 1.2


def draw(ax: Axes, window: Window, cmap: Colormap, rule: str = "") -> None:
    """Draw the cells, their numbers, the names and the scale. A rule says what was flagged."""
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
    _name_classes(ax, window)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="equal")
    ax.spines[:].set_visible(False)
    if window.extra_columns:
        ax.axvline(rows - 0.5, color=colors.GREY, linewidth=1)

    title = window.caption or (f"Predicted at {rule}" if rule else "Confusion matrix")
    footnote = f"\n{number_format.UNDEFINED} {_WHY_UNDEFINED[window.normalize]}"
    across = "Predicted class" + (footnote if np.ma.is_masked(values) else "")
    ax.set_title(title)
    ax.set(xlabel=across, ylabel="True class")
    lettering.apply_to_frame(ax)
    _print_numbers(ax, window, mesh)
    _add_scale(ax, window, mesh)


def _names(window: Window) -> list[str]:
    """Among few classes a cell is tall enough for two lines, which read better than a slant."""
    names = lettering.names(window.labels)
    return [folded(name) for name in names] if len(names) <= 3 else names


def _inches(ax: Axes) -> tuple[float, float]:
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def _name_classes(ax: Axes, window: Window) -> None:
    names = _names(window)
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


def _print_numbers(ax: Axes, window: Window, mesh: QuadMesh) -> None:
    behind, few = colors.background(ax), len(window.labels) <= _MOST_WITH_ZEROS
    fills = mesh.to_rgba(np.ma.asarray(mesh.get_array())).reshape(*window.counts.shape, 4)
    cells = []
    for (row, column), count in np.ndenumerate(window.counts):
        share = None if window.shares is None else float(window.shares[row, column])
        number, fill = number_format.amount(count.item()), tuple(fills[row, column, :3])
        if share is not None and math.isnan(share):
            number, fill = number_format.UNDEFINED, behind
            frame = Rectangle((column - 0.45, row - 0.45), 0.9, 0.9, facecolor=behind)
            frame.set(edgecolor=colors.GREY, linestyle=":", linewidth=0.6)
            ax.add_artist(frame)
        elif not (count or few or row == column):
            continue
        text = ax.text(column, row, number, color=colors.ink(fill, quiet=not count))
        text.set(ha="center", va="center", clip_on=True, in_layout=False)
        percent = number_format.percent(share, 1 if few else 0) if count and share else ""
        cells.append(Cell(text, number, percent))
    lettering.apply(cell.text for cell in cells)
    fitter = Fitter(ax, cells)
    ax.add_artist(fitter)
    fitter.fit()


def _add_scale(ax: Axes, window: Window, mesh: QuadMesh) -> None:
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
        ticks,
        labels=[
            number_format.amount(t) if counted else number_format.percent(t, digits) for t in ticks
        ],
    )
    bar.set_label(_SCALES[window.normalize], fontsize=9)
    bar.ax.spines[:].set_visible(False)
    bar.ax.minorticks_off()
    bar.ax.tick_params(length=0, labelsize=9)
    lettering.apply_to_frame(bar.ax)
