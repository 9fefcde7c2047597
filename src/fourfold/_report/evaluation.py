"""Everything that an evaluation found out, before it is put into words or plain data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from fourfold._analysis.cases import Cases
from fourfold._analysis.class_scores import ClassScores
from fourfold._analysis.conditions import Condition
from fourfold._analysis.estimate import Settings
from fourfold._analysis.goals import Goal
from fourfold._analysis.quantities import Cost, Ledger
from fourfold._analysis.slices import Slice, split
from fourfold._analysis.thresholds import Decision
from fourfold._columns.labels import Labels
from fourfold._metrics.outcomes import Outcomes
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import Finding

ThresholdSource: TypeAlias = Literal["given", "default", "chosen", "data"]
"""`data` is a default that had to be chosen from the data."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The tables and the choices behind a report."""

    matrix: ConfusionMatrix
    sweep: Sweep | None = None
    set_aside: ConfusionMatrix | None = None
    """The matrix of the predictions, when a threshold on the scores has taken their place."""
    set_aside_costs: Outcomes | None = None
    """What the rows in its cells cost, where rows have their own costs."""
    threshold: float | None = None
    """None when the matrix comes from predictions."""
    threshold_source: ThresholdSource | None = None
    goal: Goal | None = None
    decision: Decision | None = None
    settings: Settings = field(default_factory=Settings)
    checks: list[Condition] = field(default_factory=list)
    cases: Cases | None = None
    """The rows, if groups, slices, ids or their own costs need them."""
    class_scores: ClassScores | None = None
    confidence: Sweep | None = None
    """Being right, by the probability that the predicted class was given."""
    shape: tuple[int, ...] = ()
    """The shape that the truth came in."""
    by: list[dict[str, Labels]] = field(default_factory=list)
    ids: Labels | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    notes: list[Finding] = field(default_factory=list)

    @property
    def cost(self) -> Cost | None:
        """The costs of the two errors, if any were given."""
        return None if self.goal is None else self.goal.cost

    @property
    def ledger(self) -> Ledger:
        """The four counts of a binary report, ready to be priced."""
        counts = self.matrix._outcomes
        assert counts is not None
        row_costs = None if self.cases is None else self.cases.cost_by_cell()
        return Ledger(counts, row_costs, self.settings.prevalence)

    @property
    def asked(self) -> list[str]:
        """The metrics that the goal and the checks name."""
        goal = self.goal or (self.decision._goal if self.decision else None)
        quantities = goal.quantities if goal else []
        names = [item.name for item in quantities] + [check.name for check in self.checks]
        return [name for name in dict.fromkeys(names) if name != "cost"]

    @cached_property
    def slices(self) -> list[Slice]:
        """The slices of each column that it is split by."""
        return [part for columns in self.by for part in split(columns)]
