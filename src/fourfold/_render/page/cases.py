"""The cases that a page lists behind its cells, by their ids or their shown columns."""

import json

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._data.provenance import MOST_LISTED
from fourfold._data.slicing import BLANK
from fourfold._kernels import Array
from fourfold._report.analysis import Analysis
from fourfold._report.sections.mistakes import TEXT_HELD, Mistakes
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import shortened, visible
from fourfold._tables.scores import as_typed_in

_ROOM_FOR_TEXT = 300_000
_EVER_LESS = ((MOST_LISTED, TEXT_HELD), (8, TEXT_HELD), (3, TEXT_HELD), (1, TEXT_HELD), (1, 40))
"""How many cases of a cell are listed, and how many characters of each value."""


def extremes(score: BinaryScore) -> JsonObject:
    """Each class's highest and lowest scored cases: the surest of each cell at any threshold."""
    if not score.cases.can_be_listed:
        return {}
    places, is_positive = score.score_places, score.cases.is_positive
    cells = {
        "tp": (is_positive, places),
        "fn": (is_positive, -places),
        "fp": (~is_positive, places),
        "tn": (~is_positive, -places),
    }
    found = {}
    for cell, (is_of_class, turns) in cells.items():
        rows = np.flatnonzero(is_of_class)
        surest = rows[np.argsort(turns[rows], kind="stable")[:MOST_LISTED]]
        found[cell] = [
            *zip(_ids(score.cases, surest), as_typed_in(score.score[surest]), strict=True)
        ]
    return {"extremes": found, "isWeighted": _is_weighted(score)}


def cases_of_cells(analysis: Analysis, mistakes: Mistakes) -> JsonObject:
    """Some cases of each cell: fewer, and then shorter, if their text would bloat the page."""
    counts, cases = analysis.evaluation.confusion.counts, analysis.cases
    for most, width in _EVER_LESS:
        ids = {
            f"{counts.true[cell]} {counts.pred[cell]}": _ids(cases, rows[:most], width)
            for cell, rows in mistakes.cells.items()
        }
        if not cases.shown or len(json.dumps(ids)) <= _ROOM_FOR_TEXT:
            break
    return {"ids": ids, "mostIds": most, "isWeighted": _is_weighted(analysis.predictions)}


def _ids(cases: Cases, rows: Array, width: int = TEXT_HELD) -> list[str]:
    """Some rows' ids and shown values as text, since a browser would round a long whole number."""
    columns = [[shortened(v, width) for v in each] for each in cases.shown_of(rows).values()]
    columns[:0] = [list(map(str, cases.ids_of(rows)))] if cases.ids else []
    return [visible(" · ".join(filter(None, case)) or BLANK) for case in zip(*columns, strict=True)]


def _is_weighted(predictions: Predictions) -> bool:
    """Whether a listed row may count as more or less than one case. A cluster merges the others."""
    read, weights = predictions.provenance, predictions.cases.design.weights
    has_counts = weights.cases is not None if read.has_every_id else "count" in read.columns
    return weights.weighted or has_counts
