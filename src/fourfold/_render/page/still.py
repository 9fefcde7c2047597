"""The parts that every page of a report has, and that do not follow its controls."""

from dataclasses import dataclass
from typing import Self

from fourfold._render.folders import Folders
from fourfold._render.page.calibration import calibration_sections
from fourfold._render.page.html import as_html, flow
from fourfold._render.page.trends import trend_sections
from fourfold._report.document import Document
from fourfold._report.sections.calibration import Calibration
from fourfold._report.sections.slices import Slices
from fourfold._support.json_values import JsonObject


@dataclass(frozen=True)
class StaticParts:
    """A report's answer, findings, trends, calibration and methods as HTML, with chart data."""

    answer: str
    findings: str
    trends: str
    calibration: str
    methods: str
    plots: dict[str, list[JsonObject]]

    @classmethod
    def from_document(cls, document: Document, folders: Folders, at: str = "") -> Self:
        """Render the static parts of a report or a comparison.

        `at` names the page's controls that the findings depend on. It is empty if the page has no
        controls that could put these parts out of date.
        """
        calibration_blocks, curves = calibration_sections(document.find(Calibration))
        trend_blocks, charts = trend_sections(document.find(Slices))
        at_threshold = "threshold" if at else ""
        at_prevalence = "prevalence" if at else ""
        return cls(
            answer=as_html(folders.hide_in([document.answer])),
            findings=as_html(folders.hide_in(document.finding_blocks()), "findings", at=at),
            trends=flow(as_html(trend_blocks, at=at_threshold), name="trends"),
            calibration=flow(as_html(calibration_blocks, at=at_prevalence), name="plots"),
            methods=flow(as_html(folders.hide_in(document.method_blocks()), at=at_prevalence)),
            plots={"plots": curves, "trends": charts},
        )
