"""Blocks as Markdown."""

import re
from collections.abc import Iterable

from fourfold._blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._number_format import visible

_MARKUP = re.compile(
    r"""
      [\\`*\[\]|~$&@\#]             # emphasis, code, links, tables, maths, entities, mentions
    | <(?![=\s]) | ^[>+=] | ^-(?!\d)  # HTML, and what starts a quote or a list
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore inside a word is no emphasis
    | :(?=\S) | (?<=www)\.          # bare links and emoji
    """,
    re.VERBOSE,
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
            lines = [map(_escaped, header), rules, *(map(_escaped, row) for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", visible(text))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # or it would start a numbered list
