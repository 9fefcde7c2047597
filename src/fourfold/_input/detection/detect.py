"""Choose the columns that the user did not name, by name and content. When unsure, ask."""

from fourfold._columns.column import column_title
from fourfold._columns.rows import DESCRIBING
from fourfold._input.detection import score_columns
from fourfold._input.detection.ambiguity import doubts_about_score, doubts_about_truth, not_used
from fourfold._input.detection.count_column import count_column
from fourfold._input.detection.names import columns_of_labels, suggested_role
from fourfold._input.detection.output_columns import OutputGuesser
from fourfold._input.detection.pooling import check_pooling, check_splits
from fourfold._input.detection.preview import Preview
from fourfold._input.detection.truth_column import TruthGuesser
from fourfold._input.sources.source import Roles, Source, names_among
from fourfold._options import Options
from fourfold._support.findings import Finding, Findings
from fourfold._support.wording import listing
from fourfold.errors import InputError


def detect(
    source: Source, truths: Source | None, given: Roles, options: Options
) -> tuple[Roles, list[Finding]]:
    """The given roles completed, and findings about columns. `truths` is that of `truth_from=`."""
    if source.is_counted:
        return {"truth": ["truth"], "preds": ["pred"], "count": ["count"]}, []
    roles = dict(given)
    taken = {name for role in roles if role not in DESCRIBING for name in names_among(roles[role])}
    # Slicing by the truth or by the prediction leaves that column its own role.
    taken |= {n for n in names_among(roles.get("by")) if suggested_role(n) not in ("truth", "pred")}
    taken |= set(names_among(roles.get("by_dates")))
    if truths is not None:
        taken -= set(names_among(roles.get("truth")))
    own = Preview(source, taken, options)
    other = own if truths is None else Preview(truths, names_among(roles.get("id")), options)
    guesser, notes = TruthGuesser(own, other), []
    outputs = [column for role in ("preds", "scores") for column in roles.get(role, ())]
    if "truth" not in roles:
        roles = guesser.truth(names_among(outputs)) | roles
    (truth,) = roles["truth"]
    if truths is None and isinstance(truth, str) and truth in names_among(outputs):
        raise InputError(f"{column_title(truth)} is both the truth and the prediction. Name two.")
    # A user who names one output may not want another model's beside it.
    if not roles.keys() & {"preds", "scores"}:
        own.take(guesser.copies_of(truth, names_among(roles.get("id"))))
        of_outputs = OutputGuesser(own, is_joined=guesser.is_joined)
        roles = of_outputs.outputs(truth, guesser.classes(truth)) | roles
        notes += of_outputs.notes
        if "truth" not in given and truths is None:
            notes += doubts_about_truth(own, roles)
    notes += doubts_about_score(own, roles)
    if len(scores := roles.get("scores", ())) == 1 and not options.multilabel:
        roles["score_classes"] = score_columns.classes_beside(
            own, scores[0], guesser.classes(truth)
        )
    own.take(name for columns in roles.values() for name in names_among(columns))
    if not (guesser.is_joined or "count" in roles) and (count := count_column(own, roles)):
        roles["count"] = [count]
        own.take([count])
    notes += [*_amounts_not_used(own, roles), *check_pooling(own, roles)]
    if options.multilabel and not given.keys() & {"truth", "preds", "scores"}:
        notes += _labels_not_used(own, roles)
    if truths is not None:
        other.take(name for columns in roles.values() for name in names_among(columns))
        notes += check_splits(other)
    return {role: columns for role, columns in roles.items() if columns}, notes


def _amounts_not_used(sample: Preview, roles: Roles) -> Findings:
    """Point out the columns that are called counts or weights, and were not adopted."""
    for role, argument in (("count", "count"), ("weight", "sample_weight")):
        for name in sample.suggesting(role) if role not in roles else ():
            if name not in sample.source.secondary and sample.is_numeric(name):
                yield not_used(name, f"it holds each row's {role}", argument)


def _labels_not_used(sample: Preview, roles: Roles) -> Findings:
    """Point out the columns that are named as those of the labels are, and were not adopted."""
    used = [name for role in ("truth", "preds", "scores") for name in names_among(roles.get(role))]
    columns = columns_of_labels([*used, *sample.free])
    affixes = {columns[name].affix for name in used if name in columns}
    if left := [name for name in sample.free if name in columns and columns[name].affix in affixes]:
        yield Finding(
            "column_not_used",
            f"These columns were not used, as they have no truth of 0 and 1 beside them: "
            f"{listing(left)}.",
        )
