"""Requirements and checks: read, written back, and used on every kind of result."""

import json
from contextlib import suppress

import fourfold as ff
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.conditions import Condition

NAMES = [name for metric in METRICS for name in (metric.name, *metric.aliases)]
NAMES += ["cost", "f0.000001", "f999999.999999", "top_1", "top_9999999", "ece_1", "ece_9999"]
PREFIXES = ["", "", "", "macro_", "micro_", "weighted_", "samples_", "worst_class_", " Macro "]
OPERATORS = [">=", ">", "<=", "<", "≥", " ≤ ", "==", "=>"]
NUMBERS = ["0", "-0", "1", "-1", ".5", "95%", "1e308", "1e-99%", "9" * 40 + "e99", "0." + "3" * 40]
WORDS = [*NAMES, *filter(None, PREFIXES), *OPERATORS, *NUMBERS, "nan", "inf", "٣", "İ", "\xa0"]

TRUTH, SCORES, CLASSES = [1, 1, 0, 0, 1], [0.9, 0.4, 0.6, 0.2, 0.4], [0, 1, 2, 2, 1]
SWEEP = ff.Sweep.from_scores(TRUTH, SCORES)
WEIGHTED = ff.Sweep.from_scores(TRUTH, SCORES, sample_weight=[0.1, 1e-9, 3, 7, 1e9])
USES = [
    lambda text: ff.choose_threshold(SWEEP, maximize="recall", require=text),
    lambda text: ff.choose_threshold(WEIGHTED, cost_fn=0.1, require=[text, "recall>0"]),
    lambda text: _shown(ff.evaluate(SWEEP, cost_fn=2, require=text, interval="none")),
    lambda text: _shown(ff.evaluate(SWEEP, cost_fn=2, check=text, interval="none")),
    lambda text: _shown(ff.evaluate(CLASSES, TRUTH, check=text, interval="none")),
    lambda text: _shown(ff.compare(CLASSES, y_pred=(TRUTH, CLASSES), check=text, resamples=100)),
    lambda text: _shown(ff.compare(TRUTH, y_score=(SCORES, TRUTH), check=text, resamples=100)),
]


def seeds():
    return [b"recall>=0.95", b"macro_f1 > -1e-2", b"cost<=5", b"specificity>=90%"]


def mutated(data, random):
    return "".join(map(random.choice, (PREFIXES, NAMES, OPERATORS, NUMBERS))).encode()


def attempt(data, folder):
    text = data.decode(errors="surrogateescape")  # as in a command's arguments
    condition = Condition.read(text, "check")
    try:
        again = Condition.read(str(condition), "check")
    except ff.InputError as error:
        raise AssertionError("what a report shows cannot be typed back in") from error
    assert again == condition
    with suppress(ff.InputError):
        USES[sum(data) % len(USES)](text)


def _shown(result):
    return json.dumps(result.to_dict(), allow_nan=False), str(result)
