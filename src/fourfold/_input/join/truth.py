"""Put the truth from one source beside the predictions from another, for `truth_from=`."""

import re
from collections.abc import Mapping, Sequence, Set
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fourfold._columns.column import Column, Origin
from fourfold._columns.labels import Labels
from fourfold._columns.roles import OUTPUT_ROLES, STRATA, Role
from fourfold._columns.rows import check_aligned
from fourfold._columns.weights import Weights
from fourfold._data.accounting import RowAccount
from fourfold._data.provenance import Provenance
from fourfold._input.detection.names import columns_called, find_column, is_called_id
from fourfold._input.detection.preview import Preview
from fourfold._input.join import few_labels
from fourfold._input.join.ids import SharedIds
from fourfold._input.join.matching import Matching
from fourfold._input.join.order import (
    check_same_index,
    check_same_length,
    check_shuffled_alike,
    check_truth_in_same_order,
    may_store_an_index,
    pandas_index,
    possible_id_columns,
    shuffled_order,
)
from fourfold._input.labelling.evenness import Labelling
from fourfold._input.labelling.missing_truth import ask_about_missing_truth
from fourfold._input.sources.source import JoinedSource, Places, Roles, Source, is_names, places_of
from fourfold._input.sources.source_table import SourceTable
from fourfold._input.sources.where import EVERY_ROW, Where
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.findings import Finding, Findings
from fourfold._support.number_format import amount
from fourfold._support.records import record
from fourfold._support.wording import listing, option, plural, question, quoted
from fourfold.errors import InputError

_MODEL_OUTPUT_ROLES = (*OUTPUT_ROLES, Role.SCORE_CLASSES, Role.CONFIDENCE)
_MODEL = 0
_TRUTH = 1
"""The numbers of the two sources in a `Matching`."""


@record()
class _JoinedRows:
    """Each joined case's row among the predictions and among the truths."""

    model_rows: Array
    """It is -1 for a case without a prediction."""
    truth_rows: Array
    """It is -1 for a case that nobody labelled."""
    account: RowAccount
    """The rows read and left out: the predictions', and the true rows that lack a prediction."""
    notes: Sequence[Finding] = ()


@record()
class Join:
    """The two sources of `truth_from=`: `model` has the predictions, and `truths` the truth."""

    model: Source
    truths: Source
    options: Options
    truth_conditions: Where = EVERY_ROW
    """The conditions on columns that only the truth's source has. They are applied in the join."""
    model_conditions: Where = EVERY_ROW
    """The conditions on columns that only the predictions' source has."""
    unfiltered: Source | None = None
    """The predictions' source without `model_conditions`, if there are any."""

    def with_conditions(self) -> Self:
        """The join with `where=` applied. What it leaves out of one source leaves the other too."""
        wanted = self.options.where or {}
        in_truths = {name for name in wanted if columns_called(name, self.truths.names)}
        in_both = {name for name in in_truths if columns_called(name, self.model.names)}
        only_in_model = wanted.keys() - in_truths

        def conditions(source: Source, names: Set[str]) -> Where:
            """The conditions of `where=` on the columns `names` of a source."""
            return conditions_on(source, {name: wanted[name] for name in wanted if name in names})

        unfiltered = copy(self.model) if only_in_model else None
        if only_in_model or in_both:
            self.model.keep_only(conditions(self.model, only_in_model | in_both))
        if in_both:
            self.truths.keep_only(conditions(self.truths, in_both))
            if unfiltered is not None:
                unfiltered.keep_only(conditions(unfiltered, in_both))
        return replace(
            self,
            truth_conditions=conditions(self.truths, in_truths - in_both),
            model_conditions=conditions(self.model, only_in_model),
            unfiltered=unfiltered,
        )

    def source_of(self, role: Role, column: object) -> Source:
        """The source that a column is read from. One in both is the truth's, bar model outputs."""
        if role is Role.TRUTH:
            return self.truths
        if role in _MODEL_OUTPUT_ROLES or not isinstance(column, str):
            return self.model
        if self._keeps_unlabelled and columns_called(column, self.model.names):
            return self.model  # which has it for the unlabelled cases too
        return self.truths if columns_called(column, self.truths.names) else self.model

    @property
    def _is_truth_a_sheet(self) -> bool:
        """Whether the truth's source has the strata's sizes, and so stands for the other cases."""
        strata = self.options.strata
        columns = strata if is_names(strata) else [role.value for role in STRATA]
        if strata is not None and not (is_names(strata) and len(strata) == len(STRATA)):
            return False
        return all(columns_called(name, self.truths.names) for name in columns)

    @property
    def _keeps_unlabelled(self) -> bool:
        """Whether a prediction without a truth stays, as a case that nobody labelled."""
        return self.options.allows_unlabelled and not self._is_truth_a_sheet

    def load(self, roles: Roles) -> SourceTable:
        """Load the columns of `roles` from both sources, with their rows matched case by case."""
        has_ids = Role.ID in roles
        if has_ids:
            counted = self._count_on_cluster(roles)
            if counted is not None:
                return counted
        model_roles, truth_roles = self._roles_by_source(roles)
        truths = self.truths.load(truth_roles, self.options)
        if self._has_few_labels_for_a_cluster:
            truths = few_labels.without_blank_rows(truths)
        has_amounts = bool(roles.keys() & {Role.COUNT, Role.WEIGHT})
        predictions = self._load_predictions(model_roles, truths, may_count=not has_amounts)
        for table in (predictions, truths):
            check_aligned(table.all_columns)
            table.provenance.account.check(counted=table.count_rows())
        is_truth_kept = self._pop_truth_conditions(truths)
        if has_ids:
            is_truth_kept &= ~self._truths_of_filtered_predictions(model_roles[Role.ID], truths)
            rows = self._match_all_but_counts(predictions, truths, is_truth_kept)
            index = None
        else:
            rows = self._match_by_position(predictions, truths, is_truth_kept)
            index = self._checked_pandas_index(predictions, truths, rows)
        provenance = Provenance(
            account=rows.account,
            is_binned=predictions.provenance.is_binned,
            has_coarsened_scores=predictions.provenance.has_coarsened_scores,
            is_text=predictions.provenance.is_text or truths.provenance.is_text,
            notes=(*predictions.provenance.notes, *truths.provenance.notes, *rows.notes),
        )
        columns = self._joined_columns(roles, predictions, truths, rows, index)
        if truths.provenance.unit and Role.GROUP not in roles:  # the images of a truth of masks
            (images,) = truths.columns[Role.GROUP]
            columns[Role.GROUP] = [images.take_or_missing(rows.truth_rows)]
            provenance = replace(provenance, unit=truths.provenance.unit)
        if Role.STRATUM_SIZE in truths.columns:
            provenance = provenance.with_notes(*_other_cases_than_sheets(truths, predictions))
        joined = SourceTable(columns, provenance)
        ids = _id_column(joined) if has_ids else None
        if predictions.merged_rows is not None and has_ids:
            merged = np.where(rows.model_rows < 0, 1, predictions.merged_rows[rows.model_rows])
            joined = replace(joined, merged_rows=merged, weights=Weights(joined.size, merged))
        return replace(joined, origin=_JoinedOrigin(ids, rows.truth_rows, joined.merged_rows))

    def _load_predictions(
        self, roles: Roles, truths: SourceTable, *, may_count: bool
    ) -> SourceTable:
        """Load the predictions. A cluster counts the unlabelled ones, or for a sheet omits them."""
        if self._has_few_labels_for_a_cluster and self._is_truth_a_sheet:
            return few_labels.load_labelled(self.model, roles, self.options, truths)
        if self._has_few_labels_for_a_cluster and may_count:
            return few_labels.load_labelled_and_counts(self.model, roles, self.options, truths)
        return self.model.load(roles, self.options)

    @property
    def _has_few_labels_for_a_cluster(self) -> bool:
        """Whether the predictions are on a cluster, and the truth may have only some of the ids."""
        may_lack_truth = self._keeps_unlabelled or self._is_truth_a_sheet
        return self.model.is_on_a_cluster and self.options.id is not None and may_lack_truth

    def side_of_model(self, roles: Roles) -> JoinedSource:
        """The predictions' source and its columns among `roles`, for a join on a cluster."""
        return JoinedSource(self.model, self._places_in(self.model, roles), self.unfiltered)

    def side_of_truths(self, roles: Roles) -> JoinedSource:
        """The truth's source and its columns among `roles`, for a join on a cluster.

        The conditions that only the truth has are applied to a copy, as part of its query.
        """
        places = self._places_in(self.truths, roles)
        if not self.truth_conditions.wanted:
            return JoinedSource(self.truths, places)
        filtered = copy(self.truths)
        filtered.keep_only(self.truth_conditions)
        return JoinedSource(filtered, places, unfiltered=self.truths)

    def _places_in(self, source: Source, roles: Roles) -> Places:
        """The columns among `roles` that one source supplies, with its ids, by role and place."""
        places = {
            (role, place): column
            for (role, place), column in places_of(roles).items()
            if source is self.source_of(role, column)
        }
        return places | {(Role.ID, 0): self._id_name_in(source, roles[Role.ID][0])}

    def _id_name_in(self, source: Source, name: object) -> str:
        """The name of a source's column of ids, where `name` is what was given as `id=`.

        If only the other source has that name, this one's ids may have another name, or none.
        """
        if not isinstance(name, str):
            raise InputError(f"With {option('truth_from')}, id= names a column of both sources.")
        other = self.model if source is self.truths else self.truths
        if not columns_called(name, source.names) and columns_called(name, other.names):
            candidates = list(filter(is_called_id, source.names))
            if not candidates:
                candidates = possible_id_columns(Preview(source, (), self.options))
            if len(candidates) == 1 or (candidates and not source.has_header):
                return candidates[0]
        return find_column(name, source.names, "id", source.title)

    def _count_on_cluster(self, roles: Roles) -> SourceTable | None:
        """The counts of the joined rows, if both sources are on a cluster that can make them."""
        options = replace(self.options, truth_from=None)
        if options.pairs_rows or not (self.model.is_on_a_cluster and self.truths.is_on_a_cluster):
            return None
        from fourfold._input.sources.frames import joined_on_the_cluster

        sides = self.side_of_model(roles), self.side_of_truths(roles)
        return joined_on_the_cluster(sides, roles, options)

    def _roles_by_source(self, roles: Roles) -> tuple[Roles, Roles]:
        """The columns to load from the predictions' source, and those from the truth's.

        Both load their ids. The columns that `truth_conditions` test lead the truth's `Role.BY`.
        """
        model_roles: dict[Role, list[object]] = {}
        truth_roles: dict[Role, list[object]] = {}
        if self.truth_conditions.wanted:
            truth_roles[Role.BY] = list(self.truth_conditions.wanted)
        for role, columns in roles.items():
            for column in columns:
                if role is Role.ID:
                    model_roles.setdefault(role, []).append(self._id_name_in(self.model, column))
                    truth_roles.setdefault(role, []).append(self._id_name_in(self.truths, column))
                elif self.source_of(role, column) is self.truths:
                    truth_roles.setdefault(role, []).append(column)
                else:
                    model_roles.setdefault(role, []).append(column)
        return dict(model_roles), dict(truth_roles)

    def _pop_truth_conditions(self, truths: SourceTable) -> Array:
        """Which truths meet `truth_conditions`. The tested columns are removed from `truths`."""
        tested_count = len(self.truth_conditions.wanted)
        if not tested_count:
            return np.ones(truths.size, bool)
        tested_columns = truths.labels(Role.BY)[:tested_count]
        del truths.columns[Role.BY][:tested_count]
        return self.truth_conditions.mask(tested_columns)

    def _joined_columns(
        self,
        roles: Roles,
        predictions: SourceTable,
        truths: SourceTable,
        rows: _JoinedRows,
        index: Any,
    ) -> dict[Role, list[Column]]:
        """The columns of `roles`, each taken from its source at the joined rows.

        The ids are the truth's, unless it lacks some. Every column gets the pandas index `index`,
        which may be None.
        """
        model_columns = {role: iter(columns) for role, columns in predictions.columns.items()}
        truth_columns = {role: iter(columns) for role, columns in truths.columns.items()}
        joined: dict[Role, list[Column]] = {role: [] for role in roles}
        for role, names in roles.items():
            for name in names:
                if role is Role.ID and (rows.truth_rows < 0).any():
                    column = next(model_columns[role]).take_or_missing(rows.model_rows)
                elif role is Role.ID or self.source_of(role, name) is self.truths:
                    column = next(truth_columns[role]).take_or_missing(rows.truth_rows)
                else:
                    column = next(model_columns[role]).take_or_missing(rows.model_rows)
                joined[role].append(replace(column, index=index))
        return joined

    @property
    def _tested_in_model(self) -> Roles:
        """The columns that `model_conditions` test, as a role to load them in."""
        return {Role.BY: list(self.model_conditions.wanted)}

    def _truths_of_filtered_predictions(
        self, id_column: Sequence[object], truths: SourceTable
    ) -> Array:
        """Which truths are of cases that a condition on the predictions has left out.

        `id_column` holds the name of the predictions' column of ids.
        """
        if self.unfiltered is None:
            return np.zeros(truths.size, bool)
        roles = {Role.ID: id_column} | self._tested_in_model
        if self._has_few_labels_for_a_cluster:
            predictions = few_labels.load_labelled(self.unfiltered, roles, self.options, truths)
        else:
            predictions = self.unfiltered.load(roles, self.options)
        is_kept = self.model_conditions.mask(predictions.labels(Role.BY))
        matching = _matching_by_id(predictions, truths, filtered_source=_MODEL, is_kept=is_kept)
        is_filtered_out = matching.is_excused[_MODEL]
        # If an id is both kept and not, the condition picks a model or a run, and excuses no case.
        if (is_filtered_out & matching.is_present[_MODEL]).any():
            return np.zeros(truths.size, bool)
        return np.asarray(is_filtered_out[matching.case_of_row[_TRUTH]])

    def _match_by_position(
        self, predictions: SourceTable, truths: SourceTable, is_truth_kept: Array
    ) -> _JoinedRows:
        """Match each prediction with the truth in its position, if `is_truth_kept` keeps that."""
        kept_truths = np.flatnonzero(is_truth_kept)
        positions = self._positions_of_predictions(predictions.size, truths.size, kept_truths)
        matching = Matching.by_position([positions, kept_truths], truths.size)
        model_rows, rows_among_kept = matching.rows_of_common_cases()
        account = predictions.provenance.account.leaving_out(
            "where", len(positions) - len(model_rows)
        )
        if len(rows_among_kept) < len(kept_truths):
            kept_truths = kept_truths[rows_among_kept]
        return _JoinedRows(model_rows, kept_truths, account)

    def _positions_of_predictions(
        self, prediction_count: int, truth_count: int, kept_truths: Array
    ) -> Array:
        """For each loaded prediction, the row of the truth that is in the same position.

        The predictions may cover every truth before or after their own conditions are applied,
        or just `kept_truths`, the rows that meet the truth's conditions. Anything else is refused.
        """
        if self.unfiltered is not None:
            tested = self.unfiltered.load(self._tested_in_model, self.options)
            is_prediction_kept = self.model_conditions.mask(tested.labels(Role.BY))
            if len(is_prediction_kept) == truth_count:
                check_truth_in_same_order(self.unfiltered, self.truths, self.options)
                return np.flatnonzero(is_prediction_kept)
        check_truth_in_same_order(self.model, self.truths, self.options)
        if prediction_count == truth_count and len(kept_truths) < truth_count:
            return np.arange(truth_count)
        check_same_length({self.model.title: prediction_count, "the truth": len(kept_truths)})
        return kept_truths

    def _checked_pandas_index(
        self, predictions: SourceTable, truths: SourceTable, rows: _JoinedRows
    ) -> Any:
        """The pandas index of rows matched by position, or None. Unequal indexes are refused."""
        model_index = pandas_index(predictions.all_columns, self.options.data)
        if model_index is not None:
            model_index = model_index[rows.model_rows]
        truth_index = pandas_index(truths.all_columns, self.options.truth_from)
        if truth_index is not None:
            truth_index = truth_index[rows.truth_rows]
        check_same_index({"the predictions": model_index, "the truth": truth_index})
        if may_store_an_index(self.model) or may_store_an_index(self.truths):
            model_order = shuffled_order(self.model, self.options.data, self.options)
            truth_order = shuffled_order(self.truths, self.options.truth_from, self.options)
            check_shuffled_alike({"the predictions": model_order, "the truth": truth_order})
        return truth_index if model_index is None else model_index

    def _match_all_but_counts(
        self, predictions: SourceTable, truths: SourceTable, is_truth_kept: Array
    ) -> _JoinedRows:
        """Match by id. The counts that a cluster sent for unlabelled rows get no truth."""
        is_counted = _id_column(predictions).missing
        if predictions.merged_rows is None or is_counted is None:
            return self._match_by_id(predictions, truths, is_truth_kept)
        whole = np.flatnonzero(~is_counted)
        counted = np.flatnonzero(is_counted)
        rows = self._match_by_id(predictions.take(whole), truths, is_truth_kept)
        model_rows = np.append(whole, -1)[rows.model_rows]  # so that -1 stays -1
        return replace(
            rows,
            model_rows=np.append(counted, model_rows),
            truth_rows=np.append(np.full(len(counted), -1), rows.truth_rows),
        )

    def _match_by_id(
        self, predictions: SourceTable, truths: SourceTable, is_truth_kept: Array
    ) -> _JoinedRows:
        """Match predictions by id with the truths that `is_truth_kept` keeps, in the truth's order.

        An id needs one truth and one prediction, or several with `group=` or `run=`. Any other is
        refused unless `missing=` is given; then an id with one truth becomes an unanswered case.
        """
        matching = _matching_by_id(
            predictions, truths, filtered_source=_TRUTH, is_kept=is_truth_kept
        )
        prediction_counts = matching.row_counts(_MODEL)
        truth_counts = matching.row_counts(_TRUTH)
        needs_one_each = self.options.group is None and self.options.run is None
        is_repeated = (prediction_counts > 1) & (truth_counts > 0) & needs_one_each
        has_one_truth = truth_counts == 1
        is_matched = has_one_truth & (prediction_counts > 0) & ~is_repeated
        lacks_truth = matching.is_absent[_TRUTH]
        may_lack_truth = self._keeps_unlabelled or self._is_truth_a_sheet
        faults = _describe_unmatched_ids(
            matching, lacks_truth & (not may_lack_truth), is_repeated, truth_counts > 1
        )
        if faults and (self.options.missing not in ("drop", "wrong") or not is_matched.any()):
            are_only_unlabelled = (is_matched | (truth_counts == 0)).all() and is_matched.any()
            if are_only_unlabelled and not (may_lack_truth or matching.count_rows_without_id()):
                is_labelled = ~lacks_truth[matching.case_of_row[_MODEL]]
                raise self._ask_about_unlabelled(faults, is_labelled, predictions)
            raise self._unmatched_ids_error(
                faults, has_matches=bool(is_matched.any()), has_repeats=bool(is_repeated.any())
            )

        is_joined = is_matched | lacks_truth if self._keeps_unlabelled else is_matched
        answers, answered_truths = matching.line_up(_MODEL, is_joined)
        unanswered_truths = matching.rows_of_cases(_TRUTH, has_one_truth & ~is_matched)
        model_rows = np.append(answers, np.full(len(unanswered_truths), -1))
        rows_of_truths = np.append(np.flatnonzero(is_truth_kept), -1)  # so that -1 stays -1
        truth_rows = rows_of_truths[np.append(answered_truths, unanswered_truths)]
        order = truth_rows.argsort(kind="stable")

        filtered_count = int(prediction_counts[matching.is_left_out[_TRUTH]].sum())
        account = (
            predictions.provenance.account.adding(len(unanswered_truths))
            .leaving_out("where", filtered_count)
            .leaving_out("unmatched", predictions.size - len(answers) - filtered_count)
        )
        notes = []
        if faults:
            message = f"The ids did not all match. There were {faults}."
            notes.append(Finding("ids_not_matched", message))
        return _JoinedRows(model_rows[order], truth_rows[order], account, notes)

    def _ids_do_not_match(self, faults: str) -> str:
        """The sentence that the two sources' ids do not match, as `faults` describes."""
        titles = (re.sub("^The ", "the ", source.title) for source in (self.model, self.truths))
        return f"The ids of {' and '.join(titles)} do not match: there are {faults}."

    def _ask_about_unlabelled(
        self, faults: str, is_labelled: Array, predictions: SourceTable
    ) -> InputError:
        """The question about predictions whose ids have no truth, if that is the only fault."""
        columns = predictions.columns
        outputs = [(role, column) for role in OUTPUT_ROLES for column in columns.get(role, ())]
        if self.options.multilabel:
            outputs = []
        labelling = Labelling(is_labelled, counts=None)
        fault = self._ids_do_not_match(faults)
        return ask_about_missing_truth(fault, labelling, outputs, self.options)

    def _unmatched_ids_error(
        self, faults: str, *, has_matches: bool, has_repeats: bool
    ) -> InputError:
        """The error for ids that do not match, as `faults` describes, with the remedies that apply.

        `has_matches` is whether any id does match; `has_repeats`, whether any is predicted twice.
        """
        start = self._ids_do_not_match(faults)
        if not (has_matches or has_repeats):
            return InputError(f"{start} Give {option('id')} a column that both spell alike.")
        if self.options.missing == "unlabelled":  # so `missing=` is taken
            return InputError(f"{start} Give each labelled id one truth and one prediction.")
        remedy = (
            f"Use {option('missing', 'drop')} to leave those out, or {option('missing', 'wrong')} "
            "to count a case without its one prediction as wrong."
        )
        answers: list[dict[str, object]] = []
        if has_repeats:
            remedy += (
                f" If a case was predicted several times, use {option('group')}, or if that was in "
                f"several runs, name their column with {option('run')}."
            )
            answers.append({"group": self.options.id})
        if has_matches:
            answers += [{"missing": "drop"}, {"missing": "wrong"}]
        return question(f"{start} {remedy}", *answers)


def conditions_on(source: Source, wanted: Mapping[str, Sequence[object]]) -> Where:
    """The conditions `wanted` of `where=`, under the exact names of a source's columns."""
    return Where(
        {
            find_column(name, source.names, "where", source.title): values
            for name, values in wanted.items()
        }
    )


@record()
class _JoinedOrigin(Origin):
    """Points at joined rows in messages: by their id, or else by their number in both sources."""

    ids: Labels | None
    truth_rows: Array
    merged_rows: Array | None
    """How many rows each stands for, if a cluster sent the unlabelled ones as counts."""

    def describe(self, mask: Array) -> tuple[int, str]:
        first = int(np.argmax(mask))
        if self.merged_rows is not None and self.truth_rows[first] < 0:
            return first, self.phrase(int(self.merged_rows[mask].sum()), None)
        if self.ids is None:
            place = f"case {self.truth_rows[first] + 1:,}"
        else:
            place = f"id {quoted(self.ids.value_at(first))}"
        return first, self.phrase(int(np.count_nonzero(mask)), place)


def _matching_by_id(
    predictions: SourceTable, truths: SourceTable, *, filtered_source: int, is_kept: Array
) -> Matching:
    """Match predictions and truths by id, with only the rows `is_kept` of `filtered_source`."""
    ids = SharedIds.from_columns(_id_column(predictions), _id_column(truths))
    codes = list(ids.codes)
    left_out = {filtered_source: codes[filtered_source][~is_kept]}
    codes[filtered_source] = codes[filtered_source][is_kept]
    return Matching.by_id(replace(ids, codes=codes), left_out)


def _other_cases_than_sheets(sheet: SourceTable, predictions: SourceTable) -> Findings:
    """A finding if a sheet's strata hold another number of cases than there are predictions."""
    (strata,) = sheet.labels(Role.STRATUM)
    _, first_rows = np.unique(strata.with_missing_as_value().dense_codes(), return_index=True)
    drawn_from = np.nansum(sheet.columns[Role.STRATUM_SIZE][0].data[first_rows])
    predicted = predictions.size + predictions.provenance.account.left_out.get("unmatched", 0)
    if predicted not in (drawn_from, sheet.size):
        yield Finding(
            "ids_not_matched",
            f"The labelled rows were drawn from {amount(drawn_from)} cases, and the report is "
            f"about those. There are predictions for {predicted:,}.",
        )


def _describe_unmatched_ids(
    matching: Matching,
    lacks_truth: Array,
    has_several_predictions: Array,
    has_several_truths: Array,
) -> str:
    """A phrase that counts the ids with each fault and gives examples; empty if there are none."""
    cases_by_fault = {
        "without a prediction": matching.is_absent[_MODEL],
        "without a truth": lacks_truth,
        "with several predictions": has_several_predictions,
        "with several truths": has_several_truths,
    }
    phrases = []
    for fault, has_fault in cases_by_fault.items():
        ids = matching.ids_of_cases(np.flatnonzero(has_fault))
        if ids:
            phrases.append(f"{plural(len(ids), 'id')} {fault} ({listing(ids, most=3)})")
    rows_without_id = matching.count_rows_without_id()
    if rows_without_id:
        phrases.append(f"{plural(rows_without_id, 'row')} without an id")
    return "; ".join(phrases)


def _id_column(table: SourceTable) -> Labels:
    """The column of ids among those that were loaded from a source."""
    return table.labels(Role.ID)[0]
