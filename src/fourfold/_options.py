"""The options of `evaluate` and `compare`, read and checked once.

Each field of `Options` declares how its value is read, and which tasks and inputs accept it. An
option that does not apply is refused by name from those declarations.
"""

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
    """A table that is already counted, which has no rows."""
    COLUMNS = auto()
    """Arrays, or the columns of a dataframe."""
    FILES = auto()
    """The rows of one or more files."""


@dataclass(frozen=True)
class Need:
    """What an option needs: one of some tasks, or one of some kinds of input."""

    accepted: tuple[Task, ...] | tuple[Input, ...]
    refusal: str
    """The error message, after the option's name. Other options are named in braces."""

    def rules_out(self, situation: Task | Input) -> bool:
        """Whether a task or an input fails this need. A need of tasks accepts any input."""
        is_same_kind = type(situation) is type(self.accepted[0])
        return is_same_kind and situation not in self.accepted

    def error(self, name: str) -> InputError:
        """The error that refuses the option `name` because this need is not met."""
        placeholders = {placeholder for _, placeholder, _, _ in Formatter().parse(self.refusal)}
        spellings = {other: option(other) for other in placeholders if other}
        return InputError(f"{option(name)} {self.refusal.format_map(spellings)}")


_ROWS = Need(
    (Input.COLUMNS, Input.FILES),
    "needs rows, and a table is already counted. Give the predictions themselves instead.",
)
_FILES = Need((Input.TABLE, Input.FILES), "is for reading files. Give a path as data=.")
_ONE_CLASS_A_CASE = Need(
    (Task.CLASSES, Task.BINARY, Task.SCORE, Task.CLASS_SCORES),
    "does not apply with multilabel=True. Leave it out.",
)
_THRESHOLD_SCORES = Need(
    (Task.SCORE, Task.LABEL_SCORES),
    "needs scores for one positive class, or for each label. Give them with {y_score}, or test "
    "the predictions with {check}.",
)
_DIRECTED_SCORES = Need(
    (Task.SCORE, Task.LABEL_SCORES),
    "is about scores for one positive class. Leave it out, or give one score with {y_score}.",
)
_POSITIVE_CLASS = Need(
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
_SCORES_IF_MULTILABEL = Need(
    (*_ONE_CLASS_A_CASE.accepted, Task.LABEL_SCORES),
    "chooses each label's threshold, so it needs scores. Give them with {y_score}.",
)


_INCOMPATIBLE_OPTIONS = {
    "guarantee": ("threshold", "run"),
    "cost_matrix": (
        *("cost_fp", "cost_fn", "maximize", "minimize", "require"),
        *("expected_saving", "prevalence"),
    ),
}
"""For an option, the other options that it cannot be given with."""


@dataclass(frozen=True)
class PerRow:
    """A cost that differs from row to row."""

    column: object
    """The costs as an array, or the name of the column that holds them."""


Thresholds: TypeAlias = float | tuple[float, ...] | dict[Label, float]
"""One threshold, several cut-offs, or one for each model or label, or for some labels by name."""


_Reader: TypeAlias = Callable[[object, str], object]
"""A function that checks and converts an option's value. It takes the option's name for errors."""

_NEARLY_ONE = 1 - 1e-12
"""The bound that a confidence level must stay below."""


def _as_given(value: object, name: str) -> object:
    """Leave an option's value unchanged, to be read later together with the data."""
    return value


def _is_collection(value: object) -> TypeGuard[Iterable[object]]:
    """Whether a value holds several items. Text, bytes, a dict and a 0-d array count as one."""
    if isinstance(value, str | bytes | bytearray | Mapping):
        return False
    return isinstance(value, Iterable) and getattr(value, "shape", None) != ()


def _read_choice(choices: tuple[str, ...], value: object, name: str) -> object:
    """Read an option whose value must be one of `choices`."""
    check_choice(name, value, choices)
    return value


def _read_repeatable(read_item: _Reader, value: object, name: str) -> tuple[object, ...]:
    """Read an option that takes one item or a list of them, as a tuple of the items."""
    items = value if _is_collection(value) else [value]
    return tuple(read_item(item, name) for item in items)


def _read_class_list(value: object, name: str) -> object:
    """Read `labels=`, which is a list of the classes or the word "truth"."""
    if isinstance(value, str) and value == "truth":
        return value
    return list_labels(value)


def _read_dict(example: str, value: object, name: str) -> dict[object, object]:
    """Read an option that must be a dict with at least one entry. An error shows `example`."""
    if not (isinstance(value, Mapping) and value):
        raise InputError(f"{option(name)} cannot be {quoted(value)}. Give a dict, as in {example}.")
    return dict(value)


def _read_row_filter(value: object, name: str) -> dict[str, tuple[object, ...]]:
    """Read `where=`: for each column, the values whose rows are kept."""
    wanted = _read_dict("{'split': 'test'}", value, name)
    return {
        str(column): _read_repeatable(_as_given, values, name) for column, values in wanted.items()
    }


def _read_new_names(value: object, name: str) -> dict[Label, Label]:
    """Read `relabel=`: the new name of each class that is to be renamed."""
    new_names = _read_dict("{1: 'spam'}", value, name)
    return {read_label(old, name): read_label(new, name) for old, new in new_names.items()}


def _read_thresholds(value: object, name: str) -> Thresholds:
    """Read `threshold=`: a number, a list of them, or a dict by label. A Decision is refused."""
    items = value if isinstance(value, list | tuple) else [value]
    if any(hasattr(item, "predict") for item in items):
        raise InputError(
            f"Only a report can judge a decision, and one at a time. Give {option(name)} a number, "
            "such as decision.threshold."
        )
    if hasattr(value, "items"):
        return {
            read_label(label, name): read_number(threshold, name)
            for label, threshold in value.items()
        }
    if _is_collection(value):
        return tuple(read_number(threshold, name) for threshold in value)
    return read_number(value, name)


def _read_cost(value: object, name: str) -> float | PerRow:
    """Read the cost of an error: one number for all cases, or else a column of costs."""
    is_number = isinstance(value, Number) or getattr(value, "shape", None) == ()
    if not is_number:
        return PerRow(value)
    cost = read_number(value, name)
    if not 0 <= cost < LARGEST_COST:
        raise InputError(
            f"{option(name)} is {cost}. A cost is finite, not negative, and below 1e280."
        )
    return cost


def _read_statistic_or_cost(value: object, name: str) -> Statistic:
    """Read an option that names a statistic, or the total cost as "cost"."""
    metric_name = read_text(value, name)
    return COST if metric_name == "cost" else Statistic.named(metric_name)


def _read_statistic(value: object, name: str) -> Statistic:
    """Read an option that names a statistic other than the total cost."""
    metric_name = read_text(value, name)
    if metric_name == "cost" and name == "metric":
        raise InputError(
            f"The cost is shown whenever costs are given. Leave it out of {option(name)}."
        )
    return Statistic.named(metric_name)


def _read_ranking_statistic(value: object, name: str) -> Statistic:
    """Read `rank_by=`, which must name a statistic that is better when higher or when lower."""
    statistic = Statistic.named_or_cost(read_text(value, name))
    if statistic.metric.better is None:
        raise InputError(
            f"{statistic.name} is neither better nor worse when higher, so it cannot rank models. "
            f"Give {option(name)} a metric such as roc_auc, brier or f1."
        )
    return statistic


def _read_proportion(example: str, upper_bound: float, value: object, name: str) -> float:
    """Read a number strictly between 0 and `upper_bound`. An error ends with `example`."""
    proportion = read_number(value, name)
    if not 0 < proportion < upper_bound:
        raise InputError(f"{option(name)} is {proportion}. Give a share between 0 and 1{example}.")
    return proportion


def _read_integer(low: int, high: int, value: object, name: str) -> int:
    """Read a whole number from `low` to `high` inclusive. A boolean is refused."""
    if isinstance(value, int | np.integer) and type(value) is not bool and low <= value <= high:
        return int(value)
    limit = f" to {high:,}" if high < 2**64 else " up"
    raise InputError(f"{option(name)} is {quoted(value)}. Give a whole number from {low}{limit}.")


_read_level = partial(_read_proportion, ", such as 0.95", _NEARLY_ONE)
_read_prevalence = partial(_read_proportion, ": 0.02 for 2%", 1)
_read_conditions = partial(_read_repeatable, Condition.read)


def _declare(read: _Reader, *needs: Need, default: object = None) -> Any:
    """Declare a field of `Options`, with the function that reads its value and what it needs."""
    return field(default=default, metadata={"read": read, "needs": needs})


def _declare_data(*needs: Need) -> Any:
    """Declare a field of `Options` that holds the user's data, which a result must not keep."""
    return field(default=None, metadata={"read": _as_given, "needs": needs, "data": True})


def _declare_column(*needs: Need) -> Any:
    """Declare a field of `Options` that has a value for each case, or names a column that does."""
    return _declare_data(_ROWS, *needs)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of any entry point. `evaluate` describes each of them."""

    data: object = _declare_data()
    y_true: object = _declare_column()
    y_pred: object = _declare_column()
    y_score: object = _declare_column()
    confidence: object = _declare_column(_ONE_CLASS_A_CASE)
    sample_weight: object = _declare_column()
    count: object = _declare_column()
    by: object = _declare_column()
    show: object = _declare_column()
    group: object = _declare_column()
    id: object = _declare_column()
    fold: object = _declare_column()
    run: object = _declare_column()
    model: object = _declare_column()
    strata: object = _declare_column(_ONE_CLASS_A_CASE)
    truth_from: object = _declare_column()
    where: dict[str, tuple[object, ...]] | None = _declare(_read_row_filter, _ROWS)
    reference: tuple[object, ...] = _declare(
        partial(_read_repeatable, _as_given), _ROWS, default=()
    )
    find_slices: bool = _declare(read_switch, _ROWS, default=False)

    multilabel: bool = _declare(read_switch, _ROWS, default=False)
    pos_label: object = _declare(_as_given, _ONE_CLASS_A_CASE)
    lower_is_positive: bool = _declare(read_switch, _ROWS, _DIRECTED_SCORES, default=False)
    labels: list[object] | Literal["truth"] | None = _declare(_read_class_list, _ROWS)
    relabel: dict[Label, Label] | None = _declare(_read_new_names, _ROWS)
    logits: bool = _declare(read_switch, _ROWS, _ANY_SCORES, default=False)
    ignore: object = _declare(_as_given, _ROWS)
    missing: str | None = _declare(partial(_read_choice, ("unlabelled", "drop", "wrong")), _ROWS)

    threshold: Thresholds | None = _declare(_read_thresholds, _THRESHOLD_SCORES)
    cost_fp: float | PerRow | None = _declare(_read_cost, _POSITIVE_CLASS, _SCORES_IF_MULTILABEL)
    cost_fn: float | PerRow | None = _declare(_read_cost, _POSITIVE_CLASS, _SCORES_IF_MULTILABEL)
    maximize: Statistic | None = _declare(_read_statistic, _THRESHOLD_SCORES)
    minimize: Statistic | None = _declare(_read_statistic_or_cost, _THRESHOLD_SCORES)
    require: tuple[Condition, ...] = _declare(_read_conditions, _THRESHOLD_SCORES, default=())
    guarantee: float | None = _declare(_read_level, _ONE_CLASS_A_CASE, _ONE_SCORE)
    expected_saving: bool = _declare(
        read_switch, _ROWS, _ONE_CLASS_A_CASE, _ONE_SCORE, default=False
    )
    cost_matrix: object = _declare(_as_given, _ONE_CLASS_A_CASE)
    prevalence: float | None = _declare(_read_prevalence, _ONE_CLASS_A_CASE, _POSITIVE_CLASS)

    metric: tuple[Statistic, ...] = _declare(partial(_read_repeatable, _read_statistic), default=())
    rank_by: Statistic | None = _declare(_read_ranking_statistic)
    check: tuple[Condition, ...] = _declare(_read_conditions, default=())
    interval: str | None = _declare(partial(_read_choice, ("wilson", "exact", "bootstrap", "none")))
    level: float = _declare(_read_level, default=0.95)
    seed: int = _declare(partial(_read_integer, 0, 2**128), default=0)
    resamples: int | None = _declare(partial(_read_integer, 10, 10**7))
    n: int | None = _declare(partial(_read_integer, 10, 10**6))

    header: bool | None = _declare(read_switch, _ROWS, _FILES)
    sep: str | None = _declare(read_text, _ROWS, _FILES)
    decimal: str | None = _declare(partial(_read_choice, (".", ",")), _ROWS, _FILES)
    encoding: str | None = _declare(read_text, _ROWS, _FILES)
    sheet: str | None = _declare(read_text_or_number, _ROWS, _FILES)
    na: tuple[str, ...] | None = _declare(
        partial(_read_repeatable, read_text_or_number), _ROWS, _FILES
    )
    ignore_case: bool = _declare(read_switch, _ROWS, _FILES, default=False)
    transpose: bool = _declare(read_switch, _ROWS, _FILES, default=False)

    compares_models: bool = False
    """Whether the entry point is `compare`, whose checks are of differences."""
    draws_sample: bool = False
    """Whether the entry point is `sample`, which needs no truth, and the place of each row."""
    models_are_side_by_side: bool = False
    """Whether the models are columns of one table, whose equal rows can then be merged."""
    picked_slices: tuple[SliceDefinition, ...] | None = None
    """The slices that a search picked on a sample, for a cluster to count in all its rows."""
    chosen_thresholds: tuple[float, ...] = ()
    """The thresholds that were chosen on a labelled sample, for a cluster to count the flags at."""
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
        """Read and check the arguments that an entry point was called with. None means left out.

        `judges_rule` says that a saved decision was given as the threshold.
        """
        given = {name: value for name, value in arguments.items() if value is not None}
        if "maximize" in given and "minimize" in given:
            raise InputError(f"Give {option('maximize')} or {option('minimize')}, not both.")

        # Giving a cost already asks for the cheapest threshold, so minimize="cost" becomes one.
        # A saved decision and a cost matrix bring their own costs, and refuse minimize= by name.
        objective = given.get("minimize")
        minimizes_cost = isinstance(objective, str) and objective == "cost"
        if minimizes_cost and not judges_rule and "cost_matrix" not in given:
            del given["minimize"]
            given = {"cost_fp": 1, **given}

        readers = {entry.name: entry.metadata.get("read", _as_given) for entry in fields(cls)}
        values = {name: readers[name](value, name) for name, value in given.items()}
        options = cls(**values, compares_models=compares_models)

        for condition in options.require:
            condition.check_bound("require")
        for condition in options.check:
            condition.check_bound("check", of_difference=compares_models)
        if options.threshold == ():
            raise InputError(f"{option('threshold')} is empty. Give at least one, or leave it out.")
        if isinstance(options.threshold, dict) and not options.multilabel:
            read_number(given["threshold"], "threshold")  # refuses the dict as not being a number
        options._check_combinations()
        return options

    def is_given(self, name: str) -> bool:
        """Whether the option `name` differs from its default."""
        value = getattr(self, name)
        default = self.__dataclass_fields__[name].default
        if value is None:
            return False
        return default is None or value != default

    def _check_combinations(self) -> None:
        """Refuse options that exclude each other, and any that lacks another that it needs."""
        for name, incompatible in _INCOMPATIBLE_OPTIONS.items():
            for other in incompatible:
                if self.is_given(name) and self.is_given(other):
                    raise InputError(
                        f"{option(name)} does not go with {option(other)}. Leave out one."
                    )
        if self.is_given("run") and self.is_given("fold"):
            raise InputError(
                f"{option('run')} does not go with {option('fold')}. For a cross-validation with "
                f"several seeds, give both columns to {option('fold')}, the seed first."
            )
        self.refuse_totals_over_runs()
        if self.guarantee and not self.require:
            raise InputError(
                f"{option('guarantee')} needs a requirement to guarantee, such as "
                f"{option('require', 'recall>=0.9')}."
            )
        if self.reference and self.by is None:
            raise InputError(
                f"{option('reference')} names a slice. Slice the cases with {option('by')}."
            )

    def refuse_totals_over_runs(self) -> None:
        """Refuse a bound on a count or on the total cost, if it would add up several runs."""
        if not self.is_given("run"):
            return
        checks = () if self.compares_models else self.check  # a difference is that of one run
        for name, conditions in (("require", self.require), ("check", checks)):
            for condition in conditions:
                if not (condition.statistic or COST).metric.is_ratio:
                    raise InputError(
                        f"With {option('run')}, {option(name, str(condition))} would add up all "
                        "the runs. Bound a rate instead, such as flag_rate or error_rate, or keep "
                        f"one run with {option('where')}."
                    )

    def check_accepted_by(self, situation: Task | Input) -> None:
        """Refuse, by its name, any option that was given and that a task or an input cannot use."""
        for entry in fields(self):
            if not self.is_given(entry.name):
                continue
            for need in entry.metadata.get("needs", ()):
                if need.rules_out(situation):
                    raise need.error(entry.name)

    def refuse_cost_columns(self) -> None:
        """Refuse a column of costs, for a table that is already counted and so has no rows."""
        for name in ("cost_fp", "cost_fn"):
            cost = getattr(self, name)
            if isinstance(cost, PerRow):
                raise InputError(
                    f"{option(name)} must be a number, not {quoted(cost.column)}. A cost for each "
                    "row needs rows, and a table is already counted."
                )

    @property
    def has_named_columns(self) -> bool:
        """Whether a dataframe or a file was given, whose columns the other options may name."""
        return self.data is not None or self.truth_from is not None

    @property
    def allows_unlabelled(self) -> bool:
        """Whether the options say that a row without a truth is a case that nobody labelled."""
        return self.missing == "unlabelled" or self.strata is not None or self.draws_sample

    @property
    def pairs_rows(self) -> bool:
        """Whether a source's rows must be matched with another model's, or with the truth's."""
        models_are_apart = self.compares_models and not self.models_are_side_by_side
        return models_are_apart or self.is_given("truth_from")

    @property
    def keeps_rows(self) -> bool:
        """Whether equal rows must stay unmerged and in order, so as to be listed or matched."""
        return self.pairs_rows or any(map(self.is_given, ("id", "show", "run")))

    def without_data(self) -> Self:
        """These options without the user's columns and frames, which a result must not hold."""
        cleared: dict[str, Any] = {
            entry.name: None for entry in fields(self) if "data" in entry.metadata
        }
        for name in ("cost_fp", "cost_fn"):
            if isinstance(getattr(self, name), PerRow):
                cleared[name] = PerRow(None)
        return replace(self, **cleared)
