"""Choose the columns that the user did not name, by name and content. When unsure, ask."""

from dataclasses import replace

from fourfold._columns.column import column_title
from fourfold._columns.roles import DESCRIBING, STRATA, Role
from fourfold._input.detection import score_columns
from fourfold._input.detection.ambiguity import (
    check_score_is_not_confidence,
    check_truth_is_not_prediction,
    unused_column_finding,
)
from fourfold._input.detection.count_column import find_count_column
from fourfold._input.detection.names import roles_and_labels, suggested_role
from fourfold._input.detection.output_columns import OutputFinder
from fourfold._input.detection.pooling import check_pooling, check_splits
from fourfold._input.detection.preview import Preview
from fourfold._input.detection.sheet import check_sheet, columns_of_sheet, was_drawn_by_sample
from fourfold._input.detection.truth_column import TruthFinder
from fourfold._input.sources.source import Roles, Source, names_among
from fourfold._options import Options
from fourfold._support.findings import Finding, Findings
from fourfold._support.wording import listing
from fourfold.errors import InputError


def detect(
    source: Source, truth_source: Source | None, named_roles: Roles, options: Options
) -> tuple[Roles, list[Finding]]:
    """The columns of every role, named by the user or detected, and findings about columns.

    `truth_source` is the source that `truth_from=` names, if any.
    """
    if source.is_counted:
        return {Role.TRUTH: ["truth"], Role.PREDS: ["pred"], Role.COUNT: ["count"]}, []
    roles = dict(named_roles)
    is_joined = truth_source is not None
    if not (options.multilabel or options.draws_sample):
        roles |= columns_of_sheet(truth_source or source, roles)
    if Role.STRATUM in roles or options.draws_sample:
        options = replace(options, missing="unlabelled")
    ids = names_among(roles.get(Role.ID))
    preview = Preview(source, _reserved_columns(roles, is_joined=is_joined), options)
    truth_preview = preview
    if truth_source is not None:
        truth_preview = Preview(truth_source, _column_names(roles, Role.ID, *STRATA), options)
    truth_finder = TruthFinder(preview, truth_preview)
    findings: list[Finding] = []

    named_outputs = _column_names(roles, Role.PREDS, Role.SCORES)
    is_truth_detected = Role.TRUTH not in roles
    if is_truth_detected:
        roles = truth_finder.find_truth(named_outputs) | roles
    (truth,) = roles[Role.TRUTH]
    if not is_joined and isinstance(truth, str) and truth in named_outputs:
        raise InputError(f"{column_title(truth)} is both the truth and the prediction. Name two.")

    # A user who names one output may not want another model's beside it.
    if not roles.keys() & {Role.PREDS, Role.SCORES}:
        preview.mark_assigned(truth_finder.copies_of_truth(truth, ids))
        output_finder = OutputFinder(preview, truth, truth_finder.true_classes(truth), is_joined)
        roles = output_finder.find_outputs() | roles
        findings += output_finder.findings
        if is_truth_detected and not is_joined:
            findings += check_truth_is_not_prediction(preview, roles)
    findings += check_score_is_not_confidence(preview, roles)
    scores = roles.get(Role.SCORES, ())
    if len(scores) == 1 and not options.multilabel:
        classes = truth_finder.true_classes(truth)
        roles[Role.SCORE_CLASSES] = score_columns.class_list_column(preview, scores[0], classes)
    preview.mark_assigned(_column_names(roles, *roles))

    is_sheet = was_drawn_by_sample(truth_preview.source, roles)
    if not (is_joined or is_sheet) and Role.COUNT not in roles:
        count = find_count_column(preview, roles)
        if count:
            roles[Role.COUNT] = [count]
            preview.mark_assigned([count])

    if not options.draws_sample:
        findings += _unused_counts_and_weights(preview, roles)
    if is_sheet:  # whose rows were checked for pooling when they were drawn
        check_sheet(truth_preview, {Role.TRUTH: [truth]} if is_joined else roles)
    else:
        findings += check_pooling(preview, roles)
    if options.multilabel and not named_roles.keys() & {Role.TRUTH, Role.PREDS, Role.SCORES}:
        findings += _unused_label_columns(preview, roles)
    if is_joined:
        truth_preview.mark_assigned(_column_names(roles, *roles))
        findings += check_splits(truth_preview)
    if truth is None:
        del roles[Role.TRUTH]
    return {role: columns for role, columns in roles.items() if columns}, findings


def _column_names(roles: Roles, *wanted_roles: Role) -> list[str]:
    """The names of the columns that have any of the wanted roles."""
    return [name for role in wanted_roles for name in names_among(roles.get(role))]


def _reserved_columns(roles: Roles, *, is_joined: bool) -> set[str]:
    """The columns of the predictions' source that the user named, which detection leaves alone."""
    exclusive = (role for role in roles if role not in (*DESCRIBING, Role.STRATUM))
    reserved = set(_column_names(roles, *exclusive))
    # Slicing or stratifying by the truth or by the prediction leaves that column its own role.
    sliced = _column_names(roles, Role.BY, Role.STRATUM)
    reserved.update(name for name in sliced if suggested_role(name) not in ("truth", "pred"))
    reserved.update(_column_names(roles, Role.BY_DATES))
    if is_joined:
        reserved -= set(_column_names(roles, Role.TRUTH))
    return reserved


def _unused_counts_and_weights(preview: Preview, roles: Roles) -> Findings:
    """A finding for each column that is named like a count or a weight, and was not used."""
    for role in (Role.COUNT, Role.WEIGHT):
        if role in roles:
            continue
        for name in preview.named_as(role.value):
            if name not in preview.source.secondary and preview.is_mostly_numeric(name):
                yield unused_column_finding(name, f"it holds each row's {role}", role.argument)


def _unused_label_columns(preview: Preview, roles: Roles) -> Findings:
    """A finding about unused columns, such as `fox_pred`, named like the used ones (`cat_pred`)."""
    used = _column_names(roles, Role.TRUTH, Role.PREDS, Role.SCORES)
    splits = roles_and_labels([*used, *preview.free])
    affixes = {splits[name].affix for name in used if name in splits}
    unused = [name for name in preview.free if name in splits and splits[name].affix in affixes]
    if unused:
        yield Finding(
            "column_not_used",
            f"These columns were not used, as they have no truth of 0 and 1 beside them: "
            f"{listing(unused)}.",
        )
