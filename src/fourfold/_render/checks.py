"""The tables that say which checks and requirements are met."""

import re
from collections.abc import Callable, Iterator

from fourfold._render.blocks import Block, Heading, Table
from fourfold._render.records import figure
from fourfold._report.figures import percent
from fourfold._report.records import Record


def check_blocks(model: Record) -> Iterator[Block]:
    """Whether each check passed."""
    return checks_beside(model, "Value", _against_bound)


def checks_beside(
    model: Record, title: str, shown: Callable[[Record], str], *remarks: Block
) -> Iterator[Block]:
    """The checks, each beside what it was judged on."""
    if checks := model.get("checks"):
        rows = [[c["rule"], shown(c), "passed" if c["passed"] else "FAILED"] for c in checks]
        failed = frozenset((row, 2) for row, check in enumerate(checks) if not check["passed"])
        yield Heading("Checks passed" if model["passed"] else "Checks FAILED")
        yield from remarks
        yield Table(["Check", title, "Result"], rows, errors=failed)


def requirement_table(decision: Record) -> Table:
    """Whether the chosen threshold meets each requirement, and how often it would not."""
    requirements = decision["requirements"]
    rows = [
        [
            each["rule"],
            _against_bound(each),
            "yes" if each["met"] else "NO",
            percent(each["fails_on_new_data"], 0) if "stability" in decision else "",
        ]
        for each in requirements
    ]
    header = ["Requirement", "Value", "Met", "Fails on new data" * ("stability" in decision)]
    unmet = frozenset((row, 2) for row, each in enumerate(requirements) if not each["met"])
    return Table(header, rows, errors=unmet)


def _against_bound(condition: Record) -> str:
    """A condition's value, with enough digits that it does not seem to equal a bound it misses."""
    value, text = condition["value"], figure(condition["value"], condition["metric"])
    bound = float(re.split("[<>]=?", condition["rule"])[1])
    seems_equal = (
        value is not None and value != bound and text == figure(bound, condition["metric"])
    )
    return f"{value:.10g}" if seems_equal else text
