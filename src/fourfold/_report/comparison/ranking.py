"""The models from the best to the worst by one metric, and which of them could be best."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

from fourfold._intervals.estimate import Estimate, Estimates
from fourfold._intervals.many_models import Pair, Pairs, every_pair
from fourfold._intervals.paired import Differences, differences
from fourfold._metrics.exact import TIE_TOLERANCE
from fourfold._metrics.statistic import COST, Statistic
from fourfold._report.comparison.baseline import baseline_of
from fourfold._report.comparison.models import Models
from fourfold._support.records import record

_RANKED_BY = ("roc_auc", "macro_roc_auc", "accuracy", "subset_accuracy")
"""Unless told otherwise, models are ranked by the first of these that they all have."""
_BESIDE = (
    *_RANKED_BY,
    *("recall", "precision", "f1", "micro_f1", "macro_f1", "mcc"),
)
_MOST_BESIDE, MOST_LEADING = 3, 6


@record()
class Ranking:
    """The order of the models, and the tests of their pairs."""

    models: Models
    statistic: Statistic
    pairs: dict[tuple[str, str], Pair]
    estimates: dict[str, Estimates]
    """Each model's own metrics with their intervals, by its name."""

    @classmethod
    def of(cls, models: Models, known: Differences | None = None) -> Self:
        """Test every pair. Of two models, the differences are already known."""
        held, names, settings = models.statistics, list(models.analyses), models.settings
        default = next(s for s in map(Statistic.named, _RANKED_BY) if s in held)
        statistic = models.first.options.rank_by or default
        pairs: Pairs
        if known:
            found = known[statistic]
            pairs = {(0, 1): Pair(found, found.p_value, found.is_clear(settings), settings.level)}
        else:
            pairs = every_pair(statistic, [a.model for a in models.analyses.values()], settings)
        by_name = {(names[a], names[b]): pair for (a, b), pair in pairs.items()}
        return cls(models, statistic, by_name, {n: models.estimates(n, held) for n in names})

    def estimate(self, name: str) -> Estimate:
        """What a model is ranked by."""
        return self.estimates[name][self.statistic]

    @cached_property
    def names(self) -> list[str]:
        """The models' names, the best first. Those without a value come last."""
        return sorted(self.estimates, key=lambda n: (math.isnan(self._merit(n)), -self._merit(n)))

    @cached_property
    def contenders(self) -> list[str]:
        """The models that have a value and could be best, the best first."""
        return [n for n in self.names if self.could_be_best(n) and not self.estimate(n).undefined]

    @property
    def leading(self) -> list[str]:
        """As many of the best as colours can tell apart, in the order that they were given."""
        return [name for name in self.estimates if name in self.names[:MOST_LEADING]]

    @property
    def notable_pair(self) -> tuple[str, str]:
        """The first model that was given, and the best of the others."""
        first = next(iter(self.estimates))
        return first, next(name for name in self.names if name != first)

    @property
    def curves(self) -> list[str]:
        """The kinds of curve that all the leading models have."""
        each = [self.models.analyses[name].evaluation for name in self.leading]
        tables = [e.scores or (e.confidence and e.confidence.scores) for e in each]
        kinds = ["roc", "precision_recall"] if all(e.scores for e in each) else []
        is_alike = bool(kinds) or not any(e.scores for e in each)
        are_probabilities = all(table and not table.why_not_probabilities for table in tables)
        return [*kinds, "calibration"] if is_alike and are_probabilities else kinds

    def could_be_best(self, name: str) -> bool:
        """Whether no other model beats it beyond noise."""
        return not any(self.beats(other, name) for other in self.names)

    @cached_property
    def cases_needed(self) -> int | None:
        """About how many cases would tell the two best apart, if these do not."""
        if len(self.contenders) < 2:
            return None
        names = self.in_given_order(*self.contenders[:2])
        contrast, pair = self.models.contrast(*names), self.pairs[names]
        change = pair.difference.change
        if len(self.pairs) > 1:
            contrast = replace(contrast, settings=replace(contrast.settings, level=pair.level))
            alone = differences([self.statistic], contrast.a, contrast.b, contrast.settings)
            change = alone[self.statistic].change
        return contrast.cases_needed(self.statistic, change, 0)

    @cached_property
    def beside(self) -> list[Statistic]:
        """The other metrics of the leaderboard: those that were asked for, and a few usual ones."""
        held, options = self.models.statistics, self.models.first.options
        asked = [s for s in held if s in (COST, *options.metric) and s != self.statistic]
        usual = [
            s
            for s in map(Statistic.named, _BESIDE)
            if s in held and s not in (self.statistic, *asked)
        ]
        return [*asked, *usual[: max(_MOST_BESIDE - len(asked), 1)]]

    @cached_property
    def baseline(self) -> tuple[str, dict[Statistic, float]]:
        """What needs no skill: its name, and its value in each metric of the leaderboard."""
        name, model = baseline_of(self.models.first)
        shown = [self.statistic, *(self.beside if len(self.names) > 2 else ())]
        # A fold counts what a model leaves undefined as its worst, but a baseline is not ranked.
        return name, {s: math.nan if math.isnan(model.pooled(s)) else model.value(s) for s in shown}

    @property
    def is_no_better_than_baseline(self) -> bool:
        """Whether even the best model shows no skill."""
        gain = self.estimate(self.names[0]).value - self.baseline[1][self.statistic]
        return (-gain if self.statistic.metric.better == "lower" else gain) <= TIE_TOLERANCE

    def rank(self, name: str) -> int:
        """A model's place, from 1. Equal values share one."""
        ahead = self.names[: self.names.index(name)]
        return 1 + sum(not self._merit(name) >= self._merit(other) for other in ahead)

    def beats(self, one: str, other: str) -> bool:
        """Whether one model is better than another beyond noise."""
        if not self._merit(one) > self._merit(other):
            return False
        return (
            self._merit(other) == -math.inf or self.pairs[self.in_given_order(one, other)].is_clear
        )

    def in_given_order(self, one: str, other: str) -> tuple[str, str]:
        """Two models as their pair is keyed."""
        return (one, other) if (one, other) in self.pairs else (other, one)

    def _merit(self, name: str) -> float:
        value = self.estimate(name).value
        return -value if self.statistic.metric.better == "lower" else value
