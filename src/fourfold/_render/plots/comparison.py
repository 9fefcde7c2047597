"""The models of a comparison: their ranking, and how one's matrix differs from another's."""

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


def draw_ranking(ax: Axes, ranking: Ranking) -> None:
    """Each model's interval in its own colour, with any folds as dots."""
    hues = dict(zip(ranking.leading, colors.OF_SWEEPS, strict=False))
    each = [hues.get(name, colors.GREY) for name in ranking.names]
    title = f"Models, with {interval_title(ranking.models.settings)}s"
    has_folds = ranking.models.first.design.folds is not None
    for row, name in enumerate(ranking.names if has_folds else ()):
        values = ranking.models.analyses[name].model.in_each_fold(ranking.statistic)
        heights = row + 0.25 + np.linspace(-0.07, 0.07, len(values))
        ax.scatter(values, heights, s=10, color=each[row], alpha=0.5, lw=0, gid=f"folds-{row}")
    estimates = {name: ranking.estimate(name) for name in ranking.names}
    intervals.draw(
        ax, ranking.statistic, estimates, f"{title} and folds" if has_folds else title, each
    )
    for name, tick in zip(ranking.names, ax.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if name in ranking.contenders else "normal")
    ax.set_xlabel(f"{ranking.statistic.title} (models in bold could be best)")


def draw_matrix_change(ax: Axes, contrast: Contrast) -> None:
    """The later model's counts less the earlier one's, in blue where that is for the better."""
    change = MatrixChange.from_contrast(contrast)
    cases = contrast.change
    shades = 0.5 + 0.3 * change.gains / (np.abs(change.gains).max() or 1)
    down, across = (np.arange(size + 1) - 0.5 for size in shades.shape)
    behind = [colors.background(ax)]
    ax.pcolormesh(across, down, shades, cmap=_WORSE_TO_BETTER, vmin=0, vmax=1, ec=behind, lw=1.5)
    ax.set_ylim(down[-1], down[0])
    size = 11 if len(change.columns) <= 6 else 8
    for (row, column), shade in np.ndenumerate(shades):
        ink, text = colors.ink(_WORSE_TO_BETTER(shade)[:3]), change.texts[row][column]
        lettering.apply([ax.text(column, row, text, ha="center", va="center", c=ink, size=size)])
    columns, (a, b) = lettering.names(change.columns), lettering.names(contrast.names)
    ax.set_xticks(range(len(columns)), columns)
    if sum(map(lettering.width, columns)) > 36:
        ax.set_xticks(range(len(columns)), columns, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(change.labels)), lettering.names(change.labels))
    ax.tick_params(length=0, labelsize=9)
    ax.spines[:].set_visible(False)
    ax.grid(visible=False)
    ax.set(
        title=f"From {a} to {b}\n{cases.fixed:,} fixed and {cases.broken:,} broken",
        xlabel="\n".join(
            filter(None, ["Predicted class (blue is for the better)", change.caption])
        ),
        ylabel="True class",
    )
    lettering.apply_to_frame(ax)
