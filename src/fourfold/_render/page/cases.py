"""The cases that a page lists behind its cells, by their ids or their shown columns."""

import json

import numpy as np

from fourfold._input.dataset import Dataset
from fourfold._input.splits import BLANK
from fourfold._json import JsonObject
from fourfold._kernels import Array
from fourfold._number_format import shortened, visible
from fourfold._report.analysis import Analysis
from fourfold._report.sections.mistakes import MOST_IN_A_CELL, TEXT_HELD, Mistakes
from fourfold._tables.scores import as_typed_in

_ROOM_FOR_TEXT = 300_000
_EVER_LESS = ((MOST_IN_A_CELL, TEXT_HELD), (8, TEXT_HELD), (3, TEXT_HELD), (1, TEXT_HELD), (1, 40))
"""How many cases of a cell are listed, and how many characters of each value."""


def extremes(dataset: Dataset) -> JsonObject:
    """Each class's highest and lowest scored cases: the surest of each cell at any threshold."""
    if not dataset.lists_cases or dataset.score is None:
        return {}
    order = np.argsort(dataset.score, kind="stable")[:: 1 if dataset.lower_is_positive else -1]
    is_positive = dataset.is_positive[order]
    positives, negatives = order[is_positive], order[~is_positive]
    ranked = {"tp": positives, "fn": positives[::-1], "fp": negatives, "tn": negatives[::-1]}
    found = {}
    for cell, rows in ranked.items():
        surest = rows[:MOST_IN_A_CELL]
        found[cell] = [*zip(_ids(dataset, surest), as_typed_in(dataset.score[surest]), strict=True)]
    return {"extremes": found, "isWeighted": not dataset.weights.plain}


def cases_of_cells(analysis: Analysis, mistakes: Mistakes) -> JsonObject:
    """Some cases of each cell: fewer, and then shorter, if their text would bloat the page."""
    counts, dataset = analysis.evaluation.confusion.counts, analysis.dataset
    for most, width in _EVER_LESS:
        ids = {
            f"{counts.true[cell]} {counts.pred[cell]}": _ids(dataset, rows[:most], width)
            for cell, rows in mistakes.cells.items()
        }
        if not dataset.shown or len(json.dumps(ids)) <= _ROOM_FOR_TEXT:
            break
    return {"ids": ids, "mostIds": most, "isWeighted": not dataset.weights.plain}


def _ids(dataset: Dataset, rows: Array, width: int = TEXT_HELD) -> list[str]:
    """Some rows' ids and shown values as text, since a browser would round a long whole number."""
    columns = [[shortened(v, width) for v in each] for each in dataset.shown_of(rows).values()]
    columns[:0] = [list(map(str, dataset.ids_of(rows)))] if dataset.ids else []
    cases = zip(*columns, strict=True)
    return [visible(" · ".join(filter(None, case)) or BLANK) for case in cases]
