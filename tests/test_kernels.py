"""The compiled loops and their NumPy twins, each against plain Python."""

import os
import subprocess
import sys
import threading
from bisect import bisect_left, bisect_right
from collections import Counter
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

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
        mock.patch.object(threads, "ROWS_A_THREAD", 3),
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
        found = counted(first, second)
    assert found == sorted(Counter(zip(first.tolist(), second.tolist(), strict=True)).items())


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
        found = encoding.two_values(codes)
    values = codes.tolist()
    if len(set(values)) > 2:
        assert found is None
    else:
        assert (*found[:2], found[2].tolist()) == (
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
        wins = scores.count_wins_twice(first, second)
        distinct, *places = scores.merge_distinct(first, second)
    cases = list(zip(values.tolist(), marks, strict=True))
    ups, downs = (sorted(value for value, mark in cases if mark is side) for side in (True, False))
    assert (first.tolist(), second.tolist()) == (ups, downs)
    assert wins == sum(bisect_left(downs, up) + bisect_right(downs, up) for up in ups)
    assert distinct.tolist() == sorted({*ups, *downs})
    assert [distinct[place].tolist() for place in places] == [ups, downs]


@KERNELS
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 2**55))), LAYOUTS)
def test_each_class_is_counted_against_the_rest(kernels, cells, layout):
    columns = (laid_out(np.array([cell[i] for cell in cells], np.int64), layout) for i in range(3))
    with using(kernels):
        found = sums.against_rest(*columns, 4)
    assert [cell.tolist() for cell in found] == [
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
    before, found = threading.active_count(), []
    for asked in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
        found.append(
            [
                ff.ConfusionMatrix.from_predictions(
                    truth, score > 0.5, sample_weight=weight
                ).metric("mcc"),
                ff.ConfusionMatrix.from_predictions(truth, truth[::-1]).metric("mcc"),
                ff.Sweep.from_scores(truth, score).metric("roc_auc"),
            ]
        )
    assert (found[0], threading.active_count()) == (found[1], before)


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
