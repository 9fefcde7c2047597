"""Every parameter of every public function and method refuses a value of the wrong type."""

import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fourfold as ff

TRUTH = [1, 1, 0, 0]
SCORES = [0.9, 0.7, 0.3, 0.1]
CSV = str(Path(__file__).parents[2] / "examples" / "fraud.csv")
SWEEP = ff.Sweep.from_scores(TRUTH, SCORES)
MATRIX = ff.ConfusionMatrix([[2, 1], [0, 3]])
COUNTS = ff.Counts(tp=1, fp=2, fn=3, tn=4)
REPORT = ff.evaluate(TRUTH, y_score=SCORES, cost_fn=2)
COMPARISON = ff.compare(TRUTH, y_score=(SCORES, SCORES[::-1]))
RESULTS = [SWEEP, MATRIX, COUNTS, REPORT, COMPARISON, REPORT.decision, REPORT.metrics["recall"]]

GOOD_ARGUMENTS = {
    "evaluate": {"y_true": TRUTH, "y_score": SCORES},
    "compare": {"y_true": TRUTH, "y_score": (SCORES, SCORES[::-1])},
    "choose_threshold": {"sweep": SWEEP},
    "interval": {"table": MATRIX, "name": "recall"},
    "plot": {"table": SWEEP},
    "sample": {"data": CSV},
    "ConfusionMatrix": {"counts": [[2, 1], [0, 3]]},
    "ConfusionMatrix.from_predictions": {"y_true": TRUTH, "y_pred": TRUTH},
    "ConfusionMatrix.metric": {"name": "recall"},
    "ConfusionMatrix.per_class": {"name": "recall"},
    "Counts": {"tp": 1, "fp": 2, "fn": 3, "tn": 4},
    "Counts.metric": {"name": "recall"},
    "Sweep.from_scores": {"y_true": TRUTH, "y_score": SCORES},
    "Decision.predict": {"scores": SCORES},
}
"""With these a call works, so that a refusal is due to the one argument that a test adds."""

MADE_BY_THE_LIBRARY = ("Comparison", "Decision", "Estimate", "Finding", "InputError", "Report")


def entry_points():
    functions = {name: getattr(ff, name) for name in ff.__all__ if name not in MADE_BY_THE_LIBRARY}
    for result in RESULTS:
        for name, method in inspect.getmembers(result, inspect.ismethod):
            if not name.startswith("_"):
                functions[f"{type(result).__name__}.{name}"] = method
    return functions


FUNCTIONS = entry_points()
PARAMETERS = [
    (title, parameter)
    for title, function in FUNCTIONS.items()
    for parameter in inspect.signature(function).parameters.values()
    if not parameter.name.startswith("_")
]


def each_parameter(is_wanted):
    wanted = [(title, parameter) for title, parameter in PARAMETERS if is_wanted(parameter)]
    assert wanted
    names = [f"{title}-{parameter.name}" for title, parameter in wanted]
    return pytest.mark.parametrize(("title", "parameter"), wanted, ids=names)


def annotated_with(pattern):
    def is_wanted(parameter):
        annotation = inspect.formatannotation(parameter.annotation).removesuffix(" | None")
        return parameter.kind is parameter.KEYWORD_ONLY and re.fullmatch(pattern, annotation)

    return is_wanted


def refusal(title, parameter, value):
    function = FUNCTIONS[title]
    arguments = GOOD_ARGUMENTS.get(title, {}) | {parameter.name: value}
    positional = []
    if parameter.kind is parameter.VAR_POSITIONAL:
        positional.append(arguments.pop(parameter.name))
    with pytest.raises(ff.InputError) as refused:
        function(*positional, **arguments)
    return str(refused.value)


@pytest.mark.parametrize("title", GOOD_ARGUMENTS)
def test_the_good_arguments_work(title):
    axes = {"ax": Figure().subplots()} if title == "plot" else {}
    FUNCTIONS[title](**GOOD_ARGUMENTS[title], **axes)


@each_parameter(lambda parameter: True)
def test_no_parameter_takes_just_any_object(title, parameter):
    message = refusal(title, parameter, object())
    names_a_source = parameter.name in ("data", "truth_from")
    if parameter.kind is parameter.KEYWORD_ONLY and not names_a_source:
        assert parameter.name in message


@each_parameter(annotated_with("bool"))
def test_a_switch_is_only_on_or_off(title, parameter):
    for value in ("False", "True", "0", "", b"", 2, -1, 0.5, np.nan, [], [False], np.str_("no")):
        assert f"{parameter.name}= must be True or False" in refusal(title, parameter, value)
    assert f"{parameter.name}= is True or False" in refusal(title, parameter, np.array([True]))


@each_parameter(annotated_with("int|.*float.*"))
def test_a_number_is_no_boolean_and_no_text(title, parameter):
    for value in (True, False, np.True_, "1", b"1"):
        assert parameter.name in refusal(title, parameter, value)


@each_parameter(annotated_with(r"str|str \| collections.abc.Iterable\[str\]"))
def test_text_is_nothing_else(title, parameter):
    for value in (True, b"f1", [object()], {"f1": 1}):
        assert f"{parameter.name}=" in refusal(title, parameter, value)


@pytest.mark.parametrize(
    ("value", "area"),
    [
        (False, 1),
        (0, 1),
        (np.False_, 1),
        (None, 1),
        (True, 0),
        (np.int8(1), 0),
        (np.array(True), 0),
    ],
)
def test_the_ways_to_set_a_switch(value, area, tmp_path):
    """Every positive scores above every negative."""
    assert ff.evaluate(TRUTH, y_score=SCORES, lower_is_positive=value).metric("roc_auc") == area
    ff.Sweep.from_scores(TRUTH, SCORES, lower_is_positive=value).save(tmp_path / "a.fourfold")
    assert ff.load(tmp_path / "a.fourfold").metric("roc_auc") == area


@pytest.mark.parametrize("name", ["sep", "encoding", "sheet", "na"])
def test_an_option_for_files_is_checked_with_a_file(name):
    with pytest.raises(ff.InputError, match=f"{name}= must be text"):
        ff.evaluate(data=CSV, **{name: [True]})


def test_a_number_may_name_a_sheet_or_a_missing_value(tmp_path):
    frame = pd.DataFrame({"truth": [*TRUTH, 1], "score": [*SCORES, -999]})
    frame.to_excel(tmp_path / "a.xlsx", sheet_name="2024", index=False)
    assert ff.evaluate(data=tmp_path / "a.xlsx", sheet=2024, na=-999, missing="drop").n == 4


@pytest.mark.parametrize("pair", ["ab", {"a", "b"}, True, False, (), [["a"], ["b"]]])
def test_a_pair_is_two_names_in_order(pair):
    with pytest.raises(ff.InputError, match="pair="):
        ff.plot(COMPARISON, kind="matrix", pair=pair, ax=Figure().subplots())
