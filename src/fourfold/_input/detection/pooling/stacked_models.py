"""Notice a table that has several models' predictions, one below the other.

A column is suspected of naming models if the same cases seem to occur under each of its levels
(its distinct values).
"""

from collections import defaultdict
from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._columns.roles import Role
from fourfold._input.detection import keywords
from fourfold._input.detection.names import squashed, words_without_numbers
from fourfold._input.detection.pooling.repeated_cases import case_id_column
from fourfold._input.detection.pooling.suspects import (
    MAX_LEVELS,
    PoolingProblem,
    has_few_levels,
    has_irregular_order,
    is_called,
    is_called_run,
    may_inspect_values,
    slice_answers,
    truth_column,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles
from fourfold._support.records import record
from fourfold._support.wording import listing, option


def find_stacked_models(preview: Preview, roles: Roles) -> Iterator[PoolingProblem]:
    """Yield a problem for the first column whose levels seem to be models on the same cases.

    Without one, a column that is merely called `model` gets a milder problem, with no answers.
    """
    if Role.MODEL in roles:
        return
    signs = _StackingSigns(preview, case_id_column(preview, roles), truth_column(preview, roles))
    if Role.GROUP in roles:  # Groups account for repeats of a case.
        suspects = list(filter(signs.is_called_model, preview.free))
    else:
        suspects = list(filter(signs.could_name_models, preview.free))
    readable = preview.tabulate_readable(suspects)
    suspects = [name for name in readable if _has_several_levels(preview, name)]
    for name in suspects:
        if signs.levels_share_ids(name):
            yield _pooled_models_problem(preview, name, signs.ids)
            return
        if signs.levels_share_truths(name) or signs.seems_stacked_by_name(name):
            yield _pooled_models_problem(preview, name, shared_ids=None)
            return
    for name in suspects:
        if signs.is_called_model(name):
            yield _possible_models_problem(preview, name)
            return


@record()
class _StackingSigns:
    """The signs that a table stacks several models, given its columns of case ids and of truth.

    Each method takes the name of a suspect column, whose levels would be the models.
    """

    preview: Preview
    ids: str | None
    truth: str | None

    def is_called_model(self, name: str) -> bool:
        """Whether a column of few levels is called `model` or the like, and is not a product's."""
        if not (is_called(name, keywords.MODEL) and has_few_levels(self.preview, name)):
            return False
        return not any(is_called(other, keywords.MAKER) for other in self.preview.free)

    def could_name_models(self, name: str) -> bool:
        """Whether a column's name or first rows suggest models enough to read all its rows."""
        preview = self.preview
        if self.is_called_model(name):
            return True
        if name == self.ids:
            return False
        is_called_variant = is_called(name, keywords.VARIANT) or squashed(name) == "version"
        if is_called_variant and has_few_levels(preview, name):
            return True
        if not (may_inspect_values(preview) and _could_hold_settings(preview, name)):
            return False
        return self._ids_could_repeat_across_levels(name) or self._first_truths_match(name)

    def levels_share_ids(self, name: str) -> bool:
        """Whether the levels of a column have mostly the same ids, each with one truth."""
        preview = self.preview
        if self.ids is None or preview.source.is_on_a_cluster:  # every id would have to be fetched
            return False
        sizes = sorted(preview.frequencies(name).values(), reverse=True)
        largest, second_largest = sizes[:2]
        repeats = preview.count_repeats(self.ids)
        cases = sum(sizes) - repeats
        if preview.options.run is not None:  # Each model has every case several times.
            return 2 * preview.count_combinations(self.ids, name) > 3 * cases
        if self.is_called_model(name):  # Each model may lack many cases.
            return largest <= cases and 4 * repeats > second_largest
        if not (0.9 * cases <= largest <= cases and 2 * second_largest > cases):
            return False
        if not self.truth:
            return True
        # A patient's two eyes share an id too, but not always a truth.
        return sum(sizes) - preview.count_combinations(self.ids, self.truth) > 0.99 * repeats

    def levels_share_truths(self, name: str) -> bool:
        """Whether the levels of a column have the same truths in the same, irregular order."""
        if self.truth is None or self.preview.source.is_on_a_cluster:
            return False
        if not self._levels_have_similar_sizes(name):
            return False
        truths_by_level = self.preview.first_values_by_level(name, self.truth)
        shortest = min(truths_by_level, key=len)
        return _lists_begin_alike(truths_by_level) and has_irregular_order(shortest)

    def seems_stacked_by_name(self, name: str) -> bool:
        """Whether a column named like `model` or `seed` has weaker signs of stacking.

        These are equal class counts in all levels or, for `model`, blocks of similar size or
        values such as `xgboost`.
        """
        preview = self.preview
        # The arms of a trial, or the versions in a log, each have cases with ids of their own.
        has_case_ids = self.ids is not None and not _is_row_number(preview, self.ids)
        if not self.is_called_model(name):
            is_variant = is_called(name, keywords.VARIANT) and not has_case_ids
            return is_variant and self._levels_have_same_class_counts(name)
        comes_in_blocks = preview.is_in_blocks(name) and self._levels_have_similar_sizes(name)
        names_families = any(map(_names_a_model_family, preview.values_in_all_rows(name)))
        if (comes_in_blocks or names_families) and not has_case_ids:
            return True
        return self._levels_have_same_class_counts(name)

    def _ids_could_repeat_across_levels(self, name: str) -> bool:
        """Whether the first rows allow that each id occurs once under each level of a column."""
        preview = self.preview
        if self.ids is None:
            return False
        pairs = list(zip(preview.column(self.ids), preview.column(name), strict=False))
        shows_only_one_level = len(preview.as_written(name)) == 1
        ids_repeat = len(preview.as_written(self.ids)) < len(pairs)
        return len(set(pairs)) == len(pairs) and (shows_only_one_level or ids_repeat)

    def _first_truths_match(self, name: str) -> bool:
        """Whether, in the first rows, every level of a column has the same sequence of truths."""
        preview = self.preview
        if self.truth is None or not _is_a_name_or_number(preview.first_value(name)):
            return False
        truths_by_level = defaultdict(list)
        for level, truth in zip(preview.column(name), preview.column(self.truth), strict=False):
            truths_by_level[level].append(truth)
        return _lists_begin_alike(list(truths_by_level.values()))

    def _levels_have_similar_sizes(self, name: str) -> bool:
        """Whether no level of a column has more than twice the rows of another."""
        sizes = self.preview.frequencies(name).values()
        return max(sizes) <= 2 * min(sizes)

    def _levels_have_same_class_counts(self, name: str) -> bool:
        """Whether every level of a column has exactly as many rows of each true class."""
        if self.truth is None:
            return False
        counts_by_level: dict[object, dict[object, int]] = defaultdict(dict)
        for (level, label), rows in self.preview.frequencies(name, self.truth).items():
            counts_by_level[level][label] = rows
        first, *others = counts_by_level.values()
        return all(counts == first for counts in others)


def _lists_begin_alike(lists: list[list[object]]) -> bool:
    """Whether the lists are all the same as far as the shortest goes."""
    return all(len(set(values)) == 1 for values in zip(*lists, strict=False))


def _has_several_levels(preview: Preview, name: str) -> bool:
    """Whether a column has from 2 to `MAX_LEVELS` distinct values in all its rows."""
    return 1 < len(preview.values_in_all_rows(name)) <= MAX_LEVELS


def _could_hold_settings(preview: Preview, name: str) -> bool:
    """Whether a column has a few texts, or a few numbers in blocks, as a hyperparameter has.

    Numbers that take turns more often describe a case, such as the number of a patient's visit.
    """
    first = preview.first_value(name)
    if isinstance(first, str):
        return has_few_levels(preview, name)
    if not isinstance(first, int | float) or len(preview.as_written(name)) > MAX_LEVELS:
        return False
    return preview.is_in_blocks(name)


def _is_a_name_or_number(value: object) -> bool:
    """Whether a value is a number or starts with a letter, unlike a date or a list."""
    return value[:1].isalpha() if isinstance(value, str) else isinstance(value, int | float)


def _names_a_model_family(value: object) -> bool:
    """Whether a value has the name of a well-known kind of model, as `resnet50` has."""
    return not keywords.MODEL_FAMILIES.isdisjoint(words_without_numbers(value))


def _is_row_number(preview: Preview, name: str) -> bool:
    """Whether a column only counts the rows from 0, as the index of a stacked frame does."""
    return preview.column(name) == list(range(len(preview.column(name))))


def _pooled_models_problem(preview: Preview, name: str, shared_ids: str | None) -> PoolingProblem:
    """The problem that a column's levels are models, with ways to filter, slice or compare them.

    `shared_ids` is the column of case ids that the models share, if there is one.
    """
    options = preview.options
    first_model = min(preview.values_in_all_rows(name), key=str)
    answers: list[dict[str, object]] = [{"where": {name: first_model}}]
    remedy = f"Keep one with {option('where')}."
    # Slices cannot be sets of runs. In a comparison, slicing by seed would hide how runs vary.
    if not (options.is_given("run") or (options.compares_models and is_called_run(name))):
        answers += slice_answers(name, options)
        remedy = f"Keep one with {option('where')}, or see each with {option('by', name)}."
    if not options.compares_models:
        id_advice = option("id", shared_ids) if shared_ids else "an id that each case has in all"
        remedy += f" To rank them, use compare with {option('model', name)} and {id_advice}."
        if shared_ids:
            answers.insert(0, {"command": "compare", "model": name, "id": shared_ids})
    if not is_called(name, keywords.MODEL) and not (
        options.is_given("run") or options.is_given("fold")
    ):
        remedy += f" If they are runs of one model, such as seeds, use {option('run', name)}."
        as_runs: dict[str, object] = (
            {"run": name, "id": shared_ids} if shared_ids else {"run": name}
        )
        answers.insert(0 if is_called_run(name) else len(answers), as_runs)
    return PoolingProblem(
        "models_pooled",
        f"{_describe_levels(preview, name)}, which seem to be several models. Pooled, they give no "
        f"model's numbers. {remedy}",
        answers,
    )


def _possible_models_problem(preview: Preview, name: str) -> PoolingProblem:
    """The milder problem that a column called `model` has several levels. It never stops a run."""
    or_slice = "" if preview.options.is_given("run") else f", or see each with {option('by', name)}"
    return PoolingProblem(
        "models_pooled",
        f"{_describe_levels(preview, name)}. If those are models, their rows are pooled here. "
        f"Keep one with {option('where')}{or_slice}.",
    )


def _describe_levels(preview: Preview, name: str) -> str:
    """The opening of a message that names a column and lists its first few levels."""
    levels = sorted(preview.values_in_all_rows(name), key=str)
    return f"{column_title(name)} has {listing(levels, most=3)}"
