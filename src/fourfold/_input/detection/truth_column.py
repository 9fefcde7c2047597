"""Find the truth among the columns that have no role yet, and see which classes it holds."""

from collections import defaultdict
from itertools import permutations
from typing import Any

from fourfold._columns.cell_text import typed_value
from fourfold._input.detection.ambiguity import unsure
from fourfold._input.detection.names import (
    class_named_by,
    clearest,
    columns_of_labels,
    squashed,
    without_roles,
    words,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.detection.score_columns import FEWEST_TOO_GOOD, duplicates_model_output
from fourfold._input.parsing.list_cells import SEPARATORS, parsed, split_at
from fourfold._input.sources.source import Roles, SideBySide, names_among
from fourfold._support.wording import listing, option
from fourfold.errors import InputError


class TruthGuesser:
    """Looks in `truths`, which is `sample` itself unless the truth is in another file."""

    def __init__(self, sample: Preview, truths: Preview) -> None:
        self.sample, self.truths, self.options = sample, truths, sample.options
        self.is_joined = truths is not sample

    def truth(self, outputs: list[str]) -> Roles:
        """The truth and, where each label has its own columns, the outputs that go with it."""
        roles = self._columns_by_label()
        if roles and (self.options.multilabel or self._is_one_hot(roles)):
            return {"truth": roles["truth"]} if outputs else roles
        sample = self.truths
        outputs = outputs or self.sample.suggesting("pred", "score")
        named = sample.suggesting("truth")
        if not self.options.multilabel:  # `labels` may list the classes of the scores
            named = [name for name in named if sample.list_width(name) < 2] or named
        found = clearest([name for name in named if not sample.is_fractional(name)] or named)
        if self.is_joined and len(found) != 1 and (shared := self._shared_indicators()):
            return {"truth": [shared]}
        if self.is_joined and not found and (tags := self._only_column_that_differs()):
            return {"truth": [tags]} if outputs else {"truth": [tags], "preds": [tags]}
        found = self._in_predicted_words(found, outputs)
        if not found:
            found = self._truth_by_content(outputs)
            if len(found) == 1 and self._is_too_good(found[0], outputs):
                raise self._unsure_of_truth(found)
        if len(found) != 1:
            raise self._unsure_of_truth(found)
        sample.take(found)
        return {"truth": found}

    def classes(self, truth: object) -> set[Any]:
        """The classes or labels in the first rows of the truth, as they are written."""
        if isinstance(truth, SideBySide):
            return set(without_roles(truth.names))
        if not isinstance(truth, str):
            return set()
        cells = [parsed(cell) for cell in self.truths.source.sample(truth) if cell is not None]
        if self.options.multilabel:
            texts = "".join(cell for cell in cells if isinstance(cell, str))
            sign = next((sign for sign in SEPARATORS if sign in texts), "|")
            sets = (cell if isinstance(cell, list) else split_at(str(cell), sign) for cell in cells)
            return {typed_value(label) for labels in sets for label in labels}
        if cells and isinstance(cells[0], list) and len(cells[0]) > 1:
            return set(range(len(cells[0])))  # one-hot
        classes = self.truths.as_written(truth)
        is_sorted = self.truths.is_in_blocks(truth)
        if is_sorted and self._may_have_class_scores(classes):
            return self.truths.values_in_all_rows(truth)  # the first rows lack the later classes
        return classes

    def copies_of(self, truth: object, ids: list[str]) -> list[str]:
        """The columns beside the scores that only repeat a truth which is in another file."""
        ours, theirs = self.sample, self.truths
        if not (self.is_joined and isinstance(truth, str) and ours.suggesting("score")):
            return []
        if any(name not in sample.source.names for name in ids for sample in (ours, theirs)):
            return []
        true_by_case = _by_case(theirs, truth, ids)

        def is_copy(name: str) -> bool:
            own_by_case = _by_case(ours, name, ids)
            shared = own_by_case.keys() & true_by_case.keys()
            are_equal = all(own_by_case[case] == true_by_case[case] for case in shared)
            return are_equal and len(shared) >= FEWEST_TOO_GOOD

        return list(filter(is_copy, ours.suggesting("truth")))

    def _may_have_class_scores(self, classes: set[Any]) -> bool:
        """Whether a column is called just like a class, or has several scores in each cell."""
        sample, bare_names = self.sample, set(map(squashed, classes))
        has_cells = any(map(sample.first_score_cells, sample.suggesting("score", "confidence")))
        return has_cells or any(squashed(name) in bare_names for name in sample.free)

    def _columns_by_label(self) -> Roles:
        """Columns such as `cat_true`, `cat_pred` and `cat_proba`, or a bare `cat` for the truth."""
        families: dict[str, dict[str, str]] = defaultdict(dict)
        every_name = list(dict.fromkeys([*self.truths.free, *self.sample.free]))
        true_names, own_names = set(self.truths.free), set(self.sample.free)
        for name, column in columns_of_labels(every_name).items():
            if name in (true_names if column.role == "truth" else own_names):
                families[column.role][column.label] = name
        truth = families.pop("truth", {})
        labels = [label for family in families.values() for label in family]
        bare = {label: label for label in labels if label in true_names}
        truth = {k: n for k, n in (truth | bare | truth).items() if self.truths.is_indicator(n)}
        labels = [label for label in truth if label in labels]
        if len(labels) < 2:
            return {}
        found_roles: Roles = {"truth": [SideBySide(tuple(truth.values()))]}
        for role, family in families.items():
            names = tuple(family[label] for label in truth if label in family)
            is_scored = role == "score" or any(map(self.sample.is_fractional, names))
            if len(names) > 1:
                found_roles["scores" if is_scored else "preds"] = [SideBySide(names)]
        return found_roles

    def _only_column_that_differs(self) -> str | None:
        """In two files without headers, the tags beside the tokens that both repeat."""
        ours, theirs = self.sample, self.truths
        if ours.source.has_header or theirs.source.has_header or ours.free != theirs.free:
            return None
        differing = [name for name in ours.free if ours.column(name) != theirs.column(name)]
        if len(differing) != 1 or len(ours.free) < 2 or ours.is_fractional(differing[0]):
            return None
        return differing[0]

    def _is_too_good(self, name: str, outputs: list[str]) -> bool:
        """Whether a truth that no name vouches for is the model's output in too many rows."""
        if self.is_joined or len(self.sample.column(name)) < FEWEST_TOO_GOOD:
            return False
        is_vouched_for = any(set(words(name)) < set(words(output)) for output in outputs)
        return not is_vouched_for and duplicates_model_output(self.sample, name)

    def _shared_indicators(self) -> SideBySide | None:
        """Columns of 0 and 1 that the truth's file shares with the predictions'."""
        shared = [name for name in self.truths.free if name in self.sample.free]
        names = tuple(filter(self.truths.is_indicator, shared))
        return SideBySide(names) if len(names) > 1 else None

    def _in_predicted_words(self, found: list[str], outputs: list[str]) -> list[str]:
        """Of a truth given both as codes and as names, the one that the model answers in."""
        sample = self.truths
        said = {
            v for n in outputs if not self.sample.is_fractional(n) for v in self.sample.values(n)
        }
        kinds = {isinstance(value, str) for value in said}
        if all({isinstance(v, str) for v in sample.values(name)} & kinds for name in found):
            return found
        others = [name for name in sample.free if sample.role_of(name) in (None, "truth")]
        matching = [
            name
            for name in others
            if sample.values(name) & said and any(sample.are_one_to_one(name, f) for f in found)
        ]
        return matching if len(matching) == 1 else found

    def _truth_by_content(self, outputs: list[str]) -> list[str]:
        """A truth with a name from its own field, such as `diagnosis`."""
        sample = self.truths
        free = sample.free if self.is_joined else sample.suggesting(None)
        unnamed = [n for n in free if sample.values(n) and not sample.is_fractional(n)]
        if self.is_joined:
            unnamed = [n for n in unnamed if not sample.is_id(n)] or unnamed
            return [name for name in unnamed if name in self.sample.free] or unnamed
        if not sample.source.has_header and not outputs:
            outputs = list(filter(sample.is_fractional, sample.free))
        predicted = {value for name in outputs for value in sample.values(name)}
        texts = {value for value in predicted if isinstance(value, str)}
        fitting = [
            name
            for name in unnamed
            if sample.values(name) & texts
            or any(isinstance(class_named_by(out, sample.values(name)), str) for out in outputs)
        ]
        if fitting or len(unnamed) != 1 or not outputs:
            return fitting
        values = sample.values(unnamed[0])
        return unnamed if values & predicted or len(values) <= 2 else []

    def _is_one_hot(self, roles: Roles) -> bool:
        """Whether the columns for each label give every case just one."""
        sides = (
            (self.truths if role == "truth" else self.sample, held) for role, held in roles.items()
        )
        return all(sample.add_up(names_among(held)) for sample, held in sides)

    def _unsure_of_truth(self, found: list[str]) -> InputError:
        sample, remedy = self.truths, option("y_true")
        answers: list[dict[str, object]] = [{"y_true": name} for name in found]
        if not self.options.multilabel and self._columns_by_label():
            remedy += f", or use {option('multilabel', True)} if a case can have several labels"
            answers.insert(0, {"multilabel": True})
        elif not (found or self.is_joined):
            remedy += f" or, if it is in another file, name that with {option('truth_from')}"
            plain = [n for n in sample.suggesting(None) if not sample.is_id(n)]
            plain = [name for name in plain if not sample.is_fractional(name)]
            answers = [{"y_true": name} for name in plain]
            if not sample.suggesting("pred", "score") and not sample.source.has_header:
                answers = [{"y_true": a, "y_pred": b} for a, b in permutations(plain[-2:], 2)]
        own = [a["y_true"] for a in answers if self._is_models_answer(a)]
        if own:
            remedy += f". The model's own output gives {listing(own)} in every row, unlike a truth"
        answers = [answer for answer in answers if answer.get("y_true") not in own]
        return unsure(sample.source, "holds the true class", found, remedy, answers)

    def _is_models_answer(self, answer: dict[str, object]) -> bool:
        name = answer.get("y_true")
        return (
            isinstance(name, str)
            and not self.is_joined
            and duplicates_model_output(self.sample, name)
        )


def _by_case(sample: Preview, name: str, ids: list[str]) -> dict[object, object]:
    """A column's first values by their ids or, without ids, by their positions."""
    cases = sample.column(ids[0]) if ids else range(len(sample.column(name)))
    return dict(zip(cases, sample.column(name), strict=False))
