"""Turn the text of a file's label columns into labels, merging only what is surely the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from fourfold._columns.cell_text import BOOLEAN_WORDS, NA_WORDS, number_in, tidy
from fourfold._support.findings import Finding
from fourfold._support.wording import joined, listing, option, question


class Spelling:
    """The label that each text stands for, in columns that share their classes."""

    def __init__(
        self,
        truths: Sequence[Iterable[Any]],
        preds: Sequence[Iterable[Any]] = (),
        *,
        na: Sequence[str] | None = None,
        ignore_case: bool = False,
        truth_decides: bool = False,
    ) -> None:
        """Take the distinct texts of each column.

        With `truth_decides`, other predictions will be invalid, so they need not fit the type.
        """
        columns = [sorted({tidy(value) for value in column}) for column in (*truths, *preds)]
        self._absent = {"", *(_na_among_numbers(columns) if na is None else _given(na, columns))}
        self._na_is_given, self._ignore_case = na is not None, ignore_case
        columns = [[text for text in column if text not in self._absent] for column in columns]
        true_texts = [text for column in columns[: len(truths)] for text in column]
        texts = list(dict.fromkeys(text for column in columns for text in column))

        predicted = {text for column in columns[len(truths) :] for text in column}
        self._unpredicted = set(true_texts) - predicted if preds else set()
        self._untrue = predicted - set(true_texts)

        self._twins = [twins for column in columns for twins in _twins_in(column)]
        self._is_binary = not self._twins and all(_is_binary(text) for text in true_texts)
        self._spellings: defaultdict[Hashable, list[str]] = defaultdict(list)
        for text in texts:
            self._spellings[self._key(text)].append(text)

        deciding = true_texts if truth_decides else texts
        self._is_typed = all(isinstance(self._key(text), Decimal) for text in deciding)
        if self._is_typed and _are_codes(true_texts, columns[len(truths) :]):
            self._is_typed = False
        words = {text.casefold() for text in texts if _is_binary(text)}
        self._binary_labels: tuple[Any, Any] = (0, 1)
        if self._is_binary and words <= BOOLEAN_WORDS.keys():
            self._binary_labels = ("no", "yes") if words <= {"no", "yes"} else (False, True)

    def label(self, value: Any) -> Any:
        """The label of a cell or of an option, or None if it is missing."""
        text = tidy(value)
        if text in self._absent:
            return None
        key = self._key(text)
        if self._is_typed and isinstance(key, Decimal):
            if key in (0, 1):
                return self._binary_labels[int(key)]
            return int(key) if key == int(key) else float(key)
        first, *others = self._spellings.get(key, [text])
        return first.casefold() if others and first.casefold() in BOOLEAN_WORDS else first

    def check_no_missing_word(self, ignored: object) -> None:
        """Ask about a word such as NA among text, if only the truth or the predictions have it."""
        one_sided = sorted((self._unpredicted | self._untrue) - {tidy(ignored)})
        lone = [text for text in one_sided if text.casefold() in set(NA_WORDS) - {"none"}]
        if self._na_is_given or not lone:
            return
        is_in_truth = any(word in self._unpredicted for word in lone)
        treatments = ["drop"] if is_in_truth else ["wrong", "drop"]
        raise question(
            f"{listing(lone)} is only in the {'truth' if is_in_truth else 'predictions'}, so it "
            f"seems to mean a missing value. If so, use {option('na', lone[0])} with "
            f"{option('missing')}. If it is a class, list the classes in {option('labels')}.",
            *({"na": lone, "missing": treatment} for treatment in treatments),
        )

    def notes(self) -> list[Finding]:
        """Findings about labels that were kept apart but may be meant as one, or as missing."""
        notes = []
        classes = [spellings[0] for spellings in self._spellings.values()]
        if cased := _alike(classes, str.casefold):
            message = (
                f"Labels that differ only in case are separate classes: {_groups(cased)}. "
                f"To merge them, use {option('ignore_case', True)}."
            )
            notes.append(Finding("labels_differ_in_case", message))
        if self._twins:
            message = (
                "One column spells the same number in several ways, so all labels are read as "
                f"text and these are separate classes: {_groups(self._twins)}. "
                "If they are one class, write it one way."
            )
            notes.append(Finding("labels_differ_in_spelling", message))
        suspects = [text for text in classes if text.casefold() in NA_WORDS]
        if suspects and not self._na_is_given:
            message = (
                f"{listing(suspects)} counts as a class, since the other labels are text. "
                f"If it means a missing value, use {option('na', suspects[0])}."
            )
            notes.append(Finding("na_is_a_class", message))
        return notes

    def _key(self, text: str) -> Hashable:
        """Equal for texts that are one class."""
        folded = text.casefold()
        if folded in BOOLEAN_WORDS:
            return Decimal(BOOLEAN_WORDS[folded]) if self._is_binary else folded
        if not self._twins and (number := number_in(text)) is not None:
            return number
        return folded if self._ignore_case else text


def could_mark_unknown(value: object) -> bool:
    """Whether a value among 0 and 1 is such as people write where they do not know."""
    return value in (-1, -100, -999, 255, "?", "-")


def _twins_in(column: list[str]) -> list[list[str]]:
    """Spellings of one number that a column tells apart. Among whole numbers, 1.0 is just 1."""
    twins = _alike(column, number_in)
    if twins and all(re.fullmatch(r"-?(0|[1-9]\d*)(\.0)?", text) for text in column):
        return []
    return twins


def _is_binary(text: str) -> bool:
    return text.casefold() in BOOLEAN_WORDS or number_in(text) in (0, 1)


def _na_among_numbers(columns: list[list[str]]) -> set[str]:
    """Words such as NA, if the true labels are otherwise numbers or booleans."""
    words = {text for column in columns for text in column if text.casefold() in NA_WORDS}
    others = [[text for text in column if text and text not in words] for column in columns]
    first = next(filter(None, others), [])
    typed = all(_is_binary(text) or number_in(text) is not None for text in first)
    return words if first and typed else set()


def _given(na: Sequence[str], columns: list[list[str]]) -> set[str]:
    """The given texts, and -1.0 for -1 unless a column tells such spellings apart."""
    twins = {number_in(group[0]) for column in columns for group in _twins_in(column)}
    numbers = {number_in(tidy(text)) for text in na} - twins - {None}
    return {*map(tidy, na), *(t for column in columns for t in column if number_in(t) in numbers)}


def _are_codes(true_texts: list[str], preds: list[list[str]]) -> bool:
    """Whether fractional labels such as 1.2 are names: the predictions mostly reuse them."""
    true = {number_in(text) for text in true_texts}
    if all(number is None or number == int(number) for number in true):
        return False
    return all(2 * sum(number_in(text) in true for text in pred) >= len(pred) for pred in preds)


def _alike(texts: Iterable[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return [group for shared, group in groups.items() if shared is not None and len(group) > 1]


def _groups(groups: list[list[str]]) -> str:
    shown = list(dict.fromkeys(joined(map(repr, group[:4])) for group in groups))
    return "; ".join(shown[:5]) + (f"; and {len(shown) - 5:,} more" if len(shown) > 5 else "")
