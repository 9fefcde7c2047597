"""The `relabel=` option: new names for classes, and the sums of merged classes' probabilities."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.column import Column
from fourfold._columns.labels import Label
from fourfold._input.detection.names import class_named_by, classes_named
from fourfold._metrics.scores import are_probabilities
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, plural, quoted
from fourfold.errors import InputError

OTHERS = "*"
"""The key in `relabel=` that stands for every class that is not listed."""


class Relabelling:
    """Gives classes their new names, and records the classes seen so as to report unused entries.

    `as_label` reads a value of an option the way that the data's labels were read. The class
    `ignore` is never among the others of `*`.
    """

    def __init__(
        self, new_names: Mapping[Label, Label], as_label: Callable[[object], Any], ignore: object
    ) -> None:
        self._as_label = as_label
        self._new_by_old = {as_label(old): new for old, new in new_names.items()}
        self._new_labels = [as_label(new) for new in new_names.values()]
        # Where codes get names, the predictions may have those already. They are not "the others".
        old_kinds = {_is_text(old) for old in new_names if old != OTHERS}
        self._not_others = {new for new in self._new_labels if _is_text(new) not in old_kinds}
        self._not_others.add(as_label(ignore))
        self._seen: dict[object, object] = {}

    def __call__(self, label: Any) -> Any:
        """The new name of a class, which is the old one if `relabel=` does not cover it."""
        is_other = label not in self._new_by_old and label not in self._not_others
        key = OTHERS if is_other and OTHERS in self._new_by_old else label
        return self._seen.setdefault(label, self._new_by_old.get(key, label))

    def merges(self, labels: Iterable[Any]) -> bool:
        """Whether any two of the labels get the same new name."""
        distinct = set(labels)
        return len({str(self(label)) for label in distinct}) < len(distinct)

    def of_scores(self, scores: Column, classes: Sequence[Any]) -> Column:
        """Scores under the new class names, with the probabilities of merged classes added up.

        `classes` are those of the truth, before relabelling.
        """
        known = list(dict.fromkeys([*classes, *self._new_by_old, *self._new_labels]))
        if scores.data.ndim == 1:
            return self._rename_single_score(scores, classes, known)
        old_labels = self._classes_of_columns(scores, classes, known)
        new_names = [str(self(label)) for label in old_labels]
        headers = list(dict.fromkeys(new_names))
        if len(headers) == len(new_names):
            return replace(scores, headers=headers)
        if not are_probabilities(np.nanmin(scores.data), np.nanmax(scores.data)):
            raise InputError(
                f"{option('relabel')} adds up the probabilities of the classes that it merges, and "
                f"these scores are none. If they are logits, use {option('logits', True)}."
            )
        sums = [scores.data[:, [name == header for name in new_names]].sum(1) for header in headers]
        return replace(scores, data=np.minimum(np.stack(sums, axis=1), 1), headers=headers)

    def notes(self) -> list[Finding]:
        """A finding about the entries of `relabel=` that match no class; an error if none match."""
        unused = [old for old in self._new_by_old if old not in self._seen and old != OTHERS]
        message = (
            f"{option('relabel')} names {listing(unused)}, but the classes are "
            f"{listing(sorted(self._seen, key=str))}."
        )
        if len(unused) == len(self._new_by_old):
            raise InputError(f"{message} Write each as it is in the data.")
        return [Finding("relabel_not_used", message)] if unused else []

    def _rename_single_score(
        self, scores: Column, classes: Sequence[Any], known: list[Any]
    ) -> Column:
        """One class's score under that class's new name. It is an error if the class is merged."""
        scored_class = class_named_by(scores.headers[0], known) if scores.headers else None
        if scored_class is None:
            return scores
        new_names = [str(self(label)) for label in {*classes, scored_class}]
        new_name = str(self(scored_class))
        if new_names.count(new_name) > 1:
            raise InputError(
                f"{scores.name} is the score of only {quoted(scored_class)}, which "
                f"{option('relabel')} merges with another class. Give every class's score "
                f"with {option('y_score')}."
            )
        return replace(scores, headers=[new_name])

    def _classes_of_columns(
        self, scores: Column, classes: Sequence[Any], known: list[Any]
    ) -> Sequence[Any]:
        """The class of each score column before relabelling, by its name if it has one.

        Columns without names are in the sorted order of the classes as the model knew them.
        """
        if scores.headers is not None:
            return classes_named(scores.headers, known, self._as_label)
        width = scores.data.shape[1]
        codes = [self._as_label(code) for code in range(width)]
        if set(classes) <= set(codes) or set(self._new_by_old) == set(codes):
            return codes
        if len(classes) != width:
            raise InputError(
                f"{scores.name} has {plural(width, 'column')}, but the truth has {len(classes):,} "
                f"classes, so {option('relabel')} cannot tell which is which. Name each column "
                "after its class."
            )
        are_numbers = not any(map(_is_text, classes))
        return sorted(classes, key=typed_value if are_numbers else str)


def _is_text(label: object) -> bool:
    """Whether a label is text that does not spell a number, a boolean or a missing value."""
    return isinstance(typed_value(label), str)
