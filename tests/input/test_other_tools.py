"""What other tools write is read right, or refused with a command that gives the right numbers."""

import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import advised, as_json, codes, refusal, run, values, write
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, roc_auc_score

import fourfold as ff

from .trees import (
    CHANCES,
    ILL,
    PRED,
    RISK,
    SAID,
    SEVEN_OF_TEN,
    SURE,
    TREES,
    TRUE,
    P,
    T,
    csv,
    json_lines,
    lines,
    size_and_accuracy,
)

WORDS = ["well", "ill"]


def by_class(pattern, table=CHANCES, classes=TREES):
    return {pattern.format(name): column for name, column in zip(classes, table.T, strict=True)}


class TestDifferentVocabularies:
    @pytest.mark.parametrize(
        "columns",
        [
            {"label": [f"Actual {ill}" for ill in ILL], "pred": [f"Predicted {s}" for s in SAID]},
            {"label": T, "pred": [f"__label__{tree}" for tree in P]},
            {"label": T, "pred": [tree.upper() for tree in P]},
            {"true_label": ILL, "label": [f"LABEL_{said}" for said in SAID], "score": SURE},
            {"label": [2 * ill - 1 for ill in ILL], "pred": SAID},
            {"target": TRUE, **by_class("prob_{}")},
        ],
    )
    def test_the_printed_command_works(self, columns):
        (command,) = advised(f"report {csv(**columns)}")
        assert "--relabel" in command
        assert size_and_accuracy(command) == SEVEN_OF_TEN

    @pytest.mark.parametrize("words", [WORDS, WORDS[::-1]])
    @pytest.mark.parametrize("in_words", ["label", "pred"])
    def test_two_names_are_paired_both_ways_whichever_scores_better(self, words, in_words):
        columns = {"label": ILL, "pred": SAID}
        columns[in_words] = [words[code] for code in columns[in_words]]
        line = f"report {csv(**columns)}"
        first, second = advised(line)
        assert ("0=ill" in first, "0=well" in second) == (True, True)
        accuracies = [size_and_accuracy(command)[1] for command in (first, second)]
        assert accuracies == pytest.approx([0.7, 0.3] if words[0] == "ill" else [0.3, 0.7])
        assert "Only you know" in refusal(line)

    def test_the_best_pairing_of_three_is_not_offered_alone(self):
        csv(label=TRUE, pred=[["oak", "ash", "elm"][code] for code in TRUE])
        best, in_order = advised("report a.csv")
        assert [size_and_accuracy(command)[1] for command in (best, in_order)] == [1, 0]

    def test_even_beside_a_score(self):
        csv(label=ILL, pred=[WORDS[said] for said in SAID], p=RISK)
        assert "--relabel" in refusal("report a.csv --pred pred --score p")

    def test_codes_from_one_against_codes_from_zero(self):
        with pytest.raises(ff.InputError, match="moved by 1"):
            ff.evaluate(np.tile(TRUE, 2) + 1, np.tile(PRED, 2))

    @pytest.mark.parametrize("names", ["kind", "label_text"])
    def test_the_column_in_the_predicted_words_is_taken(self, names):
        assert size_and_accuracy(f"report {csv(label=TRUE, pred=P, **{names: T})}") == SEVEN_OF_TEN

    @pytest.mark.parametrize(
        ("true", "pred"), [([0] * 9, [1] * 9), ("aaa", "bbb"), ([0, 1], [7, 9])]
    )
    def test_a_model_that_is_always_wrong_is_evaluated(self, true, pred):
        assert ff.evaluate(list(true), list(pred)).metric("accuracy") == 0

    def test_labels_settle_the_doubt(self):
        assert ff.evaluate(T, [t.upper() for t in T], labels=TREES).metric("accuracy") == 0


class TestConfidence:
    def test_a_label_beside_the_truth_is_the_answer(self):
        report = as_json(f"report {csv(true_label=ILL, label=SAID, score=SURE)}")
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        assert "roc_auc" not in report["metrics"]

    def test_a_copy_of_the_truth_is_no_answer(self):
        csv(y_true=ILL, label=[WORDS[ill] for ill in ILL], score=RISK)
        assert size_and_accuracy("report a.csv") == SEVEN_OF_TEN

    @pytest.mark.parametrize(("true", "said"), [(ILL, SAID), (T, P)])
    def test_a_label_without_a_truth_is_a_question(self, true, said):
        (command,) = advised(f"report {csv(age=range(10), Relapse=true, Label=said, Score=SURE)}")
        assert size_and_accuracy(command) == SEVEN_OF_TEN

    @pytest.mark.parametrize("names", [[0, 1], WORDS])
    def test_it_is_advised_as_what_it_is(self, names):
        true, said = ([names[code] for code in column] for column in (ILL, SAID))
        csv(Relapse=true, prediction_label=said, prediction_score=SURE)
        warning = run("report a.csv --truth Relapse").err
        assert "--confidence prediction_score" in warning
        assert "--score" not in warning

    def test_given_as_the_score_it_stops_the_run(self):
        csv(truth=ILL, prediction_label=SAID, prediction_score=SURE)
        (command,) = advised("report a.csv --score prediction_score")
        assert size_and_accuracy(command) == SEVEN_OF_TEN
        at_threshold = as_json("report a.csv --score prediction_score --threshold 0.7")
        assert "score_looks_like_confidence" in codes(at_threshold)


class TestRelabel:
    def test_merged_probabilities_add(self):
        chances = np.array([[0.4, 0.3, 0.3], [0.1, 0.1, 0.8], [0.7, 0.2, 0.1]])
        report = ff.evaluate([1, 2, 0], y_score=chances, relabel={1: 1, 2: 1})
        assert report.metric("accuracy") == 1
        assert report.metric("log_loss") == pytest.approx(-np.log([0.6, 0.9, 0.7]).mean())

    def test_one_class_against_the_rest(self):
        csv(label=T, **by_class("p_{}"))
        report = as_json("report a.csv --relabel larch=1 --relabel '*=0'")
        assert report["counts"] == {"tp": 2, "fp": 2, "fn": 1, "tn": 5}

    def test_plain_columns_keep_the_order_that_the_model_knew(self):
        report = ff.evaluate(TRUE, y_score=CHANCES, relabel={0: "z", 1: "y", 2: "x"})
        assert size_and_accuracy(report) == SEVEN_OF_TEN

    def test_a_named_score_follows_its_class(self):
        report = ff.evaluate(data={"y": ILL, "prob_1": RISK}, relabel={0: "well", 1: "ill"})
        assert report.metric("roc_auc") == pytest.approx(roc_auc_score(ILL, RISK))

    def test_a_name_may_hold_the_sign(self):
        csv(label=["<=50K", ">50K", ">50K"], pred=[0, 1, 0])
        assert size_and_accuracy("report a.csv --relabel '<=50K=0' --relabel '>50K=1'") == (
            3,
            2 / 3,
        )

    def test_a_name_that_no_class_has_is_said(self):
        assert "relabel_not_used" in codes(
            ff.evaluate(T, P, relabel={"birch": "b", "elm": "e"}).to_dict()
        )
        with pytest.raises(ff.InputError, match="names 'elm', but the classes are 'birch'"):
            ff.evaluate(T, P, relabel={"elm": "e"})

    @pytest.mark.parametrize(
        "options",
        [
            {"y_score": CHANCES * 9},
            {"y_pred": P, "confidence": SURE},
            {"y_score": pd.Series(RISK, name="p_birch")},
        ],
    )
    def test_what_cannot_be_added_is_not_merged(self, options):
        with pytest.raises(ff.InputError, match="relabel="):
            ff.evaluate(T, **options, relabel={"birch": "larch"})


class TestModelOutputs:
    LOGITS = np.random.default_rng(0).normal(size=(10, 3)) * 3

    def test_logits_of_each_class(self):
        csv(label=T, **by_class("logit_{}", self.LOGITS))
        expected = log_loss(T, softmax(self.LOGITS, axis=1))
        assert values(as_json("report a.csv --logits"))["log_loss"] == pytest.approx(expected)

    def test_one_logit(self):
        report = ff.evaluate(ILL, y_score=self.LOGITS[:, 0], logits=True)
        assert report.metric("log_loss") == pytest.approx(log_loss(ILL, expit(self.LOGITS[:, 0])))

    def test_two_logits_are_pointed_to_the_option(self):
        with pytest.raises(ff.InputError, match="logits=True"):
            ff.evaluate(ILL, y_score=self.LOGITS[:, :2])

    def test_probabilities_given_as_logits_are_refused(self):
        (command,) = advised(f"report {csv(label=ILL, score=RISK)} --logits")
        assert size_and_accuracy(command) == SEVEN_OF_TEN
        with pytest.raises(ff.InputError, match="look like probabilities"):
            ff.evaluate(TRUE, y_score=CHANCES, logits=True)

    def test_a_one_hot_truth(self):
        one_hot = np.eye(3)[TRUE]
        assert (
            ff.evaluate(one_hot, y_score=CHANCES).to_dict()
            == ff.evaluate(TRUE, y_score=CHANCES).to_dict()
        )
        named = ff.evaluate(pd.get_dummies(T), y_score=CHANCES)
        assert named.to_dict() == ff.evaluate(T, y_score=CHANCES).to_dict()

    @pytest.mark.parametrize(
        "pattern", ["forest_{}", "Random Forest ({})", "P(tree={})", "{} share", "확률_{}"]
    )
    def test_class_columns_with_any_affix(self, pattern):
        csv(label=T, **by_class(pattern, CHANCES[:, ::-1], TREES[::-1]))
        assert size_and_accuracy("report a.csv") == SEVEN_OF_TEN

    def test_features_named_after_the_classes_are_no_scores(self):
        csv(label=ILL, pred=SAID, feature_0=SURE, feature_1=RISK)
        assert "roc_auc" not in as_json("report a.csv")["metrics"]

    def test_two_models_are_a_question(self):
        csv(label=T, **by_class("old {}"), **by_class("new {}", np.eye(3)[TRUE] * 0.7 + 0.1))
        assert [size_and_accuracy(c)[1] for c in advised("report a.csv")] == [0.7, 1]

    @pytest.mark.parametrize(
        "spell",
        [
            lambda row: row.tolist(),
            lambda row: row,
            lambda row: list(row),
            lambda row: dict(zip(TREES[::-1], row[::-1].tolist(), strict=True)),
            lambda row: [
                {"label": t, "score": s} for t, s in zip(TREES, row.tolist(), strict=True)
            ],
            lambda row: {"type": 1, "size": None, "indices": None, "values": row.tolist()},
            lambda row: (3, [0, 1, 2], row.tolist()),
        ],
    )
    @pytest.mark.parametrize("route", ["CSV", "pandas", "Parquet", "lazy", "JSON"])
    def test_a_cell_of_class_scores(self, spell, route):
        frame = pd.DataFrame({"label": T, "probability": list(map(spell, CHANCES))})
        if isinstance(frame["probability"][0], tuple) and route in ("Parquet", "lazy"):
            frame["probability"] = frame["probability"].map(str)
        frame.to_csv("a.csv"), frame.to_json("a.json", orient="records")
        if route in ("Parquet", "lazy"):
            frame.to_parquet("a.parquet")
        data = {"CSV": "a.csv", "pandas": frame, "JSON": "a.json", "Parquet": "a.parquet"}.get(
            route
        )
        report = ff.evaluate(data=pl.scan_parquet("a.parquet") if data is None else data)
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        assert report.metric("log_loss") == pytest.approx(
            -(7 * math.log(0.75) + 3 * math.log(0.125)) / 10
        )

    def test_the_likeliest_few_logprobs(self):
        cells = [{"A": -0.1, "B": -2.0}, {"C": -0.5, "A": -1.0}, {"B": -0.2, "C": -3.0}]
        assert ff.evaluate([*"ACC"], y_score=cells, logits=True).metric("accuracy") == 2 / 3

    def test_only_the_likeliest_is_no_score_for_each_class(self):
        cells = [[{"label": said, "score": sure}] for said, sure in zip(P, SURE, strict=True)]
        with pytest.raises(ff.InputError, match="only the predicted class"):
            ff.evaluate(T, y_score=cells)


@pytest.mark.parametrize(
    ("truth", "pred", "score"),
    [
        ("실제값", "예측값", "예측 확률"),
        ("정답 라벨", "예측결과", "확률"),
        ("Nhãn thực tế", "Nhãn dự đoán", "Xác suất"),
        ("nhan_thuc_te", "du_doan", "xac_suat"),
        ("真实标签", "预测标签", "预测概率"),
        ("實際值", "預測值", "機率"),
        ("正解ラベル", "予測ラベル", "予測確率"),
        ("Clase_Real", "Predicción", "Probabilidad"),
        ("rotulo_verdadeiro", "Previsão", "probabilidade"),
        ("Tatsächliche Klasse", "Vorhersage", "Wahrscheinlichkeit"),
        ("Vérité terrain", "Classe prédite", "Probabilité"),
    ],
)
def test_names_in_other_languages(truth, pred, score):
    report = as_json(f"report {csv(**{pred: SAID, 'x': ILL[::-1], score: RISK, truth: ILL})}")
    assert report["columns"] == {"truth": truth, "pred": pred, "score": score}


def test_a_foreign_word_in_an_english_name_means_nothing():
    csv(species=T, real_estate=ILL, day=SAID, pred=P)
    assert as_json("report a.csv")["columns"]["truth"] == "species"


class TestNestedRecords:
    RECORDS = [  # noqa: RUF012
        {"target": true, "output": {"choices": [{"text": said}], "answers": [[said]]}}
        for true, said in zip(T, P, strict=True)
    ]

    @pytest.mark.parametrize("pred", ["output.choices.text", "output.answers"])
    @pytest.mark.parametrize("route", ["lines", "deep", "Parquet", "pandas", "Polars"])
    def test_dotted_names(self, pred, route):
        log = {"run": {"steps": [{"name": "a"}, {"name": "b"}], "results": {"cases": self.RECORDS}}}
        pl.DataFrame(self.RECORDS).write_parquet("a.parquet")
        data = {
            "lines": json_lines(self.RECORDS),
            "deep": write(json.dumps(log), "a.json"),
            "Parquet": "a.parquet",
            "pandas": pd.DataFrame(self.RECORDS),
            "Polars": pl.DataFrame(self.RECORDS),
        }[route]
        assert size_and_accuracy(ff.evaluate("target", pred, data=data)) == SEVEN_OF_TEN

    def test_a_lazy_frame(self):
        data = pl.LazyFrame(self.RECORDS)
        assert size_and_accuracy(ff.evaluate("target", "output.answers", data=data)) == SEVEN_OF_TEN

    def test_a_column_with_the_very_name_wins(self):
        json_lines({"y": t, "a.b": p, "a": {"b": t}} for t, p in zip(T, P, strict=True))
        assert size_and_accuracy("report a.jsonl --pred a.b") == SEVEN_OF_TEN

    def test_own_fields_are_detected_before_nested_ones(self):
        json_lines({"label": t, "pred": p, "old": {"pred": t}} for t, p in zip(T, P, strict=True))
        assert size_and_accuracy("report a.jsonl") == SEVEN_OF_TEN

    def test_several_lists_are_a_question(self):
        parts = {"dev": zip(T, T, strict=True), "test": zip(T, P, strict=True)}
        lists = {name: [{"label": t, "pred": p} for t, p in rows] for name, rows in parts.items()}
        commands = advised(f"report {write(json.dumps(lists), 'a.json')}")
        assert [size_and_accuracy(command)[1] for command in commands] == [1, 0.7]

    def test_columns_beside_a_list_of_classes(self):
        write(json.dumps({"fold": {"classes": TREES, "y_true": T, "y_pred": P}}), "a.json")
        assert size_and_accuracy("report a.json") == SEVEN_OF_TEN


class TestWithoutAHeader:
    def test_no_row_is_lost(self):
        lines("a.csv", (f"{true},{said}" for true, said in zip(T, P, strict=True)))
        assert size_and_accuracy(advised("report a.csv")[0]) == SEVEN_OF_TEN

    def test_a_first_row_that_repeats_and_comes_reversed(self):
        write("a,b\na,b\nb,a\na,a\n")
        assert size_and_accuracy("report a.csv --truth 1 --pred 2") == (4, 0.25)

    def test_a_truth_and_a_score_tell_themselves_apart(self):
        lines("a.csv", (f"{risk},{ill}" for risk, ill in zip(RISK, ILL, strict=True)))
        assert size_and_accuracy("report a.csv") == SEVEN_OF_TEN

    def test_a_value_given_as_a_name_is_refused(self):
        lines("a.txt", (f"w{n} {T[n]} {P[n]}" for n in [3, 0, 1, 2, *range(4, 10)]))
        assert (
            size_and_accuracy(*advised("report a.txt --truth larch --pred birch")) == SEVEN_OF_TEN
        )

    def test_the_names_that_pandas_makes_up_are_a_question(self):
        csv(**{"0": ILL, "1": SAID})
        assert advised("report a.csv") == ["report a.csv --no-header", "report a.csv --header"]
        assert size_and_accuracy("report a.csv --truth 0 --pred 1") == SEVEN_OF_TEN
        assert as_json("report a.csv --truth 1 --pred 2 --no-header")["n"] == 11

    @pytest.mark.parametrize(
        "types", ["discrete\tdiscrete", "birch larch rowan\tbirch larch rowan"]
    )
    def test_orange_has_two_more_rows(self, types):
        rows = (f"{true}\t{said}" for true, said in zip(T, P, strict=True))
        lines("a.tab", ["tree\tForest", types, "class\tmeta", *rows])
        assert size_and_accuracy("report a.tab --truth tree --pred Forest") == SEVEN_OF_TEN


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({"gold": T, "actual": T, "pred": P}, ""),
        ({"label": T, "pred_a": P, "pred_b": P}, ""),
        ({"label": T, "forest": P}, ""),
        ({"label": T, "prediction": P}, "--pred predicton"),
        ({"label": [WORDS[ill] for ill in ILL], "risk": RISK}, "--score risk --threshold 0.5"),
        ({"label": [*ILL, 1], "score": [*RISK, "?"]}, ""),
    ],
)
def test_a_refusal_prints_a_command_that_works(columns, flags):
    assert size_and_accuracy(advised(f"report {csv(**columns)} {flags}")[0]) == SEVEN_OF_TEN


def test_a_missing_truth_is_first_taken_for_an_unlabelled_case():
    unlabelled, dropped = advised(f"report {csv(label=[*T, None], pred=[*P, 'birch'])}")
    assert (as_json(unlabelled)["n"], as_json(unlabelled)["labelled"]) == (11, 10)
    assert size_and_accuracy(dropped) == SEVEN_OF_TEN


def test_models_are_compared_without_a_header_and_on_some_rows():
    rows = zip(["test"] * 10 + ["dev"] * 10, T * 2, P + T, T + P, strict=True)
    lines("a.csv", map(",".join, rows))
    report = as_json("compare a.csv --no-header --where 1=test --truth 2 --pred 3 --pred 4")
    assert (report["n"], report["fixed"], report["broken"]) == (10, 3, 0)


class TestAnswersAndTheirGrades:
    @pytest.mark.parametrize(
        "outputs",
        [
            {"Label": SAID, "Score": RISK},
            {"Label": SAID, "Score_0": 1 - np.array(RISK), "Score_1": RISK},
        ],
    )
    def test_a_label_that_follows_the_scores_is_a_question(self, outputs):
        assert size_and_accuracy(*advised(f"report {csv(Relapse=ILL, **outputs)}")) == SEVEN_OF_TEN

    def test_without_a_rival_it_is_a_finding(self):
        assert "truth_follows_scores" in codes(as_json(f"report {csv(label=SAID, score=RISK)}"))

    def test_a_score_that_says_whether_the_answer_is_right(self):
        rows = zip(ILL, SAID, strict=True)
        words = ["no", "yes"]
        json_lines(
            {"target": words[a], "response": words[b], "score": int(a == b)} for a, b in rows
        )
        assert size_and_accuracy(advised("report a.jsonl")[0]) == SEVEN_OF_TEN

    def test_the_log_likelihood_of_each_choice(self):
        choices = [[[str(math.log(chance)), "False"] for chance in row] for row in CHANCES]
        rows = zip(TRUE, PRED, choices, strict=True)
        json_lines({"target": str(t), "resps": c, "acc": float(t == p)} for t, p, c in rows)
        assert size_and_accuracy("report a.jsonl --logits") == SEVEN_OF_TEN

    @pytest.mark.parametrize("route", [json_lines, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
    def test_scores_that_each_row_sorts(self, route):
        orders = np.argsort(-CHANCES, axis=1)
        records = [
            {"target": true, "labels": [TREES[c] for c in order], "scores": row[order].tolist()}
            for true, row, order in zip(T, CHANCES, orders, strict=True)
        ]
        assert size_and_accuracy(ff.evaluate(data=route(records))) == SEVEN_OF_TEN

    def test_a_list_of_classes_beside_the_scores(self):
        content = {"y_true": T, "probs": CHANCES[:, ::-1].tolist(), "classes": TREES[::-1]}
        np.savez("a.npz", **content), write(json.dumps(content), "a.json")
        assert (
            size_and_accuracy("report a.npz") == size_and_accuracy("report a.json") == SEVEN_OF_TEN
        )

    def test_a_predicted_class_named_like_its_probabilities(self):
        csv(truth=T, **{".pred_class": P}, **by_class(".pred_{}"))
        assert size_and_accuracy("report a.csv") == SEVEN_OF_TEN

    def test_one_hot_columns_beside_probabilities(self):
        csv(**by_class("true_{}", np.eye(3, dtype=int)[TRUE]), **by_class("pred_{}"))
        assert size_and_accuracy("report a.csv") == SEVEN_OF_TEN

    def test_a_numbered_class_against_the_rest(self):
        report = ff.evaluate(TRUE, PRED, relabel={2: 1, "*": 0})
        assert report.to_dict()["counts"] == {"tp": 3, "fp": 0, "fn": 1, "tn": 6}


@pytest.mark.parametrize("sep", [" ", "\t"])
@pytest.mark.parametrize("tokens", ['a"bc"def#g', 'a"bcdefghi'])
def test_tokens_that_are_quotes_or_signs(sep, tokens):
    rows = [sep.join(row) for row in zip(tokens, T, P, strict=True)]
    lines("a.txt", [*rows[:6], "", *rows[6:]])
    assert size_and_accuracy("report a.txt --no-header --truth 2 --pred 3") == SEVEN_OF_TEN
