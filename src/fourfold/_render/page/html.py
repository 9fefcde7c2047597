"""Blocks as HTML, for the parts of a page that do not move."""

from collections.abc import Iterable
from html import escape

from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._support.number_format import visible


def as_html(blocks: Iterable[Block], kind: str = "card", **data: object) -> str:
    """The blocks, with each heading starting a section of the given class and data attributes."""
    parts, closing = [], ""
    marks = "".join(f' data-{name}="{value}"' for name, value in data.items())
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f'{closing}<section class="{kind}"{marks}>')
            closing = "</section>"
        parts.append(_block(block))
    return "\n".join(parts) + closing


def flow(*sections: str, name: str = "") -> str:
    """Sections that share a row while they fit."""
    named = f' id="{name}"' if name else ""
    return f'<div{named} class="flow">{"".join(sections)}</div>' if any(sections) else ""


def text(words: str) -> str:
    """Any text, as just that."""
    return escape(visible(words))


def _block(block: Block) -> str:
    match block:
        case Heading(words):
            return f"<h2>{text(words)}</h2>"
        case Answer(words):
            return f'<p class="answer">{text(words)}</p>'
        case Paragraph(words, quiet):
            return f'<p class="quiet">{text(words)}</p>' if quiet else f"<p>{text(words)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(map(_item, items))}</ul>"
        case Table():
            return _table(block)


def _item(words: str) -> str:
    """A finding. One that ends with a command has that set apart, with its flags kept whole."""
    sentence, cue, command = words.partition("run: fourfold ")
    parts = (f"<span>{text(w)}</span>" if w[:1] == "-" else text(w) for w in command.split(" "))
    code = f"run: <code>fourfold {' '.join(parts)}</code>" if cue else ""
    return f"<li>{text(sentence)}{code}</li>"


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
