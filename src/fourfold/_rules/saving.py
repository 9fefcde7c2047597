"""The file that a decision is saved in: JSON that a person can read, with a checksum."""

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
    Expected,
    Rule,
    Transform,
)
from fourfold._rules.scale import ScoreScale
from fourfold._support.json_values import Json, JsonObject, present, strict
from fourfold._support.wording import quoted
from fourfold._support.writing import FileKind
from fourfold._tables.counts import counts_from_json, counts_json
from fourfold.errors import InputError

VERSION = 2
"""Version 2 adds the key `scale`. A rule that has none is still written as version 1."""
FORMAT = "fourfold decision"
SUFFIX = ".decision"

Value = TypeVar("Value")


def to_dict(rule: Rule) -> JsonObject:
    """The content of a rule's file, as plain data."""
    matrix, expected = rule.cost_matrix, rule.expected
    kind = "expected_saving" if rule.expected_saving else "score"
    found = present(
        format=FORMAT,
        version=VERSION if rule.scale else 1,
        rule="lowest_expected_cost" if matrix else kind,
        threshold=rule.threshold,
        lower_is_positive=None if matrix else rule.lower_is_positive,
        logits=rule.logits,
        scale=vars(rule.scale) if rule.scale else None,
        labels=rule.labels,
        ordered=rule.is_ordered or None,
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
        requirements=list(map(str, rule.requirements)) or None,
        guarantee=rule.guarantee,
        expected=present(
            n=expected.cases,
            total_weight=None if expected.total == expected.cases else expected.total,
            counts=counts_json(expected.counts) if expected.counts else None,
            metrics=expected.metrics,
            other_actions=expected.other_actions,
        ),
    )
    found = {key: strict(value) for key, value in found.items()}
    return found | {"checksum": checksum(found)}


def to_bytes(rule: Rule) -> bytes:
    """The content of a rule's file, with a line for each key."""
    lines = (f"  {_dumped(key)}: {_dumped(value)}" for key, value in to_dict(rule).items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace")


def checksum(content: Mapping[str, Json]) -> str:
    """It depends on the values alone, so that another program may lay the file out again."""
    values = {key: value for key, value in content.items() if key != "checksum"}
    canonical = json.dumps(json.loads(json.dumps(values), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def _decision_in(data: bytes) -> JsonObject | None:
    """The content of a decision's file, before it is checked, or None if the data is another's."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) and content.get("format") == FORMAT else None


SAVED_DECISION = FileKind("a saved decision", _decision_in)
"""The files that a decision may replace."""


def read_rule(path: Path) -> Rule:
    """The rule in a file."""
    try:
        content = _decision_in(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if content is None:
        raise InputError(
            f"{path} is not a saved decision, or is damaged. Save one with -o rule{SUFFIX}."
        )
    if type(version := content.get("version")) is int and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this fourfold reads up to {VERSION}. "
            "Upgrade fourfold."
        )
    try:
        if version not in range(1, VERSION + 1) or content.get("checksum") != checksum(content):
            raise ValueError("its checksum does not match")
        return _rule_of(content)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"{path} is damaged or was edited: {reason}. Restore it, or save the decision again."
        ) from None


def _dumped(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _rule_of(content: Mapping[str, object]) -> Rule:
    def given(key: str, read: Callable[[object], Value]) -> Value | None:
        return read(content[key]) if key in content else None

    kind = _one_of(content["rule"], "score", "expected_saving", "lowest_expected_cost")
    labels, positive = _labels(content["labels"]), given("positive", _label)
    has_matrix = kind == "lowest_expected_cost"
    Classes.of(labels, positive=positive)  # which refuses a mix of types
    if not has_matrix and (len(labels) != 2 or positive not in labels):
        raise ValueError("its threshold has no positive class")
    objective = given("objective", lambda name: Statistic.named_or_cost(name).name)
    return Rule(
        labels=labels,
        is_ordered=_as(bool, content.get("ordered", False)),
        positive=positive,
        threshold=None if has_matrix else _number(content["threshold"]),
        lower_is_positive=not has_matrix and _as(bool, content["lower_is_positive"]),
        logits=given("logits", lambda name: _one_of(name, *get_args(Transform))),
        scale=given("scale", lambda scale: _scale(_as(dict, scale))),
        expected_saving=kind == "expected_saving",
        cost_matrix=_matrix(labels, _as(dict, content["cost_matrix"])) if has_matrix else None,
        cost_fp=given("cost_fp", _price),
        cost_fn=given("cost_fn", _price),
        prevalence=given("prevalence", _share),
        requirements=tuple(
            Condition.read(text, "require") for text in _as(list, content.get("requirements", []))
        ),
        guarantee=given("guarantee", _share),
        objective=objective,
        direction=given("direction", lambda name: _one_of(name, *get_args(Direction))),
        value=given("value", _number_or_nan),
        ties=tuple(
            (_number(low), _number(high)) for low, high in _as(list, content.get("ties", []))
        ),
        columns={
            _one_of(role, *REMEMBERED_ROLES): [_as(str, name) for name in _as(list, names)]
            for role, names in _as(dict, content.get("columns", {})).items()
        },
        expected=_expected(_as(dict, content["expected"])),
    )


def _expected(content: Mapping[str, object]) -> Expected:
    cases, metrics = _as(int, content["n"]), _as(dict, content["metrics"])
    total = _number(content.get("total_weight", cases))
    if not (cases > 0 and 0 < total < math.inf):
        raise ValueError("it was made on no cases")
    return Expected(
        cases=cases,
        total=total,
        counts=counts_from_json(_as(dict, content["counts"])) if "counts" in content else None,
        metrics={Statistic.named_or_cost(k).name: _number_or_nan(v) for k, v in metrics.items()},
        other_actions=_number(content["other_actions"]) if "other_actions" in content else None,
    )


def _scale(content: Mapping[str, object]) -> ScoreScale:
    scale = ScoreScale(
        lowest=_number(content["lowest"]),
        highest=_number(content["highest"]),
        distinct=_as(int, content["distinct"]),
        between_0_and_1=_as(int, content["between_0_and_1"]),
    )
    if scale.lowest > scale.highest or not 0 <= scale.between_0_and_1 <= scale.distinct:
        raise ValueError("no scores have its scale")
    return scale


def _matrix(labels: tuple[Label, ...], content: Mapping[str, object]) -> CostMatrix:
    actions = _labels(content["actions"])
    rows = tuple(tuple(map(_number, _as(list, row))) for row in _as(list, content["rows"]))
    is_whole = len(rows) == len(labels) and all(len(row) == len(actions) for row in rows)
    is_finite = all(math.isfinite(cost) for row in rows for cost in row)
    if not (is_whole and is_finite and actions[: len(labels)] == labels):
        raise ValueError("its cost matrix does not fit its classes")
    return CostMatrix(labels, actions, rows)


def _as(kind: type[Value], value: object) -> Value:
    if type(value) is not kind:
        raise _out_of_place(value)
    return value


def _one_of(value: object, *choices: Value) -> Value:
    if value not in choices:
        raise _out_of_place(value)
    return choices[choices.index(value)]


def _label(value: object) -> Label:
    return value if isinstance(value, int) else _as(str, value)


def _labels(value: object) -> tuple[Label, ...]:
    labels = tuple(map(_label, _as(list, value)))
    if not labels or len(set(labels)) < len(labels):
        raise _out_of_place(value)
    return labels


def _number(value: object) -> float:
    if isinstance(value, str):
        return float(_one_of(value, "inf", "-inf"))
    if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value):
        raise _out_of_place(value)
    return value


def _number_or_nan(value: object) -> float:
    return math.nan if value is None else _number(value)


def _price(value: object) -> float | Literal["by row"]:
    if value == BY_ROW:
        return BY_ROW
    if not 0 <= (price := _number(value)) < LARGEST_COST:
        raise _out_of_place(value)
    return price


def _share(value: object) -> float:
    if not 0 < (share := _number(value)) < 1:
        raise _out_of_place(value)
    return share


def _out_of_place(value: object) -> ValueError:
    return ValueError(f"{quoted(value)} is out of place")
