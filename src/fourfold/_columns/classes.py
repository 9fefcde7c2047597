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

_EVIDENT_PAIRS: tuple[tuple[Label, Label], ...] = (
    (0, 1),
    (-1, 1),
    ("0", "1"),
    ("-1", "1"),
    ("no", "yes"),
    ("false", "true"),
)


class StrayClassError(InputError):
    """The labels hold a class that does not belong, which may be another spelling of one."""


@dataclass(frozen=True)
class Classes:
    """The classes of a table."""

    known: tuple[Label, ...]
    """Those that were seen or declared."""
    declared: bool = False
    """Whether the user gave their order."""
    named_positive: Label | None = None
    is_multilabel: bool = False
    """Whether a case may have any number of them, so that none is the positive one."""

    @classmethod
    def of(
        cls, labels: Iterable[Label], *, declared: bool = False, positive: Label | None = None
    ) -> Self:
        """Classes from distinct labels, which are sorted unless declared."""
        known = _of_one_type(list(labels))
        check_class_count(len(known))
        if positive is not None and known:
            positive = _checked_positive(known, positive, declared)
        return cls(tuple(known if declared else sorted(known)), declared, positive)

    @classmethod
    def against_rest(cls, positive: Label) -> Self:
        """One class, and all that is not it."""
        return cls((f"not {positive}", positive), True, positive)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """All classes, with the other half of a binary problem even if it was not seen."""
        if len(self.known) != 1 or self.declared or self.is_multilabel:
            return self.known
        if self.named_positive is not None and self.named_positive not in self.known:
            return tuple(sorted((*self.known, self.named_positive)))
        return evident_pair(self.known) or self.known

    @cached_property
    def positive(self) -> Label | None:
        """The class that was named positive, or that evidently is."""
        if self.named_positive is not None or self.is_multilabel:
            return self.named_positive
        pair = evident_pair(self.labels)
        return pair[1] if pair and pair[1] in self.labels else None

    @cached_property
    def position(self) -> dict[Label, int]:
        """Each label's row in the matrix."""
        return {label: row for row, label in enumerate(self.labels)}

    @property
    def positive_row(self) -> int | None:
        """The positive class's row, if there is one."""
        return None if self.positive is None else self.position[self.positive]

    @property
    def ordinal(self) -> bool:
        """Whether the order means something."""
        return self.declared or not isinstance(self.labels[0], str)

    def with_negative(self) -> Self:
        """Two classes to flag among, even if only positives were seen."""
        assert self.positive is not None
        return self if len(self.labels) == 2 else self.against_rest(self.positive)

    def row_of(self, label: Label) -> int:
        """The row of a class, which may be spelled as text, as it is in a metric's name."""
        if label in self.position:
            return self.position[label]
        if isinstance(label, str):
            bare = unicodedata.normalize("NFC", label).strip()
            for text in (bare, bare.strip("'\"")):
                for row, known in enumerate(self.labels):
                    if text == known if isinstance(known, str) else _spells(text, known):
                        return row
        raise InputError(f"{quoted(label)} is not among the classes: {listing(self.labels)}.")

    def rows_of(self, values: Iterable[Any]) -> Array:
        """Each value's row, or the place after the last row if it is no class."""
        position = self.position
        return np.array([position.get(value, len(position)) for value in values], np.intp)

    def __or__(self, other: Self) -> Self:
        """The classes of two tables together."""
        if self == other and (not self.known or type(self.known[0]) is type(other.known[0])):
            return self
        positives = {self.named_positive, other.named_positive} - {None}
        if len(positives) > 1:
            raise InputError(
                f"These tables have different positive classes, {quoted(self.named_positive)} and "
                f"{quoted(other.named_positive)}. Count both with the same {option('pos_label')}."
            )
        positive = next(iter(positives), None)
        labels = dict.fromkeys(_of_one_type([*self.known, *other.known]))
        for part in (self, other):
            if part.declared and len(part.known) == len(labels):
                return self.of(part.known, declared=True, positive=positive)
        return self.of(labels, positive=positive)


def list_labels(labels: object) -> list[object]:
    """The items of the `labels=` option, whatever holds them."""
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
    """The `labels=` option as distinct labels."""
    declared = [read_label(label, "labels") for label in list_labels(labels)]
    if repeated := [label for label, times in Counter(declared).items() if times > 1]:
        raise InputError(f"{option('labels')} repeats {listing(repeated)}. Name each class once.")
    if not declared:
        raise InputError(f"{option('labels')} is empty. List the classes, or leave it out.")
    return declared


def _spells(text: str, number: int) -> bool:
    return text.lower() in (str(number).lower(), str(int(number)), str(float(number)))


def read_positive(pos_label: object) -> Label | None:
    """The `pos_label=` option."""
    return None if pos_label is None else read_label(pos_label, "pos_label")


def check_class_count(count: int, title: str = "The input") -> None:
    """Refuse more classes than any real problem has."""
    if count > MOST_CLASSES:
        raise InputError(
            f"{title} has over {MOST_CLASSES:,} different labels, which is the limit. They may be "
            f"ids or scores; name the classes with {option('y_true')} and {option('y_pred')}."
        )


def mixed_types_error(number: object, text: object) -> InputError:
    """The refusal of labels such as 1 and "1" together."""
    return InputError(
        f"The labels mix numbers and text, such as {quoted(number)} and {quoted(text)}. "
        f"Convert them all to one type, or rename some with {option('relabel')}."
    )


def _of_one_type(labels: list[Label]) -> list[Label]:
    types = set(map(type, labels))
    if len(types) <= 1:
        return labels
    if str in types:
        number = next(label for label in labels if not isinstance(label, str))
        texts = [label for label in labels if isinstance(label, str)]
        raise mixed_types_error(number, str(number) if str(number) in texts else texts[0])
    return [int(label) for label in labels]


def _checked_positive(known: list[Label], positive: Label, declared: bool) -> Label:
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
    return bool(positive) if isinstance(known[0], bool) and positive in (0, 1) else positive


def evident_pair(labels: Collection[Label]) -> tuple[Label, Label] | None:
    """The negative and the positive class, if the labels leave no doubt about them."""
    if not 1 <= len(labels) <= 2:
        return None
    spelling = {label.lower() if isinstance(label, str) else label: label for label in labels}
    for pair in _EVIDENT_PAIRS:
        if len(spelling) == len(labels) and spelling.keys() <= set(pair):
            model = next(iter(labels))
            negative, positive = (spelling.get(word, _spelled_like(model, word)) for word in pair)
            return negative, positive
    return None


def _spelled_like(model: Label, word: Label) -> Label:
    if isinstance(model, str) and isinstance(word, str):
        return word.upper() if model.isupper() else word.title() if model.istitle() else word
    return bool(word) if isinstance(model, bool) else word


def infer_classes(
    rows: Rows, true_values: list[Any], pred_values: list[Any], labels: object, pos_label: object
) -> Classes:
    """The classes of a matrix in which these values occur."""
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
        return Classes.of(dict.fromkeys([*true_values, *predicted]), positive=positive)
    if isinstance(labels, str) and labels == "truth":
        classes = Classes.of(dict.fromkeys(true_values), positive=positive)
    else:
        declared = [label for label in read_declared(labels) if label != rows.ignore]
        if outside := set(true_values) - set(declared):
            rows_outside = rows.describe(rows.truth.where(outside.__contains__))[1]
            raise StrayClassError(
                f"{rows.truth.name} has {listing(sorted(outside, key=str))} in {rows_outside}, "
                f"but {option('labels')} lists only {listing(declared)}. "
                "List every true class, or leave those rows out."
            )
        classes = Classes.of(declared, declared=True, positive=positive)
    if invalid := [value for value in predicted if value not in classes.position]:
        # "1" for 1 is a slip of type, and counting it as wrong would hide that.
        spelled = {str(label): label for label in classes.labels}
        for value in invalid:
            if (twin := spelled.get(str(value))) is not None:
                raise mixed_types_error(
                    *((twin, value) if isinstance(value, str) else (value, twin))
                )
    return classes


def binary_classes(rows: Rows, pos_label: object) -> Classes:
    """The two classes behind a score, of which one is positive."""
    seen = rows.truth.distinct()
    if len(seen) > 2 or pos_label is None:
        check_not_padded(rows.truth.name, seen, ())
    if len(seen) > 2:
        by_size = sorted(seen[:100], key=lambda label: -np.count_nonzero(rows.truth.equals(label)))
        first, others = rows.describe(rows.truth.where(lambda label: label not in by_size[:2]))
        raise StrayClassError(
            f"One score separates two classes, but {rows.truth.name} has {len(seen):,}: besides "
            f"{listing(by_size[:2])} it has others, such as {quoted(rows.truth.value_at(first))}, "
            f"in {others}. Make the truth binary, or give {option('y_pred')} instead."
        )
    classes = Classes.of(seen, positive=read_positive(pos_label))
    if classes.positive is None:
        raise question(
            f"Which class does the score speak for? {rows.truth.name} has "
            f"{listing(classes.labels)}. Name the positive one with {option('pos_label')}.",
            *({"pos_label": label} for label in classes.labels),
        )
    return classes
