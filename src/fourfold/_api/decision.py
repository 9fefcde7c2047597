"""Choosing a threshold for a sweep, and the decision that results."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from fourfold._columns.arrays import Values
from fourfold._data.predictions import BinaryScore
from fourfold._decisions.choice import InfeasibleError
from fourfold._input.parsing.new_scores import read_new_scores
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._report.analysis import Analysis
from fourfold._report.rule import rule_of_report
from fourfold._rules import saving
from fourfold._rules.predicting import predict
from fourfold._rules.rule import Rule
from fourfold._support.writing import FilePath, write_one
from fourfold._tables.counts import Counts
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import storage_of
from fourfold.errors import InputError

MaybeNone: TypeAlias = Any
"""Marks a value that may be None, without making callers check for it, as typeshed does."""


@dataclass(frozen=True)
class Decision:
    """A rule to ship: a threshold, or the action of lowest expected cost by a cost matrix.

    Give it to `evaluate` as the threshold, to judge it on new cases.

    Attributes:
        threshold: A short decimal that does as well as any threshold can. With `expected_saving`
            it is on that saving, and with a cost matrix it is None.
        value: The total cost or the metric that it was chosen for, or None if it was given.
        counts: The four counts at that threshold, or None with a cost matrix.
        ties: Every interval (low, high] of thresholds that does as well, in ascending order;
            [low, high) when lower scores are positive. An open end is infinite.

    Examples:
        >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
        >>> choose_threshold(sweep, maximize="accuracy").ties
        [(0.2, 0.4), (0.6, 0.9)]
    """

    threshold: float | MaybeNone
    value: float | MaybeNone
    counts: Counts | MaybeNone
    ties: list[tuple[float, float]]
    _rule: Rule = field(repr=False, compare=False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Decision):
            return NotImplemented
        return self._compared_values() == other._compared_values()

    def _compared_values(self) -> tuple[object, ...]:
        """The values that two equal decisions share: their fields, and how they treat a score."""
        rule = self._rule
        cost_matrix = self.to_dict()["cost_matrix"] if rule.cost_matrix else None
        fields = (self.threshold, self.value, self.counts, self.ties)
        reading = (rule.positive, rule.lower_is_positive, rule.expected_saving, rule.logits)
        return (*fields, *reading, cost_matrix)

    def predict(
        self,
        scores: Values,
        *,
        cost_fp: float | Values | None = None,
        cost_fn: float | Values | None = None,
    ) -> Array:
        """The label of each case or, with a cost matrix, its action.

        Args:
            scores: Scores of the kind that the decision was made on, so logits if those were. A
                score for each class is matched by name or, in a plain array, in the labels' order.
            cost_fp: Each case's cost of a false alarm, if the rule goes by the expected saving.
            cost_fn: Each case's cost of a miss, if the rule goes by the expected saving.

        Examples:
            >>> sweep = Sweep.from_scores(["no", "yes", "yes"], [0.2, 0.4, 0.9])
            >>> choose_threshold(sweep).predict([0.1, 0.35]).tolist()
            ['no', 'yes']
        """
        column, order = read_new_scores(scores, self._rule.labels)
        return predict(self._rule, column, order, {"cost_fp": cost_fp, "cost_fn": cost_fn})

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes: the rule, its classes, costs and requirements, and what to expect.

        Examples:
            >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
            >>> saved = choose_threshold(sweep, cost_fn=10).to_dict()
            >>> saved["version"], saved["threshold"], saved["expected"]["metrics"]["recall"]
            (2, 0.3, 1.0)
        """
        return saving.to_dict(self._rule)

    def save(self, path: FilePath) -> None:
        """Write the decision as JSON, whole or not at all, for `fourfold.load` or `--threshold`.

        It replaces only a file that is empty or holds a decision.

        Examples:
            >>> import fourfold as ff, pathlib, tempfile
            >>> decision = choose_threshold(Sweep.from_scores([1, 0], [0.8, 0.2]))
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     decision.save(path := pathlib.Path(folder, "rule.decision"))
            ...     ff.load(path) == decision
            True
        """
        write_one(path, saving.to_bytes(self._rule), saving.SAVED_DECISION)


def decision_of(rule: Rule) -> Decision:
    """Wrap an internal rule as the public `Decision`."""
    return Decision(rule.threshold, rule.value, rule.expected.counts, list(rule.ties), rule)


def rule_of(decision: Decision) -> Rule:
    """The internal rule that a public `Decision` wraps."""
    return decision._rule


def choose_threshold(
    sweep: Sweep,
    *,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] | None = None,
    guarantee: float | None = None,
    prevalence: float | None = None,
) -> Decision:
    """The threshold with the lowest total cost, or with the best value of a metric.

    Args:
        sweep: The scores, from `Sweep.from_scores`.
        cost_fp: The cost of a false alarm. A cost that is left out is 1.
        cost_fn: The cost of a miss.
        maximize: A metric to make as high as possible, instead of costs.
        minimize: A metric to make as low as possible.
        require: Conditions that the threshold must meet, such as "recall>=0.95".
        guarantee: The confidence, such as 0.95, with which the requirements must hold on new data.
        prevalence: Adjust costs and metrics to as many cases with this share of positives.

    Returns:
        The threshold, with every other that does as well.

    Raises:
        InputError: No threshold meets the requirements, or the cases are too few to guarantee
            them. The message gives the closest, or how many cases it would take.

    Examples:
        >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
        >>> choose_threshold(sweep, cost_fn=10)
        Decision(threshold=0.3, value=1.0, counts=Counts(tp=2, fp=1, fn=0, tn=1), ties=[(0.2, 0.4)])
    """
    arguments = dict(locals())
    if not isinstance(arguments.pop("sweep"), Sweep):
        raise InputError(
            f"choose_threshold takes a Sweep, not {type(sweep).__name__}. "
            "Make one with Sweep.from_scores(y_true, y_score)."
        )
    options = Options.read(arguments)
    options.refuse_cost_columns()
    if not any(map(options.is_given, ("cost_fp", "cost_fn", "maximize", "minimize", "require"))):
        options = replace(options, cost_fp=1)
    predictions = BinaryScore.from_table(storage_of(sweep), prevalence=options.prevalence)
    analysis = Analysis.from_predictions(predictions, options)
    choice = analysis.choice
    if choice is not None and not choice.is_feasible:
        raise InfeasibleError(choice.refusal)
    return decision_of(rule_of_report(analysis))
