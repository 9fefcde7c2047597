"""Slices and their gaps, as the tables of a report and as the columns of a dataframe."""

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

_USUAL_METRICS = ("recall", "precision", "macro_f1", "roc_auc", "macro_roc_auc")
_MOST_PERIODS_SHOWN = 60
_MOST_GAPS_SHOWN = 24
_INDENT = "\N{NO-BREAK SPACE}" * 2
_NO_VALUE = without_interval(math.nan)


def listed_slices(breakdown: Breakdown) -> list[tuple[str, Slice]]:
    """The slices that a breakdown's table shows, each with its name.

    They are the first ones or, along dates or numbers, the last ones, and any that is worse.
    """
    axis = breakdown.slicing.axis
    slices = breakdown.slices
    names = [_key_values_text(part.key) for part in slices]
    always_shown = range(SLICES_SHOWN)
    if axis:
        names[: len(axis.places)] = breakdown.names_on_axis
        always_shown = range(len(slices) - _MOST_PERIODS_SHOWN, len(slices))
    return [
        (names[place], part)
        for place, part in enumerate(slices)
        if place in always_shown or part.worse
    ]


def breakdown_blocks(analysis: Analysis, breakdown: Breakdown) -> Iterator[Block]:
    """The heading, the table and the footnotes of the slices of one way of slicing."""
    slicing = breakdown.slicing
    axis = slicing.axis
    heading = f"Slices by {axis.unit} ({slicing.name})" if axis else f"Slices by {slicing.name}"
    case_mix = []
    if slicing.is_ordered:
        estimated = breakdown.slices[0].estimates
        for name in CASE_MIX_METRICS:
            case_mix += [statistic for statistic in estimated if statistic.metric.name == name]
    else:
        heading += ", the least accurate first"
    yield Heading(heading)
    named_slices = listed_slices(breakdown)
    yield from slice_blocks(
        analysis,
        named_slices,
        name_heading="Week of" if axis and axis.unit == "week" else "",
        case_mix=case_mix,
        changed=[change.statistic for change in breakdown.change_points],
    )
    if len(named_slices) < len(breakdown.slices):
        note = f"The JSON report has all {len(breakdown.slices):,}."
        values = (typed_value(part.key.get(slicing.name)) for part in breakdown.slices)
        if not axis and any(isinstance(value, float) for value in values):
            note += f" For ranges of these numbers, use {option('by', f'{slicing.name}:quartile')}."
        yield Paragraph(note, quiet=True)


def slice_blocks(
    analysis: Analysis,
    named_slices: Sequence[tuple[str, Slice]],
    name_heading: str = "",
    case_mix: Sequence[Statistic] = (),
    changed: Sequence[Statistic] = (),
) -> Iterator[Block]:
    """A table with a row for each named slice, marked where it is worse, and its footnotes.

    `name_heading` heads the column of names. The `case_mix` statistics come first, in place of the
    interval of the accuracy. Those that `changed` along the slices get a column too.
    """
    slices = [part for _, part in named_slices]
    statistics = _statistics_to_show(analysis, slices, case_mix, changed)
    header = [name_heading, "Cases", *(statistic.title for statistic in statistics)]
    rows = [
        [name, amount(part.n), *(_marked_value(part, statistic) for statistic in statistics)]
        for name, part in named_slices
    ]
    if not case_mix:
        accuracy = statistics[0]
        header.insert(3, interval_title(analysis.settings))
        for row, part in zip(rows, slices, strict=True):
            row.insert(3, interval_text(accuracy, part.estimates[accuracy]))
    if analysis.design.strata is not None:
        header.insert(2, "Labelled")
        for row, part in zip(rows, slices, strict=True):
            row.insert(2, amount(part.labelled or 0))
    marked_cells = frozenset(
        (place, column)
        for place, row in enumerate(rows)
        for column, text in enumerate(row[1:], start=1)
        if "(!)" in text
    )
    yield Table(header, rows, errors=marked_cells)
    if any(part.worse for part in slices):
        notes = ["(!) is worse than the rest beyond noise."]
    elif all(part.labelled == 0 for part in slices):
        notes = []
    else:
        notes = ["No single slice is worse than the rest beyond noise."]
    estimates = (part.estimates[statistic] for part in slices for statistic in statistics)
    if why_undefined := dashes_explained(estimates):
        notes.append(why_undefined)
    if analysis.design.prevalence is not None:
        notes.append(AT_OWN_PREVALENCE)
    yield Paragraph(" ".join(notes), quiet=True)


def _statistics_to_show(
    analysis: Analysis,
    slices: Sequence[Slice],
    case_mix: Sequence[Statistic],
    changed: Sequence[Statistic],
) -> list[Statistic]:
    """The statistics that get a column in a table of slices, in order.

    After `case_mix` come the accuracy, the usual metrics, those that any slice is worse in, those
    that `changed`, and those that the user asked for.
    """
    accuracy, *others = slices[0].estimates
    worse_in = [Statistic.named(weakness.metric) for part in slices for weakness in part.worse]
    usual = []
    if not slices[0].is_found:
        for name in _USUAL_METRICS:
            usual += [statistic for statistic in others if statistic.name == name]
    if case_mix:
        usual = usual[:2]
    if any(statistic.name == "specificity" for statistic in worse_in):
        # Specificity also tells of false alarms, so it takes the place of precision.
        specificity = Statistic.named("specificity")
        usual = [specificity if statistic.name == "precision" else statistic for statistic in usual]
    statistics = [*case_mix, accuracy, *usual, *worse_in, *changed, *asked_of_slices(analysis)]
    return list(dict.fromkeys(statistics))


def _marked_value(part: Slice, statistic: Statistic) -> str:
    """A statistic's value in a slice as text, after `(!)` if the slice is worse in it."""
    text = statistic.formatted(part.estimates[statistic].value)
    is_worse = any(weakness.metric == statistic.name for weakness in part.worse)
    return f"(!) {text}" if is_worse else text


def slice_columns(slices: Sequence[Slice]) -> FlatTable:
    """The columns of a dataframe with each slice's key, counts, cost, metrics and gaps."""
    columns: dict[str, Sequence[object]] = {"n": [part.n for part in slices]}
    if slices and slices[0].labelled is not None:
        columns["labelled"] = [part.labelled for part in slices]
    if any(part.counts for part in slices):
        for cell in CELLS:
            columns[cell] = [getattr(part.counts, cell, math.nan) for part in slices]
    if slices and slices[0].cost is not None:
        columns["cost"] = [part.cost for part in slices]
    statistics = dict.fromkeys(statistic for part in slices for statistic in part.estimates)
    for statistic in statistics:
        estimates = [part.estimates.get(statistic, _NO_VALUE) for part in slices]
        columns |= estimate_columns(statistic.name, estimates)
    columns["worse"] = [bool(part.worse) for part in slices]
    columns["worse_in"] = [
        ", ".join(weakness.metric for weakness in part.worse) or None for part in slices
    ]
    if any(part.is_found for part in slices):
        columns["found"] = [part.is_found for part in slices]
    columns |= _gap_columns(slices)
    return with_keys([part.key for part in slices], columns)


def _gap_columns(slices: Sequence[Slice]) -> dict[str, Sequence[object]]:
    """The dataframe columns of each slice's gaps from its reference, if any slice has gaps."""
    compared = [part for part in slices if part.gaps]
    if not compared:
        return {}
    columns: dict[str, Sequence[object]] = {"reference": [part.is_reference for part in slices]}
    for name in compared[0].gaps:
        gaps = [part.gaps.get(name) for part in slices]
        differences = [gap.difference if gap else _NO_VALUE for gap in gaps]
        ratios = [gap.ratio if gap else _NO_VALUE for gap in gaps]
        columns |= estimate_columns(f"{name}_gap", differences)
        columns |= estimate_columns(f"{name}_ratio", ratios)
    return columns


def gap_blocks(analysis: Analysis, breakdown: Breakdown) -> Iterator[Block]:
    """A table of each slice's gap from the reference slice, metric by metric, and its footnotes.

    If not all fit, the slices with a significant gap come first. Ordered slices get the table only
    if the user named a reference.
    """
    if len(breakdown.slices) < 2:
        return
    if breakdown.slicing.is_ordered and not breakdown.is_reference_named:
        return
    reference = next(part for part in breakdown.slices if part.is_reference)
    compared = [part for part in breakdown.slices if part.gaps]
    most_slices = _MOST_GAPS_SHOWN // len(compared[0].gaps)
    shown = compared
    if len(compared) > most_slices:
        shown = sorted(compared, key=_has_significant_gap, reverse=True)[:most_slices]
    rows: list[list[str]] = []
    significant_cells = set()
    for name, first_gap in compared[0].gaps.items():
        statistic = Statistic.named(name)
        title = f"{statistic.title}, {_key_values_text(reference.key)}"
        rows.append([title, decimal(first_gap.reference), "", "", "", ""])
        for part in shown:
            gap = part.gaps[name]
            if gap.is_clear:
                significant_cells.add((len(rows), 2))
            rows.append([_INDENT + _key_values_text(part.key), *_gap_cells(statistic, gap)])
    interval = interval_title(analysis.settings)
    header = ["", "Value", "Gap", interval, "Ratio", interval]
    yield Heading(f"Gaps from {slice_name(reference.key)}")
    yield Table(header, rows, errors=frozenset(significant_cells))
    notes = []
    if interval:
        notes.append("The intervals allow for the number of gaps.")
    if any(UNDEFINED in row for row in rows):
        or_unlabelled = "" if analysis.design.strata is None else ", or lacks labels"
        notes.append(f"{UNDEFINED} would divide by 0{or_unlabelled}.")
    if len(shown) < len(compared):
        notes.append(f"The JSON report has all {len(compared):,}.")
    if notes:
        yield Paragraph(" ".join(notes), quiet=True)


def _has_significant_gap(part: Slice) -> bool:
    """Whether a slice differs significantly from the reference slice in any metric."""
    return any(gap.is_clear for gap in part.gaps.values())


def _gap_cells(statistic: Statistic, gap: Gap) -> list[str]:
    """A gap as the cells of a table: the value, then the difference and ratio with intervals."""
    ratio = gap.ratio
    ratio_interval = ""
    if has_interval(ratio):
        ratio_interval = f"{_ratio_text(ratio.low)} to {_ratio_text(ratio.high)}"
    return [
        decimal(gap.value),
        signed(statistic, gap.difference.value),
        interval_text(statistic, gap.difference),
        _ratio_text(ratio.value),
        ratio_interval,
    ]


def _ratio_text(ratio: float) -> str:
    """A ratio with two decimals. Unlike a proportion it may round to 1, which is not its limit."""
    return decimal(round(ratio, 2) if ratio > 0.5 else ratio, 2)


def _key_values_text(key: SliceKey) -> str:
    """A slice's values without the names of their columns, such as `EU, mobile`."""
    return ", ".join(BLANK if value is None else str(value) for value in key.values())
