"""The cases that a page lists behind its cells, by their ids or their shown columns."""

import json

import numpy as np

from fourfold._columns.roles import Role
from fourfold._data.cases import Cases
from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._data.provenance import MOST_LISTED
from fourfold._data.slicing import BLANK
from fourfold._kernels import Array
from fourfold._report.analysis import Analysis
from fourfold._report.sections.mistakes import TEXT_HELD, Mistakes
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import printable, shortened
from fourfold._tables.scores import shortest_equal_numbers

_MAX_TEXT_CHARACTERS = 300_000
_LIMITS_TO_TRY = ((MOST_LISTED, TEXT_HELD), (8, TEXT_HELD), (3, TEXT_HELD), (1, TEXT_HELD), (1, 40))
"""Ever tighter limits on the cases listed for a cell, and on the characters of each value."""


def extremes(score: BinaryScore) -> JsonObject:
    """Each class's highest and lowest scored cases, for the page to list.

    They are the most confident cases of each of the four cells, at any threshold.
    """
    if not score.cases.can_be_listed:
        return {}
    ranks = score.score_ranks
    is_positive = score.cases.is_positive
    cells = {
        "tp": (is_positive, ranks),
        "fn": (is_positive, -ranks),
        "fp": (~is_positive, ranks),
        "tn": (~is_positive, -ranks),
    }
    listed = {}
    for cell, (is_of_class, sort_keys) in cells.items():
        rows = np.flatnonzero(is_of_class)
        most_confident = rows[np.argsort(sort_keys[rows], kind="stable")[:MOST_LISTED]]
        texts = _case_texts(score.cases, most_confident)
        listed[cell] = list(
            zip(texts, shortest_equal_numbers(score.score[most_confident]), strict=True)
        )
    return {"extremes": listed, "isWeighted": _is_weighted(score)}


def cases_of_cells(analysis: Analysis, mistakes: Mistakes) -> JsonObject:
    """The cases to list for each cell of a matrix: fewer, then shorter, if they bloat the page."""
    counts = analysis.evaluation.confusion.counts
    cases = analysis.cases
    for max_cases, width in _LIMITS_TO_TRY:
        ids = {
            f"{counts.true[cell]} {counts.pred[cell]}": _case_texts(cases, rows[:max_cases], width)
            for cell, rows in mistakes.cells.items()
        }
        if not cases.shown or len(json.dumps(ids)) <= _MAX_TEXT_CHARACTERS:
            break
    return {"ids": ids, "mostIds": max_cases, "isWeighted": _is_weighted(analysis.predictions)}


def _case_texts(cases: Cases, rows: Array, width: int = TEXT_HELD) -> list[str]:
    """A line of text for each of `rows`: its id, then its shown values cut to `width` characters.

    Ids are text too, since a browser would round a long whole number.
    """
    columns = []
    if cases.ids:
        columns.append([str(case_id) for case_id in cases.ids_of(rows)])
    for values in cases.shown_values(rows).values():
        columns.append([shortened(value, width) for value in values])
    lines = (" · ".join(filter(None, parts)) for parts in zip(*columns, strict=True))
    return [printable(line or BLANK) for line in lines]


def _is_weighted(predictions: Predictions) -> bool:
    """Whether a listed row may count as more or less than one case."""
    provenance = predictions.provenance
    weights = predictions.cases.design.weights
    if weights.weighted:
        return True
    if provenance.has_every_id:
        return weights.cases is not None
    # A cluster merges the rows that it does not list, so they have counts in any case.
    return Role.COUNT in provenance.columns
