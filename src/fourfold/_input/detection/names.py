"""What a column's name says about it: its role, or the class whose score it holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from os.path import commonprefix
from typing import Any, NamedTuple

from fourfold._columns.cell_text import tidy_text, typed_value
from fourfold._input.detection import keywords
from fourfold._input.detection.keywords import LIKELY_TRUTH, PREDICTION, SCORE, SURE_TRUTH
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_ROLE_WORDS = SURE_TRUTH | LIKELY_TRUTH | PREDICTION | SCORE | keywords.FILLERS
_SCORE_AFFIXES = SCORE | PREDICTION | keywords.CONFIDENCE | {"y", "class", "of", "is", "label"}
"""Words around a class's name that only say "the probability of"."""
_ANY_SCORE_AFFIX = f"(?:{'|'.join(sorted(filter(str.isalpha, _SCORE_AFFIXES)))})"
_SCORE_PREFIX = re.compile(rf"(?i)\.?{_ANY_SCORE_AFFIX}(?:[\s_.:=(\[]+|(?=\d))")
_SCORE_SUFFIX = re.compile(rf"(?i)[\s_.]+{_ANY_SCORE_AFFIX}$|[)\]]$")
_ONE_COLUMN_ARGUMENTS = ("y_true", "y_pred", "id", "group", "model", "sample_weight", "count")
_CACHE_SIZE = 1 << 16
_LONGEST_NAME = 60
"""Longer text is data, and is not translated."""


@lru_cache(_CACHE_SIZE, typed=True)
def words(name: object) -> tuple[str, ...]:
    """The lower-case words of a name, split at spaces, punctuation and camelCase."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", str(name)))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def words_without_numbers(name: object) -> list[str]:
    """The words of a name such as `train2017` or `resnet50`, without the numbers at their ends."""
    return [word.rstrip("0123456789") for word in words(name)]


def squashed(name: object) -> str:
    """A name in lower case, without spaces or punctuation: `True_Label` gives `truelabel`."""
    return "".join(words(name))


@lru_cache(_CACHE_SIZE)
def english_words(name: str) -> frozenset[str]:
    """The words of a name, translated into English if all of them are known words for a role."""
    written = frozenset(words(name))
    if written <= _ROLE_WORDS or len(name) > _LONGEST_NAME or all(map(str.isdigit, written)):
        return written
    pattern, english = _translations()
    text = _without_accents(" ".join(words(name)))
    matches = [match.replace(" ", "") for match in pattern.findall(text)]
    is_fully_matched = "".join(matches) == text.replace(" ", "")
    if is_fully_matched and any(english[match] != match for match in matches):
        return frozenset(english[match] for match in matches)
    return written


@cache
def _translations() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern that finds foreign words for roles, and a dict from each, unspaced, to English."""
    english = {
        _without_accents(word): meaning
        for meaning, languages in keywords.IN_OTHER_LANGUAGES.items()
        for listed in languages.values()
        for word in listed.split(", ")
    }
    english |= {word: word for word in ("y", "label", "test")}
    # Chinese, Japanese and Korean run their words together.
    patterns = (
        rf"\b{word.replace(' ', ' ?')}\b" if word.isascii() else word
        for word in sorted(english, key=len, reverse=True)
    )
    unspaced = {word.replace(" ", ""): meaning for word, meaning in english.items()}
    return re.compile("|".join(patterns)), unspaced


def _without_accents(text: str) -> str:
    """Text with the accents taken off its Latin letters, and with d for the Vietnamese đ."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).replace("đ", "d")
    return unicodedata.normalize("NFC", bare)


@lru_cache(_CACHE_SIZE)
def suggested_role(name: str) -> str | None:
    """The role that a column's name suggests, or None for a name such as `age`.

    The roles are "truth", "pred", "score", "confidence", "count" and "weight". "index" is for
    bookkeeping columns, such as `id` or `latency`, and for a blank name.
    """
    name_words = english_words(name)
    if squashed(name) in keywords.COUNT:
        return "count"
    if name_words & keywords.ABOUT_A_PREDICTION:
        return "index"
    if name_words & keywords.WEIGHT and name_words <= keywords.WEIGHT | {"sample", "case"}:
        return "weight"
    for role, vocabulary in (
        ("confidence", keywords.CONFIDENCE),
        ("score", SCORE),
        ("pred", PREDICTION),
        ("truth", SURE_TRUTH | LIKELY_TRUTH),
        ("index", keywords.INDEX),
    ):
        if name_words & vocabulary:
            return role
    # Words may be run together, as in TRUELABEL.
    if re.match("predict|pred(label|class)", squashed(name)):
        return "pred"
    if re.match("actual|true(label|class)", squashed(name)):
        return "truth"
    return None if name_words else "index"


def is_plain_name(name: str) -> bool:
    """Whether a name says its role and nothing else, unlike `credit_score` or `true_positive`."""
    return english_words(name) <= _ROLE_WORDS


def is_called_id(name: str) -> bool:
    """Whether a column's name says that it holds ids, which name things and have no order."""
    return not keywords.ID_WORDS.isdisjoint(words(name))


def is_surely_truth(name: str) -> bool:
    """Whether a name can only mean the truth, unlike `label`, which may be a model's answer."""
    return bool(SURE_TRUTH & english_words(name))


def clearest_truth_names(names: list[str]) -> list[str]:
    """The best candidates for the truth: plain names if any, and of those the unambiguous ones."""
    plain = narrowed(names, is_plain_name)
    return narrowed(plain, is_surely_truth)


def narrowed(names: list[str], is_preferred: Callable[[str], object]) -> list[str]:
    """The names that pass a test, or all the names if none does."""
    return [name for name in names if is_preferred(name)] or names


class RoleAndLabel(NamedTuple):
    """One way to split a column's name, such as `cat_true` or `y_pred_cat`."""

    role: str
    label: str
    affix: str
    """The part of the name that says the role, such as `_true`."""


def without_roles(names: Sequence[str]) -> list[str]:
    """Column names without their word for a role: `cat_true` gives `cat`, and `dog` stays `dog`.

    Where a name can be split in several ways, the affix that most of the names share is removed.
    """
    splits_by_name = [list(_role_and_label_splits(name)) for name in names]
    affix_counts = Counter(split.affix for splits in splits_by_name for split in splits)
    return [
        max(splits, key=lambda split: affix_counts[split.affix]).label if splits else name
        for name, splits in zip(names, splits_by_name, strict=True)
    ]


def roles_and_labels(names: Sequence[str]) -> dict[str, RoleAndLabel]:
    """The role and the label of each column that is named after both, such as `cat_true`.

    A label may itself hold a word for a role, as in `wren_P1_true`. So each name is split in the
    way that gives its label both a truth and an output, and that most other names share.
    """
    splits_by_name = {}
    for name in names:
        if splits := list(_role_and_label_splits(name)):
            splits_by_name[name] = splits
    all_splits = [split for splits in splits_by_name.values() for split in splits]
    affix_counts = Counter(split.affix for split in all_splits)
    labels_with_output = {split.label for split in all_splits if split.role != "truth"}
    labels_with_truth = {split.label for split in all_splits if split.role == "truth"}
    labels_with_truth |= {name for name in names if name not in splits_by_name}  # a bare `cat`

    def plausibility(split: RoleAndLabel) -> tuple[bool, bool, int]:
        """A sort key that is greatest for the most plausible way to split a name."""
        is_paired = split.label in labels_with_truth and split.label in labels_with_output
        has_no_role_word = (PREDICTION | SURE_TRUTH).isdisjoint(words(split.label))
        return is_paired, has_no_role_word, affix_counts[split.affix]

    return {name: max(splits, key=plausibility) for name, splits in splits_by_name.items()}


def _role_and_label_splits(name: str) -> Iterator[RoleAndLabel]:
    """Each way to split a column's name into a role and a label, with the longest role first."""
    gaps = [gap.span() for gap in re.finditer(r"[\s_.:-]+", name)]
    with_suffix = [(name[start:], name[:start]) for start, _ in gaps]
    with_prefix = [(name[:end], name[end:]) for _, end in reversed(gaps)]
    for affix, label in (*with_suffix, *with_prefix):
        role = suggested_role(affix)
        if role in ("truth", "pred", "score") and is_plain_name(affix) and label:
            yield RoleAndLabel(role, label, affix.casefold())


def columns_called(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that equal `wanted` or, if none does, equal it but for case and punctuation."""
    exact = [name for name in names if name == wanted]
    if exact:
        return exact
    return [name for name in names if squashed(name) == squashed(wanted) != ""]


def find_column(wanted: str, names: list[str], argument: str, title: str) -> str:
    """The exact name of the column that a user asked for. It is an error if not just one matches.

    `argument` is the option that gave the name, and `title` is what messages call the source.
    """
    matching = columns_called(wanted, names)
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise InputError(
            f"{title} has several columns that {option(argument, wanted)} could mean: "
            f"{listing(matching)}. Give them different names."
        )
    similar = []
    if argument in _ONE_COLUMN_ARGUMENTS:
        similar = get_close_matches(wanted, names, cutoff=0.8)
    raise question(
        f"{title} has no column {quoted(wanted)}. Give {option(argument)} one of "
        f"{listing(names, most=30)}.",
        *({argument: name} for name in similar),
    )


def class_named_by(name: str, classes: Iterable[Any]) -> Any:
    """The one class that a column such as `cat`, `prob_cat` or `.pred_cat` names, or None."""
    classes = list(classes)
    name = unicodedata.normalize("NFC", name).strip()
    # Punctuation can be all that tells classes apart, as with <=50K and >50K, or -1 and 1.
    for label in sorted(classes, key=lambda label: -len(str(label))):
        before, match, after = name.rpartition(str(label))
        is_inside_word = (before[-1:].isalnum() and match[:1].isalnum()) or after[:1].isalnum()
        if not match or is_inside_word:
            continue
        if _SCORE_AFFIXES.issuperset([*words(before), *words(after)]):
            return label
    spaced = " ".join(words(re.sub(r"(?<=\d)\.0+$", "", name)))
    tokens = re.findall(r"\d+|[^\d\s]+", spaced)
    stems = {
        "".join(tokens[start:end])
        for start in range(len(tokens))
        for end in range(start + 1, len(tokens) + 1)
        if _SCORE_AFFIXES.issuperset([*tokens[:start], *tokens[end:]])
    }
    matching = [label for label in classes if squashed(label) in stems]
    return matching[0] if len(matching) == 1 else None


def classes_named(
    names: Sequence[str],
    classes: Iterable[Any],
    as_label: Callable[[Any], Any],
    *,
    any_affix: bool = True,
) -> list[Any]:
    """The class of each score column: one of `classes` if its name spells one, else a new class.

    `as_label` makes a new class from text. With `any_affix`, whatever all the names begin or end
    with may be dropped, and not only words such as `prob_`.
    """
    known = list(classes)
    by_text = {str(label): label for label in known}
    by_value = {typed_value(label): label for label in known}
    by_letters = {squashed(label): label for label in known}

    def known_class(stem: str) -> Any:
        """The known class that a name without its affixes spells, or None."""
        if stem in by_text:
            return by_text[stem]
        # Looser spellings are tried only where they cannot confuse two classes.
        if len(by_value) == len(known) and typed_value(stem) in by_value:
            return by_value[typed_value(stem)]
        if len(by_letters) == len(known):
            return by_letters.get(squashed(stem))
        return None

    # Of the ways to strip the names that match the most classes, the barest is taken.
    strippings = list(_without_score_affixes(names))[::-1]
    if any_affix:
        strippings += _without_common_affixes(names)
    attempts = [(stems, list(map(known_class, stems))) for stems in strippings]
    stems, matched = min(attempts, key=lambda attempt: attempt[1].count(None))
    has_text_classes = any(isinstance(label, str) for label in known)
    new_class = as_label if has_text_classes else typed_value
    return [
        new_class(stem) if label is None else label
        for stem, label in zip(stems, matched, strict=True)
    ]


def score_affix(name: str) -> str:
    """The prefix or suffix, such as `prob_`, around the class in a column's name, or ""."""
    match = _SCORE_PREFIX.match(tidy_text(name)) or _SCORE_SUFFIX.search(tidy_text(name))
    return match[0].casefold() if match else ""


def _without_score_affixes(names: Sequence[str]) -> Iterator[list[str]]:
    """The names as they are, then again after each shared affix such as `prob_` is removed."""
    stems = [tidy_text(name) for name in names]
    yield stems
    for pattern, find in (
        (_SCORE_PREFIX, _SCORE_PREFIX.match),
        (_SCORE_SUFFIX, _SCORE_SUFFIX.search),
    ):
        while _are_one_affix(map(find, stems)):
            stems = [pattern.sub("", stem, count=1) for stem in stems]
            yield stems


def _are_one_affix(matches: Iterable[re.Match[str] | None]) -> bool:
    """Whether every name matched an affix, and the same one but for case."""
    affixes = {match[0].casefold() if match else None for match in matches}
    return len(affixes) == 1 and None not in affixes


def _without_common_affixes(names: Sequence[str]) -> Iterator[list[str]]:
    """The names with each possible part of their common prefix and common suffix removed.

    Not all of it need go, since the classes themselves may begin or end alike.
    """
    names = [tidy_text(name) for name in names]
    if len(names) < 2:
        return
    prefix = commonprefix(names)  # noqa: RUF071
    reversed_suffix = commonprefix([name[len(prefix) :][::-1] for name in names])  # noqa: RUF071
    for prefix_length in _affix_lengths(prefix):
        for suffix_length in _affix_lengths(reversed_suffix):
            yield [name[prefix_length : len(name) - suffix_length] for name in names]


def _affix_lengths(common: str) -> list[int]:
    """The lengths at which a common prefix can be cut without splitting a word, longest first."""
    boundaries = re.finditer(r"[\W_]|[^\W\d](?=\d)", common[:_LONGEST_NAME])
    return sorted({0, len(common), *(boundary.end() for boundary in boundaries)}, reverse=True)
