"""Which kernels are in use: the compiled loops, or their NumPy twins."""

import os
from importlib import import_module
from typing import Any

import numpy as np

from fourfold._kernels import Array

_WORDS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def _load() -> Any:
    if os.environ.get("FOURFOLD_KERNELS") == "numpy":
        return None
    try:
        return import_module("fourfold._kernels._loops")
    except ImportError:  # installed without a compiler
        return None


loops: Any = _load()


def name() -> str:
    """What `fourfold --version` calls them."""
    return "NumPy" if loops is None else "compiled"


def is_plain(array: Array) -> bool:
    """Whether a loop can walk straight through it."""
    return array.flags.c_contiguous and array.flags.aligned


def as_words(array: Array) -> Array:
    """The same bits as unsigned integers, so that one loop serves every type of a size."""
    return array.view(_WORDS[array.itemsize])
