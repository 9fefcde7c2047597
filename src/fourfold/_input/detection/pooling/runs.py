"""Notice a column such as `seed`, under which the same cases occur several times."""

from collections.abc import Iterator

import numpy as np

from fourfold._columns.column import column_title
from fourfold._columns.roles import DESCRIBING, Role
from fourfold._data.replicates import LEAST_SHARE_OF_CASES
from fourfold._data.slicing import MOST_SLICES
from fourfold._input.detection import keywords
from fourfold._input.detection.names import columns_called, words
from fourfold._input.detection.pooling.repeated_cases import (
    MIN_ROWS_PER_CASE,
    NEARLY_ALL,
    case_id_column,
    could_hold_folds,
)
from fourfold._input.detection.pooling.suspects import (
    PoolingProblem,
    is_called,
    is_called_run,
    slice_answers,
    truth_column,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.column_argument import ColumnArgument
from fourfold._input.sources.source import Roles, names_among
from fourfold._kernels.sums import earlier_occurrences
from fourfold._options import Options
from fourfold._support.wording import listing, option, question, quoted

_MIN_CASES_IN_A_SPLIT = 10


def find_unnamed_runs(preview: Preview, roles: Roles) -> Iterator[PoolingProblem]:
    """Yield a problem for the first column that seems to name runs, though `run=` does not.

    Groups keep a case's rows together, but take the runs as fixed. That suits a report on these
    runs, but a comparison would take one model's lucky seeds for a better way of training.
    """
    folds = names_among(roles.get(Role.FOLD))
    if Role.RUN in roles or len(folds) > 1 or preview.source.is_on_a_cluster:
        return
    suspects = _suspects(preview, roles)
    if not suspects:
        return
    groups = [name for name in names_among(roles.get(Role.GROUP)) if name in preview.source.names]
    ids = case_id_column(preview, roles, besides=suspects) or next(iter(groups), None)
    if ids is None:
        return
    others = [name for name in preview.tabulate_readable(suspects) if name != ids]
    repeating = [name for name in others if _cases_repeat_under(name, ids, preview, roles)]
    runs = [name for name in repeating if _levels_share_cases(name, ids, preview)]
    if runs:
        yield _unnamed_runs_problem(runs[0], ids, preview, roles)
    elif repeating:
        yield from _repeated_cases_problems(repeating[0], ids, preview, roles)
    preview.mark_assigned((runs or repeating)[:1])


def check_runs_in_one_order(preview: Preview, roles: Roles) -> None:
    """Refuse to match the cases of runs by position, if an unused column of ids says otherwise."""
    named_runs = names_among(roles.get(Role.RUN))
    if Role.ID in roles or not named_runs or named_runs[0] not in preview.source.names:
        return
    (name,) = named_runs
    ids = case_id_column(preview, roles, besides=named_runs)
    if ids is None or not preview.tabulate_readable([ids]):
        return
    run_of_row, id_of_row = preview.codes_in_order(name, ids)
    id_count = int(id_of_row.max()) + 1
    ids_in_runs = preview.count_combinations(ids, name)
    position_of_row = earlier_occurrences(run_of_row)
    id_at_position = np.empty(len(id_of_row), id_of_row.dtype)
    id_at_position[position_of_row] = id_of_row
    is_in_one_order = np.array_equal(id_at_position[position_of_row], id_of_row)
    if ids_in_runs >= MIN_ROWS_PER_CASE * id_count and not is_in_one_order:
        raise question(
            f"The runs do not have the same {quoted(ids)} in the same order, so their cases cannot "
            f"be matched by position. Name the cases with {option('id', ids)}.",
            {"id": ids},
        )


def _suspects(preview: Preview, roles: Roles) -> list[str]:
    """The columns that are named like runs, and are unused or only describe, or taken for folds."""
    used = {
        name
        for role, columns in roles.items()
        if role not in (*DESCRIBING, Role.FOLD)
        for name in names_among(columns)
    }
    suspects = []
    for name in preview.source.names:
        if name in used or name in preview.source.unreadable:
            continue
        may_be_attempts = name in preview.free and not roles.keys() & {Role.GROUP, Role.FOLD}
        is_attempt = is_called(name, keywords.ATTEMPT) and "id" not in words(name)
        if is_called_run(name) or (may_be_attempts and is_attempt):
            suspects.append(name)
    return suspects


def _cases_repeat_under(name: str, ids: str, preview: Preview, roles: Roles) -> bool:
    """Whether ids occur under several values of a column: once under each, and with one truth."""
    if len(preview.values_in_all_rows(name)) < 2:
        return False
    models = [
        other
        for other in preview.source.names
        if other in names_among(roles.get(Role.MODEL))
        or (other in preview.free and is_called(other, keywords.MODEL))
    ]
    cases = preview.count_combinations(*models, ids)
    cases_in_runs = preview.count_combinations(*models, ids, name)
    if cases_in_runs < MIN_ROWS_PER_CASE * cases:
        return False
    if Role.ID not in roles and cases_in_runs < NEARLY_ALL * preview.frequencies(name).total():
        return False
    truth = truth_column(preview, roles)
    return truth is None or cases >= NEARLY_ALL * preview.count_combinations(*models, ids, truth)


def _levels_share_cases(name: str, ids: str, preview: Preview) -> bool:
    """Whether a column has few enough values to be runs, and they have most of the ids each."""
    level_count = len(preview.values_in_all_rows(name))
    mean_size = preview.count_combinations(ids, name) / level_count
    least_size = LEAST_SHARE_OF_CASES * preview.count_combinations(ids)
    return level_count <= MOST_SLICES and mean_size >= least_size


def _repeated_cases_problems(
    name: str, ids: str, preview: Preview, roles: Roles
) -> Iterator[PoolingProblem]:
    """The problems of cases that repeat under a seed for each request, or for each random split."""
    if not roles.keys() & {Role.ID, Role.GROUP}:
        yield PoolingProblem(
            "ids_repeat",
            f"{column_title(ids)} repeats under the values of {quoted(name)}, which share too few "
            "cases to be runs. Counting each row as a new case makes intervals too narrow. Keep "
            f"each case's rows together with {option('group', ids)}.",
            [{"group": ids}],
        )
    has_many_cases_each = min(preview.frequencies(name).values()) >= _MIN_CASES_IN_A_SPLIT
    if has_many_cases_each and preview.options.compares_models:
        yield PoolingProblem(
            "runs_not_used",
            f"If each value of {quoted(name)} is a model trained on another split, the tests are "
            "about these fitted models, and lucky ones can win. For the way of training, test "
            f"every run on the same cases, or cross-validate and use {option('fold')}.",
        )


def _unnamed_runs_problem(name: str, ids: str, preview: Preview, roles: Roles) -> PoolingProblem:
    """The problem that a column's values are runs, with the options that would allow for them."""
    options = preview.options
    levels = sorted(preview.values_in_all_rows(name), key=str)
    named_folds = names_among(roles.get(Role.FOLD))
    folds = [other for other in (*named_folds, *preview.free) if other != name]
    folds = [other for other in folds if other in named_folds or could_hold_folds(preview, other)]
    answer: dict[str, object] = {"fold": (name, folds[0])} if folds else {"run": name}
    remedy = option(*next(iter(answer.items())))
    if name in named_folds:
        answer["fold"] = None
    if Role.ID not in roles:
        answer["id"] = ids
    if names_among(roles.get(Role.GROUP)) == [ids]:
        answer["group"] = None
    answers = [answer]
    as_sessions = _sessions_answer(name, ids, options, roles)
    if not options.compares_models and not named_folds:
        if not preview.is_filtered_on(name):
            answers.append({"where": {name: levels[0]}})
        with_ids: dict[str, object] = {} if Role.ID in roles else {"id": ids}
        if not as_sessions:
            answers += [by_run | with_ids for by_run in slice_answers(name, options)]
        answers.append({"command": "compare", "model": name} | with_ids)

    # Of several models' sources, only the first has the slices among its roles.
    sliced = names_among(ColumnArgument.read(options, Role.BY).columns)
    is_sliced = bool(columns_called(name, sliced))
    is_only_a_report = Role.GROUP in roles and not options.compares_models
    if as_sessions and not (is_sliced or named_folds):
        answers.append(as_sessions)
        spelled = " ".join(option(*setting) for setting in as_sessions.items())
        remedy += f". If they are recordings of each case, and one model judged all, use {spelled}"
    if options.compares_models:
        harm = "Unless the tests allow for how runs vary, a lucky one can make a false winner."
    else:
        harm = "Unless intervals allow for how runs vary, they are too narrow for a new run."
    return PoolingProblem(
        "runs_not_used",
        f"{column_title(name)} has {listing(levels, most=3)}, which seem to be several runs on the "
        f"same cases: {quoted(ids)} repeats under them. {harm} Use {remedy}.",
        [] if is_sliced or is_only_a_report else answers,
    )


def _sessions_answer(name: str, ids: str, options: Options, roles: Roles) -> dict[str, object]:
    """The options for a column that numbers a subject's recordings. None if it is called a seed.

    Groups do not satisfy a comparison, which also needs the column among its slices.
    """
    if not set(words(name)).isdisjoint(keywords.SEED):
        return {}
    grouped: dict[str, object] = {} if Role.GROUP in roles else {"group": ids}
    return grouped | {"by": name} if options.compares_models else grouped
