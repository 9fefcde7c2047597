"""The cases: where they came from, how many they are, and whether that is enough."""

from collections.abc import Iterator
from typing import Self

from fourfold._columns.roles import DESCRIBING, Role
from fourfold._columns.rows import ROW_ROLES
from fourfold._data.evaluation import Evaluation
from fourfold._data.provenance import Provenance
from fourfold._report.analysis import Analysis, is_mask
from fourfold._report.diagnostics import read_as_mask, too_few_cases, too_few_groups
from fourfold._report.document import Section
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import amount, percent, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import listing, plural, quoted

_COLUMN_KEYS = {Role.PREDS: "pred", Role.SCORES: "score"}


@record()
class SampleSize(Section):
    """How many cases there are, what their weights and groups make of them, and if that is few."""

    evaluation: Evaluation

    def findings(self) -> Findings:
        """Too few groups or cases, and values of a matrix that each counted as a case."""
        yield from too_few_groups(self.evaluation)
        yield from read_as_mask(self.evaluation)
        if not self.evaluation.why_incomplete:
            yield from too_few_cases(_with_each_case_once(self.evaluation))

    def methods(self) -> Iterator[str]:
        """How the cases differ from equal, independent ones."""
        distinct = _with_each_case_once(self.evaluation)
        weights = distinct.confusion.weights
        groups = distinct.design.group_count
        if self.evaluation.design.runs and groups == weights.total_cases:
            groups = None  # a case's rows in its runs, which the section on runs explains
        if distinct.design.has_sample_weights:
            yield (
                f"Weighted: the weights add up to {amount(weights.total)}, and are as "
                f"informative as {plural(round(weights.effective_size), 'equal case')}."
            )
        if groups is not None:
            unit = self.evaluation.predictions.provenance.unit
            sentence = f"The cases come in {plural(groups, unit or 'group')}"
            yield f"{sentence}, which intervals keep whole."
            if unit == "row":
                yield "If the rows make one image, the intervals do not hold for other images."

    def to_dict(self) -> JsonObject:
        """The keys `n`, `total_weight`, `effective_n` and `groups`."""
        weights = self.evaluation.confusion.weights
        is_weighted = self.evaluation.design.has_sample_weights
        return without_nones(
            n=self.evaluation.case_count,
            total_weight=weights.total if is_weighted else None,
            effective_n=weights.effective_size if is_weighted else None,
            groups=self.evaluation.design.group_count,
        )

    def flat(self) -> dict[str, float]:
        """The number of cases."""
        return {"n": self.evaluation.case_count}


@record()
class CaseSummary(Section):
    """What a report evaluated: its files, columns and classes, and the size of the sample."""

    evaluation: Evaluation
    size: SampleSize

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self:
        """The summary of an analysis's cases."""
        return cls(analysis.evaluation, SampleSize(analysis.evaluation))

    @property
    def _provenance(self) -> Provenance:
        """How the rows were read."""
        return self.evaluation.predictions.provenance

    def findings(self) -> Findings:
        """How the input was read, what it is too small to tell, and its missing values."""
        yield from self._provenance.notes
        yield from self.size.findings()
        missing = self.evaluation.confusion.missing
        if missing.dropped:
            rows = plural(missing.dropped, "row")
            yield Finding("rows_dropped", f"Left out for a missing value: {rows}.")
        if missing.counted_wrong:
            rows = plural(missing.counted_wrong, "row")
            yield Finding("missing_predictions", f"Counted as wrong for no prediction: {rows}.")

    def methods(self) -> Iterator[str]:
        """Which files and columns were read, which rows were left out, and the sampling design."""
        if columns := self._columns_used():
            uses = [
                f"{role} = {listing(names, most=1, spell=str)}" for role, names in columns.items()
            ]
            yield f"{self._source_name()}: {', '.join(uses)}"
        if left_out := self._provenance.about_rows_left_out:
            yield left_out
        yield from self.size.methods()
        prevalence = self.evaluation.design.prevalence
        if prevalence is not None:
            yield (
                f"Metrics and costs are restated for a prevalence of {stated_percent(prevalence)}. "
                "The counts are those of the data."
            )

    def to_dict(self) -> JsonObject:
        """The keys on what was read, on its size and on its classes."""
        evaluation = self.evaluation
        classes = evaluation.classes
        missing = evaluation.confusion.missing
        columns = {
            role: names[0] if len(names) == 1 else names
            for role, names in self._columns_used().items()
        }
        return without_nones(
            multilabel=classes.is_multilabel or None,
            files=list(map(str, self._provenance.files)) or None,
            columns=columns or None,
            rows=self._rows_json(),
            **self.size.to_dict(),
            shape=self._provenance.shape if is_mask(evaluation) else None,
            missing=vars(missing) if missing.dropped or missing.counted_wrong else None,
            labels=classes.labels,
            ordered=classes.declared or None,
            positive=classes.positive,
            target_prevalence=evaluation.design.prevalence,
        )

    def flat(self) -> dict[str, float]:
        """The number of cases."""
        return self.size.flat()

    def _source_name(self) -> str:
        """The file that was read, or the number of files, or "Columns" without any."""
        files = self._provenance.files
        if not files:
            return "Columns"
        return str(files[0]) if len(files) == 1 else plural(len(files), "file")

    def _rows_json(self) -> JsonObject | None:
        """How many rows were read and why some were left out, if any was that needs saying."""
        account = self._provenance.account
        if account is None or not self._provenance.about_rows_left_out:
            return None
        left_out = {str(reason): rows for reason, rows in account.left_out.items()}
        return {"read": account.read, "left_out": left_out}

    def _columns_used(self) -> dict[str, list[str]]:
        """The names of the columns in each role, except those that only describe the cases."""
        used = self._provenance.columns
        roles = (role for role in ROW_ROLES if role not in DESCRIBING)
        return {_COLUMN_KEYS.get(role, role.value): used[role] for role in roles if used.get(role)}


def title_of(evaluation: Evaluation, *, mentions_target_prevalence: bool = True) -> str:
    """The heading that gives the number of cases, and their classes or share of positives."""
    classes = evaluation.classes
    weights = _with_each_case_once(evaluation).confusion.weights
    cases = plural(weights.total_cases, "case")
    is_labelled_sample = evaluation.design.strata is not None
    if is_labelled_sample:
        cases = f"{plural(evaluation.case_count, 'case')} ({weights.total_cases:,} labelled)"
    if classes.is_multilabel:
        return f"{cases} with {plural(len(classes.labels), 'label')}"
    counts = evaluation.confusion.positive_counts
    if counts is None:
        return f"{cases} in {plural(len(classes.labels), 'class')}"
    title = f"{cases}, positive class {quoted(classes.positive)}"
    if not counts.total or evaluation.why_incomplete:
        return title
    share = percent((counts.tp + counts.fn) / counts.total)
    share += " of the weight" if evaluation.design.has_sample_weights else " of them"
    if is_labelled_sample:
        share = f"about {share}"
    if mentions_target_prevalence and evaluation.design.prevalence is not None:
        share += f", restated as {stated_percent(evaluation.design.prevalence)}"
    return f"{title} ({share})"


def about_runs(evaluation: Evaluation) -> str:
    """The end of a report's heading if the cases have runs, or else empty text."""
    runs = evaluation.design.runs
    return "" if runs is None else f", in {runs.in_words} that the counts add up"


def _with_each_case_once(evaluation: Evaluation) -> Evaluation:
    """The evaluation with one row for each case, if it has a row for each run."""
    runs = evaluation.design.runs
    return evaluation if runs is None else evaluation.take(runs.row_of_each_case)
