"""A binary problem at every threshold."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from fourfold._columns.align import read_rows
from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._columns.mass import Mass, check_total, joint_norm
from fourfold._columns.numbers import read_number
from fourfold._columns.rows import Gaps, Rows
from fourfold._columns.settling import binary_classes
from fourfold._kernels import Array
from fourfold._kernels.scores import count_wins_twice, merge_distinct, share_of_wins
from fourfold._kernels.sums import run_starts, sum_by
from fourfold._metrics.entry import ProbabilityMetric
from fourfold._metrics.names import find_counted, find_scored
from fourfold._metrics.outcomes import Outcomes
from fourfold._metrics.probability import OUT_OF_RANGE
from fourfold._metrics.ranking import Steps
from fourfold._tables.counts import Counts
from fourfold._tables.pile import piled
from fourfold._tables.storage import Stored
from fourfold._tables.tally import Tally, tallies_by_class
from fourfold._wording import listing, option, plural, quoted
from fourfold._writing import FilePath, write_one
from fourfold.errors import InputError


class Sweep:
    """The four counts at every threshold, exactly. Sweeps add, with `+` and `sum`.

    >>> sweep = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
    >>> sweep.metric("roc_auc")
    0.75
    >>> (sweep + sweep).at(0.5)
    Counts(tp=2, fp=2, fn=2, tn=2)
    """

    _classes: Classes
    _lower_is_positive: bool
    _piles: tuple[tuple[Tally, ...], tuple[Tally, ...]]
    """The positives' tallies, then the negatives'."""
    _binned: bool
    _gaps: Gaps
    _total: float

    def __init__(self) -> None:
        raise TypeError("Make a Sweep with Sweep.from_scores(y_true, y_score).")

    @classmethod
    def from_scores(
        cls,
        y_true: Any,
        y_score: Any,
        *,
        pos_label: Label | None = None,
        lower_is_positive: bool = False,
        ignore: Label | None = None,
        sample_weight: Any = None,
        count: Any = None,
        missing: Literal["drop", "wrong"] | None = None,
    ) -> Self:
        """Sort the scores of a binary problem. They may be any numbers, and are never changed.

        Args:
            y_true: The true class of each case.
            y_score: The score of each case.
            pos_label: The positive class. It may be left out among 0/1, -1/1, booleans and yes/no.
            lower_is_positive: Flag a case when its score is at most the threshold, not at least.
            ignore: A true label whose cases are left out.
            sample_weight: The importance of each row.
            count: How many cases each row stands for.
            missing: "drop" leaves out rows with a missing value, which otherwise are an error.

        >>> truth, marker = ["ill", "well"], [3.1, 7.5]
        >>> Sweep.from_scores(truth, marker, pos_label="ill", lower_is_positive=True).at(5)
        Counts(tp=1, fp=0, fn=0, tn=1)
        """
        if y_score is None:
            raise InputError("y_score is None. Give the score of each case.")
        rows = read_rows(
            y_true,
            y_score=y_score,
            sample_weight=sample_weight,
            count=count,
            missing=missing,
            ignore=ignore,
        )
        classes = binary_classes(rows, pos_label)
        return cls._from_rows(rows, classes, lower_is_positive=lower_is_positive)

    def at(self, threshold: float) -> Counts:
        """The counts when every score that reaches the threshold is flagged.

        >>> Sweep.from_scores([1, 1, 0], [0.9, 0.5, 0.2]).at(0.5)
        Counts(tp=2, fp=0, fn=0, tn=1)
        """
        masses = self._masses_at(threshold)
        norms = masses.map(lambda mass: joint_norm(mass.norms)) if self._weighted else None
        return Counts._of(masses.map(lambda mass: mass.total), norms)

    def metric(self, name: str) -> float:
        """A metric of all thresholds, such as "roc_auc", or NaN if it is undefined.

        >>> Sweep.from_scores([1, 0, 1], [0.9, 0.8, 0.7]).metric("roc_auc")
        0.5
        """
        metric = find_scored(name)
        if isinstance(metric, ProbabilityMetric) and self._why_not_probabilities:
            return math.nan
        return self._roc_auc() if metric.name == "roc_auc" else float(metric.compute(self._steps))

    def curve(self, *names: str) -> tuple[Array, ...]:
        """One array for each metric named, from flagging nothing to flagging everything.

        The name "threshold" gives the thresholds themselves. Undefined points are NaN.

        >>> sweep = Sweep.from_scores([1, 0, 1], [0.9, 0.8, 0.7])
        >>> threshold, recall = sweep.curve("threshold", "recall")
        >>> threshold.tolist(), recall.tolist()
        ([inf, 0.9, 0.8, 0.7], [0.0, 0.5, 0.5, 1.0])
        """
        if not names:
            raise InputError("Name the metrics of the curve, as in curve('recall', 'precision').")
        outcomes = self._steps.outcomes[self._first_state :]
        return tuple(
            self._thresholds[self._first_state :]
            if name == "threshold"
            else find_counted(name, "in a curve").values(outcomes)
            for name in names
        )

    def save(self, path: FilePath) -> None:
        """Write the table, whole or not at all, for `fourfold.load` or `fourfold report`.

        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Sweep.from_scores([1, 0], [0.9, 0.2]).save(pathlib.Path(folder, "shard.fourfold"))
        """
        write_one(path, self._to_bytes())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Sweep):
            return NotImplemented
        if self._lower_is_positive != other._lower_is_positive:
            raise InputError(
                f"Only one of these sweeps has {option('lower_is_positive', True)}. "
                "Make both in the same direction."
            )
        labels = {self._positive, *self._classes.known, *other._classes.known}
        if len(labels) > 2 or self._positive != other._positive:
            raise InputError(
                f"These sweeps are of different problems: {quoted(self._positive)} among "
                f"{listing(self._classes.known)}, and {quoted(other._positive)} among "
                f"{listing(other._classes.known)}. Make both with the same two classes."
            )
        total = self._total + other._total
        check_total(total, whole=isinstance(total, int))
        sweep = self.__new__(type(self))
        sweep._classes, sweep._gaps = self._classes | other._classes, self._gaps + other._gaps
        sweep._lower_is_positive, sweep._total = self._lower_is_positive, total
        sweep._binned = self._binned or other._binned
        ours, theirs = (
            part._binned_piles() if sweep._binned else part._piles for part in (self, other)
        )
        sweep._piles = (
            piled(ours[0], theirs[0], Tally.merged),
            piled(ours[1], theirs[1], Tally.merged),
        )
        return sweep

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        positives, negatives = (tally.mass.total_cases for tally in self._tallies)
        return f"<Sweep of {plural(positives, 'positive')} and {plural(negatives, 'negative')}>"

    @classmethod
    def _from_rows(
        cls, rows: Rows, classes: Classes, *, lower_is_positive: bool, binned: bool = False
    ) -> Self:
        assert classes.positive is not None
        is_positive = rows.truth.equals(classes.positive)
        tallies = tallies_by_class(rows.scores[0].data, is_positive, rows.mass)
        return cls._of(
            classes, tallies, rows.gaps, lower_is_positive=lower_is_positive, binned=binned
        )

    @classmethod
    def _against_rest(
        cls,
        name: object,
        scores: Array,
        is_positive: Array,
        mass: Mass,
        *,
        lower_is_positive: bool = False,
    ) -> Self:
        """The sweep of anything that is so or not, such as one class, or being right."""
        classes = Classes.against_rest(str(name))
        tallies = tallies_by_class(scores, is_positive, mass)
        return cls._of(classes, tallies, Gaps(), lower_is_positive=lower_is_positive)

    @classmethod
    def _of(
        cls,
        classes: Classes,
        tallies: Sequence[Tally],
        gaps: Gaps,
        *,
        lower_is_positive: bool,
        binned: bool = False,
    ) -> Self:
        sweep = cls.__new__(cls)
        positives, negatives = tallies
        sweep._classes, sweep._gaps, sweep._piles = classes, gaps, ((positives,), (negatives,))
        sweep._lower_is_positive, sweep._binned = bool(lower_is_positive), bool(binned)
        sweep._total = positives.mass.total + negatives.mass.total
        return sweep

    def _binned_piles(self) -> tuple[tuple[Tally, ...], tuple[Tally, ...]]:
        if self._binned:
            return self._piles
        positives, negatives = (
            t.binned(lower_is_positive=self._lower_is_positive) for t in self._tallies
        )
        return (positives,), (negatives,)

    def _to_bytes(self) -> bytes:
        flags = {"lower_is_positive": self._lower_is_positive, "binned": self._binned}
        tallies = zip(("positives", "negatives"), map(Tally.shrunk, self._tallies), strict=True)
        groups = {name: ({"scores": tally.scores}, tally.mass) for name, tally in tallies}
        return Stored("sweep", self._classes, self._gaps, flags, groups).to_bytes()

    @property
    def _positive(self) -> Label:
        assert self._classes.positive is not None
        return self._classes.positive

    @cached_property
    def _tallies(self) -> tuple[Tally, Tally]:
        positives, negatives = map(Tally.merged, self._piles)
        self._piles = (positives,), (negatives,)
        return positives, negatives

    @property
    def _weighted(self) -> bool:
        return self._tallies[0].mass.weighted

    @cached_property
    def _steps(self) -> Steps:
        positives, negatives = self._tallies
        scores, *places = merge_distinct(positives.scores, negatives.scores)
        amounts = [
            sum_by(place, tally.mass.amounts, len(scores))
            for place, tally in zip(places, self._tallies, strict=True)
        ]
        order = slice(None, None, 1 if self._lower_is_positive else -1)
        return Steps(scores[order], amounts[0][order], amounts[1][order])

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        """For each entry of the two tallies, its step."""
        steps = self._steps
        order = 1 if self._lower_is_positive else -1

        def places(tally: Tally, amounts: Array) -> Array:
            repeats = np.diff(run_starts(tally.scores), append=len(tally))
            return np.repeat(np.flatnonzero(amounts)[::order], repeats)

        return places(self._tallies[0], steps.positives), places(self._tallies[1], steps.negatives)

    @property
    def _unreachable(self) -> float:
        """The threshold that only an infinite score reaches."""
        return -math.inf if self._lower_is_positive else math.inf

    @property
    def _thresholds(self) -> Array:
        """The strictest threshold of each state."""
        scores = self._steps.scores
        if scores.dtype.kind != "f" and max(map(abs, self._score_range)) > 2**53:
            scores = scores.astype(object)  # floats would round these integers
        return np.append(self._unreachable, scores)

    @property
    def _first_state(self) -> int:
        """0, the state that flags nothing, unless a score reaches every threshold."""
        return int(self._steps.scores[0] == self._unreachable)

    @property
    def _score_range(self) -> tuple[float, float]:
        ends = [tally.scores[end].item() for tally in self._tallies if tally for end in (0, -1)]
        return min(ends), max(ends)

    @property
    def _why_not_probabilities(self) -> str | None:
        lowest, highest = self._score_range
        if lowest < 0 or highest > 1:
            return OUT_OF_RANGE
        if self._lower_is_positive:
            return "a lower score means positive, so the scores are not its probabilities"
        return None

    def _roc_auc(self) -> float:
        """From the two sorted halves, with no table of thresholds."""
        higher, lower = self._tallies[:: -1 if self._lower_is_positive else 1]
        if not (higher and lower):
            return math.nan
        if higher.mass.plain and lower.mass.plain:
            return count_wins_twice(higher.scores, lower.scores) / (2 * len(higher) * len(lower))
        return share_of_wins(higher.scores, higher.mass.amounts, lower.scores, lower.mass.amounts)

    def _masses_at(self, threshold: float) -> Outcomes:
        threshold = read_number(threshold, "threshold")
        (tp, fn), (fp, tn) = (
            tally.split(threshold, lower_is_positive=self._lower_is_positive)
            for tally in self._tallies
        )
        return Outcomes(tp=tp, fp=fp, fn=fn, tn=tn)
