"""What must hold in every engine. Each scenario takes a function from an Arrow table to a frame."""

import json
import math
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from unittest import mock

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
import pytest
from running import codes
from sklearn import metrics
from strategies import close_to
from tables.test_score_grid import AWKWARD, on_grid

import fourfold as ff
from fourfold._input.sources import cluster as clusters
from fourfold._input.sources import query
from fourfold._input.sources.source import SAMPLE_ROWS

NAN, INF = math.nan, math.inf
TRUTH = [1, 1, 0, 0, 1, 0, 0, 1, 0]
PRED = [1, 0, 0, 1, 1, 0, 0, 1, 0]
SCORE = [0.9, 0.4, 0.2, 0.7, 0.7, 0.1, 0.2, 0.8, 0.4]
WEIGHT = [0.5, 2.0, 1.25, 3.0, 0.0, 1.0, 1.25, 7.0, 0.25]

SCENARIOS = {}


def scenario(**variants):
    def register(check):
        for name, arguments in variants.items() or [("", ())]:
            key = f"{check.__name__} {name}".strip()
            SCENARIOS[key] = lambda make, arguments=arguments: check(make, *arguments)
        return check

    return register


def evaluate(make, columns, *names, **options):
    return ff.evaluate(*names, data=make(pa.table(columns)), **options)


def cells(report):
    return {(cell["true"], cell["pred"]): cell["count"] for cell in report.to_dict()["matrix"]}


def typed(values, kind):
    return pa.array(values).cast(kind)


def coded(values, order):
    return pa.DictionaryArray.from_arrays(pa.array(map(order.index, values), pa.int8()), order)


@scenario(
    int8=([0, 1], pa.int8()),
    huge=([2**62, 2**62 + 1], pa.int64()),
    floats=([0.0, 1.0], pa.float32()),
    decimals=([Decimal("0.0"), Decimal("1.0")], pa.decimal128(4, 1)),
    booleans=([False, True], pa.bool_()),
    text=(["", "고양이 "], pa.string()),
    case=(["a", "A"], pa.large_string()),
)
def labels(make, names, kind):
    truth, pred = ([names[code] for code in codes] for codes in (TRUTH, PRED))
    report = evaluate(make, {"truth": typed(truth, kind), "pred": typed(pred, kind)})
    assert cells(report) == Counter(zip(truth, pred, strict=True))


@scenario()
def categories(make):
    """Their codes disagree, and one is never used."""
    truth, pred = (["ab"[code] for code in codes] for codes in (TRUTH, PRED))
    columns = {"truth": coded(truth, ["a", "b", "c"]), "pred": coded(pred, ["c", "b", "a"])}
    report = evaluate(make, columns)
    assert cells(report) == Counter(zip(truth, pred, strict=True))
    assert report.to_dict()["labels"] == ["a", "b"]


@scenario(
    float64=(SCORE, pa.float64(), 0.7),
    float32=(SCORE, pa.float32(), 0.7),
    decimals=([Decimal(str(score)) for score in SCORE], pa.decimal128(9, 3), 0.7),
    integers=([round(10 * score) for score in SCORE], pa.int16(), 7),
    infinite=([INF, 0.0, -0.0, 0.7, 0.7, -INF, -0.0, 0.8, 0.0], pa.float64(), 0.7),
)
def scores(make, values, kind, threshold):
    report = evaluate(make, {"truth": TRUTH, "score": typed(values, kind)}, threshold=threshold)
    assert report.to_dict()["counts"] == {"tp": 3, "fp": 1, "fn": 1, "tn": 4}
    ranks = [sorted(values).index(value) for value in values]
    assert report.sweep.metric("roc_auc") == pytest.approx(metrics.roc_auc_score(TRUTH, ranks))


@scenario(plain=(1.0,), tiny=(1e-170,), vast=(1e170,))
def weights(make, scale):
    count = [1, 2, 3, 1, 1, 0, 2, 1, 4]
    columns = {"truth": TRUTH, "pred": PRED, "score": SCORE, "n": count}
    columns["w"] = [weight * scale for weight in WEIGHT]
    report = evaluate(make, columns, "truth", "pred", y_score="score", sample_weight="w", count="n")
    truth, pred, score, weight = (np.repeat(c, count) for c in (TRUTH, PRED, SCORE, WEIGHT))
    expected = metrics.confusion_matrix(truth, pred, sample_weight=weight)
    np.testing.assert_allclose(report.matrix.to_numpy(), expected * scale)
    area = metrics.roc_auc_score(truth, score, sample_weight=weight)
    assert report.sweep.metric("roc_auc") == pytest.approx(area)
    assert report.to_dict()["effective_n"] == pytest.approx(weight.sum() ** 2 / (weight**2).sum())


@scenario(tiny=(1e-170,), vast=(1e170,))
def weights_after_many_zeros(make, scale):
    columns = {"truth": [0] * 3000 + [1] * 3, "pred": [0] * 3000 + [1] * 3}
    columns["w"] = [0.0] * 3000 + [scale, scale, 2 * scale]
    report = evaluate(make, columns, sample_weight="w")
    assert report.to_dict()["effective_n"] == pytest.approx(16 / 6)


@scenario(count=("count",), weight=("sample_weight",))
def sums_past_32_bits(make, option):
    most = 2**31 - 1
    columns = {"truth": TRUTH, "pred": PRED, "n": pa.array([most] * 9, pa.int32())}
    found = cells(evaluate(make, columns, "truth", "pred", **{option: "n"}))
    assert found == {(0, 0): 4 * most, (0, 1): most, (1, 0): most, (1, 1): 3 * most}
    assert {type(count) for count in found.values()} == {int}


@scenario(
    truth=("truth", [1, None, None, None, 1, 0, 0, 1, 0]),
    nan_truth=("truth", [1.0, NAN, None, NAN, 1.0, 0.0, 0.0, 1.0, 0.0]),
    score=("score", [0.9, NAN, None, NAN, 0.7, 0.1, 0.2, 0.8, 0.4]),
    weight=("w", [1.0, NAN, None, NAN, 1.0, 1.0, 1.0, 1.0, 1.0]),
    count=("n", [1, None, None, None, 1, 1, 1, 1, 1]),
)
def missing(make, name, values):
    columns = {"truth": TRUTH, "score": SCORE, "w": [1.0] * 9, "n": [1] * 9} | {name: values}
    options = {"y_score": "score", "sample_weight": "w", "count": "n"}
    with pytest.raises(ff.InputError, match=f"Column '{name}' has no value in 3 rows"):
        evaluate(make, columns, "truth", **options)
    report = evaluate(make, columns, "truth", missing="drop", **options).to_dict()
    assert report["counts"] == {"tp": 3, "fp": 0, "fn": 0, "tn": 3}
    assert any("3 " in finding["message"] for finding in report["findings"])


@scenario(text=(pa.string(),), categories=(pa.dictionary(pa.int32(), pa.string()),))
def missing_predictions(make, kind):
    columns = {"truth": list("aaabb"), "pred": typed(["a", None, None, "b", None], kind)}
    expected = {("a", "a"): 1, ("a", None): 2, ("b", "b"): 1, ("b", None): 1}
    assert cells(evaluate(make, columns, missing="wrong")) == expected


@scenario(
    negative=("sample_weight", -2.0, "negative values, such as -2.0, in 2 rows"),
    infinite=("sample_weight", INF, "infinite values, such as inf, in 2 rows"),
    fractional=("count", 1.5, "fractional values, such as 1.5, in 2 rows"),
)
def bad_amounts(make, option, value, message):
    columns = {"truth": [1, 1, 1, 0], "pred": [1, 1, 1, 0], "x": [1.0, value, value, 1.0]}
    with pytest.raises(ff.InputError, match=message):
        evaluate(make, columns, "truth", "pred", **{option: "x"})


@scenario(
    dots=("a.b", "the pred"),
    patterns=("^a$", "*"),
    quotes=('"x"', "it's `y`"),
    internal=("rows", "truth_0"),
    crossed=("preds_0", "row"),
)
def odd_names(make, truth, pred):
    report = evaluate(make, {truth: TRUTH, "a": SCORE, pred: PRED}, truth, pred)
    assert cells(report) == Counter(zip(TRUTH, PRED, strict=True))


@scenario()
def detection(make):
    columns = {"id": range(9), "tags": [[1]] * 9, "y_true": TRUTH, "y_pred": PRED, "score": SCORE}
    report = evaluate(make, columns)
    assert cells(report) == Counter(zip(TRUTH, PRED, strict=True))
    assert report.sweep.metric("roc_auc") == pytest.approx(metrics.roc_auc_score(TRUTH, SCORE))


@scenario(
    empty=({"truth": pa.array([], pa.int64()), "pred": pa.array([], pa.int64())}, "is empty"),
    absent=({"truth": [1], "other": [1]}, "'pred'"),
    scores=({"truth": TRUTH, "pred": SCORE}, "fractional values, .* in 9 rows"),
    lists=({"truth": [1, 0], "pred": [[1, 2], [0, 1]]}, "Column 'pred'"),
)
def refusal(make, columns, message):
    with pytest.raises(ff.InputError, match=message):
        evaluate(make, columns, "truth", "pred")


@scenario()
def text_as_scores(make):
    with pytest.raises(ff.InputError, match=r"Column 'score' .* not numbers"):
        evaluate(make, {"truth": [1, 0], "score": ["high", "low"]}, "truth", y_score="score")


@scenario(
    blank=(["u", None, "u", None], None),
    nan_or_null=([1.0, NAN, 1.0, None], None),
    nan_alone=([1.0, NAN, 1.0, NAN], None),
    day=([datetime(2020, 1, 2, 9), datetime(2020, 1, 2)] * 2, "2020-01-02"),
    plain=([datetime(2020, 1, 1), datetime(2020, 1, 2)] * 2, datetime(2020, 1, 2)),
)
def conditions(make, values, wanted):
    columns = {"truth": [0, 1, 0, 1], "pred": [0, 1, 1, 0], "x": values}
    assert cells(evaluate(make, columns, where={"x": wanted})) == {(1, 1): 1, (1, 0): 1}


@scenario()
def a_condition_on_a_time_without_a_zone(make):
    hours = np.datetime64("2026-03-01T00", "us") + np.arange(12) * np.timedelta64(1, "h")
    columns = {"truth": np.arange(12), "pred": np.arange(12), "when": hours}
    report = evaluate(make, columns, "truth", "pred", where={"when": "2026-03-01 06:00:00"})
    assert cells(report) == {(6, 6): 1}


@contextmanager
def collected():
    """The number of rows that each query brings back."""
    heights, collect = [], nw.LazyFrame.collect

    def watched(self, *arguments, **options):
        heights.append(len(result := collect(self, *arguments, **options)))
        return result

    with mock.patch.object(nw.LazyFrame, "collect", watched):
        yield heights


@scenario()
def pushed_down_comparing(make):
    rows = np.arange(30_000)
    columns = {"truth": rows % 3, "a": rows % 2, "b": rows % 5 % 3, "site": rows % 7 // 4}
    with collected() as heights:
        found = ff.compare("truth", ["a", "b"], by="site", data=make(pa.table(columns)))
    assert sum(heights) < 2050
    expected = ff.compare("truth", ["a", "b"], by="site", data=columns)
    assert_same(found, expected, "metrics")


def is_on_a_cluster(frame):
    return type(frame).__module__.startswith(("dask", "pyspark"))


def many_cases():
    """Twelve thousand cases. Their ids ascend, so that ties are listed alike in any engine."""
    random, rows = np.random.default_rng(0), 12_000
    truth = random.integers(0, 2, rows)
    return {
        "case": [f"case-{number:05}" for number in range(rows)],
        "truth": truth,
        "a": truth ^ (random.random(rows) < 0.2),
        "b": truth ^ (random.random(rows) < 0.1),
        "score": ((random.random(rows) + 0.3 * truth) / 1.3).round(2),
        "w": random.integers(0, 4, rows) / 2,
        "site": random.integers(0, 3, rows),
        "serial": 2**60 + np.arange(rows),
    }


def frame_of(make, columns, *names, backwards=False):
    table = pa.table({name: columns[name] for name in names})
    return make(table.take(np.arange(len(table))[::-1]) if backwards else table)


def assert_same(found, expected, *keys):
    """Sums may differ in their last digits."""
    nearly = json.loads(
        json.dumps(expected.to_dict()), parse_float=lambda text: close_to(float(text))
    )
    for key in keys:
        assert found.to_dict()[key] == nearly[key], key


def assert_only_counts_came_back(frame, heights, most):
    """Beside the rows that columns are detected in."""
    if is_on_a_cluster(frame):
        assert sum(height for height in heights if height != SAMPLE_ROWS) <= most


@scenario(
    labels=({"y_pred": "a"},),
    scores=({"y_score": "score", "show": "serial", "sample_weight": "w", "by": "site"},),
    float64=({"y_score": "score", "y_pred": "a", "lower_is_positive": True, "threshold": 0.9},),
)
def pushed_down_listing(make, options):
    columns = many_cases()
    frame = frame_of(make, columns, *columns)
    with collected() as heights:
        found = ff.evaluate("truth", data=frame, id="case", **options)
    assert_only_counts_came_back(frame, heights, 1200)
    expected = ff.evaluate("truth", data=columns, id="case", **options)
    assert_same(found, expected, "n", "counts", "metrics", "cases", "findings")
    if is_on_a_cluster(frame):
        with pytest.raises(ff.InputError, match="collect the frame first"):
            found.to_pandas("mistakes")


@scenario(
    labels=({"y_pred": "a", "show": "case"},),
    scores=({"y_score": "score", "show": ["case", "serial", "note"], "sample_weight": "w"},),
)
def pushed_down_showing_without_ids(make, options):
    columns = many_cases() | {"note": ["seen", None] * 6000}
    frame = frame_of(make, columns, *columns)
    with collected() as heights:
        found = ff.evaluate("truth", data=frame, **options)
    assert_only_counts_came_back(frame, heights, 600)
    expected = ff.evaluate("truth", data=columns, **options)
    assert_same(found, expected, "n", "counts", "metrics", "cases", "findings")


@scenario()
def pushed_down_showing_of_cases_that_look_alike(make):
    columns = many_cases()
    frame = frame_of(make, columns, "truth", "a", "site")
    with collected() as heights:
        found = ff.evaluate("truth", "a", data=frame, show="site")
    assert_only_counts_came_back(frame, heights, 20)
    assert_same(found, ff.evaluate("truth", "a", data=columns), "n", "counts")
    for cell in found.to_dict()["cases"]["cells"]:
        assert {case["site"] for case in cell["shown"]} == {"0", "1", "2"}


@scenario()
def pushed_down_listing_ranks_cases_and_not_merged_rows(make):
    """Most cases share one low score, so the miss just above it is no sure mistake."""
    scores = [*[0.01] * 11_000, 0.02, *np.linspace(0.6, 0.9, 600), 0.8, *[0.99] * 100]
    truth = [*[0] * 11_000, 1, *[1] * 600, 0, *[1] * 100]
    columns = {"truth": truth, "score": scores, "case": np.arange(len(truth))}
    report = evaluate(make, columns, "truth", y_score="score", id="case")
    assert [case["score"] for case in report.to_dict()["cases"]["mistakes"]] == [0.8, 0.02]


@scenario()
def pushed_down_showing_of_bytes(make):
    columns = many_cases() | {"raw": [bytes([200, row % 2]) for row in range(12_000)]}
    frame = frame_of(make, columns, "truth", "a", "raw")
    assert ff.evaluate("truth", "a", data=frame, show="raw").n == 12_000


@scenario()
def pushed_down_listing_by_categories(make):
    columns = many_cases()
    frame = frame_of(
        make, columns | {"case": pa.array(columns["case"]).dictionary_encode()}, *columns
    )
    with collected() as heights:
        found = ff.evaluate("truth", "a", data=frame, id="case")
    assert_only_counts_came_back(frame, heights, 200)
    assert_same(found, ff.evaluate("truth", "a", data=columns, id="case"), "counts", "cases")


def with_costs(columns):
    """Whole amounts from 0 up, of which many are powers of two, and fees with fractions."""
    random, rows = np.random.default_rng(1), len(columns["truth"])
    amounts = random.lognormal(3, 1, rows).astype(np.int64)
    return columns | {"amount": amounts, "fee": random.uniform(2, 7, rows)}


@scenario(
    labels=({"y_pred": "a", "cost_fp": "fee", "by": "site"}, 250),
    listed=({"y_pred": "a", "cost_fp": 3, "id": "case"}, 1000),
    scores=({"y_score": "coarse", "cost_fp": 20, "sample_weight": "w"}, 500),
)
def pushed_down_costs(make, options, most):
    columns = with_costs(many_cases())
    columns["coarse"] = columns["score"].round(1)
    frame = frame_of(make, columns, *columns)
    with collected() as heights:
        found = ff.evaluate("truth", data=frame, cost_fn="amount", **options)
    assert_only_counts_came_back(frame, heights, most)
    expected = ff.evaluate("truth", data=columns, cost_fn="amount", **options)
    keys = expected.to_dict().keys() & {"counts", "metrics", "decision", "slices", "cases"}
    assert_same(found, expected, *keys)
    found_cost = found.to_dict()["cost"]
    expected_cost = expected.to_dict()["cost"]
    for end in ("low", "high"):  # which rest on sums of costs that lie within a factor of two
        assert found_cost.pop(end) == pytest.approx(expected_cost.pop(end), rel=0.02)
    assert found_cost == {
        key: close_to(value) if isinstance(value, float) else value
        for key, value in expected_cost.items()
    }
    is_flagged = columns["a"] == 1
    if "y_score" in options:
        is_flagged = columns["coarse"] >= found.decision.threshold
    fees = columns["fee"] if options["cost_fp"] == "fee" else options["cost_fp"]
    paid = np.where(columns["truth"], columns["amount"] * ~is_flagged, fees * is_flagged)
    total = paid @ columns["w"] if "sample_weight" in options else paid.sum()
    assert found.to_dict()["cost"]["total"] == (
        close_to(total) if fees is columns["fee"] else total
    )


@scenario(null=(None, "no value in 2 rows"), negative=(-1.0, "negative .* 2 rows"))
def pushed_down_costs_hide_no_fault(make, value, message):
    columns = with_costs(many_cases())
    columns["fee"] = [value, value, *columns["fee"][2:]]
    with pytest.raises(ff.InputError, match=message):
        evaluate(make, columns, "truth", "a", cost_fp="fee")


@scenario()
def pushed_down_costs_say_when_few_rows_merge(make):
    columns = many_cases() | {"score": np.arange(12_000) / 12_000}
    frame = frame_of(make, with_costs(columns), "truth", "score", "amount", "case")
    options = {"y_score": "score", "cost_fn": "amount", "id": "case"}
    found = codes(ff.evaluate("truth", data=frame, **options).to_dict())
    assert ("rows_collected" in found) == is_on_a_cluster(frame)
    if is_on_a_cluster(frame):
        refusal = pytest.raises(ff.InputError, match="With costs by row, more than 11,000")
        with mock.patch.object(clusters, "MOST_ROWS", 11_000), refusal:
            ff.evaluate("truth", data=frame, **options)


@scenario()
def pushed_down_costs_stay_apart_for_the_expected_saving(make):
    columns = with_costs(many_cases())
    options = {"y_score": "score", "cost_fp": "fee", "cost_fn": "amount", "expected_saving": True}
    frame = frame_of(make, columns, "truth", "score", "fee", "amount")
    found = ff.evaluate("truth", data=frame, **options)
    assert ("rows_collected" in codes(found.to_dict())) == is_on_a_cluster(frame)
    assert_same(found, ff.evaluate("truth", data=columns, **options), "cost", "counts")


@scenario(naive=(pa.timestamp("us"),), utc=(pa.timestamp("us", "UTC"),), text=(pa.string(),))
def pushed_down_periods(make, kind):
    columns = many_cases()
    moments = np.datetime64("1969-12-25", "us") + np.arange(12_000) * np.timedelta64(100, "s")
    when = pa.array(moments, mask=np.arange(12_000) == 5).cast(kind)
    frame = frame_of(make, columns | {"when": when}, "truth", "a", "when")
    with collected() as heights:
        found = ff.evaluate("truth", "a", data=frame, by="when:day")
    assert_only_counts_came_back(frame, heights, 4 * 15)
    days = Counter(np.delete(moments, 5).astype("M8[D]").astype(str).tolist())
    sizes = {part["key"]["when"]: part["n"] for part in found.to_dict()["slices"]}
    assert sizes == days | {None: 1}


@scenario()
def pushed_down_listing_past_missing_scores(make):
    columns = many_cases()
    columns["score"][:100] = NAN
    frame = frame_of(make, columns, "serial", "truth", "score")
    options = {"y_score": "score", "id": "serial", "missing": "drop"}
    found = ff.evaluate("truth", data=frame, **options)
    assert_same(found, ff.evaluate("truth", data=columns, **options), "missing", "cases")


@scenario()
def pushed_down_listing_without_any_score(make):
    columns = many_cases() | {"score": np.full(12_000, NAN)}
    with pytest.raises(ff.InputError, match="entirely empty"):
        evaluate(make, columns, "truth", y_score="score", id="case", show="site")


@scenario()
def pushed_down_joining(make):
    columns = many_cases()
    said = frame_of(make, columns, "case", "score", "w", backwards=True)
    truths = frame_of(make, columns, "case", "truth", "site")
    options = {"y_score": "score", "id": "case", "by": "site", "sample_weight": "w"}
    with collected() as heights:
        found = ff.evaluate("truth", data=said, truth_from=truths, **options)
    assert_only_counts_came_back(said, heights, 1200)
    expected = ff.evaluate("truth", data=columns, **options)
    assert_same(found, expected, "n", "counts", "metrics", "cases", "slices", "findings")


@scenario(
    of_the_truth=(False, slice(None)),
    of_the_truth_alone=(False, slice(1000, None)),
    of_the_model=(True, slice(None)),
)
def pushed_down_joining_with_a_condition(make, is_of_the_model, predicted):
    columns = many_cases() | {"split": np.where(np.arange(12_000) < 1500, "train", "test")}
    some = {name: column[predicted] for name, column in columns.items()}
    said = frame_of(make, some, "case", "a", *["split"] if is_of_the_model else [])
    truths = frame_of(make, columns, "case", "truth", *[] if is_of_the_model else ["split"])
    options = {"id": "case", "where": {"split": "test"}}
    with collected() as heights:
        found = ff.evaluate("truth", "a", data=said, truth_from=truths, **options)
    assert_only_counts_came_back(said, heights, 200)
    assert found.n == 10_500
    expected = ff.evaluate("truth", "a", data=columns, **options)
    assert_same(found, expected, "counts", "cases", "findings")


@scenario()
def pushed_down_joining_excuses_no_case_that_a_run_lacks(make):
    columns = many_cases()
    runs = {name: [*columns[name], *columns[name][1:]] for name in ("case", "a")}
    said = make(pa.table(runs | {"run": [1] * 12_000 + [2] * 11_999}))
    truths = frame_of(make, columns, "case", "truth")
    with pytest.raises(ff.InputError, match="1 id without a prediction"):
        ff.evaluate("truth", "a", data=said, truth_from=truths, id="case", where={"run": 2})


@scenario()
def pushed_down_comparing_of_two_frames(make):
    columns = many_cases()
    old = frame_of(make, columns, "case", "truth", "a", "w")
    new = frame_of(make, columns, "case", "truth", "b", "w", backwards=True)
    options = {"id": "case", "sample_weight": "w"}
    with collected() as heights:
        found = ff.compare("truth", ["a", "b"], data=(old, new), **options)
    assert_only_counts_came_back(old, heights, 400)
    expected = ff.compare("truth", ["a", "b"], data=columns, **options)
    assert_same(found, expected, "n", "metrics", "fixed", "broken")
    is_fixed = (columns["a"] != columns["truth"]) & (columns["b"] == columns["truth"])
    fixed = set(np.array(columns["case"])[is_fixed & (columns["w"] > 0)])
    assert len(listed := set(found.to_dict()["cases"]["fixed"])) >= 40
    assert listed <= fixed


@scenario()
def pushed_down_comparing_against_a_third_frame(make):
    columns = many_cases() | {"case": np.arange(12_000), "split": np.arange(12_000) // 11_000}
    old = frame_of(make, columns, "case", "a")
    new = frame_of(make, columns | {"case": np.arange(12_000, dtype=np.uint32)}, "case", "b")
    truths = frame_of(make, columns, "case", "truth", "split", "site", backwards=True)
    options = {"id": "case", "where": {"split": 0}, "by": "site"}
    with collected() as heights:
        found = ff.compare("truth", ["a", "b"], data=(old, new), truth_from=truths, **options)
    assert_only_counts_came_back(old, heights, 400)
    expected = ff.compare("truth", ["a", "b"], data=columns, **options)
    assert_same(found, expected, "n", "metrics", "fixed", "broken", "slices")


@scenario()
def pushed_down_comparing_of_scores(make):
    columns = many_cases()
    columns |= {"fine": columns["score"].round(1), "coarse": (columns["score"] * 3).round() / 3}
    frame = frame_of(make, columns, "truth", "fine", "coarse")
    with collected() as heights:
        found = ff.compare("truth", y_score=["fine", "coarse"], data=frame)
    assert sum(heights) <= SAMPLE_ROWS + 2 * 11 * 4
    expected = ff.compare("truth", y_score=["fine", "coarse"], data=columns)
    assert_same(found, expected, "n", "metrics", "ranking")


@scenario(
    truth=("truth", 7, "The truths differ in 1 row"),
    case=("w", 7, "different weights"),
    ids=("case", "case-00001", "The ids differ"),
)
def pushed_down_pairing_hides_no_fault(make, name, value, message):
    columns = many_cases() | {"w": np.ones(12_000)}
    changed = columns | {name: [value, *columns[name][1:]]}
    old = frame_of(make, columns, "case", "truth", "a", "w")
    new = frame_of(make, changed, "case", "truth", "b", "w")
    with pytest.raises(ff.InputError, match=message):
        ff.compare("truth", ["a", "b"], data=(old, new), id="case", sample_weight="w")


@scenario()
def pushed_down_unless_rows_are_needed(make):
    rows = np.arange(12_000)
    columns = {"truth": rows % 3, "pred": rows % 2, "case": rows // 2, "site": rows % 40}
    frame = make(pa.table(columns))
    found = codes(ff.evaluate("truth", "pred", data=frame, id="case").to_dict())
    assert ("rows_collected" in found) == is_on_a_cluster(frame)
    assert "ids_repeat" in found
    with mock.patch.object(clusters, "MOST_ROWS", 11_999), collected() as heights:
        assert "rows_collected" not in codes(ff.evaluate(data=frame, group="site").to_dict())
        if is_on_a_cluster(frame):
            with pytest.raises(ff.InputError, match=r"With ids that repeat.* than 11,999 rows"):
                ff.evaluate(data=frame, id="case")
    assert max(heights) <= 2000


@scenario()
def pushed_down_counting(make):
    """Only a sample and the table come back."""
    rows = np.arange(30_000)
    frame = make(pa.table({"truth": rows % 3, "pred": rows % 2, "w": rows + 1.0}))
    with collected() as heights:
        report = ff.evaluate(data=frame, sample_weight="w")
    assert sum(heights) < 2010
    assert sum(cells(report).values()) == 30_000 * 30_001 // 2


@scenario(
    float64=(np.float64, False),
    lower=(np.float64, True),
    float32=(np.float32, False),
    float32_lower=(np.float32, True),
)
def pushed_down_binning(make, dtype, lower):
    random = np.random.default_rng(0)
    spread = random.normal(size=300) * 10.0 ** random.integers(-18, 18, 300)
    values = np.array([*AWKWARD, *spread, *random.random(300).round(6)], dtype)
    score = pa.concat_arrays([pa.array(values), pa.array([NAN, None], pa.from_numpy_dtype(dtype))])
    columns = {"truth": np.arange(len(score)) % 2, "score": score}
    with (
        mock.patch.object(query, "MOST_SCORES", 100),
        mock.patch.object(clusters, "MOST_SCORES", 100),
    ):
        report = evaluate(
            make, columns, "truth", y_score="score", lower_is_positive=lower, missing="drop"
        )
    assert "binned" in report.to_dict()
    expected = np.array([on_grid(value, lower) for value in values])
    thresholds, flagged = report.sweep.curve("threshold", "flagged")
    assert set(thresholds) == set(expected)
    reached = np.less_equal if lower else np.greater_equal
    assert flagged.tolist() == [reached(expected, t).sum() for t in thresholds]
