"""Notice a table that has several models' predictions, one below the other."""

from collections import defaultdict
from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._input import role_words
from fourfold._input.pooling.repeated_cases import id_column
from fourfold._input.pooling.suspects import (
    MOST_PARTS,
    Pooling,
    has_few_values,
    is_called,
    may_inspect_values,
    slicing_by,
)
from fourfold._input.sample import Sample
from fourfold._input.source import Roles, names_among
from fourfold._wording import listing, option


def stacked_models(sample: Sample, roles: Roles) -> Iterator[Pooling]:
    """The first column under whose values the same cases seem to stand again."""
    if "model" in roles:
        return
    ids = id_column(sample, roles)
    is_grouped = "group" in roles
    suspects = [n for n in sample.free if _could_name_models(sample, n, ids, is_grouped=is_grouped)]
    sample.tally_each(suspects)
    for name in suspects:
        if not 1 < len(sample.values_in_all_rows(name)) <= MOST_PARTS:
            continue
        if ids and _repeats_ids(sample, name, ids):
            yield _pooled_models(sample, name, ids)
        elif _is_stacked_without_ids(sample, name, ids, roles):
            yield _pooled_models(sample, name, None)
        elif is_called(name, role_words.MODEL):
            yield Pooling(
                "models_pooled",
                f"{_about_values(sample, name)}. If those are models, their rows are pooled here. "
                f"Keep one with {option('where')}, or see each with {option('by', name)}.",
            )
        else:
            continue
        return


def _pooled_models(sample: Sample, name: str, shared_ids: str | None) -> Pooling:
    first_model = min(sample.values_in_all_rows(name), key=str)
    answers: list[dict[str, object]] = [{"where": {name: first_model}}]
    answers += slicing_by(name, sample.options)
    remedy = f"Keep one with {option('where')}, or see each with {option('by', name)}."
    if not sample.options.compares_models:
        each_case = option("id", shared_ids) if shared_ids else "an id that each case has in all"
        remedy += f" To rank them, use compare with {option('model', name)} and {each_case}."
        if shared_ids:
            answers.insert(0, {"command": "compare", "model": name, "id": shared_ids})
    if shared_ids and not is_called(name, role_words.MODEL):
        remedy += f" If they are repeats of one model's cases, use {option('group', shared_ids)}."
        answers.append({"group": shared_ids})
    return Pooling(
        "models_pooled",
        f"{_about_values(sample, name)}, which seem to be several models. Pooled, they give no "
        f"model's numbers. {remedy}",
        answers,
    )


def _about_values(sample: Sample, name: str) -> str:
    values = sorted(sample.values_in_all_rows(name), key=str)
    return f"{column_title(name)} has {listing(values, most=3)}"


def _could_name_models(sample: Sample, name: str, ids: str | None, *, is_grouped: bool) -> bool:
    """Whether a column's name or its first rows make it worth reading whole."""
    if is_called(name, role_words.MODEL):
        return has_few_values(sample, name)
    if is_grouped or name == ids:  # Groups account for repeats of a case.
        return False
    if is_called(name, role_words.VARIANT):
        return has_few_values(sample, name)
    return ids is not None and _could_name_parts(sample, name, ids)


def _is_stacked_without_ids(sample: Sample, name: str, ids: str | None, roles: Roles) -> bool:
    """Whether the truths or the order of the rows show stacked models, where no id repeats."""
    truths = [truth for truth in names_among(roles["truth"]) if truth in sample.source.names]
    # The arms of a trial, or the versions in a log, each have cases with ids of their own.
    has_own_cases = ids is not None and not _numbers_rows(sample, ids)
    if is_called(name, role_words.MODEL):
        if not has_own_cases and _comes_in_like_blocks(sample, name):
            return True
    elif has_own_cases or not is_called(name, role_words.VARIANT):
        return False
    return bool(truths) and _have_same_counts(sample, name, truths[0])


def _numbers_rows(sample: Sample, name: str) -> bool:
    """Whether a column only counts the rows from 0, as the index of a stacked frame does."""
    return sample.column(name) == list(range(len(sample.column(name))))


def _could_name_parts(sample: Sample, name: str, ids: str) -> bool:
    """Whether the first rows allow that a column of text has each id once under each value."""
    if not may_inspect_values(sample) or not isinstance(sample.first_value(name), str):
        return False
    pairs = list(zip(sample.column(ids), sample.column(name), strict=False))
    may_change_later = len(sample.as_written(name)) == 1
    ids_repeat = len(sample.as_written(ids)) < len(pairs)
    is_few = has_few_values(sample, name)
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
