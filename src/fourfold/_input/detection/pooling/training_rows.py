"""Notice a column that marks the rows which the model was trained on."""

from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._input.detection import keywords
from fourfold._input.detection.names import squashed, words, words_without_numbers
from fourfold._input.detection.pooling.suspects import (
    MOST_PARTS,
    Pooling,
    is_called,
    may_inspect_values,
    slicing_by,
)
from fourfold._input.detection.preview import Preview
from fourfold._support.wording import option

_NO_AND_YES = ((0, 1), ("N", "Y"), ("n", "y"), ("F", "T"))
_FEATURES_BY_THEMSELVES = {"test", "testing", "training", "fit", "valid", "val", "dev", "eval"}
_FEATURES_BY_THEMSELVES |= {"evaluation", "te", "tr"}
"""Unlike `is_test` or `holdout`, a flag with just one of these names is often about the case."""
_SURELY_SPLIT = {"split", "partition", "partind"}
_DEVELOPMENT, _AFTER_DEVELOPMENT = {"dev", "development"}, {"oot", "oos", "validation"}


def training_rows(sample: Preview) -> Iterator[Pooling]:
    """The columns that mark some rows as those that the model was trained on."""
    suspects = [name for name in sample.free if _could_mark_split(sample, name)]
    for name in sample.tally_each(suspects):
        if not (held_out := _held_out_values(sample, name)):
            continue
        yield Pooling(
            "splits_pooled",
            f"{column_title(name)} seems to mark training rows beside held-out ones. Pooled, they "
            f"flatter the model. Keep the held-out rows with {option('where', {name: held_out[0]})}"
            f". To see each part, or if it is only a feature, use {option('by', name)}.",
            [
                *({"where": {name: value}} for value in held_out[:3]),
                *slicing_by(name, sample.options),
            ],
        )


def _could_mark_split(sample: Preview, name: str) -> bool:
    """Whether a column's name or its first rows make it worth reading whole."""
    vocabulary = keywords.SPLIT | keywords.TRAINING | keywords.HELD_OUT | _SURELY_SPLIT
    if is_called(name, vocabulary) or squashed(name) in vocabulary:
        return len(sample.as_written(name)) <= MOST_PARTS
    if not may_inspect_values(sample) or not _names_a_split(sample.first_value(name)):
        return False
    return all(map(_names_a_split, sample.as_written(name)))


def _held_out_values(sample: Preview, name: str) -> list[object]:
    """If a column marks both training rows and others, the others' values, with any test first."""
    values = sample.values_in_all_rows(name)
    if squashed(name) in _SURELY_SPLIT and _are_codes_of_splits(sample, name):
        # The codes do not tell which part is held out, but a smaller one is likelier.
        rows = sample.tally(name)
        return sorted(values, key=lambda value: (rows[value,], str(value)))
    for no, yes in _NO_AND_YES:
        if values == {no, yes}:
            return _held_out_values_of_flag(sample, name, no, yes)
    training = _training_values(values)
    is_split = is_called(name, keywords.SPLIT) or all(map(_names_a_split, values))
    if not (is_split and training) or len(values) > MOST_PARTS:
        return []
    if values == training and (None,) in sample.tally(name):
        return [""]  # Only the training rows are marked.
    return sorted(values - training, key=lambda value: ("test" not in squashed(value), str(value)))


def _are_codes_of_splits(sample: Preview, name: str) -> bool:
    """Whether a column has two codes, or three of which one has most rows, unlike equal folds."""
    values, rows = sample.values_in_all_rows(name), sample.tally(name)
    if any(values == set(pair) for pair in _NO_AND_YES):
        return True
    if not all(isinstance(value, int) for value in values):
        return False
    one_has_most_rows = 2 * max(rows.values()) > rows.total()
    return len(values) == 2 or (len(values) == 3 and one_has_most_rows)


def _held_out_values_of_flag(sample: Preview, name: str, no: object, yes: object) -> list[object]:
    """Which value of a column such as `is_test` may mark the held-out rows, if either does."""
    rows = sample.tally(name)
    if squashed(name) in _FEATURES_BY_THEMSELVES:
        return []
    if _has_word_of(name, keywords.TRAINING):
        return [no]
    marks_usable_rows = "valid" in words(name) and rows[yes,] > rows[no,]
    return [yes] if _has_word_of(name, keywords.HELD_OUT) and not marks_usable_rows else []


def _training_values(values: set[object]) -> set[object]:
    """The values that name training rows. `dev` does so beside `oot`, but not beside `test`."""
    training = {value for value in values if _has_word_of(value, keywords.TRAINING)}
    if training or not any(_has_word_of(value, _AFTER_DEVELOPMENT) for value in values):
        return training
    return {value for value in values if _has_word_of(value, _DEVELOPMENT)}


def _names_a_split(value: object) -> bool:
    if not isinstance(value, str) or len(words(value)) > 3:
        return False
    return _has_word_of(value, keywords.TRAINING | keywords.HELD_OUT | _DEVELOPMENT)


def _has_word_of(value: object, vocabulary: set[str]) -> bool:
    """Whether a value has one of some words, also as in `hold out` or `train2017`."""
    return not vocabulary.isdisjoint([*words_without_numbers(value), squashed(value)])
