"""Read a `ConfusionMatrix` or a `Sweep`, in memory or saved in files, as predictions."""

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
    """Whether `data` is a table that is already counted, or files that hold such tables."""
    return isinstance(data, ConfusionMatrix | Sweep) or any(map(_is_saved_table, paths_in(data)))


def saved_total(paths: Sequence[Path]) -> ConfusionMatrix | Sweep | None:
    """The sum of the tables saved at `paths`, or None if none of the files is a saved table."""
    saved = [path for path in paths if _is_saved_table(path)]
    if not saved:
        return None
    others = [path for path in paths if path not in saved]
    if others:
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
    counted: ConfusionMatrix | Sweep, options: Options, provenance: Provenance
) -> Predictions:
    """A counted table as predictions. Of its classes, only a matrix's positive one can be set."""
    options.check_accepted_by(Input.TABLE)
    options.refuse_cost_columns()
    table = either_storage(counted)
    classes = table.classes
    positive = read_positive(options.pos_label)
    if isinstance(positive, str) and not isinstance(classes.labels[0], str):
        positive = typed_value(positive)  # the command line gives even a number as text
    if isinstance(table, ScoreTable) and positive not in (None, classes.positive):
        raise InputError(
            f"These scores were counted for {quoted(classes.positive)}. Leave out "
            f"{option('pos_label')}, or count the rows again."
        )
    if isinstance(table, ConfusionTable) and positive is not None:
        with_positive = Classes.from_labels(
            classes.labels, declared=classes.declared, positive=positive
        )
        table = ConfusionTable.merged([table], with_positive)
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


def _is_saved_table(path: Path) -> bool:
    """Whether a path is a readable file that starts with the signature of a saved table."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE
