"""The pieces of a document. Each format knows how to show them and how to escape their text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Heading:
    """The title of a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """Running text."""

    text: str
    quiet: bool = False


@dataclass(frozen=True)
class Answer:
    """What a reader should take away, in sentences that need no knowledge of the methods."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Rows of text under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that hold words, which may wrap. The others hold numbers, which never do."""
    errors: frozenset[tuple[int, int]] = frozenset()
    """The cells to emphasise, by row and column."""


Block: TypeAlias = Answer | Heading | Paragraph | Bullets | Table
