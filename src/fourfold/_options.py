"""Every option, read once. Each declares what it needs, so every refusal comes from this table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import partial
from numbers import Number
from string import Formatter
from typing import Any, Literal, Self, TypeAlias, TypeGuard

import numpy as np

from fourfold._columns.classes import list_labels
from fourfold._columns.labels import Label, read_label
from fourfold._columns.numbers import read_number
from fourfold._columns.single_values import read_switch, read_text, read_text_or_number
from fourfold._columns.slice_conditions import SliceDefinition
from fourfold._metrics.conditions import Condition
from fourfold._metrics.statistic import COST, Statistic
from fourfold._rules.costs import LARGEST_COST
from fourfold._rules.rule import Rule
from fourfold._support.wording import check_choice, option, quoted
from fourfold.errors import InputError


class Task(Enum):
    """What a model gave for each case. Predicted classes may stand beside any scores."""

    CLASSES = auto()
    """One of several classes, of which none is the positive one."""
    BINARY = auto()
    """One of two classes, of which one is the positive one."""
    SCORE = auto()
    """One score, for the positive class."""
    CLASS_SCORES = auto()
    """A score for each class."""
    LABEL_SETS = auto()
    """Any number of labels."""
    LABEL_SCORES = auto()
    """A score for each label, of which a case may have any number."""


class Input(Enum):
    """Where the cases come from."""

    TABLE = auto()
    COLUMNS = auto()
    FILES = auto()


@dataclass(frozen=True)
class Need:
    """The tasks, or the inputs, that accept an option, and what the others say of it."""

    accepted: tuple[Task, ...] | tuple[Input, ...]
    refusal: str
    """It follows the option's name. Other options are named in braces."""


_ROWS = Need(
    (Input.COLUMNS, Input.FILES),
    "needs rows, and a table is already counted. Give the predictions themselves instead.",
)
_FILES = Need((Input.TABLE, Input.FILES), "is for reading files. Give a path as data=.")
_ONE_CLASS_A_CASE = Need(
    (Task.CLASSES, Task.BINARY, Task.SCORE, Task.CLASS_SCORES),
    "does not apply with multilabel=True. Leave it out.",
)
_SCORES = Need(
    (Task.SCORE, Task.LABEL_SCORES),
    "needs scores for one positive class, or for each label. Give them with {y_score}, or test "
    "the predictions with {check}.",
)
_DIRECTION = Need(
    (Task.SCORE, Task.LABEL_SCORES),
    "is about scores for one positive class. Leave it out, or give one score with {y_score}.",
)
_POSITIVE = Need(
    (Task.BINARY, Task.SCORE, Task.LABEL_SETS, Task.LABEL_SCORES),
    "needs two classes and a positive one. If there are two, name it with {pos_label}.",
)
_ANY_SCORES = Need(
    (Task.SCORE, Task.CLASS_SCORES, Task.LABEL_SCORES),
    "is about scores, and there are none. Give them with {y_score}.",
)
_ONE_SCORE = Need(
    (Task.SCORE,),
    "needs one score, for the positive one of two classes. Give it with {y_score}.",
)
_LABELS_ARE_SCORED = Need(
    (*_ONE_CLASS_A_CASE.accepted, Task.LABEL_SCORES),
    "chooses each label's threshold, so it needs scores. Give them with {y_score}.",
)


_EXCLUDES = {
    "guarantee": ("threshold",),
    "cost_matrix": (
        *("cost_fp", "cost_fn", "maximize", "minimize", "require"),
        *("expected_saving", "prevalence"),
    ),
}
"""For an option, those that it cannot be given with."""


@dataclass(frozen=True)
class PerRow:
    """A cost that each row has its own of."""

    column: object


Thresholds: TypeAlias = float | tuple[float, ...] | dict[Label, float]
"""One threshold, several cut-offs, or one for each model or label, or for some labels by name."""


def _as_given(value: object, name: str) -> object:
    return value


def _is_several(value: object) -> TypeGuard[Iterable[object]]:
    """Whether a value lists others. Python can also loop over text, bytes and a dict's keys."""
    is_one = isinstance(value, str | bytes | bytearray | Mapping)
    return isinstance(value, Iterable) and not is_one and getattr(value, "shape", None) != ()


def _one_of(choices: tuple[str, ...], value: object, name: str) -> object:
    check_choice(name, value, choices)
    return value


def _each(read: Callable[[object, str], object], value: object, name: str) -> tuple[object, ...]:
    """An option that may be given once or several times."""
    several = value if _is_several(value) else [value]
    return tuple(read(item, name) for item in several)


def _labels(value: object, name: str) -> object:
    return value if isinstance(value, str) and value == "truth" else list_labels(value)


def _as_dict(example: str, value: object, name: str) -> dict[object, object]:
    if not (isinstance(value, Mapping) and value):
        raise InputError(f"{option(name)} cannot be {quoted(value)}. Give a dict, as in {example}.")
    return dict(value)


def _where(value: object, name: str) -> dict[str, tuple[object, ...]]:
    given = _as_dict("{'split': 'test'}", value, name)
    return {str(column): _each(_as_given, values, name) for column, values in given.items()}


def _relabel(value: object, name: str) -> dict[Label, Label]:
    given = _as_dict("{1: 'spam'}", value, name)
    return {read_label(old, name): read_label(new, name) for old, new in given.items()}


def _thresholds(value: object, name: str) -> Thresholds:
    if any(
        hasattr(each, "predict") for each in (value if isinstance(value, list | tuple) else [value])
    ):
        raise InputError(
            f"Only a report can judge a decision, and one at a time. Give {option(name)} a number, "
            "such as decision.threshold."
        )
    if hasattr(value, "items"):
        return {read_label(label, name): read_number(t, name) for label, t in value.items()}
    if _is_several(value):
        return tuple(read_number(threshold, name) for threshold in value)
    return read_number(value, name)


def _cost(value: object, name: str) -> float | PerRow:
    if not (isinstance(value, Number) or getattr(value, "shape", None) == ()):
        return PerRow(value)
    if not 0 <= (cost := read_number(value, name)) < LARGEST_COST:
        raise InputError(
            f"{option(name)} is {cost}. A cost is finite, not negative, and below 1e280."
        )
    return cost


def _statistic_or_cost(value: object, name: str) -> Statistic:
    metric_name = read_text(value, name)
    return COST if metric_name == "cost" else Statistic.named(metric_name)


def _statistic(value: object, name: str) -> Statistic:
    metric_name = read_text(value, name)
    if metric_name == "cost" and name == "metric":
        raise InputError(
            f"The cost is shown whenever costs are given. Leave it out of {option(name)}."
        )
    return Statistic.named(metric_name)


def _ranking_statistic(value: object, name: str) -> Statistic:
    statistic = Statistic.named_or_cost(read_text(value, name))
    if statistic.metric.better is None:
        raise InputError(
            f"{statistic.name} is neither better nor worse when higher, so it cannot rank models. "
            f"Give {option(name)} a metric such as roc_auc, brier or f1."
        )
    return statistic


def _share(example: str, highest: float, value: object, name: str) -> float:
    if not 0 < (share := read_number(value, name)) < highest:
        raise InputError(f"{option(name)} is {share}. Give a share between 0 and 1{example}.")
    return share


def _whole(low: int, high: int, value: object, name: str) -> int:
    if isinstance(value, int | np.integer) and type(value) is not bool and low <= value <= high:
        return int(value)
    limit = f" to {high:,}" if high < 2**64 else " up"
    raise InputError(f"{option(name)} is {quoted(value)}. Give a whole number from {low}{limit}.")


def _declare(read: Callable[[object, str], object], *needs: Need, default: object = None) -> Any:
    """A field of Options: how its value is read, and what it needs."""
    return field(default=default, metadata={"read": read, "needs": needs})


def _column(*needs: Need) -> Any:
    """A field that holds one value for each case, or names the columns that do."""
    return field(default=None, metadata={"read": _as_given, "needs": (_ROWS, *needs), "data": True})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of any entry point. `evaluate` describes each of them."""

    data: object = field(default=None, metadata={"read": _as_given, "needs": (), "data": True})
    y_true: object = _column()
    y_pred: object = _column()
    y_score: object = _column()
    confidence: object = _column(_ONE_CLASS_A_CASE)
    sample_weight: object = _column()
    count: object = _column()
    by: object = _column()
    show: object = _column()
    group: object = _column()
    id: object = _column()
    fold: object = _column()
    model: object = _column()
    truth_from: object = _column()
    where: dict[str, tuple[object, ...]] | None = _declare(_where, _ROWS)
    reference: tuple[object, ...] = _declare(partial(_each, _as_given), _ROWS, default=())
    find_slices: bool = _declare(read_switch, _ROWS, default=False)

    multilabel: bool = _declare(read_switch, _ROWS, default=False)
    pos_label: object = _declare(_as_given, _ONE_CLASS_A_CASE)
    lower_is_positive: bool = _declare(read_switch, _ROWS, _DIRECTION, default=False)
    labels: list[object] | Literal["truth"] | None = _declare(_labels, _ROWS)
    relabel: dict[Label, Label] | None = _declare(_relabel, _ROWS)
    logits: bool = _declare(read_switch, _ROWS, _ANY_SCORES, default=False)
    ignore: object = _declare(_as_given, _ROWS)
    missing: str | None = _declare(partial(_one_of, ("drop", "wrong")), _ROWS)

    threshold: Thresholds | None = _declare(_thresholds, _SCORES)
    cost_fp: float | PerRow | None = _declare(_cost, _POSITIVE, _LABELS_ARE_SCORED)
    cost_fn: float | PerRow | None = _declare(_cost, _POSITIVE, _LABELS_ARE_SCORED)
    maximize: Statistic | None = _declare(_statistic, _SCORES)
    minimize: Statistic | None = _declare(_statistic_or_cost, _SCORES)
    require: tuple[Condition, ...] = _declare(partial(_each, Condition.read), _SCORES, default=())
    guarantee: float | None = _declare(
        partial(_share, ", such as 0.95", 1 - 1e-12), _ONE_CLASS_A_CASE, _ONE_SCORE
    )
    expected_saving: bool = _declare(
        read_switch, _ROWS, _ONE_CLASS_A_CASE, _ONE_SCORE, default=False
    )
    cost_matrix: object = _declare(_as_given, _ONE_CLASS_A_CASE)
    prevalence: float | None = _declare(
        partial(_share, ": 0.02 for 2%", 1), _ONE_CLASS_A_CASE, _POSITIVE
    )

    metric: tuple[Statistic, ...] = _declare(partial(_each, _statistic), default=())
    rank_by: Statistic | None = _declare(_ranking_statistic)
    check: tuple[Condition, ...] = _declare(partial(_each, Condition.read), default=())
    interval: str | None = _declare(partial(_one_of, ("wilson", "exact", "bootstrap", "none")))
    level: float = _declare(partial(_share, ", such as 0.95", 1 - 1e-12), default=0.95)
    seed: int = _declare(partial(_whole, 0, 2**128), default=0)
    resamples: int | None = _declare(partial(_whole, 10, 10**7))

    header: bool | None = _declare(read_switch, _ROWS, _FILES)
    sep: str | None = _declare(read_text, _ROWS, _FILES)
    decimal: str | None = _declare(partial(_one_of, (".", ",")), _ROWS, _FILES)
    encoding: str | None = _declare(read_text, _ROWS, _FILES)
    sheet: str | None = _declare(read_text_or_number, _ROWS, _FILES)
    na: tuple[str, ...] | None = _declare(partial(_each, read_text_or_number), _ROWS, _FILES)
    ignore_case: bool = _declare(read_switch, _ROWS, _FILES, default=False)
    transpose: bool = _declare(read_switch, _ROWS, _FILES, default=False)

    compares_models: bool = False
    """Whether the entry point is `compare`, whose checks are of differences."""
    models_are_side_by_side: bool = False
    """Whether the models are columns of one table, whose equal rows can then be merged."""
    picked_slices: tuple[SliceDefinition, ...] | None = None
    """The slices that a search picked on a sample, for a cluster to count in all its rows."""
    rule: Rule | None = None
    """The decision that was given as the threshold, and that the other options follow."""

    @classmethod
    def read(
        cls,
        arguments: Mapping[str, object],
        *,
        compares_models: bool = False,
        judges_rule: bool = False,
    ) -> Self:
        """The options from the arguments that an entry point was called with."""
        given = {name: value for name, value in arguments.items() if value is not None}
        if "maximize" in given and "minimize" in given:
            raise InputError(f"Give {option('maximize')} or {option('minimize')}, not both.")
        has_own_prices = judges_rule or "cost_matrix" in given  # which refuse minimize= by name
        if isinstance(aim := given.get("minimize"), str) and aim == "cost" and not has_own_prices:
            given = {"cost_fp": 1} | {name: given[name] for name in given if name != "minimize"}
        declared = {entry.name: entry.metadata for entry in fields(cls)}
        values = {name: declared[name]["read"](value, name) for name, value in given.items()}
        options = cls(**values, compares_models=compares_models)
        for condition in options.require:
            condition.check_bound("require")
        for condition in options.check:
            condition.check_bound("check", of_difference=compares_models)
        if options.threshold == ():
            raise InputError(f"{option('threshold')} is empty. Give at least one, or leave it out.")
        if isinstance(options.threshold, dict) and not options.multilabel:
            read_number(given["threshold"], "threshold")
        options._check_goal()
        if options.reference and options.by is None:
            raise InputError(
                f"{option('reference')} names a slice. Slice the cases with {option('by')}."
            )
        return options

    def is_given(self, name: str) -> bool:
        """Whether an option differs from its default."""
        value, default = getattr(self, name), self.__dataclass_fields__[name].default
        return value is not None and (default is None or value != default)

    def _check_goal(self) -> None:
        for name, others in _EXCLUDES.items():
            if self.is_given(name) and (other := next(filter(self.is_given, others), None)):
                raise InputError(f"{option(name)} does not go with {option(other)}. Leave out one.")
        if self.guarantee and not self.require:
            raise InputError(
                f"{option('guarantee')} needs a requirement to guarantee, such as "
                f"{option('require', 'recall>=0.9')}."
            )

    def check_accepted_by(self, situation: Task | Input) -> None:
        """Refuse, by its name, any option that was given and that a task or an input cannot use."""
        for entry in fields(self):
            for need in entry.metadata.get("needs", ()) if self.is_given(entry.name) else ():
                if type(need.accepted[0]) is type(situation) and situation not in need.accepted:
                    others = {name for _, name, _, _ in Formatter().parse(need.refusal) if name}
                    refusal = need.refusal.format_map({name: option(name) for name in others})
                    raise InputError(f"{option(entry.name)} {refusal}")

    def refuse_cost_columns(self) -> None:
        """Refuse a cost for each row where there are no rows."""
        for name in ("cost_fp", "cost_fn"):
            if isinstance(cost := getattr(self, name), PerRow):
                raise InputError(
                    f"{option(name)} must be a number, not {quoted(cost.column)}. A cost for each "
                    "row needs rows, and a table is already counted."
                )

    @property
    def has_named_columns(self) -> bool:
        """Whether there is a table, whose columns the other options may name."""
        return self.data is not None or self.truth_from is not None

    @property
    def pairs_rows(self) -> bool:
        """Whether the rows of a source have yet to be paired with others."""
        are_apart = self.compares_models and not self.models_are_side_by_side
        return are_apart or self.is_given("truth_from")

    @property
    def keeps_rows(self) -> bool:
        """Whether rows must stay apart and in order, to be listed or paired."""
        return self.pairs_rows or self.is_given("id") or self.is_given("show")

    def without_data(self) -> Self:
        """These options without the user's columns and frames, which a result must not hold."""
        cleared: dict[str, Any] = {e.name: None for e in fields(self) if "data" in e.metadata}
        for name in ("cost_fp", "cost_fn"):
            if isinstance(getattr(self, name), PerRow):
                cleared[name] = PerRow(None)
        return replace(self, **cleared)
