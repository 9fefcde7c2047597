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

_MAX_CONFUSED_CLASSES = 20


@dataclass(frozen=True)
class Window:
    """The part of a confusion matrix that a heat map shows.

    Its rows are complete: the columns of the classes that are left out are added into one.
    """

    labels: list[Label]
    extra_columns: list[str]
    counts: Array
    shares: Array | None
    normalize: Normalize
    caption: str
    """A title that says which classes are shown. It is empty if they all are."""

    @classmethod
    def from_matrix(cls, matrix: ConfusionTable, normalize: Normalize, room: int) -> Self:
        """The whole matrix if it has at most `room` classes, else its most confused classes."""
        grid = matrix.counts
        if grid.size > room:
            shown, caption = _choose_classes(grid, min(room, _MAX_CONFUSED_CLASSES))
        else:
            shown = list(range(grid.size))
            caption = ""
        n_rows = len(shown)
        extra_columns = []
        if n_rows < grid.size:
            extra_columns.append("(others)")
        if grid.invalid:
            extra_columns.append(INVALID)
        n_columns = n_rows + len(extra_columns)

        # Each class's position in the window. The last entry stands for an invalid prediction.
        position = np.full(grid.size + 1, n_rows)
        position[shown] = range(n_rows)
        position[-1] = n_columns - 1
        rows = position[grid.true]
        columns = position[grid.pred]
        kept = rows < n_rows
        cells = rows[kept] * n_columns + columns[kept]
        counts = sum_by(cells, grid.amounts[kept], n_rows * n_columns).reshape(n_rows, n_columns)
        denominators = {
            "true": counts.sum(1, keepdims=True),
            "pred": sum_by(columns, grid.amounts, n_columns),
            "all": grid.amounts.sum(),
        }
        shares = None if normalize is None else ratio(counts, denominators[normalize])
        labels = [matrix.classes.labels[row] for row in shown]
        return cls(labels, extra_columns, counts, shares, normalize, caption)

    @classmethod
    def from_actions(cls, pricing: MatrixPricing, normalize: Normalize) -> Self:
        """True classes against the actions of a cost matrix, which need not all be classes."""
        counts = pricing.amounts
        matrix = pricing.matrix
        shares = None
        if normalize is not None:
            axis = {"true": 1, "pred": 0, "all": None}[normalize]
            shares = ratio(counts, counts.sum(axis, keepdims=True))
        caption = f"Actions of lowest expected cost: {number_format.amount(pricing.value)} in all"
        others = lettering.names(matrix.other_actions)
        return cls(list(matrix.classes), others, counts, shares, normalize, caption)


def _choose_classes(grid: SparseConfusion, limit: int) -> tuple[list[int], str]:
    """Up to `limit` classes to show, and a caption: the most confused, or else the largest."""
    shown = _most_confused_classes(grid, limit)
    if shown:
        return shown, f"The {len(shown)} most confused of {grid.size:,} classes"
    largest = np.argsort(-grid.by_class.tp, kind="stable")[:limit]
    caption = f"The {limit} largest of {grid.size:,} classes; none is confused"
    return sorted(largest.tolist()), caption


def _most_confused_classes(grid: SparseConfusion, limit: int) -> list[int]:
    """Up to `limit` classes, from the pairs with the most errors between them in either direction.

    They are ordered so that the classes of a pair lie side by side where possible.
    """
    wrong = grid.true != grid.pred
    true = grid.true[wrong]
    pred = grid.pred[wrong]
    keys = np.minimum(true, pred) * (grid.size + 1) + np.maximum(true, pred)
    pairs, pair_of_cell = np.unique(keys, return_inverse=True)
    errors = sum_by(pair_of_cell, grid.amounts[wrong], len(pairs))
    max_pairs = limit * limit  # no more than these fit among the classes shown
    shown: list[int] = []
    for key in pairs[np.argsort(-errors, kind="stable")[:max_pairs]].tolist():
        pair = [row for row in divmod(key, grid.size + 1) if row < grid.size]
        new = [row for row in pair if row not in shown]
        if len(shown) + len(new) > limit:
            break
        insert_at = next((shown.index(row) + 1 for row in pair if row in shown), len(shown))
        shown[insert_at:insert_at] = new
    return shown


_DIGIT_WIDTH = 0.64
"""The width of a digit, as a share of the font size."""

_MAX_FONT_SIZE = 13
_MIN_FONT_SIZE_WITH_SHARE = 7


@dataclass(frozen=True)
class CellText:
    """The text artist of one cell, with its count and the share that is added if it fits."""

    text: Text
    count: str
    share: str


class CellTextFitter(Artist):
    """An invisible artist that sizes the cells' texts, whose room is known only after layout."""

    zorder = 0  # before the texts

    def __init__(self, ax: Axes, cells: list[CellText]) -> None:
        super().__init__()
        self._ax = ax
        self._cells = cells
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        """Fit the texts to the cells' size at the time of drawing."""
        self.fit()

    def fit(self) -> None:
        """Give all cells one font size, and add their shares if the text then stays legible."""
        corners = self._ax.transData.transform([(0, 0), (1, 1)])
        cell_width, cell_height = abs(corners[1] - corners[0]) * 72 / self._ax.figure.dpi
        count_digits = max((len(cell.count) for cell in self._cells), default=1)
        # A percent sign is half as wide again as a digit.
        share_digits = max((len(cell.share) + 0.5 for cell in self._cells), default=1)
        digits = max(count_digits, share_digits)
        size = min(0.8 * cell_width / (_DIGIT_WIDTH * digits), cell_height / 3.3)
        shares_fit = size >= _MIN_FONT_SIZE_WITH_SHARE
        if not shares_fit:
            size = min(0.88 * cell_width / (_DIGIT_WIDTH * count_digits), cell_height / 2)
        for cell in self._cells:
            if shares_fit and cell.share:
                cell.text.set_text(f"{cell.count}\n{cell.share}")
            else:
                cell.text.set_text(cell.count)
            cell.text.set_fontsize(min(max(size, 1), _MAX_FONT_SIZE))


_COLOR_BAR_TITLES = {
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
_MAX_CLASSES_WITH_ZEROS = 12
"""Among more classes than this, zeros would bury the errors."""
_LETTER_INCHES = 0.085
"""The width of a letter of a name, in inches."""


def legible_class_count(ax: Axes | None) -> int:
    """How many classes a heat map can show legibly on these Axes, or on a new figure if None."""
    if ax is None:
        return 30
    n_classes = int(min(_size_in_inches(ax)) / 0.22)
    return min(max(n_classes, 10), 100)


def figure_size(window: Window) -> tuple[float, float]:
    """The width and height, in inches, of a figure with room for every count and class name."""
    rows, columns = window.counts.shape
    digits = max(len(number_format.amount(count)) for count in window.counts.ravel().tolist())
    cell = max(min(4.2 / rows, 1.6), 0.36, digits * _DIGIT_WIDTH * 8 / 72 / 0.88)
    longest = _LETTER_INCHES * max(map(width, [*_class_names(window), *window.extra_columns]))
    slanted_names_height = 0.7 * longest if longest > cell else 0
    figure_width = max(columns * cell, 3.2) + longest + 1.7
    figure_height = max(rows * cell, 3.2) + slanted_names_height + 1.2
    return figure_width, figure_height


def draw(ax: Axes, window: Window, cmap: Colormap, rule: str = "") -> None:
    """Draw a heat map with its numbers, class names and colour bar.

    `rule` is the threshold behind the predictions, as text for the title.
    """
    if any(isinstance(artist, CellTextFitter) for artist in ax.artists):
        ax.clear()  # one heat map over another could not be read
    rows, columns = window.counts.shape
    behind = colors.background(ax)
    values = np.ma.masked_invalid(window.counts if window.shares is None else window.shares)
    largest = values.filled(0).max()
    scale_top = 1 if window.normalize in ("true", "pred") or not largest else largest
    ax.grid(False, which="both")
    mesh = ax.pcolormesh(
        np.arange(columns + 1) - 0.5,
        np.arange(rows + 1) - 0.5,
        values,
        cmap=colors.opaque(cmap, behind),
        vmin=0,
        vmax=scale_top,
        edgecolors=[behind],
        linewidth=1.5 if rows <= _MAX_CLASSES_WITH_ZEROS else 0.75,
    )
    _label_axes_with_classes(ax, window)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="equal")
    ax.spines[:].set_visible(False)
    if window.extra_columns:
        ax.axvline(rows - 0.5, color=colors.GREY, linewidth=1)

    if window.caption:
        title = window.caption
    elif rule:
        title = f"Predicted at {rule}"
    else:
        title = "Confusion matrix"
    x_label = "Predicted class"
    if np.ma.is_masked(values):
        x_label += f"\n{number_format.UNDEFINED} {_WHY_UNDEFINED[window.normalize]}"
    ax.set_title(title)
    ax.set(xlabel=x_label, ylabel="True class")
    lettering.apply_to_frame(ax)
    _write_cell_numbers(ax, window, mesh)
    _add_color_bar(ax, window, mesh)


def _class_names(window: Window) -> list[str]:
    """The names of the classes shown, as they are drawn.

    Among three classes or fewer, a long name is broken into two lines: a cell is tall enough for
    them, and they read better than slanted text.
    """
    names = lettering.names(window.labels)
    return [folded(name) for name in names] if len(names) <= 3 else names


def _size_in_inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the space allotted to the Axes, in inches."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def _label_axes_with_classes(ax: Axes, window: Window) -> None:
    """Name the rows and columns in a font that fits, and slant names too wide for a column."""
    names = _class_names(window)
    column_names = [*names, *window.extra_columns]
    axes_width, axes_height = _size_in_inches(ax)
    cell = min(axes_width / len(column_names), axes_height / len(names))
    size = min(10, max(cell * 72 * 0.6, 5))
    ax.minorticks_off()
    ax.tick_params(length=0, pad=5, labelsize=size)
    ax.set_yticks(range(len(names)), names)
    ax.set_xticks(range(len(column_names)), column_names)
    letter = _LETTER_INCHES * size / 10
    longest = letter * max(map(width, names))
    # A layout engine takes the room for the rows' names from the width of the Axes.
    column_width = min(cell, (axes_width - longest) / len(column_names))
    for name, label in zip(column_names, ax.get_xticklabels(), strict=True):
        if max(longest, letter * width(name)) > column_width:
            label.set(rotation=45, ha="right", va="top", rotation_mode="anchor")


def _write_cell_numbers(ax: Axes, window: Window, mesh: QuadMesh) -> None:
    """Write each cell's count and share in a colour that contrasts with the cell.

    An undefined share gets a dash in a dotted frame. Among many classes, a zero off the diagonal
    is left blank.
    """
    behind = colors.background(ax)
    has_few_classes = len(window.labels) <= _MAX_CLASSES_WITH_ZEROS
    percent_digits = 1 if has_few_classes else 0
    fills = mesh.to_rgba(np.ma.asarray(mesh.get_array())).reshape(*window.counts.shape, 4)
    cells = []
    for (row, column), count in np.ndenumerate(window.counts):
        share = None if window.shares is None else float(window.shares[row, column])
        number = number_format.amount(count.item())
        fill = tuple(fills[row, column, :3])
        if share is not None and math.isnan(share):
            number = number_format.UNDEFINED
            fill = behind
            frame = Rectangle((column - 0.45, row - 0.45), 0.9, 0.9, facecolor=behind)
            frame.set(edgecolor=colors.GREY, linestyle=":", linewidth=0.6)
            ax.add_artist(frame)
        elif count == 0 and row != column and not has_few_classes:
            continue
        text = ax.text(column, row, number, color=colors.ink(fill, quiet=not count))
        text.set(ha="center", va="center", clip_on=True, in_layout=False)
        percent = number_format.percent(share, percent_digits) if count and share else ""
        cells.append(CellText(text, number, percent))
    lettering.apply(cell.text for cell in cells)
    fitter = CellTextFitter(ax, cells)
    ax.add_artist(fitter)
    fitter.fit()


def _add_color_bar(ax: Axes, window: Window, mesh: QuadMesh) -> None:
    """Add a colour bar to the right of the cells, with ticks in counts or in percent."""
    # An inset stays as tall as the cells, and takes no room from other Axes.
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.03, 1)))
    top = mesh.get_clim()[1]
    locator = MaxNLocator(
        5, steps=[1, 2, 5, 10], integer=window.counts.dtype.kind == "i" and top > 1
    )
    ticks = [float(f"{tick:.12g}") for tick in locator.tick_values(0, top) if 0 <= tick <= top]
    if window.shares is None:
        labels = [number_format.amount(tick) for tick in ticks]
    else:
        digits = max(0, -math.floor(math.log10(ticks[1] * 100))) if len(ticks) > 1 else 0
        labels = [number_format.percent(tick, digits) for tick in ticks]
    bar.set_ticks(ticks, labels=labels)
    bar.set_label(_COLOR_BAR_TITLES[window.normalize], fontsize=9)
    bar.ax.spines[:].set_visible(False)
    bar.ax.minorticks_off()
    bar.ax.tick_params(length=0, labelsize=9)
    lettering.apply_to_frame(bar.ax)
