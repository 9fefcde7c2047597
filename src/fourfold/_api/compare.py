"""Several models on the same cases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fourfold._api.evaluate import Column, InfeasibleReportError
from fourfold._api.result import Result, failed_checks
from fourfold._columns.labels import Label
from fourfold._input.cost_matrix import read_cost_matrix
from fourfold._input.models import load_models
from fourfold._intervals.estimate import Estimate, Estimates
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._render.spreadsheet import table_as_csv
from fourfold._report.analysis import thresholds_left_to_count
from fourfold._report.comparison import comparison_of
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.comparison.differences import PairedMetrics, change_estimate
from fourfold._report.comparison.models import Models
from fourfold._report.comparison.ranking import Ranking
from fourfold._support.wording import option
from fourfold._support.writing import paths_among
from fourfold.errors import InputError


class Comparison(Result):
    """Models side by side, as `compare` returns them.

    It has the `findings`, `passed`, `n`, `to_` methods and `save` of a Report. Of two models, its
    `metrics` are the differences b - a. Of any number, `to_pandas("ranking")` is the leaderboard,
    and `to_pandas("mistakes")` has every case whose answer differs from the first model's.

    Attributes:
        best: The name of the first model in the ranking. Others may be as good, within noise.

    Examples:
        >>> comparison = compare([1, 1, 0, 0], {"old": [1, 0, 0, 1], "new": [1, 1, 0, 0]})
        >>> comparison.best, comparison.metric("accuracy"), comparison.to_dict()["fixed"]
        ('new', 0.5, 2)
    """

    best: str

    def __init__(self, ranking: Ranking, other_inputs: Sequence[Path] = ()) -> None:
        models = ranking.models
        provenances = [analysis.predictions.provenance for analysis in models.analyses.values()]
        files = [path for provenance in provenances for path in provenance.files]
        super().__init__(comparison_of(ranking), [*files, *other_inputs], models.notes)
        self._models = models
        self.best = ranking.names[0]

    def metric(self, name: str) -> float:
        """Of two models, by how much a metric of b exceeds that of a; NaN if either is undefined.

        Args:
            name: Any name that a check takes, such as "macro_f1", "recall[severe]" or "cost".

        Examples:
            >>> compare([1, 1, 0, 0], y_pred=([1, 0, 0, 0], [1, 1, 0, 0])).metric("recall")
            0.5
        """
        contrast = self._sole_contrast()
        before, after = contrast.values(Statistic.named_or_cost(name))
        return after - before

    def _sole_contrast(self) -> Contrast:
        """The second model against the first. More than two models are refused."""
        if self._models.sole_contrast is None:
            raise InputError(
                "More than two models have no one difference. Each one's metrics are in "
                "to_pandas('ranking'), and the differences in to_pandas('pairs')."
            )
        return self._models.sole_contrast

    def _reported_estimates(self) -> Estimates:
        """The differences that the comparison shows, of which more than two models have none."""
        section = self._document.find(PairedMetrics)
        return section.changes if section else {}

    def _estimate(self, statistic: Statistic) -> Estimate:
        """The difference b - a in any statistic, with its interval."""
        contrast = self._sole_contrast()
        return change_estimate(contrast.difference(statistic), contrast.names)

    def _as_page(self) -> str:
        """The comparison as one HTML file."""
        from fourfold._render.page import comparison_page

        return comparison_page(self._document, self._inputs)

    def _file_content(self, suffix: str) -> str | bytes:
        """A file's content. CSV has the leaderboard or, with `show=`, every case that changed."""
        if suffix == ".csv":
            return table_as_csv(
                self._table_columns("mistakes" if self._models.cases.shown else "ranking")
            )
        return super()._file_content(suffix)


def compare(
    y_true: Column | None = None,
    y_pred: Column | Mapping[str, Column] | None = None,
    *,
    y_score: Column | Mapping[str, Column] | None = None,
    confidence: Column | Mapping[str, Column] | None = None,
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
    missing: Literal["unlabelled", "drop", "wrong"] | None = None,
    strata: Column | tuple[Column, Column] | None = None,
    sample_weight: Column | None = None,
    count: Column | None = None,
    by: Column | None = None,
    reference: object = None,
    find_slices: bool = False,
    show: Column | None = None,
    group: Column | None = None,
    id: Column | None = None,  # noqa: A002
    fold: Column | None = None,
    run: Column | None = None,
    threshold: float | Iterable[float] | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] | None = None,
    guarantee: float | None = None,
    expected_saving: bool = False,
    cost_matrix: object = None,
    prevalence: float | None = None,
    rank_by: str | None = None,
    metric: str | Iterable[str] | None = None,
    check: str | Iterable[str] | None = None,
    interval: Literal["wilson", "exact", "bootstrap"] | None = None,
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
        confidence: Each model's confidence in its predicted classes, likewise.
        data: One dataframe or file that holds all the models; or a tuple or a dict with one for
            each, whose rows are matched by `id` or else by position.
        model: In one long table, the column that names each row's model. It needs `id`.
        missing: As for `evaluate`. It also decides about cases that only some models have.
        by: What to slice by. A slice is a finding if the ranking metric or a class's recall is
            worse there than for the first model, beyond noise.
        reference: The slice that each model's gaps are measured from. Without it, none are shown.
        find_slices: Search the other columns for where a later model is worse than the first.
        show: What to print beside each case that changed.
        fold: The fold of each case, or a tuple of its repetition and its fold. Values are then
            means over the folds, and tests are about the way of training.
        run: The run of each row, such as its seed, where each model was trained or sampled several
            times on the same cases. Values are then means over the runs, and tests allow for both
            the runs and the cases. The models need not have the same runs, nor as many.
            With a folder for each model, "file" makes each file a run.
        threshold: One for all the models, or one for each. Without it, costs, `maximize`,
            `minimize` and `require` choose each model's own, as its report would.
        require: Conditions on each model's threshold. A model that cannot meet them is ranked last.
            If none can, an InputError says so.
        rank_by: The metric to rank by, or "cost". The default is any metric that `maximize` or
            `minimize` names, else ROC AUC for scores, and otherwise accuracy.
        interval: The method for each model's own intervals. The tests do not depend on it.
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
    if options.interval == "none":
        raise InputError(
            f"A comparison rests on its intervals, so {option('interval')} cannot be 'none'. "
            "Leave it out."
        )
    models = _analyse(options)
    if chosen := thresholds_left_to_count(models.analyses.values()):
        models = _analyse(replace(options, chosen_thresholds=chosen))
    comparison = Comparison(Ranking.from_models(models), paths_among(cost_matrix))
    has_chosen_thresholds = options.threshold is None and not options.multilabel
    if has_chosen_thresholds and models.failing_requirements == models.names:
        error = InfeasibleReportError(failed_checks(comparison)[-1])
        error.closest = comparison
        raise error
    return comparison


def _analyse(options: Options) -> Models:
    """Load the models, and analyse each at its own threshold."""
    predictions = load_models(options)
    cost_matrices = {name: read_cost_matrix(model, options) for name, model in predictions.items()}
    return Models.analyse(predictions, options, cost_matrices)
