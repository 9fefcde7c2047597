"""What changed from one model to the next: by slice, by class and case by case."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.predictions import Answers
from fourfold._data.slicing import SliceKey, slice_name
from fourfold._intervals.difference import Difference
from fourfold._intervals.paired import among_many, changed_rows, mcnemar_p
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._report.comparison.differences import (
    change_interval,
    difference_columns,
    difference_json,
    named,
)
from fourfold._report.comparison.models import SIDES, Contrast, Models
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import interval_title, signed
from fourfold._report.phrases import some_ids
from fourfold._report.slices.breakdown import SLICES_SHOWN, with_keys
from fourfold._report.slices.significance import accuracy_name
from fourfold._support.blocks import Block, Bullets, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import amount, decimal, percent
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, plural, quoted

_MOST_IDS, _IDS_SHOWN, _MOST_CLASSES, _MOST_NAMED = 1000, 12, 10, 5
_STEEP_FALL = 0.5
"""A class whose recall fell by this much is listed, however few its cases."""
_RECALL = count_metric("recall")


@record()
class Change:
    """Some cases, with how many b gets right and a wrong, and the reverse."""

    n: int
    fixed: int
    broken: int

    @classmethod
    def of(cls, a: Answers, b: Answers) -> Self:
        """The change over all of two models' rows."""
        fixed, broken = (
            int(a.cases.design.weights.counts[rows].sum()) for rows in changed_rows(a, b)
        )
        return cls(a.cases.design.weights.total_cases, fixed, broken)

    @property
    def cells(self) -> list[str]:
        """The three numbers, for a table."""
        return list(map(amount, vars(self).values()))


@record()
class ChangedSlices(Section):
    """Accuracy in each slice, the least improved first, with Bonferroni's correction."""

    contrast: Contrast
    statistic: Statistic
    slices: list[tuple[SliceKey, Change, Difference]]
    contrasts: int = 1
    """How many pairs of models are searched for what got worse."""

    @classmethod
    def of(cls, contrast: Contrast, contrasts: int = 1) -> Self | None:
        """Compare the models within each slice."""
        cases, slices = contrast.a.evaluation.cases, []
        accuracy = Statistic.named(accuracy_name(cases.classes))
        for key, rows in cases.slices():
            a, b = contrast.a.take(rows), contrast.b.take(rows)
            found = among_many([accuracy], a, b, contrast.settings)[accuracy]
            slices.append((key, Change.of(a.evaluation.answers, b.evaluation.answers), found))
        if not any(slicing.is_ordered for slicing in cases.slicings):
            slices.sort(key=lambda part: (part[2].change.value, -part[1].n))
        return cls(contrast, accuracy, slices, contrasts) if slices else None

    @property
    def worse(self) -> list[tuple[SliceKey, Change, Difference]]:
        """The slices in which the later model is worse beyond noise."""
        return [part for part in self.slices if self._winner(part[2]) == 0]

    def findings(self) -> Findings:
        """The slices that got worse."""
        if falls := [(f"where {slice_name(key)}", d.a, d.b) for key, _, d in self.worse]:
            yield Finding("slice_got_worse", _fell(self.contrast, self.statistic, falls))

    def evidence(self) -> Iterator[Block]:
        """The slices that got worse beyond noise, and the first of the others."""
        others = [part for part in self.slices if self._winner(part[2]) != 0]
        listed = [*self.worse, *others[: max(SLICES_SHOWN - len(self.worse), 0)]]
        order = ", the least improved first"
        if any(slicing.is_ordered for slicing in self.contrast.a.evaluation.cases.slicings):
            listed, order = [part for part in self.slices if part in listed], ""
        rows = [
            [
                slice_name(key),
                *change.cells,
                signed(self.statistic, found.change.value),
                change_interval(self.statistic, found),
                named(self._winner(found), self.contrast.names) or "",
            ]
            for key, change, found in listed
        ]
        ends, slices = interval_title(self.contrast.settings), plural(len(self.slices), "slice")
        note = f"A model is named better only beyond noise, allowing for {slices}."
        if len(rows) < len(self.slices):
            note += " The JSON report has them all."
        yield Heading(f"{self.statistic.title} by slice{order}")
        header = ["", "Cases", "Fixed", "Broken", self.contrast.title, ends, "Better"]
        yield Table(header, rows, words=(0, 6))
        yield Paragraph(note, quiet=True)

    def to_dict(self) -> JsonObject:
        """The key `slices`."""
        statistic, tests = self.statistic, len(self.slices)
        entries: list[JsonObject] = [
            {
                "key": key,
                **vars(change),
                "metrics": {
                    statistic.name: difference_json(statistic, found, self.contrast, tests)
                },
            }
            for key, change, found in self.slices
        ]
        return {"slices": entries}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each slice."""
        keys, changes, found = zip(*self.slices, strict=True)
        better = [named(self._winner(each), SIDES) for each in found]
        columns = {**_change_columns(changes), **difference_columns(found), "better": better}
        return {"slices": lambda: with_keys(keys, columns)}

    def _winner(self, found: Difference) -> int | None:
        return self.contrast.winner(self.statistic, found, len(self.slices) * self.contrasts)


@dataclass(frozen=True)
class ChangedClass:
    """A true class or label, with its recall under each model."""

    label: Label
    change: Change
    recalls: tuple[float, float]

    @property
    def fall(self) -> float:
        """By how much its recall fell."""
        return self.recalls[0] - self.recalls[1]


@record()
class ChangedCases(Section):
    """The cases that were fixed and broken, overall and in each true class."""

    contrast: Contrast
    overall: Change
    contrasts: int = 1
    """How many pairs of models are searched for what got worse."""

    @classmethod
    def of(cls, contrast: Contrast, contrasts: int = 1) -> Self:
        """Count the changes."""
        a, b = contrast.a.evaluation.answers, contrast.b.evaluation.answers
        return cls(contrast, Change.of(a, b), contrasts)

    @cached_property
    def classes(self) -> list[ChangedClass]:
        """The classes in which any case changed, those that moved most first."""
        a, b = self.contrast.a.evaluation, self.contrast.b.evaluation
        theirs = b.classes.rows_of(a.classes.labels)
        cases, fixed, broken = _changes_by_class(a.answers, b.answers, theirs)
        before, after = (_RECALL.values(m.confusion.counts.by_class) for m in (a, b))
        after = np.append(after, np.nan)[theirs]
        return [
            ChangedClass(
                a.classes.labels[row],
                Change(int(cases[row]), int(fixed[row]), int(broken[row])),
                (float(before[row]), float(after[row])),
            )
            for row in np.lexsort((-(fixed + broken), -np.abs(fixed - broken)))
            if fixed[row] or broken[row]
        ]

    @cached_property
    def worse(self) -> list[ChangedClass]:
        """The classes whose recall fell beyond noise, for their number; the worst first."""
        a, b, settings = self.contrast.a, self.contrast.b, self.contrast.settings
        fallen = sorted((c for c in self.classes if c.fall > 0), key=lambda c: -c.fall)
        tests = len(a.evaluation.classes.labels) * self.contrasts
        if a.evaluation.design.is_simple_random_sample and not (a.refit or b.refit):
            p_values = [mcnemar_p(c.change.fixed, c.change.broken) for c in fallen]
        else:
            recalls = [Statistic(_RECALL, label=c.label) for c in fallen]
            p_values = [found.p_value for found in among_many(recalls, a, b, settings).values()]
        return [c for c, p in zip(fallen, p_values, strict=True) if p * tests < 1 - settings.level]

    def answer(self) -> Iterator[str]:
        """How many answers changed either way."""
        (a, b), change = self.contrast.names, self.overall
        yield f"Of {a}'s answers, {b} fixes {change.fixed:,} and breaks {change.broken:,}."

    def findings(self) -> Findings:
        """The classes that got worse."""
        if falls := [(f"for the class {quoted(c.label)}", *c.recalls) for c in self.worse]:
            yield Finding("class_got_worse", _fell(self.contrast, Statistic(_RECALL), falls))

    def evidence(self) -> Iterator[Block]:
        """The classes that got worse or moved most, and some ids."""
        if self.classes:
            steep = [c for c in self.classes if c.fall >= _STEEP_FALL][:_MOST_CLASSES]
            listed = dict.fromkeys([*self.worse, *steep, *self.classes[:_MOST_CLASSES]])
            rows = [
                [
                    str(c.label) + (" (!)" if c in self.worse else ""),
                    *c.change.cells,
                    *map(decimal, c.recalls),
                ]
                for c in listed
            ]
            a, b = self.contrast.names
            worse = frozenset((row, 5) for row in range(len(self.worse)))
            yield Heading("The classes that moved most")
            yield Table(
                ["", "Cases", "Fixed", "Broken", f"Recall of {a}", f"of {b}"], rows, errors=worse
            )
            if worse:
                yield Paragraph("(!) got worse beyond noise.", quiet=True)
        if ids := self.listed_ids():
            yield Heading("The cases that changed")
            yield ids

    def listed_ids(self) -> Bullets | None:
        """Some of the ids that were fixed and broken, if there are any."""
        ids = {kind: found for kind, found in self._ids(_IDS_SHOWN + 1).items() if found}
        return (
            Bullets([f"{k.title()}: {some_ids(ids[k], _IDS_SHOWN)}" for k in ids]) if ids else None
        )

    def to_dict(self) -> JsonObject:
        """The keys `fixed`, `broken`, `classes` and `cases`."""
        classes: list[JsonObject] = [
            {
                "label": c.label,
                **vars(c.change),
                "recall": dict(zip(SIDES, c.recalls, strict=True)),
                **present(worse=c in self.worse or None),
            }
            for c in self.classes
        ]
        found: JsonObject = {**self.flat(), "classes": classes}
        return found | {"cases": ids} if (ids := self._ids(_MOST_IDS)) else found

    def flat(self) -> dict[str, float]:
        """The numbers of cases fixed and broken."""
        return {"fixed": self.overall.fixed, "broken": self.overall.broken}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each class that changed and, with ids, for each case that did."""
        has_ids = self.contrast.a.evaluation.cases.ids is not None
        return {"classes": self._class_columns} | (
            {"mistakes": self._case_columns} if has_ids else {}
        )

    def _ids(self, most: int | None) -> dict[str, list[int | str]]:
        a, b = self.contrast.a.evaluation.answers, self.contrast.b.evaluation.answers
        kinds: dict[str, Array] = dict(zip(("fixed", "broken"), changed_rows(a, b), strict=True))
        return {
            k: a.cases.ids_of(np.flatnonzero(rows)[:most])
            for k, rows in kinds.items()
            if a.cases.ids
        }

    def _class_columns(self) -> FlatTable:
        return {
            "label": [each.label for each in self.classes],
            **_change_columns([each.change for each in self.classes]),
            **{
                f"recall_{side}": [c.recalls[at] for c in self.classes]
                for at, side in enumerate(SIDES)
            },
            "worse": [each in self.worse for each in self.classes],
        }

    def _case_columns(self) -> FlatTable:
        self.contrast.a.evaluation.predictions.provenance.check_has_every_id()
        ids = self._ids(None)
        return {
            "id": [name for found in ids.values() for name in found],
            "change": [kind for kind, found in ids.items() for _ in found],
        }


@record()
class Regressions(Section):
    """Among several models, where one that could be best is worse than the first that was given."""

    cases: list[ChangedCases]
    slices: list[ChangedSlices]

    @classmethod
    def of(cls, models: Models, contenders: Sequence[str]) -> Self:
        """Search the slices, and the classes unless a fitted threshold trades them by design."""
        first = next(iter(models.analyses))
        pairs = [models.contrast(first, name) for name in contenders if name != first]
        cases = [ChangedCases.of(c, len(pairs)) for c in pairs if not (c.a.refit or c.b.refit)]
        return cls(cases, list(filter(None, (ChangedSlices.of(c, len(pairs)) for c in pairs))))

    def findings(self) -> Findings:
        """Each model's classes and slices that got worse."""
        for section in (*self.cases, *self.slices):
            yield from section.findings()

    def to_dict(self) -> JsonObject:
        """The key `regressions`, if there are any."""
        found: list[JsonObject] = [
            {
                "model": each.contrast.names[1],
                "label": c.label,
                "a": c.recalls[0],
                "b": c.recalls[1],
            }
            for each in self.cases
            for c in each.worse
        ]
        found += [
            {"model": each.contrast.names[1], "key": key, "a": d.a, "b": d.b}
            for each in self.slices
            for key, _, d in each.worse
        ]
        return present(regressions=found or None)


def _fell(
    contrast: Contrast, statistic: Statistic, falls: Sequence[tuple[str, float, float]]
) -> str:
    a, b = contrast.names
    each = [f"from {percent(old)} to {percent(new)} {where}" for where, old, new in falls]
    if len(each) > _MOST_NAMED:
        each[_MOST_NAMED:] = [f"in {len(each) - _MOST_NAMED:,} more"]
    return f"From {a} to {b}, {in_sentence(statistic.title)} falls beyond noise: {joined(each)}."


def _changes_by_class(a: Answers, b: Answers, theirs: Array) -> Array:
    """For each of a's classes or labels: the cases that have it, and those fixed and broken."""
    counts = a.cases.design.weights.counts
    if not a.cases.classes.is_multilabel:
        kinds = (True, *changed_rows(a, b))
        return np.array([sum_by(a.cases.true, counts * rows, len(theirs)) for rows in kinds])
    found = np.zeros((3, len(theirs)), np.int64)
    for row in np.flatnonzero(theirs < len(b.cases.classes.labels)).tolist():
        before, after = (m.against_rest(r) for m, r in ((a, row), (b, theirs[row])))
        there = before.cases.design.weights.counts * before.cases.is_positive
        found[:, row] = [(there * rows).sum() for rows in (True, *changed_rows(before, after))]
    return found


def _change_columns(changes: Sequence[Change]) -> FlatTable:
    return {key: [getattr(change, key) for change in changes] for key in ("n", "fixed", "broken")}
