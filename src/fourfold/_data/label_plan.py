"""The plan of a sample to label: its strata, and how many labels each of them gets.

The strata are the model's answers, cut into bands by how sure it is. Labels go where the truth is
expected to vary most (Neyman 1934, JRSS), and a part of them is spread evenly, in case that
expectation is wrong (Hesterberg 1995, Technometrics).
"""

from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.predictions import Predictions
from fourfold._data.strata import cases_by_stratum
from fourfold._data.working_model import WorkingModel, working_model_for
from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs
from fourfold._kernels.sums import rows_by_code
from fourfold._support.records import record

_EVEN_PART = 0.6
"""The part of the labels that is spread over the cases whatever the model says of them."""
_LEAST_OF_EQUAL_SHARE = 0.5
"""Each answer gets at least this part of an equal share of the labels."""
_LABELS_FOR_AN_ANSWER = 10
"""With fewer labels than this for each answer, the rarest answers are taken together."""
_MOST_BANDS = 5
_LABELS_FOR_A_BAND = 20
_FEWEST_IN_A_BAND = 3


@record()
class Stratifier:
    """The rule that puts each row of a model's output into a stratum."""

    model: WorkingModel
    group_of_answer: Array
    """Each answer's group. It has one of its own, unless it is among the rarest of many."""
    cuts: list[Array]
    """For each group, the chances of error at which its second and later bands begin."""

    def strata_of(self, predictions: Predictions) -> Array:
        """Each row's stratum."""
        answers = self.model.answers(predictions)
        return self.strata_at(answers, self.model.chance_of_error(predictions, answers))

    def strata_at(self, answers: Array, chance_of_error: Array) -> Array:
        """The stratum of rows with these answers and chances. They are numbered group by group."""
        band_counts = np.array([len(cuts) + 1 for cuts in self.cuts])
        first_strata = band_counts.cumsum() - band_counts
        first_strata = first_strata.astype(np.min_scalar_type(band_counts.sum()))
        stratum = first_strata[self.group_of_answer][answers]
        for place in range(band_counts.max() - 1):
            by_group = [cuts[place] if place < len(cuts) else np.inf for cuts in self.cuts]
            by_answer = np.array(by_group, np.float32)[self.group_of_answer]
            stratum += chance_of_error >= by_answer[answers]
        return np.asarray(stratum)


@record()
class Cells:
    """Counts of cases, sorted by their answer and then by their chance of error."""

    answers: Array
    chance_of_error: Array
    cases: Array

    @classmethod
    def from_rows(cls, answers: Array, chance_of_error: Array, counts: Array | None) -> Self:
        """Count some rows, with their float32 chances cut to the first 16 bits: 2 or 3 digits."""
        first_bits = (chance_of_error.view(np.uint32) >> 16).astype(np.uint16)
        (answers, first_bits), (cases,) = sum_pairs(answers, first_bits, [counts])
        chance_of_error = (first_bits.astype(np.uint32) << 16).view(np.float32)
        return cls(answers.astype(np.intp), chance_of_error, cases)

    @property
    def shares(self) -> Array:
        """Each cell's share of the labels: in part by Neyman's allocation, and in part by size."""
        spread = self.cases * np.sqrt(self.chance_of_error * (1.0 - self.chance_of_error))
        by_spread = spread / (spread.sum() or 1)
        return np.asarray((1 - _EVEN_PART) * by_spread + _EVEN_PART * self.cases / self.cases.sum())


@record(kw_only=True)
class LabelPlan:
    """The strata of some rows, and how many of each stratum's cases are to be labelled."""

    classes: Classes
    threshold: float | None
    """The threshold that gives the answers, unless they are the model's own."""
    stratifier: Stratifier
    cells: Cells
    sample_sizes: Array
    stratum_of_row: Array

    @classmethod
    def for_predictions(cls, predictions: Predictions, threshold: float | None, n: int) -> Self:
        """The plan for `n` labels, of the answers at `threshold` or else the model's own."""
        classes = predictions.cases.classes
        if threshold is not None:
            classes = classes.with_negative()
        model = working_model_for(predictions, threshold)
        answers = model.answers(predictions)
        chance_of_error = model.chance_of_error(predictions, answers)
        cells = Cells.from_rows(answers, chance_of_error, predictions.cases.design.weights.cases)

        cases_by_answer = np.bincount(cells.answers, cells.cases, len(classes.labels) + 1)
        group_of_answer = _groups(cases_by_answer, n)
        cuts, sample_sizes = _bands_of_groups(cells, group_of_answer[cells.answers], n)
        stratifier = Stratifier(model, group_of_answer, cuts)
        return cls(
            classes=classes,
            threshold=threshold,
            stratifier=stratifier,
            cells=cells,
            sample_sizes=sample_sizes,
            stratum_of_row=stratifier.strata_at(answers, chance_of_error),
        )

    @cached_property
    def stratum_of_cell(self) -> Array:
        """The stratum that each of the `cells` is in."""
        return self.stratifier.strata_at(self.cells.answers, self.cells.chance_of_error)

    @cached_property
    def sizes(self) -> Array:
        """How many cases each stratum has."""
        return cases_by_stratum(self.stratum_of_cell, self.cells.cases, len(self.sample_sizes))


def _groups(cases_by_answer: Array, n: int) -> Array:
    """A group for each answer that occurs, if `n` labels are enough for that.

    Otherwise the answers that a random sample would give too few labels share the last group.
    """
    has_own_group = cases_by_answer > 0
    if np.count_nonzero(has_own_group) > max(n // _LABELS_FOR_AN_ANSWER, 2):
        has_own_group = n * cases_by_answer >= _LABELS_FOR_AN_ANSWER * cases_by_answer.sum()
    own_groups = has_own_group.cumsum() - 1
    has_shared_group = cases_by_answer[~has_own_group].any()
    last_group = own_groups[-1] + 1 if has_shared_group else own_groups[-1]
    return np.asarray(np.where(has_own_group, own_groups, last_group))


def _bands_of_groups(cells: Cells, group_of_cell: Array, n: int) -> tuple[list[Array], Array]:
    """Each group's cuts between its bands, and how many of `n` labels every band gets."""
    shares = cells.shares
    sizes = np.bincount(group_of_cell, cells.cases)
    fewest = int(_LEAST_OF_EQUAL_SHARE * n / len(sizes))
    labels_by_group = _allocated(n, np.bincount(group_of_cell, shares), fewest, sizes)
    cuts_by_group = []
    sample_sizes = []
    for in_group, labels in zip(
        rows_by_code(group_of_cell, len(sizes)), labels_by_group, strict=True
    ):
        chances = cells.chance_of_error[in_group]
        cuts = _cuts(chances, shares[in_group], min(labels // _LABELS_FOR_A_BAND, _MOST_BANDS))
        band = cuts.searchsorted(chances, "right")
        band_shares = np.bincount(band, shares[in_group])
        band_sizes = np.bincount(band, cells.cases[in_group])
        cuts_by_group.append(cuts)
        sample_sizes.append(_allocated(labels, band_shares, _FEWEST_IN_A_BAND, band_sizes))
    return cuts_by_group, np.concatenate(sample_sizes)


def _cuts(chances: Array, shares: Array, band_count: int) -> Array:
    """The chances of error that part some cells into bands of equal shares. Ties make fewer."""
    levels = np.arange(1, band_count) / band_count
    cuts = np.quantile(chances, levels, method="inverted_cdf", weights=shares)
    return np.unique(cuts[cuts > chances.min()])


def _allocated(n: int, shares: Array, fewest: int, sizes: Array) -> Array:
    """`n` labels in proportion to some shares, but at least `fewest` each and at most the sizes."""
    floors = np.minimum(min(fewest, n // len(sizes)), sizes)
    # Solve Σ clip(rate * share, floor, size) = n for the rate. It is linear between these rates.
    rates = np.unique([floors / shares, sizes / shares])
    totals = np.clip(np.outer(rates, shares), floors, sizes).sum(1)
    exact = np.clip(np.interp(n, totals, rates) * shares, floors, sizes)
    labels: Array = np.floor(exact).astype(np.int64)
    largest_remainders = np.argsort(labels - exact, kind="stable")
    labels[largest_remainders[: n - labels.sum()]] += 1
    return labels
