"""Tell what a column of numbers holds: a class's score, the positive's score, or a confidence."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from fourfold._columns.cell_text import tidy, typed_value
from fourfold._input.detection.keywords import CLASS_NAMES, OF_A_MODEL
from fourfold._input.detection.names import (
    classes_named,
    english_words,
    family_of,
    is_plain_name,
    squashed,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.list_cells import NEARLY_ONE
from fourfold._input.sources.source import SideBySide, names_among
from fourfold._kernels import Array
from fourfold._kernels.scores import count_wins_twice, sort_by_class
from fourfold._metrics.scores import is_probability

FEWEST_TO_TELL = 8
"""With fewer rows, any pattern may well be chance."""
FEWEST_TOO_GOOD = 50
"""In fewer rows, a model may well be right in all."""
_IN_ORDER = 0.9
"""The share of pairs of unlike predictions that their own score ranks right, at the least."""


def scores_by_class(sample: Preview, classes: set[Any]) -> list[SideBySide]:
    """Columns that are alike in name and have one for every class. Several models give several."""
    own = [name for name in sample.free if name not in sample.source.secondary]
    # Beside `.pred_cat` and `.pred_dog`, `.pred_class` is the prediction.
    own = [n for n in own if not (sample.role_of(n) == "pred" and is_plain_name(n))]
    if not sample.source.has_header:
        shares = tuple(filter(sample.is_fractional, own))
        is_whole = sample.add_up(shares) or sample.options.logits
        return [SideBySide(shares)] if len(shares) > 1 and is_whole else []
    for known in (classes, sample.relabelled(classes)) if classes else ():
        if found := _with_usual_words(sample, own, known) or _with_any_affix(sample, own, known):
            return [SideBySide(tuple(names)) for names in found]
    return []


def scores_of_other_classes(sample: Preview, classes: set[Any]) -> list[SideBySide]:
    """Probabilities such as `prob_cat` and `prob_dog`, whose names fit none of the classes."""
    families = _families([name for name in sample.free if family_of(name)])
    wide = [names for names in families.values() if len(names) >= max(len(classes), 2)]
    return [SideBySide(tuple(names)) for names in wide if sample.add_up(names)]


def score_cells(sample: Preview, classes: set[Any], pred: str | None) -> list[str]:
    """Columns that hold a score for every class in each cell, with probabilities preferred."""
    named = [
        name for name in sample.free if sample.role_of(name) in ("score", "pred", "confidence")
    ]
    found = {n: cells for n in named or sample.free if (cells := sample.first_score_cells(n))}
    found = {n: cells for n, cells in found.items() if n.rpartition(".")[0] not in found}
    shares = [name for name, cells in found.items() if all(map(_adds_up, cells))]
    if pred is None:
        return shares or list(found)
    # The predictions suffice, so scores join them only if nothing about them is in doubt.
    return [name for name in shares if _fit(found[name], classes, sample.column(pred))]


def classes_beside(sample: Preview, scores: object, classes: set[Any]) -> list[str]:
    """The column that names the classes of a column of lists of scores, if there is one."""
    width = sample.list_width(scores) if isinstance(scores, str) else 0
    named = (n for n in sample.free if squashed(n.rpartition(".")[2]) in CLASS_NAMES)
    found = [name for name in named if width > 1 and sample.list_width(name) == width][:1]
    # Where the truth holds places in one fixed list, the scores are in its order already.
    is_fixed = all(len(sample.as_written(name)) == 1 for name in found)
    has_names = any(isinstance(v, str) for name in found for v in sample.first_items(name))
    return [] if is_fixed and has_names and classes <= set(range(width)) else found


def is_their_answer(sample: Preview, name: str, scores: object) -> bool:
    """Whether a column is in every row just what some scores say."""
    classes, columns = sorted(sample.as_written(name), key=str), names_among([scores])
    if not (columns and len(classes) > 1 and all(map(sample.has_only_numbers, columns))):
        return False
    table = np.stack([sample.numbers(column) for column in columns], axis=1)
    highest = table.argmax(1) if len(columns) > 1 else table[:, 0] >= 0.5
    pairs = set(zip(sample.column(name), highest.tolist(), strict=True))
    return could_be_confidence(table, 0) and len(pairs) == len(classes) == len(
        set(highest.tolist())
    )


def duplicates_model_output(sample: Preview, name: str) -> bool:
    """Whether a column repeats a prediction in every row, or is some threshold on the scores."""
    outputs = [n for n in sample.suggesting("pred", "score", "confidence") if n != name]
    classes = sample.as_written(name)
    if len(classes) < 2 or len(sample.column(name)) < FEWEST_TO_TELL:
        return False
    if any(sample.agreement(name, output) == 1 for output in outputs):
        return True
    if any(is_their_answer(sample, name, scores) for scores in scores_by_class(sample, classes)):
        return True
    is_first = np.array([value == sample.column(name)[0] for value in sample.column(name)])
    scores = (n for n in outputs if sample.has_only_numbers(n) and sample.is_fractional(n))
    return len(classes) == 2 and any(
        _threshold_reproduces_predictions(sample.numbers(score), is_flagged, 1)
        for score in scores
        for is_flagged in (is_first, ~is_first)
    )


def count_close_calls(sample: Preview, scores: object) -> int:
    """In how many rows the probabilities give the likeliest class under 60%."""
    table = np.stack([sample.numbers(column) for column in names_among([scores])], axis=1)
    highest = table.max(1) if table.shape[1] > 1 else np.maximum(table, 1 - table)
    return int(np.count_nonzero(highest < 0.6))


def is_positives_score(sample: Preview, pred: str, score: str) -> bool:
    """Whether a column is the positive's score, not a feature or the confidence in either class."""
    options = sample.options
    positive = 1 if options.pos_label is None else typed_value(str(options.pos_label))
    scores, is_flagged = _beside(sample, pred, score, positive)
    sign = -1 if options.lower_is_positive else 1
    if not is_plain_name(score):
        return False
    if _could_be_feature(sample, score) and not _threshold_reproduces_predictions(
        scores, is_flagged, sign
    ):
        return False
    if is_flagged.all() or not is_flagged.any():
        return bool(is_flagged.all() or not could_be_confidence(scores))
    return _ranks(scores, is_flagged, sign)


def looks_like_feature(sample: Preview, score: str) -> bool:
    """Whether a column such as `credit_score` has points, not probabilities or signed margins."""
    if not (_could_be_feature(sample, score) and sample.has_only_numbers(score)):
        return False
    values = sample.numbers(score)
    return bool(values.min() >= 0 and np.median(values) > 1)


def _could_be_feature(sample: Preview, score: str) -> bool:
    """Whether no word makes a column a model's, and it stands among numbers about the cases."""
    others = (name for name in sample.suggesting(None) if name != score)
    has_features = any(isinstance(sample.first_value(name), int | float) for name in others)
    return has_features and english_words(score).isdisjoint(OF_A_MODEL)


def _threshold_reproduces_predictions(scores: Array, is_flagged: Array, sign: int) -> bool:
    """Whether the flags are those of a threshold on a probability, or of a margin's sign."""
    lowest_flagged = (sign * scores[is_flagged]).min(initial=np.inf)
    highest_other = (sign * scores[~is_flagged]).max(initial=-np.inf)
    if is_probability(scores).all():
        return bool(lowest_flagged >= highest_other)
    return bool(scores.min() < 0 and lowest_flagged >= 0 >= highest_other)


def is_confidence(sample: Preview, pred: str, score: str) -> bool:
    """Whether a column holds probabilities that do not tell one predicted class from the other."""
    said = sorted(sample.as_written(pred), key=str)
    if not (said and len(said) <= 2 and sample.has_only_numbers(score)):
        return False
    scores, is_last = _beside(sample, pred, score, next(iter(sample.relabelled(said[-1:]))))
    if is_last.all():
        return could_be_confidence(scores) and said != [1]
    # Under a tuned threshold a confidence has low values too.
    could_be = could_be_confidence(scores, 0 if is_plain_name(score) else 0.5)
    return could_be and not any(_ranks(scores, is_last, sign) for sign in (1, -1))


def could_be_confidence(scores: Array, lowest: float = 0.5) -> bool:
    """Whether no score is too low to be that of the likelier of two classes."""
    return bool(((scores >= lowest) & is_probability(scores)).all())


def _beside(sample: Preview, pred: str, score: str, label: object) -> tuple[Array, Array]:
    """The scores of the rows that have a prediction, and which of those predictions are a label."""
    said = sample.column(pred)
    spellings = {value for value in set(said) if label in sample.relabelled([value])}
    is_answered = [value is not None for value in said]
    is_label = np.array([value in spellings for value in said], bool)
    return sample.numbers(score)[is_answered], is_label[is_answered]


def _ranks(scores: Array, is_flagged: Array, sign: int) -> bool:
    flagged, others = sort_by_class(sign * scores, is_flagged)
    if could_be_confidence(scores):
        return bool(flagged[0] >= others[-1])
    return count_wins_twice(flagged, others) >= 2 * _IN_ORDER * len(flagged) * len(others)


def _families(names: list[str]) -> dict[str, list[str]]:
    families = defaultdict(list)
    for name in names:
        families[family_of(name)].append(name)
    return families


def _with_usual_words(sample: Preview, free: list[str], classes: set[Any]) -> list[list[str]]:
    """Names such as `prob_cat`, or just `cat`."""
    for family, names in _families(free).items():
        named = dict(zip(names, classes_named(names, classes, str, any_affix=False), strict=True))
        if not family:
            # Bare names of classes that the first rows lack show only by completing the sum.
            others = [n for n in names if named[n] not in classes and sample.role_of(n) is None]
            names = [name for name in names if named[name] in classes]
            shares = [n for n in others if all(0 <= v <= 1 for v in sample.first_numbers(n))]
            names += shares if not sample.add_up(names) and sample.add_up(names + shares) else []
        is_whole = len(names) > 1 and classes <= {named[name] for name in names}
        if is_whole and _have_fractions(sample, names):
            return [names]
    return []


def _with_any_affix(sample: Preview, free: list[str], classes: set[Any]) -> list[list[str]]:
    """Names such as `forest (cat)`. Only adding up to 1 tells these from features."""
    label, found = str(max(classes, key=lambda c: (len(str(c)), str(c)))).casefold(), []
    texts = {name: tidy(name).casefold() for name in free}
    affixes = dict.fromkeys(text.rpartition(label)[::2] for text in texts.values() if label in text)
    for head, tail in list(affixes)[:100]:
        names = [n for n, text in texts.items() if text.startswith(head) and text.endswith(tail)]
        names = [name for name in names if _have_fractions(sample, [name]) or head or tail]
        is_scores = sample.options.logits or sample.options.multilabel or sample.add_up(names)
        if len(names) > 1 and is_scores and _have_fractions(sample, names):
            found += [names] if classes <= set(classes_named(names, classes, str)) else []
    return found


def _have_fractions(sample: Preview, names: list[str]) -> bool:
    """Whether some columns hold scores, and not one-hot classes."""
    if any(value % 1 for name in names for value in sample.first_numbers(name)):
        return True
    # In a file that is sorted by class, the model may be certain of all the first rows.
    return len(names) > 1 and sample.add_up(names) and sample.have_fractions_in_any_row(names)


def _adds_up(cell: Any) -> bool:
    scores = cell.values() if isinstance(cell, Mapping) else cell
    return bool(abs(sum(score or 0 for score in scores) - 1) < NEARLY_ONE)


def _fit(cells: list[Any], classes: set[Any], said: list[Any]) -> bool:
    """Whether cells have every class and, if they do not name them, the predictions' order."""
    if isinstance(cells[0], Mapping):
        return classes <= set(classes_named(list(map(str, cells[0])), classes, str))
    if any(len(cell) != len(classes) for cell in cells) or len(set(map(type, classes))) > 1:
        return False
    order = sorted(classes)
    highest = (order[np.argmax([score or 0 for score in cell])] for cell in cells)
    return all(one == other for one, other in zip(highest, said, strict=False))
