"""Read the models that are compared: from columns of one source, from its rows, or from several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path
from string import ascii_lowercase
from typing import Any, TypeAlias

import numpy as np

from fourfold._columns.arrays import is_frame
from fourfold._columns.roles import COSTS, OUTPUT_ROLES, SEARCHED, STRATA, Role
from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._input.join.order import (
    RowOrder,
    check_ids_in_same_order,
    check_same_index,
    check_shuffled_alike,
)
from fourfold._input.join.paired_models import paired_rows
from fourfold._input.join.paired_runs import rows_of_first_model, with_common_cases
from fourfold._input.labelling.labelled_sample import is_labelled_sample, read_labelled_sample
from fourfold._input.load import is_data, read_joined_on_cluster, read_source, read_source_in_order
from fourfold._input.parsing.cases import CaseDetails
from fourfold._input.parsing.predictions import as_predictions
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.parsing.runs import check_runs_share_cases, too_few_runs
from fourfold._input.roles import as_one_column, roles_in_options
from fourfold._input.sources.saved_tables import saved_total
from fourfold._input.sources.source import Roles
from fourfold._kernels.sums import rows_by_code
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import joined, listing, option, plural, quoted
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError

MOST_MODELS = 50
_MODEL_ROLES = (*OUTPUT_ROLES, Role.CONFIDENCE)
"""The roles in which each model has a column of its own."""
_FIRST_SOURCE_ROLES = (Role.BY, Role.SHOW, *COSTS, *STRATA)
"""The roles that only the first of several sources needs to have."""

_Outputs: TypeAlias = dict[Role, object]
"""The arguments that were given for the predictions and for the scores, by role."""
_RowsByModel: TypeAlias = dict[str, RowsToParse]
"""Each model's rows, by the model's name."""


def load_models(options: Options) -> dict[str, Predictions]:
    """Each model's predictions by its name, all for the same cases."""
    shared = roles_in_options(options)
    outputs = {role: shared.pop(role)[0] for role in OUTPUT_ROLES if role in shared}
    if Role.TRUTH in shared:
        shared[Role.TRUTH] = [as_one_column(Role.TRUTH, options.y_true, options)]
    shared.pop(Role.CONFIDENCE, None)
    rows_by_model = _read_models(shared, outputs, options)
    _check_names_of_confidences(options.confidence, list(rows_by_model))
    if is_labelled_sample(next(iter(rows_by_model.values())), options):
        models = read_labelled_sample(rows_by_model, options)
    else:
        details = _details_of_each(rows_by_model, options)
        models = {
            name: as_predictions(rows, options, details[name])
            for name, rows in rows_by_model.items()
        }
    scores = [model for model in models.values() if isinstance(model, BinaryScore)]
    if len({score.cases.classes.positive for score in scores}) > 1:
        raise InputError(
            f"The scores speak for different classes. Name one with {option('pos_label')}."
        )
    return models


def _details_of_each(models: _RowsByModel, options: Options) -> dict[str, CaseDetails]:
    """What is known of each model's cases. The models share it, unless each has its own runs."""
    check_runs_share_cases({name: model.rows for name, model in models.items()}, options)
    (first_name, first), *later = models.items()
    shared = CaseDetails.read(first, options)
    details = dict.fromkeys(models, shared)
    if shared.design.runs is None:
        return details
    for name, model in later:
        if model.rows.run is not None and model.rows.run is not first.rows.run:
            rows = rows_of_first_model(first.rows, model.rows, f"{first_name} and {name}")
            details[name] = shared.for_other_runs(rows, model.rows.run)
    if not any(model.rows.run and model.rows.run.count_distinct() > 1 for model in models.values()):
        raise too_few_runs()
    return details


def _read_models(shared: Roles, outputs: _Outputs, options: Options) -> _RowsByModel:
    """Read and pair the models' rows, in whichever layout they were given.

    `shared` has the columns that describe the cases, and `outputs` the predictions and scores.
    """
    if options.model is not None:
        return _pair_models(_read_stacked_models(shared, outputs, options), options)
    sources = _one_source_per_model(options.data, outputs)
    if sources:
        return _read_separate_sources(sources, shared, outputs, options)
    return _read_side_by_side_models(shared, outputs, options)


def _one_source_per_model(data: object, outputs: _Outputs) -> list[object]:
    """The sources in `data` if it has one for each model; none for one table, even in parts."""
    if isinstance(data, Mapping):
        are_tables = all(is_data(value) or isinstance(value, Mapping) for value in data.values())
        return list(data.values()) if are_tables and len(data) > 1 else []
    if not isinstance(data, tuple | list) or len(data) < 2:
        return []
    names_two_models = any(len(_column_per_model(output)) == 2 for output in outputs.values())
    if names_two_models and len(data) > 2:
        return []
    return list(data)


def _read_side_by_side_models(shared: Roles, outputs: _Outputs, options: Options) -> _RowsByModel:
    """Read models that are separate arrays, or separate columns of one table."""
    _refuse_counted_tables(options.y_true, options.data)
    model_columns = {role: _column_per_model(output) for role, output in outputs.items()}
    if options.data is None and is_data(options.y_true) and not any(model_columns.values()):
        raise InputError("Two files or dataframes go in one argument: compare(data=(a, b)).")
    model_counts = {len(columns) for columns in model_columns.values()}
    if len(model_counts) != 1 or 0 in model_counts:
        has_frame = any(map(is_frame, outputs.values()))
        hint = " Give a dataframe as data=, and list the names of its columns." if has_frame else ""
        raise InputError(
            f"A comparison needs two models or more. Give {option('y_pred')} or "
            f"{option('y_score')} once for each, or a file for each, or name the column that tells "
            f"them apart with {option('model')}.{hint}"
        )
    (model_count,) = model_counts
    _check_model_limit(model_count)
    output_roles: Roles = {
        role: [as_one_column(role, column, options) for column in columns]
        for role, columns in model_columns.items()
    }
    if options.confidence is not None:
        output_roles[Role.CONFIDENCE] = _confidence_per_model(options.confidence, model_count)
    options = replace(options, models_are_side_by_side=True)
    table = read_source(shared | output_roles, options)
    return _name_models(_split_by_column(table, model_count), *outputs.values())


def _split_by_column(table: RowsToParse, model_count: int) -> list[RowsToParse]:
    """For each model in a table that has them side by side, the rows with only its outputs."""
    output_roles = [role for role in _MODEL_ROLES if role in table.provenance.columns]
    models = []
    for model in range(model_count):
        only_this = slice(model, model + 1)
        preds = table.rows.preds[only_this]
        scores = table.rows.scores[only_this]
        confidence = table.rows.confidence[only_this]
        rows = replace(table.rows, preds=preds, scores=scores, confidence=confidence)
        names = {
            role: _column_names_of_model(table.column_names(role), model, model_count)
            for role in output_roles
        }
        models.append(table.with_columns(rows, names))
    return models


def _column_names_of_model(names: list[str], model: int, model_count: int) -> list[str]:
    """One model's part of `names`, the columns of all models; none unless they divide evenly."""
    per_model, remainder = divmod(len(names), model_count)
    if remainder:
        return []
    return names[model * per_model : (model + 1) * per_model]


def _read_stacked_models(shared: Roles, outputs: _Outputs, options: Options) -> _RowsByModel:
    """Read one long table in which a column names each row's model. The rows are not yet paired."""
    _refuse_counted_tables(options.data)
    output_roles: Roles = {
        role: [as_one_column(role, output, options)] for role, output in outputs.items()
    }
    if _column_per_model(options.confidence):
        raise InputError(
            f"With {option('model')}, {option('confidence')} is one column, which holds every "
            "model's confidence. Give only that one."
        )
    if options.confidence is not None:
        output_roles[Role.CONFIDENCE] = [options.confidence]
    if Role.ID not in shared:
        raise InputError(
            f"With {option('model')}, name the column that says which case each row is, with "
            f"{option('id')}."
        )
    table = read_source(shared | output_roles, options)
    model_column = table.rows.model
    assert model_column is not None
    codes, names = model_column.distinct_codes()
    if len(names) < 2:
        raise InputError(
            f"{model_column.name} has only {listing(names)}, and a comparison needs two models."
        )
    _check_model_limit(len(names))
    rows_of_model = rows_by_code(codes, len(names))
    in_order_of_appearance = np.argsort([rows[0] for rows in rows_of_model]).tolist()
    models = {}
    for code in in_order_of_appearance:
        rows = replace(table.rows.take(rows_of_model[code]), missing=table.rows.missing)
        models[str(names[code])] = replace(table, rows=rows)
    return models


def _read_separate_sources(
    sources: Sequence[object], shared: Roles, outputs: _Outputs, options: Options
) -> _RowsByModel:
    """Read each model from a file or dataframe of its own, and pair their rows."""
    _refuse_counted_tables(*sources)
    _check_model_limit(len(sources))
    roles_by_source = _roles_of_each_source(len(sources), shared, outputs, options)
    has_ids = Role.ID in shared
    if has_ids and Role.RUN not in shared:
        joined_on_cluster = read_joined_on_cluster(sources, roles_by_source, options)
        if joined_on_cluster is not None:
            split = _without_searched_outputs(_split_by_column(joined_on_cluster, len(sources)))
            return _name_models(split, options.data, *outputs.values())
    models: list[RowsToParse] = []
    orders = []
    for source, roles in zip(sources, roles_by_source, strict=True):
        is_searched = options.find_slices and not models  # only the first source is
        source_options = replace(options, data=source, find_slices=is_searched)
        if has_ids:
            model = read_source(roles, source_options)
        else:
            model, order = read_source_in_order(roles, source_options)
            orders.append(order)
        models.append(model)
    models = _without_searched_outputs(models)
    named_models = _name_models(models, options.data, *outputs.values())
    if not has_ids:
        named_models = _with_order_checked(named_models, orders)
    return _pair_models(named_models, options)


def _roles_of_each_source(
    source_count: int, shared: Roles, outputs: _Outputs, options: Options
) -> list[Roles]:
    """The columns to read from each model's source.

    An argument in `outputs` names either a column for each source, or one that all of them have.
    """
    roles_by_source = []
    for source in range(source_count):
        roles = dict(shared)
        if source > 0:
            roles = {role: shared[role] for role in shared if role not in _FIRST_SOURCE_ROLES}
        for role, output in outputs.items():
            columns = _column_per_model(output)
            column = columns[source] if len(columns) == source_count else output
            roles[role] = [as_one_column(role, column, options)]
        roles_by_source.append(roles)
    if options.confidence is not None:
        confidences = options.confidence
        if isinstance(confidences, str):
            confidences = [confidences] * source_count
        for source, column in enumerate(_confidence_per_model(confidences, source_count)):
            roles_by_source[source][Role.CONFIDENCE] = [column]
    return roles_by_source


def _without_searched_outputs(models: list[RowsToParse]) -> list[RowsToParse]:
    """The models, without searching any column of the first's that is another model's output."""
    outputs = {name for model in models for name in model.column_names(*_MODEL_ROLES)}
    first, *others = models
    for role in SEARCHED:
        columns = dict(zip(first.column_names(role), getattr(first.rows, role), strict=True))
        if columns.keys() & outputs:
            names = [name for name in columns if name not in outputs]
            kept: dict[str, Any] = {role.value: tuple(columns[name] for name in names)}
            first = first.with_columns(replace(first.rows, **kept), {role: names})
    return [first, *others]


def _confidence_per_model(confidence: object, model_count: int) -> list[object]:
    """The array or column name of each model in `confidence=`. Any other number is refused."""
    columns = _column_per_model(confidence)
    if len(columns) != model_count:
        raise InputError(
            f"There are {model_count:,} models, but {option('confidence')} gives "
            f"{plural(max(len(columns), 1), 'column')}. Give one for each model, in their order."
        )
    return columns


def _check_names_of_confidences(confidence: object, model_names: list[str]) -> None:
    """Refuse a dict of confidences unless its keys are the models' names, in their order."""
    if not isinstance(confidence, Mapping):
        return
    keys = [str(key) for key in confidence]
    if keys != model_names:
        raise InputError(
            f"The models are named {listing(model_names)}, but {option('confidence')} has "
            f"{listing(keys)}. List the same names in the same order."
        )


def _with_order_checked(models: _RowsByModel, orders: Sequence[RowOrder]) -> _RowsByModel:
    """Refuse to pair models by position if their ids or pandas indexes show different orders.

    Returns the models, with a finding on the first for each unused column of ids that differs.
    """
    differing_ids = check_ids_in_same_order(order.unused_ids for order in orders)
    order_by_name = dict(zip(models, orders, strict=True))
    check_same_index({name: order.index for name, order in order_by_name.items()})
    if any(model.provenance.files for model in models.values()):
        check_shuffled_alike({name: order.shuffle for name, order in order_by_name.items()})
    first_name, first = next(iter(models.items()))
    provenance = first.provenance.with_notes(*map(_unused_ids_finding, differing_ids))
    return models | {first_name: replace(first, provenance=provenance)}


def _unused_ids_finding(column: str) -> Finding:
    """The finding that rows were paired by position, although they have a column of ids."""
    message = (
        f"Rows were paired by position, not by {quoted(column)}. If it names each case in both, "
        f"use {option('id', column)}."
    )
    return Finding("column_not_used", message)


def _pair_models(models: _RowsByModel, options: Options) -> _RowsByModel:
    """The models on the same cases. Without runs, each row is then the same case in all."""
    rows = {name: model.rows for name, model in models.items()}
    if options.run is None:
        rows = paired_rows(rows, options.missing)
    else:
        rows = with_common_cases(rows, options)
    return {name: replace(model, rows=rows[name]) for name, model in models.items()}


def _column_per_model(argument: object) -> list[object]:
    """The arrays or column names in an argument that holds one for each model, or else none."""
    columns = list(argument.values()) if isinstance(argument, Mapping) else argument
    if not isinstance(columns, tuple | list) or len(columns) < 2:
        return []
    return list(columns) if all(hasattr(column, "__len__") for column in columns) else []


def _name_models(models: Sequence[RowsToParse], *arguments: object) -> _RowsByModel:
    """Name each model by the keys of a dict among `arguments`, or its file, column or a letter.

    The first of these ways that gives every model a different name is used.
    """
    dict_keys = [
        [str(key) for key in argument]
        for argument in arguments
        if isinstance(argument, Mapping) and len(argument) == len(models)
    ]
    if len(set(map(tuple, dict_keys))) > 1:
        raise InputError(
            f"The models are named {joined(map(listing, dict_keys), 'but also')}. List the same "
            "names in the same order."
        )
    files = [model.provenance.files for model in models]
    file_names = [paths[0].stem if len(paths) == 1 else "" for paths in files]
    column_names = [next(iter(model.provenance.output_columns), "") for model in models]
    folder_names = [_common_folder(paths).name for paths in files]
    places = [paths[0] if len(paths) == 1 else _common_folder(paths) for paths in files if paths]
    paths = _without_common_folder(places)
    letters = list(ascii_lowercase[: len(models)])
    numbers = [f"model {place + 1}" for place in range(len(models))]
    candidates = (*dict_keys, file_names, column_names, folder_names, paths, letters, numbers)
    names = next(names for names in candidates if all(names) and len(set(names)) == len(models))
    return dict(zip(names, models, strict=True))


def _common_folder(paths: Sequence[Path]) -> Path:
    """The deepest folder that contains all the paths."""
    return Path(*commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071


def _without_common_folder(paths: Sequence[Path]) -> list[str]:
    """Each path as text, relative to the deepest folder that contains them all."""
    common_depth = len(_common_folder(paths).parts)
    return [str(Path(*path.parts[common_depth:])) for path in paths]


def _check_model_limit(model_count: int) -> None:
    """Refuse to compare more than `MOST_MODELS` models."""
    if model_count > MOST_MODELS:
        raise InputError(
            f"There are {model_count:,} models, and the limit is {MOST_MODELS}. Compare the "
            "likeliest. For one model's score for each class, give it to evaluate as "
            f"{option('y_score')}."
        )


def _refuse_counted_tables(*sources: object) -> None:
    """Refuse a `ConfusionMatrix`, a `Sweep` or a file of either, since counts cannot be paired."""
    for source in sources:
        is_saved = isinstance(source, str | Path) and saved_total([Path(source)]) is not None
        if is_saved or isinstance(source, ConfusionMatrix | Sweep):
            raise InputError(
                "A counted table cannot be paired: it does not say which case is which. "
                "Give each model's predictions, a row for each case."
            )
