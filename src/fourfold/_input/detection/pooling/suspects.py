"""Which columns are worth suspecting of parting the rows, and how a suspicion is put."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from fourfold._input.detection import keywords
from fourfold._input.detection.names import words
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._options import Options
from fourfold._support.findings import FindingCode
from fourfold._support.records import record

MOST_PARTS = 50
"""A column with more values than this names neither models nor splits."""
_MOST_INSPECTED = 200
"""In a wider table, only a column's name can make it a suspect."""

_FEWEST_EXTRA_TRANSITIONS = 4
"""With fewer, an order may be a designed one with a few exceptions."""


@record()
class Pooling:
    """Rows that may not belong together, with the options that would set them apart."""

    code: FindingCode
    message: str
    answers: Sequence[Mapping[str, object]] = ()
    """There are none if the pooled numbers may well be right."""


def slicing_by(name: str, options: Options) -> list[dict[str, object]]:
    """The answer of a slice for each part, unless a gate would be judged on the pooled rows."""
    has_gate = options.check or options.require
    return [] if has_gate else [{"by": name}]


def is_called(name: str, vocabulary: set[str]) -> bool:
    """Whether a column's name is one of some words, as `model_id` is and `car_model` is not."""
    found = set(words(name.rpartition(".")[2])) - keywords.QUALIFIERS
    return bool(found) and found <= vocabulary


def truth_column(sample: Preview, roles: Roles) -> str | None:
    """The first column of the truth, unless that is in another file."""
    truths = (name for name in names_among(roles["truth"]) if name in sample.source.names)
    return next(truths, None)


def has_irregular_order(truths: Sequence[object]) -> bool:
    """Whether the order of some truths is irregular enough to identify their cases.

    In a sorted or cyclic order, each run of equal truths is always followed by the same run. So
    it has at most one transition for each distinct run.
    """
    runs = [(str(truth), len(list(rows))) for truth, rows in groupby(truths)]
    distinct_runs = len(set(runs))
    distinct_transitions = len(set(pairwise(runs)))
    return distinct_transitions - distinct_runs >= _FEWEST_EXTRA_TRANSITIONS


def has_few_values(sample: Preview, name: str) -> bool:
    return len(sample.as_written(name)) <= MOST_PARTS and not sample.is_fractional(name)


def may_inspect_values(sample: Preview) -> bool:
    """Whether a look at each column is cheap. On a cluster it takes a query."""
    return len(sample.free) <= _MOST_INSPECTED and not sample.source.is_on_a_cluster
