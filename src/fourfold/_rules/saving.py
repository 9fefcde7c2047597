"""Write and read the file of a saved decision: human-readable JSON with a checksum."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeVar, get_args

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._metrics.conditions import Condition
from fourfold._metrics.statistic import Statistic
from fourfold._rules.costs import LARGEST_COST, CostMatrix
from fourfold._rules.rule import (
    BY_ROW,
    REMEMBERED_ROLES,
    Direction,
    ExpectedPerformance,
    Rule,
    Transform,
)
from fourfold._rules.scale import ScoreScale
from fourfold._support.json_values import Json, JsonObject, strict_json, without_nones
from fourfold._support.wording import quoted
from fourfold._support.writing import FileKind
from fourfold._tables.counts import counts_from_json, counts_json
from fourfold.errors import InputError

VERSION = 3
"""Version 2 adds the key `scale`, and version 3 `expected.intervals`."""
FORMAT = "fourfold decision"
SUFFIX = ".decision"

Value = TypeVar("Value")


def to_dict(rule: Rule) -> JsonObject:
    """The content of a rule's file as a JSON object, checksum included."""
    matrix = rule.cost_matrix
    expected = rule.expected
    content = without_nones(
        format=FORMAT,
        version=_version_of(rule),
        rule=_kind_of(rule),
        threshold=rule.threshold,
        lower_is_positive=None if matrix else rule.lower_is_positive,
        logits=rule.logits,
        scale=vars(rule.scale) if rule.scale else None,
        labels=rule.labels,
        ordered=True if rule.is_ordered else None,
        positive=rule.positive,
        columns=rule.columns or None,
        cost_fp=rule.cost_fp,
        cost_fn=rule.cost_fn,
        cost_matrix={"actions": matrix.actions, "rows": matrix.rows} if matrix else None,
        prevalence=rule.prevalence,
        objective=rule.objective,
        direction=rule.direction,
        value=rule.value,
        ties=rule.ties or None,
        requirements=list(map(str, rule.requirements)) if rule.requirements else None,
        guarantee=rule.guarantee,
        expected=without_nones(
            n=expected.cases,
            total_weight=None if expected.total == expected.cases else expected.total,
            counts=counts_json(expected.counts) if expected.counts else None,
            metrics=expected.metrics,
            other_actions=expected.other_actions,
            intervals=expected.intervals,
        ),
    )
    content = {key: strict_json(value) for key, value in content.items()}
    return content | {"checksum": checksum(content)}


def _version_of(rule: Rule) -> int:
    """The lowest version of the file that can hold a rule."""
    if rule.expected.intervals is not None:
        return 3
    return 2 if rule.scale else 1


def _kind_of(rule: Rule) -> str:
    """The name of a rule's kind, which its file has under the key `rule`."""
    if rule.cost_matrix is not None:
        return "lowest_expected_cost"
    return "expected_saving" if rule.expected_saving else "score"


def to_bytes(rule: Rule) -> bytes:
    """The content of a rule's file as UTF-8 JSON, with a line for each top-level key."""
    lines = (f"  {_json_text(key)}: {_json_text(value)}" for key, value in to_dict(rule).items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace")


def checksum(content: Mapping[str, Json]) -> str:
    """The checksum of a decision file's content.

    It depends on the values alone, so that another program may reformat the file.
    """
    values = {key: value for key, value in content.items() if key != "checksum"}
    with_floats = json.loads(json.dumps(values), parse_int=float)  # so that 1 and 1.0 agree
    canonical = json.dumps(with_floats, sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def _parse_decision(data: bytes) -> JsonObject | None:
    """Parse a decision file's JSON without validating it. None if the data is not such a file."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) and content.get("format") == FORMAT else None


SAVED_DECISION = FileKind("a saved decision", _parse_decision)
"""The kind of file that saving a decision may overwrite."""


def read_rule(path: Path) -> Rule:
    """Read the rule in a saved decision, refusing a file that is damaged, edited or too new."""
    try:
        content = _parse_decision(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if content is None:
        raise InputError(
            f"{path} is not a saved decision, or is damaged. Save one with -o rule{SUFFIX}."
        )
    version = content.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this fourfold reads up to {VERSION}. "
            "Upgrade fourfold."
        )
    try:
        if version not in range(1, VERSION + 1) or content.get("checksum") != checksum(content):
            raise ValueError("its checksum does not match")
        return _read_rule_content(content)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"{path} is damaged or was edited: {reason}. Restore it, or save the decision again."
        ) from None


def _json_text(value: Json) -> str:
    """A value as strict JSON on one line, with non-ASCII text left readable."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _read_rule_content(content: Mapping[str, object]) -> Rule:
    """Build a rule from a decision file's parsed JSON, validating every value."""

    def optional(key: str, read: Callable[[object], Value]) -> Value | None:
        """The value of an optional key, converted by `read`, or None if the key is absent."""
        return read(content[key]) if key in content else None

    kind = _require_one_of(content["rule"], "score", "expected_saving", "lowest_expected_cost")
    labels = _read_labels(content["labels"])
    positive = optional("positive", _read_label)
    has_matrix = kind == "lowest_expected_cost"
    Classes.from_labels(labels, positive=positive)  # which refuses a mix of types
    if not has_matrix and (len(labels) != 2 or positive not in labels):
        raise ValueError("its threshold has no positive class")
    objective = optional("objective", lambda name: Statistic.named_or_cost(name).name)
    return Rule(
        labels=labels,
        is_ordered=_require_type(bool, content.get("ordered", False)),
        positive=positive,
        threshold=None if has_matrix else _read_number(content["threshold"]),
        lower_is_positive=not has_matrix and _require_type(bool, content["lower_is_positive"]),
        logits=optional("logits", lambda name: _require_one_of(name, *get_args(Transform))),
        scale=optional("scale", lambda scale: _read_scale(_require_type(dict, scale))),
        expected_saving=kind == "expected_saving",
        cost_matrix=_read_cost_matrix(labels, _require_type(dict, content["cost_matrix"]))
        if has_matrix
        else None,
        cost_fp=optional("cost_fp", _read_cost),
        cost_fn=optional("cost_fn", _read_cost),
        prevalence=optional("prevalence", _read_proportion),
        requirements=tuple(
            Condition.read(text, "require")
            for text in _require_type(list, content.get("requirements", []))
        ),
        guarantee=optional("guarantee", _read_proportion),
        objective=objective,
        direction=optional("direction", lambda name: _require_one_of(name, *get_args(Direction))),
        value=optional("value", _read_number_or_nan),
        ties=tuple(
            (_read_number(low), _read_number(high))
            for low, high in _require_type(list, content.get("ties", []))
        ),
        columns={
            _require_one_of(role, *REMEMBERED_ROLES): [
                _require_type(str, name) for name in _require_type(list, names)
            ]
            for role, names in _require_type(dict, content.get("columns", {})).items()
        },
        expected=_read_expected(_require_type(dict, content["expected"])),
    )


def _read_expected(content: Mapping[str, object]) -> ExpectedPerformance:
    """Read a decision file's `expected` object: the rule's performance when it was chosen."""
    cases = _require_type(int, content["n"])
    metrics = _require_type(dict, content["metrics"])
    total = _read_number(content.get("total_weight", cases))
    if not (cases > 0 and 0 < total < math.inf):
        raise ValueError("it was made on no cases")
    return ExpectedPerformance(
        cases=cases,
        total=total,
        counts=counts_from_json(_require_type(dict, content["counts"]))
        if "counts" in content
        else None,
        metrics={
            Statistic.named_or_cost(name).name: _read_number_or_nan(value)
            for name, value in metrics.items()
        },
        other_actions=_read_number(content["other_actions"])
        if "other_actions" in content
        else None,
        intervals=_read_intervals(_require_type(dict, content["intervals"]))
        if "intervals" in content
        else None,
    )


def _read_intervals(content: Mapping[str, object]) -> dict[str, tuple[float, float]]:
    """Read the two ends of each expected metric's interval."""
    intervals = {}
    for name, ends in content.items():
        low, high = map(_read_number_or_nan, _require_type(list, ends))
        intervals[name] = low, high
    return intervals


def _read_scale(content: Mapping[str, object]) -> ScoreScale:
    """Read a decision file's `scale` object: the range of the scores that it was made on."""
    scale = ScoreScale(
        lowest=_read_number(content["lowest"]),
        highest=_read_number(content["highest"]),
        distinct=_require_type(int, content["distinct"]),
        between_0_and_1=_require_type(int, content["between_0_and_1"]),
    )
    if scale.lowest > scale.highest or not 0 <= scale.between_0_and_1 <= scale.distinct:
        raise ValueError("no scores have its scale")
    return scale


def _read_cost_matrix(labels: tuple[Label, ...], content: Mapping[str, object]) -> CostMatrix:
    """Read a decision file's `cost_matrix` object, which must have a row for each label."""
    actions = _read_labels(content["actions"])
    rows = tuple(
        tuple(map(_read_number, _require_type(list, row)))
        for row in _require_type(list, content["rows"])
    )
    has_right_shape = len(rows) == len(labels) and all(len(row) == len(actions) for row in rows)
    is_finite = all(math.isfinite(cost) for row in rows for cost in row)
    if not (has_right_shape and is_finite and actions[: len(labels)] == labels):
        raise ValueError("its cost matrix does not fit its classes")
    return CostMatrix(labels, actions, rows)


def _require_type(kind: type[Value], value: object) -> Value:
    """Return a JSON value if its type is exactly `kind`, else raise ValueError."""
    if type(value) is not kind:
        raise _invalid_value_error(value)
    return value


def _require_one_of(value: object, *choices: Value) -> Value:
    """Return the choice that a JSON value equals, or raise ValueError if there is none."""
    if value not in choices:
        raise _invalid_value_error(value)
    return choices[choices.index(value)]


def _read_label(value: object) -> Label:
    """Read a JSON value as a label: an integer, a boolean or a text."""
    return value if isinstance(value, int) else _require_type(str, value)


def _read_labels(value: object) -> tuple[Label, ...]:
    """Read a JSON value as a non-empty list of distinct labels."""
    labels = tuple(map(_read_label, _require_type(list, value)))
    if not labels or len(set(labels)) < len(labels):
        raise _invalid_value_error(value)
    return labels


def _read_number(value: object) -> float:
    """Read a JSON value as a number other than NaN. Infinities are written "inf" and "-inf"."""
    if isinstance(value, str):
        return float(_require_one_of(value, "inf", "-inf"))
    if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value):
        raise _invalid_value_error(value)
    return value


def _read_number_or_nan(value: object) -> float:
    """Read a JSON value as a number, where null stands for NaN."""
    return math.nan if value is None else _read_number(value)


def _read_cost(value: object) -> float | Literal["by row"]:
    """Read a JSON value as the cost of an error: a non-negative number, or "by row"."""
    if value == BY_ROW:
        return BY_ROW
    cost = _read_number(value)
    if not 0 <= cost < LARGEST_COST:
        raise _invalid_value_error(value)
    return cost


def _read_proportion(value: object) -> float:
    """Read a JSON value as a number strictly between 0 and 1."""
    proportion = _read_number(value)
    if not 0 < proportion < 1:
        raise _invalid_value_error(value)
    return proportion


def _invalid_value_error(value: object) -> ValueError:
    """The error for a value that is not valid where it stands in a decision file."""
    return ValueError(f"{quoted(value)} is out of place")
