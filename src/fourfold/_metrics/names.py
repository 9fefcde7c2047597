"""Find a metric by any of its names."""

import re
from decimal import Context, Decimal
from functools import lru_cache

from fourfold._metrics.catalog import METRICS, calibration_error, f_beta, top_k
from fourfold._metrics.entry import CountMetric, Metric, ScoreMetric
from fourfold._wording import joined, quoted
from fourfold.errors import InputError

AVERAGES = ("macro", "micro", "weighted")

_BY_NAME = {name: metric for metric in METRICS for name in (metric.name, *metric.aliases)}


def find(name: object) -> tuple[Metric, str | None]:
    """A metric's entry, and the average that its name begins with, as in `macro_f1`."""
    if not isinstance(name, str):
        raise InputError(f"A metric is given by its name, such as 'f1', not {quoted(name)}.")
    return _find(name)


def find_counted(name: object, purpose: str = "here") -> CountMetric:
    """The entry of a metric that four counts give, for a purpose that has no more."""
    metric, average = find(name)
    if average or not isinstance(metric, CountMetric):
        source = "several classes" if average else "more than the four counts"
        raise InputError(
            f"{name} comes from {source}, so it cannot be used {purpose}. "
            "Use a metric such as f1, recall, precision, youden or balanced_accuracy."
        )
    return metric


def find_scored(name: object) -> ScoreMetric:
    """The entry of a metric that a sweep gives."""
    metric, average = find(name)
    if average and isinstance(metric, ScoreMetric):
        raise InputError(
            f"{name} is an average over a score for each class, and there is one score. "
            f"Use {metric.name}."
        )
    if not isinstance(metric, ScoreMetric):
        raise InputError(
            f"{name} is not a metric of all thresholds, as roc_auc is. "
            f"Choose a threshold first, as in sweep.at(0.5).metric({metric.name!r})."
        )
    return metric


@lru_cache(maxsize=256)
def _find(name: str) -> tuple[Metric, str | None]:
    key = re.sub(r"[ -](?=.)", "_", name.strip().lower())
    prefix, _, rest = key.partition("_")
    average, bare = (prefix, rest) if prefix in (*AVERAGES, "samples") else (None, key)
    if bare in _BY_NAME:
        return _BY_NAME[bare], average
    if re.fullmatch(r"f[0-9]{1,6}(\.[0-9]{1,6})?", bare) and (beta := Decimal(bare[1:])):
        spelled = f"{beta.normalize(Context()):f}"
        return _BY_NAME.get(f"f{spelled}") or f_beta(spelled), average
    if found := re.fullmatch(r"top_?([1-9][0-9]{0,6})(_accuracy)?", bare):
        return top_k(int(found[1])), average
    if found := re.fullmatch(r"ece_([1-9][0-9]{0,3})", bare):
        return calibration_error(int(found[1])), average

    from difflib import get_close_matches

    prefixed = [f"{average}_{metric.name}" for metric in METRICS for average in AVERAGES]
    turned = "_".join(reversed(key.rsplit("_", 1)))  # scikit-learn says f1_macro
    close = [turned] if turned in prefixed else get_close_matches(key, [*_BY_NAME, *prefixed], 2)
    hint = f"Did you mean {joined(close, 'or')}? " if close else ""
    raise InputError(f"No metric is called {quoted(name)}. {hint}`fourfold metrics` lists them.")
