"""The strata of a labelled sample: as named, or else the predicted classes that it was drawn by."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from fourfold._columns.column import Column
from fourfold._columns.roles import Role
from fourfold._columns.rows import Outputs
from fourfold._data.predictions import Answers, BinaryScore, Predictions
from fourfold._data.slicing import CodedColumn, cross_columns, slice_name
from fourfold._data.strata import Strata
from fourfold._input.labelling.evenness import Labelling, Unevenness
from fourfold._input.labelling.sheet import check_strata_are_intact
from fourfold._input.parsing.by import read_categories
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._kernels import Array
from fourfold._kernels.scores import flagged_mask
from fourfold._metrics.scores import EVEN_ODDS
from fourfold._options import Options
from fourfold._support.number_format import all_digits
from fourfold._support.wording import option, plural, question
from fourfold.errors import InputError

_PENALTY = 3
"""By how much other strata must raise the log likelihood to be taken instead of the usual ones."""
_MOST_COMBINATIONS = 1000
_LARGEST_SIZE = 2**53


def named_strata(source: RowsToParse, options: Options) -> Strata:
    """The strata in a source's own column, with the rows that were read as their sample."""
    rows = source.rows
    assert rows.stratum is not None
    column = read_categories(rows.stratum, options, is_text=source.provenance.is_text)
    name = next(iter(source.column_names(Role.STRATUM)), Role.STRATUM.value)
    order = sorted(range(len(column.values)), key=lambda code: _sort_key(column.values[code]))
    keys = [{name: column.values[code]} for code in order]
    of_row = np.argsort(order)[column.codes]
    basis = "within each stratum" if name == Role.STRATUM else f"within each value of {name}"
    strata = Strata.from_rows(of_row, keys, rows.weights.counts, basis)
    if rows.stratum_size is None:
        return strata
    check_strata_are_intact(column.values)
    strata = replace(strata, sizes=_checked_sizes(strata, rows.stratum_size))
    if not strata.has_every_row and "where" in source.provenance.account.left_out:
        raise question(
            f"{rows.stratum_size.name} counts the cases that {option('where')} leaves out too. "
            f"Use {option('by')} to see a part of them.",
            {"where": None, "by": list(options.where or ())},
        )
    return strata


def _sort_key(value: object) -> tuple[int, str]:
    """A key that puts strata in one order however they were read, with 2 before 10."""
    return len(str(value)), str(value)


def _checked_sizes(strata: Strata, column: Column) -> Array:
    """Each stratum's size, from a column that must have it in each of the stratum's rows."""
    sizes = np.zeros(len(strata.keys))
    sizes[strata.of_row] = column.data
    differs = column.data != sizes[strata.of_row]
    if differs.any():
        row = int(differs.argmax())
        stratum = strata.of_row[row]
        raise InputError(
            f"{column.name} has both {all_digits(float(column.data[row]))} and "
            f"{all_digits(sizes[stratum])} where {slice_name(strata.keys[stratum])}. A stratum has "
            "one size. To join samples of different cases, give their strata different names."
        )
    is_a_count = (sizes == np.floor(sizes)) & (sizes < _LARGEST_SIZE)
    is_impossible = ~is_a_count | (sizes < strata.sample_sizes)
    if is_impossible.any():
        stratum = is_impossible.argmax()
        raise InputError(
            f"{column.name} is {all_digits(sizes[stratum])} where "
            f"{slice_name(strata.keys[stratum])}, which has "
            f"{plural(int(strata.sample_sizes[stratum]), 'case')} here. It must be the number of "
            "all that stratum's cases, labelled or not, and no share or area."
        )
    return sizes.astype(np.int64)


def predicted_strata(
    models: Mapping[str, Predictions],
    outputs: Outputs,
    labelling: Labelling,
    options: Options,
) -> Strata:
    """The predicted classes that best explain which rows are labelled, as strata.

    They belong to the sample, so a threshold that is only reported at does not move them. `outputs`
    are the models' columns.
    """
    first = next(iter(models.values()))
    counts = first.cases.design.weights.counts
    all_alike = Strata.from_rows(
        np.zeros(len(counts), np.uint8), [{}], counts, "from all the cases"
    )
    candidates = []
    usual: dict[str, CodedColumn] = {}
    for name, model in models.items():
        for is_usual, column, basis in _predicted_classes(name, model, options):
            strata = _strata_of({"pred": column}, counts, basis)
            candidates.append((0 if is_usual else _PENALTY, strata))
            usual.setdefault(name, column)
    has_usual_strata = any(penalty == 0 for penalty, _ in candidates)
    candidates.insert(0, (_PENALTY if has_usual_strata else 0, all_alike))
    combinations = math.prod(len(column.values) for column in usual.values())
    if len(usual) > 1 and combinations <= _MOST_COMBINATIONS:
        crossed = _strata_of(usual, counts, "within each combination of the predicted classes")
        candidates.append((_PENALTY + len(crossed.keys), crossed))

    def penalized_log_likelihood(candidate: tuple[int, Strata]) -> float:
        """How well some strata explain the labelling, less their penalty."""
        penalty, strata = candidate
        return labelling.log_likelihood(strata.of_row, len(strata.keys)) - penalty

    _, best = max(candidates, key=penalized_log_likelihood)
    if first.cases.classes.positive is None:
        # A random sample of many classes leaves some of them without a label.
        labelled, _ = labelling.tally(best.of_row, len(best.keys))
        lacks_classes = replace(best, sample_sizes=labelled).has_many_unlabelled
        if lacks_classes and labelled.any() and labelling.unevenness(outputs) is None:
            return all_alike
    return best


def _predicted_classes(
    name: str, model: Predictions, options: Options
) -> Iterator[tuple[bool, CodedColumn, str]]:
    """Each way in which a model puts the rows into classes.

    It comes as whether that is the model's usual way, each row's class, and the `basis` of strata.
    """
    basis = f"within each class that {name} predicts" if name else "within each predicted class"
    answers: Answers | None = model.own_answers
    if answers is not None:
        yield True, CodedColumn(answers.pred, [*answers.cases.classes.labels, None]), basis
    if not isinstance(model, BinaryScore):
        return
    classes = model.cases.classes.with_negative()
    negative_first = sorted(classes.labels, key=lambda label: label == classes.positive)
    are_probabilities = model.are_between_0_and_1
    even_odds = EVEN_ODDS if are_probabilities else 0.0
    given = options.threshold if isinstance(options.threshold, tuple) else (options.threshold,)
    for threshold in dict.fromkeys([even_odds, EVEN_ODDS, *given]):  # 0.5 despite stray scores
        if isinstance(threshold, float):
            flags = flagged_mask(model.score, threshold, lower_is_positive=model.lower_is_positive)
            is_usual = answers is None and are_probabilities and threshold == even_odds
            at_threshold = f"{basis} at a threshold of {all_digits(threshold)}"
            yield is_usual, CodedColumn(flags.view(np.uint8), negative_first), at_threshold


def _strata_of(columns: Mapping[str, CodedColumn], counts: Array, basis: str) -> Strata:
    """The strata that are the combinations of some columns' values which occur."""
    if len(columns) > 1:
        of_row, keys = cross_columns(columns, "strata", "strata", "")
        return Strata.from_rows(of_row, keys, counts, basis)
    ((name, column),) = columns.items()
    return Strata.from_rows(column.codes, [{name: value} for value in column.values], counts, basis)


def drawn_otherwise(unevenness: Unevenness, strata: Strata, *, takes_threshold: bool) -> InputError:
    """The question about rows that were not labelled at random within their strata."""
    remedy = f"Name the column that they were drawn by with {option('strata')}"
    if takes_threshold:
        remedy += f", or give the {option('threshold')} that they were flagged at"
    return InputError(
        f"The labelled rows were not drawn at random {strata.basis}, so they cannot stand for the "
        f"others. {unevenness.in_stratum(strata)}. {remedy}. If they were "
        "drawn by fourfold sample, keep the sheet's columns stratum and stratum_size. If they were "
        "picked by hand, draw new ones with it."
    )
