"""How far each slice lies from one reference slice. Nothing here says whether that is fair."""

from collections.abc import Sequence

import numpy as np

from fourfold._columns.cell_text import matching_key
from fourfold._data.cases import Cases
from fourfold._data.sliced import Sliced
from fourfold._data.slicing import BLANK, Slicing
from fourfold._intervals.estimate import Estimate, Settings, has_interval
from fourfold._intervals.run_slices import difference_and_ratio
from fourfold._intervals.two_proportions import TwoProportions
from fourfold._metrics.statistic import Statistic
from fourfold._report.slices.significance import accuracy_name, trials_of
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record
from fourfold._support.wording import listing, option, quoted
from fourfold.errors import InputError

_BINARY_METRICS = ("flag_rate", "recall", "fpr", "precision")


@record()
class Gap:
    """A proportion in one slice, compared with the same proportion in the reference slice."""

    value: float
    reference: float
    difference: Estimate
    ratio: Estimate

    @property
    def is_clear(self) -> bool:
        """Whether the gap is significant: the interval of the difference excludes 0."""
        return self.difference.low > 0 or self.difference.high < 0

    def to_dict(self) -> JsonObject:
        """The difference and the ratio with their intervals, as the JSON report holds them."""
        entry: JsonObject = {"difference": self.difference.value}
        if has_interval(self.difference):
            entry["low"] = self.difference.low
            entry["high"] = self.difference.high
        entry["ratio"] = self.ratio.value
        if has_interval(self.ratio):
            entry["ratio_low"] = self.ratio.low
            entry["ratio_high"] = self.ratio.high
        return entry


def gaps(sliced: Sliced, reference: int, settings: Settings) -> list[dict[str, Gap]]:
    """For each slice, its gap from the reference slice in each metric, by the metric's name.

    `reference` is a place among the slices. That slice has no gaps. The intervals hold together,
    by Bonferroni's correction.
    """
    classes = sliced.evaluation.classes
    names = (accuracy_name(classes),) if classes.positive is None else _BINARY_METRICS
    settings = settings.among(len(names) * (len(sliced.rows) - 1))
    gaps_by_slice: list[dict[str, Gap]] = [{} for _ in sliced.rows]
    for name in names:
        source = sliced.source_of(Statistic.named(name))
        slices = source.tested_rows
        trials = trials_of(source.with_slice_weights.answers, name)
        in_reference = trials.among(slices[reference])
        for place, rows in enumerate(slices):
            if place == reference:
                continue
            in_slice = trials.among(rows)
            pair = TwoProportions(in_slice, in_reference)
            difference, ratio = difference_and_ratio(
                trials, rows, slices[reference], pair, settings
            )
            gaps_by_slice[place][name] = Gap(
                value=in_slice.rate, reference=in_reference.rate, difference=difference, ratio=ratio
            )
    return gaps_by_slice


def references(cases: Cases, wanted: Sequence[object]) -> list[tuple[int, bool]]:
    """For each way of slicing, the place of its reference slice, and whether the user named it.

    The reference is the slice that matches the most of the values in `wanted`. Ties go to a slice
    without a blank value, and then to the largest. A value that picks no slice is refused.
    """
    unused = {matching_key(value): value for value in wanted}
    wanted_names = set(unused)
    chosen = []
    for slicing in cases.slicings:
        matches = [names & wanted_names for names in _accepted_names(slicing)]
        sizes = np.bincount(slicing.of_row, cases.design.weights.cases)
        priorities = [
            (len(match), None not in key.values(), size)
            for match, key, size in zip(matches, slicing.keys, sizes, strict=True)
        ]
        place = priorities.index(max(priorities))
        chosen.append((place, bool(matches[place])))
        unused = {name: value for name, value in unused.items() if name not in matches[place]}
    if unused:
        raise _unknown_reference_error(next(iter(unused.values())), cases.slicings)
    return chosen


def _unknown_reference_error(unknown: object, slicings: Sequence[Slicing]) -> InputError:
    """The error for a reference that picks no slice, which lists the values to choose from."""
    values = [value for slicing in slicings for key in slicing.keys for value in key.values()]
    choices = dict.fromkeys(BLANK if value is None else value for value in values)
    return InputError(
        f"No column's reference slice can be {quoted(unknown)}. Give "
        f"{option('reference')} one value of each column, out of {listing(choices, most=20)}."
    )


def _accepted_names(slicing: Slicing) -> list[set[object]]:
    """For each slice, the names that pick it as a reference.

    They are each of its values, alone or as `column=value`, and the start of a period of time.
    """
    names_by_slice = []
    for key in slicing.keys:
        names: set[object] = set()
        for column, value in key.items():
            names.add(matching_key(value))
            names.add(matching_key(f"{column}={value}"))
            if value is None:
                names.add(BLANK)
        names_by_slice.append(names)
    if slicing.axis and slicing.axis.is_time:
        # A blank slice comes last, and has no start.
        for names, start in zip(names_by_slice, slicing.axis.starts, strict=False):
            names.add(start)
    return names_by_slice
