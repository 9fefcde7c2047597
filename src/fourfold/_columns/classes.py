"""Which classes a problem has, in what order, and which one is positive."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from fourfold._columns.labels import Label, read_label
from fourfold._wording import listing, option, quoted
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


@dataclass(frozen=True)
class Classes:
    """The classes of a table."""

    known: tuple[Label, ...]
    """Those that were seen or declared."""
    declared: bool = False
    """Whether the user gave their order."""
    named_positive: Label | None = None

    @classmethod
    def of(
        cls, labels: Iterable[Label], *, declared: bool = False, positive: Label | None = None
    ) -> Self:
        """Classes from distinct labels, which are sorted unless declared."""
        known = _of_one_type(list(labels))
        check_class_count(len(known))
        if positive is not None:
            positive = _checked_positive(known, positive, declared)
        return cls(tuple(known if declared else sorted(known)), declared, positive)

    @classmethod
    def against_rest(cls, positive: Label) -> Self:
        """One class, and all that is not it."""
        return cls((f"not {positive}", positive), True, positive)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """All classes, with the other half of a binary problem even if it was not seen."""
        if len(self.known) != 1 or self.declared:
            return self.known
        if self.named_positive is not None and self.named_positive not in self.known:
            return tuple(sorted((*self.known, self.named_positive)))
        return evident_pair(self.known) or self.known

    @cached_property
    def positive(self) -> Label | None:
        """The class that was named positive, or that evidently is."""
        if self.named_positive is not None:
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

    def __or__(self, other: Self) -> Self:
        """The classes of two tables together."""
        if self == other and type(self.known[0]) is type(other.known[0]):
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


def read_declared(labels: Any) -> list[Label]:
    """The `labels=` option as distinct labels."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise InputError(
            f"{option('labels')} must list the classes, or be 'truth' for those that occur in "
            f"the truth, not {quoted(labels)}."
        )
    if isinstance(labels, set | frozenset):
        raise InputError(f"{option('labels')} is a set, which has no order. Give a list.")
    items = labels.to_pylist() if hasattr(labels, "to_pylist") else labels
    declared = [read_label(label, "labels") for label in items]
    if repeated := [label for label, times in Counter(declared).items() if times > 1]:
        raise InputError(f"{option('labels')} repeats {listing(repeated)}. Name each class once.")
    if not declared:
        raise InputError(f"{option('labels')} is empty. List the classes, or leave it out.")
    return declared


def read_positive(pos_label: Any) -> Label | None:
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
        "Convert them all to one type."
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
        raise InputError(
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
