"""Estimates as words, as cells of a table and as columns of a dataframe."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fourfold._intervals.estimate import Estimate, Settings, estimate_json, has_interval
from fourfold._metrics.statistic import Statistic
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import UNDEFINED, percent, stated_percent
from fourfold._support.wording import in_sentence, joined, plural

_WIDTH_WITHOUT_DECIMALS = 20
"""The interval of a total is rounded outwards to whole numbers if it is at least this wide."""

ROUGH = 0.3
"""An interval that is wider than this tells a share only roughly."""


def in_percent(estimate: Estimate) -> str:
    """The interval of a share as `63.5 to 76.8%`."""
    return f"{percent(estimate.low).removesuffix('%')} to {percent(estimate.high)}"


def interval_title(settings: Settings) -> str:
    """The heading of a column of intervals, such as `95% interval`. Empty without intervals."""
    return "" if settings.method == "none" else f"{stated_percent(settings.level)} interval"


def interval_text(statistic: Statistic, estimate: Estimate) -> str:
    """An estimate's interval as `low to high`, or empty text if it has none."""
    if not has_interval(estimate):
        return ""
    low, high = estimate.low, estimate.high
    if not statistic.metric.is_ratio and _WIDTH_WITHOUT_DECIMALS <= high - low < math.inf:
        low, high = math.floor(low), math.ceil(high)
    return f"{statistic.formatted(low)} to {statistic.formatted(high)}"


def signed(statistic: Statistic, change: float) -> str:
    """A difference in a statistic as text, with a plus or a minus sign unless it is 0."""
    text = statistic.formatted(change)
    if text in ("<0.001", ">-0.001"):  # which would hide the sign
        return f"{change:+.4f}" if abs(change) >= 5e-5 else f"{change:+.0e}"
    return f"+{text}" if change and text[0].isdigit() else text


def dashes_explained(estimates: Iterable[Estimate]) -> str:
    """A footnote with the reasons for a table's undefined values. Empty if all are defined."""
    reasons = sorted({estimate.undefined for estimate in estimates if estimate.undefined})
    return f"{UNDEFINED} means that {' or '.join(reasons)}." if reasons else ""


def methods_used(estimates: Mapping[Statistic, Estimate]) -> list[str]:
    """A sentence on which method made each interval, or none if there are no intervals.

    It also says in how many resamples a metric was undefined.
    """
    titles_by_method = defaultdict(list)
    for statistic, estimate in estimates.items():
        if not has_interval(estimate):
            continue
        title = in_sentence(statistic.title)
        if estimate.undefined_resamples:
            title += f" (undefined in {plural(estimate.undefined_resamples, 'resample')})"
        titles_by_method[estimate.method].append(title)
    uses = [f"{method} for {joined(titles)}" for method, titles in titles_by_method.items()]
    return [f"Intervals: {'; '.join(uses)}."] if uses else []


def estimates_json(estimates: Mapping[Statistic, Estimate]) -> JsonObject:
    """Estimates by the names of their statistics, as the JSON report holds them."""
    return {statistic.name: estimate_json(estimate) for statistic, estimate in estimates.items()}


def estimate_columns(name: str, estimates: Sequence[Estimate]) -> dict[str, list[float]]:
    """The columns `name`, `name_low` and `name_high`, with a row for each estimate."""
    return {
        name: [estimate.value for estimate in estimates],
        f"{name}_low": [estimate.low for estimate in estimates],
        f"{name}_high": [estimate.high for estimate in estimates],
    }


def flat_numbers(estimates: Mapping[Statistic, Estimate]) -> dict[str, float]:
    """Each statistic's value and the ends of its interval, by name, for an experiment tracker."""
    numbers = {}
    for statistic, estimate in estimates.items():
        numbers[flat_key(statistic, "")] = estimate.value
        numbers[flat_key(statistic, "_low")] = estimate.low
        numbers[flat_key(statistic, "_high")] = estimate.high
    return numbers


def flat_key(statistic: Statistic, ending: str) -> str:
    """A statistic's name for experiment trackers, which refuse brackets and most signs.

    With the `ending` `_low`, `recall[cat]` becomes `recall_low/cat`.
    """
    if statistic.label is None:
        return statistic.name + ending
    return f"{statistic.metric.name}{ending}/{flat_name(statistic.label)}"


def flat_name(name: object) -> str:
    """A class's or a model's name, with the characters that trackers refuse in hexadecimal."""
    return "".join(
        character if character.isalnum() or character in "_-. " else f"x{ord(character):x}"
        for character in str(name)
    )
