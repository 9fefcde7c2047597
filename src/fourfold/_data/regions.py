"""Parts of the cases that a search looks at, described so that any engine can find them."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import and_
from typing import Protocol, Self, TypeAlias, TypeVar

from fourfold._data.slicing import SliceKey
from fourfold._kernels import Array
from fourfold._support.records import record

ColumnPlaces: TypeAlias = tuple[int, ...]
"""The places of one or two searched columns, ascending."""
Conditions: TypeAlias = dict[int, Array]
"""For the searched columns at some places, which codes a case must have."""


class _Invertible(Protocol):
    def __invert__(self) -> Self: ...


Mask = TypeVar("Mask", bound=_Invertible)
"""An array with a flag for each row, or the expression of a query."""


@record()
class Region:
    """The cases that are inside each of some slices, and outside each of some others."""

    inside: tuple[Conditions, ...] = ()
    outside: tuple[Conditions, ...] = ()

    def within(self, conditions: Conditions) -> Self:
        """Its cases that meet some conditions."""
        return type(self)((*self.inside, conditions), self.outside)

    def without(self, conditions: Conditions) -> Self:
        """Its cases that fail any of some conditions."""
        return type(self)(self.inside, (*self.outside, conditions))

    def masks(self, having: Callable[[int, Array], Mask]) -> Iterator[Mask]:
        """Those that its cases are in all of. `having` marks the rows with some codes."""

        def meeting(conditions: Conditions) -> Mask:
            return reduce(and_, map(having, conditions, conditions.values()))

        yield from map(meeting, self.inside)
        yield from (~meeting(conditions) for conditions in self.outside)


EVERYWHERE = Region()


@record()
class Pick:
    """A slice that a search has settled on."""

    key: SliceKey
    region: Region
    metric: str
    """The share that it is most clearly worse in."""
    risk: float
    """The p-value that it had to reach."""


@record()
class Picks:
    """What a search settled on, the clearest first, and how many slices it tried."""

    slices: list[Pick]
    tried: int
