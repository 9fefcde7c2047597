"""Sums by group and cumulative sums: exact for integers, and with little rounding for floats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.backend import is_contiguous


@dataclass(frozen=True)
class Squared:
    """The squares of `values / unit`, computed only for the rows that are indexed."""

    values: Array
    unit: float
    dtype = np.dtype(np.float64)

    def __getitem__(self, rows: Array | slice) -> Array:
        scaled: Array = self.values[rows] / self.unit
        return np.square(scaled, out=scaled)


Summands: TypeAlias = Sequence[Array | Squared | None]
"""Columns to add up within groups. None stands for a column of ones, so it counts rows."""


def run_starts(ordered: Array) -> Array:
    """The positions at which each run of equal values begins in a sorted array."""
    starts_run = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts_run[1:])
    return np.flatnonzero(starts_run)


def sum_runs(starts: Array, length: int, summands: Summands) -> list[Array]:
    """Each summand's total over the runs that begin at `starts`, among `length` rows in all."""
    return [
        np.diff(starts, append=length) if summand is None else np.add.reduceat(summand[:], starts)
        for summand in summands
    ]


def sum_by(codes: Array, values: Array, size: int) -> Array:
    """Sum the rows of `values` by their code, giving a total for each code from 0 to `size` - 1."""
    totals = np.zeros((size, *values.shape[1:]), values.dtype)
    if values.ndim == 1:
        np.add.at(totals, codes, values)
    elif len(codes):
        order = np.argsort(codes, kind="stable")
        starts = run_starts(codes[order])
        totals[codes[order[starts]]] = np.add.reduceat(values[order], starts)
    return totals


def rows_by_code(codes: Array, size: int) -> list[Array]:
    """For each code from 0 to `size` - 1, the numbers of the rows that have it, ascending."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.bincount(codes, minlength=size).cumsum()[:-1])


def running_sum(values: Array) -> Array:
    """The cumulative sums of non-negative values along the first axis, starting with a 0."""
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
    """Each class's one-versus-rest tp, fp, fn and tn, from the cells of a confusion matrix.

    A cell has a row in `true`, a column in `pred`, and a count or weight in `amounts`, which may
    have further axes. `classes` is the number of classes.
    """
    are_integers = amounts.ndim == 1 and true.dtype == pred.dtype == amounts.dtype == np.int64
    if (
        backend.loops is not None
        and are_integers
        and is_contiguous(true)
        and is_contiguous(pred)
        and is_contiguous(amounts)
    ):
        out = np.zeros((4, classes), np.int64)
        backend.loops.against_rest(true, pred, amounts, out)
        return out[0], out[1], out[2], out[3]
    # The diagonal cells are summed under codes of their own, from `classes` up, so that tp, fp and
    # fn are never the difference of two large numbers.
    diagonal_offset = (true == pred) * classes
    by_true_class = sum_by(true + diagonal_offset, amounts, 2 * classes)
    fn = by_true_class[:classes]
    tp = by_true_class[classes:]
    fp = sum_by(pred + diagonal_offset, amounts, 2 * classes)[:classes]
    total = amounts.sum(axis=0)
    tn = total - tp - fp - fn
    if amounts.dtype.kind == "f":
        # That difference loses its digits for the one or two classes that fill the matrix.
        is_imprecise = (tn < total / 16).reshape(classes, -1).any(axis=1)
        for row in np.flatnonzero(is_imprecise):
            tn[row] = amounts[(true != row) & (pred != row)].sum(0)
    return tp, fp, fn, tn


def earlier_occurrences(keys: Array) -> Array:
    """For each entry of `keys`, how many earlier entries are equal to it."""
    if len(run_starts(np.sort(keys))) == len(keys):
        return np.zeros(len(keys), np.int64)
    order = np.argsort(keys, kind="stable")
    sorted_keys = keys[order]
    occurrences = np.empty(len(keys), np.int64)
    occurrences[order] = np.arange(len(keys)) - sorted_keys.searchsorted(sorted_keys)
    return occurrences
