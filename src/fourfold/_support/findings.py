"""Findings: the warnings that a reader should see before trusting a report's numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

FindingCode: TypeAlias = Literal[
    # How the input was read, which can undo all that follows.
    "read_as_matrix",
    "read_as_mask",
    "splits_pooled",
    "models_pooled",
    "runs_not_used",
    "folds_not_used",
    "encoding_guessed",
    "header_guessed",
    "rows_above_header",
    "rows_taken_for_comments",
    "files_passed_over",
    "arrays_passed_over",
    "sheet_chosen",
    "truth_follows_scores",
    "looks_multilabel",
    "split_at_spaces",
    "word_for_no_label",
    "scores_matched_by_position",
    "score_looks_like_confidence",
    "scores_out_of_range",
    "relabel_not_used",
    "labels_differ_in_case",
    "labels_differ_in_spelling",
    "na_is_a_class",
    "empty_files",
    "column_not_used",
    "second_score_not_used",
    "scores_not_normalized",
    "confidence_not_restated",
    "only_highest_score",
    "dropped_rows_differ",
    # A threshold that does not do what was asked.
    "requirements_not_met",
    "threshold_breaks_requirement",
    "requirement_is_fragile",
    "not_as_expected",
    "batch_size_differs",
    "expected_saving_is_cheaper",
    "probability_is_cheaper",
    "actions_not_chosen",
    # Where the model does badly.
    "class_got_worse",
    "slice_got_worse",
    "scores_look_reversed",
    "no_better_than_baseline",
    "baseline_within_noise",
    "class_never_predicted",
    "class_mostly_missed",
    "predicted_not_in_truth",
    "invalid_predictions",
    "slice_is_worse",
    "prevalence_moved",
    "metric_moved",
    "miscalibrated",
    # What the data cannot tell.
    "strata_unlabelled",
    "slices_labelled_unevenly",
    "threshold_from_few_labels",
    "undefined_metric",
    "undefined_in_average",
    "too_few_positives",
    "too_few_negatives",
    "small_classes",
    "too_few_groups",
    "single_run",
    "runs_incomplete",
    "cases_repeat",
    "ids_repeat",
    "ids_not_matched",
    "cases_without_labels",
    "rows_dropped",
    "missing_predictions",
    "threshold_from_data",
    "scores_binned",
    "slices_from_sample",
    "rows_collected",
]
"""Every code, from the gravest to the mildest."""


@dataclass(frozen=True)
class Finding:
    """Something that a reader should know before trusting a result.

    Attributes:
        code: Which kind of finding it is. Programs can rely on this.
        message: What was found and what to do about it. Its words may change.

    Examples:
        >>> import fourfold as ff
        >>> ff.evaluate([1] * 30 + [0] * 70, [0] * 100).findings[0].code
        'no_better_than_baseline'
    """

    code: FindingCode
    message: str


Findings: TypeAlias = Iterator[Finding]


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings without duplicates, sorted from the gravest to the mildest."""
    order = get_args(FindingCode)
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: order.index(finding.code)))
