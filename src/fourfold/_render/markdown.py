"""Write a document's blocks as Markdown in which users' text stays plain text."""

import re
from collections.abc import Iterable

from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._support.number_format import printable

_GITHUB_SYNTAX = re.compile(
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
"""Text that GitHub turns into links, emoji or mathematics. Only a code span stops that."""

_MARKUP = re.compile(
    r"""
      [\\`*\[\]|~&\#]               # emphasis, code, links, tables, entities, headings
    | <(?![=\s]) | ^[>+=] | ^-(?!\d)  # HTML, and what starts a quote or a list
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore inside a word is no emphasis
    """,
    re.VERBOSE,
)
_GITHUB_WORD_OR_MARKUP = re.compile(
    rf"(?P<word> (?<!\S) \S*? (?:{_GITHUB_SYNTAX.pattern}) \S* ) | {_MARKUP.pattern}", re.VERBOSE
)


def as_markdown(blocks: Iterable[Block]) -> str:
    """A document's blocks as GitHub-flavoured Markdown."""
    texts = [_format_block(block, is_first=index == 0) for index, block in enumerate(blocks)]
    return "\n\n".join(texts) + "\n"


def _format_block(block: Block, *, is_first: bool) -> str:
    """One block as Markdown. A heading that opens the document is a level above the others."""
    match block:
        case Answer(text):
            return f"**{_escaped(text)}**"
        case Heading(text):
            return f"{'##' if is_first else '###'} {_escaped(text)}"
        case Paragraph(text):
            return _escaped(text)
        case Bullets(items):
            return "\n".join(f"- {_escaped(item)}" for item in items)
        case Table(header, rows, text_columns):
            alignments = [":--" if c in text_columns else "--:" for c in range(len(header))]
            body = [map(_format_cell, row) for row in rows]
            lines = [map(_format_cell, header), alignments, *body]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _format_cell(text: str) -> str:
    """Escape a table's cell. It is one value, so it goes into a code span whole or not at all."""
    shown = printable(text)
    if _GITHUB_SYNTAX.search(shown):
        return _code_span(shown).replace("|", r"\|")
    return _escaped(text)


def _escaped(text: str) -> str:
    """Running text, with its markup escaped and each word that GitHub acts on in a code span."""
    escaped = _GITHUB_WORD_OR_MARKUP.sub(_escape_match, printable(text))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # or it would start a numbered list


def _escape_match(match: re.Match[str]) -> str:
    """A matched word of GitHub syntax in a code span, or a matched sign behind a backslash."""
    return _code_span(match[0]) if match["word"] else f"\\{match[0]}"


def _code_span(text: str) -> str:
    """Text as inline code, between more backticks than it has in a row."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    padding = " " if longest_run else ""  # Markdown strips it
    return f"{fence}{padding}{text}{padding}{fence}"
