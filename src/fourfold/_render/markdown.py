"""Blocks as Markdown."""

import re
from collections.abc import Iterable

from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._support.number_format import visible

_ACTIVE = re.compile(
    r"""
      @                            # mentions and e-mail addresses
    | \#\d | (?i:GH-)\d            # issues and pull requests
    | \b(?=\d*[a-f])[\da-f]{7,40}\b  # commits
    | :// | (?i:www)\.             # web addresses
    | :[\w+-]+:                    # emoji
    | \$                           # mathematics
    """,
    re.VERBOSE,
)
"""What GitHub acts on after it has read the Markdown. Only a code span stops it: no escape does."""

_MARKUP = re.compile(
    r"""
      [\\`*\[\]|~&\#]               # emphasis, code, links, tables, entities, headings
    | <(?![=\s]) | ^[>+=] | ^-(?!\d)  # HTML, and what starts a quote or a list
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore inside a word is no emphasis
    """,
    re.VERBOSE,
)
_ACTIVE_WORD_OR_MARKUP = re.compile(
    rf"(?P<word> (?<!\S) \S*? (?:{_ACTIVE.pattern}) \S* ) | {_MARKUP.pattern}", re.VERBOSE
)


def as_markdown(blocks: Iterable[Block]) -> str:
    """The document in GitHub's Markdown."""
    return "\n\n".join(_block(block, first=not place) for place, block in enumerate(blocks)) + "\n"


def _block(block: Block, *, first: bool) -> str:
    match block:
        case Answer(text):
            return f"**{_escaped(text)}**"
        case Heading(text):
            return f"{'##' if first else '###'} {_escaped(text)}"
        case Paragraph(text):
            return _escaped(text)
        case Bullets(items):
            return "\n".join(f"- {_escaped(item)}" for item in items)
        case Table(header, rows, words):
            rules = [":--" if column in words else "--:" for column in range(len(header))]
            lines = [map(_cell, header), rules, *(map(_cell, row) for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(text: str) -> str:
    """A cell of a table. It is one value, so it goes into a code span whole or not at all."""
    shown = visible(text)
    if _ACTIVE.search(shown):
        return _code_span(shown).replace("|", r"\|")
    return _escaped(text)


def _escaped(text: str) -> str:
    """Running text, with its markup escaped and each word that GitHub acts on in a code span."""
    escaped = _ACTIVE_WORD_OR_MARKUP.sub(_inert, visible(text))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # or it would start a numbered list


def _inert(match: re.Match[str]) -> str:
    return _code_span(match[0]) if match["word"] else f"\\{match[0]}"


def _code_span(text: str) -> str:
    """Text between more backticks than it has in a row. Markdown strips the padding."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    padding = " " if longest_run else ""
    return f"{fence}{padding}{text}{padding}{fence}"
