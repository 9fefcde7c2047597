"""What a metric's entry holds. The entries themselves are in `catalog`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays, exactly, in_floats
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.wording import joined


@dataclass(frozen=True)
class Total:
    """A sum of counts that must not be zero, and what it means when it is."""

    formula: str
    if_zero: str
    if_zero_for_class: str = ""
    """What it means for one class among many, where "positive" would be the wrong word."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    """The traits that reports, docs and the page read."""

    name: str
    title: str
    meaning: str
    formula: str
    aliases: tuple[str, ...] = ()
    low: float = 0
    high: float = 1
    better: Literal["higher", "lower"] | None = "higher"
    needs: tuple[Total, ...] = ()
    is_ratio: bool = True
    """False for a number of cases, which grows with the weights."""
    on_request: bool = False
    """Whether a report holds it only when it is named."""

    @property
    def range(self) -> tuple[float, float]:
        """Its lowest and its highest value."""
        return self.low, self.high

    @property
    def worst(self) -> float:
        """What an undefined value is worth in an average."""
        return self.high if self.better == "lower" else self.low

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return joined((total.if_zero for total in self.needs), "or") if self.needs else ""

    def why_undefined(self, counts: CountArrays, *, for_class: bool = False) -> str | None:
        """The reason that single counts leave it undefined, if they do."""
        for total in self.needs:
            if exactly(total.formula, counts).top == 0:
                return (for_class and total.if_zero_for_class) or total.if_zero
        return None


@dataclass(frozen=True, kw_only=True)
class MatrixMetric(Metric):
    """A metric of all classes at once, which no average of one-against-rest values gives."""

    compute: Callable[[SparseConfusion], Array]
    undefined: str = "there are no cases"
    ordinal: bool = False

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return self.undefined


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric):
    """A metric whose `formula` is code over tp, fp, fn and tn, for NumPy and JavaScript alike."""

    of_matrix: Callable[[SparseConfusion], Array] | None = None
    """Its value over many classes, where that is not an average."""
    risk: float | None = None
    """The probability from which cases are flagged for it, unless a threshold was set."""

    @cached_property
    def trials(self) -> str | None:
        """Its denominator, if it is the share that some cells have of some more."""
        if found := re.fullmatch(r"\(?([a-z +]+)\)? / \(([a-z +]+)\)", self.formula):
            hits, trials = (set(side.split(" + ")) for side in found.groups())
            return found[2] if hits < trials else None
        return None

    def value(self, counts: CountArrays, *, zero_division: float | None = None) -> float:
        """Its value for single counts, rounded once."""
        if zero_division is None and self.why_undefined(counts):
            return math.nan
        value = float(exactly(self.formula, counts))
        return float(zero_division) if math.isnan(value) and zero_division is not None else value

    def values(self, counts: CountArrays, *, zero_division: float | None = None) -> Array:
        """Its value for every element of the counts, NaN where it is undefined."""
        if not self.is_ratio:
            return np.asarray(in_floats(self.formula, counts), np.float64)
        floats = counts.scaled()
        with np.errstate(all="ignore"):
            values = np.asarray(in_floats(self.formula, floats))
        if zero_division is not None:
            return np.where(np.isfinite(values), values, zero_division)
        for total in self.needs:
            if np.count_nonzero(needed := in_floats(total.formula, floats)) < values.size:
                values[needed == 0] = np.nan
        return values


@dataclass(frozen=True, kw_only=True)
class ScoreMetric(Metric):
    """A metric of the scores at all thresholds."""

    compute: Callable[[ScoreCounts], Array]
    influence: Callable[[ScoreCounts, float], tuple[Array, Array]] | None = None
    """Given its value: how far one unit of positives, and of negatives, at each score moves it."""


@dataclass(frozen=True, kw_only=True)
class AreaMetric(ScoreMetric):
    """The area under a curve or a point on it, which depends only on how the cases are ranked."""

    fpr: float = 1
    """The false positive rate up to which it looks."""


@dataclass(frozen=True, kw_only=True)
class ProbabilityMetric(ScoreMetric):
    """A metric of scores that are probabilities: a mean loss, or else one of calibration."""

    loss: Callable[[Array, Array | bool], Array] | None = None
    bins: int = 0
    noise: Callable[[ScoreCounts], float] | None = None
    """How much noise alone adds to it, times the number of cases."""
    undefined: tuple[tuple[str, Callable[[ScoreCounts], bool]], ...] = ()
    """Other reasons for having no value, each with a test of whether it applies."""

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        own = (reason for reason, _ in self.undefined)
        reasons = "the scores are not probabilities", super().undefined_when, *own
        return ", or ".join(filter(None, reasons))


@dataclass(frozen=True, kw_only=True)
class ThresholdMetric(Metric):
    """A metric of the four counts whose formula also holds the threshold that they are at."""

    at: Callable[[float], CountMetric]


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    """A metric that no table gives, only the rows."""

    given_by: str
    """The input that it takes."""
    undefined: str = ""
    k: int = 0
    of_case: str = ""
    """For a multilabel metric, code for one case's value from its own tp, fp, fn and tn."""

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return self.undefined
