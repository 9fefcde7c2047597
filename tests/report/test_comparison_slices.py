"""The slices of a comparison: each model's value, what got worse, gaps, checks and the search."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

import fourfold as ff


def region(name, *, tp, fp):
    """A region's 50 positives and 450 negatives, of which a model flags `tp` and `fp`."""
    flags = np.repeat([1, 0, 1, 0], [tp, 50 - tp, fp, 450 - fp])
    return pd.DataFrame({"region": name, "truth": np.repeat([1, 0], [50, 450]), "flag": flags})


# In the west the new model flags nothing: recall falls from 0.9 to 0, and accuracy rises from 0.81
# to 0.9. Elsewhere it has fewer false alarms. The third model has fewer everywhere.
_OLD = pd.concat([region(name, tp=45, fp=90) for name in ("east", "north", "west")])
_NEW = [region("east", tp=45, fp=40), region("north", tp=45, fp=85), region("west", tp=0, fp=0)]
_THIRD = [region(name, tp=45, fp=60) for name in ("east", "north", "west")]
REGIONS = _OLD.rename(columns={"flag": "old"}).reset_index(drop=True)
REGIONS["new"] = pd.concat(_NEW)["flag"].to_numpy()
REGIONS["third"] = pd.concat(_THIRD)["flag"].to_numpy()
TWO = ("old", "new")
THREE = ("old", "new", "third")
RECALL_FELL = {"model": "new", "metric": "recall", "a": 0.9, "b": 0}


def by_region(models, data=REGIONS, **options):
    return ff.compare("truth", models, data=data, by="region", resamples=100, **options)


def slices_of(comparison):
    return {part["key"]["region"]: part for part in comparison.to_dict()["slices"]}


def messages(comparison, code):
    return [finding.message for finding in comparison.findings if finding.code == code]


def row_of(comparison, start):
    """The words of the first line of the text that starts so."""
    lines = (line.strip() for line in str(comparison).splitlines())
    return next(line for line in lines if line.startswith(start)).split()


class TestARegionWhereNothingIsFlagged:
    @pytest.mark.parametrize("models", [TWO, THREE])
    def test_it_is_worse_though_its_accuracy_rises(self, models):
        comparison = by_region(models)
        slices = slices_of(comparison)
        assert next(iter(slices)) == "west"
        assert (slices["west"]["values"]["old"], slices["west"]["values"]["new"]) == (0.81, 0.9)
        worse = {name: part.get("worse") for name, part in slices.items()}
        assert worse == {"west": [RECALL_FELL], "north": None, "east": None}
        assert RECALL_FELL | {"key": {"region": "west"}} in comparison.to_dict()["regressions"]
        assert messages(comparison, "slice_got_worse") == [
            "From old to new, recall falls beyond noise: from 90.0% to 0.0% where region = west."
        ]
        assert comparison.to_pandas("slices")["worse"].tolist() == [True, False, False]

    def test_of_two_models_the_old_one_is_called_better_there(self):
        """Five more right answers in the north have a p-value of 1/16."""
        slices = slices_of(by_region(TWO))
        better = {name: part["better"] for name, part in slices.items()}
        assert better == {"west": "a", "north": None, "east": "b"}
        assert (slices["west"]["fixed"], slices["west"]["broken"]) == (90, 45)

    def test_the_other_way_round_it_is_the_specificity_that_falls(self):
        (fall,) = (
            fall
            for fall in slices_of(by_region(("new", "old")))["west"]["worse"]
            if fall["metric"] != "accuracy"
        )
        assert fall == {"model": "old", "metric": "specificity", "a": 1, "b": 0.8}

    @pytest.mark.parametrize("option", ["sample_weight", "count", "group"])
    def test_it_is_worse_however_the_cases_were_drawn(self, option):
        rows = np.arange(len(REGIONS))
        column = rows // 2 if option == "group" else np.full(len(rows), 2)
        comparison = by_region(TWO, REGIONS.assign(design=column), **{option: "design"})
        assert slices_of(comparison)["west"]["worse"] == [pytest.approx(RECALL_FELL)]

    def test_among_more_classes_the_class_is_named(self):
        truth = np.tile(["cat", "dog", "fox"], 60)
        regions = np.repeat(["east", "west"], 90)
        new = np.where((truth == "fox") & (regions == "west"), "dog", truth)
        comparison = ff.compare(truth, (truth, new), by={"region": regions}, resamples=100)
        assert slices_of(comparison)["west"]["worse"] == [
            {"model": "b", "metric": "accuracy", "a": 1, "b": pytest.approx(2 / 3)},
            {"model": "b", "metric": "recall[fox]", "a": 1, "b": 0},
        ]


class TestValues:
    @pytest.mark.parametrize("models", [TWO, THREE])
    @pytest.mark.parametrize(("rank_by", "metric"), [(None, accuracy_score), ("f1", f1_score)])
    def test_each_slice_has_each_models_value_of_the_ranking_metric(self, models, rank_by, metric):
        comparison = by_region(models, rank_by=rank_by)
        slices = slices_of(comparison)
        for name in ("east", "north"):
            rows = REGIONS[REGIONS["region"] == name]
            values = {model: metric(rows["truth"], rows[model]) for model in models}
            assert slices[name]["values"] == pytest.approx(values)
            printed = [f"{value:.3f}" for value in values.values()]
            assert row_of(comparison, f"region = {name}")[3:][: len(models) + 1] == [
                "500",
                *printed,
            ]

    def test_a_value_that_is_undefined_in_a_slice_is_null(self):
        values = slices_of(by_region(TWO, rank_by="precision"))["west"]["values"]
        assert values == {"old": pytest.approx(45 / 135), "new": None}

    @pytest.mark.parametrize("models", [TWO, THREE])
    def test_a_fall_in_roc_auc_is_worse_though_no_answer_changes(self, models):
        random = np.random.default_rng(0)
        truth = np.tile([0, 1], 200)
        regions = np.repeat(["east", "west"], 200)
        old = 0.1 + 0.1 * truth + 0.15 * random.random(400)
        new = np.where(regions == "west", 0.4 * random.random(400), old)
        scores = dict(zip(models, (old, new, old), strict=False))
        comparison = ff.compare(truth, y_score=scores, by={"region": regions}, resamples=100)
        before, after = (roc_auc_score(truth[200:], score[200:]) for score in (old, new))
        fall = {"model": "new", "metric": "roc_auc", "a": before, "b": after}
        assert slices_of(comparison)["west"]["worse"] == [pytest.approx(fall)]
        assert "worse" not in slices_of(comparison)["east"]


@pytest.mark.parametrize(
    ("later_models", "broken", "is_worse"),
    [(1, 8, False), (1, 9, True), (2, 9, False), (2, 10, True)],
)
def test_the_risk_is_shared_among_slices_models_and_classes(later_models, broken, is_worse):
    """So many broken cases and no fixed one have a p-value of 2 / 2**broken.

    Accuracy gets 0.05 / 2 of the risk over four slices, which is 1/160 for one later model.
    """
    truth = np.tile([0, 1], 200)
    new = np.where(np.arange(400) < broken, 1 - truth, truth)
    regions = np.repeat(["east", "north", "south", "west"], 100)
    models = (truth, new, truth)[: 1 + later_models]
    comparison = ff.compare(truth, models, by={"region": regions}, resamples=100)
    assert ("worse" in slices_of(comparison)["east"]) == is_worse


class TestGaps:
    @pytest.mark.parametrize("models", [TWO, THREE])
    def test_each_model_has_the_gaps_of_its_own_report(self, models):
        slices = slices_of(by_region(models, reference="north"))
        assert slices["north"]["reference"] is True
        assert slices["west"]["gaps"]["new"]["recall"]["difference"] == pytest.approx(-0.9)
        assert slices["east"]["gaps"]["new"]["fpr"]["ratio"] == pytest.approx(40 / 85)
        for model in models:
            report = ff.evaluate("truth", model, data=REGIONS, by="region", reference="north")
            for name in ("east", "west"):
                assert slices[name]["gaps"][model] == slices_of(report)[name]["gaps"]

    def test_they_are_shown_only_with_a_reference(self):
        assert "Gaps from region = north" in str(by_region(TWO, reference="north"))
        without = by_region(TWO)
        assert "Gaps from" not in str(without)
        assert not any("gaps" in part for part in slices_of(without).values())

    def test_a_reference_that_is_no_slice_is_refused(self):
        with pytest.raises(ff.InputError, match="reference="):
            by_region(TWO, reference="south")


class TestWorstSliceChecks:
    def test_one_region_fails_a_check_that_all_the_cases_pass(self):
        """Over all the cases recall falls by 0.3, and in the west by 0.9."""
        comparison = by_region(TWO, check=["recall>=-0.5", "worst_slice_recall>=-0.5"])
        overall, worst = comparison.to_dict()["checks"]
        assert (overall["passed"], worst["passed"], comparison.passed) == (True, False, False)
        assert worst["key"] == {"region": "west"}
        assert comparison.metric("worst_slice_recall") == pytest.approx(-0.9)

    def test_each_later_model_is_checked(self):
        checks = by_region(THREE, check="worst_slice_recall>=-0.2").to_dict()["checks"]
        assert {check["model"]: check["passed"] for check in checks} == {
            "new": False,
            "third": True,
        }

    def test_one_that_passes_has_the_interval_of_the_region_that_gains_least(self):
        (check,) = by_region(TWO, check="worst_slice_accuracy>=-0.02").to_dict()["checks"]
        north = REGIONS[REGIONS["region"] == "north"]
        change = ff.compare("truth", TWO, data=north, resamples=100).to_dict()["metrics"][
            "accuracy"
        ]
        assert (check["low"], check["high"]) == pytest.approx((change["low"], change["high"]))
        assert (check["key"], check["passed"]) == ({"region": "north"}, True)

    def test_a_fall_in_a_region_fails_though_the_worst_region_is_no_worse(self):
        """The models find 10 of the 50 positives in the east, and in the west 50 and then 20."""
        data = pd.concat([region("east", tp=10, fp=0), region("west", tp=50, fp=0)])
        new = pd.concat([region("east", tp=10, fp=0), region("west", tp=20, fp=0)])
        data["new"] = new["flag"].to_numpy()
        comparison = by_region(("flag", "new"), data, check="worst_slice_recall>=-0.2")
        assert (comparison.metric("worst_slice_recall"), comparison.passed) == (0, False)

    def test_a_region_where_the_new_models_value_is_undefined_does_not_pass(self):
        assert by_region(TWO, check="worst_slice_precision>=-0.2").passed is False

    def test_it_needs_slices(self):
        with pytest.raises(ff.InputError, match="by="):
            ff.compare("truth", TWO, data=REGIONS, check="worst_slice_recall>=-0.1")


def equally_good_models(random, size, model_count):
    """Cases with three columns. Every model errs in 10% of them, but in 30% on a phone."""
    data = pd.DataFrame(
        {
            "truth": (random.random(size) < 0.3).astype(int),
            "region": random.choice(["east", "north", "south", "west"], size),
            "device": random.choice(["laptop", "phone", "tablet"], size),
            "age": random.integers(18, 90, size),
        }
    )
    error_rate = np.where(data["device"] == "phone", 0.3, 0.1)
    for model in THREE[:model_count]:
        data[model] = np.where(random.random(size) < error_rate, 1 - data["truth"], data["truth"])
    return data


class TestSearch:
    DATA = equally_good_models(np.random.default_rng(0), 2400, 3)

    def searched(self, data, models):
        data = data.drop(columns=[model for model in THREE if model not in models])
        return ff.compare("truth", models, data=data, find_slices=True, resamples=100)

    @pytest.mark.parametrize("models", [TWO, THREE])
    def test_it_finds_where_a_model_broke_and_not_where_all_are_weak(self, models):
        data = self.DATA.copy()
        is_planted = (data["region"] == "south") & (data["device"] == "tablet")
        data.loc[is_planted, "new"] = 1 - data["truth"]
        comparison = self.searched(data, models)
        (part,) = comparison.to_dict()["slices"]
        assert part["key"] == {"region": "south", "device": "tablet"}
        assert (part["n"], part["found"]) == (is_planted.sum(), True)
        planted = data[is_planted]
        accuracies = {model: accuracy_score(planted["truth"], planted[model]) for model in models}
        assert part["values"] == pytest.approx(accuracies)
        assert {fall["model"] for fall in part["worse"]} == {"new"}
        assert sorted(comparison.to_dict()["search"]["columns"]) == ["age", "device", "region"]
        assert "shows that new is worse than old where" in " ".join(str(comparison).split())

    def test_it_finds_the_region_where_nothing_is_flagged(self):
        (part,) = self.searched(REGIONS, TWO).to_dict()["slices"]
        assert (part["key"], part["worse"]) == ({"region": "west"}, [RECALL_FELL])

    def test_a_slice_where_as_many_cases_are_fixed_as_broken_is_not_named(self):
        """On a phone the new model breaks three times as many answers as elsewhere."""
        comparison = self.searched(self.DATA, TWO)
        assert comparison.to_dict()["slices"] == []
        assert "found none that got worse" in " ".join(str(comparison).split())

    def test_a_slice_that_is_both_given_and_found_is_one_regression(self):
        comparison = by_region(TWO, REGIONS.drop(columns="third"), find_slices=True)
        in_slices = [fall for fall in comparison.to_dict()["regressions"] if "key" in fall]
        assert in_slices == [RECALL_FELL | {"key": {"region": "west"}}]


@pytest.mark.slow
@pytest.mark.parametrize("models", [TWO, THREE], ids=["two models", "three models"])
@pytest.mark.parametrize(
    ("slicing", "samples"),
    [({"by": ["region", "device"]}, 400), ({"find_slices": True}, 100)],
    ids=["by", "search"],
)
def test_equally_good_models_are_seldom_called_worse_in_a_slice(models, slicing, samples):
    """The tests are two-sided at 5% in all, so a fall by chance has a rate of at most 2.5%."""
    random = np.random.default_rng(1)
    false_alarms = 0
    for _ in range(samples):
        data = equally_good_models(random, 2000, len(models))
        comparison = ff.compare("truth", models, data=data, resamples=50, **slicing)
        false_alarms += bool(messages(comparison, "slice_got_worse"))
    assert false_alarms / samples <= 0.025
