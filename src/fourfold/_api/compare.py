"""Two models on the same cases."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fourfold._analysis.cases import Cases
from fourfold._analysis.conditions import read_conditions
from fourfold._analysis.estimate import Settings
from fourfold._analysis.paired import Model
from fourfold._api.arguments import as_texts, roles_of
from fourfold._api.pairing import paired_rows
from fourfold._api.probabilities import resolve_class_scores
from fourfold._api.report import Result
from fourfold._api.settle import settle
from fourfold._api.tabulate import tabulate
from fourfold._columns.labels import Label
from fourfold._columns.numbers import read_number
from fourfold._render.blocks import Block
from fourfold._render.comparison import comparison_blocks
from fourfold._report.comparison import comparison_records
from fourfold._report.findings import finding_records
from fourfold._report.model import SCHEMA
from fourfold._report.records import Record
from fourfold._sources.reading import is_unordered, paths_in, read, saved_total
from fourfold._sources.source import FileOptions, Reading, Request, Roles
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import Finding, InputError, option, plural


class Comparison(Result):
    """Two models side by side. Print it, save it, or take `to_dict()`.

    >>> compare([1, 1, 0, 0], y_pred=([1, 0, 0, 1], [1, 1, 0, 0])).to_dict()["fixed"]
    2
    """

    def _blocks(self) -> Iterable[Block]:
        return comparison_blocks(self._model)

    def _as_page(self) -> str:
        from fourfold._render.page import comparison_page

        return comparison_page(self._model)


def compare(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    data: Any = None,
    pos_label: Label | None = None,
    lower_is_positive: bool = False,
    labels: Iterable[Label] | None = None,
    ignore: Label | None = None,
    missing: Literal["drop", "wrong"] | None = None,
    sample_weight: Any = None,
    count: Any = None,
    group: Any = None,
    id: Any = None,  # noqa: A002
    threshold: float | None = None,
    check: str | Iterable[str] | None = None,
    seed: int = 0,
    resamples: int | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    na: str | Iterable[str] | None = None,
    ignore_case: bool = False,
) -> Comparison:
    """Test whether model b differs from model a on the same cases. Differences are b - a.

    Give `y_pred=(a, b)` or `y_score=(a, b)`, as arrays or as columns of `data`; or give
    `data=(a, b)`, two files or dataframes whose rows pair by `id` or else by position.

    `check` holds conditions such as "macro_f1>=-0.01". One passes only if the whole interval of
    the difference meets it. The other arguments are those of `evaluate`.

    >>> result = compare([1, 1, 0, 0], y_score=([0.9, 0.4, 0.6, 0.2], [0.9, 0.7, 0.3, 0.2]))
    >>> result.to_dict()["metrics"]["roc_auc"]["difference"]
    0.25
    """
    settings = Settings.read(None, seed, resamples)
    checks = read_conditions(check, "check", of_differences=True)
    threshold = None if threshold is None else read_number(threshold, "threshold")
    request = Request(missing, ignore, labels, pos_label, bool(lower_is_positive), keeps_rows=True)
    options = FileOptions(
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        na=as_texts(na),
        ignore_case=ignore_case,
    )
    shared = roles_of(truth=y_true, weight=sample_weight, count=count, group=group, id=id)
    outputs = {
        role: column
        for role, column in (("preds", y_pred), ("scores", y_score))
        if column is not None
    }
    if isinstance(data, tuple | list) and len(data) == 2:
        readings, paths = _read_two(data, shared, outputs, request, options)
    else:
        readings, paths = _read_one(data, shared, outputs, request, options)

    notes = list(dict.fromkeys(note for reading in readings for note in reading.notes))
    (a, first), (b, second) = (
        _model(reading, request, threshold, side, notes)
        for side, reading in zip("ab", readings, strict=True)
    )
    if a.sweep and b.sweep and a.sweep._positive != b.sweep._positive:
        raise InputError(
            f"The two scores speak for different classes. Name one with {option('pos_label')}."
        )
    for side, found, files in (("a", first, paths[0]), ("b", second, paths[-1])):
        found["name"] = (
            ": ".join(filter(None, [", ".join(map(str, files)), found["name"]])) or f"model {side}"
        )
    rows = readings[0].rows
    if dropped := rows.gaps.dropped:
        notes.append(
            ("rows_dropped", f"Left out of both for a missing value: {plural(dropped, 'row')}.")
        )
    model = {"schema": SCHEMA, "n": rows.mass.total_cases, "models": {"a": first, "b": second}}
    model |= comparison_records(a, b, settings, checks, rows.id)
    return Comparison(
        model | {"findings": finding_records(notes)}, [p for files in paths for p in files], notes
    )


_Read = tuple[list[Reading], list[list[Path]]]


def _read_one(
    data: Any, shared: Roles, outputs: dict[str, Any], request: Request, options: FileOptions
) -> _Read:
    _refuse_tables(shared.get("truth", [None])[0], data)
    if not outputs or not all(map(_is_pair, outputs.values())):
        raise InputError(
            f"A comparison needs two models. Give {option('y_pred')} or {option('y_score')} "
            "twice, once for each, or give two files."
        )
    paths = paths_in(data)
    both = read(
        data, paths, shared | {role: list(pair) for role, pair in outputs.items()}, request, options
    )
    readings = []
    for side in (slice(0, 1), slice(1, 2)):
        rows = replace(both.rows, preds=both.rows.preds[side], scores=both.rows.scores[side])
        names = both.names | {role: both.names.get(role, [])[side] for role in outputs}
        readings.append(replace(both, rows=rows, names=names))
    return readings, [paths]


def _read_two(
    data: Any, shared: Roles, outputs: dict[str, Any], request: Request, options: FileOptions
) -> _Read:
    _refuse_tables(*data)
    if "id" not in shared and any(map(is_unordered, data)):
        raise InputError(
            f"Rows in a database or a cluster have no order. Pair them with {option('id')}."
        )
    readings, paths = [], [paths_in(source) for source in data]
    for side, source in enumerate(data):
        own = {role: [given[side] if _is_pair(given) else given] for role, given in outputs.items()}
        readings.append(read(source, paths[side], shared | own, request, options))
    a, b = (reading.rows for reading in readings)
    gaps = replace(a.gaps, dropped=0)
    a, b = paired_rows(a, b)
    if any(reading.rows.gaps.dropped for reading in readings):
        gaps = replace(gaps, dropped=a.given - a.mass.size)
    return [
        replace(r, rows=replace(rows, gaps=gaps)) for r, rows in zip(readings, (a, b), strict=True)
    ], paths


def _is_pair(given: Any) -> bool:
    return (
        isinstance(given, tuple | list)
        and len(given) == 2
        and all(hasattr(x, "__len__") for x in given)
    )


def _refuse_tables(*sources: Any) -> None:
    for source in sources:
        is_path = isinstance(source, str | Path) and Path(source).is_file()
        if isinstance(source, ConfusionMatrix | Sweep) or (is_path and saved_total([Path(source)])):
            raise InputError(
                "A counted table cannot be paired: it does not say which case is which. "
                "Give both models' predictions, a row for each case."
            )


def _model(
    reading: Reading,
    request: Request,
    threshold: float | None,
    side: str,
    notes: list[Finding],
) -> tuple[Model, Record]:
    """One model, with what should be known about it added to the notes."""
    reading, request, class_scores = resolve_class_scores(reading, request)
    found = settle(*tabulate(reading, request), threshold)
    cases = Cases.of(
        reading.rows,
        found.matrix._classes,
        found.threshold,
        lower_is_positive=request.lower_is_positive,
    )
    if class_scores is not None:
        notes.append(
            (
                "only_highest_score",
                f"Of {side}'s scores for each class, only the highest is compared.",
            )
        )
    if found.threshold_source == "data":
        notes.append(
            (
                "threshold_from_data",
                f"The threshold of {side} was chosen from the data, which flatters it.",
            )
        )
    if found.matrix._has_invalid:
        invalid = int(cases.mass.counts[cases.pred == len(found.matrix.labels)].sum())
        notes.append(
            (
                "invalid_predictions",
                f"Counted as wrong for a missing or invalid prediction of {side}: "
                f"{plural(invalid, 'row')}.",
            )
        )
    names = [*reading.names.get("preds", ()), *reading.names.get("scores", ())]
    record: Record = {"name": " and ".join(names)}
    if found.threshold is not None:
        record["threshold"] = found.threshold
    return Model(cases, found.matrix, found.sweep), record
