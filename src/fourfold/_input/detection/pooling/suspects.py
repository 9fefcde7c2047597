"""What the checks for wrongly pooled rows share: tests of a column, and the form of a problem."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from fourfold._columns.roles import Role
from fourfold._input.detection import keywords
from fourfold._input.detection.names import words
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._options import Options
from fourfold._support.findings import FindingCode
from fourfold._support.records import record

MAX_LEVELS = 50
"""A column with more distinct values than this names neither models nor splits."""
_MAX_INSPECTED_COLUMNS = 200
"""In a wider table, only a column's name can make it a suspect."""
_MIN_EXTRA_TRANSITIONS = 4
"""With fewer, an order may be a designed one with a few exceptions."""


@record()
class PoolingProblem:
    """A warning that rows may not belong together, with the options that would set them apart."""

    code: FindingCode
    message: str
    answers: Sequence[Mapping[str, object]] = ()
    """Sets of options to offer as commands. Empty if the pooled numbers may well be right."""


def slice_answers(name: str, options: Options) -> list[dict[str, object]]:
    """The answer `by=name` in a list, or nothing if a check would still judge the pooled rows."""
    if options.check or options.require:
        return []
    return [{"by": name}]


def is_called(name: str, vocabulary: set[str]) -> bool:
    """Whether a column's name has only words of a vocabulary, apart from qualifiers such as `id`.

    For the word "model", `model_id` passes and `car_model` does not.
    """
    field_name = name.rpartition(".")[2]
    main_words = set(words(field_name)) - keywords.QUALIFIERS
    return bool(main_words) and main_words <= vocabulary


def is_called_run(name: str) -> bool:
    """Whether a column is called `seed`, `run_id`, `random_state` or the like."""
    name_words = set(words(name))
    has_main_word = bool(name_words & keywords.RUN) or {"random", "state"} <= name_words
    return has_main_word and is_called(name, keywords.RUN | keywords.OF_A_RUN)


def truth_column(preview: Preview, roles: Roles) -> str | None:
    """The name of the truth's first column, or None if the truth is in another file."""
    truths = (name for name in names_among(roles[Role.TRUTH]) if name in preview.source.names)
    return next(truths, None)


def has_irregular_order(truths: Sequence[object]) -> bool:
    """Whether a sequence of true classes is irregular enough to identify its cases.

    In a sorted or cyclic order, each run of equal truths is always followed by the same run. So
    it has at most one transition for each distinct run.
    """
    runs = [(str(truth), len(list(rows))) for truth, rows in groupby(truths)]
    distinct_runs = len(set(runs))
    distinct_transitions = len(set(pairwise(runs)))
    return distinct_transitions - distinct_runs >= _MIN_EXTRA_TRANSITIONS


def has_few_levels(preview: Preview, name: str) -> bool:
    """Whether a column's first rows have no fractions, and few enough values to name models."""
    return len(preview.as_written(name)) <= MAX_LEVELS and not preview.is_fractional(name)


def may_inspect_values(preview: Preview) -> bool:
    """Whether it is cheap to look at every column's values. On a cluster each takes a query."""
    return len(preview.free) <= _MAX_INSPECTED_COLUMNS and not preview.source.is_on_a_cluster
