"""What the models are ranked by, in each fold and in each slice."""

from collections.abc import Callable, Iterator
from typing import Self

from fourfold._data.slicing import Folds, SliceKey, slice_name
from fourfold._kernels import Array
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.document import FlatTable, Section
from fourfold._report.sections.folds import (
    SUMMARY,
    about_folds,
    each_fold,
    fold_columns,
    one_class_folds,
    summary,
)
from fourfold._report.slices.breakdown import SLICES_SHOWN, with_keys
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import amount
from fourfold._support.records import record
from fourfold._support.wording import in_sentence


@record()
class RankedFolds(Section):
    """Each model's value in each fold, the best model first."""

    ranking: Ranking
    folds: Folds
    values: dict[str, Array]

    @classmethod
    def of(cls, ranking: Ranking) -> Self | None:
        """Take the values that the ranking is the mean of."""
        if (folds := ranking.models.first.design.folds) is None:
            return None
        models = {name: ranking.models.analyses[name].model for name in ranking.names}
        return cls(
            ranking, folds, {n: m.in_each_fold(ranking.statistic) for n, m in models.items()}
        )

    def findings(self) -> Findings:
        """Folds that are left out."""
        return one_class_folds(self.ranking.models.first.model)

    def evidence(self) -> Iterator[Block]:
        """How each model's folds spread, and the leading models' value in each."""
        ranking, statistic = self.ranking, self.ranking.statistic
        rows = [
            [name, statistic.formatted(ranking.estimate(name).value), *summary(statistic, values)]
            for name, values in self.values.items()
        ]
        yield Heading(f"{statistic.title} by fold")
        yield Table(["", "Mean", *SUMMARY], rows)
        leading = {name: values for name, values in self.values.items() if name in ranking.leading}
        yield from each_fold(self.folds, statistic, leading)

    def methods(self) -> Iterator[str]:
        """What the tests are about."""
        yield f"Values are means over the folds. {about_folds(self.ranking.models.first.model)}"

    def to_dict(self) -> JsonObject:
        """The key `folds`. Their values are in the ranking."""
        return {"folds": {"keys": self.folds.keys}}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each fold, and a column for each model."""
        return {"folds": lambda: fold_columns(self.folds, self.values)}


@record()
class RankedSlices(Section):
    """Each of several models' value in each slice."""

    ranking: Ranking
    slices: list[tuple[SliceKey, int, dict[str, float]]]

    @classmethod
    def of(cls, ranking: Ranking) -> Self | None:
        """Evaluate every model on each slice."""
        cases, slices = ranking.models.first.cases, []
        for key, rows in cases.slices():
            parts = {name: ranking.models.analyses[name].model.take(rows) for name in ranking.names}
            values = {name: part.value(ranking.statistic) for name, part in parts.items()}
            slices.append((key, cases.design.weights.take(rows).total_cases, values))
        return cls(ranking, slices) if slices else None

    def evidence(self) -> Iterator[Block]:
        """The leading models in the first slices."""
        statistic = self.ranking.statistic
        names = [name for name in self.ranking.names if name in self.ranking.leading]
        rows = [
            [slice_name(key), amount(cases), *(statistic.formatted(values[n]) for n in names)]
            for key, cases, values in self.slices[:SLICES_SHOWN]
        ]
        yield Heading(f"The {in_sentence(statistic.title)} in each slice")
        yield Table(["", "Cases", *names], rows)
        if len(rows) < len(self.slices) or len(names) < len(self.ranking.names):
            yield Paragraph("The JSON report has every model in every slice.", quiet=True)

    def to_dict(self) -> JsonObject:
        """The key `slices`."""
        return {"slices": [{"key": k, "n": n, "values": values} for k, n, values in self.slices]}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each slice, and a column for each model."""
        keys, cases, values = zip(*self.slices, strict=True)
        columns = {
            f"model_{name}" if name in ("slice", "n") else name: [each[name] for each in values]
            for name in self.ranking.names
        }
        return {"slices": lambda: with_keys(keys, {"n": cases, **columns})}
