"""Arithmetic without rounding, for single values and for deciding ties."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

NOISE = 2.0**-44
"""A bound on the relative rounding error of a metric. Closer values must be compared exactly."""
TIE_TOLERANCE = 1e-12
"""Where values are not compared exactly, those within this relative distance of the best tie."""


class Exact:
    """The number `top / bottom * sqrt(root)`, in Python integers or in arrays of them.

    Unlike `Fraction` it works on whole arrays, keeps square roots, and lets `bottom` be 0, which
    stands for an undefined value. A `root` of None means that there is no square root.
    """

    __slots__ = ("bottom", "root", "top")

    def __init__(self, top: Any, bottom: Any = 1, root: Any = None) -> None:
        self.top = top
        self.bottom = bottom
        self.root = root

    @classmethod
    def from_number(cls, value: Any) -> Exact:
        """The exact form of a number, or of an array of integers."""
        if isinstance(value, Exact):
            return value
        if isinstance(value, np.ndarray):
            return cls(value.astype(object))
        if isinstance(value, np.generic):
            value = value.item()
        numerator, denominator = value.as_integer_ratio()
        return cls(numerator, denominator)

    def __add__(self, other: Any) -> Exact:
        other = self.from_number(other)
        assert self.root is other.root is None, "a formula may multiply roots, but not add them"
        top = _multiply(self.top, other.bottom) + _multiply(other.top, self.bottom)
        return Exact(top, _multiply(self.bottom, other.bottom))

    def __mul__(self, other: Any) -> Exact:
        other = self.from_number(other)
        roots = [root for root in (self.root, other.root) if root is not None]
        root = math.prod(roots) if roots else None
        return Exact(_multiply(self.top, other.top), _multiply(self.bottom, other.bottom), root)

    def __neg__(self) -> Exact:
        return Exact(-self.top, self.bottom, self.root)

    def __sub__(self, other: Any) -> Exact:
        return self + -self.from_number(other)

    def __rsub__(self, other: Any) -> Exact:
        return -self + self.from_number(other)

    def __truediv__(self, other: Any) -> Exact:
        other = self.from_number(other)
        # The reciprocal keeps its sign in the numerator, and 1 / sqrt(r) is sqrt(r) / r.
        sign = _where(other.top < 0, -1, 1)
        bottom = abs(other.top)
        if other.root is not None:
            bottom = bottom * other.root
        return self * Exact(sign * other.bottom, bottom, other.root)

    def __rtruediv__(self, other: Any) -> Exact:
        return self.from_number(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def __getitem__(self, index: Any) -> Exact:
        parts = (self.top, self.bottom, self.root)
        return Exact(*(part[index] if isinstance(part, np.ndarray) else part for part in parts))

    def __float__(self) -> float:
        if self.bottom == 0:
            return math.nan
        try:
            if self.root is None:
                return float(self.top / self.bottom)
            magnitude = math.sqrt(self.top**2 * self.root / self.bottom**2)
        except OverflowError:
            magnitude = math.inf
        return -magnitude if self.top < 0 else magnitude

    def excess_over(self, other: Any) -> Any:
        """An integer, or an array of them, that has the sign of `self - other`."""
        other = self.from_number(other)
        if self.root is None and other.root is None:
            return _multiply(self.top, other.bottom) - _multiply(other.top, self.bottom)
        return self.signed_square().excess_over(other.signed_square())

    def signed_square(self) -> Exact:
        """This value times its absolute value, which removes a square root and keeps the order."""
        root = 1 if self.root is None else self.root
        return Exact(self.top * abs(self.top) * root, self.bottom * self.bottom)

    def sqrt(self) -> Exact:
        """The square root of this value, which must not contain a square root already."""
        return Exact(1, self.bottom, self.top * self.bottom)

    def max(self, other: Exact) -> Exact:
        """The larger of this value and another, element by element."""
        return _where_exact(self.excess_over(other) >= 0, self, other)

    def mean(self, other: Exact) -> Exact:
        """The mean of this value and another. Where one is undefined, the result is the other."""
        mean_or_self = _where_exact(other.bottom == 0, self, (self + other) / 2)
        return _where_exact(self.bottom == 0, other, mean_or_self)


def as_typed_decimal(number: float) -> Fraction:
    """A float as the decimal that a user typed: 0.1 is a tenth, so three of them tie with 0.3."""
    return Fraction(repr(number))


def _multiply(first: Any, second: Any) -> Any:
    """The product of integers or arrays, without a pass over an array when a factor is 1."""
    if type(second) is int and second == 1:
        return first
    if type(first) is int and first == 1:
        return second
    return first * second


def _where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`np.where` for Python integers of any size, with one condition or an array of them."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, np.asarray(if_true, object), np.asarray(if_false, object))
    return if_true if condition else if_false


def _where_exact(condition: Any, if_true: Exact, if_false: Exact) -> Exact:
    """`np.where` for two exact values that contain no square root."""
    top = _where(condition, if_true.top, if_false.top)
    bottom = _where(condition, if_true.bottom, if_false.bottom)
    return Exact(top, bottom)
