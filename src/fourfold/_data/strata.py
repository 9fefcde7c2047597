"""The strata within which a sample of the cases was drawn to be labelled.

Each labelled case stands for N / n cases of its stratum, where the stratum has N cases and n of
them are labelled. Horvitz and Thompson (1952), JASA; for tests that are verified only in part, Begg
and Greenes (1983), Biometrics.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.slicing import SliceKey, slice_name
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import listing
from fourfold.errors import InputError

NONE_LABELLED = "no case is labelled"
_MOST_NAMED = 3
_NEGLIGIBLE_SHARE = 0.05
"""Strata without a label that hold at most this share of the cases may leave a metric defined."""


@record(kw_only=True)
class Strata:
    """Each row's stratum, with each stratum's size and the size of its sample."""

    of_row: Array
    """Each row's stratum, as an index into `keys`."""
    keys: Sequence[SliceKey]
    sizes: Array
    """How many cases each stratum has, labelled or not."""
    sample_sizes: Array
    """How many of those were read or, after `sampled_in`, labelled. A slice has only some."""
    basis: str
    """What the strata are, in words that follow "at random", such as "within each band"."""

    @classmethod
    def from_rows(cls, of_row: Array, keys: Sequence[SliceKey], counts: Array, basis: str) -> Self:
        """The strata of rows that hold every case. `counts` has each row's number of cases."""
        sizes = cases_by_stratum(of_row, counts, len(keys))
        return cls(of_row=of_row, keys=keys, sizes=sizes, sample_sizes=sizes, basis=basis)

    def sampled_in(self, rows: Array, counts: Array) -> Self:
        """The strata with only some rows as their sample. `counts` has those rows' cases."""
        of_row = self.of_row[rows]
        sample_sizes = cases_by_stratum(of_row, counts, len(self.keys))
        return replace(self, of_row=of_row, sample_sizes=sample_sizes)

    def take(self, rows: Array) -> Self:
        """The strata of a subset of the sample, whose cases keep their weights."""
        return replace(self, of_row=self.of_row[rows])

    @property
    def has_every_row(self) -> bool:
        """Whether the rows that these strata were made for are all the cases."""
        return bool((self.sample_sizes == self.sizes).all())

    @property
    def is_unlabelled(self) -> Array:
        """A mask of the strata that have cases, but none in the sample."""
        return np.asarray((self.sizes > 0) & (self.sample_sizes == 0))

    @property
    def has_many_unlabelled(self) -> bool:
        """Whether the strata without a label hold more than a negligible share of the cases."""
        return bool(self.sizes[self.is_unlabelled].sum() > _NEGLIGIBLE_SHARE * self.sizes.sum())

    def labelled_outside(self, counts: Array) -> Array:
        """For each stratum, its labelled cases that these rows lack. `counts` has their cases."""
        return np.asarray(self.sample_sizes - cases_by_stratum(self.of_row, counts, len(self.keys)))

    @property
    def case_weights(self) -> Array:
        """For each stratum, how many cases one in the sample stands for."""
        return np.asarray(self.sizes / np.maximum(self.sample_sizes, 1))

    def weights(self, counts: Array | None) -> Weights:
        """The rows' sampling weights. `counts` has each row's cases, unless each is one case."""
        return Weights.of_rows(len(self.of_row), counts, self.case_weights[self.of_row])

    def poisson_variances(self, counts: Array) -> Array:
        """What each row adds to the variance of a total, if the strata's sizes were not known.

        That is the sum of its cases' squared weights. `counts` has each row's cases.
        """
        return np.asarray(counts * self.case_weights[self.of_row] ** 2)

    @property
    def unlabelled_in_words(self) -> str:
        """The strata without a label, as in "pred = 0" or "band = 1, band = 2 and 3 more"."""
        names = map(slice_name, compress(self.keys, self.is_unlabelled))
        return listing(names, most=_MOST_NAMED, spell=str)

    @property
    def about_unlabelled(self) -> str:
        """The reason that a metric is undefined, if it depends on the strata without a label."""
        if not self.sample_sizes.any():
            return NONE_LABELLED
        return f"{NONE_LABELLED} where {self.unlabelled_in_words}"


def unlabelled_strata_error(refusal: str, reason: str) -> InputError:
    """The error for what a labelled sample cannot give, since some strata have no label."""
    return InputError(f"{refusal}, since {reason}. Label some of those cases, picked at random.")


def cases_by_stratum(stratum_of_row: Array, counts: Array, stratum_count: int) -> Array:
    """The number of cases in each stratum, from each row's stratum and number of cases."""
    return np.bincount(stratum_of_row, counts, stratum_count).astype(np.int64)


def score_ranges(score: Array, stratum_of_row: Array, stratum_count: int) -> tuple[Array, Array]:
    """The lowest and the highest score in each stratum. An empty one has inf and -inf."""
    score = score.astype(np.float64, copy=False)
    lowest = np.full(stratum_count, np.inf)
    highest = np.full(stratum_count, -np.inf)
    np.minimum.at(lowest, stratum_of_row, score)
    np.maximum.at(highest, stratum_of_row, score)
    return lowest, highest


def are_bands(score: Array, stratum_of_row: Array) -> bool:
    """Whether, in these rows, the strata are ranges of a score that overlap at most in an end."""
    lowest, highest = score_ranges(score, stratum_of_row, int(stratum_of_row.max(initial=0)) + 1)
    ascending = np.lexsort((highest, lowest))
    return bool((highest[ascending[:-1]] <= lowest[ascending[1:]]).all())
