"""Turn the text of a file's label columns into labels, merging only what is surely the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from fourfold._columns.cell_text import BOOLEAN_WORDS, NA_WORDS, number_in, tidy_text
from fourfold._support.findings import Finding
from fourfold._support.wording import joined, listing, option, question


class Spelling:
    """Maps each text in a file to its label, for columns that share one set of classes.

    So "1", "1.0" and "true" can be one class, and "NA" among numbers is missing.
    """

    def __init__(
        self,
        truths: Sequence[Iterable[Any]],
        preds: Sequence[Iterable[Any]] = (),
        *,
        na: Sequence[str] | None = None,
        ignore_case: bool = False,
        truth_decides: bool = False,
    ) -> None:
        """Learn the labels from the distinct texts of each column of truth and of predictions.

        With `truth_decides`, the truth alone decides whether labels are numbers, since any other
        prediction will be invalid.
        """
        self._na_is_given = na is not None
        self._ignore_case = ignore_case
        columns = [sorted({tidy_text(value) for value in column}) for column in (*truths, *preds)]
        na_texts = _na_among_numbers(columns) if na is None else _spellings_of_na(na, columns)
        self._missing_texts = {"", *na_texts}
        columns = [
            [text for text in column if text not in self._missing_texts] for column in columns
        ]
        pred_columns = columns[len(truths) :]
        true_texts = [text for column in columns[: len(truths)] for text in column]
        texts = list(dict.fromkeys(text for column in columns for text in column))

        predicted_texts = {text for column in pred_columns for text in column}
        self._only_in_truth = set(true_texts) - predicted_texts if preds else set()
        self._only_in_predictions = predicted_texts - set(true_texts)

        self._number_variants = [group for column in columns for group in _number_variants(column)]
        self._is_binary = not self._number_variants and all(map(_spells_zero_or_one, true_texts))
        self._spellings: defaultdict[Hashable, list[str]] = defaultdict(list)
        for text in texts:
            self._spellings[self._class_key(text)].append(text)

        deciding_texts = true_texts if truth_decides else texts
        are_numbers = all(isinstance(self._class_key(text), Decimal) for text in deciding_texts)
        self._is_numeric = are_numbers and not _fractions_are_codes(true_texts, pred_columns)
        self._negative_label, self._positive_label = self._labels_for_zero_and_one(texts)

    def label(self, value: Any) -> Any:
        """The label that a cell or an option's value stands for, or None if it is missing."""
        text = tidy_text(value)
        if text in self._missing_texts:
            return None
        key = self._class_key(text)
        if self._is_numeric and isinstance(key, Decimal):
            if key == 0:
                return self._negative_label
            if key == 1:
                return self._positive_label
            return int(key) if key == int(key) else float(key)
        first, *others = self._spellings.get(key, [text])
        return first.casefold() if others and first.casefold() in BOOLEAN_WORDS else first

    def check_no_missing_word(self, ignored: object) -> None:
        """Raise a question if a word such as NA is in only the truth or only the predictions.

        `ignored` is the value of `ignore=`, which is exempt.
        """
        one_sided = sorted((self._only_in_truth | self._only_in_predictions) - {tidy_text(ignored)})
        suspects = [text for text in one_sided if text.casefold() in set(NA_WORDS) - {"none"}]
        if self._na_is_given or not suspects:
            return
        is_in_truth = any(word in self._only_in_truth for word in suspects)
        side = "truth" if is_in_truth else "predictions"
        treatments = ["drop"] if is_in_truth else ["wrong", "drop"]
        raise question(
            f"{listing(suspects)} is only in the {side}, so it "
            f"seems to mean a missing value. If so, use {option('na', suspects[0])} with "
            f"{option('missing')}. If it is a class, list the classes in {option('labels')}.",
            *({"na": suspects, "missing": treatment} for treatment in treatments),
        )

    def notes(self) -> list[Finding]:
        """Findings about labels that were kept apart but may be meant as one, or as missing."""
        findings = []
        classes = [spellings[0] for spellings in self._spellings.values()]
        if case_variants := _groups_with_equal_key(classes, str.casefold):
            message = (
                "Labels that differ only in case are separate classes: "
                f"{_describe_groups(case_variants)}. "
                f"To merge them, use {option('ignore_case', True)}."
            )
            findings.append(Finding("labels_differ_in_case", message))
        if self._number_variants:
            message = (
                "One column spells the same number in several ways, so all labels are read as "
                f"text and these are separate classes: {_describe_groups(self._number_variants)}. "
                "If they are one class, write it one way."
            )
            findings.append(Finding("labels_differ_in_spelling", message))
        suspects = [text for text in classes if text.casefold() in NA_WORDS]
        if suspects and not self._na_is_given:
            message = (
                f"{listing(suspects)} counts as a class, since the other labels are text. "
                f"If it means a missing value, use {option('na', suspects[0])}."
            )
            findings.append(Finding("na_is_a_class", message))
        return findings

    def _class_key(self, text: str) -> Hashable:
        """A key that is equal for the texts of one class. It is a Decimal for a number."""
        folded = text.casefold()
        if folded in BOOLEAN_WORDS:
            return Decimal(BOOLEAN_WORDS[folded]) if self._is_binary else folded
        number = None if self._number_variants else number_in(text)
        if number is not None:
            return number
        return folded if self._ignore_case else text

    def _labels_for_zero_and_one(self, texts: list[str]) -> tuple[Any, Any]:
        """The labels for 0 and 1, in the style of the texts: no/yes, False/True or 0/1."""
        spellings = {text.casefold() for text in texts if _spells_zero_or_one(text)}
        if not (self._is_binary and spellings and spellings <= BOOLEAN_WORDS.keys()):
            return 0, 1
        return ("no", "yes") if spellings <= {"no", "yes"} else (False, True)


def could_mark_unknown(value: object) -> bool:
    """Whether a value is a usual code for "unknown" in a column of 0 and 1, such as -1 or "?"."""
    return value in (-1, -100, -999, 255, "?", "-")


def _number_variants(column: list[str]) -> list[list[str]]:
    """The groups of texts in one column that spell the same number, such as "1" and "01".

    If the column has only whole numbers, 1.0 is just 1 and makes no group.
    """
    variants = _groups_with_equal_key(column, number_in)
    if variants and all(re.fullmatch(r"-?(0|[1-9]\d*)(\.0)?", text) for text in column):
        return []
    return variants


def _spells_zero_or_one(text: str) -> bool:
    """Whether a text is the number 0 or 1, or a word such as yes or false."""
    return text.casefold() in BOOLEAN_WORDS or number_in(text) in (0, 1)


def _na_among_numbers(columns: list[list[str]]) -> set[str]:
    """The words such as NA in the columns, if the true labels are otherwise numbers or booleans.

    The first column that has other texts stands for the truth.
    """
    na_texts = {text for column in columns for text in column if text.casefold() in NA_WORDS}
    for column in columns:
        labels = [text for text in column if text and text not in na_texts]
        if not labels:
            continue
        are_numbers = all(
            _spells_zero_or_one(text) or number_in(text) is not None for text in labels
        )
        return na_texts if are_numbers else set()
    return set()


def _spellings_of_na(na: Sequence[str], columns: list[list[str]]) -> set[str]:
    """The texts that `na=` makes missing: its own, and other spellings of its numbers.

    So -1 covers "-1.0", unless a column tells such spellings apart.
    """
    told_apart = {number_in(group[0]) for column in columns for group in _number_variants(column)}
    na_numbers = {number_in(tidy_text(text)) for text in na} - told_apart - {None}
    spellings = {text for column in columns for text in column if number_in(text) in na_numbers}
    return spellings | set(map(tidy_text, na))


def _fractions_are_codes(true_texts: list[str], pred_columns: list[list[str]]) -> bool:
    """Whether the truth has labels such as 1.2 that are names, as the predictions reuse them."""
    true_numbers = {number_in(text) for text in true_texts}
    if all(number is None or number == int(number) for number in true_numbers):
        return False
    return all(
        2 * sum(number_in(text) in true_numbers for text in column) >= len(column)
        for column in pred_columns
    )


def _groups_with_equal_key(texts: Iterable[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    """The groups of two or more texts that have the same key, other than the key None."""
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return [group for shared, group in groups.items() if shared is not None and len(group) > 1]


def _describe_groups(groups: list[list[str]]) -> str:
    """The first five groups of texts, for a message: "'A' and 'a'; 'B' and 'b'"."""
    descriptions = list(dict.fromkeys(joined(map(repr, group[:4])) for group in groups))
    text = "; ".join(descriptions[:5])
    if len(descriptions) > 5:
        text += f"; and {len(descriptions) - 5:,} more"
    return text
