"""Put the truth from one source beside the predictions from another, for `truth_from=`."""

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
from fourfold._data.provenance import Provenance
from fourfold._input.detection.names import columns_called, find_column, is_called_id
from fourfold._input.detection.preview import Preview
from fourfold._input.join import few_labels
from fourfold._input.join.joined_rows import JoinedRows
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
from fourfold._input.join.truth_by_id import IdMatcher, id_column_of, truths_of_left_out_predictions
from fourfold._input.sources.source import JoinedSource, Places, Roles, Source, is_names, places_of
from fourfold._input.sources.source_table import SourceTable
from fourfold._input.sources.where import EVERY_ROW, Where
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.findings import Finding, Findings
from fourfold._support.number_format import amount
from fourfold._support.records import record
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

_MODEL_OUTPUT_ROLES = (*OUTPUT_ROLES, Role.SCORE_CLASSES, Role.CONFIDENCE)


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

    @property
    def _may_lack_truth(self) -> bool:
        """Whether the truth may have only some of the predictions' ids."""
        return self._keeps_unlabelled or self._is_truth_a_sheet

    @property
    def _id_matcher(self) -> IdMatcher:
        """What matches the rows of the two sources, if they have ids."""
        return IdMatcher(
            titles=(self.model.title, self.truths.title),
            options=self.options,
            may_lack_truth=self._may_lack_truth,
            keeps_unlabelled=self._keeps_unlabelled,
        )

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
            rows = self._id_matcher.match(predictions, truths, is_truth_kept)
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
        ids = id_column_of(joined) if has_ids else None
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
        return self.model.is_on_a_cluster and self.options.id is not None and self._may_lack_truth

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
        rows: JoinedRows,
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
        return truths_of_left_out_predictions(predictions, truths, is_kept)

    def _match_by_position(
        self, predictions: SourceTable, truths: SourceTable, is_truth_kept: Array
    ) -> JoinedRows:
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
        return JoinedRows(model_rows, kept_truths, account)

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
        self, predictions: SourceTable, truths: SourceTable, rows: JoinedRows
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
