"""The four counts tp, fp, fn and tn as numbers or arrays, and formulas evaluated over them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import CodeType
from typing import Any, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.exact import Exact
from fourfold._support.json_values import JsonObject

CELLS = ("tp", "fp", "fn", "tn")


@dataclass(kw_only=True)  # not frozen, which would triple the cost of making one
class CountArrays:
    """The four counts of one class, or arrays of them over classes, thresholds or resamples."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    def map(self, change: Callable[[Any], Any]) -> Self:
        """The result of applying a function to each of the four counts."""
        return type(self)(
            tp=change(self.tp), fp=change(self.fp), fn=change(self.fn), tn=change(self.tn)
        )

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda cell: cell[index])

    @property
    def total(self) -> Any:
        """The sum of the four counts."""
        return self.tp + self.fp + self.fn + self.tn

    def with_classes_swapped(self) -> Self:
        """The counts with the positive and the negative class swapped."""
        return type(self)(tp=self.tn, fp=self.fn, fn=self.fp, tn=self.tp)

    def reweighted_by_class(
        self, positive_factor: Array | Exact | float, negative_factor: Array | Exact | float
    ) -> Self:
        """The counts reweighted by true class: tp and fn by one factor, fp and tn by the other."""
        return type(self)(
            tp=self.tp * positive_factor,
            fp=self.fp * negative_factor,
            fn=self.fn * positive_factor,
            tn=self.tn * negative_factor,
        )

    def to_dict(self) -> JsonObject:
        """The four counts by name, as Python numbers or lists of them."""
        return vars(self.map(lambda cell: np.asarray(cell).tolist()))

    def scaled(self) -> Self:
        """The counts as floats whose products neither overflow nor underflow.

        Very large or very small counts are divided by a power of two, which changes no ratio.
        """
        floats = self.map(_as_floats)
        if np.asarray(self.tp).dtype.kind == "i" or not floats.tp.size:
            return floats
        total = sum(cell.flat[0] for cell in vars(floats).values())
        if 1e-20 < total < 1e20:
            return floats
        _, exponent = math.frexp(total)
        return floats.map(lambda cell: np.ldexp(cell, -exponent))


def evaluate_in_floats(formula: str, counts: CountArrays) -> Array:
    """Evaluate a formula of tp, fp, fn and tn with NumPy, for every element of the counts."""
    result: Array = eval(_compiled(formula), _NUMPY_FUNCTIONS, vars(counts))
    return result


def evaluate_exactly(formula: str, counts: CountArrays) -> Exact:
    """Evaluate a formula of tp, fp, fn and tn in exact arithmetic, without rounding."""
    result: Exact = eval(_compiled(formula), _EXACT_FUNCTIONS, vars(counts.map(Exact.from_number)))
    return result


def _as_floats(cell: Any) -> Array:
    """A count, or an array of counts, as a float64 array."""
    return np.asarray(cell, np.float64)


def _mean_ignoring_nan(first: Array, second: Array) -> Array:
    """The elementwise mean of two arrays. Where one is NaN, the result is the other."""
    mean_or_first = np.where(np.isnan(second), first, (first + second) / 2)
    return np.where(np.isnan(first), second, mean_or_first)


# Formulas are the project's own text, never a user's. These are all the functions they may call.
_NUMPY_FUNCTIONS = {
    "__builtins__": {},
    "sqrt": np.sqrt,
    "max": np.maximum,
    "mean": _mean_ignoring_nan,
}
_EXACT_FUNCTIONS = {"__builtins__": {}, "sqrt": Exact.sqrt, "max": Exact.max, "mean": Exact.mean}


@cache
def _compiled(formula: str) -> CodeType:
    """A formula's text compiled for `eval`."""
    return compile(formula, "<formula>", "eval")
