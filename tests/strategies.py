"""Random problems, and the glue that puts one problem to both fourfold and the oracle."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from math import inf, nan

import numpy as np
import pytest
from hypothesis import strategies as st

import fourfold as ff
from fourfold._tables.table import wrap_storage


def close_to(expected, *, floor=1e-13):
    """What equals the oracle's number or nested list, with NaN for its None."""
    return pytest.approx(_floats(expected), rel=1e-12, abs=floor, nan_ok=True)


def _floats(value):
    if isinstance(value, list | tuple):
        return np.array([_floats(item) for item in value])
    return nan if value is None else float(value)


def four(counts):
    return counts.tp, counts.fp, counts.fn, counts.tn


@dataclass(frozen=True)
class Problem:
    truth: list
    output: list | np.ndarray
    """Predicted classes, or scores."""
    weights: list[Fraction] | None = None
    counts: list[int] | None = None
    labels: list | None = None
    lower_is_positive: bool = False

    @property
    def cases(self):
        """The rows as the oracle takes them."""
        ones = [1] * len(self.truth)
        output = self.output.tolist() if isinstance(self.output, np.ndarray) else self.output
        output = [int(given) if isinstance(given, bool) else given for given in output]
        rows = zip(self.truth, output, self.weights or ones, self.counts or ones, strict=True)
        return [(true, given, weight * count) for true, given, weight, count in rows]

    @property
    def amounts(self):
        weights = self.weights and [float(weight) for weight in self.weights]
        return {"sample_weight": weights, "count": self.counts}

    def matrix(self):
        return ff.ConfusionMatrix.from_predictions(
            self.truth, self.output, labels=self.labels, **self.amounts
        )

    def sweep(self):
        return ff.Sweep.from_scores(
            self.truth, self.output, lower_is_positive=self.lower_is_positive, **self.amounts
        )

    def scaled(self, factor):
        weights = self.weights or [1] * len(self.truth)
        return replace(self, weights=[weight * Fraction(factor) for weight in weights])

    def batches(self, size):
        """Consecutive parts, leaving out those in which no row counts."""
        cuts = [*range(0, len(self.truth), size), None]
        parts = [self._rows(slice(start, stop)) for start, stop in pairwise(cuts)]
        return [part for part in parts if any(weight for _, _, weight in part.cases)]

    def _rows(self, rows):
        return replace(
            self,
            truth=self.truth[rows],
            output=self.output[rows],
            weights=self.weights and self.weights[rows],
            counts=self.counts and self.counts[rows],
        )


SCALES = st.sampled_from([1e-200, 1e-30, 1e-9, 3, 1e15, 1e30, 1e200])
CLASS_SETS = st.sampled_from(
    [
        [0, 1],
        [0, 1, 2],
        [2, 3, 5, 40],
        [-7, 0, 1023, 1024, 2**40],
        ["cat", "dog"],
        ["ant", "Bee", "ça", "10", "9"],
    ]
)


def _column(draw, values, size):
    return draw(st.lists(values, min_size=size, max_size=size))


def _amounts(draw, size, zeros):
    """Weights (whole or in tenths) and counts, or neither. At least one row counts."""
    kind = draw(st.sampled_from(["plain", "whole", "tenths", "counts", "both"]))
    counting_row = draw(st.integers(0, size - 1))

    def column(highest):
        values = _column(draw, st.integers(0 if zeros else 1, highest), size)
        values[counting_row] = values[counting_row] or 1
        return values

    amounts = {}
    if kind == "whole":
        amounts["weights"] = [Fraction(weight) for weight in column(4)]
    if kind in ("tenths", "both"):
        amounts["weights"] = [Fraction(weight, 10) for weight in column(12)]
    if kind in ("counts", "both"):
        amounts["counts"] = column(4)
    return amounts


@st.composite
def predictions(draw, *, invalid=True, zeros=True):
    """Predicted classes. With declared labels, some may occur nowhere and some be invalid."""
    classes = draw(CLASS_SETS)
    size = draw(st.integers(1, 14))
    labels = draw(st.none() | st.permutations(classes))
    answers = classes
    if labels and invalid and draw(st.booleans()):
        answers = [*classes, *(["?", "n/a"] if isinstance(classes[0], str) else [-99, 99])]
    truth = _column(draw, st.sampled_from(classes), size)
    output = _column(draw, st.sampled_from(answers), size)
    return Problem(truth, output, labels=labels, **_amounts(draw, size, zeros))


HUNDREDTHS = st.integers(0, 100).map(lambda number: number / 100)
_EXTREMES = st.sampled_from([-inf, inf, -0.0, 0.0, 1.0])
ORDINARY_SCORES = [("float64", HUNDREDTHS), ("int64", st.integers(-5, 5))]
ALL_SCORES = [
    *ORDINARY_SCORES,
    ("float32", HUNDREDTHS),
    ("float16", HUNDREDTHS),
    ("float64", _EXTREMES | HUNDREDTHS),
    ("float64", st.floats(allow_nan=False)),
    ("float32", st.floats(allow_nan=False, width=32)),
    ("float16", st.floats(allow_nan=False, width=16)),
    ("float64", st.integers(0, 5).map(lambda steps: 1 + steps * 2.0**-52)),
    ("float32", st.integers(0, 5).map(lambda steps: 1 + steps * 2.0**-23)),
    ("uint8", st.integers(0, 255)),
    ("int8", st.integers(-128, 127)),
    ("int64", st.integers(-(2**63), 2**63 - 1)),
    ("int64", st.integers(2**60, 2**60 + 5)),
    ("uint64", st.integers(2**64 - 5, 2**64 - 1)),
    ("bool", st.booleans()),
]


@st.composite
def scored(draw, *, kinds=tuple(ALL_SCORES), zeros=True):
    """Scores of a 0/1 problem, drawn from a small pool so that ties are common."""
    dtype, values = draw(st.sampled_from(kinds))
    size = draw(st.integers(1, 12))
    pool = _column(draw, values, draw(st.integers(1, 8)))
    scores = np.array(_column(draw, st.sampled_from(pool), size), dtype)
    truth = _column(draw, st.integers(0, 1), size)
    lower_is_positive = draw(st.booleans())
    return Problem(
        truth, scores, lower_is_positive=lower_is_positive, **_amounts(draw, size, zeros)
    )


def binned(sweep):
    """A sweep as a file of too many distinct scores would give it."""
    return wrap_storage(ff.Sweep, sweep._storage.binned())
