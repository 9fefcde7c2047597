"""Each metric's difference between two models: in a table, as JSON and as a dataframe."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from fourfold._intervals.difference import Difference, Differences
from fourfold._intervals.estimate import Estimate, Estimates, has_interval
from fourfold._metrics.statistic import Statistic
from fourfold._report.comparison.contrast import SIDES, Contrast
from fourfold._report.comparison.models import Models
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import flat_key, flat_numbers, interval_title, methods_used, signed
from fourfold._support.blocks import Block, Paragraph, Table
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import UNDEFINED, decimal
from fourfold._support.records import record


@record()
class PairedMetrics(Section):
    """Each metric of two models, and the test of its difference b - a."""

    contrast: Contrast
    differences: Differences

    @classmethod
    def from_models(cls, models: Models) -> Self | None:
        """Test every metric, if there are just two models. More are tested by their ranking."""
        contrast = models.sole_contrast
        if contrast is None:
            return None
        return cls(contrast, contrast.differences(models.statistics))

    @property
    def changes(self) -> Estimates:
        """Each difference b - a, with its interval or the reason that it has no value."""
        return {
            statistic: change_estimate(difference, self.contrast.names)
            for statistic, difference in self.differences.items()
        }

    def headline(self) -> Iterator[Block]:
        """The table of the differences, and the reasons for any that are undefined."""
        contrast = self.contrast
        rows = [
            [
                statistic.title,
                statistic.formatted(difference.a),
                statistic.formatted(difference.b),
                signed(statistic, difference.change.value),
                change_interval(statistic, difference),
                p_value_text(difference),
                _name_at(contrast.winner(statistic, difference), contrast.names) or "",
            ]
            for statistic, difference in self.differences.items()
        ]
        interval = interval_title(contrast.settings)
        header = ["", *contrast.names, contrast.difference_title, interval, "p", "Better"]
        yield Table(header, rows, words=(0, 6))
        reasons = [
            f"{statistic.title}: {change.undefined}."
            for statistic, change in self.changes.items()
            if change.undefined
        ]
        if reasons:
            yield Paragraph(" ".join(reasons), quiet=True)

    def methods(self) -> list[str]:
        """Which test gave which interval."""
        return methods_used(self.changes)

    def to_dict(self) -> JsonObject:
        """The key `metrics`."""
        metrics = {
            statistic.name: difference_json(difference, self.contrast.winner(statistic, difference))
            for statistic, difference in self.differences.items()
        }
        return {"metrics": metrics}

    def flat(self) -> dict[str, float]:
        """Each difference with the ends of its interval, each model's value, and the p-value."""
        numbers = flat_numbers(self.changes)
        for statistic, difference in self.differences.items():
            numbers[flat_key(statistic, "_a")] = difference.a
            numbers[flat_key(statistic, "_b")] = difference.b
            numbers[flat_key(statistic, "_p_value")] = difference.p_value
        return numbers

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `metrics`, with a row for each metric."""
        return {"metrics": self._columns}

    def _columns(self) -> FlatTable:
        """The columns of the dataframe `metrics`."""
        changes = [difference.change for difference in self.differences.values()]
        winners = [self.contrast.winner(*tested) for tested in self.differences.items()]
        return {
            "metric": [statistic.name for statistic in self.differences],
            **difference_columns(list(self.differences.values())),
            "method": [change.method if has_interval(change) else None for change in changes],
            "better": [side_of(winner) for winner in winners],
        }


def side_of(winner: int | None) -> str | None:
    """What JSON calls the better of two models: "a", "b", or None if neither is."""
    return _name_at(winner, SIDES)


def _name_at(place: int | None, names: Sequence[str]) -> str | None:
    """The name of the model in a place, or None without a place."""
    return None if place is None else names[place]


def why_undefined(difference: Difference, names: Sequence[str] = SIDES) -> str | None:
    """The reason that a difference between two named models has no value, if it has none."""
    if not math.isnan(difference.change.value):
        return None
    values = zip(names, (difference.a, difference.b), strict=True)
    lacking = [name for name, value in values if math.isnan(value)]
    return f"it is undefined for {' and '.join(lacking) or 'both'}"


def change_estimate(difference: Difference, names: Sequence[str]) -> Estimate:
    """A difference between two named models as an estimate, with the reason if it is undefined."""
    return replace(difference.change, undefined=why_undefined(difference, names))


def difference_json(difference: Difference, winner: int | None) -> JsonObject:
    """A difference as the JSON report holds it. `winner` is the place of the better model."""
    change = difference.change
    values: JsonObject = {"a": difference.a, "b": difference.b, "difference": change.value}
    if reason := why_undefined(difference):
        return values | {"undefined": reason}
    values |= {"low": change.low, "high": change.high, "p_value": difference.p_value}
    values |= {"method": change.method, "better": side_of(winner)}
    return values | without_nones(
        p_value_is_bound=difference.is_p_bound or None,
        undefined_resamples=change.undefined_resamples or None,
    )


def difference_columns(differences: Sequence[Difference]) -> FlatTable:
    """Some differences as columns of a dataframe."""
    return {
        "a": [difference.a for difference in differences],
        "b": [difference.b for difference in differences],
        "difference": [difference.change.value for difference in differences],
        "low": [difference.change.low for difference in differences],
        "high": [difference.change.high for difference in differences],
        "p_value": [difference.p_value for difference in differences],
    }


def p_value_text(difference: Difference) -> str:
    """A difference's p-value for a table, as a bound if resamples cannot count any lower."""
    text = decimal(max(difference.p_value, 1e-300))  # a chance too small for a float is not 0
    return f"<{text}" if difference.is_p_bound and text[0].isdigit() else text


def change_interval(statistic: Statistic, difference: Difference) -> str:
    """The interval of a difference for a table, with the sign of each end."""
    change = difference.change
    if not has_interval(change) or change.method == "none":
        return UNDEFINED
    return f"{signed(statistic, change.low)} to {signed(statistic, change.high)}"
