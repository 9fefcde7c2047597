"""The building blocks of a report. Each output format renders them and escapes their text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Heading:
    """The title of a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of running text."""

    text: str
    quiet: bool = False
    """Whether it is a side note, which is shown less prominently."""


@dataclass(frozen=True)
class Answer:
    """The conclusion for the reader, in sentences that need no knowledge of the methods."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A bulleted list of sentences."""

    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """A table of text cells under a header row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that hold words, which may wrap. The others hold numbers, which never do."""
    errors: frozenset[tuple[int, int]] = frozenset()
    """The cells to emphasise, by row and column."""


Block: TypeAlias = Answer | Heading | Paragraph | Bullets | Table
