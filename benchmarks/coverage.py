"""Coverage and width of the default 95% intervals, and the power of the tests, in Markdown.

    python benchmarks/coverage.py [--samples 1100] [--only groups] [--each]

Every population is simulated, so its true values are known. Each setting has its own seed.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from guarantees import Promise, every_promise, every_sampled_promise, promise_row
from scipy.special import ndtr
from simulations import (
    areas,
    bundles,
    costs,
    groups,
    independent,
    labelled_samples,
    masks,
    periods,
    rare_classes,
    replicates,
    tuned_labels,
    weights,
    winners,
)
from simulations.outcomes import Experiment, Interval, Setting

import fourfold as ff

TARGET = 0.93
COVERAGE_HEADER = """\
| Setting | Metrics | Coverage | Textbook's | Width over textbook's | Width over needed | Short |
|---|--:|--:|--:|--:|--:|---|"""
POWER_HEADER = """\
| Experiment | Tests | False findings | Textbook's | Power | Textbook's |
|---|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Subject:
    """Some simulations under one heading. Those that are slow get fewer samples by default."""

    heading: str
    simulations: Callable[[], Iterable[Setting | Experiment]]
    samples: int


SUBJECTS = (
    Subject("Independent cases", independent.simulations, 1100),
    Subject("Weights", weights.simulations, 1100),
    Subject("Groups", groups.simulations, 1100),
    Subject("Masks", masks.simulations, 1100),
    Subject("Rare classes", rare_classes.simulations, 500),
    Subject("Curves, areas and losses", areas.simulations, 700),
    Subject("Costs", costs.simulations, 1100),
    Subject("Runs and folds", replicates.simulations, 500),
    Subject("Cases that come together", bundles.simulations, 500),
    Subject("The best of several models", winners.simulations, 300),
    Subject("Periods of time", periods.simulations, 250),
    Subject("A threshold for each label", tuned_labels.simulations, 300),
    Subject("Few labels", labelled_samples.simulations, 500),
)


@cache
def every_simulation() -> dict[str, Setting | Experiment]:
    """The settings and the experiments by title. Each process makes its own."""
    return {each.title: each for subject in SUBJECTS for each in subject.simulations()}


@dataclass(frozen=True)
class Performance:
    """How one metric's intervals did in many samples. A figure that does not apply is NaN."""

    coverage: float
    textbook_coverage: float
    width_over_textbook: float
    width_over_needed: float
    """The needed width is the range of the middle 95% of the estimates' errors."""
    withheld: float
    """The share of the samples in which the metric had a value and no interval."""

    @classmethod
    def from_intervals(cls, intervals: Iterable[Interval]) -> "Performance":
        """The performance over the samples in which the metric has a value. Widths are medians."""
        rows = [
            (each.truth, each.estimate.value, each.estimate.low, each.estimate.high)
            + (each.textbook or (math.nan, math.nan))
            for each in intervals
        ]
        table = np.array(rows)
        table = table[np.isfinite(table[:, 1])]
        truth, value, low, high, textbook_low, textbook_high = table.T
        width = median(high - low)
        needed = np.ptp(np.quantile(value - truth, [0.025, 0.975])) if len(table) else math.nan
        return cls(
            coverage=share_covered(truth, low, high),
            textbook_coverage=share_covered(truth, textbook_low, textbook_high),
            width_over_textbook=width / (median(textbook_high - textbook_low) or math.nan),
            width_over_needed=width / (needed or math.nan),
            withheld=float(np.isnan(low).mean()) if len(table) else 0,
        )


def median(values: np.ndarray) -> float:
    """The median of the values that are not NaN, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else math.nan


def share_covered(truth: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The share of the intervals that hold the true value, among those that were given."""
    is_covered = ((low <= truth) & (truth <= high))[~np.isnan(low)]
    return float(is_covered.mean()) if len(is_covered) else math.nan


def outcomes_by_name(title: str, draw: Callable, samples: int) -> dict[str, list]:
    """What so many seeded draws give for each metric or test."""
    random = np.random.default_rng(list(title.encode()))
    outcomes = defaultdict(list)
    for _ in range(samples):
        for name, outcome in draw(random).items():
            outcomes[name].append(outcome)
    return outcomes


def span(values: Iterable[float], spec: str) -> str:
    """The lowest to the highest of some figures, in a format. NaNs are left out."""
    known = [value for value in values if not math.isnan(value)]
    ends = [format(end(known), spec) for end in (min, max)] if known else []
    return " to ".join(dict.fromkeys(ends))


def line(*cells: object) -> str:
    """A row of a Markdown table."""
    return f"| {' | '.join(map(str, cells))} |"


def coverage_row(title: str, by_metric: dict[str, Performance]) -> str:
    """A row of the table of coverage, for one metric or for the range of several."""
    each = by_metric.values()
    short = []
    for name, performance in by_metric.items():
        if round(performance.coverage, 3) < TARGET:
            short.append(f"`{name}` {performance.coverage:.1%}")
        if round(performance.withheld, 2):
            short.append(f"`{name}` has none in {performance.withheld:.0%}")
    return line(
        title,
        len(each),
        span((performance.coverage for performance in each), ".1%"),
        span((performance.textbook_coverage for performance in each), ".0%"),
        span((performance.width_over_textbook for performance in each), ".2f"),
        span((performance.width_over_needed for performance in each), ".2f"),
        ", ".join(short),
    )


def measure_coverage(title: str, samples: int, *, lists_each: bool) -> str:
    """A setting's row of the table, followed on request by a row for each of its metrics."""
    outcomes = outcomes_by_name(title, every_simulation()[title].draw, samples)
    by_metric = {name: Performance.from_intervals(each) for name, each in outcomes.items()}
    rows = [coverage_row(title, by_metric)]
    if lists_each:
        rows += [coverage_row(f"`{name}`", {name: each}) for name, each in by_metric.items()]
    return "\n".join(rows)


def measure_power(title: str, samples: int, *, lists_each: bool) -> str:
    """An experiment's row of the table, followed on request by a row for each of its tests."""
    experiment = every_simulation()[title]
    rates = defaultdict(list)  # ours and the textbook's without the effect, then with it
    for has_effect in (False, True):

        def draw(random, has_effect=has_effect):
            return experiment.draw(random, has_effect)

        for name, verdicts in outcomes_by_name(title, draw, samples).items():
            pairs = [(verdict.ours, verdict.textbook) for verdict in verdicts]
            rates[name] += np.array(pairs, float).mean(0).tolist()

    def power_row(heading: str, names: list[str]) -> str:
        columns = zip(*(rates[name] for name in names), strict=True)
        specs = (".1%", ".1%", ".0%", ".0%")
        return line(heading, len(names), *map(span, columns, specs))

    rows = [power_row(title, list(rates))]
    if lists_each:
        rows += [power_row(f"`{name}`", [name]) for name in rates]
    return "\n".join(rows)


def fragility(positives: int, samples: int) -> str:
    """How often a requirement is said to fail on new data, and how often it does."""
    random = np.random.default_rng(positives)
    true = np.arange(10 * positives) < positives
    said = []
    failed = []
    for _ in range(samples):
        report = ff.evaluate(
            true, y_score=random.normal(1.5 * true), maximize="specificity", require="recall>=0.9"
        ).to_dict()
        said.append(report["decision"]["requirements"][0]["fails_on_new_data"])
        caught = random.binomial(positives, ndtr(1.5 - report["threshold"]), 100)
        failed.append(np.mean(10 * caught < 9 * positives))
    return (
        f"With {positives} positives, `fails_on_new_data` averages {np.mean(said):.0%}, and the "
        f"requirement fails {np.mean(failed):.0%} of the time."
    )


def print_subject(subject: Subject, given: argparse.Namespace, pool: ProcessPoolExecutor) -> None:
    """Print a subject's table of coverage and its table of power, with the rows asked for."""
    chosen = [
        each
        for each in subject.simulations()
        if any(word.lower() in f"{subject.heading}: {each.title}".lower() for word in given.only)
    ]
    samples = given.samples or subject.samples
    if chosen:
        print(f"## {subject.heading}\n\nEach row has {samples:,} samples.\n")
    tables = (
        (Setting, COVERAGE_HEADER, measure_coverage),
        (Experiment, POWER_HEADER, measure_power),
    )
    for kind, header, measure in tables:
        titles = [each.title for each in chosen if isinstance(each, kind)]
        if titles:
            print(header)
            for rows in pool.map(partial(measure, samples=samples, lists_each=given.each), titles):
                print(rows, flush=True)
            print()


def print_promises(promises: Iterable[Promise], samples: int, pool: ProcessPoolExecutor) -> None:
    """Print how often each guarantee is given and broken."""
    print("| Guaranteed with 95% | Given | Broken |", "|---|--:|--:|", sep="\n")
    print(*pool.map(partial(promise_row, samples=samples), promises), "", sep="\n")


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, help="how many to draw; by default up to 1,100")
    parser.add_argument("--only", nargs="+", default=[""], help="words in headings or titles")
    parser.add_argument("--each", action="store_true", help="list every metric's figures")
    parser.add_argument("--workers", type=int, help="how many processes; by default one a core")
    given = parser.parse_args()
    samples = given.samples or 1100
    with ProcessPoolExecutor(given.workers) as pool:
        for subject in SUBJECTS:
            print_subject(subject, given, pool)
        if any(word in "guarantees" for word in given.only):
            print_promises(every_promise(), 4 * samples, pool)
        if any(word in "guarantees from labels" for word in given.only):
            print_promises(every_sampled_promise(), 2 * samples, pool)
        if any(word in "fails_on_new_data" for word in given.only):
            print(*pool.map(partial(fragility, samples=samples // 4), (10, 60)), sep="\n")


if __name__ == "__main__":
    main()
