"""One requirement of a guarantee in a standard form, and the thresholds at which it is shown.

A rate that is monotone in the threshold is bounded by an order statistic, as in the umbrella
algorithm of Tong, Feng and Li (2018), "Neyman-Pearson classification algorithms and NP receiver
operating characteristics", Science Advances. A predictive value is not monotone, so it gets
fixed-sequence tests.

`alpha` is always the greatest allowed probability that a guaranteed requirement is in fact broken.
"""

import math
from bisect import bisect_left
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold._decisions.evidence import Evidence, Trials
from fourfold._decisions.fixed_sequences import certify_in_sequences
from fourfold._decisions.objectives import Requirement
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints
from fourfold._intervals.tails import fisher_tail
from fourfold._kernels import Array
from fourfold._metrics.conditions import Condition
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record

_NAME_WITH_CLASSES_SWAPPED = {"specificity": "recall", "fpr": "fnr", "npv": "precision"}
"""Specificity is the recall of the negative class, and so on."""
SUPPORTED = ("recall", "fnr", "precision", "flag_rate", "flagged", *_NAME_WITH_CLASSES_SWAPPED)
"""The metrics that a claim can be about."""


@record(kw_only=True)
class Claim:
    """A requirement in standard form: a bound on the recall, precision or flags of one class."""

    metric: str
    """One of recall, precision, flag_rate and flagged."""
    is_floor: bool
    bound: float
    evidence: Evidence
    """The cases, with the claim's class as positive."""
    has_classes_swapped: bool
    """Whether the claim's class is the negative one."""
    prevalence: float | None
    """The share of the claim's class that metrics are adjusted to, if one was set."""
    batch_size: float
    """The number of new cases that a limit on the number of flags is for."""
    alpha: float

    @classmethod
    def from_requirement(
        cls, requirement: Requirement, points: OperatingPoints, alpha: float
    ) -> Self:
        """Put a requirement on any of the supported metrics in standard form."""
        quantity = requirement.quantity
        if not isinstance(quantity, MetricQuantity):
            raise TypeError("A cost cannot be guaranteed.")
        name = quantity.metric.name
        evidence = _evidence_for(quantity, requirement.condition, points)
        prevalence = points.prevalence
        has_classes_swapped = (name in _NAME_WITH_CLASSES_SWAPPED) != quantity.is_of_negative
        if has_classes_swapped:
            evidence = evidence.with_classes_swapped()
            prevalence = None if prevalence is None else 1 - prevalence
        metric = _NAME_WITH_CLASSES_SWAPPED.get(name, name)
        is_floor = requirement.condition.is_floor
        bound = requirement.condition.bound
        if metric == "fnr":
            metric = "recall"
            is_floor = not is_floor
            bound = 1 - bound
        elif metric == "flagged":
            bound = _inclusive_count_bound(requirement.condition)
        elif (
            metric == "precision" and prevalence is not None and not evidence.is_of_labelled_sample
        ):
            bound = _precision_at_own_prevalence(bound, prevalence, evidence.counts[0])
            prevalence = None
        return cls(
            metric=metric,
            is_floor=is_floor,
            bound=bound,
            evidence=evidence,
            has_classes_swapped=has_classes_swapped,
            prevalence=prevalence,
            batch_size=round(points.raw[0].total),
            alpha=alpha,
        )

    @property
    def required_proportion(self) -> float:
        """The least proportion of successes: the bound of a floor, or 1 minus that of a cap."""
        return self.bound if self.is_floor else 1 - self.bound

    def with_more_cases(self, multiple: float) -> Self:
        """The claim for a multiple of the cases, with any limit on flags scaled to match."""
        return replace(
            self,
            bound=round(self.bound * multiple) if self.metric == "flagged" else self.bound,
            evidence=self.evidence.scaled(multiple),
            batch_size=self.batch_size * multiple,
        )

    def with_more_labels(self, multiple: float) -> Self:
        """The claim for a multiple of the labels. One that is tested on all rows is unchanged."""
        if not self.evidence.is_of_labelled_sample:
            return self
        return replace(self, evidence=self.evidence.scaled(multiple))

    def certified_thresholds(self) -> Array:
        """A mask, by threshold index, of where the claim holds with confidence 1 - alpha."""
        if self.metric == "precision":
            is_certified = self._certify_by_fixed_sequences()
        else:
            is_certified = self._certify_by_bisection()
        return is_certified[::-1] if self.has_classes_swapped else is_certified

    def _trials(
        self,
        raising: tuple[str, ...],
        lowering: tuple[str, ...],
        index: int,
        failures_index: int | None = None,
    ) -> Trials:
        """The cells that raise and that lower the metric, as trials of the claim.

        Cases that raise the metric are successes for a floor, and failures for a cap.
        """
        successes, failures = (raising, lowering) if self.is_floor else (lowering, raising)
        return self.evidence.trials(successes, failures, index, failures_index)

    def _certify_by_bisection(self) -> Array:
        """A mask of the thresholds that pass the test of a metric that rises with the flags.

        Flagging more is only ever better for a floor, and only ever worse for a cap, so the test
        changes its answer once (Tong, Feng and Li 2018). With unequal weights that is nearly so:
        one very heavy success can make the approximate test more cautious.
        """
        size = len(self.evidence.counts.tp)
        step = 1 if self.is_floor else -1
        worst_to_best = range(size)[::step]
        passes_at = self._recall_passes_at if self.metric == "recall" else self._flags_pass_at
        first_pass = bisect_left(worst_to_best, True, key=passes_at)
        is_certified = np.arange(size) >= first_pass
        return np.asarray(is_certified[::step])

    def _recall_passes_at(self, index: int) -> bool:
        """Whether a claim on recall passes its one-sided test at a threshold index."""
        trials = self._trials(("tp",), ("fn",), index)
        return trials.are_significantly_above(self.required_proportion, self.alpha)

    def _flags_pass_at(self, index: int) -> bool:
        """Whether a claim on the rate or the number of flags passes at a threshold index.

        A floor on the flagged cases is a cap on the unflagged ones. So the "capped" cases, which
        are the failures, are the flagged ones for a cap and the unflagged ones for a floor.
        """
        maximum = self.batch_size if self.metric == "flagged" else 1
        cap = maximum - self.bound if self.is_floor else self.bound
        if cap >= maximum:
            return True
        if self.prevalence is not None:
            by_class = [
                (self.prevalence, self._trials(("tp",), ("fn",), index)),
                (1 - self.prevalence, self._trials(("fp",), ("tn",), index)),
            ]
            return self._upper_bound_of_capped_rate(by_class) * maximum <= cap
        trials = self._trials(("tp", "fp"), ("fn", "tn"), index)
        if self.metric == "flag_rate":
            return trials.are_significantly_above(1 - cap, self.alpha)
        if self.evidence.is_of_labelled_sample:
            return self._upper_bound_of_capped_rate([(1, trials)]) * maximum <= cap
        # The cap breaks if too many of the highest scores among the old and the new cases are new.
        capped = trials.failures.total
        size = capped + trials.successes.total
        return fisher_tail(cap + 1, round(capped), self.batch_size, round(size)) <= self.alpha

    def _upper_bound_of_capped_rate(self, parts: list[tuple[float, Trials]]) -> float:
        """An upper confidence bound on the rate of failures, which are the capped cases.

        `parts` has the share and the trials of each class, or of all the cases. Their bounds, and
        for a number of flags the binomial noise of the new batch, are combined by MOVER (Zou and
        Donner 2008, "Construction of confidence limits about effect measures: a general approach",
        Statistics in Medicine).
        """
        from scipy.special import bdtrik

        rate = 0.0
        margins = []
        for share, trials in parts:
            rate += share * (1 - trials.proportion)
            margins.append(share * (trials.proportion - trials.lower_bound(self.alpha)))
        upper_rate = rate + math.hypot(*margins)
        if self.metric == "flagged" and upper_rate < 1:
            most_in_batch = math.ceil(bdtrik(1 - self.alpha, self.batch_size, upper_rate))
            margins.append(max(most_in_batch / self.batch_size - upper_rate, 0))
        return rate + math.hypot(*margins)

    def _certify_by_fixed_sequences(self) -> Array:
        """A mask of the thresholds that pass fixed-sequence tests of a claim on precision."""
        evidence = self.evidence
        # The sequences start by the flags' total weight over the greatest weight of one.
        flagged = (evidence.counts.tp + evidence.counts.fp) / evidence.unseen_weights.tp
        flagged = np.maximum.accumulate(flagged)
        passes = self._precision_passes
        if self.prevalence is not None:
            passes = self._adjusted_precision_passes
        return certify_in_sequences(passes, flagged, self.required_proportion, self.alpha)

    def _precision_passes(self, alpha: float, index: int, failures_index: int) -> bool:
        """Whether the successes and the failures at two indexes show the claim on precision."""
        trials = self._trials(("tp",), ("fp",), index, failures_index)
        return trials.are_significantly_above(self.required_proportion, alpha)

    def _adjusted_precision_passes(self, alpha: float, index: int, failures_index: int) -> bool:
        """Whether a labelled sample shows the claim on precision at the target prevalence.

        The sample's own prevalence is in doubt too. So the share of each class that is flagged gets
        its own bound, with half of alpha, and Bayes' rule joins the two.
        """
        assert self.prevalence is not None

        def lowest_share(cell: str, other_cell: str, at: int) -> float:
            """The lower bound of one cell's share of its class."""
            return self.evidence.trials((cell,), (other_cell,), at).lower_bound(alpha / 2)

        # These are the rates that are least favourable to the claim.
        if self.is_floor:
            recall = lowest_share("tp", "fn", index)
            false_positive_rate = 1 - lowest_share("tn", "fp", failures_index)
        else:
            recall = 1 - lowest_share("fn", "tp", failures_index)
            false_positive_rate = lowest_share("fp", "tn", index)
        hits = self.prevalence * recall
        flags = hits + (1 - self.prevalence) * false_positive_rate
        return hits >= self.bound * flags if self.is_floor else hits <= self.bound * flags


def _evidence_for(
    quantity: MetricQuantity, condition: Condition, points: OperatingPoints
) -> Evidence:
    """The cases that a requirement is tested on. Flags need no label, if every row was read."""
    sample = points.labelled_sample
    if sample is None:
        return Evidence.of_equal_cases(points.raw)
    has_every_row = sample.all_rows is not None and sample.all_rows.strata.has_every_row
    if quantity.statistic.needs_truth or points.flag_bounds is None or not has_every_row:
        return Evidence.of_labelled_sample(sample)
    fewest, most = points.flag_bounds
    wants_flags = condition.is_floor != quantity.is_of_negative
    return Evidence.of_equal_cases(fewest.raw if wants_flags else most.raw)


def _precision_at_own_prevalence(precision: float, prevalence: float, counts: CountArrays) -> float:
    """The precision among some cases that amounts to `precision` at a target `prevalence`."""
    if not 0 < precision < 1:
        return precision
    own_odds = (counts.tp + counts.fn) / (counts.fp + counts.tn)
    odds = precision / (1 - precision) * (1 - prevalence) / prevalence * own_odds
    return float(odds / (1 + odds))


def _inclusive_count_bound(condition: Condition) -> int:
    """A condition's bound on a count, as the last whole number that meets the condition."""
    match condition.operator:
        case ">=":
            return math.ceil(condition.bound)
        case ">":
            return math.floor(condition.bound) + 1
        case "<":
            return math.ceil(condition.bound) - 1
        case _:
            return math.floor(condition.bound)
