"""Notice a column such as `seed`, under which the same cases occur several times."""

from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._columns.roles import DESCRIBING, Role
from fourfold._data.slicing import MOST_SLICES
from fourfold._input.detection import keywords
from fourfold._input.detection.names import words
from fourfold._input.detection.pooling.repeated_cases import case_id_column, could_hold_folds
from fourfold._input.detection.pooling.suspects import (
    PoolingProblem,
    is_called,
    is_called_run,
    slice_answers,
    truth_column,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.wording import listing, option, quoted

_MIN_RUNS_PER_CASE = 1.2
"""Below this mean, a few cases were merely tried again, as in a log."""
_NEARLY_ALL = 0.99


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
    for name in preview.tabulate_readable(suspects):
        if name != ids and _cases_repeat_under(name, ids, preview, roles):
            yield _unnamed_runs_problem(name, ids, preview, roles)
            preview.mark_assigned([name])
            return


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
    if not 1 < len(preview.values_in_all_rows(name)) <= MOST_SLICES:
        return False
    models = [
        other
        for other in preview.source.names
        if other in names_among(roles.get(Role.MODEL))
        or (other in preview.free and is_called(other, keywords.MODEL))
    ]
    cases = preview.count_combinations(*models, ids)
    cases_in_runs = preview.count_combinations(*models, ids, name)
    if cases_in_runs < _MIN_RUNS_PER_CASE * cases:
        return False
    if Role.ID not in roles and cases_in_runs < _NEARLY_ALL * preview.frequencies(name).total():
        return False
    truth = truth_column(preview, roles)
    return truth is None or cases >= _NEARLY_ALL * preview.count_combinations(*models, ids, truth)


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
    if not options.compares_models and not named_folds:
        if not preview.is_filtered_on(name):
            answers.append({"where": {name: levels[0]}})
        with_ids: dict[str, object] = {} if Role.ID in roles else {"id": ids}
        answers += [by_run | with_ids for by_run in slice_answers(name, options)]
        answers.append({"command": "compare", "model": name} | with_ids)

    is_sliced = name in names_among(roles.get(Role.BY))
    is_only_a_report = Role.GROUP in roles and not options.compares_models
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
