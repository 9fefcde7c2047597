"""What the user is asked or told where the role of a column is in doubt."""

from collections.abc import Iterator, Mapping, Sequence

from fourfold._columns.column import column_title
from fourfold._columns.roles import Role
from fourfold._input.detection import score_columns
from fourfold._input.detection.names import is_plain_name, is_surely_truth
from fourfold._input.detection.preview import Preview
from fourfold._input.detection.score_columns import MIN_ROWS_FOR_A_PATTERN, could_be_confidence
from fourfold._input.sources.source import Roles, Source, names_among
from fourfold._support.findings import Finding
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_MANY_CLOSE_CALLS = 15
"""Getting this many cases right, each at a probability under 0.6, has a chance below 0.001."""


def check_truth_is_not_prediction(preview: Preview, roles: Roles) -> Iterator[Finding]:
    """Raise a question, or yield a finding, if a truth called `label` may be the model's answer.

    The signs are that it always follows the scores, or that the score looks like a confidence.
    """
    (truth,) = roles[Role.TRUTH]
    scores = next(iter(roles.get(Role.SCORES, ())), None)
    if roles.get(Role.PREDS) or not isinstance(truth, str) or is_surely_truth(truth):
        return
    classes = preview.as_written(truth)
    score_names = names_among([scores])
    if len(preview.column(truth)) < MIN_ROWS_FOR_A_PATTERN or len(classes) < 2 or not score_names:
        return
    others = [name for name in preview.free if name not in score_names]
    other_truths = [
        name
        for name in others
        if preview.as_written(name) == classes and preview.agreement(name, truth) < 1
    ]
    remedy = (
        f"Name the true class with {option('y_true')} or, if it is in another file, name that "
        f"with {option('truth_from')}."
    )
    if score_columns.is_most_probable_class(preview, truth, scores):
        doubt = (
            f"{quoted(truth)} is in every row what the scores say, so it may be the model's answer."
        )
        if other_truths or score_columns.count_close_calls(preview, scores) >= _MANY_CLOSE_CALLS:
            raise question(f"{doubt} {remedy}", *({"y_true": name} for name in other_truths))
        yield Finding("truth_follows_scores", f"{doubt} If it is: {remedy}")
    elif isinstance(scores, str) and is_plain_name(scores) and preview.has_only_numbers(scores):
        values = preview.numbers(scores)
        lowest = 1 / len(classes)
        if len(set(values)) <= 2 or not could_be_confidence(values, lowest):
            return
        if not other_truths:
            other_truths = [
                name for name in others if len(preview.as_written(name)) == len(classes)
            ]
        raise question(
            f"{quoted(scores)} is never below {lowest:.2g}, so it looks like a model's "
            f"confidence in its answer {quoted(truth)}. {remedy}",
            *({"y_true": name, "y_pred": truth, "confidence": scores} for name in other_truths),
        )


def check_score_is_not_confidence(preview: Preview, roles: Roles) -> Iterator[Finding]:
    """Raise a question if the one score looks like the confidence in a predicted class.

    If the user gave a threshold for that score, it yields a finding instead.
    """
    scores = roles.get(Role.SCORES, ())
    if len(scores) != 1 or preview.options.multilabel:
        return
    score = scores[0]
    preds = _possible_predictions(preview, roles)
    if not isinstance(score, str) or len(preds) != 1 or preds == [score]:
        return
    pred = preds[0]
    if len(preview.column(score)) < MIN_ROWS_FOR_A_PATTERN or not preview.has_only_numbers(score):
        return
    is_always_high = could_be_confidence(preview.numbers(score))
    if not (is_always_high and score_columns.is_confidence(preview, pred, score)):
        return
    message = (
        f"{column_title(score)} looks like the confidence in {quoted(pred)}, and not like "
        f"the positive class's score. If it is, use {option('y_pred', pred)} and "
        f"{option('confidence', score)} instead."
    )
    if preview.options.threshold is None:
        confidence = None if preview.options.compares_models else score
        raise question(
            f"{message} If it is a score, give its {option('threshold')}.",
            {"y_score": None, "y_pred": pred, "confidence": confidence},
        )
    yield Finding("score_looks_like_confidence", message)


def _possible_predictions(preview: Preview, roles: Roles) -> list[str]:
    """The predictions in use, else the unused columns named like predictions, else like `label`."""
    if in_use := names_among(roles.get(Role.PREDS)):
        return in_use
    if named := preview.named_as("pred"):
        return named
    return [name for name in preview.named_as("truth") if not is_surely_truth(name)]


def unused_column_finding(name: str, condition: str, argument: str) -> Finding:
    """The finding that a column was not used, and should be given as `argument` if `condition`."""
    message = f"{column_title(name)} was not used. If {condition}, use {option(argument, name)}."
    return Finding("column_not_used", message)


def which_column_question(
    source: Source,
    content: str,
    candidates: list[str],
    remedy: str,
    answers: Sequence[Mapping[str, object]],
) -> InputError:
    """The error that asks which column holds `content`, such as "the scores".

    `remedy` names the options to use. Each of `answers` is a set of options, shown as a command.
    """
    doubt = f"It could be any of {listing(candidates)}" if candidates else "No name tells"
    if len(source.names) == 1:
        columns = f"has only one column. If it is text with more, name their {option('sep')}."
    elif source.has_header:
        columns = f"has the columns {listing(source.names, most=30)}."
    else:
        columns = f"has no header, so its columns are {listing(source.names, most=30)}."
    return question(
        f"Which column holds {content}? {doubt}. Name it with {remedy}. {source.title} {columns}",
        *answers,
    )
