"""A source's table becomes checked rows, by the same steps whatever the source."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fourfold._columns.classes import check_class_count
from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.label_sets import LabelScoreColumn, LabelSets, read_label_scores
from fourfold._columns.labels import Label, Labels
from fourfold._columns.roles import CLASS_ROLES, DESCRIBING, OUTPUT_ROLES, Role
from fourfold._columns.rows import Columns, MissingValueError, Rows, align, check_aligned
from fourfold._input.labelling.evenness import Labelling
from fourfold._input.labelling.missing_truth import (
    ask_about_blank_beside_unlabelled,
    ask_about_missing_truth,
    dropped_rows_differ,
)
from fourfold._input.parsing import multilabel
from fourfold._input.parsing.exclusions import account_for
from fourfold._input.parsing.labels import Spelling
from fourfold._input.parsing.list_cells import in_one_order
from fourfold._input.parsing.relabel import Relabelling
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.parsing.sequences import explode_sequences
from fourfold._input.parsing.single_answers import single_answers
from fourfold._input.sources.source import Roles, SideBySide
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array
from fourfold._metrics.class_scores import look_like_probabilities, probabilities_from_logits
from fourfold._options import Options
from fourfold._rules.predicting import NOT_LOGITS_FOR_A_DECISION
from fourfold._support.findings import Finding
from fourfold._support.wording import option, question
from fourfold._tables.binning import binned
from fourfold.errors import InputError

_ROLES_WITH_SEVERAL_COLUMNS = (*OUTPUT_ROLES, Role.CONFIDENCE, Role.FOLD, *DESCRIBING)


def prepare(table: SourceTable, roles: Roles, options: Options, *, has_header: bool) -> RowsToParse:
    """Read a table's cells as the labels and scores that they mean, and check its rows.

    `roles` has the columns as they were chosen, and so says which of them stand side by side.
    `has_header` is whether their names were written by someone, and so may name classes.
    """
    if not options.multilabel:
        table = explode_sequences(table)
    if Role.TRUTH not in roles:
        table = _with_blank_truth(table)
        roles = {Role.TRUTH: [None], **roles}
    steps = _Preparation(table, options)
    steps.combine_columns(roles, has_header=has_header)
    if options.multilabel:
        steps.read_label_sets()
    else:
        steps.read_classes(are_named=isinstance(roles[Role.TRUTH][0], str | SideBySide))
    if options.logits:
        steps.convert_logits()
    for scores in steps.columns.get(Role.SCORES, ()):
        multilabel.check_absent_is_lowest(scores, options)
    steps.read_text_as_labels()
    if options.relabel:
        steps.relabel(options.relabel)
        steps.read_text_as_labels()
    rows = steps.aligned_rows()

    provenance = replace(
        table.provenance.with_notes(*steps.notes, *steps.spelling_notes),
        account=account_for(rows, steps.columns, table),
    )
    sample_rows = table.sample_rows
    if sample_rows is not None and rows.kept is not None:
        sample_rows = int(rows.kept.searchsorted(sample_rows))
    return RowsToParse(rows, provenance, steps.as_label, sample_rows=sample_rows)


def _with_blank_truth(table: SourceTable) -> SourceTable:
    """A table that has no column of the truth, with one in which every row is unlabelled."""
    is_blank = np.ones(table.size, bool)
    truth = Labels(
        name="The truth",
        data=np.zeros(table.size, np.uint8),
        values=[None],
        missing=is_blank,
        shape=is_blank.shape,
    )
    return replace(table, columns={Role.TRUTH: [truth], **table.columns})


class _Preparation:
    """The columns of a table by role, which each step of `prepare` replaces in turn."""

    def __init__(self, table: SourceTable, options: Options) -> None:
        self.table = table
        self.options = options
        self.columns = dict(table.columns)
        self.notes: list[Finding] = []
        self.spelling_notes: list[Finding] = []
        """The findings of the latest reading of text as labels, which replace any earlier ones."""
        self.as_label: Callable[[object], Any] = lambda value: value

    def combine_columns(self, roles: Roles, *, has_header: bool) -> None:
        """Stack the columns that stand side by side, and give each lone score its column's name."""
        for role in (*CLASS_ROLES, Role.SCORES):
            if role not in roles:
                continue
            loaded_columns = iter(self.columns[role])
            combined = []
            for chosen in roles[role]:
                if isinstance(chosen, SideBySide):
                    parts = [next(loaded_columns) for _ in chosen.names]
                    combined.append(self._stack(parts, list(chosen.names) if has_header else None))
                    continue
                column = next(loaded_columns)
                is_lone_score = role is Role.SCORES and column.data.ndim == 1 and not column.headers
                if is_lone_score and has_header and isinstance(chosen, str):
                    column = replace(column, headers=[chosen])
                combined.append(column)
            self.columns[role] = combined
        self.columns.pop(Role.SCORE_CLASSES, None)
        for classes in self.table.labels(Role.SCORE_CLASSES):
            self._map_columns(Role.SCORES, partial(in_one_order, classes=classes))

    def read_classes(self, *, are_named: bool) -> None:
        """Give each case one class, even where it is written as a list or as one-hot columns.

        `are_named` is whether the truth is a named column, and not a bare array.
        """
        columns, notes = single_answers(
            self._class_columns(), self.table.origin, self.options, may_stop=are_named
        )
        self._replace_class_columns(columns)
        self.notes += notes

    def read_label_sets(self) -> None:
        """Give each case of a multilabel problem its set of labels, and a score for each label."""
        columns, notes = multilabel.read_sets(
            self._class_columns(), self.options, is_text=self.table.provenance.is_text
        )
        self._replace_class_columns(columns)
        self._map_columns(Role.SCORES, _as_label_scores)
        self.notes += notes
        self.columns |= multilabel.with_bare_labels(self.columns)

    def convert_logits(self) -> None:
        """Turn every column of scores from logits into probabilities."""
        self._map_columns(Role.SCORES, self._probabilities)

    def read_text_as_labels(self) -> None:
        """Turn a file's text into labels, so that spellings such as 1 and 1.0 are one class."""
        if not self.table.provenance.is_text:
            return
        options = self.options
        spelling = Spelling(
            list(map(_distinct_labels, self.columns[Role.TRUTH])),
            list(map(_distinct_labels, self.columns.get(Role.PREDS, ()))),
            na=options.na,
            ignore_case=options.ignore_case,
            truth_decides=options.labels is not None,
        )
        if options.labels is None and not (options.multilabel or options.relabel):
            spelling.check_no_missing_word(options.ignore)
        truth = self.columns[Role.TRUTH][0]
        if isinstance(truth, LabelSets) and truth.is_matrix:  # whose labels are its headers
            return
        self._rename_classes(spelling.label, matrices=False)
        self.as_label = spelling.label
        self.spelling_notes = spelling.notes()

    def relabel(self, new_names: dict[Label, Label]) -> None:
        """Give classes their new names, in the truth, the predictions and the scores."""
        options = self.options
        rename = Relabelling(new_names, self.as_label, options.ignore)
        ignored = self.as_label(options.ignore)
        truth = self.columns[Role.TRUTH][0]
        true_classes = [label for label in _distinct_labels(truth) if label != ignored]
        predicted_classes = []
        for column in self.columns.get(Role.PREDS, ()):
            predicted_classes += _distinct_labels(column)
        if Role.CONFIDENCE in self.columns and rename.merges(predicted_classes):
            if options.confidence is not None:
                raise InputError(
                    f"{option('confidence')} is that of one class, which {option('relabel')} "
                    "merges with others. Leave it out, or give every class's score with "
                    f"{option('y_score')}."
                )
            del self.columns[Role.CONFIDENCE]
        if options.multilabel:
            self._map_columns(
                Role.SCORES, lambda scores: multilabel.renamed(scores, rename, matrices=True)
            )
        else:
            self._map_columns(Role.SCORES, lambda scores: rename.of_scores(scores, true_classes))
        self._rename_classes(rename, matrices=True)
        self.notes += rename.notes()

    def aligned_rows(self) -> Rows:
        """The columns checked against each other, without the rows that do not count."""
        options = self.options
        if self.table.provenance.is_text:
            for role in (Role.FOLD, Role.RUN):
                self._map_columns(role, self._read_key_text)
        ignore = self.as_label(options.ignore)
        if options.multilabel:
            self._rename_classes(lambda label: None if label == ignore else label, matrices=False)
        by_field: dict[str, Any] = {
            role.value: tuple(columns) if role in _ROLES_WITH_SEVERAL_COLUMNS else columns[0]
            for role, columns in self.columns.items()
        }
        columns = Columns(**by_field)
        allows_unlabelled = options.allows_unlabelled or columns.stratum is not None
        try:
            rows = align(
                columns,
                missing=options.missing,
                ignore=None if options.multilabel else ignore,
                origin=self.table.origin,
                aggregated=self.table.weights,
                allows_unlabelled=allows_unlabelled,
            )
        except MissingValueError as error:
            if options.missing == "unlabelled":
                raise ask_about_blank_beside_unlabelled(error.fault) from None
            if error.column is not columns.truth or options.multilabel:
                raise
            labelling = self._labelling(columns)
            raise ask_about_missing_truth(
                error.fault, labelling, columns.outputs, options
            ) from None
        if options.multilabel:
            return multilabel.without_unknown_cases(rows)
        if columns.truth.missing is not None and rows.missing.dropped and not allows_unlabelled:
            self.notes += dropped_rows_differ(self._labelling(columns), columns.outputs)
        return rows

    def _labelling(self, columns: Columns) -> Labelling:
        """Which of the rows have a truth, before any was left out. Some must have none."""
        assert columns.truth.missing is not None
        counts = None if self.table.weights is None else self.table.weights.cases
        if counts is None and columns.count is not None:
            counts = np.nan_to_num(columns.count.data)
        return Labelling(~columns.truth.missing, counts)

    def _read_key_text(self, keys: Labels) -> Labels:
        """A file's column of folds or runs, read from text in the way that labels are."""
        return keys.mapped(Spelling([keys.distinct()], na=self.options.na).label)

    def _probabilities(self, logits: Column) -> Column:
        """A column of logits as probabilities. Binned logits are binned again, as probabilities."""
        if isinstance(logits, LabelScoreColumn):
            return replace(logits, table=self._label_probabilities(logits.table))
        self._check_are_logits(logits.data)
        probabilities = probabilities_from_logits(logits.data)
        if self.table.provenance.is_binned:
            probabilities = binned(probabilities, lower_is_positive=self.options.lower_is_positive)
        return replace(logits, data=probabilities)

    def _label_probabilities(self, logits: Any) -> Any:
        """The sigmoid of each label's logit. What a sparse matrix leaves out stays out, as 0."""
        if isinstance(logits, np.ndarray):
            self._check_are_logits(logits.ravel())
            return probabilities_from_logits(logits.ravel()).reshape(logits.shape)
        probabilities = logits.astype(np.float64)
        probabilities.sum_duplicates()
        probabilities.data = self._label_probabilities(probabilities.data)
        return probabilities

    def _check_are_logits(self, scores: Array) -> None:
        """Refuse to take scores for logits if they look like probabilities already."""
        if not look_like_probabilities(scores):
            return
        if self.options.rule and self.options.rule.logits:
            raise InputError(NOT_LOGITS_FOR_A_DECISION)
        raise question(
            "Every score lies between 0 and 1, so they look like probabilities already. Leave out "
            f"{option('logits', True)}. If they are logits, make probabilities of them first.",
            {"logits": None},
        )

    def _stack(self, columns: Sequence[Column], headers: list[str] | None) -> Column:
        """Stack a column for each class or label into one two-dimensional column."""
        check_aligned(columns)
        if isinstance(columns[0], Labels):
            origin = self.table.origin
            columns = [multilabel.as_indicator(column, origin, self.options) for column in columns]
        # A message about a missing value should name a column that has one.
        incomplete = next((column for column in columns if column.missing is not None), columns[0])
        return Column(
            name=incomplete.name,
            data=np.stack([column.data for column in columns], axis=1),
            missing=mask_or_none(*(column.missing for column in columns)),
            shape=columns[0].shape,
            index=columns[0].index,
            headers=headers,
        )

    def _map_columns(self, role: Role, change: Callable[[Any], Column]) -> None:
        """Replace each column of a role, if it has any, by what `change` makes of it."""
        if role in self.columns:
            self.columns[role] = list(map(change, self.columns[role]))

    def _rename_classes(self, rename: Callable[[Any], Any], *, matrices: bool) -> None:
        """Apply `rename` to every label of the truth and the predictions.

        `matrices` is whether the headers of an indicator matrix are renamed too.
        """

        def renamed(column: Labels) -> Column:
            """One column of classes or of label sets, with its labels renamed."""
            if isinstance(column, LabelSets):
                return multilabel.renamed(column, rename, matrices=matrices)
            return column.mapped(rename)

        for role in CLASS_ROLES:
            self._map_columns(role, renamed)

    def _class_columns(self) -> list[Column]:
        """The column of the truth, followed by those of the predictions."""
        return [column for role in CLASS_ROLES for column in self.columns.get(role, ())]

    def _replace_class_columns(self, columns: Iterable[Column]) -> None:
        """Put new columns in place of the truth and the predictions, in that order."""
        new_columns = iter(columns)
        for role in CLASS_ROLES:
            self._map_columns(role, lambda _: next(new_columns))


def _as_label_scores(scores: Column) -> Column:
    """A column of scores as a score for each label, unless it has been read so already."""
    if isinstance(scores, LabelScoreColumn):
        return scores
    return read_label_scores(scores, scores.name)


def _distinct_labels(column: Column) -> list[Any]:
    """The labels that occur in a column of classes or of label sets. Too many are refused."""
    assert isinstance(column, Labels)
    if isinstance(column, LabelSets):
        return [label for label in column.labels or () if label is not None]
    labels = column.distinct()
    check_class_count(len(labels), column.name)
    return labels
