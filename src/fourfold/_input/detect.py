"""Choose the columns that the user did not name, by name and content. When unsure, ask."""

from fourfold._columns.column import column_title
from fourfold._columns.rows import DESCRIBING
from fourfold._findings import Finding
from fourfold._input import score_columns
from fourfold._input.column_names import suggested_role
from fourfold._input.doubts import doubts_about_score, doubts_about_truth, not_used
from fourfold._input.output_columns import OutputGuesser
from fourfold._input.pooling import pooling_notes
from fourfold._input.sample import Sample
from fourfold._input.source import Roles, Source, names_among
from fourfold._input.truth_column import TruthGuesser
from fourfold._options import Options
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
    own = Sample(source, taken, options)
    other = own if truths is None else Sample(truths, names_among(roles.get("id")), options)
    guesser, notes = TruthGuesser(own, other), []
    outputs = [column for role in ("preds", "scores") for column in roles.get(role, ())]
    if "truth" not in roles:
        roles = guesser.truth(names_among(outputs)) | roles
    (truth,) = roles["truth"]
    if truths is None and isinstance(truth, str) and truth in names_among(outputs):
        raise InputError(f"{column_title(truth)} is both the truth and the prediction. Name two.")
    # A user who names one output may not want another model's beside it.
    if not roles.keys() & {"preds", "scores"}:
        of_outputs = OutputGuesser(own, is_joined=guesser.is_joined)
        roles = of_outputs.outputs(truth, guesser.classes(truth)) | roles
        notes += of_outputs.notes
        if "truth" not in given and truths is None:
            notes += doubts_about_truth(own, roles)
    notes += doubts_about_score(own, roles)
    amounts, passed_over = _amounts(own, roles, is_joined=guesser.is_joined)
    roles |= amounts
    if len(scores := roles.get("scores", ())) == 1 and not options.multilabel:
        roles["score_classes"] = score_columns.classes_beside(
            own, scores[0], guesser.classes(truth)
        )
    own.take(name for columns in roles.values() for name in names_among(columns))
    notes += [*passed_over, *pooling_notes(own, roles)]
    return {role: columns for role, columns in roles.items() if columns}, notes


def _amounts(sample: Sample, roles: Roles, *, is_joined: bool) -> tuple[Roles, list[Finding]]:
    """The counts of a table in long form. Other counts and weights are only pointed out."""
    found: Roles = {}
    notes = []
    for role, argument in (("count", "count"), ("weight", "sample_weight")):
        for name in sample.suggesting(role) if role not in roles else ():
            if name in sample.source.secondary:
                continue
            if role == "count" and not is_joined and _is_long_form(sample, roles, name):
                found[role] = [name]
            elif sample.is_numeric(name):
                notes.append(not_used(name, f"it holds each row's {role}", argument))
    return found, notes


def _is_long_form(sample: Sample, roles: Roles, count: str) -> bool:
    """Whether the table, or its first file that has counts, has one row for each cell."""
    names = [*roles["truth"], *roles.get("preds", ())]
    others = [n for n in sample.suggesting(None) if n not in sample.source.secondary]
    if others or len(names) != 2 or names != names_among(names):
        return False
    pairs = list(zip(*map(sample.column, names_among(names)), strict=True))
    if sample.source.first_rows < len(pairs):
        counted = [n is not None for n in sample.column(count)]
        first = counted.index(True) if True in counted else 0
        pairs = pairs[first:] if first else pairs[: sample.source.first_rows]
    return len(set(pairs)) == len(pairs) and not sample.is_fractional(count)
