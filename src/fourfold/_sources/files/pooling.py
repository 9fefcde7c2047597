"""Pool batches as they come, so that memory follows the distinct rows and not the file."""

import narwhals.stable.v2 as nw
import polars as pl

from fourfold._columns.classes import check_class_count
from fourfold._sources import query
from fourfold._sources.query import Plan
from fourfold._sources.source import LABEL_ROLES, Request, column_title
from fourfold._tables.binning import binned

CLASS_ROLES = ("truth", "preds")
_FIRST_MERGE = 2_000_000
_MERGE_EVERY = 8_000_000
_FEWEST_TRIAL_ROWS, _TRIAL_ROWS = 10_000, 200_000


class Pool:
    """The rows of a plan so far."""

    def __init__(self, plan: Plan, request: Request) -> None:
        self.plan, self.lower_is_positive = plan, request.lower_is_positive
        self._keeps_rows = request.keeps_rows
        self.is_binned = False
        scores = [key for key, (role, _) in plan.aliases.items() if role == "scores"]
        self._score = scores[0] if len(scores) == 1 else None
        self._parts: list[pl.DataFrame] = []
        self._merge_at = query.MOST_SCORES if scores else _FIRST_MERGE
        self._grouping_pays = False if request.keeps_rows or len(scores) > 2 else None

    def add(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Take a batch whose columns carry their aliases, and return what is kept of it."""
        if self.is_binned:
            batch = self._binned(batch)
        with_summands = self.plan.with_summands(nw.from_native(batch.lazy()))
        kept: pl.DataFrame = with_summands.to_native().collect()
        if self._grouping_pays is None and kept.height >= _FEWEST_TRIAL_ROWS:
            trial = kept.head(_TRIAL_ROWS)  # rows that mostly differ are cheaper left alone
            self._grouping_pays = 2 * self._grouped(trial).height <= trial.height
        if self._grouping_pays is not False:
            kept = self._grouped(kept)
        # Labels as categories take a quarter of the memory, and join those of any other file.
        labels = [k for k, (role, _) in self.plan.aliases.items() if role in LABEL_ROLES]
        kept = kept.with_columns(
            pl.col(labels).cast(pl.String).str.strip_chars().replace("", None).cast(pl.Categorical)
        )
        self._parts.append(kept)
        if sum(part.height for part in self._parts) > self._merge_at:
            self._merge()
        return kept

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
        if self._keeps_rows:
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
