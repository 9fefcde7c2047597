"""Match models that were read apart and each have runs of their own, so not the same rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fourfold._columns.rows import Rows
from fourfold._input.join.paired_models import check_same_cases
from fourfold._input.parsing.runs import number_cases
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.wording import listing, option, question
from fourfold.errors import InputError


def with_common_cases(models: Mapping[str, Rows], options: Options) -> dict[str, Rows]:
    """Each model's rows for the cases that every model has in at least one of its runs.

    Any other case is refused, unless `missing="drop"` leaves it out.
    """
    cases_by_model = dict(zip(models, number_cases(list(models.values())), strict=True))
    case_count = max(int(cases.max()) for cases in cases_by_model.values()) + 1
    is_present = {
        name: np.bincount(cases, minlength=case_count) > 0 for name, cases in cases_by_model.items()
    }
    is_common = np.logical_and.reduce(list(is_present.values()))
    if not is_common.any():
        raise InputError("No case has a value for all models. Give predictions for the same cases.")
    if not is_common.all() and options.missing != "drop":
        lacking = next(name for name in models if not is_present[name].all())
        having = next(name for name in models if (is_present[name] & ~is_present[lacking]).any())
        lacked_rows = ~is_present[lacking][cases_by_model[having]]
        raise _different_cases_error(having, lacking, models[having], lacked_rows)

    counts_of_dropped = [rows.missing.dropped for rows in models.values()]
    is_one_table = options.model is not None  # whose count every model has been given
    dropped = counts_of_dropped[0] if is_one_table else sum(counts_of_dropped)
    dropped += sum(int(np.count_nonzero(~is_common[cases])) for cases in cases_by_model.values())
    common = {}
    for name, rows in models.items():
        kept = rows.take(np.flatnonzero(is_common[cases_by_model[name]]))
        common[name] = replace(kept, missing=replace(rows.missing, dropped=dropped))
    return common


def rows_of_first_model(first: Rows, later: Rows, both_names: str) -> Array:
    """For each row of a later model, a row of the first that is the same case.

    The two must agree on its truth, weight and group. `both_names` is what a message calls them.
    """
    cases_of_first, cases_of_later = number_cases([first, later])
    _, row_of_each_case = np.unique(cases_of_first, return_index=True)
    rows = np.asarray(row_of_each_case[cases_of_later])
    check_same_cases(first.take(rows), later, both_names)
    return rows


def _different_cases_error(having: str, lacking: str, rows: Rows, is_lacked: Array) -> InputError:
    """The error for the `rows` of one model whose cases are in no run of another."""
    if rows.id is None:
        _, which = rows.describe(is_lacked)
    else:
        which = listing(list(dict.fromkeys(rows.id.decode(rows.id.data[is_lacked]))))
    return question(
        f"The cases differ: {having} has {which}, and no run of {lacking} does. Give predictions "
        f"for the same cases, or use {option('missing', 'drop')} to keep only those that all have.",
        {"missing": "drop"},
    )
