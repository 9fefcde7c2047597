"""Models on the same cases: which is best, by how much, and whether that is noise."""

from collections.abc import Mapping

from fourfold._data.predictions import Predictions
from fourfold._options import Options
from fourfold._report.comparison.breakdown import RankedFolds, RankedSlices
from fourfold._report.comparison.changed_cases import ChangedCases, ChangedSlices, Regressions
from fourfold._report.comparison.differences import PairedMetrics, checks_of
from fourfold._report.comparison.leaderboard import Leaderboard
from fourfold._report.comparison.models import Models
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.document import Document, Section
from fourfold._report.sections.cases import SampleSize, title_of
from fourfold._rules.costs import CostMatrix


def comparison_of(
    predictions: Mapping[str, Predictions],
    options: Options,
    cost_matrices: Mapping[str, CostMatrix | None],
) -> Document:
    """Every section that applies to a comparison, in the order that they are read."""
    models = Models.of(predictions, options, cost_matrices)
    first, own = models.first.evaluation, list[Section | None]()
    if len(predictions) == 2:
        contrast = models.contrast(*predictions)
        metrics = PairedMetrics.of(contrast, models.statistics)
        ranking = Ranking.of(models, metrics.differences)
        checks = checks_of(models, metrics.differences)
        own += [
            metrics,
            RankedFolds.of(ranking),
            ChangedSlices.of(contrast),
            ChangedCases.of(contrast),
        ]
    else:
        ranking, checks = Ranking.of(models), checks_of(models)
        regressions = Regressions.of(models, ranking.contenders)
        own += [regressions, RankedFolds.of(ranking), RankedSlices.of(ranking)]
    sections = SampleSize.of(first), models, checks, Leaderboard(ranking), *own
    count = "Two" if len(predictions) == 2 else len(predictions)
    title, folds = f"{count} models on the same {title_of(first)}", first.design.folds
    if folds and folds.repeats > 1:
        title += f", counting all {folds.repeats:,} repetitions"
    return Document(title, tuple(filter(None, sections)))
