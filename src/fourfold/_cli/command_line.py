"""The command as it was typed, which messages quote and rewrite to say what to run instead."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from fourfold._cli.flags import (
    flag_for,
    flags_that_commands_do_not_share,
    flags_without_a_value,
    options_of,
)
from fourfold._support.wording import COMMAND_LINE


class TypedCommand:
    """The command line as the user typed it, without the name of the program."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def option(self, name: str, value: object) -> str:
        """An option as a flag, with its value unless that is None."""
        return flag_for(name) if value is None else shlex.join(_as_words(name, value))

    def allows(self, changes: Mapping[str, object]) -> bool:
        """Whether the command takes `changes`, and every typed flag keeps its meaning after them.

        A flag can lose it only if the changes name another command.
        """
        if list(self.words[:1]) == ["sample"]:
            return changes.keys() <= options_of("sample")
        if "command" not in changes:
            return True
        typed_flags = {word.partition("=")[0] for word in self.words}
        return typed_flags.isdisjoint(flags_that_commands_do_not_share())

    def changed(
        self, changes: Mapping[str, object], renamed: Mapping[str, str] | None = None
    ) -> str:
        """The whole command line with the options in `changes` set, quoted for a shell.

        A dict or a slicing adds to what was typed, None leaves an option out, and "command" names
        another command. `renamed` maps whole words to their replacements.
        """
        options = {name: value for name, value in changes.items() if name != "command"}
        kept = list(self._words_not_replaced(options))
        if "command" in changes:
            kept[0] = str(changes["command"])
        added = [word for name, value in options.items() for word in _as_words(name, value)]
        end_of_options = kept.index("--") if "--" in kept else len(kept)
        words = [*kept[:end_of_options], *added, *kept[end_of_options:]]
        if renamed:
            words = [renamed.get(word, word) for word in words]
        return shlex.join(["fourfold", *words])

    def _words_not_replaced(self, changes: Mapping[str, object]) -> Iterator[str]:
        """The typed words, without the flags and values that `changes` replaces.

        A file that `changes` gives as `truth_from` is dropped from the inputs too.
        """
        replaced = {flag_for(name) for name, value in changes.items() if not _appends(name, value)}
        if "output" in changes:
            replaced.add("-o")
        replaced_with_value = replaced - flags_without_a_value()
        words = iter(self.words)
        for word in words:
            if word in replaced_with_value:
                next(words, None)  # skip the flag's value
            elif word.partition("=")[0] not in replaced and word != changes.get("truth_from"):
                yield word


@contextmanager
def flag_spelling(typed: Sequence[str] = ()) -> Iterator[None]:
    """Make messages name options as flags, since that is what the reader typed."""
    token = COMMAND_LINE.set(TypedCommand(typed))
    try:
        yield
    finally:
        COMMAND_LINE.reset(token)


def _appends(name: str, value: object) -> bool:
    """Whether an option's value adds to the values that were typed, instead of replacing them."""
    return isinstance(value, dict) or (name == "by" and value is not None)


def _as_words(name: str, value: object) -> list[str]:
    """An option and its value as words of a command line. A list or a dict repeats the flag."""
    flag = flag_for(name)
    if value is None:
        return []
    if isinstance(value, bool) and name != "pos_label":
        return [flag if value else f"--no-{flag[2:]}"]
    if isinstance(value, dict):
        items = [f"{key}={item}" for key, item in value.items()]
    elif isinstance(value, tuple):
        items = [",".join(map(_as_csv_field, value))]
    elif isinstance(value, list):
        items = [str(item) for item in value]
    else:
        items = [str(value)]
    return [word for item in items for word in (flag, item)]


def _as_csv_field(name: str) -> str:
    """A name for a comma-separated list, quoted as in a CSV file if it has a comma or a quote."""
    if "," in name or '"' in name:
        return '"' + name.replace('"', '""') + '"'
    return name
