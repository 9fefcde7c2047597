"""What errors and findings share: options as the reader types them, and values in sentences."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

from fourfold.errors import InputError

_TYPED: ContextVar[Sequence[str] | None] = ContextVar("typed", default=None)
"""The words of the command line that is running, if one is."""
_MOST_ANSWERS = 4
_WITHOUT_A_VALUE = (
    "--open",
    "--logits",
    "--lower-is-positive",
    "--expected-saving",
    "--multilabel",
)
_FLAGS = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "pos_label": "positive",
    "sample_weight": "weight",
}


@contextmanager
def flag_spelling(typed: Sequence[str] = ()) -> Iterator[None]:
    """Make messages name options as flags, since that is what the reader typed."""
    token = _TYPED.set(typed)
    try:
        yield
    finally:
        _TYPED.reset(token)


def typed_words() -> Sequence[str]:
    """The words of the command line that is running. There are none in a Python program."""
    return _TYPED.get() or ()


def flag_for(name: str) -> str:
    """The flag that sets an option."""
    return "--" + _FLAGS.get(name, name).replace("_", "-")


def option(name: str, value: object = None) -> str:
    """An option as the reader would type it: `missing='drop'` or `--missing drop`."""
    if _TYPED.get() is None:
        return f"{name}=" if value is None else f"{name}={value!r}"
    return flag_for(name) if value is None else shlex.join(_as_words(name, value))


def question(message: str, *answers: Mapping[str, object]) -> InputError:
    """A refusal that carries, as notes, the command line for each way of answering it."""
    error = InputError(message)
    for answer in answers[:_MOST_ANSWERS] if _TYPED.get() else ():
        error.add_note(command_with(answer))
    return error


def advice(**changes: object) -> str:
    """The end of a sentence that says how to change some options. None leaves one out."""
    if _TYPED.get():
        return f"run: {command_with(changes)}"
    return f"use {joined(option(n, value) for n, value in changes.items() if value is not None)}."


def command_with(changes: Mapping[str, object]) -> str:
    """The command that is running, with some options set. A dict adds to what was typed."""
    return shlex.join(["fourfold", *words_with(changes)])


def words_with(changes: Mapping[str, object]) -> list[str]:
    """The words of `command_with`, after the name of the program."""
    replaced = {flag_for(name) for name, value in changes.items() if not isinstance(value, dict)}
    replaced |= {"-o"} if "output" in changes else set()
    kept, words = [], iter(typed_words())
    for word in words:
        if word in replaced and word not in _WITHOUT_A_VALUE:
            next(words, None)
        elif word.partition("=")[0] not in replaced and word != changes.get("truth_from"):
            kept.append(word)
    added = [word for name, value in changes.items() for word in _as_words(name, value)]
    end = kept.index("--") if "--" in kept else len(kept)
    return [*kept[:end], *added, *kept[end:]]


def _as_words(name: str, value: object) -> list[str]:
    flag = flag_for(name)
    if isinstance(value, bool) and name != "pos_label":
        return [flag if value else f"--no-{flag[2:]}"]
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, tuple):
        value = ",".join(value)
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [word for item in items for word in (flag, str(item))]


def quoted(value: object) -> str:
    """A user's value, safe to print and short enough to read."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:50]}…{text[-5:]}"


def listing(values: Iterable[object], *, most: int = 6) -> str:
    """Users' values in a sentence: `'a', 'b' and 3 more`."""
    rest = iter(values)
    words = [quoted(value) for value in islice(rest, most)]
    if more := sum(1 for _ in rest):
        words.append(f"{more:,} more")
    return joined(words)


def joined(words: Iterable[str], last: str = "and") -> str:
    """Words in a sentence: `a, b and c`."""
    *first, final = list(words) or ["none"]
    return f"{', '.join(first)} {last} {final}" if first else final


def plural(number: int, noun: str) -> str:
    """A number with its noun: `1 row`, `2,000 classes`."""
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def in_sentence(title: str) -> str:
    """A title as it reads in mid-sentence. Initials and people's names keep their capitals."""
    keeps = not title[1:2].islower() or title.startswith(("Youden", "IoU", "Brier", "Hamming"))
    return title if keeps else title[0].lower() + title[1:]


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is neither None nor one of an option's choices."""
    choices = list(choices)
    if value is not None and not (isinstance(value, str) and value in choices):
        allowed = joined(map(repr, choices), "or")
        raise InputError(f"{option(name)} cannot be {quoted(value)}. Use {allowed}.")
