"""Findings about what the data cannot tell."""

from collections import defaultdict

from fourfold._columns.labels import Label
from fourfold._metrics.names import find
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import decimal
from fourfold._report.records import Record
from fourfold._report.selection import headline_metrics
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._wording import Finding, Findings, joined, listing, option, plural

_FEW_CASES = 20
"""Below this many, a rate near one half is uncertain by more than 20 points either way."""


def undefined_metrics(model: Record) -> Findings:
    """Headline metrics with no value, by their reason."""
    by_reason = defaultdict(list)
    for name, record in headline_metrics(model).items():
        metric, average = find(name)
        if "undefined" in record and not average:
            by_reason[record["undefined"]].append(metric.title)
    for reason, titles in by_reason.items():
        verb = "is" if len(titles) == 1 else "are"
        yield Finding("undefined_metric", f"{joined(titles)} {verb} undefined, because {reason}.")


def undefined_in_averages(model: Record) -> Findings:
    """Which classes enter the averages at the worst value."""
    zeroed = [
        entry["label"]
        for entry in model["classes"]
        if (entry["support"] or entry["predicted"]) and "undefined" in entry["metrics"]["f1"]
    ]
    if zeroed:
        areas = ", of ROC AUC too" * ("macro_roc_auc" in model["metrics"])
        yield Finding(
            "undefined_in_average",
            f"Precision or recall is undefined for {listing(zeroed)}, and so is F1. Macro and "
            f"weighted averages count an undefined value as 0{areas}, so that they never profit "
            "from it.",
        )


def read_as_mask(model: Record) -> Findings:
    """A table of 0 and 1, which may have been meant as multilabel."""
    if len(model.get("shape", ())) == 2 and model["labels"] == [0, 1]:
        yield Finding(
            "read_as_mask",
            f"Each of the {model['shape'][0]:,} × {model['shape'][1]:,} values counts as one "
            "case, as in a mask. If each row is one case, give argmax(1) of one-hot classes, or "
            "use multilabel=True.",
        )


def too_few_cases(evaluation: Evaluation, model: Record) -> Findings:
    """Classes too small for their rates to be told."""
    cases = dict.fromkeys(model["labels"], 0.0) | _effective_support(evaluation.matrix)
    about = "the weight of about " if "total_weight" in model else "only "
    if "positive" not in model:
        if small := [label for label, number in cases.items() if 0 < number < _FEW_CASES]:
            verb, whose = ("has", "its") if len(small) == 1 else ("have", "their")
            yield Finding(
                "small_classes",
                f"{listing(small)} {verb} fewer than {_FEW_CASES} cases, too few to tell {whose} "
                "recall closely.",
            )
        return
    positives = cases.pop(model["positive"])
    if message := _too_few(positives, about, "positive", "recall"):
        yield Finding("too_few_positives", message)
    if message := _too_few(sum(cases.values()), about, "negative", "specificity"):
        yield Finding("too_few_negatives", message)


def too_few_groups(model: Record) -> Findings:
    """Groups too few to resample well."""
    if (groups := model.get("groups", _FEW_CASES)) < _FEW_CASES:
        yield Finding(
            "too_few_groups", f"With only {plural(groups, 'group')}, the intervals are rough."
        )


def repeated_ids(evaluation: Evaluation, model: Record) -> Findings:
    """Ids that several rows share, which may be one case counted twice."""
    if evaluation.ids is None or "groups" in model:
        return
    if repeats := len(evaluation.ids.data) - len(evaluation.ids.distinct()):
        yield Finding(
            "ids_repeat",
            f"{plural(repeats, 'row')} with the id of an earlier one: each row counts as a case "
            f"of its own. If such rows belong together, use {option('group')}.",
        )


def missing_rows(model: Record) -> Findings:
    """What was done about missing values."""
    gaps = model.get("missing", {})
    if dropped := gaps.get("dropped"):
        yield Finding("rows_dropped", f"Left out for a missing value: {plural(dropped, 'row')}.")
    if wrong := gaps.get("counted_wrong"):
        yield Finding(
            "missing_predictions", f"Counted as wrong for no prediction: {plural(wrong, 'row')}."
        )


def _too_few(number: float, about: str, side: str, rate: str) -> str | None:
    if number == 0:
        return f"There is no {side} case, so {rate} cannot be told."
    if round(number) >= _FEW_CASES:
        return None
    return (
        f"With {about}{plural(round(number), side + ' case')} there are too few to tell: "
        f"one case moves {rate} by {decimal(100 / number, 0)} points."
    )


def _effective_support(matrix: ConfusionMatrix) -> dict[Label, float]:
    """How many equal cases each true class is worth."""
    rows, mass = matrix._mass.by_code(matrix._cells.true)
    sizes = mass.effective_counts.tolist()
    return {matrix.labels[row]: size for row, size in zip(rows, sizes, strict=True)}
