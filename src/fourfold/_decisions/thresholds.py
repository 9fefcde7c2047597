"""The threshold that a report is at: given, saved, chosen or the default."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.predictions import BinaryScore, LabelScores, Predictions, ScoresByClass
from fourfold._data.strata import unlabelled_strata_error
from fourfold._decisions.choice import (
    Choice,
    InfeasibleError,
    choose,
    choose_in_labelled_sample,
    operating_points,
)
from fourfold._decisions.objectives import Goal, metric_quantity
from fourfold._decisions.quantities import OperatingPoints
from fourfold._kernels import Array
from fourfold._metrics.scores import EVEN_ODDS, are_probabilities
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options, Thresholds
from fourfold._support.records import record
from fourfold._support.wording import listing, option, question, quoted
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError

_HALF_IN_PERCENT = 50
_NEAR_0_TO_1 = (-0.3, 1.3)
"""A regression on 0 and 1 has nearly all its scores here, as have probabilities with strays."""
_NEARLY_ALL = 0.98
FEWEST_POSITIVES = 10
"""With fewer, a threshold chosen for a label would fit those very cases and no others."""


def default_threshold(table: ScoreTable) -> tuple[float, Choice | None]:
    """The default threshold of a score, with the choice behind it if it came from the data.

    It is 0.5 for scores between 0 and 1, and otherwise the one with the best Youden's J (Youden
    1950, "Index for rating diagnostic tests", Cancer).
    """
    if are_probabilities(*table.score_range):
        return EVEN_ODDS, None
    # Youden's J needs both classes. With one, the best is simply to make no error.
    objective = Statistic.named("youden" if all(table.sorted_by_class) else "accuracy")
    choice = choose(table, Goal(metric_quantity(objective, table.classes), 1))
    return choice.threshold, choice


@record()
class ScoreThreshold:
    """The threshold that a report of one score is at, and any that was chosen beside it."""

    value: float
    source: Literal["given", "saved", "default", "chosen", "data"]
    """`saved` is that of a decision, and `data` a default that had to be chosen from the data."""
    choice: Choice | None = None
    points: OperatingPoints | None = None
    """The counts and costs at every threshold, from which the choice was made."""
    unmet: tuple[str, ...] = ()
    """The requirements that a given threshold does not meet."""

    @property
    def is_fitted(self) -> bool:
        """Whether the threshold was chosen on the cases that it is evaluated on."""
        return self.source in ("chosen", "data")

    @classmethod
    def resolve(cls, score: BinaryScore, options: Options, goal: Goal | None) -> Self | None:
        """The threshold of one score: as given, else chosen for the goal, else the default.

        It is None if the model's own predicted classes are to be evaluated instead.
        """
        table = score.score_table
        threshold = _first_threshold(options.threshold)
        strata = score.cases.design.strata
        if strata is not None and strata.is_unlabelled.any():
            return cls._without_choosing(score, options, goal, strata.about_unlabelled)
        if options.rule is not None and threshold is not None:
            return cls(threshold, "saved", None, operating_points(score, options.prevalence))
        if goal is not None:
            points = operating_points(score, options.prevalence)
            if points.flag_bounds is None:
                choice = choose(table, goal, points)
            else:
                choice, points = choose_in_labelled_sample(score, goal, points, threshold)
            if threshold is None:
                return cls(choice.threshold, "chosen", choice, points)
            unmet = _unmet_requirements(goal, points, table.index_of(threshold))
            return cls(threshold, "given", choice, points, unmet)
        if threshold is not None:
            return cls(threshold, "given")
        if score.own_answers is not None:
            return None
        return cls.default(table)

    @classmethod
    def _without_choosing(
        cls, score: BinaryScore, options: Options, goal: Goal | None, reason: str
    ) -> Self | None:
        """The threshold of a labelled sample from which none can be chosen, for a `reason`."""
        if goal is not None and options.rule is None:
            refusal = "No threshold can be chosen by costs, a metric or a requirement"
            error = unlabelled_strata_error(refusal, reason)
            if options.threshold is None or not options.require:
                raise error
            raise InputError(f"{error} To judge only the given threshold, use {option('check')}.")
        threshold = threshold_without_labels(score.of_all_rows, options)
        if threshold is None:
            return None
        if options.threshold is None:
            return cls(threshold, "default")
        return cls(threshold, "given" if options.rule is None else "saved")

    @classmethod
    def default(cls, table: ScoreTable) -> Self:
        """The default threshold of a score, for when none is given and there is no goal."""
        threshold, choice = default_threshold(table)
        if choice is None:
            return cls(threshold, "default")
        return cls(threshold, "data", choice, OperatingPoints(table.counts.cumulative))


@record()
class LabelThresholds:
    """One threshold for each label of a multilabel problem."""

    value: tuple[float, ...]
    kept_default: tuple[Label, ...]
    """The labels with too few positives to choose a threshold for."""
    choices: tuple[Choice | None, ...]
    """How each label's threshold was chosen on these cases, if it was."""
    unmet: tuple[Label, ...]
    """The labels whose threshold does not meet the requirements."""

    @property
    def is_fitted(self) -> bool:
        """Whether any label's threshold was chosen on the cases that it is evaluated on."""
        return any(self.choices)

    @classmethod
    def resolve(cls, scores: LabelScores, options: Options, goal: Goal | None) -> Self | None:
        """Each label's threshold: as given, else chosen for the goal, else the default.

        The result is None if the model's own predicted labels are to be evaluated instead. A label
        that cannot meet the requirements is refused, but in a comparison stands at the closest.
        """
        if scores.own_answers is not None and options.threshold is None and goal is None:
            return None
        labels = scores.cases.classes.labels
        given_thresholds = _thresholds_by_label(options.threshold, labels)
        if goal is not None and len(given_thresholds) == len(labels):
            raise InputError(
                "Every label's threshold is given, so none is left to choose. Leave out "
                f"{option('threshold')}, or whatever was given to choose by."
            )
        thresholds = []
        kept_default = []
        unmet = []
        choices: list[Choice | None] = [None] * len(labels)
        are_between_0_and_1 = scores.are_between_0_and_1
        runs = scores.cases.design.runs
        run_count = 1 if runs is None else len(runs.keys)
        for class_index, label in enumerate(labels):
            if goal is None and (label in given_thresholds or are_between_0_and_1):
                thresholds.append(given_thresholds.get(label, EVEN_ODDS))
                continue
            binary = scores.against_rest(class_index)
            table = binary.score_table
            if label in given_thresholds:
                threshold = given_thresholds[label]
            elif goal and table.positives.weights.effective_size / run_count >= FEWEST_POSITIVES:
                choice = choose(table, goal, operating_points(binary, None))
                if not choice.is_feasible and not options.compares_models:
                    raise InfeasibleError(f"For {quoted(label)}: {choice.refusal}")
                threshold = choice.threshold
                choices[class_index] = choice if choice.is_feasible else None
            else:
                threshold, choices[class_index] = default_threshold(table)
                if goal:
                    kept_default.append(label)
            thresholds.append(threshold)
            if goal:
                index = table.index_of(threshold)
                if _unmet_requirements(goal, operating_points(binary, None), index):
                    unmet.append(label)
        return cls(tuple(thresholds), tuple(kept_default), tuple(choices), tuple(unmet))


def refuse_checks_at_fitted_default(models: Sequence[Predictions], options: Options) -> None:
    """Refuse to judge a check at a threshold that was fitted to these cases without being asked."""
    for check in options.check:
        # A check without a statistic is on the cost.
        if check.statistic is None or check.statistic.depends_on_threshold:
            raise ask_for_threshold(f"The check {check}", models)


def ask_for_threshold(subject: str, models: Sequence[Predictions]) -> InputError:
    """The error that asks for a threshold. `subject` names what needs one, and opens the text."""
    remedy = f"Give the {option('threshold')} that will ship."
    answers: list[dict[str, object]] = []
    suggestions = [_score_at_even_odds(model) for model in models]
    if None not in suggestions:
        remedy += (
            f" Even odds are 0 for logits and margins, {EVEN_ODDS} for scores from about 0 to 1, "
            f"and {_HALF_IN_PERCENT} in percent."
        )
        models_differ = len(set(suggestions)) > 1
        answers.append({"threshold": suggestions if models_differ else suggestions[0]})
    remedy += f" To fit one to these cases, use {option('maximize', 'youden')}."
    answers.append({"maximize": "youden"})
    return question(
        f"{subject} depends on the threshold, and scores that do not lie between 0 and 1 have no "
        f"usual one. {remedy}",
        *answers,
    )


def _score_at_even_odds(model: Predictions) -> float | None:
    """The score at which a case is as likely positive as not, if the scores' range suggests one."""
    scores = model.scores.table if isinstance(model, ScoresByClass) else model.stored_scores
    if scores is None:
        return None
    lowest, highest = scores.min(), scores.max()
    if are_probabilities(lowest, highest):
        return EVEN_ODDS
    weights = model.cases.design.weights
    if highest > EVEN_ODDS and _share_near_0_to_1(scores, weights.amounts) >= _NEARLY_ALL:
        return EVEN_ODDS
    if lowest < 0 < highest:
        return 0
    are_percentages = lowest >= 0 and _HALF_IN_PERCENT <= highest <= 100
    return _HALF_IN_PERCENT if are_percentages else None


def _share_near_0_to_1(scores: Any, amounts: Array | None) -> float:
    """The share of scores in or near [0, 1]. Of a sparse matrix, only the stored ones count."""
    if not isinstance(scores, np.ndarray):
        return _share_near_0_to_1(scores.data, None)
    is_near = (scores >= _NEAR_0_TO_1[0]) & (scores <= _NEAR_0_TO_1[1])
    return float(np.average(is_near, axis=0, weights=amounts).mean())


def _unmet_requirements(goal: Goal, points: OperatingPoints, index: int) -> tuple[str, ...]:
    """The requirements, as text, that the threshold at an index does not meet."""
    _, are_met = goal.judge_requirements(points, index)
    pairs = zip(goal.requirements, are_met, strict=True)
    return tuple(str(requirement.condition) for requirement, is_met in pairs if not is_met)


def threshold_without_labels(predictions: Predictions, options: Options) -> float | None:
    """The threshold where none can be fitted: the given one, or else the default of probabilities.

    It is None if the model's own answers are to be used.
    """
    threshold = _first_threshold(options.threshold)
    if threshold is not None or not isinstance(predictions, BinaryScore):
        return threshold
    if predictions.own_answers is not None:
        return None
    if not are_probabilities(predictions.score.min(), predictions.score.max()):
        raise InputError(
            "The scores do not lie between 0 and 1, and there are no labels to fit a threshold to. "
            f"Give the {option('threshold')} or, if they are logits, {option('logits', True)}."
        )
    return EVEN_ODDS


def _first_threshold(thresholds: Thresholds | None) -> float | None:
    """The threshold that a report of one score is at: the first, if the option lists several."""
    if isinstance(thresholds, dict):
        raise TypeError("One score takes no thresholds by label.")
    return thresholds[0] if isinstance(thresholds, tuple) else thresholds


def _thresholds_by_label(
    thresholds: Thresholds | None, labels: tuple[Label, ...]
) -> dict[Label, float]:
    """The `threshold` option as a mapping by label, from one number, a list or a mapping."""
    if thresholds is None:
        return {}
    if isinstance(thresholds, tuple):
        if len(thresholds) != len(labels):
            raise InputError(
                f"{option('threshold')} has {len(thresholds):,} values for {len(labels):,} labels. "
                "Give one each."
            )
        return dict(zip(labels, thresholds, strict=True))
    if not isinstance(thresholds, dict):
        return dict.fromkeys(labels, thresholds)
    if unknown := thresholds.keys() - set(labels):
        raise InputError(
            f"{option('threshold')} names {listing(unknown)}, but the labels are {listing(labels)}."
        )
    return thresholds
