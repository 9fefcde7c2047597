"""What the user is asked or told where the role of a column is in doubt."""

from collections.abc import Iterator, Mapping, Sequence

from fourfold._columns.column import column_title
from fourfold._input.detection import score_columns
from fourfold._input.detection.names import is_plain_name, is_surely_truth
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, Source, names_among
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_MANY_CLOSE_CALLS = 15
"""Getting this many cases right, each at a probability under 0.6, has a chance below 0.001."""


def doubts_about_truth(sample: Preview, roles: Roles) -> Iterator[Finding]:
    """Ask if `label` looks like the model's own answer, beside its confidence or its scores."""
    (truth,) = roles["truth"]
    scores = next(iter(roles.get("scores", ())), None)
    if roles.get("preds") or not isinstance(truth, str) or is_surely_truth(truth):
        return
    classes, columns = sample.as_written(truth), names_among([scores])
    if len(sample.column(truth)) < score_columns.FEWEST_TO_TELL or len(classes) < 2 or not columns:
        return
    others = [name for name in sample.free if name not in columns]
    alike = [name for name in others if sample.as_written(name) == classes]
    alike = [name for name in alike if sample.agreement(name, truth) < 1]
    remedy = (
        f"Name the true class with {option('y_true')} or, if it is in another file, name that "
        f"with {option('truth_from')}."
    )
    if score_columns.is_their_answer(sample, truth, scores):
        doubt = (
            f"{quoted(truth)} is in every row what the scores say, so it may be the model's answer."
        )
        if alike or score_columns.count_close_calls(sample, scores) >= _MANY_CLOSE_CALLS:
            raise question(f"{doubt} {remedy}", *({"y_true": name} for name in alike))
        yield Finding("truth_follows_scores", f"{doubt} If it is: {remedy}")
    elif isinstance(scores, str) and is_plain_name(scores) and sample.has_only_numbers(scores):
        values, lowest = sample.numbers(scores), 1 / len(classes)
        alike = alike or [n for n in others if len(sample.as_written(n)) == len(classes)]
        if len(set(values)) > 2 and score_columns.could_be_confidence(values, lowest):
            raise question(
                f"{quoted(scores)} is never below {lowest:.2g}, so it looks like a model's "
                f"confidence in its answer {quoted(truth)}. {remedy}",
                *({"y_true": name, "y_pred": truth, "confidence": scores} for name in alike),
            )


def doubts_about_score(sample: Preview, roles: Roles) -> Iterator[Finding]:
    """Ask about a score that follows neither predicted class, unless it is given a threshold."""
    scores = roles.get("scores", ())
    if len(scores) != 1 or not isinstance(score := scores[0], str) or sample.options.multilabel:
        return
    answers = [n for n in sample.suggesting("truth") if not is_surely_truth(n)]
    preds = names_among(roles.get("preds")) or sample.suggesting("pred") or answers
    if (
        len(preds) != 1
        or preds == [score]
        or len(sample.column(score)) < score_columns.FEWEST_TO_TELL
    ):
        return
    is_high = sample.has_only_numbers(score) and score_columns.could_be_confidence(
        sample.numbers(score)
    )
    if is_high and score_columns.is_confidence(sample, preds[0], score):
        message = (
            f"{column_title(score)} looks like the confidence in {quoted(preds[0])}, and not like "
            f"the positive class's score. If it is, use {option('y_pred', preds[0])} and "
            f"{option('confidence', score)} instead."
        )
        if sample.options.threshold is None:
            confidence = None if sample.options.compares_models else score
            raise question(
                f"{message} If it is a score, give its {option('threshold')}.",
                {"y_score": None, "y_pred": preds[0], "confidence": confidence},
            )
        yield Finding("score_looks_like_confidence", message)


def not_used(name: str, condition: str, argument: str) -> Finding:
    """Point out a column that may have a role."""
    message = f"{column_title(name)} was not used. If {condition}, use {option(argument, name)}."
    return Finding("column_not_used", message)


def unsure(
    source: Source,
    what: str,
    candidates: list[str],
    remedy: str,
    answers: Sequence[Mapping[str, object]],
) -> InputError:
    """Ask which column has a role."""
    doubt = f"It could be any of {listing(candidates)}" if candidates else "No name tells"
    has = f"has the columns {listing(source.names, most=30)}."
    if len(source.names) == 1:
        has = f"has only one column. If it is text with more, name their {option('sep')}."
    elif not source.has_header:
        has = f"has no header, so its columns are {listing(source.names, most=30)}."
    return question(
        f"Which column {what}? {doubt}. Name it with {remedy}. {source.title} {has}", *answers
    )
