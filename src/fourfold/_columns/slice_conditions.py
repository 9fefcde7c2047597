"""Conditions on one column, in terms that hold for any rows, in memory or on a cluster."""

from typing import Literal, TypeAlias

from fourfold._support.records import record

ColumnKind: TypeAlias = Literal["category", "number", "day"]
"""How the cells of a searched column are read. Days are numbers too, counted from 1970."""


@record()
class SliceCondition:
    """That a column has one value, lies in a range, or is blank."""

    column: str
    kind: ColumnKind
    value: int | float | str | None
    """The category, the range in words, or None for a blank."""
    bounds: tuple[float, float] | None = None
    """The least and the greatest number or day that meet the condition, if it is a range."""


SliceDefinition: TypeAlias = tuple[SliceCondition, ...]
"""The conditions that every case of a slice meets."""
