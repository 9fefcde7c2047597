"""Put off merging, so that `total = total + batch` stays cheap however large the total is."""

from collections.abc import Callable, Sequence, Sized
from typing import TypeVar

Part = TypeVar("Part", bound=Sized)

_MOST_PARTS = 32


def piled(
    parts: Sequence[Part], more: Sequence[Part], merge: Callable[[Sequence[Part]], Part]
) -> tuple[Part, ...]:
    """Both piles as one, with the newest parts merged once there are many.

    A part is merged only with parts that are together about its size, so each row is merged
    a logarithmic number of times.
    """
    pile = (*parts, *more)
    if len(pile) <= _MOST_PARTS:
        return pile
    cut = len(pile) - 2
    size = len(pile[-1]) + len(pile[-2])
    while cut and len(pile[cut - 1]) <= 2 * size:
        cut -= 1
        size += len(pile[cut])
    return (*pile[:cut], merge(pile[cut:]))
