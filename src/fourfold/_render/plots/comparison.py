"""Plots of a comparison: the models' ranking, and the change between two confusion matrices."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from fourfold._render.plots import colors, intervals, lettering
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.comparison.matrix_change import MatrixChange
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.estimates import interval_title

_WORSE_TO_BETTER = LinearSegmentedColormap.from_list(
    "change", [colors.MISSED, "#F5F6F8", colors.CAUGHT]
)
_MOST_COLUMNS_IN_LARGE_TYPE = 6
_WIDEST_LEVEL_NAMES = 36
"""The total width, in Latin letters, past which the columns' names are slanted."""


def draw_ranking(ax: Axes, ranking: Ranking) -> None:
    """Draw each model's interval for the ranking metric, with any folds or runs as dots.

    The leading models have colours of their own. The names of those that could be best are bold.
    """
    color_of_leader = dict(zip(ranking.leading, colors.OF_SWEEPS, strict=False))
    model_colors = [color_of_leader.get(name, colors.GREY) for name in ranking.names]
    title = f"Models, with {interval_title(ranking.models.settings)}s"
    if replicates := ranking.models.design.replicates:
        title += f" and {replicates.noun}s"
        _draw_replicates(ax, ranking, model_colors)
    estimates = {ranking.title_of(name): ranking.estimate(name) for name in ranking.names}
    intervals.draw(ax, ranking.statistic, estimates, title, model_colors)
    for name, tick in zip(ranking.names, ax.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if name in ranking.contenders else "normal")
    label = f"{ranking.statistic.title} (models in bold could be best)"
    ax.set_xlabel(f"{label}\n{ranking.about_the_choice}".rstrip())


def _draw_replicates(ax: Axes, ranking: Ranking, model_colors: Sequence[str]) -> None:
    """Draw a dot for each model's folds or runs, staggered so that equal values show."""
    for row, name in enumerate(ranking.names):
        model = ranking.models.analyses[name].model
        values = model.in_each_replicate(ranking.statistic)
        drawing_id = f"{model.replicates.noun}s-{row}"
        heights = row + 0.25 + np.linspace(-0.07, 0.07, len(values))
        color = model_colors[row]
        ax.scatter(values, heights, s=10, color=color, alpha=0.5, lw=0, gid=drawing_id)


def draw_matrix_change(ax: Axes, contrast: Contrast) -> None:
    """Draw the later model's confusion matrix less the earlier one's, in blue where it gains."""
    change = MatrixChange.from_contrast(contrast)
    _draw_cells(ax, change)
    _name_classes(ax, change)

    earlier, later = lettering.names(contrast.names)
    cases = contrast.change
    x_label = "Predicted class (blue is for the better)"
    if change.caption:
        x_label += f"\n{change.caption}"
    ax.set(
        title=f"From {earlier} to {later}\n{cases.fixed:,} fixed and {cases.broken:,} broken",
        xlabel=x_label,
        ylabel="True class",
    )
    lettering.apply_to_frame(ax)


def _draw_cells(ax: Axes, change: MatrixChange) -> None:
    """Shade each cell of a matrix by how much it improved, and write its change in it."""
    largest_change = np.abs(change.gains).max() or 1
    shades = 0.5 + 0.3 * change.gains / largest_change  # 0.5 is the colour of no change
    row_count, column_count = shades.shape
    row_edges = np.arange(row_count + 1) - 0.5
    column_edges = np.arange(column_count + 1) - 0.5
    edge_colors = [colors.background(ax)]
    ax.pcolormesh(
        column_edges,
        row_edges,
        shades,
        cmap=_WORSE_TO_BETTER,
        vmin=0,
        vmax=1,
        ec=edge_colors,
        lw=1.5,
    )
    ax.set_ylim(row_edges[-1], row_edges[0])

    font_size = 11 if len(change.columns) <= _MOST_COLUMNS_IN_LARGE_TYPE else 8
    for (row, column), shade in np.ndenumerate(shades):
        ink = colors.ink(_WORSE_TO_BETTER(shade)[:3])
        text = change.texts[row][column]
        drawn = ax.text(column, row, text, ha="center", va="center", c=ink, size=font_size)
        lettering.apply([drawn])


def _name_classes(ax: Axes, change: MatrixChange) -> None:
    """Label a matrix's rows and columns with their classes, and hide the ticks, frame and grid."""
    column_names = lettering.names(change.columns)
    positions = range(len(column_names))
    if sum(map(lettering.width, column_names)) > _WIDEST_LEVEL_NAMES:
        ax.set_xticks(positions, column_names, rotation=40, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(positions, column_names)
    ax.set_yticks(range(len(change.labels)), lettering.names(change.labels))
    ax.tick_params(length=0, labelsize=9)
    ax.spines[:].set_visible(False)
    ax.grid(visible=False)
