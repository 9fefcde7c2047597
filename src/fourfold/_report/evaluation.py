"""Everything that an evaluation found out, before it is put into words or plain data."""

from dataclasses import dataclass, field
from typing import Literal

from fourfold._analysis.objectives import Cost
from fourfold._analysis.thresholds import Decision
from fourfold._metrics.outcomes import Outcomes
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The tables and the choices behind a report."""

    matrix: ConfusionMatrix
    sweep: Sweep | None = None
    set_aside: ConfusionMatrix | None = None
    """The matrix of the predictions, when a threshold on the scores has taken their place."""
    threshold: float | None = None
    """None when the matrix comes from predictions."""
    threshold_source: Literal["given", "default", "chosen", "data"] | None = None
    """`data` is a default that had to be chosen from the data."""
    decision: Decision | None = None
    cost: Cost | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    notes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def outcomes(self) -> Outcomes | None:
        """The four counts of the positive class, if there is one."""
        return self.matrix._outcomes
