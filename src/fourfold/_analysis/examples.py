"""The cases behind the counts, by their ids."""

from collections.abc import Iterator

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._kernels import Array
from fourfold._kernels.scores import sort_scores
from fourfold._kernels.sums import run_starts

MOST_IN_A_CELL = 20
MOST_CELLS = 2000
MOST_MISTAKES = 10


def leaning(cases: Cases) -> Array | None:
    """How strongly each row's score or confidence speaks for its predicted class."""
    if cases.score is None or cases.classes.positive is None:
        return None if cases.confidence is None else cases.confidence.astype(np.float64)
    ranks = sort_scores(cases.score).searchsorted(cases.score) / len(cases.score)
    flagged = cases.pred == cases.classes.positive_row
    return np.where(flagged != cases.lower_is_positive, ranks, 1 - ranks)


def behind_cells(cases: Cases, sureness: Array | None) -> Iterator[Array]:
    """The rows of each cell, the surest first. Of very many cells, the fullest errors are kept."""
    cell = cases.true * (len(cases.classes.labels) + 1) + cases.pred
    order = np.argsort(cell, kind="stable") if sureness is None else np.lexsort((-sureness, cell))
    starts = run_starts(cell[order])
    sizes = np.diff(starts, append=len(order))
    is_right = (cases.true == cases.pred)[order[starts]]
    for place in np.sort(np.lexsort((-sizes, is_right))[:MOST_CELLS]):
        yield order[starts[place] :][: min(sizes[place], MOST_IN_A_CELL)]


def surest_mistakes(cases: Cases, sureness: Array) -> Array:
    """The wrong rows that the model was surest of, with misses and false alarms taking turns."""
    wrong = np.flatnonzero(cases.true != cases.pred)
    wrong = wrong[np.argsort(-sureness[wrong], kind="stable")]
    if cases.score is None:
        return wrong[:MOST_MISTAKES]
    # A score's two ends share no scale, so neither kind of error can be called the surer.
    is_miss = cases.is_positive[wrong]
    turn = np.where(is_miss, is_miss.cumsum(), (~is_miss).cumsum())
    return wrong[np.argsort(turn, kind="stable")[:MOST_MISTAKES]]
