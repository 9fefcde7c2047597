"""Which rows of several runs are the same case: those of one id, or else of one position."""

from collections.abc import Mapping, Sequence

import numpy as np

from fourfold._columns.labels import Label
from fourfold._columns.rows import Rows
from fourfold._data.replicates import LEAST_SHARE_OF_CASES, Runs
from fourfold._input.join.ids import SharedIds, split_like
from fourfold._input.join.paired_models import check_same_truths
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.sums import earlier_occurrences
from fourfold._options import Options
from fourfold._support.wording import listing, option, plural, question
from fourfold.errors import InputError


def read_runs(rows: Rows) -> Runs | None:
    """The runs of some rows, if they have any. A case must have one truth in all of them."""
    if rows.run is None:
        return None
    (case_of_row,) = number_cases([rows])
    runs = Runs.from_column(rows.run, case_of_row)
    if rows.id is None or rows.id.count_distinct() == len(runs.row_of_each_case):
        check_same_truths(rows, rows.take(runs.row_of_each_case[case_of_row]), "two runs")
    return runs


def number_cases(models: Sequence[Rows]) -> list[Array]:
    """For each model, the case of each of its rows. The codes are shared, and have no gaps.

    Rows that repeat an id within a run are different cases, which match in the order they come.
    """
    ids = [rows.id for rows in models if rows.id is not None]
    if not ids:
        keys = _positions_within_runs(models)
    else:
        id_codes = [ids[0].dense_codes()] if len(ids) == 1 else SharedIds.from_columns(*ids).codes
        id_count = max(int(codes.max()) for codes in id_codes) + 1
        keys = []
        for rows, codes in zip(models, id_codes, strict=True):
            assert rows.run is not None
            id_in_run = rows.run.dense_codes().astype(np.int64) * id_count + codes
            keys.append(earlier_occurrences(id_in_run) * id_count + codes)
    cases, _ = encode_numbers(np.concatenate(keys))
    return split_like(cases.astype(np.intp), keys)


def _positions_within_runs(models: Sequence[Rows]) -> list[Array]:
    """For each model, the position that each row had in its run before any row was left out."""
    positions = []
    run_sizes = set()
    for rows in models:
        assert rows.given_runs is not None
        if rows.weights.cases is not None:
            raise InputError(
                f"{option('run')} needs to know which case is which, and counted rows do not say. "
                f"Give a row for each case in each run, or name the cases with {option('id')}."
            )
        run_of_row = rows.given_runs.with_missing_as_value().dense_codes()
        run_sizes |= set(np.unique(run_of_row, return_counts=True)[1].tolist())
        given_positions = earlier_occurrences(run_of_row)
        positions.append(given_positions if rows.kept is None else given_positions[rows.kept])
    if len(run_sizes) > 1:
        raise InputError(
            f"The runs have from {min(run_sizes):,} to {max(run_sizes):,} rows, so their cases "
            f"cannot be matched by position. Name the cases with {option('id')}."
        )
    return positions


def check_runs_share_cases(models: Mapping[str, Rows], options: Options) -> None:
    """Refuse runs that lack most of their model's cases. `models` has each one's rows by name."""
    values_by_model = [set(rows.run.distinct()) for rows in models.values() if rows.run is not None]
    for name, rows in models.items():
        if rows.run is None:
            continue
        (case_of_row,) = number_cases([rows])
        case_count = int(case_of_row.max()) + 1
        run_of_row, runs = rows.run.distinct_codes()
        sizes = np.bincount(run_of_row, minlength=len(runs))
        least_size = LEAST_SHARE_OF_CASES * case_count
        if sizes.max() < least_size or case_count == 1 < len(runs):
            raise _not_runs_error(rows.run.name, int(sizes.max()), options)
        short = {run: int(size) for run, size in zip(runs, sizes, strict=True) if size < least_size}
        if short:
            whose = f" of {name}" if options.compares_models else ""
            raise _short_runs_error(short, whose, case_count, values_by_model, options)


def _not_runs_error(column: str, largest_size: int, options: Options) -> InputError:
    """The refusal of a column whose values do not share their cases, as a seed for each request."""
    message = (
        f"{column} does not name runs on the same cases: none of its values has more than "
        f"{plural(largest_size, 'case')}. Leave out {option('run')}, and keep the rows of each "
        f"case together with {option('group')}."
    )
    if not isinstance(options.id, str):
        return InputError(message)
    return question(message, {"run": None} | ({} if options.group else {"group": options.id}))


def _short_runs_error(
    sizes: Mapping[Label, int],
    whose: str,
    case_count: int,
    runs_by_model: Sequence[set[Label]],
    options: Options,
) -> InputError:
    """The refusal of the runs in `sizes`, which have too few cases, with a filter for the rest."""
    subject = f"Run {listing(sizes)}{whose} has only"
    if len(sizes) > 1:
        subject = f"Runs {listing(sizes, most=3)}{whose} have at most"
    message = (
        f"{subject} {max(sizes.values()):,} of the {plural(case_count, 'case')}, so a mean over "
        f"the runs would mix unlike tests. Give the missing predictions, or keep the other runs "
        f"with {option('where')}."
    )
    others = set().union(*runs_by_model) - sizes.keys()
    is_in_every_source = options.model is not None or all(others <= runs for runs in runs_by_model)
    if not (isinstance(options.run, str) and is_in_every_source):
        return InputError(message)
    where = {**(options.where or {}), options.run: sorted(others, key=str)}
    conditions = [f"{column}={value}" for column, values in where.items() for value in values]
    return question(message, {"where": conditions})


def too_few_runs() -> InputError:
    """The refusal of a column of runs that has only one, for every model."""
    return InputError(
        f"{option('run')} needs at least two runs, and there is only one. Name the column that "
        "tells them apart, or leave it out."
    )
