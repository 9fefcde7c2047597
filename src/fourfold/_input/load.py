"""From whatever a user gives as data to a model's predictions."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from fourfold._columns.arrays import is_frame, library_of
from fourfold._columns.forking import check_polars_can_run
from fourfold._columns.roles import CLASS_ROLES, COSTS, DESCRIBING, OUTPUT_ROLES, Role
from fourfold._data.candidates import SearchSpace
from fourfold._data.predictions import Predictions
from fourfold._data.provenance import Provenance
from fourfold._input.join.order import RowOrder, check_is_ordered
from fourfold._input.join.truth import Join
from fourfold._input.labelling.labelled_sample import is_labelled_sample, read_labelled_sample
from fourfold._input.parsing.by import without_cut
from fourfold._input.parsing.cases import CaseDetails
from fourfold._input.parsing.predictions import as_predictions
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.roles import ChosenColumns, as_one_column, choose_columns, roles_in_options
from fourfold._input.sources.memory import Memory
from fourfold._input.sources.paths import paths_in, readable
from fourfold._input.sources.saved_tables import read_counted_table, saved_total
from fourfold._input.sources.source import (
    JoinedSource,
    Roles,
    Source,
    is_on_a_cluster,
    names_among,
    places_of,
)
from fourfold._options import Input, Options, Task
from fourfold._support.wording import option
from fourfold._support.writing import real_path
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError


def load_predictions(options: Options, searched_sample: SearchSpace | None = None) -> Predictions:
    """One model's predictions: from arrays, a dataframe, files, or a table that is already counted.

    A cluster past the row limit sends the searched columns for only a sample, as
    `searched.sample_rows` says. Those predictions serve only to pick slices. Load again with their
    `searched` and the picks as `searched_sample`, and the cluster counts those slices.
    """
    data = options.data
    paths = paths_in(data)
    counted = data if isinstance(data, ConfusionMatrix | Sweep) else saved_total(paths)
    if counted is not None:
        return read_counted_table(counted, options, Provenance(files=tuple(paths)))
    roles = roles_in_options(options)
    for role in (*CLASS_ROLES, Role.SCORES):
        if role in roles:
            roles[role] = [as_one_column(role, roles[role][0], options)]
    if searched_sample is not None and searched_sample.picks is not None:
        definitions = tuple(pick.definition for pick in searched_sample.picks.slices)
        options = replace(options, picked_slices=definitions)
    source = read_source(roles, options)
    if is_labelled_sample(source, options):
        return read_labelled_sample({"": source}, options)[""]
    return as_predictions(source, options, CaseDetails.read(source, options, searched_sample))


def is_data(value: object) -> bool:
    """Whether a first argument is a whole table, a dataframe or a path, rather than the truth."""
    return is_frame(value) or isinstance(value, str | os.PathLike | ConfusionMatrix | Sweep)


def read_source(roles: Roles, options: Options) -> RowsToParse:
    """The rows of the arrays in `roles`, or of the named or detected columns of `options.data`."""
    with open_and_choose_columns(roles, options, needs_order=False) as chosen:
        return chosen.read(options)


def read_source_in_order(roles: Roles, options: Options) -> tuple[RowsToParse, RowOrder]:
    """The rows of a source that is to be paired by position, and the evidence of their order."""
    with open_and_choose_columns(roles, options, needs_order=True) as chosen:
        source = chosen.read(options)
        return source, RowOrder.read(chosen.source, source.rows, options)


@contextmanager
def open_and_choose_columns(
    roles: Roles, options: Options, *, needs_order: bool
) -> Iterator[ChosenColumns]:
    """Open `options.data` and any source of the truth, and yield the columns to read from them.

    The files stay open within the block, where an `OSError` becomes a message. With `needs_order`,
    data whose rows come in no fixed order is refused.
    """
    paths = paths_in(options.data)
    truth_paths = paths_in(options.truth_from)
    files = (*paths, *truth_paths)
    _check_can_read(roles, options, Input.FILES if files else Input.COLUMNS)
    _check_truth_is_another_file(paths, truth_paths)
    wanted = _column_names_given(roles, options)
    with ExitStack() as cleanup:
        try:
            source = _open_source(options.data, paths, wanted, options, cleanup)
            join = None
            if options.truth_from is not None:
                of_truth = replace(options, run=None)  # whose files are no runs
                truths = _open_source(options.truth_from, truth_paths, wanted, of_truth, cleanup)
                join = _join_with_truth(source, truths, options)
                if Role.ID not in roles:
                    check_is_ordered(truths)
                    needs_order = True
            if needs_order or (Role.RUN in roles and Role.ID not in roles):
                check_is_ordered(source)
            chosen = choose_columns(source, join, roles, options, is_table=options.data is not None)
            yield replace(chosen, files=files)
        except OSError as error:
            if not files:
                raise
            name = error.filename or files[0]
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None


def read_joined_on_cluster(
    frames: Sequence[object], roles_by_frame: Sequence[Roles], options: Options
) -> RowsToParse | None:
    """Several models' predicted classes side by side, or None unless a cluster can join them.

    `frames` has a dataframe for each model, and `roles_by_frame` the columns given for each.
    """
    truth_frames = [] if options.truth_from is None else [options.truth_from]
    if not all(map(is_on_a_cluster, (*frames, *truth_frames))):
        return None
    from fourfold._input.sources.frames import joined_on_the_cluster, open_frame

    models: list[ChosenColumns] = []
    for frame, roles in zip(frames, roles_by_frame, strict=True):
        _check_can_read(roles, options, Input.COLUMNS)
        wanted = _column_names_given(roles, options)
        source = open_frame(frame, wanted)
        join = None
        if options.truth_from is not None:
            join = _join_with_truth(source, open_frame(options.truth_from, wanted), options)
        is_searched = options.find_slices and not models  # only the first frame is
        frame_options = replace(options, find_slices=is_searched)
        models.append(choose_columns(source, join, roles, frame_options, is_table=True))
    sides = _sides_of_join(models)
    if sides is None:
        return None
    side_by_side = replace(
        models[0],
        roles=models[0].roles | {Role.PREDS: [model.roles[Role.PREDS][0] for model in models]},
        notes=[note for model in models for note in model.notes],
    )
    options = replace(options, models_are_side_by_side=True, truth_from=None)
    table = joined_on_the_cluster(sides, side_by_side.columns, options)
    return None if table is None else side_by_side.checked_rows(table, options)


def _sides_of_join(models: Sequence[ChosenColumns]) -> list[JoinedSource] | None:
    """What each model's frame, and then any frame of the truth, brings to a join on a cluster.

    It is None unless every model has one column of predicted classes and no other output.
    """
    first = models[0]
    if first.roles.keys() & {Role.SCORES, Role.CONFIDENCE}:
        return None
    only_in_first = {*DESCRIBING, *COSTS}
    shared_roles = first.roles.keys() - only_in_first
    sides = []
    for position, model in enumerate(models):
        if model.roles.keys() - only_in_first != shared_roles or len(model.columns[Role.PREDS]) > 1:
            return None
        places = places_of(model.columns)
        if model.join is not None:
            # One model's conditions must not excuse cases that another has.
            if model.join.unfiltered or model.roles[Role.TRUTH] != first.roles[Role.TRUTH]:
                return None
            places = model.join.side_of_model(model.columns).places
        places[Role.PREDS, position] = places.pop((Role.PREDS, 0))
        sides.append(JoinedSource(model.source, places))
    if first.join is not None:
        sides.append(first.join.side_of_truths(first.columns))
    return sides


def _check_can_read(roles: Roles, options: Options, input_kind: Input) -> None:
    """Refuse, before any row is read, options that do not suit the input or lack a column."""
    options.check_accepted_by(input_kind)
    outputs = roles.keys() & OUTPUT_ROLES
    if options.multilabel:
        options.check_accepted_by(Task.LABEL_SETS if outputs == {Role.PREDS} else Task.LABEL_SCORES)
        if options.missing == "wrong":
            raise InputError(
                f"With {option('multilabel', True)} no prediction is invalid. Use "
                f"{option('missing', 'drop')}."
            )
        if options.missing == "unlabelled":
            raise InputError(
                f"{option('missing', 'unlabelled')} does not apply with "
                f"{option('multilabel', True)}. Evaluate one label at a time."
            )
    has_truth = Role.TRUTH in roles or options.truth_from is not None
    has_truth = has_truth or options.missing == "unlabelled"
    if options.data is None and not (has_truth and outputs):
        raise InputError(
            "Give y_true with y_pred or y_score, or a ConfusionMatrix or a Sweep on its own. "
            "A dataframe or a file goes in data=."
        )
    if options.find_slices and not options.has_named_columns:
        raise InputError(
            "find_slices= searches columns. Give a dataframe, a dict of columns or a file as data=."
        )
    if options.where and not options.has_named_columns:
        raise InputError("where= names columns. Give a dataframe or a file as data=.")


def _check_truth_is_another_file(paths: Sequence[Path], truth_paths: Sequence[Path]) -> None:
    """Refuse a file that is among both the predictions' `paths` and the `truth_paths`."""
    in_both = set(map(real_path, paths)) & set(map(real_path, truth_paths))
    if in_both:
        raise InputError(
            f"{min(in_both).name} is given both for the predictions and for the truth. Leave out "
            f"{option('truth_from')} or, if they are two sheets, save one as a file of its own."
        )


def _join_with_truth(source: Source, truths: Source, options: Options) -> Join:
    """The join of a model's source with the truth's, which messages call so unless it is a file."""
    if not truths.is_file:
        truths.title = "The truth"
    return Join(source, truths, options)


def _column_names_given(roles: Roles, options: Options) -> list[str]:
    """Every column name in `roles` and in `where=`, and those of `by=` without their cuts too."""
    names = [name for columns in roles.values() for name in names_among(columns)]
    names += options.where or ()
    names += map(without_cut, names_among(roles.get(Role.BY)))
    return list(dict.fromkeys(names))


def _open_source(
    data: object, paths: list[Path], wanted: list[str], options: Options, cleanup: ExitStack
) -> Source:
    """Open data as a source: the files at `paths` if there are any, else a dict or a dataframe.

    `wanted` has the column names that the user gave, and `cleanup` removes temporary files.
    """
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
