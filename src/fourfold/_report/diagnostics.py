"""Doubts that a report and a comparison share: too few cases, and scores that look misread."""

from dataclasses import replace
from functools import partial

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._decisions.stray_scores import describe_strays, stray_scores
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import has_interval
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis, is_mask
from fourfold._support.findings import Finding, Findings
from fourfold._support.number_format import decimal
from fourfold._support.wording import listing, option, plural, quoted

_FEW_CASES = 20
"""Below this many, a rate near one half is uncertain by more than 20 points either way."""


def too_few_groups(evaluation: Evaluation) -> Findings:
    """A finding if the groups are too few to show how groups vary, or a few outweigh the rest."""
    design = evaluation.design
    if design.group_count is None:
        return
    groups = plural(design.group_count, evaluation.predictions.provenance.unit or "group")
    if design.is_one_group:
        reason = "which shows nothing of how others would differ"
        yield Finding(
            "too_few_groups", f"With only {groups}, {reason}, there are no intervals or tests."
        )
    elif design.group_count < _FEW_CASES:
        yield Finding("too_few_groups", f"With only {groups}, the intervals are rough.")
    elif design.independent_size < _FEW_CASES / 2:
        worth = f"{design.independent_size:.0f}"
        yield Finding(
            "too_few_groups",
            f"A few of the {groups} hold most of the cases, so that they count as about {worth} "
            "equal ones and the intervals are rough.",
        )


def too_few_cases(evaluation: Evaluation) -> Findings:
    """Findings on the true classes whose effective size is too small to tell their recall."""
    classes = evaluation.classes
    if classes.is_multilabel:
        return
    confusion = evaluation.confusion
    rows, weights = confusion.weights.by_code(confusion.true)
    is_sample = evaluation.design.strata is not None
    counts = weights.counts if is_sample else weights.effective_counts
    sizes: dict[Label, float] = {
        classes.labels[row]: size for row, size in zip(rows, counts.tolist(), strict=True)
    }
    if classes.positive is None:
        yield from _small_classes(sizes, "labelled cases" if is_sample else "cases")
        return
    how_many = "the weight of about" if weights.weighted else "only"
    too_few = _too_few_labelled if is_sample else partial(_too_few, how_many)
    positives = sizes.pop(classes.positive, 0)
    negatives = sum(sizes.values())
    if round(positives) < _FEW_CASES:
        yield Finding("too_few_positives", too_few(positives, "positive", "recall"))
    if round(negatives) < _FEW_CASES:
        yield Finding("too_few_negatives", too_few(negatives, "negative", "specificity"))


def _small_classes(sizes: dict[Label, float], unit: str) -> Findings:
    """A finding that names the classes with few cases, from their effective sizes in `unit`."""
    small = [label for label, size in sizes.items() if size < _FEW_CASES]
    if small:
        verb, whose = ("has", "its") if len(small) == 1 else ("have", "their")
        yield Finding(
            "small_classes",
            f"{listing(small)} {verb} fewer than {_FEW_CASES} {unit}, too few to tell "
            f"{whose} recall closely.",
        )


def _too_few_labelled(cases: float, side: str, rate: str) -> str:
    """The message that a labelled sample has too few cases of one `side` to tell its `rate`."""
    return f"The labels include {plural(round(cases), f'{side} case')}, too few to tell {rate}."


def _too_few(how_many: str, cases: float, side: str, rate: str) -> str:
    """The message that one `side` of a binary problem has too few cases to tell its `rate`."""
    if cases == 0:
        return f"There is no {side} case, so {rate} cannot be told."
    return (
        f"With {how_many} {plural(round(cases), f'{side} case')} there are too few to tell: "
        f"one case moves {rate} by {decimal(100 / cases, 0)} points."
    )


def read_as_mask(evaluation: Evaluation) -> Findings:
    """A finding if a matrix of 0 and 1 was counted value by value, though it may be one-hot."""
    shape = evaluation.predictions.provenance.shape
    if len(shape) == 2 and is_mask(evaluation) and evaluation.cases.classes.labels == (0, 1):
        yield Finding(
            "read_as_mask",
            f"Each of the {shape[0]:,} × {shape[1]:,} values counts as one case, as in a mask. "
            "If each row is one case, give argmax(1) of one-hot classes, or use logits=True "
            "for their logits, or multilabel=True.",
        )


def unused_confidence(evaluation: Evaluation) -> Findings:
    """A finding if a confidence was given for other answers than those that are evaluated."""
    if evaluation.ignores_confidence:
        yield Finding(
            "column_not_used",
            "The confidence was not used: it belongs to the predicted classes, and the report "
            "is at a threshold.",
        )


def reversed_scores(analysis: Analysis) -> Findings:
    """A finding if a score ranks the cases worse than chance, beyond noise."""
    evaluation = analysis.evaluation
    table = evaluation.scores
    roc_auc = Statistic.named("roc_auc")
    if table is None or not evaluation.value(roc_auc) < 0.5:
        return
    area = analysis.estimates([roc_auc])[roc_auc]
    if not has_interval(area):
        area = estimate([roc_auc], evaluation, replace(analysis.settings, method=None))[roc_auc]
    if area.high < 0.5:
        end, verb = ("higher", "leave out") if table.lower_is_positive else ("lower", "use")
        yield Finding(
            "scores_look_reversed",
            f"The scores look reversed: ROC AUC is {decimal(area.value)}, where chance gives 0.5. "
            f"If a {end} score means {quoted(table.positive)}, {verb} "
            f"{option('lower_is_positive', True)}; if the other class is the positive one, "
            f"name it with {option('pos_label')}.",
        )


def strays_that_were_ranked(analysis: Analysis) -> Findings:
    """A finding if a few scores outside 0 to 1 were ranked like any other score."""
    if strays := stray_scores(analysis.predictions):
        yield Finding(
            "scores_out_of_range",
            f"{describe_strays(strays)}. That is ranked like any other score, and the scores are "
            "not taken for probabilities.",
        )
