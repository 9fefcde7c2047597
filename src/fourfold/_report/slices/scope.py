"""What a search for slices covered, which a report and a comparison both state."""

from collections import defaultdict
from collections.abc import Iterator

from fourfold._data.candidates import (
    MOST_COLUMNS,
    MOST_VALUES,
    MOST_VALUES_ALONE,
    PAST_THE_LIMIT,
    SearchSpace,
)
from fourfold._data.design import SamplingDesign
from fourfold._report.slices.search import FEWEST_CASES
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import stated_percent
from fourfold._support.records import record
from fourfold._support.wording import listing, option
from fourfold.errors import InputError

PICKED_FOR_LOOKING_BAD = "They were picked for looking bad, which no interval allows for."
_MOST_REASONS = 6


@record()
class SearchScope:
    """The columns that a search covered and left out, and how many slices it tried."""

    searched: SearchSpace
    tried: int
    level: float

    def findings(self) -> Findings:
        """A finding if there were more columns to search than the limit."""
        if past_the_limit := self._left_out_by_reason().get(PAST_THE_LIMIT):
            yield Finding(
                "column_not_used",
                f"The search takes the first {MOST_COLUMNS} columns that suit it, and left out "
                f"{listing(past_the_limit)}. To search those, give data with fewer columns.",
            )

    def methods(self) -> Iterator[str]:
        """Sentences on what was searched, how often noise would be found, and what was not."""
        names = listing(self.searched.names, most=MOST_COLUMNS)
        yield (
            f"The search tried slices of {FEWEST_CASES} cases or more in {names}, alone and in "
            f"pairs. In pure noise, at most {stated_percent(1 - self.level)} of searches find "
            "anything."
        )
        many_valued = [column.name for column in self.searched.columns if not column.is_paired]
        if many_valued:
            yield (
                f"Of the values of {listing(many_valued)}, it tried the {MOST_VALUES} commonest in "
                f"pairs, and up to {MOST_VALUES_ALONE:,} alone."
            )
        if left_out := self._left_out_by_reason():
            reasons = (f"{listing(columns)} ({reason})" for reason, columns in left_out.items())
            yield f"Not searched: {'; '.join(reasons)}."

    def to_dict(self) -> JsonObject:
        """The value of the key `search` in the JSON report."""
        searched = self.searched
        return {"tried": self.tried, "columns": searched.names, "left_out": searched.left_out}

    def _left_out_by_reason(self) -> dict[str, list[str]]:
        """The names of the columns that were not searched, under the reason for that."""
        by_reason = defaultdict(list)
        for name, reason in self.searched.left_out.items():
            by_reason[reason].append(name)
        return by_reason


def check_can_search(searched: SearchSpace, design: SamplingDesign) -> None:
    """Refuse a search that has no column, or that would take repeated cases for new ones."""
    name = option("find_slices", True)
    if not searched.columns:
        left_out = list(searched.left_out.items())[:_MOST_REASONS]
        reasons = "".join(f" {column!r}: {reason}." for column, reason in left_out)
        raise InputError(
            f"{name} has no column to search.{reasons} Give data with columns that describe the "
            "cases, such as their region or age."
        )
    if design.folds and design.repeats_unknown_cases:
        raise InputError(
            f"Each case is in {design.folds.repeats:,} repetitions, which {name} would take for "
            f"as many cases. Name the cases with {option('group')}."
        )
