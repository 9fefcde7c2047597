"""Every row is accounted for: those read are those counted plus those left out for a reason."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, SupportsInt, TypeAlias, get_args

from fourfold._support.wording import joined, option, plural
from fourfold.errors import InputError

Reason: TypeAlias = Literal["where", "unmatched", "zero_weight", "zero_count", "ignore", "missing"]
"""Why a row is left out, in the order that the reasons apply."""


@dataclass(frozen=True)
class RowAccount:
    """How many rows a source had, and how many of them have been left out so far."""

    read: int
    left_out: Mapping[Reason, int] = field(default_factory=dict)

    @property
    def remaining(self) -> int:
        """How many rows no reason has left out."""
        return self.read - sum(self.left_out.values())

    def leaving_out(self, reason: Reason, rows: SupportsInt) -> Self:
        """A copy of the account in which this many more rows are left out for a reason."""
        totals = {**self.left_out, reason: self.left_out.get(reason, 0) + int(rows)}
        in_order = {key: totals[key] for key in get_args(Reason) if totals.get(key)}
        return replace(self, left_out=in_order)

    def adding(self, rows: int) -> Self:
        """A copy of the account in which this many more rows have been read."""
        return replace(self, read=self.read + rows)

    def check(self, counted: int) -> None:
        """Raise an error unless the number of rows counted equals the number that remain."""
        if counted != self.remaining:
            raise InputError(
                f"{plural(self.read, 'row')} were read and {self.read - self.remaining:,} left "
                f"out, but {counted:,} were counted. If the data gives other rows each time that "
                "it is read, as a random sample does, persist it first. Otherwise this is a fault "
                "in fourfold: please report it."
            )

    def in_words(self) -> str:
        """A sentence on how many rows were left out for each reason, given that some were."""
        phrases: dict[Reason, str] = {
            "where": f"by {option('where')}",
            "unmatched": "for an id that does not match",
            "zero_weight": "for a weight of 0",
            "zero_count": "for a count of 0",
            "ignore": f"by {option('ignore')}",
            "missing": "for a missing value",
        }
        parts = (f"{rows:,} {phrases[reason]}" for reason, rows in self.left_out.items())
        return f"Left out of the {plural(self.read, 'row')} read: {joined(parts)}."
