"""The option `show=`: the columns that are printed beside a case that is listed."""

import re
from dataclasses import replace
from decimal import Decimal

from fourfold._columns.labels import Labels, plain_value
from fourfold._columns.roles import Role
from fourfold._input.parsing.column_argument import ColumnArgument
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._options import Options

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)


def read_shown(source: RowsToParse, options: Options) -> dict[str, Labels]:
    """The columns of `show=`, by name."""
    array_names = ColumnArgument.read(options, Role.SHOW).names
    column_names = source.column_names(Role.SHOW)
    names = [name or column_names[index] for index, name in enumerate(array_names)]
    columns = source.rows.show
    if source.provenance.is_text:
        columns = tuple(map(_numbers_if_all_are, columns))
    return dict(zip(names, columns, strict=True))


def _numbers_if_all_are(column: Labels) -> Labels:
    """A file's column as numbers if it has nothing else. Digits after a leading 0 are a code."""
    texts = column.values or ()
    if not all(isinstance(text, str) and _PLAIN_NUMBER.fullmatch(text) for text in texts):
        return column
    return replace(column, values=[plain_value(Decimal(text)) for text in texts] or None)
