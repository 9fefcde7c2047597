"""The columns of an evaluation, before and after they are checked against each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.column import Column, Origin
from fourfold._columns.labels import Label, Labels
from fourfold._columns.mass import Mass
from fourfold._kernels import Array


@dataclass(frozen=True)
class Gaps:
    """How many cases had a missing value, by what was done about it."""

    dropped: int = 0
    counted_wrong: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(self.dropped + other.dropped, self.counted_wrong + other.counted_wrong)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The columns of an evaluation, by their role."""

    truth: Labels
    preds: tuple[Labels, ...] = ()
    scores: tuple[Column, ...] = ()
    confidence: Column | None = None
    weight: Column | None = None
    count: Column | None = None
    cost_fp: Column | None = None
    cost_fn: Column | None = None
    by: tuple[Labels, ...] = ()
    group: Labels | None = None
    id: Labels | None = None

    def __iter__(self) -> Iterator[Column]:
        for role in _ROLES:
            held = getattr(self, role)
            if held is not None:
                yield from held if isinstance(held, tuple) else (held,)

    def changed(self, change: Callable[[Any], Any]) -> dict[str, Any]:
        """Every column after a change, by role."""
        return {
            role: tuple(map(change, held)) if isinstance(held, tuple) else change(held)
            for role in _ROLES
            if (held := getattr(self, role)) is not None
        }


_ROLES = tuple(role.name for role in fields(Columns))


@dataclass(frozen=True, kw_only=True)
class Rows(Columns):
    """Checked columns. Only `align` makes them."""

    mass: Mass
    given: int
    """How many rows there were before any was left out."""
    gaps: Gaps = Gaps()
    origin: Origin = field(default_factory=Origin)
    kept: Array | None = None
    """Which of the original rows these are, for messages; None when all."""
    left_out: Labels | None = None
    """The ids of the rows that were left out, if there are ids."""
    classes: Classes | None = None
    """The classes, where a score for each has settled them."""
    ignore: Label | None = None
    """A true label to leave out. Its rows may remain, since cells are cheaper to drop."""

    def take(self, rows: Array) -> Self:
        """The rows at some positions."""
        kept = rows if self.kept is None else self.kept[rows]
        columns = self.changed(lambda column: column.take(rows))
        return replace(self, **columns, mass=self.mass.take(rows), kept=kept, gaps=Gaps())

    def without_ignored(self) -> Self:
        """The rows with none of the ignored label left among them."""
        if self.ignore is None or not (ignored := self.truth.equals(self.ignore)).any():
            return self
        return self.take(np.flatnonzero(~ignored))

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that points at it in the user's input."""
        original = mask
        if self.kept is not None:
            original = np.zeros(self.kept.max() + 1, bool)
            original[self.kept[mask]] = True
        return int(np.argmax(mask)), self.origin.describe(original)[1]
