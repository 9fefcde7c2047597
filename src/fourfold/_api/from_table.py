"""What a table that is already counted gives a report."""

from dataclasses import replace

from fourfold._columns.classes import Classes, read_positive
from fourfold._columns.labels import Label
from fourfold._sources.source import ARGUMENTS, FileOptions, Request, Roles
from fourfold._sources.spelling import sampled_value
from fourfold._tables.cells import Cells
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import option, quoted
from fourfold.errors import InputError


def read_table(
    table: ConfusionMatrix | Sweep, roles: Roles, request: Request, options: FileOptions
) -> tuple[ConfusionMatrix | None, Sweep | None]:
    """The table as a matrix or as a sweep. Of the options about rows, only `pos_label` applies."""
    given = vars(replace(request, pos_label=None))
    asked = [name for name, value in given.items() if value is not None and value is not False]
    for name in (*(ARGUMENTS.get(role, role) for role in roles), *asked, *options.used()):
        raise InputError(
            f"{option(name)} needs rows, and a table is already counted. "
            "Give the predictions themselves instead."
        )
    classes, positive = table._classes, read_positive(request.pos_label)
    if isinstance(positive, str) and not isinstance(classes.labels[0], str):
        positive = sampled_value(positive)  # the command line gives even a number as text
    if isinstance(table, ConfusionMatrix):
        return (table if positive is None else _with_positive(table, positive)), None
    if positive not in (None, classes.positive):
        raise InputError(
            f"These scores were counted for {quoted(classes.positive)}. Leave out "
            f"{option('pos_label')}, or count the rows again."
        )
    return None, table


def _with_positive(matrix: ConfusionMatrix, positive: Label) -> ConfusionMatrix:
    classes = Classes.of(matrix.labels, declared=matrix._classes.declared, positive=positive)
    return ConfusionMatrix._of(classes, Cells.merged([matrix._cells], classes.labels), matrix._gaps)
