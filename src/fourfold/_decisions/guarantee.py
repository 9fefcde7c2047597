"""The thresholds whose requirements hold on new data with a stated confidence.

A rate that is monotone in the threshold is bounded by an order statistic, as in the umbrella
algorithm of Tong, Feng and Li (2018), "Neyman-Pearson classification algorithms and NP receiver
operating characteristics", Science Advances. A predictive value is not monotone, so it gets
fixed-sequence tests, as in Angelopoulos, Bates, Candès, Jordan and Lei (2021), "Learn then Test:
Calibrating Predictive Algorithms to Achieve Risk Control".

`alpha` is always the greatest allowed probability that a guaranteed requirement is in fact broken.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._decisions.objectives import Goal, Requirement
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints
from fourfold._intervals.tails import binomial_tail, fisher_tail
from fourfold._kernels import Array
from fourfold._metrics.conditions import Condition
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.number_format import rounded_up, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, option, plural
from fourfold.errors import InputError

_NAME_WITH_CLASSES_SWAPPED = {"specificity": "recall", "fpr": "fnr", "npv": "precision"}
"""Specificity is the recall of the negative class, and so on."""
_SUPPORTED = ("recall", "fnr", "precision", "flag_rate", "flagged", *_NAME_WITH_CLASSES_SWAPPED)
_MAX_SAMPLE_MULTIPLE = 4096
"""The search for a large enough sample stops at this multiple of the present one."""


@dataclass(frozen=True)
class Shortage:
    """Why the cases cannot support a guarantee, and how many would, if any number would."""

    reason: str
    cases_needed: int | None = None


def why_not_guaranteed(goal: Goal, design: SamplingDesign) -> str | None:
    """What keeps a goal's requirements from being guaranteed under a design, if anything does."""
    for requirement in goal.requirements:
        quantity = requirement.quantity
        is_of_one_class = isinstance(quantity, MetricQuantity) and not quantity.statistic.average
        name_without_label = quantity.name.partition("[")[0]
        if not is_of_one_class or name_without_label not in _SUPPORTED:
            return (
                f"does not cover {requirement.condition.name}. It covers recall, specificity, fnr, "
                "fpr, precision, npv, flag_rate and flagged. Test the others with "
                f"{option('check')}."
            )
    if design.strata is not None:
        return "does not apply to a labelled sample, whose cases do not count equally."
    if design.weights.weighted:
        return f"needs cases that count equally. Leave out {option('sample_weight')}."
    if design.repeats_cases:
        return f"needs independent cases. Keep one repetition, with {option('where')}."
    if design.is_grouped and design.independent_size < design.weights.total_cases:
        return "needs independent cases. Keep one row of each group or id, chosen at random."
    return None


def check_guarantee(goal: Goal | None, design: SamplingDesign) -> None:
    """Refuse a guarantee on a metric, or under a sampling design, that the tests do not cover."""
    if goal is None or goal.guarantee is None:
        return
    if reason := why_not_guaranteed(goal, design):
        raise InputError(f"{option('guarantee')} {reason}")


def guaranteed_thresholds(
    goal: Goal, points: OperatingPoints, sample_multiple: float = 1
) -> list[Array]:
    """For each of a goal's requirements, a mask of the thresholds at which it is guaranteed.

    With a `sample_multiple`, the answer is for that many times as many cases like these.
    """
    batch_size = points.raw[0].total * sample_multiple
    masks = []
    for requirement in goal.requirements:
        claim = _Claim.from_requirement(requirement, points, _alpha_per_requirement(goal))
        is_certified = claim.scaled(sample_multiple).certified_thresholds(batch_size)
        masks.append(is_certified & requirement.is_met(points))
    return masks


def tightened(goal: Goal, points: OperatingPoints, guaranteed_masks: list[Array]) -> Goal:
    """A goal without its guarantee, and with each bound as strict as the guarantee made it here.

    `guaranteed_masks` is the result of `guaranteed_thresholds(goal, points)`.
    """
    requirements = []
    for requirement, is_guaranteed in zip(goal.requirements, guaranteed_masks, strict=True):
        values = requirement.quantity.values(points)[is_guaranteed]
        if requirement.condition.is_floor:
            condition = replace(requirement.condition, bound=values.min(), operator=">=")
        else:
            condition = replace(requirement.condition, bound=values.max(), operator="<=")
        requirements.append(replace(requirement, condition=condition))
    return replace(goal, guarantee=None, requirements=tuple(requirements))


def shortage(goal: Goal, points: OperatingPoints, confidence: float) -> Shortage:
    """Why requirements that these cases meet cannot be guaranteed, and the sample size needed.

    `confidence` is that of the goal's guarantee.
    """
    case_count = int(points.raw[0].total)
    alpha = _alpha_per_requirement(goal)
    rules = joined(str(requirement.condition) for requirement in goal.requirements)
    percent = stated_percent(confidence)
    opening = f"No threshold can be guaranteed to meet {rules} with {percent} confidence"
    for requirement in goal.requirements:
        claim = _Claim.from_requirement(requirement, points, alpha)
        if claim.required_proportion == 1 and claim.metric != "flagged":
            return Shortage(f"{opening}: no number of cases can show that a rate is perfect.")
        if claim.metric == "flagged" and not claim.certified_thresholds(case_count).any():
            return Shortage(
                f"{opening}: a number of flags varies too much from batch to batch to keep a limit "
                "this tight, however many cases there are."
            )
        if claim.metric != "recall":
            continue
        class_size = int(claim.counts.tp[0] + claim.counts.fn[0])
        min_class_size = _min_sample_size(claim.required_proportion, alpha)
        if class_size < min_class_size:
            noun = "negative case" if claim.has_classes_swapped else "positive case"
            return Shortage(
                f"{opening}: that takes at least {plural(min_class_size, noun)}, and these have "
                f"{class_size:,}.",
                math.ceil(case_count * min_class_size / class_size),
            )

    cases_needed = _search_sample_size(goal, points)
    if cases_needed is None:
        return Shortage(f"{opening}: these cases meet that with no room to spare.")
    has_limit = any(r.condition.name.startswith("flagged") for r in goal.requirements)
    limit = ", with the limit on flags raised in proportion" if has_limit else ""
    return Shortage(
        f"{opening}: that would take about {cases_needed:,} cases like these "
        f"{case_count:,}{limit}.",
        cases_needed,
    )


def _search_sample_size(goal: Goal, points: OperatingPoints) -> int | None:
    """About how many cases like these would support a goal's guarantee, or None if too many."""
    case_count = int(points.raw[0].total)

    def is_enough(size: int) -> bool:
        """Whether some threshold would be guaranteed in a sample of this size."""
        return bool(
            np.logical_and.reduce(guaranteed_thresholds(goal, points, size / case_count)).any()
        )

    multiples = np.geomspace(1.05, _MAX_SAMPLE_MULTIPLE, 128).tolist()
    sizes = sorted({rounded_up(case_count * multiple) for multiple in multiples})
    position = bisect_left(sizes, True, key=is_enough)
    return sizes[position] if position < len(sizes) else None


def _alpha_per_requirement(goal: Goal) -> float:
    """A guarantee's alpha, split equally among the requirements (the Bonferroni correction)."""
    if goal.guarantee is None:
        raise TypeError("This needs a goal with a guarantee.")
    return (1 - goal.guarantee) / len(goal.requirements)


def _min_sample_size(proportion: float, alpha: float) -> int:
    """How many successes without a failure show that their rate is at least `proportion`."""
    if proportion <= 0:
        return 1
    return max(math.ceil(math.log(alpha) / math.log(proportion) - 1e-9), 1)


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


@record()
class _Claim:
    """A requirement in standard form: a bound on the recall, precision or flags of one class."""

    metric: str
    """One of recall, precision, flag_rate and flagged."""
    is_floor: bool
    bound: float
    counts: CountArrays
    """The counts with the claim's class as positive, from flagging nothing to flagging all."""
    has_classes_swapped: bool
    """Whether the claim's class is the negative one."""
    prevalence: float | None
    """The share of the claim's class that metrics are adjusted to, if one was set."""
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
        counts = points.raw
        prevalence = points.prevalence
        has_classes_swapped = (name in _NAME_WITH_CLASSES_SWAPPED) != quantity.is_of_negative
        if has_classes_swapped:
            counts = counts.with_classes_swapped()[::-1]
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
        return cls(metric, is_floor, bound, counts, has_classes_swapped, prevalence, alpha)

    @property
    def required_proportion(self) -> float:
        """The least proportion of successes: the bound of a floor, or 1 minus that of a cap."""
        return self.bound if self.is_floor else 1 - self.bound

    def scaled(self, multiple: float) -> Self:
        """The claim for a multiple of the cases, with any limit on flags scaled to match."""
        if multiple == 1:
            return self
        bound = round(self.bound * multiple) if self.metric == "flagged" else self.bound
        return replace(self, bound=bound, counts=self.counts.map(lambda cell: cell * multiple))

    def certified_thresholds(self, batch_size: float) -> Array:
        """A mask, by threshold index, of where the claim holds with confidence 1 - alpha.

        A limit on the number of flags is for a new batch of `batch_size` cases.
        """
        if self.metric == "precision":
            is_certified = self._certify_by_fixed_sequences()
        else:
            is_certified = self._certify_by_bisection(batch_size)
        return is_certified[::-1] if self.has_classes_swapped else is_certified

    def _successes_and_failures(self, raising: Array, lowering: Array) -> tuple[Array, Array]:
        """The counts that raise and that lower the metric, with those that favour the claim first.

        Cases that raise the metric are successes for a floor, and failures for a cap.
        """
        return (raising, lowering) if self.is_floor else (lowering, raising)

    def _certify_by_bisection(self, batch_size: float) -> Array:
        """A mask of the thresholds that pass the test of a metric that rises with the flags.

        Flagging more is only ever better for a floor, and only ever worse for a cap, so the test
        changes its answer once (Tong, Feng and Li 2018).
        """
        size = len(self.counts.tp)
        step = 1 if self.is_floor else -1
        worst_to_best = range(size)[::step]
        first_pass = bisect_left(worst_to_best, True, key=partial(self._passes_at, batch_size))
        is_certified = np.arange(size) >= first_pass
        return np.asarray(is_certified[::step])

    def _passes_at(self, batch_size: float, index: int) -> bool:
        """Whether a claim on recall or on flags passes its one-sided test at a threshold index."""
        counts = self.counts[index]
        if self.metric == "recall":
            successes, failures = map(float, self._successes_and_failures(counts.tp, counts.fn))
            return binomial_tail(successes, failures, self.required_proportion) <= self.alpha
        # A floor on the flagged cases is a cap on the unflagged ones.
        _, capped_positives = self._successes_and_failures(counts.tp, counts.fn)
        _, capped_negatives = self._successes_and_failures(counts.fp, counts.tn)
        maximum = batch_size if self.metric == "flagged" else 1
        cap = maximum - self.bound if self.is_floor else self.bound
        if cap >= maximum:
            return True
        if self.prevalence is not None:
            classes = (
                (self.prevalence, float(capped_positives), counts.tp + counts.fn),
                (1 - self.prevalence, float(capped_negatives), counts.fp + counts.tn),
            )
            return self._upper_bound_of_adjusted_rate(classes, batch_size) * maximum <= cap
        size = counts.tp + counts.fp + counts.fn + counts.tn
        capped = float(capped_positives + capped_negatives)
        if self.metric == "flag_rate":
            return binomial_tail(size - capped, capped, 1 - cap) <= self.alpha
        # The cap breaks if too many of the highest scores among the old and the new cases are new.
        return fisher_tail(cap + 1, round(capped), batch_size, round(size)) <= self.alpha

    def _upper_bound_of_adjusted_rate(
        self, classes: tuple[tuple[float, float, float], ...], batch_size: float
    ) -> float:
        """An upper confidence bound on the rate of capped cases, adjusted to the prevalence.

        `classes` has each class's target share, its capped cases and its size. The classes'
        Clopper-Pearson bounds, and for a number of flags the binomial noise of the new batch, are
        combined by MOVER (Zou and Donner 2008, "Construction of confidence limits about effect
        measures: a general approach", Statistics in Medicine).
        """
        from scipy.special import bdtrik, betaincinv

        rate = 0.0
        margins = []
        for share, capped, size in classes:
            upper = betaincinv(capped + 1, size - capped, 1 - self.alpha) if capped < size else 1
            rate += share * capped / size
            margins.append(share * (upper - capped / size))
        upper_rate = rate + math.hypot(*margins)
        if self.metric == "flagged" and upper_rate < 1:
            most_in_batch = math.ceil(bdtrik(1 - self.alpha, batch_size, upper_rate))
            margins.append(max(most_in_batch / batch_size - upper_rate, 0))
        return rate + math.hypot(*margins)

    def _certify_by_fixed_sequences(self) -> Array:
        """A mask of the thresholds that pass fixed-sequence tests of a claim on precision.

        Each sequence goes from its start towards more flags, until a test fails. The starts depend
        on the scores alone, and share alpha equally. When a whole sequence passes, its share of
        alpha goes to the next (Angelopoulos et al. 2021, Learn then Test).
        """
        bound = self._precision_bound_at_sample_prevalence()
        proportion = bound if self.is_floor else 1 - bound
        successes, failures = self._successes_and_failures(self.counts.tp, self.counts.fp)
        flagged = successes + failures
        start_sizes = _sequence_start_sizes(proportion, self.alpha, flagged[-1])
        starts = flagged.searchsorted(start_sizes).tolist()
        ends = [*starts[1:], len(flagged)]
        is_certified = np.zeros(len(flagged), bool)
        sequence_alpha = 0.0
        for start, end in zip(starts, ends, strict=False):
            sequence_alpha += self.alpha / len(starts)
            fails = partial(_fails_binomial_test, proportion, sequence_alpha)
            stop = _first_failing_index(successes, failures, range(start, end), fails)
            is_certified[start:stop] = True
            if stop != end:
                sequence_alpha = 0
        return is_certified

    def _precision_bound_at_sample_prevalence(self) -> float:
        """The precision in the sample that equals the claim's bound at the target prevalence."""
        if self.prevalence is None or not 0 < self.bound < 1:
            return self.bound
        counts = self.counts
        sample_odds = (counts.tp[0] + counts.fn[0]) / (counts.fp[0] + counts.tn[0])
        odds = self.bound / (1 - self.bound) * (1 - self.prevalence) / self.prevalence * sample_odds
        return float(odds / (1 + odds))


def _fails_binomial_test(
    proportion: float, alpha: float, successes: float, failures: float
) -> bool:
    """Whether an exact one-sided test fails to show a rate of success of at least `proportion`."""
    return binomial_tail(successes, failures, proportion) > alpha


def _sequence_start_sizes(proportion: float, alpha: float, case_count: float) -> list[int]:
    """The numbers of flags at which the fixed sequences of tests start.

    They double, from the fewest flags that could show `proportion` with one sequence's share of
    alpha, for as long as there are enough cases.
    """
    sizes: list[int] = []
    while proportion < 1:
        sequence_count = len(sizes) + 1
        smallest = _min_sample_size(proportion, alpha / sequence_count)
        with_one_more = [smallest * 2**step for step in range(sequence_count)]
        if with_one_more[-1] > case_count:
            break
        sizes = with_one_more
    return sizes


def _first_failing_index(
    successes: Array, failures: Array, indexes: range, fails: Callable[[float, float], bool]
) -> int:
    """The first of `indexes` at which `fails(successes, failures)`, or else the range's end.

    Both counts only grow. So after a test passes, a bisection can skip every index whose failures
    would still pass with just that test's successes.
    """
    index = indexes.start
    while index < indexes.stop and not fails(successes[index], failures[index]):
        fails_with = partial(fails, successes[index])
        index = bisect_left(failures, True, index + 1, indexes.stop, key=fails_with)
    return index
