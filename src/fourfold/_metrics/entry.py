"""The kinds of metric, and what the entry of each kind holds. The entries are in `catalog`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays, evaluate_exactly, evaluate_in_floats
from fourfold._metrics.scores import InfluenceByScore, ScoreCounts
from fourfold._support.wording import joined

# One sum of cells over another, such as "(tp + tn) / (tp + fp + fn + tn)".
_RATIO_OF_SUMS = r"\(?([a-z +]+)\)? / \(([a-z +]+)\)"


@dataclass(frozen=True)
class Total:
    """A sum of counts that must not be zero for a metric, and the reason to give when it is."""

    formula: str
    if_zero: str
    if_zero_for_class: str = ""
    """The reason for one class among many, where "positive" would be the wrong word."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A metric's names, range and description, which reports, the docs and the HTML page read."""

    name: str
    title: str
    meaning: str
    formula: str
    aliases: tuple[str, ...] = ()
    low: float = 0
    high: float = 1
    better: Literal["higher", "lower"] | None = "higher"
    needs: tuple[Total, ...] = ()
    """The metric is undefined when any of these totals is zero."""
    is_ratio: bool = True
    """False for a number of cases, which grows with the weights."""
    on_request: bool = False
    """Whether a report includes the metric only when a user names it."""

    @property
    def range(self) -> tuple[float, float]:
        """The lowest and the highest value that the metric can take."""
        return self.low, self.high

    @property
    def worst(self) -> float:
        """The metric's worst possible value, which stands for an undefined value in an average."""
        return self.high if self.better == "lower" else self.low

    @property
    def undefined_when(self) -> str:
        """Every reason that the metric can be undefined, as one phrase. Empty if there is none."""
        if not self.needs:
            return ""
        return joined((total.if_zero for total in self.needs), "or")

    def why_undefined(self, counts: CountArrays, *, for_class: bool = False) -> str | None:
        """The reason that the metric is undefined for four counts, or None if it is defined.

        With `for_class`, the reason is worded for one class among many.
        """
        for total in self.needs:
            if evaluate_exactly(total.formula, counts).top != 0:
                continue
            if for_class and total.if_zero_for_class:
                return total.if_zero_for_class
            return total.if_zero
        return None


@dataclass(frozen=True, kw_only=True)
class MatrixMetric(Metric):
    """A metric of a whole confusion matrix that has no one-against-rest form for a single class."""

    compute: Callable[[SparseConfusion], Array]
    undefined: str = "there are no cases"
    ordinal: bool = False
    """Whether the metric needs the classes to be in order."""

    @property
    def undefined_when(self) -> str:
        """Every reason that the metric can be undefined, as one phrase."""
        return self.undefined


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric):
    """A metric whose `formula` is code over tp, fp, fn and tn, for NumPy and JavaScript alike."""

    of_matrix: Callable[[SparseConfusion], Array] | None = None
    """Computes the metric for any number of classes, if it has a form that is not an average."""
    risk: float | None = None
    """For net benefit, the threshold probability. Cases are flagged from it, unless a threshold
    was set."""

    @cached_property
    def trials(self) -> str | None:
        """The formula of the denominator if the metric is a binomial proportion, or else None."""
        match = re.fullmatch(_RATIO_OF_SUMS, self.formula)
        if match is None:
            return None
        numerator, denominator = match.groups()
        is_proportion = set(numerator.split(" + ")) < set(denominator.split(" + "))
        return denominator if is_proportion else None

    @cached_property
    def hit_and_miss_cells(self) -> tuple[list[str], list[str]]:
        """The cells in a binomial proportion's numerator, and the others in its denominator."""
        if self.trials is None:
            raise TypeError(f"{self.name} is not a binomial proportion")
        numerator, _, _ = self.formula.partition(" / ")
        hits = numerator.strip("()").split(" + ")
        return hits, [cell for cell in self.trials.split(" + ") if cell not in hits]

    def value(self, counts: CountArrays, *, zero_division: float | None = None) -> float:
        """The metric for one set of four counts, computed exactly and rounded once.

        An undefined value is NaN. If `zero_division` is given, a division by zero gives that.
        """
        if zero_division is None and self.why_undefined(counts):
            return math.nan
        value = float(evaluate_exactly(self.formula, counts))
        if zero_division is not None and math.isnan(value):
            return float(zero_division)
        return value

    def values(self, counts: CountArrays, *, zero_division: float | None = None) -> Array:
        """The metric for every element of arrays of counts, computed in floats.

        An undefined value is NaN. If `zero_division` is given, a division by zero gives that.
        """
        if not self.is_ratio:
            return np.asarray(evaluate_in_floats(self.formula, counts), np.float64)
        floats = counts.scaled()
        with np.errstate(all="ignore"):
            values = np.asarray(evaluate_in_floats(self.formula, floats))
        if zero_division is not None:
            return np.where(np.isfinite(values), values, zero_division)
        for total in self.needs:
            sums = evaluate_in_floats(total.formula, floats)
            if np.count_nonzero(sums) < values.size:
                values[sums == 0] = np.nan
        return values


@dataclass(frozen=True, kw_only=True)
class ScoreMetric(Metric):
    """A metric of a binary score that does not depend on a threshold."""

    compute: Callable[[ScoreCounts], Array]
    influence: Callable[[ScoreCounts, float], InfluenceByScore] | None = None
    """The metric's influence function, for the delta method. It takes the metric's value too."""


@dataclass(frozen=True, kw_only=True)
class AreaMetric(ScoreMetric):
    """The area under a curve or a point on it, which depends only on how the cases are ranked."""

    fpr: float = 1
    """The highest false positive rate that the metric takes into account."""


@dataclass(frozen=True, kw_only=True)
class ProbabilityMetric(ScoreMetric):
    """A metric of scores that are probabilities: a mean loss, or a measure of calibration."""

    loss: Callable[[Array, Array | bool], Array] | None = None
    """For a mean loss: each case's loss, from its probability and whether it is positive."""
    bins: int = 0
    """For a binned calibration error, the number of bins."""
    bias_times_size: Callable[[ScoreCounts], float] | None = None
    """The metric's upward bias from overfitting, times the number of cases."""
    undefined: tuple[tuple[str, Callable[[ScoreCounts], bool]], ...] = ()
    """Further reasons for being undefined, each with a test of whether it applies."""

    @property
    def undefined_when(self) -> str:
        """Every reason that the metric can be undefined, as one phrase."""
        reasons = ["the scores are not probabilities"]
        if self.needs:
            reasons.append(super().undefined_when)
        reasons.extend(reason for reason, _ in self.undefined)
        return ", or ".join(reasons)


@dataclass(frozen=True, kw_only=True)
class ThresholdMetric(Metric):
    """A metric of the four counts whose formula also contains the threshold: net benefit."""

    at_threshold: Callable[[float], CountMetric]
    """Makes the entry whose formula has a given threshold filled in."""


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    """A metric that needs the individual cases, since no table of counts gives it."""

    given_by: str
    """The input that the metric needs, as a phrase for messages."""
    undefined: str = ""
    k: int = 0
    """For top-k accuracy, how many of the highest-scored classes count as right."""
    of_case: str = ""
    """For a multilabel metric, code for one case's value from its own tp, fp, fn and tn."""

    @property
    def undefined_when(self) -> str:
        """Every reason that the metric can be undefined, as one phrase."""
        return self.undefined
