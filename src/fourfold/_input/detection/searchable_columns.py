"""Which columns describe the cases, and so can be searched for slices."""

import re
from collections.abc import Sequence, Sized
from numbers import Number
from statistics import median

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.roles import COSTS, SLICING, Role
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
"""The reason that is given for not searching a column of lists, records or other objects."""
_ROLES_STILL_SEARCHED = (*SLICING, Role.SHOW, *COSTS)
_LONGEST_CATEGORY = 60
"""A column whose median cell has more characters than this is free text."""
_FEWEST_FOR_A_TREND = 20
"""It takes more values than this to tell that a column is a function of a score."""
_NUMBER = re.compile(r"[\s$€£¥₩+−-]*(?!0\d)[\d.,]+([eE][+-]?\d+)?[\s%$€£¥₩]*")
"""A number in a file's text, with any sign or unit. Digits after a leading zero are a code."""


def roles_to_search(
    sources: Sequence[Source], roles: Roles, options: Options
) -> tuple[Roles, dict[str, str]]:
    """The columns that describe the cases, by role, and why each of the others is left out."""
    assigned = set(options.where or ())
    for role, columns in roles.items():
        if role not in _ROLES_STILL_SEARCHED:
            assigned.update(names_among(columns))
    role_of_column: dict[str, Role] = {}
    left_out: dict[str, str] = {}
    for source in sources:
        preview = Preview(source, {*assigned, *role_of_column, *left_out}, options)
        for name in preview.free:
            if len(role_of_column) == MOST_COLUMNS:
                left_out[name] = PAST_THE_LIMIT
            elif reason := _reason_not_to_search(preview, name, roles):
                left_out[name] = reason
            elif _holds_numbers(preview, name) and not is_called_id(name):
                role_of_column[name] = Role.SEARCHED_NUMBERS
            else:
                role_of_column[name] = Role.SEARCHED
    searched: Roles = {}
    for name, role in role_of_column.items():
        searched[role] = [*searched.get(role, ()), name]
    return searched, left_out


def is_nested_cell(cell: object) -> bool:
    """Whether a cell holds several values, as a list does."""
    return isinstance(cell, Sized) and not isinstance(cell, str)


def are_numbers(cells: list[object], *, is_text: bool) -> bool:
    """Whether over 90% of the cells are numbers. `is_text` allows numbers written as text.

    It takes less than all, so that a word such as `unknown` among numbers counts as a blank.
    """

    def is_number(cell: object) -> bool:
        """Whether one cell is a number, and no boolean."""
        if isinstance(cell, str):
            return is_text and bool(_NUMBER.fullmatch(cell))
        return isinstance(cell, Number) and not isinstance(cell, bool)

    cells = [cell for cell in cells if typed_value(cell) is not None]
    is_date = bool(cells) and looks_like_date(cells[0])
    return sum(map(is_number, cells)) > 0.9 * len(cells) and not is_date


def _reason_not_to_search(preview: Preview, name: str, roles: Roles) -> str | None:
    """Why a column cannot describe a slice, in words for the report, or None if it can."""
    cells = _filled_cells(preview, name)
    if preview.source.names.count(name) > 1:
        return "a name that several columns have"
    if any(map(is_nested_cell, cells)) or name in preview.source.unreadable:
        return NESTED
    if _is_truth_or_output(preview, name, roles):
        return "about the truth or the model's output"
    is_mostly_distinct = 2 * len(set(cells)) > len(cells) > 0
    if _holds_numbers(preview, name):
        integers = [value for value in preview.column(name) if isinstance(value, int)]
        ascends = len(integers) == len(cells) and integers == sorted(integers)
        if ascends and preview.is_unique(name):
            return "ids"
        is_named_like_index = not words(name) or keywords.INDEX & set(words(name))
        if is_mostly_distinct and is_named_like_index and not preview.is_fractional(name):
            return "ids"
    elif not all(map(looks_like_date, cells)):
        is_long = median(len(str(cell)) for cell in cells) > _LONGEST_CATEGORY
        if is_mostly_distinct or is_long:
            return "ids or free text"
    return None


def _filled_cells(preview: Preview, name: str) -> list[object]:
    """The first cells of a column, without the missing ones."""
    return [cell for cell in preview.source.sample(name) if cell is not None]


def _holds_numbers(preview: Preview, name: str) -> bool:
    """Whether nearly all of the first cells of a column are numbers."""
    return are_numbers(_filled_cells(preview, name), is_text=preview.source.is_text)


def _is_truth_or_output(preview: Preview, name: str, roles: Roles) -> bool:
    """Whether a column restates the truth, the prediction or the score, by name or by content."""
    if _is_named_like_truth_or_output(preview, name):
        return True

    def columns_with(role: Role) -> list[str]:
        """The columns of this source that have a role."""
        return [other for other in names_among(roles.get(role)) if other in preview.source.names]

    values = preview.as_written(name)
    if 1 < len(values) <= len(preview.column(name)) / 2:
        class_columns = [*columns_with(Role.TRUTH), *columns_with(Role.PREDS)]
        if any(preview.are_one_to_one(name, other) for other in class_columns):
            return True
        if all(map(_names_an_outcome, values)):
            return True
        if any(_is_score_cut_in_half(preview, name, score) for score in columns_with(Role.SCORES)):
            return True
    if len(values) <= _FEWEST_FOR_A_TREND:
        return False
    return _is_function_of_a_score(
        preview, name, columns_with(Role.SCORES), columns_with(Role.TRUTH)
    )


def _is_named_like_truth_or_output(preview: Preview, name: str) -> bool:
    """Whether a column's name suggests a truth, a model's output, or whether a case is right."""
    role = preview.role_of(name)
    main_words = set(words(name)) - {"is", "was", "abs", "exact", "log"}
    if role in ("pred", "confidence") or (main_words and main_words <= keywords.BEING_RIGHT):
        return True
    if role in ("truth", "score") and is_plain_name(name):
        return True
    if role != "score" or not preview.is_fractional(name):
        return False
    return all(isinstance(value, str) or 0 <= value <= 1 for value in preview.as_written(name))


def _names_an_outcome(value: str) -> bool:
    """Whether a value says how a prediction turned out, as "correct" and "false positive" do."""
    value_words = set(words(value))
    if value_words <= keywords.BEING_RIGHT:
        return True
    return len(value_words) == 2 and value_words <= {"true", "false", "positive", "negative"}


def _is_score_cut_in_half(preview: Preview, name: str, score_name: str) -> bool:
    """Whether a column has one value where a score is above 0.5, and another where it is below."""
    if not preview.has_only_numbers(score_name):
        return False
    cells = zip(preview.column(name), preview.numbers(score_name).tolist(), strict=False)
    pairs = {(value, score > 0.5) for value, score in cells if score != 0.5}
    return len(pairs) == len(dict(pairs)) == len({is_above for _, is_above in pairs}) == 2


def _is_function_of_a_score(
    preview: Preview, name: str, score_names: list[str], truth_names: list[str]
) -> bool:
    """Whether in each true class a score decides a column, as it does a logit, loss or margin."""
    if not preview.has_only_numbers(name):
        return False
    numbers = preview.numbers(name)
    scores = [preview.numbers(score) for score in score_names if preview.has_only_numbers(score)]
    if truth_names:
        classes = encode_objects(preview.column(truth_names[0]))[0]
    else:
        classes = np.zeros(len(numbers), int)
    rows_by_class = rows_by_code(classes, classes.max() + 1)
    large_classes = [rows for rows in rows_by_class if len(rows) > _FEWEST_FOR_A_TREND]
    return bool(large_classes) and all(
        any(_turns_at_most_once(numbers[rows], score[rows]) for score in scores)
        for rows in large_classes
    )


def _turns_at_most_once(numbers: Array, scores: Array) -> bool:
    """Whether the mean number at each score changes direction at most once as the score grows."""
    codes, distinct = encode_numbers(scores)
    with np.errstate(invalid="ignore"):
        means = np.bincount(codes, numbers) / np.bincount(codes)
        steps = np.sign(np.diff(means))[~np.isclose(means[1:], means[:-1])]
    return len(distinct) > _FEWEST_FOR_A_TREND and int(np.count_nonzero(np.diff(steps))) <= 1
