"""Whatever holds the columns, the answer is the same; and bad input is refused in plain words."""

import array
import enum
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import inf, nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from strategies import four

import fourfold as ff

matrix, sweep_of = ff.ConfusionMatrix.from_predictions, ff.Sweep.from_scores

TRUTH, PRED = [1, 0, 1, 1, 0, 1], [1, 1, 0, 1, 0, 0]
CELLS = [[1, 1], [2, 2]]
SCORES = [0.7, 0.9, 0.1, 0.8, 0.3, 0.6]
AT_SEVEN_TENTHS = (2, 1, 2, 1)
INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def cells(cm):
    return cm.to_numpy().tolist()


def names(codes):
    return [None if code is None else ["cat", "dog"][code] for code in codes]


def every_other(values):
    return np.repeat(values, 2)[::2]


def backwards(values):
    return np.array(values[::-1])[::-1]


def unaligned(values):
    records = np.zeros(len(values), [("pad", "u1"), ("value", np.array(values).dtype)])
    records["value"] = values
    return records["value"]


def masked(values, hidden):
    filled = [hidden if value is None else value for value in values]
    return np.ma.array(filled, mask=[value is None for value in values])


def chunked(values):
    whole = pa.array(values)
    return pa.chunked_array([whole[:2], whole[2:2], whole[2:]])


def in_numpy(*dtypes):
    return {f"numpy {dtype}": partial(np.array, dtype=dtype) for dtype in dtypes}


def in_pandas(*dtypes):
    return {f"pandas {dtype}": partial(pd.Series, dtype=dtype) for dtype in dtypes}


def in_polars(*dtypes):
    return {f"polars {dtype}": lambda v, dtype=dtype: pl.Series(v).cast(dtype) for dtype in dtypes}


def in_arrow(*types):
    return {f"arrow {kind}": lambda v, kind=kind: pa.array(v).cast(kind) for kind in types}


def each(holders):
    return pytest.mark.parametrize("hold", holders.values(), ids=holders)


# Each makes a column from a list. Those "with gaps" take None for a missing value.
ANY_WITH_GAPS = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "list with NaN": lambda values: [nan if value is None else value for value in values],
    "list with NA": lambda values: [pd.NA if value is None else value for value in values],
    "nested list": lambda values: [[value] for value in values],
    **in_numpy("object"),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas array": pd.array,
    "pandas categorical": pd.Categorical,
    "pandas frame": lambda values: pd.DataFrame({"only": values}),
    **in_pandas("object", "category"),
    "polars": pl.Series,
    "polars frame": lambda values: pl.DataFrame({"only": values}),
    "arrow": pa.array,
    "arrow chunks": chunked,
    "arrow slice": lambda values: pa.array([None, *values])[1:],
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow table": lambda values: pa.table({"only": values}),
}
ANY = {
    **ANY_WITH_GAPS,
    "numpy": np.array,
    "numpy scalars": lambda values: list(np.array(values)),
    "every other": every_other,
    "backwards": backwards,
    "unaligned": unaligned,
    "column vector": lambda values: np.array(values)[:, None],
    "nothing masked": np.ma.array,
}
INTEGERS_WITH_GAPS = {
    "masked": partial(masked, hidden=-999),
    "masked fraction": partial(masked, hidden=0.5),
    **in_numpy("float16", "float32", "float64"),
    **in_pandas("Int8", "UInt64", "Float32", "boolean", "int64[pyarrow]", "Sparse[float]"),
    **in_polars(pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.Boolean, pl.Decimal(10, 2)),
    **in_arrow(pa.int8(), pa.uint64(), pa.float16(), pa.float64(), pa.bool_()),
}
INTEGERS = {
    **INTEGERS_WITH_GAPS,
    **in_numpy(*INTEGER_TYPES, "bool", ">i4", ">f8", "longdouble"),
    "array module": partial(array.array, "h"),
}
TEXT_WITH_GAPS = {
    "masked": partial(masked, hidden="hidden"),
    "numpy strings": partial(np.array, dtype=np.dtypes.StringDType(na_object=None)),
    **in_pandas("string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string())),
    "pandas unused category": partial(pd.Categorical, categories=["fox", "dog", "cat"]),
    **in_polars(pl.Categorical, pl.Enum(["fox", "dog", "cat"]), pl.Binary),
    **in_arrow(pa.large_string(), pa.binary()),
    "arrow string_view": partial(pa.array, type=pa.string_view()),  # older Arrow cannot cast to it
}
FRACTIONS_WITH_GAPS = {
    "masked": partial(masked, hidden=-inf),
    **in_numpy("float16", "float32", ">f4"),
    **in_pandas("float32", "Float32", "Float64", "float32[pyarrow]"),
    "pandas float32 categories": lambda v: pd.Series(v, dtype="float32").astype("category"),
    **in_polars(pl.Float32, pl.Decimal(10, 2)),
    **in_arrow(pa.float16(), pa.float32()),
    "decimals": lambda values: [value and Decimal(str(value)) for value in values],
    "fractions": lambda values: [value and Fraction(str(value)) for value in values],
    "float32 scalars": lambda values: [value and np.float32(value) for value in values],
}


class TestContainers:
    @each(ANY | INTEGERS)
    def test_integer_labels(self, hold):
        for cm in (matrix(hold(TRUTH), hold(PRED)), matrix(TRUTH, hold(PRED))):
            assert (cm.labels, cells(cm)) == ((0, 1), CELLS)
            assert {type(label) for label in cm.labels} <= {int, bool}
        assert four(sweep_of(hold(TRUTH), SCORES).at(0.7)) == AT_SEVEN_TENTHS

    @each(ANY | TEXT_WITH_GAPS | in_numpy("S3"))
    def test_text_labels(self, hold):
        cm = matrix(hold(names(TRUTH)), hold(names(PRED)))
        assert (cm.labels, cells(cm)) == (("cat", "dog"), CELLS)
        assert {type(label) for label in cm.labels} == {str}
        assert (
            four(sweep_of(hold(names(TRUTH)), SCORES, pos_label="dog").at(0.7)) == AT_SEVEN_TENTHS
        )

    @each(ANY | FRACTIONS_WITH_GAPS)
    def test_scores(self, hold):
        assert four(sweep_of(TRUTH, hold(SCORES)).at(0.7)) == AT_SEVEN_TENTHS

    @each(ANY | INTEGERS)
    @pytest.mark.parametrize("option", ["sample_weight", "count"])
    def test_weights_and_counts(self, hold, option):
        assert cells(matrix(TRUTH, PRED, **{option: hold([1, 0, 1, 1, 1, 0])})) == [[1, 0], [1, 2]]

    @pytest.mark.parametrize("dtype", INTEGER_TYPES)
    @pytest.mark.parametrize("spread", ["ends", "top", "bottom"])
    def test_labels_at_the_limits_of_their_type(self, dtype, spread):
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        labels = {"ends": (least, most), "top": (most - 2, most), "bottom": (least, least + 2)}[
            spread
        ]
        as_labels = np.array(labels, dtype)
        cm = matrix(as_labels[TRUTH], as_labels[PRED])
        assert (cm.labels, cells(cm)) == (labels, CELLS)

    def test_signed_and_unsigned_labels_meet_without_rounding(self):
        big = 2**62
        cm = matrix(np.array([big, big + 1], "uint64"), np.array([-1, big + 1], "int64"))
        assert cm.labels == (-1, big, big + 1)

    @pytest.mark.parametrize("dtype", ["uint8", "float16"])
    @pytest.mark.parametrize("option", ["sample_weight", "count"])
    def test_narrow_weights_and_counts_are_summed_widely(self, dtype, option):
        ones = np.ones(1000, int)
        assert cells(matrix(ones, ones, **{option: np.full(1000, 201, dtype)}))[1][1] == 201_000

    def test_images_are_paired_pixel_by_pixel_in_any_memory_order(self):
        truth, pred = np.reshape(TRUTH, (2, 3)), np.asfortranarray(np.reshape(PRED, (2, 3)))
        assert cells(matrix(truth, pred)) == CELLS

    def test_categories_are_compared_by_value_not_code(self):
        truth = pd.Categorical(names(TRUTH), categories=["dog", "cat"])
        pred = pl.Series(names(PRED), dtype=pl.Enum(["ant", "cat", "dog"]))
        assert cells(matrix(truth, pred)) == CELLS

    def test_equal_indexes_need_not_be_in_order(self):
        index = [9, 3, 3, 7, 1, 0]
        assert cells(matrix(pd.Series(TRUTH, index), pd.Series(PRED, index))) == CELLS

    def test_enum_members_are_their_values(self):
        pet = enum.Enum("Pet", {"CAT": "cat", "DOG": "dog"})
        assert cells(matrix([pet(name) for name in names(TRUTH)], names(PRED))) == CELLS

    @pytest.mark.parametrize("missing", ["drop", "wrong"])
    def test_inputs_are_never_modified(self, missing):
        # NumPy refuses any write to these.
        def frozen(values, dtype=None):
            column = np.array(values, dtype)
            column.flags.writeable = False
            return column

        truth, amounts = frozen(TRUTH), frozen([3, 0, 1, 2, 5, 4])
        for options in ({}, {"count": amounts}, {"sample_weight": frozen(SCORES), "ignore": 0}):
            matrix(truth, frozen([1, nan, 0, 1, 0, 0]), missing=missing, **options).metric("mcc")
            ff.choose_threshold(sweep_of(truth, frozen(SCORES), **options))

        pred, labels = masked([1, None, 0, 1, 0, 0], hidden=7).astype("int32"), [1, 0]
        matrix(truth, pred, labels=labels, missing=missing)
        assert (pred.data.tolist(), pred.count(), labels) == ([1, 7, 0, 1, 0, 0], 5, [1, 0])


class TestMissing:
    @each(ANY_WITH_GAPS | INTEGERS_WITH_GAPS)
    def test_integer_labels(self, hold):
        self.check_labels(hold, list)

    @each(ANY_WITH_GAPS | TEXT_WITH_GAPS)
    def test_text_labels(self, hold):
        self.check_labels(hold, names)

    def check_labels(self, hold, spell):
        def holed():
            return hold(spell([1, 1, None, 0, None]))

        whole = spell([1, 0, 1, 0, 0])
        with pytest.raises(ff.InputError, match=r"y_true .* 2 rows .*position 2.*missing='drop'"):
            matrix(holed(), whole)
        with pytest.raises(ff.InputError, match=r"y_pred .* 2 rows .*position 2.*missing='wrong'"):
            matrix(whole, holed())
        assert cells(matrix(holed(), whole, missing="drop")) == [[1, 0], [1, 1]]
        assert cells(matrix(whole, holed(), missing="drop")) == [[1, 1], [0, 1]]
        assert cells(matrix(whole, holed(), missing="wrong")) == [[1, 1, 1], [0, 1, 1]]

    @each(ANY_WITH_GAPS | FRACTIONS_WITH_GAPS)
    def test_scores(self, hold):
        truth, scores = [1, *TRUTH], [None, *SCORES]
        with pytest.raises(ff.InputError, match=r"y_score .* 1 row .*position 0.*missing='drop'"):
            sweep_of(truth, hold(scores))
        assert four(sweep_of(truth, hold(scores), missing="drop").at(0.7)) == AT_SEVEN_TENTHS

    @each(ANY_WITH_GAPS | INTEGERS_WITH_GAPS)
    @pytest.mark.parametrize("option", ["sample_weight", "count"])
    def test_weights_and_counts(self, hold, option):
        amounts = [1, 1, 1, None, 1, 1]
        with pytest.raises(ff.InputError, match=f"{option} has no value in 1 row .*position 3"):
            matrix(TRUTH, PRED, **{option: hold(amounts)})
        cm = matrix(TRUTH, PRED, missing="drop", **{option: hold(amounts)})
        assert cells(cm) == [[1, 1], [2, 1]]

    @each(ANY_WITH_GAPS | TEXT_WITH_GAPS)
    def test_a_model_that_never_answers_is_always_wrong(self, hold):
        cm = matrix(["cat", "dog"], hold([None, None]), missing="wrong")
        assert cells(cm) == [[0, 0, 1], [0, 0, 1]]

    def test_a_gap_does_not_round_large_integers(self):
        sweep = sweep_of([0, 1, 1], [2**60, 2**60 + 1, None], missing="drop")
        assert sweep.metric("roc_auc") == 1
        cm = matrix([1, 1], [1, 1], count=[2**60 + 1, None], missing="drop")
        assert cells(cm)[1][1] == 2**60 + 1

    def test_text_that_only_looks_missing_is_a_label(self):
        words = ["NA", "None", "nan", "null"]
        assert list(matrix(words, words).labels) == words

    def test_a_class_seen_only_in_dropped_rows_is_no_class(self):
        assert matrix(["a", "b", "c"], ["a", "b", None], missing="drop").labels == ("a", "b")


class TestClasses:
    def test_one_is_one_in_any_type(self):
        cm = matrix([1, 1.0, True, np.int8(1), 2], [True, 1, Decimal(1), 1.0, 2.0])
        assert (cm.labels, cells(cm)) == ((1, 2), [[4, 0], [0, 1]])

    def test_numbers_sort_as_numbers_and_text_as_text(self):
        assert matrix([10, 9], [-1, 10**30]).labels == (-1, 9, 10, 10**30)
        assert matrix(["10", "9"], ["b", "B"]).labels == ("10", "9", "B", "b")

    @pytest.mark.parametrize(
        ("seen", "labels"),
        [(0, (0, 1)), (1, (0, 1)), (True, (False, True)), (2, (2,)), ("cat", ("cat",))],
    )
    def test_only_an_evidently_binary_problem_shows_an_unseen_class(self, seen, labels):
        assert repr(matrix([seen], [seen]).labels) == repr(labels)

    @each(
        {
            "list": list,
            "numpy": np.array,
            "pandas": pd.Series,
            "polars": pl.Series,
            "arrow": pa.array,
        }
    )
    def test_labels_give_the_order_and_may_be_unseen(self, hold):
        cm = matrix(names(TRUTH), names(PRED), labels=hold(["dog", "fox", "cat"]))
        assert cm.labels == ("dog", "fox", "cat")
        assert cells(cm) == [[2, 0, 2], [0, 0, 0], [1, 0, 1]]

    def test_labels_from_the_truth_make_other_predictions_invalid(self):
        cm = matrix(["b", "a", "a"], ["b", "I think a", "A"], labels="truth")
        assert (cm.labels, cells(cm)) == (("a", "b"), [[0, 0, 2], [0, 1, 0]])

    def test_words_among_numeric_predictions_can_be_invalid(self):
        assert cells(matrix([0, 1], [0, "unsure"], labels=[0, 1])) == [[1, 0, 0], [0, 0, 1]]

    @pytest.mark.parametrize(
        ("negative", "positive"),
        [
            (0, 1),
            (-1, 1),
            (0.0, 1.0),
            (False, True),
            ("no", "yes"),
            ("No", "Yes"),
            ("false", "true"),
        ],
    )
    def test_an_evident_positive_class(self, negative, positive):
        truth = [positive, positive, positive, negative]
        assert matrix(truth, [positive, negative, negative, negative]).metric("recall") == 1 / 3
        assert four(sweep_of(truth, [9, 1, 1, 1]).at(5)) == (1, 0, 2, 1)

    def test_the_order_of_labels_does_not_choose_the_positive_class(self):
        assert matrix(TRUTH, PRED, labels=[1, 0]).metric("precision") == 2 / 3

    def test_zero_can_be_named_positive(self):
        assert matrix(TRUTH, PRED, pos_label=0).metric("precision") == 1 / 3
        assert four(sweep_of(TRUTH, SCORES, pos_label=0).at(0.7)) == (1, 2, 1, 2)

    @pytest.mark.parametrize("truth", [[1, 2], [0, 2], [-1, 0], ["ham", "spam"], ["no", "true"]])
    def test_the_positive_class_is_never_guessed(self, truth):
        with pytest.raises(ff.InputError, match="pos_label="):
            sweep_of(truth, [0.1, 0.9])
        with pytest.raises(ff.InputError, match="of which class"):
            matrix(truth, truth).metric("f1")


class TestRowsThatDoNotCount:
    @each(
        {"list": list, "numpy": np.array, **in_numpy("uint8", "float32"), **in_pandas("category")}
    )
    @pytest.mark.parametrize("options", [{}, {"labels": [0, 1]}, {"count": [1] * 8}])
    def test_an_ignored_label_leaves_no_trace(self, hold, options):
        truth = [255, *TRUTH, 255]
        cm = matrix(hold(truth), hold([7, *PRED, 1]), ignore=255, **options)
        assert (cm.labels, cells(cm)) == ((0, 1), CELLS)
        assert four(sweep_of(hold(truth), [nan, *SCORES, 1], ignore=255).at(0.7)) == AT_SEVEN_TENTHS

    @each({"list": list, "numpy": np.array})
    def test_predicting_the_ignored_label_is_wrong(self, hold):
        cm = matrix(hold([0, 1, 1]), hold([0, 1, -100]), ignore=-100)
        assert cells(cm) == [[1, 0, 0], [0, 1, 1]]

    def test_an_ignored_label_need_not_fit_the_type_of_the_column(self):
        truth, pred = np.array([TRUTH, PRED], "uint8")
        assert cells(matrix(truth, pred, ignore=-100)) == CELLS
        assert four(sweep_of(truth, SCORES, ignore=-100).at(0.7)) == AT_SEVEN_TENTHS

    @pytest.mark.parametrize("option", ["sample_weight", "count"])
    @pytest.mark.parametrize("stray", [5, "text", 0.5, None])
    def test_a_row_of_no_weight_is_as_if_absent(self, option, stray):
        amounts = {option: [1] * 6 + [0]}
        cm = matrix([*TRUTH, stray], [*PRED, stray], **amounts)
        assert (cm.labels, cells(cm)) == ((0, 1), CELLS)
        sweep = sweep_of([*TRUTH, stray], [*SCORES, inf], **amounts)
        assert sweep.curve("flagged")[0].tolist() == [0, 1, 2, 3, 4, 5, 6]

    def test_a_count_repeats_a_row_and_a_weight_does_not(self):
        repeated, weighted = matrix([1], [1], count=[9]), matrix([1], [1], sample_weight=[9])
        assert cells(repeated) == cells(weighted) == [[0, 0], [0, 9]]
        assert (
            repeated._storage.weights.root_sum_squares.tolist(),
            weighted._storage.weights.root_sum_squares.tolist(),
        ) == ([3], [9])


# What is wrong: the call, and every phrase that its message must hold.
REFUSALS = {
    "unequal lengths": (partial(matrix, [0, 1, 1], [0, 1]), "y_true has 3 rows", "y_pred has 2"),
    "short weights": (partial(matrix, [0, 1], [0, 1], sample_weight=[1]), "sample_weight has 1"),
    "transposed": (partial(matrix, np.ones((2, 3)), np.ones((3, 2))), "(2, 3)", "(3, 2)"),
    "a score for each class": (partial(sweep_of, [0, 1], np.eye(2)), "y_score has (2, 2)"),
    "ragged": (partial(matrix, [[0, 1], [1]], [0, 1]), "y_true", "different lengths"),
    "empty list": (partial(matrix, [], []), "y_true is empty", "at least one"),
    "empty array": (partial(sweep_of, np.array([]), np.array([])), "y_true is empty"),
    "empty Polars": (partial(sweep_of, pl.Series(dtype=pl.String), pl.Series()), "y_true is empty"),
    "empty Arrow": (partial(matrix, pa.chunked_array([], pa.string()), []), "y_true is empty"),
    "all weights zero": (partial(matrix, [0, 1], [0, 1], sample_weight=[0, 0]), "No rows are left"),
    "all dropped": (partial(sweep_of, [0, 1], [nan, nan], missing="drop"), "No rows are left"),
    "all ignored": (partial(ff.evaluate, [9], [1], ignore=9), "No rows are left"),
    "no predictions": (partial(matrix, [0, 1], None), "y_pred is None"),
    "no scores": (partial(sweep_of, [0, 1], None), "y_score is None"),
    "a single value": (partial(matrix, np.int64(1), [1]), "y_true", "single value"),
    "a column's name": (partial(matrix, "label", "pred"), "y_true", "'label'", "data="),
    "a set": (partial(matrix, [0, 1], {0, 1}), "y_pred", "set", "Give a list"),
    "a dict": (partial(sweep_of, [0, 1], {0: 0.1, 1: 0.9}), "y_score", "dict"),
    "indexes differ": (
        partial(sweep_of, pd.Series([0, 1, 1]), pd.Series([1, 2, 3], index=[0, 2, 1])),
        "y_true and y_score",
        "2 rows",
        "position 1",
        ".reindex()",
    ),
    "index of the weights differs": (
        partial(matrix, [0, 1], pd.Series([0, 1]), sample_weight=pd.Series([1, 2], index=[0, 5])),
        "y_pred and sample_weight",
        "1 row",
        "position 1",
    ),
    "scores as predictions": (
        partial(matrix, [0, 1, 1], [0.0, 0.25, 0.75]),
        "y_pred",
        "0.25",
        "2 rows",
        "position 1",
        "y_score=",
    ),
    "arguments swapped": (
        partial(sweep_of, np.array([0.25, 0.75]), [0, 1]),
        "y_true",
        "fractional",
    ),
    "infinite label": (partial(matrix, np.array([0, inf]), [0, 1]), "y_true", "inf", "position 1"),
    "objects as labels": (
        partial(matrix, [0, {"a": 1}], [0, 1]),
        "y_true",
        "not labels",
        "position 1",
    ),
    "text as scores": (
        partial(sweep_of, [0, 1, 1], [0.5, "0.7", "high"]),
        "y_score",
        "'0.7'",
        "2 rows",
        "position 1",
        "Convert",
    ),
    "complex scores": (partial(sweep_of, [0, 1], np.array([1j, 2j])), "y_score", "not numbers"),
    "numbers against text": (partial(matrix, [0, 1], ["0", "1"]), "0 and '0'", "one type"),
    "numbers among text": (partial(matrix, ["a", 2], ["a", "a"]), "2 and 'a'", "one type"),
    "text twin of a label": (partial(matrix, [0, 1], [0, "1"], labels=[0, 1]), "1 and '1'"),
    "mixed labels": (partial(matrix, [0], [0], labels=[0, "a"]), "mix numbers and text"),
    "mixed truth of a score": (partial(sweep_of, [1, "1"], [0.1, 0.9]), "1 and '1'"),
    "truth outside labels": (
        partial(matrix, list("abcc"), list("abab"), labels=["a", "b"]),
        "y_true has 'c'",
        "2 rows",
        "position 2",
        "labels=",
        "List every true class",
    ),
    "position counts dropped rows": (
        partial(matrix, [None, "a", "c"], list("aaa"), labels=["a"], missing="drop"),
        "position 2",
    ),
    "repeated label": (partial(matrix, [1], [1], labels=[1, 0, True]), "labels= repeats 1"),
    "no labels": (partial(matrix, [1], [1], labels=[]), "labels= is empty"),
    "labels in no order": (partial(matrix, [1], [1], labels={0, 1}), "labels=", "no order"),
    "labels as one text": (partial(matrix, ["a"], ["b"], labels="ab"), "labels= must list"),
    "missing label": (partial(matrix, [1], [1], labels=[1, None]), "labels= has None"),
    "a third class": (
        partial(sweep_of, [0, 1, 0, 2, 1], [1, 2, 3, 4, 5]),
        "y_true has 3",
        "such as 2",
        "1 row",
        "position 3",
        "binary",
    ),
    "a third class beside pos_label": (
        partial(matrix, ["a", "b"], ["a", "c"], pos_label="a"),
        "pos_label='a'",
        "3 classes",
        "Leave it out",
    ),
    "unknown positive": (
        partial(sweep_of, ["ham", "spam"], [1, 2], pos_label="Spam"),
        "pos_label='Spam'",
        "'ham' and 'spam'",
    ),
    "positive of another type": (partial(sweep_of, [1, 1], [1, 2], pos_label="1"), "pos_label='1'"),
    "negative weight": (
        partial(matrix, [0, 1, 1], [0, 1, 1], sample_weight=[1, -0.5, -2]),
        "sample_weight",
        "negative",
        "-0.5",
        "2 rows",
        "position 1",
        "Correct",
    ),
    "infinite weight": (
        partial(sweep_of, [0, 1], [1, 2], sample_weight=[1, inf]),
        "sample_weight",
        "infinite",
    ),
    "weights too large": (
        partial(matrix, [0, 1], [0, 1], sample_weight=[1e308] * 2),
        "too large",
        "Divide",
    ),
    "negative count": (
        partial(matrix, [0, 1], [0, 1], count=[-1, 1]),
        "count",
        "negative",
        "position 0",
    ),
    "fractional count": (
        partial(matrix, [0, 1], [0, 1], count=[1, 1.5]),
        "count",
        "1.5",
        "sample_weight=",
    ),
    "counts too large": (partial(matrix, [0, 1], [0, 1], count=[2**63, 2**70]), "counts add up to"),
    "unknown missing": (partial(matrix, [1], [1], missing="skip"), "missing=", "'drop' or 'wrong'"),
    "a missing truth is not wrong": (
        partial(matrix, [None, 1], [0, 1], missing="wrong"),
        "y_true",
        "missing='drop'",
    ),
    "a missing score is not wrong": (
        partial(sweep_of, [0, 1], [1, nan], missing="wrong"),
        "y_score",
        "missing='drop'",
    ),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_names_the_cause_and_the_remedy(fault):
    call, *phrases = REFUSALS[fault]
    with pytest.raises(ff.InputError) as refusal:
        call()
    assert [phrase for phrase in phrases if phrase not in str(refusal.value)] == []


def test_an_input_error_is_a_value_error():
    assert issubclass(ff.InputError, ValueError)


def test_a_message_stays_short_and_printable_whatever_the_labels():
    truth = [f"\x1b[2J{number}" + "x" * 1000 for number in range(500)]
    with pytest.raises(ff.InputError) as refusal:
        matrix(truth, truth, labels=["a"])
    assert len(str(refusal.value)) < 600
    assert str(refusal.value).isprintable()
