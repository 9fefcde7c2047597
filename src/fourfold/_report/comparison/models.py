"""The models of a comparison, each analysed by itself as its own report would."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Literal, Self

from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.predictions import Predictions
from fourfold._decisions.choice import InfeasibleError
from fourfold._decisions.thresholds import ask_for_threshold, refuse_checks_at_fitted_default
from fourfold._intervals.estimate import Estimates, Settings
from fourfold._intervals.model import Model
from fourfold._kernels import Array
from fourfold._metrics.statistic import COST, Statistic, WorstSlice
from fourfold._options import Options, Thresholds
from fourfold._report.analysis import Analysis, overlap_statistics
from fourfold._report.comparison.contrast import SIDES, Contrast
from fourfold._report.diagnostics import reversed_scores, strays_that_were_ranked, unused_confidence
from fourfold._report.document import Section
from fourfold._report.sections.replicates import replicate_means
from fourfold._report.slices.breakdown import AT_OWN_PREVALENCE
from fourfold._rules.costs import CostMatrix
from fourfold._support.blocks import Block, Paragraph
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import all_digits, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, listing, option, plural
from fourfold._tables.class_areas import AREAS
from fourfold.errors import InputError

_MOST_COLUMNS = 3


@record()
class Models(Section):
    """Each model's analysis by its name, in the order that the models were given."""

    analyses: dict[str, Analysis]
    _contrasts: dict[tuple[str, str], Contrast] = field(default_factory=dict, init=False)

    @classmethod
    def analyse(
        cls,
        predictions: Mapping[str, Predictions],
        options: Options,
        cost_matrices: Mapping[str, CostMatrix | None],
    ) -> Self:
        """Analyse each model by itself, at its own threshold and with its own cost matrix."""
        thresholds = _threshold_of_each(options.threshold, len(predictions))
        analyses = {}
        for name, threshold in zip(predictions, thresholds, strict=True):
            own_options = replace(options, threshold=threshold)
            try:
                analyses[name] = Analysis.from_predictions(
                    predictions[name], own_options, cost_matrices[name]
                )
            except InfeasibleError as error:
                raise InfeasibleError(f"{name}: {error}") from None
        for analysis in analyses.values():
            analysis.evaluation.check_is_complete("The models cannot be compared")
        if any(analysis.is_at_fitted_default for analysis in analyses.values()):
            refuse_checks_at_fitted_default(list(predictions.values()), options)
            _refuse_ranking_at_unlike_thresholds(analyses.values(), options)
        return cls(analyses)

    @property
    def names(self) -> list[str]:
        """The models' names, in the order that they were given."""
        return list(self.analyses)

    @property
    def first(self) -> Analysis:
        """The analysis of the first model, which the later ones are held against."""
        return next(iter(self.analyses.values()))

    @property
    def cases(self) -> Cases:
        """The cases that all the models were given."""
        return self.first.cases

    @property
    def design(self) -> SamplingDesign:
        """How the cases were drawn."""
        return self.first.design

    @property
    def replicates_in_words(self) -> str:
        """How many folds or runs the models have, as in "5 folds" or "3 to 5 runs"."""
        replicates = [analysis.model.replicates for analysis in self.analyses.values()]
        fewest, *_, most = sorted(replicates, key=lambda of_model: len(of_model.keys))
        if len(fewest.keys) == len(most.keys):
            return most.in_words
        return f"{len(fewest.keys):,} to {most.in_words}"

    @property
    def options(self) -> Options:
        """The options of the comparison. Only the threshold differs from model to model."""
        return self.first.options

    @property
    def settings(self) -> Settings:
        """How the paired tests are made. `interval=` is only for each model's own intervals."""
        return replace(self.first.settings, method=None)

    def contrast(self, earlier: str, later: str) -> Contrast:
        """Two of the models, by their names."""
        names = earlier, later
        if names not in self._contrasts:
            a = self.analyses[earlier].model
            b = self.analyses[later].model
            self._contrasts[names] = Contrast(names, a, b, self.settings)
        return self._contrasts[names]

    @property
    def contrasts(self) -> list[Contrast]:
        """Each later model against the first."""
        first, *later = self.names
        return [self.contrast(first, name) for name in later]

    @property
    def sole_contrast(self) -> Contrast | None:
        """The second model against the first, if there are no others."""
        return self.contrasts[0] if len(self.analyses) == 2 else None

    @property
    def failing_requirements(self) -> list[str]:
        """The names of the models whose threshold does not meet the requirements."""
        return [name for name in self.names if not _meets_requirements(self.analyses[name])]

    @cached_property
    def objective(self) -> Statistic | None:
        """The metric that the thresholds maximise or minimise, with that direction as the better.

        It is None for a metric that is optimised against its natural direction, and for multilabel
        scores, whose labels each have their own.
        """
        statistic = self.options.maximize or self.options.minimize
        if statistic is None or self.options.multilabel:
            return None
        better: Literal["higher", "lower"] = "higher" if self.options.maximize else "lower"
        if statistic.metric.better is not None:
            return statistic if statistic.metric.better == better else None
        return replace(statistic, metric=replace(statistic.metric, better=better))

    @cached_property
    def statistics(self) -> list[Statistic]:
        """The headline metrics of all the models, macro F1, a mask's IoU, and those asked for."""
        options = self.options
        asked = [self.objective] if self.objective else []
        asked += [check.statistic or COST for check in options.check]
        asked += self.first.requested_statistics
        if options.rank_by:
            asked.append(options.rank_by)
        if self.first.has_costs:
            asked.append(COST)
        if COST in asked:
            self.first.required_pricing("The total cost")
        overlap = overlap_statistics(*(analysis.evaluation for analysis in self.analyses.values()))
        in_order = [*self._shared_headline(), Statistic.named("macro_f1"), *overlap, *asked]
        return list(dict.fromkeys(in_order))

    @property
    def averaged_statistics(self) -> list[Statistic]:
        """The `statistics` that are means over any folds or runs: all but a worst slice's."""
        return [each for each in self.statistics if not isinstance(each.metric, WorstSlice)]

    def _shared_headline(self) -> list[Statistic]:
        """The headline metrics that every model's kind of predictions has."""
        predictions = [analysis.predictions for analysis in self.analyses.values()]
        multiclass = [model for model in predictions if model.cases.classes.positive is None]
        if 0 < len(multiclass) < len(predictions):  # a model of two classes predicts a third
            headline = multiclass[0].headline_statistics
            return [statistic for statistic in headline if statistic.metric.name not in AREAS]
        first, *others = (model.headline_statistics for model in predictions)
        return [statistic for statistic in first if all(statistic in other for other in others)]

    def estimates(self, name: str) -> Estimates:
        """One model's `statistics` with their intervals: the means over any folds or runs."""
        analysis = self.analyses[name]
        if self.design.replicates is None:
            return analysis.estimates(self.statistics)
        averaged = self.averaged_statistics
        estimates = replicate_means(averaged, analysis, self.settings)
        # A slice pools its folds or runs, as in a report.
        estimates |= analysis.estimates(each for each in self.statistics if each not in averaged)
        return {statistic: estimates[statistic] for statistic in self.statistics}

    def part_of(self, name: str, rows: Array) -> Model:
        """One model on the cases that the first model has in some of its rows."""
        analysis = self.analyses[name]
        return analysis.model.take(analysis.design.rows_of_same_cases(self.design, rows))

    @property
    def notes(self) -> list[Finding]:
        """What a reader should know of how the input was read, and of what was done to it."""
        provenances = [analysis.predictions.provenance for analysis in self.analyses.values()]
        notes = dict.fromkeys(note for provenance in provenances for note in provenance.notes)
        return [
            *notes,
            *self._unused_scores(),
            *self._thresholds_from_data(),
            *self._missing_answers(),
        ]

    def findings(self) -> Findings:
        """The notes on the input, a confidence that is unused, and scores that look misread."""
        yield from self.notes
        for name, analysis in self.analyses.items():
            yield from unused_confidence(analysis.evaluation)
            for finding in (*reversed_scores(analysis), *strays_that_were_ranked(analysis)):
                yield Finding(finding.code, f"{name}: {finding.message}")

    def headline(self) -> Iterator[Block]:
        """Where each of two models is from, and its threshold. A leaderboard has more models."""
        if self.sole_contrast is None:
            return
        for name in self.analyses:
            details = []
            if self._sources[name] not in (name, f"model {name}"):
                details.append(self._sources[name])
            if (threshold := self.threshold_of(name)) is not None:
                details.append(f"at a threshold of {all_digits(threshold)}")
            if details:
                yield Paragraph(f"{name}: {', '.join(details)}", quiet=True)

    def methods(self) -> Iterator[str]:
        """Which rows were left out, how the models act, and any adjustment to a prevalence."""
        yield from self._about_rows_left_out()
        if self.options.expected_saving:
            yield "The thresholds are on each case's expected saving, and the areas of its score."
        acting = [name for name in self.names if self.analyses[name].evaluation.cost_matrix]
        if acting:
            sentence = f"For {joined(acting)}, each case gets the action of lowest expected cost."
            if self.analyses[acting[0]].evaluation.has_other_actions:
                sentence += " Only the cost is of those actions."
            yield sentence
        if self.design.prevalence is not None:
            prevalence = stated_percent(self.design.prevalence)
            yield f"The figures are restated for a prevalence of {prevalence}."
            if self.cases.slicings or self.cases.searched:
                yield AT_OWN_PREVALENCE

    def to_dict(self) -> JsonObject:
        """The keys `level`, `positive` and `target_prevalence`, and for two models `models`."""
        sides = None
        if self.sole_contrast is not None:
            sides = {
                side: without_nones(name=self._sources[name], threshold=self.threshold_of(name))
                for side, name in zip(SIDES, self.names, strict=True)
            }
        return without_nones(
            level=self.settings.level,
            positive=self.first.evaluation.classes.positive,
            target_prevalence=self.design.prevalence,
            models=sides,
        )

    def threshold_of(self, name: str) -> float | None:
        """The threshold on a model's score, or the one that was given for all its labels."""
        analysis = self.analyses[name]
        if analysis.threshold is not None:
            return analysis.threshold.value
        given = analysis.options.threshold
        return given if analysis.label_thresholds and isinstance(given, float) else None

    def label_thresholds_of(self, name: str) -> JsonObject | None:
        """A multilabel model's threshold for each label, if any was given or chosen."""
        analysis = self.analyses[name]
        thresholds = analysis.label_thresholds
        if thresholds is None or not (thresholds.is_fitted or self.options.threshold is not None):
            return None
        labels = map(str, analysis.evaluation.classes.labels)
        return dict(zip(labels, thresholds.value, strict=True))

    def _about_rows_left_out(self) -> Iterator[str]:
        """One sentence on the rows left out if it holds for all models, or else one for each."""
        sentences = {
            name: analysis.predictions.provenance.about_rows_left_out
            for name, analysis in self.analyses.items()
        }
        distinct = set(sentences.values())
        if len(distinct) == 1:
            yield from filter(None, distinct)
        else:
            yield from (f"{name}: {text}" for name, text in sentences.items() if text)

    @cached_property
    def _sources(self) -> dict[str, str]:
        """Each model's files and columns or, where those do not tell the models apart, its name."""
        sources = {}
        for name, analysis in self.analyses.items():
            provenance = analysis.predictions.provenance
            parts = []
            if provenance.files:
                parts.append(", ".join(map(str, provenance.files)))
            if provenance.output_columns:
                parts.append(listing(provenance.output_columns, most=_MOST_COLUMNS, spell=str))
            sources[name] = ": ".join(parts)
        if tuple(sources) == SIDES:  # the models have no names of their own
            return {name: source or f"model {name}" for name, source in sources.items()}
        if len(set(sources.values())) < len(sources):
            return {name: name for name in sources}
        return {name: source or name for name, source in sources.items()}

    def _unused_scores(self) -> Findings:
        """Scores that cannot be compared, because only some of the models have them."""
        outputs = {name: analysis.predictions for name, analysis in self.analyses.items()}
        names = [name for name, output in outputs.items() if output.has_score_for_each_class]
        if 0 < len(names) < len(outputs):
            message = f"Of the class scores of {joined(names)}, only the highest is compared."
            yield Finding("only_highest_score", message)
        names = [name for name, output in outputs.items() if output.has_binary_score]
        if 0 < len(names) < len(outputs):
            yield Finding(
                "only_highest_score",
                f"Not all the models have scores, so of {joined(names)} only the predicted classes "
                "are compared.",
            )

    def _thresholds_from_data(self) -> Findings:
        """Thresholds that were fitted to these cases, and how far the tests allow for that."""
        label_thresholds = [analysis.label_thresholds for analysis in self.analyses.values()]
        remedy = f"yourself, use {option('threshold')}."
        fitted = [
            name
            for name, analysis in self.analyses.items()
            if analysis.threshold and analysis.threshold.source == "data"
        ]
        if fitted:
            allowance = "" if self.design.replicates else " The overall tests allow for that."
            yield Finding(
                "threshold_from_data",
                f"A threshold was chosen from the data for {joined(fitted)}.{allowance} To set it "
                + remedy,
            )
        if any(thresholds and thresholds.is_fitted for thresholds in label_thresholds):
            yield Finding(
                "threshold_from_data",
                "The labels' thresholds, which the JSON report has, were chosen on these cases. "
                "That flatters the values, and the intervals and tests allow for it. To set them "
                + remedy,
            )

    def _missing_answers(self) -> Findings:
        """Rows that count as wrong for an invalid answer, and rows left out of every model."""
        for name, analysis in self.analyses.items():
            table = analysis.evaluation.confusion
            is_invalid = table.pred == len(table.classes.labels)
            if not table.classes.is_multilabel and is_invalid.any():
                rows = plural(int(table.weights.counts[is_invalid].sum()), "row")
                yield Finding(
                    "invalid_predictions",
                    f"Counted as wrong for a missing or invalid prediction of {name}: {rows}.",
                )
        if dropped := self.first.predictions.provenance.missing.dropped:
            rows = plural(dropped, "row")
            whose = "" if self.design.runs else " of every model"
            yield Finding("rows_dropped", f"Left out{whose} for a missing value: {rows}.")


def _meets_requirements(analysis: Analysis) -> bool:
    """Whether the threshold that a model stands at meets every requirement and any guarantee."""
    if analysis.label_thresholds is not None:
        return not analysis.label_thresholds.unmet
    if analysis.threshold is not None and analysis.threshold.unmet:
        return False
    return analysis.choice is None or analysis.choice.is_feasible


def _threshold_of_each(threshold: Thresholds | None, model_count: int) -> list[Thresholds | None]:
    """The `threshold=` option for each model, from one value for all or a tuple of one each."""
    if not isinstance(threshold, tuple):
        return [threshold] * model_count
    if len(threshold) != model_count:
        raise InputError(
            f"{option('threshold')} has {len(threshold):,} values for {model_count:,} models. "
            "Give one for all, or one for each."
        )
    return list(threshold)


def _refuse_ranking_at_unlike_thresholds(analyses: Collection[Analysis], options: Options) -> None:
    """Refuse to rank by a metric such as recall if some thresholds are 0.5 and others fitted.

    The same model would differ from itself at two such thresholds.
    """
    sources = {analysis.threshold.source for analysis in analyses if analysis.threshold}
    if options.rank_by and options.rank_by.depends_on_threshold and {"default", "data"} <= sources:
        predictions = [analysis.predictions for analysis in analyses]
        raise ask_for_threshold(f"A ranking by {options.rank_by.name}", predictions)
