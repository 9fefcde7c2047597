"""Estimates as words, as cells of a table and as columns of a dataframe."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fourfold._intervals.estimate import Estimate, Settings, estimate_json, has_interval
from fourfold._metrics.statistic import Statistic
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import UNDEFINED, stated_percent
from fourfold._support.wording import in_sentence, joined, plural

_WIDE = 20
"""The ends of a total's interval that is this wide need no decimals."""


def interval_title(settings: Settings) -> str:
    """The heading of a column of intervals, which is empty if there are none."""
    return "" if settings.method == "none" else f"{stated_percent(settings.level)} interval"


def interval_text(statistic: Statistic, estimate: Estimate) -> str:
    """An estimate's interval, if it has one."""
    low, high = estimate.low, estimate.high
    if not statistic.metric.is_ratio and _WIDE <= high - low < math.inf:
        low, high = math.floor(low), math.ceil(high)
    ends = statistic.formatted(low), statistic.formatted(high)
    return " to ".join(ends) if has_interval(estimate) else ""


def signed(statistic: Statistic, change: float) -> str:
    """A difference with its sign."""
    text = statistic.formatted(change)
    if text in ("<0.001", ">-0.001"):  # which would hide the sign
        return f"{change:+.4f}" if abs(change) >= 5e-5 else f"{change:+.0e}"
    return f"+{text}" if change and text[0].isdigit() else text


def dashes_explained(estimates: Iterable[Estimate]) -> str:
    """Why some of a table's values are undefined, if any is."""
    reasons = sorted({estimate.undefined for estimate in estimates if estimate.undefined})
    return f"{UNDEFINED} means that {' or '.join(reasons)}." if reasons else ""


def methods_used(estimates: Mapping[Statistic, Estimate]) -> list[str]:
    """Which method made which interval, and in how many resamples a metric was undefined."""
    by_method = defaultdict(list)
    for statistic, estimate in estimates.items():
        if has_interval(estimate):
            lost = estimate.undefined_resamples
            remark = f" (undefined in {plural(lost, 'resample')})" if lost else ""
            by_method[estimate.method].append(in_sentence(statistic.title) + remark)
    uses = "; ".join(f"{method} for {joined(titles)}" for method, titles in by_method.items())
    return [f"Intervals: {uses}."] if uses else []


def estimates_json(estimates: Mapping[Statistic, Estimate]) -> JsonObject:
    """Estimates by their names, as the JSON report holds them."""
    return {statistic.name: estimate_json(estimate) for statistic, estimate in estimates.items()}


def estimate_columns(name: str, estimates: Sequence[Estimate]) -> dict[str, list[float]]:
    """One statistic of many classes or slices: its values, and the ends of their intervals."""
    return {
        name: [estimate.value for estimate in estimates],
        f"{name}_low": [estimate.low for estimate in estimates],
        f"{name}_high": [estimate.high for estimate in estimates],
    }


def flat_numbers(estimates: Mapping[Statistic, Estimate]) -> dict[str, float]:
    """Each value with the ends of its interval."""
    return {
        flat_key(statistic, ending): number
        for statistic, found in estimates.items()
        for ending, number in (("", found.value), ("_low", found.low), ("_high", found.high))
    }


def flat_key(statistic: Statistic, ending: str) -> str:
    """A name that experiment trackers accept. They refuse brackets and most signs."""
    if statistic.label is None:
        return statistic.name + ending
    return f"{statistic.metric.name}{ending}/{flat_name(statistic.label)}"


def flat_name(name: object) -> str:
    """A user's name for a class or a model, with the signs that trackers refuse spelled out."""
    return "".join(c if c.isalnum() or c in "_-. " else f"x{ord(c):x}" for c in str(name))
