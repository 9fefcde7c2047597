"""Pages and Markdown get passed on, so they name files without the folders that those lay in."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from fourfold._support.blocks import Answer, Block, Bullets, Paragraph
from fourfold._support.wording import COMMAND_LINE


@dataclass(frozen=True)
class Folders:
    """Each path that a result may mention, and what to call it instead. The longest come first."""

    names: dict[str, str]

    @classmethod
    def of(cls, inputs: Sequence[Path]) -> Self:
        """The files that were read, and any path on the command line."""
        words = command.words if (command := COMMAND_LINE.get()) else ()
        typed = (word.partition("=")[2] if word[:2] == "--" else word for word in words)
        paths = {*map(str, inputs), *filter(_is_path, typed)}
        names = {path: "." if _is_folder(path) else Path(path).name for path in paths}
        for word in words:  # which a shell's quotes go around as a whole
            flag, sign, value = word.partition("=")
            names |= {word: flag + sign + names[value]} if value in names else {}
        return cls(dict(sorted(names.items(), key=lambda pair: -len(pair[0]))))

    def text(self, text: str) -> str:
        """A sentence, in which a path may be quoted for a shell or as Python does."""
        for path, name in self.names.items():
            for spelled in (shlex.quote, repr, str) if os.sep in path else ():
                text = text.replace(spelled(path), spelled(name))
        return text

    def hidden_in(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Some blocks with their running text changed."""
        for block in blocks:
            if isinstance(block, Bullets):
                yield Bullets(list(map(self.text, block.items)))
            elif isinstance(block, Answer | Paragraph):
                yield replace(block, text=self.text(block.text))
            else:
                yield block


def _is_path(word: str) -> bool:
    """Whether a word lies in a folder that exists, unlike a label such as `cat/dog`."""
    return os.sep in word and (word[0] == "~" or _is_folder(Path(word).parts[0]))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path)  # noqa: PTH112, as Path refuses a word that is too long for a name
