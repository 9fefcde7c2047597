"""The result of `evaluate`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from fourfold._analysis.thresholds import Decision
from fourfold._api.result import Result
from fourfold._render.blocks import Block
from fourfold._render.document import report_blocks
from fourfold._render.spreadsheet import as_csv
from fourfold._report.evaluation import Evaluation
from fourfold._report.model import build_model
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import option
from fourfold.errors import InputError


class Report(Result):
    """An evaluation. Print it, save it, or take it apart.

    Attributes:
        matrix: The confusion matrix of the predictions, or of the scores at the threshold.
        sweep: The scores at every threshold, if there are scores.
        decision: The chosen threshold, if one was chosen.

    >>> import fourfold as ff
    >>> ff.evaluate([1, 1, 0], y_score=[0.9, 0.4, 0.1]).matrix.metric("recall")
    0.5
    """

    _PICTURES = (".png", ".svg", ".pdf")
    _SUFFIXES = (*Result._SUFFIXES, ".csv", *_PICTURES, ".fourfold")

    def __init__(self, evaluation: Evaluation, inputs: Sequence[Path] = ()) -> None:
        super().__init__(build_model(evaluation), inputs, evaluation.notes)
        self._evaluation = evaluation
        self.matrix: ConfusionMatrix = evaluation.matrix
        self.sweep: Sweep | None = evaluation.sweep
        self.decision: Decision | None = evaluation.decision

    def _blocks(self) -> Iterable[Block]:
        return report_blocks(self._model)

    def _as_page(self) -> str:
        from fourfold._render.page import report_page

        return report_page(self._evaluation, self._model)

    def _writers(self) -> Mapping[str, Callable[[], str | bytes]]:
        pictures = {suffix: partial(self._picture, suffix[1:]) for suffix in self._PICTURES}
        tables = {
            ".csv": lambda: as_csv(self._evaluation, self._model),
            ".fourfold": self._as_table,
        }
        return {**super()._writers(), **pictures, **tables}

    def _as_table(self) -> bytes:
        if self.sweep is not None and self._evaluation.threshold is None:
            raise InputError(
                "A saved table holds predicted classes or scores, and this report has both. "
                f"Evaluate with only {option('y_pred')} or only {option('y_score')}."
            )
        return (self.sweep or self.matrix)._to_bytes()

    def _picture(self, file_type: str) -> bytes:
        from fourfold._render.plots import picture

        threshold = self._evaluation.threshold
        return picture(
            self.matrix,
            self.sweep,
            threshold,
            self.decision,
            file_type,
            with_calibration="calibration" in self._model,
            confidence=self._evaluation.confidence,
            prevalence=self._evaluation.settings.prevalence,
        )
