"""Cross-tabulate two integer arrays. Memory use grows only with the pairs that occur."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_contiguous
from fourfold._kernels.encoding import encode_numbers, offsets_from, systematic_sample
from fourfold._kernels.sums import Squared, Summands, run_starts, sum_runs
from fourfold._kernels.threads import parallel_map_row_ranges

Pairs: TypeAlias = tuple[tuple[Array, Array], list[Array]]
"""The first and the second members of the distinct pairs, and each summand's totals."""

_BLOCK = 1 << 15  # two int64 blocks and their keys stay in the L2 cache
_FEW = 1000  # up to this many rows, calling the compiled loop costs more than it saves
_LARGEST_GRID = 1 << 22
_SORTED_BLOCK = 1 << 21


def sum_pairs(first: Array, second: Array, summands: Summands) -> Pairs:
    """Group rows by their (first, second) pair of integers, and sum each summand by group.

    The distinct pairs come in ascending order. The first summand must be positive on every row,
    since its total shows which pairs occur.
    """
    if not len(first):
        return (first, second), [np.zeros(0, _total_dtype(summand)) for summand in summands]
    is_count = len(summands) == 1 and summands[0] is None
    if is_count and len(first) <= _FEW:
        pairs = _count_small_batch(first, second)
        if pairs is not None:
            return pairs
    is_compiled = backend.loops is not None and is_count and len(first) > _FEW
    ways_to_bound = [_exact_bounds]
    if is_compiled and len(first) > _BLOCK:
        # A guess at the bounds saves two passes, and the compiled loop notices if it is wrong.
        ways_to_bound.insert(0, _guess_bounds)
    for find_bounds in ways_to_bound:
        rows, columns = find_bounds(first), find_bounds(second)
        if rows.span * columns.span > min(_LARGEST_GRID, 4096 + 16 * len(first)):
            continue
        if not is_compiled:
            grids = _fill_grids(first, second, rows, columns, summands)
            return _nonzero_cells(rows, columns, grids)
        counts = _count_compiled(first, second, rows, columns)
        if counts is not None:
            return _nonzero_cells(rows, columns, [counts])
    return _sum_by_sorting(first, second, summands)


def _count_small_batch(first: Array, second: Array) -> Pairs | None:
    """Count pairs of int64 class numbers from 0 to 63, or return None for any other input.

    This serves a training loop's batches, which are so small that every NumPy call matters.
    """
    if not first.dtype == second.dtype == np.int64:
        return None
    span = int(np.bitwise_or.reduce(first | second)) + 1
    if not 0 < span <= 64:
        return None
    counts = np.bincount(first * span + second)
    (filled,) = counts.nonzero()
    return np.divmod(filled, span), [counts[filled]]


class _Bounds(NamedTuple):
    """A range of `span` integers from `low` up: one axis of a grid of counts."""

    low: Any
    span: int
    dtype: np.dtype[Any]

    def numbers_at(self, offsets: Array) -> Array:
        """The integers at the given offsets from `low`, in their original type."""
        numbers: Array = offsets.astype(self.dtype, copy=False)
        return numbers + self.low if self.low else numbers


def _nonzero_cells(rows: _Bounds, columns: _Bounds, grids: list[Array]) -> Pairs:
    """The pairs whose cell in the first flat grid is not 0, and every grid's totals for them."""
    (filled,) = grids[0].nonzero()
    row, column = np.divmod(filled, columns.span)
    return (rows.numbers_at(row), columns.numbers_at(column)), [grid[filled] for grid in grids]


def _fill_grids(
    first: Array, second: Array, rows: _Bounds, columns: _Bounds, summands: Summands
) -> list[Array]:
    """Sum each summand by pair, with NumPy, into a flat grid over the bounds of both arrays."""
    grids = [np.zeros(rows.span * columns.span, _total_dtype(summand)) for summand in summands]
    for start in range(0, len(first), _BLOCK):
        block = slice(start, start + _BLOCK)
        keys = offsets_from(rows.low, first[block]) * columns.span
        keys += offsets_from(columns.low, second[block])
        for grid, summand in zip(grids, summands, strict=True):
            if summand is None and len(grid) <= _BLOCK:
                grid += np.bincount(keys, minlength=len(grid))
            else:
                np.add.at(grid, keys, 1 if summand is None else summand[block])
    return grids


def _count_compiled(first: Array, second: Array, rows: _Bounds, columns: _Bounds) -> Array | None:
    """Count pairs into a flat grid with the compiled loop. None if a pair is out of bounds."""
    grids = parallel_map_row_ranges(
        lambda stretch: _count_stretch(first[stretch], second[stretch], rows, columns), len(first)
    )
    total, *other_grids = grids
    for grid in other_grids:
        if total is None or grid is None:
            return None
        total += grid
    return total


def _count_stretch(first: Array, second: Array, rows: _Bounds, columns: _Bounds) -> Array | None:
    """Count one thread's share of the pairs into a flat grid. None if a pair is out of bounds."""
    cells = rows.span * columns.span
    # Lanes are copies of a small grid, so that a run of equal pairs does not wait on one counter.
    lane_count = 4 if 32 * cells < len(first) and cells <= 1 << 16 else 1
    lanes = np.zeros((lane_count, rows.span, columns.span), np.int64)
    count_pairs = backend.loops.count_pairs
    if first.itemsize == second.itemsize and is_contiguous(first) and is_contiguous(second):
        first_low, second_low = int(rows.low) % 2**64, int(columns.low) % 2**64
        if not count_pairs(as_words(first), as_words(second), first_low, second_low, lanes):
            return None
    else:
        # The loop needs contiguous arrays of one width, so convert them a block at a time.
        for start in range(0, len(first), _BLOCK):
            block = slice(start, start + _BLOCK)
            first_offsets = _as_contiguous_words(offsets_from(rows.low, first[block]))
            second_offsets = _as_contiguous_words(offsets_from(columns.low, second[block]))
            if not count_pairs(first_offsets, second_offsets, 0, 0, lanes):
                return None
    grid: Array = lanes.sum(0) if lane_count > 1 else lanes
    return grid.reshape(cells)


def _as_contiguous_words(numbers: Array) -> Array:
    """An array as contiguous, aligned unsigned integers, copied only if it must be."""
    return as_words(np.require(numbers, requirements=["C", "A"]))


def _guess_bounds(numbers: Array) -> _Bounds:
    """Guess the range of an integer array from a sample. Rare values may lie outside it."""
    if numbers.dtype == np.uint8 and len(numbers) > 1 << 22:
        return _Bounds(
            0, 256, numbers.dtype
        )  # a segmentation mask's rare 255 must not spoil the guess
    return _exact_bounds(systematic_sample(numbers))


def _total_dtype(summand: Array | Squared | None) -> np.dtype[np.generic]:
    """The type of a summand's totals: int64 for a count of rows, else the summand's own."""
    return np.dtype(np.int64) if summand is None else summand.dtype


def _exact_bounds(numbers: Array) -> _Bounds:
    """A range that holds every integer in an array. For small codes it starts at 0."""
    bits = int(np.bitwise_or.reduce(numbers))  # one pass, where min and max take two
    if 0 <= bits < 1024:
        return _Bounds(0, bits + 1, numbers.dtype)
    low = numbers.min()
    return _Bounds(low, int(numbers.max()) - int(low) + 1, numbers.dtype)


def _sum_by_sorting(first: Array, second: Array, summands: Summands) -> Pairs:
    """Sum within pairs by sorting them a block at a time, for when a grid would be too large."""

    def sum_block(start: int, stop: int) -> Pairs:
        """The distinct pairs and their totals among the rows from `start` up to `stop`."""
        parts = [None if summand is None else summand[start:stop] for summand in summands]
        return _sum_block_by_sorting(first[start:stop], second[start:stop], parts)

    stop = _SORTED_BLOCK
    keys, totals = sum_block(0, stop)
    while stop < len(first):
        start = stop
        # Growing the block with the table keeps the repeated merging linear.
        stop += max(_SORTED_BLOCK, len(totals[0]))
        block_keys, block_totals = sum_block(start, stop)
        firsts, seconds = _concatenate_columns(keys, block_keys)
        keys, totals = _sum_block_by_sorting(
            firsts, seconds, _concatenate_columns(totals, block_totals)
        )
        del block_keys, block_totals  # free them before the next block is sorted
    return keys, totals


def _concatenate_columns(above: Sequence[Array], below: Sequence[Array]) -> list[Array]:
    """Append each array in `below` to the corresponding array in `above`."""
    return [np.concatenate(pair) for pair in zip(above, below, strict=True)]


def _sum_block_by_sorting(first: Array, second: Array, summands: Summands) -> Pairs:
    """Sum each summand within the distinct (first, second) pairs, by sorting all rows at once."""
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
