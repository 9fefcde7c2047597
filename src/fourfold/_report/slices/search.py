"""Search the columns, alone and in pairs, for slices that are worse beyond noise.

Every candidate is counted from one small table for each pair of columns. The risk of a false
finding is shared out before any result is seen: half to the single columns and half to the pairs,
equally among those, and then equally among each one's candidates and metrics.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self, TypeAlias

import numpy as np

from fourfold._input.dataset import Dataset
from fourfold._input.searched import SearchedColumn
from fourfold._input.splits import SliceKey
from fourfold._intervals.shares import TwoShares
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._records import record
from fourfold._report.slices.weakness import Weakness, right_answers

FEWEST_CASES = 10
MOST_FOUND = 5
_MOST_ROUNDS = 12
_MOST_TESTED = 25
"""How many of a round's most promising candidates are tested exactly, before it gives up."""

_Places: TypeAlias = tuple[int, ...]
"""The places of one or two columns."""


@record()
class Found:
    """A slice that is worse beyond noise."""

    key: SliceKey
    rows: Array
    worse: list[Weakness]
    """The clearest first."""
    cases: int
    """How many the first of those is a share of."""
    share_of_errors: float


@dataclass(frozen=True)
class _Candidate:
    conditions: dict[int, int]
    """For each of its columns, the place of its condition."""
    metric: str


@dataclass
class Search:
    """The slices that were found in some rows, the clearest first."""

    found: list[Found]
    tried: int

    @classmethod
    def of(cls, rows: Dataset, columns: Sequence[SearchedColumn], level: float) -> Self:
        """Take the clearest slice, set its rows aside, and search what is left."""
        searcher, named = _Searcher(rows, columns, 1 - level), list[_Candidate]()
        times_covered = np.zeros(len(rows.true), np.uint8)
        tables = searcher.tables
        for _ in range(_MOST_ROUNDS):
            is_left = times_covered == 0
            if len(named) == MOST_FOUND or not (best := searcher.clearest(tables, is_left)):
                break
            if not any(searcher.repeats(best, other, is_left) for other in named):
                named.append(best)
            times_covered += (is_in := searcher.holds(best))
            counted = searcher.count(list(tables), np.flatnonzero(is_in & is_left))
            tables = {places: (tables[places] - counted[places]).clip(0) for places in tables}
        for candidate in list(named):
            # Where it meets another slice it is worse still, which is no news.
            part = searcher.worst_part(candidate, searcher.holds(candidate) & (times_covered == 1))
            if part and len(named) < MOST_FOUND:
                named.insert(named.index(candidate), part)
        return cls(list(map(searcher.described, named)), searcher.tried)


@dataclass
class _Searcher:
    rows: Dataset
    columns: Sequence[SearchedColumn]
    risk: float
    is_candidate: dict[_Places, Array] = field(init=False)

    def __post_init__(self) -> None:
        self.trials = right_answers(self.rows)
        # Rows of one kind, such as the missed positives, count alike in every metric.
        marks = [mask for each in self.trials.values() for mask in (each.is_trial, each.is_hit)]
        packed = sum((mark.view(np.uint8) << at for at, mark in enumerate(marks)), np.uint8(0))
        codes, distinct = encode_numbers(np.asarray(packed))
        bits = distinct >> np.arange(len(marks))[:, None] & 1
        self.kinds = codes.astype(np.uint8)
        self.of_kinds = np.stack([bits[::2], bits[::2] & ~bits[1::2]]).astype(np.float64)

        self.paired = [place for place, column in enumerate(self.columns) if column.is_paired]
        singles, pairs = combinations(range(len(self.columns)), 1), combinations(self.paired, 2)
        self.tables = self.count([*singles, *pairs], slice(None))
        self.is_candidate = {}
        for key, table in self.tables.items():
            amounts, _, squares = self._in_conditions(key, table[:, 0])
            with np.errstate(invalid="ignore"):
                self.is_candidate[key] = np.square(amounts) / squares >= FEWEST_CASES - 1e-9
            self.is_candidate[key] &= amounts < table[0, 0].sum() * (1 - 1e-12)

    @property
    def tried(self) -> int:
        return sum(int(each.sum()) for each in self.is_candidate.values())

    def count(self, wanted: Sequence[_Places], rows: Array | slice) -> dict[_Places, Array]:
        """For some columns: the amounts, the errors and the squared weights, by metric and code."""
        weights, kinds, tables = self.rows.weights.take(rows), self.kinds[rows], {}
        unit = self.rows.weights.total if weights.weighted else 1
        amounts = None if weights.plain else weights.amounts / unit
        squares = np.square(weights.norms / unit) if weights.weighted else None
        codes = [column.of_row[rows] for column in self.columns]
        for places in wanted:
            shape = [self.of_kinds.shape[-1], *(self.columns[p].holds.shape[1] for p in places)]
            cells = kinds.astype(np.uint16)
            for place, size in zip(places, shape[1:], strict=True):
                cells = cells * np.uint16(size) + codes[place]
            sums = np.bincount(cells, amounts, math.prod(shape)).reshape(shape)
            spread = (
                sums if squares is None else np.bincount(cells, squares, sums.size).reshape(shape)
            )
            both = np.tensordot(self.of_kinds, sums, 1)
            tables[places] = np.stack([*both, np.tensordot(self.of_kinds[0], spread, 1)])
        return tables

    def holds(self, candidate: _Candidate) -> Array:
        """Which rows are in a candidate."""
        each = (
            self.columns[p].holds[at][self.columns[p].of_row]
            for p, at in candidate.conditions.items()
        )
        return np.asarray(np.logical_and.reduce(list(each)))

    def clearest(self, tables: dict[_Places, Array], is_left: Array) -> _Candidate | None:
        """The best candidate that is worse than the other rows that are left, and than all."""
        for candidate in self._most_promising(tables, {}):
            if self._is_worse(candidate, is_left):
                return self._simplest(candidate, is_left)
        return None

    def worst_part(self, candidate: _Candidate, is_in: Array) -> _Candidate | None:
        """A single condition with a second, if that makes a part of its rows worse still."""
        place, *others = candidate.conditions
        wanted = (
            [] if others or place not in self.paired else [(p,) for p in self.paired if p != place]
        )
        tables = self.count(wanted, np.flatnonzero(is_in))
        parts = self._most_promising(tables, candidate.conditions)
        return next((part for part in parts if self._is_worse(part, is_in)), None)

    def repeats(self, new: _Candidate, old: _Candidate, is_left: Array) -> bool:
        """Whether a slice lies mostly within another, or is worse only where that spills over."""
        is_in, amounts = self.holds(new), self.rows.weights.amounts
        if 2 * amounts[is_in & self.holds(old)].sum() > amounts[is_in].sum():
            return True

        if not any(self.columns[place].is_ordered for place in old.conditions):
            return False
        # A fault seldom ends at a decile, and a gradient goes on from one range to the next.
        near = {p: self.columns[p].around(at) for p, at in old.conditions.items()}
        if near.keys() <= new.conditions.keys() and all(
            (near[p] & self.columns[p].holds[new.conditions[p]]).any() for p in near
        ):
            return True
        is_near = np.logical_and.reduce([near[p][self.columns[p].of_row] for p in near])
        return not self._is_worse(new, is_left & ~is_near)

    def described(self, candidate: _Candidate) -> Found:
        """A candidate against all the other rows."""
        is_in, conditions = self.holds(candidate), sorted(candidate.conditions.items())
        rows, risk = np.flatnonzero(is_in), self._risk_of(tuple(place for place, _ in conditions))
        tested = [Weakness.of(name, each.against_rest(rows)) for name, each in self.trials.items()]
        worse = [weakness for weakness in tested if weakness.p_value <= risk]
        worse.sort(key=lambda weakness: weakness.metric != candidate.metric)
        trials, weights = self.trials[candidate.metric], self.rows.weights
        errors = weights.amounts * (trials.is_trial & ~trials.is_hit)
        return Found(
            {self.columns[p].name: self.columns[p].conditions[at] for p, at in conditions},
            rows,
            worse,
            int(weights.counts[is_in & trials.is_trial].sum()),
            float(errors[rows].sum() / errors.sum()),
        )

    def _risk_of(self, places: _Places) -> float:
        """The p-value that a candidate in some columns must reach."""
        singles, pairs = len(self.columns), math.comb(len(self.paired), 2)
        alike = 2 * pairs if places[1:] else singles * (2 if pairs else 1)
        tests = max(int(self.is_candidate[places].sum()), 1) * len(self.trials)
        return self.risk / (alike * tests)

    def _in_conditions(self, places: _Places, table: Array) -> Array:
        """Sums by code, on the last axes, as sums by condition."""
        first, *second = (self.columns[place].holds.astype(np.float64) for place in places)
        return np.asarray(first @ table @ second[0].T if second else table @ first.T)

    def _most_promising(
        self, tables: dict[_Places, Array], within: dict[int, int]
    ) -> Iterator[_Candidate]:
        """Each table's best candidate that may pass, those with the most to spare first."""
        best = []
        for places, table in tables.items():
            whole = tuple(sorted((*places, *within)))
            allowed = self.is_candidate[whole][tuple(within.get(p, slice(None)) for p in whole)]
            inside = self._in_conditions(places, table)
            total = table.sum(tuple(range(2, table.ndim)), keepdims=True)
            evidence = np.where(allowed, _evidence(inside, total - inside), 0)
            metric, *conditions = map(int, np.unravel_index(evidence.argmax(), evidence.shape))
            # Fisher's tail is seldom far below the likelihood ratio, and never by this much.
            if (margin := evidence.max() + math.log(self._risk_of(whole))) > -5 and evidence.any():
                chosen = within | dict(zip(places, conditions, strict=True))
                best.append((margin, _Candidate(chosen, list(self.trials)[metric])))
        best.sort(key=lambda pair: -pair[0])
        return (candidate for _, candidate in best[:_MOST_TESTED])

    def _is_worse(self, candidate: _Candidate, among: Array) -> bool:
        """Than the rest of some rows, and also than all the other rows."""
        trials, is_in = self.trials[candidate.metric], self.holds(candidate)
        risk = self._risk_of(tuple(sorted(candidate.conditions)))
        if trials.against_rest(np.flatnonzero(is_in)).p_of_lower > risk:
            return False
        sides = (trials.among(np.flatnonzero(among & side)) for side in (is_in, ~is_in))
        return bool(among.all()) or TwoShares(*sides).p_of_lower <= risk

    def _simplest(self, candidate: _Candidate, is_left: Array) -> _Candidate:
        """One of two conditions, if it explains the slice as well as both do."""
        for place, at in candidate.conditions.items() if len(candidate.conditions) > 1 else ():
            parent = _Candidate({place: at}, candidate.metric)
            if self._is_worse(parent, is_left) and not self._is_worse(
                candidate, is_left & self.holds(parent)
            ):
                return parent
        return candidate


def _evidence(inside: Array, outside: Array) -> Array:
    """The log likelihood ratio for more errors inside than outside, at the effective sizes."""
    from scipy.special import rel_entr

    with np.errstate(all="ignore"):
        rates = [(side[1] / side[0]).clip(0, 1) for side in (inside, outside)]
        sizes = [np.square(side[0]) / side[2] for side in (inside, outside)]
        pooled = (rates[0] * sizes[0] + rates[1] * sizes[1]) / (sizes[0] + sizes[1])
        total = sum(
            size * (rel_entr(rate, pooled) + rel_entr(1 - rate, 1 - pooled))
            for rate, size in zip(rates, sizes, strict=True)
        )
        return np.where((rates[0] > rates[1]) & np.isfinite(total), total, 0)
