"""Turn a column of values into small integer codes and the distinct values they stand for."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from fourfold._kernels import Array

_BLOCK = 1 << 16
_WIDEST_LOOKUP = 1 << 20


def encode_objects(items: Sequence[Any] | Array) -> tuple[Array, list[Any]]:
    """Codes in order of first appearance. Values that Python holds equal share a code."""
    code_of: defaultdict[Hashable, int] = defaultdict(count().__next__)
    values: Any = items
    if isinstance(items, np.ndarray):
        # Block by block, so that a text array never becomes millions of Python strings at once.
        blocks = (items[start : start + _BLOCK].tolist() for start in range(0, len(items), _BLOCK))
        values = chain.from_iterable(blocks)
    codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(items))
    return codes, list(code_of)


def encode_numbers(numbers: Array) -> tuple[Array, Array]:
    """Codes into the sorted distinct numbers."""
    if numbers.dtype.kind in "iu" and len(numbers):
        low, high = numbers.min(), numbers.max()
        span = int(high) - int(low) + 1
        if span <= min(_WIDEST_LOOKUP, 8 * len(numbers)):
            offsets = offsets_from(low, numbers)
            occurs = np.bincount(offsets, minlength=span) > 0
            distinct = np.flatnonzero(occurs).astype(numbers.dtype) + low
            return (np.cumsum(occurs) - 1)[offsets], distinct
    distinct, codes = np.unique(numbers, return_inverse=True)
    return codes, distinct


def offsets_from(low: Any, numbers: Array) -> Array:
    """`numbers - low` as int64. Wrapping makes it right for any integer type, uint64 too."""
    offsets: Array = np.subtract(numbers, low, dtype=np.int64, casting="unsafe")
    return offsets
