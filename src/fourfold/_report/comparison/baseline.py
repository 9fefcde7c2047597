"""What could be had without a model, to stand beside those that are ranked."""

from dataclasses import replace

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._decisions.actions import MatrixPricing
from fourfold._intervals.model import Model
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.statistic import COST
from fourfold._report.analysis import Analysis
from fourfold._support.wording import quoted

_NEVER = 2.0
"""A threshold that no probability reaches."""


def baseline_of(analysis: Analysis) -> tuple[str, Model]:
    """The best single answer for every case, and its name. Its scores are the classes' shares."""
    evaluation, rows, pricing = analysis.evaluation, analysis.evaluation.rows, analysis.pricing
    by_class, classes, size = evaluation.restated_counts.by_class, rows.classes, len(rows.true)
    support = by_class.tp + by_class.fn
    shares = support / (rows.weights.total if classes.is_multilabel else support.sum())
    blind = replace(rows, confidence=None, saving=None, lower_is_positive=False, counted=None)
    if rows.score is not None:
        blind = replace(blind, score=np.full(size, shares[classes.positive_row]))
    if rows.class_scores is not None or classes.is_multilabel:
        table = np.broadcast_to(shares, (size, len(shares)))
        blind = replace(blind, class_scores=ScoreMatrix(table, np.arange(len(shares))))
    if classes.is_multilabel:
        return "no label", Model(Evaluation(blind, (_NEVER,) * len(shares)))

    def always(row: int) -> Model:
        sure = None if rows.confidence is None else np.full(size, shares[row])
        answers = replace(blind, pred=np.full(size, row), confidence=sure)
        constant = Evaluation(answers, prevalence=evaluation.prevalence, cut_at=evaluation.risk)
        return Model(constant, None, pricing.of_part(constant) if pricing else None)

    row = int(shares.argmax())
    if isinstance(pricing, MatrixPricing):
        action = pricing.best_constant[0]
        if action >= len(shares):  # which only its cost can be of
            constant = replace(always(row).evaluation, cost_matrix=pricing.matrix)
            return f"always {quoted(pricing.matrix.actions[action])}", Model(
                constant, None, pricing.of_part(constant)
            )
        row = action
    elif pricing:
        row = min(range(2), key=lambda each: always(each).pooled(COST))
    return f"always {quoted(classes.labels[row])}", always(row)
