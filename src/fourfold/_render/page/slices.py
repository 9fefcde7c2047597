"""The slices on a page with one score: their tables, and their counts at other thresholds."""

import json
from collections.abc import Iterator

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.slicing import slice_name
from fourfold._kernels import Array
from fourfold._render.page.html import as_html
from fourfold._render.page.sweep import EmbeddedSweep
from fourfold._report.sections.slices import Slices
from fourfold._report.slices.tables import breakdown_blocks, gap_blocks, listed
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import visible

_ROOM = 200_000
"""How many characters the counts may take."""
_STRIDES = (1, 2, 5, 10, 20, 100)


def slice_sections(slices: Slices) -> str:
    """The tables, numbered as `slices_payload` has them, and the gaps, which cannot follow."""
    analysis, parts = slices.analysis, [as_html(slices.found_blocks(), slices=0)]
    for place, breakdown in enumerate(slices.breakdowns, 1):
        parts.append(as_html(breakdown_blocks(analysis, breakdown), slices=place))
        parts.append(as_html(gap_blocks(analysis, breakdown), at="threshold"))
    return "".join(parts)


def slices_payload(slices: Slices, embedded: EmbeddedSweep, opening: float) -> JsonObject:
    """Each slice's flags at every embedded threshold or, for lack of room, at some of them."""
    score = slices.analysis.evaluation.binary_score.ranked
    states = embedded.indexes.searchsorted(score.score_places, "right")
    tables = [
        [(name, *_flags(score.cases, states, rows, len(embedded.indexes))) for name, rows in named]
        for named in _rows_of(slices)
    ]
    for known in _ever_fewer(embedded, opening):
        found: list[list[JsonObject]] = [
            [
                {
                    "name": visible(name),
                    "n": cases,
                    "tp": _steps(tp[known]),
                    "fp": _steps(fp[known]),
                }
                for name, cases, tp, fp in table
            ]
            for table in tables
        ]
        if len(json.dumps(found, separators=(",", ":"))) <= _ROOM:
            break
    is_whole = len(known) == len(embedded.indexes)
    return {"states": None if is_whole else known.tolist(), "tables": found}


def _rows_of(slices: Slices) -> Iterator[list[tuple[str, Array]]]:
    found = slices.search.found if slices.search else ()
    yield [(slice_name(each.key, " and "), each.rows) for each in found]
    for breakdown in slices.breakdowns:
        rows = {tuple(key.values()): each for key, each in breakdown.slicing.slices()}
        yield [(name, rows[tuple(part.key.values())]) for name, part in listed(breakdown)]


def _flags(cases: Cases, states: Array, rows: Array, size: int) -> tuple[int, Array, Array]:
    """A slice's cases, and how many of its positives and of its negatives each state flags."""
    weights, is_positive = cases.design.weights.take(rows), cases.is_positive[rows]
    tp, fp = (
        np.bincount(states[rows], weights.amounts * side, size)
        for side in (is_positive, ~is_positive)
    )
    return weights.total_cases, tp.cumsum(), fp.cumsum()


def _ever_fewer(embedded: EmbeddedSweep, opening: float) -> Iterator[Array]:
    """All the states, and then those of ever fewer steps of the slider, with the last."""
    indexes, positions = embedded.indexes, embedded.axis.positions()
    yield np.arange(len(indexes))
    for stride in _STRIDES:
        wanted = list(map(embedded.table.index_of, [opening, *positions[::stride]]))
        yield np.unique([*indexes.searchsorted(wanted), len(indexes) - 1])


def _steps(counts: Array) -> list[float]:
    """Running counts as pairs: how many places lie before each rise, and how high that is."""
    rises = np.diff(counts, prepend=0)
    places = np.flatnonzero(rises)
    pairs = np.column_stack([np.diff(places, prepend=0), rises[places]]).ravel().tolist()
    return [int(number) if number == int(number) else float(f"{number:.9g}") for number in pairs]
