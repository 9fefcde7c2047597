"""Tables of integer columns within each block of rows."""

from collections import Counter

import numpy as np
import pytest

from fourfold._kernels.blocks import sum_in_each_block


@pytest.mark.parametrize(("blocks", "block_size"), [(1, 5), (7, 100), (5, 30_000), (2, 70_000)])
@pytest.mark.parametrize("width", [2, 4])
@pytest.mark.parametrize(
    "values",
    [
        np.array([0, 1, 255], np.uint8),
        np.array([-100, -99, -98]),
        np.array([-128, 0, 127], np.int8),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
    ],
    ids=lambda values: values.dtype.name,
)
def test_each_block_has_the_totals_of_its_own_rows(blocks, block_size, width, values):
    random = np.random.default_rng(0)
    columns = list(random.choice(values, (width, blocks * block_size)))
    amounts = random.integers(1, 9, blocks * block_size)
    keys, totals = sum_in_each_block(columns, block_size, [None, amounts])

    def as_rows(arrays):
        return list(zip(*(array.tolist() for array in arrays), strict=True))

    rows = as_rows([np.arange(blocks).repeat(block_size), *columns])
    counts = Counter(rows)
    sums = Counter()
    for row, amount in zip(rows, amounts.tolist(), strict=True):
        sums[row] += amount
    assert as_rows([*keys, *totals]) == [(*row, counts[row], sums[row]) for row in sorted(counts)]
