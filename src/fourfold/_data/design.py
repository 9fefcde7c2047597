"""The sampling design: how the cases were drawn, which every interval and test must allow for.

An interval says how each case bears on its statistic. The design turns that into a variance, a
proportion with its effective size, or the units to resample. No interval reads the groups itself.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.weights import Weights
from fourfold._data.proportion import DesignEffect, Proportion
from fourfold._data.replicates import Folds, Replicates, Runs
from fourfold._data.resampling import ResamplingUnits
from fourfold._data.strata import Strata
from fourfold._data.variance import (
    Variance,
    corrected_for_leverage,
    effective_count,
    effective_terms,
)
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.pairs import sum_pairs
from fourfold._kernels.sums import rows_by_code
from fourfold._support.records import record

_ROWS_FOR_MERGING = 4
"""Merging must cut the number of rows by at least this factor."""


@record()
class SamplingDesign:
    """The weights, groups, folds, runs and strata of some rows, and any target prevalence."""

    weights: Weights
    group: Array | None = None
    """Each row's group (its cluster), as a code. Only different groups are independent."""
    folds: Folds | None = None
    prevalence: float | None = None
    """The share of positives that metrics and costs are adjusted to, if one was set."""
    runs: Runs | None = None
    """With runs there are always groups, each of which holds all the rows of its cases."""
    strata: Strata | None = None
    """The strata, if the rows are a labelled sample of more cases. They give the weights."""

    @property
    def replicates(self) -> Replicates | None:
        """The folds or the runs, over which a model's statistics are averaged, if there are any."""
        return self.folds or self.runs

    @property
    def is_grouped(self) -> bool:
        """Whether the cases come in groups."""
        return self.group is not None

    @property
    def needs_rows(self) -> bool:
        """Whether an interval needs the rows, since a table of counts hides how they were drawn."""
        return self.is_grouped

    @property
    def is_simple_random_sample(self) -> bool:
        """Whether the cases are independent, of equal weight and not split into folds."""
        return not self.weights.weighted and self.group is None and self.folds is None

    @cached_property
    def has_unequal_weights_or_prevalence(self) -> bool:
        """Whether some cases count more than others, by their weights or a target prevalence."""
        return self.prevalence is not None or self.weights.are_unequal

    @property
    def has_sample_weights(self) -> bool:
        """Whether the user gave weights. Those of a labelled sample only estimate counts."""
        return self.weights.weighted and self.strata is None

    @cached_property
    def group_count(self) -> int | None:
        """How many groups have a row, or None without groups."""
        if self.group is None:
            return None
        return int(np.count_nonzero(np.bincount(self.group)))

    @cached_property
    def independent_size(self) -> float:
        """The effective sample size: Kish's, of the cases' weights or else of the groups'."""
        if self.group is None:
            return self.weights.effective_size
        return effective_count(self._group_shares)

    @property
    def is_one_group(self) -> bool:
        """Whether all the cases are in one group, which shows nothing of how groups differ."""
        return self.group_count == 1

    @property
    def cases_per_group(self) -> float:
        """The effective cases in a typical case's group: the design effect if those were alike."""
        return self.weights.effective_size / self.independent_size

    @property
    def cases_in_largest_group(self) -> float:
        """About how many cases the largest group has, to judge by its share of the weight."""
        return float(self._group_shares.max()) * self.weights.total_cases

    @property
    def repeats_cases(self) -> bool:
        """Whether each case is there once for each run, or each repetition of the folds."""
        return self.runs is not None or (self.folds is not None and self.folds.repeats > 1)

    @property
    def repeats_unknown_cases(self) -> bool:
        """Whether cases are repeated, with no ids or groups to tell which rows are one case."""
        return self.repeats_cases and self.group is None

    @property
    def has_group_in_several_folds(self) -> bool:
        """Whether some group's rows lie in more than one fold of the same repetition."""
        if self.group is None or self.folds is None:
            return False
        groups_by_repetition: dict[object, list[Array]] = {}
        for key, rows in zip(self.folds.keys, self.folds.rows(), strict=True):
            groups_in_fold = np.unique(self.group[rows])
            groups_by_repetition.setdefault(key.get("repeat"), []).append(groups_in_fold)
        for groups_of_folds in groups_by_repetition.values():
            folds_of_each_group = np.bincount(np.concatenate(groups_of_folds))
            if (folds_of_each_group > 1).any():
                return True
        return False

    @cached_property
    def weights_of_distinct_cases(self) -> Weights:
        """The weights of the cases, with each taken once however many runs have it."""
        if self.runs is None:
            return self.weights
        return self.weights.take(self.runs.row_of_each_case)

    def rows_of_same_cases(self, other: Self, rows: Array) -> Array:
        """The rows that hold the cases which another model's design has in its `rows`."""
        if self.runs is None or other.runs is None:
            return rows
        return self.runs.rows_with_cases(other.runs.case_of_row[rows])

    def target_share(self, classes: Classes, class_index: int) -> float | None:
        """The share of the cases that the target prevalence gives to one of two classes."""
        if self.prevalence is None or class_index == classes.positive_index:
            return self.prevalence
        return 1 - self.prevalence

    def weight_by_kind_and_group(self, kind_of_row: Array, kind_count: int) -> Array:
        """The rows' total weight in a table with a row for each kind, and a column a group."""
        if self.gains_by_merging(kind_count):
            kinds, merged = self.merged_within_groups(kind_of_row)
            return merged.weight_by_kind_and_group(kinds, kind_count)
        places = np.multiply(kind_of_row, self._group_code_count, dtype=np.intp)
        np.add(places, self._groups, out=places)
        amounts = None if self.weights.are_all_ones else self.weights.amounts
        sums = np.bincount(places, amounts, kind_count * self._group_code_count)
        return sums.reshape(kind_count, -1)

    def gains_by_merging(self, kind_count: int) -> bool:
        """Whether merging each group's rows of one kind surely leaves far fewer rows."""
        return _ROWS_FOR_MERGING * kind_count * self._group_code_count <= self.weights.size

    def merged_within_groups(self, kind_of_row: Array) -> tuple[Array, Self]:
        """One row for each kind in each group: the kind of each of those, and their design.

        A statistic of the kinds alone has the same variance there. Folds and runs are left out.
        """
        add = partial(sum_pairs, kind_of_row, self._groups)
        (kinds, groups), weights = self.weights.aggregate(add)
        return kinds, type(self)(weights, groups, prevalence=self.prevalence)

    def resampling_units(self, seed: int, *keys: Array, most: float = math.inf) -> ResamplingUnits:
        """What a bootstrap draws: whole groups, or else sets of rows that agree in every key.

        The keys are columns that hold all that a statistic sees of a row. Past `most` sets, the
        rows are dealt into random groups. Field and Welsh (2007), "Bootstrapping clustered data".
        """
        if self.group is not None:
            units = ResamplingUnits.from_groups(self.group, seed, most)
            return replace(units, group_count=self.independent_size)
        return ResamplingUnits.from_independent_rows(self.weights, keys, seed, most)

    def contributions(self, influence: Array) -> Array:
        """What each independent unit, a row or else a group, adds to a statistic's sampling error.

        `influence` is the influence function at each row: the statistic's derivative with respect
        to the row's share of the total weight.
        """
        total = self.weights.total
        if self.group is None:
            return np.asarray(influence * (self.weights.root_sum_squares / total))
        if self.weights.are_all_ones:
            return np.bincount(self.group, influence) / total
        return np.bincount(self.group, influence * self._weight_shares)

    def contributions_by_group_code(self, influence: Array, whole: Self) -> Array:
        """What each group of a `whole` design adds to the error of a statistic of these rows.

        These rows are a part of the whole, such as one run. Its parts' contributions line up.
        """
        code_count = whole._group_code_count
        return np.bincount(self._groups, influence * self._weight_shares, code_count)

    def random_groups(self, count: int, seed: int) -> Array:
        """Each row's place among at most `count` sets, into which the groups are dealt at random.

        Wolter (2007), Introduction to Variance Estimation.
        """
        shuffled = np.random.default_rng(seed).permutation(self.group_count or 0)
        return np.asarray(shuffled[self._consecutive_groups] % count)

    def variance_of(self, influence: Array) -> Variance:
        """A statistic's variance from each row's influence. With groups it is cluster-robust.

        Binder (1983), "On the variances of asymptotically normal estimators from complex surveys".
        """
        contributions = self._corrected_contributions(influence)
        if self.group is None:
            count_terms = partial(effective_terms, influence, self.weights)
        else:
            count_terms = partial(effective_terms, contributions, Weights(len(contributions)))
        sum_of_squares = float(np.square(contributions).sum())
        return Variance(sum_of_squares, self.independent_size, count_terms, self.is_grouped)

    def covariance_of(self, influences: Sequence[Array] | Array) -> Array:
        """The covariance matrix of several statistics, from each one's influence at every row.

        It is NaN for fewer than two independent cases.
        """
        contributions = np.array(list(map(self._corrected_contributions, influences)))
        correction = self._bessel_correction if self.independent_size >= 2 else math.nan
        return np.asarray(contributions @ contributions.T * correction)

    def variance_of_mean(self, values: Array) -> float:
        """The variance of the weighted mean of a value for each row. It is 0 for a single case."""
        if self.independent_size <= 1 + 1e-9 or values.min() == values.max():
            return 0
        mean = self._weight_shares @ values
        return self.variance_of(values - mean).sum_of_squares * self._bessel_correction

    def covariance_of_means(self, values: Array) -> Array:
        """The covariance matrix of weighted means. `values` has the shape (means, rows)."""
        means = values @ self.weights.amounts[:, None] / self.weights.total
        return self.covariance_of(values - means)

    def variance_of_each_part(self, influence: Array, part_of_row: Array) -> Array:
        """For each part of the rows, numbered from 0, the variance of its term in a statistic.

        The terms are not centred, so this is their variance if each has an expectation of 0.
        """
        if self.group is None:
            return np.bincount(part_of_row, np.square(self.contributions(influence)))
        values = influence if self.weights.are_all_ones else influence * self._weight_shares
        scale = self.weights.size**2 if self.weights.are_all_ones else 1
        part_count = int(part_of_row.max()) + 1
        cell_count = part_count * self._group_code_count
        if cell_count <= 2 * self.weights.size:  # a table by part and group is small enough
            cells = np.multiply(part_of_row, self._group_code_count, dtype=np.intp)
            np.add(cells, self.group, out=cells)
            sums = np.bincount(cells, values, cell_count).reshape(part_count, -1)
            return np.asarray(np.square(sums, out=sums).sum(1) / scale)
        small_codes = part_of_row.astype(np.min_scalar_type(part_count))  # which sort faster
        sums_of_squares = [
            np.square(np.bincount(self.group[rows], values[rows])).sum()
            for rows in rows_by_code(small_codes, part_count)
        ]
        return np.asarray(np.array(sums_of_squares) / scale)

    def design_effect(self, hits: Array | slice, misses: Array | slice) -> DesignEffect | None:
        """The design effect on the proportion of `hits` among those rows and the `misses`.

        It is None for independent cases, since their effective sizes allow for any weights.
        """
        if self.group is None:
            return None
        shares = []
        sizes = []
        for rows in (hits, misses):
            weights = self.weights.take(rows)
            shares.append(self._sums_by_group(rows) / (weights.total or 1))
            sizes.append(weights.effective_size)
        return DesignEffect.from_group_shares(shares[0], shares[1], (sizes[0], sizes[1]))

    def proportion(self, rows: Array, is_trial: Array, is_hit: Array) -> Proportion:
        """The proportion of hits among the trials at some positions. The flags are of all rows."""
        cells = None
        if self.weights.weighted:
            cells = self._sums_by_cell(rows, 2 * is_trial[rows] + is_hit[rows])
        if cells is not None and self.group is None:  # the cells have all that the sums need
            _, (misses, hits), squares = cells[:, 2:]
            sums = np.array([[misses + hits], [hits], [squares.sum()]])
            return Proportion(sums, cells, is_grouped=False)
        rows = rows[is_trial[rows]]
        weights = self.weights.take(rows)
        amounts = weights.amounts / self._weight_unit
        squares = (
            np.square(weights.root_sum_squares / self._weight_unit) if weights.weighted else amounts
        )
        columns = amounts, amounts * is_hit[rows], squares
        if self._consecutive_groups is None:
            sums = np.array([[column.sum()] for column in columns])
        else:
            groups = self._consecutive_groups[rows]
            sums = np.stack(
                [np.bincount(groups, column, self.group_count or 0) for column in columns]
            )
        return Proportion(sums, cells, self.is_grouped)

    def _sums_by_cell(self, rows: Array, cell_of_row: Array) -> Array:
        """The cases, the weight and the squared weight of some rows in each of four cells."""
        weights = self.weights.take(rows)
        amounts = weights.amounts / self._weight_unit
        squares = np.square(weights.root_sum_squares / self._weight_unit)
        return np.stack(
            [np.bincount(cell_of_row, column, 4) for column in (weights.counts, amounts, squares)]
        )

    def _corrected_contributions(self, influence: Array) -> Array:
        """The units' `contributions`, with those of groups corrected for their sizes."""
        contributions = self.contributions(influence)
        if self.group is None:
            return contributions
        return corrected_for_leverage(contributions, self._group_shares)

    @property
    def _bessel_correction(self) -> float:
        """The factor n / (n - 1) for independent cases. Groups have had their correction."""
        return 1 if self.is_grouped else self.independent_size / (self.independent_size - 1)

    @cached_property
    def _group_shares(self) -> Array:
        """Each group code's share of the total weight."""
        return np.asarray(self._sums_by_group(slice(None)) / self.weights.total)

    def _sums_by_group(self, rows: Array | slice) -> Array:
        """The total weight that each group code has in the selected rows."""
        amounts = None if self.weights.are_all_ones else self.weights.take(rows).amounts
        return np.bincount(self._groups[rows], amounts, self._group_code_count)

    @property
    def _groups(self) -> Array:
        """Each row's group, for a method that is only ever applied to grouped cases."""
        if self.group is None:
            raise TypeError("These cases have no groups.")
        return self.group

    @cached_property
    def _group_code_count(self) -> int:
        """One more than the highest code of a group. In a subset, lower codes may have no row."""
        return int(self._groups.max()) + 1

    @property
    def _weight_shares(self) -> Array:
        """Each row's share of the total weight."""
        return np.asarray(self.weights.amounts / self.weights.total)

    @cached_property
    def _weight_unit(self) -> float:
        """A power of two near the total weight. Weights divided by it can be squared safely."""
        return self.weights.safe_scale

    @cached_property
    def _consecutive_groups(self) -> Array | None:
        """Each row's group, numbered without the gaps that taking a subset leaves."""
        return None if self.group is None else encode_numbers(self.group)[0]

    def repeated(self, times: int) -> Self | None:
        """The design of a sample in which each case occurs `times` times, as independent copies.

        It is None with groups, since a copy would fall in the same group as its original.
        """
        if self.group is not None:
            return None
        return replace(self, weights=self.weights.repeated(times), strata=None)

    def take(self, rows: Array, prevalence: float | None = None) -> Self:
        """The design of a subset of the rows, at its own prevalence unless one is given."""
        return replace(
            self,
            weights=self.weights.take(rows),
            group=None if self.group is None else self.group[rows],
            folds=None if self.folds is None else self.folds.take(rows),
            runs=None if self.runs is None else self.runs.take(rows),
            strata=None if self.strata is None else self.strata.take(rows),
            prevalence=prevalence,
        )

    def pooled(self, prevalence: float | None = None) -> Self:
        """The design for another outcome of the same rows, without folds or runs."""
        if self.replicates is None and self.prevalence == prevalence:
            return self
        return replace(self, folds=None, runs=None, prevalence=prevalence)

    def as_one_sample(self) -> Self:
        """The design without folds or runs, and without groups if each is a single case."""
        pooled = self.pooled(self.prevalence)
        if self.group_count == self.weights.total_cases:
            return replace(pooled, group=None)
        return pooled
