"""Notice several rows that are the same case: repeated cross-validation, and ids that repeat."""

from collections import Counter
from collections.abc import Collection, Iterator

from fourfold._columns.column import column_title
from fourfold._columns.roles import Role
from fourfold._input.detection import keywords
from fourfold._input.detection.names import is_called_id, narrowed, words
from fourfold._input.detection.pooling.suspects import (
    PoolingProblem,
    is_called,
    may_inspect_values,
    truth_column,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.wording import listing, option, plural, quoted
from fourfold.errors import InputError

_MIN_DISTINCT_IDS = 20
"""A column with fewer values, such as an exam's `subject`, is a category."""
_MAX_ROWS_PER_ID = 10
_ALPHA = 1e-6
MIN_ROWS_PER_CASE = 1.2
"""Below this mean, a few cases were merely tried again, as in a log."""
NEARLY_ALL = 0.99
_ROLES_OF_REPEATS = {Role.ID, Role.GROUP, Role.RUN, Role.FOLD, Role.MODEL}
"""With any of these, the user has said why cases repeat."""


def find_unnamed_folds(preview: Preview, roles: Roles) -> Iterator[PoolingProblem]:
    """Yield a problem if columns mark folds or repeats of a cross-validation that `fold=` omits.

    Folds without repeats matter only when models are compared.
    """
    options = preview.options
    if Role.RUN in roles:
        return
    named_folds = names_among(roles.get(Role.FOLD))
    candidates = [*named_folds, *preview.free]
    folds = [name for name in candidates if could_hold_folds(preview, name)][:1]
    repeats = [name for name in candidates if is_called(name, keywords.REPEAT)][:1]
    columns = (*repeats, *folds)
    if not folds or tuple(named_folds) == columns:
        return
    if repeats and len(preview.values_in_all_rows(repeats[0])) > 1:
        preview.mark_assigned(repeats)
        answer: dict[str, object] = {"fold": columns}
        ids = None if options.compares_models else case_id_column(preview, roles)
        if ids:
            answer["id"] = ids
        is_accounted_for = Role.GROUP in roles or len(named_folds) == 2
        yield PoolingProblem(
            "folds_not_used",
            f"{listing(columns)} seem to mark a repeated cross-validation. Counting each "
            f"repetition as new cases makes intervals too narrow and p-values too small. Use "
            f"{option('fold', columns)}.",
            [] if is_accounted_for else [answer],
        )
    elif options.compares_models and Role.FOLD not in roles:
        yield PoolingProblem(
            "folds_not_used",
            f"If {quoted(folds[0])} holds the folds of a cross-validation, the tests are about "
            f"these fitted models. For the way of training them, use {option('fold', folds[0])}.",
        )


def find_repeated_ids(preview: Preview, roles: Roles) -> Iterator[PoolingProblem]:
    """Yield a problem if an unused column of case ids repeats, with one truth for each id.

    Only repeats in the first rows of the first file arouse suspicion, so that a plain report never
    reads all its ids.
    """
    if roles.keys() & _ROLES_OF_REPEATS or preview.source.is_on_a_cluster:
        return
    ids = case_id_column(preview, roles)
    truth = truth_column(preview, roles)
    if ids is None or truth is None or not _is_called_case_id(ids):
        return
    in_first_file = preview.column(ids)[: preview.source.first_rows]
    if len(set(in_first_file)) == len(in_first_file) or not _could_hold_ids(preview, ids):
        return
    if not preview.tabulate_readable([ids]):
        return
    # Slices may be models, each of which has every case once.
    sliced = [name for name in names_among(roles.get(Role.BY)) if name in preview.source.names]
    case_count = preview.count_combinations(ids, *sliced)
    row_count = preview.frequencies(ids).total() - preview.frequencies(ids)[None,]
    if row_count < MIN_ROWS_PER_CASE * case_count:
        return
    if case_count >= NEARLY_ALL * preview.count_combinations(ids, truth, *sliced):
        yield PoolingProblem(
            "ids_repeat",
            f"{column_title(ids)} repeats, with one truth for each id. Counting each row as a new "
            "case makes intervals too narrow and p-values too small. Keep each case's rows "
            f"together with {option('group', ids)}.",
            [{"group": ids}],
        )


def refuse_repeated_cases(preview: Preview, roles: Roles) -> None:
    """Raise an error if a column of case ids repeats, since a guarantee needs independent cases."""
    truth = truth_column(preview, roles)
    for name in preview.free:
        holds_ids = _is_named_after_cases(preview, name)
        if truth and not holds_ids:
            holds_ids = _determines_truth(preview, name, truth)
        if not holds_ids:
            continue
        if preview.source.is_on_a_cluster:
            repeats = len(preview.column(name)) - len(set(preview.column(name)))
        else:
            repeats = preview.count_repeats(name)
        if repeats:
            raise InputError(
                f"{option('guarantee')} needs independent cases, and {quoted(name)} has the id of "
                f"an earlier row in {plural(repeats, 'row')}. Keep one row of each id, chosen at "
                f"random. If another column tells the cases apart, name it with {option('id')}."
            )


def case_id_column(preview: Preview, roles: Roles, besides: Collection[str] = ()) -> str | None:
    """The column that identifies each row's case: that of `id=`, else the likeliest by its name.

    The columns `besides` are not considered.
    """
    for name in names_among(roles.get(Role.ID)):
        if name in preview.source.names:
            return name
    not_cases = keywords.MODEL | keywords.VARIANT | keywords.REPEAT | {"fold"}
    free = [name for name in preview.free if name not in besides]
    named_ids = [
        name
        for name in free
        if (is_called_id(name) or "row" in words(name)) and not is_called(name, not_cases)
    ]
    if named_ids:
        return narrowed(named_ids, _is_called_case_id)[0]
    return next((name for name in free if _is_named_after_cases(preview, name)), None)


def could_hold_folds(preview: Preview, name: str) -> bool:
    """Whether a column has `fold` in its name, and is not a measurement such as `fold_change`."""
    return "fold" in words(name) and not (name in preview.free and preview.is_fractional(name))


def _is_named_after_cases(preview: Preview, name: str) -> bool:
    """Whether a column is named like `case_id`, or like `patient` and has many distinct values."""
    if _is_called_case_id(name):
        return True
    return is_called(name, keywords.CASE) and _could_hold_ids(preview, name)


def _could_hold_ids(preview: Preview, name: str) -> bool:
    """Whether a column has no fractions, and too many distinct values to be a category."""
    return len(preview.as_written(name)) >= _MIN_DISTINCT_IDS and not preview.is_fractional(name)


def _determines_truth(preview: Preview, name: str, truth: str) -> bool:
    """Whether rows that share one of a column's many values always share a truth, beyond chance.

    That is so of ids under any name. It is also so of a breed, but that has more rows to a value.
    """
    if not (may_inspect_values(preview) and _could_hold_ids(preview, name)):
        return False
    ids = preview.column(name)
    truths = preview.column(truth)
    cases = len(set(ids))
    if None in ids or len(ids) > _MAX_ROWS_PER_ID * cases:
        return False
    if len(set(zip(ids, truths, strict=False))) > cases:
        return False
    chance_of_a_match = sum((rows / len(truths)) ** 2 for rows in Counter(truths).values())
    repeats = len(ids) - cases
    return bool(chance_of_a_match**repeats < _ALPHA)


def _is_called_case_id(name: str) -> bool:
    """Whether a name is `id`, or `id` with only words for a case, as `patient_id` is."""
    return is_called_id(name) and set(words(name)) <= keywords.ID_WORDS | keywords.CASE
