"""A multilabel evaluation as plain data."""

from collections.abc import Sequence

from fourfold._analysis import binomial
from fourfold._analysis.against_rest import Areas
from fourfold._analysis.conditions import Condition
from fourfold._analysis.estimate import Settings
from fourfold._analysis.label_thresholds import Thresholds
from fourfold._analysis.multilabel import Multilabel
from fourfold._columns.rows import Gaps
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.measure import prefixed
from fourfold._metrics.names import AVERAGES, find, find_counted
from fourfold._report.checks import checked
from fourfold._report.classes import class_column, class_entries
from fourfold._report.findings import finding_records
from fourfold._report.findings.multilabel import of_multilabel
from fourfold._report.model import SCHEMA
from fourfold._report.probabilities import area_records
from fourfold._report.records import Record, estimated, size_record
from fourfold._report.selection import AVERAGED, PER_CLASS
from fourfold.errors import InputError


def multilabel_model(
    found: Multilabel,
    thresholds: Thresholds | None,
    areas: Areas | None,
    settings: Settings,
    checks: Sequence[Condition],
    gaps: Gaps,
) -> Record:
    """The report."""
    columns = {name: _per_label(found, find_counted(name), settings) for name in PER_CLASS}
    classes = class_entries(found.labels, found.by_label, columns)
    metrics = _metrics(found, [check.name for check in checks], settings)
    if areas is not None:
        metrics |= {n: estimated(e, settings, "no label occurs") for n, e in areas.averages.items()}
        is_true = [entry["support"] > 0 for entry in classes]
        for entry, records in zip(
            classes, area_records(areas.per_class, is_true, settings), strict=True
        ):
            entry["metrics"] |= records
    for entry, threshold in zip(classes, thresholds.values if thresholds else (), strict=False):
        entry["threshold"] = threshold
    for check in checks:
        if check.name not in metrics:
            raise InputError(
                f"{check.name} cannot be checked here. Use one such as macro_f1 or subset_accuracy."
            )

    model: Record = {"schema": SCHEMA, "multilabel": True}
    model |= size_record(found.sample.mass, found.sample.group)
    if gaps.dropped:
        model["missing"] = vars(gaps).copy()
    model |= {"labels": list(found.labels), "metrics": metrics, "classes": classes}
    findings = of_multilabel(found, model, thresholds)
    return model | checked(checks, model) | {"findings": finding_records(findings)}


def _metrics(found: Multilabel, asked: list[str], settings: Settings) -> dict[str, Record]:
    names = [f"{average}_{name}" for average in (*AVERAGES, "samples") for name in AVERAGED]
    named = map(find, dict.fromkeys([*names, *(name for name in asked if name != "cost")]))
    wanted = [(m, average) for m, average in named if isinstance(m, CountMetric) and average]
    over_labels = [(metric, average) for metric, average in wanted if average != "samples"]
    estimates = {
        "subset_accuracy": found.subset_accuracy(settings),
        "hamming_loss": found.hamming_loss(settings),
    }
    for item, estimate in zip(over_labels, found.averages(over_labels, settings), strict=True):
        estimates[prefixed(*item)] = estimate
    for metric, average in wanted:
        if average == "samples":
            estimates[prefixed(metric, average)] = found.per_sample(metric, settings)
    reason = "no label is predicted" if len(found.true) else "no case has a label"
    return {name: estimated(estimate, settings, reason) for name, estimate in estimates.items()}


def _per_label(found: Multilabel, metric: CountMetric, settings: Settings) -> list[Record]:
    ends = None
    if settings.method != "none" and found.sample.group is None:
        ends = binomial.of_each(metric, found.by_label, found.cases_behind, settings)
    return class_column(metric, found.by_label, ends)
