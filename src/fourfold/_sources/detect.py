"""Choose the columns that the user did not name, by name and content. When unsure, ask."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np

from fourfold._columns.classes import evident_pair
from fourfold._kernels.scores import count_wins_twice, sort_by_class
from fourfold._sources.class_columns import class_named_by, classes_named, family_of
from fourfold._sources.headers import clearest, find_column, is_plain_name, suggested_role, words
from fourfold._sources.source import ARGUMENTS, Request, Roles, Source, column_title
from fourfold._sources.spelling import sampled_value
from fourfold._wording import Finding, listing, option
from fourfold.errors import InputError

_FIRST_ROWS = 20
_IN_ORDER = 0.9
"""The share of pairs of unlike predictions that their own score ranks right, at the least."""


def detect(source: Source, given: Roles, request: Request) -> tuple[Roles, list[Finding]]:
    """The given roles, checked and completed, and findings about columns that were passed over."""

    def checked(roles: Roles) -> Roles:
        return {
            role: [
                find_column(name, source.names, ARGUMENTS.get(role, role), source.title)
                if isinstance(name, str)
                else name
                for name in names
            ]
            for role, names in roles.items()
            if names
        }

    if source.is_counted:
        return {"truth": ["truth"], "preds": ["pred"], "count": ["count"]}, []
    roles = checked(given)
    taken = {name for names in roles.values() for name in _names(names)}
    # Slicing by the truth or by the prediction leaves that column its own role.
    taken -= {n for n in _names(roles.get("by")) if suggested_role(n) in ("truth", "pred")}
    guesser = _Guesser(source, [name for name in source.names if name not in taken], request)
    outputs = [name for role in ("preds", "scores") for name in roles.get(role, ())]
    if "truth" not in roles:
        roles["truth"] = [guesser.truth(_names(outputs))]
    (truth,) = roles["truth"]
    if isinstance(truth, str) and truth in _names(outputs):
        raise InputError(f"{column_title(truth)} is both the truth and the prediction. Name two.")
    # A user who names one output may not want another model's beside it.
    if not outputs:
        roles = guesser.outputs(truth) | roles
    roles |= guesser.amounts(roles)
    return checked(roles), guesser.notes


def likely_ids(source: Source) -> dict[str, list[Any]]:
    """The first values of each column that is called an id, and in which none of them repeats."""
    named = (name for name in source.names if {"id", "uuid"} & set(words(name)))
    heads = {name: [str(sampled_value(v)) for v in source.sample(name)] for name in named}
    return {name: head for name, head in heads.items() if len(set(head)) == len(head)}


def _names(columns: list[Any] | None) -> list[str]:
    return [column for column in columns or () if isinstance(column, str)]


class _Guesser:
    """Guesses among the columns that have no role yet."""

    def __init__(self, source: Source, free: list[str], request: Request) -> None:
        self.source, self.free = source, list(dict.fromkeys(free))
        self.pos_label, self.lower_is_positive = request.pos_label, request.lower_is_positive
        self.notes: list[Finding] = []
        self._column = cache(lambda name: [sampled_value(value) for value in source.sample(name)])

    def truth(self, outputs: list[str]) -> str:
        named = self._suggesting("truth")
        found = clearest([name for name in named if not self._is_fractional(name)] or named)
        if not found:
            found = self._truth_by_content(outputs or self._suggesting("pred", "score"))
        if len(found) != 1:
            raise self._unsure("holds the true class", found, option("y_true"))
        self.free.remove(found[0])
        return found[0]

    def outputs(self, truth: Any) -> Roles:
        classes = self._values(truth) if isinstance(truth, str) else set()
        by_class = self._class_columns(classes)
        self.free = [name for name in self.free if name not in set(by_class)]
        preds = [name for name in self._suggesting("pred") if not self._is_scored(name, classes)]
        scores = [n for n in self.free if n not in preds and self._could_be_score(n, classes)]
        if len(preds) > 1:
            preds = [name for name in preds if self._values(name) & classes] or preds
        if len(preds) > 1:
            raise self._unsure("holds the predictions", preds, option("y_pred"))
        if by_class:
            return {"preds": preds, "scores": by_class}
        if preds:
            scores = self._scores_beside(preds[0], scores, classes)
            return {"preds": preds, "scores": scores, "confidence": self._confidence()}
        if len(scores) != 1:
            remedy = f"{option('y_pred')} for classes or {option('y_score')} for scores"
            raise self._unsure("holds the predictions", scores, remedy)
        return {"scores": scores}

    def amounts(self, roles: Roles) -> Roles:
        """The counts of a table in long form. Other counts and weights are only pointed out."""
        found: Roles = {}
        for role, argument in (("count", "count"), ("weight", "sample_weight")):
            for name in self._suggesting(role) if role not in roles else ():
                if role == "count" and self._is_long_form(roles) and not self._is_fractional(name):
                    found[role] = [name]
                elif self._is_numeric(name):
                    self._pass_over(name, f"it holds each row's {role}", argument)
        return found

    def _class_columns(self, classes: set[Any]) -> list[str]:
        """Columns that are alike in name and have one for every class seen."""
        families = defaultdict(list)
        for name in self.free:
            families[family_of(name)].append(name)
        for family, names in families.items():
            named = dict(zip(names, classes_named(names, classes, str), strict=True))
            if not family:
                # Bare names of classes that the first rows lack show only by completing the sum.
                others = [n for n in names if named[n] not in classes and suggested_role(n) is None]
                names = [name for name in names if named[name] in classes]
                shares = [n for n in others if all(0 <= value <= 1 for value in self._first(n))]
                names += shares if not self._add_up(names) and self._add_up(names + shares) else []
            is_whole = len(names) > 1 and classes and classes <= {named[name] for name in names}
            if is_whole and any(value % 1 for name in names for value in self._first(name)):
                return names
        return []

    def _first(self, name: str) -> list[float]:
        values = map(sampled_value, self.source.sample(name)[:_FIRST_ROWS])
        return [value if isinstance(value, int | float) else -1 for value in values]

    def _add_up(self, names: list[str]) -> bool:
        sums = list(map(sum, zip(*map(self._first, names), strict=True)))
        return bool(sums) and all(abs(total - 1) < 0.02 for total in sums)

    def _confidence(self) -> list[str]:
        names = self._suggesting("confidence")
        if len(names) == 1 and all(isinstance(v, int | float) for v in self._column(names[0])):
            return names
        for name in names[:1]:
            self._pass_over(name, "it holds the predicted class's probability", "confidence")
        return []

    def _is_long_form(self, roles: Roles) -> bool:
        names = [*roles["truth"], *roles.get("preds", ())]
        others = [name for name in self._suggesting(None) if name not in names]
        if others or len(names) != 2 or not all(isinstance(name, str) for name in names):
            return False
        pairs = list(zip(*map(self._column, names), strict=True))
        return len(set(pairs)) == len(pairs)

    def _scores_beside(self, pred: str, scores: list[str], classes: set[Any]) -> list[str]:
        """The predictions suffice, so a score joins them only if nothing about it is in doubt."""
        classes = classes | self._values(pred)
        if not scores or len(classes) > 2:
            return []
        name = scores[0]
        is_named = class_named_by(name, classes) is not None
        has_positive = is_named or self.pos_label is not None or evident_pair(classes)
        values = self._column(name)
        is_whole = all(isinstance(value, int | float) for value in values)
        if (
            len(scores) == 1
            and has_positive
            and is_whole
            and (is_named or self._is_sure(pred, name))
        ):
            return scores
        self._pass_over(name, "it holds the positive class's score", "y_score")
        return []

    def _is_sure(self, pred: str, score: str) -> bool:
        """Whether a column is the positive's score, not a feature or the confidence in either."""
        if not is_plain_name(score):
            return False
        is_answered = [label is not None for label in self._column(pred)]
        scores = np.array(self._column(score), np.float64)[is_answered]
        positive = 1 if self.pos_label is None else sampled_value(str(self.pos_label))
        is_flagged = np.array([label == positive for label in self._column(pred)])[is_answered]
        could_be_confidence = ((scores >= 0.5) & (scores <= 1)).all()
        if is_flagged.all() or not is_flagged.any():
            return bool(is_flagged.all() or not could_be_confidence)
        flagged, others = sort_by_class(-scores if self.lower_is_positive else scores, is_flagged)
        if could_be_confidence:
            return bool(flagged[0] >= others[-1])
        # Under a tuned threshold a confidence has low values too, but does not rank the two.
        return count_wins_twice(flagged, others) >= 2 * _IN_ORDER * len(flagged) * len(others)

    def _pass_over(self, name: str, condition: str, argument: str) -> None:
        message = (
            f"{column_title(name)} was not used. If {condition}, use {option(argument, name)}."
        )
        self.notes.append(Finding("column_not_used", message))

    def _truth_by_content(self, outputs: list[str]) -> list[str]:
        """A truth with a name from its own field, such as `diagnosis`."""
        unnamed = [
            n for n in self._suggesting(None) if self._values(n) and not self._is_fractional(n)
        ]
        predicted = {value for name in outputs for value in self._values(name)}
        texts = {value for value in predicted if isinstance(value, str)}
        fitting = [
            name
            for name in unnamed
            if self._values(name) & texts
            or any(isinstance(class_named_by(out, self._values(name)), str) for out in outputs)
        ]
        if fitting or len(unnamed) != 1 or not outputs:
            return fitting
        values = self._values(unnamed[0])
        return unnamed if values & predicted or len(values) <= 2 else []

    def _suggesting(self, *roles: str | None) -> list[str]:
        return [name for name in self.free if suggested_role(name) in roles]

    def _values(self, name: str) -> set[Any]:
        return set(self._column(name)) - {None}

    def _is_numeric(self, name: str) -> bool:
        """Mostly numbers: one bad value should be reported, not hide the column."""
        numbers = sum(isinstance(value, int | float) for value in self._column(name))
        return numbers >= sum(isinstance(value, str) for value in self._column(name))

    def _is_fractional(self, name: str) -> bool:
        return any(isinstance(v, float) for v in self._column(name)) and self._is_numeric(name)

    def _could_be_score(self, name: str, classes: set[Any]) -> bool:
        if suggested_role(name) in ("pred", "score"):
            return self._is_numeric(name)
        return class_named_by(name, classes) is not None and self._is_fractional(name)

    def _is_scored(self, name: str, classes: set[Any]) -> bool:
        """Whether a column called `prediction` holds scores. Codes such as 1.1 are classes."""
        if any(isinstance(label, float) for label in classes) or not self._is_numeric(name):
            return False
        values = self._column(name)
        mostly_outside = 2 * sum(value in classes for value in values) < len(values)
        is_graded = len(classes) == 2 and len(self._values(name) - classes) > 2 and mostly_outside
        return is_graded or self._is_fractional(name)

    def _unsure(self, what: str, candidates: list[str], remedy: str) -> InputError:
        doubt = f"It could be any of {listing(candidates)}" if candidates else "No name tells"
        return InputError(
            f"Which column {what}? {doubt}. Name it with {remedy}. "
            f"{self.source.title} has the columns {listing(self.source.names, most=30)}."
        )
