"""Count how often each pair of integers occurs. Memory follows the pairs that do occur."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_plain
from fourfold._kernels.encoding import encode_numbers, offsets_from
from fourfold._kernels.sums import Squared, Summands, run_starts, sum_runs
from fourfold._kernels.threads import over_stretches

Pairs: TypeAlias = tuple[tuple[Array, Array], list[Array]]

_BLOCK = 1 << 15  # two int64 blocks and their keys stay in the L2 cache
_FEW = 1000  # for these, calling the compiled loop costs more than it saves
_LARGEST_GRID = 1 << 22
_SORTED_BLOCK = 1 << 21


def sum_pairs(first: Array, second: Array, summands: Summands) -> Pairs:
    """The distinct (first, second) pairs, ascending, with each summand's total over their rows.

    The first summand must be positive on every row, since it shows which pairs occur.
    """
    if not len(first):
        return (first, second), [np.zeros(0, _dtype(summand)) for summand in summands]
    is_count = len(summands) == 1 and summands[0] is None
    if is_count and len(first) <= _FEW and (counted := _count_few(first, second)):
        return counted
    is_compiled = backend.loops is not None and is_count and len(first) > _FEW
    # A guess at the bounds spares two passes, and the compiled loop notices if it is wrong.
    is_worth_guessing = is_compiled and len(first) > _BLOCK
    for find_bounds in (_guess_bounds, _bounds) if is_worth_guessing else (_bounds,):
        rows, columns = find_bounds(first), find_bounds(second)
        if rows.span * columns.span > min(_LARGEST_GRID, 4096 + 16 * len(first)):
            continue
        if not is_compiled:
            return _occurring(rows, columns, _fill_grids(first, second, rows, columns, summands))
        if (counts := _count_compiled(first, second, rows, columns)) is not None:
            return _occurring(rows, columns, [counts])
    return _sum_sparse(first, second, summands)


def _count_few(first: Array, second: Array) -> Pairs | None:
    """A training loop's batch of small class numbers, in which each NumPy call counts."""
    if not first.dtype == second.dtype == np.int64:
        return None
    span = int(np.bitwise_or.reduce(first | second)) + 1
    if not 0 < span <= 64:
        return None
    counts = np.bincount(first * span + second)
    (filled,) = counts.nonzero()
    return np.divmod(filled, span), [counts[filled]]


class _Bounds(NamedTuple):
    low: Any
    span: int
    dtype: np.dtype[Any]

    def numbers_at(self, offsets: Array) -> Array:
        numbers: Array = offsets.astype(self.dtype, copy=False)
        return numbers + self.low if self.low else numbers


def _occurring(rows: _Bounds, columns: _Bounds, grids: list[Array]) -> Pairs:
    (filled,) = grids[0].nonzero()
    row, column = np.divmod(filled, columns.span)
    return (rows.numbers_at(row), columns.numbers_at(column)), [grid[filled] for grid in grids]


def _fill_grids(
    first: Array, second: Array, rows: _Bounds, columns: _Bounds, summands: Summands
) -> list[Array]:
    grids = [np.zeros(rows.span * columns.span, _dtype(summand)) for summand in summands]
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
    """The grid of counts, or None if a pair lies outside the bounds."""
    cells = rows.span * columns.span
    is_direct = first.itemsize == second.itemsize and is_plain(first) and is_plain(second)
    lows = int(rows.low) % 2**64, int(columns.low) % 2**64

    def count(stretch: slice) -> Array | None:
        a, b = first[stretch], second[stretch]
        lanes = np.zeros(
            (4 if 32 * cells < len(a) and cells <= 1 << 16 else 1, rows.span, columns.span),
            np.int64,
        )
        if is_direct:
            fits = backend.loops.count_pairs(as_words(a), as_words(b), *lows, lanes)
        else:
            blocks = (slice(start, start + _BLOCK) for start in range(0, len(a), _BLOCK))
            widened = (
                (offsets_from(rows.low, a[k]), offsets_from(columns.low, b[k])) for k in blocks
            )
            fits = all(
                backend.loops.count_pairs(*map(_as_plain_words, (x, y)), 0, 0, lanes)
                for x, y in widened
            )
        return (lanes.sum(0) if len(lanes) > 1 else lanes).reshape(cells) if fits else None

    total, *others = over_stretches(count, len(first))
    for other in others:
        total = None if total is None or other is None else np.add(total, other, out=total)
    return total


def _as_plain_words(numbers: Array) -> Array:
    return as_words(np.require(numbers, requirements=["C", "A"]))


def _guess_bounds(numbers: Array) -> _Bounds:
    if numbers.dtype == np.uint8 and len(numbers) > 1 << 22:
        return _Bounds(0, 256, numbers.dtype)  # a mask's rare 255 must not spoil the guess
    return _bounds(numbers[:: len(numbers) // 2048 | 1])


def _dtype(summand: Array | Squared | None) -> np.dtype[np.generic]:
    return np.dtype(np.int64) if summand is None else summand.dtype


def _bounds(numbers: Array) -> _Bounds:
    bits = int(np.bitwise_or.reduce(numbers))  # one pass, where min and max take two
    if 0 <= bits < 1024:
        return _Bounds(0, bits + 1, numbers.dtype)
    low = numbers.min()
    return _Bounds(low, int(numbers.max()) - int(low) + 1, numbers.dtype)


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
