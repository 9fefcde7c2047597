"""Blocks as HTML, for the parts of a page that do not follow its controls."""

from collections.abc import Iterable
from html import escape

from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._support.number_format import printable


def as_html(blocks: Iterable[Block], kind: str = "card", **data: object) -> str:
    """Blocks as HTML. Each heading opens a section with CSS class `kind` and `data` attributes."""
    parts = []
    closing = ""
    attributes = "".join(f' data-{name}="{value}"' for name, value in data.items())
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f'{closing}<section class="{kind}"{attributes}>')
            closing = "</section>"
        parts.append(_block_html(block))
    return "\n".join(parts) + closing


def flow(*sections: str, name: str = "") -> str:
    """A container, with the id `name`, in which HTML sections share a row while they fit."""
    id_attribute = f' id="{name}"' if name else ""
    return f'<div{id_attribute} class="flow">{"".join(sections)}</div>' if any(sections) else ""


def text(words: str) -> str:
    """Text escaped for HTML, with its invisible characters made visible."""
    return escape(printable(words))


def _block_html(block: Block) -> str:
    """One block of a report as HTML."""
    match block:
        case Heading(words):
            return f"<h2>{text(words)}</h2>"
        case Answer(words):
            return f'<p class="answer">{text(words)}</p>'
        case Paragraph(words, quiet):
            return f'<p class="quiet">{text(words)}</p>' if quiet else f"<p>{text(words)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(map(_finding_html, items))}</ul>"
        case Table():
            return _table_html(block)


def _finding_html(words: str) -> str:
    """A finding as a list item. A command at its end is set as code, with each flag unbroken."""
    sentence, cue, command = words.partition("run: fourfold ")
    if not cue:
        return f"<li>{text(sentence)}</li>"
    arguments = " ".join(
        f"<span>{text(word)}</span>" if word.startswith("-") else text(word)
        for word in command.split(" ")
    )
    return f"<li>{text(sentence)}run: <code>fourfold {arguments}</code></li>"


def _table_html(table: Table) -> str:
    """A table as HTML, in a box that scrolls if it is too wide."""

    def cell(row: int, column: int, words: str) -> str:
        """One cell as HTML. Row -1 is the header, and column 0 names the rows."""
        if column in table.words:
            css_class = "words"
        elif (row, column) in table.errors:
            css_class = "error"
        else:
            css_class = ""
        if words and (row < 0 or column == 0):
            scope = "col" if row < 0 else "row"
            return f'<th scope="{scope}" class="{css_class}">{text(words)}</th>'
        return f'<td class="{css_class}">{text(words)}</td>'

    header, *body = (
        f"<tr>{''.join(cell(row, column, words) for column, words in enumerate(cells))}</tr>"
        for row, cells in enumerate([table.header, *table.rows], start=-1)
    )
    inner = f"<thead>{header}</thead><tbody>{''.join(body)}</tbody>"
    return f'<div class="scroll" tabindex="0"><table class="figures">{inner}</table></div>'
