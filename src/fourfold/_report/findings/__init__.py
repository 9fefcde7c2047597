"""What a reader should know before trusting the numbers, in plain words."""

from collections.abc import Iterable

from fourfold._report.evaluation import Evaluation
from fourfold._report.findings import evidence, skill, threshold
from fourfold._report.records import Record
from fourfold._wording import Finding, Findings


def find_all(evaluation: Evaluation, model: Record) -> Findings:
    """Every finding that applies, as code and message, the gravest first."""
    yield from threshold.unmet_requirements(model)
    yield from threshold.given_threshold(evaluation)
    yield from skill.reversed_scores(evaluation, model)
    yield from skill.against_baseline(model)
    yield from skill.never_predicted(model)
    yield from skill.outside_the_truth(evaluation, model)
    yield from skill.weak_slices(model)
    yield from evidence.undefined_metrics(model)
    yield from evidence.undefined_in_averages(model)
    yield from skill.miscalibrated(model)
    yield from evidence.read_as_mask(model)
    yield from evidence.too_few_cases(evaluation, model)
    yield from evidence.too_few_groups(model)
    yield from evidence.repeated_ids(evaluation, model)
    yield from evidence.missing_rows(model)
    yield from threshold.chosen_from_data(model)
    yield from threshold.binned_scores(model)


def finding_records(findings: Iterable[Finding]) -> list[Record]:
    """Findings as plain data."""
    return [finding._asdict() for finding in findings]
