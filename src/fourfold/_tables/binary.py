"""The two-class matrix that a threshold or four counts make."""

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.mass import Mass
from fourfold._columns.rows import Gaps
from fourfold._tables.cells import Cells
from fourfold._tables.counts import Counts
from fourfold._tables.dense import mass_of
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep


def matrix_at(sweep: Sweep, threshold: float) -> ConfusionMatrix:
    """The matrix of a sweep at a threshold."""
    classes = sweep._classes
    if len(classes.labels) == 1:  # only positives were seen, so the other class has no name
        classes = Classes.against_rest(sweep._positive)
    yes = classes.position[sweep._positive]
    no = 1 - yes
    c = sweep._masses_at(threshold)
    cells = [
        Cells(classes.labels, np.array([true]), np.array([pred]), mass.summed())
        for mass, true, pred in ((c.tp, yes, yes), (c.fp, no, yes), (c.fn, yes, no), (c.tn, no, no))
        if mass.size
    ]
    gaps = Gaps(dropped=sweep._gaps.dropped)  # a missing prediction does not touch the scores
    return ConfusionMatrix._of(classes, Cells.merged(cells, classes.labels), gaps)


def matrix_of(counts: Counts) -> ConfusionMatrix:
    """Four counts as a matrix of the classes 0 and 1."""
    amounts = np.array([counts.tn, counts.fp, counts.fn, counts.tp])
    (filled,) = np.nonzero(amounts)
    mass = mass_of(amounts[filled])
    if (norms := counts._norms) is not None:
        in_order = np.array([norms.tn, norms.fp, norms.fn, norms.tp])
        mass = Mass(len(filled), mass.cases, amounts[filled], in_order[filled])
    cells = Cells((0, 1), filled // 2, filled % 2, mass)
    return ConfusionMatrix._of(Classes.of([0, 1]), cells, Gaps())
