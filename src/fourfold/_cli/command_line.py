"""The command as it was typed, which messages quote and rewrite to say what to run instead."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from fourfold._cli.flags import flag_for, flags_that_commands_do_not_share, flags_without_a_value
from fourfold._support.wording import COMMAND_LINE


class TypedCommand:
    """The words after the name of the program."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def option(self, name: str, value: object) -> str:
        """An option as a flag, with its value unless that is None."""
        return flag_for(name) if value is None else shlex.join(_as_words(name, value))

    def allows(self, changes: Mapping[str, object]) -> bool:
        """Whether all that was typed keeps its meaning. Under another command, a flag may not."""
        typed = {word.partition("=")[0] for word in self.words}
        return "command" not in changes or not typed & flags_that_commands_do_not_share()

    def changed(
        self, changes: Mapping[str, object], renamed: Mapping[str, str] | None = None
    ) -> str:
        """The whole command with some options set, and perhaps some words renamed.

        A dict or a slicing adds to what was typed, None leaves an option out, and "command" names
        another command.
        """
        options = {name: value for name, value in changes.items() if name != "command"}
        kept, renamed = list(self._kept(options)), renamed or {}
        if "command" in changes:
            kept[0] = str(changes["command"])
        added = [word for name, value in options.items() for word in _as_words(name, value)]
        end = kept.index("--") if "--" in kept else len(kept)
        words = *kept[:end], *added, *kept[end:]
        return shlex.join(["fourfold", *(renamed.get(word, word) for word in words)])

    def _kept(self, changes: Mapping[str, object]) -> Iterator[str]:
        replaced = {flag_for(name) for name, value in changes.items() if not _adds(name, value)}
        replaced |= {"-o"} if "output" in changes else set()
        with_a_value, words = replaced - flags_without_a_value(), iter(self.words)
        for word in words:
            if word in with_a_value:
                next(words, None)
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


def _adds(name: str, value: object) -> bool:
    """Whether an option joins those of its name that were typed, instead of replacing them."""
    return isinstance(value, dict) or (name == "by" and value is not None)


def _as_words(name: str, value: object) -> list[str]:
    flag = flag_for(name)
    if isinstance(value, bool) and name != "pos_label":
        return [flag if value else f"--no-{flag[2:]}"]
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, tuple):
        value = ",".join(map(_as_field, value))
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [word for item in items for word in (flag, str(item))]


def _as_field(name: str) -> str:
    """One of several names in a flag's value, quoted as in a CSV file where it needs to be."""
    return '"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name
