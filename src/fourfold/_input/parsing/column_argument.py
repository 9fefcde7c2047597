"""The forms in which `by=` and `show=` give their columns."""

from collections.abc import Mapping
from typing import Self

from fourfold._columns.roles import Role
from fourfold._input.sources.source import Roles, is_names
from fourfold._options import Options
from fourfold._support.records import record


@record()
class ColumnArgument:
    """The columns in an option that takes any number of them, as arrays or by name."""

    role: Role
    columns: list[object]
    names: list[str | None]
    """The name of each array, or None for a column of the data, which has a name of its own."""
    entries: list[list[int]]
    """The indexes of the columns in each entry of the option. A tuple of names is one entry."""

    @classmethod
    def read(cls, options: Options, role: Role) -> Self:
        """Read a role's option: an array, a dict of them, a name, a tuple of names, or a list."""
        argument = getattr(options, role.argument)
        if argument is None:
            return cls(role, [], [], [])
        if isinstance(argument, Mapping):
            one_each = [[index] for index in range(len(argument))]
            return cls(role, list(argument.values()), list(map(str, argument)), one_each)
        items = [argument] if isinstance(argument, str | tuple) else argument
        if options.has_named_columns and isinstance(items, list) and all(map(_is_named, items)):
            entries = [[item] if isinstance(item, str) else list(item) for item in items]
            names = list(dict.fromkeys(name for entry in entries for name in entry))
            indexes = dict.fromkeys(tuple(map(names.index, entry)) for entry in entries)
            return cls(role, names, [None] * len(names), list(map(list, indexes)))
        name = getattr(argument, "name", None)
        if not (isinstance(name, str) and name):
            name = role.argument
        return cls(role, [argument], [name], [[0]])

    @property
    def roles(self) -> Roles:
        """The option's columns under their role, to be read together with the other roles."""
        return {self.role: self.columns} if self.columns else {}


def _is_named(item: object) -> bool:
    """Whether an entry of an option is a column's name, or a tuple of names."""
    return isinstance(item, str) or (isinstance(item, tuple) and is_names(item))
