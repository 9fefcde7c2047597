"""The delete-a-group jackknife, over the same units that a bootstrap would draw.

Kott (2001), "The delete-a-group jackknife", Journal of Official Statistics.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.bootstrap import MOST_CASES, Key, in_batches
from fourfold._kernels import Array

RANDOM_GROUPS = 100
"""Independent cases are dealt at random into this many groups."""


def without_each_group(
    units: ResamplingUnits,
    statistics: Callable[[Array], Mapping[Key, Array]],
    width: int,
    seed: int,
) -> dict[Key, Array]:
    """Each statistic's values with one group after another left out, along the last axis.

    `statistics` is a function of resamples of the units, as for a bootstrap. `width` is how many
    numbers its work on one takes. The groups that stay are scaled up, which a total needs.
    """
    left_out = _share_in_each_group(units, seed)
    group_count = left_out.shape[1]
    scale = group_count / max(group_count - 1, 1)

    def leave_out(batch: range) -> Mapping[Key, Array]:
        """The statistics without each of a batch of the groups."""
        return statistics(scale * (1 - left_out[:, batch]))

    return in_batches(leave_out, group_count, max(width, len(left_out)))


def contributions_of_groups(value: float | Array, without_each: Array) -> Array:
    """What each group adds to a statistic's sampling error. The squares sum to its variance."""
    group_count = without_each.shape[-1]
    return np.asarray((value - without_each) * math.sqrt((group_count - 1) / group_count))


def _share_in_each_group(units: ResamplingUnits, seed: int) -> Array:
    """The share of each unit's cases (a row) that lies in each group (a column)."""
    if units.group_count:
        return np.eye(len(units.sizes))
    cases = np.rint(units.sizes).clip(1, MOST_CASES).astype(np.int64)
    equal_chances = np.full(RANDOM_GROUPS, 1 / RANDOM_GROUPS)
    dealt = np.random.default_rng(seed).multinomial(cases, equal_chances)
    is_occupied = dealt.any(0)
    return np.asarray(dealt[:, is_occupied] / cases[:, None])
