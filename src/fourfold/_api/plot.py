"""One plot of a result or a table, on Matplotlib's Axes."""

from collections.abc import Iterable, Set
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from fourfold._api.compare import Comparison
from fourfold._api.evaluate import Report, analysis_of
from fourfold._api.result import Result, document_of
from fourfold._columns.single_values import read_text_or_number
from fourfold._input.load import load_predictions
from fourfold._options import Options
from fourfold._report.analysis import Analysis
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.comparison.leaderboard import ranking_in
from fourfold._report.comparison.ranking import Ranking
from fourfold._support.wording import check_choice, listing, option
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

PlotKind: TypeAlias = Literal[
    "matrix",
    "roc",
    "precision_recall",
    "metrics",
    "cost",
    "calibration",
    "decision_curve",
    "coverage",
    "trend",
]


def plot(
    table: Report | Comparison | ConfusionMatrix | Sweep,
    *,
    kind: PlotKind | None = None,
    name: str | None = None,
    pair: tuple[str, str] | None = None,
    normalize: Literal["true", "pred", "all"] | None = "true",
    threshold: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    cmap: "str | Colormap | None" = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a report, a comparison, a matrix or a sweep.

    One score is drawn as a ROC curve, predicted classes as a heat map, a multilabel report as
    each label's F1, and a comparison as each model's value with its interval. A matrix with more
    classes than can be read shows the most confused ones, and says so; a larger `ax` holds more.
    Curves that are drawn on the same `ax` are laid over one another.

    Args:
        table: What to draw.
        kind: "matrix"; "roc" or "precision_recall"; "metrics" or "cost" against the threshold; or
            for probabilities "calibration" or "decision_curve". "coverage" is the accuracy of the
            most confident cases. Each of the best six models, or each class that has a score, gets
            a curve of its own. "trend" follows a report that is sliced as in `by="day:week"`.
        name: What the legend calls this curve.
        pair: Two models of a comparison, whose "matrix" is the second's less the first's. The
            default is the first model that was given, and the best of the others.
        normalize: Colour the heat map by the share of each row ("true"), of each column ("pred")
            or of all cases ("all"), or by the count (None). Counts are printed in any case.
        threshold: The threshold to mark on a sweep. Otherwise it is the cheapest if there are
            costs, else 0.5 for scores in [0, 1], else the one with the best Youden's J. A report
            is drawn at its own threshold and costs.
        cost_fp: The cost of a false alarm. A cost that is left out is 1.
        cost_fn: The cost of a miss.
        cmap: The heat map's Matplotlib colour map, or its name.
        ax: The Axes to draw on. Otherwise pyplot makes a new figure.

    Returns:
        The Axes.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> left, right = Figure().subplots(1, 2)
        >>> cm = ConfusionMatrix([[2, 1], [0, 3]], labels=["cat", "dog"])
        >>> [name.get_text() for name in plot(cm, ax=left).get_yticklabels()]
        ['cat', 'dog']
        >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
        >>> plot(sweep, name="forest", ax=right).get_legend().get_texts()[0].get_text()[:17]
        'forest: AUC 0.750'
    """
    from matplotlib.axes import Axes

    from fourfold._render import plots
    from fourfold._render.plots import colors, comparison, heatmap, lettering

    check_choice("kind", kind, get_args(PlotKind))
    check_choice("normalize", normalize, ("true", "pred", "all"))
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(
            f"ax= must be one Matplotlib Axes, not {type(ax).__name__}. "
            "Give one of those that plt.subplots() returns, or leave it out."
        )
    if name is not None:
        name = read_text_or_number(name, "name")
    sweep_options = {"threshold": threshold, "cost_fp": cost_fp, "cost_fn": cost_fn}
    analyses = _analyses_to_draw(table, kind, sweep_options, name)
    first = next(iter(analyses.values()))
    has_no_matrix = isinstance(table, Comparison) or first.evaluation.classes.is_multilabel
    if kind is None and not has_no_matrix:
        kind = "roc" if first.evaluation.scores else "matrix"
    _check_style_options(kind, name, normalize, cmap)
    is_matrix_change = kind == "matrix" and isinstance(table, Comparison)
    if pair is not None and not is_matrix_change:
        raise InputError("pair= is for a comparison with kind='matrix'. Leave it out.")
    if is_matrix_change and (cmap is not None or normalize != "true"):
        raise InputError(
            "The change of a matrix has its own colours. Leave out cmap= and normalize=."
        )

    def axes(size: tuple[float, float]) -> Axes:
        """The caller's Axes, or else those of a new figure of `size` inches."""
        return ax or _new_axes(size)

    with plots.DRAWING_LOCK:
        if kind == "trend":
            document = document_of(table) if isinstance(table, Report) else None
            drawn = plots.draw_trend(document, axes)
        elif kind is None and isinstance(table, Result):
            drawn = plots.draw_intervals(document_of(table), axes)
        elif kind is not None and kind != "matrix":
            scores = []
            for legend_name, analysis in analyses.items():
                scores += plots.scores_of(analysis, kind, legend_name)
            drawn = plots.draw_curves(kind, scores, axes)
        elif first.evaluation.classes.is_multilabel:
            raise InputError("kind='matrix' needs one class a case. Leave it out.")
        elif isinstance(table, Comparison):
            contrast = _contrast_of_pair(table, pair)
            drawn = axes((6, 5))
            comparison.draw_matrix_change(drawn, contrast)
        else:
            room = heatmap.legible_class_count(ax)
            palette = colors.read_cmap(cmap)
            drawn = plots.draw_matrix(first, axes, room=room, normalize=normalize, cmap=palette)
        lettering.warn_of_missing_letters(drawn)
    return drawn


def _analyses_to_draw(
    table: object, kind: PlotKind | None, sweep_options: dict[str, float | None], name: str | None
) -> dict[str | None, Analysis]:
    """The analysis of each model to draw, by its name in the legend.

    `sweep_options` has the threshold and the costs, which are refused unless `table` is a Sweep.
    """
    if not isinstance(table, Result | ConfusionMatrix | Sweep):
        raise InputError(
            "plot takes a report, a comparison, a ConfusionMatrix or a Sweep, not "
            f"{type(table).__name__}. Make one first, as in ConfusionMatrix(counts)."
        )
    if isinstance(table, Sweep):
        objective = "cost" if kind == "cost" else None
        options = Options.read({"data": table, "minimize": objective, **sweep_options})
        return {name: Analysis.from_predictions(load_predictions(options), options)}
    given_options = [option(key) for key, value in sweep_options.items() if value is not None]
    if isinstance(table, ConfusionMatrix):
        if given_options:
            raise InputError(
                f"{given_options[0]} needs scores, and a matrix has only predicted classes. "
                "Leave it out, or plot Sweep.from_scores(y_true, y_score)."
            )
        return {name: Analysis.from_predictions(load_predictions(Options(data=table)), Options())}
    if given_options:
        raise InputError(
            f"{given_options[0]} is for a Sweep, and a result is drawn as it was evaluated. "
            "Leave it out, and give it to evaluate or compare."
        )
    if isinstance(table, Report):
        return {name: analysis_of(table)}
    ranking = _ranking_of(table)
    analyses: dict[str | None, Analysis] = {}
    for model in ranking.leading:
        legend_name = model if name is None else f"{name}, {model}"
        analyses[legend_name] = ranking.models.analyses[model]
    return analyses


def _ranking_of(comparison: Result) -> Ranking:
    """The ranking of the models in a comparison."""
    ranking = ranking_in(document_of(comparison))
    if ranking is None:
        raise TypeError("Only a comparison has a ranking.")
    return ranking


def _contrast_of_pair(comparison: Comparison, pair: tuple[str, str] | None) -> Contrast:
    """The contrast of the two models that `pair` names, or by default of the notable pair."""
    ranking = _ranking_of(comparison)
    if pair is None:
        pair = ranking.notable_pair
    is_sequence = isinstance(pair, Iterable) and not isinstance(pair, str | bytes | Set)
    names = [read_text_or_number(name, "pair") for name in pair] if is_sequence else []
    if len(names) != 2 or not set(names) <= set(ranking.names):
        raise InputError(f"pair= must name two of the models {listing(ranking.names, most=50)}.")
    return ranking.models.contrast(*names)


def _check_style_options(
    kind: PlotKind | None, name: str | None, normalize: object, cmap: object
) -> None:
    """Refuse `normalize` and `cmap` except for a heat map, and `name` except for a curve."""
    if kind != "matrix" and (cmap is not None or normalize != "true"):
        raise InputError(
            f"{option('normalize' if cmap is None else 'cmap')} colours a heat map, not a curve. "
            f"Leave it out, or give {option('kind', 'matrix')}."
        )
    if name is not None and kind in (None, "matrix", "trend"):
        raise InputError("name= names a curve, and this plot has none. Use ax.set_title instead.")


def _new_axes(size: tuple[float, float]) -> "Axes":
    """Axes that pyplot knows of, so that `plt.show()` and notebooks show them."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="compressed").add_subplot()
