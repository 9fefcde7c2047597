"""The saved form of a table, against files that are put together by hand."""

import hashlib
import json
import struct
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

import fourfold as ff
from fourfold._columns.rows import MissingCounts

pytestmark = pytest.mark.usefixtures("folder")
PATH = Path("t.fourfold")
MATRIX = {
    "version": 1,
    "kind": "matrix",
    "labels": ["b", "a"],
    "declared": True,
    "positive": "a",
    "missing": {"dropped": 0, "counted_wrong": 1},
    "flags": {},
}
CELLS = {"cells.true": [0, 1, 1], "cells.pred": [0, 1, 2], "cells.cases": [2, 1, 1]}
WEIGHTS = {"cells.weight": [0.5, 3.0, 1.0], "cells.norm": [0.5, 3.0, 1.0]}
SWEEP = MATRIX | {
    "kind": "sweep",
    "labels": [0, 1],
    "declared": False,
    "positive": None,
    "missing": {"dropped": 1, "counted_wrong": 0},
    "flags": {"lower_is_positive": True, "binned": False},
}
SCORES = {"positives.scores": [0.25, 0.25, 0.5], "negatives.scores": [0.75], "negatives.cases": [3]}


def content(header, arrays):
    """The bytes of a saved table with this header and these arrays."""
    arrays = {name: np.asarray(values) for name, values in arrays.items()}
    header = header | {"arrays": [[name, a.dtype.str, len(a)] for name, a in arrays.items()]}
    return signed(f"fourfold table\n{json.dumps(header)}\n".encode(), *arrays.values())


def signed(*parts):
    """Bytes and arrays joined, followed by their checksum."""
    body = b"".join(part if isinstance(part, bytes) else part.tobytes() for part in parts)
    return body + hashlib.sha256(body).digest()


def loaded(data):
    """The table that `load` reads from a file with these bytes."""
    PATH.write_bytes(data)
    return ff.load(PATH)


def refusal(data):
    """The message with which `load` refuses a file with these bytes."""
    with pytest.raises(ff.InputError) as caught:
        loaded(data)
    return str(caught.value)


def test_a_matrix_is_written_as_its_cells():
    truth = ["b", "b", "a", "a"]
    pred = ["b", "b", "a", None]
    options = {"labels": ["b", "a"], "pos_label": "a", "missing": "wrong"}
    ff.ConfusionMatrix.from_predictions(truth, pred, **options).save(PATH)
    assert PATH.read_bytes() == content(MATRIX, CELLS)


def test_a_sweep_is_written_as_its_sorted_scores_with_many_repeats_pooled():
    truth = [1, 0, 1, 0, 1, 0, 1]
    scores = [0.5, 0.75, 0.25, 0.75, 0.25, 0.75, None]
    ff.Sweep.from_scores(truth, scores, lower_is_positive=True, missing="drop").save(PATH)
    assert PATH.read_bytes() == content(SWEEP, SCORES)


def test_a_matrix_is_read_with_all_that_it_knew():
    cm = loaded(content(MATRIX, CELLS))
    assert (cm.labels, cm.to_numpy().tolist()) == (("b", "a"), [[2, 0, 0], [0, 1, 1]])
    assert (cm.metric("recall"), cm._storage.missing) == (0.5, MissingCounts(counted_wrong=1))
    total = cm + ff.ConfusionMatrix.from_predictions(["a"], ["b"])
    assert total.to_numpy().tolist() == [[2, 0, 0], [1, 1, 1]]
    assert loaded(content(MATRIX, CELLS | WEIGHTS)).metric("recall") == 0.75


@pytest.mark.parametrize("binned", [False, True])
@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f2"])
def test_a_sweep_is_read_with_all_that_it_knew(dtype, binned):
    scores = {name: np.array(SCORES[name], dtype) for name in SCORES if name.endswith("scores")}
    flags = {"lower_is_positive": True, "binned": binned}
    sweep = loaded(content(SWEEP | {"flags": flags}, SCORES | scores))
    assert sweep.at(0.25) == ff.Counts(tp=2, fp=0, fn=1, tn=3)
    assert (sweep._storage.missing, sweep._storage.is_binned, sweep.metric("ap")) == (
        MissingCounts(dropped=1),
        binned,
        1,
    )
    assert (sweep._classes.labels, sweep._storage.counts.scores.dtype) == ((0, 1), dtype[1:])


@pytest.mark.parametrize("dtype", ["i8", "u1"])
def test_a_sweep_may_have_whole_scores_and_only_one_class(dtype):
    arrays = {"positives.scores": np.array([3], dtype), "negatives.scores": np.array([], dtype)}
    assert loaded(content(SWEEP, arrays)).at(3) == ff.Counts(tp=1, fp=0, fn=0, tn=0)


def test_a_matrix_may_have_one_class_and_fractions_past_int64():
    arrays = {"cells.true": [0], "cells.pred": [0], "cells.weight": [1e30], "cells.norm": [1e30]}
    cm = loaded(content(MATRIX | {"labels": [7], "positive": None}, arrays))
    assert (cm.labels, cm.to_numpy().tolist()) == ((7,), [[1e30]])


def one_cell(weight, norm):
    """The arrays of a saved matrix that has one weighted cell."""
    return {"cells.true": [0], "cells.pred": [0], "cells.weight": [weight], "cells.norm": [norm]}


@pytest.mark.parametrize(("weight", "norm"), [(4.0, 2.0**-30), (2.0**80, 2.0**39), (4.0, 12.0)])
def test_a_norm_may_be_that_of_any_number_of_cases_or_a_root_with_room_for_rounding(weight, norm):
    assert loaded(
        content(MATRIX, one_cell(weight, norm))
    )._storage.weights.root_sum_squares.tolist() == [norm]


def test_very_many_rows_may_have_been_dropped():
    header = MATRIX | {"missing": {"dropped": 2**63 - 1}}
    assert loaded(content(header, CELLS))._storage.missing.dropped == 2**63 - 1


def test_a_file_is_little_endian_whatever_the_scores_were():
    ff.Sweep.from_scores([0], np.array([0.5], ">f8")).save(PATH)
    assert PATH.read_bytes()[:-32].endswith(b'"<f8", 1]]}\n' + struct.pack("<d", 0.5))


NO_SCORES = {"positives.scores": [], "negatives.scores": [], "negatives.cases": np.zeros(0, int)}
INCONSISTENT = {
    "version 0": (MATRIX | {"version": 0}, CELLS),
    "another kind": (SWEEP | {"kind": "curve"}, SCORES),
    "cells without labels": (MATRIX | {"labels": [], "positive": None}, CELLS),
    "labels as one text": (MATRIX | {"labels": "ba"}, CELLS),
    "a label twice": (MATRIX | {"labels": ["a", "a"]}, CELLS),
    "a fractional label": (MATRIX | {"labels": [0.5, 1], "positive": None}, CELLS),
    "a fractional positive": (MATRIX | {"labels": [0, 1], "positive": 1.0}, CELLS),
    "a positive that is no class": (MATRIX | {"positive": "c"}, CELLS),
    "negative gaps": (MATRIX | {"missing": {"dropped": -1}}, CELLS),
    "gaps past int64": (MATRIX | {"missing": {"dropped": 2**63}}, CELLS),
    "fractional gaps": (MATRIX | {"missing": {"dropped": 0.5}}, CELLS),
    "a row before the first": (MATRIX, CELLS | {"cells.true": [-1, 1, 1]}),
    "a row past the last": (MATRIX, CELLS | {"cells.true": [0, 1, 2]}),
    "a column before the first": (MATRIX, CELLS | {"cells.pred": [-1, 1, 2]}),
    "a column past the invalid one": (MATRIX, CELLS | {"cells.pred": [0, 1, 3]}),
    "narrow rows": (MATRIX, CELLS | {"cells.true": np.array([0, 1, 1], "i4")}),
    "unequal lengths": (MATRIX, CELLS | {"cells.cases": [2, 1]}),
    "fractional cases": (MATRIX, CELLS | {"cells.cases": [2.0, 1.0, 1.0]}),
    "a cell of no cases": (MATRIX, CELLS | WEIGHTS | {"cells.cases": [0, 1, 1]}),
    "too many cases": (MATRIX, CELLS | {"cells.cases": [2**61, 2**61 - 1, 1]}),
    "cases that wrap around": (MATRIX, CELLS | {"cells.cases": [2**62, 2**62, 2**62]}),
    "weights without norms": (MATRIX, CELLS | {"cells.weight": [1.0, 1.0, 1.0]}),
    "a cell of no weight": (MATRIX, CELLS | WEIGHTS | {"cells.weight": [0.0, 1.0, 1.0]}),
    "a huge weight": (MATRIX, CELLS | WEIGHTS | {"cells.weight": [1e307, 1.0, 1.0]}),
    "narrow weights": (MATRIX, CELLS | WEIGHTS | {"cells.weight": np.ones(3, "f4")}),
    "a norm far too small": (MATRIX, one_cell(4.0, 2.0**-31)),
    "a norm far too small for a root": (MATRIX, one_cell(2.0**80, 2.0**39 * 0.9)),
    "a norm far too large": (MATRIX, one_cell(4.0, 12.5)),
    "too many light cases": (MATRIX, CELLS | WEIGHTS | {"cells.cases": [2**62, 1, 1]}),
    "whole weights that wrap around": (
        MATRIX,
        CELLS | {"cells.weight": [2**62] * 3, "cells.norm": [2.0**62] * 3},
    ),
    "weights that add up to infinity": (MATRIX, CELLS | dict.fromkeys(WEIGHTS, (8e307,) * 3)),
    "a negative norm": (MATRIX, CELLS | WEIGHTS | {"cells.norm": [-1.0, 1.0, 1.0]}),
    "scores out of order": (SWEEP, SCORES | {"positives.scores": [0.5, 0.25, 0.75]}),
    "the last scores out of order": (SWEEP, SCORES | {"positives.scores": [0.25, 0.5, 0.3]}),
    "a score that is no number": (SWEEP, SCORES | {"negatives.scores": [nan]}),
    "scores of two types": (SWEEP, SCORES | {"negatives.scores": [1]}),
    "scores that are truths": (SWEEP, {"positives.scores": [True], "negatives.scores": [False]}),
    "no scores": (SWEEP, NO_SCORES),
    "one class weighted": (SWEEP, SCORES | {"negatives.weight": [2.0], "negatives.norm": [2.0]}),
    "three classes": (SWEEP | {"labels": [0, 1, 2], "positive": 1}, SCORES),
    "three listed classes": (
        SWEEP | {"labels": [0, 1, 2], "declared": True, "positive": 1},
        SCORES,
    ),
    "a misnamed column": (SWEEP, SCORES | {"negatives.weights": [2.0]}),
    "no positive class": (SWEEP | {"labels": ["a", "b"]}, SCORES),
}
DAMAGED = "t.fourfold is damaged or cut off. Copy or save it again."


@pytest.mark.parametrize("fault", INCONSISTENT)
def test_what_no_table_could_have_written_is_damage(fault):
    assert refusal(content(*INCONSISTENT[fault])) == DAMAGED


def test_the_arrays_fill_the_file_and_the_checksum_covers_them():
    whole = content(SWEEP, SCORES | {"negatives.scores": [inf]})
    assert refusal(whole[:-1] + bytes([whole[-1] ^ 1])) == DAMAGED
    assert refusal(signed(whole[:-32], bytes(8))) == DAMAGED
    assert refusal(signed(whole[:-32].replace(b'"<i8", 1]', b'"<i8", -1]'))) == DAMAGED


def test_another_kind_of_file_is_not_called_damaged():
    assert refusal(b"truth,pred\n") == (
        "t.fourfold is not a saved table. Those are written by a table's save()."
    )
    assert refusal(content(MATRIX | {"version": 2}, CELLS)) == (
        "t.fourfold has format version 2, and this fourfold reads up to 1. Upgrade fourfold."
    )
    with pytest.raises(ff.InputError, match=r"^Cannot read nowhere: No such file.*its name\.$"):
        ff.load("nowhere")
