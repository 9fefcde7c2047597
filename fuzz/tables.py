"""Saved tables. An input is a header and arrays, and gets its first line and checksum here."""

import hashlib
import json
import math
from contextlib import suppress

import numpy as np
from json_values import change_a_value

import fourfold as ff
from fourfold._tables.saving import to_bytes

FIRST_LINE = b"fourfold table\n"
DTYPES = ["<i8", ">i8", "<f8", ">f8", "<f4", "<f2", "<f16", "<u8", "|u1", "<i4", "|b1", "|O", "2i8"]
NUMBERS = [0, 1, -1, 2, 3, 0.5, 2**53 + 1, 2**61, 2**63 - 1, 5e-324, 1e-200, 9e306, np.inf, np.nan]
VALUES = [*NUMBERS, *DTYPES, None, True, False, "", "a", "1", "yes", "\ud800", 10**400, [], {}, [1]]
WORDS = [*DTYPES, "cases", "weight", "norm", "matrix", "sweep", "true", "false", "null", "NaN"]


def seeds():
    truth, scores, weights = [1, 1, 0, 0], [0.9, 0.7, 0.7, 0.1], [0.5, 2, 1e-3, 7]
    matrix, sweep = ff.ConfusionMatrix.from_predictions, ff.Sweep.from_scores
    tables = [
        matrix(list("abc"), list("aac")),
        matrix([True], [True]),
        ff.ConfusionMatrix([[0.01, 2.5], [0, 3]]),
        matrix(truth, [1, 0, 0, 1], sample_weight=weights, count=[1, 2, 3, 4]),
        matrix(list("baa"), ["b", "?", None], labels=["b", "a"], pos_label="a", missing="wrong"),
        sweep(truth, scores),
        sweep(truth, np.float32(scores), sample_weight=weights),
        sweep(truth, [4, 2, 3, 1], count=[1, 2, 3, 4], sample_weight=[1, 2, 3, 4]),
        sweep(list("aabb"), scores, pos_label="b", lower_is_positive=True),
        sweep([1, 1, None], scores[:3], missing="drop"),
        sweep([255, 255], scores[:2], ignore=255),
        matrix([255, 255], [0, 1], ignore=255),
    ]
    return [_content(table) for table in tables]


def mutated(data, random):
    with suppress(Exception), np.errstate(all="ignore"):  # bytes that are too far gone stay so
        header, arrays = _parts(data)
        name = random.choice(list(arrays))
        match random.randrange(7):
            case 0 | 1:
                arrays[name][random.randrange(len(arrays[name]))] = random.choice(NUMBERS)
            case 2:
                arrays[name] = arrays[name].astype(random.choice(DTYPES))
            case 3:
                rows = random.choices(range(len(arrays[name])), k=random.randrange(5))
                group = name.split(".")[0]
                arrays |= {key: array[rows] for key, array in arrays.items() if group in key}
            case 4:
                arrays[name] = np.full_like(arrays[name], random.choice(NUMBERS))
            case 5:
                del arrays[name]
        header["arrays"] = [[key, array.dtype.str, len(array)] for key, array in arrays.items()]
        if random.random() < 0.4:
            change_a_value(header, VALUES, random)
        return b"".join(
            [json.dumps(header).encode(), b"\n", *map(np.ndarray.tobytes, arrays.values())]
        )
    return data


def attempt(data, folder):
    body, path = FIRST_LINE + data, folder / "input"
    path.write_bytes(body + hashlib.sha256(body).digest())
    table = ff.load(path)
    _check_consistent(*_parts(data))
    report = ff.evaluate(table, resamples=100)
    json.dumps(report.to_dict(), allow_nan=False)
    str(report)
    _check_consistent(*_parts(_content(table + table)))


def _check_consistent(header, arrays):
    """What holds for any table that was counted from rows, in plain Python."""
    labels, columns = header["labels"], {name: array.tolist() for name, array in arrays.items()}
    assert len(set(labels)) == len(labels)
    assert len(set(map(type, labels))) <= 1
    assert header["declared"] or labels == sorted(labels)
    assert header["positive"] is None or len({*labels, header["positive"]}) <= 2
    has_rows = any(columns.values())  # A batch whose every case was ignored has none.
    assert labels or not has_rows
    assert header["kind"] == "matrix" or has_rows == bool(labels)
    for name, column in columns.items():
        group, role = name.split(".")
        if role == "scores":
            assert column == sorted(column)
            assert not any(map(math.isnan, column))
        elif role in ("cases", "weight", "norm"):
            assert all(0 < value < math.inf for value in column)
        if role == "norm":
            weights = columns[f"{group}.weight"]
            assert all(n <= 4 * max(w, w**0.5) for n, w in zip(column, weights, strict=True))


def _content(table):
    return to_bytes(table._storage)[len(FIRST_LINE) : -32]


def _parts(data):
    line, _, rest = data.partition(b"\n")
    header, arrays = json.loads(line), {}
    for name, dtype, length in header["arrays"]:
        arrays[name] = np.frombuffer(rest, dtype, length).copy()
        rest = rest[arrays[name].nbytes :]
    return header, arrays
