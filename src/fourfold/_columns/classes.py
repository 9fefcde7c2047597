"""Which classes a problem has, in what order, and which one is positive."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fourfold._columns.labels import Label, read_label
from fourfold._columns.padding import check_not_padded
from fourfold._columns.rows import Rows
from fourfold._kernels import Array
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

MOST_CLASSES = 1_000_000

_CONVENTIONAL_PAIRS: tuple[tuple[Label, Label], ...] = (
    (0, 1),
    (-1, 1),
    ("0", "1"),
    ("-1", "1"),
    ("no", "yes"),
    ("false", "true"),
)
"""The (negative, positive) labels for which the positive class need not be named."""


class StrayClassError(InputError):
    """The labels hold an unexpected class, which may be another spelling of an expected one."""


@dataclass(frozen=True)
class Classes:
    """The classes of a classification problem, their order, and which one is positive."""

    known: tuple[Label, ...]
    """The classes that occur in the data, or that the user listed."""
    declared: bool = False
    """Whether the user listed the classes, which fixes their order."""
    named_positive: Label | None = None
    """The class that `pos_label=` named."""
    is_multilabel: bool = False
    """Whether a case may have any number of classes, so that no class is the positive one."""

    @classmethod
    def from_labels(
        cls, labels: Iterable[Label], *, declared: bool = False, positive: Label | None = None
    ) -> Self:
        """Build the classes from distinct labels, sorting them unless the user declared them."""
        known = _with_common_type(list(labels))
        check_class_count(len(known))
        if positive is not None and known:
            positive = _checked_positive(known, positive, declared)
        return cls(tuple(known if declared else sorted(known)), declared, positive)

    @classmethod
    def against_rest(cls, positive: Label) -> Self:
        """The two classes of a one-versus-rest problem: "not X", and the positive class X."""
        return cls((f"not {positive}", positive), True, positive)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """All the classes in order, with the other class of a binary problem even if unseen."""
        if len(self.known) != 1 or self.declared or self.is_multilabel:
            return self.known
        if self.named_positive is not None and self.named_positive not in self.known:
            return tuple(sorted((*self.known, self.named_positive)))
        pair = conventional_binary_pair(self.known)
        return self.known if pair is None else pair

    @cached_property
    def positive(self) -> Label | None:
        """The positive class: the one named, else the conventional one (1, True, yes), or None."""
        if self.named_positive is not None or self.is_multilabel:
            return self.named_positive
        pair = conventional_binary_pair(self.labels)
        if pair is None:
            return None
        _, positive = pair
        return positive if positive in self.labels else None

    @cached_property
    def index_by_label(self) -> dict[Label, int]:
        """Each label's index in `labels`."""
        return {label: row for row, label in enumerate(self.labels)}

    @property
    def positive_index(self) -> int | None:
        """The positive class's index in `labels`, or None without a positive class."""
        return None if self.positive is None else self.index_by_label[self.positive]

    @property
    def ordinal(self) -> bool:
        """Whether the classes have a meaningful order: they are numbers, or were declared."""
        return self.declared or not isinstance(self.labels[0], str)

    def with_negative(self) -> Self:
        """The classes as a binary problem, adding "not X" if only the positive class X is known."""
        if self.positive is None:
            raise ValueError("These classes have no positive class.")
        return self if len(self.labels) == 2 else self.against_rest(self.positive)

    def index_of(self, label: Label) -> int:
        """A class's index in `labels`.

        The class may be given as text, as it is in a metric's name. An unknown class is refused.
        """
        if label in self.index_by_label:
            return self.index_by_label[label]
        if isinstance(label, str):
            stripped = unicodedata.normalize("NFC", label).strip()
            for text in (stripped, stripped.strip("'\"")):
                for row, candidate in enumerate(self.labels):
                    if _is_spelling_of(text, candidate):
                        return row
        raise InputError(f"{quoted(label)} is not among the classes: {listing(self.labels)}.")

    def indexes_of(self, values: Iterable[Any]) -> Array:
        """Each value's index in `labels`. A value that is no class gets `len(labels)`."""
        position = self.index_by_label
        return np.array([position.get(value, len(position)) for value in values], np.intp)

    def __or__(self, other: Self) -> Self:
        """The union of two tables' classes. A declared order is kept if it covers them all."""
        # 1 equals True, so equal classes may still differ in type.
        if self == other and (not self.known or type(self.known[0]) is type(other.known[0])):
            return self
        positives = {self.named_positive, other.named_positive} - {None}
        if len(positives) > 1:
            raise InputError(
                f"These tables have different positive classes, {quoted(self.named_positive)} and "
                f"{quoted(other.named_positive)}. Count both with the same {option('pos_label')}."
            )
        positive = next(iter(positives), None)
        labels = dict.fromkeys(_with_common_type([*self.known, *other.known]))
        for part in (self, other):
            if part.declared and len(part.known) == len(labels):
                return self.from_labels(part.known, declared=True, positive=positive)
        return self.from_labels(labels, positive=positive)


def list_labels(labels: object) -> list[object]:
    """The items of the `labels=` option as a list. Text, a set or a dict is refused."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise InputError(
            f"{option('labels')} must list the classes, or be 'truth' for those that occur in "
            f"the truth, not {quoted(labels)}."
        )
    if isinstance(labels, set | frozenset):
        raise InputError(f"{option('labels')} is a set, which has no order. Give a list.")
    if isinstance(labels, Mapping):
        raise InputError(
            f"{option('labels')} is a dict, but it only lists the classes and renames none. "
            "Give a list of them as they are written in the data."
        )
    return list(labels.to_pylist() if hasattr(labels, "to_pylist") else labels)


def read_declared(labels: object) -> list[Label]:
    """Read the `labels=` option as a list of labels, refusing repeats and an empty list."""
    declared = [read_label(label, "labels") for label in list_labels(labels)]
    repeated = [label for label, times in Counter(declared).items() if times > 1]
    if repeated:
        raise InputError(f"{option('labels')} repeats {listing(repeated)}. Name each class once.")
    if not declared:
        raise InputError(f"{option('labels')} is empty. List the classes, or leave it out.")
    return declared


def _is_spelling_of(text: str, label: Label) -> bool:
    """Whether a text names a label. The label True is named by "true", "1" and "1.0"."""
    if isinstance(label, str):
        return text == label
    return text.lower() in (str(label).lower(), str(int(label)), str(float(label)))


def read_positive(pos_label: object) -> Label | None:
    """Read the `pos_label=` option as a label, or None if it was not given."""
    return None if pos_label is None else read_label(pos_label, "pos_label")


def check_class_count(count: int, title: str = "The input") -> None:
    """Refuse more classes than any real problem has. `title` names the input in the message."""
    if count > MOST_CLASSES:
        raise InputError(
            f"{title} has over {MOST_CLASSES:,} different labels, which is the limit. They may be "
            f"ids or scores; name the classes with {option('y_true')} and {option('y_pred')}."
        )


def mixed_types_error(number: object, text: object) -> InputError:
    """The error for labels that mix numbers and text, such as 1 and "1"."""
    return InputError(
        f"The labels mix numbers and text, such as {quoted(number)} and {quoted(text)}. "
        f"Convert them all to one type, or rename some with {option('relabel')}."
    )


def _with_common_type(labels: list[Label]) -> list[Label]:
    """The labels in one type. Booleans among integers become integers; mixed text is refused."""
    types = set(map(type, labels))
    if len(types) <= 1:
        return labels
    if str in types:
        number = next(label for label in labels if not isinstance(label, str))
        texts = [label for label in labels if isinstance(label, str)]
        raise mixed_types_error(number, str(number) if str(number) in texts else texts[0])
    return [int(label) for label in labels]


def _checked_positive(known: list[Label], positive: Label, declared: bool) -> Label:
    """Check that `pos_label=` fits the known classes, and return it in their type.

    It may be absent from them only if a single class was seen and none was declared.
    """
    if len(known) > 2:
        raise StrayClassError(
            f"{option('pos_label', positive)} asks for a binary problem, but there are "
            f"{len(known):,} classes: {listing(sorted(known))}. Leave it out to see every class."
        )
    if positive in known:
        return known[known.index(positive)]
    if len(known) == 2 or declared or isinstance(positive, str) != isinstance(known[0], str):
        raise InputError(
            f"{option('pos_label', positive)} is not among the classes, which are "
            f"{listing(sorted(known))}. Name one of them."
        )
    if isinstance(known[0], bool) and positive in (0, 1):
        return bool(positive)
    return positive


def conventional_binary_pair(labels: Collection[Label]) -> tuple[Label, Label] | None:
    """The (negative, positive) classes if the labels are 0/1, -1/1, no/yes or false/true.

    If only one of the two occurs, the other is spelled in its style. Other labels give None.
    """
    if not 1 <= len(labels) <= 2:
        return None
    by_lower_case = {label.lower() if isinstance(label, str) else label: label for label in labels}
    if len(by_lower_case) < len(labels):  # such as "Yes" and "yes"
        return None
    example = next(iter(labels))
    for pair in _CONVENTIONAL_PAIRS:
        if by_lower_case.keys() <= set(pair):
            negative, positive = (
                by_lower_case.get(label, _in_style_of(example, label)) for label in pair
            )
            return negative, positive
    return None


def _in_style_of(example: Label, label: Label) -> Label:
    """A label with the capitals or the type of an example: "no" beside "YES" becomes "NO"."""
    if isinstance(example, bool):
        return bool(label)
    if isinstance(example, str) and isinstance(label, str):
        if example.isupper():
            return label.upper()
        if example.istitle():
            return label.title()
    return label


def infer_classes(
    rows: Rows, true_values: list[Any], pred_values: list[Any], labels: object, pos_label: object
) -> Classes:
    """Work out a confusion matrix's classes from the distinct true and predicted values.

    `labels` and `pos_label` are the user's options. `rows` gives the ignored label, and lets an
    error point at the offending rows.
    """
    positive = read_positive(pos_label)
    predicted = [value for value in pred_values if value is not None and value != rows.ignore]
    if labels is None:
        others = set(predicted).difference(true_values)
        if positive is not None and others and len(set(true_values)) == 2:
            raise StrayClassError(
                f"{option('pos_label', positive)} asks for a binary problem, but the predictions "
                f"make {2 + len(others):,} classes with {listing(sorted(others, key=str))}. Leave "
                f"it out to see every class, or count those as invalid with "
                f"{option('labels', 'truth')}."
            )
        return Classes.from_labels(dict.fromkeys([*true_values, *predicted]), positive=positive)
    if isinstance(labels, str) and labels == "truth":
        classes = Classes.from_labels(dict.fromkeys(true_values), positive=positive)
    else:
        declared = [label for label in read_declared(labels) if label != rows.ignore]
        outside = set(true_values) - set(declared)
        if outside:
            _, rows_outside = rows.describe(rows.truth.where(outside.__contains__))
            raise StrayClassError(
                f"{rows.truth.name} has {listing(sorted(outside, key=str))} in {rows_outside}, "
                f"but {option('labels')} lists only {listing(declared)}. "
                "List every true class, or leave those rows out."
            )
        classes = Classes.from_labels(declared, declared=True, positive=positive)
    _check_no_type_slip(classes, predicted)
    return classes


def _check_no_type_slip(classes: Classes, predicted: list[Any]) -> None:
    """Refuse a prediction such as "1" for the class 1. Counting it as wrong would hide the slip."""
    invalid = [value for value in predicted if value not in classes.index_by_label]
    if not invalid:
        return
    label_by_text = {str(label): label for label in classes.labels}
    for value in invalid:
        label = label_by_text.get(str(value))
        if label is None:
            continue
        if isinstance(value, str):
            raise mixed_types_error(number=label, text=value)
        raise mixed_types_error(number=value, text=label)


def binary_classes(rows: Rows, pos_label: object) -> Classes:
    """Work out the two classes that a single score separates, and which one is positive.

    A truth with more classes is refused, as is one whose positive class is not evident or named.
    """
    seen = rows.truth.distinct()
    if len(seen) > 2 or pos_label is None:
        check_not_padded(rows.truth.name, seen, ())
    if len(seen) > 2:
        by_size = sorted(seen[:100], key=lambda label: -np.count_nonzero(rows.truth.equals(label)))
        is_stray = rows.truth.where(lambda label: label not in by_size[:2])
        first, stray_rows = rows.describe(is_stray)
        raise StrayClassError(
            f"One score separates two classes, but {rows.truth.name} has {len(seen):,}: besides "
            f"{listing(by_size[:2])} it has others, such as {quoted(rows.truth.value_at(first))}, "
            f"in {stray_rows}. Make the truth binary, or give {option('y_pred')} instead."
        )
    classes = Classes.from_labels(seen, positive=read_positive(pos_label))
    if classes.positive is None:
        raise question(
            f"Which class does the score speak for? {rows.truth.name} has "
            f"{listing(classes.labels)}. Name the positive one with {option('pos_label')}.",
            *({"pos_label": label} for label in classes.labels),
        )
    return classes
