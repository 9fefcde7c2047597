"""The kernels' short cuts change no result, so only watching them shows that they are taken."""

import os
import threading
import tracemalloc
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest

from fourfold._kernels import backend, encoding, pairs, scores, sums, threads


@pytest.fixture
def loops(monkeypatch):
    """The compiled loops, with a record of their calls, on one thread."""
    if backend.loops is None:
        pytest.skip("the NumPy kernels are in use")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(backend, "loops", mock.Mock(wraps=backend.loops))
    return backend.loops


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(threads, "ROWS_A_THREAD", 3)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


@contextmanager
def watching(owner, name):
    with mock.patch.object(owner, name, wraps=getattr(owner, name)) as spy:
        yield spy


def called(loops):
    return [call[0] for call in loops.method_calls]


def peak_bytes(job, *arguments):
    tracemalloc.start()
    try:
        job(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def cycle(rows, period, dtype=np.int64):
    return (np.arange(rows) % period).astype(dtype)


class TestPairs:
    @pytest.mark.parametrize(("rows", "calls"), [(1000, 0), (1001, 1), (100_000, 1)])
    def test_all_but_a_few_rows_are_counted_in_one_compiled_pass(self, loops, rows, calls):
        first = cycle(rows, 3) - 1
        pairs.sum_pairs(first, first, [None])
        assert called(loops) == ["count_pairs"] * calls
        assert all(np.shares_memory(call.args[0], first) for call in loops.method_calls)

    @pytest.mark.parametrize(
        ("rows", "classes", "is_direct"),
        [(1000, 1, True), (1000, 64, True), (1001, 2, False), (1000, 65, False)],
    )
    def test_a_small_batch_of_few_classes_needs_no_grid(self, rows, classes, is_direct):
        labels = cycle(rows, 2) * (classes - 1)
        with watching(pairs, "_bounds") as bounds:
            pairs.sum_pairs(labels, labels, [None])
        assert bounds.called != is_direct

    def test_columns_of_two_widths_are_widened_a_block_at_a_time(self, loops):
        pairs.sum_pairs(cycle(70_000, 3, "i1") + 5, cycle(70_000, 2) - 9, [None])
        assert [len(call.args[0]) for call in loops.method_calls] == [2**15, 2**15, 70_000 - 2**16]

    @pytest.mark.parametrize(
        ("rows", "read"), [(2**15, 2**15), (2**16, 1986), (2**16 + 2048, 2048)]
    )
    def test_the_bounds_of_many_rows_are_guessed_from_an_odd_stride(self, loops, rows, read):
        with watching(pairs, "_bounds") as bounds:
            pairs.sum_pairs(cycle(rows, 2), cycle(rows, 2), [None])
        assert [len(call.args[0]) for call in bounds.call_args_list] == [read, read]

    def test_a_wrong_guess_costs_one_more_pass_and_no_sorting(self, loops):
        first = cycle(70_000, 2)
        first[1] = 9
        with watching(pairs, "_sum_sparse") as sorting:
            pairs.sum_pairs(first, first, [None])
        assert (called(loops), sorting.called) == (["count_pairs"] * 2, False)

    def test_bounds_guessed_too_wide_are_not_the_last_word(self, loops):
        mask, ids = np.zeros(2**22 + 1, np.uint8), np.zeros(2**22 + 1, np.int16)
        ids[0] = 2**14 + 1  # against the 256 values of a mask, that is too large a grid
        with watching(pairs, "_sum_sparse") as sorting:
            pairs.sum_pairs(mask, ids, [None])
        assert (called(loops)[0], sorting.called) == ("count_pairs", False)

    def test_each_thread_counts_its_own_rows_once(self, loops, two_threads):
        with watching(pairs, "_sum_sparse") as sorting:
            _, (counts,) = pairs.sum_pairs(cycle(2000, 2), cycle(2000, 2), [None])
        assert (counts.tolist(), len(loops.method_calls), sorting.called) == ([1000] * 2, 2, False)

    def test_a_large_grid_has_one_lane_however_many_the_rows(self, loops):
        first, second = np.zeros((2, 32 * 2**16 + 2**14), np.int16)
        first[0], second[0] = 256, 255
        pairs.sum_pairs(first, second, [None])
        assert loops.count_pairs.call_args.args[-1].shape == (1, 257, 256)

    def test_the_rare_255_of_a_large_mask_is_expected(self, loops):
        mask = np.zeros(2**22 + 1, np.uint8)
        mask[1] = 255
        (rows, _), (counts,) = pairs.sum_pairs(mask, mask, [None])
        assert (rows.tolist(), rows.dtype, counts.tolist()) == ([0, 255], np.uint8, [2**22, 1])
        assert [call.args[-1].shape for call in loops.method_calls] == [(4, 256, 256)]

    @pytest.mark.parametrize(
        ("rows", "size", "dtype", "lanes"),
        [
            (2048, 8, "u1", 1),
            (2049, 8, "u1", 4),
            (2**22, 2, "u1", 4),
            (2**22 + 1, 2, "i1", 4),
        ],
    )
    def test_a_small_grid_of_many_rows_is_counted_in_lanes(self, loops, rows, size, dtype, lanes):
        first = np.zeros(rows, dtype)
        first[0] = size - 1
        pairs.sum_pairs(first, first, [None])
        assert [call.args[-1].shape for call in loops.method_calls] == [(lanes, size, size)]

    @pytest.mark.parametrize(("span", "is_sorted"), [(4096 + 32, False), (4096 + 33, True)])
    def test_a_grid_far_larger_than_the_rows_gives_way_to_sorting(self, span, is_sorted):
        wide, narrow = np.array([1, span]), np.array([0, 0])
        with watching(pairs, "_sum_sparse") as sorting:
            pairs.sum_pairs(wide, narrow, [None])
            pairs.sum_pairs(narrow, wide, [None])
        assert sorting.call_count == 2 * is_sorted

    @pytest.mark.parametrize(
        ("values", "low", "span"), [([0, 0], 0, 1), ([5, 1023], 0, 1024), ([1024, 1024], 1024, 1)]
    )
    def test_small_codes_are_bounded_from_zero(self, values, low, span):
        assert pairs._bounds(np.array(values))[:2] == (low, span)

    @pytest.mark.parametrize(("cells", "calls"), [(2**15, 1), (2**15 + 1, 0)])
    def test_only_a_grid_within_a_block_is_filled_by_bincount(self, cells, calls, monkeypatch):
        monkeypatch.setattr(backend, "loops", None)
        first = np.append(np.ones(3000, int), cells)
        with watching(np, "bincount") as bincount:
            pairs.sum_pairs(first, first * 0, [None])
        assert bincount.call_count == calls

    def test_sorted_blocks_grow_with_the_table(self, monkeypatch):
        monkeypatch.setattr(pairs, "_SORTED_BLOCK", 4)
        ids = np.arange(32) * 10**9
        with watching(pairs, "_sum_sorted") as sorting, watching(np, "argsort") as argsort:
            pairs.sum_pairs(ids, ids, [None])
        assert [len(call.args[0]) for call in sorting.call_args_list] == [4, 4, 8, 8, 16, 16, 32]
        assert argsort.call_count == 3  # only merging needs it: plain rows are sorted in place


class TestEncoding:
    @pytest.mark.parametrize(
        ("items", "expected"),
        [
            (["a"] * 300, []),
            (["a"] * 301, ["encode_objects"]),
            (["a"] * 70_000, ["encode_objects"]),
            (np.full(70_000, "a", object), ["encode_objects"] * 2),
            (np.full(1000, "a"), ["find_twins"]),
            (np.full(1000, b"a"), ["find_twins"]),
        ],
    )
    def test_many_labels_go_through_a_compiled_loop(self, loops, items, expected):
        encoding.encode_objects(items)
        assert called(loops) == expected

    def test_a_list_is_not_copied(self, loops):
        items = ["a"] * 1000
        encoding.encode_objects(items)
        assert loops.encode_objects.call_args.args[0] is items

    def test_two_values_are_marked_in_one_compiled_pass(self, loops):
        encoding.two_values(cycle(9000, 2))
        assert called(loops) == ["mark_one_of_two"]

    @pytest.mark.parametrize(
        ("values", "dtype", "is_sorted"),
        [([5, 20], "i2", False), ([5, 20], "u2", False), ([5, 21], "i2", True)],
    )
    def test_integers_that_lie_close_are_looked_up_not_sorted(self, values, dtype, is_sorted):
        with watching(np, "unique") as unique:
            encoding.encode_numbers(np.array(values, dtype))
        assert unique.called == is_sorted

    def test_offsets_from_zero_need_no_copy(self):
        numbers = np.arange(3, dtype=np.int64)
        assert encoding.offsets_from(0, numbers) is numbers


class TestScores:
    @pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
    def test_common_types_are_split_and_merged_by_compiled_loops(self, loops, dtype):
        halves = scores.sort_by_class(cycle(40, 7, dtype), cycle(40, 2, bool))
        scores.count_wins_twice(*halves)
        scores.merge_distinct(*halves)
        assert called(loops) == ["select", "select", "count_wins_twice", "merge_distinct"]
        assert np.shares_memory(halves[0], loops.select.call_args_list[0].args[-1])

    @pytest.mark.parametrize(
        ("sizes", "calls"), [((1, 1), 1), ((99, 99), 1), ((2, 31), 1), ((2, 32), 0), ((32, 2), 0)]
    )
    def test_a_few_among_very_many_are_searched_for(self, loops, sizes, calls):
        scores.count_wins_twice(*(np.arange(float(size)) for size in sizes))
        assert loops.count_wins_twice.call_count == calls

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_many_floats_that_lie_apart_are_ordered_without_argsort(self, dtype):
        values = (np.random.default_rng(0).permutation(2**14) // 2 - 999).astype(dtype)
        with watching(np, "argsort") as argsort:
            order = scores.sorting_order(values)
        assert not argsort.called
        assert values[order].tolist() == sorted(values.tolist())

    def test_only_the_floats_that_lie_close_are_sorted_again(self):
        values = np.append(np.nextafter(77, 78), np.arange(2.0**14))
        with watching(np, "argsort") as argsort:
            scores.sorting_order(values)
        assert argsort.call_args.args[0].tolist() == [np.nextafter(77, 78), 77]

    @pytest.mark.parametrize(("dtype", "kind"), [("f2", "stable"), ("f4", None)])
    def test_only_half_precision_takes_the_slower_stable_sort(self, dtype, kind):
        values = mock.Mock(dtype=np.dtype(dtype))
        scores.sort_scores(values, in_place=True)
        values.sort.assert_called_once_with(kind=kind)

    def test_two_sorted_runs_are_merged_by_the_sort_that_takes_linear_time(self):
        with watching(np, "argsort") as argsort:
            scores.merge_distinct(cycle(3, 9, "i2"), cycle(4, 9, "i2"))
        assert argsort.call_args.kwargs == {"kind": "stable"}

    @pytest.mark.parametrize("values", [np.arange(9.0), np.arange(2**14)], ids=["few", "whole"])
    def test_few_or_whole_scores_go_straight_to_argsort(self, values):
        with watching(np, "argsort") as argsort:
            scores.sorting_order(values)
        assert argsort.call_args.args[0] is values

    def test_the_two_halves_are_sorted_side_by_side(self, two_threads):
        with watching(threading, "Thread") as thread:
            scores.sort_by_class(cycle(40, 7), cycle(40, 2, bool))
        assert thread.call_count == 1


class TestSums:
    def test_whole_cells_are_set_against_the_rest_by_a_compiled_loop(self, loops):
        found = sums.against_rest(cycle(4, 2), cycle(4, 2), cycle(4, 3), 2)
        assert (called(loops), found[0].dtype) == (["against_rest"], np.int64)

    def test_squares_take_the_memory_of_one_column(self):
        column = np.ones(100_000)
        assert peak_bytes(sums.Squared(column, 2.0).__getitem__, slice(None)) < 1.5 * column.nbytes

    def test_sums_of_one_column_by_code_sort_nothing(self):
        with watching(np, "argsort") as argsort:
            sums.sum_by(cycle(9, 2), cycle(9, 5), 2)
        assert not argsort.called

    def test_runs_are_found_with_a_byte_for_each_row(self):
        assert peak_bytes(sums.run_starts, np.zeros(100_000)) < 200_000
