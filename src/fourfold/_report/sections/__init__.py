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
from fourfold._report.sections.labelled_sample import LabelledSample
from fourfold._report.sections.matrix import Matrix
from fourfold._report.sections.metrics import Metrics
from fourfold._report.sections.mistakes import Mistakes
from fourfold._report.sections.replicates import ReplicateTable
from fourfold._report.sections.requirements import Requirements
from fourfold._report.sections.saved_decision import Confirmation
from fourfold._report.sections.slices import Slices
from fourfold._report.sections.threshold import Threshold, ThresholdOfEachLabel

_SECTIONS = (
    CaseSummary,
    Checks,
    Confirmation,
    Requirements,
    Threshold,
    Actions,
    ThresholdOfEachLabel,
    LabelledSample,
    Metrics,
    ReplicateTable,
    Cutoffs,
    Costs,
    Slices,
    Matrix,
    ClassTable,
    Calibration,
    Mistakes,
)
"""The sections in reading order. `from_analysis` gives None for one that does not apply."""
_OF_WHOLE_MATRIX = (Actions, Costs, Matrix, ClassTable, Calibration, Mistakes)
"""The sections that a labelled sample lacks if some of its strata have no label."""


def report_of(analysis: Analysis) -> Document:
    """The report of an analysis, as a document of every section that applies."""
    left_out = _OF_WHOLE_MATRIX if analysis.evaluation.why_incomplete else ()
    sections = [kind.from_analysis(analysis) for kind in _SECTIONS if kind not in left_out]
    applicable = tuple(section for section in sections if section is not None)
    return Document(title_of(analysis.evaluation) + about_runs(analysis.evaluation), applicable)
