"""What a column's name says about it."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from fourfold.errors import InputError, listing, option, quoted

_SURE_TRUTH = {"true", "truth", "gold", "ground", "groundtruth", "gt", "actual", "actuals"}
_SURE_TRUTH |= {"obs", "observed", "reference", "expected", "ytrue", "ytest"}
_LIKELY_TRUTH = {"label", "labels", "target", "targets", "y", "class", "outcome"}
_PREDICTION = {"pred", "preds", "predict", "predicted", "prediction", "predictions"}
_PREDICTION |= {"ypred", "yhat", "hat", "guess"}
_SCORE = {"score", "scores", "prob", "probs", "proba", "probas", "probability", "probabilities"}
_SCORE |= {"yscore", "yprob", "logit", "logits", "p", "p0", "p1"}
_CONFIDENCE = {"confidence", "conf", "certainty"}
_COUNT = {"n", "count", "counts", "freq", "frequency"}
_WEIGHT = {"weight", "weights"}
_INDEX = {"id", "idx", "index", "row", "unnamed", "fold", "uuid"}
_ABOUT_A_PREDICTION = {"correct", "time", "timestamp", "date", "latency", "ms", "seconds"}
_KNOWN = (
    _SURE_TRUTH | _LIKELY_TRUTH | _PREDICTION | _SCORE | {"test", "value", "of", "the", "model"}
)


def words(name: object) -> list[str]:
    """The lower-case words of a name, however they are joined."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", str(name)))
    return re.findall(r"[^\W_]+", spaced.casefold())


def squashed(name: object) -> str:
    """A name without case, spacing or punctuation."""
    return "".join(words(name))


def suggested_role(name: str) -> str | None:
    """What a name suggests: truth, pred, score, confidence, count, weight, or index for no role."""
    found = set(words(name))
    if squashed(name) in _COUNT:
        return "count"
    if found & _ABOUT_A_PREDICTION:
        return "index"
    if found & _WEIGHT and found <= _WEIGHT | {"sample", "case"}:
        return "weight"
    for role, vocabulary in (
        ("confidence", _CONFIDENCE),
        ("score", _SCORE),
        ("pred", _PREDICTION),
        ("truth", _SURE_TRUTH | _LIKELY_TRUTH),
        ("index", _INDEX),
    ):
        if found & vocabulary:
            return role
    # Names run together, as in TRUELABEL.
    for role, stems in (
        ("pred", "predict|pred(label|class)"),
        ("truth", "actual|true(label|class)"),
    ):
        if re.match(stems, squashed(name)):
            return role
    return None if found else "index"


def is_plain_name(name: str) -> bool:
    """Whether a name says its role and nothing else, unlike `credit_score` or `true_positive`."""
    return set(words(name)) <= _KNOWN


def clearest(names: list[str]) -> list[str]:
    """Of several names for the truth, those that say it most surely."""
    plain = [name for name in names if is_plain_name(name)] or names
    return [name for name in plain if _SURE_TRUTH & set(words(name))] or plain


def class_named_by(name: str, classes: Iterable[Any]) -> Any:
    """The one class that a column such as `cat`, `prob_cat` or `.pred_cat` is named after."""
    classes = list(classes)
    name = unicodedata.normalize("NFC", name).strip()
    # Punctuation can be all that tells classes apart, as with <=50K and >50K, or -1 and 1.
    for label in sorted(classes, key=lambda label: -len(str(label))):
        head, found, tail = name.rpartition(str(label))
        apart = not (head[-1:].isalnum() and found[:1].isalnum()) and not tail[:1].isalnum()
        if found and apart and _is_affix([*words(head), *words(tail)]):
            return label
    parts = re.findall(r"\d+|\D+", " ".join(words(re.sub(r"(?<=\d)\.0+$", "", name))))
    parts = " ".join(parts).split()
    stems = {
        "".join(parts[start:end])
        for start in range(len(parts))
        for end in range(start + 1, len(parts) + 1)
        if _is_affix([*parts[:start], *parts[end:]])
    }
    matching = [label for label in classes if squashed(label) in stems]
    return matching[0] if len(matching) == 1 else None


def find_column(wanted: str, names: list[str], argument: str, title: str) -> str:
    """The column that a user named, forgiving case and spacing where that leaves one."""
    matching = [name for name in names if name == wanted]
    matching = matching or [name for name in names if squashed(name) == squashed(wanted) != ""]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise InputError(
            f"{title} has several columns that {option(argument, wanted)} could mean: "
            f"{listing(matching)}. Give them different names."
        )
    raise InputError(
        f"{title} has no column {quoted(wanted)}. Give {option(argument)} one of "
        f"{listing(names, most=30)}."
    )


def _is_affix(found: list[str]) -> bool:
    """Whether these words only say "the probability of"."""
    return set(found) <= _SCORE | _PREDICTION | _CONFIDENCE | {"y", "class", "of", "is", "label"}
