"""A ranking in sentences, in tables and as JSON."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from fourfold._metrics.statistic import COST, Statistic
from fourfold._report.comparison.differences import change_interval, p_text, why_undefined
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
from fourfold._report.sections.folds import described, folds_json
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import UNDEFINED, exact
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, listing, plural

_MOST_PAIRS_SHOWN = 21


@record()
class Leaderboard(Section):
    """Which model is best, by how much, and which others could be."""

    ranking: Ranking

    def answer(self) -> Iterator[str]:
        """Which model is best, or which could be."""
        ranking = self.ranking
        folds, title = ranking.models.first.design.folds, in_sentence(ranking.statistic.title)
        title = f"mean {title} over {described(folds)}" if folds else title
        lacking = [name for name in ranking.names if ranking.estimate(name).undefined]
        if len(ranking.names) - len(lacking) < 2:
            reason = ranking.estimate(lacking[0]).undefined
            yield (
                f"The models cannot be compared by {title}: it is undefined for {joined(lacking)}, "
                f"because {reason}."
            )
            return
        yield self._verdict(title)
        if ranking.cases_needed:
            who = "them" if len(ranking.contenders) == 2 else "the first two"
            yield (
                f"About {ranking.cases_needed:,} cases would tell {who} apart, if the difference "
                "stayed the same."
            )
        if lacking:
            yield f"It is undefined for {joined(lacking)}."
        if ranking.models.first.pricing and not ranking.models.first.options.rank_by:
            costs = {name: ranking.estimates[name][COST].value for name in ranking.names}
            lowest = min(costs.values())
            if len(cheapest := [name for name in costs if costs[name] == lowest]) < len(costs):
                yield f"On these cases the cost is lowest for {joined(cheapest)}."

    def findings(self) -> Findings:
        """A best model that needs no skill."""
        if self.ranking.is_no_better_than_baseline:
            statistic, (name, values) = self.ranking.statistic, self.ranking.baseline
            yield Finding(
                "no_better_than_baseline",
                f"In {in_sentence(statistic.title)}, no model is better than the baseline of "
                f"{name}, at {statistic.formatted(values[statistic])}.",
            )

    def headline(self) -> Iterator[Block]:
        """Of several models, the leaderboard."""
        if len(self.ranking.names) > 2:
            yield from self._table(self.ranking.beside)

    def evidence(self) -> Iterator[Block]:
        """Of two models, each one's own interval; of several, the differences of their pairs."""
        ranking = self.ranking
        if len(ranking.names) == 2:
            yield Heading("Each model by itself")
            yield from self._table([])
            return
        ranked = list(combinations(ranking.names, 2))
        shown = ranked if len(ranked) <= _MOST_PAIRS_SHOWN else ranked[: len(ranking.names) - 1]
        ends = interval_title(ranking.models.settings)
        yield Heading(f"Differences in {in_sentence(ranking.statistic.title)}")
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
        ranking = self.ranking
        if len(ranking.pairs) > 1:
            how = "their largest t-statistic"
            if ranking.models.first.design.folds:
                how = "Holm's method, and their intervals by Bonferroni's, which is stricter"
            yield (
                "A model could be best unless another beats it beyond noise. The "
                f"{plural(len(ranking.pairs), 'pair')} are corrected by {how}."
            )
        if any(
            a.threshold and a.threshold.source == "chosen" for a in ranking.models.analyses.values()
        ):
            again = (
                ""
                if ranking.models.first.design.folds
                else ", which tests choose again in resamples"
            )
            yield f"Each model stands at its own cheapest threshold{again}."

    def to_dict(self) -> JsonObject:
        """The key `ranking`."""
        ranking = self.ranking
        has_folds, models = ranking.models.first.design.folds is not None, []
        for name, row in zip(ranking.names, self._rows(), strict=True):
            analysis = ranking.models.analyses[name]
            more = present(
                threshold=analysis.threshold.value if analysis.threshold else None,
                metrics=estimates_json(ranking.estimates[name]),
                folds=folds_json(ranking.statistic, analysis.model) if has_folds else None,
            )
            models.append(row | more)
        name, values = ranking.baseline
        pairs, closest = self._pair_rows(), set(ranking.contenders[:2])
        for row in pairs:
            if ranking.cases_needed and {row["a"], row["b"]} == closest:
                row["cases_needed"] = ranking.cases_needed
        baseline: JsonObject = {"name": name, "value": values[ranking.statistic]}
        found: JsonObject = {"metric": ranking.statistic.name, "models": models, "pairs": pairs}
        return {"ranking": found | {"baseline": baseline}}

    def flat(self) -> dict[str, float]:
        """Of several models, each one's metrics with the ends of their intervals."""
        return {
            f"{key}/{flat_name(name)}": number
            for name in (self.ranking.estimates if len(self.ranking.names) > 2 else ())
            for key, number in flat_numbers(self.ranking.estimates[name]).items()
        }

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each model, and one for each pair of models."""
        columns = self._ranking_columns
        return {
            "metrics": columns,
            "ranking": columns,
            "pairs": lambda: _as_columns(self._pair_rows()),
        }

    def _verdict(self, title: str) -> str:
        ranking = self.ranking
        first, second, *others = (n for n in ranking.names if not ranking.estimate(n).undefined)
        best, next_best = (
            ranking.statistic.formatted(ranking.estimate(n).value) for n in (first, second)
        )
        if len(ranking.contenders) > 1 and len(ranking.names) == 2:
            return (
                f"The comparison of {first} and {second} is inconclusive: their {title} is {best} "
                f"and {next_best}, which could be noise."
            )
        if len(ranking.contenders) > 1:
            last = ranking.statistic.formatted(ranking.estimate(ranking.contenders[-1]).value)
            most = 3 if len(ranking.contenders) > MOST_LEADING else MOST_LEADING
            who = listing(ranking.contenders, most=most, spell=str)
            span = f"is {best} and" if len(ranking.contenders) == 2 else f"ranges from {best} to"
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

    def _table(self, beside: Sequence[Statistic]) -> Iterator[Block]:
        ranking = self.ranking
        statistic, is_long, rows = ranking.statistic, len(ranking.names) > 2, []
        thresholds = {
            n: a.threshold.value for n, a in ranking.models.analyses.items() if a.threshold
        }
        has_column = is_long and len(set(thresholds.values())) > 1
        for name in ranking.names:
            own = ranking.estimates[name]
            rows.append(
                [
                    name + (" (*)" if is_long and name in ranking.contenders else ""),
                    statistic.formatted(own[statistic].value),
                    interval_text(statistic, own[statistic]),
                    *(s.formatted(own[s].value) for s in beside),
                    exact(thresholds[name]) if name in thresholds else "",
                ]
            )
        name, values = ranking.baseline
        value, *others = (s.formatted(values[s]) for s in (statistic, *beside))
        rows.append([f"Baseline: {name}", value, "", *others, ""])
        header = ["", statistic.title, interval_title(ranking.models.settings)]
        header += [s.title for s in beside] + (["Threshold"] if has_column else [])
        yield Table(header, [row[: len(header)] for row in rows])
        if is_long:
            at = "" if has_column or not thresholds else exact(next(iter(thresholds.values())))
            yield Paragraph("(*) could be best." + (at and f" The threshold is {at}."), quiet=True)

    def _pair_row(self, better: str, worse: str) -> list[str]:
        ranking = self.ranking
        pair = ranking.pairs[names := ranking.in_given_order(better, worse)]
        found = pair.difference if names == (worse, better) else pair.difference.mirrored()
        verdict = "beyond noise" if ranking.beats(better, worse) else ""
        if math.isinf(found.change.value):
            return [better, worse, UNDEFINED, UNDEFINED, "", f"it is infinite for {worse}"]
        return [
            better,
            worse,
            signed(ranking.statistic, found.change.value),
            change_interval(ranking.statistic, found),
            ""
            if math.isnan(pair.adjusted_p_value)
            else p_text(replace(found, p_value=pair.adjusted_p_value)),
            why_undefined(found, (worse, better)) or verdict,
        ]

    def _rows(self) -> list[JsonObject]:
        ranking = self.ranking
        return [
            {
                "name": name,
                **{key: getattr(ranking.estimate(name), key) for key in ("value", "low", "high")},
                "rank": ranking.rank(name),
                "could_be_best": ranking.could_be_best(name),
            }
            for name in ranking.names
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
            for (a, b), pair in self.ranking.pairs.items()
        ]

    def _ranking_columns(self) -> FlatTable:
        columns = dict(_as_columns(self._rows()))
        for statistic in self.ranking.models.statistics:
            each = [self.ranking.estimates[name][statistic] for name in self.ranking.names]
            columns |= estimate_columns(statistic.name, each)
        return columns


def _as_columns(rows: Sequence[JsonObject]) -> FlatTable:
    return {key: [row[key] for row in rows] for key in rows[0]}


def ranking_in(document: Document) -> Ranking | None:
    """The ranking of a comparison. A report has none."""
    found = document.find(Leaderboard)
    return found.ranking if found else None
