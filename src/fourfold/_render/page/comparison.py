"""The parts of a comparison's page: the ranked intervals, the curves, and any two models."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from fourfold._intervals.estimate import Estimate
from fourfold._kernels import Array
from fourfold._metrics.statistic import count_metric, score_metric
from fourfold._render.page.calibration import chart_line
from fourfold._render.page.html import text
from fourfold._report.comparison.changed_cases import about_changes, listed_ids
from fourfold._report.comparison.matrix_change import MatrixChange
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.estimates import interval_text, interval_title
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import decimal
from fourfold._tables.scores import ScoreTable

_POINTS_OF_A_CURVE = 400
_MOST_PAIRS = 28
"""Every pair of eight models."""


@dataclass(frozen=True)
class _CurveKind:
    """The wording of one kind of chart, and the metric that sums up each of its curves."""

    title: str
    summary_metric: str
    x_title: str
    y_title: str
    diagonal: str | None
    """The name of the diagonal guide line, if the chart has one."""


_CURVE_KINDS = {
    "roc": _CurveKind("ROC curves", "roc_auc", "False positive rate", "Recall", "chance"),
    "precision_recall": _CurveKind(
        "Precision and recall", "average_precision", "Recall", "Precision", None
    ),
    "calibration": _CurveKind(
        "Calibration", "ece", "Probability given", "Share that came true", "perfect"
    ),
}


@dataclass(frozen=True)
class _Axis:
    """The horizontal axis that all the models' intervals are drawn on."""

    low: float
    span: float

    @classmethod
    def spanning(cls, values: Sequence[float]) -> Self:
        """The shortest axis that has room for all the finite values."""
        finite = [value for value in values if math.isfinite(value)] or [0]
        return cls(min(finite), max(finite) - min(finite) or 1)

    def position(self, value: float) -> str:
        """A value's position as a percentage of the width. An infinite one lies at an end."""
        percentage = 100 * (value - self.low) / self.span
        return f"{min(max(percentage, 0), 100):.2f}%"


def ranked_intervals(ranking: Ranking) -> str:
    """The HTML of a section with a line for each model's interval, and a dot for each replicate."""
    models = ranking.models
    dots: dict[str, list[float]] = {name: [] for name in ranking.names}
    note = f"Models in bold could be best. {ranking.about_the_choice}".rstrip()
    if replicates := models.design.replicates:
        for name, analysis in models.analyses.items():
            dots[name] = analysis.model.in_each_replicate(ranking.statistic).tolist()
        note += f" Small dots are {replicates.noun}s."
    values_to_draw = []
    for name in ranking.names:
        estimate = ranking.estimate(name)
        values_to_draw += [estimate.value, estimate.low, estimate.high, *dots[name]]
    axis = _Axis.spanning(values_to_draw)
    rows = [_ranked_row(ranking, name, dots[name], axis) for name in ranking.names]
    heading = text(f"{ranking.statistic.title}, with {interval_title(models.settings)}s")
    return (
        f'<section class="card whole"><h2>{heading}</h2><ol class="ranked">{"".join(rows)}</ol>'
        f'<p class="quiet">{note}</p></section>'
    )


def _ranked_row(ranking: Ranking, name: str, dots: Sequence[float], axis: _Axis) -> str:
    """The HTML list item of one model: its name, a drawing of its interval, and the figures."""
    estimate = ranking.estimate(name)
    value = text(ranking.statistic.formatted(estimate.value))
    interval = text(interval_text(ranking.statistic, estimate))
    title = text(ranking.title_of(name))
    tag = "b" if name in ranking.contenders else "span"
    shapes = "".join(_interval_shapes(estimate, dots, axis))
    return (
        f'<li class="{_colour_class(ranking, name)}"><{tag}>{title}</{tag}>'
        f'<svg role="img" aria-label="{interval}.">{shapes}</svg>'
        f'<span>{value} <small class="quiet">{interval}</small></span></li>'
    )


def _interval_shapes(estimate: Estimate, dots: Sequence[float], axis: _Axis) -> Iterator[str]:
    """The SVG shapes of an estimate: its interval, its value, and a dot for each fold or run."""
    for value in dots:
        if math.isfinite(value):
            yield f'<circle cx="{axis.position(value)}" cy="22" r="2.5"/>'
    if not math.isnan(estimate.low):
        left = axis.position(estimate.low)
        right = axis.position(estimate.high)
        yield f'<line x1="{left}" x2="{right}" y1="11" y2="11"/>'
    if math.isfinite(estimate.value):
        yield f'<circle class="value" cx="{axis.position(estimate.value)}" cy="11" r="5"/>'


def curve_sections(ranking: Ranking) -> tuple[list[Block], list[JsonObject]]:
    """A section for each kind of curve, and the chart that goes above its table."""
    blocks: list[Block] = []
    charts: list[JsonObject] = []
    for kind_name in ranking.curves:
        kind = _CURVE_KINDS[kind_name]
        metric = score_metric(kind.summary_metric)
        lines = []
        rows = []
        for name in ranking.leading:
            table = _table_to_draw(ranking, name)
            x, y = _curve_points(kind_name, table)
            lines.append(chart_line(_colour_class(ranking, name), name, x, y))
            rows.append([name, decimal(table.value(metric))])
        if kind.diagonal:
            lines.append(chart_line("chance", kind.diagonal, np.arange(2), np.arange(2)))
        blocks += [Heading(kind.title), Table(["", metric.title], rows)]
        charts.append(
            {
                "name": kind.title,
                "across": {"low": 0, "high": 1, "title": kind.x_title},
                "up": {"low": 0, "high": 1, "title": kind.y_title},
                "lines": lines,
                "note": _note_on_curves(ranking),
            }
        )
    return blocks, charts


def _table_to_draw(ranking: Ranking, name: str) -> ScoreTable:
    """A model's counts by score at the target prevalence or, without scores, by confidence."""
    evaluation = ranking.models.analyses[name].evaluation
    if evaluation.adjusted_scores:
        return evaluation.adjusted_scores
    return (evaluation.confidence_as_score or evaluation).binary_score.score_table


def _note_on_curves(ranking: Ranking) -> str:
    """The note under a chart, if it pools folds or runs, or leaves models out."""
    replicates = ranking.models.design.replicates
    note = f"Of the {replicates.noun}s' cases together." if replicates else ""
    if len(ranking.leading) < len(ranking.names):
        note += f" The best {len(ranking.leading)} models."
    return note


def _curve_points(kind_name: str, table: ScoreTable) -> Array:
    """The x and the y of a curve's points, as two rows. A long curve is thinned evenly."""
    if kind_name == "calibration":
        bins = table.reliability
        return np.array([bins.promised, bins.observed])[:, bins.amounts > 0]
    counts = table.counts.cumulative
    false_positive_rate = count_metric("fpr").values(counts)
    recall = count_metric("recall").values(counts)
    distance_along_roc = np.nan_to_num(false_positive_rate) + np.nan_to_num(recall)
    even_steps = np.linspace(0, distance_along_roc[-1], _POINTS_OF_A_CURVE)
    kept = np.unique(distance_along_roc.searchsorted(even_steps))
    if kind_name == "roc":
        points = np.array([false_positive_rate[kept], recall[kept]])
    else:
        precision = count_metric("precision").values(counts[kept])
        precision[0] = precision[min(1, len(kept) - 1)]  # the left end of the first step
        points = np.array([recall[kept], precision])
    return points[:, ~np.isnan(points).any(0)]


def pair_sections(ranking: Ranking) -> Iterator[Block]:
    """A section on what changes from one model to another, for each pair that the page offers."""
    pairs = _pairs_to_offer(ranking)
    for earlier, later in pairs:
        contrast = ranking.models.contrast(earlier, later)
        yield Heading(f"From {earlier} to {later}")
        yield Paragraph(about_changes(contrast))
        if not contrast.a.evaluation.classes.is_multilabel:
            change = MatrixChange.from_contrast(contrast)
            yield change.table()
            note = (
                f"The counts of {later} less those of {earlier}. Changes for the worse are marked."
            )
            if change.caption:
                note += f" {change.caption}."
            yield Paragraph(note, quiet=True)
        if len(pairs) > 1 and (ids := listed_ids(contrast)):
            yield ids


def _pairs_to_offer(ranking: Ranking) -> list[tuple[str, str]]:
    """Every pair of models, the notable one first. Of many, those with the first or the best."""
    names = ranking.models.names
    pairs = list(combinations(names, 2))
    if len(pairs) > _MOST_PAIRS:
        pairs = [pair for pair in pairs if names[0] in pair or ranking.names[0] in pair]
    pairs.remove(ranking.notable_pair)
    return [ranking.notable_pair, *pairs]


def _colour_class(ranking: Ranking, name: str) -> str:
    """The CSS class that colours a model: its own if it is a leading one, and otherwise grey."""
    if name in ranking.leading:
        return f"model-{ranking.leading.index(name) + 1}"
    return "tn"
