"""Whether a probability of 0.8 comes true 80% of the time, and what acting on it is worth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.predictions import ClassScores
from fourfold._intervals.estimate import Estimate, Settings
from fourfold._intervals.proportions import binomial_ends
from fourfold._kernels import Array
from fourfold._metrics.calibration import BINS, Reliability, bin_bounds
from fourfold._metrics.catalog import net_benefit_in_floats
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import decimal, exact, percent, told_apart
from fourfold._support.records import record
from fourfold._tables.scores import ScoreTable

RISKS = np.arange(1, 100) / 100
"""The thresholds of a decision curve."""
_CLEARLY_OFF = 0.03
"""A calibration error that is surely above this is worth a finding."""
_COVERAGES = (0.1, 0.25, 0.5, 0.75, 0.9, 1)


@dataclass(frozen=True)
class Bin:
    """A tenth of the range of probabilities: its share of the cases, and what came true."""

    low: float
    high: float
    share: float
    promised: float
    observed: float
    cases: int
    observed_low: float
    observed_high: float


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
    """The subject at the report's prevalence, if it is a probability."""
    error: Estimate
    bins: list[Bin]
    coverage: list[Coverage]

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Bin the probabilities, if there is anything that could be one."""
        evaluation, predictions = analysis.evaluation, analysis.predictions
        sure = evaluation.confidence.scores if evaluation.confidence else None
        table = evaluation.adjusted_scores or sure
        needs_reason = isinstance(predictions, ClassScores) and predictions.why_not_probabilities
        if table is None and not needs_reason:
            return None
        (error,) = analysis.estimates([Statistic.named("ece")]).values()
        table = None if error.undefined else table
        subject: Literal["score", "confidence"] = "score" if evaluation.scores else "confidence"
        bins, coverage = (
            reliability_bins(table, analysis.settings) if table else [],
            _coverage(sure) if sure else [],
        )
        return cls(analysis, subject, table, error, bins, coverage)

    @property
    def outcome(self) -> str:
        """What the probability is of being."""
        return "right" if self.subject == "confidence" else "positive"

    def findings(self) -> Findings:
        """A confidence that could not be used as it was asked, and probabilities that are off."""
        evaluation = self.analysis.evaluation
        if evaluation.sets_confidence_aside:
            yield Finding(
                "column_not_used",
                "The confidence was not used: it belongs to the predicted classes, and the report "
                "is at a threshold.",
            )
        elif evaluation.confidence is not None and evaluation.design.prevalence is not None:
            yield Finding(
                "confidence_not_restated",
                "The confidence's calibration and coverage are at the data's own prevalence.",
            )
        if self.error.low >= _CLEARLY_OFF:
            worst = max(self.bins, key=lambda each: each.share * abs(each.promised - each.observed))
            yield Finding(
                "miscalibrated",
                f"The {self.subject} is not a reliable probability: it is off by "
                f"{decimal(100 * self.error.value, 0)} points on average. Cases given about "
                f"{percent(worst.promised, 0)} are {self.outcome} {percent(worst.observed, 0)} of "
                "the time.",
            )

    def evidence(self) -> Iterator[Block]:
        """What each bin promised beside what came true, and accuracy against coverage."""
        yield Heading("Calibration")
        if self.error.undefined:
            yield Paragraph(f"There is none to judge: {self.error.undefined}.", quiet=True)
        else:
            header = [self.subject.title(), "Of the cases", f"Mean {self.subject}"]
            rows = [
                [
                    f"{exact(each.low)} to {exact(each.high)}",
                    percent(each.share),
                    decimal(each.promised),
                    decimal(each.observed),
                ]
                for each in self.bins
            ]
            yield Table([*header, f"Share {self.outcome}"], rows)
        if self.coverage:
            lowest = told_apart([each.confidence for each in self.coverage])
            pairs = zip(lowest, self.coverage, strict=True)
            rows = [[text, percent(each.coverage), decimal(each.accuracy)] for text, each in pairs]
            yield Heading("Answering only the surest cases")
            yield Table(["Lowest confidence", "Coverage", "Accuracy"], rows, words=())

    def to_dict(self) -> JsonObject:
        """The keys `calibration`, `coverage` and `decision_curve`."""
        keys = ("from", "to", "share", "promised", "observed", "n", "low", "high")
        curve = None
        if self.table and self.subject == "score":
            by_scores, by_all = net_benefit(self.table)
            curve = {
                "thresholds": RISKS.tolist(),
                "net_benefit": by_scores.tolist(),
                "treat_all": by_all.tolist(),
            }
        bins = [dict(zip(keys, vars(each).values(), strict=True)) for each in self.bins]
        return present(
            calibration={"of": self.subject, "bins": bins} if bins else None,
            coverage=list(map(vars, self.coverage)) or None,
            decision_curve=curve,
        )


def net_benefit(table: ScoreTable) -> tuple[Array, Array]:
    """At each of `RISKS`, the net true positives a case: by the scores, and by treating all."""
    if table.many:
        c = table.many.counts_at(RISKS)
    else:
        c = table.counts.cumulative[np.array([table.index_of(risk) for risk in RISKS.tolist()])]
    of_flagging = partial(net_benefit_in_floats, cases=c.total, odds=RISKS / (1 - RISKS))
    return of_flagging(c.tp, c.fp), of_flagging(c.tp + c.fn, c.fp + c.tn)


def reliability_bins(table: ScoreTable, settings: Settings) -> list[Bin]:
    """The bins that have cases, each with the interval of its share of positives."""
    found = table.many.reliability(BINS) if table.many else Reliability.of(table.counts)
    cuts, bins = [bin_bounds(half.scores, BINS) for half in table.halves], []
    for place in np.flatnonzero(found.amounts).tolist():
        halves = zip(table.halves, cuts, strict=True)
        parts = [half.weights.take(slice(*cut[place : place + 2])) for half, cut in halves]
        observed, share = float(found.observed[place]), found.amounts[place] / found.amounts.sum()
        ends = _ends_of_share(parts, [half.weights for half in table.halves], settings)
        low, high = (math.nan, math.nan) if settings.method == "none" else map(float, ends)
        promised, cases = float(found.promised[place]), sum(part.total_cases for part in parts)
        bins.append(
            Bin(
                place / BINS, (place + 1) / BINS, float(share), promised, observed, cases, low, high
            )
        )
    return bins


def _ends_of_share(parts: list[Weights], classes: list[Weights], settings: Settings) -> Array:
    """The interval of the share of positive cases, moved by how much more a positive weighs."""
    positives, negatives = (part.effective_size if part.size else 0 for part in parts)
    ends = np.array(
        binomial_ends(positives / (positives + negatives), positives + negatives, settings)
    )
    known = (part if part.size else whole for part, whole in zip(parts, classes, strict=True))
    each = [weights.total / weights.effective_size for weights in known if weights.size]
    return np.asarray(ends * each[0] / (ends * each[0] + (1 - ends) * each[-1]))


def _coverage(confidence: ScoreTable) -> list[Coverage]:
    columns = [confidence.curve(name) for name in ("threshold", "flag_rate", "precision")]
    places = np.unique(columns[1].searchsorted(np.array(_COVERAGES) - 1e-12))
    return [Coverage(*(float(column[place]) for column in columns)) for place in places]
