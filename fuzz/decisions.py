"""Saved decisions. An input is the file's JSON, and gets its checksum here."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from json_values import change_a_value

import fourfold as ff
from fourfold._rules.saving import checksum

WORDS = [
    *("score", "expected_saving", "lowest_expected_cost", "by row", "inf", "-inf", "cost", "f1"),
    *("sigmoid", "softmax", "maximize", "minimize", "recall>=0.9", "flagged<=0", "recall[x]>=1"),
]
NUMBERS = [0, 1, -1, 2, 0.5, 0.999, 2**63, 10**400, 5e-324, 1e279, 9e307]
VALUES = [*WORDS, *NUMBERS, None, True, False, "", "a", "\ud800", [], {}, [1], [[0, 1]], ["a", "b"]]


def seeds():
    fixtures = Path(__file__).parents[1] / "tests" / "fixtures"
    return [path.read_bytes() for path in sorted(fixtures.rglob("*.decision"))]


def mutated(data, random):
    with suppress(Exception):  # bytes that are too far gone stay so
        content = json.loads(data)
        change_a_value(content, VALUES, random)
        return json.dumps(content).encode()
    return data


def attempt(data, folder):
    with suppress(Exception):
        content = json.loads(data)
        data = json.dumps(content | {"checksum": checksum(content)}).encode()
    (path := folder / "input.decision").write_bytes(data)
    decision = ff.load(path)
    str(decision)
    decision.save(path)
    assert ff.load(path).to_dict() == decision.to_dict()
    labels = content["labels"]
    shares = np.random.default_rng(0).dirichlet(np.ones(len(labels)), 4 * len(labels))
    scores = shares if "cost_matrix" in content else shares[:, 0]
    costs = {key: shares[:, 0] for key in ("cost_fp", "cost_fn") if content.get(key) == "by row"}
    report = ff.evaluate(4 * labels, y_score=scores, threshold=decision, resamples=20, **costs)
    json.dumps(report.to_dict(), allow_nan=False)
    str(report)
