"""Arithmetic without rounding, for single values and for deciding ties."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

NOISE = 2.0**-44
"""How far rounding can move a value, as a share of it. Closer values need a second look."""
TIE_TOLERANCE = 1e-12
"""Values within this share of the best tie with it, where no exact second look is taken."""


class Exact:
    """`top / bottom * sqrt(root)` in Python integers, or in arrays of them.

    Unlike `Fraction` it works on whole arrays, keeps square roots, and lets `bottom` be 0.
    """

    __slots__ = ("bottom", "root", "top")

    def __init__(self, top: Any, bottom: Any = 1, root: Any = None) -> None:
        self.top, self.bottom, self.root = top, bottom, root

    @classmethod
    def of(cls, value: Any) -> Exact:
        """A number, or an array of integers."""
        if isinstance(value, Exact):
            return value
        if isinstance(value, np.ndarray):
            return cls(value.astype(object))
        return cls(*(value.item() if isinstance(value, np.generic) else value).as_integer_ratio())

    def __add__(self, other: Any) -> Exact:
        other = self.of(other)
        assert self.root is other.root is None, "a formula may multiply roots, but not add them"
        top = _times(self.top, other.bottom) + _times(other.top, self.bottom)
        return Exact(top, _times(self.bottom, other.bottom))

    def __mul__(self, other: Any) -> Exact:
        other = self.of(other)
        roots = [root for root in (self.root, other.root) if root is not None]
        root = math.prod(roots) if roots else None
        return Exact(_times(self.top, other.top), _times(self.bottom, other.bottom), root)

    def __neg__(self) -> Exact:
        return Exact(-self.top, self.bottom, self.root)

    def __sub__(self, other: Any) -> Exact:
        return self + -self.of(other)

    def __rsub__(self, other: Any) -> Exact:
        return -self + self.of(other)

    def __truediv__(self, other: Any) -> Exact:
        other = self.of(other)
        sign = _choose(other.top < 0, -1, 1)
        bottom = abs(other.top) if other.root is None else abs(other.top) * other.root
        return self * Exact(sign * other.bottom, bottom, other.root)

    def __rtruediv__(self, other: Any) -> Exact:
        return self.of(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def __getitem__(self, place: Any) -> Exact:
        parts = (self.top, self.bottom, self.root)
        return Exact(*(part[place] if isinstance(part, np.ndarray) else part for part in parts))

    def __float__(self) -> float:
        if self.bottom == 0:
            return math.nan
        try:
            if self.root is None:
                return float(self.top / self.bottom)
            size = math.sqrt(self.top**2 * self.root / self.bottom**2)
        except OverflowError:
            size = math.inf
        return -size if self.top < 0 else size

    def excess_over(self, other: Any) -> Any:
        """An integer with the sign of `self - other`."""
        other = self.of(other)
        if self.root is None and other.root is None:
            return _times(self.top, other.bottom) - _times(other.top, self.bottom)
        return self.signed_square().excess_over(other.signed_square())

    def signed_square(self) -> Exact:
        """Its square with its sign, which has no root and keeps the order."""
        root = 1 if self.root is None else self.root
        return Exact(self.top * abs(self.top) * root, self.bottom * self.bottom)

    def sqrt(self) -> Exact:
        """The square root of a value that holds none yet."""
        return Exact(1, self.bottom, self.top * self.bottom)

    def max(self, other: Exact) -> Exact:
        """The larger of two."""
        return self._where(self.excess_over(other) >= 0, other)

    def mean(self, other: Exact) -> Exact:
        """The mean of those of the two that are defined."""
        return other._where(self.bottom == 0, self._where(other.bottom == 0, (self + other) / 2))

    def _where(self, condition: Any, other: Exact) -> Exact:
        top = _choose(condition, self.top, other.top)
        return Exact(top, _choose(condition, self.bottom, other.bottom))


def as_typed(number: float) -> Fraction:
    """The decimal that a user typed: 0.1 is a tenth, so three of them tie with 0.3."""
    return Fraction(repr(number))


def _times(one: Any, other: Any) -> Any:
    """A product that skips the pass over an array when a factor is 1."""
    if type(other) is int and other == 1:
        return one
    return other if type(one) is int and one == 1 else one * other


def _choose(condition: Any, one: Any, other: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, np.asarray(one, object), np.asarray(other, object))
    return one if condition else other
