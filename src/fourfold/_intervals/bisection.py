"""Bisection, for the end of an interval that has no formula. It spares a report SciPy's import."""

from collections.abc import Callable


def last_where(holds: Callable[[float], bool], inside: float, outside: float, steps: int) -> float:
    """The last value at which a condition holds, on the way from `inside` to `outside`."""
    for _ in range(steps):
        middle = (inside + outside) / 2
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return inside
