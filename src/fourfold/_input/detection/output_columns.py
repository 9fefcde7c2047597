"""Find the predictions and the scores among the columns that have no role yet."""

from collections.abc import Mapping, Sequence
from typing import Any

from fourfold._columns.classes import evident_pair
from fourfold._input.detection import score_columns
from fourfold._input.detection.ambiguity import not_used, unsure
from fourfold._input.detection.names import (
    class_named_by,
    columns_called,
    is_plain_name,
    is_surely_truth,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import ARGUMENTS, Roles, SideBySide, names_among
from fourfold._support.findings import Finding
from fourfold._support.wording import option, question, quoted
from fourfold.errors import InputError

_SLIGHT_KAPPA = 0.2
"""A column that agrees no more than this with the truth is taken for a feature, such as sex."""


class OutputGuesser:
    """Looks in `sample`, and notes the columns that it passes over."""

    def __init__(self, sample: Preview, *, is_joined: bool) -> None:
        self.sample, self.options, self.is_joined = sample, sample.options, is_joined
        self.notes: list[Finding] = []

    def outputs(self, truth: object, classes: set[Any]) -> Roles:
        """The predictions and the scores."""
        sample = self.sample
        if self.is_joined and isinstance(truth, SideBySide) and set(truth.names) <= {*sample.free}:
            is_scored = any(map(sample.is_fractional, truth.names))
            return {"scores" if is_scored else "preds": [truth]}
        by_class: Sequence[object] = score_columns.scores_by_class(sample, classes)
        sample.take(names_among(by_class))
        preds = self._predictions(truth, classes)
        by_class = by_class or score_columns.score_cells(sample, classes, next(iter(preds), None))
        if not (by_class or preds):
            by_class = score_columns.scores_of_other_classes(sample, classes)
        if len(by_class) > 1 and not preds:
            answers = [{"y_score": names_among([columns])} for columns in by_class]
            firsts = [names_among([columns])[0] for columns in by_class]
            raise unsure(sample.source, "holds the scores", firsts, option("y_score"), answers)
        if len(by_class) == 1:
            return {"preds": preds, "scores": by_class}
        scores = [n for n in sample.free if n not in preds and self._could_be_score(n, classes)]
        if preds and self.options.multilabel:
            return {"preds": preds}
        if preds:
            scores = self._scores_beside(preds[0], scores, classes)
            return {"preds": preds, "scores": scores, "confidence": self._confidence()}
        scores = [name for name in scores if name not in sample.source.secondary] or scores
        is_grade = len(scores) == 1 and sample.as_written(scores[0]) <= {0, 1}
        if is_grade and self._could_be_answers(truth, classes, without=scores):
            scores = []  # 0 or 1 beside an answer says whether that is right
        if len(scores) == 1 and score_columns.looks_like_feature(sample, scores[0]):
            self._check_points_are_the_only_output(scores[0], truth, classes)
        found = scores or self._only_output(truth)
        if len(found) != 1:
            raise self._unsure_of_outputs(found, truth, classes)
        return {self._role_of_output(found[0], classes) if not scores else "scores": found}

    def _check_points_are_the_only_output(
        self, score: str, truth: object, classes: set[Any]
    ) -> None:
        """Ask about a `credit_score`, and about a plain `score` if another may be the output."""
        sample = self.sample
        answers = self._could_be_answers(truth, classes, without=[score])
        if isinstance(truth, str) and not self.is_joined:
            answers = [name for name in answers if sample.kappa(name, truth) > _SLIGHT_KAPPA]
        probabilities = list(filter(sample.could_be_probabilities, sample.suggesting(None)))
        if is_plain_name(score) and not (answers or probabilities):
            return
        raise question(
            f"No name tells the predictions, and {quoted(score)} may be an input like those "
            f"beside it. If it is the model's score, use {option('y_score', score)}. Otherwise "
            f"name the model's output with {option('y_pred')} or {option('y_score')}.",
            *({"y_pred": name} for name in answers),
            {"y_score": score},
            *({"y_score": name} for name in probabilities),
        )

    def _predictions(self, truth: object, classes: set[Any]) -> list[str]:
        sample, known = self.sample, classes | self.sample.relabelled(classes)
        preds = [
            n for n in sample.suggesting("pred") if self._role_of_output(n, classes) == "preds"
        ]
        if len(preds) > 1:
            preds = [name for name in preds if sample.values(name) & known] or preds
        if len(preds) > 1:
            answers = [{"y_pred": name} for name in preds]
            raise unsure(sample.source, "holds the predictions", preds, option("y_pred"), answers)
        return (
            preds or [n for n in sample.suggesting("truth") if self._is_answer(n, truth, known)][:1]
        )

    def _is_answer(self, name: str, truth: object, classes: set[Any]) -> bool:
        """Whether a column called `label`, beside the truth, is the model's answer."""
        sample = self.sample
        if (
            is_surely_truth(name)
            or sample.list_width(name) > 1
            or self._role_of_output(name, classes) != "preds"
        ):
            return False
        if self.is_joined:
            return is_plain_name(name)
        if not (isinstance(truth, str) and is_plain_name(name)) or sample.are_one_to_one(
            name, truth
        ):
            return False
        values, scores = sample.as_written(name), sample.suggesting("score", "confidence")
        has_confidence = any(
            sample.has_only_numbers(score)
            and score_columns.could_be_confidence(sample.numbers(score), 1 / max(len(classes), 2))
            for score in scores
        )
        return (values <= classes and bool(scores)) or (
            has_confidence and len(values) <= len(classes)
        )

    def _only_output(self, truth: object) -> list[str]:
        """Where the truth is elsewhere or nothing has a name, what is left and is no id."""
        sample = self.sample
        if self.is_joined and isinstance(truth, str) and sample.source.has_header:
            if same := columns_called(truth, sample.free):
                return same
        elif sample.source.has_header and not self.is_joined:
            return []
        own = [name for name in sample.free if name not in sample.source.secondary]
        own = [name for name in own if not sample.is_id(name)] or own
        answers = [name for name in own if not sample.is_fractional(name)]
        return answers if len(answers) == 1 else own  # a number beside it may be a confidence

    def _could_be_answers(self, truth: object, classes: set[Any], without: list[str]) -> list[str]:
        """Columns that mostly hold the truth's classes but are no copy of it, the closest first."""
        sample = self.sample
        named = [n for n in sample.free if n not in without and sample.role_of(n) != "index"]
        found = [
            n for n in named if 2 * len(sample.values(n) & classes) > len(sample.as_written(n))
        ]
        if self.is_joined or not isinstance(truth, str):
            return found
        agreement = {name: sample.agreement(name, truth) for name in found}
        return sorted((name for name in found if agreement[name] < 1), key=lambda n: -agreement[n])

    def _role_of_output(self, name: str, classes: set[Any]) -> str:
        """Whether a column called `prediction` holds scores. Codes such as 1.1 are classes."""
        sample = self.sample
        if cells := sample.first_score_cells(name):
            scores = (cell.values() if isinstance(cell, Mapping) else cell for cell in cells)
            return "scores" if any((s or 0) % 1 for cell in scores for s in cell) else "preds"
        if any(isinstance(label, float) for label in classes) or not sample.is_numeric(name):
            return "preds"
        values, known = sample.column(name), classes | sample.relabelled(classes)
        mostly_outside = 2 * sum(value in known for value in values) < len(values)
        is_graded = len(classes) == 2 and len(sample.values(name) - known) > 2 and mostly_outside
        return "scores" if is_graded or sample.is_fractional(name) else "preds"

    def _could_be_score(self, name: str, classes: set[Any]) -> bool:
        sample = self.sample
        if sample.role_of(name) in ("pred", "score"):
            return sample.is_numeric(name)
        is_named = sample.source.has_header and class_named_by(name, classes) is not None
        return is_named and sample.is_fractional(name)

    def _scores_beside(self, pred: str, scores: list[str], classes: set[Any]) -> list[str]:
        """The predictions suffice, so a score joins them only if nothing about it is in doubt."""
        sample = self.sample
        written = classes | sample.as_written(pred)
        classes = sample.relabelled(written)
        own = [name for name in scores if name not in sample.source.secondary]
        scores = scores if pred in sample.source.secondary else own
        if not scores or len(classes) > 2:
            return []
        name = scores[0]
        is_named = class_named_by(name, written | classes) is not None
        has_positive = is_named or self.options.pos_label is not None or evident_pair(classes)
        is_lone = len(scores) == 1 and has_positive and sample.has_only_numbers(name)
        if is_lone and (is_named or score_columns.is_positives_score(sample, pred, name)):
            return scores
        if score_columns.is_confidence(sample, pred, name):
            self.notes.append(
                not_used(name, "it holds the predicted class's probability", "confidence")
            )
        else:
            self.notes.append(not_used(name, "it holds the positive class's score", "y_score"))
        return []

    def _confidence(self) -> list[str]:
        names = [
            n for n in self.sample.suggesting("confidence") if not self.sample.first_score_cells(n)
        ]
        if len(names) == 1 and self.sample.has_only_numbers(names[0]):
            return names
        for name in names[:1]:
            self.notes.append(
                not_used(name, "it holds the predicted class's probability", "confidence")
            )
        return []

    def _unsure_of_outputs(self, found: list[str], truth: object, classes: set[Any]) -> InputError:
        sample = self.sample
        remedy = f"{option('y_pred')} for classes or {option('y_score')} for scores"
        if not (found or self.is_joined):
            remedy += f". If they are in another file, report on that with {option('truth_from')}"
        likely = found or self._could_be_answers(truth, classes, without=[])
        likely = likely or list(filter(sample.is_fractional, sample.free))
        answers = [{ARGUMENTS[self._role_of_output(name, classes)]: name} for name in likely]
        return unsure(sample.source, "holds the predictions", found, remedy, answers)
