"""Search the columns, alone and in pairs, for slices that are worse beyond noise.

Every candidate is counted from one small table for each pair of columns. The family-wise error
rate is held by a weighted Bonferroni correction, whose weights are set before any outcome is seen:
half of alpha goes to the single columns and half to the pairs, equally among those, and then
equally among each one's candidates and metrics.

That bound is on the chance that any candidate passes its test on all the rows. So it also holds
for slices that were picked on a sample of the rows, as long as they are then tested on all.

A range of dates must also be worse than the wandering from day to day explains.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from fourfold._data.candidates import (
    ConditionIndexes,
    PickedSlice,
    PickedSlices,
    SearchedColumn,
    SearchSpace,
    rows_meeting,
)
from fourfold._data.slicing import SliceKey
from fourfold._data.timeline import Timeline
from fourfold._intervals.time_series import Periods, TimeSeries
from fourfold._intervals.two_proportions import Trials, TwoProportions
from fourfold._kernels import Array
from fourfold._report.slices.counting import ColumnIndexes, TableCounter, Tables
from fourfold._report.slices.significance import Weakness
from fourfold._support.records import record

FEWEST_CASES = 10
MOST_FOUND = 5
_MOST_ROUNDS = 12
_MOST_TESTED = 25
"""How many of a round's most promising candidates are tested exactly, before it gives up.

Those with dates are counted apart, since days that wander could otherwise take every place.
"""
_LEAST_MARGIN = -5
"""The least log of alpha times the likelihood ratio at which a candidate is still tested exactly.

Fisher's p-value is seldom far below the inverse of the likelihood ratio, and never by this much.
"""


@record()
class WeakSlice:
    """A slice that the search found to be worse than the other cases beyond noise."""

    key: SliceKey
    rows: Array
    worse: list[Weakness]
    """The proportions in which the slice is worse, the clearest first."""
    cases: int
    """The denominator of the first of those proportions in the slice."""
    share_of_errors: float

    @classmethod
    def from_pick(cls, pick: PickedSlice, rows: Array, proportions: Mapping[str, Trials]) -> Self:
        """Test the rows of a picked slice against all other rows, in each proportion."""
        tests = {}
        for name, trials in proportions.items():
            pooled = Weakness.from_proportions(name, trials.against_rest(rows))
            tests[name] = pooled.allowing_for_runs(trials, rows)
        worse = [tests.pop(pick.metric)]
        worse += [test for test in tests.values() if test.p_value <= pick.alpha]
        trials = proportions[pick.metric]
        weights = trials.design.weights
        errors = weights.amounts * (trials.is_trial & ~trials.is_hit)
        cases = int(weights.counts[rows[trials.is_trial[rows]]].sum())
        return cls(pick.key, rows, worse, cases, float(errors[rows].sum() / errors.sum()))


@record()
class Search:
    """The result of a search: the slices found, the clearest first, and how many were tried."""

    weak_slices: list[WeakSlice]
    tried: int

    @classmethod
    def run(cls, proportions: Mapping[str, Trials], searched: SearchSpace, level: float) -> Self:
        """Find the slices in which any of the proportions is lower than among the other cases.

        Slices that were already picked on a sample are kept only if they pass on all the rows.
        """
        picks = searched.picks
        if picks is None:
            picks = pick_slices(proportions, searched.columns, level)
        weak_slices = []
        for pick, rows in zip(picks.slices, searched.rows_of(picks), strict=True):
            candidate = WeakSlice.from_pick(pick, rows, proportions)
            if candidate.worse[0].p_value <= pick.alpha:
                weak_slices.append(candidate)
        return cls(weak_slices, picks.tried)


def pick_slices(
    proportions: Mapping[str, Trials], columns: Sequence[SearchedColumn], level: float
) -> PickedSlices:
    """Pick the slices in which a proportion is lower, at a family-wise error rate of `1 - level`.

    A higher proportion is better. The trials of the first proportion give a candidate's size.
    """
    if not columns:
        return PickedSlices([], tried=0)
    return _Searcher(proportions, columns, level).picks()


@dataclass(frozen=True)
class _Candidate:
    """A slice of one or two conditions, and the proportion in which it may be worse."""

    conditions: ConditionIndexes
    metric: str

    @property
    def columns(self) -> ColumnIndexes:
        """The indexes of the slice's columns, ascending."""
        return tuple(sorted(self.conditions))


class _Searcher:
    """A greedy search among the candidate slices. Sets of cases are masks of the rows."""

    def __init__(
        self, proportions: Mapping[str, Trials], columns: Sequence[SearchedColumn], level: float
    ) -> None:
        self._proportions = proportions
        self._columns = columns
        self._level = level
        self._counter = TableCounter(proportions, columns)
        self._paired = [index for index, column in enumerate(columns) if column.is_paired]
        singles = combinations(range(len(columns)), 1)
        self._tables = self._counter.count([*singles, *combinations(self._paired, 2)])
        self._is_tried = {
            indexes: self._has_size_to_try(indexes, table)
            for indexes, table in self._tables.items()
        }

    def picks(self) -> PickedSlices:
        """Take the clearest slice, set its cases aside, and search the remaining cases again."""
        named: list[_Candidate] = []
        set_aside: list[_Candidate] = []
        tables = self._tables
        remaining = np.ones(len(self._columns[0].codes), bool)
        for _ in range(_MOST_ROUNDS):
            best = self._clearest(tables, remaining)
            if best is None:
                break
            set_aside.append(best)
            if not any(self._repeats(best, earlier, remaining) for earlier in named):
                named.append(best)
            if len(named) == MOST_FOUND:
                break
            in_best = self._mask(best)
            removed = self._counter.count(tables, remaining & in_best)
            tables = {indexes: (tables[indexes] - removed[indexes]).clip(0) for indexes in tables}
            remaining = remaining & ~in_best
        for candidate in list(named):
            if len(named) == MOST_FOUND:
                break
            others = [other for other in set_aside if other is not candidate]
            if part := self._worst_part(candidate, others):
                named.insert(named.index(candidate), part)
        tried = sum(int(is_tried.sum()) for is_tried in self._is_tried.values())
        return PickedSlices(list(map(self._as_pick, named)), tried)

    def _has_size_to_try(self, indexes: ColumnIndexes, table: Array) -> Array:
        """Which of a table's slices have enough effective cases, without having all the cases."""
        amounts, _, squares = self._sums_by_condition(indexes, table[:, 0])
        with np.errstate(invalid="ignore"):
            is_large_enough = np.square(amounts) / squares >= FEWEST_CASES - 1e-9
        return np.asarray(is_large_enough & (amounts < table[0, 0].sum() * (1 - 1e-12)))

    def _mask(self, candidate: _Candidate) -> Array:
        """A mask of the rows in a candidate slice."""
        return rows_meeting(candidate.conditions, self._columns)

    def _clearest(self, tables: Tables, remaining: Array) -> _Candidate | None:
        """The best candidate that is worse than the other remaining cases, and than all others."""
        for candidate in self._most_promising(tables, {}):
            if self._is_worse(candidate, remaining):
                return self._simplest(candidate, remaining)
        return None

    def _worst_part(self, candidate: _Candidate, others: list[_Candidate]) -> _Candidate | None:
        """A slice of one condition narrowed by a second, if that part of it is worse still.

        Its overlap with the `others` is left out, since it is no news that the overlap is worse.
        """
        index, *more_indexes = candidate.columns
        if more_indexes or index not in self._paired:
            return None
        among = self._mask(candidate)
        for other in others:
            among &= ~self._mask(other)
        tables = self._counter.count([(other,) for other in self._paired if other != index], among)
        parts = self._most_promising(tables, candidate.conditions)
        return next((part for part in parts if self._is_worse(part, among)), None)

    def _repeats(self, new: _Candidate, old: _Candidate, remaining: Array) -> bool:
        """Whether a new slice lies mostly within an old one, or is worse only at the old's edge."""
        # A fault seldom ends at a decile, and a gradient goes on from one range to the next.
        old_has_range = any(self._columns[index].is_ordered for index in old.conditions)
        near_old = {
            index: self._columns[index].codes_near(condition)
            for index, condition in old.conditions.items()
        }
        if old_has_range and self._touches(new, near_old):
            return True
        tables_in_old = self._counter.count([new.columns], self._mask(old))
        if 2 * self._size(new, tables_in_old) > self._size(new, self._tables):
            return True
        if not old_has_range:
            return False
        is_near = [codes[self._columns[index].codes] for index, codes in near_old.items()]
        return not self._is_worse(new, remaining & ~np.logical_and.reduce(is_near))

    def _touches(self, candidate: _Candidate, codes_by_column: Mapping[int, Array]) -> bool:
        """Whether in each of the given columns, a candidate's condition holds for a marked code."""
        for index, codes in codes_by_column.items():
            if index not in candidate.conditions:
                return False
            if not (codes & self._columns[index].holds[candidate.conditions[index]]).any():
                return False
        return True

    def _size(self, candidate: _Candidate, tables: Tables) -> float:
        """The total weight of a candidate's cases among the rows that the tables count."""
        amounts = self._sums_by_condition(candidate.columns, tables[candidate.columns][0, 0])
        return float(amounts[tuple(candidate.conditions[index] for index in candidate.columns)])

    def _as_pick(self, candidate: _Candidate) -> PickedSlice:
        """A candidate with its conditions spelled out, and the alpha that it was tested at."""
        definition = tuple(
            self._columns[index].conditions[candidate.conditions[index]]
            for index in candidate.columns
        )
        alpha = self._alpha(candidate.columns)
        return PickedSlice(candidate.conditions, definition, candidate.metric, alpha)

    def _alpha(self, indexes: ColumnIndexes) -> float:
        """The Bonferroni-corrected significance level of each candidate in a column or a pair."""
        pair_count = math.comb(len(self._paired), 2)
        if len(indexes) == 2:
            table_divisor = 2 * pair_count
        elif pair_count:
            table_divisor = 2 * len(self._columns)
        else:
            table_divisor = len(self._columns)
        tests = max(int(self._is_tried[indexes].sum()), 1) * len(self._proportions)
        return (1 - self._level) / (table_divisor * tests)

    def _sums_by_condition(self, indexes: ColumnIndexes, table: Array) -> Array:
        """Turn the last axes of a column's or a pair's table from codes into conditions."""
        holds = [self._columns[index].holds.astype(np.float64) for index in indexes]
        if len(holds) == 1:
            return np.asarray(table @ holds[0].T)
        return np.asarray(holds[0] @ table @ holds[1].T)

    def _most_promising(self, tables: Tables, within: ConditionIndexes) -> Iterator[_Candidate]:
        """Each table's best candidate that may pass its test, the likeliest to pass first.

        `within` is a condition that the tables were counted under, which each candidate gets too.
        """
        metrics = list(self._proportions)
        promising = []
        for indexes, table in tables.items():
            all_indexes = tuple(sorted((*indexes, *within)))
            selection = tuple(within.get(index, slice(None)) for index in all_indexes)
            is_tried = self._is_tried[all_indexes][selection]
            inside = self._sums_by_condition(indexes, table)
            total = table.sum(tuple(range(2, table.ndim)), keepdims=True)
            evidence = np.where(is_tried, _log_likelihood_ratio(inside, total - inside), 0)
            metric, *conditions = map(int, np.unravel_index(evidence.argmax(), evidence.shape))
            margin = evidence.max() + math.log(self._alpha(all_indexes))
            if margin > _LEAST_MARGIN and evidence.any():
                chosen = within | dict(zip(indexes, conditions, strict=True))
                promising.append((margin, _Candidate(chosen, metrics[metric])))
        promising.sort(key=lambda pair: -pair[0])
        counts: Counter[bool] = Counter()
        for _, candidate in promising:
            has_dates = bool(self._date_columns(candidate))
            counts[has_dates] += 1
            if counts[has_dates] <= _MOST_TESTED:
                yield candidate

    def _date_columns(self, candidate: _Candidate) -> dict[int, Timeline]:
        """The timelines of the columns in which a candidate has a range of dates, by index."""
        timelines = {}
        for index, condition in candidate.conditions.items():
            column = self._columns[index]
            if column.timeline is not None and column.conditions[condition].bounds is not None:
                timelines[index] = column.timeline
        return timelines

    def _is_worse(self, candidate: _Candidate, among: Array) -> bool:
        """Whether a slice is significantly worse both among all cases and `among` those masked."""
        trials = self._proportions[candidate.metric]
        mask = self._mask(candidate)
        against_all = trials.against_rest(np.flatnonzero(mask))
        if not self._is_lower(candidate, against_all, np.ones_like(among)):
            return False
        if among.all():
            return True
        inside = trials.among(np.flatnonzero(among & mask))
        outside = trials.among(np.flatnonzero(among & ~mask))
        return self._is_lower(candidate, TwoProportions(inside, outside), among)

    def _is_lower(self, candidate: _Candidate, proportions: TwoProportions, among: Array) -> bool:
        """Whether a slice's proportion is significantly below the rest's, `among` some cases.

        A range of dates is held against the wandering of the cases that meet the other condition.
        """
        alpha = self._alpha(candidate.columns)
        p_value = proportions.p_of_lower
        if not p_value <= alpha:
            return False
        for index, timeline in self._date_columns(candidate).items():
            others = {key: value for key, value in candidate.conditions.items() if key != index}
            rows = np.flatnonzero(among & rows_meeting(others, self._columns))
            in_range = rows_meeting({index: candidate.conditions[index]}, self._columns)
            days = timeline.days_of(np.flatnonzero(in_range))
            series = TimeSeries.of_proportion(self._proportions[candidate.metric], timeline, rows)
            periods = Periods(series, [days])
            if periods.tail_against_rest(days, proportions.second, p_value) > alpha:
                return False
        return True

    def _simplest(self, candidate: _Candidate, remaining: Array) -> _Candidate:
        """A candidate cut down to one of its two conditions, if the other one adds nothing."""
        if len(candidate.conditions) == 1:
            return candidate
        for index, condition in candidate.conditions.items():
            parent = _Candidate({index: condition}, candidate.metric)
            if not self._is_worse(parent, remaining):
                continue
            if not self._is_worse(candidate, remaining & self._mask(parent)):
                return parent
        return candidate


def _log_likelihood_ratio(inside: Array, outside: Array) -> Array:
    """The binomial log likelihood ratio for a higher failure rate inside slices than outside.

    Both arguments hold the three sums of `Tables`. Weights enter by Kish's effective sample size.
    The ratio is 0 where the rate inside is not the higher one.
    """
    from scipy.special import rel_entr

    with np.errstate(all="ignore"):
        rates = [(failures / amounts).clip(0, 1) for amounts, failures, _ in (inside, outside)]
        sizes = [np.square(amounts) / squares for amounts, _, squares in (inside, outside)]
        pooled = (rates[0] * sizes[0] + rates[1] * sizes[1]) / (sizes[0] + sizes[1])
        total = sum(
            size * (rel_entr(rate, pooled) + rel_entr(1 - rate, 1 - pooled))
            for rate, size in zip(rates, sizes, strict=True)
        )
        return np.where((rates[0] > rates[1]) & np.isfinite(total), total, 0)
