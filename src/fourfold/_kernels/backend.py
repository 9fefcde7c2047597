"""Choose between the compiled loops and their NumPy fallbacks, which give the same results."""

import os
from importlib import import_module
from typing import Any

import numpy as np

from fourfold._kernels import Array

_UNSIGNED_TYPE_BY_SIZE = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def _load_compiled_loops() -> Any:
    """Import the compiled loops. None if they were not built, or if FOURFOLD_KERNELS is numpy."""
    if os.environ.get("FOURFOLD_KERNELS") == "numpy":
        return None
    try:
        return import_module("fourfold._kernels._loops")
    except ImportError:  # installed without a compiler
        return None


loops: Any = _load_compiled_loops()
"""The module of compiled loops, or None when the NumPy fallbacks are in use."""


def name() -> str:
    """The name of the kernels in use, "compiled" or "NumPy", for `fourfold --version`."""
    return "NumPy" if loops is None else "compiled"


def is_contiguous(array: Array) -> bool:
    """Whether an array is contiguous and aligned in memory, as the compiled loops require."""
    return array.flags.c_contiguous and array.flags.aligned


def as_words(array: Array) -> Array:
    """View an array as unsigned integers, so that one loop serves every type of the same size."""
    return array.view(_UNSIGNED_TYPE_BY_SIZE[array.itemsize])
