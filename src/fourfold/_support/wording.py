"""What errors and findings share: options as the reader types them, and values in sentences."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from itertools import islice
from typing import Protocol

from fourfold.errors import InputError

_MOST_ANSWERS = 4


class CommandLine(Protocol):
    """What messages ask of the command that is running. Only `_cli` knows the flags."""

    @property
    def words(self) -> Sequence[str]:
        """What was typed after the name of the program."""

    def option(self, name: str, value: object) -> str:
        """An option as a flag, with its value unless that is None."""

    def allows(self, changes: Mapping[str, object]) -> bool:
        """Whether all that was typed keeps its meaning after some changes."""

    def changed(
        self, changes: Mapping[str, object], renamed: Mapping[str, str] | None = None
    ) -> str:
        """The whole command with some options set, and perhaps some words renamed."""


COMMAND_LINE: ContextVar[CommandLine | None] = ContextVar("command_line", default=None)
"""The command that is running. There is none in a Python program."""


def option(name: str, value: object = None) -> str:
    """An option as the reader would type it: `missing='drop'` or `--missing drop`."""
    if command := COMMAND_LINE.get():
        return command.option(name, value)
    return f"{name}=" if value is None else f"{name}={value!r}"


def question(message: str, *answers: Mapping[str, object]) -> InputError:
    """A refusal that carries, as notes, the command line for each way of answering it."""
    error = InputError(message)
    if command := COMMAND_LINE.get():
        for answer in list(filter(command.allows, answers))[:_MOST_ANSWERS]:
            error.add_note(command.changed(answer))
    return error


def advice(**changes: object) -> str:
    """The end of a sentence that says how to change some options. None leaves one out."""
    if command := COMMAND_LINE.get():
        return f"run: {command.changed(changes)}"
    return f"use {joined(option(n, value) for n, value in changes.items() if value is not None)}."


def quoted(value: object) -> str:
    """A user's value, safe to print and short enough to read."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:50]}…{text[-5:]}"


def listing(
    values: Iterable[object], *, most: int = 6, spell: Callable[[object], str] = quoted
) -> str:
    """Users' values in a sentence: `'a', 'b' and 3 more`."""
    rest = iter(values)
    words = [spell(value) for value in islice(rest, most)]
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
