"""Scores that may not mean what they were taken to mean."""

from dataclasses import replace

from fourfold._decisions.stray_scores import about_strays, stray_scores
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import has_interval
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._support.findings import Finding, Findings
from fourfold._support.number_format import decimal
from fourfold._support.wording import option, quoted


def reversed_scores(analysis: Analysis) -> Findings:
    """A ranking that is worse than chance beyond noise."""
    evaluation, area = analysis.evaluation, Statistic.named("roc_auc")
    table = evaluation.scores
    if table is None or not (auc := evaluation.value(area)) < 0.5:
        return
    found = analysis.estimates([area])[area]
    if not has_interval(found):
        found = estimate([area], evaluation, replace(analysis.settings, method=None))[area]
    if found.high < 0.5:
        end, verb = ("higher", "leave out") if table.lower_is_positive else ("lower", "use")
        yield Finding(
            "scores_look_reversed",
            f"The scores look reversed: ROC AUC is {decimal(auc)}, where chance gives 0.5. "
            f"If a {end} score means {quoted(table.positive)}, {verb} "
            f"{option('lower_is_positive', True)}; if the other class is the positive one, "
            f"name it with {option('pos_label')}.",
        )


def strays_that_were_ranked(analysis: Analysis) -> Findings:
    """Stray scores that a given threshold or a goal has ranked like any other."""
    if strays := stray_scores(analysis.predictions):
        yield Finding(
            "scores_out_of_range",
            f"{about_strays(strays)}. That is ranked like any other score, and the scores are not "
            "taken for probabilities.",
        )
