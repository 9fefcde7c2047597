"""Sums over groups and running sums, exact for integers and careful with floats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import is_plain


@dataclass(frozen=True)
class Squared:
    """A column's squares in some unit, worked out only for the part that is asked for."""

    values: Array
    unit: float
    dtype = np.dtype(np.float64)

    def __getitem__(self, rows: Array | slice) -> Array:
        scaled: Array = self.values[rows] / self.unit
        return np.square(scaled, out=scaled)


Summands: TypeAlias = Sequence[Array | Squared | None]
"""Columns to add up within groups. None stands for a column of ones, so it counts rows."""


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return np.flatnonzero(begins)


def sum_runs(starts: Array, length: int, summands: Summands) -> list[Array]:
    """Each summand's total over the runs that begin at `starts`."""
    return [
        np.diff(starts, append=length) if summand is None else np.add.reduceat(summand[:], starts)
        for summand in summands
    ]


def sum_by(codes: Array, values: Array, size: int) -> Array:
    """Totals of `values` along its first axis, one for each code below `size`."""
    totals = np.zeros((size, *values.shape[1:]), values.dtype)
    if values.ndim == 1:
        np.add.at(totals, codes, values)
    elif len(codes):
        order = np.argsort(codes, kind="stable")
        starts = run_starts(codes[order])
        totals[codes[order[starts]]] = np.add.reduceat(values[order], starts)
    return totals


def rows_by_code(codes: Array, size: int) -> list[Array]:
    """For each code below `size`, the rows that have it, ascending."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.bincount(codes, minlength=size).cumsum()[:-1])


def running_sum(values: Array) -> Array:
    """Sums of the first 0, 1, 2, ... non-negative values, along the first axis."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]), values.dtype)
    if values.dtype.kind != "f" or values.ndim > 1:
        np.cumsum(values, axis=0, out=sums[1:])
        return sums
    # A plain running sum drifts by up to one rounding a row. Whole multiples of this quantum add
    # with none, and what is left over is too small for its drift to matter.
    quantum = 2 * math.ulp(float(values.sum()))
    coarse = np.floor(values / quantum) * quantum
    np.cumsum(coarse, out=sums[1:])
    sums[1:] += np.cumsum(values - coarse)
    return sums


def against_rest(true: Array, pred: Array, amounts: Array, classes: int) -> tuple[Array, ...]:
    """Each class's tp, fp, fn and tn, from a matrix's cells."""
    is_whole = amounts.ndim == 1 and true.dtype == pred.dtype == amounts.dtype == np.int64
    if (
        backend.loops is not None
        and is_whole
        and is_plain(true)
        and is_plain(pred)
        and is_plain(amounts)
    ):
        out = np.zeros((4, classes), np.int64)
        backend.loops.against_rest(true, pred, amounts, out)
        return out[0], out[1], out[2], out[3]
    # Right cells are summed in a second half, so no count is a difference of two large ones.
    half = (true == pred) * classes
    by_row = sum_by(true + half, amounts, 2 * classes)
    fn, tp = by_row[:classes], by_row[classes:]
    fp = sum_by(pred + half, amounts, 2 * classes)[:classes]
    total = amounts.sum(axis=0)
    tn = total - tp - fp - fn
    if amounts.dtype.kind == "f":
        # That difference loses its digits for the one or two classes that fill the matrix.
        for row in np.flatnonzero((tn < total / 16).reshape(classes, -1).any(axis=1)):
            tn[row] = amounts[(true != row) & (pred != row)].sum(0)
    return tp, fp, fn, tn
