"""Notice rows that are one case again: repeated folds, and ids that repeat."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from fourfold._input.detection import keywords
from fourfold._input.detection.names import is_called_id, words
from fourfold._input.detection.pooling.suspects import (
    Pooling,
    is_called,
    may_inspect_values,
    truth_column,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.wording import listing, option, plural, quoted
from fourfold.errors import InputError

_FEWEST_IDS = 20
"""A column with fewer values, such as an exam's `subject`, is a category."""
_MOST_ROWS_OF_AN_ID = 10
_ALPHA = 1e-6


def repeated_folds(sample: Preview, roles: Roles) -> Iterator[Pooling]:
    """The folds of a cross-validation that no option names as such."""
    options, given = sample.options, names_among(roles.get("fold"))
    folds = [name for name in (*given, *sample.free) if _could_hold_folds(sample, name)][:1]
    repeats = [name for name in (*given, *sample.free) if is_called(name, keywords.REPEAT)][:1]
    columns = (*repeats, *folds)
    if not folds or tuple(given) == columns:
        return
    if repeats and len(sample.values_in_all_rows(repeats[0])) > 1:
        sample.take(repeats)
        ids = None if options.compares_models else id_column(sample, roles)
        is_accounted_for = "group" in roles or len(given) == 2
        yield Pooling(
            "folds_not_used",
            f"{listing(columns)} seem to mark a repeated cross-validation. Counting each "
            f"repetition as new cases makes intervals too narrow and p-values too small. Use "
            f"{option('fold', columns)}.",
            [] if is_accounted_for else [{"fold": columns} | ({"id": ids} if ids else {})],
        )
    elif options.compares_models and "fold" not in roles:
        yield Pooling(
            "folds_not_used",
            f"If {quoted(folds[0])} holds the folds of a cross-validation, the tests are about "
            f"these fitted models. For the way of training them, use {option('fold', folds[0])}.",
        )


def refuse_repeated_cases(sample: Preview, roles: Roles) -> None:
    """A guarantee is for independent cases, which rows with one id are not."""
    truth = truth_column(sample, roles)
    for name in sample.free:
        if not (_names_cases(sample, name) or (truth and _fixes_the_truth(sample, name, truth))):
            continue
        if sample.source.is_on_a_cluster:
            repeats = len(sample.column(name)) - len(set(sample.column(name)))
        else:
            repeats = sample.count_repeats(name)
        if repeats:
            raise InputError(
                f"{option('guarantee')} needs independent cases, and {quoted(name)} has the id of "
                f"an earlier row in {plural(repeats, 'row')}. Keep one row of each id, chosen at "
                f"random. If another column tells the cases apart, name it with {option('id')}."
            )


def id_column(sample: Preview, roles: Roles) -> str | None:
    """The column that says which case a row is, as it was named or as it is called."""
    others = keywords.MODEL | keywords.VARIANT | keywords.REPEAT | {"fold"}
    called = [name for name in sample.free if is_called_id(name) or "row" in words(name)]
    called = [name for name in called if not is_called(name, others)]
    called.sort(key=lambda name: not _is_called_case_id(name))
    given = [name for name in names_among(roles.get("id")) if name in sample.source.names]
    after_cases = (name for name in sample.free if _names_cases(sample, name))
    return next(chain(given, called, after_cases), None)


def _could_hold_folds(sample: Preview, name: str) -> bool:
    """Whether a column is called `fold` or the like, and is no measurement, as `fold_change` is."""
    return "fold" in words(name) and not (name in sample.free and sample.is_fractional(name))


def _names_cases(sample: Preview, name: str) -> bool:
    """Whether a column is called `case_id`, or is called `patient` and has many values."""
    if _is_called_case_id(name):
        return True
    return is_called(name, keywords.CASE) and _could_hold_ids(sample, name)


def _could_hold_ids(sample: Preview, name: str) -> bool:
    return len(sample.as_written(name)) >= _FEWEST_IDS and not sample.is_fractional(name)


def _fixes_the_truth(sample: Preview, name: str, truth: str) -> bool:
    """Whether the first rows that share one of a column's many values always share their truth.

    That is so of ids under any name. It is also so of a breed, but that has more rows to a value.
    """
    if not (may_inspect_values(sample) and _could_hold_ids(sample, name)):
        return False
    ids, truths = sample.column(name), sample.column(truth)
    cases = len(set(ids))
    if None in ids or len(ids) > _MOST_ROWS_OF_AN_ID * cases:
        return False
    if len(set(zip(ids, truths, strict=False))) > cases:
        return False
    chance_of_a_match = sum((rows / len(truths)) ** 2 for rows in Counter(truths).values())
    return bool(chance_of_a_match ** (len(ids) - cases) < _ALPHA)


def _is_called_case_id(name: str) -> bool:
    return is_called_id(name) and set(words(name)) <= keywords.ID_WORDS | keywords.CASE
