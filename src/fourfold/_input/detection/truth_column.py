"""Find the truth among the columns that have no role yet, and see which classes it holds."""

from collections import defaultdict
from itertools import permutations
from typing import Any

from fourfold._columns.cell_text import typed_value
from fourfold._columns.roles import Role
from fourfold._input.detection.ambiguity import which_column_question
from fourfold._input.detection.names import (
    class_named_by,
    clearest_truth_names,
    columns_called,
    is_plain_name,
    is_surely_truth,
    narrowed,
    roles_and_labels,
    squashed,
    without_roles,
    words,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.detection.score_columns import (
    MIN_ROWS_TO_DOUBT_PERFECTION,
    could_be_confidence,
    duplicates_model_output,
)
from fourfold._input.parsing.list_cells import first_separator_in, parsed, split_at
from fourfold._input.sources.source import SAMPLE_ROWS, Roles, SideBySide, names_among
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_FEWEST_TRUTHS_TO_SHOW_CLASSES = 500


class TruthFinder:
    """Finds the column of true classes.

    `preview` shows the source of the predictions, and `truth_preview` the source of the truth.
    They are one object unless the truth is joined from another file.
    """

    def __init__(self, preview: Preview, truth_preview: Preview) -> None:
        self.preview = preview
        self.truth_preview = truth_preview
        self.options = preview.options
        self.is_joined = truth_preview is not preview

    def find_truth(self, named_outputs: list[str]) -> Roles:
        """The truth's columns, with the outputs too where finding the truth settles them.

        `named_outputs` are the predictions and scores that the user named. If there is not just
        one candidate, it raises a question. Rows that may all be unlabelled need no column of the
        truth, and get None for it.
        """
        if self.options.draws_sample:
            return {Role.TRUTH: [self._truth_of_rows_to_label(named_outputs)]}
        roles = self._per_label_columns()
        if roles and (self.options.multilabel or self._is_one_hot(roles)):
            return {Role.TRUTH: roles[Role.TRUTH]} if named_outputs else roles
        outputs = named_outputs or self.preview.named_as("pred", "score")
        candidates = self._candidates_by_name()
        if self.is_joined and len(candidates) != 1:
            indicators = self._shared_indicator_columns()
            if indicators:
                return {Role.TRUTH: [indicators]}
        if self.is_joined and not candidates:
            tags = self._only_column_that_differs()
            if tags:
                return {Role.TRUTH: [tags]} if outputs else {Role.TRUTH: [tags], Role.PREDS: [tags]}
        candidates = self._coded_like_predictions(candidates, outputs)
        may_have_no_truth = self.options.missing == "unlabelled" and not self.is_joined
        if not candidates:
            candidates = self._candidates_by_content(outputs)
            if may_have_no_truth:  # a column that is filled in every row is then no truth
                candidates = [name for name in candidates if None in self.preview.column(name)]
                if not candidates:
                    return {Role.TRUTH: [None]}
            if len(candidates) == 1 and self._matches_model_too_well(candidates[0], outputs):
                raise self._which_truth_question(candidates)
        if len(candidates) != 1:
            raise self._which_truth_question(candidates)
        self.truth_preview.mark_assigned(candidates)
        return {Role.TRUTH: candidates}

    def _truth_of_rows_to_label(self, named_outputs: list[str]) -> str | None:
        """The column called "truth", if rows to label have one. No other is taken for it unasked.

        It raises a question if a column such as `label` may be the model's answer.
        """
        preview = self.preview
        for name in columns_called(Role.TRUTH.value, preview.free):
            preview.mark_assigned([name])
            return name
        if not (named_outputs or preview.named_as("pred")):
            for name in filter(is_plain_name, preview.named_as("truth")):
                if not is_surely_truth(name) and None not in preview.column(name):
                    self._ask_if_label_is_answer(name)
        preview.mark_assigned(preview.named_as("truth"))
        return None

    def _ask_if_label_is_answer(self, name: str) -> None:
        """Raise a question about a column such as `label`, unless a score is surely the output."""
        preview = self.preview
        scores = list(filter(preview.has_only_numbers, preview.named_as("score", "confidence")))
        lowest = 1 / max(len(preview.as_written(name)), 2)
        confidences = [
            each for each in scores if could_be_confidence(preview.numbers(each), lowest)
        ]
        if len(scores) > 1 or len(confidences) < len(scores):
            return
        as_answer = {"y_pred": name, "confidence": next(iter(confidences), None)}
        raise question(
            f"If {quoted(name)} holds the model's answers, use {option('y_pred', name)}. Otherwise "
            f"name the model's output with {option('y_pred')} or {option('y_score')}.",
            as_answer,
            *({"y_score": score} for score in scores),
        )

    def true_classes(self, truth: object) -> set[Any]:
        """The classes or labels in the first rows of the truth, before `relabel=`.

        `truth` is a column's name or `SideBySide` names. An array gives the empty set. Where no row
        is labelled, the predicted classes stand in.
        """
        return self._classes_in(truth) or self._predicted_classes()

    def _predicted_classes(self) -> set[Any]:
        """The classes in the column named as the predictions, if rows may be unlabelled."""
        preview = self.preview
        names = [name for name in preview.named_as("pred") if not preview.is_fractional(name)]
        if self.options.missing != "unlabelled" or len(names) != 1:
            return set()
        return preview.as_written(names[0])

    def _classes_in(self, truth: object) -> set[Any]:
        """The classes or labels that the truth's own first rows show."""
        if isinstance(truth, SideBySide):
            return set(without_roles(truth.names))
        if not isinstance(truth, str):
            return set()
        preview = self.truth_preview
        cells = [parsed(cell) for cell in preview.source.sample(truth) if cell is not None]
        if self.options.multilabel:
            return _labels_in_cells(cells)
        if cells and isinstance(cells[0], list) and len(cells[0]) > 1:
            return set(range(len(cells[0])))  # one-hot
        classes = preview.as_written(truth)
        has_more_rows = len(preview.column(truth)) == SAMPLE_ROWS
        is_mostly_unlabelled = has_more_rows and len(cells) < _FEWEST_TRUTHS_TO_SHOW_CLASSES
        if is_mostly_unlabelled and not self._has_one_plain_output():
            return preview.values_in_all_rows(truth)  # the first rows may lack some classes
        is_sorted = preview.is_in_blocks(truth)
        if is_sorted and self._may_have_class_scores(classes):
            return preview.values_in_all_rows(truth)  # the first rows lack the later classes
        return classes

    def copies_of_truth(self, truth: object, ids: list[str]) -> list[str]:
        """The columns beside the scores that only repeat a truth which is in another file."""
        preview = self.preview
        if not (self.is_joined and isinstance(truth, str) and preview.named_as("score")):
            return []
        for source in (preview.source, self.truth_preview.source):
            if any(name not in source.names for name in ids):
                return []
        truth_by_case = _values_by_case(self.truth_preview, truth, ids)

        def is_copy(name: str) -> bool:
            """Whether a column equals the truth in all the many cases that both files show."""
            value_by_case = _values_by_case(preview, name, ids)
            shared_cases = value_by_case.keys() & truth_by_case.keys()
            are_equal = all(value_by_case[case] == truth_by_case[case] for case in shared_cases)
            return are_equal and len(shared_cases) >= MIN_ROWS_TO_DOUBT_PERFECTION

        return list(filter(is_copy, preview.named_as("truth")))

    def _candidates_by_name(self) -> list[str]:
        """The columns whose names most clearly say that they are the truth."""
        preview = self.truth_preview
        candidates = preview.named_as("truth")
        if not self.options.multilabel:  # `labels` may list the classes of the scores
            candidates = narrowed(candidates, lambda name: preview.list_width(name) < 2)
        candidates = narrowed(candidates, lambda name: not preview.is_fractional(name))
        return clearest_truth_names(candidates)

    def _has_one_plain_output(self) -> bool:
        """Whether just one column is named as an output, and no class could change what it is."""
        preview = self.preview
        outputs = preview.named_as("pred", "score", "confidence")
        if len(outputs) != 1 or preview.first_score_cells(outputs[0]):
            return False
        others = (name for name in preview.free if name not in outputs)
        is_plain = preview.is_fractional(outputs[0]) or len(preview.as_written(outputs[0])) <= 2
        return is_plain and not any(map(preview.could_be_probabilities, others))

    def _may_have_class_scores(self, classes: set[Any]) -> bool:
        """Whether any column is named just like a class, or has several scores in each cell."""
        preview = self.preview
        if any(map(preview.first_score_cells, preview.named_as("score", "confidence"))):
            return True
        class_names = set(map(squashed, classes))
        return any(squashed(name) in class_names for name in preview.free)

    def _per_label_columns(self) -> Roles:
        """The roles of columns such as `cat_true`, `cat_pred` and `cat_proba`, if there are any.

        A bare `cat` may be the truth. At least two labels must have a truth and an output.
        """
        truth_names = set(self.truth_preview.free)
        output_names = set(self.preview.free)
        all_names = list(dict.fromkeys([*self.truth_preview.free, *self.preview.free]))
        truth_by_label: dict[str, str] = {}
        outputs_by_role: dict[str, dict[str, str]] = defaultdict(dict)
        for name, split in roles_and_labels(all_names).items():
            if split.role == "truth" and name in truth_names:
                truth_by_label[split.label] = name
            elif split.role != "truth" and name in output_names:
                outputs_by_role[split.role][split.label] = name
        output_labels = [label for by_label in outputs_by_role.values() for label in by_label]
        for label in output_labels:
            if label in truth_names:
                truth_by_label.setdefault(label, label)
        truth_by_label = {
            label: name
            for label, name in truth_by_label.items()
            if self.truth_preview.is_indicator(name)
        }
        if len(truth_by_label.keys() & output_labels) < 2:
            return {}
        roles: Roles = {Role.TRUTH: [SideBySide(tuple(truth_by_label.values()))]}
        for role, by_label in outputs_by_role.items():
            names = tuple(by_label[label] for label in truth_by_label if label in by_label)
            are_scores = role == "score" or any(map(self.preview.is_fractional, names))
            if len(names) > 1:
                roles[Role.SCORES if are_scores else Role.PREDS] = [SideBySide(names)]
        return roles

    def _only_column_that_differs(self) -> str | None:
        """The one column in which two files without headers differ, such as tags beside tokens."""
        preview = self.preview
        truth_preview = self.truth_preview
        if preview.source.has_header or truth_preview.source.has_header:
            return None
        names = preview.free
        if names != truth_preview.free:
            return None
        differing = [name for name in names if preview.column(name) != truth_preview.column(name)]
        if len(differing) != 1 or len(names) < 2 or preview.is_fractional(differing[0]):
            return None
        return differing[0]

    def _matches_model_too_well(self, name: str, outputs: list[str]) -> bool:
        """Whether a truth chosen by content equals the model's output in too many rows for chance.

        A column is not doubted if an output is named after it, as `churn_pred` is after `churn`.
        """
        if self.is_joined or len(self.preview.column(name)) < MIN_ROWS_TO_DOUBT_PERFECTION:
            return False
        if any(set(words(name)) < set(words(output)) for output in outputs):
            return False
        return duplicates_model_output(self.preview, name)

    def _shared_indicator_columns(self) -> SideBySide | None:
        """The truth file's columns of 0 and 1 that the predictions' file also has, if several."""
        shared = [name for name in self.truth_preview.free if name in self.preview.free]
        names = tuple(filter(self.truth_preview.is_indicator, shared))
        return SideBySide(names) if len(names) > 1 else None

    def _coded_like_predictions(self, candidates: list[str], outputs: list[str]) -> list[str]:
        """Where the truth is given both as codes and as names, the column in the model's coding.

        Otherwise the candidates are returned unchanged.
        """
        preview = self.truth_preview
        predicted: set[Any] = set()
        for name in outputs:
            if not self.preview.is_fractional(name):
                predicted |= self.preview.old_and_new_values(name)
        predicted_kinds = _value_kinds(predicted)
        candidate_kinds = (_value_kinds(preview.old_and_new_values(name)) for name in candidates)
        if all(kinds & predicted_kinds for kinds in candidate_kinds):
            return candidates
        recodings = [
            name
            for name in preview.free
            if preview.role_of(name) in (None, "truth")
            and preview.old_and_new_values(name) & predicted
            and any(preview.are_one_to_one(name, candidate) for candidate in candidates)
        ]
        return recodings if len(recodings) == 1 else candidates

    def _candidates_by_content(self, outputs: list[str]) -> list[str]:
        """The columns, under names such as `diagnosis`, whose values make them a likely truth."""
        preview = self.truth_preview
        names = preview.free if self.is_joined else preview.named_as(None)
        discrete = [
            name for name in names if preview.as_written(name) and not preview.is_fractional(name)
        ]
        if self.is_joined:
            discrete = narrowed(discrete, lambda name: not preview.is_id(name))
            return narrowed(discrete, lambda name: name in self.preview.free)
        if not preview.source.has_header and not outputs:
            outputs = list(filter(preview.is_fractional, preview.free))
        predicted = {value for name in outputs for value in preview.old_and_new_values(name)}
        predicted_texts = {value for value in predicted if isinstance(value, str)}

        def has_predicted_class(name: str) -> bool:
            """Whether a column has a text that the model predicts, or that an output's name has."""
            values = preview.old_and_new_values(name)
            if values & predicted_texts:
                return True
            return any(isinstance(class_named_by(output, values), str) for output in outputs)

        matching = list(filter(has_predicted_class, discrete))
        if matching or len(discrete) != 1 or not outputs:
            return matching
        values = preview.old_and_new_values(discrete[0])
        return discrete if values & predicted or len(values) <= 2 else []

    def _is_one_hot(self, roles: Roles) -> bool:
        """Whether each role's per-label columns add up to 1, so that every case has one class."""
        for role, columns in roles.items():
            preview = self.truth_preview if role is Role.TRUTH else self.preview
            if not preview.sum_to_one(names_among(columns)):
                return False
        return True

    def _which_truth_question(self, candidates: list[str]) -> InputError:
        """The error that asks which column is the truth, with a command for each likely answer."""
        preview = self.truth_preview
        remedy = option("y_true")
        answers: list[dict[str, object]] = [{"y_true": name} for name in candidates]
        if not self.options.multilabel and self._per_label_columns():
            remedy += f", or use {option('multilabel', True)} if a case can have several labels"
            answers.insert(0, {"multilabel": True})
        elif not (candidates or self.is_joined):
            remedy += f" or, if it is in another file, name that with {option('truth_from')}"
            remedy += f". If there is none yet, use {option('missing', 'unlabelled')}"
            discrete = [
                name
                for name in preview.named_as(None)
                if not preview.is_id(name) and not preview.is_fractional(name)
            ]
            if preview.named_as("pred", "score") or preview.source.has_header:
                answers = [{"y_true": name} for name in discrete]
            else:
                orders = permutations(discrete[-2:], 2)
                answers = [{"y_true": truth, "y_pred": pred} for truth, pred in orders]
            if self.options.rule is not None:  # whose flag rate can be checked without labels
                answers.insert(0, {"missing": "unlabelled"})
        offered = [answer.get("y_true") for answer in answers]
        copies = list(filter(self._is_copy_of_output, offered))
        if copies:
            remedy += (
                f". The model's own output gives {listing(copies)} in every row, unlike a truth"
            )
        answers = [answer for answer in answers if answer.get("y_true") not in copies]
        return which_column_question(preview.source, "the true class", candidates, remedy, answers)

    def _is_copy_of_output(self, name: object) -> bool:
        """Whether a column beside the predictions or scores only repeats what they say."""
        if self.is_joined or not isinstance(name, str):
            return False
        return duplicates_model_output(self.preview, name)


def _value_kinds(values: set[Any]) -> set[str]:
    """Which of the kinds "text" and "number" occur among the values."""
    return {"text" if isinstance(value, str) else "number" for value in values}


def _labels_in_cells(cells: list[object]) -> set[Any]:
    """The distinct labels in multilabel cells, which are lists or texts such as `a|b`."""
    separator = first_separator_in("".join(cell for cell in cells if isinstance(cell, str)))
    labels: set[Any] = set()
    for cell in cells:
        items = cell if isinstance(cell, list) else split_at(str(cell), separator)
        labels.update(map(typed_value, items))
    return labels


def _values_by_case(preview: Preview, name: str, ids: list[str]) -> dict[object, object]:
    """A column's first values, keyed by the first id column or, without ids, by position."""
    cases = preview.column(ids[0]) if ids else range(len(preview.column(name)))
    return dict(zip(cases, preview.column(name), strict=False))
