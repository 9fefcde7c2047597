"""The slices on a page with one score: their tables, and their counts at other thresholds.

A *state* is the position of a threshold among those that the page embeds.
"""

import json
from collections.abc import Iterator

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.slicing import slice_name
from fourfold._kernels import Array
from fourfold._render.page.html import as_html
from fourfold._render.page.sweep import EmbeddedSweep
from fourfold._report.sections.slices import Slices
from fourfold._report.slices.tables import breakdown_blocks, gap_blocks, listed_slices
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import printable

_ROOM = 200_000
"""How many characters the slices' counts may take in the page."""
_STRIDES = (1, 2, 5, 10, 20, 100)


def slice_sections(slices: Slices) -> str:
    """The slices' tables as HTML, numbered as in `slices_payload`, and the gaps between slices.

    The gaps cannot follow the threshold, so they are marked as depending on it.
    """
    analysis = slices.analysis
    parts = [as_html(slices.found_blocks(), slices=0)]
    for number, breakdown in enumerate(slices.breakdowns, 1):
        parts.append(as_html(breakdown_blocks(analysis, breakdown), slices=number))
        parts.append(as_html(gap_blocks(analysis, breakdown), at="threshold"))
    return "".join(parts)


def slices_payload(slices: Slices, embedded: EmbeddedSweep, opening: float) -> JsonObject:
    """Each slice's true and false positives at every embedded threshold, or as many as fit.

    `opening` is the threshold that the page opens at, which is always among them.
    """
    score = slices.analysis.evaluation.binary_score.with_ranking_score
    state_count = len(embedded.indexes)
    first_states = embedded.indexes.searchsorted(score.score_ranks, "right")
    counts_by_table = [
        [
            (name, part.case_count, *_flag_counts(part, first_states[rows], state_count))
            for name, rows, part in table
        ]
        for table in _slices_of_each_table(slices)
    ]
    for states in _state_subsets(embedded, opening):
        tables: list[list[JsonObject]] = [
            [
                {
                    "name": printable(name),
                    "n": case_count,
                    "tp": _delta_encoded(tp[states]),
                    "fp": _delta_encoded(fp[states]),
                }
                for name, case_count, tp, fp in table
            ]
            for table in counts_by_table
        ]
        if len(json.dumps(tables, separators=(",", ":"))) <= _ROOM:
            break
    has_every_state = len(states) == state_count
    return {"states": None if has_every_state else states.tolist(), "tables": tables}


def _slices_of_each_table(slices: Slices) -> Iterator[list[tuple[str, Array, Evaluation]]]:
    """Each slice's name, rows and evaluation, table by table: the search's, then the others."""
    evaluation = slices.analysis.evaluation
    search_results = slices.search.weak_slices if slices.search else ()
    yield [
        (slice_name(result.key, " and "), result.rows, evaluation.take(result.rows))
        for result in search_results
    ]
    for breakdown in slices.breakdowns:
        sliced = breakdown.sliced
        place_of_key = {tuple(key.values()): at for at, key in enumerate(sliced.slicing.keys)}
        listed = [
            (name, place_of_key[tuple(part.key.values())])
            for name, part in listed_slices(breakdown)
        ]
        yield [(name, sliced.rows[place], sliced.parts[place]) for name, place in listed]


def _flag_counts(part: Evaluation, first_states: Array, state_count: int) -> tuple[Array, Array]:
    """A slice's true and false positives in each state. They stay 0 if its labels cannot tell.

    `first_states` has, for each of its rows, the first state in which it is flagged.
    """
    amounts = part.design.weights.amounts * (part.why_incomplete is None)
    is_positive = part.cases.is_positive
    new_tp = np.bincount(first_states, amounts * is_positive, state_count)
    new_fp = np.bincount(first_states, amounts * ~is_positive, state_count)
    return new_tp.cumsum(), new_fp.cumsum()


def _state_subsets(embedded: EmbeddedSweep, opening: float) -> Iterator[Array]:
    """Ever smaller sets of states: all, then those at ever wider steps of the slider.

    Every set has the state of the `opening` threshold, and the last state.
    """
    indexes = embedded.indexes
    positions = embedded.axis.positions()
    yield np.arange(len(indexes))
    for stride in _STRIDES:
        wanted = list(map(embedded.table.index_of, [opening, *positions[::stride]]))
        yield np.unique([*indexes.searchsorted(wanted), len(indexes) - 1])


def _delta_encoded(counts: Array) -> list[float]:
    """Cumulative counts as a flat list of pairs: the distance to each rise, and its height."""
    rises = np.diff(counts, prepend=0)
    positions = np.flatnonzero(rises)
    pairs = np.column_stack([np.diff(positions, prepend=0), rises[positions]]).ravel().tolist()
    return [int(number) if number == int(number) else float(f"{number:.9g}") for number in pairs]
