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
from fourfold._data.working_model import WorkingModel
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
        chance_of_error = self.model.chance_of_error(predictions, answers)
        return self.strata_at(self.group_of_answer[answers], chance_of_error)

    def strata_at(self, group: Array, chance_of_error: Array) -> Array:
        """The stratum of rows with these groups and chances. They are numbered group by group."""
        band_counts = np.array([len(cuts) + 1 for cuts in self.cuts])
        stratum = (band_counts.cumsum() - band_counts).astype(np.int32)[group]
        for place in range(band_counts.max() - 1):
            cuts = np.array([cuts[place] if place < len(cuts) else np.inf for cuts in self.cuts])
            stratum += chance_of_error >= cuts[group]
        return np.asarray(stratum)


@record(kw_only=True)
class LabelPlan:
    """The strata of some rows, and how many of each stratum's cases are to be labelled."""

    classes: Classes
    stratifier: Stratifier
    sample_sizes: Array
    stratum: Array
    """Each row's stratum. The rows' other arrays follow."""
    answers: Array
    chance_of_error: Array
    counts: Array | None
    """None if each row is one case."""

    @classmethod
    def for_predictions(cls, predictions: Predictions, threshold: float | None, n: int) -> Self:
        """The plan for `n` labels, of the answers at `threshold` or else the model's own."""
        classes = predictions.cases.classes
        counts = predictions.cases.design.weights.cases
        model = WorkingModel.for_predictions(predictions, threshold)
        answers = model.answers(predictions)
        chance_of_error = model.chance_of_error(predictions, answers)
        if threshold is not None:
            classes = classes.with_negative()

        cases_by_answer = np.bincount(answers, counts, len(classes.labels) + 1)
        group_of_answer = _groups(cases_by_answer, max(n // _LABELS_FOR_AN_ANSWER, 2))
        group = group_of_answer[answers]
        groups = [
            _Group.from_rows(chance_of_error[rows], None if counts is None else counts[rows])
            for rows in rows_by_code(group, group_of_answer.max() + 1)
        ]
        cuts, sample_sizes = zip(*_bands_of_groups(groups, n), strict=True)
        stratifier = Stratifier(model, group_of_answer, list(cuts))
        return cls(
            classes=classes,
            stratifier=stratifier,
            sample_sizes=np.concatenate(sample_sizes),
            stratum=stratifier.strata_at(group, chance_of_error),
            answers=answers,
            chance_of_error=chance_of_error,
            counts=counts,
        )

    @cached_property
    def cells(self) -> tuple[Array, Array, Array, Array]:
        """Each pair of a stratum and an answer, with its cases and the errors expected of them."""
        errors = self.chance_of_error if self.counts is None else self.chance_of_error * self.counts
        keys, sums = sum_pairs(self.stratum, self.answers, [self.counts, errors])
        return keys[0].astype(np.intp), keys[1].astype(np.intp), sums[0], sums[1]

    @cached_property
    def sizes(self) -> Array:
        """How many cases each stratum has."""
        stratum, _, cases, _ = self.cells
        return cases_by_stratum(stratum, cases, len(self.sample_sizes))


@record()
class _Group:
    """The rows of one answer, or of some rare ones, in order of their chance of error."""

    chance_of_error: Array
    cases_before: Array
    """For each row and for the end, the number of cases in the earlier rows."""
    spread_before: Array
    """The same sums of the cases' standard deviations of being wrong."""

    @classmethod
    def from_rows(cls, chance_of_error: Array, counts: Array | None) -> Self:
        """Sort some rows and add them up. `counts` has their cases, unless each is one case."""
        if counts is None:
            chance_of_error = np.sort(chance_of_error)
            cases_before = np.arange(len(chance_of_error) + 1)
        else:
            order = chance_of_error.argsort()
            chance_of_error = chance_of_error[order]
            counts = counts[order]
            cases_before = np.cumsum(np.append(0, counts))
        spread = np.sqrt(chance_of_error * (1 - chance_of_error))
        if counts is not None:
            spread *= counts
        return cls(chance_of_error, cases_before, np.cumsum(np.append(0, spread)))

    def bands(self, claim_before: Array, labels: int) -> tuple[Array, Array]:
        """The cuts between bands with equal claims on the labels, and each band's labels."""
        band_count = min(max(labels // _LABELS_FOR_A_BAND, 1), _MOST_BANDS)
        claims_at_cuts = claim_before[-1] * np.arange(1, band_count) / band_count
        cuts = self.chance_of_error[claim_before.searchsorted(claims_at_cuts) - 1]
        cuts = np.unique(cuts[cuts > self.chance_of_error[0]])  # tied rows stay together
        edges = [0, *self.chance_of_error.searchsorted(cuts), len(self.chance_of_error)]
        sizes = np.diff(self.cases_before[edges])
        return cuts, _allocated(labels, np.diff(claim_before[edges]), _FEWEST_IN_A_BAND, sizes)


def _groups(cases_by_answer: Array, most_groups: int) -> Array:
    """A group for each answer that occurs. Past `most_groups`, the rarest share the last one."""
    commonest_first = np.argsort(-cases_by_answer, kind="stable")
    answer_count = int(np.count_nonzero(cases_by_answer))
    own_count = answer_count if answer_count <= most_groups else most_groups - 1
    group_of_answer = np.full(len(cases_by_answer), min(answer_count, most_groups) - 1, np.int32)
    group_of_answer[np.sort(commonest_first[:own_count])] = np.arange(own_count)
    return group_of_answer


def _bands_of_groups(groups: list[_Group], n: int) -> list[tuple[Array, Array]]:
    """Share `n` labels among some groups, and give each group's cuts and its bands' labels."""
    sizes = np.array([group.cases_before[-1] for group in groups])
    total_spread = sum(group.spread_before[-1] for group in groups) or 1.0
    claims_before = [
        group.spread_before * ((1 - _EVEN_PART) / total_spread)
        + group.cases_before * (_EVEN_PART / sizes.sum())
        for group in groups
    ]
    fewest = int(_LEAST_OF_EQUAL_SHARE * n / len(groups))
    labels = _allocated(n, np.array([claims[-1] for claims in claims_before]), fewest, sizes)
    return list(map(_Group.bands, groups, claims_before, labels.tolist()))


def _allocated(n: int, claims: Array, fewest: int, sizes: Array) -> Array:
    """`n` labels in proportion to some claims, but at least `fewest` each and at most the sizes."""
    floors = np.minimum(fewest, sizes)
    # The total grows linearly with the labels for a unit of claim, between these values of it.
    rates = np.unique([floors / claims, sizes / claims])
    totals = np.clip(np.outer(rates, claims), floors, sizes).sum(1)
    exact = np.clip(np.interp(n, totals, rates) * claims, floors, sizes)
    labels: Array = np.floor(exact).astype(np.int64)
    largest_remainders = np.argsort(labels - exact, kind="stable")
    labels[largest_remainders[: n - labels.sum()]] += 1
    return labels
