"""The kernels that put rows in order, code hashes and weigh pairs, against plain Python."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold._kernels import backend, encoding, scores, threads
from kernels.test_loops import KERNELS, LAYOUTS, laid_out, needs_compiled, using

CLOSE = st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 0.25, np.nextafter(0.25, 1), 0.5, 7.0, np.inf])
WEIGHED = st.lists(st.tuples(CLOSE, st.floats(0.01, 100)), min_size=1, max_size=12).map(sorted)


@KERNELS
@given(st.lists(st.tuples(CLOSE, st.booleans()), max_size=30), LAYOUTS)
def test_rows_are_ordered_by_class_and_then_by_score(kernels, cases, layout):
    score = laid_out(np.array([value for value, _ in cases]), layout)
    is_positive = np.array([mark for _, mark in cases], bool)
    with using(kernels):
        rows = scores.rows_by_class(score, is_positive).tolist()
    assert sorted(rows) == list(range(len(cases)))
    assert [cases[row] for row in rows] == sorted(cases, key=lambda case: (not case[1], case[0]))


@KERNELS
@given(st.lists(st.sampled_from([0, 1, 2, 2**24, 2**40, 2**63, 2**64 - 1]), max_size=30), LAYOUTS)
def test_hashes_get_codes_in_order_of_appearance(kernels, hashes, layout):
    with using(kernels):
        codes, rows = encoding.encode_hashes(laid_out(np.array(hashes, np.uint64), layout))
    distinct = list(dict.fromkeys(hashes))
    assert codes.tolist() == list(map(distinct.index, hashes))
    assert rows.tolist() == list(map(hashes.index, distinct))


@KERNELS
@pytest.mark.parametrize("first_table", [2, 1024, 4096])
def test_hashes_that_want_the_same_slot_stay_apart(kernels, first_table, monkeypatch):
    monkeypatch.setattr(encoding, "_SLOTS_IN_CACHE", first_table)
    hashes = np.random.default_rng(0).integers(2**64, size=2730, dtype=np.uint64)
    with using(kernels):
        codes, rows = encoding.encode_hashes(np.tile(hashes, 2))
    assert codes.tolist() == 2 * rows.tolist() == 2 * list(range(2730))


@KERNELS
@pytest.mark.parametrize("unit", [1e-170, 1, 1e170])
@given(positives=WEIGHED, negatives=WEIGHED)
def test_pairs_are_weighed(kernels, unit, positives, negatives):
    pairs = [(up, down, Fraction(a) * Fraction(b)) for up, a in positives for down, b in negatives]
    won = sum(weight if up > down else weight / 2 for up, down, weight in pairs if up >= down)
    expected = won / sum(weight for *_, weight in pairs)
    (first, weights), (second, others) = (
        np.array(side).T.copy() for side in (positives, negatives)
    )
    with using(kernels):
        result = scores.weighted_roc_auc(first, weights * unit, second, others * unit)
    assert result == (expected if expected in (0, 1) else pytest.approx(float(expected), rel=1e-11))


@needs_compiled
def test_the_loops_refuse_arrays_of_the_wrong_size():
    loops, three, four = backend.loops, np.zeros(3), np.zeros(4)
    rows, hashes = np.zeros(3, np.int64), np.zeros(3, np.uint64)
    for loop, *arguments in [
        (loops.weigh_wins, three, four, three, three),
        (loops.weigh_wins, three, three, three, four),
        (loops.pack_rows, four, 2, rows),
        (loops.unpack_rows, rows, 2, np.zeros(4, np.uint8)),
        (loops.encode_hashes, hashes, np.zeros((1, 2), np.uint64), rows, rows),
        (loops.encode_hashes, hashes, np.zeros((6, 2), np.uint64), rows, rows),
        (loops.encode_hashes, hashes, np.zeros((4, 2), np.uint64), rows[1:], rows),
        (loops.area_moments, three, four, 0.5, 0.5, np.zeros((2, 6))),
    ]:
        with pytest.raises(ValueError, match="sizes differ"):
            loop(*arguments)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_jobs_in_turns_keep_their_order_and_take_few_items_ahead(count):
    items = iter(range(7))
    results = threads.parallel_map_in_batches(lambda item: -item, items, count)
    assert (next(results), next(items)) == (0, count)
    assert list(results) == [-item for item in range(1, 7) if item != count]


@given(st.permutations(range(6)))
def test_the_inverse_of_an_order_gives_each_items_place(order):
    assert encoding.inverse_of(np.array(order)).tolist() == list(map(order.index, range(6)))
