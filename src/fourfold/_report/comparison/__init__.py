"""Models on the same cases: which is best, by how much, and whether that is noise.

A comparison is one `Analysis` for each model, and a `Contrast` of each later model with the first.
Every section takes any number of models. Where there is only one contrast, it is shown in full.
"""

from fourfold._report.comparison.breakdown import RankedReplicates
from fourfold._report.comparison.changed_cases import ChangedCases
from fourfold._report.comparison.checks import checks_of_differences
from fourfold._report.comparison.differences import PairedMetrics
from fourfold._report.comparison.leaderboard import Leaderboard
from fourfold._report.comparison.models import Models
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.comparison.regressions import Regressions
from fourfold._report.comparison.requirements import ModelRequirements
from fourfold._report.comparison.slices import ComparedSlices
from fourfold._report.document import Document
from fourfold._report.sections.cases import SampleSize, title_of
from fourfold._report.sections.labelled_sample import LabelledSample


def comparison_of(ranking: Ranking) -> Document:
    """Every section that applies to a comparison, in the order that they are read."""
    models = ranking.models
    slices = ComparedSlices.from_ranking(ranking)
    sections = (
        SampleSize(models.first.evaluation),
        models,
        checks_of_differences(models),
        ModelRequirements.from_ranking(ranking),
        Leaderboard(ranking),
        PairedMetrics.from_models(models),
        LabelledSample.from_analysis(models.first),
        RankedReplicates.from_ranking(ranking),
        slices,
        Regressions.from_ranking(ranking, slices),
        ChangedCases(models),
    )
    return Document(_title(models), tuple(filter(None, sections)))


def _title(models: Models) -> str:
    """The heading that says how many models were compared, and on what cases."""
    count = "Two" if len(models.names) == 2 else len(models.names)
    title = f"{count} models on the same {title_of(models.first.evaluation)}"
    folds = models.design.folds
    if folds and folds.repeats > 1:
        title += f", counting all {folds.repeats:,} repetitions"
    return title
