"""The kernels switch method by size and type. The results are right on both sides of each switch.

The limits are the real ones here, where test_loops.py shrinks them. What a short cut saves in
memory is measured; what it saves in time is left to the benchmarks.
"""

import os
import tracemalloc

import numpy as np
import pytest

from fourfold._kernels import backend, encoding, pairs, scores, sums, threads
from kernels.test_loops import needs_compiled


@pytest.fixture(params=["numpy", pytest.param("compiled", marks=needs_compiled)])
def either_kernels(request, monkeypatch):
    """Run a test with the NumPy kernels and with the compiled ones, on one thread."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    if request.param == "numpy":
        monkeypatch.setattr(backend, "loops", None)


@pytest.fixture
def two_threads(either_kernels, monkeypatch):
    """Make even a few rows worth two threads."""
    monkeypatch.setattr(threads, "ROWS_PER_THREAD", 3)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def peak_bytes(job, *arguments):
    """The most memory that a call allocates at once."""
    tracemalloc.start()
    try:
        job(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def cycle(rows, period, dtype=np.int64):
    """0, 1, ..., period - 1, over and over."""
    return (np.arange(rows) % period).astype(dtype)


def assert_pairs_are_counted(first, second):
    """Check `sum_pairs` against `np.unique` on complex numbers, which sort as pairs do."""
    expected_pairs, expected_counts = np.unique(first + 1j * second, return_counts=True)
    (rows, columns), (counts,) = pairs.sum_pairs(first, second, [None])
    assert (rows.dtype, columns.dtype) == (first.dtype, second.dtype)
    assert rows.tolist() == expected_pairs.real.tolist()
    assert columns.tolist() == expected_pairs.imag.tolist()
    assert counts.tolist() == expected_counts.tolist()


@pytest.mark.usefixtures("either_kernels")
class TestPairs:
    @pytest.mark.parametrize("rows", [1000, 1001, 2**15, 2**15 + 1, 2**16, 2**16 + 2048, 100_000])
    def test_any_number_of_rows(self, rows):
        assert_pairs_are_counted(cycle(rows, 3) - 1, cycle(rows, 2))

    @pytest.mark.parametrize(("rows", "classes"), [(1000, 1), (1000, 64), (1001, 2), (1000, 65)])
    def test_a_small_batch_of_few_or_many_classes(self, rows, classes):
        labels = cycle(rows, 2) * (classes - 1)
        assert_pairs_are_counted(labels, labels)

    def test_columns_of_two_widths(self):
        assert_pairs_are_counted(cycle(70_000, 3, "i1") + 5, cycle(70_000, 2) - 9)

    def test_a_value_outside_the_guessed_bounds(self):
        first = cycle(70_000, 2)
        first[1] = 9
        assert_pairs_are_counted(first, first)

    def test_guessed_bounds_that_are_too_wide_for_a_grid(self):
        mask = np.zeros(2**22 + 1, np.uint8)
        ids = np.zeros(2**22 + 1, np.int16)
        ids[0] = 2**14 + 1  # against the 256 values of a mask, that is too large a grid
        (rows, columns), (counts,) = pairs.sum_pairs(mask, ids, [None])
        assert (rows.tolist(), columns.tolist()) == ([0, 0], [0, 2**14 + 1])
        assert counts.tolist() == [2**22, 1]

    def test_each_thread_counts_its_own_rows_once(self, two_threads):
        assert_pairs_are_counted(cycle(2001, 2), cycle(2001, 3))

    def test_a_large_grid_of_many_rows(self):
        first, second = np.zeros((2, 32 * 2**16 + 2**14), np.int16)
        first[0] = 256
        second[0] = 255
        (rows, columns), (counts,) = pairs.sum_pairs(first, second, [None])
        assert (rows.tolist(), columns.tolist()) == ([0, 256], [0, 255])
        assert counts.tolist() == [len(first) - 1, 1]

    def test_the_rare_255_of_a_large_mask(self):
        mask = np.zeros(2**22 + 1, np.uint8)
        mask[1] = 255
        (rows, _), (counts,) = pairs.sum_pairs(mask, mask, [None])
        assert (rows.tolist(), rows.dtype, counts.tolist()) == ([0, 255], np.uint8, [2**22, 1])

    @pytest.mark.parametrize(
        ("rows", "size", "dtype"),
        [(2048, 8, "u1"), (2049, 8, "u1"), (2**22, 2, "u1"), (2**22 + 1, 2, "i1")],
    )
    def test_a_long_run_of_one_pair_in_a_small_grid(self, rows, size, dtype):
        first = np.zeros(rows, dtype)
        first[0] = size - 1
        keys, (counts,) = pairs.sum_pairs(first, first, [None])
        assert [key.tolist() for key in keys] == [[0, size - 1]] * 2
        assert counts.tolist() == [rows - 1, 1]

    @pytest.mark.parametrize("span", [4096 + 32, 4096 + 33])
    def test_a_grid_far_larger_than_the_rows(self, span):
        wide = np.array([1, span])
        narrow = np.array([0, 0])
        assert_pairs_are_counted(wide, narrow)
        assert_pairs_are_counted(narrow, wide)

    @pytest.mark.parametrize("values", [[0, 0], [5, 1023], [1024, 1024]])
    def test_codes_near_to_and_far_from_zero(self, values):
        assert_pairs_are_counted(np.array(values, np.int16), np.zeros(2, np.int16))

    @pytest.mark.parametrize("cells", [2**15, 2**15 + 1])
    def test_a_grid_within_and_beyond_a_block(self, cells):
        first = np.append(np.ones(3000, int), cells)
        assert_pairs_are_counted(first, first * 0)

    @pytest.mark.parametrize("period", [5, 32])
    def test_sorted_blocks_are_merged(self, period, monkeypatch):
        monkeypatch.setattr(pairs, "_SORTED_BLOCK", 4)
        ids = cycle(32, period) * 10**9
        assert_pairs_are_counted(ids, ids[::-1])

    @pytest.mark.parametrize("dtype", ["i8", "i1"])
    def test_many_rows_are_counted_without_copying_or_sorting_a_column(self, dtype):
        first = cycle(10**6, 2, dtype)
        second = cycle(10**6, 3)
        second[1] = 9  # outside the guessed bounds
        assert peak_bytes(pairs.sum_pairs, first, second, [None]) < second.nbytes / 4

    def test_a_few_rows_that_lie_far_apart_take_no_large_grid(self):
        wide = np.array([1, 2**21])
        assert peak_bytes(pairs.sum_pairs, wide, wide * 0, [None]) < 100_000


@pytest.mark.usefixtures("either_kernels")
class TestEncoding:
    @pytest.mark.parametrize(
        "items",
        [
            ["b", "a", "b"] * 100,
            ["b", "a", "b"] * 100 + ["c"],
            ["b", "a"] * 35_000 + ["c"],
            np.array(["b", "a"] * 35_000 + ["c"], object),
            np.array(["b", "a"] * 500),
            np.array([b"b", b"a"] * 500),
        ],
        ids=["300", "301", "long list", "objects", "text", "bytes"],
    )
    def test_few_or_many_labels_in_any_container(self, items):
        codes, values = encoding.encode_objects(items)
        assert values == list(dict.fromkeys(items))
        assert [values[code] for code in codes] == list(items)

    def test_two_values_that_alternate(self):
        low, high, is_high = encoding.two_values(cycle(9000, 2))
        assert (low, high, is_high.tolist()) == (0, 1, [False, True] * 4500)

    @pytest.mark.parametrize(
        ("values", "dtype"), [([20, 5], "i2"), ([20, 5], "u2"), ([21, 5], "i2")]
    )
    def test_integers_that_lie_close_or_apart(self, values, dtype):
        codes, distinct = encoding.encode_numbers(np.array(values, dtype))
        assert (codes.tolist(), distinct.tolist()) == ([1, 0], sorted(values))

    def test_offsets_from_zero_need_no_copy(self):
        numbers = np.arange(3, dtype=np.int64)
        assert encoding.offsets_from(0, numbers) is numbers


@needs_compiled
class TestMemoryOfTheCompiledLoops:
    """Each bound is below what the NumPy fallback needs, or what a copy of the input would."""

    @pytest.fixture(autouse=True)
    def one_thread(self, monkeypatch):
        monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def test_pairs_are_counted_in_place(self):
        labels = cycle(100_000, 3)
        assert peak_bytes(pairs.sum_pairs, labels, labels, [None]) < 50_000

    def test_a_list_of_labels_takes_only_its_codes(self):
        items = ["a"] * 100_000
        assert peak_bytes(encoding.encode_objects, items) < 6 * len(items)

    def test_two_values_take_a_byte_for_each_row(self):
        assert peak_bytes(encoding.two_values, cycle(100_000, 2)) < 150_000

    @pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
    def test_scores_are_split_and_sorted_in_one_copy(self, dtype):
        values = cycle(100_000, 7, dtype)
        is_positive = cycle(100_000, 2, bool)
        assert peak_bytes(scores.sort_by_class, values, is_positive) < 1.2 * values.nbytes

    @pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
    def test_wins_are_counted_in_place(self, dtype):
        values = np.arange(100_000, dtype=dtype)
        assert peak_bytes(scores.twice_mann_whitney_u, values, values) < 50_000

    def test_classes_are_counted_against_the_rest_in_place(self):
        labels = cycle(100_000, 2)
        assert peak_bytes(sums.against_rest, labels, labels, labels, 2) < 50_000


@pytest.mark.usefixtures("either_kernels")
class TestScores:
    @pytest.mark.parametrize("sizes", [(1, 1), (99, 99), (2, 31), (2, 32), (32, 2)])
    def test_wins_of_equal_and_very_unequal_classes(self, sizes):
        first, second = (np.arange(float(size)) for size in sizes)
        twice_the_wins = np.sign(np.subtract.outer(first, second)) + 1
        assert scores.twice_mann_whitney_u(first, second) == twice_the_wins.sum()

    @pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
    @pytest.mark.parametrize("rows", [9, 2**14 - 1, 2**14])
    def test_few_or_many_scores_are_put_in_order(self, rows, dtype):
        values = (np.random.default_rng(0).permutation(rows) // 2 - 999).astype(dtype)
        order = scores.sorting_order(values)
        assert sorted(order.tolist()) == list(range(rows))
        assert values[order].tolist() == sorted(values.tolist())

    def test_neighbouring_floats_among_many_are_put_in_order(self):
        values = np.append(np.nextafter(77, 78), np.arange(2.0**14))
        assert scores.sorting_order(values).tolist() == np.argsort(values).tolist()

    @pytest.mark.parametrize("dtype", ["f2", "f4"])
    def test_many_tied_negative_scores_are_sorted(self, dtype):
        values = np.random.default_rng(0).normal(size=100_000).round(1).astype(dtype)
        assert scores.sort_scores(values).tolist() == sorted(values.tolist())

    def test_half_precision_is_sorted_where_numpys_default_sort_is_faulty(self):
        class FaultyDefaultSort(np.ndarray):
            """Stands in for float16 on a processor with AVX-512."""

            def sort(self, kind=None):
                if kind == "stable":
                    super().sort(kind=kind)

        values = np.array([-1, -2, -1], np.float16).view(FaultyDefaultSort)
        assert scores.sort_scores(values).tolist() == [-2, -1, -1]

    def test_two_threads_sort_one_class_each(self, two_threads):
        values = cycle(40, 7)
        positives, negatives = scores.sort_by_class(values, cycle(40, 2, bool))
        assert positives.tolist() == sorted(values[1::2])
        assert negatives.tolist() == sorted(values[0::2])


class TestSums:
    def test_squares_take_the_memory_of_one_column(self):
        column = np.ones(100_000)
        assert peak_bytes(sums.Squared(column, 2.0).__getitem__, slice(None)) < 1.5 * column.nbytes

    def test_sums_of_one_column_by_code_take_no_memory_for_sorting(self):
        codes = cycle(100_000, 2)
        assert peak_bytes(sums.sum_by, codes, cycle(100_000, 5), 2) < codes.nbytes / 4

    def test_runs_are_found_with_a_byte_for_each_row(self):
        assert peak_bytes(sums.run_starts, np.zeros(100_000)) < 200_000
