"""The sections of a report, one module a subject. A new one is listed here."""

from fourfold._report.analysis import Analysis
from fourfold._report.document import Document
from fourfold._report.sections.actions import Actions
from fourfold._report.sections.calibration import Calibration
from fourfold._report.sections.cases import CaseSummary, about_runs, title_of
from fourfold._report.sections.checks import Checks
from fourfold._report.sections.classes import ClassTable
from fourfold._report.sections.cost import Costs
from fourfold._report.sections.cutoffs import Cutoffs
from fourfold._report.sections.matrix import Matrix
from fourfold._report.sections.metrics import Metrics
from fourfold._report.sections.mistakes import Mistakes
from fourfold._report.sections.replicates import ReplicateTable
from fourfold._report.sections.requirements import Requirements
from fourfold._report.sections.saved_decision import Confirmation
from fourfold._report.sections.slices import Slices
from fourfold._report.sections.threshold import Threshold, ThresholdOfEachLabel

_SECTION_BUILDERS = (
    CaseSummary.from_analysis,
    Checks.from_analysis,
    Confirmation.from_analysis,
    Requirements.from_analysis,
    Threshold.from_analysis,
    Actions.from_analysis,
    ThresholdOfEachLabel.from_analysis,
    Metrics.from_analysis,
    ReplicateTable.from_analysis,
    Cutoffs.from_analysis,
    Costs.from_analysis,
    Slices.from_analysis,
    Matrix.from_analysis,
    ClassTable.from_analysis,
    Calibration.from_analysis,
    Mistakes.from_analysis,
)
"""The function that builds each section, in reading order. It gives None if it does not apply."""


def report_of(analysis: Analysis) -> Document:
    """The report of an analysis, as a document of every section that applies."""
    sections = [build(analysis) for build in _SECTION_BUILDERS]
    applicable = tuple(section for section in sections if section is not None)
    return Document(title_of(analysis.evaluation) + about_runs(analysis.evaluation), applicable)
