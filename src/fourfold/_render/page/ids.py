"""The ids that a page carries, when the report was given some."""

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.examples import MOST_IN_A_CELL, behind_cells, leaning
from fourfold._analysis.ties import as_typed_in
from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import visible
from fourfold._report.records import Record
from fourfold._report.rows import ids_of


def ids_by_cell(evaluation: Evaluation) -> Record:
    """Some ids of each cell of the matrix, by its row and column."""
    cases, ids = evaluation.cases, evaluation.ids
    if cases is None or ids is None:
        return {}
    found = {
        f"{cases.true[rows[0]]} {cases.pred[rows[0]]}": _as_text(ids, rows)
        for rows in behind_cells(cases, leaning(cases))
    }
    return {"ids": found, "mostIds": MOST_IN_A_CELL}


def ids_by_score(evaluation: Evaluation) -> Record:
    """Each class's highest and lowest scored cases: the surest of each cell at any threshold."""
    cases, ids = evaluation.cases, evaluation.ids
    if cases is None or ids is None or cases.score is None:
        return {}
    found = {
        cell: list(zip(_as_text(ids, rows), as_typed_in(cases.score[rows]), strict=True))
        for cell, rows in _extremes(cases, cases.score).items()
    }
    return {"extremes": found, "mostIds": MOST_IN_A_CELL}


def _extremes(cases: Cases, score: Array) -> dict[str, Array]:
    order = np.argsort(score, kind="stable")[:: 1 if cases.lower_is_positive else -1]
    is_positive = cases.is_positive[order]
    positives, negatives = order[is_positive], order[~is_positive]
    ranked = {"tp": positives, "fn": positives[::-1], "fp": negatives, "tn": negatives[::-1]}
    return {cell: rows[:MOST_IN_A_CELL] for cell, rows in ranked.items()}


def _as_text(ids: Labels, rows: Array) -> list[str]:
    """As text, since a browser would round a long whole number."""
    return [visible(str(name)) for name in ids_of(ids, rows)]
