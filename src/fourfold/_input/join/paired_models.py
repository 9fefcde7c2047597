"""Line up the rows of models that were read apart, so that each row is the same case in all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold._columns.label_sets import LabelSets
from fourfold._columns.labels import Labels
from fourfold._columns.rows import SLICING, MissingCounts, Rows
from fourfold._input.join.ids import SharedIds
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.sums import run_starts
from fourfold._support.records import record
from fourfold._support.wording import listing, option, plural, question, quoted
from fourfold.errors import InputError


def paired_rows(models: Mapping[str, Rows], missing: str | None) -> dict[str, Rows]:
    """Every model's rows in one order: by id if they have ids, else by position."""
    if any(rows.weights.cases is not None and rows.id is None for rows in models.values()):
        raise InputError(
            "Counted tables cannot be paired: they do not say which case is which. "
            "Give a row for each case, or the predictions side by side in one table."
        )
    names = list(models)
    each = [replace(rows.without_ignored(), missing=rows.missing) for rows in models.values()]
    cases = _Cases.by_position(names, each) if each[0].id is None else _Cases.by_id(each)
    is_there = cases.rows >= 0
    is_lacking = is_there.any(0) & ~is_there
    is_absent = is_lacking & ~cases.is_left_out
    if is_absent.any() and missing is None:
        raise _different_cases(names, cases, is_absent, is_there)
    left_out = np.count_nonzero(is_lacking & cases.is_left_out, axis=1)
    if any(count > rows.missing.dropped for count, rows in zip(left_out, each, strict=True)):
        raise InputError(
            "Some rows are ignored, or have a weight of 0, for only some of the models. "
            "Give the same truths and weights for all."
        )
    if is_absent.any() and missing == "wrong":
        return dict(zip(names, _with_absent_as_wrong(names, each, cases), strict=True))
    shared = cases.in_order_of(0, np.logical_and.reduce(is_there))
    if not len(shared):
        raise InputError("No case has a value for all models. Give predictions for the same cases.")
    is_reduced = is_absent.any() or any(rows.missing.dropped for rows in each)
    counts = replace(each[0].missing, dropped=cases.total - len(shared) if is_reduced else 0)
    first, *others = (rows.take(at[shared]) for rows, at in zip(each, cases.rows, strict=True))
    for name, other in zip(names[1:], others, strict=True):
        _check_same_cases(first, other, f"{names[0]} and {name}")
    return {
        name: replace(rows, missing=counts, cost_fp=first.cost_fp, cost_fn=first.cost_fn)
        for name, rows in zip(names, (first, *others), strict=True)
    }


@record()
class _Cases:
    """Every case that any model has. The arrays have a row for each model."""

    rows: Array
    """Each case's place among a model's rows, or -1."""
    is_left_out: Array
    """Whether a model had a row for the case, which was left out."""
    total: int
    """How many cases there are, with those that were left out for all."""
    ids: Sequence[str] = ()
    id_of_case: Array | None = None

    @classmethod
    def by_position(cls, names: Sequence[str], each: Sequence[Rows]) -> Self:
        total = each[0].given
        for name, other in zip(names, each, strict=True):
            if other.given != total:
                raise InputError(
                    f"{names[0]} has {plural(total, 'row')}, and {name} has {other.given:,}. Give "
                    f"predictions for the same cases, or pair them with {option('id')}."
                )
        rows = _rows_of([np.arange(total) if r.kept is None else r.kept for r in each], total)
        return cls(rows, rows < 0, total)

    @classmethod
    def by_id(cls, each: Sequence[Rows]) -> Self:
        """A case is an id in a fold. Rows that repeat both pair in the order that they come."""
        own = [rows.id for rows in each if rows.id is not None]
        gone = [r.left_out or own[0].take(np.zeros(0, int)) for r in each]
        ids = SharedIds.of(*own, *gone)
        keys = [codes.astype(np.int64) for codes in ids.codes[: len(own)]]
        for columns in zip(*(rows.fold for rows in each), strict=True):
            folds = SharedIds.of(*columns)
            keys = [
                k * len(folds.names) + codes for k, codes in zip(keys, folds.codes, strict=True)
            ]
        turns = np.concatenate(list(map(_turns, keys)))
        codes, distinct = encode_numbers(np.concatenate(keys) * (turns.max(initial=0) + 1) + turns)
        id_of_case = np.empty(len(distinct), np.intp)
        id_of_case[codes] = np.concatenate(ids.codes[: len(own)])
        rows = _rows_of(np.split(codes, np.cumsum(list(map(len, keys)))[:-1]), len(distinct))
        is_left_out = np.stack([ids.times(len(own) + at)[id_of_case] > 0 for at in range(len(own))])
        total = len(distinct) + len(ids.names) - int(np.count_nonzero(np.bincount(id_of_case)))
        return cls(rows, is_left_out, total, ids.names, id_of_case)

    def in_order_of(self, model: int, is_chosen: Array) -> Array:
        """Some cases, in the order of one model's rows."""
        chosen = np.flatnonzero(is_chosen)
        return np.asarray(chosen[np.argsort(self.rows[model, chosen])])


def _rows_of(cases: Sequence[Array], size: int) -> Array:
    rows = np.full((len(cases), size), -1)
    for model, own in enumerate(cases):
        rows[model, own] = np.arange(len(own))
    return rows


def _turns(keys: Array) -> Array:
    """For each key, how often it has come before."""
    if len(run_starts(np.sort(keys))) == len(keys):
        return np.zeros(len(keys), np.int64)
    order, turns = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    turns[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return turns


def _different_cases(
    names: Sequence[str], cases: _Cases, is_absent: Array, is_there: Array
) -> InputError:
    assert cases.id_of_case is not None
    lacker = int(np.flatnonzero(is_absent.any(1))[-1])
    owner = int((is_there & is_absent[lacker]).any(1).argmax())
    codes = cases.id_of_case[cases.in_order_of(owner, is_absent[lacker] & is_there[owner])]
    is_partly = np.isin(codes, cases.id_of_case[is_there[lacker]]).any()
    differ = f"{names[owner]} has {listing(cases.ids[code] for code in dict.fromkeys(codes))}"
    if is_partly:
        return InputError(
            f"The ids differ: {differ}, and {names[lacker]} has them less often or in other folds. "
            "Give predictions for the same cases."
        )
    return question(
        f"The ids differ: {differ}, and {names[lacker]} does not. Give predictions for the same "
        f"cases, or use {option('missing', 'drop')} to keep only those that all have.",
        {"missing": "drop"},
    )


def _with_absent_as_wrong(names: Sequence[str], each: Sequence[Rows], cases: _Cases) -> list[Rows]:
    """The rows of a model that has every case, with each model's predictions in turn."""
    is_there = cases.rows >= 0
    complete = np.flatnonzero((is_there == is_there.any(0)).all(1))
    is_sliced = set(each[0].roles()) & set(SLICING)
    if not len(complete) or any(rows.scores for rows in each) or (complete[0] and is_sliced):
        raise InputError(
            f"{option('missing', 'wrong')} can fill in a model's absent cases only with predicted "
            f"classes, and from a first model that has every case. Use {option('missing', 'drop')}."
        )
    whole, order, filled = (
        each[complete[0]],
        cases.in_order_of(complete[0], is_there[complete[0]]),
        [],
    )
    for name, rows, places in zip(names, each, cases.rows[:, order], strict=True):
        there = np.flatnonzero(places >= 0)
        pair = f"{names[complete[0]]} and {name}"
        _check_same_cases(whole.take(there), rows.take(places[there]), pair)
        pred = replace(rows.preds[0].take(places.clip(0)), missing=places < 0)
        wrong = MissingCounts(counted_wrong=rows.missing.counted_wrong + len(places) - len(there))
        filled.append(
            replace(whole, preds=(pred.with_missing_as_value(),), confidence=None, missing=wrong)
        )
    return filled


def _check_same_cases(a: Rows, b: Rows, both: str) -> None:
    for noun, ours, theirs in (("group", [a.group], [b.group]), ("fold", a.fold, b.fold)):
        for one, other in zip(ours, theirs, strict=True):
            if one and other and np.not_equal(*SharedIds.of(one, other).codes).any():
                raise InputError(f"{both} have different {noun}s. Give each case one {noun}.")
    (codes, ours_true), (other_codes, theirs_true) = _truths(a.truth), _truths(b.truth)
    place = {value: code for code, value in enumerate(ours_true)}
    differs = codes != np.array([place.get(value, -1) for value in theirs_true])[other_codes]
    if differs.any():
        row, where = a.describe(differs)
        remedy = "Give predictions for the same cases."
        if a.id is None:
            remedy = f"If the rows are in another order, pair them with {option('id')}."
        raise InputError(
            f"The truths differ in {where}: {quoted(ours_true[codes[row]])} against "
            f"{quoted(theirs_true[other_codes[row]])}, for {both}. {remedy}"
        )
    if not np.allclose(a.weights.amounts, b.weights.amounts, rtol=1e-9, atol=0):
        raise InputError(f"{both} have different weights. Give each case one weight.")


def _truths(truth: Labels) -> tuple[Array, Sequence[object]]:
    """A code for each row's truth, and what each code stands for."""
    if not isinstance(truth, LabelSets):
        return truth.distinct_codes()
    labels = truth.labels or range(truth.width)
    sets: list[list[object]] = [[] for _ in range(truth.size)]
    for row, column in zip(truth.rows.tolist(), truth.columns.tolist(), strict=True):
        sets[row].append(labels[column])
    code_of: dict[object, int] = {}
    codes = [code_of.setdefault(tuple(sorted({*each}, key=str)), len(code_of)) for each in sets]
    return np.array(codes)[truth.data], list(code_of)
