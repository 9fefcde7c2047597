"""Line up the rows of models that were read apart, so that each row is the same case in all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fourfold._columns.column import Column
from fourfold._columns.label_sets import LabelSets
from fourfold._columns.labels import Labels
from fourfold._columns.roles import DESCRIBING
from fourfold._columns.rows import MissingCounts, Rows
from fourfold._input.join.ids import SharedIds
from fourfold._input.join.matching import Matching
from fourfold._input.join.order import check_same_length
from fourfold._kernels import Array
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError


def paired_rows(models: Mapping[str, Rows], missing: str | None) -> dict[str, Rows]:
    """Every model's rows in one order, by the model's name: matched by id, or else by position.

    `missing` is the user's option, which says what to do about a case that a model does not have.
    """
    if any(rows.weights.cases is not None and rows.id is None for rows in models.values()):
        raise InputError(
            "Counted tables cannot be paired: they do not say which case is which. "
            "Give a row for each case, or the predictions side by side in one table."
        )
    models = {
        name: replace(rows.without_ignored(), missing=rows.missing) for name, rows in models.items()
    }
    matching = _match_models(models)
    has_absent_cases = bool(matching.is_absent.any())
    if has_absent_cases and missing in (None, "unlabelled"):
        raise _different_ids_error(list(models), matching, may_drop=missing is None)
    _check_left_out_only_if_missing(models, matching)
    if has_absent_cases and missing == "wrong":
        return _with_absent_cases_wrong(models, matching)
    were_cases_dropped = has_absent_cases or any(rows.missing.dropped for rows in models.values())
    return _with_common_cases_only(models, matching, were_cases_dropped=were_cases_dropped)


def _match_models(models: Mapping[str, Rows]) -> Matching:
    """Match the models' rows by id and fold if they have ids, and otherwise by position."""
    all_rows = list(models.values())
    id_columns = [rows.id for rows in all_rows if rows.id is not None]
    if len(id_columns) < len(models):
        check_same_length({name: rows.given for name, rows in models.items()})
        total_rows = all_rows[0].given
        positions = [np.arange(total_rows) if rows.kept is None else rows.kept for rows in all_rows]
        return Matching.by_position(positions, total_rows)
    left_out_ids = {
        model: rows.left_out for model, rows in enumerate(all_rows) if rows.left_out is not None
    }
    ids = SharedIds.from_columns(*id_columns, *left_out_ids.values())
    kept_ids = replace(ids, codes=ids.codes[: len(models)])
    left_out_codes = dict(zip(left_out_ids, ids.codes[len(models) :], strict=True))
    fold_columns = zip(*(rows.fold for rows in all_rows), strict=True)
    folds = [SharedIds.from_columns(*columns) for columns in fold_columns]
    return Matching.by_id(kept_ids, left_out_codes).with_repeats_apart(folds)


def _different_ids_error(names: Sequence[str], matching: Matching, *, may_drop: bool) -> InputError:
    """The error that lists ids which one model has and another lacks. `names` are the models'.

    `may_drop` is whether to offer to drop those cases, which would drop any unlabelled ones too.
    """
    is_absent = matching.is_absent
    lacking_model = int(np.flatnonzero(is_absent.any(axis=1))[-1])
    is_lacked = is_absent[lacking_model]
    having_model = int((matching.is_present & is_lacked).any(axis=1).argmax())
    rows = matching.rows_of_cases(having_model, is_lacked)
    cases = matching.case_of_row[having_model][rows]
    start = (
        f"The ids differ: {names[having_model]} has {listing(matching.ids_of_cases(cases))}, "
        f"and {names[lacking_model]}"
    )
    ids_of_lacking_model = matching.id_of_case[matching.is_present[lacking_model]]
    if np.isin(matching.id_of_case[cases], ids_of_lacking_model).any():
        return InputError(
            f"{start} has them less often or in other folds. Give predictions for the same cases."
        )
    if not may_drop:
        return InputError(f"{start} does not. Give predictions for the same cases.")
    return question(
        f"{start} does not. Give predictions for the same cases, or use "
        f"{option('missing', 'drop')} to keep only those that all have.",
        {"missing": "drop"},
    )


def _check_left_out_only_if_missing(models: Mapping[str, Rows], matching: Matching) -> None:
    """Refuse a model that left out more of the other models' cases than had a missing value."""
    left_out_counts = np.count_nonzero(matching.is_left_out, axis=1)
    for count, rows in zip(left_out_counts, models.values(), strict=True):
        if count > rows.missing.dropped:
            raise InputError(
                "Some rows are ignored, or have a weight of 0, for only some of the models. "
                "Give the same truths and weights for all."
            )


def _with_common_cases_only(
    models: Mapping[str, Rows], matching: Matching, *, were_cases_dropped: bool
) -> dict[str, Rows]:
    """Each model's rows for the cases that all models have, with the first's order and costs."""
    common_rows = matching.rows_of_common_cases()
    common_count = len(common_rows[0])
    if not common_count:
        raise InputError("No case has a value for all models. Give predictions for the same cases.")
    paired = {
        name: rows.take(kept)
        for (name, rows), kept in zip(models.items(), common_rows, strict=True)
    }
    first_name, *other_names = paired
    first = paired[first_name]
    for name in other_names:
        check_same_cases(first, paired[name], f"{first_name} and {name}")
    dropped = matching.total_cases - common_count if were_cases_dropped else 0
    missing = replace(models[first_name].missing, dropped=dropped)
    return {
        name: replace(rows, missing=missing, cost_fp=first.cost_fp, cost_fn=first.cost_fn)
        for name, rows in paired.items()
    }


def _with_absent_cases_wrong(models: Mapping[str, Rows], matching: Matching) -> dict[str, Rows]:
    """Each model's rows for every case, with an empty prediction for a case that it lacks.

    Everything but the predictions comes from the first model that has every case.
    """
    names = list(models)
    is_a_case = np.asarray(matching.is_present.any(axis=0))
    has_every_case = (matching.is_present == is_a_case).all(axis=1)
    has_scores = any(rows.scores for rows in models.values())
    # Only the first model has the columns that describe the cases, so no other can supply them.
    is_described = any(role in DESCRIBING for role in models[names[0]].roles())
    if has_scores or not has_every_case.any() or (is_described and not has_every_case[0]):
        raise InputError(
            f"{option('missing', 'wrong')} can fill in a model's absent cases only with predicted "
            f"classes, and from a first model that has every case. Use {option('missing', 'drop')}."
        )
    complete_model = int(has_every_case.argmax())
    complete_name = names[complete_model]
    complete_rows = models[complete_name]
    lined_up = matching.line_up(complete_model, is_a_case)
    filled = {}
    for (name, rows), row_of_case in zip(models.items(), lined_up, strict=True):
        answered = np.flatnonzero(row_of_case >= 0)
        check_same_cases(
            complete_rows.take(answered),
            rows.take(row_of_case[answered]),
            f"{complete_name} and {name}",
        )
        predicted = replace(rows.preds[0].take(row_of_case.clip(0)), missing=row_of_case < 0)
        absent_count = len(row_of_case) - len(answered)
        filled[name] = replace(
            complete_rows,
            preds=(predicted.with_missing_as_value(),),
            confidence=tuple(_zero_where_absent(column, row_of_case) for column in rows.confidence),
            missing=MissingCounts(counted_wrong=rows.missing.counted_wrong + absent_count),
        )
    return filled


def _zero_where_absent(confidence: Column, row_of_case: Array) -> Column:
    """A model's confidence in each case, with 0 where `row_of_case` is -1 for an absent case."""
    confidence = confidence.take(row_of_case.clip(0))
    return replace(confidence, data=np.where(row_of_case < 0, 0, confidence.data))


def check_same_cases(first: Rows, second: Rows, both_names: str) -> None:
    """Refuse two models whose paired rows differ in a group, a fold, a truth or a weight.

    `both_names` is what a message calls the models, such as "old and new".
    """
    if first.group is not None and second.group is not None:
        _check_same_values(first.group, second.group, "group", both_names)
    for first_folds, second_folds in zip(first.fold, second.fold, strict=True):
        _check_same_values(first_folds, second_folds, "fold", both_names)
    check_same_truths(first, second, both_names)
    if not np.allclose(first.weights.amounts, second.weights.amounts, rtol=1e-9, atol=0):
        raise InputError(f"{both_names} have different weights. Give each case one weight.")


def _check_same_values(first: Labels, second: Labels, noun: str, both_names: str) -> None:
    """Refuse two models' columns of groups or of folds, as `noun` says, if any row differs."""
    first_codes, second_codes = SharedIds.from_columns(first, second).codes
    if not np.array_equal(first_codes, second_codes):
        raise InputError(f"{both_names} have different {noun}s. Give each case one {noun}.")


def check_same_truths(first: Rows, second: Rows, both_names: str) -> None:
    """Refuse two models whose paired rows differ in their truth, and quote the first such row."""
    first_codes, first_truths = _encode_truths(first.truth)
    second_codes, second_truths = _encode_truths(second.truth)
    code_in_first = {truth: code for code, truth in enumerate(first_truths)}
    as_first_codes = np.array([code_in_first.get(truth, -1) for truth in second_truths])
    differs = first_codes != as_first_codes[second_codes]
    if not differs.any():
        return
    row, which_rows = first.describe(differs)
    remedy = "Give predictions for the same cases."
    if first.id is None:
        remedy = f"If the rows are in another order, pair them with {option('id')}."
    raise InputError(
        f"The truths differ in {which_rows}: {quoted(first_truths[first_codes[row]])} against "
        f"{quoted(second_truths[second_codes[row]])}, for {both_names}. {remedy}"
    )


def _encode_truths(truth: Labels) -> tuple[Array, Sequence[object]]:
    """A code for each row's truth, and the class or sorted set of labels that each code means."""
    if not isinstance(truth, LabelSets):
        return truth.with_missing_as_value().distinct_codes()
    labels = truth.labels or range(truth.width)
    label_sets: list[list[object]] = [[] for _ in range(truth.size)]
    for row, column in zip(truth.rows.tolist(), truth.columns.tolist(), strict=True):
        label_sets[row].append(labels[column])
    code_of_set: dict[object, int] = {}
    codes = []
    for label_set in label_sets:
        sorted_set = tuple(sorted(set(label_set), key=str))
        codes.append(code_of_set.setdefault(sorted_set, len(code_of_set)))
    return np.array(codes)[truth.data], list(code_of_set)
