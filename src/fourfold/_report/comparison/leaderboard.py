"""A ranking in sentences, in tables and as JSON."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from fourfold._intervals.sample_size import POWER, has_too_few_groups
from fourfold._metrics.statistic import COST
from fourfold._report.comparison.differences import change_interval, p_value_text, why_undefined
from fourfold._report.comparison.ranking import MOST_LEADING, Ranking
from fourfold._report.document import Document, FlatTable, Section
from fourfold._report.estimates import (
    estimate_columns,
    estimates_json,
    flat_name,
    flat_numbers,
    interval_text,
    interval_title,
    signed,
)
from fourfold._report.phrases import best_threshold, sample_to_collect
from fourfold._report.sections.replicates import replicates_json
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import UNDEFINED, all_digits
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, listing, plural

_MOST_PAIRS_SHOWN = 21


@record()
class Leaderboard(Section):
    """Which model is best, by how much, and which others could be."""

    ranking: Ranking

    @property
    def _has_several_pairs(self) -> bool:
        """Whether there are more than two models, so that no table of differences has them all."""
        return len(self.ranking.pairs) > 1

    @property
    def _needs_more_runs(self) -> bool:
        """Whether the two best differ, but by too little for more cases alone to show it."""
        ranking = self.ranking
        if ranking.models.design.runs is None or len(ranking.contenders) < 2:
            return False
        if has_too_few_groups(ranking.models.cases):
            return False
        return ranking.cases_needed is None and ranking.rank(ranking.contenders[1]) > 1

    def answer(self) -> Iterator[str]:
        """Which model is best or could be, what would settle that, and which is cheapest."""
        ranking = self.ranking
        title = in_sentence(ranking.statistic.title)
        if ranking.models.design.replicates:
            title = f"mean {title} over {ranking.models.replicates_in_words}"
        eligible = [name for name in ranking.names if name not in ranking.ruled_out]
        if len(eligible) == 1:
            yield f"That leaves {eligible[0]}, whose {title} is {self._value_text(eligible[0])}."
            return
        undefined = [name for name in eligible if ranking.estimate(name).undefined]
        ranked = [name for name in eligible if name not in undefined]
        if len(ranked) < 2:
            yield (
                f"The models cannot be compared by {title}: it is undefined for "
                f"{joined(undefined)}, because {ranking.estimate(undefined[0]).undefined}."
            )
            return
        yield self._verdict(ranked, title)
        if ranking.cases_needed:
            who = "them" if len(ranking.contenders) == 2 else "the first two"
            sample = sample_to_collect(ranking.cases_needed, ranking.models.first.evaluation)
            yield (
                f"About {sample} would tell {who} apart {POWER:.0%} of the time, if the true "
                "difference is as seen here."
            )
        elif self._needs_more_runs:
            yield "The runs vary too much for more cases alone to settle it: add runs."
        if undefined:
            yield f"It is undefined for {joined(undefined)}."
        yield from self._about_costs(eligible)

    def _verdict(self, ranked: Sequence[str], title: str) -> str:
        """The sentence that names the best of the `ranked` models, in the metric called `title`."""
        contenders = self.ranking.contenders
        first, second, *others = ranked
        best = self._value_text(first)
        next_best = self._value_text(second)
        if len(contenders) > 1 and not self._has_several_pairs:
            return (
                f"The comparison of {first} and {second} is inconclusive: their {title} is {best} "
                f"and {next_best}, which could be noise."
            )
        if len(contenders) > 1:
            last = self._value_text(contenders[-1])
            most_named = 3 if len(contenders) > MOST_LEADING else MOST_LEADING
            who = listing(contenders, most=most_named, spell=str)
            span = f"is {best} and" if len(contenders) == 2 else f"ranges from {best} to"
            return f"{who} could each be best: their {title} {span} {last}, which could be noise."
        if not others:
            return (
                f"{first} is better than {second}: its {title} is {best} against {next_best}, "
                "beyond noise."
            )
        rivals = "eligible model" if self.ranking.ruled_out else "model"
        return (
            f"{first} is best: its {title} is {best} against {next_best} for {second}, the next, "
            f"and every other {rivals} is beaten beyond noise."
        )

    def _about_costs(self, names: Sequence[str]) -> Iterator[str]:
        """Which of some models is cheapest, if there are costs and the ranking is the default."""
        models = self.ranking.models
        if not models.first.has_costs or models.options.rank_by or self.ranking.statistic == COST:
            return
        costs = {name: self.ranking.estimates[name][COST].value for name in names}
        cheapest = [name for name in names if costs[name] == min(costs.values())]
        if len(cheapest) < len(names):
            yield f"On these cases the cost is lowest for {joined(cheapest)}."

    def _value_text(self, name: str) -> str:
        """A model's value of the ranking metric, formatted."""
        return self.ranking.statistic.formatted(self.ranking.estimate(name).value)

    def findings(self) -> Findings:
        """A finding if even the best model is no better than an answer that needs no skill."""
        if self.ranking.is_no_better_than_baseline:
            statistic = self.ranking.statistic
            name, values = self.ranking.baseline
            yield Finding(
                "no_better_than_baseline",
                f"In {in_sentence(statistic.title)}, no model is better than the baseline of "
                f"{name}, at {statistic.formatted(values[statistic])}.",
            )

    def headline(self) -> Iterator[Block]:
        """The leaderboard, if there are more than two models."""
        if self._has_several_pairs:
            yield from self._leaderboard()

    def evidence(self) -> Iterator[Block]:
        """A table of two models' own intervals, or of the pairwise differences of more models."""
        if self._has_several_pairs:
            yield from self._table_of_pairs()
        else:
            yield Heading("Each model by itself")
            yield from self._leaderboard()

    def _leaderboard(self) -> Iterator[Block]:
        """A table with a row for each model and one for the baseline, and the note under it."""
        ranking = self.ranking
        statistic = ranking.statistic
        other_columns = ranking.other_columns
        thresholds = {name: ranking.models.threshold_of(name) for name in ranking.names}
        distinct_thresholds = {value for value in thresholds.values() if value is not None}
        header = ["", statistic.title, interval_title(ranking.models.settings)]
        header += [column.title for column in other_columns]
        if self._has_several_pairs and len(distinct_thresholds) > 1:
            header.append("Threshold")
        rows = []
        for name, threshold in thresholds.items():
            estimates = ranking.estimates[name]
            is_starred = self._has_several_pairs and name in ranking.contenders
            row = [f"{name} (*)" if is_starred else ranking.title_of(name), self._value_text(name)]
            row.append(interval_text(statistic, estimates[statistic]))
            row += [column.formatted(estimates[column].value) for column in other_columns]
            rows.append([*row, "" if threshold is None else all_digits(threshold)])
        baseline, values = ranking.baseline
        row = [f"Baseline: {baseline}", statistic.formatted(values[statistic]), ""]
        row += [column.formatted(values[column]) for column in other_columns]
        rows.append([*row, ""])
        yield Table(header, [row[: len(header)] for row in rows])
        if self._has_several_pairs:
            note = f"(*) could be best. {ranking.about_the_choice}".rstrip()
            if len(distinct_thresholds) == 1:
                note += f" The threshold is {all_digits(distinct_thresholds.pop())}."
            yield Paragraph(note, quiet=True)

    def _table_of_pairs(self) -> Iterator[Block]:
        """The differences of all pairs or, of very many, of the best model from each other."""
        ranking = self.ranking
        pairs = list(combinations(ranking.names, 2))
        shown = pairs if len(pairs) <= _MOST_PAIRS_SHOWN else pairs[: len(ranking.names) - 1]
        interval = interval_title(ranking.models.settings)
        yield Heading(f"Differences in {in_sentence(ranking.statistic.title)}")
        yield Table(
            ["", "Against", "Difference", interval, "Adjusted p", ""],
            [self._pair_cells(higher, lower) for higher, lower in shown],
            words=(0, 1, 5),
        )
        note = f"The intervals and p-values allow for all {len(pairs):,} pairs"
        note += ", which the JSON report has." if len(shown) < len(pairs) else "."
        yield Paragraph(note, quiet=True)

    def _pair_cells(self, higher: str, lower: str) -> list[str]:
        """The table's row for how far a model is ahead of one that is lower in the ranking."""
        ranking = self.ranking
        names = ranking.in_given_order(higher, lower)
        pair = ranking.pairs[names]
        difference = pair.difference if names == (lower, higher) else pair.difference.mirrored()
        if math.isinf(difference.change.value):
            return [higher, lower, UNDEFINED, UNDEFINED, "", f"it is infinite for {lower}"]
        p_value = ""
        if not math.isnan(pair.adjusted_p_value):
            p_value = p_value_text(replace(difference, p_value=pair.adjusted_p_value))
        is_clear = ranking.beats(higher, lower) or ranking.beats(lower, higher)
        verdict = "beyond noise" if is_clear else ""
        return [
            higher,
            lower,
            signed(ranking.statistic, difference.change.value),
            change_interval(ranking.statistic, difference),
            p_value,
            why_undefined(difference, (lower, higher)) or verdict,
        ]

    def methods(self) -> Iterator[str]:
        """How the pairs were corrected for their number, and how the thresholds were chosen."""
        models = self.ranking.models
        has_replicates = models.design.replicates is not None
        if self._has_several_pairs:
            correction = "their largest t-statistic"
            if has_replicates:
                correction = "Holm's method, and their intervals by Bonferroni's, which is stricter"
            yield (
                "A model could be best unless another beats it beyond noise. The "
                f"{plural(len(self.ranking.pairs), 'pair')} are corrected by {correction}."
            )
        for analysis in models.analyses.values():
            if analysis.choice and analysis.threshold and analysis.threshold.source == "chosen":
                again = "" if has_replicates else ", which tests choose again in resamples"
                yield f"Each model stands at its own {best_threshold(analysis.choice.goal)}{again}."
                break

    def to_dict(self) -> JsonObject:
        """The key `ranking`."""
        ranking = self.ranking
        models = []
        for name in ranking.names:
            details = without_nones(
                threshold=ranking.models.threshold_of(name),
                label_thresholds=ranking.models.label_thresholds_of(name),
                metrics=estimates_json(ranking.estimates[name]),
            )
            models.append(self._model_record(name) | details | self._replicates_json(name))
        pairs = self._pair_records()
        for pair in pairs:
            if ranking.cases_needed and {pair["a"], pair["b"]} == set(ranking.contenders[:2]):
                pair["cases_needed"] = ranking.cases_needed
        baseline, values = ranking.baseline
        return {
            "ranking": {
                "metric": ranking.statistic.name,
                "models": models,
                "pairs": pairs,
                "baseline": {"name": baseline, "value": values[ranking.statistic]},
            }
        }

    def flat(self) -> dict[str, float]:
        """Each model's metrics with the ends of their intervals, if there are more than two."""
        if not self._has_several_pairs:
            return {}
        return {
            f"{key}/{flat_name(name)}": number
            for name, estimates in self.ranking.estimates.items()
            for key, number in flat_numbers(estimates).items()
        }

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframes `ranking` and `metrics`, with a row for each model, and `pairs`."""
        return {
            "metrics": self._ranking_columns,
            "ranking": self._ranking_columns,
            "pairs": lambda: _as_columns(self._pair_records()),
        }

    def _model_record(self, name: str) -> JsonObject:
        """A model's place in the ranking, as JSON and the dataframe both have it."""
        estimate = self.ranking.estimate(name)
        return {
            "name": name,
            "value": estimate.value,
            "low": estimate.low,
            "high": estimate.high,
            "rank": self.ranking.rank(name),
            "could_be_best": self.ranking.could_be_best(name),
        }

    def _replicates_json(self, name: str) -> JsonObject:
        """A model's key `folds` or `runs`, if it has either. Its runs are its own, so have keys."""
        model = self.ranking.models.analyses[name].model
        design = model.evaluation.design
        if design.replicates is None:
            return {}
        values = replicates_json(self.ranking.statistic, model)
        if design.runs is None:
            return {"folds": values}
        return {"runs": {"keys": design.runs.keys} | values}

    def _pair_records(self) -> list[JsonObject]:
        """The test of each pair of models, as JSON and the dataframe both have it."""
        return [
            {
                "a": earlier,
                "b": later,
                "difference": pair.difference.change.value,
                "low": pair.difference.change.low,
                "high": pair.difference.change.high,
                "p_value": pair.difference.p_value,
                "adjusted_p_value": pair.adjusted_p_value,
            }
            for (earlier, later), pair in self.ranking.pairs.items()
        ]

    def _ranking_columns(self) -> FlatTable:
        """The columns of the dataframe `ranking`: each model's place, metrics and threshold."""
        ranking = self.ranking
        columns = dict(_as_columns([self._model_record(name) for name in ranking.names]))
        for statistic in ranking.models.statistics:
            estimates = [ranking.estimates[name][statistic] for name in ranking.names]
            columns |= estimate_columns(statistic.name, estimates)
        thresholds = [ranking.models.threshold_of(name) for name in ranking.names]
        if any(threshold is not None for threshold in thresholds):
            columns["threshold"] = thresholds
        if ranking.models.options.require:
            failing = ranking.models.failing_requirements
            columns["meets_requirements"] = [name not in failing for name in ranking.names]
        return columns


def _as_columns(records: Sequence[JsonObject]) -> FlatTable:
    """Records with the same keys, as a column for each key."""
    return {key: [record[key] for record in records] for key in records[0]}


def ranking_in(document: Document) -> Ranking | None:
    """The ranking in the document of a comparison. That of a report has none."""
    leaderboard = document.find(Leaderboard)
    return leaderboard.ranking if leaderboard else None
