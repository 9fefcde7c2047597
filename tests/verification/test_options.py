"""Every option of `evaluate` and `compare` has its effect, and the same one through every route.

Expected values come from the oracle, from SciPy or from counting by hand. They are met, and the
routes agree, within a relative 1e-12. The largest difference measured between routes is 1.1e-15.
"""

import inspect
import re
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
import typer
import xlsxwriter
from scipy import special, stats
from strategies import close_to

import fourfold as ff
from fourfold._cli.commands import app

from .entry_points import (
    COMMANDS,
    FILES,
    FRAMES,
    Case,
    Column,
    apart,
    arrays,
    flag,
    mapped,
    save_csv,
    together,
)

# fmt: off
TRUTH  = Column("outcome", [1,    1,    1,    1,    1,    0,    0,    0,    0,    0,    0,    0])
SOME   = Column("outcome", [1,    1,    None, None, 1,    0,    None, 0,    0,    0,    None, None])
PRED   = Column("old",     [1,    1,    1,    1,    0,    1,    1,    0,    0,    0,    0,    0])
PRED_B = Column("new",     [1,    1,    0,    1,    1,    0,    0,    0,    0,    0,    0,    0])
GAPPY  = Column("old",     [None, 1,    1,    1,    0,    1,    1,    0,    0,    0,    0,    0])
RISK   = Column("risk",    [0.95, 0.8,  0.6,  0.45, 0.3,  0.7,  0.55, 0.5,  0.4,  0.2,  0.1,  0.05])
RISK_B = Column("danger",  [0.9,  0.85, 0.4,  0.65, 0.6,  0.5,  0.3,  0.45, 0.1,  0.2,  0.15, 0.25])
WEIGHT = Column("heft",    [0.5,  1.0,  2.0,  0.25, 3.0,  1.5,  0.0,  1.0,  4.0,  1.0,  0.5,  2.0])
TIMES  = Column("times",   [10,   20,   5,    15,   30,   40,   25,   10,   35,   20,   5,    45])
AMOUNT = Column("amount",  [9,    1,    1,    6,    1,    8,    7,    1,    3,    1,    1,    1])
WARD   = Column("ward",    [*"NSNSSSSNNSNN"])
SHIFT  = Column("shift",   [1,    1,    2,    2,    3,    3,    3,    4,    4,    1,    2,    4])
NAME   = Column("name",    [*"abcdefghijkl"])
DOCTOR = Column("doctor",  [*"zzyyxxxwwzyw"])

CAT, DOG, FOX, OWL = "Cat", "Dog", "Fox", "Owl"
PET     = Column("animal", [CAT,  CAT,  CAT,  CAT,  CAT,  DOG,  DOG,  DOG,  DOG,  FOX,  FOX,  FOX])
GUESS   = Column("old",    [CAT,  CAT,  CAT,  DOG,  OWL,  DOG,  DOG,  CAT,  DOG,  FOX,  DOG,  FOX])
GUESS_B = Column("new",    [CAT,  CAT,  CAT,  CAT,  CAT,  DOG,  DOG,  DOG,  FOX,  FOX,  FOX,  DOG])
SURE    = Column("sure",   [0.9,  0.9,  0.9,  0.9,  0.9,  0.9,  0.3,  0.3,  0.3,  0.3,  0.3,  0.3])
SURE_B  = Column("firm",   [0.7,  0.7,  0.7,  0.7,  0.7,  0.7,  0.9,  0.9,  0.9,  0.9,  0.9,  0.9])
CLASS_SCORES = [
    Column("prob_Cat",     [0.5,  0.5,  0.5,  0.3,  0.1,  0.3,  0.3,  0.5,  0.1,  0.3,  0.3,  0.1]),
    Column("prob_Dog",     [0.4,  0.1,  0.4,  0.6,  0.5,  0.6,  0.6,  0.4,  0.5,  0.0,  0.6,  0.3]),
    Column("prob_Fox",     [0.1,  0.4,  0.1,  0.1,  0.4,  0.1,  0.1,  0.1,  0.4,  0.7,  0.1,  0.6]),
]
# fmt: on

STRATUM = replace(WARD, name="stratum")  # which is what an array of strata is called
PREDICTED = {"y_true": TRUTH, "y_pred": PRED}
SCORED = {"y_true": TRUTH, "y_score": RISK}
PETS = {"y_true": PET, "y_pred": GUESS}
TWO_PREDICTED = {"y_true": TRUTH, "y_pred": (PRED, PRED_B)}
TWO_SCORED = {"y_true": TRUTH, "y_score": (RISK, RISK_B)}
TWO_PETS = {"y_true": PET, "y_pred": (GUESS, GUESS_B)}


def repeated(column):
    return replace(column, values=np.repeat(column.values, TIMES.values).tolist())


def one_after_another(first, second):
    return replace(first, values=first.values + second.values)


MANY_PAIRS = {"y_true": repeated(TRUTH), "y_pred": (repeated(PRED), repeated(PRED_B))}


def named(column, *names):
    """A column of 0 and 1, with names for them."""
    return replace(column, values=[names[value] for value in column.values])


def renamed(arguments, *names):
    preds = arguments["y_pred"]
    is_pair = isinstance(preds, tuple)
    pred = tuple(named(p, *names) for p in preds) if is_pair else named(preds, *names)
    return {"y_true": named(TRUTH, *names), "y_pred": pred}


# Expected values


def cases(output, weights=None):
    amounts = map(Fraction, weights.values) if weights else [1] * 12
    return list(zip(TRUTH.values, output.values, amounts, strict=True))


def counts(tp, fp, fn, tn):
    return {"counts": {"tp": tp, "fp": fp, "fn": fn, "tn": tn}}


def chosen(objective, pick):
    """The best value of a function of the four counts, and the thresholds that give it."""
    value, ties = oracle.best_thresholds(cases(RISK), objective, pick)
    return {"decision/value": close_to(value), "decision/ties": [list(tie) for tie in ties]}


def each_at_its_best(name, objective, pick):
    """Each of the two scores' best value of a function of the four counts."""
    a, b = (oracle.best_thresholds(cases(score), objective, pick)[0] for score in (RISK, RISK_B))
    return sides(name, a, b) | {"ranking/metric": name}


def specificity_at_full_recall(four):
    return None if four.fn else oracle.of_four("specificity", four)


def ends(name, low, high):
    return {f"metrics/{name}/low": close_to(low), f"metrics/{name}/high": close_to(high)}


def resampled_balanced_accuracy(seed=0, resamples=1000):
    """The percentile interval of PRED counted TIMES, from the same random numbers."""
    cells = np.array([115, 65, 30, 50])  # tn, fp, fn and tp, as a matrix has them
    tn, fp, fn, tp = np.random.default_rng(seed).multinomial(260, cells / 260, resamples).T
    values = (tp / (tp + fn) + tn / (tn + fp)) / 2
    return ends("balanced_accuracy", *np.quantile(values, [0.025, 0.975]))


def sides(name, a, b):
    found = {"a": a, "b": b, "difference": b - a}
    return {f"metrics/{name}/{key}": close_to(value) for key, value in found.items()}


def changed(fixed, broken):
    return {"fixed": fixed, "broken": broken}


# Files that only one option reads right


def with_grouping_in_doubt(columns, stem):
    """Weights such as 1,500, which could be a thousand times as much."""
    spelled = [f"{weight:.3f}".replace(".", ",") for weight in columns[HEAVY.name]]
    return save_csv(columns | {HEAVY.name: spelled}, stem, sep="\t")


def in_both_cases(columns, stem):
    return save_csv({k: [v[0].lower(), *v[1:]] for k, v in columns.items()}, stem)


def on_the_second_sheet(columns, stem):
    """After a sheet with the same header and the first three rows."""
    with xlsxwriter.Workbook(f"{stem}.xlsx") as book:
        for title, rows in {"draft": 3, "final": None}.items():
            sheet = book.add_worksheet(title)
            for place, (name, values) in enumerate(columns.items()):
                sheet.write_column(0, place, [name, *values[:rows]])
    return f"{stem}.xlsx"


def as_turned_matrix(columns, stem):
    Path(f"{stem}.csv").write_text(",no,yes\nno,5,1\nyes,2,4\n")
    return f"{stem}.csv"


def without_header(columns, stem):
    """Its first row, 0 and 1, could be the names that pandas makes up."""
    path = Path(save_csv(columns, stem))
    path.write_text(path.read_text().partition("\n")[2])
    return path.name


def numbered(arguments):
    """The columns under the names that they have in a file without a header."""
    names = map(str, range(1, 4))
    return {
        option: mapped(given, lambda c: replace(c, name=next(names)))
        for option, given in arguments.items()
    }


LOGITS = [replace(c, values=special.logit(c.values).tolist()) for c in (RISK, RISK_B)]
HEAVY = replace(WEIGHT, values=[1 + weight for weight in WEIGHT.values])
WITH_CARETS = partial(save_csv, sep="^")
IN_GREEK = partial(save_csv, encoding="iso8859-7")
WITH_999 = partial(save_csv, spell=lambda value: -999 if value is None else value)
GREEK = ["ά", "ώ"]

EVALUATE = [
    Case("y_true", PREDICTED | {"y_true": PRED_B}, counts(3, 3, 1, 5)),
    Case("y_pred", PREDICTED, counts(4, 2, 1, 5)),
    Case(
        "y_score",
        SCORED,
        counts(3, 3, 2, 4) | {"metrics/roc_auc/value": close_to(oracle.roc_auc(cases(RISK)))},
    ),
    Case(
        "y_score",
        {"y_true": PET, "y_score": CLASS_SCORES},
        {"metrics/accuracy/value": 8 / 12, "metrics/top_2_accuracy/value": close_to(10 / 12)},
    ),
    Case(
        "confidence",
        PETS | {"confidence": RISK},
        {"coverage/1": {"confidence": 0.7, "coverage": 3 / 12, "accuracy": 1}},
    ),
    Case(
        "data",
        {"y_true": replace(TRUTH, name="label"), "y_pred": replace(PRED, name="prediction")},
        counts(4, 2, 1, 5),
    ),
    Case("pos_label", PREDICTED | {"pos_label": 0}, counts(5, 1, 2, 4)),
    Case(
        "pos_label",
        {"y_true": named(TRUTH, "well", "ill"), "y_score": RISK, "pos_label": "ill"},
        counts(3, 3, 2, 4),
    ),
    Case("lower_is_positive", SCORED | {"lower_is_positive": True}, counts(2, 5, 3, 2)),
    Case(
        "labels",
        PETS | {"labels": [FOX, DOG, CAT]},
        {"labels": [FOX, DOG, CAT], "invalid": 1, "classes/0/support": 3},
    ),
    Case("labels", PETS | {"labels": "truth"}, {"labels": [CAT, DOG, FOX], "invalid": 1}),
    Case("relabel", PETS | {"relabel": {FOX: DOG, OWL: CAT}}, {"metrics/accuracy/value": 10 / 12}),
    Case("logits", SCORED | {"y_score": LOGITS[0], "logits": True}, counts(3, 3, 2, 4)),
    Case("ignore", PETS | {"ignore": FOX}, {"n": 9, "metrics/accuracy/value": 6 / 9}),
    Case("missing", PREDICTED | {"y_pred": GAPPY, "missing": "drop"}, counts(3, 2, 1, 5)),
    # Each labelled case stands for two that are flagged, or for 1.5 that are not.
    Case("missing", PREDICTED | {"y_true": SOME, "missing": "unlabelled"}, counts(4, 2, 1.5, 4.5)),
    # Each stands for two of ward N, or for 1.5 of ward S.
    Case("strata", PREDICTED | {"y_true": SOME, "strata": STRATUM}, counts(3.5, 1.5, 1.5, 5.5)),
    Case("missing", PREDICTED | {"y_pred": GAPPY, "missing": "wrong"}, counts(3, 2, 2, 5)),
    Case(
        "sample_weight",
        SCORED | {"sample_weight": WEIGHT},
        counts(*oracle.at(cases(RISK, WEIGHT), 0.5)) | {"n": 11},
    ),
    Case("count", PREDICTED | {"count": TIMES}, counts(50, 65, 30, 115) | {"n": 260}),
    Case(
        "by",
        PREDICTED | {"by": [WARD]},
        {"slices/0/key": {"ward": "S"}, "slices/0/counts": counts(2, 2, 1, 1)["counts"]},
    ),
    # One doctor and one shift are always wrong. The others tie, being always right.
    Case(
        "by",
        PREDICTED | {"by": [DOCTOR, SHIFT]},
        {"slices/0/n": 3, "slices/0/metrics/accuracy/value": 0},
    ),
    # In ward S two of three negatives are flagged, and in N none of four.
    Case(
        "reference",
        PREDICTED | {"by": [WARD], "reference": "S"},
        {"slices/0/reference": True, "slices/1/gaps/fpr/difference": close_to(-2 / 3)},
    ),
    Case(
        "show",
        SCORED | {"show": [DOCTOR]},
        {"cases/cells/1/shown": [{"doctor": "x"}, {"doctor": "x"}, {"doctor": "w"}]},
    ),
    Case(
        "group",
        PREDICTED | {"group": SHIFT},
        {"groups": 4, "metrics/accuracy/method": "group-jackknife"},
    ),
    Case("group", SCORED | {"group": DOCTOR, "cost_fn": 2}, {"groups": 4}),
    Case(
        "id",
        SCORED | {"id": NAME},
        {"cases/cells/1": {"true": 0, "pred": 1, "ids": ["f", "g", "h"]}},
    ),
    Case("threshold", SCORED | {"threshold": 0.45}, counts(4, 3, 1, 4)),
    Case("cost_fp", SCORED | {"cost_fp": 3}, chosen(lambda four: 3 * four.fp + four.fn, min)),
    Case("cost_fn", SCORED | {"cost_fn": 10}, chosen(lambda four: four.fp + 10 * four.fn, min)),
    # At 0.5 the false alarms cost 8 + 7 + 1, beside two misses. The cheapest has three misses.
    Case("cost_fp", SCORED | {"cost_fp": AMOUNT}, {"cost/at_default": 18, "decision/value": 3}),
    # Down to 0.45 there are three false alarms and a miss of 1; down to 0.3, four false alarms.
    Case(
        "cost_fn",
        SCORED | {"cost_fn": AMOUNT},
        {"decision/value": 4, "decision/ties": [[0.2, 0.3], [0.4, 0.45]]},
    ),
    Case("maximize", SCORED | {"maximize": "f1"}, chosen(partial(oracle.of_four, "f1"), max)),
    Case(
        "minimize",
        SCORED | {"minimize": "error_rate"},
        chosen(partial(oracle.of_four, "error_rate"), min),
    ),
    Case(
        "require",
        SCORED | {"maximize": "specificity", "require": ["recall>=1", "precision>0.5"]},
        chosen(specificity_at_full_recall, max),
    ),
    # Four of five positives have a chance of 6/32 at a recall of 0.5, and three of 16/32.
    Case(
        "guarantee",
        SCORED | {"maximize": "specificity", "require": ["recall>=0.5"], "guarantee": 0.8},
        counts(4, 3, 1, 4),
    ),
    # Above 1 are the savings of two positives, 8.5 and 2.15, and of two negatives, 5.3 and 3.4.
    Case(
        "expected_saving",
        SCORED | {"cost_fn": AMOUNT, "expected_saving": True, "threshold": 1},
        counts(2, 2, 3, 5),
    ),
    Case("cost_matrix", PREDICTED | {"cost_matrix": "costs.csv"}, {"cost/total": 2 * 3 + 7 - 4}),
    Case(
        "prevalence",
        PREDICTED | {"prevalence": 0.1},
        {"metrics/precision/value": close_to(0.1 * 4 / 5 / (0.1 * 4 / 5 + 0.9 * 2 / 7))},
    ),
    Case(
        "interval",
        PREDICTED | {"interval": "exact"},
        ends("recall", stats.beta.ppf(0.025, 4, 2), stats.beta.ppf(0.975, 5, 1)),
    ),
    Case(
        "interval",
        PREDICTED | {"count": TIMES, "interval": "bootstrap"},
        {"metrics/recall/method": "bootstrap"} | resampled_balanced_accuracy(),
    ),
    Case("interval", PREDICTED | {"interval": "none"}, {"metrics/recall": {"value": 4 / 5}}),
    Case(
        "level",
        PREDICTED | {"level": 0.8},
        ends("recall", *stats.binomtest(4, 5).proportion_ci(0.8, "wilson")),
    ),
    Case(
        "threshold", SCORED | {"threshold": [0.45, 0.9]}, {"cutoffs/1/counts/tp": 1, "counts/tp": 4}
    ),
    Case("seed", PREDICTED | {"count": TIMES, "seed": 7}, resampled_balanced_accuracy(seed=7)),
    Case(
        "resamples",
        PREDICTED | {"count": TIMES, "resamples": 50},
        resampled_balanced_accuracy(resamples=50),
    ),
    Case(
        "metric",
        PETS | {"metric": ["recall[Fox]", "macro_f2"]},
        {"metrics/recall[Fox]/value": close_to(2 / 3)},
    ),
    Case("check", PREDICTED | {"check": "recall>=0.8"}, {"passed": True}),
    Case(
        "check",
        PREDICTED | {"check": ["recall>=0.8", "recall>0.8"]},
        {"passed": False, "checks/0/passed": True},
        status=1,
    ),
    Case(
        "header",
        numbered(PREDICTED | {"y_true": named(TRUTH, 1, 0)}) | {"header": False},
        counts(2, 4, 5, 1),
        without_header,
    ),
    Case("sep", PREDICTED | {"sep": "^"}, counts(4, 2, 1, 5), WITH_CARETS),
    Case(
        "decimal",
        PREDICTED | {"sample_weight": HEAVY, "decimal": ","},
        counts(*oracle.against_rest(cases(PRED, HEAVY), 1)),
        with_grouping_in_doubt,
    ),
    Case(
        "encoding",
        renamed(PREDICTED, *GREEK) | {"encoding": "iso8859-7"},
        {"labels": GREEK},
        IN_GREEK,
    ),
    Case("fold", PREDICTED | {"fold": SHIFT}, {"folds/metrics/accuracy/values": [1, 1, 0, 1]}),
    Case(
        "run",
        {
            "y_true": one_after_another(TRUTH, TRUTH),
            "y_pred": one_after_another(PRED, PRED_B),
            "run": Column("lap", [7] * 12 + [10] * 12),
        },
        {"runs/metrics/accuracy/values": [9 / 12, 11 / 12], "runs/keys/1/run": 10},
    ),
    Case("sheet", PREDICTED | {"sheet": "final"}, counts(4, 2, 1, 5), on_the_second_sheet),
    Case(
        "na",
        PREDICTED | {"y_pred": GAPPY, "missing": "drop", "na": ["-999", "?"]},
        counts(3, 2, 1, 5),
        WITH_999,
    ),
    Case(
        "ignore_case",
        PETS | {"ignore_case": True},
        {"labels": [CAT, DOG, FOX, OWL]},
        in_both_cases,
    ),
    Case(
        "transpose",
        renamed(PREDICTED, "no", "yes") | {"transpose": True},
        counts(4, 2, 1, 5),
        as_turned_matrix,
        notes=("read_as_matrix",),
    ),
]

PAIRS = [
    Case("y_true", TWO_PREDICTED | {"y_true": named(TRUTH, 1, 0)}, changed(1, 3)),
    Case("y_pred", TWO_PREDICTED, changed(3, 1) | sides("accuracy", 9 / 12, 11 / 12)),
    Case(
        "y_score",
        TWO_SCORED,
        sides("roc_auc", oracle.roc_auc(cases(RISK)), oracle.roc_auc(cases(RISK_B))),
    ),
    Case("pos_label", TWO_PREDICTED | {"pos_label": 0}, sides("recall", 5 / 7, 1)),
    Case("lower_is_positive", TWO_SCORED | {"lower_is_positive": True}, sides("recall", 0.4, 0.2)),
    Case(
        "labels",
        TWO_PETS | {"labels": [FOX, DOG, CAT]},
        # The owl is then no class with an F1 of 0.
        sides("macro_f1", (4 / 5 + 6 / 9 + 6 / 9) / 3, (4 / 6 + 6 / 8 + 1) / 3),
    ),
    Case("relabel", TWO_PETS | {"relabel": {FOX: DOG}}, sides("accuracy", 9 / 12, 1)),
    Case(
        "logits",
        TWO_SCORED | {"y_score": tuple(LOGITS), "logits": True},
        sides("precision", 3 / 6, 4 / 5),
    ),
    Case("ignore", TWO_PETS | {"ignore": FOX}, {"n": 9} | sides("accuracy", 6 / 9, 8 / 9)),
    Case(
        "missing",
        TWO_PREDICTED | {"y_pred": (GAPPY, PRED_B), "missing": "drop"},
        {"n": 11} | sides("accuracy", 8 / 11, 10 / 11),
    ),
    Case("missing", TWO_PREDICTED | {"y_pred": (GAPPY, PRED_B), "missing": "wrong"}, changed(4, 1)),
    Case(
        "strata",
        TWO_PREDICTED | {"y_true": SOME, "strata": STRATUM},
        {"n": 12, "labelled": 7} | sides("recall", 3.5 / 5, 1),
    ),
    Case(
        "sample_weight",
        TWO_PREDICTED | {"sample_weight": WEIGHT},
        sides("recall", 3.75 / 6.75, 4.75 / 6.75),
    ),
    Case(
        "count",
        TWO_PREDICTED | {"count": TIMES},
        changed(95, 5)
        | {"metrics/accuracy/p_value": close_to(stats.binomtest(5, 100).pvalue, floor=0)},
    ),
    # All 95 fixed cases are in one of four groups, which could be luck.
    Case(
        "group",
        MANY_PAIRS | {"group": repeated(DOCTOR)},
        {"metrics/accuracy/method": "paired-group-bootstrap", "metrics/accuracy/better": None},
    ),
    Case(
        "by",
        TWO_PREDICTED | {"by": [WARD]},
        {"slices/1/key": {"ward": "S"}, "slices/1/fixed": 3, "slices/0/broken": 1}
        | {"slices/0/values": {"a": 1, "b": 5 / 6}, "slices/1/values": {"a": 3 / 6, "b": 1}},
    ),
    # Of the positives, the old model finds 2 of 2 in N and 2 of 3 in S; the new, 1 of 2 and 3 of 3.
    Case(
        "reference",
        TWO_PREDICTED | {"by": [WARD], "reference": "S"},
        {
            "slices/1/reference": True,
            "slices/0/gaps/a/recall/difference": close_to(1 - 2 / 3),
            "slices/0/gaps/b/recall/difference": close_to(1 / 2 - 1),
        },
    ),
    # Three cases of doctor x are fixed, and then comes the one that is broken.
    Case(
        "show",
        TWO_PREDICTED | {"show": [DOCTOR]},
        {
            "changed/0/shown": {"doctor": "x"},
            "changed/3": {"model": "b", "change": "broken", "true": 1, "old": 1, "new": 0}
            | {"shown": {"doctor": "y"}},
        },
    ),
    # The old model is right in 4 of the first six cases and 4 of the last; the new, in 6 and 4.
    Case(
        "confidence",
        TWO_PETS | {"confidence": (SURE, SURE_B), "metric": "ece"},
        sides("ece", (0.9 - 4 / 6 + 4 / 6 - 0.3) / 2, (1 - 0.7 + 0.9 - 4 / 6) / 2),
    ),
    # The old model makes all its three errors in the third shift.
    Case(
        "fold",
        TWO_PREDICTED | {"fold": SHIFT},
        {"ranking/models/1/folds/values": [1, 1, 0, 1], "ranking/models/1/value": 0.75},
    ),
    Case(
        "run",
        {
            "y_true": one_after_another(TRUTH, TRUTH),
            "y_pred": (one_after_another(PRED, PRED_B), one_after_another(PRED_B, TRUTH)),
            "run": Column("lap", [7] * 12 + [10] * 12),
        },
        {"ranking/models/0/runs/values": [11 / 12, 1], "runs/keys/1/run": 10},
    ),
    Case("rank_by", TWO_PREDICTED | {"rank_by": "specificity"}, {"ranking/models/0/value": 1}),
    Case("cost_fp", TWO_PREDICTED | {"cost_fp": 3}, sides("cost", 7, 1)),
    Case("cost_fn", TWO_PREDICTED | {"cost_fn": 4}, sides("cost", 6, 4)),
    Case("cost_fp", TWO_PREDICTED | {"cost_fp": AMOUNT}, sides("cost", 16, 1)),
    Case(
        "maximize",
        TWO_SCORED | {"maximize": "f1"},
        each_at_its_best("f1", partial(oracle.of_four, "f1"), max),
    ),
    Case(
        "minimize",
        TWO_SCORED | {"minimize": "error_rate"},
        each_at_its_best("error_rate", partial(oracle.of_four, "error_rate"), min),
    ),
    Case(
        "require",
        TWO_SCORED | {"maximize": "specificity", "require": ["recall>=1", "precision>0.5"]},
        each_at_its_best("specificity", specificity_at_full_recall, max),
    ),
    # As in a report, each model must find four of the five positives, where three would do without.
    Case(
        "guarantee",
        TWO_SCORED | {"maximize": "specificity", "require": ["recall>=0.5"], "guarantee": 0.8},
        sides("recall", 4 / 5, 4 / 5) | sides("specificity", 4 / 7, 1),
    ),
    Case("cost_matrix", TWO_PREDICTED | {"cost_matrix": "costs.csv"}, sides("cost", 9, 3)),
    Case(
        "expected_saving",
        TWO_SCORED | {"cost_fn": 3, "expected_saving": True, "threshold": 0},
        sides("specificity", 3 / 7, 3 / 7) | sides("recall", 1, 1),
    ),
    Case(
        "prevalence",
        TWO_PREDICTED | {"prevalence": 0.1},
        sides("precision", 0.08 / (0.08 + 0.9 * 2 / 7), 1),
    ),
    Case("id", TWO_PREDICTED | {"id": NAME}, {"cases": changed(["e", "f", "g"], ["c"])}),
    Case("threshold", TWO_SCORED | {"threshold": 0.65}, sides("recall", 2 / 5, 3 / 5)),
    Case("threshold", TWO_SCORED | {"threshold": [0.3, 0.9]}, sides("recall", 1, 1 / 5)),
    # The new model, which ranks first, is right in 11 of 12 cases.
    Case(
        "interval",
        TWO_PREDICTED | {"interval": "exact"},
        {
            "ranking/models/0/low": close_to(stats.beta.ppf(0.025, 11, 2)),
            "ranking/models/0/high": close_to(stats.beta.ppf(0.975, 12, 1)),
        },
    ),
    # Three cases are fixed and one is broken, which has a p-value of 0.625.
    Case("level", TWO_PREDICTED | {"level": 0.3}, {"metrics/accuracy/better": "b"}),
    Case("metric", TWO_PETS | {"metric": "recall[Cat]"}, sides("recall[Cat]", 3 / 5, 1)),
    Case("check", MANY_PAIRS | {"check": "accuracy>0.2"}, {"passed": True}),
    # The difference is 0.17, but twelve cases cannot show that it is above 0.
    Case("check", TWO_PREDICTED | {"check": "accuracy>0"}, {"passed": False}, status=1),
    # Recall gains 30 and loses 5 of 80. Any seed comes near the normal interval of that.
    Case(
        "seed",
        MANY_PAIRS | {"seed": 7},
        {
            "metrics/recall/low": pytest.approx(
                25 / 80 - 1.96 * (35 - 25**2 / 80) ** 0.5 / 80, abs=0.02
            )
        },
    ),
    # No resample favours a, so the p-value is the least that 99 resamples can give.
    Case(
        "resamples",
        MANY_PAIRS | {"resamples": 99},
        {"metrics/f1/p_value": close_to(2 / 100)},
    ),
    Case("sep", TWO_PREDICTED | {"sep": "^"}, changed(3, 1), WITH_CARETS),
    Case(
        "decimal",
        TWO_PREDICTED | {"sample_weight": HEAVY, "decimal": ","},
        sides("recall", 7.75 / 11.75, 8.75 / 11.75),
        with_grouping_in_doubt,
    ),
    Case(
        "encoding",
        renamed(TWO_PREDICTED, *GREEK) | {"encoding": "iso8859-7"},
        {"classes/0/label": GREEK[0]},
        IN_GREEK,
    ),
    Case("sheet", TWO_PREDICTED | {"sheet": "final"}, changed(3, 1), on_the_second_sheet),
    Case(
        "na",
        TWO_PREDICTED | {"y_pred": (GAPPY, PRED_B), "missing": "drop", "na": "-999"},
        {"n": 11},
        WITH_999,
    ),
    Case("ignore_case", TWO_PETS | {"ignore_case": True}, {"classes/0/n": 5}, in_both_cases),
]
COMPARE = [replace(case, function=ff.compare) for case in PAIRS]

CASES = EVALUATE + COMPARE


@pytest.fixture(autouse=True)
def cost_matrix(folder):
    """A false alarm costs 3 and a miss 7, and a catch gains 1."""
    Path("costs.csv").write_text(",0,1\n0,0,3\n1,7,-1\n")


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda c: f"{c.function.__name__}-{c.option}")


def paths(value, path=""):
    """Every part of some JSON, by its path."""
    found = {path: value}
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            found |= paths(item, f"{path}/{key}" if path else key)
    return found


def effect(report, case):
    found = paths(report)
    return {path: found.get(path, "absent") for path in case.expected}


def with_models_as_a_and_b(comparison):
    """A comparison's JSON with letters for the models, which each route names in its own way."""
    (pair,) = comparison["ranking"]["pairs"]
    letters = {pair["a"]: "a", pair["b"]: "b"}
    names = "|".join(map(re.escape, letters))

    def lettered(value, key=None):
        if isinstance(value, dict):
            keys = letters if key in ("values", "gaps") else {}
            return {keys.get(k, k): lettered(item, k) for k, item in value.items()}
        if isinstance(value, list):
            return [lettered(item) for item in value]
        if key == "message":
            return re.sub(rf"\b({names})(?=:)", lambda name: letters[name[0]], value)
        return letters.get(value, value)

    return lettered(comparison)


def results(report, case, route):
    """The plain values of a report, less those that say where its rows came from."""
    if case.function is ff.compare:
        report = with_models_as_a_and_b(report)
    findings = [finding for finding in report["findings"] if finding["code"] not in case.notes]
    left_out = r"files/|columns/|models/./name"
    if route == "command line":  # whose messages name flags in place of keywords
        left_out += r"|findings/\d+/message"
    return {
        path: value
        for path, value in paths(report | {"findings": findings}).items()
        if not isinstance(value, dict | list) and not re.match(left_out, path)
    }


def nearly(values):
    return {k: close_to(v, floor=0) if isinstance(v, float) else v for k, v in values.items()}


def in_memory(case):
    """Arrays and frames already hold what a file's option would read, so they go without it."""
    return case.without_option() if case.save else case


@each(CASES)
def test_every_route_gives_the_same_json_with_the_expected_effect(case, folder):
    first = arrays(in_memory(case))
    assert effect(first, case) == case.expected
    can_be_apart = case.function is ff.compare and case.option != "count"
    for split in [together, apart] if can_be_apart else [together]:
        for name, route in (FRAMES | FILES).items():
            found = results(route(case if name in FILES else in_memory(case), split), case, name)
            assert found == nearly(results(first, case, name)), f"{name}, {split.__name__}"


@each([case for case in CASES if case.option != "data"])
def test_without_its_option_a_case_is_refused_or_lacks_the_effect(case, folder):
    route = partial(FILES["CSV"], split=together) if case.save else arrays
    with_option = effect(route(case), case)
    try:
        without = effect(route(case.without_option()), case)
    except ff.InputError:
        without = "refused"
    assert without != with_option


@each([case for case in CASES if case.save])
def test_an_option_about_files_is_refused_with_arrays_and_frames(case):
    for route in (arrays, *(partial(frame, split=together) for frame in FRAMES.values())):
        with pytest.raises(ff.InputError, match=f"{case.option}=.* is for reading files"):
            route(case)


@pytest.mark.parametrize("route", FRAMES | FILES)
def test_two_counted_tables_are_never_paired(route, folder):
    (case,) = (case for case in COMPARE if case.option == "count")
    with pytest.raises(ff.InputError, match="Counted tables cannot be paired"):
        (FRAMES | FILES)[route](case, apart)


def test_multilabel_takes_arrays_frames_and_files(folder):
    columns = {"tags": [["art", "law"], ["law"], ["tax"]], "found": [["art"], ["law"], ["art"]]}
    first = ff.evaluate(*columns.values(), multilabel=True).to_dict()
    assert first["metrics"]["subset_accuracy"]["value"] == 1 / 3
    assert first["metrics"]["hamming_loss"]["value"] == close_to(3 / 9)
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert ff.evaluate(*columns, data=frame, multilabel=True).to_dict() == first | {
            "columns": {"truth": "tags", "pred": "found"}
        }
    frame.write_parquet("a.parquet")
    for data in ("a.parquet", frame.lazy()):
        found = ff.evaluate(*columns, data=data, multilabel=True).to_dict()
        assert (found["metrics"], found["classes"]) == (first["metrics"], first["classes"])
    with pytest.raises(ff.InputError):
        ff.evaluate(*columns.values())


def test_a_seed_gives_the_same_group_intervals_whatever_the_order_of_the_rows(folder):
    """Twelve groups, so that 10 sorts before 2 as a file's text but not as a number."""
    random = np.random.default_rng(0)
    numbers = pl.DataFrame(random.integers(0, [2, 2, 12], (200, 3)), schema=["y", "p", "group"])
    numbers.write_csv("a.csv")
    texts = numbers.with_columns(pl.col("group").cast(str))
    first, *others = (
        ff.evaluate("y", "p", data=data, group="group").to_dict()["metrics"]
        for data in (numbers, texts, texts.reverse(), texts.to_pandas(), texts.lazy(), "a.csv")
    )
    assert others == [first] * 5


def test_a_file_gives_the_float_nearest_to_the_exact_roc_auc(folder):
    """A last bit shows in print when the area is a half, such as 0.7125."""
    found = FILES["CSV"](Case("y_score", SCORED, {}), together)["metrics"]["roc_auc"]["value"]
    assert found == float(oracle.roc_auc(cases(RISK)))


def options_tested(function):
    """Those that need a table, or two, are tried by every route in tests/input."""
    apart = {"multilabel"} | (set() if function is ff.evaluate else {"data", "header", "model"})
    apart |= {"find_slices"}  # in tests/report
    return {c.option for c in CASES if c.function is function} | apart | {"truth_from", "where"}


@pytest.mark.parametrize("function", COMMANDS)
def test_every_option_has_a_case(function):
    assert set(inspect.signature(function).parameters) == options_tested(function)


@pytest.mark.parametrize("function", COMMANDS)
def test_every_flag_has_a_case(function):
    command = typer.main.get_command(app).commands[COMMANDS[function]]
    flags = {name for given in command.params for name in given.opts if name.startswith("--")}
    about_output = {"--format", "--output", "--open"}
    assert flags == set(map(flag, options_tested(function) - {"data"})) | about_output
