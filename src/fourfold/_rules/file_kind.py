"""How a saved decision is told from other files, which a decision must not replace."""

import json

from fourfold._rules.saving import FORMAT
from fourfold._writing import FileKind


def _is_decision(start: bytes) -> bool:
    try:
        content = json.loads(start)
    except (ValueError, RecursionError):
        return False
    return isinstance(content, dict) and content.get("format") == FORMAT


SAVED_DECISION = FileKind("a saved decision", _is_decision)
