"""A decision rule: what to do with a case, why it was chosen, and how it is expected to do."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from fourfold._columns.labels import Label
from fourfold._columns.roles import COSTS, Role
from fourfold._metrics.conditions import Condition
from fourfold._rules.costs import CostMatrix
from fourfold._rules.scale import ScoreScale
from fourfold._tables.counts import Counts

BY_ROW: Literal["by row"] = "by row"
Price: TypeAlias = float | Literal["by row"] | None
"""The cost of one kind of error: a number, "by row" if each case has its own, or None."""
Transform: TypeAlias = Literal["sigmoid", "softmax"]
Direction: TypeAlias = Literal["minimize", "maximize"]
REMEMBERED_ROLES = (Role.TRUTH, Role.SCORES, *COSTS)
"""The roles whose column names a rule records."""


@dataclass(frozen=True, kw_only=True)
class ExpectedPerformance:
    """A rule's performance on the cases that it was chosen on, to compare new cases with."""

    cases: int
    total: float
    """The cases' total weight, to which a cost or a number of flags is proportional."""
    counts: Counts | None
    metrics: dict[str, float]
    other_actions: float | None = None
    """The share of the cases that got an action which is no class, if there are such actions."""
    intervals: dict[str, tuple[float, float]] | None = None
    """If the cases were a labelled sample, each metric's 95% interval."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A decision rule: a threshold on a score or on the expected saving, or else a cost matrix."""

    labels: tuple[Label, ...]
    is_ordered: bool = False
    """Whether the user gave the labels' order, which is then that of a plain array's columns."""
    positive: Label | None = None
    threshold: float | None = None
    lower_is_positive: bool = False
    logits: Transform | None = None
    """If the scores are logits, the function that turns them into probabilities."""
    scale: ScoreScale | None = None
    """The range of the scores that the threshold was set on. Version 1 of the file lacks this."""
    expected_saving: bool = False
    """Whether the threshold applies to each case's expected saving, and not to its score."""
    cost_matrix: CostMatrix | None = None
    cost_fp: Price = None
    cost_fn: Price = None
    prevalence: float | None = None
    requirements: tuple[Condition, ...] = ()
    guarantee: float | None = None
    objective: str | None = None
    direction: Direction | None = None
    value: float | None = None
    """The value that the objective reached."""
    ties: tuple[tuple[float, float], ...] = ()
    """The (low, high) intervals of thresholds that do equally well."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns that the rule was made from, by the value of their `Role`."""
    expected: ExpectedPerformance
