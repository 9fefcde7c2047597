"""What the intervals of folds and of runs share: the spread of their values."""

import math

import numpy as np

from fourfold._kernels import Array

_ROUNDING_ERROR = 1e-14


def spread(values: Array) -> float:
    """The standard deviation of the values of folds or runs, without NaNs.

    It needs two, all finite. Equal values may differ in their last digits, which counts as 0.
    """
    defined = values[~np.isnan(values)]
    if len(defined) < 2 or not np.isfinite(defined).all():
        return math.nan
    deviation = float(defined.std(ddof=1))
    return 0.0 if deviation <= _ROUNDING_ERROR * max(np.abs(defined).max(), 1) else deviation
