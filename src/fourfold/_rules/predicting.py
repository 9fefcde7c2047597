"""Apply a decision rule to new scores."""

import numpy as np

from fourfold._columns.column import Column, Origin
from fourfold._columns.labels import Label
from fourfold._columns.numbers import check_amounts, read_number, read_numbers
from fourfold._columns.rows import check_aligned
from fourfold._kernels import Array
from fourfold._kernels.scores import flagged_mask
from fourfold._metrics.class_scores import (
    ScoreMatrix,
    look_like_probabilities,
    probabilities_from_logits,
)
from fourfold._metrics.scores import OUT_OF_RANGE, are_probabilities
from fourfold._rules.costs import expected_saving, two_class_probabilities
from fourfold._rules.rule import Price, Rule
from fourfold._rules.scale import ThresholdScale, rules_out_logits
from fourfold._support.wording import listing, plural
from fourfold.errors import InputError

NOT_LOGITS_FOR_A_DECISION = (
    "The decision was made on logits, and these scores look like probabilities. Give it the "
    "logits, or choose a new decision."
)


def predict(
    rule: Rule, scores: Column, column_of_class: Array | None, costs: dict[str, object]
) -> Array:
    """Apply a rule to new scores, and return each case's label or action.

    `column_of_class` gives each class's column in `scores`, or is None for one score a case.
    `costs` has the caller's `cost_fp` and `cost_fn`, which are None if not given.
    """
    given_costs = [name for name, cost in costs.items() if cost is not None]
    if given_costs and not rule.expected_saving:
        raise InputError(f"This decision needs no {given_costs[0]}= to be applied. Leave it out.")
    values = _checked_rule_input(rule, scores, column_of_class)
    if rule.cost_matrix is not None:
        if column_of_class is None:
            values, column_of_class = two_class_probabilities(values, _positive_row(rule))
        cheapest = rule.cost_matrix.cheapest(values, column_of_class)
        return _label_array(rule.cost_matrix.actions)[cheapest]
    if rule.threshold is None:
        raise ValueError("A rule needs a threshold or a cost matrix.")
    if column_of_class is not None:
        values = values[:, column_of_class[_positive_row(rule)]]
    check_scale(rule, values)
    if rule.expected_saving:
        cost_fp = _read_cost("cost_fp", costs["cost_fp"], rule.cost_fp, scores)
        cost_fn = _read_cost("cost_fn", costs["cost_fn"], rule.cost_fn, scores)
        values = expected_saving(values, cost_fp, cost_fn)
    flagged = flagged_mask(values, rule.threshold, lower_is_positive=rule.lower_is_positive)
    negative_then_positive = rule.labels[::-1] if _positive_row(rule) == 0 else rule.labels
    return _label_array(negative_then_positive)[flagged.view(np.uint8)]


def check_scale(rule: Rule, scores: Array, amounts: Array | None = None) -> None:
    """Refuse scores that are on another scale than those that the rule's threshold was set on.

    `amounts` are the scores' weights, if any.
    """
    counts = rule.expected.counts
    if rule.threshold is None or rule.expected_saving or not len(scores):
        return  # Rules on expected costs take probabilities, which are checked as such.
    if rule.logits:
        if rules_out_logits(rule.scale, scores):
            raise InputError(
                "The decision was made on logits, and these scores are on another scale, such as "
                "percentages. Give it the logits, or choose a new decision."
            )
    elif rule.scale is not None:
        if rule.scale.rules_out(scores):
            raise _other_scale_error(rule.scale.in_words(), scores)
    elif counts is not None:
        flag_rate = counts.metric("flag_rate")
        share_above = 1 - flag_rate if rule.lower_is_positive else flag_rate
        implied = ThresholdScale(rule.threshold, share_above, rule.expected.cases)
        if implied.rules_out(scores, amounts):
            raise _other_scale_error(implied.in_words(), scores)


def _other_scale_error(made_on: str, scores: Array) -> InputError:
    """The error for scores on the wrong scale. `made_on` describes the rule's original scores."""
    return InputError(
        f"The decision was made on {made_on}, and these scores run from {scores.min():.4g} to "
        f"{scores.max():.4g}, so its threshold does not fit them. Put them on the same scale, or "
        "choose a new decision."
    )


def _checked_rule_input(rule: Rule, scores: Column, column_of_class: Array | None) -> Array:
    """Check that new scores are of the kind that a rule takes, and return their values.

    If the rule was made on logits, they are converted to probabilities.
    """
    _check_nothing_missing(scores)
    needs_class_scores = rule.logits == "softmax" or rule.positive is None
    if column_of_class is None and needs_class_scores:
        raise InputError(f"This decision needs a score for each of {listing(rule.labels)}.")
    if column_of_class is not None and (rule.logits == "sigmoid" or rule.lower_is_positive):
        raise InputError("This decision takes one score a case, not one for each class.")
    if rule.logits and look_like_probabilities(scores.data):
        raise InputError(NOT_LOGITS_FOR_A_DECISION)
    values = probabilities_from_logits(scores.data) if rule.logits else scores.data
    if len(values) and (rule.expected_saving or rule.cost_matrix):
        reason = _why_not_probabilities(values, column_of_class)
        if reason:
            raise InputError(f"This decision needs probabilities, but {reason}.")
    return values


def _why_not_probabilities(scores: Array, column_of_class: Array | None) -> str | None:
    """The reason that scores cannot be taken for probabilities, or None if they can."""
    if column_of_class is not None:
        return ScoreMatrix(scores, column_of_class).why_not_probabilities
    return None if are_probabilities(scores.min(), scores.max()) else OUT_OF_RANGE


def _read_cost(name: str, argument: object, saved: Price, scores: Column) -> Array | float:
    """The cost `name` for an expected-saving rule: one number, or one for each row of `scores`.

    It is the caller's `argument` if there is one, else the cost `saved` in the rule, else 1.
    """
    if argument is None:
        if isinstance(saved, str):
            raise InputError(f"This decision needs each case's own cost. Give it with {name}=.")
        return 1 if saved is None else saved
    is_scalar = np.isscalar(argument)
    column = read_numbers([read_number(argument, name)] if is_scalar else argument, name)
    if not is_scalar and len(column.data) != len(scores.data):
        raise InputError(
            f"{name} has {plural(len(column.data), 'row')} but scores has {len(scores.data):,}. "
            "Give one value for each case in both."
        )
    _check_nothing_missing(column)
    if len(scores.data):
        check_aligned([scores] if is_scalar else [scores, column])
        check_amounts(column, Origin(), None, whole=False)
    return column.data


def _check_nothing_missing(column: Column) -> None:
    """Refuse a column that has missing values."""
    if column.missing is not None and column.missing.any():
        _, rows = Origin().describe(column.missing)
        raise InputError(f"{column.name} has missing values in {rows}. Leave those cases out.")


def _positive_row(rule: Rule) -> int:
    """The position of the positive class among a rule's labels."""
    return rule.labels.index(rule.positive)


def _label_array(labels: tuple[Label, ...]) -> Array:
    """Labels as an array. Mixed types stay objects, since NumPy would turn numbers into text."""
    has_mixed_types = len(set(map(type, labels))) > 1
    return np.array(labels, object if has_mixed_types else None)
