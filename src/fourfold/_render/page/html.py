"""Blocks as HTML, for the parts of a page that do not move."""

from collections.abc import Iterable
from html import escape

from fourfold._render.blocks import Block, Bullets, Heading, Paragraph, Table
from fourfold._report.figures import visible


def as_html(blocks: Iterable[Block], kind: str = "card") -> str:
    """The blocks, with each heading starting a section of the given class."""
    parts, closing = [], ""
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f'{closing}<section class="{kind}">')
            closing = "</section>"
        parts.append(_block(block))
    return "\n".join(parts) + closing


def text(words: str) -> str:
    """Any text, as just that."""
    return escape(visible(words))


def _block(block: Block) -> str:
    match block:
        case Heading(words):
            return f"<h2>{text(words)}</h2>"
        case Paragraph(words, quiet):
            return f'<p class="quiet">{text(words)}</p>' if quiet else f"<p>{text(words)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{text(item)}</li>' for item in items)}</ul>"
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    def cell(row: int, column: int, words: str) -> str:
        kind = (
            "words" if column in table.words else "error" if (row, column) in table.errors else ""
        )
        if words and (row < 0 or column == 0):
            return f'<th scope="{"col" if row < 0 else "row"}" class="{kind}">{text(words)}</th>'
        return f'<td class="{kind}">{text(words)}</td>'

    header, *body = (
        f"<tr>{''.join(cell(row, column, words) for column, words in enumerate(cells))}</tr>"
        for row, cells in enumerate([table.header, *table.rows], start=-1)
    )
    inner = f"<thead>{header}</thead><tbody>{''.join(body)}</tbody>"
    return f'<div class="scroll" tabindex="0"><table class="figures">{inner}</table></div>'
