"""Loaded columns become checked rows, by the same steps whatever their source."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fourfold._columns.classes import check_class_count
from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.label_sets import LabelScoreColumn, LabelSets, read_label_scores
from fourfold._columns.labels import Labels
from fourfold._columns.rows import DESCRIBING, Columns, Rows, align, check_in_line
from fourfold._input.parsing import multilabel
from fourfold._input.parsing.exclusions import account_for
from fourfold._input.parsing.labels import Spelling
from fourfold._input.parsing.list_cells import in_one_order
from fourfold._input.parsing.relabel import Relabelling
from fourfold._input.parsing.sequences import explode_sequences
from fourfold._input.parsing.single_answers import single_answers
from fourfold._input.sources.source import CLASS_ROLES, Loaded, Roles, SideBySide, SourceRows
from fourfold._kernels import Array
from fourfold._metrics.class_scores import look_like_probabilities, of_logits
from fourfold._options import Options
from fourfold._rules.predicting import NOT_LOGITS_FOR_A_DECISION
from fourfold._support.findings import Finding
from fourfold._support.wording import option, question
from fourfold._tables.binning import binned
from fourfold.errors import InputError

_LISTED_ROLES = ("preds", "scores", "confidence", "fold", *DESCRIBING)


def prepare(loaded: Loaded, roles: Roles, options: Options, *, has_header: bool) -> SourceRows:
    """The checked rows of a source's columns, with their labels and scores as they are meant."""
    steps = _Preparation(loaded if options.multilabel else explode_sequences(loaded), options)
    steps.gather(roles, has_header=has_header)
    if options.multilabel:
        steps.read_label_sets()
    else:
        steps.read_classes(are_named=isinstance(roles["truth"][0], str | SideBySide))
    if options.logits:
        steps.make_probabilities()
    for scores in steps.columns.get("scores", ()):
        multilabel.check_absent_is_lowest(scores, options)
    steps.spell()
    if options.relabel:
        steps.relabel()
        steps.spell()
    rows = steps.aligned()
    return SourceRows(
        rows,
        account_for(rows, steps.columns, steps.loaded),
        notes=steps.notes,
        as_label=steps.as_label,
        is_binned=loaded.is_binned,
        has_every_id=loaded.has_every_id,
        has_summed_costs=loaded.has_summed_costs,
        is_text=loaded.is_text,
    )


class _Preparation:
    """Columns by role, which each step changes."""

    def __init__(self, loaded: Loaded, options: Options) -> None:
        self.loaded, self.options = loaded, options
        self.columns, self.notes = dict(loaded.columns), list(loaded.notes)
        self.as_label: Callable[[object], Any] = lambda value: value
        self._spelling_notes: list[Finding] = []

    def gather(self, roles: Roles, *, has_header: bool) -> None:
        """Make one table of the columns that stand side by side, and name each lone score."""
        for role in roles.keys() & {*CLASS_ROLES, "scores"}:
            rest, found = iter(self.columns[role]), []
            for given in roles[role]:
                if isinstance(given, SideBySide):
                    names = list(given.names) if has_header else None
                    found.append(self._as_table([next(rest) for _ in given.names], names))
                    continue
                column = next(rest)
                is_lone = role == "scores" and column.data.ndim == 1 and not column.headers
                is_named = is_lone and has_header and isinstance(given, str)
                found.append(replace(column, headers=[given]) if is_named else column)
            self.columns[role] = found
        for classes in self.columns.pop("score_classes", ()):
            assert isinstance(classes, Labels)
            self._change("scores", partial(in_one_order, classes=classes))

    def read_classes(self, *, are_named: bool) -> None:
        """Give each case one class, even where it is written as a list or as one-hot columns."""
        held = [column for role in CLASS_ROLES for column in self.columns.get(role, ())]
        found, notes = single_answers(held, self.loaded.origin, self.options, may_stop=are_named)
        self._put_classes(found)
        self.notes += notes

    def read_label_sets(self) -> None:
        """Give each case its set of labels, and a score for each."""
        held = [column for role in CLASS_ROLES for column in self.columns.get(role, ())]
        found, notes = multilabel.read_sets(held, self.options, is_text=self.loaded.is_text)
        self._put_classes(found)
        self._change(
            "scores",
            lambda c: c if isinstance(c, LabelScoreColumn) else read_label_scores(c, c.name),
        )
        self.notes += notes
        self.columns |= multilabel.with_bare_labels(self.columns)

    def make_probabilities(self) -> None:
        """Turn logits into probabilities."""

        def as_probabilities(column: Column) -> Column:
            if isinstance(column, LabelScoreColumn):
                return replace(column, table=self._sigmoid_of_each(column.table))
            self._check_are_logits(column.data)
            scores = of_logits(column.data)
            if self.loaded.is_binned:
                scores = binned(scores, lower_is_positive=self.options.lower_is_positive)
            return replace(column, data=scores)

        self._change("scores", as_probabilities)

    def spell(self) -> None:
        """Turn a file's text into labels."""
        if not self.loaded.is_text:
            return
        options = self.options
        truths, preds = ([_labels_in(c) for c in self.columns.get(r, ())] for r in CLASS_ROLES)
        spelling = Spelling(
            truths,
            preds,
            na=options.na,
            ignore_case=options.ignore_case,
            truth_decides=options.labels is not None,
        )
        if options.labels is None and not (options.multilabel or options.relabel):
            spelling.check_no_missing_word(options.ignore)
        truth = self.columns["truth"][0]
        if not (isinstance(truth, LabelSets) and truth.is_matrix):  # whose labels are its headers
            self._change_classes(spelling.label, matrices=False)
            self.as_label, self._spelling_notes = spelling.label, spelling.notes()

    def relabel(self) -> None:
        """Give classes their new names, in the truth, the predictions and the scores."""
        options = self.options
        assert options.relabel is not None
        rename = Relabelling(options.relabel, self.as_label, options.ignore)
        ignored = self.as_label(options.ignore)
        true = [label for label in _labels_in(self.columns["truth"][0]) if label != ignored]
        said = [label for column in self.columns.get("preds", ()) for label in _labels_in(column)]
        if "confidence" in self.columns and rename.merges(said):
            if options.confidence is not None:
                raise InputError(
                    f"{option('confidence')} is that of one class, which {option('relabel')} "
                    "merges with others. Leave it out, or give every class's score with "
                    f"{option('y_score')}."
                )
            del self.columns["confidence"]
        if options.multilabel:
            self._change("scores", lambda column: multilabel.renamed(column, rename, matrices=True))
        else:
            self._change("scores", lambda column: rename.of_scores(column, true))
        self._change_classes(rename, matrices=True)
        self.notes += rename.notes()

    def aligned(self) -> Rows:
        """The rows, checked against each other."""
        options, loaded = self.options, self.loaded
        self.notes += self._spelling_notes
        if loaded.is_text:
            self._change("fold", lambda c: c.mapped(Spelling([c.distinct()], na=options.na).label))
        ignore = self.as_label(options.ignore)
        if options.multilabel:
            self._change_classes(lambda label: None if label == ignore else label, matrices=False)
        held: dict[str, Any] = {
            role: tuple(columns) if role in _LISTED_ROLES else columns[0]
            for role, columns in self.columns.items()
        }
        rows = align(
            Columns(**held),
            missing=options.missing,
            ignore=None if options.multilabel else ignore,
            origin=loaded.origin,
            aggregated=loaded.weights,
        )
        return multilabel.without_unknown_cases(rows) if options.multilabel else rows

    def _sigmoid_of_each(self, logits: Any) -> Any:
        """Each label's probability. What a sparse matrix leaves out stays out, and so is 0."""
        if isinstance(logits, np.ndarray):
            self._check_are_logits(logits.ravel())
            return of_logits(logits.ravel()).reshape(logits.shape)
        probabilities = logits.astype(np.float64)
        probabilities.sum_duplicates()
        probabilities.data = self._sigmoid_of_each(probabilities.data)
        return probabilities

    def _check_are_logits(self, scores: Array) -> None:
        if not look_like_probabilities(scores):
            return
        if self.options.rule and self.options.rule.logits:
            raise InputError(NOT_LOGITS_FOR_A_DECISION)
        raise question(
            "Every score lies between 0 and 1, so they look like probabilities already. Leave out "
            f"{option('logits', True)}. If they are logits, make probabilities of them first.",
            {"logits": None},
        )

    def _as_table(self, columns: Sequence[Column], names: list[str] | None) -> Column:
        check_in_line(columns)
        if isinstance(columns[0], Labels):
            columns = [
                multilabel.as_indicator(c, self.loaded.origin, self.options) for c in columns
            ]
        incomplete = next((column for column in columns if column.missing is not None), columns[0])
        return Column(
            name=incomplete.name,
            data=np.stack([column.data for column in columns], axis=1),
            missing=mask_or_none(*(column.missing for column in columns)),
            shape=columns[0].shape,
            index=columns[0].index,
            headers=names,
        )

    def _change(self, role: str, change: Callable[[Any], Column]) -> None:
        if role in self.columns:
            self.columns[role] = list(map(change, self.columns[role]))

    def _change_classes(self, rename: Callable[[Any], Any], *, matrices: bool) -> None:
        def renamed(column: Labels) -> Column:
            if isinstance(column, LabelSets):
                return multilabel.renamed(column, rename, matrices=matrices)
            return column.mapped(rename)

        for role in CLASS_ROLES:
            self._change(role, renamed)

    def _put_classes(self, columns: Iterable[Column]) -> None:
        found = iter(columns)
        for role in CLASS_ROLES:
            self._change(role, lambda _: next(found))


def _labels_in(column: Column) -> list[Any]:
    assert isinstance(column, Labels)
    if isinstance(column, LabelSets):
        return [label for label in column.labels or () if label is not None]
    found = column.distinct()
    check_class_count(len(found), column.name)
    return found
