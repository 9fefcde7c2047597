"""Turn a column of values into small integer codes and the distinct values they stand for."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import as_words, is_contiguous
from fourfold._kernels.threads import parallel_map_row_ranges

_BLOCK = 1 << 16
_FEW = 300  # up to this many items, calling the compiled loop costs more than it saves
_SLOTS_IN_CACHE = 1 << 20  # the size of a hash table that stays in the processor's cache
_WIDEST_LOOKUP = 1 << 24  # integers within this range can be encoded without sorting
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


def encode_objects(items: Sequence[Any] | Array) -> tuple[Array, list[Any]]:
    """Encode hashable objects in order of first appearance. Returns the codes and the values.

    Values that compare equal, such as 1 and True, share a code.
    """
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
            plain_list = values if type(values) is list else list(values)
            backend.loops.encode_objects(plain_list, code_of, out)
        else:
            out[:] = np.fromiter(map(code_of.__getitem__, values), np.int32, len(out))
    return codes, list(code_of)


def _encode_text_array(texts: Array) -> tuple[Array, list[Any]]:
    """Encode a NumPy array of fixed-width text. Returns the codes and the distinct texts.

    Only the rows that are not known to repeat an earlier row become Python strings.
    """
    equal_row = np.empty(len(texts), np.int64)
    row_bytes = np.ascontiguousarray(texts).view(np.uint8).reshape(len(texts), texts.itemsize)
    backend.loops.find_twins(row_bytes, equal_row)
    del row_bytes  # it may be a copy
    (first_rows,) = (equal_row == np.arange(len(texts))).nonzero()
    first_codes, values = encode_objects(texts[first_rows].tolist())
    codes = np.empty(len(texts), np.int32)
    codes[first_rows] = first_codes
    return codes[equal_row], values


def encode_hashes(hashes: Array) -> tuple[Array, Array]:
    """Encode 64-bit hashes in order of first appearance. Returns the codes and their first rows."""
    if backend.loops is not None and is_contiguous(hashes):
        codes = np.empty(len(hashes), np.int64)
        first_rows = np.empty(len(hashes), np.int64)
        enough_slots = 2 << (3 * len(hashes) // 4 + 1).bit_length()
        table_sizes = [enough_slots]
        if enough_slots > 4 * _SLOTS_IN_CACHE:
            table_sizes.insert(0, _SLOTS_IN_CACHE)  # quicker, if the distinct hashes fit in it
        for size in table_sizes:
            slots = np.zeros((size, 2), np.uint64)
            distinct_count = backend.loops.encode_hashes(hashes, slots, codes, first_rows)
            if distinct_count >= 0:
                return codes, first_rows[:distinct_count]
    _, first_row_by_rank, ranks = np.unique(hashes, return_index=True, return_inverse=True)
    code_by_rank, first_rows = encode_numbers(first_row_by_rank)
    return code_by_rank[ranks], first_rows


def hash_rows(columns: Iterable[Array], row_count: int) -> Array:
    """A 64-bit hash of each row of some numeric columns, which depends on the columns' order."""
    hashes = np.zeros(row_count, np.uint64)
    for column in columns:
        hashes ^= (column.astype(np.float64) + 0).view(np.uint64)  # adding 0 clears -0.0
        hashes = (hashes ^ hashes >> np.uint64(32)) * _ODD_MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
    return hashes


class TwoValues(NamedTuple):
    """The two values of a binary column, which are equal if it is constant."""

    low: Any
    high: Any
    is_high: Array
    """A mask of the rows that hold the higher value."""


def two_values(codes: Array) -> TwoValues | None:
    """The two values of an integer array and a mask of the higher, or None if it has more."""
    sample = systematic_sample(codes)
    low, high = sample.min(), sample.max()
    if low == high:
        low, high = codes.min(), codes.max()
    if backend.loops is None or not is_contiguous(codes):
        is_high = codes == high
        other_rows = np.count_nonzero(codes != low)
        if low != high:
            other_rows -= np.count_nonzero(is_high)
        return None if other_rows else TwoValues(low, high, is_high)
    words = as_words(codes)
    low_word, high_word = int(low) % 2**64, int(high) % 2**64
    marks = np.empty(len(codes), np.uint8)
    has_no_other = parallel_map_row_ranges(
        lambda rows: backend.loops.mark_one_of_two(words[rows], high_word, low_word, marks[rows]),
        len(codes),
    )
    return TwoValues(low, high, marks.view(bool)) if all(has_no_other) else None


def systematic_sample(values: Array) -> Array:
    """About 2,048 evenly spaced values. The step is odd, so that alternating values both show."""
    step = (len(values) // 2048) | 1
    return values[::step]


def encode_numbers(numbers: Array) -> tuple[Array, Array]:
    """Encode numbers by rank. Returns each one's code, and the distinct numbers in order."""
    if numbers.dtype.kind in "iu" and len(numbers):
        low, high = numbers.min(), numbers.max()
        span = int(high) - int(low) + 1
        if span <= min(_WIDEST_LOOKUP, 8 * len(numbers)):
            offsets = offsets_from(low, numbers)
            occurs = np.bincount(offsets) > 0
            distinct = np.flatnonzero(occurs).astype(numbers.dtype) + low
            if len(distinct) == span:
                codes = offsets.copy() if offsets is numbers else offsets
                return codes, distinct
            return (np.cumsum(occurs) - 1)[offsets], distinct
    distinct, codes = np.unique(numbers, return_inverse=True)
    return codes, distinct


def offsets_from(low: Any, numbers: Array) -> Array:
    """`numbers - low` as int64. Wrap-around makes it right for any integer type, uint64 too."""
    if not low and numbers.dtype == np.int64:
        return numbers
    offsets: Array = np.subtract(numbers, low, dtype=np.int64, casting="unsafe")
    return offsets


def inverse_of(order: Array) -> Array:
    """The inverse of a permutation: for each item, its position in `order`."""
    positions = np.empty(len(order), np.intp)
    positions[order] = np.arange(len(order))
    return positions
