"""The records that need rows: slices, and the cases behind the counts."""

from dataclasses import replace

from fourfold._analysis import examples
from fourfold._analysis.cases import Cases
from fourfold._analysis.quantities import Ledger
from fourfold._analysis.slices import Slice, weaknesses
from fourfold._analysis.ties import as_typed_in
from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._report.evaluation import Evaluation
from fourfold._report.metrics import metric_records
from fourfold._report.records import Record
from fourfold._report.selection import headline_names

_FULLY_MEASURED = 50
"""With more slices than this, each gets only the metrics that need no resampling."""
_QUICK = ("accuracy", "precision", "recall", "specificity", "npv", "roc_auc")


def slice_records(evaluation: Evaluation, cases: Cases) -> list[Record]:
    """Each slice at the report's one threshold, the least accurate first."""
    is_binary = cases.classes.positive is not None
    names = headline_names(is_binary=is_binary, has_scores=cases.score is not None)
    if len(evaluation.slices) > _FULLY_MEASURED:
        names = [name for name in names if name in _QUICK]
    names += ["baseline_accuracy", *("prevalence", "flag_rate") * is_binary]
    weak = weaknesses(cases, evaluation.slices)
    records = []
    for part in evaluation.slices:
        record = _slice_record(evaluation, cases.take(part.rows), part, names)
        if found := [w for w in weak if w.key is part.key]:
            record["worse"] = [
                {"metric": w.metric, "value": w.inside, "others": w.outside, "p_value": w.p_value}
                for w in found
            ]
        records.append(record)
    return sorted(
        records, key=lambda record: (record["metrics"]["accuracy"]["value"], -record["n"])
    )


def slice_name(part: Record) -> str:
    """`region = EU`."""
    return ", ".join(f"{column} = {value}" for column, value in part["key"].items())


def _slice_record(evaluation: Evaluation, cases: Cases, part: Slice, names: list[str]) -> Record:
    # A slice has its own mix of classes, which restating would hide.
    settings, matrix = replace(evaluation.settings, prevalence=None), cases.matrix()
    record: Record = {"key": part.key, "n": cases.mass.total_cases}
    if (counts := matrix._outcomes) is not None:
        record["counts"] = vars(counts).copy()
        if evaluation.cost is not None:
            record["cost"] = evaluation.cost.value(Ledger(counts, cases.cost_by_cell()))
    return record | {"metrics": metric_records(names, matrix, cases.sweep(), settings, cases)}


def case_records(cases: Cases, ids: Labels) -> Record:
    """The surest mistakes, and some of the ids in each cell."""
    labels, sureness = [*cases.classes.labels, None], examples.leaning(cases)
    record: Record = {
        "cells": [
            {
                "true": labels[cases.true[rows[0]]],
                "pred": labels[cases.pred[rows[0]]],
                "ids": ids_of(ids, rows),
            }
            for rows in examples.behind_cells(cases, sureness)
        ]
    }
    shown = cases.confidence if cases.score is None else cases.score
    if sureness is not None and shown is not None:
        rows = examples.surest_mistakes(cases, sureness)
        record["mistakes"] = [
            {
                "id": name,
                "true": labels[cases.true[row]],
                "pred": labels[cases.pred[row]],
                "score": score,
            }
            for row, name, score in zip(
                rows, ids_of(ids, rows), as_typed_in(shown[rows]), strict=True
            )
        ]
    return record


def ids_of(ids: Labels, rows: Array) -> list[int | str]:
    """The ids of some rows, as JSON can hold them."""
    return [
        name if isinstance(name, int | str) else str(name) for name in ids.decode(ids.data[rows])
    ]
