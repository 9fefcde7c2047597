"""Cross-tabulate integer arrays within each block of consecutive rows, such as an image."""

from collections.abc import Sequence

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, offsets_from
from fourfold._kernels.pairs import sum_pairs
from fourfold._kernels.sums import Summands

_ROWS_AT_ONCE = 1 << 16
"""Small blocks are counted together, up to so many rows, since each call has its cost."""
_WIDEST_SPAN = 64
"""Past this, as with an ignored label of 255, most integers in a range may not occur."""


def sum_in_each_block(
    columns: Sequence[Array], block_size: int, summands: Summands
) -> tuple[list[Array], list[Array]]:
    """Group the rows of each block by two or more integer columns, and sum each summand by group.

    Returns the keys, which are each group's block and then its value in each column, in ascending
    order; and each summand's totals. The first summand must be positive on every row.
    """
    blocks_at_once = max(_ROWS_AT_ONCE // block_size, 1)
    block_of_row = np.arange(blocks_at_once).repeat(block_size if blocks_at_once > 1 else 0)
    parts = []
    for first_block in range(0, len(columns[0]) // block_size, blocks_at_once):
        rows = slice(first_block * block_size, (first_block + blocks_at_once) * block_size)
        keys = [column[rows] for column in columns]
        amounts = [None if summand is None else summand[rows] for summand in summands]
        if blocks_at_once == 1:
            keys, totals = _sum_by_keys(keys, amounts)
            block = np.zeros(len(keys[0]), np.intp)
        else:
            (block, *keys), totals = _sum_by_keys([block_of_row[: len(keys[0])], *keys], amounts)
        parts.append((first_block + block, *keys, *totals))
    joined = [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
    return joined[: -len(summands)], joined[-len(summands) :]


def _sum_by_keys(keys: Sequence[Array], summands: Summands) -> tuple[list[Array], list[Array]]:
    """The distinct rows of two or more integer columns, as columns, and each summand's totals."""
    first, second, *others = keys
    if not others:
        pair, totals = sum_pairs(first, second, summands)
        return list(pair), totals
    first_codes, first_values = _small_codes(first)
    second_codes, second_values = _small_codes(second)
    joint = first_codes * len(second_values) + second_codes
    (joint, *others), totals = _sum_by_keys([joint, *others], summands)
    first_codes, second_codes = np.divmod(joint, len(second_values))
    return [first_values[first_codes], second_values[second_codes], *others], totals


def _small_codes(numbers: Array) -> tuple[Array, Array]:
    """Codes from 0 that keep the order of some integers, and the integer that each stands for."""
    low = numbers.min()
    span = int(numbers.max()) - int(low) + 1
    if span > _WIDEST_SPAN:
        return encode_numbers(numbers)
    return offsets_from(low, numbers), low + np.arange(span, dtype=numbers.dtype)
