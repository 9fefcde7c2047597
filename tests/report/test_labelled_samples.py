"""Reports on rows of which only a sample has a truth.

Estimates are held against scikit-learn with each labelled row weighted by hand, and intervals
against SciPy's distributions.
"""

import json
import math

import numpy as np
import pandas as pd
import pytest
from running import ROOT, advised, as_json, codes, refusal, run
from scipy import optimize, special, stats
from sklearn import metrics as peer

import fourfold as ff

ROWS = 20_000


def payments(seed=0, *, shift=0.0):
    """Cases with their `known` class, and a `truth` for 30% of the flagged and 2% of the rest."""
    random = np.random.default_rng(seed)
    known = (random.random(ROWS) < 0.05) * 1
    score = special.expit(random.normal(5 * known - 4 + shift, 2))
    is_labelled = random.random(ROWS) < np.where(score >= 0.5, 0.3, 0.02)
    return pd.DataFrame(
        {
            "id": range(ROWS),
            "known": known,
            "truth": pd.array(np.where(is_labelled, known, np.nan)).astype("Int64"),
            "score": score,
            "flag": (score >= 0.5) * 1,
            "week": np.arange(ROWS) * 4 // ROWS,
            "amount": random.lognormal(2, 0.5, ROWS),
        }
    )


PAYMENTS = payments()
SCORED = {"y_true": "truth", "y_score": "score", "missing": "unlabelled"}
PREDICTED = {"y_true": "truth", "y_pred": "flag", "missing": "unlabelled"}


def weighted(frame, strata="flag"):
    """The labelled rows, each with the number of rows that it stands for."""
    by_stratum = frame.groupby(strata)["truth"]
    weight = by_stratum.transform("size") / by_stratum.transform("count")
    return frame.assign(weight=weight).dropna(subset="truth").astype({"truth": int})


def by_peer(sample, threshold=0.5):
    true, score, weight = sample["truth"], sample["score"], sample["weight"]
    of_flags = {
        "accuracy": peer.accuracy_score,
        "precision": peer.precision_score,
        "recall": peer.recall_score,
        "mcc": peer.matthews_corrcoef,
    }
    of_scores = {
        "roc_auc": peer.roc_auc_score,
        "average_precision": peer.average_precision_score,
        "brier": peer.brier_score_loss,
    }
    return {
        "prevalence": np.average(true, weights=weight),
        **{name: f(true, score >= threshold, sample_weight=weight) for name, f in of_flags.items()},
        **{name: f(true, score, sample_weight=weight) for name, f in of_scores.items()},
    }


def values_of(report, expected):
    return {name: report.metric(name) for name in expected}


def counted(*strata):
    """A counted table from each stratum's prediction, size, labelled cases and positives."""
    rows = [
        (truth, pred, count, f"band {place}", size)
        for place, (pred, size, labelled, positives) in enumerate(strata)
        for truth, count in ((1, positives), (0, labelled - positives))
    ]
    frame = pd.DataFrame(rows, columns=["truth", "pred", "n", "band", "size"])
    return ff.evaluate("truth", "pred", data=frame, count="n", strata=("band", "size"))


class TestEstimates:
    @pytest.mark.parametrize("threshold", [None, 0.2, 0.9])
    def test_they_are_those_of_rows_weighted_within_the_flags_at_one_half(self, threshold):
        report = ff.evaluate(data=PAYMENTS, **SCORED, threshold=threshold)
        expected = by_peer(weighted(PAYMENTS), threshold or 0.5)
        assert values_of(report, expected) == pytest.approx(expected)
        assert report.metric("flag_rate") == (PAYMENTS["score"] >= (threshold or 0.5)).mean()

    def test_the_json_counts_all_the_cases_and_each_stratum(self):
        report = ff.evaluate(data=PAYMENTS, **PREDICTED).to_dict()
        strata = [
            {"key": {"pred": flag}, "n": len(rows), "labelled": rows.count()}
            for flag, rows in PAYMENTS.groupby("flag")["truth"]
        ]
        assert (report["n"], report["labelled"]) == (ROWS, PAYMENTS["truth"].count())
        assert report["strata"] == strata

    def test_the_answer_leads_with_the_true_prevalence(self):
        text = " ".join(str(counted((0, 6000, 50, 10), (1, 4000, 50, 45))).split())
        assert text.startswith("About 48.0% of the 10,000 cases are truly positive (")
        assert "the model says 40.0%. All this is estimated from the 100 that are labelled" in text
        assert "taken to be drawn at random within each value of band" in text

    def test_a_threshold_that_the_sample_was_drawn_by_makes_its_strata(self):
        is_flagged = PAYMENTS["score"] >= 0.1
        is_labelled = PAYMENTS["id"] % np.where(is_flagged, 5, 100) == 0
        frame = PAYMENTS.assign(truth=PAYMENTS["known"].where(is_labelled), flag=is_flagged)
        expected = by_peer(weighted(frame), 0.1)
        report = ff.evaluate(data=frame, **SCORED, threshold=0.1)
        assert values_of(report, expected) == pytest.approx(expected)
        with pytest.raises(ff.InputError, match=r"not drawn at random.*strata=.*threshold="):
            ff.evaluate(data=frame, **SCORED)

    def test_no_threshold_moves_the_estimates_of_a_random_sample_of_points(self):
        truth = PAYMENTS["known"].where(PAYMENTS["id"] % 40 == 0)
        for threshold in (20, 60):
            points = 100 * PAYMENTS["score"]
            report = ff.evaluate(truth, y_score=points, threshold=threshold, missing="unlabelled")
            assert report.metric("prevalence") == pytest.approx(truth.mean())

    def test_named_strata_give_the_same_with_their_sizes_as_with_their_rows(self):
        frame = PAYMENTS.assign(band=PAYMENTS["flag"] * 4 + PAYMENTS["week"])
        frame["size"] = frame.groupby("band")["id"].transform("size")
        expected = by_peer(weighted(frame, "band"))
        whole = ff.evaluate("truth", y_score="score", data=frame, strata="band")
        part = ff.evaluate("truth", y_score="score", data=frame.dropna(), strata=("band", "size"))
        assert values_of(whole, expected) == pytest.approx(expected)
        assert values_of(part, expected) == pytest.approx(expected)
        assert part.n == whole.n == ROWS

    @pytest.mark.parametrize("has_scores", [False, True])
    def test_many_classes(self, has_scores):
        random = np.random.default_rng(1)
        known = random.choice(4, ROWS, p=[0.7, 0.2, 0.07, 0.03])
        scores = special.softmax(random.normal(2.5 * np.eye(4)[known]), axis=1)
        pred = scores.argmax(1)
        is_labelled = random.random(ROWS) < 100 / np.bincount(pred)[pred]
        frame = pd.DataFrame({"truth": np.where(is_labelled, known, np.nan), "flag": pred})
        outputs = {"y_score": scores} if has_scores else {"y_pred": pred}
        report = ff.evaluate(frame["truth"], **outputs, missing="unlabelled")
        sample = weighted(frame)
        cases = sample["truth"], sample["flag"]
        weight = {"sample_weight": sample["weight"]}
        expected = {
            "accuracy": peer.accuracy_score(*cases, **weight),
            "macro_f1": peer.f1_score(*cases, average="macro", **weight),
            "recall[3]": peer.recall_score(*cases, average=None, **weight)[3],
            "prevalence[2]": np.average(sample["truth"] == 2, weights=sample["weight"]),
        }
        assert values_of(report, expected) == pytest.approx(expected)

    def test_a_report_with_every_label_is_unchanged(self):
        plain = ff.evaluate("known", y_score="score", data=PAYMENTS)
        allowed = ff.evaluate("known", y_score="score", data=PAYMENTS, missing="unlabelled")
        assert str(allowed) == str(plain)
        assert allowed.to_dict() == plain.to_dict()

    def test_the_truth_of_some_ids_in_another_file(self, folder):
        PAYMENTS[["id", "score"]].to_csv("scores.csv", index=False)
        PAYMENTS[["id", "truth"]].dropna()[::-1].to_csv("labels.csv", index=False)
        (command,) = advised("report scores.csv --truth-from labels.csv --id id")
        report = as_json(command)
        expected = by_peer(weighted(PAYMENTS))
        assert {n: report["metrics"][n]["value"] for n in expected} == pytest.approx(expected)


class TestIntervals:
    @pytest.mark.parametrize("hits", [0, 3, 60, 150])
    def test_that_of_one_stratum_is_the_mid_p_interval(self, hits):
        def excess(share, tail):
            below = stats.binom.cdf(hits - 1, 150, share) + stats.binom.pmf(hits, 150, share) / 2
            return below - tail

        low = optimize.brentq(excess, 0, 1, args=(0.975,)) if hits else 0
        high = optimize.brentq(excess, 0, 1, args=(0.025,)) if hits < 150 else 1
        found = counted((0, 10**6, 100, 5), (1, 10**5, 150, hits)).metrics["precision"]
        assert (found.low, found.high) == pytest.approx((low, high), abs=0.006)

    def test_with_many_labels_it_is_that_of_survey_sampling(self):
        found = counted((0, 8 * 10**7, 2000, 400), (1, 2 * 10**7, 1000, 700)).metrics["prevalence"]
        half_width = 1.96 * math.sqrt(0.8**2 * 0.2 * 0.8 / 1999 + 0.2**2 * 0.7 * 0.3 / 999)
        assert (found.low, found.high) == pytest.approx(
            (0.3 - half_width, 0.3 + half_width), abs=0.001
        )

    def test_no_miss_among_few_unflagged_labels_leaves_recall_open(self):
        recall = counted((0, 99_000, 100, 0), (1, 1000, 100, 80)).metrics["recall"]
        missed = 99_000 * (1 - 0.05 ** (1 / 100))  # the upper end of the mid-P interval of 0 in 100
        assert recall.value == 1
        assert recall.low == pytest.approx(800 / (800 + missed), abs=0.03)

    def test_that_of_a_sheets_flag_rate_does_not_depend_on_the_labels(self):
        sheet = ff.sample(PAYMENTS[["id", "score", "known"]], n=400, y_score="score")
        rightly, by_turns = (
            ff.evaluate("truth", y_score="score", data=sheet.assign(truth=truth), threshold=0.2)
            for truth in (sheet["known"], np.arange(400) % 2)
        )
        assert rightly.metrics["flag_rate"] == by_turns.metrics["flag_rate"]

    def test_that_of_a_change_in_flags_does_not_depend_on_which_label_comes_first(self):
        frame = PAYMENTS.assign(rival=PAYMENTS["score"] + 0.01 * np.sin(PAYMENTS["id"]))
        options = {"y_score": ["score", "rival"], "missing": "unlabelled"}
        options |= {"maximize": "recall", "require": "flagged<=1500"}
        negatives_first, positives_first = (
            ff.compare("truth", data=frame.sort_values("truth", ascending=rises), **options)
            for rises in (True, False)
        )
        flagged = negatives_first.to_dict()["metrics"]["flagged"]
        assert flagged["low"] < flagged["high"]
        assert positives_first.to_dict()["metrics"]["flagged"] == flagged

    @pytest.mark.slow
    @pytest.mark.parametrize("missed", [0.002, 0.02])
    def test_they_cover(self, missed):
        random = np.random.default_rng(0)
        true_recall = 0.02 * 0.7 / (0.02 * 0.7 + 0.98 * missed)
        is_covered = []
        for _ in range(300):
            unflagged = (0, 98_000, 200, random.binomial(200, missed))
            flagged = (1, 2000, 200, random.binomial(200, 0.7))
            recall = counted(unflagged, flagged).metrics["recall"]
            is_covered.append(recall.low <= true_recall <= recall.high)
        assert np.mean(is_covered) >= 0.93

    def test_accuracy_is_beyond_noise_if_most_flags_surely_are_right(self):
        sure, unsure = (counted((0, 99_000, 100, 1), (1, 1000, 100, hits)) for hits in (80, 53))
        assert sure.metrics["accuracy"].low < sure.metric("baseline_accuracy")
        assert "baseline_within_noise" not in codes(sure.to_dict())
        assert "baseline_within_noise" in codes(unsure.to_dict())


class TestWhatTheLabelsCannotTell:
    ONLY_FLAGGED = PAYMENTS.assign(truth=PAYMENTS["truth"].where(PAYMENTS["flag"] == 1))

    @pytest.mark.parametrize("roles", [SCORED, PREDICTED])
    def test_only_flagged_cases_tell_only_precision(self, roles):
        report = ff.evaluate(data=self.ONLY_FLAGGED, **roles, check="recall>=0.1")
        assert report.metric("precision") == pytest.approx(self.ONLY_FLAGGED["truth"].mean())
        for name in ("recall", "prevalence", "accuracy", "f1"):
            assert report.metrics[name].undefined == "no case is labelled where pred = 0"
        assert "strata_unlabelled" in codes(report.to_dict())
        assert (report.matrix, report.passed) == (None, False)

    @pytest.mark.parametrize(
        "options",
        [{"cost_fn": 5}, {"maximize": "f1"}, {"threshold": [0.3, 0.6]}, {"find_slices": True}],
    )
    def test_what_needs_the_whole_matrix_is_refused(self, options):
        with pytest.raises(ff.InputError, match=r"where pred = 0\. Label some of those cases"):
            ff.evaluate(data=self.ONLY_FLAGGED.drop(columns="known"), **SCORED, **options)

    @pytest.mark.parametrize("name", ["a.png", "a.csv", "a.fourfold"])
    def test_so_are_its_pictures_and_tables(self, name, folder):
        with pytest.raises(ff.InputError, match="Label some of those cases"):
            ff.evaluate(data=self.ONLY_FLAGGED, **SCORED).save(name)

    def test_a_cost_matrix_has_no_total(self):
        costs = {0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}}
        report = ff.evaluate(data=self.ONLY_FLAGGED, **SCORED, cost_matrix=costs)
        assert math.isnan(report.metrics["cost"].value)

    @pytest.mark.parametrize("shift", [0, 1])
    def test_a_week_without_labels_checks_a_decisions_flag_rate(self, shift, folder):
        decision = ff.evaluate("known", y_score="score", data=PAYMENTS, cost_fn=5).decision
        decision.save("a.decision")
        week = payments(1, shift=shift)
        week[["id", "score"]].to_csv("week.csv", index=False)
        report = as_json("report week.csv --threshold a.decision --missing unlabelled")
        flag_rate = (week["score"] >= decision.threshold).mean()
        assert (report["labelled"], report["metrics"]["flag_rate"]["value"]) == (0, flag_rate)
        assert ("not_as_expected" in codes(report)) == bool(shift)

    def test_class_scores_without_any_label(self):
        scores = np.eye(3)[[0, 0, 1, 2]] * 0.7 + 0.1
        report = ff.evaluate(y_score=scores, missing="unlabelled")
        assert report.metric("flag_rate[0]") == 0.5
        assert report.metrics["accuracy"].undefined == "no case is labelled"

    def test_a_random_sample_of_very_many_classes_is_one_stratum(self):
        random = np.random.default_rng(0)
        pred = random.integers(0, 300, ROWS)
        known = np.where(random.random(ROWS) < 0.8, pred, 0)
        truth = np.where(np.arange(ROWS) < 200, known, np.nan)
        report = ff.evaluate(truth, pred, missing="unlabelled", interval="none")
        assert report.metric("accuracy") == pytest.approx(np.mean(known[:200] == pred[:200]))


class TestSlices:
    def test_a_slice_has_the_numbers_of_a_report_on_its_own_rows(self):
        slices = ff.evaluate(data=PAYMENTS, **SCORED, by="week").to_dict()["slices"]
        for part in slices:
            rows = PAYMENTS[PAYMENTS["week"] == part["key"]["week"]]
            alone = ff.evaluate(data=rows, **SCORED).metrics["recall"]
            recall = part["metrics"]["recall"]
            assert (part["n"], part["labelled"]) == (len(rows), rows["truth"].count())
            assert recall["value"] == pytest.approx(by_peer(weighted(rows))["recall"])
            assert (recall["low"], recall["high"]) == pytest.approx((alone.low, alone.high))

    def test_a_week_without_labels_has_only_its_flag_rate(self):
        frame = PAYMENTS.assign(truth=PAYMENTS["truth"].where(PAYMENTS["week"] < 3))
        report = ff.evaluate(data=frame, **SCORED, by="week").to_dict()
        (last,) = (part["metrics"] for part in report["slices"] if part["key"] == {"week": 3})
        assert last["flag_rate"]["value"] == frame["flag"][frame["week"] == 3].mean()
        assert last["recall"]["value"] is None
        assert codes(report) == ["slices_labelled_unevenly"]

    def test_slices_that_were_labelled_at_different_rates_split_the_strata(self):
        frame = PAYMENTS.assign(band=PAYMENTS["flag"] * 4 + PAYMENTS["week"])
        frame["truth"] = frame["truth"].where((frame["week"] == 0) | (frame["id"] % 4 == 0))
        report = ff.evaluate(data=frame, **SCORED, by="week")
        expected = by_peer(weighted(frame, "band"))
        assert values_of(report, expected) == pytest.approx(expected)
        assert "slices_labelled_unevenly" in codes(report.to_dict())

    def test_a_search_tests_its_columns_for_uneven_labels_too(self):
        site = np.array(["north", "south", "new"])[PAYMENTS["id"] % 3]
        frame = PAYMENTS[["score"]].assign(site=site, truth=PAYMENTS["truth"].where(site != "new"))
        report = ff.evaluate(data=frame, **SCORED, find_slices=True)
        assert "slices_labelled_unevenly" in codes(report.to_dict())


class TestDecisions:
    @pytest.mark.parametrize("cost", [8, "amount"])
    def test_the_threshold_has_the_least_estimated_cost(self, cost):
        sample = weighted(PAYMENTS)
        miss = sample["amount"] if cost == "amount" else cost
        if_wrong = sample["weight"] * np.where(sample["truth"], miss, 1)
        totals = [
            if_wrong[(sample["score"] >= at) != sample["truth"]].sum() for at in sample["score"]
        ]
        report = ff.evaluate(data=PAYMENTS, **SCORED, cost_fn=cost).to_dict()
        assert report["cost"]["total"] == pytest.approx(min(totals))
        assert "stability" not in report["decision"]

    def test_a_limit_on_the_flags_holds_among_all_the_rows(self):
        report = ff.evaluate(data=PAYMENTS, **SCORED, maximize="recall", require="flagged<=1500")
        flagged = (PAYMENTS["score"] >= report.decision.threshold).sum()
        assert 1000 < flagged == report.metric("flagged") <= 1500
        assert report.to_dict()["requirements"][0]["value"] == flagged

    @pytest.mark.parametrize("guarantee", [None, 0.9])
    def test_the_flags_that_a_choice_minimises_are_those_of_all_the_rows(self, guarantee):
        goal = {"minimize": "flagged", "require": "recall>=0.6", "guarantee": guarantee}
        decision = ff.evaluate(data=PAYMENTS, **SCORED, **goal).to_dict()["decision"]
        for choice in (decision, decision.get("unguarded", decision)):
            assert choice["value"] == (PAYMENTS["score"] >= choice["threshold"]).sum()

    @pytest.mark.parametrize(("spare", "passes"), [(0, True), (-1, False)])
    def test_a_given_threshold_is_held_to_a_limit_on_all_the_flags(self, spare, passes):
        flagged = (PAYMENTS["score"] >= 0.3).sum()
        rule = f"flagged<={flagged + spare}"
        report = ff.evaluate(data=PAYMENTS, **SCORED, threshold=0.3, require=rule)
        assert (report.to_dict()["requirements"][0]["value"], report.passed) == (flagged, passes)

    @pytest.mark.parametrize("guarantee", [None, 0.9])
    @pytest.mark.parametrize(("rule", "flagged"), [("flagged<=5", 0), ("flagged>=19995", ROWS)])
    def test_a_limit_beyond_the_outermost_label_flags_none_or_all(self, rule, flagged, guarantee):
        is_outermost = ~PAYMENTS["score"].rank().between(11, ROWS - 10)
        frame = PAYMENTS.assign(truth=PAYMENTS["truth"].mask(is_outermost))
        report = ff.evaluate(data=frame, **SCORED, require=rule, guarantee=guarantee)
        assert report.passed
        assert (frame["score"] >= report.decision.threshold).sum() == flagged

    def test_a_requirement_that_the_labels_cannot_show_is_a_finding(self):
        report = ff.evaluate(data=PAYMENTS, **SCORED, require="recall>=0.9")
        assert report.metrics["recall"].low < 0.9 <= report.metric("recall")
        assert "requirement_is_fragile" in codes(report.to_dict())

    def test_a_decision_from_a_sample_is_confirmed_within_its_own_intervals(self, folder):
        ff.evaluate(data=PAYMENTS, **SCORED, cost_fn=8).save("a.decision")
        saved = ff.load("a.decision").to_dict()
        report = ff.evaluate("known", y_score="score", data=payments(1), threshold="a.decision")
        low, high = saved["expected"]["intervals"]["recall"]
        assert saved["version"] == 3
        assert low < report.metric("recall") < high
        assert "not_as_expected" not in codes(report.to_dict())

    def test_a_file_of_version_3_opens_with_its_intervals(self):
        path = ROOT / "tests/fixtures/v3/audit.decision"
        decision = ff.load(path)
        assert decision.to_dict() == json.loads(path.read_text())
        assert (decision.to_dict()["version"], decision.predict([0, 1]).tolist()) == (3, [0, 1])


def test_two_models_are_weighted_by_the_strata_of_the_one_that_was_sampled():
    noise = np.random.default_rng(2).normal(0, 2, ROWS)
    frame = PAYMENTS.assign(other=special.expit(special.logit(PAYMENTS["score"]) + noise))
    comparison = ff.compare("truth", y_score=["other", "score"], data=frame, missing="unlabelled")
    sample = weighted(frame)
    expected = [by_peer(sample.assign(score=sample[name]))["recall"] for name in ("other", "score")]
    found = comparison.to_dict()
    assert [found["metrics"]["recall"][side] for side in "ab"] == pytest.approx(expected)
    assert (found["n"], found["labelled"]) == (ROWS, len(sample))


class TestRefusals:
    def test_a_stray_score_is_asked_about_and_the_sampling_is_not_blamed(self):
        is_stray = PAYMENTS.index == PAYMENTS["truth"].isna().idxmax()
        with pytest.raises(ff.InputError, match=r"between 0 and 1 except 1\.5"):
            ff.evaluate(data=PAYMENTS.assign(score=PAYMENTS["score"].mask(is_stray, 1.5)), **SCORED)

    def test_dropping_is_offered_only_where_the_labelled_rows_are_like_the_rest(self, folder):
        PAYMENTS[["truth", "score"]].to_csv("audit.csv", index=False)
        at_random = PAYMENTS["known"].where(PAYMENTS["id"] % 40 == 0)
        PAYMENTS[["score"]].assign(truth=at_random).to_csv("random.csv", index=False)
        assert advised("report audit.csv") == ["report audit.csv --missing unlabelled"]
        assert advised("report random.csv") == [
            "report random.csv --missing unlabelled",
            "report random.csv --missing drop",
        ]
        assert "dropped_rows_differ" in codes(as_json("report audit.csv --missing drop"))
        assert "dropped_rows_differ" not in codes(as_json("report random.csv --missing drop"))

    def test_strata_without_sizes_or_unlabelled_rows_would_change_nothing(self):
        with pytest.raises(ff.InputError, match="strata= needs a second column"):
            ff.evaluate("truth", "flag", data=PAYMENTS.dropna(), strata="flag")

    def test_labels_for_the_least_confident_answers_are_questioned(self):
        confidence = np.maximum(PAYMENTS["score"], 1 - PAYMENTS["score"])
        truth = PAYMENTS["known"].where(confidence < 0.6)
        with pytest.raises(ff.InputError, match="not drawn at random"):
            ff.evaluate(truth, PAYMENTS["flag"], confidence=confidence, missing="unlabelled")

    @pytest.mark.parametrize(
        "options",
        [
            {"sample_weight": "amount"},
            {"group": "week"},
            {"fold": "week"},
            {"interval": "exact"},
        ],
        ids=lambda options: next(iter(options)),
    )
    def test_options_by_name(self, options):
        with pytest.raises(ff.InputError, match=f"^{next(iter(options))}=.* labelled sample"):
            ff.evaluate(data=PAYMENTS, **SCORED, **options)

    @pytest.mark.parametrize(
        ("sizes", "words"),
        [("10,20", "has both 10 and 20"), ("1,1", "has 2 cases here"), ("2.5,2.5", "no share")],
    )
    def test_sizes_that_cannot_be_a_stratums(self, sizes, words, folder):
        first, second = sizes.split(",")
        lines = f"truth,pred,band,size\n1,1,a,{first}\n0,1,a,{second}\n0,0,b,50\n1,0,b,50\n"
        (folder / "a.csv").write_text(lines)
        assert words in refusal("report a.csv --strata band,size")


@pytest.mark.parametrize("name", ["a.html", "a.svg"])
def test_the_page_and_the_picture_say_how_many_are_labelled(name, folder):
    PAYMENTS[["truth", "score"]].to_csv("audit.csv", index=False)
    assert run(f"report audit.csv --missing unlabelled -o {name}").status == 0
    assert f"from the {PAYMENTS['truth'].count()} that are labelled" in (folder / name).read_text()
