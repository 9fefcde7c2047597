"""Add up the batches of files as they are read, so that memory follows the distinct rows."""

import narwhals.stable.v2 as nw
import polars as pl

from fourfold._columns.classes import check_class_count
from fourfold._columns.column import column_title
from fourfold._input.sources import query
from fourfold._input.sources.query import ROW, Plan
from fourfold._input.sources.source import CLASS_ROLES, LABEL_ROLES
from fourfold._options import Options
from fourfold._tables.binning import binned

_FIRST_MERGE = 2_000_000
_MERGE_EVERY = 8_000_000
_FEW_CLASSES = 1000
_FEWEST_TRIAL_ROWS, _TRIAL_ROWS = 10_000, 200_000


class Aggregator:
    """The rows of a plan so far."""

    def __init__(self, plan: Plan, options: Options) -> None:
        self.plan, self.lower_is_positive = plan, options.lower_is_positive
        self.is_binned = False
        scores = plan.aliases_of("scores")
        self._score = scores[0] if len(scores) == 1 else None
        self._parts: list[pl.DataFrame] = []
        self._merge_at = query.MOST_SCORES if scores else _FIRST_MERGE
        self._grouping_pays = False if plan.keeps_rows or len(scores) > 2 else None

    def add(self, batch: pl.DataFrame) -> None:
        """Take a batch whose columns carry their aliases."""
        if batch.is_empty():  # `where=` has left nothing of it, not even values to tell its types
            return
        if self.is_binned:
            batch = self._binned(batch)
        with_summands = self.plan.with_summands(nw.from_native(batch.lazy()))
        kept: pl.DataFrame = with_summands.to_native().collect()
        if self._grouping_pays is None and kept.height >= _FEWEST_TRIAL_ROWS:
            trial = kept.head(_TRIAL_ROWS)  # rows that mostly differ are cheaper left alone
            self._grouping_pays = 2 * self._grouped(trial).height <= trial.height
        if self._grouping_pays is not False:
            kept = self._grouped(kept)
        kept = kept.with_columns(
            _tidied(kept[key]) if role in ("id", "group") else _as_categories(kept[key])
            for key, (role, _) in self.plan.aliases.items()
            if role in LABEL_ROLES
        )
        if (kept[ROW] < 2**32).all():  # as in the first file, where half the bytes will do
            kept = kept.cast({ROW: pl.UInt32})
        self._parts.append(kept)
        if sum(part.height for part in self._parts) > self._merge_at:
            self._merge()

    def table(self) -> pl.DataFrame:
        """Hand over all that was added. Rows may repeat, which no later step minds."""
        if self.is_binned or sum(part.height for part in self._parts) > query.MOST_SCORES:
            self._merge()
        return self._take_all()

    def _take_all(self) -> pl.DataFrame:
        table = pl.concat(self._parts, how="diagonal_relaxed")
        self._parts.clear()
        return table.with_columns(pl.col("rows").fill_null(1)) if "rows" in table else table

    def _merge(self) -> None:
        if self.plan.keeps_rows:
            return
        table = self._take_all()
        for key, (role, name) in self.plan.aliases.items():
            if role in CLASS_ROLES:
                check_class_count(table[key].n_unique(), column_title(name))
        if self._score and not self.is_binned and table[self._score].n_unique() > query.MOST_SCORES:
            self.is_binned, table = True, self._binned(table)
            self._merge_at = _FIRST_MERGE
        self._parts.append(self._grouped(table))
        height = self._parts[0].height
        self._merge_at = max(self._merge_at, height + max(height // 2, _MERGE_EVERY))

    def _grouped(self, table: pl.DataFrame) -> pl.DataFrame:
        grouped: pl.DataFrame = (
            self.plan.grouped(nw.from_native(table.lazy())).to_native().collect()
        )
        return grouped.select(*table.drop("rows", strict=False).columns, "rows")

    def _binned(self, table: pl.DataFrame) -> pl.DataFrame:
        assert self._score is not None
        scores = binned(table[self._score].to_numpy(), lower_is_positive=self.lower_is_positive)
        return table.with_columns(pl.Series(self._score, scores))


def _tidied(column: pl.Series) -> pl.Series:
    """A column as text without spaces around it, which is null if it is empty."""
    texts = column.cast(pl.String)
    bare = texts.str.strip_chars()
    return bare.replace("", None) if bare.str.len_bytes().min() == 0 else bare


def _as_categories(column: pl.Series) -> pl.Series:
    """Labels as categories take a quarter of the memory, and join those of any other file."""
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical)
    if column.dtype not in (pl.Categorical, pl.Boolean) and not column.dtype.is_integer():
        return _tidied(column).cast(pl.Categorical)
    highest = column.max() if column.dtype.is_integer() and column.min() == 0 else None
    if isinstance(highest, int) and highest < _FEW_CLASSES:  # whose numbers can serve as places
        texts = pl.Series(column.name, list(map(str, range(highest + 1))), pl.Categorical)
        return texts.gather(column)
    distinct = column.unique()
    tidied = _tidied(distinct).cast(pl.Categorical)
    if column.dtype == pl.Categorical and tidied.equals(distinct):
        return column
    return column.replace_strict(distinct, tidied, return_dtype=pl.Categorical)
