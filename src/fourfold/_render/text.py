"""Write a document's blocks for a terminal, or as plain text."""

import io
from collections.abc import Iterable, Iterator

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._support.number_format import printable

_COLUMN_GAP = 2
_MIN_WRAP_WIDTH = 18
"""A column of text, or a header, may wrap only if it is wider than this."""
_UNDERLINED_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def as_text(blocks: Iterable[Block], *, width: int = 80, styled: bool = False) -> str:
    """A document's blocks as text at most `width` characters wide, coloured only if `styled`."""
    output = io.StringIO()
    console = Console(
        file=output,
        width=width,
        height=25,
        force_terminal=styled,
        force_jupyter=False,
        color_system="standard" if styled else None,
        legacy_windows=False,
    )
    previous: Block | None = None
    for block in blocks:
        is_prose = isinstance(block, Paragraph | Bullets)
        continues_previous = is_prose and isinstance(previous, Heading | Paragraph)
        for renderable in _renderables(block, width):
            if previous is not None and not continues_previous:
                console.print()
            console.print(renderable)
            previous = block
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines()) + "\n"


def _renderables(block: Block, width: int) -> Iterator[RenderableType]:
    """The Rich objects that show a block: one, or several for a table wider than `width`."""
    # Text objects are never searched for Rich's markup, so users' brackets stay brackets.
    match block:
        case Heading(text) | Answer(text):
            yield Text(printable(text), style="bold")
        case Paragraph(text, quiet):
            yield Text(printable(text), style="dim" if quiet else "")
        case Bullets(items):
            grid = rich.table.Table.grid(padding=(0, 1))
            grid.add_column(style="yellow")
            grid.add_column(overflow="fold")
            for item in items:
                grid.add_row("•", Text(printable(item)))
            yield grid
        case Table():
            for columns in _split_columns(block, width):
                yield _rich_table(block, columns)


def _column_widths(table: Table) -> list[int]:
    """The width of each column's widest cell or header, in terminal cells."""
    columns = zip(table.header, *table.rows, strict=True)
    return [max(cell_len(printable(cell)) for cell in column) for column in columns]


def _split_columns(table: Table, width: int) -> Iterator[list[int]]:
    """Split a table's column indexes into parts that fit `width`, so that no number is cut.

    Each part repeats the first column. Any other column that is wholly empty is left out.
    """
    widths = _column_widths(table)
    for column in range(len(widths)):
        if column in table.words:
            widths[column] = min(widths[column], _MIN_WRAP_WIDTH)
    part = [0]
    for column in range(1, len(widths)):
        width_with_column = sum(widths[c] + _COLUMN_GAP for c in part) + widths[column]
        if len(part) > 1 and width_with_column > width:
            yield part
            part = [0]
        if widths[column]:
            part.append(column)
    yield part


def _rich_table(table: Table, columns: list[int]) -> rich.table.Table:
    """The chosen `columns` of a table as a Rich table, with the cells of errors in yellow."""
    drawn = rich.table.Table(
        box=_UNDERLINED_HEADER,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, 1),
        header_style="dim",
        border_style="dim",
    )
    for column in columns:
        header = Text(printable(table.header[column]))
        is_text = column in table.words
        has_long_header = cell_len(header.plain) > _MIN_WRAP_WIDTH
        drawn.add_column(
            header,
            justify="left" if is_text else "right",
            no_wrap=not (is_text or has_long_header),
            overflow="fold",
        )
    for row_index, row in enumerate(table.rows):
        cells = []
        for column in columns:
            style = "yellow" if (row_index, column) in table.errors else ""
            cells.append(Text(printable(row[column]), style))
        drawn.add_row(*cells)
    return drawn
