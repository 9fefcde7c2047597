"""One or more files as a source, which equals the same tables joined end to end."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from fourfold._columns.cell_text import ESCAPED_FORMULA, tidy_text
from fourfold._columns.column import column_title
from fourfold._columns.roles import OUTPUT_ROLES, SEARCHED, Role
from fourfold._data.accounting import RowAccount
from fourfold._input.detection.names import columns_called, find_column, squashed, suggested_role
from fourfold._input.detection.pooling.files import check_files_belong_together
from fourfold._input.formats import open_table
from fourfold._input.formats.file_table import (
    EmptyFileError,
    FileTable,
    OnlyHeaderError,
    head_of,
    with_constant_columns,
)
from fourfold._input.formats.numerals import find_decimal_mark, parse_numbers
from fourfold._input.parsing.list_cells import class_scores_in, first_value, parsed
from fourfold._input.parsing.sequences import are_sequences
from fourfold._input.sources.aggregator import Aggregator
from fourfold._input.sources.file_checks import check_headers_are_not_cases, check_no_copies
from fourfold._input.sources.paths import File
from fourfold._input.sources.query import ROW, Aggregated, Plan
from fourfold._input.sources.skipped_files import account_for_skipped_files
from fourfold._input.sources.source import FILE_COLUMN, LABEL_ROLES, SAMPLE_ROWS, Roles, Source
from fourfold._input.sources.source_table import SourceTable
from fourfold._input.sources.where import EVERY_ROW, Where
from fourfold._kernels import Array
from fourfold._kernels.threads import prefetched
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_ROWS_PER_FILE = 1 << 40
"""A row's overall number is its file's index times this, plus its number within the file."""
_LEAST_SAMPLED_ROWS = 20
"""How many rows are sampled in any event from a file whose columns differ from those before it."""


class _SampledTable(NamedTuple):
    """A file's table, and how many rows of its head are in the sample."""

    table: FileTable
    row_count: int


class Files(Source):
    """The tables of one or more files, one below the other, with their columns matched by name.

    `wanted` holds the column names that the user gave.
    """

    is_text = True
    is_file = True

    def __init__(self, files: Sequence[File], options: Options, wanted: Collection[str]) -> None:
        self._options = options
        self._empty_files = []
        tables = {}
        header_only_files = []
        for file in files:
            try:
                tables[file] = open_table(file, options, wanted)
            except EmptyFileError as error:
                self._empty_files.append(file.title)
                if len(self._empty_files) == len(files):
                    raise
                if isinstance(error, OnlyHeaderError):
                    header_only_files.append(file)
        check_no_copies(tables)
        check_headers_are_not_cases(tables, header_only_files, options, wanted)
        self._skipped_notes = account_for_skipped_files(files, list(tables.values()), options)
        if isinstance(options.run, str) and options.run == FILE_COLUMN:
            tables = _with_file_column(tables)
        self._tables = _with_partition_columns(tables, wanted)
        first = self._tables[0]
        for table in self._tables[1:]:
            if table.is_counted != first.is_counted:
                raise InputError(
                    f"Only one of {first.title} and {table.title} is a counted matrix."
                )
        self.title = first.title
        self.is_counted = first.is_counted
        self.has_header = first.has_header
        self.names = _all_column_names(self._tables)
        self.secondary = {name for table in self._tables for name in table.secondary}
        self.unreadable = {name for table in self._tables for name in table.unreadable}
        self._where = EVERY_ROW
        self._values_seen: dict[str, set[object]] = defaultdict(set)
        """The values met so far in each column of `where`."""
        self._account = RowAccount(read=0)
        self._choose_sample()

    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""
        missing_texts = {""}
        if self._options.na is not None:
            missing_texts.update(self._options.na)
        values = []
        for table, row_count in self._sampled:
            position = table.place_of(name)
            head = [] if position is None else table.head[position][:row_count]
            values += head + [None] * (row_count - len(head))
        return [None if tidy_text(value) in missing_texts else value for value in values]

    def first_value(self, name: str) -> object:
        """The value in a column's first row, or None if the first file lacks that column."""
        table = self._sampled[0].table
        position = table.place_of(name)
        if position is None:
            return None
        return next(iter(table.head[position]), None)

    def keep_only(self, where: Where) -> None:
        """Restrict all later samples and loads to the rows that meet the conditions `where`."""
        self._where = where
        self._values_seen = defaultdict(set)
        self._choose_sample()
        if not self._sampled:
            where.check_matches(self._values_seen, any_row_kept=False)

    def load(self, roles: Roles, options: Options) -> SourceTable:
        """Read the columns in `roles` from every file, merging the rows that agree in them."""
        class_score_columns = {
            name
            for name in map(str, roles.get(Role.SCORES, ()))
            if class_scores_in(first_value(self.sample(name)))
        }
        has_sequences = not options.multilabel and any(
            are_sequences(parsed(cell) for cell in self.sample(name) if cell)
            for name in map(str, roles.get(Role.TRUTH, ()))
        )
        has_lists = bool(class_score_columns) or has_sequences
        plan = Plan(roles, options.keeps_rows or options.draws_sample or has_lists)
        aggregator = Aggregator(plan, options)
        self._check_every_file_has_columns(plan)
        check_files_belong_together(self._tables, roles, options)
        self._account = RowAccount(read=0)
        for file_index, table in enumerate(self._tables):
            for batch in prefetched(self._batches_for_plan(table, plan, class_score_columns)):
                aggregator.add(batch.with_columns(pl.col(ROW) + file_index * _ROWS_PER_FILE))
        self._where.check_matches(self._values_seen, any_row_kept=True)
        aggregated = Aggregated.from_query_result(
            nw.from_native(aggregator.finish()), plan, self._describe_row
        )
        notes = [note for table in self._tables for note in table.notes]
        notes += self._skipped_notes
        if self._empty_files:
            message = f"These files have no rows: {listing(self._empty_files, spell=repr)}."
            notes.append(Finding("empty_files", message))
        result = aggregated.as_table(is_binned=aggregator.is_binned)
        provenance = replace(
            result.provenance, account=self._account, is_text=True, notes=tuple(notes)
        )
        return replace(result, provenance=provenance)

    def whole_rows(self, overall_numbers: Array, in_use: Collection[str]) -> pl.DataFrame:
        """Every column that can be read, of the rows with these numbers and in their order.

        A field of a record gets a column of its own only if it is among those `in_use`.
        """
        wanted = pl.Series(ROW, overall_numbers, pl.Int64)
        parts = []
        for file_index in np.unique(overall_numbers // _ROWS_PER_FILE).tolist():
            table = self._tables[file_index]
            names = self._names_of_whole_rows(table, in_use)
            batches = table.without_checks()(list(names))
            if table.batches_with is not None:
                in_file = overall_numbers - file_index * _ROWS_PER_FILE
                batches = table.batches_with(list(names), in_file)
            for batch in prefetched(batches):
                numbered = batch.with_columns(pl.col(ROW) + file_index * _ROWS_PER_FILE)
                rows = numbered.filter(pl.col(ROW).is_in(wanted.implode()))
                parts.append(rows.rename({str(place): f"c{name}" for place, name in names.items()}))
        found = pl.concat(parts, how="diagonal_relaxed")
        in_order = wanted.to_frame().join(found, on=ROW, maintain_order="left")
        if in_order.height < len(wanted):
            raise InputError(f"{self.title} changed while it was read. Run the command again.")
        columns = map(_with_plain_numbers, in_order.drop(ROW))
        return pl.DataFrame(list(columns)).rename(lambda name: name.removeprefix("c"))

    def _names_of_whole_rows(self, table: FileTable, in_use: Collection[str]) -> dict[int, str]:
        """By position, a name for each readable column, which is unique and as in other files."""
        names: dict[int, str] = {}
        for position, name in enumerate(table.names):
            is_field_of_record = name in table.secondary and name.split(".")[0] in names.values()
            if not table.head[position] or (is_field_of_record and name not in in_use):
                continue
            if name not in self.names:
                name = next(iter(columns_called(name, self.names)), name)
            names[position] = f"{name} ({position + 1})" if name in names.values() else name
        return names

    def _choose_sample(self) -> None:
        """Sample the first rows across the files, and a few of any file that has other columns."""
        self._sampled: list[_SampledTable] = []
        rows_left = SAMPLE_ROWS
        headers_seen = set()
        for table in self._tables:
            header = tuple(table.names)
            most_rows = rows_left if header in headers_seen else max(rows_left, _LEAST_SAMPLED_ROWS)
            if not most_rows:
                continue
            filtered = self._with_filtered_head(table)
            row_count = min(filtered.height, most_rows)
            if row_count:
                self._sampled.append(_SampledTable(filtered, row_count))
                rows_left = max(rows_left - row_count, 0)
                headers_seen.add(header)
        self.first_rows = self._sampled[0].row_count if self._sampled else 0

    def _with_filtered_head(self, table: FileTable) -> FileTable:
        """A table whose head has only rows that meet the conditions of `where`."""
        if not self._where.wanted:
            return table
        positions = [position for position, head in enumerate(table.head) if head]
        unchecked = replace(table, batches=table.without_checks())
        heads = {}
        for batch in self._filtered_batches(unchecked, positions):
            if batch.height:
                heads = dict(zip(positions, head_of(batch), strict=True))
                break
        every_position = range(len(table.names))
        return replace(table, head=[heads.get(position, []) for position in every_position])

    def _filtered_batches(
        self, table: FileTable, positions: Sequence[int]
    ) -> Iterator[pl.DataFrame]:
        """Read a table's columns at `positions`, keeping the rows that meet `where`.

        The rows that are read and left out are added to the account.
        """
        condition_positions = {
            name: _position_of_named_column(table, name, "where") for name in self._where.wanted
        }
        for batch in table.batches(sorted({*positions, *condition_positions.values()})):
            is_kept = pl.repeat(True, batch.height, eager=True)
            for name, position in condition_positions.items():
                texts = batch[str(position)].cast(pl.String).fill_null("")
                distinct = texts.unique().to_list()
                self._values_seen[name].update(distinct)
                is_kept &= texts.is_in(self._where.kept(name, distinct))
            filtered_out = batch.height - int(is_kept.sum())
            self._account = self._account.adding(batch.height).leaving_out("where", filtered_out)
            if condition_positions:
                yield batch.filter(is_kept).select(ROW, *map(str, positions))
            else:
                yield batch

    def _check_every_file_has_columns(self, plan: Plan) -> None:
        """Refuse a file that lacks a column of the plan, unless `missing=` covers its rows."""
        columns = plan.aliases.values()
        model_columns = [name for role, name in columns if role in OUTPUT_ROLES]
        truth_first = sorted(columns, key=lambda role_and_name: role_and_name[0] is not Role.TRUTH)
        for role, name in truth_first:
            lacking = [table for table in self._tables if table.place_of(name) is None]
            if not lacking or role in (*SEARCHED, Role.INSPECTED):
                continue
            having = next(table for table in self._tables if table.place_of(name) is not None)
            fault = f"{lacking[0].title} has no column {quoted(name)}, which {having.title} has."
            if role is Role.TRUTH and all(
                having.place_of(column) is None for column in model_columns
            ):
                raise question(
                    f"{fault} Several files are read one below the other. To put the truth beside "
                    f"the predictions, use {option('truth_from', having.title)}.",
                    {"truth_from": having.title},
                )
            is_covered = self._options.missing in ("drop", "wrong")
            is_covered = is_covered or (role is Role.TRUTH and self._options.allows_unlabelled)
            if not is_covered or role is Role.COUNT:
                raise InputError(
                    f"{fault} Give every file the same columns, or name another with "
                    f"{option(role.argument)}."
                )

    def _batches_for_plan(
        self, table: FileTable, plan: Plan, class_score_columns: set[str]
    ) -> Iterator[pl.DataFrame]:
        """Read a table's kept rows, with columns named by the plan's aliases and numbers parsed.

        A column that the table lacks is null. `class_score_columns` names the columns whose cells
        each hold a score for every class; those are passed on as they are.
        """
        positions = {
            alias: _position_of_named_column(table, name, role.argument)
            for alias, (role, name) in plan.aliases.items()
            if table.place_of(name) is not None
        }
        decimal_marks = {}  # of the columns of numbers
        for alias, (role, name) in plan.aliases.items():
            if role in LABEL_ROLES or name in class_score_columns:
                continue
            decimal_marks[alias] = "."
            if alias in positions:
                user_mark = self._options.decimal
                decimal_marks[alias] = find_decimal_mark(table, positions[alias], user_mark)
        for batch in self._filtered_batches(table, sorted(set(positions.values()))):
            nulls = pl.repeat(None, batch.height, dtype=pl.String, eager=True)
            columns = dict.fromkeys(plan.aliases, nulls)
            for alias, position in positions.items():
                role, name = plan.aliases[alias]
                if role is Role.SCORES and name in class_score_columns:
                    columns[alias] = batch[str(position)]
                else:
                    columns[alias] = _nested_as_json(batch[str(position)])
                if Role.STRATUM_SIZE in plan.roles:
                    columns[alias] = _without_apostrophes(columns[alias])
            for alias, mark in decimal_marks.items():
                role, name = plan.aliases[alias]
                numbers, is_invalid = parse_numbers(columns[alias], mark, self._options.na)
                if is_invalid.any() and role is not Role.SEARCHED_NUMBERS:
                    value = columns[alias].filter(is_invalid)[0]
                    row = batch[ROW].filter(is_invalid)[0]
                    raise self._not_a_number_error(table, name, value, row)
                columns[alias] = numbers
            yield pl.DataFrame(columns | {ROW: batch[ROW]})

    def _not_a_number_error(
        self, table: FileTable, name: str, value: object, row: int
    ) -> InputError:
        """The error for a value that is no number. If it is short, it may be declared missing."""
        text = str(value).strip()[:40]
        answers: list[dict[str, object]] = []
        if len(text) < 20:
            na = [] if self._options.na is None else self._options.na
            answers.append({"na": [*na, text], "missing": "drop"})
        return question(
            f"{column_title(name)} has {quoted(value)} at {table.row_word} {row:,} of "
            f"{table.title}, which is not a number. Correct it or, if it means a missing value, "
            f"use {option('na', text)}.",
            *answers,
        )

    def _describe_row(self, overall_number: int) -> str:
        """A row as a message names it, such as "row 12 of b.csv", from its number in all files."""
        file_index, row = divmod(overall_number, _ROWS_PER_FILE)
        table = self._tables[file_index]
        if len(self._tables) == 1:
            return f"{table.row_word} {row:,}"
        return f"{table.row_word} {row:,} of {table.title}"


def _all_column_names(tables: list[FileTable]) -> list[str]:
    """The first table's column names, followed by those that only later tables have."""
    first, *later_tables = tables
    names = list(first.names)
    for table in later_tables:
        if table.names != first.names:
            known = set(map(squashed, names))
            names += [name for name in table.names if squashed(name) not in known]
    return names


def _position_of_named_column(table: FileTable, name: str, argument: str) -> int:
    """The position of the column that the user named in `argument`. Refuse none, or several."""
    return table.names.index(find_column(name, table.names, argument, table.title))


def _nested_as_json(column: pl.Series) -> pl.Series:
    """A column with its lists and records as JSON, which is how a text file holds them."""
    if not column.dtype.is_nested():
        return column
    records = column.alias("v").to_frame().to_struct().struct.json_encode()
    return records.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)


def _with_plain_numbers(column: pl.Series) -> pl.Series:
    """A column of text as numbers, if those give back just that text, unlike "007" and "1.10"."""
    if column.dtype != pl.String or column.is_null().all():
        return column
    for dtype in (pl.Int64, pl.Float64):
        numbers = column.cast(dtype, strict=False)
        if numbers.cast(pl.String).equals(column):
            return numbers
    return column


def _without_apostrophes(column: pl.Series) -> pl.Series:
    """A column of a sheet to label, without the apostrophe that kept text from being a formula."""
    if column.dtype != pl.String:
        return column
    return column.str.replace(ESCAPED_FORMULA, "$1")


def _with_file_column(tables: dict[File, FileTable]) -> dict[File, FileTable]:
    """The tables with a column that names each one's file, unless they have one of that name."""
    if any(columns_called(FILE_COLUMN, table.names) for table in tables.values()):
        return tables
    names = [file.stem.name for file in tables]
    if len(set(names)) < len(names):
        names = [file.title for file in tables]
    return {
        file: with_constant_columns(table, {FILE_COLUMN: name})
        for (file, table), name in zip(tables.items(), names, strict=True)
    }


def _with_partition_columns(
    tables: dict[File, FileTable], wanted: Collection[str]
) -> list[FileTable]:
    """The tables, with a column for each Hive partition (a folder such as `label=1`) that matters.

    A partition matters if it names the truth or the predictions, is `wanted`, or differs among the
    files. A table that has such a column already keeps it.
    """
    widened = []
    for file, table in tables.items():
        constants = {}
        for name, value in file.partitions.items():
            if columns_called(name, table.names):
                continue
            if (
                suggested_role(name) in ("truth", "pred")
                or columns_called(name, list(wanted))
                or any(other.partitions.get(name) != value for other in tables)
            ):
                constants[name] = value
        widened.append(with_constant_columns(table, constants))
    return widened
