"""Which columns describe the cases, and so can be searched for slices."""

import re
from collections.abc import Iterator, Sequence, Sized
from numbers import Number
from statistics import median

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.rows import SLICING
from fourfold._data.candidates import MOST_COLUMNS, PAST_THE_LIMIT
from fourfold._input.detection import keywords
from fourfold._input.detection.names import is_called_id, is_plain_name, words
from fourfold._input.detection.preview import Preview
from fourfold._input.parsing.dates import looks_like_date
from fourfold._input.sources.source import Roles, Source, names_among
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, encode_objects
from fourfold._kernels.sums import rows_by_code
from fourfold._options import Options

NESTED = "neither text nor numbers"
_STILL_SEARCHED = (*SLICING, "show", "cost_fp", "cost_fn")
_LONGEST_VALUE, _FEWEST_TO_TELL = 60, 20
_NUMBER = re.compile(r"[\s$€£¥₩+−-]*(?!0\d)[\d.,]+([eE][+-]?\d+)?[\s%$€£¥₩]*")
"""Digits after a leading zero are a code."""


def roles_to_search(
    sources: Sequence[Source], roles: Roles, options: Options
) -> tuple[Roles, dict[str, str]]:
    """The columns that describe the cases, by role, and why each of the others is left out."""
    taken = {n for role in roles if role not in _STILL_SEARCHED for n in names_among(roles[role])}
    chosen: dict[str, str] = {}
    left_out: dict[str, str] = {}
    for source in sources:
        sample = Preview(source, {*taken, *chosen, *left_out, *(options.where or ())}, options)
        for name in sample.free:
            if len(chosen) == MOST_COLUMNS:
                left_out[name] = PAST_THE_LIMIT
            elif reason := next(_reasons_against(sample, name, roles), None):
                left_out[name] = reason
            else:
                is_number = _holds_numbers(sample, name) and not is_called_id(name)
                chosen[name] = "searched_numbers" if is_number else "searched"
    found: Roles = {role: [n for n in chosen if chosen[n] == role] for role in chosen.values()}
    return found, left_out


def _reasons_against(sample: Preview, name: str, roles: Roles) -> Iterator[str]:
    cells = _cells(sample, name)
    if sample.source.names.count(name) > 1:
        yield "a name that several columns have"
    if any(map(is_nested_cell, cells)) or name in sample.source.unreadable:
        yield NESTED
    if _is_output(sample, name, roles):
        yield "about the truth or the model's output"
    is_varied = 2 * len(set(cells)) > len(cells) > 0
    if _holds_numbers(sample, name):
        is_called_so = not words(name) or keywords.INDEX & set(words(name))
        values = [value for value in sample.column(name) if isinstance(value, int)]
        is_counter = (
            sample.is_unique(name) and len(values) == len(cells) and values == sorted(values)
        )
        if is_counter or (is_varied and is_called_so and not sample.is_fractional(name)):
            yield "ids"
    elif not all(map(looks_like_date, cells)):
        is_long = median(len(str(cell)) for cell in cells) > _LONGEST_VALUE
        yield from ["ids or free text"] if is_varied or is_long else []


def is_nested_cell(cell: object) -> bool:
    """Whether it holds several values, as a list does."""
    return isinstance(cell, Sized) and not isinstance(cell, str)


def _cells(sample: Preview, name: str) -> list[object]:
    return [cell for cell in sample.source.sample(name) if cell is not None]


def _holds_numbers(sample: Preview, name: str) -> bool:
    return are_numbers(_cells(sample, name), is_text=sample.source.is_text)


def are_numbers(cells: list[object], *, is_text: bool) -> bool:
    """Nearly all, so that a word such as `unknown` among them counts as a blank."""

    def is_number(cell: object) -> bool:
        if isinstance(cell, str):
            return is_text and bool(_NUMBER.fullmatch(cell))
        return isinstance(cell, Number) and not isinstance(cell, bool)

    cells = [cell for cell in cells if typed_value(cell) is not None]
    is_date = bool(cells) and looks_like_date(cells[0])
    return sum(map(is_number, cells)) > 0.9 * len(cells) and not is_date


def _is_output(sample: Preview, name: str, roles: Roles) -> bool:
    """By its name, or as a copy of the truth, the prediction or the score in other terms."""
    role, named = sample.role_of(name), set(words(name)) - {"is", "was", "abs", "exact", "log"}
    values = sample.as_written(name)
    is_share = sample.is_fractional(name) and all(isinstance(v, str) or 0 <= v <= 1 for v in values)
    if role in ("pred", "confidence") or (named and named <= keywords.BEING_RIGHT):
        return True
    if role in ("truth", "score") and (is_plain_name(name) or (role == "score" and is_share)):
        return True
    names = sample.source.names
    classes = [n for r in ("truth", "preds") for n in names_among(roles.get(r)) if n in names]
    is_few = 1 < len(values) <= len(sample.column(name)) / 2
    if is_few and any(sample.are_one_to_one(name, other) for other in classes):
        return True
    said = [set(words(value)) for value in values]
    if is_few and all(each <= keywords.BEING_RIGHT or _names_a_cell(each) for each in said):
        return True
    scores = [other for other in names_among(roles.get("scores")) if other in names]
    truths = [other for other in names_among(roles.get("truth")) if other in names]
    return len(values) > _FEWEST_TO_TELL and _follows_a_score(sample, name, scores, truths[:1])


def _names_a_cell(said: set[str]) -> bool:
    return len(said) == 2 and said <= {"true", "false", "positive", "negative"}


def _follows_a_score(sample: Preview, name: str, scores: list[str], truths: list[str]) -> bool:
    """Whether in each true class a score decides it, as it does a logit, a loss or a margin."""
    if not sample.has_only_numbers(name):
        return False
    numbers, each = (
        sample.numbers(name),
        [sample.numbers(s) for s in scores if sample.has_only_numbers(s)],
    )
    classes = encode_objects(sample.column(truths[0]))[0] if truths else np.zeros(len(numbers), int)
    parts = [
        rows for rows in rows_by_code(classes, classes.max() + 1) if len(rows) > _FEWEST_TO_TELL
    ]
    return bool(parts) and all(
        any(_turns_at_most_once(numbers[rows], score[rows]) for score in each) for rows in parts
    )


def _turns_at_most_once(numbers: Array, scores: Array) -> bool:
    codes, distinct = encode_numbers(scores)
    with np.errstate(invalid="ignore"):
        means = np.bincount(codes, numbers) / np.bincount(codes)
        steps = np.sign(np.diff(means))[~np.isclose(means[1:], means[:-1])]
    return len(distinct) > _FEWEST_TO_TELL and int(np.count_nonzero(np.diff(steps))) <= 1
