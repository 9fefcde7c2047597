"""The grid that scores are rounded to when there are too many to keep each one.

The grid has six significant digits whatever the data, so binned tables can still be added, and a
threshold of up to six digits gives the same counts as on the unrounded scores.
"""

from typing import Any, Protocol

import numpy as np

from fourfold._kernels import Array

DIGITS = 6
_LARGEST = 1e15
"""Larger scores are not rounded. Up to here, integers and powers of ten are exact in any engine."""
_SMALLEST = 1e-10
"""Scores nearer to 0 than this share its grid spacing."""
_BLOCK = 1 << 15


class Arithmetic(Protocol):
    """The functions, beyond operators, that rounding needs from NumPy or a dataframe engine."""

    def floor(self, values: Any) -> Any:
        """Round values down. Engines agree on this, but not on rounding to the nearest."""

    def log10(self, values: Any) -> Any:
        """The base-10 logarithm of values, which may be slightly inexact."""

    def where(self, condition: Any, one: Any, other: Any) -> Any:
        """`one` where the condition holds, and `other` elsewhere."""

    def narrow(self, values: Any) -> Any:
        """Round values to the precision of the original scores, such as float32."""

    def keep(self, values: Any) -> Any:
        """Store an intermediate result, so that a lazy engine computes it only once."""


def onto_grid(scores: Any, engine: Arithmetic, *, lower_is_positive: bool) -> Any:
    """Round float64 scores to six significant digits, in the direction of the negative class.

    `scores` is an array or a dataframe expression, and `engine` has the functions for its kind.
    """

    def power_of_ten(exponent: Any) -> Any:
        """Exactly 10 to a positive integer exponent, and 1 for any other exponent."""
        at_least_zero = engine.where(exponent > 0, exponent, 0.0)
        return engine.keep(engine.floor(10.0**at_least_zero + 0.5))

    # After multiplying by the sign, higher means positive, and the task is to round down.
    sign = -1.0 if lower_is_positive else 1.0
    magnitude = engine.where(scores < 0, scores * -1.0, scores)
    is_rounded = magnitude < _LARGEST
    oriented = engine.keep(engine.where(is_rounded, scores * sign, 0.0))
    magnitude = engine.keep(
        engine.where(is_rounded & (magnitude > _SMALLEST), magnitude, _SMALLEST)
    )

    # The logarithm is inexact, so its floor is settled by comparison with a power of ten.
    nearest = engine.keep(engine.floor(engine.log10(magnitude) + 0.5))
    is_below_nearest = magnitude < power_of_ten(nearest) / power_of_ten(0 - nearest)
    exponent = engine.keep(engine.where(is_below_nearest, nearest - 1, nearest))

    # The grid's spacing is divisor / multiplier. Both are exact, and at least one of them is 1.
    multiplier = power_of_ten(DIGITS - 1 - exponent)
    divisor = power_of_ten(exponent - (DIGITS - 1))
    steps = engine.keep(engine.floor(oriented * multiplier / divisor))

    # That product was rounded, so the right grid point may be a neighbour of the one it gives.
    above, middle, below = (
        engine.keep((steps + shift) * divisor / multiplier) for shift in (1, 0, -1)
    )
    point = engine.where(engine.narrow(middle) <= oriented, middle, below)
    point = engine.where(engine.narrow(above) <= oriented, above, point)
    return engine.where(is_rounded, point * sign, scores)


class _NumpyArithmetic:
    """The `Arithmetic` of NumPy arrays, for scores that came in a given dtype."""

    floor = staticmethod(np.floor)
    log10 = staticmethod(np.log10)
    where = staticmethod(np.where)

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype if dtype == np.float32 else np.dtype(np.float64)

    def narrow(self, values: Array) -> Array:
        """Round values to float32 if the scores came as float32."""
        return values.astype(self.dtype, copy=False)

    def keep(self, values: Array) -> Array:
        """Return the values, which NumPy has computed already."""
        return values


def binned(scores: Array, *, lower_is_positive: bool) -> Array:
    """An array of scores rounded to six significant digits, towards the negative class."""
    engine: Any = _NumpyArithmetic(scores.dtype)
    rounded = np.empty(len(scores))
    for start in range(0, len(scores), _BLOCK):  # in blocks, since there are many temporaries
        block = slice(start, start + _BLOCK)
        as_float64 = scores[block].astype(np.float64)
        rounded[block] = onto_grid(as_float64, engine, lower_is_positive=lower_is_positive)
    return rounded


def is_on_grid(threshold: float) -> bool:
    """Whether a threshold is a point of the grid, and so gives exact counts on binned scores."""
    (rounded,) = binned(np.array([float(threshold)]), lower_is_positive=False)
    return bool(rounded == threshold)
