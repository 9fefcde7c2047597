"""The four counts of a binary decision."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

from fourfold._columns.numbers import read_number
from fourfold._metrics.measure import check_zero_division
from fourfold._metrics.names import find_counted
from fourfold._metrics.outcomes import CELLS, Outcomes
from fourfold.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Counts:
    """True and false positives and negatives, always given by name.

    >>> counts = Counts(tp=8, fp=3, fn=2, tn=7)
    >>> counts.metric("recall")
    0.8
    >>> counts + Counts(tp=1, fp=0, fn=0, tn=1)
    Counts(tp=9, fp=3, fn=2, tn=8)
    """

    tp: float
    fp: float
    fn: float
    tn: float

    _norms: ClassVar[Outcomes | None] = None
    """For weighted cases, each cell's root sum of squared weights. Set by `_of` alone."""

    def __post_init__(self) -> None:
        for cell in CELLS:
            count = read_number(getattr(self, cell), cell)
            if not 0 <= count < math.inf:
                raise InputError(f"{cell}= is {count}. A count is finite and not negative.")
            object.__setattr__(self, cell, count)

    def metric(self, name: str, *, zero_division: float | None = None) -> float:
        """A metric by name or alias. It is NaN if undefined, unless `zero_division` is given.

        >>> Counts(tp=0, fp=0, fn=2, tn=8).metric("precision")
        nan
        """
        check_zero_division(zero_division)
        metric = find_counted(name, "on Counts")
        return metric.value(self._outcomes, zero_division=zero_division)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Counts):
            return NotImplemented
        total = Outcomes(**{cell: getattr(self, cell) + getattr(other, cell) for cell in CELLS})
        if self._norms is None and other._norms is None:
            return self._of(total)
        ours, theirs = (vars(c._norms or c._outcomes.map(math.sqrt)) for c in (self, other))
        norms = Outcomes(**{cell: math.hypot(ours[cell], theirs[cell]) for cell in CELLS})
        return self._of(total, norms)

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    @classmethod
    def _of(cls, outcomes: Outcomes, norms: Outcomes | None = None) -> Self:
        counts = cls(**vars(outcomes))
        object.__setattr__(counts, "_norms", norms)
        return counts

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(tp=self.tp, fp=self.fp, fn=self.fn, tn=self.tn)
