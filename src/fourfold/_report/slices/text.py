"""What there is to say of slices, in words."""

from collections.abc import Iterator, Sequence

from fourfold._data.slicing import slice_name
from fourfold._metrics.statistic import Statistic
from fourfold._report.slices.breakdown import Breakdown, Slice
from fourfold._report.slices.search import Found
from fourfold._report.slices.trends import Move
from fourfold._support.findings import Finding, FindingCode, Findings
from fourfold._support.number_format import percent
from fourfold._support.wording import in_sentence, plural

_MOST_NAMED = 5
_ERRORS = {
    "recall": ("positive case", "missed", "misses"),
    "specificity": ("negative case", "flagged", "false alarms"),
}
"""For a metric: what it is a share of, what happens to the others, and what those are called."""


def of_found(found: Found) -> Finding:
    """A slice that the search found."""
    weakness = found.worse[0]
    case, wrong, errors = _ERRORS.get(weakness.metric, ("case", "wrong", "errors"))
    return Finding(
        "slice_is_worse",
        f"Where {slice_name(found.key, ' and ')}: {plural(found.cases, case)}, "
        f"{percent(1 - weakness.value)} {wrong} against {percent(1 - weakness.others)} elsewhere. "
        f"They hold {percent(found.share_of_errors, 0)} of all {errors}.",
    )


def of_breakdowns(breakdowns: Sequence[Breakdown], found: Sequence[Found]) -> Findings:
    """Moves, and the slices that are worse unless the search has named them."""
    count, named = (
        sum(len(breakdown.slices) for breakdown in breakdowns),
        [each.key for each in found],
    )
    weak: list[tuple[Slice, int]] = []
    for breakdown in breakdowns:
        yield from _of_moves(breakdown)
        own = sorted(
            (p for p in breakdown.slices if p.worse and p.key not in named), key=lambda p: p.rank
        )
        # Along a trend, neighbours are worse for one reason.
        weak += (
            [(p, len(own) - 1) for p in own[:1]]
            if breakdown.slicing.axis
            else [(p, 0) for p in own]
        )
    weak.sort(key=lambda pair: pair[0].rank)
    for part, more in weak[:_MOST_NAMED]:
        worst = part.worse[0]
        others = f" {_marked(more)}" if more else ""
        yield Finding(
            "slice_is_worse",
            f"Where {slice_name(part.key)}, {in_sentence(Statistic.named(worst.metric).title)} "
            f"is {percent(worst.value)}, against {percent(worst.others)} elsewhere. That is "
            f"beyond noise, even among {plural(count, 'slice')}.{others}",
        )
    if more := sum(1 + others for _, others in weak[_MOST_NAMED:]):
        yield Finding("slice_is_worse", _marked(more))


def _marked(more: int) -> str:
    return f"So {'is' if more == 1 else 'are'} {more:,} more, marked among the slices."


def _of_moves(breakdown: Breakdown) -> Iterator[Finding]:
    of_mix = [move for move in breakdown.moves if move.statistic.metric.name == "prevalence"]
    kinds: dict[FindingCode, list[Move]] = {
        "prevalence_moved": of_mix,
        "metric_moved": [move for move in breakdown.moves if move not in of_mix],
    }
    for code, some in kinds.items():
        if some and (axis := breakdown.slicing.axis):
            along = f"As {breakdown.slicing.name} grows"
            if axis.is_time:
                along = f"Over time ({breakdown.slicing.name})"
            what = "; ".join(_moved(breakdown, move) for move in some)
            yield Finding(code, f"{along}, {what}. That is beyond noise.")


def _moved(breakdown: Breakdown, move: Move) -> str:
    statistic, axis = move.statistic, breakdown.slicing.axis
    assert axis is not None
    is_share = statistic.metric.range == (0, 1) and "auc" not in statistic.name
    before, after = map(percent if is_share else statistic.formatted, (move.before, move.after))
    title, start = in_sentence(statistic.title), axis.starts[move.place]
    if not move.is_lasting:
        where = slice_name(breakdown.slices[move.place].key)
        return f"{title} is {after} where {where}, against {before} elsewhere"
    verb = "rises" if move.after > move.before else "falls"
    if axis.is_time:
        return f"{title} {verb} from {before} before {start} to {after} from then on"
    return f"{title} {verb} from {before} under {start} to {after} from there up"
