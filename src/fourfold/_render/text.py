"""Blocks on a terminal, or as plain text."""

import io
from collections.abc import Iterable, Iterator

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph, Table
from fourfold._support.number_format import visible

_GAP = 2
_NARROWEST_WORDS = 18
_UNDERLINED_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def as_text(blocks: Iterable[Block], *, width: int = 80, styled: bool = False) -> str:
    """The document within a width, with colours only if `styled`."""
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
        runs_on = isinstance(block, Paragraph | Bullets) and isinstance(
            previous, Heading | Paragraph
        )
        for piece in _pieces(block, width):
            if previous is not None and not runs_on:
                console.print()
            console.print(piece)
            previous = block
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines()) + "\n"


def _pieces(block: Block, width: int) -> Iterator[RenderableType]:
    # Text objects are never searched for Rich's markup, so users' brackets stay brackets.
    match block:
        case Heading(text) | Answer(text):
            yield Text(visible(text), style="bold")
        case Paragraph(text, quiet):
            yield Text(visible(text), style="dim" if quiet else "")
        case Bullets(items):
            grid = rich.table.Table.grid(padding=(0, 1))
            grid.add_column(style="yellow")
            grid.add_column(overflow="fold")
            for item in items:
                grid.add_row("•", Text(visible(item)))
            yield grid
        case Table():
            for columns in _fitting_columns(block, width):
                yield _table(block, columns)


def _widths(table: Table) -> list[int]:
    columns = zip(table.header, *table.rows, strict=True)
    return [max(cell_len(visible(cell)) for cell in column) for column in columns]


def _fitting_columns(table: Table, width: int) -> Iterator[list[int]]:
    """Split a wide table into parts that repeat its first column, so that no number is cut."""
    needs = [
        _GAP + (min(need, _NARROWEST_WORDS) if column in table.words else need)
        for column, need in enumerate(_widths(table))
    ]
    part = [0]
    for column in range(1, len(needs)):
        if len(part) > 1 and sum(needs[c] for c in (*part, column)) > width + _GAP:
            yield part
            part = [0]
        if needs[column] > _GAP:
            part.append(column)
    yield part


def _table(table: Table, columns: list[int]) -> rich.table.Table:
    drawn = rich.table.Table(
        box=_UNDERLINED_HEADER,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, 1),
        header_style="dim",
        border_style="dim",
    )
    for column in columns:
        header, is_words = Text(visible(table.header[column])), column in table.words
        is_long = cell_len(header.plain) > _NARROWEST_WORDS
        drawn.add_column(
            header,
            justify="left" if is_words else "right",
            no_wrap=not (is_words or is_long),
            overflow="fold",
        )
    for place, row in enumerate(table.rows):
        styles = ["yellow" if (place, column) in table.errors else "" for column in columns]
        drawn.add_row(*(Text(visible(row[c]), s) for c, s in zip(columns, styles, strict=True)))
    return drawn
