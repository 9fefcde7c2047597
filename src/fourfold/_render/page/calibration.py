"""The calibration sections: their tables, and the points of the chart that goes above each."""

import numpy as np

from fourfold._analysis.calibration import RISKS, isotonic_fit, net_benefit
from fourfold._analysis.prevalence import restated_steps
from fourfold._kernels import Array
from fourfold._metrics.ranking import Steps
from fourfold._render.blocks import Block, Heading, Table
from fourfold._render.calibration import calibration_blocks
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import decimal, exact
from fourfold._report.records import Record
from fourfold._tables.sweep import Sweep

_PIXELS = 500
_TABULATED = np.isin(RISKS, (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9))


def calibration_sections(evaluation: Evaluation, model: Record) -> tuple[list[Block], list[Record]]:
    """The sections, and a chart for each but one that only says why there is none."""
    blocks, charts = list(calibration_blocks(model)), []
    sweep, confidence = evaluation.sweep, evaluation.confidence
    prevalence, found = evaluation.settings.prevalence, model.get("calibration")
    if found and sweep is not None:
        charts.append(_reliability(found, restated_steps(sweep._steps, prevalence), prevalence))
    elif found and confidence is not None:
        charts.append(_reliability(found, confidence._steps, None))
    if confidence is not None:
        charts.append(_coverage(confidence))
    if found and sweep is not None:
        by_scores, of_all = net_benefit(sweep, prevalence)
        blocks += [Heading("Decision curve"), _benefit_table(by_scores, of_all)]
        charts.append(_decision(by_scores, of_all, prevalence))
    return blocks, charts


def _reliability(found: Record, steps: Steps, prevalence: float | None) -> Record:
    of = found["of"]
    scores, fitted = isotonic_fit(steps)
    moves = np.diff(np.round(scores * _PIXELS) + np.round(fitted * _PIXELS)) > 0
    seen = np.append(True, moves) | np.append(moves, True)
    outcome = "right" if of == "confidence" else "positive"
    return {
        "name": "Reliability diagram",
        "across": {"low": 0, "high": 1, "title": of.title()},
        "up": {"low": 0, "high": 1, "title": f"Share {outcome}"},
        "lines": [
            _line("main", "isotonic fit", scores[seen], fitted[seen]),
            _line("chance", "perfect", np.arange(2), np.arange(2)),
        ],
        "dots": [[each["promised"], each["observed"], each["share"]] for each in found["bins"]],
        "note": f"A larger dot holds more cases. Below the diagonal, fewer are {outcome} "
        f"than the {of} promises.{_restated(prevalence)}",
    }


def _coverage(confidence: Sweep) -> Record:
    coverage, accuracy = confidence.curve("flag_rate", "precision")
    shares = np.arange(1, _PIXELS + 1) / _PIXELS
    places = np.unique(coverage.searchsorted(shares * coverage[-1]))
    low = min(np.floor(accuracy[places].min() * 10 - 0.1) / 10, 0.9)
    return {
        "name": "Accuracy against coverage",
        "across": {"low": 0, "high": 1, "title": "Coverage", "isShare": True},
        "up": {"low": max(float(low), 0), "high": 1, "title": "Accuracy", "isShare": True},
        "lines": [
            _line("main", "the surest", coverage[places], accuracy[places]),
            _line("chance", "all cases", np.arange(2), accuracy[[-1, -1]]),
        ],
        "note": "The accuracy if only this share of the cases is answered, the surest first.",
    }


def _decision(by_scores: Array, of_all: Array, prevalence: float | None) -> Record:
    high = 1.05 * float(max(by_scores.max(), of_all.max(), 0)) or 0.1
    return {
        "name": "Decision curve",
        "across": {"low": 0, "high": 1, "title": "Threshold"},
        "up": {"low": -high / 5, "high": high, "title": "Net benefit"},
        "lines": [
            _line("main", "by the scores", RISKS, by_scores),
            _line("other", "treat all", RISKS, of_all),
            _line("chance", "treat none", np.arange(2), np.zeros(2)),
        ],
        "note": "Positives caught per case, less the false alarms weighed by the threshold's odds. "
        f"The scores help where their line is highest.{_restated(prevalence)}",
    }


def _benefit_table(by_scores: Array, of_all: Array) -> Table:
    figures = np.column_stack([RISKS, by_scores, of_all])[_TABULATED].tolist()
    rows = [[exact(risk), decimal(ours, 4), decimal(all_, 4), "0"] for risk, ours, all_ in figures]
    return Table(["Threshold", "By the scores", "Treat all", "Treat none"], rows)


def _line(kind: str, name: str, across: Array, up: Array) -> Record:
    return {"kind": kind, "name": name, "points": np.column_stack([across, up]).tolist()}


def _restated(prevalence: float | None) -> str:
    return "" if prevalence is None else f" Restated for a prevalence of {exact(prevalence)}."
