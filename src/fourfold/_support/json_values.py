"""Plain data, as JSON can hold it."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Json: TypeAlias = "str | int | float | bool | Sequence[Json] | Mapping[str, Json] | None"
JsonObject: TypeAlias = dict[str, Json]

START_OF_A_RESULT = re.compile(rb'\{\s*"schema": \d+,')
"""How a report or a comparison that was saved as JSON starts."""


def present(**keys: Json) -> JsonObject:
    """An object without the keys that do not apply, which are those given as None."""
    return {key: value for key, value in keys.items() if value is not None}


def strict(node: Json) -> Json:
    """A copy that strict JSON can hold: NaN is null, and infinities are "inf" and "-inf"."""
    if isinstance(node, float):
        return node if math.isfinite(node) else None if math.isnan(node) else str(node)
    if isinstance(node, dict):
        return {key: strict(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [strict(value) for value in node]
    return node
