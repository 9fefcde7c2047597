"""The calibration sections: their tables, and the points of the chart that goes above each."""

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.calibration import isotonic_fit
from fourfold._report.sections.calibration import RISKS, Calibration, net_benefit
from fourfold._support.blocks import Block, Heading, Table
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import all_digits, decimal
from fourfold._tables.scores import ScoreTable

_PIXELS = 500
"""About how wide a chart is. A line needs no more points than this."""
_IS_TABULATED = np.isin(RISKS, (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9))


def calibration_sections(calibration: Calibration | None) -> tuple[list[Block], list[JsonObject]]:
    """The blocks of the calibration sections, and a chart for each section that has figures."""
    if calibration is None:
        return [], []
    evaluation = calibration.analysis.evaluation
    is_of_score = calibration.subject == "score"
    prevalence = evaluation.design.prevalence if is_of_score else None
    blocks = list(calibration.evidence())
    charts = []
    if calibration.table:
        charts.append(_reliability_chart(calibration, calibration.table, prevalence))
    if evaluation.confidence_as_score and evaluation.confidence_as_score.scores:
        charts.append(_coverage_chart(evaluation.confidence_as_score.scores))
    if calibration.table and is_of_score:
        by_scores, by_treating_all = net_benefit(calibration.table)
        blocks += [Heading("Decision curve"), _net_benefit_table(by_scores, by_treating_all)]
        charts.append(_decision_curve_chart(by_scores, by_treating_all, prevalence))
    return blocks, charts


def _reliability_chart(
    calibration: Calibration, table: ScoreTable, prevalence: float | None
) -> JsonObject:
    """The reliability diagram: a dot for each bin, and the isotonic fit as a line."""
    subject = calibration.subject
    outcome = calibration.outcome
    scores, fitted = isotonic_fit(table.counts)
    # Only the two ends of the fit, and of each step into another pixel, are drawn.
    changes_pixel = np.diff(np.round(scores * _PIXELS) + np.round(fitted * _PIXELS)) > 0
    is_drawn = np.append(True, changes_pixel) | np.append(changes_pixel, True)
    return {
        "name": "Reliability diagram",
        "across": {"low": 0, "high": 1, "title": subject.title()},
        "up": {"low": 0, "high": 1, "title": f"Share {outcome}"},
        "lines": [
            chart_line("main", "isotonic fit", scores[is_drawn], fitted[is_drawn]),
            chart_line("chance", "perfect", np.arange(2), np.arange(2)),
        ],
        "dots": [[bin_.promised, bin_.observed, bin_.share] for bin_ in calibration.bins],
        "note": f"A larger dot holds more cases. Below the diagonal, fewer are {outcome} "
        f"than the {subject} promises.{_prevalence_note(prevalence)}",
    }


def _coverage_chart(confidence: ScoreTable) -> JsonObject:
    """The accuracy of answering only the most confident cases, against their share of all."""
    coverage = confidence.curve("flag_rate")
    accuracy = confidence.curve("precision")
    shares = np.arange(1, _PIXELS + 1) / _PIXELS
    drawn = np.unique(coverage.searchsorted(shares * coverage[-1]))
    axis_start = min(np.floor(accuracy[drawn].min() * 10 - 0.1) / 10, 0.9)
    return {
        "name": "Accuracy against coverage",
        "across": {"low": 0, "high": 1, "title": "Coverage", "isShare": True},
        "up": {"low": max(float(axis_start), 0), "high": 1, "title": "Accuracy", "isShare": True},
        "lines": [
            chart_line("main", "the surest", coverage[drawn], accuracy[drawn]),
            chart_line("chance", "all cases", np.arange(2), accuracy[[-1, -1]]),
        ],
        "note": "The accuracy if only this share of the cases is answered, the surest first.",
    }


def _decision_curve_chart(
    by_scores: Array, by_treating_all: Array, prevalence: float | None
) -> JsonObject:
    """The decision curve, from the net benefits at each of `RISKS`."""
    axis_end = 1.05 * float(max(by_scores.max(), by_treating_all.max(), 0)) or 0.1
    return {
        "name": "Decision curve",
        "across": {"low": 0, "high": 1, "title": "Threshold"},
        "up": {"low": -axis_end / 5, "high": axis_end, "title": "Net benefit"},
        "lines": [
            chart_line("main", "by the scores", RISKS, by_scores),
            chart_line("other", "treat all", RISKS, by_treating_all),
            chart_line("chance", "treat none", np.arange(2), np.zeros(2)),
        ],
        "note": "Positives caught per case, less the false alarms weighed by the threshold's odds. "
        f"The scores help where their line is highest.{_prevalence_note(prevalence)}",
    }


def _net_benefit_table(by_scores: Array, by_treating_all: Array) -> Table:
    """The net benefits at a few round thresholds."""
    figures = np.column_stack([RISKS, by_scores, by_treating_all])[_IS_TABULATED].tolist()
    rows = [
        [all_digits(risk), decimal(of_scores, 4), decimal(of_treating_all, 4), "0"]
        for risk, of_scores, of_treating_all in figures
    ]
    return Table(["Threshold", "By the scores", "Treat all", "Treat none"], rows)


def chart_line(kind: str, name: str, across: Array, up: Array) -> JsonObject:
    """A line of a static chart, from its points' coordinates. `kind` is its CSS class."""
    return {"kind": kind, "name": name, "points": np.column_stack([across, up]).tolist()}


def _prevalence_note(prevalence: float | None) -> str:
    """A sentence to end a chart's note with, if its figures are adjusted to a prevalence."""
    return "" if prevalence is None else f" Restated for a prevalence of {all_digits(prevalence)}."
