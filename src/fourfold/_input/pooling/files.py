"""Notice files that are read one below the other, but whose rows do not belong in one sample."""

from collections.abc import Sequence
from pathlib import Path

from fourfold._input.column_names import is_called_id, words_without_numbers
from fourfold._input.formats.file_table import FileTable
from fourfold._input.pooling.suspects import is_in_no_pattern
from fourfold._input.role_words import HELD_OUT, TRAINING
from fourfold._input.source import Roles, names_among
from fourfold._options import Options
from fourfold._wording import option, question
from fourfold.errors import InputError

_SURELY_TRAINING = TRAINING - {"tr", "fit"}
"""In a path, those two are as often a language and a step."""
_FEWEST_ALIKE = 20
"""In fewer rows, two shards that each number their cases may have the same truths by chance."""


def check_files_belong_together(parts: Sequence[FileTable], roles: Roles, options: Options) -> None:
    """Refuse a training file beside a test file, and two models' files on the same cases."""
    is_evaluated = roles.keys() & {"preds", "scores"} and "truth" in roles
    if len(parts) < 2 or not is_evaluated or options.where or options.by is not None:
        return
    _check_no_training_file([part.title for part in parts])
    truths = names_among(roles.get("truth"))
    outputs = [name for role in ("preds", "scores") for name in names_among(roles.get(role))]
    if not truths or roles.keys() & {"id", "group", "fold", "model"}:
        return
    first, *others = parts
    ids = list(filter(is_called_id, first.names))[:1]
    for other in others:
        if _have_same_cases(first, other, ids, truths) and not _begin_alike(first, other, outputs):
            raise _two_models(first, other, ids, options)


def _have_same_cases(one: FileTable, other: FileTable, ids: list[str], truths: list[str]) -> bool:
    """Whether two files begin with the same ids and truths, or with truths too alike for chance."""
    if not _begin_alike(one, other, [*ids, *truths]):
        return False
    place = one.place_of(truths[0])
    return bool(ids) or (place is not None and is_in_no_pattern(one.head[place][: other.height]))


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


def _check_no_training_file(titles: Sequence[str]) -> None:
    """Only the words in which the files' paths differ say anything about them."""
    each = [set(words_without_numbers(Path(title).with_suffix(""))) for title in titles]
    shared = set.intersection(*each)
    own_words = {title: found - shared for title, found in zip(titles, each, strict=True)}
    training = [title for title in titles if own_words[title] & _SURELY_TRAINING]
    held_out = [title for title in titles if own_words[title] & HELD_OUT and title not in training]
    if training and held_out:
        raise InputError(
            f"{training[0]} seems to hold training rows, and {held_out[0]} held-out ones. Pooled, "
            "they flatter the model. Name only the held-out files, or rename any that misleads."
        )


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
