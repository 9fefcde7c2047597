"""Slices and their gaps as tables."""

import math
from collections.abc import Iterator, Sequence

from fourfold._columns.cell_text import typed_value
from fourfold._data.slicing import BLANK, SliceKey, slice_name
from fourfold._intervals.estimate import has_interval, without_interval
from fourfold._metrics.count_arrays import CELLS
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable
from fourfold._report.estimates import (
    dashes_explained,
    estimate_columns,
    interval_text,
    interval_title,
    signed,
)
from fourfold._report.slices.breakdown import (
    AT_OWN_PREVALENCE,
    SLICES_SHOWN,
    Breakdown,
    Slice,
    asked_of_slices,
    with_keys,
)
from fourfold._report.slices.gaps import Gap
from fourfold._report.slices.trends import CASE_MIX_METRICS
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.number_format import UNDEFINED, amount, decimal
from fourfold._support.wording import option

_SHOWN = ("recall", "precision", "macro_f1", "roc_auc", "macro_roc_auc")
_PERIODS_SHOWN = 60
_GAPS_SHOWN = 24
_INDENT = "\N{NO-BREAK SPACE}" * 2
_NO_VALUE = without_interval(math.nan)


def listed(breakdown: Breakdown) -> list[tuple[str, Slice]]:
    """The slices that a table shows, by name: the first or the latest, and any that is worse."""
    axis, slices = breakdown.slicing.axis, breakdown.slices
    names, shown = [_values(part.key) for part in slices], range(SLICES_SHOWN)
    if axis:
        names[: len(axis.places)] = breakdown.names_on_axis
        shown = range(len(slices) - _PERIODS_SHOWN, len(slices))
    return [(names[at], part) for at, part in enumerate(slices) if at in shown or part.worse]


def breakdown_blocks(analysis: Analysis, breakdown: Breakdown) -> Iterator[Block]:
    """The table of one way of slicing."""
    slicing, axis, named, lead = breakdown.slicing, breakdown.slicing.axis, listed(breakdown), []
    heading = f"Slices by {axis.unit} ({slicing.name})" if axis else f"Slices by {slicing.name}"
    if slicing.is_ordered:
        lead = [
            s
            for name in CASE_MIX_METRICS
            for s in breakdown.slices[0].estimates
            if s.metric.name == name
        ]
    yield Heading(heading if slicing.is_ordered else f"{heading}, the least accurate first")
    corner = "Week of" if axis and axis.unit == "week" else ""
    yield from slice_blocks(
        analysis, named, corner, lead, [move.statistic for move in breakdown.moves]
    )
    if len(named) < len(breakdown.slices):
        note = f"The JSON report has all {len(breakdown.slices):,}."
        values = (typed_value(part.key.get(slicing.name)) for part in breakdown.slices)
        if not axis and any(isinstance(value, float) for value in values):
            note += f" For ranges of these numbers, use {option('by', f'{slicing.name}:quartile')}."
        yield Paragraph(note, quiet=True)


def slice_blocks(
    analysis: Analysis,
    named: Sequence[tuple[str, Slice]],
    corner: str = "",
    lead: Sequence[Statistic] = (),
    moved: Sequence[Statistic] = (),
) -> Iterator[Block]:
    """Some slices, with every metric that one of them is worse in."""
    slices = [part for _, part in named]
    accuracy, *others = slices[0].estimates
    weak = [Statistic.named(each.metric) for part in slices for each in part.worse]
    usual = [s for name in _SHOWN for s in others if s.name == name and not slices[0].is_found]
    usual = usual[:2] if lead else usual
    if any(
        s.name == "specificity" for s in weak
    ):  # which takes its room, and tells of false alarms
        usual = [Statistic.named("specificity") if s.name == "precision" else s for s in usual]
    shown = list(
        dict.fromkeys([*lead, accuracy, *usual, *weak, *moved, *asked_of_slices(analysis)])
    )

    def cell(part: Slice, statistic: Statistic) -> str:
        is_worse = any(each.metric == statistic.name for each in part.worse)
        return ("(!) " if is_worse else "") + statistic.formatted(part.estimates[statistic].value)

    header = [corner, "Cases", *(statistic.title for statistic in shown)]
    rows = [[name, amount(part.n), *(cell(part, s) for s in shown)] for name, part in named]
    if not lead:
        header.insert(3, interval_title(analysis.settings))
        for row, part in zip(rows, slices, strict=True):
            row.insert(3, interval_text(accuracy, part.estimates[accuracy]))
    marked = ((r, c) for r, row in enumerate(rows) for c, t in enumerate(row) if c and "(!)" in t)
    yield Table(header, rows, errors=frozenset(marked))
    notes = [
        "(!) is worse than the rest beyond noise."
        if weak
        else "No single slice is worse than the rest beyond noise.",
        dashes_explained(part.estimates[statistic] for part in slices for statistic in shown),
    ]
    if analysis.evaluation.design.prevalence is not None:
        notes.append(AT_OWN_PREVALENCE)
    yield Paragraph(" ".join(filter(None, notes)), quiet=True)


def slice_columns(slices: Sequence[Slice]) -> FlatTable:
    """A row for each slice."""
    columns: dict[str, Sequence[object]] = {"n": [part.n for part in slices]}
    for first in slices[:1]:
        for cell in CELLS if first.counts else ():
            columns[cell] = [getattr(part.counts, cell) for part in slices]
        if first.cost is not None:
            columns["cost"] = [part.cost for part in slices]
    for statistic in dict.fromkeys(s for part in slices for s in part.estimates):
        found = [part.estimates.get(statistic, _NO_VALUE) for part in slices]
        columns |= estimate_columns(statistic.name, found)
    columns["worse"] = [bool(part.worse) for part in slices]
    columns["worse_in"] = [", ".join(w.metric for w in part.worse) or None for part in slices]
    if any(part.is_found for part in slices):
        columns["found"] = [part.is_found for part in slices]
    if names := next((list(part.gaps) for part in slices if part.gaps), []):
        columns["reference"] = [part.is_reference for part in slices]
    for name in names:
        each = [part.gaps.get(name) for part in slices]
        columns |= estimate_columns(f"{name}_gap", [g.difference if g else _NO_VALUE for g in each])
        columns |= estimate_columns(f"{name}_ratio", [g.ratio if g else _NO_VALUE for g in each])
    return with_keys([part.key for part in slices], columns)


def gap_blocks(analysis: Analysis, breakdown: Breakdown) -> Iterator[Block]:
    """For each metric, the reference slice and then the others, those with a clear gap first."""
    if len(breakdown.slices) < 2 or (
        breakdown.slicing.is_ordered and not breakdown.is_reference_named
    ):
        return
    reference = next(part for part in breakdown.slices if part.is_reference)
    others = [part for part in breakdown.slices if part.gaps]
    metrics = others[0].gaps
    clearest = sorted(others, key=lambda part: not any(gap.is_clear for gap in part.gaps.values()))
    kept = (clearest if len(others) * len(metrics) > _GAPS_SHOWN else others)[
        : _GAPS_SHOWN // len(metrics)
    ]
    rows, clear = list[list[str]](), set()
    for name, gap in metrics.items():
        statistic = Statistic.named(name)
        rows.append(
            [f"{statistic.title}, {_values(reference.key)}", decimal(gap.reference), *[""] * 4]
        )
        for part in kept:
            clear |= {(len(rows), 2)} if part.gaps[name].is_clear else set()
            rows.append([_INDENT + _values(part.key), *_gap_cells(statistic, part.gaps[name])])
    ends = interval_title(analysis.settings)
    notes = ["The intervals allow for the number of gaps." if ends else ""]
    if any(UNDEFINED in row for row in rows):
        notes.append(f"{UNDEFINED} would divide by 0.")
    if len(kept) < len(others):
        notes.append(f"The JSON report has all {len(others):,}.")
    yield Heading(f"Gaps from {slice_name(reference.key)}")
    yield Table(["", "Value", "Gap", ends, "Ratio", ends], rows, errors=frozenset(clear))
    if note := " ".join(filter(None, notes)):
        yield Paragraph(note, quiet=True)


def _gap_cells(statistic: Statistic, gap: Gap) -> list[str]:
    ratio = gap.ratio
    return [
        decimal(gap.value),
        signed(statistic, gap.difference.value),
        interval_text(statistic, gap.difference),
        _ratio(ratio.value),
        f"{_ratio(ratio.low)} to {_ratio(ratio.high)}" if has_interval(ratio) else "",
    ]


def _ratio(value: float) -> str:
    """1 is no end of a ratio, so a value near it may round to it."""
    return decimal(round(value, 2) if value > 0.5 else value, 2)


def _values(key: SliceKey) -> str:
    return ", ".join(BLANK if value is None else str(value) for value in key.values())
