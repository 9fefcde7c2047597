"""Notice a table that has several models' predictions, one below the other."""

from collections import defaultdict
from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._input.detection import keywords
from fourfold._input.detection.names import squashed, words_without_numbers
from fourfold._input.detection.pooling.repeated_cases import id_column
from fourfold._input.detection.pooling.suspects import (
    MOST_PARTS,
    Pooling,
    has_few_values,
    has_irregular_order,
    is_called,
    may_inspect_values,
    slicing_by,
    truth_column,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles
from fourfold._support.records import record
from fourfold._support.wording import listing, option


def stacked_models(sample: Preview, roles: Roles) -> Iterator[Pooling]:
    """The first column under whose values the same cases seem to stand again.

    Without one, a column that is merely called `model` is pointed out.
    """
    if "model" in roles:
        return
    stack = _Stack(sample, id_column(sample, roles), truth_column(sample, roles))
    if "group" in roles:  # Groups account for repeats of a case.
        suspects = [name for name in sample.free if stack.is_called_model(name)]
    else:
        suspects = list(filter(stack.could_name_models, sample.free))
    suspects = [name for name in sample.tally_each(suspects) if _has_several_parts(sample, name)]
    for name in suspects:
        if stack.repeats_ids(name):
            yield _pooled_models(sample, name, stack.ids)
            return
        if stack.repeats_truths(name) or stack.seems_stacked_by_name(name):
            yield _pooled_models(sample, name, None)
            return
    if called_model := next(filter(stack.is_called_model, suspects), None):
        yield _perhaps_models(sample, called_model)


@record()
class _Stack:
    """A table with its columns of ids and of the truth, and the signs that it stacks models.

    Each method takes the name of a column, whose values would be the models.
    """

    sample: Preview
    ids: str | None
    truth: str | None

    def is_called_model(self, name: str) -> bool:
        """Whether a column of few values is called `model` or the like, and is not a product's."""
        if not (is_called(name, keywords.MODEL) and has_few_values(self.sample, name)):
            return False
        return not any(is_called(other, keywords.MAKER) for other in self.sample.free)

    def could_name_models(self, name: str) -> bool:
        """Whether a column's name or its first rows make it worth reading whole."""
        sample = self.sample
        if self.is_called_model(name):
            return True
        if name == self.ids:
            return False
        is_called_variant = is_called(name, keywords.VARIANT) or squashed(name) == "version"
        if is_called_variant and has_few_values(sample, name):
            return True
        if not (may_inspect_values(sample) and _could_hold_settings(sample, name)):
            return False
        return self._begins_with_each_id_once(name) or self._begins_with_one_order_of_truths(name)

    def repeats_ids(self, name: str) -> bool:
        """Whether the parts have the same ids, each of which keeps its truth."""
        sample = self.sample
        if self.ids is None or sample.source.is_on_a_cluster:  # from which every id would come back
            return False
        largest, second, *_ = sizes = sorted(sample.tally(name).values(), reverse=True)
        repeats = sample.count_repeats(self.ids)
        cases = sum(sizes) - repeats
        if self.is_called_model(name):  # Each model may lack many cases.
            return largest <= cases and 4 * repeats > second
        if not (0.9 * cases <= largest <= cases and 2 * second > cases):
            return False
        # A patient's two eyes share an id too, but not always a truth.
        return not self.truth or sample.count_repeated_pairs(self.ids, self.truth) > 0.99 * repeats

    def repeats_truths(self, name: str) -> bool:
        """Whether the parts have the same truths in the same order, which is no designed one."""
        if self.truth is None or self.sample.source.is_on_a_cluster:
            return False
        if not self._has_parts_of_like_size(name):
            return False
        parts = self.sample.first_values_by(name, self.truth)
        return _begin_alike(parts) and has_irregular_order(min(parts, key=len))

    def seems_stacked_by_name(self, name: str) -> bool:
        """Whether a column such as `model` or `seed` has weaker signs of models, and no ids."""
        sample = self.sample
        # The arms of a trial, or the versions in a log, each have cases with ids of their own.
        has_own_cases = self.ids is not None and not _is_row_number(sample, self.ids)
        if not self.is_called_model(name):
            is_variant = is_called(name, keywords.VARIANT) and not has_own_cases
            return is_variant and self._has_parts_with_same_counts(name)
        comes_in_blocks = sample.is_in_blocks(name) and self._has_parts_of_like_size(name)
        names_families = any(map(_names_a_model_family, sample.values_in_all_rows(name)))
        if (comes_in_blocks or names_families) and not has_own_cases:
            return True
        return self._has_parts_with_same_counts(name)

    def _begins_with_each_id_once(self, name: str) -> bool:
        """Whether the first rows allow that each id stands once under each of a column's values."""
        sample = self.sample
        if self.ids is None:
            return False
        pairs = list(zip(sample.column(self.ids), sample.column(name), strict=False))
        may_change_later = len(sample.as_written(name)) == 1
        ids_repeat = len(sample.as_written(self.ids)) < len(pairs)
        return len(set(pairs)) == len(pairs) and (may_change_later or ids_repeat)

    def _begins_with_one_order_of_truths(self, name: str) -> bool:
        """Whether the first rows allow that each of a column's values has the same truths."""
        if self.truth is None or not _is_a_name_or_number(self.sample.first_value(name)):
            return False
        parts = defaultdict(list)
        for value, truth in zip(*map(self.sample.column, (name, self.truth)), strict=False):
            parts[value].append(truth)
        return _begin_alike(list(parts.values()))

    def _has_parts_of_like_size(self, name: str) -> bool:
        sizes = self.sample.tally(name).values()
        return max(sizes) <= 2 * min(sizes)

    def _has_parts_with_same_counts(self, name: str) -> bool:
        """Whether each of a column's values has exactly as many rows of each true class."""
        if self.truth is None:
            return False
        by_value: dict[object, dict[object, int]] = defaultdict(dict)
        for (value, label), rows in self.sample.tally(name, self.truth).items():
            by_value[value][label] = rows
        first, *others = by_value.values()
        return all(counts == first for counts in others)


def _begin_alike(parts: list[list[object]]) -> bool:
    """Whether some lists are the same as far as the shortest goes."""
    return all(len(set(values)) == 1 for values in zip(*parts, strict=False))


def _has_several_parts(sample: Preview, name: str) -> bool:
    return 1 < len(sample.values_in_all_rows(name)) <= MOST_PARTS


def _could_hold_settings(sample: Preview, name: str) -> bool:
    """Whether a column has a few texts, or a few numbers in blocks, as a hyperparameter has.

    Numbers that take turns are more often a case's own, such as those of a patient's visits.
    """
    first = sample.first_value(name)
    if isinstance(first, str):
        return has_few_values(sample, name)
    if not isinstance(first, int | float) or len(sample.as_written(name)) > MOST_PARTS:
        return False
    return sample.is_in_blocks(name)


def _is_a_name_or_number(value: object) -> bool:
    """Whether a value is a number or starts with a letter, unlike a date or a list."""
    return value[:1].isalpha() if isinstance(value, str) else isinstance(value, int | float)


def _names_a_model_family(value: object) -> bool:
    return not keywords.MODEL_FAMILIES.isdisjoint(words_without_numbers(value))


def _is_row_number(sample: Preview, name: str) -> bool:
    """Whether a column only counts the rows from 0, as the index of a stacked frame does."""
    return sample.column(name) == list(range(len(sample.column(name))))


def _pooled_models(sample: Preview, name: str, shared_ids: str | None) -> Pooling:
    first_model = min(sample.values_in_all_rows(name), key=str)
    answers: list[dict[str, object]] = [{"where": {name: first_model}}]
    answers += slicing_by(name, sample.options)
    remedy = f"Keep one with {option('where')}, or see each with {option('by', name)}."
    if not sample.options.compares_models:
        each_case = option("id", shared_ids) if shared_ids else "an id that each case has in all"
        remedy += f" To rank them, use compare with {option('model', name)} and {each_case}."
        if shared_ids:
            answers.insert(0, {"command": "compare", "model": name, "id": shared_ids})
    if shared_ids and not is_called(name, keywords.MODEL):
        remedy += f" If they are repeats of one model's cases, use {option('group', shared_ids)}."
        answers.append({"group": shared_ids})
    return Pooling(
        "models_pooled",
        f"{_about_values(sample, name)}, which seem to be several models. Pooled, they give no "
        f"model's numbers. {remedy}",
        answers,
    )


def _perhaps_models(sample: Preview, name: str) -> Pooling:
    return Pooling(
        "models_pooled",
        f"{_about_values(sample, name)}. If those are models, their rows are pooled here. "
        f"Keep one with {option('where')}, or see each with {option('by', name)}.",
    )


def _about_values(sample: Preview, name: str) -> str:
    values = sorted(sample.values_in_all_rows(name), key=str)
    return f"{column_title(name)} has {listing(values, most=3)}"
