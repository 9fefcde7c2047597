"""What a metric's entry holds. The entries themselves are in `catalog`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.multiclass import Grid
from fourfold._metrics.outcomes import Outcomes, exactly, in_floats
from fourfold._metrics.ranking import Steps
from fourfold._wording import joined


@dataclass(frozen=True)
class Total:
    """A sum of counts that must not be zero, and what it means when it is."""

    formula: str
    if_zero: str
    if_zero_for_class: str = ""
    """The same for one class among many, where "positive" would be the wrong word."""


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

    @property
    def worst(self) -> float:
        """What an undefined value is worth in an average."""
        return self.high if self.better == "lower" else self.low

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return joined((total.if_zero for total in self.needs), "or") if self.needs else ""

    def why_undefined(self, outcomes: Outcomes, *, for_class: bool = False) -> str | None:
        """The reason that single counts leave it undefined, if they do."""
        for total in self.needs:
            if exactly(total.formula, outcomes).top == 0:
                return (for_class and total.if_zero_for_class) or total.if_zero
        return None


@dataclass(frozen=True, kw_only=True)
class MatrixMetric(Metric):
    """A metric of all classes at once, which no average of one-against-rest values gives."""

    compute: Callable[[Grid], Array]
    undefined: str = "there are no cases"
    ordinal: bool = False

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return self.undefined


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric):
    """A metric whose `formula` is code over tp, fp, fn and tn, for NumPy and JavaScript alike."""

    of_matrix: Callable[[Grid], Array] | None = None
    """Its value over many classes, where that is not an average."""

    @cached_property
    def trials(self) -> str | None:
        """Its denominator, if it is the share that some cells have of some more."""
        if found := re.fullmatch(r"\(?([a-z +]+)\)? / \(([a-z +]+)\)", self.formula):
            hits, trials = (set(side.split(" + ")) for side in found.groups())
            return found[2] if hits < trials else None
        return None

    def value(self, outcomes: Outcomes, *, zero_division: float | None = None) -> float:
        """Its value for single counts, rounded once."""
        if zero_division is None and self.why_undefined(outcomes):
            return math.nan
        value = float(exactly(self.formula, outcomes))
        return float(zero_division) if math.isnan(value) and zero_division is not None else value

    def values(self, outcomes: Outcomes, *, zero_division: float | None = None) -> Array:
        """Its value for every element of the outcomes, NaN where it is undefined."""
        if not self.is_ratio:
            return np.asarray(in_floats(self.formula, outcomes), np.float64)
        floats = outcomes.scaled()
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

    compute: Callable[[Steps], Array]


@dataclass(frozen=True, kw_only=True)
class ProbabilityMetric(ScoreMetric):
    """A metric of scores that are probabilities: a mean loss, or else an error over bins."""

    loss: Callable[[Array, Any], Array] | None = None
    bins: int = 0

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return "the scores are not probabilities"


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    """A metric that no table gives, only the rows."""

    given_by: str
    """The input that it takes."""
    undefined: str = ""
    k: int = 0

    @property
    def undefined_when(self) -> str:
        """Every reason that it can have for being undefined."""
        return self.undefined
