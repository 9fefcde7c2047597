"""The small records that every kind of result is made of."""

import math
from typing import Any, TypeAlias

from fourfold._analysis.estimate import Estimate, Settings
from fourfold._columns.mass import Mass, effective_size
from fourfold._kernels import Array

Record: TypeAlias = dict[str, Any]


def as_record(estimate: Estimate) -> Record:
    """A defined estimate."""
    record = vars(estimate).copy()
    if not estimate.undefined_resamples:
        del record["undefined_resamples"]
    return record


def estimated(estimate: Estimate, settings: Settings, reason: str = "there are no cases") -> Record:
    """An estimate's record, without its interval if none is wanted."""
    if math.isnan(estimate.value):
        return undefined(reason)
    return {"value": estimate.value} if settings.method == "none" else as_record(estimate)


def undefined(reason: str) -> Record:
    """The record of a metric that has no value."""
    return {"value": None, "undefined": reason}


def size_record(mass: Mass, group: Array | None) -> Record:
    """How many cases there are, and what their weights and groups make of them."""
    record: Record = {"n": mass.total_cases}
    if mass.weighted:
        record |= {"total_weight": mass.total, "effective_n": effective_size(mass)}
    if group is not None:
        record["groups"] = int(group.max()) + 1
    return record


def or_none(value: float) -> float | None:
    """None for NaN, as JSON needs."""
    return None if math.isnan(value) else value
