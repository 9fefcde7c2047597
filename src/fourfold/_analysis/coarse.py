"""A sweep with neighbouring scores pooled, so that resampling it costs the same at any size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.resampling import Units
from fourfold._columns.mass import Mass
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._metrics.ranking import Steps
from fourfold._tables.sweep import Sweep

_FEW_STEPS = 1000


@dataclass(frozen=True)
class Coarse:
    """Some states of a sweep. Bin i holds the scores flagged between state i and state i + 1."""

    sweep: Sweep
    states: Array

    @classmethod
    def of(cls, sweep: Sweep, *, around: int = 0, detail: int = 128) -> Self:
        """All states if they are few; else both classes' quantiles, and more near one state."""
        c = sweep._steps.outcomes
        last = len(c.tp) - 1
        if last <= _FEW_STEPS:
            return cls(sweep, np.arange(last + 1))
        shares = np.linspace(0, 1, detail + 1)
        # Both sides of a positive are kept, so that few positives lose nothing by the pooling.
        at_positives = c.tp.searchsorted(shares * c.tp[-1])
        near = np.geomspace(1, last, detail).astype(np.intp)
        states = [at_positives, at_positives - 1, c.fp.searchsorted(shares * c.fp[-1])]
        states += [around - near, around + near, np.array([0, around, last])]
        return cls(sweep, np.unique(np.concatenate(states).clip(0, last)))

    @property
    def bins(self) -> int:
        """How many bins there are."""
        return len(self.states) - 1

    def cell_of(self, places: Array, is_positive: Array | bool) -> Array:
        """The cell of the scores at some places. The positives' bins come first."""
        bin_of_place = np.repeat(np.arange(self.bins), np.diff(self.states))
        return np.asarray(bin_of_place[places] + self.bins * np.logical_not(is_positive))

    def cells_of(self, cases: Cases) -> Array:
        """The cell of each row."""
        return self.cell_of(cases.steps_in(self.sweep), cases.is_positive)

    def steps(self, amounts: Array) -> Steps:
        """The cells' amounts as the steps of a sweep, each at its most lenient score."""
        scores = self.sweep._steps.scores[self.states[1:] - 1]
        return Steps(scores, amounts[: self.bins], amounts[self.bins :])

    def sampled(self) -> tuple[Units, Callable[[Array], Array]]:
        """The non-empty cells as units, and all cells' amounts from how often each is drawn."""
        places, tallies = self.sweep._places, self.sweep._tallies
        cells = np.concatenate([self.cell_of(places[0], True), self.cell_of(places[1], False)])
        filled, mass = Mass.stacked([tally.mass for tally in tallies]).by_code(cells)

        def amounts(times: Array) -> Array:
            drawn = np.zeros((2 * self.bins, times.shape[1]))
            drawn[filled] = mass.amounts[:, None] * times
            return drawn

        return Units.of_cells(mass), amounts


def joint_units(mass: Mass, *keys: Array) -> Units:
    """Units of the rows that agree in every key."""
    codes = np.zeros(mass.size, np.int64)
    for key in keys:
        places, distinct = encode_numbers(key)
        codes = encode_numbers(codes * len(distinct) + places)[0]
    return Units.of_cells(mass.by_code(codes)[1], codes)
