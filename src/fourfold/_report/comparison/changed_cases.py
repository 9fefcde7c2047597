"""The cases that a later model answers otherwise than the first."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.predictions import Answers
from fourfold._intervals.one_sample_tests import changed_rows
from fourfold._kernels import Array
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.comparison.models import Models
from fourfold._report.document import FlatTable, Section
from fourfold._report.listing import Entries, Listing
from fourfold._report.phrases import INVALID, some_ids
from fourfold._report.sections.mistakes import TEXT_HELD
from fourfold._support.blocks import Block, Bullets, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import shortened
from fourfold._support.records import record

_MOST_IN_JSON = 1000
_IDS_SHOWN = 12
_CASES_SHOWN = 12
_TEXT_SHOWN = 80


@record()
class ChangedCases(Section):
    """How many cases each later model fixes and breaks, and which they are."""

    models: Models

    def answer(self) -> Iterator[str]:
        """A sentence on how many cases were fixed and broken, if there are just two models."""
        if contrast := self.models.sole_contrast:
            yield about_changes(contrast)

    def evidence(self) -> Iterator[Block]:
        """Some changed cases with their shown columns or else, of two models, some of their ids."""
        contrast = self.models.sole_contrast
        if self.models.cases.shown:
            yield from self._shown_cases()
        elif contrast and (ids := listed_ids(contrast)):
            yield Heading("The cases that changed")
            yield ids

    def to_dict(self) -> JsonObject:
        """The JSON keys for the changed cases.

        Two models have `fixed`, `broken` and, given ids, `cases`. `show=` adds `changed`.
        """
        keys: JsonObject = {**self.flat()}
        contrast = self.models.sole_contrast
        if contrast and self.models.cases.ids:
            keys["cases"] = {
                kind: self.models.cases.ids_of(entries.rows)
                for kind, entries in _changed_ids(contrast, _MOST_IN_JSON).items()
            }
        if self.models.cases.shown:
            most = max(_MOST_IN_JSON // len(self.models.contrasts), 1)
            keys["changed"] = [
                case
                for contrast in self.models.contrasts
                for case in CaseList.from_contrast(contrast, most).to_json()
            ]
        return keys

    def flat(self) -> dict[str, float]:
        """The numbers of cases fixed and broken, if there are just two models."""
        contrast = self.models.sole_contrast
        if contrast is None:
            return {}
        return {"fixed": contrast.change.fixed, "broken": contrast.change.broken}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `mistakes`, with every changed case, given ids or `show=` columns."""
        return {"mistakes": self._every_changed_case} if self.models.cases.can_be_listed else {}

    def _every_changed_case(self) -> FlatTable:
        """The columns of the dataframe `mistakes`. Among several later models, one names each."""
        self.models.first.predictions.provenance.check_has_every_id()
        lists = [CaseList.from_contrast(contrast) for contrast in self.models.contrasts]
        columns: dict[str, list[object]] = {}
        for case_list in lists:
            for name, values in case_list.columns().items():
                columns.setdefault(name, []).extend(values)
        if self.models.sole_contrast:
            del columns["model"]
        rows = np.concatenate([case_list.rows for case_list in lists])
        for name, values in self.models.cases.shown_values(rows).items():
            columns[f"shown_{name}" if name in columns else name] = values
        return columns

    def _shown_cases(self) -> Iterator[Block]:
        """A table of a few broken and fixed cases of each later model, with the shown columns."""
        contrasts = self.models.contrasts[:_CASES_SHOWN]
        most_of_a_kind = max(_CASES_SHOWN // (2 * len(contrasts)), 1)
        header = []
        rows: list[Sequence[str]] = []
        for contrast in contrasts:
            case_list = CaseList.from_contrast(contrast, most_of_a_kind, ("broken", "fixed"))
            columns = case_list.columns()
            if self.models.sole_contrast:
                del columns["model"]
            shown = self.models.cases.shown_values(case_list.rows)
            header = [*(name.capitalize() for name in columns), *shown]
            texts = []
            for values in columns.values():
                texts.append([INVALID if value is None else str(value) for value in values])
            for shown_values in shown.values():
                texts.append([shortened(value, _TEXT_SHOWN) for value in shown_values])
            rows += zip(*texts, strict=True)
        if rows:
            yield Heading("Some of the cases that changed")
            yield Table(header, rows, words=range(len(header)))
            yield Paragraph("A comparison that is saved as CSV has them all.", quiet=True)


@record()
class CaseList:
    """Some rows whose answer differs between two models, each with the kind of its change."""

    contrast: Contrast
    entries: Entries
    kinds: list[str]
    has_counts: bool

    @classmethod
    def from_contrast(
        cls,
        contrast: Contrast,
        most_of_a_kind: int | None = None,
        kinds: Sequence[str] = ("fixed", "broken", "still_wrong"),
    ) -> Self:
        """The first entries of each kind of change, or without a limit every row by itself.

        `still_wrong` went from one error to another.
        """
        a = contrast.a.evaluation.answers
        b = contrast.facing_b.answers
        is_fixed, is_broken = changed_rows(a, b)
        masks = {"fixed": is_fixed, "broken": is_broken}
        if "still_wrong" in kinds:
            masks["still_wrong"] = _are_different(a, b) & ~is_fixed & ~is_broken
        listing = Listing(contrast.a.evaluation.predictions)
        parts = [listing.each_row(np.flatnonzero(masks[kind])) for kind in kinds]
        has_counts = listing.rows_have_counts
        if most_of_a_kind is not None:
            answers = (a.cases.true, a.pred, b.pred)
            parts = [listing.merged(part, *answers).first(most_of_a_kind) for part in parts]
            has_counts = listing.has_counts
        kind_of_entry = np.repeat(kinds, [len(part.rows) for part in parts]).tolist()
        return cls(contrast, Entries.stacked(parts), kind_of_entry, has_counts)

    @property
    def rows(self) -> Array:
        """The row of each entry."""
        return self.entries.rows

    def columns(self) -> dict[str, list[object]]:
        """Each case's later model, id, kind of change, true, old and new class, and any count."""
        a = self.contrast.a.evaluation.answers
        b = self.contrast.facing_b.answers
        columns: dict[str, list[object]] = {"model": [self.contrast.names[1]] * len(self.rows)}
        if a.cases.ids is not None:
            columns["id"] = list(a.cases.ids_of(self.rows))
        columns["change"] = list(self.kinds)
        columns["true"] = list(a.cases.names_of_codes(a.cases.true[self.rows]))
        columns["old"] = list(a.cases.names_of_codes(a.pred[self.rows]))
        columns["new"] = list(b.cases.names_of_codes(b.pred[self.rows]))
        if self.has_counts:
            columns["count"] = self.entries.counts.tolist()
        return columns

    def to_json(self) -> list[JsonObject]:
        """Each case with its columns, and under `shown` the start of each shown value."""
        columns = self.columns()
        shown = self.contrast.a.evaluation.cases.shown_values(self.rows)
        cases = []
        for place in range(len(self.rows)):
            case: dict[str, Any] = {name: values[place] for name, values in columns.items()}
            case["shown"] = {
                name: None if values[place] is None else shortened(values[place], TEXT_HELD)
                for name, values in shown.items()
            }
            cases.append(case)
        return cases


def about_changes(contrast: Contrast) -> str:
    """A sentence on how many of the earlier model's answers the later one fixes and breaks."""
    earlier, later = contrast.names
    change = contrast.change
    design = contrast.a.evaluation.design
    runs = design.runs
    answers = "answers" if runs is None else f"{change.n:,} answers in {runs.in_words}"
    if design.strata is not None:
        answers = f"{change.n:,} labelled answers"
    counts = f"{later} fixes {change.fixed:,} and breaks {change.broken:,}"
    if design.has_sample_weights:
        counts += ", whatever they weigh"
    return f"Of {earlier}'s {answers}, {counts}."


def listed_ids(contrast: Contrast) -> Bullets | None:
    """The first ids that were fixed and broken, if the cases have ids and any changed."""
    cases = contrast.a.evaluation.cases
    if cases.ids is None:
        return None
    lines = []
    for kind, entries in _changed_ids(contrast, _IDS_SHOWN + 1).items():
        if ids := entries.with_counts(cases.ids_of(entries.rows)):
            lines.append(f"{kind.title()}: {some_ids(ids, _IDS_SHOWN)}")
    return Bullets(lines) if lines else None


def _changed_ids(contrast: Contrast, most: int) -> dict[str, Entries]:
    """An entry for each of the first ids that were fixed, and of the first that were broken."""
    listing = Listing(contrast.a.evaluation.predictions, shows_columns=False)
    is_fixed, is_broken = changed_rows(contrast.a.evaluation.answers, contrast.facing_b.answers)
    fixed = listing.each_row(_rows_to_list(is_fixed, is_broken, listing.cases))
    broken = listing.each_row(_rows_to_list(is_broken, is_fixed, listing.cases))
    return {
        "fixed": listing.merged(fixed).first(most),
        "broken": listing.merged(broken).first(most),
    }


def _rows_to_list(is_changed: Array, is_reversed: Array, cases: Cases) -> Array:
    """The changed rows. With runs, one row a case, by how many more runs changed than reversed."""
    runs = cases.design.runs
    if runs is None:
        return np.flatnonzero(is_changed)
    rows = np.sort(runs.row_of_each_case)
    net_runs = np.bincount(runs.case_of_row, is_changed.astype(np.int8) - is_reversed)
    net_runs = net_runs[runs.case_of_row[rows]]
    return np.asarray(rows[np.argsort(-net_runs, kind="stable")[: np.count_nonzero(net_runs > 0)]])


def _are_different(a: Answers, b: Answers) -> Array:
    """Which rows two models answer differently. Each may code the same answer in its own way."""
    code_in_a = {answer: code for code, answer in enumerate(a.cases.answer_of_code)}
    as_codes_of_a = np.array([code_in_a.get(answer, -1) for answer in b.cases.answer_of_code])
    return np.asarray(as_codes_of_a[b.pred] != a.pred)
