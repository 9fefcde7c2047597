"""The work of `fourfold sample`: write the sheet, and say what to expect and what to run next."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fourfold._api.sample import DEFAULT_SIZE, draw_sample
from fourfold._cli.command_line import TypedCommand
from fourfold._cli.terminal import emit, progress_display, show, warn
from fourfold._columns.roles import Role
from fourfold._render.sheet import SHEET_WRITERS
from fourfold._report.label_plan import how_to_label, plan_blocks
from fourfold._support.blocks import Heading, Paragraph
from fourfold._support.number_format import printable
from fourfold._support.writing import check_suffix, check_target, write_whole
from fourfold.errors import InputError

_NEEDED_AGAIN = (
    *("y_pred", "y_score", "confidence", "id", "threshold", "missing"),
    *("pos_label", "lower_is_positive", "labels", "relabel", "logits", "na", "ignore_case"),
)
"""The options that a report on the sheet must be given too, if the sample was."""


def write_sample(files: list[str], inputs: Sequence[Path], options: dict[str, Any]) -> None:
    """Draw a sample from `files`, print its forecast, and write it where the options say."""
    path = options.pop("output", None)
    if path is not None:
        _check_is_new_sheet(path, inputs)  # before the work, which may take long
    with progress_display():
        sample = draw_sample({"data": files, "n": DEFAULT_SIZE, **options})
    for note in sample.notes:
        warn(note.message)
    blocks = list(plan_blocks(sample.plan, options.get("seed", 0)))
    if path is None:
        show([*blocks, Paragraph("Nothing was written. To get the rows, add -o to_label.xlsx.")])
        return
    content = SHEET_WRITERS[path.suffix.lower()](sample.sheet.to_native())
    _check_is_new_sheet(path, inputs)
    write_whole({path: content})
    labelled = sample.sheet[Role.TRUTH.value].count()
    instructions = how_to_label(sample.plan, str(path), labelled)
    show([*blocks, Heading("Next"), Paragraph(f"{instructions} Then run:")])
    emit(f"\n  {printable(_report_command(path, options))}\n".encode(errors="backslashreplace"))


def _check_is_new_sheet(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse a name that is of no sheet, or that of any file with content: it may hold labels."""
    check_target(path, inputs)
    check_suffix(path, SHEET_WRITERS)
    if path.is_file() and path.stat().st_size:
        raise InputError(
            f"{path} is there already, and may hold labels. Choose another name, or delete that "
            "file first."
        )


def _report_command(path: Path, options: Mapping[str, Any]) -> str:
    """The command that evaluates the filled-in sheet, as the sample's options read it."""
    again = {name: options[name] for name in _NEEDED_AGAIN if options.get(name, False) is not False}
    if isinstance(again.get("labels"), list):
        again["labels"] = tuple(again["labels"])  # which is one flag with commas
    return TypedCommand(["report", str(path)]).changed(again)
