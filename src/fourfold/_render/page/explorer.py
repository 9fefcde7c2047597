"""The page of one score: the threshold explorer, and the report's sections around it.

A section that cannot follow the controls says in `data-at` which of them it depends on, and is
marked once one of those has moved.
"""

from collections.abc import Iterator

from fourfold._metrics.entry import ScoreMetric
from fourfold._render.folders import Folders
from fourfold._render.page.bundle import assemble
from fourfold._render.page.html import as_html, flow, text
from fourfold._render.page.payload import (
    embedded_of,
    explorer_payload,
    live_statistics,
    needed_metrics,
    opening_threshold,
)
from fourfold._render.page.slices import slice_sections, slices_payload
from fourfold._render.page.still import StaticParts
from fourfold._report.analysis import Analysis
from fourfold._report.document import Document, Section
from fourfold._report.sections.calibration import Calibration
from fourfold._report.sections.cases import title_of
from fourfold._report.sections.checks import Checks
from fourfold._report.sections.cost import Costs
from fourfold._report.sections.cutoffs import Cutoffs
from fourfold._report.sections.folds import FoldTable
from fourfold._report.sections.matrix import Matrix
from fourfold._report.sections.metrics import Metrics
from fourfold._report.sections.mistakes import Mistakes
from fourfold._report.sections.requirements import Requirements
from fourfold._report.sections.saved_decision import Confirmation
from fourfold._report.sections.slices import Slices
from fourfold._report.sections.threshold import Threshold
from fourfold._support.blocks import Block, Heading

_ALL = "threshold prevalence goal"
_DEPENDS_ON: dict[type[Section], str] = {
    Threshold: "prevalence goal",
    Mistakes: "threshold",
}
_APP = '<div id="app"></div>'


def explorer_page(analysis: Analysis, document: Document, folders: Folders) -> str:
    """With the live answer on top, unless the report is of predicted classes or of actions."""
    embedded, evaluation, slices = embedded_of(analysis), analysis.evaluation, document.find(Slices)
    data, title = explorer_payload(analysis, embedded, folders), document.title
    if analysis.threshold is None or evaluation.cost_matrix:
        still = StaticParts.of(document, folders)
        heading = Heading(
            "By the cost matrix" if evaluation.cost_matrix else "The predicted classes"
        )
        own = as_html([heading, *document.headline(), *document.evidence(without=(Calibration,))])
        apart = '<h2 class="part">At any threshold <small>by the score alone</small></h2>'
        head, parts = still.answer, [flow(own), still.trends, apart, _APP]
    else:
        still = StaticParts.of(document, folders, at=_ALL)
        title = title_of(evaluation, mentions_target_prevalence=False)
        others = folders.text(" ".join(_other_answers(document)))
        head = f'<div id="answer">{still.answer}</div>'
        head += f'<p class="answer" data-at="{_ALL}">{text(others)}</p>' if others else ""
        cutoffs = as_html(document.evidence(Cutoffs), at="prevalence goal")
        parts = [cutoffs, _APP, flow(*_sections(analysis, document)), still.trends]
        if slices:
            data["slices"] = slices_payload(slices, embedded, opening_threshold(analysis))
    body = "\n".join([still.findings, *parts, still.calibration, still.methods])
    return assemble(title, head, body, "explorer", data, needed_metrics(analysis), still.plots)


def _other_answers(document: Document) -> Iterator[str]:
    """What the live answer does not say."""
    for section in document.sections:
        is_refusal = isinstance(section, Requirements) and section.choice.shortage is not None
        if is_refusal or isinstance(section, Checks | Confirmation | FoldTable | Slices):
            yield from section.answer()


def _sections(analysis: Analysis, document: Document) -> Iterator[str]:
    """The evidence that the explorer does not already give."""
    for section in document.sections:
        if isinstance(section, Metrics):
            yield from _other_metrics(analysis, section)
        elif isinstance(section, Slices):
            yield slice_sections(section)
        elif not (isinstance(section, Matrix | Calibration | Cutoffs) or _is_live_cost(section)):
            yield as_html(section.evidence(), at=_DEPENDS_ON.get(type(section), _ALL))


def _is_live_cost(section: Section) -> bool:
    if not isinstance(section, Costs):
        return False
    choice = section.analysis.choice
    return section.predictions is None and not (
        section.by_probability or (choice and choice.guarded)
    )


def _other_metrics(analysis: Analysis, metrics: Metrics) -> Iterator[str]:
    required = [condition.statistic for condition in analysis.options.require]
    live = [*live_statistics(analysis), *required]
    others = {s: found for s, found in metrics.shown.items() if s not in live}
    of_scores = {s: found for s, found in others.items() if isinstance(s.metric, ScoreMetric)}
    rest = {s: found for s, found in others.items() if s not in of_scores}
    for title, some, at in (
        ("At any threshold", of_scores, "prevalence"),
        ("More metrics", rest, _ALL),
    ):
        blocks: list[Block] = [Heading(title), metrics.table(some)]
        yield as_html(blocks, at=at) if some else ""
