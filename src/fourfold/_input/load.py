"""From whatever a user gives as data to a model's predictions."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from fourfold._columns.arrays import is_frame, library_of
from fourfold._columns.forking import check_polars_can_run
from fourfold._columns.rows import DESCRIBING, Columns
from fourfold._data.candidates import Searched
from fourfold._data.predictions import Predictions
from fourfold._data.provenance import Provenance
from fourfold._input.join.order import check_is_ordered, id_names, shuffled_order, whole_ids
from fourfold._input.join.truth import Join
from fourfold._input.parsing.by import SliceBy, without_cut
from fourfold._input.parsing.cases import CaseDetails
from fourfold._input.parsing.predictions import as_predictions
from fourfold._input.roles import ChosenColumns, choose_columns
from fourfold._input.sources.memory import Memory
from fourfold._input.sources.paths import paths_in, readable
from fourfold._input.sources.saved_tables import read_counted_table, saved_total
from fourfold._input.sources.source import (
    ARGUMENTS,
    JoinedSource,
    Roles,
    SideBySide,
    Source,
    SourceRows,
    is_names,
    is_on_a_cluster,
    names_among,
    places_of,
)
from fourfold._options import Input, Options, PerRow, Task
from fourfold._support.wording import option
from fourfold._support.writing import real_path
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError


def load_predictions(options: Options, searched_sample: Searched | None = None) -> Predictions:
    """One model's predictions: from arrays, a dataframe, files, or a table that is already counted.

    A cluster past the row limit sends the searched columns for only a sample, as
    `searched.sample_rows` says. Those predictions serve only to pick slices. Load again with their
    `searched` and the picks as `searched_sample`, and the cluster counts those slices.
    """
    data, paths = options.data, paths_in(options.data)
    table = data if isinstance(data, ConfusionMatrix | Sweep) else saved_total(paths)
    if table is not None:
        return read_counted_table(table, options, Provenance(files=tuple(paths)))
    slice_by, show = SliceBy.read(options), SliceBy.read(options, "show")
    roles = roles_of(options) | slice_by.roles | show.roles
    for role in roles.keys() & {"truth", "preds", "scores"}:
        roles[role] = [as_one_column(role, roles[role][0], options)]
    if searched_sample is not None and searched_sample.picks is not None:
        definitions = tuple(pick.definition for pick in searched_sample.picks.slices)
        options = replace(options, picked_slices=definitions)
    source = read_source(data, roles, options)
    details = CaseDetails.read(source, options, searched_sample)
    predictions = as_predictions(source, options, details)
    if details.shown and predictions.provenance.invalid_answers:
        classes = predictions.cases.classes.position
        answers = source.rows.preds[0]
        details.shown["invalid answer"] = answers.mapped(lambda a: None if a in classes else a)
    return predictions


def as_one_column(role: str, given: object, options: Options) -> object:
    """What was given for a role, with the names of a column for each class or label as one."""
    if options.has_named_columns and is_names(given) and (options.multilabel or role == "scores"):
        return given[0] if len(given) == 1 else SideBySide(tuple(given))
    return given


def is_data(value: object) -> bool:
    """Whether a first argument is a whole table, a dataframe or a path, rather than the truth."""
    return is_frame(value) or isinstance(value, str | os.PathLike | ConfusionMatrix | Sweep)


def roles_of(options: Options) -> Roles:
    """The columns that were given, one for each role. `SliceBy` reads those that describe cases."""
    roles: Roles = {}
    for role in (entry.name for entry in fields(Columns) if entry.name not in DESCRIBING):
        given = getattr(options, ARGUMENTS.get(role, role))
        if role.startswith("cost_"):
            given = given.column if isinstance(given, PerRow) else None
        if given is not None:
            roles[role] = _fold_columns(options) if role == "fold" else [given]
    return roles


def _fold_columns(options: Options) -> list[object]:
    given = options.fold
    are_names = options.has_named_columns and is_names(given)
    are_arrays = isinstance(given, tuple) and not any(map(np.isscalar, given))
    columns = [*given] if isinstance(given, Sequence) and (are_names or are_arrays) else [given]
    if not 1 <= len(columns) <= 2:
        raise InputError(f"{option('fold')} takes the fold, or the repetition and then the fold.")
    return columns


def read_source(
    data: object, given: Roles, options: Options, *, pairs_by_position: bool = False
) -> SourceRows:
    """The rows of arrays, or of the named or detected columns of a dataframe or of files."""
    paths, truth_paths = paths_in(data), paths_in(options.truth_from)
    _check_can_read(data, given, options, Input.FILES if paths or truth_paths else Input.COLUMNS)
    if same := set(map(real_path, paths)) & set(map(real_path, truth_paths)):
        raise InputError(
            f"{min(same).name} is given both for the predictions and for the truth. Leave out "
            f"{option('truth_from')} or, if they are two sheets, save one as a file of its own."
        )
    wanted = _names_given(given, options)
    with ExitStack() as cleanup:
        try:
            source, join = _open(data, paths, wanted, options, cleanup), None
            if options.truth_from is not None:
                truths = _open(options.truth_from, truth_paths, wanted, options, cleanup)
                join = _join(source, truths, options, is_file=bool(truth_paths))
            if join and "id" not in given:
                check_is_ordered(join.truths)
            if pairs_by_position or (join and "id" not in given):
                check_is_ordered(source)
            found = choose_columns(source, join, given, options, is_table=data is not None)
            read = found.prepared(found.load(options), options)
            unused = id_names(source, options) if pairs_by_position else []
            order = shuffled_order(source, data, options) if pairs_by_position else None
            unused_ids = {name: whole_ids(source, name, options) for name in unused}
        except OSError as error:
            if not (paths or truth_paths):
                raise
            name = error.filename or (paths or truth_paths)[0]
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    return replace(read, files=(*paths, *truth_paths), unused_ids=unused_ids, shuffled_order=order)


def read_joined(
    frames: Sequence[object], given: Sequence[Roles], options: Options
) -> SourceRows | None:
    """The predicted classes of several frames side by side, if their cluster can pair them."""
    truths = [] if options.truth_from is None else [options.truth_from]
    if not all(map(is_on_a_cluster, (*frames, *truths))):
        return None
    from fourfold._input.sources.frames import joined_on_the_cluster, open_frame

    each: list[ChosenColumns] = []
    for frame, roles in zip(frames, given, strict=True):
        _check_can_read(frame, roles, options, Input.COLUMNS)
        source, *others = (open_frame(f, _names_given(roles, options)) for f in (frame, *truths))
        join = _join(source, others[0], options, is_file=False) if others else None
        own_options = replace(options, find_slices=False) if each else options
        each.append(choose_columns(source, join, roles, own_options, is_table=True))
    if (sides := _sides_of(each)) is None:
        return None
    roles = each[0].roles | {"preds": [found.roles["preds"][0] for found in each]}
    whole = replace(each[0], roles=roles, notes=[note for found in each for note in found.notes])
    options = replace(options, models_are_side_by_side=True, truth_from=None)
    loaded = joined_on_the_cluster(sides, whole.columns, options)
    return None if loaded is None else whole.prepared(loaded, options)


def _sides_of(models: Sequence[ChosenColumns]) -> list[JoinedSource] | None:
    """Each model's source and then any of the truth, if the models have only predicted classes."""
    first, own, sides = models[0], {*DESCRIBING, "cost_fp", "cost_fn"}, []
    if first.roles.keys() & {"scores", "confidence"}:
        return None
    for model, found in enumerate(models):
        if found.roles.keys() - own != first.roles.keys() - own or len(found.columns["preds"]) > 1:
            return None
        places = places_of(found.columns)
        if found.join:
            # One model's conditions must not excuse cases that another has.
            if found.join.unfiltered or found.roles["truth"] != first.roles["truth"]:
                return None
            places = found.join.side_of_model(found.columns).places
        places["preds", model] = places.pop(("preds", 0))
        sides.append(JoinedSource(found.source, places))
    return [*sides, first.join.side_of_truths(first.columns)] if first.join else sides


def _check_can_read(data: object, given: Roles, options: Options, kind: Input) -> None:
    """Refuse what is wrong before any row is read."""
    options.check_accepted_by(kind)
    if options.multilabel:
        options.check_accepted_by(
            Task.LABEL_SETS
            if given.keys() & {"preds", "scores"} == {"preds"}
            else Task.LABEL_SCORES
        )
        if options.missing == "wrong":
            raise InputError(
                f"With {option('multilabel', True)} no prediction is invalid. Use "
                f"{option('missing', 'drop')}."
            )
    has_truth = "truth" in given or options.truth_from is not None
    if data is None and not (has_truth and given.keys() & {"preds", "scores"}):
        raise InputError(
            "Give y_true with y_pred or y_score, or a ConfusionMatrix or a Sweep on its own. "
            "A dataframe or a file goes in data=."
        )
    if options.find_slices and data is None and not options.has_named_columns:
        raise InputError(
            "find_slices= searches columns. Give a dataframe, a dict of columns or a file as data=."
        )
    if options.where and data is None and not options.has_named_columns:
        raise InputError("where= names columns. Give a dataframe or a file as data=.")


def _join(source: Source, truths: Source, options: Options, *, is_file: bool) -> Join:
    if not is_file:
        truths.title = "The truth"
    return Join(source, truths, options)


def _names_given(given: Roles, options: Options) -> list[str]:
    wanted = [*(n for role in given for n in names_among(given[role])), *(options.where or ())]
    return list(dict.fromkeys([*wanted, *map(without_cut, names_among(given.get("by")))]))


def _open(
    data: object, paths: list[Path], wanted: list[str], options: Options, cleanup: ExitStack
) -> Source:
    if paths:
        from fourfold._input.formats.arrow import with_any_column_type
        from fourfold._input.sources.files import Files

        check_polars_can_run()
        cleanup.enter_context(with_any_column_type())
        return Files([readable(path, cleanup) for path in paths], options, wanted)
    if data is None:
        return Memory(())
    if isinstance(data, Mapping) or (library_of(data) == "pandas" and is_frame(data)):
        return Memory(data.items(), wanted)  # type: ignore[attr-defined]
    from fourfold._input.sources.frames import open_frame

    return open_frame(data, wanted)
