"""Checks on the files of one source: no table is there twice, and no case is taken for a header."""

from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

from fourfold._columns.cell_text import typed_value
from fourfold._input.formats import open_table
from fourfold._input.formats.file_table import FileTable
from fourfold._input.sources.paths import File, paths_in
from fourfold._options import Options
from fourfold._support.wording import option, question
from fourfold.errors import InputError


def check_no_copies(tables: dict[File, FileTable]) -> None:
    """Refuse `a.csv` beside `a.parquet` if they begin alike, as a pattern easily finds both."""
    tables_by_stem = defaultdict(list)
    for file, table in tables.items():
        tables_by_stem[file.stem].append(table)
    for namesakes in tables_by_stem.values():
        for one, other in combinations(namesakes, 2):
            if _begin_alike(one, other):
                raise InputError(
                    f"{one.title} and {other.title} look like one table saved twice, which would "
                    "count twice. Name only one of them."
                )


def check_headers_are_not_cases(
    tables: dict[File, FileTable],
    header_only_files: list[File],
    options: Options,
    wanted: Collection[str],
) -> None:
    """Ask about a first row that was taken for a header, if it could as well be a case.

    `header_only_files` have no row but that one, and so are not among `tables`. They are in doubt
    if no other file has a header. Nothing is asked of a file that is paired with a source whose
    header is certain, since their lengths would expose a mistake.
    """
    if header_only_files and not any(table.has_header for table in tables.values()):
        raise question(
            f"The only row of {header_only_files[0].title} was taken for a header, but the other "
            f"files have none. If it is a case, use {option('header', False)}.",
            {"header": False},
        )
    questions = [table.header_question for table in tables.values() if table.header_question]
    if questions and not _is_paired_with_sure_source(tables, options, wanted):
        raise questions[0]


def _is_paired_with_sure_source(
    tables: dict[File, FileTable], options: Options, wanted: Collection[str]
) -> bool:
    """Whether the tables' rows are paired with those of a source whose header is beyond doubt.

    A case that was taken for a header then leaves the two unequal in length, which stops the run.
    """
    if options.truth_from is None:  # a lone column can only be paired with arrays
        return all(len(table.names) == 1 for table in tables.values())
    other_paths = paths_in(options.truth_from)
    tables_are_the_truth = not {file.path for file in tables}.isdisjoint(other_paths)
    if tables_are_the_truth:
        other_paths = paths_in(options.data)
    if not other_paths:  # the other source is in memory
        return True
    path = other_paths[0]
    if not path.is_file():  # a pipe can be read only once
        return False
    return open_table(File(path, str(path)), options, wanted).header_question is None


def _begin_alike(one: FileTable, other: FileTable) -> bool:
    """Whether two tables share a column, and have equal first values in all that they share."""
    has_shared_column = False
    for name in one.names:
        position = one.place_of(name)
        other_position = other.place_of(name)
        if not name or position is None or other_position is None:
            continue
        if _rounded(one.head[position]) != _rounded(other.head[other_position]):
            return False
        has_shared_column = True
    return has_shared_column


def _rounded(cells: list[object]) -> list[object]:
    """The values of cells, with floats cut to three decimals, since formats differ in digits."""
    values = map(typed_value, cells)
    return [round(value, 3) if isinstance(value, float) else value for value in values]
