"""Notice files that are read one below the other, but whose rows do not belong in one sample."""

from collections.abc import Sequence
from pathlib import Path

from fourfold._input.detection.keywords import HELD_OUT, TRAINING
from fourfold._input.detection.names import is_called_id, words_without_numbers
from fourfold._input.detection.pooling.suspects import has_irregular_order
from fourfold._input.formats.file_table import FileTable
from fourfold._input.sources.source import Roles, names_among
from fourfold._options import Options
from fourfold._support.wording import option, question
from fourfold.errors import InputError

_SURELY_TRAINING = TRAINING - {"tr", "fit"}
"""In a path, those two are as often a language and a step."""
_FEWEST_ALIKE = 20
"""In fewer rows, two shards that each number their cases may have the same truths by chance."""


def check_files_belong_together(parts: Sequence[FileTable], roles: Roles, options: Options) -> None:
    """Refuse a training file beside a test file, and two models' files on the same cases.

    They pass if `by=` or `where=` names a column that tells those files apart.
    """
    is_evaluated = roles.keys() & {"preds", "scores"} and "truth" in roles
    if len(parts) < 2 or not is_evaluated:
        return
    named = [*names_among(roles.get("by")), *(options.where or ())]
    _check_no_training_file(parts, named)
    truths = names_among(roles.get("truth"))
    outputs = [name for role in ("preds", "scores") for name in names_among(roles.get(role))]
    if not truths or roles.keys() & {"id", "group", "fold", "model"}:
        return
    first, *others = parts
    ids = list(filter(is_called_id, first.names))[:1]
    for other in others:
        if not _have_same_cases(first, other, ids, truths) or _begin_alike(first, other, outputs):
            continue
        if not _are_told_apart([first], [other], named):
            raise _two_models(first, other, ids, options)


def _have_same_cases(one: FileTable, other: FileTable, ids: list[str], truths: list[str]) -> bool:
    """Whether two files begin with the same ids and truths, or with truths too alike for chance."""
    if not _begin_alike(one, other, [*ids, *truths]):
        return False
    place = one.place_of(truths[0])
    return bool(ids) or (place is not None and has_irregular_order(one.head[place][: other.height]))


def _two_models(one: FileTable, other: FileTable, ids: list[str], options: Options) -> InputError:
    remedy = "Report on one, or compare them."
    answers: list[dict[str, object]] = []
    if _are_named_one_by_one(options):
        answers.append({"command": "compare"})
    if ids:
        remedy += f" If they are runs of one model, use {option('group', ids[0])}."
        answers.append({"group": ids[0]})
    return question(
        f"{one.title} and {other.title} have other predictions for the same cases, so they seem "
        f"to be two models. Pooled, they give neither's numbers. {remedy}",
        *answers,
    )


def _check_no_training_file(parts: Sequence[FileTable], named: Sequence[str]) -> None:
    """Refuse files whose paths mark training and held-out rows, in words that not all share."""
    path_words = [set(words_without_numbers(Path(part.title).with_suffix(""))) for part in parts]
    shared_words = set.intersection(*path_words)
    training, held_out = [], []
    for part, found in zip(parts, path_words, strict=True):
        own_words = found - shared_words
        if own_words & _SURELY_TRAINING:
            training.append(part)
        elif own_words & HELD_OUT:
            held_out.append(part)
    if training and held_out and not _are_told_apart(training, held_out, named):
        raise InputError(
            f"{training[0].title} seems to hold training rows, and {held_out[0].title} held-out "
            "ones. Pooled, they flatter the model. Name only the held-out files, or rename any "
            "that misleads."
        )


def _are_told_apart(
    ones: Sequence[FileTable], others: Sequence[FileTable], names: Sequence[str]
) -> bool:
    """Whether, in one of some columns, two sets of files begin with no value in common."""
    return any(_first_values(ones, name).isdisjoint(_first_values(others, name)) for name in names)


def _first_values(parts: Sequence[FileTable], name: str) -> set[str]:
    """The values that a column has in the first rows of some files, as text."""
    values: set[str] = set()
    for part in parts:
        place = part.place_of(name)
        values.update(map(str, [None] if place is None else part.head[place]))
    return values


def _begin_alike(one: FileTable, other: FileTable, names: Sequence[str]) -> bool:
    """Whether two files have some columns, and the same first values in them."""
    rows = min(one.height, other.height)
    for name in names:
        ours, theirs = one.place_of(name), other.place_of(name)
        if ours is None or theirs is None or one.head[ours][:rows] != other.head[theirs][:rows]:
            return False
    return rows >= _FEWEST_ALIKE


def _are_named_one_by_one(options: Options) -> bool:
    """Whether each file is an argument of its own, as `compare` takes them."""
    return isinstance(options.data, list | tuple) and len(options.data) > 1
