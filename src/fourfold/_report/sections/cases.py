"""The cases: where they came from, how many they are, and whether that is enough."""

from collections.abc import Iterator
from typing import Self

from fourfold._columns.labels import Label
from fourfold._columns.roles import DESCRIBING, Role
from fourfold._columns.rows import ROW_ROLES
from fourfold._columns.weights import Weights
from fourfold._data.evaluation import Evaluation
from fourfold._report.analysis import Analysis, is_mask
from fourfold._report.document import Section
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import amount, decimal, percent, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import listing, plural, quoted

_FEW_CASES = 20
"""Below this many, a rate near one half is uncertain by more than 20 points either way."""
_COLUMN_KEYS = {Role.PREDS: "pred", Role.SCORES: "score"}


@record()
class SampleSize(Section):
    """How many cases there are, and what their weights and groups make of them."""

    weights: Weights
    groups: int | None

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        """The size of an evaluation."""
        return cls(evaluation.confusion.weights, evaluation.design.group_count)

    def findings(self) -> Findings:
        """Groups too few to resample well."""
        if self.groups is not None and self.groups < _FEW_CASES:
            groups = plural(self.groups, "group")
            yield Finding("too_few_groups", f"With only {groups}, the intervals are rough.")

    def methods(self) -> Iterator[str]:
        """How the cases differ from equal, independent ones."""
        if self.weights.weighted:
            yield (
                f"Weighted: the weights add up to {amount(self.weights.total)}, and are as "
                f"informative as {plural(round(self.weights.effective_size), 'equal case')}."
            )
        if self.groups is not None:
            yield f"The cases come in {plural(self.groups, 'group')}, which intervals keep whole."

    def to_dict(self) -> JsonObject:
        """The keys `n`, `total_weight`, `effective_n` and `groups`."""
        weights = self.weights
        return present(
            n=weights.total_cases,
            total_weight=weights.total if weights.weighted else None,
            effective_n=weights.effective_size if weights.weighted else None,
            groups=self.groups,
        )

    def flat(self) -> dict[str, float]:
        """The number of cases."""
        return {"n": self.weights.total_cases}


@record()
class CaseSummary(Section):
    """What was evaluated."""

    evaluation: Evaluation
    size: SampleSize

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        """The cases of an analysis."""
        return cls(analysis.evaluation, SampleSize.of(analysis.evaluation))

    def findings(self) -> Findings:
        """How the input was read, and what it is too small to tell."""
        provenance, missing = (
            self.evaluation.predictions.provenance,
            self.evaluation.confusion.missing,
        )
        yield from provenance.notes
        yield from self.size.findings()
        shape = provenance.shape
        if (
            len(shape) == 2
            and is_mask(self.evaluation)
            and self.evaluation.cases.classes.labels == (0, 1)
        ):
            yield Finding(
                "read_as_mask",
                f"Each of the {shape[0]:,} × {shape[1]:,} values counts as one case, as in a mask. "
                "If each row is one case, give argmax(1) of one-hot classes, or use logits=True "
                "for their logits, or multilabel=True.",
            )
        if not self.evaluation.cases.classes.is_multilabel:
            yield from self._too_few_cases()
        if missing.dropped:
            rows = plural(missing.dropped, "row")
            yield Finding("rows_dropped", f"Left out for a missing value: {rows}.")
        if missing.counted_wrong:
            rows = plural(missing.counted_wrong, "row")
            yield Finding("missing_predictions", f"Counted as wrong for no prediction: {rows}.")

    def methods(self) -> Iterator[str]:
        """Where the numbers come from."""
        evaluation, files = self.evaluation, self.evaluation.predictions.provenance.files
        if columns := self._columns():
            source = str(files[0]) if len(files) == 1 else plural(len(files), "file")
            used = (
                f"{role} = {listing(names, most=1, spell=str)}" for role, names in columns.items()
            )
            yield f"{source if files else 'Columns'}: {', '.join(used)}"
        if left_out := evaluation.predictions.provenance.about_rows_left_out:
            yield left_out
        yield from self.size.methods()
        if evaluation.design.prevalence is not None:
            yield (
                "Metrics and costs are restated for a prevalence of "
                f"{stated_percent(evaluation.design.prevalence)}. The counts are those of the data."
            )

    def to_dict(self) -> JsonObject:
        """What was read, its size and its classes."""
        evaluation, provenance = self.evaluation, self.evaluation.predictions.provenance
        classes, missing = evaluation.classes, evaluation.confusion.missing
        columns = {role: n[0] if len(n) == 1 else n for role, n in self._columns().items()}
        return present(
            multilabel=classes.is_multilabel or None,
            files=list(map(str, provenance.files)) or None,
            columns=columns or None,
            rows=self._rows_json(),
            **self.size.to_dict(),
            shape=provenance.shape if is_mask(evaluation) else None,
            missing=vars(missing) if missing.dropped or missing.counted_wrong else None,
            labels=classes.labels,
            ordered=classes.declared or None,
            positive=classes.positive,
            target_prevalence=evaluation.design.prevalence,
        )

    def flat(self) -> dict[str, float]:
        """The number of cases."""
        return self.size.flat()

    def _rows_json(self) -> JsonObject | None:
        provenance = self.evaluation.predictions.provenance
        if not provenance.about_rows_left_out:
            return None
        left_out = {str(reason): rows for reason, rows in provenance.account.left_out.items()}
        return {"read": provenance.account.read, "left_out": left_out}

    def _columns(self) -> dict[str, list[str]]:
        used = self.evaluation.predictions.provenance.columns
        roles = (role for role in ROW_ROLES if role not in DESCRIBING)
        return {_COLUMN_KEYS.get(role, role.value): used[role] for role in roles if used.get(role)}

    def _too_few_cases(self) -> Findings:
        confusion, classes = self.evaluation.confusion, self.evaluation.classes
        rows, weights = confusion.weights.by_code(confusion.true)
        cases: dict[Label, float] = {
            classes.labels[row]: size
            for row, size in zip(rows, weights.effective_counts.tolist(), strict=True)
        }
        if classes.positive is None:
            if small := [label for label, size in cases.items() if size < _FEW_CASES]:
                verb, whose = ("has", "its") if len(small) == 1 else ("have", "their")
                yield Finding(
                    "small_classes",
                    f"{listing(small)} {verb} fewer than {_FEW_CASES} cases, too few to tell "
                    f"{whose} recall closely.",
                )
            return
        about = "the weight of about" if weights.weighted else "only"
        if message := _too_few(cases.pop(classes.positive, 0), about, "positive", "recall"):
            yield Finding("too_few_positives", message)
        if message := _too_few(sum(cases.values()), about, "negative", "specificity"):
            yield Finding("too_few_negatives", message)


def title_of(evaluation: Evaluation, *, mentions_target_prevalence: bool = True) -> str:
    """The size and the kind of the problem."""
    classes, weights = evaluation.classes, evaluation.confusion.weights
    cases, counts = plural(weights.total_cases, "case"), evaluation.confusion.positive_counts
    if classes.is_multilabel:
        return f"{cases} with {plural(len(classes.labels), 'label')}"
    if counts is None:
        return f"{cases} in {plural(len(classes.labels), 'class')}"
    title = f"{cases}, positive class {quoted(classes.positive)}"
    if not (total := counts.total):
        return title
    whole = "the weight" if weights.weighted else "them"
    if mentions_target_prevalence and evaluation.design.prevalence is not None:
        whole += f", restated as {stated_percent(evaluation.design.prevalence)}"
    return f"{title} ({percent((counts.tp + counts.fn) / total)} of {whole})"


def _too_few(cases: float, about: str, side: str, rate: str) -> str | None:
    if cases == 0:
        return f"There is no {side} case, so {rate} cannot be told."
    if round(cases) >= _FEW_CASES:
        return None
    return (
        f"With {about} {plural(round(cases), f'{side} case')} there are too few to tell: "
        f"one case moves {rate} by {decimal(100 / cases, 0)} points."
    )
