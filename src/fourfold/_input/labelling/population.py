"""All the rows that a sample to label is drawn from, and the drawing of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.column import Subset, column_title
from fourfold._columns.roles import Role
from fourfold._data.label_plan import LabelPlan
from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._data.strata import are_bands
from fourfold._input.labelling.labelled_sample import read_outputs
from fourfold._input.labelling.sheet import as_sheet, check_names_are_free
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.roles import ChosenColumns
from fourfold._input.sources.candidates import Region
from fourfold._input.sources.files import Files
from fourfold._input.sources.frames import Lazy
from fourfold._input.sources.query import Aggregated
from fourfold._input.sources.source import names_among
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._options import Options
from fourfold._support.records import record
from fourfold.errors import InputError

_PLACE = "place"
_SPARE_ROWS = 60
"""A lazy frame sends twice a stratum's sample and this many more, so almost never too few."""


@record()
class Population:
    """A source's rows with the model's output for each. The source must still be open."""

    chosen: ChosenColumns
    id_column: str | None
    """It is not among the `chosen` columns, since only the drawn rows need it."""
    options: Options
    table: SourceTable
    """The columns that were loaded, as the source has them."""
    checked: RowsToParse
    predictions: Predictions

    @classmethod
    def read(cls, chosen: ChosenColumns, options: Options) -> Self:
        """Load a source's outputs, and any truth that it has, which may tell the classes."""
        if Role.COUNT in chosen.roles:
            raise InputError(
                f"{chosen.source.title} has counts of cases, and a case to label needs a row of "
                "its own. Give the predictions themselves."
            )
        check_names_are_free(chosen.source.names, _truth_column(chosen), chosen.source.title)
        roles = dict(chosen.roles)
        id_column = next(iter(names_among(roles.pop(Role.ID, None))), None)
        chosen = replace(chosen, roles=roles)
        options = replace(options, id=None)
        table = chosen.source.load(chosen.columns, options)
        checked = chosen.checked_rows(table, options)
        if unit := checked.provenance.unit:
            raise InputError(
                f"The cases come in {unit}s, and a case to label needs a row of its own. Give "
                "them as flat columns, with each one's place beside it."
            )
        return cls(chosen, id_column, options, table, checked, read_outputs(checked, options))

    @property
    def _columns_read(self) -> set[str]:
        """The names of the model's columns, and of any with a truth."""
        return {name for columns in self.chosen.columns.values() for name in names_among(columns)}

    def draw(self, plan: LabelPlan) -> nw.DataFrame[Any]:
        """The sheet of the rows that a plan picks, in random order."""
        source = self.chosen.source
        random = np.random.default_rng(self.options.seed)
        if isinstance(source, Lazy):
            candidates, stratum = self._candidates(source, plan)
            by_stratum = zip(rows_by_code(stratum, len(plan.sizes)), plan.sample_sizes, strict=True)
            picked = _interleaved([rows[:size] for rows, size in by_stratum], random)
            rows = candidates[picked]
        else:
            stratum = plan.stratum_of_row
            by_stratum = zip(rows_by_code(stratum, len(plan.sizes)), plan.sample_sizes, strict=True)
            samples = [random.choice(rows, size, replace=False) for rows, size in by_stratum]
            picked = _interleaved(samples, random)
            rows = self._whole_rows(_in_table(self.checked, picked))
        if self.id_column is not None and rows[self.id_column].is_duplicated().any():
            raise InputError(
                f"{column_title(self.id_column)} repeats, and a sample is of cases that are drawn "
                "one by one. Keep one row for each case."
            )
        truth = _truth_column(self.chosen)
        return as_sheet(rows, truth, stratum[picked], plan.sizes, self._banded_score(plan))

    def _banded_score(self, plan: LabelPlan) -> str | None:
        """The column of the score, if a plan's strata are bands of it in all the rows."""
        score = self.predictions
        if not isinstance(score, BinaryScore):
            return None
        comes_from_score_alone = plan.threshold is not None
        if not comes_from_score_alone and not are_bands(score.score, plan.stratum_of_row):
            return None
        return next(iter(score.provenance.columns.get(Role.SCORES, ())), None)

    def _whole_rows(self, positions: Array) -> nw.DataFrame[Any]:
        """Every column of the table's rows at some positions, from files or data in memory."""
        source = self.chosen.source
        origin = self.table.origin
        if isinstance(source, Files):
            return self._rows_of_files(source, positions)
        if isinstance(origin, Subset):  # of the rows that `where=` keeps
            positions = origin.rows[positions]
        data: Any = self.options.data
        if isinstance(data, Mapping):
            rows = _rows_of_dict(data, positions)
        else:
            rows = nw.from_native(data, eager_only=True)[positions]
        if rows.implementation.is_pandas_like():  # whose index says which row is which
            return rows
        return self._with_places_if_needed(rows, positions.tolist())

    def _rows_of_files(self, files: Files, positions: Array) -> nw.DataFrame[Any]:
        """Every column of the table's rows at some positions, with the scores as they were read."""
        origin = self.table.origin
        assert isinstance(origin, Aggregated)
        assert origin.row_numbers is not None
        numbers = origin.row_numbers[positions].to_numpy().astype(np.int64)
        rows = nw.from_native(
            files.whole_rows(numbers, {*self._columns_read, self.id_column or ""})
        )
        for role in (Role.SCORES, Role.CONFIDENCE):
            names = self.chosen.columns.get(role, ())
            for name, column in zip(names, self.table.columns.get(role, ()), strict=True):
                if column.data.ndim == 1:
                    scores = nw.new_series(str(name), column.data[positions], backend="polars")
                    rows = rows.with_columns(scores)
        return self._with_places_if_needed(rows, list(map(origin.place_of, numbers.tolist())))

    def _with_places_if_needed(
        self, rows: nw.DataFrame[Any], places: list[Any]
    ) -> nw.DataFrame[Any]:
        """Some rows with each one's place in the data, if no other column tells them apart."""
        if not self._columns_read.issuperset(rows.columns):
            return rows
        return rows.with_columns(nw.new_series(_PLACE, places, backend=rows.implementation))

    def _candidates(self, source: Lazy, plan: LabelPlan) -> tuple[nw.DataFrame[Any], Array]:
        """More rows than a plan needs, and their strata. Each stratum's first ones are a sample."""
        fractions = (2 * plan.sample_sizes + _SPARE_ROWS) / plan.sizes
        regions = [
            self._region_around(_in_table(self.checked, rows), fraction)
            for rows, fraction in zip(
                rows_by_code(plan.stratum_of_row, len(plan.sizes)), fractions, strict=True
            )
        ]
        is_binned = self.table.provenance.is_binned
        table, rows = source.candidates(
            self.chosen.columns, regions, self.options, is_binned=is_binned
        )
        options = self.options
        if self.predictions.has_own_answers:  # whose codes must hold if the candidates lack a class
            options = replace(options, labels=list(self.predictions.cases.classes.labels))
        checked = self.chosen.checked_rows(table, options)
        stratum = plan.stratifier.strata_of(read_outputs(checked, options))
        if (np.bincount(stratum, minlength=len(plan.sizes)) < plan.sample_sizes).any():
            raise InputError("The frame gave other rows when it was read again. Persist it first.")
        return rows[_in_table(checked, np.arange(len(stratum)))], stratum

    def _region_around(self, rows: Array, fraction: float) -> Region:
        """The predicted classes and the range of a lone score that some rows of the table have."""
        preds = self.table.labels(Role.PREDS)
        scores = self.table.columns.get(Role.SCORES, ())
        answers = None
        score_range = None
        if len(preds) == 1 and preds[0].missing is None:
            answers = preds[0].take(rows).distinct()
        if len(scores) == 1 and scores[0].data.ndim == 1:
            score_range = float(scores[0].data[rows].min()), float(scores[0].data[rows].max())
        return Region(answers, score_range, fraction)


def _in_table(checked: RowsToParse, rows: Array) -> Array:
    """The positions of some checked rows in the table that they came from."""
    kept = checked.rows.kept
    return rows if kept is None else kept[rows]


def _truth_column(chosen: ChosenColumns) -> str | None:
    """The name of the column with any labels that a source has already."""
    (truth,) = chosen.roles.get(Role.TRUTH, [None])
    return truth if isinstance(truth, str) else None


def _interleaved(samples: list[Array], random: np.random.Generator) -> Array:
    """The strata's samples in one random order, any first part of which has its share of each."""
    places = [(np.arange(len(rows)) + random.random(len(rows))) / len(rows) for rows in samples]
    return np.asarray(np.concatenate(samples)[np.concatenate(places).argsort()])


def _rows_of_dict(columns: Mapping[Any, Any], positions: Array) -> nw.DataFrame[Any]:
    """Some rows of a dict of columns, as a Polars frame."""
    import polars as pl

    series = []
    for name, column in columns.items():
        if isinstance(column, list | tuple):
            values = [column[position] for position in positions.tolist()]
        else:
            values = np.asarray(column)[positions].tolist()
        series.append(pl.Series(str(name), values, strict=False))
    return nw.from_native(pl.DataFrame(series))
