"""Make a result, print and save it, and end with the status that it calls for."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fourfold._cli.terminal import (
    complain,
    emit,
    open_in_browser,
    progress_display,
    scratch_page,
    show,
    warn,
)

if TYPE_CHECKING:
    from fourfold._api.result import Result


def work(make: Callable[[], "Result"]) -> "Result":
    """A result. When no threshold meets the requirements, the report at the closest."""
    from fourfold._analysis.thresholds import InfeasibleError

    try:
        with progress_display():
            return make()
    except InfeasibleError as error:
        complain("failed", str(error))
        closest: Result = error._report
        return closest


def deliver(
    result: "Result", output_format: str, outputs: Sequence[Path], *, open_page: bool
) -> None:
    """Write the files, then print. The status is 1 if a check or a requirement is not met."""
    from fourfold._api.result import as_bytes

    # On a terminal the report itself is about to show them.
    if output_format != "text" or not sys.stdout.isatty():
        for _, message in result._notes:
            warn(message)
    page = next((path for path in outputs if path.suffix.lower() == ".html"), None)
    if open_page and page is None:
        page = scratch_page()
        outputs = [*outputs, page]
    result._save_all(outputs)
    if open_page and page is not None:
        open_in_browser(page)
    if output_format == "text":
        show(result._blocks())
    else:
        emit(as_bytes(result._writers()[".json" if output_format == "json" else ".md"]()))

    failed = [check["rule"] for check in result._model.get("checks", ()) if not check["passed"]]
    for rule in failed:
        complain("failed", f"The check {rule} does not hold.")
    if failed or not result._model.get("decision", {}).get("feasible", True):
        sys.exit(1)
