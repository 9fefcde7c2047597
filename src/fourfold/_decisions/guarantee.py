"""The thresholds whose requirements hold on new data with a stated confidence.

A rate that moves one way with the threshold is bounded by an order statistic, as in Tong, Feng and
Li's umbrella algorithm. A predictive value does not, so it is tested in sequences, as in Learn then
Test by Angelopoulos and others.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._decisions.objectives import Goal, Requirement
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints
from fourfold._intervals.tails import binomial_tail, fisher_tail
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.number_format import rounded_up, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, option, plural
from fourfold.errors import InputError

_MIRRORED = {"specificity": "recall", "fpr": "fnr", "npv": "precision"}
"""Each is the other class's metric of the second name."""
_OFFERED = ("recall", "fnr", "precision", "flag_rate", "flagged", *_MIRRORED)
_MOST_TIMES = 4096


@dataclass(frozen=True)
class Shortage:
    """Why these cases cannot support a guarantee."""

    reason: str
    cases_needed: int | None = None


def why_not_guaranteed(goal: Goal, design: SamplingDesign) -> str | None:
    """What keeps a goal's requirements from being guaranteed on such cases, if anything does."""
    for requirement in goal.requirements:
        quantity = requirement.quantity
        is_plain = isinstance(quantity, MetricQuantity) and not quantity.statistic.average
        if not (is_plain and quantity.name.partition("[")[0] in _OFFERED):
            return (
                f"does not cover {requirement.condition.name}. It covers recall, specificity, fnr, "
                "fpr, precision, npv, flag_rate and flagged. Test the others with "
                f"{option('check')}."
            )
    if design.weights.weighted:
        return f"needs cases that count equally. Leave out {option('sample_weight')}."
    if design.repeats_cases:
        return f"needs independent cases. Keep one repetition, with {option('where')}."
    if design.is_grouped and design.independent_size < design.weights.total_cases:
        return "needs independent cases. Keep one row of each group or id, chosen at random."
    return None


def check_guarantee(goal: Goal | None, design: SamplingDesign) -> None:
    """Refuse a guarantee that could not be kept."""
    if goal and goal.guarantee and (reason := why_not_guaranteed(goal, design)):
        raise InputError(f"{option('guarantee')} {reason}")


def guaranteed(goal: Goal, points: OperatingPoints, times: float = 1) -> list[Array]:
    """For each requirement, the thresholds that keep it, given these cases so many times over."""
    batch = points.raw[0].total * times
    return [
        _Claim.of(requirement, points.raw, points.prevalence, _risk(goal)).times(times).kept(batch)
        & requirement.is_met(points)
        for requirement in goal.requirements
    ]


def tightened(goal: Goal, points: OperatingPoints, kept: list[Array]) -> Goal:
    """A plain goal, with each bound as strict as the guarantee made it on these cases."""

    def stricter(requirement: Requirement, allowed: Array) -> Requirement:
        values, condition = requirement.quantity.values(points)[allowed], requirement.condition
        bound, sign = (values.min(), ">=") if condition.is_floor else (values.max(), "<=")
        return replace(requirement, condition=replace(condition, bound=bound, operator=sign))

    return replace(goal, guarantee=None, requirements=tuple(map(stricter, goal.requirements, kept)))


def shortage(goal: Goal, points: OperatingPoints) -> Shortage:
    """How many cases would support requirements that hold on these, but not surely enough."""
    assert goal.guarantee is not None
    cases, risk = int(points.raw[0].total), _risk(goal)
    rules, sure = (
        joined(str(r.condition) for r in goal.requirements),
        stated_percent(goal.guarantee),
    )
    start = f"No threshold can be guaranteed to meet {rules} with {sure} confidence"
    for requirement in goal.requirements:
        claim = _Claim.of(requirement, points.raw, points.prevalence, risk)
        if claim.share == 1 and claim.kind != "flagged":
            return Shortage(f"{start}: no number of cases can show that a rate is perfect.")
        if claim.kind == "flagged" and not claim.kept(cases).any():
            return Shortage(
                f"{start}: a number of flags varies too much from batch to batch to keep a limit "
                "this tight, however many cases there are."
            )
        there = int(claim.counts.tp[0] + claim.counts.fn[0])
        if claim.kind == "recall" and there < (needed := _fewest_cases(claim.share, risk)):
            noun = "negative case" if claim.is_mirrored else "positive case"
            return Shortage(
                f"{start}: that takes at least {plural(needed, noun)}, and these have {there:,}.",
                math.ceil(cases * needed / there),
            )

    def is_enough(size: int) -> bool:
        return bool(np.logical_and.reduce(guaranteed(goal, points, size / cases)).any())

    sizes = sorted({rounded_up(cases * t) for t in np.geomspace(1.05, _MOST_TIMES, 128).tolist()})
    if (place := bisect_left(sizes, True, key=is_enough)) == len(sizes):
        return Shortage(f"{start}: these cases meet that with no room to spare.")
    has_limit = any(r.condition.name.startswith("flagged") for r in goal.requirements)
    limit = ", with the limit on flags raised in proportion" if has_limit else ""
    needed = sizes[place]
    return Shortage(
        f"{start}: that would take about {needed:,} cases like these {cases:,}{limit}.", needed
    )


def _risk(goal: Goal) -> float:
    """The requirements share the risk equally."""
    assert goal.guarantee is not None
    return (1 - goal.guarantee) / len(goal.requirements)


def _fewest_cases(share: float, risk: float) -> int:
    """How many hits in a row it takes to show that their share is at least this."""
    return max(math.ceil(math.log(risk) / math.log(share) - 1e-9), 1) if share > 0 else 1


@record()
class _Claim:
    """A requirement as a bound on recall, on precision or on what is flagged, of either class."""

    kind: str
    is_floor: bool
    bound: float
    counts: CountArrays
    """From flagging none of its class to flagging all."""
    is_mirrored: bool
    prevalence: float | None
    risk: float

    @classmethod
    def of(
        cls, requirement: Requirement, counts: CountArrays, prevalence: float | None, risk: float
    ) -> "_Claim":
        quantity, condition = requirement.quantity, requirement.condition
        assert isinstance(quantity, MetricQuantity)
        name, is_floor, bound = quantity.metric.name, condition.is_floor, condition.bound
        is_mirrored = (name in _MIRRORED) != quantity.is_of_negative
        if is_mirrored:
            counts, prevalence = counts.of_negative()[::-1], prevalence and 1 - prevalence
        kind = _MIRRORED.get(name, name)
        if kind == "fnr":
            kind, is_floor, bound = "recall", not is_floor, 1 - bound
        if kind == "flagged":  # a whole number, which may equal the bound
            rounded = math.ceil if condition.operator in (">=", "<") else math.floor
            bound = rounded(bound) + {">": 1, "<": -1}.get(condition.operator, 0)
        return cls(kind, is_floor, bound, counts, is_mirrored, prevalence, risk)

    @property
    def share(self) -> float:
        """The share of cases that must be on the good side."""
        return self.bound if self.is_floor else 1 - self.bound

    def times(self, times: float) -> "_Claim":
        """The same claim for a multiple of the cases, with any number of flags in proportion."""
        if times == 1:
            return self
        bound = round(self.bound * times) if self.kind == "flagged" else self.bound
        return replace(self, bound=bound, counts=self.counts.map(lambda cell: cell * times))

    def kept(self, batch: float) -> Array:
        """The thresholds that keep it, in the order of their indexes."""
        kept = self._in_sequences() if self.kind == "precision" else self._from_one_end(batch)
        return kept[::-1] if self.is_mirrored else kept

    def _sides(self, hits: Array, misses: Array) -> tuple[Array, Array]:
        return (hits, misses) if self.is_floor else (misses, hits)

    def _from_one_end(self, batch: float) -> Array:
        """Flagging more is only ever better for a floor, and only ever worse for a cap."""
        size, order = len(self.counts.tp), 1 if self.is_floor else -1
        is_kept = partial(self._is_kept_at, batch)
        return np.asarray(np.arange(size) >= bisect_left(range(size)[::order], True, key=is_kept))[
            ::order
        ]

    def _is_kept_at(self, batch: float, index: int) -> bool:
        c = self.counts[index]
        if self.kind == "recall":
            hits, misses = map(float, self._sides(c.tp, c.fn))
            return binomial_tail(hits, misses, self.share) <= self.risk
        # A floor on what is flagged is a cap on what is not.
        (_, positives), (_, negatives) = self._sides(c.tp, c.fn), self._sides(c.fp, c.tn)
        whole = batch if self.kind == "flagged" else 1
        cap = whole - self.bound if self.is_floor else self.bound
        if cap >= whole:
            return True
        if self.prevalence is not None:
            sides = (float(positives), c.tp + c.fn), (float(negatives), c.fp + c.tn)
            return self._highest_restated_rate(sides, batch) * whole <= cap
        size, capped = c.tp + c.fp + c.fn + c.tn, float(positives + negatives)
        if self.kind == "flag_rate":
            return binomial_tail(size - capped, capped, 1 - cap) <= self.risk
        # The cap breaks if too many of the highest scores among the old and the new cases are new.
        return fisher_tail(cap + 1, round(capped), batch, round(size)) <= self.risk

    def _highest_restated_rate(self, sides: tuple[tuple[float, float], ...], batch: float) -> float:
        """Each class's exact bound, and for a count the new batch's own noise, joined by MOVER."""
        from scipy.special import bdtrik, betaincinv

        assert self.prevalence is not None
        rate, gaps = 0.0, []
        for share, (hits, size) in zip((self.prevalence, 1 - self.prevalence), sides, strict=True):
            highest = betaincinv(hits + 1, size - hits, 1 - self.risk) if hits < size else 1
            rate += share * hits / size
            gaps.append(share * (highest - hits / size))
        if self.kind == "flagged" and (upper := rate + math.hypot(*gaps)) < 1:
            gaps.append(max(math.ceil(bdtrik(1 - self.risk, batch, upper)) / batch - upper, 0))
        return rate + math.hypot(*gaps)

    def _in_sequences(self) -> Array:
        """Go from each start to ever more flags until a test fails.

        The starts hang on the scores alone. Each has an equal part of the risk, and a sequence that
        reaches the next start hands its part on.
        """
        c, share = self.counts, self.bound
        if self.prevalence is not None and 0 < share < 1:  # the same claim at the data's own mix
            mix = (c.tp[0] + c.fn[0]) / (c.fp[0] + c.tn[0])
            odds = share / (1 - share) * (1 - self.prevalence) / self.prevalence * mix
            share = odds / (1 + odds)
        share = share if self.is_floor else 1 - share
        hits, misses = self._sides(c.tp, c.fp)
        flagged, kept, risk = hits + misses, np.zeros(len(hits), bool), 0.0
        starts = flagged.searchsorted(_sizes_to_start_at(share, self.risk, flagged[-1])).tolist()
        for start, end in zip(starts, [*starts[1:], len(kept)], strict=False):
            risk += self.risk / len(starts)
            reached = _first_failure(hits, misses, range(start, end), partial(_fails, share, risk))
            kept[start:reached] = True
            risk = risk if reached == end else 0
        return kept


def _fails(share: float, risk: float, hits: float, misses: float) -> bool:
    return binomial_tail(hits, misses, share) > risk


def _sizes_to_start_at(share: float, risk: float, cases: float) -> list[int]:
    """Numbers of flags that double, from the fewest that could pass with their part of the risk."""
    sizes: list[int] = []
    while share < 1:
        count = len(sizes) + 1
        more = [_fewest_cases(share, risk / count) * 2**step for step in range(count)]
        if more[-1] > cases:
            break
        sizes = more
    return sizes


def _first_failure(
    hits: Array, misses: Array, indexes: range, fails: Callable[[float, float], bool]
) -> int:
    """Hits only grow, so those of a test that passes excuse many further misses at once."""
    at = indexes.start
    while at < indexes.stop and not fails(hits[at], misses[at]):
        at = bisect_left(misses, True, at + 1, indexes.stop, key=partial(fails, hits[at]))
    return at
