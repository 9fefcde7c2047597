"""The public Sweep: the four counts of a binary score at every threshold."""

from typing import Literal, Self

import numpy as np

from fourfold._columns.arrays import Values
from fourfold._columns.classes import Classes, binary_classes, read_positive
from fourfold._columns.labels import Label
from fourfold._columns.numbers import read_number
from fourfold._columns.rows import AllIgnoredError, read_rows
from fourfold._columns.single_values import read_switch, read_text
from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._metrics.statistic import score_metric
from fourfold._support.wording import listing, option, plural, quoted
from fourfold._tables.counts import Counts, counts_from_weights
from fourfold._tables.scores import ScoreTable, positive_class
from fourfold._tables.table import Table, wrap_storage
from fourfold.errors import InputError


class Sweep(Table[ScoreTable]):
    """The four counts at every threshold, exactly.

    Sweeps add, with `+` and `sum`. Two are equal if they hold the same scores of the same classes.

    Examples:
        >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
        >>> sweep.metric("roc_auc")
        0.75
        >>> (sweep + sweep).at(0.5)
        Counts(tp=2, fp=2, fn=2, tn=2)
    """

    def __init__(self) -> None:
        raise TypeError("Make a Sweep with Sweep.from_scores(y_true, y_score).")

    @classmethod
    def from_scores(
        cls,
        y_true: Values,
        y_score: Values,
        *,
        pos_label: Label | None = None,
        lower_is_positive: bool = False,
        ignore: Label | None = None,
        sample_weight: Values | None = None,
        count: Values | None = None,
        missing: Literal["drop", "wrong"] | None = None,
    ) -> Self:
        """Sort the scores of a binary problem. They may be any numbers, and are never changed.

        Args:
            y_true: The true class of each case.
            y_score: The score of each case.
            pos_label: The positive class. It may be left out among 0/1, -1/1, booleans and yes/no.
            lower_is_positive: Flag a case when its score is at most the threshold, not at least.
            ignore: A true label whose cases are left out. A batch that has no others gives a
                sweep that adds nothing.
            sample_weight: The importance of each row.
            count: How many cases each row stands for.
            missing: "drop" leaves out rows with a missing value, which otherwise are an error.

        Examples:
            >>> truth, marker = ["ill", "well"], [3.1, 7.5]
            >>> Sweep.from_scores(truth, marker, pos_label="ill", lower_is_positive=True).at(5)
            Counts(tp=1, fp=0, fn=0, tn=1)
        """
        lower_is_positive = read_switch(lower_is_positive, "lower_is_positive")
        if y_score is None:
            raise InputError("y_score is None. Give the score of each case.")
        try:
            rows = read_rows(
                y_true,
                y_score=y_score,
                sample_weight=sample_weight,
                count=count,
                missing=missing,
                ignore=ignore,
            )
        except AllIgnoredError as ignored:
            classes = Classes.from_labels([], positive=read_positive(pos_label))
            scores = np.zeros(0)
            is_positive = np.zeros(0, bool)
            weights = Weights(0)
            missing_counts = ignored.missing
        else:
            classes = binary_classes(rows, pos_label)
            scores = rows.scores[0].data
            is_positive = rows.truth.equals(positive_class(classes))
            weights = rows.weights
            missing_counts = rows.missing
        table = ScoreTable.from_cases(
            classes,
            scores,
            is_positive,
            weights,
            lower_is_positive=lower_is_positive,
            missing=missing_counts,
        )
        return wrap_storage(cls, table)

    @property
    def positive(self) -> Label | None:
        """The class that the scores speak for. It is None only while there are no cases.

        Examples:
            >>> Sweep.from_scores(["yes", "no"], [0.9, 0.2]).positive
            'yes'
        """
        return self._classes.positive

    def at(self, threshold: float) -> Counts:
        """The counts when every score that reaches the threshold is flagged.

        Examples:
            >>> Sweep.from_scores([1, 1, 0], [0.9, 0.5, 0.2]).at(0.5)
            Counts(tp=2, fp=0, fn=0, tn=1)
        """
        return counts_from_weights(self._storage.weights_at(read_number(threshold, "threshold")))

    def metric(self, name: str) -> float:
        """A metric of all thresholds, such as "roc_auc", or NaN if it is undefined.

        Examples:
            >>> Sweep.from_scores([1, 0, 1], [0.9, 0.8, 0.7]).metric("roc_auc")
            0.5
        """
        return self._storage.value(score_metric(name))

    def curve(self, *names: str) -> tuple[Array, ...]:
        """One array for each metric named, from flagging nothing to flagging everything.

        The name "threshold" gives the thresholds themselves. Undefined points are NaN.

        Examples:
            >>> sweep = Sweep.from_scores([1, 0, 1], [0.9, 0.8, 0.7])
            >>> threshold, recall = sweep.curve("threshold", "recall")
            >>> threshold.tolist(), recall.tolist()
            ([inf, 0.9, 0.8, 0.7], [0.0, 0.5, 0.5, 1.0])
        """
        if not names:
            raise InputError("Name the metrics of the curve, as in curve('recall', 'precision').")
        return tuple(self._storage.curve(read_text(name, "names")) for name in names)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Sweep):
            return NotImplemented
        if self._pending_chunks[0].lower_is_positive != other._pending_chunks[0].lower_is_positive:
            raise InputError(
                f"Only one of these sweeps has {option('lower_is_positive', True)}. "
                "Make both in the same direction."
            )
        ours, theirs = self._classes, other._classes
        labels = {ours.positive, *ours.known, *theirs.known}
        are_different_problems = len(labels) > 2 or ours.positive != theirs.positive
        if ours.known and theirs.known and are_different_problems:
            raise InputError(
                f"These sweeps are of different problems: {quoted(ours.positive)} among "
                f"{listing(ours.known)}, and {quoted(theirs.positive)} among "
                f"{listing(theirs.known)}. Make both with the same two classes."
            )
        return self._lazy_sum(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sweep):
            return NotImplemented
        return self._storage.equals(other._storage)

    def __hash__(self) -> int:
        score_range = self._storage.score_range if self._storage.size else None
        return hash((self.positive, score_range))

    def __repr__(self) -> str:
        positives, negatives = (half.weights.total_cases for half in self._storage.sorted_by_class)
        return f"<Sweep of {plural(positives, 'positive')} and {plural(negatives, 'negative')}>"
