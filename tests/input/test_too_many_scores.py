"""Scores past the limit, against a grid worked out in decimal arithmetic."""

import numpy as np
import polars as pl
import pytest
from running import codes
from sklearn.metrics import roc_auc_score
from tables.test_score_grid import on_grid

import fourfold as ff
from fourfold._input.sources import query


def crowded(dtype=np.float64, size=4000):
    """About ten scores a bin, some of them on its edge."""
    random = np.random.default_rng(1)
    truth = random.integers(0, 2, size)
    return truth, (0.7 + random.normal(truth, 1) * 1e-4).round(7).astype(dtype)


def counted(truth, score, threshold, lower=False):
    flagged = score <= threshold if lower else score >= threshold
    tn, fp, fn, tp = np.bincount(2 * truth + flagged, minlength=4).tolist()
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}


def four(counts):
    return {name: getattr(counts, name) for name in ("tp", "fp", "fn", "tn")}


@pytest.fixture(params=["lazy frame", "parquet files"])
def past_the_limit(request, folder, monkeypatch):
    monkeypatch.setattr(query, "MOST_SCORES", 1000)

    def evaluate(truth, score, **options):
        frame = pl.DataFrame({"truth": truth, "score": score})
        if request.param == "lazy frame":
            return ff.evaluate("truth", y_score="score", data=frame.lazy(), **options)
        for number, shard in enumerate(frame.iter_slices(700)):
            shard.write_parquet(f"{number}.parquet")
        return ff.evaluate("truth", y_score="score", data="*.parquet", **options)

    return evaluate


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_counts_are_exact_at_every_edge_and_at_the_recommended_one(past_the_limit, dtype, lower):
    truth, score = crowded(dtype)
    truth = 1 - truth if lower else truth
    report = past_the_limit(truth, score, lower_is_positive=lower, cost_fn=3)
    edges = [step / 1e6 for step in range(699_500, 700_600)]
    expected = [counted(truth, score, edge, lower) for edge in edges]
    assert [four(report.sweep.at(edge)) for edge in edges] == expected
    model = report.to_dict()
    assert model["counts"] == counted(truth, score, model["threshold"], lower)
    assert model["decision"]["value"] == min(c["fp"] + 3 * c["fn"] for c in expected)


def test_the_report_says_so_and_its_bound_holds(past_the_limit):
    # In each bin every positive outranks every negative, which is the most that binning can hide.
    place = np.arange(2000)
    truth, score = (place % 100 >= 50).astype(int), 0.5 + (place + 0.5) * 1e-8
    report = past_the_limit(truth, score)
    model = report.to_dict()
    error = roc_auc_score(truth, score) - model["metrics"]["roc_auc"]["value"]
    assert error == pytest.approx(1 / 40)
    assert model["binned"]["roc_auc_error"] == pytest.approx(error)
    assert "scores_binned" in codes(model)
    assert "6 significant digits" in " ".join(str(report).split())


@pytest.mark.parametrize(("distinct", "is_binned"), [(1000, False), (1001, True)])
def test_the_limit_is_on_distinct_scores_not_rows(past_the_limit, distinct, is_binned):
    place = np.arange(5000)
    report = past_the_limit(place // 7 % 2, 0.5 + place % distinct * 1e-9)
    assert ("binned" in report.to_dict()) == is_binned


def test_a_score_just_past_the_limit_in_the_last_row_counts(past_the_limit):
    place = np.append(np.arange(2800) % 1000, 1000)
    assert "binned" in past_the_limit(np.arange(2801) // 7 % 2, 0.5 + place * 1e-9).to_dict()


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_binned_and_exact_sweeps_add_and_survive_saving(past_the_limit, dtype, lower):
    truth, score = crowded(dtype)
    coarse = past_the_limit(truth[:3000], score[:3000], lower_is_positive=lower).sweep
    coarse.save("coarse.fourfold")
    exact = ff.Sweep.from_scores(truth[3000:], score[3000:], lower_is_positive=lower)
    for total in (coarse + exact, exact + ff.load("coarse.fourfold")):
        assert "scores_binned" in codes(ff.evaluate(total).to_dict())
        assert set(total.curve("threshold")[0][1:]) == {on_grid(s, lower) for s in score}
        for edge in (step / 1e6 for step in range(699_900, 700_200, 7)):
            assert four(total.at(edge)) == counted(truth, score, edge, lower)


@pytest.mark.parametrize("most", [10**6, 30_000, 100])
@pytest.mark.parametrize("sizes", [(50, 12_000, 12_000, 12_000), (12_000, 12_000, 12_000, 50)])
def test_pooled_and_unpooled_batches_count_alike(folder, monkeypatch, sizes, most):
    monkeypatch.setattr(query, "MOST_SCORES", most)
    random = np.random.default_rng(2)
    truth, score = random.integers(0, 2, sum(sizes)), random.random(sum(sizes))
    score[:50] = 0.25
    for number, rows in enumerate(np.split(np.arange(len(truth)), np.cumsum(sizes)[:-1])):
        pl.DataFrame({"truth": truth[rows], "score": score[rows]}).write_csv(f"{number}.csv")
    model = ff.evaluate(data="*.csv", threshold=0.25).to_dict()
    assert model["counts"] == counted(truth, score, 0.25)
    assert ("binned" in model) == (most < len(truth))
