"""Notice rows that do not belong in one sample: training rows, stacked models, repeated folds.

A file stops the run with a question, unless an option names the column that tells the rows apart.
A dataframe, which its maker put together, gets a finding.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from fourfold._columns.column import column_title
from fourfold._findings import Finding, FindingCode
from fourfold._input import role_words
from fourfold._input.column_names import columns_called, is_called_id, squashed, words
from fourfold._input.sample import Sample
from fourfold._input.slice_by import SliceBy
from fourfold._input.source import Roles, names_among
from fourfold._options import Options
from fourfold._records import record
from fourfold._wording import listing, option, plural, question, quoted
from fourfold.errors import InputError

_MOST_PARTS = 50
"""A column with more values than this names neither models nor splits."""
_MOST_INSPECTED = 200
"""In a wider table, only a column's name can make it a suspect."""


@record()
class _Pooling:
    """Rows that may not belong together, with the options that would set them apart."""

    code: FindingCode
    message: str
    answers: Sequence[Mapping[str, object]] = ()
    """There are none if the pooled numbers may well be right."""


def check_pooling(sample: Sample, roles: Roles) -> list[Finding]:
    """Ask about a file whose rows do not belong together, or give the findings about a frame."""
    findings = check_splits(sample)
    findings += _raise_for_file_else_report(sample, _repeated_folds(sample, roles))
    findings += _raise_for_file_else_report(sample, _stacked_models(sample, roles))
    if sample.options.guarantee and not roles.keys() & {"id", "group"}:
        _refuse_repeated_cases(sample)
    return findings


def check_splits(sample: Sample) -> list[Finding]:
    """Ask about a file that marks training rows, or give the finding about a frame.

    The columns that `by=` or `where=` names, and those of records, are first taken from the sample.
    """
    sliced = names_among(SliceBy.read(sample.options).columns)
    sample.take(name for name in sample.free if columns_called(name, sliced))
    sample.take(filter(sample.is_filtered_on, sample.free))
    sample.take(sample.source.unreadable)
    sample.take(name.rpartition(".")[0] for name in sample.source.secondary)  # nested records
    return _raise_for_file_else_report(sample, _training_rows(sample))


def _raise_for_file_else_report(sample: Sample, poolings: Iterator[_Pooling]) -> list[Finding]:
    findings = []
    for pooling in poolings:
        if pooling.answers and sample.source.is_file:
            raise question(pooling.message, *pooling.answers)
        findings.append(Finding(pooling.code, pooling.message))
    return findings


def _training_rows(sample: Sample) -> Iterator[_Pooling]:
    """The columns that mark some rows as those that the model was trained on."""
    suspects = [name for name in sample.free if _could_mark_split(sample, name)]
    sample.tally_each(suspects)
    for name in suspects:
        if not (held_out := _held_out_values(name, sample.values_in_all_rows(name))):
            continue
        yield _Pooling(
            "splits_pooled",
            f"{column_title(name)} seems to mark training rows beside held-out ones. Pooled, they "
            f"flatter the model. Keep the held-out rows with {option('where', {name: held_out[0]})}"
            f". To see each part, or if it is only a feature, use {option('by', name)}.",
            [
                *({"where": {name: value}} for value in held_out[:3]),
                *_slicing_by(name, sample.options),
            ],
        )


def _could_mark_split(sample: Sample, name: str) -> bool:
    if _is_called(name, role_words.SPLIT | role_words.TRAINING | role_words.HELD_OUT):
        return len(sample.as_written(name)) <= _MOST_PARTS
    if not _may_inspect_values(sample) or not _names_a_split(sample.first_value(name)):
        return False
    return all(map(_names_a_split, sample.as_written(name)))


def _held_out_values(name: str, values: set[object]) -> list[object]:
    """If a column marks both training rows and others, the others' values, with any test first."""
    if values == {0, 1}:  # as in `is_test`. By itself, `test` or `training` is a common feature.
        if len(words(name)) == 1 and squashed(name) != "train":
            return []
        if _is_called(name, role_words.TRAINING):
            return [0]
        return [1] if _is_called(name, role_words.HELD_OUT) else []
    others = [value for value in values if not _is_training(value)]
    is_split = _is_called(name, role_words.SPLIT) or all(map(_names_a_split, values))
    if not is_split or len(others) == len(values) or len(values) > _MOST_PARTS:
        return []
    return sorted(others, key=lambda value: ("test" not in squashed(value), str(value)))


def _is_training(value: object) -> bool:
    return _has_word_of(value, role_words.TRAINING)


def _names_a_split(value: object) -> bool:
    if not isinstance(value, str) or len(words(value)) > 3:
        return False
    return _has_word_of(value, role_words.TRAINING | role_words.HELD_OUT)


def _has_word_of(value: object, vocabulary: set[str]) -> bool:
    """Whether a value has one of some words, or is one with its words apart, as `hold out` is."""
    return not vocabulary.isdisjoint([*words(value), squashed(value)])


def _repeated_folds(sample: Sample, roles: Roles) -> Iterator[_Pooling]:
    """The folds of a cross-validation that no option names as such."""
    options, given = sample.options, names_among(roles.get("fold"))
    folds = [name for name in (*given, *sample.free) if "fold" in words(name)][:1]
    repeats = [name for name in (*given, *sample.free) if _is_called(name, role_words.REPEAT)][:1]
    columns = (*repeats, *folds)
    if not folds or tuple(given) == columns:
        return
    if repeats and len(sample.values_in_all_rows(repeats[0])) > 1:
        sample.take(repeats)
        ids = None if options.compares_models else _id_column(sample, roles)
        is_accounted_for = "group" in roles or len(given) == 2
        yield _Pooling(
            "folds_not_used",
            f"{listing(columns)} seem to mark a repeated cross-validation. Counting each "
            f"repetition as new cases makes intervals too narrow and p-values too small. Use "
            f"{option('fold', columns)}.",
            [] if is_accounted_for else [{"fold": columns} | ({"id": ids} if ids else {})],
        )
    elif options.compares_models and "fold" not in roles:
        yield _Pooling(
            "folds_not_used",
            f"If {quoted(folds[0])} holds the folds of a cross-validation, the tests are about "
            f"these fitted models. For the way of training them, use {option('fold', folds[0])}.",
        )


def _stacked_models(sample: Sample, roles: Roles) -> Iterator[_Pooling]:
    """The first column under whose values the same cases seem to stand again."""
    if "model" in roles:
        return
    ids = _id_column(sample, roles)
    is_grouped = "group" in roles
    suspects = [n for n in sample.free if _could_name_models(sample, n, ids, is_grouped=is_grouped)]
    sample.tally_each(suspects)
    for name in suspects:
        if not 1 < len(sample.values_in_all_rows(name)) <= _MOST_PARTS:
            continue
        if ids and _repeats_ids(sample, name, ids):
            yield _pooled_models(sample, name, ids)
        elif _is_stacked_without_ids(sample, name, ids, roles):
            yield _pooled_models(sample, name, None)
        elif _is_called(name, role_words.MODEL):
            yield _Pooling(
                "models_pooled",
                f"{_about_values(sample, name)}. If those are models, their rows are pooled here. "
                f"Keep one with {option('where')}, or see each with {option('by', name)}.",
            )
        else:
            continue
        return


def _pooled_models(sample: Sample, name: str, shared_ids: str | None) -> _Pooling:
    first_model = min(sample.values_in_all_rows(name), key=str)
    answers: list[dict[str, object]] = [{"where": {name: first_model}}]
    answers += _slicing_by(name, sample.options)
    remedy = f"Keep one with {option('where')}, or see each with {option('by', name)}."
    if not sample.options.compares_models:
        each_case = option("id", shared_ids) if shared_ids else "an id that each case has in all"
        remedy += f" To rank them, use compare with {option('model', name)} and {each_case}."
        if shared_ids:
            answers.insert(0, {"command": "compare", "model": name, "id": shared_ids})
    if shared_ids and not _is_called(name, role_words.MODEL):
        remedy += f" If they are repeats of one model's cases, use {option('group', shared_ids)}."
        answers.append({"group": shared_ids})
    return _Pooling(
        "models_pooled",
        f"{_about_values(sample, name)}, which seem to be several models. Pooled, they give no "
        f"model's numbers. {remedy}",
        answers,
    )


def _about_values(sample: Sample, name: str) -> str:
    values = sorted(sample.values_in_all_rows(name), key=str)
    return f"{column_title(name)} has {listing(values, most=3)}"


def _slicing_by(name: str, options: Options) -> list[dict[str, object]]:
    """The answer of a slice for each part, unless a gate would be judged on the pooled rows."""
    has_gate = options.check or options.require
    return [] if has_gate else [{"by": name}]


def _could_name_models(sample: Sample, name: str, ids: str | None, *, is_grouped: bool) -> bool:
    """Whether a column's name or its first rows make it worth reading whole."""
    if _is_called(name, role_words.MODEL):
        return _has_few_values(sample, name)
    if is_grouped or name == ids:  # Groups account for repeats of a case.
        return False
    if _is_called(name, role_words.VARIANT):
        return _has_few_values(sample, name)
    return ids is not None and _could_name_parts(sample, name, ids)


def _is_stacked_without_ids(sample: Sample, name: str, ids: str | None, roles: Roles) -> bool:
    """Whether the truths or the order of the rows show stacked models, where no id repeats."""
    truths = [truth for truth in names_among(roles["truth"]) if truth in sample.source.names]
    # The arms of a trial, or the versions in a log, each have cases with ids of their own.
    has_own_cases = ids is not None and not _numbers_rows(sample, ids)
    if _is_called(name, role_words.MODEL):
        if not has_own_cases and _comes_in_like_blocks(sample, name):
            return True
    elif has_own_cases or not _is_called(name, role_words.VARIANT):
        return False
    return bool(truths) and _have_same_counts(sample, name, truths[0])


def _numbers_rows(sample: Sample, name: str) -> bool:
    """Whether a column only counts the rows from 0, as the index of a stacked frame does."""
    return sample.column(name) == list(range(len(sample.column(name))))


def _could_name_parts(sample: Sample, name: str, ids: str) -> bool:
    """Whether the first rows allow that a column of text has each id once under each value."""
    if not _may_inspect_values(sample) or not isinstance(sample.first_value(name), str):
        return False
    pairs = list(zip(sample.column(ids), sample.column(name), strict=False))
    may_change_later = len(sample.as_written(name)) == 1
    ids_repeat = len(sample.as_written(ids)) < len(pairs)
    is_few = _has_few_values(sample, name)
    return is_few and len(set(pairs)) == len(pairs) and (may_change_later or ids_repeat)


def _have_same_counts(sample: Sample, name: str, truth: str) -> bool:
    """Whether each of a column's values has exactly as many rows of each true class."""
    by_value: dict[object, dict[object, int]] = defaultdict(dict)
    for (value, label), rows in sample.tally(name, truth).items():
        by_value[value][label] = rows
    first, *others = by_value.values()
    return bool(others) and all(counts == first for counts in others)


def _repeats_ids(sample: Sample, name: str, ids: str) -> bool:
    """Whether the largest part has nearly every id once, and another has most of them."""
    sizes = sorted(sample.tally(name).values(), reverse=True)
    if len(sizes) < 2 or sample.source.is_on_a_cluster:  # from which every id would come back
        return False
    cases = sum(sizes) - sample.count_repeats(ids)
    return 0.9 * cases <= sizes[0] <= cases and 2 * sizes[1] > cases


def _comes_in_like_blocks(sample: Sample, name: str) -> bool:
    """Whether a column's values follow one another in blocks of like size, unlike a feature's."""
    sizes = sample.tally(name).values()
    return sample.is_in_blocks(name) and max(sizes) <= 2 * min(sizes)


def _refuse_repeated_cases(sample: Sample) -> None:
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


def _id_column(sample: Sample, roles: Roles) -> str | None:
    """The column that says which case a row is, as it was named or as it is called."""
    others = role_words.MODEL | role_words.VARIANT | role_words.REPEAT | {"fold"}
    called = [name for name in sample.free if is_called_id(name) or "row" in words(name)]
    called = [name for name in called if not _is_called(name, others)]
    called.sort(key=lambda name: not _is_called_case_id(name))
    given = [name for name in names_among(roles.get("id")) if name in sample.source.names]
    return next(iter([*given, *called]), None)


def _is_called_case_id(name: str) -> bool:
    return is_called_id(name) and set(words(name)) <= role_words.ID_WORDS | role_words.CASE


def _is_called(name: str, vocabulary: set[str]) -> bool:
    """Whether a column's name is one of some words, as `model_id` is and `car_model` is not."""
    found = set(words(name.rpartition(".")[2])) - role_words.QUALIFIERS
    return bool(found) and found <= vocabulary


def _has_few_values(sample: Sample, name: str) -> bool:
    return len(sample.as_written(name)) <= _MOST_PARTS and not sample.is_fractional(name)


def _may_inspect_values(sample: Sample) -> bool:
    """Whether a look at each column is cheap. On a cluster it takes a query."""
    return len(sample.free) <= _MOST_INSPECTED and not sample.source.is_on_a_cluster
