"""A labelled sample: how many cases have a truth, what they stand for, and the true prevalence."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.slicing import slice_name
from fourfold._data.strata import Strata, cases_by_stratum
from fourfold._intervals.estimate import Estimate, has_interval
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.estimates import ROUGH, in_percent, interval_text, interval_title
from fourfold._report.phrases import is_named_in_words
from fourfold._report.sections.matrix import LARGEST_GRID
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import UNDEFINED, amount, decimal, percent
from fourfold._support.records import record
from fourfold._support.wording import option, plural, quoted

_MOST_STRATA_SHOWN = 25


@record()
class LabelledSample(Section):
    """The section on the strata of a labelled sample. In a report, it leads with the prevalence."""

    analysis: Analysis

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """The section for an analysis, or None if every case has a truth."""
        return None if analysis.design.strata is None else cls(analysis)

    @property
    def _strata(self) -> Strata:
        """The strata of the labelled rows."""
        return self.analysis.evaluation.strata

    @property
    def _labelled(self) -> int:
        """How many cases have a truth."""
        return int(self._strata.sample_sizes.sum())

    @property
    def caption(self) -> str:
        """The words above a picture, which say that its counts are estimates."""
        cases = plural(self.analysis.evaluation.case_count, "case")
        return f"Estimated for all {cases} from the {self._labelled:,} that are labelled"

    def answer(self) -> Iterator[str]:
        """The true prevalence beside the model's, and how many labels it rests on."""
        cases = plural(self.analysis.evaluation.case_count, "case")
        classes = self.analysis.evaluation.classes
        if len(classes.labels) > LARGEST_GRID and self._labelled:  # no class stands for the rest
            yield f"The figures for all {cases} are estimated from {self._labelled:,} labels."
            return
        label = self._class_of_answer
        prevalence, flag_rate = self._true_and_predicted_share(label)
        of_class = "positive" if _is_plainly_positive(label, self.analysis) else quoted(label)
        if not self._labelled:
            yield f"None of the {cases} is labelled, so only what the model says of them is known."
            yield f"It calls {percent(flag_rate.value)} of them {of_class}."
            return
        if math.isnan(prevalence.value):
            yield f"With {self._labelled:,} labels for {cases}, the true prevalence is unknown."
            yield f"The model calls {percent(flag_rate.value)} of them {of_class}."
            return
        sentence = f"About {percent(prevalence.value)} of the {cases} are truly {of_class}"
        if has_interval(prevalence):
            sentence += f" ({in_percent(prevalence)})"
        if not self.analysis.options.compares_models:
            sentence += f"; the model says {percent(flag_rate.value)}"
        yield f"{sentence}."
        yield f"All this is estimated from the {self._labelled:,} that are labelled."

    @cached_property
    def _class_of_answer(self) -> Label:
        """The class whose prevalence the answer gives: the positive, else the most predicted."""
        evaluation = self.analysis.evaluation
        labels = evaluation.classes.labels
        if evaluation.classes.positive is not None:
            return evaluation.classes.positive
        answers = evaluation.stratified_table.answers
        predicted = np.bincount(answers.pred, answers.amounts, len(labels))
        return labels[predicted[: len(labels)].argmax()]  # which leaves out invalid answers

    def _true_and_predicted_share(self, label: Label) -> tuple[Estimate, Estimate]:
        """One class's share of the truth, and of the answers, in the data as it is."""
        prevalence = Statistic(count_metric("prevalence"), label=label)
        flag_rate = Statistic(count_metric("flag_rate"), label=label)
        estimates = self.analysis.without_target_prevalence.estimates([prevalence, flag_rate])
        return estimates[prevalence], estimates[flag_rate]

    def findings(self) -> Findings:
        """Findings on what the labels cannot tell, which say what to label."""
        yield from self._unlabelled_strata()
        yield from self._threshold_from_few_labels()

    def _threshold_from_few_labels(self) -> Findings:
        """A finding if a threshold was chosen, though the recall at it is known only roughly."""
        threshold = self.analysis.threshold
        if threshold is None or not threshold.is_fitted:
            return
        (recall,) = self.analysis.estimates([Statistic.named("recall")]).values()
        if recall.high - recall.low > ROUGH:
            yield Finding(
                "threshold_from_few_labels",
                f"The labels tell recall at this threshold only roughly ({in_percent(recall)}), so "
                "another may do far better. To label where it matters, use fourfold sample with "
                f"{option('threshold', threshold.value)}.",
            )

    def _unlabelled_strata(self) -> Findings:
        """A finding on the strata that have no label."""
        strata = self._strata
        is_unlabelled = strata.is_unlabelled
        if not self._labelled:
            yield Finding(
                "strata_unlabelled",
                "No case has a truth. Fill it in for some, which fourfold sample can choose. If "
                f"another column has it, name that with {option('y_true')}.",
            )
        elif is_unlabelled.any():
            cases = plural(int(strata.sizes[is_unlabelled].sum()), "case")
            effect = "The counts and any costs leave them out, and the intervals allow for them."
            if self.analysis.evaluation.why_incomplete:
                effect = "Whatever depends on their truth is undefined."
            yield Finding(
                "strata_unlabelled",
                f"Of the {cases} where {strata.unlabelled_in_words}, none is labelled. {effect} "
                "Label some of them, picked at random.",
            )

    def evidence(self) -> Iterator[Block]:
        """A table of the strata and, without a positive class, one of the classes' true shares."""
        classes = self.analysis.evaluation.classes
        if classes.positive is None and len(classes.labels) <= LARGEST_GRID:
            yield Heading("The true share of each class")
            yield self._table_of_shares()
        if not self._labelled:
            return
        yield Heading("The labelled sample")
        shown = self._filled_strata[:_MOST_STRATA_SHOWN]
        yield self._table_of_strata(shown)
        if len(shown) < len(self._filled_strata):
            yield Paragraph(f"The JSON report has all {len(self._filled_strata):,}.", quiet=True)

    def _table_of_shares(self) -> Table:
        """Each class's true share with its interval, beside its share of the model's answers."""
        rows = []
        for label in self.analysis.evaluation.classes.labels:
            prevalence, flag_rate = self._true_and_predicted_share(label)
            interval = interval_text(Statistic.named("prevalence"), prevalence)
            rows.append([str(label), decimal(prevalence.value), interval, decimal(flag_rate.value)])
        header = ["", "True share", interval_title(self.analysis.settings), "Predicted"]
        if self.analysis.options.compares_models:  # whose models each predict their own
            return Table(header[:-1], [row[:-1] for row in rows])
        return Table(header, rows)

    def _table_of_strata(self, shown: list[int]) -> Table:
        """The size of each of some strata, its labels, and how many cases each label stands for."""
        strata = self._strata
        cases = self.analysis.cases
        header = ["Stratum", "Cases", "Labelled", "Each stands for"]
        rows = []
        for stratum in shown:
            labelled = int(strata.sample_sizes[stratum])
            weight = f"{strata.case_weights[stratum]:,.1f}" if labelled else UNDEFINED
            name = slice_name(strata.keys[stratum]).removeprefix("stratum = ") or "all"
            rows.append([name, amount(int(strata.sizes[stratum])), amount(labelled), weight])
        if cases.classes.positive is not None:
            counts = cases.design.weights.counts * cases.is_positive
            positives = cases_by_stratum(strata.of_row, counts, len(strata.keys))
            header.insert(3, "Of those, positive")
            for row, stratum in zip(rows, shown, strict=True):
                row.insert(3, amount(int(positives[stratum])))
        return Table(header, rows)

    @property
    def _filled_strata(self) -> list[int]:
        """The indexes of the strata that have any case."""
        return list(np.flatnonzero(self._strata.sizes))

    def methods(self) -> Iterator[str]:
        """What the estimates assume, which no file can show."""
        if not self._labelled:
            return
        yield (
            f"The labelled cases are taken to be drawn at random {self._strata.basis}, and to be "
            "labelled rightly. If they were picked by their truth, or for being easy or hard, the "
            "figures are wrong. Counts and costs are estimates for all the cases."
        )

    def to_dict(self) -> JsonObject:
        """The keys `labelled` and `strata`."""
        strata = self._strata
        entries: list[JsonObject] = [
            {
                "key": strata.keys[stratum],
                "n": int(strata.sizes[stratum]),
                "labelled": int(strata.sample_sizes[stratum]),
            }
            for stratum in self._filled_strata
        ]
        return {"labelled": self._labelled, "strata": entries}

    def flat(self) -> dict[str, float]:
        """The number of labelled cases."""
        return {"labelled": self._labelled}


def _is_plainly_positive(label: Label, analysis: Analysis) -> bool:
    """Whether a class is the positive one, under a name such as 1 or "yes" that says no more."""
    is_positive = label == analysis.evaluation.classes.positive
    return is_positive and not is_named_in_words(label)
