"""The ranking metric in each part of the cases, and the section on the folds or the runs."""

from collections.abc import Callable, Collection, Iterator
from typing import Self

import numpy as np

from fourfold._data.slicing import SliceKey
from fourfold._kernels import Array
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.document import FlatTable, Section
from fourfold._report.sections.replicates import (
    SPREAD_HEADINGS,
    about_replicates,
    counted_as_worst,
    incomplete_runs,
    key_columns,
    one_class_replicates,
    spread_cells,
    table_of_replicates,
)
from fourfold._support.blocks import Block, Heading, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record
from fourfold._support.wording import joined


@record()
class ModelBreakdown:
    """Each model's value of the ranking metric in each part of the cases: a fold, run or slice."""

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
class RankedReplicates(Section):
    """Each model's value in each fold of a cross-validation, or in each of its runs."""

    noun: str
    """What a part is called: "fold" or "run"."""
    breakdown: ModelBreakdown
    """Each model's value in every fold or run that any model has; NaN in a run that it lacks."""

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> Self | None:
        """The values that the ranking is the mean of, if the cases have folds or runs."""
        replicates = ranking.models.design.replicates
        if replicates is None:
            return None
        models = {name: analysis.model for name, analysis in ranking.models.analyses.items()}
        keys: list[SliceKey] = []
        for model in models.values():
            keys += [key for key in model.replicates.keys if key not in keys]
        values = {}
        for name in ranking.names:
            places = [keys.index(key) for key in models[name].replicates.keys]
            values[name] = np.full(len(keys), np.nan)
            values[name][places] = models[name].in_each_replicate(ranking.statistic)
        return cls(replicates.noun, ModelBreakdown(ranking, keys, values))

    def findings(self) -> Findings:
        """Parts with only one class, runs that lack cases, and models that have a single run."""
        averaged = self.breakdown.ranking.models.averaged_statistics
        analyses = self.breakdown.ranking.models.analyses
        for name, analysis in analyses.items():
            yield from one_class_replicates(analysis.cases)
            yield from counted_as_worst(analysis.model, averaged, f"{name}'s")
            yield from incomplete_runs(analysis.predictions, f"{name}'s")
        single = [name for name in analyses if len(analyses[name].model.replicates.keys) == 1]
        if single:
            yield Finding(
                "single_run",
                f"There is only one run of {joined(single)}. Against a model with several, one run "
                "is taken to vary as much as those do. Otherwise only the cases are allowed for.",
            )

    def evidence(self) -> Iterator[Block]:
        """How each model's values spread, and the leading models' value in each fold or run."""
        ranking = self.breakdown.ranking
        statistic = ranking.statistic
        rows = []
        for name, values in self.breakdown.values.items():
            mean = statistic.formatted(ranking.estimate(name).value)
            rows.append([name, mean, *spread_cells(statistic, values)])
        yield Heading(f"{statistic.title} by {self.noun}")
        yield Table(["", "Mean", *SPREAD_HEADINGS], rows)
        keys = self.breakdown.keys
        columns = self.breakdown.of_leading_models
        own_keys = [ranking.models.analyses[name].model.replicates.keys for name in columns]
        is_present = np.array([[key in of_model for of_model in own_keys] for key in keys])
        yield from table_of_replicates(self.noun, keys, statistic, columns, is_present)

    def methods(self) -> Iterator[str]:
        """What the tests of folds or runs are about."""
        models = self.breakdown.ranking.models
        text = f"Values are means over the {self.noun}s. {about_replicates(models.first)}"
        if models.design.runs is not None:
            text += (
                f" Counts of cases add up the runs of {models.names[0]}, each held against one run "
                "of the other model."
            )
        yield text

    def to_dict(self) -> JsonObject:
        """The key `folds` or `runs`, with their keys. Their values are in the ranking."""
        return {f"{self.noun}s": {"keys": self.breakdown.keys}}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `folds` or `runs`, with a row for each and a column for each model."""
        return {f"{self.noun}s": self._columns}

    def _columns(self) -> FlatTable:
        """The columns of the section's dataframe."""
        keys = key_columns(self.breakdown.keys)
        return {**keys, **self.breakdown.model_columns(taken=keys)}
