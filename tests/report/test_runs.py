"""What a report and a comparison say of several runs, in every format."""

import numpy as np
import pandas as pd
import pytest
from running import codes
from scipy.special import expit
from scipy.stats import ttest_1samp
from sklearn.metrics import f1_score, roc_auc_score

import fourfold as ff

CASES = 300
RANDOM = np.random.default_rng(2)
TRUTH = (np.arange(CASES) % 3 == 0) * 1
SITE = RANDOM.choice(["north", "south"], CASES)
EASE = RANDOM.normal(size=CASES)


def runs_of(seeds, skill):
    return pd.concat(
        [
            pd.DataFrame(
                {"seed": seed, "id": range(CASES), "site": SITE, "y": TRUTH}
                | {"score": expit(skill * (TRUTH - 0.5) + EASE + RANDOM.normal(0, 0.4, CASES))}
            )
            for seed in seeds
        ],
        ignore_index=True,
    )


OLD = runs_of([1, 2, 3, 4], 2)
NEW = runs_of([3, 9], np.where(SITE == "north", 5, 0))


def by_run(frame, figure):
    return [figure(rows) for _, rows in frame.groupby("seed")]


def area(rows):
    return roc_auc_score(rows["y"], rows["score"])


def cost(rows):
    return np.where(rows["y"], 3 * (rows["score"] < 0.5), rows["score"] >= 0.5).sum()


def report(frame=OLD, **options):
    return ff.evaluate("y", y_score="score", data=frame, run="seed", id="id", **options)


def comparison(models=None, **options):
    data = models or {"old": OLD, "new": NEW}
    return ff.compare("y", y_score="score", data=data, run="seed", id="id", **options)


def words(result):
    return " ".join(str(result).split())


class TestReport:
    def test_has_each_run_with_their_mean_and_spread(self):
        found = report(cost_fn=3, threshold=0.5)
        areas = by_run(OLD, area)
        runs = found.to_dict()["runs"]["metrics"]
        assert runs["roc_auc"]["values"] == pytest.approx(areas)
        assert runs["cost"]["values"] == by_run(OLD, cost)
        flat = found.to_dict(flat=True)
        assert flat["roc_auc_run_mean"] == pytest.approx(np.mean(areas))
        assert flat["roc_auc_run_sd"] == pytest.approx(np.std(areas, ddof=1))
        frame = found.to_pandas("runs")
        assert (frame["run"].tolist(), frame["roc_auc"].tolist()) == (
            [1, 2, 3, 4],
            pytest.approx(areas),
        )
        assert f"Over 4 runs, its ROC AUC averages {np.mean(areas):.3f}" in words(found)
        assert "300 cases, positive class 1 (33.3% of them), in 4 runs" in words(found)

    def test_metrics_and_checks_are_of_the_mean_over_the_runs(self):
        erratic = pd.concat([runs_of([1], 0.5), runs_of([2], 6), runs_of([3], 2.5)])
        areas = by_run(erratic, area)
        mean = np.mean(areas)
        between = (mean + area(erratic)) / 2
        assert mean < between
        found = report(erratic, check=f"roc_auc>={between}")
        assert not found.passed
        flat = found.to_dict(flat=True)
        assert [flat["roc_auc"], found.metric("roc_auc")] == pytest.approx([mean, mean])
        of_runs_alone = ttest_1samp(areas, 0).confidence_interval()
        assert flat["roc_auc_low"] == pytest.approx(of_runs_alone.low, abs=0.01)
        assert flat["roc_auc_low"] == found.to_dict()["runs"]["metrics"]["roc_auc"]["low"]
        assert "passed, but not beyond noise" in words(report(erratic, check="roc_auc>=0.7"))

    def test_pooled_intervals_take_each_case_once(self):
        first = OLD[OLD["seed"] == 1]
        copies = report(pd.concat([first.assign(seed=seed) for seed in range(9)]), by="site")
        once = ff.evaluate("y", y_score="score", data=first, by="site")
        for found, expected in zip(
            [copies.to_dict(), *copies.to_dict()["slices"]],
            [once.to_dict(), *once.to_dict()["slices"]],
            strict=True,
        ):
            low = expected["metrics"]["accuracy"]["low"]
            assert found["metrics"]["accuracy"]["low"] == pytest.approx(low, abs=0.01)

    def test_few_positives_are_few_however_many_runs_have_them(self):
        assert "too_few_positives" in codes(report(OLD[OLD["id"] < 30]).to_dict())

    def test_a_run_saves_nothing_by_lacking_cases(self):
        gappy = OLD[(OLD["seed"] > 1) | (OLD["id"] < 150)]
        found = report(gappy, cost_fn=3, threshold=0.5).to_dict()
        assert found["runs"]["metrics"]["cost"]["values"][0] == 2 * by_run(gappy, cost)[0]
        (message,) = (f["message"] for f in found["findings"] if f["code"] == "runs_incomplete")
        assert "run 1 has 150" in message
        assert "missing=" not in message

    def test_a_run_gains_nothing_by_flagging_nothing(self):
        silent = OLD.assign(score=OLD["score"] * np.where(OLD["seed"] == 2, 0.4, 1))
        assert report(silent).to_dict()["runs"]["metrics"]["precision"]["values"][1] == 0
        never = report(OLD.assign(score=OLD["score"] * 0.4)).to_dict()["runs"]["metrics"]
        assert never["precision"]["value"] is None

    def test_one_fitted_threshold_serves_all_the_runs(self):
        found = report(maximize="f1")
        threshold = found.decision.threshold
        expected = by_run(OLD, lambda rows: f1_score(rows["y"], rows["score"] >= threshold))
        chosen = found.to_dict()["runs"]["metrics"]["f1"]
        assert chosen["values"] == pytest.approx(expected)
        assert chosen["low"] < report(threshold=threshold).to_dict()["runs"]["metrics"]["f1"]["low"]

    def test_a_saved_cap_on_the_flags_is_not_held_against_all_the_runs(self):
        capped = ff.evaluate("y", y_score="score", data=OLD[:CASES], require="flagged<=90")
        with pytest.raises(ff.InputError, match="add up all the runs"):
            report(threshold=capped.decision)

    def test_intervals_may_be_left_out(self):
        assert "low" not in report(interval="none").to_dict()["runs"]["metrics"]["accuracy"]

    @pytest.mark.parametrize("options", [{"run": "seed"}, {"group": "id"}])
    def test_saving_a_table_warns_that_it_forgets_the_design(self, tmp_path, options):
        found = ff.evaluate("y", y_score="score", data=OLD, **options)
        with pytest.warns(UserWarning, match="every row for an independent case"):
            found.save(tmp_path / "table.fourfold")


def erring_runs(errors_by_site):
    """Runs that are wrong in the first so many cases of each site, which has 200."""
    frames = []
    for seed, (north, south) in enumerate(errors_by_site):
        is_wrong = np.concatenate([np.arange(200) < north, np.arange(200) < south])
        truth = np.arange(400) % 2
        columns = {"seed": seed, "id": range(400), "site": np.repeat(["north", "south"], 200)}
        frames.append(pd.DataFrame(columns | {"y": truth, "pred": truth ^ is_wrong}))
    return pd.concat(frames, ignore_index=True)


class TestSlices:
    LUCKY = ((180, 20), (20, 20), (20, 20))
    STEADY = ((74, 20), (72, 20), (74, 20))

    def sliced(self, errors, **options):
        data = erring_runs(errors)
        return ff.evaluate("y", "pred", data=data, run="seed", id="id", **options).to_dict()

    @pytest.mark.parametrize("options", [{"by": "site"}, {"find_slices": True}])
    def test_one_run_does_not_make_a_slice_worse(self, options):
        assert any("worse" in part for part in self.sliced(self.STEADY, **options)["slices"])
        assert not any("worse" in part for part in self.sliced(self.LUCKY, **options)["slices"])

    def test_a_gap_is_as_uncertain_as_a_t_test_of_the_runs_says(self):
        north, _ = self.sliced(self.LUCKY, by="site", reference="south")["slices"]
        gap = north["gaps"]["recall"]
        test = ttest_1samp([-0.8, 0, 0], 0)
        assert gap["low"] == -1 > test.confidence_interval().low
        assert gap["high"] > test.confidence_interval().high
        assert gap["ratio_low"] < 1 < gap["ratio_high"]
        north, _ = self.sliced(self.STEADY, by="site", reference="south")["slices"]
        assert north["gaps"]["recall"]["high"] < 0

    def test_a_slice_and_the_worst_slice_are_means_over_the_runs(self):
        found = report(by="site", metric="worst_slice_roc_auc").to_dict()
        means = {site: np.mean(by_run(rows, area)) for site, rows in OLD.groupby("site")}
        for part in found["slices"]:
            assert part["metrics"]["roc_auc"]["value"] == pytest.approx(means[part["key"]["site"]])
        worst = found["metrics"]["worst_slice_roc_auc"]["value"]
        assert worst == pytest.approx(min(means.values()))


class TestComparison:
    def test_each_model_has_its_own_runs_and_the_interval_of_its_own_report(self):
        found = comparison()
        for model in found.to_dict()["ranking"]["models"]:
            frame = {"old": OLD, "new": NEW}[model["name"]]
            own = report(frame).to_dict()["runs"]
            assert model["runs"]["keys"] == own["keys"]
            assert model["runs"]["values"] == pytest.approx(by_run(frame, area))
            assert model["low"] == pytest.approx(own["metrics"]["roc_auc"]["low"])
        frame = found.to_pandas("runs").set_index("run")
        assert frame["new"].dropna().to_dict() == pytest.approx(
            dict(zip([3, 9], by_run(NEW, area), strict=True))
        )
        assert "over 2 to 4 runs" in words(found)
        assert "undefined" not in words(found)

    @pytest.mark.parametrize("order", [1, -1])
    def test_a_slice_is_the_comparison_of_its_cases(self, order):
        frames = dict([("old", OLD), ("new", NEW.sample(frac=1, random_state=0))][::order])
        for part in comparison(frames, by="site").to_dict()["slices"]:
            alone = comparison(frames, where=part["key"]).to_dict()["metrics"]["roc_auc"]
            for key in ("a", "b", "low", "high"):
                assert part["metrics"]["roc_auc"][key] == pytest.approx(alone[key])

    def test_each_model_has_the_gaps_of_its_own_report(self):
        options = {"by": "site", "reference": "north"}
        (south,) = (part for part in comparison(**options).to_dict()["slices"] if "gaps" in part)
        (own,) = (part for part in report(NEW, **options).to_dict()["slices"] if "gaps" in part)
        assert south["gaps"]["new"]["recall"] == pytest.approx(own["gaps"]["recall"])

    def test_a_search_finds_where_a_model_got_worse(self):
        found = comparison(find_slices=True).to_dict()
        assert [part["key"] for part in found["slices"]] == [{"site": "south"}]

    def test_changed_cases_are_counted_run_against_run_and_listed_once(self):
        found = comparison().to_dict()
        old, new = (
            ((f["score"] >= 0.5) == f["y"]).to_numpy().reshape(-1, CASES) for f in (OLD, NEW)
        )
        new = new[[0, 1, 0, 1]]
        assert (found["fixed"], found["broken"]) == ((new & ~old).sum(), (old & ~new).sum())
        assert sorted(found["cases"]["fixed"]) == np.flatnonzero(new.sum(0) > old.sum(0)).tolist()

    def test_a_check_of_the_cost_is_of_one_run(self):
        found = comparison(cost_fn=3, threshold=0.5, check="cost<=1000").to_dict()
        expected = np.mean(by_run(NEW, cost)) - np.mean(by_run(OLD, cost))
        assert found["metrics"]["cost"]["difference"] == pytest.approx(expected)
        assert found["checks"][0]["high"] == found["metrics"]["cost"]["high"]

    def test_runs_that_vary_too_much_ask_for_runs_and_not_for_cases(self):
        erratic = pd.concat([runs_of([1], 0.5), runs_of([2], 4.5), runs_of([3], 2.5)])
        found = comparison({"old": OLD, "new": erratic})
        assert "add runs" in words(found)
        assert "cases_needed" not in found.to_dict()["ranking"]["pairs"][0]

    def test_a_check_that_only_more_runs_would_settle_is_inconclusive(self):
        erratic = pd.concat([runs_of([1], 1.5), runs_of([2], 4.5), runs_of([3], 2.5)])
        found = comparison({"old": OLD, "new": erratic}, check="roc_auc>=0")
        assert not found.passed
        assert "does not pass: more cases alone would not settle it, so add runs" in words(found)
        assert "FAILED" in words(comparison({"old": OLD, "new": erratic}, check="roc_auc>=0.1"))

    def test_three_models_are_corrected_by_holm(self):
        found = comparison({"old": OLD, "base": OLD[:CASES], "good": runs_of([1, 2, 3], 4)})
        assert found.to_pandas("ranking").query("could_be_best")["name"].tolist() == ["good"]
        assert "Holm's method" in words(found)
        assert "There is only one run of base" in words(found)


@pytest.mark.parametrize(
    ("make", "suffix", "expected"),
    [
        (report, "md", "Over 4 runs"),
        (report, "html", "Over 4 runs"),
        (report, "svg", "The rows of 4 runs are pooled"),
        (comparison, "md", "ROC AUC by run"),
        (comparison, "html", "Small dots are runs."),
        (comparison, "svg", 'id="runs-1"'),
    ],
)
def test_saved_results_show_the_runs(tmp_path, make, suffix, expected):
    path = tmp_path / f"result.{suffix}"
    make().save(path)
    assert expected in path.read_text("utf-8")


def test_the_total_cost_of_the_runs_has_the_interval_of_their_mean_scaled_up():
    found = report(cost_fn=3, threshold=0.5).to_dict()
    total = found["cost"]
    mean = found["runs"]["metrics"]["cost"]
    assert total["total"] == sum(by_run(OLD, cost))
    assert (total["low"], total["high"]) == pytest.approx((4 * mean["low"], 4 * mean["high"]))
