"""The grid that scores are moved onto when there are too many to keep each.

It has six significant digits whatever the data, so binned tables still add, and a threshold of
up to six digits gives the same counts as on the scores themselves.
"""

from typing import Any, Protocol

import numpy as np

from fourfold._kernels import Array

DIGITS = 6
_LARGEST = 1e15  # up to here, whole numbers and powers of ten are exact in every engine


class Arithmetic(Protocol):
    """What the grid needs beyond operators, from NumPy or from a dataframe engine."""

    def floor(self, values: Any) -> Any:
        """Round down. Engines agree on this, and not on rounding to the nearest."""

    def log10(self, values: Any) -> Any:
        """The logarithm, which may be a little off."""

    def where(self, condition: Any, one: Any, other: Any) -> Any:
        """`one` where the condition holds."""

    def narrow(self, values: Any) -> Any:
        """Round to the precision that the scores came in."""

    def keep(self, values: Any) -> Any:
        """Work out once what will be used several times."""


def onto_grid(scores: Any, do: Arithmetic, *, lower_is_positive: bool) -> Any:
    """Float64 scores, each moved to the next point of the grid on its less positive side."""
    sign = -1.0 if lower_is_positive else 1.0
    size = do.where(scores < 0, scores * -1.0, scores)
    is_moved = size < _LARGEST
    signed = do.keep(do.where(is_moved, scores * sign, 0.0))
    size = do.keep(do.where(is_moved & (size > 1e-10), size, 1e-10))

    def ten_to(exponent: Any) -> Any:
        return do.keep(do.floor(10.0 ** do.where(exponent > 0, exponent, 0.0) + 0.5))

    nearest = do.keep(do.floor(do.log10(size) + 0.5))
    decade = do.keep(do.where(size < ten_to(nearest) / ten_to(0 - nearest), nearest - 1, nearest))
    up, down = ten_to(DIGITS - 1 - decade), ten_to(decade - (DIGITS - 1))
    steps = do.keep(do.floor(signed * up / down))
    # That product was rounded, so the right point may be a neighbour of the one it gives.
    above, at, below = (do.keep((steps + shift) * down / up) for shift in (1, 0, -1))
    point = do.where(
        do.narrow(above) <= signed, above, do.where(do.narrow(at) <= signed, at, below)
    )
    return do.where(is_moved, point * sign, scores)


class _InNumpy:
    floor, log10, where = staticmethod(np.floor), staticmethod(np.log10), staticmethod(np.where)

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype if dtype == np.float32 else np.dtype(np.float64)

    def narrow(self, values: Array) -> Array:
        return values.astype(self.dtype, copy=False)

    def keep(self, values: Array) -> Array:
        return values


def binned(scores: Array, *, lower_is_positive: bool) -> Array:
    """An array of scores on the grid."""
    do: Any = _InNumpy(scores.dtype)
    result = np.empty(len(scores))
    for start in range(0, len(scores), 1 << 15):  # in blocks, since there are many steps
        block = slice(start, start + (1 << 15))
        wide = scores[block].astype(np.float64)
        result[block] = onto_grid(wide, do, lower_is_positive=lower_is_positive)
    return result


def is_on_grid(threshold: float) -> bool:
    """Whether a threshold gives exact counts on binned scores."""
    return bool(binned(np.array([float(threshold)]), lower_is_positive=False)[0] == threshold)
