"""Threshold, sort and rank scores, and count the pairs behind ROC AUC."""

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_contiguous
from fourfold._kernels.sums import running_sum
from fourfold._kernels.threads import parallel_map, parallel_map_row_ranges, threads_for

_BLOCK = 1 << 14
_SPARE_BITS = 29  # the zeros that end a float32 as a float64, which can hold the row number


def flagged_mask(scores: Array, threshold: float, *, lower_is_positive: bool) -> Array:
    """A mask of the scores at or above a threshold, or at or below it with `lower_is_positive`.

    They are compared as NumPy compares their type with a Python float, so float32 0.7 reaches 0.7.
    """
    with np.errstate(over="ignore"):  # a threshold may be infinite in the scores' type
        return scores <= threshold if lower_is_positive else scores >= threshold


def sort_scores(scores: Array, *, in_place: bool = False) -> Array:
    """Scores in ascending order.

    NumPy's AVX-512 sort of float16 can leave tied negative values out of order, so that type takes
    the stable sort instead.
    """
    ordered = scores if in_place else scores.copy()
    ordered.sort(kind="stable" if scores.dtype == np.float16 else None)
    return ordered


def select(values: Array, marks: Array, wanted: bool) -> Array:
    """The values at the rows where the boolean array `marks` equals `wanted`."""
    if (
        backend.loops is None
        or values.itemsize > 8
        or not (is_contiguous(values) and is_contiguous(marks))
    ):
        return values.compress(marks if wanted else ~marks)
    marked = int(np.count_nonzero(marks))
    chosen = np.empty(marked if wanted else len(values) - marked, values.dtype)
    backend.loops.select(as_words(values), as_words(marks), wanted, as_words(chosen))
    return chosen


def sort_by_class(scores: Array, is_positive: Array) -> tuple[Array, Array]:
    """The positives' scores and the negatives' scores, each in ascending order.

    Sorting values is several times faster than `argsort`, and the two arrays need no labels.
    """

    def sorted_scores(wanted: bool) -> Array:
        """The sorted scores of the positives if `wanted` is true, else of the negatives."""
        return sort_scores(select(scores, is_positive, wanted), in_place=True)

    positives, negatives = parallel_map(sorted_scores, (True, False), threads_for(len(scores)))
    return positives, negatives


def rows_by_class(scores: Array, is_positive: Array) -> Array:
    """The positives' row numbers and then the negatives', each in ascending order of score."""

    def sorted_rows(wanted: bool) -> Array:
        """The rows of the positives if `wanted` is true, else of the negatives, by score."""
        rows = np.flatnonzero(is_positive if wanted else ~is_positive)
        return rows.take(sorting_order(select(scores, is_positive, wanted)))

    return np.concatenate(parallel_map(sorted_rows, (True, False), threads_for(len(scores))))


def twice_mann_whitney_u(first: Array, second: Array) -> int:
    """Twice the Mann-Whitney U statistic of two ascending arrays (Mann and Whitney 1947).

    U is the number of pairs in which the value from `first` is the higher, a tie counting as half.
    Doubling keeps it an integer.
    """
    if len(first) > len(second):
        return 2 * len(first) * len(second) - twice_mann_whitney_u(second, first)
    # Merging visits every value, so for a few among very many, searching is quicker.
    if can_merge(first, second) and 0 < len(second) < min(16 * len(first), 2**31):

        def count_by_merging(stretch: slice) -> int:
            """Twice the wins of one thread's stretch of `first` against all of `second`."""
            below = int(second.searchsorted(first[stretch][0]))
            wins: int = backend.loops.count_wins_twice(first[stretch], second[below:])
            return wins + 2 * below * len(first[stretch])

        return sum(parallel_map_row_ranges(count_by_merging, len(first)))
    twice_the_wins = 0
    for start in range(0, len(first), _BLOCK):
        below, up_to = _count_below_and_up_to(first[start : start + _BLOCK], second)
        twice_the_wins += int(below.sum()) + int(up_to.sum())
    return twice_the_wins


def merge_distinct(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Merge two ascending arrays into their distinct values.

    Returns those values, and for each of the two arrays the positions of its items among them.
    """
    if can_merge(first, second):
        distinct = np.empty(len(first) + len(second), first.dtype)
        first_ranks = np.empty(len(first), np.int64)
        second_ranks = np.empty(len(second), np.int64)
        size = backend.loops.merge_distinct(first, second, distinct, first_ranks, second_ranks)
        distinct.resize(size, refcheck=False)
        return distinct, first_ranks, second_ranks
    both = np.concatenate([first, second])
    order = np.argsort(both, kind="stable")  # a stable sort merges two runs in linear time
    both = both[order]
    starts_run = np.ones(len(both), bool)
    np.not_equal(both[1:], both[:-1], out=starts_run[1:])
    ranks = np.cumsum(starts_run) - 1
    from_first = order < len(first)
    return both.compress(starts_run), ranks.compress(from_first), ranks.compress(~from_first)


def can_merge(first: Array, second: Array) -> bool:
    """Whether the compiled loops are in use, and support the type and layout of two arrays."""
    is_supported = first.dtype == second.dtype and first.dtype in (np.float32, np.float64, np.int64)
    return (
        backend.loops is not None
        and is_supported
        and is_contiguous(first)
        and is_contiguous(second)
    )


def sorting_order(scores: Array) -> Array:
    """The row numbers that sort the scores, as `argsort` gives, but faster on many floats.

    Each score's leading bits are packed with its row number into one integer, and sorting those
    integers is several times faster than `argsort`.
    """
    if scores.dtype.kind != "f" or len(scores) < _BLOCK:
        return np.argsort(scores)
    order, is_close = _order_by_leading_bits(np.require(scores, np.float64, ["C", "A"]))
    if scores.itemsize <= 4 and len(scores).bit_length() <= _SPARE_BITS:
        return order
    # Scores that share their leading bits are in the order of their rows, so sort those again.
    rows = order[is_close]
    close = scores[rows]
    if (close[1:] < close[:-1]).any():
        order[is_close] = rows[np.argsort(close)]
    return order


def _order_by_leading_bits(scores: Array) -> tuple[Array, Array]:
    """Order the rows of float64 scores by the scores' leading bits only.

    Returns the order, and a mask of the positions in it that share those bits with a neighbour.
    """
    row_bits = len(scores).bit_length()
    if backend.loops is not None:
        keys = np.empty(len(scores), np.int64)
        marks = np.empty(len(scores), np.uint8)
        backend.loops.pack_rows(scores, row_bits, keys)
        keys.sort()
        backend.loops.unpack_rows(keys, row_bits, marks)
        return keys, marks.view(bool)
    keys = scores.view(np.int64).copy()
    # Flipping the bits of negative floats makes the integers rank as the floats do.
    np.bitwise_xor(keys, 2**63 - 1, out=keys, where=keys < 0)
    keys &= -1 << row_bits
    keys |= np.arange(len(scores))
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    is_close = np.append(keys[1:] == keys[:-1], False)
    is_close[1:] |= is_close[:-1].copy()
    return order, is_close


def dense_ranks(scores: Array) -> Array:
    """Each score's dense rank: the number of distinct scores below it."""
    order = sorting_order(scores)
    ranks = np.zeros(len(scores), np.intp)
    ascending = scores[order]
    ranks[order[1:]] = np.cumsum(ascending[1:] != ascending[:-1])
    return ranks


def weighted_roc_auc(first: Array, weights: Array, second: Array, other_weights: Array) -> float:
    """The weighted share of pairs in which `first` beats `second`: the weighted ROC AUC.

    Both arrays are ascending, and their weights are `weights` and `other_weights`. A pair weighs
    the product of its two weights, and a tie counts as half (Hanley and McNeil 1982, Radiology).
    """
    are_floats = all(w.dtype == np.float64 and is_contiguous(w) for w in (weights, other_weights))
    if are_floats and can_merge(first, second):
        won, lost = backend.loops.weigh_wins(first, weights, second, other_weights)
        return float(won / (won + lost))
    cumulative = running_sum(other_weights)
    total, other_total = weights.sum(), cumulative[-1]
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK)]
    if weights.dtype.kind == cumulative.dtype.kind == "i":
        twice_the_pairs = 2 * int(total) * int(other_total)
        if twice_the_pairs < 2**63:  # integer sums are exact, so the result is rounded only once
            twice_the_wins = 0
            for block in blocks:
                below, up_to = _count_below_and_up_to(first[block], second)
                twice_the_wins += int(weights[block] @ (cumulative[below] + cumulative[up_to]))
            return twice_the_wins / twice_the_pairs
    wins = 0.0
    losses = 0.0
    for block in blocks:
        below, up_to = _count_below_and_up_to(first[block], second)
        share_beaten = (cumulative[below] / other_total + cumulative[up_to] / other_total) / 2
        shares = weights[block] / total
        wins += (shares * share_beaten).sum()
        losses += (shares * (1 - share_beaten)).sum()
    return float(wins / (wins + losses))  # exactly 1 without losses, whatever the rounding


def _count_below_and_up_to(block: Array, ascending: Array) -> tuple[Array, Array]:
    """For each value of a sorted block, how many in `ascending` are below it, and not above it."""
    # Searching only the stretch that the block spans keeps the search in the cache.
    start = int(ascending.searchsorted(block[0], "left"))
    stretch = ascending[start : ascending.searchsorted(block[-1], "right")]
    below = stretch.searchsorted(block, "left")
    up_to = below.copy()
    if len(stretch):
        tied = stretch.take(below, mode="clip") == block
        up_to[tied] = stretch.searchsorted(block[tied], "right")
    return below + start, up_to + start
