"""Two models side by side, as plain data."""

import math
from collections.abc import Sequence

import numpy as np

from fourfold._analysis import paired
from fourfold._analysis.conditions import Condition
from fourfold._analysis.estimate import Settings
from fourfold._analysis.paired import Difference, Model
from fourfold._analysis.slices import Slice
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.names import find, find_scored
from fourfold._report.checks import check_record, verdict
from fourfold._report.evaluation import Evaluation
from fourfold._report.findings import finding_records
from fourfold._report.findings.comparison import of_comparison
from fourfold._report.findings.evidence import too_few_groups
from fourfold._report.model import SCHEMA
from fourfold._report.records import Record, or_none, size_record
from fourfold._report.rows import ids_of
from fourfold._report.selection import headline_names
from fourfold._wording import Finding
from fourfold.errors import InputError

_MOST_IDS, _MOST_CLASSES = 1000, 10


def comparison_model(
    first: Evaluation, second: Evaluation, settings: Settings, checks: Sequence[Condition]
) -> tuple[Record, list[Finding]]:
    """The comparison of two evaluations that kept their rows, and the notes on their input."""
    sides = {"a": first, "b": second}
    a, b = (Model(e.cases, e.matrix, e.sweep) for e in sides.values() if e.cases is not None)
    metrics = _differences(a, b, settings, checks)
    model: Record = {
        "schema": SCHEMA,
        **size_record(a.cases.mass, a.cases.group),
        "models": {side: _described(side, evaluation) for side, evaluation in sides.items()},
        **_changes(a, b),
        "metrics": metrics,
        "classes": _moved_classes(a, b),
    }
    if first.slices:
        model["slices"] = _slices(a, b, first.slices, settings)
    if (ids := first.ids) is not None:
        model["cases"] = {
            key: ids_of(ids, np.flatnonzero(rows)[:_MOST_IDS])
            for key, rows in _changed(a, b).items()
        }
    model |= verdict([_check(check, metrics[check.name]) for check in checks])
    notes = [*dict.fromkeys([*first.notes, *second.notes]), *of_comparison(sides)]
    return model | {"findings": finding_records([*notes, *too_few_groups(model)])}, notes


def _changed(a: Model, b: Model) -> dict[str, Array]:
    return dict(zip(("fixed", "broken"), paired.changed_rows(a.cases, b.cases), strict=True))


def _changes(a: Model, b: Model) -> dict[str, int]:
    return {key: int(a.cases.mass.counts[rows].sum()) for key, rows in _changed(a, b).items()}


def _check(check: Condition, difference: Record) -> Record:
    ends = {end: difference.get(end) for end in ("low", "high")}
    return check_record(check, *ends.values()) | ends


def _slices(a: Model, b: Model, slices: list[Slice], settings: Settings) -> list[Record]:
    """Accuracy in each slice, the least improved first, with Bonferroni's correction."""
    records: list[Record] = []
    for part in slices:
        own_a, own_b = a.take(part.rows), b.take(part.rows)
        found = paired.of_accuracy(own_a, own_b, settings)
        metrics = {"accuracy": _difference("accuracy", found, settings, tests=len(slices))}
        record = {"key": part.key, "n": own_a.cases.mass.total_cases, **_changes(own_a, own_b)}
        records.append(record | {"metrics": metrics})
    return sorted(records, key=lambda r: (r["metrics"]["accuracy"]["difference"], -r["n"]))


def _described(side: str, evaluation: Evaluation) -> Record:
    columns = [name for role in ("preds", "scores") for name in evaluation.columns.get(role, ())]
    parts = filter(None, [", ".join(evaluation.files), " and ".join(columns)])
    record: Record = {"name": ": ".join(parts) or f"model {side}"}
    if evaluation.threshold is not None:
        record["threshold"] = evaluation.threshold
    return record


def _differences(
    a: Model, b: Model, settings: Settings, checks: Sequence[Condition]
) -> dict[str, Record]:
    is_binary = all(model.matrix._classes.positive is not None for model in (a, b))
    has_scores = a.sweep is not None and b.sweep is not None
    names = headline_names(is_binary=is_binary, has_scores=has_scores)
    names = list(dict.fromkeys([*names, "macro_f1", *(check.name for check in checks)]))
    scored = [find_scored(n) for n in names if has_scores and isinstance(find(n)[0], ScoreMetric)]
    for metric in scored:
        if isinstance(metric, ProbabilityMetric):
            raise InputError(
                f"{metric.name} has no paired test. Check it on each model's own report."
            )
    differences = paired.of_classes(a, b, [n for n in names if find(n)[0] not in scored], settings)
    if scored:
        differences |= paired.of_scores(a, b, scored, settings)
    return {name: _difference(name, differences[name], settings) for name in names}


def _difference(name: str, found: Difference, settings: Settings, tests: int = 1) -> Record:
    change = found.change
    record: Record = {
        "a": or_none(found.a),
        "b": or_none(found.b),
        "difference": or_none(change.value),
    }
    if math.isnan(change.value):
        sides = " and ".join(side for side in "ab" if record[side] is None)
        return record | {"undefined": f"it is undefined for {sides or 'both'}"}
    is_clear = (change.low > 0 or change.high < 0) and found.p_value * tests < 1 - settings.level
    better = find(name)[0].better
    winner = "b" if (change.value > 0) == (better == "higher") else "a"
    record |= {
        "low": change.low,
        "high": change.high,
        "p_value": or_none(found.p_value),
        "method": change.method,
        "better": winner if is_clear and better else None,
    }
    if change.undefined_resamples:
        record["undefined_resamples"] = change.undefined_resamples
    return record


def _moved_classes(a: Model, b: Model) -> list[Record]:
    """The true classes in which the most cases changed, on balance."""
    size, counts = len(a.matrix.labels), a.cases.mass.counts
    fixed, broken = (
        sum_by(a.cases.true, counts * rows, size) for rows in paired.changed_rows(a.cases, b.cases)
    )
    recalls = a.matrix.per_class("recall"), b.matrix.per_class("recall")
    support = sum_by(a.cases.true, counts, size)
    return [
        {
            "label": (label := a.matrix.labels[row]),
            "n": int(support[row]),
            "fixed": int(fixed[row]),
            "broken": int(broken[row]),
            "recall": {"a": recalls[0][label], "b": recalls[1][label]},
        }
        for row in np.lexsort((-(fixed + broken), -np.abs(fixed - broken)))[:_MOST_CLASSES]
        if fixed[row] or broken[row]
    ]
