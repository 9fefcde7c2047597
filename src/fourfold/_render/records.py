"""A metric's record as text."""

from fourfold._metrics.entry import CountMetric
from fourfold._metrics.names import find
from fourfold._report.entries import Record
from fourfold._report.figures import UNDEFINED, amount, decimal


def title_of(name: str) -> str:
    """`Macro F1` for `macro_f1`."""
    metric, average = find(name)
    return f"{average.title()} {in_sentence(metric.title)}" if average else metric.title


def in_sentence(title: str) -> str:
    """A title as it reads in mid-sentence. Initials and people's names keep their capitals."""
    keeps = not title[1:2].islower() or title.startswith(("Youden", "Jaccard", "Brier", "Hamming"))
    return title if keeps else title[0].lower() + title[1:]


def figure(value: float | None, name: str) -> str:
    """A value of the named metric, or a cost."""
    if value is None:
        return UNDEFINED
    if name == "cost":
        return amount(value)
    metric = find(name)[0]
    is_count = isinstance(metric, CountMetric) and not metric.is_ratio
    return amount(value) if is_count else decimal(value)


def shown(record: Record, name: str) -> str:
    """A record's value."""
    return figure(record["value"], name)
