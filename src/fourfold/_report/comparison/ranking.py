"""The models from the best to the worst by one metric, and which of them could be best."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Self

from fourfold._intervals.estimate import Estimate, Estimates, has_interval
from fourfold._intervals.many_models import Pair, every_pair
from fourfold._intervals.model import Model
from fourfold._intervals.winner import level_for_best, with_bad_end_of
from fourfold._metrics.exact import TIE_TOLERANCE
from fourfold._metrics.statistic import COST, Statistic, WorstSlice
from fourfold._report.comparison.baseline import baseline_of
from fourfold._report.comparison.contrast import gain
from fourfold._report.comparison.models import Models
from fourfold._report.slices.worst import Worst
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError

_DEFAULT_RANKING = ("roc_auc", "macro_roc_auc", "accuracy", "subset_accuracy")
"""Unless told otherwise, models are ranked by the first of these that they all have."""
_USUAL_COLUMNS = (*_DEFAULT_RANKING, "recall", "precision", "f1", "micro_f1", "macro_f1", "mcc")
_MOST_OTHER_COLUMNS = 3
MOST_LEADING = 6
"""How many of the best models a picture or wide table shows: as many as there are colours."""


@record()
class Ranking:
    """The order of the models, and the tests of all their pairs."""

    models: Models
    statistic: Statistic
    """The metric that the models are ranked by."""
    pairs: dict[tuple[str, str], Pair]
    """The test of each pair, by the names of its models in the order that they were given."""
    own_estimates: dict[str, Estimates]
    """Each model's metrics with the intervals of its own report, by its name."""

    @classmethod
    def from_models(cls, models: Models) -> Self:
        """Test every pair of the models, and estimate each one's own metrics."""
        statistic = _ranking_statistic(models)
        pairs = _test_pairs(models, statistic)
        estimates = {name: models.estimates(name) for name in models.names}
        return cls(models, statistic, pairs, estimates)

    @cached_property
    def estimates(self) -> dict[str, Estimates]:
        """Each model's metrics by its name. The winner's intervals allow for its being picked."""
        return self.own_estimates | {name: self._estimates_as_best(name) for name in self.flattered}

    @cached_property
    def flattered(self) -> list[str]:
        """The best model and any that tie with it, if picking it calls for wider intervals."""
        if self._level_for_best == self.models.settings.level:
            return []
        best = [name for name in self.contenders if self.rank(name) == 1]
        return [name for name in best if has_interval(self.own_estimates[name][self.statistic])]

    def estimate(self, name: str) -> Estimate:
        """A model's value of the ranking metric, with its interval."""
        return self.estimates[name][self.statistic]

    @cached_property
    def ruled_out(self) -> list[str]:
        """The models that miss the requirements, unless all do and so none has the advantage."""
        failing = self.models.failing_requirements
        return failing if len(failing) < len(self.models.names) else []

    @cached_property
    def names(self) -> list[str]:
        """The models' names, the best first. Those without a value, or ruled out, come last."""

        def place(name: str) -> tuple[bool, bool, float]:
            """What a model is sorted by."""
            merit = self._merit(name)
            return name in self.ruled_out, math.isnan(merit), -merit

        return sorted(self.own_estimates, key=place)

    @cached_property
    def contenders(self) -> list[str]:
        """The models that could be best, the best first."""
        return [name for name in self.names if self.could_be_best(name)]

    @property
    def leading(self) -> list[str]:
        """The best few models, which pictures and wide tables show, in the order given."""
        return [name for name in self.own_estimates if name in self.names[:MOST_LEADING]]

    @property
    def notable_pair(self) -> tuple[str, str]:
        """The first model that was given, and the best of the others."""
        first = self.models.names[0]
        return first, next(name for name in self.names if name != first)

    @property
    def curves(self) -> list[str]:
        """The kinds of curve that all the leading models have."""
        evaluations = [self.models.analyses[name].evaluation for name in self.leading]
        kinds = []
        have_a_score = [evaluation.predictions.has_binary_score for evaluation in evaluations]
        if all(have_a_score):
            kinds += ["roc", "precision_recall"]
            scored = evaluations
        elif any(have_a_score):
            return []
        else:
            scored = [
                evaluation.confidence_as_score
                for evaluation in evaluations
                if evaluation.confidence_as_score
            ]
        are_probabilities = not any(model.predictions.why_not_probabilities for model in scored)
        if len(scored) == len(evaluations) and are_probabilities:
            kinds.append("calibration")
        return kinds

    @property
    def about_the_choice(self) -> str:
        """The sentence that says whose interval allows for being picked as the best, if any."""
        if not self.flattered:
            return ""
        tied = len(self.flattered)
        if tied == len(self.names):
            return f"The intervals allow for picking the best of {tied}."
        which = "top interval allows" if tied == 1 else f"top {tied} intervals allow"
        return f"Only the {which} for picking the best of {len(self.contenders)}."

    def title_of(self, name: str) -> str:
        """A model's name for a table or a picture, with the reason if it is ranked last by rule."""
        return f"{name} (ruled out)" if name in self.ruled_out else name

    def could_be_best(self, name: str) -> bool:
        """Whether a model has a value and is not ruled out, and no eligible rival beats it."""
        if name in self.ruled_out or self.own_estimates[name][self.statistic].undefined:
            return False
        rivals = (other for other in self.names if other not in self.ruled_out)
        return not any(self.beats(rival, name) for rival in rivals)

    @cached_property
    def cases_needed(self) -> int | None:
        """About how many cases give 80% power to tell the two best apart, if these do not."""
        if len(self.contenders) < 2:
            return None
        names = self.in_given_order(*self.contenders[:2])
        contrast = self.models.contrast(*names)
        level = self.pairs[names].level
        if level != contrast.settings.level:  # the stricter one that allows for the other pairs
            contrast = replace(contrast, settings=replace(contrast.settings, level=level))
        change = contrast.difference(self.statistic).change
        return contrast.cases_needed(self.statistic, change, 0)

    @cached_property
    def other_columns(self) -> list[Statistic]:
        """The leaderboard's other metrics: those asked for or required, and a few usual ones."""
        if self.models.sole_contrast:  # whose table of differences has every metric
            return []
        options = self.models.options
        named = (COST, *options.metric, *(condition.statistic for condition in options.require))
        others = [statistic for statistic in self.models.statistics if statistic != self.statistic]
        asked = [statistic for statistic in others if statistic in named]
        usual = [
            statistic
            for statistic in map(Statistic.named, _USUAL_COLUMNS)
            if statistic in others and statistic not in asked
        ]
        return [*asked, *usual[: max(_MOST_OTHER_COLUMNS - len(asked), 1)]]

    @cached_property
    def baseline(self) -> tuple[str, dict[Statistic, float]]:
        """The name of the answer that needs no skill, and its value in each column."""
        name, model = baseline_of(self.models.first, self.statistic)
        columns = [self.statistic, *self.other_columns]
        return name, {statistic: _baseline_value(model, statistic) for statistic in columns}

    @property
    def is_no_better_than_baseline(self) -> bool:
        """Whether even the best model shows no skill. The baseline need meet no requirement."""
        if self.models.options.require and self.statistic.depends_on_threshold:
            return False
        _, baseline_values = self.baseline
        lead = self.estimate(self.names[0]).value - baseline_values[self.statistic]
        return gain(self.statistic, lead) <= TIE_TOLERANCE

    def rank(self, name: str) -> int:
        """A model's place, from 1. Models with equal values share one."""
        models_ahead = 0
        for other in self.names[: self.names.index(name)]:
            are_alike = (name in self.ruled_out) == (other in self.ruled_out)
            is_tied = are_alike and self._merit(name) >= self._merit(other)
            if not is_tied:
                models_ahead += 1
        return 1 + models_ahead

    def beats(self, one: str, other: str) -> bool:
        """Whether one model is better than another in the ranking metric, beyond noise."""
        if not self._merit(one) > self._merit(other):
            return False
        if self._merit(other) == -math.inf:
            return True
        return self.pairs[self.in_given_order(one, other)].is_clear

    def in_given_order(self, one: str, other: str) -> tuple[str, str]:
        """The names of two models in the order that they were given, as `pairs` has them."""
        return (one, other) if (one, other) in self.pairs else (other, one)

    def _merit(self, name: str) -> float:
        """A model's value of the ranking metric, with the sign that makes higher mean better."""
        return gain(self.statistic, self.own_estimates[name][self.statistic].value)

    @cached_property
    def _level_for_best(self) -> float:
        """The level at which the bad end of the best model's interval allows for the choice."""
        names = [name for name in self.own_estimates if name in self.contenders]
        estimates = [self.own_estimates[name][self.statistic] for name in names]
        places = combinations(range(len(names)), 2)
        pairs = {(a, b): self.pairs[names[a], names[b]] for a, b in places}
        return level_for_best(estimates, pairs, self.models.settings)

    def _estimates_as_best(self, name: str) -> Estimates:
        """A model's metrics, with intervals that allow for its being picked as the best.

        The luck that flatters the ranking metric flatters the others too, by as much at most. A
        metric in which the models that could be best all agree owes nothing to the choice.
        """
        analyses = {
            other: replace(analysis, options=replace(analysis.options, level=self._level_for_best))
            for other, analysis in self.models.analyses.items()
        }
        stricter = Models(analyses).estimates(name)
        settings = self.models.settings
        ratio_of_z = replace(settings, level=self._level_for_best).z / settings.z
        estimates = dict(self.own_estimates[name])
        for statistic, plain in self.own_estimates[name].items():
            values = {self.own_estimates[other][statistic].value for other in self.contenders}
            if len(values) > 1 or statistic == self.statistic:
                estimates[statistic] = with_bad_end_of(
                    stricter[statistic], plain, statistic.metric, ratio_of_z
                )
        return estimates


def _ranking_statistic(models: Models) -> Statistic:
    """The metric to rank by: as asked, or what the thresholds were chosen by, or the default."""
    options = models.options
    if options.rank_by and isinstance(options.rank_by.metric, WorstSlice):
        raise InputError(
            f"{option('rank_by')} cannot be {options.rank_by.name}. Rank by "
            f"{options.rank_by.without_worst_slice.name}, and add this with {option('metric')} or "
            f"{option('check')}."
        )
    if options.rank_by:
        return options.rank_by
    if models.objective:
        return models.objective
    defaults = map(Statistic.named, _DEFAULT_RANKING)
    return next(statistic for statistic in defaults if statistic in models.statistics)


def _test_pairs(models: Models, statistic: Statistic) -> dict[tuple[str, str], Pair]:
    """The test of every pair of models, corrected for the number of pairs if there are several."""
    settings = models.settings
    if contrast := models.sole_contrast:
        # All its metrics are tested at once, so that they share their resamples.
        difference = contrast.differences(models.statistics)[statistic]
        pair = Pair(difference, difference.p_value, difference.is_clear(settings), settings.level)
        return {contrast.names: pair}
    names = models.names
    pairs = every_pair(statistic, [models.analyses[name].model for name in names], settings)
    return {(names[earlier], names[later]): pair for (earlier, later), pair in pairs.items()}


def _baseline_value(baseline: Model, statistic: Statistic) -> float:
    """The baseline's value of a statistic, or NaN where its constant answer leaves it undefined.

    A fold or a run would count an undefined value as the worst, but the baseline is not ranked.
    """
    if baseline.evaluation.has_other_actions and statistic != COST:
        return math.nan
    if isinstance(statistic.metric, WorstSlice):
        return Worst.find(statistic.metric, baseline.evaluation).value
    if math.isnan(baseline.pooled(statistic)):
        return math.nan
    return baseline.value(statistic)
