"""Notice a column that marks the rows which the model was trained on."""

from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._input.detection import keywords
from fourfold._input.detection.names import squashed, words, words_without_numbers
from fourfold._input.detection.pooling.suspects import (
    MAX_LEVELS,
    PoolingProblem,
    is_called,
    may_inspect_values,
    slice_answers,
)
from fourfold._input.detection.preview import Preview
from fourfold._support.wording import option

_NO_AND_YES = ((0, 1), ("N", "Y"), ("n", "y"), ("F", "T"))
_AMBIGUOUS_FLAG_NAMES = {"test", "testing", "training", "fit", "valid", "val", "dev", "eval"}
_AMBIGUOUS_FLAG_NAMES |= {"evaluation", "te", "tr"}
"""Unlike `is_test` or `holdout`, a flag with just one of these names is often about the case."""
_SURELY_SPLIT = {"split", "partition", "partind"}
_DEVELOPMENT = {"dev", "development"}
_AFTER_DEVELOPMENT = {"oot", "oos", "validation"}


def find_training_rows(preview: Preview) -> Iterator[PoolingProblem]:
    """Yield a problem for each column that seems to mark both training rows and held-out rows."""
    suspects = [name for name in preview.free if _could_mark_split(preview, name)]
    for name in preview.tabulate_readable(suspects):
        held_out = _held_out_values(preview, name)
        if not held_out:
            continue
        answers: list[dict[str, object]] = [{"where": {name: value}} for value in held_out[:3]]
        answers += slice_answers(name, preview.options)
        yield PoolingProblem(
            "splits_pooled",
            f"{column_title(name)} seems to mark training rows beside held-out ones. Pooled, they "
            f"flatter the model. Keep the held-out rows with {option('where', {name: held_out[0]})}"
            f". To see each part, or if it is only a feature, use {option('by', name)}.",
            answers,
        )


def _could_mark_split(preview: Preview, name: str) -> bool:
    """Whether a column's name or first rows suggest a train/test split enough to read all rows."""
    vocabulary = keywords.SPLIT | keywords.TRAINING | keywords.HELD_OUT | _SURELY_SPLIT
    if is_called(name, vocabulary) or squashed(name) in vocabulary:
        return len(preview.as_written(name)) <= MAX_LEVELS
    if not may_inspect_values(preview) or not _names_a_split(preview.first_value(name)):
        return False
    return all(map(_names_a_split, preview.as_written(name)))


def _held_out_values(preview: Preview, name: str) -> list[object]:
    """The values of a column that mark held-out rows, with the likeliest test set first.

    The list is empty unless the column also marks training rows.
    """
    values = preview.values_in_all_rows(name)
    frequencies = preview.frequencies(name)
    if squashed(name) in _SURELY_SPLIT and _has_codes_of_splits(preview, name):
        # The codes do not tell which part is held out, but a smaller one is likelier.
        return sorted(values, key=lambda value: (frequencies[value,], str(value)))
    for no, yes in _NO_AND_YES:
        if values == {no, yes}:
            return _held_out_values_of_flag(preview, name, no, yes)
    training = _training_values(values)
    is_split = is_called(name, keywords.SPLIT) or all(map(_names_a_split, values))
    if not (is_split and training) or len(values) > MAX_LEVELS:
        return []
    has_blanks = (None,) in frequencies
    if values == training and has_blanks:
        return [""]  # Only the training rows are marked.
    return sorted(values - training, key=lambda value: ("test" not in squashed(value), str(value)))


def _has_codes_of_splits(preview: Preview, name: str) -> bool:
    """Whether a column has two codes, or three of which one has most rows, unlike equal folds."""
    values = preview.values_in_all_rows(name)
    if any(values == set(pair) for pair in _NO_AND_YES):
        return True
    if not all(isinstance(value, int) for value in values):
        return False
    frequencies = preview.frequencies(name)
    one_has_most_rows = 2 * max(frequencies.values()) > frequencies.total()
    return len(values) == 2 or (len(values) == 3 and one_has_most_rows)


def _held_out_values_of_flag(preview: Preview, name: str, no: object, yes: object) -> list[object]:
    """Which of `no` and `yes` marks held-out rows in a column such as `is_test`, if either does."""
    if squashed(name) in _AMBIGUOUS_FLAG_NAMES:
        return []
    if _has_word_of(name, keywords.TRAINING):
        return [no]
    frequencies = preview.frequencies(name)
    marks_usable_rows = "valid" in words(name) and frequencies[yes,] > frequencies[no,]
    return [yes] if _has_word_of(name, keywords.HELD_OUT) and not marks_usable_rows else []


def _training_values(values: set[object]) -> set[object]:
    """The values that name training rows. `dev` does so beside `oot`, but not beside `test`."""
    training = {value for value in values if _has_word_of(value, keywords.TRAINING)}
    if training or not any(_has_word_of(value, _AFTER_DEVELOPMENT) for value in values):
        return training
    return {value for value in values if _has_word_of(value, _DEVELOPMENT)}


def _names_a_split(value: object) -> bool:
    """Whether a value is a short text with a word such as `train`, `test` or `dev`."""
    if not isinstance(value, str) or len(words(value)) > 3:
        return False
    return _has_word_of(value, keywords.TRAINING | keywords.HELD_OUT | _DEVELOPMENT)


def _has_word_of(value: object, vocabulary: set[str]) -> bool:
    """Whether a value has a word of a vocabulary, also when written `hold out` or `train2017`."""
    return not vocabulary.isdisjoint([*words_without_numbers(value), squashed(value)])
