"""One threshold for each label of a multilabel problem: given, chosen, or the default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fourfold._analysis.goals import Goal
from fourfold._analysis.quantities import Counted
from fourfold._analysis.thresholds import InfeasibleError, decide, default_threshold
from fourfold._columns.labels import Label, read_label
from fourfold._columns.mass import Mass, effective_size
from fourfold._columns.numbers import read_number
from fourfold._kernels import Array
from fourfold._kernels.scores import flags
from fourfold._tables.sweep import Sweep
from fourfold._wording import listing, quoted
from fourfold.errors import InputError

FEWEST_POSITIVES = 10
"""With fewer, a threshold chosen for a label would fit those very cases and no others."""


@dataclass
class Thresholds:
    """Each label's threshold, and the labels that a reader should be told of."""

    goal: Goal | None
    lower_is_positive: bool
    values: list[float] = field(default_factory=list)
    kept_default: list[Label] = field(default_factory=list)
    from_data: list[Label] = field(default_factory=list)

    def flagged(self, columns: list[Array]) -> Array:
        """The labels that the scores predict, as `Multilabel` takes them."""
        keys = []
        for place, (scores, value) in enumerate(zip(columns, self.values, strict=True)):
            rows = np.flatnonzero(flags(scores, value, lower_is_positive=self.lower_is_positive))
            keys.append(rows * len(columns) + place)
        return np.sort(np.concatenate(keys))


def label_thresholds(
    columns: Mapping[Label, tuple[Array, Array]],
    mass: Mass,
    given: Any,
    goal: Goal | None,
    *,
    lower_is_positive: bool,
) -> Thresholds:
    """The thresholds, from each label's scores and the rows of its positives."""
    values = _read_given(given, tuple(columns))
    if goal is not None and len(values) == len(columns):
        raise InputError(
            "Every label's threshold is given, so none is left to choose. Leave out one of the two."
        )
    for quantity in goal.quantities if goal else ():
        if isinstance(quantity, Counted) and quantity.average:
            raise InputError(
                f"{quantity.name} is over all labels, but each label's threshold is chosen by "
                f"itself. Use {quantity.metric.name}, which then applies to every label."
            )
    found = Thresholds(goal, lower_is_positive)
    for label, (scores, rows) in columns.items():
        if label not in values:
            is_positive = np.zeros(len(scores), bool)
            is_positive[rows] = True
            sweep = Sweep._against_rest(
                label, scores, is_positive, mass, lower_is_positive=lower_is_positive
            )
            if goal is not None and effective_size(mass.take(rows)) >= FEWEST_POSITIVES:
                values[label] = _chosen(sweep, goal, label)
            else:
                values[label], from_data = default_threshold(sweep)
                found.kept_default += [label] * (goal is not None)
                found.from_data += [label] * (from_data is not None)
        found.values.append(values[label])
    return found


def _chosen(sweep: Sweep, goal: Goal, label: Label) -> float:
    decision = decide(sweep, goal)
    if not decision._is_feasible:
        raise InfeasibleError(f"For {quoted(label)}: {decision._refusal()}")
    return decision.threshold


def _read_given(given: Any, labels: tuple[Label, ...]) -> dict[Label, float]:
    if given is None:
        return {}
    if hasattr(given, "items"):
        pairs: Mapping[Any, Any] = {
            read_label(label, "threshold"): value for label, value in given.items()
        }
    elif np.ndim(given) == 0:
        pairs = dict.fromkeys(labels, given)
    elif len(given) == len(labels):
        pairs = dict(zip(labels, given, strict=True))
    else:
        raise InputError(
            f"threshold= has {len(given):,} values for {len(labels):,} labels. Give one each."
        )
    if unknown := pairs.keys() - set(labels):
        raise InputError(
            f"threshold= names {listing(unknown)}, but the labels are {listing(labels)}."
        )
    return {label: read_number(value, "threshold") for label, value in pairs.items()}
