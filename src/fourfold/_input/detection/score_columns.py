"""Tell what a column of numbers holds: a class's score, the positive's score, or a confidence.

A confidence is the probability of whichever class was predicted, so it does not rank the cases
from negative to positive.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from fourfold._columns.cell_text import tidy_text, typed_value
from fourfold._input.detection.keywords import CLASS_NAMES, MODEL_OUTPUT
from fourfold._input.detection.names import (
    classes_named,
    english_words,
    is_plain_name,
    score_affix,
    squashed,
)
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.list_cells import NEARLY_ONE, score_values
from fourfold._input.sources.source import SideBySide, names_among
from fourfold._kernels import Array
from fourfold._kernels.scores import sort_by_class, twice_mann_whitney_u
from fourfold._metrics.scores import is_probability

MIN_ROWS_FOR_A_PATTERN = 8
"""With fewer rows, any pattern may well be chance."""
MIN_ROWS_TO_DOUBT_PERFECTION = 50
"""In fewer rows, a model may well be right in all."""
_MIN_AUC_ON_PREDICTIONS = 0.9
"""The lowest AUC with which a model's score separates that model's own predicted classes."""
_MAX_AFFIXES_TRIED = 100


def class_score_columns(preview: Preview, classes: set[Any]) -> list[SideBySide]:
    """Each set of like-named columns with a score for every class. Several models give several."""
    # Beside `.pred_cat` and `.pred_dog`, `.pred_class` is the prediction.
    names = [
        name
        for name in preview.free_top_level()
        if not (preview.role_of(name) == "pred" and is_plain_name(name))
    ]
    if not preview.source.has_header:
        fractional = tuple(filter(preview.is_fractional, names))
        are_scores = preview.sum_to_one(fractional) or preview.options.logits
        return [SideBySide(fractional)] if len(fractional) > 1 and are_scores else []
    if not classes:
        return []
    for spelling in (classes, preview.relabelled(classes)):
        column_sets = _class_scores_with_usual_affix(preview, names, spelling)
        if not column_sets:
            column_sets = _class_scores_with_any_affix(preview, names, spelling)
        if column_sets:
            return [SideBySide(tuple(columns)) for columns in column_sets]
    return []


def scores_of_other_classes(preview: Preview, classes: set[Any]) -> list[SideBySide]:
    """Sets of probabilities such as `prob_cat` and `prob_dog`, whose names need fit no class."""
    groups = _group_by_score_affix([name for name in preview.free if score_affix(name)])
    wide_enough = [names for names in groups.values() if len(names) >= max(len(classes), 2)]
    if preview.options.logits and not classes:  # no row is labelled, so only names tell the classes
        return [SideBySide(tuple(names)) for names in wide_enough]
    return [SideBySide(tuple(names)) for names in wide_enough if preview.sum_to_one(names)]


def columns_of_score_cells(preview: Preview, classes: set[Any], pred: str | None) -> list[str]:
    """The columns that hold a score for every class in each cell, with probabilities preferred.

    `pred` is the column of predicted classes, if there is one.
    """
    output_roles = ("score", "pred", "confidence")
    named = [name for name in preview.free if preview.role_of(name) in output_roles]
    cells_by_name = {}
    for name in named or preview.free:
        if cells := preview.first_score_cells(name):
            cells_by_name[name] = cells
    # A field such as `scores.cat` is a part of the column `scores`.
    outermost = [name for name in cells_by_name if name.rpartition(".")[0] not in cells_by_name]
    probabilities = [name for name in outermost if all(map(_sums_to_one, cells_by_name[name]))]
    if pred is None:
        return probabilities or outermost
    # The predictions suffice, so scores join them only if nothing about them is in doubt.
    return [
        name
        for name in probabilities
        if _score_cells_fit_classes(cells_by_name[name], classes, preview.column(pred))
    ]


def class_list_column(preview: Preview, scores: object, classes: set[Any]) -> list[str]:
    """The column that lists the classes of each row's list of scores, as a list of one or none."""
    width = preview.list_width(scores) if isinstance(scores, str) else 0
    if width < 2:
        return []
    named = [name for name in preview.free if squashed(name.rpartition(".")[2]) in CLASS_NAMES]
    candidates = [name for name in named if preview.list_width(name) == width]
    if not candidates:
        return []
    name = candidates[0]
    # Where the truth holds positions in one fixed list, the scores are in its order already.
    is_fixed = len(preview.as_written(name)) == 1
    has_names = any(isinstance(item, str) for item in preview.items_of_first_list(name))
    return [] if is_fixed and has_names and classes <= set(range(width)) else [name]


def is_most_probable_class(preview: Preview, name: str, scores: object) -> bool:
    """Whether a column is, in every row, the class to which `scores` give the most probability.

    `scores` is one column's name, or `SideBySide` names. The classes may be coded in any way.
    """
    class_count = len(preview.as_written(name))
    columns = names_among([scores])
    if not (columns and class_count > 1 and all(map(preview.has_only_numbers, columns))):
        return False
    table = np.stack([preview.numbers(column) for column in columns], axis=1)
    most_probable = table.argmax(1) if len(columns) > 1 else table[:, 0] >= 0.5
    pairs = set(zip(preview.column(name), most_probable.tolist(), strict=True))
    is_one_to_one = len(pairs) == class_count == len(set(most_probable.tolist()))
    return is_one_to_one and could_be_confidence(table, lowest=0)


def duplicates_model_output(preview: Preview, name: str) -> bool:
    """Whether a column repeats a prediction in every row, or is a threshold applied to a score."""
    outputs = [other for other in preview.named_as("pred", "score", "confidence") if other != name]
    classes = preview.as_written(name)
    values = preview.column(name)
    if len(classes) < 2 or len(values) < MIN_ROWS_FOR_A_PATTERN:
        return False
    if any(preview.agreement(name, output) == 1 for output in outputs):
        return True
    for class_scores in class_score_columns(preview, classes):
        if is_most_probable_class(preview, name, class_scores):
            return True
    if len(classes) != 2:
        return False
    is_first_class = np.array([value == values[0] for value in values])
    return any(
        _threshold_reproduces_predictions(preview.numbers(output), is_flagged, sign=1)
        for output in outputs
        if preview.has_only_numbers(output) and preview.is_fractional(output)
        for is_flagged in (is_first_class, ~is_first_class)
    )


def count_close_calls(preview: Preview, scores: object) -> int:
    """The number of first rows in which the most probable class has a probability under 0.6."""
    table = np.stack([preview.numbers(column) for column in names_among([scores])], axis=1)
    highest = table.max(1) if table.shape[1] > 1 else np.maximum(table, 1 - table)
    return int(np.count_nonzero(highest < 0.6))


def is_positive_score(preview: Preview, pred: str, score: str) -> bool:
    """Whether the column `score` is the positive class's score behind the predictions `pred`.

    It is not if it may be an input feature, or the confidence in whichever class was predicted.
    """
    if not is_plain_name(score):
        return False
    options = preview.options
    positive = 1 if options.pos_label is None else typed_value(str(options.pos_label))
    scores, is_flagged = _scores_and_flags(preview, pred, score, positive)
    sign = -1 if options.lower_is_positive else 1
    could_be_feature = _could_be_feature(preview, score)
    if could_be_feature and not _threshold_reproduces_predictions(scores, is_flagged, sign):
        return False
    if is_flagged.all():
        return True
    if not is_flagged.any():
        return not could_be_confidence(scores)
    return _ranks_flagged_first(scores, is_flagged, sign)


def looks_like_feature(preview: Preview, score: str) -> bool:
    """Whether a column such as `credit_score` has points, not probabilities or signed margins."""
    if not (_could_be_feature(preview, score) and preview.has_only_numbers(score)):
        return False
    values = preview.numbers(score)
    return bool(values.min() >= 0 and np.median(values) > 1)


def _could_be_feature(preview: Preview, score: str) -> bool:
    """Whether a score stands among numeric features, and no word in its name marks an output."""
    others = (name for name in preview.named_as(None) if name != score)
    has_features = any(isinstance(preview.first_value(name), int | float) for name in others)
    return has_features and english_words(score).isdisjoint(MODEL_OUTPUT)


def _threshold_reproduces_predictions(scores: Array, is_flagged: Array, sign: int) -> bool:
    """Whether the flagged rows are those past a threshold on a probability, or past 0 on a margin.

    `sign` is 1 if high scores are flagged, and -1 if low scores are.
    """
    lowest_flagged = (sign * scores[is_flagged]).min(initial=np.inf)
    highest_unflagged = (sign * scores[~is_flagged]).max(initial=-np.inf)
    if is_probability(scores).all():
        return bool(lowest_flagged >= highest_unflagged)
    return bool(scores.min() < 0 and lowest_flagged >= 0 >= highest_unflagged)


def is_confidence(preview: Preview, pred: str, score: str) -> bool:
    """Whether the column `score` holds probabilities that do not separate the classes in `pred`."""
    predicted = sorted(preview.as_written(pred), key=str)
    if not (1 <= len(predicted) <= 2 and preview.has_only_numbers(score)):
        return False
    (last_class,) = preview.relabelled([predicted[-1]])
    scores, is_last_class = _scores_and_flags(preview, pred, score, last_class)
    if is_last_class.all():
        return could_be_confidence(scores) and predicted != [1]
    # Under a tuned threshold a confidence has low values too.
    if not could_be_confidence(scores, lowest=0 if is_plain_name(score) else 0.5):
        return False
    return not any(_ranks_flagged_first(scores, is_last_class, sign) for sign in (1, -1))


def could_be_confidence(scores: Array, lowest: float = 0.5) -> bool:
    """Whether all scores are probabilities of at least `lowest`, as the likeliest class's are."""
    return bool(((scores >= lowest) & is_probability(scores)).all())


def _scores_and_flags(
    preview: Preview, pred: str, score: str, flagged_class: object
) -> tuple[Array, Array]:
    """For the rows with a prediction: their scores, and whether each predicts `flagged_class`."""
    predictions = preview.column(pred)
    spellings = {
        value for value in set(predictions) if flagged_class in preview.relabelled([value])
    }
    has_prediction = [value is not None for value in predictions]
    is_flagged = np.array([value in spellings for value in predictions], bool)
    return preview.numbers(score)[has_prediction], is_flagged[has_prediction]


def _ranks_flagged_first(scores: Array, is_flagged: Array, sign: int) -> bool:
    """Whether `sign * scores` ranks the flagged rows above the others, with a high AUC.

    Scores that could be a confidence must separate the two without any overlap.
    """
    flagged, unflagged = sort_by_class(sign * scores, is_flagged)
    if could_be_confidence(scores):
        return bool(flagged[0] >= unflagged[-1])
    twice_the_wins_needed = 2 * _MIN_AUC_ON_PREDICTIONS * len(flagged) * len(unflagged)
    return twice_mann_whitney_u(flagged, unflagged) >= twice_the_wins_needed


def _group_by_score_affix(names: list[str]) -> dict[str, list[str]]:
    """Column names grouped by their affix, such as `prob_`. Names without one go under ""."""
    groups = defaultdict(list)
    for name in names:
        groups[score_affix(name)].append(name)
    return groups


def _class_scores_with_usual_affix(
    preview: Preview, candidates: list[str], classes: set[Any]
) -> list[list[str]]:
    """The first set of columns named like `prob_cat`, or just `cat`, that covers every class."""
    for affix, names in _group_by_score_affix(candidates).items():
        named_classes = classes_named(names, classes, str, any_affix=False)
        class_by_name = dict(zip(names, named_classes, strict=True))
        if not affix:
            names = _bare_class_columns(preview, class_by_name, classes)
        covers_classes = len(names) > 1 and classes <= {class_by_name[name] for name in names}
        if covers_classes and _have_fractions(preview, names):
            return [names]
    return []


def _bare_class_columns(
    preview: Preview, class_by_name: dict[str, Any], classes: set[Any]
) -> list[str]:
    """The columns named just like a class, with any others that bring their sum to 1.

    The column of a class that the first rows lack shows only by completing that sum.
    """
    names = [name for name, label in class_by_name.items() if label in classes]
    other_probabilities = [
        name
        for name, label in class_by_name.items()
        if label not in classes
        and preview.role_of(name) is None
        and all(0 <= value <= 1 for value in preview.first_numbers(name))
    ]
    if not preview.sum_to_one(names) and preview.sum_to_one(names + other_probabilities):
        return names + other_probabilities
    return names


def _class_scores_with_any_affix(
    preview: Preview, candidates: list[str], classes: set[Any]
) -> list[list[str]]:
    """Each set of columns named like `forest (cat)`, with any shared affix, that covers `classes`.

    Only adding up to 1 tells such columns from features.
    """
    longest_class = max(map(str, classes), key=lambda text: (len(text), text)).casefold()
    texts = {name: tidy_text(name).casefold() for name in candidates}
    splits = (text.rpartition(longest_class) for text in texts.values() if longest_class in text)
    affixes = dict.fromkeys((prefix, suffix) for prefix, _, suffix in splits)
    options = preview.options
    column_sets = []
    for prefix, suffix in list(affixes)[:_MAX_AFFIXES_TRIED]:
        names = [
            name
            for name, text in texts.items()
            if text.startswith(prefix) and text.endswith(suffix)
        ]
        if not (prefix or suffix):
            names = [name for name in names if _have_fractions(preview, [name])]
        are_scores = options.logits or options.multilabel or preview.sum_to_one(names)
        if not (len(names) > 1 and are_scores and _have_fractions(preview, names)):
            continue
        if classes <= set(classes_named(names, classes, str)):
            column_sets.append(names)
    return column_sets


def _have_fractions(preview: Preview, names: list[str]) -> bool:
    """Whether the columns hold fractions, and so are scores and not one-hot classes."""
    if any(value % 1 for name in names for value in preview.first_numbers(name)):
        return True
    # In a file that is sorted by class, the model may be certain of all the first rows.
    return len(names) > 1 and preview.sum_to_one(names) and preview.have_fractions_in_any_row(names)


def _sums_to_one(cell: Any) -> bool:
    """Whether the class scores in one cell, a list or a dict, add up to about 1."""
    total = sum(score or 0 for score in score_values(cell))
    return bool(abs(total - 1) < NEARLY_ONE)


def _score_cells_fit_classes(cells: list[Any], classes: set[Any], predictions: list[Any]) -> bool:
    """Whether cells of scores cover every class.

    Lists do not name their classes, so their highest scores must also give the predictions when
    the classes are taken in sorted order.
    """
    if isinstance(cells[0], Mapping):
        return classes <= set(classes_named(list(map(str, cells[0])), classes, str))
    if any(len(cell) != len(classes) for cell in cells) or len(set(map(type, classes))) > 1:
        return False
    order = sorted(classes)
    top_classes = (order[np.argmax([score or 0 for score in cell])] for cell in cells)
    return all(top == predicted for top, predicted in zip(top_classes, predictions, strict=False))
