"""How far each slice lies from one reference slice. Nothing here says whether that is fair."""

from collections.abc import Sequence

import numpy as np

from fourfold._columns.cell_text import comparable
from fourfold._data.cases import Cases
from fourfold._data.predictions import Answers
from fourfold._data.slicing import BLANK, Slicing
from fourfold._intervals.estimate import Estimate, Settings, has_interval
from fourfold._intervals.two_proportions import TwoProportions
from fourfold._kernels import Array
from fourfold._report.slices.significance import accuracy_name, trials_of
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record
from fourfold._support.wording import listing, option, quoted
from fourfold.errors import InputError

_OF_A_BINARY_PROBLEM = ("flag_rate", "recall", "fpr", "precision")


@record()
class Gap:
    """A share in a slice against the same share in the reference slice."""

    value: float
    reference: float
    difference: Estimate
    ratio: Estimate

    @property
    def is_clear(self) -> bool:
        """Whether its interval excludes no difference."""
        return self.difference.low > 0 or self.difference.high < 0

    def to_dict(self) -> JsonObject:
        """Its figures, as the JSON report holds them."""
        difference, ratio = self.difference, self.ratio
        found: JsonObject = {"difference": difference.value}
        found |= (
            {"low": difference.low, "high": difference.high} if has_interval(difference) else {}
        )
        found["ratio"] = ratio.value
        return found | (
            {"ratio_low": ratio.low, "ratio_high": ratio.high} if has_interval(ratio) else {}
        )


def gaps(
    answers: Answers, slices: Sequence[Array], reference: int, settings: Settings
) -> list[dict[str, Gap]]:
    """For each slice but the reference, its gap in each metric. The intervals hold together."""
    names = (
        (accuracy_name(answers.cases.classes),)
        if answers.cases.classes.positive is None
        else _OF_A_BINARY_PROBLEM
    )
    settings = settings.among(len(names) * (len(slices) - 1))
    found: list[dict[str, Gap]] = [{} for _ in slices]
    for name in names:
        trials = trials_of(answers, name)
        base = trials.among(slices[reference])
        for place, part in enumerate(slices):
            if place != reference:
                both = TwoProportions(trials.among(part), base)
                estimates = both.difference(settings), both.ratio(settings)
                found[place][name] = Gap(both.first.rate, base.rate, *estimates)
    return found


def references(cases: Cases, wanted: Sequence[object]) -> list[tuple[int, bool]]:
    """For each way of slicing, the place of its reference slice, and whether a user named it."""
    found, unused = [], {comparable(value): value for value in wanted}
    keys = set(unused)
    for slicing in cases.slicings:
        matches = [names & keys for names in _names(slicing)]
        sizes = np.bincount(slicing.of_row, cases.design.weights.cases)
        ranks = [
            (len(match), None not in key.values(), size)
            for match, key, size in zip(matches, slicing.keys, sizes, strict=True)
        ]
        place = ranks.index(max(ranks))
        found.append((place, bool(matches[place])))
        unused = {key: value for key, value in unused.items() if key not in matches[place]}
    if unused:
        values = (
            value for slicing in cases.slicings for key in slicing.keys for value in key.values()
        )
        every = dict.fromkeys(BLANK if value is None else value for value in values)
        raise InputError(
            f"No column's reference slice can be {quoted(next(iter(unused.values())))}. Give "
            f"{option('reference')} one value of each column, out of {listing(every, most=20)}."
        )
    return found


def _names(slicing: Slicing) -> list[set[object]]:
    """For each slice, all that a user may call it or one of its values."""
    names = [
        {comparable(n) for column, v in key.items() for n in (v, f"{column}={v}")}
        | ({BLANK} if None in key.values() else set())
        for key in slicing.keys
    ]
    for own, start in zip(names, slicing.axis.starts if slicing.axis else (), strict=False):
        own |= {start} if slicing.axis and slicing.axis.is_time else set()
    return names
