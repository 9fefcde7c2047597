"""Two models on the same cases."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fourfold._analysis.cases import Cases
from fourfold._analysis.conditions import read_conditions
from fourfold._analysis.estimate import Settings
from fourfold._api.arguments import SliceBy, as_texts, roles_of
from fourfold._api.probabilities import resolve_class_scores
from fourfold._api.result import Result
from fourfold._api.settle import settle
from fourfold._api.tabulate import tabulate
from fourfold._api.two_models import read_both
from fourfold._columns.labels import Label
from fourfold._columns.numbers import read_number
from fourfold._render.blocks import Block
from fourfold._render.comparison import comparison_blocks
from fourfold._report.comparison import comparison_model
from fourfold._report.evaluation import Evaluation
from fourfold._sources.source import FileOptions, Reading, Request
from fourfold._wording import option
from fourfold.errors import InputError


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
    by: Any = None,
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
    the difference meets it. `by` compares accuracy in each slice. The other arguments are those
    of `evaluate`.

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
    slice_by = SliceBy.read(by, has_data=data is not None)
    outputs = {role: given for role, (given,) in roles_of(preds=y_pred, scores=y_score).items()}
    readings, paths = read_both(data, shared | slice_by.roles, outputs, request, options)

    a, b = (
        _model(reading, files, request, threshold)
        for reading, files in zip(readings, (paths[0], paths[-1]), strict=True)
    )
    if a.sweep and b.sweep and a.sweep._positive != b.sweep._positive:
        raise InputError(
            f"The two scores speak for different classes. Name one with {option('pos_label')}."
        )
    a = replace(a, by=slice_by.found_in(readings[0]))
    model, notes = comparison_model(a, b, settings, checks)
    return Comparison(model, [path for files in paths for path in files], notes)


def _model(
    reading: Reading, files: list[Path], request: Request, threshold: float | None
) -> Evaluation:
    """One model's tables and rows."""
    reading, request, class_scores = resolve_class_scores(reading, request)
    rows, found = reading.rows, settle(*tabulate(reading, request), threshold)
    classes = found.matrix._classes
    return replace(
        found,
        cases=Cases.of(rows, classes, found.threshold, lower_is_positive=request.lower_is_positive),
        class_scores=class_scores,
        ids=rows.id,
        columns=reading.names,
        files=tuple(map(str, files)),
        notes=reading.notes,
    )
