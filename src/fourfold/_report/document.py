"""What every section offers, and how sections make one document that leads with its answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias, TypeVar

from fourfold._kernels import Array
from fourfold._support.blocks import Answer, Block, Bullets, Heading, Paragraph
from fourfold._support.findings import Finding, gravest_first
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record

SCHEMA = 1
_FINDINGS_SHOWN_ELSEWHERE = (
    "undefined_metric",
    "requirements_not_met",
    "threshold_breaks_requirement",
)
"""The findings that a reader has already met, among the headline metrics or in the answer."""

FlatTable: TypeAlias = Mapping[str, Sequence[object] | Array]
"""Columns by name, as a dataframe or a spreadsheet holds them."""
SectionT = TypeVar("SectionT", bound="Section")


class Section:
    """One subject of a result: its figures, its findings and its words.

    A section overrides the parts that it has.
    """

    def answer(self) -> Iterable[str]:
        """The section's sentences in the opening answer, for someone who does not code."""
        return ()

    def findings(self) -> Iterable[Finding]:
        """The warnings that a reader should see before trusting the section's figures."""
        return ()

    def is_gate(self) -> bool:
        """Whether the section judges a check or a requirement, so the result passes or fails."""
        return False

    def failures(self) -> Iterable[str]:
        """A sentence for each of the section's checks or requirements that is not met."""
        return ()

    def headline(self) -> Iterable[Block]:
        """The section's blocks that even the briefest report shows."""
        return ()

    def evidence(self) -> Iterable[Block]:
        """The section's tables and remarks in the full report, under a heading."""
        return ()

    def methods(self) -> Iterable[str]:
        """Sentences on how the section's figures were made."""
        return ()

    def to_dict(self) -> JsonObject:
        """The keys that the section adds to the JSON report."""
        return {}

    def flat(self) -> Mapping[str, float]:
        """The section's numbers by name, for an experiment tracker."""
        return {}

    def tables(self) -> Mapping[str, Callable[[], FlatTable]]:
        """For each dataframe that the section offers, by name, a function that builds it."""
        return {}


@record()
class Document:
    """The sections of a result, in the order that they are read."""

    title: str
    sections: tuple[Section, ...]

    def find(self, kind: type[SectionT]) -> SectionT | None:
        """The first section of one type, or None if the document has none."""
        return next((section for section in self.sections if isinstance(section, kind)), None)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Every section's findings, the gravest first."""
        return gravest_first(finding for section in self.sections for finding in section.findings())

    @property
    def failures(self) -> list[str]:
        """A sentence for each unmet check or requirement. The result passes if there is none."""
        return [failure for section in self.sections for failure in section.failures()]

    @property
    def answer(self) -> Answer:
        """The paragraph that opens the report, joined from every section's sentences."""
        return Answer(" ".join(text for section in self.sections for text in section.answer()))

    def finding_blocks(self) -> Iterator[Block]:
        """A heading and a list of the findings, bar those that the report shows elsewhere."""
        messages = [
            finding.message
            for finding in self.findings
            if finding.code not in _FINDINGS_SHOWN_ELSEWHERE
        ]
        if messages:
            yield Heading("Findings")
            yield Bullets(messages)

    def headline(self) -> list[Block]:
        """The blocks of the headline metrics, which even the briefest report shows."""
        return [block for section in self.sections for block in section.headline()]

    def evidence(
        self, *kinds: type[Section], without: tuple[type[Section], ...] = ()
    ) -> list[Block]:
        """The tables and remarks of the sections of `kinds` (by default all), bar `without`."""
        included = kinds or (Section,)
        blocks: list[Block] = []
        for section in self.sections:
            if isinstance(section, included) and not isinstance(section, without):
                blocks += section.evidence()
        return blocks

    def method_blocks(self) -> Iterator[Block]:
        """A heading and every section's notes on its methods, or nothing if there are none."""
        notes = [note for section in self.sections for note in section.methods()]
        if notes:
            yield Heading("Methods")
            for note in notes:
                yield Paragraph(note, quiet=True)

    def blocks(self, *, brief: bool = False) -> Iterator[Block]:
        """The answer, the findings, the headline and, unless `brief`, the evidence and methods."""
        yield self.answer
        yield from self.finding_blocks()
        yield Heading(self.title)
        yield from self.headline()
        if not brief:
            yield from self.evidence()
            yield from self.method_blocks()

    def to_dict(self) -> JsonObject:
        """The JSON report, in which NaN and the infinities are still floats."""
        report: JsonObject = {"schema": SCHEMA}
        for section in self.sections:
            report |= section.to_dict()
        report |= self._verdict()
        report["findings"] = [vars(finding) for finding in self.findings]
        return report

    def flat(self) -> dict[str, float]:
        """Every section's numbers and the verdict, by name, for an experiment tracker."""
        numbers: dict[str, float] = {}
        for section in self.sections:
            numbers |= section.flat()
        return numbers | self._verdict()

    def _verdict(self) -> dict[str, bool]:
        """The key `passed`, or nothing if the result has no check and no requirement."""
        has_gate = any(section.is_gate() for section in self.sections)
        return {"passed": not self.failures} if has_gate else {}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """For each dataframe on offer, by name, a function that builds it. A later section wins."""
        builders: dict[str, Callable[[], FlatTable]] = {}
        for section in self.sections:
            builders |= section.tables()
        return builders
