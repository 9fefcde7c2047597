"""A metric's record as text."""

from collections import defaultdict
from collections.abc import Iterable

from fourfold._metrics.names import find
from fourfold._report.figures import UNDEFINED, amount, decimal
from fourfold._report.records import Record
from fourfold._wording import joined, plural


def title_of(name: str) -> str:
    """`Macro F1` for `macro_f1`."""
    if name == "cost":
        return "Cost"
    metric, average = find(name)
    return f"{average.title()} {in_sentence(metric.title)}" if average else metric.title


def in_sentence(title: str) -> str:
    """A title as it reads in mid-sentence. Initials and people's names keep their capitals."""
    keeps = not title[1:2].islower() or title.startswith(("Youden", "IoU", "Brier", "Hamming"))
    return title if keeps else title[0].lower() + title[1:]


def figure(value: float | None, name: str) -> str:
    """A value of the named metric, or a cost."""
    if value is None:
        return UNDEFINED
    return decimal(value) if name != "cost" and find(name)[0].is_ratio else amount(value)


def shown(record: Record, name: str) -> str:
    """A record's value."""
    return figure(record["value"], name)


def span(record: Record, name: str) -> str:
    """A record's interval, if it has one."""
    return (
        f"{figure(record['low'], name)} to {figure(record['high'], name)}"
        if "low" in record
        else ""
    )


def dashes_explained(records: Iterable[Record]) -> str:
    """Why some of a table's values are undefined, if any is."""
    reasons = sorted({record["undefined"] for record in records if "undefined" in record})
    return f"{UNDEFINED} means that {' or '.join(reasons)}." if reasons else ""


def methods_used(records: dict[str, Record]) -> str:
    """Which method made which interval, and in how many resamples a metric was undefined."""
    by_method = defaultdict(list)
    for name, record in records.items():
        if "method" in record:
            lost = record.get("undefined_resamples")
            remark = f" (undefined in {plural(lost, 'resample')})" if lost else ""
            by_method[record["method"]].append(in_sentence(title_of(name)) + remark)
    uses = "; ".join(f"{method} for {joined(titles)}" for method, titles in by_method.items())
    return f"Intervals: {uses}." if uses else ""
