"""What a column's name says about it."""

import re
import unicodedata

from fourfold._wording import listing, option, quoted
from fourfold.errors import InputError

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
AROUND_A_CLASS = _SCORE | _PREDICTION | _CONFIDENCE | {"y", "class", "of", "is", "label"}
"""Words that only say "the probability of"."""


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
