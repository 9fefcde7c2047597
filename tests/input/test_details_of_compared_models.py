"""Compared models take `show=`, `find_slices=` and `confidence=` in every layout."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from fourfold._input.models import load_models
from fourfold._input.sources import cluster
from fourfold._options import Options
from fourfold.errors import InputError

CASES = 120
_RANDOM = np.random.default_rng(0)
WIDE = pd.DataFrame(
    {
        "id": np.arange(CASES),
        "truth": _RANDOM.choice(["cat", "dog", "fox"], CASES),
        "old": _RANDOM.choice(["cat", "dog", "fox"], CASES),
        "new": _RANDOM.choice(["cat", "dog", "fox"], CASES),
        "old_sure": _RANDOM.uniform(0.4, 1, CASES).round(3),
        "new_sure": _RANDOM.uniform(0.4, 1, CASES).round(3),
        "region": _RANDOM.choice(["north", "south"], CASES),
        "age": _RANDOM.integers(20, 50, CASES),
    }
)
NAMES = ("old", "new")
OUTPUTS = {name: WIDE[["id"]].assign(pred=WIDE[name], sure=WIDE[f"{name}_sure"]) for name in NAMES}
TRUTH = WIDE[["id", "truth", "region", "age"]]
OLD = TRUTH.merge(OUTPUTS["old"])
NEW = TRUTH[["id", "truth"]].merge(OUTPUTS["new"])[::-1]
LONG = pd.concat([TRUTH.merge(OUTPUTS[name]).assign(arm=name) for name in NAMES])


def as_file(frame, name):
    frame.to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


CONTAINERS = {
    "pandas": lambda frame, _: frame,
    "file": as_file,
    "lazy": lambda frame, _: pl.from_pandas(frame).lazy(),
    "dask": lambda frame, _: dd.from_pandas(frame.reset_index(drop=True), npartitions=2),
}
LAYOUTS = {
    "side by side": lambda held_in: {
        "data": held_in(WIDE, "wide"),
        "y_pred": NAMES,
        "confidence": ("old_sure", "new_sure"),
    },
    "long": lambda held_in: {"data": held_in(LONG, "long"), "model": "arm", "confidence": "sure"},
    "apart": lambda held_in: {
        "data": {"old": held_in(OLD, "old"), "new": held_in(NEW, "new")},
        "confidence": "sure",
    },
    "truth elsewhere": lambda held_in: {
        "data": {name: held_in(OUTPUTS[name], name) for name in NAMES},
        "truth_from": held_in(TRUTH, "truth"),
        "confidence": {"old": "sure", "new": "sure"},
    },
}


def load(**arguments):
    return load_models(Options.read(arguments, compares_models=True))


def values(column):
    return column.decode(column.data)


def searched_names(model):
    return sorted(column.name for column in model.cases.searched.columns)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout, container, folder):
    models = load(**LAYOUTS[layout](CONTAINERS[container]), id="id", show="age", find_slices=True)
    cases = models["old"].cases
    expected = WIDE.loc[list(map(int, values(cases.ids)))]
    assert models["new"].cases is cases
    assert values(cases.shown["age"]) == expected["age"].tolist()
    assert searched_names(models["old"]) == ["age", "region"]
    for name, model in models.items():
        assert model.confidence.tolist() == expected[f"{name}_sure"].tolist()


@pytest.mark.parametrize("several", [tuple, list, lambda pair: dict(zip("ab", pair, strict=True))])
def test_arrays(several):
    models = load(
        y_true=WIDE["truth"],
        y_pred=(WIDE["old"], WIDE["new"]),
        confidence=several([WIDE["old_sure"], WIDE["new_sure"]]),
        show=WIDE["age"],
    )
    assert models["b"].confidence.tolist() == WIDE["new_sure"].tolist()
    assert values(models["b"].cases.shown["age"]) == WIDE["age"].tolist()


def test_another_model_s_columns_in_the_first_source_are_not_searched():
    models = load(
        data=(WIDE, WIDE), y_pred=NAMES, confidence=("old_sure", "new_sure"), find_slices=True
    )
    assert searched_names(models["old"]) == ["age", "region"]


def test_dropped_cases_leave_every_column():
    models = load(
        data=(OLD, NEW[:100]),
        id="id",
        missing="drop",
        confidence="sure",
        show="age",
        find_slices=True,
    )
    assert values(models["a"].cases.shown["age"]) == WIDE["age"][20:].tolist()
    assert {len(column.codes) for column in models["a"].cases.searched.columns} == {100}
    assert models["b"].confidence.tolist() == WIDE["new_sure"][20:].tolist()


@pytest.mark.parametrize(
    "layout",
    [
        {"data": {"old": OLD, "new": NEW[:100]}, "confidence": "sure"},
        {
            "data": LONG[(LONG["arm"] == "old") | (LONG["id"] >= 20)],
            "model": "arm",
            "confidence": "sure",
        },
        {
            "data": WIDE.assign(new=WIDE["new"][20:], new_sure=WIDE["new_sure"][20:]),
            "y_pred": NAMES,
            "confidence": ("old_sure", "new_sure"),
        },
    ],
)
def test_a_case_without_an_answer_has_no_confidence(layout):
    models = load(**layout, id="id", missing="wrong", show="age", find_slices=True)
    assert models["old"].confidence.tolist() == WIDE["old_sure"].tolist()
    assert models["new"].confidence.tolist() == [0] * 20 + WIDE["new_sure"][20:].tolist()
    assert values(models["new"].cases.shown["age"]) == WIDE["age"].tolist()


@pytest.mark.parametrize("option", [{"show": "age"}, {"find_slices": True}])
def test_only_a_complete_first_model_can_describe_the_cases(option):
    with pytest.raises(InputError, match="a first model that has every case"):
        load(data=(OLD[:100], NEW), id="id", missing="wrong", **option)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": WIDE, "y_pred": NAMES, "confidence": "old_sure"}, "confidence= gives 1 column"),
        ({"data": (OLD, NEW), "confidence": ["sure"] * 3}, "confidence= gives 3 columns"),
        ({"data": (OLD, NEW), "confidence": OLD["sure"]}, "confidence= gives 1 column"),
        (
            {"data": LONG, "model": "arm", "confidence": ("sure", "age")},
            "confidence= is one column",
        ),
        (
            {"data": WIDE, "y_pred": NAMES, "confidence": {"new": "new_sure", "old": "old_sure"}},
            "confidence= has 'new'",
        ),
    ],
)
def test_confidences_that_do_not_match_the_models(arguments, message):
    with pytest.raises(InputError, match=message):
        load(**arguments, id="id")


@pytest.mark.slow
def test_models_that_a_cluster_joins(monkeypatch):
    monkeypatch.setattr(cluster, "FEW_ROWS", 10)
    frames = [CONTAINERS["dask"](frame.drop(columns="sure"), "") for frame in (OLD, NEW)]
    model = load(data=frames, id="id", show="age", find_slices=True)["b"]
    assert searched_names(model) == ["age", "region"]
    assert values(model.cases.shown["age"]) == WIDE["age"][values(model.cases.ids)].tolist()
    assert "age" in load(data=frames, id="id", show="age")["b"].cases.shown


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_search_past_the_row_limit_of_a_cluster(layout, monkeypatch):
    monkeypatch.setattr(cluster, "MOST_ROWS", CASES - 1)
    monkeypatch.setattr(cluster, "FEW_ROWS", 10)
    arguments = LAYOUTS[layout](CONTAINERS["dask"]) | {"confidence": None}
    with pytest.raises(InputError, match="find_slices=True needs every row"):
        load(**arguments, id="id", find_slices=True)
