"""The calibration sections: their tables, and the points of the chart that goes above each."""

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.calibration import isotonic_fit
from fourfold._report.sections.calibration import RISKS, Calibration, net_benefit
from fourfold._support.blocks import Block, Heading, Table
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import decimal, exact
from fourfold._tables.scores import ScoreTable

_PIXELS = 500
_TABULATED = np.isin(RISKS, (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9))


def calibration_sections(found: Calibration | None) -> tuple[list[Block], list[JsonObject]]:
    """The sections, and a chart for each but one that only says why there is none."""
    if found is None:
        return [], []
    blocks, charts, evaluation = list(found.evidence()), [], found.analysis.evaluation
    prevalence = evaluation.design.prevalence if found.subject == "score" else None
    if found.table:
        charts.append(_reliability(found, found.table, prevalence))
    if evaluation.confidence and evaluation.confidence.scores:
        charts.append(_coverage(evaluation.confidence.scores))
    if found.table and found.subject == "score":
        by_scores, of_all = net_benefit(found.table)
        blocks += [Heading("Decision curve"), _benefit_table(by_scores, of_all)]
        charts.append(_decision(by_scores, of_all, prevalence))
    return blocks, charts


def _reliability(found: Calibration, table: ScoreTable, prevalence: float | None) -> JsonObject:
    of, outcome = found.subject, found.outcome
    scores, fitted = isotonic_fit(table.counts)
    moves = np.diff(np.round(scores * _PIXELS) + np.round(fitted * _PIXELS)) > 0
    seen = np.append(True, moves) | np.append(moves, True)
    return {
        "name": "Reliability diagram",
        "across": {"low": 0, "high": 1, "title": of.title()},
        "up": {"low": 0, "high": 1, "title": f"Share {outcome}"},
        "lines": [
            chart_line("main", "isotonic fit", scores[seen], fitted[seen]),
            chart_line("chance", "perfect", np.arange(2), np.arange(2)),
        ],
        "dots": [[each.promised, each.observed, each.share] for each in found.bins],
        "note": f"A larger dot holds more cases. Below the diagonal, fewer are {outcome} "
        f"than the {of} promises.{_restated(prevalence)}",
    }


def _coverage(confidence: ScoreTable) -> JsonObject:
    coverage, accuracy = map(confidence.curve, ("flag_rate", "precision"))
    shares = np.arange(1, _PIXELS + 1) / _PIXELS
    places = np.unique(coverage.searchsorted(shares * coverage[-1]))
    low = min(np.floor(accuracy[places].min() * 10 - 0.1) / 10, 0.9)
    return {
        "name": "Accuracy against coverage",
        "across": {"low": 0, "high": 1, "title": "Coverage", "isShare": True},
        "up": {"low": max(float(low), 0), "high": 1, "title": "Accuracy", "isShare": True},
        "lines": [
            chart_line("main", "the surest", coverage[places], accuracy[places]),
            chart_line("chance", "all cases", np.arange(2), accuracy[[-1, -1]]),
        ],
        "note": "The accuracy if only this share of the cases is answered, the surest first.",
    }


def _decision(by_scores: Array, of_all: Array, prevalence: float | None) -> JsonObject:
    high = 1.05 * float(max(by_scores.max(), of_all.max(), 0)) or 0.1
    return {
        "name": "Decision curve",
        "across": {"low": 0, "high": 1, "title": "Threshold"},
        "up": {"low": -high / 5, "high": high, "title": "Net benefit"},
        "lines": [
            chart_line("main", "by the scores", RISKS, by_scores),
            chart_line("other", "treat all", RISKS, of_all),
            chart_line("chance", "treat none", np.arange(2), np.zeros(2)),
        ],
        "note": "Positives caught per case, less the false alarms weighed by the threshold's odds. "
        f"The scores help where their line is highest.{_restated(prevalence)}",
    }


def _benefit_table(by_scores: Array, of_all: Array) -> Table:
    figures = np.column_stack([RISKS, by_scores, of_all])[_TABULATED].tolist()
    rows = [[exact(risk), decimal(ours, 4), decimal(all_, 4), "0"] for risk, ours, all_ in figures]
    return Table(["Threshold", "By the scores", "Treat all", "Treat none"], rows)


def chart_line(kind: str, name: str, across: Array, up: Array) -> JsonObject:
    """A line of a chart that does not move. Its kind is its CSS class."""
    return {"kind": kind, "name": name, "points": np.column_stack([across, up]).tolist()}


def _restated(prevalence: float | None) -> str:
    return "" if prevalence is None else f" Restated for a prevalence of {exact(prevalence)}."
