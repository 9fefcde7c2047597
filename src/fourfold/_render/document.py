"""A report as a document: what matters first, whatever the format."""

from collections.abc import Iterator

from fourfold._metrics.names import find
from fourfold._render.blocks import Block, Bullets, Heading, Paragraph, Table
from fourfold._render.calibration import calibration_blocks
from fourfold._render.checks import check_blocks
from fourfold._render.classes import class_blocks, matrix_blocks
from fourfold._render.decision import decision_blocks, rule
from fourfold._render.failures import case_blocks, slice_blocks
from fourfold._render.records import methods_used, shown, span, title_of
from fourfold._report.classes import commonest_class
from fourfold._report.figures import amount, decimal, percent, stated_percent
from fourfold._report.records import Record
from fourfold._report.selection import headline_metrics
from fourfold._wording import plural, quoted


def report_blocks(model: Record) -> Iterator[Block]:
    """The whole report."""
    yield Heading(headline(model))
    yield from (Paragraph(line, quiet=True) for line in provenance(model))
    yield from metric_blocks(model)
    yield from check_blocks(model)
    yield from decision_blocks(model)
    yield from finding_blocks(model)
    yield from slice_blocks(model)
    yield from matrix_blocks(model)
    yield from class_blocks(model)
    yield from calibration_blocks(model)
    yield from case_blocks(model)


def finding_blocks(model: Record) -> Iterator[Block]:
    """The findings, if there are any."""
    if model["findings"]:
        yield Heading("Findings")
        yield Bullets([finding["message"] for finding in model["findings"]])


def headline(model: Record) -> str:
    """The size and the kind of the problem."""
    cases = plural(model["n"], "case")
    if "positive" not in model:
        return f"{cases} in {plural(len(model['labels']), 'class')}"
    counts = model["counts"]
    prevalence = (counts["tp"] + counts["fn"]) / total if (total := sum(counts.values())) else None
    whole = "the weight" if "total_weight" in model else "them"
    share = "" if prevalence is None else f" ({percent(prevalence)} of {whole})"
    return f"{cases}, positive class {quoted(model['positive'])}{share}"


def provenance(model: Record) -> Iterator[str]:
    """Where the numbers come from."""
    if columns := model.get("columns"):
        files = model.get("files", [])
        source = files[0] if len(files) == 1 else plural(len(files), "file") if files else "Columns"
        yield f"{source}: " + ", ".join(f"{role} = {_some(name)}" for role, name in columns.items())
    yield from weights_and_groups(model)
    if "target_prevalence" in model:
        yield (
            "Metrics and costs are restated for a prevalence of "
            f"{stated_percent(model['target_prevalence'])}. The counts are those of the data."
        )
    if "threshold" in model:
        how = {
            "given": "as given",
            "default": "the default",
            "chosen": "as chosen"
            if model.get("decision", {}).get("feasible", True)
            else "the closest",
            "data": "chosen from the data",
        }[model["threshold_source"]]
        aside = " The predicted classes are set aside." if "predictions_set_aside" in model else ""
        yield f"Flagged when {rule(model, model['threshold'])} ({how}).{aside}"
    elif "roc_auc" in model["metrics"]:
        yield "The counts come from the predictions, and the areas from the scores."


def weights_and_groups(model: Record) -> Iterator[str]:
    """How the cases differ from equal, independent ones."""
    if "total_weight" in model:
        yield (
            f"Weighted: the weights add up to {amount(model['total_weight'])}, and are as "
            f"informative as {plural(round(model['effective_n']), 'equal case')}."
        )
    if "groups" in model:
        yield f"The cases come in {plural(model['groups'], 'group')}, which are resampled whole."


def _some(names: str | list[str]) -> str:
    return names if isinstance(names, str) else f"{names[0]} and {len(names) - 1:,} more"


def metric_blocks(model: Record) -> Iterator[Block]:
    """The headline metrics, each with its interval and beside what no skill would score."""
    records, rows = headline_metrics(model), []
    for name, record in records.items():
        baseline, how = _baseline(model, name)
        remark = record.get("undefined", how)
        rows.append([title_of(name), shown(record, name), span(record, name), baseline, remark])
    methods = methods_used(records)
    yield Table(["", "Value", "95% interval" * bool(methods), "Baseline", ""], rows, words=(0, 4))
    if methods:
        yield Paragraph(methods, quiet=True)


def _baseline(model: Record, name: str) -> tuple[str, str]:
    metrics = model["metrics"]
    if metrics["accuracy"]["value"] is None:
        return "", ""
    if name == "accuracy":
        always = f"always {quoted(commonest_class(model))}"
        return decimal(metrics["baseline_accuracy"]["value"]), always
    if name == "balanced_accuracy":
        return decimal(1 / sum(entry["support"] > 0 for entry in model["classes"])), "chance"
    if name in ("precision", "average_precision"):
        return decimal(metrics["prevalence"]["value"]), "chance"
    if name == "brier" and "positive" in model:
        prevalence = metrics["prevalence"]["value"]
        return decimal(prevalence * (1 - prevalence)), "always the prevalence"
    if name in ("roc_auc", "macro_roc_auc"):
        return decimal(0.5), "chance"
    return (decimal(0), "chance") if find(name)[0].low < 0 else ("", "")
