"""What a column's name says about it: its role, or the class whose score it holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from os.path import commonprefix
from typing import Any, NamedTuple

from fourfold._columns.cell_text import tidy, typed_value
from fourfold._input.detection import keywords
from fourfold._input.detection.keywords import LIKELY_TRUTH, PREDICTION, SCORE, SURE_TRUTH
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_KNOWN = SURE_TRUTH | LIKELY_TRUTH | PREDICTION | SCORE | keywords.FILLERS
AROUND_A_CLASS = SCORE | PREDICTION | keywords.CONFIDENCE | {"y", "class", "of", "is", "label"}
"""Words that only say "the probability of"."""
_MOST_CACHED = 1 << 16
_LONGEST_NAME = 60
"""Longer text is data, and is not translated."""


@lru_cache(_MOST_CACHED, typed=True)
def words(name: object) -> tuple[str, ...]:
    """The lower-case words of a name, however they are joined."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", str(name)))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def words_without_numbers(name: object) -> list[str]:
    """The words of a name such as `train2017` or `resnet50`, without the numbers at their ends."""
    return [word.rstrip("0123456789") for word in words(name)]


def squashed(name: object) -> str:
    """A name without case, spacing or punctuation."""
    return "".join(words(name))


@lru_cache(_MOST_CACHED)
def english_words(name: str) -> frozenset[str]:
    """A name's words, which are translated if they all say what a column holds."""
    found = frozenset(words(name))
    if found <= _KNOWN or len(name) > _LONGEST_NAME or all(map(str.isdigit, found)):
        return found
    pattern, english = _translations()
    text = _without_accents(" ".join(words(name)))
    parts = [part.replace(" ", "") for part in pattern.findall(text)]
    is_foreign = "".join(parts) == text.replace(" ", "") and any(english[p] != p for p in parts)
    return frozenset(english[part] for part in parts) if is_foreign else found


@cache
def _translations() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern that finds the foreign words, and the English for each without its spaces."""
    english = {
        _without_accents(word): meaning
        for meaning, languages in keywords.IN_OTHER_LANGUAGES.items()
        for listed in languages.values()
        for word in listed.split(", ")
    } | {word: word for word in ("y", "label", "test")}
    # Chinese, Japanese and Korean run their words together.
    patterns = (
        rf"\b{word.replace(' ', ' ?')}\b" if word.isascii() else word
        for word in sorted(english, key=len, reverse=True)
    )
    return re.compile("|".join(patterns)), {w.replace(" ", ""): e for w, e in english.items()}


def _without_accents(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).replace("đ", "d")
    return unicodedata.normalize("NFC", bare)


@lru_cache(_MOST_CACHED)
def suggested_role(name: str) -> str | None:
    """What a name suggests: truth, pred, score, confidence, count, weight, or index for no role."""
    found = english_words(name)
    if squashed(name) in keywords.COUNT:
        return "count"
    if found & keywords.ABOUT_A_PREDICTION:
        return "index"
    if found & keywords.WEIGHT and found <= keywords.WEIGHT | {"sample", "case"}:
        return "weight"
    for role, vocabulary in (
        ("confidence", keywords.CONFIDENCE),
        ("score", SCORE),
        ("pred", PREDICTION),
        ("truth", SURE_TRUTH | LIKELY_TRUTH),
        ("index", keywords.INDEX),
    ):
        if found & vocabulary:
            return role
    # Names run together, as in TRUELABEL.
    for role, stems in (
        ("pred", "predict|pred(label|class)"),
        ("truth", "actual|true(label|class)"),
    ):
        if re.match(stems, squashed(name)):
            return role
    return None if found else "index"


def is_plain_name(name: str) -> bool:
    """Whether a name says its role and nothing else, unlike `credit_score` or `true_positive`."""
    return english_words(name) <= _KNOWN


def is_called_id(name: str) -> bool:
    """Whether a column's name says that it holds ids, which name things and have no order."""
    return not keywords.ID_WORDS.isdisjoint(words(name))


def is_surely_truth(name: str) -> bool:
    """Whether a name can only mean the truth, unlike `label`, which may be a model's answer."""
    return bool(SURE_TRUTH & english_words(name))


def clearest(names: list[str]) -> list[str]:
    """Of several names for the truth, those that say it most surely."""
    plain = [name for name in names if is_plain_name(name)] or names
    return list(filter(is_surely_truth, plain)) or plain


class ColumnOfLabel(NamedTuple):
    """One way to read a name such as `cat_true` or `y_pred_cat`."""

    role: str
    label: str
    affix: str


def without_roles(names: Sequence[str]) -> list[str]:
    """The labels that one role's columns, such as `cat_true`, are named after, else their names."""
    readings = [list(_readings_of(name)) for name in names]
    uses = Counter(reading.affix for ways in readings for reading in ways)
    return [
        max(ways, key=lambda reading: uses[reading.affix]).label if ways else name
        for name, ways in zip(names, readings, strict=True)
    ]


def columns_of_labels(names: Sequence[str]) -> dict[str, ColumnOfLabel]:
    """The role and the label of each column that is named after both.

    A label may itself hold a word for a role, as in `wren_P1_true`. So each name is read in the
    way that gives its label both a truth and an output, and that most other names share.
    """
    readings = {name: ways for name in names if (ways := list(_readings_of(name)))}
    every = [reading for ways in readings.values() for reading in ways]
    uses = Counter(reading.affix for reading in every)
    with_output = {reading.label for reading in every if reading.role != "truth"}
    with_truth = {reading.label for reading in every if reading.role == "truth"}
    with_truth |= {name for name in names if name not in readings}  # a bare `cat`

    def likelihood(reading: ColumnOfLabel) -> tuple[bool, bool, int]:
        is_paired = reading.label in with_truth and reading.label in with_output
        names_no_role = (PREDICTION | SURE_TRUTH).isdisjoint(words(reading.label))
        return is_paired, names_no_role, uses[reading.affix]

    return {name: max(ways, key=likelihood) for name, ways in readings.items()}


def _readings_of(name: str) -> Iterator[ColumnOfLabel]:
    """Each way to part a name into a role and a label, with the longest role first."""
    cuts = [gap.span() for gap in re.finditer(r"[\s_.:-]+", name)]
    ends = [(name[start:], name[:start]) for start, _ in cuts]
    starts = [(name[:end], name[end:]) for _, end in reversed(cuts)]
    for affix, label in (*ends, *starts):
        role = suggested_role(affix)
        if role in ("truth", "pred", "score") and is_plain_name(affix) and label:
            yield ColumnOfLabel(role, label, affix.casefold())


def columns_called(wanted: str, names: Sequence[str]) -> list[str]:
    """The columns that a name could mean, forgiving case and spacing unless one matches exactly."""
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if squashed(name) == squashed(wanted) != ""]


def find_column(wanted: str, names: list[str], argument: str, title: str) -> str:
    """The one column that a user named."""
    matching = columns_called(wanted, names)
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise InputError(
            f"{title} has several columns that {option(argument, wanted)} could mean: "
            f"{listing(matching)}. Give them different names."
        )
    is_single = argument in ("y_true", "y_pred", "id", "group", "model", "sample_weight", "count")
    raise question(
        f"{title} has no column {quoted(wanted)}. Give {option(argument)} one of "
        f"{listing(names, most=30)}.",
        *({argument: name} for name in get_close_matches(wanted, names, cutoff=0.8) if is_single),
    )


_WORDS = f"(?:{'|'.join(sorted(filter(str.isalpha, AROUND_A_CLASS)))})"
_PREFIX = re.compile(rf"(?i)\.?{_WORDS}(?:[\s_.:=(\[]+|(?=\d))")
_SUFFIX = re.compile(rf"(?i)[\s_.]+{_WORDS}$|[)\]]$")


def class_named_by(name: str, classes: Iterable[Any]) -> Any:
    """The one class that a column such as `cat`, `prob_cat` or `.pred_cat` is named after."""
    classes = list(classes)
    name = unicodedata.normalize("NFC", name).strip()
    # Punctuation can be all that tells classes apart, as with <=50K and >50K, or -1 and 1.
    for label in sorted(classes, key=lambda label: -len(str(label))):
        head, found, tail = name.rpartition(str(label))
        apart = not (head[-1:].isalnum() and found[:1].isalnum()) and not tail[:1].isalnum()
        if found and apart and AROUND_A_CLASS.issuperset([*words(head), *words(tail)]):
            return label
    parts = re.findall(r"\d+|\D+", " ".join(words(re.sub(r"(?<=\d)\.0+$", "", name))))
    parts = " ".join(parts).split()
    cores = {
        "".join(parts[start:end])
        for start in range(len(parts))
        for end in range(start + 1, len(parts) + 1)
        if AROUND_A_CLASS.issuperset([*parts[:start], *parts[end:]])
    }
    matching = [label for label in classes if squashed(label) in cores]
    return matching[0] if len(matching) == 1 else None


def classes_named(
    names: Sequence[str],
    classes: Iterable[Any],
    as_label: Callable[[Any], Any],
    *,
    any_affix: bool = True,
) -> list[Any]:
    """For each name its class: one of those known if it spells one, else a new one."""
    known = list(classes)
    by_text = {str(label): label for label in known}
    by_value = {typed_value(label): label for label in known}
    by_letters = {squashed(label): label for label in known}
    # Looser spellings are tried only where they cannot confuse two classes.
    looser = [
        (t, key)
        for t, key in ((by_value, typed_value), (by_letters, squashed))
        if len(t) == len(known)
    ]
    is_text = any(isinstance(label, str) for label in known)

    def known_class(stem: str) -> Any:
        keys = ((by_text, stem), *((table, key(stem)) for table, key in looser))
        return next((table[key] for table, key in keys if key in table), None)

    # The barest spelling among those that match the most classes.
    spellings = [*reversed(list(_stems(names))), *(_without_any_affix(names) if any_affix else ())]
    tried = [(found, list(map(known_class, found))) for found in spellings]
    found, matched = min(tried, key=lambda pair: pair[1].count(None))
    new = as_label if is_text else typed_value
    return [
        new(stem) if label is None else label for stem, label in zip(found, matched, strict=True)
    ]


def family_of(name: str) -> str:
    """What a name has around its class, which the other classes' columns then share."""
    found = _PREFIX.match(tidy(name)) or _SUFFIX.search(tidy(name))
    return found[0].casefold() if found else ""


def _stems(names: Sequence[str]) -> Iterator[list[str]]:
    """The names, and then with ever more taken off of what they all put around the class."""
    found = [tidy(name) for name in names]
    yield found
    for affix, match in ((_PREFIX, _PREFIX.match), (_SUFFIX, _SUFFIX.search)):
        while (
            len(shared := {m and m[0].casefold() for m in map(match, found)}) == 1
            and None not in shared
        ):
            found = [affix.sub("", name, count=1) for name in found]
            yield found


def _without_any_affix(names: Sequence[str]) -> Iterator[list[str]]:
    """The names without what they all begin and end with, of which some may be the classes'."""
    found = [tidy(name) for name in names]
    if len(found) < 2:
        return
    head = commonprefix(found)  # noqa: RUF071
    tail = commonprefix([name[len(head) :][::-1] for name in found])  # noqa: RUF071
    for start in _gaps(head):
        for end in _gaps(tail):
            yield [name[start : len(name) - end] for name in found]


def _gaps(affix: str) -> list[int]:
    """Where an affix could end, the longest first."""
    signs = {sign.end() for sign in re.finditer(r"[\W_]|[^\W\d](?=\d)", affix[:_LONGEST_NAME])}
    return sorted({0, len(affix), *signs}, reverse=True)
