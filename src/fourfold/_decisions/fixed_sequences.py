"""Fixed-sequence tests of a proportion among the flagged cases, which need not be monotone.

Angelopoulos, Bates, Candès, Jordan and Lei (2021), "Learn then Test: Calibrating Predictive
Algorithms to Achieve Risk Control".
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fourfold._kernels import Array

ThresholdTest: TypeAlias = Callable[[float, int, int], bool]
"""Whether a test passes, from alpha and the threshold indexes of its successes and its failures."""


def min_sample_size(proportion: float, alpha: float) -> int:
    """How many successes without a failure show that their rate is at least `proportion`."""
    if proportion <= 0:
        return 1
    return max(math.ceil(math.log(alpha) / math.log(proportion) - 1e-9), 1)


def certify_in_sequences(
    passes: ThresholdTest, flagged: Array, proportion: float, alpha: float
) -> Array:
    """A mask of the thresholds at which fixed-sequence tests show at least some `proportion`.

    Each sequence goes from its start towards more flags, until a test fails. The starts depend only
    on the number of cases `flagged` at each threshold, and share alpha equally. When a whole
    sequence passes, its share of alpha goes to the next.
    """
    starts = flagged.searchsorted(_start_sizes(proportion, alpha, flagged[-1])).tolist()
    ends = [*starts[1:], len(flagged)]
    is_certified = np.zeros(len(flagged), bool)
    sequence_alpha = 0.0
    for start, end in zip(starts, ends, strict=False):
        sequence_alpha += alpha / len(starts)
        stop = _first_failing_index(passes, sequence_alpha, range(start, end))
        is_certified[start:stop] = True
        if stop != end:
            sequence_alpha = 0
    return is_certified


def _start_sizes(proportion: float, alpha: float, case_count: float) -> list[int]:
    """The numbers of flags at which the fixed sequences of tests start.

    They double, from the fewest flags that could show `proportion` with one sequence's share of
    alpha, for as long as there are enough cases.
    """
    sizes: list[int] = []
    while proportion < 1:
        sequence_count = len(sizes) + 1
        smallest = min_sample_size(proportion, alpha / sequence_count)
        with_one_more = [smallest * 2**step for step in range(sequence_count)]
        if with_one_more[-1] > case_count:
            break
        sizes = with_one_more
    return sizes


def _first_failing_index(passes: ThresholdTest, alpha: float, indexes: range) -> int:
    """The first of some threshold indexes whose test fails, or else the range's end.

    Successes and failures only grow. So after a test passes, a bisection can skip every index whose
    failures would still pass with just that test's successes.
    """
    index = indexes.start

    def fails_with_failures_at(later_index: int) -> bool:
        """Whether the successes at `index` are too few for the failures at a later index."""
        return not passes(alpha, index, later_index)

    while index < indexes.stop and passes(alpha, index, index):
        index = bisect_left(range(indexes.stop), True, index + 1, key=fails_with_failures_at)
    return index
