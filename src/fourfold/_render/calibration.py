"""The parts of a report that say whether the probabilities can be taken at their word."""

from collections.abc import Iterator

from fourfold._render.blocks import Block, Heading, Paragraph, Table
from fourfold._report.figures import decimal, exact, percent
from fourfold._report.records import Record


def calibration_blocks(model: Record) -> Iterator[Block]:
    """What each bin promised beside what came true, and accuracy against coverage."""
    if found := model.get("calibration"):
        rows = [
            [
                f"{exact(each['from'])} to {exact(each['to'])}",
                percent(each["share"]),
                decimal(each["promised"]),
                decimal(each["observed"]),
            ]
            for each in found["bins"]
        ]
        outcome = "Share right" if found["of"] == "confidence" else "Share positive"
        yield Heading("Calibration")
        yield Table([found["of"].title(), "Of the cases", f"Mean {found['of']}", outcome], rows)
    elif reason := model["metrics"].get("ece", {}).get("undefined"):
        yield Heading("Calibration")
        yield Paragraph(f"There is none to judge: {reason}.", quiet=True)
    if coverage := model.get("coverage"):
        rows = [
            [
                decimal(each["confidence"], 4),
                percent(each["coverage"]),
                decimal(each["accuracy"]),
            ]
            for each in coverage
        ]
        yield Heading("Answering only the surest cases")
        yield Table(["Lowest confidence", "Coverage", "Accuracy"], rows, words=())
