"""Choosing the rows to label, and the report on the sheet once it is filled in."""

import csv
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, refusal, run, values, write
from scipy import special, stats

import fourfold as ff
from fourfold._input.formats import encoding

ROWS = 5000
RANDOM = np.random.default_rng(0)
KNOWN = (RANDOM.random(ROWS) < 0.05) * 1
SCORES = pl.DataFrame(
    {"id": range(ROWS), "score": special.expit(RANDOM.normal(6 * KNOWN - 5, 2.4))}
)


@pytest.fixture(autouse=True)
def _with_scores(folder):
    SCORES.write_csv("scores.csv")


def filled(sheet):
    return sheet.with_columns(truth=pl.Series(KNOWN)[sheet["id"]])


def weighted_recall(sheet, is_flagged=pl.col("score") >= 0.5):  # noqa: B008
    sheet = sheet.drop_nulls("truth")
    caught = pl.col("stratum_size") / pl.len().over("stratum") * pl.col("truth")
    return sheet.select((caught * is_flagged).sum() / caught.sum()).item()


class TestThePlan:
    def test_the_sheet_has_distinct_rows_of_the_data(self):
        sheet = ff.sample(SCORES, n=300)
        assert sheet.columns == ["id", "score", "truth", "stratum", "stratum_size"]
        assert sheet["id"].n_unique() == sheet["truth"].null_count() == 300
        assert sheet["score"].equals(SCORES["score"][sheet["id"]])

    @pytest.mark.parametrize("threshold", [None, 0.1])
    def test_the_strata_are_ranges_of_the_score_on_one_side_of_the_threshold(self, threshold):
        sheet = ff.sample(SCORES, n=ROWS, threshold=threshold)
        strata = sheet.group_by("stratum", "stratum_size").agg(
            pl.len(), low=pl.min("score"), high=pl.max("score")
        )
        low, high = strata.sort("low").select("low", "high")
        assert strata["stratum_size"].equals(strata["len"])
        assert (high[:-1] < low[1:]).all()
        assert ((low >= (threshold or 0.5)) == (high >= (threshold or 0.5))).all()

    def test_rare_flags_get_a_quarter_of_the_labels(self):
        assert (ff.sample(SCORES, n=400)["score"] >= 0.5).sum() == 100

    @pytest.mark.parametrize("n", [10, 11, 41])
    def test_the_sheet_has_just_n_rows(self, n):
        assert len(ff.sample(SCORES, n=n)) == n

    def test_a_dict_may_have_blanks_and_lists(self):
        cases = {"pred": [0, 1] * 10, "truth": [None, 1] * 10, "words": [["a"], ["b", "c"]] * 10}
        sheet = ff.sample(cases, n=20).sort("pred")
        assert sheet["truth"].to_list() == [None] * 10 + [1] * 10
        assert sheet["words"].to_list() == [["a"]] * 10 + [["b", "c"]] * 10

    def test_every_row_of_a_stratum_is_as_likely_as_any_other(self):
        cases = pl.DataFrame({"id": range(60), "pred": [0] * 40 + [1] * 20})
        ids = pl.concat(ff.sample(cases, n=20, seed=seed)["id"] for seed in range(100))
        times = np.bincount(ids, minlength=60)
        assert min(stats.chisquare(part).pvalue for part in (times[:40], times[40:])) > 0.01

    def test_the_first_rows_have_their_share_of_each_stratum(self):
        strata = ff.sample(SCORES, n=400)["stratum"].to_pandas()
        assert (strata[:100].value_counts() - strata.value_counts() / 4).abs().max() <= 1.5

    def test_a_seed_gives_the_same_rows_from_a_file_and_from_memory(self):
        ids = ff.sample("scores.csv", n=50, seed=3)["id"].to_list()
        assert ff.sample(SCORES.to_pandas(), n=50, seed=3).index.tolist() == ids
        assert ff.sample(SCORES.to_dict(), n=50, seed=3)["id"].to_list() == ids
        assert ff.sample(SCORES, n=50, seed=4)["id"].to_list() != ids

    @pytest.mark.parametrize(
        ("score", "options"),
        [
            (pl.col("score") * 100, {"threshold": 50}),
            (-pl.col("score"), {"threshold": -0.5, "lower_is_positive": True}),
            ((pl.col("score") / (1 - pl.col("score"))).log(), {"logits": True}),
        ],
        ids=["percent", "lower", "logits"],
    )
    def test_scores_that_are_no_probabilities(self, score, options):
        sheet = filled(ff.sample(SCORES.with_columns(score=score), **options))
        is_flagged = SCORES["score"][sheet["id"]] >= 0.5
        report = ff.evaluate(sheet, **options)
        assert report.metric("recall") == pytest.approx(weighted_recall(sheet, is_flagged))
        assert report.metric("flag_rate") == pytest.approx((SCORES["score"] >= 0.5).mean())

    def test_a_saved_decision_gives_the_threshold(self):
        decision = ff.evaluate(KNOWN, y_score=SCORES["score"], cost_fn=10).decision
        at_threshold = ff.sample(SCORES, threshold=decision.threshold)
        assert ff.sample(SCORES, threshold=decision).equals(at_threshold)

    def test_each_of_a_few_classes_gets_half_an_equal_share(self):
        cases = pl.DataFrame(
            {"id": range(ROWS), "pred": ["a"] * 4800 + ["b", "c"] * 99 + ["d"] * 2}
        )
        labels = dict(ff.sample(cases, n=200)["pred"].value_counts().rows())
        assert labels == {"a": 148, "b": 25, "c": 25, "d": 2}

    def test_the_rarest_of_many_classes_share_a_stratum(self):
        pred = np.minimum(RANDOM.zipf(1.3, ROWS), 500)
        sheet = ff.sample({"id": np.arange(ROWS), "pred": pred}, n=100)
        common = np.flatnonzero(np.bincount(pred) >= ROWS / 10)
        assert sheet["stratum"].n_unique() == len(common) + 1
        assert sheet.filter(~pl.col("pred").is_in(common.tolist()))["stratum"].n_unique() == 1
        report = ff.evaluate(sheet.with_columns(truth="pred"), interval="none")
        assert (report.n, report.metric("accuracy")) == (ROWS, 1)

    def test_only_rows_that_count_are_drawn(self):
        cases = SCORES.with_columns(
            site=pl.col("id") % 2, score=pl.when(pl.col("id") % 5 > 0).then("score")
        )
        cases.write_csv("a.csv")
        for data in (cases, "a.csv", cases.lazy()):
            sheet = ff.sample(data, n=100, where={"site": 1}, missing="drop")
            assert (sheet["id"] % 10).is_in([1, 3, 7, 9]).all()
            assert sheet.unique("stratum")["stratum_size"].sum() == 0.4 * ROWS

    def test_planned_labels_tell_precision_better_than_five_times_as_many_random_ones(self):
        planned = ff.evaluate(filled(ff.sample(SCORES, n=200))).metrics["precision"]
        plain = ff.evaluate(KNOWN[:1000], y_score=SCORES["score"][:1000]).metrics["precision"]
        assert planned.high - planned.low < plain.high - plain.low


class TestTheCommand:
    @pytest.mark.parametrize(
        ("name", "read"),
        [("a.csv", pl.read_csv), ("a.xlsx", pl.read_excel), ("a.parquet", pl.read_parquet)],
    )
    @pytest.mark.filterwarnings("ignore:from_arrow", "ignore:Could not determine dtype")
    def test_from_no_labels_to_a_report_without_flags(self, name, read):
        assert run(f"sample scores.csv -n 200 -o {name}").out.endswith(f" report {name}\n")
        sheet = filled(read(name))
        sheet.write_excel("done.xlsx", float_precision=17)
        report = as_json("report done.xlsx")
        assert (report["n"], report["labelled"]) == (ROWS, 200)
        assert report["metrics"]["recall"]["value"] == pytest.approx(weighted_recall(sheet))

    def test_the_forecast_is_near_the_widths_of_a_calibrated_models_samples(self):
        printed = re.search(r"Precision +([\d.]+) +([\d.]+)", run("sample scores.csv -n 300").out)
        random = np.random.default_rng(1)
        widths = []
        for seed in range(10):
            sheet = ff.sample(SCORES, n=300, seed=seed)
            at_random = SCORES[random.permutation(ROWS)[:300]]
            for rows in (sheet, at_random):
                truth = random.random(300) < rows["score"].to_numpy()
                answers = rows.with_columns(truth=truth, pred=pl.col("score") >= 0.5).drop("score")
                estimate = ff.evaluate(answers).metrics["precision"]
                widths.append(estimate.high - estimate.low)
        expected = np.mean(widths[::2]), np.mean(widths[1::2])
        assert tuple(map(float, printed.groups())) == pytest.approx(expected, rel=0.12)
        assert [path.name for path in Path().iterdir()] == ["scores.csv"]

    def test_the_next_command_repeats_what_the_report_needs(self):
        SCORES.rename({"score": "my marker"}).write_csv("a.csv", separator=";")
        flags = "--score 'my marker' --threshold 0.2 --positive ill --lower-is-positive"
        printed = run(f"sample a.csv {flags} --sep ';' --seed 2 -n 50 -o b.csv").out
        assert printed.endswith(f"  fourfold report b.csv {flags}\n")

    @pytest.mark.parametrize("suffix", ["csv", "parquet"])
    @pytest.mark.parametrize("in_one_column", [False, True])
    def test_a_score_for_each_of_many_classes(self, in_one_column, suffix):
        known = np.arange(ROWS) % 12
        noise = np.random.default_rng(2).normal(size=(ROWS, 12))
        scores = special.softmax(3 * np.eye(12)[known] + noise, axis=1)
        columns = {f"prob_{label}": scores[:, label] for label in range(12)}
        if in_one_column:
            columns = {"probabilities": scores.tolist()}
        pl.DataFrame({"id": range(ROWS), **columns}).write_parquet("a.parquet")
        assert run(f"sample a.parquet -o b.{suffix}").status == 0
        sheet = getattr(pl, f"read_{suffix}")(f"b.{suffix}")
        getattr(sheet.with_columns(truth=pl.col("id") % 12), f"write_{suffix}")(f"c.{suffix}")
        weight = sheet.select(pl.col("stratum_size") / pl.len().over("stratum")).to_series()
        accuracy = np.average((scores.argmax(1) == known)[sheet["id"]], weights=weight)
        assert values(as_json(f"report c.{suffix}"))["accuracy"] == pytest.approx(accuracy)

    def test_a_half_filled_sheet_with_rows_deleted(self):
        sheet = filled(ff.sample(SCORES, n=400))[:300]
        sheet = sheet.with_columns(pl.when(pl.row_index() < 150).then("truth"))
        sheet.write_csv("half.csv")
        report = as_json("report half.csv")
        assert (report["n"], report["labelled"]) == (ROWS, 150)
        assert report["metrics"]["recall"]["value"] == pytest.approx(weighted_recall(sheet))

    def test_a_deleted_stratum_is_refused(self):
        sheet = filled(ff.sample(SCORES))
        sheet.filter(~pl.col("stratum").str.starts_with("1 of")).write_csv("a.csv")
        assert "no row of the stratum '1 of" in refusal("report a.csv")

    def test_a_sheet_may_give_the_truth_of_another_models_file(self):
        sheet = filled(ff.sample(SCORES))
        sheet.write_csv("sheet.csv")
        SCORES.with_columns(score=pl.col("score") ** 2).write_csv("new.csv")
        report = as_json("report new.csv --truth-from sheet.csv --id id --score score")
        expected = weighted_recall(sheet, pl.col("score") ** 2 >= 0.5)
        assert (report["n"], report["metrics"]["recall"]["value"]) == (
            ROWS,
            pytest.approx(expected),
        )

    def test_rows_without_other_columns_get_their_place(self):
        SCORES.drop("id").write_csv("a.csv")
        sheet = ff.sample("a.csv", n=20)
        rows = [int(re.sub(r"\D", "", place)) - 2 for place in sheet["place"]]
        assert sheet["score"].equals(SCORES["score"][rows])


class TestSlipsInASheet:
    SHEET = filled(ff.sample(SCORES))
    NAMED = SHEET.drop("score").with_columns(
        pred=pl.Series(np.where(SHEET["score"] >= 0.5, "pass", "fail")),
        truth=pl.Series(np.where(SHEET["truth"], "pass", "fail")),
    )

    @pytest.mark.parametrize("lost", ["stratum", "stratum_size"])
    def test_a_lost_column(self, lost):
        with pytest.raises(ff.InputError, match=f"has lost its column '{lost}'"):
            ff.evaluate(self.SHEET.drop(lost))

    def test_a_retyped_stratum(self):
        stratum = pl.when(pl.row_index() == 7).then(pl.lit("first")).otherwise("stratum")
        with pytest.raises(ff.InputError, match="some rows have 'first'"):
            ff.evaluate(self.SHEET.with_columns(stratum=stratum))

    def test_rows_are_copies_if_all_their_columns_agree(self):
        sheet = self.NAMED.select(pl.exclude("id"), text=pl.format("case {}", "id"))
        assert ff.evaluate(sheet.with_columns(user_id=pl.row_index() % 9)).n == ROWS
        with pytest.raises(ff.InputError, match="400 of the cases are labelled more than once"):
            ff.evaluate(pl.concat([sheet, sheet]))

    def test_columns_of_lists_and_bytes_do_no_harm(self):
        sheet = self.SHEET.with_columns(tags=pl.lit(["a", "b"]), image=pl.lit(b"\xff"))
        for frame in (sheet, sheet.to_pandas()):
            assert ff.evaluate(frame).metric("recall") == pytest.approx(weighted_recall(sheet))

    def test_two_copies_may_share_the_work_but_no_case(self):
        row = pl.row_index()
        for name, is_done in {"a": row < 200, "b": row >= 200, "c": row >= 190}.items():
            self.SHEET.with_columns(pl.when(is_done).then("truth")).write_csv(f"{name}.csv")
        recall = as_json("report a.csv b.csv")["metrics"]["recall"]["value"]
        assert recall == pytest.approx(weighted_recall(self.SHEET))
        assert "10 of the cases are labelled more than once" in refusal("report a.csv c.csv")

    @pytest.mark.parametrize(
        ("is_marked", "words"),
        [
            (pl.col("truth") == "pass", "only the cases of 'pass'"),
            (pl.col("truth") != pl.col("pred"), "only the cases that the model got wrong"),
        ],
    )
    def test_marks_for_only_some_kind_of_case(self, is_marked, words):
        with pytest.raises(ff.InputError, match=words):
            ff.evaluate(self.NAMED.with_columns(pl.when(is_marked).then("truth")))

    def test_typos_and_doubts_get_the_command_that_mends_them(self):
        truth = self.NAMED["truth"].to_list()
        first_pass, first_fail = truth.index("pass"), truth.index("fail")
        self.NAMED.with_columns(truth=pl.Series([*truth[:-1], None])).write_csv("clean.csv")
        truth[first_pass], truth[first_fail], truth[-1] = "pas", "Fail", "?"
        self.NAMED.with_columns(truth=pl.Series(truth)).write_csv("a.csv")
        (command,) = advised("report a.csv")
        assert values(as_json(command)) == pytest.approx(values(as_json("report clean.csv")))

    def test_a_class_that_is_never_predicted_is_no_slip(self):
        truth = pl.when(pl.row_index() < 5).then(pl.lit("spam")).otherwise("truth")
        assert "spam" in ff.evaluate(self.NAMED.with_columns(truth=truth)).to_dict()["labels"]


TEXTS = [
    "=1+1",
    "+49 30",
    "-x",
    "@all",
    'say "hi", then',
    "two\nlines",
    "007",
    "1.10",
    "고양이",
    "-3",
]


class TestText:
    CASES = pl.DataFrame({"id": range(40), "text": TEXTS * 4, "pred": ["+ve", "-ve"] * 20})

    def test_no_formula_is_written_to_csv_and_the_classes_are_read_back(self):
        self.CASES.write_csv("a.csv")
        assert run("sample a.csv -n 40 -o b.csv").status == 0
        with Path("b.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        expected = {f"'{text}" for text in TEXTS[:4]} | set(TEXTS[4:])
        assert {row["text"] for row in rows} == expected
        pd.DataFrame(rows).assign(truth="+ve").to_csv("c.csv", index=False)
        report = as_json("report c.csv")
        assert (report["labels"], report["metrics"]["accuracy"]["value"]) == (["+ve", "-ve"], 0.5)

    @pytest.mark.filterwarnings("ignore:from_arrow", "ignore:Could not determine dtype")
    def test_a_workbook_has_it_unchanged(self):
        self.CASES.with_columns(serial=2**60 + pl.col("id")).write_parquet("a.parquet")
        assert run("sample a.parquet -n 40 -o b.xlsx").status == 0
        sheet = pl.read_excel("b.xlsx").sort("id")
        assert sheet["text"].to_list() == TEXTS * 4
        assert sheet["serial"].to_list() == [str(2**60 + number) for number in range(40)]

    def test_text_too_long_for_a_workbook_is_refused(self):
        self.CASES.with_columns(text=pl.lit("x" * 40_000)).write_csv("a.csv")
        assert "40,000 characters" in refusal("sample a.csv -n 10 -o b.xlsx")
        assert not Path("b.xlsx").exists()

    @pytest.mark.parametrize(
        "texts", [TEXTS, TEXTS[:5], ["plain"]], ids=["lines", "quotes", "plain"]
    )
    def test_whole_rows_come_from_every_block_of_several_files(self, texts):
        cases = SCORES.with_columns(text=pl.Series(texts * (ROWS // len(texts))))
        Path("parts").mkdir()
        first, second = cases[:3000].write_csv(), cases[3000:].select("text", "score", "id")
        write(first.replace("\n100,", "\n\n100,"), "parts/a.csv")
        write(gzip.compress(second.write_csv().encode()), "parts/b.csv.gz")
        with mock.patch.multiple(encoding, _FIRST_BLOCK_BYTES=10_000, _BLOCK_BYTES=10_000):
            sheet = ff.sample("parts", n=500)
        assert sheet.select(cases.columns).equals(cases[sheet["id"]])

    def test_parquet_keeps_its_types(self):
        cases = self.CASES.with_columns(
            image=pl.lit(b"\xff\x00"), took=pl.duration(seconds="id"), meta=pl.struct("id")
        )
        cases.write_parquet("a.parquet")
        assert run("sample a.parquet -n 40 -o b.parquet").status == 0
        assert pl.read_parquet("b.parquet").sort("id")[:, :-3].equals(cases)

    def test_records_become_json(self):
        lines = ({"id": n, "tags": ["a", n], "pred": n % 2} for n in range(30))
        write("\n".join(map(json.dumps, lines)), "a.jsonl")
        assert run("sample a.jsonl -n 10 -o b.csv").status == 0
        sheet = pl.read_csv("b.csv")
        assert list(map(json.loads, sheet["tags"])) == [["a", n] for n in sheet["id"]]


class TestLabelsAreKept:
    @pytest.mark.parametrize("name", ["todo.csv", "scores.csv"])
    def test_no_file_is_replaced(self, name):
        filled(ff.sample(SCORES)).write_csv("todo.csv")
        before = Path(name).read_bytes()
        assert "Choose another name" in refusal(f"sample scores.csv -o {name}")
        assert Path(name).read_bytes() == before

    def test_those_in_the_data_become_the_truth(self):
        cases = SCORES.with_columns(label=pl.when(pl.col("id") % 3 == 0).then(pl.Series(KNOWN)))
        for sheet in (
            ff.sample(cases, y_true="label"),
            ff.sample(cases.rename({"label": "truth"})),
        ):
            assert "label" not in sheet.columns
            assert sheet["truth"].equals(cases["label"][sheet["id"]])

    @pytest.mark.parametrize("name", ["is_gold_member", "answer", "label", "target_market"])
    def test_no_other_column_is_taken_for_the_truth_or_later_for_the_answer(self, name):
        cases = SCORES.with_columns((pl.col("id") % 2).alias(name))
        sheet = ff.sample(cases)
        assert sheet[name].equals(cases[name][sheet["id"]])
        assert sheet["truth"].null_count() == 400
        report = ff.evaluate(filled(sheet))
        assert report.metric("recall") == pytest.approx(weighted_recall(filled(sheet)))

    def test_a_label_in_every_row_may_be_the_models_answer(self):
        confidence = pl.max_horizontal("score", 1 - pl.col("score"))
        SCORES.with_columns(label=KNOWN, score=confidence).write_csv("a.csv")
        first, *_ = advised("sample a.csv")
        assert first == "sample a.csv --pred label --confidence score"
        assert run(first).status == 0

    def test_a_sheet_is_not_drawn_from(self):
        filled(ff.sample(SCORES)).write_csv("todo.csv")
        assert "has a column 'stratum'" in refusal("sample todo.csv -n 20")


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (SCORES, {"n": ROWS + 1}, "more than the 5,000 cases"),
        (SCORES, {"n": 3}, "whole number from 10"),
        (SCORES, {"threshold": [0.1, 0.2]}, "one threshold="),
        (SCORES.with_columns(pl.col("score") * 100), {}, "Give the threshold="),
        (SCORES.with_columns(pl.col("id") % 50), {"id": "id"}, "'id' repeats"),
        (SCORES.select(pred=pl.col("id") % 3), {"threshold": 0.5}, "threshold= needs scores"),
        (ff.ConfusionMatrix([[5, 6], [7, 8]]), {}, "drawn from rows"),
    ],
)
def test_refusals(data, options, words):
    with pytest.raises(ff.InputError, match=words):
        ff.sample(data, **options)


def test_a_report_on_arrays_imports_no_library_for_the_sheet():
    program = (
        "import sys, fourfold as ff; print(ff.evaluate([0, 1, 1], [0, 1, 0]));"
        "assert not {'narwhals', 'polars', 'xlsxwriter'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
