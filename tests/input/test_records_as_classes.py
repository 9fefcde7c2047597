"""A record or a nested list is neither a class nor a label, and is refused by name."""

import pandas as pd
import pytest
from running import refusal

import fourfold as ff

FORMATS = pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])


def saved(name, truth, pred):
    frame = pd.DataFrame({"truth": truth, "pred": pred})
    if name.endswith("csv"):
        frame.to_csv(name, index=False)
    else:
        frame.to_json(name, orient="records", lines=True)
    return name


@FORMATS
@pytest.mark.parametrize("record", [{"label": "cat"}, {"label": "cat", "area": 3}])
def test_a_list_of_one_record(name, record):
    message = refusal(f"report {saved(name, [['dog'], [record]], ['dog', 'cat'])}")
    assert "'truth' has records" in message


@FORMATS
@pytest.mark.parametrize("cell", [{"cat": 1, "dog": 0}, [{"label": "cat"}], [["cat", "dog"]]])
def test_among_sets_of_labels(name, cell):
    saved(name, [["dog"], ["cat"]], [["dog"], cell])
    assert "a plain list of labels" in refusal(f"report {name} --multilabel")


def test_nested_lists_of_one_shape_in_python():
    with pytest.raises(ff.InputError, match="a plain list of labels"):
        ff.evaluate(pd.Series([[["cat", "dog"]]] * 2), [["cat"], ["dog"]], multilabel=True)


def test_empty_braces_are_an_empty_set():
    saved("a.csv", ["{cat,dog}", "{}"], ["{cat}", "{}"])
    report = ff.evaluate("a.csv", multilabel=True)
    assert (report.n, report.metric("micro_recall")) == (2, 0.5)
