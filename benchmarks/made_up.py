"""The columns that the benchmarks of speed run on."""

import numpy as np

M = 1_000_000
NAMES = np.array([f"class_{number}" for number in range(10)])


def labels(rows, classes, dtype=np.int64):
    """A truth, and predictions of which about four in five are right."""
    random = np.random.default_rng(0)
    true, guess = random.integers(0, classes, (2, rows))
    return true.astype(dtype), np.where(random.random(rows) < 0.8, true, guess).astype(dtype)


def scored(rows, prevalence=0.5):
    """A binary truth with distinct scores between 0 and 1."""
    random = np.random.default_rng(0)
    true = (random.random(rows) < prevalence).astype(np.int64)
    return true, (random.random(rows) + 0.3 * true) / 1.3
