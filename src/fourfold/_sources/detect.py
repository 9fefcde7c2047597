"""Choose the columns that the user did not name, by name and content. When unsure, ask."""

from typing import Any

from fourfold._sources.headers import class_named_by, clearest, find_column, suggested_role
from fourfold._sources.memory import ARGUMENTS
from fourfold._sources.source import Roles, Source
from fourfold._sources.spelling import sampled_value
from fourfold.errors import InputError, listing, option, quoted


def detect(source: Source, given: Roles, pos_label: Any) -> Roles:
    """The given roles with their names checked, and a truth and a prediction or score added."""
    roles = {
        role: [
            find_column(name, source.names, ARGUMENTS.get(role, role), source.title)
            if isinstance(name, str)
            else name
            for name in names
        ]
        for role, names in given.items()
        if names
    }
    taken = {name for names in roles.values() for name in names if isinstance(name, str)}
    guesser = _Guesser(source, [name for name in source.names if name not in taken])
    outputs = [name for role in ("preds", "scores") for name in roles.get(role, ())]
    if "truth" not in roles:
        roles["truth"] = [guesser.truth([name for name in outputs if isinstance(name, str)])]
    # A user who names one output may not want another model's beside it.
    if not outputs:
        roles |= guesser.outputs(roles["truth"][0], pos_label)
    for role, names in roles.items():
        for name in names:
            if isinstance(name, str) and source.names.count(name) > 1:
                find_column(name, source.names, ARGUMENTS.get(role, role), source.title)
    return roles


class _Guesser:
    """Guesses among the columns that have no role yet."""

    def __init__(self, source: Source, free: list[str]) -> None:
        self.source, self.free = source, free

    def truth(self, outputs: list[str]) -> str:
        named = self._suggesting("truth")
        found = clearest([name for name in named if not self._is_fractional(name)] or named)
        if not found:
            found = self._truth_by_content(outputs or self._suggesting("pred", "score"))
        if len(found) != 1:
            raise self._unsure("holds the true class", found, option("y_true"))
        self.free.remove(found[0])
        return found[0]

    def outputs(self, truth: Any, pos_label: Any) -> Roles:
        classes = self._values(truth) if isinstance(truth, str) else set()
        preds, scores = [], []
        for name in self.free:
            role = suggested_role(name)
            if role == "pred" and not self._is_scored(name, classes):
                preds.append(name)
            elif self._could_be_score(name, classes):
                scores.append(name)
        if len(preds) > 1:
            preds = [name for name in preds if self._values(name) & classes] or preds
        if len(preds) > 1:
            raise self._unsure("holds the predictions", preds, option("y_pred"))
        if preds and len(classes | self._values(preds[0])) > 2:
            scores = []  # one score cannot speak for several classes
        if len(scores) > 1:
            scores = self._of_positive_class(scores, classes, pos_label) or scores
        if len(scores) > 1 and not preds:
            raise self._unsure("holds the scores", scores, option("y_score"))
        if not preds and not scores:
            options = f"{option('y_pred')} for classes or {option('y_score')} for scores"
            raise self._unsure("holds the predictions", [], options)
        return {"preds": preds, "scores": scores if len(scores) == 1 else []}

    def _truth_by_content(self, outputs: list[str]) -> list[str]:
        """A truth with a name from its own field, such as `diagnosis`."""
        unnamed = [name for name in self._suggesting(None) if not self._is_fractional(name)]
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

    def _of_positive_class(self, scores: list[str], classes: set[Any], pos_label: Any) -> list[str]:
        wanted = (1, "yes") if pos_label is None else (sampled_value(str(pos_label)),)
        if len(classes) > 2:
            return []
        candidates = {*classes, *wanted, "true"} if pos_label is None else {*classes, *wanted}
        return [
            name for name in scores if sampled_value(class_named_by(name, candidates)) in wanted
        ]

    def _suggesting(self, *roles: str | None) -> list[str]:
        return [name for name in self.free if suggested_role(name) in roles]

    def _values(self, name: str) -> set[Any]:
        return {sampled_value(value) for value in self.source.sample(name)} - {None}

    def _is_numeric(self, name: str) -> bool:
        """Mostly numbers: one bad value should be reported, not hide the column."""
        values = [sampled_value(value) for value in self.source.sample(name)]
        numbers = sum(isinstance(value, int | float) for value in values)
        return numbers >= sum(isinstance(value, str) for value in values)

    def _is_fractional(self, name: str) -> bool:
        return any(isinstance(v, float) for v in self._values(name)) and self._is_numeric(name)

    def _could_be_score(self, name: str, classes: set[Any]) -> bool:
        if suggested_role(name) in ("pred", "score"):
            return self._is_numeric(name)
        return class_named_by(name, classes) is not None and self._is_fractional(name)

    def _is_scored(self, name: str, classes: set[Any]) -> bool:
        """Whether a column called `prediction` holds scores. Codes such as 1.1 are classes."""
        return self._is_fractional(name) and not any(isinstance(c, float) for c in classes)

    def _unsure(self, what: str, candidates: list[str], remedy: str) -> InputError:
        names = self.source.names
        if len(names) == 1:
            return InputError(
                f"{self.source.title} has one column, {quoted(names[0])}, but needs a true class "
                "and a prediction or score."
            )
        doubt = f"It could be any of {listing(candidates)}" if candidates else "No name tells"
        return InputError(
            f"Which column {what}? {doubt}. Name it with {remedy}. "
            f"{self.source.title} has the columns {listing(names, most=30)}."
        )
