"""No guess about a column or a label flatters the model, or loses a part of its output."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from running import advised, as_json, codes, refusal, values, write
from scipy import sparse
from scipy.special import expit
from sklearn import metrics

import fourfold as ff
from fourfold._input.sources.source import SAMPLE_ROWS

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 2, 300)
MARGIN = RANDOM.normal(size=300) + 2 * TRUTH - 1
SAID = (MARGIN >= 0).astype(int)
AGE = RANDOM.integers(18, 90, 300)
TREES = ["ash", "elm", "oak"]


def saved(name="a.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


class TestAColumnCalledScore:
    @pytest.mark.parametrize("name", ["score", "puntaje", "test_score", "점수"])
    @pytest.mark.parametrize(
        "feature", [50 + 20 * MARGIN, expit(MARGIN + np.sin(AGE) / 3)], ids=["marks", "shares"]
    )
    def test_among_features_is_not_the_models(self, name, feature):
        found = as_json(f"report {saved(age=AGE, **{name: feature}, label=TRUTH, pred=SAID)}")
        assert ("roc_auc" in found["metrics"], "column_not_used" in codes(found)) == (False, True)

    @pytest.mark.parametrize(
        "columns",
        [
            {"age": AGE, "score": expit(MARGIN)},
            {"age": AGE, "score": MARGIN},
            {"age": AGE, "y_score": 50 + 20 * MARGIN},
            {"score": 50 + 20 * MARGIN},
        ],
    )
    def test_that_made_the_predictions_is(self, columns):
        found = as_json(f"report {saved(**columns, label=TRUTH, pred=SAID)}")
        assert values(found)["roc_auc"] == pytest.approx(metrics.roc_auc_score(TRUTH, MARGIN))


class TestPointsAmongFeaturesWithNoNamedPredictions:
    POINTS = 600 + 50 * MARGIN

    def test_are_asked_about_if_their_name_has_a_subject(self):
        line = f"report {saved(age=AGE, credit_score=self.POINTS, label=TRUTH)}"
        assert advised(line) == ["report a.csv --score credit_score"]

    @pytest.mark.parametrize(
        ("output", "flags"),
        [
            (SAID, ["--pred xgb", "--score puntaje"]),
            (expit(MARGIN), ["--score puntaje", "--score xgb"]),
        ],
    )
    def test_are_asked_about_if_another_column_may_be_the_output(self, output, flags):
        line = f"report {saved(age=AGE, puntaje=self.POINTS, label=TRUTH, xgb=output)}"
        assert advised(line) == [f"report a.csv {flag}" for flag in flags]

    @pytest.mark.parametrize("name", ["score", "puntaje"])
    def test_are_the_score_if_nothing_else_could_be(self, name):
        found = as_json(f"report {saved(age=AGE, sex=AGE % 2, **{name: self.POINTS}, label=TRUTH)}")
        assert values(found)["roc_auc"] == pytest.approx(metrics.roc_auc_score(TRUTH, MARGIN))


def test_the_tags_of_two_files_are_found_beside_their_tokens():
    for name, tags in (("gold.conll", TRUTH), ("said.conll", SAID)):
        lines = (
            f"word{age % 9} NN {['O', 'B-PER'][tag]}\n" for age, tag in zip(AGE, tags, strict=True)
        )
        write("".join(lines), name)
    found = as_json("report said.conll --truth-from gold.conll")
    assert (found["n"], values(found)["accuracy"]) == (300, pytest.approx(np.mean(TRUTH == SAID)))


@pytest.mark.parametrize("truth", [1 + TRUTH, 2 - TRUTH])
def test_two_classes_coded_1_and_2_against_0_and_1_are_not_three(truth):
    assert "code two classes in two ways" in refusal(f"report {saved(label=truth, pred=SAID)}")


def test_no_pairing_is_offered_of_an_answer_with_its_own_name():
    line = f"report {saved(prediction=AGE % 3, class_name=np.take(TREES, AGE % 3))}"
    assert "run:" not in refusal(line)


def test_a_shuffle_that_an_arrow_tables_index_shows_is_not_paired_by_position():
    frame = pd.DataFrame({"label": TRUTH, "pred": SAID})
    shuffled = frame[["pred"]].sample(frac=1, random_state=0)
    with pytest.raises(ff.InputError, match="were shuffled"):
        ff.evaluate(data=pa.Table.from_pandas(shuffled), truth_from=frame[["label"]])


@pytest.mark.parametrize("suffix", ["parquet", "json"])
def test_a_shuffle_that_a_files_index_shows_is_not_paired_by_position(suffix):
    frame = pd.DataFrame({"label": TRUTH, "pred": SAID})
    shuffled = frame.sample(frac=1, random_state=0)
    for name, part in (("a", frame), ("b", shuffled), ("c", shuffled), ("d", shuffled[:99])):
        getattr(part, f"to_{suffix}")(f"{name}.{suffix}")
    getattr(shuffled[:99].reset_index(drop=True), f"to_{suffix}")(f"e.{suffix}")
    for line in ("report b.{0} --truth-from a.{0}", "compare c.{0} b.{0} --truth-from a.{0}"):
        assert "were shuffled" in refusal(line.format(suffix))
    with pytest.raises(ff.InputError, match="were shuffled"):
        ff.evaluate(data=shuffled[["pred"]], truth_from=f"a.{suffix}")
    for said, true, rows in (("b", "c", shuffled), ("e", "d", shuffled[:99])):
        found = as_json(f"report {said}.{suffix} --truth-from {true}.{suffix}")
        assert values(found)["accuracy"] == pytest.approx(np.mean(rows["label"] == rows["pred"]))


@pytest.mark.parametrize(("step", "option"), [(1, ""), (-1, "--id id")])
def test_a_copy_of_the_truth_beside_the_scores_is_not_the_models_answer(step, option):
    saved(id=range(300), label=TRUTH, score=expit(MARGIN))
    saved("truth.csv", id=range(300)[::step], label=TRUTH[::step])
    found = as_json(f"report a.csv --truth-from truth.csv {option}")
    assert values(found)["accuracy"] == pytest.approx(np.mean(TRUTH == SAID))


class TestTheModelsOwnAnswer:
    @pytest.mark.parametrize(
        "columns",
        [{"prediction": SAID, "top1": SAID}, {"prob": expit(MARGIN), "flagged": MARGIN > -0.6}],
    )
    def test_is_not_adopted_as_the_truth(self, columns):
        assert "own output gives" in refusal(f"report {saved(**columns)}")

    def test_a_truth_that_the_predictions_are_named_after_may_be_matched_in_every_row(self):
        kinds = np.take(TREES, AGE % 3)
        assert as_json(f"report {saved(species=kinds, predicted_species=kinds)}")["n"] == 300

    @pytest.mark.parametrize(
        "outputs",
        [
            {"late": SAID, "prediction": SAID},
            {"late": SAID, "prob_0": expit(-MARGIN), "prob_1": expit(MARGIN)},
            {"late": (MARGIN > -0.6).astype(int), "probability": expit(MARGIN)},
        ],
    )
    def test_is_not_offered_as_the_truth(self, outputs):
        line = f"report {saved(**outputs, arrived=TRUTH)}"
        assert advised(line) == ["report a.csv --truth arrived"]
        assert "own output gives 'late' in every row" in refusal(line)

    def test_called_label_stops_the_run_if_the_model_is_never_wrong_in_a_close_call(self):
        saved(label=SAID, score=expit(MARGIN))
        assert "--truth-from" in refusal("report a.csv")
        assert values(as_json("report a.csv --truth label"))["accuracy"] == 1

    def test_a_model_that_is_sure_and_right_is_evaluated(self):
        saved(label=TRUTH, score=expit(MARGIN / 4 + 6 * TRUTH - 3))
        assert values(as_json("report a.csv"))["accuracy"] == 1


@pytest.mark.parametrize("first", [25, SAMPLE_ROWS + 10])
@pytest.mark.parametrize("pattern", ["{}", "confidence({})", "prob_{}", "forest ({})", "in a cell"])
def test_class_scores_are_found_in_a_file_sorted_by_class(first, pattern):
    later = np.random.default_rng(1).dirichlet([1, 2, 2], 40)
    chances = np.vstack([np.tile([1.0, 0, 0], (first, 1)), later])
    truth = ["ash"] * first + ["elm"] * 20 + ["oak"] * 20
    scores = dict(zip(map(pattern.format, TREES), chances.T, strict=True))
    if pattern == "in a cell":
        scores = {"probabilities": list(map(json.dumps, chances.tolist()))}
    found = as_json(
        f"report {saved(label=truth, pred=np.take(TREES, chances.argmax(1)), **scores)}"
    )
    expected = metrics.roc_auc_score(truth, chances, multi_class="ovr")
    assert values(found)["macro_roc_auc"] == pytest.approx(expected)


def test_unnamed_scores_in_another_order_are_asked_about():
    truth = np.arange(90) % 3
    chances = (0.1 + 0.7 * np.eye(3))[truth]
    cells = {"label": np.take(TREES, truth), "scores": list(map(str, chances.tolist()))}
    assert values(as_json(f"report {saved(**cells)}"))["accuracy"] == 1
    cells["scores"] = list(map(str, chances[:, [2, 0, 1]].tolist()))
    fitting, sorted_order = advised(f"report {saved(**cells)}")
    assert fitting.endswith("--labels oak,ash,elm")
    assert [values(as_json(line))["accuracy"] for line in (fitting, sorted_order)] == [1, 0]


@pytest.mark.parametrize("classes", [5, 1000])
def test_one_hot_arrays_are_not_counted_as_a_mask(classes):
    truth, said = np.eye(classes, dtype=int)[[AGE % 5, AGE % 4]]
    with pytest.raises(ff.InputError, match="argmax"):
        ff.evaluate(truth, said)
    assert ff.evaluate(truth, said, labels=[0, 1]).metric("accuracy") == np.mean(truth == said)


@pytest.mark.parametrize(
    ("content", "size", "accuracy"),
    [("NA,ash\n", 3, 2 / 3), ("oak,null\n", 4, 0.5)],
    ids=["in the truth", "in the predictions"],
)
def test_a_word_for_missing_on_one_side_is_asked_about(content, size, accuracy):
    write("label,pred\nash,ash\noak,oak\noak,ash\n" + content)
    found = as_json(advised("report a.csv")[0])
    assert (found["n"], found["labels"]) == (size, ["ash", "oak"])
    assert values(found)["accuracy"] == pytest.approx(accuracy)
    assert as_json("report a.csv --labels truth")["n"] == 4


def test_a_row_of_totals_is_no_case():
    saved(id=[*range(300), "Total"], label=[*TRUTH, TRUTH.sum()], pred=[*SAID, SAID.sum()])
    (command,) = advised("report a.csv")
    assert values(as_json(command))["f1"] == pytest.approx(metrics.f1_score(TRUTH, SAID))


class TestAbsentScores:
    TRUE = np.array([[1, 0], [0, 1], [1, 1]] * 20)

    @pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array])
    def test_of_sparse_logits_are_never_flagged(self, form):
        logits = self.TRUE * np.linspace(-1.05, 4, 60)[:, None]
        report = ff.evaluate(self.TRUE, y_score=form(logits), multilabel=True, logits=True)
        assert report.metric("micro_precision") == 1
        assert report.metric("micro_recall") == pytest.approx((logits > 0).sum() / self.TRUE.sum())

    @pytest.mark.parametrize(("scale", "options"), [(-2, {}), (0.2, {"lower_is_positive": True})])
    def test_that_would_outrank_stored_ones_are_refused(self, scale, options):
        scores = sparse.csr_array(self.TRUE * scale)
        with pytest.raises(ff.InputError, match="leaves out would count as 0"):
            ff.evaluate(self.TRUE, y_score=scores, multilabel=True, **options)

    def test_of_a_sparse_frame_of_logits_are_refused(self):
        scores = pd.DataFrame(self.TRUE * 3.0).astype(pd.SparseDtype(float, 0))
        with pytest.raises(ff.InputError, match="logits of 0"):
            ff.evaluate(self.TRUE, y_score=scores, multilabel=True, logits=True)

    def test_of_cells_with_only_the_highest_logits_are_never_flagged(self):
        cells = [{"art": 3.0}, {"law": 2.0}, {"art": 2.0, "law": 4.0}]
        truth = [{"art"}, {"law"}, {"art", "law"}]
        report = ff.evaluate(truth, y_score=cells, multilabel=True, logits=True)
        assert report.metric("subset_accuracy") == 1


class TestLabels:
    TRUE, SAID = RANDOM.integers(0, 2, (2, 40, 3))

    def columns(self, labels, patterns=("{}_true", "{}_pred")):
        tables = zip(patterns, (self.TRUE, self.SAID), strict=True)
        return {p.format(label): t[:, at] for p, t in tables for at, label in enumerate(labels)}

    @pytest.mark.parametrize("patterns", [("{}_true", "{}_pred"), ("y_true_{}", "y_pred_{}")])
    @pytest.mark.parametrize(
        "labels",
        [
            ["wren_A1", "wren_B1", "wren_P1"],
            ["wren", "wren_P1", "P1_wren"],
            ["high_score", "blood_test", "top_model"],
            ["class_action", "art", "goal_scored"],
        ],
    )
    def test_that_hold_a_word_for_a_role_are_kept(self, labels, patterns):
        found = as_json(f"report {saved(**self.columns(labels, patterns))} --multilabel")
        assert found["labels"] == labels
        expected = metrics.f1_score(self.TRUE, self.SAID, average="macro")
        assert values(found)["macro_f1"] == pytest.approx(expected)

    def test_with_one_bad_value_are_refused_and_not_dropped(self):
        columns = self.columns(TREES)
        columns["elm_true"] = np.append(2, columns["elm_true"][1:])
        assert "'elm_true' has values other than 0 and 1" in refusal(
            f"report {saved(**columns)} --multilabel"
        )

    def test_without_a_truth_are_named(self):
        found = as_json(
            f"report {saved(**self.columns(TREES), fir_pred=self.SAID[:, 0])} --multilabel"
        )
        assert "'fir_pred'" in found["findings"][0]["message"]

    @pytest.mark.parametrize("word", ["none", "None", "no label", "-", "N/A"])
    @pytest.mark.parametrize("side", [0, 1], ids=["truth", "predictions"])
    def test_a_word_for_none_on_one_side_is_an_empty_cell(self, word, side):
        rows = [["art|law", "art"], ["law", ""], ["", "art"], ["art", "art"], ["", ""]]
        expected = as_json(f"report {write(self.as_csv(rows))} --multilabel")
        for row in rows:
            row[side] = row[side] or word
        found = as_json(f"report {write(self.as_csv(rows))} --multilabel")
        assert (found["labels"], found["metrics"]) == (["art", "law"], expected["metrics"])
        assert "word_for_no_label" in codes(found)

    @pytest.mark.parametrize("said", ["none", "law"])
    def test_none_is_a_label_if_the_truth_has_it_and_no_prediction_is_empty(self, said):
        rows = [["art|law", "art"], ["none", said]]
        assert "none" in as_json(f"report {write(self.as_csv(rows))} --multilabel")["labels"]

    @staticmethod
    def as_csv(rows):
        return "target,predictions\n" + "".join(f"{true},{said}\n" for true, said in rows)
