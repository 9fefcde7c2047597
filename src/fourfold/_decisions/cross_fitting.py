"""Cross-fitting of the labels' thresholds: each case is answered at thresholds chosen without it.

The cases are dealt into folds. Every label's threshold is chosen again on all folds but one, and
applied to that one. Any metric of the pooled answers is then about what new cases would give. It
errs a little to the bad side, since fewer cases chose the thresholds. Stone (1974),
"Cross-validatory choice and assessment of statistical predictions", JRSS B.
"""

import numpy as np

from fourfold._data.cross_fitted import CrossFitted, with_share_of_cases
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import LabelScores
from fourfold._decisions.stability import Chooser
from fourfold._decisions.thresholds import LabelThresholds
from fourfold._kernels import Array
from fourfold._kernels.encoding import hash_rows

_FOLDS = 20
"""With fewer, a label of few positives gets thresholds that are unlike its chosen one."""


def cross_fit(scores: LabelScores, thresholds: LabelThresholds, seed: int) -> CrossFitted:
    """Every case's out-of-sample answer. A threshold that was not chosen stays as it is."""
    source_of_row, fold_of_row, shares = _deal_into_folds(scores, seed)
    if len(source_of_row) > scores.cases.row_count:
        scores = scores.take(source_of_row)
        scores = scores.with_design(with_share_of_cases(scores.cases.design, shares))
    flagged_rows = scores.flagged_rows(thresholds.value)
    for class_index, choice in enumerate(thresholds.choices):
        if choice is None:
            continue
        known_rows = scores.cases.rows_with_known_truth(class_index)
        if known_rows is None:
            known_rows = np.arange(len(fold_of_row))
        chooser = Chooser.from_choice(choice, Evaluation(scores.against_rest(class_index)))
        is_flagged = chooser.flags_out_of_fold(fold_of_row[known_rows], _FOLDS)
        flagged_rows[class_index] = known_rows[is_flagged]
    return CrossFitted(scores.answers_from_flags(flagged_rows), source_of_row)


def _deal_into_folds(scores: LabelScores, seed: int) -> tuple[Array, Array, Array]:
    """The parts of the rows in the folds: each part's row, its fold, and its share of the row.

    A group stays whole. Cases that are exactly alike are split at random, whether they come as one
    row or as many, and the order of the rows changes nothing.
    """
    cases = scores.cases
    row_hashes = hash_rows(scores.scores.columns(len(cases.classes.labels)), cases.row_count)
    units = cases.design.resampling_units(seed, cases.true, row_hashes)
    assert units.unit_of_row is not None
    random = np.random.default_rng(seed)
    sizes = np.maximum(np.rint(units.sizes), 1).astype(np.int64)
    is_single = sizes == 1
    shares = np.zeros((len(sizes), _FOLDS))
    shares[is_single, random.permutation(np.count_nonzero(is_single)) % _FOLDS] = 1
    dealt = random.multinomial(sizes[~is_single], np.full(_FOLDS, 1 / _FOLDS))
    shares[~is_single] = dealt / sizes[~is_single, None]
    rows, folds = np.nonzero((shares > 0)[units.unit_of_row])
    return rows, folds, shares[units.unit_of_row[rows], folds]
