"""Metrics of the four counts, under scikit-learn's `average` and `zero_division`."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.catalog import f_beta
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import count_metric
from fourfold._support.wording import plural, quoted
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._classes import check_positive
from fourfold.compat._counting import Indicators, Pairs, count
from fourfold.compat._inputs import read_listed
from fourfold.errors import InputError

PRECISION, RECALL, JACCARD = map(count_metric, ("precision", "recall", "jaccard"))
_LACKING = {"precision": "predicted", "recall": "true"}


@dataclass(frozen=True)
class Averaged:
    """The counts of each label or row that an average runs over, and their weights in it."""

    counts: CountArrays
    average: str | None
    weights: Array | None

    @classmethod
    def of(cls, counted: Pairs | Indicators, labels: list[Any] | None, average: str | None) -> Self:
        """The counts and weights for an average, from rows that are already counted."""
        counts = counted.by_row(labels) if average == "samples" else counted.by_label(labels)
        weights = None
        if average == "micro":
            counts = counts.map(lambda cell: cell.sum(keepdims=True))
        elif average == "weighted":
            weights = counts.tp + counts.fn
        elif average == "samples" and isinstance(counted, Indicators):
            weights = counted.weights
        return cls(counts, average, weights)

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_pred: Any,
        labels: Any,
        pos_label: Any,
        average: str | None,
        sample_weight: Any,
    ) -> Self:
        """The counts and weights for an average, from the arguments of a public function."""
        counted = count(y_true, y_pred, sample_weight)
        if average == "binary":
            _check_binary(counted, pos_label)
            return cls.of(counted, [pos_label], average)
        if pos_label not in (None, 1):
            warn(
                f"pos_label={quoted(pos_label)} has no effect with average={average!r}. "
                f"For that class alone, use labels=[{quoted(pos_label)}]."
            )
        return cls.of(counted, None if labels is None else read_listed(labels), average)

    @property
    def support(self) -> Array:
        """The true cases of each label."""
        return np.asarray(self.counts.tp + self.counts.fn)

    def score(self, metric: CountMetric, zero_division: str | float, *, quiet: bool = False) -> Any:
        """A metric's average, which leaves out NaN, or without one its value for each label."""
        values = metric.values(self.counts, zero_division=math.nan)
        weights, undefined = self.weights, np.isnan(values)
        if n_undefined := int(np.count_nonzero(undefined)):
            if zero_division == "warn" and not quiet:
                self._warn(metric, n_undefined)
            values[undefined] = 0 if zero_division == "warn" else zero_division
        if self.average is None:
            return values
        if n_undefined and not isinstance(zero_division, str) and math.isnan(zero_division):
            values = values[~undefined]
            weights = None if weights is None else weights[~undefined]
        if weights is not None and (total := weights.sum()):
            return float((values * weights).sum() / total)
        return float(values.sum() / len(values)) if len(values) else math.nan

    def fscore(self, beta: float, zero_division: str | float, *, quiet: bool = False) -> Any:
        """The F-score. At a beta of 0 or infinity it is precision or recall, with no warning."""
        quiet = quiet or beta in (0, math.inf)
        return self.score(_f_metric(float(beta)), zero_division, quiet=quiet)

    def _warn(self, metric: CountMetric, n_undefined: int) -> None:
        lacking = _LACKING.get(metric.name, "true or predicted")
        if self.average in ("binary", "micro"):
            reason = f"since there are no {lacking} positives"
        else:
            unit = "sample" if self.average == "samples" else "label"
            reason = f"for {plural(n_undefined, unit)} with no {lacking} positives"
        warn_undefined(
            f"{metric.title} is undefined {reason}, and counts as 0. "
            "Choose the value with zero_division=, which also ends this warning."
        )


@lru_cache(maxsize=64)
def _f_metric(beta: float) -> CountMetric:
    # Past these bounds precision or recall is lost to rounding, and the coefficients overflow.
    if not 1e-60 < beta < 1e60:
        return RECALL if beta > 1 else PRECISION
    return f_beta(repr(beta).removesuffix(".0"))


def _check_binary(counted: Pairs | Indicators, pos_label: Any) -> None:
    if isinstance(counted, Indicators) or len(counted.classes) > 2:
        found = "is multilabel" if isinstance(counted, Indicators) else "has more"
        raise InputError(
            f"average='binary' needs two classes, but the input {found}. "
            "Use average='macro', 'micro', 'weighted' or None."
        )
    check_positive(pos_label, counted.classes)
