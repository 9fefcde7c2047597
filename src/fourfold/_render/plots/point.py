"""The threshold that a picture marks."""

from dataclasses import dataclass
from typing import Self

from fourfold._analysis.quantities import Cost
from fourfold._analysis.thresholds import Decision, default_threshold
from fourfold._metrics.names import find_counted
from fourfold._render.records import in_sentence, title_of
from fourfold._report import figures
from fourfold._tables.counts import Counts
from fourfold._tables.sweep import Sweep


@dataclass(frozen=True)
class Point:
    """A threshold with its counts. The decision, if any, may have chosen another."""

    threshold: float
    counts: Counts
    decision: Decision | None
    lower_is_positive: bool

    @classmethod
    def of(cls, sweep: Sweep, threshold: float | None, decision: Decision | None) -> Self:
        """The threshold given, else the one decided on, else the default."""
        if threshold is None and decision is not None:
            threshold = decision.threshold
        elif threshold is None:
            threshold, decision = default_threshold(sweep)
        return cls(threshold, sweep.at(threshold), decision, sweep._lower_is_positive)

    @property
    def priced(self) -> bool:
        """Whether the errors have costs."""
        return self.decision is not None and isinstance(self.decision._goal.objective, Cost)

    @property
    def rule(self) -> str:
        """What is flagged, and why if it was chosen from the data: `≥ 0.3 (cheapest)`."""
        rule = f"{'≤' if self.lower_is_positive else '≥'} {figures.exact(self.threshold)}"
        if self.decision is None or self.decision.threshold != self.threshold:
            return rule
        goal = self.decision._goal
        if not self.decision._is_feasible:
            return f"{rule} (closest to the requirements)"
        title = in_sentence(title_of(goal.objective.name))
        best = f"{'highest' if goal.sign > 0 else 'lowest'} {title}"
        return (
            f"{rule} ({'cheapest' if self.priced else best}{' allowed' * bool(goal.requirements)})"
        )

    def reading(self, name: str) -> str:
        """A metric's value here, or the reason that it has none."""
        reason = find_counted(name).why_undefined(self.counts._outcomes)
        return figures.decimal(self.counts.metric(name)) + (f" ({reason})" if reason else "")
