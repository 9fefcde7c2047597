"""What all curves share: their scores, a frame, a legend, and a place among those already drawn."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import Bbox

from fourfold._data.evaluation import Evaluation
from fourfold._decisions.quantities import Cost
from fourfold._decisions.thresholds import ScoreThreshold
from fourfold._intervals.estimate import Settings
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import count_metric
from fourfold._render.plots import colors, lettering
from fourfold._render.plots.lettering import width
from fourfold._report.phrases import rule_in_signs
from fourfold._support import number_format
from fourfold._support.wording import in_sentence, joined
from fourfold._tables.scores import ScoreTable

UNIT = (-0.02, 1.02)
"""Limits for a rate, which keep a line along 0 or 1 clear of the frame."""
DASHES = ("-", "--", ":", "-.")
_LEGEND_SIZE = 9
_CORNERS = (
    "lower right",
    "upper left",
    "upper right",
    "lower left",
    "upper center",
    "lower center",
)


@dataclass(frozen=True)
class Scores:
    """The scores that a curve is drawn from, with the threshold that it marks."""

    evaluation: Evaluation
    table: ScoreTable
    """The scores at the evaluation's prevalence."""
    settings: Settings
    threshold: ScoreThreshold
    name: str | None = None
    predicted: CountArrays | None = None
    """The report's own counts, where they are not those of a threshold on these scores."""
    cutoffs: tuple[float, ...] = ()
    """More thresholds to mark."""
    noun: str = "Score"
    """What the threshold is on."""

    @classmethod
    def of(
        cls,
        evaluation: Evaluation,
        settings: Settings,
        threshold: ScoreThreshold | None,
        name: str | None = None,
    ) -> Self:
        """An evaluation's score at its prevalence. Without a threshold, the default is marked."""
        assert evaluation.scores is not None
        assert evaluation.restated_scores is not None
        is_by_saving = evaluation.dataset.saving is not None  # whose threshold is not on the score
        marked = (not is_by_saving and threshold) or ScoreThreshold.default(evaluation.scores)
        predicted = None
        if is_by_saving or (threshold is None and evaluation.rows.pred is not None):
            assert evaluation.classes.positive_row is not None
            predicted = evaluation.restated_counts.by_class[evaluation.classes.positive_row]
        return cls(evaluation, evaluation.restated_scores, settings, marked, name, predicted)

    @cached_property
    def counts(self) -> CountArrays:
        """The four counts at the marked threshold."""
        return self.table.counts_at(self.threshold.value)

    @property
    def is_priced(self) -> bool:
        """Whether a threshold was chosen for its cost."""
        choice = self.threshold.choice
        objective = choice.goal.objective if choice else None
        return isinstance(objective, Cost) and objective.is_given

    @property
    def rule(self) -> str:
        """What is flagged, and why if it was chosen from the data: `≥ 0.3 (cheapest)`."""
        value, choice = self.threshold.value, self.threshold.choice
        rule = rule_in_signs(value, lower_is_positive=self.table.lower_is_positive, typeset=True)
        if self.threshold.unmet:
            return f"{rule} (misses {joined(self.threshold.unmet)})"
        if choice is None or choice.threshold != value:
            return rule
        if not choice.is_feasible:
            return (
                f"{rule} ({'not guaranteed' if choice.shortage else 'closest to the requirements'})"
            )
        goal = choice.goal
        best = f"{'highest' if goal.sign > 0 else 'lowest'} {in_sentence(goal.objective.title)}"
        allowed = (
            " under the guarantee" if goal.guarantee else " allowed" if goal.requirements else ""
        )
        return f"{rule} ({'cheapest' if self.is_priced else best}{allowed})"

    @property
    def marked_as(self) -> str:
        """What the legend calls the marked point."""
        if self.predicted is None:
            return f"{self.noun} {self.rule}"
        if self.evaluation.dataset.saving is not None:
            return "By the expected saving"
        return (
            "The cheapest actions" if self.evaluation.predicts_by_cost else "The predicted classes"
        )

    def value(self, name: str) -> float:
        """A metric's value at the marked threshold."""
        return count_metric(name).value(self.counts)


def reading(name: str, counts: CountArrays) -> str:
    """A metric's value as text, with the reason if it has none."""
    metric = count_metric(name)
    reason = metric.why_undefined(counts)
    return number_format.decimal(metric.value(counts)) + (f" ({reason})" if reason else "")


class Layer:
    """One sweep on Axes that may hold others. Its artists have ids such as `roc-1-point`."""

    def __init__(self, ax: Axes, kind: str, scores: Scores) -> None:
        self.ax, self._kind = ax, kind
        self.number = 1 + len({artist.get_gid() for artist in self.parts("point")})
        turn, place = divmod(self.number - 1, len(colors.OF_SWEEPS))
        self.color, self._dashes = colors.OF_SWEEPS[place], DASHES[turn % len(DASHES)]
        positive, self._name = scores.table.positive, scores.name
        (name,) = lettering.names([positive])
        gap = " " if width(name) <= 12 else "\n"
        self.for_class = "" if positive == 1 or scores.name is not None else f"{gap}for {name}"

    def named(self, label: str) -> str:
        """An entry of the legend, led by the name of this layer if it has one."""
        if self._name is None:
            return label
        (name,) = lettering.names([self._name])
        # A legend drops the labels that begin with an underscore.
        return f"{' ' if name.startswith('_') else ''}{name}: {label}"

    def gid(self, part: str) -> str:
        """The id of one of this layer's artists."""
        return f"{self._kind}-{self.number}-{part}"

    def parts(self, part: str = "") -> list[Artist]:
        """That artist of every layer so far."""
        ids = ((artist, artist.get_gid() or "") for artist in self.ax.get_children())
        return [a for a, gid in ids if gid.startswith(f"{self._kind}-") and gid.endswith(part)]

    def line(self, part: str, x: Array, y: Array, **style: Any) -> None:
        """Draw a curve of any length."""
        style = {"color": self.color, "linewidth": 1.8, "linestyle": self._dashes, **style}
        self.ax.plot(*thinned(x, y), gid=self.gid(part), marker="", **style)

    def guide(self, part: str, x: list[float], y: list[float], **style: Any) -> None:
        """Draw a line to compare with."""
        style = {"color": colors.GREY, "linewidth": 1, "linestyle": "--", "zorder": 1.8, **style}
        self.ax.plot(x, y, gid=self.gid(part), marker="", **style)

    def dot(self, part: str, x: float, y: float, **style: Any) -> None:
        """Mark a point, unless it is undefined."""
        style = {"color": self.color, "marker": "o" if x == x and y == y else "", **style}
        style |= {"markeredgecolor": colors.background(self.ax), "markeredgewidth": 1.2}
        self.ax.plot(x, y, gid=self.gid(part), ls="", ms=8.5, zorder=3, **style)

    def note(self, text: str, point: tuple[float, float], offset: tuple[int, int]) -> None:
        """Write a few characters beside a point, unless it is undefined."""
        if np.isfinite(point).all():
            side = "center" if not offset[0] else "left" if offset[0] > 0 else "right"
            color = colors.ink(colors.background(self.ax))
            style: dict[str, Any] = {"ha": side, "fontsize": 8, "color": color}
            lettering.apply(
                [self.ax.annotate(text, point, offset, textcoords="offset points", **style)]
            )

    def finish(self, title: str, across: str, up: str) -> None:
        """Add the frame and the legend, which also lists what the user drew and labelled."""
        ax = self.ax
        add_frame(ax, title, across, up)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(FuncFormatter(_tick))
        lettering.apply_to_frame(ax)
        self._add_legend()

    def _add_legend(self) -> None:
        """Put it inside if there is a free place, and else below, so that it hides nothing."""
        ax, chance = self.ax, self.parts("chance")
        handles = sorted(ax.get_legend_handles_labels()[0], key=chance.__contains__)
        if self._name is not None:  # named layers share the entries that say the same
            labels = [handle.get_label() for handle in handles]
            own_first = sorted(dict.fromkeys(labels), key=lambda label: labels.count(label) > 1)
            handles = [handles[labels.index(label)] for label in own_first]
            handles.sort(key=chance.__contains__)
        for corner in _CORNERS:  # a place that Matplotlib finds best can move as the layout changes
            if not _covers_data(self._legend(handles, loc=corner), ax):
                return
        below = ax.xaxis.label.get_fontproperties().get_size_in_points() + 24
        anchor = {"bbox_to_anchor": (0.5, 0), "borderaxespad": below / _LEGEND_SIZE}
        for columns in (3, 2, 1):
            legend = self._legend(handles, loc="upper center", ncols=columns, **anchor)
            if legend.get_window_extent().width <= ax.bbox.width:
                break
        legend.set_in_layout(True)
        _make_room_below(ax, legend)

    def _legend(self, handles: list[Artist], **place: Any) -> Legend:
        behind, ours = colors.background(self.ax), self.parts()
        legend = self.ax.legend(
            handles=handles,
            fontsize=_LEGEND_SIZE,
            labelcolor=colors.ink(behind),
            frameon=True,
            **place,
        )
        legend.set(in_layout=False, zorder=2.5)
        legend.get_frame().set(facecolor=behind, edgecolor="none", alpha=0.85)
        entries = zip(handles, legend.get_texts(), strict=True)
        texts = [text for handle, text in entries if handle in ours]
        lettering.apply(texts)
        return legend


def add_frame(ax: Axes, title: str, across: str, up: str) -> None:
    """Give a plot its titles, a light grid and two quiet axes."""
    ax.set(title=title, xlabel=across, ylabel=up, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(colors.GREY)
    ax.tick_params(color=colors.GREY, labelsize=9)
    ax.grid(True, color=colors.GREY, alpha=0.2, linewidth=0.6)


def _covers_data(legend: Legend, ax: Axes) -> bool:
    box = legend.get_window_extent().padded(4)
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    dots = [ax.transData.transform(each.get_offsets()) for each in ax.collections]
    bars = (each for each in ax.collections if isinstance(each, LineCollection | PolyCollection))
    paths += [each.get_transform().transform_path(p) for each in bars for p in each.get_paths()]
    return any(path.intersects_bbox(box, filled=False) for path in paths) or any(
        box.count_contains(points) for points in (*dots, *(path.vertices for path in paths))
    )


def _make_room_below(ax: Axes, legend: Legend) -> None:
    """Without a layout engine, take the legend's room from the Axes, as a colour bar does."""
    if ax.figure.figure.get_layout_engine() is None and (cell := ax.get_subplotspec()):
        whole = cell.get_position(ax.figure.figure)
        needed = legend.get_window_extent().height / ax.figure.bbox.height
        ax.set_position(
            Bbox.from_extents(whole.x0, whole.y0 + min(needed, whole.height / 2), *whole.max)
        )
        ax.set_in_layout(True)  # which setting a position turns off


def _tick(value: float, _position: int | None = None) -> str:
    value = float(f"{value:.14g}") + 0.0  # without the noise of adding up steps
    return (
        number_format.amount(value)
        if value.is_integer() and abs(value) < 1e15
        else number_format.exact(value)
    )


COLUMNS = 1500
"""More than a plot is wide, in pixels."""


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """The first, last, lowest and highest point in each column of pixels, for a monotonic x.

    Those light the same pixels as all points would, so no spike is lost. Gaps stay gaps.
    """
    if len(x) <= 4 * COLUMNS:
        return x, y
    if x[0] > x[-1]:
        x, y = thinned(x[::-1].copy(), y[::-1].copy())
        return x[::-1], y[::-1]
    undefined = np.isnan(y)
    gap_ends = np.flatnonzero(undefined[1:] != undefined[:-1]) + 1
    columns = x.searchsorted(np.linspace(x[0], x[-1], COLUMNS, endpoint=False))
    kept = set()
    for start, stop in pairwise(np.unique([0, *columns, *gap_ends, len(x)]).tolist()):
        part = y[start:stop]
        kept |= {start, start + int(part.argmin()), start + int(part.argmax()), stop - 1}
    places = sorted(kept)
    return x[places], y[places]


def joined_spans(spans: Array, extent: float) -> Array:
    """Ascending rows of (low, high), with those that are less than a pixel apart made one."""
    apart = spans[1:, 0] - spans[:-1, 1] > extent / COLUMNS
    return np.column_stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]])
