"""The classes and the slices in which a later model is worse than the first, beyond noise."""

from collections.abc import Callable, Iterator, Sequence
from typing import Self

from fourfold._data.slicing import SliceKey, slice_name
from fourfold._metrics.statistic import Statistic
from fourfold._report.comparison.contrast import SIDES, ClassChange, Contrast
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.comparison.slice_tests import ComparedSlice, Fall
from fourfold._report.comparison.slices import ComparedSlices
from fourfold._report.document import FlatTable, Section
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import amount, decimal, percent
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, listing, quoted

_MOST_CLASSES = 10
_MOST_NAMED = 5
_MOST_STATISTICS = 3
_MOST_MODELS = 3
"""For how many models the slices that got worse are spelled out in findings."""
_MOST_FALLS_IN_A_SLICE = 2
"""Enough for the ranking metric and the class whose recall fell most."""
_STEEP_FALL = 0.5
"""A class whose recall fell by this much is listed, however few its cases."""


@record()
class Regressions(Section):
    """What got worse from the first model to each later one."""

    ranking: Ranking
    fallen_classes: dict[str, list[ClassChange]]
    """For each later model whose classes were tested, those whose recall fell beyond noise."""
    slice_falls: list[tuple[SliceKey, Fall]]
    """For each slice and each model that got worse in it, the first few statistics that fell."""

    @classmethod
    def from_ranking(cls, ranking: Ranking, slices: ComparedSlices | None) -> Self:
        """Test the classes, and gather what the tests of the slices found.

        Among several later models, only the classes of those that could be best are tested, and
        not at fitted thresholds, which trade one class for another by design.
        """
        models = ranking.models
        contrasts = models.contrasts
        if models.sole_contrast is None:
            contrasts = [pair for pair in contrasts if pair.names[1] in ranking.contenders]
        alpha = (1 - models.settings.level) / max(len(contrasts), 1)
        fallen_classes = {
            contrast.names[1]: contrast.fallen_classes(alpha)
            for contrast in contrasts
            if models.sole_contrast or not contrast.has_fitted_threshold
        }
        parts: dict[str, ComparedSlice] = {}
        for part in slices.slices if slices else ():
            parts.setdefault(slice_name(part.key), part)  # a search may find one that was asked for
        slice_falls = []
        for part in parts.values():
            for name in models.names:
                falls = [fall for fall in part.falls if fall.model == name]
                slice_falls += [(part.key, fall) for fall in falls[:_MOST_FALLS_IN_A_SLICE]]
        return cls(ranking, fallen_classes, slice_falls)

    def findings(self) -> Findings:
        """A finding for each model with classes that got worse, and for each with such slices."""
        first = self.ranking.models.names[0]
        for name, classes in self.fallen_classes.items():
            if classes:
                falls = [
                    f"from {percent(fallen.recalls[0])} to {percent(fallen.recalls[1])} for the "
                    f"class {quoted(fallen.label)}"
                    for fallen in classes
                ]
                message = f"From {first} to {name}, recall falls beyond noise: {_first_few(falls)}."
                yield Finding("class_got_worse", message)
        with_falls = {fall.model for _, fall in self.slice_falls}
        names = [name for name in self.ranking.names if name in with_falls]
        for name in names[:_MOST_MODELS]:
            yield Finding("slice_got_worse", f"From {first} to {name}, {self._about_slices(name)}.")
        if others := names[_MOST_MODELS:]:
            message = f"Some slices also get worse from {first} to {listing(others, spell=str)}."
            yield Finding("slice_got_worse", message)

    def _about_slices(self, model: str) -> str:
        """The end of a sentence on the slices in which one model got worse."""
        by_statistic: dict[Statistic, list[str]] = {}
        for key, fall in self.slice_falls:
            if fall.model == model:
                where = slice_name(key, " and ")
                before = _in_words(fall.statistic, fall.before)
                after = _in_words(fall.statistic, fall.after)
                text = f"from {before} to {after} where {where}"
                by_statistic.setdefault(fall.statistic, []).append(text)
        clauses = []
        for statistic, falls in by_statistic.items():
            verb = "rises" if statistic.metric.better == "lower" else "falls"
            title = in_sentence(statistic.title)
            clauses.append(f"{title} {verb} beyond noise: {_first_few(falls)}")
        if len(clauses) > _MOST_STATISTICS:
            clauses[_MOST_STATISTICS:] = ["more is marked among the slices"]
        return "; ".join(clauses)

    def evidence(self) -> Iterator[Block]:
        """A table of the classes that got worse or moved most, if there are just two models."""
        contrast = self.ranking.models.sole_contrast
        if contrast is None or not contrast.class_changes:
            return
        earlier, later = contrast.names
        worse = self.fallen_classes[later]
        steep = [moved for moved in contrast.class_changes if moved.fall >= _STEEP_FALL]
        listed = [*worse, *steep[:_MOST_CLASSES], *contrast.class_changes[:_MOST_CLASSES]]
        rows = []
        for moved in dict.fromkeys(listed):
            label = f"{moved.label} (!)" if moved in worse else str(moved.label)
            counts = (moved.change.n, moved.change.fixed, moved.change.broken)
            rows.append([label, *map(amount, counts), *map(decimal, moved.recalls)])
        header = ["", "Cases", "Fixed", "Broken", f"Recall of {earlier}", f"of {later}"]
        marked = frozenset((row, len(header) - 1) for row in range(len(worse)))
        yield Heading("The classes that moved most")
        yield Table(header, rows, errors=marked)
        if worse:
            yield Paragraph("(!) got worse beyond noise.", quiet=True)

    def to_dict(self) -> JsonObject:
        """The key `regressions` if there are any, and of two models the key `classes`."""
        regressions: list[JsonObject] = [
            {"model": name, "label": fallen.label, "a": fallen.recalls[0], "b": fallen.recalls[1]}
            for name, classes in self.fallen_classes.items()
            for fallen in classes
        ]
        regressions += [{"key": key, **fall.to_dict()} for key, fall in self.slice_falls]
        contrast = self.ranking.models.sole_contrast
        return without_nones(
            classes=None if contrast is None else self._classes_json(contrast),
            regressions=regressions or None,
        )

    def _classes_json(self, contrast: Contrast) -> list[JsonObject]:
        """The classes in which any case changed between two models, as JSON holds them."""
        worse = self.fallen_classes[contrast.names[1]]
        return [
            {
                "label": moved.label,
                **vars(moved.change),
                "recall": dict(zip(SIDES, moved.recalls, strict=True)),
                **without_nones(worse=moved in worse or None),
            }
            for moved in contrast.class_changes
        ]

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `classes`, with a row for each class that a later model changed."""
        return {"classes": self._class_columns}

    def _class_columns(self) -> FlatTable:
        """The columns of the dataframe `classes`. Among several later models, one names each."""
        models = self.ranking.models
        names = []
        classes = []
        for contrast in models.contrasts:
            names += [contrast.names[1]] * len(contrast.class_changes)
            classes += contrast.class_changes
        columns: dict[str, Sequence[object]] = {} if models.sole_contrast else {"model": names}
        return columns | {
            "label": [moved.label for moved in classes],
            "n": [moved.change.n for moved in classes],
            "fixed": [moved.change.fixed for moved in classes],
            "broken": [moved.change.broken for moved in classes],
            "recall_a": [moved.recalls[0] for moved in classes],
            "recall_b": [moved.recalls[1] for moved in classes],
            "worse": [
                moved in self.fallen_classes[name] if name in self.fallen_classes else None
                for name, moved in zip(names, classes, strict=True)
            ],
        }


def _first_few(falls: Sequence[str]) -> str:
    """Some falls in one phrase, with only the number of those past the first few."""
    if len(falls) <= _MOST_NAMED:
        return joined(falls)
    return joined([*falls[:_MOST_NAMED], f"in {len(falls) - _MOST_NAMED:,} more"])


def _in_words(statistic: Statistic, value: float) -> str:
    """A value for a sentence: a proportion in percent, and anything else as a table has it."""
    is_proportion = statistic.metric.range == (0, 1) and statistic.depends_on_threshold
    return percent(value) if is_proportion else statistic.formatted(value)
