import math
import pickle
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
from matplotlib import font_manager, pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure

from fourfold import ConfusionMatrix, InputError, Sweep, choose_threshold, evaluate
from fourfold._render.plots import fonts, layer, picture, plot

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


def named(labels):
    return ConfusionMatrix(np.eye(len(labels), dtype=int), labels=labels)


def cells(ax):
    return {text.get_position()[::-1]: text.get_text() for text in ax.texts}


def shades(ax):
    return ax.collections[0].get_array().astype(float).filled(NAN)


def names(labels):
    return [label.get_text() for label in labels]


def legend(ax):
    return names(ax.get_legend().get_texts())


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
            picture(evaluate(sweep).matrix, sweep, 0.5, None, "svg")
        assert names(ax.get_yticklabels()) == [*labels[:3], r"_a\nb"]
        assert legend(curve)[0] == "AUC 1.000 for _$x_$"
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
            picture(named(["고양이", "猫"]), None, None, None, file_type)
        assert [str(w.message)[:17] for w in caught] in ([], ["No installed font"])

    def test_without_a_font_there_is_one_warning_and_names_stay_distinct(self, monkeypatch):
        bundled = [f for f in font_manager.fontManager.ttflist if mpl.get_data_path() in f.fname]
        monkeypatch.setattr(font_manager.fontManager, "ttflist", bundled)
        monkeypatch.setattr(fonts, "_learn_new_fonts", lambda: None)
        with pytest.warns(UserWarning, match="No installed font has '猫' and '개'") as caught:
            ax = drawn(named(["개", "猫"]))
        assert [warning.filename for warning in caught] == [__file__]
        assert names(ax.get_yticklabels()) == [r"\uac1c", r"\u732b"]

    def test_a_font_newer_than_the_font_cache_is_found(self, monkeypatch, tmp_path):
        manager = font_manager.fontManager
        new = f"{mpl.get_data_path()}/fonts/ttf/STIXGeneral.ttf"
        (broken := tmp_path / "broken.ttf").write_text("not a font")
        old = [font for font in manager.ttflist if font.name == "DejaVu Sans"]
        monkeypatch.setattr(manager, "ttflist", old)
        monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(broken), new])
        monkeypatch.setattr(fonts, "_learn_new_fonts", fonts._learn_new_fonts.__wrapped__)
        label = drawn(named(["\N{MATHEMATICAL SCRIPT CAPITAL A}", "b"])).get_yticklabels()[0]
        assert label.get_fontfamily()[-1] == "STIXGeneral"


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
        assert {first.get_label(), second.get_label()} <= set(legend(ax))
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


class TestPicture:
    @pytest.mark.parametrize(
        ("file_type", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
    )
    def test_file_types(self, file_type, start):
        assert picture(PETS, None, None, None, file_type).startswith(start)

    @pytest.mark.parametrize(
        ("goal", "last"),
        [({"cost_fn": 10}, "cost"), ({"maximize": "f1"}, "metrics"), (None, "metrics")],
    )
    def test_panels_of_a_sweep(self, goal, last):
        decision = goal and choose_threshold(FOUR, **goal)
        svg = picture(PETS, FOUR, None, decision, "svg")
        ids = [node.get("id", "") for node in ElementTree.parse(BytesIO(svg)).iter()]
        points = [gid.removesuffix("-1-point") for gid in ids if gid.endswith("-point")]
        assert points == ["roc", "precision_recall", last]

    def test_names_cannot_break_an_svg(self):
        ElementTree.fromstring(picture(named(["--><b>&", "\x00]]>"]), None, None, None, "svg"))

    def test_matplotlib_is_imported_late_and_left_as_it_was(self):
        script = """
import sys
from fourfold import Sweep, evaluate
from fourfold._render.plots import picture
assert "matplotlib" not in sys.modules
import matplotlib
before = dict(dict.items(matplotlib.rcParams))
sweep = Sweep.from_scores([1, 0], [0.9, 0.1])
picture(evaluate(sweep).matrix, sweep, 0.5, None, "png")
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
        ([[1, 0], [0, 1]], {}, "takes a ConfusionMatrix or a Sweep, not list"),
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
            "'decision_curve' or 'coverage'",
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
