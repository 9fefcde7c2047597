"""Runs are read alike from every layout, and a file that has them is not pooled unasked."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, codes, refusal

import fourfold as ff

CASES = 60
SEEDS = {"old": (1, 2, 10), "new": (7, 8)}


def long_table():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, CASES)
    return pd.concat(
        [
            pd.DataFrame(
                {"model": model, "seed": seed, "id": np.arange(CASES) + 100, "label": truth}
                | {"pred": truth ^ (random.random(CASES) < 0.3)}
            )
            for model, seeds in SEEDS.items()
            for seed in seeds
        ],
        ignore_index=True,
    )


LONG = long_table()
OLD, NEW = (LONG[LONG["model"] == name].drop(columns="model") for name in SEEDS)


def saved(frame, name="a.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(name, index=False)
    return name


def accuracies(frame):
    return (frame["label"] == frame["pred"]).groupby(frame["seed"]).mean().tolist()


def report_of(frame, **options):
    return ff.evaluate("label", "pred", data=frame, run="seed", **options).to_dict()


def comparison_of(frame, **options):
    return ff.compare("label", "pred", data=frame, model="model", id="id", run="seed", **options)


def accuracy_of_runs(report):
    return report["runs"]["metrics"]["accuracy"]


def a_file_for_each_run():
    for (model, seed), rows in LONG.groupby(["model", "seed"]):
        saved(rows.drop(columns=["model", "seed"]), f"{model}/run{seed:02}.csv")


class TestLayouts:
    def test_one_model(self):
        expected = report_of(OLD, id="id")["runs"]
        assert expected["keys"] == [{"run": 1}, {"run": 2}, {"run": 10}]
        assert expected["metrics"]["accuracy"]["values"] == pytest.approx(accuracies(OLD))
        shuffled = OLD.sample(frac=1, random_state=0)
        saved(OLD[:CASES][["id", "label"]], "truth.csv")
        unlabelled = saved(OLD.drop(columns="label"), "b.csv")
        for found in (
            report_of(shuffled, id="id"),
            report_of(OLD),
            report_of(OLD.sort_values("id", kind="stable")),
            report_of(pl.DataFrame(OLD.to_dict("list")).lazy()),
            ff.evaluate(OLD["label"].values, OLD["pred"].values, run=OLD["seed"].values).to_dict(),
            as_json(f"report {saved(shuffled)} --run seed --id id"),
            as_json(f"report {saved(OLD.drop(columns='id'))} --run seed"),
            as_json(f"report {unlabelled} --truth-from truth.csv --run seed --id id"),
        ):
            assert (found["groups"], found["runs"]["keys"]) == (CASES, expected["keys"])
            accuracy = expected["metrics"]["accuracy"]
            for key in ("values", "low", "high"):
                assert accuracy_of_runs(found)[key] == pytest.approx(accuracy[key], rel=1e-9)

    def test_two_models_with_other_seeds(self):
        expected = comparison_of(LONG).to_dict()["metrics"]["accuracy"]
        means = np.mean(accuracies(OLD)), np.mean(accuracies(NEW))
        assert (expected["a"], expected["b"]) == pytest.approx(means)
        saved(OLD), saved(NEW.sample(frac=1, random_state=0), "b.csv"), a_file_for_each_run()
        without_ids = [frame.drop(columns="id") for frame in (OLD, NEW)]
        for found in (
            as_json("compare a.csv b.csv --run seed --id id"),
            as_json(f"compare {saved(LONG, 'long.csv')} --model model --run seed --id id"),
            as_json("compare old new --run file --id id"),
            ff.compare("label", "pred", data=without_ids, run="seed").to_dict(),
        ):
            assert found["metrics"]["accuracy"] == pytest.approx(expected)

    def test_models_side_by_side(self):
        old = OLD[OLD["seed"] < 10]
        wide = old.assign(other=NEW["pred"].values)
        found = ff.compare("label", ("pred", "other"), data=wide, run="seed")
        expected = comparison_of(LONG[LONG["seed"] < 10])
        assert found.to_dict()["metrics"]["f1"] == pytest.approx(
            expected.to_dict()["metrics"]["f1"]
        )

    def test_each_file_may_be_a_run(self):
        a_file_for_each_run()
        saved(OLD[:CASES][["id", "label"]], "truth.csv")
        for options in ("", "--truth-from truth.csv --id id"):
            found = as_json(f"report old --run file {options}")
            assert [key["run"] for key in found["runs"]["keys"]] == ["run01", "run02", "run10"]
            assert accuracy_of_runs(found)["values"] == pytest.approx(accuracies(OLD))
        assert "single_run" in codes(as_json("compare old/run01.csv new --run file"))

    def test_models_in_folders_of_folders_are_named_after_the_outer_ones(self):
        for (model, seed), rows in LONG.groupby(["model", "seed"]):
            saved(rows.drop(columns=["model", "seed"]), f"nest/{model}/seed{seed}/predictions.csv")
            saved(rows.drop(columns=["model", "seed"]), f"{model}/out/seed{seed}/predictions.csv")
        for inputs, expected in {
            "nest/old nest/new": {"old", "new"},
            "old/out new/out": {str(Path("old/out")), str(Path("new/out"))},
        }.items():
            ranking = as_json(f"compare {inputs} --run file --id id")["ranking"]
            assert {model["name"] for model in ranking["models"]} == expected

    def test_a_row_that_is_left_out_does_not_shift_the_positions(self):
        gappy = OLD.astype({"pred": float}).assign(pred=lambda rows: rows["pred"].drop([3, 70]))
        by_position, by_id = (
            report_of(gappy, missing="drop"),
            report_of(gappy, missing="drop", id="id"),
        )
        assert accuracy_of_runs(by_position) == accuracy_of_runs(by_id)
        assert "runs_incomplete" in codes(by_position)

    def test_an_id_may_have_several_rows_in_a_run(self):
        found = report_of(OLD.assign(id=OLD["id"] // 2), id="id")
        grouped = report_of(OLD.assign(pair=OLD["id"] // 2), id="id", group="pair")
        assert (found["groups"], found["runs"]) == (CASES // 2, grouped["runs"])


class TestRefusals:
    @pytest.mark.parametrize(
        ("frame", "options", "message"),
        [
            (OLD[:CASES], {}, "at least two runs"),
            (OLD[:-1], {}, "from 59 to 60 rows.*id="),
            (OLD.sample(frac=1, random_state=0).drop(columns="id"), {}, "truths differ.*runs.*id="),
            (OLD, {"by": "seed"}, "by='seed' would slice the runs"),
            (OLD[:2].assign(seed=[1, 2], label=1).drop(columns="id"), {}, "more than 1 case"),
            (
                OLD.assign(label=np.roll(OLD["label"], 1) * (OLD["seed"] > 1)),
                {"id": "id"},
                "truths",
            ),
            (OLD.assign(times=2), {"count": "times"}, "counted rows"),
            (OLD.assign(lot=OLD["seed"]), {"group": "lot"}, "same group= in every run"),
            (OLD, {"fold": "id"}, "run= does not go with fold="),
            (OLD, {"check": "flagged<=40"}, "run=, check=.*add up all the runs"),
            (OLD, {"check": "cost<=40", "cost_fn": 2}, "add up all the runs"),
            (OLD, {"require": "recall>=0.5", "guarantee": 0.9}, "guarantee= does not go with run="),
        ],
    )
    def test_of_a_report(self, frame, options, message):
        with pytest.raises(ff.InputError, match=message):
            report_of(frame, **options)

    @pytest.mark.parametrize(
        ("frame", "options", "message"),
        [
            (LONG[LONG["seed"].isin([1, 7])], {}, "at least two runs"),
            (LONG.assign(lot=LONG["seed"] % 2), {"by": "lot"}, "same slice in every run"),
            (LONG.assign(label=LONG["label"] ^ (LONG["model"] == "new")), {}, "for old and new"),
            (LONG.assign(w=LONG["seed"]), {"sample_weight": "w"}, "different weights"),
        ],
    )
    def test_of_a_comparison(self, frame, options, message):
        with pytest.raises(ff.InputError, match=message):
            comparison_of(frame, **options)

    def test_of_a_case_that_no_run_of_a_model_has(self):
        lacking = LONG[(LONG["id"] != 105) | (LONG["model"] == "old")]
        with pytest.raises(ff.InputError, match="old has 105, and no run of new"):
            comparison_of(lacking)
        found = comparison_of(lacking, missing="drop")
        assert found.metrics == comparison_of(LONG[LONG["id"] != 105]).metrics
        assert "Left out for a missing value: 3 rows." in [each.message for each in found.findings]


class TestRunsThatDoNotMatch:
    @pytest.mark.parametrize("copies", [1, 7], ids=["few requests", "more than the limit of runs"])
    @pytest.mark.parametrize("options", ["", "--run seed --id id"])
    def test_a_seed_for_each_request_leads_to_groups(self, copies, options):
        requests = pd.concat([OLD] * copies)
        saved(requests.assign(seed=np.arange(len(requests)) + 5000))
        (command,) = advised(f"report a.csv {options}")
        assert "--group id" in command
        found = as_json(command)
        assert (found["groups"], "runs" in found) == (CASES, False)

    @pytest.mark.parametrize("line", ["report a.csv", "compare a.csv b.csv"])
    def test_so_do_ids_that_repeat_under_no_column(self, line):
        saved(OLD[: 2 * CASES].drop(columns="seed")), saved(NEW.drop(columns="seed"), "b.csv")
        (command,) = advised(line)
        assert as_json(command)["groups"] == CASES

    def test_a_comparison_of_random_splits_says_that_it_is_of_fitted_models(self):
        splits = pd.concat(OLD[:CASES].sample(15, random_state=seed) for seed in range(6))
        saved(splits.assign(seed=np.arange(len(splits)) // 15, other=1 - splits["pred"]))
        (command,) = advised("compare a.csv --truth label --pred pred --pred other")
        assert "runs_not_used" in codes(as_json(command))

    def test_ids_that_contradict_the_positions_are_asked_for(self):
        by_label = OLD.sample(frac=1, random_state=0).sort_values(["seed", "label"], kind="stable")
        (command,) = advised(f"report {saved(by_label)} --run seed")
        expected = accuracy_of_runs(report_of(OLD, id="id"))["low"]
        assert accuracy_of_runs(as_json(command))["low"] == pytest.approx(expected)
        with pytest.raises(ff.InputError, match=r"same order.*id='id'"):
            report_of(by_label)

    def test_so_are_ids_in_another_order_for_each_model(self):
        old = OLD.sort_values(["seed", "label", "id"])
        new = NEW.sort_values(["seed", "label", "id"], ascending=[True, True, False])
        (command,) = advised(f"compare {saved(old)} {saved(new, 'b.csv')} --run seed")
        expected = comparison_of(LONG).to_dict()["metrics"]["accuracy"]
        assert as_json(command)["metrics"]["accuracy"] == pytest.approx(expected)

    def test_a_run_that_lacks_most_cases_is_named_and_can_be_left_out(self):
        crashed = LONG[(LONG["seed"] != 2) | (LONG["id"] < 106)]
        line = f"report {saved(crashed)} --run seed --id id --where model=old"
        assert "Run 2 has only 6 of the 60 cases" in refusal(line)
        first, _, last = accuracies(OLD)
        assert accuracy_of_runs(as_json(*advised(line)))["values"] == pytest.approx([first, last])
        line = "compare a.csv --model model --run seed --id id"
        assert "Run 2 of old has only 6" in refusal(line)
        found = as_json(*advised(line))["metrics"]["accuracy"]
        assert found["a"] == pytest.approx((first + last) / 2)

    def test_models_with_their_own_seeds_are_compared_and_not_sliced(self):
        (command,) = advised(f"report {saved(LONG)} --run seed --id id --by model")
        expected = comparison_of(LONG).to_dict()["metrics"]["accuracy"]
        assert as_json(command)["metrics"]["accuracy"] == pytest.approx(expected)
        assert "--by" not in refusal("report a.csv --run seed --id id")


class TestQuestion:
    @pytest.mark.parametrize("line", ["report a.csv", "compare a.csv a.csv --group subject_id"])
    def test_runs_may_be_recording_sessions(self, line):
        saved(OLD.rename(columns={"seed": "run", "id": "subject_id"}))
        found = as_json(advised(line)[-1])
        assert (found["groups"], "runs" in found) == (CASES, False)

    @pytest.mark.parametrize("name", ["seed", "Run", "run_id", "random_state", "sample", "rep"])
    @pytest.mark.parametrize("options", ["", "--id id"])
    def test_a_report_stops_and_its_first_command_names_the_runs(self, name, options):
        saved(OLD.rename(columns={"seed": name}))
        as_runs, only_one, *others = advised(f"report a.csv {options}")
        grouped, compared = sorted(others, reverse=True)
        assert accuracy_of_runs(as_json(as_runs))["values"] == pytest.approx(accuracies(OLD))
        assert as_json(only_one)["n"] == CASES
        assert as_json(grouped)["groups"] == CASES
        assert len(as_json(compared)["ranking"]["models"]) == 3

    def test_without_ids(self):
        first = advised(f"report {saved(OLD.drop(columns='id'))}")[0]
        assert accuracy_of_runs(as_json(first))["values"] == pytest.approx(accuracies(OLD))

    @pytest.mark.parametrize("options", ["", "--group id", "--fold seed"])
    @pytest.mark.parametrize("inputs", ["a.csv b.csv", "long.csv --model model --id id"])
    def test_a_comparison_stops_even_with_groups_or_folds(self, inputs, options):
        saved(OLD), saved(NEW, "b.csv"), saved(LONG, "long.csv")
        (command,) = advised(f"compare {inputs} {options}")
        expected = comparison_of(LONG).to_dict()["metrics"]["accuracy"]
        assert as_json(command)["metrics"]["accuracy"] == pytest.approx(expected)

    @pytest.mark.parametrize(
        "line", ["report old", "compare old new", "compare old new --group id"]
    )
    def test_a_file_for_each_run(self, line):
        a_file_for_each_run()
        (command,) = advised(line)
        assert "--run file" in command
        assert {"run": "run10"} in as_json(command)["runs"]["keys"]

    def test_seeds_of_a_cross_validation_are_its_repetitions(self):
        first = advised(f"report {saved(OLD.assign(fold=OLD['id'] % 3))}")[0]
        assert len(as_json(first)["folds"]["keys"]) == 9

    def test_models_are_still_seen_beside_runs(self):
        baseline_and_runs = LONG[LONG["seed"] != 8]
        assert "several models" in refusal(f"report {saved(baseline_and_runs)} --run seed --id id")

    def test_a_frame_gets_the_finding(self):
        two_each = LONG[LONG["seed"] < 10]
        found = ff.compare("label", "pred", data=two_each, model="model", id="id", group="id")
        assert found.findings[0].code == "runs_not_used"

    @pytest.mark.parametrize(
        "frame",
        [
            OLD.assign(id=np.arange(len(OLD)) + 100).sample(frac=1, random_state=0),
            OLD[:CASES],
            OLD[: CASES + 3],
            OLD.assign(label=np.random.default_rng(1).integers(0, 2, len(OLD))),
        ],
        ids=["cases of their own", "one run", "a few tried again", "other truths"],
    )
    def test_other_files_meet_none(self, frame):
        assert "runs_not_used" not in codes(as_json(f"report {saved(frame)}"))

    def test_one_run_of_each_model_meets_none(self):
        saved(LONG[LONG["seed"].isin([1, 7])])
        assert "runs_not_used" not in codes(as_json("compare a.csv --model model --id id"))
