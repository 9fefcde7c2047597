"""Heat maps and curves: the figures that they show, and the text that they draw."""

import math
import pickle
import re
import subprocess
import sys
import tracemalloc
import unicodedata
import warnings
from io import BytesIO
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure

from fourfold import ConfusionMatrix, InputError, Sweep, compare, evaluate, plot
from fourfold._api.result import content_of
from fourfold._render.plots import layer, lettering

INF, NAN = math.inf, math.nan
PETS = ConfusionMatrix([[6, 2], [1, 3]], labels=["cat", "dog"])
FOUR = Sweep.from_scores([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
CURVES = ["roc", "precision_recall", "metrics", "cost"]


@pytest.fixture(autouse=True)
def _no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def drawn(table, **options):
    ax = plot(table, **options)
    ax.figure.canvas.draw()
    return ax


def axes(*size):
    figure = Figure(size or None)
    FigureCanvasAgg(figure)
    return figure.subplots()


def picture(table, file_type, **options):
    return content_of(evaluate(table, **options), f".{file_type}")


def named(labels):
    return ConfusionMatrix(np.eye(len(labels), dtype=int), labels=labels)


def cells(ax):
    return {text.get_position()[::-1]: text.get_text() for text in ax.texts}


def shades(ax):
    return ax.collections[0].get_array().astype(float).filled(NAN)


def names(labels):
    return [label.get_text() for label in labels]


def legend(ax):
    """The entries, without the intervals of areas."""
    return [re.sub(r" \(\S+ to \S+\)", "", name) for name in names(ax.get_legend().get_texts())]


def part(ax, gid):
    (artist,) = (child for child in ax.get_children() if child.get_gid() == gid)
    return artist


def height_at(line, x):
    """The height of the level stretch that passes over x, as it is drawn."""
    stretches = pairwise(line.get_path().vertices)
    (y,) = (a[1] for a, b in stretches if min(a[0], b[0]) < x < max(a[0], b[0]))
    return y


def shaded(ax):
    paths = part(ax, "cost-1-cheapest").get_paths()
    return [(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in paths]


def pixels(ax):
    ax.figure.canvas.draw()
    return np.asarray(ax.figure.canvas.buffer_rgba())[..., :3] / 255


def contrast(*colors):
    def luminance(color):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color]
        return np.dot(linear, [0.2126, 0.7152, 0.0722])

    dark, light = sorted(map(luminance, colors))
    return (light + 0.05) / (dark + 0.05)


class TestHeatMap:
    @pytest.mark.parametrize(
        ("options", "expected", "corner"),
        [
            ({}, [[0.75, 0.25], [0.25, 0.75]], "2\n25.0%"),
            ({"normalize": "pred"}, [[6 / 7, 0.4], [1 / 7, 0.6]], "2\n40.0%"),
            ({"normalize": "all"}, [[0.5, 1 / 6], [1 / 12, 0.25]], "2\n16.7%"),
            ({"normalize": None}, [[6, 2], [1, 3]], "2"),
        ],
    )
    def test_colours_follow_normalize_and_counts_are_always_printed(
        self, options, expected, corner
    ):
        ax = drawn(PETS, **options)
        np.testing.assert_allclose(shades(ax), expected)
        assert cells(ax)[0, 1] == corner
        assert [text.split()[0] for text in cells(ax).values()] == ["6", "2", "1", "3"]
        assert (ax.get_ylabel(), ax.get_xlabel()) == ("True class", "Predicted class")
        assert ax.yaxis_inverted()

    def test_large_counts_are_in_full_and_shares_do_not_round_to_all(self):
        ax = drawn(ConfusionMatrix([[123_456_789_012, 1], [0, 5]]))
        assert cells(ax)[0, 0] == "123,456,789,012\n>99.9%"
        assert cells(ax)[0, 1] == "1\n<0.1%"

    def test_weights(self):
        cm = ConfusionMatrix.from_predictions([0, 0, 1], [0, 1, 1], sample_weight=[1.5, 0.5, 2])
        assert cells(drawn(cm))[0, 0] == "1.50\n75.0%"

    def test_numbers_stay_in_their_cells_when_the_figure_shrinks(self):
        ax = drawn(ConfusionMatrix(np.full((6, 6), 1234)), ax=axes(8, 8))
        assert cells(ax)[0, 0] == "1,234\n16.7%"
        ax.figure.set_size_inches(2.5, 2.5)
        ax.figure.canvas.draw()
        assert cells(ax)[0, 0] == "1,234"
        assert all(text.get_window_extent().width < ax.bbox.width / 6 for text in ax.texts)

    def test_invalid_predictions_have_a_column(self):
        ax = drawn(ConfusionMatrix.from_predictions(list("aab"), list("a?b"), labels=["a", "b"]))
        assert names(ax.get_xticklabels()) == ["a", "b", "(invalid)"]
        assert names(ax.get_yticklabels()) == ["a", "b"]
        assert shades(ax).tolist() == [[0.5, 0, 0.5], [0, 1, 0]]

    def test_an_empty_row_is_undefined_and_says_why(self):
        ax = drawn(ConfusionMatrix([[3, 0], [0, 0]]))
        np.testing.assert_array_equal(shades(ax), [[1, 0], [NAN, NAN]])
        assert list(cells(ax).values()) == ["3\n100.0%", "0", "—", "—"]
        assert "never occurs in the truth" in ax.get_xlabel()

    @pytest.mark.parametrize("normalize", ["true", "pred", "all", None])
    @pytest.mark.parametrize("counts", [[[0, 0], [0, 0]], [[5]], [[1e-200, 0], [0, 3e-200]]])
    def test_degenerate_matrices(self, counts, normalize):
        assert drawn(ConfusionMatrix(counts), normalize=normalize).texts

    @pytest.mark.parametrize("style", ["default", "dark_background"])
    @pytest.mark.parametrize(
        "cmap",
        [
            None,
            "jet",
            "gray",
            LinearSegmentedColormap.from_list("veil", [(0, 0, 0, 0), (0, 0, 0.3, 0.9)]),
        ],
    )
    def test_text_contrasts_with_the_pixels_behind_it(self, cmap, style):
        counts = np.arange(64).reshape(8, 8)
        with mpl.style.context(style):
            ax = plot(ConfusionMatrix(counts), normalize=None, cmap=cmap)
            for text in ax.texts:
                text.set_visible(False)
            image = pixels(ax)
        assert len(ax.texts) == 64
        for text in ax.texts:
            x, y = ax.transData.transform(text.get_position()).astype(int)
            assert contrast(to_rgb(text.get_color()), image[-y, x]) >= 4.5

    def test_a_second_heat_map_replaces_the_first(self):
        ax = drawn(PETS, ax=plot(named(list("abc"))))
        assert (len(ax.texts), len(ax.collections), len(ax.child_axes)) == (4, 1, 1)

    def test_of_a_sweep_at_a_threshold(self):
        ax = drawn(FOUR, kind="matrix", threshold=0.3, normalize=None)
        assert shades(ax).tolist() == [[1, 1], [0, 2]]
        assert "≥ 0.3" in ax.get_title()


class TestManyClasses:
    def test_the_most_confused_are_shown_with_shares_of_whole_rows(self):
        size = 50_000
        every = np.arange(size)
        cm = ConfusionMatrix.from_predictions(
            np.r_[every, every, 700, 49_000],
            np.r_[every, (every + 1) % size, 49_000, 700],
            count=np.r_[np.full(size, 3), np.full(size, 1), 6, 16],
        )
        tracemalloc.start()
        ax = plot(cm)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        ax.figure.canvas.draw()
        assert peak < 100e6
        assert ax.get_title() == "The 20 most confused of 50,000 classes"
        assert names(ax.get_yticklabels())[:2] == ["700", "49000"]
        assert names(ax.get_xticklabels())[-1] == "(others)"
        assert shades(ax)[:2, [0, 1, -1]].tolist() == [[0.3, 0.6, 0.1], [0.8, 0.15, 0.05]]
        assert min(text.get_fontsize() for text in ax.texts) >= 7

    def test_column_shares_include_rows_that_are_left_out(self):
        counts = np.eye(40, dtype=int)
        counts[:, 0], counts[1, 0] = 1, 61
        ax = drawn(ConfusionMatrix(counts), normalize="pred")
        assert shades(ax)[names(ax.get_yticklabels()).index("1"), 0] == 0.61

    def test_invalid_predictions_count_as_confusion(self):
        truth = list(range(40))
        ax = drawn(ConfusionMatrix.from_predictions([*truth, 7], [*truth, 99], labels=truth))
        assert names(ax.get_xticklabels()) == ["7", "(others)", "(invalid)"]
        assert shades(ax).tolist() == [[0.5, 0, 0.5]]

    def test_without_errors_the_largest_are_shown(self):
        ax = drawn(ConfusionMatrix(np.diag(np.arange(1, 41))))
        assert "largest of 40" in ax.get_title()
        assert names(ax.get_yticklabels()) == [str(n) for n in range(20, 40)]

    def test_larger_axes_hold_more(self):
        assert len(plot(named(list(range(40))), ax=axes(14, 14)).get_yticks()) == 40


class TestNames:
    @pytest.mark.parametrize("usetex", [False, True])
    def test_are_literal(self, usetex):
        labels = ["$0_$50", r"$\oops$", r"\$5 & 10%", "_a\nb"]
        sweep = Sweep.from_scores(["_$x_$", "b"], [0.9, 0.1], pos_label="_$x_$")
        with mpl.rc_context({"text.usetex": usetex}):
            ax, curve = drawn(named(labels)), drawn(sweep)
            picture(sweep, "svg")
        assert names(ax.get_yticklabels()) == [*labels[:3], r"_a\nb"]
        assert legend(curve)[0] == "AUC 1.000\nfor _$x_$"
        for text in [*ax.get_xticklabels(), *ax.get_yticklabels(), *curve.get_legend().texts]:
            assert not text.get_usetex()
            assert not text.get_parse_math()

    def test_long_ones_are_shortened_but_stay_distinct(self):
        labels = [f"{'x' * 60}{middle}{'y' * 60}" for middle in ("cat", "dog")] + ["a\n", r"a\n"]
        shown = names(drawn(named(labels)).get_yticklabels())
        assert "cat" in shown[0]
        assert "dog" in shown[1]
        assert len(set(shown)) == 4
        assert max(map(len, shown)) < 35

    @pytest.mark.parametrize("classes", [2, 3, 12])
    @pytest.mark.parametrize("length", [4, 15, 20, 200])
    def test_neither_collide_nor_leave_the_figure(self, classes, length):
        ax = drawn(named([(f"{n} some name" * 20)[:length] for n in range(classes)]))
        for one, other in pairwise(ax.get_xticklabels()):
            assert one.get_rotation() or one.get_window_extent().x1 < other.get_window_extent().x0
        assert all(ax.figure.bbox.padded(1).contains(*xy) for xy in ax.get_tightbbox().corners())

    def test_vietnamese_needs_no_installed_font(self):
        with mpl.rc_context({"font.family": "cmss10"}):
            ax = drawn(named([unicodedata.normalize("NFD", "Tiếng Việt"), "b"]))
        assert names(ax.get_yticklabels())[0] == "Tiếng Việt"

    @pytest.mark.parametrize("file_type", ["png", "svg", "pdf"])
    def test_korean_and_chinese_are_drawn_or_warned_of_once(self, file_type):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            picture(named(["고양이", "猫"]), file_type)
        assert [str(w.message)[:17] for w in caught] in ([], ["No installed font"])

    def test_without_a_font_there_is_one_warning(self, monkeypatch):
        monkeypatch.setattr(lettering, "_FALLBACKS", ())
        with pytest.warns(UserWarning, match="No installed font") as caught:
            picture(named(["개", "猫"]), "png")
        assert len(caught) == 1


class TestUncertainty:
    random = np.random.default_rng(0)
    truth = random.random(400) < 0.4
    risk = 1 / (1 + np.exp(-random.normal(2 * truth - 1)))

    def test_the_roc_curve_has_its_band_and_the_reports_interval(self):
        report = evaluate(self.truth, y_score=self.risk, level=0.9)
        ax, area = drawn(report), report.metrics["roc_auc"]
        assert f"({area.low:.3f} to {area.high:.3f})" in ax.get_legend().get_texts()[0].get_text()
        (outline,) = part(ax, "roc-1-band").get_paths()
        at_a_quarter = outline.vertices[np.isclose(outline.vertices[:, 0], 0.25), 1]
        recall = report.metrics["recall_at_fpr_0.25"]
        assert sorted(at_a_quarter) == pytest.approx([recall.low, recall.high], abs=0.015)

    def test_calibration_bins_have_their_counts_and_error_bars(self):
        ax = drawn(evaluate(self.truth, y_score=self.risk), kind="calibration")
        counts = np.histogram(self.risk, np.arange(11) / 10)[0]
        assert [int(text) for text in names(ax.texts)] == counts.tolist()
        assert len(part(ax, "calibration-1-ends").get_segments()) == 10

    @pytest.mark.parametrize("cost", [0.1, 1, 10])
    def test_the_legend_of_the_costs_covers_neither_a_curve_nor_the_cheapest_range(self, cost):
        ax = drawn(evaluate(self.truth, y_score=self.risk, cost_fn=cost), kind="cost")
        box, shade = ax.get_legend().get_window_extent(), part(ax, "cost-1-cheapest")
        paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
        paths += map(shade.get_transform().transform_path, shade.get_paths())
        assert not any(path.intersects_bbox(box, filled=False) for path in paths)


class TestCurves:
    def test_roc(self):
        ax = drawn(FOUR)
        curve = [[0, 0], [0, 0.5], [0.5, 0.5], [0.5, 1], [1, 1]]
        assert part(ax, "roc-1-curve").get_xydata().tolist() == curve
        assert part(ax, "roc-1-point").get_xydata().tolist() == [[0.5, 0.5]]
        assert legend(ax) == ["AUC 0.750", "Score ≥ 0.5\nrecall 0.500, FPR 0.500", "Chance"]

    def test_precision_is_drawn_in_steps_from_no_made_up_start(self):
        ax = drawn(Sweep.from_scores([1, 0, 0, 1, 0], [9, 9, 9, 5, 1]), kind="precision_recall")
        curve = part(ax, "precision_recall-1-curve")
        assert [height_at(curve, recall) for recall in (0.01, 0.51)] == [1 / 3, 0.5]
        assert curve.get_ydata().max() == 0.5
        assert list(part(ax, "precision_recall-1-chance").get_ydata()) == [0.4, 0.4]

    @pytest.mark.parametrize("lower", [False, True])
    @pytest.mark.parametrize("ends", [(0, 5), (-INF, INF)])
    def test_steps_agree_with_counting_by_hand(self, lower, ends):
        truth = np.array([0, 1, 0, 1, 1, 0, 1], bool)
        scores = np.array([ends[0], 1, 2, 2, 3, 4, ends[1]])
        weights = np.array([1, 0.5, 2, 1.5, 1, 3, 0.25])
        sweep = Sweep.from_scores(truth, scores, sample_weight=weights, lower_is_positive=lower)
        metrics, cost = drawn(sweep, kind="metrics"), drawn(sweep, kind="cost", cost_fn=7)
        for threshold in (0.95, 1.05, 1.95, 2.05, 3.5, 4.05):
            flagged = scores <= threshold if lower else scores >= threshold
            tp, fp = weights[flagged & truth].sum(), weights[flagged & ~truth].sum()
            fn = weights[~flagged & truth].sum()
            for ax, gid, expected in [
                (metrics, "metrics-1-recall", tp / (tp + fn)),
                (metrics, "metrics-1-precision", tp / (tp + fp)),
                (metrics, "metrics-1-f1", 2 * tp / (2 * tp + fp + fn)),
                (cost, "cost-1-total", fp + 7 * fn),
            ]:
                assert height_at(part(ax, gid), threshold) == pytest.approx(expected)

    def test_undefined_is_not_drawn(self):
        ax = drawn(FOUR, kind="metrics", threshold=2)
        assert height_at(part(ax, "metrics-1-recall"), 1.5) == 0
        assert math.isnan(height_at(part(ax, "metrics-1-precision"), 1.5))
        assert "Precision — (nothing is predicted positive)" in legend(ax)
        one_class = drawn(Sweep.from_scores([1, 1], [0.2, 0.7]))
        assert np.isnan(part(one_class, "roc-1-curve").get_xdata()).all()
        assert legend(one_class)[0] == "AUC — (there are no actual negatives)"

    def test_every_cheapest_range_is_shaded(self):
        np.testing.assert_allclose(shaded(drawn(FOUR, kind="cost")), [(0.2, 0.4), (0.6, 0.9)])

    def test_a_given_threshold_is_priced_beside_the_cheapest(self):
        ax = drawn(FOUR, kind="cost", cost_fn=10, threshold=0.7)
        assert part(ax, "cost-1-point").get_xydata().tolist() == [[0.7, 10]]
        assert legend(ax)[-2:] == ["Cheapest thresholds: cost 1", "Score ≥ 0.7: cost 10"]

    @pytest.mark.parametrize(
        ("sweep", "options", "rule"),
        [
            (FOUR, {}, "≥ 0.5"),
            (FOUR, {"cost_fn": 10}, "≥ 0.3 (cheapest)"),
            (FOUR, {"cost_fn": 10, "threshold": 0}, "≥ 0"),
            (
                Sweep.from_scores([1, 0], [10, 30], lower_is_positive=True),
                {},
                "≤ 20 (highest Youden's J)",
            ),
        ],
    )
    def test_which_threshold_is_marked(self, sweep, options, rule):
        assert legend(drawn(sweep, kind="metrics", **options))[0] == f"Score {rule}"

    @pytest.mark.parametrize("kind", [*CURVES, "matrix"])
    @pytest.mark.parametrize(
        ("truth", "scores"),
        [
            ([1, 1], [3, 7]),
            ([0, 0], [0.2, 0.7]),
            ([1, 0], [0, 0]),
            ([1, 0], [INF, -INF]),
            ([1, 0], [INF, INF]),
            ([1, 0], [1.7e308, -1.7e308]),
            ([1, 0], [1 + 2**-52, 1]),
            ([1, 0], [True, False]),
        ],
    )
    def test_awkward_scores(self, truth, scores, kind):
        ax = drawn(Sweep.from_scores(truth, scores), kind=kind)
        assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()

    @pytest.mark.parametrize("kind", CURVES)
    def test_overlay(self, kind):
        ax = plot(FOUR, kind=kind)
        ax.plot([0.5], [0.5], label="mine, $x^2$")
        assert drawn(Sweep.from_scores([1, 0], [30, 10]), kind=kind, ax=ax) is ax
        main = {"metrics": "recall", "cost": "total"}.get(kind, "curve")
        first, second = (part(ax, f"{kind}-{number}-{main}") for number in (1, 2))
        assert (first.get_color(), first.get_ls()) != (second.get_color(), second.get_ls())
        listed = {text.get_text() for text in ax.get_legend().get_texts()}
        assert {first.get_label(), second.get_label()} <= listed
        assert ax.get_legend().texts[legend(ax).index("mine, $x^2$")].get_parse_math()
        assert ax.get_xlim()[0] <= 0.2 < second.get_xdata().max() <= ax.get_xlim()[1]

    @pytest.mark.parametrize("kind", CURVES)
    def test_thinning_does_not_show(self, kind, monkeypatch):
        random = np.random.default_rng(0)
        truth = random.random(100_000) < 0.2
        sweep = Sweep.from_scores(truth, random.normal(size=len(truth)) + truth)
        thin = plot(sweep, kind=kind)
        monkeypatch.setattr(layer, "thinned", lambda x, y: (x, y))
        full = plot(sweep, kind=kind)
        for ax in (thin, full):
            ax.get_legend().remove()
        assert max(len(line.get_xdata()) for line in thin.lines) < 6100
        assert np.mean(abs(pixels(thin) - pixels(full)) > 0.5) < 1e-3

    def test_thinning_keeps_a_lone_spike(self):
        truth = np.zeros(50_000, bool)
        truth[[-2, 0]] = True
        ax = drawn(Sweep.from_scores(truth, np.linspace(0, 1, len(truth))), kind="metrics")
        assert np.nanmax(part(ax, "metrics-1-precision").get_ydata()) == 0.5

    def test_countless_ties_make_few_shapes(self):
        every = np.arange(40_000)
        assert len(shaded(drawn(Sweep.from_scores(every % 2, every), kind="cost"))) == 1


def hidden_by_legend(ax):
    """How many points of the lines, followed pixel by pixel, lie under the legend."""
    ax.figure.canvas.draw()
    box, hidden = ax.get_legend().get_window_extent(), 0
    for line in ax.lines:
        points = line.get_transform().transform(line.get_path().interpolated(200).vertices)
        hidden += box.count_contains(points[[ax.bbox.contains(*point) for point in points]])
    return hidden


def models(count):
    random = np.random.default_rng(0)
    truth = random.random(300) < 0.4
    noisy = (truth * (n + 1) / 2 + random.normal(size=300) for n in range(count))
    return truth, [1 / (1 + np.exp(0.5 - scores)) for scores in noisy]


class TestNamedCurves:
    NAMES = ("linear", "_forest", "boosted trees", "$net$", "ensemble")

    @pytest.mark.parametrize("layout", [None, "constrained"])
    @pytest.mark.parametrize("kind", ["roc", "precision_recall", "calibration", "decision_curve"])
    @pytest.mark.slow
    def test_five_sweeps_give_five_names_and_a_legend_that_hides_nothing(self, kind, layout):
        (truth, scores), ax = models(5), pyplot.figure(layout=layout).subplots()
        for name, each in zip(self.NAMES, scores, strict=True):
            plot(Sweep.from_scores(truth, each), kind=kind, name=name, ax=ax)
        named = [entry.split(":")[0].strip() for entry in legend(ax) if ":" in entry]
        assert named == list(self.NAMES)
        assert hidden_by_legend(ax) == 0
        assert ax.get_legend().get_window_extent().y0 >= 0

    @pytest.mark.parametrize("kind", CURVES)
    @pytest.mark.slow
    def test_the_legend_of_one_sweep_hides_nothing(self, kind):
        truth, (scores,) = models(1)
        assert hidden_by_legend(plot(Sweep.from_scores(truth, scores), kind=kind, cost_fn=3)) == 0

    def test_a_heat_map_refuses_a_name(self):
        with pytest.raises(InputError, match="name= names a curve"):
            plot(PETS, name="pets")


class TestResults:
    def test_a_report_is_drawn_at_its_own_threshold(self):
        report = evaluate(FOUR, cost_fn=10)
        assert legend(drawn(report))[1].startswith("Score ≥ 0.3 (cheapest)")
        assert drawn(report, kind="matrix").get_title() == "Predicted at score ≥ 0.3 (cheapest)"
        with pytest.raises(InputError, match="threshold= is for a Sweep"):
            plot(report, threshold=0.5)

    def test_predicted_classes_have_only_a_heat_map(self):
        assert names(drawn(evaluate(PETS)).get_yticklabels()) == ["cat", "dog"]
        with pytest.raises(InputError, match="needs scores"):
            plot(evaluate(PETS), kind="roc")

    def test_the_dot_is_that_of_the_predictions_where_the_report_is(self):
        report = evaluate([1, 1, 0, 0], [1, 1, 1, 0], y_score=[0.9, 0.4, 0.6, 0.2])
        assert legend(drawn(report))[1] == "The predicted classes\nrecall 1.000, FPR 0.500"

    def test_a_cost_curve_needs_a_report_with_costs(self):
        with pytest.raises(InputError, match="needs a threshold that was chosen by the costs"):
            plot(evaluate(FOUR), kind="cost")

    def test_each_class_that_has_a_score_has_a_curve(self):
        scores = [[0.6, 0.3, 0.1], [0.5, 0.2, 0.3], [0.2, 0.4, 0.4]]
        entries = legend(drawn(evaluate(["a", "b", "c"], y_score=scores), kind="roc"))
        assert [e for e in entries if "AUC" in e] == [
            "a: AUC 1.000",
            "b: AUC 0.000",
            "c: AUC 1.000",
        ]

    def test_a_comparison_shows_each_model_the_best_first(self):
        data = {"y": [1, 1, 0, 0], "old": [0.9, 0.4, 0.6, 0.2], "new": [0.9, 0.7, 0.3, 0.2]}
        comparison = compare("y", y_score=("old", "new"), data=data)
        ax = drawn(comparison)
        assert names(ax.get_yticklabels()) == ["new", "old"]
        assert [line.get_xdata()[0] for line in ax.lines if "value" in line.get_gid()] == [1, 0.75]
        entries = legend(drawn(comparison, kind="roc"))
        assert [e for e in entries if "AUC" in e] == ["old: AUC 0.750", "new: AUC 1.000"]

    def test_a_multilabel_report_shows_each_labels_f1(self):
        ax = drawn(evaluate([{"a", "b"}, {"b"}], [{"a"}, {"b"}], multilabel=True))
        values = [line.get_xdata()[0] for line in ax.lines if "value" in line.get_gid()]
        assert dict(zip(names(ax.get_yticklabels()), values, strict=True)) == {"a": 1, "b": 2 / 3}


class TestPicture:
    @pytest.mark.parametrize(
        ("file_type", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
    )
    def test_file_types(self, file_type, start):
        assert picture(PETS, file_type).startswith(start)

    @pytest.mark.parametrize(
        ("goal", "last"),
        [({"cost_fn": 10}, "cost"), ({"maximize": "f1"}, "metrics"), ({}, "metrics")],
    )
    def test_panels_of_a_sweep(self, goal, last):
        svg = picture(FOUR, "svg", **goal)
        ids = [node.get("id", "") for node in ElementTree.parse(BytesIO(svg)).iter()]
        points = [gid.removesuffix("-1-point") for gid in ids if gid.endswith("-point")]
        assert points == ["roc", "precision_recall", last, "calibration", "decision_curve"]

    def test_an_svg_is_saved_twice_alike(self):
        assert picture(FOUR, "svg") == picture(FOUR, "svg")

    def test_names_cannot_break_an_svg(self):
        ElementTree.fromstring(picture(named(["--><b>&", "\x00]]>"]), "svg"))

    @pytest.mark.slow
    def test_matplotlib_is_imported_late_and_left_as_it_was(self):
        script = """
import sys
from fourfold import evaluate, plot
from fourfold._api.result import content_of
report = evaluate([1, 0], y_score=[0.9, 0.1])
assert "matplotlib" not in sys.modules
import matplotlib
before = dict(dict.items(matplotlib.rcParams))
content_of(report, ".png")
assert "matplotlib.pyplot" not in sys.modules
assert dict(dict.items(matplotlib.rcParams)) == before
"""
        subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("table", [PETS, FOUR])
def test_figures_can_be_pickled(table):
    pickle.loads(pickle.dumps(plot(table, ax=axes()).figure)).savefig(BytesIO())


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[1, 0], [0, 1]], {}, "a ConfusionMatrix or a Sweep, not list"),
        (PETS, {"kind": "roc"}, "kind='roc' needs scores"),
        (PETS, {"threshold": 0}, "threshold= needs scores"),
        (PETS, {"cost_fn": 2}, "cost_fn= needs scores"),
        (PETS, {"normalize": True}, "Use 'true', 'pred' or 'all'"),
        (PETS, {"cmap": "bleus"}, "cmap= cannot be 'bleus'"),
        (PETS, {"ax": Figure()}, "one Matplotlib Axes, not Figure"),
        (
            FOUR,
            {"kind": "pr"},
            "Use 'matrix', 'roc', 'precision_recall', 'metrics', 'cost', 'calibration', "
            "'decision_curve', 'coverage' or 'trend'",
        ),
        (FOUR, {"cmap": "jet"}, "cmap= colours a heat map"),
        (FOUR, {"threshold": NAN}, "threshold= must be a number"),
        (FOUR, {"cost_fp": -1}, "not negative"),
    ],
)
def test_bad_arguments_are_explained_and_leave_no_figure(table, options, message):
    with pytest.raises(InputError, match=message):
        plot(table, **options)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("table", [PETS, FOUR])
def test_axes_of_a_subfigure(table):
    figure = pyplot.figure()
    assert drawn(table, ax=figure.subfigures(1, 2)[0].subplots()).has_data()


def test_coverage_is_refused_for_a_score_that_is_no_confidence():
    report = evaluate([1, 0, 0, 0], y_score=[0.9, 0.4, 0.6, 0.2])
    with pytest.raises(InputError, match="needs each prediction's confidence"):
        plot(report, kind="coverage")
