"""The parts of a comparison's page: the ranked intervals, the curves, and any two models."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.statistic import count_metric, score_metric
from fourfold._render.page.calibration import chart_line
from fourfold._render.page.html import text
from fourfold._report.comparison.changed_cases import about_changes, listed_ids
from fourfold._report.comparison.matrix_change import MatrixChange
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.estimates import interval_text, interval_title
from fourfold._report.sections.calibration import reliability_bins
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import decimal
from fourfold._tables.scores import ScoreTable

_POINTS, _MOST_PAIRS = 400, 28
_CURVES = {
    "roc": ("ROC curves", "roc_auc", "False positive rate", "Recall"),
    "precision_recall": ("Precision and recall", "average_precision", "Recall", "Precision"),
    "calibration": ("Calibration", "ece", "Probability given", "Share that came true"),
}


def ranked_intervals(ranking: Ranking) -> str:
    """A section with a line for each model's interval, and a dot for each fold."""
    statistic, models = ranking.statistic, ranking.models
    folds: dict[str, list[float]] = {
        name: analysis.model.in_each_fold(statistic).tolist() if analysis.design.folds else []
        for name, analysis in models.analyses.items()
    }
    estimates = {name: ranking.estimate(name) for name in ranking.names}
    marks = [x for name, e in estimates.items() for x in (e.value, e.low, e.high, *folds[name])]
    finite = list(filter(math.isfinite, marks)) or [0]
    low, span = min(finite), max(finite) - min(finite) or 1

    def at(value: float) -> str:
        return f"{min(max(100 * (value - low) / span, 0), 100):.2f}%"

    rows = []
    for name, e in estimates.items():
        shapes = [
            f'<circle cx="{at(x)}" cy="22" r="2.5"/>' for x in folds[name] if math.isfinite(x)
        ]
        if not math.isnan(e.low):
            shapes.append(f'<line x1="{at(e.low)}" x2="{at(e.high)}" y1="11" y2="11"/>')
        if math.isfinite(e.value):
            shapes.append(f'<circle class="value" cx="{at(e.value)}" cy="11" r="5"/>')
        tag, ends = "b" if name in ranking.contenders else "span", interval_text(statistic, e)
        figures = f'{text(statistic.formatted(e.value))} <small class="quiet">{text(ends)}</small>'
        rows.append(
            f'<li class="{_hue(ranking, name)}"><{tag}>{text(name)}</{tag}>'
            f'<svg role="img" aria-label="{text(ends)}.">{"".join(shapes)}</svg>'
            f"<span>{figures}</span></li>"
        )
    note = "Models in bold could be best." + (
        " Small dots are folds." if any(folds.values()) else ""
    )
    heading = text(f"{statistic.title}, with {interval_title(models.settings)}s")
    return (
        f'<section class="card whole"><h2>{heading}</h2><ol class="ranked">{"".join(rows)}</ol>'
        f'<p class="quiet">{note}</p></section>'
    )


def curve_sections(ranking: Ranking) -> tuple[list[Block], list[JsonObject]]:
    """A section for each kind of curve, and the chart that goes above its table."""
    blocks: list[Block] = []
    charts: list[JsonObject] = []
    for kind in ranking.curves:
        title, summary, across, up = _CURVES[kind]
        metric, lines, rows = score_metric(summary), [], []
        for name in ranking.leading:
            evaluation = ranking.models.analyses[name].evaluation
            table = evaluation.adjusted_scores or (evaluation.confidence or evaluation).scores
            assert table is not None
            lines.append(chart_line(_hue(ranking, name), name, *_points(kind, table, ranking)))
            rows.append([name, decimal(table.value(metric))])
        if kind != "precision_recall":
            guide = "chance" if kind == "roc" else "perfect"
            lines.append(chart_line("chance", guide, np.arange(2), np.arange(2)))
        note = "Of the folds' cases together." if ranking.models.first.design.folds else ""
        if len(ranking.leading) < len(ranking.names):
            note += f" The best {len(ranking.leading)} models."
        blocks += [Heading(title), Table(["", metric.title], rows)]
        charts.append(
            {
                "name": title,
                "across": {"low": 0, "high": 1, "title": across},
                "up": {"low": 0, "high": 1, "title": up},
                "lines": lines,
                "note": note,
            }
        )
    return blocks, charts


def pair_sections(ranking: Ranking) -> Iterator[Block]:
    """What changes from one model to another. Of very many, one is the first or the best."""
    pairs, notable = list(combinations(ranking.estimates, 2)), ranking.notable_pair
    if len(pairs) > _MOST_PAIRS:
        pairs = [pair for pair in pairs if {*pair} & {notable[0], ranking.names[0]}]
    for a, b in sorted(pairs, key=notable.__ne__):
        contrast = ranking.models.contrast(a, b)
        yield Heading(f"From {a} to {b}")
        yield Paragraph(about_changes(contrast))
        if not contrast.a.evaluation.classes.is_multilabel:
            change = MatrixChange.from_contrast(contrast)
            yield change.table()
            note = f"The counts of {b} less those of {a}. Changes for the worse are marked."
            yield Paragraph(f"{note} {change.caption and f'{change.caption}.'}".strip(), quiet=True)
        if len(pairs) > 1 and (ids := listed_ids(contrast)):
            yield ids


def _hue(ranking: Ranking, name: str) -> str:
    return f"model-{ranking.leading.index(name) + 1}" if name in ranking.leading else "tn"


def _points(kind: str, table: ScoreTable, ranking: Ranking) -> Array:
    if kind == "calibration":
        bins = reliability_bins(table, ranking.models.settings)
        return np.array([(each.promised, each.observed) for each in bins]).T
    names, counts = ("fpr", "recall") if kind == "roc" else ("recall", "precision"), table.counts
    fpr, recall = (count_metric(name).values(counts.cumulative) for name in ("fpr", "recall"))
    way = np.nan_to_num(fpr) + np.nan_to_num(recall)  # points are spread evenly along the ROC curve
    places = np.unique(way.searchsorted(np.linspace(0, way[-1], _POINTS)))
    points = np.array([count_metric(name).values(counts.cumulative[places]) for name in names])
    if kind == "precision_recall":
        points[1, 0] = points[1, min(1, len(places) - 1)]  # the left end of the first step
    return points[:, ~np.isnan(points).any(0)]
