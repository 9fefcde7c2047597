"""Notice a table that holds several models or a cross-validation, and is read as one sample."""

from fourfold._columns.column import column_title
from fourfold._findings import Finding, Findings
from fourfold._input.column_names import squashed, words
from fourfold._input.role_words import MODEL, REPEAT
from fourfold._input.sample import Sample
from fourfold._input.source import SAMPLE_ROWS, Roles, names_among
from fourfold._wording import listing, option

_MOST_NAMES = 50


def pooling_notes(sample: Sample, roles: Roles) -> Findings:
    """Findings about the columns that no option accounts for."""
    used = {squashed(n) for n in (*names_among(roles.get("by")), *(sample.options.where or ()))}
    free = [name for name in sample.free if squashed(name) not in used]
    if "model" not in roles:
        yield from _stacked_models(sample, free, names_among(roles.get("id")))
    given = names_among(roles.get("fold"))
    folds = [name for name in (*given, *free) if "fold" in words(name)]
    repeats = [name for name in (*given, *free) if REPEAT & set(words(name))]
    expected = (*repeats[:1], *folds[:1])
    is_wanted = repeats or (sample.options.compares_models and "fold" not in roles)
    if folds and is_wanted and tuple(given) != expected:
        remedy = option("fold", expected if repeats else folds[0])
        yield Finding(
            "folds_not_used",
            f"If the folds of a cross-validation are in {listing(expected)}, the intervals and "
            f"tests here may be far too sure. Use {remedy}.",
        )


def _stacked_models(sample: Sample, free: list[str], ids: list[str]) -> Findings:
    ids = ids or [n for n in free if sample.is_called_id(n) or "row" in words(n)][:1]
    for name in free:
        is_called_model = bool(set(words(name)) & MODEL) and len(words(name)) <= 2
        if name in ids or not (is_called_model or (ids and not sample.is_unique(ids[0]))):
            continue
        names, cells = sample.as_written(name), sample.column(name)
        may_be_later = is_called_model and len(cells) >= SAMPLE_ROWS  # the others, past the sample
        if not (1 < len(names) <= _MOST_NAMES or (may_be_later and len(names) == 1)):
            continue
        if (is_called_model and not sample.is_fractional(name)) or _stacks(sample, name, ids):
            command = " ".join([option("model", name), *(option("id", each) for each in ids)])
            yield Finding(
                "models_pooled",
                f"{column_title(name)} has {listing(sorted(names, key=str), most=3)}. If it names "
                f"several models, their rows are pooled here. Use compare with {command}, or keep "
                f"one with {option('where')}.",
            )
            return


def _stacks(sample: Sample, name: str, ids: list[str]) -> bool:
    """Whether a column of text has every id once under each of its values."""
    if not ids or sample.is_numeric(name):
        return False
    pairs = list(zip(sample.column(ids[0]), sample.column(name), strict=False))
    every = len(sample.as_written(ids[0])) * len(sample.as_written(name))
    return len(set(pairs)) == len(pairs) >= 0.9 * every
