"""Case counts and weights, for input rows and for the table cells that they are summed into."""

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
    """The number of cases in each row and, if they are weighted, their total weight and norm.

    A row is a row of the input, or a cell of a table into which input rows were aggregated.
    """

    COLUMNS: ClassVar = ("cases", "weight", "norm")

    size: int
    """The number of rows."""
    cases: Array | None = None
    """The number of cases in each row, or None when each row is one case."""
    weight: Array | None = None
    """The sum of the cases' weights in each row, or None when they are unweighted."""
    norm: Array | None = None
    """The root of each row's sum of squared weights, which unlike that sum stays in range."""

    @classmethod
    def of_rows(cls, size: int, count: Array | None, weight: Array | None) -> Self:
        """The weights of `size` input rows, each standing for `count` cases of weight `weight`."""
        cases = None if count is None else as_counts(count)
        if weight is None:
            return cls(size, cases)
        case_weight = weight.astype(np.float64, copy=False)
        if cases is None:
            return cls(size, None, as_amounts(case_weight), case_weight)
        with np.errstate(over="ignore"):
            return cls(size, cases, as_amounts(case_weight * cases), case_weight * np.sqrt(cases))

    @classmethod
    def from_totals(cls, amounts: Array) -> Self:
        """The weights of table cells of which only the totals are known, as in a typed matrix."""
        if amounts.dtype.kind == "f":
            amounts = as_amounts(amounts)
        if amounts.dtype.kind != "f":
            return cls(len(amounts), as_counts(amounts))
        # Fractions do not tell how many cases they came from; take each unit as one case.
        cases = np.minimum(np.ceil(amounts), 2**40).astype(np.int64)
        return cls(len(amounts), cases, amounts, amounts**0.5)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Concatenate several sets of weights. Beside weighted cases, unweighted ones weigh 1."""
        size = sum(part.size for part in parts)
        cases = None
        if any(part.cases is not None for part in parts):
            cases = np.concatenate([part.counts for part in parts])
        if not any(part.weighted for part in parts):
            return cls(size, cases)
        weight = np.concatenate([part.amounts for part in parts])
        return cls(size, cases, weight, np.concatenate([part.root_sum_squares for part in parts]))

    @property
    def weighted(self) -> bool:
        """Whether the cases have sample weights, and not only counts."""
        return self.weight is not None

    @property
    def are_all_ones(self) -> bool:
        """Whether each row is one case of weight 1."""
        return self.cases is None and self.weight is None

    @property
    def counts(self) -> Array:
        """The number of cases in each row."""
        return np.ones(self.size, np.int64) if self.cases is None else self.cases

    @property
    def amounts(self) -> Array:
        """What each row adds to a table: its total weight, or if unweighted its number of cases."""
        return self.counts if self.weight is None else self.weight

    @property
    def root_sum_squares(self) -> Array:
        """The square root of each row's sum of squared weights."""
        return np.sqrt(self.counts) if self.norm is None else self.norm

    @property
    def effective_counts(self) -> Array:
        """Each row's effective sample size, (Σw)² / Σw² (Kish 1965, Survey Sampling)."""
        return np.square(self.amounts / self.root_sum_squares) if self.weighted else self.counts

    @property
    def total_cases(self) -> int:
        """The number of cases in all rows together."""
        return self.size if self.cases is None else int(np.add.reduce(self.cases))

    @property
    def total(self) -> int | float:
        """The total weight of all rows, or if unweighted their number of cases."""
        return self.total_cases if self.weight is None else self.weight.sum().item()

    @property
    def effective_size(self) -> float:
        """The effective sample size of all rows, (Σw)² / Σw² (Kish 1965, Survey Sampling)."""
        if self.norm is None or not self.size:
            return self.total_cases
        return float(self.total / joint_norm(self.norm)) ** 2

    @property
    def are_unequal(self) -> bool:
        """Whether the cases' weights differ by more than rounding error."""
        return self.effective_size < self.total_cases * (1 - 1e-9)

    @property
    def safe_scale(self) -> float:
        """A power of two near the total weight. Weights divided by it can be squared safely."""
        return power_of_two_near(self.total) if self.weighted else 1

    def is_equivalent_to(self, other: Self) -> bool:
        """Whether two sets of weights have equal amounts and, up to rounding, effective sizes."""
        return np.array_equal(self.amounts, other.amounts) and np.allclose(
            self.root_sum_squares, other.root_sum_squares, rtol=1e-9, atol=0
        )

    def take(self, rows: Array | slice) -> Self:
        """The weights of the rows selected by positions, a mask or a slice."""
        if isinstance(rows, slice):
            size = len(range(self.size)[rows])
        elif rows.dtype == bool:
            size = int(np.count_nonzero(rows))
        else:
            size = len(rows)
        return self.map_arrays(lambda column: column[rows], size)

    def map_arrays(self, change: Callable[[Array], Array], size: int) -> Self:
        """Apply one selection of rows, `change`, to every array. `size` is the resulting length."""
        if self.weight is not None and self.norm is self.weight and self.cases is None:
            # A single case's norm is its weight, so the two keep sharing one array.
            weight = change(self.weight)
            return type(self)(size, None, weight, weight)
        return type(self)(size, **{name: change(column) for name, column in self.columns().items()})

    def scaled(self, factor: Array | float) -> Self:
        """The weights multiplied by a factor, with the numbers of cases unchanged."""
        return replace(self, weight=self.amounts * factor, norm=self.root_sum_squares * factor)

    def repeated(self, times: int) -> Self:
        """The weights that result if every case occurs `times` times."""
        if self.weight is None:
            return replace(self, cases=self.counts * times)
        return type(self)(
            self.size, self.counts * times, self.weight * times, self.root_sum_squares * times**0.5
        )

    def with_fewer_cases(self, divisors: Array) -> Self:
        """The weights with each row's number of cases divided by its divisor, down to one.

        A row keeps its total weight, so its cases become heavier.
        """
        cases = np.maximum(np.rint(self.counts / divisors), 1).astype(np.int64)
        norms = self.root_sum_squares * np.sqrt(self.counts / cases)
        return type(self)(self.size, cases, self.amounts, norms)

    def columns(self) -> dict[str, Array]:
        """The arrays `cases`, `weight` and `norm` by name, leaving out any that is None."""
        arrays = {name: getattr(self, name) for name in self.COLUMNS}
        return {name: array for name, array in arrays.items() if array is not None}

    def summed(self) -> Self:
        """The weights of all rows aggregated into a single row."""
        cases = np.array([self.total_cases])
        if self.norm is None:
            return type(self)(1, cases)
        return type(self)(1, cases, np.array([self.total]), np.array([joint_norm(self.norm)]))

    def by_code(self, codes: Array) -> tuple[Array, Self]:
        """Aggregate rows with equal codes. Returns the codes, ascending, and their weights."""
        constant = np.zeros(self.size, np.uint8)  # the kernel groups by a pair of codes
        (distinct, _), weights = self.aggregate(partial(sum_pairs, codes, constant))
        return distinct, weights

    def aggregate(self, add: Callable[[Summands], tuple[Keys, list[Array]]]) -> tuple[Keys, Self]:
        """Aggregate the rows into groups. Returns the groups' keys and their weights.

        `add` is a kernel that takes columns, and returns the keys and each column's sums by group.
        """
        if self.weight is None or self.norm is None:
            keys, (cases,) = add([self.cases])
            return keys, type(self)(len(cases), cases)
        unit = power_of_two_near(self.norm.max(initial=0))
        keys, (cases, weight, squares) = add([self.cases, self.weight, Squared(self.norm, unit)])
        # Squares far below the largest underflow. Such a group gets the smallest norm that it could
        # have, which is that of equal weights.
        least_norm = np.where(squares < 1e-290, weight / np.sqrt(cases), 0)
        norm = np.maximum(np.sqrt(squares) * unit, least_norm)
        return keys, type(self)(len(cases), cases, weight, norm)


def power_of_two_near(number: float) -> float:
    """The largest power of two up to a positive number. Scaling by it causes no rounding."""
    return math.ldexp(0.5, math.frexp(number)[1])


def joint_norm(norms: Array) -> float:
    """The square root of the sum of squares of `norms`, computed without overflow."""
    unit = power_of_two_near(norms.max(initial=0))
    return math.sqrt(np.square(norms / unit).sum()) * unit


def as_counts(counts: Array) -> Array:
    """Convert counts to int64, refusing them if their total is too large."""
    check_total(float(counts.sum(dtype=np.float64)), whole=True)
    return counts.astype(np.int64, copy=False)


def as_amounts(weights: Array) -> Array:
    """Convert weights to int64 if they are whole, so that their sums are exact, else to float64."""
    with np.errstate(over="ignore"):
        total = float(weights.sum(dtype=np.float64))
    check_total(total, whole=False)
    first_weights = weights[:64]  # fractional weights usually show at once
    if total < 2.0**53 and (first_weights % 1 == 0).all() and (np.floor(weights) == weights).all():
        return weights.astype(np.int64)
    return weights.astype(np.float64, copy=False)


def check_total(total: float, *, whole: bool) -> None:
    """Refuse a total of weights, or with `whole` of counts, that would overflow in a table."""
    if whole and total >= _LARGEST_COUNT:
        raise InputError(
            f"The counts add up to {total:.3g}, and a table holds up to {_LARGEST_COUNT:.3g}. "
            "Divide them by a common factor."
        )
    if total > 1e307:
        raise InputError("The weights are too large to add up. Divide them by a common factor.")
