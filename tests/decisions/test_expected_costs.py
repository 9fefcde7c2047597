"""The expected saving and the cost matrix, against trying every cut and every action."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import EXAMPLES, as_json, codes, refusal, run, write
from scipy import special
from sklearn import metrics
from strategies import close_to

import fourfold as ff

CLASSES = ["healthy", "mild", "severe"]
COSTS = pd.DataFrame([[0, 1, 4, 0.8], [6, 0, 3, 0.8], [50, 20, 0, 8]], CLASSES, [*CLASSES, "refer"])
FRAUD = f"report {EXAMPLES}/fraud.csv --cost-fp 5 --cost-fn amount --require 'flagged<=300'"

payments = st.lists(
    st.tuples(
        st.integers(0, 1),
        st.integers(0, 8),
        st.integers(0, 9),
        st.integers(0, 40),
        st.integers(1, 3),
    ),
    min_size=1,
    max_size=14,
)


def triage(size=600, seed=0):
    """Three true classes, drawn from the calibrated probabilities that are returned with them."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet([4, 0.5, 0.25], size)
    return (random.random((size, 1)) > chances.cumsum(1)).sum(1), chances


@given(payments, st.integers(0, 30))
def test_the_expected_saving_is_the_cheapest_cut_of_its_ranking(rows, cap):
    truth, eighths, alarm, miss, times = np.array(rows).T
    saving = eighths * miss - (8 - eighths) * alarm
    totals = [
        times @ np.where(saving >= cut, alarm * (1 - truth), miss * truth)
        for cut in (*saving, np.inf)
        if times[saving >= cut].sum() <= cap
    ]
    costs = {"cost_fp": alarm, "cost_fn": miss}
    report = ff.evaluate(
        truth,
        y_score=eighths / 8,
        count=times,
        require=f"flagged<={cap}",
        expected_saving=True,
        interval="none",
        **costs,
    )
    assert report.decision.value == report.metric("cost") == min(totals)
    flagged = report.decision.predict(eighths / 8, **costs) == 1
    assert (times[flagged] @ truth[flagged], times[flagged].sum()) == (
        report.metric("flagged") - report.decision.counts.fp,
        report.metric("flagged"),
    )


def test_areas_and_calibration_stay_those_of_the_probability():
    frame = pd.read_csv(EXAMPLES / "fraud.csv")
    report = as_json(f"{FRAUD} --expected-saving")
    plain = as_json(FRAUD)
    assert report["metrics"]["roc_auc"]["value"] == close_to(
        metrics.roc_auc_score(frame.label, frame.score)
    )
    assert report["metrics"]["brier"]["value"] == close_to(
        metrics.brier_score_loss(frame.label, frame.score)
    )
    assert report["calibration"] == plain["calibration"]
    assert report["cost"]["by_probability"] == close_to(plain["cost"]["total"])
    assert report["cost"]["at_default"] == plain["cost"]["at_default"]
    assert report["decision"]["stability"]["range"][0] > 1  # a saving, not a probability


def test_slices_and_cut_offs_are_at_the_expected_saving():
    frame = pd.read_csv(EXAMPLES / "fraud.csv").assign(half=lambda f: f.id % 2)
    report = ff.evaluate(
        data=frame, cost_fp=5, cost_fn="amount", expected_saving=True, threshold=[0, 20], by="half"
    )
    saving = frame.score * frame.amount - (1 - frame.score) * 5
    cutoffs = report.to_pandas("thresholds")
    slices = report.to_pandas("slices").set_index("half")
    assert (cutoffs.tp + cutoffs.fp).tolist() == [(saving >= 0).sum(), (saving >= 20).sum()]
    assert (slices.tp + slices.fp).to_dict() == (saving >= 0).groupby(frame.half).sum().to_dict()


def test_a_finding_says_when_the_other_ranking_is_clearly_cheaper():
    assert "expected_saving_is_cheaper" in codes(as_json(FRAUD))
    random = np.random.default_rng(0)
    chance = random.beta(0.5, 4, 4000)
    amount = random.lognormal(3, 0.01, 4000)
    truth = random.random(4000) < chance
    alike = ff.evaluate(truth, y_score=chance, cost_fp=5, cost_fn=amount).to_dict()
    assert "expected_saving_is_cheaper" not in codes(alike)
    # Scores that rank perfectly but are squeezed together leave the amounts to decide.
    squeezed = {"y_score": 0.5 + truth / 100, "cost_fn": random.lognormal(3, 1, 4000), "cost_fp": 9}
    assert "probability_is_cheaper" in codes(
        ff.evaluate(truth, expected_saving=True, **squeezed).to_dict()
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"y_score": [0.9, 0.1]}, "needs costs"),
        ({"y_score": [3, -1], "cost_fn": 2}, "needs probabilities"),
        ({"y_score": [0.9, 0.1], "cost_fn": 2, "lower_is_positive": True}, "needs probabilities"),
        ({"y_pred": [1, 0], "cost_fn": 2}, "needs one score"),
    ],
)
def test_an_expected_saving_that_cannot_be_had_is_refused(options, words):
    with pytest.raises(ff.InputError, match=f"expected_saving=.*{words}"):
        ff.evaluate([1, 0], expected_saving=True, **options)


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 10), st.integers(0, 10), st.integers(1, 3)),
        min_size=1,
        max_size=12,
    ),
    st.lists(st.integers(-2, 9), min_size=12, max_size=12),
    st.booleans(),
)
def test_each_case_gets_the_first_action_of_lowest_expected_cost(rows, tenths, may_refer):
    actions = [*CLASSES, "refer"][: 3 + may_refer]
    costs = [[Fraction(tenths[4 * t + a], 10) for a in range(len(actions))] for t in range(3)]
    chances = [
        [Fraction(x, 10) for x in (min(a, b), abs(a - b), 10 - max(a, b))] for _, a, b, _ in rows
    ]
    taken = [
        min(range(len(actions)), key=lambda a: sum(p[t] * costs[t][a] for t in range(3)))
        for p in chances
    ]

    def total(chosen):
        return float(sum(row[3] * costs[row[0]][a] for row, a in zip(rows, chosen, strict=True)))

    matrix = {
        c: dict(zip(actions[::-1], map(float, row[::-1]), strict=True))
        for c, row in zip(CLASSES, costs, strict=True)
    }
    scores = np.array(chances, float)
    report = ff.evaluate(
        [CLASSES[r[0]] for r in rows],
        y_score=scores,
        labels=CLASSES,
        count=[r[3] for r in rows],
        cost_matrix=matrix,
        interval="none",
    )
    cost = report.to_dict()["cost"]
    assert report.decision.predict(scores).tolist() == [actions[a] for a in taken]
    assert (cost["total"], cost["predictions"]) == (total(taken), total(scores.argmax(1)))
    assert cost["best_constant"] == close_to(
        min(total([a] * len(rows)) for a in range(len(actions)))
    )


def test_every_way_of_writing_a_matrix_gives_the_same_costs(folder):
    truth, chances = triage()
    turned = COSTS.iloc[::-1, ::-1]
    turned.to_csv("a.csv")
    turned.to_csv("b.csv", sep=";", decimal=",")
    turned.to_excel("a.xlsx")
    write(json.dumps(turned.to_dict("index")), "a.json")
    named = turned.reset_index(names="true")
    ways = (
        turned,
        turned.to_dict("index"),
        named,
        pl.from_pandas(named),
        "a.csv",
        "b.csv",
        "a.xlsx",
        folder / "a.json",
    )
    expected = COSTS.to_numpy()[truth, (chances @ COSTS.to_numpy()).argmin(1)].sum()
    for way in ways:
        report = ff.evaluate(np.take(CLASSES, truth), y_score=chances, cost_matrix=way)
        assert report.metric("cost") == close_to(expected)


def test_numbered_classes_match_their_names_in_a_file(folder):
    write(",0,1,2\n0,0,1,2\n1,10,0,20\n2,100,200,0\n", "costs.csv")
    write("label,pred\n0,1\n1,2\n2,0\n2,2\n")
    assert as_json("report a.csv --cost-matrix costs.csv")["cost"]["total"] == 121
    table = ff.ConfusionMatrix.from_predictions([0, 1, 2, 2], [1, 2, 0, 2])
    assert (
        ff.evaluate(table, cost_matrix=pd.read_csv("costs.csv", index_col=0)).metric("cost") == 121
    )


def test_where_every_action_is_a_class_the_whole_report_is_of_the_actions():
    truth, chances = triage()
    costs = COSTS[CLASSES]
    ward = np.arange(600) % 2
    taken = (chances @ costs.to_numpy()).argmin(1)
    given = {"y_true": np.take(CLASSES, truth), "y_score": chances}
    report = ff.evaluate(**given, cost_matrix=costs, by=ward, fold=ward)
    assert report.matrix.to_numpy().tolist() == metrics.confusion_matrix(truth, taken).tolist()
    paid = costs.to_numpy()[truth, taken]
    slices = report.to_pandas("slices").sort_values("by")
    assert (
        slices.cost.tolist()
        == report.to_pandas("folds").cost.tolist()
        == [paid[0::2].sum(), paid[1::2].sum()]
    )
    assert slices.accuracy.tolist() == close_to([(truth == taken)[at::2].mean() for at in (0, 1)])
    assert report.metrics["ece"] == ff.evaluate(**given).metrics["ece"]


def test_a_referral_is_reported_with_its_share_and_the_accuracy_of_the_rest():
    truth, chances = triage()
    taken = (chances @ COSTS.to_numpy()).argmin(1)
    report = ff.evaluate(np.take(CLASSES, truth), y_score=chances, cost_matrix=COSTS)
    cost = report.to_dict()["cost"]
    rest = taken < 3
    assert cost["other_actions"] == [{"action": "refer", "share": close_to((~rest).mean())}]
    alone = ff.evaluate(truth[rest], taken[rest]).to_dict()["metrics"]["accuracy"]
    assert cost["accuracy_of_the_rest"] == pytest.approx(alone)
    assert report.metric("accuracy") == close_to((truth == chances.argmax(1)).mean())
    paid = pd.Series(COSTS.to_numpy()[truth, taken]).groupby([truth, taken]).sum()
    worst = cost["cells"][0]
    assert (worst["true"], worst["action"]) == (
        CLASSES[paid.idxmax()[0]],
        COSTS.columns[paid.idxmax()[1]],
    )


def test_one_probability_with_a_referral_has_two_thresholds():
    costs = {0: {0: 0, 1: 10, "ask": 1}, 1: {0: 10, 1: 0, "ask": 1}}
    report = ff.evaluate([0, 0, 1, 1], y_score=[0.05, 0.6, 0.4, 0.95], cost_matrix=costs)
    assert report.decision.predict([0.09, 0.11, 0.89, 0.91]).tolist() == [0, "ask", "ask", 1]
    assert (report.metric("cost"), report.to_dict()["cost"]["predictions"]) == (2, 20)


def test_the_interval_of_the_cost_allows_for_a_costly_miss_that_was_not_seen():
    random = np.random.default_rng(0)
    times_covered = 0
    costs = {0: {0: 0, 1: 1}, 1: {0: 60, 1: 0}}
    for _ in range(300):
        tn, fp, fn, tp = random.multinomial(300, [0.7, 0.2, 0.005, 0.095])
        report = ff.evaluate(
            ff.ConfusionMatrix([[tn, fp], [fn, tp]]), cost_matrix=costs, resamples=10
        )
        times_covered += (
            report.metrics["cost"].low <= 300 * (0.2 + 60 * 0.005) <= report.metrics["cost"].high
        )
    assert times_covered >= 0.93 * 300


def test_models_are_ranked_by_a_cost_matrix():
    truth, chances = triage()
    models = {"true": chances, "blurred": special.softmax(np.log(chances) / 4, axis=1)}
    comparison = ff.compare(
        np.take(CLASSES, truth), y_score=models, cost_matrix=COSTS, rank_by="cost"
    )
    ranking = comparison.to_dict()["ranking"]
    costs = COSTS.to_numpy()
    expected = {name: costs[truth, (p @ costs).argmin(1)].sum() for name, p in models.items()}
    assert {m["name"]: m["value"] for m in ranking["models"]} == pytest.approx(expected)
    assert ranking["baseline"] == {
        "name": "always 'refer'",
        "value": close_to(costs[truth, 3].sum()),
    }


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (",a,b\na,0,1\n", "no row for 'b'"),
        (",a,B\na,0,1\nb,1,0\n", "no column for 'b'"),
        (",a,b\na,0,inf\nb,1,0\n", "'inf' for the true class 'a' and the action 'b'"),
        (",a,b\na,0,1\nb,,0\n", "nothing for the true class 'b'"),
        (",a,b\na,0,lots\nb,1,0\n", "'lots'"),
        (",a,b\na,0,1\nb,1,0\nb,2,0\n", "two rows for 'b'"),
        (",a,b,b\na,0,1,1\nb,1,0,0\n", "two columns for 'b'"),
    ],
)
def test_a_matrix_that_does_not_fit_is_refused(matrix, words, folder):
    write("label,pred\na,b\nb,b\n")
    assert words in refusal(f"report a.csv --cost-matrix {write(matrix, 'costs.csv')}")


def test_a_matrix_is_never_ignored_or_overwritten(folder):
    write("label,pred\na,b\nb,c\n")
    write(",a,b\na,0,1\nb,1,0\n", "costs.csv")
    line = "report a.csv --cost-matrix costs.csv"
    assert "no price" in refusal(f"{line} --labels truth")
    assert "does not go with --cost-fn" in refusal(f"{line} --cost-fn 2")
    assert "is an input" in refusal(f"{line} -o costs.csv")
    write("label,logit_a,logit_b\na,3,-1\nb,2,1\n")
    assert "actions_not_chosen" in codes(as_json(f"{line} --score logit_a --score logit_b"))
    assert run(f"{line} --score logit_a --score logit_b --logits -o a.decision").status == 0


def test_a_cost_matrix_whose_rows_are_called_predictions_is_refused(folder):
    write("predicted,0,1\n0,0,100\n1,5,0\n", "costs.csv")
    assert "transposed" in refusal(f"report {EXAMPLES}/fraud.csv --cost-matrix costs.csv")


def test_beside_other_actions_a_check_says_what_it_is_of_and_the_picture_shows_them():
    from matplotlib.figure import Figure

    options = {"data": EXAMPLES / "triage.csv", "cost_matrix": EXAMPLES / "triage_costs.csv"}
    assert "own answers" in ff.evaluate(**options, check="accuracy>=0.9").to_markdown()[:200]
    report = ff.evaluate(**options, check="cost<=1000")
    assert "own answers" not in report.to_markdown()[:200]
    ax = ff.plot(report, ax=Figure().subplots())
    assert ax.get_xticklabels()[-1].get_text() == "refer"
