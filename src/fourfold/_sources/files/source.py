"""One or more files as a source. Their labels are text until `Spelling` has read them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.labels import Labels
from fourfold._kernels.threads import one_ahead
from fourfold._sources.files.formats import open_part
from fourfold._sources.files.numerals import as_numbers, decimal_mark
from fourfold._sources.files.part import EmptyFileError, Part
from fourfold._sources.files.pooling import CLASS_ROLES, Pool
from fourfold._sources.headers import find_column
from fourfold._sources.paths import File
from fourfold._sources.query import ROW, Plan, Pooled
from fourfold._sources.source import (
    ARGUMENTS,
    LABEL_ROLES,
    FileOptions,
    Reading,
    Request,
    Roles,
    Source,
    column_title,
)
from fourfold._sources.spelling import Spelling, tidy
from fourfold._wording import Finding, listing, option, quoted
from fourfold.errors import InputError

_ROWS_A_FILE = 1 << 40
"""Row numbers carry their file's place in the bits above these."""


class Files(Source):
    """Tables one below the other. The first one's names stand for all."""

    def __init__(
        self, files: Sequence[File], options: FileOptions, wanted: Collection[str]
    ) -> None:
        self._parts, self._empty, self._options = [], [], options
        for file in files:
            try:
                self._parts.append(open_part(file, options, wanted))
            except EmptyFileError:
                self._empty.append(file.title)
                if len(self._empty) == len(files):
                    raise
        first = self._parts[0]
        self.title, self.names, self.is_counted = first.title, first.names, first.is_counted

    def sample(self, name: str) -> list[Any]:
        """The first values of a column, None where missing."""
        absent = {"", *(self._options.na or ())}
        values = self._parts[0].head[self.names.index(name)]
        return [None if tidy(value) in absent else value for value in values]

    def read(self, roles: Roles, request: Request) -> Reading:
        """The rows of the given columns, pooled."""
        plan = Plan(roles)
        pool = Pool(plan, request)
        class_keys = {key: role for key, (role, _) in plan.aliases.items() if role in CLASS_ROLES}
        texts: dict[tuple[str, int], set[str]] = defaultdict(set)
        for number, part in enumerate(self._parts):
            for batch in one_ahead(self._batches(part, plan)):
                kept = pool.add(batch.with_columns(pl.col(ROW) + number * _ROWS_A_FILE))
                for key in class_keys:
                    texts[key, number].update(kept[key].unique().drop_nulls().to_list())

        spelling = Spelling(
            *(
                [found for (key, _), found in texts.items() if class_keys[key] == role]
                for role in CLASS_ROLES
            ),
            na=self._options.na,
            ignore_case=self._options.ignore_case,
            truth_decides=request.labels is not None,
        )
        pooled = Pooled.of(nw.from_native(pool.table()), plan, self._place_of)
        for role in class_keys.values():
            pooled.columns[role] = [
                _relabelled(column, spelling) for column in pooled.columns[role]
            ]
        pooled.columns["by"] = [
            _relabelled(column, Spelling([column.values or ()], na=self._options.na))
            for column in pooled.columns.get("by", ())
            if isinstance(column, Labels)
        ]
        rows = pooled.rows(replace(request, ignore=spelling.label(request.ignore)))
        notes = [*(note for part in self._parts for note in part.notes), *spelling.notes()]
        if self._empty:
            notes.append(
                Finding("empty_files", f"These files have no rows: {listing(self._empty)}.")
            )
        return Reading(rows, notes=notes, as_label=spelling.label, binned=pool.is_binned)

    def _batches(self, part: Part, plan: Plan) -> Iterator[pl.DataFrame]:
        """A file's batches, with the plan's aliases and with numbers where it needs them."""
        if part.is_counted != self.is_counted:
            raise InputError(f"Only one of {self.title} and {part.title} is a counted matrix.")
        places = {
            key: part.names.index(
                find_column(name, part.names, ARGUMENTS.get(role, role), part.title)
            )
            for key, (role, name) in plan.aliases.items()
        }
        marks = {
            key: decimal_mark(part, places[key], self._options.decimal)
            for key, (role, _) in plan.aliases.items()
            if role not in LABEL_ROLES
        }
        for batch in part.batches(sorted(set(places.values()))):
            columns = {key: batch[str(place)] for key, place in places.items()}
            for key, mark in marks.items():
                numbers, unread = as_numbers(columns[key], mark, self._options.na)
                if unread.any():
                    value, row = columns[key].filter(unread)[0], batch[ROW].filter(unread)[0]
                    raise InputError(
                        f"{column_title(plan.aliases[key][1])} has {quoted(value)} at "
                        f"{part.row_word} {row:,} of {part.title}, which is not a number. Correct "
                        "it or, if it means a missing value, use "
                        f"{option('na', str(value).strip()[:40])}."
                    )
                columns[key] = numbers
            yield pl.DataFrame(columns | {ROW: batch[ROW]})

    def _place_of(self, number: int) -> str:
        part = self._parts[number // _ROWS_A_FILE]
        place = f"{part.row_word} {number % _ROWS_A_FILE:,}"
        return place if len(self._parts) == 1 else f"{place} of {part.title}"


def _relabelled(column: Column, spelling: Spelling) -> Column:
    assert isinstance(column, Labels)
    values = [spelling.label(value) for value in column.values or ()]
    empty = [code for code, value in enumerate(values) if value is None]
    missing = mask_or_none(column.missing, np.isin(column.data, empty) if empty else None)
    return replace(column, values=values, missing=missing)
