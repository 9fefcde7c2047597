"""Which columns of a source are read: those that were named, remembered or detected."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fourfold._columns.roles import COSTS, DESCRIBING, STRATA, Role
from fourfold._columns.rows import ROW_ROLES
from fourfold._input.detection.detect import detect
from fourfold._input.detection.names import find_column
from fourfold._input.detection.searchable_columns import roles_to_search
from fourfold._input.join.truth import Join, conditions_on
from fourfold._input.parsing.by import with_cuts
from fourfold._input.parsing.column_argument import ColumnArgument
from fourfold._input.parsing.prepare import prepare
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.sources.memory import Memory
from fourfold._input.sources.source import (
    Roles,
    SideBySide,
    Source,
    is_names,
    names_among,
    single_columns,
)
from fourfold._input.sources.source_table import SourceTable
from fourfold._options import Options, PerRow
from fourfold._rules.rule import REMEMBERED_ROLES, Rule
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError


def roles_in_options(options: Options) -> Roles:
    """The arrays and column names that the options give, by role."""
    roles: Roles = {}
    for role in ROW_ROLES:
        if role in (*DESCRIBING, *STRATA):
            continue
        argument = getattr(options, role.argument)
        if role in COSTS:
            argument = argument.column if isinstance(argument, PerRow) else None
        if argument is not None:
            roles[role] = [argument]
    if Role.FOLD in roles:
        hint = "the fold, or the repetition and then the fold"
        roles[Role.FOLD] = _one_or_two_columns("fold", hint, options)
    if options.strata is not None:
        columns = _one_or_two_columns("strata", "the strata, or those and their sizes", options)
        roles |= {role: [column] for role, column in zip(STRATA, columns, strict=False)}
    for role in (Role.BY, Role.SHOW):
        roles |= ColumnArgument.read(options, role).roles
    return roles


def _one_or_two_columns(name: str, hint: str, options: Options) -> list[object]:
    """The columns in the option `name`, which takes one or two. `hint` says what they are."""
    argument = getattr(options, name)
    are_names = options.has_named_columns and is_names(argument)
    are_arrays = isinstance(argument, tuple) and not any(map(np.isscalar, argument))
    columns = [argument]
    if isinstance(argument, Sequence) and (are_names or are_arrays):
        columns = list(argument)
    if not 1 <= len(columns) <= 2:
        raise InputError(f"{option(name)} takes {hint}.")
    return columns


def as_one_column(role: Role, argument: object, options: Options) -> object:
    """A role's argument, made a `SideBySide` if it names a column for each class or label."""
    may_be_several = options.multilabel or role is Role.SCORES
    if not (options.has_named_columns and may_be_several and is_names(argument)):
        return argument
    return _name_or_side_by_side(argument)


def _name_or_side_by_side(names: Sequence[str]) -> str | SideBySide:
    """The only name in a list of column names, or else all of them as a `SideBySide`."""
    return names[0] if len(names) == 1 else SideBySide(tuple(names))


@record(kw_only=True)
class ChosenColumns:
    """The columns of a source that will be read, with what was learned in choosing them."""

    source: Source
    join: Join | None
    """The join of the source with another that has the truth, if `truth_from=` is given."""
    roles: Roles
    notes: list[Finding]
    cuts: Sequence[str | None]
    """How each column of `by=` is cut, such as by week."""
    not_searched: dict[str, str]
    """The columns that a search leaves out, with the reason."""
    are_named: bool
    """Whether the columns have names that a report can quote."""
    files: tuple[Path, ...] = ()

    @property
    def columns(self) -> Roles:
        """The columns of each role, with any that stand side by side taken apart."""
        return {role: single_columns(columns) for role, columns in self.roles.items()}

    def read(self, options: Options) -> RowsToParse:
        """Load the chosen columns, from the source or through the join, and check their rows."""
        if self.join is None:
            return self.checked_rows(self.source.load(self.columns, options), options)
        return self.checked_rows(self.join.load(self.columns), options)

    def checked_rows(self, table: SourceTable, options: Options) -> RowsToParse:
        """Check a table that holds the chosen columns, and record their names and their files."""
        prepared = prepare(table, self.roles, options, has_header=self.source.has_header)
        names = {}
        if self.are_named:
            names = {role: names_among(columns) for role, columns in self.roles.items()}
        provenance = replace(
            prepared.provenance.with_notes(*self.notes), files=self.files, columns=names
        )
        return replace(
            prepared, provenance=provenance, cuts=self.cuts, not_searched=self.not_searched
        )


def choose_columns(
    source: Source, join: Join | None, roles: Roles, options: Options, *, is_table: bool
) -> ChosenColumns:
    """Apply `where=`, check the columns in `roles`, and detect those that were not given.

    `is_table` is whether the source has named columns, and is not just the bare arrays in `roles`.
    """

    def source_of(role: Role, column: object) -> Source:
        """The source that a column is read from, which in a join may be the truth's."""
        return source if join is None else join.source_of(role, column)

    def with_exact_names(roles: Roles) -> Roles:
        """The roles with each column's name spelled as its source spells it."""
        return {
            role: [_exact_column(role, column, source_of(role, column)) for column in columns]
            for role, columns in roles.items()
        }

    if join is not None:
        join = join.with_conditions()
    elif options.where:
        source.keep_only(conditions_on(source, options.where))
    if options.rule and is_table:
        roles = _remembered_columns(options.rule, source_of, options) | roles
    roles, cuts = with_cuts(roles, lambda name: source_of(Role.BY, name).names)

    has_names = is_table or join is not None
    notes: list[Finding] = []
    if has_names:
        truth_source = None if join is None else join.truths
        roles, notes = detect(source, truth_source, with_exact_names(roles), options)
        roles = with_exact_names(roles)
    not_searched: dict[str, str] = {}
    if options.find_slices:
        sources = [source] if join is None else [join.truths, source]
        searched, not_searched = roles_to_search(sources, roles, options)
        roles |= searched
    return ChosenColumns(
        source=source,
        join=join,
        roles=roles,
        notes=notes,
        cuts=cuts,
        not_searched=not_searched,
        are_named=has_names and not source.is_counted,
    )


def _remembered_columns(
    rule: Rule, source_of: Callable[[Role, object], Source], options: Options
) -> Roles:
    """The columns that a saved decision was made from, for each role whose columns are all here.

    `source_of` gives the source that a role's column would be read from.
    """
    roles: Roles = {}
    for role in REMEMBERED_ROLES:
        names = rule.columns.get(role)
        if not names or (role in COSTS and options.is_given(role.argument)):
            continue
        if all(name in source_of(role, name).names for name in names):
            roles[role] = [_name_or_side_by_side(names)]
    return roles


def _exact_column(role: Role, column: object, source: Source) -> object:
    """A column's name as its source spells it. An array is allowed only beside data in memory."""
    if isinstance(column, SideBySide):
        return SideBySide(tuple(str(_exact_column(role, name, source)) for name in column.names))
    if isinstance(column, str) and source.names:
        return find_column(column, source.names, role.argument, source.title)
    if not isinstance(source, Memory):
        raise InputError(f"{role.argument}= must name a column of the data.")
    return column
