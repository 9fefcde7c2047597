"""What all curves share: the scores that they show, and a layer on Axes with a frame and legend."""

import math
from dataclasses import dataclass
from functools import cached_property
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
from fourfold._render.plots.thinning import thinned
from fourfold._report.phrases import rule_as_inequality
from fourfold._support import number_format
from fourfold._support.wording import in_sentence, joined
from fourfold._tables.scores import ScoreTable

RATE_LIMITS = (-0.02, 1.02)
"""Axis limits for a rate, which keep a line along 0 or 1 clear of the frame."""
DASHES = ("-", "--", ":", "-.")
_LEGEND_SIZE = 9
_LEGEND_LOCATIONS = (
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
    """The counts by score, adjusted to the target prevalence if there is one."""
    settings: Settings
    threshold: ScoreThreshold
    name: str | None = None
    predicted: CountArrays | None = None
    """The report's own counts, where they are not those of a threshold on these scores."""
    cutoffs: tuple[float, ...] = ()
    """More thresholds to mark."""
    noun: str = "Score"
    """What the legend calls the quantity that the threshold applies to."""

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        settings: Settings,
        threshold: ScoreThreshold | None,
        name: str | None = None,
    ) -> Self:
        """The binary score of an evaluation. Without a threshold, the default one is marked."""
        score = evaluation.binary_score
        table = evaluation.adjusted_scores
        if table is None:
            raise TypeError("A curve needs one score.")
        # A threshold on the expected saving is not one on the score.
        is_by_saving = score.is_ranked_by_saving
        marked = threshold
        if marked is None or is_by_saving:
            marked = ScoreThreshold.default(score.score_table)
        has_answers = (
            evaluation.threshold is not None
            or evaluation.predicts_by_cost
            or score.own_answers is not None
        )
        predicted = None
        if is_by_saving or (threshold is None and has_answers):
            positive_index = evaluation.classes.positive_index
            if positive_index is None:
                raise TypeError("One score needs a positive class.")
            predicted = evaluation.adjusted_counts.by_class[positive_index]
        return cls(evaluation, table, settings, marked, name, predicted)

    @cached_property
    def counts(self) -> CountArrays:
        """The four counts at the marked threshold."""
        return self.table.counts_at(self.threshold.value)

    @property
    def is_priced(self) -> bool:
        """Whether the threshold was chosen to minimise costs that the user gave."""
        choice = self.threshold.choice
        objective = choice.goal.objective if choice else None
        return isinstance(objective, Cost) and objective.is_given

    @property
    def rule(self) -> str:
        """The threshold as text, with the reason if it was chosen: `≥ 0.3 (cheapest)`."""
        rule = rule_as_inequality(
            self.threshold.value, lower_is_positive=self.table.lower_is_positive, typeset=True
        )
        remark = self._threshold_remark()
        return f"{rule} ({remark})" if remark else rule

    def _threshold_remark(self) -> str:
        """Why the threshold was chosen, or which requirements it misses. It may be empty."""
        if self.threshold.unmet:
            return f"misses {joined(self.threshold.unmet)}"
        choice = self.threshold.choice
        if choice is None or choice.threshold != self.threshold.value:
            return ""
        if not choice.is_feasible:
            return "not guaranteed" if choice.shortage else "closest to the requirements"
        goal = choice.goal
        if self.is_priced:
            best = "cheapest"
        else:
            direction = "highest" if goal.sign > 0 else "lowest"
            best = f"{direction} {in_sentence(goal.objective.title)}"
        if goal.guarantee:
            return f"{best} under the guarantee"
        return f"{best} allowed" if goal.requirements else best

    @property
    def marked_as(self) -> str:
        """What the legend calls the marked point."""
        if self.predicted is None:
            return f"{self.noun} {self.rule}"
        if self.evaluation.predictions.is_ranked_by_saving:
            return "By the expected saving"
        return (
            "The cheapest actions" if self.evaluation.predicts_by_cost else "The predicted classes"
        )

    def value(self, name: str) -> float:
        """A metric's value at the marked threshold."""
        return count_metric(name).value(self.counts)


def metric_text(name: str, counts: CountArrays) -> str:
    """The value of the metric called `name` as text, with the reason if it is undefined."""
    metric = count_metric(name)
    reason = metric.why_undefined(counts)
    return number_format.decimal(metric.value(counts)) + (f" ({reason})" if reason else "")


def _class_suffix(scores: Scores) -> str:
    """Words such as " for spam" that name the positive class in a legend.

    They are empty if that class is 1, or if the curve has a name of its own.
    """
    positive = scores.table.positive
    if positive == 1 or scores.name is not None:
        return ""
    (name,) = lettering.names([positive])
    separator = " " if width(name) <= 12 else "\n"
    return f"{separator}for {name}"


class Layer:
    """Everything drawn for one score, on Axes that may hold the curves of other scores too.

    Layers are numbered from 1, and each has its own colour. Their artists have ids made of the
    kind of curve, that number and the name of a part, such as `roc-1-point`.
    """

    def __init__(self, ax: Axes, kind: str, scores: Scores) -> None:
        self.ax = ax
        self._kind = kind
        self._name = scores.name
        self.number = 1 + len({artist.get_gid() for artist in self.artists("point")})
        cycle, color_index = divmod(self.number - 1, len(colors.OF_SWEEPS))
        self.color = colors.OF_SWEEPS[color_index]
        self._dashes = DASHES[cycle % len(DASHES)]
        self.class_suffix = _class_suffix(scores)

    def legend_label(self, label: str) -> str:
        """A label for the legend, with the name of this layer in front if it has one."""
        if self._name is None:
            return label
        (name,) = lettering.names([self._name])
        # A legend drops the labels that begin with an underscore.
        return f"{' ' if name.startswith('_') else ''}{name}: {label}"

    def gid(self, part: str) -> str:
        """The id of the artist that draws one `part` of this layer."""
        return f"{self._kind}-{self.number}-{part}"

    def artists(self, part: str = "") -> list[Artist]:
        """The artists of all layers of this kind whose id ends in `part`. By default, all."""
        matching = []
        for artist in self.ax.get_children():
            gid = artist.get_gid() or ""
            if gid.startswith(f"{self._kind}-") and gid.endswith(part):
                matching.append(artist)
        return matching

    def line(self, part: str, x: Array, y: Array, **style: Any) -> None:
        """Draw a curve in this layer's colour, without the points that no pixel would show."""
        style = {"color": self.color, "linewidth": 1.8, "linestyle": self._dashes, **style}
        self.ax.plot(*thinned(x, y), gid=self.gid(part), marker="", **style)

    def reference_line(self, part: str, x: list[float], y: list[float], **style: Any) -> None:
        """Draw a grey dashed line to compare the curve with, such as that of chance."""
        style = {"color": colors.GREY, "linewidth": 1, "linestyle": "--", "zorder": 1.8, **style}
        self.ax.plot(x, y, gid=self.gid(part), marker="", **style)

    def dot(self, part: str, x: float, y: float, **style: Any) -> None:
        """Mark a point, unless it is undefined."""
        is_undefined = math.isnan(x) or math.isnan(y)
        style = {"color": self.color, "marker": "" if is_undefined else "o", **style}
        style |= {"markeredgecolor": colors.background(self.ax), "markeredgewidth": 1.2}
        self.ax.plot(x, y, gid=self.gid(part), ls="", ms=8.5, zorder=3, **style)

    def annotate(self, text: str, point: tuple[float, float], offset: tuple[int, int]) -> None:
        """Write a short text `offset` typographic points from a point, unless that is undefined."""
        if not np.isfinite(point).all():
            return
        if offset[0] == 0:
            alignment = "center"
        elif offset[0] > 0:
            alignment = "left"
        else:
            alignment = "right"
        color = colors.ink(colors.background(self.ax))
        annotation = self.ax.annotate(
            text, point, offset, textcoords="offset points", ha=alignment, fontsize=8, color=color
        )
        lettering.apply([annotation])

    def finish(self, title: str, x_label: str, y_label: str) -> None:
        """Add the frame and the legend, which also lists what the user drew and labelled."""
        ax = self.ax
        add_frame(ax, title, x_label, y_label)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(FuncFormatter(_format_tick))
        lettering.apply_to_frame(ax)
        self._add_legend()

    def _add_legend(self) -> None:
        """Put the legend inside the Axes where it hides no data, or failing that below them."""
        ax = self.ax
        handles = self._legend_handles()
        # Matplotlib's loc="best" is not used, since it can move as the layout changes.
        for location in _LEGEND_LOCATIONS:
            legend = self._draw_legend(handles, loc=location)
            if not _covers_data(legend, ax):
                return
        points_below = ax.xaxis.label.get_fontproperties().get_size_in_points() + 24
        anchor = {"bbox_to_anchor": (0.5, 0), "borderaxespad": points_below / _LEGEND_SIZE}
        for columns in (3, 2, 1):
            legend = self._draw_legend(handles, loc="upper center", ncols=columns, **anchor)
            if legend.get_window_extent().width <= ax.bbox.width:
                break
        legend.set_in_layout(True)
        _make_room_below(ax, legend)

    def _legend_handles(self) -> list[Artist]:
        """The artists that the legend lists, with the lines of chance last.

        Named layers share the entries that have the same label, and those follow the others.
        """
        chance_lines = self.artists("chance")
        handles, _ = self.ax.get_legend_handles_labels()
        handles = sorted(handles, key=lambda handle: handle in chance_lines)
        if self._name is None:
            return handles
        labels = [handle.get_label() for handle in handles]
        shared_last = sorted(dict.fromkeys(labels), key=lambda label: labels.count(label) > 1)
        handles = [handles[labels.index(label)] for label in shared_last]
        return sorted(handles, key=lambda handle: handle in chance_lines)

    def _draw_legend(self, handles: list[Artist], **placement: Any) -> Legend:
        """Draw a legend in place of any earlier one. Only the layers' labels are made literal."""
        background = colors.background(self.ax)
        layer_artists = self.artists()
        legend = self.ax.legend(
            handles=handles,
            fontsize=_LEGEND_SIZE,
            labelcolor=colors.ink(background),
            frameon=True,
            **placement,
        )
        legend.set(in_layout=False, zorder=2.5)
        legend.get_frame().set(facecolor=background, edgecolor="none", alpha=0.85)
        entries = zip(handles, legend.get_texts(), strict=True)
        lettering.apply([text for handle, text in entries if handle in layer_artists])
        return legend


def add_frame(ax: Axes, title: str, x_label: str, y_label: str) -> None:
    """Give a plot its titles, a light grid, and grey axes at the left and bottom only."""
    ax.set(title=title, xlabel=x_label, ylabel=y_label, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(colors.GREY)
    ax.tick_params(color=colors.GREY, labelsize=9)
    ax.grid(True, color=colors.GREY, alpha=0.2, linewidth=0.6)


def _covers_data(legend: Legend, ax: Axes) -> bool:
    """Whether a legend overlaps any line, dot, bar or band on the Axes."""
    box = legend.get_window_extent().padded(4)
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    dots = []
    for collection in ax.collections:
        dots.append(ax.transData.transform(collection.get_offsets()))
        if isinstance(collection, LineCollection | PolyCollection):
            transform = collection.get_transform()
            paths += [transform.transform_path(path) for path in collection.get_paths()]
    if any(path.intersects_bbox(box, filled=False) for path in paths):
        return True
    vertices = [path.vertices for path in paths]
    return any(box.count_contains(points) for points in (*dots, *vertices))


def _make_room_below(ax: Axes, legend: Legend) -> None:
    """Shrink the Axes to fit a legend below, as a colour bar does, unless a layout engine will."""
    figure = ax.figure.figure
    subplot = ax.get_subplotspec()
    if figure.get_layout_engine() is not None or subplot is None:
        return
    box = subplot.get_position(figure)
    legend_height = legend.get_window_extent().height / ax.figure.bbox.height
    bottom = box.y0 + min(legend_height, box.height / 2)
    ax.set_position(Bbox.from_extents(box.x0, bottom, *box.max))
    ax.set_in_layout(True)  # setting a position turns this off


def _format_tick(value: float, _position: int | None = None) -> str:
    """A tick's value as text, without the rounding error that comes of adding up steps."""
    value = float(f"{value:.14g}") + 0.0  # adding 0.0 turns -0.0 into 0.0
    if value.is_integer() and abs(value) < 1e15:
        return number_format.amount(value)
    return number_format.all_digits(value)
