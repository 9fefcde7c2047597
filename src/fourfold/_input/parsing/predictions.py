"""Rows become a Dataset. This is the one place that decides their task and their classes."""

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
from fourfold._columns.labels import Label, Labels
from fourfold._columns.padding import check_not_padded
from fourfold._columns.rows import Rows
from fourfold._data.dataset import Dataset, Provenance, binary_rows
from fourfold._data.slicing import Folds, Slicing
from fourfold._input.detection.names import class_named_by, classes_named
from fourfold._input.detection.vocabulary import (
    check_no_row_of_totals,
    check_one_vocabulary,
    check_order_of_scores,
    refusal_of_headers,
)
from fourfold._input.parsing import multilabel
from fourfold._input.parsing.single_answers import check_not_one_hot
from fourfold._input.sources.source import SourceRows
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.label_sets import Indicators, encode_sets
from fourfold._options import Options, Task
from fourfold._support.findings import Finding, Findings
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


def as_dataset(source: SourceRows, options: Options, by: tuple[Slicing, ...]) -> Dataset:
    """The dataset of one model's rows. An option that its task cannot use is refused."""
    rows, resolver = source.rows, _Resolver(source, options, by)
    if options.labels is None and not options.multilabel:
        check_not_one_hot(rows.truth)
    try:
        if options.multilabel:
            dataset = resolver.of_label_sets()
        elif rows.scores and rows.scores[0].data.ndim == 2:
            dataset = resolver.of_class_scores()
        elif rows.scores:
            dataset = resolver.of_score(rows.scores[0], resolver.positive_of_score())
        else:
            dataset = resolver.of_predictions()
    except InputError as error:
        found = set(rows.truth.distinct()) - {rows.ignore} if options.rule else set()
        if options.rule and not found <= set(options.rule.labels):
            raise InputError(
                f"The decision is for {listing(options.rule.labels)}, and these cases have "
                f"{listing(sorted(found, key=str))}. Rename or merge them with {option('relabel')}."
            ) from None
        if not isinstance(error, StrayClassError):
            raise
        hints = [n.message for n in source.notes if n.code.startswith(("labels_", "na_"))]
        raise InputError(" ".join([str(error), *hints])) from None
    options.check_accepted_by(dataset.task)
    if options.multilabel or not (
        rows.preds and dataset.confusion and dataset.confusion.counts.invalid
    ):
        return dataset
    answers = _invalid_answers(rows.without_ignored(), dataset.classes)
    return replace(dataset, provenance=replace(dataset.provenance, invalid_answers=answers))


def _invalid_answers(rows: Rows, classes: Classes) -> list[tuple[Label | None, int]]:
    """The commonest predictions that are no class, each with its number of cases."""
    codes, values = rows.preds[0].distinct_codes()
    times = np.bincount(codes, rows.weights.counts).astype(np.int64).tolist()
    found = [pair for pair in zip(values, times, strict=True) if pair[0] not in classes.position]
    return sorted(found, key=lambda pair: (-pair[1], str(pair[0])))[:_MOST_INVALID_ANSWERS]


@record()
class _Resolver:
    source: SourceRows
    options: Options
    by: tuple[Slicing, ...]

    @property
    def rows(self) -> Rows:
        return self.source.rows

    @cached_property
    def labels(self) -> list[object] | str | None:
        """The `labels=` option, spelled as the rows' labels are."""
        labels = self.options.labels
        return list(map(self.source.as_label, labels)) if isinstance(labels, list) else labels

    @property
    def pos_label(self) -> object:
        given = self.options.pos_label
        return None if given is None else self.source.as_label(given)

    @cached_property
    def _repeated_ids(self) -> int:
        """How many rows have the id of an earlier one, where no groups were given."""
        ids = self.rows.id
        return len(ids.data) - ids.count_distinct() if ids and not self.rows.group else 0

    @cached_property
    def _groups(self) -> Labels | None:
        """The groups as given. Otherwise the rows of one id are a group, as they are one case."""
        ids = self.rows.id
        return ids.in_fixed_order() if ids and self._repeated_ids else self.rows.group

    def _notes_on_ids(self) -> Findings:
        has_repetitions = len(self.rows.fold) > 1
        if self._repeated_ids and not has_repetitions:
            yield Finding(
                "ids_repeat",
                f"{plural(self._repeated_ids, 'row')} with the id of an earlier one. Each row "
                "counts in the metrics, and intervals keep the rows of one id together.",
            )

    def of_predictions(self) -> Dataset:
        table, rows = self._counted(self.pos_label), self.rows
        if not (self.options.keeps_rows or any(map(_is_about_a_case, rows.roles()))):
            return Dataset.of_table(table, self._provenance())  # its cells serve as the rows
        task = Task.CLASSES if table.classes.positive is None else Task.BINARY
        true, pred = (_rows_in(table.classes, column) for column in (rows.truth, rows.preds[0]))
        return self._dataset(task, table.classes, true, pred, counted=table)

    def of_score(
        self, score: Column, pos_label: object, provenance: Provenance | None = None
    ) -> Dataset:
        rows, classes = self.rows, binary_classes(self.rows, pos_label)
        if isinstance(self.labels, list) and len(set(self.labels) - {rows.ignore}) > 2:
            raise InputError(
                f"One score separates two classes, but {option('labels')} lists "
                f"{len(self.labels):,}. List those two, or give a score for each class."
            )
        if self.labels is not None:
            classes = infer_classes(rows, list(classes.known), [], self.labels, classes.positive)
        table = self._counted(classes.positive) if rows.preds else None
        classes = table.classes if table else classes
        assert classes.positive is not None
        true = binary_rows(classes, rows.truth.equals(classes.positive))
        pred = _rows_in(classes, rows.preds[0]) if table else None
        return self._dataset(
            Task.SCORE, classes, true, pred, score=score.data, counted=table, provenance=provenance
        )

    def positive_of_score(self) -> object:
        """The positive class as given, or else the one that the score's column is named after."""
        (score,), given = self.rows.scores, self.pos_label
        names = score.headers
        name = names[0] if names and names[0] != "0" else None  # pandas calls a nameless column 0
        seen = self.rows.truth.distinct() if name else []
        named = class_named_by(name, seen) if name and len(seen) <= 2 else None
        is_other = isinstance(named, str) and given in seen and given != named
        if is_other and not self.options.lower_is_positive:
            raise InputError(
                f"{score.name} is the score of {quoted(named)}, but the positive class is "
                f"{quoted(given)}. Use that class's score, or {option('lower_is_positive', True)}."
            )
        return named if given is None else given

    def of_class_scores(self) -> Dataset:
        """Of two classes with a positive one, that class's column is the only score."""
        rows = self.rows
        if self.options.lower_is_positive:
            raise InputError(
                f"{option('lower_is_positive', True)} is for one score, and there is one for each "
                "class. Leave it out."
            )
        table, names = rows.scores[0].data, rows.scores[0].headers
        classes, of_columns = self._classes_of_columns(table.shape[1], names)
        others = [label for label in of_columns if label not in classes.position]
        column_of = {label: column for column, label in enumerate(of_columns)}
        scores = ScoreMatrix(table, np.array([column_of[c] for c in (*classes.labels, *others)]))
        notes = []
        if names is None and self.source.files and not classes.ordinal:
            if not others:
                true = _rows_in(classes, rows.truth)
                by_order = ConfusionTable.aggregate(classes, true, scores.highest(), rows.weights)
                check_order_of_scores(by_order)
            message = (
                f"The scores do not name their classes, and were taken to be in the order "
                f"{listing(of_columns)}. If it is another, list it in {option('labels')}."
            )
            notes.append(Finding("scores_matched_by_position", message))
        with np.errstate(invalid="ignore", over="ignore"):
            is_uneven = not np.ptp(scores.row_sums) <= 0.02 + 1e-4 * table.shape[1]
        if classes.positive_row is not None and not others:
            used = self.source.names.get("scores", [])
            used = [used[column_of[classes.positive]]] if len(used) == 2 else used
            if is_uneven and not scores.are_shares and self.options.threshold is None:
                raise _two_logits()
            notes += [_with_remedy(_ONE_OF_TWO)] if is_uneven else []
            provenance = self._provenance(notes, scores=used)
            score = replace(rows.scores[0], data=scores.column(classes.positive_row))
            return self.of_score(score, classes.positive, provenance)
        if rows.preds and self.labels is None:
            check_one_vocabulary(ConfusionTable.from_rows(rows, None, None))
        # The column of what is no class, if it is the highest, gives an invalid prediction.
        said = _rows_in(classes, rows.preds[0]) if rows.preds else scores.highest()
        pred, confidence = np.minimum(said, len(classes.labels)), None
        has_a_column = not rows.preds or pred.max() < len(classes.labels)
        if has_a_column and not scores.why_not_probabilities:
            confidence = scores.of_classes(said)
        notes += [_with_remedy(_LOGITS)] if is_uneven and not scores.are_shares else []
        return self._dataset(
            Task.CLASS_SCORES,
            classes,
            _rows_in(classes, rows.truth),
            pred,
            class_scores=scores,
            confidence=confidence,
            provenance=self._provenance(notes),
        )

    def of_label_sets(self) -> Dataset:
        columns = [c for c in (self.rows.truth, *self.rows.preds) if isinstance(c, LabelSets)]
        scores = next((c for c in self.rows.scores if isinstance(c, LabelScoreColumn)), None)
        if self.labels is None and not columns[0].is_matrix:
            seen = columns[0].labels or ()
            check_not_padded(columns[0].name, seen, predicted=seen, multilabel=None)
        classes = multilabel.infer_labels(self.labels, *columns, *filter(None, [scores]))
        sets, (true, *pred) = encode_sets(multilabel.as_indicators(columns, classes))
        return self._dataset(
            Task.LABEL_SCORES if scores else Task.LABEL_SETS,
            classes,
            true,
            pred[0] if pred else None,
            label_sets=sets,
            class_scores=multilabel.as_class_scores(scores, classes) if scores else None,
        )

    def _dataset(
        self,
        task: Task,
        classes: Classes,
        true: Array,
        pred: Array | None,
        *,
        label_sets: "Indicators | None" = None,
        score: Array | None = None,
        class_scores: ScoreMatrix | None = None,
        confidence: Array | None = None,
        counted: ConfusionTable | None = None,
        provenance: Provenance | None = None,
    ) -> Dataset:
        rows = self.rows
        return Dataset(
            task=task,
            classes=classes,
            weights=rows.weights,
            true=true,
            pred=pred,
            label_sets=label_sets,
            score=score,
            class_scores=class_scores,
            lower_is_positive=self.options.lower_is_positive,
            is_binned=self.source.is_binned,
            confidence=rows.confidence.data if rows.confidence else confidence,
            cost_fp=rows.cost_fp.data if rows.cost_fp else None,
            cost_fn=rows.cost_fn.data if rows.cost_fn else None,
            has_summed_costs=self.source.has_summed_costs,
            group=self._groups.dense_codes() if self._groups else None,
            ids=rows.id,
            by=self.by,
            folds=Folds.of(rows.fold) if rows.fold else None,
            missing=rows.missing,
            provenance=provenance or self._provenance(),
            counted=counted,
        )

    def _provenance(self, notes: list[Finding] | None = None, **used: list[str]) -> Provenance:
        return Provenance(
            files=self.source.files,
            columns=self.source.names | used,
            account=self.source.account,
            shape=self.rows.truth.shape,
            has_every_id=self.source.has_every_id,
            notes=(*self.source.notes, *self._notes_on_ids(), *(notes or ())),
            had_class_scores=any(column.data.ndim == 2 for column in self.rows.scores),
        )

    def _counted(self, pos_label: object) -> ConfusionTable:
        try:
            table = ConfusionTable.from_rows(self.rows, self.labels, pos_label)
        except StrayClassError:
            if self.labels is None:
                check_one_vocabulary(ConfusionTable.from_rows(self.rows, None, None))
            raise
        if self.source.names:
            _refuse_ids(table, self.rows)
        if self.labels is None:
            check_no_row_of_totals(table)
            check_one_vocabulary(table)
        return table

    def _classes_of_columns(
        self, width: int, names: list[str] | None
    ) -> tuple[Classes, list[object]]:
        """The classes, and that of each column: by name, or by position for a plain array."""
        rows, listed = self.rows, self.labels if isinstance(self.labels, list) else None
        true = rows.truth.distinct()
        if self.labels is None:
            each_has_a_column = width >= len(true)  # and so can be predicted
            check_not_padded(rows.truth.name, true, predicted=true if each_has_a_column else ())
        given = infer_classes(rows, true, [], listed, None)
        with_ignored = [*given.labels, *([] if rows.ignore is None else [rows.ignore])]
        if names is not None:
            of_columns = classes_named(names, with_ignored, self.source.as_label)
            _check_names(names, of_columns, given, rows.ignore)
        elif len(given.labels) == width:
            of_columns = list(given.labels)
        else:  # the ignored label may have a column too
            of_columns = listed or sorted(set(with_ignored))
        if len(of_columns) != width:
            raise InputError(
                f"y_score has {plural(width, 'column')}, but there are {len(given.labels):,} "
                f"classes: {listing(given.labels)}. List the class of each column in "
                f"{option('labels')}."
            )
        order = given.labels if self.labels else [c for c in of_columns if c != rows.ignore]
        positive = read_positive(self.pos_label)
        return Classes.of(order, declared=given.declared, positive=positive), of_columns


def _two_logits() -> InputError:
    """Either logit by itself ranks the cases otherwise than the model does."""
    return question(
        "The two classes' scores are no probabilities and do not add up to a constant, so neither "
        f"is the model's score by itself. If they are logits, use {option('logits', True)}. To "
        f"judge the positive class's alone, give only that as {option('y_score')}.",
        {"logits": True},
    )


def _with_remedy(finding: Finding) -> Finding:
    message = f"{finding.message} If they are logits, use {option('logits', True)}."
    return replace(finding, message=message)


def _is_about_a_case(role: str) -> bool:
    """Whether a role has a value for each case that a matrix cannot hold."""
    return role not in ("truth", "preds")


def _rows_in(classes: Classes, column: Labels) -> Array:
    coded = column.coded()
    return classes.rows_of(coded.values or ()).take(coded.data)


def _check_names(
    names: list[str], of_columns: list[object], given: Classes, ignore: object
) -> None:
    kind, named = str if isinstance(given.labels[0], str) else int, set(of_columns)
    lacking = [label for label in given.known if label not in named]
    unfit = [
        name
        for name, label in zip(names, of_columns, strict=True)
        if not isinstance(label, kind) or (given.declared and label not in (*given.labels, ignore))
    ]
    if lacking:
        fault = f"none is for {listing(lacking)}"
    elif unfit or len(named) < len(names):
        fault = f"{listing(unfit)} fits no class" if unfit else "two are for the same class"
    else:
        return
    message = (
        f"The score columns {listing(names)} do not match the classes: {fault}. Name each after "
        "its class, as in prob_cat. For two models' scores, use fourfold compare."
    )
    raise refusal_of_headers(message, given.known, of_columns)


def _refuse_ids(table: ConfusionTable, rows: Rows) -> None:
    """A column in which hardly a value repeats, or occurs in the other column, holds no classes."""
    c = table.counts.by_class
    is_true, is_predicted = c.tp + c.fn > 0, c.tp + c.fp > 0
    cases, shared = table.weights.total_cases, np.count_nonzero(is_true & is_predicted)
    for column, occurs in ((rows.truth, is_true), (rows.preds[0], is_predicted)):
        distinct = np.count_nonzero(occurs)
        if distinct >= max(_FEWEST_IDS, 0.95 * cases) and 4 * shared < distinct:
            raise InputError(
                f"{column.name} has {distinct:,} different values in {cases:,} rows, so it looks "
                f"like ids or scores, not classes. Name the classes with {option('y_true')} and "
                f"{option('y_pred')}, or scores with {option('y_score')}."
            )
