"""Input files. An input's first byte says how the rest is packed, and its second gives options.

Packing happens here, so that changes get past the checksums of gzip and zip.
"""

import datetime
import gzip
import io
import json
import re
import zipfile
from decimal import Decimal

import numpy as np
import polars as pl
import xlsxwriter

import fourfold as ff

WORDS = [
    *("truth", "pred", "score", "label", "prob_cat", "prob_dog", "confidence", "count", "n", "id"),
    *(
        "cat",
        "dog",
        "Total",
        "All",
        "Actual cat",
        "true",
        "no",
        "NA",
        "null",
        "NaN",
        "-inf",
        "0",
        "1",
    ),
    *("-1", "0.5", "1,5", "1.234", "1,234", "50%", "$1", "1e999", "1e-999", "9" * 20, "9" * 400),
    *("²", "٣", "é", "건강", "İ", "\ufeff", "\xa0", "\x85", "\0", "\x1a", "\\ud800", "\\u0000"),
    *(",", ";", "\t", "|", " ", '"', '""', "\n", "\r", "\r\n", "# ", "```", "[]", "{}", "[[1]]"),
    *("columns", "data", "^.*$", "*", "row"),
]
ADDRESSES = ["A0", "A1", "C9", "XFD1", "XFD1048576", "ZZZZZZZ1", "B4294967295", "b2", "B", "2"]
NUMBERS = ["0", "-1", "7", "0.5", "1e308", "1e999", "5e-324", "4294967295", "9" * 19, "9" * 400]
OPTIONS = [
    *6 * [{}],
    {"y_true": "truth", "y_pred": "pred"},
    {"y_true": "truth", "y_score": "score", "pos_label": "cat"},
    {"missing": "drop", "na": ["?", "1"]},
    {"missing": "wrong", "labels": "truth", "ignore_case": True},
    {"count": "n"},
    {"sample_weight": "score", "by": "pred", "missing": "drop"},
    {"transpose": True},
    {"multilabel": True},
    {"logits": True},
    {"id": "id", "show": "pred"},
    {"group": "id", "by": "day:week"},
    {"where": {"pred": "cat"}, "relabel": {"dog": "cat"}},
    {"find_slices": True},
    {"decimal": ","},
    *({"sep": sep} for sep in (" ", "#", "c", "0", "\\", "\0")),
    *({"encoding": name} for name in ("utf-16", "cp949", "utf-7", "unicode_escape", "idna")),
]
TABLES = [
    "truth,pred,score,n\ncat,cat,0.9,2\ncat,dog,0.4,1\ndog,dog,0.2,3\n",
    'Results\n\n# made today\nlabel;score\n1;"0,9"\n0;40%\n1;1.234,5\n',
    '"truth" "pred"\n"1" "é" "건강"\n"2" "é" "é"\n',
    "truth,prob_cat,prob_dog\ncat,0.9,0.1\ndog,0.3,0.7\n",
    "truth,pred,confidence\n1,1,0.9\n2,3,0.5\n3,3,1\n",
    ",cat,dog,Total\ncat,5,1,6\ndog,2,7,9\nTotal,7,8,15\n",
    "truth,pred\ncat|dog,cat\ndog,\n,cat|dog\n",
    "id,day,truth,pred\na,2026-01-01,cat,cat\nb,2026-01-09,dog,cat\n7.0,2026-02-01,dog,dog\n",
    'truth,scores\n0,"[0.7, 0.2, 0.1]"\n1,[0.1 0.8 0.1]\n2,"[0.3, 0.3, 0.4]"\n',
    '{"truth": "cat", "out": [{"label": "cat", "score": 0.9}, {"label": "dog", "score": 0.1}]}\n'
    '{"truth": "dog", "out": [{"label": "dog", "score": 0.6}, {"label": "cat", "score": 0.4}]}\n',
    "true_label,label,score\ncat,cat,0.9\ndog,cat,0.6\ndog,dog,0.8\n",
    "| truth | pred |\n|---|---|\n| cat | cat |\n| dog | cat |\n",
    "1,0.9\n0,0.2\n1,0.4\n",
]
FRAME = pl.read_csv(TABLES[0].encode())
TYPES = [
    *(pl.String, pl.Binary, pl.Categorical, pl.Boolean, pl.Null, pl.Int8, pl.UInt64, pl.Int128),
    *(pl.Float16, pl.Float32, pl.Float64, pl.Decimal(38, 2), pl.Date, pl.Time, pl.Duration),
    *(pl.Datetime("ms", "UTC"), pl.List(pl.String), pl.List(pl.Date), pl.Struct({"a": pl.String})),
]
TYPED_FORMATS = ("write_parquet", "write_ipc", "write_ipc_stream")


def _workbook_members():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([FRAME.columns, *FRAME.rows(), ["dog", True, Decimal(1), 1]]):
            sheet.write_row(place, 0, row)
        sheet.write(1, 4, datetime.date(2000, 1, 1), book.add_format({"num_format": 14}))
        sheet.write_formula(2, 4, "=NA()", None, "#N/A")
    with zipfile.ZipFile(content) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


MEMBERS = _workbook_members()
CHANGED_MEMBERS = [
    *("xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/workbook.xml", "xl/styles.xml"),
    "xl/_rels/workbook.xml.rels",
]


def _zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _saved(frame, method):
    getattr(frame, method)(content := io.BytesIO())
    return content.getvalue()


def _typed(data):
    """Comma-separated text as a typed file. The first bytes choose the format and the types."""
    try:
        frame = pl.read_csv(data[5:])
        types = {
            name: TYPES[b % len(TYPES)] for name, b in zip(frame.columns, data[1:5], strict=False)
        }
        return _saved(frame.cast(types, strict=False), TYPED_FORMATS[data[0] % 3])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return data


def _recoded(encoding):
    return lambda data: data.decode(errors="replace").encode(encoding, "replace")


PACKINGS = [
    bytes,
    _typed,
    *(lambda data, name=name: _zipped(MEMBERS | {name: data}) for name in CHANGED_MEMBERS),
    gzip.compress,
    *map(_recoded, ("utf-16", "utf-32-be", "cp949", "cp1252")),
]


def seeds():
    records = FRAME.to_dicts()
    documents = [
        *(records, {"rows": records}, FRAME.to_dict(as_series=False), dict(enumerate(records))),
        {"columns": FRAME.columns, "data": FRAME.rows()},
        {name: dict(enumerate(FRAME[name])) for name in FRAME.columns},
    ]
    texts = [text.encode() for text in (*TABLES, *map(json.dumps, documents), FRAME.write_ndjson())]
    packed = [_zipped(MEMBERS), gzip.compress(texts[0])]
    packed += [_saved(FRAME, method) for method in TYPED_FORMATS]
    np.savez(arrays := io.BytesIO(), truth=[1, 0, 1], score=[0.9, 0.2, 0.4])
    packed.append(arrays.getvalue())
    yield from (b"\0\0" + content for content in (*texts, *packed))
    yield from (b"\1\0\0\0\0\0\0" + texts[place] for place in (0, 4, 5))
    yield from (bytes([n, 0]) + MEMBERS[name] for n, name in enumerate(CHANGED_MEMBERS, 2))
    yield from (bytes([n, 0]) + texts[2] for n in range(2 + len(CHANGED_MEMBERS), len(PACKINGS)))


def mutated(data, random):
    """Other options or types, another byte in a binary file, or another word or number."""
    changed, choice = bytearray(data.ljust(8)), random.random()
    if choice < 0.2:
        changed[random.randrange(7) if changed[0] == 1 else 1] = random.randrange(256)
    elif changed[0] == 0 and changed.count(0) > 20:
        changed[random.randrange(2, len(changed))] = random.choice([0, 1, 2, 8, 127, 128, 255])
    elif words := list(re.finditer(rb"[\w.]+", changed[2:])):
        old, alike = random.choice(words), WORDS
        if choice > 0.6 and (figures := [word for word in words if word[0][-1:].isdigit()]):
            old = random.choice(figures)
            alike = ADDRESSES if old[0][:1].isupper() else NUMBERS
        new = random.choice(alike).encode()
        if choice < 0.4:
            return bytes(changed[:2] + changed[2:].replace(old[0], new))
        changed[2 + old.start() : 2 + old.end()] = new
    return bytes(changed)


def attempt(data, folder):
    packing, options = data.ljust(2, b"\0")[:2]
    path = folder / "input"
    path.write_bytes(PACKINGS[packing % len(PACKINGS)](data[2:].ljust(1)))
    report = ff.evaluate(data=path, interval="none", **OPTIONS[options % len(OPTIONS)])
    json.dumps(report.to_dict(), allow_nan=False)
