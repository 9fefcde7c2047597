"""Search the columns, alone and in pairs, for slices that are worse beyond noise.

Every candidate is counted from one small table for each pair of columns. The risk of a false
finding is shared out before any result is seen: half to the single columns and half to the pairs,
equally among those, and then equally among each one's candidates and metrics.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from typing import Self

import numpy as np

from fourfold._data.dataset import Dataset
from fourfold._data.regions import EVERYWHERE, ColumnPlaces, Conditions, Pick, Picks, Region
from fourfold._data.slicing import SliceKey
from fourfold._input.left_on_cluster import SearchedOnCluster
from fourfold._input.parsing.search_columns import Searched
from fourfold._intervals.two_proportions import Trials
from fourfold._kernels import Array
from fourfold._report.analysis import Analysis
from fourfold._report.slices.counting import Cases, CasesInMemory, CasesOnCluster
from fourfold._report.slices.significance import Weakness, right_answers
from fourfold._support.records import record

FEWEST_CASES = 10
MOST_FOUND = 5
_MOST_ROUNDS = 12
_MOST_TESTED = 25
"""How many of a round's most promising candidates are tested exactly, before it gives up."""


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

    @classmethod
    def of(cls, pick: Pick, rows: Array, shares: dict[str, Trials]) -> Self:
        """The rows of a slice against all the others."""
        tested = {name: Weakness.of(name, each.against_rest(rows)) for name, each in shares.items()}
        worse = [tested.pop(pick.metric), *(w for w in tested.values() if w.p_value <= pick.risk)]
        trials = shares[pick.metric]
        weights = trials.rows.weights
        errors = weights.amounts * (trials.is_trial & ~trials.is_hit)
        cases = int(weights.counts[rows[trials.is_trial[rows]]].sum())
        return cls(pick.key, rows, worse, cases, float(errors[rows].sum() / errors.sum()))


@dataclass
class Search:
    """The slices that were found in some rows, the clearest first."""

    found: list[Found]
    tried: int

    @classmethod
    def of(cls, rows: Dataset, searched: Searched, level: float) -> Self:
        """Search the rows, unless that was done on the cluster that they came from."""
        picks = searched.picks or _Searcher(CasesInMemory(rows, searched.columns), level).picks()
        shares, rows_of_each = right_answers(rows), searched.rows_of(picks)
        found = zip(picks.slices, rows_of_each, strict=True)
        return cls([Found.of(pick, its_rows, shares) for pick, its_rows in found], picks.tried)


def search_on_cluster(analysis: Analysis, frame: SearchedOnCluster) -> Picks:
    """Search a frame, of which the analysis has only the counts."""
    cases = CasesOnCluster(analysis.evaluation.rows, frame)
    return _Searcher(cases, analysis.settings.level).picks()


@dataclass(frozen=True)
class _Candidate:
    conditions: dict[int, int]
    """For each of its columns, the place of its condition."""
    metric: str

    @property
    def places(self) -> ColumnPlaces:
        return tuple(sorted(self.conditions))


@dataclass
class _Searcher:
    cases: Cases
    level: float
    is_candidate: dict[ColumnPlaces, Array] = field(init=False)

    def __post_init__(self) -> None:
        self.columns, self.metrics = self.cases.columns, list(self.cases.trials)
        self.paired = [place for place, column in enumerate(self.columns) if column.is_paired]
        singles, pairs = combinations(range(len(self.columns)), 1), combinations(self.paired, 2)
        self.tables = self.cases.count([*singles, *pairs], EVERYWHERE)
        self.is_candidate = {}
        for key, table in self.tables.items():
            amounts, _, squares = self._in_conditions(key, table[:, 0])
            with np.errstate(invalid="ignore"):
                self.is_candidate[key] = np.square(amounts) / squares >= FEWEST_CASES - 1e-9
            self.is_candidate[key] &= amounts < table[0, 0].sum() * (1 - 1e-12)

    def picks(self) -> Picks:
        """Take the clearest slice, set its cases aside, and search what is left."""
        named, set_aside = list[_Candidate](), list[_Candidate]()
        tables, left = self.tables, EVERYWHERE
        for _ in range(_MOST_ROUNDS):
            if not (best := self._clearest(tables, left)):
                break
            set_aside.append(best)
            if not any(self._repeats(best, other, left) for other in named):
                named.append(best)
            if len(named) == MOST_FOUND:
                break
            counted = self.cases.count(list(tables), left.within(self._codes(best)))
            tables = {places: (tables[places] - counted[places]).clip(0) for places in tables}
            left = left.without(self._codes(best))
        for candidate in list(named):
            # Where it meets another slice it is worse still, which is no news.
            others = (self._codes(other) for other in set_aside if other is not candidate)
            alone = reduce(Region.without, others, EVERYWHERE.within(self._codes(candidate)))
            if len(named) < MOST_FOUND and (part := self._worst_part(candidate, alone)):
                named.insert(named.index(candidate), part)
        tried = sum(int(each.sum()) for each in self.is_candidate.values())
        return Picks(list(map(self._pick, named)), tried)

    def _codes(self, candidate: _Candidate) -> Conditions:
        return {p: self.columns[p].holds[at] for p, at in candidate.conditions.items()}

    def _clearest(self, tables: dict[ColumnPlaces, Array], left: Region) -> _Candidate | None:
        """The best candidate that is worse than the other cases that are left, and than all."""
        for candidate in self._most_promising(tables, {}):
            if self._is_worse(candidate, left):
                return self._simplest(candidate, left)
        return None

    def _worst_part(self, candidate: _Candidate, among: Region) -> _Candidate | None:
        """A single condition with a second, if that makes a part of its cases worse still."""
        place, *others = candidate.conditions
        if others or place not in self.paired:
            return None
        tables = self.cases.count([(p,) for p in self.paired if p != place], among)
        parts = self._most_promising(tables, candidate.conditions)
        return next((part for part in parts if self._is_worse(part, among)), None)

    def _repeats(self, new: _Candidate, old: _Candidate, left: Region) -> bool:
        """Whether a slice lies mostly within another, or is worse only where that spills over."""
        # A fault seldom ends at a decile, and a gradient goes on from one range to the next.
        is_ordered = any(self.columns[place].is_ordered for place in old.conditions)
        near = {p: self.columns[p].around(at) for p, at in old.conditions.items()}
        codes = self._codes(new)
        if is_ordered and all(p in codes and (near[p] & codes[p]).any() for p in near):
            return True
        in_old = self.cases.count([new.places], EVERYWHERE.within(self._codes(old)))
        if 2 * self._amount(new, in_old) > self._amount(new, self.tables):
            return True
        return is_ordered and not self._is_worse(new, left.without(near))

    def _amount(self, candidate: _Candidate, tables: dict[ColumnPlaces, Array]) -> float:
        amounts = self._in_conditions(candidate.places, tables[candidate.places][0, 0])
        return float(amounts[tuple(candidate.conditions[place] for place in candidate.places)])

    def _pick(self, candidate: _Candidate) -> Pick:
        conditions = sorted(candidate.conditions.items())
        key = {self.columns[p].name: self.columns[p].conditions[at] for p, at in conditions}
        region = EVERYWHERE.within(self._codes(candidate))
        return Pick(key, region, candidate.metric, self._risk_of(candidate.places))

    def _risk_of(self, places: ColumnPlaces) -> float:
        """The p-value that a candidate in some columns must reach."""
        singles, pairs = len(self.columns), math.comb(len(self.paired), 2)
        alike = 2 * pairs if places[1:] else singles * (2 if pairs else 1)
        tests = max(int(self.is_candidate[places].sum()), 1) * len(self.metrics)
        return (1 - self.level) / (alike * tests)

    def _in_conditions(self, places: ColumnPlaces, table: Array) -> Array:
        """Sums by code, on the last axes, as sums by condition."""
        first, *second = (self.columns[place].holds.astype(np.float64) for place in places)
        return np.asarray(first @ table @ second[0].T if second else table @ first.T)

    def _most_promising(
        self, tables: dict[ColumnPlaces, Array], within: dict[int, int]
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
                best.append((margin, _Candidate(chosen, self.metrics[metric])))
        best.sort(key=lambda pair: -pair[0])
        return (candidate for _, candidate in best[:_MOST_TESTED])

    def _is_worse(self, candidate: _Candidate, among: Region) -> bool:
        """Than all the other cases, and also than the rest of a region."""
        codes, risk = self._codes(candidate), self._risk_of(candidate.places)
        return all(
            self.cases.against_rest(candidate.metric, codes, region).p_of_lower <= risk
            for region in dict.fromkeys([EVERYWHERE, among])
        )

    def _simplest(self, candidate: _Candidate, left: Region) -> _Candidate:
        """One of two conditions, if it explains the slice as well as both do."""
        for place, at in candidate.conditions.items() if len(candidate.conditions) > 1 else ():
            parent = _Candidate({place: at}, candidate.metric)
            if self._is_worse(parent, left) and not self._is_worse(
                candidate, left.within(self._codes(parent))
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
