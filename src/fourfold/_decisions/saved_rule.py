"""Judge a saved decision on new cases: the options follow its rule, and nothing is tuned."""

from dataclasses import replace

from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options, PerRow
from fourfold._rules.predicting import check_scale
from fourfold._rules.rule import BY_ROW, Price, Rule
from fourfold._support.wording import listing, option, quoted
from fourfold.errors import InputError

_TUNING = ("maximize", "minimize", "require", "guarantee", "expected_saving", "cost_matrix")
"""The options that would choose a new rule."""


def options_from_rule(rule: Rule, options: Options, *, has_rows: bool) -> Options:
    """The options that apply a saved rule. Costs, a prevalence or columns that are given win.

    `has_rows` is False for a table that is already counted, which takes no options for reading.
    """
    _check_no_tuning(rule, options)
    has_new_prices = options.cost_fp is not None or options.cost_fn is not None
    objective = None
    if rule.objective not in (None, "cost") and not has_new_prices:
        objective = Statistic.named(rule.objective)
    labels = options.labels
    if not labels:
        labels = list(rule.labels) if rule.is_ordered and has_rows else None
    applied = replace(
        options,
        rule=rule,
        threshold=rule.threshold,
        pos_label=rule.positive if options.pos_label is None else options.pos_label,
        lower_is_positive=options.lower_is_positive or (rule.lower_is_positive and has_rows),
        logits=options.logits or (rule.logits is not None and has_rows),
        labels=labels,
        expected_saving=rule.expected_saving,
        cost_matrix=rule.cost_matrix,
        cost_fp=_given_or_saved_price(options.cost_fp, rule.cost_fp),
        cost_fn=_given_or_saved_price(options.cost_fn, rule.cost_fn),
        maximize=objective if rule.direction == "maximize" else None,
        minimize=objective if rule.direction == "minimize" else None,
        require=rule.requirements,
        prevalence=options.prevalence or rule.prevalence,
    )
    applied.refuse_totals_over_runs()
    return applied


def options_for_cases(predictions: Predictions, options: Options) -> Options:
    """A saved rule's options, completed with the columns of costs that were read for it.

    Predictions that the rule was not made for are refused.
    """
    rule = options.rule
    if rule is None:
        return options
    check_rule_suits(predictions, rule)
    cases = predictions.cases
    return replace(
        options,
        cost_fp=_price_for_cases("cost_fp", options.cost_fp, rule.cost_fp, cases.costs.false_alarm),
        cost_fn=_price_for_cases("cost_fn", options.cost_fn, rule.cost_fn, cases.costs.miss),
    )


def check_rule_suits(predictions: Predictions, rule: Rule) -> None:
    """Refuse predictions that a rule was not made for, or whose scores are on another scale."""
    _check_predictions_suit_rule(rule, predictions)
    of_all_rows = predictions.of_all_rows
    if isinstance(of_all_rows, BinaryScore):
        check_scale(rule, of_all_rows.score, of_all_rows.cases.design.weights.amounts)


def _check_no_tuning(rule: Rule, options: Options) -> None:
    """Refuse any option that would turn a saved rule into another rule."""
    refused = list(_TUNING)
    if rule.cost_matrix:
        refused += ["cost_fp", "cost_fn", "prevalence"]
    for name in refused:
        if options.is_given(name):
            raise InputError(
                f"A saved decision is judged as it is, so {option(name)} does not apply. Leave it "
                f"out. To test something more, use {option('check')}."
            )
    if not rule.expected_saving:
        return
    for name, saved in (("cost_fp", rule.cost_fp), ("cost_fn", rule.cost_fn)):
        saved_price = 1 if saved is None else saved
        if saved != BY_ROW and getattr(options, name) not in (None, saved_price):
            raise InputError(
                f"The decision ranks the cases by its own costs, so another {option(name)} would "
                "make it another rule. Leave it out, or choose a new decision."
            )


def _given_or_saved_price(price: float | PerRow | None, saved: Price) -> float | PerRow | None:
    """The price of one error: that of the options, or else the rule's if it is a single number."""
    if price is not None or isinstance(saved, str):
        return price
    return saved


def _price_for_cases(
    name: str, price: float | PerRow | None, saved: Price, row_costs: Array | None
) -> float | PerRow | None:
    """The value of the cost option `name`, given any costs by row that were read for that error.

    A rule that was saved with costs by row is refused if it has neither those nor a price.
    """
    if price is not None:
        return price
    if row_costs is not None:  # read from the column that the rule names
        return PerRow(None)
    if saved == BY_ROW:
        raise InputError(
            f"In the decision, each case has its own cost. Give that with {option(name)}, as a "
            "column or as one number for all."
        )
    return None


def _check_predictions_suit_rule(rule: Rule, predictions: Predictions) -> None:
    """Refuse predictions with other classes, or another kind of score, than a rule was made for."""
    classes = predictions.cases.classes
    if rule.cost_matrix:
        if reason := predictions.of_all_rows.why_not_probabilities:
            raise InputError(
                f"The decision acts on the probabilities of {listing(rule.labels)}, but {reason}. "
                f"Give them with {option('y_score')}."
            )
        if unknown_labels := set(classes.labels) - set(rule.labels):
            raise InputError(
                f"The decision is for {listing(rule.labels)}, and these cases also have "
                f"{listing(sorted(unknown_labels))}. Rename them with {option('relabel')}."
            )
    elif classes.positive != rule.positive:
        raise InputError(
            f"The decision flags {quoted(rule.positive)}, but here the positive class is "
            f"{quoted(classes.positive)}. Leave out {option('pos_label')}, or "
            f"rename the classes with {option('relabel')}."
        )
    if predictions.lower_is_positive != rule.lower_is_positive:
        raise InputError(
            f"The decision flags {'low' if rule.lower_is_positive else 'high'} scores, and these "
            f"were given the other way round. Check {option('lower_is_positive', True)}."
        )
    has_rows = predictions.provenance.shape != ()
    takes_class_scores = rule.logits == "softmax"
    if rule.logits and has_rows and takes_class_scores != predictions.provenance.had_class_scores:
        wanted = "a logit for each class" if takes_class_scores else "one logit a case"
        raise InputError(f"The decision takes {wanted}. Give that with {option('y_score')}.")
