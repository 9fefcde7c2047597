"""Apply a rule to new scores."""

import numpy as np

from fourfold._columns.column import Column, Origin
from fourfold._columns.labels import Label
from fourfold._columns.numbers import check_amounts, read_number, read_numbers
from fourfold._columns.rows import check_in_line
from fourfold._kernels import Array
from fourfold._kernels.scores import flags
from fourfold._metrics.class_scores import ScoreMatrix, look_like_probabilities, of_logits
from fourfold._metrics.scores import OUT_OF_RANGE, are_probabilities
from fourfold._rules.costs import both_chances, expected_saving
from fourfold._rules.rule import Price, Rule
from fourfold._rules.scale import ThresholdScale, rules_out_logits
from fourfold._support.wording import listing, plural
from fourfold.errors import InputError

NOT_LOGITS_FOR_A_DECISION = (
    "The decision was made on logits, and these scores look like probabilities. Give it the "
    "logits, or choose a new decision."
)


def predict(rule: Rule, scores: Column, order: Array | None, costs: dict[str, object]) -> Array:
    """Each case's label or action. `order` has each class's column, if there is one for each."""
    if not rule.expected_saving and (given := [n for n, cost in costs.items() if cost is not None]):
        raise InputError(f"This decision needs no {given[0]}= to be applied. Leave it out.")
    values = _as_the_rule_takes(rule, scores, order)
    if rule.cost_matrix is not None:
        if order is None:
            values, order = both_chances(values, _positive_row(rule))
        return _as_array(rule.cost_matrix.actions)[rule.cost_matrix.cheapest(values, order)]
    if order is not None:
        values = values[:, order[_positive_row(rule)]]
    check_scale(rule, values)
    if rule.expected_saving:
        saved = {"cost_fp": rule.cost_fp, "cost_fn": rule.cost_fn}
        fp, fn = (_cost(name, costs[name], saved[name], scores) for name in saved)
        values = expected_saving(values, fp, fn)
    assert rule.threshold is not None
    flagged = flags(values, rule.threshold, lower_is_positive=rule.lower_is_positive)
    answers = _as_array(rule.labels[:: 1 if _positive_row(rule) else -1])
    return answers[flagged.view(np.uint8)]


def check_scale(rule: Rule, scores: Array, amounts: Array | None = None) -> None:
    """Refuse scores of another scale than the rule's threshold. `amounts` are their weights."""
    counts = rule.expected.counts
    if rule.threshold is None or rule.expected_saving or not len(scores):
        return  # Those rules act on probabilities, which are checked as such.
    if rule.logits:
        if rules_out_logits(rule.scale, scores):
            raise InputError(
                "The decision was made on logits, and these scores are on another scale, such as "
                "percentages. Give it the logits, or choose a new decision."
            )
    elif rule.scale is not None:
        if rule.scale.rules_out(scores):
            raise _other_scale(rule.scale.in_words(), scores)
    elif counts is not None:
        flag_rate = counts.metric("flag_rate")
        share_above = 1 - flag_rate if rule.lower_is_positive else flag_rate
        implied = ThresholdScale(rule.threshold, share_above, rule.expected.cases)
        if implied.rules_out(scores, amounts):
            raise _other_scale(implied.in_words(), scores)


def _other_scale(made_on: str, scores: Array) -> InputError:
    return InputError(
        f"The decision was made on {made_on}, and these scores run from {scores.min():.4g} to "
        f"{scores.max():.4g}, so its threshold does not fit them. Put them on the same scale, or "
        "choose a new decision."
    )


def _as_the_rule_takes(rule: Rule, scores: Column, order: Array | None) -> Array:
    """The scores, or the probabilities of logits, once they are known to be of the right kind."""
    _check_complete(scores)
    needs_each = rule.logits == "softmax" or rule.positive is None
    if order is None and needs_each:
        raise InputError(f"This decision needs a score for each of {listing(rule.labels)}.")
    if order is not None and (rule.logits == "sigmoid" or rule.lower_is_positive):
        raise InputError("This decision takes one score a case, not one for each class.")
    if rule.logits and look_like_probabilities(scores.data):
        raise InputError(NOT_LOGITS_FOR_A_DECISION)
    values = of_logits(scores.data) if rule.logits else scores.data
    if len(values) and (rule.expected_saving or rule.cost_matrix):
        reason = None if are_probabilities(values.min(), values.max()) else OUT_OF_RANGE
        if reason := reason if order is None else ScoreMatrix(values, order).why_not_probabilities:
            raise InputError(f"This decision needs probabilities, but {reason}.")
    return values


def _cost(name: str, given: object, saved: Price, scores: Column) -> Array | float:
    if given is None:
        if isinstance(saved, str):
            raise InputError(f"This decision needs each case's own cost. Give it with {name}=.")
        return 1 if saved is None else saved
    is_one = np.isscalar(given)
    column = read_numbers([read_number(given, name)] if is_one else given, name)
    if not is_one and len(column.data) != len(scores.data):
        raise InputError(
            f"{name} has {plural(len(column.data), 'row')} but scores has {len(scores.data):,}. "
            "Give one value for each case in both."
        )
    _check_complete(column)
    if len(scores.data):
        check_in_line([scores] if is_one else [scores, column])
        check_amounts(column, Origin(), None, whole=False)
    return column.data


def _check_complete(column: Column) -> None:
    if column.missing is not None and column.missing.any():
        rows = Origin().describe(column.missing)[1]
        raise InputError(f"{column.name} has missing values in {rows}. Leave those cases out.")


def _positive_row(rule: Rule) -> int:
    return rule.labels.index(rule.positive)


def _as_array(labels: tuple[Label, ...]) -> Array:
    """NumPy would turn a number among texts into text."""
    return np.array(labels, object if len(set(map(type, labels))) > 1 else None)
