"""From whatever a user gives as data to a Dataset."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from functools import reduce
from pathlib import Path

import numpy as np

from fourfold._columns.arrays import library_of
from fourfold._columns.classes import Classes, read_positive
from fourfold._columns.forking import check_polars_can_run
from fourfold._columns.rows import DESCRIBING, Columns
from fourfold._findings import Finding
from fourfold._input.column_names import columns_called, find_column
from fourfold._input.dataset import Dataset, Provenance
from fourfold._input.detect import detect
from fourfold._input.joining import Join, check_is_ordered
from fourfold._input.memory import Memory
from fourfold._input.paths import paths_in, readable
from fourfold._input.prepare import prepare
from fourfold._input.sample import Sample
from fourfold._input.searchable import roles_to_search
from fourfold._input.searched import Searched
from fourfold._input.slice_by import SliceBy, with_cuts, without_cut
from fourfold._input.source import (
    ARGUMENTS,
    Loaded,
    Roles,
    SideBySide,
    Source,
    SourceRows,
    is_names,
    names_among,
    one_by_one,
    places_of,
)
from fourfold._input.spelling import sampled_value
from fourfold._input.tasks import as_dataset
from fourfold._input.where import EVERY_ROW, Where
from fourfold._options import Input, Options, PerRow, Task
from fourfold._rules.rule import Rule
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.loading import load_table
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.saving import SIGNATURE
from fourfold._tables.scores import ScoreTable
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import either_storage
from fourfold._wording import option, quoted
from fourfold._writing import real_path
from fourfold.errors import InputError


def load_dataset(options: Options) -> Dataset:
    """One model's cases: from arrays, a dataframe, files, or a table that is already counted."""
    data, paths = options.data, paths_in(options.data)
    table = data if isinstance(data, ConfusionMatrix | Sweep) else saved_total(paths)
    if table is not None:
        return _of_table(table, options, Provenance(files=tuple(paths)))
    slice_by, show = SliceBy.read(options), SliceBy.read(options, "show")
    roles = roles_of(options) | slice_by.roles | show.roles
    for role in roles.keys() & {"truth", "preds", "scores"}:
        roles[role] = [as_one_column(role, roles[role][0], options)]
    source = read_source(data, roles, options)
    dataset = as_dataset(source, options, slice_by.slicings(source, options))
    shown, classes = show.shown(source), dataset.classes.position
    if shown and dataset.provenance.invalid_answers:
        shown["invalid answer"] = source.rows.preds[0].mapped(lambda p: None if p in classes else p)
    return replace(
        dataset,
        shown=shown,
        searched=Searched.of(source, options) if options.find_slices else None,
    )


def as_one_column(role: str, given: object, options: Options) -> object:
    """What was given for a role, with the names of a column for each class or label as one."""
    if options.data is not None and is_names(given) and (options.multilabel or role == "scores"):
        return given[0] if len(given) == 1 else SideBySide(tuple(given))
    return given


def is_counted(data: object) -> bool:
    """Whether some data is a table that is already counted, or files that hold such tables."""
    return isinstance(data, ConfusionMatrix | Sweep) or any(map(_starts_as_table, paths_in(data)))


def is_data(value: object) -> bool:
    """Whether a first argument is a whole table, a dataframe or a path, rather than the truth."""
    is_frame = hasattr(type(value), "columns")
    return is_frame or isinstance(value, str | os.PathLike | ConfusionMatrix | Sweep)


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
    are_names = options.data is not None and is_names(given)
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
                join = Join(source, truths, options)
            if pairs_by_position:
                check_is_ordered(source)
            found = _find(source, join, given, options, is_table=data is not None)
            loaded = (
                join.load(found.columns, found.where)
                if join
                else source.load(found.columns, options)
            )
            read = found.prepared(loaded, options)
            unused_ids = likely_ids(source, options) if pairs_by_position else {}
        except OSError as error:
            if not (paths or truth_paths):
                raise
            name = error.filename or (paths or truth_paths)[0]
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    return replace(read, files=(*paths, *truth_paths), unused_ids=unused_ids)


def read_joined(
    frames: Sequence[object], given: Sequence[Roles], options: Options
) -> SourceRows | None:
    """The predicted classes of several frames side by side, if their cluster can pair them."""
    if not all(type(frame).__module__.startswith(("dask", "pyspark")) for frame in frames):
        return None
    from fourfold._input.frames import open_frame

    each = []
    for frame, roles in zip(frames, given, strict=True):
        _check_can_read(frame, roles, options, Input.COLUMNS)
        source = open_frame(frame, _names_given(roles, options))
        each.append(_find(source, None, roles, options, is_table=True))
    first, own = each[0], {*DESCRIBING, "cost_fp", "cost_fn"}
    if first.roles.keys() & {"scores", "confidence"} or any(
        found.roles.keys() - own != first.roles.keys() - own or len(found.columns["preds"]) > 1
        for found in each
    ):
        return None
    sides = [
        (
            found.source,
            {
                (r, model if r == "preds" else at): name
                for (r, at), name in places_of(found.columns).items()
            },
        )
        for model, found in enumerate(each)
    ]
    roles = first.roles | {"preds": [found.roles["preds"][0] for found in each]}
    whole = replace(first, roles=roles, notes=[note for found in each for note in found.notes])
    options = replace(options, models_are_side_by_side=True)
    loaded = first.source.load_joined(sides, whole.columns, options)
    return None if loaded is None else whole.prepared(loaded, options)


def likely_ids(source: Source, options: Options) -> dict[str, list[str]]:
    """The first values of each column that is called an id, and in which none of them repeats."""
    sample = Sample(source, (), options)
    named = [name for name in source.names if sample.is_called_id(name) and sample.is_unique(name)]
    return {name: list(map(str, sample.column(name))) for name in named}


def saved_total(paths: Sequence[Path]) -> ConfusionMatrix | Sweep | None:
    """The sum of the saved tables, if that is what the files are."""
    saved = [path for path in paths if _starts_as_table(path)]
    if not saved:
        return None
    if others := [path for path in paths if path not in saved]:
        raise InputError(
            f"{saved[0]} is a saved table and {others[0]} is not. Save that as a table too."
        )
    tables = [load_table(path) for path in saved]
    for path, table in zip(saved, tables, strict=True):
        if type(table) is not type(tables[0]):
            raise InputError(
                f"Of {saved[0]} and {path}, one has scores and one has not, so they do not add. "
                "Report on them apart."
            )
    return reduce(operator.add, tables)


def _of_table(given: ConfusionMatrix | Sweep, options: Options, provenance: Provenance) -> Dataset:
    """A table is taken as it was counted, except that a matrix may be told its positive class."""
    options.check_accepted_by(Input.TABLE)
    options.refuse_cost_columns()
    table = either_storage(given)
    classes, positive = table.classes, read_positive(options.pos_label)
    if isinstance(positive, str) and not isinstance(classes.labels[0], str):
        positive = sampled_value(positive)  # the command line gives even a number as text
    if isinstance(table, ScoreTable) and positive not in (None, classes.positive):
        raise InputError(
            f"These scores were counted for {quoted(classes.positive)}. Leave out "
            f"{option('pos_label')}, or count the rows again."
        )
    if isinstance(table, ConfusionTable) and positive is not None:
        named = Classes.of(classes.labels, declared=classes.declared, positive=positive)
        table = ConfusionTable.merged([table], named)
    dataset = Dataset.of_table(table, provenance)
    options.check_accepted_by(dataset.task)
    return dataset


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
    if options.find_slices and data is None and options.truth_from is None:
        raise InputError(
            "find_slices= searches columns. Give a dataframe, a dict of columns or a file as data=."
        )
    if options.where and data is None and options.truth_from is None:
        raise InputError("where= names columns. Give a dataframe or a file as data=.")


def _names_given(given: Roles, options: Options) -> list[str]:
    wanted = [*(n for role in given for n in names_among(given[role])), *(options.where or ())]
    return list(dict.fromkeys([*wanted, *map(without_cut, names_among(given.get("by")))]))


@dataclass(frozen=True)
class _Found:
    """The columns of a source that will be read."""

    source: Source
    roles: Roles
    where: Where
    notes: list[Finding]
    cuts: Sequence[str | None]
    not_searched: dict[str, str]
    are_named: bool

    @property
    def columns(self) -> Roles:
        return {role: one_by_one(held) for role, held in self.roles.items()}

    def prepared(self, loaded: Loaded, options: Options) -> SourceRows:
        read = prepare(loaded, self.roles, options, has_header=self.source.has_header)
        names = {role: names_among(held) for role, held in self.roles.items()}
        return replace(
            read,
            names=names if self.are_named else {},
            notes=[*read.notes, *self.notes],
            cuts=self.cuts,
            not_searched=self.not_searched,
        )


def _find(
    source: Source, join: Join | None, given: Roles, options: Options, *, is_table: bool
) -> _Found:
    """Check the columns that were named, and detect the others."""

    def source_of(role: str, column: object) -> Source:
        return join.source_of(role, column) if join else source

    def checked(roles: Roles) -> Roles:
        return {r: [_found(r, c, source_of(r, c)) for c in columns] for r, columns in roles.items()}

    where = _keep_only(source, join, options)
    if options.rule and is_table:
        given = _as_remembered(options.rule, source_of, options) | given
    given, cuts = with_cuts(given, lambda name: source_of("by", name).names)
    roles, notes, not_searched = given, list[Finding](), dict[str, str]()
    if is_table or join:
        roles, notes = detect(source, join.truths if join else None, checked(given), options)
        roles = checked(roles)
    if options.find_slices:
        searched, not_searched = roles_to_search(
            [join.truths, source] if join else [source], roles, options
        )
        roles |= searched
    are_named = (is_table or join is not None) and not source.is_counted
    return _Found(source, roles, where, notes, cuts, not_searched, are_named)


def _as_remembered(
    rule: Rule, source_of: Callable[[str, object], Source], options: Options
) -> Roles:
    """The columns that a saved decision was made from, for each role whose columns are all here."""
    return {
        role: [names[0] if len(names) == 1 else SideBySide(tuple(names))]
        for role, names in rule.columns.items()
        if names and all(name in source_of(role, name).names for name in names)
        if not (role.startswith("cost_") and options.is_given(role))
    }


def _keep_only(source: Source, join: Join | None, options: Options) -> Where:
    """Apply `where=` to each source that has its columns. Those of only the truth are returned."""
    wanted = options.where or {}
    has = [
        name
        for name in wanted
        if not join or join.source_of("by", name) is source or columns_called(name, source.names)
    ]

    def conditions(target: Source, names: Iterable[str]) -> Where:
        return Where(
            {find_column(n, target.names, "where", target.title): wanted[n] for n in names}
        )

    if has:
        source.keep_only(conditions(source, has))
    if not join:
        return EVERY_ROW
    if both := [name for name in has if columns_called(name, join.truths.names)]:
        join.truths.keep_only(conditions(join.truths, both))
    return conditions(join.truths, (name for name in wanted if name not in has))


def _found(role: str, column: object, source: Source) -> object:
    """A column by its exact name. Only beside columns that are in memory may it be an array."""
    argument = ARGUMENTS.get(role, role)
    if isinstance(column, SideBySide):
        return SideBySide(tuple(str(_found(role, name, source)) for name in column.names))
    if isinstance(column, str) and source.names:
        return find_column(column, source.names, argument, source.title)
    if not isinstance(source, Memory):
        raise InputError(f"{argument}= must name a column of the data.")
    return column


def _starts_as_table(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def _open(
    data: object, paths: list[Path], wanted: list[str], options: Options, cleanup: ExitStack
) -> Source:
    if paths:
        from fourfold._input.files import Files
        from fourfold._input.formats.columnar import with_any_column_type

        check_polars_can_run()
        cleanup.enter_context(with_any_column_type())
        return Files([readable(path, cleanup) for path in paths], options, wanted)
    if data is None:
        return Memory(())
    if isinstance(data, Mapping) or (library_of(data) == "pandas" and hasattr(data, "columns")):
        return Memory(data.items(), wanted)  # type: ignore[attr-defined]
    from fourfold._input.frames import open_frame

    return open_frame(data, wanted)
