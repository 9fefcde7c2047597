"""Hide the folders of file paths in pages and Markdown, since those get passed on to others."""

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
    """Replaces each path that a result may mention by the bare name of its file."""

    names: dict[str, str]
    """Each path and its replacement. Longer paths come first, since they may contain others."""

    @classmethod
    def from_inputs(cls, inputs: Sequence[Path]) -> Self:
        """Collect the paths to hide: the files that were read, and any on the command line."""
        command = COMMAND_LINE.get()
        words = command.words if command else ()
        values = (word.partition("=")[2] if word.startswith("--") else word for word in words)
        paths = {*map(str, inputs), *filter(_is_path, values)}
        names = {path: "." if _is_folder(path) else Path(path).name for path in paths}
        # A shell's quotes go around the whole of --flag=path, so that needs an entry of its own.
        for word in words:
            flag, equals_sign, value = word.partition("=")
            if value in names:
                names[word] = flag + equals_sign + names[value]
        return cls(dict(sorted(names.items(), key=lambda pair: -len(pair[0]))))

    def text(self, text: str) -> str:
        """`text` without the folders of its paths, whether bare or quoted for a shell or Python."""
        for path, name in self.names.items():
            if os.sep not in path:
                continue
            for quote in (shlex.quote, repr, str):
                text = text.replace(quote(path), quote(name))
        return text

    def hide_in(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """The blocks with folders hidden in their answers, paragraphs and bullets."""
        for block in blocks:
            if isinstance(block, Bullets):
                yield Bullets(list(map(self.text, block.items)))
            elif isinstance(block, Answer | Paragraph):
                yield replace(block, text=self.text(block.text))
            else:
                yield block


def _is_path(word: str) -> bool:
    """Whether a word starts with ~ or a folder that exists, unlike a label such as `cat/dog`."""
    return os.sep in word and (word[0] == "~" or _is_folder(Path(word).parts[0]))


def _is_folder(path: str) -> bool:
    """Whether a path names a folder that exists."""
    return os.path.isdir(path)  # noqa: PTH112, as Path refuses a word that is too long for a name
