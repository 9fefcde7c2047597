"""Read a cost matrix, and match its rows and columns to the classes by name."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from fourfold._columns.arrays import is_frame, library_of
from fourfold._columns.cell_text import number_in, tidy_text, typed_value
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
_WORDS_FOR_COLUMNS = {*PREDICTION, "action", "actions", "decision"}
"""A matrix whose rows are headed by one of these words is transposed."""


def read_cost_matrix(predictions: Predictions, options: Options) -> CostMatrix | None:
    """The cost matrix that the options give, if any, in the order of the predictions' classes."""
    if options.cost_matrix is None:
        return None
    return _WrittenCosts.read(options.cost_matrix).matched_to_classes(predictions, options)


@record()
class _WrittenCosts:
    """A cost matrix as the user wrote it: true classes in rows, and actions in columns."""

    title: str
    """What messages call the matrix."""
    row_names: Sequence[object]
    column_names: Sequence[object]
    rows: Sequence[Sequence[object]]

    @classmethod
    def read(cls, argument: object) -> Self:
        """Read `cost_matrix=`: a dict of dicts, a dataframe, a file or a decision's matrix."""
        title = option("cost_matrix")
        if isinstance(argument, CostMatrix):
            title = "The decision's cost matrix"
            return cls(title, argument.classes, argument.actions, argument.rows)
        if isinstance(argument, str | os.PathLike):
            return cls._from_file(as_path(argument))
        if isinstance(argument, Mapping) and _are_dicts(argument.values()):
            return cls._from_dicts(title, argument)
        if is_frame(argument):
            return cls._from_frame(title, argument)
        raise InputError(
            f"{title} needs the names of the classes, and {type(argument).__name__} has none. Give "
            "a file, a dataframe, or a dict such as {'ill': {'ill': 0, 'well': 9}, 'well': {...}}."
        )

    @classmethod
    def _from_dicts(cls, title: str, costs: Mapping[object, Mapping[object, object]]) -> Self:
        """Read a dict by true class of dicts by action. A cost that is left out becomes None."""
        actions = list(dict.fromkeys(action for row in costs.values() for action in row))
        rows = [[row.get(action) for action in actions] for row in costs.values()]
        return cls(title, list(costs), actions, rows)

    @classmethod
    def _from_frame(cls, title: str, frame: Any) -> Self:
        """Read a dataframe whose rows are named by a pandas index, or else by its first column."""
        if library_of(frame) != "pandas":
            import narwhals.stable.v2 as nw

            table = nw.from_native(frame).lazy().collect()
            return cls._from_table(title, table.columns, table.rows())
        header = list(frame.columns)
        index = list(frame.index)
        rows = frame.to_numpy(object).tolist()
        index_counts_rows = index == list(range(len(index)))
        # Such an index still names the rows if the columns, too, are the classes 0, 1, 2...
        if header and index_counts_rows and str(header[0]) not in map(str, index):
            return cls._from_table(title, header, rows)
        named_rows = [[name, *row] for name, row in zip(index, rows, strict=True)]
        return cls._from_table(title, [frame.index.name, *header], named_rows)

    @classmethod
    def _from_table(
        cls, title: str, header: Sequence[object], rows: Sequence[Sequence[object]]
    ) -> Self:
        """Read a header and rows of cells, in which the first column names the rows."""
        if header and _WORDS_FOR_COLUMNS.intersection(words(header[0])[:1]):
            raise InputError(
                f"{title} calls its rows {quoted(header[0])}, so it seems transposed. {_LAYOUT}"
            )
        return cls(title, [row[0] for row in rows], header[1:], [row[1:] for row in rows])

    @classmethod
    def _from_file(cls, path: Path) -> Self:
        """Read a JSON file of nested objects, or a file of any other format as a table."""
        from fourfold._input.formats import read_table

        try:
            if path.suffix.lower() == ".json":
                return cls._from_json(path)
            with ExitStack() as cleanup:
                table = read_table(readable(path, cleanup), Options(header=True), ())
                positions = range(len(table.names))
                columns = list(map(str, positions))
                rows = [row for batch in table.batches(positions) for row in batch[columns].rows()]
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        return cls._from_table(str(path), table.names, rows)

    @classmethod
    def _from_json(cls, path: Path) -> Self:
        """Read a JSON file that has an object of costs by action for each true class."""
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            document = None
        if not (isinstance(document, dict) and _are_dicts(document.values())):
            raise InputError(
                f"{path} is no cost matrix. Write one object for each true class, as in "
                '{"ill": {"ill": 0, "well": 9}, "well": {"ill": 1, "well": 0}}.'
            )
        return cls._from_dicts(str(path), document)

    def matched_to_classes(self, predictions: Predictions, options: Options) -> CostMatrix:
        """The costs in the order of the predictions' classes, with any other actions after them."""
        classes = predictions.cases.classes
        if isinstance(predictions, BinaryScore):
            classes = classes.with_negative()
        labels = classes.labels
        ignore_case = options.ignore_case
        row_of = self._positions(self.row_names, labels, "row", ignore_case=ignore_case)
        column_of = self._positions(self.column_names, labels, "column", ignore_case=ignore_case)

        has_probabilities = not predictions.why_not_probabilities
        true_classes = list(labels)
        if not has_probabilities:  # What is only ever predicted is an action, and needs no row.
            true_classes = [labels[row] for row in np.unique(predictions.cases.true).tolist()]
        self._check_has_all(true_classes, row_of, "row")
        self._check_has_all(labels, column_of, "column")
        unknown_classes = [name for name in row_of if name not in labels]
        if has_probabilities and unknown_classes:
            raise InputError(
                f"{self.title} has a row for {listing(unknown_classes)}, but the scores are for "
                f"{listing(labels)}. {_LAYOUT}"
            )

        other_actions = sorted((name for name in column_of if name not in labels), key=str)
        actions = (*labels, *other_actions)
        costs = []
        for label in labels:
            if label in row_of:
                costs.append(tuple(self._cost(row_of[label], column_of[name]) for name in actions))
            else:
                costs.append((0.0,) * len(actions))
        return CostMatrix(labels, actions, tuple(costs))

    def _positions(
        self, names: Sequence[object], labels: Sequence[Label], side: str, *, ignore_case: bool
    ) -> dict[Label, int]:
        """The position of each of the `names` of rows or of columns, as `side` says.

        A name that spells one of the classes in `labels` is replaced by that class.
        """

        def comparable(name: object) -> object:
            """A name in the form in which it is compared with the classes."""
            if not isinstance(labels[0], str):
                return typed_value(plain_value(name))
            return tidy_text(name).casefold() if ignore_case else tidy_text(name)

        class_by_spelling = {comparable(label): label for label in labels}
        positions: dict[Label, int] = {}
        for position, name in enumerate(names):
            if not tidy_text(name):
                raise InputError(f"{self.title} has a {side} without a name. {_LAYOUT}")
            label = class_by_spelling.get(comparable(name))
            if label is None:
                label = read_label(
                    tidy_text(name) if isinstance(name, str) else name, "cost_matrix"
                )
            if label in positions:
                raise InputError(f"{self.title} has two {side}s for {quoted(label)}. Keep one.")
            positions[label] = position
        return positions

    def _check_has_all(
        self, needed: Sequence[Label], positions: Mapping[Label, int], side: str
    ) -> None:
        """Refuse a matrix that lacks a row or a column, as `side` says, for a `needed` class."""
        lacking = [label for label in needed if label not in positions]
        if lacking:
            raise InputError(
                f"{self.title} has no {side} for {listing(lacking)}, only for "
                f"{listing(positions)}. {_LAYOUT}"
            )

    def _cost(self, row: int, column: int) -> float:
        """The cost in one cell of the matrix. Anything but a finite number is refused."""
        cell = self.rows[row][column]
        cost = _finite_number_in(cell)
        if cost is None:
            raise InputError(
                f"{self.title} has {quoted(cell) if tidy_text(cell) else 'nothing'} for the true "
                f"class {quoted(self.row_names[row])} and the action "
                f"{quoted(self.column_names[column])}. Write a finite number. To rule an action "
                "out, give it a very high cost."
            )
        return cost


def _are_dicts(rows: Iterable[object]) -> bool:
    """Whether every row of a matrix is a dict, or another mapping."""
    return all(isinstance(row, Mapping) for row in rows)


def _finite_number_in(cell: object) -> float | None:
    """The finite number in a cell, if it holds one that can be read only one way."""
    value = plain_value(cell)
    number = number_in(tidy_text(value)) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, Real | Decimal):
        return None
    return float(number) if abs(float(number)) < LARGEST_COST else None
