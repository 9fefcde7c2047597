"""Phrases for errors and findings: options as the reader types them, and values in sentences."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from itertools import islice
from typing import Protocol, TypeVar

from fourfold.errors import InputError

_MOST_ANSWERS = 4

ErrorT = TypeVar("ErrorT", bound=InputError)


class CommandLine(Protocol):
    """The running command, as messages need it to suggest flags. Only `_cli` knows the flags."""

    @property
    def words(self) -> Sequence[str]:
        """The arguments that were typed after the name of the program."""

    def option(self, name: str, value: object) -> str:
        """A Python option written as a flag, with its value unless that is None."""

    def allows(self, changes: Mapping[str, object]) -> bool:
        """Whether the rest of the command keeps its meaning if these options are changed."""

    def changed(
        self, changes: Mapping[str, object], renamed: Mapping[str, str] | None = None
    ) -> str:
        """The whole command line, with the options in `changes` set and words `renamed`."""


COMMAND_LINE: ContextVar[CommandLine | None] = ContextVar("command_line", default=None)
"""The command that is running. There is none in a Python program."""


def option(name: str, value: object = None) -> str:
    """An option as the reader would type it: `missing='drop'` or `--missing drop`."""
    command = COMMAND_LINE.get()
    if command is not None:
        return command.option(name, value)
    return f"{name}=" if value is None else f"{name}={value!r}"


def question(message: str, *answers: Mapping[str, object]) -> InputError:
    """An `InputError` that asks the user to choose among several ways to go on.

    Each of `answers` is a set of changes to the options. On the command line, the error carries the
    command for each of them as a note.
    """
    return with_commands(InputError(message), *answers)


def with_commands(error: ErrorT, *answers: Mapping[str, object]) -> ErrorT:
    """An error with the command for each of `answers` as a note, if a command is running."""
    command = COMMAND_LINE.get()
    if command is not None:
        allowed = [answer for answer in answers if command.allows(answer)]
        for answer in allowed[:_MOST_ANSWERS]:
            error.add_note(command.changed(answer))
    return error


def advice(**changes: object) -> str:
    """The end of a sentence that tells the reader to change options: `use x=1.` or `run: ...`.

    An option whose value is None is to be left out.
    """
    command = COMMAND_LINE.get()
    if command is not None:
        return f"run: {command.changed(changes)}"
    options = [option(name, value) for name, value in changes.items() if value is not None]
    return f"use {joined(options)}."


def quoted(value: object) -> str:
    """The `repr` of a user's value, which is safe to print, shortened if over 60 characters."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:50]}…{text[-5:]}"


def listing(
    values: Iterable[object], *, most: int = 6, spell: Callable[[object], str] = quoted
) -> str:
    """List at most `most` values in a sentence, formatted by `spell`: `'a', 'b' and 3 more`."""
    remaining = iter(values)
    words = [spell(value) for value in islice(remaining, most)]
    more = sum(1 for _ in remaining)
    if more:
        words.append(f"{more:,} more")
    return joined(words)


def joined(words: Iterable[str], last: str = "and") -> str:
    """Join words with commas and the conjunction `last`: `a, b and c`. No words give `none`."""
    words = list(words)
    if not words:
        return "none"
    *first, final = words
    return f"{', '.join(first)} {last} {final}" if first else final


def plural(number: int, noun: str) -> str:
    """A number with its noun in the singular or the plural: `1 row`, `2,000 classes`."""
    if number == 1:
        return f"{number:,} {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def in_sentence(title: str) -> str:
    """A metric's title in lower case for mid-sentence, unless it starts with initials or a name."""
    is_initialism = not title[1:2].islower()
    if is_initialism or title.startswith(("Youden", "IoU", "Brier", "Hamming")):
        return title
    return title[0].lower() + title[1:]


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value of the option `name` that is neither None nor one of `choices`."""
    choices = list(choices)
    if value is not None and not (isinstance(value, str) and value in choices):
        allowed = joined(map(repr, choices), "or")
        raise InputError(f"{option(name)} cannot be {quoted(value)}. Use {allowed}.")
