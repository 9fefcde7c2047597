"""Findings along time: how often days that merely wander give one, and a real fault does.

The textbook tests are z-tests among the cases, with Bonferroni's correction, as if days were alike.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, ndtr, ndtri

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Verdict

FIRST_DAY = np.datetime64("2026-01-05")
USUAL_LOG_ODDS = -2.2
"""Of an error, which is then 10% likely."""
_UNITS = {"day": "D", "month": "M"}
Fault = Callable[[np.ndarray, int], np.ndarray]
"""From each case's day and the number of days to how much the log odds of an error rise."""


def drop(size: float) -> Fault:
    """A lasting rise in the errors, from a little after the middle."""
    return lambda day, days: size * (day >= 0.53 * days)


def trend(size: float) -> Fault:
    """A steady rise in the errors."""
    return lambda day, days: size * day / days


def broken(size: float, *weeks: int) -> Fault:
    """More errors in some weeks, counted from 0."""
    return lambda day, _: size * np.isin(day // 7, weeks)


@dataclass(frozen=True)
class Days:
    """A population of days, whose effects on the log odds follow a first-order autoregression."""

    count: int = 84
    cases: int = 40
    """On an average day."""
    period: str = "week"
    spread: float = 0.3
    correlation: float = 0.8
    spread_of_mix: float = 0
    """That of the days' effects on the prevalence."""
    design: str = ""

    def effects(self, random, spread: float) -> np.ndarray:
        """An effect for each day."""
        effects = random.normal(size=self.count)
        for day in range(1, self.count):
            innovation = (1 - self.correlation**2) ** 0.5 * effects[day]
            effects[day] = self.correlation * effects[day - 1] + innovation
        return spread * effects

    def sample(self, random) -> "Sample":
        """The cases of one run of days."""
        sizes = np.full(self.count, self.cases)
        if self.design == "unequal":
            sizes = np.ceil(self.cases * random.lognormal(-0.5, 1, self.count)).astype(int)
        day = np.repeat(np.arange(self.count), sizes)
        truth = random.random(len(day)) < expit(
            self.effects(random, self.spread_of_mix)[day] - 0.85
        )
        own_effects = np.zeros(len(day))
        options = {}
        if self.design == "weights":
            options["sample_weight"] = random.lognormal(0, 0.7, len(day))
        if self.design in ("groups", "lasting groups"):
            group = np.arange(len(day)) // 5
            options["group"] = group if self.design == "groups" else random.permutation(group)
            own_effects = random.normal(size=len(day))[options["group"]]
        return Sample(self, day, truth, own_effects, options)


@dataclass(frozen=True)
class Sample:
    """Some dated cases, on which any number of models can be drawn."""

    days: Days
    day: np.ndarray
    truth: np.ndarray
    own_effects: np.ndarray
    options: dict

    @property
    def dates(self) -> np.ndarray:
        """Each case's date."""
        return FIRST_DAY + self.day

    @property
    def period(self) -> np.ndarray:
        """Each case's period, from 0."""
        if self.days.period == "week":
            return self.day // 7
        numbers = self.dates.astype(f"M8[{_UNITS[self.days.period]}]").astype(int)
        return numbers - numbers[0]

    def error_chances(self, random, fault: Fault | None) -> np.ndarray:
        """Each case's chance of an error, for a model with day effects of its own."""
        log_odds = USUAL_LOG_ODDS + self.days.effects(random, self.days.spread)[self.day]
        if fault is not None:
            log_odds += fault(self.day, self.days.count)
        return expit(log_odds + self.own_effects)

    def errors(self, random, fault: Fault | None) -> np.ndarray:
        """Which cases a model with day effects of its own gets wrong."""
        return random.random(len(self.day)) < self.error_chances(random, fault)

    def z(self, values: np.ndarray, inside: np.ndarray, *, against_zero: bool = False) -> float:
        """The z-statistic of the mean of some cases' values, against the rest's or against 0."""
        weight = self.options.get("sample_weight", np.ones(len(values)))
        shares = weight * inside / weight[inside].sum()
        if not against_zero:
            shares -= weight * ~inside / weight[~inside].sum()
        errors = shares * (values - np.average(values, weights=weight))
        low, high = textbook.normal(0, errors, self.options.get("group"))
        return float(shares @ values) * 2 * textbook.Z / (high - low)

    def has_change(self, values: np.ndarray, tests: int) -> bool:
        """Whether a mean differs before and after any of up to 19 splits, among so many `tests`."""
        period = self.period
        splits = np.unique(np.linspace(0, period[-1] + 1, 21).astype(int))[1:-1]
        largest = max(abs(self.z(values, period >= split)) for split in splits)
        return 2 * ndtr(-largest) * len(splits) * tests <= 0.05

    def has_high_period(self, values: np.ndarray, tests: int, **options) -> bool:
        """Whether a mean is too high in any period, among so many `tests` of each."""
        period = self.period
        largest = max(self.z(values, period == each, **options) for each in np.unique(period))
        return ndtr(-largest) * (period[-1] + 1) * tests <= 0.05


def codes(report) -> set[str]:
    """The codes of a report's findings."""
    return {finding.code for finding in report.findings}


def report_on(sample: Sample, columns: dict, **options):
    """The report on a sample with some further columns, without intervals."""
    data = {"label": sample.truth, "day": sample.dates, **columns}
    return ff.evaluate(data=data, interval="none", resamples=200, **sample.options, **options)


def by_period(
    days: Days, lasting: Fault, passing: Fault, random, has_effect: bool
) -> dict[str, Verdict]:
    """Whether anything is said to move, and whether a period is said to be worse.

    The real effect is a `lasting` fault for the first question, and a `passing` one for the second.
    """
    sample = days.sample(random)

    def errors_and_findings(fault: Fault | None) -> tuple[np.ndarray, set[str]]:
        wrong = sample.errors(random, fault)
        report = report_on(sample, {"pred": sample.truth ^ wrong}, by=f"day:{days.period}")
        return wrong, codes(report)

    wrong, found = errors_and_findings(lasting if has_effect else None)
    moved = Verdict(
        bool(found & {"metric_moved", "prevalence_moved"}),
        sample.has_change(wrong, 6) or sample.has_change(sample.truth, 6),
    )
    if has_effect:
        wrong, found = errors_and_findings(passing)
    worse = Verdict("slice_is_worse" in found, sample.has_high_period(wrong, 3))
    return {"moved": moved, "worse period": worse}


def area_by_period(days: Days, fault: Fault, random, has_effect: bool) -> dict[str, Verdict]:
    """Whether ROC AUC is said to move."""
    sample = days.sample(random)
    gap = -2 * ndtri(sample.error_chances(random, fault if has_effect else None))
    score = expit(random.normal(gap * (sample.truth - 0.5)))
    report = report_on(sample, {"score": score}, by=f"day:{days.period}")
    later = sample.day >= days.count // 2
    (low, high), (later_low, later_high) = (
        textbook.roc_auc(sample.truth[half], score[half]) for half in (~later, later)
    )
    z = (
        textbook.Z
        * (later_low + later_high - low - high)
        / np.hypot(high - low, later_high - later_low)
    )
    is_found = any("ROC AUC" in each.message for each in report.findings if "moved" in each.code)
    return {"ROC AUC moved": Verdict(is_found, 2 * ndtr(-abs(z)) * 7 <= 0.05)}


def classes_by_period(days: Days, fault: Fault, random, has_effect: bool) -> dict[str, Verdict]:
    """Whether macro F1 or accuracy is said to move, among four classes."""
    sample = days.sample(random)
    sample = replace(sample, truth=random.choice(4, len(sample.day), p=[0.4, 0.3, 0.2, 0.1]))
    wrong = sample.errors(random, fault if has_effect else None)
    pred = (sample.truth + wrong * random.integers(1, 4, len(wrong))) % 4
    report = report_on(sample, {"pred": pred}, by=f"day:{days.period}")
    moves = " ".join(each.message for each in report.findings if each.code == "metric_moved")
    return {
        "macro F1 moved": Verdict("macro F1" in moves),
        "accuracy moved": Verdict("accuracy" in moves, sample.has_change(wrong, 6)),
    }


def in_one_region(
    days: Days, fault: Fault, options, random, has_effect: bool
) -> dict[str, Verdict]:
    """Whether a slice is said to be worse, when any fault lies in one of two regions."""
    sample = days.sample(random)
    region = random.choice(["north", "south"], len(sample.day))

    def fault_in_south(day, count):
        return fault(day, count) * (region == "south")

    wrong = sample.errors(random, fault_in_south if has_effect else None)
    report = report_on(sample, {"pred": sample.truth ^ wrong, "region": region}, **options)
    return {"worse slice": Verdict("slice_is_worse" in codes(report))}


def two_models(days: Days, fault: Fault, random, has_effect: bool) -> dict[str, Verdict]:
    """Whether the later of two models, which each wander, is said to be worse in a period."""
    sample = days.sample(random)
    old = sample.errors(random, None)
    new = sample.errors(random, fault if has_effect else None)
    data = {"label": sample.truth, "day": sample.dates}
    data |= {"old": sample.truth ^ old, "new": sample.truth ^ new}
    by = f"day:{days.period}"
    comparison = ff.compare(
        "label",
        ["old", "new"],
        data=data,
        by=by,
        metric="accuracy",
        resamples=200,
        **sample.options,
    )
    is_high = sample.has_high_period(1.0 * new - old, 4, against_zero=True)
    return {"worse period": Verdict("slice_got_worse" in codes(comparison), is_high)}


def simulations() -> Iterator[Experiment]:
    """Populations of days with a lasting fault and with broken weeks, and then the other routes."""
    steady = Days(spread=0)
    large = Days(cases=100)
    populations = {
        "steady days, a drop": (steady, drop(0.7), broken(1, 6)),
        "days that wander, a drop": (Days(), drop(1.2), broken(1.8, 6)),
        "days that wander, a trend, two broken weeks": (Days(), trend(2.4), broken(1.8, 3, 8)),
        "independent day effects": (Days(spread=0.5, correlation=0), drop(1), broken(1.5, 6)),
        "the prevalence wanders too": (
            replace(large, spread_of_mix=0.3),
            drop(1.2),
            broken(1.8, 6),
        ),
        "8 cases a day": (Days(cases=8, spread=0.5), drop(2), broken(2.5, 6)),
        "unequal days": (Days(design="unequal"), drop(1.2), broken(1.8, 6)),
        "weights": (Days(cases=80, design="weights"), drop(1.2), broken(1.8, 6)),
        "groups within days": (Days(cases=80, design="groups"), drop(1.2), broken(1.8, 6)),
        "groups across days": (Days(cases=80, design="lasting groups"), drop(1.2), broken(1.8, 6)),
        "3 months": (Days(count=86, cases=100, period="month"), drop(1.2), broken(2.5, 6)),
        "12 months": (Days(361, 20, "month", correlation=0.95), drop(1.2), broken(3, 6)),
        "14 days of 1,000 cases": (Days(14, 1000, "day", correlation=0.5), drop(1.8), broken(2, 1)),
    }
    draws = {name: partial(by_period, *faults) for name, faults in populations.items()}
    crossed = {"by": [("day:week", "region")]}
    draws |= {
        "ROC AUC drops": partial(area_by_period, large, drop(1.2)),
        "four classes": partial(classes_by_period, large, drop(1.2)),
        "weeks by region": partial(in_one_region, large, broken(2, 6), crossed),
        "a search with dates": partial(in_one_region, large, broken(3, 6), {"find_slices": True}),
        "two models by week": partial(two_models, large, broken(2, 6)),
    }
    for name, draw in draws.items():
        yield Experiment(f"Time: {name}", draw)
