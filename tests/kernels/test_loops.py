"""The compiled loops and their NumPy twins, each against plain Python."""

import os
import subprocess
import sys
import threading
from bisect import bisect_left, bisect_right
from collections import Counter
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from itertools import accumulate, product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from running import EXAMPLES

import fourfold as ff
from fourfold._kernels import backend, encoding, pairs, scores, sums, threads

INTEGERS = st.sampled_from(["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
SCORE_TYPES = st.sampled_from(["f2", "f4", "f8", "i1", "u2", "i4", "i8", "u8"])
LAYOUTS = st.sampled_from(["plain", "every third", "reversed", "unaligned", "read-only"])
needs_compiled = pytest.mark.skipif(backend.loops is None, reason="the NumPy kernels are in use")
KERNELS = pytest.mark.parametrize(
    "kernels", ["numpy", pytest.param("compiled", marks=needs_compiled)]
)


@contextmanager
def using(kernels):
    """With tiny blocks and three threads, so that a few rows take every path of a large input."""
    with (
        mock.patch.object(backend, "loops", backend.loops if kernels == "compiled" else None),
        mock.patch.multiple(pairs, _BLOCK=4, _FEW=0, _SORTED_BLOCK=5),
        mock.patch.multiple(encoding, _BLOCK=7, _FEW=0),
        mock.patch.object(scores, "_BLOCK", 3),
        mock.patch.object(threads, "ROWS_PER_THREAD", 3),
        mock.patch.object(os, "sched_getaffinity", return_value={0, 1, 2}, create=True),
        mock.patch.dict(os.environ, OMP_NUM_THREADS=""),
    ):
        yield


def laid_out(array, layout):
    if layout == "every third":
        return np.repeat(array, 3)[::3]
    if layout == "reversed":
        return array[::-1].copy()[::-1]
    if layout == "unaligned":
        return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)
    return np.frombuffer(array.tobytes(), array.dtype) if layout == "read-only" else array


@st.composite
def column(draw, types, size):
    dtype = np.dtype(draw(types))
    pool = draw(
        st.lists(
            arrays.from_dtype(dtype, allow_nan=False) | st.integers(0, 3), min_size=1, max_size=6
        )
    )
    values = draw(st.lists(st.sampled_from(pool), min_size=size, max_size=size))
    return laid_out(np.array([dtype.type(value) for value in values], dtype), draw(LAYOUTS))


def counted(first, second):
    (rows, columns), (counts,) = pairs.sum_pairs(first, second, [None])
    return list(
        zip(zip(rows.tolist(), columns.tolist(), strict=True), counts.tolist(), strict=True)
    )


def test_the_kernels_that_were_asked_for_are_in_use():
    asked = os.environ.get("FOURFOLD_KERNELS")
    if asked is None:
        pytest.skip("FOURFOLD_KERNELS is not set, so either kernels will do")
    assert backend.name().lower() == asked


@KERNELS
@given(st.data(), st.integers(1, 40))
def test_pairs_are_counted(kernels, data, size):
    first, second = data.draw(column(INTEGERS, size)), data.draw(column(INTEGERS, size))
    with using(kernels):
        result = counted(first, second)
    assert result == sorted(Counter(zip(first.tolist(), second.tolist(), strict=True)).items())


@KERNELS
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "i4", "i8", "u8"])
@pytest.mark.parametrize("step", [1, 2])
def test_a_stray_value_between_the_sampled_rows_is_counted(kernels, dtype, step):
    for stray in (np.iinfo(dtype).min, np.iinfo(dtype).max, 4):
        common = (np.arange(50_001 * step) % 4).astype(dtype)[::step]
        rare = common.copy()
        rare[-2] = stray
        with mock.patch.object(backend, "loops", backend.loops if kernels == "compiled" else None):
            for first, second in ((common, rare), (rare, common)):
                expected = Counter(zip(first.tolist(), second.tolist(), strict=True))
                assert counted(first, second) == sorted(expected.items())
            rare[rare == 1], rare[rare == 2] = 0, 3
            assert (encoding.two_values(rare) is None) == (stray != 0)


@KERNELS
@given(st.data(), st.integers(1, 40))
def test_two_values_are_told_from_more(kernels, data, size):
    codes = data.draw(column(INTEGERS, size))
    with using(kernels):
        result = encoding.two_values(codes)
    values = codes.tolist()
    if len(set(values)) > 2:
        assert result is None
    else:
        assert (*result[:2], result[2].tolist()) == (
            min(values),
            max(values),
            [v == max(values) for v in values],
        )


@KERNELS
@given(st.data(), st.lists(st.booleans(), min_size=1, max_size=40))
def test_scores_are_split_sorted_and_merged(kernels, data, marks):
    values = data.draw(column(SCORE_TYPES, len(marks)))
    with using(kernels):
        first, second = scores.sort_by_class(values, laid_out(np.array(marks), data.draw(LAYOUTS)))
        wins = scores.twice_mann_whitney_u(first, second)
        distinct, *places = scores.merge_distinct(first, second)
    cases = list(zip(values.tolist(), marks, strict=True))
    positives, negatives = (
        sorted(value for value, mark in cases if mark is side) for side in (True, False)
    )
    assert (first.tolist(), second.tolist()) == (positives, negatives)
    assert wins == sum(bisect_left(negatives, up) + bisect_right(negatives, up) for up in positives)
    assert distinct.tolist() == sorted({*positives, *negatives})
    assert [distinct[place].tolist() for place in places] == [positives, negatives]


@KERNELS
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 2**55))), LAYOUTS)
def test_each_class_is_counted_against_the_rest(kernels, cells, layout):
    columns = (laid_out(np.array([cell[i] for cell in cells], np.int64), layout) for i in range(3))
    with using(kernels):
        result = sums.against_rest(*columns, 4)
    assert [cell.tolist() for cell in result] == [
        [sum(n for true, pred, n in cells if (true == c, pred == c) == sides) for c in range(4)]
        for sides in ((True, True), (False, True), (True, False), (False, False))
    ]


TEXTS = st.text("ab\0é한😀", max_size=11)


@KERNELS
@given(
    st.lists(TEXTS | st.integers(-1, 300) | st.sampled_from([None, True, 1.0, b"a"]), max_size=40)
    | st.builds(laid_out, st.lists(TEXTS, min_size=1, max_size=40).map(np.array), LAYOUTS)
)
def test_objects_get_codes_in_order_of_appearance(kernels, items):
    plain = items.tolist() if isinstance(items, np.ndarray) else items
    with using(kernels):
        codes, values = encoding.encode_objects(items)
    assert values == list(dict.fromkeys(plain))
    assert [values[code] for code in codes] == plain


@KERNELS
@pytest.mark.parametrize("form", [list, np.array])
def test_more_labels_than_the_loop_remembers(kernels, form):
    names = [f"label {number * 7919 % 10_000}" for number in range(30_000)]
    with mock.patch.object(backend, "loops", backend.loops if kernels == "compiled" else None):
        codes, values = encoding.encode_objects(form(names))
    assert (len(values), [values[code] for code in codes]) == (10_000, names)


@pytest.mark.parametrize(
    ("rows", "cores", "asked", "expected"),
    [
        (1000, 8, "", 1),
        (10**7, 3, "", 3),
        (10**7, 8, "2", 2),
        (10**7, 1, "4", 1),
        (10**7, 2, "x", 2),
        (10**7, 4, "0", 4),
        (10**7, 8, " 3 ,2,1", 3),
        (10**7, 64, "", 8),
        (10**7, 64, "32", 8),
        (2**19 - 1, 8, "", 1),
        (2**19, 8, "", 2),
        (2**20 - 1, 8, "", 3),
    ],
)
def test_threads_respect_size_affinity_and_the_environment(
    rows, cores, asked, expected, monkeypatch
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.threads_for(rows) == expected


def test_threads_change_no_result_and_do_not_outlive_the_call(monkeypatch):
    random = np.random.default_rng(0)
    truth, score, weight = random.integers(0, 2, 600_000), *random.random((2, 600_000))
    before, result = threading.active_count(), []
    for asked in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
        result.append(
            [
                ff.ConfusionMatrix.from_predictions(
                    truth, score > 0.5, sample_weight=weight
                ).metric("mcc"),
                ff.ConfusionMatrix.from_predictions(truth, truth[::-1]).metric("mcc"),
                ff.Sweep.from_scores(truth, score).metric("roc_auc"),
            ]
        )
    assert (result[0], threading.active_count()) == (result[1], before)


@needs_compiled
@given(*[st.lists(st.integers(0, 6), min_size=1, max_size=12).map(sorted)] * 2)
def test_the_areas_moments_are_those_of_each_cases_own_influence(positives, negatives):
    def average_precision(weights):
        cases = list(zip(positives + negatives, weights, strict=True))
        flagged = lambda some, at: sum(weight for score, weight in some if score >= at)  # noqa: E731
        own = cases[: len(positives)]
        return sum(w * flagged(own, s) / flagged(cases, s) for s, w in own) / flagged(own, 0)

    size, step = len(positives) + len(negatives), Fraction(1, 10**20)
    area = average_precision([Fraction(1)] * size)
    nudged = ([1 + step * (at == case) for at in range(size)] for case in range(size))
    influence = np.array([float((average_precision(each) - area) / step * size) for each in nudged])
    wins = (np.sign(np.subtract.outer(positives, negatives)) + 1) / 2
    squares = [np.square(wins.mean(axis) - wins.mean()).sum() for axis in (1, 0)]
    halves = np.array(positives), np.array(negatives)
    assert backend.loops.sum_precisions(*halves) / len(positives) == pytest.approx(float(area))
    assert backend.loops.area_moments(*halves, wins.mean(), float(area)) == pytest.approx(
        (*squares, (influence**2).sum(), (influence**4).sum())
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_child_that_polars_would_hang_in_is_told_the_remedy():
    program = f"""if True:
        import os, signal, fourfold as ff
        read = lambda: ff.evaluate(data={str(EXAMPLES / "fraud.csv")!r}, id="id")
        report = read()
        if not os.fork():
            signal.alarm(60)
            print(len(report.to_dict()["cases"]["mistakes"]), flush=True)
            try:
                read()
            except ff.InputError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    listed, refusal = subprocess.check_output(
        [sys.executable, "-c", program], text=True
    ).splitlines()
    assert listed == "10"
    assert 'get_context("spawn")' in refusal


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_child_can_count_too():
    program = """if True:
        import os, numpy as np, fourfold as ff
        labels = np.arange(10**6) % 2
        right = lambda: ff.ConfusionMatrix.from_predictions(labels, labels).metric("accuracy") == 1
        assert right()
        if not os.fork():
            os._exit(0 if right() else 1)
        raise SystemExit(os.wait()[1] != 0)
    """
    assert subprocess.run([sys.executable, "-c", program], timeout=120, check=False).returncode == 0


@given(st.data(), st.integers(1, 40))
def test_the_sorting_order_tells_apart_the_closest_scores(data, size):
    values = data.draw(column(SCORE_TYPES, size))
    if values.dtype == np.float64:
        values = np.concatenate([np.nextafter(values, 0), values])
    with using("numpy"):
        order = scores.sorting_order(values)
    assert sorted(order.tolist()) == list(range(len(values)))
    assert values[order].tolist() == sorted(values.tolist())


def test_many_tied_half_precision_scores_rank_as_the_same_in_single_precision():
    from sklearn.metrics import roc_auc_score

    from fourfold import compat

    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 100_000)
    half = (random.normal(size=100_000) + truth / 2).round(1).astype(np.float16)
    expected = pytest.approx(roc_auc_score(truth, half.astype(np.float32)), abs=1e-12)
    whole = ff.Sweep.from_scores(truth, half)
    added = sum(ff.Sweep.from_scores(truth[part::2], half[part::2]) for part in (0, 1))
    assert [
        whole.metric("roc_auc"),
        added.metric("roc_auc"),
        compat.roc_auc_score(truth, half),
    ] == [expected] * 3
    for threshold in np.arange(-30, 30) / 10:
        assert whole.at(threshold).tp == np.count_nonzero((half >= float(threshold)) & (truth == 1))


def test_scores_wider_than_any_word_take_the_numpy_route():
    halves = scores.sort_by_class(np.array([3, 1, 2], np.longdouble), np.array([True, False, True]))
    assert [half.tolist() for half in halves] == [[2, 3], [1]]


@pytest.mark.parametrize(("asked", "expected"), [("numpy", "NumPy"), ("compiled", "compiled")])
def test_the_environment_chooses_the_kernels(asked, expected, monkeypatch):
    monkeypatch.setenv("FOURFOLD_KERNELS", asked)
    monkeypatch.setitem(sys.modules, "fourfold._kernels._loops", mock.sentinel.loops)
    monkeypatch.setattr(backend, "loops", backend._load_compiled_loops())
    assert backend.name() == expected


def test_numpy_serves_where_nothing_was_compiled(monkeypatch):
    monkeypatch.delenv("FOURFOLD_KERNELS", raising=False)
    monkeypatch.setitem(sys.modules, "fourfold._kernels._loops", None)
    assert backend._load_compiled_loops() is None


class TestPairs:
    @KERNELS
    @pytest.mark.parametrize("spacing", [1, 10**9], ids=["grid", "sorted"])
    @pytest.mark.parametrize("low", [0, -3, 5000])
    def test_each_summand_is_added_within_its_pair(self, kernels, low, spacing):
        first, second = low + spacing * np.random.default_rng(0).integers(0, 4, (2, 37))
        counts, weights = np.arange(1, 38), np.arange(37) / 4
        with using(kernels):
            result = pairs.sum_pairs(first, second, [None, counts, sums.Squared(weights, 2.0)])
            (_, (alone,)) = pairs.sum_pairs(first, second, [counts])
        rows = list(zip(first.tolist(), second.tolist(), strict=True))
        distinct = sorted(set(rows))
        expected = [
            [sum(n for n, row in zip(column, rows, strict=True) if row == at) for at in distinct]
            for column in ([1] * 37, counts, (weights / 2) ** 2)
        ]
        assert list(zip(*result[0], strict=True)) == distinct
        assert [total.tolist() for total in result[1]] == expected
        assert [total.dtype for total in result[1]] == [np.int64, np.int64, np.float64]
        assert alone.tolist() == expected[1]

    @pytest.mark.parametrize("stray", [0, 9, 63, 64, -1, 2**40])
    @pytest.mark.parametrize("side", [0, 1])
    def test_a_small_batch_is_counted_whatever_its_largest_class(self, stray, side):
        columns = np.array([[0, 1, 1, 2, 1], [0, 1, 1, 0, 2]])
        columns[side, -1] = stray
        assert counted(*columns) == sorted(Counter(zip(*columns.tolist(), strict=True)).items())

    @pytest.mark.parametrize("types", [("i1", "i1"), ("u1", "i8"), ("i8", "u1")])
    def test_a_small_batch_of_narrow_numbers_does_not_wrap(self, types):
        columns = [np.array([60, 3, 60], dtype) for dtype in types]
        assert counted(*columns) == [((3, 3), 1), ((60, 60), 2)]
        assert [key.dtype for key in pairs.sum_pairs(*columns, [None])[0]] == list(types)

    def test_no_rows_give_no_pairs_in_the_types_of_the_summands(self):
        nothing = np.zeros(0, np.int8)
        keys, totals = pairs.sum_pairs(nothing, nothing, [None, np.zeros(0)])
        assert [(len(part), part.dtype.name) for part in (*keys, *totals)] == [
            (0, name) for name in ("int8", "int8", "int64", "float64")
        ]

    @KERNELS
    @pytest.mark.parametrize("types", [("i1", "i1"), ("u1", "i8"), ("u8", "u8"), ("i8", "i2")])
    @pytest.mark.parametrize("layout", ["plain", "every third", "unaligned"])
    @pytest.mark.parametrize("end", ["min", "max"])
    def test_values_at_the_end_of_their_type_keep_it(self, kernels, types, layout, end):
        step = 1 if end == "min" else -1
        first, second = (
            [getattr(np.iinfo(dtype), end) + step * (row % period) for row in range(23)]
            for dtype, period in zip(types, (3, 4), strict=True)
        )
        columns = [
            laid_out(np.array(*pair), layout) for pair in zip((first, second), types, strict=True)
        ]
        with using(kernels):
            assert counted(*columns) == sorted(Counter(zip(first, second, strict=True)).items())
            assert [key.dtype for key in pairs.sum_pairs(*columns, [None])[0]] == list(types)

    @needs_compiled
    @pytest.mark.parametrize("row", [1, 4001, 8997])
    def test_a_stray_value_is_counted_whichever_thread_meets_it(self, row):
        first = np.zeros(9000, np.int64)
        first[row] = 7
        with using("compiled"):
            assert counted(first, first) == [((0, 0), 8999), ((7, 7), 1)]


@pytest.mark.parametrize(
    "values",
    [[], [5], [3, 5, 3, 9], [-2, 0, -2], [0, 1, 1], [127, -128] * 20, [0, 100], [1.5, 0.5, 1.5]],
)
@pytest.mark.parametrize("dtype", ["i1", "i8", "f4"])
def test_numbers_get_codes_in_ascending_order(values, dtype):
    numbers = np.array(values, dtype)
    codes, distinct = encoding.encode_numbers(numbers)
    assert (distinct.tolist(), distinct.dtype) == (sorted(set(numbers.tolist())), dtype)
    assert distinct[codes].tolist() == numbers.tolist()


@KERNELS
@pytest.mark.parametrize("form", [list, tuple, np.array, lambda items: np.array(items, object)])
@pytest.mark.parametrize("items", [[], ["b", "a", "b"] * 6, [b"y", b"x"] * 4, [7, 3] * 7, ["", ""]])
def test_codes_are_small_integers_whatever_holds_the_objects(kernels, form, items):
    with using(kernels):
        codes, values = encoding.encode_objects(form(items))
    assert (codes.dtype, values) == (np.int32, list(dict.fromkeys(items)))
    assert set(map(type, values)) == set(map(type, items))
    assert [values[code] for code in codes] == items


@KERNELS
@pytest.mark.parametrize("dtype", ["i1", "i8"])
@pytest.mark.parametrize(
    ("values", "expected"),
    [([4, 4], (4, 4)), ([-1, 1, -1], (-1, 1)), ([-7, -2], (-7, -2)), ([0, 1, 2], None)],
)
def test_the_two_values_are_the_lower_and_the_higher(kernels, dtype, values, expected):
    with using(kernels):
        result = encoding.two_values(np.array(values * 5, dtype))
    if expected:
        assert (result[:2], result[2].dtype) == (expected, bool)
        assert result[2].tolist() == [value == expected[1] for value in values * 5]
    else:
        assert result is None


@KERNELS
def test_a_second_value_between_the_sampled_rows_is_found(kernels):
    codes = np.zeros(9000, np.int8)
    codes[1] = 1
    with using(kernels):
        low, high, is_high = encoding.two_values(codes)
    assert (low, high, np.flatnonzero(is_high).tolist()) == (0, 1, [1])


class TestScores:
    def test_a_score_equal_to_the_threshold_reaches_it_from_either_side(self):
        values = np.array([0.6, 0.7, 0.8], np.float32)
        assert scores.flagged_mask(values, 0.7, lower_is_positive=False).tolist() == [
            False,
            True,
            True,
        ]
        assert scores.flagged_mask(values, 0.7, lower_is_positive=True).tolist() == [
            True,
            True,
            False,
        ]

    def test_a_threshold_too_large_for_the_type_raises_no_warning(self):
        assert not scores.flagged_mask(np.ones(2, np.float16), 1e9, lower_is_positive=False).any()

    def test_sorting_leaves_the_input_alone_unless_asked(self):
        values = np.array([3, 1, 2])
        assert (scores.sort_scores(values).tolist(), values.tolist()) == ([1, 2, 3], [3, 1, 2])
        scores.sort_scores(values, in_place=True)
        assert values.tolist() == [1, 2, 3]

    @KERNELS
    @pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
    @pytest.mark.parametrize("sizes", [(0, 3), (1, 1), (2, 40), (20, 9), (20, 20)])
    def test_sorted_halves_are_compared_and_merged(self, kernels, dtype, sizes):
        random = np.random.default_rng(0)
        positives, negatives = (sorted(random.integers(0, 12, size).tolist()) for size in sizes)
        first, second = np.array(positives, dtype), np.array(negatives, dtype)
        with using(kernels):
            wins = scores.twice_mann_whitney_u(first, second)
            distinct, *places = scores.merge_distinct(first, second)
        assert wins == sum((up > down) + (up >= down) for up, down in product(positives, negatives))
        assert (distinct.tolist(), distinct.dtype) == (sorted({*positives, *negatives}), dtype)
        assert [distinct[place].tolist() for place in places] == [positives, negatives]

    @pytest.mark.parametrize("seed", range(3))
    def test_a_pair_weighs_the_product_of_its_weights(self, seed):
        random = np.random.default_rng(seed)
        first, second = np.sort(random.integers(0, 9, (2, 11)))
        weights, others = random.integers(1, 6, (2, 11))
        wins = sum(
            int(weights[i] * others[j]) * Fraction(int(np.sign(first[i] - second[j])) + 1, 2)
            for i, j in product(range(11), repeat=2)
        )
        with using("numpy"):
            result = scores.weighted_roc_auc(first, weights / 10, second, others / 10)
        assert result == pytest.approx(wins / int(weights.sum() * others.sum()), rel=1e-14)

    @pytest.mark.parametrize("unit", [1, 10**9 + 7, 2**31, 2**58, 0.1, 1e-200, 1e200])
    def test_no_scale_of_the_weights_overflows_the_share_of_wins(self, unit):
        first, second, weights = np.array([2, 4]), np.array([1, 3]), np.array([1, 2]) * unit
        assert scores.weighted_roc_auc(first, weights, second, weights) == pytest.approx(7 / 9)
        assert scores.weighted_roc_auc(first + 9, weights, second, weights) == 1

    def test_a_share_of_wins_that_only_just_overflows_integers_is_right(self):
        low, high, weight = np.array([1]), np.array([2]), np.array([2**31])
        assert scores.weighted_roc_auc(high, weight, low, weight) == 1

    @pytest.mark.parametrize("unit", [1, 3**14])
    def test_whole_weights_give_a_share_of_wins_that_is_rounded_once(self, unit):
        first, second, random = np.array([2, 4, 5]), np.array([1, 3, 5]), np.random.default_rng(0)
        for weights, others in random.integers(1, 30, (20, 2, 3)):
            wins = int(weights @ np.array([[2, 0, 0], [2, 2, 0], [2, 2, 1]]) @ others)
            result = scores.weighted_roc_auc(first, weights * unit, second, others * unit)
            assert result == wins / int(2 * weights.sum() * others.sum())

    def test_a_perfect_ranking_wins_exactly_all_whatever_the_rounding(self):
        for weights in np.random.default_rng(0).random((20, 9)):
            assert scores.weighted_roc_auc(np.arange(9) + 9, weights, np.arange(9), weights) == 1

    def test_close_scores_are_put_in_order_behind_others_that_are_in_order(self):
        values = np.array([1, np.nextafter(1, 2), np.nextafter(5, 6), 5])
        with using("numpy"):
            assert scores.sorting_order(values).tolist() == [0, 1, 3, 2]

    @pytest.mark.parametrize("values", [[], [7], [0.5, -1, 0.5, 2, -0.0, 0.0, -np.inf, 2]])
    def test_a_scores_rank_is_how_many_distinct_ones_are_below_it(self, values):
        with using("numpy"):
            ranks = scores.dense_ranks(np.array(values, float))
        assert ranks.tolist() == [len({v for v in values if v < value}) for value in values]
        assert ranks.dtype == np.intp

    def test_integers_too_large_for_floats_are_put_in_order(self):
        with using("numpy"):
            assert scores.sorting_order(2**60 + np.array([3, 1, 2, 0])).tolist() == [3, 1, 2, 0]

    @pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
    def test_the_sorting_order_of_both_signs_and_of_neighbouring_floats(self, dtype):
        apart = np.array([3, -1, 0, -2.5, 2**60, -(2**60), 1, -0.0, 7], dtype)
        close = apart + 1 if dtype == "i8" else np.nextafter(apart, np.array(np.inf, dtype))
        for values in (apart, np.concatenate([close, apart]), np.concatenate([apart, close])):
            with using("numpy"):
                order = scores.sorting_order(values)
            assert values[order].tolist() == sorted(values.tolist())


class TestSums:
    def test_runs_of_equal_values_are_found_and_added(self):
        starts = sums.run_starts(np.array([4, 4, 5, 7, 7, 7]))
        totals = sums.sum_runs(starts, 6, [None, np.arange(6)])
        assert [part.tolist() for part in (starts, *totals)] == [[0, 2, 3], [2, 1, 3], [1, 2, 12]]

    def test_sums_by_code_keep_their_type_and_any_second_axis(self):
        codes, values = np.array([2, 0, 2]), np.array([[1, 10], [2, 20], [2**60, 40]])
        assert sums.sum_by(codes, values[:, 0], 4).tolist() == [2, 0, 2**60 + 1, 0]
        assert sums.sum_by(codes, values, 4).tolist() == [[2, 20], [0, 0], [2**60 + 1, 50], [0, 0]]
        assert sums.sum_by(codes[:0], values[:0], 1).tolist() == [[0, 0]]

    def test_sums_by_code_add_in_the_order_of_the_rows_on_any_machine(self):
        codes, values = np.tile([1, 0], 200), np.random.default_rng(0).random((400, 2))
        alone = [sums.sum_by(np.zeros(200, int), values[start::2], 1)[0] for start in (1, 0)]
        assert np.array_equal(sums.sum_by(codes, values, 2), alone)

    def test_the_rows_of_each_code_are_ascending(self):
        result = sums.rows_by_code(np.tile([2, 0], 200), 4)
        assert [rows.tolist() for rows in result] == [
            [*range(1, 400, 2)],
            [],
            [*range(0, 400, 2)],
            [],
        ]

    def test_running_sums_start_at_zero_and_follow_the_first_axis(self):
        assert sums.running_sum(np.array([2**60, 1])).tolist() == [0, 2**60, 2**60 + 1]
        assert sums.running_sum(np.array([[0.5, 1], [2, 3]])).tolist() == [
            [0, 0],
            [0.5, 1],
            [2.5, 4],
        ]

    @pytest.mark.parametrize("unit", [0.1, 1e-200, 1e200])
    def test_a_running_sum_of_fractions_does_not_drift(self, unit):
        exact = accumulate([Fraction(unit)] * 3000, initial=0)
        assert sums.running_sum(np.full(3000, unit)).tolist() == list(map(float, exact))

    @KERNELS
    @pytest.mark.parametrize(
        "amounts",
        [[5, 1, 2, 3, 4], [1e20, 1.0, 2.0, 3.0, 4.0], [[1e20, 5], [1, 1], [2, 2], [3, 3], [4, 4]]],
    )
    def test_a_heavy_class_leaves_the_others_their_digits(self, kernels, amounts):
        true, pred, amounts = (
            np.array([0, 0, 1, 1, 2]),
            np.array([0, 1, 1, 2, 0]),
            np.array(amounts),
        )
        with using(kernels):
            result = sums.against_rest(true, pred, amounts, 3)
        for cell, sides in zip(result, [(1, 1), (0, 1), (1, 0), (0, 0)], strict=True):
            rows = [((true == c) == sides[0]) & ((pred == c) == sides[1]) for c in range(3)]
            assert cell.tolist() == [amounts[kept].sum(0).tolist() for kept in rows]

    def test_the_true_negatives_of_any_heavy_class_keep_their_digits(self):
        amounts = np.array([[1.0, 1], [2, 2], [1e20, 4]])
        *_, tn = sums.against_rest(np.arange(3), np.arange(3), amounts, 3)
        assert tn[2].tolist() == [3, 3]


class TestThreads:
    @pytest.fixture(autouse=True)
    def three_cores(self):
        with using("numpy"):
            yield

    @pytest.mark.parametrize(("cores", "expected"), [(5, 5), (None, 1)])
    def test_without_an_affinity_all_cores_may_be_used(self, cores, expected, monkeypatch):
        monkeypatch.delattr(os, "sched_getaffinity")
        monkeypatch.delenv("OMP_NUM_THREADS")
        monkeypatch.setattr(os, "cpu_count", lambda: cores)
        assert threads.threads_for(1000) == expected

    def test_the_affinity_is_that_of_this_process(self):
        cores_by_process = {0: {0, 1}}  # process 0 means the caller
        with mock.patch.object(os, "sched_getaffinity", lambda pid: cores_by_process.get(pid, {0})):
            assert threads.threads_for(1000) == 2

    @pytest.mark.parametrize(("allowed", "used"), [(1, 1), (2, 3)])
    def test_each_item_has_a_thread_and_the_first_has_the_callers(self, allowed, used):
        result = threads.parallel_map(lambda n: (n, threading.current_thread()), "abc", allowed)
        assert [item for item, _ in result] == ["a", "b", "c"]
        assert len({thread for _, thread in result}) == used
        assert result[0][1] is threading.current_thread()

    def test_each_job_is_done_once(self):
        done = []
        threads.parallel_map(done.append, "abc", 3)
        assert sorted(done) == ["a", "b", "c"]

    def test_an_error_on_another_thread_reaches_the_caller(self):
        with pytest.raises(ZeroDivisionError):
            threads.parallel_map(lambda number: 1 / number, [1, 0], 2)

    def test_the_work_is_done_even_if_no_thread_can_start(self):
        with mock.patch.object(threading.Thread, "start", side_effect=RuntimeError):
            assert threads.parallel_map(str.upper, "abc", 3) == ["A", "B", "C"]

    def test_stretches_cover_the_rows_once(self):
        assert threads.parallel_map_row_ranges(lambda part: part, 5) == [slice(0, 5)]
        assert threads.parallel_map_row_ranges(lambda part: part, 7) == [slice(0, 3), slice(3, 7)]

    @pytest.mark.parametrize(("asked", "is_ahead"), [("1", False), ("2", True)])
    def test_items_are_made_ahead_in_the_callers_context(self, asked, is_ahead, monkeypatch):
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
        setting, caller = ContextVar("setting"), threading.current_thread()
        setting.set("kept")
        items = ((n, setting.get(), threading.current_thread() is not caller) for n in range(3))
        assert list(threads.prefetched(items)) == [(n, "kept", is_ahead) for n in range(3)]

    def test_only_one_item_is_made_ahead(self):
        items = iter(range(9))
        ahead = threads.prefetched(items)
        assert next(ahead) == 0
        ahead.close()
        assert next(items) == 2
