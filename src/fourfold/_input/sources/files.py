"""One or more files as a source, which equals the same tables joined end to end."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import narwhals.stable.v2 as nw
import polars as pl

from fourfold._columns.cell_text import tidy, typed_value
from fourfold._columns.column import column_title
from fourfold._columns.rows import SEARCHED
from fourfold._data.accounting import RowAccount
from fourfold._input.detection.names import columns_called, find_column, squashed, suggested_role
from fourfold._input.detection.pooling.files import check_files_belong_together
from fourfold._input.formats import open_table
from fourfold._input.formats.file_table import (
    EmptyFileError,
    FileTable,
    OnlyHeaderError,
    head_of,
    with_constants,
)
from fourfold._input.formats.numerals import as_numbers, decimal_mark
from fourfold._input.parsing.list_cells import class_scores_in, first_value
from fourfold._input.sources.aggregator import Aggregator
from fourfold._input.sources.paths import File, paths_in
from fourfold._input.sources.query import ROW, Aggregated, Plan
from fourfold._input.sources.skipped_files import account_for_other_files
from fourfold._input.sources.source import (
    ARGUMENTS,
    INSPECTED,
    LABEL_ROLES,
    SAMPLE_ROWS,
    Loaded,
    Roles,
    Source,
)
from fourfold._input.sources.where import EVERY_ROW, Where
from fourfold._kernels.threads import one_ahead
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_ROWS_A_FILE = 1 << 40
"""Row numbers carry their file's place in the bits above these."""
_ROWS_OF_OTHER_SHAPES = 20
"""A file whose columns differ from those before it is always among the sampled rows."""


class Files(Source):
    """Tables one below the other, with their columns matched by name."""

    is_text = True
    is_file = True

    def __init__(self, files: Sequence[File], options: Options, wanted: Collection[str]) -> None:
        opened, self._empty, self._options = {}, [], options
        with_one_row = []
        for file in files:
            try:
                opened[file] = open_table(file, options, wanted)
            except EmptyFileError as error:
                self._empty.append(file.title)
                if len(self._empty) == len(files):
                    raise
                if isinstance(error, OnlyHeaderError):
                    with_one_row.append(file)
        _check_no_copies(opened)
        _check_first_rows(opened, with_one_row, options, wanted)
        self._passed_over = account_for_other_files(files, list(opened.values()), options)
        self._parts = _with_partitions(opened, wanted)
        first = self._parts[0]
        self.title, self.is_counted, self.has_header = (
            first.title,
            first.is_counted,
            first.has_header,
        )
        self.names = list(first.names)
        for part in self._parts[1:]:
            if part.is_counted != self.is_counted:
                raise InputError(f"Only one of {self.title} and {part.title} is a counted matrix.")
            known = set() if part.names == first.names else set(map(squashed, self.names))
            self.names += [name for name in part.names if known and squashed(name) not in known]
        self.secondary = {name for part in self._parts for name in part.secondary}
        self.unreadable = {name for part in self._parts for name in part.unreadable}
        self._where = EVERY_ROW
        self._seen: dict[str, set[object]] = defaultdict(set)
        self._account = RowAccount(read=0)
        self._choose_sample()

    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""
        absent, values = {"", *(self._options.na or ())}, []
        for part, rows in self._sampled:
            place = part.place_of(name)
            head = [] if place is None else part.head[place][:rows]
            values += head + [None] * (rows - len(head))
        return [None if tidy(value) in absent else value for value in values]

    def first_value(self, name: str) -> object:
        """The value in a column's first row, if the first file has that column."""
        part = self._sampled[0][0]
        place = part.place_of(name)
        return None if place is None else next(iter(part.head[place]), None)

    def keep_only(self, where: Where) -> None:
        """From now on, sample and load only the rows that meet some conditions."""
        self._where, self._seen = where, defaultdict(set)
        self._choose_sample()
        if not self._sampled:
            where.check(self._seen, any_left=False)

    def load(self, roles: Roles, options: Options) -> Loaded:
        """The rows of the given columns, aggregated."""
        scores = map(str, roles.get("scores", ()))
        cells = {name for name in scores if class_scores_in(first_value(self.sample(name)))}
        plan = Plan(roles, options.keeps_rows or bool(cells))
        aggregator = Aggregator(plan, options)
        self._check_have(plan)
        check_files_belong_together(self._parts, roles, options)
        self._account = RowAccount(read=0)
        for number, part in enumerate(self._parts):
            for batch in one_ahead(self._batches(part, plan, cells)):
                aggregator.add(batch.with_columns(pl.col(ROW) + number * _ROWS_A_FILE))
        self._where.check(self._seen, any_left=True)
        aggregated = Aggregated.of(nw.from_native(aggregator.table()), plan, self._place_of)
        notes = [note for part in self._parts for note in part.notes]
        notes += self._passed_over
        if self._empty:
            message = f"These files have no rows: {listing(self._empty, spell=repr)}."
            notes.append(Finding("empty_files", message))
        loaded = aggregated.loaded(is_binned=aggregator.is_binned)
        return replace(loaded, account=self._account, is_text=True, notes=notes)

    def _choose_sample(self) -> None:
        """Take the first rows of the whole, and a few of any file that has other columns."""
        self._sampled: list[tuple[FileTable, int]] = []
        room, shapes = SAMPLE_ROWS, set()
        for part in self._parts:
            wanted = max(room, 0 if tuple(part.names) in shapes else _ROWS_OF_OTHER_SHAPES)
            if wanted and (rows := min((part := self._with_kept_head(part)).height, wanted)):
                self._sampled.append((part, rows))
                room = max(room - rows, 0)
                shapes.add(tuple(part.names))
        self.first_rows = self._sampled[0][1] if self._sampled else 0

    def _with_kept_head(self, part: FileTable) -> FileTable:
        if not self._where.wanted:
            return part
        places = [place for place, head in enumerate(part.head) if head]
        batches = self._kept_batches(replace(part, batches=part.peek or part.batches), places)
        batch = next((batch for batch in batches if batch.height), None)
        heads = {} if batch is None else dict(zip(places, head_of(batch), strict=True))
        return replace(part, head=[heads.get(place, []) for place in range(len(part.names))])

    def _kept_batches(self, part: FileTable, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        """A file's rows that meet the conditions, in the columns at some places."""
        tested = {
            name: part.names.index(find_column(name, part.names, "where", part.title))
            for name in self._where.wanted
        }
        for batch in part.batches(sorted({*places, *tested.values()})):
            is_kept = pl.repeat(True, batch.height, eager=True)
            for name, place in tested.items():
                texts = batch[str(place)].cast(pl.String).fill_null("")
                self._seen[name].update(distinct := texts.unique().to_list())
                is_kept &= texts.is_in(self._where.kept(name, distinct))
            filtered_out = batch.height - int(is_kept.sum())
            self._account = self._account.adding(batch.height).leaving_out("where", filtered_out)
            yield batch.filter(is_kept).select(ROW, *map(str, places)) if tested else batch

    def _check_have(self, plan: Plan) -> None:
        """A file that lacks a column has no value in it, which needs `missing=`."""
        for role, name in sorted(plan.aliases.values(), key=lambda pair: pair[0] != "truth"):
            lacking = [part for part in self._parts if part.place_of(name) is None]
            if not lacking or role in (*SEARCHED, INSPECTED):
                continue
            having = next(part for part in self._parts if part.place_of(name) is not None)
            outputs = [n for r, n in plan.aliases.values() if r in ("preds", "scores")]
            start = f"{lacking[0].title} has no column {quoted(name)}, which {having.title} has."
            if role == "truth" and all(having.place_of(output) is None for output in outputs):
                raise question(
                    f"{start} Several files are read one below the other. To put the truth beside "
                    f"the predictions, use {option('truth_from', having.title)}.",
                    {"truth_from": having.title},
                )
            if self._options.missing is None or role == "count":
                raise InputError(
                    f"{start} Give every file the same columns, or name another with "
                    f"{option(ARGUMENTS.get(role, role))}."
                )

    def _batches(self, part: FileTable, plan: Plan, cells: set[str]) -> Iterator[pl.DataFrame]:
        """A file's batches, with the plan's aliases and with numbers where it needs them."""
        places = {
            key: part.names.index(find_column(name, part.names, ARGUMENTS.get(r, r), part.title))
            for key, (r, name) in plan.aliases.items()
            if part.place_of(name) is not None
        }
        marks = {
            key: decimal_mark(part, places[key], self._options.decimal) if key in places else "."
            for key, (role, name) in plan.aliases.items()
            if role not in LABEL_ROLES and name not in cells
        }
        for batch in self._kept_batches(part, sorted(set(places.values()))):
            columns = dict.fromkeys(
                plan.aliases, pl.repeat(None, batch.height, dtype=pl.String, eager=True)
            )
            for key, place in places.items():
                is_cells = plan.aliases[key][0] == "scores" and key not in marks
                columns[key] = batch[str(place)] if is_cells else _as_plain(batch[str(place)])
            for key, mark in marks.items():
                numbers, unread = as_numbers(columns[key], mark, self._options.na)
                if unread.any() and plan.aliases[key][0] != "searched_numbers":
                    value, row = columns[key].filter(unread)[0], batch[ROW].filter(unread)[0]
                    text = str(value).strip()[:40]
                    answer = {"na": [*(self._options.na or ()), text], "missing": "drop"}
                    raise question(
                        f"{column_title(plan.aliases[key][1])} has {quoted(value)} at "
                        f"{part.row_word} {row:,} of {part.title}, which is not a number. Correct "
                        f"it or, if it means a missing value, use {option('na', text)}.",
                        *([answer] if len(text) < 20 else []),
                    )
                columns[key] = numbers
            yield pl.DataFrame(columns | {ROW: batch[ROW]})

    def _place_of(self, number: int) -> str:
        part = self._parts[number // _ROWS_A_FILE]
        place = f"{part.row_word} {number % _ROWS_A_FILE:,}"
        return place if len(self._parts) == 1 else f"{place} of {part.title}"


def _as_plain(column: pl.Series) -> pl.Series:
    """A column with its lists and records as JSON, which is how a text file holds them."""
    if not column.dtype.is_nested():
        return column
    records = column.alias("v").to_frame().to_struct().struct.json_encode()
    return records.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)


def _with_partitions(tables: dict[File, FileTable], wanted: Collection[str]) -> list[FileTable]:
    """The tables with a column for each folder named as `label=1`, unless they have it already."""
    return [
        with_constants(
            table,
            {
                name: value
                for name, value in file.partitions.items()
                if not columns_called(name, table.names)
                and (
                    suggested_role(name) in ("truth", "pred")
                    or columns_called(name, list(wanted))
                    or any(other.partitions.get(name) != value for other in tables)
                )
            },
        )
        for file, table in tables.items()
    ]


def _check_first_rows(
    tables: dict[File, FileTable],
    with_one_row: list[File],
    options: Options,
    wanted: Collection[str],
) -> None:
    """Ask about a first row that was taken for a header, if it could as well be a case."""
    if with_one_row and not any(table.has_header for table in tables.values()):
        raise question(
            f"The only row of {with_one_row[0].title} was taken for a header, but the other files "
            f"have none. If it is a case, use {option('header', False)}.",
            {"header": False},
        )
    questions = [table.header_question for table in tables.values() if table.header_question]
    if questions and not _other_source_settles_header(tables, options, wanted):
        raise questions[0]


def _other_source_settles_header(
    tables: dict[File, FileTable], options: Options, wanted: Collection[str]
) -> bool:
    """Whether the rows are paired with others that are beyond doubt.

    A case that was taken for a header then leaves the two unequal, which stops the run.
    """
    if options.truth_from is None:  # a lone column can only be paired with arrays
        return all(len(table.names) == 1 for table in tables.values())
    own = {file.path for file in tables}
    other_side = paths_in(options.truth_from)
    if own.intersection(other_side):
        other_side = paths_in(options.data)
    if not other_side:
        return True
    path = other_side[0]
    if not path.is_file():  # a pipe can be read only once
        return False
    return open_table(File(path, str(path)), options, wanted).header_question is None


def _check_no_copies(tables: dict[File, FileTable]) -> None:
    """Refuse `a.csv` beside `a.parquet` if they begin alike, as a pattern easily finds both."""
    by_stem = defaultdict(list)
    for file, table in tables.items():
        by_stem[file.stem].append(table)
    for one, other in (pair for same in by_stem.values() for pair in combinations(same, 2)):
        shared = [name for name in one.names if name and other.place_of(name) is not None]
        if shared and all(_first_values(one, n) == _first_values(other, n) for n in shared):
            raise InputError(
                f"{one.title} and {other.title} look like one table saved twice, which would count "
                "twice. Name only one of them."
            )


def _first_values(table: FileTable, name: str) -> list[object]:
    """Rounded, since formats keep different numbers of digits."""
    values = map(typed_value, table.head[table.place_of(name) or 0])
    return [round(value, 3) if isinstance(value, float) else value for value in values]
