"""Several models on the same cases."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from fourfold._api.evaluate import Column
from fourfold._api.result import Result
from fourfold._columns.labels import Label
from fourfold._input.cost_matrix import read_cost_matrix
from fourfold._input.models import load_models
from fourfold._intervals.estimate import Estimate, Estimates
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._report.comparison import comparison_of
from fourfold._report.comparison.differences import PairedMetrics
from fourfold._report.comparison.models import Contrast, Models
from fourfold._report.document import Document
from fourfold._support.writing import paths_among
from fourfold.errors import InputError


class Comparison(Result):
    """Models side by side, as `compare` returns them.

    It has the `findings`, `passed`, `n`, `to_` methods and `save` of a Report. Of two models, its
    `metrics` are the differences b - a. Of any number, `to_pandas("ranking")` is the leaderboard.

    Examples:
        >>> comparison = compare([1, 1, 0, 0], y_pred=([1, 0, 0, 1], [1, 1, 0, 0]))
        >>> comparison.metric("accuracy"), comparison.to_dict()["fixed"]
        (0.5, 2)
    """

    def __init__(self, document: Document, other_inputs: Sequence[Path] = ()) -> None:
        models = document.find(Models)
        assert models is not None
        files = [
            path for each in models.analyses.values() for path in each.predictions.provenance.files
        ]
        super().__init__(document, [*files, *other_inputs], models.notes)
        self._paired = document.find(PairedMetrics)

    def metric(self, name: str) -> float:
        """Of two models, by how much a metric of b exceeds that of a; NaN if either is undefined.

        Args:
            name: Any name that a check takes, such as "macro_f1", "recall[severe]" or "cost".

        Examples:
            >>> compare([1, 1, 0, 0], y_pred=([1, 0, 0, 0], [1, 1, 0, 0])).metric("recall")
            0.5
        """
        contrast, statistic = self._contrast(), Statistic.named_or_cost(name)
        return contrast.b.value(statistic) - contrast.a.value(statistic)

    def _contrast(self) -> Contrast:
        if self._paired is None:
            raise InputError(
                "More than two models have no one difference. Each one's metrics are in "
                "to_pandas('ranking'), and the differences in to_pandas('pairs')."
            )
        return self._paired.contrast

    def _held(self) -> Estimates:
        return self._paired.changes if self._paired else {}

    def _estimate(self, statistic: Statistic) -> Estimate:
        return PairedMetrics.of(self._contrast(), [statistic]).changes[statistic]

    def _as_page(self) -> str:
        from fourfold._render.page import comparison_page

        return comparison_page(self._document, self._inputs)


def compare(
    y_true: Column | None = None,
    y_pred: Column | Mapping[str, Column] | None = None,
    *,
    y_score: Column | Mapping[str, Column] | None = None,
    data: object = None,
    truth_from: object = None,
    where: Mapping[str, object] | None = None,
    model: Column | None = None,
    multilabel: bool = False,
    pos_label: Label | None = None,
    lower_is_positive: bool = False,
    labels: Iterable[Label] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    logits: bool = False,
    ignore: Label | None = None,
    missing: Literal["drop", "wrong"] | None = None,
    sample_weight: Column | None = None,
    count: Column | None = None,
    by: Column | None = None,
    group: Column | None = None,
    id: Column | None = None,  # noqa: A002
    fold: Column | None = None,
    threshold: float | Iterable[float] | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    expected_saving: bool = False,
    cost_matrix: object = None,
    prevalence: float | None = None,
    rank_by: str | None = None,
    metric: str | Iterable[str] | None = None,
    check: str | Iterable[str] | None = None,
    level: float = 0.95,
    seed: int = 0,
    resamples: int | None = None,
    header: bool | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    na: str | Iterable[str] | None = None,
    ignore_case: bool = False,
) -> Comparison:
    """Rank up to 50 models on the same cases, and say which of them could be best.

    Of two models, every metric's difference b - a is tested. The arguments that are not listed
    here are those of `evaluate`.

    Args:
        y_true: The true class of each case.
        y_pred: Each model's predicted classes: a tuple of arrays or of columns of `data`, or a dict
            of them by the models' names.
        y_score: Each model's scores, likewise. Each may be one score or a score for each class.
        data: One dataframe or file that holds all the models; or a tuple or a dict with one for
            each, whose rows are matched by `id` or else by position.
        model: In one long table, the column that names each row's model. It needs `id`.
        missing: As for `evaluate`. It also decides about cases that only some models have.
        by: What to slice by.
        fold: The fold of each case, or a tuple of its repetition and its fold. Values are then
            means over the folds, and tests are about the way of training.
        threshold: One for all the models, or one for each. With costs and no threshold, each model
            stands at its own cheapest.
        rank_by: The metric to rank by, or "cost". The default is ROC AUC for scores, and otherwise
            accuracy.
        check: Conditions on each later model's difference from the first, such as
            "macro_f1>=-0.01". One passes only if the whole interval meets it.

    Returns:
        The comparison.

    Examples:
        >>> scores = [0.9, 0.4, 0.6, 0.2], [0.9, 0.7, 0.3, 0.2]
        >>> compare([1, 1, 0, 0], y_score=scores).metric("roc_auc")
        0.25
        >>> models = {"old": [1, 0, 0, 1], "new": [1, 1, 0, 0], "rule": [1, 1, 1, 0]}
        >>> compare([1, 1, 0, 0], models).to_pandas("ranking")["name"].tolist()
        ['new', 'rule', 'old']
    """
    options = Options.read(dict(locals()), compares_models=True)
    models = load_models(options)
    cost_matrices = {name: read_cost_matrix(models[name], options) for name in models}
    return Comparison(comparison_of(models, options, cost_matrices), paths_among(cost_matrix))
