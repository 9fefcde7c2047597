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
_SAID_ELSEWHERE = ("undefined_metric", "requirements_not_met", "threshold_breaks_requirement")
"""The findings that a reader has already met, among the headline metrics or in the answer."""

FlatTable: TypeAlias = Mapping[str, Sequence[object] | Array]
"""A flat table, as a dataframe or a spreadsheet holds it."""
SectionT = TypeVar("SectionT", bound="Section")


class Section:
    """One subject of a result: its figures, its findings and its words.

    A section overrides the parts that it has.
    """

    def answer(self) -> Iterable[str]:
        """Its sentences of the answer, which someone who does not code can act on."""
        return ()

    def findings(self) -> Iterable[Finding]:
        """What a reader should know before trusting it."""
        return ()

    def is_gate(self) -> bool:
        """Whether it judges a check or a requirement, so that the result passes or fails."""
        return False

    def failures(self) -> Iterable[str]:
        """A sentence for each of its checks or requirements that is not met."""
        return ()

    def headline(self) -> Iterable[Block]:
        """What even the briefest report shows of it."""
        return ()

    def evidence(self) -> Iterable[Block]:
        """Its tables and remarks, under a heading."""
        return ()

    def methods(self) -> Iterable[str]:
        """Sentences on how its figures were made."""
        return ()

    def to_dict(self) -> JsonObject:
        """Its keys of the JSON report."""
        return {}

    def flat(self) -> Mapping[str, float]:
        """Its numbers for an experiment tracker."""
        return {}

    def tables(self) -> Mapping[str, Callable[[], FlatTable]]:
        """The dataframes that it can give, by name."""
        return {}


@record()
class Document:
    """The sections of a result, in the order that they are read."""

    title: str
    sections: tuple[Section, ...]

    def find(self, kind: type[SectionT]) -> SectionT | None:
        """The section of a kind, if it applies."""
        return next((section for section in self.sections if isinstance(section, kind)), None)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Every section's findings, the gravest first."""
        return gravest_first(found for section in self.sections for found in section.findings())

    @property
    def failures(self) -> list[str]:
        """A sentence for each check or requirement that is not met. With any, it has not passed."""
        return [failure for section in self.sections for failure in section.failures()]

    @property
    def answer(self) -> Answer:
        """The answer, in a few sentences."""
        return Answer(" ".join(text for section in self.sections for text in section.answer()))

    def finding_blocks(self) -> Iterator[Block]:
        """The findings that are not said elsewhere, if there are any."""
        if messages := [f.message for f in self.findings if f.code not in _SAID_ELSEWHERE]:
            yield Heading("Findings")
            yield Bullets(messages)

    def headline(self) -> list[Block]:
        """The headline metrics."""
        return [block for section in self.sections for block in section.headline()]

    def evidence(
        self, *kinds: type[Section], without: tuple[type[Section], ...] = ()
    ) -> list[Block]:
        """The evidence of the sections of some kinds, or of all."""
        wanted = (s for s in self.sections if isinstance(s, kinds or Section))
        return [block for s in wanted if not isinstance(s, without) for block in s.evidence()]

    def method_blocks(self, *, without: tuple[type[Section], ...] = ()) -> Iterator[Block]:
        """How the figures were made, if there is anything to say of it."""
        wanted = (section for section in self.sections if not isinstance(section, without))
        if lines := [line for section in wanted for line in section.methods()]:
            yield Heading("Methods")
            yield from (Paragraph(line, quiet=True) for line in lines)

    def blocks(self, *, brief: bool = False) -> Iterator[Block]:
        """The answer, the findings, the evidence and, last, the methods."""
        yield self.answer
        yield from self.finding_blocks()
        yield Heading(self.title)
        yield from self.headline()
        if not brief:
            yield from self.evidence()
            yield from self.method_blocks()

    def to_dict(self) -> JsonObject:
        """The JSON report, in which NaN and the infinities are still floats."""
        found: JsonObject = {"schema": SCHEMA}
        for section in self.sections:
            found |= section.to_dict()
        return found | self._verdict() | {"findings": [vars(finding) for finding in self.findings]}

    def flat(self) -> dict[str, float]:
        """Every section's numbers and the verdict, by name, for an experiment tracker."""
        numbers = {key: value for section in self.sections for key, value in section.flat().items()}
        return numbers | self._verdict()

    def _verdict(self) -> dict[str, bool]:
        """The key `passed`, if there is anything to pass."""
        has_gate = any(section.is_gate() for section in self.sections)
        return {"passed": not self.failures} if has_gate else {}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframes that it can give, by name."""
        return {name: make for section in self.sections for name, make in section.tables().items()}
