"""Which class each of several score columns is for."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from fourfold._sources.headers import squashed
from fourfold._sources.spelling import sampled_value, tidy

_WORDS = (
    "(?:y|p|pred(?:icted|iction)?|prob(?:a|s|as|ability)?"
    "|scores?|logits?|conf(?:idence)?|class|label)"
)
_PREFIX = re.compile(rf"(?i)\.?{_WORDS}(?:[\s_.:=(\[]+|(?=\d))")
_SUFFIX = re.compile(rf"(?i)[\s_.]+{_WORDS}$|[)\]]$")


def stems(names: Sequence[str]) -> Iterator[list[str]]:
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
    tried = [(found, list(map(known_class, found))) for found in stems(names)][::-1]
    found, matched = min(tried, key=lambda pair: pair[1].count(None))
    new = as_label if is_text else sampled_value
    return [
        new(stem) if label is None else label for stem, label in zip(found, matched, strict=True)
    ]


def family_of(name: str) -> str:
    """What a name has around its class, which the other classes' columns then share."""
    found = _PREFIX.match(tidy(name)) or _SUFFIX.search(tidy(name))
    return found[0].casefold() if found else ""
