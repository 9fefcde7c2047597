"""The page of one score: the threshold explorer, and the report's sections around it.

A section that cannot follow the controls says in `data-at` which of them it depends on, and is
marked once one of those has moved.
"""

from collections.abc import Iterator

from fourfold._intervals.estimate import Estimates
from fourfold._metrics.entry import ScoreMetric
from fourfold._render.folders import Folders
from fourfold._render.page.bundle import assemble
from fourfold._render.page.html import as_html, flow, text
from fourfold._render.page.payload import (
    embedded_sweep,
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
from fourfold._report.sections.cases import about_runs, title_of
from fourfold._report.sections.checks import Checks
from fourfold._report.sections.cost import Costs
from fourfold._report.sections.cutoffs import Cutoffs
from fourfold._report.sections.labelled_sample import LabelledSample
from fourfold._report.sections.matrix import Matrix
from fourfold._report.sections.metrics import Metrics
from fourfold._report.sections.mistakes import Mistakes
from fourfold._report.sections.replicates import ReplicateTable
from fourfold._report.sections.requirements import Requirements
from fourfold._report.sections.saved_decision import Confirmation
from fourfold._report.sections.slices import Slices
from fourfold._report.sections.threshold import Threshold
from fourfold._support.blocks import Heading

_ALL_CONTROLS = "threshold prevalence goal"
_CONTROLS_OF_SECTION: dict[type[Section], str] = {
    Threshold: "prevalence goal",
    Mistakes: "threshold",
    LabelledSample: "",
}
_NOT_IN_LIVE_ANSWER = (Checks, Confirmation, LabelledSample, ReplicateTable, Slices)
_APP = '<div id="app"></div>'


def explorer_page(analysis: Analysis, document: Document, folders: Folders) -> str:
    """The HTML page of a report of one score, built around the threshold explorer.

    The explorer's live answer comes first, unless the report is of predicted classes or actions.
    """
    evaluation = analysis.evaluation
    embedded = embedded_sweep(analysis)
    data = explorer_payload(analysis, embedded, folders)
    if analysis.threshold is None or evaluation.cost_matrix:
        static = StaticParts.from_document(document, folders)
        title = document.title
        head = static.answer
        heading = "By the cost matrix" if evaluation.cost_matrix else "The predicted classes"
        evidence = document.evidence(without=(Calibration,))
        report = as_html([Heading(heading), *document.headline(), *evidence])
        divider = '<h2 class="part">At any threshold <small>by the score alone</small></h2>'
        parts = [flow(report), static.trends, divider, _APP]
    else:
        static = StaticParts.from_document(document, folders, at=_ALL_CONTROLS)
        title = title_of(evaluation, mentions_target_prevalence=False) + about_runs(evaluation)
        head = f'<div id="answer">{static.answer}</div>'
        if other_answers := folders.text(" ".join(_other_answers(document))):
            head += f'<p class="answer" data-at="{_ALL_CONTROLS}">{text(other_answers)}</p>'
        cutoffs = as_html(document.evidence(Cutoffs), at="prevalence goal")
        parts = [cutoffs, _APP, flow(*_static_sections(analysis, document)), static.trends]
        if slices := document.find(Slices):
            data["slices"] = slices_payload(slices, embedded, opening_threshold(analysis))
    body = "\n".join([static.findings, *parts, static.calibration, static.methods])
    return assemble(title, head, body, "explorer", data, needed_metrics(analysis), static.plots)


def _other_answers(document: Document) -> Iterator[str]:
    """The sentences of the report's answer that the explorer's live answer does not cover."""
    for section in document.sections:
        is_refusal = isinstance(section, Requirements) and section.choice.shortage is not None
        if is_refusal or isinstance(section, _NOT_IN_LIVE_ANSWER):
            yield from section.answer()


def _static_sections(analysis: Analysis, document: Document) -> Iterator[str]:
    """The HTML of the report's sections whose figures the explorer does not already show."""
    for section in document.sections:
        if isinstance(section, Metrics):
            yield from _static_metric_sections(analysis, section)
        elif isinstance(section, Slices):
            yield slice_sections(section)
        elif not (isinstance(section, Matrix | Calibration | Cutoffs) or _is_live_cost(section)):
            yield as_html(
                section.evidence(), at=_CONTROLS_OF_SECTION.get(type(section), _ALL_CONTROLS)
            )


def _is_live_cost(section: Section) -> bool:
    """Whether a section is one of costs whose every figure the explorer shows live."""
    if not isinstance(section, Costs):
        return False
    if section.predictions is not None or section.by_probability:
        return False
    choice = section.analysis.choice
    return choice is None or choice.guarded is None


def _static_metric_sections(analysis: Analysis, metrics: Metrics) -> Iterator[str]:
    """HTML tables of the metrics that the explorer lacks: those of scores, then the others."""
    required = [condition.statistic for condition in analysis.options.require]
    live = [*live_statistics(analysis), *required]
    of_scores: Estimates = {}
    others: Estimates = {}
    for statistic, estimate in metrics.shown.items():
        if statistic in live:
            continue
        if isinstance(statistic.metric, ScoreMetric):
            of_scores[statistic] = estimate
        else:
            others[statistic] = estimate
    if of_scores:
        yield as_html([Heading("At any threshold"), metrics.table(of_scores)], at="prevalence")
    if others:
        yield as_html([Heading("More metrics"), metrics.table(others)], at=_ALL_CONTROLS)
