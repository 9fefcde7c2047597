"""Plots of reports and tables. This package imports Matplotlib, so import it only to draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO
from threading import RLock
from typing import TypeAlias

from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotParams
from matplotlib.layout_engine import ConstrainedLayoutEngine

from fourfold._data.predictions import ScoresByClass
from fourfold._decisions.actions import MatrixPricing
from fourfold._decisions.thresholds import ScoreThreshold
from fourfold._metrics.statistic import Statistic
from fourfold._render.plots import comparison, heatmap, intervals, lettering, trends
from fourfold._render.plots.colors import read_cmap
from fourfold._render.plots.curves import CURVES
from fourfold._render.plots.heatmap import Normalize, Window
from fourfold._render.plots.layer import Scores
from fourfold._render.plots.svg import with_repeatable_ids
from fourfold._report.analysis import Analysis
from fourfold._report.comparison.leaderboard import ranking_in
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.document import Document
from fourfold._report.estimates import interval_title
from fourfold._report.phrases import score_name
from fourfold._report.sections.classes import ClassTable
from fourfold._report.sections.labelled_sample import LabelledSample
from fourfold._report.sections.slices import Slices
from fourfold._report.slices.breakdown import Breakdown
from fourfold._support.number_format import stated_percent
from fourfold._support.wording import option
from fourfold.errors import InputError

NewAxes: TypeAlias = Callable[[tuple[float, float]], Axes]
"""A function that returns the Axes to draw on. It takes the size, in inches, of any new figure."""

DRAWING_LOCK = RLock()
"""Held while drawing. Matplotlib is not thread-safe: it swaps the process's warnings filters to
label an axis, and two threads that do so at once leave the wrong ones in place."""

_MOST_CURVES = 12
# Without the date, the same picture does not differ from one day to the next.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def scores_of(analysis: Analysis, kind: str, name: str | None = None) -> list[Scores]:
    """The scores for a `kind` of curve: the binary score, the confidence, or each class's score.

    `name` is what the legend calls the model, if anything.
    """
    evaluation = analysis.evaluation
    evaluation.check_is_complete("No curve can be drawn")
    settings = analysis.settings
    if analysis.design.repeats_unknown_cases:
        settings = replace(settings, method="none")
    is_of_confidence = kind == "coverage" or (kind == "calibration" and not evaluation.scores)
    if is_of_confidence and evaluation.confidence_as_score:
        return [Scores.from_evaluation(evaluation.confidence_as_score, settings, None, name)]
    if kind == "coverage":
        raise InputError(
            "kind='coverage' needs each prediction's confidence. Evaluate with confidence= or a "
            "probability for each class, or use kind='precision_recall'."
        )
    if evaluation.scores and analysis.options.expected_saving and kind in ("cost", "metrics"):
        scores = Scores.from_evaluation(
            evaluation.with_ranking_score, settings, analysis.threshold, name
        )
        return [replace(scores, noun="Expected saving")]
    if evaluation.scores:
        scores = Scores.from_evaluation(evaluation, settings, analysis.threshold, name)
        thresholds = analysis.options.threshold
        if isinstance(thresholds, tuple) and not analysis.options.expected_saving:
            return [replace(scores, cutoffs=thresholds)]
        return [scores]
    if not isinstance(analysis.predictions, ScoresByClass):
        raise InputError(
            f"{option('kind', kind)} needs scores, and there are only predicted classes. "
            "Leave it out, or plot Sweep.from_scores(y_true, y_score)."
        )
    labels = evaluation.classes.labels
    if len(labels) > _MOST_CURVES:
        raise InputError(
            f"The curves of {len(labels):,} classes could not be told apart. Plot those that "
            "matter one by one, each as Sweep.from_scores(y_true == label, its_scores)."
        )
    by_label = analysis.label_thresholds
    return [
        Scores.from_evaluation(
            evaluation.against_rest(row, with_score=True),
            settings,
            ScoreThreshold(by_label.value[row], "given") if by_label else None,
            str(label) if name is None else f"{name}, {label}",
        )
        for row, label in enumerate(labels)
    ]


def draw_curves(kind: str, scores: Sequence[Scores], axes: NewAxes) -> Axes:
    """Draw one `kind` of curve for each of `scores`, all on the same Axes."""
    if kind == "cost" and not all(score.is_priced for score in scores):
        raise InputError(
            "kind='cost' needs a threshold that was chosen by the costs of a binary problem, on "
            "these cases. Plot a Sweep, such as report.sweep, with cost_fp= or cost_fn=."
        )
    ax = axes((6, 5))
    for score in scores:
        CURVES[kind](ax, score)
    return ax


def draw_matrix(
    analysis: Analysis,
    axes: NewAxes,
    *,
    room: int,
    normalize: Normalize = "true",
    cmap: Colormap | None = None,
) -> Axes:
    """Draw an analysis's confusion matrix as a heat map of at most `room` classes."""
    evaluation = analysis.evaluation
    evaluation.check_is_complete("The confusion matrix cannot be drawn")
    window = Window.from_matrix(evaluation.confusion, normalize, room)
    pricing = analysis.pricing
    if evaluation.has_other_actions and isinstance(pricing, MatrixPricing) and not window.caption:
        window = Window.from_actions(pricing, normalize)
    if evaluation.design.strata is not None:  # whose counts are only estimates
        window = replace(window, counts=window.counts.round())
    ax = axes(heatmap.figure_size(window))
    rule = ""
    if analysis.threshold is not None:
        scores = Scores.from_evaluation(
            evaluation.with_ranking_score, analysis.settings, analysis.threshold
        )
        rule = f"{score_name(analysis)} {scores.rule}"
    heatmap.draw(ax, window, read_cmap(cmap), rule)
    return ax


def draw_intervals(document: Document, axes: NewAxes) -> Axes:
    """Draw intervals: of the ranking metric for each model, or in a report of each label's F1."""
    if ranking := ranking_in(document):
        ax = axes(intervals.figure_size(len(ranking.names)))
        comparison.draw_ranking(ax, ranking)
        return ax
    if sample := document.find(LabelledSample):
        sample.analysis.evaluation.check_is_complete("The classes' F1 cannot be drawn")
    classes = document.find(ClassTable)
    if classes is None:
        raise TypeError("A document has either a ranking or a table of classes.")
    title, rows = classes.listed_classes()
    named = {str(classes.labels[row]): classes.estimates["f1"][row] for row in rows}
    if ends := interval_title(classes.analysis.settings):
        title += f", with {ends}s"
    ax = axes(intervals.figure_size(len(named)))
    intervals.draw(ax, Statistic.named("f1"), named, title)
    return ax


def draw_trend(document: Document | None, axes: NewAxes) -> Axes:
    """Draw a report's default metrics along its first slicing by dates or numbers."""
    slices = document.find(Slices) if document else None
    if not (slices and slices.charts):
        raise InputError(
            "kind='trend' needs a report that is sliced along dates or numbers. Evaluate with "
            "by='day:week' or by='age:quartile', say."
        )
    breakdown, _ = slices.charts[0]
    ax = axes((7.5, 5))
    lines = [statistic for panel in breakdown.panels(())[:2] for statistic in panel]
    trends.draw(ax, breakdown, lines, interval_title(slices.analysis.settings))
    return ax


def picture(document: Document, file_type: str) -> bytes:
    """The summary figure of a report or a comparison, as a "png", "svg" or "pdf" file."""
    file = BytesIO()
    metadata = _METADATA[file_type]
    with DRAWING_LOCK:
        figure = _summary_figure(document)
        figure.savefig(file, format=file_type, dpi=150, bbox_inches="tight", metadata=metadata)
        lettering.warn_of_missing_letters(figure)
    return with_repeatable_ids(file.getvalue()) if file_type == "svg" else file.getvalue()


def _summary_figure(document: Document) -> Figure:
    """The figure that is saved for a result: its matrix or its intervals, beside any curves."""
    figure = Figure(layout="compressed")
    classes = document.find(ClassTable)  # which a comparison lacks
    analysis = classes.analysis if classes else None
    sample = document.find(LabelledSample)
    if sample:
        sample.analysis.evaluation.check_is_complete("There is no picture to draw")

    def whole_figure(size: tuple[float, float]) -> Axes:
        """Resize the figure to `size` inches, and return one Axes that fills it."""
        figure.set_size_inches(size)
        return figure.subplots()

    ranking = ranking_in(document)
    if ranking and not ranking.models.first.cases.classes.is_multilabel:
        figure = _ranking_beside_curves(ranking)
    elif analysis and (_curves_of(analysis) or _charts_of(document)):
        figure = _matrix_beside_curves(analysis, document)
    elif analysis is None or analysis.evaluation.classes.is_multilabel:
        draw_intervals(document, whole_figure)
    else:
        draw_matrix(analysis, whole_figure, room=heatmap.legible_class_count(None))
    if analysis and analysis.design.runs:
        _add_to_title(figure, f"The rows of {analysis.design.runs.in_words} are pooled here")
        _add_to_title(figure, "For their mean and its interval, see the report")
    if sample:
        _add_to_title(figure, sample.caption)
    return figure


def _ranking_beside_curves(ranking: Ranking) -> Figure:
    """A comparison's figure: the ranking and a change of matrix, above the best models' curves."""
    kinds = ranking.curves
    heights = [max(intervals.figure_size(len(ranking.names))[1], 4), *([5] if kinds else [])]
    layout = ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.15)
    figure = Figure((max(5 * len(kinds), 12), sum(heights)), layout=layout)
    top, *below = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat
    left, right = top.subplots(1, 2, width_ratios=[3, 2])
    comparison.draw_ranking(left, ranking)
    comparison.draw_matrix_change(right, ranking.models.contrast(*ranking.notable_pair))
    if kinds and (replicates := ranking.models.design.replicates):
        note = f"The curves and their figures are of all the {replicates.noun}s' cases together"
        below[0].suptitle(note)
    for place, kind in enumerate(kinds):
        ax = below[0].add_subplot(1, len(kinds), place + 1)
        for name in ranking.leading:
            CURVES[kind](ax, *scores_of(ranking.models.analyses[name], kind, name))
    return figure


def _charts_of(document: Document) -> list[tuple[Breakdown, list[Statistic]]]:
    """The trend charts of a report, each as a breakdown and the statistics to draw along it."""
    slices = document.find(Slices)
    return slices.charts if slices else []


def _curves_of(analysis: Analysis) -> list[str]:
    """The kinds of curve that stand beside a report's matrix."""
    evaluation = analysis.evaluation
    if not (evaluation.scores or evaluation.confidence_as_score):
        return []
    (scores,) = scores_of(analysis, "calibration")
    are_probabilities = not scores.table.why_not_probabilities
    if evaluation.scores is None:
        return ["coverage", "calibration"] if are_probabilities else ["coverage"]
    third = "cost" if scores_of(analysis, "cost")[0].is_priced else "metrics"
    kinds = ["roc", "precision_recall", third]
    return [*kinds, "calibration", "decision_curve"] if are_probabilities else kinds


def _matrix_beside_curves(analysis: Analysis, document: Document) -> Figure:
    """A report's figure: a grid of its matrix (or its labels' F1), its curves and its trends."""
    evaluation = analysis.evaluation
    kinds = _curves_of(analysis)
    charts = _charts_of(document)
    count = 1 + len(kinds) + len(charts)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    # The heat map measures its Axes before the layout runs, so start near the final margins.
    start = SubplotParams(left=0.04, right=0.98, wspace=0.1)
    layout = ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.15)
    figure = Figure((5.5 * columns, 4.75 * rows), subplotpars=start, layout=layout)
    grid = figure.add_gridspec(rows, columns)
    first, *others = (figure.add_subplot(grid[place]) for place in range(count))
    if evaluation.classes.is_multilabel:
        draw_intervals(document, lambda _: first)
    else:
        draw_matrix(analysis, lambda _: first, room=heatmap.legible_class_count(None))
    for ax, kind in zip(others, kinds, strict=False):
        CURVES[kind](ax, *scores_of(analysis, kind))
    for ax, chart in zip(others[len(kinds) :], charts, strict=True):
        trends.draw(ax, *chart, interval_title(analysis.settings))
    if evaluation.scores is not None and evaluation.design.prevalence is not None:
        share = stated_percent(evaluation.design.prevalence)
        title = f"Curves restated for a prevalence of {share}; the matrix is that of the data"
        _add_to_title(figure, title)
    return figure


def _add_to_title(figure: Figure, line: str) -> None:
    """Add a line to the title above a whole figure."""
    title = f"{figure.get_suptitle()}\n{line}".strip()
    lettering.apply([figure.suptitle(title)])
