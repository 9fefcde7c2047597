"""The interactive page: one HTML file that needs nothing else."""

from collections.abc import Iterable
from html import escape

from fourfold._render.blocks import Block, Heading, Paragraph
from fourfold._render.checks import check_blocks
from fourfold._render.classes import class_blocks, matrix_blocks
from fourfold._render.comparison import comparison_title, difference_blocks, sides, verdict_blocks
from fourfold._render.decision import decision_blocks, rule
from fourfold._render.document import finding_blocks, headline, metric_blocks, provenance
from fourfold._render.failures import case_blocks, slice_blocks
from fourfold._render.page.bundle import assemble
from fourfold._render.page.calibration import calibration_sections
from fourfold._render.page.class_sweeps import class_sweeps
from fourfold._render.page.html import as_html
from fourfold._render.page.payload import (
    classes_payload,
    explorer_payload,
    fits_a_browser,
    metrics_of_goal,
)
from fourfold._report.evaluation import Evaluation
from fourfold._report.records import Record

_APP = '<div id="app"></div>'
_FIXED = '<h2 class="part">The report <small>does not follow the controls above</small></h2>'
_TOO_LONG = "This page has no controls: a browser cannot hold its counts or scores exactly."


def report_page(evaluation: Evaluation, model: Record) -> str:
    """A report with its threshold explorer, or with its class explorer."""
    title, findings = headline(model), as_html(finding_blocks(model), "findings")
    origin = [Paragraph(line, quiet=True) for line in provenance(model)]
    failures = [*slice_blocks(model), *case_blocks(model)]
    sections, plots = calibration_sections(evaluation, model)
    calibration = f'<div id="plots" class="flow">{as_html(sections)}</div>'
    if not fits_a_browser(evaluation):
        head = as_html([*origin, Paragraph(_TOO_LONG, quiet=True)])
        blocks = [
            *_summary("Overall", model),
            *matrix_blocks(model),
            *class_blocks(model),
            *failures,
        ]
        return assemble(title, head, findings + _flow(blocks) + calibration, "", None, plots=plots)
    if evaluation.sweep is None:
        summary = f'<div class="stack">{as_html(_summary("Overall", model))}</div>'
        body = f'{findings}<div id="app" class="flow">{summary}</div>{calibration}{_flow(failures)}'
        data = classes_payload(evaluation) | class_sweeps(evaluation, model)
        return assemble(title, as_html(origin), body, "classes", data, plots=plots)

    # The reader moves the threshold, so the line that states it goes with the figures that stay.
    stated = [
        line
        for line in origin
        if "threshold" in model and rule(model, model["threshold"]) in line.text
    ]
    heading, *rest = _summary("At its threshold" if stated else "The predicted classes", model)
    fixed = _flow([heading, *stated, *rest, *matrix_blocks(model)])
    head = as_html(line for line in origin if line not in stated)
    body = "\n".join([findings, _APP, _FIXED, fixed, calibration, _flow(failures)])
    data, asked = explorer_payload(evaluation), metrics_of_goal(evaluation)
    return assemble(title, head, body, "explorer", data, asked, plots)


def _flow(blocks: Iterable[Block]) -> str:
    return f'<div class="flow">{as_html(blocks)}</div>'


def _summary(title: str, model: Record) -> list[Block]:
    return [Heading(title), *metric_blocks(model), *check_blocks(model), *decision_blocks(model)]


def static_page(blocks: Iterable[Block]) -> str:
    """A document with no controls, whose first block is its title."""
    title, *rest = blocks
    assert isinstance(title, Heading)
    return assemble(title.text, "", _flow(rest), "", None)


def comparison_page(model: Record) -> str:
    """Two models side by side."""
    top = as_html([*verdict_blocks(model), *finding_blocks(model)], "findings")
    figures = _flow(difference_blocks(model))
    body = f'<div class="comparison">{top}{figures}</div>'
    return assemble(comparison_title(model), as_html(sides(model)), body, "", None)


def simulator_page() -> str:
    """The page that teaches thresholds on made-up scores."""
    note = "The scores are made up: no model produced them. Move the threshold and see what gives."
    return assemble("The threshold simulator", as_html([Paragraph(note)]), _APP, "simulator", None)


def framed(page: str) -> str:
    """A page for a notebook's cell. Its own frame keeps it from others' styles and state."""
    style = "width:100%;height:900px;border:0"
    return f'<iframe title="fourfold report" style="{style}" srcdoc="{escape(page)}"></iframe>'
