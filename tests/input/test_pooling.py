"""Rows that do not belong together are not pooled unasked, and a clean file meets no question."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, codes, refusal, values, write

import fourfold as ff
from fourfold._input.sources.source import SAMPLE_ROWS

SIZES = pytest.mark.parametrize("size", [200, SAMPLE_ROWS + 500])


def answers(size, *accuracies):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, size)
    return truth, *(np.where(random.random(size) < a, truth, 1 - truth) for a in accuracies)


def saved(frame, name="a.csv"):
    frame = pd.DataFrame(frame)
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_csv(name, index=False)
    return name


def size_and_accuracy(line):
    found = as_json(line)
    return found["n"], pytest.approx(values(found)["accuracy"])


def stacked(size, column, names=("good", "poor"), *, ids="id"):
    truth, *preds = answers(size, 0.9, 0.55)
    parts = [
        pd.DataFrame({ids: range(size), column: name, "label": truth, "pred": pred})
        for name, pred in zip(names, preds, strict=True)
    ]
    return pd.concat(parts, ignore_index=True), np.mean(truth == preds[0])


class TestStackedModels:
    @SIZES
    @pytest.mark.parametrize(
        ("column", "names"),
        [
            ("model_id", (1, 2)),
            ("Model Name", "ab"),
            ("arm", "ab"),
            ("who", "ab"),
        ],
    )
    def test_are_compared_or_kept_apart(self, size, column, names):
        frame, accuracy = stacked(size, column, names)
        compared, first_only, sliced = advised(f"report {saved(frame)}")[:3]
        best = as_json(compared)["ranking"]["models"][0]
        assert (best["name"], best["value"]) == (str(names[0]), pytest.approx(accuracy))
        assert size_and_accuracy(first_only) == (size, accuracy)
        assert len(as_json(sliced)["slices"]) == 2

    @SIZES
    @pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
    @pytest.mark.parametrize("change", ["shuffled", "with rows lost"])
    def test_without_ids(self, size, name, change):
        frame, accuracy = stacked(size, "classifier")
        frame = frame.sample(frac=1, random_state=0) if change == "shuffled" else frame[:-7]
        first = advised(f"report {saved(frame.drop(columns='id'), name)}")[0]
        assert size_and_accuracy(first) == (size, accuracy)

    @SIZES
    @pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
    @pytest.mark.parametrize("order", ["by model", "by case"])
    @pytest.mark.parametrize(("column", "names"), [("variable", "ab"), ("version", (1, 2))])
    def test_under_any_name_one_order_of_truths_shows_them(self, size, name, order, column, names):
        frame, accuracy = stacked(size, column, names)
        frame = frame.sort_values("id", kind="stable") if order == "by case" else frame
        first = advised(f"report {saved(frame.drop(columns='id'), name)}")[0]
        assert size_and_accuracy(first) == (size, accuracy)

    @SIZES
    @pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
    @pytest.mark.parametrize("dropped", [[], ["id"]])
    @pytest.mark.parametrize(("column", "settings"), [("depth", (3, 5)), ("lr", (0.01, 0.1))])
    def test_under_the_numbers_of_a_hyperparameter(self, size, name, dropped, column, settings):
        frame, accuracy = stacked(size, column, settings)
        commands = advised(f"report {saved(frame.drop(columns=dropped), name)}")
        first_only = next(command for command in commands if "--where" in command)
        assert size_and_accuracy(first_only) == (size, accuracy)
        if not dropped:
            assert as_json(commands[0])["ranking"]["models"][0]["value"] == pytest.approx(accuracy)

    def test_a_feature_called_model_does_not_hide_them(self):
        frame, accuracy = stacked(200, "variant")
        frame.insert(0, "model", ["van", "jeep", "jeep", "van", "van"] * 80)
        first_only = advised(f"report {saved(frame)}")[1]
        assert size_and_accuracy(first_only) == (200, accuracy)

    @pytest.mark.parametrize("option", ["--by site", "--where site=a"])
    def test_in_a_file_each_only_a_column_that_tells_them_apart_settles_it(self, option):
        frame, accuracy = stacked(200, "model")
        frame["site"] = ["a", "b"] * 200
        saved(frame[:200].drop(columns="model")), saved(frame[200:].drop(columns="model"), "b.csv")
        assert "seem to be two models" in refusal(f"report a.csv b.csv {option}")
        saved(frame[:200]), saved(frame[200:], "b.csv")
        assert size_and_accuracy("report a.csv b.csv --where model=good") == (200, accuracy)
        assert len(as_json("report a.csv b.csv --by model")["slices"]) == 2

    def test_shuffled_under_any_name_a_column_of_files_shows_them(self):
        frame, accuracy = stacked(200, "backbone", ids="filename")
        compared = advised(f"report {saved(frame.sample(frac=1, random_state=0))}")[0]
        assert as_json(compared)["ranking"]["models"][0]["value"] == pytest.approx(accuracy)

    @pytest.mark.parametrize(
        ("names", "dropped"), [(("forest", "svm"), ["id"]), (("good", "poor"), [])]
    )
    def test_shuffled_with_many_rows_lost(self, names, dropped):
        frame = stacked(200, "model_id", names)[0].sample(frac=0.7, random_state=0)
        commands = advised(f"report {saved(frame.drop(columns=dropped))}")
        own = frame[frame["model_id"] == names[0]]
        assert size_and_accuracy(commands[-2]) == (len(own), np.mean(own["label"] == own["pred"]))

    def test_in_a_file_each_without_ids_are_compared_but_sorted_shards_are_pooled(self):
        frame, accuracy = stacked(200, "model")
        parts = {"a.csv": frame[:200][["label", "pred"]], "b.csv": frame[200:][["label", "pred"]]}
        for name, part in parts.items():
            saved(part, name)
        compared, as_runs = advised("report a.csv b.csv")
        assert len(as_json(as_runs)["runs"]["keys"]) == 2
        assert as_json(compared)["ranking"]["models"][0]["value"] == pytest.approx(accuracy)
        for name, part in parts.items():
            saved(part.sort_values("label"), name)
        assert as_json("report a.csv b.csv")["n"] == 400

    def test_a_gate_is_not_turned_into_a_comparison(self):
        frame, _ = stacked(200, "model")
        first = advised(f"report {saved(frame)} --check 'accuracy>=0.8'")[0]
        assert first.endswith("--where model=good")

    def test_with_the_truth_in_another_file(self):
        frame, accuracy = stacked(200, "model")
        saved(frame.drop(columns="label")), saved(frame[:200][["id", "label"]], "truth.csv")
        first_only = advised("report a.csv --truth-from truth.csv --id id")[1]
        assert size_and_accuracy(first_only) == (200, accuracy)

    @SIZES
    @pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])
    def test_a_frame_gets_the_finding(self, size, make):
        frame, _ = stacked(size, "model")
        report = ff.evaluate(data=make(frame.to_dict("list")))
        assert (report.n, report.findings[0].code) == (2 * size, "models_pooled")

    def test_in_a_file_each_are_compared_but_shards_are_pooled(self):
        frame, accuracy = stacked(200, "model")
        frame = frame.drop(columns="model")
        saved(frame[:200]), saved(frame[200:], "b.csv"), saved(frame[200:].assign(label=1), "c.csv")
        best = as_json(advised("report a.csv b.csv")[0])["ranking"]["models"][0]
        assert (best["name"], best["value"]) == ("a", pytest.approx(accuracy))
        assert as_json("report a.csv c.csv")["n"] == 400

    def test_versions_in_a_log_have_cases_of_their_own(self):
        truth, pred = answers(200, 0.8)
        ids = [f"request {number}" for number in range(200)]
        saved({"id": ids, "model_version": np.repeat([1, 2], 100), "label": truth, "pred": pred})
        assert codes(as_json("report a.csv"))[0] == "models_pooled"

    def test_repeats_of_a_case_may_be_named_as_groups(self):
        frame, _ = stacked(200, "seed", (1, 2))
        found = as_json(f"report {saved(frame)} --group id")
        assert (found["groups"], codes(found)[0]) == (200, "runs_not_used")


class TestTrainingRows:
    @SIZES
    @pytest.mark.parametrize(
        ("column", "train", "test"),
        [
            ("split", "train", "test"),
            ("Usage", "Training", "Validation"),
            ("dataset", "train_2024", "external"),
            ("is_train", True, False),
            ("in_test", 0, 1),
            ("sample", "in-sample", "out-of-sample"),
            ("phase", "fit", "holdout"),
            ("split", "trainval", "test"),
            ("source", "train2017", "val2017"),
            ("split", "train", None),
            ("holdout", 0, 1),
            ("in_training", "Y", "N"),
            ("test_set", "no", "yes"),
            ("is_valid", False, True),
            ("sample", "dev", "oot"),
            ("cohort", "derivation", "validation"),
            ("数据集", "训练集", "测试集"),
        ],
    )
    def test_are_left_out_by_the_first_command(self, size, column, train, test):
        truth, pred = answers(100, 0.55)
        seen = pd.DataFrame(
            {column: train, "label": np.arange(size) % 2, "pred": np.arange(size) % 2}
        )
        frame = pd.concat([seen, pd.DataFrame({column: test, "label": truth, "pred": pred})])
        first, sliced = advised(f"report {saved(frame)}")
        assert size_and_accuracy(first) == (100, np.mean(truth == pred))
        assert len(as_json(sliced)["slices"]) == 2
        assert ff.evaluate(data=frame).findings[0].code == "splits_pooled"

    @pytest.mark.parametrize("column", ["split", "_PartInd_"])
    @pytest.mark.parametrize("parts", [[1, 1, 0], [1, 1, 2], ["N", "N", "Y"]])
    def test_of_two_codes_the_smaller_part_is_offered_first(self, column, parts):
        saved({column: parts * 9, "label": [0, 1, 1] * 9, "pred": 1})
        assert [as_json(command)["n"] for command in advised("report a.csv")] == [9, 18, 27]

    def test_three_codes_mark_them_unless_they_are_equal_folds(self):
        cases = {"label": [0, 1, 1] * 10, "pred": 1}
        saved({"partition": np.repeat([0, 1, 2], [21, 6, 3]), **cases})
        assert [as_json(command)["n"] for command in advised("report a.csv")] == [3, 6, 21, 30]
        saved({"partition": np.repeat([0, 1, 2], 10), **cases})
        assert as_json("report a.csv")["n"] == 30

    @pytest.mark.parametrize("option", ["--by site", "--where site=a"])
    def test_in_a_file_of_their_own_only_a_column_that_marks_them_settles_it(self, option):
        for split in ("train", "test"):
            cases = {"site": ["a", "b"] * 3, "label": [0, 1, 1] * 2, "pred": 1}
            saved(cases, f"{split}.csv"), saved({"part": split, **cases}, f"marked_{split}.csv")
        assert "training rows" in refusal(f"report train.csv test.csv {option}")
        assert as_json("report marked_train.csv marked_test.csv --where part=test")["n"] == 6

    def test_the_test_rows_are_offered_before_the_validation_rows(self):
        saved({"set": ["dev", "train", "test"] * 9, "label": [0, 1, 1] * 9, "pred": 1})
        assert [line.split()[-1] for line in advised("report a.csv")] == [
            "set=test",
            "set=dev",
            "set",
        ]

    def test_the_file_of_truths_may_mark_them(self):
        truth, pred = answers(200, 0.55)
        saved({"pred": pred}), saved({"split": ["train", "test"] * 100, "label": truth}, "t.csv")
        first = advised("report a.csv --truth-from t.csv")[0]
        assert size_and_accuracy(first) == (100, np.mean(truth[1::2] == pred[1::2]))

    def test_slices_are_not_offered_where_the_pooled_rows_would_pass_a_gate(self):
        saved({"split": ["train", "test"] * 9, "label": [0, 1, 1] * 6, "pred": 1})
        (command,) = advised("report a.csv --check 'accuracy>=0.5'")
        assert command.endswith("--where split=test")

    def test_slicing_by_them_settles_it_for_every_model_and_adds_to_other_slices(self):
        frame = pd.DataFrame(
            {"split": ["train", "test"] * 9, "site": "n", "label": [0, 1, 1] * 6, "pred": 1}
        )
        saved(frame), saved(frame.assign(pred=0), "b.csv")
        sliced = advised("compare a.csv b.csv --by site")[-1]
        assert len(as_json(sliced)["slices"]) == 3

    def test_in_a_nested_record_they_are_named_by_their_field(self):
        rows = ({"meta": {"split": s}, "label": 1, "pred": 1} for s in ["train", "test"] * 3)
        write("\n".join(map(json.dumps, rows)), "a.jsonl")
        assert [as_json(command)["n"] for command in advised("report a.jsonl")] == [3, 6]

    def test_in_a_file_of_their_own_stop_the_run(self, folder):
        (folder / "train_run").mkdir()
        for name in ("jan_test", "feb_test"):
            saved({"label": [0, 1, 1], "pred": 1}, f"train_run/{name}.csv")
        assert as_json("report train_run")["n"] == 6
        (folder / "train_run").rename("run")
        saved({"label": [0, 1, 1], "pred": [0, 1, 1]}, "run/train.csv")
        assert "train.csv seems to hold training rows" in refusal("report run")

    def test_in_python_a_file_stops_too(self):
        saved({"split": ["train", "test"] * 9, "label": [0, 1, 1] * 6, "pred": 1})
        with pytest.raises(ff.InputError, match=r"where=\{'split': 'test'\}"):
            ff.evaluate("a.csv")


def test_the_balanced_arms_of_a_trial_are_no_models():
    arms = np.repeat(["drug", "placebo"], 40)
    saved({"patient_id": range(101, 181), "arm": arms, "label": [0, 1] * 40, "pred": 1})
    assert size_and_accuracy("report a.csv") == (80, 0.5)


@SIZES
def test_the_two_eyes_of_each_patient_are_no_models(size):
    truth, pred = answers(size, 0.8)
    eyes = {"patient_id": np.arange(size) // 2, "eye": ["L", "R"] * (size // 2)}
    saved({**eyes, "label": truth, "pred": pred})
    assert size_and_accuracy("report a.csv") == (size, np.mean(truth == pred))


def test_the_numbered_visits_of_each_patient_are_no_models():
    truth, pred = np.repeat(answers(100, 0.8), 2, axis=1)
    saved({"patient_id": np.arange(200) // 2, "visit": [1, 2] * 100, "label": truth, "pred": pred})
    (grouped,) = advised("report a.csv")
    assert grouped == "report a.csv --group patient_id"
    assert size_and_accuracy(grouped) == (200, np.mean(truth == pred))


@pytest.mark.parametrize("order", [[0] * 50 + [1] * 50, [0, 0, 1, 2] * 25])
def test_sites_with_one_designed_order_of_truths_are_no_models(order):
    saved({"site": np.repeat(["north", "south"], 100), "label": order * 2, "pred": order[::-1] * 2})
    assert as_json("report a.csv")["n"] == 200


def test_repeated_folds_are_named_by_the_first_command():
    truth, pred = answers(100, 0.8)
    rows = np.tile(np.arange(100), 3)
    saved(
        {
            "repeat": np.arange(300) // 100,
            "fold": rows % 5,
            "label": truth[rows],
            "pred": pred[rows],
        }
    )
    (command,) = advised("report a.csv")
    found = as_json(command)
    assert (len(found["folds"]["keys"]), "low" in found["folds"]["metrics"]["accuracy"]) == (
        15,
        True,
    )
    assert found["metrics"]["accuracy"].get("low") is None

    saved(pd.read_csv("a.csv").assign(id=rows))
    (command,) = advised("report a.csv")
    once = ff.evaluate(truth, pred).metrics["accuracy"]
    assert as_json(command)["metrics"]["accuracy"]["low"] == pytest.approx(once.low, abs=0.015)


@SIZES
@pytest.mark.parametrize(
    "columns",
    [
        lambda random, size: {"model": ["forest"] * size, "split": ["test"] * size},
        lambda random, size: {"car_model": np.sort(random.choice(["van", "coupe"], size))},
        lambda random, size: {"model": random.choice(["van", "coupe", "jeep"], size)},
        lambda random, size: {"make": "ford", "model": np.repeat(["focus", "puma"], size // 2)},
        lambda random, size: {"rep": np.arange(size) % 3, "fold_change": random.random(size) * 9},
        lambda random, size: {"year": np.repeat([2025, 2026], size // 2), "dose": 0.5},
        lambda random, size: {"is_valid": random.random(size) < 0.95},
        lambda random, size: {"split": random.choice(["dev", "test"], size)},
        lambda random, size: {"arm": np.sort(random.choice(["placebo", "drug"], size))},
        lambda random, size: dict.fromkeys(["Training", "test"], random.integers(0, 2, size)),
        lambda random, size: {"travel": random.choice(["train", "bus", "car"], size)},
        lambda random, size: {"site": ["north"] * (size - 50) + ["south"] * 50},
        lambda random, size: {"split": random.choice(["validation", "test"], size)},
        lambda random, size: {
            "repeat_customer": random.integers(0, 2, size),
            "fold": np.arange(size) % 5,
        },
        lambda random, size: {
            "count": random.integers(0, 9, size),
            "n": random.integers(1, 9, size),
        },
    ],
)
def test_a_clean_file_meets_no_question(size, columns):
    truth, pred = answers(size, 0.8)
    saved(
        {"id": range(size), **columns(np.random.default_rng(1), size), "label": truth, "pred": pred}
    )
    assert size_and_accuracy("report a.csv") == (size, np.mean(truth == pred))


class TestCountColumns:
    CELLS = "oak,oak,{}\noak,elm,{}\nelm,oak,{}\nelm,elm,{}\n"

    @pytest.mark.parametrize(
        "name", ["Value", "Total", "cases", "Anzahl", "weight", "id_count", "customer_id"]
    )
    @pytest.mark.parametrize("counts", [(310, 40, 25, 125), (200, 50, 50, 200)])
    def test_under_any_name_they_are_asked_about(self, name, counts):
        write(f"actual,predicted,{name}\n" + self.CELLS.format(*counts))
        (command,) = advised("report a.csv")
        assert size_and_accuracy(command) == (500, (counts[0] + counts[3]) / 500)
        assert as_json(f"report a.csv --show {name}")["n"] == 4

    @pytest.mark.parametrize("name", ["Value", "count"])
    def test_of_two_tables_in_one_file(self, name):
        tables = self.CELLS.format(45, 5, 10, 40) + self.CELLS.format(50, 20, 5, 25)
        write(f"actual,predicted,{name}\n{tables}")
        (command,) = advised("report a.csv")
        assert size_and_accuracy(command) == (200, 0.8)

    def test_with_thousands_or_a_blank(self):
        write("actual,predicted,Value\n" + self.CELLS.format('"1,400"', 20, "", 80))
        assert advised("report a.csv") == ["report a.csv --count Value"]

    @pytest.mark.parametrize("name", ["Value", "count"])
    def test_beside_scores(self, name):
        write(f"actual,score,{name}\n0,0.2,60\n1,0.2,10\n0,0.7,5\n1,0.7,25\n")
        (command,) = advised("report a.csv")
        assert size_and_accuracy(command) == (100, 0.85)

    def test_beside_a_category_and_a_share(self):
        rows = [
            f"{cell},{site},0.{n}"
            for site in "ab"
            for n, cell in enumerate(self.CELLS.format(45, 5, 10, 40).split())
        ]
        write("\n".join(["actual,predicted,Count,site,share", *rows]))
        (command,) = advised("report a.csv")
        assert size_and_accuracy(command) == (200, 0.85)

    @pytest.mark.parametrize("option", ["--by site", "--where site=a"])
    def test_are_adopted_once_the_category_is_named(self, option):
        rows = [
            f"{cell},{site}" for site in "ab" for cell in self.CELLS.format(45, 5, 10, 40).split()
        ]
        write("\n".join(["actual,predicted,n,site", *rows]))
        assert size_and_accuracy(f"report a.csv {option}") == (200 if "by" in option else 100, 0.85)

    @pytest.mark.parametrize(
        "content",
        [
            "actual,predicted,age\n" + CELLS.format(31, 45, 52, 60) + "oak,oak,28\n",
            "actual,predicted,case\n" + CELLS.format(1, 2, 3, 4),
            "actual,predicted,case_id\n" + CELLS.format(104, 230, 231, 977),
            "actual,predicted,risk\n" + CELLS.format(0.5, 2, 3, 4),
            "actual,predicted,smoker\n" + CELLS.format(1, 0, 0, 1),
        ],
    )
    def test_a_few_cases_with_a_feature_are_no_counted_table(self, content):
        found = as_json(f"report {write(content)}")
        assert found["n"] == content.count("\n") - 1
        assert "column_not_used" not in codes(found)

    def test_a_frame_is_asked_too(self):
        frame = {"actual": [0, 0, 1, 1], "predicted": [0, 1, 0, 1], "Value": [310, 40, 25, 125]}
        with pytest.raises(ff.InputError, match="count='Value'"):
            ff.evaluate(data=frame)


class TestPadding:
    TRUE = ((0, 1, 2, -100), (2, 1, -100, -100), (0, 0, 1, 2))
    SAID = ((0, 1, 1, 0), (2, 1, 0, 0), (0, 2, 1, 2))

    @pytest.mark.parametrize("name", ["a.csv", "a.npz", "a.jsonl", "lists.csv", "a.parquet"])
    def test_is_ignored_by_the_first_command(self, name):
        lists = pd.DataFrame({"labels": map(list, self.TRUE), "predictions": map(list, self.SAID)})
        if name == "a.npz":
            np.savez(name, labels=self.TRUE, predictions=self.SAID)
        elif name == "a.jsonl":  # of unequal lengths, as a tokenizer leaves them
            lists.loc[1] = [[2, 1, -100], [2, 1, 0]]
            lists.to_json(name, orient="records", lines=True)
        else:
            saved(lists.explode(["labels", "predictions"]) if name == "a.csv" else lists, name)
        (command,) = advised(f"report {name}")
        assert size_and_accuracy(command) == (9, 7 / 9)

    def test_of_two_classes_is_not_sent_to_multilabel(self):
        write('labels,predictions\n"[0, 1, -100]","[0, 1, 0]"\n"[1, 0, 1]","[1, 1, 1]"\n')
        (command,) = advised("report a.csv")
        assert size_and_accuracy(command) == (5, 0.8)

    def test_is_not_left_in_sets_of_labels(self):
        write('labels,predictions\n"[0, 2, -100]","[0, 1, 0]"\n"[1, 0, 1]","[1, 0, 1]"\n')
        (command,) = advised("report a.csv --multilabel")
        assert size_and_accuracy(command) == (5, 0.8)

    def test_of_unequal_lengths_is_refused(self):
        write('labels,predictions\n"[0, 2, -100]","[0, 1]"\n"[1, 0, 1]","[1, 1, 1]"\n')
        assert "lists of equal length" in refusal("report a.csv")

    def test_tags_that_repeat_are_counted_by_position(self):
        write("gold,pred\n\"['O', 'O', 'PER']\",\"['O', 'PER', 'PER']\"\n['O'],['O']\n")
        assert size_and_accuracy("report a.csv") == (4, 0.75)

    @pytest.mark.parametrize(
        "call",
        [
            lambda true, **options: ff.evaluate(true, [0, 1, 1, 0, 0], **options),
            lambda true, **options: ff.evaluate(true, [0, 1, 1, -100, -100], **options),
            lambda true, **options: ff.evaluate(
                true, y_score=np.eye(3)[[0, 1, 1, 0, 0]], **options
            ),
            lambda true, **options: ff.ConfusionMatrix.from_predictions(
                np.array(true), np.array([0, 1, 1, 0, 0]), **options
            ),
        ],
        ids=["classes", "padded alike", "class scores", "table"],
    )
    def test_in_arrays_is_asked_about(self, call):
        true = [0, 1, 2, -100, -100]
        with pytest.raises(ff.InputError, match="ignore=-100"):
            call(true)
        assert call(true, ignore=-100).metric("accuracy") == pytest.approx(2 / 3)

    def test_a_word_for_it_is_asked_about_unless_it_is_predicted(self):
        with pytest.raises(ff.InputError, match="ignore='PAD'"):
            ff.evaluate(["O", "PER", "PAD"], ["O", "PER", "O"])
        assert ff.evaluate(["CAD", "PAD", "PAD"], ["CAD", "PAD", "CAD"]).n == 3

    def test_beside_one_score_is_asked_about(self):
        with pytest.raises(ff.InputError, match="ignore=-100"):
            ff.evaluate([0, 1, -100], y_score=[0.1, 0.8, 0.5])

    @pytest.mark.parametrize("mark", [255, -1, -99, -999])
    def test_other_marks_are_asked_about_and_labels_settle_it(self, mark):
        true, pred = [0, 1, 2, mark], [0, 1, 2, 2]
        with pytest.raises(ff.InputError, match=f"ignore={mark}"):
            ff.evaluate(true, pred)
        assert ff.evaluate(true, pred, labels="truth").metric("accuracy") == 0.75

    @pytest.mark.parametrize("true", [[-1, 0, 1], [0, 0, 255], [0, 128, 255], [254, 255, 256]])
    def test_a_class_that_is_only_missed_is_none(self, true):
        assert ff.evaluate(true, [true[0] + (true[0] < 0)] * 3).n == 3


def test_constant_columns_do_not_stop_a_report():
    rows = (f"{case},{case % 2},{case // 2 % 2},a,b,c,d" for case in range(100, 200))
    path = write("\n".join(["id,y_true,y_pred,site,ward,study,device", *rows]))
    assert ff.evaluate(path).matrix.to_numpy().tolist() == [[25, 25], [25, 25]]
