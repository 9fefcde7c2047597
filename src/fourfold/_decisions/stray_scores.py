"""Stray scores: a few sentinel values among probabilities, such as -1 for "no score"."""

import math

import numpy as np

from fourfold._columns.roles import Role
from fourfold._data.predictions import ClassScores, Predictions
from fourfold._kernels import Array
from fourfold._metrics.scores import is_probability
from fourfold._options import Options
from fourfold._support.number_format import all_digits
from fourfold._support.wording import joined, listing, option, question
from fourfold._tables.scores import shortest_equal_numbers
from fourfold.errors import InputError

_MOST_STRAYS = 20
_MOST_FRACTIONAL_STRAYS = 5
_FEWEST_PROBABILITIES_PER_STRAY = 9
"""For each distinct stray there are at least this many distinct scores between 0 and 1."""
_BIOMARKER_TAIL = (1.5, 5)
"""A biomarker that is mostly under 1 has a few fractional values in this range."""
_FEWEST_PROBABILITIES_PER_STRAY_IN_TAIL = 200
"""A biomarker that reaches its tail is over 1 more often than once in this many cases."""
_SCORES_IN_FIRST_LOOK = 1000


def stray_scores(predictions: Predictions) -> list[float]:
    """The distinct scores outside 0 to 1, if they are few and the others are probabilities."""
    scores = predictions.stored_scores
    if scores is None or predictions.are_between_0_and_1:
        return []
    if len(_distinct_non_probabilities(scores.flat[:_SCORES_IN_FIRST_LOOK])) > _MOST_STRAYS:
        return []  # which spares logits and biomarkers a pass over all the rows
    outside = shortest_equal_numbers(_distinct_non_probabilities(scores)[: _MOST_STRAYS + 1])
    fractional = [score for score in outside if not _is_whole(score)]
    if len(outside) > _MOST_STRAYS or len(fractional) > _MOST_FRACTIONAL_STRAYS:
        return []
    fewest_per_stray = _FEWEST_PROBABILITIES_PER_STRAY
    if any(_BIOMARKER_TAIL[0] < score < _BIOMARKER_TAIL[1] for score in fractional):
        fewest_per_stray = _FEWEST_PROBABILITIES_PER_STRAY_IN_TAIL
    probabilities = np.unique(scores[(scores > 0) & (scores < 1)])
    return outside if len(probabilities) >= fewest_per_stray * len(outside) else []


def check_no_stray_scores(predictions: Predictions, options: Options, *, has_goal: bool) -> None:
    """Ask what stray scores mean, unless a threshold says that they are to rank like any other."""
    if options.threshold is not None:
        return
    strays = stray_scores(predictions)
    if not strays:
        return
    takes_threshold = not isinstance(predictions, ClassScores) and not has_goal
    if takes_threshold or all(map(_is_whole, strays)):
        raise _ask_about_strays(predictions, options, strays, takes_threshold=takes_threshold)


def describe_strays(strays: list[float]) -> str:
    """The start of a sentence that names the stray scores."""
    return f"All scores lie between 0 and 1 except {joined(map(all_digits, strays))}"


def _ask_about_strays(
    predictions: Predictions, options: Options, strays: list[float], *, takes_threshold: bool
) -> InputError:
    """The error that asks whether stray scores mark missing values or are real scores.

    `takes_threshold` says whether giving a threshold is among the answers to offer.
    """
    provenance = predictions.provenance
    columns = provenance.columns.get(Role.SCORES)
    place = f", in {listing(columns, most=3)}" if columns else ""
    answers: list[dict[str, object]] = []
    remedy_if_missing = "make it NaN"
    # `na=` applies to every column, so it would also drop the cases of a class such as -1.
    if provenance.files and not set(strays) & set(predictions.cases.classes.labels):
        marks = list(map(all_digits, strays))
        remedy_if_missing = "use " + " ".join(option("na", mark) for mark in marks)
        answers.append({"na": [*(options.na or ()), *marks], "missing": "drop"})
    elif provenance.files:
        remedy_if_missing = "empty those cells"
    remedy_if_real = "replace it by 0 or 1"
    if takes_threshold:
        remedy_if_real = f"give the {option('threshold')}"
        answers.append({"threshold": 0.5})
    return question(
        f"{describe_strays(strays)}{place}. If that marks a missing score, {remedy_if_missing} "
        f"with {option('missing', 'drop')}. If it is a real score, {remedy_if_real}.",
        *answers,
    )


def _distinct_non_probabilities(scores: Array) -> Array:
    """The distinct scores that lie outside 0 to 1, in ascending order."""
    return np.unique(scores[~is_probability(scores)])


def _is_whole(score: float) -> bool:
    """Whether a score is a finite whole number."""
    return math.isfinite(score) and score == round(score)
