"""The threshold that a report is at: given, saved, chosen or the default."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.predictions import BinaryScore, LabelScores, Predictions, ScoresByClass
from fourfold._decisions.choice import Choice, InfeasibleError, choose, operating_points
from fourfold._decisions.objectives import Goal, counted
from fourfold._decisions.quantities import OperatingPoints
from fourfold._kernels import Array
from fourfold._metrics.scores import are_probabilities
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options, Thresholds
from fourfold._support.records import record
from fourfold._support.wording import listing, option, question, quoted
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError

EVEN_ODDS = 0.5
"""The default threshold of scores between 0 and 1."""
_HALF_IN_PERCENT = 50
_NEAR_0_TO_1, _NEARLY_ALL = (-0.3, 1.3), 0.98
"""A regression on 0 and 1 has nearly all its scores here, as have probabilities with strays."""
FEWEST_POSITIVES = 10
"""With fewer, a threshold chosen for a label would fit those very cases and no others."""


def default_threshold(table: ScoreTable) -> tuple[float, Choice | None]:
    """0.5 for scores between 0 and 1; otherwise a threshold from the data, with its choice."""
    if are_probabilities(*table.score_range):
        return EVEN_ODDS, None
    # Youden's J needs both classes. With one, the best is simply to make no error.
    objective = Statistic.named("youden" if all(table.halves) else "accuracy")
    choice = choose(table, Goal(counted(objective, table.classes), 1))
    return choice.threshold, choice


@record()
class ScoreThreshold:
    """The threshold that a report of one score is at, and any that was chosen beside it."""

    value: float
    source: Literal["given", "saved", "default", "chosen", "data"]
    """`saved` is that of a decision, and `data` a default that had to be chosen from the data."""
    choice: Choice | None = None
    points: OperatingPoints | None = None
    """Every threshold as the choice saw it."""
    unmet: tuple[str, ...] = ()
    """The requirements that a given threshold does not meet."""

    @property
    def is_fitted(self) -> bool:
        """Whether it was picked on these very cases."""
        return self.source in ("chosen", "data")

    @classmethod
    def resolve(cls, score: BinaryScore, options: Options, goal: Goal | None) -> Self | None:
        """The one that is given, else chosen, else the default; or none, beside predictions."""
        table, given = score.score_table, options.threshold
        assert not isinstance(given, dict)
        given = given[0] if isinstance(given, tuple) else given
        if options.rule is not None and given is not None:
            return cls(given, "saved", None, operating_points(score, options.prevalence))
        if goal is not None:
            points = operating_points(score, options.prevalence)
            chosen = choose(table, goal, points)
            if given is None:
                return cls(chosen.threshold, "chosen", chosen, points)
            unmet = _unmet(goal, points, table.index_of(given))
            return cls(given, "given", chosen, points, unmet)
        if given is not None or score.own_answers is not None:
            return None if given is None else cls(given, "given")
        return cls.default(table)

    @classmethod
    def default(cls, table: ScoreTable) -> Self:
        """The threshold of scores that are given no other."""
        threshold, choice = default_threshold(table)
        if choice is None:
            return cls(threshold, "default")
        return cls(threshold, "data", choice, OperatingPoints(table.counts.cumulative))


@record()
class LabelThresholds:
    """One threshold for each label of a multilabel problem."""

    value: tuple[float, ...]
    kept_default: tuple[Label, ...]
    """The labels with too few positives to choose one for."""
    choices: tuple[Choice | None, ...]
    """How each was chosen on these cases, if it was."""
    unmet: tuple[Label, ...]
    """The labels whose given or default threshold does not meet the requirements."""

    @property
    def is_fitted(self) -> bool:
        """Whether any was picked on these very cases."""
        return any(self.choices)

    @classmethod
    def resolve(cls, scores: LabelScores, options: Options, goal: Goal | None) -> Self | None:
        """Each as given, else chosen, else the default; or none, beside predictions."""
        if scores.own_answers is not None and options.threshold is None and goal is None:
            return None
        labels = scores.cases.classes.labels
        given = _by_label(options.threshold, labels)
        if goal is not None and len(given) == len(labels):
            raise InputError(
                "Every label's threshold is given, so none is left to choose. Leave out "
                f"{option('threshold')}, or whatever was given to choose by."
            )
        values, kept_default, unmet = [], [], []
        choices: list[Choice | None] = [None] * len(labels)
        are_shares = scores.are_between_0_and_1
        for row, label in enumerate(labels):
            if goal is None and (label in given or are_shares):
                values.append(given.get(label, EVEN_ODDS))
                continue
            binary = scores.against_rest(row)
            table = binary.score_table
            if label in given:
                threshold = given[label]
            elif goal and table.positives.weights.effective_size >= FEWEST_POSITIVES:
                choices[row] = choice = choose(table, goal, operating_points(binary, None))
                if not choice.is_feasible:
                    raise InfeasibleError(f"For {quoted(label)}: {choice.refusal}")
                threshold = choice.threshold
            else:
                threshold, choices[row] = default_threshold(table)
                kept_default += [label] if goal else []
            values.append(threshold)
            if goal and _unmet(goal, operating_points(binary, None), table.index_of(threshold)):
                unmet.append(label)
        return cls(tuple(values), tuple(kept_default), tuple(choices), tuple(unmet))


def refuse_checks_at_fitted_default(models: Sequence[Predictions], options: Options) -> None:
    """Refuse to judge a check at a threshold that was fitted to these cases without being asked."""
    checks = [c for c in options.check if c.statistic is None or c.statistic.depends_on_threshold]
    if checks:
        raise ask_for_threshold(f"The check {checks[0]}", models, options)


def ask_for_threshold(subject: str, models: Sequence[Predictions], options: Options) -> InputError:
    """The refusal of something, the `subject` of its message, that needs a threshold."""
    remedy = f"Give the {option('threshold')} that will ship."
    answers: list[dict[str, object]] = []
    if None not in (each := [_even_odds(model) for model in models]):
        remedy += (
            f" Even odds are 0 for logits and margins, {EVEN_ODDS} for scores from about 0 to 1, "
            f"and {_HALF_IN_PERCENT} in percent."
        )
        answers.append({"threshold": each if len(set(each)) > 1 else each[0]})
    if not options.compares_models:
        remedy += f" To fit one to these cases, use {option('maximize', 'youden')}."
        answers.append({"maximize": "youden"})
    return question(
        f"{subject} depends on the threshold, and scores that do not lie between 0 and 1 have no "
        f"usual one. {remedy}",
        *answers,
    )


def _even_odds(model: Predictions) -> float | None:
    """The score at which a case is as likely positive as not, if the scores' range suggests one."""
    scores = model.scores.table if isinstance(model, ScoresByClass) else model.stored_scores
    if scores is None:
        return None
    lowest, highest = scores.min(), scores.max()
    if are_probabilities(lowest, highest):
        return EVEN_ODDS
    if (
        highest > EVEN_ODDS
        and _share_near_0_to_1(scores, model.cases.design.weights.amounts) >= _NEARLY_ALL
    ):
        return EVEN_ODDS
    if lowest < 0 < highest:
        return 0
    return _HALF_IN_PERCENT if lowest >= 0 and _HALF_IN_PERCENT <= highest <= 100 else None


def _share_near_0_to_1(scores: Any, amounts: Array | None) -> float:
    """The share of scores in or near [0, 1]. Of a sparse matrix, only the stored ones count."""
    if not isinstance(scores, np.ndarray):
        return _share_near_0_to_1(scores.data, None)
    is_near = (scores >= _NEAR_0_TO_1[0]) & (scores <= _NEAR_0_TO_1[1])
    return float(np.average(is_near, axis=0, weights=amounts).mean())


def _unmet(goal: Goal, points: OperatingPoints, index: int) -> tuple[str, ...]:
    """The requirements that a threshold does not meet."""
    judged = zip(goal.requirements, goal.judged(points, index)[1], strict=True)
    return tuple(str(requirement.condition) for requirement, is_met in judged if not is_met)


def _by_label(given: Thresholds | None, labels: tuple[Label, ...]) -> dict[Label, float]:
    if isinstance(given, tuple):
        if len(given) != len(labels):
            raise InputError(
                f"{option('threshold')} has {len(given):,} values for {len(labels):,} labels. "
                "Give one each."
            )
        return dict(zip(labels, given, strict=True))
    if not isinstance(given, dict):
        return {} if given is None else dict.fromkeys(labels, given)
    if unknown := given.keys() - set(labels):
        raise InputError(
            f"{option('threshold')} names {listing(unknown)}, but the labels are {listing(labels)}."
        )
    return given
