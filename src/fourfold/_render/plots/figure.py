"""The two ways in: one plot on an Axes, and a report's picture as a file."""

from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal

from fourfold._analysis.goals import read_goal
from fourfold._analysis.prevalence import restated_sweep
from fourfold._analysis.thresholds import Decision, decide
from fourfold._columns.numbers import read_number
from fourfold._render.plots.point import Point
from fourfold._render.plots.window import Normalize, Window
from fourfold._report import figures
from fourfold._tables.binary import matrix_at
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import check_choice, option
from fourfold.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

# Without the date, the same picture does not differ from one day to the next.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def plot(
    table: ConfusionMatrix | Sweep,
    *,
    kind: Literal[
        "matrix",
        "roc",
        "precision_recall",
        "metrics",
        "cost",
        "calibration",
        "decision_curve",
        "coverage",
    ]
    | None = None,
    normalize: Normalize = "true",
    threshold: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    cmap: "str | Colormap | None" = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a matrix as a heat map, or a sweep as a curve, and return the Matplotlib Axes.

    A matrix with more classes than can be read shows the most confused ones, and says so; a
    larger `ax` holds more. Sweeps drawn on the same `ax` are laid over one another.

    Args:
        table: A ConfusionMatrix or a Sweep.
        kind: For a sweep: "roc" (the default), "precision_recall", "metrics" or "cost" against
            the threshold, "matrix" at the threshold, or for probabilities "calibration" or
            "decision_curve". "coverage" is for a sweep of being right, scored by confidence.
        normalize: Colour the heat map by the share of each row ("true"), of each column ("pred")
            or of all cases ("all"), or by the count (None). Counts are printed in any case.
        threshold: The threshold to mark. Otherwise it is the cheapest if there are costs, else
            0.5 for scores in [0, 1], else the one with the best Youden's J.
        cost_fp: The cost of a false alarm. A cost that is left out is 1.
        cost_fn: The cost of a miss.
        cmap: The heat map's Matplotlib colour map, or its name.
        ax: The Axes to draw on. Otherwise pyplot makes a new figure.

    >>> from matplotlib.figure import Figure
    >>> left, right = Figure().subplots(1, 2)
    >>> cm = ConfusionMatrix([[2, 1], [0, 3]], labels=["cat", "dog"])
    >>> [name.get_text() for name in plot(cm, ax=left).get_yticklabels()]
    ['cat', 'dog']
    >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
    >>> plot(sweep, kind="roc", ax=right).get_legend().get_texts()[0].get_text()
    'AUC 0.750'
    """
    from matplotlib.axes import Axes

    from fourfold._render.plots import heatmap
    from fourfold._render.plots.colors import read_cmap
    from fourfold._render.plots.curves import CURVES
    from fourfold._render.plots.lettering import Lettering

    check_choice("kind", kind, ("matrix", *CURVES))
    check_choice("normalize", normalize, ("true", "pred", "all"))
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(
            f"ax= must be one Matplotlib Axes, not {type(ax).__name__}. "
            "Give one of those that plt.subplots() returns, or leave it out."
        )
    lettering, colors, point = Lettering(), read_cmap(cmap), None
    if isinstance(table, Sweep):
        costs = read_goal(
            cost_fp=cost_fp, cost_fn=cost_fn, minimize="cost" if kind == "cost" else None
        )
        threshold = None if threshold is None else read_number(threshold, "threshold")
        point = Point.of(table, threshold, None if costs is None else decide(table, costs))
        if kind != "matrix":
            _check_curve(normalize, cmap)
            ax = ax or _new_axes((6, 5))
            CURVES[kind or "roc"](ax, table, point, lettering)
            lettering.warn()
            return ax
        table = matrix_at(table, point.threshold)
    else:
        _check_matrix(table, kind, threshold=threshold, cost_fp=cost_fp, cost_fn=cost_fn)
    window = Window.of(table, normalize, heatmap.room(ax))
    ax = ax or _new_axes(heatmap.figure_size(window, lettering))
    heatmap.draw(ax, window, lettering, colors, point)
    lettering.warn()
    return ax


def picture(
    matrix: ConfusionMatrix,
    sweep: Sweep | None,
    threshold: float | None,
    decision: Decision | None,
    file_type: str,
    *,
    with_calibration: bool = False,
    confidence: Sweep | None = None,
    prevalence: float | None = None,
) -> bytes:
    """A report as "png", "svg" or "pdf": the heat map, beside curves of any score or confidence."""
    from matplotlib.figure import Figure
    from matplotlib.gridspec import SubplotParams
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from fourfold._render.plots import heatmap
    from fourfold._render.plots.colors import read_cmap
    from fourfold._render.plots.curves import CURVES
    from fourfold._render.plots.lettering import Lettering

    check_choice("file_type", file_type, _METADATA)
    lettering, window = Lettering(), Window.of(matrix, "true", heatmap.room(None))
    scored = restated_sweep(sweep, prevalence) if sweep else confidence
    if scored is None:
        figure = Figure(heatmap.figure_size(window, lettering), layout="compressed")
        heatmap.draw(figure.subplots(), window, lettering, read_cmap(None), None)
    else:
        point = Point.of(scored, threshold, decision)
        kinds = (
            ["roc", "precision_recall", "cost" if point.priced else "metrics"]
            if sweep
            else ["coverage"]
        )
        if with_calibration:
            kinds += ["calibration", "decision_curve"] if sweep else ["calibration"]
        rows = 2 if sweep else 1
        columns = (1 + len(kinds)) // rows
        # The heat map judges its room before the layout runs, so start near where that ends.
        start = SubplotParams(left=0.04, right=0.98, wspace=0.1)
        layout = ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.15)
        figure = Figure((5.5 * columns, 4.75 * rows), subplotpars=start, layout=layout)
        first, *others = figure.subplots(rows, columns).flat
        # A matrix of predictions need not be that of any threshold.
        at = point if sweep and matrix == matrix_at(sweep, point.threshold) else None
        heatmap.draw(first, window, lettering, read_cmap(None), at)
        for ax, kind in zip(others, kinds, strict=True):
            CURVES[kind](ax, scored, point, lettering)
        if sweep and prevalence is not None:
            share = figures.stated_percent(prevalence)
            title = f"Curves restated for a prevalence of {share}; the matrix is that of the data"
            lettering.apply([figure.suptitle(title)])
    lettering.warn()
    file = BytesIO()
    figure.savefig(
        file, format=file_type, dpi=150, bbox_inches="tight", metadata=_METADATA[file_type]
    )
    return file.getvalue()


def _check_curve(normalize: Normalize, cmap: object) -> None:
    if cmap is not None or normalize != "true":
        raise InputError(
            f"{option('normalize' if cmap is None else 'cmap')} colours a heat map, not a curve. "
            f"Leave it out, or give {option('kind', 'matrix')}."
        )


def _check_matrix(table: object, kind: str | None, **of_sweeps: float | None) -> None:
    if not isinstance(table, ConfusionMatrix):
        raise InputError(
            f"plot takes a ConfusionMatrix or a Sweep, not {type(table).__name__}. "
            "Give report.matrix or report.sweep, or make one, as in ConfusionMatrix(counts)."
        )
    asked = [option(name) for name, value in of_sweeps.items() if value is not None]
    if kind not in (None, "matrix"):
        asked.insert(0, option("kind", kind))
    if asked:
        raise InputError(
            f"{asked[0]} needs scores, and a matrix has only predicted classes. "
            "Leave it out, or plot Sweep.from_scores(y_true, y_score)."
        )


def _new_axes(size: tuple[float, float]) -> "Axes":
    """Axes that pyplot knows of, so that `plt.show()` and notebooks show them."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="compressed").add_subplot()
