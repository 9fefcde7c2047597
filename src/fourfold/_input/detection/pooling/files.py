"""Notice files that are read one below the other, but whose rows do not belong in one sample."""

from collections.abc import Sequence
from pathlib import Path

from fourfold._columns.roles import OUTPUT_ROLES, Role
from fourfold._input.detection.keywords import HELD_OUT, TRAINING
from fourfold._input.detection.names import columns_called, is_called_id, words_without_numbers
from fourfold._input.detection.pooling.suspects import has_irregular_order, is_called_run
from fourfold._input.formats.file_table import FileTable
from fourfold._input.sources.source import FILE_COLUMN, Roles, names_among
from fourfold._options import Options
from fourfold._support.wording import option, question
from fourfold.errors import InputError

_SURELY_TRAINING = TRAINING - {"tr", "fit"}
"""In a path, `tr` is as often a language and `fit` a step."""
_MIN_MATCHING_ROWS = 20
"""In fewer rows, two shards that each number their cases may have the same truths by chance."""


def check_files_belong_together(files: Sequence[FileTable], roles: Roles, options: Options) -> None:
    """Refuse a training file beside a test file, and two models' files on the same cases.

    They pass if `by=` or `where=` names a column that tells those files apart.
    """
    has_outputs = Role.PREDS in roles or Role.SCORES in roles
    if len(files) < 2 or not has_outputs or Role.TRUTH not in roles:
        return
    separating_columns = [*names_among(roles.get(Role.BY)), *(options.where or ())]
    _check_no_training_file(files, separating_columns)
    truths = names_among(roles.get(Role.TRUTH))
    outputs = [name for role in OUTPUT_ROLES for name in names_among(roles.get(role))]
    if not truths or roles.keys() & {Role.FOLD, Role.RUN, Role.MODEL}:
        return
    first, *others = files
    if roles.keys() & {Role.ID, Role.GROUP} and not options.compares_models:
        return
    ids = [name for name in first.names if is_called_id(name) and not is_called_run(name)][:1]
    for other in others:
        if not _have_same_cases(first, other, ids, truths):
            continue
        if _first_rows_match(first, other, outputs):
            continue
        if not _are_told_apart([first], [other], separating_columns):
            raise _two_models_question(first, other, ids, options)


def _have_same_cases(one: FileTable, other: FileTable, ids: list[str], truths: list[str]) -> bool:
    """Whether two files begin with the same ids and truths, or with truths too alike for chance."""
    if not _first_rows_match(one, other, [*ids, *truths]):
        return False
    if ids:
        return True
    position = one.place_of(truths[0])
    return position is not None and has_irregular_order(one.head[position][: other.height])


def _two_models_question(
    one: FileTable, other: FileTable, ids: list[str], options: Options
) -> InputError:
    """The error for two files that have different predictions for the same cases."""
    remedy = (
        "Name one file for each model."
        if options.compares_models
        else "Report on one, or compare them."
    )
    answers: list[dict[str, object]] = []
    if _files_are_separate_arguments(options) and not options.compares_models:
        answers.append({"command": "compare"})
    run_column = next(filter(is_called_run, one.names), None)
    runs = run_column or FILE_COLUMN
    if run_column or not columns_called(FILE_COLUMN, one.names):
        remedy += f" If they are runs of one model, use {option('run', runs)}."
        as_runs: dict[str, object] = {"run": runs}
        if ids and options.id is None:
            as_runs["id"] = ids[0]
        answers.insert(0 if run_column else len(answers), as_runs)
    else:
        remedy += f" If they are runs of one model, name each in a column for {option('run')}."
    return question(
        f"{one.title} and {other.title} have other predictions for the same cases, so they seem "
        f"to be two models. Pooled, they give neither's numbers. {remedy}",
        *answers,
    )


def _check_no_training_file(files: Sequence[FileTable], separating_columns: Sequence[str]) -> None:
    """Refuse to pool a file whose path says training with one whose path says held-out.

    Words that all the paths share do not count. The files pass if one of `separating_columns`
    tells them apart.
    """
    words_by_file = [set(words_without_numbers(Path(file.title).with_suffix(""))) for file in files]
    shared_words = set.intersection(*words_by_file)
    training = []
    held_out = []
    for file, path_words in zip(files, words_by_file, strict=True):
        distinctive_words = path_words - shared_words
        if distinctive_words & _SURELY_TRAINING:
            training.append(file)
        elif distinctive_words & HELD_OUT:
            held_out.append(file)
    if training and held_out and not _are_told_apart(training, held_out, separating_columns):
        raise InputError(
            f"{training[0].title} seems to hold training rows, and {held_out[0].title} held-out "
            "ones. Pooled, they flatter the model. Name only the held-out files, or rename any "
            "that misleads."
        )


def _are_told_apart(
    files: Sequence[FileTable], other_files: Sequence[FileTable], names: Sequence[str]
) -> bool:
    """Whether the first rows of two sets of files share no value, in one of the named columns."""
    return any(
        _first_values(files, name).isdisjoint(_first_values(other_files, name)) for name in names
    )


def _first_values(files: Sequence[FileTable], name: str) -> set[str]:
    """The distinct values of a column in the first rows of the files, as text."""
    values: set[str] = set()
    for file in files:
        position = file.place_of(name)
        cells = [None] if position is None else file.head[position]
        values.update(map(str, cells))
    return values


def _first_rows_match(one: FileTable, other: FileTable, names: Sequence[str]) -> bool:
    """Whether two files have the same values in the named columns, over many first rows."""
    rows = min(one.height, other.height)
    for name in names:
        position = one.place_of(name)
        other_position = other.place_of(name)
        if position is None or other_position is None:
            return False
        if one.head[position][:rows] != other.head[other_position][:rows]:
            return False
    return rows >= _MIN_MATCHING_ROWS


def _files_are_separate_arguments(options: Options) -> bool:
    """Whether the user listed the files one by one, as `compare` takes them."""
    return isinstance(options.data, list | tuple) and len(options.data) > 1
