"""Which class each of several score columns is for."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fourfold._sources.headers import squashed
from fourfold._sources.spelling import sampled_value, tidy

_WORDS = (
    "(?:y|p|pred(?:icted|iction)?|prob(?:a|s|as|ability)?"
    "|scores?|logits?|conf(?:idence)?|class|label)"
)
_PREFIX = re.compile(rf"(?i)\.?{_WORDS}(?:[\s_.:=(\[]+|(?=\d))")
_SUFFIX = re.compile(rf"(?i)[\s_.]+{_WORDS}$|[)\]]$")


def stems(names: Sequence[str]) -> list[str]:
    """The names without what all of them put around the class, such as `prob_`."""
    found = [tidy(name) for name in names]
    for affix, match in ((_PREFIX, _PREFIX.match), (_SUFFIX, _SUFFIX.search)):
        while (
            len(shared := {m and m[0].casefold() for m in map(match, found)}) == 1
            and None not in shared
        ):
            found = [affix.sub("", name, count=1) for name in found]
    return found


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

    def class_of(name: str, stem: str) -> Any:
        for table, key in (
            (by_text, name),
            (by_text, stem),
            *((t, key(stem)) for t, key in looser),
        ):
            if key in table:
                return table[key]
        return as_label(stem) if is_text else sampled_value(stem)

    return [class_of(name, stem) for name, stem in zip(names, stems(names), strict=True)]


def family_of(name: str) -> str:
    """What a name has around its class, which the other classes' columns then share."""
    found = _PREFIX.match(tidy(name)) or _SUFFIX.search(tidy(name))
    return found[0].casefold() if found else ""
