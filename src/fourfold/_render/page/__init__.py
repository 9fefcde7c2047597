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

_TOO_LONG = "This page has no controls: a browser cannot hold its counts or scores exactly."
_SIMULATOR = (
    "No threshold removes both kinds of error, so the best one depends on what each costs. Move it "
    "and see. The scores are made up: no model produced them."
)


def report_page(analysis: Analysis, document: Document, inputs: Sequence[Path]) -> str:
    """A report with its threshold explorer, or with its class explorer."""
    folders, has_controls = Folders.of(inputs), fits_a_browser(analysis.evaluation)
    if has_controls and analysis.evaluation.scores is not None:
        return explorer_page(analysis, document, folders)
    heading = "Without the cost matrix" if analysis.evaluation.has_other_actions else "Overall"
    still, overall = StaticParts.of(document, folders), [Heading(heading), *document.headline()]
    end = still.trends + still.calibration + still.methods
    if not has_controls:
        head = still.answer + as_html([Paragraph(_TOO_LONG, quiet=True)])
        figures = flow(as_html([*overall, *document.evidence(without=(Calibration,))]))
        return assemble(document.title, head, still.findings + figures + end, plots=still.plots)
    first = Checks, Costs, Actions
    summary = as_html([*document.evidence(Actions), *overall, *document.evidence(Checks, Costs)])
    explorer = flow(f'<div class="stack">{summary}</div>', name="app")
    rest = flow(as_html(document.evidence(without=(*first, Matrix, ClassTable, Calibration))))
    body, data = still.findings + explorer + rest + end, classes_payload(analysis, document)
    asked = needed_metrics(analysis) if analysis.label_thresholds else ()
    return assemble(document.title, still.answer, body, "classes", data, asked, still.plots)


def comparison_page(document: Document, inputs: Sequence[Path]) -> str:
    """Models side by side."""
    folders, ranking = Folders.of(inputs), ranking_in(document)
    still, headline = StaticParts.of(document, folders), folders.hidden_in(document.headline())
    assert ranking is not None
    curves, plots = curve_sections(ranking)
    parts = (
        still.findings,
        ranked_intervals(ranking),
        flow(as_html([Heading("Overall"), *headline, *document.evidence(Checks)])),
        flow(as_html(curves), name="plots"),
        f'<div id="app">{as_html(pair_sections(ranking))}</div>',
        flow(as_html(document.evidence(without=(Checks,)))),
        still.methods,
    )
    body = f'<div class="comparison">{"".join(parts)}</div>'
    return assemble(document.title, still.answer, body, "pairs", plots={"plots": plots})


def simulator_page() -> str:
    """The page that teaches thresholds on made-up scores."""
    head = as_html([Answer(_SIMULATOR)])
    return assemble("The threshold simulator", head, '<div id="app"></div>', "simulator")


def framed(page: str, document: Document, inputs: Sequence[Path]) -> str:
    """A page for a notebook's cell. Its own frame keeps it from others' styles and state.

    A notebook that is not trusted drops the frame, and the brief report after it then shows.
    """
    size, hide = "width:100%;height:900px;border:0", "iframe + .fourfold-brief { display: none }"
    frame = f'<iframe title="fourfold report" style="{size}" srcdoc="{escape(page)}"></iframe>'
    brief = as_html(Folders.of(inputs).hidden_in(document.blocks(brief=True)), "")
    return f'<style>{hide}</style>{frame}<div class="fourfold-brief">{brief}</div>'
