"""Checked rows become typed predictions. This is the one place that decides their kind."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fourfold._columns.classes import (
    Classes,
    StrayClassError,
    binary_classes,
    infer_classes,
    read_positive,
)
from fourfold._columns.column import Column
from fourfold._columns.label_sets import LabelScoreColumn, LabelSets
from fourfold._columns.labels import Labels
from fourfold._columns.padding import check_not_padded
from fourfold._columns.roles import CLASS_ROLES, Role
from fourfold._columns.rows import Rows
from fourfold._data.cases import Cases, binary_codes
from fourfold._data.predictions import (
    BinaryScore,
    ClassScores,
    LabelScores,
    PredictedClasses,
    PredictedLabels,
    Predictions,
)
from fourfold._data.provenance import Provenance
from fourfold._input.detection.names import class_named_by, classes_named
from fourfold._input.detection.vocabulary import (
    check_no_row_of_totals,
    check_one_vocabulary,
    check_order_of_scores,
    refusal_of_headers,
)
from fourfold._input.parsing import multilabel
from fourfold._input.parsing.cases import CaseDetails
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.parsing.single_answers import check_not_one_hot
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.label_sets import encode_sets
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import listing, option, plural, question, quoted
from fourfold._tables.confusion import ConfusionTable
from fourfold.errors import InputError

_FEWEST_IDS = 50
_MOST_INVALID_ANSWERS = 20
_ONE_OF_TWO = Finding(
    "second_score_not_used",
    "Only the positive class's column is used as the score, but the two columns do not add up to "
    "a constant.",
)
_LOGITS = Finding(
    "scores_not_normalized",
    "Each class's areas rank its own column from row to row, but the rows do not add up to a "
    "constant.",
)


def as_predictions(source: RowsToParse, options: Options, details: CaseDetails) -> Predictions:
    """One model's rows as the kind of predictions that they are.

    An option that this kind cannot use is refused.
    """
    rows = source.rows
    if options.labels is None and not options.multilabel:
        check_not_one_hot(rows.truth)
    try:
        predictions = _PredictionsReader(source, options, details).read()
    except InputError as error:
        _check_classes_fit_decision(rows, options)
        if not isinstance(error, StrayClassError):
            raise
        notes = source.provenance.notes
        hints = [note.message for note in notes if note.code.startswith(("labels_", "na_"))]
        raise InputError(" ".join([str(error), *hints])) from None
    options.check_accepted_by(predictions.task)
    return _with_invalid_answers(predictions, rows)


def _check_classes_fit_decision(rows: Rows, options: Options) -> None:
    """Refuse true classes that a saved decision does not know, as the cause of any other error."""
    if options.rule is None:
        return
    true_classes = set(rows.truth.distinct()) - {rows.ignore}
    if not true_classes <= set(options.rule.labels):
        raise InputError(
            f"The decision is for {listing(options.rule.labels)}, and these cases have "
            f"{listing(sorted(true_classes, key=str))}. Rename or merge them with "
            f"{option('relabel')}."
        ) from None


def _with_invalid_answers(predictions: Predictions, rows: Rows) -> Predictions:
    """The predictions, with the commonest answers that are no class noted in their provenance."""
    classes = predictions.cases.classes
    answers = predictions.own_answers
    if classes.is_multilabel or not rows.preds or answers is None:
        return predictions
    if not answers.table.counts.invalid:
        return predictions
    rows = rows.without_ignored()
    codes, values = rows.preds[0].distinct_codes()
    counts = np.bincount(codes, rows.weights.counts).astype(np.int64).tolist()
    invalid = [
        pair for pair in zip(values, counts, strict=True) if pair[0] not in classes.index_by_label
    ]
    invalid.sort(key=lambda pair: (-pair[1], str(pair[0])))
    provenance = replace(predictions.provenance, invalid_answers=invalid[:_MOST_INVALID_ANSWERS])
    return replace(predictions, provenance=provenance)


@record()
class _PredictionsReader:
    """Works out the classes of one model's rows, and codes its truth and its output by them."""

    source: RowsToParse
    options: Options
    details: CaseDetails

    @property
    def rows(self) -> Rows:
        """The checked rows."""
        return self.source.rows

    @cached_property
    def labels(self) -> list[object] | str | None:
        """The `labels=` option, spelled as the rows' labels are."""
        labels = self.options.labels
        return list(map(self.source.as_label, labels)) if isinstance(labels, list) else labels

    @property
    def pos_label(self) -> object:
        """The `pos_label=` option, spelled as the rows' labels are."""
        pos_label = self.options.pos_label
        return None if pos_label is None else self.source.as_label(pos_label)

    def read(self) -> Predictions:
        """The predictions, whose kind follows from `multilabel=` and the shape of the scores."""
        if self.options.multilabel:
            return self._read_multilabel()
        if not self.rows.scores:
            return self._read_predicted_classes()
        score = self.rows.scores[0]
        if score.data.ndim == 2:
            return self._read_class_scores()
        return self._read_binary_score(score, self._positive_class_of(score), self._provenance())

    def _read_predicted_classes(self) -> PredictedClasses:
        """Predicted classes without scores. Unless rows are needed, the table's cells serve."""
        table = self._count_answers(self.pos_label)
        provenance = self._provenance()
        has_only_classes = all(role in CLASS_ROLES for role in self.rows.roles())
        needs_rows = (
            self.options.keeps_rows or self.options.find_slices or self.source.has_stand_ins
        )
        if has_only_classes and not needs_rows:
            return PredictedClasses.from_table(table, provenance, self.options.prevalence)
        cases = self._cases(table.classes, _class_codes(table.classes, self.rows.truth))
        return self._counted_answers(cases, table, provenance)

    def _counted_answers(
        self, cases: Cases, table: ConfusionTable, provenance: Provenance
    ) -> PredictedClasses:
        """The column of predicted classes, whose confusion table has already been counted."""
        return PredictedClasses(
            cases=cases,
            provenance=provenance,
            pred=_class_codes(table.classes, self.rows.preds[0]),
            confidence=self.rows.confidence[0].data if self.rows.confidence else None,
            counted=table,
        )

    def _read_binary_score(
        self, score: Column, pos_label: object, provenance: Provenance
    ) -> BinaryScore:
        """One score for the class `pos_label`, with any predicted classes beside it."""
        rows = self.rows
        classes = binary_classes(rows, pos_label)
        if isinstance(self.labels, list) and len(set(self.labels) - {rows.ignore}) > 2:
            raise InputError(
                f"One score separates two classes, but {option('labels')} lists "
                f"{len(self.labels):,}. List those two, or give a score for each class."
            )
        if self.labels is not None:
            classes = infer_classes(rows, list(classes.known), [], self.labels, classes.positive)
        table = None
        if rows.preds:
            table = self._count_answers(classes.positive)
            classes = table.classes
        assert classes.positive is not None
        true = binary_codes(classes, rows.truth.equals(classes.positive))
        cases = self._cases(classes, true)
        return BinaryScore(
            cases=cases,
            provenance=provenance,
            lower_is_positive=self.options.lower_is_positive,
            score=score.data,
            predicted=None if table is None else self._counted_answers(cases, table, provenance),
        )

    def _positive_class_of(self, score: Column) -> object:
        """The positive class as given, or else the one that the score's column is named after."""
        named_class = None
        true_classes = []
        if score.headers and score.headers[0] not in ("", "0"):  # pandas calls a nameless column 0
            true_classes = self.rows.truth.distinct()
            if len(true_classes) <= 2:
                named_class = class_named_by(score.headers[0], true_classes)
        pos_label = self.pos_label
        if pos_label is None:
            return named_class
        is_of_other_class = (
            isinstance(named_class, str) and pos_label in true_classes and pos_label != named_class
        )
        if is_of_other_class and not self.options.lower_is_positive:
            raise InputError(
                f"{score.name} is the score of {quoted(named_class)}, but the positive class is "
                f"{quoted(pos_label)}. Use that class's score, or "
                f"{option('lower_is_positive', True)}."
            )
        return pos_label

    def _read_class_scores(self) -> ClassScores | BinaryScore:
        """A score for each class. Of two classes with a positive one, only its column is used."""
        if self.options.lower_is_positive:
            raise InputError(
                f"{option('lower_is_positive', True)} is for one score, and there is one for each "
                "class. Leave it out."
            )
        table = self.rows.scores[0].data
        headers = self.rows.scores[0].headers
        classes, class_of_column = self._classes_of_columns(table.shape[1], headers)
        no_classes = [label for label in class_of_column if label not in classes.index_by_label]
        column_of = {label: column for column, label in enumerate(class_of_column)}
        columns = np.array([column_of[label] for label in (*classes.labels, *no_classes)])
        scores = ScoreMatrix(table, columns)
        notes = []
        if headers is None and self.source.provenance.files and not classes.ordinal:
            if not no_classes:
                self._check_order_of_columns(classes, scores)
            notes.append(_matched_by_position(class_of_column))
        if classes.positive_index is not None and not no_classes:
            return self._read_positive_column(classes, scores, classes.positive_index, notes)
        if not _rows_add_to_a_constant(scores) and not scores.are_between_0_and_1:
            notes.append(_with_remedy(_LOGITS))
        provenance = self._provenance(notes)
        if self.rows.preds and self.labels is None:
            check_one_vocabulary(ConfusionTable.from_rows(self.rows, None, None))
        cases = self._cases(classes, _class_codes(classes, self.rows.truth))
        answers = self._answers_beside(scores, cases, provenance)
        return ClassScores(cases=cases, provenance=provenance, scores=scores, predicted=answers)

    def _check_order_of_columns(self, classes: Classes, scores: ScoreMatrix) -> None:
        """Stop if unnamed columns of scores would fit the truth far better in another order."""
        is_real = self.rows.weights.amounts > 0  # unlike the stand-in for a missing truth
        true = _class_codes(classes, self.rows.truth)[is_real]
        weights = self.rows.weights.take(is_real)
        check_order_of_scores(
            ConfusionTable.aggregate(classes, true, scores.top_classes()[is_real], weights)
        )

    def _read_positive_column(
        self, classes: Classes, scores: ScoreMatrix, positive_index: int, notes: list[Finding]
    ) -> BinaryScore:
        """The positive class's column, out of a score for each of two classes."""
        if not _rows_add_to_a_constant(scores):
            if not scores.are_between_0_and_1 and self.options.threshold is None:
                raise _two_logits()
            notes = [*notes, _with_remedy(_ONE_OF_TWO)]
        names = self.source.column_names(Role.SCORES)
        if len(names) == 2:
            names = [names[scores.column_of_class[positive_index]]]
        score = replace(self.rows.scores[0], data=scores.column(positive_index))
        provenance = self._provenance(notes)
        provenance = replace(provenance, columns=provenance.columns | {Role.SCORES: names})
        return self._read_binary_score(score, classes.positive, provenance)

    def _answers_beside(
        self, scores: ScoreMatrix, cases: Cases, provenance: Provenance
    ) -> PredictedClasses:
        """The predicted classes as given, or else those with the highest score."""
        rows = self.rows
        invalid = len(cases.classes.labels)
        chosen = _class_codes(cases.classes, rows.preds[0]) if rows.preds else scores.top_classes()
        pred = np.minimum(chosen, invalid)  # the highest column may be that of no class
        each_has_a_column = not rows.preds or pred.max() < invalid
        confidence = None
        if rows.confidence:
            confidence = rows.confidence[0].data
        elif each_has_a_column and not scores.why_not_probabilities:
            confidence = scores.scores_for(chosen)
        return PredictedClasses(
            cases=cases, provenance=provenance, pred=pred, confidence=confidence
        )

    def _read_multilabel(self) -> PredictedLabels | LabelScores:
        """Sets of predicted labels, a score for each label, or both."""
        rows = self.rows
        columns = [column for column in (rows.truth, *rows.preds) if isinstance(column, LabelSets)]
        scores = [column for column in rows.scores if isinstance(column, LabelScoreColumn)]
        truth = columns[0]
        if self.labels is None and not truth.is_matrix:
            true_labels = truth.labels or ()
            check_not_padded(truth.name, true_labels, predicted=true_labels, multilabel=None)
        classes = multilabel.infer_labels(self.labels, *columns, *scores)
        sets, (true, *preds) = encode_sets(multilabel.as_indicators(columns, classes))
        cases = self.details.cases(classes, true, sets)
        provenance = self._provenance()
        answers = [PredictedLabels(cases=cases, provenance=provenance, pred=pred) for pred in preds]
        if not scores:
            return answers[0]
        return LabelScores(
            cases=cases,
            provenance=provenance,
            lower_is_positive=self.options.lower_is_positive,
            scores=multilabel.as_class_scores(scores[0], classes),
            predicted=answers[0] if answers else None,
        )

    def _cases(self, classes: Classes, true: Array) -> Cases:
        """The cases of a problem with one class a case. `true` has the code of each row's class.

        Where one model's cases are shown with other columns, any invalid answers are shown too.
        """
        cases = self.details.cases(classes, true)
        if self.options.compares_models or not (cases.shown and self.rows.preds):
            return cases
        answers = self.rows.preds[0]
        _, distinct_answers = answers.distinct_codes()
        if all(answer in classes.index_by_label for answer in distinct_answers):
            return cases
        invalid = answers.mapped(
            lambda answer: None if answer in classes.index_by_label else answer
        )
        return replace(cases, shown=cases.shown | {"invalid answer": invalid})

    def _provenance(self, notes: Sequence[Finding] = ()) -> Provenance:
        """The source's provenance, completed with what these rows show and with more `notes`."""
        return replace(
            self.source.provenance.with_notes(*self.details.notes, *notes),
            missing=self.rows.missing,
            shape=self.rows.truth.shape,
            had_class_scores=any(column.data.ndim == 2 for column in self.rows.scores),
            had_confidence=bool(self.rows.confidence),
        )

    def _count_answers(self, pos_label: object) -> ConfusionTable:
        """The confusion table of the predicted classes, checked for signs of misread columns."""
        try:
            table = ConfusionTable.from_rows(self.rows, self.labels, pos_label)
        except StrayClassError:
            if self.labels is None:
                check_one_vocabulary(ConfusionTable.from_rows(self.rows, None, None))
            raise
        if self.source.provenance.columns:
            _refuse_ids_as_classes(table, self.rows)
        if self.labels is None:
            check_no_row_of_totals(table)
            check_one_vocabulary(table)
        return table

    def _classes_of_columns(
        self, width: int, headers: list[str] | None
    ) -> tuple[Classes, list[object]]:
        """The classes, and the class of each column of scores: by header, or else by position."""
        rows = self.rows
        listed = self.labels if isinstance(self.labels, list) else None
        true_classes = rows.truth.distinct()
        if self.labels is None:
            each_has_a_column = width >= len(true_classes)  # and so can be predicted
            predictable = true_classes if each_has_a_column else ()
            check_not_padded(rows.truth.name, true_classes, predicted=predictable)
        known = infer_classes(rows, true_classes, [], listed, None)
        with_ignored = [*known.labels] if rows.ignore is None else [*known.labels, rows.ignore]
        if headers is not None:
            class_of_column = classes_named(headers, with_ignored, self.source.as_label)
            _check_headers_match_classes(headers, class_of_column, known, rows.ignore)
        elif len(known.labels) == width:
            class_of_column = list(known.labels)
        else:  # the ignored label may have a column too
            class_of_column = listed or sorted(set(with_ignored))
        if len(class_of_column) != width:
            raise InputError(
                f"y_score has {plural(width, 'column')}, but there are {len(known.labels):,} "
                f"classes: {listing(known.labels)}. List the class of each column in "
                f"{option('labels')}."
            )
        in_column_order = [label for label in class_of_column if label != rows.ignore]
        order = known.labels if self.labels else in_column_order
        positive = read_positive(self.pos_label)
        classes = Classes.from_labels(order, declared=known.declared, positive=positive)
        return classes, _with_column_for_implied_class(class_of_column, classes, rows.ignore)


def _with_column_for_implied_class(
    class_of_column: list[object], classes: Classes, ignore: object
) -> list[object]:
    """The class of each column of scores, where a lone class implies another, as 1 implies 0.

    An implied negative class takes the ignored label's column, since only the positive class's is
    used. An implied positive class without a column is refused.
    """
    without_column = [label for label in classes.labels if label not in class_of_column]
    if not without_column:
        return class_of_column
    implied = without_column[0]
    if implied == classes.positive or ignore not in class_of_column:
        raise InputError(
            f"The score columns are for {listing(class_of_column)}, and none is for "
            f"{quoted(implied)}, the other class beside {listing(classes.known)}. Give a score for "
            f"it, or list the classes in {option('labels')}."
        )
    return [implied if label == ignore else label for label in class_of_column]


def _rows_add_to_a_constant(scores: ScoreMatrix) -> bool:
    """Whether every row of scores has the same sum, give or take rounding, as probabilities do."""
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(np.ptp(scores.row_sums) <= 0.02 + 1e-4 * scores.table.shape[1])


def _matched_by_position(class_of_column: list[object]) -> Finding:
    """The finding that columns of scores without names were taken to be in the classes' order."""
    return Finding(
        "scores_matched_by_position",
        "The scores do not name their classes, and were taken to be in the order "
        f"{listing(class_of_column)}. If it is another, list it in {option('labels')}.",
    )


def _two_logits() -> InputError:
    """The question about two logits, either of which alone would rank the cases wrongly."""
    return question(
        "The two classes' scores are no probabilities and do not add up to a constant, so neither "
        f"is the model's score by itself. If they are logits, use {option('logits', True)}. To "
        f"judge the positive class's alone, give only that as {option('y_score')}.",
        {"logits": True},
    )


def _with_remedy(finding: Finding) -> Finding:
    """A finding about scores that do not add up, with the advice for logits."""
    message = f"{finding.message} If they are logits, use {option('logits', True)}."
    return replace(finding, message=message)


def _class_codes(classes: Classes, column: Labels) -> Array:
    """For each value in a column of labels, the row of its class in the matrix."""
    coded = column.with_listed_values()
    return classes.indexes_of(coded.values or ()).take(coded.data)


def _check_headers_match_classes(
    headers: list[str], class_of_column: list[object], classes: Classes, ignore: object
) -> None:
    """Refuse columns of scores unless each class has exactly one, and each is for a class."""
    label_type = str if isinstance(classes.labels[0], str) else int
    named = set(class_of_column)
    lacking = [label for label in classes.known if label not in named]
    unfit = [
        header
        for header, label in zip(headers, class_of_column, strict=True)
        if not isinstance(label, label_type)
        or (classes.declared and label not in (*classes.labels, ignore))
    ]
    if lacking:
        fault = f"none is for {listing(lacking)}"
    elif unfit:
        fault = f"{listing(unfit)} fits no class"
    elif len(named) < len(headers):
        fault = "two are for the same class"
    else:
        return
    message = (
        f"The score columns {listing(headers)} do not match the classes: {fault}. Name each after "
        "its class, as in prob_cat. For two models' scores, use fourfold compare."
    )
    raise refusal_of_headers(message, classes.known, class_of_column)


def _refuse_ids_as_classes(table: ConfusionTable, rows: Rows) -> None:
    """Refuse a column in which hardly a value repeats, or occurs in the other column."""
    counts = table.counts.by_class
    is_true = counts.tp + counts.fn > 0
    is_predicted = counts.tp + counts.fp > 0
    cases = table.weights.total_cases
    in_both = np.count_nonzero(is_true & is_predicted)
    for column, occurs in ((rows.truth, is_true), (rows.preds[0], is_predicted)):
        distinct = np.count_nonzero(occurs)
        if distinct >= max(_FEWEST_IDS, 0.95 * cases) and 4 * in_both < distinct:
            raise InputError(
                f"{column.name} has {distinct:,} different values in {cases:,} rows, so it looks "
                f"like ids or scores, not classes. Name the classes with {option('y_true')} and "
                f"{option('y_pred')}, or scores with {option('y_score')}."
            )
