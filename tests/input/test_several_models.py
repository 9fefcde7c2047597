"""Several models in every layout, and models that cover different cases."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, codes, refusal, write

import fourfold as ff

WIDE = pd.DataFrame(
    {
        "id": [*"abcdef"],
        "truth": ["cat", "cat", "cat", "dog", "dog", "dog"],
        "old": ["cat", "dog", "dog", "dog", "cat", "dog"],
        "new": ["cat", "cat", "cat", "dog", "dog", "cat"],
        "rule": ["cat", "cat", "dog", "dog", "cat", "dog"],
    }
)
ACCURACY = {"new": 5 / 6, "rule": 4 / 6, "old": 3 / 6}
OWN = {name: WIDE[["id", "truth"]].assign(pred=WIDE[name]) for name in ("old", "new", "rule")}
OWN["new"] = OWN["new"][::-1]
LONG = pd.concat(frame.assign(arm=name) for name, frame in OWN.items())


@pytest.fixture
def files(folder):
    for name, frame in (OWN | {"wide": WIDE, "long": LONG}).items():
        frame.to_csv(f"{name}.csv", index=False)


def values(found):
    return {model["name"]: model["value"] for model in found["ranking"]["models"]}


@pytest.mark.parametrize(
    "line",
    [
        "old.csv new.csv rule.csv --id id",
        "wide.csv --pred old --pred new --pred rule",
        "long.csv --model arm --id id",
    ],
)
def test_on_the_command_line(line, files):
    found = as_json(f"compare {line}")
    assert (values(found), found["n"], found["ranking"]["pairs"][0]["a"]) == (ACCURACY, 6, "old")


@pytest.mark.parametrize(
    "arguments",
    [
        {"y_true": WIDE["truth"], "y_pred": {name: WIDE[name] for name in OWN}},
        {"data": WIDE, "y_pred": {name: name for name in OWN}},
        {"data": OWN, "id": "id"},
        {"data": pl.from_pandas(LONG).lazy(), "model": "arm", "id": "id"},
        {
            "y_true": [*LONG["truth"]],
            "y_pred": [*LONG["pred"]],
            "model": [*LONG["arm"]],
            "id": [*LONG["id"]],
        },
    ],
)
def test_in_python(arguments):
    assert values(ff.compare(**arguments).to_dict()) == ACCURACY


def test_two_columns_of_a_table_in_three_parts_are_two_models(files):
    found = ff.compare(data=parts(), y_pred=("old", "new"))
    assert (found.n, found.metric("accuracy")) == (6, pytest.approx(2 / 6))


def parts():
    for at in range(3):
        WIDE[2 * at : 2 * at + 2].to_csv(f"part{at}.csv", index=False)
    return [f"part{at}.csv" for at in range(3)]


def test_files_of_one_name_are_called_after_their_folders(folder):
    for name, frame in OWN.items():
        Path(name).mkdir()
        frame.to_csv(f"{name}/test.csv", index=False)
    assert values(as_json("compare old/test.csv new/test.csv rule/test.csv --id id")) == ACCURACY


def test_stacked_models_are_noticed_in_a_report(files):
    assert advised("report long.csv")[0] == "compare long.csv --model arm --id id"
    assert "models_pooled" in codes(ff.evaluate(LONG.rename(columns={"arm": "prompt"})).to_dict())
    for line in ("long.csv --where arm=old", "long.csv --by arm", "old.csv"):
        assert "models_pooled" not in codes(as_json(f"report {line}"))


class TestDifferentCases:
    @pytest.fixture(autouse=True)
    def _without_a_case(self, files):
        OWN["rule"][1:].to_csv("rule.csv", index=False)
        LONG[(LONG["arm"] != "rule") | (LONG["id"] != "a")].to_csv("long.csv", index=False)

    lines = pytest.mark.parametrize("line", ["old.csv new.csv rule.csv", "long.csv --model arm"])

    @lines
    def test_the_refusal_says_which(self, line):
        assert "old has 'a', and rule does not" in " ".join(
            refusal(f"compare {line} --id id").split()
        )

    @lines
    def test_they_can_be_left_out(self, line):
        found = as_json(f"compare {line} --id id --missing drop")
        assert (found["n"], values(found)) == (5, {"new": 4 / 5, "rule": 3 / 5, "old": 2 / 5})
        assert "rows_dropped" in codes(found)

    @lines
    def test_they_can_count_as_wrong(self, line):
        found = as_json(f"compare {line} --id id --missing wrong")
        assert (found["n"], values(found)) == (6, ACCURACY | {"rule": 3 / 6})
        assert "invalid_predictions" in codes(found)


def test_repeated_samples_of_an_id_pair_in_turn():
    a, b = pd.concat([OWN["old"], OWN["rule"]]), pd.concat([OWN["new"], OWN["rule"]])
    found = ff.compare(data=(a, b), id="id").to_dict()
    assert (found["n"], found["fixed"], found["broken"]) == (12, 3, 1)
    assert "ids_repeat" in codes(found)
    assert "ids_repeat" not in codes(ff.compare(data=(a, b), id="id", group="id").to_dict())
    with pytest.raises(ff.InputError, match="less often"):
        ff.compare(data=(a, b[:-1]), id="id")


def test_multilabel_files_must_have_the_same_truth():
    a = pd.DataFrame({"id": [1, 2, 3], "truth": ["x|y", "y", "x"], "pred": ["x", "y", "y"]})
    b = pd.DataFrame({"id": [3, 2, 1], "truth": ["x", "y", "y|x"], "pred": ["x", "y", "x|y"]})
    assert ff.compare(data=(a, b), id="id", multilabel=True).to_dict()["fixed"] == 2
    with pytest.raises(ff.InputError, match="truths differ"):
        ff.compare(data=(a, b), multilabel=True, y_true="pred", y_pred="truth", id="id")


def test_dicts_that_name_the_models_differently_are_refused():
    with pytest.raises(ff.InputError, match="same names"):
        ff.compare(data=OWN, y_pred=dict.fromkeys(ACCURACY, "pred"), id="id")


def test_one_heavy_case_widens_a_comparison_from_a_file_as_it_does_in_memory():
    rows = [*["u;v,u,u;v,1"] * 19, "u;v,u,u;v,8", *["u,u,u,1"] * 30, *["v,v,u,1"] * 10]
    path = write("\n".join(["y,a,b,w", *rows]))
    of_file, in_memory = (
        ff.compare("y", ["a", "b"], data=data, multilabel=True, sample_weight="w").to_dict()
        for data in (path, pl.read_csv(path))
    )
    low = of_file["metrics"]["subset_accuracy"]["low"]
    assert low == pytest.approx(in_memory["metrics"]["subset_accuracy"]["low"])
    assert low < 0


@pytest.mark.parametrize("fold", [None, "part"])
def test_unused_categories_of_an_id_are_not_dropped_rows(fold):
    kinds = pd.CategoricalDtype([*"abcdefxyz"])
    old, new = (OWN[name].astype({"id": kinds}).assign(part=1) for name in ("old", "new"))
    for frame in (old, new):
        frame.loc[[0, 3], "part"] = 2
    as_text = [frame.astype({"id": str}) for frame in (old, new[1:])]
    found = ff.compare(data=(old, new[1:]), id="id", fold=fold, missing="drop").to_dict()
    assert found == ff.compare(data=as_text, id="id", fold=fold, missing="drop").to_dict()
