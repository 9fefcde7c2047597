"""One metric of several models or labels, each with its interval."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from fourfold._intervals.estimate import Estimate, has_interval
from fourfold._metrics.statistic import Statistic
from fourfold._render.plots import colors, lettering
from fourfold._render.plots.layer import add_frame
from fourfold._report.estimates import interval_text


def figure_size(rows: int) -> tuple[float, float]:
    """The width and height, in inches, of a figure with this many intervals."""
    return 7.5, 1.3 + 0.32 * max(rows, 3)


def draw(
    ax: Axes,
    statistic: Statistic,
    estimates: Mapping[str, Estimate],
    title: str,
    hues: Sequence[str] = (),
) -> None:
    """Draw a forest plot: a dot and an interval a row, with names left and numbers right.

    `hues` gives each row's colour. By default all are blue.
    """
    numbers = []
    for row, estimate in enumerate(estimates.values()):
        color = hues[row] if hues else colors.CAUGHT
        ax.plot([estimate.low, estimate.high], [row, row], color=color, gid=f"ends-{row}")
        ax.plot(estimate.value, row, "o", color=color, gid=f"value-{row}")
        ends = f" ({interval_text(statistic, estimate)})" if has_interval(estimate) else ""
        numbers.append(statistic.formatted(estimate.value) + ends)
    add_frame(ax, title, statistic.title, "")
    ax.set_yticks(range(len(estimates)), lettering.names(estimates))
    ax.set_ylim(len(estimates) - 0.5, -0.5)
    right_axis = ax.secondary_yaxis("right")
    right_axis.set_yticks(range(len(estimates)), numbers)
    right_axis.tick_params(length=0, labelsize=9)
    right_axis.spines[:].set_visible(False)
    lettering.apply_to_frame(ax)
    lettering.apply(right_axis.get_yticklabels())
