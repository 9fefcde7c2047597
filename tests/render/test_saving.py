"""Every format that a report or a table is saved in, read back."""

import csv
import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from running import as_json, refusal, run, values, write

import fourfold as ff

pytestmark = pytest.mark.usefixtures("folder")
FIXTURES = Path(__file__).parents[1] / "fixtures"
matrix, sweep = ff.ConfusionMatrix.from_predictions, ff.Sweep.from_scores
TRUTH, SCORES, WEIGHTS = [1, 1, 0, 0], [0.9, 0.7, 0.7, 0.1], [0.5, 2, 1e-3, 7]
TABLES = {
    "text": matrix(["é", "=b", "\n"], ["é", "é", "\n"]),
    "booleans": matrix([True, False], [True, True]),
    "weights": matrix(TRUTH, [1, 0, 0, 1], sample_weight=WEIGHTS, count=[1, 2, 3, 4]),
    "invalid": matrix(["b", "a", "a"], ["b", "?", None], labels=["b", "a"], missing="wrong"),
    "implied class": matrix([1, 1], [1, 1]),
    "huge counts": ff.ConfusionMatrix([[2**60 + 1, 1], [0, 3]]),
    "fractions": ff.ConfusionMatrix([[1e-9, 2.5], [0, 1e15]]),
    "far apart weights": matrix(TRUTH, [1, 0, 0, 0], sample_weight=[1e-30, 1, 1e30, 1e30]),
    "no cases": ff.ConfusionMatrix([[0, 0], [0, 0]]),
    "scores": sweep(TRUTH, [np.inf, 0.7, 0.7, -np.inf]),
    "weighted scores": sweep(TRUTH, SCORES, sample_weight=WEIGHTS),
    "float32": sweep(TRUTH, np.array(SCORES, np.float32)),
    "whole scores": sweep(TRUTH, [2**60 + 1, 2, 2**60, 1]),
    "lower is positive": sweep(list("aabb"), SCORES, pos_label="b", lower_is_positive=True),
    "no negatives": sweep([1, 1, None], [0.2, 0.6, 0.5], missing="drop"),
}


def reloaded(table):
    table.save("t.fourfold")
    return ff.load("t.fourfold")


def signed(body):
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize("name", TABLES)
def test_a_loaded_table_gives_the_same_report(name):
    table = TABLES[name]
    loaded = reloaded(table)
    assert repr(ff.evaluate(loaded).to_dict()) == repr(ff.evaluate(table).to_dict())
    assert ff.evaluate(loaded + table).to_dict() == ff.evaluate(table + table).to_dict()


def test_an_implied_class_stays_implied():
    loaded = reloaded(TABLES["implied class"])
    assert (list(loaded.labels), list((loaded + matrix([2], [2])).labels)) == ([0, 1], [1, 2])


@pytest.mark.parametrize("name", TABLES)
def test_version_1_of_every_kind_of_table_opens_whole(name):
    """These files are as the first release wrote them, and are never written again."""
    loaded = ff.load(FIXTURES / "v1" / f"{name.replace(' ', '-')}.fourfold")
    assert repr(ff.evaluate(loaded).to_dict()) == repr(ff.evaluate(TABLES[name]).to_dict())


def test_version_1_of_a_binned_sweep():
    """Its positives scored 0.9 and 0.1234567, and its negatives 0.1234561 and 0.05."""
    table = ff.load(FIXTURES / "binned-v1.fourfold")
    assert table.at(0.123456) == ff.Counts(tp=2, fp=1, fn=0, tn=1)
    assert ff.evaluate(table).to_dict()["binned"] == {"digits": 6, "roc_auc_error": 1 / 8}


def test_version_1_of_a_matrix():
    table = ff.load(FIXTURES / "matrix-v1.fourfold")
    found = ff.evaluate(table).to_dict()
    assert (found["labels"], found["positive"], found["n"]) == (["thé", "café"], "café", 5)
    assert [tuple(cell.values()) for cell in found["matrix"]] == [
        ("thé", "thé", 2),
        ("thé", None, 1),
        ("café", "thé", 2),
        ("café", "café", 1),
    ]
    assert found["effective_n"] == pytest.approx(6**2 / 8.5)
    assert "rows_dropped" in [finding["code"] for finding in found["findings"]]


def test_version_1_of_a_sweep():
    table = ff.load(FIXTURES / "sweep-v1.fourfold")
    assert table.at(0.7) == ff.Counts(tp=3, fp=1, fn=1, tn=3)  # float32 0.7 reaches 0.7
    assert table.metric("roc_auc") == 14.5 / 16
    assert ff.evaluate(table).to_dict()["positive"] == "ill"


@pytest.mark.parametrize("name", ["matrix-v1.fourfold", "sweep-v1.fourfold"])
def test_any_damage_is_noticed(name):
    content = (FIXTURES / name).read_bytes()
    for place in range(0, len(content), 3):
        flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        for damaged in (content[:place], flipped):
            with pytest.raises(ff.InputError, match=r"damaged|not a saved table"):
                ff.load(write(damaged))


@pytest.mark.parametrize(
    ("old", "new"), [(b"<f4", b"|O"), (b'"sweep"', b'"matrix"'), (b'"well"', b'"ill"')]
)
def test_inconsistent_content_is_damage_whatever_its_checksum(old, new):
    body = (FIXTURES / "sweep-v1.fourfold").read_bytes()[:-32]
    with pytest.raises(ff.InputError, match="damaged"):
        ff.load(write(signed(body.replace(old, new))))


def forged(table, header, arrays):
    """A table's file with some entries replaced, and a checksum to match."""
    TABLES[table].save("t.fourfold")
    first, line, rest = Path("t.fourfold").read_bytes().split(b"\n", 2)
    entries, columns = json.loads(line), {}
    for name, dtype, length in entries["arrays"]:
        columns[name] = np.frombuffer(rest, dtype, length)
        rest = rest[columns[name].nbytes :]
    columns |= {name: np.array(array) for name, array in arrays.items()}
    entries["arrays"] = [[name, array.dtype.str, len(array)] for name, array in columns.items()]
    parts = [first, json.dumps(entries | header).encode(), b"".join(map(bytes, columns.values()))]
    return write(signed(b"\n".join(parts)))


@pytest.mark.parametrize(
    ("table", "header", "arrays"),
    [
        ("text", {"labels": ["a", "b", 1]}, {}),
        ("text", {"labels": ["c", "b", "a"]}, {}),
        ("text", {"labels": ["a", "a", "b"]}, {}),
        ("text", {"positive": "é"}, {}),
        ("text", {"declared": "no"}, {}),
        ("text", {"missing": {"dropped": 10**400}}, {}),
        ("text", {"arrays": [["cells.true", ",", 1]]}, {}),
        ("text", {"arrays": [["cells.true", "a", 1]]}, {}),
        ("text", {}, {"cells.cases": [1, -1, 1]}),
        ("text", {}, {"cells.count": [1, 2, 3]}),
        ("weights", {}, {"cells.norm": [0.0, 1, 1, 1]}),
        ("weights", {}, {"cells.norm": [1e-200] * 4}),
        ("weights", {}, {"cells.norm": [1e200] * 4}),
        ("weights", {}, {"cells.weight": [9e306] * 4, "cells.norm": [9e306] * 4}),
        ("scores", {"flags": {"lower_is_positive": "no", "binned": False}}, {}),
        ("scores", {}, {"positives.scores": [0.9, 0.1]}),
        ("scores", {}, {"positives.cases": [2**61, 1], "negatives.cases": [2**61, 1]}),
    ],
)
def test_content_that_no_table_has_is_damage(table, header, arrays):
    ff.load(forged(table, {}, {}))
    with pytest.raises(ff.InputError, match="damaged"):
        ff.load(forged(table, header, arrays))


def test_a_newer_version_asks_for_an_upgrade():
    write('fourfold table\n{"version": 2}\n')
    assert "Upgrade" in refusal("report a.csv")


def test_the_report_adds_saved_shards():
    write("truth,score\n1,0.9\n0,0.6\n")
    write("truth,score\n1,0.4\n0,0.2\n", "b.csv")
    Path("shards").mkdir()
    for name in "ab":
        assert run(f"report {name}.csv -o shards/{name}.fourfold").status == 0
    added, whole = as_json("report shards"), as_json("report a.csv b.csv")
    assert (added["n"], values(added)["roc_auc"]) == (4, 0.75)
    assert added["metrics"] == whole["metrics"]

    TABLES["booleans"].save("m.fourfold")
    assert as_json("report m.fourfold")["counts"] == {"tp": 1, "fp": 1, "fn": 0, "tn": 0}
    assert "do not add" in refusal("report shards m.fourfold")
    assert "a.csv is not" in refusal("report shards a.csv")
    assert "already counted" in refusal("report shards --truth x")
    assert "cannot be piped in" in run("report -", Path("m.fourfold").read_bytes()).err


def written_table(content, flags=""):
    assert run(f"report {write(content)} {flags} -o out.csv").status == 0
    return list(csv.DictReader(io.StringIO(Path("out.csv").read_text("utf-8-sig"))))


def test_the_per_class_table():
    a, b = written_table("truth,pred\na,a\né,a\n")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    fields = ("label", "support", "predicted", "tp", "fp", "fn", "precision", "recall")
    assert [a[name] for name in fields] == ["a", "1", "2", "1", "1", "0", "0.5", "1.0"]
    assert [b[name] for name in fields] == ["é", "1", "0", "0", "0", "1", "", "0.0"]


def test_formulas_stay_text_and_numbers_stay_numbers():
    rows = written_table("truth,pred\n=1+1,@x\n+a,-b\n")
    assert [row["label"] for row in rows] == ["'+a", "'-b", "'=1+1", "'@x"]
    assert [row["label"] for row in written_table("truth,pred\n-1,1\n1,1\n")] == ["-1", "1"]


def test_the_per_threshold_table():
    rows = written_table("truth,score\n1,0.9\n1,0.4\n0,0.4\n0,0.2\n", "--cost-fn 10")
    names = ("threshold", "tp", "fp", "fn", "tn", "cost")
    assert [[float(row[name]) for name in names] for row in rows] == [
        [np.inf, 0, 0, 2, 2, 20],
        [0.9, 1, 0, 1, 2, 10],
        [0.4, 2, 1, 0, 1, 1],
        [0.2, 2, 2, 0, 0, 2],
    ]
    assert [row["precision"] for row in rows[:2]] == ["", "1.0"]


@pytest.mark.parametrize("name", ["float32", "scores", "whole scores", "lower is positive"])
def test_each_written_threshold_gives_its_counts(name):
    ff.evaluate(TABLES[name]).save("out.csv")
    for row in csv.DictReader(io.StringIO(Path("out.csv").read_text("ascii"))):
        typed = row["threshold"]
        counts = TABLES[name].at(int(typed) if typed.isdigit() else float(typed))
        assert (counts.tp, counts.fp) == (int(row["tp"]), int(row["fp"])), typed
