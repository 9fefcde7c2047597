"""The findings on slices: those that are worse than the rest, and changes along a trend."""

from collections.abc import Sequence

from fourfold._data.slicing import Axis, SliceKey, Slicing, slice_name
from fourfold._metrics.statistic import Statistic
from fourfold._report.slices.breakdown import Breakdown, Slice
from fourfold._report.slices.search import WeakSlice
from fourfold._report.slices.trends import ChangePoint
from fourfold._support.findings import Finding, FindingCode, Findings
from fourfold._support.number_format import percent
from fourfold._support.wording import in_sentence, plural

_MOST_SLICES_NAMED = 5
_ERROR_WORDS = {
    "recall": ("positive case", "missed", "misses"),
    "specificity": ("negative case", "flagged", "false alarms"),
}
"""For a metric: the cases that it is among, what happens to those it gets wrong, and their name."""
_ERROR_WORDS_OF_ACCURACY = ("case", "wrong", "errors")


def of_weak_slice(found_slice: WeakSlice) -> Finding:
    """The finding on a slice that the search found: its error rate, and its share of all errors."""
    weakness = found_slice.worse[0]
    case, wrong, errors = _ERROR_WORDS.get(weakness.metric, _ERROR_WORDS_OF_ACCURACY)
    return Finding(
        "slice_is_worse",
        f"Where {slice_name(found_slice.key, ' and ')}: {plural(found_slice.cases, case)}, "
        f"{percent(1 - weakness.value)} {wrong} against {percent(1 - weakness.others)} elsewhere. "
        f"They hold {percent(found_slice.share_of_errors, 0)} of all {errors}.",
    )


def of_breakdowns(breakdowns: Sequence[Breakdown], found_slices: Sequence[WeakSlice]) -> Findings:
    """The findings on changes along dates or numbers, and on slices that are significantly worse.

    The `found_slices` are left out, since the search has findings of its own for them.
    """
    found_keys = [found_slice.key for found_slice in found_slices]
    # Each worse slice, with the number of other worse slices that its finding stands for.
    candidates: list[tuple[Slice, int, Slicing]] = []
    for breakdown in breakdowns:
        yield from _trend_findings(breakdown)
        worse = [part for part in breakdown.slices if part.worse and part.key not in found_keys]
        worse.sort(key=lambda part: part.rank)
        if breakdown.slicing.axis is None:
            candidates += [(part, 0, breakdown.slicing) for part in worse]
        elif worse:  # along a trend, neighbours are worse for one reason
            candidates.append((worse[0], len(worse) - 1, breakdown.slicing))
    candidates.sort(key=lambda candidate: candidate[0].rank)
    slice_count = sum(len(breakdown.slices) for breakdown in breakdowns)
    for part, other_count, slicing in candidates[:_MOST_SLICES_NAMED]:
        weakness = part.worse[0]
        title = in_sentence(Statistic.named(weakness.metric).title)
        message = (
            f"Where {slice_name(part.key)}, {title} is {percent(weakness.value)}, against "
            f"{percent(weakness.others)} elsewhere. "
            + _beyond_noise(slicing, part.key, f", even among {plural(slice_count, 'slice')}")
        )
        if other_count:
            message += f" {_more_slices_sentence(other_count)}"
        yield Finding("slice_is_worse", message)
    unnamed_count = sum(1 + other_count for _, other_count, _ in candidates[_MOST_SLICES_NAMED:])
    if unnamed_count:
        yield Finding("slice_is_worse", _more_slices_sentence(unnamed_count))


def _beyond_noise(slicing: Slicing, key: SliceKey, qualifier: str = "") -> str:
    """The sentence on which noise a finding about one slice is beyond, ended by a `qualifier`."""
    if slicing.history_of(key):
        return f"That is beyond day-to-day noise{qualifier}."
    if slicing.is_period(key):
        doubt = "there are too few dates to rule out day-to-day noise"
        return f"That is beyond noise{qualifier}, but {doubt}."
    return f"That is beyond noise{qualifier}."


def _more_slices_sentence(count: int) -> str:
    """The sentence that `count` more slices are worse too, and are marked in the table."""
    return f"So {'is' if count == 1 else 'are'} {count:,} more, marked among the slices."


def _trend_findings(breakdown: Breakdown) -> Findings:
    """A finding on changes in prevalence along dates or numbers, and one on other metrics."""
    axis = breakdown.slicing.axis
    if axis is None:
        return
    column = breakdown.slicing.name
    opening = f"Over time ({column})" if axis.is_time else f"As {column} grows"
    clauses: dict[FindingCode, list[str]] = {"prevalence_moved": [], "metric_moved": []}
    for change in breakdown.change_points:
        clause = _change_in_words(change, breakdown, axis)
        if change.statistic.metric.name == "prevalence":
            clauses["prevalence_moved"].append(clause)
        else:
            clauses["metric_moved"].append(clause)
    for code, changes in clauses.items():
        if changes:
            verdict = _beyond_noise(breakdown.slicing, breakdown.slicing.keys[0])
            yield Finding(code, f"{opening}, {'; '.join(changes)}. {verdict}")


def _change_in_words(change: ChangePoint, breakdown: Breakdown, axis: Axis) -> str:
    """A clause on where along a breakdown's axis a statistic changes, and from what to what."""
    statistic = change.statistic
    is_proportion = statistic.metric.range == (0, 1) and "auc" not in statistic.name
    as_text = percent if is_proportion else statistic.formatted
    before = as_text(change.before)
    after = as_text(change.after)
    title = in_sentence(statistic.title)
    if not change.is_lasting:
        condition = slice_name(breakdown.slices[change.place].key)
        return f"{title} is {after} where {condition}, against {before} elsewhere"
    verb = "rises" if change.after > change.before else "falls"
    start = axis.starts[change.place]
    if axis.is_time:
        return f"{title} {verb} from {before} before {start} to {after} from then on"
    return f"{title} {verb} from {before} under {start} to {after} from there up"
