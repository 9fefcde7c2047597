"""Notice rows that do not belong in one sample: training rows, stacked models, runs and folds.

A file stops the run with a question, unless an option names the column that tells the rows apart.
A dataframe, which its maker put together, gets a finding.
"""

from collections.abc import Iterator

from fourfold._columns.roles import Role
from fourfold._input.detection.names import columns_called
from fourfold._input.detection.pooling.repeated_cases import (
    find_repeated_ids,
    find_unnamed_folds,
    refuse_repeated_cases,
)
from fourfold._input.detection.pooling.runs import check_runs_in_one_order, find_unnamed_runs
from fourfold._input.detection.pooling.stacked_models import find_stacked_models
from fourfold._input.detection.pooling.suspects import PoolingProblem
from fourfold._input.detection.pooling.training_rows import find_training_rows
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.column_argument import ColumnArgument
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.findings import Finding
from fourfold._support.wording import question


def check_pooling(preview: Preview, roles: Roles) -> list[Finding]:
    """Look for rows that should not be pooled. A file raises a question; a frame gets findings."""
    findings = check_splits(preview)
    findings += _raise_for_file_else_report(preview, find_unnamed_folds(preview, roles))
    findings += _raise_for_file_else_report(preview, find_unnamed_runs(preview, roles))
    findings += _raise_for_file_else_report(preview, find_stacked_models(preview, roles))
    check_runs_in_one_order(preview, roles)
    if preview.options.guarantee and not roles.keys() & {Role.ID, Role.GROUP}:
        refuse_repeated_cases(preview, roles)
    if not findings:  # Any of those would explain why ids repeat.
        findings += _raise_for_file_else_report(preview, find_repeated_ids(preview, roles))
    return findings


def check_splits(preview: Preview) -> list[Finding]:
    """Look for a column that marks training rows. A file raises a question; a frame gets findings.

    The columns that `by=` or `where=` names, and those that hold records, are first marked as
    assigned, so that neither this check nor a later one suspects them.
    """
    sliced = names_among(ColumnArgument.read(preview.options, Role.BY).columns)
    preview.mark_assigned(name for name in preview.free if columns_called(name, sliced))
    preview.mark_assigned(filter(preview.is_filtered_on, preview.free))
    preview.mark_assigned(preview.source.unreadable)
    record_columns = (field.rpartition(".")[0] for field in preview.source.secondary)
    preview.mark_assigned(record_columns)
    return _raise_for_file_else_report(preview, find_training_rows(preview))


def _raise_for_file_else_report(
    preview: Preview, problems: Iterator[PoolingProblem]
) -> list[Finding]:
    """The problems as findings. For a file, the first problem with answers is raised instead."""
    findings = []
    for problem in problems:
        if problem.answers and preview.source.is_file:
            raise question(problem.message, *problem.answers)
        findings.append(Finding(problem.code, problem.message))
    return findings
