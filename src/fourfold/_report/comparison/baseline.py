"""What could be had without a model, to stand beside those that are ranked."""

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import (
    BinaryScore,
    ClassScores,
    LabelScores,
    PredictedClasses,
    Predictions,
)
from fourfold._decisions.actions import MatrixPricing
from fourfold._intervals.model import Model
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.statistic import COST, Statistic
from fourfold._report.analysis import Analysis
from fourfold._rules.costs import CostMatrix
from fourfold._support.wording import quoted

_NEVER = 2.0
"""A threshold that no probability reaches."""


def baseline_of(analysis: Analysis, ranked_by: Statistic) -> tuple[str, Model]:
    """The name of a constant answer, and a model that gives it for every case.

    It is the commonest class or, with costs, the cheapest answer. An action that is no class, such
    as "refer", has only a cost, so it serves only to rank by that.
    """
    evaluation = analysis.evaluation
    pricing = analysis.pricing
    cases = evaluation.answers.cases
    by_class = evaluation.adjusted_counts.by_class
    support = by_class.tp + by_class.fn
    if cases.classes.is_multilabel:
        label_shares = support / cases.design.weights.total
        scores = LabelScores(cases=cases, scores=_same_in_every_row(label_shares, cases))
        return "no label", Model(Evaluation(scores, (_NEVER,) * len(support)))
    shares = support / support.sum()

    def always(class_index: int, cost_matrix: CostMatrix | None = None) -> Model:
        """The model that always answers the class at one index, or acts by a cost matrix."""
        predictions = _constant_predictions(evaluation, shares, class_index)
        constant = Evaluation(predictions, inherited_risk=evaluation.risk, cost_matrix=cost_matrix)
        return Model(constant, None, pricing.for_subset(constant) if pricing else None)

    best_class = int(shares.argmax())
    if isinstance(pricing, MatrixPricing):
        action, _ = pricing.best_constant
        if action < len(shares):
            best_class = action
        elif ranked_by == COST:
            name = f"always {quoted(pricing.matrix.actions[action])}"
            return name, always(best_class, pricing.matrix)
    elif pricing:
        best_class = min(range(2), key=lambda class_index: always(class_index).pooled(COST))
    return f"always {quoted(cases.classes.labels[best_class])}", always(best_class)


def _constant_predictions(evaluation: Evaluation, shares: Array, class_index: int) -> Predictions:
    """Predictions that answer one class in every row, with the classes' shares as their scores."""
    cases = evaluation.answers.cases
    answers = PredictedClasses(
        cases=cases,
        pred=np.full(cases.row_count, class_index),
        confidence=np.full(cases.row_count, shares[class_index]),
    )
    if isinstance(evaluation.predictions, BinaryScore):
        score = np.full(cases.row_count, shares[cases.classes.positive_index])
        return BinaryScore(cases=cases, score=score, predicted=answers)
    return ClassScores(cases=cases, scores=_same_in_every_row(shares, cases), predicted=answers)


def _same_in_every_row(shares: Array, cases: Cases) -> ScoreMatrix:
    """A matrix of scores that gives each class its share in every row."""
    table = np.broadcast_to(shares, (cases.row_count, len(shares)))
    return ScoreMatrix(table, np.arange(len(shares)))
