"""Files as a source. Polars streams them; their labels are text until `Spelling` has read them."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.labels import Labels
from fourfold._sources.query import ROW, Pooled, alias, pool
from fourfold._sources.source import (
    LABEL_ROLES,
    SAMPLE_ROWS,
    Reading,
    Request,
    Roles,
    Source,
    column_title,
)
from fourfold._sources.spelling import NA_WORDS, Spelling
from fourfold.errors import InputError, quoted


class CsvFile(Source):
    """A comma-separated file with a header."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check its name and folder.")
        self.path, self.title = path, str(path)
        self.frame = pl.scan_csv(path, infer_schema=False, glob=False)
        try:
            self.names = self.frame.collect_schema().names()
            self.frame.select(pl.all().null_count()).collect()
        except pl.exceptions.PolarsError as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{path} is not a CSV table: {reason}. Save it as one.") from None

    def sample(self, name: str) -> list[Any]:
        """The first values of a column, None where missing."""
        return self._head[name].to_list()

    def read(self, roles: Roles, request: Request) -> Reading:
        """The rows of the given columns."""
        frame = self.frame.with_row_index("\0row", offset=2)
        selected = {ROW: pl.col("\0row")}
        for role, names in roles.items():
            for place, name in enumerate(names):
                text = pl.nth(self.names.index(name) + 1)
                if role not in LABEL_ROLES:
                    self._check_numbers(frame, text, name)
                    text = text.str.strip_chars().cast(pl.Float64, strict=False)
                selected[alias(role, place)] = text
        pooled = pool(nw.from_native(frame.select(**selected)), roles, lambda row: f"row {row:,}")
        pooled, spelling = _respelled(pooled, request)
        request = replace(request, ignore=spelling.label(request.ignore))
        return Reading(
            pooled.rows(request),
            notes=spelling.notes(),
            as_label=spelling.label,
            paths=(self.path,),
        )

    @cached_property
    def _head(self) -> pl.DataFrame:
        return self.frame.head(SAMPLE_ROWS).collect()

    @staticmethod
    def _check_numbers(frame: pl.LazyFrame, text: pl.Expr, name: str) -> None:
        text = text.str.strip_chars()
        absent = text.str.to_lowercase().is_in(["", *NA_WORDS])
        unread = text.cast(pl.Float64, strict=False).is_null() & ~absent
        bad = frame.filter(unread).select(pl.col("\0row"), text).head(1).collect()
        for row, value in bad.rows():
            raise InputError(
                f"{column_title(name)} has {quoted(value)} at row {row:,}, which is not a number. "
                "Correct it."
            )


def _respelled(pooled: Pooled, request: Request) -> tuple[Pooled, Spelling]:
    truths, preds = (pooled.columns.get(role, []) for role in ("truth", "preds"))
    spelling = Spelling(
        [_texts(column) for column in truths],
        [_texts(column) for column in preds],
        truth_decides=request.labels is not None,
    )
    labelled = {
        role: [_relabelled(column, spelling) for column in columns]
        for role, columns in (("truth", truths), ("preds", preds))
    }
    return replace(pooled, columns=pooled.columns | labelled), spelling


def _texts(column: Column) -> list[Any]:
    assert isinstance(column, Labels)
    return column.distinct()


def _relabelled(column: Column, spelling: Spelling) -> Column:
    assert isinstance(column, Labels)
    coded = column.coded()
    values = [spelling.label(value) for value in coded.values or ()]
    empty = [code for code, value in enumerate(values) if value is None]
    missing = mask_or_none(coded.missing, np.isin(coded.data, empty) if empty else None)
    return replace(coded, values=values, missing=missing)
