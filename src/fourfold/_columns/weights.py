"""How much rows count, and what remains of that when rows are aggregated into cells."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self, TypeVar

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs
from fourfold._kernels.sums import Squared, Summands
from fourfold._support.records import record
from fourfold.errors import InputError

Keys = TypeVar("Keys")

_LARGEST_COUNT = 2.0**62


@record()
class Weights:
    """For each row or cell: its number of cases and, if they are weighted, their weights."""

    COLUMNS: ClassVar = ("cases", "weight", "norm")

    size: int
    cases: Array | None = None
    """None when each is one case."""
    weight: Array | None = None
    norm: Array | None = None
    """The root of the sum of squared weights. Unlike that sum, it cannot overflow or vanish."""

    @classmethod
    def of_rows(cls, size: int, count: Array | None, weight: Array | None) -> Self:
        """The weights of rows that each stand for `count` cases of the given weight."""
        cases = None if count is None else as_counts(count)
        if weight is None:
            return cls(size, cases)
        each = weight.astype(np.float64, copy=False)
        if cases is None:
            return cls(size, None, as_amounts(each), each)
        with np.errstate(over="ignore"):
            return cls(size, cases, as_amounts(each * cases), each * np.sqrt(cases))

    @classmethod
    def of_amounts(cls, amounts: Array) -> Self:
        """The weights of cells of which only the amounts are known."""
        if amounts.dtype.kind == "f":
            amounts = as_amounts(amounts)
        if amounts.dtype.kind != "f":
            return cls(len(amounts), as_counts(amounts))
        # Fractions do not tell how many cases they came from; take each unit as one case.
        cases = np.minimum(np.ceil(amounts), 2**40).astype(np.int64)
        return cls(len(amounts), cases, amounts, amounts**0.5)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """One after the other. Beside weighted cases, unweighted ones weigh 1."""
        size = sum(part.size for part in parts)
        cases = None
        if any(part.cases is not None for part in parts):
            cases = np.concatenate([part.counts for part in parts])
        if not any(part.weighted for part in parts):
            return cls(size, cases)
        weight = np.concatenate([part.amounts for part in parts])
        return cls(size, cases, weight, np.concatenate([part.norms for part in parts]))

    @property
    def weighted(self) -> bool:
        """Whether importance weights were given."""
        return self.weight is not None

    @property
    def plain(self) -> bool:
        """Whether each row is one case of weight 1."""
        return self.cases is None and self.weight is None

    @property
    def counts(self) -> Array:
        """The number of cases in each."""
        return np.ones(self.size, np.int64) if self.cases is None else self.cases

    @property
    def amounts(self) -> Array:
        """What each adds to a table."""
        return self.counts if self.weight is None else self.weight

    @property
    def norms(self) -> Array:
        """The root of each one's sum of squared weights."""
        return np.sqrt(self.counts) if self.norm is None else self.norm

    @property
    def effective_counts(self) -> Array:
        """How many cases of equal weight each is worth."""
        return np.square(self.amounts / self.norms) if self.weighted else self.counts

    @property
    def total_cases(self) -> int:
        """The number of cases in all."""
        return self.size if self.cases is None else int(np.add.reduce(self.cases))

    @property
    def total(self) -> int | float:
        """The sum of the amounts."""
        return self.total_cases if self.weight is None else self.weight.sum().item()

    @property
    def effective_size(self) -> float:
        """How many cases of equal weight would tell as much (Kish)."""
        if self.norm is None or not self.size:
            return self.total_cases
        return float(self.total / joint_norm(self.norm)) ** 2

    @property
    def unit(self) -> float:
        """Weights of any scale can be squared in this."""
        return power_of_two_near(self.total) if self.weighted else 1

    def tell_as_much_as(self, other: Self) -> bool:
        """Whether each has the same amount and, but for rounding, the same effective size."""
        return np.array_equal(self.amounts, other.amounts) and np.allclose(
            self.norms, other.norms, rtol=1e-9, atol=0
        )

    def take(self, rows: Array | slice) -> Self:
        """The given rows only."""
        if isinstance(rows, slice):
            size = len(range(self.size)[rows])
        else:
            size = int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)
        return self.changed(lambda column: column[rows], size)

    def changed(self, change: Callable[[Array], Array], size: int) -> Self:
        """The weights after the same choice of rows from each of their arrays."""
        if self.weight is not None and self.norm is self.weight and self.cases is None:
            weight = change(self.weight)  # single rows are their own norms, and stay one array
            return type(self)(size, None, weight, weight)
        return type(self)(size, **{name: change(column) for name, column in self.columns().items()})

    def scaled(self, factor: Array | float) -> Self:
        """The same cases with their weights multiplied."""
        return replace(self, weight=self.amounts * factor, norm=self.norms * factor)

    def repeated(self, times: int) -> Self:
        """Each case several times over."""
        if self.weight is None:
            return replace(self, cases=self.counts * times)
        return type(self)(
            self.size, self.counts * times, self.weight * times, self.norms * times**0.5
        )

    def columns(self) -> dict[str, Array]:
        """The arrays that it has."""
        return {name: array for name in self.COLUMNS if (array := getattr(self, name)) is not None}

    def summed(self) -> Self:
        """All rows as one cell."""
        cases = np.array([self.total_cases])
        if self.norm is None:
            return type(self)(1, cases)
        return type(self)(1, cases, np.array([self.total]), np.array([joint_norm(self.norm)]))

    def by_code(self, codes: Array) -> tuple[Array, Self]:
        """The codes that occur, ascending, and the rows of each aggregated."""
        (distinct, _), weights = self.aggregate(
            partial(sum_pairs, codes, np.zeros(self.size, np.uint8))
        )
        return distinct, weights

    def aggregate(self, add: Callable[[Summands], tuple[Keys, list[Array]]]) -> tuple[Keys, Self]:
        """Aggregate rows with a kernel that adds columns within groups, and return its keys too."""
        if self.weight is None or self.norm is None:
            keys, (cases,) = add([self.cases])
            return keys, type(self)(len(cases), cases)
        unit = power_of_two_near(self.norm.max(initial=0))
        keys, (cases, weight, squares) = add([self.cases, self.weight, Squared(self.norm, unit)])
        # Squares far below the largest vanish. Equal weights give the least that a norm can be.
        norm = np.maximum(
            np.sqrt(squares) * unit, np.where(squares < 1e-290, weight / np.sqrt(cases), 0)
        )
        return keys, type(self)(len(cases), cases, weight, norm)


def power_of_two_near(number: float) -> float:
    """A unit to scale by. Dividing by a power of two changes no digit."""
    return math.ldexp(0.5, math.frexp(number)[1])


def joint_norm(norms: Array) -> float:
    """The root of the sum of squares."""
    unit = power_of_two_near(norms.max(initial=0))
    return math.sqrt(np.square(norms / unit).sum()) * unit


def as_counts(counts: Array) -> Array:
    """Whole numbers as int64."""
    check_total(float(counts.sum(dtype=np.float64)), whole=True)
    return counts.astype(np.int64, copy=False)


def as_amounts(weights: Array) -> Array:
    """Weights as int64 when they are whole, so that their sums are exact, else as float64."""
    with np.errstate(over="ignore"):
        total = float(weights.sum(dtype=np.float64))
    check_total(total, whole=False)
    head = weights[:64]  # fractional weights usually show at once
    if total < 2.0**53 and (head % 1 == 0).all() and (np.floor(weights) == weights).all():
        return weights.astype(np.int64)
    return weights.astype(np.float64, copy=False)


def check_total(total: float, *, whole: bool) -> None:
    """Refuse a total that sums in a table could not hold."""
    if whole and total >= _LARGEST_COUNT:
        raise InputError(
            f"The counts add up to {total:.3g}, and a table holds up to {_LARGEST_COUNT:.3g}. "
            "Divide them by a common factor."
        )
    if total > 1e307:
        raise InputError("The weights are too large to add up. Divide them by a common factor.")
