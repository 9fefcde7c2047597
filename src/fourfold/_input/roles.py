"""Which columns of a source are read: those that were named, remembered or detected."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fourfold._input.detection.detect import detect
from fourfold._input.detection.names import find_column
from fourfold._input.detection.searchable_columns import roles_to_search
from fourfold._input.join.truth import Join, conditions_on
from fourfold._input.parsing.by import with_cuts
from fourfold._input.parsing.prepare import prepare
from fourfold._input.sources.memory import Memory
from fourfold._input.sources.source import (
    ARGUMENTS,
    Loaded,
    Roles,
    SideBySide,
    Source,
    SourceRows,
    names_among,
    one_by_one,
)
from fourfold._options import Options
from fourfold._rules.rule import Rule
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold.errors import InputError


@record()
class ChosenColumns:
    """The columns of a source that will be read."""

    source: Source
    join: Join | None
    roles: Roles
    notes: list[Finding]
    cuts: Sequence[str | None]
    not_searched: dict[str, str]
    are_named: bool

    @property
    def columns(self) -> Roles:
        """The columns of each role, with any that stand side by side taken apart."""
        return {role: one_by_one(held) for role, held in self.roles.items()}

    def load(self, options: Options) -> Loaded:
        """Read the values of the chosen columns, from the source or the join."""
        return (
            self.join.load(self.columns) if self.join else self.source.load(self.columns, options)
        )

    def prepared(self, loaded: Loaded, options: Options) -> SourceRows:
        """Check the loaded values of the chosen columns, and turn them into rows."""
        read = prepare(loaded, self.roles, options, has_header=self.source.has_header)
        names = {role: names_among(held) for role, held in self.roles.items()}
        sample_rows = loaded.sample_rows
        if sample_rows is not None and read.rows.kept is not None:
            sample_rows = int(read.rows.kept.searchsorted(sample_rows))
        return replace(
            read,
            names=names if self.are_named else {},
            notes=[*read.notes, *self.notes],
            cuts=self.cuts,
            not_searched=self.not_searched,
            sample_rows=sample_rows,
        )


def choose_columns(
    source: Source, join: Join | None, given: Roles, options: Options, *, is_table: bool
) -> ChosenColumns:
    """Check the columns that were named, and detect the others."""

    def source_of(role: str, column: object) -> Source:
        return join.source_of(role, column) if join else source

    def checked(roles: Roles) -> Roles:
        return {
            r: [_exact_column(r, c, source_of(r, c)) for c in columns]
            for r, columns in roles.items()
        }

    if join:
        join = join.with_conditions()
    elif options.where:
        source.keep_only(conditions_on(source, options.where))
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
    return ChosenColumns(source, join, roles, notes, cuts, not_searched, are_named)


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


def _exact_column(role: str, column: object, source: Source) -> object:
    """A column by its exact name. Only beside columns that are in memory may it be an array."""
    argument = ARGUMENTS.get(role, role)
    if isinstance(column, SideBySide):
        return SideBySide(tuple(str(_exact_column(role, name, source)) for name in column.names))
    if isinstance(column, str) and source.names:
        return find_column(column, source.names, argument, source.title)
    if not isinstance(source, Memory):
        raise InputError(f"{argument}= must name a column of the data.")
    return column
