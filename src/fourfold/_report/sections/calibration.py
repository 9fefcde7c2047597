"""Whether a probability of 0.8 comes true 80% of the time, and what acting on it is worth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np

from fourfold._intervals.calibration import ReliabilityBin, reliability_bins
from fourfold._intervals.estimate import Estimate
from fourfold._kernels import Array
from fourfold._metrics.catalog import net_benefit_in_floats
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.diagnostics import unused_confidence
from fourfold._report.document import Section
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import all_digits, decimal, format_distinctly, percent
from fourfold._support.records import record
from fourfold._tables.scores import ScoreTable

RISKS = np.arange(1, 100) / 100
"""The thresholds of a decision curve."""
_CLEARLY_OFF = 0.03
"""A calibration error that is surely above this is worth a finding."""
_COVERAGES = (0.1, 0.25, 0.5, 0.75, 0.9, 1)


@dataclass(frozen=True)
class Coverage:
    """The accuracy of answering only the cases down to some confidence."""

    confidence: float
    coverage: float
    accuracy: float


@record()
class Calibration(Section):
    """The reliability of the positive class's score or, if there is none, of the confidence."""

    analysis: Analysis
    subject: Literal["score", "confidence"]
    table: ScoreTable | None
    """The counts by score or by confidence at the report's prevalence, if it is a probability."""
    error: Estimate
    bins: list[ReliabilityBin]
    coverage: list[Coverage]

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """The section, or None if there is no score or confidence that could be a probability."""
        evaluation = analysis.evaluation
        predictions = analysis.predictions
        classes = analysis.cases.classes
        confidence = evaluation.confidence_as_score
        is_of_score = predictions.has_binary_score
        subject: Literal["score", "confidence"] = "score" if is_of_score else "confidence"
        judged = evaluation if is_of_score else confidence
        has_class_scores = predictions.has_score_for_each_class and not classes.is_multilabel
        needs_reason = has_class_scores and predictions.why_not_probabilities
        if judged is None and not needs_reason:
            return None
        (error,) = analysis.estimates([Statistic.named("ece")]).values()
        coverage = []
        if confidence is not None:
            coverage = _accuracy_by_coverage(confidence.binary_score.score_table)
        if judged is None or error.undefined:
            return cls(analysis, subject, None, error, [], coverage)
        bins = reliability_bins(judged, analysis.settings)
        return cls(analysis, subject, judged.adjusted_scores, error, bins, coverage)

    @property
    def outcome(self) -> str:
        """The word for the outcome that the probability predicts."""
        return "right" if self.subject == "confidence" else "positive"

    def findings(self) -> Findings:
        """A confidence that could not be used as it was asked, and probabilities that are off."""
        evaluation = self.analysis.evaluation
        yield from unused_confidence(evaluation)
        if evaluation.confidence_as_score is not None and evaluation.design.prevalence is not None:
            yield Finding(
                "confidence_not_restated",
                "The confidence's calibration and coverage are at the data's own prevalence.",
            )
        if self.error.low >= _CLEARLY_OFF:
            worst = max(self.bins, key=lambda bin_: bin_.share * abs(bin_.promised - bin_.observed))
            yield Finding(
                "miscalibrated",
                f"The {self.subject} is not a reliable probability: it is off by "
                f"{decimal(100 * self.error.value, 0)} points on average. Cases given about "
                f"{percent(worst.promised, 0)} are {self.outcome} {percent(worst.observed, 0)} of "
                "the time.",
            )

    def evidence(self) -> Iterator[Block]:
        """Tables of each bin's mean probability and observed share, and of accuracy by coverage."""
        yield Heading("Calibration")
        if self.error.undefined:
            yield Paragraph(f"There is none to judge: {self.error.undefined}.", quiet=True)
        else:
            header = [self.subject.title(), "Of the cases", f"Mean {self.subject}"]
            rows = [
                [
                    f"{all_digits(bin_.low)} to {all_digits(bin_.high)}",
                    percent(bin_.share),
                    decimal(bin_.promised),
                    decimal(bin_.observed),
                ]
                for bin_ in self.bins
            ]
            yield Table([*header, f"Share {self.outcome}"], rows)
        if self.coverage:
            lowest = format_distinctly([point.confidence for point in self.coverage])
            rows = [
                [confidence, percent(point.coverage), decimal(point.accuracy)]
                for confidence, point in zip(lowest, self.coverage, strict=True)
            ]
            yield Heading("Answering only the surest cases")
            yield Table(["Lowest confidence", "Coverage", "Accuracy"], rows, words=())

    def to_dict(self) -> JsonObject:
        """The keys `calibration`, `coverage` and `decision_curve`."""
        curve = None
        if self.table and self.subject == "score":
            by_scores, by_all = net_benefit(self.table)
            curve = {
                "thresholds": RISKS.tolist(),
                "net_benefit": by_scores.tolist(),
                "treat_all": by_all.tolist(),
            }
        bins = [
            {
                "from": bin_.low,
                "to": bin_.high,
                "share": bin_.share,
                "promised": bin_.promised,
                "observed": bin_.observed,
                "n": bin_.cases,
                "low": bin_.observed_low,
                "high": bin_.observed_high,
            }
            for bin_ in self.bins
        ]
        return without_nones(
            calibration={"of": self.subject, "bins": bins} if bins else None,
            coverage=list(map(vars, self.coverage)) or None,
            decision_curve=curve,
        )


def net_benefit(table: ScoreTable) -> tuple[Array, Array]:
    """The decision curve: the net benefit at each of `RISKS`, by the scores and by treating all.

    Vickers and Elkin (2006), "Decision curve analysis", Medical Decision Making.
    """
    if table.fast_path:
        counts = table.fast_path.counts_at(RISKS)
    else:
        indexes = np.array([table.index_of(risk) for risk in RISKS.tolist()])
        counts = table.counts.cumulative[indexes]
    benefit = partial(net_benefit_in_floats, cases=counts.total, odds=RISKS / (1 - RISKS))
    return benefit(counts.tp, counts.fp), benefit(counts.tp + counts.fn, counts.fp + counts.tn)


def _accuracy_by_coverage(confidence: ScoreTable) -> list[Coverage]:
    """The accuracy of the most confident cases, at about each coverage in `_COVERAGES`."""
    thresholds = confidence.curve("threshold")
    coverages = confidence.curve("flag_rate")
    accuracies = confidence.curve("precision")
    indexes = np.unique(coverages.searchsorted(np.array(_COVERAGES) - 1e-12))
    return [
        Coverage(float(thresholds[index]), float(coverages[index]), float(accuracies[index]))
        for index in indexes
    ]
