"""Sort scores by class, and walk the two sorted halves together."""

import numpy as np

from fourfold._kernels import Array

_BLOCK = 1 << 14


def sort_by_class(scores: Array, is_positive: Array) -> tuple[Array, Array]:
    """The positives' and the negatives' scores, each ascending.

    Sorting values is several times faster than `argsort`, and the halves need no labels.
    """
    positives, negatives = scores.compress(is_positive), scores.compress(~is_positive)
    positives.sort()
    negatives.sort()
    return positives, negatives


def count_wins_twice(first: Array, second: Array) -> int:
    """Twice the number of pairs in which `first` is the higher, a tie counting as half.

    Both arrays are ascending.
    """
    if len(first) > len(second):
        return 2 * len(first) * len(second) - count_wins_twice(second, first)
    total = 0
    for start in range(0, len(first), _BLOCK):
        block = first[start : start + _BLOCK]
        # Searching only the stretch that the block spans keeps the search in the cache.
        below = int(second.searchsorted(block[0], "left"))
        stretch = second[below : second.searchsorted(block[-1], "right")]
        total += 2 * below * len(block)
        if len(stretch):
            lower = stretch.searchsorted(block, "left")
            tied = stretch.take(lower, mode="clip") == block
            ties = stretch.searchsorted(block[tied], "right") - lower[tied]
            total += 2 * int(lower.sum()) + int(ties.sum())
    return total


def merge_distinct(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The distinct values of two ascending arrays, and where each item of either falls in them."""
    both = np.concatenate([first, second])
    order = np.argsort(both, kind="stable")  # a stable sort merges two runs in linear time
    both = both[order]
    begins = np.ones(len(both), bool)
    np.not_equal(both[1:], both[:-1], out=begins[1:])
    places = np.cumsum(begins) - 1
    from_first = order < len(first)
    return both.compress(begins), places.compress(from_first), places.compress(~from_first)
