"""The cases that changed between models, and what a comparison holds and saves."""

import numpy as np
import pandas as pd
import pytest
from running import run

import fourfold as ff

# fmt: off
PETS = pd.DataFrame({
    "case":  ["p",   "q",   "r",   "s",   "t",   "u",   "v"],
    "truth": ["cat", "cat", "cat", "dog", "dog", "fox", "fox"],
    "v1":    ["cat", "dog", "dog", "dog", "fox", "fox", "cat"],
    "v2":    ["cat", "cat", "fox", "cat", "dog", "fox", "cat"],
    "v3":    ["cat", "cat", "cat", "dog", "dog", "fox", "owl"],
    "note":  ["paw", "purr", "nap", "bark, loudly", "wag", "den", "=1+1"],
})
# fmt: on
TWO = ("v1", "v2")
THREE = ("v1", "v2", "v3")
COLUMNS = ["model", "id", "change", "true", "old", "new", "note"]
CHANGED = pd.DataFrame(
    [
        ("v2", "q", "fixed", "cat", "dog", "cat", "purr"),
        ("v2", "t", "fixed", "dog", "fox", "dog", "wag"),
        ("v2", "s", "broken", "dog", "dog", "cat", "bark, loudly"),
        ("v2", "r", "still_wrong", "cat", "dog", "fox", "nap"),
        ("v3", "q", "fixed", "cat", "dog", "cat", "purr"),
        ("v3", "r", "fixed", "cat", "dog", "cat", "nap"),
        ("v3", "t", "fixed", "dog", "fox", "dog", "wag"),
        ("v3", "v", "still_wrong", "fox", "cat", "owl", "=1+1"),
    ],
    columns=COLUMNS,
)


def compared(models, **options):
    return ff.compare("truth", models, data=PETS, resamples=50, **options)


def changed_cases(models):
    """The expected table. Only among several later models does it name them."""
    return CHANGED if models == THREE else CHANGED[:4].drop(columns="model")


def records(frame):
    return frame.to_dict("records")


@pytest.mark.parametrize("models", [TWO, THREE])
class TestChangedCases:
    def test_each_has_its_true_old_and_new_class(self, models):
        table = compared(models, id="case", show="note").to_pandas("mistakes")
        assert list(table) == list(changed_cases(models))
        assert records(table) == records(changed_cases(models))

    @pytest.mark.parametrize(
        ("option", "absent"), [({"id": "case"}, "note"), ({"show": "note"}, "id")]
    )
    def test_an_id_or_a_shown_column_is_enough(self, models, option, absent):
        table = compared(models, **option).to_pandas("mistakes")
        assert records(table) == records(changed_cases(models).drop(columns=absent))

    def test_without_either_no_case_is_given_away(self, models):
        comparison = compared(models)
        assert not {"cases", "changed"} & comparison.to_dict().keys()
        with pytest.raises(ff.InputError, match="mistakes"):
            comparison.to_pandas("mistakes")

    def test_the_json_and_the_text_have_the_shown_columns(self, models):
        comparison = compared(models, id="case", show="note")
        expected = records(CHANGED[CHANGED["model"].isin(models)])
        for case in expected:
            case["shown"] = {"note": case.pop("note")}
        assert comparison.to_dict()["changed"] == expected
        assert "s broken dog dog cat bark, loudly" in " ".join(str(comparison).split())


def test_a_score_changes_its_answer_at_each_models_own_threshold():
    scores = ([0.9, 0.4, 0.6, 0.2], [0.25, 0.4, 0.2, 0.1])
    comparison = ff.compare([1, 1, 0, 0], y_score=scores, threshold=(0.5, 0.3), id=[*"pqrs"])
    assert comparison.to_pandas("mistakes").to_numpy().tolist() == [
        ["q", "fixed", 1, 0, 1],
        ["r", "fixed", 0, 1, 0],
        ["p", "broken", 1, 1, 0],
    ]


def test_the_table_has_every_case_where_the_json_stops_at_a_thousand():
    truth = np.arange(1500) % 2
    comparison = ff.compare(truth, (1 - truth, truth), show={"row": range(1500)}, resamples=50)
    assert len(comparison.to_dict()["changed"]) == 1000
    assert comparison.to_pandas("mistakes")["row"].tolist() == list(range(1500))


@pytest.mark.usefixtures("folder")
class TestSavedAsCsv:
    def test_it_has_the_ranking(self):
        compared(THREE).save("x.csv")
        saved = pd.read_csv("x.csv")
        assert saved["name"].tolist() == ["v3", "v2", "v1"]
        assert saved["value"].tolist() == pytest.approx([6 / 7, 4 / 7, 3 / 7])

    @pytest.mark.parametrize("models", [TWO, THREE])
    def test_with_shown_columns_it_has_the_changed_cases_and_no_formula(self, models):
        compared(models, id="case", show="note").save("x.csv")
        expected = changed_cases(models).replace("=1+1", "'=1+1")
        assert records(pd.read_csv("x.csv")) == records(expected)

    @pytest.mark.parametrize("flags", ["", "--show note", "--show note --id case"])
    def test_the_command_line_writes_over_its_own_file_but_not_over_the_input(self, flags):
        PETS.to_csv("pets.csv", index=False)
        line = f"compare pets.csv --pred v1 --pred v2 --resamples 50 {flags} -o"
        assert [run(f"{line} x.csv").status for _ in range(2)] == [0, 0]
        assert len(pd.read_csv("x.csv")) == (4 if flags else 2)
        assert run(f"{line} pets.csv").status == 2
        assert records(pd.read_csv("pets.csv")) == records(PETS)


class TestBest:
    @pytest.mark.parametrize(
        ("models", "rank_by", "best"),
        [
            (TWO, None, "v2"),
            (("v2", "v1"), None, "v2"),
            (THREE, None, "v3"),
            (THREE, "error_rate", "v3"),
            (TWO, "precision[cat]", "v1"),
        ],
    )
    def test_it_is_the_first_in_the_ranking(self, models, rank_by, best):
        """Of the answers "cat", v1 has 1 of 2 right and v2 2 of 4. A tie goes to the first."""
        assert compared(models, rank_by=rank_by).best == best

    def test_models_without_names_are_a_and_b(self):
        assert ff.compare([1, 0, 1], ([0, 0, 1], [1, 0, 1]), resamples=50).best == "b"


class TestConfidence:
    """Every model has the same answers, of which the first 80 of 100 are right."""

    TRUTH = np.tile(["cat", "dog", "fox", "owl"], 25)
    ANSWERS = np.where(np.arange(100) < 80, TRUTH, np.roll(TRUTH, 1))

    @pytest.mark.parametrize("model_count", [2, 3])
    def test_models_are_ranked_by_the_calibration_of_their_own_confidence(self, model_count):
        levels = dict([("proud", 0.99), ("honest", 0.8), ("shy", 0.5)][:model_count])
        comparison = ff.compare(
            self.TRUTH,
            dict.fromkeys(levels, self.ANSWERS),
            confidence={name: np.full(100, level) for name, level in levels.items()},
            rank_by="ece",
            resamples=50,
        )
        ranking = comparison.to_pandas("ranking")
        assert ranking["name"].tolist() == ["honest", "proud", "shy"][:model_count]
        assert ranking["value"].tolist() == pytest.approx([0, 0.19, 0.3][:model_count])


@pytest.mark.parametrize("model_count", [2, 3])
@pytest.mark.parametrize(
    ("class_sizes", "options", "expected"),
    [
        ([20, 20], {}, set()),
        ([20, 19], {}, {"too_few_positives"}),
        ([19, 20], {}, {"too_few_negatives"}),
        ([20, 20, 19], {}, {"small_classes"}),
        ([20, 20], {"group": np.arange(40) % 19}, {"too_few_groups"}),
        ([20, 20], {"sample_weight": [1] * 39 + [9]}, {"too_few_positives"}),
    ],
)
def test_a_small_sample_is_a_finding_once(model_count, class_sizes, options, expected):
    truth = np.repeat(range(len(class_sizes)), class_sizes)
    models = tuple(np.roll(truth, shift) for shift in range(1, 1 + model_count))
    comparison = ff.compare(truth, models, resamples=50, **options)
    assert [finding.code for finding in comparison.findings] == list(expected)


class TestJsonKeys:
    """The keys that docs/command-line.md gives for a comparison."""

    OF_ANY = frozenset({"schema", "n", "level", "findings", "ranking", "slices"})
    OF_TWO = frozenset({"models", "fixed", "broken", "classes", "cases", "metrics"})
    DIFFERENCE = frozenset({"a", "b", "difference", "low", "high", "p_value", "method", "better"})

    def json_of(self, models):
        data = PETS.assign(home=[*"xxxxyyy"])
        return ff.compare("truth", models, data=data, id="case", by="home", resamples=50).to_dict()

    def test_two_models(self):
        document = self.json_of(TWO)
        assert document.keys() == self.OF_ANY | self.OF_TWO
        assert document["models"] == {"a": {"name": "v1"}, "b": {"name": "v2"}}
        assert (document["n"], document["fixed"], document["broken"]) == (7, 2, 1)
        assert document["cases"] == {"fixed": ["q", "t"], "broken": ["s"]}
        assert document["classes"] == [
            {"label": "cat", "n": 3, "fixed": 1, "broken": 0, "recall": {"a": 1 / 3, "b": 2 / 3}},
            {"label": "dog", "n": 2, "fixed": 1, "broken": 1, "recall": {"a": 1 / 2, "b": 1 / 2}},
        ]
        for difference in document["metrics"].values():
            assert difference.keys() == self.DIFFERENCE
        accuracy = document["metrics"]["accuracy"]
        assert accuracy["difference"] == pytest.approx(4 / 7 - 3 / 7)
        assert (accuracy["method"], accuracy["p_value"], accuracy["better"]) == ("mcnemar", 1, None)

    def test_a_slice_of_two_models(self):
        least_improved, _ = self.json_of(TWO)["slices"]
        assert least_improved.pop("metrics")["accuracy"].keys() == self.DIFFERENCE
        assert least_improved == {
            "key": {"home": "x"},
            "n": 4,
            "values": {"v1": 2 / 4, "v2": 2 / 4},
            "fixed": 1,
            "broken": 1,
            "better": None,
        }

    def test_three_models_have_none_of_the_keys_of_two(self):
        document = self.json_of(THREE)
        assert document.keys() == self.OF_ANY
        assert [part.keys() for part in document["slices"]] == [{"key", "n", "values"}] * 2
