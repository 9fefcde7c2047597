"""All that a decision holds: what to do with a case, why, and what was expected of it."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from fourfold._columns.labels import Label
from fourfold._metrics.conditions import Condition
from fourfold._rules.costs import CostMatrix
from fourfold._rules.scale import ScoreScale
from fourfold._tables.counts import Counts

BY_ROW: Literal["by row"] = "by row"
Price: TypeAlias = float | Literal["by row"] | None
"""The cost of one kind of error, if one was given."""
Transform: TypeAlias = Literal["sigmoid", "softmax"]
Direction: TypeAlias = Literal["minimize", "maximize"]
REMEMBERED_ROLES = ("truth", "scores", "cost_fp", "cost_fn")


@dataclass(frozen=True, kw_only=True)
class Expected:
    """How a rule did on the cases that it was made on."""

    cases: int
    total: float
    """Their weight, which a cost or a number of flags is in proportion to."""
    counts: Counts | None
    metrics: dict[str, float]
    other_actions: float | None = None
    """The share of them that got an action which is no class, if there are such actions."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A threshold on a score or on the expected saving, or else a cost matrix."""

    labels: tuple[Label, ...]
    is_ordered: bool = False
    """Whether the order of the labels was given, and so is that of a plain array's columns."""
    positive: Label | None = None
    threshold: float | None = None
    lower_is_positive: bool = False
    logits: Transform | None = None
    """What makes probabilities of the scores, if they are logits."""
    scale: ScoreScale | None = None
    """Where the scores lay that the threshold was set on. Version 1 of the file lacks this."""
    expected_saving: bool = False
    cost_matrix: CostMatrix | None = None
    cost_fp: Price = None
    cost_fn: Price = None
    prevalence: float | None = None
    requirements: tuple[Condition, ...] = ()
    guarantee: float | None = None
    objective: str | None = None
    direction: Direction | None = None
    value: float | None = None
    """That of the objective."""
    ties: tuple[tuple[float, float], ...] = ()
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns that it was made from, by role."""
    expected: Expected
