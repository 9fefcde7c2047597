"""Notice a column that marks the rows which the model was trained on."""

from collections.abc import Iterator

from fourfold._columns.column import column_title
from fourfold._input import role_words
from fourfold._input.column_names import squashed, words
from fourfold._input.pooling.suspects import (
    MOST_PARTS,
    Pooling,
    is_called,
    may_inspect_values,
    slicing_by,
)
from fourfold._input.sample import Sample
from fourfold._wording import option


def training_rows(sample: Sample) -> Iterator[Pooling]:
    """The columns that mark some rows as those that the model was trained on."""
    suspects = [name for name in sample.free if _could_mark_split(sample, name)]
    sample.tally_each(suspects)
    for name in suspects:
        if not (held_out := _held_out_values(name, sample.values_in_all_rows(name))):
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


def _could_mark_split(sample: Sample, name: str) -> bool:
    if is_called(name, role_words.SPLIT | role_words.TRAINING | role_words.HELD_OUT):
        return len(sample.as_written(name)) <= MOST_PARTS
    if not may_inspect_values(sample) or not _names_a_split(sample.first_value(name)):
        return False
    return all(map(_names_a_split, sample.as_written(name)))


def _held_out_values(name: str, values: set[object]) -> list[object]:
    """If a column marks both training rows and others, the others' values, with any test first."""
    if values == {0, 1}:  # as in `is_test`. By itself, `test` or `training` is a common feature.
        if len(words(name)) == 1 and squashed(name) != "train":
            return []
        if is_called(name, role_words.TRAINING):
            return [0]
        return [1] if is_called(name, role_words.HELD_OUT) else []
    others = [value for value in values if not _is_training(value)]
    is_split = is_called(name, role_words.SPLIT) or all(map(_names_a_split, values))
    if not is_split or len(others) == len(values) or len(values) > MOST_PARTS:
        return []
    return sorted(others, key=lambda value: ("test" not in squashed(value), str(value)))


def _is_training(value: object) -> bool:
    return _has_word_of(value, role_words.TRAINING)


def _names_a_split(value: object) -> bool:
    if not isinstance(value, str) or len(words(value)) > 3:
        return False
    return _has_word_of(value, role_words.TRAINING | role_words.HELD_OUT)


def _has_word_of(value: object, vocabulary: set[str]) -> bool:
    """Whether a value has one of some words, or is one with its words apart, as `hold out` is."""
    return not vocabulary.isdisjoint([*words(value), squashed(value)])
