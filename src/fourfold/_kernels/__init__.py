"""Label encoding, pair counting and score sorting: arrays in, arrays out."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
