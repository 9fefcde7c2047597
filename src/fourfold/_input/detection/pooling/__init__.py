"""Notice rows that do not belong in one sample: training rows, stacked models, repeated folds.

A file stops the run with a question, unless an option names the column that tells the rows apart.
A dataframe, which its maker put together, gets a finding.
"""

from collections.abc import Iterator

from fourfold._input.detection.names import columns_called
from fourfold._input.detection.pooling.repeated_cases import refuse_repeated_cases, repeated_folds
from fourfold._input.detection.pooling.stacked_models import stacked_models
from fourfold._input.detection.pooling.suspects import Pooling
from fourfold._input.detection.pooling.training_rows import training_rows
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.by import SliceBy
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.findings import Finding
from fourfold._support.wording import question


def check_pooling(sample: Preview, roles: Roles) -> list[Finding]:
    """Ask about a file whose rows do not belong together, or give the findings about a frame."""
    findings = check_splits(sample)
    findings += _raise_for_file_else_report(sample, repeated_folds(sample, roles))
    findings += _raise_for_file_else_report(sample, stacked_models(sample, roles))
    if sample.options.guarantee and not roles.keys() & {"id", "group"}:
        refuse_repeated_cases(sample, roles)
    return findings


def check_splits(sample: Preview) -> list[Finding]:
    """Ask about a file that marks training rows, or give the finding about a frame.

    The columns that `by=` or `where=` names, and those of records, are first taken from the sample.
    """
    sliced = names_among(SliceBy.read(sample.options).columns)
    sample.take(name for name in sample.free if columns_called(name, sliced))
    sample.take(filter(sample.is_filtered_on, sample.free))
    sample.take(sample.source.unreadable)
    sample.take(name.rpartition(".")[0] for name in sample.source.secondary)  # nested records
    return _raise_for_file_else_report(sample, training_rows(sample))


def _raise_for_file_else_report(sample: Preview, poolings: Iterator[Pooling]) -> list[Finding]:
    findings = []
    for pooling in poolings:
        if pooling.answers and sample.source.is_file:
            raise question(pooling.message, *pooling.answers)
        findings.append(Finding(pooling.code, pooling.message))
    return findings
