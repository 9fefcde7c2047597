"""Count how often each pair of integers occurs. Memory follows the pairs that do occur."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, offsets_from
from fourfold._kernels.sums import Summands, run_starts, sum_runs

Pairs: TypeAlias = tuple[tuple[Array, Array], list[Array]]

_BLOCK = 1 << 15  # two int64 blocks and their keys stay in the L2 cache
_LARGEST_GRID = 1 << 22
_SORTED_BLOCK = 1 << 21


def sum_pairs(first: Array, second: Array, summands: Summands) -> Pairs:
    """The distinct (first, second) pairs, ascending, with each summand's total over their rows.

    The first summand must be positive on every row, since it shows which pairs occur.
    """
    if not len(first):
        return (first, second), [np.zeros(0, _dtype(summand)) for summand in summands]
    (first_low, height), (second_low, width) = _bounds(first), _bounds(second)
    if height * width > min(_LARGEST_GRID, 4096 + 16 * len(first)):
        return _sum_sparse(first, second, summands)

    totals = [np.zeros(height * width, _dtype(summand)) for summand in summands]
    for start in range(0, len(first), _BLOCK):
        block = slice(start, start + _BLOCK)
        keys = offsets_from(first_low, first[block])
        keys *= width
        keys += offsets_from(second_low, second[block])
        for total, summand in zip(totals, summands, strict=True):
            if summand is None and len(total) <= _BLOCK:
                total += np.bincount(keys, minlength=len(total))
            else:
                np.add.at(total, keys, 1 if summand is None else summand[block])
    occurring = np.flatnonzero(totals[0])
    rows, columns = np.divmod(occurring, width)
    pairs = rows.astype(first.dtype) + first_low, columns.astype(second.dtype) + second_low
    return pairs, [total[occurring] for total in totals]


def _dtype(summand: Array | None) -> np.dtype[np.generic]:
    return np.dtype(np.int64) if summand is None else summand.dtype


def _bounds(numbers: Array) -> tuple[np.generic, int]:
    """A lowest value and a span that cover the numbers."""
    bits = int(np.bitwise_or.reduce(numbers))  # one pass, where min and max take two
    if 0 <= bits < 1024:
        return numbers.dtype.type(0), bits + 1
    low = numbers.min()
    return low, int(numbers.max()) - int(low) + 1


def _sum_sparse(first: Array, second: Array, summands: Summands) -> Pairs:
    """Sort instead of filling a grid, a block at a time."""
    total = None
    start = 0
    while start < len(first):
        # Growing the block with the table keeps the repeated merging linear.
        block = slice(start, start + max(_SORTED_BLOCK, len(total[1][0]) if total else 0))
        parts = [None if summand is None else summand[block] for summand in summands]
        part = _sum_sorted(first[block], second[block], parts)
        if total is not None:
            firsts, seconds = _stacked(total[0], part[0])
            part = _sum_sorted(firsts, seconds, _stacked(total[1], part[1]))
        total, start = part, block.stop
    assert total is not None
    return total


def _stacked(above: Sequence[Array], below: Sequence[Array]) -> list[Array]:
    return [np.concatenate(pair) for pair in zip(above, below, strict=True)]


def _sum_sorted(first: Array, second: Array, summands: Summands) -> Pairs:
    rows, row_values = encode_numbers(first)
    columns, column_values = encode_numbers(second)
    keys = rows * len(column_values) + columns
    if any(summand is not None for summand in summands):
        order = np.argsort(keys)
        keys = keys[order]
        summands = [None if summand is None else summand[order] for summand in summands]
    else:
        keys.sort()
    starts = run_starts(keys)
    rows, columns = np.divmod(keys[starts], len(column_values))
    return (row_values[rows], column_values[columns]), sum_runs(starts, len(keys), summands)
