"""What one simulated sample gives: intervals beside their true values, or the verdicts of tests."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

import fourfold as ff

Ends = tuple[float, float]


@dataclass(frozen=True)
class Interval:
    """A metric's true value, fourfold's estimate of it, and the textbook method's interval."""

    truth: float
    estimate: ff.Estimate
    textbook: Ends | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether fourfold reported a finding, such as a winner, and whether the textbook test did."""

    ours: bool
    textbook: bool | None = None


@dataclass(frozen=True)
class Setting:
    """A population. `draw(random)` takes a sample of it, and gives each metric's interval."""

    title: str
    draw: Callable[[np.random.Generator], dict[str, Interval]]


@dataclass(frozen=True)
class Experiment:
    """Two populations, of which one has a real effect.

    `draw(random, has_effect)` takes a sample of one of them, and gives each test's verdict.
    """

    title: str
    draw: Callable[[np.random.Generator, bool], dict[str, Verdict]]


def intervals(
    truth: Mapping[str, float],
    estimate_of: Callable[[str], ff.Estimate],
    textbook_of: Callable[[str], Ends | None] = lambda _: None,
) -> dict[str, Interval]:
    """The interval of each metric in `truth`, from functions that take the metric's name."""
    return {
        name: Interval(value, estimate_of(name), textbook_of(name)) for name, value in truth.items()
    }


def estimate_from_json(fields: Mapping) -> ff.Estimate:
    """An estimate from its entry in a JSON report, in which a missing number is None or absent."""
    numbers = [fields.get(key) for key in ("value", "low", "high")]
    value, low, high = (math.nan if number is None else float(number) for number in numbers)
    return ff.Estimate(value, low, high, fields.get("method", "none"))
