"""The truth in one source and the predictions in another, and rows chosen with `where`."""

import json
import uuid

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, codes, refusal, values, write
from sklearn.metrics import roc_auc_score

import fourfold as ff

from .formats.samples import workbook
from .trees import (
    CHANCES,
    ILL,
    PRED,
    RISK,
    SAID,
    SEVEN_OF_TEN,
    SHUFFLED,
    SURE,
    TREES,
    TRUE,
    P,
    T,
    csv,
    lines,
    shuffled,
    size_and_accuracy,
)

JOIN = "report b.csv --truth-from a.csv --id id"
IDS = [f"case{number}" for number in range(10)]


class TestById:
    @pytest.mark.parametrize(
        ("truth", "pred"),
        [("label", "label"), ("species", "species"), ("target", "guess"), ("kind", "answer")],
    )
    def test_columns_are_found_on_each_side(self, truth, pred):
        csv(id=IDS, **{truth: T}, usage=["public"] * 10 if truth != "kind" else None)
        csv("b.csv", id=shuffled(IDS), **{pred: shuffled(P)})
        assert size_and_accuracy(JOIN) == SEVEN_OF_TEN

    def test_a_submission_of_scores(self):
        csv(id=IDS, relapse=ILL), csv("b.csv", id=shuffled(IDS), relapse=shuffled(RISK))
        assert values(as_json(JOIN))["roc_auc"] == pytest.approx(roc_auc_score(ILL, RISK))

    def test_a_one_hot_solution_and_a_submission_of_probabilities(self):
        csv(id=IDS, **dict(zip(TREES, np.eye(3, dtype=int)[TRUE].T, strict=True)))
        csv("b.csv", id=shuffled(IDS), **dict(zip(TREES, CHANCES[SHUFFLED].T, strict=True)))
        assert size_and_accuracy(JOIN) == SEVEN_OF_TEN

    def test_a_label_with_its_confidence(self):
        csv(id=IDS, label=ILL), csv("b.csv", id=IDS, label=SAID, score=SURE)
        assert size_and_accuracy(JOIN) == SEVEN_OF_TEN

    def test_ids_match_across_types_and_names(self):
        pl.DataFrame({"image_id": map(float, range(10)), "label": T}).write_parquet("a.parquet")
        csv("b.csv", Id=SHUFFLED, pred=shuffled(P))
        assert size_and_accuracy("report b.csv --truth-from a.parquet --id id") == SEVEN_OF_TEN

    def test_uuids_match_their_text(self):
        ids = [uuid.UUID(int=number**37) for number in range(2, 12)]
        duckdb.from_df(pd.DataFrame({"id": ids, "label": T})).write_parquet("a.parquet")
        csv("b.csv", id=shuffled(ids), pred=shuffled(P))
        assert size_and_accuracy("report b.csv --truth-from a.parquet --id id") == SEVEN_OF_TEN

    def test_answers_under_their_ids(self):
        (
            csv(id=IDS, label=T),
            write(json.dumps(dict(shuffled(list(zip(IDS, P, strict=True))))), "b.json"),
        )
        assert size_and_accuracy("report b.json --truth-from a.csv --id id") == SEVEN_OF_TEN

    @pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, dict])
    def test_frames_give_what_one_table_gives(self, frame):
        about = {"id": IDS, "ward": [*"nnsnsssnns"], "heft": [1.5, 2, 1, 3, 1, 1, 2, 0.5, 1, 1]}
        options = {"id": "id", "by": "ward", "sample_weight": "heft"}
        whole = ff.evaluate(data=about | {"label": T, "pred": P}, **options).to_dict()
        answers = frame({"id": shuffled(IDS), "pred": shuffled(P)})
        joined = ff.evaluate(data=answers, truth_from=frame(about | {"label": T}), **options)
        assert joined.to_dict() == whole

    def test_two_models_share_one_truth(self):
        (
            csv(id=IDS, label=T),
            csv("b.csv", id=shuffled(IDS), pred=shuffled(P)),
            csv("c.csv", id=IDS, pred=T),
        )
        assert as_json("compare b.csv c.csv --truth-from a.csv --id id")["fixed"] == 3

    def test_two_files_given_as_one_table_are_sent_here(self):
        csv(id=IDS, target=T), csv("b.csv", id=IDS, prediction=P)
        assert size_and_accuracy(*advised("report a.csv b.csv --id id")) == SEVEN_OF_TEN


class TestIdsThatDoNotMatch:
    @pytest.fixture(autouse=True)
    def _files(self):
        csv(id=IDS, label=T)
        # The first case has no answer, the second has two, and one answer has no case.
        csv("b.csv", id=[*IDS[1:], IDS[1], "other"], pred=[*P[1:], P[1], P[0]])

    def test_are_counted_with_examples(self):
        message = refusal(JOIN)
        assert "1 id without a prediction ('case0')" in message
        assert "1 id without a truth ('other')" in message
        assert "1 id with several predictions ('case1')" in message

    def test_may_be_dropped(self):
        report = as_json(f"{JOIN} --missing drop")
        assert size_and_accuracy(report) == (8, 5 / 8)
        assert {"ids_not_matched", "rows_dropped"} <= set(codes(report))

    def test_may_count_as_wrong(self):
        assert size_and_accuracy(f"{JOIN} --missing wrong") == (10, 0.5)

    def test_may_repeat_as_a_group(self):
        csv("b.csv", id=IDS * 2, pred=P + T)
        assert size_and_accuracy(advised(JOIN)[0]) == (20, 0.85)

    def test_with_none_in_common_nothing_is_advised(self):
        csv("b.csv", id=range(10), pred=P)
        assert advised(f"{JOIN} --missing drop") == []


class TestByPosition:
    @pytest.mark.parametrize("header", [[], ["label"]])
    @pytest.mark.parametrize(
        "names", [TREES, [0, 1, 2], ["New York", "Oslo", "San José"], ["a, b", "c", "d"]]
    )
    def test_one_label_a_line(self, header, names):
        lines("a.txt", header + [names[c] for c in TRUE[1:] + TRUE[:1]])
        lines("b.txt", [names[c] for c in PRED[1:] + PRED[:1]])
        report = as_json("report b.txt --truth-from a.txt")
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        assert "header_guessed" in codes(report)

    def test_an_empty_line_is_a_missing_answer_and_shifts_nothing(self):
        lines("a.txt", T), lines("b.txt", [*P[:2], "", *P[3:], ""])
        assert size_and_accuracy("report b.txt --truth-from a.txt --missing wrong") == (10, 0.6)

    def test_sheets_of_one_column(self):
        workbook("a.xlsx", truth=[["label"], *zip(T)]), workbook("b.xlsx", said=list(zip(P)))
        assert size_and_accuracy("report b.xlsx --truth-from a.xlsx") == SEVEN_OF_TEN

    def test_probabilities_that_numpy_wrote(self):
        np.savetxt("a.txt", TRUE), np.savetxt("b.txt", CHANCES)
        assert size_and_accuracy("report b.txt --truth-from a.txt") == SEVEN_OF_TEN

    def test_arrays_beside_a_file(self):
        assert size_and_accuracy(ff.evaluate(y_pred=P, truth_from=csv(label=T))) == SEVEN_OF_TEN

    @pytest.mark.parametrize("name", [None, "label"])
    def test_series_that_pandas_wrote(self, name):
        pd.Series(ILL, index=np.array(SHUFFLED) * 7, name=name).to_csv("a.csv")
        pd.Series(SAID, name=name).to_csv("b.csv")
        assert size_and_accuracy("report b.csv --truth-from a.csv") == SEVEN_OF_TEN

    def test_labels_before_a_text_and_before_a_confidence(self):
        lines(
            "a.txt",
            (
                f"__label__{tree} {'some words, ' * code}."
                for tree, code in zip(T, PRED, strict=True)
            ),
        )
        lines("b.txt", (f"__label__{tree} {sure}" for tree, sure in zip(P, SURE, strict=True)))
        assert size_and_accuracy("report b.txt --truth-from a.txt") == SEVEN_OF_TEN

    @pytest.mark.parametrize("header", [[], ["file,label"]])
    def test_ids_in_another_order_are_noticed_under_any_name(self, header):
        csv(image=IDS, label=T)
        lines(
            "b.csv",
            header + shuffled([f"{name},{said}" for name, said in zip(IDS, P, strict=True)]),
        )
        assert size_and_accuracy(*advised("report b.csv --truth-from a.csv")) == SEVEN_OF_TEN

    def test_a_file_is_not_its_own_truth(self):
        assert "both for the predictions" in refusal(f"report {csv(label=T)} --truth-from a.csv")

    def test_other_lengths_are_refused(self):
        lines("a.txt", T), lines("b.txt", P[:7])
        assert "b.txt has 7 rows, and the truth has 10" in refusal(
            "report b.txt --truth-from a.txt"
        )

    def test_ids_in_another_order_are_noticed(self):
        csv(image=IDS, label=T), csv("b.csv", image=shuffled(IDS), pred=shuffled(P))
        assert size_and_accuracy(*advised("report b.csv --truth-from a.csv")) == SEVEN_OF_TEN

    @pytest.mark.parametrize(
        "query",
        [
            lambda f: f.lazy().join(f.lazy().select("n"), on="n"),
            lambda f: f.lazy().group_by("n").first(),
            lambda f: f.lazy().unique(),
            lambda f: f.lazy().sort("label"),
            lambda f: dd.from_pandas(f.to_pandas(), 2).shuffle("n"),
        ],
    )
    def test_a_query_without_an_order_is_refused(self, query):
        frame = pl.DataFrame({"n": range(10), "label": T, "pred": P})
        with pytest.raises(ff.InputError, match="Pair them with id="):
            ff.evaluate(data=query(frame), truth_from=frame)
        with pytest.raises(ff.InputError, match="Pair them with id="):
            ff.compare(data=(query(frame), frame))

    def test_a_query_that_keeps_its_order_is_paired(self):
        old, new = pl.scan_csv(csv(label=T, pred=P)), pl.scan_csv(csv("b.csv", label=T, pred=T))
        assert ff.compare(data=(old.filter(True), new)).to_dict()["fixed"] == 3


class TestWhere:
    COLUMNS = {  # noqa: RUF012
        "label": T + P + T,
        "pred": [None] * 10 + P + P,
        "split": ["train"] * 10 + ["dev"] * 10 + ["test"] * 10,
        "epoch": [1.0] * 20 + [2.0] * 10,
    }

    @pytest.mark.parametrize(
        "make",
        [
            dict,
            pd.DataFrame,
            pl.LazyFrame,
            lambda c: duckdb.from_df(pd.DataFrame(c)),
            lambda c: csv(**c),
            lambda c: pl.DataFrame(c).write_parquet("a.parquet") or "a.parquet",
        ],
    )
    def test_every_source_keeps_the_same_rows(self, make):
        def kept(**where):
            return size_and_accuracy(ff.evaluate(data=make(self.COLUMNS), where=where))

        assert kept(split="test") == kept(epoch=2) == kept(epoch="2") == SEVEN_OF_TEN
        assert kept(split=["dev", "test"]) == (20, 0.85)
        assert kept(split=["dev", "test"], epoch=1) == (10, 1)
        with pytest.raises(ff.InputError, match=r"has no 'tset'.*'dev', 'test' and 'train'"):
            kept(split=["dev", "tset"])
        with pytest.raises(ff.InputError, match="No row meets"):
            kept(split="dev", epoch=2)

    def test_rows_left_out_neither_stop_nor_mislead(self):
        csv(label=["?"] * 3000 + ILL, pred=["pending"] * 3000 + RISK, part=[*"a" * 3000, *"b" * 10])
        assert size_and_accuracy("report a.csv --where part=b") == SEVEN_OF_TEN

    def test_messages_point_at_the_original_row(self):
        with pytest.raises(ff.InputError, match="position 21"):
            ff.evaluate(
                data=self.COLUMNS | {"pred": P * 2 + P[:1] + [None] * 9}, where={"epoch": 2}
            )

    def test_a_column_of_only_the_truth(self):
        csv(id=range(20), label=T * 2, split=["test"] * 10 + ["train"] * 10)
        csv("b.csv", id=range(15), pred=(P + T)[:15])
        assert size_and_accuracy(f"{JOIN} --where split=test") == SEVEN_OF_TEN


def test_ids_in_files_match_as_those_in_memory_do():
    ids = ["7.0", " b ", "-3", "x.0", "1.50"]
    write("id,pred\n" + "".join(f"{name},{n % 2}\n" for n, name in enumerate(ids)), "said.csv")
    write("id,label\n1.50,1\nx.0,1\n-3.0,0\nb,0\n7,0\nx,1\n,1\n", "true.csv")
    report = as_json("report said.csv --truth-from true.csv --id id --missing drop")
    wrong = [cell["ids"] for cell in report["cases"]["cells"] if cell["true"] != cell["pred"]]
    assert (report["n"], wrong) == (5, [["b"], ["1.50"]])


class TestConditionsOnThePredictions:
    cases = pd.DataFrame(
        {
            "id": [1, 2, 3, 4, 5, 6],
            "label": [1, 0, 1, 0, 1, 0],
            "pred": [1, 1, 0, 0, 0, 0],
            "site": list("uvuuvu"),
            "sex": list("fffmff"),
        }
    )

    @pytest.mark.parametrize("as_file", [False, True])
    @pytest.mark.parametrize("options", [{}, {"id": "id"}, {"id": "id", "missing": "wrong"}])
    @pytest.mark.parametrize("with_sex", [(True, False), (False, True), (True, True)])
    def test_they_leave_the_same_cases_out_of_the_truth(self, folder, as_file, options, with_sex):
        said, true = (
            self.cases[["id", *columns, *(["sex"] if has else [])]]
            for columns, has in zip((["pred", "site"], ["label"]), with_sex, strict=True)
        )
        if as_file:
            said, true = write(said.to_csv(index=False)), write(true.to_csv(index=False), "b.csv")
        report = ff.evaluate(data=said, truth_from=true, where={"site": "u", "sex": "f"}, **options)
        assert report.to_dict()["counts"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}

    def test_one_that_picks_a_model_excuses_no_unanswered_case(self):
        stacked = pd.concat([self.cases[1:].assign(arm="a"), self.cases.assign(arm="b")])
        said, true = stacked[["id", "pred", "arm"]], self.cases[["id", "label"]]
        with pytest.raises(ff.InputError, match=r"the data and the truth .* 1 id without a pred"):
            ff.evaluate(data=said, truth_from=true, id="id", where={"arm": "a"})

    def test_the_truths_columns_keep_their_names_beside_an_array(self):
        said = self.cases["pred"].to_numpy()
        report = ff.evaluate("label", said, truth_from=self.cases, by=["site", "sex"])
        assert {name for part in report.to_dict()["slices"] for name in part["key"]} == {
            "site",
            "sex",
        }
