"""Ten cases of which seven are right, and ways to save them."""

import json

import numpy as np
import pandas as pd
from pytest import approx  # noqa: PT013
from running import as_json, write

TREES = ["birch", "larch", "rowan"]
TRUE, PRED = [2, 0, 1, 1, 0, 2, 1, 0, 2, 2], [2, 0, 1, 0, 0, 2, 1, 1, 1, 2]
T, P = [TREES[code] for code in TRUE], [TREES[code] for code in PRED]
CHANCES = np.eye(3)[PRED] * 0.625 + 0.125
SHUFFLED = [4, 9, 1, 6, 0, 8, 3, 7, 5, 2]
ILL, SAID = [1, 0, 0, 1, 1, 0, 0, 1, 0, 0], [1, 0, 1, 1, 0, 0, 1, 1, 0, 0]
SURE = [0.92, 0.81, 0.66, 0.73, 0.58, 0.61, 0.97, 0.88, 0.77, 0.84]
RISK = [sure if said else round(1 - sure, 2) for said, sure in zip(SAID, SURE, strict=True)]


def csv(name="a.csv", /, **columns):
    return write(pd.DataFrame(columns).to_csv(index=False), name)


def lines(name, values):
    return write("".join(f"{value}\n" for value in values), name)


def json_lines(records, name="a.jsonl"):
    return lines(name, map(json.dumps, records))


def shuffled(values):
    return [values[place] for place in SHUFFLED]


def size_and_accuracy(report):
    report = as_json(report) if isinstance(report, str) else report
    report = report if isinstance(report, dict) else report.to_dict()
    return report["n"], report["metrics"]["accuracy"]["value"]


SEVEN_OF_TEN = (10, approx(0.7))
