"""Tables that are already counted, in memory or saved, as input."""

import operator
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from fourfold._columns.cell_text import typed_value
from fourfold._columns.classes import Classes, read_positive
from fourfold._data.predictions import BinaryScore, PredictedClasses, Predictions
from fourfold._data.provenance import Provenance
from fourfold._input.sources.paths import paths_in
from fourfold._options import Input, Options
from fourfold._support.wording import option, quoted
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.loading import load_table
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.saving import SIGNATURE
from fourfold._tables.scores import ScoreTable
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import either_storage
from fourfold.errors import InputError


def is_counted(data: object) -> bool:
    """Whether some data is a table that is already counted, or files that hold such tables."""
    return isinstance(data, ConfusionMatrix | Sweep) or any(map(_starts_as_table, paths_in(data)))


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


def read_counted_table(
    given: ConfusionMatrix | Sweep, options: Options, provenance: Provenance
) -> Predictions:
    """A table is taken as it was counted, except that a matrix may be told its positive class."""
    options.check_accepted_by(Input.TABLE)
    options.refuse_cost_columns()
    table = either_storage(given)
    classes, positive = table.classes, read_positive(options.pos_label)
    if isinstance(positive, str) and not isinstance(classes.labels[0], str):
        positive = typed_value(positive)  # the command line gives even a number as text
    if isinstance(table, ScoreTable) and positive not in (None, classes.positive):
        raise InputError(
            f"These scores were counted for {quoted(classes.positive)}. Leave out "
            f"{option('pos_label')}, or count the rows again."
        )
    if isinstance(table, ConfusionTable) and positive is not None:
        named = Classes.of(classes.labels, declared=classes.declared, positive=positive)
        table = ConfusionTable.merged([table], named)
    return predictions_of_table(table, options, provenance)


def predictions_of_table(
    table: ConfusionTable | ScoreTable, options: Options, provenance: Provenance | None = None
) -> Predictions:
    """A table's stored cells or scores as predictions. Options they cannot use are refused."""
    predictions: Predictions
    if isinstance(table, ConfusionTable):
        predictions = PredictedClasses.from_table(table, provenance, options.prevalence)
    else:
        predictions = BinaryScore.from_table(table, provenance, options.prevalence)
    options.check_accepted_by(predictions.task)
    return predictions


def _starts_as_table(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE
