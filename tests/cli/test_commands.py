"""The commands' flags, outputs and exit statuses."""

import csv
import json
import os
from pathlib import Path

import pytest
from running import EXAMPLES, as_json, refusal, run, run_apart, values, write
from sklearn import metrics

import fourfold as ff
from fourfold._metrics.catalog import METRICS

pytestmark = pytest.mark.usefixtures("folder")
CANCER, WINE = EXAMPLES / "breast_cancer.csv", EXAMPLES / "wine.csv"
SCORED = "label,score\n1,0.9\n1,0.4\n0,0.6\n0,0.2\n"


def column(path, name):
    with path.open(encoding="utf-8") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_the_binary_example_agrees_with_scikit_learn_and_brute_force():
    truth = [label == "malignant" for label in column(CANCER, "diagnosis")]
    scores = [float(score) for score in column(CANCER, "prob_malignant")]
    cases = list(zip(truth, scores, strict=True))
    cheapest = min(sum(10 * (s < t) if y else s >= t for y, s in cases) for t in scores)
    found = as_json(f"report {CANCER} --cost-fn 10")
    assert found["decision"]["value"] == cheapest
    assert values(found)["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores))
    typed_back = as_json(f"report {CANCER} --threshold {found['threshold']}")
    assert typed_back["counts"] == found["counts"]


def test_the_multiclass_example_agrees_with_scikit_learn():
    truth, pred = column(WINE, "true_cultivar"), column(WINE, "predicted_cultivar")
    found = values(as_json(f"report {WINE}"))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(truth, pred, average="macro"))
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth, pred))


def test_labels_in_options_are_read_like_those_in_the_file():
    write("label,pred\n1,1\n2,2\n2,oops\n255,1\n")
    found = as_json("report a.csv --labels 2,1 --positive 2 --ignore 255")
    assert (found["labels"], found["positive"], found["invalid"], found["n"]) == ([2, 1], 2, 1, 3)


def test_weights_and_counts():
    write("label,pred,w,times\n1,1,0.5,2\n1,1,1.5,1\n0,1,2,3\n0,0,9,0\n")
    found = as_json("report a.csv --weight w --count times")
    assert (found["n"], found["counts"]) == (6, {"tp": 2.5, "fp": 6, "fn": 0, "tn": 0})
    assert found["effective_n"] == pytest.approx(8.5**2 / (0.5 + 2.25 + 12))


@pytest.mark.parametrize(
    ("text", "flags", "named"),
    [
        ("label,pred\n1,1\n0,\n1,\n", "", ["'pred'", "2 rows", "row 3", "--missing wrong"]),
        ("label,score\n1,0.9\n0,oops\n", "", ["'oops'", "row 3"]),
        ("label,pred,w\n1,1,1\n1,1,-2\n", "--weight w", ["negative", "row 3"]),
        ("label,pred,w\n1,1,1.5\n1,1,0.5\n", "--count w", ["fractional", "--weight"]),
        ("label,p\n1,0.9\n0,0.2\n", "--pred p", ["fractional", "--score"]),
        (SCORED, "--truth nothing", ["'nothing'", "--truth", "'label'"]),
        (SCORED, "--maximize f_one", ["fourfold metrics"]),
        (SCORED, "--cost-fn -1", ["--cost-fn", "negative"]),
        (SCORED, "--positive 7", ["--positive 7", "0 and 1"]),
        (SCORED, "-o out.doc", [".json"]),
        (SCORED, "-o nowhere/out.json", ["no folder"]),
        (SCORED, "-o a.csv", ["is an input"]),
        ("label,score\n", "", ["empty"]),
    ],
)
def test_bad_input_names_the_cause_and_writes_nothing(text, flags, named, folder):
    said = refusal(f"report {write(text)} -o good.json {flags}")
    assert all(part in said for part in named), said
    assert [path.name for path in folder.iterdir()] == ["a.csv"]
    assert Path("a.csv").read_text() == text


def test_every_output_is_written_in_its_format():
    ran = run(f"report {write(SCORED)} -o r.json -o r.md -o r.png -o r.svg -o r.pdf")
    assert (ran.status, ran.out) == (0, run(f"report {write(SCORED)}").out)
    assert json.loads(Path("r.json").read_text("utf-8")) == ff.evaluate(data="a.csv").to_dict()
    assert Path("r.md").read_text("utf-8") == run("report a.csv --format markdown").out
    starts = [Path(f"r.{suffix}").read_bytes()[:4] for suffix in ("png", "svg", "pdf")]
    assert starts == [b"\x89PNG", b"<?xm", b"%PDF"]


def test_metrics_lists_every_entry():
    lines = run("metrics").out.splitlines()
    assert {metric.name for metric in METRICS} <= set(lines)
    assert "• Formula: tp / (tp + fp)" in lines
    assert "• Undefined: when nothing is predicted positive" in lines


def test_version_and_help():
    assert run("--version").out.startswith(f"fourfold {ff.__version__}")
    assert "fourfold report predictions.csv" in run("report --help").out
    for command in ("", "report", "compare", "metrics", "simulate"):
        assert not any(kind in run(f"{command} --help").out for kind in ("<bool>", "<list"))
    assert run("report --no-such-flag").status == 2


def test_piped_text_is_plain_even_in_ascii():
    write("label,pred\n건강,건강\nill,건강\n")
    done = run_apart("report a.csv", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"\x1b" not in done.stdout
    assert rb"\uac74\uac15" in done.stdout


def test_an_empty_shard_among_others_is_named_and_passed_over():
    ran = run(f"report {write('label,score', 'empty.csv')} {write(SCORED)} --format json")
    assert (json.loads(ran.out)["n"], "'empty.csv'" in ran.err) == (4, True)
