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
from fourfold.compat._counting import ClassPairCounts, IndicatorMatrices, count_predictions
from fourfold.compat._inputs import read_labels_option
from fourfold.errors import InputError

PRECISION = count_metric("precision")
RECALL = count_metric("recall")
JACCARD = count_metric("jaccard")
_KIND_OF_MISSING_POSITIVES = {"precision": "predicted", "recall": "true"}
"""The positives whose absence makes a metric undefined. Other metrics need either kind."""


@dataclass(frozen=True)
class CountsToAverage:
    """The four counts of each label, or each row, that an average runs over, with its weights."""

    counts: CountArrays
    average: str | None
    weights: Array | None

    @classmethod
    def from_counts(
        cls,
        counted: ClassPairCounts | IndicatorMatrices,
        labels: list[Any] | None,
        average: str | None,
    ) -> Self:
        """The counts and weights for an average, from rows that are already counted."""
        counts = counted.by_row(labels) if average == "samples" else counted.by_label(labels)
        weights = None
        if average == "micro":
            counts = counts.map(lambda cell: cell.sum(keepdims=True))
        elif average == "weighted":
            weights = counts.tp + counts.fn
        elif average == "samples" and isinstance(counted, IndicatorMatrices):
            weights = counted.weights
        return cls(counts, average, weights)

    @classmethod
    def from_arguments(
        cls,
        y_true: Any,
        y_pred: Any,
        labels: Any,
        pos_label: Any,
        average: str | None,
        sample_weight: Any,
    ) -> Self:
        """The counts and weights for an average, from the arguments of a public function."""
        counted = count_predictions(y_true, y_pred, sample_weight)
        if average == "binary":
            _check_binary(counted, pos_label)
            return cls.from_counts(counted, [pos_label], average)
        if pos_label not in (None, 1):
            warn(
                f"pos_label={quoted(pos_label)} has no effect with average={average!r}. "
                f"For that class alone, use labels=[{quoted(pos_label)}]."
            )
        return cls.from_counts(
            counted, None if labels is None else read_labels_option(labels), average
        )

    @property
    def support(self) -> Array:
        """The number, or total weight, of the true cases of each label."""
        return np.asarray(self.counts.tp + self.counts.fn)

    def score(self, metric: CountMetric, zero_division: str | float, *, quiet: bool = False) -> Any:
        """A metric's average over the labels, or its value for each label if `average` is None.

        An undefined value becomes `zero_division`, and the average leaves it out if that is NaN.
        "warn" means 0, with a warning unless `quiet`.
        """
        values = metric.values(self.counts, zero_division=math.nan)
        undefined = np.isnan(values)
        n_undefined = int(np.count_nonzero(undefined))
        if n_undefined:
            if zero_division == "warn" and not quiet:
                self._warn_of_undefined(metric, n_undefined)
            values[undefined] = 0 if zero_division == "warn" else zero_division
        if self.average is None:
            return values

        weights = self.weights
        if n_undefined and not isinstance(zero_division, str) and math.isnan(zero_division):
            values = values[~undefined]
            weights = None if weights is None else weights[~undefined]
        if weights is not None:
            total_weight = weights.sum()
            if total_weight:
                return float((values * weights).sum() / total_weight)
        return float(values.sum() / len(values)) if len(values) else math.nan

    def fscore(self, beta: float, zero_division: str | float, *, quiet: bool = False) -> Any:
        """The `score` of F-beta. A beta of 0 or infinity gives precision or recall, quietly."""
        quiet = quiet or beta in (0, math.inf)
        return self.score(_f_beta_metric(float(beta)), zero_division, quiet=quiet)

    def _warn_of_undefined(self, metric: CountMetric, n_undefined: int) -> None:
        """Warn that a metric is undefined for `n_undefined` labels or rows, and say why."""
        kind = _KIND_OF_MISSING_POSITIVES.get(metric.name, "true or predicted")
        if self.average in ("binary", "micro"):
            reason = f"since there are no {kind} positives"
        else:
            unit = "sample" if self.average == "samples" else "label"
            reason = f"for {plural(n_undefined, unit)} with no {kind} positives"
        warn_undefined(
            f"{metric.title} is undefined {reason}, and counts as 0. "
            "Choose the value with zero_division=, which also ends this warning."
        )


@lru_cache(maxsize=64)
def _f_beta_metric(beta: float) -> CountMetric:
    """The F-beta metric, or its limit, precision or recall, for an extreme beta."""
    # Past these bounds precision or recall is lost to rounding, and the coefficients overflow.
    if not 1e-60 < beta < 1e60:
        return RECALL if beta > 1 else PRECISION
    return f_beta(repr(beta).removesuffix(".0"))


def _check_binary(counted: ClassPairCounts | IndicatorMatrices, pos_label: Any) -> None:
    """Refuse average="binary" unless there are at most two classes and `pos_label` fits them."""
    if isinstance(counted, IndicatorMatrices) or len(counted.classes) > 2:
        problem = "is multilabel" if isinstance(counted, IndicatorMatrices) else "has more"
        raise InputError(
            f"average='binary' needs two classes, but the input {problem}. "
            "Use average='macro', 'micro', 'weighted' or None."
        )
    check_positive(pos_label, counted.classes)
