"""Find the predictions and the scores among the columns that have no role yet."""

from collections.abc import Sequence
from typing import Any

from fourfold._columns.classes import conventional_binary_pair
from fourfold._columns.roles import Role
from fourfold._input.detection import score_columns
from fourfold._input.detection.ambiguity import unused_column_finding, which_column_question
from fourfold._input.detection.names import (
    class_named_by,
    columns_called,
    is_plain_name,
    is_surely_truth,
    narrowed,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.list_cells import score_values
from fourfold._input.sources.source import Roles, SideBySide, names_among
from fourfold._support.findings import Finding
from fourfold._support.wording import option, question, quoted
from fourfold.errors import InputError

_SLIGHT_KAPPA = 0.2
"""A column that agrees no more than this with the truth is taken for a feature, such as sex."""


class OutputFinder:
    """Finds the model's outputs, and collects `findings` about the columns that it passes over.

    `truth` is the truth's column, and `classes` are its classes before `relabel=`. `is_joined`
    says that the truth is in another file.
    """

    def __init__(self, preview: Preview, truth: object, classes: set[Any], is_joined: bool) -> None:
        self.preview = preview
        self.options = preview.options
        self.truth = truth
        self.classes = classes
        self.old_and_new_classes = classes | preview.relabelled(classes)
        self.is_joined = is_joined
        self.findings: list[Finding] = []

    def find_outputs(self) -> Roles:
        """The columns of the predictions, scores and confidence. In doubt it raises a question."""
        preview = self.preview
        truth = self.truth
        if self.is_joined and isinstance(truth, SideBySide) and {*truth.names} <= {*preview.free}:
            are_scores = any(map(preview.is_fractional, truth.names))
            return {Role.SCORES if are_scores else Role.PREDS: [truth]}

        class_scores: Sequence[object] = score_columns.class_score_columns(preview, self.classes)
        preview.mark_assigned(names_among(class_scores))
        preds = self._predicted_class_column()
        if not class_scores:
            pred = preds[0] if preds else None
            class_scores = score_columns.columns_of_score_cells(preview, self.classes, pred)
        if not (class_scores or preds):
            class_scores = score_columns.scores_of_other_classes(preview, self.classes)
        if len(class_scores) == 1:
            return {Role.PREDS: preds, Role.SCORES: class_scores}
        if class_scores and not preds:
            raise self._which_scores_question(class_scores)

        scores = [name for name in preview.free if name not in preds and self._could_be_score(name)]
        if not preds:
            return self._single_output(scores)
        if self.options.multilabel:
            return {Role.PREDS: preds}
        return {
            Role.PREDS: preds,
            Role.SCORES: self._score_beside_predictions(preds[0], scores),
            Role.CONFIDENCE: self._confidence_column(),
        }

    def _single_output(self, scores: list[str]) -> Roles:
        """The model's one output column and its role, where no name marks predicted classes.

        `scores` are the columns that could be a score.
        """
        preview = self.preview
        scores = narrowed(scores, lambda name: name not in preview.source.secondary)
        is_zero_or_one = len(scores) == 1 and preview.as_written(scores[0]) <= {0, 1}
        if is_zero_or_one and self._columns_like_predictions(excluded=scores):
            scores = []  # 0 or 1 beside an answer says whether that is right
        if len(scores) > 1:
            raise self._which_output_question(scores)
        if scores:
            if score_columns.looks_like_feature(preview, scores[0]):
                self._ask_if_score_may_be_feature(scores[0])
            return {Role.SCORES: scores}
        candidates = self._outputs_by_elimination()
        if len(candidates) != 1:
            raise self._which_output_question(candidates)
        return {_role_of_output(preview, candidates[0], self.classes): candidates}

    def _ask_if_score_may_be_feature(self, score: str) -> None:
        """Raise a question about a column of points, which may be an input such as `credit_score`.

        A plain `score` passes, unless another column may be the model's output.
        """
        preview = self.preview
        truth = self.truth
        preds = self._columns_like_predictions(excluded=[score])
        if isinstance(truth, str) and not self.is_joined:
            preds = [name for name in preds if preview.kappa(name, truth) > _SLIGHT_KAPPA]
        probabilities = list(filter(preview.could_be_probabilities, preview.named_as(None)))
        if is_plain_name(score) and not (preds or probabilities):
            return
        raise question(
            f"No name tells the predictions, and {quoted(score)} may be an input like those "
            f"beside it. If it is the model's score, use {option('y_score', score)}. Otherwise "
            f"name the model's output with {option('y_pred')} or {option('y_score')}.",
            *({"y_pred": name} for name in preds),
            {"y_score": score},
            *({"y_score": name} for name in probabilities),
        )

    def _predicted_class_column(self) -> list[str]:
        """The column named as the predicted classes, as a list of one or of none.

        If several are, it raises a question.
        """
        preview = self.preview
        known = self.old_and_new_classes
        named = preview.named_as("pred")
        preds = [
            name for name in named if _role_of_output(preview, name, self.classes) is Role.PREDS
        ]
        if len(preds) > 1:
            preds = narrowed(preds, lambda name: preview.old_and_new_values(name) & known)
        if len(preds) > 1:
            answers = [{"y_pred": name} for name in preds]
            raise which_column_question(
                preview.source, "the predictions", preds, option("y_pred"), answers
            )
        if preds:
            return preds
        return list(filter(self._is_label_column_a_prediction, preview.named_as("truth")))[:1]

    def _is_label_column_a_prediction(self, name: str) -> bool:
        """Whether a column called `label` or the like, beside the truth, is the model's answer."""
        preview = self.preview
        if is_surely_truth(name) or preview.list_width(name) > 1:
            return False
        classes = self.old_and_new_classes
        if _role_of_output(preview, name, classes) is not Role.PREDS or not is_plain_name(name):
            return False
        if self.is_joined:
            return True
        if not isinstance(self.truth, str) or preview.are_one_to_one(name, self.truth):
            return False
        values = preview.as_written(name)
        scores = preview.named_as("score", "confidence")
        # Beside a sheet's new truth, `label` is as likely an older one.
        may_be_old_truth = self.options.missing == "unlabelled" and self.truth == Role.TRUTH.value
        if scores and values <= classes and not may_be_old_truth:
            return True
        lowest_confidence = 1 / max(len(classes), 2)
        has_confidence = any(
            score_columns.could_be_confidence(preview.numbers(score), lowest_confidence)
            for score in filter(preview.has_only_numbers, scores)
        )
        return has_confidence and len(values) <= len(classes)

    def _outputs_by_elimination(self) -> list[str]:
        """The candidates for the output that are left once ids are set aside.

        There are any only if the truth is in another file, or the source has no header.
        """
        preview = self.preview
        if preview.source.has_header and not self.is_joined:
            return []
        if preview.source.has_header and isinstance(self.truth, str):
            named_like_truth = columns_called(self.truth, preview.free)
            if named_like_truth:
                return named_like_truth
        candidates = narrowed(preview.free_top_level(), lambda name: not preview.is_id(name))
        discrete = [name for name in candidates if not preview.is_fractional(name)]
        # Beside one column of classes, a fraction may be its confidence.
        return discrete if len(discrete) == 1 else candidates

    def _columns_like_predictions(self, excluded: Sequence[str] = ()) -> list[str]:
        """Columns that mostly hold the truth's classes but are no copy of it, the closest first."""
        preview = self.preview
        candidates = []
        for name in preview.free:
            if name in excluded or preview.role_of(name) == "index":
                continue
            shared_classes = preview.old_and_new_values(name) & self.classes
            if 2 * len(shared_classes) > len(preview.as_written(name)):
                candidates.append(name)
        if self.is_joined or not isinstance(self.truth, str):
            return candidates
        agreement = {name: preview.agreement(name, self.truth) for name in candidates}
        imperfect = [name for name in candidates if agreement[name] < 1]
        return sorted(imperfect, key=lambda name: -agreement[name])

    def _could_be_score(self, name: str) -> bool:
        """Whether a column holds numbers, and is named as an output or after a class."""
        preview = self.preview
        if preview.role_of(name) in ("pred", "score"):
            return preview.is_mostly_numeric(name)
        if not preview.source.has_header or class_named_by(name, self.classes) is None:
            return False
        return preview.is_fractional(name)

    def _score_beside_predictions(self, pred: str, candidates: list[str]) -> list[str]:
        """The positive class's score to use with the predictions, as a list of one or of none.

        The predictions suffice, so a score is used only if nothing about it is in doubt. One that
        is passed over gets a finding.
        """
        preview = self.preview
        written_classes = self.classes | preview.as_written(pred)
        classes = preview.relabelled(written_classes)
        if pred not in preview.source.secondary:
            candidates = [name for name in candidates if name not in preview.source.secondary]
        if not candidates or len(classes) > 2:
            return []
        score = candidates[0]
        names_a_class = class_named_by(score, written_classes | classes) is not None
        has_positive = (
            names_a_class or self.options.pos_label is not None or conventional_binary_pair(classes)
        )
        is_usable = len(candidates) == 1 and has_positive and preview.has_only_numbers(score)
        if is_usable and (names_a_class or score_columns.is_positive_score(preview, pred, score)):
            return [score]
        if score_columns.is_confidence(preview, pred, score):
            self._note_unused_confidence(score)
        else:
            self.findings.append(
                unused_column_finding(score, "it holds the positive class's score", "y_score")
            )
        return []

    def _confidence_column(self) -> list[str]:
        """The column named as the confidence in each prediction, as a list of one or of none."""
        preview = self.preview
        named = preview.named_as("confidence")
        candidates = [name for name in named if not preview.first_score_cells(name)]
        if len(candidates) == 1 and preview.has_only_numbers(candidates[0]):
            return candidates
        if candidates:
            self._note_unused_confidence(candidates[0])
        return []

    def _note_unused_confidence(self, name: str) -> None:
        """Add the finding that a column which may be the confidence was not used."""
        self.findings.append(
            unused_column_finding(name, "it holds the predicted class's probability", "confidence")
        )

    def _which_scores_question(self, class_scores: Sequence[object]) -> InputError:
        """The error that asks which of several sets of class scores to use."""
        name_lists = [names_among([columns]) for columns in class_scores]
        first_names = [names[0] for names in name_lists]
        answers = [{"y_score": names} for names in name_lists]
        return which_column_question(
            self.preview.source, "the scores", first_names, option("y_score"), answers
        )

    def _which_output_question(self, candidates: list[str]) -> InputError:
        """The error that asks which column is the model's output, with the likely answers."""
        preview = self.preview
        remedy = f"{option('y_pred')} for classes or {option('y_score')} for scores"
        if not (candidates or self.is_joined):
            remedy += f". If they are in another file, report on that with {option('truth_from')}"
        likely = candidates
        if not likely:
            likely = self._columns_like_predictions()
        if not likely:
            likely = list(filter(preview.is_fractional, preview.free))
            if self.options.missing == "unlabelled":  # a sheet may have lost its outputs on purpose
                likely = list(filter(preview.could_be_probabilities, likely))
        answers = [{_role_of_output(preview, name, self.classes).argument: name} for name in likely]
        return which_column_question(preview.source, "the predictions", candidates, remedy, answers)


def _role_of_output(preview: Preview, name: str, classes: set[Any]) -> Role:
    """The role of an output column by its values: scores, or predicted classes.

    Fractions are classes where the true classes are codes such as 1.1. Whole numbers are scores
    where they are ratings, such as 1 to 10, against two true classes.
    """
    if cells := preview.first_score_cells(name):
        has_fractions = any((score or 0) % 1 for cell in cells for score in score_values(cell))
        return Role.SCORES if has_fractions else Role.PREDS
    if any(isinstance(label, float) for label in classes) or not preview.is_mostly_numeric(name):
        return Role.PREDS
    values = preview.column(name)
    known = classes | preview.relabelled(classes)
    is_mostly_unknown = 2 * sum(value in known for value in values) < len(values)
    unknown_values = preview.old_and_new_values(name) - known
    is_rating = len(classes) == 2 and len(unknown_values) > 2 and is_mostly_unknown
    return Role.SCORES if is_rating or preview.is_fractional(name) else Role.PREDS
