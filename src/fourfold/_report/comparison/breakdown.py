"""The ranking metric in each part of the cases, and the section on the parts that are folds."""

from collections.abc import Callable, Collection, Iterator
from typing import Self

from fourfold._data.replicates import Folds
from fourfold._data.slicing import SliceKey
from fourfold._kernels import Array
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.document import FlatTable, Section
from fourfold._report.sections.folds import (
    SPREAD_HEADINGS,
    about_folds,
    fold_key_columns,
    one_class_folds,
    spread_cells,
    table_of_folds,
)
from fourfold._support.blocks import Block, Heading, Table
from fourfold._support.findings import Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record


@record()
class ModelBreakdown:
    """Each model's value of the ranking metric in each part of the cases: a fold or a slice."""

    ranking: Ranking
    keys: list[SliceKey]
    values: dict[str, Array]
    """By the model's name, the best first: its value in each part, in the order of `keys`."""

    @property
    def of_leading_models(self) -> dict[str, Array]:
        """The values of as many of the best models as a table has room for."""
        return {name: self.values[name] for name in self.values if name in self.ranking.leading}

    def model_columns(self, taken: Collection[str]) -> FlatTable:
        """A dataframe's column for each model, renamed if its name is already `taken`."""
        return {
            f"model_{name}" if name in taken else name: values
            for name, values in self.values.items()
        }


@record()
class RankedFolds(Section):
    """Each model's value in each fold of a cross-validation."""

    folds: Folds
    breakdown: ModelBreakdown

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> Self | None:
        """The values that the ranking is the mean of, if the cases have folds."""
        folds = ranking.models.design.folds
        if folds is None:
            return None
        analyses = ranking.models.analyses
        values = {
            name: analyses[name].model.in_each_fold(ranking.statistic) for name in ranking.names
        }
        return cls(folds, ModelBreakdown(ranking, folds.keys, values))

    def findings(self) -> Findings:
        """The folds that have only one class, which most means leave out."""
        return one_class_folds(self.breakdown.ranking.models.cases, self.folds)

    def evidence(self) -> Iterator[Block]:
        """How each model's folds spread, and the leading models' value in each fold."""
        ranking = self.breakdown.ranking
        statistic = ranking.statistic
        rows = []
        for name, values in self.breakdown.values.items():
            mean = statistic.formatted(ranking.estimate(name).value)
            rows.append([name, mean, *spread_cells(statistic, values)])
        yield Heading(f"{statistic.title} by fold")
        yield Table(["", "Mean", *SPREAD_HEADINGS], rows)
        yield from table_of_folds(self.folds, statistic, self.breakdown.of_leading_models)

    def methods(self) -> Iterator[str]:
        """What the tests of folds are about."""
        first = self.breakdown.ranking.models.first
        yield f"Values are means over the folds. {about_folds(first)}"

    def to_dict(self) -> JsonObject:
        """The key `folds`, with their keys. Their values are in the ranking."""
        return {"folds": {"keys": self.folds.keys}}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `folds`, with a row for each fold and a column for each model."""
        return {"folds": self._columns}

    def _columns(self) -> FlatTable:
        """The columns of the dataframe `folds`."""
        keys = fold_key_columns(self.folds)
        return {**keys, **self.breakdown.model_columns(taken=keys)}
