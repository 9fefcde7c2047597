"""Words that several sections and pictures share, so that all of them say a thing alike."""

from collections.abc import Iterable

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._decisions.objectives import Goal
from fourfold._decisions.quantities import Cost
from fourfold._metrics.exact import as_typed_decimal
from fourfold._report.analysis import Analysis
from fourfold._support.number_format import all_digits, amount, rounded_up
from fourfold._support.wording import in_sentence, joined, plural

INVALID = "(invalid)"
"""The name under which predictions that are not a class are shown."""


def is_named_in_words(positive: Label | None) -> bool:
    """Whether a positive class's name says more than "positive" does, unlike 1 or "yes"."""
    return isinstance(positive, str) and positive.lower() not in ("yes", "true")


def score_name(analysis: Analysis) -> str:
    """The name of the number that a threshold applies to: `score` or `expected saving`."""
    return "expected saving" if analysis.options.expected_saving else "score"


def rule_as_inequality(threshold: float, *, lower_is_positive: bool, typeset: bool = False) -> str:
    """The scores that a threshold flags, as an inequality. A picture asks for it `typeset`.

    >>> rule_as_inequality(0.3, lower_is_positive=False)
    '>= 0.3'
    >>> rule_as_inequality(0.3, lower_is_positive=True, typeset=True)
    '≤ 0.3'
    """
    at_most, at_least = ("≤", "≥") if typeset else ("<=", ">=")
    return f"{at_most if lower_is_positive else at_least} {all_digits(threshold)}"


def rule_in_words(threshold: float, *, lower_is_positive: bool) -> str:
    """The scores that a threshold flags, as words for a sentence.

    >>> rule_in_words(0.3, lower_is_positive=False)
    '0.3 or above'
    """
    return f"{all_digits(threshold)} or {'below' if lower_is_positive else 'above'}"


def best_threshold(goal: Goal) -> str:
    """A goal's aim in words: `cheapest threshold`, or `threshold with the highest F1`."""
    if isinstance(goal.objective, Cost):
        if goal.objective.is_given:
            return "cheapest threshold"
        return "threshold with the fewest errors"
    extreme = "highest" if goal.sign > 0 else "lowest"
    return f"threshold with the {extreme} {in_sentence(goal.objective.title)}"


def savings(total: float, alternatives: Iterable[tuple[str, float]]) -> str:
    """The end of a sentence that compares a total cost with each named alternative's cost.

    >>> savings(40, [("flagging nothing", 100), ("flagging everything", 40)])
    ': 60 less than flagging nothing.'
    """
    comparisons = []
    for name, cost in alternatives:
        saved = float(as_typed_decimal(cost) - as_typed_decimal(total))
        if saved:
            direction = "less" if saved > 0 else "more"
            comparisons.append(f"{amount(abs(saved))} {direction} than {name}")
    return f": {joined(comparisons)}." if comparisons else "."


def sample_to_collect(cases: int, evaluation: Evaluation) -> str:
    """A number of cases in the units that are collected: images or other groups, if there are any.

    Further groups are taken to be as large as the evaluation's are on average.
    """
    groups = evaluation.design.group_count
    present_cases = evaluation.design.weights_of_distinct_cases.total_cases
    if groups is None or groups == present_cases:
        return plural(cases, "case" if evaluation.design.strata is None else "labelled case")
    unit = evaluation.predictions.provenance.unit or "group"
    return plural(rounded_up(cases * groups / present_cases), unit)


def some_ids(ids: list[int | str], most: int) -> str:
    """The first `most` ids, separated by commas, with an ellipsis if there are more."""
    texts = [str(case_id) for case_id in ids[:most]]
    if len(ids) > most:
        texts.append("…")
    return ", ".join(texts)
