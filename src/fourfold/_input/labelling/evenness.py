"""Whether rows were labelled at random: within a stratum, whatever the model said of them.

The share that is labelled is compared on either side of many cuts of a score, and between each
predicted class and the others, by the likelihood-ratio test of a two-by-two table.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._columns.rows import Outputs
from fourfold._data.slicing import Slicing, slice_name
from fourfold._data.strata import Strata
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._support.number_format import percent
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, quoted

CONFIDENCE_STEPS = 1000
"""A confidence is tested in so many steps from 0 to 1, and a cluster need send it no finer."""
_ALPHA = 0.01
"""A bound on the chance of doubting a random sample. The chance itself is about a tenth of it."""
_NOTABLE_RATIO = 1.25
"""Shares that differ by less bias an estimate too little to stop for, however sure the test is."""
_QUANTILES = (0, 0.01, 0.03, *np.linspace(1 / 16, 15 / 16, 15), 0.97, 0.99, 1)
"""A score is cut at these quantiles of the labelled rows."""


@record()
class Unevenness:
    """Some cases that were labelled more often, or less often, than the rest of their stratum."""

    stratum: int
    condition: str
    """Which cases, in words that follow "where", such as "the score is 0.05 or above"."""
    share: float
    share_of_rest: float
    log_likelihood_ratio: float

    @property
    def in_words(self) -> str:
        """The two shares as a clause."""
        return (
            f"{percent(self.share)} of the cases are labelled where {self.condition}, against "
            f"{percent(self.share_of_rest)} of the others"
        )

    def in_stratum(self, strata: Strata) -> str:
        """The two shares as a sentence without its full stop, which says in which stratum."""
        key = strata.keys[self.stratum]
        among = f"Among the cases where {slice_name(key)}," if key else "Here"
        return f"{among} {self.in_words}"


@record()
class _Partition:
    """The rows in parts, each of which is tested against the rest of a stratum."""

    codes: Array
    """Each row's part."""
    conditions: Sequence[str]
    """For each part, the `condition` of an `Unevenness` in it."""
    is_cumulative: bool = False
    """Whether each part is tested together with all the later ones."""


@record()
class Labelling:
    """Which rows are labelled, and how many cases each row has."""

    is_labelled: Array
    counts: Array | None
    """None if each row is one case."""

    def tally(self, codes: Array, code_count: int) -> tuple[Array, Array]:
        """The labelled cases with each code, and all the cases with it."""
        counts = None if self.counts is None else self.counts[self.is_labelled]
        labelled = np.bincount(codes[self.is_labelled], counts, code_count)
        return labelled, np.bincount(codes, self.counts, code_count)

    def log_likelihood(self, stratum_of_row: Array, stratum_count: int) -> float:
        """How well some strata, each with a share of its own, explain which cases are labelled."""
        return float(_binomial_log_likelihood(*self.tally(stratum_of_row, stratum_count)).sum())

    def unevenness(
        self, outputs: Outputs, stratum_of_row: Array | None = None
    ) -> Unevenness | None:
        """The clearest way in which the labelling depends on the outputs, if it surely does."""
        return self._clearest(self._partitions_by(outputs), stratum_of_row)

    def _partitions_by(self, outputs: Outputs) -> Iterator[_Partition]:
        """The rows by each column of predicted classes, and in bins of each score or confidence."""
        for role, column in outputs:
            name = in_sentence(column.name)
            if isinstance(column, Labels):
                yield _predicted_classes(column, name)
            elif role is Role.CONFIDENCE:
                yield self._bins(_rounded(column.data), name)
            elif column.data.ndim > 1:
                yield self._bins(_rounded(column.data.max(1)), "the highest score")
            else:
                yield self._bins(column.data, name)

    def unevenness_in_slices(self, slicing: Slicing, stratum_of_row: Array) -> Unevenness | None:
        """The slice whose share of labels most clearly differs, if any surely does."""
        slices = _Partition(slicing.of_row, list(map(slice_name, slicing.keys)))
        return self._clearest([slices], stratum_of_row)

    def _clearest(
        self, partitions: Iterable[_Partition], stratum_of_row: Array | None
    ) -> Unevenness | None:
        """The clearest unevenness among the parts of any partition, if one is beyond noise."""
        if self.is_labelled.all() or not self.is_labelled.any():
            return None
        if stratum_of_row is None:
            stratum_of_row = np.zeros(len(self.is_labelled), np.uint8)
        found = [each for parts in partitions for each in self._tests(parts, stratum_of_row)]
        return max(found, key=lambda each: each.log_likelihood_ratio, default=None)

    def _tests(self, partition: _Partition, stratum_of_row: Array) -> Iterator[Unevenness]:
        """The clearest unevenness among one partition's parts, if it is beyond noise."""
        conditions = partition.conditions
        shape = int(stratum_of_row.max()) + 1, len(conditions)
        cells = np.multiply(stratum_of_row, shape[1], dtype=np.intp)
        cells += partition.codes
        labelled, cases = (sums.reshape(shape) for sums in self.tally(cells, math.prod(shape)))
        labelled_in_stratum = labelled.sum(1, keepdims=True)
        cases_in_stratum = cases.sum(1, keepdims=True)
        if partition.is_cumulative:
            labelled, cases = (sums[:, ::-1].cumsum(1)[:, ::-1] for sums in (labelled, cases))
        rest = labelled_in_stratum - labelled, cases_in_stratum - cases
        log_ratios = (
            _binomial_log_likelihood(labelled, cases)
            + _binomial_log_likelihood(*rest)
            - _binomial_log_likelihood(labelled_in_stratum, cases_in_stratum)
        )
        shares = ratio(labelled, cases)
        shares_of_rest = ratio(*rest)
        is_notable = np.maximum(shares, shares_of_rest) > _NOTABLE_RATIO * np.minimum(
            shares, shares_of_rest
        )
        test_count = max(int(np.count_nonzero((cases > 0) & (cases < cases_in_stratum))), 1)
        stratum, part = np.unravel_index((log_ratios * is_notable).argmax(), shape)
        place = stratum, part
        # By Chernoff's bound, a p-value is at most the exponential of minus the log ratio.
        if is_notable[place] and log_ratios[place] > math.log(test_count / _ALPHA):
            yield Unevenness(
                int(stratum),
                conditions[part],
                float(shares[place]),
                float(shares_of_rest[place]),
                float(log_ratios[place]),
            )

    def _bins(self, values: Array, name: str) -> _Partition:
        """The rows in bins of a score, which messages call `name`."""
        labelled = values[self.is_labelled]
        weights = None if self.counts is None else self.counts[self.is_labelled]
        cuts = cuts_to_test(labelled, weights)
        bins = np.zeros(len(values), np.uint8)
        for cut in cuts:
            bins += values >= cut
        bins += values > cuts[-1]
        conditions = [f"{name} is about {cut:.3g} or above" for cut in cuts.tolist()]
        conditions = ["", *conditions, f"{name} is above {cuts[-1]:.3g}"]
        return _Partition(bins, conditions, is_cumulative=True)


def cuts_to_test(labelled_scores: Array, counts: Array | None = None) -> Array:
    """The ascending scores on either side of which the share that is labelled is compared."""
    quantiles = np.quantile(labelled_scores, _QUANTILES, method="inverted_cdf", weights=counts)
    return np.unique(quantiles)


def _rounded(confidence: Array) -> Array:
    """A confidence at the nearest of its steps, with halves rounded up."""
    return np.asarray(
        np.floor(confidence.astype(np.float64) * CONFIDENCE_STEPS + 0.5) / CONFIDENCE_STEPS
    )


def _predicted_classes(predicted: Labels, name: str) -> _Partition:
    """The rows by their predicted class, in a column that messages call `name`."""
    codes, values = predicted.with_missing_as_value().distinct_codes()
    return _Partition(codes, [f"{name} is {quoted(value)}" for value in values])


def _binomial_log_likelihood(hits: Array, trials: Array) -> Array:
    """The log likelihood of so many hits in so many trials, at their own share."""
    total = np.zeros(np.shape(hits))
    for count in (hits, trials - hits):
        total += count * np.log(np.where(count > 0, ratio(count, trials), 1))
    return total
