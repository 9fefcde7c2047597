"""What must hold in every engine for a labelled sample, and for choosing one."""

from unittest import mock

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from scipy import special

import fourfold as ff
from fourfold._input.sources import cluster as clusters
from fourfold._input.sources import query
from input.frames.scenarios import (
    assert_only_counts_came_back,
    assert_same,
    collected,
    frame_of,
    scenario,
)

ROWS = 15_000
CLASS_SCORES = ["p0", "p1", "p2"]


def audit():
    """Cases of two classes and of three, of which a random 1% have a truth."""
    random = np.random.default_rng(0)
    known = random.integers(0, 3, ROWS)
    scores = special.softmax(random.normal(2 * np.eye(3)[known]), axis=1)
    is_unlabelled = random.random(ROWS) > 0.01
    return {
        "case": 2**60 + np.arange(ROWS),
        "truth": pa.array(known, mask=is_unlabelled),
        "is_first": pa.array((known == 0) * 1, mask=is_unlabelled),
        "pred": scores.argmax(1),
        "sure": scores.max(1),
        "flag": scores[:, 0] >= 0.5,
        "word": np.array(["a", "b", "c"])[scores.argmax(1)],
        "score": scores[:, 0].round(2),
        "amount": random.lognormal(size=ROWS),
        "site": random.integers(0, 2, ROWS),
        **dict(zip(CLASS_SCORES, scores.T, strict=True)),
    }


@scenario(
    confidence=("truth", {"y_pred": "pred", "confidence": "sure", "id": "case"}),
    class_scores=("truth", {"y_score": CLASS_SCORES, "show": "word"}),
    costs=("is_first", {"y_score": "score", "cost_fn": "amount", "by": "site"}),
)
def pushed_down_few_labels(make, truth, options):
    columns = audit()
    frame = frame_of(make, columns, *columns)
    with collected() as heights:
        found = ff.evaluate(truth, data=frame, missing="unlabelled", **options)
    assert_only_counts_came_back(frame, heights, 2300)
    expected = ff.evaluate(truth, data=pa.table(columns), missing="unlabelled", **options)
    assert_same(found, expected, "n", "labelled", "strata", "matrix", "findings")
    assert_same(found, expected, "cost" if "cost_fn" in options else "classes")


@scenario()
def pushed_down_truth_of_some_ids(make):
    columns = audit()
    frame = frame_of(make, columns, "case", "pred")
    labels = pa.table(columns).select(["case", "truth"]).drop_null()
    with collected() as heights:
        found = ff.evaluate(data=frame, truth_from=make(labels), id="case", missing="unlabelled")
    assert_only_counts_came_back(frame, heights, 600)
    expected = ff.evaluate("truth", "pred", data=pa.table(columns), missing="unlabelled")
    assert_same(found, expected, "n", "labelled", "strata", "metrics")


@scenario(
    score=({"y_score": "score"}, 10**6),
    binned=({"y_score": "p0", "threshold": 0.3}, 100),
    flags=({"y_pred": "flag"}, 10**6),
    words=({"y_pred": "word"}, 10**6),
    class_scores=({"y_score": CLASS_SCORES}, 10**6),
)
def drawing_a_sample(make, options, most_scores):
    columns = audit()
    del columns["truth"], columns["is_first"]
    frame = frame_of(make, columns, *columns)
    with (
        mock.patch.object(clusters, "MOST_SCORES", most_scores),
        mock.patch.object(query, "MOST_SCORES", most_scores),
        collected() as heights,
    ):
        sheet = nw.from_native(ff.sample(frame, n=200, **options))
    if most_scores > 100 and options.get("y_score") != CLASS_SCORES:
        assert_only_counts_came_back(frame, heights, 1500)
    rows = sheet["case"].to_numpy() - 2**60
    assert len(set(rows)) == 200
    assert sheet.columns == [*columns, "truth", "stratum", "stratum_size"]
    assert sheet["amount"].to_list() == columns["amount"][rows].tolist()
    in_memory = nw.from_native(ff.sample(columns, n=200, **options))
    plans = [sorted(each.select("stratum", "stratum_size").rows()) for each in (sheet, in_memory)]
    assert [name for name, _ in plans[0]] == [name for name, _ in plans[1]]
    assert sum(size for _, size in set(plans[0])) == ROWS
    assert plans[0] == plans[1] or most_scores == 100
