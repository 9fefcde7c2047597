"""The records of probabilities: a score for every class, a confidence, and calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.class_scores import ClassScores
from fourfold._analysis.estimate import Estimate, Settings
from fourfold._analysis.prevalence import restated_steps
from fourfold._metrics.entry import ProbabilityMetric, RowMetric
from fourfold._metrics.measure import occurring
from fourfold._metrics.names import find
from fourfold._metrics.probability import BINS, Reliability
from fourfold._report.metrics import score_records
from fourfold._report.records import Record, estimated, undefined
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep

_USUAL_K = (2, 3, 5)
_COVERAGES = (0.1, 0.25, 0.5, 0.75, 0.9, 1)


def class_score_records(
    scores: ClassScores, matrix: ConfusionMatrix, asked: Sequence[str], settings: Settings
) -> tuple[dict[str, Record], list[dict[str, Record]]]:
    """The overall metrics, and each class's."""
    ks = {k for k in _USUAL_K if k < len(matrix.labels)}
    ks |= {
        metric.k for name in asked if isinstance(metric := find(name)[0], RowMetric) and metric.k
    }
    areas = scores.areas(occurring(matrix._grid.by_class), settings)
    overall = {
        f"top_{k}_accuracy": estimated(scores.top_k(k, settings), settings) for k in sorted(ks)
    }
    overall |= {
        name: estimated(found, settings, "the truth has only one class")
        for name, found in areas.averages.items()
    }
    for name, compute in (("log_loss", scores.log_loss), ("brier", scores.brier)):
        reason = scores.why_not_probabilities
        overall[name] = undefined(reason) if reason else estimated(compute(settings), settings)
    if scores.why_not_probabilities:
        overall["ece"] = undefined(scores.why_not_probabilities)
    by_class = matrix._grid.by_class
    return overall, area_records(areas.per_class, by_class.tp + by_class.fn > 0, settings)


def confidence_records(
    confidence: Sweep, asked: Sequence[str], settings: Settings, cases: Cases | None
) -> dict[str, Record]:
    """The calibration error of the predicted class's probability."""
    metrics = [find(name)[0] for name in dict.fromkeys(["ece", *asked])]
    binned = [m for m in metrics if isinstance(m, ProbabilityMetric) and m.bins]
    if cases is not None:  # for its groups: being right is the positive class here
        is_right = (cases.true == cases.pred).astype(np.intp)
        cases = replace(cases, classes=confidence._classes, true=is_right, score=cases.confidence)
    found = score_records(binned, confidence, replace(settings, prevalence=None), cases)
    return {metric.name: record for metric, record in found.items()}


def area_records(
    per_class: list[dict[str, Estimate]], is_true: Iterable[bool], settings: Settings
) -> list[dict[str, Record]]:
    """Each class's areas against the rest."""
    reasons = {False: "it never occurs in the truth", True: "every case has it"}
    return [
        {name: estimated(found, settings, reasons[bool(occurs)]) for name, found in areas.items()}
        for areas, occurs in zip(per_class, is_true, strict=True)
    ]


def calibration_record(sweep: Sweep, of: str, prevalence: float | None) -> Record | None:
    """The bins of a reliability diagram, of the "score" or of the "confidence"."""
    if sweep._why_not_probabilities:
        return None
    found = Reliability.of(restated_steps(sweep._steps, prevalence))
    shares = found.mass / found.mass.sum()
    bins = [
        {
            "from": place / BINS,
            "to": (place + 1) / BINS,
            "share": float(shares[place]),
            "promised": float(found.promised[place]),
            "observed": float(found.observed[place]),
        }
        for place in np.flatnonzero(found.mass).tolist()
    ]
    return {"of": of, "bins": bins}


def coverage_records(confidence: Sweep) -> list[Record]:
    """The accuracy of answering only the surest cases, for some shares of them."""
    thresholds, coverage, accuracy = confidence.curve("threshold", "flag_rate", "precision")
    places = np.unique(coverage.searchsorted(np.array(_COVERAGES) - 1e-12))
    return [
        {
            "confidence": float(thresholds[i]),
            "coverage": float(coverage[i]),
            "accuracy": float(accuracy[i]),
        }
        for i in places
    ]
