"""A multilabel evaluation as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fourfold._analysis import binomial
from fourfold._analysis.against_rest import Areas
from fourfold._analysis.conditions import Condition
from fourfold._analysis.estimate import Settings
from fourfold._analysis.multilabel import Multilabel
from fourfold._columns.labels import Label
from fourfold._columns.rows import Gaps
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.measure import occurring, prefixed
from fourfold._metrics.names import AVERAGES, find, find_counted
from fourfold._report.checks import checked
from fourfold._report.classes import class_column, class_entries
from fourfold._report.findings import finding_records
from fourfold._report.findings.evidence import missing_rows, undefined_in_averages
from fourfold._report.model import SCHEMA
from fourfold._report.probabilities import area_records
from fourfold._report.records import Record, estimated
from fourfold._report.selection import AVERAGED, PER_CLASS
from fourfold.errors import Findings, InputError, listing, plural

FEWEST_POSITIVES = 10
"""With fewer, a threshold chosen for a label would fit those very cases and no others."""


@dataclass
class Thresholds:
    """One threshold a label."""

    is_chosen: bool
    values: list[float] = field(default_factory=list)
    kept_default: list[Label] = field(default_factory=list)
    from_data: list[Label] = field(default_factory=list)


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

    model: Record = {"schema": SCHEMA, "multilabel": True, "n": found.sample.mass.total_cases}
    if gaps.dropped:
        model["missing"] = vars(gaps).copy()
    model |= {"labels": list(found.labels), "metrics": metrics, "classes": classes}
    findings = [
        *_findings(found, model, thresholds),
        *undefined_in_averages(model),
        *missing_rows(model),
    ]
    return model | checked(checks, model) | {"findings": finding_records(findings)}


def _metrics(found: Multilabel, asked: list[str], settings: Settings) -> dict[str, Record]:
    names = [f"{average}_{name}" for average in (*AVERAGES, "samples") for name in AVERAGED]
    wanted = [
        (metric, average)
        for metric, average in map(
            find, dict.fromkeys([*names, *(name for name in asked if name != "cost")])
        )
        if isinstance(metric, CountMetric) and average
    ]
    over_labels = [(metric, average) for metric, average in wanted if average != "samples"]
    estimates = {
        "subset_accuracy": found.subset_accuracy(settings),
        "hamming_loss": found.hamming_loss(settings),
    }
    estimates |= dict(
        zip(
            (prefixed(*item) for item in over_labels),
            found.averages(over_labels, settings),
            strict=True,
        )
    )
    estimates |= {
        prefixed(m, average): found.per_sample(m, settings)
        for m, average in wanted
        if average == "samples"
    }
    reason = "no label is predicted" if len(found.true) else "no case has a label"
    return {name: estimated(estimate, settings, reason) for name, estimate in estimates.items()}


def _per_label(found: Multilabel, metric: CountMetric, settings: Settings) -> list[Record]:
    if settings.method == "none" or found.sample.group is not None:
        return class_column(metric, found.by_label, None)
    return class_column(
        metric,
        found.by_label,
        binomial.of_each(metric, found.by_label, found.cases_behind, settings),
    )


def _findings(found: Multilabel, model: Record, thresholds: Thresholds | None) -> Findings:
    if lost := [e["label"] for e in model["classes"] if e["support"] and not e["predicted"]]:
        yield "class_never_predicted", f"Never predicted: {listing(lost)}."
    if thresholds and thresholds.kept_default:
        yield (
            "too_few_positives",
            f"With fewer than {FEWEST_POSITIVES} positives, these labels keep the default "
            f"threshold: {listing(thresholds.kept_default, most=30)}.",
        )
    if thresholds and (thresholds.is_chosen or thresholds.from_data):
        yield (
            "threshold_from_data",
            "Thresholds were chosen on these very cases, which flatters the results.",
        )
    if empty := int(found.sample.mass.counts[~occurring(found.by_row)].sum()):
        yield (
            "cases_without_labels",
            f"Per-sample averages leave out the {plural(empty, 'case')} with no true and no "
            "predicted label.",
        )
