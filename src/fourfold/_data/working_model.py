"""A guess at where a model is wrong, made before any case is labelled.

It steers which cases get a label, and forecasts the intervals. No estimate rests on it: a poor
guess only makes the intervals wider than they could have been.
"""

from abc import ABC, abstractmethod
from statistics import NormalDist
from typing import ClassVar, Self

import numpy as np

from fourfold._data.predictions import Answers, BinaryScore, Predictions
from fourfold._kernels import Array
from fourfold._kernels.scores import flagged_mask
from fourfold._metrics.scores import are_probabilities
from fourfold._support.records import record

_USUAL_ERROR_RATE = 0.2
_USUAL_SEPARATION = 3
"""The log odds of a good model rise by this much with each standard deviation of a normal score."""
_NORMAL_SCORES = np.linspace(-5, 5, 101)


class WorkingModel(ABC):
    """Gives each row's answer, and the chance that it is wrong."""

    ASSUMPTION: ClassVar[str]
    """What the guess assumes, in words that follow "if"."""

    def answers(self, predictions: Predictions) -> Array:
        """Each row's answer, as an index among the classes."""
        return _own_answers(predictions).pred

    @abstractmethod
    def chance_of_error(self, predictions: Predictions, answers: Array) -> Array:
        """For each row, the chance that its answer is wrong, as float32."""


def working_model_for(predictions: Predictions, threshold: float | None) -> WorkingModel:
    """The best guess that a kind of output allows. A `threshold` replaces the model's answers."""
    if isinstance(predictions, BinaryScore):
        positive_index = predictions.cases.classes.with_negative().positive_index
        by_probability = _ByProbability(threshold, positive_index)
        is_probability = are_probabilities(predictions.score.min(), predictions.score.max())
        if is_probability and not predictions.lower_is_positive:
            return by_probability
        return _ByRank.in_place_of(by_probability, predictions)
    if _own_answers(predictions).confidence is not None:
        return _ByConfidence()
    return _ByAnswer.from_answers(_own_answers(predictions))


@record()
class _ByProbability(WorkingModel):
    """The score is the probability of the positive class."""

    ASSUMPTION = "the scores are the true probabilities"

    threshold: float | None
    """The threshold that turns the score into answers, unless the model's own are used."""
    positive_index: int | None

    def answers(self, predictions: Predictions) -> Array:
        """Each row's class at the threshold or, without one, by the model's own answer."""
        if self.threshold is None:
            return _own_answers(predictions).pred
        assert isinstance(predictions, BinaryScore)
        is_flagged = flagged_mask(
            predictions.score, self.threshold, lower_is_positive=predictions.lower_is_positive
        )
        return (is_flagged if self.positive_index == 1 else ~is_flagged).view(np.uint8)

    def chance_of_error(self, predictions: Predictions, answers: Array) -> Array:
        """One minus the probability where a row is flagged, and otherwise the probability."""
        assert isinstance(predictions, BinaryScore)
        is_flagged = answers == self.positive_index
        return np.asarray(np.abs(is_flagged - self._probabilities(predictions.score)), np.float32)

    def _probabilities(self, score: Array) -> Array:
        """The probability of the positive class at each score."""
        return np.asarray(np.clip(score, 0, 1, dtype=np.float64))


@record()
class _ByRank(_ByProbability):
    """The log odds are linear in the normal quantile of the score's rank, and 0 at the flags."""

    ASSUMPTION = "the scores rank the cases as well as a good model's do"

    quantiles: Array
    probabilities: Array
    """The probability of the positive class at each of the `quantiles` of the score."""

    @classmethod
    def in_place_of(cls, plain: _ByProbability, predictions: BinaryScore) -> Self:
        """The guess for a score that is no probability, with the answers that `plain` gives."""
        counts = predictions.cases.design.weights.cases
        levels = [NormalDist().cdf(normal_score) for normal_score in _NORMAL_SCORES]
        finite = np.nan_to_num(predictions.score.astype(np.float32))
        quantiles = np.quantile(finite, levels, method="inverted_cdf", weights=counts)
        is_flagged = plain.answers(predictions) == plain.positive_index
        where_flags_begin = np.interp(
            1 - np.average(is_flagged, weights=counts), levels, _NORMAL_SCORES
        )
        normal_scores = -_NORMAL_SCORES if predictions.lower_is_positive else _NORMAL_SCORES
        log_odds = _USUAL_SEPARATION * (normal_scores - where_flags_begin)
        return cls(plain.threshold, plain.positive_index, quantiles, 1 / (1 + np.exp(-log_odds)))

    def _probabilities(self, score: Array) -> Array:
        """The probability of the positive class at each score, between those at the quantiles."""
        return np.asarray(np.interp(score, self.quantiles, self.probabilities))


class _ByConfidence(WorkingModel):
    """The confidence is the probability that the answer is right."""

    ASSUMPTION = "each answer is right as often as its confidence says"

    def chance_of_error(self, predictions: Predictions, answers: Array) -> Array:
        """One minus each row's confidence."""
        confidence = _own_answers(predictions).confidence
        assert confidence is not None
        return np.asarray(1 - np.clip(confidence, 0, 1, dtype=np.float64), np.float32)


@record()
class _ByAnswer(WorkingModel):
    """Only the answers are known. A majority class has as many errors as the others together."""

    ASSUMPTION = f"precision and recall are about {1 - _USUAL_ERROR_RATE:.0%}"

    error_rates: Array
    """The share of each answer that is wrong."""

    @classmethod
    def from_answers(cls, answers: Answers) -> Self:
        """The guess for predicted classes without any score."""
        answer_count = len(answers.cases.answer_of_code)
        cases = np.bincount(answers.pred, answers.cases.design.weights.cases, answer_count)
        others = cases.sum() - cases
        return cls(_USUAL_ERROR_RATE * np.minimum(others / np.maximum(cases, 1), 1))

    def chance_of_error(self, predictions: Predictions, answers: Array) -> Array:
        """The error rate of each row's answer."""
        return np.asarray(self.error_rates.astype(np.float32)[answers])


def _own_answers(predictions: Predictions) -> Answers:
    """The classes that a model predicted, which it must have."""
    assert predictions.own_answers is not None
    return predictions.own_answers
