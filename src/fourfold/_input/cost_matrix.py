"""Read a cost matrix, and match its rows and columns to the classes by name."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from fourfold._columns.arrays import is_frame, library_of
from fourfold._columns.cell_text import number_in, tidy, typed_value
from fourfold._columns.labels import Label, plain_value, read_label
from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._input.detection.keywords import PREDICTION
from fourfold._input.detection.names import words
from fourfold._input.sources.paths import readable
from fourfold._options import Options
from fourfold._rules.costs import LARGEST_COST, CostMatrix
from fourfold._support.records import record
from fourfold._support.wording import listing, option, quoted
from fourfold._support.writing import as_path
from fourfold.errors import InputError

_LAYOUT = "It needs a row for each true class, and a column for each class and any other action."
_NOT_THE_TRUTH = {*PREDICTION, "action", "actions", "decision"}


def read_cost_matrix(predictions: Predictions, options: Options) -> CostMatrix | None:
    """The cost matrix that the options give, if any, in the order of the predictions' classes."""
    if options.cost_matrix is None:
        return None
    return _NamedCosts.read(options.cost_matrix).matched(predictions, options)


@record()
class _NamedCosts:
    """A cost matrix as it was written."""

    title: str
    row_names: Sequence[object]
    column_names: Sequence[object]
    rows: Sequence[Sequence[object]]

    @classmethod
    def read(cls, given: object) -> Self:
        """From a dict of dicts, a dataframe or a file."""
        title = option("cost_matrix")
        if isinstance(given, CostMatrix):
            return cls("The decision's cost matrix", given.classes, given.actions, given.rows)
        if isinstance(given, str | os.PathLike):
            return cls._of_file(as_path(given))
        if isinstance(given, Mapping) and all(isinstance(row, Mapping) for row in given.values()):
            return cls._of_dicts(title, given)
        if is_frame(given):
            return cls._of_frame(title, given)
        raise InputError(
            f"{title} needs the names of the classes, and {type(given).__name__} has none. Give a "
            "file, a dataframe, or a dict such as {'ill': {'ill': 0, 'well': 9}, 'well': {...}}."
        )

    def matched(self, predictions: Predictions, options: Options) -> CostMatrix:
        """The costs in the order of the predictions' classes, with any other actions after them."""
        classes = predictions.cases.classes
        if isinstance(predictions, BinaryScore):
            classes = classes.with_negative()
        labels, has_scores = classes.labels, not predictions.why_not_probabilities
        rows, columns = (
            self._places(names, labels, side, ignore_case=options.ignore_case)
            for names, side in ((self.row_names, "row"), (self.column_names, "column"))
        )
        # What is only ever predicted is an action, and needs no row.
        true = (
            labels
            if has_scores
            else [labels[row] for row in np.unique(predictions.cases.true).tolist()]
        )
        for places, needed, side in ((rows, true, "row"), (columns, labels, "column")):
            if lacking := [label for label in needed if label not in places]:
                raise InputError(
                    f"{self.title} has no {side} for {listing(lacking)}, only for "
                    f"{listing(places)}. {_LAYOUT}"
                )
        strange = [name for name in rows if name not in labels]
        if has_scores and strange:
            raise InputError(
                f"{self.title} has a row for {listing(strange)}, but the scores are for "
                f"{listing(labels)}. {_LAYOUT}"
            )
        actions = (*labels, *sorted((name for name in columns if name not in labels), key=str))
        costs = (
            tuple(self._cost(rows[label], columns[a]) if label in rows else 0.0 for a in actions)
            for label in labels
        )
        return CostMatrix(labels, actions, tuple(costs))

    @classmethod
    def _of_dicts(cls, title: str, given: Mapping[object, Mapping[object, object]]) -> Self:
        names = list(dict.fromkeys(name for row in given.values() for name in row))
        return cls(title, list(given), names, [list(map(row.get, names)) for row in given.values()])

    @classmethod
    def _of_frame(cls, title: str, frame: Any) -> Self:
        """The rows are named by a pandas index, or else by the first column."""
        if library_of(frame) == "pandas":
            names, index, rows = (
                list(frame.columns),
                list(frame.index),
                frame.to_numpy(object).tolist(),
            )
            if not names or index != list(range(len(index))) or str(names[0]) in map(str, index):
                named = [[name, *row] for name, row in zip(index, rows, strict=True)]
                return cls._of_table(title, [frame.index.name, *names], named)
        else:
            import narwhals.stable.v2 as nw

            table = nw.from_native(frame).lazy().collect()
            names, rows = table.columns, table.rows()
        return cls._of_table(title, names, rows)

    @classmethod
    def _of_table(
        cls, title: str, names: Sequence[object], rows: Sequence[Sequence[object]]
    ) -> Self:
        """The first column names the rows."""
        if names and _NOT_THE_TRUTH.intersection(words(names[0])[:1]):
            raise InputError(
                f"{title} calls its rows {quoted(names[0])}, so it seems transposed. {_LAYOUT}"
            )
        return cls(title, [row[0] for row in rows], names[1:], [row[1:] for row in rows])

    @classmethod
    def _of_file(cls, path: Path) -> Self:
        from fourfold._input.formats import read_table

        try:
            if path.suffix.lower() == ".json":
                return cls._of_json(path)
            with ExitStack() as cleanup:
                table = read_table(readable(path, cleanup), Options(header=True), ())
                places = range(len(table.names))
                columns = list(map(str, places))
                rows = [row for part in table.batches(places) for row in part[columns].rows()]
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        return cls._of_table(str(path), table.names, rows)

    @classmethod
    def _of_json(cls, path: Path) -> Self:
        try:
            given = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            given = None
        if not (isinstance(given, dict) and all(isinstance(row, dict) for row in given.values())):
            raise InputError(
                f"{path} is no cost matrix. Write one object for each true class, as in "
                '{"ill": {"ill": 0, "well": 9}, "well": {"ill": 1, "well": 0}}.'
            )
        return cls._of_dicts(str(path), given)

    def _places(
        self, names: Sequence[object], labels: Sequence[Label], side: str, *, ignore_case: bool
    ) -> dict[Label, int]:
        """The place of each name, which is spelled as a class is if it is one."""

        def key(name: object) -> object:
            if not isinstance(labels[0], str):
                return typed_value(plain_value(name))
            return tidy(name).casefold() if ignore_case else tidy(name)

        known, places = {key(label): label for label in labels}, dict[Label, int]()
        for place, name in enumerate(names):
            if not tidy(name):
                raise InputError(f"{self.title} has a {side} without a name. {_LAYOUT}")
            label = (
                known[key(name)] if key(name) in known else read_label(_own(name), "cost_matrix")
            )
            if places.setdefault(label, place) != place:
                raise InputError(f"{self.title} has two {side}s for {quoted(label)}. Keep one.")
        return places

    def _cost(self, row: int, column: int) -> float:
        cell = self.rows[row][column]
        cost = _cost_in(cell)
        if cost is None:
            raise InputError(
                f"{self.title} has {quoted(cell) if tidy(cell) else 'nothing'} for the true class "
                f"{quoted(self.row_names[row])} and the action "
                f"{quoted(self.column_names[column])}. Write a finite number. To rule an action "
                "out, give it a very high cost."
            )
        return cost


def _own(name: object) -> object:
    return tidy(name) if isinstance(name, str) else name


def _cost_in(cell: object) -> float | None:
    """The finite number in a cell, if it holds one that can be read only one way."""
    value = plain_value(cell)
    number = number_in(tidy(value)) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, Real | Decimal):
        return None
    return float(number) if abs(float(number)) < LARGEST_COST else None
