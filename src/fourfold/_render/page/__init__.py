"""The interactive page: one HTML file that needs nothing else."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from fourfold._render.folders import Folders
from fourfold._render.page.bundle import assemble
from fourfold._render.page.comparison import curve_sections, pair_sections, ranked_intervals
from fourfold._render.page.explorer import explorer_page
from fourfold._render.page.html import as_html, flow
from fourfold._render.page.payload import classes_payload, fits_a_browser, needed_metrics
from fourfold._render.page.still import StaticParts
from fourfold._report.analysis import Analysis
from fourfold._report.comparison.leaderboard import ranking_in
from fourfold._report.document import Document
from fourfold._report.sections.actions import Actions
from fourfold._report.sections.calibration import Calibration
from fourfold._report.sections.checks import Checks
from fourfold._report.sections.classes import ClassTable
from fourfold._report.sections.cost import Costs
from fourfold._report.sections.matrix import Matrix
from fourfold._support.blocks import Answer, Heading, Paragraph

_TOO_LARGE_FOR_CONTROLS = "a browser cannot hold its counts or scores exactly"
_TOO_FEW_LABELS_FOR_CONTROLS = "they would need a label in every stratum"
_SIMULATOR_INTRODUCTION = (
    "No threshold removes both kinds of error, so the best one depends on what each costs. Move it "
    "and see. The scores are made up: no model produced them."
)


def report_page(analysis: Analysis, document: Document, inputs: Sequence[Path]) -> str:
    """The HTML page of a report, with a threshold explorer or else with a class explorer."""
    folders = Folders.from_inputs(inputs)
    is_complete = analysis.evaluation.why_incomplete is None
    has_controls = is_complete and fits_a_browser(analysis.evaluation)
    if has_controls and analysis.evaluation.scores is not None:
        return explorer_page(analysis, document, folders)
    heading = "Without the cost matrix" if analysis.evaluation.has_other_actions else "Overall"
    static = StaticParts.from_document(document, folders)
    overall = [Heading(heading), *document.headline()]
    end = static.trends + static.calibration + static.methods
    if not has_controls:
        why_not = _TOO_LARGE_FOR_CONTROLS if is_complete else _TOO_FEW_LABELS_FOR_CONTROLS
        head = static.answer + as_html(
            [Paragraph(f"This page has no controls: {why_not}.", quiet=True)]
        )
        figures = flow(as_html([*overall, *document.evidence(without=(Calibration,))]))
        return assemble(document.title, head, static.findings + figures + end, plots=static.plots)
    summary = as_html([*document.evidence(Actions), *overall, *document.evidence(Checks, Costs)])
    explorer = flow(f'<div class="stack">{summary}</div>', name="app")
    shown_elsewhere = (Checks, Costs, Actions, Matrix, ClassTable, Calibration)
    other_evidence = flow(as_html(document.evidence(without=shown_elsewhere)))
    body = static.findings + explorer + other_evidence + end
    data = classes_payload(analysis, document)
    metrics = needed_metrics(analysis) if analysis.label_thresholds else ()
    return assemble(document.title, static.answer, body, "classes", data, metrics, static.plots)


def comparison_page(document: Document, inputs: Sequence[Path]) -> str:
    """The HTML page of a comparison, with the models side by side."""
    ranking = ranking_in(document)
    if ranking is None:
        raise TypeError("Only a comparison has a ranking.")
    folders = Folders.from_inputs(inputs)
    static = StaticParts.from_document(document, folders)
    headline = folders.hide_in(document.headline())
    curves, plots = curve_sections(ranking)
    parts = (
        static.findings,
        ranked_intervals(ranking),
        flow(as_html([Heading("Overall"), *headline, *document.evidence(Checks)])),
        flow(as_html(curves), name="plots"),
        f'<div id="app">{as_html(pair_sections(ranking))}</div>',
        flow(as_html(document.evidence(without=(Checks,)))),
        static.methods,
    )
    body = f'<div class="comparison">{"".join(parts)}</div>'
    return assemble(document.title, static.answer, body, "pairs", plots={"plots": plots})


def simulator_page() -> str:
    """The page that teaches thresholds on made-up scores."""
    head = as_html([Answer(_SIMULATOR_INTRODUCTION)])
    return assemble("The threshold simulator", head, '<div id="app"></div>', "simulator")


def in_iframe(page: str, document: Document, inputs: Sequence[Path]) -> str:
    """A page in an iframe for a notebook's cell, isolated from other cells' styles and state.

    A notebook that is not trusted drops the frame, and the brief report after it then shows.
    """
    size = "width:100%;height:900px;border:0"
    hide_brief = "iframe + .fourfold-brief { display: none }"
    frame = f'<iframe title="fourfold report" style="{size}" srcdoc="{escape(page)}"></iframe>'
    brief = as_html(Folders.from_inputs(inputs).hide_in(document.blocks(brief=True)), "")
    return f'<style>{hide_brief}</style>{frame}<div class="fourfold-brief">{brief}</div>'
