"""Match predictions with their truths by id, and say which ids do not match."""

import re
from dataclasses import replace

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._columns.roles import OUTPUT_ROLES, Role
from fourfold._input.join.ids import SharedIds
from fourfold._input.join.joined_rows import JoinedRows
from fourfold._input.join.matching import Matching
from fourfold._input.labelling.evenness import Labelling
from fourfold._input.labelling.missing_truth import ask_about_missing_truth
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import listing, option, plural, question
from fourfold.errors import InputError

_MODEL = 0
_TRUTH = 1
"""The numbers of the two sources in a `Matching`."""


@record()
class IdMatcher:
    """Gives each prediction the truth that has its id."""

    titles: tuple[str, str]
    """What messages call the predictions' source, and the truth's."""
    options: Options
    may_lack_truth: bool
    """Whether a prediction without a truth is no fault."""
    keeps_unlabelled: bool
    """Whether such a prediction stays, as a case that nobody labelled."""

    def match(
        self, predictions: SourceTable, truths: SourceTable, is_truth_kept: Array
    ) -> JoinedRows:
        """Match by id. The counts that a cluster sent for unlabelled rows get no truth."""
        is_counted = id_column_of(predictions).missing
        if predictions.merged_rows is None or is_counted is None:
            return self._match_whole_rows(predictions, truths, is_truth_kept)
        whole = np.flatnonzero(~is_counted)
        counted = np.flatnonzero(is_counted)
        rows = self._match_whole_rows(predictions.take(whole), truths, is_truth_kept)
        model_rows = np.append(whole, -1)[rows.model_rows]  # so that -1 stays -1
        return replace(
            rows,
            model_rows=np.append(counted, model_rows),
            truth_rows=np.append(np.full(len(counted), -1), rows.truth_rows),
        )

    def _match_whole_rows(
        self, predictions: SourceTable, truths: SourceTable, is_truth_kept: Array
    ) -> JoinedRows:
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
        faults = _describe_unmatched_ids(
            matching, lacks_truth & (not self.may_lack_truth), is_repeated, truth_counts > 1
        )
        if faults and (self.options.missing not in ("drop", "wrong") or not is_matched.any()):
            are_only_unlabelled = (is_matched | (truth_counts == 0)).all() and is_matched.any()
            if are_only_unlabelled and not (
                self.may_lack_truth or matching.count_rows_without_id()
            ):
                is_labelled = ~lacks_truth[matching.case_of_row[_MODEL]]
                raise self._ask_about_unlabelled(faults, is_labelled, predictions)
            raise self._unmatched_ids_error(
                faults, has_matches=bool(is_matched.any()), has_repeats=bool(is_repeated.any())
            )

        is_joined = is_matched | lacks_truth if self.keeps_unlabelled else is_matched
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
        return JoinedRows(model_rows[order], truth_rows[order], account, notes)

    def _ids_do_not_match(self, faults: str) -> str:
        """The sentence that the two sources' ids do not match, as `faults` describes."""
        titles = (re.sub("^The ", "the ", title) for title in self.titles)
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


def truths_of_left_out_predictions(
    predictions: SourceTable, truths: SourceTable, is_kept: Array
) -> Array:
    """Which truths have the id of a prediction that `is_kept` leaves out."""
    matching = _matching_by_id(predictions, truths, filtered_source=_MODEL, is_kept=is_kept)
    is_filtered_out = matching.is_excused[_MODEL]
    # If an id is both kept and not, the condition picks a model or a run, and excuses no case.
    if (is_filtered_out & matching.is_present[_MODEL]).any():
        return np.zeros(truths.size, bool)
    return np.asarray(is_filtered_out[matching.case_of_row[_TRUTH]])


def _matching_by_id(
    predictions: SourceTable, truths: SourceTable, *, filtered_source: int, is_kept: Array
) -> Matching:
    """Match predictions and truths by id, with only the rows `is_kept` of `filtered_source`."""
    ids = SharedIds.from_columns(id_column_of(predictions), id_column_of(truths))
    codes = list(ids.codes)
    left_out = {filtered_source: codes[filtered_source][~is_kept]}
    codes[filtered_source] = codes[filtered_source][is_kept]
    return Matching.by_id(replace(ids, codes=codes), left_out)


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


def id_column_of(table: SourceTable) -> Labels:
    """The column of ids among those that were loaded from a source."""
    return table.labels(Role.ID)[0]
