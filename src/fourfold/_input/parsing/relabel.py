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


class Relabelling:
    """New names for classes. It remembers which classes it was asked about."""

    def __init__(
        self, given: Mapping[Label, Label], as_label: Callable[[object], Any], ignore: object
    ) -> None:
        self._as_label = as_label
        self._new = {as_label(old): new for old, new in given.items()}
        self._names = [as_label(new) for new in given.values()]
        # Where codes get names, the predictions may have those already. They are not "the others".
        kinds = {_is_text(old) for old in given if old != OTHERS}
        self._kept = {as_label(ignore), *(n for n in self._names if _is_text(n) not in kinds)}
        self._met: dict[object, object] = {}

    def __call__(self, label: Any) -> Any:
        """The new name of a class."""
        is_other = label not in self._new and label not in self._kept
        key = OTHERS if is_other and OTHERS in self._new else label
        return self._met.setdefault(label, self._new.get(key, label))

    def merges(self, labels: Iterable[Any]) -> bool:
        """Whether some classes get the same name."""
        distinct = set(labels)
        return len({str(self(label)) for label in distinct}) < len(distinct)

    def of_scores(self, scores: Column, classes: Sequence[Any]) -> Column:
        """Scores whose headers are the new names. `classes` are those of the truth as written."""
        known = list(dict.fromkeys([*classes, *self._new, *self._names]))
        if scores.data.ndim == 1:
            named = class_named_by(scores.headers[0], known) if scores.headers else None
            if named is None:
                return scores
            if [str(self(c)) for c in {*classes, named}].count(str(self(named))) > 1:
                raise InputError(
                    f"{scores.name} is the score of only {quoted(named)}, which "
                    f"{option('relabel')} merges with another class. Give every class's score "
                    f"with {option('y_score')}."
                )
            return replace(scores, headers=[str(self(named))])
        old = self._classes_of_columns(scores, classes, known)
        new = [str(self(label)) for label in old]
        headers = list(dict.fromkeys(new))
        if len(headers) == len(new):
            return replace(scores, headers=headers)
        if not are_probabilities(np.nanmin(scores.data), np.nanmax(scores.data)):
            raise InputError(
                f"{option('relabel')} adds up the probabilities of the classes that it merges, and "
                f"these scores are none. If they are logits, use {option('logits', True)}."
            )
        sums = [scores.data[:, [name == header for name in new]].sum(1) for header in headers]
        return replace(scores, data=np.minimum(np.stack(sums, axis=1), 1), headers=headers)

    def notes(self) -> list[Finding]:
        """A finding about the names that no class has. If that is all of them, it is an error."""
        absent = [old for old in self._new if old not in self._met and old != OTHERS]
        message = (
            f"{option('relabel')} names {listing(absent)}, but the classes are "
            f"{listing(sorted(self._met, key=str))}."
        )
        if len(absent) == len(self._new):
            raise InputError(f"{message} Write each as it is in the data.")
        return [Finding("relabel_not_used", message)] if absent else []

    def _classes_of_columns(
        self, scores: Column, classes: Sequence[Any], known: list[Any]
    ) -> Sequence[Any]:
        """Columns without names are in the order of the classes as the model knew them."""
        if scores.headers is not None:
            return classes_named(scores.headers, known, self._as_label)
        width = scores.data.shape[1]
        codes = [self._as_label(code) for code in range(width)]
        if set(classes) <= set(codes) or set(self._new) == set(codes):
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
    return isinstance(typed_value(label), str)
