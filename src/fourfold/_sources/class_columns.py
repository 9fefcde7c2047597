"""Which class a column of scores is named after, alone or among several."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from fourfold._sources.headers import AROUND_A_CLASS, squashed, words
from fourfold._sources.spelling import sampled_value, tidy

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
    names: Sequence[str], classes: Iterable[Any], as_label: Callable[[Any], Any]
) -> list[Any]:
    """For each name its class: one of those known if it spells one, else a new one."""
    known = list(classes)
    by_text = {str(label): label for label in known}
    by_value = {sampled_value(label): label for label in known}
    by_letters = {squashed(label): label for label in known}
    # Looser spellings are tried only where they cannot confuse two classes.
    looser = [
        (t, key)
        for t, key in ((by_value, sampled_value), (by_letters, squashed))
        if len(t) == len(known)
    ]
    is_text = any(isinstance(label, str) for label in known)

    def known_class(stem: str) -> Any:
        keys = ((by_text, stem), *((table, key(stem)) for table, key in looser))
        return next((table[key] for table, key in keys if key in table), None)

    # The barest spelling among those that match the most classes.
    tried = [(found, list(map(known_class, found))) for found in _stems(names)][::-1]
    found, matched = min(tried, key=lambda pair: pair[1].count(None))
    new = as_label if is_text else sampled_value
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
