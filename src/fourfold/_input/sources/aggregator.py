"""Add up the batches of files as they are read, so that memory follows the distinct rows."""

import narwhals.stable.v2 as nw
import polars as pl

from fourfold._columns.classes import check_class_count
from fourfold._columns.column import column_title
from fourfold._columns.roles import CLASS_ROLES, Role
from fourfold._input.sources import query
from fourfold._input.sources.query import ROW, Plan
from fourfold._input.sources.source import LABEL_ROLES
from fourfold._options import Options
from fourfold._tables.binning import binned

_ROWS_BEFORE_FIRST_MERGE = 2_000_000
_ROWS_BETWEEN_MERGES = 8_000_000
_FEW_CLASSES = 1000
_FEWEST_TRIAL_ROWS = 10_000
_MOST_TRIAL_ROWS = 200_000


class Aggregator:
    """Collects batches of rows, and merges the rows that agree in all of a plan's columns.

    Once a single score has too many distinct values to keep exactly, it is binned.
    """

    def __init__(self, plan: Plan, options: Options) -> None:
        self._plan = plan
        self._lower_is_positive = options.lower_is_positive
        self.is_binned = False
        scores = plan.aliases_of(Role.SCORES)
        self._lone_score = scores[0] if len(scores) == 1 else None
        self._batches: list[pl.DataFrame] = []
        self._rows_before_merge = query.MOST_SCORES if scores else _ROWS_BEFORE_FIRST_MERGE
        self._grouping_pays: bool | None = None
        """Whether grouping shrinks a batch enough to be worth its time. None until it is tried."""
        if plan.keeps_rows or len(scores) > 2:
            self._grouping_pays = False

    def add(self, batch: pl.DataFrame) -> None:
        """Add a batch of rows, whose columns are named by the plan's aliases."""
        if batch.is_empty():  # `where=` has left nothing of it, not even values to tell its types
            return
        if self.is_binned and self._lone_score is not None:
            batch = self._with_binned_score(batch, self._lone_score)
        with_summands = self._plan.with_summands(nw.from_native(batch.lazy()))
        rows: pl.DataFrame = with_summands.to_native().collect()
        if self._grouping_pays is None and rows.height >= _FEWEST_TRIAL_ROWS:
            trial = rows.head(_MOST_TRIAL_ROWS)  # rows that mostly differ are cheaper left alone
            self._grouping_pays = 2 * self._grouped(trial).height <= trial.height
        if self._grouping_pays is not False:
            rows = self._grouped(rows)
        rows = rows.with_columns(
            _stripped_text(rows[alias])
            if role in (Role.ID, Role.GROUP)
            else _as_categorical(rows[alias])
            for alias, (role, _) in self._plan.aliases.items()
            if role in LABEL_ROLES
        )
        if (rows[ROW] < 2**32).all():  # as in the first file, where half the bytes will do
            rows = rows.cast({ROW: pl.UInt32})
        self._batches.append(rows)
        if self._row_count() > self._rows_before_merge:
            self._merge_batches()

    def finish(self) -> pl.DataFrame:
        """Hand over all the added rows as one frame. Rows may repeat, which no later step minds."""
        if self.is_binned or self._row_count() > query.MOST_SCORES:
            self._merge_batches()
        return self._pop_all_rows()

    def _row_count(self) -> int:
        """How many rows the stored batches have, with merged rows counted once."""
        return sum(batch.height for batch in self._batches)

    def _pop_all_rows(self) -> pl.DataFrame:
        """Remove the stored batches, and return them as one frame."""
        table = pl.concat(self._batches, how="diagonal_relaxed")
        self._batches.clear()
        if "rows" in table:  # a batch that was not grouped has no such count
            return table.with_columns(pl.col("rows").fill_null(1))
        return table

    def _merge_batches(self) -> None:
        """Group the stored batches into one, binning the score first if it has too many values."""
        if self._plan.keeps_rows:
            return
        table = self._pop_all_rows()
        for alias, (role, name) in self._plan.aliases.items():
            if role in CLASS_ROLES:
                check_class_count(table[alias].n_unique(), column_title(name))
        score = self._lone_score
        if score is not None and not self.is_binned and table[score].n_unique() > query.MOST_SCORES:
            table = self._with_binned_score(table, score)
            self.is_binned = True
            self._rows_before_merge = _ROWS_BEFORE_FIRST_MERGE
        self._batches.append(self._grouped(table))
        height = self._row_count()
        next_merge = height + max(height // 2, _ROWS_BETWEEN_MERGES)
        self._rows_before_merge = max(self._rows_before_merge, next_merge)

    def _grouped(self, table: pl.DataFrame) -> pl.DataFrame:
        """A frame with its equal rows merged, and their number in a last column, "rows"."""
        grouping = self._plan.grouped(nw.from_native(table.lazy()))
        grouped: pl.DataFrame = grouping.to_native().collect()
        return grouped.select(*table.drop("rows", strict=False).columns, "rows")

    def _with_binned_score(self, table: pl.DataFrame, score: str) -> pl.DataFrame:
        """A frame with each value of its column `score` replaced by the value of its bin."""
        scores = binned(table[score].to_numpy(), lower_is_positive=self._lower_is_positive)
        return table.with_columns(pl.Series(score, scores))


def _stripped_text(column: pl.Series) -> pl.Series:
    """A column as text without surrounding spaces, and with null for an empty text."""
    stripped = column.cast(pl.String).str.strip_chars()
    has_empty_text = stripped.str.len_bytes().min() == 0
    return stripped.replace("", None) if has_empty_text else stripped


def _as_categorical(column: pl.Series) -> pl.Series:
    """A column of labels as a Polars categorical of their stripped texts.

    That takes a quarter of the memory, and can be joined with the labels of any other file.
    """
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical)
    if column.dtype not in (pl.Categorical, pl.Boolean) and not column.dtype.is_integer():
        return _stripped_text(column).cast(pl.Categorical)
    if column.dtype.is_integer() and column.min() == 0:
        highest = column.max()
        if isinstance(highest, int) and highest < _FEW_CLASSES:  # the labels can serve as indexes
            texts = pl.Series(column.name, list(map(str, range(highest + 1))), pl.Categorical)
            return texts.gather(column)
    distinct = column.unique()
    stripped = _stripped_text(distinct).cast(pl.Categorical)
    if column.dtype == pl.Categorical and stripped.equals(distinct):
        return column
    return column.replace_strict(distinct, stripped, return_dtype=pl.Categorical)
