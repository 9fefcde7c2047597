"""The models of a comparison, each evaluated by itself, and any two of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

from fourfold._data.predictions import BinaryScore, Predictions, ScoresByClass
from fourfold._decisions.thresholds import ask_for_threshold, refuse_checks_at_fitted_default
from fourfold._intervals.difference import Difference
from fourfold._intervals.estimate import Estimate, Estimates, Settings
from fourfold._intervals.folds import mean_of_folds
from fourfold._intervals.model import Model
from fourfold._intervals.sample_size import cases_needed
from fourfold._metrics.statistic import COST, Statistic
from fourfold._options import Options
from fourfold._report.analysis import Analysis
from fourfold._report.diagnostics import reversed_scores, strays_that_were_ranked
from fourfold._report.document import Section
from fourfold._report.slices.breakdown import AT_OWN_PREVALENCE
from fourfold._rules.costs import CostMatrix
from fourfold._support.blocks import Block, Paragraph
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import exact, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, listing, option, plural
from fourfold._tables.class_areas import AREAS
from fourfold.errors import InputError

SIDES = ("a", "b")
"""What the JSON report calls the earlier and the later of two models."""
_MOST_COLUMNS = 3


@record()
class Contrast:
    """A later model, b, against an earlier one, a."""

    names: tuple[str, str]
    a: Model
    b: Model
    settings: Settings

    @property
    def title(self) -> str:
        """The heading of a column of their differences."""
        return "b - a" if self.names == SIDES else "Change"

    def winner(self, statistic: Statistic, found: Difference, tests: int = 1) -> int | None:
        """The place of the model that is better beyond noise, if either is."""
        if not (statistic.metric.better and found.is_clear(self.settings, tests)):
            return None
        return int((found.change.value > 0) == (statistic.metric.better == "higher"))

    def cases_needed(self, statistic: Statistic, change: Estimate, bound: float) -> int | None:
        """About how many cases would put a difference clearly on its side of a bound."""
        return cases_needed(statistic, self.a, self.b, change, bound, self.settings)


@record()
class Models(Section):
    """Each model's analysis by its name, in the order that they were given."""

    analyses: dict[str, Analysis]

    @classmethod
    def of(
        cls,
        predictions: Mapping[str, Predictions],
        options: Options,
        cost_matrices: Mapping[str, CostMatrix | None],
    ) -> Self:
        """Evaluate each model by itself."""
        given = options.threshold
        each = given if isinstance(given, tuple) else [given] * len(predictions)
        if len(each) != len(predictions):
            raise InputError(
                f"{option('threshold')} has {len(each):,} values for {len(predictions):,} models. "
                "Give one for all, or one for each."
            )
        pairs = zip(predictions.items(), each, strict=True)
        analyses = {
            n: Analysis.of(rows, replace(options, threshold=at), cost_matrices[n])
            for (n, rows), at in pairs
        }
        if any(analysis.is_at_fitted_default for analysis in analyses.values()):
            refuse_checks_at_fitted_default(list(predictions.values()), options)
            _refuse_ranking_at_unlike_thresholds(analyses.values(), options)
        return cls(analyses)

    @property
    def first(self) -> Analysis:
        """The model that checks hold the others against."""
        return next(iter(self.analyses.values()))

    @property
    def settings(self) -> Settings:
        """How intervals and tests are made."""
        return self.first.settings

    @cached_property
    def statistics(self) -> list[Statistic]:
        """The main metrics that all the models have, and those that were asked for."""
        evaluations = [analysis.evaluation for analysis in self.analyses.values()]
        each, options = [e.predictions.headline_statistics for e in evaluations], self.first.options
        shared = [s for s in each[0] if all(s in own for own in each)]
        of_classes = [
            s for e, s in zip(evaluations, each, strict=True) if e.classes.positive is None
        ]
        if 0 < len(of_classes) < len(each):  # one of them predicts a third class
            shared = [s for s in of_classes[0] if s.metric.name not in AREAS]
        asked = [*(check.statistic or COST for check in options.check), *options.metric]
        asked += [*filter(None, [options.rank_by]), *([COST] if self.first.pricing else [])]
        return list(dict.fromkeys([*shared, Statistic.named("macro_f1"), *asked]))

    def contrast(self, earlier: str, later: str) -> Contrast:
        """Two of the models."""
        a, b = self.analyses[earlier].model, self.analyses[later].model
        return Contrast((earlier, later), a, b, self.settings)

    def estimates(self, name: str, statistics: Iterable[Statistic]) -> Estimates:
        """A model's own metrics with their intervals: those of its folds, if it has any."""
        analysis = self.analyses[name]
        if analysis.design.folds is None:
            return analysis.estimates(statistics)
        return {s: mean_of_folds(s, analysis.model, self.settings) for s in statistics}

    @property
    def notes(self) -> list[Finding]:
        """What a reader should know of how the input was read."""
        notes = [n for model in self.analyses.values() for n in model.predictions.provenance.notes]
        return [*dict.fromkeys(notes), *self._treatments()]

    def findings(self) -> Iterable[Finding]:
        """How the input was read, and what was done to the models' outputs."""
        suspect = [
            Finding(found.code, f"{name}: {found.message}")
            for name, model in self.analyses.items()
            for found in (*reversed_scores(model), *strays_that_were_ranked(model))
        ]
        return [*self.notes, *suspect]

    def headline(self) -> Iterator[Block]:
        """Where each of two models is from, and its threshold."""
        for name, model in self.analyses.items() if len(self.analyses) == 2 else ():
            source = (
                self._sources[name] if self._sources[name] not in (name, f"model {name}") else ""
            )
            at = f"at a threshold of {exact(model.threshold.value)}" if model.threshold else ""
            if source or at:
                yield Paragraph(f"{name}: {', '.join(filter(None, [source, at]))}", quiet=True)

    def methods(self) -> Iterator[str]:
        """Which rows were left out, how the models act, and how the metrics were restated."""
        left_out = {
            n: m.predictions.provenance.about_rows_left_out for n, m in self.analyses.items()
        }
        if len(set(left_out.values())) == 1:
            yield from filter(None, set(left_out.values()))
        else:
            yield from (f"{name}: {sentence}" for name, sentence in left_out.items() if sentence)
        if self.first.options.expected_saving:
            yield "The thresholds are on each case's expected saving, and the areas of its score."
        if acting := [n for n, m in self.analyses.items() if m.evaluation.cost_matrix]:
            other = (
                ""
                if self.analyses[acting[0]].evaluation.predicts_by_cost
                else " Only the cost is of those actions."
            )
            yield f"For {joined(acting)}, each case gets the action of lowest expected cost.{other}"
        if (prevalence := self.first.evaluation.design.prevalence) is not None:
            yield f"The figures are restated for a prevalence of {stated_percent(prevalence)}."
            if self.first.cases.slicings:
                yield AT_OWN_PREVALENCE

    def to_dict(self) -> JsonObject:
        """The keys `level`, `positive` and `target_prevalence`, and for two models `models`."""
        evaluation = self.first.evaluation
        each = [
            present(name=self._sources[name], threshold=m.threshold.value if m.threshold else None)
            for name, m in self.analyses.items()
        ]
        return present(
            level=self.settings.level,
            positive=evaluation.classes.positive,
            target_prevalence=evaluation.design.prevalence,
            models=dict(zip(SIDES, each, strict=True)) if len(each) == 2 else None,
        )

    @cached_property
    def _sources(self) -> dict[str, str]:
        """Each model's files and columns or, where those do not tell them apart, its name."""
        found = {}
        for name, model in self.analyses.items():
            read = model.predictions.provenance
            names = read.output_columns
            columns = listing(names, most=_MOST_COLUMNS, spell=str) if names else ""
            parts = ", ".join(map(str, read.files)), columns
            found[name] = ": ".join(filter(None, parts))
        is_lettered = tuple(found) == SIDES
        if not is_lettered and len(set(found.values())) < len(found):
            return {name: name for name in found}
        return {
            name: source or (f"model {name}" if is_lettered else name)
            for name, source in found.items()
        }

    def _treatments(self) -> Findings:
        analyses = self.analyses.items()
        with_areas = [
            name for name, model in analyses if isinstance(model.predictions, ScoresByClass)
        ]
        if 0 < len(with_areas) < len(analyses):
            yield Finding(
                "only_highest_score",
                f"Of the class scores of {joined(with_areas)}, only the highest is compared.",
            )
        with_score = [
            name for name, model in analyses if isinstance(model.predictions, BinaryScore)
        ]
        if 0 < len(with_score) < len(analyses):
            yield Finding(
                "only_highest_score",
                f"Not all the models have scores, so of {joined(with_score)} only the predicted "
                "classes are compared.",
            )
        if fitted := [n for n, m in analyses if m.threshold and m.threshold.source == "data"]:
            allowance = "" if self.first.design.folds else " The overall tests allow for that."
            yield Finding(
                "threshold_from_data",
                f"A threshold was chosen from the data for {joined(fitted)}.{allowance} To set it "
                f"yourself, use {option('threshold')}.",
            )
        if any(m.label_thresholds and m.label_thresholds.is_fitted for _, m in analyses):
            yield Finding(
                "threshold_from_data",
                "The labels' thresholds were chosen on these cases. Only the tests of ROC AUC and "
                f"average precision are unaffected by that. To set them yourself, use "
                f"{option('threshold')}.",
            )
        for name, model in analyses:
            table = model.evaluation.confusion
            is_invalid = table.pred == len(table.classes.labels)
            if not table.classes.is_multilabel and is_invalid.any():
                yield Finding(
                    "invalid_predictions",
                    f"Counted as wrong for a missing or invalid prediction of {name}: "
                    f"{plural(int(table.weights.counts[is_invalid].sum()), 'row')}.",
                )
        if dropped := self.first.predictions.provenance.missing.dropped:
            rows = plural(dropped, "row")
            yield Finding("rows_dropped", f"Left out of every model for a missing value: {rows}.")


def _refuse_ranking_at_unlike_thresholds(analyses: Collection[Analysis], options: Options) -> None:
    """A model at 0.5 and one at a fitted threshold would differ in recall even if they were one."""
    sources = {analysis.threshold.source for analysis in analyses if analysis.threshold}
    if options.rank_by and options.rank_by.depends_on_threshold and {"default", "data"} <= sources:
        models = [analysis.predictions for analysis in analyses]
        raise ask_for_threshold(f"A ranking by {options.rank_by.name}", models, options)
