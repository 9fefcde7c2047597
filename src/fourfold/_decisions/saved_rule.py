"""Judge a saved decision on new cases: the options follow its rule, and nothing is tuned."""

from dataclasses import replace

from fourfold._data.predictions import BinaryScore, Predictions
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options, PerRow
from fourfold._rules.predicting import check_scale
from fourfold._rules.rule import BY_ROW, Price, Rule
from fourfold._support.wording import listing, option, quoted
from fourfold.errors import InputError

_TUNING = ("maximize", "minimize", "require", "guarantee", "expected_saving", "cost_matrix")


def options_from_rule(rule: Rule, options: Options, *, has_rows: bool) -> Options:
    """The options that apply a rule. Costs, a prevalence or columns that are given override it."""
    refused = [*_TUNING, *(("cost_fp", "cost_fn", "prevalence") if rule.cost_matrix else ())]
    if name := next(filter(options.is_given, refused), None):
        raise InputError(
            f"A saved decision is judged as it is, so {option(name)} does not apply. Leave it out. "
            f"To test something more, use {option('check')}."
        )
    for name, saved in (("cost_fp", rule.cost_fp), ("cost_fn", rule.cost_fn)):
        is_fixed = rule.expected_saving and saved != BY_ROW
        if is_fixed and getattr(options, name) not in (None, 1 if saved is None else saved):
            raise InputError(
                f"The decision ranks the cases by its own costs, so another {option(name)} would "
                "make it another rule. Leave it out, or choose a new decision."
            )
    is_repriced = options.cost_fp is not None or options.cost_fn is not None
    keeps_objective = rule.objective not in (None, "cost") and not is_repriced
    aim = Statistic.named(rule.objective) if keeps_objective else None
    return replace(
        options,
        rule=rule,
        threshold=rule.threshold,
        pos_label=rule.positive if options.pos_label is None else options.pos_label,
        lower_is_positive=options.lower_is_positive or (rule.lower_is_positive and has_rows),
        logits=options.logits or (rule.logits is not None and has_rows),
        labels=options.labels or (list(rule.labels) if rule.is_ordered and has_rows else None),
        expected_saving=rule.expected_saving,
        cost_matrix=rule.cost_matrix,
        cost_fp=_price(options.cost_fp, rule.cost_fp),
        cost_fn=_price(options.cost_fn, rule.cost_fn),
        maximize=aim if rule.direction == "maximize" else None,
        minimize=aim if rule.direction == "minimize" else None,
        require=rule.requirements,
        prevalence=options.prevalence or rule.prevalence,
    )


def options_for_cases(predictions: Predictions, options: Options) -> Options:
    """The options once the cases are known. Cases that the rule is not for are refused."""
    rule = options.rule
    assert rule is not None
    _check_scores(rule, predictions)
    cases = predictions.cases
    if isinstance(predictions, BinaryScore):
        check_scale(rule, predictions.score, cases.design.weights.amounts)
    cost_fp, cost_fn = (
        PerRow(None) if given is None and column is not None else given  # the rule named it
        for given, column in (
            (options.cost_fp, cases.costs.false_alarm),
            (options.cost_fn, cases.costs.miss),
        )
    )
    for name, given, saved in (
        ("cost_fp", cost_fp, rule.cost_fp),
        ("cost_fn", cost_fn, rule.cost_fn),
    ):
        if given is None and saved == BY_ROW:
            raise InputError(
                f"In the decision, each case has its own cost. Give that with {option(name)}, as a "
                "column or as one number for all."
            )
    return replace(options, cost_fp=cost_fp, cost_fn=cost_fn)


def _price(given: float | PerRow | None, saved: Price) -> float | PerRow | None:
    return given if given is not None or isinstance(saved, str) else saved


def _check_scores(rule: Rule, predictions: Predictions) -> None:
    if rule.cost_matrix and (reason := predictions.why_not_probabilities):
        raise InputError(
            f"The decision acts on the probabilities of {listing(rule.labels)}, but {reason}. Give "
            f"them with {option('y_score')}."
        )
    if rule.cost_matrix and (strange := set(predictions.cases.classes.labels) - set(rule.labels)):
        raise InputError(
            f"The decision is for {listing(rule.labels)}, and these cases also have "
            f"{listing(sorted(strange))}. Rename them with {option('relabel')}."
        )
    if rule.cost_matrix is None and predictions.cases.classes.positive != rule.positive:
        raise InputError(
            f"The decision flags {quoted(rule.positive)}, but here the positive class is "
            f"{quoted(predictions.cases.classes.positive)}. Leave out {option('pos_label')}, or "
            f"rename the classes with {option('relabel')}."
        )
    if predictions.lower_is_positive != rule.lower_is_positive:
        raise InputError(
            f"The decision flags {'low' if rule.lower_is_positive else 'high'} scores, and these "
            f"were given the other way round. Check {option('lower_is_positive', True)}."
        )
    has_rows = predictions.provenance.shape != ()
    if (
        rule.logits
        and has_rows
        and (rule.logits == "softmax") != predictions.provenance.had_class_scores
    ):
        wanted = "a logit for each class" if rule.logits == "softmax" else "one logit a case"
        raise InputError(f"The decision takes {wanted}. Give that with {option('y_score')}.")
