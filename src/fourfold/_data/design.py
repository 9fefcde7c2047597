"""The sampling design: how the cases were drawn, which every interval and test must allow for."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.weights import Weights
from fourfold._data.resampling import ResamplingUnits
from fourfold._data.slicing import Folds
from fourfold._kernels import Array
from fourfold._support.records import record


@record()
class SamplingDesign:
    """The weights, groups and folds of some rows, and the prevalence that they are adjusted to."""

    weights: Weights
    group: Array | None = None
    """Each row's group (its cluster), as a code. Only different groups are independent."""
    folds: Folds | None = None
    prevalence: float | None = None
    """The share of positives that metrics and costs are adjusted to, if one was set."""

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
    def group_count(self) -> int | None:
        """How many groups have a row, or None without groups."""
        if self.group is None:
            return None
        return int(np.count_nonzero(np.bincount(self.group)))

    @property
    def independent_size(self) -> float:
        """The effective sample size: at most how many independent, equal cases the rows equal."""
        return min(self.weights.effective_size, self.group_count or math.inf)

    @property
    def repeats_cases(self) -> bool:
        """Whether each case is there once for each repetition of a cross-validation."""
        return self.folds is not None and self.folds.repeats > 1

    @property
    def repeats_unknown_cases(self) -> bool:
        """Whether cases are repeated, with no ids or groups to tell which rows are one case."""
        return self.repeats_cases and self.group is None

    def target_share(self, classes: Classes, row: int) -> float | None:
        """The share of the cases that the target prevalence gives to one of two classes."""
        if self.prevalence is None or row == classes.positive_row:
            return self.prevalence
        return 1 - self.prevalence

    def groups_with_each_kind(self, kind_of_row: Array, kind_count: int) -> Array:
        """A table of flags, by kind of row and by group: whether that group has such a row."""
        assert self.group is not None
        group_codes = int(self.group.max()) + 1
        places = np.multiply(kind_of_row, group_codes, dtype=np.intp)
        np.add(places, self.group, out=places)
        has_kind = np.zeros((kind_count, group_codes), bool)
        has_kind.ravel()[places] = True
        return has_kind

    def resampling_units(self, seed: int, *keys: Array, most: float = math.inf) -> ResamplingUnits:
        """What a bootstrap draws: whole groups, or else sets of rows that agree in every key.

        The keys are columns that hold all that a statistic sees of a row. Past `most` sets, the
        rows are dealt into random groups. Field and Welsh (2007), "Bootstrapping clustered data".
        """
        if self.group is not None:
            return ResamplingUnits.from_groups(self.group, seed)
        return ResamplingUnits.from_independent_rows(self.weights, keys, seed, most)

    def take(self, rows: Array, prevalence: float | None = None) -> Self:
        """The design of a subset of the rows, at its own prevalence unless one is given."""
        return replace(
            self,
            weights=self.weights.take(rows),
            group=None if self.group is None else self.group[rows],
            folds=None if self.folds is None else self.folds.take(rows),
            prevalence=prevalence,
        )

    def pooled(self, prevalence: float | None = None) -> Self:
        """The design for another outcome of the same rows: without folds, at this prevalence."""
        if self.folds is None and self.prevalence == prevalence:
            return self
        return replace(self, folds=None, prevalence=prevalence)
