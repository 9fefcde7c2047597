"""Notice rows that are one case again: repeated folds, and ids that repeat."""

from collections.abc import Iterator

from fourfold._input import role_words
from fourfold._input.column_names import is_called_id, words
from fourfold._input.pooling.suspects import Pooling, is_called
from fourfold._input.sample import Sample
from fourfold._input.source import Roles, names_among
from fourfold._wording import listing, option, plural, quoted
from fourfold.errors import InputError


def repeated_folds(sample: Sample, roles: Roles) -> Iterator[Pooling]:
    """The folds of a cross-validation that no option names as such."""
    options, given = sample.options, names_among(roles.get("fold"))
    folds = [name for name in (*given, *sample.free) if "fold" in words(name)][:1]
    repeats = [name for name in (*given, *sample.free) if is_called(name, role_words.REPEAT)][:1]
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


def refuse_repeated_cases(sample: Sample) -> None:
    """A guarantee is for independent cases, which rows with one id are not."""
    for name in filter(_is_called_case_id, sample.free):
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


def id_column(sample: Sample, roles: Roles) -> str | None:
    """The column that says which case a row is, as it was named or as it is called."""
    others = role_words.MODEL | role_words.VARIANT | role_words.REPEAT | {"fold"}
    called = [name for name in sample.free if is_called_id(name) or "row" in words(name)]
    called = [name for name in called if not is_called(name, others)]
    called.sort(key=lambda name: not _is_called_case_id(name))
    given = [name for name in names_among(roles.get("id")) if name in sample.source.names]
    return next(iter([*given, *called]), None)


def _is_called_case_id(name: str) -> bool:
    return is_called_id(name) and set(words(name)) <= role_words.ID_WORDS | role_words.CASE
