"""Types and helpers for data that is written as JSON."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Json: TypeAlias = "str | int | float | bool | Sequence[Json] | Mapping[str, Json] | None"
JsonObject: TypeAlias = dict[str, Json]

START_OF_A_RESULT = re.compile(rb'\{\s*"schema": \d+,')
"""Matches the first bytes of a report or a comparison that was saved as JSON."""


def without_nones(**keys: Json) -> JsonObject:
    """A JSON object of the keyword arguments, leaving out those whose value is None."""
    return {key: value for key, value in keys.items() if value is not None}


def strict_json(node: Json) -> Json:
    """A copy of the data that is valid JSON: NaN becomes null, and infinities "inf" and "-inf"."""
    if isinstance(node, float):
        if math.isnan(node):
            return None
        return str(node) if math.isinf(node) else node
    if isinstance(node, dict):
        return {key: strict_json(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [strict_json(value) for value in node]
    return node
