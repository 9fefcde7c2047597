"""The models from the best to the worst by one metric, and which of them could be best."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

from fourfold._blocks import Block, Heading, Paragraph, Table
from fourfold._findings import Finding, Findings
from fourfold._intervals.estimate import Estimate, Estimates
from fourfold._intervals.paired import Differences, differences
from fourfold._intervals.simultaneous import Pair, Pairs, every_pair
from fourfold._json import JsonObject, present
from fourfold._metrics.statistic import COST, Statistic
from fourfold._number_format import UNDEFINED, exact
from fourfold._report.comparison.baseline import baseline_of
from fourfold._report.comparison.metrics import change_interval, p_text, why_undefined
from fourfold._report.comparison.models import Models
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import (
    estimate_columns,
    estimates_json,
    flat_name,
    flat_numbers,
    interval_text,
    interval_title,
    signed,
)
from fourfold._report.sections.folds import described, folds_json
from fourfold._wording import in_sentence, joined, plural

_RANKED_BY = ("roc_auc", "macro_roc_auc", "accuracy", "subset_accuracy")
"""Unless told otherwise, models are ranked by the first of these that they all have."""
_BESIDE = (
    *_RANKED_BY,
    *("recall", "precision", "f1", "micro_f1", "macro_f1", "mcc"),
)
_MOST_BESIDE, _MOST_PAIRS_SHOWN, _MOST_LEADING = 3, 21, 6


@dataclass(frozen=True)
class Ranking(Section):
    """The leaderboard."""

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
        return [name for name in self.estimates if name in self.names[:_MOST_LEADING]]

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
        return not any(self._beats(other, name) for other in self.names)

    @cached_property
    def cases_needed(self) -> int | None:
        """About how many cases would tell the two best apart, if these do not."""
        if len(self.contenders) < 2:
            return None
        names = self._in_given_order(*self.contenders[:2])
        contrast, pair = self.models.contrast(*names), self.pairs[names]
        change = pair.difference.change
        if len(self.pairs) > 1:
            contrast = replace(contrast, settings=replace(contrast.settings, level=pair.level))
            alone = differences([self.statistic], contrast.a, contrast.b, contrast.settings)
            change = alone[self.statistic].change
        return contrast.cases_needed(self.statistic, change, 0)

    def answer(self) -> Iterator[str]:
        """Which model is best, or which could be."""
        folds, title = self.models.first.dataset.folds, in_sentence(self.statistic.title)
        title = f"mean {title} over {described(folds)}" if folds else title
        lacking = [name for name in self.names if self.estimate(name).undefined]
        if len(self.names) - len(lacking) < 2:
            reason = self.estimate(lacking[0]).undefined
            yield (
                f"The models cannot be compared by {title}: it is undefined for {joined(lacking)}, "
                f"because {reason}."
            )
            return
        yield self._verdict(title)
        if self.cases_needed:
            who = "them" if len(self.contenders) == 2 else "the first two"
            yield (
                f"About {self.cases_needed:,} cases would tell {who} apart, if the difference "
                "stayed the same."
            )
        if lacking:
            yield f"It is undefined for {joined(lacking)}."
        if self.models.first.pricing and not self.models.first.options.rank_by:
            costs = {name: self.estimates[name][COST].value for name in self.names}
            lowest = min(costs.values())
            if len(cheapest := [name for name in costs if costs[name] == lowest]) < len(costs):
                yield f"On these cases the cost is lowest for {joined(cheapest)}."

    def findings(self) -> Findings:
        """A best model that needs no skill."""
        (name, values), best = self._baseline, self.estimate(self.names[0]).value
        gain = best - values[self.statistic]
        if (-gain if self.statistic.metric.better == "lower" else gain) <= 1e-12:
            yield Finding(
                "no_better_than_baseline",
                f"In {in_sentence(self.statistic.title)}, no model is better than the baseline of "
                f"{name}, at {self.statistic.formatted(values[self.statistic])}.",
            )

    def headline(self) -> Iterator[Block]:
        """Of several models, the leaderboard."""
        if len(self.names) > 2:
            yield from self._leaderboard(self._beside)

    def evidence(self) -> Iterator[Block]:
        """Of two models, each one's own interval; of several, the differences of their pairs."""
        if len(self.names) == 2:
            yield Heading("Each model by itself")
            yield from self._leaderboard([])
            return
        ranked = list(combinations(self.names, 2))
        shown = ranked if len(ranked) <= _MOST_PAIRS_SHOWN else ranked[: len(self.names) - 1]
        ends = interval_title(self.models.settings)
        yield Heading(f"Differences in {in_sentence(self.statistic.title)}")
        yield Table(
            ["", "Against", "Difference", ends, "Adjusted p", ""],
            [self._pair_row(*names) for names in shown],
            words=(0, 1, 5),
        )
        note = f"The intervals and p-values allow for all {len(ranked):,} pairs"
        note += ", which the JSON report has." if len(shown) < len(ranked) else "."
        yield Paragraph(note, quiet=True)

    def methods(self) -> Iterator[str]:
        """How the pairs were corrected."""
        if len(self.pairs) > 1:
            how = "their largest t-statistic"
            if self.models.first.dataset.folds:
                how = "Holm's method, and their intervals by Bonferroni's, which is stricter"
            yield (
                "A model could be best unless another beats it beyond noise. The "
                f"{plural(len(self.pairs), 'pair')} are corrected by {how}."
            )
        if any(
            a.threshold and a.threshold.source == "chosen" for a in self.models.analyses.values()
        ):
            again = (
                "" if self.models.first.dataset.folds else ", which tests choose again in resamples"
            )
            yield f"Each model stands at its own cheapest threshold{again}."

    def to_dict(self) -> JsonObject:
        """The key `ranking`."""
        has_folds, models = self.models.first.dataset.folds is not None, []
        for name, row in zip(self.names, self._rows(), strict=True):
            analysis = self.models.analyses[name]
            more = present(
                threshold=analysis.threshold.value if analysis.threshold else None,
                metrics=estimates_json(self.estimates[name]),
                folds=folds_json(self.statistic, analysis.model) if has_folds else None,
            )
            models.append(row | more)
        name, values = self._baseline
        pairs, closest = self._pair_rows(), set(self.contenders[:2])
        for row in pairs:
            if self.cases_needed and {row["a"], row["b"]} == closest:
                row["cases_needed"] = self.cases_needed
        baseline: JsonObject = {"name": name, "value": values[self.statistic]}
        found: JsonObject = {"metric": self.statistic.name, "models": models, "pairs": pairs}
        return {"ranking": found | {"baseline": baseline}}

    def flat(self) -> dict[str, float]:
        """Of several models, each one's metrics with the ends of their intervals."""
        return {
            f"{key}/{flat_name(name)}": number
            for name in (self.estimates if len(self.names) > 2 else ())
            for key, number in flat_numbers(self.estimates[name]).items()
        }

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each model, and one for each pair of models."""
        columns = self._ranking_columns
        return {
            "metrics": columns,
            "ranking": columns,
            "pairs": lambda: _as_columns(self._pair_rows()),
        }

    def _merit(self, name: str) -> float:
        value = self.estimate(name).value
        return -value if self.statistic.metric.better == "lower" else value

    def _in_given_order(self, one: str, other: str) -> tuple[str, str]:
        return (one, other) if (one, other) in self.pairs else (other, one)

    def _beats(self, one: str, other: str) -> bool:
        if not self._merit(one) > self._merit(other):
            return False
        return (
            self._merit(other) == -math.inf or self.pairs[self._in_given_order(one, other)].is_clear
        )

    def _verdict(self, title: str) -> str:
        first, second, *others = (n for n in self.names if not self.estimate(n).undefined)
        best, next_best = (
            self.statistic.formatted(self.estimate(n).value) for n in (first, second)
        )
        if len(self.contenders) > 1 and len(self.names) == 2:
            return (
                f"The comparison of {first} and {second} is inconclusive: their {title} is {best} "
                f"and {next_best}, which could be noise."
            )
        if len(self.contenders) > 1:
            last = self.statistic.formatted(self.estimate(self.contenders[-1]).value)
            who = joined(self.contenders)
            if len(self.contenders) > _MOST_LEADING:
                who = joined([*self.contenders[:3], f"{len(self.contenders) - 3} more"])
            span = f"is {best} and" if len(self.contenders) == 2 else f"ranges from {best} to"
            return f"{who} could each be best: their {title} {span} {last}, which could be noise."
        if not others:
            return (
                f"{first} is better than {second}: its {title} is {best} against {next_best}, "
                "beyond noise."
            )
        return (
            f"{first} is best: its {title} is {best} against {next_best} for {second}, the next, "
            "and every other model is beaten beyond noise."
        )

    @cached_property
    def _beside(self) -> list[Statistic]:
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
    def _baseline(self) -> tuple[str, dict[Statistic, float]]:
        name, model = baseline_of(self.models.first)
        shown = [self.statistic, *(self._beside if len(self.names) > 2 else ())]
        # A fold counts what a model leaves undefined as its worst, but a baseline is not ranked.
        return name, {s: math.nan if math.isnan(model.pooled(s)) else model.value(s) for s in shown}

    def _leaderboard(self, beside: Sequence[Statistic]) -> Iterator[Block]:
        statistic, is_long, rows = self.statistic, len(self.names) > 2, []
        thresholds = {n: a.threshold.value for n, a in self.models.analyses.items() if a.threshold}
        has_column = is_long and len(set(thresholds.values())) > 1
        for name in self.names:
            own = self.estimates[name]
            rows.append(
                [
                    name + (" (*)" if is_long and name in self.contenders else ""),
                    statistic.formatted(own[statistic].value),
                    interval_text(statistic, own[statistic]),
                    *(s.formatted(own[s].value) for s in beside),
                    exact(thresholds[name]) if name in thresholds else "",
                ]
            )
        name, values = self._baseline
        value, *others = (s.formatted(values[s]) for s in (statistic, *beside))
        rows.append([f"Baseline: {name}", value, "", *others, ""])
        header = ["", statistic.title, interval_title(self.models.settings)]
        header += [s.title for s in beside] + (["Threshold"] if has_column else [])
        yield Table(header, [row[: len(header)] for row in rows])
        if is_long:
            at = "" if has_column or not thresholds else exact(next(iter(thresholds.values())))
            yield Paragraph("(*) could be best." + (at and f" The threshold is {at}."), quiet=True)

    def _pair_row(self, better: str, worse: str) -> list[str]:
        pair = self.pairs[names := self._in_given_order(better, worse)]
        found = pair.difference if names == (worse, better) else pair.difference.mirrored()
        verdict = "beyond noise" if self._beats(better, worse) else ""
        if math.isinf(found.change.value):
            return [better, worse, UNDEFINED, UNDEFINED, "", f"it is infinite for {worse}"]
        return [
            better,
            worse,
            signed(self.statistic, found.change.value),
            change_interval(self.statistic, found),
            ""
            if math.isnan(pair.adjusted_p_value)
            else p_text(replace(found, p_value=pair.adjusted_p_value)),
            why_undefined(found, (worse, better)) or verdict,
        ]

    def _rows(self) -> list[JsonObject]:
        return [
            {
                "name": name,
                **{key: getattr(self.estimate(name), key) for key in ("value", "low", "high")},
                "rank": 1
                + sum(not self._merit(name) >= self._merit(n) for n in self.names[:place]),
                "could_be_best": self.could_be_best(name),
            }
            for place, name in enumerate(self.names)
        ]

    def _pair_rows(self) -> list[JsonObject]:
        return [
            {
                "a": a,
                "b": b,
                "difference": pair.difference.change.value,
                "low": pair.difference.change.low,
                "high": pair.difference.change.high,
                "p_value": pair.difference.p_value,
                "adjusted_p_value": pair.adjusted_p_value,
            }
            for (a, b), pair in self.pairs.items()
        ]

    def _ranking_columns(self) -> FlatTable:
        columns = dict(_as_columns(self._rows()))
        for statistic in self.models.statistics:
            each = [self.estimates[name][statistic] for name in self.names]
            columns |= estimate_columns(statistic.name, each)
        return columns


def _as_columns(rows: Sequence[JsonObject]) -> FlatTable:
    return {key: [row[key] for row in rows] for key in rows[0]}
