"""Turn a column of values into small integer codes and the distinct values they stand for."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_plain
from fourfold._kernels.threads import over_stretches

_BLOCK = 1 << 16
_FEW = 300
_SLOTS_IN_CACHE = 1 << 20
_WIDEST_LOOKUP = 1 << 24


def encode_objects(items: Sequence[Any] | Array) -> tuple[Array, list[Any]]:
    """Codes in order of first appearance. Values that Python holds equal share a code."""
    code_of: defaultdict[Hashable, int] = defaultdict(count().__next__)
    if (
        backend.loops is not None
        and isinstance(items, np.ndarray)
        and items.dtype.kind in "US"
        and items.itemsize
    ):
        return _encode_text_array(items)
    codes = np.empty(len(items), np.int32)
    # An array goes block by block, so that its text never becomes millions of strings at once.
    step = _BLOCK if isinstance(items, np.ndarray) else max(len(items), 1)
    for start in range(0, len(items), step):
        block = items if step >= len(items) else items[start : start + step]
        out = codes[start : start + step]
        values = block.tolist() if isinstance(block, np.ndarray) else block
        if backend.loops is not None and len(out) > _FEW:
            backend.loops.encode_objects(
                values if type(values) is list else list(values), code_of, out
            )
        else:
            out[:] = np.fromiter(map(code_of.__getitem__, values), np.int32, len(out))
    return codes, list(code_of)


def _encode_text_array(texts: Array) -> tuple[Array, list[Any]]:
    """Only the rows with no known twin become Python strings."""
    twins = np.empty(len(texts), np.int64)
    backend.loops.find_twins(
        np.ascontiguousarray(texts).view(np.uint8).reshape(len(texts), texts.itemsize), twins
    )
    (first,) = (twins == np.arange(len(texts))).nonzero()
    codes = np.empty(len(texts), np.int32)
    codes[first], values = encode_objects(texts[first].tolist())
    return codes[twins], values


def encode_hashes(hashes: Array) -> tuple[Array, Array]:
    """Codes for 64-bit hashes in order of first appearance, and the first row of each."""
    if backend.loops is not None and is_plain(hashes):
        codes, rows = np.empty(len(hashes), np.int64), np.empty(len(hashes), np.int64)
        enough = 2 << (3 * len(hashes) // 4 + 1).bit_length()
        for size in (_SLOTS_IN_CACHE, enough) if enough > 4 * _SLOTS_IN_CACHE else (enough,):
            slots = np.zeros((size, 2), np.uint64)
            if (found := backend.loops.encode_hashes(hashes, slots, codes, rows)) >= 0:
                return codes, rows[:found]
    _, first, ranks = np.unique(hashes, return_index=True, return_inverse=True)
    codes, rows = encode_numbers(first)
    return codes[ranks], rows


def two_values(codes: Array) -> tuple[Any, Any, Array] | None:
    """The lower and the higher code, and which rows have the higher, if there are no others."""
    sample = codes[:: len(codes) // 2048 | 1]
    low, high = sample.min(), sample.max()
    if low == high:
        low, high = codes.min(), codes.max()
    if backend.loops is None or not is_plain(codes):
        is_high = codes == high
        others = np.count_nonzero(codes != low) - (np.count_nonzero(is_high) if low != high else 0)
        return None if others else (low, high, is_high)
    words, marks = as_words(codes), np.empty(len(codes), np.uint8)
    pair = int(high) % 2**64, int(low) % 2**64
    fits = over_stretches(
        lambda s: backend.loops.mark_one_of_two(words[s], *pair, marks[s]), len(codes)
    )
    return (low, high, marks.view(bool)) if all(fits) else None


def encode_numbers(numbers: Array) -> tuple[Array, Array]:
    """Codes into the sorted distinct numbers."""
    if numbers.dtype.kind in "iu" and len(numbers):
        low, high = numbers.min(), numbers.max()
        span = int(high) - int(low) + 1
        if span <= min(_WIDEST_LOOKUP, 8 * len(numbers)):
            offsets = offsets_from(low, numbers)
            occurs = np.bincount(offsets) > 0
            distinct = np.flatnonzero(occurs).astype(numbers.dtype) + low
            if len(distinct) == span:
                return offsets.copy() if offsets is numbers else offsets, distinct
            return (np.cumsum(occurs) - 1)[offsets], distinct
    distinct, codes = np.unique(numbers, return_inverse=True)
    return codes, distinct


def offsets_from(low: Any, numbers: Array) -> Array:
    """`numbers - low` as int64. Wrapping makes it right for any integer type, uint64 too."""
    if not low and numbers.dtype == np.int64:
        return numbers
    offsets: Array = np.subtract(numbers, low, dtype=np.int64, casting="unsafe")
    return offsets


def inverse_of(order: Array) -> Array:
    """Each item's place, given the items in their order."""
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order))
    return places
