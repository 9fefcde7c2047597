"""The four counts as numbers or arrays, and formulas over them."""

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
        """The four counts, each after one change."""
        return type(self)(
            tp=change(self.tp), fp=change(self.fp), fn=change(self.fn), tn=change(self.tn)
        )

    def __getitem__(self, place: Any) -> Self:
        return self.map(lambda cell: cell[place])

    @property
    def total(self) -> Any:
        """The sum of the four."""
        return self.tp + self.fp + self.fn + self.tn

    def of_negative(self) -> Self:
        """The counts with the other class taken as the positive one."""
        return type(self)(tp=self.tn, fp=self.fn, fn=self.fp, tn=self.tp)

    def by_class_times(self, up: Array | Exact | float, down: Array | Exact | float) -> Self:
        """The positives' counts times one factor, and the negatives' times another."""
        return type(self)(tp=self.tp * up, fp=self.fp * down, fn=self.fn * up, tn=self.tn * down)

    def to_dict(self) -> JsonObject:
        """The four as plain numbers, or as lists of them."""
        return vars(self.map(lambda cell: np.asarray(cell).tolist()))

    def scaled(self) -> Self:
        """As floats whose products neither overflow nor vanish. Ratios are unchanged."""
        floats = self.map(_as_floats)
        if np.asarray(self.tp).dtype.kind == "i" or not floats.tp.size:
            return floats
        total = sum(cell.flat[0] for cell in vars(floats).values())
        if 1e-20 < total < 1e20:
            return floats
        exponent = math.frexp(total)[1]
        return floats.map(lambda cell: np.ldexp(cell, -exponent))


def in_floats(formula: str, counts: CountArrays) -> Array:
    """A formula's value for every element of the counts."""
    result: Array = eval(_compiled(formula), _NUMPY, vars(counts))
    return result


def exactly(formula: str, counts: CountArrays) -> Exact:
    """A formula's value without rounding."""
    result: Exact = eval(_compiled(formula), _EXACT, vars(counts.map(Exact.of)))
    return result


def _as_floats(cell: Any) -> Array:
    return np.asarray(cell, np.float64)


def _mean(one: Array, other: Array) -> Array:
    return np.where(np.isnan(one), other, np.where(np.isnan(other), one, (one + other) / 2))


# Formulas are the project's own text, never a user's. These are all the functions they may call.
_NUMPY = {"__builtins__": {}, "sqrt": np.sqrt, "max": np.maximum, "mean": _mean}
_EXACT = {"__builtins__": {}, "sqrt": Exact.sqrt, "max": Exact.max, "mean": Exact.mean}


@cache
def _compiled(formula: str) -> CodeType:
    return compile(formula, "<formula>", "eval")
