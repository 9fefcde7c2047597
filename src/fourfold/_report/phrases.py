"""Words that several sections and pictures share, so that all of them say a thing alike."""

from collections.abc import Iterable

from fourfold._decisions.objectives import Goal
from fourfold._decisions.quantities import Cost
from fourfold._metrics.exact import as_typed
from fourfold._report.analysis import Analysis
from fourfold._support.number_format import amount, exact
from fourfold._support.wording import in_sentence, joined

INVALID = "(invalid)"
"""What stands for a prediction that is no class."""


def score_name(analysis: Analysis) -> str:
    """What a threshold is on."""
    return "expected saving" if analysis.options.expected_saving else "score"


def rule_in_signs(threshold: float, *, lower_is_positive: bool, typeset: bool = False) -> str:
    """Which scores are flagged, for a table or, with one typeset sign, for a picture.

    >>> rule_in_signs(0.3, lower_is_positive=False)
    '>= 0.3'
    >>> rule_in_signs(0.3, lower_is_positive=True, typeset=True)
    '≤ 0.3'
    """
    at_most, at_least = ("≤", "≥") if typeset else ("<=", ">=")
    return f"{at_most if lower_is_positive else at_least} {exact(threshold)}"


def rule_in_words(threshold: float, *, lower_is_positive: bool) -> str:
    """Which scores are flagged, for a sentence.

    >>> rule_in_words(0.3, lower_is_positive=False)
    '0.3 or above'
    """
    return f"{exact(threshold)} or {'below' if lower_is_positive else 'above'}"


def best_threshold(goal: Goal) -> str:
    """What a goal looks for: `cheapest threshold`, or `threshold with the highest F1`."""
    if isinstance(goal.objective, Cost):
        return (
            "cheapest threshold" if goal.objective.is_given else "threshold with the fewest errors"
        )
    extreme = "highest" if goal.sign > 0 else "lowest"
    return f"threshold with the {extreme} {in_sentence(goal.objective.title)}"


def savings(total: float, others: Iterable[tuple[str, float]]) -> str:
    """The end of a sentence that sets a cost beside some others."""
    gaps = [
        f"{amount(abs(saved))} {'less' if saved > 0 else 'more'} than {how}"
        for how, price in others
        if (saved := float(as_typed(price) - as_typed(total)))
    ]
    return f": {joined(gaps)}." if gaps else "."


def some_ids(ids: list[int | str], most: int) -> str:
    """The first few of some ids."""
    return ", ".join(map(str, [*ids[:most], "…"] if len(ids) > most else ids))
