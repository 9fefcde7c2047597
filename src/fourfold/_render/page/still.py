"""The parts that every page of a report has, and that do not move."""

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
    """Each part as HTML, and the points of their charts."""

    answer: str
    findings: str
    trends: str
    calibration: str
    methods: str
    plots: dict[str, list[JsonObject]]

    @classmethod
    def of(cls, document: Document, folders: Folders, at: str = "") -> Self:
        """`at` names the controls that the report's own settings depend on, if any."""
        sections, curves = calibration_sections(document.find(Calibration))
        headings, charts = trend_sections(document.find(Slices))
        return cls(
            as_html(folders.hidden_in([document.answer])),
            as_html(folders.hidden_in(document.finding_blocks()), "findings", at=at),
            flow(as_html(headings, at=at and "threshold"), name="trends"),
            flow(as_html(sections, at=at and "prevalence"), name="plots"),
            flow(as_html(folders.hidden_in(document.method_blocks()), at=at and "prevalence")),
            {"plots": curves, "trends": charts},
        )
