"""Read the models that are compared: from columns of one source, from its rows, or from several."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from os.path import commonprefix
from pathlib import Path
from string import ascii_lowercase
from typing import TypeAlias

import numpy as np

from fourfold._columns.arrays import is_frame
from fourfold._columns.labels import Labels
from fourfold._data.dataset import Dataset
from fourfold._input.detection.names import squashed
from fourfold._input.join.ids import SharedIds
from fourfold._input.join.order import (
    check_one_order,
    check_same_index,
    check_shuffled_alike,
    ids_agree,
    index_of,
)
from fourfold._input.join.paired_models import paired_rows
from fourfold._input.load import as_one_column, is_data, read_joined, read_source, roles_of
from fourfold._input.parsing.by import SliceBy
from fourfold._input.parsing.predictions import as_dataset
from fourfold._input.sources.saved_tables import saved_total
from fourfold._input.sources.source import Roles, SourceRows
from fourfold._kernels.sums import rows_by_code
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import joined, listing, option, quoted
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError

MOST_MODELS = 50
_FROM_THE_FIRST = ("by", "cost_fp", "cost_fn")
"""The roles that only the first of several sources needs to have."""

_Outputs: TypeAlias = dict[str, object]
"""What was given for the predictions and for the scores, by role."""
_Read: TypeAlias = dict[str, SourceRows]


def load_models(options: Options) -> dict[str, Dataset]:
    """Each model's dataset by its name, with the same case in each row of all."""
    shared = roles_of(options)
    outputs = {role: shared.pop(role)[0] for role in [*shared] if role in ("preds", "scores")}
    if "truth" in shared:
        shared["truth"] = [as_one_column("truth", options.y_true, options)]
    slice_by = SliceBy.read(options)
    shared |= slice_by.roles
    if options.model is not None:
        read = _paired(_from_rows(shared, outputs, options), options)
    elif sources := _sources(options.data, outputs):
        read = _from_sources(sources, shared, outputs, options)
    else:
        read = _from_columns(shared, outputs, options)
    by = slice_by.slicings(next(iter(read.values())), options)
    models = {name: as_dataset(source, options, by) for name, source in read.items()}
    if len({model.classes.positive for model in models.values() if model.score is not None}) > 1:
        raise InputError(
            f"The scores speak for different classes. Name one with {option('pos_label')}."
        )
    return models


def output_columns(columns: Mapping[str, list[str]]) -> list[str]:
    """Among the columns used, those of a model's predictions and scores."""
    return [name for role in ("preds", "scores") for name in columns.get(role, ())]


def _sources(data: object, outputs: _Outputs) -> list[object]:
    """The sources, if `data` holds one for each model and is not one table in several parts."""
    if isinstance(data, Mapping):
        are_tables = all(is_data(each) or isinstance(each, Mapping) for each in data.values())
        return list(data.values()) if are_tables and len(data) > 1 else []
    if not isinstance(data, tuple | list) or len(data) < 2:
        return []
    has_two_columns = any(len(_each(given)) == 2 for given in outputs.values())
    return [] if has_two_columns and len(data) > 2 else list(data)


def _from_columns(shared: Roles, outputs: _Outputs, options: Options) -> _Read:
    _refuse_tables(options.y_true, options.data)
    each = {role: _each(given) for role, given in outputs.items()}
    if options.data is None and is_data(options.y_true) and not any(each.values()):
        raise InputError("Two files or dataframes go in one argument: compare(data=(a, b)).")
    counts = set(map(len, each.values()))
    if len(counts) != 1 or 0 in counts:
        has_frame = any(map(is_frame, outputs.values()))
        hint = " Give a dataframe as data=, and list the names of its columns." if has_frame else ""
        raise InputError(
            f"A comparison needs two models or more. Give {option('y_pred')} or "
            f"{option('y_score')} once for each, or a file for each, or name the column that tells "
            f"them apart with {option('model')}.{hint}"
        )
    _check_count(count := counts.pop())
    columns: Roles = {r: [as_one_column(r, c, options) for c in held] for r, held in each.items()}
    options = replace(options, models_are_side_by_side=True)
    whole = read_source(options.data, shared | columns, options)
    return _named(_each_model(whole, count), *outputs.values())


def _each_model(whole: SourceRows, count: int) -> list[SourceRows]:
    """The rows of models that stand side by side, with one model's columns at a time."""
    read, roles = [], whole.names.keys() & {"preds", "scores"}
    for at in range(count):
        own = slice(at, at + 1)
        rows = replace(whole.rows, preds=whole.rows.preds[own], scores=whole.rows.scores[own])
        names = {role: _share_of(whole.names[role], at, count) for role in roles}
        read.append(replace(whole, rows=rows, names=whole.names | names))
    return read


def _from_rows(shared: Roles, outputs: _Outputs, options: Options) -> _Read:
    """One long table, in which a column names the model of each row."""
    _refuse_tables(options.data)
    columns: Roles = {r: [as_one_column(r, given, options)] for r, given in outputs.items()}
    if "id" not in shared:
        raise InputError(
            f"With {option('model')}, name the column that says which case each row is, with "
            f"{option('id')}."
        )
    whole = read_source(options.data, shared | columns, options)
    assert whole.rows.model is not None
    codes, names = whole.rows.model.distinct_codes()
    if len(names) < 2:
        raise InputError(
            f"{whole.rows.model.name} has only {listing(names)}, and a comparison needs two models."
        )
    _check_count(len(names))
    parts = rows_by_code(codes, len(names))
    return {
        str(names[at]): replace(
            whole, rows=replace(whole.rows.take(parts[at]), missing=whole.rows.missing)
        )
        for at in np.argsort([rows[0] for rows in parts]).tolist()
    }


def _from_sources(
    sources: Sequence[object], shared: Roles, outputs: _Outputs, options: Options
) -> _Read:
    _refuse_tables(*sources)
    _check_count(len(sources))
    wanted, later = (
        list[Roles](),
        {role: shared[role] for role in shared if role not in _FROM_THE_FIRST},
    )
    for at in range(len(sources)):
        own: Roles = {}
        for role, given in outputs.items():
            column = each[at] if len(each := _each(given)) == len(sources) else given
            own[role] = [as_one_column(role, column, options)]
        wanted.append((later if at else shared) | own)
    if "id" in shared and (whole := read_joined(sources, wanted, options)):
        return _named(_each_model(whole, len(sources)), options.data, *outputs.values())
    read = [
        read_source(
            source, roles, replace(options, data=source), pairs_by_position="id" not in shared
        )
        for source, roles in zip(sources, wanted, strict=True)
    ]
    named = _named(read, options.data, *outputs.values())
    if "id" not in shared:
        named = _checked_for_order(named, sources)
    return _paired(named, options)


def _checked_for_order(read: _Read, sources: Sequence[object]) -> _Read:
    """Models that are paired by position, unless their ids or their indexes say otherwise."""
    notes = [note for ids in _ids_called_alike(read.values()) for note in _notes_on_ids(ids)]
    indexes = {
        name: index_of(model.rows, source)
        for (name, model), source in zip(read.items(), sources, strict=True)
    }
    check_same_index(indexes)
    if any(model.files for model in read.values()):
        check_shuffled_alike({name: model.shuffled_order for name, model in read.items()})
    name, first = next(iter(read.items()))
    return read | {name: replace(first, notes=[*first.notes, *dict.fromkeys(notes)])}


def _paired(read: _Read, options: Options) -> _Read:
    rows = paired_rows({name: source.rows for name, source in read.items()}, options.missing)
    return {name: replace(source, rows=rows[name]) for name, source in read.items()}


def _each(given: object) -> list[object]:
    """The models' columns, if that is what an argument holds."""
    held = list(given.values()) if isinstance(given, Mapping) else given
    if not isinstance(held, tuple | list) or len(held) < 2:
        return []
    return list(held) if all(hasattr(item, "__len__") for item in held) else []


def _share_of(names: list[str], at: int, count: int) -> list[str]:
    """One model's among the names of all models' columns, if each has as many."""
    width, rest = divmod(len(names), count)
    return [] if rest else names[at * width : (at + 1) * width]


def _named(read: Sequence[SourceRows], *arguments: object) -> _Read:
    """A model is named by a dict, or else after its file or its column, or else by a letter."""
    given = [list(map(str, a)) for a in arguments if isinstance(a, Mapping) and len(a) == len(read)]
    if len(set(map(tuple, given))) > 1:
        raise InputError(
            f"The models are named {joined(map(listing, given), 'but also')}. List the same names "
            "in the same order."
        )
    ways = (
        *given,
        [source.files[0].stem if len(source.files) == 1 else "" for source in read],
        [next(iter(output_columns(source.names)), "") for source in read],
        [source.files[0].parent.name if source.files else "" for source in read],
        _past_common_folder([source.files[0] for source in read if source.files]),
        list(ascii_lowercase[: len(read)]),
        [f"model {place + 1}" for place in range(len(read))],
    )
    names = next(names for names in ways if all(names) and len(set(names)) == len(read))
    return dict(zip(names, read, strict=True))


def _past_common_folder(paths: Sequence[Path]) -> list[str]:
    shared = len(commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071
    return [str(Path(*path.parts[shared:])) for path in paths]


def _check_count(models: int) -> None:
    if models > MOST_MODELS:
        raise InputError(
            f"There are {models:,} models, and the limit is {MOST_MODELS}. Compare the likeliest. "
            f"For one model's score for each class, give it to evaluate as {option('y_score')}."
        )


def _ids_called_alike(models: Iterable[SourceRows]) -> list[list[tuple[str, Labels]]]:
    """For each column of unused ids that several models have, its name and its ids in each."""
    alike = defaultdict(list)
    for model in models:
        own = {squashed(name): (name, ids) for name, ids in model.unused_ids.items()}
        for key, column in own.items():
            alike[key].append(column)
    return [columns for columns in alike.values() if len(columns) > 1]


def _notes_on_ids(columns: Sequence[tuple[str, Labels]]) -> list[Finding]:
    """Point out ids that differ between two models. Stop if they come in two orders."""
    shared = SharedIds.of(*(ids for _, ids in columns))
    notes = []
    for one, other in combinations(range(len(columns)), 2):
        name, _ = columns[one]
        pair = shared.between(one, other)
        if ids_agree(pair):
            continue
        check_one_order(name, pair)
        message = (
            f"Rows were paired by position, not by {quoted(name)}. If it names each case in both, "
            f"use {option('id', name)}."
        )
        notes.append(Finding("column_not_used", message))
    return notes


def _refuse_tables(*sources: object) -> None:
    for source in sources:
        is_saved = isinstance(source, str | Path) and saved_total([Path(source)]) is not None
        if is_saved or isinstance(source, ConfusionMatrix | Sweep):
            raise InputError(
                "A counted table cannot be paired: it does not say which case is which. "
                "Give each model's predictions, a row for each case."
            )
