"""Compare scores with a threshold, sort them by class, and walk the sorted halves together."""

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_plain
from fourfold._kernels.sums import running_sum
from fourfold._kernels.threads import over_stretches, side_by_side, threads_for

_BLOCK = 1 << 14


def flags(scores: Array, threshold: float, *, lower_is_positive: bool) -> Array:
    """Which scores reach a threshold, as NumPy compares their type with a Python float."""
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
    """The values whose mark is the wanted one."""
    if backend.loops is None or values.itemsize > 8 or not (is_plain(values) and is_plain(marks)):
        return values.compress(marks if wanted else ~marks)
    marked = int(np.count_nonzero(marks))
    chosen = np.empty(marked if wanted else len(values) - marked, values.dtype)
    backend.loops.select(as_words(values), as_words(marks), wanted, as_words(chosen))
    return chosen


def sort_by_class(scores: Array, is_positive: Array) -> tuple[Array, Array]:
    """The positives' and the negatives' scores, each ascending.

    Sorting values is several times faster than `argsort`, and the halves need no labels.
    """

    def sorted_half(wanted: bool) -> Array:
        return sort_scores(select(scores, is_positive, wanted), in_place=True)

    first, second = side_by_side(sorted_half, (True, False), threads_for(len(scores)))
    return first, second


def rows_by_class(scores: Array, is_positive: Array) -> Array:
    """The positives' rows and then the negatives', each in ascending order of their scores."""

    def sorted_half(wanted: bool) -> Array:
        rows = np.flatnonzero(is_positive if wanted else ~is_positive)
        return rows.take(sorting_order(select(scores, is_positive, wanted)))

    return np.concatenate(side_by_side(sorted_half, (True, False), threads_for(len(scores))))


def count_wins_twice(first: Array, second: Array) -> int:
    """Twice the number of pairs in which `first` is the higher, a tie counting as half.

    Both arrays are ascending.
    """
    if len(first) > len(second):
        return 2 * len(first) * len(second) - count_wins_twice(second, first)
    # Merging visits every value, so for a few among very many, searching is quicker.
    if can_merge(first, second) and 0 < len(second) < min(16 * len(first), 2**31):

        def merge(stretch: slice) -> int:
            below = int(second.searchsorted(first[stretch][0]))
            wins: int = backend.loops.count_wins_twice(first[stretch], second[below:])
            return wins + 2 * below * len(first[stretch])

        return sum(over_stretches(merge, len(first)))
    blocks = (first[start : start + _BLOCK] for start in range(0, len(first), _BLOCK))
    return sum(int(places.sum()) for block in blocks for places in _places_among(block, second))


def merge_distinct(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The distinct values of two ascending arrays, and where each item of either falls in them."""
    if can_merge(first, second):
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


def can_merge(first: Array, second: Array) -> bool:
    """Whether the compiled loops can walk two arrays together."""
    is_known = first.dtype == second.dtype and first.dtype in (np.float32, np.float64, np.int64)
    return backend.loops is not None and is_known and is_plain(first) and is_plain(second)


def sorting_order(scores: Array) -> Array:
    """What `argsort` gives, several times faster on many floats.

    Each score's leading bits are sorted as a plain number with its row in the trailing ones.
    """
    if scores.dtype.kind != "f" or len(scores) < _BLOCK:
        return np.argsort(scores)
    order, is_close = _by_leading_bits(np.require(scores, np.float64, ["C", "A"]))
    # Scores that share their leading bits are in the order of their rows, so sort those again.
    rows = order[is_close]
    close = scores[rows]
    if (close[1:] < close[:-1]).any():
        order[is_close] = rows[np.argsort(close)]
    return order


def _by_leading_bits(scores: Array) -> tuple[Array, Array]:
    """The rows in the order of their scores' leading bits, and which share those with another."""
    row_bits = len(scores).bit_length()
    if backend.loops is not None:
        keys, marks = np.empty(len(scores), np.int64), np.empty(len(scores), np.uint8)
        backend.loops.pack_rows(scores, row_bits, keys)
        keys.sort()
        backend.loops.unpack_rows(keys, row_bits, marks)
        return keys, marks.view(bool)
    keys = scores.view(np.int64).copy()
    np.bitwise_xor(keys, 2**63 - 1, out=keys, where=keys < 0)  # now they rank as the floats do
    keys &= -1 << row_bits
    keys |= np.arange(len(scores))
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    is_close = np.append(keys[1:] == keys[:-1], False)
    is_close[1:] |= is_close[:-1].copy()
    return order, is_close


def dense_ranks(scores: Array) -> Array:
    """For each score, how many distinct ones are below it."""
    order, ranks = sorting_order(scores), np.zeros(len(scores), np.intp)
    ascending = scores[order]
    ranks[order[1:]] = np.cumsum(ascending[1:] != ascending[:-1])
    return ranks


def share_of_wins(first: Array, weights: Array, second: Array, other_weights: Array) -> float:
    """The weighted share of pairs in which `first` is the higher, a tie counting as half."""
    are_floats = all(w.dtype == np.float64 and is_plain(w) for w in (weights, other_weights))
    if are_floats and can_merge(first, second):
        won, lost = backend.loops.weigh_wins(first, weights, second, other_weights)
        return float(won / (won + lost))
    below, total = running_sum(other_weights), weights.sum()
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK)]
    placed = ((block, *_places_among(first[block], second)) for block in blocks)
    is_whole = weights.dtype.kind == below.dtype.kind == "i"
    if is_whole and (twice_the_pairs := 2 * int(total) * int(below[-1])) < 2**63:  # rounded once
        twice = (weights[block] @ (below[lower] + below[upper]) for block, lower, upper in placed)
        return sum(map(int, twice)) / twice_the_pairs
    wins = losses = 0.0
    for block, lower, upper in placed:
        beaten = (below[lower] / below[-1] + below[upper] / below[-1]) / 2
        shares = weights[block] / total
        wins, losses = wins + (shares * beaten).sum(), losses + (shares * (1 - beaten)).sum()
    return float(wins / (wins + losses))  # exactly 1 without losses, whatever the rounding


def _places_among(block: Array, ascending: Array) -> tuple[Array, Array]:
    """For each of some ascending values, how many others are below it, and how many up to it."""
    # Searching only the stretch that the block spans keeps the search in the cache.
    start = int(ascending.searchsorted(block[0], "left"))
    stretch = ascending[start : ascending.searchsorted(block[-1], "right")]
    lower = stretch.searchsorted(block, "left")
    upper = lower.copy()
    if len(stretch):
        tied = stretch.take(lower, mode="clip") == block
        upper[tied] = stretch.searchsorted(block[tied], "right")
    return lower + start, upper + start
