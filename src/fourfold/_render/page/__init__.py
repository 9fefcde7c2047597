"""The interactive page: one HTML file that needs nothing else."""

from html import escape

from fourfold._render.blocks import Block, Heading, Paragraph
from fourfold._render.classes import matrix_blocks
from fourfold._render.decision import decision_blocks
from fourfold._render.document import finding_blocks, headline, metric_table, provenance
from fourfold._render.page.bundle import assemble
from fourfold._render.page.html import as_html
from fourfold._render.page.payload import classes_payload, explorer_payload
from fourfold._report.entries import Record
from fourfold._report.evaluation import Evaluation

_APP = '<div id="app"></div>'


def report_page(evaluation: Evaluation, model: Record) -> str:
    """A report with its threshold explorer, or with its class explorer."""
    title = headline(model)
    head = as_html(Paragraph(line, quiet=True) for line in provenance(model))
    findings = as_html(finding_blocks(model), "findings")
    if evaluation.sweep is None:
        entry, data = "classes", classes_payload(evaluation.matrix)
        body = [findings, as_html(_summary("Overall", model)), _APP]
    else:
        entry, data = "explorer", explorer_payload(evaluation)
        at = "At the report's threshold" if "threshold" in model else "The predicted classes"
        body = [findings, _APP, as_html([*_summary(at, model), *matrix_blocks(model)])]
    return assemble(title, head, "\n".join(body), entry, data)


def _summary(title: str, model: Record) -> list[Block]:
    return [Heading(title), metric_table(model), *decision_blocks(model)]


def simulator_page() -> str:
    """The page that teaches thresholds on made-up scores."""
    note = "The scores are made up: no model produced them. Move the threshold and see what gives."
    return assemble("The threshold simulator", as_html([Paragraph(note)]), _APP, "simulator", None)


def framed(page: str) -> str:
    """A page for a notebook's cell. Its own frame keeps it from others' styles and state."""
    style = "width:100%;height:900px;border:0"
    return f'<iframe title="fourfold report" style="{style}" srcdoc="{escape(page)}"></iframe>'
