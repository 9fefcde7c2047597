"""Sort scores by class, and walk the two sorted halves together."""

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_plain
from fourfold._kernels.threads import over_stretches, side_by_side, threads_for

_BLOCK = 1 << 14


def sort_by_class(scores: Array, is_positive: Array) -> tuple[Array, Array]:
    """The positives' and the negatives' scores, each ascending.

    Sorting values is several times faster than `argsort`, and the halves need no labels.
    """
    is_compiled = backend.loops is not None and is_plain(scores) and is_plain(is_positive)
    positives = int(np.count_nonzero(is_positive))

    def sorted_half(wanted: bool) -> Array:
        if is_compiled:
            half = np.empty(positives if wanted else len(scores) - positives, scores.dtype)
            backend.loops.select(as_words(scores), as_words(is_positive), wanted, as_words(half))
        else:
            half = scores.compress(is_positive if wanted else ~is_positive)
        half.sort()
        return half

    first, second = side_by_side(sorted_half, (True, False), threads_for(len(scores)))
    return first, second


def count_wins_twice(first: Array, second: Array) -> int:
    """Twice the number of pairs in which `first` is the higher, a tie counting as half.

    Both arrays are ascending.
    """
    if len(first) > len(second):
        return 2 * len(first) * len(second) - count_wins_twice(second, first)
    # Merging visits every value, so for a few among very many, searching is quicker.
    if _can_merge(first, second) and 0 < len(second) < min(16 * len(first), 2**31):

        def merge(stretch: slice) -> int:
            below = int(second.searchsorted(first[stretch][0]))
            wins: int = backend.loops.count_wins_twice(first[stretch], second[below:])
            return wins + 2 * below * len(first[stretch])

        return sum(over_stretches(merge, len(first)))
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
    if _can_merge(first, second):
        distinct = np.empty(len(first) + len(second), first.dtype)
        own_places = np.empty(len(first), np.int64), np.empty(len(second), np.int64)
        found = backend.loops.merge_distinct(first, second, distinct, *own_places)
        distinct.resize(found, refcheck=False)
        return distinct, *own_places
    both = np.concatenate([first, second])
    order = np.argsort(both, kind="stable")  # a stable sort merges two runs in linear time
    both = both[order]
    begins = np.ones(len(both), bool)
    np.not_equal(both[1:], both[:-1], out=begins[1:])
    places = np.cumsum(begins) - 1
    from_first = order < len(first)
    return both.compress(begins), places.compress(from_first), places.compress(~from_first)


def _can_merge(first: Array, second: Array) -> bool:
    is_known = first.dtype == second.dtype and first.dtype in (np.float32, np.float64, np.int64)
    return backend.loops is not None and is_known and is_plain(first) and is_plain(second)
